"""Finds the table in a grid, its headings and its names, and leaves out what only surrounds it."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain, pairwise

from engine.core import limits
from engine.core.findings import Finding, InputError, Remedy, error
from engine.files.cells import Labelled, Raw, Rows, count_filled, keyword, quoted_row, text_of
from engine.files.importers import headings, measures
from engine.files.importers.headings import find_header
from engine.files.importers.numbers import looks_like_amount, looks_numeric, rough_value
from engine.files.importers.probabilities import (
    is_distribution,
    names_hold_shares,
    stated_below_names,
)

_PROSE = re.compile(r"^[*#`]|:|\s.*\s")
# Numbers under these name the truths.
_QUANTITY = re.compile(
    r"(?:demand|sales|quantity|units|years?|age|size|level|scenario|number of).*|"
)
_COMMENT_SIGNS = ("%", "# ", "//")
_ROWS_TO_TELL_A_COLUMN = 200


class UnknownShapeError(InputError):
    """Why a grid is no table, worded to follow a colon."""


def under_headings(grid: Rows, is_turned: bool = False, is_exact: bool = False) -> Labelled:
    """Returns every column under its heading, with the rows numbered.

    With `is_turned`, the headings run down the side. With `is_exact`, nothing follows the table.
    """
    end = len(grid) if is_exact else _start_of_footer(grid)
    rows = _filled_and_padded(grid[:end])
    top = _header_position(rows)
    table = Labelled("", [], [], [])
    if not is_turned and not is_exact:
        top = _join_costs_to_their_strategies(rows, top)
    for row in rows[:top]:
        table.captions.insert(0, " ".join(map(text_of, row)).strip())
        if not table.title and count_filled(row) == 1:
            table.title = table.captions[0].lstrip("# ")
        else:
            table.note_left_out(f"The row “{quoted_row(row)}” above the table")
    for line in filter(count_filled, grid[end:]):
        table.note_left_out(f"The line “{quoted_row(line)}” below the table")
    rows = _without_blank_columns(rows[top:])
    if len(rows) < 2 or len(rows[0]) < 2:
        raise UnknownShapeError("expected a row of headings, with rows of numbers below it.")
    if is_turned:
        rows = [list(column) for column in zip(*rows, strict=True)]
        words = (at for at, row in enumerate(rows) if not any(map(looks_numeric, row)))
        rows.insert(0, rows.pop(next(words, 0)))
        _join_costs_to_their_strategies(rows, 0)
        table.row_noun, table.column_noun = "column", "row"
    table.column_names, table.body = [text_of(cell) for cell in rows[0]], rows[1:]
    table.row_names = [str(at) for at in range(1, len(rows))]
    return table


def _join_costs_to_their_strategies(rows: list[list[Raw]], top: int) -> int:
    """Makes one row of `A, , B, ` over `Cost, QALYs, Cost, QALYs`. Returns where it is."""
    for at in range(max(0, top - 1), min(top + 1, len(rows) - 2)):
        upper, lower = ([text_of(cell) for cell in row] for row in rows[at : at + 2])
        repeated = [name for name, count in Counter(lower).items() if name and count > 1]
        if len(repeated) < 2 or count_filled(upper) < 2 or any(map(looks_numeric, lower)):
            continue
        if any(measures.is_only(name, measures.COST) for name in {*upper, *repeated}):
            merged: Iterable[str] = accumulate(upper, lambda left, own: own or left)
            rows[at : at + 2] = [
                [
                    f"{group} {name}" if name in repeated else name or own
                    for group, own, name in zip(merged, upper, lower, strict=True)
                ]
            ]
            return at
    return top


def columns_of_amounts(table: Labelled, is_heading: headings.Test = lambda _: True) -> list[int]:
    """Returns the columns so headed in which numbers are at least as common as words."""
    wanted = (at for at, heading in enumerate(table.column_names) if is_heading(heading))
    return [at for at in wanted if _share_of_amounts(table, at) >= 0.5]


def columns_of_names(table: Labelled) -> list[int]:
    """Returns the columns that are mostly words, and are not headed as notes."""
    wanted = (at for at, heading in enumerate(table.column_names) if not headings.is_notes(heading))
    return [at for at in wanted if _share_of_amounts(table, at, looks_numeric) < 0.5]


def _share_of_amounts(
    table: Labelled, at: int, is_amount: Callable[[Raw], bool] = looks_like_amount
) -> float:
    """Returns NaN for a blank column."""
    cells = [row[at] for row in table.body[:_ROWS_TO_TELL_A_COLUMN] if row[at] != ""]
    return sum(map(is_amount, cells)) / len(cells) if cells else math.nan


def labelled(grid: Rows, is_exact: bool = False) -> Labelled:
    """Returns the table with names on both sides. With `is_exact`, they are known to come first."""
    table = under_headings(grid, is_exact=is_exact)
    if not is_exact:
        _bring_up_names_from_a_later_row(table)
    if not is_exact and len(table.body) > 1 and count_filled(table.body[0][1:]):
        table.column_names = list(map(text_of, _joined_with_second_row(table, table.column_names)))
    header = list(table.column_names)
    names_at = 0 if is_exact else _name_column(header, table.body)
    table.corner = header[names_at]
    table.row_names = [text_of(cell) for cell in table.take_column(names_at)]
    if names_at and headings.is_row_numbers(header[0]):
        table.take_column(0)
        table.note_left_out("The first column, which only numbers the rows,")
    return table


def _bring_up_names_from_a_later_row(table: Labelled) -> None:
    first = table.column_names
    if all(map(looks_numeric, first[1:])) and not is_distribution(first[1:]):
        lines: Rows = [first, *table.body[:_ROWS_TO_TELL_A_COLUMN]]
        if at := _line_of_names(lines):
            table.column_names = [text_of(cell) for cell in table.body.pop(at - 1)]
            table.body.insert(0, list(first))


def _line_of_names(lines: Rows) -> int:
    """Returns which line has the names, where the first has numbers. Each starts with a heading.

    It is one of distinct words, unless the numbers are headed as a truth or a quantity.
    """
    first = lines[0][0]
    if headings.is_names(first) or _QUANTITY.fullmatch(keyword(first)):
        return 0
    has_probabilities_next = len(lines) > 1 and headings.is_probability(lines[1][0])
    for at, (heading, *cells) in enumerate(lines):
        words = [cell for cell in cells if cell != "" and not looks_like_amount(cell)]
        if 2 * len(words) <= len(cells) or headings.is_notes(heading) or (at, heading) == (1, ""):
            continue
        are_names = len(set(words)) == len(cells)
        if are_names and (at <= 2 or not has_probabilities_next):
            return at
        if are_names or not has_probabilities_next:
            raise InputError(
                f"The truths may be named by the numbers under “{first}” or by the words under "
                f"“{heading}”. Head their names “truth”."
            )
    return 0


def _filled_and_padded(grid: Rows) -> list[list[Raw]]:
    rows = [row for row in grid if count_filled(row)]
    if not rows:
        raise InputError("The table is empty.")
    width = max(map(len, rows))
    most_cells = limits.CELLS + limits.JOINT_ROWS
    limits.require_at_most(len(rows) * width, most_cells, "cells in the table")
    return [[*row, *[""] * (width - len(row))] for row in rows]


def _without_blank_columns(rows: list[list[Raw]]) -> list[list[Raw]]:
    width = len(rows[0])
    used = [at for at in range(width) if any(row[at] != "" for row in rows)]
    return rows if len(used) == width else [[row[at] for at in used] for row in rows]


def _header_position(rows: list[list[Raw]]) -> int:
    """The word "probability" marks the header more surely than the rows' lengths do."""
    top = find_header(rows)
    for at, row in enumerate(rows[: top + 3]):
        filled = [cell for cell in row if cell != ""]
        is_all_text = not any(map(looks_numeric, filled))
        starts_with_it = len(filled) > 1 and headings.is_probability(filled[0]) and is_all_text
        if not starts_with_it and not any(map(headings.is_probability, filled[1:])):
            continue
        if 0 < at <= top and all(map(looks_numeric, filled[:-1])):
            # A row of probabilities, with the names last: the header is above it.
            return at - 1
        if at <= top or is_all_text:
            return at
    return top


