"""With two classes: a policy as thresholds on one probability, and decision curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from engine.cases import batch
from engine.cases.batch import Batch, Wanted
from engine.cases.evaluation.policy_cost import require_weight
from engine.cases.evaluation.reliability import forecasts
from engine.cases.policy.capacity import Policy
from engine.cases.policy.decider import Decider
from engine.cases.policy.table_decider import PricedMoves, TableDecider
from engine.core import limits, ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import InputError, Remedy, error
from engine.core.wording import listed

_LOG_ODDS_TRIED, _HALVINGS = np.linspace(-16.0, 16.0, 6401), 36
# Enough for risks that are equal on paper to tie, and far too few to move a border.
_ROUNDINGS_IN_A_PLAN = 100


@dataclass(frozen=True)
class ActionBand:
    """The probabilities of the positive class at which one action is the decision."""

    action: int
    start: float
    end: float
    # Whether a case exactly at `start` is given this action: ties go to the first listed.
    includes_start: bool


@dataclass(frozen=True)
class BorderCurve:
    """The mean realised cost as the threshold between two actions moves, the others held."""

    below: int
    above: int
    # Each threshold is the lowest probability that is given the action above it.
    thresholds: Floats
    costs: Floats


@dataclass(frozen=True)
class Thresholds:
    """Costs are means per case, with payoffs negated. Every threshold keeps any limit."""

    decider: Decider
    positive: str
    # If costs differ by case, these are for a case with each column at its mean.
    bands: Sequence[ActionBand]
    has_own_costs: bool
    is_limited: bool
    realised: float
    # The thresholds, one per border, that would have cost least, and that cost. Under a limit,
    # only one of them is moved.
    hindsight: Sequence[float]
    hindsight_cost: float
    curves: Sequence[BorderCurve]


def action_bands(costs: Floats, positive: int) -> list[ActionBand]:
    """Returns the lower envelope of a two-row table of costs, from probability 0 to 1."""
    if_negative, slopes = costs[1 - positive], costs[positive] - costs[1 - positive]

    def decision_at(share: float) -> int:
        shares = np.array([[share], [ties.complement(np.array([share]))]])
        return int(batch.choose(shares if positive == 0 else shares[::-1], costs).action[0])

    crossings, action = [0.0], int(np.lexsort((slopes, if_negative))[0])
    while len(falling := np.flatnonzero(slopes < slopes[action])):
        meets = (if_negative[falling] - if_negative[action]) / (slopes[action] - slopes[falling])
        first = np.lexsort((slopes[falling], meets))[0]
        crossing, action = ties.without_noise(float(meets[first])), int(falling[first])
        if crossings[-1] < crossing < 1:
            crossings.append(crossing)
    bands: list[ActionBand] = []
    for start, end in pairwise([*crossings, 1.0]):
        action = decision_at((start + end) / 2)
        if bands and bands[-1].action == action:
            start = bands.pop().start
        bands.append(ActionBand(action, start, end, decision_at(start) == action))
    return bands


def policy_bands(policy: Policy, positive: str, has_own_costs: bool) -> list[ActionBand] | None:
    """Returns the bands that give the policy's decisions, or None if no one set of bands does.

    A limit acts as a surcharge on its action: the saving that a case needs to get a place.
    """
    decider, cutoff = policy.decider.table, policy.cutoff
    if decider is None or len(decider.truths) != 2 or has_own_costs:
        return None
    surcharges, at = np.zeros(len(decider.actions)), decider.truths.index(positive)
    if cutoff and cutoff.left_out:
        if cutoff.per:
            return None
        surcharges[cutoff.action] = min((cutoff.price + cutoff.least_saving) / 2, limits.MAGNITUDE)
    if not decider.has_linear_risks:
        return _bands_by_halving(decider, at, surcharges)
    return action_bands(decider.costs + np.minimum(surcharges, 2 * np.ptp(decider.costs)), at)


def _bands_by_halving(decider: TableDecider, positive: int, surcharges: Floats) -> list[ActionBand]:
    """Returns the bands where risks bend, by closing in on each change along a fine grid."""

    def decisions_at(shares: Floats) -> Integers:
        both = np.array([shares, 1 - shares] if positive == 0 else [1 - shares, shares])
        blocks = Batch(both[None], np.arange(len(shares))).blocks(decider.width)
        criteria = np.hstack([decider.priced(block).criteria for block in blocks])
        criteria += surcharges[:, None]
        bounds = ties.rounding_bound(np.abs(criteria), _ROUNDINGS_IN_A_PLAN)
        return np.asarray(ties.is_least(criteria, bounds).argmax(axis=0))

    grid = 1 / (1 + np.exp(-_LOG_ODDS_TRIED))
    decisions = decisions_at(grid)
    changes = np.flatnonzero(np.diff(decisions))
    low, high = grid[changes], grid[changes + 1]
    for _ in range(_HALVINGS if len(changes) else 0):
        middle = (low + high) / 2
        is_below = decisions_at(middle) == decisions[changes]
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    actions = decisions[np.r_[0, changes + 1]].tolist()
    stretches = pairwise([0.0, *(float(f"{border:.10g}") for border in high), 1.0])
    return [
        ActionBand(action, start, end, includes_start=action <= before)
        for action, before, (start, end) in zip(
            actions, [actions[0], *actions], stretches, strict=False
        )
    ]


def thresholds(policy: Policy, batch: Batch, positive: str) -> Thresholds:
    """Returns each action's band, and the realised cost as each threshold moves."""
    decider, cutoff = policy.decider.table, policy.cutoff
    if decider is None or len(decider.truths) != 2:
        raise InputError("Thresholds need a table with two truths.")
    if batch.truths is None:
        message = "Thresholds are judged against the truths of the cases."
        raise InputError(error(message, remedy=Remedy("truth")))
    require_weight(batch.weight)
    at, priced = decider.truths.index(positive), decider.priced(batch)
    if priced.has_own_costs and not decider.has_linear_risks:
        raise InputError("Each case has its own costs and its own plan, so its own thresholds.")
    if cutoff and (cutoff.per or priced.has_own_costs):
        each = cutoff.per or "case"
        raise InputError(
            f"The places for {decider.actions[cutoff.action]} go to the cases that save most, so "
            f"each {each} has its own threshold. See what the limit costs under Capacity."
        )
    bands, choices = policy_bands(policy, positive, False), policy.decide(priced).choices
    assert bands is not None
    workload = np.bincount(choices[0], minlength=len(decider.actions))
    actions = [band.action for band in bands]
    if decider.has_linear_risks:
        # An action without a band may still win a tie, or suit a case with unusual costs.
        in_use = {*actions, *np.flatnonzero(workload).tolist()}
        actions = sorted(in_use, key=lambda a: decider.costs[1 - at, a] - decider.costs[at, a])
    if len(actions) == 1:
        name = decider.actions[actions[0]]
        raise InputError(f"{name} is best at every probability, so there is no threshold.")
    scores, totals = _running_totals(priced, at, actions)
    totals, weights = totals[:-1], totals[-1]
    held = best_splits = _best_splits(totals)
    if not decider.has_linear_risks:
        # A test may be best in two bands, so the workload does not say where each band ends.
        sides: list[Any] = ["left" if band.includes_start else "right" for band in bands]
        held = [
            int(np.searchsorted(scores, b.start, s)) for b, s in zip(bands, sides, strict=True)
        ][1:]
    elif not priced.has_own_costs:
        cases_below = workload[actions].cumsum()
        held = _splits_at(batch.probabilities[0, at], scores, cases_below[:-1].tolist())
    best_splits = held if cutoff else best_splits
    # Above the highest probability stands a threshold that no case reaches.
    candidates = np.r_[scores, np.nextafter(scores[-1], 2)]
    curves = []
    for border, (below, above) in enumerate(pairwise(actions)):
        lowest, split, highest = [0, *held, len(scores)][border : border + 3]
        if cutoff and cutoff.action == below:
            furthest = np.searchsorted(weights, weights[lowest] + cutoff.limit, side="right") - 1
            highest = int(np.clip(furthest, split, highest))
        elif cutoff and cutoff.action == above:
            furthest = np.searchsorted(weights, weights[highest] - cutoff.limit)
            lowest = int(np.clip(furthest, lowest, split))
        change = totals[border] - totals[border + 1]
        costs = _total(totals, held) + change[lowest : highest + 1] - change[split]
        if cutoff and costs.min() < _total(totals, best_splits):
            best_splits = [*held[:border], lowest + int(costs.argmin()), *held[border + 1 :]]
        curves.append(
            BorderCurve(below, above, candidates[lowest : highest + 1], costs / batch.weight)
        )
    return Thresholds(
        decider,
        positive,
        bands,
        priced.has_own_costs,
        cutoff is not None,
        float(batch.total(priced.realised(choices)) / batch.weight),
        candidates[best_splits].tolist(),
        _total(totals, best_splits) / batch.weight,
        curves,
    )


