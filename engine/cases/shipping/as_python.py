"""Spells a shipment as a Python module that needs only the standard library."""

import ast
import math
import textwrap
from collections.abc import Sequence

from engine.cases.shipping.program import Call, Column, Constant, Step, Term, When
from engine.cases.shipping.shipment import Shipment

# Sentences as comments, which no name in them can break out of.

_WIDTH = 96


def commented(sentences: Sequence[str], mark: str) -> str:
    """Returns the sentences as lines that start with the mark."""
    lines = []
    for sentence in sentences:
        text = "".join(letter if letter.isprintable() else " " for letter in sentence)
        # Spark fills in ${...} even here, and runs a comment on past a line that ends with \.
        text = text.replace("${", "$ {").replace("\\", "/")
        lines += textwrap.wrap(text, _WIDTH)
    return "\n".join(f"{mark} {line}" for line in lines)


_OPERATORS = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div}
_COMPARISONS = {"<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "=": ast.Eq}
_FUNCTIONS = {
    "abs": "abs",
    "exp": "math.exp",
    "ln": "math.log",
    "sqrt": "math.sqrt",
    "power": "math.pow",
    "least": "min",
    "greatest": "max",
}
_MISSING = ast.Name("math.nan")

_MODULE = '''"""A decision policy written by MinRisk. Call decide(row)."""

{comments}

import math

ACTIONS = {actions!r}
COLUMNS = {columns!r}


def decide(row):
    """Returns the action for one case, given a dict with a number for each of COLUMNS.

    Raises ValueError if the case has no decision.
    """
    try:
        decision = _decision(row)
    except OverflowError:
        decision = None
    if decision not in ACTIONS:
        raise ValueError("The probabilities do not sum to 1, or a cost has no value.")
    return decision


def _number(row, column, low, high, expected):
    try:
        value = float(row[column])
    except KeyError:
        raise ValueError(f"The row has no column {{column!r}}.") from None
    except (TypeError, ValueError):
        value = math.nan
    if not low <= value <= high:
        raise ValueError(f"The column {{column!r}} holds {{row[column]!r}}; expected {{expected}}.")
    return value


def _decision(row):
{body}
    return decision
'''


def written(shipment: Shipment, comments: Sequence[str]) -> str:
    """Returns the module's source."""
    steps = [*shipment.steps, Step("decision", shipment.decision)]
    lines = [f"    {line}" for step in steps for line in _statements(step)]
    return _MODULE.format(
        comments=commented(comments, "#"),
        actions=tuple(shipment.decider.actions),
        columns=tuple(shipment.columns_used),
        body="\n".join(lines),
    )


def _statements(step: Step) -> list[str]:
    def assigned(term: Term | None) -> str:
        return f"{step.name} = {ast.unparse(_expression(term))}"

    one_line = assigned(step.term)
    if not isinstance(step.term, When) or len(one_line) <= _WIDTH:
        return [one_line]
    lines: list[str] = []
    for test, value in step.term.branches:
        keyword = "elif" if lines else "if"
        lines += [f"{keyword} {ast.unparse(_expression(test))}:", f"    {assigned(value)}"]
    return [*lines, "else:", f"    {assigned(step.term.otherwise)}"]


def _expression(term: Term | None) -> ast.expr:
    match term:
        case Step(name):
            return ast.Name(name)
        case Constant(value):
            return _constant(value)
        case Column(name, low, high, expected):
            arguments = _constant(name), _constant(low), _constant(high), _constant(expected)
            return _call("_number", ast.Name("row"), *arguments)
        case When(branches, otherwise):
            result = _expression(otherwise)
            for test, then in reversed(branches):
                result = ast.IfExp(_expression(test), _expression(then), result)
            return result
        case Call(operation, terms):
            return _operation(operation, [*map(_expression, terms)])
    return _MISSING


def _constant(value: float | str) -> ast.expr:
    if isinstance(value, float) and math.isinf(value):
        return ast.Name("math.inf" if value > 0 else "-math.inf")
    if isinstance(value, float) and math.isnan(value):
        return _MISSING
    return ast.Constant(value)


def _operation(operation: str, arguments: list[ast.expr]) -> ast.expr:
    first = arguments[0]
    if operation in _OPERATORS:
        return ast.BinOp(first, _OPERATORS[operation](), arguments[1])
    if operation in _COMPARISONS:
        return ast.Compare(first, [_COMPARISONS[operation]()], arguments[1:])
    if operation in ("and", "least", "greatest") and len(arguments) == 1:
        return first
    match operation:
        case "and":
            return ast.BoolOp(ast.And(), arguments)
        case "or":
            return ast.BoolOp(ast.Or(), arguments)
        case "not":
            return ast.UnaryOp(ast.Not(), first)
        case "negate":
            return ast.UnaryOp(ast.USub(), first)
        case "is_known":
            return ast.UnaryOp(ast.Not(), _call("math.isnan", first))
        # Unlike round(x) and math.floor(x), these two let NaN through.
        case "round":
            return _call("round", first, ast.Constant(0))
        case "floor":
            return ast.BinOp(first, ast.FloorDiv(), ast.Constant(1))
    return _call(_FUNCTIONS[operation], *arguments)


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function), [*arguments], [])
