"""Forward-backward and Viterbi for many sequences at once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.cases.policy.structured.additive_costs import SAFETY
from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.kinds.structured.decoders.search import above_least
from engine.kinds.structured.decoders.space import END, START
from engine.kinds.structured.distributions import (
    SMALLEST_FACTOR,
    SMALLEST_MESSAGE,
    is_small,
    surprisal,
)

# Sequences of any lengths, laid out so that one array operation takes a step in all of them.


class Packing:
    """Orders tokens by step: every first token, then every second token, and so on.

    Within a step the longest sequence comes first, so those that go on are always a prefix.
    """

    def __init__(self, first_rows: Integers, lengths: Integers, sequences: Integers) -> None:
        """Pack only `sequences`, which index the other two."""
        # The sequences in packed order.
        self.sequences = sequences[np.argsort(-lengths[sequences], kind="stable")]
        self.lengths = lengths[self.sequences]
        longer_than = len(sequences) - np.bincount(self.lengths).cumsum()[:-1]
        edges = np.concatenate([[0], longer_than.cumsum()])
        self.steps = [slice(start, stop) for start, stop in pairwise(edges.tolist())]
        step_of_token = np.repeat(np.arange(len(self.steps)), longer_than)
        # For each packed token: its sequence's place in packed order, and its row in the batch.
        self.places = np.arange(edges[-1]) - edges[step_of_token]
        self.rows = first_rows[self.sequences][self.places] + step_of_token
        # Each sequence's last token.
        self.last_tokens = edges[self.lengths - 1] + np.arange(len(sequences))

    def links(self) -> list[tuple[slice, slice]]:
        """Return, step after step, the tokens that have a successor and those successors."""
        return [
            (slice(step.start, step.start + following.stop - following.start), following)
            for step, following in pairwise(self.steps)
        ]

    def packed(self, by_row: Floats) -> Floats:
        """Returns the values, whose last axis is the row, by packed token."""
        return np.asarray(by_row.take(self.rows, axis=-1))

    def summed(self, by_token: Floats | Flags) -> Floats:
        """Returns each sequence's sum, in packed order."""
        return np.asarray(np.bincount(self.places, by_token, len(self.sequences)), dtype=float)


# The marginals and normalisers of many chains that share their start and transitions.


class ForwardBackward:
    """Arrays are by symbol and packed token, or by sequence in packed order.

    A sequence's results are unreliable if its evidence is impossible or a product may have
    underflowed. A `Chain` of its own then gives the answer, or the reason that there is none.
    """

    def __init__(
        self, packing: Packing, start: Floats, transitions: Floats, weights: Floats
    ) -> None:
        self._packing = packing
        self._transitions = transitions
        self._weights = weights
        self._forward = forward = weights.copy()
        totals = np.empty(forward.shape[1])
        first = packing.steps[0]
        forward[:, first] *= start[:, None]
        totals[first] = _normalise(forward[:, first])
        for tokens, successors in packing.links():
            forward[:, successors] *= transitions.T @ forward[:, tokens]
            totals[successors] = _normalise(forward[:, successors])
        self.log_normalisers = -packing.summed(surprisal(totals))
        is_risky = is_small(weights, SMALLEST_FACTOR) | is_small(forward, SMALLEST_MESSAGE)
        self.is_unreliable = self._any_token(is_risky) | (self.log_normalisers == -np.inf)
        if is_small(np.vstack([start, transitions]), SMALLEST_FACTOR).any():
            self.is_unreliable[:] = True

    def marginals(self) -> tuple[Floats, Flags]:
        """Returns the marginals, and for which sequences they are unreliable."""
        backward = np.ones_like(self._forward)
        for tokens, successors in reversed(self._packing.links()):
            following = backward[:, successors] * self._weights[:, successors]
            backward[:, tokens] = self._transitions @ following
            _normalise(backward[:, tokens])
        marginals = self._forward * backward
        _normalise(marginals)
        return marginals, self.is_unreliable | self._any_token(is_small(backward, SMALLEST_MESSAGE))

    def _any_token(self, flags: Flags) -> Flags:
        return self._packing.summed(np.asarray(flags.any(axis=0))) > 0


