"""The one evaluator: from values of a document's inputs to the numbers in all its fields.

The base case, each step of a sweep, a file's columns and random draws are all calls of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.findings import Cell, Finding
from engine.core.formulas.expressions import Formula, Scope, strict_arithmetic
from engine.core.tables import Computed
from engine.core.wording import listed
from engine.model import evaluation, fields, variables
from engine.model.checks import Checks
from engine.model.evaluation import (
    NAN,
    Changes,
    Values,
    cell_value,
    field_values,
    with_cells_set,
    with_probabilities_moved,
)
from engine.model.fields import CompiledField, Domain, Field, place_in_rows
from engine.model.sampler import Sampler


class Model:
    """A document compiled once. An invalid cell reads as NaN and leaves a finding."""

    def __init__(self, needed: Iterable[Field], checks: Checks, means: Mapping[str, float]) -> None:
        """`means` gives a typical value for each column of a file of cases that formulas use."""
        self.document = checks.document
        self.variables = variables.compiled(checks)
        own_names = {variable.name for variable in self.variables}
        self.column_names = means.keys() - own_names
        self.fields: dict[Cell, CompiledField] = {}
        # Which of "truth" and "action" formulas use. A column so named would hide them.
        self.place_names: set[str] = set()
        for field in needed:
            compiled = fields.joined(fields.compiled(field, checks))
            used = fields.used_by(compiled) - own_names - self.column_names
            self.fields[field.address] = fields.filled_in(compiled, used, checks)
            self.place_names |= used
        self.formulas = {
            cell: formula
            for compiled in self.fields.values()
            for cell, formula in compiled.formulas.items()
        }
        # The variables that formulas define, in the order in which they can be worked out.
        self.derived = {v.name: v.value for v in self.variables if isinstance(v.value, Formula)}
        # Names that formulas use and nothing defines. A file of cases may have them as columns.
        self.unknown_names = self._refuse_unknown(own_names | self.column_names, checks)
        drawn_variables = [
            v for v in self.variables if isinstance(v.value, Formula) and v.value.is_drawn
        ]
        # The uncertain inputs, and the variables that are among them or that they feed.
        self.drawn_cells = sorted(variable.cell for variable in drawn_variables)
        self.drawn_cells += [cell for field in self.fields.values() for cell in field.drawn_cells]
        self.drawn_names = self.fed_by([variable.name for variable in drawn_variables])
        self._drawn_fields = {cell.whole for cell in self.drawn_cells}

        scope = Scope(dict.fromkeys(self.unknown_names | own_names, NAN))
        scope.values.update({name: np.float64(means[name]) for name in self.column_names})
        with strict_arithmetic():
            for variable in self.variables:
                scope.values[variable.name] = cell_value(
                    variable.value, variable.cell, scope, checks
                )
            self.variable_table = self._variable_table(scope, checks)
            values = {
                address: field_values(compiled, scope, checks, {})
                for address, compiled in self.fields.items()
            }
        self.base = Values(scope.values, values, checks.findings)

    def evaluate(
        self,
        changes: Changes | None = None,
        absorber: int | None = None,
        *,
        columns: Mapping[str, Any] | None = None,
        holds_decimals: bool = True,
        sampler: Sampler | None = None,
    ) -> Values:
        """Returns the numbers with some inputs changed. Only what they feed is worked out again.

        `columns` gives names an array each, with an entry for every set of inputs. `absorber` is
        the entry of a distribution that takes up a change, in place of its # cell. With a
        `sampler` the sets are draws; without one, each uncertain input is at its mean.
        """
        given = dict(columns or {})
        direct: dict[Cell, dict[Cell, float]] = defaultdict(dict)
        for cell, value in (changes or {}).items():
            if cell.field == "variables":
                given[self.document.variables[cell.row or 0][0]] = np.float64(value)
            else:
                direct[cell.whole][cell] = value
        checks = Checks(self.document)
        invalid: dict[Cell, Flags] = {}
        scope = Scope({**self.base.variables, **given}, holds_decimals and not sampler)
        values = dict(self.base.fields)
        if given or sampler:
            with strict_arithmetic():
                moving = self._follow_variables(given.keys(), scope, checks, invalid, sampler)
                for address, compiled in self.fields.items():
                    if sampler and compiled.field.domain is Domain.COUNT:
                        continue
                    is_drawn = sampler and address in self._drawn_fields
                    if is_drawn or not moving.isdisjoint(compiled.names):
                        values[address] = field_values(compiled, scope, checks, invalid, sampler)
        for address, own in direct.items():
            compiled = self.fields[address]
            if compiled.field.distribution:
                values[address] = with_probabilities_moved(
                    compiled, values[address], own, absorber, checks, invalid
                )
            else:
                values[address] = with_cells_set(compiled, values[address], own, checks)
        return Values(scope.values, values, checks.findings, invalid)

    def errors_in_set(
        self, index: int, columns: Mapping[str, Floats], changes: Changes | None = None
    ) -> list[Finding]:
        """Returns what is wrong with one of the sets of inputs that `evaluate` found invalid."""
        alone = {name: values[index] for name, values in columns.items()}
        found = self.evaluate(changes, columns=alone).findings
        return [finding for finding in found if finding.is_error]

    def formula_in(self, cell: Cell) -> Formula | None:
        """Returns the formula, range or count in a cell of the tables or in a variable's value."""
        if cell.field != "variables":
            return self.formulas.get(cell)
        name = self.document.variables[cell.row or 0][0]
        return self.derived.get(name) if cell.column == variables.VALUE else None

    def is_drawn_jointly(self, cell: Cell) -> bool:
        """Returns whether the cell is one of several counts of one total."""
        compiled = self.fields.get(cell.whole)
        return compiled is not None and place_in_rows(cell)[0] in compiled.joint_rows

    @property
    def undrawn_cells(self) -> list[Cell]:
        """The uncertain cells that stay at their means, as how often a test is taken must."""
        counts = (own for own in self.fields.values() if own.field.domain is Domain.COUNT)
        return [cell for compiled in counts for cell in self._uncertain_in(compiled)]

    def _uncertain_in(self, compiled: CompiledField) -> list[Cell]:
        return [
            cell
            for cell, formula in compiled.formulas.items()
            if formula.is_drawn or not self.drawn_names.isdisjoint(formula.names)
        ]

    @property
    def numbers_per_draw(self) -> int:
        """At most how many cells and variables differ from one draw to the next."""
        count = len(self.drawn_names)
        for compiled in self.fields.values():
            moving = self._uncertain_in(compiled)
            if compiled.field.distribution:
                rows = {place_in_rows(cell)[0] for cell in moving}
                count += len(rows) * compiled.constants.shape[-1]
            else:
                count += len(moving)
        return count

    def fed_by(self, names: Collection[str]) -> set[str]:
        """Returns these names, and every variable whose value depends on one of them."""
        fed = set(names)
        for name, formula in self.derived.items():
            if not fed.isdisjoint(formula.names):
                fed.add(name)
        return fed

    def distribution_of(self, cell: Cell) -> Sequence[Cell]:
        """Returns the cells that sum to 1 together with this one, or just itself."""
        compiled = self.fields.get(cell.whole)
        if compiled is None or not compiled.field.distribution:
            return [cell]
        row = place_in_rows(cell)[0]
        return Computed(compiled.constants.shape[-1], lambda column: compiled.cell(row, column))

    def remainder_column(self, cell: Cell) -> int | None:
        """Returns the place of the # cell in this cell's distribution, if it has one."""
        compiled = self.fields.get(cell.whole)
        return compiled.remainders.get(place_in_rows(cell)[0]) if compiled else None

    def _refuse_unknown(self, known: set[str], checks: Checks) -> set[str]:
        of_variables = {
            variable.cell._replace(column=column): content
            for variable in self.variables
            for column, content in enumerate((variable.value, variable.low, variable.high), 1)
            if isinstance(content, Formula)
        }
        defined = listed([row[0] for row in self.document.variables], most=8)
        hint = f"the variables are {defined}" if defined else "there are no variables yet"
        unknown: set[str] = set()
        for cell, formula in (of_variables | self.formulas).items():
            if missing := formula.names - known:
                unknown |= missing
                reason = f"uses the unknown name “{min(missing)}”; {hint}"
                checks.refuse(cell, reason, code="unknown_name")
        return unknown

    def _variable_table(self, scope: Scope, checks: Checks) -> Floats:
        """The numbers of the table of variables, in its own rows and columns."""
        table = np.full((len(self.document.variables), 4), np.nan)
        for variable in self.variables:
            low_cell = variable.cell._replace(column=variables.LOW)
            high_cell = variable.cell._replace(column=variables.HIGH)
            table[variable.cell.indices] = scope.values[variable.name]
            table[low_cell.indices] = low = cell_value(variable.low, low_cell, scope, checks)
            table[high_cell.indices] = high = cell_value(variable.high, high_cell, scope, checks)
            if low >= high:
                checks.refuse(low_cell, "must be below its high end")
        return table

    def _follow_variables(
        self,
        given: Collection[str],
        scope: Scope,
        checks: Checks,
        invalid: dict[Cell, Flags],
        sampler: Sampler | None,
    ) -> set[str]:
        """Works out again the variables that `given` feeds. Returns all the names that moved."""
        moving = self.fed_by(given) | (self.drawn_names if sampler else set())
        for variable in self.variables:
            if variable.name in moving and variable.name not in given:
                value = cell_value(variable.value, variable.cell, scope, checks, sampler)
                if value.ndim:
                    evaluation.checked_per_set(variable.cell, value, Domain.ANY, invalid)
                scope.values[variable.name] = value
        return moving
