"""The numeric fields of a document: what each may hold, and its text parsed once."""

import dataclasses
import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from engine.core import estimates, limits, numbers
from engine.core.arrays import Floats
from engine.core.estimates import Count
from engine.core.findings import Cell, Finding, error
from engine.core.formulas import distributions, parsing
from engine.core.formulas.distributions import JOINT_COUNT
from engine.core.formulas.expressions import Call, Choice, Draw, Formula, Name, Number
from engine.core.numbers import NumberError
from engine.core.wording import listed
from engine.document.document import Document, Grid
from engine.model.checks import FINDINGS_KEPT, Checks

_BLOCK_CELLS = 2048


class Domain(Enum):
    """The values that a field's cells may take, as an error words them."""

    ANY = "a number"
    PROBABILITY = "a number from 0 to 1"
    NOT_NEGATIVE = "a number that is not negative"
    POSITIVE = "a number above 0"
    COUNT = "a whole number that is not negative"


@dataclass(frozen=True)
class Field:
    """A lone value, a list or a grid of numbers that a kind of problem needs."""

    address: Cell
    domain: Domain = Domain.ANY
    # If the list, or each row of the grid, must sum to 1: its name, with {} for the row's.
    distribution: str = ""
    row_names: Sequence[str] = ()
    # Faults in these columns are overlooked, as in an action that is switched off.
    unused_columns: Collection[int] = ()
    # What to use where the field was left out on purpose.
    stand_in: Floats | None = None
    # Whether the cells are only in proportion to the distribution's probabilities.
    holds_weights: bool = False
    # For "truth" and "action", where formulas may use them: the names of the rows or columns.
    places: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True)
class CompiledField:
    field: Field
    # NaN wherever a cell is not a plain number.
    constants: Floats
    formulas: Mapping[Cell, Formula]
    # Each row that has a # cell, to that cell's column. A list counts as row 0.
    remainders: Mapping[int, int]
    # Every name that the formulas use.
    names: frozenset[str]
    # The rows whose counts are drawn together.
    joint_rows: Collection[int] = ()

    @property
    def drawn_cells(self) -> list[Cell]:
        """The cells with a draw of their own. How often a test is taken cannot differ by draw."""
        if self.field.domain is Domain.COUNT:
            return []
        return [cell for cell, formula in self.formulas.items() if formula.is_drawn]

    def cell(self, row: int, column: int) -> Cell:
        """Returns a cell by its place among the rows, where a list counts as one row."""
        address = self.field.address
        return address.at(row, column) if self.constants.ndim == 2 else address.at(column)


def place_in_rows(cell: Cell) -> tuple[int, int]:
    """Returns a cell's row and column, where a list counts as one row."""
    if cell.column is None:
        return 0, cell.row or 0
    return cell.row or 0, cell.column


def parse_cell(text: str) -> Formula | float:
    """Returns what a numeric cell holds. Raises NumberError if that is neither."""
    if text.startswith("="):
        return parsing.parse(text)
    try:
        return numbers.parse(text)
    except NumberError:
        if estimate := estimates.parse(text):
            return estimate
        raise


class _Block(NamedTuple):
    """Some rows, flattened. Cells that are not plain numbers are listed by their offsets."""

    values: Floats
    formulas: Sequence[tuple[int, Formula]] = ()
    remainders: Sequence[int] = ()
    faults: Sequence[tuple[int, str]] = ()


@lru_cache(maxsize=1500)
def parsed_block(rows: Grid) -> _Block:
    """Cached, so that an edit to a large table parses only the block that it touches."""
    texts = list(chain.from_iterable(rows))
    try:
        values = np.array(texts, dtype=np.float64)
        if (np.abs(values) <= limits.MAGNITUDE).all() and "_" not in "".join(texts):
            return _Block(values + 0.0)
    except ValueError:
        pass
    values = np.full(len(texts), np.nan)
    formulas, remainders, faults = [], [], []
    for offset, text in enumerate(map(str.strip, texts)):
        if text == numbers.REMAINDER:
            remainders.append(offset)
            continue
        try:
            content = parse_cell(text)
        except NumberError as fault:
            faults.append((offset, str(fault)))
            continue
        if isinstance(content, Formula):
            formulas.append((offset, content))
        else:
            values[offset] = content
    return _Block(values, formulas, remainders, faults[:FINDINGS_KEPT])


