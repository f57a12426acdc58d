"""Works out a field's numbers, for one set of inputs or many, and holds them to their domain.

One set of inputs gets findings that say what is wrong. Many sets get flags, by the same rules.
Sets lie along the last axis of every array, where numpy is quickest.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from engine.core import limits, probabilities
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.formulas.expressions import Formula, Scope
from engine.core.numbers import NumberError
from engine.core.probabilities import RESCALED_GAP, ROUNDING, SILENT_GAP
from engine.core.wording import capitalised, number
from engine.model.checks import FINDINGS_KEPT, Checks
from engine.model.fields import CompiledField, Domain, FormulaCells, place_in_rows
from engine.model.samplers import Sampler

NAN = np.float64(math.nan)
_CELLS_MARKED = 2048
_NO_PLACES, _NO_SETS = np.empty(0, np.intp), np.empty((0, 1))

# New values for some inputs: variables, or cells of the tables.
Changes = Mapping[Cell, float]
# The same, where an input may have an array with its value in each set.
ChangesBySet = Mapping[Cell, Any]


@dataclass(frozen=True)
class FieldValues:
    compiled: CompiledField
    # In the field's own shape: as the cells show them, and as the problem uses them.
    shown: Floats
    numbers: Floats
    # The places of the cells that differ between sets, and their values by cell and set.
    places: Integers = field(default_factory=lambda: _NO_PLACES)
    by_set: Floats = field(default_factory=lambda: _NO_SETS)

    @cached_property
    def varying(self) -> Mapping[Cell, Floats]:
        """The cells that differ between sets, each with its value in every set."""
        return dict(zip(map(self.compiled.cell_at, self.places), self.by_set, strict=True))

    def per_set(self) -> Floats:
        """Returns the numbers with a last axis for the sets, of length 1 if none differs."""
        if not len(self.places):
            return self.numbers[..., None]
        result = np.empty((self.numbers.size, self.by_set.shape[1]))
        if len(self.places) < self.numbers.size:
            result[:] = self.numbers.reshape(-1, 1)
        result[self.places] = self.by_set
        return result.reshape(*self.numbers.shape, -1)

    def with_cells(self, places: Integers, values: Floats) -> "FieldValues":
        """Returns the field with new values, which are by cell, or by cell and set."""
        if len(self.places):
            is_kept = ~np.isin(self.places, places)
            if values.ndim == 2:
                by_set = np.vstack([self.by_set[is_kept], values])
                return replace(self, places=np.r_[self.places[is_kept], places], by_set=by_set)
            others = replace(self, places=self.places[is_kept], by_set=self.by_set[is_kept])
        elif values.ndim == 2:
            return replace(self, places=places, by_set=values)
        else:
            others = self
        numbers = self.numbers.copy()
        numbers.put(places, values)
        return replace(others, numbers=numbers)


@dataclass(frozen=True)
class Values:
    """The numbers of a problem, for one set of inputs or for many."""

    variables: Mapping[str, Any]
    # By the address of the whole field.
    fields: Mapping[Cell, FieldValues]
    # What holds for every set.
    findings: Sequence[Finding] = ()
    # Each cell that is invalid in only some sets, and which.
    invalid: Mapping[Cell, Flags] = field(default_factory=dict)

    def numbers(self, address: Cell) -> Floats:
        return self.fields[address].numbers

    def per_set(self, address: Cell) -> Floats:
        return self.fields[address].per_set()

    def number_at(self, cell: Cell) -> float:
        return float(self.fields[cell.whole].numbers[cell.indices])

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_error]

    def require_valid(self) -> None:
        if self.errors:
            raise InputError(*self.errors)

    def is_valid(self, count: int) -> Flags:
        """Returns which of the `count` sets make a valid problem."""
        is_invalid = np.full(count, bool(self.errors))
        return ~reduce(np.logical_or, self.invalid.values(), is_invalid)

    def of_sets(self, sets: Integers) -> "Values":
        """Returns these sets alone, which must all be valid."""
        fields = {
            address: replace(own, by_set=own.by_set[:, sets]) if len(own.places) else own
            for address, own in self.fields.items()
        }
        variables = {name: x[sets] if x.ndim else x for name, x in self.variables.items()}
        return Values(variables, fields, self.findings)


class Evaluator:
    """One pass through the formulas, with what it finds to be wrong."""

    def __init__(
        self,
        scope: Scope,
        checks: Checks,
        sampler: Sampler | None = None,
        random_names: Set[str] = frozenset(),
    ) -> None:
        """`random_names` are the variables that differ between the sampler's draws."""
        self.scope, self.checks, self._sampler = scope, checks, sampler
        self._random_names = random_names
        self.invalid: dict[Cell, Flags] = {}

    def cell_value(
        self,
        content: Formula | float,
        cell: Cell,
        headings: Mapping[str, Any] | None = None,
        situation: str = "",
    ) -> Any:
        """Returns a numpy float, which is NaN if the cell is invalid, or an array by set."""
        if not isinstance(content, Formula):
            return np.float64(content)
        scope = self._scope_with(headings) if headings else self.scope
        try:
            if self._sampler and content.is_drawn:
                value = self._sampler.value(content, cell, scope)
            else:
                value = content.value(scope)
        except NumberError as fault:
            self.checks.refuse(cell, f"{fault}{situation}")
            return NAN
        if value.ndim:
            return value
        if abs(value) > limits.MAGNITUDE:
            reason = f"overflows: its value is above the limit of {limits.MAGNITUDE:g}"
            self.checks.refuse(cell, reason)
            return NAN
        return value + 0.0

    def variable_value(self, content: Formula | float, cell: Cell) -> Any:
        """Returns what `cell_value` does, and flags the sets in which there is no value."""
        value = self.cell_value(content, cell)
        if value.ndim:
            self.flag(cell, ~(np.abs(value) <= limits.MAGNITUDE))
        return value

    def flag(self, cell: Cell, is_invalid: Flags) -> None:
        """Records the sets in which a cell is invalid, if there are any."""
        if is_invalid.any():
            self.invalid[cell] = self.invalid.get(cell, False) | is_invalid

    def field_values(
        self, compiled: CompiledField, groups: Sequence[FormulaCells], others: Floats
    ) -> FieldValues:
        """Returns a field with these formulas worked out, and its distributions completed.

        `others` is what the rest of its cells show.
        """
        shown = others.copy() if groups or compiled.remainders else others
        varying, blocks = [], []
        for group in groups:
            values = self._group_values(compiled, group)
            shown.put(group.places, values if values.ndim < 2 else np.nan)
            if values.ndim == 2:
                varying.append(group)
                blocks.append(np.broadcast_to(values, (len(group.places), values.shape[1])))
        if not varying:
            if compiled.field.holds_weights:
                shown = self._as_shares(compiled, shown)
            return FieldValues(compiled, shown, _checked(compiled, shown, self.checks))
        places = np.concatenate([group.places for group in varying])
        by_set = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
        if compiled.field.holds_weights:
            by_set = self._as_shares(compiled, by_set)
        numbers = _checked(compiled, shown, self.checks)
        found = FieldValues(
            compiled, shown, numbers, places, self._checked_by_set(compiled, places, by_set)
        )
        return self._completed(found, varying) if compiled.field.distribution else found

    def with_changes(
        self, before: FieldValues, changes: ChangesBySet, absorber: int | None
    ) -> FieldValues:
        """Returns a field with new values in some cells. The rest of a distribution follows."""
        compiled = before.compiled
        if compiled.field.distribution:
            return self._with_probabilities_moved(before, changes, absorber)
        domain = compiled.field.domain
        for cell, value in changes.items():
            places, values = np.array([compiled.place_of(cell)]), np.array([value], float)
            if values.ndim == 2:
                self.flag(cell, is_outside(value, domain))
            elif is_outside(value, domain):
                subject = capitalised(self.checks.document.describe(cell))
                message = f"{subject} cannot be {number(value, 10)}; expected {domain.value}."
                self.checks.add(error(message))
            before = before.with_cells(places, values)
        return before

    def _scope_with(self, headings: Mapping[str, Any]) -> Scope:
        return replace(self.scope, values={**self.scope.values, **headings})

    def _group_values(self, compiled: CompiledField, group: FormulaCells) -> Any:
        """One number, or an array by cell, or an array by cell and set."""

        def alone(at: int) -> Any:
            headings = {name: values[at] for name, values in group.headings.items()}
            place = int(group.places[at])
            cell, situation = compiled.cell_at(place), compiled.situation_at(place)
            return self.cell_value(group.formula, cell, headings, situation)

        varies = any(self.scope.values[name].ndim for name in group.names)
        first = compiled.cell_at(group.places[0])
        is_drawn = bool(self._sampler and group.formula.is_drawn and first in self._sampler.cells)
        varies = varies or is_drawn
        if len(group.places) == 1 or (varies and not group.headings):
            value = alone(0)
            return value[None] if value.ndim else value
        headings = {name: own[:, None] if varies else own for name, own in group.headings.items()}
        if is_drawn:
            return self.cell_value(group.formula, first, headings)
        try:
            values = group.formula.value(self._scope_with(headings))
        except NumberError:
            values = NAN
        if values.ndim == 2:
            return values
        values = np.broadcast_to(values, len(group.places)) + 0.0
        # Only on its own does a cell say what is wrong with it.
        faulty = np.flatnonzero(~(np.abs(values) <= limits.MAGNITUDE))
        values[faulty] = np.nan
        for at in faulty[:FINDINGS_KEPT].tolist():
            if not (value := alone(at)).ndim:
                values[at] = value
        return values

    def _as_shares(self, compiled: CompiledField, weights: Floats) -> Floats:
        """Each weight over their total size, so that a negative one stays invalid."""
        total = np.abs(weights).sum(axis=0)
        if weights.ndim == 1 and total == 0:
            cells = map(compiled.cell_at, range(len(weights)))
            self.checks.add(error("The formula for the probabilities is 0 throughout.", *cells))
        with np.errstate(invalid="ignore"):
            return np.asarray(weights / total)

    def _checked_by_set(self, compiled: CompiledField, places: Integers, by_set: Floats) -> Floats:
        domain, limit = compiled.field.domain, limits.MAGNITUDE
        if (
            domain is Domain.ANY
            and -limit <= by_set.min(initial=0) <= by_set.max(initial=0) <= limit
        ):
            return by_set
        # One of several counts is only a weight so far, which may be above 1.
        is_weight = np.isin(places // compiled.width, list(compiled.joint_rows))[:, None]
        is_invalid = is_outside(by_set, domain, ROUNDING) & ~is_weight
        is_invalid |= ~(np.abs(by_set) <= limit)
        if is_invalid.any():
            for at in np.unique(is_invalid.argmax(axis=0)[is_invalid.any(axis=0)]).tolist():
                self.flag(compiled.cell_at(places[at]), is_invalid[at])
        if domain is Domain.ANY:
            return by_set
        return np.where(is_weight, by_set, _clipped(by_set, domain))

    def _completed(self, found: FieldValues, varying: Sequence[FormulaCells]) -> FieldValues:
        """Makes each distribution that differs between sets sum to 1 in all of them."""
        compiled, width = found.compiled, found.compiled.width
        is_random = np.zeros(compiled.constants.size, bool)
        for group in varying:
            has_draw = self._sampler and compiled.cell_at(group.places[0]) in self._sampler.cells
            is_random[group.places] = bool(has_draw or group.names & self._random_names)
        row_of, column_of = np.divmod(found.places, width)
        rows = np.unique(row_of)
        shares = np.empty((len(rows), width, found.by_set.shape[1]))
        shares[:] = _clipped(np.atleast_2d(found.shown)[rows], Domain.PROBABILITY)[..., None]
        shares[np.searchsorted(rows, row_of), column_of] = found.by_set
        for row, own in zip(rows.tolist(), shares, strict=True):
            is_drawn = is_random.reshape(-1, width)[row]
            is_impossible = _complete(own, compiled.remainders.get(row), is_drawn)
            self.flag(compiled.cell_at(found.places[row_of == row].min()), is_impossible)
        places = (rows[:, None] * width + np.arange(width)).ravel()
        return replace(found, places=places, by_set=shares.reshape(len(places), -1))

    def _with_probabilities_moved(
        self, found: FieldValues, changes: ChangesBySet, absorber: int | None
    ) -> FieldValues:
        compiled, width = found.compiled, found.compiled.width
        by_row: dict[int, dict[int, Any]] = defaultdict(dict)
        for cell, value in changes.items():
            row, column = place_in_rows(cell)
            by_row[row][column] = value
        for row, own in by_row.items():
            places = row * width + np.arange(width)
            shares = np.atleast_2d(found.numbers)[row]
            if len(found.places) and (is_in_row := found.places // width == row).any():
                shares = found.by_set[is_in_row].T
            sets = np.broadcast_shapes(shares.shape[:-1], *map(np.shape, own.values()))
            taker = compiled.remainders.get(row) if absorber is None else absorber
            shares = np.broadcast_to(shares, (*sets, width))
            shares, is_possible = probabilities.moved(shares, own, taker)
            if sets:
                self.flag(compiled.cell(row, min(own)), ~is_possible)
            elif not is_possible:
                self.checks.add(error("The probabilities cannot sum to 1 at this value."))
            found = found.with_cells(places, np.ascontiguousarray(shares.T))
        return found


def _complete(shares: Floats, column_of_rest: int | None, is_drawn: Flags) -> Flags:
    """Completes one distribution, by column and set, in place. Returns the sets where it cannot.

    A # takes the rest. Else a draw's change is absorbed by the certain cells in proportion, or if
    there are none the draw is rescaled. Other sets keep to the rule for a typed sum.
    """
    if column_of_rest is not None:
        if is_drawn.any():
            shares[column_of_rest] = 0.0
            rest = 1.0 - shares.sum(axis=0)
        else:
            rest = probabilities.remainder(shares.T, column_of_rest)
        shares[column_of_rest] = np.maximum(rest, 0.0)
        return np.asarray(rest < -ROUNDING)
    if not is_drawn.any():
        is_impossible = np.abs(shares.sum(axis=0) - 1) > RESCALED_GAP
        shares[:] = probabilities.rescaled(shares.T).T
        return np.asarray(is_impossible)
    drawn, certain = shares[is_drawn].sum(axis=0), shares[~is_drawn].sum(axis=0)
    has_certain = certain > 0
    shares[~is_drawn] *= np.maximum(1.0 - drawn, 0.0) / np.where(has_certain, certain, 1.0)
    shares[is_drawn] /= np.where(has_certain | (drawn == 0), 1.0, drawn)
    return np.asarray(np.where(has_certain, drawn > 1 + ROUNDING, drawn == 0))


def is_outside(values: Any, domain: Domain, allowance: float = 0.0) -> Flags:
    """Returns which values lie outside the domain. NaN does not: it is reported where it arose."""
    match domain:
        case Domain.PROBABILITY:
            return np.asarray((values < -allowance) | (values > 1 + ROUNDING))
        case Domain.NOT_NEGATIVE:
            return np.asarray(values < -allowance)
        case Domain.POSITIVE:
            return np.asarray(values <= 0)
        case Domain.COUNT:
            return np.asarray((values < 0) | (values % 1 > 0))
    return np.zeros(np.shape(values), dtype=bool)


def _clipped(values: Floats, domain: Domain) -> Floats:
    """Rounding in a formula may carry a value just past the edge of its domain."""
    return values.clip(0.0, 1.0 if domain is Domain.PROBABILITY else math.inf)


def _checked(compiled: CompiledField, typed: Floats, checks: Checks) -> Floats:
    """Returns the numbers that the problem uses. Each # cell of `typed` is filled in place."""
    field = compiled.field
    if field.domain is Domain.ANY or field.stand_in is not None:
        return typed
    outside = is_outside(typed, field.domain, ROUNDING if compiled.groups else 0.0)
    if outside.any():
        for place in np.flatnonzero(outside)[:FINDINGS_KEPT].tolist():
            found = number(typed.item(place), 10) + compiled.situation_at(place)
            checks.refuse(compiled.cell_at(place), f"is {found}; expected {field.domain.value}")
    values = np.where(outside, np.nan, _clipped(typed, field.domain))
    if not field.distribution:
        return values
    rows, typed_rows = np.atleast_2d(values), np.atleast_2d(typed)
    for row, column in compiled.remainders.items():
        rest = float(probabilities.remainder(rows[row], column))
        if rest < -ROUNDING:
            reason = f"is the remainder, but the others already sum to {number(1 - rest, 10)}"
            situation = compiled.situation_at(row * compiled.width)
            checks.refuse(compiled.cell(row, column), reason + situation)
        rows[row, column] = typed_rows[row, column] = max(rest, 0.0) if rest >= -ROUNDING else NAN
    _check_sums(compiled, rows, checks)
    return probabilities.rescaled(values)


def _check_sums(compiled: CompiledField, rows: Floats, checks: Checks) -> None:
    field, sums = compiled.field, rows.sum(axis=1)
    gaps = np.abs(sums - 1)

    def stated(row: int) -> str:
        name = field.row_names[row] if field.row_names else ""
        return f"{field.distribution.replace('{}', name)} sum to {number(sums[row], 8)}"

    for row in np.flatnonzero(gaps > RESCALED_GAP)[:FINDINGS_KEPT].tolist():
        cells = [compiled.cell(row, at) for at in range(min(rows.shape[1], _CELLS_MARKED))]
        checks.add(error(f"{stated(row)}, not 1. Correct them, or normalise.", *cells, code="sum"))
    rounded = np.flatnonzero((gaps > SILENT_GAP + ROUNDING) & (gaps <= RESCALED_GAP))
    if len(rounded):
        more = f", as were {len(rounded) - 1:,} more rows" if len(rounded) > 1 else ""
        checks.add(Finding("rescaled", f"{stated(rounded[0])} and were rescaled to 1{more}."))
