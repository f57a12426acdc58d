"""What a screen reader is told."""

import pytest
from PySide6.QtGui import QAccessible

from gui.charts.chart_view import ChartView

NAME, DESCRIPTION = QAccessible.Text.Name, QAccessible.Text.Description


def heard(widget, part):
    return QAccessible.queryAccessibleInterface(widget).text(part)


def test_the_answer_is_read_out_in_words_and_follows_an_edit(user):
    bar = user.window.answer_bar
    assert heard(bar.headline, DESCRIPTION) == "The answer"
    assert user.best[0] in heard(bar.headline, NAME)
    assert "<" not in heard(bar.headline, NAME)
    assert heard(bar.detail, NAME) == bar.detail.text() != ""
    user.click_cell("matrix", 1, 0)
    user.type("x\n")
    assert heard(bar.headline, NAME).startswith("No answer")


@pytest.mark.parametrize("example", ["13", "23", "51"])
def test_each_chart_has_its_title_and_its_views_sentence(user, example):
    user.open(example)
    count = 0
    for key in user.window.tabs.keys:
        user.tab(key)
        for chart in filter(ChartView.isVisible, user.panel.findChildren(ChartView)):
            count += 1
            assert heard(chart, NAME) == chart.chart.title != ""
            assert user.panel.report.headline != ""
            assert heard(chart, DESCRIPTION).startswith(user.panel.report.headline)
    assert count >= 3
