"""Cases in text files: CSV, TSV, JSON and Weka's predictions."""

import codecs
import csv
import gzip
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, islice, product
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from engine.cases.sources.frames import HEAD_ROWS, Source, explained, rows_per_piece, text_frame
from engine.core import limits
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.progress import checkpoint
from engine.core.wording import counted
from engine.files.cells import Rows, count_filled, quoted_row, text_of
from engine.files.importers import grids
from engine.files.importers.headings import find_header, first_full_row
from engine.files.importers.numbers import looks_numeric, rough_value

_HEAD_BYTES = 1 << 20
_GZIP_START = b"\x1f\x8b"
_LINES_PER_CHECKPOINT = 10_000


@dataclass(frozen=True)
class TextFile:
    path: Path
    # Whole lines from the start of the file.
    start: str
    encoding: str
    # Whether a CSV copy needs the byte-order mark to open in Excel.
    needs_mark: bool
    notes: tuple[Finding, ...]

    @contextmanager
    def opened(self) -> Iterator["_TextStream"]:
        with explained(self.path.name), _unpacked(self.path) as (stream, file):
            yield _TextStream(self.path, io.TextIOWrapper(stream, self.encoding, newline=""), file)

    def lines(self) -> Iterator[str]:
        with self.opened() as stream:
            for number in count(1):
                if number % _LINES_PER_CHECKPOINT == 0:
                    stream.show_progress()
                if not (line := stream.read_line(number)):
                    return
                yield line.removeprefix("\ufeff")