def _start_of_footer(grid: Rows) -> int:
    """A footer is short lines at the end that a blank row sets apart, or that read as prose."""
    widest = max(map(count_filled, grid[:200]), default=0)
    most_cells = 2 if widest > 3 else 1
    start, is_prose = len(grid), True
    for at in reversed(range(1, len(grid))):
        count, text = count_filled(grid[at]), quoted_row(grid[at])
        if count > most_cells or looks_numeric(text):
            break
        is_prose = is_prose and (not count or bool(_PROSE.search(text)))
        if is_prose or not count:
            start, is_prose = at, True
    return start


def _joined_with_second_row(table: Labelled, header: Sequence[Raw]) -> Sequence[Raw]:
    """Returns the headings, taking the second row out of the body if it is part of them."""
    second = table.body[0]
    has_numbers = any(map(looks_numeric, second))
    if not has_numbers and is_distribution([c for c in header[1:] if c != ""]):
        # The probabilities stand above the names of their truths.
        table.body[0] = ["probability", *header[1:]]
        return second
    if second[0] == "" and (stated := stated_below_names(second[1:])):
        table.body[0] = ["probability", *stated]
        return header
    # A merged heading leaves blanks beside it, and the names in the row below.
    pairs = list(zip(header, second, strict=True))
    is_merged = any(upper == "" and lower != "" for upper, lower in pairs[1:])
    if is_merged and (not has_numbers or second[0] == ""):
        del table.body[0]
        table.captions.insert(
            0,
            " ".join(c for c in map(text_of, header[1:]) if not headings.is_probability(c)).strip(),
        )
        table.note_left_out(f"The upper header row “{quoted_row(header)}”")
        return [
            upper if lower == "" or headings.is_probability(upper) else lower
            for upper, lower in pairs
        ]
    if not has_numbers and (second[0] == "" or not any(map(looks_like_amount, second[1:]))):
        del table.body[0]
        table.captions.insert(0, quoted_row(second))
        table.note_left_out(f"The second header row “{quoted_row(second)}”")
    return header


