"""Copying, pasting and filling a table's cells."""

from functools import partial

from engine.core.findings import Cell, InputError
from engine.core.tables import Row, Typed, Value
from engine.core.wording import DISPLAY
from engine.kinds.table.document import TableDocument
from engine.kinds.table.edits import with_likelihoods
from gui.inputs.sheet_view import SheetView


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
        block = pasted_cells.as_range(text, sheet.columns[columns.start :], starts_on_number)
        if block is None and corner is not None and corner.test is not None:
            _paste_likelihoods(view, text, corner)
            return True
        if block is None:
            return False
        typed_rows, typed_columns = view.typed_block()
        if len(block) == len(block[0]) == 1 and typed_rows and typed_columns:
            # One value fills the whole selection.
            block = [block[0] * len(typed_columns)] * len(typed_rows)
        notes: list[str] = []
        stored = pasted_cells.storing(block, DISPLAY.decimal, notes)
        if model.write("Paste", (rows.start, columns.start), block, stored) and notes:
            view.session.said.emit(notes[0], False)
    except InputError as refusal:
        view.session.said.emit(str(refusal), True)
    return True


def _paste_likelihoods(view: SheetView, text: str, corner: Cell) -> None:
    """A table with names, pasted into a test, is that test's results."""
    from engine.files.importers import pasted_cells

    document = view.source.document
    assert isinstance(document, TableDocument)
    assert corner.test is not None
    if corner.field == "extra":
        raise InputError("Copy only the numbers for this table, without the names around them.")
    found = pasted_cells.from_text(text, document.truths, DISPLAY.decimal)
    change = partial(
        with_likelihoods, at=corner.test, results=found.results, likelihoods=found.rows
    )
    if view.session.edit("Paste", change) and found.notes:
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
