"""Deciding cases under a table: for each, the least R(a) = sum over y of p(y) L(y, a)."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.cases import batch
from engine.cases.batch import Batch
from engine.cases.policy.decider import (
    ConstantSearch,
    Decider,
    Decisions,
    PricedBatch,
    costs_by_case,
)
from engine.core import ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import Cell, Finding, InputError
from engine.core.formulas.operations import without_cancellation_noise
from engine.core.wording import listed
from engine.kinds.table.problem import TableProblem
from engine.model.evaluation import Changes
from engine.model.study import Study

# For each (truth, action) whose cost differs by case, its value in every case.
OwnCosts = Mapping[tuple[int, int], Floats]
_MOST_MERGED_SETS = 4096


class TableDecider(Decider):
    """Each case is decided at once, by its expected cost net of any second outcome's worth."""

    # Whether each move's risk is a product of the probabilities and one table of costs.
    has_linear_risks = True
    # The names of the tests that a case may be sent to.
    tests: Sequence[str] = ()

    def __init__(self, study: Study, changes: Changes, problem: TableProblem) -> None:
        self._study, self._changes = study, changes
        table, offered, treatment = problem.table, problem.actions, problem.variant.treatment
        # The column in the document of each action that needs no test. They are listed first.
        self.columns = [table.columns[at] for at in offered]
        self.measure, self.truths = problem.measure, table.truths
        self.actions = tuple(table.actions[at] for at in offered)
        # Whether the means of the uncertain inputs give each cost exactly.
        self.means_suffice = not (treatment.drawn or treatment.made_certain)
        self._amounts, self._worth = table.amounts[:, offered], problem.objective.worth
        self._effects = None if table.effects is None else table.effects[:, offered]
        # By truth and those actions, with payoffs negated and any column at its mean. An uncertain
        # cost is at its average, or under a tolerance at its certainty equivalent.
        self.costs: Floats = self._net(self._amounts, self._effects, self._worth)
        if not self.means_suffice:
            self.costs = problem.costs[:, offered]
        if table.effects is not None:
            second = problem.layout.effect_name
            message = f"The figures are net of the worth of the second outcome, {second}."
            self.notes = [Finding("net_of_effects", message)]

    def priced(self, batch: Batch) -> "PricedMoves":
        by_case = costs_by_case(self._study, self._changes, batch)
        return PricedTable(batch, self.costs, self._own_costs(by_case) if by_case else {})

    def _own_costs(self, by_case: Mapping[Cell, Floats]) -> OwnCosts:
        action_in = {column: action for action, column in enumerate(self.columns)}
        amounts, effects = (
            {
                (cell.row or 0, action_in[cell.column]): values
                for cell, values in by_case.items()
                if cell.field == field and cell.column in action_in
            }
            for field in ("matrix", "effects")
        )
        if self._effects is None:
            return {place: self._net(values, None, 0.0) for place, values in amounts.items()}
        places = {*amounts, *effects}
        if Cell("worth") in by_case:
            places |= {(truth, action) for truth, action in np.argwhere(self._effects).tolist()}
        return {
            place: self._net(
                amounts.get(place, self._amounts[place]),
                effects.get(place, self._effects[place]),
                by_case.get(Cell("worth"), self._worth),
            )
            for place in sorted(places)
        }

    def _net(self, amounts: Any, effects: Any, worth: Any) -> Any:
        costs = self.measure.sign * amounts
        if effects is None:
            return costs
        return without_cancellation_noise(costs - worth * effects, costs)

    @property
    def table(self) -> "TableDecider":
        return self

    def can_merge(self, batch: Batch) -> bool:
        is_small = len(self.truths) ** 2 * len(self.actions) <= _MOST_MERGED_SETS
        further = batch.weights, batch.queues, batch.done
        is_plain = all(each is None for each in further) and not batch.variables
        return self.has_linear_risks and is_small and is_plain

    def constant_search(self) -> ConstantSearch:
        return _BestConstantAction(self)

    @property
    def action_for_each_truth(self) -> Integers:
        return batch.choose(np.eye(len(self.costs)), self.costs).action

    def action_to_limit(self, name: str) -> int:
        if name not in self.actions:
            known = listed(self.actions, "or", most=12)
            raise InputError(
                f"The capacity is for “{name}”, which is not on offer; expected {known}."
            )
        if len(self.actions) == 1:
            raise InputError(
                f"{name} is the only action, so the cases over its capacity would have none left."
            )
        return self.actions.index(name)

    def colour(self, action: int) -> int:
        return self.columns[action]