def _name_column(header: Sequence[Raw], body: Rows) -> int:
    def holds_names(at: int) -> bool:
        return not headings.is_notes(header[at]) and not any(looks_numeric(r[at]) for r in body)

    if headings.is_names(header[0]) or holds_names(0):
        return 0
    for at, heading in enumerate(header):
        if headings.is_names(heading):
            return at
    first_column = [row[0] for row in body]
    if headings.is_row_numbers(header[0]) and counts_up(first_column) and holds_names(1):
        return 1
    if headings.is_probability(header[0]) or (
        headings.mentions_probability(header[0]) and is_distribution(first_column)
    ):
        for at in filter(holds_names, range(1, len(header))):
            return at
        raise InputError("The table has no column of names; add one, headed “truth”.")
    if names_hold_shares([text_of(cell) for cell in header]) and not (
        names_hold_shares([text_of(cell) for cell in header[1:]])
    ):
        # The first column is a truth's, so the names are further on.
        return next(filter(holds_names, range(len(header))), 0)
    # With truths in columns, the word "probability" stands among the names.
    for row in body:
        for at, cell in enumerate(row[:50]):
            if headings.is_probability(cell) or (
                headings.mentions_probability(cell) and is_distribution(row[:at])
            ):
                return at
    return _line_of_names(list(zip(header, *body[:_ROWS_TO_TELL_A_COLUMN], strict=True)))


def counts_up(cells: Sequence[Raw]) -> bool:
    texts = [text_of(cell) for cell in cells]
    if not all(text.isdecimal() and len(text) < 10 for text in texts):
        return False
    return all(int(later) == int(earlier) + 1 for earlier, later in pairwise(texts))


