"""The marginals and normalisers of Markov chains with evidence: one long one, or a file's many.

P(y) is proportional to start(y_1) x product of transitions(y_i, y_i+1) x product of weights_i(y_i).
"""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.progress import checkpoint

# While every factor and every message is 0 or above its bound, no product can underflow.
# Otherwise the slower pass in logarithms is used.
_SMALLEST_FACTOR = 1e-70
_SMALLEST_MESSAGE = 1e-150
_STEPS_PER_RESCALING = 8


class Packing:
    """Orders tokens by step, so that one array operation takes a step in every sequence.

    Every first token comes first, then every second token, and so on. Within a step the longest
    sequence comes first, so those that go on are always a prefix.
    """

    def __init__(self, first_rows: Integers, lengths: Integers, sequences: Integers) -> None:
        """Packs only `sequences`, which index the other two."""
        # The sequences in packed order.
        self.sequences = sequences[np.argsort(-lengths[sequences], kind="stable")]
        self.lengths = lengths[self.sequences]
        # By step: how many sequences take it, and where its tokens begin.
        self._widths = len(sequences) - np.bincount(self.lengths).cumsum()[:-1]
        self._edges = np.concatenate([[0], self._widths.cumsum()])
        self._step_of_token = np.repeat(np.arange(len(self._widths)), self._widths)
        # For each packed token: its sequence's place in packed order, and its row in the batch.
        self.places = np.arange(self._edges[-1]) - self._edges[self._step_of_token]
        self.rows = first_rows[self.sequences][self.places] + self._step_of_token
        self.first_tokens = slice(len(sequences))
        self.last_tokens = self._edges[self.lengths - 1] + np.arange(len(sequences))

    @classmethod
    def of_length(cls, length: int, count: int = 1) -> "Packing":
        """Packs `count` sequences of one length, in the order given."""
        sequences = np.arange(count)
        return cls(sequences * length, np.full(count, length), sequences)

    @cached_property
    def mirrored_tokens(self) -> Integers:
        """For each token, the one that is as far from the other end of its sequence."""
        steps = self.lengths[self.places] - 1 - self._step_of_token
        return np.asarray(self._edges[steps] + self.places)

    def links(self) -> list[tuple[slice, slice]]:
        """Returns, step after step, the tokens that have a successor and those successors."""
        steps = pairwise(self._edges.tolist())
        return [
            (slice(start, start + stop - following), slice(following, stop))
            for (start, _), (following, stop) in pairwise(steps)
        ]

    def runs(self, by_token: Floats, longest: int) -> Iterator[Floats]:
        """Yields views, by step, sequence and symbol, of the steps after the first.

        No sequence ends inside a run.
        """
        is_start = np.diff(self._widths, prepend=0) != 0
        is_start[1::longest] = True
        starts = [*np.flatnonzero(is_start)[1:].tolist(), len(self._widths)]
        edges = self._edges[starts].tolist()
        for (first, end), (start, stop) in zip(pairwise(starts), pairwise(edges), strict=True):
            checkpoint()
            yield by_token[start:stop].reshape(end - first, -1, by_token.shape[1])

    def packed(self, by_row: Floats) -> Floats:
        """Returns the values, whose last axis is the row, by packed token."""
        return np.asarray(by_row.take(self.rows, axis=-1))

    def summed(self, by_token: Floats | Flags) -> Floats:
        """Returns each sequence's sum, in packed order."""
        return np.asarray(np.bincount(self.places, by_token, len(self.sequences)), dtype=float)


