import json

import pytest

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
    problem = PETS | {"cases": {"path": "c.csv", "recalibration": fit}}
    assert "not fitted for cat and dog" in run("evaluate", problem, "cat\n0.5\n").error
    assert minrisk("solve", problem).status == 0


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"recalibration": POSITIONAL_FIT}, "recalibration"),
        ({"priors": {"cat": [0.5, 0.1]}}, "priors"),
        ({"scores": "logit"}, "scores"),
        ({"columns": {"cat": "other"}}, "columns"),
        ({"capacity": {"cat": 0}}, "capacity"),
    ],
)
def test_saved_settings_are_named_or_applied_for_another_file(settings, named, run, tmp_path):
    problem = PETS | {"cases": {"path": "fitted.csv", "truth": "y", **settings}}
    arguments = "decide", problem, "cat,other\n0.8,0.1\n", "-o", "out.csv"
    notes = {note["code"]: note["message"] for note in run(*arguments).json["notes"]}
    assert named in notes["saved_settings_unused"]
    assert "--use-saved" in notes["saved_settings_unused"]
    assert written(tmp_path / "out.csv")[0]["decision"] == "cat"
    assert "saved_settings_unused" not in run(*arguments, "--use-saved").codes
    assert written(tmp_path / "out.csv")[0]["decision"] == "dog"


def test_settings_that_would_change_nothing_are_not_named(run):
    link = {"path": "fitted.csv", "truth": "y", "columns": {"cat": "cat"}, "scores": "logit"}
    ran = run("evaluate", PETS | {"cases": link}, "cat\n0.8\n", "--scores", "probability")
    assert "saved_settings_unused" not in ran.codes


def test_a_file_that_needs_the_saved_columns_says_so(run):
    problem = PETS | {"cases": {"path": "fitted.csv", "columns": {"cat": "risk"}}}
    assert "--use-saved" in run("evaluate", problem, "risk\n0.8\n").error


def test_a_saved_fit_serves_new_cases_without_truths(minrisk, run, path, tmp_path):
    flags = "--truth", "y", "--recalibrate", "--save", "saved.json"
    fit = minrisk("evaluate", PETS, path, *flags).json["recalibration"]
    saved = json.loads((tmp_path / "saved.json").read_text())["cases"]
    assert (saved["path"], saved["truth"]) == ("fitted.csv", "y")
    ran = run("decide", "saved.json", "p_cat\n0.9\n", "-o", "out.csv", "--use-saved")
    (temperature,), ((cat, dog),) = fit["temperatures"], fit["biases"]
    odds = 9 ** (1 / temperature) * 2.718281828459045 ** (cat - dog)
    expected = min(3, odds) / (1 + odds)
    assert float(written(tmp_path / "out.csv")[0]["expected"]) == pytest.approx(expected)
    assert "adjusted" in ran.codes
