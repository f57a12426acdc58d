"""How a formula depends on its inputs: whether it is linear, and where it steps or kinks."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from engine.core.arrays import Floats
from engine.core.formulas.expressions import (
    Call,
    Choice,
    Draw,
    Formula,
    Name,
    Node,
    Number,
    nodes_in,
    parts_of,
)
from engine.core.formulas.operations import OPERATIONS, holds

CONSTANT, LINEAR, CURVED = 0, 1, 2
_LINEAR_OPERATIONS = ("+", "-", "negate", "keep", "pick")

# Each name's values by corner and cell. Either axis has length 1 where the name is the same along
# it. None if the name is not linear.
Corners = Mapping[str, Floats | None]


def degree(node: Node, degrees: Mapping[str, int], draw: Draw | None = None) -> int:
    """Returns how a formula depends on one input, whatever values the others have.

    The input is `draw`, or else reaches the formula through the names in `degrees`.
    """
    if isinstance(node, Name):
        return degrees.get(node.name, CONSTANT)
    if isinstance(node, Draw) and draw is not None:
        is_same_input = node is draw or (node.is_from_elsewhere and draw.is_from_elsewhere)
        if is_same_input:
            return LINEAR
    parts = [degree(part, degrees, draw) for part in parts_of(node)]
    if not any(parts):
        return CONSTANT
    if isinstance(node, Choice):
        return CURVED if any(parts[:2]) else max(parts)
    if isinstance(node, Draw):
        return max(parts) if node.distribution.has_linear_mean else CURVED
    assert isinstance(node, Call)
    if node.operation in _LINEAR_OPERATIONS:
        return max(parts)
    if node.operation == "*":
        return min(sum(parts), CURVED)
    return parts[0] if node.operation == "/" and not parts[1] else CURVED


def turning_points(formula: Formula) -> Iterator[Node]:
    """Yields an expression for each `if`, min, max and abs, whose sign tells the branch taken.

    Inner ones come first.
    """
    for node in nodes_in(formula.tree):
        if isinstance(node, Choice):
            yield Call("-", (node.left, node.right))
        elif isinstance(node, Call) and node.operation == "abs":
            yield node.arguments[0]
        elif isinstance(node, Call) and node.operation in ("min", "max"):
            yield from (Call("-", pair) for pair in combinations(node.arguments, 2))


def at_corners(formula: Formula, corners: Corners) -> Floats | None:
    """Returns the values by corner and cell, or None unless they are provably linear in the box."""
    with np.errstate(all="ignore"):
        return _at_corners(formula.tree, corners)


def _at_corners(node: Node, corners: Corners) -> Floats | None:
    if isinstance(node, Number):
        return np.array([[node.constant]])
    if isinstance(node, Name):
        return corners[node.name]
    if isinstance(node, Choice):
        return _branch_throughout(node, corners)
    arguments = []
    for argument in node.arguments:
        values = _at_corners(argument, corners)
        if values is None:
            return None
        arguments.append(values)
    if isinstance(node, Draw):
        is_linear = node.distribution.has_linear_mean or not any(map(_moves, arguments))
        return np.asarray(node.distribution.mean(*arguments)) if is_linear else None
    result: Floats = OPERATIONS[node.operation](*arguments)
    return result if _keeps_linearity(node.operation, arguments, result) else None


def _moves(values: Floats) -> bool:
    return bool((values.min(axis=0) < values.max(axis=0)).any())


def _branch_throughout(choice: Choice, corners: Corners) -> Floats | None:
    """The values of the branch that each cell takes all over the box, if each keeps to one."""
    left, right = _at_corners(choice.left, corners), _at_corners(choice.right, corners)
    if left is None or right is None:
        return None
    # Sides that are unequal at every corner may still cross between them.
    tests = ("<", ">") if choice.comparison in ("=", "<>") else (choice.comparison,)
    if any(_moves(holds(test, left, right)) for test in tests):
        return None
    is_met, unused = holds(choice.comparison, left, right), np.zeros((1, 1))
    then = _at_corners(choice.then, corners) if is_met.any() else unused
    otherwise = unused if is_met.all() else _at_corners(choice.otherwise, corners)
    return None if then is None or otherwise is None else np.where(is_met, then, otherwise)


def _keeps_linearity(operation: str, arguments: list[Floats], result: Floats) -> bool:
    moves = [_moves(argument) for argument in arguments]
    if not any(moves) or operation in _LINEAR_OPERATIONS:
        return True
    match operation:
        case "*":
            return not all(moves)
        case "/":
            return not moves[1]
        case "^":
            return not moves[1] and bool(np.isin(arguments[1], (0, 1)).all())
        case "min" | "max" | "abs":
            # With one branch taken at every corner, no kink lies inside the box.
            branches = [arguments[0], -arguments[0]] if operation == "abs" else arguments
            is_kept_to = [(branch == result).all(axis=0) for branch in branches]
            return bool(np.any(is_kept_to, axis=0).all())
    return False
