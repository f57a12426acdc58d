"""Every path through the steps, found in time order, with the cells that each one reads.

Paths that begin alike share a prefix, so a step's numbers are looked up once for each prefix.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from engine.core import limits
from engine.core.arrays import Flags, Integers
from engine.core.findings import Cell
from engine.core.progress import checkpoint
from engine.kinds.steps.document import GRIDS
from engine.kinds.steps.outline import Condition, Outline, Row, Step, key_of_draw, steps_in

# In place of an option, where a step does not happen; and of a cell or a row, where none is read.
NONE = -1
# In place of a chance that a gap leaves out.
EQUAL_SHARE = -2
# By step and prefix: the option taken.
Taken = Mapping[int, Integers]


class Level(NamedTuple):
    """One step. Its arrays are by prefix, up to and including the step."""

    step: Step
    # The prefix of the level before that each continues.
    parents: Integers
    options: Integers
    # For each grid that the step has: the place of the cell that is read, among its copies.
    places: Mapping[str, Integers]


class Gap(NamedTuple):
    """Prefixes on which the problem says too little. That is an error only if one can occur."""

    reason: Literal["no row", "no value", "no offer"]
    level: int
    prefixes: Integers
    cell: Cell
    # Those whose options tell the situation. For "no value", the one that did not happen.
    steps: Collection[int]


class Situations(NamedTuple):
    """The distinct options, of the steps that its formulas use, with which one row is read."""

    keys: Integers
    # By situation: its row among the copies, and what each step took.
    rows: Integers
    taken: Taken


class TooManyPaths(Exception):
    def __init__(self, step: int, count: int) -> None:
        self.step, self.count = step, count


class OfferHangsOnHidden(Exception):
    def __init__(self, cell: Cell, hidden: Sequence[int]) -> None:
        self.cell, self.hidden = cell, hidden


class Paths:
    """A path with no chance today is among them, since a what-if can give it one."""

    def __init__(self, outline: Outline, original: "Paths | None" = None) -> None:
        """Paths that only draw steps ahead of an `original` read the copies made for that."""
        self.outline, self._original = outline, original
        self._steps = {step.key: step for step in outline}
        self.levels: list[Level] = []
        self.gaps: list[Gap] = []
        # By grid and typed row, for the rows whose formulas use earlier steps' values.
        self.situations: dict[Cell, dict[int, Situations]] = {}
        # By grid: the typed row that each of its rows copies, and the typed rows that are read.
        self.typed_rows: dict[Cell, Integers] = {}
        self.rows_used: dict[Cell, Integers] = {}
        self._require_within_limit()
        reads = [
            step.steps_that_branch_it.union(*map(step.steps_read_by, GRIDS)) for step in outline
        ]
        taken: Taken = {}
        self.count = 1
        for step, later in zip(outline, _read_later(reads), strict=True):
            checkpoint()
            level = self._level_after(step, taken)
            self.levels.append(level)
            taken, self.count = _continued(taken, level, later), len(level.parents)

    def _require_within_limit(self) -> None:
        """Counts the paths without listing them: prefixes that branch alike are kept as one."""
        if math.prod(step.width for step in self.outline) <= limits.STEP_PATHS:
            return
        taken: Taken = {}
        counts = np.ones(1)
        reads = [step.steps_that_branch_it for step in self.outline]
        for step, later in zip(self.outline, _read_later(reads), strict=True):
            checkpoint()
            offers, offer_of, _ = self._offers(step, taken, len(counts))
            if (total := int(counts @ offers.sum(axis=1)[offer_of])) > limits.STEP_PATHS:
                raise TooManyPaths(step.at, total)
            level = _branched(step, offers, offer_of)
            taken = _continued(taken, level, later)
            keys = self._keys(taken, list(taken), len(level.parents))
            _, first, alike = np.unique(keys, return_index=True, return_inverse=True)
            taken = {key: options[first] for key, options in taken.items()}
            counts = np.bincount(alike, counts[level.parents]).astype(float)

    def _offers(self, step: Step, taken: Taken, count: int) -> tuple[Flags, Integers, Flags]:
        """Returns the sets of options that the step can take, and by prefix which set applies.

        A set is flags for NONE and then each option. The third is where a choice has no option.
        """
        happens = np.ones(count, bool)
        if step.only_if:
            happens = np.any([self._holds(own, taken, count) for own in step.only_if], axis=0)
        offer_of: Integers = np.zeros(count, np.intp)
        offers = np.ones((1, step.width), bool)
        if step.follows_its_draw:
            offers, offer_of = (
                np.eye(step.width, dtype=bool),
                taken[key_of_draw(step.at)] + offer_of,
            )
        elif any(row.barred for row in step.amounts):
            offers = np.ones((len(step.amounts) + 1, step.width), bool)
            for at, row in enumerate(step.amounts):
                offers[at, list(row.barred)] = False
            rows = self._rows_read(step.amounts, taken, happens)
            offer_of = self._as_far_as_is_seen(step, offers, rows, taken) % len(offers)
        is_empty = offers.sum(axis=1) == 0
        with_none = np.zeros((len(offers) + 1, step.width + 1), bool)
        with_none[:-1, 1:], with_none[-1, 0] = offers, True
        # The path goes on, so that it can be found impossible.
        with_none[:-1, 1] |= is_empty
        return with_none, np.where(happens, offer_of, len(offers)), happens & is_empty[offer_of]

    def _as_far_as_is_seen(
        self, step: Step, offers: Flags, rows: Integers, taken: Taken
    ) -> Integers:
        """Returns a row for each prefix that is the same wherever only hidden steps differ."""
        named = sorted(steps_in(row.condition for row in step.amounts))
        hidden = [key for key in named if self._steps[key].type == "hidden"]
        if not hidden:
            return rows
        seen = [key for key in named if key not in hidden]
        alike = np.unique(self._keys(taken, seen, len(rows)), return_inverse=True)[1]
        shared = np.full(alike.max() + 1, NONE)
        np.maximum.at(shared, alike, rows)
        pairs = np.unique(np.column_stack([rows, shared[alike]])[rows != NONE], axis=0)
        for pair in pairs.tolist():
            if len(options := np.flatnonzero(offers[pair[0]] != offers[pair[1]])):
                row = pair[int(offers[pair[0], options[0]])]
                in_pair = steps_in(step.amounts[own].condition for own in pair)
                cell = Cell("amounts", row, int(options[0]), step.at)
                raise OfferHangsOnHidden(cell, [key for key in hidden if key in in_pair] or hidden)
        return shared[alike]

    def _level_after(self, step: Step, taken: Taken) -> Level:
        offers, offer_of, has_no_offer = self._offers(step, taken, self.count)
        level = _branched(step, offers, offer_of)
        happens, places = ~offers[offer_of, 0], {}
        for field in filter(step.rows, GRIDS):
            grid, rows = (
                Cell(field, owner=step.at),
                self._rows_read(step.rows(field), taken, happens),
            )
            named = steps_in([*step.only_if, *(row.condition for row in step.rows(field))])
            if field == "amounts":
                for row in np.unique(rows[has_no_offer & (rows != NONE)]).tolist():
                    is_gap = (has_no_offer & (rows == row))[level.parents]
                    self._add_gap("no offer", is_gap, grid.at(row, 0), named)
                rows[has_no_offer] = NONE
            is_uncovered = happens & (rows == NONE)
            if is_uncovered.any():
                cell = Cell(f"{field}_if", owner=step.at)
                self._add_gap("no row", is_uncovered[level.parents], cell, named)
            places[field] = self._places_read(grid, level, rows, taken)
        return level._replace(places=places)

    def _places_read(self, grid: Cell, level: Level, rows: Integers, taken: Taken) -> Integers:
        """`rows` has the typed row that each prefix of the level before reads."""
        step, typed = level.step, level.step.rows(grid.field)
        self.rows_used[grid] = np.flatnonzero(np.bincount(rows + 1)[1:])
        self.typed_rows[grid], self.situations[grid] = np.arange(len(typed)), {}
        if rows.min() != NONE and not any(row.needs for row in typed):
            return (rows * step.width)[level.parents] + level.options
        read = rows[level.parents]
        is_copied, copies = np.zeros((len(typed) + 1, step.width), bool), rows.copy()
        lacks_a_value = np.zeros(len(read), bool)
        # One chance moves the rest of its row.
        is_whole = grid.field == "chances"
        for row in (row for row in self.rows_used[grid].tolist() if typed[row].needs):
            prefixes = np.flatnonzero(rows == row)
            own = {key: taken[key][prefixes] for key in typed[row].steps_needed}
            copies[prefixes] = self._copies_read(grid, row, own)
            for option, needed in typed[row].needs:
                is_copied[row, slice(None) if is_whole else option] = True
                for key in (key for key in needed if own[key].min() == NONE):
                    is_gap = (read == row) & (taken[key] == NONE)[level.parents]
                    is_gap &= is_whole | (level.options == option)
                    self._add_gap("no value", is_gap, grid.at(row, option), [key])
                    lacks_a_value |= is_gap
        if is_copied.any():
            read = np.where(is_copied[read, level.options], copies[level.parents], read)
            if self._original:
                cell = Cell(f"{grid.field}_if", owner=step.at)
                self._add_gap("no row", (read == NONE) & (rows != NONE)[level.parents], cell, ())
        unread = np.where(level.options == NONE, NONE, EQUAL_SHARE) if is_whole else NONE
        return np.where((read == NONE) | lacks_a_value, unread, read * step.width + level.options)

    def _copies_read(self, grid: Cell, row: int, taken: Taken) -> Integers:
        """Returns the copy of a row that each prefix reads, making one for each situation."""
        keys = self._keys(taken, list(taken), len(next(iter(taken.values()))))
        if self._original:
            made = self._original.situations[grid].get(row)
            if made is None:
                return np.full(len(keys), NONE)
            found = np.searchsorted(made.keys, keys).clip(max=len(made.keys) - 1)
            return np.where(made.keys[found] == keys, made.rows[found], NONE)
        distinct, first, which = np.unique(keys, return_index=True, return_inverse=True)
        further = len(self.typed_rows[grid]) + np.arange(len(distinct) - 1)
        self.typed_rows[grid] = np.r_[self.typed_rows[grid], np.full(len(further), row)]
        rows = np.r_[row, further]
        options = {key: own[first] for key, own in taken.items()}
        self.situations[grid][row] = Situations(distinct, rows, options)
        return np.asarray(rows[which])

    def _add_gap(
        self,
        reason: Literal["no row", "no value", "no offer"],
        is_gap: Flags,
        cell: Cell,
        steps: Collection[int],
    ) -> None:
        if is_gap.any():
            self.gaps.append(Gap(reason, len(self.levels), np.flatnonzero(is_gap), cell, steps))

    def _holds(self, condition: Condition, taken: Taken, count: int) -> Flags:
        holds = np.ones(count, bool)
        for key, options in condition:
            is_named = np.zeros(self._steps[key].width + 1, bool)
            is_named[list(options)] = True
            holds &= is_named.take(taken[key])
        return holds

    def _rows_read(self, rows: Sequence[Row], taken: Taken, happens: Flags) -> Integers:
        """Returns the first row that holds on each prefix on which the step happens."""
        read = np.full(len(happens), NONE)
        for at in reversed(range(len(rows))):
            read[happens & self._holds(rows[at].condition, taken, len(read))] = at
        return read

    def _keys(self, taken: Taken, steps: Sequence[int], count: int) -> Integers:
        """Returns a number for each prefix, which is the same where these steps went alike."""
        sizes = [self._steps[key].width + 1 for key in steps]
        keys = np.zeros(count, np.int64 if math.prod(sizes) < 2**63 else object)
        for key, size in zip(steps, sizes, strict=True):
            keys = keys * size + (taken[key] + 1).astype(keys.dtype)
        return keys

    def back_from(self, prefixes: Integers, last: int = -1) -> Iterator[tuple[Level, Integers]]:
        """Yields each level from the `last` back, with where these of its prefixes were then."""
        for level in self.levels[last::-1]:
            yield level, prefixes
            prefixes = level.parents[prefixes]

    def taken_on(self, prefixes: Integers, last: int = -1) -> Taken:
        """Returns what each step took on some prefixes of the `last` level."""
        return {own.step.key: own.options[at] for own, at in self.back_from(prefixes, last)}

    def levels_of(self, paths: Integers) -> list[Level]:
        """Returns the levels of some paths alone, each of which is its own prefix throughout."""
        levels, same = [], np.arange(len(paths))
        for level, at in self.back_from(paths):
            places = {field: own[at] for field, own in level.places.items()}
            parents = 0 * same if level is self.levels[0] else same
            levels.append(Level(level.step, parents, level.options[at], places))
        return levels[::-1]

    @cached_property
    def has_gap(self) -> Flags:
        """By path. A draw ahead has gaps only where its step does not happen, which do no harm."""
        found = np.zeros(1, bool)
        for at, level in enumerate(self.levels):
            found = found[level.parents]
            for gap in (gap for gap in self.gaps if gap.level == at):
                found[gap.prefixes] |= not level.step.is_drawn_ahead
        return found


@lru_cache(maxsize=3)
def paths_of(outline: Outline) -> Paths:
    """Returns the paths. Raises TooManyPaths or OfferHangsOnHidden if there can be none."""
    return Paths(outline)


def _read_later(reads: Sequence[set[int]]) -> list[set[int]]:
    """By step: all that the steps after it read."""
    return [set[int]().union(*reads[at + 1 :]) for at in range(len(reads))]


def _branched(step: Step, offers: Flags, offer_of: Integers) -> Level:
    """Continues each prefix with every option of its offer."""
    sizes, options = offers.sum(axis=1), (offers.nonzero()[1] - 1).astype(np.int16)
    if (offer_of == offer_of[0]).all():
        own = (offers[offer_of[0]].nonzero()[0] - 1).astype(np.int16)
        return Level(
            step, np.arange(len(offer_of)).repeat(len(own)), np.tile(own, len(offer_of)), {}
        )
    counts = sizes[offer_of]
    parents = np.arange(len(counts)).repeat(counts)
    shifts = (sizes.cumsum() - sizes)[offer_of] - (counts.cumsum() - counts)
    return Level(step, parents, options[np.arange(len(parents)) + shifts[parents]], {})


def _continued(taken: Taken, level: Level, wanted: Collection[int]) -> Taken:
    kept = {key: options[level.parents] for key, options in taken.items() if key in wanted}
    return kept | {level.step.key: level.options} if level.step.key in wanted else kept
