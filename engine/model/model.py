"""The one evaluator: from values of a document's inputs to the numbers in all its fields.

The base case, the points of a sweep, a file's columns and draws are all calls of it.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import Cell, Finding
from engine.core.formulas.expressions import Draw, Formula, Scope, strict_arithmetic
from engine.core.tables import Computed
from engine.core.wording import listed
from engine.model import variables
from engine.model.checks import FINDINGS_KEPT, Checks
from engine.model.evaluation import NAN, Changes, ChangesBySet, Evaluator, Values
from engine.model.fields import CompiledField, Field, FormulaCells, compile_field, place_in_rows
from engine.model.samplers import Sampler
from engine.model.variables import HIGH, LOW, VALUE


class Model:
    """A document compiled once. An invalid cell reads as NaN and leaves a finding."""

    def __init__(self, needed: Sequence[Field], checks: Checks, means: Mapping[str, float]) -> None:
        """`means` gives a typical value for each column of a file of cases that formulas use."""
        self.document = checks.document
        named_cells = {field.name: field.address for field in needed if field.name}
        self._name_of = {cell: name for name, cell in named_cells.items()}
        self.variables = variables.compiled(checks, named_cells)
        own_names = {variable.name for variable in self.variables}
        self.column_names = means.keys() - own_names
        known = own_names | self.column_names
        self.fields = {
            field.address: compile_field(field, checks, known) for field in needed if not field.name
        }
        self.formulas: Mapping[Cell, Formula] = _Formulas(self.fields)
        # The headings, such as "truth", that formulas use. A column so named would hide one.
        self.place_names = {name for _, group in self.groups() for name in group.headings}
        # The variables that formulas define, in the order in which they can be worked out.
        self.derived = {v.name: v.value for v in self.variables if isinstance(v.value, Formula)}
        # Names that formulas use and nothing defines. A file of cases may have them as columns.
        self.unknown_names = self._refuse_unknown(known, checks)

        # The uncertain inputs, and the variables that are among them or that they feed.
        self.drawn_cells = sorted(
            v.cell for v in self.variables if isinstance(v.value, Formula) and v.value.is_drawn
        )
        self.drawn_cells += [cell for field in self.fields.values() for cell in field.drawn]
        self.drawn_names = self.fed_by(self.variable_names(self.drawn_cells))
        self._refuse_uncertain_settings(checks)

        scope = Scope(dict.fromkeys(self.unknown_names | own_names, NAN))
        scope.values.update({name: np.float64(means[name]) for name in self.column_names})
        evaluator = Evaluator(scope, checks)
        with strict_arithmetic():
            for variable in self.variables:
                scope.values[variable.name] = evaluator.cell_value(variable.value, variable.cell)
            self.variable_table = self._variable_table(evaluator)
            values = {
                address: evaluator.field_values(compiled, compiled.groups, compiled.constants)
                for address, compiled in self.fields.items()
            }
        self.base = Values(scope.values, values, checks.findings)

    def evaluate(
        self,
        changes: ChangesBySet | None = None,
        absorber: int | None = None,
        *,
        columns: Mapping[str, Any] | None = None,
        holds_decimals: bool = True,
        sampler: Sampler | None = None,
    ) -> Values:
        """Returns the numbers with some inputs changed. Only what they feed is worked out again.

        A change, or a name in `columns`, may be an array with an entry for every set of inputs.
        `absorber` is the entry of a distribution that takes up a change, in place of its # cell.
        With a `sampler` the sets are draws; without one, each uncertain input is at its mean.
        """
        evaluator, moving = self._follow_variables(changes or {}, columns, holds_decimals, sampler)
        values = dict(self.base.fields)
        drawn = sampler.cells if sampler else {}
        with strict_arithmetic():
            for address, compiled in self.fields.items() if moving or drawn else ():
                if groups := _groups_moved(compiled, moving, drawn):
                    values[address] = evaluator.field_values(
                        compiled, groups, values[address].shown
                    )
        direct: dict[Cell, dict[Cell, Any]] = defaultdict(dict)
        for cell, value in (changes or {}).items():
            if not self.is_variable(cell):
                direct[cell.whole][cell] = value
        for address, own in direct.items():
            values[address] = evaluator.with_changes(values[address], own, absorber)
        return Values(evaluator.scope.values, values, evaluator.checks.findings, evaluator.invalid)

    def scope_at(self, changes: ChangesBySet, sampler: Sampler | None = None) -> Scope:
        """Returns the value of every name with some inputs changed, and no field worked out."""
        return self._follow_variables(changes, None, True, sampler)[0].scope

    def errors_in_set(
        self, index: int, columns: Mapping[str, Floats], changes: Changes | None = None
    ) -> list[Finding]:
        """Returns what is wrong with one of the sets of inputs that `evaluate` found invalid."""
        alone = {name: values[index] for name, values in columns.items()}
        return self.evaluate(changes, columns=alone).errors

    def groups(self) -> Iterator[tuple[CompiledField, FormulaCells]]:
        """Yields the cells that share each formula, with their field."""
        return ((own, group) for own in self.fields.values() for group in own.groups)

    def is_variable(self, cell: Cell) -> bool:
        """Returns whether the cell reaches the problem only through formulas that name it."""
        return cell.field == "variables" or cell in self._name_of

    def variable_names(self, cells: Iterable[Cell]) -> list[str]:
        """Returns the names of the variables among these cells."""
        rows = self.document.variables
        variables = filter(self.is_variable, cells)
        return [self._name_of.get(cell) or rows[cell.row or 0][0] for cell in variables]

    def formula_in(self, cell: Cell) -> Formula | None:
        """Returns the formula, range or count in a cell of the tables or in a variable's value."""
        if not self.is_variable(cell):
            return self.formulas.get(cell)
        (name,) = self.variable_names([cell])
        return self.derived.get(name) if cell.column in (VALUE, None) else None

    def is_uncertain(self, formula: Formula | None) -> bool:
        """Returns whether a formula has a range, of its own or through a variable."""
        return bool(formula and (formula.is_drawn or formula.names & self.drawn_names))

    def is_drawn_jointly(self, cell: Cell) -> bool:
        """Returns whether the cell is one of several counts of one total."""
        compiled = self.fields.get(cell.whole)
        return compiled is not None and place_in_rows(cell)[0] in compiled.joint_rows

    @cached_property
    def drawn_elsewhere(self) -> list[Cell]:
        """The cells that use the document's own draws. Together they are one uncertain input."""
        if self.document.draws is None:
            return []
        return [c for c in self.drawn_cells if any(d.is_from_elsewhere for d in self._draws_in(c))]

    def has_only_rows(self, cells: Iterable[Cell]) -> bool:
        """Returns whether the document's own draws hold all that is uncertain in these cells."""
        draws = (draw for cell in cells for draw in self._draws_in(cell))
        return bool(self.drawn_elsewhere) and all(draw.is_from_elsewhere for draw in draws)

    def in_whole_rounds(self, wanted: int, cells: Collection[Cell]) -> int:
        """Returns how many draws of these cells to make, so that each row counts as often."""
        if self.document.draws is None or not any(cell in cells for cell in self.drawn_elsewhere):
            return wanted
        rows = self.document.draws.count
        return rows if self.has_only_rows(cells) else rows * math.ceil(wanted / rows)

    def _draws_in(self, cell: Cell) -> list[Draw]:
        formula = self.formula_in(cell)
        return formula.draws if formula else []

    def still_drawn(self, known: Collection[Cell]) -> list[Cell]:
        """Returns the cells that have draws once the `known` ones are set.

        A count or a weight is drawn all the same, since the others' shares depend on it.
        """

        def is_a_weight(cell: Cell) -> bool:
            compiled = self.fields.get(cell.whole)
            return self.is_drawn_jointly(cell) or bool(compiled and compiled.field.holds_weights)

        return [cell for cell in self.drawn_cells if cell not in known or is_a_weight(cell)]

    @cached_property
    def numbers_per_draw(self) -> int:
        """At most how many cells and variables differ from one draw to the next."""
        count = len(self.drawn_names)
        for compiled in self.fields.values():
            if groups := _groups_moved(compiled, self.drawn_names, compiled.drawn):
                places = np.concatenate([group.places for group in groups])
                if compiled.field.distribution:
                    count += len(np.unique(places // compiled.width)) * compiled.width
                else:
                    count += len(places)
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
        return Computed(compiled.width, lambda column: compiled.cell(row, column))

    def remainder_column(self, cell: Cell) -> int | None:
        """Returns the place of the # cell in this cell's distribution, if it has one."""
        compiled = self.fields.get(cell.whole)
        return compiled.remainders.get(place_in_rows(cell)[0]) if compiled else None

    def _refuse_unknown(self, known: set[str], checks: Checks) -> set[str]:
        uses: list[tuple[Set[str], Iterable[Cell]]] = [
            (content.names, [variable.cell._replace(column=column or variable.cell.column)])
            for variable in self.variables
            for column, content in (
                (None, variable.value),
                (LOW, variable.low),
                (HIGH, variable.high),
            )
            if isinstance(content, Formula)
        ]
        uses += [(g.names, map(own.cell_at, g.places[:FINDINGS_KEPT])) for own, g in self.groups()]
        defined = listed([row[0] for row in self.document.variables], most=8)
        hint = f"the variables are {defined}" if defined else "there are no variables yet"
        if steps := max(
            (own.field.step_names for own in self.fields.values()), key=len, default=()
        ):
            hint += f", and the steps are {listed(steps, most=8)}"
        unknown: set[str] = set()
        for names, cells in uses:
            if missing := names - known:
                unknown |= missing
                reason = f"uses the unknown name “{min(missing)}”; {hint}"
                for cell in dict.fromkeys(cells):
                    checks.refuse(cell, reason, code="unknown_name")
        return unknown

    def _refuse_uncertain_settings(self, checks: Checks) -> None:
        for compiled in self.fields.values():
            if why := compiled.field.why_certain:
                for group in _groups_moved(compiled, self.drawn_names, compiled.drawn):
                    reason = f"cannot be uncertain, since {why}. Type one number, and try others"
                    checks.refuse(compiled.cell_at(group.places[0]), reason)

    def _variable_table(self, evaluator: Evaluator) -> Floats:
        """The numbers of the table of variables, in its own rows and columns."""
        table = np.full((len(self.document.variables), 4), np.nan)
        for variable in (own for own in self.variables if own.cell not in self._name_of):
            low_cell = variable.cell._replace(column=LOW)
            high_cell = variable.cell._replace(column=HIGH)
            table[variable.cell.indices] = evaluator.scope.values[variable.name]
            table[low_cell.indices] = low = evaluator.cell_value(variable.low, low_cell)
            table[high_cell.indices] = high = evaluator.cell_value(variable.high, high_cell)
            if low >= high:
                evaluator.checks.refuse(low_cell, "must be below its high end")
        return table

    def _follow_variables(
        self,
        changes: ChangesBySet,
        columns: Mapping[str, Any] | None,
        holds_decimals: bool,
        sampler: Sampler | None,
    ) -> tuple[Evaluator, set[str]]:
        """Returns an evaluator with the variables worked out, and the names that have moved."""
        given = dict(columns or {})
        for cell, value in changes.items():
            for name in self.variable_names([cell]):
                given[name] = np.asarray(value, float)[()]
        random = set(self.variable_names(sampler.cells) if sampler else ()) - given.keys()
        for name, formula in self.derived.items():
            if name not in given and not random.isdisjoint(formula.names):
                random.add(name)
        moving = self.fed_by(given) | random
        scope = Scope({**self.base.variables, **given}, holds_decimals and not sampler)
        evaluator = Evaluator(scope, Checks(self.document), sampler, random)
        with strict_arithmetic():
            for variable in self.variables:
                if variable.name in moving and variable.name not in given:
                    value = evaluator.variable_value(variable.value, variable.cell)
                    scope.values[variable.name] = value
        return evaluator, moving


def _groups_moved(
    compiled: CompiledField, names: Set[str], drawn: Collection[Cell]
) -> Sequence[FormulaCells]:
    """The formulas that use one of these names, or stand in one of the cells that are drawn."""
    groups = [
        group
        for group in compiled.groups
        if not names.isdisjoint(group.names)
        or (drawn and group.formula.is_drawn and compiled.cell_at(group.places[0]) in drawn)
    ]
    return compiled.groups if groups and compiled.field.holds_weights else groups


class _Formulas(Mapping[Cell, Formula]):
    """Each cell's formula, found when asked for, since millions of cells may share one."""

    def __init__(self, fields: Mapping[Cell, CompiledField]) -> None:
        self._fields = fields

    def __getitem__(self, cell: Cell) -> Formula:
        if formula := self._fields[cell.whole].formula_in(cell):
            return formula
        raise KeyError(cell)

    def __iter__(self) -> Iterator[Cell]:
        for compiled in self._fields.values():
            yield from map(compiled.cell_at, np.sort(compiled.places_of_formulas))

    def __len__(self) -> int:
        return sum(len(own.places_of_formulas) for own in self._fields.values())
