"""Reports as terminal text and as JSON, and tables as the text that every output prints."""

import json
import math
import re
import shutil
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine.core.numbers import is_estimate, paired, parse, shortened
from engine.core.progress import checkpoint
from engine.core.tables import Table, Typed, Unrounded, Value, displayed
from engine.core.wording import number
from engine.reporting.report import Report

# Keeps English sentences in order when the names in them are written from right to left.

_RIGHT_TO_LEFT = r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_END_OF_A_NAME = re.compile(rf"({_RIGHT_TO_LEFT})(?= *[!-~])")
_ENGLISH = re.compile(r"[A-Za-z]")
_LEFT_TO_RIGHT_MARK = "\u200e"


def in_reading_order(text: str) -> str:
    """Returns the text with an invisible mark after each such name.

    Without it, “if A, B” with two Arabic names is displayed as “if B ,A”.
    """
    if text.isascii() or not _ENGLISH.search(text):
        return text
    return _END_OF_A_NAME.sub(rf"\1{_LEFT_TO_RIGHT_MARK}", text)


# A table as the text that is printed, for the terminal, the web page and the PDF alike.


@dataclass(frozen=True)
class PrintedCell:
    text: str
    is_best: bool = False


@dataclass(frozen=True)
class PrintedTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[PrintedCell]]
    # Per column: whether it holds numbers, which are aligned to the right.
    is_numeric: Sequence[bool]
    # The size of the table before it was cut.
    all_rows: int
    all_columns: int

    @property
    def what_is_shown(self) -> str:
        """A sentence on how much was cut, or "" if nothing was."""
        parts = []
        if len(self.rows) < self.all_rows:
            parts.append(f"{len(self.rows):,} of {self.all_rows:,} rows")
        if len(self.columns) < self.all_columns:
            parts.append(f"{len(self.columns):,} of {self.all_columns:,} columns")
        return f"Only the first {' and '.join(parts)} are shown." if parts else ""

    def title_of_panel(self, index: int) -> str:
        return f"{self.title}: further columns" if index else self.title

    def panels(self, widths: Sequence[float], room: float) -> list[list[int]]:
        """Returns the columns in groups that fit in `room`, each led by those that name a row."""
        fewest = self._packed(widths, room, len(self.columns))
        # As many groups, but alike in size, so that the last is not a stub.
        evenly = (self._packed(widths, room, most) for most in range(2, len(self.columns)))
        return next((panels for panels in evenly if len(panels) == len(fewest)), fewest)

    def _packed(self, widths: Sequence[float], room: float, most: int) -> list[list[int]]:
        # A rank or a position alone would not say which row is which.
        is_numbered = len(self.columns) > 2 and self.is_numeric[0] and not self.is_numeric[1]
        naming = [0, 1] if is_numbered else [0]
        panels = [list(naming)]
        for column in range(len(naming), len(self.columns)):
            used = sum(widths[each] for each in panels[-1])
            is_full = used + widths[column] > room or len(panels[-1]) >= most
            if is_full and len(panels[-1]) > len(naming):
                panels.append(list(naming))
            panels[-1].append(column)
        return panels


def printed(table: Table, most_rows: int, most_columns: int, longest: int) -> PrintedTable:
    """Returns the start of a table as text, with no cell longer than `longest` characters."""
    columns = [shortened(name, longest) for name in table.columns[:most_columns]]
    values = []
    for row in range(min(most_rows, len(table.rows))):
        checkpoint()
        values.append(table.rows[row][:most_columns])
    rows = [
        [_cell(value, (row, column) in table.best, longest) for column, value in enumerate(line)]
        for row, line in enumerate(values)
    ]
    is_numeric = [_holds_numbers([line[at] for line in values]) for at in range(len(columns))]
    return PrintedTable(table.title, columns, rows, is_numeric, len(table.rows), len(table.columns))


def _is_number(value: Value) -> bool:
    return isinstance(value, Typed | float | int)


def _holds_numbers(values: Sequence[Value]) -> bool:
    filled = [value for value in values if value is not None and value != ""]
    return 2 * sum(map(_is_number, filled)) > len(filled)


def _text(value: Value) -> str:
    if isinstance(value, Typed) and is_estimate(value) and (pair := paired(value)):
        first, second = (_text(Unrounded(parse(end))) for end in (pair.first, pair.second))
        return f"{first} {pair.word} {second}"
    return number(value, 12) if isinstance(value, Unrounded) else displayed(value)


def _cell(value: Value, is_best: bool, longest: int) -> PrintedCell:
    text = shortened(_text(value), longest)
    return PrintedCell(f"✓ {text}" if is_best and _is_number(value) else text, is_best)


# Reports as terminal text and as JSON.

_MOST_ROWS = _MOST_COLUMNS = 1_000
_MOST_CELLS = 250_000
_LONGEST_CELL = 400
_WIDTH_WHEN_REDIRECTED = 120
_GAP = "  "
# A name must not be able to send commands to the terminal.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Returns the text with a space for each character that could control a terminal."""
    return _CONTROLS.sub(" ", text)


def to_text(report: Report, title: str = "") -> str:
    """Returns the sentences, tables and notes. A wide table continues below itself."""
    parts = [title] if title else []
    for block in report.shown:
        if isinstance(block, Table):
            parts.append(_aligned(block))
        elif isinstance(block, str) and block:
            parts.append(block)
    if report.notes:
        parts.append("\n".join(f"Note: {note.message}" for note in report.notes))
    return printable("\n\n".join(parts)) + "\n"


def _aligned(whole: Table) -> str:
    most_rows = min(_MOST_ROWS, _MOST_CELLS // max(1, len(whole.columns)))
    table = printed(whole, most_rows, _MOST_COLUMNS, _LONGEST_CELL)
    rows = [table.columns, *([cell.text for cell in row] for row in table.rows)]
    rows = [[text.replace("\n", " ") for text in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    room = shutil.get_terminal_size((_WIDTH_WHEN_REDIRECTED, 0)).columns

    def padded(text: str, column: int) -> str:
        padding = " " * (widths[column] - _width(text))
        return padding + text if table.is_numeric[column] else text + padding

    panels: list[str] = []
    for columns in table.panels([width + len(_GAP) for width in widths], room):
        lines = [f"{table.title} (continued)" if panels else table.title]
        for row in rows:
            lines.append("".join(_GAP + padded(row[at], at) for at in columns).rstrip())
        panels.append("\n".join(lines))
    text = "\n\n".join(panels)
    if table.what_is_shown:
        text += f"\n{_GAP}{table.what_is_shown} --format csv gives all of it."
    return text


def _width(text: str) -> int:
    """Returns how many of a terminal's columns the text takes. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    letters = [letter for letter in text if not unicodedata.combining(letter)]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def plain(value: Any) -> Any:
    """Returns the value in JSON's own types. A part that is costly to build comes as a function."""
    if callable(value):
        return plain(value())
    if isinstance(value, Mapping):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if not isinstance(value, float):
        return value
    if math.isnan(value):
        return None
    return float(value) if math.isfinite(value) else str(value)


def to_data(report: Report) -> dict[str, Any]:
    """Returns the report's figures and notes, as values that JSON can hold."""
    notes = [{"code": note.code, "message": note.message} for note in report.notes]
    return {**plain(report.data), "notes": notes}


def to_json(report: Report) -> str:
    return json.dumps(to_data(report), indent=2, allow_nan=False) + "\n"
