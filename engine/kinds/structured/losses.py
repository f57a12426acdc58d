"""The losses over outputs: Hamming, costs, exact match and F1."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from engine.core import limits, ties
from engine.core.arrays import Floats
from engine.core.findings import InputError
from engine.core.progress import checkpoint
from engine.core.ties import Gap
from engine.kinds.structured.decoders.search import (
    TIES_SOUGHT,
    Output,
    Scores,
    Search,
    symbols_of,
    winners_among,
)
from engine.kinds.structured.decoders.space import Space
from engine.kinds.structured.distributions import Distribution, Factorised, Joint
from engine.kinds.structured.mixtures import Mixture


class Loss(ABC):
    """A loss over the feasible outputs. Its lists are empty only if nothing is feasible."""

    def __init__(self, space: Space) -> None:
        self.space = space
        # Not cached properties: on Python 3.11 those lock out other threads during a solve.
        self._searches: dict[Hashable, Search] = {}
        self._winners: list[Output] | None = None

    @abstractmethod
    def risk(self, output: Output) -> float:
        """Returns the output's expected loss."""

    @abstractmethod
    def gap(self, output: Output, other: Output) -> Gap:
        """Returns the risk of `output` minus that of `other`."""

    @abstractmethod
    def ranked(self, count: int) -> list[Output]:
        """Returns up to `count` feasible outputs, least risk first. Tied ones come in any order."""

    @abstractmethod
    def _find_winners(self) -> list[Output]: ...

    def winners(self) -> list[Output]:
        """Returns the feasible outputs of least risk, in order. The first is the decision."""
        if self._winners is None:
            self._winners = self._find_winners()
        return self._winners

    @property
    def proven(self) -> bool:
        """Whether every search so far finished in time."""
        return all(search.proven for search in list(self._searches.values()))

    @property
    def ties_in_order(self) -> bool:
        """Whether the winners listed are known to be the first of those that tie."""
        return all(search.ties_in_order for search in list(self._searches.values()))

    def _kept_search(self, key: Hashable, start: Callable[[], Search]) -> Search:
        """Returns the search kept under `key`, starting it on first use."""
        if key not in self._searches:
            self._searches[key] = start()
        return self._searches[key]


def hamming_costs(symbols: int) -> Floats:
    """Returns the matrix that charges 1 for every wrong symbol."""
    return 1 - np.eye(symbols)


class CostTable:
    """Costs by position, truth and action, or one matrix of truth by action for all positions."""

    def __init__(self, values: Floats) -> None:
        # Position by position in memory, like the marginals.
        self.values = np.asfortranarray(values)
        self._magnitudes = np.abs(self.values) if values.min() < 0 else None
        # Where labels' correct calls are free, each call's risk is a single product.
        self._mistakes = None
        if values.shape[1:] == (2, 2) and not values.diagonal(axis1=1, axis2=2).any():
            false_negatives, false_positives = values[:, 1, 0], values[:, 0, 1]
            self._mistakes = np.array([false_negatives, false_positives])

    def expected(self, marginals: Floats) -> tuple[Floats, Floats]:
        """Returns, by position and action, the risk and the sum of its terms' magnitudes."""
        if self._mistakes is None:
            risks = _weighted(self.values, marginals)
        else:
            present_then_absent = marginals.T[::-1]
            risks = (present_then_absent * self._mistakes).T
        if self._magnitudes is None:
            return risks, risks
        return risks, _weighted(self._magnitudes, marginals)


def _weighted(costs: Floats, marginals: Floats) -> Floats:
    """Returns the sum over truths of marginal times cost, in the marginals' memory order."""
    if costs.ndim == 2:
        return np.asarray((costs.T @ marginals.T).T)
    return np.asarray(np.einsum("yi,ayi->ai", marginals.T, costs.T).T)


class Additive(Loss):
    """R(a) = sum over i and y of P(Y_i = y) costs[i, y, a_i]. Hamming loss if `costs` is None."""

    def __init__(self, distribution: Distribution, space: Space, costs: CostTable | None) -> None:
        super().__init__(space)
        if costs is None:
            costs = CostTable(hamming_costs(space.symbols))
        risks, magnitudes = costs.expected(distribution.marginals)
        bounds = ties.rounding_bound(magnitudes, space.symbols + distribution.roundings)
        self.scores = Scores(risks, bounds)

    def _search(self) -> Search:
        return self._kept_search("cheapest", lambda: self.space.search(self.scores))

    def risk(self, output: Output) -> float:
        # A search without rules is cheap to start, and totals its own winner more quickly.
        if self.space.is_free:
            return self._search().total(output)
        return self.scores.total(output)

    def gap(self, output: Output, other: Output) -> Gap:
        return self.scores.gap(output, other)

    def ranked(self, count: int) -> list[Output]:
        return self._search().ranked(count)

    def _find_winners(self) -> list[Output]:
        return self._search().winners()


