import io
import math

import openpyxl

from engine.core.tables import Computed, Table, Typed
from engine.files import workbook_export
from engine.files.workbook_export import NamedTable


def opened(*tables, title="Title", summary=()):
    return openpyxl.load_workbook(io.BytesIO(workbook_export.to_bytes(title, summary, tables)))


def test_text_stays_text_and_numbers_keep_their_precision():
    texts = ["=1+1", "001", "+SUM(A1)", "http://example.org", "1/2", "等待", Typed("=price * 2")]
    rows = [[*texts, 1 / 3, Typed("1/4"), math.nan, math.inf]]
    table = Table("t", "=title", [f"=c{n}" for n in range(11)], rows)
    book = opened(NamedTable("Options", table), title="=A1", summary=["=B1"])
    values = [cell.value for cell in book["Options"][2]]
    assert values == [*texts, 1 / 3, 0.25, None, "∞"]
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in book["Options"][2])


def test_any_names_become_distinct_sheets_that_the_summary_lists():
    names = ["a/b: [c]?", "x" * 40, "X" * 50, "summary", "'", "History"]
    book = opened(*(NamedTable(name, Table("t", name, ["A"], [[1]])) for name in names))
    sheets = ["a b c", "x" * 31, "X" * 26 + " 2", "summary 2", "Table", "History 2"]
    assert book.sheetnames == ["Summary", *sheets]
    assert list(book["Summary"].values)[-6:] == list(zip(names, sheets, strict=True))


def test_a_table_that_is_cut_says_so(monkeypatch):
    monkeypatch.setattr(workbook_export, "MOST_CELLS_IN_A_SHEET", 20)
    book = opened(NamedTable("Draws", Table("t", "Draws", "AB", Computed(10**9, lambda n: [n, n]))))
    assert book["Draws"].max_row == 11
    assert "Only the first 10 of 1,000,000,000 rows" in list(book["Summary"].values)[-1][0]
