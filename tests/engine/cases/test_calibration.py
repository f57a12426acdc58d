import numpy as np
import pytest
from sklearn import metrics

from engine.cases.batch import Batch
from engine.cases.evaluation import reliability
from engine.cases.evaluation.policy_cost import evaluate
from engine.cases.policy.capacity import Policy
from engine.cases.policy.deciders import decider_for
from engine.kinds.registry import study_of
from tests import samples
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
    monkeypatch.setattr(reliability, "_MOST_ROWS", 1500)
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


@pytest.mark.parametrize("has_amounts", [False, True])
def test_a_sound_model_is_seldom_accused(has_amounts):
    problem = PAYMENTS if has_amounts else PAYMENTS | {"matrix": [[100, 6, 0], [0, 6, 20]]}
    policy = Policy(decider_for(study_of(samples.document(problem), {"amount": 100})))
    random, accused = np.random.default_rng(0), 0
    for _ in range(300):
        shares = random.beta(0.4, 4, 2000)
        truths = (random.random(2000) >= shares).astype(np.int16)
        amounts = {"amount": random.lognormal(4, 1, 2000)} if has_amounts else {}
        batch = Batch(
            np.array([[shares, 1 - shares]]), np.arange(2000), truths[None], None, amounts
        )
        found = evaluate(policy, batch)
        accused += found.is_cost_surprising or found.count_surprise is not None
    assert accused <= 9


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
