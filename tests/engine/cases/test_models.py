import json
from fractions import Fraction as F
from random import Random
from statistics import mean

import pytest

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
    simulated,
)

MODELS = ("lr", "gb", "nn")
MODEL_FLAGS = [word for name in MODELS for word in ("--model", f"{name}={name}_{{}}")]


def one_models_rows(rows, model):
    return [{"p_Fraud": r[f"{model}_Fraud"], "amount": r["amount"], "y": r["y"]} for r in rows]


@pytest.fixture
def compare_files(minrisk, tmp_path):
    def command(contents, *flags, problem=PAYMENTS, **keywords):
        for name, content in contents.items():
            text = content if isinstance(content, str) else as_csv(content)
            (tmp_path / f"{name}.csv").write_text(text)
        paths = [f"{name}.csv" for name in contents]
        return minrisk("compare", problem, *paths, "--truth", "y", *flags, **keywords)

    return command


@pytest.mark.parametrize("limit", [None, 10])
@pytest.mark.parametrize("seed", range(3))
def test_models_are_ranked_with_paired_intervals(seed, limit, run, compare_files, small_pieces):
    rows = payments(Random(seed), models=MODELS)
    flags = [] if limit is None else ["--capacity", f"Review={limit}"]
    as_columns = run("compare", PAYMENTS, as_csv(rows), "--truth", "y", *MODEL_FLAGS, *flags).json
    as_files = compare_files({model: one_models_rows(rows, model) for model in MODELS}, *flags).json
    decisions = {m: payment_decisions(rows, m, limit)[0] for m in MODELS}
    costs = {m: payment_outcomes(rows, decisions[m]) for m in MODELS}
    ranking = sorted(MODELS, key=lambda model: sum(costs[model]))
    for found in (as_columns, as_files):
        assert ([*found["models"]], found["best"]) == (ranking, ranking[:1])
        for model, entry in found["models"].items():
            extra = [a - b for a, b in zip(costs[model], costs[ranking[0]], strict=True)]
            assert entry["realised"] == pytest.approx(float(mean(costs[model])))
            assert entry["extra"] == pytest.approx(float(mean(extra)))
            pair = model, ranking[0]
            implied = (possible_gaps(rows, *map(decisions.get, pair), each) for each in pair)
            ends = entry["extra_low"], entry["extra_high"]
            assert ends == pytest.approx(interval(extra, *implied))


def test_the_text_says_whether_the_cases_can_tell(compare_files):
    def verdict(temperature):
        files = {"sound": simulated(), "other": simulated(temperature)}
        return compare_files(files, problem=PETS, form="text").out

    assert "sound is clearly best" in verdict(-1.0)
    assert "cannot be told apart" in verdict(1.02)
    assert "sound and other cost the same" in verdict(1.0)


def test_a_row_that_one_model_skips_is_left_out_of_all(compare_files, small_pieces):
    rows = payments(Random(0), models=MODELS)
    files = {model: one_models_rows(rows, model) for model in ("lr", "gb")}
    spoilt = {"lr": [0, 70, 71], "gb": [71, 149]}
    for model, places in spoilt.items():
        for at in places:
            files[model][at]["p_Fraud"] = "NA"
    found = compare_files(files, "--skip-bad").json
    kept = [row for at, row in enumerate(rows) if at not in (0, 70, 71, 149)]
    assert found["cases"] == len(kept)
    for model in files:
        outcomes = payment_outcomes(kept, payment_decisions(kept, model)[0])
        assert found["models"][model]["realised"] == pytest.approx(float(mean(outcomes)))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows.pop(), "a.csv has 150 rows and b.csv has 149"),
        (lambda rows: rows.pop(3), "a.csv has 150 rows and b.csv has 149"),
        (lambda rows: rows.extend(rows[:90]), "a.csv has 150 rows and b.csv has 240"),
        (lambda rows: rows.reverse(), "differ between a.csv"),
        (lambda rows: rows[120].update(amount=7), "amount differ between a.csv, row 122"),
    ],
)
def test_files_of_different_cases_are_refused(change, words, compare_files, small_pieces):
    first, second = payments(Random(0)), payments(Random(0))
    change(second)
    assert words in compare_files({"a": first, "b": second}).error


def test_a_comparison_needs_two_models_and_the_truths(run, compare_files):
    assert "only one model" in run("compare", PETS, THREE_PETS, "--truth", "y").error
    files = {"a": THREE_PETS, "b": THREE_PETS}
    assert "--truth" in compare_files(files, "--truth", "", problem=PETS).error


def test_the_models_of_one_file_need_no_naming(run):
    content = "y,p_lr,p_gbm\ncat,0.9,0.6\ncat,0.8,0.9\ndog,0.2,0.3\n"
    found = run("compare", PETS, content, "--truth", "y").json["models"]
    assert {name: entry["realised_total"] for name, entry in found.items()} == {"lr": 0, "gbm": 1}


def test_each_model_has_its_own_scores_and_column(run):
    content = "risk,margin,y\n0.9,-3,cat\n0.2,3,dog\n"
    flags = "--model", "a=risk", "--model", "b=margin", "--model-scores", "b=logit"
    found = run("compare", PETS, content, "--truth", "y", "--positive", "cat", *flags).json
    assert {name: entry["realised"] for name, entry in found["models"].items()} == {"a": 0, "b": 2}


