"""A text file as a stream in any encoding, and the cases in JSON or in Weka's predictions."""

import codecs
import gzip
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from engine.cases.sources.frames import (
    HEAD_ROWS,
    Source,
    explain_read_errors,
    rows_per_piece,
    text_frame,
)
from engine.core import limits
from engine.core.findings import Finding, InputError
from engine.core.progress import checkpoint
from engine.files.importers import grids

_HEAD_BYTES = 1 << 20
_GZIP_START = b"\x1f\x8b"
_LINES_PER_CHECKPOINT = 10_000
_LONE_RETURN = re.compile(r"\r(?!\n|\Z)")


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
    def open(self) -> Iterator["TextStream"]:
        # Polars takes UTF-8, so that needs no recoding, unless some line ends in a lone CR.
        is_ready = self.encoding == "utf-8" and not _LONE_RETURN.search(self.start)
        with explain_read_errors(self.path.name), _unpacked(self.path) as (stream, file):
            contents = stream if is_ready else io.TextIOWrapper(stream, self.encoding, newline="")
            yield TextStream(self.path, contents, file)

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            for number in count(1):
                if number % _LINES_PER_CHECKPOINT == 0:
                    stream.show_progress()
                if not (line := stream.read_line(number)):
                    return
                yield line.decode().removeprefix("\ufeff")


@dataclass(frozen=True)
class TextStream:
    """Gives a file's text as UTF-8."""

    path: Path
    contents: IO[bytes] | IO[str]
    # The file itself, perhaps gzipped, whose position shows the progress.
    file: IO[bytes]

    def show_progress(self) -> None:
        checkpoint(self.file.tell() / self.path.stat().st_size)

    def read(self, size: int) -> bytes:
        return _as_utf8(self.contents.read(size))

    def read_line(self, row: int, begun: bytes = b"") -> bytes:
        """Returns the rest of a line, of which `begun` has been read already."""
        rest = _as_utf8(self.contents.readline(limits.CASE_ROW_BYTES + 3))
        if len(begun) + len(rest) > limits.CASE_ROW_BYTES:
            self.require_short(begun + rest, f"near row {row:,}")
        return rest

    def require_short(self, row: bytes, place: str) -> None:
        what = f"or more bytes in one row of {self.path.name}, {place}"
        limits.require_at_most(len(row.rstrip(b"\r\n")), limits.CASE_ROW_BYTES, what)


