"""Finds the row of headings below any titles, and knows the headings that have a meaning."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from engine.files.cells import Raw, Rows, count_filled, keyword, text_of
from engine.files.importers.numbers import looks_numeric

Test = Callable[[str], bool]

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
_NOTES = re.compile(
    r"notes?|comments?|remarks?|description|sources?|bemerkung(?:en)?|why|rationale|explanation"
)
_TRUTHS = re.compile(
    r"(?:truth|true|actual|real|observed|gold|reference)s?(?: \w+)?|y ?true|ground truth"
    r"|(?:state|outcome|event|scenario|result)s?|states? of (?:nature|the world)"
)
_ACTIONS = re.compile(
    r"(?:predict(?:ed|ion)|pred|decision|chosen)s?(?: \w+)?|y ?pred|strateg(?:y|ies)(?: name)?"
    r"|(?:action|act|choice|option|alternative|plan|bid|project|intervention|treatment|arm)s?"
)
_NAMES = re.compile(r"truths?|states?|name|label|output|actions?|token|word|position")
_TOKENS = re.compile(r"tokens?|words?|positions?")
_SEQUENCE = re.compile(r"(?:sentence|sequence|seq|utterance)(?: ?id)?|(?:sent|doc) ?id")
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


def is_truths(cell: Raw) -> bool:
    return bool(_TRUTHS.fullmatch(keyword(cell)))


def is_actions(cell: Raw) -> bool:
    return bool(_ACTIONS.fullmatch(keyword(cell)))


def is_tokens(cell: Raw) -> bool:
    return bool(_TOKENS.fullmatch(keyword(cell)))


def is_sequence(cell: Raw) -> bool:
    """Returns whether the column would say which sequence each token belongs to."""
    return bool(_SEQUENCE.fullmatch(keyword(cell)))


def is_row_numbers(cell: Raw) -> bool:
    return bool(_ROW_NUMBERS.fullmatch(keyword(cell)))


_SAMPLE_ROWS = 200
_FRACTION = re.compile(r"-?\d+[.,]\d+(?:[eE][-+]?\d+)?")


def find_header(rows: Rows) -> int:
    """Returns the row of headings in a table or a file of cases. What stands above is a title."""
    top = first_full_row(rows)
    return top - 1 if top and _is_short_header(rows[top - 1], rows[top : top + 2]) else top


def first_full_row(rows: Rows) -> int:
    """Returns the first row that is as full as most are, allowing for a blank corner."""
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


def _indent(row: Sequence[Raw]) -> int:
    return next((at for at, cell in enumerate(row) if cell != ""), 0)


def _is_short_header(row: Sequence[Raw], below: Rows) -> bool:
    """Returns whether a row that is shorter than those below heads them, and is no title.

    Numbers can be headings, so the first row below must also look like the second.
    """
    named, first = count_filled(row), [cell for cell in below[0] if cell != ""]
    if not named or any(map(looks_numeric, row)) or not any(map(looks_numeric, first)):
        return False
    if named >= max(3, len(first) - 1):
        return True
    columns = [list(map(text_of, column)) for column in zip(*below, strict=False)]
    if all("".join(column).isdecimal() and all(column) for column in columns):
        return True
    has_fractions = any(all(map(_FRACTION.fullmatch, column)) for column in columns)
    return has_fractions and (named > 1 or len(first) == 2 or looks_numeric(below[0][0]))
