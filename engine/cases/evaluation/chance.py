"""What chance explains: the 95% interval of a mean, and gaps between promise and outcome.

Rare, dear events make a sample's own spread a poor guide. A sample that lacks one has too small a
spread, and the probabilities know better; one that has it is far out in the tail that they imply,
and its own spread knows better. So everything here takes the larger of the two.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from engine.core import ties
from engine.core.arrays import Floats, Integers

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


def estimate(mean: float, cases: int, weight: float, spread: float, implied: float) -> Estimate:
    """Returns a weighted mean with its interval.

    `spread` is the sample's sum of w² (x - mean)², and `implied` is what the probabilities expect
    that sum to be.
    """
    if cases < 2:
        return Estimate(mean, None)
    reach = NORMAL_95 * math.sqrt(max(spread * cases / (cases - 1), implied, 0.0)) / weight
    return Estimate(mean, (mean - reach, mean + reach))


def spread_about(mean: float, moments: Sequence[float]) -> float:
    """Returns the sum of w² (x - mean)², given the sums of w², w²x and w²x²."""
    zeroth, first, second = moments
    return float(second - 2 * mean * first + mean**2 * zeroth)


def difference(mean: float, other: float) -> float:
    """Returns one mean less another, or 0 where that is only rounding."""
    bound = ties.rounding_bound(abs(mean) + abs(other), _TERMS_IN_A_TOTAL)
    return 0.0 if ties.tied(mean - other, bound) else mean - other


class PairedCosts:
    """Running totals of several ways to decide the same cases.

    Moments are of differences from the first way, which keeps them small.
    """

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

    def spread(self, way: int, over: int) -> float:
        """Returns the sum of w² (d - mean d)², where d is one way's cost less the other's."""
        first, moments = self._first_moments[way] - self._first_moments[over], self._second_moments
        second = moments[way, way] - 2 * moments[way, over] + moments[over, over]
        return spread_about(self.mean(way) - self.mean(over), (self._squared_weight, first, second))

    def extra(self, way: int, over: int, implied: float) -> Estimate:
        """Returns the mean of the paired differences. `implied` is as for `estimate`."""
        extra = difference(self.mean(way), self.mean(over))
        return estimate(extra, self._cases, self._weight, self.spread(way, over), implied)


def add_by_cell(totals: Floats, cells: Integers, values: Sequence[Any]) -> Floats:
    """Returns the totals, by figure and cell, with each case's figures added to its cell's."""
    sums = np.array([np.bincount(cells, each, totals.shape[1]) for each in values], dtype=float)
    sums[:, : totals.shape[1]] += totals
    return sums


def promise_terms(promised: Floats, found: Any, variance: Any, weights: Floats | None) -> list[Any]:
    """Returns each case's part in the four totals that `chance_of_gap` takes."""
    if weights is None:
        return [promised, found, variance, (found - promised) ** 2]
    gaps = weights * (found - promised)
    return [weights * promised, weights * found, weights**2 * variance, gaps**2]


def chance_of_gap(promised: float, found: float, implied: float, observed: float) -> float:
    """Returns how often a sound model's total would be this far from its promise, either way.

    `implied` is the variance that the probabilities give the total, and `observed` is the sum of
    the cases' squared gaps. So a few cases, however dear, are never enough to accuse a model.
    """
    gap = abs(found - promised) - 1e-9 * (abs(promised) + abs(found))
    variance = max(implied, observed)
    return 2 * NormalDist().cdf(-gap / math.sqrt(variance)) if gap > 0 and variance > 0 else 1.0


def chance_of_count(promised: float, found: float, trials: float) -> float:
    """Returns the same for a count of independent events, from the binomial's exact tail.

    Cases with unequal probabilities have thinner tails than that (Hoeffding, 1956). One case is
    forgiven, since a probability is often rounded to 0.
    """
    if found < promised:
        promised, found = trials - promised, trials - found
    count, total = round(found) - 1, round(trials)
    if count <= promised:
        return 1.0
    share = max(promised / total, 1e-300)
    ways = math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)
    first = math.exp(ways + count * math.log(share) + (total - count) * math.log1p(-share))
    # Each term of the tail is the one before times a ratio. Ten deviations on, nothing is left.
    counts = np.arange(count, min(total, count + 20 + round(10 * math.sqrt(promised))))
    ratios = (total - counts) / (counts + 1) * (share / (1 - share))
    return min(1.0, 2 * first * (1 + float(ratios.cumprod().sum())))
