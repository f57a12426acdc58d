"""Whether a formula is linear across a box, judged from its values at the box's corners."""

from collections.abc import Mapping

import numpy as np

from engine.core.arrays import Floats
from engine.core.formulas.expressions import Choice, Draw, Formula, Name, Node, Number
from engine.core.formulas.operations import OPERATIONS, holds

# Each name's value at every corner, or its one value if it is fixed. None if it is not linear.
Corners = Mapping[str, Floats | None]


def at_corners(formula: Formula, corners: Corners) -> Floats | None:
    """Returns the formula's values at the corners, or None unless it is provably linear."""
    with np.errstate(all="ignore"):
        return _at_corners(formula.tree, corners)


def _at_corners(node: Node, corners: Corners) -> Floats | None:
    if isinstance(node, Number):
        return np.array([node.constant])
    if isinstance(node, Name):
        return corners[node.name]
    if isinstance(node, Choice):
        branch = _branch_throughout(node, corners)
        return None if branch is None else _at_corners(branch, corners)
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
    return bool(values.min() != values.max())


def _branch_throughout(choice: Choice, corners: Corners) -> Node | None:
    """The branch that is taken all over the box, if one is."""
    left, right = _at_corners(choice.left, corners), _at_corners(choice.right, corners)
    if left is None or right is None:
        return None
    # Sides that are unequal at every corner may still cross between them.
    tests = ("<", ">") if choice.comparison in ("=", "<>") else (choice.comparison,)
    if any(_moves(holds(test, left, right)) for test in tests):
        return None
    return choice.then if holds(choice.comparison, left, right).all() else choice.otherwise


def _keeps_linearity(operation: str, arguments: list[Floats], result: Floats) -> bool:
    moves = [_moves(argument) for argument in arguments]
    if not any(moves):
        return True
    match operation:
        case "+" | "-" | "negate" | "keep":
            return True
        case "*":
            return not all(moves)
        case "/":
            return not moves[1]
        case "^":
            return not moves[1] and arguments[1][0] in (0, 1)
        case "min" | "max" | "abs":
            # With one branch taken at every corner, no kink lies inside the box.
            branches = [arguments[0], -arguments[0]] if operation == "abs" else arguments
            return any((branch == result).all() for branch in branches)
    return False
