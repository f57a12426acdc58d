"""Additive scores over outputs, what every search provides, and the simplest searches."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

import numpy as np

from engine.core import limits, ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.progress import checkpoint
from engine.core.ties import Gap

# One symbol index per position. Bytes sort in the listed order of outputs.
Output = bytes
# One more than is listed, to know that more exist.
TIES_SOUGHT = limits.TIES_LISTED + 1


def symbols_of(output: Output) -> Integers:
    """Returns the output as a read-only array of symbol indices."""
    return np.frombuffer(output, dtype=np.uint8)


def as_output(symbols: Integers | Flags) -> Output:
    """Returns the output with these symbol indices. False and True stand for 0 and 1."""
    if symbols.itemsize == 1:
        return symbols.tobytes()
    return symbols.astype(np.uint8).tobytes()


def above_least(unary: Floats, axis: int = 1) -> Floats:
    """Returns the scores less each position's least, taken over the symbols along `axis`.

    Every output's total falls by the same amount, and running totals stay small enough to keep
    their digits.
    """
    least = unary.min(axis=axis, keepdims=True)
    return np.asarray(unary - np.where(least < np.inf, least, 0.0))


@dataclass(frozen=True, eq=False)
class Scores:
    """total(y) = sum of unary[i, y_i] + sum of pairs[y_i, y_i+1]. Infinity rules a choice out."""

    # By position and symbol.
    unary: Floats
    # The most that rounding can have moved each of `unary`.
    rounding_bounds: Floats
    # By symbol and the symbol after it.
    pairs: Floats | None = None

    @cached_property
    def has_rounded_pairs(self) -> bool:
        """Whether `pairs` holds more than the exact zeros and infinities of rules."""
        return self.pairs is not None and bool(self.pairs[self.pairs < np.inf].any())

    def total(self, output: Output) -> float:
        symbols = symbols_of(output)
        if self.unary.shape[1] == 2:
            total = np.where(symbols.view(np.bool_), self.unary[:, 1], self.unary[:, 0]).sum()
        else:
            total = self.unary[np.arange(len(symbols)), symbols].sum()
        if self.pairs is not None:
            total += self.pairs[symbols[:-1], symbols[1:]].sum()
        return float(total)

    def gap(self, output: Output, other: Output) -> Gap:
        """Returns total(output) - total(other).

        Only the terms that differ are summed, so a huge shared cost cannot hide a difference.
        """
        ours, theirs = symbols_of(output), symbols_of(other)
        differs = ours != theirs
        positions = np.flatnonzero(differs)
        our_cells, their_cells = (positions, ours[positions]), (positions, theirs[positions])
        terms = self.unary[our_cells] - self.unary[their_cells]
        bound = self.rounding_bounds[our_cells].sum() + self.rounding_bounds[their_cells].sum()
        if self.pairs is not None:
            steps = np.flatnonzero(differs[:-1] | differs[1:])
            our_pairs = self.pairs[ours[steps], ours[steps + 1]]
            their_pairs = self.pairs[theirs[steps], theirs[steps + 1]]
            terms = np.concatenate([terms, our_pairs - their_pairs])
            if self.has_rounded_pairs:
                # These are logarithms, each of which may be out by the rounding of 1.
                bound += ties.rounding_bound(float((our_pairs + their_pairs + 2).sum()), 1)
        # numpy sums pairwise, so the sum's own error grows with the logarithm of its length.
        bound += ties.rounding_bound(float(np.abs(terms).sum()), len(terms).bit_length())
        return Gap(float(terms.sum()), float(bound))


def winners_among(outputs: Iterable[Output], gap: Callable[[Output, Output], Gap]) -> list[Output]:
    """Returns the outputs that tie for least, in listed order, up to TIES_SOUGHT."""
    candidates = sorted(set(outputs))
    if len(candidates) < 2:
        return candidates
    least = candidates[0]
    for output in candidates[1:]:
        if gap(output, least).value < 0:
            least = output
    return [output for output in candidates if gap(output, least).is_tie][:TIES_SOUGHT]


class Search(ABC):
    """Finds only outputs of finite total, so its lists may be empty."""

    # False once a solve has run out of time.
    proven = True
    # False if more outputs tie than are listed, and those listed may not be the first in order.
    ties_in_order = True

    def __init__(self, scores: Scores) -> None:
        self.scores = scores

    def total(self, output: Output) -> float:
        return self.scores.total(output)

    @abstractmethod
    def ranked(self, count: int) -> list[Output]:
        """Returns up to `count` outputs, cheapest first. Tied ones come in any order."""

    @abstractmethod
    def winners(self) -> list[Output]:
        """Returns the outputs that tie for least, in listed order, up to TIES_SOUGHT."""


class KBestSearch(Search):
    """The k cheapest outputs, for any search that can complete a prefix (Lawler's method).

    Each next output follows one already found, leaves it at one position, and ends cheaply.
    """

    @abstractmethod
    def _has_output(self) -> bool:
        """Returns whether any output has a finite total."""

    @abstractmethod
    def _complete(self, prefix: bytes) -> Output:
        """Returns the cheapest output that begins with `prefix`."""

    @abstractmethod
    def _costs_to_go(self, output: Output) -> Floats:
        """Returns, by position and symbol, what choosing it costs after following `output` there.

        Only the differences within one position have meaning.
        """

    def ranked(self, count: int) -> list[Output]:
        if not self._has_output():
            return []
        found: list[Output] = []
        # Prefixes, each with what its completion costs above the best output.
        candidates = [(0.0, b"")]
        while candidates:
            checkpoint()
            regret, prefix = heapq.heappop(candidates)
            output = self._complete(prefix)
            found.append(output)
            if len(found) == count:
                break
            for extra, branch in self._branches(output, len(prefix), count):
                heapq.heappush(candidates, (regret + extra, branch))
        return found

    def _branches(self, output: Output, start: int, count: int) -> Iterator[tuple[float, bytes]]:
        """Yields the `count` cheapest ways to leave `output` from `start` on: cost and prefix."""
        costs = self._costs_to_go(output)[start:]
        taken = np.arange(len(costs)), symbols_of(output)[start:]
        extra = costs - costs[taken][:, None]
        extra[taken] = np.inf
        cheapest = np.arange(extra.size)
        if extra.size > count:
            cheapest = np.argpartition(extra.ravel(), count)[:count]
        for index in cheapest.tolist():
            offset, symbol = divmod(index, extra.shape[1])
            if extra[offset, symbol] < np.inf:
                yield float(extra[offset, symbol]), output[: start + offset] + bytes([symbol])


class Listed(Search):
    """Totals each of `outputs`, which has one per row, in listed order."""

    def __init__(self, scores: Scores, outputs: Integers) -> None:
        super().__init__(scores)
        self._outputs = outputs
        self._totals = self._summed(above_least(scores.unary))
        if scores.pairs is not None:
            self._totals += scores.pairs[outputs[:, :-1], outputs[:, 1:]].sum(axis=1)

    def _summed(self, terms: Floats) -> Floats:
        """Returns each output's sum of `terms`, which is by position and symbol."""
        return np.asarray(terms[np.arange(len(terms)), self._outputs].sum(axis=1))

    def ranked(self, count: int) -> list[Output]:
        rows = np.argsort(self._totals, kind="stable")[:count]
        return [as_output(self._outputs[row]) for row in rows if self._totals[row] < np.inf]

    def winners(self) -> list[Output]:
        if not np.isfinite(self._totals).any():
            return []
        best_row = int(self._totals.argmin())
        best, least = as_output(self._outputs[best_row]), float(self._totals[best_row])
        length = self._outputs.shape[1]
        bounds = self._summed(self.scores.rounding_bounds) + ties.rounding_bound(least, 2 * length)
        is_near = self._totals - least <= bounds + bounds[best_row]
        near = map(as_output, self._outputs[is_near])
        tied = (output for output in near if not self.scores.gap(output, best).is_worse)
        return winners_among([best, *islice(tied, TIES_SOUGHT)], self.scores.gap)


class PerPosition(KBestSearch):
    """Nothing joins the positions, so each takes its own cheapest symbol.

    Labels, with their two symbols, take shortcuts that are several times quicker.
    """

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        unary = scores.unary
        self._is_binary = unary.shape[1] == 2
        if self._is_binary:
            self._best = as_output(unary[:, 1] < unary[:, 0])
        else:
            self._best = as_output(unary.argmin(axis=1))

    def total(self, output: Output) -> float:
        # Taking the least at each position is quicker than picking out the chosen symbols.
        if output is self._best and self._is_binary:
            return float(np.minimum(self.scores.unary[:, 0], self.scores.unary[:, 1]).sum())
        return super().total(output)

    def _has_output(self) -> bool:
        return self.total(self._best) < np.inf

    def _complete(self, prefix: bytes) -> Output:
        return prefix + self._best[len(prefix) :]

    def _costs_to_go(self, output: Output) -> Floats:
        return self.scores.unary

    def winners(self) -> list[Output]:
        if self._is_binary and self._no_label_is_close():
            return [self._best]
        if not self._has_output():
            return []
        unary, bounds = self.scores.unary, self.scores.rounding_bounds
        best = np.arange(len(unary)), symbols_of(self._best)
        is_tied = ties.tied(unary - unary[best][:, None], bounds + bounds[best][:, None])
        symbols = is_tied.argmax(axis=1)
        # Each tied position at least doubles the winners, so only the last few vary among those
        # that are listed.
        varying = np.flatnonzero(is_tied.sum(axis=1) > 1)[-TIES_SOUGHT.bit_length() :]
        choices = [np.flatnonzero(is_tied[position]) for position in varying]
        outputs = []
        for choice in islice(product(*choices), TIES_SOUGHT):
            symbols[varying] = choice
            outputs.append(as_output(symbols))
        return outputs

    def _no_label_is_close(self) -> bool:
        # Where both symbols are ruled out the difference is NaN, which counts as close.
        with np.errstate(invalid="ignore"):
            difference = self.scores.unary[:, 1] - self.scores.unary[:, 0]
        closest = np.abs(difference, out=difference).min()
        return bool(closest > 2 * self.scores.rounding_bounds.max())
