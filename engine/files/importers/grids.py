"""Pasted text and files as plain rows of cells: their encoding, their separator, and Markdown."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from engine.core import limits
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.numbers import shortened
from engine.files import disk
from engine.files.cells import Rows
from engine.files.importers import workbooks
from engine.files.importers.numbers import looks_numeric

PARQUET = (".parquet", ".pq")
_WORD_BEYOND_ASCII = re.compile(r"\w{0,20}[^\x00-\x7f]+\w{0,20}")


@dataclass(frozen=True)
class Decoded:
    text: str
    # As Python's codecs name it, such as "utf-8" or "cp1252".
    encoding: str
    notes: tuple[Finding, ...] = ()


def decode_text(data: bytes, file_name: str, stated: str = "") -> Decoded:
    """Returns the text. Unicode is read as such, and the rest as `stated` or else Windows-1252."""
    from bs4 import UnicodeDammit

    other = _codec_named(stated or "windows-1252")
    # Windows-1252 leaves five bytes undefined, and Latin-1 none.
    found = UnicodeDammit(data, user_encodings=["utf-8", other, "latin-1"])
    text, encoding = found.unicode_markup or "", _codec_named(found.original_encoding or "utf-8")
    if encoding.startswith("utf") or (stated and encoding == other):
        # The data may be only the start of a file, whose rest is not ASCII.
        return Decoded(text, other if stated and data.isascii() else encoding)
    if stated:
        message = f"{file_name} is not valid text in the encoding “{stated}”."
        raise InputError(error(message, remedy=Remedy("encoding")))
    example = _WORD_BEYOND_ASCII.search(text)
    message = (
        f"{file_name} is not Unicode, and was read as Western European (Windows-1252). "
        f"If “{shortened(example[0]) if example else text[:20]}” looks wrong, it has another "
        "encoding."
    )
    note = Finding("encoding_assumed", message, remedy=Remedy("encoding"))
    return Decoded(text, encoding, (note,))


def _codec_named(name: str) -> str:
    try:
        # This also fails for codecs that are not about text, such as base64.
        "a".encode(name)
    except (LookupError, ValueError):
        message = f"“{name}” is not the name of an encoding."
        raise InputError(error(message, remedy=Remedy("encoding"))) from None
    return codecs.lookup(name).name


_RULE = re.compile(r"^(?=.*\|) *\|?(?: *:?-+:? *\|)*+(?: *:?-+:?)? *\r?$", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(?<![\w\\])(\*{1,3}|_{1,3}|`)(?=\S)(.+?)(?<=\S)\1(?!\w)")
_TAG = re.compile(r"</?(?:b|strong|i|em|u)>")
_ESCAPE = re.compile(r"\\([^\w\s])")


def _is_rule(line: str) -> bool:
    return "-" in line and bool(_RULE.fullmatch(line))


def is_markdown(text: str) -> bool:
    """Returns whether it holds a table as notes, wikis and chat assistants write one."""
    return any(map(_is_rule, text[:20_000].splitlines()))


def _markdown_rows(text: str) -> list[list[str]]:
    """Returns each table's rows without emphasis. A line of prose is a row of one cell."""
    rows = []
    for line in text.splitlines():
        if not _is_rule(line) and not line.startswith("```"):
            inner = line.strip().removeprefix("|").removesuffix("|")
            rows.append([_plain(cell) for cell in _CELL_BORDER.split(inner)])
    return rows


def _plain(cell: str) -> str:
    cell = _TAG.sub("", re.sub(r"<br */?>", " ", cell)).strip()
    if not cell.startswith("=") and len(cell) < 1000:
        cell = _EMPHASIS.sub(r"\2", cell)
    return _ESCAPE.sub(r"\1", cell)


# Of separators that fit equally well, the earlier is taken.
_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t|])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 25, 6000
# In prose, a space follows a comma or a semicolon.
_STRAY_SEPARATOR = re.compile(r'[\t|]|[,;](?! [^\d"-])')
_TABBED_CELL = re.compile(r' *(?:"((?:[^"]|"")*+)" *|([^\t\r\n]*))(\t|\r\n?|\n|\Z)')
_UNQUOTED_CELL = re.compile(r" *([^\t\r\n]*)(\t|\r\n?|\n|\Z)")

csv.field_size_limit(limits.FILE_BYTES)


def _sample(text: str) -> list[str]:
    filled = filter(str.strip, text[: 50 * _SAMPLE_CHARACTERS].splitlines())
    lines = list(islice(filled, _SAMPLE_LINES))
    while len(lines) > 4 and sum(map(len, lines)) > _SAMPLE_CHARACTERS:
        lines.pop()
    return lines


