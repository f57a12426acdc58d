import pytest

from engine.core.tables import Table
from engine.reporting import formats
from engine.reporting.report import Report


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def lines_of(table):
    return formats.to_text(Report([table])).splitlines()


def test_a_wide_table_continues_below_with_every_class_and_the_row_names():
    classes = [f"class{n}" for n in range(70)]
    rows = [[name, *range(1000 * row, 1000 * row + 70)] for row, name in enumerate(classes)]
    lines = lines_of(Table("confusion", "Confusion", ["Truth", *classes], rows))
    assert max(map(len, lines)) <= 80
    headers = [line.split()[1:] for line in lines if line.startswith("  Truth")]
    assert [name for header in headers for name in header] == classes
    last_rows = [line.split()[1:] for line in lines if line.startswith("  class69")]
    assert [cell for row in last_rows for cell in row] == [f"69,{n:03}" for n in range(70)]


def test_a_long_table_says_where_it_stops():
    lines = lines_of(Table("long", "Long", ["Row"], [[n] for n in range(1250)]))
    assert "Only the first 1,000 of 1,250 rows are shown. --format csv gives all" in lines[-1]


def test_columns_line_up_in_any_script_and_names_cannot_command_the_terminal():
    rows = [["等待", 1.5], ["a\x1b[2J\nb", 1200.0]]
    assert lines_of(Table("t", "Title", ["Action", "Cost"], rows, {(0, 1)})) == [
        "Title",
        "  Action    Cost",
        "  等待     ✓ 1.5",
        "  a [2J b  1,200",
    ]
