"""The Compare, Paths and Scores reports, which set the decoders side by side."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from engine.core.arrays import Integers
from engine.core.numbers import shortened
from engine.core.tables import Computed, Row, Table
from engine.core.wording import counted, listed, number
from engine.kinds.structured.decoder_comparison import (
    Comparison,
    Decoded,
    Scoring,
    compare_decoders,
    judge_scores,
    logistic_risk,
    losses_that_apply,
)
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.decoders.space import neighbours
from engine.kinds.structured.document import LOSSES
from engine.kinds.structured.problem import StructuredProblem
from engine.reporting.answer import criterion_heading
from engine.reporting.chart import Bar, Chart, Line, Mark
from engine.reporting.report import Block, Report
from engine.reporting.structured import output_names
from engine.reporting.structured.output_names import (
    OutputNames,
    decoder_name,
    goal_name,
)

# Compare: would another goal choose another output, and what would that cost?

# The goal's and the output's.
_COLUMNS_BEFORE_RISKS = 2
_LONGEST_ON_A_BAR = 24


def compare_report(problem: StructuredProblem) -> Report:
    """Returns each goal's best output, judged by every loss."""
    comparison = compare_decoders(problem)
    blocks: list[Block] = [
        _compare_chart(problem, comparison),
        compare_table(problem, comparison),
        *(note.message for note in OutputNames(problem).notes()),
        output_names.ranking(problem),
        output_names.decision(problem),
    ]
    return Report(blocks, headline=_compare_headline(problem, comparison))


def _every_goal(refused: Collection[str]) -> str:
    return "Every goal that can be worked out" if refused else "Every goal"


def _compare_headline(problem: StructuredProblem, comparison: Comparison) -> str:
    names, decision = OutputNames(problem), problem.decision
    others = [
        entry for entry in comparison.decoded if entry.is_feasible and entry.output != decision
    ]
    if not others:
        return (
            f"{_every_goal(comparison.refused)} leads to the same output, {names.label(decision)}."
        )
    dearest = max((entry.output for entry in others), key=lambda y: problem.margin(y, decision))
    aims = listed([LOSSES[entry.loss].aim for entry in others if entry.output == dearest], "or")
    lead = f"aiming at {aims} gives {names.as_alternative(dearest)}"
    if problem.gap(dearest, decision).is_tie:
        return f"The goal only breaks a tie: {lead}, with the same {names.criterion}."
    margin = problem.margin(dearest, decision)
    extra = problem.measure.amount(margin) if margin else "a little"
    return f"The goal matters: {lead}, which adds {extra} to the {names.criterion}."


def _compare_chart(problem: StructuredProblem, comparison: Comparison) -> Chart:
    names, own = OutputNames(problem), problem.loss_name
    colours = names.colours(entry.output for entry in comparison.decoded if entry.is_feasible)
    bars = []
    for place, entry in enumerate(comparison.decoded):
        risk = comparison.risks[own][place]
        output = shortened(problem.name(entry.output), _LONGEST_ON_A_BAR)
        bars.append(
            Bar.plain(
                f"{decoder_name(problem, entry)}: {output}",
                colours.get(entry.output),
                risk,
                label=problem.measure.amount(risk),
                is_best=place in comparison.least[own],
            )
        )
    title = f"The output for each goal, and its {names.criterion}"
    return Chart.of_bars(title, criterion_heading(names), bars)


