"""Distributions over outputs: independent marginals, joint tables and Markov chains."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.progress import checkpoint
from engine.kinds.structured.decoders.search import Output, Scores, as_output

# Distributions over outputs: independent marginals and joint tables.

# Small enough for a block of a joint table to stay in the processor's cache.
_SYMBOLS_PER_BLOCK = 40_000


class SizeProbabilities(NamedTuple):
    """What F1 needs to know of a distribution over labels."""

    # By label i and size s: P(label i is present, and s labels are present in all).
    by_label_and_size: Floats
    # P(no label is present).
    empty: float


class Distribution(ABC):
    # By position and symbol.
    marginals: Floats
    # How many roundings went into each marginal.
    roundings = 0

    @abstractmethod
    def log_probability(self, output: Output) -> float: ...

    @abstractmethod
    def size_probabilities(self) -> SizeProbabilities: ...


class Factorised(Distribution):
    """log P(y) = -scores.total(y) - log_normaliser."""

    log_normaliser = 0.0

    @property
    @abstractmethod
    def scores(self) -> Scores: ...

    @abstractmethod
    def conditionals(self) -> Floats:
        """Returns P(y_i | y_i-1) by position, previous symbol and symbol."""

    def log_probability(self, output: Output) -> float:
        return min(0.0, -self.scores.total(output) - self.log_normaliser)

    def size_probabilities(self) -> SizeProbabilities:
        conditionals = self.conditionals()
        length = len(conditionals)
        # P(this label's symbol, and how many are present up to and including it).
        up_to = np.zeros((2, length + 1))
        up_to[0, 0] = 1.0
        up_to_if_present = []
        for conditional in conditionals:
            up_to = _counting_present(conditional.T @ up_to)
            up_to_if_present.append(up_to[1])
        # P(how many are present after this label | its symbol).
        after = np.zeros((2, length + 1))
        after[:, 0] = 1.0
        table = np.empty((length, length + 1))
        for label in reversed(range(length)):
            checkpoint()
            earlier, later = up_to_if_present[label][: label + 2], after[1, : length - label]
            table[label] = np.convolve(earlier, later)
            after = conditionals[label] @ _counting_present(after)
        return SizeProbabilities(table, float(up_to[0, 0]))


def _counting_present(by_symbol_and_count: Floats) -> Floats:
    """Returns the table with one added to the count wherever the symbol is "present"."""
    absent, present = by_symbol_and_count
    return np.array([absent, np.roll(present, 1)])


def surprisal(probabilities: Floats) -> Floats:
    """Returns -ln p, which is infinite at 0."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(probabilities)


def surprisal_bounds(surprisals: Floats) -> Floats:
    """Returns the rounding bounds of logarithms, in which a relative error becomes absolute."""
    return ties.rounding_bound(np.where(surprisals < np.inf, surprisals, 0.0) + 1, 1)


class Independent(Factorised):
    def __init__(self, marginals: Floats) -> None:
        # Symbol by symbol in memory, which is several times quicker for many labels.
        self.marginals = np.asfortranarray(marginals)

    @classmethod
    def of_labels(cls, present: Floats) -> "Independent":
        """Returns the distribution in which each label is present with its given probability."""
        absent = ties.complement(present[:, None])
        return cls(np.array([absent, present]).T)

    @cached_property
    def scores(self) -> Scores:
        unary = surprisal(self.marginals)
        return Scores(unary, surprisal_bounds(unary))

    def conditionals(self) -> Floats:
        return self.marginals[:, None, :].repeat(self.marginals.shape[1], axis=1)


