"""A plan makes a move at every choice that it can reach. Its paths are the ways it can unfold."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.trees.rollback import NO_NODE, Objective, Rollback, Tree, Valued, as_shares

# A branch of a choice, by its place.
Move = int


@dataclass(frozen=True, eq=False)
class Plan:
    """Paths that meet in one node share their next move, so a plan stays small.

    It also covers what cannot occur, so that it can be priced under other probabilities.
    """

    # The choices that the plan can reach, from the root on, and its move at each.
    nodes: Integers
    moves: Integers
    # The ends that it can reach, and how many paths lead to each.
    ends: Integers
    paths: Floats

    @property
    def first_move(self) -> Move:
        return int(self.moves[0])

    @cached_property
    def move_at(self) -> Mapping[int, Move]:
        return dict(zip(self.nodes.tolist(), self.moves.tolist(), strict=True))

    def priced(self, ends: Valued | Rollback, objective: Objective) -> tuple[Floats, Floats]:
        """Returns the risk of following the plan in each set, and the bound on its rounding."""
        shares = as_shares((ends.chances[self.ends].T * self.paths).T)[1]
        risk = objective.risk(shares, np.where(shares > 0, ends.risks[self.ends], 0.0))
        bound = (shares * ends.rounding_bounds[self.ends]).sum(axis=0)
        return risk, bound + objective.rounding_bound(0.0, risk, 0)

    def __eq__(self, other: object) -> bool:
        # The moves fix which nodes are reached.
        return isinstance(other, Plan) and self.moves.tobytes() == other.moves.tobytes()

    def __hash__(self) -> int:
        return hash(self.moves.tobytes())


def follow_choices(tree: Tree, choices: Integers, first_move: Move | None = None) -> Plan:
    """Returns the plan that makes each node's choice, after `first_move` if that is given."""
    root = tree.root
    if first_move is not None and (end := tree.branches_of(root)[first_move]) < tree.ends:
        return Plan(np.array([root]), np.array([first_move], np.intp), np.array([end]), np.ones(1))
    # By node: how many paths arrive. NO_NODE picks the spare last entry.
    paths = np.zeros(root + 2)
    paths[root] = 1.0
    nodes, moves = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    for layer in reversed(tree.layers):
        arriving = paths[layer.nodes]
        reached = arriving.nonzero()[0]
        if layer.type != "choice":
            following = layer.branches[:, reached].T.ravel()
            np.add.at(paths, following, arriving[reached].repeat(len(layer.branches)))
            continue
        made = choices[layer.nodes][reached].astype(np.intp)
        if first_move is not None and layer is tree.layers[-1]:
            made[0] = first_move
        np.add.at(paths, layer.branches[made, reached], arriving[reached])
        nodes.append(layer.nodes.start + reached)
        moves.append(made)
    ends = paths[: tree.ends].nonzero()[0]
    return Plan(np.concatenate(nodes), np.concatenate(moves), ends, paths[ends])


def sum_over_paths(tree: Tree, choices: Integers, by_end: Floats) -> Floats:
    """Returns, for each node, the sum of a figure over the paths that the choices allow from it.

    `choices` is by node and set. `by_end` is by figure, end and set; the result has nodes for ends.
    """
    # NO_NODE picks the spare last entry.
    sums = np.zeros((len(by_end), tree.root + 2, choices.shape[1]))
    sums[:, : tree.ends] = by_end
    for layer in tree.layers:
        if layer.type == "choice":
            nodes = np.arange(layer.branches.shape[1])[:, None]
            following = layer.branches[choices[layer.nodes], nodes]
            sums[:, layer.nodes] = np.take_along_axis(sums, following[None], axis=1)
        else:
            sums[:, layer.nodes] = sums[:, layer.branches].sum(axis=1)
    return sums


class Branch(NamedTuple):
    """One way on from a node: an option of a choice, or something that is seen."""

    node: int
    place: int
    name: str
    leads_to: int
    # Given all that came before. None for an option.
    chance: float | None


