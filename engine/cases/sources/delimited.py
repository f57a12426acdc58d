"""Cases as CSV or TSV: which row is the header, and the rows below it as a stream."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, islice, product
from typing import Any

import polars as pl

from engine.cases.sources.frames import Source, text_frame
from engine.cases.sources.text_formats import TextFile, TextStream
from engine.core import limits
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.wording import counted
from engine.files.cells import Rows, count_filled, quoted_row, text_of
from engine.files.importers import grids
from engine.files.importers.headings import find_header, first_full_row
from engine.files.importers.numbers import looks_numeric, rough_value

_COMMENT_SIGN = re.compile(r"#\s*(?!\s|of )(?=.)")
# Orange follows the names with a row of types and a row of roles, or puts both before each name.
_ORANGE_TYPE = re.compile(r"continuous|discrete|string|text|time|numeric|[cdnst]")
_ORANGE_ROLES = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\S+=\S*)(?: +|$))*")
_ORANGE_PREFIX = re.compile(r"(?:[cmiw][CDST]?|[CDST][cmiw]?)#(?=\S)")


@dataclass(frozen=True)
class Header:
    names: list[str]
    # How many rows stand before the first case.
    rows_above: int
    # The names look like the values of a case.
    is_missing: bool = False
    notes: tuple[Finding, ...] = ()


def header_in(rows: Rows, stated: Sequence[str], file_name: str) -> Header:
    """`rows` are the file's first. `stated` are the user's names for a file without a header."""
    trimmed = [[text_of(cell).strip() for cell in row] for row in rows]
    if stated:
        return _header_of_stated_names(trimmed, stated, file_name)
    top = find_header(trimmed)
    names = [text_of(cell) for cell in rows[top]]
    # numpy.savetxt writes the header as a comment.
    if comment := _COMMENT_SIGN.match(names[0]):
        names[0] = names[0][comment.end() :]
    if sum(bool(_ORANGE_PREFIX.match(name)) for name in names) > 1:
        names = [name.partition("#")[2] if _ORANGE_PREFIX.match(name) else name for name in names]
    if _are_types_and_roles(trimmed[top + 1 : top + 3]):
        return Header(names, top + 3)
    first, below = trimmed[top], [row for row in trimmed[top + 1 :] if any(row)]
    if not _has_numbers_where_cases_do(first, below):
        return Header(names, top + 1)
    if _is_a_case(first, below):
        return Header(names, top + 1, is_missing=True)
    if sum(rough_value(cell) in (0, 1) for cell in first) < sum(map(_is_number, first)):
        return Header(names, top + 1)
    message = (
        f"The first row of {file_name}, “{quoted_row(first)}”, was taken as the names of the "
        "columns, though it could be a case."
    )
    note = Finding("header_assumed", message, remedy=Remedy("header"))
    return Header(names, top + 1, notes=(note,))


def _header_of_stated_names(
    rows: Sequence[Sequence[str]], names: Sequence[str], file_name: str
) -> Header:
    top = first_full_row(rows)
    while top + 1 < len(rows) and rows[top] and rows[top][0].startswith("# "):
        top += 1
    # A first case with a blank in it is shorter than most, but is no title.
    while top and count_filled(rows[top - 1]) and any(map(_is_number, rows[top - 1])):
        top -= 1
    if len(rows[top]) < len(names) or any(rows[top][len(names) :]):
        raise InputError(
            error(
                f"{file_name} has {counted(len(rows[top]), 'column')}, but "
                f"{counted(len(names), 'name')} for them.",
                remedy=Remedy("header"),
            )
        )
    return Header(list(names), top)


def _is_number(text: str) -> bool:
    return rough_value(text) is not None


def _are_types_and_roles(rows: Sequence[Sequence[str]]) -> bool:
    if len(rows) < 2:
        return False
    types, roles = rows
    # The type of a categorical column may be the list of its values.
    return (
        any(map(_ORANGE_TYPE.fullmatch, types))
        and not any(map(_is_number, (cell for cell in types if " " not in cell)))
        and all(map(_ORANGE_ROLES.fullmatch, roles))
    )


def _has_numbers_where_cases_do(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    second = below[0] if below else first
    above_numbers = [own for own, cell in zip(first, second, strict=False) if _is_number(cell)]
    filled = [cell for cell in above_numbers if cell not in ("", "NA", "nan", "NaN")]
    return bool(filled) and all(map(_is_number, filled))


def _is_a_case(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Classes may be named 0, 1 and 2, but not 0.25, nor twice, nor like the values below them."""
    texts = [cell for cell in first if _is_number(cell)]
    values = [rough_value(text) or 0.0 for text in texts]
    if any(value % 1 for value in values) or len(set(values)) < len(values):
        return True
    if any("e" in text.lower() or "%" in text for text in texts):
        return True
    if values != sorted(values) and not all(text.lstrip("+-").isdecimal() for text in texts):
        return True
    others = [row for row in below if row != first and len(row) >= len(first)]
    for at, cell in enumerate(first):
        column = [row[at] for row in others]
        if cell and not _is_number(cell) and cell in column:
            return True
        is_serial = cell.isdecimal() and len(cell) < 16
        if is_serial and column[:2] == [str(int(cell) + 1), str(int(cell) + 2)]:
            return True
    return False


