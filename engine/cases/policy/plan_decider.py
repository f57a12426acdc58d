"""Deciding cases under a table with tests, a risk tolerance, or ranges that must be drawn.

Each case gets the one rollback, with the cases along its axis. Only the probabilities of the truths
differ between cases, unless a formula uses a column. So what each end of the tree comes to, given
each truth, is worked out first, and a case's probabilities then weigh the truths together.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.cases.batch import Batch, picked
from engine.cases.policy.decider import Decisions, costs_by_case
from engine.cases.policy.table_decider import PricedMoves, TableDecider
from engine.core import limits, ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import InputError, error
from engine.core.progress import checkpoint
from engine.core.wording import capitalised
from engine.kinds.table.problem import TableProblem
from engine.model.averaging import Variant
from engine.model.evaluation import Changes
from engine.model.fields import Domain
from engine.model.study import Study
from engine.trees.plans import sum_over_paths
from engine.trees.rollback import Rollback, Valued, as_shares, average_over_draws, roll_back

_BLOCK_NUMBERS = 300_000


class PlanDecider(TableDecider):
    """A case's decision is the first move of its best plan: an action, or else a test."""

    has_linear_risks = False

    def __init__(
        self, study: Study, changes: Changes, problem: TableProblem, tests: Sequence[str]
    ) -> None:
        super().__init__(study, changes, problem)
        self.problem, self.tree, self.tests = problem, problem.tree, tests
        limits.require_at_most(
            self.tree.numbers_per_set, limits.PLAN_NUMBERS_PER_CASE, "numbers in each case's plan"
        )
        for cell, field in study.model.fields.items():
            if field.field.domain is Domain.COUNT and study.uses_columns(cell):
                subject = capitalised(study.document.describe(cell))
                raise InputError(error(f"{subject} cannot differ from case to case.", cell))
        self.moves = problem.options()
        self.actions = tuple(map(problem.name, self.moves))
        # The node that each first move leads to.
        self.first_nodes = self.tree.branches_of(self.tree.root)[self.moves]
        self.is_risk_averse = problem.tolerance is not None
        self._shared_ends: dict[str, Valued] = {}

    @property
    def width(self) -> int:
        return 5 * self.tree.numbers_per_set

    def colour(self, action: int) -> int:
        return self.tree.colour(self.tree.root, self.moves[action])

    def priced(self, batch: Batch) -> "PricedPlans":
        return PricedPlans(self, batch, replace(self.problem.variant, columns=batch.variables))

    def ends_given_truths(self, variant: Variant, batch: Batch) -> Valued:
        """Returns the chance and the risk of each end, by truth, end and case.

        Both are on average over the uncertain inputs. If no case differs, one stands for all.
        """
        if not batch.variables and variant.criterion in self._shared_ends:
            return self._shared_ends[variant.criterion]
        variant, cases, place_of_case = _distinct_cases(variant)
        blocks, start = [], 0
        for block in variant.in_blocks(self.tree.numbers_per_set, _BLOCK_NUMBERS):
            checkpoint()
            ends, is_valid = self._ends_of(block)
            if not is_valid.all():
                at = cases[start + int(is_valid.argmin())]
                raise self._refusal(batch[at : at + 1])
            blocks.append(ends)
            start += block.points
        found = Valued(*(np.concatenate(parts, axis=2) for parts in zip(*blocks, strict=True)))
        if not batch.variables:
            self._shared_ends[variant.criterion] = found
        return Valued(*(each[..., place_of_case] for each in found))

    def _ends_of(self, block: Variant) -> tuple[Valued, np.ndarray]:
        """Returns the same for a few cases, and which of those make a valid problem."""
        tree, layout, truths = self.tree, self.problem.layout, len(self.truths)
        sets = layout.averaged(block, tree)
        objective = layout.objective(sets.values, block)
        shape = truths, tree.ends, sets.is_valid.size
        with np.errstate(all="ignore"):
            chances, amounts, effects = tree.lotteries(sets.values, np.arange(tree.ends))
            risks = objective.net_costs(amounts, effects)
            sizes = objective.magnitudes(amounts, effects)
            bounds = objective.rounding_bound(sizes, risks, tree.roundings)
            # The study's truths are equally likely, so this makes each one certain.
            ends = Valued(
                *(np.broadcast_to(each, shape) for each in (truths * chances, risks, bounds))
            )
            if sets.draws > 1:
                flat = Valued(*(each.reshape(-1, shape[2]) for each in ends))
                averaged = average_over_draws(flat, sets.is_valid, objective)
                ends = Valued(*(each.reshape(truths, tree.ends, -1) for each in averaged))
        return ends, sets.is_point_valid & np.isfinite(ends.risks.sum(axis=(0, 1)))

    def _refusal(self, case: Batch) -> InputError:
        """Returns why this one case makes no valid problem."""
        costs_by_case(self._study, self._changes, case)
        columns = {name: values[0] for name, values in case.variables.items()}
        reason = "the far tail of a range decides it, under this risk tolerance."
        try:
            self.problem.layout.problem(replace(self.problem.variant, columns=columns))
        except InputError as refusal:
            reason = refusal.findings[0].message
        return InputError(f"Row {case.rows[0]:,}: {reason[:1].lower()}{reason[1:]}")


