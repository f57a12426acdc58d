"""A result that is out of date cannot be used, and another problem's cannot be seen."""

import threading
from functools import partial

import pytest
from PySide6.QtTest import QTest

from engine.core.findings import Cell
from gui.views import what_if
from tests import samples


@pytest.fixture
def hold_up(user, monkeypatch):
    """Once called, keeps the plot from being worked out until the event that it returns is set."""
    released, sweep = threading.Event(), what_if.sweep

    def start():
        user.is_patient = False
        monkeypatch.setattr(what_if, "sweep", lambda *given: released.wait() and sweep(*given))
        return released

    yield start
    released.set()


def colours_in_the_plot(user):
    """Above the veil's message."""
    area = user.panel.veil.geometry()
    area.setHeight(area.height() // 3)
    image = user.panel.grab(area).toImage()
    return {image.pixel(x, y) for x in range(0, area.width(), 3) for y in range(area.height())}


def test_the_old_chart_shows_faintly_after_an_edit_but_not_under_another_problem(user, hold_up):
    hold_up()
    user.session.edit("", lambda document: document.edited({Cell("matrix", 0, 1): "3"}))
    user.qtbot.waitUntil(lambda: user.session.study and user.panel.veil.isVisible())
    assert len(colours_in_the_plot(user)) > 1
    user.open(samples.example("13"))
    user.qtbot.waitUntil(lambda: user.session.study is not None)
    assert len(colours_in_the_plot(user)) == 1


def test_keys_do_nothing_in_a_stale_chart_and_work_again_once_it_is_current(user, hold_up):
    chart = user.panel.chart
    user.session.edit(
        "", partial(type(user.document).rearranged, axis="truths", order=[0, 1, 2, 2])
    )
    user.session.edit("", lambda document: document.edited({Cell("probabilities", 3): "0"}))
    user.session.edit("", lambda document: document.edited({Cell("truths", 3): "D"}))
    user.settle()
    user.session.select(Cell("matrix", 3, 0))
    user.settle()
    assert user.panel.report
    chart.setFocus()
    released = hold_up()
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Right")
    QTest.keySequence(chart, "Right")
    assert user.session.what_if == {}
    released.set()
    user.is_patient = True
    user.settle()
    user.press("Right")
    assert list(user.session.what_if) == [user.session.subject]
