"""The numbers of a decision table that can be varied."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

import numpy as np

from engine.core import limits
from engine.core.findings import Cell
from engine.kinds.table.closed_form import closed_form
from engine.kinds.table.document import TableDocument
from engine.kinds.table.fields import FIELDS
from engine.kinds.table.problem import TableProblem
from engine.model.fields import Role
from engine.model.inputs import Input, Inputs, Tipping, default_range, probability_input
from engine.model.model import Model
from engine.trees.settings import SETTINGS, setting_input


class TableInputs(Inputs):
    def __init__(self, document: TableDocument, model: Model, problem: TableProblem) -> None:
        self._document, self._model, self._problem = document, model, problem
        self._table = problem.table
        self._action_in = {column: action for action, column in enumerate(problem.table.columns)}
        self._addresses = list(filter(self._can_vary, document.fields_in_use()))

    def cells(self, skipping: Collection[str] = ()) -> Iterator[Cell]:
        for address in self._addresses:
            if address.field not in skipping:
                places = [self._places(axis, address) for axis in FIELDS[address.field].axes]
                yield from (address.at(*place) for place in product(*places))

    def _places(self, axis: str, address: Cell) -> Sequence[int]:
        if axis == "actions":
            return self._table.columns
        return range(len(self._document.names_along(axis, address)))

    def _can_vary(self, address: Cell) -> bool:
        record = FIELDS[address.field]
        if record.distribution:
            # A lone probability is 1, and cannot move.
            return len(self._places(record.axes[-1], address)) > 1
        return record.role is not None and (record.role != "effect" or self._problem.has_effects)

    def id_of(self, cell: Cell) -> str:
        return self._document.worded(FIELDS[cell.field].id, cell)

    def alias_of(self, cell: Cell) -> str | None:
        if len(self._document.tests) != 1:
            return None
        return self._document.worded(FIELDS[cell.field].short_id, cell) or None

    def why_not_an_input(self, wanted_id: str) -> str | None:
        for action, switch in zip(self._document.actions, self._document.switches, strict=True):
            if switch and wanted_id.endswith(f":{action}"):
                return f"the action {action} is switched off"
        return None

    def at(self, cell: Cell, absorber: int | None = None) -> Input | None:
        if cell.whole not in self._addresses:
            return None
        document, record, problem = self._document, FIELDS[cell.field], self._problem
        if "actions" in record.axes and cell.column not in self._action_in:
            return None
        input_id, label = self.id_of(cell), document.worded(record.label, cell)
        if cell.field in SETTINGS:
            return setting_input(problem, cell, label, float(np.ptp(problem.costs)))
        if record.distribution:
            names = document.names_along(record.axes[-1], cell)
            return probability_input(self._model, cell, input_id, label, names, absorber)
        value = self._model.base.number_at(cell)
        role: Role = "effect" if record.role == "effect" else "cost"
        return Input(input_id, label, cell, role, value, *self._range(cell, value))

    def _range(self, cell: Cell, value: float) -> tuple[float, float]:
        record = FIELDS[cell.field]
        if cell.field == "matrix":
            return self._cost_range(cell, value)
        if record.axes:
            row = self._model.base.numbers(cell.whole)[cell.row]
            return default_range(value, float(np.nanmax(np.abs(row))))
        is_price = record.role == "price"
        return default_range(value, self._problem.perfect_information() if is_price else 0.0)

    def _cost_range(self, cell: Cell, value: float) -> tuple[float, float]:
        """Wide enough to hold the point where this cost changes the decision."""
        problem, action = self._problem, self._action_in[cell.column or 0]
        low, high = default_range(value, float(np.abs(self._table.amounts[cell.row]).max()))
        weight = float(self._table.probabilities[cell.row or 0])
        own, rival = problem.risks[action], np.delete(problem.risks, action).min(initial=np.inf)
        if weight and max(own, rival) < np.inf:
            switch = value + problem.measure.sign * float(rival - own) / weight
            if high <= switch < limits.MAGNITUDE:
                high = max(high, default_range(0.6 * switch, 0.1 * high)[1])
            elif -limits.MAGNITUDE < switch <= low:
                low = min(low, default_range(0.6 * switch, 0.1 * high)[0])
                low = low if low < switch else -0.1 * high
        if value >= 0 and not self._document.has_probabilities:
            # Equal shares only stand in, so a switch that they put below 0 is of no interest.
            low = 0.0
        return low, high

    def tipping_in_closed_form(self) -> Tipping | None:
        if not self._problem.has_straight_lines or self._problem.variant.treatment.entangled:
            return None
        absorber = self._model.remainder_column(Cell("probabilities", 0))
        return closed_form(self._problem, absorber)
