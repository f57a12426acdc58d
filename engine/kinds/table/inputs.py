"""The numbers of a decision table that can be varied."""

from collections.abc import Collection, Iterator
from itertools import product

import numpy as np

from engine.core import limits
from engine.core.findings import Cell
from engine.core.wording import capitalised
from engine.kinds.table.closed_form import closed_form
from engine.kinds.table.document import TableDocument
from engine.kinds.table.problem import TableProblem
from engine.model.fields import Role
from engine.model.inputs import Input, Inputs, Tipping, default_range, probability_input
from engine.model.model import Model
from engine.trees.frontier import frontier_of_final_moves

_BY_TRUTH_AND_ACTION = ("matrix", "effects", "extra")
# A worth's usual range takes in the switches up to this many times its value.
_WORTH_REACH = 10
_ROLES: dict[str, Role] = {"effects": "effect", "effect": "effect", "risk_tolerance": "tolerance"}


class TableInputs(Inputs):
    def __init__(self, document: TableDocument, model: Model, problem: TableProblem) -> None:
        self._document, self._model, self._problem = document, model, problem
        self._table = problem.table
        self._action_in = {column: action for action, column in enumerate(problem.table.columns)}

    def cells(self, skipping: Collection[str] = ()) -> Iterator[Cell]:
        truths = range(len(self._table.truths))
        for address in self._addresses():
            if address.field in skipping:
                continue
            if address.field == "probabilities":
                yield from map(address.at, truths)
            elif address.field in _BY_TRUTH_AND_ACTION:
                yield from (address.at(*place) for place in product(truths, self._table.columns))
            elif address.field == "likelihoods":
                places = np.ndindex(self._model.base.numbers(address).shape)
                yield from (address.at(*place) for place in places)
            else:
                yield address

    def _addresses(self) -> Iterator[Cell]:
        """The fields that can be varied. A lone probability is 1, and cannot move."""
        table = self._table
        if len(table.truths) > 1:
            yield Cell("probabilities")
        yield Cell("matrix")
        if table.effects is not None:
            yield from (Cell("worth"), Cell("effects"))
        if self._problem.objective.tolerance is not None:
            yield Cell("risk_tolerance")
        for at, test in enumerate(self._document.tests):
            yield Cell("price", test=at)
            if len(test.results) > 1:
                yield Cell("likelihoods", test=at)
            if test.extra:
                yield Cell("extra", test=at)
            if table.effects is not None:
                yield Cell("effect", test=at)

    def id_of(self, cell: Cell) -> str:
        return self._full_id(cell)

    def alias_of(self, cell: Cell) -> str | None:
        return self._short_id(cell) if len(self._document.tests) == 1 else None

    def _full_id(self, cell: Cell) -> str:
        test = "" if cell.test is None else self._document.tests[cell.test].name
        place = ":".join(self._names_at(cell))
        return {
            "probabilities": f"p:{place}",
            "matrix": f"cost:{place}",
            "effects": f"effect:{place}",
            "price": f"test:{test}:cost",
            "effect": f"test:{test}:effect",
            "likelihoods": f"likelihood:{test}:{place}",
            "extra": f"extra:{test}:{place}",
        }.get(cell.field, cell.field)

    def _short_id(self, cell: Cell) -> str | None:
        if cell.field == "likelihoods":
            return ":".join(["likelihood", *self._names_at(cell)])
        return "test:cost" if cell.field == "price" else None

    def _names_at(self, cell: Cell) -> list[str]:
        """The cell's truth, and then its action or result, as far as it has them."""
        names = [] if cell.row is None else [self._document.truths[cell.row]]
        if cell.column is None:
            return names
        if cell.field == "likelihoods":
            return [*names, self._document.tests[cell.test or 0].results[cell.column]]
        return [*names, self._document.actions[cell.column]]

    def why_not_an_input(self, wanted_id: str) -> str | None:
        for action, switch in zip(self._document.actions, self._document.switches, strict=True):
            if switch and wanted_id.endswith(f":{action}"):
                return f"the action {action} is switched off"
        return None

    def at(self, cell: Cell, absorber: int | None = None) -> Input | None:
        is_off = cell.field in _BY_TRUTH_AND_ACTION and cell.column not in self._action_in
        if is_off or cell.whole not in self._addresses():
            return None
        input_id, label = self.id_of(cell), self._label(cell)
        if cell.field == "probabilities":
            return probability_input(
                self._model, cell, input_id, label, self._table.truths, absorber
            )
        if cell.field == "likelihoods":
            results = self._document.tests[cell.test or 0].results
            return probability_input(self._model, cell, input_id, label, results, absorber)
        value = self._model.base.number_at(cell)
        role = _ROLES.get(cell.field, "cost")
        return Input(input_id, label, cell, role, value, *self._range(cell, value))

    def _label(self, cell: Cell) -> str:
        measure, names, tests = self._problem.measure, self._names_at(cell), self._document.tests
        test = tests[cell.test or 0].name if len(tests) > 1 else "the test"
        effect = self._document.effect_noun
        match cell.field:
            case "probabilities":
                return f"P({names[0]})"
            case "matrix":
                return measure.heading(f"{capitalised(measure.noun)} of {names[1]} if {names[0]}")
            case "effects":
                return f"Effect of {names[1]} if {names[0]} ({effect})"
            case "worth":
                return measure.heading(f"Worth of one unit of {effect}")
            case "risk_tolerance":
                return measure.heading("Risk tolerance")
            case "price":
                return measure.heading(f"Price of {test}")
            case "effect":
                return f"Effect of {test} ({effect})"
            case "extra":
                return measure.heading(f"Change by {test} to {names[1]} if {names[0]}")
        label = f"P({names[1]} | {names[0]})"
        if self._model.base.numbers(cell.whole).shape == (2, 2) and cell.column == cell.row:
            label = f"{'Specificity' if cell.row else 'Sensitivity'}, {label}"
        return f"{test}: {label}" if len(tests) > 1 else label

    def _range(self, cell: Cell, value: float) -> tuple[float, float]:
        numbers = self._model.base.numbers(cell.whole)
        match cell.field:
            case "matrix":
                return self._cost_range(cell, value)
            case "effects" | "extra":
                return default_range(value, float(np.nanmax(np.abs(numbers[cell.row]))))
            case "price":
                return default_range(value, self._problem.perfect_information())
            case "worth":
                return default_range(value, 1.2 * self._last_icer_within(_WORTH_REACH * value))
            case "risk_tolerance":
                high = default_range(2 * value, 2 * float(np.ptp(self._problem.costs)))[1]
                return min(high / 100, value / 2), high
        return default_range(value, 0.0)

    def _last_icer_within(self, reach: float) -> float:
        """Of acting at once, which needs no search. A reach of 0 sets no bound."""
        icers = [each.icer for each in frontier_of_final_moves(self._problem) if each.icer]
        return max((icer for icer in icers if icer <= reach or not reach), default=0.0)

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
