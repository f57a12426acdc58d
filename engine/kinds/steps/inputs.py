"""The numbers of a problem in steps that can be varied."""

from collections.abc import Collection, Iterator

import numpy as np

from engine.core import limits
from engine.core.findings import Cell
from engine.core.wording import capitalised
from engine.kinds.steps.document import GRIDS, StepsDocument, situation_in_words
from engine.kinds.steps.problem import StepsProblem
from engine.model.inputs import Input, Inputs, default_range, probability_input
from engine.model.model import Model
from engine.trees.problem import TOLERANCE, WORTH
from engine.trees.settings import SETTINGS, setting_input

_PREFIXES = {"chances": "p", "amounts": "cost", "effects": "effect", "values": "value"}


class StepsInputs(Inputs):
    def __init__(self, document: StepsDocument, model: Model, problem: StepsProblem) -> None:
        self._document, self._model, self._problem = document, model, problem

    def cells(self, skipping: Collection[str] = ()) -> Iterator[Cell]:
        cells = (cell for cell in self._typed_cells() if cell.field not in skipping)
        return (cell for cell in cells if not self._why_fixed(cell))

    def _typed_cells(self) -> Iterator[Cell]:
        """The chances come first, as they do in a table."""
        steps = list(enumerate(self._document.steps))
        for field in GRIDS:
            for at, step in steps:
                if (grid := Cell(field, owner=at)) in self._model.fields:
                    places = np.ndindex(len(step.grid(field)), step.width)
                    yield from (grid.at(*place) for place in places)
        for at, step in steps:
            yield from (Cell("values", option, owner=at) for option in range(len(step.values)))
        yield from (cell for cell in (WORTH, TOLERANCE) if cell in self._model.fields)

    def _why_fixed(self, cell: Cell) -> str:
        if cell.field == "values":
            return "" if self._model.is_variable(cell) else "it has no one number of its own"
        compiled = self._model.fields.get(cell.whole)
        if compiled is None:
            return "the problem does not use it"
        if cell.field == "chances" and compiled.width == 1:
            return "it is the only outcome"
        if compiled.has_one_value(cell):
            return ""
        if compiled.field.copies and compiled.place_of(cell) in compiled.field.copies.varied_places:
            return "it differs from path to path with the steps' values; vary one of those"
        return "no path uses it"

    def why_not_an_input(self, wanted_id: str) -> str | None:
        cells = (cell for cell in self._typed_cells() if self.id_of(cell) == wanted_id)
        return next(map(self._why_fixed, cells), None)

    def id_of(self, cell: Cell) -> str:
        if cell.owner is None:
            return cell.field
        step = self._document.steps[cell.owner]
        option = cell.row if cell.field == "values" else cell.column
        parts = [_PREFIXES[cell.field], step.name, *step.options[option or 0 :][:1]]
        if cell.field in GRIDS and step.is_split(cell.field):
            parts.append(str((cell.row or 0) + 1))
        return ":".join(parts)

    def alias_of(self, cell: Cell) -> str | None:
        """A lone row may be given with its number or without."""
        if cell.owner is None or cell.field not in GRIDS:
            return None
        step, own = self._document.steps[cell.owner], self.id_of(cell)
        if not step.is_split(cell.field):
            return f"{own}:1"
        return own.removesuffix(":1") if len(step.grid(cell.field)) == 1 else None

    def at(self, cell: Cell, absorber: int | None = None) -> Input | None:
        if not self._document.is_numeric(cell) or self._why_fixed(cell):
            return None
        input_id, label, model = self.id_of(cell), self._label(cell), self._model
        if cell.field in SETTINGS:
            spread = float(np.ptp(self._problem.rollback.risks[: self._problem.tree.ends]))
            return setting_input(self._problem, cell, label, spread)
        if cell.field == "chances":
            options = self._document.steps[cell.owner or 0].options
            return probability_input(model, cell, input_id, label, options, absorber)
        if cell.field == "values":
            value = float(model.base.variables[model.variable_names([cell])[0]])
            return Input(input_id, label, cell, "cost", value, *default_range(value, 0.0))
        value, role = model.base.number_at(cell), model.fields[cell.whole].field.role
        return Input(input_id, label, cell, role or "cost", value, *self._range(cell, value))

    def _label(self, cell: Cell) -> str:
        measure, effect = self._problem.measure, self._document.effect_noun
        if cell.field in SETTINGS:
            return SETTINGS[cell.field].label.format(effect=effect, unit=measure.heading(""))
        step = self._document.steps[cell.owner or 0]
        if cell.field == "values":
            return f"Value of {self._option_name(cell, cell.row or 0)}"
        name, situation = self._option_name(cell, cell.column or 0), ""
        if step.is_split(cell.field):
            own = step.situations(cell.field)[cell.row or 0]
            situation = f" {'if ' * bool(own)}{situation_in_words(own)}"
        if cell.field == "chances":
            return f"P({step.name}: {step.options[cell.column or 0]}){situation}"
        if step.is_uncertain and not name.startswith(f"{step.name}: "):
            # "Payoff of Refuses" would leave the reader to find the step.
            name = f"{step.name}: {name}"
        if cell.field == "effects":
            return f"Effect of {name}{situation} ({effect})"
        return measure.heading(f"{capitalised(measure.noun)} of {name}{situation}")

    def _option_name(self, cell: Cell, option: int) -> str:
        at = cell.owner or 0
        step = self._document.steps[at]
        return self._problem.tree.option_label(at, option) if step.options else step.name

    def _range(self, cell: Cell, value: float) -> tuple[float, float]:
        grids = [own for at, own in self._model.base.fields.items() if at.field == cell.field]
        largest = max(float(np.abs(np.nan_to_num(own.numbers)).max()) for own in grids)
        return default_range(value, min(largest, limits.MAGNITUDE / 10))

    def tipping_in_closed_form(self) -> None:
        return None
