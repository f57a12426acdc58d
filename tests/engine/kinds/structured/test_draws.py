"""Every feasible output competes in a draw."""

from random import Random

import numpy as np
import pytest

from engine.analysis.uncertainty.learning import worths
from engine.analysis.uncertainty.simulation import simulate
from engine.kinds.structured.decoders import trellis
from tests import oracle, samples
from tests.engine.kinds.structured.problems import labels


def feasible_outputs(problem):
    outputs = [y for y in oracle.outputs(problem) if oracle.is_feasible(problem, y)]
    symbols = problem.get("symbols", ["0", "1"])
    return np.array([[symbols.index(symbol) for symbol in output] for output in outputs])


@pytest.mark.parametrize(
    ("constraint", "symbols"),
    [
        *((rules, "01") for rules in ("", "list labels", "labels", "labels transitions")),
        *((rules, "BAC") for rules in ("", "list", "transitions")),
    ],
)
def test_the_least_total_and_its_ties_agree_with_trying_every_output(constraint, symbols):
    random, numbers = Random(constraint), np.random.default_rng(0)
    for _ in range(40):
        length = random.randint(1, 7 if symbols == "01" else 4)
        problem, other = (
            samples.structured(random, "marginals", "hamming", constraint, symbols, length)
            for _ in range(2)
        )
        problem["rules"] = problem.get("rules", []) + other.get("rules", [])
        outputs = feasible_outputs(problem)
        if len(outputs) == 0:
            continue
        scores = numbers.integers(-1, 3, (length, len(symbols), 20)).astype(float)
        totals = scores[np.arange(length), outputs].sum(axis=1)
        space = samples.study(problem).valid.space
        least, ways = trellis.build_trellis(space).least(scores, np.zeros(20))
        assert least.tolist() == totals.min(axis=0).tolist(), problem
        assert ways.tolist() == (totals == least).sum(axis=0).tolist(), problem


def test_a_hierarchy_under_a_limit_needs_no_solver():
    rules = [{"if": f"Y{child}", "then": f"Y{(child - 1) // 4}"} for child in range(1, 200)]
    problem = labels([0.4] * 200, rules=[*rules, {"at_most": 5}])
    assert trellis.build_trellis(samples.study(problem).valid.space).steps < 20_000


def test_a_huge_cost_that_is_not_paid_makes_no_ties():
    costs = [{"fp": 1, "fn": 1}, {"fp": 1e16, "fn": 1}]
    simulation = simulate(samples.study(labels(["0 to 0.8", 0], loss="costs", costs=costs)), 5_000)
    assert simulation.chances[:2] == pytest.approx([5 / 8, 3 / 8], abs=0.02)


def test_pairs_of_labels_are_worth_as_much_to_learn_together_as_apart():
    rules = [{"if": f"Y{label}", "then": f"Y{label + 1}"} for label in range(0, 30, 2)]
    simulation = simulate(samples.study(labels(["10% to 80%"] * 30, rules=rules)), 20_000)
    # What calling one label present saves, on a fine grid. Calling neither is best on average.
    saving = 2 * (0.1 + 0.7 * (np.arange(1000) + 0.5) / 1000) - 1

    def gain(label, consequence):
        return np.maximum(0, np.maximum(consequence, label + consequence)).mean()

    assert simulation.evpi == pytest.approx(15 * gain(saving[:, None], saving), rel=0.01)
    found = {worth.unknown.id: worth.evppi for worth in worths(simulation)}
    assert found["p:Y0"] == pytest.approx(gain(saving, saving.mean()), rel=0.1)
    assert found["p:Y1"] == pytest.approx(gain(saving.mean(), saving), rel=0.1)


@pytest.mark.parametrize("most_steps", [400_000, 0], ids=["at once", "each alone"])
def test_an_output_shares_a_draw_with_those_that_tie_and_are_not_shown(monkeypatch, most_steps):
    monkeypatch.setattr(trellis, "_MOST_STEPS", most_steps)
    rules = [{"if": "Y0", "then": "Y1"}, {"of": ["Y1", "Y2"], "at_most": 1}]
    problem = labels(["0.3 to 1", "0.2 to 0.6", "0.1 to 0.9", 0.5, 0.5], rules=rules)
    simulation = simulate(samples.study(problem), 200)
    present = np.vstack([*simulation.inputs.values(), np.full((2, 200), 0.5)])
    outputs = feasible_outputs(problem)
    risks = outputs @ (1 - present) + (1 - outputs) @ present
    wins = np.isclose(risks, risks.min(axis=0))
    shares = (wins / wins.sum(axis=0)).mean(axis=1)
    chances = dict(zip(map(bytes, outputs.tolist()), shares, strict=True))
    assert simulation.chances == pytest.approx([chances[y] for y in simulation.valuation.options])
    evpi = (risks[list(chances).index(simulation.problem.decision)] - risks.min(axis=0)).mean()
    assert simulation.evpi == pytest.approx(evpi)
