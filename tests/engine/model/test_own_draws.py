"""Draws made elsewhere are taken row by row. Every figure is worked out again from the rows."""

import math
import random
from statistics import fmean

import pytest

from engine import InputError
from engine.document.editing import kept
from engine.files import csv_export, open_problem, problem_file
from engine.files.importers.reading import Choices
from tests import samples

_random = random.Random(4)
# More rows than any usual set of draws has, in order of size, with b and p moving with a.
A = sorted(_random.uniform(0, 100) for _ in range(5_003))
B = [110 - a + _random.gauss(0, 5) for a in A]
P = [a / 100 for a in A]


def problem(matrix=(("=a", "=b"),), **further):
    truths = ["x", "y"][: len(matrix)]
    table = {"kind": "table", "truths": truths, "actions": ["A", "B"], "matrix": matrix}
    return table | {"probabilities": [1], "draws": {"a": A, "b": B, "p": P}} | further


def test_uncertainty_counts_each_row_once(minrisk):
    for flags in ((), ("--seed", "7"), ("--draws", "100000")):
        found = minrisk("uncertainty", problem(), *flags).json
        assert (found["draws"], found["best"]) == (len(A), ["A"])
        assert found["actions"]["A"]["chance_best"] == pytest.approx(fmean(map(float.__lt__, A, B)))
        assert found["evpi"] == pytest.approx(fmean(A) - fmean(map(min, A, B)))


def test_fewer_draws_are_spread_over_the_rows(minrisk):
    found = minrisk("uncertainty", problem(), "--draws", "500").json
    assert found["actions"]["A"]["mean"] == pytest.approx(fmean(A), abs=0.2)


@pytest.mark.parametrize("count", [1, 2, 3, 25])
def test_a_few_rows_are_enough(count, minrisk):
    draws = {"a": A[:count], "b": [A[0] + at / 100 for at in range(count)]}
    assert minrisk("uncertainty", problem(draws=draws)).json["draws"] == count


@pytest.mark.parametrize(
    "further",
    [
        {"matrix": [["=a*p", "=b"]]},
        {"matrix": [["=a*q", "=b"]], "variables": [{"name": "q", "value": "=p"}]},
        {
            "matrix": [["=q*r", "=b"]],
            "variables": [{"name": "q", "value": "=p"}, {"name": "r", "value": "=a"}],
        },
        {"matrix": [["=a", "=b"], [0, "=b"]], "probabilities": ["=p", "#"]},
    ],
)
def test_columns_that_are_multiplied_move_together(further, minrisk):
    found = minrisk("solve", problem(**further)).json["actions"]
    assert found == pytest.approx({"A": fmean(map(float.__mul__, A, P)), "B": fmean(B)}, rel=1e-12)


def test_a_tolerance_weighs_every_row(minrisk):
    def certain(costs):
        return 20 * math.log(fmean(math.exp(cost / 20) for cost in costs))

    effects = {"matrix": [["=p", 0]], "worth": 50}
    found = minrisk("solve", problem(risk_tolerance=20, effects=effects)).json
    assert found["best"] == ["A"]
    assert found["strategy"]["value"] == pytest.approx(certain(a / 2 for a in A), rel=1e-12)
    assert found["notes"] == []


def test_one_ruinous_row_is_no_tail_beyond_reach(minrisk):
    ruin = problem(draws={"a": [0] * 999 + [1000], "b": [900] * 1000}, risk_tolerance=20)
    found = minrisk("solve", ruin).json["strategy"]["value"]
    assert found == pytest.approx(1000 - 20 * math.log(1000))


def test_the_downside_is_that_of_the_rows(minrisk):
    effects = {"matrix": [["=p", 0]], "worth": 50}
    found = minrisk("solve", problem(effects=effects), "--tail", str(3 / len(A))).json["strategy"]
    assert (found["worst"], found["tail"]) == pytest.approx((A[-1] / 2, fmean(A[-3:]) / 2))


def test_other_uncertain_inputs_are_drawn_beside_the_rows(minrisk):
    mixed = problem([["=a + uniform(0, 10)", "=b"]], draws={"a": [0, 30], "b": [8, 50]})
    found = minrisk("uncertainty", mixed).json["actions"]["A"]
    assert found["chance_best"] == pytest.approx((0.8 + 1) / 2, abs=0.01)
    solved = minrisk("solve", mixed).json
    assert (solved["expected"], solved["strategy"]["worst"]) == pytest.approx((20, 40))


def test_draws_are_saved_once_and_open_again(tmp_path):
    document = kept(samples.document(problem()), "Base")
    problem_file.save(document, tmp_path / "p.json")
    assert (tmp_path / "p.json").read_text().count('"draws"') == 1
    assert problem_file.load(tmp_path / "p.json") == document
    csv_export.save(csv_export.inputs_table(document), tmp_path / "p.csv", csv_export.Dialect())
    assert open_problem.open_problem_or_table(tmp_path / "p.csv", Choices()).document == document


@pytest.mark.parametrize(
    "draws", [[1], {}, {"a": []}, {"a": 1}, {"a": [1], "b": [1, 2]}, {"a": [None]}, {"a b": [1]}]
)
def test_damaged_draws_are_refused(draws):
    with pytest.raises(InputError, match="“draws”"):
        samples.document(problem(draws=draws))
