"""What a policy costs over some cases, beside two plainer ways, and how sure that is."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy import table_decider
from engine.cases.policy.capacity import Policy
from engine.cases.policy.decider import Decider, Decisions, PricedBatch
from engine.core import ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import InputError

# Mean costs of several ways to decide the same cases, and how sure their differences are.

NORMAL_95 = 1.959963984540054
# A total is summed pairwise, so its rounding error is that of about this many terms.
_TERMS_IN_A_TOTAL = 64


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval. One case gives no interval."""

    value: float
    interval: tuple[float, float] | None

    @property
    def may_be_zero(self) -> bool:
        return self.interval is None or self.interval[0] <= 0 <= self.interval[1]


class PairedCosts:
    """Running totals. Moments are of differences from the first way, which keeps them small."""

    def __init__(self, ways: int) -> None:
        self._cases = 0
        self._weight = self._squared_weight = 0.0
        self._totals = np.zeros(ways)
        self._first_moments, self._second_moments = np.zeros(ways), np.zeros((ways, ways))

    def add(self, costs: Floats, weights: Floats | None, are_repeats: bool = False) -> None:
        """`costs` is by way and case. Under `are_repeats`, a weight is a number of like cases."""
        if weights is None:
            weights, are_repeats = np.ones(costs.shape[1]), True
        squares = weights if are_repeats else weights**2
        differences = costs - costs[0]
        self._cases += round(weights.sum()) if are_repeats else len(weights)
        self._weight += float(weights.sum())
        self._squared_weight += float(squares.sum())
        self._totals += (costs * weights).sum(axis=1)
        weighted = differences * squares
        self._first_moments += weighted.sum(axis=1)
        self._second_moments += weighted @ differences.T

    def mean(self, way: int) -> float:
        return float(self._totals[way] / self._weight)

    def extra(self, way: int, over: int) -> Estimate:
        """Returns the mean of the paired differences, with 1.96 standard errors either side."""
        extra = difference(self.mean(way), self.mean(over))
        first = self._first_moments[way] - self._first_moments[over]
        moments = self._second_moments
        second = moments[way, way] - 2 * moments[way, over] + moments[over, over]
        return estimate(extra, self._cases, self._weight, (self._squared_weight, first, second))


def estimate(mean: float, cases: int, weight: float, moments: Sequence[float]) -> Estimate:
    """Returns a weighted mean of x with its interval, given the sums of w², w²x and w²x²."""
    if cases < 2:
        return Estimate(mean, None)
    zeroth, first, second = moments
    spread = max(0.0, second - 2 * mean * first + mean**2 * zeroth)
    reach = NORMAL_95 * math.sqrt(spread * cases / (cases - 1)) / weight
    return Estimate(mean, (mean - reach, mean + reach))


def difference(mean: float, other: float) -> float:
    """Returns one mean less another, or 0 where that is only rounding."""
    slack = ties.rounding_bound(abs(mean) + abs(other), _TERMS_IN_A_TOTAL)
    return 0.0 if ties.tied(mean - other, slack) else mean - other


# Whether what happened is further from what the probabilities promised than chance explains.

# How often a calibrated model is accused: for its cost, for any count, and for any bin.
_CHANCE_OF_A_COST = 0.01
_CHANCE_OF_ANY_COUNT = 0.002
_CHANCE_OF_ANY_BIN = 0.05
# Below this, a count is too far from normal to be judged so.
_LEAST_VARIANCE = 5.0


@dataclass(frozen=True)
class CountSurprise:
    """The cases of one truth among those given one action."""

    part: int
    truth: int
    action: int
    promised: float
    found: int


def is_cost_surprising(expected: float, realised: float, variance: float, among: int = 1) -> bool:
    """`variance` is that of the realised cost. `among` is how many such costs are judged."""
    rounding = 1e-9 * (abs(expected) + abs(realised))
    reach = _standard_errors(_CHANCE_OF_A_COST / among) * math.sqrt(max(variance, 0.0))
    return bool(abs(realised - expected) > reach + rounding)


def is_share_surprising(promised: float, found: float, cases: float, among: int) -> bool:
    """Judges how often an event happened. A single case is never enough to accuse a model."""
    spread = math.sqrt(max(cases * promised * (1 - promised), 0.0))
    return cases * abs(found - promised) - 1 > _standard_errors(_CHANCE_OF_ANY_BIN / among) * spread


def _standard_errors(chance: float) -> float:
    return -NormalDist().inv_cdf(chance / 2)


