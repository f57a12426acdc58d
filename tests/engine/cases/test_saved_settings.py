import json

import polars as pl
import pytest

import engine
from engine.cases.evaluation.assessment import assess
from engine.cases.policy.settings import Options
from engine.core.findings import Cell
from engine.document.cases_link import Capacity
from engine.files import problem_file
from tests import samples
from tests.engine.cases.examples import PETS, simulated, written

POSITIONAL_FIT = {"temperatures": [1.5], "biases": [[0, 2]]}
LABELS = {"kind": "structured", "positions": ["a", "b"], "marginals": [0.5, 0.5], "loss": "hamming"}


def figures(document, path):
    costs = assess(document, path, Options()).evaluation.costs
    return costs.expected, costs.realised


@pytest.fixture
def path(tmp_path):
    (tmp_path / "fitted.csv").write_text(simulated(2.5, 200))
    return tmp_path / "fitted.csv"


@pytest.mark.parametrize(
    "edit",
    [
        lambda document: document.rearranged("truths", [1, 0]),
        lambda document: document.rearranged("actions", [1, 0]),
        lambda document: document.edited({Cell("truths", 0): "Felis"}),
        lambda document: document.edited({Cell("truths", 0): "x"}).edited({Cell("truths", 0): "z"}),
        lambda document: document.edited({Cell("truths", 0): "dog", Cell("truths", 1): "cat"}),
        lambda document: document.edited({Cell("actions", 1): "Bark"}),
    ],
)
def test_renaming_and_reordering_change_no_figure(edit, path):
    link = {
        "path": str(path),
        "truth": "y",
        "recalibration": POSITIONAL_FIT,
        "priors": {"cat": [0.5, 0.8]},
        "capacity": {"dog": "10%"},
        "positive": "cat",
    }
    document = samples.document(PETS | {"cases": link})
    reopened = problem_file.from_json(problem_file.to_json(edit(document)))
    assert reopened.cases == edit(document).cases
    assert figures(reopened, path) == pytest.approx(figures(document, path))


def test_a_label_keeps_its_recalibration_when_another_is_removed(tmp_path):
    (path := tmp_path / "c.csv").write_text("p_a,p_b\n0.3,0.3\n")
    fit = {"temperatures": [1, 1], "biases": [[1, -1], [-1, 1]]}
    document = samples.document(LABELS | {"cases": {"path": str(path), "recalibration": fit}})
    found = assess(document.rearranged("positions", [1]), path, Options()).evaluation
    assert found.costs.workload.tolist() == [[0, 1]]


def test_a_capacity_goes_with_its_action(path):
    document = samples.document(PETS | {"cases": {"path": str(path), "capacity": {"dog": 3}}})
    assert document.rearranged("actions", [1]).cases.capacity == Capacity("dog", "3")
    assert document.rearranged("actions", [0]).cases.capacity is None


def test_a_recalibration_of_other_classes_is_refused_but_the_problem_opens(run, minrisk):
    fit = {"temperatures": [1], "biases": [[0, 1, 2]]}
    problem = PETS | {"probabilities": [0.5, 0.5], "cases": {"path": "c.csv", "recalibration": fit}}
    assert "not fitted for cat and dog" in run("evaluate", problem, "cat\n0.5\n").error
    assert minrisk("solve", problem).status == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"recalibration": POSITIONAL_FIT},
        {"priors": {"cat": [0.5, 0.1]}},
        {"scores": "logit"},
        {"columns": {"cat": "other"}},
        {"capacity": {"cat": 0}},
    ],
)
def test_saved_settings_apply_to_another_file_unless_ignored(settings, run, tmp_path):
    problem = PETS | {"cases": {"path": "fitted.csv", "truth": "y", **settings}}
    arguments = "decide", problem, "cat,other\n0.8,0.1\n", "-o", "out.csv"
    for flags, decision in (((), "dog"), (("--use-saved",), "dog"), (("--ignore-saved",), "cat")):
        assert run(*arguments, *flags).status == 0
        assert written(tmp_path / "out.csv")[0]["decision"] == decision


