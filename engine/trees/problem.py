"""A problem whose answer is the best plan of a tree, on average over its uncertain inputs."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.core import limits, ties
from engine.core.arrays import Floats
from engine.core.findings import Cell, InputError
from engine.core.ties import Gap
from engine.core.wording import NET_BENEFIT, Measure, listed
from engine.model.averaging import Variant
from engine.model.evaluation import Changes
from engine.model.problem import Problem
from engine.trees import plans
from engine.trees.plans import Branch, Move, Plan
from engine.trees.rollback import NO_NODE, Objective, Rollback, Tree
from engine.trees.wording import plan_name

if TYPE_CHECKING:
    from engine.trees.layout import TreeLayout

WORTH, TOLERANCE = Cell("worth"), Cell("risk_tolerance")

_FEW_CHOICES = 3
# Enough for the three digits that a sentence gives. A sweep of the tolerance finds the rest.
_TOLERANCE_PRECISION = 2e-4


@dataclass(frozen=True)
class ChangedChoice:
    """What a risk tolerance does to the decision."""

    best_on_average: Move | Plan
    # Above this tolerance the decision gives way, and to what.
    tolerance: float
    gives_way_to: Plan


@dataclass(frozen=True)
class Parts:
    """An option's expected cost or payoff as a sum of chances times values, in the user's sign."""

    # What each part is, such as "truth".
    noun: str
    names: Sequence[str]
    chances: Floats
    values: Floats


class TreeProblem(Problem):
    """An option is a first move, which stands for best play after it, or a fixed plan.

    If something is seen before the first choice, there are no first moves, only plans.
    """

    def __init__(
        self,
        layout: "TreeLayout",
        variant: Variant,
        tree: Tree,
        objective: Objective,
        rollback: Rollback,
    ) -> None:
        self.layout, self.variant, self.tree = layout, variant, tree
        self.objective, self.rollback = objective, rollback
        self.opens_with_choice = tree.layers[-1].type == "choice"
        self._first_nodes = tree.layers[-1].branches[: len(rollback.is_best), 0]
        # Not cached properties: on Python 3.11 those would lock out other threads during a solve.
        self._remembered: dict[Any, Any] = {}

    @abstractmethod
    def parts_of(self, option: Move | Plan) -> Parts:
        """Returns where an option's expected value comes from."""

    def remembered(self, key: Any, work_out: Any) -> Any:
        """Returns what `work_out` does, which is called only the first time for each key."""
        if key not in self._remembered:
            self._remembered[key] = work_out()
        return self._remembered[key]

    @property
    def measure(self) -> Measure:
        return self.objective.measure

    @property
    def shown_measure(self) -> Measure:
        """With a second outcome it is the net benefit: that outcome's worth, less the cost."""
        return Measure(NET_BENEFIT, self.measure.unit) if self.has_effects else self.measure

    @property
    def kind(self) -> str:
        return self.variant.model.document.kind

    @property
    def tolerance(self) -> float | None:
        tolerance: float | None = self.objective.tolerance
        return tolerance

    @property
    def has_effects(self) -> bool:
        return WORTH in self.variant.model.fields

    @property
    def has_a_choice(self) -> bool:
        return bool(self.tree.has_choice_ahead[self.tree.root])

    @property
    def has_later_choices(self) -> bool:
        """Whether a plan is more than its first move."""
        choices = sum(layer.type == "choice" for layer in self.tree.layers)
        return choices > 1 or not self.opens_with_choice

    @property
    def has_few_plans(self) -> bool:
        return sum(layer.type == "choice" for layer in self.tree.layers) <= _FEW_CHOICES

    @property
    def has_straight_lines(self) -> bool:
        return not self.has_later_choices and self.tolerance is None

    @property
    def risks(self) -> Floats:
        """By first move. It is infinite for a move that is not on offer at the start."""
        risks = self.rollback.risks[self._first_nodes]
        return np.where(ties.tied(risks, self.rounding_bounds), 0.0, risks)

    @property
    def rounding_bounds(self) -> Floats:
        return self.rollback.rounding_bounds[self._first_nodes]

    @property
    def regrets(self) -> Floats:
        """By first move: how far it falls short of the best."""
        risks = self.risks
        return np.where(self.rollback.is_best, 0.0, risks - risks.min(initial=np.inf))

    @property
    def decision(self) -> Any:
        """The first of the winners."""
        if self.opens_with_choice:
            return int(self.rollback.choices[self.tree.root])
        return self.remembered(Plan, lambda: plans.follow_choices(self.tree, self.rollback.choices))

    def changed(self, changes: Changes) -> Self:
        """Returns the problem with further inputs known."""
        return self._as(self.variant.with_changes(changes))

    def risk_neutral(self) -> Self:
        """Returns the problem judged by expected values."""
        if self.tolerance is None:
            return self
        neutral: Self = self.remembered(
            "mean", lambda: self._as(replace(self.variant, criterion="mean"))
        )
        return neutral

    def by_amount_and_by_effect(self) -> tuple[Self, Self]:
        """Returns the problem judged by its expected cost alone, and by its effect alone."""
        variant = self.variant
        free = replace(variant, criterion="mean").with_changes({WORTH: 0.0})
        both: tuple[Self, Self] = self.remembered(
            "both", lambda: (self._as(free), self._as(replace(variant, criterion="effect")))
        )
        return both

    def along(self, cell: Cell, xs: Sequence[float]) -> Iterator[Problem | None]:
        """Yields the problem at each value of an input, or None where it is invalid."""
        return self.layout.problems_along(self.variant, cell, xs)

    def _as(self, variant: Variant) -> Self:
        problem = self.layout.problem(variant)
        assert isinstance(problem, type(self))
        return problem

    def first_moves(self) -> list[Move] | None:
        if not self.opens_with_choice:
            return None
        return np.flatnonzero(self._first_nodes != NO_NODE).tolist()

    def options(self) -> list[Any]:
        """Returns the first moves, or the best plan if there are none."""
        return self.first_moves() or [self.decision]

    def plan(self, first_move: Move | Plan) -> Plan:
        if isinstance(first_move, Plan):
            return first_move
        choices, latest = self.rollback.choices, self.tree.latest_plans
        # Neighbouring points mostly share their plan, which is quicker to check than to follow.
        plan: Plan | None = latest.get(first_move)
        if plan is None or (choices[plan.nodes[1:]] != plan.moves[1:]).any():
            plan = latest[first_move] = plans.follow_choices(self.tree, choices, first_move)
        return plan

    def is_final(self, option: Move | Plan) -> bool:
        """Returns whether no choice follows this one."""
        if isinstance(option, Plan):
            return self.opens_with_choice and len(option.nodes) == 1
        return not self.tree.has_choice_ahead[self._first_nodes[option]]

    def best(self) -> Move | Plan:
        if not self.opens_with_choice:
            return self.plan(self.decision)
        move = int(self.rollback.risks[self._first_nodes].argmin())
        return move if self.is_final(move) else self.plan(move)

    def winners(self) -> list[Any]:
        return self.rollback.is_best.nonzero()[0].tolist() or [self.decision]

    def ranked(self, count: int) -> list[Any]:
        if not self.opens_with_choice:
            return [self.decision]
        regrets = self.regrets
        order = np.argsort(regrets, kind="stable")
        order = order[regrets[order] < np.inf].tolist()
        ranking: list[Move] = []
        while len(ranking) < min(count, len(order)):
            # Among moves that tie further down, the first listed comes first too.
            start = len(ranking)
            end = start + 1
            while end < len(order) and not self.margin(order[end], order[start]):
                end += 1
            ranking += sorted(order[start:end])
        return ranking[:count]

    def has_the_options_of(self, other: Problem) -> bool:
        return isinstance(other, TreeProblem) and other.tree is self.tree

    def lead(self) -> float:
        risks, is_best = self.rollback.risks[self._first_nodes], self.rollback.is_best
        return float(risks[~is_best].min(initial=np.inf) - self.rollback.risks[self.tree.root])

    def value(self, option: Move | Plan) -> float:
        return ties.without_noise(self.measure.sign * self.risk_and_bound(option)[0])

    def value_at(self, node: int) -> float:
        """Returns the value of best play from a node, with everything paid before it."""
        risk, bound = self.rollback.risks[node], self.rollback.rounding_bounds[node]
        return 0.0 if ties.tied(risk, bound) else ties.without_noise(self.measure.sign * risk)

    def expected(self, option: Move | Plan) -> float:
        if self.tolerance is None or self.is_final(option):
            return self.risk_neutral().value(option)
        return self.risk_neutral().value(self.plan(option))

    def risk_premium(self, option: Move | Plan) -> float:
        """Returns how much worse an option's certainty equivalent is than its expected value."""
        premium = self.measure.sign * (self.value(option) - self.expected(option))
        return 0.0 if premium <= self.risk_and_bound(option)[1] else premium

    def gap(self, option: Move | Plan, other: Move | Plan) -> Gap:
        risk, bound = self.risk_and_bound(option)
        other_risk, other_bound = self.risk_and_bound(other)
        return self.objective.gap(risk, other_risk, bound + other_bound)

    def margin(self, option: Move | Plan, other: Move | Plan) -> float:
        risk, bound = self.risk_and_bound(option)
        other_risk, other_bound = self.risk_and_bound(other)
        return Gap(risk - other_risk, bound + other_bound).size

    def error_of_margin(self, option: Move | Plan, other: Move | Plan) -> float:
        drawn = self.variant.treatment.drawn
        if not drawn or self.variant.model.has_only_rows(drawn):
            return 0.0
        redrawn = self._as(replace(self.variant, is_redrawn=True))
        return abs(redrawn.margin(option, other) - self.margin(option, other))

    def risk_and_bound(self, option: Move | Plan) -> tuple[float, float]:
        """Returns an option's risk, and the most that rounding has moved it."""
        if isinstance(option, Plan):
            risk, bound = map(float, option.priced(self.rollback, self.objective))
        else:
            node = self._first_nodes[option]
            risk, bound = self.rollback.risks.item(node), self.rollback.rounding_bounds.item(node)
        return 0.0 if ties.tied(risk, bound) else risk, bound

    def name(self, option: Move | Plan) -> str:
        if not isinstance(option, Plan):
            return self.tree.branch_name(self.tree.root, option)
        if self.opens_with_choice:
            return self.name(option.first_move)
        return plan_name(self.tree, self.rollback, option, self.decision)

    def names(self, options: Sequence[Move | Plan]) -> list[str]:
        return [self.name(option) for option in options]

    def option_named(self, name: str) -> Any:
        options = self.options()
        names = self.names(options)
        if name not in names:
            known = listed(names, "or", most=8)
            raise InputError(f"There is no action “{name}” to choose; expected {known}.")
        return options[names.index(name)]

    def branches_from(self, node: int) -> list[Branch]:
        return plans.branches_from(self.tree, self.rollback, node)

    def branches_taken(self, plan: Plan, node: int) -> list[Branch]:
        return plans.branches_taken(self.tree, self.rollback, plan, node)

    def changed_choice(self) -> ChangedChoice | None:
        """Returns None if the decision is also best on average, as it is without a tolerance."""
        neutral, low, decision = self.risk_neutral(), self.tolerance, self.decision
        if low is None or not neutral.gap(decision, neutral.decision).is_worse:
            return None
        high, beyond = limits.MAGNITUDE, neutral.plan(neutral.decision)
        tries = low * 2.0 ** np.arange(1, 65)
        while high - low > _TOLERANCE_PRECISION * low:
            for tolerance, problem in zip(
                tries, self.along(TOLERANCE, tries.tolist()), strict=True
            ):
                if isinstance(problem, TreeProblem) and problem.decision != decision:
                    high, beyond = float(tolerance), problem.plan(problem.decision)
                    break
                low = float(tolerance)
            tries = np.geomspace(low, high, 18)[1:-1]
        return ChangedChoice(neutral.decision, (low + high) / 2, beyond)
