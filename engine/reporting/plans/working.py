"""Why this answer: each first move's expected value, taken apart."""

import re

import numpy as np

from engine.core.arrays import Floats
from engine.core.tables import Computed, Row, Table
from engine.core.wording import capitalised, listed, plural, sum_written_out
from engine.model.fields import number_in
from engine.reporting.answer import criterion_heading
from engine.reporting.chart import Bar, Category, Chart, Colour, Line, Point, range_around
from engine.reporting.plans.phrasing import TreePhrasing, tree_phrasing_of
from engine.reporting.report import Report
from engine.trees.plans import Move, Plan
from engine.trees.problem import Parts, TreeProblem

_BARS_DRAWN = 12
_PARTS_COLOURED = 7
_TERMS_TOLD = 4
_FEWEST_ON_A_CURVE, _MOST_DOTS = 3, 60


def report(problem: TreeProblem) -> Report:
    """Returns each option's expected value as a sum of chances times values."""
    phrasing, order = tree_phrasing_of(problem), problem.ranked(len(problem.options()))
    drawn = [problem.parts_of(option) for option in order[:_BARS_DRAWN]]
    charts = [*_value_against_action(phrasing), _bars(phrasing, order, drawn)]
    blocks = [*charts, _sums(phrasing, order, drawn), *phrasing.further_working()]
    return Report(blocks, headline=_why(phrasing, order, drawn[:2]))


def _terms(parts: Parts) -> dict[str, float]:
    return dict(zip(parts.names, (parts.chances * parts.values).tolist(), strict=True))


def _why(phrasing: TreePhrasing, order: list[Move | Plan], parts: list[Parts]) -> str:
    """`parts` are those of the best option and of any runner-up."""
    problem = phrasing.problem
    if len(order) == 1 and problem.opens_with_choice:
        return f"{phrasing.label(order[0])} is the only choice."
    if len(parts) == 2 and parts[0].names == parts[1].names and parts[0].names[1:]:
        sentence = _gains_and_losses(phrasing, order, *parts)
    else:
        sums = [_sum_in_words(phrasing, *each) for each in zip(order, parts, strict=False)]
        sentence = f"{capitalised('; '.join(sums))}."
    if problem.tolerance is None:
        return sentence
    premiums = (problem.measure.roughly(problem.risk_premium(move)) for move in order[:2])
    return f"{sentence} Its risk premium is {' against '.join(premiums)}."


def _sum_in_words(phrasing: TreePhrasing, option: Move | Plan, parts: Parts) -> str:
    shown = phrasing.problem.shown
    total = phrasing.measure.amount(shown(phrasing.problem.expected(option)))
    if len(parts.names) > 1:
        total = f"{sum_written_out(parts.chances, shown(parts.values), _TERMS_TOLD)} = {total}"
    return f"{phrasing.label(option)} comes to {total}"


def _gains_and_losses(
    phrasing: TreePhrasing, order: list[Move | Plan], own: Parts, rival: Parts
) -> str:
    problem, measure, names = phrasing.problem, phrasing.problem.measure, own.names
    best, next_best = map(phrasing.label, order[:2])
    gains = measure.sign * (rival.chances * rival.values - own.chances * own.values)
    gains[np.abs(gains) <= sum(problem.risk_and_bound(option)[1] for option in order[:2])] = 0.0

    def summed(side: Floats) -> str:
        where = np.argsort(-side, kind="stable")[: np.count_nonzero(side)].tolist()
        parts = listed([names[at] for at in where], most=3)
        return f"{measure.roughly(float(side.sum()))} on {parts}" if where else "nothing"

    return (
        f"Weighing each {own.noun} by its probability, {best} gains {summed(gains.clip(min=0))} "
        f"against {next_best}, and gives up {summed(-gains.clip(max=0))}."
    )


