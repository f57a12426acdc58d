"""The best label sets of many cases at once, by scoring the few candidates of each."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from engine.cases.policy.structured.additive_costs import SAFETY, Gaps
from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.progress import checkpoint
from engine.kinds.structured.decoders.search import Output
from engine.kinds.structured.decoders.space import Space
from engine.kinds.structured.decoders.trellis import list_settings
from engine.kinds.structured.losses import f1_roundings

# Beyond these, a solve for each case that breaks a rule is quicker than trying every candidate.
_MOST_SETTINGS = 4096
_MOST_RULED_LABELS = 200
_MOST_CANDIDATES = 100_000


@dataclass(frozen=True)
class Candidates:
    """The few outputs among which a case's best one must lie.

    Labels that no rule singles out are interchangeable: the best output takes the most attractive
    few of them. So a candidate is a feasible setting of the other, ruled, labels together with a
    number of these interchangeable ones.
    """

    ruled: Integers
    interchangeable: Integers
    # By setting and ruled label.
    settings: Flags
    # By setting and number of interchangeable labels taken.
    is_feasible: Flags


def candidates_without_rules(labels: int) -> Candidates:
    """Returns the candidates without rules: one of each size."""
    return _with_sizes(np.zeros((1, 0), dtype=bool), np.arange(0), labels, range(labels + 1))


def candidates_in(space: Space) -> Candidates | None:
    """Returns the space's candidates, or None if there are too many."""
    every_label = np.arange(space.length)
    if space.allowed is not None:
        sizes = range(space.length + 1)
        return _with_sizes(space.feasible_list.astype(bool), every_label, space.length, sizes)
    # A count of all the labels limits the size, and singles none of them out.
    rest = space.without_size_limits()
    ruled = every_label if rest.forbidden.any() else np.unique(rest.inequalities.variables)
    settings = _feasible_settings(rest, ruled)
    if settings is None:
        return None
    found = _with_sizes(settings, ruled, space.length, space.sizes)
    return found if found.is_feasible.size <= _MOST_CANDIDATES else None


def every_output_in(space: Space) -> Integers | None:
    """Returns all the feasible outputs, one per row, or None if there are too many."""
    if space.allowed is not None:
        return space.feasible_list if len(space.feasible_list) <= _MOST_SETTINGS else None
    outputs = _feasible_settings(space, np.arange(space.length))
    return None if outputs is None else outputs.astype(np.uint8)


def _with_sizes(settings: Flags, ruled: Integers, labels: int, sizes: range) -> Candidates:
    interchangeable = np.setdiff1d(np.arange(labels), ruled)
    taken = np.arange(min(len(interchangeable) + 1, sizes.stop))
    size = settings.sum(axis=1)[:, None] + taken
    is_feasible = (size >= sizes.start) & (size < sizes.stop)
    is_usable = is_feasible.any(axis=1)
    return Candidates(ruled, interchangeable, settings[is_usable], is_feasible[is_usable])


def _feasible_settings(space: Space, ruled: Integers) -> Flags | None:
    """Returns the feasible settings of the ruled labels, or None if there are too many."""
    if len(ruled) > _MOST_RULED_LABELS:
        return None
    settings = list_settings(space, ruled.tolist(), _MOST_SETTINGS)
    return None if settings is None else settings.astype(bool)


@dataclass
class Found:
    """Outputs are by label and case."""

    outputs: Flags
    is_doubtful: Flags
    # Filled on request. Where nothing else is feasible it repeats the output.
    runner_up: Flags | None = None


class Attraction(NamedTuple):
    """By label and case. Of two interchangeable labels, the one with the lower key comes first.

    Two keys surely tie within the sum of their `tie_within`, and surely do not beyond the sum of
    their `doubt_within`.
    """

    keys: Floats
    tie_within: Floats
    doubt_within: Floats


