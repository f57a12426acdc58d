"""The commands on a table: on its cells, its rows and columns, and their uncertainty."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QMenu, QTableView, QWidget

from engine.core import numbers
from engine.core.findings import Cell, InputError
from engine.core.tables import Row, Typed, Value
from engine.core.wording import DISPLAY, counted
from engine.document import editing
from engine.document.document import Document
from engine.model import edits
from engine.model.edits import forms_for
from gui import prompts
from gui.inputs.sheet_view import SheetView
from gui.session.session import Session
from gui.tables.cell_painter import COLUMNS, ROWS
from gui.widgets import Entry, Item, action, fill


def copy(view: SheetView) -> None:
    from gui.tables import clipboard

    model, sheet = view.source, view.sheet

    def value(row: int, column: int) -> Value:
        cell = model.cell(row, column)
        if cell is None or not model.document.has(cell):
            return model.result_value(row, column)
        text = model.document.text(cell)
        return Typed(text) if model.document.is_numeric(cell) else text

    rows, columns = view.selected_block()
    column_that_adds = len(sheet.columns) if sheet.column_axis else None
    block: list[Row] = [
        [value(row, column) for column in columns if column != column_that_adds]
        for row in rows
        if row < sheet.rows
    ]
    clipboard.copy(block)


def cut(view: SheetView) -> None:
    copy(view)
    view.clear_cells()


def paste_range(view: SheetView, text: str) -> bool:
    """Paste at the selection. False if the text is a whole problem, which is imported instead."""
    from engine.files.importers import pasted_cells

    model, sheet = view.source, view.sheet
    rows, columns = view.selected_block()
    if not model.takes_typing or columns.start >= model.typed_columns:
        return False
    corner = model.cell(min(rows.start, sheet.rows - 1), min(columns.start, len(sheet.columns) - 1))
    starts_on_number = corner is not None and model.document.is_numeric(corner)
    try:
        block = pasted_cells.read_range(text, sheet.columns[columns.start :], starts_on_number)
        if block is None and (sheet.take_named_table or not sheet.takes_whole_problem):
            _paste_named_table(view, text)
            return True
        if block is None:
            return False
        typed_rows, typed_columns = view.typed_block()
        if len(block) == len(block[0]) == 1 and typed_rows and typed_columns:
            # One value fills the whole selection.
            block = [block[0] * len(typed_columns)] * len(typed_rows)
        notes: list[str] = []
        stored = pasted_cells.make_cell_reader(block, DISPLAY.decimal, notes)
        if model.write("Paste", (rows.start, columns.start), block, stored) and notes:
            view.session.said.emit(notes[0], False)
    except InputError as refusal:
        view.session.said.emit(str(refusal), True)
    return True


def _paste_named_table(view: SheetView, text: str) -> None:
    from engine.files.importers import pasted_cells

    take = view.sheet.take_named_table
    if take is None:
        raise InputError("Copy only the numbers for this table, without the names around them.")
    found = pasted_cells.from_text(text, view.source.document.names.classes, DISPLAY.decimal)
    was_taken = view.session.edit("Paste", lambda old: take(old, tuple(found.results), found.rows))
    if was_taken and found.notes:
        view.session.said.emit(" ".join(note.message for note in found.notes), False)


def fill_down(view: SheetView) -> None:
    """Copy the top row of the selection down it. A single row takes the one above."""
    rows, columns = view.typed_block()
    source = rows.start if len(rows) > 1 else rows.start - 1
    if source >= 0:
        sources = {(row, column): (source, column) for row in rows for column in columns}
        _fill(view, "Fill down", sources)


def fill_right(view: SheetView) -> None:
    """Copy the left column of the selection across it. A single column takes the one before."""
    rows, columns = view.typed_block()
    source = columns.start if len(columns) > 1 else columns.start - 1
    if source >= 0:
        sources = {(row, column): (row, source) for row in rows for column in columns}
        _fill(view, "Fill right", sources)


def _fill(view: SheetView, label: str, sources: dict[tuple[int, int], tuple[int, int]]) -> None:
    if not view.source.takes_typing:
        return
    document, cell_at = view.source.document, view.sheet.cell
    edits = {}
    for target_place, source_place in sources.items():
        target, source = cell_at(*target_place), cell_at(*source_place)
        # Filling across a row must not put its name in place of its numbers.
        if target != source and document.is_numeric(target) == document.is_numeric(source):
            edits[target] = document.text(source)
    view.source.set_cells(label, edits)


def axis_of(view: SheetView, along: Qt.Orientation) -> str | None:
    """The document's axis that the rows or the columns stand for. None if they are fixed."""
    return view.sheet.row_axis if along == ROWS else view.sheet.column_axis