def _lacks_names(what: str, advice: str = "") -> InputError:
    message = f"The table has no names for its {what}.{advice}"
    return InputError(error(message, code="names_missing", remedy=Remedy("names")))


def _matrix(rows: Rows) -> list[list[Raw]]:
    """Returns the rows without titles, comments, blank margins and a statement of the size."""
    kept = [row for row in rows if count_filled(row) > 1]
    kept = [row for row in kept if not text_of(row[0]).startswith(_COMMENT_SIGNS)]
    width = max(map(len, kept), default=0)
    used = [at for at in range(width) if any(at < len(row) and row[at] != "" for row in kept)]
    matrix = [[row[at] if at < len(row) else "" for at in used] for row in kept]
    if len(matrix) > 2:
        first = [text_of(cell) for cell in matrix[0] if cell != ""]
        # Weka's cost files start with their size, and pandas numbers the columns from 0.
        size = [str(len(matrix) - 1), str(count_filled(matrix[1]))]
        numbering = [str(at) for at in range(len(matrix) - 1)]
        if first == size or (first == numbering and matrix[0][0] != ""):
            del matrix[0]
    return matrix


def require_names(rows: Rows) -> None:
    """Refuses a table that holds nothing but numbers."""
    matrix = _matrix(rows[:50])
    if len(matrix) < 2 or matrix[0][0] == "":
        return
    if all(cell == "" or looks_numeric(cell) for cell in chain(*matrix)):
        raise _lacks_names("rows and columns: it holds only numbers")


def check_numbers_as_names(table: Labelled) -> None:
    """Numbers such as 10, 20, 30 can be names. Refuses those that are more likely costs."""
    if not table.corner or headings.is_names(table.corner):
        return
    for side in (table, table.transposed()):
        values = [rough_value(name) for name in side.row_names]
        known = [value for value in values if value is not None]
        if len(known) < len(values) or not known:
            continue
        steps = [later - earlier for earlier, later in pairwise(known)]
        is_ordered = all(step > 0 for step in steps) or all(step < 0 for step in steps)
        with_names = [[name, *row] for name, row in zip(side.row_names, side.body, strict=True)]
        first = f"first {side.column_noun}, “{quoted_row(side.row_names)}”,"
        if not is_ordered or _has_zero_diagonal(with_names):
            advice = f" Its {first} looks like costs; if those are names, blank the corner cell."
            raise _lacks_names(f"{side.row_noun}s", advice)
        message = f"The {first} holds numbers, which were taken as names."
        table.notes.append(Finding("names_assumed", message))


def _has_zero_diagonal(rows: Rows) -> bool:
    is_square = len(rows) == len(rows[0])
    return is_square and all(rough_value(row[at]) == 0 for at, row in enumerate(rows))


def with_given_names(rows: Rows, row_names: Sequence[str], column_names: Sequence[str]) -> Labelled:
    """Returns the matrix under the names that it has, else those given, else numbered ones."""
    body = _matrix(rows)
    if not body:
        raise UnknownShapeError("expected rows of numbers.")
    header = [] if any(map(looks_numeric, body[0])) else body.pop(0)
    if body and not any(looks_numeric(row[0]) for row in body):
        row_names = [text_of(row.pop(0)) for row in body]
        header = header[1:]
    if not body:
        raise UnknownShapeError("expected rows of numbers.")
    column_names = [text_of(cell) for cell in header] or column_names
    return Labelled(
        "",
        _one_each(row_names, len(body), "row"),
        _one_each(column_names, len(body[0]), "column"),
        body,
    )


def _one_each(names: Sequence[str], count: int, noun: str) -> list[str]:
    if not names:
        return [f"{noun.capitalize()} {at + 1}" for at in range(count)]
    if len(names) != count:
        raise InputError(f"The table has {count} {noun}s, but there are {len(names)} names.")
    return list(names)
