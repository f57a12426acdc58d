import io
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from odf import opendocument, table, text

from engine import InputError
from engine.files.importers import grids, table_import
from engine.files.importers.reading import SHAPE_TITLES, Choices
from engine.kinds.registry import study_of
from tests.engine.files.importers.sheets import (
    CLEAN,
    EUROPEAN,
    RISKS,
    ROWS,
    TEXTBOOK,
    beside,
    joined,
    solve,
    workbook,
)

SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": joined(ROWS, "\t"),
    "sep line": "sep=;\r\n" + EUROPEAN,
    "decimal commas": EUROPEAN.replace("9000", "9.000").replace("2500", "2.500"),
    "spaced thousands": EUROPEAN.replace("2500", "2\u202f500").replace("1200", "1 200"),
    "title and blanks": "Loan policy, 2026\n\n" + CLEAN.replace("\nLate", "\n,,,,\nLate"),
    "margin": joined([["", *row, ""] for row in ROWS]),
    "spaces and capitals": CLEAN.replace(",", " , ").replace("probability", "PROBABILITY"),
    "textbook": TEXTBOOK,
    "names last": joined(
        [*column[1:], column[0] * (column[0] != "truth")] for column in zip(*ROWS, strict=True)
    ),
    "accounting": CLEAN.replace("-300", "$ (300)")
    .replace("1200", '"$1,200"')
    .replace(",0\n", ",$ -\n"),
    "percent": CLEAN.replace("0.85", "85 %").replace("-300", "−300"),
    "percent heading": CLEAN.replace("ility", "ility (%)")
    .replace("0.85", "85")
    .replace("0.1,", "10,")
    .replace("0.05", "5"),
    "probability first": joined([[row[1], row[0], *row[2:]] for row in ROWS]),
}
LEFT_OUT = {
    "totals row": CLEAN + "Total,1,9100,2663.25,1220\n",
    "unfamiliar totals row": CLEAN + "Alle,1,9100,2663.25,1220\n",
    "expected row": CLEAN + "Expected cost,,235,150.66,1022\n",
    "totals column": beside("Total", 912.5, 570, 11500.75),
    "maximum column": beside("Max", 1200, 400, 9000),
    "notes column": beside("Why", "most", "", "rare"),
    "units row": CLEAN.replace("\nGood", "\n,,EUR,EUR,EUR\nGood"),
    "merged heading": "truth,probability,Costs,,\n" + CLEAN.replace("truth,probability", ","),
    "footer": CLEAN + "\nSource: the bank\n",
    "index": joined([[at or "", *row] for at, row in enumerate(ROWS)]),
    "textbook totals": joined(zip(*ROWS, ["EMV", "", 235, 150.66, 1022], strict=True)),
    "total with probability": beside("Sum", 913.35, 570.1, 11500.8),
    "id column": beside("ID", 1, 2, 3),
    "running total": beside("Cumulative probability", 0.85, 0.95, 1),
    "setting below": CLEAN + "\nDiscount rate,0.05\n",
    "textbook notes row": TEXTBOOK + "Comment,most,some,rare\n",
}


@pytest.mark.parametrize("form", [*SAME, *LEFT_OUT])
def test_ordinary_forms_give_the_clean_result(form, minrisk, tmp_path):
    ran = solve(minrisk, tmp_path, (SAME | LEFT_OUT)[form])
    assert ran.json["actions"] == RISKS
    assert ("objective_read" if form == "merged heading" else "objective_assumed") in ran.codes
    assert "left_out" in ran.codes or form in SAME


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, tmp_path):
    (tmp_path / "t.csv").write_bytes(CLEAN.encode(encoding))
    assert table_import.from_file(tmp_path / "t.csv", Choices()).document.truths[2] == "Défaut"


