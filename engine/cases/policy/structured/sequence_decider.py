"""Deciding a file that gives a row per token, under each loss."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.decider import (
    ConstantSearch,
    Decider,
    Decisions,
    PricedBatch,
    costs_by_case,
)
from engine.cases.policy.structured.additive_costs import RowCosts, certainly, of_chosen
from engine.cases.policy.structured.sequence_search import (
    ForwardBackward,
    Packing,
    Paths,
    cheapest_paths,
)
from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Finding, InputError
from engine.core.progress import checkpoint
from engine.core.wording import counted
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.decoders.space import END, START, Space
from engine.kinds.structured.distributions import (
    Chain,
    Factorised,
    ImpossibleEvidence,
    Independent,
    marginal_roundings,
    surprisal,
    surprisal_bounds,
)
from engine.kinds.structured.document import LOSSES
from engine.kinds.structured.losses import Additive, CostTable, ExactMatch, Loss
from engine.kinds.structured.problem import StructuredProblem
from engine.model.evaluation import Changes
from engine.model.study import Study

# Each sequence's distribution in a batch: independent tokens, or a chain with evidence.
#
# Arrays are by symbol and row, or by sequence.

# A step through packed sequences costs about as much as this many steps through a single one.
_FEWEST_WORTH_PACKING = 8
_ALWAYS_PACKED_LENGTH = 500


class IndependentTokens:
    """-log P(y) = sum of surprisals + sum of step_surprisals + log_normalisers."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        # A sequence with few others of its length is quicker to solve alone.
        longest_packed = max(_ALWAYS_PACKED_LENGTH, len(batch) // _FEWEST_WORTH_PACKING)
        self.is_unpacked: Flags = batch.lengths > longest_packed
        self.packing = None
        if not self.is_unpacked.all():
            packed = np.flatnonzero(~self.is_unpacked)
            self.packing = Packing(batch.first_rows, batch.lengths, packed)

    def rows_of(self, sequence: int) -> range:
        first = int(self.batch.first_rows[sequence])
        return range(first, first + int(self.batch.lengths[sequence]))

    def single(self, sequence: int) -> Factorised:
        """Returns one sequence's distribution, as a problem of its own would have it."""
        return Independent(self.batch.probabilities[0].T[self.rows_of(sequence)])

    @cached_property
    def marginals(self) -> Floats:
        return np.asarray(self.batch.probabilities[0])

    @cached_property
    def roundings(self) -> Integers | None:
        """By row: how many roundings went into its marginals. None if they are given."""
        return None

    @cached_property
    def surprisals(self) -> Floats:
        return surprisal(self.batch.probabilities[0])

    @cached_property
    def step_surprisals(self) -> Floats:
        """By previous symbol, or START, and next symbol, or END."""
        symbols = self.batch.probabilities.shape[1]
        return np.zeros((symbols + 1, symbols + 1))

    @cached_property
    def log_normalisers(self) -> Floats:
        return np.zeros(self.batch.case_count)

    def log_probabilities(self, symbols: Integers) -> Floats:
        """Returns log P of each sequence's output, given as a symbol for each row."""
        previous = np.roll(symbols, 1).astype(np.intp)
        previous[self.batch.first_rows] = START
        by_row = self.surprisals[symbols, np.arange(len(symbols))]
        by_row += self.step_surprisals[previous, symbols]
        return np.asarray(
            np.minimum(0.0, -self.batch.summed_by_case(by_row) - self.log_normalisers)
        )


class ChainedTokens(IndependentTokens):
    """The batch's probabilities are the evidence of a chain with this start and transitions."""

    def __init__(self, batch: Batch, start: Floats, transitions: Floats) -> None:
        super().__init__(batch)
        self._start = start
        self._transitions = transitions
        evidence = batch.probabilities[0]
        largest = evidence.max(axis=0)
        self._weights = evidence / np.where(largest > 0, largest, 1.0)
        self._chains: dict[int, Chain] = {}
        self._passes = None
        if self.packing:
            weights = self.packing.packed(self._weights)
            self._passes = ForwardBackward(self.packing, start, transitions, weights)

    def single(self, sequence: int) -> Chain:
        if sequence not in self._chains:
            checkpoint()
            rows = self.rows_of(sequence)
            evidence = self.batch.probabilities[0].T[rows]
            try:
                self._chains[sequence] = Chain(self._start, self._transitions, evidence)
            except ImpossibleEvidence as fault:
                raise InputError(
                    f"Row {self.batch.rows[rows[fault.position]]:,}: no symbol that the chain can "
                    "reach here has evidence above 0, so the whole sequence is impossible."
                ) from None
        return self._chains[sequence]

    @cached_property
    def marginals(self) -> Floats:
        marginals, needs_single = np.empty(self._weights.shape), self.is_unpacked.copy()
        if self.packing and self._passes:
            marginals[:, self.packing.rows], is_unreliable = self._passes.marginals()
            needs_single[self.packing.sequences] = is_unreliable
        for sequence in np.flatnonzero(needs_single).tolist():
            marginals[:, self.rows_of(sequence)] = self.single(sequence).marginals.T
        return marginals

    @cached_property
    def roundings(self) -> Integers:
        by_sequence = [marginal_roundings(length) for length in self.batch.lengths.tolist()]
        return np.repeat(by_sequence, self.batch.lengths)

    @cached_property
    def surprisals(self) -> Floats:
        return surprisal(self._weights)

    @cached_property
    def step_surprisals(self) -> Floats:
        return np.pad(surprisal(np.vstack([self._transitions, self._start])), ((0, 0), (0, 1)))

    @cached_property
    def log_normalisers(self) -> Floats:
        logs, needs_single = np.empty(self.batch.case_count), self.is_unpacked.copy()
        if self.packing and self._passes:
            logs[self.packing.sequences] = self._passes.log_normalisers
            needs_single[self.packing.sequences] = self._passes.is_unreliable
        for sequence in np.flatnonzero(needs_single).tolist():
            logs[sequence] = self.single(sequence).log_normaliser
        return logs


# A batch of sequences under each loss. Choices have one part, with a symbol for each row.


class PricedSequences(PricedBatch):
    def __init__(self, tokens: IndependentTokens, space: Space) -> None:
        """Of `space`, only the forbidden transitions count, whatever its length."""
        self.batch = tokens.batch
        self._tokens = tokens
        self._space = space

    @abstractmethod
    def _paths(self, packing: Packing) -> Paths: ...

    @abstractmethod
    def _single_loss(self, sequence: int, space: Space) -> Loss:
        """Returns the loss of one sequence, as a problem of its own would have it."""

    @abstractmethod
    def _for_tokens(self, tokens: IndependentTokens) -> "PricedSequences":
        """Returns the same sequences under another distribution."""

    def decide(self, with_runner_up: bool = False) -> Decisions:
        choices = self._choices()
        return Decisions(choices, self.expected(choices))

    def most_probable(self) -> Integers:
        symbols = self._space.symbols
        if isinstance(self._tokens, ChainedTokens):
            likeliest = ExactMatchSequences(self._tokens, Space(1, symbols))._choices()
        else:
            likeliest = self.batch.likeliest
        certain = replace(self.batch, probabilities=certainly(likeliest, symbols))
        return self._for_tokens(IndependentTokens(certain))._choices()

    def _choices(self) -> Integers:
        symbols = np.empty(len(self.batch), dtype=np.uint8)
        needs_single = self._tokens.is_unpacked.copy()
        if packing := self._tokens.packing:
            paths = self._paths(packing)
            symbols[packing.rows] = paths.symbols
            needs_single[packing.sequences] = paths.is_doubtful | paths.has_no_path
        for sequence in np.flatnonzero(needs_single).tolist():
            checkpoint()
            symbols[self._tokens.rows_of(sequence)] = symbols_of(self._single_decision(sequence))
        return symbols[None]

    def _single_decision(self, sequence: int) -> Output:
        rows = self._tokens.rows_of(sequence)
        winners = self._single_loss(sequence, replace(self._space, length=len(rows))).winners()
        if not winners:
            raise InputError(
                f"Row {self.batch.rows[rows.start]:,} starts a sequence of "
                f"{counted(len(rows), 'token')}, but no output of that length keeps the rules."
            )
        return winners[0]

    @property
    def _truths(self) -> Integers:
        assert self.batch.truths is not None
        return self.batch.truths


class AdditiveSequences(PricedSequences):
    def __init__(self, tokens: IndependentTokens, space: Space, costs: RowCosts) -> None:
        super().__init__(tokens, space)
        self._costs = costs
        self._risks, self._bounds = costs.risks_and_bounds(tokens.marginals[None], tokens.roundings)

    @cached_property
    def _outcomes(self) -> Floats:
        return self._costs.outcomes(self._truths)

    def _paths(self, packing: Packing) -> Paths:
        risks, bounds = packing.packed(self._risks[0]), packing.packed(self._bounds[0])
        return cheapest_paths(packing, risks, bounds, self._space.transition_penalties)

    def _single_loss(self, sequence: int, space: Space) -> Loss:
        costs = self._costs.shared[0]
        if self._costs.own:
            costs = self._costs.of_rows(self._tokens.rows_of(sequence))
        return Additive(self._tokens.single(sequence), space, CostTable(costs))

    def _for_tokens(self, tokens: IndependentTokens) -> PricedSequences:
        return AdditiveSequences(tokens, self._space, self._costs)

    def expected(self, choices: Integers) -> Floats:
        return np.asarray(self.batch.summed_by_case(of_chosen(self._risks, choices)[0]))

    def realised(self, choices: Integers) -> Floats:
        return np.asarray(self.batch.summed_by_case(of_chosen(self._outcomes, choices)[0]))

    def least_realised(self) -> Floats:
        return np.asarray(self.batch.summed_by_case(self._outcomes[0].min(axis=0)))


class ExactMatchSequences(PricedSequences):
    def _paths(self, packing: Packing) -> Paths:
        penalties = self._space.transition_penalties
        unary = packing.packed(self._tokens.surprisals)
        steps = penalties + self._tokens.step_surprisals
        paths = cheapest_paths(packing, unary, surprisal_bounds(unary), steps)
        if not paths.has_no_path.any():
            return paths
        # If nothing feasible can be right, everything feasible ties.
        zeros = np.zeros_like(unary)
        first = cheapest_paths(packing, zeros, zeros, penalties)
        symbols = np.where(paths.has_no_path[packing.places], first.symbols, paths.symbols)
        return Paths(symbols, paths.is_doubtful, first.has_no_path)

    def _single_loss(self, sequence: int, space: Space) -> Loss:
        return ExactMatch(self._tokens.single(sequence), space)

    def _for_tokens(self, tokens: IndependentTokens) -> PricedSequences:
        return ExactMatchSequences(tokens, self._space)

    def expected(self, choices: Integers) -> Floats:
        return 0.0 - np.expm1(self._tokens.log_probabilities(choices[0]))

    def realised(self, choices: Integers) -> Floats:
        is_wrong = choices[0] != self._truths[0]
        return np.asarray(np.logical_or.reduceat(is_wrong, self.batch.first_rows), dtype=float)

    def least_realised(self) -> Floats:
        return np.zeros(self.batch.case_count)

    def variance(self, decisions: Decisions) -> Floats:
        return decisions.risk * (1 - decisions.risk)


# Deciding a file that gives a row per token, in sequences of any lengths.


class SequencesDecider(Decider):
    def __init__(self, problem: StructuredProblem, study: Study, changes: Changes) -> None:
        _require_any_length(problem)
        self._problem = problem
        self._study = study
        self._changes = changes
        self.measure = problem.measure
        if problem.loss_name != "costs":
            self.criterion = LOSSES[problem.loss_name]
        self.truths = self.actions = problem.alphabet.symbols
        if not problem.is_additive and not isinstance(problem.distribution, Chain):
            message = (
                "The file gives each token's probabilities alone, so the tokens are taken as "
                "independent. The decisions and their expected loss depend on that; the realised "
                "loss is measured without it."
            )
            self.notes = [Finding("independence_assumed", message)]

    def priced(self, batch: Batch) -> PricedBatch:
        problem = self._problem
        if isinstance(chain := problem.distribution, Chain):
            tokens: IndependentTokens = ChainedTokens(batch, chain.start, chain.transitions)
        else:
            tokens = IndependentTokens(batch)
        if not problem.is_additive:
            return ExactMatchSequences(tokens, problem.space)
        by_cell = {}
        if problem.loss_name == "costs":
            by_cell = costs_by_case(self._study, self._changes, batch)
        costs = RowCosts.of(problem.position_costs[:1], by_cell)
        return AdditiveSequences(tokens, problem.space, costs)

    def constant_search(self) -> ConstantSearch:
        return _BestConstantSymbol(self, self._problem.space)


def _require_any_length(problem: StructuredProblem) -> None:
    """Refuse whatever is tied to the problem's own positions."""
    if problem.loss_name == "f1":
        raise InputError(
            "F1 is for a row of labels per case. Sequences with a row per token need Hamming "
            "loss, costs or exact match."
        )
    lead = "The file's sequences may have any length, so"
    if problem.space.allowed is not None:
        raise InputError(f"{lead} a list of allowed outputs cannot apply; use rules instead.")
    if not problem.space.forbids_only_transitions:
        raise InputError(f"{lead} the only rules that can apply are forbidden transitions.")
    if problem.loss_name == "costs" and len(problem.document.costs) > 1:
        raise InputError(f"{lead} they need one matrix of costs for all positions.")


class _BestConstantSymbol(ConstantSearch):
    """Finds the best symbol to give every token, of those that may start, repeat and end."""

    def __init__(self, decider: SequencesDecider, space: Space) -> None:
        self._decider = decider
        forbidden = space.forbidden
        is_barred = forbidden[START] | forbidden.diagonal() | forbidden[:, END]
        self._symbols = np.flatnonzero(~is_barred[:END])
        self._totals = np.zeros(len(self._symbols))
        self._rows = 0

    def add(self, batch: Batch) -> None:
        priced = self._decider.priced(batch)
        cost = priced.expected if batch.truths is None else priced.realised
        for index, symbol in enumerate(self._symbols):
            self._totals[index] += batch.total(cost(np.full((1, len(batch)), symbol)))
        self._rows += len(batch)

    def best(self) -> Integers | None:
        if len(self._symbols) == 0:
            return None
        bounds = ties.rounding_bound(np.abs(self._totals), self._rows.bit_length())
        return self._symbols[ties.tied_with_least(self._totals, bounds)[:1]]
