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
)
from engine.cases.policy.structured.additive_costs import (
    RowCosts,
    certainly,
    exact_match_gap_variance,
    independence_note,
    of_chosen,
    price_rows,
)
from engine.cases.policy.structured.sequence_search import Paths, cheapest_paths
from engine.cases.policy.structured.token_distributions import (
    ChainedTokens,
    IndependentTokens,
    TokensUnderRules,
)
from engine.core import ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import Cell, InputError, error
from engine.core.progress import checkpoint
from engine.core.wording import counted
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.decoders.space import END, START, Space
from engine.kinds.structured.distributions import surprisal_bounds
from engine.kinds.structured.document import LOSSES
from engine.kinds.structured.forward_backward import Packing, surprisal
from engine.kinds.structured.losses import Additive, CostTable, ExactMatch, Loss
from engine.kinds.structured.problem import StructuredProblem
from engine.model.evaluation import Changes
from engine.model.study import Study


class PricedSequences(PricedBatch):
    """Choices have one part, with a symbol for each row."""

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
    def _reprice(self, tokens: IndependentTokens, space: Space) -> "PricedSequences":
        """Returns the same sequences under another distribution, or other rules."""

    def decide(self, with_runner_up: bool = False) -> Decisions:
        choices = self._choices()
        return Decisions(choices, self.expected(choices))

    @property
    def marginals(self) -> Floats:
        return self._tokens.marginals[None]

    def under_rules(self) -> PricedBatch:
        if self._space.is_free:
            return self
        return self._reprice(TokensUnderRules(self._tokens, self._space), self._space)

    def most_probable(self) -> Integers:
        symbols = self._space.symbols
        without_rules = Space(1, symbols)
        if isinstance(self._tokens, ChainedTokens):
            likeliest = ExactMatchSequences(self._tokens, without_rules)._choices()
        else:
            likeliest = self.batch.likeliest
        certain = replace(self.batch, probabilities=certainly(likeliest, symbols))
        return self._reprice(IndependentTokens(certain), without_rules)._choices()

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

    def _reprice(self, tokens: IndependentTokens, space: Space) -> PricedSequences:
        return AdditiveSequences(tokens, space, self._costs)

    def expected(self, choices: Integers) -> Floats:
        return np.asarray(self.batch.summed_by_case(of_chosen(self._risks, choices)[0]))

    def realised(self, choices: Integers) -> Floats:
        return np.asarray(self.batch.summed_by_case(of_chosen(self._outcomes, choices)[0]))

    def least_realised(self) -> Floats:
        return np.asarray(self.batch.summed_by_case(self._outcomes[0].min(axis=0)))

    def variance(self, decisions: Decisions) -> Floats:
        return self._tokens.variance_of_sum(self._costs.by_truth(decisions.choices)[0])

    def gap_variance(self, choices: Integers, others: Integers) -> Floats:
        gaps = self._costs.by_truth(choices) - self._costs.by_truth(others)
        return self._tokens.variance_of_sum(gaps[0])


class ExactMatchSequences(PricedSequences):
    def _paths(self, packing: Packing) -> Paths:
        penalties = self._space.transition_penalties
        unary = packing.packed(self._tokens.surprisals)
        steps = penalties + surprisal(self._tokens.steps)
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

    def _reprice(self, tokens: IndependentTokens, space: Space) -> PricedSequences:
        return ExactMatchSequences(tokens, space)

    def expected(self, choices: Integers) -> Floats:
        return 0.0 - np.expm1(self._tokens.log_probabilities(choices[0]))

    def realised(self, choices: Integers) -> Floats:
        is_wrong = choices[0] != self._truths[0]
        return np.asarray(np.logical_or.reduceat(is_wrong, self.batch.first_rows), dtype=float)

    def least_realised(self) -> Floats:
        return np.zeros(self.batch.case_count)

    def variance(self, decisions: Decisions) -> Floats:
        return decisions.risk * (1 - decisions.risk)

    def gap_variance(self, choices: Integers, others: Integers) -> Floats:
        return exact_match_gap_variance(self, choices, others)


class SequencesDecider(Decider):
    def __init__(self, problem: StructuredProblem, study: Study, changes: Changes) -> None:
        _require_any_length(problem)
        self._problem = problem
        self._chain = _chain_of_the_file(study, changes)
        self._study = study
        self._changes = changes
        self.measure = problem.measure
        if problem.loss_name != "costs":
            self.criterion = LOSSES[problem.loss_name].noun
        self.truths = self.actions = problem.alphabet.symbols
        if not problem.is_additive and self._chain is None:
            self.notes = [independence_note("token's probabilities", "tokens")]

    def priced(self, batch: Batch) -> PricedBatch:
        problem = self._problem
        tokens = ChainedTokens(batch, *self._chain) if self._chain else IndependentTokens(batch)
        if not problem.is_additive:
            return ExactMatchSequences(tokens, problem.space)
        costs = price_rows(problem, self._study, self._changes, batch)
        return AdditiveSequences(tokens, problem.space, costs)

    def constant_search(self) -> ConstantSearch:
        return _BestConstantSymbol(self, self._problem.space)


def _chain_of_the_file(study: Study, changes: Changes) -> tuple[Floats, Floats] | None:
    """Returns the start and the transitions, if there is a chain. Refuses an uncertain one."""
    model, start, transitions = study.model, Cell("start"), Cell("transitions")
    if start not in model.fields:
        return None
    variant = study.variant(changes)
    values = variant.at_means
    if variant.uncertain_cells:
        values = variant.drawn_evenly(variant.uncertain_cells, 0).values
    moved = [*values.fields[start].varying, *values.fields[transitions].varying]
    if cells := [cell for cell in moved if model.formula_in(cell)] or moved:
        message = (
            f"The file's sequences cannot be averaged over {study.document.describe(cells[0])}, "
            "which is uncertain. Type one number for each start and transition."
        )
        raise InputError(error(message, *cells, code="not_averaged"))
    return values.numbers(start), values.numbers(transitions)


def _require_any_length(problem: StructuredProblem) -> None:
    """Refuses whatever is tied to the problem's own positions."""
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
