"""A decision table as typed, with its tests, its risk tolerance and its second outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.core import limits
from engine.core.findings import Cell
from engine.document.axes import Axis, Order, blank_like, reordered_fields
from engine.document.document import VARIABLES, Column, Document, Grid, Names, Trait

_TEST_NUMBERS = ("likelihoods", "price", "times", "extra", "effect")
_TABLE_NUMBERS = ("probabilities", "matrix", "most_tests", "risk_tolerance", "effects", "worth")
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
        "truth", limits.TABLE_SIDE, ("truths", "probabilities", "matrix", "effects"), stem="Truth "
    ),
    "actions": Axis(
        "action", limits.TABLE_SIDE, ("actions", "switches"), ("matrix", "effects"), stem="Action "
    ),
}
# The fields of each test that follow the table's own axes.
_AXES_IN_A_TEST = {
    "truths": Axis("truth", limits.TABLE_SIDE, ("likelihoods", "extra")),
    "actions": Axis("action", limits.TABLE_SIDE, ("unlocks",), ("extra",)),
}


@dataclass(frozen=True, kw_only=True)
class TypedTest:
    name: str
    results: Column
    # By truth and result.
    likelihoods: Grid
    # For each action, some text if it exists only after this test.
    unlocks: Column
    price: str = "0"
    times: str = "1"
    # By truth and action, if taking the test changes the costs.
    extra: Grid = ()
    effect: str = "0"


def results_axis(test: int) -> str:
    """Returns the name of the axis along which a test's results lie."""
    return f"results of test {test}"


@dataclass(frozen=True, kw_only=True)
class TableDocument(Document):
    kind = "table"
    numeric_fields = (*_TABLE_NUMBERS, *_TEST_NUMBERS)
    cost_fields = ("matrix", "effects", "worth", "price", "extra", "effect", "risk_tolerance")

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
        results = Axis("result", limits.SYMBOLS, ("results",), ("likelihoods",), stem="Result ")
        tests = range(len(self.tests))
        return _AXES | {results_axis(test): replace(results, test=test) for test in tests}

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
        return getattr(self if address.test is None else self.tests[address.test], address.field)

    def describe(self, cell: Cell) -> str:
        if cell.test is not None:
            return self._describe_in_test(cell, self.tests[cell.test])
        match cell.field:
            case "probabilities":
                return f"the probability of {self.truths[cell.row or 0]}"
            case "matrix":
                return f"the {self.objective} of {self._pairing(cell)}"
            case "effects":
                return f"the effect of {self._pairing(cell)}"
            case "worth":
                return f"the worth of one unit of {self.effect_name or 'the second outcome'}"
            case "risk_tolerance":
                return "the risk tolerance"
            case "most_tests":
                return "the cap on the number of tests"
        return super().describe(cell)

    def _describe_in_test(self, cell: Cell, test: TypedTest) -> str:
        name = f"the test “{test.name}”" if len(self.tests) > 1 else "the test"
        match cell.field:
            case "likelihoods":
                result, truth = test.results[cell.column or 0], self.truths[cell.row or 0]
                when = f"when the {self.truth_noun} is {truth}"
                return f"the probability of the result {result} of {name} {when}"
            case "extra":
                return f"what {name} adds to the {self.objective} of {self._pairing(cell)}"
            case "times":
                return f"the number of times that {name} may be taken"
        return f"the {cell.field} of {name}"

    def _pairing(self, cell: Cell) -> str:
        action, truth = self.actions[cell.column or 0], self.truths[cell.row or 0]
        return f"{action} when the {self.truth_noun} is {truth}"

    def _with_contents(self, contents: Mapping[Cell, Any]) -> Self:
        tests, own = list(self.tests), {}
        for address, value in contents.items():
            if address.test is None:
                own[address.field] = value
            else:
                tests[address.test] = replace(tests[address.test], **{address.field: value})
        return replace(self, tests=tuple(tests), **own)

    def numeric_addresses(self) -> list[Cell]:
        of_tests = [Cell(name, test=at) for at in range(len(self.tests)) for name in _TEST_NUMBERS]
        return [*map(Cell, _TABLE_NUMBERS), *of_tests]

    def _reordered(self, axis: str, order: Order) -> Self:
        spec = self.axes[axis]
        if spec.test is not None:
            tests = list(self.tests)
            tests[spec.test] = _reordered_test(tests[spec.test], spec, order)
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
