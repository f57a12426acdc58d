"""Deciding a file that gives each label's probability in each row, under each loss."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.cases.batch import Batch, blocks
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
    variance_by_row,
)
from engine.cases.policy.structured.label_search import (
    AdditiveScores,
    F1Scores,
    Found,
    LabelRules,
    LabelScores,
    every_output_in,
)
from engine.core import limits, ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.progress import checkpoint
from engine.kinds.structured.decoders.search import Output, Scores, symbols_of
from engine.kinds.structured.decoders.space import Space
from engine.kinds.structured.distributions import Independent, Joint, surprisal_bounds
from engine.kinds.structured.document import LOSSES
from engine.kinds.structured.forward_backward import surprisal
from engine.kinds.structured.losses import (
    Additive,
    CostTable,
    ExactMatch,
    F1Gains,
    FMeasure,
    Loss,
    f1_gains,
    f1_roundings,
)
from engine.kinds.structured.problem import StructuredProblem
from engine.model.evaluation import Changes
from engine.model.study import Study

# Stands for the surprisal of the impossible, since 0 x infinity would spoil a product of arrays.
_IMPOSSIBLE = 1e100


class PricedLabels(PricedBatch):
    def __init__(self, batch: Batch, rules: LabelRules) -> None:
        self.batch = batch
        self._rules = rules

    @property
    @abstractmethod
    def _scores(self) -> LabelScores: ...

    @abstractmethod
    def _single_loss(self, case: int) -> Loss:
        """Returns the loss of one case, as a problem with its marginals would have it."""

    @abstractmethod
    def _reprice(self, batch: Batch, rules: LabelRules) -> "PricedLabels":
        """Returns the same cases with other probabilities, or other rules."""

    def decide(self, with_runner_up: bool = False) -> Decisions:
        found = self._found(with_runner_up)
        choices = found.outputs.view(np.uint8)
        if found.runner_up is None:
            return Decisions(choices, self.expected(choices))
        margin = self._margins(found.runner_up, found.outputs)
        margin[(found.runner_up == found.outputs).all(axis=0)] = np.nan
        return Decisions(choices, self.expected(choices), found.runner_up.view(np.uint8), margin)

    def most_probable(self) -> Integers:
        without_rules = LabelRules(Space(self._rules.space.length, 2))
        certain = replace(self.batch, probabilities=certainly(self.batch.likeliest, 2))
        found = self._reprice(certain, without_rules)._found(with_runner_up=False)
        return found.outputs.view(np.uint8)

    def least_realised(self) -> Floats:
        return np.zeros(len(self.batch))

    def _search(self, with_runner_up: bool) -> Found:
        return self._rules.best(self._scores, with_runner_up)

    def _found(self, with_runner_up: bool) -> Found:
        found = self._search(with_runner_up)
        for case in np.flatnonzero(found.is_doubtful).tolist():
            checkpoint()
            loss = self._single_loss(case)
            ranked = loss.winners()
            found.outputs[:, case] = symbols_of(ranked[0])
            if found.runner_up is not None:
                best_two = list(dict.fromkeys([*ranked, *loss.ranked(2)]))[:2]
                found.runner_up[:, case] = symbols_of(best_two[-1])
        return found

    def _margins(self, runner_up: Flags, outputs: Flags) -> Floats:
        gaps = self._scores.gaps(runner_up, outputs)
        return np.where(gaps.are_ties, 0.0, gaps.values)

    def _distribution(self, case: int) -> Independent:
        return Independent(self.batch.probabilities[..., case])

    @property
    def _truths(self) -> Integers:
        assert self.batch.truths is not None
        return self.batch.truths


class AdditiveLabels(PricedLabels):
    def __init__(self, batch: Batch, rules: LabelRules, costs: RowCosts) -> None:
        super().__init__(batch, rules)
        self._costs = costs
        # By label, call and case.
        self.risks, self._bounds = costs.risks_and_bounds(batch.probabilities)

    @cached_property
    def outcomes(self) -> Floats:
        """What each call costs against the truths, by label, call and case."""
        return self._costs.outcomes(self._truths)

    @property
    def _scores(self) -> LabelScores:
        return AdditiveScores(self.risks[:, 1] - self.risks[:, 0], self._bounds.sum(axis=1))

    def _single_loss(self, case: int) -> Loss:
        costs = CostTable(self._costs.of_rows(range(case, case + 1)))
        return Additive(self._distribution(case), self._rules.space, costs)

    def _reprice(self, batch: Batch, rules: LabelRules) -> PricedLabels:
        return AdditiveLabels(batch, rules, self._costs)

    def expected(self, choices: Integers) -> Floats:
        return np.asarray(of_chosen(self.risks, choices).sum(axis=0))

    def realised(self, choices: Integers) -> Floats:
        return np.asarray(of_chosen(self.outcomes, choices).sum(axis=0))

    def least_realised(self) -> Floats:
        return np.asarray(self.outcomes.min(axis=1).sum(axis=0))

    def variance(self, decisions: Decisions) -> Floats:
        return variance_by_row(self.batch.probabilities, self._costs.by_truth(decisions.choices))

    def gap_variance(self, choices: Integers, others: Integers) -> Floats:
        gaps = self._costs.by_truth(choices) - self._costs.by_truth(others)
        return variance_by_row(self.batch.probabilities, gaps)

    def totals_by_label(self, choices: Integers) -> tuple[Floats, Floats | None]:
        expected = self.batch.total(of_chosen(self.risks, choices))
        if self.batch.truths is None:
            return expected, None
        return expected, self.batch.total(of_chosen(self.outcomes, choices))


class ExactMatchLabels(PricedLabels):
    @cached_property
    def surprisals(self) -> Floats:
        """By label, call and case. Finite, even where the call cannot be right."""
        return np.minimum(surprisal(self.batch.probabilities), _IMPOSSIBLE)

    @property
    def _scores(self) -> LabelScores:
        possible = np.where(self.surprisals < _IMPOSSIBLE, self.surprisals, 0.0)
        extra = self.surprisals[:, 1] - self.surprisals[:, 0]
        return AdditiveScores(extra, surprisal_bounds(possible).sum(axis=1))

    def _single_loss(self, case: int) -> Loss:
        return ExactMatch(self._distribution(case), self._rules.space)

    def _reprice(self, batch: Batch, rules: LabelRules) -> PricedLabels:
        return ExactMatchLabels(batch, rules)

    def _search(self, with_runner_up: bool) -> Found:
        found = super()._search(with_runner_up)
        # If nothing feasible can be right, everything feasible ties.
        is_hopeless = self._surprisal(found.outputs) >= _IMPOSSIBLE
        if is_hopeless.any():
            first, second = self._rules.first_two_outputs
            found.outputs[:, is_hopeless] = symbols_of(first)[:, None]
            found.is_doubtful[is_hopeless] = False
            if found.runner_up is not None:
                found.runner_up[:, is_hopeless] = symbols_of(second)[:, None]
        return found

    def _surprisal(self, choices: Integers | Flags) -> Floats:
        by_label = np.where(choices, self.surprisals[:, 1], self.surprisals[:, 0])
        return np.asarray(by_label.sum(axis=0))

    def _margins(self, runner_up: Flags, outputs: Flags) -> Floats:
        log_ratio = super()._margins(runner_up, outputs).clip(min=0)
        return np.asarray(np.exp(-self._surprisal(outputs)) * (0.0 - np.expm1(-log_ratio)))

    def expected(self, choices: Integers) -> Floats:
        return 0.0 - np.expm1(-self._surprisal(choices))

    def realised(self, choices: Integers) -> Floats:
        return np.asarray((choices != self._truths).any(axis=0), dtype=float)

    def variance(self, decisions: Decisions) -> Floats:
        return decisions.risk * (1 - decisions.risk)

    def gap_variance(self, choices: Integers, others: Integers) -> Floats:
        return exact_match_gap_variance(self, choices, others)


class F1Labels(PricedLabels):
    @property
    def _scores(self) -> F1Scores:
        return F1Scores(self.batch.probabilities)

    def _single_loss(self, case: int) -> Loss:
        return FMeasure(f1_gains(self._distribution(case)), self._rules.space)

    def _reprice(self, batch: Batch, rules: LabelRules) -> PricedLabels:
        return F1Labels(batch, rules)

    def expected(self, choices: Integers) -> Floats:
        return (1 - self._scores.expected_f1(choices.astype(bool))).clip(min=0)

    def realised(self, choices: Integers) -> Floats:
        called, true = choices.astype(bool), self._truths.astype(bool)
        mistakes = (called != true).sum(axis=0)
        return np.asarray(mistakes / np.maximum(called.sum(axis=0) + true.sum(axis=0), 1))


class AdditiveConstant(ConstantSearch):
    """The one label set that does best if every case gets it."""

    def __init__(self, space: Space, priced: Callable[[Batch], AdditiveLabels]) -> None:
        self._space = space
        self._priced = priced
        self._totals = np.zeros((space.length, 2))
        self._cases = 0

    def add(self, batch: Batch) -> None:
        priced = self._priced(batch)
        self._totals += batch.total(priced.risks if batch.truths is None else priced.outcomes)
        self._cases += len(batch)

    def best(self) -> Integers:
        bounds = ties.rounding_bound(np.abs(self._totals), self._cases.bit_length())
        return symbols_of(self._space.search(Scores(self._totals, bounds)).winners()[0])


class F1Constant(ConstantSearch):
    """F1 is linear in the gains, so the cases' gains add up to those of one problem."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._gains = np.zeros((space.length + 1, space.length))
        self._empty = 0.0
        self._cases = 0

    def add(self, batch: Batch) -> None:
        probabilities = batch.probabilities if batch.truths is None else certainly(batch.truths, 2)
        scores = F1Scores(probabilities)
        for cases, block in scores.blocks():
            self._gains += batch[cases].total(block.gains())
        self._empty += batch.total(scores.probability_of_none())
        self._cases += len(batch)

    def best(self) -> Integers:
        roundings = f1_roundings(self._space.length) + self._cases.bit_length()
        gains = F1Gains(self._gains.T, self._empty, roundings)
        return symbols_of(FMeasure(gains, self._space).winners()[0])


