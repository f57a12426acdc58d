"""The one rollback: the best move at every node of a tree, for many sets of inputs at once.

The sets may be the base case alone, the points of a sweep, draws, or the cases of a file. They
lie along the last axis of every array. The only certainty equivalent is here.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell
from engine.core.progress import checkpoint
from engine.core.ties import Gap
from engine.core.wording import Measure
from engine.model.evaluation import Values

NO_NODE = -1

# An outcome more than this many tolerances above the mean could overflow the exponential.
_STEEP = 30.0
# The exponential magnifies the rounding of its argument by up to `_STEEP`.
_ROUNDINGS_IN_EXPONENTIAL = 2 * _STEEP
# If the worst thousandth of the draws adds this share of the spread of outcomes to a certainty
# equivalent, then what lies beyond them would add more than an answer may be out by.
_MOST_OWED_TO_THE_TAIL = 0.005


@dataclass(frozen=True)
class Objective:
    """How outcomes become one number to minimise. Its numbers may differ by set."""

    measure: Measure
    # What one unit of the second outcome is worth.
    worth: Any = 0.0
    # None judges a lottery by its mean.
    tolerance: Any = None
    # False judges by the second outcome alone, as an infinite worth would.
    counts_amounts: bool = True

    def of_sets(self, which: int | slice) -> "Objective":
        worth, tolerance = (
            own[which] if getattr(own, "ndim", 0) else own for own in (self.worth, self.tolerance)
        )
        return Objective(self.measure, worth, tolerance, self.counts_amounts)

    def net_costs(self, amounts: Any, effects: Any) -> Any:
        """Returns c - w e, where c is the amount as a cost. `effects` may be None."""
        costs = (self.measure.sign if self.counts_amounts else 0.0) * amounts
        return costs if effects is None else costs - self.worth * effects

    def magnitudes(self, amounts: Any, effects: Any) -> Any:
        """Returns the size of the terms of each net cost, which bounds its rounding."""
        sizes = abs(amounts) if self.counts_amounts else 0.0 * amounts
        return sizes if effects is None else sizes + abs(self.worth * effects)

    def risk(self, chances: Floats, costs: Floats) -> Floats:
        """Returns the risk of each lottery along the first axis.

        That is the mean cost, or under a tolerance T the certainty equivalent, T ln E[exp(x / T)].
        """
        mean: Floats = (chances * costs).sum(axis=0)
        if self.tolerance is None:
            return mean
        if not chances.all():
            # What cannot happen must not overflow, nor pass for the worst.
            costs = np.where(chances > 0, costs, mean)
        worst = costs.max(axis=0)
        is_steep = worst - mean > _STEEP * self.tolerance
        anchor = np.where(is_steep, worst, np.minimum(mean, worst))
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            exponents = (costs - anchor) / self.tolerance
            # Measured from the mean, a great tolerance leaves a small premium, kept by expm1.
            logarithm = np.log1p((chances * np.expm1(exponents)).sum(axis=0))
            if is_steep.any():
                from_worst = np.log((chances * np.exp(exponents)).sum(axis=0))
                logarithm = np.where(is_steep, from_worst, logarithm)
        return np.asarray(anchor + self.tolerance * logarithm)

    def rounding_bound(self, mean_magnitude: Any, risk: Any, terms: int) -> Any:
        """Returns the most that rounding moves a risk, given the mean size of its outcomes."""
        if self.tolerance is not None:
            mean_magnitude = mean_magnitude + _ROUNDINGS_IN_EXPONENTIAL * abs(risk)
        return ties.rounding_bound(mean_magnitude, terms)

    def gap(self, risk: float, other: float, rounding_bound: float) -> Gap:
        """Returns a difference of risks on a scale that is linear in every probability.

        Under a tolerance that is the scale of expected utility, exp(risk / T).
        """
        difference = Gap(risk - other, rounding_bound)
        if self.tolerance is None or difference.is_tie:
            return difference
        share = -math.expm1(-abs(difference.value) / self.tolerance)
        return Gap(math.copysign(share, difference.value), 0.0, max(risk, other) / self.tolerance)


@dataclass(frozen=True, eq=False)
class Layer:
    """Nodes of one type, none of which leads to another of them.

    A hidden node is a chance that is never seen, so it comes after every choice.
    """

    type: Literal["choice", "chance", "hidden"]
    nodes: slice
    # By branch and node: the node that it leads to, or NO_NODE.
    branches: Integers


class Lotteries(NamedTuple):
    """What may happen at some ends. Arrays are by outcome, end and set, or of length 1 in any."""

    # Of that outcome together with any one path to the end, if the choices lead there.
    chances: Floats
    # In the user's sign, with everything paid on the way.
    amounts: Floats
    effects: Floats | None


class Valued(NamedTuple):
    """Arrays by node and set."""

    # Of any one path to the node, if the choices lead there.
    chances: Floats
    # Given that the node is reached, with best play after it and everything paid before it.
    risks: Floats
    rounding_bounds: Floats


class Tree(ABC):
    """The shape of a decision, and how the model's numbers fill it.

    The ends are numbered first, and then the layers' nodes from the ends back to the root. Paths
    may meet again in one node, if they have the same chance and have paid the same.
    """

    ends: int
    layers: Sequence[Layer]
    # How many outcomes an end has, and how many roundings can enter one risk.
    outcomes: int = 1
    roundings: int

    @abstractmethod
    def lotteries(self, values: Values, ends: Integers) -> Lotteries: ...

    @abstractmethod
    def branch_name(self, node: int, branch: int) -> str: ...

    @abstractmethod
    def colour(self, node: int, branch: int) -> int:
        """Returns the place in the palette of an option of a choice."""

    def branch_label(self, node: int, branch: int) -> str:
        """Returns the branch as a sentence names it, where its name might not do alone."""
        return self.branch_name(node, branch)

    def cell_of(self, node: int, branch: int) -> Cell | None:
        """Returns where the name of a branch is typed, if it has one place."""
        return None

    def value_ends(self, values: Values, objective: Objective, bounds: Floats | None) -> Valued:
        """Returns the chance and the risk of every end. Rounding is bounded, unless by `bounds`."""
        chances, amounts, effects = self.lotteries(values, np.arange(self.ends))
        totals, shares = as_shares(chances)
        risks = objective.risk(shares, objective.net_costs(amounts, effects))
        if bounds is None:
            sizes = (shares * objective.magnitudes(amounts, effects)).sum(axis=0)
            bounds = objective.rounding_bound(sizes, risks, self.roundings)
        return Valued(totals, risks, bounds)

    @property
    def root(self) -> int:
        return int(self.layers[-1].nodes.stop) - 1

    @property
    def numbers_per_set(self) -> int:
        return self.ends * self.outcomes + sum(layer.branches.size for layer in self.layers)

    def type_of(self, node: int) -> Literal["choice", "chance", "hidden", "end"]:
        return "end" if node < self.ends else self._layer_of(node).type

    def branches_of(self, node: int) -> Integers:
        """Returns the node that each branch leads to, or NO_NODE."""
        layer = self._layer_of(node)
        return layer.branches[:, node - layer.nodes.start]

    @cached_property
    def latest_plans(self) -> dict[int, Any]:
        """By first move: the plan that was last found to begin with it."""
        return {}

    @cached_property
    def has_choice_ahead(self) -> Flags:
        """By node: whether it is a choice, or can lead to one."""
        found = np.zeros(self.root + 2, bool)
        for layer in self.layers:
            found[layer.nodes] = layer.type == "choice" or found[layer.branches].any(axis=0)
        return found

    def _layer_of(self, node: int) -> Layer:
        return self.layers[bisect_right(self.layers, node, key=lambda own: own.nodes.stop)]


@dataclass(frozen=True)
class Rollback:
    """Arrays by node, and then by set unless they are of one set. NO_NODE picks a spare entry."""

    chances: Floats
    risks: Floats
    rounding_bounds: Floats
    # At a choice: the branch to take. Among ties, that is the first.
    choices: Integers
    # By branch of the root, if that is a choice: whether it is the best or ties with it.
    is_best: Flags

    def of_set(self, at: int) -> "Rollback":
        return Rollback(*(array[:, at] for array in vars(self).values()))


def as_shares(chances: Floats) -> tuple[Floats, Floats]:
    """Returns the totals along the first axis, and each chance given that one of them happens."""
    totals = chances.sum(axis=0)
    return totals, chances / np.where(totals > 0, totals, 1.0)


def roll_back(layers: Sequence[Layer], ends: Valued, objective: Objective) -> Rollback:
    """Returns the best play at every node, by backward induction.

    Chances are of whole paths, so dividing a node's among its branches is Bayes' rule.
    """
    count, sets = np.broadcast_shapes(*map(np.shape, (*ends, objective.tolerance)))
    chances, risks, bounds = np.empty((3, layers[-1].nodes.stop + 1, sets))
    choices = np.zeros(chances.shape, np.int16)
    chances[:count], risks[:count], bounds[:count] = ends
    # Where nothing can happen every move ties, so the first is taken.
    np.copyto(risks[:count], 0.0, where=~(ends.chances > 0))
    chances[NO_NODE] = bounds[NO_NODE] = 0.0
    is_best = np.empty((0, sets), bool)
    for layer in layers:
        checkpoint()
        risks[NO_NODE] = np.inf if layer.type == "choice" else 0.0
        ahead, bounds_ahead = risks[layer.branches], bounds[layer.branches]
        if layer.type == "choice":
            is_best = ties.is_least(ahead, bounds_ahead)
            choices[layer.nodes] = chosen = is_best.argmax(axis=0)
            following = layer.branches[chosen, np.arange(len(chosen))[:, None]]
            places = following * sets + np.arange(sets)
            for array in (chances, risks, bounds):
                array[layer.nodes] = array.take(places)
        else:
            chances[layer.nodes], shares = as_shares(chances[layer.branches])
            risks[layer.nodes] = risk = objective.risk(shares, ahead)
            own_rounding = objective.rounding_bound(0.0, risk, len(shares))
            bounds[layer.nodes] = (shares * bounds_ahead).sum(axis=0) + own_rounding
    if layers[-1].type != "choice":
        return Rollback(chances, risks, bounds, choices, np.empty((0, sets), bool))
    return Rollback(chances, risks, bounds, choices, is_best[:, 0])


def average_over_draws(
    ends: Valued, is_valid: Flags, objective: Objective, has_tails: bool = True
) -> Valued:
    """Returns the ends by point, from ends with a set for each draw of each point in turn.

    A draw is one more thing that stays hidden, so it is weighed by its chance of leading to the
    end. That is how a test's results also teach about its accuracy. `is_valid` is by point and
    draw. A risk is NaN where a tail beyond the draws would decide it, if the inputs have tails.
    """
    count, (points, draws) = len(ends.risks), is_valid.shape

    def by_draw(array: Floats) -> Floats:
        full = np.broadcast_to(array, (count, points * draws)).reshape(count, points, draws)
        # Sums over the draws are several times quicker where those lie together in memory.
        full = np.ascontiguousarray(full) if is_valid.all() else np.where(is_valid, full, 0.0)
        return np.moveaxis(full, 2, 0)

    objective = objective.of_sets(slice(None, None, draws))
    totals, shares = as_shares(by_draw(ends.chances))
    costs = by_draw(ends.risks)
    risks = objective.risk(shares, costs)
    bounds = (shares * by_draw(ends.rounding_bounds)).sum(axis=0) * math.log2(draws)
    if objective.tolerance is not None and has_tails:
        risks = np.where(is_beyond_reach(shares, costs, risks, objective), np.nan, risks)
    return Valued(totals / np.maximum(is_valid.sum(axis=1), 1), risks, bounds)


def is_beyond_reach(shares: Floats, costs: Floats, risks: Floats, objective: Objective) -> Flags:
    """Returns which certainty equivalents owe too much to their worst few draws to be trusted.

    `shares` and `costs` are by draw, lottery and point.
    """
    costs = np.where(shares > 0, costs, risks)
    rank = len(costs) - 1 - max(1, len(costs) // 1000)
    capped = np.minimum(costs, np.partition(costs, rank, axis=0)[rank])
    spread = np.ptp(costs, axis=(0, 1)) + 1e-9 * np.abs(risks)
    return np.asarray(risks - objective.risk(shares, capped) > _MOST_OWED_TO_THE_TAIL * spread)
