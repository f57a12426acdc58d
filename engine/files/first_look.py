"""Tells a table of inputs from a file of cases, so that each gets its own preview."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from engine.core import limits
from engine.core.findings import InputError
from engine.files.cells import Raw, Rows, keyword, text_of
from engine.files.importers import grids, headings, shapes, table_import, workbooks
from engine.files.importers.grids import RawGrid, decode_text
from engine.files.importers.reading import Choices, Imported
from engine.files.open_problem import HEAD_BYTES, PROBLEM_ENDINGS, read_head

_CASES_ENDINGS = (".gz", ".npy", ".jsonl", ".ndjson", *grids.PARQUET)
_CLASS_SCORE = re.compile(r"(?:p|proba?|logit|\.pred|score)_.+", re.IGNORECASE)
_MANY_ROWS = 100
_LARGE_BYTES = 1 << 20


@dataclass(frozen=True)
class FirstLook:
    """What a file or a paste seems to be, and so which preview it needs."""

    is_cases: bool = False
    # The problem, if this is MinRisk's own export and needs no preview.
    settled: Imported | None = None


def look_at_file(path: Path) -> FirstLook:
    """Returns whether a file seems to hold cases or a table."""
    sheets = _sheets_unless_cases(path)
    if sheets is None:
        return FirstLook(is_cases=True)
    return _look_at_grid(next(iter(sheets.values()))) if len(sheets) == 1 else FirstLook()


def look_at_text(text: str) -> FirstLook:
    """Returns whether pasted text seems to hold cases or a table."""
    return _look_at_grid(grids.from_text(text))


def _look_at_grid(grid: RawGrid) -> FirstLook:
    if any(row and keyword(row[0]) == "(setting) kind" for row in grid.rows):
        # The preview will show what is wrong, beside the table.
        with suppress(InputError):
            found = table_import.from_grid(grid, Choices())
            if not found.notes:
                return FirstLook(settled=found)
    return FirstLook()


def _sheets_unless_cases(path: Path) -> dict[str, RawGrid] | None:
    """Returns the file's sheets if it looks like a table of inputs, and None for many cases."""
    head = read_head(path)
    if path.suffix.lower() in _CASES_ENDINGS or b"inst#" in head:
        return None
    if path.suffix.lower() in PROBLEM_ENDINGS:
        return None
    size = path.stat().st_size
    if size > _LARGE_BYTES and not workbooks.is_workbook(path, head):
        top = grids.from_text(decode_text(head, path.name).text, path.name).rows
        is_too_long = len(top) * size / HEAD_BYTES > 2 * limits.JOINT_ROWS
        if (is_too_long and not _is_long_table(top)) or _looks_like_cases(top):
            return None
    sheets = grids.from_file(path)
    likeliest = sheets[table_import.likely_sheets(sheets)[0]]
    return None if _looks_like_cases(likeliest.rows) else sheets


def _heads_predictions(header: Sequence[Raw]) -> bool:
    """Returns whether these are a model's headings, however few the rows below them."""
    words = set(map(keyword, header))
    return (
        any(map(headings.is_sequence, header))
        or sum(bool(_CLASS_SCORE.fullmatch(text_of(cell).strip())) for cell in header) > 1
        or bool(words & {"label", "prediction"} and words & {"score", "confidence"})
    )


def _is_long_table(rows: Rows) -> bool:
    """Returns whether the rows are draws, or pairings that do not recur as those of cases do."""
    shape = shapes.find_headed_shape(rows)[0]
    pairs = [tuple(row[:2]) for row in rows if len(row) > 2]
    are_pairings = shape == "pairings" and len(set(pairs)) == len(pairs)
    return shape == "draws" or (are_pairings and len({pair[0] for pair in pairs}) < len(pairs))


def _looks_like_cases(rows: Rows) -> bool:
    if not rows or _is_long_table(rows):
        return False
    edges = [*chain(*rows[:6]), *(row[0] for row in rows if row)]
    says_probability = {cell for cell in edges if headings.is_probability(cell)}
    # Beside "probability", a sequence is an output of a joint table.
    if not says_probability and _heads_predictions(rows[headings.find_header(rows)]):
        return shapes.find_headed_shape(rows)[0] != "options"
    if len(rows) <= _MANY_ROWS or any(map(headings.is_tokens, chain(*rows[:6]))):
        return False
    # Several columns such as P(cat) and P(dog) are a model's predictions.
    return len(says_probability) != 1