class LabelScores(ABC):
    """Some cases' risks, or anything that orders their outputs as the risks do."""

    labels: int
    cases: int

    @property
    def width(self) -> int:
        """About how many numbers a search holds for each case, beside its candidates."""
        return self.labels

    @abstractmethod
    def of_cases(self, cases: Integers | slice) -> "LabelScores": ...

    @abstractmethod
    def best_without_rules(self, with_runner_up: bool) -> Found: ...

    @abstractmethod
    def attraction(self) -> Attraction: ...

    @abstractmethod
    def totals(self, candidates: Candidates, order: Integers) -> Floats:
        """Returns scores by setting, number of interchangeable labels taken, and case.

        `order` lists each case's interchangeable labels, most attractive first.
        """

    @abstractmethod
    def reach(self, least: Floats) -> Floats:
        """Returns, for each case, a distance from its least total beyond which nothing can tie."""

    @abstractmethod
    def gaps(self, outputs: Flags, others: Flags) -> Gaps:
        """Returns each case's score of `outputs` minus that of `others`."""


# Should every candidate tie, each is spelled out, so a block allows for all their labels.
_NUMBERS_PER_BLOCK = 1_000_000


def best_candidates(scores: LabelScores, candidates: Candidates, with_runner_up: bool) -> Found:
    """Returns each case's first output of least score. There must be at least one case."""
    width = candidates.is_feasible.size * scores.labels + scores.width
    block = max(1, _NUMBERS_PER_BLOCK // width)
    outputs, doubts, runners_up = [], [], []
    for start in range(0, scores.cases, block):
        checkpoint()
        search = _Search(scores.of_cases(slice(start, start + block)), candidates)
        chosen, best, is_doubtful = search.first_least()
        outputs.append(best)
        doubts.append(is_doubtful)
        if with_runner_up:
            runners_up.append(search.runner_up(chosen, best))
    runner_up = np.hstack(runners_up) if with_runner_up else None
    return Found(np.hstack(outputs), np.concatenate(doubts), runner_up)


class _Search:
    def __init__(self, scores: LabelScores, candidates: Candidates) -> None:
        self._scores = scores
        self._candidates = candidates
        self._cases = np.arange(scores.cases)
        labels = candidates.interchangeable
        attraction = scores.attraction()
        self._keys = attraction.keys[labels]
        self._tie_within = attraction.tie_within[labels]
        self._doubt_within = attraction.doubt_within[labels]
        self._order = self._keys.argsort(axis=0)
        totals = scores.totals(candidates, labels[self._order])
        totals[~candidates.is_feasible] = np.inf
        # By candidate and case.
        self._totals: Floats = totals.reshape(-1, scores.cases)

    def first_least(self) -> tuple[Integers, Flags, Flags]:
        """Returns each case's winning candidate, its output, and whether the case is doubtful."""
        chosen = self._totals.argmin(axis=0)
        least = self._totals[chosen, self._cases]
        outputs, is_doubtful = self._spell(chosen, self._cases)
        is_near = (self._totals <= least + self._scores.reach(least)) & (least < np.inf)
        is_near &= np.count_nonzero(is_near, axis=0) > 1
        if not is_near.any():
            return chosen, outputs, is_doubtful
        # From here on each column is one near candidate of one case.
        rivals, cases = np.nonzero(is_near)
        rival_outputs, is_unclear = self._spell(rivals, cases)
        gaps = self._scores.of_cases(cases).gaps(rival_outputs, outputs[:, cases])
        is_really_less = (gaps.values < 0) & ~gaps.are_ties
        is_doubtful[cases[is_unclear | gaps.are_doubtful | is_really_less]] = True
        tied = np.flatnonzero(gaps.are_ties)
        first = tied[_first_of_each_case(rival_outputs[:, tied], cases[tied])]
        chosen[cases[first]] = rivals[first]
        outputs[:, cases[first]] = rival_outputs[:, first]
        return chosen, outputs, is_doubtful

    def runner_up(self, chosen: Integers, best: Flags) -> Flags:
        """Returns the next best: another candidate, or the best with one label swapped."""
        self._totals[chosen, self._cases] = np.inf
        has_other = self._totals.min(axis=0) < np.inf
        other = np.where(has_other, self.first_least()[1], best)
        swapped = self._swap_one_label(best)
        gaps = self._scores.gaps(swapped, other)
        is_better = np.where(gaps.are_ties, _comes_before(swapped, other), gaps.values < 0)
        takes_swap = (swapped != best).any(axis=0) & (is_better | ~has_other)
        return np.where(takes_swap, swapped, other)

    def _spell(self, candidates: Integers, cases: Integers) -> tuple[Flags, Flags]:
        """Returns these candidates' outputs, and whether it is doubtful which labels they take."""
        setting, taken = np.divmod(candidates, self._candidates.is_feasible.shape[1])
        outputs = np.zeros((self._scores.labels, len(cases)), dtype=bool)
        outputs[self._candidates.ruled] = self._candidates.settings[setting].T
        if len(self._keys) == 0:
            return outputs, np.zeros(len(cases), dtype=bool)
        last_taken = self._order[np.maximum(taken - 1, 0), cases], cases
        distance = self._keys[:, cases] - self._keys[last_taken]
        is_tied = np.abs(distance) <= self._tie_within[:, cases] + self._tie_within[last_taken]
        is_near = np.abs(distance) <= self._doubt_within[:, cases] + self._doubt_within[last_taken]
        present = (distance < 0) & ~is_tied & (taken > 0)
        # Of tied labels, taking the last ones gives the earliest output.
        tied_from_here_on = is_tied[::-1].cumsum(axis=0)[::-1]
        present |= is_tied & (tied_from_here_on <= taken - present.sum(axis=0))
        outputs[self._candidates.interchangeable] = present
        is_contested = (is_near & ~present).any(axis=0) & (taken > 0)
        return outputs, is_contested & (is_near & ~is_tied).any(axis=0)

    def _swap_one_label(self, outputs: Flags) -> Flags:
        """Returns the outputs with the worst interchangeable label in swapped for the best out."""
        labels = self._candidates.interchangeable
        swapped, present = outputs.copy(), outputs[labels]
        cases = np.flatnonzero(present.any(axis=0) & ~present.all(axis=0))
        if len(cases):
            first_worst_in = np.where(present, self._keys, -np.inf).argmax(axis=0)
            last_best_out = np.where(present, np.inf, self._keys)[::-1].argmin(axis=0)
            swapped[labels[first_worst_in[cases]], cases] = False
            swapped[labels[::-1][last_best_out[cases]], cases] = True
        return swapped


def _first_of_each_case(outputs: Flags, cases: Integers) -> Integers:
    """Returns, for each case that occurs, the column of its earliest output in listed order."""
    # lexsort's last key counts most.
    columns = np.lexsort((*np.packbits(outputs, axis=0)[::-1], cases))
    _, first = np.unique(cases[columns], return_index=True)
    return np.asarray(columns[first])


def _comes_before(outputs: Flags, others: Flags) -> Flags:
    first_difference = (outputs != others).argmax(axis=0)
    return np.asarray(others[first_difference, np.arange(others.shape[1])])


class AdditiveScores(LabelScores):
    """A sum over labels: Hamming loss, costs, or the surprisal of an exact match."""

    def __init__(self, extra: Floats, bounds: Floats) -> None:
        """Both are by label and case: what calling it present adds, and that figure's bound."""
        self._extra = extra
        self._bounds = bounds
        self.labels, self.cases = extra.shape

    def of_cases(self, cases: Integers | slice) -> "AdditiveScores":
        return AdditiveScores(self._extra[:, cases], self._bounds[:, cases])

    def best_without_rules(self, with_runner_up: bool) -> Found:
        outputs = self._extra < -self._bounds
        distances = np.abs(self._extra)
        is_tied = distances * SAFETY <= self._bounds
        # Under rules, outputs are compared whole, so a tied label lends its bound to the others.
        lent = (self._bounds * is_tied).sum(axis=0) if is_tied.any() else 0.0
        is_doubtful = (distances <= SAFETY * (self._bounds + lent)) & ~is_tied
        found = Found(outputs, np.asarray(is_doubtful.any(axis=0)))
        if with_runner_up:
            # Of equally close labels, flipping the last gives the earliest output.
            distances[is_tied] = 0.0
            closest = self.labels - 1 - distances[::-1].argmin(axis=0)
            found.runner_up = outputs.copy()
            found.runner_up[closest, np.arange(self.cases)] ^= True
        return found

    def attraction(self) -> Attraction:
        return Attraction(self._extra, self._bounds / SAFETY, self._bounds * SAFETY)

    def totals(self, candidates: Candidates, order: Integers) -> Floats:
        # Regrets are never negative, so a huge cost that is not paid takes no digits from the sum.
        if_present, if_absent = self._extra.clip(min=0), (-self._extra).clip(min=0)
        ruled, settings = candidates.ruled, candidates.settings
        of_setting = settings @ if_present[ruled] + ~settings @ if_absent[ruled]
        of_taken = np.zeros((len(order) + 1, self.cases))
        of_taken[1:] += np.take_along_axis(if_present, order, axis=0).cumsum(axis=0)
        of_taken[:-1] += np.take_along_axis(if_absent, order[::-1], axis=0).cumsum(axis=0)[::-1]
        return np.asarray(of_setting[:, None] + of_taken[: candidates.is_feasible.shape[1]])

    def reach(self, least: Floats) -> Floats:
        of_terms = self._bounds.sum(axis=0)
        return np.asarray(SAFETY * (of_terms + ties.rounding_bound(2 * least, self.labels)))

    def gaps(self, outputs: Flags, others: Flags) -> Gaps:
        differs = outputs != others
        terms = np.where(outputs, self._extra, -self._extra) * differs
        of_sum = ties.rounding_bound(np.abs(terms).sum(axis=0), 0)
        return Gaps(terms.sum(axis=0), (self._bounds * differs).sum(axis=0) + of_sum)


# Expected F1 for many cases whose labels are independent.
#
# In an output of k labels, label i gains p_i E[2 / (k + 1 + S)], where S counts the other labels
# that are present. Since 1 / (k + 1 + S) is the integral of t^(k + S) from 0 to 1, and
#
#     E[t^S] = product over the other labels j of (1 - p_j + p_j t),
#
# each gain is the integral of a polynomial of degree below 2 x labels. Gauss-Legendre quadrature
# with a node for each label gives that exactly, in a few array operations.

_F1_NUMBERS_PER_BLOCK = 100_000
# Far above the error of the quadrature, which for 1,000 labels is about 1e-12.
_RELATIVE_REACH = 1e-9


@cache
def _quadrature(labels: int) -> tuple[Floats, Floats]:
    """Returns the nodes t, and by size k and node the weights that integrate 2 t^k f(t)."""
    nodes, weights = np.polynomial.legendre.leggauss(labels)
    nodes = (nodes + 1) / 2
    return nodes, weights * nodes ** np.arange(labels + 1)[:, None]


class F1Scores(LabelScores):
    """An output's score is minus its expected F1."""

    def __init__(self, probabilities: Floats) -> None:
        """`probabilities` is by label, truth and case."""
        self._probabilities = probabilities
        self._absent, self._present = probabilities[:, 0], probabilities[:, 1]
        self.labels, self.cases = self._present.shape

    @property
    def width(self) -> int:
        return 4 * self.labels**2

    def of_cases(self, cases: Integers | slice) -> "F1Scores":
        return F1Scores(self._probabilities[..., cases])

    def blocks(self) -> Iterator[tuple[slice, "F1Scores"]]:
        """Yields runs of cases whose gains fit in the processor's cache."""
        length = max(1, _F1_NUMBERS_PER_BLOCK // self.labels**2)
        for start in range(0, self.cases, length):
            cases = slice(start, start + length)
            yield cases, self.of_cases(cases)

    def _integrands(self) -> Floats:
        """Returns p_i E[t^S] by node t, label i and case."""
        nodes, _ = _quadrature(self.labels)
        factors = self._absent + self._present * nodes[:, None, None]
        return np.asarray(factors.prod(axis=1, keepdims=True) / factors * self._present)

    def gains(self) -> Floats:
        """Returns what each label adds to the expected F1, by output size, label and case."""
        _, weights = _quadrature(self.labels)
        return np.asarray(np.tensordot(weights, self._integrands(), axes=1))

    def probability_of_none(self) -> Floats:
        return np.asarray(self._absent.prod(axis=0))

    def _summed_gains(self, labels: Flags, sizes: Integers) -> Floats:
        """Returns what these labels add to each case's expected F1, in an output of this size."""
        _, weights = _quadrature(self.labels)
        sums = np.empty(self.cases)
        for cases, block in self.blocks():
            integrand = np.einsum("tic,ic->ct", block._integrands(), labels[:, cases])
            sums[cases] = (integrand * weights[sizes[cases]]).sum(axis=1)
        return sums

    def expected_f1(self, outputs: Flags) -> Floats:
        sizes = outputs.sum(axis=0)
        return np.where(sizes == 0, self.probability_of_none(), self._summed_gains(outputs, sizes))

    def best_without_rules(self, with_runner_up: bool) -> Found:
        return best_candidates(self, candidates_without_rules(self.labels), with_runner_up)

    def attraction(self) -> Attraction:
        # Swapping two labels moves F1 by at least their probabilities' difference over `labels`.
        doubt = SAFETY * self.labels * ties.rounding_bound(1.0, f1_roundings(self.labels))
        shape = self._present.shape
        return Attraction(-self._present, np.zeros(shape), np.full(shape, doubt))

    def totals(self, candidates: Candidates, order: Integers) -> Floats:
        gains = self.gains()
        taken = np.arange(candidates.is_feasible.shape[1])
        # By output size, number of interchangeable labels taken, and case.
        of_taken = np.zeros((self.labels + 1, len(taken), self.cases))
        in_order = gains[:, order[: len(taken) - 1], np.arange(self.cases)]
        in_order.cumsum(axis=1, out=of_taken[:, 1:])
        of_taken[0, 0] = self.probability_of_none()
        ruled_gains = gains[:, candidates.ruled]
        setting_sizes = candidates.settings.sum(axis=1)
        expected = np.empty((*candidates.is_feasible.shape, self.cases))
        for size in np.unique(setting_sizes):
            rows = setting_sizes == size
            of_setting = candidates.settings[rows] @ ruled_gains[size + taken]
            expected[rows] = of_setting.swapaxes(0, 1) + of_taken[size + taken, taken]
        return -expected

    def reach(self, least: Floats) -> Floats:
        return _RELATIVE_REACH * np.abs(least)

    def gaps(self, outputs: Flags, others: Flags) -> Gaps:
        ours, theirs = self.expected_f1(outputs), self.expected_f1(others)
        # As in a single case, outputs of one size are compared by the labels that they differ in.
        sizes = outputs.sum(axis=0)
        cases = np.flatnonzero(sizes == others.sum(axis=0))
        alike = self.of_cases(cases)
        ours[cases] = alike._summed_gains((outputs & ~others)[:, cases], sizes[cases])
        theirs[cases] = alike._summed_gains((others & ~outputs)[:, cases], sizes[cases])
        return Gaps(theirs - ours, ties.rounding_bound(ours + theirs, f1_roundings(self.labels)))


class LabelRules:
    """Keeps many cases' label sets within the rules. Some output must be feasible."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.candidates = None if space.is_free else candidates_in(space)

    def best(self, scores: LabelScores, with_runner_up: bool) -> Found:
        """Returns each case's best feasible output.

        Under rules too tangled to list, a case that breaks one is returned as doubtful.
        """
        found = scores.best_without_rules(with_runner_up)
        if self.space.is_free:
            return found
        breaks_rule = ~self._permits(found.outputs)
        if found.runner_up is not None:
            breaks_rule |= ~self._permits(found.runner_up)
        if self.candidates is None:
            found.is_doubtful |= breaks_rule
        elif breaks_rule.any():
            cases = np.flatnonzero(breaks_rule)
            again = best_candidates(scores.of_cases(cases), self.candidates, with_runner_up)
            found.outputs[:, cases] = again.outputs
            found.is_doubtful[cases] = again.is_doubtful
            if found.runner_up is not None:
                found.runner_up[:, cases] = again.runner_up
        return found

    @cached_property
    def first_two_outputs(self) -> tuple[Output, Output]:
        """The first feasible outputs in listed order. If there is only one, it comes twice."""
        outputs = self.space.indifferent_search().winners()[:2]
        return outputs[0], outputs[-1]

    def _permits(self, outputs: Flags) -> Flags:
        return self.space.permits_each(outputs.view(np.uint8).T)