def compiled(field: Field, checks: Checks) -> CompiledField:
    """Returns the field with its text parsed. What cannot be parsed is added to `checks`."""
    if field.stand_in is not None:
        return CompiledField(field, field.stand_in, {}, {}, frozenset())
    shape, blocks = in_blocks(checks.document.contents(field.address))
    constants = np.empty(math.prod(shape))
    formulas: dict[Cell, Formula] = {}
    remainders: dict[int, int] = {}
    has_faults, start = False, 0

    def cell_at(offset: int) -> Cell:
        if len(shape) == 2:
            return field.address.at(*divmod(start + offset, shape[1]))
        return field.address.at(start + offset) if shape else field.address

    for block in map(parsed_block, blocks):
        constants[start : start + len(block.values)] = block.values
        for offset, formula in block.formulas:
            if (cell := cell_at(offset)).column not in field.unused_columns:
                formulas[cell] = formula
        for offset, reason in block.faults:
            has_faults = True
            if (cell := cell_at(offset)).column not in field.unused_columns:
                checks.refuse(cell, reason)
        for cell in map(cell_at, block.remainders):
            if cell.column not in field.unused_columns:
                _add_remainder(field, cell, remainders, checks)
        start += len(block.values)
    constants = constants.reshape(shape)
    if has_faults and not checks.has_errors:
        _refuse_unlisted_fault(field, constants, formulas, checks)
    names = frozenset[str]().union(*{formula.names for formula in formulas.values()})
    return CompiledField(field, constants, formulas, remainders, names)


