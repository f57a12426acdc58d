"""The shapes of table that are read, and which of them a grid has."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from engine.core.findings import InputError, error
from engine.files.cells import Labelled, Rows
from engine.files.importers import (
    draws,
    headings,
    named_tables,
    options,
    pairings,
    strategies,
    table_layout,
)
from engine.files.importers.reading import SHAPE_TITLES, Choices, Reading
from engine.files.importers.surroundings import main_table

# A shape shows in its first cells, and no more headings than this run down the side.
_CELLS_TO_RECOGNISE, _MOST_TURNED_HEADINGS = 20_000, 500


@dataclass(frozen=True)
class _HeadedShape:
    """A shape that its headings give away. The others have names on both sides."""

    fits: Callable[[Labelled], bool]
    read: Callable[[Labelled, Choices], Reading]


# Of shapes that both fit, the earlier is taken.
_HEADED_SHAPES = {
    "draws": _HeadedShape(draws.is_draws, draws.read_draws),
    "pairings": _HeadedShape(pairings.is_pairings, pairings.read_pairings),
    "strategies": _HeadedShape(strategies.is_strategies, strategies.read_strategies),
    "options": _HeadedShape(options.is_options, options.read_options),
}


def find_headed_shape(rows: Rows, wanted: str = "") -> tuple[str, bool]:
    """Returns the shape that the headings show, or "", and whether they run down the side."""
    width = max(map(len, rows[:200]), default=0)
    head = rows[: max(50, _CELLS_TO_RECOGNISE // (width + 1))]
    sides = [(head, False)]
    if len(rows) <= _MOST_TURNED_HEADINGS:
        sides.append(
            ([row[: max(50, _CELLS_TO_RECOGNISE // (len(rows) + 1))] for row in rows], True)
        )
    for cells, is_turned in sides:
        try:
            table = table_layout.under_headings(cells, is_turned)
        except InputError:
            continue
        if any(map(headings.is_tokens, table.column_names[:3])):
            break
        for key, shape in _HEADED_SHAPES.items():
            try:
                if wanted in ("", key) and shape.fits(table):
                    return key, is_turned
            except InputError:
                # It is in doubt only over which column is which, as reading it will say.
                return key, is_turned
    return wanted, False


def has_headed_shape(rows: Rows) -> bool:
    return bool(find_headed_shape(rows)[0])


def guess_shape(rows: Rows) -> str:
    """Returns the shape that was tried for a grid that could not be read."""
    with suppress(InputError):
        rows = main_table(rows, has_headed_shape)[0]
    return find_headed_shape(rows)[0] or "table"


def read_shape(rows: Rows, choices: Choices) -> Reading:
    """Returns the problem in a grid that a person or another program laid out."""
    try:
        if choices.is_unnamed:
            return named_tables.read_unnamed(rows, choices)
        main, other_tables = main_table(rows, has_headed_shape)
        reading = _read_main_table(main, choices)
    except table_layout.UnknownShapeError as refusal:
        message = (
            f"No table of a known shape was found: {refusal} These are read: "
            f"{'; '.join(title.lower() for title in SHAPE_TITLES.values())}."
        )
        raise InputError(error(message, code="shape_unknown")) from None
    reading.inputs.notes += other_tables
    return reading


def _read_main_table(rows: Rows, choices: Choices) -> Reading:
    if choices.shape not in ("", *_HEADED_SHAPES):
        return named_tables.read_named(rows, choices)
    shape, is_turned = find_headed_shape(rows, choices.shape)
    if not shape:
        return named_tables.read_named(rows, choices)
    if choices.truths and shape != "pairings":
        held = SHAPE_TITLES[shape].lower()
        raise InputError(f"The table holds {held}, so it has no truths in {choices.truths}.")
    return _HEADED_SHAPES[shape].read(table_layout.under_headings(rows, is_turned), choices)
