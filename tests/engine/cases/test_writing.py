import csv

import polars as pl
import pytest

from engine.cases.policy import case_files
from engine.cases.policy.settings import Options
from engine.cases.shipping import decisions_file
from engine.cases.shipping.decisions_file import Target
from engine.core.progress import Cancelled, Job, running
from tests import samples
from tests.engine.cases.examples import PETS, THREE_PETS, simulated, written


def test_bad_rows_are_counted_and_exported_on_request(run, tmp_path):
    content = THREE_PETS.replace("0.3", "NA")
    ran = run("decide", PETS, content, "-o", "out.csv", "--bad-rows", "bad.csv")
    assert (ran.json["cases"], ran.json["skipped"]) == (2, 1)
    assert [(row["row"], row["dog"]) for row in written(tmp_path / "bad.csv")] == [("3", "NA")]
    run("decide", PETS, THREE_PETS, "-o", "out.csv", "--bad-rows", "bad.csv")
    assert (tmp_path / "bad.csv").read_text() == "id,dog,cat,y,row,reason\n"


@pytest.mark.parametrize(("flags", "prefix"), [([], "'"), (["--raw-text"], "")])
def test_other_columns_pass_through(flags, prefix, run, tmp_path):
    plain, runnable = ["007", "1.50", 'a\nb,"c"\nd', " pad", "", "-5"], ["=1+1", "@x"]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        rows = [["decision", "cat"], *([text, "0.90"] for text in plain + runnable)]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    run("decide", PETS, (tmp_path / "in.csv").read_bytes(), "-o", "out.csv", *flags)
    found = written(tmp_path / "out.csv")
    assert [row["decision"] for row in found] == [*plain, *(prefix + text for text in runnable)]
    assert [*found[0].items()][1:3] == [("cat", "0.90"), ("decision_2", "cat")]


def test_parquet_is_written_by_its_suffix(run, tmp_path):
    run("decide", PETS, THREE_PETS, "-o", "out.parquet")
    found = pl.read_parquet(tmp_path / "out.parquet")
    assert found.row(0)[:5] == ("007", "0.1", "0.9", "cat", "cat")


def test_a_column_of_lists_is_written_to_csv_as_json(minrisk, tmp_path):
    pl.DataFrame({"cat": [0.9], "tags": [["a", "b"]]}).write_parquet(tmp_path / "c.parquet")
    minrisk("decide", PETS, "c.parquet", "-o", "out.csv")
    assert written(tmp_path / "out.csv")[0]["tags"] == '["a","b"]'


def test_a_name_beyond_ascii_brings_a_byte_order_mark(run, tmp_path):
    run("decide", PETS | {"actions": ["Prüfen", "dog"]}, "cat\n0.9\n", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8").startswith("\ufeffcat,decision")


def test_a_column_for_each_label(run, tmp_path):
    problem = {"kind": "structured", "positions": ["a", "b"], "loss": "hamming"}
    flags = "-o", "out.csv", "--per-label", "--realised", "--truth", "y_{}"
    assert run("decide", problem, "p_a,p_b,y_a,y_b\n0.2,0.9,1,1\n", *flags).status == 0
    (row,) = written(tmp_path / "out.csv")
    assert (row["decision"], row["decision_a"], row["decision_b"]) == ("01", "0", "1")
    assert float(row["realised"]) == 1


def test_sequences_are_written_a_row_per_token(run, tmp_path):
    rules = [{"after": "O", "never": "I"}, {"after": None, "never": "I"}]
    problem = {"kind": "structured", "symbols": ["O", "B", "I"], "loss": "hamming", "rules": rules}
    content = "s,O,B,I,y\n1,0.1,0.3,0.6,B\n1,0.2,0.1,0.7,O\n2,0.3,0.2,0.5,O\n"
    flags = "--sequence", "s", "--truth", "y"
    assert run("decide", problem, content, *flags, "-o", "out.csv", "--realised").json["cases"] == 2
    rows = written(tmp_path / "out.csv")
    assert [(r["decision"], float(r["realised"])) for r in rows] == [("B", 1), ("I", 1), ("O", 0)]
    found = run("evaluate", problem, content, *flags, "--by", "s").json
    assert found["bayes"]["realised"] == 0.5
    assert found["groups"]["1"]["counts"] == {"O": 0, "B": 1, "I": 1}


def test_a_cancelled_run_leaves_no_output(tmp_path, small_pieces):
    (tmp_path / "c.csv").write_text(simulated(cases=500))
    found = case_files.open_cases(samples.document(PETS), tmp_path / "c.csv", Options())
    job, target = Job(lambda _: setattr(job, "cancelled", True)), Target(tmp_path / "out.csv")
    with running(job), pytest.raises(Cancelled):
        decisions_file.write_decisions(
            found.predictions, found.policy(), target, decisions_file.Extras()
        )
    assert [path.name for path in tmp_path.iterdir()] == ["c.csv"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("-o", "out.xlsx"), "CSV, TSV or Parquet"),
        (("-o", "out.csv.gz"), "CSV, TSV or Parquet"),
        (("-o", "out.csv", "--bad-rows", "bad.xlsx"), "CSV, TSV or Parquet"),
        (("-o", "out.csv", "--bad-rows", "./out.csv"), "two outputs"),
        (("-o", "c.csv"), "also an input"),
        (("-o", "out.csv", "--realised"), "--truth"),
        (("-o", "out.csv", "--per-label"), "multilabel"),
    ],
)
def test_an_output_that_would_mislead_is_not_written(run, tmp_path, flags, words):
    assert words in run("decide", PETS, THREE_PETS, *flags).error
    assert {path.name for path in tmp_path.iterdir()} == {"c.csv", "problem.json"}