def _as_utf8(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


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


_COMMENT = re.compile(r"\s*(?:#|//)")
_LEADING_COMMENTS = re.compile(r"(?:\s*(?:#|//).*)*")
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{"]|-?[\d.]+\s*,))')
_EXPECTED_JSON = "expected an object for each case, with a key for each class's probability"
_JSON_VALUE = re.compile(r'": ?(?:[-\d.eE+]+|"[^"\\]*")(?=[,}])')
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
    return bool(_JSON_START.match(_below_comments(file.start)))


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
    return _flatten_record(_parse_json(line, where), where) if is_case else {}


def _records_with_new_keys(file: TextFile) -> Iterator[_Record]:
    """Writers leave out the keys whose values are missing, so any line may bring a new one."""
    shapes: set[str] = set()
    for number, line in enumerate(file.lines(), 1):
        # Lines that differ only in their values have the same keys, and need not be parsed.
        shape = _JSON_VALUE.sub("", line)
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
        raise InputError(
            f"{name} has a JSON list on each line, which is not read; {_EXPECTED_JSON}."
        )
    content = _parse_json("".join(lines), name)
    if not isinstance(content, list):
        raise InputError(f"{name} is nested JSON, which is not read; {_EXPECTED_JSON}.")
    return [_flatten_record(entry, name) for entry in content]


def _parse_json(text: str, where: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as fault:
        raise InputError(f"{where} is damaged or is not flat JSON: {fault}.") from None


def _flatten_record(entry: Any, where: str) -> _Record:
    """Returns an object's values as text. Whatever is nested stays JSON."""
    if not isinstance(entry, dict):
        shape = "nested JSON" if isinstance(entry, list) else "JSON without names"
        raise InputError(f"{where} is {shape}, which is not read; {_EXPECTED_JSON}.")
    return {key: _json_text(value) for key, value in entry.items()}


def _json_text(value: Any) -> str:
    if isinstance(value, _Number):
        return value.text
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(each, int | float) for each in value):
        return f"[{', '.join(map(_json_text, value))}]"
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


_WEKA_HEADER = re.compile(r'\s*"?inst#"?([,;\t]| +) *"?actual"?[,;\t ]+"?predicted\b')
_ACTUAL, _PREDICTED, _DISTRIBUTION = 1, 2, 4
_NUMBERED_CLASS = re.compile(r"(\d{1,6}):(.*)", re.DOTALL)
# What Weka goes on to print after the predictions.
_NEXT_SECTION = ("===", "Time taken")


def open_weka(file: TextFile) -> Source | None:
    """Returns None unless the file is Weka's, with rows like `3,2:ash,1:oak,+,*0.55,0.15,0.3`.

    The columns of the distribution have no names. A class's place among them is the number before
    its name, wherever it occurs as `actual` or `predicted`.
    """
    if "inst#" not in file.start:
        return None
    for lines_above, line in enumerate(re.split(r"\r\n?|\n", file.start), 1):
        if found := _WEKA_HEADER.match(line):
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


def _unquote(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] == "'":
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return text


def _clean_weka_row(row: list[str], classes: int) -> list[str]:
    """Returns the row without the numbers before its classes and the star on the likeliest."""
    cleaned = [_unquote(cell) for cell in row]
    for at, cell in enumerate(cleaned):
        if at in (_ACTUAL, _PREDICTED) and (found := _NUMBERED_CLASS.fullmatch(cell)):
            cleaned[at] = _unquote(found[2])
        elif _DISTRIBUTION <= at < _DISTRIBUTION + classes:
            cleaned[at] = cell.removeprefix("*")
    return cleaned


def _find_weka_classes(reader: _WekaReader, classes: int) -> dict[int, str]:
    """Reads on until every class has occurred, which in a sorted file may be near the end."""
    names: dict[int, str] = {}
    for row in reader.rows():
        for cell in row[_ACTUAL : _PREDICTED + 1]:
            found = _NUMBERED_CLASS.fullmatch(_unquote(cell))
            if found and found[2] != "?" and 1 <= int(found[1]) <= classes:
                names[int(found[1]) - 1] = _unquote(found[2])
        if len(names) == classes:
            break
    return names


def _weka_source(reader: _WekaReader, header_line: str) -> Source:
    columns = [_unquote(cell) for cell in reader.cells(header_line)]
    first_rows = [row for row in islice(reader.rows(), HEAD_ROWS) if any(row)]
    classes, unnamed = 0, []
    if first_rows and columns[_DISTRIBUTION : _DISTRIBUTION + 1] == ["distribution"]:
        attributes = [name for name in columns[_DISTRIBUTION + 1 :] if name]
        classes = max(0, len(first_rows[0]) - _DISTRIBUTION - len(attributes))
        names = _find_weka_classes(reader, classes)
        unnamed = [_DISTRIBUTION + at for at in range(classes) if at not in names]
        headings = [
            f"P({names[at]})" if at in names else f"class #{at + 1}" for at in range(classes)
        ]
        columns = [*columns[:_DISTRIBUTION], *headings, *attributes]

    def frames() -> Iterator[pl.DataFrame]:
        rows = reader.rows()
        while piece := list(islice(rows, rows_per_piece(len(columns)))):
            yield text_frame([_clean_weka_row(row, classes) for row in piece], len(columns))

    return Source(
        reader.file.path.name,
        columns,
        frames,
        text_frame([_clean_weka_row(row, classes) for row in first_rows], len(columns)),
        first_row=reader.lines_above + 1,
        separator=reader.separator,
        needs_mark=reader.file.needs_mark,
        notes=reader.file.notes,
        unnamed_class=unnamed[0] if len(unnamed) == 1 else None,
    )
