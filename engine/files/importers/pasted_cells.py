"""Pasted text as a range of cells, or as a test's likelihoods."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

from engine.core.findings import Finding, InputError
from engine.core.wording import listed
from engine.files import csv_export
from engine.files.cells import Labelled, keyword
from engine.files.importers import grids, headings, numbers, shapes, surroundings, table_layout
from engine.files.importers.headings import find_header, is_probability
from engine.files.importers.numbers import looks_numeric


def read_range(
    text: str, headings: Sequence[str], starts_on_number: bool
) -> list[list[str]] | None:
    """Returns the cells, or None for a labelled table. `headings` are of the columns pasted to."""
    lines = grids.split(text.removesuffix("\n").removesuffix("\r"), "\t")
    block = [[str(csv_export.unguarded(cell)) for cell in line] or [""] for line in lines] or [[""]]
    if len(block) == 1:
        return block
    if "\t" not in text:
        is_table = grids.is_markdown(text) or any(_is_record(line[0]) for line in block)
        records = [re.split("[,;]", line[0]) for line in block[:200]]
        return None if is_table or shapes.has_headed_shape(records) else block
    repeats_headings = list(map(keyword, block[0])) == list(map(keyword, headings))
    if repeats_headings and not starts_on_number:
        return block[1:]
    return (
        None if _is_labelled(block, starts_on_number) or shapes.has_headed_shape(block) else block
    )


def _is_record(line: str) -> bool:
    """Returns whether a line is a name followed by numbers, as in CSV."""
    name, *rest = re.split("[,;]", line)
    if looks_numeric(line) or looks_numeric(name):
        return False
    return any(looks_numeric(cell.strip()) for cell in rest)


def _is_labelled(block: list[list[str]], starts_on_number: bool) -> bool:
    filled = [line for line in block if any(line)] or block
    names = (next(filter(None, line), "") for line in filled)
    if any(is_probability(cell) and len(cell) > 2 for cell in chain(names, *filled[:4])):
        return True
    first, *rest = filled[find_header(filled) :]
    has_names = all(line[0] and not looks_numeric(line[0]) for line in rest)
    has_headings = any(first[1:]) and not any(map(looks_numeric, first))
    has_numbers = any(map(looks_numeric, chain(*rest)))
    return has_numbers and (has_headings or (has_names and (starts_on_number or not first[0])))


def make_cell_reader(
    block: Sequence[Sequence[str]], decimal: str, notes: list[str]
) -> Callable[[str, bool], str]:
    """Returns what to store for a pasted text, given whether its cell is numeric.

    If the style of the numbers has to be assumed, a message is added to `notes`.
    """

    # Pasted names need no style, and must not be refused for lacking one.
    @cache
    def style() -> numbers.NumberStyle:
        found = numbers.settle_style(chain(*block), decimal)
        notes.extend(note.message for note in found.notes)
        return found

    def stored(text: str, is_numeric: bool) -> str:
        return style().text(text) if is_numeric else text

    return stored


@dataclass(frozen=True)
class Likelihoods:
    results: tuple[str, ...]
    # As a document stores them: a row for each of the problem's truths, in the problem's order.
    rows: tuple[tuple[str, ...], ...]
    notes: tuple[Finding, ...]


def from_text(text: str, truths: Sequence[str], likely_decimal: str = ".") -> Likelihoods:
    """Raises InputError unless the table's rows, or else its columns, name every truth."""
    rows = [[csv_export.unguarded(cell) for cell in row] for row in grids.from_text(text).rows]
    table = _with_truths_in_rows(table_layout.labelled(rows), [keyword(truth) for truth in truths])
    names = [keyword(name) for name in table.row_names]
    if missing := [truth for truth in truths if names.count(keyword(truth)) != 1]:
        raise InputError(
            f"The pasted likelihoods must name each truth once, in their rows or their columns, "
            f"but do not name {listed(missing, 'or')} once."
        )
    style = numbers.settle_style(chain(*table.body), likely_decimal)
    unused = set(names) - {keyword(truth) for truth in truths}
    for name in table.row_names:
        if keyword(name) in unused:
            table.note_left_out(f"The {table.row_noun} “{name}”, which is not a truth,")
    table.body = [[style.text(c) for c in table.body[names.index(keyword(t))]] for t in truths]
    table.row_names = list(truths)
    for at in reversed(range(len(table.column_names))):
        if headings.is_probability(name := table.column_names[at]) and len(name) > 2:
            table.take_column(at)
            table.note_left_out(f"The {table.column_noun} “{name}”, which is not a result,")
    surroundings.drop_notes(table)
    table = surroundings.without_summary_columns(table)
    if not table.column_names:
        raise InputError("The pasted likelihoods name no result of the test.")
    cells = tuple(tuple(map(str, row)) for row in table.body)
    return Likelihoods(tuple(table.column_names), cells, (*table.notes, *style.notes))


def _with_truths_in_rows(table: Labelled, truths: Sequence[str]) -> Labelled:
    """Where the results are named like the truths, the side that sums to 1 has the truths."""

    def fit(side: Labelled) -> tuple[int, int]:
        named = len(set(truths) & set(map(keyword, side.row_names)))
        sums = [sum(numbers.rough_value(cell) or 0 for cell in row) for row in side.body]
        return named, sum(abs(total - 1) < 1e-3 for total in sums)

    return max(table, table.transposed(), key=fit)