class Joint(Distribution):
    """A list of outputs with their probabilities. Any other output has probability zero."""

    def __init__(
        self, outputs: Integers, rows: Mapping[Output, int], probabilities: Floats, symbols: int
    ) -> None:
        """`outputs` has one output per row, and `rows` says in which row each one is."""
        self.outputs = outputs
        self.rows = rows
        self.probabilities = probabilities
        self.roundings = len(outputs)
        length = outputs.shape[1]
        self.marginals = np.zeros((length, symbols), order="F")
        rows_per_block = max(1, _SYMBOLS_PER_BLOCK // length)
        for start in range(0, len(outputs), rows_per_block):
            block = slice(start, start + rows_per_block)
            for symbol in range(symbols):
                self.marginals[:, symbol] += probabilities[block] @ (outputs[block] == symbol)

    def output(self, row: int) -> Output:
        return as_output(self.outputs[row])

    def probability(self, output: Output) -> float:
        if output not in self.rows:
            return 0.0
        return float(self.probabilities[self.rows[output]])

    def log_probability(self, output: Output) -> float:
        return -float(surprisal(np.array(self.probability(output))))

    def size_probabilities(self) -> SizeProbabilities:
        sizes = self.outputs.sum(axis=1, dtype=np.intp)
        length = self.outputs.shape[1]
        table = [
            np.bincount(sizes, weights=self.probabilities * is_present, minlength=length + 1)
            for is_present in self.outputs.T
        ]
        return SizeProbabilities(np.array(table), float(self.probabilities[sizes == 0].sum()))


# A Markov chain with evidence: P(y) is proportional to start x transitions x evidence.

# While every factor and every message is 0 or above its bound, no product can underflow.
# Otherwise the slower pass in logarithms is used.
SMALLEST_FACTOR = 1e-70
SMALLEST_MESSAGE = 1e-150
_SMALLEST_TOTAL = 1e-100
_POSITIONS_PER_RESCALING = 8
_POSITIONS_PER_CHECKPOINT = 1024


class ImpossibleEvidence(ValueError):
    """No symbol that can be reached at `position` has evidence above 0."""

    def __init__(self, position: int) -> None:
        self.position = position


def marginal_roundings(length: int) -> int:
    """Returns how many roundings go into each marginal of a chain of this length."""
    return 2 * length + 8


class Chain(Factorised):
    """`transitions` is by symbol and next symbol, and `evidence` by position and symbol."""

    def __init__(self, start: Floats, transitions: Floats, evidence: Floats) -> None:
        self.start = start
        self.transitions = transitions
        self.evidence = evidence
        self.roundings = marginal_roundings(len(evidence))
        largest = evidence.max(axis=1, keepdims=True)
        self._weights = evidence / np.where(largest > 0, largest, 1.0)

        forward = _forward_pass(start, transitions, self._weights)
        is_unreachable = forward.logs.max(axis=1) == -np.inf
        if is_unreachable.any():
            raise ImpossibleEvidence(int(is_unreachable.argmax()))
        self.log_normaliser = forward.log_total
        # The backward pass is the forward pass of the reversed chain.
        backward = _forward_pass(np.ones(len(start)), transitions.T, self._weights[::-1])
        self._backward_logs = backward.logs[::-1]
        # Both messages hold their own position's evidence, so it is taken out once.
        own_evidence = np.log(np.where(self._weights > 0, self._weights, 1.0))
        self.marginals = _softmax(forward.logs + self._backward_logs - own_evidence)

    @cached_property
    def scores(self) -> Scores:
        unary = surprisal(self._weights)
        unary[0] += surprisal(self.start)
        return Scores(unary, surprisal_bounds(unary), surprisal(self.transitions))

    def conditionals(self) -> Floats:
        table = _softmax(self._backward_logs[:, None, :] - surprisal(self.transitions))
        table[0] = self.marginals[0]
        return table


def is_small(values: Floats, bound: float) -> Flags:
    """Returns which values lie strictly between 0 and `bound`."""
    return (values > 0) & (values < bound)


def _softmax(logs: Floats) -> Floats:
    """Returns probabilities along the last axis, or zeros where every symbol is impossible."""
    largest = logs.max(axis=-1, keepdims=True)
    weights = np.exp(logs - np.where(largest > -np.inf, largest, 0.0))
    return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1.0))


class _Messages(NamedTuple):
    # By position and symbol: the log of the weight of all paths that end so, up to a constant
    # for each position.
    logs: Floats
    # The log of the weight of all whole paths.
    log_total: float


def _forward_pass(start: Floats, transitions: Floats, weights: Floats) -> _Messages:
    messages = _forward_by_products(start, transitions, weights)
    return messages or _forward_in_logarithms(start, transitions, weights)


def _forward_by_products(start: Floats, transitions: Floats, weights: Floats) -> _Messages | None:
    """Returns the messages, or None if one of them may have underflowed."""
    if any(is_small(factors, SMALLEST_FACTOR).any() for factors in (start, transitions, weights)):
        return None
    transitions = np.ascontiguousarray(transitions)
    messages = np.array(weights, order="C")
    messages[0] *= start
    previous = messages[0]
    divisors = []
    for position in range(1, len(messages), _POSITIONS_PER_RESCALING):
        if position % _POSITIONS_PER_CHECKPOINT == 1:
            checkpoint()
        for message in messages[position : position + _POSITIONS_PER_RESCALING]:
            message *= previous.dot(transitions)
            previous = message
        total = previous.sum()
        if total < _SMALLEST_TOTAL:
            return None
        previous /= total
        divisors.append(total)
    if is_small(messages, SMALLEST_MESSAGE / min([1.0, *divisors])).any():
        return None
    log_total = -float(surprisal(np.array([*divisors, previous.sum()])).sum())
    return _Messages(-surprisal(messages), log_total)


def _forward_in_logarithms(start: Floats, transitions: Floats, weights: Floats) -> _Messages:
    log_transitions = -surprisal(transitions)
    logs = -surprisal(weights)
    logs[0] -= surprisal(start)
    shifts = np.zeros(len(logs))
    for position in range(1, len(logs)):
        if position % _POSITIONS_PER_CHECKPOINT == 0:
            checkpoint()
        shifts[position] = logs[position - 1].max()
        if shifts[position] == -np.inf:
            logs[position:] = -np.inf
            return _Messages(logs, -np.inf)
        previous = logs[position - 1] - shifts[position]
        logs[position] += np.logaddexp.reduce(previous[:, None] + log_transitions, axis=0)
    return _Messages(logs, float(shifts.sum() + np.logaddexp.reduce(logs[-1])))
