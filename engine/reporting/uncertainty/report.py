"""Uncertainty: how sure is the decision, and what is worth finding out?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engine.analysis.uncertainty import learning
from engine.analysis.uncertainty.learning import Worth
from engine.analysis.uncertainty.simulation import Simulation, simulate
from engine.core.findings import Finding, InputError
from engine.core.tables import Computed, Row, Table, Value
from engine.core.wording import apportioned, capitalised, listed
from engine.model.evaluation import Changes
from engine.model.study import Study
from engine.reporting.answer import criterion_heading
from engine.reporting.phrasing import phrasing_of
from engine.reporting.report import Block, Report
from engine.reporting.uncertainty import figures, pictures, second_outcome
from engine.reporting.uncertainty.figures import Standing, standings

# In percent of the draws.
_FAIRLY_SURE = 60
_NOTHING_UNCERTAIN = Finding(
    "nothing_uncertain",
    "No input is uncertain, so there is nothing to say how sure the decision is. "
    "Type a range such as 80 to 140, or a count such as 12 of 80.",
)


def report_on(study: Study) -> Report:
    """Returns the report for the usual draws. Raises InputError where none can be made."""
    return report(study.remembered(simulate))


def how_sure(study: Study, changes: Changes | None = None, absorber: int | None = None) -> str:
    """Returns how often the answer is best, or nothing where there can be no draws."""
    try:
        if changes:
            simulation = simulate(study, changes=changes, absorber=absorber)
        else:
            simulation = study.remembered(simulate)
    except InputError:
        return ""
    if not simulation.inputs:
        return ""
    decision = simulation.best[0]
    percent = apportioned(simulation.chances.tolist(), 100)[decision]
    how_often = _of_the_possibilities(simulation.chances[decision], percent)
    is_doubtful = len(simulation.best) == 1 and percent < _FAIRLY_SURE
    doubt = "That is far from sure: " if is_doubtful else ""
    return f"{doubt}{_names(simulation, [decision])} is best in {how_often}."


def _of_the_possibilities(share: float, percent: int) -> str:
    if share >= 1 - 1e-12:
        return "every draw"
    return f"{figures.chance(share, percent)} of the possibilities"


def _names(simulation: Simulation, places: list[int]) -> str:
    phrasing, options = phrasing_of(simulation.problem), simulation.valuation.options
    return listed([phrasing.label(options[at]) for at in places], most=3)


def report(simulation: Simulation) -> Report:
    """Returns how sure the decision is, and what each input is worth learning."""
    options, worths = standings(simulation), learning.worths(simulation)
    error = figures.error_of_worth(simulation)
    curves, planes = second_outcome.blocks(simulation, options)
    blocks: list[Block] = [*curves, pictures.chances(options)]
    if worths:
        blocks.append(pictures.learning(simulation, worths, error))
    blocks += [_options_table(simulation, options), _worth_table(simulation, worths, error)]
    blocks.append(pictures.intervals(simulation, options))
    if len(options) > 1:
        blocks += [pictures.differences(simulation, options), *planes]
    blocks += [_draws_table(simulation, options), _method(simulation)]
    to_learn = _what_to_learn(simulation, worths, error)
    headline = f"{_how_sure(simulation, options)} {to_learn}".strip()
    if not simulation.inputs:
        headline = _NOTHING_UNCERTAIN.message
    data = _as_json(simulation, options, worths)
    return Report(blocks, data, _notes(simulation), headline, to_learn)


def _how_sure(simulation: Simulation, options: list[Standing]) -> str:
    best = simulation.best
    names, own = _names(simulation, best), options[best[0]]
    how_often = _of_the_possibilities(own.chance, own.percent)
    if len(best) > 1:
        first = _names(simulation, best[:1])
        return f"{names} are level on average, and {first} is best in {how_often}."
    likeliest = max(options, key=lambda option: option.chance)
    if likeliest.percent == own.percent:
        return f"{names} is best on average, and in {how_often}."
    return (
        f"{names} is best on average, though in only {how_often}, against "
        f"{likeliest.how_often} for {_names(simulation, [likeliest.place])}."
    )


def _what_to_learn(simulation: Simulation, worths: Sequence[Worth], error: float) -> str:
    if not worths:
        return ""
    measure = simulation.problem.measure
    first, whole = (figures.supported(x, error) for x in (worths[0].evppi, simulation.evpi))
    if not simulation.evpi:
        return "Nothing that could be learned about the inputs would change that."
    if not whole:
        return "Learning more about the inputs is worth next to nothing."
    if not first:
        return (
            "No one input is worth pinning down alone, but all together are worth up to "
            f"{figures.amount(measure, whole)}."
        )
    claim = (
        f"Pinning down {worths[0].unknown.phrase} is worth up to {figures.amount(measure, first)}"
    )
    if len(worths) == 1:
        return f"{claim}."
    if worths[0].evppi - worths[1].evppi < 3 * error:
        return f"{claim}, and {worths[1].unknown.phrase} about as much."
    return f"{claim}, more than any other input."


def _options_table(simulation: Simulation, options: list[Standing]) -> Table:
    problem, best = simulation.problem, options[simulation.best[0]]
    phrasing, is_averse = phrasing_of(problem), simulation.valuation.tolerance is not None
    columns = [capitalised(phrasing.option_noun), "Best in (%)", "Mean", "Low", "High"]
    if is_averse:
        columns.append(criterion_heading(phrasing))
    columns += ["Worse by", "Worse by, low", "Worse by, high"]
    rows: list[Row] = []
    for option in options:
        spread, shortfall = option.spread, option.shortfall
        row: list[Value] = [
            option.label,
            figures.percentage(option.chance, option.percent, simulation.valid),
        ]
        row += [spread.mean.shown, spread.low.shown, spread.high.shown]
        if is_averse:
            row.append(option.value.shown)
        gaps = (shortfall.mean, shortfall.low, shortfall.high)
        rows.append([*row, *(None if option is best else gap.shown for gap in gaps)])
    marked = [(option.place, 5 if is_averse else 2) for option in options if option.is_best]
    title = f"{pictures.expected_heading(simulation)} over the possibilities"
    title += " (nine in ten lie between low and high)"
    return Table("options", title, columns, rows, marked)


def _worth_table(simulation: Simulation, worths: Sequence[Worth], error: float) -> Table:
    rows: list[Row] = [(w.unknown.label, figures.supported(w.evppi, error)) for w in worths]
    rows.append((f"{pictures.EVERYTHING} (EVPI)", figures.supported(simulation.evpi, error)))
    columns = ("Input", simulation.problem.measure.heading("Worth up to"))
    title = "The worth of learning each input before choosing (EVPPI)"
    subjects = [worth.unknown.cells[0] for worth in worths]
    table = Table("worth", title, columns, rows, subjects=subjects, shown=bool(worths))
    return replace(table, repeats_view=len(worths) <= pictures.INPUTS_DRAWN)


def _draws_table(simulation: Simulation, options: list[Standing]) -> Table:
    """Counts of one total are given as the shares that they came to."""
    study, kept, sign = simulation.study, simulation.kept, simulation.problem.measure.sign
    groups = [unknown.cells for unknown in learning.unknowns(study, list(simulation.inputs))]
    columns = ["Draw", *(learning.alone(study, cell).label for own in groups for cell in own)]
    phrasing = phrasing_of(simulation.problem)
    outcomes = [(phrasing.criterion, phrasing.measure.sign, kept.risks)]
    if kept.costs is not None and kept.effects is not None:
        noun = simulation.problem.measure.noun
        outcomes += [(f"expected {noun}", sign, kept.costs), ("expected effect", 1.0, kept.effects)]
    columns += [f"{option.name}: {name}" for name, _, _ in outcomes for option in options]

    def row(at: int) -> Row:
        cells: list[Value] = [at + 1]
        for own in groups:
            drawn = [simulation.inputs[cell].item(at) for cell in own]
            cells += drawn if len(own) == 1 else [weight / sum(drawn) for weight in drawn]
        for _, factor, values in outcomes:
            cells += [factor * value + 0.0 for value in values[:, at].tolist()]
        return cells

    return Table("draws", "The draws", columns, Computed(kept.risks.shape[1], row), shown=False)


def _method(simulation: Simulation) -> str:
    kept = simulation.kept.risks.shape[1]
    text = f"From {simulation.draws:,} draws of the uncertain inputs, rounded to what they support."
    if kept < simulation.valid:
        text += f" The intervals and the worth of each input use the first {kept:,}."
    return text


def _notes(simulation: Simulation) -> list[Finding]:
    study = simulation.study
    # The study counted the invalid draws in a quick look of its own.
    notes = [note for note in study.notes if note.code != "draws_left_out"]
    if not study.is_uncertain:
        notes.append(_NOTHING_UNCERTAIN)
    return [*notes, *simulation.notes]


def _as_json(
    simulation: Simulation, options: list[Standing], worths: Sequence[Worth]
) -> dict[str, Any]:
    # `shown` is its own inverse, so it gives back the problem's own sign.
    actions, own_sign = {}, simulation.problem.shown
    for option in options:
        low, high = sorted(own_sign(end.value) for end in (option.spread.low, option.spread.high))
        entry = {
            "mean": own_sign(option.spread.mean.value),
            "low": low,
            "high": high,
            "chance_best": option.chance,
        }
        if simulation.valuation.tolerance is not None:
            entry["certainty_equivalent"] = own_sign(option.value.value)
        actions[option.name] = entry
    return {
        "draws": simulation.draws,
        "best": [options[at].name for at in simulation.best],
        "actions": actions,
        "evpi": simulation.evpi,
        "evppi": {worth.unknown.id: worth.evppi for worth in worths},
    }
