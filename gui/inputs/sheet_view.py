"""An editable table that moves and types like a spreadsheet."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QLineEdit,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from engine.core.findings import Cell
from engine.core.wording import rounded_for_range
from engine.document import editing
from engine.document.sheet import Command, Sheet
from gui.inputs.commands import run_command
from gui.inputs.sheet_model import SheetModel
from gui.session.session import Session
from gui.tables.cell_painter import BOX_WIDTH, PADDING, Index
from gui.tables.grid import ColumnNeeds, Grid
from gui.widgets import described

_SPARE_DIGITS = "000000"


class CellEditor(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        editor = QLineEdit(parent)
        editor.setAccessibleName("Cell")
        editor.textEdited.connect(lambda text: _make_room(editor, editor.geometry(), text))
        return editor

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        """Qt acts on Enter only later, so keys typed ahead would still land in this cell."""
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() in _ENTER:
            self.commitData.emit(editor)
            self.closeEditor.emit(editor, _Hint.SubmitModelCache)
            return True
        return super().eventFilter(editor, event)

    def updateEditorGeometry(self, editor: QWidget, option: Any, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        _make_room(editor, option.rect, editor.text() or index.data(Qt.ItemDataRole.EditRole))


def _make_room(editor: QLineEdit, cell: QRect, text: str) -> None:
    """A formula or a range is longer than the value that its column was sized for."""
    table = editor.parentWidget()
    assert table is not None
    needed = editor.fontMetrics().horizontalAdvance(text[:200] + "00")
    rect = QRect(cell)
    if needed > rect.width():
        spare = editor.fontMetrics().horizontalAdvance(_SPARE_DIGITS)
        rect.setWidth(min(table.width(), needed + spare))
        rect.moveRight(min(rect.right(), table.width() - 1))
    editor.setGeometry(rect)


_Hint = QAbstractItemDelegate.EndEditHint
_Move = QTableView.CursorAction
_Trigger = QTableView.EditTrigger
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
# Qt calls a Mac's Control key Meta.
_CONTROL = (Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.MetaModifier)
# Coming back from a dialog or a menu selects nothing new, and a click announces its own cell.
_QUIET_FOCUS = (
    Qt.FocusReason.ActiveWindowFocusReason,
    Qt.FocusReason.PopupFocusReason,
    Qt.FocusReason.MouseFocusReason,
)
# In digits, for the first column of results: a bar beside its number, or a slider.
_GAUGE_WIDTHS = {"actions": 19, "variables": 12}


class SheetView(Grid):
    source: SheetModel
    # The cell, or None, and the sheet's hint.
    cell_selected = Signal(object, str)
    focused = Signal()
    # Where on the screen.
    menu_requested = Signal(QPoint)

    def __init__(self, session: Session, sheet: Sheet) -> None:
        super().__init__(SheetModel(session, sheet))
        self.session = session
        self.setItemDelegate(CellEditor(self))
        self.setEditTriggers(_Trigger.AnyKeyPressed | _Trigger.DoubleClicked)
        # Where a run of Tabs began. Enter returns to that column, as in a spreadsheet.
        self._run_start: int | None = None
        self._sliding: Cell | None = None
        self._names_shown: tuple[object, ...] = ()
        self._has_new_names = True

    @property
    def sheet(self) -> Sheet:
        return self.source.sheet

    def rebind(self, sheet: Sheet, is_turned: bool) -> None:
        self.source.rebind(sheet, is_turned)
        sheet = self.sheet
        names = (sheet.caption, sheet.corner, sheet.row_names, sheet.columns, sheet.result_names)
        if (sheet.rows, sheet.hint, *names) != self._names_shown:
            self._names_shown = (sheet.rows, sheet.hint, *names)
            described(self, sheet.caption or sheet.key.replace("_", " ").capitalize(), sheet.hint)
            self.show_row_names(sheet.corner, sheet.row_names)
            self.top.viewport().update()
            self._has_new_names = True

    def take_outcome(self, is_new_study: bool) -> None:
        if not (is_new_study or self.sheet.result_names or self.session.refusals):
            return
        self.source.take_outcome()
        changed_columns = self.repaint_changed_cells()
        if is_new_study:
            self.measure_columns(only=None if self._has_new_names else changed_columns)
            self._has_new_names = False

    def widest_contents(self, column: int) -> int:
        return 60 if self.sheet.style == "rules" or self.sheet.is_picked else 26

    def needs_of(self, column: int, rows: Sequence[int]) -> ColumnNeeds:
        needs = super().needs_of(column, rows)
        if self.sheet.column_axis and column == len(self.sheet.columns):
            return needs._replace(grows=False)
        if column == self.source.typed_columns and self.sheet.style in _GAUGE_WIDTHS:
            width = _GAUGE_WIDTHS[self.sheet.style] * self.cells.digit_width
            width = max(width, needs.with_two_line_heading)
            return ColumnNeeds(max(width, needs.with_one_line_heading), width, needs.least)
        return needs

    def go_to(self, row: int, column: int) -> None:
        self.setCurrentIndex(self.source.index(row, column))
        self.setFocus()

    def typed_block(self) -> tuple[range, range]:
        """The selected rows and columns, without results or those that add one."""
        rows, columns = self.selected_block()
        return (
            range(rows.start, min(rows.stop, self.sheet.rows)),
            range(columns.start, min(columns.stop, len(self.sheet.columns))),
        )

    @property
    def _picker(self) -> Command | None:
        index = self.currentIndex()
        return self.sheet.picker(index.row(), index.column()) if index.isValid() else None

    def edit_cell(self) -> None:
        index = self.currentIndex()
        if self.sheet.style == "rules":
            from gui.dialogs.rule_builder import edit_rule

            is_existing = 0 <= index.row() < self.sheet.rows
            edit_rule(self, self.session, index.row() if is_existing else None)
        elif command := self._picker:
            run_command(command, self.session, self)
        elif index.flags() & Qt.ItemFlag.ItemIsEditable:
            self.edit(index)

    def clear_cells(self) -> None:
        rows, columns = self.typed_block()
        if rows and self.sheet.style == "rules":
            self.session.edit("Remove a rule", partial(editing.removed, axis="rules", entries=rows))
        elif rows and columns:
            blanks = [[""] * len(columns)] * len(rows)
            self.source.write("Clear cells", (rows.start, columns.start), blanks)

    def _announce(self) -> None:
        if self.hasFocus():
            index = self.currentIndex()
            self.cell_selected.emit(self.source.cell(index.row(), index.column()), self.sheet.hint)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self._announce()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() == Qt.FocusReason.TabFocusReason:
            self.setCurrentIndex(self.source.index(0, self.source.first_typed_column))
        super().focusInEvent(event)
        self.focused.emit()
        if event.reason() not in _QUIET_FOCUS:
            self.current_cell_sought.emit()
            self._announce()

    def moveCursor(
        self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        if action not in (_Move.MoveNext, _Move.MovePrevious):
            self._run_start = None
            return super().moveCursor(action, modifiers)
        if not self.currentIndex().isValid():
            return self.source.index(0, 0)
        return self._next_for_tab(is_forward=action == _Move.MoveNext)

    def _next_for_tab(self, is_forward: bool) -> QModelIndex:
        """Tab visits only the cells that take typing. An invalid index leaves the table."""
        row, column = self.currentIndex().row(), self.currentIndex().column()
        width = self.source.typed_columns if self.sheet.is_one_line else len(self.sheet.columns)
        if width == 0 or (is_forward and row >= self.sheet.rows):
            return QModelIndex()
        if is_forward and column + 1 < width:
            if self._run_start is None:
                self._run_start = column
            return self.source.index(row, column + 1)
        self._run_start = None
        if is_forward:
            return self.source.index(row + 1, self.source.first_typed_column)
        if column > self.source.first_typed_column:
            return self.source.index(row, min(column, width) - 1)
        return self.source.index(row - 1, width - 1)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, _Hint.NoHint)
        if hint == _Hint.SubmitModelCache:
            self._step_down()
        elif hint in (_Hint.EditNextItem, _Hint.EditPreviousItem):
            self.focusNextPrevChild(hint == _Hint.EditNextItem)

    def _step_down(self) -> None:
        index = self.currentIndex()
        column = index.column() if self._run_start is None else self._run_start
        self._run_start = None
        if index.row() + 1 < self.source.rowCount():
            self.setCurrentIndex(self.source.index(index.row() + 1, column))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index, key = self.currentIndex(), event.key()
        is_editing = self.state() == QTableView.State.EditingState
        if is_editing and key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            # Taking the focus from the editor keeps what was typed.
            self.setFocus()
        if (self.sheet.style == "rules" or self._picker) and key in (*_ENTER, Qt.Key.Key_Space):
            self.edit_cell()
        elif key in _ENTER:
            # Not passed on: on macOS, Qt would open the cell's editor.
            self._step_down()
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear_cells()
        elif key == Qt.Key.Key_Space and event.modifiers() == Qt.KeyboardModifier.ShiftModifier:
            self.selectRow(index.row())
        elif key == Qt.Key.Key_Space and event.modifiers() in _CONTROL:
            self.selectColumn(index.column())
        elif key != Qt.Key.Key_Space or not self.source.toggle(index.row(), index.column()):
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        index = self.indexAt(point)
        is_left_click = event.button() == Qt.MouseButton.LeftButton and index.isValid()
        self._run_start = None
        if is_left_click:
            look = self.source.look(index.row(), index.column())
            if look.slider is not None:
                self._sliding = Cell("variables", index.row(), 1)
                self.session.select(self._sliding)
                self._slide(event)
                return
            is_on_box = point.x() - self.visualRect(index).left() < PADDING + BOX_WIDTH
            if look.ticked is not None and (is_on_box or not look.text):
                self.source.toggle(index.row(), index.column())
        super().mousePressEvent(event)
        self._announce()
        if is_left_click and self.sheet.style == "rules" and index.row() == self.sheet.rows:
            self.edit_cell()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.sheet.style == "rules" or self._picker:
            self.edit_cell()
        else:
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._sliding:
            self._slide(event)
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._sliding = None
        super().mouseReleaseEvent(event)

    def _slide(self, event: QMouseEvent) -> None:
        variable = self.session.subject_input
        if variable is None or variable.cell != self._sliding:
            return
        column = self.source.typed_columns
        start = self.columnViewportPosition(column) + PADDING
        share = (event.position().x() - start) / (self.columnWidth(column) - 2 * PADDING)
        low, high = variable.low, variable.high
        value = rounded_for_range(low + share * (high - low), low, high)
        self.session.explore({variable.cell: value})

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_requested.emit(event.globalPos())
