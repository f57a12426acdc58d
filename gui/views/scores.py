"""Scores: how far are a model's scores from the true marginals?"""

from functools import partial

from engine.kinds.structured.problem import StructuredProblem
from engine.reporting.structured import decoder_reports
from gui.session.session import Session
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel
from gui.widgets import Combo

_POSITIONS_LISTED = 2000
_FURTHEST_OUT = "the label furthest out"


class ScoresPanel(ProblemPanel):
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
