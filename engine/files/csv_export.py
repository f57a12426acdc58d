"""Tables as CSV that opens cleanly in a spreadsheet, where users' text stays text."""

import csv
import io
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from engine.core import numbers
from engine.core.findings import InputError
from engine.core.progress import checkpoint
from engine.core.tables import Computed, Row, Table, Typed, Value
from engine.document.document import Document
from engine.files import disk, problem_file
from engine.files.cells import Raw
from engine.kinds.registry import kind_of

# What a spreadsheet would run. The second pattern spares plain signed numbers.
RUNNABLE = r"^['\s]*[=+\-@]|^[\t\r]"
SIGNED_NUMBER = r"^\s*[-+](?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?\s?%?\s*$"
_RUNNABLE, _SIGNED_NUMBER = re.compile(RUNNABLE), re.compile(SIGNED_NUMBER)
_SETTING = "(setting)"
# These are written as they are, and all others as JSON.
_PLAIN_SETTINGS = (
    "kind",
    "title",
    "notes",
    "unit",
    "truth_word",
    "objective",
    "loss",
    "probabilities",
    "decimal",
)


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    decimal: str = "."


def guarded(text: str) -> str:
    """Returns the text with an apostrophe before it, if a spreadsheet would otherwise run it."""
    if _RUNNABLE.match(text) and not _SIGNED_NUMBER.match(text):
        return "'" + text
    return text


def unguarded(cell: Raw) -> Raw:
    """Returns the cell without stray spaces, or the apostrophe that `guarded` gave it."""
    if not isinstance(cell, str):
        return cell
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


def written(value: Value, decimal: str) -> str:
    """Returns a value as the text of a cell, with numbers at full precision."""
    if isinstance(value, Typed):
        # A spreadsheet would take 1/3 for a date.
        is_fraction = "/" in value and numbers.is_number(value)
        text = numbers.to_text(numbers.parse(value)) if is_fraction else value
        # Each end of an estimate such as "0.5 to 1.5" is a number of its own.
        parts = [text] if text.startswith("=") else text.split(" ")
        return guarded(" ".join(numbers.to_locale(part, decimal) for part in parts))
    if value is None or isinstance(value, str):
        return guarded(value or "")
    return "" if math.isnan(value) else numbers.to_text(value).replace(".", decimal)


def to_text(table: Table, dialect: Dialect, with_header: bool = True) -> str:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=dialect.separator)
    header = [table.columns] if with_header else []
    for row in chain(header, table.rows):
        checkpoint()
        writer.writerow([written(value, dialect.decimal) for value in row])
    return out.getvalue()


def encoded(text: str) -> bytes:
    """Returns the bytes, with the mark that Excel needs unless they are all ASCII."""
    # Without the mark, Excel reads UTF-8 as its local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def save(table: Table, path: Path, dialect: Dialect) -> None:
    disk.write_bytes(path, encoded(to_text(table, dialect)))


def inputs_table(document: Document, decimal: str = ".") -> Table:
    """Returns the inputs, then a row for each setting needed to open them as the same problem."""
    table, rest = kind_of(document).to_table(document)
    settings = {"kind": document.kind, "decimal": decimal} | problem_file.texts_of(document) | rest
    settings |= problem_file.attachments_of(document, None)
    padding = [None] * (len(table.columns) - 2)
    tail: list[Row] = [(None, None, *padding)]
    for key, value in settings.items():
        text = value if key in _PLAIN_SETTINGS else json.dumps(value, ensure_ascii=False)
        tail.append((f"{_SETTING} {key}", text, *padding))
    count = len(table.rows)

    def row(at: int) -> Row:
        return table.rows[at] if at < count else tail[at - count]

    return replace(table, rows=Computed(count + len(tail), row))


def split_settings(rows: Sequence[Sequence[Raw]]) -> tuple[list[Sequence[Raw]], dict[str, Any]]:
    """Returns the rows of the table, and the settings that `inputs_table` put below it."""
    table = []
    settings: dict[str, Any] = {}
    for row in rows:
        first = row[0] if row else ""
        if not (isinstance(first, str) and first.startswith(_SETTING)):
            table.append(row)
            continue
        key = first.removeprefix(_SETTING).strip()
        value = row[1] if len(row) > 1 else ""
        if key in _PLAIN_SETTINGS or not isinstance(value, str):
            settings[key] = value
        else:
            settings[key] = problem_file.parse(value, f"The setting “{key}”")
    if settings.get("decimal", ".") not in (".", ","):
        raise InputError("The setting “decimal” must be a point or a comma.")
    return table, settings
