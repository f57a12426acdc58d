"""Labels and sequences through the commands, from files as a model would write them."""

import csv
from fractions import Fraction as F
from pathlib import Path

import pytest

from tests import oracle

TAGS = {
    "kind": "structured",
    "symbols": ["O", "B", "I"],
    "loss": "hamming",
    "rules": [{"after": "O", "never": "I"}, {"after": None, "never": "I"}],
}
TOKENS = """sentence,word,O,B,I,gold,importance
1,to,0.95,0.04,0.01,O,1
1,New,0.5,0.4,0.1,B,1
1,York,0.1,0.2,0.7,I,1
2,Yes,0.3,0.3,0.4,O,1
3,Ann,0.6,0.3,0.1,B,5
3,left,0.9,0.05,0.05,O,1
"""
LABELS = {"kind": "structured", "positions": ["a", "b"]}
CASES = "p_a,p_b,y_a,y_b\n0.45,0.45,1,0\n0.9,0.2,1,1\n0.1,0.05,0,0\n"


def written(column):
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        return [row[column] for row in csv.DictReader(file)]


def decide_tokens(minrisk, problem, text=TOKENS):
    Path("in.csv").write_text(text)
    return minrisk("decide", problem, "in.csv", "--sequence", "sentence", "-o", "out.csv")


def test_each_token_gets_its_tag_from_the_best_valid_sequence(minrisk):
    assert decide_tokens(minrisk, TAGS).json["cases"] == 3
    assert written("decision") == ["O", "B", "I", "O", "O", "O"]


def test_a_cost_can_come_from_each_tokens_own_row(minrisk):
    missed = "=importance"
    problem = TAGS | {"loss": "costs", "costs": [[0, 1, 1], [missed, 0, 1], [missed, 1, 0]]}
    assert decide_tokens(minrisk, problem).json["cases"] == 3
    assert written("decision") == ["O", "B", "I", "O", "B", "O"]


def test_under_a_chain_the_columns_are_evidence_that_need_not_sum_to_one(minrisk):
    chain = {"start": [0.5, 0.5], "transitions": [[0.7, 0.3], [0.3, 0.7]]}
    problem = {"kind": "structured", "symbols": ["Rain", "Dry"], "chain": chain, "loss": "exact"}
    text = "sentence,Rain,Dry\n" + "week,0.9,0.2\nweek,0.1,0.8\n" * 2 + "week,0.9,0.2\n"
    assert "independence_assumed" not in decide_tokens(minrisk, problem, text).codes
    assert written("decision") == ["Rain", "Dry", "Dry", "Dry", "Rain"]


def test_a_chain_cannot_differ_from_row_to_row(minrisk):
    transitions = [["=1 / importance", "#", 0], [0, 1, 0], [0, 0, 1]]
    ran = decide_tokens(minrisk, TAGS | {"chain": {"start": [1, 0, 0], "transitions": transitions}})
    assert "going from O to O uses a column" in ran.error


@pytest.mark.parametrize(("loss", "expected"), [("hamming", 2.15 / 3), ("exact", 1.894 / 3)])
def test_a_sequence_is_one_case_when_it_is_evaluated(loss, expected, minrisk):
    Path("in.csv").write_text(TOKENS)
    flags = ("--sequence", "sentence", "--truth", "gold")
    found = minrisk("evaluate", TAGS | {"loss": loss}, "in.csv", *flags).json
    assert found["cases"] == 3
    assert found["bayes"]["realised"] == pytest.approx(1 / 3)
    assert found["bayes"]["expected"] == pytest.approx(expected)


def test_tags_without_a_column_of_sequences_ask_for_one(minrisk):
    Path("in.csv").write_text(TOKENS)
    ran = minrisk("decide", TAGS, "in.csv", "-o", "out.csv")
    assert ran.status != 0
    assert "--sequence" in ran.error


def test_scattered_rows_are_refused_and_the_output_is_left_alone(minrisk):
    Path("out.csv").write_text("earlier")
    ran = decide_tokens(minrisk, TAGS, TOKENS + "1,today,0.9,0.05,0.05,O,1\n")
    assert ran.status != 0
    assert "row 8" in ran.error
    assert "scattered" in ran.error
    assert Path("out.csv").read_text() == "earlier"


@pytest.mark.parametrize("loss", ["f1", "exact"])
@pytest.mark.parametrize("rules", [[], [{"at_least": 1, "at_most": 1}]])
def test_label_sets_are_decided_and_evaluated_as_the_oracle_does(loss, rules, minrisk):
    Path("in.csv").write_text(CASES)
    problem = LABELS | {"loss": loss, "rules": rules}
    rows = [line.split(",") for line in CASES.split()[1:]]
    risks = [oracle.structured_risks(problem | {"marginals": [F(a), F(b)]}) for a, b, *_ in rows]
    decisions = [oracle.winners(case)[0] for case in risks]

    ran = minrisk("decide", problem, "in.csv", "-o", "out.csv", "--per-label")
    assert "independence_assumed" in ran.codes
    assert written("decision") == decisions
    assert written("decision_b") == [decision[1] for decision in decisions]

    found = minrisk("evaluate", problem, "in.csv", "--truth", "y_{}").json["bayes"]
    losses = [
        oracle.loss(problem, row[2] + row[3], y) for row, y in zip(rows, decisions, strict=True)
    ]
    assert found["realised"] == pytest.approx(sum(losses) / 3)
    assert found["expected"] == pytest.approx(sum(min(case.values()) for case in risks) / 3)


def test_a_labels_cost_can_come_from_each_cases_row(minrisk):
    Path("in.csv").write_text("a,b,stake\n0.3,0.3,1\n0.3,0.3,10\n")
    costs = [{"fp": 1, "fn": "=stake"}, {"fp": 1, "fn": 1}]
    minrisk("decide", LABELS | {"loss": "costs", "costs": costs}, "in.csv", "-o", "out.csv")
    assert written("decision") == ["00", "10"]


@pytest.mark.parametrize(
    ("problem", "words"), [(LABELS | {"loss": "f1"}, "No probabilities"), (TAGS, "No positions")]
)
def test_what_only_a_file_can_give_is_missed_without_one(problem, words, minrisk):
    ran = minrisk("solve", problem)
    assert ran.status != 0
    assert words in ran.error
