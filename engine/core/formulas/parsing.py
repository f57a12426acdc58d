"""From a formula's text to its tree, by a whitelist over Python's own syntax."""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from engine.core import limits
from engine.core.formulas import distributions
from engine.core.formulas.expressions import (
    FAULTS,
    Call,
    Choice,
    Draw,
    Formula,
    Name,
    Node,
    Number,
    refusal,
)
from engine.core.formulas.operations import FUNCTIONS_OF_MANY, PARAMETERS
from engine.core.numbers import MINUS_SIGNS, UNSIGNED, is_estimate, percent

NAME = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(
    rf"\s*(?:(?P<digits>{UNSIGNED})(?P<percent>\s*%)?"
    rf"|(?P<name>{NAME.pattern})(?P<call>\s*\()?"
    r"|(?P<symbol><=|>=|<>|[-+*/^(),<>=≤≥]))"
)
_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.USub: "negate",
    ast.UAdd: "keep",
}
_COMPARISONS: dict[type, str] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "=",
    ast.NotEq: "<>",
}
_IN_PYTHON = {"^": "**", "=": "==", "<>": "!=", "≤": "<=", "≥": ">="}
_FUNCTIONS = ("if", *FUNCTIONS_OF_MANY, *PARAMETERS, *distributions.FUNCTIONS)
_ALLOWED = "use numbers, variables, + - * / ^, brackets and functions such as min, if and normal"
_IF_EXPECTED = "expected a form such as if(demand < 5, 10, 0)"
_TOO_DEEP = f"nests deeper than the limit of {limits.FORMULA_DEPTH}"


@lru_cache(maxsize=20_000)
def parse(text: str) -> Formula:
    """Returns the formula in a text that starts with "=". Raises NumberError if there is none."""
    if len(text) > limits.FORMULA_LENGTH:
        raise refusal(text, f"is longer than the limit of {limits.FORMULA_LENGTH:,} characters")
    source, leaves = _python_source(text)
    depths = accumulate({"(": 1, ")": -1}.get(character, 0) for character in source)
    if max(depths, default=0) > limits.FORMULA_DEPTH:
        raise refusal(text, _TOO_DEEP)
    try:
        syntax = ast.parse(source, mode="eval").body
    except SyntaxError:
        if is_estimate(text[1:]):
            raise refusal(text, "is a range or a count; type it without the =") from None
        raise refusal(text, "is incomplete or has a bracket or operator out of place") from None
    except (RecursionError, MemoryError):
        raise refusal(text, _TOO_DEEP) from None
    names = frozenset(leaf.name for leaf in leaves.values() if isinstance(leaf, Name))
    builder = _TreeBuilder(text, leaves)
    tree = builder.node(syntax, depth=0)
    return Formula(text, tree, names, is_drawn=builder.draws > 0)


def renamed(text: str, new_names: Mapping[str, str]) -> str:
    """Returns a cell's text with its formula's variables under their new names."""

    def swap(token: re.Match[str]) -> str:
        name = token["name"]
        if name in new_names and not token["call"]:
            return token[0].replace(name, new_names[name])
        return token[0]

    return _TOKEN.sub(swap, text) if text.startswith("=") else text


class _TreeBuilder:
    def __init__(self, text: str, leaves: Mapping[str, Node]) -> None:
        self._text, self._leaves = text, leaves
        self.draws = 0

    def node(self, syntax: ast.expr, depth: int) -> Node:
        if depth > limits.FORMULA_DEPTH:
            raise refusal(self._text, _TOO_DEEP)
        match syntax:
            case ast.Name(id=placeholder) if placeholder in self._leaves:
                return self._leaves[placeholder]
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return Call(_OPERATORS[type(operator)], self._nodes([left, right], depth))
            case ast.UnaryOp(operator, operand):
                return Call(_OPERATORS[type(operator)], self._nodes([operand], depth))
            case ast.Call(ast.Name(id=name), arguments, []) if name.lower() in _FUNCTIONS:
                return self._call(name.lower(), arguments, depth)
            case ast.Compare():
                raise refusal(self._text, f"compares outside the test of an if; {_IF_EXPECTED}")
        raise refusal(self._text, f"is not arithmetic; {_ALLOWED}")

    def _nodes(self, parts: Sequence[ast.expr], depth: int) -> tuple[Node, ...]:
        return tuple([self.node(part, depth + 1) for part in parts])

    def _call(self, name: str, arguments: Sequence[ast.expr], depth: int) -> Node:
        if name == "if":
            return self._choice(arguments, depth)
        distribution = distributions.FUNCTIONS.get(name)
        parameters = distribution.parameters if distribution else PARAMETERS.get(name)
        if parameters is None and len(arguments) < 2:
            raise refusal(self._text, f"must give {name} two values or more")
        if parameters and len(arguments) != len(parameters):
            count = ("one value", "two values", "three values")[len(parameters) - 1]
            raise refusal(self._text, f"must give {name} {count}: {name}({', '.join(parameters)})")
        nodes = self._nodes(arguments, depth)
        if distribution is None:
            return Call(name, nodes)
        self.draws += 1
        return Draw(distribution, nodes, place=self.draws - 1)

    def _choice(self, arguments: Sequence[ast.expr], depth: int) -> Choice:
        match arguments:
            case [ast.Compare(left, [comparison], [right]), then, otherwise]:
                parts = self._nodes([left, right, then, otherwise], depth)
                return Choice(_COMPARISONS[type(comparison)], *parts)
        raise refusal(self._text, f"must give if one comparison and two values; {_IF_EXPECTED}")


def _python_source(text: str) -> tuple[str, dict[str, Node]]:
    """Numbers and names become placeholders, so `yield`, `007` and `5%` are no syntax errors."""
    body = text[1:].translate(MINUS_SIGNS).rstrip()
    pieces: list[str] = []
    leaves: dict[str, Node] = {}
    position = 0
    while position < len(body):
        token = _TOKEN.match(body, position)
        if not token:
            raise refusal(text, f"is not arithmetic; {_ALLOWED}")
        position = token.end()
        if token["symbol"]:
            pieces.append(_IN_PYTHON.get(token["symbol"], token["symbol"]))
        elif token["call"]:
            if token["name"].lower() not in _FUNCTIONS:
                known = ", ".join(_FUNCTIONS)
                raise refusal(text, f"calls “{token['name']}”; the functions are {known}")
            # In capitals, since `if` is a word of Python's own.
            pieces.append(token["name"].lower().upper() + "(")
        else:
            placeholder = f"leaf{position}"
            pieces.append(placeholder)
            leaves[placeholder] = _leaf(token, text)
    return " ".join(pieces), leaves


def _leaf(token: re.Match[str], text: str) -> Node:
    if token["name"]:
        return Name(token["name"])
    value = percent(token["digits"]) if token["percent"] else float(token["digits"])
    if value > limits.MAGNITUDE:
        raise refusal(text, FAULTS["overflow"])
    return Number(np.float64(value))
