"""One editable sheet of the document as a Qt model, and what each of its cells shows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, Qt

from engine.core import numbers
from engine.core.findings import Cell, Finding
from engine.core.tables import Value, displayed
from engine.core.wording import DISPLAY, as_shown, number
from engine.document import editing
from engine.document.document import Document
from engine.document.sheet import Sheet, sheets_in
from engine.files.importers.numbers import NumberStyle, currency_in
from engine.kinds.registry import sections_of
from engine.model.checks import FINDINGS_KEPT
from engine.model.fields import parse_cell
from engine.reporting.uncertainty.understood import understood
from gui import prompts
from gui.session.session import Session
from gui.tables.cell_painter import ROWS, GridModel, Heading, Index, Look
from gui.widgets import tooltip


def can_turn(sheet: Sheet) -> bool:
    has_both_axes = sheet.row_axis is not None and sheet.column_axis is not None
    return has_both_axes and sheet.row_names is not None and not sheet.result_names


def turned(sheet: Sheet, document: Document) -> Sheet:
    """The same cells, with the rows as columns. Every name stays beside its numbers."""
    assert sheet.row_axis is not None
    assert sheet.column_axis is not None
    assert sheet.row_names is not None
    down = document.noun(sheet.column_axis)
    across = document.noun(sheet.row_axis)
    return replace(
        sheet,
        rows=len(sheet.columns),
        columns=sheet.row_names,
        row_names=sheet.columns,
        row_axis=sheet.column_axis,
        column_axis=sheet.row_axis,
        cell=lambda row, column: sheet.cell(column, row),
        corner=f"{down} ↓  {across} →",
        hint=f"A row for each {down}, and a column for each {across}.",
    )


# Typed text longer than this is shown as its value.
_LONGEST_TYPED = 12
_INVITATIONS = {
    "probabilities": "such as 30%",
    "chances": "such as 30%",
    "likelihoods": "such as 90%",
}


def marks_of(session: Session) -> Mapping[Cell, Finding]:
    if session.refusals and not session.what_if:
        return {cell: finding for finding in session.refusals for cell in finding.cells}
    study = session.study
    return study.marks if study and (session.errors or study.problem) else {}


def _can_be_read(text: str) -> bool:
    try:
        parse_cell(text)
    except numbers.NumberError:
        return False
    return True


class SheetLooks:
    """A sheet as it stands at one moment. Each look is worked out once."""

    def __init__(self, session: Session, sheet: Sheet) -> None:
        self._sheet = sheet
        self._document = session.document
        self._study = session.study
        self._what_if = session.what_if
        self._results = session.outcome.results.get(sheet.key) if session.outcome else None
        self._marks = marks_of(session)
        self._has_unlisted_errors = len(session.errors) >= FINDINGS_KEPT
        self._known: dict[Cell, Look] = {}
        self._lowest_bar = 0.0
        if self._results and self._results.bars:
            _, lengths = self._results.bars
            self._lowest_bar = min(0.0, *lengths)

    def typed_text(self, cell: Cell) -> str:
        """The cell as the user would type it."""
        if not self._document.has(cell):
            return ""
        text = self._document.text(cell)
        return numbers.to_locale(text, DISPLAY.decimal) if self._document.is_numeric(cell) else text

    def tip(self, cell: Cell) -> str:
        if fault := self.fault(cell):
            return fault
        text = self.typed_text(cell)
        if text == numbers.REMAINDER and self._document.is_numeric(cell):
            return "What the other probabilities leave of 1. Type # for this, or any probability."
        if self._study and (words := understood(self._study, cell)):
            return f"{text}: {words}"
        if text.startswith("=") or len(text) > _LONGEST_TYPED:
            return text
        return self._sheet.hint

    def fault(self, cell: Cell) -> str:
        mark = self._marks.get(cell)
        return prompts.worded_finding(mark) if mark else ""

    def of_input(self, row: int, column: int) -> Look:
        cell = self._sheet.cell(row, column)
        if cell not in self._known:
            self._known[cell] = self._input_look(cell, row, column)
        return self._known[cell]

    def _input_look(self, cell: Cell, row: int, column: int) -> Look:
        is_invalid = cell in self._marks
        if self._sheet.style == "ticks":
            return Look(ticked=self._document.has(cell), is_invalid=is_invalid)
        text = self._document.text(cell)
        if self._document.is_numeric(cell):
            return self._number_look(cell, text, is_invalid)
        look = Look(
            text,
            is_invalid=is_invalid,
            is_awaited=is_invalid and not text,
            colour=self._sheet.first_colour + row,
        )
        if switch := self._sheet.switch(row, column):
            look.ticked = not self._document.text(switch)
            look.is_muted = not look.ticked
        return look

    def _number_look(self, cell: Cell, text: str, is_invalid: bool) -> Look:
        study = self._study
        if not text:
            return self._blank_look(cell, is_invalid)
        look = Look(is_number=True, is_invalid=is_invalid)
        if text == numbers.REMAINDER:
            value = self._value_text(cell)
            if study and value and self._stands_among_percentages(cell):
                value = f"{number(100 * (study.value_at(cell) or 0.0), 6)}%"
            look.text = f"rest: {value}" if value else "the rest"
            look.is_muted = True
        elif text.startswith("="):
            differs_by_case = study is not None and study.uses_columns(cell)
            value = "" if differs_by_case else self._value_text(cell)
            look.text = value or self.typed_text(cell)
            look.is_formula = True
            look.is_awaited = self._is_waiting_for_a_variable(cell)
        else:
            value = self._value_text(cell) if len(text) > _LONGEST_TYPED else ""
            look.text = value or as_shown(text)
            if self._has_unlisted_errors and cell.field != "variables":
                look.is_invalid = is_invalid or not _can_be_read(text)
        if study and not is_invalid and (spread := study.spreads.by_cell.get(cell)):
            look.spread = spread.heights.tolist()
            look.text = number(study.value_at(cell) or 0.0)
        return look

    def _stands_among_percentages(self, cell: Cell) -> bool:
        texts = self._document.contents(cell.whole)
        if cell.row is None:
            return False
        first: str = (texts if cell.column is None else texts[cell.row])[0]
        return first.endswith("%")

    def _is_waiting_for_a_variable(self, cell: Cell) -> bool:
        """Whether a formula has no value only because a name that it uses has none yet."""
        formula = self._study.model.formula_in(cell) if self._study else None
        if self._study is None or formula is None or self._study.problem:
            return False
        if (mark := self._marks.get(cell)) and mark.code != "unknown_name":
            return False
        return any(math.isnan(self._study.model.base.variables[name]) for name in formula.names)

    def _blank_look(self, cell: Cell, is_marked: bool) -> Look:
        stand_in = self._study.stand_in(cell) if self._study else None
        if self._study and self._study.document.text(cell):
            stand_in = f"mean {number(self._study.value_at(cell) or 0.0, 3)}"
        if stand_in:
            return Look(stand_in, is_number=True, is_muted=True)
        if is_marked or (self._has_unlisted_errors and cell.field != "variables"):
            invitation = _INVITATIONS.get(cell.field, "fill in")
            return Look(invitation, is_number=True, is_muted=True, is_awaited=True)
        return Look(is_number=True)

    def _value_text(self, cell: Cell) -> str:
        value = self._study.value_at(cell) if self._study else None
        return "" if value is None or math.isnan(value) else number(value, 6)

    def result_value(self, row: int, result: int) -> Value:
        return self._results.columns[result][row] if self._results else None

    def of_result(self, row: int, result: int) -> Look:
        """`result` counts the read-only columns from 0."""
        results = self._results
        if self._sheet.style == "variables":
            return Look(is_result=True, slider=self._slider_share(row))
        if results is None:
            return Look(is_result=True)
        value = results.columns[result][row]
        is_best = bool(results.best(row, result))
        look = Look(
            displayed(value),
            is_number=True,
            is_result=True,
            is_bold=is_best,
            colour=self._sheet.first_colour + row,
        )
        if results.bars is None:
            if is_best:
                look.text = f"✓ {look.text}"
        else:
            bar_column, lengths = results.bars
            if result == bar_column and not isinstance(value, str):
                look.bar = self._bar_ends(lengths[row])
        return look

    def _bar_ends(self, length: float) -> tuple[float, float]:
        span = 1 - self._lowest_bar
        start, end = sorted((0.0, length))
        return (start - self._lowest_bar) / span, (end - self._lowest_bar) / span

    def _slider_share(self, row: int) -> float | None:
        variable = self._study.input_at(Cell("variables", row, 1)) if self._study else None
        if variable is None:
            return None
        value = self._what_if.get(variable.cell, variable.value)
        return min(1.0, max(0.0, (value - variable.low) / (variable.high - variable.low)))


_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_SHOWN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _SHOWN | Qt.ItemFlag.ItemIsEditable
_WORDS_FOR_THE_REMAINDER = ("rest", "the rest", "otherwise")


def _as_stored(typed: str, is_numeric: bool) -> str:
    typed = typed.strip()
    if not is_numeric:
        return typed
    if typed.lower() in _WORDS_FOR_THE_REMAINDER:
        return numbers.REMAINDER
    return NumberStyle(DISPLAY.decimal).text(typed)


class SheetModel(GridModel):
    """A last blank row or column adds one."""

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
        self.is_turned = is_turned and can_turn(sheet)
        if self.is_turned:
            sheet = turned(sheet, self.session.document)
        if sheet.style == "actions" and self.session.document.cases:
            # Each case of the file has its own expected costs.
            sheet = replace(sheet, result_names=())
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
    def first_typed_column(self) -> int:
        return 1 if self.sheet.is_picked else 0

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
        if role == _Role.AccessibleTextRole:
            # A screen reader always speaks a cell's name, but its description only on request.
            cell, text = self.cell(row, column), self.look(row, column).text
            fault = self.looks.fault(cell) if cell else ""
            return f"{text}. Error: {fault}" if fault else text
        if role == _Role.AccessibleDescriptionRole:
            cell = self.cell(row, column)
            return self.looks.tip(cell) if cell else self.sheet.hint
        if role == _Role.CheckStateRole and (ticked := self.look(row, column).ticked) is not None:
            return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        is_typed = self.first_typed_column <= index.column() < self.typed_columns
        return _EDITABLE if self.takes_typing and is_typed else _SHOWN

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        text = str(value)
        if role != _Role.EditRole or text.strip() == self.text(index.row(), index.column()):
            return False
        corner = index.row(), index.column()
        cell = self.cell(*corner)

        def typed_in(document: Document) -> Document:
            # A currency is not kept in the cell, so the first one typed becomes the unit.
            edited = editing.written(document, self._sheet_in, corner, [[text]], _as_stored)
            if cell and edited.is_numeric(cell) and not edited.unit:
                return replace(edited, unit=currency_in(text.strip()))
            return edited

        return self.session.edit("Edit a cell", typed_in)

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
        return turned(sheet, document) if self.is_turned else sheet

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
    has_row_that_adds = (
        sheet.row_axis is not None and sheet.row_names is None and not sheet.is_picked
    )
    rows = sheet.rows + 1 if has_row_that_adds else sheet.rows
    return rows, _typed_columns(sheet) + len(sheet.result_names)