def counts_below(scores: Floats, is_positive: Flags) -> tuple[Floats, Floats]:
    """Returns the distinct scores, ascending, and the negatives and positives up to each."""
    # Doubles that are not negative sort as their bits do, and the sign bit is spare. With the
    # truth packed into it, one plain sort replaces a much slower argsort.
    keys = (np.ascontiguousarray(scores).view(np.uint64) << np.uint64(1)) | is_positive
    # numpy's own sort is several times slower than this on some AMD processors.
    keys = pl.Series(keys).sort().to_numpy()
    counts = np.empty((2, len(keys)))
    (keys & np.uint64(1)).view(np.int64).cumsum(out=counts[1])
    np.subtract(np.arange(1.0, len(keys) + 1), counts[1], out=counts[0])
    return _at_distinct((keys >> np.uint64(1)).view(np.float64), counts)


def _at_distinct(ordered: Floats, running: Floats) -> tuple[Floats, Floats]:
    is_last = np.r_[ordered[1:] != ordered[:-1], True]
    return (ordered, running) if is_last.all() else (ordered[is_last], running[:, is_last])


def _running_totals(
    priced: PricedMoves, positive: int, actions: list[int]
) -> tuple[Floats, Floats]:
    """Returns the distinct scores, and running totals over the cases with the lowest n of them.

    There is a row for the cost of each action, and then one for the weight.
    """
    batch = priced.batch
    assert batch.truths is not None
    scores = batch.probabilities[0, positive]
    if priced.fixed_costs is None or batch.weights is not None:
        order = np.argsort(scores)
        costs = np.vstack([priced.outcomes[actions], np.ones(len(batch))]) * batch.row_weights
        distinct, totals = _at_distinct(scores[order], costs[:, order].cumsum(axis=1))
    else:
        distinct, counts = counts_below(scores, batch.truths[0] == positive)
        totals = np.c_[priced.fixed_costs[[1 - positive, positive]][:, actions], [1, 1]].T @ counts
    return distinct, np.hstack([np.zeros((len(totals), 1)), totals])