def compare_table(problem: StructuredProblem, comparison: Comparison) -> Table:
    """Returns a row for each decoder, with its output's risk under every loss."""
    losses = losses_that_apply(problem)
    joint = "joint, assumed" if problem.document.source == "marginals" else "joint"

    def needs(loss: str) -> str:
        return joint if loss in ("exact", "f1") else "marginals"

    rows: list[Row] = []
    for place, entry in enumerate(comparison.decoded):
        risks = [
            comparison.risks[loss][place] if loss in comparison.risks else "past limit"
            for loss in losses
        ]
        name, output = decoder_name(problem, entry), problem.name(entry.output)
        rows.append((name, output, *risks, needs(entry.loss)))
    for loss, reason in comparison.refused.items():
        rows.append((goal_name(problem, loss), reason, *(None for _ in losses), needs(loss)))
    best = {
        (row, column)
        for column, loss in enumerate(losses, _COLUMNS_BEFORE_RISKS)
        for row in comparison.least.get(loss, ())
    }
    headings = {name: words.heading for name, words in LOSSES.items()}
    if unit := problem.document.unit:
        headings = headings | {"costs": f"Cost ({unit})"}
    columns = ("Goal", "Output", *(headings[loss] for loss in losses), "Needs")
    title = "What to expect of each output, by every measure (✓ marks the least)"
    return Table("comparison", title, columns, rows, best)


# Paths: where along a sequence do the decoders part?

_MARKS_DRAWN = 300
# Paths through one cell are drawn this share of its height apart.
_PATH_SPACING = 0.14

# Each distinct output, with the decoders that give it. The decision comes first.
_Paths = Mapping[Output, Sequence[Decoded]]


def paths_report(problem: StructuredProblem) -> Report:
    """Returns the best path for each goal, over the marginals."""
    paths: dict[Output, list[Decoded]] = {problem.decision: []}
    comparison = compare_decoders(problem)
    for entry in comparison.decoded:
        if entry.loss != "f1" or problem.loss_name == "f1":
            paths.setdefault(entry.output, []).append(entry)
    symbols = np.array([symbols_of(output) for output in paths])
    differing = np.flatnonzero((symbols != symbols[0]).any(axis=0))
    blocks: list[Block] = [_paths_chart(problem, paths, differing), _paths_table(problem, paths)]
    if len(differing) == 0:
        return Report(blocks, headline=f"{_every_goal(comparison.refused)} takes the same path.")
    return Report(blocks, headline=_paths_headline(problem, paths, differing))


def _paths_headline(problem: StructuredProblem, paths: _Paths, differing: Integers) -> str:
    names = listed([problem.positions[position] for position in differing], most=5)
    where = f"at {counted(len(differing), 'position')}: {names}."
    if all(not entries[0].is_feasible for entries in list(paths.values())[1:]):
        return f"The rules turn the best path away from the likeliest symbol {where}"
    return f"The best path depends on the goal {where}"


def _paths_chart(problem: StructuredProblem, paths: _Paths, differing: Integers) -> Chart:
    length, size = problem.distribution.marginals.shape
    colours = OutputNames(problem).colours(paths)
    xs = np.arange(length, dtype=float)
    lines = []
    marks = [Mark("differ", float(position)) for position in differing[:_MARKS_DRAWN]]
    for place, (output, entries) in enumerate(paths.items()):
        symbols = symbols_of(output).astype(np.intp)
        # The first symbol is at the top.
        heights = size - 1 - symbols + _PATH_SPACING * ((len(paths) - 1) / 2 - place)
        name = " = ".join(decoder_name(problem, entry) for entry in entries)
        is_decision = output == problem.decision
        lines.append(Line(name, colours[output], xs, heights, bold=is_decision, dotted=True))
        transitions = np.flatnonzero(problem.space.forbidden[neighbours(symbols[None])])
        # A forbidden end is marked on the last symbol.
        broken = np.unique(transitions.clip(max=length - 1))[:_MARKS_DRAWN]
        marks += [Mark("breaks a rule", x, heights[x], is_fault=True) for x in broken]
    return Chart(
        title="The probability of each symbol, and the best path for each goal",
        x_label="Position",
        y_label="Symbol",
        x_range=(-0.5, length - 0.5),
        y_range=(-0.5, size - 0.5),
        caption="The stronger a cell's colour, the more probable its symbol is at that position.",
        lines=lines,
        marks=marks,
        heat=problem.distribution.marginals.T[::-1],
        x_ticks=problem.document.positions,
        y_ticks=problem.alphabet.symbols[::-1],
        legend=True,
    )


