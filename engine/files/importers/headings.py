"""A table with names on both sides, its row of headings, and the headings that have a meaning."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.core.findings import Finding
from engine.files.cells import Raw, Rows, count_filled, keyword, text_of

# The headings that have a meaning of their own.

_PROBABILITY_WORD = (
    r"probabilit(?:y|ies|és?|à)|probs?\.?|priors?|likelihoods?|chances?|marginal"
    r"|wahrscheinlichkeit|probabilidad"
)
_PROBABILITY = re.compile(
    rf"(?:prior )?(?:{_PROBABILITY_WORD})(?: ?(?:\(.*\)|\[.*\]|%|in %))?|p|pr|p ?\(.*\)"
)
_MENTIONS_PROBABILITY = re.compile(
    rf"\b(?:{_PROBABILITY_WORD}|probab\w+)(?!\w)|wahrscheinlichkeit|\bpr? ?[(\[]"
)
_NOTES = re.compile(r"notes?|comments?|remarks?|description|sources?|bemerkung(?:en)?")
_NAMES = re.compile(r"truths?|states?|name|label|output|actions?|token|word|position")
_TOKENS = re.compile(r"tokens?|words?|positions?")
_ROW_NUMBERS = re.compile(r"|#|id|no\.?|nr\.?|index|row|unnamed: 0")


def is_probability(cell: Raw) -> bool:
    """Returns whether the heading says "probability" and nothing more."""
    return bool(_PROBABILITY.fullmatch(keyword(cell)))


def mentions_probability(cell: Raw) -> bool:
    """Returns whether it does so among other words, as both "State probabilities" and
    "Take a chance" do. Only the numbers can tell those two apart."""
    return is_probability(cell) or bool(_MENTIONS_PROBABILITY.search(keyword(cell)))


def is_notes(cell: Raw) -> bool:
    return bool(_NOTES.fullmatch(keyword(cell)))


def is_names(cell: Raw) -> bool:
    return bool(_NAMES.fullmatch(keyword(cell)))


def is_tokens(cell: Raw) -> bool:
    return bool(_TOKENS.fullmatch(keyword(cell)))


def is_row_numbers(cell: Raw) -> bool:
    return bool(_ROW_NUMBERS.fullmatch(keyword(cell)))


# Finds the row of headings below whatever titles a file starts with.

_SAMPLE_ROWS = 200
_FRACTION = re.compile(r"-?\d+[.,]\d+(?:[eE][-+]?\d+)?")


def header_of_table(rows: Rows) -> int:
    """Returns the first row that is as full as most are. Whatever stands above it is a title."""
    sample = rows[:_SAMPLE_ROWS]
    counts = [count_filled(row) for row in sample]
    tally = Counter(count for count in counts if count)
    typical = max(tally, key=lambda count: (tally[count] * count, count), default=0)
    indents = [_indent(row) for row in sample]
    margin = min(
        (indent for indent, count in zip(indents, counts, strict=True) if count >= typical),
        default=0,
    )
    for at, (count, indent) in enumerate(zip(counts, indents, strict=True)):
        has_blank_corner = indent > margin
        if count and (count >= typical or (has_blank_corner and count + 1 == typical)):
            return at
    return 0


def header_of_cases(rows: Rows) -> int:
    """Returns the same, except that rows longer than their header do not make it a title."""
    top = header_of_table(rows)
    if top and count_filled(rows[top - 1]) and _starts_with_data(rows[top : top + 2]):
        return top - 1
    return top


def _indent(row: Sequence[Raw]) -> int:
    return next((at for at, cell in enumerate(row) if cell != ""), 0)


def _starts_with_data(rows: Rows) -> bool:
    """Returns whether the first row has a fraction, or whole numbers just where the next has."""
    if any(_FRACTION.fullmatch(text_of(cell)) for cell in rows[0]):
        return True
    whole = [[text_of(cell).isdecimal() for cell in row] for row in rows]
    return len(whole) == 2 and any(whole[0]) and whole[0] == whole[1]


# A table with names on both sides, as it is cut down to the inputs of a problem.


def left_out(what: str) -> Finding:
    return Finding("left_out", f"{what} was left out.")


@dataclass
class Labelled:
    corner: str
    row_names: list[str]
    column_names: list[str]
    body: list[list[Raw]]
    title: str = ""
    notes: list[Finding] = field(default_factory=list)
    # What the rows and the columns were in the user's table, for messages.
    row_noun: str = "row"
    column_noun: str = "column"

    def transposed(self) -> "Labelled":
        """Returns the table turned. The two share their names and notes."""
        body = [[row[at] for row in self.body] for at in range(len(self.column_names))]
        return Labelled(
            self.corner,
            row_names=self.column_names,
            column_names=self.row_names,
            body=body,
            title=self.title,
            notes=self.notes,
            row_noun=self.column_noun,
            column_noun=self.row_noun,
        )

    def column(self, at: int) -> list[Raw]:
        return [row[at] for row in self.body]

    def take_row(self, at: int) -> list[Raw]:
        del self.row_names[at]
        return self.body.pop(at)

    def take_column(self, at: int) -> list[Raw]:
        del self.column_names[at]
        return [row.pop(at) for row in self.body]

    def note_left_out(self, what: str) -> None:
        self.notes.append(left_out(what))
