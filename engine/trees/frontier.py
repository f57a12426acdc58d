"""Cost against a second outcome: which options are worth considering, and each one's ICER."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, NamedTuple

from engine.core import limits, ties
from engine.core.progress import checkpoint
from engine.trees.plans import Move, Plan
from engine.trees.problem import WORTH, TreeProblem

Status = Literal["efficient", "dominated", "extended"]


@dataclass(frozen=True)
class Placed:
    """An option on the cost-effect plane. Payoffs count as negative costs."""

    option: Move | Plan
    cost: float
    effect: float
    status: Status
    # Of an efficient option: the one before it on the frontier. Of a dominated one: what
    # dominates it. Of an extendedly dominated one: the two whose mixture does.
    against: tuple[Move | Plan, ...] = ()
    # Against the option before it on the frontier.
    extra_cost: float | None = None
    extra_effect: float | None = None
    icer: float | None = None


class _Point(NamedTuple):
    cost: float
    effect: float
    cost_bound: float
    effect_bound: float
    option: Move | Plan


def frontier(problem: TreeProblem) -> list[Placed]:
    """Returns the options by rising expected cost.

    They are the first moves that no choice follows, each plan that is best on average at some
    worth, and the recommended plan.
    """
    if not problem.has_later_choices:
        return frontier_of_final_moves(problem)
    plans = _plans_best_at_some_worth(problem)
    recommended = recommended_option(problem)
    if isinstance(recommended, Plan) and recommended not in plans:
        plans.append(recommended)
    options: list[Move | Plan] = [*_final_moves(problem), *plans]
    return [
        placed
        for placed in _placed([_point_of(problem, option) for option in options])
        if placed.status == "efficient"
        or not isinstance(placed.option, Plan)
        or placed.option == recommended
    ]


def frontier_of_final_moves(problem: TreeProblem) -> list[Placed]:
    """Returns the first moves that no choice follows, which need no search among plans."""
    points = [_point_of(problem, move) for move in _final_moves(problem)]
    return _placed(points) if points else []


def recommended_option(problem: TreeProblem) -> Move | Plan:
    """Returns the decision as the frontier lists it: with its plan, if a choice follows it."""
    decision: Move | Plan = problem.decision
    return decision if problem.is_final(decision) else problem.plan(decision)


def _final_moves(problem: TreeProblem) -> list[Move]:
    return [move for move in problem.first_moves() or () if problem.is_final(move)]


def _point_of(problem: TreeProblem, option: Move | Plan) -> _Point:
    by_amount, by_effect = problem.by_amount_and_by_effect()
    cost, cost_bound = by_amount.risk_and_bound(option)
    shortfall, effect_bound = by_effect.risk_and_bound(option)
    return _Point(cost, -shortfall, cost_bound, effect_bound, option)


def _plans_best_at_some_worth(problem: TreeProblem) -> list[Plan]:
    """From the cheapest plan and the most effective, solve wherever two found so far cross."""

    def best_in(judged: TreeProblem) -> _Point:
        checkpoint()
        return _point_of(problem, judged.plan(judged.decision))

    by_amount, by_effect = problem.by_amount_and_by_effect()
    cheapest, most_effective = best_in(by_amount), best_in(by_effect)
    found = {point.option: point for point in (cheapest, most_effective)}
    pending = [(cheapest, most_effective)]
    while pending:
        left, right = pending.pop()
        if right.effect - left.effect <= left.effect_bound + right.effect_bound:
            continue
        worth = max(0.0, (right.cost - left.cost) / (right.effect - left.effect))
        between = best_in(by_amount.changed({WORTH: worth}))
        if between.option not in found:
            found[between.option] = between
            limits.require_at_most(len(found), limits.SWITCHES, "plans on the frontier")
            pending += [(left, between), (between, right)]
    return [plan for plan in found if isinstance(plan, Plan) and not problem.is_final(plan)]


def _placed(points: Sequence[_Point]) -> list[Placed]:
    costs = _ties_made_equal([p.cost for p in points], [p.cost_bound for p in points])
    effects = _ties_made_equal([p.effect for p in points], [p.effect_bound for p in points])
    points = [p._replace(cost=c, effect=e) for p, c, e in zip(points, costs, effects, strict=True)]
    points.sort(key=lambda point: (point.cost, -point.effect))
    # Options with the same cost and effect share one verdict.
    twins = [list(same) for _, same in groupby(points, lambda point: (point.cost, point.effect))]
    hull: list[_Point] = []
    for point, *_ in twins:
        if not hull or point.effect > hull[-1].effect:
            while len(hull) > 1 and _is_above_chord(hull[-2], hull[-1], point):
                hull.pop()
            hull.append(point)

    placed, passed, most_effective = [], 0, points[0]
    for same in twins:
        point = same[0]
        if passed < len(hull) and point is hull[passed]:
            verdict = _efficient(point, hull[passed - 1] if passed else None)
            passed += 1
        elif point.effect <= most_effective.effect:
            verdict = Placed(point.option, point.cost, point.effect, "dominated")
            verdict = replace(verdict, against=(most_effective.option,))
        else:
            mixture = hull[passed - 1].option, hull[passed].option
            verdict = Placed(point.option, point.cost, point.effect, "extended", mixture)
        most_effective = max(most_effective, point, key=lambda each: each.effect)
        placed += [replace(verdict, option=twin.option) for twin in same]
    return placed


def _efficient(point: _Point, before: _Point | None) -> Placed:
    if before is None:
        return Placed(point.option, point.cost, point.effect, "efficient")
    extra_cost, extra_effect = point.cost - before.cost, point.effect - before.effect
    icer = ties.without_noise(extra_cost / extra_effect)
    against = (before.option,)
    return Placed(
        point.option, point.cost, point.effect, "efficient", against, extra_cost, extra_effect, icer
    )


def _ties_made_equal(values: list[float], bounds: list[float]) -> list[float]:
    equal = [
        0.0 if ties.tied(value, bound) else ties.without_noise(value)
        for value, bound in zip(values, bounds, strict=True)
    ]
    first, *others = sorted(range(len(values)), key=values.__getitem__)
    for at in others:
        if ties.tied(values[at] - values[first], bounds[at] + bounds[first]):
            equal[at] = equal[first]
        else:
            first = at
    return equal


def _is_above_chord(left: _Point, middle: _Point, right: _Point) -> bool:
    """Whether a mixture of the outer two gives the middle one's effect for less."""
    width, rise = right.effect - left.effect, right.cost - left.cost
    excess = middle.cost - left.cost - rise * (middle.effect - left.effect) / width
    bound = sum(p.cost_bound + p.effect_bound * rise / width for p in (left, middle, right))
    return excess > bound
