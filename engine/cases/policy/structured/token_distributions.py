"""Each sequence's distribution in a batch: independent tokens, a chain, or either under rules.

Arrays are by symbol and row, or by sequence.
"""

from functools import cached_property

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.structured.additive_costs import variance_by_row
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import InputError
from engine.kinds.structured.decoders.space import END, START, Space
from engine.kinds.structured.distributions import Chain, Factorised, Independent, marginal_roundings
from engine.kinds.structured.forward_backward import ForwardBackward, Packing, surprisal

# A step of Viterbi through packed sequences costs about as much as this many through a single one.
_FEWEST_WORTH_PACKING = 8
_ALWAYS_PACKED_LENGTH = 500
# Small enough for a second difference to be a second derivative, to about six digits.
_TILT = 1e-3


class IndependentTokens:
    """P(y) is proportional to the product of its tokens' `weights` and of its `steps`."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.weights: Floats = batch.probabilities[0]
        # By previous symbol, or START, and next symbol, or END.
        self.steps: Floats = np.ones((len(self.weights) + 1,) * 2)
        # A sequence with few others of its length is quicker to decode alone.
        longest_packed = max(_ALWAYS_PACKED_LENGTH, len(batch) // _FEWEST_WORTH_PACKING)
        self.is_unpacked: Flags = batch.lengths > longest_packed

    @cached_property
    def packing(self) -> Packing | None:
        """The sequences that are decoded together."""
        packed = np.flatnonzero(~self.is_unpacked)
        return Packing(self.batch.first_rows, self.batch.lengths, packed) if len(packed) else None

    def rows_of(self, sequence: int) -> range:
        first = int(self.batch.first_rows[sequence])
        return range(first, first + int(self.batch.lengths[sequence]))

    def single(self, sequence: int) -> Factorised:
        """Returns one sequence's distribution, as a problem of its own would have it."""
        return Independent(self.marginals.T[self.rows_of(sequence)])

    @cached_property
    def marginals(self) -> Floats:
        return self.weights

    @cached_property
    def roundings(self) -> Integers | None:
        """By row: how many roundings went into its marginals. None if they are given."""
        return None

    @cached_property
    def surprisals(self) -> Floats:
        return surprisal(self.weights)

    @cached_property
    def log_normalisers(self) -> Floats:
        return np.zeros(self.batch.case_count)

    def log_probabilities(self, symbols: Integers) -> Floats:
        """Returns log P of each sequence's output, given as a symbol for each row."""
        previous, steps = np.roll(symbols, 1).astype(np.intp), surprisal(self.steps)
        previous[self.batch.first_rows] = START
        by_row = self.surprisals[symbols, np.arange(len(symbols))] + steps[previous, symbols]
        last_symbols = symbols[self.batch.first_rows + self.batch.lengths - 1]
        totals = self.batch.summed_by_case(by_row) + steps[last_symbols, END]
        return np.asarray(np.minimum(0.0, -totals - self.log_normalisers))

    def variance_of_sum(self, costs: Floats) -> Floats:
        """Returns the variance of each sequence's total, given a cost for each true symbol."""
        by_row = variance_by_row(self.marginals[None], costs[None])
        return np.asarray(self.batch.summed_by_case(by_row))


class _LinkedTokens(IndependentTokens):
    """Tokens whose steps are not all 1, so that their marginals need forward-backward."""

    @cached_property
    def _whole_packing(self) -> Packing:
        batch = self.batch
        if self.packing and not self.is_unpacked.any():
            return self.packing
        return Packing(batch.first_rows, batch.lengths, np.arange(batch.case_count))

    def _run_passes(self, weights: Floats) -> ForwardBackward:
        packing, steps = self._whole_packing, self.steps
        packed = np.ascontiguousarray(weights.T).take(packing.rows, axis=0)
        packed[packing.last_tokens] *= steps[:START, END]
        return ForwardBackward(packing, steps[START, :END], steps[:START, :END], packed)

    @cached_property
    def _passes(self) -> ForwardBackward:
        return self._run_passes(self.weights)

    def _by_sequence(self, in_packed_order: Floats) -> Floats:
        return in_packed_order[self._whole_packing.sequences.argsort()]

    @cached_property
    def marginals(self) -> Floats:
        marginals = np.empty(self.weights.shape)
        marginals[:, self._whole_packing.rows] = self._passes.marginals().T
        return marginals

    @cached_property
    def log_normalisers(self) -> Floats:
        return self._by_sequence(self._passes.log_normalisers)

    def variance_of_sum(self, costs: Floats) -> Floats:
        """It is the second derivative, at t = 0, of ln E[exp(t x total)]."""
        batch = self.batch
        deviations = costs - (self.marginals * costs).sum(axis=0)
        scales = np.sqrt(batch.summed_by_case((deviations**2).max(axis=0)))
        tilts = _TILT * deviations / batch.repeated_by_row(np.where(scales > 0, scales, 1.0))
        up, down = (self._run_passes(self.weights * np.exp(t)) for t in (tilts, -tilts))
        # An impossible sequence gives infinity less infinity.
        with np.errstate(invalid="ignore"):
            curve = up.log_normalisers + down.log_normalisers - 2 * self._passes.log_normalisers
        return np.asarray(self._by_sequence(curve).clip(min=0) * (scales / _TILT) ** 2)


class ChainedTokens(_LinkedTokens):
    """The batch's probabilities are the evidence of a chain with this start and transitions."""

    def __init__(self, batch: Batch, start: Floats, transitions: Floats) -> None:
        super().__init__(batch)
        self.steps[START, :END], self.steps[:START, :END] = start, transitions
        largest = self.weights.max(axis=0)
        self.weights = self.weights / np.where(largest > 0, largest, 1.0)
        if (row := self._passes.first_impossible_row()) is not None:
            raise InputError(
                f"Row {batch.rows[row]:,}: no symbol that the chain can reach here has evidence "
                "above 0, so the whole sequence is impossible."
            )

    def single(self, sequence: int) -> Chain:
        evidence = self.batch.probabilities[0].T[self.rows_of(sequence)]
        return Chain(self.steps[START, :END], self.steps[:START, :END], evidence)

    @cached_property
    def roundings(self) -> Integers:
        by_sequence = [marginal_roundings(length) for length in self.batch.lengths.tolist()]
        return np.repeat(by_sequence, self.batch.lengths)


class TokensUnderRules(_LinkedTokens):
    """What the probabilities say, given that the truth keeps the rules. For judging, not deciding.

    A sequence whose every feasible output has probability zero keeps its own distribution.
    """

    def __init__(self, tokens: IndependentTokens, space: Space) -> None:
        super().__init__(tokens.batch)
        self._unruled = tokens
        self.weights, self.steps = tokens.weights, tokens.steps * ~space.forbidden
        self._can_keep_rules = self.log_normalisers > -np.inf
        can_keep_by_row = self.batch.repeated_by_row(self._can_keep_rules)
        self.marginals = np.where(can_keep_by_row, self.marginals, tokens.marginals)
        self.log_normalisers = np.where(self._can_keep_rules, self.log_normalisers, 0.0)

    def log_probabilities(self, symbols: Integers) -> Floats:
        unruled = self._unruled.log_probabilities(symbols)
        return np.where(self._can_keep_rules, super().log_probabilities(symbols), unruled)

    def variance_of_sum(self, costs: Floats) -> Floats:
        unruled = self._unruled.variance_of_sum(costs)
        return np.where(self._can_keep_rules, super().variance_of_sum(costs), unruled)
