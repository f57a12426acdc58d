"""Spells a shipment as a Python module that needs only the standard library."""

import ast
import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from engine.cases.policy.capacity import LIMIT_STRETCH
from engine.cases.shipping.program import Call, Column, Constant, Step, Term, When
from engine.cases.shipping.shipment import Ranking, Shipment

_WIDTH = 96
_OPERATORS = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div}
_COMPARISONS = {"<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "=": ast.Eq}
_FUNCTIONS = {
    "abs": "abs",
    "exp": "math.exp",
    "exp_share": "math.exp",
    "is_missing": "math.isnan",
    "ln": "math.log",
    "sqrt": "math.sqrt",
    "power": "math.pow",
    "least": "min",
    "greatest": "max",
}
_MISSING = ast.Name("math.nan")

_MODULE = '''"""A decision policy written by MinRisk. Call decide_all(rows), or decide(row)."""

{comments}

import math

ACTIONS = {actions!r}
COLUMNS = {columns!r}
{deciding}

def _assess(row):
    try:
{body}
    except OverflowError:
        best = None
    if best not in ACTIONS:
        raise ValueError("The probabilities do not sum to 1, or a cost has no value.")
    return {results}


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
'''

_WITHOUT_LIMIT = '''

def decide(row):
    """Returns the action for a dict with each of COLUMNS. Raises ValueError if there is none."""
    return _assess(row)


def decide_all(rows):
    """Returns the action for each row."""
    return [decide(row) for row in rows]
'''

_WITH_LIMIT = '''LIMITED = {action!r}
CUTOFF = {cutoff}


def decide_all(rows):
    """Returns the action for each row, within the limit. A row is a dict with each of COLUMNS.

    Raises ValueError if a row has no decision.
    """
    decisions, queues, totals = [], {{}}, {{}}
    for at, row in enumerate(rows):
        best, next_best, saving, rounding = _assess(row)
        weight = {weight}
        group = {group}
        totals[group] = totals.get(group, 0) + weight
        decisions.append(next_best if best == LIMITED else best)
        if best == LIMITED:
            queues.setdefault(group, []).append((at, weight, saving, rounding))
    for group, queue in queues.items():
        for at in _admitted(queue, places={places}):
            decisions[at] = LIMITED
    return decisions


def decide(row):
    """Returns the action for one row alone. It cannot count places, so it goes by CUTOFF."""
    best, next_best, saving, _ = _assess(row)
    return next_best if best == LIMITED and saving <= CUTOFF else best


def _admitted(queue, places):
    """Returns the rows with the largest savings, up to the first that does not fit."""

    def fill(ranked):
        admitted, taken = [], 0
        for _, at, weight, saving in sorted(ranked):
            taken += weight
            if taken > places * {stretch!r}:
                return admitted, saving
            admitted.append(at)
        return admitted, math.nan

    _, border = fill((-saving, at, weight, saving) for at, weight, saving, _ in queue)
    # Savings that differ from the first left out only by rounding are equal, and go by row.
    return fill(
        (-border if abs(saving - border) <= rounding else -saving, at, weight, saving)
        for at, weight, saving, rounding in queue
    )[0]
'''

_GROUP = '''

def _group(cell):
    """Returns the cell as text, in which every kind of blank is the same."""
    is_blank = cell is None or isinstance(cell, float) and math.isnan(cell)
    return "" if is_blank else str(cell).strip()
'''


def write_module(shipment: Shipment, comments: Sequence[str]) -> str:
    """Returns the module's source."""
    ranking, results = shipment.ranking, [shipment.best]
    if ranking:
        results += [ranking.next_best, ranking.saving, ranking.rounding]
    return _MODULE.format(
        comments=write_comments(comments, "#"),
        actions=tuple(shipment.decider.actions),
        columns=tuple(shipment.columns_used),
        deciding=_keep_limit(ranking) if ranking else _WITHOUT_LIMIT,
        body="\n".join(" " * 8 + line for step in shipment.steps for line in _statements(step)),
        results=", ".join(step.name for step in results),
    )


def _keep_limit(ranking: Ranking) -> str:
    limit = repr(ranking.limit).removesuffix(".0")
    return _WITH_LIMIT.format(
        action=ranking.action,
        cutoff=ast.unparse(_constant(ranking.cutoff)),
        weight=ast.unparse(_expression(ranking.weight)) if ranking.weight else 1,
        group=f"_group(row[{ranking.per!r}])" if ranking.per else None,
        places=f"totals[group] * {limit} / 100" if ranking.is_percent else limit,
        stretch=LIMIT_STRETCH,
    ) + (_GROUP if ranking.per else "")


def write_comments(sentences: Sequence[str], mark: str) -> str:
    """Returns the sentences as lines that start with the mark. No name can break out of them."""
    lines = []
    for sentence in sentences:
        text = "".join(letter if letter.isprintable() else " " for letter in sentence)
        # Spark fills in ${...} even here, and runs a comment on past a line that ends with \.
        text = text.replace("${", "$ {").replace("\\", "/")
        lines += textwrap.wrap(text, _WIDTH)
    return "\n".join(f"{mark} {line}" for line in lines)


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
        case Column(is_cut_to_one=True):
            return _call("min", _expression(replace(term, is_cut_to_one=False)), _constant(1.0))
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
    if operation in ("and", "or", "least", "greatest", "not_minute") and len(arguments) == 1:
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