def threshold(costs: Floats) -> float | Literal["always", "never", "reversed"]:
    """Returns the marginal above which a label is best called present, given its 2 x 2 costs.

    Where there is none, says when it is: always, never, or only below some marginal (reversed).
    """
    false_positive_regret = float(costs[0, 1] - costs[0, 0])
    false_negative_regret = float(costs[1, 0] - costs[1, 1])
    if false_positive_regret < 0:
        return "reversed" if false_negative_regret < 0 else "always"
    if false_negative_regret < 0 or false_positive_regret == false_negative_regret == 0:
        return "never"
    return false_positive_regret / (false_positive_regret + false_negative_regret)


class ExactMatch(Loss):
    """R(a) = 1 - P(a). Outputs are compared by log P(a), since 1 - P(a) soon rounds to 1."""

    def __init__(self, distribution: Distribution, space: Space) -> None:
        super().__init__(space)
        if isinstance(distribution, Mixture):
            distribution = distribution.as_table
        self.distribution = distribution

    def risk(self, output: Output) -> float:
        return 0.0 - math.expm1(self.distribution.log_probability(output))

    def gap(self, output: Output, other: Output) -> Gap:
        distribution = self.distribution
        if isinstance(distribution, Joint):
            ours, theirs = distribution.probability(output), distribution.probability(other)
            return Gap(
                theirs - ours, ties.rounding_bound(ours + theirs, 2 + distribution.roundings_of_row)
            )
        assert isinstance(distribution, Factorised)
        return _gap_from_logarithms(distribution, output, other)

    def ranked(self, count: int) -> list[Output]:
        if isinstance(self.distribution, Joint):
            found = self._most_probable_rows(self.distribution, count)
        else:
            found = self._search_of_possible().ranked(count)
        if len(found) < count:
            # The rest are impossible, and all equally bad.
            found += self._search_of_all().ranked(count + len(found))
        return list(dict.fromkeys(found))[:count]

    def _find_winners(self) -> list[Output]:
        if isinstance(self.distribution, Joint):
            found = self._winning_rows(self.distribution)
        else:
            found = self._search_of_possible().winners()
        return found or self._search_of_all().winners()

    def _search_of_possible(self) -> Search:
        distribution = self.distribution
        assert isinstance(distribution, Factorised)
        return self._kept_search("possible", lambda: self.space.search(distribution.scores))

    def _search_of_all(self) -> Search:
        return self._kept_search("all", self.space.indifferent_search)

    def _feasible_probabilities(self, joint: Joint) -> Floats:
        """Returns each row's probability, or zero if its output may not be chosen."""
        if self.space.is_free:
            return joint.probabilities
        return np.where(self.space.permits_each(joint.outputs), joint.probabilities, 0.0)

    def _most_probable_rows(self, joint: Joint, count: int) -> list[Output]:
        probabilities = self._feasible_probabilities(joint)
        rows = np.argpartition(-probabilities, min(count, len(probabilities) - 1))[:count].tolist()
        rows.sort(key=lambda row: -probabilities[row])
        return [joint.output(row) for row in rows if probabilities[row] > 0]

    def _winning_rows(self, joint: Joint) -> list[Output]:
        probabilities = self._feasible_probabilities(joint)
        if not probabilities.any():
            return []
        bounds = ties.rounding_bound(probabilities, 2 + joint.roundings_of_row)
        rows = ties.tied_with_least(-probabilities, bounds)
        return sorted(map(joint.output, rows))[:TIES_SOUGHT]


def _gap_from_logarithms(distribution: Factorised, output: Output, other: Output) -> Gap:
    """Returns P(other) - P(output), as a share of the larger so that it cannot underflow."""
    ours, theirs = distribution.log_probability(output), distribution.log_probability(other)
    larger = max(ours, theirs)
    if larger == -math.inf:
        return Gap(0.0, 0.0)
    if min(ours, theirs) == -math.inf:
        return Gap(1.0 if ours < theirs else -1.0, 0.0, larger)
    log_ratio, bound, _ = distribution.scores.gap(output, other)
    share_of_larger = -math.expm1(-abs(log_ratio))
    return Gap(math.copysign(share_of_larger, log_ratio), bound, larger)