def _value_against_action(phrasing: TreePhrasing) -> list[Chart]:
    """Returns the curve through actions such as "Order 1", "Order 2"; nothing for any others."""
    problem = phrasing.problem
    moves = [move for move in problem.first_moves() or () if problem.is_final(move)]
    move_at = {x: move for move in moves if (x := number_in(problem.name(move))) is not None}
    stems = {re.sub(r"[-−\d.,\s]+", " ", problem.name(move)).strip() for move in moves}
    if len(moves) < _FEWEST_ON_A_CURVE or len(move_at) < len(moves) or len(stems) > 1:
        return []
    value_at = {x: problem.shown(problem.value(move_at[x])) for x in sorted(move_at)}
    xs, ys, winners = np.array([*value_at]), np.array([*value_at.values()]), problem.winners()
    best = [x for x in value_at if move_at[x] in winners][:_PARTS_COLOURED]
    colours = phrasing.colours(move_at[x] for x in best)
    chart = Chart(
        f"{capitalised(phrasing.criterion)} of each action",
        stems.pop() or "Action",
        criterion_heading(phrasing),
        range_around(xs, margin=0.04),
        range_around(ys, margin=0.15),
        lines=[Line("", None, xs, ys, dotted=len(xs) <= _MOST_DOTS)],
        points=[
            Point(problem.name(move_at[x]), colours[move_at[x]], x, value_at[x], is_best=True)
            for x in best
        ],
    )
    return [chart]


def _bars(phrasing: TreePhrasing, order: list[Move | Plan], parts: list[Parts]) -> Chart:
    """`parts` are those of the first options, which get a bar each."""
    problem, moves = phrasing.problem, order[: len(parts)]
    measure = problem.measure
    terms = [{name: problem.shown(term) for name, term in _terms(own).items()} for own in parts]
    part_noun, is_whole = parts[0].noun, len({name for own in terms for name in own}) == 1
    weights: dict[str, float] = {}
    for name, term in (item for own in terms for item in own.items()):
        weights[name] = weights.get(name, 0.0) + abs(term)
    heaviest = set(sorted(weights, key=lambda name: -weights[name])[:_PARTS_COLOURED])
    colours = {name: Category(at) for at, name in enumerate(n for n in weights if n in heaviest)}
    bars = []
    for move, own in zip(moves, terms, strict=True):
        stack: list[tuple[str, Colour, float]] = [
            ("" if is_whole else name, colour, own[name])
            for name, colour in colours.items()
            if name in own
        ]
        if others := [term for name, term in own.items() if name not in colours]:
            stack.append((f"Other {plural(part_noun)}", None, sum(others)))
        label = measure.amount(problem.shown(problem.expected(move)))
        bars.append(Bar.stacked(problem.name(move), stack, label, move == problem.decision))
    noun = phrasing.measure.noun
    caption = f"Each part is one {part_noun}'s probability times the {noun} there."
    title = f"Expected {noun}, by {part_noun}"
    if is_whole:
        title, caption = f"Expected {noun}", ""
    if len(order) > len(moves):
        caption = f"{caption} The best {len(moves)} options are shown.".lstrip()
    return Chart.of_bars(title, measure.heading(f"Expected {noun}"), bars, caption)


def _sums(phrasing: TreePhrasing, order: list[Move | Plan], drawn: list[Parts]) -> Table:
    problem = phrasing.problem

    def row(place: int) -> Row:
        move, parts = order[place], problem.parts_of(order[place])
        terms = sum_written_out(parts.chances, problem.shown(parts.values))
        return problem.name(move), problem.shown(problem.expected(move)), f"= {terms}"

    noun = phrasing.measure.noun
    columns = (
        capitalised(phrasing.option_noun),
        problem.measure.heading(f"Expected {noun}"),
        f"Sum of probability × {noun}",
    )
    order_told = "best first" if problem.tolerance is None else "ranked by certainty equivalent"
    title = f"Expected {noun} of each {phrasing.option_noun}, {order_told}"
    repeats_bars = len(drawn) == len(order) and all(len(parts.names) == 1 for parts in drawn)
    rows = Computed(len(order), row)
    return Table("working", title, columns, rows, {(0, 0), (0, 1)}, repeats_view=repeats_bars)
