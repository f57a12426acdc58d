"""What the reader of each shape is told, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from engine.core.findings import Finding, InputError
from engine.document.document import Document
from engine.files import problem_file
from engine.files.cells import Labelled, Raw, count_filled, quoted_row
from engine.files.importers import headings, measures, numbers

# A problem as its file would hold it.
Json = dict[str, Any]

SHAPE_TITLES = {
    "table": "Truths by actions",
    "pairings": "A row for each pairing of truth and action",
    "strategies": "Strategies with a cost and an effect",
    "draws": "Draws of each strategy's cost and effect",
    "options": "Options with their own chances",
    "labels": "Labels with their probabilities",
    "joint": "Outputs with their probabilities",
    "tokens": "Tokens by tags",
}


@dataclass(frozen=True)
class Choices:
    """What the user has said about a table, by flags or in the preview. Blank means nothing."""

    # Where the truths are: "rows", "columns", or in a list of pairings their heading.
    truths: str = ""
    shape: str = ""
    objective: str = ""
    # Of one unit of the second outcome, as a document stores it.
    worth: str = ""
    decimal: str = ""
    # The mark to assume where the numbers do not show theirs.
    likely_decimal: str = ""
    sheet: str = ""
    encoding: str = ""
    # The table is numbers only. Its rows and columns get the names below, or else numbers.
    is_unnamed: bool = False
    row_names: tuple[str, ...] = ()
    column_names: tuple[str, ...] = ()
    # The table is to decide many cases, any of which a doubtful number could turn.
    is_for_cases: bool = False


class Example(NamedTuple):
    """One cell in words, by which the user can check a reading."""

    # Such as "If the truth is Dry and you choose Rice".
    situation: str
    amount: Raw
    effect: Raw | None = None


@dataclass(frozen=True)
class Reading:
    shape: str
    # The inputs under their names, with the notes and captions of the table that they came from.
    inputs: Labelled
    data: Json
    example: Example | None = None


@dataclass(frozen=True)
class Imported:
    document: Document
    # What was assumed. An error among them is a question that the user must still answer.
    notes: Sequence[Finding]
    # None for a problem file.
    reading: Reading | None = None
    # "cost" or "payoff", where the table could hold either.
    objective: str = ""


def with_choices(data: Json, choices: Choices, folder: Path | None = None) -> Document:
    """Returns the document in a problem's JSON, under the objective and worth that were stated."""
    if choices.worth and isinstance(data, dict):
        if not isinstance(data.get("effects"), dict):
            raise InputError("A worth was given, but the problem has no second outcome.")
        data = data | {"effects": data["effects"] | {"worth": choices.worth}}
    document = problem_file.from_json(data, folder)
    return document.with_objective(choices.objective) if choices.objective else document


def store_numbers(table: Labelled, choices: Choices) -> numbers.NumberStyle:
    """Rewrites the body as a document stores it, and returns the style that it was written in."""
    distinct = list(dict.fromkeys(chain(*table.body)))
    spelt = numbers.with_millions_spelt_out(distinct)
    likely = choices.likely_decimal or "."
    style = numbers.settle_style(map(numbers.number_in, spelt), likely, choices.decimal)
    table.notes += style.notes
    stored = dict(zip(distinct, map(style.text, spelt), strict=True))
    table.body = [[stored[cell] for cell in row] for row in table.body]
    return style


def keep_columns(table: Labelled, used: Sequence[int], names_at: Sequence[int] = ()) -> Labelled:
    """Returns these columns, beside the first column of names. The rest get a note."""
    unused = [at for at in range(len(table.column_names)) if at not in (*used, *names_at)]
    table.note_unused([table.column_names[at] for at in unused])
    return table.part(used, names_at[0] if names_at else None)


def drop_remarks(table: Labelled, names_at: int, is_summary: headings.Test) -> None:
    """Leaves out the rows of units, notes and subheadings, and those whose name sums others up."""

    def is_input(row: Sequence[Raw]) -> bool:
        name = row[names_at]
        if isinstance(name, str) and not name.isdecimal() and is_summary(name):
            return False
        is_named = name != "" and not headings.is_notes(name) and count_filled(row) > 1
        return is_named or any(map(numbers.looks_like_amount, row))

    kept = []
    for at, row in enumerate(table.body):
        if is_input(row):
            kept.append(at)
        else:
            table.note_left_out(f"The {table.row_noun} “{quoted_row(row)}”")
    if not kept:
        raise InputError("The table has no rows of numbers.")
    table.keep_rows(kept)


def read_effects(cells: Sequence[Raw], heading: str, notes: list[Finding]) -> list[Raw]:
    """Returns stored effects in full, and with their sign changed if less of them is better."""
    cells = measures.in_full(cells, heading)
    if not measures.is_harm(heading):
        return cells
    note = Finding("effect_negated", f"Less of “{heading}” is better, so it counts as negative.")
    if note not in notes:
        notes.append(note)
    return measures.negated(cells)


def table_json(table: Labelled, shares: Sequence[Raw] | None) -> Json:
    """Returns the problem in a table that has a row for each truth and a column for each action."""
    data = {
        "kind": "table",
        "truths": table.row_names,
        "actions": table.column_names,
        "matrix": table.body,
    }
    return data if shares is None else data | {"probabilities": shares}


def table_example(table: Labelled) -> Example:
    """It is off the diagonal, where a transposition shows."""
    at = min(1, len(table.column_names) - 1)
    situation = f"If the truth is {table.row_names[0]} and you choose {table.column_names[at]}"
    return Example(situation, table.body[0][at])
