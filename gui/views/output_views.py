"""The controls of the views that only labels and sequences have."""

from functools import partial

from PySide6.QtWidgets import QLineEdit

from engine.kinds.structured.problem import StructuredProblem
from engine.reporting.structured import decoder_reports, output_working
from gui.session.session import Session
from gui.views.panel import Work
from gui.views.report_view import ProblemPanel
from gui.widgets import Combo, described

_PROMPT = "Try another output"


class OutputWorkingPanel(ProblemPanel):
    """Where does an output's risk come from?"""

    def __init__(self, session: Session) -> None:
        self.entry = described(QLineEdit(), _PROMPT, "Type any output, one symbol per position.")
        self.entry.setPlaceholderText("the best one")
        super().__init__(session, _PROMPT, self.entry)
        self.entry.textEdited.connect(lambda _: self.invalidate())
        session.replaced.connect(self._clear_entry)

    def work_on(self, problem: StructuredProblem) -> Work:
        return partial(output_working.report, problem, self.entry.text())

    def _clear_entry(self) -> None:
        if self.entry.text():
            self.entry.clear()
            self.invalidate()


_POSITIONS_LISTED = 2000
_FURTHEST_OUT = "the label furthest out"


class ScoresPanel(ProblemPanel):
    """How far are a model's scores from the true marginals?"""

    def __init__(self, session: Session) -> None:
        self.entry = Combo("Position", "The position whose score is plotted.", characters=22)
        super().__init__(session, "Plot the score of", self.entry, None)
        self.entry.activated.connect(lambda _: self.invalidate())

    def work_on(self, problem: StructuredProblem) -> Work:
        offered = (_FURTHEST_OUT, *problem.positions[:_POSITIONS_LISTED])
        chosen = self.entry.currentIndex()
        if not 0 <= chosen < len(offered):
            chosen = 0
        self.entry.offer(offered, chosen)
        return partial(decoder_reports.scores_report, problem, None if chosen == 0 else chosen - 1)
