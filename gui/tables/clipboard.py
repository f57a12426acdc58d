"""Cells to and from the clipboard, with the digits that a number format hides."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from html.parser import HTMLParser
from typing import NamedTuple
from xml.etree import ElementTree

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from engine.core.tables import Row, Table
from engine.core.wording import DISPLAY
from engine.files import csv_export
from engine.reporting.memo import web_page

# Restores the digits that a spreadsheet's number format hides from copied text.
#
# The clipboard's text holds what was on show, such as 4% for 0.0449. Beside it, Excel on Windows
# puts the values in XML, and LibreOffice puts them in attributes of HTML cells.

# One entry for each cell that is not blank, in reading order. None stands for text.
Values = Sequence[float | None]

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
_VALUE_ATTRIBUTES = ("sdval", "x:num")
_CELL = re.compile(r'"(?:[^"]|"")*"(?=[\t\r\n]|$)|[^\t\r\n]+')
_ONE_NUMBER = re.compile(
    r"(?P<before>\D*?)(?P<digits>[.,]?\d(?:[\d.,'’\s]*\d)?)(?P<power>[eE][+-]?\d{1,3})?(?P<after>\D*)"
)
_FRACTION = re.compile(r"\s*(\d{1,4})/([1-9]\d{0,3})\s*")


def _finite(text: object) -> float | None:
    try:
        value = float(str(text))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def values_in_excel_xml(xml: bytes) -> Values:
    try:
        workbook = ElementTree.fromstring(xml.rstrip(b"\0"))
    except ElementTree.ParseError:
        return []
    return [
        _finite(data.text) if data.get(f"{_EXCEL}Type") == "Number" else None
        for data in workbook.iterfind(f".//{_EXCEL}Cell/{_EXCEL}Data")
        if "".join(data.itertext()).strip()
    ]


class _CellValues(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.values: list[float | None] = []
        self._awaits_text = False
        self._value: float | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("td", "th"):
            self._awaits_text = True
            attributes = dict(attrs)
            self._value = _finite(attributes.get("sdval") or attributes.get("x:num"))

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th"):
            self._awaits_text = False

    def handle_data(self, data: str) -> None:
        if self._awaits_text and data.strip():
            self.values.append(self._value)
            self._awaits_text = False


def values_in_html(html: str) -> Values:
    if not any(name in html for name in _VALUE_ATTRIBUTES):
        return []
    parser = _CellValues()
    parser.feed(html)
    return parser.values


def restored(text: str, values: Values, decimal_mark: str) -> str:
    """The text with its numbers in full. It is unchanged if it hides nothing, or if the values
    do not pair up with its cells."""
    cells = [cell for cell in _CELL.findall(text) if cell.strip()]
    if len(cells) != len(values):
        return text
    numbers = [
        None if value is None else _in_full(cell, Decimal(f"{value:.15g}"), decimal_mark)
        for cell, value in zip(cells, values, strict=True)
    ]
    if not any(number and number.was_rounded for number in numbers):
        return text
    # Every number is rewritten, so that all have the same decimal mark.
    remaining = iter(numbers)

    def rewrite(cell: re.Match[str]) -> str:
        number = next(remaining) if cell[0].strip() else None
        return number.text if number else cell[0]

    return _CELL.sub(rewrite, text)


class _FullNumber(NamedTuple):
    text: str
    was_rounded: bool


def _in_full(shown: str, value: Decimal, decimal_mark: str) -> _FullNumber | None:
    """None unless `shown` is `value` rounded. A date, say, has a value but does not show it."""

    def written(amount: Decimal) -> str:
        return f"{amount.normalize():f}".replace(".", decimal_mark)

    # A column that is too narrow shows ###, and an accounting format shows zero as a dash.
    if set(shown.strip()) == {"#"} or (value == 0 and shown.strip(" $€£\xa0") == "-"):
        return _FullNumber(written(value), was_rounded=True)
    if (fraction := _FRACTION.fullmatch(shown)) and 0 < value < 1:
        is_exact = math.isclose(int(fraction[1]) / int(fraction[2]), value, rel_tol=1e-12)
        return None if is_exact else _FullNumber(written(value), was_rounded=True)
    parts = _ONE_NUMBER.fullmatch(shown)
    if parts is None:
        return None
    size = abs(value) * 100 if "%" in shown else abs(value)
    readings = _readings(parts["digits"], parts["power"] or "")
    if not any(_rounds_to(size, reading) for reading in readings):
        return None
    was_rounded = size not in readings
    if parts["digits"].isdecimal() and not parts["power"] and not was_rounded and value >= 0:
        # Leading zeros may be part of a name, as in the output 010.
        return None
    before = parts["before"]
    # Some formats mark a negative number only by its colour.
    lost_its_sign = value < 0 and not re.search(r"[-−(]", before + parts["after"])
    if lost_its_sign:
        before = f"-{before}"
    return _FullNumber(f"{before}{written(size)}{parts['after']}", was_rounded or lost_its_sign)


def _readings(digits: str, power: str) -> list[Decimal]:
    """What the digits would mean with a decimal point, and with a decimal comma."""
    readings = []
    for mark in ".,":
        kept = re.sub(rf"[^\d{mark}]", "", digits)
        if kept.count(mark) <= 1:
            readings.append(Decimal(kept.replace(mark, ".") + power))
    return readings


def _rounds_to(value: Decimal, shown: Decimal) -> bool:
    last_place = Decimal(1).scaleb(int(shown.as_tuple().exponent))
    return abs(value - shown) <= last_place / 2


EXCEL_XML = 'application/x-qt-windows-mime;value="XML Spreadsheet"'
_MOST_AS_HTML = 50_000


def copy(rows: Sequence[Row]) -> None:
    dialect = csv_export.Dialect("\t", DISPLAY.decimal)
    text = csv_export.to_text(Table("", "", (), rows), dialect, with_header=False)
    data = QMimeData()
    data.setText(text.replace("\r\n", "\n"))
    if rows and len(rows) * len(rows[0]) <= _MOST_AS_HTML:
        data.setHtml(web_page.for_spreadsheet(rows, DISPLAY.decimal))
    QApplication.clipboard().setMimeData(data)


def text_with_full_values() -> str:
    """The clipboard's text, with any digits that a spreadsheet's number format hid."""
    data = QApplication.clipboard().mimeData()
    if data is None:
        return ""
    if data.hasFormat(EXCEL_XML):
        values = values_in_excel_xml(bytes(data.data(EXCEL_XML).data()))
    else:
        values = values_in_html(data.html())
    return restored(data.text(), values, DISPLAY.decimal) if values else data.text()
