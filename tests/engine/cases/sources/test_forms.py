"""The same cases in every form that is read, and the forms that are refused."""

import gzip
import io
import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

from engine.cases.batch import Wanted
from engine.cases.sources import delimited, source
from engine.cases.sources.parser import CaseReader
from engine.core import limits
from engine.core.findings import InputError
from engine.document.cases_link import CasesLink
from tests.engine.cases.sources.pets import (
    CLEAN,
    PETS,
    ROWS,
    assert_clean_result,
    named,
    transformed,
    written,
)
from tests.engine.files.importers.sheets import joined, workbook

RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SHARES = np.array([[0.9, 0.1], [0.7, 0.3], [0.2, 0.8]])
WEKA = (
    "inst#,actual,predicted,error,distribution,\n"
    "1,2:cat,2:cat,,0.1,*0.9\n2,2:cat,2:cat,,0.3,*0.7\n3,1:dog,1:dog,,*0.8,0.2\n"
)


def parquet(frame):
    frame.write_parquet(data := io.BytesIO())
    return data.getvalue()


def npy(array):
    np.save(data := io.BytesIO(), array)
    return data.getvalue()


FORMS = {
    "c.tsv": joined(ROWS, "\t"),
    "c.csv.gz": gzip.compress(CLEAN.encode()),
    "c.xlsx": workbook(S=[["Predictions"], [], *ROWS]),
    "hidden.xlsx": workbook(hidden=["Lists"], Lists=[["a"]], S=ROWS),
    "cover.xlsx": workbook(Cover=[["Read me"]], S=ROWS),
    "c.parquet": parquet(pl.DataFrame(RECORDS)),
    "c.jsonl": JSON_LINES,
    "lines.json": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "c.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "one-line.json": json.dumps(RECORDS) + "\n\n\n",
    "records.json": json.dumps(RECORDS, indent=1),
    "fields.npy": npy(
        np.array(
            [tuple(row) for row in ROWS[1:]],
            [*zip(ROWS[0], ["U3", ">f8", "f8", "S3"], strict=True)],
        )
    ),
    "european.csv": "sep=;\n" + joined(ROWS, ";").replace(".", ","),
    "utf16.csv": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "cp1252.csv": CLEAN.encode("cp1252"),
    "marked.csv": CLEAN.encode("utf-8-sig"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "titled.csv": "Run 4,,,\n\n" + CLEAN.replace("\né", "\n\n,,,\né") + "\n\n",
    "spaced.csv": CLEAN.replace(",", ", ").replace(" cat\n", ' "CAT"\n'),
    "inches.csv": CLEAN.replace("x", '5" disk'),
    "more inches.csv": CLEAN.replace("x", '5"').replace("007", '3"'),
    "spark.csv": CLEAN.replace("x", r'"say \"hi\", 5\""').replace("007", r'"a \", b"'),
    "path.csv": CLEAN.replace("x", r'"C:\x\"'),
    "quote tokens.tsv": joined(ROWS, "\t").replace("x", '"').replace("007", '"'),
    "comments.jsonl": "# run 4\n" + JSON_LINES.replace("\n", "\n// next\n", 1),
    "categories.parquet": parquet(pl.DataFrame(RECORDS).cast(pl.String).cast(pl.Categorical)),
    "percentages.csv": transformed(lambda p: round(100 * p)),
    "own score.csv": "y,Antwort,Wert\ncat,cat,0.9\ncat,cat,0.7\ndog,dog,0.8\n",
    "logits.csv": transformed(lambda p: math.log(p) + 1).replace("dog,cat", "logit_dog,logit_cat"),
    "row names.tsv": joined(ROWS, "\t").removeprefix("id\t"),
    "percent.csv": transformed(lambda p: f"{100 * p:.0f} %"),
    "one column.csv": joined([[i, dog, y] for i, dog, _, y in ROWS]),
    "savetxt.csv": "# run 4\n# " + joined(row[1:] for row in ROWS),
    "orange.tab": joined(
        [
            ROWS[0],
            ["string", "c", "continuous", "cat dog"],
            ["meta", "meta", "", "class"],
            *ROWS[1:],
        ],
        "\t",
    ),
    "orange no roles.csv": joined([ROWS[0], ["s", "c", "c", "d"], [""] * 4, *ROWS[1:]]),
    "orange prefixes.csv": CLEAN.replace("id,dog,cat,y", "mS#id,mC#Tree (dog),mC#Tree (cat),cD#y"),
    "pycaret.csv": "y,prediction_label,prediction_score\ncat,cat,0.9\ncat,cat,0.7\ndog,dog,0.8\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_ordinary_forms_give_the_clean_result(name, run):
    assert_clean_result(run("evaluate", PETS, FORMS[name], "--truth", "y", name=name))


@pytest.mark.parametrize(
    "content",
    [
        WEKA,
        WEKA.replace("distribution,", "distribution"),
        WEKA.replace(",", "\t"),
        WEKA.replace(":cat", ":'cat'"),
        "=== Predictions on test data ===\n\n" + WEKA + "\n=== Summary ===\n\nKappa statistic  1\n",
        "inst#,actual,predicted,error,distribution,,age\n"
        "1,2:cat,2:cat,,0.1,*0.9,4\n2,2:cat,2:cat,,0.3,*0.7,5\n1,1:dog,1:dog,,*0.8,0.2,6\n",
        "inst#,actual,predicted,error,prediction\n1,2:cat,2:cat,,0.9\n2,2:cat,2:cat,,0.7\n"
        "3,1:dog,1:dog,,0.8\n",
    ],
)
def test_wekas_predictions(content, run):
    assert_clean_result(run("evaluate", PETS, content, "--truth", "actual"))


def test_the_class_that_weka_never_names_is_the_one_left(run):
    problem = PETS | {"truths": ["cat", "dog", "rat"], "matrix": [[0, 1], [3, 0], [10, 0]]}
    content = "inst#,actual,predicted,error,distribution,,\n1,1:dog,3:cat,+,0.1,0.01,*0.89\n"
    assert run("evaluate", problem, content).json["bayes"]["expected"] == pytest.approx(0.4)


def test_savetxt_writes_the_truths_as_floats(run):
    np.savetxt(data := io.BytesIO(), np.c_[SHARES, [0, 0, 1]], delimiter=",", header="0,1,y")
    assert_clean_result(run("evaluate", named("0", "1"), data.getvalue(), "--truth", "y"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.parquet", parquet(pl.DataFrame({"out": SHARES.tolist(), "y": [0, 0, 1]}))),
        ("c.parquet", parquet(pl.DataFrame({"out": SHARES, "y": [0, 0, 1]}))),
        (
            "spark.parquet",
            parquet(
                pl.DataFrame(
                    {
                        "rawPrediction": [
                            {"indices": None, "values": [p * 9, -p]} for p, _ in SHARES
                        ],
                        "probability": [{"indices": None, "values": list(p)} for p in SHARES],
                        "y": [0.0, 0.0, 1.0],
                    }
                )
            ),
        ),
        (
            "c.jsonl",
            "\n".join(json.dumps({"probs": list(p), "y": int(p[1] > 0.5)}) for p in SHARES),
        ),
    ],
    ids=["list", "array", "spark", "json"],
)
def test_a_list_of_probabilities_is_a_column_for_each_place(name, content, run):
    assert_clean_result(run("evaluate", named("0", "1"), content, "--truth", "y", name=name))
    assert "--column" in run("evaluate", PETS, content, name=name).error


@pytest.mark.parametrize("array", [SHARES, np.asfortranarray(SHARES), SHARES.astype("f4")])
def test_an_array_has_numbered_columns(array, run):
    for flags in (("--column", "dog=1"), ("--header", "cat,dog")):
        ran = run("evaluate", PETS, npy(array), *flags, name="c.npy")
        assert ran.json["bayes"]["expected"] == pytest.approx(0.4)


def test_a_lone_column_called_0_is_not_taken_for_class_0(run):
    problem, content = named("0", "1"), npy(SHARES[:, 1])
    assert '--column "CLASS=' in run("evaluate", problem, content, name="c.npy").error
    ran = run("evaluate", problem, content, "--column", "1=0", name="c.npy")
    assert ran.json["bayes"]["expected"] == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("c.npy", npy(np.array([{"cat": 1}])), "pickled"),
        ("c.npy", npy(np.zeros((2, 2, 2))), "shape (2, 2, 2)"),
        ("c.npy", npy(SHARES)[:-9], "damaged"),
        ("c.npz", b"PK\x03\x04", "numpy.save"),
        ("c.txt", joined(ROWS, " "), "separated by spaces"),
        ("c.txt", "# cat dog\n9.0e-01 1.0e-01\n", "separated by spaces"),
        ("c.txt", '"cat" "dog"\n"1" 0,9 0,1\n', "separated by spaces"),
        (
            "c.txt",
            "  inst#  actual  predicted error distribution\n  1 1:cat 1:cat *1,0\n",
            "spaces",
        ),
        ("c.txt", "Blue B B\n, O O\nriver O B\nflows O O\n", "separated by spaces"),
        ("c.json", '[[{"label": "cat", "score": 1}]]', "nested JSON"),
        ("c.json", '{"predictions": [{"cat": 1}]}', "nested JSON"),
        ("c.json", '{\n "cat": {"0": 0.9}\n}', "nested JSON"),
        ("c.json", '{"cat": {"0": 0.9}, "dog": {"0": 0.1}}', "nested JSON"),
        ("c.json", '{"cat": [0.9, 0.3], "dog": [0.1, 0.7]}', "JSON"),
        ("c.jsonl", '{"id": 1, "scores": {"cat": 0.9, "dog": 0.1}}\n' * 2, "nested JSON"),
        ("c.jsonl", JSON_LINES[:-9], "Line 3"),
        *[(name, FORMS[name][:-20], "damaged") for name in ("c.csv.gz", "c.parquet", "c.xlsx")],
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_stays_unread_is_refused_with_its_cause(name, content, words, run):
    ran = run("evaluate", PETS, content, name=name)
    assert (ran.status, words in ran.error) == (2, True), ran.error


@pytest.mark.parametrize(
    "content",
    [
        "0.9,0.1\n0.7,0.3\n",
        "1.0,0.0\n0.7,0.3\n",
        "1.000000e+00,0.000000e+00\n7.0e-01,3.0e-01\n",
        "a,0.9,0.1\nb,0.7,0.3\n",
        "7,1,0\n8,0.7,0.3\n9,0.5,0.5\n",
        "cat,1,0\ncat,0.7,0.3\n",
        "0,9;0,1\n0,7;0,3\n",
        "0.9\n0.7\n",
    ],
)
def test_a_file_without_a_header_is_refused(content, run):
    error = run("evaluate", named("0", "1"), content).error
    assert "has no header" in error
    assert "--header" in error


@pytest.mark.parametrize("start", ["", "\ufeff", "# run 4\n"])
def test_columns_can_be_named_and_no_case_is_lost(start, run):
    content = start + joined(ROWS[1:])
    assert_clean_result(run("evaluate", PETS, content, "--header", "id,dog,cat,y", "--truth", "y"))
    assert "4 columns, but 3 names" in run("evaluate", PETS, content, "--header", "a,b,c").error


def test_numbers_as_headings_are_noted_if_they_could_be_a_case(run):
    ran = run("evaluate", named("0", "1"), "0,1\n0.9,0.1\n")
    assert (ran.json["cases"], "header_assumed" in ran.codes) == (1, True)


def test_an_encoding_is_noted_or_named_however_late_it_shows(run, tmp_path):
    content = CLEAN.replace("é", "Ťažký").encode("cp1250")
    assert "encoding_assumed" in run("evaluate", PETS, content).codes
    late = b"id,dog\n" + b"x,0.1\n" * 200_000 + "Ťažký,0.1\n".encode("cp1250")
    assert "--encoding" in run("evaluate", PETS, late).error
    run("decide", PETS, late, "-o", "out.csv", "--encoding", "cp1250")
    assert written(tmp_path / "out.csv")[-1]["id"] == "Ťažký"


def test_a_key_that_first_comes_late_is_kept(run, tmp_path):
    content = '{"dog": 0.10}\n' * 300 + '{"dog": 0.2, "note": {"a": [1]}}\n'
    run("decide", PETS, content, "-o", "out.csv", name="c.jsonl")
    rows = written(tmp_path / "out.csv")
    assert (rows[0]["dog"], rows[-1]["note"]) == ("0.10", '{"a": [1]}')


def test_a_lone_column_may_have_decimal_commas(run):
    found = run("evaluate", named("0", "1"), "p_1\n0,9\n0,15\n0,7\n0,85\n").json
    assert found["bayes"]["counts"] == {"cat": 1, "dog": 3}


@pytest.mark.parametrize("size", range(1, 14))
def test_a_gap_in_a_lone_column_is_found_wherever_a_piece_ends(run, monkeypatch, size):
    monkeypatch.setattr(delimited, "PIECE_BYTES", size)
    assert "row 4:" in run("evaluate", PETS, "dog\n0.1\n0.2\n\n0.3\n").error
    assert run("evaluate", PETS, "dog\n0.1\n0.2\n0.3\n\n\n").json["cases"] == 3


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame(RECORDS),
        pl.LazyFrame(RECORDS),
        pd.DataFrame(RECORDS).set_index("y"),
        pd.DataFrame(RECORDS).astype({"y": "category", "cat": "Float64"}),
    ],
)
def test_frames_in_memory(frame):
    reader = CaseReader(source.from_frame(frame), Wanted(("cat", "dog")), CasesLink("", truth="y"))
    (piece,) = reader.pieces()
    assert piece.batch.probabilities[0].T.tolist() == SHARES.tolist()
    assert piece.batch.truths.tolist() == [[0, 0, 1]]


