"""Everything that can come of a plan, over its uncertain inputs and its chances together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.core import ties
from engine.core.arrays import Floats, Integers
from engine.model.averaging import Sets
from engine.model.evaluation import Values
from engine.model.samplers import CornerSampler
from engine.trees.plans import Move, Plan
from engine.trees.problem import TreeProblem

# The inputs are put at the ends that make each of this many outcomes worst, and as many best.
_OUTCOMES_PUSHED = 128
# An input without an end is tried this many times its spread away, to see if outcomes keep pace.
_REACHES = (3.0, 1e2, 1e5)


@dataclass(frozen=True)
class Outcomes:
    """Its arrays are by outcome, end and draw. Without uncertain inputs there is one draw."""

    problem: TreeProblem
    ends: Integers
    # Summed over a plan's ends, these come to 1.
    chances: Floats
    # With any second outcome netted, and payoffs negated.
    net_costs: Floats
    # The size of the terms of each net cost.
    sizes: Floats
    sets: Sets

    @cached_property
    def extremes(self) -> tuple[Floats, Floats]:
        """By outcome and end: the lowest and the highest net cost, or NaN if it cannot occur."""
        lowest, highest = self.net_costs.min(axis=2), self.net_costs.max(axis=2)
        # Draws that were made elsewhere have no ranks, and are their own extremes.
        if self.sets.ranks and (lowest < highest).any():
            lowest, highest = self._at_the_ends_of_the_inputs(lowest, highest)
        can_occur = self.chances.any(axis=2)
        return np.where(can_occur, lowest, np.nan), np.where(can_occur, highest, np.nan)

    @property
    def worst(self) -> float:
        """The highest net cost that can occur. It is infinite if that has no end."""
        return float(np.nanmax(self.extremes[1]))

    @property
    def best(self) -> float:
        return float(np.nanmin(self.extremes[0]))

    @property
    def standard_deviation(self) -> float:
        deviations = self.net_costs - (self.chances * self.net_costs).sum()
        return ties.without_noise(
            float(np.sqrt((self.chances * deviations**2).sum())), float(self.sizes.max())
        )

    @cached_property
    def worst_first(self) -> tuple[Floats, Floats]:
        """The net costs that can occur, from the highest down, and their chances."""
        costs, chances = self.net_costs[self.chances > 0], self.chances[self.chances > 0]
        order = np.argsort(-costs)
        return costs[order], chances[order]

    def chance_above(self, net_cost: float) -> float:
        """Returns the chance of a net cost higher than this, by more than rounding."""
        is_worse = self.net_costs - net_cost > ties.rounding_bound(2 * self.sizes, 8)
        return ties.without_noise(float(self.chances[is_worse].sum()))

    @property
    def chance_of_worst(self) -> float:
        """It is 0 at the very end of a range, which has no chance of its own."""
        is_worst = self.worst - self.net_costs <= ties.rounding_bound(2 * self.sizes, 8)
        return float(self.chances[is_worst].sum())

    def mean_of_worst(self, share: float) -> float:
        """Returns the mean net cost of the worst share (CVaR), splitting the border outcome."""
        costs, chances = self.worst_first
        inside = np.clip(share - (chances.cumsum() - chances), 0.0, chances)
        return float(inside @ costs / inside.sum())

    def _at_the_ends_of_the_inputs(self, lowest: Floats, highest: Floats) -> tuple[Floats, Floats]:
        """Draws only come near the extremes, but they show which way each input pushes."""
        by_draw = self.net_costs.reshape(lowest.size, -1)
        order = np.r_[
            np.argsort(-highest, None)[:_OUTCOMES_PUSHED],
            np.argsort(lowest, None)[:_OUTCOMES_PUSHED],
        ]
        pushed = by_draw[np.unique(order)]
        ranks = np.array(list(self.sets.ranks.values()))[:, self.sets.is_valid[0]]
        rises = (pushed - pushed.mean(axis=1, keepdims=True)) @ ranks.T > 0
        variant = self.problem.variant
        by_row = [cell for cell in variant.model.drawn_elsewhere if cell not in variant.changes]
        extreme = np.r_[pushed.argmax(axis=1), pushed.argmin(axis=1)]
        rows = np.flatnonzero(self.sets.is_valid[0])[extreme] * bool(by_row)
        corners = np.unique(np.column_stack([np.vstack([rises, ~rises]), rows]), axis=0)
        is_high = dict(zip(self.sets.ranks, corners.T[:-1] > 0, strict=True))
        tries = []
        for reach in _REACHES:
            sampler = CornerSampler(is_high, len(corners), reach, by_row, corners[:, -1])
            costs = _net_costs(self.problem, variant.evaluate(sampler), self.ends)[1]
            tries.append(np.broadcast_to(costs, (*lowest.shape, len(corners))))
            if not sampler.has_met_no_end:
                break
        noise = 1e-6 * (highest - lowest)
        return -_highest(-lowest, [-own for own in tries], noise), _highest(highest, tries, noise)


def _highest(drawn: Floats, tries: Sequence[Floats], noise: Floats) -> Floats:
    """`tries` has the costs by outcome, end and corner, at each reach in turn."""
    highest = np.fmax(drawn, np.fmax.reduce(np.concatenate(tries, axis=2), axis=2))
    if len(tries) == 1:
        return highest
    near, middle, far = tries
    with np.errstate(invalid="ignore", over="ignore"):
        keeps_rising = far - middle > np.maximum(middle - near, 0.0) / 2 + noise[..., None]
    overflows = ~np.isfinite(far) & (near > (drawn + noise)[..., None])
    return np.where((keeps_rising | overflows).any(axis=2), np.inf, highest)


def _net_costs(
    problem: TreeProblem, values: Values, ends: Integers
) -> tuple[Floats, Floats, Floats]:
    """The chances, the net costs and their sizes, by outcome, end and set."""
    objective = problem.layout.objective(values, problem.variant)
    with np.errstate(all="ignore"):
        chances, amounts, effects = problem.tree.lotteries(values, ends)
        net_costs = objective.net_costs(amounts, effects) + 0.0
        return chances, net_costs, objective.magnitudes(amounts, effects)


def outcomes_at(problem: TreeProblem, ends: Integers, paths: Floats | None = None) -> Outcomes:
    """Returns the outcomes at some ends, each of which is reached by `paths` paths, or by one.

    Raises InputError if the inputs are uncertain and the outcomes are too many to draw.
    """
    variant = problem.variant
    sets = Sets(variant.at_means, 1, np.ones((1, 1), bool))
    if cells := variant.uncertain_cells:
        numbers = len(ends) * problem.tree.outcomes
        key = "drawn", variant.draws_for(numbers, cells)
        sets = problem.remembered(key, lambda: variant.drawn_evenly(cells, numbers))
    shape = problem.tree.outcomes, len(ends), sets.draws
    chances, net_costs, sizes = (
        np.broadcast_to(array, shape)[..., sets.is_valid[0]]
        for array in _net_costs(problem, sets.values, ends)
    )
    weights = (1.0 if paths is None else paths[:, None]) / chances.shape[2]
    # What cannot occur may have no value.
    net_costs, sizes = (np.where(np.isnan(net_costs), 0.0, own) for own in (net_costs, sizes))
    return Outcomes(problem, ends, chances * weights, net_costs, sizes, sets)


def outcomes_of(problem: TreeProblem, option: Move | Plan) -> Outcomes:
    """Returns the outcomes of a fixed plan, or of a first move with best play after it."""
    plan = problem.plan(option)
    return outcomes_at(problem, plan.ends, plan.paths)


@dataclass(frozen=True)
class Verdict:
    """What a rule that needs no probabilities would choose."""

    winners: list[Any]
    # In the user's sign.
    score: float


def verdict(
    options: Sequence[Any], scores: Floats, sizes: Floats, terms: int, sign: float
) -> Verdict:
    """Returns the options of least score, each a sum of `terms` of this total size."""
    bounds = ties.rounding_bound(np.where(np.isfinite(sizes), sizes, 0.0), terms)
    tied = ties.tied_with_least(scores, bounds)
    return Verdict([options[at] for at in tied], sign * float(scores.min()) + 0.0)


def verdicts_by_extremes(
    options: Sequence[Any], best: Floats, worst: Floats, optimism: float, sign: float
) -> dict[str, Verdict]:
    """Returns what the rules choose that go by each option's best and worst net cost alone."""
    weighted = [
        weight * costs for weight, costs in ((optimism, best), (1 - optimism, worst)) if weight
    ]
    with np.errstate(invalid="ignore"):
        blend = np.sum(weighted, axis=0)
    # An option with no end either way has no blend, and so cannot win on it.
    blend = np.where(np.isnan(blend), np.inf, blend)
    return {
        "pessimistic": verdict(options, worst, np.abs(worst), 1, sign),
        "optimistic": verdict(options, best, np.abs(best), 1, sign),
        "hurwicz": verdict(options, blend, np.abs(weighted).sum(axis=0), 2, sign),
    }
