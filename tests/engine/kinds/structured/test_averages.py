"""The answer is the output that is best on average over the uncertain inputs, or a refusal."""

import json
from fractions import Fraction as F
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats

import engine
from engine.analysis.uncertainty.simulation import simulate
from engine.core.findings import Cell
from engine.reporting.structured.decoder_reports import compare_report, paths_report
from tests import oracle, samples
from tests.engine.cases.policy.structured.batches import (
    label_batch,
    label_decider,
    sequence_decider,
)
from tests.engine.kinds.structured.problems import LOSSES, SOURCES, chain, labels

NODES, WEIGHTS = np.polynomial.legendre.leggauss(10)
# What is typed, and the values and weights of its quadrature.
SPREADS = {
    "5% to 95%": (0.5 + 0.45 * NODES, WEIGHTS / 2),
    "2 of 5": ((NODES + 1) / 2, WEIGHTS / 2 * stats.beta(2, 3).pdf((NODES + 1) / 2)),
}


def problem_with(source, loss, x, square, cost):
    """`x` is in several cells, `square` is its square, and `cost` is ten times it."""
    rest = (lambda *parts: "#") if isinstance(x, str) else (lambda *parts: 1 - sum(parts))
    probabilities = {
        "marginals": [x, square, x],
        "joint": [["110", square], ["001", F(1, 20)], ["010", rest(square, F(1, 20))]],
        "chain": {
            "start": [F(1, 2), F(1, 2)],
            "transitions": [[x, rest(x)], [F(1, 4), F(3, 4)]],
            "evidence": [[3, 1], [square, 1], [4, 1]],
        },
    }
    return {
        "kind": "structured",
        "positions": ["a", "b", "c"],
        source: probabilities[source],
        "loss": loss,
        "costs": [{"fp": 3, "fn": cost}, {"fp": cost, "fn": 4}, {"fp": 1, "fn": 1}],
        "rules": [{"at_most": 2}],
    }


def with_a_variable(source, loss, spread):
    typed = problem_with(source, loss, "=x", "=x^2", "=10*x")
    return typed | {"variables": [{"name": "x", "value": spread}]}


def risks_by_node(source, loss, spread, change=lambda problem: problem):
    xs = [F(x) for x in SPREADS[spread][0]]
    each = [change(problem_with(source, loss, x, x * x, 10 * x)) for x in xs]
    return [oracle.structured_risks(problem) for problem in each]


def mean_risks(*arguments):
    by_node, weights = risks_by_node(*arguments), SPREADS[arguments[2]][1]
    return {y: weights @ [float(risks[y]) for risks in by_node] for y in by_node[0]}


def assert_risks(problem, expected):
    found = {y: problem.value(problem.option_named(y)) for y in expected}
    assert found == pytest.approx(expected, rel=2e-3)
    assert expected[problem.name(problem.decision)] == pytest.approx(min(expected.values()))


@pytest.mark.parametrize(("source", "loss", "spread"), list(product(SOURCES, LOSSES, SPREADS)))
def test_a_shared_variable_is_averaged_over(source, loss, spread):
    study = samples.study(with_a_variable(source, loss, spread))
    assert_risks(study.valid, mean_risks(source, loss, spread))


@pytest.mark.parametrize("source", SOURCES)
def test_a_what_if_keeps_the_other_inputs_uncertain(source):
    def dearer(problem):
        return problem | {"costs": [*problem["costs"][:2], {"fp": 1, "fn": 9}]}

    study = samples.study(with_a_variable(source, "costs", "5% to 95%"))
    assert_risks(
        study.at({Cell("costs", 2, 2): 9}), mean_risks(source, "costs", "5% to 95%", dearer)
    )


@pytest.mark.parametrize("loss", LOSSES)
def test_separate_ranges_in_labels_are_exact_at_their_means(loss):
    costs = [{"fp": "1 to 3", "fn": 1}, {"fp": 1, "fn": "2 to 6"}]
    found = engine.report(labels(["10% to 50%", "3 of 4"], loss=loss, costs=costs))
    means = labels([F(3, 10), F(3, 4)], loss=loss, costs=[{"fp": 2, "fn": 1}, {"fp": 1, "fn": 4}])
    assert found["actions"] == pytest.approx(oracle.structured_risks(means), rel=1e-12)


def test_only_a_margin_within_the_error_of_the_draws_is_too_close_to_call():
    problem = samples.study(with_a_variable("chain", "exact", "5% to 95%")).valid
    best, second = problem.ranked(2)
    risks = mean_risks("chain", "exact", "5% to 95%")
    missed = problem.margin(second, best) - risks[problem.name(second)] + risks[problem.name(best)]
    assert abs(missed) / 2 < problem.error_of_margin(second, best) < 1e-4


