"""A document together with its model, and its problem or the reasons that there is none."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from engine.core.findings import Cell, Finding, InputError
from engine.core.wording import listed
from engine.document.document import Document
from engine.model import fields, linearity
from engine.model.averaging import Variant
from engine.model.checks import Checks
from engine.model.draws import spreads_of
from engine.model.evaluation import Changes
from engine.model.inputs import Input, Inputs, default_range
from engine.model.model import Model
from engine.model.problem import Layout, Problem
from engine.model.variables import VALUE

_Result = TypeVar("_Result")


class Study:
    def __init__(
        self,
        document: Document,
        lay_out: Callable[[Checks], Layout],
        means: Mapping[str, float],
        findings: Sequence[Finding] = (),
    ) -> None:
        """`means` gives a typical value for each column of a file of cases that formulas use.

        `findings` are what is already known of that file.
        """
        self.document, self.means = document, means
        self._checks = checks = Checks(document)
        self.layout = lay_out(checks)
        self.model = Model(self.layout.fields(), checks, means)
        self.spreads = spreads_of(self.model, is_valid=not checks.has_errors)
        for finding in (*findings, *self.spreads.findings):
            checks.add(finding)
        self._remembered: dict[object, Any] = {}
        self._base = Variant(self.model, self.layout)
        self.problem: Problem | None = None
        if not checks.has_errors:
            try:
                self.problem = self.layout.problem(self._base)
            except InputError as refusal:
                for finding in refusal.findings:
                    checks.add(finding)

    @property
    def is_uncertain(self) -> bool:
        return bool(self.model.drawn_cells)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self._checks.findings if finding.is_error]

    @property
    def notes(self) -> list[Finding]:
        notes = [finding for finding in self._checks.findings if not finding.is_error]
        if columns := sorted(self.model.column_names):
            message = f"A single case takes {listed(columns)} at the mean of the file's column."
            notes.append(Finding("column_mean", message))
        cells = self.model.drawn_cells
        return notes + fields.half_added_notes(
            [f for c in cells if (f := self.model.formula_in(c))]
        )

    @cached_property
    def marks(self) -> dict[Cell, Finding]:
        """The first error that concerns each cell."""
        return {cell: finding for finding in reversed(self.errors) for cell in finding.cells}

    @property
    def has_no_probabilities(self) -> bool:
        return any(note.code == "equal_probabilities" for note in self._checks.findings)

    @property
    def valid(self) -> Problem:
        """The base case. Raises InputError if there is none."""
        if self.problem is None:
            raise InputError(*self.errors)
        return self.problem

    def at(self, changes: Changes, absorber: int | None = None) -> Problem:
        """Returns the problem with some inputs changed. Raises InputError where that is invalid."""
        base = self.valid
        if not changes:
            return base
        return self.layout.problem(self.variant(changes, absorber))

    def remembered(self, work_out: Callable[["Study"], _Result]) -> _Result:
        """Returns what a long analysis of this study comes to, which several views may share."""
        if work_out not in self._remembered:
            self._remembered[work_out] = work_out(self)
        result: _Result = self._remembered[work_out]
        return result

    def variant(self, changes: Changes, absorber: int | None = None) -> Variant:
        """Returns the numbers with some inputs known to have these values."""
        return replace(self._base, changes=changes, absorber=absorber)

    def along(
        self, cell: Cell, xs: Sequence[float], held: Changes, absorber: int | None = None
    ) -> Iterator[Problem | None]:
        """Yields the problem at each value of one input, or None where it is invalid."""
        return self.layout.problems_along(self.variant(held, absorber), cell, xs)

    def is_linear(self, box: linearity.Box, held: Changes | None = None) -> bool:
        """Returns whether every fixed plan's risk is linear in these inputs together."""
        variant = self.variant({**(held or {}), **{cell: low for cell, (low, _) in box.items()}})
        treatment = variant.treatment
        return linearity.is_linear(
            self.model,
            lambda cells: self.layout.is_linear_in(cells, variant),
            box,
            held or {},
            [*treatment.drawn, *treatment.made_certain],
        )

    def is_averaged_by_draws(self, known: Collection[Cell] = ()) -> bool:
        """Returns whether the answer is an average over draws, once the `known` inputs are set."""
        return bool(self.variant(dict.fromkeys(known, 0.0)).treatment.drawn)

    def value_at(self, cell: Cell) -> float | None:
        """Returns what a numeric cell came to: NaN if it is invalid, None if it was not read."""
        if cell.field == "variables":
            return float(self.model.variable_table[cell.indices])
        for name in self.model.variable_names([cell]):
            return float(self.model.base.variables[name])
        compiled = self.model.fields.get(cell.whole)
        if compiled is None or not compiled.has_one_value(cell):
            return None
        return float(self.model.base.fields[cell.whole].shown[cell.indices])

    def range_of(self, cell: Cell) -> tuple[float, float] | None:
        """Returns the range within which the user expects an input to lie, if they gave one.

        For a draw without ends, that is from its 5th to its 95th percentile.
        """
        formula, spread = self.model.formula_in(cell), self.spreads.by_cell.get(cell)
        if formula and formula.is_drawn and spread:
            low, high = spread.ends or spread.middle
            mean = self.value_at(cell) or 0.0
            return min(low, mean), max(high, mean)
        if cell.field != "variables":
            return None
        _, _, low, high = self.model.variable_table[cell.row].tolist()
        return (low, high) if low < high else None

    def stand_in(self, cell: Cell) -> str:
        """Returns what to show in a numeric cell that was left out on purpose, else nothing."""
        if self.document.text(cell) or self.value_at(cell) is not None:
            return ""
        return self.document.stand_in(cell)

    def uses_columns(self, cell: Cell) -> bool:
        """Returns whether the cell's formula gives each case in a file its own value."""
        formula = self.model.formulas.get(cell)
        return formula is not None and not formula.names.isdisjoint(self.per_case_names)

    @cached_property
    def per_case_names(self) -> set[str]:
        return self.model.fed_by(self.model.column_names)

    @cached_property
    def inputs(self) -> Inputs:
        """What can be varied in the tables. The methods below add the variables."""
        return self.layout.inputs(self.model, self.valid)

    def input_cells(self, skipping: Collection[str] = ()) -> Iterator[Cell]:
        yield from (Cell("variables", row, VALUE) for row in range(len(self.document.variables)))
        yield from self.inputs.cells(skipping)

    def input_id(self, cell: Cell) -> str:
        if cell.field == "variables":
            return f"var:{self.document.variables[cell.row or 0][0]}"
        return self.inputs.id_of(cell)

    def input_at(self, cell: Cell, absorber: int | None = None) -> Input | None:
        """Returns the input in a cell, or None if the cell cannot be varied."""
        if self.problem is None or not self.document.has(cell):
            return None
        if cell.field == "variables":
            return self._variable_input(cell.row or 0)
        return self.inputs.at(cell, absorber)

    def input_named(
        self, wanted: str, absorber_name: str | None = None
    ) -> tuple[Input, int | None]:
        """Returns the input with this id, and the place of the named absorber."""
        cell = self._cell_named(wanted)
        found = self.input_at(cell)
        assert found is not None
        if absorber_name is None:
            return found, None
        cells = self.model.distribution_of(cell)
        choices = {name: at for at, name in enumerate(found.distribution) if cells[at] != cell}
        if absorber_name not in choices:
            expected = f"; expected {listed([*choices], 'or', most=8)}" if choices else ""
            raise InputError(f"“{absorber_name}” cannot absorb a change in {wanted}{expected}.")
        absorber = choices[absorber_name]
        return self.input_at(cell, absorber) or found, absorber

    def _cell_named(self, wanted: str) -> Cell:
        cells = [cell for cell in self.input_cells() if self.input_id(cell) == wanted]
        if not cells:
            cells = [cell for cell in self.inputs.cells() if self.inputs.alias_of(cell) == wanted]
        if len(cells) == 1:
            return cells[0]
        if cells:
            raise InputError(f"“{wanted}” names more than one input; rename one of them.")
        if reason := self.inputs.why_not_an_input(wanted):
            raise InputError(f"“{wanted}” cannot be varied: {reason}.")
        one_per_field = {cell.field: cell for cell in self.input_cells()}
        known = listed([f"“{self.input_id(cell)}”" for cell in one_per_field.values()], "or", 8)
        raise InputError(f"There is no input “{wanted}”. Expected one such as {known}.")

    def _variable_input(self, row: int) -> Input:
        _, value, low, high = self.model.variable_table[row].tolist()
        usual_low, usual_high = default_range(value, 0.0)
        if spread := self.spreads.by_cell.get(Cell("variables", row, VALUE)):
            usual_low, usual_high = spread.ends or spread.reach
        if math.isnan(low):
            low = high - max(abs(high), 1.0) if usual_low >= high else usual_low
        if math.isnan(high):
            high = usual_high if usual_high > low else low + max(abs(low), 1.0)
        name, cell = self.document.variables[row][0], Cell("variables", row, VALUE)
        return Input(self.input_id(cell), name, cell, "variable", value, low, high)
