"""Cells to and from the clipboard."""

from collections.abc import Sequence

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from engine.files import csv_out, html_out
from engine.model.report import Row, Table
from engine.model.wording import DISPLAY

_MOST_AS_HTML = 50_000


def copy(rows: Sequence[Row]) -> None:
    data, dialect = QMimeData(), csv_out.Dialect("\t", DISPLAY.decimal)
    data.setText(
        csv_out.to_text(Table("", "", (), rows), dialect, with_header=False).replace("\r\n", "\n")
    )
    if rows and len(rows) * len(rows[0]) <= _MOST_AS_HTML:
        data.setHtml(html_out.for_spreadsheet(rows, DISPLAY.decimal))
    QApplication.clipboard().setMimeData(data)
