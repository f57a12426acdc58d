"""A long walk through every input, view, menu and dialog, with results arriving at any moment."""

import gc
import time
from random import Random

import pytest
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QSlider,
    QTableView,
)

from engine.files import problem_file
from engine.kinds.registry import study_of
from engine.model.study import Study
from engine.reporting.answer import answer
from engine.reporting.phrasing import phrasing_of
from engine.reporting.views import VIEWS
from gui import prompts
from gui.charts.chart_view import ChartView
from tests import samples

# The second round is there to show what the first leaked.
STEPS_IN_EACH_ROUND = (45, 10)
TEXTS = (
    *("0", "1", "0.25", "1/3", "#", "", "x", "-2", "1e9", "01", "B", "50%", "<b>"),
    *("=x1*2", "=1/0", "=truth - action", "=normal(5, 1)", "=if(x1 > 1, 2, 3)"),
    *("0.1 to 0.3", "9 to 2", "12 of 80", "0.75-0.95", "9 of 2", "=pert(1, 2, 4)", "=price"),
    *("n/a", "=Bid", "=2 * Demand", "Bid"),
)
PASTES = ("2", "0.5\n0.5", "1\t2\n3\t4", "\tGood\tBad\nA\t0.9\t0.1\nB\t0.2\t0.8\n")
KEYS = (
    *("Ctrl++", "Ctrl+-", "Ctrl+D", "Ctrl+R", "Alt+Up", "Alt+Right", "Del", "Ctrl+X", "Ctrl+Y"),
    *("Tab", "Esc", "Space", "Ctrl+Space", "Shift+Down", "Shift+F2", "F5", "F6", "F8"),
)