@dataclass(frozen=True)
class _TextStream:
    path: Path
    text: IO[str]
    # The file itself, perhaps gzipped, whose position shows the progress.
    file: IO[bytes]

    def show_progress(self) -> None:
        checkpoint(self.file.tell() / self.path.stat().st_size)

    def read_line(self, row: int, begun: str = "") -> str:
        """Returns the rest of a line, of which `begun` has been read already."""
        rest = self.text.readline(limits.CASE_ROW_BYTES + 3)
        self.require_short(begun + rest, f"near row {row:,}")
        return rest

    def require_short(self, row: str, place: str) -> None:
        # No character takes more than four bytes.
        if 4 * len(row) > limits.CASE_ROW_BYTES:
            what = f"or more bytes in one row of {self.path.name}, {place}"
            limits.require_at_most(len(row.rstrip("\r\n").encode()), limits.CASE_ROW_BYTES, what)


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yields the contents, and the file itself."""
    with path.open("rb") as file:
        is_packed = file.peek(2).startswith(_GZIP_START)
        yield (cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file), file


def open_text_file(path: Path, encoding: str) -> TextFile:
    with _unpacked(path) as (stream, _):
        head = stream.read(_HEAD_BYTES)
    if not head.strip():
        raise InputError(f"{path.name} is empty.")
    if len(head) == _HEAD_BYTES:
        # A character cut in two would make Unicode look like another encoding.
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head
        if b"\0" in head:
            head = head[: len(head) - len(head) % 4]
    found = grids.decode_text(head, path.name, encoding)
    needs_mark = found.encoding != "utf-8" or head.startswith(codecs.BOM_UTF8)
    return TextFile(path, found.text, found.encoding, needs_mark, found.notes)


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
        return _stated(trimmed, stated, file_name)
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


def _stated(rows: Sequence[Sequence[str]], names: Sequence[str], file_name: str) -> Header:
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
    lines = _lines_of(file.start[start:])[:_HEAD_LINES]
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
    with file.opened() as stream:
        for above in range(lines_above):
            stream.read_line(above + 1)
        row, carried = lines_above + 1, ""
        while piece := carried + stream.text.read(PIECE_BYTES):
            stream.show_progress()
            if not piece.endswith("\n"):
                piece += stream.read_line(row, begun=piece[_last_line_start(piece) :])
            if row == 1:
                piece = piece.removeprefix("\ufeff")
            frame, carried = _read_quickly(piece, splitter), ""
            if frame is None:
                frame, carried = _read_carefully(piece, splitter, stream, row)
            row += len(frame)
            del piece
            yield frame


def _last_line_start(text: str) -> int:
    start = text.rfind("\n") + 1
    return max(start, text.rfind("\r", start) + 1)


def _read_quickly(piece: str, splitter: _RowSplitter) -> pl.DataFrame | None:
    """Returns None unless each line is plainly one row: polars is not sure with stray quotes."""
    # Looking for a quote is several times faster than counting none.
    has_quotes = '"' in piece
    if splitter.trims or "\n" not in piece:
        return None
    if has_quotes and (piece.count('"') % 2 or '\\"' in piece):
        return None
    header = splitter.separator.join(map(str, range(splitter.width or 0))) + "\n"
    data = header.encode() + piece.encode()
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(data, separator=splitter.separator, infer_schema=False)
        if not has_quotes or len(frame) == data.removesuffix(b"\n").count(b"\n"):
            return frame
    return None


def _read_carefully(
    piece: str, splitter: _RowSplitter, stream: _TextStream, first_row: int
) -> tuple[pl.DataFrame, str]:
    """Returns the rows that start in the piece, and the further lines that were read in vain."""
    lines, width = _lines_of(piece), splitter.width or 0
    rows: list[list[str]] = []
    at, end = 0, len(lines)

    def onwards() -> Iterator[str]:
        length = 0
        for ahead in count(at):
            if ahead == len(lines):
                if not (line := stream.read_line(first_row + len(rows))):
                    return
                lines.append(line)
            yield lines[ahead]
            length += len(lines[ahead])
            if length > limits.CASE_ROW_BYTES:
                return

    while at < end:
        row, length = splitter.row(lines[at], onwards)
        if '"' in lines[at]:
            whole, place = "".join(lines[at : at + length]), f"row {first_row + len(rows):,}"
            stream.require_short(whole, f"{place} (is a quote left open?)")
            if row[-1].endswith(("\n", "\r")) and not whole.rstrip().endswith('"'):
                raise InputError(f"{place.capitalize()} opens a quote that is never closed.")
        rows.append(row)
        at += length
    _require_named(rows, width, first_row)
    return text_frame(rows, width), "".join(lines[at:])


def _require_named(
    rows: Sequence[Sequence[str]], width: int, first_row: int, lacks_header: bool = False
) -> None:
    remedy = Remedy("header") if lacks_header else None
    for at, cells in enumerate(rows, first_row):
        if any(cells[width:]):
            message = f"Row {at:,} has {len(cells)} values under {counted(width, 'column name')}."
            raise InputError(error(message, remedy=remedy))


_COMMENT = re.compile(r"\s*(?:#|//)")
_LEADING_COMMENTS = re.compile(r"(?:\s*(?:#|//).*)*")
_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{"]|-?[\d.]+\s*,))')
_EXPECTED = "expected an object for each case, with a key for each class's probability"
_VALUE = re.compile(r'": ?(?:[-\d.eE+]+|"[^"\\]*")(?=[,}])')
_SHAPES_KEPT = 1_000
_Record = dict[str, str]


class _Number(float):
    """A number that remembers its digits, so that it is written out again unchanged."""

    text: str

    def __new__(cls, text: str) -> "_Number":
        number = super().__new__(cls, text)
        number.text = text
        return number


_DECODER = json.JSONDecoder(parse_float=_Number)


def is_json(file: TextFile) -> bool:
    return bool(_START.match(_below_comments(file.start)))


def _below_comments(text: str) -> str:
    return _LEADING_COMMENTS.sub("", text, count=1).strip()


def open_json(file: TextFile) -> Source:
    """Returns a file that has an object on each line, or one list of such objects."""
    if not _is_json_lines(_below_comments(file.start)):
        listed = _listed_records(file)
        return _json_source(file, lambda: iter(listed), listed)

    def records() -> Iterator[_Record]:
        for number, line in enumerate(file.lines(), 1):
            yield _record_on(line, number, file)

    return _json_source(file, records, _records_with_new_keys(file))


def _record_on(line: str, number: int, file: TextFile) -> _Record:
    where = f"Line {number:,} of {file.path.name}"
    is_case = line.strip() and not _COMMENT.match(line)
    return _flat(_parsed(line, where), where) if is_case else {}


def _records_with_new_keys(file: TextFile) -> Iterator[_Record]:
    """Writers leave out the keys whose values are missing, so any line may bring a new one."""
    shapes: set[str] = set()
    for number, line in enumerate(file.lines(), 1):
        # Lines that differ only in their values have the same keys, and need not be parsed.
        shape = _VALUE.sub("", line)
        if shape not in shapes:
            if len(shapes) < _SHAPES_KEPT:
                shapes.add(shape)
            yield _record_on(line, number, file)


def _is_json_lines(text: str) -> bool:
    """A lone object that holds lists is more likely columns of cases than one case."""
    first_line, _, rest = text.partition("\n")
    is_whole_object = first_line.startswith("{") and first_line.rstrip().endswith("}")
    return is_whole_object and bool(rest or not re.search(r":\s*\[", first_line))


def _listed_records(file: TextFile) -> list[_Record]:
    name, lines, length = file.path.name, [], 0
    for line in file.lines():
        lines.append("\n" if _COMMENT.match(line) else line)
        length += len(line)
        limits.require_at_most(length, limits.FILE_BYTES, f"characters of JSON in {name}")
    filled = [line for line in lines if line.strip()]
    if len(filled) > 1 and all(line.startswith("[") for line in filled):
        raise InputError(f"{name} has a JSON list on each line, which is not read; {_EXPECTED}.")
    content = _parsed("".join(lines), name)
    if not isinstance(content, list):
        raise InputError(f"{name} is nested JSON, which is not read; {_EXPECTED}.")
    return [_flat(entry, name) for entry in content]


def _parsed(text: str, where: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as fault:
        raise InputError(f"{where} is damaged or is not flat JSON: {fault}.") from None


def _flat(entry: Any, where: str) -> _Record:
    """Returns an object's values as text. Whatever is nested stays JSON."""
    if not isinstance(entry, dict):
        shape = "nested JSON" if isinstance(entry, list) else "JSON without names"
        raise InputError(f"{where} is {shape}, which is not read; {_EXPECTED}.")
    return {key: _text(value) for key, value in entry.items()}