class ExactMatchConstant(ConstantSearch):
    """The commonest truth, or without truths the output that is most probable on average.

    Finds none if there are too many different truths to count, or outputs to try.
    """

    def __init__(self, rules: LabelRules) -> None:
        self._rules = rules
        self._outputs = every_output_in(rules.space)
        self._weights: Counter[Output] | None = Counter()

    def add(self, batch: Batch) -> None:
        if self._weights is None:
            return
        if batch.truths is not None:
            truths = np.ascontiguousarray(batch.truths.T, dtype=np.uint8)
            outputs, kinds = np.unique(truths.view(f"V{truths.shape[1]}"), return_inverse=True)
            weights = np.bincount(kinds.ravel(), batch.weights).astype(float)
        elif self._outputs is not None:
            outputs = self._outputs
            weights = self._probability_totals(batch, self._outputs)
        else:
            self._weights = None
            return
        self._weights.update(dict(zip(map(bytes, outputs), weights.tolist(), strict=True)))
        if len(self._weights) > limits.JOINT_ROWS:
            self._weights = None

    def _probability_totals(self, batch: Batch, outputs: Integers) -> Floats:
        totals = np.zeros(len(outputs))
        for cases in blocks(len(batch), len(outputs)):
            block = batch[cases]
            surprisals = ExactMatchLabels(block, self._rules).surprisals
            of_outputs = (1 - outputs) @ surprisals[:, 0] + outputs @ surprisals[:, 1]
            totals += block.total(np.exp(-of_outputs))
        return totals

    def best(self) -> Integers | None:
        if not self._weights:
            return None
        space = self._rules.space
        outputs = symbols_of(b"".join(self._weights)).reshape(-1, space.length)
        rows = {output: row for row, output in enumerate(self._weights)}
        joint = Joint(outputs, rows, np.array(list(self._weights.values()), dtype=float), 2)
        return symbols_of(ExactMatch(joint, space).winners()[0])


