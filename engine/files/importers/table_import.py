"""From a grid of cells to a document, for paste, files, the preview and the commands alike."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, pairwise
from pathlib import Path

from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.tables import Computed, Row, Table, Typed
from engine.core.wording import as_shown, listed
from engine.document.document import Document
from engine.files import csv_export, problem_file
from engine.files.cells import Labelled, Raw, Rows, count_filled, text_of
from engine.files.importers import (
    grids,
    headings,
    measures,
    named_tables,
    numbers,
    shapes,
    steps_table,
    workbooks,
)
from engine.files.importers.grids import RawGrid
from engine.files.importers.reading import Choices, Imported, Json, Reading, with_choices
from engine.kinds.registry import kind_of, study_of

_Reader = Callable[[Choices], tuple[Reading, Json]]
_RAW_ROWS, _RAW_COLUMNS = 30, 12
_SPLIT_NUMBER = re.compile(r"\D{0,3}[1-9]\d{0,2},\d{3}(?:\.\d+)?\)?")


def from_file(path: Path, choices: Choices) -> Imported:
    """Returns the problem in a table. Raises InputError if anything is left to ask."""
    sheets = grids.from_file(path, choices.sheet, choices.encoding)
    likely = likely_sheets(sheets)
    if len(likely) > 1:
        raise workbooks.several_sheets(path.name, likely, "sheet")
    others = listed([f"“{name}”" for name in sheets if name != likely[0]])
    message = f"The sheet “{likely[0]}” was read, as the likeliest, and not {others}."
    sheet_notes = [Finding("sheet_assumed", message, remedy=Remedy("sheet"))] if others else []
    try:
        found = from_grid(sheets[likely[0]], choices)
    except InputError as refusal:
        raise InputError(*refusal.findings, *sheet_notes) from None
    if questions := [note for note in found.notes if note.is_error]:
        raise InputError(*questions, *sheet_notes)
    return replace(found, notes=[*sheet_notes, *found.notes])


def likely_sheets(sheets: dict[str, RawGrid]) -> list[str]:
    """Returns the names of the sheets with probabilities or another known shape, or else of all."""
    if len(sheets) == 1:
        return list(sheets)
    for is_likely in (
        lambda rows: _heads_numbers(rows, headings.is_probability),
        shapes.has_headed_shape,
        lambda rows: _heads_numbers(rows, headings.mentions_probability),
    ):
        if found := [name for name, grid in sheets.items() if is_likely(grid.rows)]:
            return found
    return list(sheets)


def _heads_numbers(rows: Rows, is_heading: Callable[[Raw], bool]) -> bool:
    """A sheet of instructions may mention probabilities too, but has no numbers."""
    return any(map(is_heading, chain(*rows))) and any(map(numbers.looks_numeric, chain(*rows)))


def from_grid(grid: RawGrid, choices: Choices) -> Imported:
    """Returns the problem in one sheet, with notes on what was assumed or is still to be asked."""
    return _import_or_ask(grid, choices, partial(_read, grid))


def _import_or_ask(grid: RawGrid, choices: Choices, read: _Reader) -> Imported:
    found = _import(grid, choices, read)
    doubt = next((note for note in found.notes if note.code == "number_style_assumed"), None)
    # Commas between the cells, like dollars and pounds, go with decimal points.
    if doubt is None or grid.separator == "," or found.document.unit.endswith(("$", "£")):
        return found
    decisions = [_decision(_import(grid, replace(choices, decimal=mark), read)) for mark in ".,"]
    if choices.is_for_cases or (all(decisions) and decisions[0] != decisions[1]):
        assert doubt.remedy is not None
        number = doubt.remedy.subject
        point, comma = (_value_under(mark, number) for mark in ".,")
        message = (
            f"“{number}” is {point} if the decimal mark is a point, and {comma} if it is a comma. "
            "The decision depends on which."
        )
        question = replace(doubt, message=message, is_error=True)
        return replace(found, notes=[question if note is doubt else note for note in found.notes])
    return found


def _value_under(mark: str, number: str) -> str:
    """Returns 2.5 for 2,500 under a comma: the zeros of 2.500 would leave the doubt."""
    return text_of(numbers.rough_value(numbers.NumberStyle(mark).text(number)) or 0.0)


def _decision(found: Imported) -> list[str]:
    problem = study_of(found.document).problem
    return [problem.name(option) for option in problem.winners()] if problem else []


def _read(grid: RawGrid, choices: Choices) -> tuple[Reading, Json]:
    """Returns the table, and the settings that an export has below it."""
    rows, settings = csv_export.split_settings(_unguarded(grid))
    if grid.separator == ",":
        _refuse_split_numbers(rows)
    if steps_table.has_steps(rows):
        return steps_table.read_steps_table(rows, settings, choices), settings
    if "kind" in settings:
        return named_tables.read_export(rows, settings, choices), settings
    likely = choices.likely_decimal or ("," if grid.separator == ";" else ".")
    return shapes.read_shape(rows, replace(choices, likely_decimal=likely)), settings


def _import(grid: RawGrid, choices: Choices, read: _Reader) -> Imported:
    reading, settings = read(replace(choices, worth="", objective=""))
    data: Json = {"format": problem_file.FORMAT, "title": reading.inputs.title}
    data |= reading.data | settings
    notes = [*grid.notes, *reading.inputs.notes]
    if reading.example and "objective" not in data and not choices.objective:
        data["objective"], note = _find_objective([*reading.inputs.captions, grid.name])
        notes.append(note)
    if "effects" in reading.data and not choices.worth:
        data["effects"] = data["effects"] | {"worth": ""}
        message = (
            f"Each choice has a cost and an effect, so the best depends on what one more unit of "
            f"“{data['effects']['name']}” is worth. More of it counts as better."
        )
        notes.append(error(message, code="worth_missing", remedy=Remedy("worth")))
    objective = choices.objective or str(data.get("objective", ""))
    return Imported(with_choices(data, choices), notes, reading, objective)


def _unguarded(grid: RawGrid) -> Rows:
    return [[csv_export.unguarded(cell) for cell in row] for row in grid.rows]


def _find_objective(captions: Sequence[str]) -> tuple[str, Finding]:
    """Returns what the nearest caption says that the numbers are, or else costs, and a note."""
    for caption in captions:
        if objective := measures.objective_of(caption):
            message = f"The numbers were taken as {objective}s, since they are headed “{caption}”."
            return objective, Finding("objective_read", message)
    message = "The numbers were taken as costs."
    return "cost", Finding("objective_assumed", message, remedy=Remedy("objective"))


def _refuse_split_numbers(rows: Rows) -> None:
    """An unquoted 1,200 in a comma-separated file shifts the rest of its row."""
    full = [(at, row) for at, row in enumerate(rows, 1) if count_filled(row) > 2]
    if not full:
        return
    names = len(full[0][1])
    is_ragged = len({len(row) for _, row in full[1:]}) > 1
    for at, row in full[1:]:
        if len(row) <= names or not (is_ragged or row[-1] != ""):
            continue
        if not any(map(numbers.looks_numeric, row)):
            # The header of another table, which is wider.
            names = len(row)
        for whole, group in pairwise(map(str, row)):
            if _SPLIT_NUMBER.fullmatch(f"{whole},{group}"):
                raise InputError(
                    f"Row {at} has {len(row)} values under {names} names. If {whole},{group} "
                    "is one number, put it in quotes or leave out the comma."
                )


@dataclass(frozen=True)
class Preview:
    """How a table is read under some choices, or why it cannot be."""

    # The inputs as they are read or, with no document, the cells as they stand.
    table: Table
    document: Document | None
    # The notes on the reading, and the questions that are left or why there is no document.
    findings: Sequence[Finding]
    # Blank if none fits.
    shape: str = ""
    objective: str = ""
    # One cell in words.
    sentence: str = ""
    # What will be marked in the document's cells. It can be imported all the same.
    invalid_cells: Sequence[Finding] = ()
    sheets: Sequence[str] = ()
    sheet: str = ""


def preview_refusal(refusal: InputError, grid: RawGrid | None = None) -> Preview:
    """Returns the first cells as they stand, with the reason that they were not read."""
    rows = grid.rows[:_RAW_ROWS] if grid else []
    width = min(_RAW_COLUMNS, max(map(len, rows), default=0))
    padded = [[*row, *[""] * width][:width] for row in rows]
    notes = grid.notes if grid else ()
    return Preview(Table("", "", [""] * width, padded), None, [*refusal.findings, *notes])


class Previewer:
    """Reads a file or a pasted text once, and then previews it under any choices."""

    def __init__(self, source: Path | str) -> None:
        self._source = source
        self._sheets_by_encoding: dict[str, dict[str, RawGrid]] = {}
        # Typing a worth must not read 100,000 draws again at each key.
        self._read = lru_cache(maxsize=3)(self._read_sheet)

    def _read_sheet(self, choices: Choices) -> tuple[Reading, Json]:
        return _read(self._sheets(choices.encoding)[choices.sheet], choices)

    def _sheets(self, encoding: str) -> dict[str, RawGrid]:
        if encoding not in self._sheets_by_encoding:
            if isinstance(self._source, Path):
                sheets = grids.from_file(self._source, encoding=encoding)
            else:
                sheets = {"": grids.from_text(self._source, "the pasted text")}
            self._sheets_by_encoding[encoding] = sheets
        return self._sheets_by_encoding[encoding]

    def preview(self, choices: Choices) -> Preview:
        try:
            sheets = self._sheets(choices.encoding)
        except InputError as refusal:
            return preview_refusal(refusal)
        sheet = choices.sheet or likely_sheets(sheets)[0]
        found = _preview(sheets[sheet], replace(choices, sheet=sheet), self._read)
        return replace(found, sheets=list(sheets), sheet=sheet)


def _preview(grid: RawGrid, choices: Choices, read: _Reader) -> Preview:
    try:
        found = _import_or_ask(grid, choices, read)
    except InputError as refusal:
        is_unknown = refusal.findings[0].code == "shape_unknown"
        shape = choices.shape or ("" if is_unknown else shapes.guess_shape(_unguarded(grid)))
        return replace(preview_refusal(refusal, grid), shape=shape)
    document, reading = found.document, found.reading
    assert reading is not None
    is_plain_table = "truths" in reading.data and not {"effects", "draws"} & reading.data.keys()
    if is_plain_table or not reading.example:
        table = kind_of(document).to_table(document)[0]
    else:
        table = _as_table(reading.inputs)
    has_questions = any(note.is_error for note in found.notes)
    invalid = () if has_questions else study_of(document).errors
    sentence = _example_sentence(found, reading, table)
    return Preview(table, document, found.notes, reading.shape, found.objective, sentence, invalid)


def _as_table(inputs: Labelled) -> Table:
    def row(at: int) -> Row:
        return (inputs.row_names[at], *(Typed(_rounded(cell)) for cell in inputs.body[at]))

    return Table("", "", (inputs.corner, *inputs.column_names), Computed(len(inputs.body), row))


def _rounded(cell: Raw) -> str:
    """A program writes more digits than a preview has room for."""
    text = text_of(cell)
    value = numbers.rough_value(text) if len(text) > 12 and "." in text else None
    return text if value is None else text_of(float(f"{value:.7g}"))


def _example_sentence(found: Imported, reading: Reading, table: Table) -> str:
    if reading.example is None:
        name, value = table.rows[0][:2]
        return f"For “{name}”, “{table.columns[1]}” is {as_shown(str(value or '')) or 'blank'}."
    situation, amount, effect = reading.example
    if amount == "":
        return f"{situation}, the table is blank."
    shown = as_shown(_rounded(amount))
    if any(note.code == "objective_assumed" for note in found.notes):
        return f"{situation}, the table gives {shown}. Is that a cost or a payoff?"
    verb = "pays" if found.objective == "payoff" else "costs"
    if effect is None:
        return f"{situation}, it {verb} {shown}."
    name = reading.data["effects"]["name"]
    return f"{situation}, it {verb} {shown}, for {as_shown(_rounded(effect)) or 'a blank'} {name}."
