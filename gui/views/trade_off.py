"""Trade-off: what does each extra unit cost?"""

from functools import partial

from PySide6.QtGui import QShowEvent

from engine.core.findings import Cell
from engine.reporting.plans import trade_off
from engine.trees.problem import TreeProblem
from gui.session.session import Session
from gui.views.explorer import Explorer
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel


class TradeOffPanel(ProblemPanel):
    def __init__(self, session: Session) -> None:
        self.explorer = Explorer(session)
        super().__init__(session, "Worth of one unit", self.explorer)
        session.study_changed.connect(self._follow_worth)

    def work_on(self, problem: TreeProblem) -> Work:
        return partial(trade_off.report, problem)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_worth()

    def _follow_worth(self) -> None:
        if not self.isVisible():
            return
        study = self.session.study
        worth = study.input_at(Cell("worth")) if study else None
        self.explorer.follow(worth, (worth.low, worth.high) if worth else (0.0, 1.0))