def in_blocks(texts: str | tuple[str, ...] | Grid) -> tuple[tuple[int, ...], list[Grid]]:
    """Returns a field's shape, and its texts a few thousand at a time."""
    if isinstance(texts, str):
        return (), [((texts,),)]
    rows = [row for row in texts if isinstance(row, tuple)]
    if rows:
        step = max(1, _BLOCK_CELLS // len(rows[0]))
        blocks = [tuple(rows[at : at + step]) for at in range(0, len(rows), step)]
        return (len(rows), len(rows[0])), blocks
    cells = tuple(map(str, texts))
    starts = range(0, len(cells), _BLOCK_CELLS)
    return (len(cells),), [(cells[at : at + _BLOCK_CELLS],) for at in starts]


def _add_remainder(field: Field, cell: Cell, remainders: dict[int, int], checks: Checks) -> None:
    row, column = place_in_rows(cell)
    if not field.distribution:
        checks.refuse(cell, "is #, which stands for the remainder only among probabilities")
    elif row in remainders:
        checks.refuse(cell, "is a second #; only one cell may be the remainder")
    else:
        remainders[row] = column


def _refuse_unlisted_fault(
    field: Field, constants: Floats, formulas: Collection[Cell], checks: Checks
) -> None:
    """A block lists only its first faults, and those may all lie in unused columns."""
    is_missing = np.isnan(constants)
    is_missing[:, list(field.unused_columns)] = False
    for row, column in np.argwhere(is_missing).tolist():
        if (cell := field.address.at(row, column)) not in formulas:
            checks.refuse(cell, "is not a number")
            return


# `truth` and `action` in a formula: the one number in the name of the cell's row or column.

TRUTH, ACTION = "truth", "action"
# A hyphen straight after a letter or digit, as in "Size-10", is no minus sign.
_NUMBER_IN_A_NAME = re.compile(
    r"(?:(?<!\w)-)?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|(?<!\w)\.\d+)"
    r"(?:[eE][-+]?\d+)?(?:\s?%|[kKM]\b)?"
)


def number_in(name: str) -> float | None:
    """Returns the number in a name such as "Demand 10", or None unless it holds exactly one."""
    found = _NUMBER_IN_A_NAME.findall(name.translate(numbers.MINUS_SIGNS))
    text = found[0].replace(",", "") if len(found) == 1 else ""
    return numbers.parse(text) if numbers.is_number(text) else None


def used_by(compiled: CompiledField) -> set[str]:
    """Returns which of the two names the field both offers and uses."""
    return compiled.field.places.keys() & compiled.names


def filled_in(compiled: CompiledField, wanted: Collection[str], checks: Checks) -> CompiledField:
    """Returns the field with each cell's own numbers in place of the `wanted` names."""
    if not wanted:
        return compiled
    values = {word: _numbers_of(word, compiled, checks) for word in wanted}
    formulas = {}
    for cell, formula in compiled.formulas.items():
        own = {
            word: values[word][_index(word, cell)] for word in formula.names.intersection(wanted)
        }
        names = formula.names.difference(own)
        formulas[cell] = replace(formula, tree=_with_numbers(formula.tree, own), names=names)
    return replace(compiled, formulas=formulas, names=compiled.names.difference(wanted))


def _index(word: str, cell: Cell) -> int:
    return (cell.row if word == TRUTH else cell.column) or 0


def _numbers_of(word: str, compiled: CompiledField, checks: Checks) -> dict[int, float]:
    names, found = compiled.field.places[word], {}
    formulas: Mapping[Cell, Formula] = compiled.formulas
    for at in sorted({_index(word, cell) for cell, f in formulas.items() if word in f.names}):
        number = number_in(names[at])
        found[at] = np.nan if number is None else number
        if number is None:
            message = (
                f"A formula uses “{word}”, the number in a name, but “{names[at]}” does not hold "
                "exactly one number."
            )
            checks.add(error(message, Cell(f"{word}s", at), code="name_without_number"))
    return found


def _with_numbers(node: Any, values: Mapping[str, float]) -> Any:
    if isinstance(node, Name) and node.name in values:
        return Number(np.float64(values[node.name]))
    if isinstance(node, tuple):
        return tuple(_with_numbers(part, values) for part in node)
    if not isinstance(node, Call | Choice | Draw):
        return node
    return replace(
        node, **{f.name: _with_numbers(getattr(node, f.name), values) for f in fields(node)}
    )


# Counts of one total, such as 5, 3 and 2 of 10, which are drawn together as one Dirichlet.


def joined(compiled: CompiledField) -> CompiledField:
    """Returns the field with each distribution that is all counts of one total drawn as one."""
    if not compiled.field.distribution:
        return compiled
    rows: dict[int, dict[Cell, Count]] = defaultdict(dict)
    for cell in compiled.drawn_cells:
        if count := estimates.count_in(compiled.formulas[cell].text):
            rows[place_in_rows(cell)[0]][cell] = count
    formulas, joint_rows = dict(compiled.formulas), set()
    for row, counts in rows.items():
        total = sum(count.hits for count in counts.values())
        is_whole_row = len(counts) == compiled.constants.shape[-1]
        if is_whole_row and all(count.trials == total for count in counts.values()):
            added = 0.5 if any(count.is_one_sided for count in counts.values()) else 0.0
            for cell, count in counts.items():
                parameters = count.hits + added, total + added * len(counts)
                formulas[cell] = estimates.drawn(formulas[cell].text, JOINT_COUNT, *parameters)
            joint_rows.add(row)
    return replace(compiled, formulas=formulas, joint_rows=joint_rows) if joint_rows else compiled


def half_added_notes(formulas: list[Formula]) -> list[Finding]:
    """Returns a note if a count saw only hits or only misses, and so is not taken as typed."""
    counts = {formula.text: estimates.count_in(formula.text) for formula in formulas}
    texts = [f"“{text}”" for text, count in counts.items() if count and count.is_one_sided]
    if not texts:
        return []
    message = f"{listed(texts)} would mean certainty, so a half is added to each side of the count."
    return [Finding("half_added", message)]


# Whether a document holds anything uncertain, told from its text alone.

_DRAW = re.compile(rf"\b(?:{'|'.join(distributions.FUNCTIONS)})\s*\(", re.IGNORECASE)


def has_uncertain_text(document: Document) -> bool:
    """Returns whether a cell is a range, a count or a draw, valid or not. No model is needed."""
    values = tuple(row[1] for row in document.variables)
    fields = [values, *map(document.contents, document.numeric_addresses())]
    return any(_holds_one(block) for field in fields if field for block in in_blocks(field)[1])


@lru_cache(maxsize=1500)
def _holds_one(rows: Grid) -> bool:
    """Cached, so that an edit to a large table reads only the block that it touches."""
    texts = list(chain.from_iterable(rows))
    joined = "\n".join(texts).lower()
    if "(" in joined and _DRAW.search(joined):
        return True
    return "o" in joined and any(numbers.is_estimate(text) for text in texts if text[:1] != "=")
