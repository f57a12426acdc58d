import math
from fractions import Fraction as F
from random import Random
from statistics import mean

import pytest

from tests import oracle, samples
from tests.engine.cases.examples import (
    PAYMENTS,
    PETS,
    THREE_PETS,
    as_csv,
    interval,
    payment_decisions,
    payment_outcomes,
    payment_risks,
    payments,
    possible_gaps,
    written,
)


@pytest.mark.parametrize("seed", range(24))
def test_tables_agree_with_the_oracle(seed, run, tmp_path, small_pieces):
    random = Random(seed)
    problem = samples.table(random)
    sign, names = -1 if problem["objective"] == "payoff" else 1, problem["truths"]
    scale = max(abs(cost) for row in problem["matrix"] for cost in row) or 1
    cases = [
        (samples.shares(random, len(names)), random.choice(names), random.randint(-2, 5) * scale)
        for _ in range(60)
    ]
    rows = [{**dict(zip(names, p, strict=True)), "y": y, "fee": F(fee)} for p, y, fee in cases]
    typed = [[*row] for row in problem["matrix"]]
    if seed % 2:
        typed[0][0] = "=fee"
    arguments = problem | {"matrix": typed}, as_csv(rows), "--truth", "y"
    found = run("evaluate", *arguments).json
    assert run("decide", *arguments, "-o", "out.csv", "--realised").json["cases"] == 60

    def close(value):
        return pytest.approx(float(value), abs=1e-12 * scale)

    ways = ["bayes", "argmax", *problem["actions"]]
    expected, realised, floor = {way: [] for way in ways}, {way: [] for way in ways}, []
    possible = {way: [] for way in ways}
    for (shares, truth, fee), row in zip(cases, written(tmp_path / "out.csv"), strict=True):
        own = problem | {"matrix": [[fee if c == "=fee" else c for c in line] for line in typed]}
        risks = oracle.table_risks(own | {"probabilities": shares})
        given = {
            y: oracle.table_risks(own | {"probabilities": [int(name == y) for name in names]})
            for y in names
        }
        outcomes, if_likeliest = given[truth], given[names[shares.index(max(shares))]]
        best, *others = sorted(risks, key=risks.get)
        assert (row["decision"], row["runner_up"]) == (best, others[0] if others else "")
        assert float(row["expected"]) == close(sign * risks[best])
        assert float(row["realised"]) == close(sign * outcomes[best])
        if others:
            assert float(row["margin"]) == pytest.approx(float(risks[others[0]] - risks[best]))
        picks = {"bayes": best, "argmax": oracle.winners(if_likeliest)[0]}
        for way in ways:
            expected[way].append(F(risks[picks.get(way, way)]))
            realised[way].append(F(outcomes[picks.get(way, way)]))
            gaps = (F(given[y][picks.get(way, way)] - given[y][best]) for y in names)
            possible[way].append([*zip(shares, gaps, strict=True)])
        floor.append(F(min(outcomes.values())))
    constant = min(problem["actions"], key=lambda action: sum(realised[action]))
    assert found["constant"]["action"] == constant
    for key, way in (("bayes", "bayes"), ("argmax", "argmax"), ("constant", constant)):
        assert found[key]["expected"] == close(sign * mean(expected[way]))
        assert found[key]["realised"] == close(sign * mean(realised[way]))
        if key != "bayes":
            savings = [a - b for a, b in zip(realised[way], realised["bayes"], strict=True)]
            ends = found[key]["saving_low"], found[key]["saving_high"]
            assert ends == pytest.approx(
                interval(savings, possible[way]), rel=1e-6, abs=1e-7 * scale
            )
    if room := mean(realised[constant]) - mean(floor):
        normalised = (mean(realised["bayes"]) - mean(floor)) / room
        assert found["bayes"]["normalised"] == pytest.approx(float(normalised), rel=1e-3)
    errors = [[p - (n == y) for n, p in zip(names, ps, strict=True)] for ps, y, _ in cases]
    assert found["brier"] == pytest.approx(float(mean(sum(e * e for e in row) for row in errors)))


def test_the_best_constant_is_the_whole_files_when_its_start_misleads(run, small_pieces):
    rows = [{"p_Fraud": 0.5, "amount": 90, "y": y} for y in ["Genuine"] * 100 + ["Fraud"] * 300]
    found = run("evaluate", PAYMENTS, as_csv(rows), "--truth", "y").json["constant"]
    assert (found["action"], found["realised"], found["saving"]) == ("Block", 5, -1)


def test_a_weight_counts_as_repeated_rows(run):
    weighted = "cat,y,w\n0.9,cat,3\n0.6,cat,1\n0.9,dog,1\n"
    found = run("evaluate", PETS, weighted, "--truth", "y", "--weight", "w").json
    repeated = "cat,y\n" + "0.9,cat\n" * 3 + "0.6,cat\n0.9,dog\n"
    plain = run("evaluate", PETS, repeated, "--truth", "y").json
    for key in ("expected", "realised", "normalised"):
        assert found["bayes"][key] == pytest.approx(plain["bayes"][key])
    assert found["log_loss"] == pytest.approx(plain["log_loss"])


def test_weights_that_are_all_zero_are_refused(run):
    assert "Every weight is zero" in run("evaluate", PETS, "cat,w\n0.9,0\n", "--weight", "w").error


