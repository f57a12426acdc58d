"""A read-only table of results, of any length, that copies into a spreadsheet as cells."""

from functools import lru_cache
from typing import Any

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QToolTip

from engine.core import limits
from engine.core.numbers import shortened
from engine.core.tables import Table, Typed, Value, displayed
from engine.core.wording import as_shown, number
from gui.tables.cell_painter import COLUMNS, GridModel, Heading, Index, Look
from gui.tables.grid import Grid
from gui.widgets import Item, described, pop_up, tooltip

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_SAMPLED_ROWS = 14
_SAMPLED_COLUMNS = 40


def _is_number(value: Value) -> bool:
    return isinstance(value, int | float | Typed)


class ResultModel(GridModel):
    def __init__(self) -> None:
        super().__init__()
        # The column, and whether it descends.
        self.sorted_by: tuple[int, bool] | None = None
        self._take(Table("", "", (), ()))

    def _take(self, table: Table) -> None:
        self.table = table
        self._length = len(table.rows)
        self.row = lru_cache(maxsize=200)(table.rows.__getitem__)
        # A word among numbers, such as "never", is aligned with them.
        self._numeric_columns = {
            column
            for row in range(min(self._length, _SAMPLED_ROWS))
            for column, value in enumerate(self.row(row)[:_SAMPLED_COLUMNS])
            if _is_number(value)
        }

    def show(self, table: Table) -> None:
        """A table of the same shape keeps the selection and the scroll position."""
        if len(table.rows) == self._length and len(table.columns) == len(self.table.columns):
            self._take(table)
        else:
            self.beginResetModel()
            self._take(table)
            self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self._length

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns)

    def look(self, row: int, column: int) -> Look:
        value = self.row(row)[column]
        is_best = (row, column) in self.table.best
        text = as_shown(value) if isinstance(value, Typed) else displayed(value)
        if is_best and _is_number(value):
            text = f"✓ {text}"
        is_number = _is_number(value) or column in self._numeric_columns
        return Look(text, is_number, is_bold=is_best)

    def heading(self, at: int, orientation: Qt.Orientation) -> Heading:
        name = self.table.columns[at]
        if self.sorted_by:
            sorted_column, descends = self.sorted_by
            if at == sorted_column:
                name = f"▼{name}" if descends else f"▲{name}"
        return Heading(name, self._length > 0 and self.look(0, at).is_number)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self.look(index.row(), index.column()).text
        if role == _Role.ToolTipRole:
            value = self.row(index.row())[index.column()]
            in_full = number(value, 12) if isinstance(value, float) else displayed(value)
            return tooltip(shortened(in_full, 600))
        return None

    def headerData(
        self, at: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation != COLUMNS or at >= len(self.table.columns):
            return None
        if role == _Role.ToolTipRole:
            return tooltip(self.table.columns[at])
        return self.table.columns[at] if role == _Role.DisplayRole else None


class ResultTable(Grid):
    source: ResultModel

    def __init__(self, tip: str = "Select cells and press Ctrl+C to copy them.") -> None:
        super().__init__(ResultModel())
        described(self, "Results", tip)
        self.shows_selection = True
        self.side.hide()
        self.setTabKeyNavigation(False)

    def show_table(self, table: Table) -> None:
        self.source.show(table)
        self.setAccessibleName(table.title or "Results")
        self.measure_columns()
        self.viewport().update()
        self.top.viewport().update()

    def widest_contents(self, column: int) -> int:
        # The last column may hold a sum written out, and has nothing to push out of sight.
        is_last = column == self.source.columnCount() - 1
        return 150 if is_last else super().widest_contents(column)

    def copy(self, whole: bool = False) -> None:
        """Copy the selection, or the whole table. Whole columns take their headings along."""
        from gui.tables import clipboard

        table = self.source.table
        rows, columns = self.selected_block()
        if whole or not self.selectionModel().hasSelection():
            rows, columns = range(len(table.rows)), range(len(table.columns))
        if len(rows) * len(columns) > limits.CELLS // 2:
            middle = self.mapToGlobal(self.rect().center())
            QToolTip.showText(middle, "That is too much to copy; export it instead.")
            return
        block = [table.rows[row][columns.start : columns.stop] for row in rows]
        if len(rows) == len(table.rows):
            block.insert(0, table.columns[columns.start : columns.stop])
        clipboard.copy(block)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        items = [
            Item("&Copy", "Copy the selected cells.", self.copy),
            Item("Copy the &table", "Copy every row, with the headings.", lambda: self.copy(True)),
        ]
        pop_up(self, items, event.globalPos())