def open_document(rows, repeats=0):
    book, sheet, data = opendocument.OpenDocumentSpreadsheet(), table.Table(name="S"), io.BytesIO()
    for row in rows:
        sheet.addElement(line := table.TableRow(numberrowsrepeated=repeats or 1))
        for value in row:
            kind = (
                {"valuetype": "string"}
                if isinstance(value, str)
                else {"valuetype": "float", "value": value}
            )
            line.addElement(
                cell := table.TableCell(numbercolumnsrepeated=min(repeats, 1000) or 1, **kind)
            )
            cell.addElement(text.P(text=str(value)))
    book.spreadsheet.addElement(sheet)
    book.save(data)
    return data.getvalue()


def test_workbooks(minrisk, tmp_path):
    assert solve(minrisk, tmp_path, open_document(ROWS), name="t.ods").json["actions"] == RISKS
    ran = solve(minrisk, tmp_path, workbook(Cover=[["Read me"]], Data=ROWS), name="t.xlsx")
    assert (ran.json["actions"], ran.codes[0]) == (RISKS, "sheet_assumed")
    both = workbook(Old=ROWS[:2], New=ROWS)
    assert "--sheet" in solve(minrisk, tmp_path, both, name="t.xlsx").error
    assert solve(minrisk, tmp_path, both, "--sheet", "new", name="t.xlsx").json["actions"] == RISKS


def far_cell():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(data)
    return data.getvalue()