def find_separator(text: str, name: str) -> tuple[str, int]:
    """Returns the separator, and where the table starts: after a `sep=` line, if there is one.

    Raises InputError if the text has no cells that a separator could part.
    """
    if "\0" in text:
        raise InputError(
            f"{name} holds binary data, or UTF-16 without its mark; expected CSV or TSV text, "
            "xlsx or ods."
        )
    if stated := _SEPARATOR_LINE.match(text):
        return stated[1], stated.end()
    lines = _sample(text)
    _refuse_spaces_as_separator(lines, name)
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    common = [mark for mark in present if 2 * sum(mark in line for line in lines) >= len(lines)]
    candidates = common or [mark for mark in present if mark != "|"] or [","]
    if len(candidates) == 1:
        return candidates[0], 0
    return max(candidates, key=lambda mark: _fit(lines, mark)), 0


def _fit(lines: Sequence[str], separator: str) -> float:
    """Returns from 0 to 1 how far the separator gives even rows of plain numbers and names."""
    rows = _split_lines(lines, separator)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    cells = [cell.strip() for cell in chain.from_iterable(row[:200] for row in rows)]
    strays = sum(len(_STRAY_SEPARATOR.findall(cell)) for cell in cells if not looks_numeric(cell))
    evenness = max(widths.values(), default=0) / len(rows)
    return evenness * len(cells) / (len(cells) + strays)


def _refuse_spaces_as_separator(sample: Sequence[str], name: str) -> None:
    """Names hold spaces too, so values that only spaces part cannot be read safely."""
    lines = [line for line in sample if not line.startswith(("#", "%"))]
    if any("\t" in line for line in lines):
        return
    rows_of_numbers = 0
    for line in lines:
        words = re.findall(r'"[^"]*"|\S+', line)
        if any(map(_holds_a_separator, words)):
            return
        if len(words) > 1 and not looks_numeric(line) and any(map(looks_numeric, words)):
            rows_of_numbers += 1
    if rows_of_numbers and 2 * rows_of_numbers >= len(lines):
        raise InputError(
            f"The values in {name} are separated by spaces, which names may hold too. "
            "Save it with commas, semicolons or tabs as the separator."
        )


def _holds_a_separator(word: str) -> bool:
    if word.startswith('"') or not any(mark in word for mark in _SEPARATORS):
        return False
    return word.strip(_SEPARATORS) != word or not looks_numeric(word)


def _split_lines(lines: Iterable[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def split(text: str, separator: str) -> list[list[str]]:
    limits.require_at_most(text.count(separator), 3 * limits.CELLS, "cells")
    if separator == "\t" and '"' in text:
        return _split_as_copied(text)
    return _split_lines(io.StringIO(text, newline=""), separator)


def _split_as_copied(text: str) -> list[list[str]]:
    """Excel copies a cell such as `"Gold" plan` as it stands, so a quote may be just a quote."""
    rows: list[list[str]] = []
    row: list[str] = []
    position = 0
    while position < len(text) or row:
        found = _TABBED_CELL.match(text, position)
        assert found is not None
        quoted, cell, end = found.groups()
        if quoted is not None and "\t" in quoted and "\n" in quoted:
            # Two stray quotes in different rows are likelier than a table inside one cell.
            found = _UNQUOTED_CELL.match(text, position)
            assert found is not None
            cell, end = found.groups()
        elif quoted is not None:
            cell = quoted.replace('""', '"')
        row.append(cell)
        position = found.end()
        if end != "\t":
            rows.append(row)
            row = []
    return rows


@dataclass(frozen=True)
class RawGrid:
    rows: Rows
    separator: str = ""
    notes: tuple[Finding, ...] = ()
    # Of a workbook's sheet.
    name: str = ""


def from_text(text: str, name: str = "the text") -> RawGrid:
    limits.require_at_most(text.count("\n"), limits.CELLS, "lines")
    if is_markdown(text):
        limits.require_at_most(text.count("|"), 3 * limits.CELLS, "cells")
        return RawGrid(_markdown_rows(text), "|")
    separator, start = find_separator(text, name)
    return RawGrid(split(text[start:], separator), separator)


def from_file(path: Path, sheet: str = "", encoding: str = "") -> dict[str, RawGrid]:
    """Returns the sheet named, or every sheet on show. A text file is one unnamed sheet."""
    data = disk.read_bytes(path)
    if workbooks.is_workbook(path, data):
        sheets = workbooks.read_sheets(data, path.name, sheet, limits.CELLS)
        return {found.name: RawGrid(found.rows, name=found.name) for found in sheets}
    if sheet:
        raise InputError(f"{path.name} is not a workbook, so it has no sheet “{sheet}”.")
    content = decode_text(data, path.name, encoding)
    return {"": replace(from_text(content.text, path.name), notes=content.notes)}
