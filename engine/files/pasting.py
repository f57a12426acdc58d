"""Pasted text as a range of cells, unless it is a whole labelled table."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain

from . import csv_out, grids, number_style
from .layout import is_probability, keyword
from .number_style import looks_numeric


def as_range(text: str, headings: Sequence[str], starts_on_number: bool) -> list[list[str]] | None:
    """`headings` are those of the columns pasted into. None means a labelled table."""
    lines = grids.split(text.removesuffix("\n").removesuffix("\r"), "\t")
    block = [[str(csv_out.unguarded(cell)) for cell in line] or [""] for line in lines] or [[""]]
    first, rest = block[0], block[1:]
    if not rest:
        return block
    if "\t" not in text:
        is_delimited = any(all(mark in line[0] for line in block[-2:]) for mark in ",;")
        is_table = (
            is_delimited and not looks_numeric(block[-1][0]) and any(map(str.isdigit, block[-1][0]))
        )
        return None if is_table else block
    if not starts_on_number and [*map(keyword, first)] == [*map(keyword, headings)]:
        return rest
    if any(map(is_probability, chain(first[1:], (line[0] for line in block if len(line[0]) > 2)))):
        return None
    has_names = all(line[0] and not looks_numeric(line[0]) for line in rest)
    has_headings = any(first[1:]) and not any(map(looks_numeric, first))
    has_numbers = any(map(looks_numeric, chain(*rest)))
    return (
        None
        if has_numbers and (has_headings or (has_names and (starts_on_number or not first[0])))
        else block
    )


def storing(
    block: Sequence[Sequence[str]], decimal: str, notes: list[str]
) -> Callable[[str, bool], str]:
    """How to store each pasted cell. If its number style had to be assumed, `notes` says so."""

    @cache
    def style() -> number_style.NumberStyle:
        found = number_style.settled(chain(*block), decimal)
        notes.extend(note.message for note in found.notes)
        return found

    return lambda text, is_numeric: style().text(text) if is_numeric else text