_HEAD_LINES = 400
# Polars would map a whole CSV file into memory, so it is handed one piece at a time.
PIECE_BYTES = 3 << 20


def open_delimited(file: TextFile, stated_names: Sequence[str]) -> Source:
    """Returns a CSV or TSV file as a source of cases. `stated_names` stand in for a header."""
    name = file.path.name
    separator, start = grids.find_separator(file.start, name)
    lines = list(islice(io.StringIO(file.start[start:], newline=""), _HEAD_LINES))
    _refuse_spaced_words(lines, separator, name)
    rows, line_ends = _RowSplitter(separator).split(lines)
    if not any(map(any, rows)):
        raise InputError(f"{name} has no row of column names within its first megabyte.")
    if len(stated_names) == 1 and _is_one_column_with_decimal_commas(rows, separator):
        separator, rows = ";", [[",".join(row)] for row in rows]
    header = header_in(rows, stated_names, name)
    columns = header.names
    body = [row for row in rows[header.rows_above :] if any(row)]
    if len(columns) == 1 and _is_one_column_with_decimal_commas(body, separator):
        separator = ";"
    elif separator != "," and body and all(len(r) == len(columns) + 1 and r[-1] for r in body):
        # R's write.table gives the column of row names no heading.
        columns = ["", *columns]
    body_start = line_ends[header.rows_above - 1] if header.rows_above else 0
    lines_above = body_start + bool(start)
    # Polars does not see a quote that has a space before it.
    untrimmed = chain(*csv.reader(lines, delimiter=separator))
    has_spaced_quotes = any(cell.startswith(' "') for cell in untrimmed)
    splitter = _RowSplitter(separator, len(columns), has_spaced_quotes)
    body = [row for row in replace(splitter, trims=True).split(lines[body_start:])[0] if any(row)]
    _require_named(body[:1], len(columns), lines_above + 1, header.is_missing)
    return Source(
        name,
        columns,
        partial(_delimited_frames, file, splitter, lines_above),
        text_frame(body, len(columns)),
        first_row=lines_above + 1,
        separator=separator,
        needs_mark=file.needs_mark,
        notes=(*file.notes, *header.notes),
        lacks_header=header.is_missing,
    )


def _lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _refuse_spaced_words(lines: Sequence[str], separator: str, name: str) -> None:
    """Taggers write a token and its tags on each line. A token may itself be a comma."""
    filled = [line.strip() for line in lines if line.strip()]
    spaced = [line for line in filled if " " in line and separator not in line]
    if 2 * sum(not looks_numeric(line) for line in spaced) > len(filled):
        raise InputError(
            f"The values in {name} are separated by spaces, which names may hold too. Save it "
            "with commas or tabs, a row of headings, and a column for each class's probability."
        )


def _is_one_column_with_decimal_commas(rows: Sequence[Sequence[str]], separator: str) -> bool:
    if separator != "," or not any(len(row) > 1 for row in rows):
        return False
    return all(looks_numeric(",".join(row)) for row in rows if any(row))


@dataclass(frozen=True)
class _RowSplitter:
    """Splits lines into rows, whichever way their writer treated a quote inside a value."""

    separator: str
    # None while the number of columns is unknown.
    width: int | None = None
    trims: bool = True

    def split(self, lines: Sequence[str]) -> tuple[list[list[str]], list[int]]:
        """Returns the rows, and the line on which each ends."""
        rows, ends, at = [], [], 0
        while at < len(lines):
            row, length = self.row(lines[at], partial(_lines_from, lines, at))
            rows.append(row)
            ends.append(at := at + length)
        return rows, ends

    def row(self, line: str, onwards: Callable[[], Iterable[str]]) -> tuple[list[str], int]:
        """Returns the row that starts on a line, and how many lines it takes.

        `onwards` gives that line and those after it.
        """
        if '"' not in line:
            return self._read([line])
        # A quote is doubled or, by Spark, written after a backslash. One line is tried first.
        for is_one_line, escape in product((True, False), (None, "\\")):
            if is_one_line and escape and '\\"' not in line:
                continue
            lines = [line] if is_one_line else onwards()
            with suppress(csv.Error):
                row, length = self._read(lines, strict=True, escapechar=escape)
                if self._is_likely(row):
                    return row, length
        # Many writers of TSV never quote, and then a quote is just a quote.
        if self.separator == "\t":
            return self._read([line], quoting=csv.QUOTE_NONE)
        return self._read(onwards())

    def _read(self, lines: Iterable[str], **dialect: Any) -> tuple[list[str], int]:
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.trims, **dialect)
        return next(reader), reader.line_num

    def _is_likely(self, row: list[str]) -> bool:
        """Two stray quotes in different rows are likelier than a table inside one cell."""
        if self.separator == "\t" and any("\t" in cell and "\n" in cell for cell in row):
            return False
        return self.width is None or not any(row[self.width :])


