"""What each first move of a tree costs in each draw. Every plan competes in a draw."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.core import limits, ties
from engine.core.arrays import Floats
from engine.model.draws import Block
from engine.model.evaluation import Values
from engine.model.valuation import Pilot, Priced, Valuation
from engine.trees.plans import Plan, follow_choices
from engine.trees.problem import TreeProblem
from engine.trees.rollback import Objective, Valued, roll_back

# The worth of one input is estimated among the plans that win most often in the first draws.
_DRAWS_TO_FIND_RIVALS, _NUMBERS_TO_FIND_RIVALS, _MOST_RIVALS = 400, 2_000_000, 24
# A draw's outcomes may be this many times larger than those that bound the base case's rounding.
_ROUNDING_ALLOWANCE = 16


class TreeValuation(Valuation):
    """An option's figures are those of its plan that is best on average.

    Its chance of being best is that of the best plan of each draw beginning with it.
    """

    def __init__(self, problem: TreeProblem, pilot: Pilot) -> None:
        tree, objective, has_effects = problem.tree, problem.objective, problem.has_effects
        plans = {option: problem.plan(option) for option in problem.options()}
        limits.require_at_most(
            tree.numbers_per_set, limits.PLAN_NUMBERS_PER_DRAW, "numbers in each draw"
        )
        self._tree, self._plans = tree, list(plans.values())
        self._problem, self._objective = problem, objective
        self._has_effects = has_effects
        self._bounds = _ROUNDING_ALLOWANCE * problem.rollback.rounding_bounds[: tree.ends, None]
        self._opens_with_choice = problem.opens_with_choice
        # Where every option is an end, there is nothing to roll back.
        self._is_flat = len(tree.layers) == 1 and self._opens_with_choice
        self._first_ends = np.array([plan.ends[0] for plan in self._plans])
        self.options, self.tolerance = list(plans), objective.tolerance
        self.rounding_bounds = np.array([self._bounds[plan.ends].max() for plan in self._plans])
        self._pilot = pilot
        self._has_plans = problem.has_later_choices
        arrays = 2 + (self.tolerance is not None) + 2 * has_effects
        self.numbers_returned = arrays * len(plans) + _MOST_RIVALS * self._has_plans + 1
        is_sum_of_products = self._is_flat and self.tolerance is None
        worked = tree.outcomes if is_sum_of_products else 4 * tree.numbers_per_set
        self.numbers_worked = worked + self.numbers_returned

    def priced(self, block: Block) -> Priced:
        objective = self._objective_in(block.values)
        ends = self._ends(block, objective)
        risks = self._of_plans(ends, objective)
        least, wins = self._winners(ends, objective, risks)
        priced = Priced(risks, least=least[None], wins=wins)
        if self._rivals:
            rivals = [plan.priced(ends, objective)[0] for plan in self._rivals]
            priced = replace(priced, rivals=np.array(rivals))
        if self.tolerance is None and not self._has_effects:
            return priced
        costs = self._expected(block, Objective(objective.measure))
        if not self._has_effects:
            return replace(priced, expected=costs)
        effects = -self._expected(block, Objective(objective.measure, 1.0, counts_amounts=False))
        expected = None if self.tolerance is None else costs - objective.worth * effects
        return replace(priced, expected=expected, costs=costs, effects=effects)

    def wins(self, block: Block) -> Floats:
        objective = self._objective_in(block.values)
        ends = self._ends(block, objective)
        is_needed = self._is_flat or not self._opens_with_choice
        return self._winners(
            ends, objective, self._of_plans(ends, objective) if is_needed else None
        )[1]

    def least(self, priced: Priced) -> tuple[Floats, Floats]:
        assert priced.least is not None
        assert priced.wins is not None
        return priced.least[0], priced.wins

    def average(self, risks: Floats, weights: Floats | None = None) -> Floats:
        if self.tolerance is None:
            return super().average(risks, weights)
        shares = np.ones(risks.shape[-1]) if weights is None else weights
        shares = (shares / shares.sum()).reshape(-1, *[1] * (risks.ndim - 1))
        return self._objective.risk(shares, risks.T)

    def _objective_in(self, values: Values) -> Objective:
        return self._problem.layout.objective(values, self._problem.variant)

    def _ends(self, block: Block, objective: Objective) -> Valued:
        chances, risks, bounds = self._tree.value_ends(block.values, objective, self._bounds)
        return Valued(chances, np.broadcast_to(risks, (len(risks), block.count)), bounds)

    def _of_plans(self, ends: Valued, objective: Objective) -> Floats:
        if self._is_flat:
            return ends.risks.take(self._first_ends, axis=0)
        return np.array([plan.priced(ends, objective)[0] for plan in self._plans])

    def _expected(self, block: Block, objective: Objective) -> Floats:
        return self._of_plans(self._ends(block, objective), objective)

    def _winners(
        self, ends: Valued, objective: Objective, risks: Floats | None
    ) -> tuple[Floats, Floats]:
        """Each draw's least risk, and by option and draw the share of that win."""
        if self._is_flat:
            assert risks is not None
            return super().least(Priced(risks))
        rollback = roll_back(self._tree.layers, ends, objective)
        least = rollback.risks[self._tree.root]
        if self._opens_with_choice:
            wins = rollback.is_best[self.options]
            return least, wins / wins.sum(axis=0)
        assert risks is not None
        return least, ties.tied(risks - least, 2 * self.rounding_bounds[:, None]).astype(float)

    @cached_property
    def _rivals(self) -> list[Plan]:
        """The other plans that win most often."""
        tree = self._tree
        if not self._has_plans:
            return []
        count = min(_DRAWS_TO_FIND_RIVALS, _NUMBERS_TO_FIND_RIVALS // tree.numbers_per_set)
        wins = Counter[Plan]()
        for block in self._pilot(count, 4 * tree.numbers_per_set):
            objective = self._objective_in(block.values)
            choices = roll_back(tree.layers, self._ends(block, objective), objective).choices
            alike = Counter(own.tobytes() for own in choices.T)
            for own, draws in alike.items():
                wins[follow_choices(tree, np.frombuffer(own, choices.dtype))] += draws
        return [plan for plan, _ in wins.most_common() if plan not in self._plans][:_MOST_RIVALS]