def _text(value: Any) -> str:
    if isinstance(value, _Number):
        return value.text
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(each, int | float) for each in value):
        return f"[{', '.join(map(_text, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _json_source(
    file: TextFile, records: Callable[[], Iterator[_Record]], examples: Iterable[_Record]
) -> Source:
    """Between them, the `examples` have every key."""
    keys: dict[str, str] = {}
    for record in examples:
        keys |= record
        limits.require_at_most(len(keys), limits.CASE_COLUMNS, f"keys in {file.path.name}")
    if not keys:
        raise InputError(f"{file.path.name} has no usable cases.")
    columns = list(keys)

    def frame_of(piece: Iterable[_Record]) -> pl.DataFrame:
        rows = [[record.get(key, "") for key in columns] for record in piece]
        return text_frame(rows, len(columns))

    def frames() -> Iterator[pl.DataFrame]:
        remaining = records()
        while piece := list(islice(remaining, rows_per_piece(4 * len(columns)))):
            yield frame_of(piece)

    head = frame_of(filter(None, islice(records(), HEAD_ROWS)))
    return Source(file.path.name, columns, frames, head, notes=file.notes)


# Weka's predictions as CSV: `3,2:ash,1:oak,+,*0.55,0.15,0.3` under `inst#,actual,predicted,…`.
#
# The columns of the distribution have no names. A class's place among them is the number before
# its name, wherever it occurs as `actual` or `predicted`.

_HEADER = re.compile(r'\s*"?inst#"?([,;\t]| +) *"?actual"?[,;\t ]+"?predicted\b')
_ACTUAL, _PREDICTED, _DISTRIBUTION = 1, 2, 4
_NUMBERED_CLASS = re.compile(r"(\d{1,6}):(.*)", re.DOTALL)
# What Weka goes on to print after the predictions.
_NEXT_SECTION = ("===", "Time taken")


