"""From a kind's tree and the model's numbers to a rollback, averaged over the uncertain inputs."""

import math
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.findings import Cell, InputError, error
from engine.core.formulas.distributions import FUNCTIONS, Distribution, level_of
from engine.core.formulas.expressions import Formula, Scope
from engine.core.progress import checkpoint
from engine.core.wording import Measure, listed
from engine.model.averaging import Sets, Variant
from engine.model.evaluation import Values
from engine.model.problem import Layout, Problem
from engine.model.samplers import CornerSampler
from engine.model.valuation import Pilot, Valuation
from engine.trees.draws import TreeValuation
from engine.trees.problem import TOLERANCE, WORTH, TreeProblem
from engine.trees.rollback import Objective, Rollback, Tree, average_over_draws, roll_back

# Points are rolled back as many at a time as keep their numbers within the processor's cache.
_BLOCK_NUMBERS = 300_000
# The levels, as log-odds, at which one input's own certainty equivalent is summed.
_LOG_ODDS = np.linspace(-36.0, 36.0, 289)[:, None]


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
    # What the second outcome is measured in.
    effect_name: str

    @abstractmethod
    def tree(self, values: Values) -> Tree:
        """Returns the tree. Raises InputError if there can be none with these numbers."""

    @abstractmethod
    def problem_of(
        self, variant: Variant, tree: Tree, objective: Objective, rollback: Rollback
    ) -> TreeProblem: ...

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
        worth = None if WORTH in variant.changes else model.formula_in(WORTH)
        if role == "effect" and model.is_uncertain(worth):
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

    def valuation(self, problem: TreeProblem, pilot: Pilot) -> Valuation:
        return TreeValuation(problem, pilot)

    def problem(self, variant: Variant) -> TreeProblem:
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

    def problems(self, variant: Variant) -> Iterator[Problem | None]:
        if self.shapes_the_tree(variant):
            yield from super().problems(variant)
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

    def least_risk(self, variant: Variant, tree: Tree) -> tuple[float, float]:
        """Returns the risk of best play in another tree of these numbers, and its rounding."""
        rollback = self._roll(variant, tree, self.averaged(variant, tree)).rollback
        return rollback.risks.item(tree.root), rollback.rounding_bounds.item(tree.root)

    def averaged(self, variant: Variant, tree: Tree) -> Sets:
        """Returns the variant's averaged numbers, with cells at their own certainty equivalents."""
        sets = variant.averaged(tree.ends * tree.outcomes)
        sets.values.require_valid()
        if not (cells := variant.treatment.made_certain):
            return sets
        values, is_valid = sets.values, sets.is_valid
        objective, fields = self.objective(values, variant), dict(values.fields)
        weights = {"cost": self.measure.sign, "price": 1.0, "effect": -objective.worth}
        scope = Scope(dict(values.variables))
        for address, own_cells in groupby(cells, lambda cell: cell.whole):
            compiled = fields[address].compiled
            with np.errstate(divide="ignore", invalid="ignore"):
                rate = weights[str(compiled.field.role)] / objective.tolerance
            sure = {}
            for cell in own_cells:
                formula = variant.model.formula_in(cell)
                assert formula is not None
                sure[cell] = _own_certainty_equivalent(formula, rate, scope)
            by_cell = np.array(np.broadcast_arrays(*sure.values()))
            if by_cell.ndim == 2:
                is_valid = is_valid & np.isfinite(by_cell).all(axis=0).reshape(is_valid.shape)
            elif endless := [cell for cell, value in sure.items() if not math.isfinite(value)]:
                raise _decided_by_a_tail(variant, endless)
            places = np.array([*map(compiled.place_of, sure)])
            fields[address] = fields[address].with_cells(places, by_cell)
        return Sets(replace(values, fields=fields), sets.draws, is_valid)

    def _roll(self, variant: Variant, tree: Tree, sets: Sets) -> Rolled:
        objective = self.objective(sets.values, variant)
        # An invalid set may hold anything, and its result is never read.
        with np.errstate(all="ignore"):
            ends = tree.value_ends(sets.values, objective, None)
            if sets.draws > 1:
                has_tails = not variant.model.has_only_rows(variant.treatment.drawn)
                has_tails = has_tails and not variant.is_redrawn
                ends = average_over_draws(ends, sets.is_valid, objective, has_tails)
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
        "beyond reach. Give it an end, as pert or min does, or raise the tolerance."
    )
    return InputError(error(message, *cells, code="tail_decides"))


def _own_certainty_equivalent(formula: Formula, rate: Any, scope: Scope) -> Any:
    """Returns ln E[exp(rate X)] / rate, which weighs in a utility as the one draw X does."""
    if isinstance(rate, float) and not formula.names:
        return _of_fixed_draw(formula, rate)
    sure = _of_draw(formula, rate, scope)
    is_by_set = np.ndim(rate) or any(scope.values[name].ndim for name in formula.names)
    return sure if is_by_set else sure.item()


@lru_cache(maxsize=5_000)
def _of_fixed_draw(formula: Formula, rate: float) -> float:
    return _of_draw(formula, rate, Scope({})).item()


def _of_draw(formula: Formula, rate: Any, scope: Scope) -> Floats:
    (draw,) = formula.draws
    with np.errstate(all="ignore"):
        parameters = [part.value(scope) for part in draw.arguments]
        return _exponential_mean(draw.distribution, np.asarray(rate), *parameters)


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
    return np.asarray(np.where(np.isnan(exact), summed, exact))
