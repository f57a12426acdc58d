"""A decision table as typed, with its tests, its risk tolerance and its second outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.core import limits
from engine.core.findings import Cell
from engine.core.wording import Measure, capitalised, number
from engine.document.axes import Axis, Order, blank_like, reordered_fields
from engine.document.document import VARIABLES, Column, Document, Grid, Names, Trait
from engine.kinds.table.fields import FIELDS, OF_A_TEST, OF_THE_TABLE, along

_FIRST_STEPS = (
    "1. Name what may happen, and say how likely each is.\n\n"
    "2. Name the actions that you can choose between.\n\n"
    "3. Fill in what each action costs, or pays, in each case.\n\n\n"
    "The best choice, and what would change it, appear as you type.\n"
    "You can also paste a whole table from a spreadsheet."
)
_AXES = {
    "variables": VARIABLES,
    "truths": Axis(
        "truth", limits.TABLE_SIDE, ("truths", *along(OF_THE_TABLE, "truths", 0)), stem="Truth "
    ),
    "actions": Axis(
        "action",
        limits.TABLE_SIDE,
        ("actions", "switches"),
        along(OF_THE_TABLE, "actions", 1),
        stem="Action ",
    ),
}
# The fields of each test that follow the table's own axes, and its own.
_AXES_IN_A_TEST = {
    "truths": Axis("truth", limits.TABLE_SIDE, along(OF_A_TEST, "truths", 0)),
    "actions": Axis("action", limits.TABLE_SIDE, ("unlocks",), along(OF_A_TEST, "actions", 1)),
}
_RESULTS = Axis(
    "result", limits.SYMBOLS, ("results",), along(OF_A_TEST, "results", 1), stem="Result "
)


@dataclass(frozen=True, kw_only=True)
class TypedTest:
    name: str
    results: Column
    # By truth and result.
    likelihoods: Grid
    # For each action, some text if it exists only after this test.
    unlocks: Column
    price: str = OF_A_TEST["price"].default
    times: str = OF_A_TEST["times"].default
    # By truth and action, if taking the test changes the costs.
    extra: Grid = ()
    effect: str = OF_A_TEST["effect"].default


def results_axis(test: int) -> str:
    """Returns the name of the axis along which a test's results lie."""
    return f"results of test {test}"


