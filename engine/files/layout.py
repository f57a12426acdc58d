"""Finds the labelled table in a grid, and leaves out, with a note, what only surrounds it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..model import limits, numbers
from ..model.findings import Finding, InputError
from .grids import Raw, header_row
from .number_style import looks_numeric

_PROBABILITY = re.compile(
    r"(?:prior )?(?:probabilit(?:y|ies|é|à)|probs?\.?|priors?|likelihood|chance|marginal"
    r"|wahrscheinlichkeit|probabilidad)(?: ?(?:\(.*\)|\[.*\]|%|in %))?|p|pr|p ?\(.*\)"
)
_TOTAL = re.compile(
    r"(?:grand |sub-?)?totals?|sum|summe|gesamt|somme|σ|emv|ev|eol"
    r"|expected(?: monetary)?(?: value| cost| payoff| loss| profit| utility)?s?"
    r"|(?:row|column) (?:total|sum|min|max|mean|average)\w*"
)
# These are left out only where the numbers bear the name out: a plan may be called Max.
_SUMMARIES = re.compile(r"average|mean|avg|min|max|minimum|maximum|worst|best")
_NOTES = re.compile(r"notes?|comments?|remarks?|description|sources?|bemerkung(?:en)?")
_NAME_HEADINGS = re.compile(r"truths?|states?|name|label|output|actions?|token|word|position")
_TOKENS = re.compile(r"tokens?|words?|positions?")
_INDEX = re.compile(r"|#|id|no\.?|nr\.?|index|row|unnamed: 0")


def keyword(cell: Raw) -> str:
    return (
        " ".join(cell.lower().replace("_", " ").split()).rstrip(":")
        if isinstance(cell, str)
        else ""
    )


def name_of(cell: Raw) -> str:
    return cell if isinstance(cell, str) else numbers.to_text(cell)


def is_probability(cell: Raw) -> bool:
    return isinstance(cell, str) and bool(_PROBABILITY.fullmatch(keyword(cell)))


def is_token_heading(cell: Raw) -> bool:
    return bool(_TOKENS.fullmatch(keyword(cell)))


@dataclass
class Labelled:
    corner: str
    row_names: list[str]
    column_names: list[str]
    body: list[list[Raw]]
    title: str = ""
    notes: list[Finding] = field(default_factory=list)

    @property
    def has_tokens(self) -> bool:
        return is_token_heading(self.corner)

    def transposed(self) -> "Labelled":
        body = [list(column) for column in zip(*self.body, strict=True)]
        return Labelled(
            self.corner, self.column_names, self.row_names, body, self.title, self.notes
        )

    def take_row(self, at: int) -> list[Raw]:
        del self.row_names[at]
        return self.body.pop(at)

    def take_column(self, at: int) -> list[Raw]:
        del self.column_names[at]
        return [row.pop(at) for row in self.body]

    def note_left_out(self, what: str) -> None:
        self.notes.append(Finding("left_out", f"{what} was left out."))


def _told(row: Sequence[Raw]) -> str:
    return numbers.shortened(", ".join(name_of(cell) for cell in row if cell != ""), 60)


def labelled(grid: Sequence[Sequence[Raw]], is_exact: bool = False) -> Labelled:
    """With `is_exact`, the names are known to be in the first row and column."""
    rows = [list(row) for row in grid if any(cell != "" for cell in row)]
    if not rows:
        raise InputError("The table is empty.")
    width = max(map(len, rows))
    limits.require_at_most(
        len(rows) * width, limits.CELLS + limits.JOINT_ROWS, "cells in the table"
    )
    rows = [row + [""] * (width - len(row)) for row in rows]
    top = _top(rows)
    above, rows = rows[:top], rows[top:]
    used = [at for at in range(width) if any(row[at] != "" for row in rows)]
    header, *body = rows if len(used) == width else [[row[at] for at in used] for row in rows]
    table = Labelled("", [], [], body)
    for row in above:
        if not table.title and sum(cell != "" for cell in row) == 1:
            table.title = next(name_of(cell) for cell in row if cell != "").lstrip("# ")
        else:
            table.note_left_out(f"The row “{_told(row)}” above the table")
    if not is_exact:
        header = _without_extra_rows(table, header)
    if not body or len(header) < 2:
        raise InputError(
            "No table was found: expected names in the first row and column, with numbers."
        )
    table.column_names = [*map(name_of, header)]
    at = 0 if is_exact else _name_column(header, body)
    table.corner, table.row_names = table.column_names[at], [*map(name_of, table.take_column(at))]
    if at and _INDEX.fullmatch(keyword(header[0])):
        table.take_column(0)
        table.note_left_out("The first column, which only numbers the rows,")
    return table


def _top(rows: list[list[Raw]]) -> int:
    top = header_row(rows)
    for at, row in enumerate(rows[: top + 3]):
        filled = [cell for cell in row if cell != ""]
        heads_a_column = any(map(is_probability, filled[1:])) or (
            len(filled) > 1 and is_probability(filled[0]) and not any(map(looks_numeric, filled))
        )
        if heads_a_column and (at <= top or not any(map(looks_numeric, filled))):
            return at
    return top


def _without_extra_rows(table: Labelled, header: list[Raw]) -> list[Raw]:
    body = table.body
    while (
        len(body) > 1
        and sum(cell != "" for cell in body[-1]) == 1
        and not any(map(looks_numeric, body[-1]))
    ):
        table.note_left_out(f"The line “{_told(body.pop())}” below the table")
    if (
        len(body) > 1
        and not any(map(looks_numeric, body[0]))
        and any(cell != "" for cell in body[0][1:])
    ):
        second = body.pop(0)
        # A merged heading leaves blanks beside it, and the names in the row below.
        if any(upper == "" != lower for upper, lower in zip(header[1:], second[1:], strict=True)):
            table.note_left_out(f"The upper header row “{_told(header)}”")
            return [
                upper if lower == "" or is_probability(upper) else lower
                for upper, lower in zip(header, second, strict=True)
            ]
        table.note_left_out(f"The second header row “{_told(second)}”")
    return header


def _name_column(header: Sequence[Raw], body: Sequence[Sequence[Raw]]) -> int:
    def is_text(at: int) -> bool:
        return not any(looks_numeric(row[at]) for row in body) and not _NOTES.fullmatch(
            keyword(header[at])
        )

    if _NAME_HEADINGS.fullmatch(keyword(header[0])) or is_text(0):
        return 0
    named = (at for at, cell in enumerate(header) if _NAME_HEADINGS.fullmatch(keyword(cell)))
    if (at := next(named, None)) is not None:
        return at
    firsts = [name_of(row[0]) for row in body]
    counts_rows = all(
        a.isdecimal() and b.isdecimal() and b[:9] == str(int(a[:9]) + 1)
        for a, b in pairwise(firsts)
    )
    if counts_rows and _INDEX.fullmatch(keyword(header[0])) and is_text(1):
        return 1
    if is_probability(header[0]):
        return next((at for at in range(1, len(header)) if is_text(at)), 1)
    return 0


def drop_notes(table: Labelled, noun: str) -> None:
    """Leave out each column of words."""
    for at in reversed(range(len(table.column_names))):
        name, cells = table.column_names[at], (row[at] for row in table.body)
        if is_probability(name):
            continue
        has_words = any(row[at] != "" for row in table.body)
        if _NOTES.fullmatch(keyword(name)) or (has_words and not any(map(looks_numeric, cells))):
            table.take_column(at)
            table.note_left_out(f"The {noun} “{name}”, which holds notes and not costs,")


def _values(cells: Sequence[Raw]) -> list[float]:
    texts = map(name_of, cells)
    return [numbers.parse(text) if numbers.is_number(text) else float("nan") for text in texts]


def is_total(name: str) -> bool:
    return bool(_TOTAL.fullmatch(keyword(name)))


def drop_totals(
    table: Labelled, noun: str, shares: list[Raw] | None = None, by_name: bool = False
) -> None:
    """Leave out each row that sums up the others. `shares` are the rows' probabilities, if any."""
    for at in reversed(range(len(table.row_names))):
        name = table.row_names[at]
        is_summary = bool(_SUMMARIES.fullmatch(keyword(name)))
        is_suspect = is_total(name) or (not by_name and (is_summary or at == len(table.body) - 1))
        if len(table.body) < 2 or not is_suspect:
            continue
        if by_name:
            is_dropped = is_doubtful = True
        elif shares is None:
            summary = _summary_at(table.body, at)
            is_dropped = is_total(name) or (is_summary and summary != "")
            is_doubtful = summary == "sum" and len(table.body) > 2
        else:
            # A truth called "Total" (as in a total loss) has a probability like any other.
            others = _values(shares)
            own, is_doubtful = others.pop(at), is_total(name)
            is_sum = abs(sum(others) - own) < 1e-6 and abs(own - 1) <= 0.02
            is_dropped = is_sum or ((is_doubtful or is_summary) and not sum(others) + own <= 1.02)
        if is_dropped:
            table.take_row(at)
            if shares is not None:
                del shares[at]
            table.note_left_out(f"The {noun} “{name}”, which sums up the others,")
        elif is_doubtful:
            message = f"The {noun} “{name}” was kept, but it may be a total of the others."
            table.notes.append(Finding("possible_total", message))


def _summary_at(body: Sequence[Sequence[Raw]], at: int) -> str:
    """Which summary of the other rows this row is, if any."""
    fitting: dict[str, Callable[[list[float]], float]] = {
        "sum": sum,
        "min": min,
        "max": max,
        "mean": lambda xs: sum(xs) / len(xs),
    }
    for column in zip(*body, strict=True):
        others = _values(column)
        own = others.pop(at)
        fitting = {k: f for k, f in fitting.items() if abs(f(others) - own) <= 5e-3 * abs(own)}
        if not fitting:
            break
    return next(iter(fitting), "")