def _normalise(columns: Floats) -> Floats:
    """Scale each column in place to sum to 1, unless it is all zero. Returns the former sums."""
    totals = columns.sum(axis=0)
    columns /= np.where(totals > 0, totals, 1.0)
    return np.asarray(totals)


# The cheapest path of each of many sequences, a step of all of them at a time.

# Even the longest sequence's sum of such terms keeps every digit.
_LARGEST_EXACT_TERM = 1e9


class Paths(NamedTuple):
    # By packed token.
    symbols: Integers
    # By sequence, in packed order.
    is_doubtful: Flags
    has_no_path: Flags


def cheapest_paths(packing: Packing, unary: Floats, bounds: Floats, steps: Floats) -> Paths:
    """Returns each sequence's first path, in listed order, of least total.

    `unary` and its rounding `bounds` are by symbol and packed token. `steps` scores each symbol,
    or END, after each previous symbol, or START. Infinity rules a choice out.
    """
    to_go = above_least(unary, axis=0)
    to_go[:, packing.last_tokens] += steps[:START, END, None]
    links = packing.links()
    pairs = steps[:START, :END, None]
    for tokens, successors in reversed(links):
        to_go[:, tokens] += (pairs + to_go[:, successors]).min(axis=1)

    # Going forward, `to_go` takes in the step from the symbol just chosen.
    first = packing.steps[0]
    to_go[:, first] += steps[START, :END, None]
    totals = to_go[:, first].min(axis=0)
    has_no_path = totals == np.inf
    reach = _reach(packing, bounds, np.where(has_no_path, 0.0, totals))
    by_previous = np.ascontiguousarray(steps[:, :END].T)
    symbols = np.empty(len(reach), dtype=np.intp)
    symbols[first] = _first_near_least(to_go[:, first], reach[first])
    for tokens, successors in links:
        to_go[:, successors] += by_previous.take(symbols[tokens], axis=1)
        symbols[successors] = _first_near_least(to_go[:, successors], reach[successors])

    is_doubtful = np.zeros(len(totals), dtype=bool)
    doubtful_tokens = _doubtful_tokens(to_go, bounds, reach, _sums_are_exact(unary, steps))
    is_doubtful[packing.places[doubtful_tokens]] = True
    return Paths(symbols, is_doubtful, has_no_path)


def _reach(packing: Packing, bounds: Floats, totals: Floats) -> Floats:
    """Return, by token, a distance from the cheapest path beyond which no path can tie."""
    of_terms = 2 * packing.summed(bounds.max(axis=0))
    of_sums = ties.rounding_bound(2 * (totals + packing.lengths), 1) * packing.lengths
    return np.asarray(SAFETY * (of_terms + of_sums)[packing.places])


def _first_near_least(costs: Floats, reach: Floats) -> Integers:
    return np.asarray((costs <= costs.min(axis=0) + reach).argmax(axis=0))


def _sums_are_exact(*terms: Floats) -> bool:
    """Returns whether all the terms are small whole numbers, as where the truths are certain."""
    return all(
        np.array_equal(values, np.rint(values))
        and np.abs(values[np.isfinite(values)]).max(initial=0.0) < _LARGEST_EXACT_TERM
        for values in terms
    )


def _doubtful_tokens(costs: Floats, bounds: Floats, reach: Floats, is_exact: bool) -> Integers:
    """Returns the tokens at which some symbol is near the cheapest, yet not surely tied with it."""
    least = costs.min(axis=0)
    is_near = costs <= least + reach
    tokens = np.flatnonzero((is_near.sum(axis=0, dtype=np.uint8) > 1) & (least < np.inf))
    costs, least, bounds = costs[:, tokens], least[tokens], bounds[:, tokens]
    cheapest = costs.argmin(axis=0), np.arange(len(tokens))
    # A running total hides differences below its last digit.
    hidden = 0.0 if is_exact else ties.EPSILON * least
    # Two paths that part at a token differ there, so at least its bounds count towards a tie.
    is_tied = (costs - least + hidden) * SAFETY <= bounds + bounds[cheapest]
    is_tied[cheapest] = True
    return np.asarray(tokens[(is_near[:, tokens] & ~is_tied).any(axis=0)])