def test_a_frame_gets_what_its_file_would(path):
    link = {"path": "old.csv", "truth": "y", "priors": {"cat": [0.5, 0.8]}, "capacity": {"dog": 9}}
    of_file, of_frame = (
        engine.evaluate(PETS | {"cases": link}, cases) for cases in (path, pl.read_csv(path))
    )
    assert of_file["bayes"] == of_frame["bayes"]
    assert of_frame["bayes"]["counts"]["dog"] == 9


@pytest.mark.parametrize(
    ("link", "content", "flags"),
    [
        ({"columns": {"cat": "lr"}}, "lr,gb\n0.8,0.8\n", ["--column", "cat=gb"]),
        ({"columns": {"cat": "lr"}}, "p_cat\n0.8\n", []),
        ({"pattern": "lr_{}"}, "lr_cat,gb_cat\n0.8,0.8\n", ["--pattern", "gb_{}"]),
        ({}, "score_cat\n0.8\n", []),
    ],
)
def test_a_calibration_meets_other_columns_only_by_choice(
    link, content, flags, run, path, tmp_path
):
    problem = PETS | {"cases": {"path": path.name, "recalibration": POSITIONAL_FIT, **link}}
    arguments = "decide", problem, content, "-o", "out.csv", *flags
    refusal = run(*arguments).error
    assert "--use-saved" in refusal
    assert "--ignore-saved" in refusal
    for flag, decision in (("--use-saved", "dog"), ("--ignore-saved", "cat")):
        assert run(*arguments, flag).status == 0
        assert written(tmp_path / "out.csv")[0]["decision"] == decision


def test_a_rivals_columns_bring_its_own_calibration_to_the_next_file(run, tmp_path):
    rival = {"path": "old.csv", "pattern": "gb_{}", "recalibration": POSITIONAL_FIT}
    problem = PETS | {"cases": {"path": "old.csv", "pattern": "lr_{}", "rivals": [rival]}}
    content = "lr_cat,gb_cat,y\n0.8,0.8,cat\n"
    run("decide", problem, content, "-o", "out.csv", "--pattern", "gb_{}")
    assert written(tmp_path / "out.csv")[0]["decision"] == "dog"
    models = run("compare", problem, content, "--truth", "y").json["models"]
    assert {name: model["realised"] for name, model in models.items()} == {"lr": 0, "gb": 1}


def test_probabilities_are_not_read_as_the_logits_that_were_saved(run):
    link = {"path": "old.csv", "columns": {"cat": "z"}, "scores": "logit"}
    refusal = run("evaluate", PETS | {"cases": link}, "p_cat\n0.8\n").error
    assert "no column “z”" in refusal
    assert "--ignore-saved" in refusal


def test_a_second_limit_takes_the_place_of_the_first_only_when_told(run):
    problem = PETS | {"cases": {"path": "c.csv", "capacity": {"cat": 1}}}
    arguments = "evaluate", problem, "cat\n0.8\n", "--capacity", "dog=1"
    assert "already limits cat" in run(*arguments).error
    assert [*run(*arguments, "--no-capacity").json["capacity"]] == ["dog"]


def test_a_saved_fit_serves_new_cases_without_truths(minrisk, run, path, tmp_path):
    flags = "--truth", "y", "--recalibrate", "--save", "saved.json"
    fit = minrisk("evaluate", PETS, path, *flags).json["recalibration"]
    saved = json.loads((tmp_path / "saved.json").read_text())["cases"]
    assert (saved["path"], saved["truth"]) == ("fitted.csv", "y")
    ran = run("decide", "saved.json", "p_cat\n0.9\n", "-o", "out.csv")
    (temperature,), ((cat, dog),) = fit["temperatures"], fit["biases"]
    odds = 9 ** (1 / temperature) * 2.718281828459045 ** (cat - dog)
    expected = min(3, odds) / (1 + odds)
    assert float(written(tmp_path / "out.csv")[0]["expected"]) == pytest.approx(expected)
    assert "adjusted" in ran.codes
