"""A result that is out of date cannot be used, and another problem's cannot be seen."""

import threading
from functools import partial

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from engine.core import progress
from engine.core.findings import Cell
from engine.reporting import maps, tipping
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


@pytest.fixture
def stops_at_the_first_interim(user, monkeypatch):
    """Work goes on once the event is set."""
    released = threading.Event()

    def show_and_wait(result):
        progress.show_interim(result)
        released.wait()

    monkeypatch.setattr(progress, "INTERIM_SECONDS", 0)
    for module in (maps, tipping):
        monkeypatch.setattr(module, "show_interim", show_and_wait)
    yield released
    released.set()


@pytest.mark.parametrize(
    ("view", "so_far", "in_the_end"),
    [
        ("tipping", "Searching… 1 input so far.", "The decision hangs most on"),
        ("map", "A rough map", "is best on"),
    ],
)
def test_long_work_shows_what_it_has_but_exports_only_the_whole(
    user, stops_at_the_first_interim, view, so_far, in_the_end
):
    def says(words):
        return any(
            words in own.text() for own in user.panel.findChildren(QLabel) if own.isVisible()
        )

    user.open("22" if view == "map" else "73")
    user.is_patient = False
    user.tab(view)
    user.qtbot.waitUntil(lambda: says(so_far))
    assert (user.panel.veil.isVisible(), user.window.tabs.shown_report) == (False, None)
    stops_at_the_first_interim.set()
    user.qtbot.waitUntil(lambda: says(in_the_end), timeout=60_000)
    assert user.window.tabs.shown_report
