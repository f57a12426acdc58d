"""Edits that any kind of document takes: through a sheet, to an axis, and to its scenarios."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from engine.core import limits
from engine.core.findings import InputError
from engine.core.wording import counted
from engine.document.document import VARIABLE_PARTS, Document, Scenario
from engine.document.memo_choices import MemoChoices
from engine.document.sheet import Sheet

# Edits made through a sheet: typing, pasting, and adding, removing or moving entries.


def inserted(document: Document, axis: str, at: int, count: int = 1) -> Document:
    """Returns the document with new entries before this place on an axis."""
    length = document.length(axis)
    return document.rearranged(axis, [*range(at), *[None] * count, *range(at, length)])


def appended(document: Document, axis: str, count: int = 1) -> Document:
    """Returns the document with new entries at the end of an axis."""
    return inserted(document, axis, document.length(axis), count)


def with_variables(document: Document, names: Sequence[str]) -> Document:
    """Returns the document with a variable for each name, its value still to be typed."""
    blank = ("",) * (len(VARIABLE_PARTS) - 1)
    limits.require_at_most(len(document.variables) + len(names), limits.VARIABLES, "variables")
    return replace(document, variables=(*document.variables, *((name, *blank) for name in names)))


def removed(document: Document, axis: str, entries: Collection[int]) -> Document:
    """Returns the document without these entries, or anything that belongs to them."""
    kept = [at for at in range(document.length(axis)) if at not in entries]
    return document.rearranged(axis, kept)


def moved(document: Document, axis: str, at: int, to: int) -> Document:
    """Returns the document with one entry moved, and everything that belongs to it."""
    order = list(range(document.length(axis)))
    order.insert(to, order.pop(at))
    return document.rearranged(axis, order)


def written(
    document: Document,
    sheet_of: Callable[[Document], Sheet],
    corner: tuple[int, int],
    block: Sequence[Sequence[Any]],
    stored: Callable[[Any, bool], str],
) -> Document:
    """Returns the document with a block written from `corner`, and the sheet grown to fit.

    `stored` gives the text to keep for an entry, told whether its cell is numeric.
    """
    sheet, (top, left) = sheet_of(document), corner
    rows_missing = top + len(block) - sheet.rows
    columns_missing = left + max(map(len, block)) - len(sheet.columns)
    document = _grown(document, sheet.row_axis, rows_missing, "row")
    document = _grown(document, sheet.column_axis, columns_missing, "column")
    sheet = sheet_of(document)
    edits = {}
    for row, entries in enumerate(block, top):
        for column, entry in enumerate(entries, left):
            cell = sheet.cell(row, column)
            edits[cell] = stored(entry, document.is_numeric(cell))
    return sheet.write(document, edits)


def _grown(document: Document, axis: str | None, missing: int, noun: str) -> Document:
    if missing <= 0:
        return document
    if axis is None:
        raise InputError(f"That does not fit here: it has {counted(missing, noun)} too many.")
    return appended(document, axis, missing)


# Named copies of the inputs.


def inputs_of(document: Document) -> Document:
    """Returns the document without what all its scenarios share."""
    return replace(document, title="", notes="", scenarios=(), cases=None, memo=MemoChoices())


def kept(document: Document, name: str) -> Document:
    """Returns the document with its inputs kept under a name, in place of any so named."""
    if not name.strip():
        raise InputError("A scenario needs a name.")
    scenarios = {scenario.name: scenario for scenario in document.scenarios}
    scenarios[name.strip()] = Scenario(name.strip(), inputs_of(document))
    limits.require_at_most(len(scenarios), limits.SCENARIOS, "scenarios")
    return replace(document, scenarios=tuple(scenarios.values()))


def switched_to(document: Document, at: int) -> Document:
    """Returns the document with a scenario's inputs, and its own title, cases and memo."""
    return replace(
        document.scenarios[at].document,
        title=document.title,
        notes=document.notes,
        scenarios=document.scenarios,
        cases=document.cases,
        memo=document.memo,
    )


def dropped(document: Document, at: int) -> Document:
    return replace(document, scenarios=document.scenarios[:at] + document.scenarios[at + 1 :])
