"""The numbers of a structured problem that can be varied: their names, values and ranges."""

from collections.abc import Collection, Iterator

import numpy as np

from engine.core.findings import Cell
from engine.core.wording import capitalised
from engine.kinds.structured.label_tipping import label_tipping
from engine.kinds.structured.problem import StructuredProblem
from engine.model.inputs import Input, Inputs, Rest, Tipping, default_range, probability_input
from engine.model.model import Model


class StructuredInputs(Inputs):
    def __init__(self, model: Model, problem: StructuredProblem) -> None:
        self._model = model
        self._problem = problem
        self._document = problem.document
        self._fields = [address.field for address in model.fields if self._can_move(address.field)]

    def _can_move(self, field: str) -> bool:
        if field in self._document.cost_fields:
            return self._problem.loss_name == "costs"
        if field == "joint_probabilities":
            # A joint table's only output has probability 1.
            return len(self._document.joint_probabilities) > 1
        return self._document.numeric_field(field).role is not None

    def cells(self, skipping: Collection[str] = ()) -> Iterator[Cell]:
        for field in self._fields:
            if field in skipping:
                continue
            shape = self._model.base.numbers(Cell(field)).shape
            if field == "costs" and self._document.is_multilabel:
                calls = sorted(self._document.calls_in_use)
                yield from (Cell(field, label, call) for label in range(shape[0]) for call in calls)
            else:
                yield from (Cell(field, *index) for index in np.ndindex(shape))

    def id_of(self, cell: Cell) -> str:
        return self._fill(self._document.numeric_field(cell.field).id, cell)

    def alias_of(self, cell: Cell) -> str | None:
        """With two symbols, "p:LABEL" and "p:LABEL:1" both name the probability of the second."""
        symbols = self._document.symbols
        if cell.field != "marginals" or len(symbols) != 2:
            return None
        short = f"p:{self._problem.positions[cell.row or 0]}"
        if self._document.has_one_marginal_each:
            return f"{short}:{symbols[1]}"
        return short if cell.column == 1 else None

    def at(self, cell: Cell, absorber: int | None = None) -> Input | None:
        if cell.field not in self._fields:
            return None
        record = self._document.numeric_field(cell.field)
        input_id, label = self.id_of(cell), capitalised(self._fill(record.label, cell))
        numbers = self._model.base.numbers(cell.whole)
        value = float(numbers[cell.indices])
        row = numbers[cell.row] if numbers.ndim == 2 else numbers
        if record.role == "cost":
            label = self._problem.measure.heading(label)
            low, high = default_range(value, 2 * float(np.abs(row).max()))
            return Input(input_id, label, cell, "cost", value, low, high)
        if record.role == "weight":
            low, high = default_range(0.0, max(1.0, row.max()))
            return Input(input_id, label, cell, "weight", value, low, high)
        if len(row) == 1:
            return Input(input_id, label, cell, "probability", value, 0.0, 1.0, Rest.UNCHANGED)
        is_joint = cell.field == "joint_probabilities"
        entries = self._document.joint_outputs if is_joint else self._document.symbols
        return probability_input(self._model, cell, input_id, label, entries, absorber)

    def tipping_in_closed_form(self) -> Tipping | None:
        return label_tipping(self._problem)

    def _fill(self, wording: str, cell: Cell) -> str:
        return wording.format_map(self._document.names_at(cell, self._problem.positions))
