"""Cases in text files: CSV, TSV, JSON and Weka's predictions."""

import gzip
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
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
from engine.files.importers.grids import decoded
from engine.files.importers.headings import header_of_cases, header_of_table
from engine.files.importers.numbers import looks_numeric, rough_value

# The start of a text file of cases, and its lines, unpacked if it is gzipped.

_HEAD_BYTES = 1 << 20
_GZIP_START = b"\x1f\x8b"
_UTF8_MARK = b"\xef\xbb\xbf"
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
_LINES_PER_CHECKPOINT = 10_000


@dataclass(frozen=True)
class TextFile:
    path: Path
    # Whole lines from the start of the file.
    start: str
    encoding: str
    has_mark: bool
    notes: tuple[Finding, ...]

    def lines(self) -> Iterator[str]:
        with explained(self.path.name), unpacked(self.path) as (stream, file):
            size = self.path.stat().st_size
            text = io.TextIOWrapper(stream, self.encoding)
            number = 0
            while line := text.readline(limits.CASE_ROW_BYTES + 1):
                number += 1
                if number % _LINES_PER_CHECKPOINT == 0:
                    checkpoint(file.tell() / size)
                if len(line) > limits.CASE_ROW_BYTES:
                    what = f"or more characters in line {number:,} of {self.path.name}"
                    limits.require_at_most(len(line), limits.CASE_ROW_BYTES, what)
                yield line.removeprefix("\ufeff")


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yields the contents, and the file itself, whose position shows the progress."""
    with path.open("rb") as file:
        is_packed = file.peek(2).startswith(_GZIP_START)
        yield (cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file), file


def open_text_file(path: Path, encoding: str) -> TextFile:
    with unpacked(path) as (stream, _):
        head = stream.read(_HEAD_BYTES)
    if not head.strip():
        raise InputError(f"{path.name} is empty.")
    if len(head) == _HEAD_BYTES:
        # A character cut in two would make Unicode look like another encoding.
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head
        if b"\0" in head:
            head = head[: len(head) - len(head) % 4]
    found = decoded(head, path.name, encoding)
    has_mark = head.startswith((_UTF8_MARK, *_WIDE_MARKS))
    return TextFile(path, found.text, found.encoding, has_mark, found.notes)


# The names of the columns in a text file or a sheet, and where its cases start.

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
    top = header_of_cases(trimmed)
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
    top = header_of_table(rows)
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


# Cases as CSV or TSV.

_HEAD_LINES = 400
# Polars would map a whole CSV file into memory, so it is handed one piece at a time.
PIECE_BYTES = 6 << 20


def open_delimited(file: TextFile, stated_names: Sequence[str]) -> Source:
    """Returns the file as a source of cases. `stated_names` stand in for a header."""
    name = file.path.name
    grids.require_not_space_separated(file.start, name)
    separator, start = grids.separator_of(file.start)
    lines = io.StringIO(file.start[start:], newline="").readlines()[:_HEAD_LINES]
    rows, line_ends = grids.split_lines(lines, separator)
    if not any(map(any, rows)):
        raise InputError(f"{name} has no row of column names within its first megabyte.")
    if len(stated_names) == 1 and _is_one_column_with_decimal_commas(rows, separator):
        separator, rows = ";", [[",".join(row)] for row in rows]
    header = header_in(rows, stated_names, name)
    columns = header.names
    body = [row for row in rows[header.rows_above :] if any(row)]
    if len(columns) == 1 and _is_one_column_with_decimal_commas(body, separator):
        separator, body = ";", [[",".join(row)] for row in body]
    elif separator != "," and body and all(len(r) == len(columns) + 1 and r[-1] for r in body):
        # R's write.table gives the column of row names no heading.
        columns = ["", *columns]
    lines_above = line_ends[header.rows_above - 1] if header.rows_above else 0
    if start:
        lines_above += 1
    _require_named(body[:1], len(columns), lines_above + 1, Remedy("header"))
    # Polars does not see a quote that has a space before it.
    untrimmed = chain(*grids.split_lines(lines, separator, trims=False)[0])
    has_spaced_quotes = any(cell.startswith(' "') for cell in untrimmed)
    reader = _DelimitedReader(file, separator, len(columns), lines_above, has_spaced_quotes)
    return Source(
        name,
        columns,
        reader.frames,
        text_frame(body, len(columns)),
        first_row=lines_above + 1,
        separator=separator,
        needs_mark=file.has_mark or not reader.is_plain_utf8,
        notes=(*file.notes, *header.notes),
        lacks_header=header.is_missing,
    )


def _is_one_column_with_decimal_commas(rows: Sequence[Sequence[str]], separator: str) -> bool:
    if separator != "," or not any(len(row) > 1 for row in rows):
        return False
    return all(looks_numeric(",".join(row)) for row in rows if any(row))


@dataclass(frozen=True)
class _DelimitedReader:
    file: TextFile
    separator: str
    width: int
    lines_above: int
    has_spaced_quotes: bool

    @property
    def is_plain_utf8(self) -> bool:
        """Whether polars can take the bytes as they are, line ends included."""
        return self.file.encoding == "utf-8" and "\n" in self.file.start

    def frames(self) -> Iterator[pl.DataFrame]:
        path, row = self.file.path, self.lines_above + 1
        with explained(path.name), unpacked(path) as (stream, file):
            size = path.stat().st_size
            content = stream if self.is_plain_utf8 else io.TextIOWrapper(stream, self.file.encoding)
            for _ in range(self.lines_above):
                content.readline(limits.CASE_ROW_BYTES)
            while piece := _as_utf8(content.read(PIECE_BYTES)):
                checkpoint(file.tell() / size)
                if row == 1:
                    piece = piece.removeprefix("\ufeff".encode())
                parts, quotes, extra = [piece], _count_quotes(piece), 0
                # Go on to the end of a row, which is a line end outside quotes.
                while quotes % 2 or not parts[-1].endswith(b"\n"):
                    if not (line := _as_utf8(content.readline(1 << 20))):
                        break
                    parts.append(line)
                    quotes += _count_quotes(line)
                    extra += len(line)
                    what = f"bytes in one row of {path.name}, after row {row:,}"
                    limits.require_at_most(
                        extra, limits.CASE_ROW_BYTES, f"{what} (is a quote left open?)"
                    )
                frame = self._parsed(parts, quotes, row)
                row += len(frame)
                yield frame

    def _parsed(self, parts: list[bytes], quotes: int, first_row: int) -> pl.DataFrame:
        if not self.has_spaced_quotes and quotes % 2 == 0:
            header = (self.separator.join(map(str, range(self.width))) + "\n").encode()
            data = b"".join([header, *parts])
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_csv(data, separator=self.separator, infer_schema=False)
                # What polars makes of stray quotes is undefined, so it must have seen every line.
                if not quotes or len(frame) == data.removesuffix(b"\n").count(b"\n"):
                    return frame
        # The slower reader allows a quote inside a value, and can say which row is at fault.
        lines = io.StringIO(b"".join(parts).decode(), newline="")
        rows = grids.split_lines(lines, self.separator, self.has_spaced_quotes)[0]
        _require_named(rows, self.width, first_row)
        if quotes % 2 and rows[-1] and "\n" in rows[-1][-1]:
            raise InputError(
                f"Row {first_row + len(rows) - 1:,} opens a quote that is never closed."
            )
        return text_frame(rows, self.width)


def _as_utf8(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _count_quotes(data: bytes) -> int:
    # Looking for one is several times faster than counting none.
    return data.count(b'"') if b'"' in data else 0


def _require_named(
    rows: Sequence[Sequence[str]], width: int, first_row: int, remedy: Remedy | None = None
) -> None:
    for at, cells in enumerate(rows, first_row):
        if any(cells[width:]):
            message = f"Row {at:,} has {len(cells)} values under {counted(width, 'column name')}."
            raise InputError(error(message, remedy=remedy))


# Cases as JSON: an object on each line, or one list of such objects.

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
    return bool(_START.match(file.start))


def open_json(file: TextFile) -> Source:
    if not _is_json_lines(file.start.strip()):
        listed = _listed_records(file)
        return _json_source(file, lambda: iter(listed), listed)

    def records() -> Iterator[_Record]:
        for number, line in enumerate(file.lines(), 1):
            yield _record_on(line, number, file)

    return _json_source(file, records, _records_with_new_keys(file))


def _record_on(line: str, number: int, file: TextFile) -> _Record:
    where = f"Line {number:,} of {file.path.name}"
    return _flat(_parsed(line, where), where) if line.strip() else {}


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
        lines.append(line)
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
    """A list of numbers becomes a column for each. Anything else that is nested stays JSON."""
    if not isinstance(entry, dict):
        shape = "nested JSON" if isinstance(entry, list) else "JSON without names"
        raise InputError(f"{where} is {shape}, which is not read; {_EXPECTED}.")
    record: _Record = {}
    for key, value in entry.items():
        if isinstance(value, list) and _are_scores(value):
            record |= {f"{key}[{at}]": _text(score) for at, score in enumerate(value)}
        else:
            record[key] = _text(value)
    return record


def _are_scores(values: list[Any]) -> bool:
    are_numbers = all(isinstance(value, int | float) for value in values)
    return are_numbers and any(isinstance(value, float) for value in values)


def _text(value: Any) -> str:
    if isinstance(value, _Number):
        return value.text
    if value is None or isinstance(value, str):
        return value or ""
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

    head = frame_of(islice(records(), HEAD_ROWS))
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
        needs_mark=reader.file.has_mark,
        notes=reader.file.notes,
        unnamed_class=unnamed[0] if len(unnamed) == 1 else None,
    )