class F1Gains(NamedTuple):
    """Among outputs of one size k, expected F1 is a sum over the labels chosen."""

    # By label i and size k: the sum over s of P(i is present, and s labels in all) x 2 / (s + k).
    by_label_and_size: Floats
    # The expected F1 of choosing no label, which is the probability that none is present.
    empty: float
    # How many roundings went into each gain.
    roundings: int


def f1_roundings(labels: int) -> int:
    """Returns how many roundings go into a gain, beyond those in the marginals."""
    return 4 * labels


def f1_gains(distribution: Distribution) -> F1Gains:
    """Returns what each label adds to expected F1, for each size of output."""
    labels, symbols = distribution.marginals.shape
    if symbols != 2:
        raise InputError("F1 needs labels with two symbols.")
    limits.require_at_most(labels, limits.F1_LABELS, "labels for F1")
    by_label_and_true_size, empty = distribution.size_probabilities()
    sizes = np.arange(labels + 1)
    gains = by_label_and_true_size @ (2 / np.maximum(sizes[:, None] + sizes, 1))
    return F1Gains(gains, empty, f1_roundings(labels) + distribution.roundings)


class FMeasure(Loss):
    """The loss 1 - F1, where F1 of two empty sets is 1.

    Each size is an additive problem, and the best output is the best of the sizes' winners.
    """

    def __init__(self, gains: F1Gains, space: Space) -> None:
        super().__init__(space)
        self.gains, self._probability_of_none, self._roundings = gains

    def expected_f1(self, output: Output) -> float:
        present = np.flatnonzero(symbols_of(output))
        if len(present) == 0:
            return self._probability_of_none
        return float(self.gains[present, len(present)].sum())

    def risk(self, output: Output) -> float:
        return max(0.0, ties.without_noise(1 - self.expected_f1(output), 1.0))

    def gap(self, output: Output, other: Output) -> Gap:
        ours, theirs = self.expected_f1(output), self.expected_f1(other)
        return Gap(theirs - ours, ties.rounding_bound(ours + theirs, self._roundings))

    def ranked(self, count: int) -> list[Output]:
        found: list[Output] = []
        for ceiling, size in self._ceilings:
            checkpoint()
            if len(found) == count and ceiling <= self.expected_f1(found[-1]):
                break
            found += self._search(size).ranked(count)
            found = sorted(found, key=self.expected_f1, reverse=True)[:count]
        return found

    def best_of_size(self, size: int) -> Output | None:
        """Returns a best feasible output with this many labels, if there is one."""
        found = self._search(size).ranked(1)
        return found[0] if found else None

    def _find_winners(self) -> list[Output]:
        found = self.ranked(1)
        if not found:
            return []
        # No output that scores below this can tie with the best.
        needed = self.expected_f1(found[0]) * (1 - ties.rounding_bound(4.0, self._roundings))
        for ceiling, size in self._ceilings:
            if ceiling < needed:
                break
            best = self.best_of_size(size)
            if best is not None and self.expected_f1(best) >= needed:
                found += self._search(size).winners()
        return winners_among(found, self.gap)

    @cached_property
    def _ceilings(self) -> list[tuple[float, int]]:
        """The best expected F1 that each size could reach without rules, and that size.

        The highest comes first, so that most sizes need never be searched.
        """
        largest_first = np.sort(self.gains, axis=0)[::-1]
        # Row k - 1 of column k is the sum of the k largest gains at size k.
        top_sums = largest_first.cumsum(axis=0).diagonal(1)
        by_size = [self._probability_of_none, *top_sums.tolist()]
        return sorted(((ceiling, size) for size, ceiling in enumerate(by_size)), reverse=True)

    def _search(self, size: int) -> Search:
        return self._kept_search(size, lambda: self._new_search(size))

    def _new_search(self, size: int) -> Search:
        if self.space.allowed is None and not self.space.limits_only_size:
            most = limits.F1_LABELS_UNDER_RULES
            limits.require_at_most(self.space.length, most, "labels for F1 under rules")
        gains = np.column_stack([np.zeros(len(self.gains)), self.gains[:, size]])
        scores = Scores(-gains, ties.rounding_bound(gains, self._roundings))
        return self.space.search_of_size(scores, size)


def loss_named(
    name: str, distribution: Distribution, space: Space, costs: CostTable | None = None
) -> Loss:
    """Returns the loss "hamming", "costs", "exact" or "f1". Only the second uses `costs`."""
    if name == "exact":
        return ExactMatch(distribution, space)
    if name == "f1":
        return FMeasure(f1_gains(distribution), space)
    return Additive(distribution, space, costs if name == "costs" else None)
