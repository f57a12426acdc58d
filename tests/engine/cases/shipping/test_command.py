"""What `policy` says about its code, and what it refuses."""

import pytest

from tests.engine.cases.examples import PAYMENTS, as_csv
from tests.engine.cases.shipping.policies import imported, in_process, table

SCREENING = table(["ill", "well"], ["Wait", "Test", "Treat"], [[9, 3, 0], [0, 2, 7]])
SCAN = {"name": "Scan", "results": ["+", "-"], "likelihoods": [[0.9, 0.1], [0.2, 0.8]], "cost": 0.1}
GRID = as_csv([{"p_ill": at / 100} for at in range(101)])


def test_two_classes_with_fixed_costs_are_stated_as_thresholds(run, tmp_path):
    words = "Wait when P(ill) is up to 0.25, Test above 0.25, Treat above 0.625."
    assert words in run("policy", SCREENING, GRID, "-o", "p.sql", form="text").out
    assert words in (tmp_path / "p.sql").read_text("utf-8")
    assert run("policy", SCREENING, GRID, "-o", "p.py").json["thresholds"] == [
        {"action": "Wait", "from": 0, "to": 0.25},
        {"action": "Test", "from": 0.25, "to": 0.625},
        {"action": "Treat", "from": 0.625, "to": 1},
    ]


def test_thresholds_are_also_stated_before_the_calibration(run):
    # The odds of 1 to 3 and of 5 to 3 are multiplied by 4 on the way back.
    said = run("policy", SCREENING, GRID, "-o", "p.py", "--prior", "ill=0.5:0.2", form="text").out
    assert "Wait when “p_ill” is up to 0.571429, Test above 0.571429, Treat above 0.869565" in said


def test_a_capacity_is_a_cutoff_that_the_thresholds_heed(run, tmp_path):
    found = run("policy", SCREENING, GRID, "-o", "p.py", "--capacity", "Test=9")
    decide, band = imported((tmp_path / "p.py").read_text("utf-8")), found.json["thresholds"][1]
    tested = [at for at in range(101) if decide({"p_ill": at / 100}) == "Test"]
    assert tested == [*range(40, 49)]
    assert tested == [at for at in range(101) if band["from"] < at / 100 < band["to"]]
    assert found.json["counts"]["Test"] == 9
    assert "capacity_as_cutoff" in found.codes
    assert "fixed cut-off" in (tmp_path / "p.py").read_text("utf-8")


def test_equal_savings_at_the_cutoff_go_to_the_earlier_rows(run, tmp_path):
    rows = [{"p_ill": share} for share in (0.3, 0.3, 0.3, 0.4)]
    found = run("policy", SCREENING, as_csv(rows), "-o", "p.sql", "--capacity", "Test=3")
    sql = (tmp_path / "p.sql").read_text("utf-8")
    assert [row["decision"] for row in in_process("sqlite", rows, sql)] == [
        "Test",
        "Test",
        "Wait",
        "Test",
    ]
    assert found.json["counts"] == {"Wait": 1, "Test": 3, "Treat": 0}
    assert "Test is held to 3 cases" in sql
    assert "cut-off" not in sql
    found = run("policy", SCREENING, as_csv(rows), "-o", "p.py", "--capacity", "Test=3")
    decide = imported((tmp_path / "p.py").read_text("utf-8"))
    assert [*map(decide, rows)] == ["Wait", "Wait", "Wait", "Test"]
    assert "tied_at_cutoff" in found.codes


def test_the_usual_policy_is_short_and_says_its_rule_first(run, tmp_path):
    run("policy", PAYMENTS, "p_Fraud,amount\n0.5,9\n", "-o", "p.sql", "--dialect", "duckdb")
    lines = (tmp_path / "p.sql").read_text("utf-8").splitlines()
    assert lines[1:5] == [
        "-- Each case gets the action of least expected cost; of tied actions, the first below.",
        "-- Approve: P(Fraud) × amount.",
        "-- Review: 6.",
        "-- Block: P(Genuine) × 20.",
    ]
    assert sum(not line.startswith("--") for line in lines) <= 20


def test_payoffs_are_stated_in_their_own_sign(run):
    problem = PAYMENTS | {"objective": "payoff", "matrix": [["=1 - amount", -6, 0], [2, -5, 0]]}
    said = run("policy", problem, "p_Fraud,amount\n0.5,9\n", "-o", "p.sql", form="text").out
    assert "greatest expected payoff" in said
    assert "Approve: P(Fraud) × (1 - amount) + P(Genuine) × 2." in said
    assert "Review: P(Fraud) × −6 + P(Genuine) × −5." in said


@pytest.mark.parametrize(
    ("problem", "content", "flags", "code"),
    [
        (SCREENING, GRID, ("--dialect", "snowflake"), "dialect_untested"),
        (SCREENING, "id;p_ill\n1;0,5\n", (), "plain_numbers_needed"),
        (SCREENING, "Decision,p_ill\nx,0.5\n", (), "column_renamed"),
    ],
)
def test_what_the_code_does_not_carry_is_said(run, problem, content, flags, code):
    assert code in run("policy", problem, content, "-o", "p.sql", *flags).codes


@pytest.mark.parametrize(
    ("problem", "content", "flags", "words"),
    [
        ({"kind": "structured", "positions": ["a"], "loss": "f1"}, "p_a\n0.5\n", (), "a table's"),
        (SCREENING, "prediction_label,prediction_score\nill,0.9\n", (), "one class"),
        (
            SCREENING | {"tests": [SCAN]},
            GRID,
            (),
            "a plan with a test, and this problem has “Scan”",
        ),
        (SCREENING | {"risk_tolerance": 1e12}, GRID, (), "risk tolerance is so far"),
        *(
            (PAYMENTS | changes, "p_Fraud,amount\n0.5,9\n", (), "is Fraud has a range")
            for changes in (
                {"matrix": [["=max(amount, uniform(0, 50))", 6, 0], [0, 6, 20]]},
                {"matrix": [["=amount * uniform(0, 2)", 6, 0], [0, 6, 20]], "risk_tolerance": 50},
                {
                    "matrix": [["=amount * rate^2", 6, 0], [0, 6, 20]],
                    "variables": [{"name": "rate", "value": "0 to 2"}],
                },
            )
        ),
        (SCREENING | {"risk_tolerance": "5 to 50"}, GRID, (), "risk tolerance"),
        (SCREENING, GRID + "7\n", (), "row 103"),
        (SCREENING, GRID, ("--as", "python", "--dialect", "spark"), "is for SQL"),
        (PAYMENTS, "p_Fraud,amount,AMOUNT\n0.5,1,2\n", (), "could not tell"),
        (
            SCREENING | {"matrix": [["=abs(x" + "+x" * 60 + ")", 3, 0], [0, 2, 7]]},
            "p_ill,x\n0.5,1\n",
            (),
            "limit",
        ),
    ],
)
def test_a_refusal_leaves_the_output_alone(run, tmp_path, problem, content, flags, words):
    (tmp_path / "p.sql").write_text("before")
    refused = run("policy", problem, content, "-o", "p.sql", *flags)
    assert (refused.status, (tmp_path / "p.sql").read_text()) == (2, "before")
    assert words in refused.error
