import math

import pytest

import engine
from engine.core import limits
from engine.reporting.structured import decoder_reports
from engine.reporting.structured.output_answer import StructuredPhrasing
from tests import samples
from tests.engine.kinds.structured.problems import labels


def test_f1_past_its_limit_leaves_the_rest_of_the_comparison():
    table = decoder_reports.compare_report(
        samples.study(labels([0.75] * (limits.F1_LABELS + 1))).valid
    ).tables[0]
    assert table.rows[0][2] == (limits.F1_LABELS + 1) / 4
    assert "limit" in table.rows[-1][1]


@pytest.mark.parametrize(
    ("prefix", "code", "words"),
    [
        ("31", "independence_assumed", "only the comparisons"),
        ("31", "independence_assumed", "between 0 and 0.35"),
        ("33", "marginal_not_mode", "whole output is 10"),
        ("35", "marginal_infeasible", "“Exactly 1 of all labels”. The constraints add 0.2"),
        ("42", "marginal_infeasible", "Never I after O"),
    ],
)
def test_notes(prefix, code, words):
    notes = StructuredPhrasing(samples.study_of(samples.example(prefix)).valid).notes()
    assert any(words in note.message for note in notes if note.code == code)


def test_scores():
    problem = labels([0.35, 0.65], loss="costs", costs=[{"fp": 1, "fn": 4}, {"fp": 4, "fn": 1}])
    found = engine.report(problem | {"scores": [0.1, 0.65]})["log_loss"]
    entropy = -0.35 * math.log(0.35) - 0.65 * math.log(0.65)
    assert found["floor"] == pytest.approx(2 * entropy)
    assert found["expected"] == pytest.approx(entropy - 0.35 * math.log(0.1) - 0.65 * math.log(0.9))
    assert (found["output"], found["extra"]) == ("00", pytest.approx(0.75))
    assert engine.report(problem | {"scores": [0, 0.65]})["log_loss"]["expected"] == "inf"