def selected_orientation(view: SheetView) -> Qt.Orientation:
    """Columns if whole columns are selected, as in a spreadsheet; otherwise rows."""
    rows, columns = view.selected_block()
    has_whole_columns = len(rows) == view.source.rowCount()
    has_whole_rows = len(columns) == view.source.columnCount()
    if view.sheet.column_axis and has_whole_columns and not has_whole_rows:
        return COLUMNS
    return ROWS


def selected_entries(view: SheetView, along: Qt.Orientation) -> range:
    rows, columns = view.selected_block()
    return rows if along == ROWS else columns


def can_rename(document: Document, axis: str) -> bool:
    """Whether the axis is a list of names. A variable's name is one cell among four."""
    return bool(document.axes[axis].stem) and axis != "variables"


def _changeable_axis(view: SheetView, along: Qt.Orientation) -> str | None:
    axis = axis_of(view, along)
    if axis is None:
        lines = "rows" if along == ROWS else "columns"
        view.session.said.emit(f"This table's {lines} are fixed.", True)
    return axis


def insert_entry(view: SheetView, along: Qt.Orientation) -> None:
    axis = _changeable_axis(view, along)
    if axis and view.sheet.style != "rules":
        at = min(selected_entries(view, along).start, view.session.document.length(axis))
        view.session.edit("Insert", partial(editing.inserted, axis=axis, at=at))


def remove_entries(view: SheetView, along: Qt.Orientation) -> None:
    if axis := _changeable_axis(view, along):
        entries = selected_entries(view, along)
        view.session.edit("Remove", partial(editing.removed, axis=axis, entries=entries))


def move_entries(view: SheetView, along: Qt.Orientation, step: int) -> None:
    axis = _changeable_axis(view, along)
    if axis is None:
        return
    origin = selected_entries(view, along).start
    target = origin + step
    entries = range(view.session.document.length(axis))
    if origin not in entries or target not in entries:
        return
    current = view.currentIndex()
    view.session.edit("Move", partial(editing.moved, axis=axis, at=origin, to=target))
    if along == ROWS:
        view.go_to(target, current.column())
    else:
        view.go_to(current.row(), target)


def rename_entry(view: SheetView, along: Qt.Orientation, at: int | None = None) -> None:
    """Naming the row or column that adds one adds it."""
    axis = _changeable_axis(view, along)
    document = view.session.document
    if axis is None or not can_rename(document, axis):
        return
    if at is None:
        at = selected_entries(view, along).start
    is_new = at >= document.length(axis)
    cell = document.axes[axis].name_cell(min(at, document.length(axis)))
    old_name = "" if is_new else document.text(cell)
    name = prompts.ask_text(view, f"Name of the {view.source.noun(axis)}", old_name)
    if name is None:
        return

    def renamed(document: Document) -> Document:
        if is_new:
            document = editing.appended(document, axis)
        return document.edited({cell: name})

    view.session.edit("Rename", renamed)


_MENU_NAME = "uncertain forms"


