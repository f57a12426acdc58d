"""The cheapest path of each of many sequences, a step of all of them at a time (Viterbi)."""

from typing import NamedTuple

import numpy as np

from engine.cases.policy.structured.additive_costs import SAFETY
from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.kinds.structured.decoders.search import above_least
from engine.kinds.structured.decoders.space import END, START
from engine.kinds.structured.forward_backward import Packing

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
    first = packing.first_tokens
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
    """Returns, by token, a distance from the cheapest path beyond which no path can tie."""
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
