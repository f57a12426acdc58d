"""The search where neighbouring symbols interact, by dynamic programming from the last position."""

import numpy as np

from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.progress import checkpoint
from engine.kinds.structured.decoders.search import (
    TIES_SOUGHT,
    KBestSearch,
    Output,
    Scores,
    above_least,
    as_output,
    symbols_of,
    winners_among,
)

_POSITIONS_PER_CHECKPOINT = 4096
_POSITIONS_PER_BLOCK = 256
# Candidates for a tie are gathered generously, since `Scores.gap` has the last word.
_TIE_ALLOWANCE = 16


class Viterbi(KBestSearch):
    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        assert scores.pairs is not None
        self._pairs = scores.pairs
        self._to_go, self._successors = _backward_pass(scores.unary, scores.pairs)

    def _has_output(self) -> bool:
        return bool(self._to_go[0].min() < np.inf)

    def _complete(self, prefix: bytes) -> Output:
        return _follow_successors(self._successors, prefix)

    def _costs_to_go(self, output: Output) -> Floats:
        costs = self._to_go.copy()
        costs[1:] += self._pairs[symbols_of(output)[:-1]]
        return costs

    def winners(self) -> list[Output]:
        if not self._has_output():
            return []
        best = self._complete(b"")
        allowance = self._tie_allowance()
        if self._is_near_least(self._costs_to_go(best), allowance).sum() == len(best):
            return [best]
        return winners_among([best, *self._first_near_best(allowance)], self.scores.gap)

    def _tie_allowance(self) -> Floats:
        """Returns a column: by position, how far rounding could move the cost from there on."""
        bounds = self.scores.rounding_bounds
        # A symbol that alone costs more than the whole best path is in no tie.
        most = self._to_go[0].min() + _TIE_ALLOWANCE * bounds.sum()
        bounds = np.where(above_least(self.scores.unary) <= most, bounds, 0.0).max(axis=1)
        if self.scores.has_rounded_pairs:
            bounds = bounds + ties.rounding_bound(1.0, 1)
        from_there_on = bounds[::-1].cumsum()[::-1]
        return np.asarray(_TIE_ALLOWANCE * from_there_on[:, None])

    def _is_near_least(self, costs: Floats, allowance: Floats) -> Flags:
        """Returns which costs might tie with the least along the last axis."""
        least = costs.min(axis=-1, keepdims=True)
        return np.asarray(costs <= least + ties.rounding_bound(least, len(self._to_go)) + allowance)

    def _first_near_best(self, allowance: Floats) -> list[Output]:
        """Returns the first outputs in listed order whose every step is nearly the cheapest."""
        successors = self._first_near_successors(allowance)
        outputs = [_follow_successors(successors, b"")]
        while len(outputs) < TIES_SOUGHT:
            # Count on like an odometer: raise the last position that can be raised.
            latest = outputs[-1]
            is_later = np.arange(len(self._pairs)) > symbols_of(latest)[:, None]
            raises = is_later & self._is_near_least(self._costs_to_go(latest), allowance)
            if not raises.any():
                break
            position = int(np.flatnonzero(raises.any(axis=1))[-1])
            symbol = int(raises[position].argmax())
            outputs.append(_follow_successors(successors, latest[:position] + bytes([symbol])))
        return outputs

    def _first_near_successors(self, allowance: Floats) -> Integers:
        """Returns, by position and previous symbol, the first nearly cheapest symbol."""
        successors = np.zeros_like(self._successors)
        successors[0] = self._is_near_least(self._to_go[0], allowance[0]).argmax()
        for start in range(1, len(successors), _POSITIONS_PER_BLOCK):
            checkpoint()
            block = slice(start, start + _POSITIONS_PER_BLOCK)
            costs = self._pairs + self._to_go[block, None, :]
            successors[block] = self._is_near_least(costs, allowance[block, None]).argmax(axis=2)
        return successors


def _backward_pass(unary: Floats, pairs: Floats) -> tuple[Floats, Integers]:
    """Returns two tables with a row per position.

    The first is by symbol: the least cost from that position on. The second is by previous
    symbol: the best symbol at that position. Its first row is the best start throughout.
    """
    to_go = np.array(above_least(unary), order="C")
    successors = np.zeros(to_go.shape, dtype=np.intp)
    # This loop runs once per token, so it works in place and indexes the flattened sums.
    sums = np.empty(pairs.shape)
    row_starts = np.arange(len(pairs)) * len(pairs)
    following = to_go[-1]
    for step, (costs, best_next) in enumerate(zip(to_go[-2::-1], successors[:0:-1], strict=True)):
        if step % _POSITIONS_PER_CHECKPOINT == 0:
            checkpoint()
        np.add(pairs, following, sums).argmin(1, best_next)
        costs += sums.take(best_next + row_starts)
        following = costs
    successors[0] = to_go[0].argmin()
    return to_go, successors


def _follow_successors(successors: Integers, prefix: bytes) -> Output:
    """Returns the output that begins with `prefix` and then takes each symbol's successor."""
    # Indexing bytes is far quicker than indexing an array one item at a time.
    flattened = as_output(successors[len(prefix) :])
    path = bytearray(prefix)
    symbol = prefix[-1] if prefix else 0
    for row_start in range(0, len(flattened), successors.shape[1]):
        symbol = flattened[row_start + symbol]
        path.append(symbol)
    return bytes(path)