def test_a_missing_value_in_a_frame_is_named():
    frame = pd.DataFrame({"cat": [0.5, math.nan], "id": ["a", "b"]})
    with pytest.raises(InputError, match="the frame, row 2: the column “cat” is blank"):
        list(CaseReader(source.from_frame(frame), Wanted(("cat", "dog")), CasesLink("")).pieces())


def test_a_file_that_changed_is_not_read_with_its_old_columns(tmp_path):
    (path := tmp_path / "c.csv").write_text(CLEAN, encoding="utf-8")
    opened = source.open_source(CasesLink(str(path)))
    assert not opened.has_changed
    path.write_text(CLEAN.replace("dog,cat", "cat,dog"), encoding="utf-8")
    with pytest.raises(InputError) as refusal:
        next(opened.frames())
    assert refusal.value.findings[0].code == "file_changed"


@pytest.mark.parametrize("size", [1, 9, 30, 1000])
@pytest.mark.parametrize(
    ("separator", "cells", "texts"),
    [
        ("\t", ['5" disk', '"', "a", '"', '"Gold" plan'], None),
        ("\t", ['"a\nb"', '5"', '"c\r\n""d"""'], ["a\nb", '5"', 'c\r\n"d"']),
        (
            ",",
            ['5" disk', '"a,\n\nb"', r'"5\""', '"\\"x\\"\ny"'],
            ['5" disk', "a,\n\nb", '5"', '"x"\ny'],
        ),
    ],
)
def test_quotes_are_read_alike_wherever_a_piece_ends(
    separator, cells, texts, size, run, tmp_path, monkeypatch
):
    monkeypatch.setattr(delimited, "PIECE_BYTES", size)
    content = "".join(f"{cell}{separator}0.1\n" for cell in ["id", *cells]).replace("0.1", "dog", 1)
    assert run("decide", PETS, content, "-o", "out.parquet").status == 0
    assert pl.read_parquet(tmp_path / "out.parquet")["id"].to_list() == (texts or cells)


def test_one_inch_mark_does_not_make_the_rest_of_the_file_one_row(run, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 50)
    monkeypatch.setattr(limits, "CASE_ROW_BYTES", 200)
    content = 'id\tdog\n5" disk\t0.1\n"open\t0.1\n' + "x\t0.1\n" * 300
    assert run("evaluate", PETS, content).json["cases"] == 302


@pytest.mark.parametrize("line", ["0.1,{}", '0.1,"\n{}"', '{{"dog": 0.1, "note": "{}"}}'])
def test_the_limit_on_a_row_is_exact(line, run, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 50)
    monkeypatch.setattr(limits, "CASE_ROW_BYTES", 200)
    header = "" if line.startswith("{") else "dog,note\n"
    filling = "é" * 40 + "x" * (120 - len(line.format("")))
    for extra, status in (("", 0), ("x", 2)):
        ran = run("evaluate", PETS, f"{header}{line.format('')}\n{line.format(filling + extra)}\n")
        assert (ran.status, "bytes in one row" in ran.error) == (status, bool(status))