class Walk:
    def __init__(self, user, monkeypatch):
        self.user = user
        self.window = user.window
        self.session = user.session
        self.random = Random(0)
        self.dialogs_answered = 0
        self.sheets_seen = set()
        # Another generator, since how often the timer fires differs from run to run.
        answers = Random(1)
        self.timer = QTimer(self.window, interval=10)
        self.timer.timeout.connect(lambda: self.answer_dialog(answers))
        self.timer.start()
        monkeypatch.setattr(prompts, "ask", lambda _, __, options: len(options) - 1)
        for chooser in ("choose_to_open", "choose_to_save"):
            monkeypatch.setattr(prompts, chooser, lambda *_: None)
        load = problem_file.load
        monkeypatch.setattr(problem_file, "load", lambda path: time.sleep(0.04) or load(path))

    def answer_dialog(self, answers):
        dialog = QApplication.activeModalWidget()
        if dialog is None or answers.random() < 0.5:
            return
        self.dialogs_answered += 1
        fields = [box for box in self.visible(dialog, QLineEdit) if not box.isReadOnly()]
        if fields and answers.random() < 0.5:
            answers.choice(fields).setText(answers.choice(TEXTS))
        if boxes := [box for line in getattr(dialog, "lines", ()) for box in line.boxes.values()]:
            answers.choice(boxes).click()
        ok = getattr(dialog, "ok", None)
        if ok is not None and ok.isEnabled() and answers.random() < 0.7:
            ok.click()
        if dialog.isVisible():
            dialog.reject()

    def step(self):
        view = self.random.choice(self.window.inputs.views() or [None])
        if view is not None:
            model = view.source
            row = self.random.randrange(model.rowCount())
            view.go_to(row, self.random.randrange(model.columnCount()))
        moves = {
            self.undo: 40 if self.session.errors else 4,
            self.type: 10,
            self.paste: 3,
            self.press: 8,
            self.use_problem_menu: 5,
            self.use_other_menu: 1,
            self.use_context_menu: 5,
            self.use_input_control: 4,
            self.change_view: 8,
            self.use_view_control: 6,
            self.drag: 5,
            self.open_late: 0.3,
        }
        (move,) = self.random.choices(list(moves), list(moves.values()))
        move()
        self.sheets_seen |= {shown.sheet.key for shown in self.window.inputs.views()}
        self.user.settle()

    def undo(self):
        self.user.press("Ctrl+Z")

    def type(self):
        self.user.type(self.random.choice(TEXTS) + "\n")

    def paste(self):
        self.user.paste(self.random.choice(PASTES))

    def press(self):
        self.user.press(self.random.choice(KEYS))

    def trigger_any(self, menu):
        actions = [a for a in menu.actions() if a.isEnabled() and a.text() and not a.menu()]
        if actions:
            self.random.choice(actions).trigger()

    def use_problem_menu(self):
        self.use_menu(self.random.choice(["&Problem", "Add"]))

    def use_other_menu(self):
        self.use_menu(self.random.choice(["&Export", "&View", "&Edit"]))

    def use_menu(self, title):
        menu = next(m for m in self.window.findChildren(QMenu) if m.title() == title)
        menu.aboutToShow.emit()
        self.trigger_any(menu)
        if offered := QApplication.activePopupWidget():
            offered.close()
            self.trigger_any(offered)

    def use_context_menu(self):
        targets = self.visible(self.window, QTableView, ChartView)
        if not targets:
            return
        target = self.random.choice(targets)
        menu = self.user.right_click(target.viewport() if hasattr(target, "viewport") else target)
        # Results may arrive while it is open, and take it away with its table.
        self.user.qtbot.wait(self.random.choice([1, 20]))
        if menu is not None and menu is QApplication.activePopupWidget():
            menu.close()
            submenus = [action.menu() for action in menu.actions() if action.menu()]
            self.trigger_any(self.random.choice([menu, *submenus]))

    def visible(self, parent, *types):
        found = [widget for kind in types for widget in parent.findChildren(kind)]
        return [widget for widget in found if widget.isVisible() and widget.isEnabled()]

    def use_control_in(self, parent):
        controls = self.visible(parent, QAbstractButton, QComboBox, QLineEdit, QSlider)
        control = self.random.choice(controls or [None])
        if hasattr(control, "menu") and control.menu():
            control.menu().aboutToShow.emit()
            self.trigger_any(control.menu())
        elif isinstance(control, QAbstractButton):
            control.click()
        elif isinstance(control, QComboBox | QSlider):
            control.setFocus()
            self.user.press(self.random.choice(["Up", "Down", "End"]))
        elif control is not None:
            control.setFocus()
            control.selectAll()
            self.type()

    def use_input_control(self):
        self.use_control_in(self.random.choice([self.window.inputs, self.window.answer_bar]))

    def use_view_control(self):
        self.use_control_in(self.window.tabs.panel)

    def change_view(self):
        self.window.tabs.reveal(self.random.choice(VIEWS).key)
        self.window.tabs.step(self.random.choice([0, 0, 1, -1]))

    def drag(self):
        if subject := self.session.subject_input:
            self.session.explore({subject.cell: self.random.uniform(subject.low, subject.high)})

    def open_late(self):
        self.window.documents.open_path(self.random.choice(samples.EXAMPLES))

    def check_answer_is_current(self):
        """The bar says what a fresh reading of the document says, whatever arrived late."""
        self.session.explore({})
        self.user.settle()
        if self.session.document.cases is None and not self.session.refusals:
            problem = study_of(self.session.document).problem
            shown = self.session.outcome and self.session.outcome.answer.headline
            assert shown == (problem and answer(phrasing_of(problem)).headline)

    def count_living(self):
        """Qt objects and studies, after every view of every kind has been built."""
        self.user.open("11")
        for key in self.window.tabs.keys[::-1]:
            self.user.tab(key)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        studies = sum(isinstance(thing, Study) for thing in gc.get_objects())
        return len(self.window.findChildren(QObject)), studies


@pytest.fixture
def walk(user, monkeypatch):
    walk = Walk(user, monkeypatch)
    yield walk
    walk.timer.stop()


@pytest.mark.usefixtures("coarse_maps")
def test_a_random_walk_raises_nothing_leaks_nothing_and_undoes_to_its_start(walk, user, tmp_path):
    counts = []
    for steps in STEPS_IN_EACH_ROUND:
        for example in samples.EXAMPLES:
            user.open(example.stem)
            user.is_patient = False
            for _ in range(steps):
                walk.step()
            user.is_patient = True
            user.settle()
            walk.check_answer_is_current()
            problem_file.save(user.document, tmp_path / "p.json")
            assert problem_file.load(tmp_path / "p.json").kind == user.document.kind
            user.session.undo_stack.setIndex(0)
            assert user.document == user.session.origin.saved
        counts.append(walk.count_living())
    (objects, studies), (objects_later, studies_later) = counts
    assert walk.dialogs_answered > 10
    assert {"test 0", "risk tolerance", "effects", "worth", "variables"} <= walk.sheets_seen
    assert {"step 4", "chances of step 2", "amounts of step 2"} <= walk.sheets_seen
    assert objects_later < 1.25 * objects
    assert studies_later <= studies + len(VIEWS)