def test_groups_agree_with_each_group_alone(run, small_pieces):
    rows = payments(Random(0))
    found = run("evaluate", PAYMENTS, as_csv(rows), "--truth", "y", "--by", "region").json["groups"]
    assert [*found] == ["East", "North", "South"]
    for name, group in found.items():
        own = [row for row in rows if row["region"] == name]
        decisions = payment_decisions(own)[0]
        outcomes = payment_outcomes(own, decisions)
        assert group["cases"] == len(own)
        assert group["counts"] == {a: decisions.count(a) for a in PAYMENTS["actions"]}
        least_risks = [min(payment_risks(row).values()) for row in own]
        assert group["expected"] == pytest.approx(float(mean(least_risks)))
        assert group["realised"] == pytest.approx(float(mean(outcomes)))
        ends = interval(outcomes, possible_gaps(own, decisions))
        assert (group["realised_low"], group["realised_high"]) == pytest.approx(ends)
        assert group["probability"] == pytest.approx(float(mean(row["p_Fraud"] for row in own)))
        assert group["share"] == pytest.approx(mean(row["y"] == "Fraud" for row in own))


def test_a_column_with_too_many_groups_is_refused(run):
    content = as_csv([{"cat": 0.5, "id": at} for at in range(1500)])
    error = run("evaluate", PETS, content, "--by", "id").error
    assert "“id”" in error
    assert "1,000" in error


def test_net_benefit_calls_a_case_positive_at_the_threshold_itself(run):
    rows = payments(Random(1))
    # The file's only column is of the other class, so each probability is a complement.
    ran = run("evaluate", PAYMENTS, as_csv(rows), "--truth", "y", "--net-benefit", "Genuine")
    for percent, found in ran.json["net_benefit"].items():
        threshold = F(int(percent), 100)
        gains = [1 if row["y"] == "Genuine" else -threshold / (1 - threshold) for row in rows]
        called = [g for g, row in zip(gains, rows, strict=True) if 1 - row["p_Fraud"] >= threshold]
        exact = {"model": float(sum(called) / len(rows)), "all": float(sum(gains) / len(rows))}
        assert found == pytest.approx(exact)
    assert len(ran.json["net_benefit"]) == 99


def test_a_tie_falls_as_in_a_single_case(run, tmp_path):
    problem = PETS | {"actions": ["Flat", "Metered"], "matrix": [[0.1, "=amount - 100"], [0, 0]]}
    run("decide", problem, "cat,amount\n1,100.1\n", "-o", "out.csv")
    (row,) = written(tmp_path / "out.csv")
    assert (row["decision"], float(row["margin"])) == ("Flat", 0)


def test_a_cost_without_a_value_names_its_row(run):
    problem = PETS | {"matrix": [[0, "=sqrt(amount - 100)"], [3, 0]]}
    error = run("evaluate", problem, "cat,amount\n0.5,104\n0.5,7\n").error
    assert "Row 3: the cost of dog when the truth is cat" in error


def test_a_variable_that_hides_a_column_is_noted(run):
    problem = PETS | {"variables": [{"name": "id", "value": 1}]}
    assert "variable_hides_column" in run("evaluate", problem, THREE_PETS).codes


def test_a_column_called_action_hides_the_number_in_an_actions_name(run):
    problem = PETS | {"actions": ["Order 2"], "matrix": [["=action"], ["=action"]]}
    assert run("evaluate", problem, "cat\n0.5\n").json["bayes"]["expected"] == 2
    ran = run("evaluate", problem, "cat,action\n0.5,7\n")
    assert (ran.json["bayes"]["expected"], "column_hides_name" in ran.codes) == (7, True)


def test_a_single_case_takes_the_mean_of_the_whole_column(minrisk, tmp_path, small_pieces):
    (tmp_path / "c.csv").write_text(as_csv([{"p_Fraud": 0.1, "amount": n} for n in range(501)]))
    problem = PAYMENTS | {"probabilities": [0.1, 0.9], "cases": {"path": "c.csv"}}
    ran = minrisk("solve", problem)
    assert ran.json["actions"]["Approve"] == pytest.approx(25)
    assert "column_mean" in ran.codes


def test_the_text_report_names_every_class(run):
    names = [f"class{at:02}" for at in range(30)]
    matrix = [[int(truth != action) for action in names] for truth in names]
    problem = PETS | {"truths": names, "actions": names, "matrix": matrix}
    content = as_csv([{**{name: int(name == y) for name in names}, "y": y} for y in names])
    text = run("evaluate", problem, content, "--truth", "y", form="text").out
    assert all(f"Truth {name}" in text for name in names)


def test_log_loss_from_extreme_logits_is_finite(run):
    content = "cat,dog,y\n0,900,cat\n0,0,dog\n"
    found = run("evaluate", PETS, content, "--truth", "y", "--scores", "logit").json
    assert found["log_loss"] == pytest.approx((900 + math.log(2)) / 2)


def test_a_second_outcome_counts_at_each_cases_own_worth(run, tmp_path):
    effects = {"name": "QALYs", "matrix": [["=gain", 2], [0, 0]], "worth": "=worth"}
    problem = PETS | {"format": 2, "matrix": [[0, 0.6], [0, 0]], "effects": effects}
    content = "p_cat,gain,worth\n1,1,0.5\n1,1,1\n1,0,0.3\n1,3,1\n"
    assert (
        "net_of_effects"
        in run("decide", problem, content, "--column", "cat=p_cat", "-o", "out.csv").codes
    )
    found = [(row["decision"], float(row["expected"])) for row in written(tmp_path / "out.csv")]
    assert found == [("cat", -0.5), ("dog", -1.4), ("cat", 0), ("cat", -3)]
