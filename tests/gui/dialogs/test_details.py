"""A problem's own word for its truths reaches every part of the window."""

import re
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel, QTableView

from engine.kinds.table.document import TableDocument
from gui.tables.cell_painter import COLUMNS
from tests import samples
from tests.gui.app.test_every_view import each_page

TABLES = [p.stem for p in samples.EXAMPLES if isinstance(samples.example(p.stem), TableDocument)]
# A column of a file may have that name, and is then quoted.
TRUTH = re.compile(r"(?<!“)\btruths?\b", re.IGNORECASE)


def texts_on_show(window):
    for widget in (*window.findChildren(QLabel), *window.findChildren(QAbstractButton)):
        if widget.isVisible():
            yield widget.text()
    for table in window.findChildren(QTableView):
        model = table.model()
        for column in range(model.columnCount() if table.isVisible() else 0):
            yield model.headerData(column, COLUMNS) or ""
            for row in range(min(model.rowCount(), 20)):
                yield model.index(row, column).data()


def test_describe_takes_the_word_even_as_a_plural(user):
    user.in_dialog(lambda _: user.type("\t\toutcomes\n"))
    user.menu("Describe")
    assert user.document.truth_word == "outcome"
    user.menu("Flip rows")
    assert user.window.inputs.view("matrix").sheet.corner == "action ↓  outcome →"
    user.click_cell("truths", 0, 0)
    user.press("Ctrl+-")
    assert user.window.status.label.text() == "Removed the outcome “A”."


@pytest.mark.parametrize("name", TABLES)
def test_no_view_says_truth_when_the_problem_has_its_own_word(user, name):
    user.open(replace(samples.example(name), truth_word="state", title="", notes=""))
    found = set()
    for key in each_page(user):
        # In a formula, `truth` is a name, and one example's file has a column called so.
        texts = (t for t in texts_on_show(user.window) if not t.startswith("=") and t != "truth")
        found |= {(key, text) for text in texts if re.search(TRUTH, text)}
    assert not found, "\n".join(sorted({text for _, text in found}))
