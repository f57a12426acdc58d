"""Finds the labelled table in a grid, its probabilities, and which way round it is."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from engine.core import limits, numbers
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.probabilities import RESCALED_GAP
from engine.core.wording import listed, number
from engine.files.cells import Labelled, Raw, Rows, count_filled, keyword, quoted_row, text_of
from engine.files.importers import headings
from engine.files.importers.headings import find_header
from engine.files.importers.numbers import looks_like_amount, looks_numeric, rough_value

# Finds a table's probabilities, which also tell whether its truths are in rows or columns.

_SHARE = r"(?P<share>\d+ ?/ ?\d+|\d*[.,]?\d+ ?%?)"
_SAYS_SO = r"(?:pr?|prob\w*\.?|chance|likelihood)(?: ?\([^()]*\))? ?[=:]? ?"
_BRACKETED = rf"[(\[] ?(?:{_SAYS_SO})?{_SHARE}(?: (?:chance|prob\w*|likely))? ?[)\]]"
_IN_NAME = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<name>.*?) ?{_BRACKETED}",
        rf"(?P<name>.*?\(.*)[,;] {_SAYS_SO}{_SHARE}(?P<end>\))",
        rf"pr?(?:ob)? ?\((?P<name>.+)\) ?= ?{_SHARE}",
        rf"(?P<name>.*?)[,;:]? ?(?<!\w){_SAYS_SO}{_SHARE}",
        rf"{_BRACKETED} ?(?P<name>.+)",
        rf"(?P<name>.+?)(?:[,;:=]| [-–—=@])? {_SHARE}",
        rf"{_SHARE} (?:chance (?:of )?)?(?P<name>.+)",
    )
]
_FULL_WIDTH = str.maketrans("（）％＝：", "()%=:")
# These name the probabilities only if their numbers sum to 1.
_WEAK_HEADING = re.compile(r"|%|(?:weight|odd|share|belief|proportion)s?|(?:relative )?frequency")


@dataclass(frozen=True)
class _Place:
    # Where this puts the truths: "rows" or "columns".
    truths: str
    heading: str
    cells: Sequence[Raw]
    at: int


def is_distribution(cells: Sequence[Raw], total: float = 1.0) -> bool:
    """Returns whether the cells are shares of `total`, and not just one sure thing among zeros."""
    shares = []
    for cell in cells:
        value = rough_value(cell)
        if value is None or not 0 <= value < total:
            return False
        shares.append(value / total)
    return abs(sum(shares) - 1) <= RESCALED_GAP


def _in_name(name: str) -> tuple[str, str] | None:
    """Returns the name and the probability in a text such as `Good (0.60)`."""
    text = " ".join(name.translate(_FULL_WIDTH).split())
    if len(text) > 200 or not any(map(str.isdecimal, text)):
        return None
    for form in _IN_NAME:
        if found := form.fullmatch(text):
            share = found["share"].replace(",", ".").replace(" ", "")
            if numbers.is_number(share) and numbers.parse(share) <= 1 and not share.isdecimal():
                return found["name"] + found.groupdict().get("end", ""), share
    return None


def stated_below_names(cells: Sequence[Raw]) -> list[Raw] | None:
    """Returns the probabilities in a row such as `(0.6)`, `(0.4)` or `p = 0.6`, `p = 0.4`."""
    shares: list[Raw] = []
    for cell in cells:
        parts = _in_name(text_of(cell))
        if cell != "" and (parts is None or parts[0]):
            return None
        shares.append(numbers.parse(parts[1]) if parts else "")
    return shares if is_distribution([share for share in shares if share != ""]) else None


def with_truths_in_rows(table: Labelled, said: str) -> tuple[Labelled, list[Raw] | None]:
    """Returns the table, turned if need be, and the probabilities taken out of it, if any.

    `said` is where the user said that the truths are, or "".
    """
    if place := _headed_place(table, said):
        table = table if place.truths == "rows" else table.transposed()
        return table, _as_shares(table.take_column(place.at), place.heading)
    sides = {"rows": table, "columns": table.transposed()}
    in_names = [side for side in sides if names_hold_shares(sides[side].row_names)]
    if in_names and said not in ("", *in_names):
        _note_shares_unused(table, sides[in_names[0]].row_names, "they are the actions' names")
    elif len(in_names) == 1 or (in_names and said):
        table = sides[said or in_names[0]]
        return table, _taken_from_names(table)
    _refuse_unheaded(table, said)
    for side in [said] if said else sides:
        _refuse_incomplete_shares(sides[side])
    if not said:
        message = (
            "The table has no row or column called “probability”, so it is not known whether its "
            "truths are in rows or in columns. Without one, they count as equally likely."
        )
        raise InputError(error(message, code="orientation_unknown", remedy=Remedy("truths")))
    return sides[said], None


def _lines(table: Labelled, is_wanted: Callable[[str], bool]) -> Iterator[_Place]:
    """Yields each column and each row whose heading is wanted."""
    for at, heading in enumerate(table.column_names):
        if is_wanted(heading):
            yield _Place("rows", heading, table.column(at), at)
    for at, heading in enumerate(table.row_names):
        if is_wanted(heading):
            yield _Place("columns", heading, table.body[at], at)


def _may_head_probabilities(heading: str) -> bool:
    return headings.mentions_probability(heading) or bool(_WEAK_HEADING.fullmatch(keyword(heading)))


def _headed_place(table: Labelled, said: str) -> _Place | None:
    named = list(_lines(table, headings.is_probability))
    # A bare "P" is more likely a name, if anything else says "probability".
    places = [place for place in named if len(place.heading) > 2]
    places = places or list(filter(_is_borne_out, _lines(table, _may_head_probabilities)))
    if places and said and all(place.truths != said for place in places):
        first = places[0]
        raise InputError(f"“{first.heading}” puts the truths in {first.truths}, not in {said}.")
    places = [place for place in places or named if said in ("", place.truths)]
    if len(places) > 1 and not (said and named):
        names = listed([f"“{place.heading}”" for place in places])
        raise InputError(f"More than one row or column may hold the probabilities: {names}.")
    if places and not headings.mentions_probability(places[0].heading):
        message = f"{_described(places[0])} sums to 1, and was taken as the probabilities."
        table.notes.append(Finding("probabilities_assumed", message))
    return places[0] if places else None


def _described(line: _Place) -> str:
    noun = "column" if line.truths == "rows" else "row"
    return f"The {noun} “{line.heading}”" if line.heading else f"The {noun} without a name"


def _sums_up(cells: Sequence[Raw], total: float = 1.0) -> bool:
    """Allows for blanks under totals and workings, and for the sum itself at the end."""
    filled = [cell for cell in cells if cell != ""]
    if len(filled) > 2 and rough_value(filled[-1]) == total:
        filled.pop()
    return is_distribution(filled, total)


def _is_borne_out(line: _Place) -> bool:
    """Returns whether a longer or vaguer heading has numbers that show it to be probabilities."""
    heading = keyword(line.heading)
    if _WEAK_HEADING.fullmatch(heading):
        return _sums_up(line.cells)
    if heading.startswith("cum") or _in_name(line.heading):
        return False
    if "probab" not in heading and "%" not in heading:
        return _sums_up(line.cells)
    values = [rough_value(cell) for cell in line.cells]
    return all(0 <= value <= 1 for value in values if value) or _sums_up(line.cells, 100)


def _as_shares(cells: list[Raw], heading: str) -> list[Raw]:
    """Under "Probability (%)", 85 means 85%."""
    if "%" not in heading or not any((rough_value(cell) or 0) > 1 for cell in cells):
        return cells
    texts = [text_of(cell) for cell in cells]
    return [f"{text}%" if numbers.is_number(f"{text}%") else text for text in texts]


def _shares_in(names: Sequence[str]) -> list[str]:
    return [parts[1] for name in names if (parts := _in_name(name))]


def names_hold_shares(names: Sequence[str]) -> bool:
    """Returns whether names such as "Good (0.6)" make up a distribution."""
    return is_distribution(_shares_in(names))


def _taken_from_names(table: Labelled) -> list[Raw]:
    split = [_in_name(name) or (name, "") for name in table.row_names]
    example = next(name for name in table.row_names if _in_name(name))
    message = f"The probabilities were taken from the truths' names, such as “{example}”."
    table.notes.append(Finding("probabilities_assumed", message))
    bare_names = [name for name, _ in split]
    if all(bare_names) and len(set(bare_names)) == len(bare_names):
        table.row_names = bare_names
    return [share for _, share in split]


def _note_shares_unused(table: Labelled, names: Sequence[str], reason: str) -> None:
    example = next(name for name in names if _in_name(name))
    message = f"The numbers in names such as “{example}” were not taken as probabilities: {reason}."
    table.notes.append(Finding("probabilities_unused", message))


def _refuse_incomplete_shares(table: Labelled) -> None:
    """`Good (0.6)` and `Poor (0.3)` are probabilities with a slip; `Growth 2%` is only a name."""
    shares = _shares_in(table.row_names)
    if not shares:
        return
    total = sum(map(numbers.parse, shares))
    example = next(name for name in table.row_names if _in_name(name))
    if 0.5 <= total <= 1.5 and re.search(r"[(\[=]", example):
        raise InputError(
            f"Names such as “{example}” seem to hold probabilities, but they sum to "
            f"{number(total)}. Correct them, or add a {table.column_noun} called “probability”."
        )
    _note_shares_unused(table, table.row_names, f"they sum to {number(total)}")


def _refuse_unheaded(table: Labelled, said: str) -> None:
    """Probabilities under an unknown heading would become an action, at equal odds."""
    suspects = [line for line in _lines(table, lambda _: True) if _sums_up(line.cells)]
    if not suspects or all(abs(rough_value(cell) or 0) <= 1 for cell in chain(*table.body)):
        return
    for line in suspects:
        # A zero, or the same number whatever the truth, is far more like a cost.
        is_like_costs = len(set(line.cells)) == 1 or "0" in line.cells
        if said in ("", line.truths) and not is_like_costs:
            raise InputError(
                f"{_described(line)} sums to 1, as probabilities do. If that is what it holds, "
                "call it “probability”; if it is an action, add the probabilities as well."
            )


# Finds the labelled table in a grid, and leaves out, with a note, what only surrounds it.

_PROSE = re.compile(r"^[*#`]|:|\s.*\s")


def labelled(grid: Rows, is_exact: bool = False) -> Labelled:
    """With `is_exact`, the names are known to be in the first row and column."""
    end = len(grid) if is_exact else _start_of_footer(grid)
    rows = _filled_and_padded(grid[:end])
    top = _header_position(rows)
    header, *body = _without_blank_columns(rows[top:])
    table = Labelled("", [], [], body)
    for row in rows[:top]:
        if not table.title and count_filled(row) == 1:
            table.title = next(text_of(cell) for cell in row if cell != "").lstrip("# ")
        else:
            table.note_left_out(f"The row “{quoted_row(row)}” above the table")
    for line in filter(count_filled, grid[end:]):
        table.note_left_out(f"The line “{quoted_row(line)}” below the table")
    if not is_exact and len(body) > 1 and count_filled(body[0][1:]):
        header = _joined_with_second_row(table, header)
    if not body or len(header) < 2:
        raise InputError(
            "No table was found: expected names in the first row and column, with numbers."
        )
    table.column_names = [text_of(cell) for cell in header]
    names_at = 0 if is_exact else _name_column(header, body)
    table.corner = table.column_names[names_at]
    table.row_names = [text_of(cell) for cell in table.take_column(names_at)]
    if names_at and headings.is_row_numbers(header[0]):
        table.take_column(0)
        table.note_left_out("The first column, which only numbers the rows,")
    return table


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


def _joined_with_second_row(table: Labelled, header: list[Raw]) -> list[Raw]:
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
        table.note_left_out(f"The upper header row “{quoted_row(header)}”")
        return [
            upper if lower == "" or headings.is_probability(upper) else lower
            for upper, lower in pairs
        ]
    if not has_numbers and (second[0] == "" or not any(map(looks_like_amount, second[1:]))):
        del table.body[0]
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
    if headings.is_row_numbers(header[0]) and _counts_up(first_column) and holds_names(1):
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
    return 0


def _counts_up(cells: Sequence[Raw]) -> bool:
    texts = [text_of(cell) for cell in cells]
    if not all(text.isdecimal() and len(text) < 10 for text in texts):
        return False
    return all(int(later) == int(earlier) + 1 for earlier, later in pairwise(texts))


# A bare matrix of numbers, whose first row and column must not be taken as names.

_COMMENT_SIGNS = ("%", "# ", "//")


def _refusal(what: str, advice: str = "") -> InputError:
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
        raise _refusal("rows and columns: it holds only numbers")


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
            raise _refusal(f"{side.row_noun}s", advice)
        message = f"The {first} holds numbers, which were taken as names."
        table.notes.append(Finding("names_assumed", message))


def _has_zero_diagonal(rows: Rows) -> bool:
    is_square = len(rows) == len(rows[0])
    return is_square and all(rough_value(row[at]) == 0 for at, row in enumerate(rows))


def named(rows: Rows, row_names: Sequence[str], column_names: Sequence[str]) -> Labelled:
    """Returns the matrix under the names that it has, else those given, else numbered ones."""
    body = _matrix(rows)
    if not body:
        raise InputError("No table was found: expected rows of numbers.")
    header = [] if any(map(looks_numeric, body[0])) else body.pop(0)
    if body and not any(looks_numeric(row[0]) for row in body):
        row_names = [text_of(row.pop(0)) for row in body]
        header = header[1:]
    if not body:
        raise InputError("No table was found: expected rows of numbers.")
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
