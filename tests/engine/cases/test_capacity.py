from random import Random
from statistics import mean

import pytest

from engine.cases.evaluation import in_memory
from engine.cases.policy.capacity import capacity_curve, places
from engine.cases.policy.deciders import decider_for
from engine.document.cases_link import Capacity
from engine.kinds.registry import study_of
from tests import samples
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


def test_the_curve_passes_through_every_capped_policy(tmp_path):
    rows = payments(Random(5))
    (tmp_path / "c.csv").write_text(as_csv(rows))
    link = {"path": str(tmp_path / "c.csv"), "truth": "y"}
    document = samples.document(PAYMENTS | {"cases": link})
    cases = in_memory.held(document).in_use
    curve = capacity_curve(decider_for(study_of(document, cases.means)), "Review", [cases.batch])
    assert len(curve.savings) == payment_decisions(rows)[0].count("Review")
    for limit, realised in enumerate(curve.realised):
        decisions = payment_decisions(rows, places=limit)[0]
        assert realised == pytest.approx(float(mean(payment_outcomes(rows, decisions))))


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
