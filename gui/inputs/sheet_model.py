"""One editable sheet of the document, as a Qt model. A last blank row or column adds one."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, Qt

from engine.core.findings import Cell
from engine.core.tables import Value
from engine.core.wording import DISPLAY
from engine.document import editing
from engine.document.document import Document
from engine.document.sheet import Sheet, sheets_in
from engine.files.importers.numbers import NumberStyle
from engine.kinds.registry import sections_of
from gui.inputs import turning
from gui.inputs.sheet_looks import SheetLooks
from gui.session.session import Session
from gui.tables.look import ROWS, GridModel, Heading, Index, Look
from gui.widgets import tooltip

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_SHOWN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _SHOWN | Qt.ItemFlag.ItemIsEditable


def _as_stored(typed: str, is_numeric: bool) -> str:
    return NumberStyle(DISPLAY.decimal).text(typed.strip()) if is_numeric else typed.strip()


class SheetModel(GridModel):
    def __init__(self, session: Session, sheet: Sheet) -> None:
        super().__init__()
        self.session = session
        self.sheet = sheet
        self.document = session.document
        self.is_turned = False
        self._rows = 0
        self._columns = 0
        self.looks = SheetLooks(session, sheet)

    def rebind(self, sheet: Sheet, is_turned: bool) -> None:
        """Grows and shrinks at the end. A reset would lose the current cell and break Tab."""
        self.is_turned = is_turned and turning.can_turn(sheet)
        if self.is_turned:
            sheet = turning.turned(sheet, self.session.document)
        rows, columns = _size_of(sheet)
        if rows < self._rows:
            self.beginRemoveRows(_ROOT, rows, self._rows - 1)
            self._rows = rows
            self.endRemoveRows()
        if columns < self._columns:
            self.beginRemoveColumns(_ROOT, columns, self._columns - 1)
            self._columns = columns
            self.endRemoveColumns()
        self.sheet = sheet
        self.document = self.session.document
        self.take_outcome()
        if rows > self._rows:
            self.beginInsertRows(_ROOT, self._rows, rows - 1)
            self._rows = rows
            self.endInsertRows()
        if columns > self._columns:
            self.beginInsertColumns(_ROOT, self._columns, columns - 1)
            self._columns = columns
            self.endInsertColumns()

    def take_outcome(self) -> None:
        self.looks = SheetLooks(self.session, self.sheet)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self._rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return self._columns

    @property
    def typed_columns(self) -> int:
        """How many columns take typing, with the one that adds a column. Results follow them."""
        return _typed_columns(self.sheet)

    @property
    def takes_typing(self) -> bool:
        return self.sheet.style not in ("ticks", "rules")

    def cell(self, row: int, column: int) -> Cell | None:
        """None in a column of results, and in the row or column that adds one."""
        is_inside = 0 <= row < self.sheet.rows and 0 <= column < len(self.sheet.columns)
        return self.sheet.cell(row, column) if is_inside else None

    def text(self, row: int, column: int) -> str:
        """The cell as the user would type it."""
        cell = self.cell(row, column)
        return self.looks.typed_text(cell) if cell else ""

    def noun(self, axis: str) -> str:
        """What one entry of the axis is called, such as "truth"."""
        noun = self.document.noun(axis)
        # The positions of a multilabel problem are its labels, as their column's heading says.
        return self.sheet.columns[0].lower() if noun == "position" else noun

    def look(self, row: int, column: int) -> Look:
        sheet = self.sheet
        if row < sheet.rows and column < len(sheet.columns):
            return self.looks.of_input(row, column)
        if column >= self.typed_columns:
            if row >= sheet.rows:
                return Look(is_result=True)
            return self.looks.of_result(row, column - self.typed_columns)
        if row >= sheet.rows and column == 0 and sheet.row_axis:
            return Look(f"+ add {self.noun(sheet.row_axis)}", is_muted=True)
        return Look()

    def result_value(self, row: int, column: int) -> Value:
        result = column - self.typed_columns
        return self.looks.result_value(row, result) if result >= 0 else None

    def heading(self, at: int, orientation: Qt.Orientation) -> Heading:
        sheet = self.sheet
        if orientation == ROWS:
            return Heading(sheet.row_names[at] if sheet.row_names and at < sheet.rows else "")
        if at < len(sheet.columns):
            is_number = sheet.rows > 0 and self.document.is_numeric(sheet.cell(0, at))
            return Heading(sheet.columns[at], is_number)
        if at < self.typed_columns:
            return Heading("+")
        result = at - self.typed_columns
        name = sheet.result_names[result] if result < len(sheet.result_names) else ""
        return Heading(name, is_number=True)

    def headerData(
        self, at: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if role == _Role.DisplayRole:
            return self.heading(at, orientation).text
        if role != _Role.ToolTipRole:
            return None
        axis = self.sheet.column_axis
        if axis and orientation != ROWS and at == len(self.sheet.columns):
            return tooltip(f"Type in this column to add another {self.noun(axis)}.")
        return tooltip(self.heading(at, orientation).text)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        if role == _Role.DisplayRole:
            return self.look(row, column).text
        if role == _Role.EditRole:
            return self.text(row, column)
        if role == _Role.ToolTipRole:
            cell = self.cell(row, column)
            return tooltip(self.looks.tip(cell) if cell else self.sheet.hint)
        if role == _Role.CheckStateRole and (ticked := self.look(row, column).ticked) is not None:
            return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _EDITABLE if self.takes_typing and index.column() < self.typed_columns else _SHOWN

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        text = str(value)
        if role != _Role.EditRole or text.strip() == self.text(index.row(), index.column()):
            return False
        return self.write("Edit a cell", (index.row(), index.column()), [[text]], _as_stored)

    def write(
        self,
        label: str,
        corner: tuple[int, int],
        block: Sequence[Sequence[str]],
        stored: Callable[[str, bool], str] = lambda text, is_numeric: text,
    ) -> bool:
        """Write a block as one undo step, growing the sheet to fit. False if it was refused."""
        change = partial(
            editing.written, sheet_of=self._sheet_in, corner=corner, block=block, stored=stored
        )
        return self.session.edit(label, change)

    def set_cells(self, label: str, edits: Mapping[Cell, str]) -> bool:
        sheet = self.sheet
        return self.session.edit(label, lambda document: sheet.write(document, edits))

    def _sheet_in(self, document: Document) -> Sheet:
        if document is self.document:
            return self.sheet
        sheets = sheets_in(sections_of(document))
        sheet = next(sheet for sheet in sheets if sheet.key == self.sheet.key)
        return turning.turned(sheet, document) if self.is_turned else sheet

    def toggle(self, row: int, column: int) -> bool:
        """Flip the cell's check box. False if it has none."""
        cell = self.cell(row, column)
        if cell and self.sheet.style == "ticks":
            edits = {cell: "" if self.document.has(cell) else "ticked"}
        elif cell and (switch := self.sheet.switch(row, column)):
            edits = {switch: "" if self.document.text(switch) else "off"}
        else:
            return False
        return self.set_cells("Tick or clear a box", edits)


def _typed_columns(sheet: Sheet) -> int:
    return len(sheet.columns) + 1 if sheet.column_axis else len(sheet.columns)


def _size_of(sheet: Sheet) -> tuple[int, int]:
    has_row_that_adds = sheet.row_axis is not None and sheet.row_names is None
    rows = sheet.rows + 1 if has_row_that_adds else sheet.rows
    return rows, _typed_columns(sheet) + len(sheet.result_names)
