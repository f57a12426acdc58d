"""From a labelled grid to a document.

One reader serves paste, files, the preview and the command line.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from engine.core.findings import Finding, InputError, Remedy
from engine.core.tables import Table
from engine.document.document import Document
from engine.files import csv_export, problem_file
from engine.files.cells import Labelled, Raw, Rows, count_filled, keyword, text_of
from engine.files.importers import grids, headings, numbers, surroundings, table_layout, workbooks
from engine.files.importers.grids import RawGrid
from engine.files.importers.numbers import NumberStyle
from engine.kinds.registry import kind_of, study_of

# What the user has said about a table, by flags or in the preview.


@dataclass(frozen=True)
class Choices:
    """Blank means that nothing was said."""

    # "rows" or "columns" for where the truths are; "tokens" for a token-by-tag table.
    truths: str = ""
    objective: str = ""
    decimal: str = ""
    sheet: str = ""
    encoding: str = ""
    # The table is numbers only. Its rows and columns get the names below, or else numbers.
    is_unnamed: bool = False
    row_names: tuple[str, ...] = ()
    column_names: tuple[str, ...] = ()


# Tables of labels, joint tables and token-by-tag tables, as the JSON of a structured problem.

# A problem as its file would hold it.
_Json = dict[str, Any]
_COST = r"(?:cost (?:of )?(?:an? )?)?(?:{}|{}[ -]?(?:{}))(?: costs?)?(?: ?\(.*\))?"
_POSITIVE, _NEGATIVE = r"positives?|pos\.?|\+", r"negatives?|neg\.?|[-−]"
_LABEL_COLUMNS = {
    "fp": re.compile(_COST.format("fp", "false", _POSITIVE)),
    "fn": re.compile(_COST.format("fn", "false", _NEGATIVE)),
    "tp": re.compile(_COST.format("tp", "true", _POSITIVE)),
    "tn": re.compile(_COST.format("tn", "true", _NEGATIVE)),
    "scores": re.compile(r"scores?"),
}
_DEFAULTS = {"kind": "structured", "loss": "hamming"}


def sequence(table: Labelled, settings: _Json) -> _Json:
    """An exported chain has its evidence in the table, and the rest among the settings."""
    data = _DEFAULTS | {"positions": table.row_names, "symbols": table.column_names}
    if isinstance(settings.get("chain"), dict):
        settings["chain"]["evidence"] = table.body
        return data
    return data | {"marginals": table.body}


def exported(table: Labelled, shares: list[Raw]) -> _Json:
    """Returns the labels or the joint table that MinRisk wrote, taking every row as it stands."""
    if _is_of_labels(table):
        return _labels_json(table, shares)
    return _DEFAULTS | {"joint": list(zip(table.row_names, shares, strict=True))}


def labels_json(table: Labelled, shares: list[Raw]) -> _Json | None:
    """Returns None unless this is a table of labels."""
    if not _is_of_labels(table):
        return None
    # A row of averages shows in the probabilities too.
    table.body = [[*row, share] for row, share in zip(table.body, shares, strict=True)]
    surroundings.drop_summaries(table, shares)
    table.body = [row[:-1] for row in table.body]
    return _labels_json(table, shares)


def _role(heading: str) -> str:
    for role, pattern in _LABEL_COLUMNS.items():
        if pattern.fullmatch(keyword(heading)):
            return role
    return ""


def _is_of_labels(table: Labelled) -> bool:
    roles = [_role(heading) for heading in table.column_names]
    is_headed_so = keyword(table.corner) in ("label", "labels") and all(roles)
    return is_headed_so or "fp" in roles or "fn" in roles


def _labels_json(table: Labelled, shares: list[Raw]) -> _Json:
    columns: dict[str, list[Raw]] = {}
    for at, heading in enumerate(table.column_names):
        role = _role(heading)
        if not role:
            table.note_left_out(f"The column “{heading}”, which a table of labels has no use for,")
        elif role in columns:
            raise InputError(f"More than one column gives what “{heading}” does; keep one.")
        else:
            columns[role] = table.column(at)
    data: _Json = _DEFAULTS | {"positions": table.row_names, "marginals": shares}
    if "scores" in columns:
        data["scores"] = columns.pop("scores")
    if not columns:
        return data
    if "fp" not in columns or "fn" not in columns:
        raise InputError("A table of labels needs both false-positive and false-negative costs.")
    costs = [{role: cells[at] for role, cells in columns.items()} for at in range(len(shares))]
    return data | {"loss": "costs", "costs": costs}


def joint_json(table: Labelled, shares: list[Raw]) -> _Json | None:
    """Returns None unless this is a joint table."""
    if found := _with_a_column_per_label(table, shares):
        return found
    outputs = table.row_names
    is_binary = set("".join(outputs)) <= set("01 ")
    is_headed_so = keyword(table.corner) in ("output", "outputs", "sequence")
    if table.column_names and not (is_headed_so and is_binary):
        return None
    if not (is_binary or is_headed_so):
        raise InputError(
            "The table has only names and probabilities. Add a column of costs for each action, "
            "or head the names “label” for labels or “output” for a joint table."
        )
    for name in table.column_names:
        table.note_left_out(f"The column “{name}”, which a joint table has no use for,")
    is_spaced = any(" " in output for output in outputs)
    symbols = [output.split() if is_spaced else list(output) for output in outputs]
    return _DEFAULTS | {
        "joint": list(zip(outputs, shares, strict=True)),
        "positions": [f"Y{at + 1}" for at in range(max(map(len, symbols)))],
        "symbols": ["0", "1"] if is_binary else list(dict.fromkeys(chain(*symbols))),
    }


def _with_a_column_per_label(table: Labelled, shares: list[Raw]) -> _Json | None:
    """Told from a table of zero-one costs by a first column that cannot be the names of truths."""
    if not table.column_names or not all(cell in ("0", "1") for cell in chain(*table.body)):
        return None
    names, first_column = table.column_names, table.row_names
    outputs = ["".join(map(text_of, row)) for row in table.body]
    cannot_be_truths = len(names) == 1 or len(set(first_column)) < len(first_column)
    numbers_the_rows = first_column == [str(at) for at in range(len(outputs))]
    if table.corner and set(first_column) <= {"0", "1"} and cannot_be_truths:
        names = [table.corner, *names]
        outputs = [first + rest for first, rest in zip(first_column, outputs, strict=True)]
    elif not table.corner and numbers_the_rows and len(outputs) > max(2, len(names)):
        table.note_left_out("The first column, which only numbers the rows,")
    else:
        return None
    return _DEFAULTS | {"positions": names, "joint": list(zip(outputs, shares, strict=True))}


# From a labelled grid to a document. One reader serves paste, files and the command line.

_SPLIT_NUMBER = re.compile(r"\D{0,3}[1-9]\d{0,2},\d{3}(?:\.\d+)?\)?")


@dataclass(frozen=True)
class Imported:
    document: Document
    notes: Sequence[Finding]
    # The table is one that MinRisk wrote, and so leaves nothing to ask.
    is_export: bool = False


def from_file(path: Path, choices: Choices) -> Imported:
    """Returns the problem in a spreadsheet table, with notes on what was assumed."""
    sheets = grids.from_file(path, choices.sheet, choices.encoding)
    likely = likely_sheets(sheets)
    if len(likely) > 1:
        raise workbooks.several_sheets(path.name, likely, "sheet")
    found = from_grid(sheets[likely[0]], choices)
    if len(sheets) == 1:
        return found
    message = f"The sheet “{likely[0]}” was read: no other has probabilities."
    return replace(found, notes=[Finding("sheet_assumed", message), *found.notes])


def likely_sheets(sheets: dict[str, RawGrid]) -> list[str]:
    """Returns the names of the sheets that have probabilities, or else of all."""
    if len(sheets) == 1:
        return list(sheets)
    for is_heading in (headings.is_probability, headings.mentions_probability):
        if found := [n for n, grid in sheets.items() if _heads_numbers(grid.rows, is_heading)]:
            return found
    return list(sheets)


def _heads_numbers(rows: Rows, is_heading: Callable[[Raw], bool]) -> bool:
    """A sheet of instructions may mention probabilities too, but has no numbers."""
    return any(map(is_heading, chain(*rows))) and any(map(numbers.looks_numeric, chain(*rows)))


def from_grid(grid: RawGrid, choices: Choices, likely_decimal: str = "") -> Imported:
    """`likely_decimal` is the mark to assume where the numbers do not show theirs."""
    cells = [[csv_export.unguarded(cell) for cell in row] for row in grid.rows]
    rows, settings = csv_export.split_settings(cells)
    if grid.separator == ",":
        _refuse_split_numbers(rows)
    is_export = "kind" in settings
    if is_export:
        table, data = _exported(rows, settings, choices)
    else:
        likely_decimal = likely_decimal or ("," if grid.separator == ";" else ".")
        table, data = _hand_made(rows, choices, likely_decimal)
        data |= settings
    notes = [*grid.notes, *table.notes]
    if data["kind"] == "table" and "objective" not in data and not choices.objective:
        message = "The numbers were taken as costs."
        notes.append(Finding("objective_assumed", message, remedy=Remedy("objective")))
    document = problem_file.from_json({"format": problem_file.FORMAT, "title": table.title} | data)
    if choices.objective:
        document = document.with_objective(choices.objective)
    return Imported(document, notes, is_export)


def _exported(rows: Rows, settings: _Json, choices: Choices) -> tuple[Labelled, _Json]:
    """An exported table is taken as it stands, even if an action is called "Total"."""
    table = table_layout.labelled(rows, is_exact=True)
    written_with = str(settings.pop("decimal", "."))
    style = numbers.settle_style(chain(*table.body), written_with, choices.decimal)
    _store_numbers(table, style)
    has_probabilities = settings.get("probabilities") != "none"
    if not has_probabilities:
        del settings["probabilities"]
    data: _Json | None = None
    if settings["kind"] != "table" and headings.is_tokens(table.corner):
        data = sequence(table, settings)
    else:
        shares = table.take_column(0) if has_probabilities else None
        if settings["kind"] != "table" and shares:
            data = exported(table, shares)
        data = data or _table_json(table, shares)
    return table, {"unit": style.currency} | data | settings


def _hand_made(rows: Rows, choices: Choices, likely_decimal: str) -> tuple[Labelled, _Json]:
    if choices.is_unnamed:
        table = table_layout.named(rows, choices.row_names, choices.column_names)
    else:
        table_layout.require_names(rows)
        rows, other_tables = surroundings.main_table(rows)
        table = table_layout.labelled(rows)
        table.notes += other_tables
    has_tokens = _has_tokens(table, choices.truths)
    surroundings.drop_notes(table)
    table.body = numbers.with_millions_spelt_out(table.body)
    cells = map(numbers.number_in, dict.fromkeys(chain(*table.body)))
    style = numbers.settle_style(cells, likely_decimal, choices.decimal)
    table.notes += style.notes
    _store_numbers(table, style)
    if has_tokens:
        table = surroundings.without_summary_columns(table)
        return table, sequence(table, {})
    if not any(map(headings.mentions_probability, chain(table.row_names, table.column_names))):
        table_layout.check_numbers_as_names(table)
    table, shares = table_layout.with_truths_in_rows(table, choices.truths)
    return table, {"unit": style.currency} | _problem_json(table, shares, style)


def _store_numbers(table: Labelled, style: NumberStyle) -> None:
    table.body = [[style.text(cell) for cell in row] for row in table.body]


def _has_tokens(table: Labelled, said: str) -> bool:
    first_heading = next(iter(table.column_names), "")
    # P alone may be a tag.
    if headings.is_probability(first_heading) and len(first_heading) > 2:
        return False
    return said == "tokens" or (not said and headings.is_tokens(table.corner))


def _problem_json(table: Labelled, shares: list[Raw] | None, style: NumberStyle) -> _Json:
    """`table` has its truths in rows, and `shares` are their probabilities."""
    if shares and (labels := labels_json(table, shares)):
        return labels
    if shares is None:
        surroundings.drop_summaries(table)
    else:
        surroundings.drop_totals_among_truths(table, shares)
    if table.column_noun == "row":
        surroundings.drop_notes(table)
    if shares and (joint := joint_json(table, shares)):
        return joint
    if unit := numbers.shared_unit(table):
        table.body = [[style.text(numbers.number_in(cell)) for cell in row] for row in table.body]
    data = _table_json(surroundings.without_summaries_among_actions(table), shares)
    return data | {"unit": f"{style.currency} {unit}".strip()} if unit else data


def _table_json(table: Labelled, shares: list[Raw] | None) -> _Json:
    if not table.column_names:
        raise InputError("The table has no actions; expected a column of costs for each.")
    data = {
        "kind": "table",
        "truths": table.row_names,
        "actions": table.column_names,
        "matrix": table.body,
    }
    return data if shares is None else data | {"probabilities": shares}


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


# How a table is read under some choices, or why it cannot be.

_RAW_ROWS, _RAW_COLUMNS = 30, 12


@dataclass(frozen=True)
class Preview:
    # The inputs as they are read or, with no document, the cells as they stand.
    table: Table
    document: Document | None
    # The notes on the reading, or why there is no document.
    findings: Sequence[Finding]
    # What will be marked in the document's cells. It can be imported all the same.
    invalid_cells: Sequence[Finding] = ()
    sheets: Sequence[str] = ()
    sheet: str = ""


def refused(refusal: InputError, grid: RawGrid | None = None) -> Preview:
    """Returns the first cells as they stand, with the reason that they were not read."""
    rows = grid.rows[:_RAW_ROWS] if grid else []
    width = min(_RAW_COLUMNS, max(map(len, rows), default=0))
    padded = [[*row, *[""] * width][:width] for row in rows]
    notes = grid.notes if grid else ()
    return Preview(Table("", "", [""] * width, padded), None, [*refusal.findings, *notes])


class Previewer:
    """Reads a file or a pasted text once, and then previews it under any choices."""

    def __init__(self, source: Path | str, likely_decimal: str = "") -> None:
        self._source, self._likely_decimal = source, likely_decimal
        self._sheets_by_encoding: dict[str, dict[str, RawGrid]] = {}

    def _sheets(self, encoding: str) -> dict[str, RawGrid]:
        if encoding not in self._sheets_by_encoding:
            if isinstance(self._source, Path):
                sheets = grids.from_file(self._source, encoding=encoding)
            else:
                sheets = {"": grids.from_text(self._source, "the pasted text")}
            self._sheets_by_encoding[encoding] = sheets
        return self._sheets_by_encoding[encoding]

    def previewed(self, choices: Choices) -> Preview:
        try:
            sheets = self._sheets(choices.encoding)
        except InputError as refusal:
            return refused(refusal)
        sheet = choices.sheet or likely_sheets(sheets)[0]
        try:
            found = from_grid(sheets[sheet], choices, self._likely_decimal)
        except InputError as refusal:
            return replace(refused(refusal, sheets[sheet]), sheets=list(sheets), sheet=sheet)
        document = found.document
        table = kind_of(document).to_table(document)[0]
        return Preview(table, document, found.notes, study_of(document).errors, list(sheets), sheet)
