"""Which numbers a table document needs, and the problem that they make."""

from functools import partial

import numpy as np

from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.wording import Measure, plural
from engine.kinds.table import states
from engine.kinds.table.document import TableDocument
from engine.kinds.table.inputs import TableInputs
from engine.kinds.table.problem import TableProblem
from engine.kinds.table.table import DecisionTable, Test
from engine.kinds.table.tree import shapes_of
from engine.model.checks import Checks
from engine.model.evaluation import Values
from engine.model.fields import ACTION, TRUTH, Domain, Field
from engine.model.layout import Layout
from engine.model.model import Model
from engine.model.objective import Objective


class TableLayout(Layout):
    def __init__(self, checks: Checks) -> None:
        document = checks.document
        assert isinstance(document, TableDocument)
        self.document = document
        # The columns of the actions that are switched on.
        self.columns = tuple(at for at, switch in enumerate(document.switches) if not switch)
        self._actions = tuple(document.actions[column] for column in self.columns)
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
            name, cell = test.name.strip(), Cell("name", test=at)
            if not name:
                checks.add(error(f"Test {at + 1} has no name.", cell))
            elif name in taken:
                message = f"The test “{name}” has the name of {taken[name]}; give it its own."
                checks.add(error(message, cell))
            taken[name] = "another test"
            checks.names(Cell("results", test=at), "result")

    def fields(self) -> list[Field]:
        document = self.document
        off = set(range(len(document.actions))) - set(self.columns)
        count = len(document.truths)
        equal = None if document.has_probabilities else np.full(count, 1 / count)
        by_truth = {TRUTH: document.truths}
        by_truth_and_action = partial(
            Field, unused_columns=off, places={**by_truth, ACTION: document.actions}
        )
        fields = [
            Field(
                Cell("probabilities"),
                Domain.PROBABILITY,
                "The probabilities",
                stand_in=equal,
                holds_weights=document.has_weights,
                places=by_truth,
            ),
            by_truth_and_action(Cell("matrix")),
        ]
        if document.effects:
            fields += [
                by_truth_and_action(Cell("effects")),
                Field(Cell("worth"), Domain.NOT_NEGATIVE),
            ]
        if document.risk_tolerance is not None:
            fields.append(Field(Cell("risk_tolerance"), Domain.POSITIVE))
        for at, test in enumerate(document.tests):
            whose = f"the results of “{test.name}”" if document.tests[1:] else "the test's results"
            subject = f"The probabilities of {whose} when the {document.truth_noun} is {{}}"
            fields += [
                Field(
                    Cell("likelihoods", test=at),
                    Domain.PROBABILITY,
                    subject,
                    document.truths,
                    places=by_truth,
                ),
                Field(Cell("price", test=at)),
                Field(Cell("times", test=at), Domain.COUNT),
                Field(Cell("effect", test=at)),
            ]
            if test.extra:
                fields.append(by_truth_and_action(Cell("extra", test=at)))
        if document.most_tests.strip():
            fields.append(Field(Cell("most_tests"), Domain.COUNT))
        return fields

    def problem(self, values: Values) -> TableProblem:
        document = self.document
        tests = tuple(self._test(at, values) for at in range(len(document.tests)))
        most_tests = sum(test.times for test in tests)
        if document.most_tests.strip():
            most_tests = min(most_tests, int(values.number_at(Cell("most_tests"))))
        table = DecisionTable(
            truths=document.truths,
            actions=self._actions,
            columns=self.columns,
            probabilities=values.numbers(Cell("probabilities")),
            amounts=self._by_action(values, Cell("matrix")),
            effects=self._by_action(values, Cell("effects")) if document.effects else None,
            tests=tests,
            most_tests=most_tests,
            actions_listed=len(document.actions),
            truth_noun=document.truth_noun,
            effect_name=document.effect_name.strip() or "effect",
        )
        if tests:
            states.require_within_limits(shapes_of(table), most_tests, sum(table.amounts.shape))
        return TableProblem(table, self._objective(values))

    def inputs(self, model: Model, problem: TableProblem) -> TableInputs:
        return TableInputs(self.document, model, problem)

    def _by_action(self, values: Values, address: Cell) -> Floats:
        numbers = values.numbers(address)
        return numbers if len(self.columns) == numbers.shape[1] else numbers[:, self.columns]

    def _objective(self, values: Values) -> Objective:
        document = self.document
        is_averse = document.risk_tolerance is not None
        return Objective(
            Measure(document.objective, document.unit),
            worth=values.number_at(Cell("worth")) if document.effects else 0.0,
            tolerance=values.number_at(Cell("risk_tolerance")) if is_averse else None,
        )

    def _test(self, at: int, values: Values) -> Test:
        typed = self.document.tests[at]
        times_cell, effect_cell = Cell("times", test=at), Cell("effect", test=at)
        times, effect = values.number_at(times_cell), values.number_at(effect_cell)
        if times > limits.TEST_REPEATS:
            message = f"A test may be taken at most {limits.TEST_REPEATS} times, not {times:,.0f}."
            raise InputError(error(message, times_cell))
        if effect and not self.document.effects:
            message = f"The test “{typed.name}” has an effect, but there is no second outcome."
            raise InputError(error(message, effect_cell))
        return Test(
            name=typed.name,
            results=typed.results,
            likelihoods=values.numbers(Cell("likelihoods", test=at)),
            price=values.number_at(Cell("price", test=at)),
            times=int(times),
            extra=self._by_action(values, Cell("extra", test=at)) if typed.extra else None,
            effect=effect,
            unlocks=np.array([bool(typed.unlocks[column]) for column in self.columns]),
        )
