"""Pasted text, text files and workbooks as plain rows of cells."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from engine.core import limits
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.numbers import shortened
from engine.core.wording import listed
from engine.files import disk
from engine.files.cells import Raw, Rows
from engine.files.importers.numbers import looks_numeric

# Bytes to text, saying so when the encoding had to be guessed.

# Windows-1252 leaves five bytes undefined, which other code pages use. Latin-1 takes any byte.
_GUESSES = ("windows-1252", "latin-1")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_WORD_BEYOND_ASCII = re.compile(r"\w{0,20}[^\x00-\x7f]+\w{0,20}")


@dataclass(frozen=True)
class Decoded:
    text: str
    # As Python's codecs name it, such as "utf-8" or "cp1252".
    encoding: str
    notes: tuple[Finding, ...] = ()


def decoded(data: bytes, file_name: str, stated: str = "") -> Decoded:
    """Returns the text. Unicode is read as such; `stated` is the encoding of anything else."""
    # Importing the library takes longer than deciding a hundred thousand cases.
    if data.isascii() and not stated:
        return Decoded(_without_binary(data.decode(), file_name), "utf-8")
    from bs4 import UnicodeDammit

    wanted = [_codec_named(stated)] if stated else []
    # ASCII is valid UTF-8, and so is much of UTF-16, so neither tells against what was stated.
    is_undecided = data.isascii() or b"\0" in data
    order = [*wanted, "utf-8"] if is_undecided else ["utf-8", *wanted]
    found = UnicodeDammit(data, user_encodings=[*order, *_GUESSES])
    text = _without_binary(found.unicode_markup or "", file_name)
    encoding = codecs.lookup(found.original_encoding or "utf-8").name
    if encoding in wanted or encoding.startswith("utf"):
        return Decoded(text, encoding)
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


def _without_binary(text: str, file_name: str) -> str:
    if _CONTROL_CHARACTER.search(text[:100_000]):
        raise InputError(f"{file_name} holds binary data; expected CSV or TSV text, xlsx or ods.")
    return text


def _codec_named(name: str) -> str:
    try:
        # This also fails for codecs that are not about text, such as base64.
        "a".encode(name)
    except (LookupError, ValueError):
        message = f"“{name}” is not the name of an encoding."
        raise InputError(error(message, remedy=Remedy("encoding"))) from None
    return codecs.lookup(name).name


# Markdown tables, as notes, wikis and chat assistants write them.

_RULE = re.compile(r"^(?=.*\|) *\|?(?: *:?-+:? *\|)*+(?: *:?-+:?)? *\r?$", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(?<![\w\\])(\*{1,3}|_{1,3}|`)(?=\S)(.+?)(?<=\S)\1(?!\w)")
_TAG = re.compile(r"</?(?:b|strong|i|em|u)>")
_ESCAPE = re.compile(r"\\([^\w\s])")


def _is_rule(line: str) -> bool:
    return "-" in line and bool(_RULE.fullmatch(line))


def holds_a_table(text: str) -> bool:
    return any(map(_is_rule, text[:20_000].splitlines()))


def rows_of(text: str) -> list[list[str]]:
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


# Finds what separates the cells of a text, and splits it.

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
    lines = [line for line in text[: 50 * _SAMPLE_CHARACTERS].splitlines() if line.strip()]
    del lines[_SAMPLE_LINES:]
    while len(lines) > 4 and sum(map(len, lines)) > _SAMPLE_CHARACTERS:
        lines.pop()
    return lines


def separator_of(text: str) -> tuple[str, int]:
    """Returns the separator, and where the table starts: after a `sep=` line, if there is one."""
    if stated := _SEPARATOR_LINE.match(text):
        return stated[1], stated.end()
    lines = _sample(text)
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    common = [mark for mark in present if 2 * sum(mark in line for line in lines) >= len(lines)]
    candidates = common or [mark for mark in present if mark != "|"] or [","]
    if len(candidates) == 1:
        return candidates[0], 0
    return max(candidates, key=lambda mark: _fit(lines, mark)), 0


def _fit(lines: Sequence[str], separator: str) -> float:
    """Returns from 0 to 1 how far the separator gives even rows of plain numbers and names."""
    rows = split_lines(lines, separator)[0]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    cells = [cell.strip() for cell in chain.from_iterable(row[:200] for row in rows)]
    strays = sum(len(_STRAY_SEPARATOR.findall(cell)) for cell in cells if not looks_numeric(cell))
    evenness = max(widths.values(), default=0) / len(rows)
    return evenness * len(cells) / (len(cells) + strays)


def require_not_space_separated(text: str, name: str) -> None:
    """Names hold spaces too, so values that only spaces part cannot be read safely."""
    lines = [line for line in _sample(text) if not line.startswith(("#", "%"))]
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


def split_lines(
    lines: Iterable[str], separator: str, trims: bool = True
) -> tuple[list[list[str]], list[int]]:
    """Returns the rows, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=trims)
    rows, ends = [], []
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    return rows, ends


