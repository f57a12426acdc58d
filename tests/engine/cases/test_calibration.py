import json

import numpy as np
import pytest
from sklearn import metrics

from engine.cases.evaluation import recalibration
from tests.engine.cases.examples import PAYMENTS, PETS, as_csv, simulated


def test_only_a_miscalibrated_model_is_flagged_and_recalibration_mends_it(run):
    assert "miscalibrated" not in run("evaluate", PETS, simulated(), "--truth", "y").codes
    ran = run("evaluate", PETS, simulated(2.5), "--truth", "y", "--recalibrate")
    fit = ran.json["recalibration"]
    assert "miscalibrated" in ran.codes
    assert fit["temperatures"] == [pytest.approx(2.5, rel=0.1)]
    assert fit["held_out"] == 2000
    assert fit["after"]["log_loss"] < fit["before"]["log_loss"]


def test_a_long_file_is_sampled_for_its_fit(run, monkeypatch, small_pieces):
    monkeypatch.setattr(recalibration, "_MOST_ROWS", 1500)
    ran = run("evaluate", PETS, simulated(2.5), "--truth", "y", "--recalibrate")
    fit = ran.json["recalibration"]
    assert 375 < fit["held_out"] <= 750
    assert fit["temperatures"] == [pytest.approx(2.5, rel=0.25)]


def test_too_many_frauds_are_noticed_behind_a_few_large_amounts(run):
    problem = PAYMENTS | {"actions": ["Approve"], "matrix": [["=amount"], [0]]}
    rows = [
        {
            "p_Fraud": 0.01,
            "amount": 1e5 if at > 9290 else 20,
            "y": "Fraud" if at < 144 else "Genuine",
        }
        for at in range(9300)
    ]
    notes = run("evaluate", problem, as_csv(rows), "--truth", "y").json["notes"]
    message = next(note["message"] for note in notes if note["code"] == "miscalibrated")
    assert "Fraud in 144 cases, but the probabilities promise 93" in message


def test_biases_are_fitted_only_where_they_earn_their_place(run):
    def biases(content):
        found = run("evaluate", PETS, content, "--truth", "y", "--recalibrate")
        return found.json["recalibration"]["biases"][0]

    assert biases(simulated(2.5)) == [0, 0]
    cat, dog = biases(simulated(shift=1.0))
    assert cat - dog == pytest.approx(-1, abs=0.2)


def test_a_prior_is_kept_with_a_recalibration_and_does_not_enter_its_fit(run, tmp_path):
    arguments = "evaluate", PETS, simulated(2.5), "--truth", "y", "--recalibrate"
    plain = run(*arguments).json["recalibration"]
    shifted = run(*arguments, "--prior", "cat=0.5:0.1", "--save", "p.json").json["recalibration"]
    assert shifted["temperatures"] == plain["temperatures"]
    assert shifted["after"]["log_loss"] > plain["after"]["log_loss"] + 0.1
    assert json.loads((tmp_path / "p.json").read_text())["cases"]["priors"] == {"cat": [0.5, 0.1]}


def test_after_a_recalibration_the_answer_is_about_the_cases_held_out(run, minrisk):
    flags = "--truth", "y", "--recalibrate", "--save", "p.json"
    after = run("evaluate", PETS, simulated(2.5), *flags).json["recalibration"]["after"]
    said = minrisk("evaluate", "p.json", "c.csv", form="text").out
    total = round(2000 * after["realised"])
    assert f"cost {total:,} over the 2,000 cases held out from the recalibration" in said
    assert "held_out" not in run("evaluate", "p.json", simulated(2.5), name="next.csv").json


def test_no_page_both_warns_of_a_model_and_clears_it(run):
    # The wards err in opposite directions, so over all of them the probabilities are exact.
    rows = [("A", "cat")] * 80 + [("A", "dog")] * 20 + [("B", "cat")] * 20 + [("B", "dog")] * 80
    content = "cat,ward,y\n" + "".join(f"0.5,{ward},{truth}\n" for ward, truth in rows)
    arguments = "evaluate", PETS, content, "--truth", "y"
    assert "match how often" in run(*arguments, form="text").out
    said = run(*arguments, "--by", "ward", form="text").out
    assert "are off within some groups" in said
    assert "match how often" not in said


def test_bins_of_a_rare_event_have_equal_counts_and_scores_match_scikit_learn(run):
    random = np.random.default_rng(0)
    shares = random.beta(0.5, 50, 5000)
    is_cat = random.random(5000) < shares
    rows = [{"cat": p, "y": "cat" if y else "dog"} for p, y in zip(shares, is_cat, strict=True)]
    found = run("evaluate", PETS, as_csv(rows), "--truth", "y").json
    assert found["brier"] == pytest.approx(2 * metrics.brier_score_loss(is_cat, shares))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(is_cat, shares))
    counts = [each["count"] for each in found["reliability"]]
    assert counts == pytest.approx([500] * 10, rel=0.04)
    members = np.split(shares.argsort(), np.cumsum(counts)[:-1])
    for each, cases in zip(found["reliability"], members, strict=True):
        assert each["probability"] == pytest.approx(shares[cases].mean())
        assert each["share"] == pytest.approx(is_cat[cases].mean())


def test_a_bin_has_wilsons_interval_for_the_chosen_class(run):
    content = "cat,y\n" + "0.75,cat\n" * 8 + "0.75,dog\n" * 2
    (only,) = run("evaluate", PETS, content, "--truth", "y", "--positive", "dog").json[
        "reliability"
    ]
    exact = {"count": 10, "probability": 0.25, "share": 0.2}
    assert only == pytest.approx(exact | {"share_low": 0.05668, "share_high": 0.50984}, abs=1e-5)


@pytest.mark.parametrize(("cats", "words"), [(52, "match how often"), (100, "off in 1 of 2 bins")])
def test_one_bin_that_is_far_off_is_enough_for_the_verdict(cats, words, run):
    content = "cat,y\n" + "0.001,dog\n" * 250 + "0.2,cat\n" * cats + "0.2,dog\n" * (250 - cats)
    assert words in run("evaluate", PETS, content, "--truth", "y", form="text").out


def test_new_priors(run):
    found = run("evaluate", PETS, "cat\n0.5\n", "--prior", "cat=0.5:0.9").json["bayes"]
    assert (found["expected"], found["counts"]["cat"]) == (pytest.approx(0.3), 1)
