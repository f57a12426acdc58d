"""Turns a decision table into steps with the same answer, and says what cannot be carried over."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

from engine.core import numbers
from engine.core.findings import Cell, InputError
from engine.core.formulas import parsing
from engine.core.ties import without_noise
from engine.core.wording import capitalised, listed
from engine.document.document import Column, Document, Grid, Scenario
from engine.document.sheet import Command
from engine.kinds.steps import edits
from engine.kinds.steps.document import (
    NOT_ON_OFFER,
    Clause,
    StepsDocument,
    TypedStep,
    name_in_formulas,
    situation_of,
)
from engine.kinds.table.document import TableDocument, TypedTest
from engine.kinds.table.layout import TableLayout
from engine.model.fields import number_in
from engine.model.study import Study


def commands(table: TableDocument) -> list[Command]:
    """Returns the three ways from a table into steps."""
    last = _step_count(table)
    ways: list[tuple[str, str, Callable[[TableDocument], StepsDocument], Cell]] = [
        (
            "Chances depend on the action",
            "Give each action its own probabilities, as when a lower bid wins more often.",
            with_chances_by_action,
            Cell("chances", 0, 0, owner=1),
        ),
        (
            "Another uncertain event",
            "Something else may happen too, with chances and amounts of its own.",
            with_another_event,
            Cell("name", owner=last),
        ),
        (
            "A later decision",
            "Choose again once you know more, as in building small and expanding later.",
            with_later_decision,
            Cell("name", owner=last),
        ),
    ]
    return [
        Command(
            label,
            f"{tip} The table becomes a list of steps.",
            convert,
            adds=True,
            warning=" ".join(losses(table, keeps_tests=convert is not with_chances_by_action)),
            opens=cell,
        )
        for label, tip, convert, cell in ways
    ]


def with_chances_by_action(table: TableDocument) -> StepsDocument:
    """A test tells of a truth that is settled before acting, so the tests are left out."""
    document = to_steps(table.without_tests())
    return edits.depend_on(document, 1, "chances", [document.steps[0].name])


def with_another_event(table: TableDocument) -> StepsDocument:
    document = to_steps(table)
    last = len(document.steps)
    even = {Cell("chances", 0, 0, last): "50%"}
    return edits.insert_step(document, at=last, step_type="chance").edited(even)


def with_later_decision(table: TableDocument) -> StepsDocument:
    document = to_steps(table)
    return edits.insert_step(document, at=len(document.steps), step_type="choice")


def losses(table: TableDocument, keeps_tests: bool) -> list[str]:
    """Returns a sentence for each thing in the table that its steps would not have."""
    found = []
    kept = table if keeps_tests else table.without_tests()
    if table.tests and not keeps_tests:
        found.append(
            f"A test tells of a {table.truth_noun} that no action can change, so "
            f"{listed([test.name for test in table.tests])} will be left out."
        )
    groups = _test_groups(kept)
    is_repeated = any(test.times.strip() != "1" for group in groups for test in group)
    if len(groups) > 1 or (is_repeated and table.most_tests.strip() != "1"):
        cap = ", and with no cap on their number" if table.most_tests.strip() else ""
        found.append(
            "Steps come in one order, so each test will be offered once, in the order listed"
            f"{cap}. The best plan may change."
        )
    if off := [name for at, name in enumerate(table.actions) if at not in _actions_kept(kept)]:
        found.append(f"{listed(off)} cannot be chosen now, and will be left out.")
    if table.has_weights:
        found.append("The probabilities will become plain numbers, in place of their formula.")
    if table.cases:
        found.append("Steps decide one case at a time, so the file of cases will be left out.")
    return found


def _actions_kept(table: TableDocument) -> list[int]:
    opened = {at for group in _test_groups(table) for test in group for at in _unlocked(test)}
    return [
        at
        for at, switch in enumerate(table.switches)
        if not switch and (at in opened or not table.needs_a_test(at))
    ]


def _unlocked(test: TypedTest) -> list[int]:
    return [at for at, tick in enumerate(test.unlocks) if tick]


def _test_groups(table: TableDocument) -> list[list[TypedTest]]:
    """Returns the tests that can be taken, in groups of which at most one is."""
    cap = table.most_tests.strip()
    tests = [test for test in table.tests if "0" not in (test.times.strip(), cap)]
    return [tests] if cap == "1" and tests else [[test] for test in tests]


def _step_count(table: TableDocument) -> int:
    groups = _test_groups(table)
    tests = [test for group in groups for test in group]
    is_gated = any(map(_unlocked, tests))
    return 2 + len(groups) + len(tests) + sum(bool(test.extra) for test in tests) + is_gated


def to_steps(table: TableDocument) -> StepsDocument:
    """Returns the same problem as steps, but for its `losses`."""
    return StepsDocument(
        title=table.title,
        notes=table.notes,
        unit=table.unit,
        variables=table.variables,
        scenarios=tuple(Scenario(s.name, _scenario_as_steps(s.document)) for s in table.scenarios),
        memo=table.memo,
        draws=table.draws,
        steps=_Builder(table).steps(),
        objective=table.objective,
        risk_tolerance=table.risk_tolerance,
        has_effects=bool(table.effects),
        effect_name=table.effect_name,
        worth=table.worth,
    )


def _scenario_as_steps(inputs: Document) -> Document:
    """A scenario that would lose something stays a table."""
    if isinstance(inputs, TableDocument) and not losses(inputs, keeps_tests=True):
        return to_steps(inputs)
    return inputs


class _Builder:
    def __init__(self, table: TableDocument) -> None:
        self._table = table
        self._columns = _actions_kept(table)
        if not self._columns:
            raise InputError("Every action is switched off; switch one on first.")
        self._variables = {row[0] for row in table.variables}
        self._names = set(self._variables)
        self._truth = self._claim(capitalised(table.truth_noun))
        self._action = self._claim("Action")
        self._truths = tuple(map(str.strip, table.truths))
        self._actions = tuple(table.actions[at].strip() for at in self._columns)
        self._by_truth = tuple(situation_of({self._truth: truth}) for truth in self._truths)

    def _claim(self, wanted: str) -> str:
        name = edits.unused_name(wanted, self._names)
        self._names.add(name)
        return name

    def steps(self) -> tuple[TypedStep, ...]:
        table = self._table
        truth = TypedStep(
            name=self._truth, type="chance", options=self._truths, chances=(self._chances(),)
        )
        action = TypedStep(name=self._action, type="choice", options=self._actions)
        outcomes = {"amounts": table.matrix} | ({"effects": table.effects} if table.effects else {})
        if groups := _test_groups(table):
            return (replace(truth, type="hidden"), *self._with_tests(groups, action, outcomes))
        by_action = tuple(situation_of({self._action: name}) for name in self._actions)
        for field, grid in outcomes.items():
            truth = truth.with_grid(field, tuple(zip(*self._cells(grid), strict=True)), by_action)
        return action, truth

    def _with_tests(
        self, groups: Sequence[Sequence[TypedTest]], action: TypedStep, outcomes: dict[str, Grid]
    ) -> list[TypedStep]:
        before, extras, gates = [], [], {}
        for tests in groups:
            choice = self._test_choice(tests)
            before.append(choice)
            if any(map(_unlocked, tests)):
                opened = [[], *map(_unlocked, tests)]
                gates[choice.name] = dict(zip(choice.options, opened, strict=True))
            for test in tests:
                only_if = ((Clause(choice.name, (test.name.strip(),)),),)
                before.append(replace(self._test_result(test), only_if=only_if))
                if test.extra:
                    extra = self._amount_step(f"Added by {test.name}", {"amounts": test.extra})
                    extras.append(replace(extra, only_if=only_if))
        if gates:
            # What is on offer cannot hang on the truth, so the amounts get a step of their own.
            total = self._amount_step(capitalised(self._table.objective), outcomes)
            return [*before, self._gated(action, gates), total, *extras]
        for field, grid in outcomes.items():
            action = action.with_grid(field, self._cells(grid), self._by_truth)
        return [*before, action, *extras]

    def _test_choice(self, tests: Sequence[TypedTest]) -> TypedStep:
        names = [test.name.strip() for test in tests]
        prices = [test.price for test in tests]
        if self._table.objective == "payoff":
            prices = list(map(_negated, prices))
        return TypedStep(
            name=self._claim("Find out"),
            type="choice",
            options=(edits.unused_name("No test", names), *names),
            amounts=(("0", *prices),),
            effects=(("0", *(test.effect for test in tests)),) if self._table.effects else (),
        )

    def _test_result(self, test: TypedTest) -> TypedStep:
        rows = enumerate(test.likelihoods)
        return TypedStep(
            name=self._claim(f"{test.name.strip()} result"),
            type="chance",
            options=test.results,
            chances=tuple(tuple(self._cell(text, truth) for text in row) for truth, row in rows),
            chances_if=self._by_truth,
        )

    def _gated(self, action: TypedStep, gates: dict[str, dict[str, list[int]]]) -> TypedStep:
        """`gates` has the actions that each option of each choice of a test opens."""
        rows, situations = [], []
        for options in product(*gates.values()):
            taken = dict(zip(gates, options, strict=True))
            opened = {at for name, option in taken.items() for at in gates[name][option]}
            barred = [self._table.needs_a_test(at) and at not in opened for at in self._columns]
            rows.append(tuple(NOT_ON_OFFER if is_barred else "0" for is_barred in barred))
            situations.append(situation_of(taken))
        return action.with_grid("amounts", tuple(rows), tuple(situations))

    def _amount_step(self, name: str, grids: dict[str, Grid]) -> TypedStep:
        step = TypedStep(name=self._claim(name), type="amount")
        situations = tuple(
            situation_of({self._truth: truth, self._action: action})
            for truth, action in product(self._truths, self._actions)
        )
        for field, grid in grids.items():
            rows = tuple((text,) for row in self._cells(grid) for text in row)
            step = step.with_grid(field, rows, situations)
        return step

    def _chances(self) -> Column:
        table = self._table
        if not table.has_probabilities:
            return (f"1/{len(table.truths)}",) * len(table.truths)
        if not table.has_weights:
            return tuple(self._cell(text, truth) for truth, text in enumerate(table.probabilities))
        study = Study(table, TableLayout, {})
        if study.problem is None:
            raise InputError("The probabilities come from a formula; correct the table first.")
        shares = (study.value_at(Cell("probabilities", at)) for at in range(len(table.truths)))
        return tuple(numbers.to_text(without_noise(share or 0.0)) for share in shares)

    def _cells(self, grid: Grid) -> Grid:
        return tuple(
            tuple(self._cell(row[action], truth, action) for action in self._columns)
            for truth, row in enumerate(grid)
        )

    def _cell(self, text: str, truth: int, action: int | None = None) -> str:
        """Returns the text without the words by which a table's formula names a row or column."""
        if not text.startswith("="):
            return text
        words = {"truth_rank": str(truth + 1)}
        if action is None:
            if (value := number_in(self._truths[truth])) is not None:
                words["truth"] = f"({numbers.to_text(value)})"
        else:
            words["truth"] = name_in_formulas(self._truth)
            words |= {"action": name_in_formulas(self._action), "action_rank": str(action + 1)}
        return parsing.renamed(
            text, {w: new for w, new in words.items() if w not in self._variables}
        )


def _negated(text: str) -> str:
    """Returns the text of a price as a payoff."""
    text = text.strip()
    if text.startswith("="):
        return f"=-({text[1:]})"
    if text in ("", "0"):
        return text
    pair = numbers.paired(text)
    if pair and pair.word == "to":
        return f"{_negated(pair.second)} to {_negated(pair.first)}"
    if pair and pair.word == "of":
        return f"=-beta({pair.first}, {pair.second} - {pair.first})"
    return text[1:] if text[0] in "-−" else f"-{text.removeprefix('+')}"
