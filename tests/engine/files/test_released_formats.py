"""Files as each release saved them. They must never be edited, and must always open whole."""

import json
from fractions import Fraction

import pytest

import engine
from engine.files import problem_file
from tests import plan_oracle
from tests.samples import ROOT

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize(
    ("name", "best", "expected"),
    [
        ("table", "Test first", 11.31),
        ("labels", "110", 2.35),
        ("joint", "adj verb", 1.5),
        ("chain", "RRR", 1.2802570),
    ],
)
def test_format_1_always_opens_whole(name, best, expected):
    path = FIXTURES / f"format-1-{name}.json"
    found = engine.report(path)
    assert (found["best"], found["expected"]) == ([best], pytest.approx(expected))
    released = json.loads(path.read_bytes())
    saved = problem_file.to_json(problem_file.load(path), FIXTURES)
    if "test" in released:
        assert saved.pop("tests") == [
            {
                "name": "Test first",
                **released["test"],
                "results": tuple(released.pop("test")["results"]),
            }
        ]
    assert saved.keys() == released.keys()


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("format-[23]-*.json")), ids=lambda p: p.stem)
def test_later_formats_lose_nothing_when_saved_again(path):
    saved = problem_file.dumps(problem_file.to_json(problem_file.load(path), path.parent))
    assert json.loads(saved) == json.loads(path.read_bytes()) | {"format": 3}


def test_format_2_plans():
    path = FIXTURES / "format-2-plans.json"
    problem = json.loads(path.read_bytes(), parse_float=Fraction)
    problem["probabilities"][1] = 1 - problem["probabilities"][0]
    known = {
        move: plan_oracle.risk(problem, lottery)
        for move, (_, lottery) in plan_oracle.best_after_each_move(problem).items()
    }
    assert engine.report(path)["strategy"]["first"] == pytest.approx(known)


@pytest.mark.parametrize(
    ("name", "actions"),
    [
        ("uncertain", {"Wait": 165, "Treat": 186.5, "Refer": 87.85}),
        ("formulas", {"Order 1": 3.5, "Order 2": 4}),
    ],
)
def test_format_2_cells(name, actions):
    assert engine.report(FIXTURES / f"format-2-{name}.json")["actions"] == pytest.approx(actions)


def test_format_2_models(minrisk):
    files = FIXTURES / "cases" / "format-2-models.json", FIXTURES / "cases" / "payments.csv"
    found = minrisk("evaluate", *files).json
    # The first case saves least by a review, so it finds no place and is blocked.
    assert found["bayes"]["counts"] == {"Approve": 1, "Review": 2, "Block": 1}
    assert {name: group["realised"] for name, group in found["groups"].items()} == {
        "North": 3,
        "South": 3,
    }
    assert set(minrisk("compare", *files).json["models"]) == {"lr", "gb"}


def test_format_2_sequences():
    files = FIXTURES / "cases" / "format-2-sequences.json", FIXTURES / "cases" / "tokens.csv"
    # B I costs 0.9 and is right. B costs 0.7 and is wrong.
    found = engine.evaluate(*files)["bayes"]
    assert (found["expected"], found["realised"]) == pytest.approx((0.8, 0.5))


@pytest.mark.parametrize(
    ("name", "actions"),
    [
        ("ranks", {"Mild": 1.1, "Moderate": 0.7, "Severe": 2.3}),
        ("draws", {"Usual": 250, "Patch": 200}),
        # O B would cost 0.7, but it ends on B.
        ("end-rules", {"OO": 1, "OE": 1.2, "BO": 1.5, "EO": 1.6, "BE": 1.7}),
        ("steps", {"Skip": 60, "Buy": 0.2975 * 572 - 0.1625 * 238 - 0.54 * 28}),
    ],
)
def test_format_3_problems(name, actions):
    assert engine.report(FIXTURES / f"format-3-{name}.json")["actions"] == pytest.approx(actions)


def test_format_3_cases():
    days = FIXTURES / "cases" / "days.csv"
    # Three cases want a review, each day has one place, and Tuesday's fraud looks safe.
    daily = engine.evaluate(FIXTURES / "cases" / "format-3-daily-limit.json", days)
    assert (daily["bayes"]["realised_total"], daily["baseline"]["realised_total"]) == (110, 205)
    unlimited = engine.evaluate(FIXTURES / "cases" / "format-3-predicted-class.json", days)
    assert unlimited["bayes"]["realised_total"] == 115