def split(text: str, separator: str) -> list[list[str]]:
    limits.require_at_most(text.count(separator), 3 * limits.CELLS, "cells")
    if separator == "\t" and '"' in text:
        return _split_as_copied(text)
    return split_lines(io.StringIO(text, newline=""), separator)[0]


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


# The sheets of an xlsx, xls or ods file as rows of cells.

ZIP_START = b"PK\x03\x04"
OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Rows


def sheets_in(data: bytes, file_name: str, wanted: str, most_cells: int) -> list[Sheet]:
    """Returns the sheet named, or else every sheet that is on show and holds anything."""
    import python_calamine as calamine

    from engine.files.importers import workbook_size

    locked = InputError(f"{file_name} is password-protected; save a copy without the password.")
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise locked
    try:
        if not data.startswith(OLD_OFFICE_START):
            workbook_size.require_within_limits(data, file_name, most_cells)
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        if wanted:
            sheets = _filled(workbook, _named(workbook.sheet_names, wanted, file_name), most_cells)
        else:
            visible = calamine.SheetVisibleEnum.Visible
            shown = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == visible]
            sheets = _filled(workbook, shown, most_cells)
            sheets = sheets or _filled(workbook, workbook.sheet_names, most_cells)
    except InputError:
        raise
    except calamine.PasswordError:
        raise locked from None
    except Exception as fault:
        # Damage surfaces as errors of zipfile, zlib and calamine alike.
        raise InputError(
            f"{file_name} is damaged, truncated or not a workbook ({fault})."
        ) from fault
    if not sheets:
        subject = f"The sheet “{wanted}” of {file_name}" if wanted else file_name
        raise InputError(f"{subject} is empty.")
    return sheets


def several_sheets(file_name: str, names: Sequence[str], setting: str) -> InputError:
    """Returns the refusal of a workbook whose sheet must be chosen through `setting`."""
    quoted = listed([f"“{name}”" for name in names], most=12)
    remedy = Remedy(setting, choices=tuple(names))
    return InputError(error(f"{file_name} has the sheets {quoted}.", remedy=remedy))


def _named(names: Sequence[str], wanted: str, file_name: str) -> list[str]:
    if wanted in names:
        return [wanted]
    if alike := [name for name in names if name.lower() == wanted.lower()]:
        return alike
    raise InputError(f"{file_name} has no sheet “{wanted}”; it has {listed(names, most=12)}.")


def _filled(workbook: Any, names: Sequence[str], most_cells: int) -> list[Sheet]:
    sheets = []
    for name in names:
        sheet = workbook.get_sheet_by_name(name)
        if sheet.end:
            last_row, last_column = sheet.end
            cells = (last_row + 1) * (last_column + 1)
            limits.require_at_most(cells, most_cells, f"cells in the sheet “{name}”")
            rows = sheet.to_python(skip_empty_area=False)
            sheets.append(Sheet(name, [[_raw(value) for value in row] for row in rows]))
    return sheets


def _raw(value: object) -> Raw:
    if isinstance(value, float | str):
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        return float(value)
    return str(value).upper()


WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")


@dataclass(frozen=True)
class RawGrid:
    rows: Rows
    separator: str = ""
    notes: tuple[Finding, ...] = ()


def from_text(text: str, name: str = "the text") -> RawGrid:
    limits.require_at_most(text.count("\n"), limits.CELLS, "lines")
    if holds_a_table(text):
        limits.require_at_most(text.count("|"), 3 * limits.CELLS, "cells")
        return RawGrid(rows_of(text), "|")
    require_not_space_separated(text, name)
    separator, start = separator_of(text)
    return RawGrid(split(text[start:], separator), separator)


def is_workbook(path: Path, start: bytes) -> bool:
    """`start` is the file's first bytes, which tell even when its name has no ending."""
    return path.suffix.lower() in WORKBOOKS or start.startswith((ZIP_START, OLD_OFFICE_START))


def from_file(path: Path, sheet: str = "", encoding: str = "") -> dict[str, RawGrid]:
    """Returns the sheet named, or every sheet on show. A text file is one unnamed sheet."""
    data = disk.read_bytes(path)
    if is_workbook(path, data):
        sheets = sheets_in(data, path.name, sheet, limits.CELLS)
        return {found.name: RawGrid(found.rows) for found in sheets}
    if sheet:
        raise InputError(f"{path.name} is not a workbook, so it has no sheet “{sheet}”.")
    content = decoded(data, path.name, encoding)
    return {"": replace(from_text(content.text, path.name), notes=content.notes)}