def _paths_table(problem: StructuredProblem, paths: _Paths) -> Table:
    marginals = problem.distribution.marginals

    def row(position: int) -> Row:
        symbols = [problem.alphabet.symbols[output[position]] for output in paths]
        return problem.positions[position], *symbols, *marginals[position].tolist()

    columns = (
        "Position",
        "Best path",
        *(decoder_name(problem, entries[0]) for entries in list(paths.values())[1:]),
        *(f"P({symbol})" for symbol in problem.alphabet.symbols),
    )
    title = "Each path, and the probability of each symbol"
    return Table("paths", title, columns, Computed(len(marginals), row))


# Scores: how far are a model's scores from the true probabilities, and does it matter?

# The risk is infinite at 0 and 1.
_SCORES_PLOTTED = np.linspace(0.01, 0.99, 197)


def scores_report(problem: StructuredProblem, label: int | None = None) -> Report:
    """Returns the report, plotting this label's score or else the one that is furthest out."""
    scoring = judge_scores(problem)
    return Report(
        scores_blocks(problem, scoring, label), headline=scores_sentence(problem, scoring)
    )


def scores_sentence(problem: StructuredProblem, scoring: Scoring) -> str:
    """Returns where the scores lead, against the true probabilities."""
    names = OutputNames(problem)
    by_scores, by_marginals = names.label(scoring.by_scores), names.label(scoring.by_marginals)
    if scoring.by_scores == scoring.by_marginals:
        return f"The scores lead to the same output as the true probabilities, {by_scores}."
    return (
        f"The scores lead to {by_scores}, and the true probabilities to {by_marginals}. That adds "
        f"{problem.measure.amount(scoring.extra)} to the {names.criterion}."
    )


def scores_blocks(
    problem: StructuredProblem, scoring: Scoring, label: int | None = None
) -> list[Block]:
    if label is None:
        label = int(scoring.excesses.argmax())
    return [_scores_chart(problem, scoring, label), _scores_table(problem, scoring)]


def scores_json(problem: StructuredProblem, scoring: Scoring) -> dict[str, Any]:
    return {
        "expected": float(scoring.risks.sum()),
        "floor": float(scoring.floors.sum()),
        "output": problem.name(scoring.by_scores),
        "extra": scoring.extra,
    }


def _scores_table(problem: StructuredProblem, scoring: Scoring) -> Table:
    marginals = problem.distribution.marginals[:, 1]
    figures = marginals, scoring.scores, scoring.risks, scoring.floors, scoring.excesses

    def row(label: int) -> Row:
        return problem.positions[label], *(float(column[label]) for column in figures)

    title = (
        f"The scores' expected log loss is {number(float(scoring.risks.sum()))}; the least "
        f"possible is {number(float(scoring.floors.sum()))}"
    )
    columns = ("Label", "True probability", "Score", "Log loss", "Least possible", "Excess")
    return Table("scores", title, columns, Computed(len(marginals), row))


def _scores_chart(problem: StructuredProblem, scoring: Scoring, label: int) -> Chart:
    marginals, name = problem.distribution.marginals[label], problem.positions[label]
    true_probability = float(marginals[1])
    xs = np.union1d(_SCORES_PLOTTED, [true_probability])
    ys = logistic_risk(marginals, np.column_stack([1 - xs, xs]))
    of_other_labels = float(np.delete(scoring.risks, label).sum())
    y_label = f"Expected log loss of {name}"
    if of_other_labels < np.inf:
        ys, y_label = ys + of_other_labels, "Expected log loss"
    least = Mark(f"true probability, {number(true_probability)}", true_probability, float(ys.min()))
    return Chart(
        title=f"Expected log loss against the score of {name}",
        x_label=f"Score of {name}",
        y_label=y_label,
        x_range=(0.0, 1.0),
        caption="Log loss (logistic risk) is least where each score equals its true probability.",
        lines=[Line("log loss", 0, xs, ys, bold=True)],
        marks=[least],
        now=(float(scoring.scores[label]),),
        now_label="score",
    )
