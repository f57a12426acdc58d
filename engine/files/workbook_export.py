"""Tables as one workbook with a sheet each. Users' text is stored as text, never as a formula."""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.core import numbers
from engine.core.progress import checkpoint
from engine.core.tables import Table, Typed, Value, displayed

# Excel's own limits.
_LONGEST_SHEET_NAME, _MOST_COLUMNS, _MOST_ROWS, _LONGEST_CELL = 31, 16_384, 1_048_575, 32_767
_NOT_IN_A_SHEET_NAME = re.compile(r"[\[\]:*?/\\'\x00-\x1f]")
_RESERVED_SHEET_NAMES = ("summary", "history")
# More cells would take minutes to write.
MOST_CELLS_IN_A_SHEET = 1_000_000
_ROWS_MEASURED = 50
_NARROWEST, _WIDEST = 10, 60


@dataclass(frozen=True)
class NamedTable:
    # Short, for the sheet's tab. The table's title goes in the summary.
    name: str
    table: Table


def to_bytes(title: str, summary: Sequence[str], tables: Sequence[NamedTable]) -> bytes:
    """Returns an xlsx file. Its first sheet has the summary and a linked list of the others."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": title})
        first, names = book.add_worksheet("Summary"), _sheet_names(tables)
        for name, named in zip(names, tables, strict=True):
            _write_table(book, book.add_worksheet(name), named.table)
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        first.hide_gridlines(2)
        first.set_column(0, 0, 100)
        first.set_column(1, 1, _LONGEST_SHEET_NAME)
        first.write_string(0, 0, title, book.add_format({"bold": True, "font_size": 14}))
        for row, sentence in enumerate(summary, 1):
            first.write_string(row, 0, sentence, wrapped)
        top = len(summary) + 2
        first.write_row(top, 0, ["Table", "Sheet"], book.add_format({"bold": True, "bottom": 1}))
        for row, (name, named) in enumerate(zip(names, tables, strict=True), top + 1):
            first.write_string(row, 0, _described(named.table), wrapped)
            first.write_url(row, 1, f"internal:'{name}'!A1", string=name)
    return file.getvalue()


def _sheet_names(tables: Sequence[NamedTable]) -> list[str]:
    """Returns a name for each that Excel accepts, and that differs from the others in any case."""
    names, taken = [], set(_RESERVED_SHEET_NAMES)
    for named in tables:
        stem = " ".join(_NOT_IN_A_SHEET_NAME.sub(" ", named.name).split()) or "Table"
        name, copy = stem[:_LONGEST_SHEET_NAME].rstrip(), 1
        while name.lower() in taken:
            copy += 1
            name = f"{stem[: _LONGEST_SHEET_NAME - 5].rstrip()} {copy}"
        taken.add(name.lower())
        names.append(name)
    return names


def _size_written(table: Table) -> tuple[int, int]:
    columns = min(len(table.columns), _MOST_COLUMNS)
    return min(len(table.rows), _MOST_ROWS, MOST_CELLS_IN_A_SHEET // max(1, columns)), columns


def _described(table: Table) -> str:
    rows, columns = _size_written(table)
    if (rows, columns) == (len(table.rows), len(table.columns)):
        return table.title
    return (
        f"{table.title}. Only the first {rows:,} of {len(table.rows):,} rows and {columns:,} of "
        f"{len(table.columns):,} columns are in the sheet; a CSV export has them all."
    )


def _write_table(book: Any, sheet: Any, table: Table) -> None:
    rows, columns = _size_written(table)
    header = book.add_format({"bold": True, "bottom": 1, "bg_color": "#f3f4f6", "text_wrap": True})
    bold = book.add_format({"bold": True})
    widths = [min(len(name), _WIDEST // 2) for name in table.columns[:columns]]
    for column, name in enumerate(table.columns[:columns]):
        sheet.write_string(0, column, name, header)
    for row in range(rows):
        checkpoint()
        for column, value in enumerate(table.rows[row][:columns]):
            style = bold if (row, column) in table.best else None
            stored = _stored(value)
            if isinstance(stored, str):
                sheet.write_string(row + 1, column, numbers.shortened(stored, _LONGEST_CELL), style)
            elif stored is not None:
                sheet.write_number(row + 1, column, stored, style)
            if row < _ROWS_MEASURED:
                widths[column] = max(widths[column], len(displayed(value)))
    for column, width in enumerate(widths):
        sheet.set_column(column, column, min(_WIDEST, max(_NARROWEST, width + 2)))
    sheet.freeze_panes(1, 0)


def _stored(value: Value) -> Value:
    """Returns a number, a text, or None for an empty cell."""
    if isinstance(value, Typed) and numbers.is_number(value):
        return numbers.parse(value)
    if value is None or isinstance(value, str):
        return value or None
    if math.isnan(value):
        return None
    return value if math.isfinite(value) else displayed(value)
