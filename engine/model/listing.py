"""A problem's inputs set out for a reader: what every kind's listing is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.core import numbers
from engine.core.findings import Cell
from engine.core.tables import Computed, Row, Table, Typed, Unrounded, Value
from engine.core.wording import capitalised
from engine.document.document import VARIABLE_PARTS
from engine.model.study import Study
from engine.model.variables import VALUE

NAMES_LISTED = 40


@dataclass(frozen=True)
class Listing:
    """A kind's own inputs, as tables and sentences."""

    blocks: Sequence[Table | str]
    # By field, where one formula fills it: what its cells are, and the formula.
    shared_formulas: dict[str, Row] = field(default_factory=dict)


def value_in(study: Study, cell: Cell) -> Value:
    """Returns a name, an estimate, or the number that the cell comes to."""
    typed = study.document.text(cell)
    if not study.document.is_numeric(cell):
        return typed
    if not typed:
        return "" if cell.field == "variables" else study.stand_in(cell) or study.value_at(cell)
    if numbers.is_estimate(typed):
        return Typed(typed)
    if study.uses_columns(cell):
        return Typed(typed.removeprefix("="))
    value = study.value_at(cell)
    if value is None:
        return Typed(typed)
    return Unrounded(value) if numbers.is_number(typed) and "/" not in typed else value


def with_variables_and_formulas(study: Study, listing: Listing) -> list[Table | str]:
    """Returns every input: the variables, the kind's own values, then the formulas behind them."""
    blocks = [_variables(study)] if study.document.variables else []
    formulas = _formulas(study, listing.shared_formulas)
    return [*blocks, *listing.blocks, *([formulas] if formulas.rows else [])]


def _variables(study: Study) -> Table:
    typed = study.document.variables
    parts = [at for at in range(len(VARIABLE_PARTS)) if any(row[at] for row in typed)]
    rows = [
        [value_in(study, Cell("variables", row, part)) for part in parts]
        for row in range(len(typed))
    ]
    return Table("variables", "Variables", [VARIABLE_PARTS[at].title() for at in parts], rows)


def _formulas(study: Study, shared: dict[str, Row]) -> Table:
    document = study.document
    variables = [Cell("variables", row, VALUE) for row in range(len(document.variables))]
    variables += [variable.cell for variable in study.model.variables]
    cells = [
        cell
        for cell in dict.fromkeys([*variables, *study.model.formulas])
        if (cell.owner is not None or cell.field not in shared)
        and document.text(cell).startswith("=")
        and not (cell.field != "variables" and study.uses_columns(cell))
    ]

    def row(at: int) -> Row:
        if at >= len(cells):
            return [*shared.values()][at - len(cells)]
        cell = cells[at]
        if cell.field == "variables" and cell.column == VALUE:
            return document.variables[cell.row or 0][0], document.text(cell)[1:]
        return capitalised(document.describe(cell)), document.text(cell)[1:]

    rows = Computed(len(cells) + len(shared), row)
    return Table("formulas", "How the values are worked out", ("Input", "Formula"), rows)
