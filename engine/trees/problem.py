"""A problem whose answer is the best plan of a tree, on average over its uncertain inputs."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from engine.core import limits, ties
from engine.core.arrays import Flags, Floats
from engine.core.findings import Cell, InputError, error
from engine.core.formulas.distributions import FUNCTIONS, Distribution, level_of
from engine.core.formulas.expressions import Draw, Scope
from engine.core.progress import checkpoint
from engine.core.ties import Gap
from engine.core.wording import Measure, capitalised, listed
from engine.model.averaging import Sets, Variant
from engine.model.evaluation import Changes, Values
from engine.model.problem import Layout, Problem
from engine.model.samplers import CornerSampler
from engine.model.valuation import Pilot, Valuation
from engine.trees import plans
from engine.trees.draws import TreeValuation
from engine.trees.plans import Branch, Move, Plan
from engine.trees.rollback import NO_NODE, Objective, Rollback, Tree, average_over_draws, roll_back

WORTH, TOLERANCE = Cell("worth"), Cell("risk_tolerance")

# Points are rolled back as many at a time as keep their numbers within the processor's cache.
_BLOCK_NUMBERS = 300_000
# The levels, as log-odds, at which one input's own certainty equivalent is summed.
_LOG_ODDS = np.linspace(-36.0, 36.0, 289)[:, None]
# The draws are split into this many runs, whose disagreement shows the error of their average.
_RUNS = 8
_FEW_CHOICES = 3
# Enough for the three digits that a sentence gives. A sweep of the tolerance finds the rest.
_TOLERANCE_PRECISION = 2e-4


@dataclass(frozen=True)
class Rolled:
    """The rollback of every point of a variant."""

    tree: Tree
    objective: Objective
    rollback: Rollback
    is_valid: Flags


class TreeLayout(Layout):
    """The layout of a kind that builds a tree. It may have the fields WORTH and TOLERANCE."""

    measure: Measure

    @abstractmethod
    def tree(self, values: Values) -> Tree:
        """Returns the tree. Raises InputError if there can be none with these numbers."""

    @abstractmethod
    def problem_of(
        self, variant: Variant, tree: Tree, objective: Objective, rollback: Rollback
    ) -> "TreeProblem": ...

    @abstractmethod
    def multiplies(self, cells: Collection[Cell], values: Values) -> bool:
        """Returns whether some path's chance times its outcome is a product of two of these.

        A cell stands for its row. WORTH may be among them, and counts as part of every outcome.
        """

    def counts_once(self, cell: Cell, values: Values) -> bool:
        """Returns whether no path adds this cell to its outcome twice."""
        return True

    def shapes_the_tree(self, variant: Variant) -> bool:
        """Returns whether the variant's points may have trees of different shapes."""
        return False

    def is_linear_in(self, cells: Collection[Cell], variant: Variant) -> bool:
        fields = variant.model.fields
        roles = {fields[cell.whole].field.role for cell in cells}
        if TOLERANCE in cells:
            return False
        if WORTH in cells and "effect" in roles:
            return False
        is_averse = TOLERANCE in fields and variant.criterion == "objective"
        if is_averse and roles - {"probability"}:
            return False
        return not self.multiplies(cells, variant.model.base)

    def has_own_certainty_equivalent(self, cell: Cell, variant: Variant) -> bool:
        model = variant.model
        role = model.fields[cell.whole].field.role
        if role == "effect" and (worth := model.formula_in(WORTH)) and WORTH not in variant.changes:
            if worth.is_drawn or worth.names & model.drawn_names:
                return False
        is_added = role in ("cost", "price", "effect") and cell != WORTH
        return is_added and self.counts_once(cell, model.base)

    def objective(self, values: Values, variant: Variant) -> Objective:
        def lone(cell: Cell) -> Any:
            own = values.fields[cell]
            return own.by_set[0] if len(own.places) else float(own.numbers)

        if variant.criterion == "effect":
            return Objective(self.measure, 1.0, counts_amounts=False)
        is_averse = TOLERANCE in values.fields and variant.criterion == "objective"
        worth = lone(WORTH) if WORTH in values.fields else 0.0
        return Objective(self.measure, worth, lone(TOLERANCE) if is_averse else None)

    def problem(self, variant: Variant) -> "TreeProblem":
        variant.at_means.require_valid()
        tree = self.tree(variant.at_means)
        sets = self.averaged(variant, tree)
        variant.require_valid(sets)
        rolled = self._roll(variant, tree, sets)
        if not rolled.is_valid[0]:
            raise _decided_by_a_tail(variant, variant.treatment.entangled)
        if not variant.changes and rolled.objective.tolerance is not None:
            self._refuse_endless_tails(variant, tree)
        return self.problem_of(variant, tree, rolled.objective, rolled.rollback.of_set(0))

    def problems(self, variant: Variant) -> Iterator["TreeProblem | None"]:
        if self.shapes_the_tree(variant):
            yield from super().problems(variant)  # type: ignore[misc]
            return
        for block, rolled in self.roll_back_points(variant):
            for at in range(block.points):
                if rolled is None or not rolled.is_valid[at]:
                    yield None
                    continue
                rollback = rolled.rollback.of_set(min(at, rolled.rollback.risks.shape[1] - 1))
                objective = rolled.objective.of_sets(at)
                yield self.problem_of(block.of_points(at), rolled.tree, objective, rollback)

    def roll_back_points(self, variant: Variant) -> Iterator[tuple[Variant, Rolled | None]]:
        """Yields the points a block at a time, with None for a block that is invalid throughout.

        Where no number differs between the points, a block's rollback has one set for them all.
        """
        tree = self.tree(variant.model.base)
        for block in variant.in_blocks(tree.numbers_per_set, _BLOCK_NUMBERS):
            checkpoint()
            try:
                rolled = self._roll(block, tree, self.averaged(block, tree))
            except InputError:
                rolled = None
            yield block, rolled

    def averaged(self, variant: Variant, tree: Tree) -> Sets:
        """Returns the variant's averaged numbers, with cells at their own certainty equivalents."""
        sets = variant.averaged(tree.ends * tree.outcomes)
        sets.values.require_valid()
        if not (cells := variant.treatment.made_certain):
            return sets
        values, is_valid = sets.values, sets.is_valid
        objective, fields = self.objective(values, variant), dict(values.fields)
        weights = {"cost": self.measure.sign, "price": 1.0, "effect": -objective.worth}
        for cell in cells:
            compiled, formula = fields[cell.whole].compiled, variant.model.formula_in(cell)
            assert formula is not None
            assert isinstance(draw := formula.tree, Draw)
            with np.errstate(all="ignore"):
                parameters = [part.value(Scope(dict(values.variables))) for part in draw.arguments]
                rate = weights[str(compiled.field.role)] / np.asarray(objective.tolerance)
                sure = _own_certainty_equivalent(draw.distribution, rate, *parameters)
            if np.ndim(sure):
                is_valid = is_valid & np.isfinite(sure).reshape(is_valid.shape)
            elif not np.isfinite(sure):
                raise _decided_by_a_tail(variant, [cell])
            places = np.array([compiled.place_of(cell)])
            fields[cell.whole] = fields[cell.whole].with_cells(places, np.array([sure]))
        return Sets(replace(values, fields=fields), sets.draws, is_valid)

    def _roll(self, variant: Variant, tree: Tree, sets: Sets) -> Rolled:
        objective = self.objective(sets.values, variant)
        # An invalid set may hold anything, and its result is never read.
        with np.errstate(all="ignore"):
            ends = tree.value_ends(sets.values, objective, None)
            if sets.draws > 1:
                ends = average_over_draws(ends, sets.is_valid, objective)
                objective = self.objective(variant.at_means, variant)
            rollback = roll_back(tree.layers, ends, objective)
        has_values = np.isfinite(rollback.risks[: tree.ends].sum(axis=0))
        return Rolled(tree, objective, rollback, sets.is_point_valid & has_values)

    def _refuse_endless_tails(self, variant: Variant, tree: Tree) -> None:
        """A loss that grows with a lognormal has no certainty equivalent, which no draws show."""
        neutral = replace(variant, criterion="mean")
        for cell in variant.treatment.entangled:
            formula = variant.model.formula_in(cell)
            assert formula is not None
            for draw in formula.draws:
                if draw.distribution is not FUNCTIONS["lognormal"]:
                    continue
                worst = []
                for reach in (1e1, 1e3, 1e5):
                    sampler = CornerSampler({(cell, draw.place): np.ones(1, bool)}, 1, reach)
                    values = neutral.evaluate(sampler)
                    with np.errstate(all="ignore"):
                        ends = tree.value_ends(values, self.objective(values, neutral), None)
                    worst.append(ends.risks.max())
                if worst[2] - worst[1] > max(0.0, worst[1] - worst[0]) + 1e-9 * abs(worst[1]):
                    raise _decided_by_a_tail(variant, [cell])