class PricedMoves(PricedBatch):
    """Cases under a table, where each of a few moves has a cost under each truth."""

    # Whether some cost differs from case to case.
    has_own_costs: bool
    # By truth and move, if one table gives every case's costs.
    fixed_costs: Floats | None = None

    @property
    @abstractmethod
    def risks(self) -> Floats:
        """The expected costs, by move and case."""

    @property
    def criteria(self) -> Floats:
        """What the moves are judged by: those, or their certainty equivalents."""
        return self.risks

    @property
    @abstractmethod
    def outcomes(self) -> Floats:
        """What each move costs against each case's truth, by move and case."""

    @abstractmethod
    def by_truth(self, choices: Integers) -> Floats:
        """Returns what these choices would cost, by truth and case."""

    def expected(self, choices: Integers) -> Floats:
        return batch.picked(self.risks, choices[0])

    def realised(self, choices: Integers) -> Floats:
        return batch.picked(self.outcomes, choices[0])

    def least_realised(self) -> Floats:
        return np.asarray(self.outcomes.min(axis=0))

    def variance(self, decisions: Decisions) -> Floats:
        return self._variance_of(self.by_truth(decisions.choices))

    def gap_variance(self, choices: Integers, others: Integers) -> Floats:
        return self._variance_of(self.by_truth(choices) - self.by_truth(others))

    def _variance_of(self, by_truth: Floats) -> Floats:
        shares = self.batch.probabilities[0]
        deviations = by_truth - np.einsum("tc,tc->c", shares, by_truth)
        return np.asarray(np.einsum("tc,tc,tc->c", shares, deviations, deviations))


class PricedTable(PricedMoves):
    def __init__(self, batch: Batch, costs: Floats, own: OwnCosts) -> None:
        self.batch, self.own, self.has_own_costs = batch, own, bool(own)
        # The costs that all cases share. Where each has its own, this holds 0.
        self.shared = costs.copy() if own else costs
        self.fixed_costs = None if own else costs
        for place in own:
            self.shared[place] = 0.0

    def decide(self, with_runner_up: bool = False) -> Decisions:
        found = self.choose(self.batch.probabilities[0], with_runner_up)
        if not with_runner_up:
            return Decisions(found.action[None], found.risk)
        return Decisions(found.action[None], found.risk, found.runner_up[None], found.margin)

    def choose(self, shares: Floats, with_runner_up: bool = False) -> batch.Choice:
        """Returns the best actions under these probabilities, which are by truth and case."""
        weights, costs = self.terms(shares)
        largest = float(np.abs(weights).sum(axis=0).max(initial=1.0)) if self.own else 1.0
        return batch.choose(weights, costs, with_runner_up, largest)

    def terms(self, shares: Floats) -> tuple[Floats, Floats]:
        """Returns weights by term and case, and costs by term and action, whose product is risk.

        Each truth is a term. So is each own cost, weighed by p(y) L(y, a) and counted for a alone.
        """
        if not self.own:
            return shares, self.shared
        weights = [shares[truth] * values for (truth, _), values in self.own.items()]
        counted_for = np.eye(self.shared.shape[1])[[action for _, action in self.own]]
        return np.vstack([shares, *weights]), np.vstack([self.shared, counted_for])

    @cached_property
    def risks(self) -> Floats:
        weights, costs = self.terms(self.batch.probabilities[0])
        return np.asarray(costs.T @ weights)

    @cached_property
    def outcomes(self) -> Floats:
        assert self.batch.truths is not None
        truths = self.batch.truths[0]
        table: Floats = self.shared.T.take(truths, axis=1)
        for (truth, action), values in self.own.items():
            np.copyto(table[action], values, where=truths == truth)
        return table

    def margin_roundings(self, decisions: Decisions) -> Floats:
        """Returns a bound on the rounding error in each case's margin."""
        assert decisions.runner_up is not None
        weights, costs = self.terms(self.batch.probabilities[0])
        sizes = np.abs(costs).T @ np.abs(weights)
        best, second = decisions.choices[0], decisions.runner_up[0]
        both = batch.picked(sizes, best) + batch.picked(sizes, second)
        return ties.rounding_bound(both, len(weights))

    def costs_of(self, case: int) -> Floats:
        """Returns one case's whole table, by truth and action."""
        costs = self.shared.copy()
        for place, values in self.own.items():
            costs[place] = values[case]
        return costs

    def most_probable(self) -> Integers:
        certain = np.eye(len(self.shared))
        if self.own:
            return self.choose(certain[:, self.batch.likeliest[0]]).action[None]
        return batch.choose(certain, self.shared).action.take(self.batch.likeliest)

    def by_truth(self, choices: Integers) -> Floats:
        costs: Floats = self.shared.take(choices[0], axis=1)
        for (truth, action), values in self.own.items():
            np.copyto(costs[truth], values, where=choices[0] == action)
        return costs