def _lines_from(lines: Sequence[str], start: int) -> Iterator[str]:
    return (lines[at] for at in range(start, len(lines)))


def _delimited_frames(
    file: TextFile, splitter: _RowSplitter, lines_above: int
) -> Iterator[pl.DataFrame]:
    header = (splitter.separator.join(map(str, range(splitter.width or 0))) + "\n").encode()
    # Once it has freed a block this large, glibc reuses the room of the pieces. Otherwise it takes
    # fresh pages for each, which costs a twentieth of the time.
    bytes(8 * PIECE_BYTES)
    with file.open() as stream:
        for above in range(lines_above):
            stream.read_line(above + 1)
        row, carried = lines_above + 1, b""
        while piece := carried + stream.read(PIECE_BYTES):
            stream.show_progress()
            if row == 1:
                piece = piece.removeprefix(codecs.BOM_UTF8)
            begun = piece[_last_line_start(piece) :]
            rest = b"" if piece.endswith(b"\n") else stream.read_line(row, begun)
            piece = b"".join([header, piece, rest])
            frame, carried = _read_quickly(piece, splitter), b""
            if frame is None:
                lines = _lines_of(piece.removeprefix(header).decode())
                frame, carried = _read_carefully(lines, splitter, stream, row)
            row += len(frame)
            del piece
            yield frame


def _last_line_start(text: bytes) -> int:
    start = text.rfind(b"\n") + 1
    return max(start, text.rfind(b"\r", start) + 1)


def _read_quickly(table: bytes, splitter: _RowSplitter) -> pl.DataFrame | None:
    """Returns None unless each line is plainly one row: polars is not sure with stray quotes."""
    # Looking for a quote is several times faster than counting none.
    has_quotes = b'"' in table
    if splitter.trims or table.find(b"\n") == table.rfind(b"\n"):
        return None
    if has_quotes and (table.count(b'"') % 2 or b'\\"' in table):
        return None
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(table, separator=splitter.separator, infer_schema=False)
        if not has_quotes or len(frame) == table.count(b"\n") - table.endswith(b"\n"):
            return frame
    return None


def _read_carefully(
    lines: list[str], splitter: _RowSplitter, stream: TextStream, first_row: int
) -> tuple[pl.DataFrame, bytes]:
    """Returns the rows that start on these lines, and the further lines that were read in vain."""
    width = splitter.width or 0
    rows: list[list[str]] = []
    at, end = 0, len(lines)

    def onwards() -> Iterator[str]:
        length = 0
        for ahead in count(at):
            if ahead == len(lines):
                if not (line := stream.read_line(first_row + len(rows))):
                    return
                lines.extend(_lines_of(line.decode()))
            yield lines[ahead]
            length += len(lines[ahead])
            if length > limits.CASE_ROW_BYTES:
                return

    while at < end:
        row, length = splitter.row(lines[at], onwards)
        if '"' in lines[at]:
            whole, place = "".join(lines[at : at + length]), f"row {first_row + len(rows):,}"
            stream.require_short(whole.encode(), f"{place} (is a quote left open?)")
            if row[-1].endswith(("\n", "\r")) and not whole.rstrip().endswith('"'):
                raise InputError(f"{place.capitalize()} opens a quote that is never closed.")
        rows.append(row)
        at += length
    _require_named(rows, width, first_row)
    return text_frame(rows, width), "".join(lines[at:]).encode()


def _require_named(
    rows: Sequence[Sequence[str]], width: int, first_row: int, lacks_header: bool = False
) -> None:
    remedy = Remedy("header") if lacks_header else None
    for at, cells in enumerate(rows, first_row):
        if any(cells[width:]):
            message = f"Row {at:,} has {len(cells)} values under {counted(width, 'column name')}."
            raise InputError(error(message, remedy=remedy))