def open_weka(file: TextFile) -> Source | None:
    """Returns None unless the file is Weka's."""
    if "inst#" not in file.start:
        return None
    for lines_above, line in enumerate(re.split(r"\r\n?|\n", file.start), 1):
        if found := _HEADER.match(line):
            if found[1].startswith(" "):
                raise InputError(
                    f"{file.path.name} is Weka's plain text, whose values are separated by spaces. "
                    "Have Weka output the predictions as CSV, with their distribution."
                )
            return _weka_source(_WekaReader(file, found[1], lines_above), line)
    return None


@dataclass(frozen=True)
class _WekaReader:
    file: TextFile
    separator: str
    lines_above: int

    def cells(self, line: str) -> list[str]:
        quoted = r"""(?:\d+:)?'(?:[^'\\]|\\.)*'|"[^"]*\""""
        cell = rf"(?:^|{self.separator})((?:{quoted})(?={self.separator}|$)|[^{self.separator}]*)"
        return [text.strip().strip('"') for text in re.findall(cell, line.rstrip("\r\n"))]

    def rows(self) -> Iterator[list[str]]:
        for line in islice(self.file.lines(), self.lines_above, None):
            if line.startswith(_NEXT_SECTION):
                return
            yield self.cells(line)


def _unquoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] == "'":
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return text


def _cleaned(row: list[str], classes: int) -> list[str]:
    """Returns the row without the numbers before its classes and the star on the likeliest."""
    cleaned = [_unquoted(cell) for cell in row]
    for at, cell in enumerate(cleaned):
        if at in (_ACTUAL, _PREDICTED) and (found := _NUMBERED_CLASS.fullmatch(cell)):
            cleaned[at] = _unquoted(found[2])
        elif _DISTRIBUTION <= at < _DISTRIBUTION + classes:
            cleaned[at] = cell.removeprefix("*")
    return cleaned


def _class_names(reader: _WekaReader, classes: int) -> dict[int, str]:
    """Reads on until every class has occurred, which in a sorted file may be near the end."""
    names: dict[int, str] = {}
    for row in reader.rows():
        for cell in row[_ACTUAL : _PREDICTED + 1]:
            found = _NUMBERED_CLASS.fullmatch(_unquoted(cell))
            if found and found[2] != "?" and 1 <= int(found[1]) <= classes:
                names[int(found[1]) - 1] = _unquoted(found[2])
        if len(names) == classes:
            break
    return names


def _weka_source(reader: _WekaReader, header_line: str) -> Source:
    columns = [_unquoted(cell) for cell in reader.cells(header_line)]
    first_rows = [row for row in islice(reader.rows(), HEAD_ROWS) if any(row)]
    classes, unnamed = 0, []
    if first_rows and columns[_DISTRIBUTION : _DISTRIBUTION + 1] == ["distribution"]:
        attributes = [name for name in columns[_DISTRIBUTION + 1 :] if name]
        classes = max(0, len(first_rows[0]) - _DISTRIBUTION - len(attributes))
        names = _class_names(reader, classes)
        unnamed = [_DISTRIBUTION + at for at in range(classes) if at not in names]
        headings = [
            f"P({names[at]})" if at in names else f"class #{at + 1}" for at in range(classes)
        ]
        columns = [*columns[:_DISTRIBUTION], *headings, *attributes]

    def frames() -> Iterator[pl.DataFrame]:
        rows = reader.rows()
        while piece := list(islice(rows, rows_per_piece(len(columns)))):
            yield text_frame([_cleaned(row, classes) for row in piece], len(columns))

    return Source(
        reader.file.path.name,
        columns,
        frames,
        text_frame([_cleaned(row, classes) for row in first_rows], len(columns)),
        first_row=reader.lines_above + 1,
        separator=reader.separator,
        needs_mark=reader.file.needs_mark,
        notes=reader.file.notes,
        unnamed_class=unnamed[0] if len(unnamed) == 1 else None,
    )