def form_items(view: SheetView) -> list[Item]:
    """Returns an entry for each form that suits the current cell."""
    study, cell = view.session.study, _current_cell(view)
    if study is None or cell is None:
        return []
    return [
        Item(
            f"{form.name}\t{numbers.to_locale(form.text, DISPLAY.decimal)}",
            form.meaning,
            partial(_put, view, cell, form.text),
        )
        for form in forms_for(study, cell)
    ]


def context_entries(view: SheetView) -> list[Entry]:
    """Returns what applies to the current cell, after a separator, or nothing."""
    study, cell, items = view.session.study, _current_cell(view), form_items(view)
    entries: list[Entry] = []
    if items:
        # The last such menu is done with, and would otherwise stay as long as the table.
        for old in view.findChildren(QMenu, _MENU_NAME):
            old.deleteLater()
        menu = QMenu("Make it &uncertain", view)
        menu.setObjectName(_MENU_NAME)
        entries.append(fill(menu, items))
    if study and cell and cell.field == "variables" and edits.variables_with_ends(study):
        entries.append(ranges_item(view.session))
    return [None, *entries] if entries else []


def ranges_item(session: Session) -> Item:
    return Item(
        "Turn low and high into &ranges",
        "Make each variable with a low and a high end uncertain between them.",
        partial(_use_ranges, session),
    )


def _current_cell(view: SheetView) -> Cell | None:
    index = view.currentIndex()
    if not (index.isValid() and view.source.takes_typing):
        return None
    return view.source.cell(index.row(), index.column())


def _put(view: SheetView, cell: Cell, text: str) -> None:
    """The numbers are only a start, so the cell is left open to be corrected."""
    view.source.set_cells("Make it uncertain", {cell: text})
    view.edit_cell()


def _use_ranges(session: Session) -> None:
    if study := session.study:
        session.edit("Turn low and high into ranges", lambda _: edits.with_ranges(study))


