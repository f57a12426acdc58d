"""The inputs as one table: it opens again as it was, and as people edit it."""

from dataclasses import replace

import pytest

from engine.core.findings import Cell, InputError
from engine.files import csv_export, open_problem
from engine.files.csv_export import Dialect
from engine.files.importers.reading import Choices
from engine.kinds.registry import study_of
from engine.kinds.steps import conversion, edits
from tests import samples

HEADER = "step,type,only if,option,if,chance,amount\n"
BID = "Bid,choice,,High,,,-5\n,,,Low,,,-5\n"


def reopened(document, tmp_path, dialect):
    path = tmp_path / "inputs.csv"
    csv_export.save(csv_export.inputs_table(document, dialect.decimal), path, dialect)
    return open_problem.open_problem_or_table(path, Choices()).document


def typed(text, tmp_path):
    (tmp_path / "typed.csv").write_text(text)
    return open_problem.open_problem_or_table(
        tmp_path / "typed.csv", Choices(objective="payoff")
    ).document


def awkward():
    names = {
        Cell("name", owner=1): "What is said, or not",
        Cell("options", 1, owner=1): 'Pay "in full" and go',
        Cell("options", 2, owner=1): "=1+1",
        Cell("options", 1, owner=2): "otherwise",
    }
    court = edits.toggle_values(samples.example("82").edited(names), 1)
    court = edits.depend_on(court, 3, "amounts", ["Answer"])
    return court.edited({Cell("values", 0, owner=1): "0.5", Cell("amounts", 0, 1, 3): ""})


@pytest.mark.parametrize("dialect", [Dialect(), Dialect(";", ",")])
@pytest.mark.parametrize(
    "make",
    [
        *(lambda name=name: samples.example(name) for name in ("62", "81", "82", "83", "84")),
        lambda: replace(conversion.to_steps(samples.example("72")), risk_tolerance="500"),
        edits.blank,
        awkward,
    ],
)
def test_an_export_opens_as_the_same_problem(make, dialect, tmp_path):
    assert reopened(make(), tmp_path, dialect) == make()


def test_a_table_typed_by_hand_needs_each_name_only_once(tmp_path):
    result = (
        "Result,Chance,,Win,Bid is High,25%,$100\n,,,Lose,Bid is High,#,0\n"
        "\n,,,Win,Otherwise,50%,$40\n,,,Lose,otherwise,#,0\n"
    )
    problem = study_of(typed(HEADER + BID + result, tmp_path)).problem
    assert [problem.value(move) for move in problem.first_moves()] == [20, 15]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("Result,luck,,Win,,1,\n", "The type of the step “Result” is “luck”"),
        ("Result,chance,Bid = High,Win,,1,\n", "“Bid = High” of the step “Result” cannot be read"),
        ("Result,chance,,Win,,1,\n,,,Win,,0,\n", "gives the chance of “Win” twice"),
        ("Result,chance,,Win,,1,\n,,,Win,Bid is Low,1,\n", "some have none"),
        ("Result,chance,Bid is Low,Win,,1,\n,,Bid is High,Lose,,0,\n", "has both “Bid is Low”"),
        ("Result,choice,,Win,,1,\n", "has chances, but its type is choice"),
        ("Result,chance,,,,1,\n", "names no option"),
        ("Result,chance,,Win,,1,,note\n", "Column 8 of the steps"),
    ],
)
def test_what_cannot_be_read_is_named(rows, words, tmp_path):
    with pytest.raises(InputError, match=words):
        typed(HEADER + BID + rows, tmp_path)


def test_a_title_and_a_column_of_remarks_are_left_out(minrisk, tmp_path):
    rows = "Our bid\n\nstep,type,option,amount,Notes\nBid,choice,High,5,bold\n,,Low,3,\n"
    (tmp_path / "bid.csv").write_text(rows)
    found = minrisk("solve", tmp_path / "bid.csv").json
    assert found["actions"] == {"High": 5, "Low": 3}
    left_out = "Left out: 1 row above the headings and the column “notes”."
    assert {"code": "left_out", "message": left_out} in found["notes"]
