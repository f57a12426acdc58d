"""Why this answer: each first move's expected value, taken apart."""

import numpy as np

from engine.core.arrays import Floats
from engine.core.tables import Computed, Row, Table
from engine.core.wording import capitalised, listed, plural, sum_written_out
from engine.reporting.chart import Bar, Category, Chart, Colour
from engine.reporting.plans.phrasing import TreePhrasing, tree_phrasing_of
from engine.reporting.report import Report
from engine.trees.plans import Move, Plan
from engine.trees.problem import Parts, TreeProblem

_BARS_DRAWN = 12
_PARTS_COLOURED = 7
_TERMS_TOLD = 4


def report(problem: TreeProblem) -> Report:
    """Returns each option's expected value as a sum of chances times values."""
    phrasing, order = tree_phrasing_of(problem), problem.ranked(len(problem.options()))
    blocks = [_bars(phrasing, order), _sums(phrasing, order), *phrasing.further_working()]
    return Report(blocks, headline=_why(phrasing, order))


def _terms(parts: Parts) -> dict[str, float]:
    return dict(zip(parts.names, (parts.chances * parts.values).tolist(), strict=True))


def _why(phrasing: TreePhrasing, order: list[Move | Plan]) -> str:
    problem = phrasing.problem
    if len(order) == 1 and problem.opens_with_choice:
        return f"{phrasing.label(order[0])} is the only choice."
    parts = [problem.parts_of(option) for option in order[:2]]
    if len(parts) == 2 and parts[0].names == parts[1].names and parts[0].names[1:]:
        sentence = _gains_and_losses(phrasing, order, *parts)
    else:
        sums = [_sum_in_words(phrasing, *each) for each in zip(order, parts, strict=False)]
        sentence = f"{capitalised('; '.join(sums))}."
    if problem.tolerance is None:
        return sentence
    premiums = (problem.measure.amount(problem.risk_premium(move)) for move in order[:2])
    return f"{sentence} Its risk premium is {' against '.join(premiums)}."


def _sum_in_words(phrasing: TreePhrasing, option: Move | Plan, parts: Parts) -> str:
    total = phrasing.problem.measure.amount(phrasing.problem.expected(option))
    if len(parts.names) > 1:
        total = f"{sum_written_out(parts.chances, parts.values, _TERMS_TOLD)} = {total}"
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
        parts = listed([names[at] for at in where], "or", most=3)
        return f"{measure.amount(float(side.sum()))} on {parts}" if where else "nothing"

    return (
        f"Weighing each {own.noun} by its probability, {best} gains {summed(gains.clip(min=0))} "
        f"against {next_best}, and gives up {summed(-gains.clip(max=0))}."
    )


def _bars(phrasing: TreePhrasing, order: list[Move | Plan]) -> Chart:
    problem, moves = phrasing.problem, order[:_BARS_DRAWN]
    measure, parts = problem.measure, [problem.parts_of(move) for move in moves]
    terms, part_noun = [_terms(own) for own in parts], parts[0].noun
    weights: dict[str, float] = {}
    for name, term in (item for own in terms for item in own.items()):
        weights[name] = weights.get(name, 0.0) + abs(term)
    heaviest = set(sorted(weights, key=lambda name: -weights[name])[:_PARTS_COLOURED])
    colours = {name: Category(at) for at, name in enumerate(n for n in weights if n in heaviest)}
    bars = []
    for move, own in zip(moves, terms, strict=True):
        stack: list[tuple[str, Colour, float]] = [
            (name, colour, own[name]) for name, colour in colours.items() if name in own
        ]
        if others := [term for name, term in own.items() if name not in colours]:
            stack.append((f"Other {plural(part_noun)}", None, sum(others)))
        label = measure.amount(problem.expected(move))
        bars.append(Bar.stacked(problem.name(move), stack, label, move == problem.decision))
    noun = phrasing.outcome_noun
    caption = f"Each part is one {part_noun}'s probability times the {noun} there."
    if len(order) > len(moves):
        caption += f" The best {len(moves)} options are shown."
    title = f"Expected {noun}, by {part_noun}"
    return Chart.of_bars(title, measure.heading(f"Expected {noun}"), bars, caption)


def _sums(phrasing: TreePhrasing, order: list[Move | Plan]) -> Table:
    problem = phrasing.problem

    def row(place: int) -> Row:
        move, parts = order[place], problem.parts_of(order[place])
        terms = sum_written_out(parts.chances, parts.values)
        return problem.name(move), problem.expected(move), f"= {terms}"

    noun = phrasing.outcome_noun
    columns = (
        capitalised(phrasing.option_noun),
        problem.measure.heading(f"Expected {noun}"),
        f"Sum of probability × {noun}",
    )
    order_told = "best first" if problem.tolerance is None else "ranked by certainty equivalent"
    title = f"Expected {noun} of each {phrasing.option_noun}, {order_told}"
    return Table("working", title, columns, Computed(len(order), row), {(0, 0), (0, 1)})
