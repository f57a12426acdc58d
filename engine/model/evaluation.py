"""Works out a field's numbers, for one set of inputs or many, and holds them to their domain."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from engine.core import limits, probabilities
from engine.core.arrays import Flags, Floats
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.formulas.expressions import Formula, Scope
from engine.core.numbers import NumberError
from engine.core.probabilities import RESCALED_GAP, ROUNDING, SILENT_GAP
from engine.core.wording import capitalised, number
from engine.model.checks import FINDINGS_KEPT, Checks
from engine.model.fields import CompiledField, Domain, place_in_rows
from engine.model.sampler import Sampler

# What one call of the model gives.

# New values for some inputs: variables, or cells of the tables.
Changes = Mapping[Cell, float]


@dataclass(frozen=True)
class FieldValues:
    # In the field's own shape: as the cells show them, and as the problem uses them.
    shown: Floats
    numbers: Floats
    # The cells that differ between sets of inputs, each with its value in every set.
    varying: Mapping[Cell, Floats] = field(default_factory=dict)

    def per_set(self, count: int) -> Floats:
        """Returns the numbers in the field's shape, with a last axis for the sets of inputs."""
        result = np.empty((*self.numbers.shape, count))
        if len(self.varying) < self.numbers.size:
            result[...] = self.numbers[..., None]
        for cell, values in self.varying.items():
            result[cell.indices] = values
        return result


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

    def number_at(self, cell: Cell) -> float:
        return float(self.fields[cell.whole].numbers[cell.indices])

    def require_valid(self) -> None:
        if errors := [finding for finding in self.findings if finding.is_error]:
            raise InputError(*errors)


# Holds a field's numbers to its domain, and completes its distributions.
#
# One set of inputs gets findings that say what is wrong. Many sets get flags, by the same rules.

_CELLS_MARKED = 2048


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


def checked(compiled: CompiledField, typed: Floats, checks: Checks) -> Floats:
    """Returns the numbers that the problem uses. Each # cell of `typed` is filled in place."""
    field = compiled.field
    if field.domain is Domain.ANY:
        return typed
    outside = is_outside(typed, field.domain, ROUNDING if compiled.formulas else 0.0)
    if outside.any():
        for index in np.argwhere(outside)[:FINDINGS_KEPT].tolist():
            found = number(typed[tuple(index)], 10)
            checks.refuse(field.address.at(*index), f"is {found}; expected {field.domain.value}")
    values = np.where(outside, np.nan, _clipped(typed, field.domain))
    if not field.distribution:
        return values
    rows, typed_rows = np.atleast_2d(values), np.atleast_2d(typed)
    for row, column in compiled.remainders.items():
        rest = float(probabilities.remainder(rows[row], column))
        if rest < -ROUNDING:
            reason = f"is the remainder, but the others already sum to {number(1 - rest, 10)}"
            checks.refuse(compiled.cell(row, column), reason)
        elif not math.isnan(rest):
            rows[row, column] = typed_rows[row, column] = max(rest, 0.0)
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


def flag(invalid: dict[Cell, Flags], cell: Cell, is_invalid: Flags) -> None:
    """Records the sets of inputs in which a cell is invalid, if there are any."""
    if is_invalid.any():
        invalid[cell] = invalid.get(cell, False) | is_invalid


def checked_per_set(
    cell: Cell, values: Floats, domain: Domain, invalid: dict[Cell, Flags]
) -> Floats:
    """Returns one cell's value in each set of inputs, and flags the sets where it is invalid."""
    if len(values) and not -limits.MAGNITUDE <= values.min() <= values.max() <= limits.MAGNITUDE:
        flag(invalid, cell, ~(np.abs(values) <= limits.MAGNITUDE))
    if domain is Domain.ANY:
        return values
    flag(invalid, cell, is_outside(values, domain, ROUNDING))
    return _clipped(values, domain)


def completed_per_set(
    compiled: CompiledField,
    row: int,
    typed: Floats,
    varying: Mapping[int, Floats],
    invalid: dict[Cell, Flags],
) -> Floats:
    """Returns one distribution by set of inputs and column. `varying` is by column."""
    first_column, first_values = next(iter(varying.items()))
    shares = np.tile(_clipped(typed, Domain.PROBABILITY), (len(first_values), 1))
    for column, values in varying.items():
        shares[:, column] = values
    if (column_of_rest := compiled.remainders.get(row)) is not None:
        shares[:, column_of_rest] = np.maximum(probabilities.remainder(shares, column_of_rest), 0.0)
    allowed_gap = RESCALED_GAP if column_of_rest is None else 2 * ROUNDING
    flag(invalid, compiled.cell(row, first_column), np.abs(shares.sum(axis=1) - 1) > allowed_gap)
    return probabilities.rescaled(shares)


def completed_per_draw(
    compiled: CompiledField,
    row: int,
    typed: Floats,
    varying: Mapping[int, Floats],
    invalid: dict[Cell, Flags],
) -> Floats:
    """Returns one distribution by draw and column. `varying` is by column.

    A # absorbs the change, or else the certain cells do in proportion, or the draw is rescaled.
    """
    certain = _clipped(typed, Domain.PROBABILITY)
    certain[list(varying)] = 0.0
    drawn = np.array(list(varying.values()))
    total = drawn.sum(axis=0)
    shares = np.empty((len(typed), len(total)))
    column_of_rest = compiled.remainders.get(row)
    if column_of_rest is not None:
        certain[column_of_rest] = 0.0
        rest = 1.0 - certain.sum() - total
        shares[:] = certain[:, None]
        shares[column_of_rest] = np.maximum(rest, 0.0)
        is_impossible = rest < -ROUNDING
    elif certain.any():
        shares[:] = np.outer(certain / certain.sum(), np.maximum(1.0 - total, 0.0))
        is_impossible = total > 1 + ROUNDING
    else:
        is_impossible = total == 0
        shares[:] = 0.0
        drawn /= np.where(is_impossible, 1.0, total)
    shares[list(varying)] = drawn
    flag(invalid, compiled.cell(row, next(iter(varying))), is_impossible)
    return shares.T