class EditMenu:
    """The Edit menu and the tables' context menu: commands on the table that has the focus."""

    def __init__(self, window: QWidget, import_table: Callable[[str], None]) -> None:
        """`import_table` takes pasted text that is a whole problem."""
        self._window = window
        self._import_table = import_table
        self._clipboard_actions = [action(item, window) for item in self._clipboard_items()]
        self._fill_actions = [action(item, window) for item in self._fill_items()]

    def entries(self) -> list[Entry]:
        on_table = self._on_table
        return [
            *self._clipboard_actions,
            None,
            Item(
                "&Edit the cell",
                "Change the cell's text, where typing would replace it.",
                on_table(SheetView.edit_cell),
                "F2",
                mac_keys="Meta+U Alt+Return F2",
            ),
            *self._fill_actions,
            None,
            Item(
                "&Insert",
                "Insert a row, or a column if whole columns are selected.",
                on_table(_along_selection, insert_entry),
                "Ctrl++ Ctrl+Shift+= Ctrl+=",
            ),
            Item(
                "Re&move",
                "Remove the selected rows, or the columns if whole columns are selected.",
                on_table(_along_selection, remove_entries),
                "Ctrl+-",
            ),
            fill(QMenu("Ro&w", self._window), self._line_items(ROWS)),
            fill(QMenu("C&olumn", self._window), self._line_items(COLUMNS)),
        ]

    def context_entries(self, view: SheetView) -> list[Entry]:
        """Only what applies to this table, in the problem's own words."""
        entries: list[Entry] = [*self._clipboard_actions]
        if view.source.takes_typing:
            entries += [None, *self._fill_actions]
        for along in (ROWS, COLUMNS):
            entries += [None, *_items_for_axis(view, along)]
        return entries

    def _on_table(self, command: Callable[..., Any], *arguments: Any) -> Callable[[], None]:
        def run() -> None:
            focus = self._window.focusWidget()
            if isinstance(focus, SheetView):
                command(focus, *arguments)

        return run

    def _clipboard_items(self) -> list[Item]:
        items = [
            Item("Cu&t", "Copy the selected cells and clear them.", self._cut, "Ctrl+X"),
            Item("&Copy", "Copy the selected cells.", self._copy, "Ctrl+C"),
            Item("&Paste", "Paste cells, or a whole labelled table.", self._paste, "Ctrl+V"),
            Item("Select &all", "Select every cell of the table.", self._select_all, "Ctrl+A"),
        ]
        # On macOS these keys work in the system's file dialogs only through menu entries that Qt
        # knows by their exact text.
        return [replace(item, role=QAction.MenuRole.TextHeuristicRole) for item in items]

    def _fill_items(self) -> list[Item]:
        down = self._on_table(fill_down)
        right = self._on_table(fill_right)
        return [
            Item("Fill &down", "Copy the top row of the selection down it.", down, "Ctrl+D"),
            Item("Fill ri&ght", "Copy its left column across the selection.", right, "Ctrl+R"),
        ]

    def _line_items(self, along: Qt.Orientation) -> list[Entry]:
        line, back, on = ("row", "up", "down") if along == ROWS else ("column", "left", "right")
        insert = self._on_table(insert_entry, along)
        remove = self._on_table(remove_entries, along)
        rename = self._on_table(rename_entry, along)
        moves = [
            Item(
                f"Move the {line} &{direction}",
                f"Move the {line} {direction}, with everything that belongs to it.",
                self._on_table(move_entries, along, step),
                f"Alt+{direction.title()}",
            )
            for direction, step in ((back, -1), (on, 1))
        ]
        rename_keys = "Shift+F2" if along == COLUMNS else ""
        return [
            Item(f"&Insert a {line}", "Insert before the selection.", insert),
            Item(f"Re&move {line}s", f"Remove the selected {line}s.", remove),
            *moves,
            Item(f"Re&name the {line}…", f"Rename the {line}.", rename, rename_keys),
        ]

    def _select_all(self) -> None:
        focus = self._window.focusWidget()
        if isinstance(focus, QTableView | QLineEdit):
            focus.selectAll()

    def _cut(self) -> None:
        focus = self._window.focusWidget()
        if isinstance(focus, SheetView):
            cut(focus)
        elif isinstance(focus, QLineEdit):
            focus.cut()

    def _copy(self) -> None:
        focus = self._window.focusWidget()
        if isinstance(focus, SheetView):
            copy(focus)
        elif copy_itself := getattr(focus, "copy", None):
            copy_itself()

    def _paste(self) -> None:
        from gui.tables import clipboard

        focus = self._window.focusWidget()
        if isinstance(focus, QLineEdit):
            focus.paste()
            return
        text = clipboard.text_with_full_values()
        if not text.strip():
            return
        if not isinstance(focus, SheetView) or not paste_range(focus, text):
            self._import_table(text)


def _along_selection(view: SheetView, command: Callable[[SheetView, Qt.Orientation], None]) -> None:
    command(view, selected_orientation(view))


def _items_for_axis(view: SheetView, along: Qt.Orientation) -> list[Entry]:
    axis = axis_of(view, along)
    if axis is None:
        return []
    document, noun = view.session.document, view.source.noun(axis)
    existing = range(document.length(axis))
    selected = sum(at in existing for at in selected_entries(view, along))

    def item(text: str, tip: str, command: Callable[..., None]) -> Item:
        return Item(text.replace("&", "&&"), tip, partial(command, view, along))

    items: list[Entry] = []
    if view.sheet.style != "rules":
        items.append(item(f"Insert another {noun}", "It goes before this.", insert_entry))
    if selected and can_rename(document, axis):
        items.append(item(f"Rename this {noun}…", "Its numbers stay.", rename_entry))
    if selected:
        which = f"this {noun}" if selected == 1 else counted(selected, noun)
        items.append(item(f"Remove {which}", "Its numbers go too.", remove_entries))
    return items
