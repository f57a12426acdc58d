"""The window, the CSV export, the workbook and the memo agree on every example."""

import csv
import html
import re

import openpyxl
import pytest
from pypdf import PdfReader

from engine.core.tables import displayed
from engine.files import problem_file
from tests import samples


def squeezed(text):
    """Returns the text without spaces or ticks, since lines wrap anywhere."""
    return re.sub(r"[\s✓]", "", text)


def export(user, shortcut, path):
    user.paths.append(path)
    user.in_dialog(lambda dialog: user.click(dialog.ok))
    user.press(shortcut)
    return path


def as_in_a_sheet(text, stored):
    return pytest.approx(float(text), rel=1e-14) if isinstance(stored, int | float) else text


@pytest.mark.parametrize("path", samples.EXAMPLES, ids=lambda path: path.stem)
def test_every_export_has_the_windows_decision_and_figures(user, path, tmp_path):
    user.open(problem_file.load(path))
    answer = user.session.outcome.answer
    decision = answer.instruction
    assert squeezed(decision) in squeezed(html.unescape(re.sub("<.*?>", "", user.headline)))

    pdf = PdfReader(export(user, "Ctrl+Shift+E", tmp_path / "memo.pdf"))
    printed = squeezed("".join(page.extract_text() for page in pdf.pages))
    markup = export(user, "Ctrl+Shift+E", tmp_path / "memo.html").read_text("utf-8")
    web_page = squeezed(html.unescape(re.sub("<.*?>", "", markup)))
    user.paths.append(tmp_path / "tables.xlsx")
    user.menu("Workbook")
    summary, *sheets = (
        [*sheet.values] for sheet in openpyxl.load_workbook(tmp_path / "tables.xlsx")
    )
    first_sheet = squeezed("".join(row[0] or "" for row in summary))
    for text in (printed, web_page, first_sheet):
        assert "couldnotbeworkedout" not in text
        for sentence in (decision, answer.support, *answer.remarks):
            assert squeezed(sentence) in text

    # The export starts at the table in view, which for a sequence is not that of the options.
    if "compare" in user.window.tabs.keys:
        user.tab("compare")
    elif user.window.tabs.current_view.key == "plan":
        user.tab("what-if")
    with export(user, "Ctrl+E", tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    sheet = next(sheet for sheet in sheets if list(sheet[0]) == header)
    for row, stored in zip(rows, sheet[1:], strict=True):
        assert ["" if cell is None else cell for cell in stored] == [
            *map(as_in_a_sheet, row, stored)
        ]
    figures = [cell for row in sheet[1:] for cell in row if isinstance(cell, int | float)]
    assert figures
    if not user.document.cases:
        problem = user.session.outcome.problem
        assert pytest.approx(problem.shown(problem.value(problem.decision))) in figures
    for figure in figures:
        assert displayed(figure) in printed
        assert displayed(figure) in web_page
