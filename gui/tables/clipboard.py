"""Cells to and from the clipboard."""

from collections.abc import Sequence

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from engine.core.tables import Row, Table
from engine.core.wording import DISPLAY
from engine.files import csv_export
from engine.reporting.memo import html_out
from gui.tables import full_values

EXCEL_XML = 'application/x-qt-windows-mime;value="XML Spreadsheet"'
_MOST_AS_HTML = 50_000


def copy(rows: Sequence[Row]) -> None:
    dialect = csv_export.Dialect("\t", DISPLAY.decimal)
    text = csv_export.to_text(Table("", "", (), rows), dialect, with_header=False)
    data = QMimeData()
    data.setText(text.replace("\r\n", "\n"))
    if rows and len(rows) * len(rows[0]) <= _MOST_AS_HTML:
        data.setHtml(html_out.for_spreadsheet(rows, DISPLAY.decimal))
    QApplication.clipboard().setMimeData(data)


def text_with_full_values() -> str:
    """The clipboard's text, with any digits that a spreadsheet's number format hid."""
    data = QApplication.clipboard().mimeData()
    if data is None:
        return ""
    if data.hasFormat(EXCEL_XML):
        values = full_values.values_in_excel_xml(bytes(data.data(EXCEL_XML).data()))
    else:
        values = full_values.values_in_html(data.html())
    return full_values.restored(data.text(), values, DISPLAY.decimal) if values else data.text()