# Works out one cell or one field, for one set of inputs or for arrays of them.

NAN = np.float64(math.nan)


def cell_value(
    content: Formula | float,
    cell: Cell,
    scope: Scope,
    checks: Checks,
    sampler: Sampler | None = None,
) -> Any:
    """Returns a numpy float, which is NaN if the cell is invalid, or an array by set of inputs."""
    if not isinstance(content, Formula):
        return np.float64(content)
    try:
        if sampler and content.is_drawn:
            value = sampler.value(content, cell, scope)
        else:
            value = content.value(scope)
    except NumberError as fault:
        checks.refuse(cell, str(fault))
        return NAN
    if value.ndim:
        return value
    if abs(value) > limits.MAGNITUDE:
        checks.refuse(cell, f"overflows: its value is above the limit of {limits.MAGNITUDE:g}")
        return NAN
    return value + 0.0


def field_values(
    compiled: CompiledField,
    scope: Scope,
    checks: Checks,
    invalid: dict[Cell, Flags],
    sampler: Sampler | None = None,
) -> FieldValues:
    """Returns a field's numbers: its formulas worked out, and its distributions completed."""
    shown = compiled.constants
    if compiled.formulas or compiled.remainders:
        shown = shown.copy()
    varying = {}
    by_cell = {
        cell: cell_value(f, cell, scope, checks, sampler) for cell, f in compiled.formulas.items()
    }
    if compiled.field.holds_weights:
        by_cell = _as_shares(by_cell, checks)
    for cell, value in by_cell.items():
        if value.ndim and place_in_rows(cell)[0] in compiled.joint_rows:
            # Only a weight so far, which may be above 1.
            varying[cell] = value
        elif value.ndim:
            varying[cell] = checked_per_set(cell, value, compiled.field.domain, invalid)
        else:
            shown[cell.indices] = value
    numbers = checked(compiled, shown, checks)
    if compiled.field.distribution:
        completed = completed_per_draw if sampler else completed_per_set
        for row, by_column in _by_row(varying).items():
            typed = np.atleast_2d(shown)[row]
            shares = completed(compiled, row, typed, by_column, invalid)
            varying |= {compiled.cell(row, column): own for column, own in enumerate(shares.T)}
    return FieldValues(shown, numbers, varying)


def _as_shares(weights: Mapping[Cell, Any], checks: Checks) -> dict[Cell, Any]:
    """Each weight over their total size, so that a negative one stays invalid."""
    total = sum(np.abs(weight) for weight in weights.values())
    if weights and np.ndim(total) == 0 and total == 0:
        checks.add(error("The formula for the probabilities is 0 throughout.", *weights))
    with np.errstate(invalid="ignore"):
        return {cell: weight / total for cell, weight in weights.items()}


def _by_row(cells: Mapping[Cell, Any]) -> dict[int, dict[int, Any]]:
    rows: dict[int, dict[int, Any]] = defaultdict(dict)
    for cell, value in cells.items():
        row, column = place_in_rows(cell)
        rows[row][column] = value
    return rows


def with_cells_set(
    compiled: CompiledField, before: FieldValues, own: Changes, checks: Checks
) -> FieldValues:
    """Returns a field that is no distribution, with new values in some cells."""
    domain, numbers = compiled.field.domain, before.numbers.copy()
    for cell, value in own.items():
        numbers[cell.indices] = value
        if is_outside(value, domain):
            subject = capitalised(checks.document.describe(cell))
            checks.add(error(f"{subject} cannot be {number(value, 10)}; expected {domain.value}."))
    varying = {cell: values for cell, values in before.varying.items() if cell not in own}
    return replace(before, numbers=numbers, varying=varying)


def with_probabilities_moved(
    compiled: CompiledField,
    before: FieldValues,
    own: Changes,
    absorber: int | None,
    checks: Checks,
    invalid: dict[Cell, Flags],
) -> FieldValues:
    """Returns a field of distributions with new values in some cells, and the rest following."""
    numbers, varying = before.numbers.copy(), dict(before.varying)
    rows = np.atleast_2d(numbers)
    for row, changes in _by_row(own).items():
        taker = compiled.remainders.get(row) if absorber is None else absorber
        if compiled.cell(row, 0) in varying:
            cells = [compiled.cell(row, column) for column in range(rows.shape[1])]
            shares = np.column_stack([varying[cell] for cell in cells])
            shares, is_possible = probabilities.moved(shares, changes, taker)
            varying.update(zip(cells, shares.T, strict=True))
            flag(invalid, cells[min(changes)], ~is_possible)
        else:
            rows[row], is_possible = probabilities.moved(rows[row], changes, taker)
            if not is_possible:
                checks.add(error("The probabilities cannot sum to 1 at this value."))
    return replace(before, numbers=numbers, varying=varying)
