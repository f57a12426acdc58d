"""A view of results. It computes only while visible, and veils a result that is out of date."""

from collections.abc import Callable
from enum import Enum, auto

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from engine.core.findings import InputError
from engine.model.study import Study
from engine.reporting.report import Report
from gui import prompts, theme
from gui.charts.chart_view import ChartView
from gui.session.session import Origin, Session
from gui.widgets import Label, column

Work = Callable[[], Report]
WORKING = "Working…"
_AFTER_CORRECTING = "Results appear here once the marked cells are filled in or corrected."


class Request(Enum):
    """What a view may ask of the window, since it involves files."""

    ANOTHER_FILE = auto()
    COLUMNS = auto()
    POLICY = auto()


class _Veil(Label):
    """Covers a widget with a message, and keeps the keyboard from it too."""

    def __init__(self, covered: QWidget, parent: QWidget) -> None:
        super().__init__(wraps=True)
        self.setParent(parent)
        self._covered = covered
        self._is_see_through = False
        self._had_focus: QWidget | None = None
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setMargin(30)
        # A click here should end any typing in a cell, as a click elsewhere does.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        covered.installEventFilter(self)
        self.hide()

    def cover(self, message: str, is_see_through: bool) -> None:
        self._is_see_through = is_see_through
        self.say(message, "muted")
        self.setGeometry(self._covered.geometry())
        self.show()
        self.raise_()
        self.update()
        if (focus := self.window().focusWidget()) and self._covered.isAncestorOf(focus):
            self._had_focus = focus
            self.setFocus()
        self._covered.setEnabled(False)

    def lift(self) -> None:
        self._covered.setEnabled(True)
        if self._had_focus and self.hasFocus():
            self._had_focus.setFocus()
        self._had_focus = None
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self.setGeometry(self._covered.geometry())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        opacity = 205 if self._is_see_through else 255
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.tinted(theme.current().window, opacity))
        super().paintEvent(event)


class Panel(QWidget):
    # Asks the window to go to the view with this key.
    view_requested = Signal(str)
    requested = Signal(Request)
    # Whether the controls mean anything while the inputs have errors.
    keeps_controls = False

    def __init__(self, session: Session, body: QWidget, *controls: QWidget | QLayout) -> None:
        """Controls stand above `body` and stay usable while it is veiled."""
        super().__init__()
        self.session = session
        # None unless what is on show is current.
        self.report: Report | None = None
        self.veil = _Veil(body, self)
        # Tells whether the result under the veil is of the problem that is open.
        self._origin_shown: Origin | None = None
        self._lane = session.runner.lane()
        self._lane.show_interim = self._show_interim
        self._is_stale = True
        self._has_controls = bool(controls)
        self._controls = QWidget()
        self._controls.setLayout(column(*controls))
        self._footer = QWidget()
        self._footer.hide()
        layout = column(self._controls, body, self._footer, margin=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._controls.setVisible(self._has_controls)

    def add_footer(self, controls: QLayout) -> None:
        """Like the controls above the body, these stay usable while it is veiled."""
        self._footer.setLayout(controls)
        self._footer.show()

    def work(self, study: Study) -> Work | None:
        """What to compute; None to wait. Raises InputError if there is nothing to show."""
        raise NotImplementedError

    def present(self, report: Report) -> None:
        raise NotImplementedError

    def invalidate(self, is_drag: bool = False) -> None:
        """Compute again, now or when next shown. During a drag the last result stays up."""
        self._is_stale = not self.isVisible()
        if self._is_stale:
            self.report = None
            return
        if study := self.session.study:
            are_controls_usable = study.problem is not None or self.keeps_controls
            self._controls.setVisible(self._has_controls and are_controls_usable)
            self._footer.setVisible(self._footer.layout() is not None and are_controls_usable)
        try:
            work = self._work_for(study)
        except InputError as refusal:
            self._lane.drop()
            self._refuse(refusal)
            return
        if work is None:
            self._lane.drop()
            self._cover(WORKING)
            return
        if self._lane.is_slow and not is_drag:
            # The answer on top must not wait for this view.
            self._lane.run_after_painting(work, self._deliver, self._refuse)
            self._cover(WORKING)
            return
        is_finished = self._lane.run(work, self._deliver, self._refuse, lets_finish=is_drag)
        if not is_finished and not is_drag:
            self._cover(WORKING)

    def _work_for(self, study: Study | None) -> Work | None:
        if study is None:
            return None
        if study.problem is not None:
            return self.work(study)
        if self.session.errors:
            raise InputError(study.document.first_steps or _AFTER_CORRECTING)
        # Its unknown names may be columns of a file of cases that is still loading.
        return None

    def _show_interim(self, report: Report) -> None:
        """It is no result yet, so nothing can export it."""
        self.report, self._origin_shown = None, self.session.origin
        self.veil.lift()
        self.present(report)

    def _deliver(self, report: Report) -> None:
        self.report, self._origin_shown = report, self.session.origin
        self.veil.lift()
        self.present(report)
        for chart in self.findChildren(ChartView):
            chart.describe(report.headline)

    def _refuse(self, refusal: InputError) -> None:
        self._cover(prompts.worded_refusal(refusal))

    def _cover(self, message: str) -> None:
        self.report = None
        # The old result shows faintly while the new one is worked out, so the view does not flash.
        self.veil.cover(message, message == WORKING and self._origin_shown is self.session.origin)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self.invalidate()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._lane.current:
            self._lane.drop()
            self._is_stale = True
