"""One section of the inputs: a heading with its controls, and its tables."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QPushButton, QWidget

from engine.core.findings import Cell, Finding
from engine.core.numbers import shortened
from engine.core.wording import number
from engine.document.sheet import Command, Menu, Section, Sheet
from gui.inputs import sheet_model
from gui.inputs.sheet_view import SheetView
from gui.prompts import discard, worded_finding
from gui.session.session import Session
from gui.tables.grid import TableSlot
from gui.widgets import (
    Combo,
    Entry,
    IconButton,
    Item,
    Label,
    button,
    column,
    described,
    live_menu,
    menu_text,
    row,
    tooltip,
)

_Widget = TypeVar("_Widget", bound=QWidget)
# A section with more rows than this can be folded away, to reach the next one.
_ROWS_WORTH_FOLDING = 10
_USUAL_WIDTH_IN_DIGITS = 72
_NAME_WIDTH_IN_DIGITS = 15


def arrange(
    layout: QBoxLayout, shown: dict[str, _Widget], makers: Mapping[str, Callable[[], _Widget]]
) -> None:
    """Make `shown` and the layout hold one widget per key of `makers`, in that order.

    Widgets that are still wanted are kept, and with them their focus and selection.
    """
    if list(shown) == list(makers):
        return
    wanted = {key: shown.pop(key) if key in shown else make() for key, make in makers.items()}
    for widget in shown.values():
        layout.removeWidget(widget)
        discard(widget)
    shown.clear()
    shown.update(wanted)
    for at, widget in enumerate(wanted.values()):
        layout.insertWidget(at, widget)
        # Qt would show it only later, and a hidden table cannot take the focus.
        if widget.parentWidget():
            widget.show()


class _CaptionedTable(QWidget):
    def __init__(self, slot: TableSlot) -> None:
        super().__init__()
        assert isinstance(slot.table, SheetView)
        self.view = slot.table
        self._caption = Label(tone="muted", wraps=True)
        layout = column(self._caption, slot)
        layout.setSpacing(2)
        self.setLayout(layout)
        self.view.size_needs_changed.connect(self._limit_width)

    def _limit_width(self) -> None:
        """Beside a wide table, a narrow one would stretch until names and numbers lay far apart."""
        usual = _USUAL_WIDTH_IN_DIGITS * self.view.cells.digit_width
        self.setMaximumWidth(max(usual, 2 * self.view.needed_width))

    def rebind(self, sheet: Sheet, is_turned: bool) -> None:
        self._caption.setText(sheet.caption)
        self._caption.setVisible(bool(sheet.caption))
        self.view.rebind(sheet, is_turned)


def _narrowed(made: QPushButton) -> QPushButton:
    """A style's least width is meant for dialogs, and would crowd a heading."""
    room = made.fontMetrics().horizontalAdvance(made.text() + ("0000" if made.menu() else "00"))
    made.setFixedWidth(room)
    return made


class _NameBox(QLineEdit):
    """A section's name, typed in its heading. As in a cell, typing replaces it."""

    focused = Signal()

    def __init__(self) -> None:
        super().__init__()
        font = self.font()
        font.setBold(True)
        self.setFont(font)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * _NAME_WIDTH_IN_DIGITS)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit()
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            # The click that brought the focus would clear the selection again.
            QTimer.singleShot(0, self, self.selectAll)

    def event(self, event: QEvent) -> bool:
        """Undo and Redo are the problem's, unless a name is half typed."""
        is_offer = event.type() == QEvent.Type.ShortcutOverride
        if is_offer and isinstance(event, QKeyEvent) and not self.isModified():
            keys = QKeySequence.StandardKey
            if event.matches(keys.Undo) or event.matches(keys.Redo):
                return True
        return super().event(event)

    def show_name(self, name: str) -> None:
        if name != self.text():
            self.setText(name)
            self.setCursorPosition(0)


