"""Lists that the user can grow and reorder, and the fields that must follow them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from engine.core import limits
from engine.core.findings import Cell

# The new order of an axis: an old index for each entry kept, None for each entry added.
Order = Sequence[int | None]


@dataclass(frozen=True)
class Axis:
    noun: str
    limit: int
    # The fields with a row for each entry, its names first; and those with a column for each.
    rows: tuple[str, ...]
    columns: tuple[str, ...] = ()
    least: int = 1
    # What the name of a new entry starts with.
    stem: str = ""
    # For the results of a test or the options of a step: the place of that among the others.
    owner: int | None = None

    def name_cell(self, entry: int) -> Cell:
        return Cell(self.rows[0], entry, owner=self.owner)


def reordered_fields(
    record: object, axis: Axis, order: Order, blank_row: Callable[[str], Any]
) -> dict[str, Any]:
    """Returns the new contents of each field of `record` that follows the axis.

    An optional field that is empty stays empty.
    """
    fields: dict[str, Any] = {}
    for name in axis.rows:
        rows = getattr(record, name)
        if rows or name == axis.rows[0]:
            blank = blank_row(name)
            width = len(blank) if isinstance(blank, tuple) else 1
            limits.require_at_most(len(order) * width, limits.CELLS, "cells")
            fields[name] = tuple(blank if old is None else rows[old] for old in order)
    for name in axis.columns:
        rows = fields.get(name, getattr(record, name))
        limits.require_at_most(len(order) * len(rows), limits.CELLS, "cells")
        fields[name] = tuple(tuple("" if old is None else r[old] for old in order) for r in rows)
    if axis.stem:
        fields[axis.rows[0]] = _with_new_names(fields[axis.rows[0]], order, axis.stem)
    return fields


def blank_like(rows: Sequence[Any]) -> str | tuple[str, ...]:
    """Returns a blank entry for a list, or a blank row for a grid."""
    return ("",) * len(rows[0]) if rows and isinstance(rows[0], tuple) else ""


def fresh_names(stem: str, taken: Iterable[str], start: int = 1) -> Iterator[str]:
    """Yields the stem followed by each number from `start`, except the names that are taken."""
    used = set(taken)
    return (name for number in count(start) if (name := f"{stem}{number}") not in used)


def _with_new_names(rows: tuple[Any, ...], order: Order, stem: str) -> tuple[Any, ...]:
    """An entry is a name, or a row that begins with one."""
    kept = [row for row, old in zip(rows, order, strict=True) if old is not None]
    taken = [row if isinstance(row, str) else row[0] for row in kept]
    names = fresh_names(stem, taken, len(kept) + 1)
    named = []
    for row, old in zip(rows, order, strict=True):
        if old is not None:
            named.append(row)
        elif isinstance(row, str):
            named.append(next(names))
        else:
            named.append((next(names), *row[1:]))
    return tuple(named)
