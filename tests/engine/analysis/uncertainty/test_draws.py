"""Seeds, bad ranges, and what the other commands say of uncertain inputs."""

import csv
import io
import re
from random import Random

import pytest

import engine
from engine.analysis.uncertainty.simulation import simulate
from engine.core import limits
from engine.core.findings import Cell
from engine.document.memo_choices import MemoChoices
from engine.reporting.memo import topics
from engine.reporting.memo.topics import memo_of
from tests import samples
from tests.engine.analysis.uncertainty.test_closed_forms import gamble, variables

CURVED = gamble("=x^2", 30, variables=variables(x="0 to 10"))


def test_a_seed_fixes_the_figures_and_each_input_has_its_own_stream(minrisk):
    first, again, other = (minrisk("uncertainty", CURVED, "--seed", s).json for s in (1, 1, 2))
    assert first == again != other
    before, after = (
        simulate(samples.study(gamble("1 to 2", sure)), 500).inputs[Cell("matrix", 0, 1)]
        for sure in (1.5, "=gamma(2, 1)")
    )
    assert before.tolist() == after.tolist()


def test_every_answer_is_the_best_on_average(minrisk):
    """At its mean x^2 is 25, but it averages 33.3."""
    assert minrisk("solve", CURVED).json["best"] == ["Sure"]
    assert minrisk("uncertainty", CURVED).json["best"] == ["Sure"]
    assert engine.solve([1], [[30, "=uniform(0, 10)^2"]]).best == ("0",)
    average = pytest.approx(100 / 3, rel=1e-6)
    assert minrisk("sweep", CURVED, "--vary", "cost:Any:Sure").json["switch_points"] == [average]
    assert minrisk("tipping", CURVED).json["inputs"]["cost:Any:Sure"]["above"] == average


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("140 to 80", "80 to 140"),
        ("0.75-0.95", "0.75 to 0.95"),
        ("90 of 80", "90 of 80"),
        ("=normal(5, -1)", "normal"),
        ("=triangular(1, 9, 2)", "triangular"),
        ("=lognormal(-1, 1)", "lognormal"),
        ("=beta(0, 1)", "beta"),
    ],
)
def test_a_bad_form_is_marked_in_its_cell(text, reason):
    assert reason in samples.study(gamble(text)).marks[Cell("matrix", 0, 1)].message


def test_invalid_draws_are_counted_if_rare_and_refused_if_not(minrisk):
    def problem(sd):
        return gamble(f"=sqrt(normal(9, {sd}))", 3)

    assert (
        "draws of 100,000 that made no valid" in minrisk("uncertainty", problem(3), form="text").out
    )
    assert "draws_left_out" in minrisk("solve", problem(3.6)).codes
    for command in ("uncertainty", "solve"):
        refused = minrisk(command, problem(9))
        assert refused.status == 2
        assert re.search(r"Risky .* in 1[567]% of the draws", refused.error)


def test_too_many_draws_are_refused(minrisk):
    assert f"{limits.DRAWS:,}" in minrisk("uncertainty", CURVED, "--draws", limits.DRAWS + 1).error


@pytest.mark.parametrize("seed", range(12))
def test_each_draw_is_the_problem_that_its_inputs_make(seed):
    random = Random(seed)
    problem = samples.rich_table(random) | {"tests": [], "variables": variables(x="=normal(0, 5)")}
    problem.pop("most_tests", None)
    if "risk_tolerance" in problem:
        problem["risk_tolerance"] = 500
    problem["matrix"][0][0], problem["matrix"][-1][-1] = "=x * abs(x)", "-9 to 9"
    study = samples.study(problem)
    found = simulate(study, 100)
    for at in range(5):
        alone = study.at({cell: drawn[at] for cell, drawn in found.inputs.items()})
        risks = [alone.risks[option] for option in found.valuation.options]
        assert found.kept.risks[:, at] == pytest.approx(risks)


def test_the_exported_draws_give_the_reported_figures(minrisk):
    flags = "--draws", 500
    text = minrisk("uncertainty", CURVED, *flags, "--table", "draws", form="csv").out
    rows = list(csv.DictReader(io.StringIO(text)))
    costs = [float(row["Risky: expected cost"]) for row in rows]
    assert costs == pytest.approx([float(row["x"]) ** 2 for row in rows])
    risky = minrisk("uncertainty", CURVED, *flags).json["actions"]["Risky"]
    assert risky["chance_best"] == sum(cost < 30 for cost in costs) / 500


def test_the_memo_says_how_sure_it_is_and_how_bad_it_can_get():
    contents = topics.contents_of(samples.study(CURVED))
    memo = memo_of(contents, MemoChoices())
    headlines = {section.heading: section.headline for section in memo.sections}
    assert headlines["How sure it is"].startswith("Sure is best on average")
    assert headlines["The downside"].startswith("Sure carries no risk")
    assert "Sure is best in 45% of the possibilities." in memo.recommendation.support
