"""A parsed formula, and how its value is worked out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from engine.core.formulas import operations
from engine.core.formulas.distributions import Distribution
from engine.core.formulas.operations import (
    OPERATIONS,
    BadArguments,
    broken,
    holds,
    without_cancellation_noise,
)
from engine.core.numbers import NumberError, shortened

FAULTS = {
    "divide": "divides by zero or takes the logarithm of zero",
    "overflow": "overflows: its value is too large",
    "invalid": "has no value: it takes 0/0, or a root or logarithm of a negative number",
}


@dataclass(frozen=True, slots=True)
class Scope:
    """What names stand for: each a numpy float, or an array with one entry per set of inputs."""

    values: dict[str, Any]
    # Random draws are never short decimals, so their sums need no care for cancellation.
    holds_decimals: bool = True
    # Whether a step without a finite value gives NaN, which then spreads to the result.
    marks_faults: bool = False
    # Gives the draws of a draw function from its arguments. Without it each is at its mean.
    draw: Callable[["Draw", Sequence[Any]], Any] | None = None


@dataclass(frozen=True, slots=True)
class Number:
    constant: np.float64

    def value(self, scope: Scope) -> Any:
        return self.constant


@dataclass(frozen=True, slots=True)
class Name:
    name: str

    def value(self, scope: Scope) -> Any:
        return scope.values[self.name]


@dataclass(frozen=True, slots=True)
class Call:
    operation: str
    arguments: tuple["Node", ...]

    def value(self, scope: Scope) -> Any:
        arguments = [argument.value(scope) for argument in self.arguments]
        result = OPERATIONS[self.operation](*arguments)
        if requirements := operations.REQUIREMENTS.get(self.operation):
            result = _unless(broken(requirements, arguments, not scope.marks_faults), result)
        if scope.holds_decimals and self.operation in ("+", "-"):
            result = without_cancellation_noise(result, arguments[0])
        if scope.marks_faults:
            is_sound = reduce(np.logical_and, map(np.isfinite, [result, *arguments]))
            result = np.where(is_sound, result, np.nan)
        return result


@dataclass(frozen=True, slots=True)
class Choice:
    """`if(left < right, then, otherwise)`. A fault in the branch not taken is no fault."""

    comparison: str
    left: "Node"
    right: "Node"
    then: "Node"
    otherwise: "Node"

    def value(self, scope: Scope) -> Any:
        left, right = self.left.value(scope), self.right.value(scope)
        is_met = holds(self.comparison, left, right)
        if is_met.ndim:
            lenient = replace(scope, marks_faults=True)
            with np.errstate(all="ignore"):
                result = np.where(is_met, self.then.value(lenient), self.otherwise.value(lenient))
        else:
            result = (self.then if is_met else self.otherwise).value(scope)
        return _unless(np.isnan(left) | np.isnan(right), result)


@dataclass(frozen=True, slots=True)
class Draw:
    distribution: Distribution
    arguments: tuple["Node", ...]
    # Its place among the draws of its formula, each of which has its own random stream.
    place: int = 0

    @property
    def is_from_elsewhere(self) -> bool:
        """Whether it is a column of draws, and so moves together with every other such."""
        return self.distribution.column is not None

    def value(self, scope: Scope) -> Any:
        arguments = [argument.value(scope) for argument in self.arguments]
        is_broken = broken(self.distribution.requirements, arguments, not scope.marks_faults)
        with np.errstate(all="ignore"):
            if scope.draw:
                return _unless(is_broken, scope.draw(self, arguments))
            return _unless(is_broken | np.isnan(sum(arguments)), self.distribution.mean(*arguments))


Node = Number | Name | Call | Choice | Draw


def parts_of(node: Node) -> tuple[Node, ...]:
    """Returns the nodes that this one is worked out from."""
    if isinstance(node, Choice):
        return node.left, node.right, node.then, node.otherwise
    return node.arguments if isinstance(node, Call | Draw) else ()


def nodes_in(node: Node) -> Iterator[Node]:
    """Yields every node of a tree, each after its parts."""
    for part in parts_of(node):
        yield from nodes_in(part)
    yield node


def with_numbers(node: Node, values: Mapping[str, float]) -> Node:
    """Returns the tree with these numbers in place of their names."""
    return with_nodes(node, {name: Number(np.float64(value)) for name, value in values.items()})


def with_nodes(node: Node, nodes: Mapping[str, Node]) -> Node:
    """Returns the tree with these nodes in place of their names."""
    if isinstance(node, Name):
        return nodes.get(node.name, node)
    parts = tuple(with_nodes(part, nodes) for part in parts_of(node))
    if isinstance(node, Choice):
        return Choice(node.comparison, *parts)
    return replace(node, arguments=parts) if isinstance(node, Call | Draw) else node


def _unless(is_faulty: Any, result: Any) -> Any:
    return np.where(is_faulty, np.nan, result)[()] if is_faulty.any() else result


def strict_arithmetic() -> np.errstate:
    """Returns the context in which `Formula.value` must be called, so that it sees its faults."""
    return np.errstate(divide="raise", over="raise", invalid="raise", under="ignore")


def refusal(text: str, reason: str) -> NumberError:
    """Returns the error for a formula, worded to follow the name of its cell."""
    return NumberError(f"is “{shortened(text)}”, which {reason}")


@dataclass(frozen=True)
class Formula:
    text: str
    tree: Node
    names: frozenset[str]
    # Whether it holds a draw of its own, as a range and a count do.
    is_drawn: bool = False

    @property
    def draws(self) -> list[Draw]:
        return [node for node in nodes_in(self.tree) if isinstance(node, Draw)]

    def value(self, scope: Scope) -> Any:
        """Returns a number, or an array if a name stands for one.

        A number that cannot be worked out raises NumberError. In an array it is NaN.
        """
        try:
            return self.tree.value(scope)
        except BadArguments as fault:
            raise refusal(self.text, str(fault)) from None
        except FloatingPointError as fault:
            with np.errstate(all="ignore"):
                marked = self.tree.value(replace(scope, marks_faults=True))
            if np.ndim(marked):
                return marked
            kind_of_fault = str(fault).split()[0]
            raise refusal(self.text, FAULTS[kind_of_fault]) from None