def _distinct_cases(variant: Variant) -> tuple[Variant, Sequence[int], Integers | slice]:
    """Draws are dear, so cases whose columns are alike share theirs.

    Returns the variant of each first such case, which cases those are, and each case's place there.
    """
    if not (variant.columns and variant.treatment.drawn):
        return variant, range(variant.points), slice(None)
    by_case = np.column_stack([*variant.columns.values()])
    _, firsts, places = np.unique(by_case, return_index=True, return_inverse=True, axis=0)
    cases = np.sort(firsts)
    columns = {name: values[cases] for name, values in variant.columns.items()}
    return replace(variant, columns=columns), cases.tolist(), cases.searchsorted(firsts[places])


class PricedPlans(PricedMoves):
    def __init__(self, decider: PlanDecider, batch: Batch, variant: Variant) -> None:
        self.batch, self._decider, self._variant = batch, decider, variant
        self._ends = decider.ends_given_truths(variant, batch)
        self.has_own_costs = bool(batch.variables)

    @cached_property
    def _rollback(self) -> Rollback:
        decider, given = self._decider, self._ends
        objective = decider.problem.layout.objective(self._variant.at_means, self._variant)
        chances, beliefs = as_shares(self.batch.probabilities[0][:, None] * given.chances)
        risks = objective.risk(beliefs, given.risks)
        bounds = (beliefs * given.rounding_bounds).sum(axis=0)
        return roll_back(decider.tree.layers, Valued(chances, risks, bounds), objective)

    @cached_property
    def criteria(self) -> Floats:
        return self._rollback.risks[self._decider.first_nodes]

    @cached_property
    def _bounds(self) -> Floats:
        return self._rollback.rounding_bounds[self._decider.first_nodes]

    @cached_property
    def risks(self) -> Floats:
        if not self._decider.is_risk_averse:
            return self.criteria
        return np.asarray(np.einsum("tc,tmc->mc", self.batch.probabilities[0], self._given_truths))

    def decide(self, with_runner_up: bool = False) -> Decisions:
        criteria, bounds = self.criteria, self._bounds
        best = ties.is_least(criteria, bounds).argmax(axis=0)
        if not with_runner_up:
            return Decisions(best[None], picked(self.risks, best))
        others = np.where(np.arange(len(criteria))[:, None] == best, np.inf, criteria)
        second = ties.is_least(others, bounds).argmax(axis=0)
        margin = picked(others, second) - picked(criteria, best)
        margin[ties.tied(margin, picked(bounds, best) + picked(bounds, second))] = 0.0
        margin[np.isinf(margin)] = np.nan
        risks = picked(self.risks, best), picked(self.risks, second)
        return Decisions(best[None], risks[0], second[None], margin, risks[1])

    def margin_roundings(self, decisions: Decisions) -> Floats:
        assert decisions.runner_up is not None
        best, second = decisions.choices[0], decisions.runner_up[0]
        return picked(self._bounds, best) + picked(self._bounds, second)

    def certainty_equivalents(self, choices: Integers) -> Floats | None:
        return picked(self.criteria, choices[0]) if self._decider.is_risk_averse else None

    def _summed_over_plans(self, by_end: Floats) -> Floats:
        """Returns the sum over every path of each first move's plan, by truth, move and case."""
        sums = sum_over_paths(self._decider.tree, self._rollback.choices, by_end)
        return sums[:, self._decider.first_nodes]

    @cached_property
    def _given_truths(self) -> Floats:
        """The expected cost of each first move's plan, by truth, move and case."""
        ends = self._ends
        if self._decider.is_risk_averse:
            neutral = replace(self._variant, criterion="mean")
            ends = self._decider.ends_given_truths(neutral, self.batch)
        return self._summed_over_plans(ends.chances * ends.risks)

    @cached_property
    def outcomes(self) -> Floats:
        assert self.batch.truths is not None
        return np.asarray(
            np.take_along_axis(self._given_truths, self.batch.truths[None], axis=0)[0]
        )

    def by_truth(self, choices: Integers) -> Floats:
        return np.asarray(np.take_along_axis(self._given_truths, choices[None], axis=1)[:, 0])

    def most_probable(self) -> Integers:
        acting = self._decider.first_nodes[: len(self._decider.columns)]
        risks, bounds = (
            np.take_along_axis(each[:, acting], self.batch.likeliest[None], axis=0)[0]
            for each in (self._ends.risks, self._ends.rounding_bounds)
        )
        return np.asarray(ties.is_least(risks, bounds).argmax(axis=0)[None])

    def require_only_first(self, action: int, decisions: Decisions) -> None:
        decider, tree = self._decider, self._decider.tree
        assert decisions.runner_up is not None
        move = decider.moves[action]
        actions, states = np.divmod(np.arange(tree.ends), len(tree.states))
        test = decider.problem.test_of(move)
        takes_it = actions == move if test is None else tree.states.taken[states, test] > 0
        by_end = self._rollback.chances[: tree.ends] * takes_it[:, None]
        chances = self._summed_over_plans(by_end[None])[0]
        # The plans to look at are each case's own, or its next best if it wants the action.
        plans = np.where(decisions.choices == action, decisions.runner_up, decisions.choices)[0]
        if (is_later := picked(chances, plans) > 0).any():
            at = int(is_later.argmax())
            limited, first = decider.actions[action], decider.actions[plans[at]]
            raise InputError(
                f"{limited} cannot be limited, since a case may come to it after {first}, as row "
                f"{self.batch.rows[at]:,} may. How many will is not known until the results are in."
            )