@pytest.mark.parametrize("models", [("a=a_{}", "b=b_{}"), ("a=a_cat", "b=b_cat")])
def test_one_models_saved_recalibration_is_not_lent_to_another(models, run):
    fit = {name: {"temperature": 1, "bias": bias} for name, bias in (("cat", 9), ("dog", 0))}
    mapping = {"pattern": "a_{}"} if "{}" in models[0] else {"columns": {"cat": "a_cat"}}
    link = {"path": "c.csv", "truth": "y", "positive": "cat", "recalibration": fit, **mapping}
    flags = "--model", models[0], "--model", models[1], "--positive", "cat"
    ran = run("compare", PETS | {"cases": link}, "a_cat,b_cat,y\n0.2,0.2,cat\n", *flags)
    assert {name: each["realised"] for name, each in ran.json["models"].items()} == {"a": 0, "b": 1}


def test_saved_models_keep_their_own_recalibrations(compare_files, minrisk, tmp_path):
    files = {"backwards": simulated(0.2), "bold": simulated(3)}
    first = compare_files(files, "--recalibrate", "--save", "saved.json", problem=PETS).json
    link = json.loads((tmp_path / "saved.json").read_text())["cases"]
    temperatures = {
        model["name"]: model["recalibration"]["cat"]["temperature"]
        for model in (link, *link["rivals"])
    }
    assert (first["cases"], first["held_out"]) == (2000, True)
    assert temperatures == pytest.approx({"backwards": 0.2, "bold": 3}, rel=0.15)
    assert minrisk("compare", "saved.json", "bold.csv").json["models"] == first["models"]
    alone = minrisk("evaluate", "saved.json", "backwards.csv").json["held_out"]["bayes"]
    assert alone["expected"] == pytest.approx(first["models"]["backwards"]["expected"])


@pytest.mark.parametrize("vary", ["cost:Fraud:Approve", "var:loss"])
def test_a_cost_that_differs_by_case_is_scaled_to_each_weighted_mean(vary, minrisk, tmp_path):
    rows = [row | {"w": 1 + at % 3} for at, row in enumerate(payments(Random(2), 60))]
    formula = "=3 + amount^2 / 100"
    problem = PAYMENTS | {"matrix": [[formula if "cost" in vary else "=loss", 6, 0], [0, 6, 20]]}
    problem["variables"] = [{"name": "loss", "value": formula}]
    losses = [3 + F(row["amount"] ** 2, 100) for row in rows]
    present = sum(row["w"] * loss for row, loss in zip(rows, losses, strict=True)) / 120
    (tmp_path / "c.csv").write_text(as_csv(rows))
    flags = "--vary", vary, "--from=41", "--to=401", "--truth", "y", "--weight", "w"
    points = minrisk("sweep", problem, "--cases", "c.csv", *flags).json["points"]
    assert next(p["flipped"] for p in points if p["value"] == pytest.approx(present)) == 0
    for point in points[::10]:
        factor = F(point["value"]) / present
        scaled = [row | {"amount": factor * loss} for row, loss in zip(rows, losses, strict=True)]
        risks = (row["w"] * min(payment_risks(row).values()) for row in scaled)
        assert point["expected"] == pytest.approx(float(sum(risks) / 120))


@pytest.mark.parametrize("limit", [None, 10])
def test_a_sweep_names_the_cheapest_model_at_each_step(limit, minrisk, tmp_path, small_pieces):
    rows = payments(Random(4), 80, MODELS)
    (tmp_path / "c.csv").write_text(as_csv(rows))
    problem = PAYMENTS | {
        "matrix": [["=amount", "=fee", 0], [0, "=fee", 20]],
        "variables": [{"name": "fee", "value": 6, "low": 0, "high": 40}],
    }
    flags = ["--truth", "y", *MODEL_FLAGS] + (["--capacity", f"Review={limit}"] if limit else [])
    found = minrisk("sweep", problem, "--vary", "var:fee", "--cases", "c.csv", *flags).json
    present = payment_decisions(rows, "lr", limit)[0]
    for point in found["points"][:14]:
        fee = int(point["value"])
        decisions = {model: payment_decisions(rows, model, limit, fee)[0] for model in MODELS}
        costs = {m: mean(payment_outcomes(rows, decisions[m], fee)) for m in MODELS}
        assert point["best"] == [m for m in MODELS if costs[m] == min(costs.values())]
        assert point["models"]["gb"]["realised"] == pytest.approx(float(costs["gb"]))
        assert point["flipped"] == sum(map(str.__ne__, decisions["lr"], present))


def test_a_sweep_of_one_model_counts_the_flips(minrisk, tmp_path):
    (tmp_path / "c.csv").write_text(THREE_PETS, encoding="utf-8")
    flags = "--vary", "cost:dog:cat", "--to", 10, "--cases", "c.csv", "--truth", "y"
    points = {point["value"]: point for point in minrisk("sweep", PETS, *flags).json["points"]}
    assert [points[value]["flipped"] for value in (0, 1, 3, 10)] == [2, 1, 0, 1]
    assert (points[1]["realised"], points[1]["shares"]["cat"]) == (0, pytest.approx(2 / 3))


def test_a_flag_that_a_sweep_would_ignore_is_refused(minrisk):
    sweep = "sweep", PETS, "--vary", "cost:cat:dog"
    assert "--truth needs --cases" in minrisk(*sweep, "--truth", "y").error
    assert (
        "--without-test has no meaning" in minrisk(*sweep, "--cases", "c", "--without-test").error
    )