class LabelsDecider(Decider):
    def __init__(self, problem: StructuredProblem, study: Study, changes: Changes) -> None:
        # Refuses conflicting rules, and too many labels for F1, before any case is read.
        problem.best()
        self._problem = problem
        self._study = study
        self._changes = changes
        self._rules = LabelRules(problem.space)
        self.measure = problem.measure
        if problem.loss_name != "costs":
            self.criterion = LOSSES[problem.loss_name].noun
        self.truths = self.actions = problem.alphabet.symbols
        self.labels = problem.positions
        self.separator = problem.alphabet.separator
        if not problem.is_additive and len(self.labels) > 1:
            self.notes = [independence_note("label's probability", "labels")]

    def priced(self, batch: Batch) -> PricedBatch:
        if self._problem.loss_name == "exact":
            return ExactMatchLabels(batch, self._rules)
        if self._problem.loss_name == "f1":
            return F1Labels(batch, self._rules)
        return self._additive(batch)

    def _additive(self, batch: Batch) -> AdditiveLabels:
        costs = price_rows(self._problem, self._study, self._changes, batch)
        return AdditiveLabels(batch, self._rules, costs)

    def constant_search(self) -> ConstantSearch:
        if self._problem.loss_name == "exact":
            return ExactMatchConstant(self._rules)
        if self._problem.loss_name == "f1":
            return F1Constant(self._problem.space)
        return AdditiveConstant(self._problem.space, self._additive)