def surprisal(probabilities: Floats) -> Floats:
    """Returns -ln p, which is infinite at 0."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(probabilities)


def softmax(logs: Floats) -> Floats:
    """Returns probabilities along the last axis, or zeros where every symbol is impossible."""
    largest = logs.max(axis=-1, keepdims=True)
    weights = np.exp(logs - np.where(largest > -np.inf, largest, 0.0))
    return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1.0))


class _Messages(NamedTuple):
    # By token and symbol: the weight of all paths that end so, up to a factor for each token.
    values: Floats
    are_logs: bool
    # By sequence: the log of the weight of all whole paths.
    log_totals: Floats

    @property
    def logs(self) -> Floats:
        return self.values if self.are_logs else -surprisal(self.values)


class ForwardBackward:
    """Arrays are by packed token and symbol, or by sequence in packed order.

    No weight may be much above 1. An impossible sequence has marginals of zero. Sequences of one
    length may each have their own start and transitions, along a first axis.
    """

    def __init__(
        self, packing: Packing, start: Floats, transitions: Floats, weights: Floats
    ) -> None:
        self._packing = packing
        self._transitions = transitions
        self._weights = weights
        self._forward = _pass_forward(packing, start, transitions, weights)
        self.log_normalisers = self._forward.log_totals

    def first_impossible_row(self) -> int | None:
        """Returns the first row that no path reaches, if there is one."""
        if self.log_normalisers.min() > -np.inf:
            return None
        return int(self._packing.rows[self._forward.logs.max(axis=1) == -np.inf].min())

    @cached_property
    def backward(self) -> _Messages:
        """The forward pass of the reversed chain, so it holds each token's own weight too."""
        mirrored, ones = self._packing.mirrored_tokens, np.ones(self._weights.shape[1])
        weights = self._weights.take(mirrored, axis=0)
        found = _pass_forward(self._packing, ones, self._transitions.swapaxes(-1, -2), weights)
        return found._replace(values=found.values.take(mirrored, axis=0))

    def marginals(self) -> Floats:
        forward, backward = self._forward, self.backward
        # Both messages hold their own token's weight, so it is taken out once.
        own = self._weights + (self._weights == 0)
        if forward.are_logs or backward.are_logs:
            return softmax(forward.logs + backward.logs - np.log(own))
        marginals = forward.values / own * backward.values
        _normalise(marginals)
        return np.asarray(marginals)


def _pass_forward(
    packing: Packing, start: Floats, transitions: Floats, weights: Floats
) -> _Messages:
    chain = packing, start, np.ascontiguousarray(transitions), weights
    return _pass_by_products(*chain) or _pass_in_logarithms(*chain)


def _pass_by_products(
    packing: Packing, start: Floats, transitions: Floats, weights: Floats
) -> _Messages | None:
    """Returns the messages, or None if one of them may have underflowed."""
    if any(_has_small(factors, _SMALLEST_FACTOR) for factors in (start, transitions, weights)):
        return None
    messages, divisors = np.array(weights, order="C"), np.ones((len(weights), 1))
    previous = messages[packing.first_tokens]
    previous *= start
    step = np.dot if transitions.ndim == 2 else partial(np.einsum, "ty,tyz->tz")
    runs = (packing.runs(array, _STEPS_PER_RESCALING) for array in (messages, divisors))
    for run, run_divisors in zip(*runs, strict=True):
        previous = previous[: run.shape[1]]
        for message in run:
            message *= step(previous, transitions)
            previous = message
        run_divisors[-1] = _normalise(previous)
    if _has_small(messages, _SMALLEST_MESSAGE / min(1.0, divisors.min())):
        return None
    last_totals = messages[packing.last_tokens].sum(axis=1)
    log_totals = packing.summed(np.log(divisors[:, 0])) - surprisal(last_totals)
    return _Messages(messages, False, log_totals)


def _pass_in_logarithms(
    packing: Packing, start: Floats, transitions: Floats, weights: Floats
) -> _Messages:
    log_transitions = -surprisal(transitions)
    logs, log_totals = -surprisal(np.ascontiguousarray(weights)), np.zeros(len(packing.lengths))
    previous = logs[packing.first_tokens]
    previous -= surprisal(start)
    for run in packing.runs(logs, 1):
        previous = previous[: run.shape[1]]
        shifts = previous.max(axis=1, keepdims=True)
        shifts[shifts == -np.inf] = 0.0
        log_totals[: len(shifts)] += shifts[:, 0]
        run += np.logaddexp.reduce((previous - shifts)[:, :, None] + log_transitions, axis=1)
        previous = run[0]
    log_totals += np.logaddexp.reduce(logs[packing.last_tokens], axis=1)
    return _Messages(logs, True, log_totals)


def _has_small(values: Floats, bound: float) -> bool:
    """Returns whether any value lies strictly between 0 and `bound`."""
    return bool(((values > 0) & (values < bound)).any())


def _normalise(rows: Floats) -> Floats:
    """Scales each row in place to sum to 1, unless it is all zero. Returns a column of divisors."""
    totals = np.einsum("ts->t", rows)[:, None]
    totals[totals == 0] = 1.0
    rows /= totals
    return np.asarray(totals)
