"""The left side: the problem's description and its sections of editable tables."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from typing import TypeVar

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QPushButton, QWidget

from engine.core.findings import Cell, Finding
from engine.core.numbers import shortened
from engine.core.wording import number
from engine.document import editing
from engine.document.sheet import Command, Menu, Section, Sheet, sheets_in
from engine.model.edits import normalised
from engine.model.study import Study
from gui.inputs import edit_menu, sheet_model
from gui.inputs.commands import run_command
from gui.inputs.edit_menu import EditMenu
from gui.inputs.sheet_view import SheetView
from gui.prompts import discard, worded_finding
from gui.session.session import Session
from gui.tables.cell_painter import COLUMNS, ROWS
from gui.tables.grid import Page, TableSlot
from gui.widgets import (
    Combo,
    Entry,
    IconButton,
    Item,
    Label,
    button,
    column,
    described,
    enlarge,
    live_menu,
    menu_text,
    pop_up,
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
    """One section of the inputs: a heading with its controls, and its tables."""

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


_SIDE_MARGINS = (2, 6)


def _key_of(section: Section) -> str:
    return section.key or section.tip


def _place_of(sheet: Sheet, cells: Collection[Cell]) -> tuple[int, int] | None:
    """The row and column of the first of these cells in the sheet."""
    places = product(range(sheet.rows), range(len(sheet.columns)))
    return next((place for place in places if sheet.cell(*place) in cells), None)


class Inputs(Page):
    # The cell, or None, and its sheet's hint.
    cell_selected = Signal(object, str)
    needed_width_changed = Signal()

    def __init__(self, session: Session, edit_menu: EditMenu) -> None:
        self._title = Label(bold=True, wraps=True)
        enlarge(self._title, 1.15)
        self._notes = Label(tone="muted", wraps=True)
        self._details = IconButton("pencil", "Describe…", "Set the title, notes, unit and wording.")
        self._section_column = column()
        self._section_column.setSpacing(10)
        self._section_column.setContentsMargins(0, 6, 0, 0)
        heading = row(self._title, self._details)
        heading.setStretch(0, 1)
        layout = column(heading, self._notes, self._section_column, None)
        layout.setContentsMargins(_SIDE_MARGINS[0], 0, _SIDE_MARGINS[1], 0)
        super().__init__(layout)
        described(self, "Inputs", "")
        self.setMinimumWidth(400)
        self._session = session
        self._edit_menu = edit_menu
        self.sections: dict[str, SectionBox] = {}
        self._is_turned = False
        self._shown_study: Study | None = None
        self._details.clicked.connect(self.edit_details)
        session.document_changed.connect(self._show_document)
        session.outcome_changed.connect(self._show_outcome)
        session.replaced.connect(self._start_afresh)
        session.cell_sought.connect(lambda cell: self.show_cell({cell}))

    def views(self) -> list[SheetView]:
        """The tables on show, from the top."""
        return [view for box in self.sections.values() for view in box.views()]

    def view(self, key: str) -> SheetView:
        """The table with this key, brought out if it was folded away."""
        for box in self.sections.values():
            is_among_more = any(sheet.key == key for sheet in box.section.more)
            if is_among_more or any(sheet.key == key for sheet in box.section.sheets):
                if all(view.sheet.key != key for view in box.views()):
                    box.shows_more = box.shows_more or is_among_more
                    self._open(box)
                    self._show_again()
                return next(view for view in box.views() if view.sheet.key == key)
        raise KeyError(key)

    @property
    def needed_width(self) -> int:
        tables = max((view.needed_width for view in self.views()), default=0)
        controls = self.body.minimumSizeHint().width()
        scroll_bar = self.verticalScrollBar().sizeHint().width()
        return max(tables + sum(_SIDE_MARGINS), controls) + scroll_bar

    def run(self, command: Command) -> None:
        """If the command adds a section or a table, typing goes on there."""
        boxes_before, views_before = list(self.sections.values()), self.views()
        if not run_command(command, self._session, self):
            return
        if command.opens:
            self.show_cell({command.opens})
            return
        new_boxes = [box for box in self.sections.values() if box not in boxes_before]
        new_views = [view for view in self.views() if view not in views_before]
        if not (command.adds and new_views):
            return
        if new_boxes and new_boxes[0].views():
            self.show_whole(new_boxes[0])
            new_boxes[0].views()[0].go_to(0, 0)
        else:
            new_views[0].go_to(0, 0)

    def focus_last_row(self, key: str) -> None:
        view = self.view(key)
        view.go_to(view.sheet.rows - 1, 0)

    def show_first_error(self) -> None:
        self.show_cell({cell for error in self._session.errors[:1] for cell in error.cells})

    def show_cell(self, cells: Collection[Cell]) -> None:
        """Go to the first of these cells, bringing it out if it is folded away."""
        for box in self.sections.values():
            if any(cell in cells for cell in box.section.heading_cells):
                self.show_whole(box)
                box.name.setFocus()
                box.name.selectAll()
                return
            for sheet in sheets_in([box.section]):
                if cells and _place_of(sheet, cells):
                    view = self.view(sheet.key)
                    # The table may show the sheet turned.
                    view.go_to(*(_place_of(view.sheet, cells) or (0, 0)))
                    return

    def normalise(self) -> None:
        if study := self._session.study:
            self._session.edit("Normalise", lambda _: normalised(study))

    def create_unknown_names(self) -> None:
        """Make a variable of each name that formulas use and nothing defines."""
        first_new = len(self._session.document.variables)
        names = self._session.unknown_names
        create = partial(editing.with_variables, names=names)
        if names and self._session.edit("Create variables", create):
            self.view("variables").go_to(first_new, 1)

    def edit_details(self) -> None:
        from gui.dialogs.problem_dialogs import ask_details

        if details := ask_details(self, self._session.document):
            self._session.edit("Describe", partial(replace, **details))

    def turn(self) -> None:
        """Show each matrix the other way round."""
        self._is_turned = not self._is_turned
        self._show_again()

    def _make_box(self, section: Section) -> SectionBox:
        box = SectionBox(self._session, section, self._make_slot)
        box.fold_clicked.connect(partial(self._fold, box))
        box.more_clicked.connect(partial(self._show_more, box))
        box.turn_clicked.connect(self.turn)
        box.command_chosen.connect(self.run)
        box.name.focused.connect(lambda: self._select(box.section.name, ""))
        box.name.focused.connect(self._show_selection)
        return box

    def _make_slot(self, sheet: Sheet) -> TableSlot:
        view = SheetView(self._session, sheet)
        view.cell_selected.connect(self._select)
        view.focused.connect(self._show_selection)
        view.menu_requested.connect(partial(self._show_menu, view))
        view.size_needs_changed.connect(self.needed_width_changed)
        for header, along in ((view.top, COLUMNS), (view.side, ROWS)):
            header.sectionDoubleClicked.connect(partial(edit_menu.rename_entry, view, along))
        return TableSlot(view, self)

    def _select(self, cell: Cell | None, hint: str) -> None:
        if cell:
            self._session.select(cell)
            self._session.enter(cell)
        self.cell_selected.emit(cell, hint)

    def _show_selection(self) -> None:
        """Only the table that last had the focus shows its selection."""
        for view in self.views():
            if view.shows_selection != view.hasFocus():
                view.shows_selection = view.hasFocus()
                view.viewport().update()

    def _show_menu(self, view: SheetView, at: QPoint) -> None:
        view.setFocus(Qt.FocusReason.MouseFocusReason)
        entries = [*self._edit_menu.context_entries(view), *edit_menu.context_entries(view)]
        pop_up(view, entries, at)

    def _open(self, opened: SectionBox) -> None:
        group = opened.section.group
        for box in self.sections.values():
            if group and box.section.group == group:
                box.is_open = False
        opened.is_open = True

    def _fold(self, box: SectionBox) -> None:
        """The others of its group stay as they are, or its heading would move from the pointer."""
        box.is_open = not box.is_open
        self._show_again()

    def _show_more(self, box: SectionBox) -> None:
        box.shows_more = not box.shows_more
        self._show_again()

    def _show_again(self) -> None:
        self._show_document()
        self._shown_study = None
        self._show_outcome()

    def _show_document(self) -> None:
        document = self._session.document
        self._title.say(shortened(document.title, 150) or "Untitled")
        self._notes.say(shortened(document.notes, 400))
        self._notes.setToolTip(tooltip(document.notes) if len(document.notes) > 400 else "")
        self._notes.setVisible(bool(document.notes))
        views_before, keys_before = self.views(), set(self.sections)
        sections = {_key_of(section): section for section in self._session.sections}
        makers = {key: partial(self._make_box, section) for key, section in sections.items()}
        arrange(self._section_column, self.sections, makers)
        # Of a group, the section just added is the one to fill in. Of several, it is the first.
        for key in reversed(sections):
            if key not in keys_before:
                self._open(self.sections[key])
        for key, section in sections.items():
            self.sections[key].rebind(section, self._is_turned)
        if views_before != self.views():
            self._set_tab_order()

    def _set_tab_order(self) -> None:
        """Tab goes from table to table; the buttons between would interrupt typing."""
        controls = [control for box in self.sections.values() for control in box.controls()]
        typed = [each for box in self.sections.values() for each in (box.name, *box.views())]
        for first, second in pairwise([self._details, *controls, *typed]):
            QWidget.setTabOrder(first, second)

    def _show_outcome(self) -> None:
        study = self._session.study
        is_new_study = study is None or study is not self._shown_study
        self._shown_study = study
        for view in self.views():
            view.take_outcome(is_new_study)
        if is_new_study:
            marked = {cell for error in self._session.errors for cell in error.cells}
            for box in self.sections.values():
                hidden: Iterable[Sheet] = () if box.is_open or not marked else box.section.sheets
                box.show_fault(sheet_model.marks_of(self._session))
                box.show_remark(hides_an_error=any(_place_of(sheet, marked) for sheet in hidden))

    def _start_afresh(self) -> None:
        boxes = list(self.sections.values())
        if any(box.shows_more or not box.is_open for box in boxes):
            for box in reversed(boxes):
                box.shows_more = False
                self._open(box)
            self._show_again()
        for view in self.views():
            view.measure_columns()
            view.clearSelection()
            view.setCurrentIndex(view.source.index(0, 0))
        first = next(box for box in boxes if box.views())
        if first.section.name and self._session.errors:
            self.show_cell({first.section.name})
        else:
            first.views()[0].setFocus(Qt.FocusReason.PopupFocusReason)
        self.verticalScrollBar().setValue(0)
