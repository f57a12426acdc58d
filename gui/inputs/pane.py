"""The left side: the problem's description and its sections of editable tables."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from itertools import pairwise, product

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QStyle, QWidget

from engine.core.findings import Cell
from engine.core.numbers import shortened
from engine.document import editing
from engine.document.sheet import Command, Section, Sheet, sheets_in
from engine.model.edits import normalised
from engine.model.study import Study
from gui.inputs import edit_menu, sheet_model
from gui.inputs.commands import run_command
from gui.inputs.edit_menu import EditMenu
from gui.inputs.section_box import SectionBox, arrange
from gui.inputs.sheet_view import SheetView
from gui.session.session import Session
from gui.tables.cell_painter import COLUMNS, ROWS
from gui.tables.grid import Page, TableSlot
from gui.widgets import (
    IconButton,
    Label,
    column,
    described,
    enlarge,
    pop_up,
    row,
    tooltip,
)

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
        self.verticalScrollBar().rangeChanged.connect(self._keep_room_for_the_scroll_bar)
        self._keep_room_for_the_scroll_bar()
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

    def _keep_room_for_the_scroll_bar(self) -> None:
        """Or the buttons at the right would move when a click makes the page longer."""
        bar = self.verticalScrollBar()
        floats = self.style().styleHint(QStyle.StyleHint.SH_ScrollBar_Transient)
        self.setViewportMargins(0, 0, 0 if floats or bar.maximum() else bar.sizeHint().width(), 0)

    def run(self, command: Command) -> None:
        """If the command adds a section or a table, typing goes on there."""
        boxes_before, views_before = list(self.sections.values()), self.views()
        if not run_command(command, self._session, self):
            return
        if command.opens:
            self.show_cell({command.opens})
            for view in self.views():
                if view.hasFocus():
                    self.show_whole(view)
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
