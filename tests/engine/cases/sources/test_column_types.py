"""Columns of any type go through untouched, and are never taken for numbers that they are not."""

import json
import uuid
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from engine import api
from tests.engine.cases.sources.pets import PETS, named, written
from tests.engine.cases.sources.test_forms import parquet

# Written by pyarrow, since polars cannot make these types.
FIXTURES = Path(__file__).parents[3] / "fixtures" / "cases"
BY_AMOUNT = PETS | {"matrix": [[0, 1], ["=amount", 0]]}
KEY = uuid.UUID(int=2**127 + 5)
DENSE, SPARSE = {"indices": None, "values": [0.5, 0.5]}, {"indices": [1], "values": [1.0]}


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        ([timedelta(days=20, hours=1)] * 2, "P20DT1H"),
        ([b"a", KEY.bytes], str(KEY)),
        ([b"a", b"\xff\x00"], "0xff00"),
        ([b"a", b"=1+1"], "'=1+1"),
        ([[b"a"], [b"\xff"]], '["0xff"]'),
        ([DENSE, SPARSE], '{"indices":[1],"values":[1.0]}'),
        ([[0.5, 0.5]] * 300 + [[1.0, 2.0, 3.0]], "[1.0,2.0,3.0]"),
        ([[0.5], None], ""),
    ],
)
def test_an_unused_column_goes_through_whole(cells, last, run, tmp_path):
    frame = pl.DataFrame({"dog": [0.1] * len(cells), "other": cells})
    for output in ("out.csv", "out.parquet"):
        assert run("decide", PETS, parquet(frame), "-o", output, name="c.parquet").status == 0
    assert written(tmp_path / "out.csv")[-1]["other"] == last
    assert pl.read_parquet(tmp_path / "out.parquet")[:, :2].equals(frame)


def test_periods_and_times_with_an_offset(run, tmp_path):
    content = (FIXTURES / "times.parquet").read_bytes()
    run("decide", PETS, content, "-o", "out.csv", name="c.parquet")
    first, second = ([*row.values()][1:5] for row in written(tmp_path / "out.csv"))
    assert first == ["2024-01", "2024-05-13", "2024Q2", "1970-01-01T05:30:00+05:30"]
    assert second == ["2024-02", "2024-05-20", "2024Q3", ""]
    groups = run("evaluate", PETS, content, "--by", "month", name="c.parquet").json["groups"]
    assert sorted(groups) == ["2024-01", "2024-02"]
    ran = run("evaluate", BY_AMOUNT, content, "--column", "amount=month", name="c.parquet")
    assert "“2024-01”; expected a number" in ran.error


def test_decimals_too_long_to_read_are_named_and_block_nothing_else(run):
    content = (FIXTURES / "long-decimals.parquet").read_bytes()
    assert "left_out" in run("decide", PETS, content, "-o", "out.csv", name="c.parquet").codes
    assert "76 digits" in run("evaluate", BY_AMOUNT, content, name="c.parquet").error


@pytest.mark.parametrize(
    ("cell", "words"), [(timedelta(days=20), "durations"), (date(2024, 1, 2), "dates")]
)
def test_time_does_not_enter_a_formula_in_a_unit_of_its_own(cell, words, run):
    content = parquet(pl.DataFrame({"dog": [0.1], "amount": [cell]}))
    assert f"holds {words}" in run("evaluate", BY_AMOUNT, content, name="c.parquet").error


@pytest.mark.parametrize("last", [[0.2, 0.3, 0.5], [1.0], SPARSE])
def test_a_list_of_scores_that_changes_length_is_a_bad_row(last, run):
    first = DENSE if isinstance(last, dict) else [0.5, 0.5]
    content = parquet(pl.DataFrame({"probs": [first] * 300 + [last]}, infer_schema_length=None))
    error = run("evaluate", named("0", "1"), content, name="c.parquet").error
    assert "row 301: the column “probs” holds" in error


def test_of_lists_in_json_only_the_scores_are_written_in_parts(run, tmp_path):
    content = '{"probs": [0.90, 0.10], "box": [1.50, 2]}\n{"probs": [0, 1], "box": [3.5, 4]}\n'
    run("decide", named("0", "1"), content, "-o", "out.csv", name="c.jsonl")
    first, second = written(tmp_path / "out.csv")
    assert [*first.items()][:3] == [
        ("probs[0]", "0.90"),
        ("probs[1]", "0.10"),
        ("box", "[1.50, 2]"),
    ]
    assert (second["decision"], json.loads(second["box"])) == ("dog", [3.5, 4])


def test_a_frame_may_have_ragged_columns_that_are_not_used():
    frame = pd.DataFrame({"dog": [0.1, 0.8], "a": [[[1], [2, 3]], [1.0]], "b": [[1.5], [2, 3.5]]})
    assert api.evaluate(PETS, frame)["bayes"]["expected"] == pytest.approx(0.25)
    objects = pl.DataFrame({"dog": [0.1, 0.8], "a": pl.Series([{1}, KEY], dtype=pl.Object)})
    assert api.evaluate(PETS, objects)["bayes"]["expected"] == pytest.approx(0.25)
