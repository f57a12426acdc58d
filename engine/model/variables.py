"""A document's variables, parsed once and put in the order in which they can be worked out."""

import graphlib
import math
from collections.abc import Mapping
from dataclasses import dataclass

from engine.core.findings import Cell, error
from engine.core.formulas.expressions import Formula
from engine.core.formulas.parsing import NAME
from engine.core.numbers import NumberError
from engine.model.checks import Checks
from engine.model.fields import parse_cell, with_own_draws

VALUE, LOW, HIGH = 1, 2, 3


@dataclass(frozen=True)
class Variable:
    name: str
    cell: Cell
    # NaN if the text is invalid, or if an end of the range is left blank.
    value: Formula | float
    low: Formula | float
    high: Formula | float


def compiled(checks: Checks, named_cells: Mapping[str, Cell]) -> list[Variable]:
    """Returns the variables and the other cells that have names, each after those that it uses."""
    names = [row[0] for row in checks.document.variables]
    checks.require_named(names, "variable", Cell("variables", 0, 0))
    variables = {}
    for row, name in enumerate(names):
        if name and not NAME.fullmatch(name):
            reason = "must be letters, digits and _, and not begin with a digit"
            checks.refuse(Cell("variables", row, 0), reason)
        value, low, high = (
            _content(Cell("variables", row, column), checks) for column in (VALUE, LOW, HIGH)
        )
        variables[name] = Variable(name, Cell("variables", row, VALUE), value, low, high)
    for name, cell in named_cells.items():
        variables[name] = Variable(name, cell, _content(cell, checks), math.nan, math.nan)
    return [variables[name] for name in _in_order(variables, checks)]


def _content(cell: Cell, checks: Checks) -> Formula | float:
    text = checks.document.text(cell).strip()
    if not text and cell.column in (LOW, HIGH):
        return math.nan
    try:
        content = parse_cell(text)
    except NumberError as fault:
        checks.refuse(cell, str(fault))
        return math.nan
    if isinstance(content, Formula):
        content = with_own_draws(content, checks.document)
    if cell.column in (LOW, HIGH) and isinstance(content, Formula) and content.is_drawn:
        checks.refuse(cell, "is uncertain, which only the variable's value may be")
        return math.nan
    return content


def _in_order(variables: Mapping[str, Variable], checks: Checks) -> list[str]:
    needs: dict[str, set[str]] = {name: set() for name in variables}
    for name, variable in variables.items():
        if isinstance(variable.value, Formula):
            needs[name] = variables.keys() & variable.value.names
    while True:
        try:
            return list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as fault:
            circle = fault.args[1][::-1]
            message = f"The variables are defined in a circle: {' → '.join(circle)}."
            checks.add(error(message, *(variables[name].cell for name in circle)))
            needs.update({name: set() for name in circle})
