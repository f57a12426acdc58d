from fractions import Fraction as F
from operator import mul
from random import Random
from statistics import mean

import pytest

from engine.cases.evaluation import in_memory
from engine.cases.policy.capacity import capacity_curve, places
from engine.cases.policy.deciders import decider_for
from engine.document.cases_link import Capacity
from engine.files import problem_file
from engine.kinds.registry import study_of
from tests.engine.cases.examples import (
    PAYMENTS,
    PETS,
    THREE_PETS,
    as_csv,
    payment_decisions,
    payment_outcomes,
    payment_risks,
    payments,
    written,
)


@pytest.mark.parametrize("limit", [0, 1, 7, 20, 33, 500])
@pytest.mark.parametrize("seed", range(3))
def test_places_go_to_the_largest_savings_and_then_the_earliest_rows(
    seed, limit, run, tmp_path, small_pieces
):
    rows = payments(Random(seed))
    decisions, price = payment_decisions(rows, places=limit)
    arguments = PAYMENTS, as_csv(rows), "--truth", "y", "--capacity", f"Review={limit}"
    decided, found = (
        run("decide", *arguments, "-o", "out.csv").json,
        run("evaluate", *arguments).json,
    )
    assert [row["decision"] for row in written(tmp_path / "out.csv")] == decisions
    entry = {
        "limit": limit,
        "used": decisions.count("Review"),
        "price": pytest.approx(float(price)),
    }
    assert decided["capacity"] == found["capacity"] == {"Review": entry}
    risks = [payment_risks(row)[decision] for row, decision in zip(rows, decisions, strict=True)]
    assert found["bayes"]["expected"] == pytest.approx(float(mean(risks)))
    assert found["bayes"]["realised"] == pytest.approx(
        float(mean(payment_outcomes(rows, decisions)))
    )


def test_savings_equal_on_paper_go_to_the_earlier_row(run, tmp_path):
    # In floats, 0.07 * 100 is a little more than 0.1 * 70.
    content = "p_Fraud,amount\n0.1,70\n0.07,100\n"
    run("decide", PAYMENTS, content, "-o", "out.csv", "--capacity", "Review=1")
    first, second = written(tmp_path / "out.csv")
    assert (first["decision"], second["decision"]) == ("Review", "Approve")
    assert (second["runner_up"], float(second["margin"])) == ("Review", pytest.approx(-1))


def shared_out(rows, limit, weight, per):
    """Returns each row's decision, filling each queue in fractions until a row does not fit."""
    decisions, others = (payment_decisions(rows, places=room)[0] for room in (None, 0))
    for value in {row.get(per) for row in rows}:
        queue = [at for at, row in enumerate(rows) if row.get(per) == value]
        room = F(limit.removesuffix("%"))
        if limit.endswith("%"):
            room *= F(sum(rows[at].get(weight, 1) for at in queue)) / 100
        risks = {at: payment_risks(rows[at]) for at in queue if decisions[at] == "Review"}
        for at in sorted(risks, key=lambda at: -risks[at][others[at]]):
            room -= rows[at].get(weight, 1)
            decisions[at] = "Review" if room >= 0 else others[at]
    return decisions


@pytest.mark.parametrize("per", ["", "region"])
@pytest.mark.parametrize("weight", ["", "w"])
@pytest.mark.parametrize("limit", ["0", "3", "10", "7%", "500"])
def test_each_queue_is_filled_by_weight_and_the_curve_agrees(
    limit, weight, per, run, tmp_path, small_pieces
):
    random = Random(limit)
    rows = [row | {"w": F(random.randint(0, 30), 10)} for row in payments(random)]
    decisions, weights = shared_out(rows, limit, weight, per), [r.get(weight, 1) for r in rows]
    flags = "--capacity", f"Review={limit}", "--capacity-per", per, "--weight", weight
    found = run("evaluate", PAYMENTS, as_csv(rows), "--truth", "y", *flags, "--save", "p.json").json
    run("decide", "p.json", as_csv(rows), "-o", "out.csv", name="next.csv")
    assert [row["decision"] for row in written(tmp_path / "out.csv")] == decisions
    used = sum(w for w, decision in zip(weights, decisions, strict=True) if decision == "Review")
    assert found["capacity"]["Review"]["used"] == pytest.approx(float(used))
    total = float(sum(map(mul, weights, payment_outcomes(rows, decisions))))
    assert found["bayes"]["realised_total"] == pytest.approx(total)
    document = problem_file.load(tmp_path / "p.json")
    cases = in_memory.held(document).in_use
    decider = decider_for(study_of(document, cases.means.columns))
    curve = capacity_curve(decider, document.cases.capacity, cases.blocks(3))
    at = curve.admitted_at(curve.limit)
    assert curve.realised[at] * curve.weight == pytest.approx(total)
    assert curve.prices[at] == pytest.approx(found["capacity"]["Review"]["price"])


def test_a_daily_limit_needs_its_column_and_a_limit(run):
    link = {"path": "old.csv", "capacity": {"dog": 1}, "capacity_per": "day"}
    assert (
        "no column “day” for the limit" in run("evaluate", PETS | {"cases": link}, THREE_PETS).error
    )
    assert "no limit to hold" in run("evaluate", PETS, THREE_PETS, "--capacity-per", "id").error


def test_under_a_limit_the_saving_is_over_something_that_keeps_it(run):
    content = "p_Fraud,amount,day,y\n" + "0.6,100,Mon,Fraud\n0.6,100,Mon,Genuine\n0,9,Tue,Genuine\n"
    problem = PAYMENTS | {"actions": ["Approve", "Review"], "matrix": [["=amount", 6], [0, 6]]}
    arguments = "evaluate", problem, content, "--truth", "y", "--capacity", "Review=1"
    found = run(*arguments, "--capacity-per", "day").json
    # Two reviews fit in the two days' places, but not on one day.
    assert [found[way]["over_limit"] for way in ("argmax", "constant")] == [True, True]
    assert found["constant_within_limit"]["action"] == "Approve"
    said = run(*arguments, "--capacity-per", "day", form="text").out
    assert "cost 6 over 3 cases, 94 less than always choosing Approve" in said
    assert "Always Review" not in said


@pytest.mark.parametrize(
    ("text", "count"), [("29%", 29), ("2.9 %", 2), ("100%", 100), ("1e3", 1000)]
)
def test_a_percentage_is_rounded_down_exactly(text, count):
    assert places(Capacity("Review", text), 100) == count


@pytest.mark.parametrize(
    ("problem", "flags", "words"),
    [
        (PETS, ["dog=-1"], "whole number"),
        (PETS, ["dog=0.5"], "whole number"),
        (PETS, ["dog=101%"], "0% to 100%"),
        (PETS, ["dog="], "whole number"),
        (PETS, ["fox=1"], "expected cat or dog"),
        (PETS, ["dog=1", "--capacity", "cat=1"], "Only one action"),
        (PETS | {"off": ["cat"]}, ["dog=1"], "only action"),
    ],
)
def test_a_capacity_that_cannot_be_kept_touches_no_output(problem, flags, words, run, tmp_path):
    (tmp_path / "out.csv").write_text("before")
    assert words in run("decide", problem, THREE_PETS, "-o", "out.csv", "--capacity", *flags).error
    assert (tmp_path / "out.csv").read_text() == "before"