class _BestConstantAction(ConstantSearch):
    def __init__(self, decider: TableDecider) -> None:
        self._decider, self._cases = decider, 0
        self._totals = np.zeros(len(decider.columns))

    def add(self, batch: Batch) -> None:
        priced = self._decider.priced(batch)
        costs = priced.criteria if batch.truths is None else priced.outcomes
        self._totals += batch.total(costs[: len(self._totals)])
        self._cases += len(batch)

    def best(self) -> Integers:
        return self._best_of(np.arange(len(self._totals)))

    def next_best(self) -> Integers | None:
        others = np.delete(np.arange(len(self._totals)), self.best())
        return self._best_of(others) if len(others) else None

    def _best_of(self, actions: Integers) -> Integers:
        totals = self._totals[actions]
        bounds = ties.rounding_bound(np.abs(totals), self._cases.bit_length())
        return actions[ties.tied_with_least(totals, bounds)[:1]]


@dataclass(frozen=True)
class Merged:
    batch: Batch
    choices: Integers
    most_probable: Integers
    # The sum of the single cases' squared risks, which their means do not give.
    squared_risks: float


class Merger:
    """Tallies as one case all that share a truth, a most probable truth and a decision.

    Under fixed costs they have the same realised cost, and expected costs are linear in the
    probabilities. So the one case has their mean probabilities, and their count as its weight.
    """

    def __init__(self, decider: Decider) -> None:
        self._decider, truths = decider, len(decider.truths)
        self._shape = len(decider.actions), truths, truths
        # By truth and set.
        self._probabilities = np.zeros((truths, np.prod(self._shape)))
        self._squared_risks, self._has_truths = 0.0, False

    def add(self, batch: Batch, decisions: Decisions) -> None:
        truths = len(self._decider.truths)
        sets = decisions.choices[0] * np.int16(truths**2) + batch.likeliest[0]
        if batch.truths is not None:
            sets += batch.truths[0] * truths
        sets = sets.astype(np.intp)
        for totals, shares in zip(self._probabilities, batch.probabilities[0], strict=True):
            totals += np.bincount(sets, shares, len(totals))
        self._squared_risks += float(np.einsum("i,i", decisions.risk, decisions.risk))
        self._has_truths = batch.truths is not None

    def merged(self) -> Merged:
        # Each case's probabilities sum to 1, so a set's sum is its count.
        counts = self._probabilities.sum(axis=0).round()
        sets = np.flatnonzero(counts)
        choices, truths, likeliest = np.unravel_index(sets, self._shape)
        means = self._probabilities[:, sets] / counts[sets]
        batch = Batch(means[None], sets, truths[None] if self._has_truths else None, counts[sets])
        certain = Batch(np.eye(len(means))[None, :, likeliest], sets)
        most_probable = self._decider.priced(certain).most_probable()
        return Merged(batch, choices[None], most_probable, self._squared_risks)