def branches_from(tree: Tree, rollback: Rollback, node: int) -> list[Branch]:
    """Returns the options on offer, or what can be seen. None follow once no more is learned."""
    node_type = tree.type_of(node)
    if node_type not in ("choice", "chance"):
        return []
    found = []
    for place, following in enumerate(tree.branches_of(node).tolist()):
        if following == NO_NODE or (node_type == "chance" and not rollback.chances[following]):
            continue
        chance = None
        if node_type == "chance":
            chance = float(rollback.chances[following] / rollback.chances[node])
        found.append(Branch(node, place, tree.branch_name(node, place), following, chance))
    return found


def branches_taken(tree: Tree, rollback: Rollback, plan: Plan, node: int) -> list[Branch]:
    """Returns the plan's move at a choice, or all that can be seen at a chance."""
    if tree.type_of(node) != "choice":
        return branches_from(tree, rollback, node)
    move = plan.move_at[node]
    following = int(tree.branches_of(node)[move])
    return [Branch(node, move, tree.branch_name(node, move), following, None)]


class Paths:
    """The paths of a plan that can occur. Each is found when asked for, as they can be legion."""

    def __init__(self, tree: Tree, rollback: Rollback, plan: Plan) -> None:
        self._tree, self._rollback, self._plan = tree, rollback, plan
        self._counts = self._counted(np.ones(len(rollback.chances), bool))
        self.count = int(self._counts[tree.root])

    @property
    def count_with_a_choice(self) -> int:
        """How many there are if each stops at its last choice."""
        return int(self._counted(self._tree.has_choice_ahead)[self._tree.root])

    def _counted(self, goes_on: Flags) -> Floats:
        """By node: how many paths lead on from it."""
        choices = np.zeros(len(goes_on), np.intp)
        choices[self._plan.nodes] = self._plan.moves
        counts = (self._rollback.chances > 0).astype(float)
        for layer in self._tree.layers:
            ahead = counts[layer.branches]
            if layer.type == "choice":
                counts[layer.nodes] = ahead[choices[layer.nodes], np.arange(ahead.shape[1])]
            elif layer.type == "chance":
                np.copyto(counts[layer.nodes], ahead.sum(axis=0), where=goes_on[layer.nodes])
        return counts

    def at(self, place: int) -> list[Branch]:
        """Returns one path's branches. The paths are in the order of what is seen."""
        node, path = self._tree.root, []
        while branches := branches_taken(self._tree, self._rollback, self._plan, node):
            for branch in branches:
                if place < self._counts[branch.leads_to]:
                    break
                place -= int(self._counts[branch.leads_to])
            path.append(branch)
            node = branch.leads_to
        return path


@dataclass(frozen=True)
class Divergence:
    """The first point at which two plans part."""

    # What is seen on the way there, each as its node and its branch.
    seen: tuple[tuple[int, int], ...]
    node: int
    move: Move
    other_move: Move


def divergence(tree: Tree, plan: Plan, other: Plan) -> Divergence | None:
    """Returns where two plans first differ, or None if they never do."""
    seen_before: dict[int, tuple[tuple[int, int], ...]] = {tree.root: ()}
    pending = [tree.root]
    for node in pending:
        node_type, seen = tree.type_of(node), seen_before[node]
        if node_type == "choice":
            move, other_move = plan.move_at[node], other.move_at[node]
            if move != other_move:
                return Divergence(seen, node, move, other_move)
            ahead = {int(tree.branches_of(node)[move]): seen}
        elif node_type == "chance":
            following = enumerate(tree.branches_of(node).tolist())
            ahead = {after: (*seen, (node, at)) for at, after in following if after != NO_NODE}
        else:
            continue
        for after in sorted(ahead.keys() - seen_before.keys(), key=ahead.__getitem__):
            seen_before[after] = ahead[after]
            pending.append(after)
    return None
