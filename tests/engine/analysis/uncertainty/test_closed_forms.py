"""The draws against distributions and values of information that are known in closed form."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

from engine.analysis.uncertainty.simulation import chances_along, simulate
from engine.core.findings import Cell
from tests import samples


def gamble(cost, sure_cost=0, **more):
    """One certain truth, and a choice between a known cost and an uncertain one."""
    table = {"kind": "table", "truths": ["Any"], "probabilities": [1], "actions": ["Sure", "Risky"]}
    return table | {"matrix": [[sure_cost, cost]]} | more


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def normal_loss(mean, sd):
    """E[min(X, 0)] falls short of min(E[X], 0) by this much, for a normal X."""
    z = abs(mean) / sd
    return sd * (stats.norm.pdf(z) - z * stats.norm.sf(z))


_LOG_VARIANCE = math.log(1 + (30 / 50) ** 2)
DISTRIBUTIONS = {
    "80 to 140": stats.uniform(80, 60),
    "10% to 50%": stats.uniform(0.1, 0.4),
    "-5 to 3": stats.uniform(-5, 8),
    "12 of 80": stats.beta(12, 68),
    "0 of 20": stats.beta(0.5, 20.5),
    "20 of 20": stats.beta(20.5, 0.5),
    "=uniform(2, 9)": stats.uniform(2, 7),
    "=triangular(1, 2, 9)": stats.triang(1 / 8, 1, 8),
    "=pert(1, 2, 9)": stats.beta(1.5, 4.5, 1, 8),
    "=normal(-3, 2)": stats.norm(-3, 2),
    "=lognormal(50, 30)": stats.lognorm(_LOG_VARIANCE**0.5, 0, 50 * math.exp(-_LOG_VARIANCE / 2)),
    "=gamma(6, 3)": stats.gamma(4, scale=1.5),
    "=beta(2, 5)": stats.beta(2, 5),
}


@pytest.mark.parametrize(("text", "known"), DISTRIBUTIONS.items(), ids=list(DISTRIBUTIONS))
def test_every_distribution(text, known, minrisk):
    level = float(f"{known.ppf(0.3):.6g}")
    problem = gamble(text, level)
    assert minrisk("solve", problem).json["actions"]["Risky"] == pytest.approx(known.mean())
    (drawn,) = simulate(samples.study(problem)).inputs.values()
    assert stats.kstest(drawn, known.cdf).statistic < 0.006
    found = minrisk("uncertainty", problem).json
    risky, near = found["actions"]["Risky"], 0.04 * known.std()
    assert [risky["low"], risky["mean"], risky["high"]] == pytest.approx(
        [known.ppf(0.05), known.mean(), known.ppf(0.95)], abs=near
    )
    assert risky["chance_best"] == pytest.approx(0.3, abs=0.006)
    savings, _ = integrate.quad(known.cdf, known.ppf(1e-12), level)
    assert found["evpi"] == pytest.approx(savings, rel=0.03)


@pytest.mark.parametrize("objective", ["cost", "payoff"])
def test_both_values_of_information_for_a_sum_of_normals(objective, minrisk):
    inputs = variables(big="=normal(1, 4)", small="=normal(0, 3)", idle="0 to 9")
    problem = gamble("=big + small + idle", "=idle", variables=inputs, objective=objective)
    found = minrisk("uncertainty", problem).json
    assert found["best"] == ["Sure" if objective == "cost" else "Risky"]
    assert found["evpi"] == pytest.approx(normal_loss(1, 5), rel=0.02)
    known = {"var:big": normal_loss(1, 4), "var:small": normal_loss(1, 3), "var:idle": 0}
    assert found["evppi"] == pytest.approx(known, abs=0.03)


def test_an_input_whose_effect_is_curved(minrisk):
    problem = gamble("=x^2 + noise", 0.25, variables=variables(x="-1 to 1", noise="=normal(0, 1)"))
    # Knowing x, take the risk while |x| < 1/2.
    assert minrisk("uncertainty", problem).json["evppi"]["var:x"] == pytest.approx(1 / 12, rel=0.06)


def test_counts_of_one_total_are_a_dirichlet(minrisk):
    counts, costs = np.array([5, 10, 25]), np.array([40.0, 10.0, 0.0])
    problem = gamble(0) | {
        "truths": ["A", "B", "C"],
        "probabilities": [f"{count} of 40" for count in counts],
        "matrix": [[8, cost] for cost in costs.tolist()],
    }
    risks = simulate(samples.study(problem)).kept.risks[1]
    assert risks.var() == pytest.approx(costs @ stats.dirichlet(counts).cov() @ costs, rel=0.02)
    found = minrisk("uncertainty", problem).json
    assert found["evppi"] == {"probabilities": pytest.approx(found["evpi"], rel=0.03)}


def test_a_risk_tolerance_applies_across_the_draws(minrisk):
    found = minrisk("uncertainty", gamble("=normal(9, 4)", 9.5, risk_tolerance=8)).json
    # The certainty equivalent of a normal cost is its mean plus its variance over twice T.
    assert found["actions"]["Risky"]["certainty_equivalent"] == pytest.approx(10)
    assert found["best"] == ["Sure"]


def test_a_plan_is_fixed_before_the_draw(minrisk):
    problem = {
        "kind": "table",
        "truths": ["Ill", "Well"],
        "probabilities": ["0 to 1", "#"],
        "actions": ["Wait", "Treat"],
        "matrix": [[100, 0], [0, 100]],
        "tests": [{"name": "Scan", "results": ["+", "-"], "likelihoods": [[0.9, 0.1], [0.1, 0.9]]}],
    }
    problem["tests"][0]["cost"] = 10
    found = minrisk("uncertainty", problem).json
    # Following the scan costs 20 at any prevalence, and acting at once is cheaper beyond 0.2, 0.8.
    assert found["actions"]["Scan"] == pytest.approx(
        {"mean": 20, "low": 20, "high": 20, "chance_best": 0.6}, abs=0.01
    )
    assert found["evpi"] == pytest.approx(4, rel=0.02)


def test_an_uncertain_second_outcome(minrisk):
    effects = {"name": "QALYs", "matrix": [[0, "=normal(0.1, 0.05)"]], "worth": 1000}
    found = minrisk("uncertainty", gamble(80, effects=effects)).json
    assert found["actions"]["Risky"]["chance_best"] == pytest.approx(stats.norm.cdf(0.4), abs=0.006)
    assert found["evpi"] == pytest.approx(normal_loss(20, 50), rel=0.02)


def test_labels_under_an_additive_loss(minrisk):
    problem = {"kind": "structured", "positions": ["a", "b"], "loss": "hamming"}
    found = minrisk("uncertainty", problem | {"marginals": ["0.4 to 0.8", "0.2 to 0.6"]}).json
    assert found["actions"]["10"]["chance_best"] == pytest.approx(0.75**2, abs=0.006)
    # A label is on the wrong side of 1/2 a quarter of the time, and then loses 0.1 on average.
    assert found["evpi"] == pytest.approx(2 * 0.025, rel=0.03)


def test_the_chance_of_being_best_along_an_input():
    study, levels = samples.study(gamble("=normal(0, 2)")), np.array([-2.0, 0.5, 3.0])
    found = chances_along(study, Cell("matrix", 0, 0), levels, {})
    assert found.chances[1] == pytest.approx(stats.norm.cdf(levels / 2), abs=0.025)
