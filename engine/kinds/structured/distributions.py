"""Distributions over outputs: independent marginals, joint tables and Markov chains."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.core import ties
from engine.core.arrays import Floats, Integers
from engine.core.progress import checkpoint
from engine.kinds.structured.decoders.search import Output, Scores, as_output
from engine.kinds.structured.forward_backward import ForwardBackward, Packing, softmax, surprisal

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
        self,
        outputs: Integers,
        rows: Mapping[Output, int],
        probabilities: Floats,
        symbols: int,
        roundings: int = 0,
    ) -> None:
        """`outputs` has one output per row, and `rows` says in which row each one is.

        `roundings` is how many went into each probability, if they were computed.
        """
        self.outputs = outputs
        self.rows = rows
        self.probabilities = probabilities
        self.roundings_of_row = roundings
        self.roundings = roundings + len(outputs)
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


class ImpossibleEvidence(ValueError):
    """No symbol that can be reached at `position` has evidence above 0."""

    def __init__(self, position: int) -> None:
        self.position = position


def marginal_roundings(length: int) -> int:
    """Returns how many roundings go into each marginal of a chain of this length."""
    return 2 * length + 8


def scale_evidence(evidence: Floats) -> Floats:
    """Returns the evidence over each position's largest, which changes no probability."""
    largest = evidence.max(axis=1, keepdims=True)
    return np.asarray(evidence / np.where(largest > 0, largest, 1.0))


class Chain(Factorised):
    """P(y) is proportional to start x transitions x evidence.

    `transitions` is by symbol and next symbol, and `evidence` by position and symbol.
    """

    def __init__(self, start: Floats, transitions: Floats, evidence: Floats) -> None:
        self.start = start
        self.transitions = transitions
        self.evidence = evidence
        self.roundings = marginal_roundings(len(evidence))
        self._weights = scale_evidence(evidence)

        packing = Packing.of_length(len(evidence))
        self._passes = ForwardBackward(packing, start, transitions, self._weights)
        if (position := self._passes.first_impossible_row()) is not None:
            raise ImpossibleEvidence(position)
        self.log_normaliser = float(self._passes.log_normalisers[0])
        self.marginals = self._passes.marginals()

    @cached_property
    def scores(self) -> Scores:
        unary = surprisal(self._weights)
        unary[0] += surprisal(self.start)
        return Scores(unary, surprisal_bounds(unary), surprisal(self.transitions))

    def conditionals(self) -> Floats:
        table = softmax(self._passes.backward.logs[:, None, :] - surprisal(self.transitions))
        table[0] = self.marginals[0]
        return table
