"""Tipping points of every probability and cost in closed form, where each risk is a plain mean."""

from typing import NamedTuple

import numpy as np

from engine.core import ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import Cell
from engine.core.tables import Computed
from engine.kinds.table.problem import TableProblem
from engine.model.inputs import Tipping


class _Side(NamedTuple):
    """On one side of each input: the value where the decision changes, and the action beyond."""

    edges: Floats
    actions: Integers


def closed_form(problem: TableProblem, absorber: int | None) -> Tipping:
    """Returns the tipping points of the probabilities, and then of the costs row by row."""
    table = problem.table
    truths, actions = table.amounts.shape
    probabilities = table.probabilities if truths > 1 else np.empty(0)
    below, above = _cost_sides(problem)
    if truths > 1:
        lower, higher = _probability_sides(problem, absorber)
        below, above = _joined(lower, below), _joined(higher, above)

    def cell(at: int) -> Cell:
        if at < len(probabilities):
            return Cell("probabilities", at)
        truth, action = divmod(at - len(probabilities), actions)
        return Cell("matrix", truth, table.columns[action])

    count, spread = len(below.edges), float(np.ptp(problem.costs)) or 1.0
    return Tipping(
        fields=("probabilities", "matrix"),
        cells=Computed(count, cell),
        values=np.concatenate([probabilities, table.amounts.ravel()]),
        scales=np.where(np.arange(count) < len(probabilities), 1.0, spread),
        is_probability=np.arange(count) < len(probabilities),
        below=below.edges,
        above=above.edges,
        to_below=Computed(count, lambda at: int(below.actions[at])),
        to_above=Computed(count, lambda at: int(above.actions[at])),
    )


def _joined(first: _Side, second: _Side) -> _Side:
    return _Side(np.r_[first.edges, second.edges], np.r_[first.actions, second.actions])


def _cost_sides(problem: TableProblem) -> tuple[_Side, _Side]:
    """A rival wins once its cost falls by regret / p; the decision loses at margin / p."""
    table, sign = problem.table, problem.measure.sign
    costs, bounds = sign * table.amounts, problem.rounding_bounds
    decision, runner_up, regrets = problem.decision, problem.ranked(2)[-1], problem.regrets
    weights = np.where(table.probabilities > 0, table.probabilities, np.nan)[:, None]
    with np.errstate(over="ignore"):
        cheaper = costs - regrets / weights
        dearer = np.full(costs.shape, np.nan)
        if runner_up != decision:
            dearer[:, decision] = costs[:, decision] + regrets[runner_up] / weights[:, 0]
        noise = (bounds + max(bounds[decision], bounds[runner_up])) / weights
    cheaper[:, decision] = np.nan
    for edges in (cheaper, dearer):
        edges[ties.tied(edges, noise)] = 0.0
        edges[np.isinf(edges)] = np.nan
    own_action = np.tile(np.arange(costs.shape[1]), len(costs))
    rival_wins = _Side(sign * cheaper.ravel() + 0.0, own_action)
    decision_loses = _Side(sign * dearer.ravel() + 0.0, np.full(costs.size, runner_up))
    return (rival_wins, decision_loses) if sign > 0 else (decision_loses, rival_wins)


def _probability_sides(problem: TableProblem, absorber: int | None) -> tuple[_Side, _Side]:
    """Each rival's gap to the decision is a line in p, known from its two ends."""
    table, costs = problem.table, problem.costs
    sizes = problem.objective.magnitudes(table.amounts, table.effects)
    differences, sizes = costs - costs[:, [problem.decision]], sizes + sizes[:, [problem.decision]]
    at_zero, at_highest, highest = _at_both_ends(table.probabilities, absorber, differences)
    size_at_zero, size_at_highest, _ = _at_both_ends(table.probabilities, absorber, sizes)
    for gaps, size in ((at_zero, size_at_zero), (at_highest, size_at_highest)):
        gaps[ties.tied(gaps, ties.rounding_bound(size, len(costs)))] = 0.0
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = highest[:, None] * at_zero / (at_zero - at_highest)

    def nearest(gaps_at_end: Floats, direction: int) -> _Side:
        overtakes = (gaps_at_end < 0) & (at_zero != at_highest)
        distance = np.where(overtakes, direction * crossings, np.inf)
        least = distance.min(axis=1, keepdims=True)
        # Of the rivals that cross at one point, the steepest is best beyond it.
        together = distance <= least + 1e-13 * np.abs(least)
        edges = np.where(np.isfinite(least), direction * least, np.nan)
        return _Side(edges.ravel() + 0.0, np.where(together, gaps_at_end, np.inf).argmin(axis=1))

    return nearest(at_zero, -1), nearest(at_highest, 1)


def _at_both_ends(
    probabilities: Floats, absorber: int | None, terms: Floats
) -> tuple[Floats, Floats, Floats]:
    """Expected `terms` with each truth's probability at 0 and at its highest, and that highest."""
    shares = probabilities[:, None]
    rest = _sum_of_others(shares)
    equal_shares = _sum_of_others(terms) / (len(terms) - 1)
    at_zero = np.divide(_sum_of_others(shares * terms), rest, out=equal_shares, where=rest > 0)
    at_highest, highest = terms.copy(), np.ones(len(terms))
    if absorber is not None:
        others = np.arange(len(terms)) != absorber
        fixed = _sum_of_others(shares * others[:, None] * terms)
        room = shares + shares[absorber]
        at_zero[others] = (fixed + room * terms[absorber])[others]
        at_highest[others] = (fixed + room * terms)[others]
        highest[others] = room[others, 0]
    return at_zero, at_highest, highest


def _sum_of_others(rows: Floats) -> Floats:
    """Sums from both directions, since total minus own would cancel away a rare truth."""
    sums = np.zeros(rows.shape)
    sums[1:] = rows[:-1].cumsum(axis=0)
    sums[:-1] += rows[:0:-1].cumsum(axis=0)[::-1]
    return sums