class SectionBox(QWidget):
    # The user asked to open or close it, to see more or less of it, or to turn its matrix.
    fold_clicked = Signal()
    more_clicked = Signal()
    turn_clicked = Signal()
    command_chosen = Signal(object)

    def __init__(
        self, session: Session, section: Section, make_slot: Callable[[Sheet], TableSlot]
    ) -> None:
        super().__init__()
        self._session = session
        self._make_slot = make_slot
        self.section = section
        self.is_open = True
        self.shows_more = False
        self.buttons: dict[str, QPushButton] = {}
        self._tables: dict[str, _CaptionedTable] = {}
        self._more_tables: dict[str, _CaptionedTable] = {}
        self.menus: dict[str, QPushButton] = {}
        self.name = _NameBox()
        self.sentence = Label(wraps=True)
        self.fault = Label(tone="error", wraps=True)
        self._title = Label(bold=True)
        self._remark = Label(tone="muted")
        self.fold = IconButton("chevron-down", "", "Show or hide this section.")
        self.fold.setFont(self._title.font())
        self.choice = Combo(section.title, section.choice.tip if section.choice else section.tip)
        self.turn = IconButton(
            "arrow-left-right",
            "Flip view",
            "Show the rows as columns (transpose). Every number keeps its meaning.",
        )
        self.more = IconButton("chevron-right", "More options", "Show or hide the rarer options.")
        self.choice.activated.connect(self._choose)
        self.fold.clicked.connect(self.fold_clicked)
        self.turn.clicked.connect(self.turn_clicked)
        self.more.clicked.connect(self.more_clicked)
        self.name.editingFinished.connect(self._rename)
        self.name.returnPressed.connect(lambda: self.name.focusNextChild())
        self._button_row, self._menu_row = row(), row()
        self._table_column, self._more_column = column(), column()
        # What a click can change lies to the right of the control or below it, so that it stays.
        heading = row(self.fold, self._title, self.name, self.choice, self.turn, None, self._remark)
        heading.addLayout(self._button_row)
        heading.addLayout(self._menu_row)
        more = row(self.more, None)
        layout = column(
            heading, self.sentence, self.fault, self._table_column, more, self._more_column
        )
        layout.setSpacing(3)
        self.setLayout(layout)
        self.fault.hide()

    def views(self) -> list[SheetView]:
        return [table.view for table in (*self._tables.values(), *self._more_tables.values())]

    def controls(self) -> Iterator[QWidget]:
        yield from (self.fold, self.choice, self.turn, *self.buttons.values())
        yield from (*self.menus.values(), self.more)

    def rebind(self, section: Section, is_turned: bool) -> None:
        self.section = section
        is_long = sum(sheet.rows for sheet in section.sheets) > _ROWS_WORTH_FOLDING
        can_fold = bool(section.group) or is_long or not self.is_open
        self._show_heading(can_fold)
        self._show_controls()
        shows_more = self.is_open and (self.shows_more or section.uses_more)
        for layout, tables, sheets in (
            (self._table_column, self._tables, section.sheets if self.is_open else ()),
            (self._more_column, self._more_tables, section.more if shows_more else ()),
        ):
            arrange(layout, tables, {s.key: partial(self._make_table, s) for s in sheets})
            for sheet in sheets:
                tables[sheet.key].rebind(sheet, is_turned)

    def _make_table(self, sheet: Sheet) -> _CaptionedTable:
        return _CaptionedTable(self._make_slot(sheet))

    def _show_heading(self, can_fold: bool) -> None:
        title = shortened(self.section.title, 32)
        self._title.setVisible(not can_fold)
        self.fold.setVisible(can_fold)
        if can_fold:
            self.fold.setText(menu_text(title))
            self.fold.show_icon("chevron-down" if self.is_open else "chevron-right")
            described(self.fold, title, f"{self.section.tip} Click to show or hide it.")
        else:
            self._title.setText(title)
            self._title.setToolTip(tooltip(self.section.tip))
        self.name.setVisible(self.section.name is not None)
        if self.section.name:
            self.name.show_name(self._session.document.text(self.section.name))
            described(self.name, f"Name of {self.section.tip.lower()}", "Type to rename it.")
        self.sentence.say(shortened(self.section.sentence, 400))
        self.sentence.setVisible(bool(self.section.sentence))

    def _rename(self) -> None:
        if (cell := self.section.name) and self.name.isModified():
            name = self.name.text().strip()
            self.name.setModified(False)
            self._session.edit("Rename", lambda document: document.edited({cell: name}))

    def _show_controls(self) -> None:
        section = self.section
        self.choice.setVisible(self.is_open and section.choice is not None)
        if section.choice:
            labels = [option.label for option in section.choice.options]
            self.choice.offer(labels, section.choice.current)
            self.choice.setMinimumWidth(self.choice.sizeHint().width())
        self.turn.setVisible(self.is_open and any(map(sheet_model.can_turn, section.sheets)))
        self.more.setVisible(self.is_open and bool(section.more) and not section.uses_more)
        self.more.setText("Fewer options" if self.shows_more else "More options")
        self.more.show_icon("chevron-down" if self.shows_more else "chevron-right")
        commands = section.commands if self.is_open else ()
        makers = {command.label: partial(self._make_button, command) for command in commands}
        arrange(self._button_row, self.buttons, makers)
        makers = {menu.label: partial(self._make_menu, menu) for menu in section.menus}
        arrange(self._menu_row, self.menus, makers)

    def _make_menu(self, menu: Menu) -> QPushButton:
        made = button(menu_text(menu.label), menu.tip, lambda: None)
        made.setMenu(live_menu(menu.label, made, partial(self._menu_entries, menu.label)))
        return _narrowed(made)

    def _menu_entries(self, label: str) -> list[Entry]:
        self._rename()
        menu = next(menu for menu in self.section.menus if menu.label == label)
        return [self._item(each) if isinstance(each, Command) else each for each in menu.entries()]

    def _item(self, command: Command) -> Item:
        choose = partial(self.command_chosen.emit, command)
        return Item(menu_text(command.label), command.tip, choose, is_checked=command.is_checked)

    def _make_button(self, command: Command) -> QPushButton:
        run = partial(self._run, command.label)
        return _narrowed(button(menu_text(command.label), command.tip, run))

    def show_fault(self, marks: Mapping[Cell, Finding]) -> None:
        """Under the heading: what is wrong with this section, where it is in none of its cells."""
        faults = [marks[cell] for cell in self.section.heading_cells if cell in marks]
        self.fault.say(worded_finding(faults[0]) if faults else "")
        self.fault.setVisible(bool(faults))

    def show_remark(self, hides_an_error: bool) -> None:
        """Beside the title: the sum of its probabilities, or that a hidden cell needs the user."""
        study = self._session.study
        values = study.model.base.fields.get(Cell(self.section.summed)) if study else None
        total = math.nan if values is None else float(values.shown.sum())
        if hides_an_error:
            self._remark.say("needs filling in or correcting", "error")
        elif math.isnan(total):
            self._remark.say("")
        else:
            is_one = abs(total - 1) < 1e-5
            self._remark.say(f"sum {number(total, 6)}", "muted" if is_one else "error")

    def _run(self, label: str) -> None:
        self._rename()
        # The button outlasts the command that it was made for, which an edit replaces.
        self.command_chosen.emit(next(c for c in self.section.commands if c.label == label))

    def _choose(self, at: int) -> None:
        if choice := self.section.choice:
            option = choice.options[at]
            if not self._session.edit(option.label, option.edit):
                self.choice.setCurrentIndex(choice.current)
