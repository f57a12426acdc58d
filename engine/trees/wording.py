"""A plan in words. It names the plan where there is no first move to name it by."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Integers
from engine.core.probabilities import ROUNDING
from engine.core.wording import capitalised, counted, listed, share
from engine.trees.plans import Plan, branches_taken, divergence
from engine.trees.rollback import Rollback, Tree

_RESULTS_TOLD = 6
# A plan with no more choices than this is told in full. Of a larger one, only the next moves are.
_CHOICES_TOLD = 8
# Beyond this many situations, none is looked at alone.
_SITUATIONS_COMPARED = 100


class _Told(NamedTuple):
    seen: tuple[str, ...]
    move: str
    later: str


def moves_after(tree: Tree, rollback: Rollback, plan: Plan, node: int) -> str:
    """Returns what a plan does from a node on, such as "Treat if +, Wait if −".

    Results that lead to the same moves are told together. Of many, only the chances are.
    """
    told = _told_if_few(tree, rollback, plan, node)
    if told is None:
        return _how_often(tree, rollback, plan, node)
    results_of: dict[tuple[str, str], list[str]] = {}
    for seen, move, later in told:
        results_of.setdefault((move, later), []).append(" and ".join(seen))
    clauses = []
    for (move, later), results in results_of.items():
        joint = ", or " if any(" and " in result for result in results) else " or "
        clause = f"{move} if {joint.join(results)}" if any(results) else move
        clauses.append(f"{clause} (then {later})" if later else clause)
    return ", ".join(clauses)


def _is_small(plan: Plan) -> bool:
    return len(plan.nodes) <= _CHOICES_TOLD and plan.paths.max() == 1


def _told_if_few(tree: Tree, rollback: Rollback, plan: Plan, node: int) -> list[_Told] | None:
    if len(_next_choices(tree, rollback, node)) > _SITUATIONS_COMPARED:
        return None
    told = _told(tree, rollback, plan, node)
    return told if len(told) <= _RESULTS_TOLD else None


def _told(tree: Tree, rollback: Rollback, plan: Plan, node: int) -> list[_Told]:
    """An event is left out where the same moves follow whatever its outcome."""
    if not tree.has_choice_ahead[node]:
        return []
    branches = branches_taken(tree, rollback, plan, node)
    labels = [tree.branch_label(node, branch.place) for branch in branches]
    if tree.type_of(node) == "choice":
        later = moves_after(tree, rollback, plan, branches[0].leads_to) if _is_small(plan) else ""
        return [_Told((), labels[0], later)]
    ahead = [_told(tree, rollback, plan, branch.leads_to) for branch in branches]
    if ahead and ahead.count(ahead[0]) == len(ahead):
        return ahead[0]
    return [
        own._replace(seen=(label, *own.seen))
        for label, following in zip(labels, ahead, strict=True)
        for own in following
    ]


def _next_choices(tree: Tree, rollback: Rollback, node: int) -> Integers:
    """The choices that can occur after a node, with only chances on the way."""
    found, reached = [], np.array([node])
    for layer in reversed(tree.layers):
        is_here = (layer.nodes.start <= reached) & (reached < layer.nodes.stop)
        here, reached = reached[is_here], reached[~is_here]
        if layer.type == "choice":
            found.append(here)
        elif len(here):
            ahead = layer.branches[:, here - layer.nodes.start].ravel()
            reached = np.r_[
                reached, ahead[tree.has_choice_ahead[ahead] & (rollback.chances[ahead] > 0)]
            ]
    return np.concatenate([reached[:0], *found])


def _how_often(tree: Tree, rollback: Rollback, plan: Plan, node: int) -> str:
    """Such as "Wait (78%) or Treat (22%), according to what is seen"."""
    nodes, made = _next_choices(tree, rollback, node), np.zeros(tree.root + 1, np.intp)
    made[plan.nodes] = plan.moves
    chances: dict[str, float] = defaultdict(float)
    for layer in tree.layers:
        here = nodes[(layer.nodes.start <= nodes) & (nodes < layer.nodes.stop)]
        totals = np.bincount(made[here], rollback.chances[here] / rollback.chances[node])
        for move in np.flatnonzero(totals).tolist():
            chances[tree.branch_label(int(here[0]), move)] += float(totals[move])
    likeliest = sorted(chances, key=lambda move: -chances[move])
    if len(likeliest) == 1 and chances[likeliest[0]] > 1 - ROUNDING:
        return likeliest[0]
    moves = listed([f"{move} ({share(chances[move])})" for move in likeliest], "or")
    return f"{moves}, according to what is seen"


def plan_name(tree: Tree, rollback: Rollback, plan: Plan, best: Plan) -> str:
    """Returns a whole plan in words, or where those would not tell it from the best, its change."""
    words = moves_after(tree, rollback, plan, tree.root)
    is_told_in_full = _is_small(plan) and _told_if_few(tree, rollback, plan, tree.root) is not None
    if plan == best or (is_told_in_full and words != moves_after(tree, rollback, best, tree.root)):
        return capitalised(words) or "No choice"
    return change_from(tree, best, plan)


def change_from(tree: Tree, best: Plan, plan: Plan) -> str:
    """Returns another plan by where it parts from the best, such as "Open instead if Rain"."""
    parting = divergence(tree, plan, best)
    assert parting is not None
    seen = listed([tree.branch_label(*result) for result in parting.seen], most=_CHOICES_TOLD)
    changes = sum(best.move_at.get(node, move) != move for node, move in plan.move_at.items())
    others = f", and {counted(changes - 1, 'other change')}" if changes > 1 else ""
    return f"{tree.branch_label(parting.node, parting.move)} instead if {seen}{others}"