def long_chain(loss):
    return chain([0.5, 0.5], [["5% to 95%", "#"], [0.3, 0.7]], [[2, 1], [1, 1]] * 10, loss)


def test_a_long_chain_is_averaged_under_hamming_loss():
    def marginals(x):
        certain = long_chain("hamming")
        certain["chain"]["transitions"][0][0] = float(x)
        return samples.study(certain).valid.distribution.marginals

    nodes, weights = np.polynomial.legendre.leggauss(30)
    mean = np.tensordot(weights / 2, [marginals(0.5 + 0.45 * node) for node in nodes], 1)
    found = engine.report(long_chain("hamming"))
    assert found["expected"] == pytest.approx(mean.min(axis=1).sum(), rel=1e-3)
    assert found["decoders"]["joint_map"] is None
    problem = samples.study(long_chain("hamming")).valid
    for report in (compare_report, paths_report):
        assert report(problem).headline.startswith("Every goal that can be worked out")


def test_outputs_that_often_win_are_shown_though_they_are_poor_on_average():
    simulation = simulate(samples.study(long_chain("hamming")), 1_000)
    names = map(simulation.problem.name, simulation.valuation.options)
    assert dict(zip(names, simulation.chances, strict=True))["A" * 20] > 0.25


def test_too_many_outputs_to_average_are_refused_by_the_name_of_the_input():
    with pytest.raises(
        engine.InputError, match=r"going from A to A only where .* 4,096"
    ) as refusal:
        engine.report(long_chain("exact"))
    assert refusal.value.findings[0].cells == (Cell("transitions", 0, 0),)


def test_the_worth_of_learning_a_chain_agrees_with_quadrature(monkeypatch):
    midpoints = 0.05 + 0.9 * (np.arange(60) + 0.5) / 60
    monkeypatch.setitem(SPREADS, "5% to 95%", (midpoints, np.full(60, 1 / 60)))
    arguments = "chain", "costs", "5% to 95%"
    informed = np.mean([float(min(risks.values())) for risks in risks_by_node(*arguments)])
    simulation = simulate(samples.study(with_a_variable(*arguments)), 20_000)
    evpi = min(mean_risks(*arguments).values()) - informed
    assert simulation.evpi == pytest.approx(evpi, rel=0.03)


def test_a_case_has_its_own_probabilities_and_the_average_costs():
    problem = labels(["=x"], loss="costs", costs=[{"fp": 100, "fn": "=9*x^2"}])
    decider = label_decider(problem | {"variables": [{"name": "x", "value": "0 to 1"}]})
    assert decider.priced(label_batch([[0.5]])).decide().risk == pytest.approx([1.5], rel=1e-4)


def test_a_cost_that_uses_a_column_is_averaged_for_each_case(tmp_path, minrisk):
    problem = labels([0.5], loss="costs", costs=[{"fp": 100, "fn": "=max(0, amount - cover)"}])
    problem |= {"format": 3, "variables": [{"name": "cover", "value": "0 to 100"}]}
    saved, cases, decided = (tmp_path / name for name in ("p.json", "cases.csv", "out.csv"))
    saved.write_text(json.dumps(problem))
    cases.write_text("Y0,amount\n0.5,20\n0.5,50\n0.1,300\n")
    minrisk("decide", saved, cases, "-o", decided)
    expected = pl.read_csv(decided)["expected"].to_list()
    assert expected == pytest.approx([0.5 * 2, 0.5 * 12.5, 0.1 * 250], rel=1e-3)


def test_an_uncertain_chain_is_refused_over_a_file():
    with pytest.raises(
        engine.InputError, match="averaged over the probability of going from A to A"
    ):
        sequence_decider(long_chain("hamming"))


@pytest.mark.parametrize("loss", LOSSES)
def test_a_joint_table_of_counts_or_of_rescaled_ranges_is_averaged(loss):
    def joint(*shares):
        rows = [list(row) for row in zip(["00", "01", "11"], shares, strict=False)]
        problem = labels([0, 0], loss=loss, joint=rows, costs=[{"fp": 1, "fn": 2}] * 2)
        return {key: value for key, value in problem.items() if key != "marginals"}

    counted = oracle.structured_risks(joint(F(2, 10), F(3, 10), F(5, 10)))
    assert engine.report(joint("2 of 10", "3 of 10", "5 of 10"))["actions"] == pytest.approx(
        counted
    )
    first, second = 0.3 + 0.25 * NODES[:, None], 0.7 + 0.1 * NODES
    share = F(WEIGHTS @ (first / (first + second)) @ WEIGHTS / 4)
    rescaled = oracle.structured_risks(joint(share, 1 - share))
    found = engine.report(joint("5% to 55%", "60% to 80%"))["actions"]
    assert found == pytest.approx(rescaled, rel=1e-3)
