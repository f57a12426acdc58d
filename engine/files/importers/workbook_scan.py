"""Looks through an xlsx or ods file for what calamine would get wrong, before it reads the file.

Calamine allocates the whole rectangle around a sheet's cells and copies repeated text into each, so
a file of a few hundred bytes can exhaust memory and end the process. It also reads an error cell as
a blank, and a formula that was never calculated as a blank or as 0.
"""

import io
import re
from collections.abc import Iterator
from itertools import product
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from engine.core import limits
from engine.core.numbers import UNCALCULATED

# What stands in place of a value, by row and column from 0.
Faults = dict[tuple[int, int], str]

_CELL_BYTES = 32
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_USE = re.compile(rb'\bt="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})<')
_ROW_END = re.compile(rb".*</(?:\w+:)?row>", re.DOTALL)
_FORMULA_OR_ERROR = re.compile(rb'<(?:\w+:)?f[ >/]|\bt="e"')
_CELL = re.compile(rb'<(?:\w+:)?c ([^>]*?\br="([A-Z]+)(\d+)"[^>]*)(?<!/)>(.*?)</(?:\w+:)?c>', re.S)
_VALUE = re.compile(rb"<(?:\w+:)?[vt](?: [^>]*)?>([^<]*)<")
_ODS_CONTENTS = frozenset(
    ["table:formula", "office:value", "office:value-type"]
    + [f"office:{kind}-value" for kind in ("string", "date", "time", "boolean")]
)


class _Tally:
    def __init__(self, name: str, most_cells: int) -> None:
        self._name, self._most_cells = name, most_cells
        self._bytes = self._rows = self._columns = 0

    def add_bytes(self, count: int) -> None:
        self._bytes += count
        what = f"bytes in {self._name} once unpacked"
        limits.require_at_most(self._bytes, limits.UNPACKED_BYTES, what)

    def start_sheet(self) -> None:
        self._rows = self._columns = 0

    def reach(self, row: int, column: int) -> None:
        if row > self._rows or column > self._columns:
            before = self._rows * self._columns
            self._rows, self._columns = max(self._rows, row), max(self._columns, column)
            cells = self._rows * self._columns
            limits.require_at_most(cells, self._most_cells, f"cells in a sheet of {self._name}")
            self.add_bytes(_CELL_BYTES * (cells - before))


def scan_workbook(data: bytes, name: str, most_cells: int) -> dict[str, Faults]:
    """Returns each sheet's cells that have no value. Raises InputError if it is past a limit."""
    with ZipFile(io.BytesIO(data)) as archive:
        _Tally(name, most_cells).add_bytes(sum(part.file_size for part in archive.infolist()))
        if "content.xml" in archive.namelist():
            return _scan_ods(archive, _Tally(name, most_cells))
        _measure_xlsx(archive, _Tally(name, most_cells))
        return _faults_in_xlsx(archive)


def _pieces(archive: ZipFile, member: str) -> Iterator[bytes]:
    """Yields a file of the archive in pieces, which end where a sheet's rows do."""
    rest = b""
    with archive.open(member) as file:
        while piece := file.read(1 << 22):
            whole_rows = _ROW_END.match(piece)
            end = whole_rows.end() if whole_rows else len(piece)
            yield rest + piece[:end]
            rest = piece[end:]
    yield rest


def _column_number(letters: bytes) -> int:
    """Returns 1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))


def _measure_xlsx(archive: ZipFile, tally: _Tally) -> None:
    lengths = [0]
    for member in archive.namelist():
        if member.lower().endswith("sharedstrings.xml"):
            for piece in _pieces(archive, member):
                continued, *begun = map(len, _SHARED_TEXT.split(piece))
                lengths[-1] += continued
                lengths += begun
    # The first entry is what stands before any text.
    del lengths[0]
    for member in archive.namelist():
        tally.start_sheet()
        for piece in _pieces(archive, member) if "worksheets/" in member else ():
            if found := _FILLED_CELL.findall(piece):
                widest = max({letters for letters, _ in found}, key=lambda x: (len(x), x))
                last_row = max(int(row) for row in {row for _, row in found})
                tally.reach(last_row, _column_number(widest))
            uses = map(int, _SHARED_USE.findall(piece))
            tally.add_bytes(sum(lengths[at] for at in uses if at < len(lengths)))


def _faults_in_xlsx(archive: ZipFile) -> dict[str, Faults]:
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    # Programs that cannot calculate write 0 for each formula, and ask for this.
    awaits_calculation = any(
        setting.get("fullCalcOnLoad") in ("1", "true") for setting in book.iterfind("{*}calcPr")
    )
    faults = {}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        member = "xl/" + targets[link].removeprefix("/").removeprefix("xl/")
        if member in archive.namelist():
            faults[sheet.get("name", "")] = _faults_in_sheet(archive, member, awaits_calculation)
    return faults


def _faults_in_sheet(archive: ZipFile, member: str, awaits_calculation: bool) -> Faults:
    faults: Faults = {}
    for piece in filter(_FORMULA_OR_ERROR.search, _pieces(archive, member)):
        for attributes, letters, row, content in _CELL.findall(piece):
            if not _FORMULA_OR_ERROR.search(attributes + content):
                continue
            place = int(row) - 1, _column_number(letters) - 1
            value = b"".join(_VALUE.findall(content)).decode()
            # A formula's result may be empty text.
            has_no_value = not value and b't="str"' not in attributes
            if b't="e"' in attributes and value:
                faults[place] = value
            elif has_no_value or (value == "0" and awaits_calculation):
                faults[place] = UNCALCULATED
    return faults


def _scan_ods(archive: ZipFile, tally: _Tally) -> dict[str, Faults]:
    sheets: dict[str, Faults] = {}
    faults: Faults = {}
    # The copies of the error cell whose text comes next.
    errors: list[tuple[int, int]] = []
    row = column = 0
    rows = copies = 1

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, rows, copies, faults, errors
        if tag in ("table:table-cell", "table:covered-table-cell"):
            columns = abs(int(attributes.get("table:number-columns-repeated", 1)))
            column, copies = column + columns, rows * columns
            errors = []
            # Formatting alone is often repeated to the end of the sheet, and costs nothing.
            if not _ODS_CONTENTS.isdisjoint(attributes):
                tally.reach(row, column)
                if copies > 1:
                    tally.add_bytes(copies * sum(map(len, attributes.values())))
                places = product(range(row - rows, row), range(column - columns, column))
                if attributes.get("calcext:value-type") == "error":
                    errors = list(places)
                elif "table:formula" in attributes and "office:value-type" not in attributes:
                    # Its result may be empty text, which the next paragraph would show.
                    errors = list(places)
                    faults.update(dict.fromkeys(errors, UNCALCULATED))
        elif tag == "text:p":
            faults.update(dict.fromkeys(errors, ""))
        elif tag == "table:table-row":
            rows = abs(int(attributes.get("table:number-rows-repeated", 1)))
            row, column = row + rows, 0
        elif tag == "table:table":
            row, faults = 0, sheets.setdefault(attributes.get("table:name", ""), {})
            tally.start_sheet()
        elif tag == "text:s":
            tally.add_bytes(copies * abs(int(attributes.get("text:c", 1))))

    def text(characters: str) -> None:
        if copies > 1:
            tally.add_bytes(copies * len(characters.strip()))
        if characters.strip():
            faults.update(dict.fromkeys(errors, characters.strip()))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.CharacterDataHandler = text
    for piece in _pieces(archive, "content.xml"):
        parser.Parse(piece)
    return sheets