REFUSED = {
    "empty.csv": (b" \n", "empty"),
    "binary.csv": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
    "blank.csv": (CLEAN.replace("150", ""), "Review when the truth is Late is blank"),
    "dash.csv": (CLEAN.replace("150", "-"), "“-”"),
    "error.csv": (CLEAN.replace("150", "#N/A"), "#N/A"),
    "short.csv": (CLEAN[:-10], "blank"),
    "unquoted.csv": (CLEAN.replace("1200", "1,200"), "Row 2 has 6 values"),
    "spilled.csv": (beside("Notes", "", "", "ok").replace("1200", "1,200"), "Row 2 has 7 values"),
    "false total.csv": (beside("Total", 20, 5, 1), "“Total” is named like a total"),
    "numeric notes.csv": (beside("Source", 20, 5, 1), "“Source” is named like notes"),
    "nameless.csv": (joined(row[1:] for row in ROWS), "no column of names"),
    "dashes.csv": (beside("Defer", "-", "-", "-"), "Defer when the truth is Good"),
    "last blank.csv": (TEXTBOOK + "Defer,,,\n", "Defer when the truth is Good"),
    "marks.csv": (EUROPEAN.replace("12,5", "12.5"), "mixes decimal marks"),
    "currencies.csv": (CLEAN.replace("400", "€400").replace("150", "$150"), "mixes currencies"),
    "orientation.csv": (",a,b\nx,0,5\ny,1,0\n", "--truths"),
    "only names.csv": ("#,Plan\n1,Buy\n2,Sell\n", "These are read"),
    "prose.csv": ("Dear reader\n", "No table"),
    "cut.xlsx": (workbook(S=ROWS)[:900], "truncated"),
    "locked.xlsx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    "error.xlsx": (workbook(S=[*ROWS[:3], ["Défaut", 0.05, "#DIV/0!", "=1+1", 0]]), "#DIV/0!"),
    "far.xlsx": (far_cell(), "limit"),
    "repeated.ods": (open_document([[1]], repeats=90_000), "limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_their_cause(name, minrisk, tmp_path):
    content, words = REFUSED[name]
    ran = solve(minrisk, tmp_path, content, name=name)
    assert ran.status == 2
    assert words in ran.error


def test_orientation_and_objective_follow_the_flags(minrisk, tmp_path):
    content = ",a,b,c\nx,0,5,1\ny,3,0,1\n"
    assert solve(minrisk, tmp_path, content, "--truths", "rows").json["best"] == ["c"]
    ran = solve(minrisk, tmp_path, content, "--truths", "columns", "--objective", "payoff")
    assert (ran.json["best"], ran.codes) == (["x"], ["equal_probabilities"])
    assert "puts the truths in rows" in solve(minrisk, tmp_path, CLEAN, "--truths", "columns").error


def test_a_lone_ambiguous_number_says_how_it_was_read(minrisk, tmp_path):
    content = 'truth,probability,a\nx,1,"1,200"\n'
    ran = solve(minrisk, tmp_path, content)
    assert (ran.json["expected"], ran.codes[0]) == (1200, "number_style_assumed")
    assert solve(minrisk, tmp_path, "truth;probability;a\nx;1;$1,200\n").json["expected"] == 1200
    assert solve(minrisk, tmp_path, content, "--input-decimal", "comma").json["expected"] == 1.2


def test_names_that_only_sound_like_totals_are_kept(minrisk, tmp_path):
    content = "truth,probability,Min,Max\nPartial,0.9,1,5\nTotal,0.1,90,7\n"
    ran = solve(minrisk, tmp_path, content)
    assert ran.json["actions"] == {"Min": 9.9, "Max": 5.2}
    assert "possible_total" in ran.codes


@pytest.mark.parametrize(
    ("content", "best"),
    [
        (
            "Name,Probability,False negative cost,False-positive cost\nY1,35%,4,1\nY2,65%,1,4\n",
            "10",
        ),
        ("label;probability\ncat;0,7\ndog;0,1\n", "10"),
        ("label,probability,fp,fn\nA,0.5,1,3\nB,0.5,3,1\nC,1,1,1\n", "101"),
        ("output,probability\n001,0.6\n110,0.4\nTotal,1\n", "001"),
        ("label,probability,fp,fn\na,0.3,1,4\nb,0.6,4,1\nAverage,0.45,2.5,2.5\n", "10"),
        ("output,count,probability\n00,3,0.3\n11,7,0.7\n", "11"),
        (",a,b,probability\n0,0,0,0.1\n1,0,1,0.2\n2,1,0,0.3\n3,1,1,0.4\n", "11"),
        ("a,b,probability\n0,0,0.3\n1,1,0.7\nTotal,,1\n", "11"),
        ("truth,probability,A,B\n0,0.3,0,1\n1,0.7,1,0\n", "B"),
        ("token,N,V,Total\nthe,0.9,0.1,1\ndog,0.4,0.6,1\n", "NV"),
        ("demand,probability,Order,\n,,100,200\n100,0.6,10,20\n200,0.4,50,5\n", "200"),
        ("Stock\ndemand,75,125\n75,10,20\n125,50,5\nprobability,0.6,0.4\n", "75"),
        ("a,b,probability\n0,0,0.1\n0,1,0.6\n1,1,0.3\n", "01"),
        ("token\tO\tB\nthe\t0.9\t0.1\ntotal\t0.2\t0.8\nthe\t1\t0\n,\t1\t0\n", "OBOO"),
    ],
)
def test_each_shape_of_table_is_recognised(content, best, minrisk, tmp_path):
    assert solve(minrisk, tmp_path, content).json["best"] == [best]


CELLS = [
    "",
    "1",
    "0",
    "0.5",
    "0,5",
    "probability",
    "Total",
    "fp",
    "fn",
    "label",
    "token",
    "x",
    "y",
    "#",
    "=a",
    '"',
    "(setting) kind",
    "table",
    "(setting) chain",
    "{}",
    "$ -",
    "notes",
    "Ideal",
    "x (0.5)",
    "5k",
    "4 days",
    "1 to 2",
    "Weight",
    *("Cost", "QALYs", "Cost A", "Cost B", "e.A", "e.B", "Draw", "Mean", "actual", "Option"),
    *("P(win)", "Profit if won", "Loss if lost", "2,500"),
]


@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=6),
    st.sampled_from(["", "rows", "columns"]),
    st.sampled_from(["", "", *SHAPE_TITLES]),
)
def test_any_grid_gives_a_problem_or_a_clear_error(rows, truths, shape):
    with suppress(InputError):
        grid = grids.from_text(joined(rows, ";"))
        study = study_of(table_import.from_grid(grid, Choices(truths, shape)).document)
        assert (study.problem is None) == bool(study.errors)


@given(st.binary(max_size=200))
def test_any_bytes_give_a_problem_or_a_clear_error(data):
    with suppress(InputError):
        found = table_import.from_grid(
            grids.from_text(grids.decode_text(data, "t").text), Choices("rows")
        )
        assert found.document.kind