def _decided_by_a_tail(variant: Variant, cells: Sequence[Cell]) -> InputError:
    names = listed([variant.model.document.describe(cell) for cell in cells], "or", most=3)
    message = (
        f"Under this risk tolerance the answer is decided by the far tail of {names}, which is "
        "beyond what can be worked out. Give it an end, as pert or min does, or raise the tolerance."
    )
    return InputError(error(message, *cells, code="tail_decides"))


def _own_certainty_equivalent(distribution: Distribution, rate: Any, *parameters: Any) -> Any:
    """Returns ln E[exp(rate X)] / rate: the sure value that weighs in a utility as X does."""
    if any(map(np.ndim, (rate, *parameters))):
        return _exponential_mean(distribution, rate, *parameters)
    return _remembered_exponential_mean(distribution, *map(np.float64, (rate, *parameters)))[0]


def _exponential_mean(distribution: Distribution, rate: Any, *parameters: Any) -> Floats:
    chances = level_of(_LOG_ODDS) * level_of(-_LOG_ODDS)
    chances /= chances.sum()
    values = distribution.quantile(_LOG_ODDS, *parameters)
    exponents = rate * (values - (chances * values).sum(axis=0))
    premium = Objective(Measure(), tolerance=1.0).risk(chances, exponents) / rate
    summed = distribution.mean(*parameters) + np.where(rate == 0, 0.0, premium)
    if distribution.exponential_mean is None:
        return np.asarray(summed)
    exact = distribution.exponential_mean(rate, *parameters)
    return np.where(np.isnan(exact), summed, exact)


