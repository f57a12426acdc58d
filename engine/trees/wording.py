"""A plan in words. It names the plan where there is no first move to name it by."""

from collections.abc import Iterator
from itertools import islice

from engine.core.wording import capitalised, counted, listed
from engine.trees.plans import Branch, Plan, branches_taken, divergence
from engine.trees.rollback import Rollback, Tree

_RESULTS_TOLD = 6
# A plan with no more choices than this is told in full. Of a larger one, only the next moves are.
_CHOICES_TOLD = 8


def moves_after(tree: Tree, rollback: Rollback, plan: Plan, node: int) -> str:
    """Returns what a plan does from a node on, such as "Treat if +, Wait if −".

    Results that lead to the same moves are told together.
    """
    in_full = len(plan.nodes) <= _CHOICES_TOLD and plan.paths.max() == 1
    choices = list(islice(_next_choices(tree, rollback, plan, node, ()), _RESULTS_TOLD + 1))
    results_of: dict[tuple[str, str], list[str]] = {}
    for seen, move in choices[:_RESULTS_TOLD]:
        later = moves_after(tree, rollback, plan, move.leads_to) if in_full else ""
        name = tree.branch_label(move.node, move.place)
        results_of.setdefault((name, later), []).append(" and ".join(seen))
    clauses = []
    for (name, later), results in results_of.items():
        joint = ", or " if any(" and " in result for result in results) else " or "
        clause = f"{name} if {joint.join(results)}" if any(results) else name
        clauses.append(f"{clause} (then {later})" if later else clause)
    if len(choices) > _RESULTS_TOLD:
        clauses.append("and so on")
    return ", ".join(clauses)


def _next_choices(
    tree: Tree, rollback: Rollback, plan: Plan, node: int, seen: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Branch]]:
    if tree.has_choice_ahead[node]:
        for branch in branches_taken(tree, rollback, plan, node):
            if branch.chance is None:
                yield seen, branch
            else:
                label = tree.branch_label(branch.node, branch.place)
                yield from _next_choices(tree, rollback, plan, branch.leads_to, (*seen, label))


def plan_name(tree: Tree, rollback: Rollback, plan: Plan, best: Plan) -> str:
    """Returns a whole plan in words, or where those would not tell it from the best, its change."""
    words = moves_after(tree, rollback, plan, tree.root)
    is_told_in_full = len(plan.nodes) <= _CHOICES_TOLD and not words.endswith("and so on")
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
