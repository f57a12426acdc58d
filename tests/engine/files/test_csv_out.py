"""The exported inputs open again as the same problem."""

import pytest

from engine.files import csv_export, first_look, open_problem, problem_file
from engine.files.csv_export import Dialect
from engine.files.importers.reading import Choices

TABLE = {
    "format": 2,
    "kind": "table",
    "truths": ["Demand 10 (0.4)", "Demand 20 (0.6)"],
    "probabilities": [0.15, "#"],
    "actions": ["Ideal", "Total", "=Probability"],
    "matrix": [[1000.5, 100, -3], [0, 200, 1.125]],
}
TEST = {
    "name": "Screen, quick",
    "results": ["+", "-"],
    "likelihoods": [[0.9, "#"], ["25%", 0.75]],
    "cost": 4.5,
    "times": 2,
    "extra": [[1, 2, 3], [4, 5, 6.5]],
    "effect": -0.25,
    "unlocks": ["Total"],
}
FEATURES = {
    "tests": {"tests": [TEST, TEST | {"name": "Biopsy"}], "most_tests": 3},
    "tolerance": {"risk_tolerance": 5000.5},
    "effects": {"effects": {"name": "QALYs", "matrix": [[9, 12, 1], [15, 14.8, 2]], "worth": 1.5}},
    "estimates": {
        "probabilities": ["12 of 80", "#"],
        "matrix": [["0.5 to 1.5", "-80 to 140", 2.5], ["=pert(1.5, 2, 4)", "1.5% to 50%", 1]],
        "variables": [{"name": "fee", "value": "1.5 to 2.5"}],
    },
    "one formula": {
        "matrix": "=if(truth < 15, 1.5, 2)",
        "probabilities": "=poisson_at(truth, 1.5)",
    },
    "words": {"title": "=1+1", "notes": "One,\n“two”", "unit": "€", "truth_word": "state"},
}


@pytest.mark.parametrize("dialect", [Dialect(), Dialect(";", ","), Dialect("\t", ",")], ids=repr)
@pytest.mark.parametrize("feature", FEATURES)
def test_every_feature_survives_the_inputs_table(feature, dialect, tmp_path):
    document = problem_file.from_json(TABLE | FEATURES[feature])
    csv_export.save(csv_export.inputs_table(document, dialect.decimal), tmp_path / "t.csv", dialect)
    reopened = open_problem.open_problem_or_table(tmp_path / "t.csv", Choices())
    assert (reopened.document, reopened.notes) == (document, [])
    assert first_look.look_at_file(tmp_path / "t.csv").settled.document == document