def _splits_at(scores: Floats, distinct: Floats, cases_below: list[int]) -> list[int]:
    """Returns how many distinct scores the lowest so many cases have."""
    highest = np.partition(scores, [max(0, count - 1) for count in cases_below])
    return [
        int(np.searchsorted(distinct, highest[count - 1])) + 1 if count else 0
        for count in cases_below
    ]


def _best_splits(totals: Floats) -> list[int]:
    """Returns where each action should give way to the next, for the least cost in all."""
    # `least[n]` is the least cost of the lowest n scores under the actions so far.
    least, costs_of_switching = totals[0], []
    for running in totals[1:]:
        costs_of_switching.append(least - running)
        least = running + np.minimum.accumulate(costs_of_switching[-1])
    splits = [totals.shape[1] - 1]
    for costs in reversed(costs_of_switching):
        splits.append(int(costs[: splits[-1] + 1].argmin()))
    return splits[:0:-1]


def _total(totals: Floats, splits: list[int]) -> float:
    stretches = pairwise([0, *splits, totals.shape[1] - 1])
    return float(sum(row[b] - row[a] for row, (a, b) in zip(totals, stretches, strict=True)))


PERCENTS = np.arange(1, 100)
THRESHOLDS = PERCENTS / 100


@dataclass(frozen=True)
class NetBenefit:
    """At each of THRESHOLDS: by following the model, and by calling every case positive.

    At t it is (true positives - false positives * t / (1 - t)) / cases, where a case is called
    positive when its probability is at least t.
    """

    positive: str
    model: Floats
    all_positive: Floats


class NetBenefitTally:
    def __init__(self, wanted: Wanted, positive: str) -> None:
        if positive not in wanted.names:
            known = listed(wanted.names, "or", most=12)
            raise InputError(f"Net benefit is asked for “{positive}”; expected {known}.")
        self._wanted, self._positive = wanted, positive
        # The weight of negatives and of positives, by the number of thresholds that they reach.
        self._weights = np.zeros((2, len(THRESHOLDS) + 1))

    def add(self, batch: Batch) -> None:
        if batch.truths is None:
            message = "Net benefit needs the truths of the cases."
            raise InputError(error(message, remedy=Remedy("truth")))
        (forecast,), (happened,) = forecasts(batch, self._wanted, self._positive)
        lowest = THRESHOLDS - ties.rounding_bound(THRESHOLDS, 1)
        slots = np.searchsorted(lowest, forecast, side="right") + happened * self._weights.shape[1]
        self._weights += np.bincount(slots, batch.weights, self._weights.size).reshape(2, -1)

    def result(self) -> NetBenefit:
        reaching = self._weights[:, ::-1].cumsum(axis=1)[:, ::-1] / self._weights.sum()
        negatives, positives = reaching
        odds = THRESHOLDS / (1 - THRESHOLDS)
        model, everyone = positives[1:] - negatives[1:] * odds, positives[0] - negatives[0] * odds
        return NetBenefit(self._positive, model, everyone)
