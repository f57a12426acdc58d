import io
import zipfile

import pytest
import xlsxwriter
from odf import opendocument, table, text

from engine import InputError
from engine.core import limits
from engine.files.importers import workbook_scan
from tests.engine.files.importers.sheets import (
    RISKS,
    ROWS,
    solve,
    workbook,
)


def test_a_decompression_bomb_is_refused_unopened(minrisk, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(
        data := io.BytesIO(workbook(S=ROWS)), "a", zipfile.ZIP_DEFLATED
    ) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    assert "once unpacked" in solve(minrisk, tmp_path, data.getvalue(), name="t.xlsx").error


def ods_of(*sheets):
    tables = "".join(f'<table:table table:name="S">{rows}</table:table>' for rows in sheets)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", f"<office:spreadsheet>{tables}</office:spreadsheet>")
    return data.getvalue()


def ods_block(rows, columns, content="1"):
    filled = ' office:value-type="string"' * bool(content)
    return (
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}"{filled}>'
        f"<text:p>{content}</text:p></table:table-cell></table:table-row>"
    )


def xlsx_of(cells, shared=""):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", cells)
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{shared}</t></si></sst>")
    return data.getvalue()


SWELLING = {
    "block.ods": ods_of(ods_block(1_000_000, 90)),
    "far.ods": ods_of(ods_block(1_000_000, 1, "") + ods_block(1, 9000)),
    "sheets.ods": ods_of(*[ods_block(1000, 1000)] * 50),
    "text.ods": ods_of(ods_block(1000, 1000, "x" * 1000)),
    "spaces.ods": ods_of(ods_block(1, 1, '<text:s text:c="2000000000"/>')),
    "far.xlsx": xlsx_of('<c t="n" r="XFD900000"><v>1</v></c><c r="A1"><v>1</v></c>'),
    "text.xlsx": xlsx_of('<c r="A1" t="s"><v>0</v></c>' * 1000, "x" * 1_000_000),
}


@pytest.mark.parametrize("name", SWELLING)
def test_a_small_workbook_that_would_swell_is_refused_unopened(name, minrisk, tmp_path):
    assert "the limit is" in solve(minrisk, tmp_path, SWELLING[name], name=name).error


def test_blank_cells_to_the_end_of_a_sheet_are_not_counted():
    data = ods_of(ods_block(2, 3) + ods_block(1_000_000, 16_000, ""))
    workbook_scan.scan_workbook(data, "t.ods", most_cells=6)
    with pytest.raises(InputError, match="There are 6 cells"):
        workbook_scan.scan_workbook(data, "t.ods", most_cells=5)


def with_formula(*value):
    """Review's cost when Late is a formula, as a program that cannot calculate writes it."""
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet("Cover").write("D3", "Read me")
        sheet = book.add_worksheet("Costs & risks")
        for at, row in enumerate(ROWS):
            sheet.write_row(at, 0, row)
        sheet.write_formula("D3", "=15*10", None, *value)
    return data.getvalue()


def ods_with(shown=None, **attributes):
    book, sheet, data = opendocument.OpenDocumentSpreadsheet(), table.Table(name="S"), io.BytesIO()
    for row in ROWS:
        sheet.addElement(line := table.TableRow())
        for value in row:
            own = attributes if value == 150 else {"valuetype": "string"}
            line.addElement(cell := table.TableCell(**own))
            if words := shown if value == 150 else str(value):
                cell.addElement(text.P(text=words))
    book.spreadsheet.addElement(sheet)
    book.save(data)
    return data.getvalue()


LATE = ["Late", 0.1, 400, "=15*10", 20]
WITHOUT_VALUE = {
    "zero.xlsx": (with_formula(), "a formula that was never calculated"),
    "empty.xlsx": (workbook(S=[*ROWS[:2], LATE, ROWS[3]]), "a formula that was never calculated"),
    "error.xlsx": (with_formula("#DIV/0!"), "the spreadsheet error #DIV/0!"),
    "empty.ods": (ods_with(formula="of:=15*10"), "a formula that was never calculated"),
    "error.ods": (ods_with("#REF!", formula="of:=A0"), "the spreadsheet error #REF!"),
}


@pytest.mark.parametrize("name", WITHOUT_VALUE)
def test_a_cell_without_a_value_is_neither_zero_nor_called_blank(name, minrisk, tmp_path):
    content, words = WITHOUT_VALUE[name]
    error = solve(minrisk, tmp_path, content, name=name).error
    assert f"Review when the truth is Late is {words}" in error


def test_a_formula_that_was_calculated_is_its_value(minrisk, tmp_path):
    assert solve(minrisk, tmp_path, with_formula(150), name="t.xlsx").json["actions"] == RISKS