_remembered_exponential_mean = lru_cache(maxsize=5_000)(_exponential_mean)


@dataclass(frozen=True)
class ChangedChoice:
    """What a risk tolerance does to the decision."""

    best_on_average: Move | Plan
    # Above this tolerance the decision gives way, and to what.
    tolerance: float
    gives_way_to: Move | Plan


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
        layout: TreeLayout,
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
    def tolerance(self) -> float | None:
        tolerance: float | None = self.objective.tolerance
        return tolerance

    @property
    def has_effects(self) -> bool:
        return WORTH in self.variant.model.fields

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
        return np.where(self.rollback.is_best, 0.0, risks - risks.min())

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
        """Returns the problem judged by its expected cost alone, and by its second outcome alone."""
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
        plan: Plan = self.remembered(
            first_move, lambda: plans.follow_choices(self.tree, self.rollback.choices, first_move)
        )
        return plan

    def is_final(self, option: Move | Plan) -> bool:
        """Returns whether no choice follows this one."""
        if isinstance(option, Plan):
            return self.opens_with_choice and len(option.nodes) == 1
        return bool(self._first_nodes[option] < self.tree.ends) or len(self.plan(option).nodes) == 1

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
        if not self.variant.treatment.drawn:
            return 0.0
        neutral = replace(self.variant, criterion="mean")
        sets = self.variant.drawn_evenly(self.variant.treatment.drawn, self.tree.numbers_per_set)
        objective = self.layout.objective(sets.values, neutral)
        with np.errstate(all="ignore"):
            ends = self.tree.value_ends(sets.values, objective, None)
            own, others = (self.plan(each).priced(ends, objective)[0] for each in (option, other))
        gaps = np.broadcast_to(own - others, sets.draws)[sets.is_valid[0]]
        means = [run.mean() for run in np.array_split(gaps, _RUNS)]
        return float(np.std(means, ddof=1) / np.sqrt(_RUNS))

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
        return capitalised(self._first_choices(option, self.tree.root))

    def _first_choices(self, plan: Plan, node: int) -> str:
        """Such as "if Rain, Stay home; if Sun, Open"."""
        branches = self.branches_taken(plan, node)
        if not branches or branches[0].chance is None:
            return branches[0].name if branches else "nothing to choose"
        clauses = [f"if {b.name}, {self._first_choices(plan, b.leads_to)}" for b in branches]
        return "; ".join(clauses) if node == self.tree.root else f"({'; '.join(clauses)})"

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

    def valuation(self, pilot: Pilot) -> Valuation:
        variant, layout = self.variant, self.layout
        options = self.options()
        return TreeValuation(
            self.tree,
            self.rollback,
            dict(zip(options, map(self.plan, options), strict=True)),
            lambda values: layout.objective(values, variant),
            self.objective,
            self.has_effects,
            pilot,
        )

    def changed_choice(self) -> ChangedChoice | None:
        """Returns None if the decision is also best on average, as it is without a tolerance."""
        neutral, low, decision = self.risk_neutral(), self.tolerance, self.decision
        if low is None or not neutral.gap(decision, neutral.decision).is_worse:
            return None
        high, beyond = limits.MAGNITUDE, neutral.decision
        tries = low * 2.0 ** np.arange(1, 65)
        while high - low > _TOLERANCE_PRECISION * low:
            for tolerance, problem in zip(tries, self.along(TOLERANCE, tries.tolist()), strict=True):
                if problem and problem.winners()[0] != decision:
                    high, beyond = float(tolerance), problem.winners()[0]
                    break
                low = float(tolerance)
            tries = np.geomspace(low, high, 18)[1:-1]
        return ChangedChoice(neutral.decision, (low + high) / 2, beyond)