def most_surprising_count(promised: Floats, found: Integers) -> CountSurprise | None:
    """Returns the count that chance explains least, or None if it explains them all.

    Both are by part, truth and action. Counts show what a few large costs would hide.
    """
    decided = np.maximum(found.sum(axis=1, keepdims=True), 1)
    # The binomial's variance, which is the most that cases with this mean probability can have.
    variances = promised * (1 - promised / decided)
    can_be_judged = variances >= _LEAST_VARIANCE
    if not can_be_judged.any():
        return None
    excess = found - promised
    errors = np.where(can_be_judged, np.abs(excess) - 1, 0) / np.sqrt(np.maximum(variances, 1))
    if errors.max() <= _standard_errors(_CHANCE_OF_ANY_COUNT / int(can_be_judged.sum())):
        return None
    # With two truths, one's excess is the other's shortfall. The rarer one is the news.
    is_worst = errors >= errors.max() * (1 - 1e-9)
    place = np.unravel_index(np.where(is_worst, promised, np.inf).argmin(), promised.shape)
    part, truth, action = map(int, place)
    return CountSurprise(part, truth, action, float(promised[place]), int(found[place]))


# What a policy costs over some cases, beside two plainer ways of deciding them.

# Is shown every block with its decisions, so that further figures need no pass of their own.
Observer = Callable[[PricedBatch, Decisions], None]
_POLICY, _MOST_PROBABLE, _CONSTANT = range(3)


class Cases(Protocol):
    """Cases that can be read more than once: a batch, a file, or a file held in memory."""

    def blocks(self, width: int) -> Iterable[Batch]: ...


@dataclass(frozen=True)
class Costs:
    """Means per case, with payoffs negated. What needs the truths is None without them."""

    expected: float
    realised: float | None
    # What the policy saves against this way of deciding.
    saving: Estimate | None
    # The rows given each action, by part and action.
    workload: Integers


@dataclass(frozen=True)
class Evaluation:
    policy: Policy
    cases: int
    rows: int
    costs: Costs
    # Of acting on the most probable truth, and of the best decision to give every case. Neither
    # heeds a capacity. The second is None where the rules allow no such decision.
    most_probable: Costs
    constant: Costs | None
    constant_choices: Sequence[int]
    # Realised cost over the constant decision's, both measured above each truth's least cost.
    normalised: float | None = None
    # Rows, by part, truth and action.
    confusion: Integers | None = None
    # For a table with truths: the share of the mean realised cost, by truth and action.
    cost_by_outcome: Floats | None = None
    # For a loss summed over labels: each label's mean expected cost, and then its realised cost.
    cost_by_label: Floats | None = None
    is_cost_surprising: bool = False
    count_surprise: CountSurprise | None = None
    # Under a what-if, the cases that are decided otherwise than without it.
    flipped: int | None = None


def evaluate(policy: Policy, cases: Cases, observers: Sequence[Observer] = ()) -> Evaluation:
    """Returns the policy's figures, mostly after one pass over the cases."""
    decider = policy.decider
    search = decider.constant_search()
    merger: table_decider.Merger | None = None
    tally: _Tally | None = None
    for batch in cases.blocks(decider.width):
        priced = decider.priced(batch)
        decisions = policy.decide(priced)
        for observe in observers:
            observe(priced, decisions)
        if table_decider.can_merge(decider, batch):
            merger = merger or table_decider.Merger(decider)
            merger.add(batch, decisions)
        else:
            search.add(batch)
            # The first block's best constant decision is nearly always the whole file's.
            tally = tally or _Tally(decider, search.best())
            tally.add(priced, decisions)
    if merger:
        merged = merger.merged()
        search.add(merged.batch)
        tally = _Tally(decider, search.best())
        tally.add_merged(merged)
    assert tally is not None
    constant = search.best()
    if constant is None:
        tally.constant = None
    elif tally.constant is None or (constant != tally.constant).any():
        tally = _Tally(decider, constant)
        for priced in map(decider.priced, cases.blocks(decider.width)):
            tally.add(priced, policy.decide(priced))
    return tally.evaluation(policy)


def require_weight(weight: float) -> None:
    if not weight:
        raise InputError("Every weight is zero, so there is nothing to average.")