@dataclass(frozen=True, kw_only=True)
class TableDocument(Document):
    kind = "table"
    numeric_fields = tuple(FIELDS)
    cost_fields = tuple(
        name for name, own in FIELDS.items() if own.role not in (None, "probability")
    )

    truths: Column
    probabilities: Column
    actions: Column
    # For each action, some text if it is switched off.
    switches: Column
    matrix: Grid
    objective: str = "cost"
    # Tells probabilities that were left out on purpose from blanks that are mistakes.
    probabilities_optional: bool = False
    # Whether one formula gives every truth a weight, to be rescaled so that they sum to 1.
    has_weights: bool = False
    tests: tuple[TypedTest, ...] = ()
    # Blank for no cap.
    most_tests: str = ""
    # None until one is added, so that a blank is a mistake.
    risk_tolerance: str | None = None
    # The second outcome, by truth and action, if there is one.
    effects: Grid = ()
    effect_name: str = ""
    worth: str = ""

    @property
    def axes(self) -> Mapping[str, Axis]:
        tests = range(len(self.tests))
        return _AXES | {results_axis(test): replace(_RESULTS, owner=test) for test in tests}

    @property
    def names(self) -> Names:
        return Names(classes=self.truths, actions=self.actions)

    @property
    def traits(self) -> Trait:
        own = {
            Trait.PLAN: self.tests,
            Trait.SECOND_OUTCOME: self.effects,
            Trait.TOLERANCE: self.risk_tolerance is not None,
            Trait.TWO_CLASSES: len(self.truths) == 2,
        }
        return super().traits | Trait.TREE | Trait.among(own)

    @property
    def first_steps(self) -> str:
        return "" if any(map(any, self.matrix)) else _FIRST_STEPS

    @property
    def has_probabilities(self) -> bool:
        return not self.probabilities_optional or any(self.probabilities)

    @property
    def effect_noun(self) -> str:
        return self.effect_name.strip() or "effect"

    @property
    def cost_formula(self) -> str:
        """The formula that every cost has, if they share one. New rows and columns take it too."""
        first = self.matrix[0][0] if self.matrix[0] else ""
        is_lone = len(self.truths) == len(self.actions) == 1
        if is_lone or not first.startswith("="):
            return ""
        return first if all(row.count(first) == len(row) for row in self.matrix) else ""

    @property
    def weight_formula(self) -> str:
        return self.probabilities[0] if self.has_weights else ""

    def edited(self, edits: Mapping[Cell, str]) -> Self:
        document = super().edited(edits)
        if not self.has_weights:
            return document
        formula, *others = set(document.probabilities)
        return replace(document, has_weights=formula.startswith("=") and not others)

    def needs_a_test(self, action: int) -> bool:
        return any(test.unlocks[action] for test in self.tests)

    def optional_parts(self) -> dict[str, list[str]]:
        return super().optional_parts() | {
            "test": [test.name for test in self.tests],
            "extra table": [test.name for test in self.tests if test.extra],
            "risk tolerance": [] if self.risk_tolerance is None else [""],
            "second outcome": [self.effect_name] if self.effects else [],
        }

    def with_objective(self, objective: str) -> Self:
        return replace(self, objective=objective)

    def without_tests(self) -> Self:
        if not self.tests:
            return self
        switches = (
            "off" if self.needs_a_test(action) else switch
            for action, switch in enumerate(self.switches)
        )
        return replace(self, tests=(), most_tests="", switches=tuple(switches))

    def stand_in(self, cell: Cell) -> str:
        return "no cap" if cell.field == "most_tests" else super().stand_in(cell)

    def contents(self, address: Cell) -> Any:
        return getattr(self if address.owner is None else self.tests[address.owner], address.field)

    def describe(self, cell: Cell) -> str:
        if cell.field in FIELDS:
            return self.worded(FIELDS[cell.field].description, cell)
        if cell.owner is not None:
            return self.worded(f"the {cell.field} of {{the_test}}", cell)
        return super().describe(cell)

    def read_out(self, cell: Cell, value: float) -> str:
        if cell.field not in ("matrix", "probabilities") or len(self.truths) == 1:
            return super().read_out(cell, value)
        truth = f"the {self.truth_noun} is {self.truths[cell.row or 0]}"
        if cell.field == "probabilities":
            return f"The probability that {truth} is {number(value, 10)}."
        measure, action = Measure(self.objective, self.unit), self.actions[cell.column or 0]
        return (
            f"If {truth} and you choose {action}, it {measure.verb}s {measure.amount(value, 10)}."
        )

    def worded(self, wording: str, cell: Cell) -> str:
        """Returns one of the wordings of a field's record, filled in for a cell."""
        return wording.format_map(self.names_at(cell))

    def names_at(self, cell: Cell) -> dict[str, str]:
        """Returns the names that a wording may use. With one truth, it goes without saying."""
        noun, has_truths = self.truth_noun, len(self.truths) > 1
        second_outcome = self.effect_name or "the second outcome"
        names = {
            "cost": self.objective,
            "Cost": capitalised(self.objective),
            "unit": f" ({self.unit})" if self.unit else "",
            "effect": self.effect_noun,
            "second_outcome": second_outcome,
            "Second_outcome": capitalised(second_outcome),
            "truth_noun": noun,
            "for_each_truth": f", for each {noun}" * has_truths,
        }
        axes = FIELDS[cell.field].axes if cell.field in FIELDS else ()
        if axes and cell.row is not None:
            names["truth"] = truth = self.truths[cell.row]
            names["when"] = f" when the {noun} is {truth}" * has_truths
            names["if_truth"] = f" if {truth}" * has_truths
        if "actions" in axes and cell.column is not None:
            names["action"] = self.actions[cell.column]
        return names if cell.owner is None else names | self._names_in_test(cell, "results" in axes)

    def _names_in_test(self, cell: Cell, is_by_result: bool) -> dict[str, str]:
        """An only test needs no name."""
        test, is_only = self.tests[cell.owner or 0], len(self.tests) == 1
        names = {
            "test": test.name,
            "the_test": "the test" if is_only else f"the test “{test.name}”",
            "test_or_the_test": "the test" if is_only else test.name,
            "which_test": "" if is_only else f"{test.name}: ",
            "its_results": "the test's results" if is_only else f"the results of “{test.name}”",
        }
        if is_by_result and cell.column is not None:
            is_accuracy = len(self.truths) == len(test.results) == 2 and cell.row == cell.column
            names["result"] = test.results[cell.column]
            names["accuracy"] = ("Specificity, " if cell.row else "Sensitivity, ") * is_accuracy
        return names

    def fields_in_use(self) -> list[Cell]:
        """Returns the numeric fields that the problem reads, in the order of its inputs."""

        def is_in_use(address: Cell) -> bool:
            if address.field == "worth":
                return bool(self.effects)
            if address.field == "most_tests":
                return bool(self.most_tests.strip())
            return self.contents(address) not in (None, ())

        return list(filter(is_in_use, self.numeric_addresses()))

    def names_along(self, axis: str, address: Cell) -> Column:
        """Returns the names of a field's rows or columns."""
        names: Column = self.contents(
            Cell(axis, owner=address.owner if axis == "results" else None)
        )
        return names

    def _with_contents(self, contents: Mapping[Cell, Any]) -> Self:
        tests, own = list(self.tests), {}
        for address, value in contents.items():
            if address.owner is None:
                own[address.field] = value
            else:
                tests[address.owner] = replace(tests[address.owner], **{address.field: value})
        return replace(self, tests=tuple(tests), **own)

    def numeric_addresses(self) -> list[Cell]:
        of_tests = [Cell(name, owner=at) for at in range(len(self.tests)) for name in OF_A_TEST]
        return [*map(Cell, OF_THE_TABLE), *of_tests]

    def _reordered(self, axis: str, order: Order) -> Self:
        spec = self.axes[axis]
        if spec.owner is not None:
            tests = list(self.tests)
            tests[spec.owner] = _reordered_test(tests[spec.owner], spec, order)
            return replace(self, tests=tuple(tests))
        if axis == "truths":
            spec = replace(spec, stem=f"{self.truth_noun.capitalize()} ")
        document = replace(self, **reordered_fields(self, spec, order, self._blank))
        if axis not in _AXES_IN_A_TEST:
            return document
        truths, actions = len(document.truths), len(document.actions)
        if formula := self.cost_formula:
            document = replace(document, matrix=((formula,) * actions,) * truths)
        if formula := self.weight_formula:
            document = replace(document, probabilities=(formula,) * truths)
        tests = [_reordered_test(test, _AXES_IN_A_TEST[axis], order) for test in self.tests]
        return replace(document, tests=tuple(tests))


def _reordered_test(test: TypedTest, axis: Axis, order: Order) -> TypedTest:
    fields = reordered_fields(test, axis, order, lambda name: blank_like(getattr(test, name)))
    return replace(test, **fields)
