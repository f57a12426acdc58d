"""Which numbers a table document needs, and the problem that they make."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import numpy as np

from engine.core import limits
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.wording import Measure, plural
from engine.kinds.table import states
from engine.kinds.table.document import TableDocument
from engine.kinds.table.fields import FIELDS
from engine.kinds.table.inputs import TableInputs
from engine.kinds.table.problem import TableProblem
from engine.kinds.table.states import TestShape
from engine.kinds.table.tree import TableTree
from engine.model.averaging import Variant
from engine.model.checks import Checks
from engine.model.evaluation import Values
from engine.model.fields import Domain, Field, Heading
from engine.model.model import Model
from engine.trees.layout import TreeLayout
from engine.trees.problem import WORTH
from engine.trees.rollback import Objective, Rollback, Tree

_HEADINGS = {
    "truth": Heading(Cell("truths"), 0),
    "truth_rank": Heading(Cell("truths"), 0, is_rank=True),
    "action": Heading(Cell("actions"), 1),
    "action_rank": Heading(Cell("actions"), 1, is_rank=True),
}


class TableLayout(TreeLayout):
    def __init__(self, checks: Checks) -> None:
        document = checks.document
        assert isinstance(document, TableDocument)
        self.document = document
        # The columns of the actions that are switched on.
        self.columns = tuple(at for at, switch in enumerate(document.switches) if not switch)
        self.measure = Measure(document.objective, document.unit)
        self.effect_name = document.effect_noun
        self._trees: dict[tuple[int, ...], TableTree] = {}
        checks.names(Cell("truths"), document.truth_noun)
        checks.names(Cell("actions"), "action")
        self._check_tests(checks)
        if not self.columns:
            checks.add(error("Every action is switched off; switch one on.", Cell("actions", 0)))
        elif all(map(document.needs_a_test, self.columns)):
            message = "Every action needs a test first; leave one that can be chosen at once."
            checks.add(error(message, Cell("actions", 0)))
        if not document.has_probabilities:
            message = (
                "No probabilities are given, so a single case takes all "
                f"{plural(document.truth_noun)} as equally likely."
            )
            checks.add(Finding("equal_probabilities", message))

    def _check_tests(self, checks: Checks) -> None:
        taken = dict.fromkeys((name.strip() for name in self.document.actions), "an action")
        for at, test in enumerate(self.document.tests):
            name, cell = test.name.strip(), Cell("name", owner=at)
            if not name:
                checks.add(error(f"Test {at + 1} has no name.", cell))
            elif name in taken:
                message = f"The test “{name}” has the name of {taken[name]}; give it its own."
                checks.add(error(message, cell))
            taken[name] = "another test"
            checks.names(Cell("results", owner=at), "result")

    def fields(self) -> list[Field]:
        return [self._field_at(address) for address in self.document.fields_in_use()]

    def _field_at(self, address: Cell) -> Field:
        document, record = self.document, FIELDS[address.field]
        off = set(range(len(document.actions))) - set(self.columns)
        field = Field(
            address,
            record.domain,
            document.worded(record.distribution, address),
            document.truths if record.axes[1:] else (),
            unused_columns=off if "actions" in record.axes else (),
            headings={
                name: own for name, own in _HEADINGS.items() if own.address.field in record.axes
            },
            role=record.role,
            why_certain=record.why_certain,
        )
        if address.field != "probabilities":
            return field
        count = len(document.truths)
        equal = None if document.has_probabilities else np.full(count, 1 / count)
        return replace(field, stand_in=equal, holds_weights=document.has_weights)

    def tree(self, values: Values) -> TableTree:
        document = self.document
        times = [self._times(at, values) for at in range(len(document.tests))]
        key = self._most_tests(values), *times
        if key not in self._trees:
            shapes = tuple(map(TestShape, (len(test.results) for test in document.tests), times))
            states.require_within_limits(shapes, key[0], len(document.truths) + len(self.columns))
            self._trees[key] = TableTree(document, self.columns, times, key[0])
        return self._trees[key]

    def problem_of(
        self, variant: Variant, tree: Tree, objective: Objective, rollback: Rollback
    ) -> TableProblem:
        return TableProblem(self, variant, tree, objective, rollback)

    def inputs(self, model: Model, problem: TableProblem) -> TableInputs:
        return TableInputs(self.document, model, problem)

    def multiplies(self, cells: Collection[Cell], values: Values) -> bool:
        """A risk sums probability × likelihoods × outcome over truths and paths.

        So it is linear unless two of those factors move under one truth.
        """
        if any(cell.field in ("times", "most_tests") for cell in cells):
            return True
        if any(
            cell.field == "likelihoods" and not self.counts_once(cell, values) for cell in cells
        ):
            return True
        every_truth = range(len(self.document.truths))
        truths_by_factor: dict[Cell | None, set[int | None]] = defaultdict(set)
        for cell in cells:
            if cell.field in ("probabilities", "likelihoods"):
                truths_by_factor[cell.whole].add(cell.row)
            elif cell.row is not None:
                truths_by_factor[None].add(cell.row)
            elif cell == WORTH or self._most_tests(values) > 1:
                # With one test to a path, its price is paid for certain, and only shifts a risk.
                truths_by_factor[None].update(every_truth)
        return any(a & b for a, b in combinations(truths_by_factor.values(), 2))

    def counts_once(self, cell: Cell, values: Values) -> bool:
        if cell.owner is None:
            return True
        return min(self._times(cell.owner, values), self._most_tests(values)) <= 1

    def shapes_the_tree(self, variant: Variant) -> bool:
        counts = [own for own in variant.model.fields.values() if own.field.domain is Domain.COUNT]
        return any(own.names for own in counts)

    def _most_tests(self, values: Values) -> int:
        most = sum(self._times(at, values) for at in range(len(self.document.tests)))
        if self.document.most_tests.strip():
            return min(most, int(values.number_at(Cell("most_tests"))))
        return most

    def _times(self, test: int, values: Values) -> int:
        times_cell, effect_cell = Cell("times", owner=test), Cell("effect", owner=test)
        times = values.number_at(times_cell)
        if times > limits.TEST_REPEATS:
            message = f"A test may be taken at most {limits.TEST_REPEATS} times, not {times:,.0f}."
            raise InputError(error(message, times_cell))
        if not self.document.effects and values.number_at(effect_cell):
            name = self.document.tests[test].name
            message = f"The test “{name}” has an effect, but there is no second outcome."
            raise InputError(error(message, effect_cell))
        return int(times)
