"""The numeric fields of a document: what each may hold, and its text parsed once."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.core import estimates, limits, numbers
from engine.core.arrays import Floats, Integers
from engine.core.estimates import Count
from engine.core.findings import Cell, Finding, error
from engine.core.formulas import distributions, parsing
from engine.core.formulas.distributions import JOINT_COUNT
from engine.core.formulas.expressions import Formula, with_numbers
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


Role = Literal["probability", "cost", "price", "effect", "weight", "tolerance", "variable"]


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
    # What formulas may say of a cell's row and column, by the name that they use for it.
    headings: Mapping[str, "Heading"] = dataclasses.field(default_factory=dict)
    # How a cell counts in an outcome, if it is added to one: "cost", "price" or "effect".
    role: Role | None = None
    # Why no cell may be uncertain, worded to follow "since". Empty if any may.
    why_certain: str = ""
    # For a lone cell that counts only through formulas, as a variable does: their name for it.
    name: str = ""
    # The places of cells whose text is no number, or is a formula that `copies` spells out.
    unread_places: Collection[int] = ()
    copies: "Copies | None" = None
    # The steps whose values those formulas may name, to be suggested beside the variables.
    step_names: Sequence[str] = ()


@dataclass(frozen=True)
class Heading:
    """A number that formulas can take from the rows or the columns of a field."""

    # The list of names that heads them, and whether those are of the rows (0) or the columns (1).
    address: Cell
    axis: int
    # Whether it is the place in the list, from 1, or else the one number in the name.
    is_rank: bool = False


@dataclass(frozen=True)
class FormulaCells:
    """The cells of a field that share a formula, and are worked out together.

    A formula with a draw is drawn anew in each cell, so its cells are never together.
    """

    formula: Formula
    # Each cell's place in the flattened field.
    places: Integers
    # By cell: the value of each heading that the formula uses.
    headings: Mapping[str, Floats]
    # The formula's other names.
    names: frozenset[str]


@dataclass(frozen=True)
class Copies:
    """A grid's rows, with one for each situation in which its formulas come to something else.

    The typed rows come first, each for one of its situations. An uncertain cell is still one
    input, whose draw all its copies share.
    """

    # By row: the typed row that it is a copy of.
    typed_rows: Integers
    groups: Sequence[FormulaCells]
    # The typed places whose value depends on the situation.
    varied_places: Collection[int]
    # From a row to its situation in words, such as " when Bid is High".
    situation: Callable[[int], str]


@dataclass(frozen=True)
class CompiledField:
    field: Field
    # NaN wherever a cell is not a plain number.
    constants: Floats
    groups: Sequence[FormulaCells] = ()
    # Each row that has a # cell, to that cell's column. A list counts as row 0.
    remainders: Mapping[int, int] = dataclasses.field(default_factory=dict)
    # The rows whose counts are drawn together.
    joint_rows: Collection[int] = ()

    @cached_property
    def names(self) -> frozenset[str]:
        """Every name that the formulas use, other than headings."""
        return frozenset[str]().union(*{group.names for group in self.groups})

    @cached_property
    def drawn(self) -> dict[Cell, FormulaCells]:
        """The cells with a draw of their own."""
        return {self.cell_at(own.places[0]): own for own in self.groups if own.formula.is_drawn}

    @cached_property
    def _group_at(self) -> Integers:
        found = np.full(self.constants.size, -1, np.int32)
        for at, group in enumerate(self.groups):
            found[group.places] = at
        return found

    @cached_property
    def places_of_formulas(self) -> Integers:
        """Of the typed cells, and not their copies."""
        places = np.concatenate([np.empty(0, np.intp), *(group.places for group in self.groups)])
        if copies := self.field.copies:
            places = places[copies.typed_rows[places // self.width] == places // self.width]
        return places

    def has_one_value(self, cell: Cell) -> bool:
        """Returns whether the cell comes to a number, and to the same in every situation."""
        field, place = self.field, self.place_of(cell)
        if field.copies and place in field.copies.varied_places:
            return False
        if place in field.unread_places:
            return self.formula_in(cell) is not None
        return field.stand_in is None

    def situation_at(self, place: int) -> str:
        """Returns the words that tell a copy of a cell from the others, if it has any."""
        return self.field.copies.situation(place // self.width) if self.field.copies else ""

    def formula_in(self, cell: Cell) -> Formula | None:
        """Returns a cell's formula, with the cell's own numbers in place of any headings."""
        if not self.groups or self._group_at[place := self.place_of(cell)] < 0:
            return None
        group = self.groups[int(self._group_at[place])]
        if not group.headings:
            return group.formula
        at = np.searchsorted(group.places, place)
        own = {name: values[at] for name, values in group.headings.items()}
        return replace(group.formula, tree=with_numbers(group.formula.tree, own), names=group.names)

    @property
    def width(self) -> int:
        """The length of a row, where a list counts as one row."""
        return self.constants.shape[-1] if self.constants.ndim else 1

    def place_of(self, cell: Cell) -> int:
        row, column = place_in_rows(cell)
        return row * self.width + column

    def cell_at(self, place: Any) -> Cell:
        """Returns the cell at this place in the flattened field."""
        if not self.constants.ndim:
            return self.field.address
        return self.cell(*divmod(int(place), self.width))

    def cell(self, row: int, column: int) -> Cell:
        """Returns a cell by its place among the rows, where a list counts as one row."""
        address = self.field.address
        if self.field.copies:
            row = int(self.field.copies.typed_rows[row])
        return address.at(row, column) if self.constants.ndim == 2 else address.at(column)

    def one_for_each_row(self, places: Integers) -> list[Cell]:
        """Returns a cell for each row that moves with these. In a list, each cell is a row."""
        if self.constants.ndim == 2:
            rows = places // self.width
            if self.field.copies:
                rows = self.field.copies.typed_rows[rows]
            return [self.cell(row, 0) for row in np.unique(rows).tolist()]
        moved = range(self.width) if self.field.distribution else places.tolist()
        return [self.cell_at(place) for place in moved]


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
    except NumberError as fault:
        if estimate := estimates.parse(text):
            return estimate
        if text.isidentifier() and text.lower() not in ("na", "nan", "inf", "null"):
            raise NumberError(f"{fault}. A variable or a column is used after an = sign") from None
        raise


def with_own_draws(formula: Formula, document: Document) -> Formula:
    """Returns the formula with the document's draws in it. A variable hides a column's name."""
    if document.draws is None:
        return formula
    return document.draws.bound_into(formula, {name for name, *_ in document.variables})


class _Block(NamedTuple):
    """Some rows, flattened. Each text that is no plain number is listed with its offsets."""

    values: Floats
    # A formula, or None for the remainder, or why the text cannot be used.
    others: Sequence[tuple[Formula | str | None, Integers]] = ()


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
    offsets_of: dict[str, list[int]] = defaultdict(list)
    for offset, text in enumerate(texts):
        offsets_of[text.strip()].append(offset)
    values = np.full(len(texts), np.nan)
    others: list[tuple[Formula | str | None, Integers]] = []
    for text, offsets in offsets_of.items():
        content: Formula | float | str | None
        try:
            content = None if text == numbers.REMAINDER else parse_cell(text)
        except NumberError as fault:
            content = str(fault)
        if isinstance(content, Formula | str | None):
            others.append((content, np.array(offsets)))
        else:
            values[offsets] = content
    return _Block(values, others)


def compile_field(field: Field, checks: Checks, taken: Collection[str]) -> CompiledField:
    """Returns the field with its text parsed. What cannot be parsed is added to `checks`.

    A name that is `taken`, by a variable or a column of cases, hides a heading of that name.
    """
    if field.stand_in is not None:
        return CompiledField(field, field.stand_in)
    shape, texts = in_blocks(checks.document.contents(field.address))
    blocks = [parsed_block(block) for block in texts]
    plain = CompiledField(field, np.concatenate([block.values for block in blocks]).reshape(shape))
    places_of: dict[Formula, list[Integers]] = defaultdict(list)
    remainders: dict[int, int] = {}
    faults: list[tuple[int, str]] = []
    start = 0
    for block in blocks:
        for content, offsets in block.others:
            places = start + offsets
            if field.unused_columns:
                places = places[~np.isin(places % plain.width, list(field.unused_columns))]
            if field.unread_places:
                places = places[~np.isin(places, list(field.unread_places))]
            if isinstance(content, Formula):
                places_of[with_own_draws(content, checks.document)].append(places)
            elif content is None:
                for place in places.tolist():
                    _add_remainder(field, plain.cell_at(place), remainders, checks)
            elif len(faults) < FINDINGS_KEPT:
                faults += [(place, content) for place in places.tolist()]
        start += len(block.values)
    for place, reason in sorted(faults):
        checks.refuse(plain.cell_at(place), reason)
    groups = _grouped(plain, places_of, field.headings.keys() - taken, checks)
    typed = _with_joint_counts(replace(plain, groups=groups, remainders=remainders))
    return _with_copies(typed, field.copies) if field.copies else typed


def _with_copies(typed: CompiledField, copies: Copies) -> CompiledField:
    """Each copy of a distribution is whole. Of any other row, only the varied cells are used."""
    rows, groups, remainders = copies.typed_rows, typed.groups, typed.remainders
    if typed.field.distribution:
        originals = (rows[:, None] * typed.width + np.arange(typed.width)).ravel()
        groups = [replace(g, places=np.flatnonzero(np.isin(originals, g.places))) for g in groups]
        remainders = {
            row: remainders[own] for row, own in enumerate(rows.tolist()) if own in remainders
        }
    groups = sorted([*groups, *copies.groups], key=lambda group: group.places[0])
    return replace(typed, constants=typed.constants[rows], groups=groups, remainders=remainders)


def _grouped(
    plain: CompiledField,
    places_of: Mapping[Formula, list[Integers]],
    offered: set[str],
    checks: Checks,
) -> list[FormulaCells]:
    groups = []
    used = {name for formula in places_of for name in formula.names & offered}
    numbers_of = {name: _numbers_of(plain.field.headings[name], checks) for name in used}
    reported: set[Cell] = set()
    for formula, parts in places_of.items():
        places, headings = np.sort(np.concatenate(parts)), {}
        for name in formula.names & offered:
            heading = plain.field.headings[name]
            entries = np.unravel_index(places, plain.constants.shape)[heading.axis]
            headings[name] = numbers_of[name][entries]
            for entry in np.unique(entries[np.isnan(headings[name])]).tolist():
                if (cell := heading.address.at(entry)) not in reported:
                    reported.add(cell)
                    checks.add(_name_without_number(name, cell, checks.document))
        names = formula.names - offered
        if formula.is_drawn:
            for at in range(len(places)):
                own = {name: values[at : at + 1] for name, values in headings.items()}
                groups.append(FormulaCells(formula, places[at : at + 1], own, names))
        elif len(places):
            groups.append(FormulaCells(formula, places, headings, names))
    return sorted(groups, key=lambda group: group.places[0])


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


def words_around_number(name: str) -> tuple[str, str] | None:
    """Returns ("Order ", " boxes") for "Order 10 boxes". None unless it holds one number."""
    if number_in(name) is None:
        return None
    before, after = _NUMBER_IN_A_NAME.split(name.translate(numbers.MINUS_SIGNS))
    return before, after


def _numbers_of(heading: Heading, checks: Checks) -> Floats:
    """NaN for a name that does not hold exactly one number."""
    names = checks.document.contents(heading.address)
    if heading.is_rank:
        return np.arange(1.0, len(names) + 1)
    return np.array([number_in(name) for name in names], dtype=float)


def _name_without_number(word: str, cell: Cell, document: Document) -> Finding:
    message = (
        f"A formula uses “{word}”, the number in a name, but “{document.text(cell)}” does not hold "
        "exactly one number."
    )
    return error(message, cell, code="name_without_number")


def _with_joint_counts(compiled: CompiledField) -> CompiledField:
    """Counts of one total, such as 5, 3 and 2 of 10, are drawn together as one Dirichlet."""
    if not compiled.field.distribution:
        return compiled
    rows: dict[int, dict[int, Count]] = defaultdict(dict)
    for at, group in enumerate(compiled.groups):
        if group.formula.is_drawn and (count := estimates.count_in(group.formula.text)):
            rows[int(group.places[0]) // compiled.width][at] = count
    groups, joint_rows = list(compiled.groups), set()
    for row, counts in rows.items():
        total = sum(count.hits for count in counts.values())
        is_whole_row = len(counts) == compiled.width
        if is_whole_row and all(count.trials == total for count in counts.values()):
            added = 0.5 if any(count.is_one_sided for count in counts.values()) else 0.0
            for at, count in counts.items():
                parameters = count.hits + added, total + added * len(counts)
                formula = estimates.drawn(groups[at].formula.text, JOINT_COUNT, *parameters)
                groups[at] = replace(groups[at], formula=formula)
            joint_rows.add(row)
    return replace(compiled, groups=groups, joint_rows=joint_rows) if joint_rows else compiled


def half_added_notes(formulas: list[Formula]) -> list[Finding]:
    """Returns a note if a count saw only hits or only misses, and so is not taken as typed."""
    counts = {formula.text: estimates.count_in(formula.text) for formula in formulas}
    texts = [f"“{text}”" for text, count in counts.items() if count and count.is_one_sided]
    if not texts:
        return []
    message = f"{listed(texts)} would mean certainty, so a half is added to each side of the count."
    return [Finding("half_added", message)]


_DRAW = re.compile(rf"\b(?:{'|'.join(distributions.FUNCTIONS)})\s*\(", re.IGNORECASE)


def has_uncertain_text(document: Document) -> bool:
    """Returns whether a cell is a range, a count or a draw, valid or not. No model is needed."""
    if document.draws is not None:
        return True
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
    may_have_estimate = "to" in joined or "of" in joined
    return may_have_estimate and any(numbers.is_estimate(text) for text in set(texts))