class _Tally:
    """Running totals for the policy, for acting on the most probable truth, and for a constant."""

    def __init__(self, decider: Decider, constant: Integers | None) -> None:
        self._decider, self.constant = decider, constant
        parts = max(1, len(decider.labels))
        shape = parts, len(decider.truths), len(decider.actions)
        self._cases = self._rows = 0
        self._weight = self._least_realised = self._variance = 0.0
        self._has_truths = self._has_weights = False
        self._expected, self._realised = np.zeros(3), PairedCosts(3)
        self._workload = np.zeros((2, parts, len(decider.actions)))
        self._confusion, self._promised = np.zeros(shape), np.zeros(shape)
        self._cost_by_outcome: Floats | None = None
        self._cost_by_label: Floats | None = None

    def add(self, priced: PricedBatch, decisions: Decisions) -> None:
        self._has_weights = priced.batch.weights is not None
        self._add(priced, decisions, priced.most_probable(), repeats=None)

    def add_merged(self, merged: table_decider.Merged) -> None:
        priced = self._decider.priced(merged.batch)
        risk = priced.expected(merged.choices)
        self._add(
            priced, Decisions(merged.choices, risk), merged.most_probable, merged.batch.weights
        )
        self._variance -= merged.squared_risks - merged.batch.total(risk**2)

    def _add(
        self,
        priced: PricedBatch,
        decisions: Decisions,
        most_probable: Integers,
        repeats: Floats | None,
    ) -> None:
        batch, choices = priced.batch, decisions.choices
        constant = choices
        if self.constant is not None:
            constant = np.repeat(self.constant.astype(choices.dtype)[:, None], len(batch), axis=1)
        self._cases += batch.case_count if repeats is None else round(batch.weight)
        self._rows += len(batch) if repeats is None else round(batch.weight)
        self._weight += batch.weight
        risks = decisions.risk, priced.expected(most_probable), priced.expected(constant)
        self._expected += [batch.total(risk) for risk in risks]
        for workload, way in zip(self._workload, (choices, most_probable), strict=True):
            workload += [np.bincount(part, repeats, workload.shape[1]) for part in way]
        if by_label := priced.totals_by_label(choices):
            totals = np.array([each for each in by_label if each is not None])
            self._cost_by_label = _plus(self._cost_by_label, totals)
        if batch.truths is None:
            return
        self._has_truths = True
        realised = np.array([priced.realised(way) for way in (choices, most_probable, constant)])
        self._realised.add(realised, batch.case_weights, are_repeats=repeats is not None)
        self._least_realised += batch.total(priced.least_realised())
        variance = priced.variance(decisions)
        if variance is None:
            variance = (realised[_POLICY] - decisions.risk) ** 2
        if batch.case_weights is not None and repeats is None:
            variance = variance * batch.case_weights
        self._variance += batch.total(variance)
        self._count_outcomes(batch, choices, realised[_POLICY], repeats)

    def _count_outcomes(
        self, batch: Batch, choices: Integers, realised: Floats, repeats: Floats | None
    ) -> None:
        assert batch.truths is not None
        _, truths, actions = self._confusion.shape
        for part, chosen in enumerate(choices.astype(np.intp)):
            outcomes = batch.truths[part] * np.intp(actions) + chosen
            counts = np.bincount(outcomes, repeats, truths * actions)
            self._confusion[part] += counts.reshape(truths, actions)
            shares = batch.probabilities[part] * (1.0 if repeats is None else repeats)
            self._promised[part] += [np.bincount(chosen, share, actions) for share in shares]
        if not self._decider.labels and batch.starts is None:
            weighted = realised if batch.weights is None else realised * batch.weights
            totals = np.bincount(outcomes, weighted, truths * actions).reshape(truths, actions)
            self._cost_by_outcome = _plus(self._cost_by_outcome, totals.astype(float))

    def _costs(self, way: int, workload: Floats) -> Costs:
        expected, counts = float(self._expected[way] / self._weight), workload.astype(np.int64)
        if not self._has_truths:
            return Costs(expected, None, None, counts)
        saving = None if way == _POLICY else self._realised.extra(way, over=_POLICY)
        return Costs(expected, self._realised.mean(way), saving, counts)

    def evaluation(self, policy: Policy) -> Evaluation:
        require_weight(self._weight)
        costs, constant = self._costs(_POLICY, self._workload[_POLICY]), None
        if self.constant is not None:
            workload = self._rows * np.eye(len(self._decider.actions))[self.constant]
            constant = self._costs(_CONSTANT, workload)
        confusion = self._confusion.astype(np.int64) if self._has_truths else None
        return Evaluation(
            policy,
            self._cases,
            self._rows,
            costs,
            self._costs(_MOST_PROBABLE, self._workload[_MOST_PROBABLE]),
            constant,
            [] if self.constant is None else self.constant.tolist(),
            self._normalised(costs, constant),
            confusion,
            None if self._cost_by_outcome is None else self._cost_by_outcome / self._weight,
            None if self._cost_by_label is None else self._cost_by_label / self._weight,
            self._is_cost_surprising(costs),
            self._count_surprise(confusion),
        )

    def _normalised(self, costs: Costs, constant: Costs | None) -> float | None:
        if costs.realised is None or constant is None or constant.realised is None:
            return None
        floor = float(self._least_realised / self._weight)
        scale = difference(constant.realised, floor)
        return (costs.realised - floor) / scale if scale else None

    def _is_cost_surprising(self, costs: Costs) -> bool:
        if costs.realised is None:
            return False
        variance = self._variance / self._weight**2
        return is_cost_surprising(costs.expected, costs.realised, variance)

    def _count_surprise(self, confusion: Integers | None) -> CountSurprise | None:
        # Weights often undo a sampling by truth, after which the plain counts mean nothing.
        if confusion is None or self._has_weights:
            return None
        return most_surprising_count(self._promised, confusion)


def _plus(total: Floats | None, more: Floats) -> Floats:
    return more if total is None else total + more
