"""The base of views that report on the problem as it stands, with any what-if applied."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.core.findings import InputError
from engine.model.study import Study
from engine.reporting.views import View, report_named
from gui.session.session import Session
from gui.views.panel import Work
from gui.views.report_view import ReportPanel


class ProblemPanel(ReportPanel):
    def __init__(
        self, session: Session, *controls: QWidget | str | None, is_draggable: bool = False
    ) -> None:
        super().__init__(session, *controls, is_draggable=is_draggable)
        session.outcome_changed.connect(self._follow_outcome)

    def work_on(self, problem: Any) -> Work:
        """What to compute for this problem. It runs on a worker, so it must read no widget."""
        raise NotImplementedError

    def work(self, study: Study) -> Work | None:
        if self.session.refusals:
            raise InputError(*self.session.refusals)
        outcome = self.session.outcome
        if outcome is None or outcome.problem is None:
            return None
        return self.work_on(outcome.problem)

    def _follow_outcome(self) -> None:
        self.invalidate(is_drag=bool(self.session.what_if) and self.report is not None)


class CataloguedPanel(ProblemPanel):
    """Any view that only shows the report that the catalogue names."""

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(session)
        self._report_on = report_named(view.report)

    def work_on(self, problem: Any) -> Work:
        return partial(self._report_on, problem)
