"""A table and its steps have one answer, unless the user was told first."""

from dataclasses import replace
from random import Random

import pytest

from engine.document import editing
from engine.kinds.registry import study_of
from engine.kinds.steps import conversion
from tests import samples

TABLES = [path.stem for path in samples.EXAMPLES if samples.example(path.stem).kind == "table"]


def random_table(random):
    table = samples.table(random)
    truths, actions = len(table["truths"]), table["actions"]

    def grid(cells=(-3, 0, 1, 2, 6)):
        return [[random.choice(cells) for _ in actions] for _ in range(truths)]

    table["matrix"] = grid((-3, 0, 1, 2, 6, "=truth * 2 - action", "=action_rank - truth_rank * k"))
    table["variables"] = [{"name": "k", "value": 1.5}]
    if random.random() < 0.3:
        table["risk_tolerance"] = 4
    if random.random() < 0.3:
        table["effects"] = {"matrix": grid(), "worth": 2}
    if len(actions) > 2 and random.random() < 0.3:
        table["off"] = actions[1:2]
    table["tests"] = []
    for at in range(random.choice([0, 0, 1, 1, 2])):
        test = {
            "name": f"T{at}",
            "results": ["r0", "r1", "r2"],
            "likelihoods": [samples.shares(random, 3) for _ in range(truths)],
            "cost": random.choice([0, 0.1, -0.1, "=k / 10", "1/8"]),
        }
        if random.random() < 0.3:
            test["extra"] = grid((-1, 0, 1))
        if random.random() < 0.3:
            test["unlocks"] = actions[1:][-1:]
        if "effects" in table:
            test["effect"] = 0.1
        table["tests"].append(test)
    return samples.document(table | {"most_tests": 1})


def value(document):
    study = study_of(document)
    assert study.problem, study.errors
    return study.problem.value(study.problem.decision)


def first_moves(document):
    problem = study_of(document).problem
    return {problem.name(move): problem.value(move) for move in problem.first_moves()}


@pytest.mark.parametrize("seed", range(80))
def test_each_way_in_keeps_the_answer_and_opens_a_cell(seed):
    table = random_table(Random(seed))
    by_action, *others = conversion.commands(table)
    for command in (by_action, *others):
        steps, same = command.edit(table), table.without_tests() if command is by_action else table
        assert steps.has(command.opens)
        assert value(steps) == pytest.approx(value(same))
        if not same.tests:
            assert first_moves(steps) == pytest.approx(first_moves(same))
    assert others[0].opens.owner == len(others[0].edit(table).steps) - 1
    assert ("T0" in by_action.warning) == bool(table.tests)


@pytest.mark.parametrize("name", TABLES)
def test_an_example_keeps_its_answer_or_says_why_not(name):
    table = samples.example(name)
    command = conversion.commands(table)[1]
    if table.cases:
        assert "the file of cases will be left out" in command.warning
    elif len(table.tests) > 1:
        assert "offered once, in the order listed" in command.warning
        assert value(command.edit(table)) >= value(table) - 1e-6
    else:
        assert value(command.edit(table)) == pytest.approx(value(table), rel=2e-3)


def test_an_uncertain_price_of_a_payoff_is_taken_off():
    table = samples.example("23")
    for price in ("5 to 15", "=normal(10, 2)", "3 of 10"):
        priced = replace(table, tests=(replace(table.tests[0], price=price),))
        assert value(conversion.to_steps(priced)) == pytest.approx(value(priced))


def test_scenarios_become_steps_too():
    steps = conversion.to_steps(editing.kept(samples.example("11"), "Base"))
    assert steps.scenarios[0].document == editing.inputs_of(steps)
