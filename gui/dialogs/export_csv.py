"""Which view's table to export, and with which separator and decimal mark."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QWidget

from engine.core.findings import InputError
from engine.core.tables import Table
from engine.core.wording import DISPLAY
from engine.files.csv_export import Dialect
from engine.reporting.memo.composing import exported_tables
from engine.reporting.memo.topic import Topic
from gui.prompts.form import Form
from gui.session.runner import Lane
from gui.tables.result_table import ResultTable
from gui.widgets import Combo

_SEPARATORS = {"Comma": ",", "Semicolon": ";", "Tab": "\t"}
_DECIMALS = {"Point (0.5)": ".", "Comma (0,5)": ","}
_ROWS_PREVIEWED = 7


class ExportDialog(Form):
    def __init__(self, parent: QWidget, lane: Lane, topics: Sequence[Topic]) -> None:
        super().__init__(parent, "Export CSV", "Export…", 640)
        self._lane, self._topics = lane, topics
        self._tables: list[Table] = []
        self.view = Combo("View", "The view whose tables to offer.", [t.name for t in topics], 30)
        self.choice = Combo("Table", "The table to export.", characters=30)
        self.separator = Combo("Separator", "What parts the columns.", list(_SEPARATORS))
        self.decimal = Combo("Decimal mark", "What your spreadsheet expects.", list(_DECIMALS))
        if DISPLAY.decimal == ",":
            self.separator.setCurrentText("Semicolon")
            self.decimal.setCurrentText("Comma (0,5)")
        _remember(self.separator, "csv/separator")
        _remember(self.decimal, "csv/decimal")
        self._preview = ResultTable("The first rows. The file has every row, at full precision.")
        self._preview.most_rows = 0
        self._preview.setMinimumHeight(200)
        self.add("View", self.view)
        self.add("Table", self.choice)
        self.add("Separator", self.separator)
        self.add("Decimal mark", self.decimal)
        self.add("", self._preview)
        self.view.currentIndexChanged.connect(self._work_out)
        self.choice.currentIndexChanged.connect(self._show_table)
        self.finished.connect(lambda: lane.drop())
        self._work_out()

    @property
    def table(self) -> Table:
        return self._tables[self.choice.currentIndex()]

    @property
    def dialect(self) -> Dialect:
        separator, decimal = self.separator.currentText(), self.decimal.currentText()
        return Dialect(_SEPARATORS[separator], _DECIMALS[decimal])

    def _work_out(self) -> None:
        topic = self._topics[self.view.currentIndex()]
        self._offer([], instead="Working it out…")
        self._lane.run(lambda: exported_tables(topic.report.tables), self._offer, self._refuse)

    def _offer(self, tables: list[Table], instead: str = "This view has no table.") -> None:
        self._tables = tables
        self.choice.offer([table.title for table in tables] or [instead], 0)
        self.choice.setEnabled(bool(tables))
        self.show_fault("")
        self.ok.setEnabled(bool(tables))
        self._show_table()

    def _refuse(self, refusal: InputError) -> None:
        self._offer([])
        self.show_fault(str(refusal))

    def _show_table(self) -> None:
        if self._tables:
            self._preview.show_table(replace(self.table, rows=self.table.rows[:_ROWS_PREVIEWED]))
        else:
            self._preview.show_table(Table("", "", (), ()))


def _remember(combo: Combo, setting: str) -> None:
    combo.setCurrentText(str(QSettings().value(setting, "")))
    combo.textActivated.connect(lambda text: QSettings().setValue(setting, text))
