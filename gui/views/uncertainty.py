"""Uncertainty: how sure is the decision, and what is worth finding out?"""

from functools import partial

from engine.analysis.uncertainty.simulation import QUICK_LOOK, simulated
from engine.core.findings import InputError
from engine.model.evaluation import Changes
from engine.model.problem import Problem
from engine.model.study import Study
from engine.reporting.report import Report
from engine.reporting.uncertainty.report import report
from gui.session.session import Session
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel


class UncertaintyPanel(ProblemPanel):
    """It shows a quick look at the first draws, and then sharpens it with them all."""

    def __init__(self, session: Session) -> None:
        self._sharpening = session.runner.lane(is_silent=True)
        super().__init__(session)

    def invalidate(self, is_drag: bool = False) -> None:
        self._sharpening.drop()
        super().invalidate(is_drag)

    def work_on(self, problem: Problem) -> Work:
        return self._work(QUICK_LOOK)

    def present(self, report: Report) -> None:
        self._show(report)
        if self.session.study and self.session.outcome:
            self._sharpening.run(self._work(1.0), self._show, self._refuse)

    def _work(self, share_of_usual: float) -> Work:
        session = self.session
        if session.study is None or not session.study.is_uncertain:
            raise InputError("Type a range such as 80 to 140, or a count such as 12 of 80.")
        return partial(_reported, session.study, session.what_if, session.absorber, share_of_usual)

    def _show(self, report: Report) -> None:
        self.report = report
        *blocks, method = report.shown
        # One paragraph however many the notes, so that sharpening never rebuilds the page.
        remarks = " ".join([*(note.message for note in report.notes), str(method)])
        self.body.show_blocks([*blocks, remarks])


def _reported(study: Study, what_if: Changes, absorber: int | None, share: float) -> Report:
    return report(simulated(study, changes=what_if, absorber=absorber, share_of_usual=share))
