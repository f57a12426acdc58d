import gc
import time
from dataclasses import dataclass, field

import pytest
from PySide6.QtCore import QEvent, QPoint, QSettings, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QPushButton

from engine.analysis import regions
from engine.core.wording import DISPLAY
from gui import prompts, theme
from gui.app import documents
from gui.app.main_window import MainWindow
from tests import samples

LEFT = Qt.MouseButton.LeftButton
KEYS = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}


@dataclass
class User:
    """Drives a window with real key and mouse events, and answers its prompts from queues."""

    qtbot: object
    window: MainWindow = None
    # Whether to wait for the results after each event.
    is_patient: bool = True
    paths: list = field(default_factory=list)
    answers: list = field(default_factory=list)
    questions: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    dialog_seen_open: object = None

    @property
    def session(self):
        return self.window.session

    @property
    def document(self):
        return self.session.document

    @property
    def panel(self):
        return self.window.tabs.panel

    @property
    def headline(self):
        return self.window.answer_bar.headline.text()

    @property
    def support(self):
        return self.window.answer_bar.detail.text()

    def read_more(self):
        """Returns what the answer bar adds when More is clicked."""
        bar = self.window.answer_bar
        if not bar.more.isVisible():
            self.click(bar.more_button)
        return bar.more.text()

    @property
    def best(self):
        problem = self.session.outcome and self.session.outcome.problem
        return problem and [problem.name(winner) for winner in problem.winners()]

    def settle(self):
        QApplication.processEvents()
        while self.is_patient and not self.session.runner.is_idle:
            # Unlike QTest.qWait, this lets the workers have the interpreter.
            time.sleep(0.002)
            QApplication.processEvents()
        if QApplication.activeModalWidget() is None and not self.window.isActiveWindow():
            self.window.activateWindow()
            QApplication.processEvents()
        if self.faults:
            raise self.faults.pop()

    def open(self, document):
        self.answers.insert(0, 1) if self.session.is_modified else None
        self.window.documents.new(
            samples.example(document) if isinstance(document, str) else document
        )
        self.settle()

    def new(self, card):
        """Starts a problem from the card in the New dialog whose title starts with these words."""

        def choose(dialog):
            cards = dialog.findChildren(QPushButton)
            QTest.mouseClick(next(c for c in cards if c.text().startswith(card)), LEFT)

        self.in_dialog(choose)
        self.press("Ctrl+N")

    def type(self, text):
        for character in text:
            target = QApplication.focusWidget() or self.window
            QTest.keyClick(target, KEYS.get(character, character))
            QApplication.processEvents()
        self.settle()

    def press(self, *shortcuts):
        for shortcut in shortcuts:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(shortcut))
            self.settle()

    def click(self, widget, point=None):
        QTest.mouseClick(widget, LEFT, pos=point or widget.rect().center())
        self.settle()

    def right_click(self, widget):
        """Returns the menu that opens."""
        point = widget.rect().center()
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
        QApplication.sendEvent(widget, event)
        return QApplication.activePopupWidget()

    def click_cell(self, key, row, column, x=None):
        view = self.window.inputs.view(key)
        QApplication.processEvents()
        view.parentWidget().show_row(row)
        view.scrollTo(view.source.index(row, column))
        rect = view.visualRect(view.source.index(row, column))
        self.click(
            view.viewport(), QPoint(rect.left() + x, rect.center().y()) if x else rect.center()
        )

    def drag(self, chart, *values):
        """Across a chart to the point with these coordinates."""
        frame = chart.frame
        start = frame.rect.center().toPoint()
        end = QPoint(
            round(float(frame.x(values[0]))),
            round(float(frame.y(values[1]))) if values[1:] else start.y(),
        )
        QTest.mousePress(chart.viewport(), LEFT, pos=start)
        QTest.mouseMove(chart.viewport(), end)
        QTest.mouseRelease(chart.viewport(), LEFT, pos=end)
        self.settle()

    def tab(self, key):
        tabs = self.window.tabs
        self.click(tabs.tabBar(), tabs.tabBar().tabRect(tabs.keys.index(key)).center())

    def menu(self, text):
        for menu in self.window.findChildren(QMenu):
            menu.aboutToShow.emit()
            for action in menu.actions():
                if action.text().replace("&", "").startswith(text) and not action.menu():
                    action.trigger()
                    self.settle()
                    return
        raise LookupError(text)

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.press("Ctrl+V")

    def refuse_dialog(self):
        """Fails a test that is stuck in a dialog, which would otherwise hang the whole run."""
        dialog = QApplication.activeModalWidget()
        if dialog is not None and dialog is self.dialog_seen_open:
            self.faults.append(AssertionError(f"Nothing answered “{dialog.windowTitle()}”."))
            dialog.reject()
        self.dialog_seen_open = dialog

    def in_dialog(self, act):
        """Runs `act` on the next dialog to open."""

        def attempt():
            dialog = QApplication.activeModalWidget()
            if dialog is None or not dialog.isActiveWindow():
                QTimer.singleShot(2, self.window, attempt)
                return
            try:
                self.settle()
                act(dialog)
                assert not dialog.isVisible(), "The dialog is still open."
            except BaseException as fault:
                self.faults.append(fault)
                dialog.reject()

        QTimer.singleShot(0, self.window, attempt)


@pytest.fixture
def user(qtbot, qapp, tmp_path, monkeypatch):
    qapp.setStyle("Fusion")
    qapp.setOrganizationName("MinRisk tests")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings")
    )
    monkeypatch.setattr(documents, "recovery_folder", lambda: tmp_path / "recovery")
    monkeypatch.setattr(DISPLAY, "decimal", ".")
    theme.apply("Light")
    driver = User(qtbot)

    def ask(_parent, question, _answers):
        driver.questions.append(question)
        return driver.answers.pop(0)

    monkeypatch.setattr(prompts, "ask", ask)
    monkeypatch.setattr(prompts, "warn", lambda _, text: driver.warnings.append(text))
    for chooser in ("choose_to_open", "choose_to_save"):
        monkeypatch.setattr(prompts, chooser, lambda *_: driver.paths.pop(0))
    # As in the program, workers must not collect Qt objects.
    gc.disable()
    driver.window = window = MainWindow(samples.example("11"))
    window.resize(1366, 730)
    with qtbot.waitActive(window):
        window.show()
    driver.settle()
    watchdog = QTimer(window, interval=20_000)
    watchdog.timeout.connect(driver.refuse_dialog)
    watchdog.start()
    yield driver
    driver.answers[:] = [1]
    window.close()
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()


@pytest.fixture
def edited(user):
    """The first example with one unsaved edit."""
    user.click_cell("matrix", 1, 0)
    user.type("1\n")
    return user.document


@pytest.fixture
def coarse_maps(monkeypatch):
    """For tests that never read a map's borders, since a curved one takes many seconds to trace."""
    monkeypatch.setattr(regions, "_FIRST_COLUMNS", 3)
    monkeypatch.setattr(regions, "_ROUGH_COLUMNS", 3)
    monkeypatch.setattr(regions, "_HALVINGS", 1)
