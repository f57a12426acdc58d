"""The inputs of labels or a sequence set out for a reader, as the window lays them out."""

from collections.abc import Iterator
from dataclasses import replace

from engine.core.findings import Cell
from engine.core.tables import Computed, Row, Table, Value
from engine.core.wording import capitalised, listed, plural
from engine.document.sheet import Section, Sheet
from engine.kinds.structured.document import StructuredDocument
from engine.kinds.structured.sheets import sections
from engine.model.listing import NAMES_LISTED, Listing, value_in
from engine.model.study import Study

# The window's short titles make sense only beside its hints.
_TITLES = {
    "transitions": "The chance of each symbol at the start, and after each symbol",
    "evidence": "How likely each position's observation is under each symbol",
    "joint": "The probability of each whole output",
    "costs": "The cost of each choice",
    "shared_costs": "The cost of each choice",
}


def listing(study: Study) -> Listing:
    return Listing(list(_blocks(study)))


def _blocks(study: Study) -> Iterator[Table | str]:
    assert isinstance(study.document, StructuredDocument)
    for section in sections(study.document):
        for sheet in section.sheets:
            if not sheet.columns or not sheet.rows:
                continue
            table = _table(study, section, sheet)
            if sheet.key == "symbols":
                yield _in_a_sentence("Symbols", [*study.document.names.symbols])
            elif sheet.key == "positions":
                names = [str(name) for (name,) in table.rows]
                yield _in_a_sentence(f"{plural(sheet.columns[0])}, in order", names)
                yield replace(table, shown=False)
            else:
                yield table


def _in_a_sentence(lead: str, names: list[str]) -> str:
    return f"{lead}: {listed(names, most=NAMES_LISTED)}."


def _table(study: Study, section: Section, sheet: Sheet) -> Table:
    def value(cell: Cell) -> Value:
        if sheet.style == "ticks":
            return "never" if study.document.has(cell) else ""
        return value_in(study, cell)

    def row(at: int) -> Row:
        cells = [value(sheet.cell(at, column)) for column in range(len(sheet.columns))]
        return [sheet.row_names[at], *cells] if sheet.row_names else cells

    title = _TITLES.get(sheet.key) or sheet.caption or section.title
    if sheet.caption and sheet.key in ("costs", "shared_costs"):
        title = sheet.caption
    corner = capitalised(sheet.corner.partition(" ↓")[0]) or "Label"
    columns = [corner, *sheet.columns] if sheet.row_names else sheet.columns
    return Table(sheet.key, title, columns, Computed(sheet.rows, row))
