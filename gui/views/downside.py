"""Downside: how bad can it get?"""

from functools import partial

from PySide6.QtWidgets import QLineEdit

from engine.reporting.plans import downside
from engine.reporting.report import Report
from engine.trees.problem import TreeProblem
from gui.session.session import Session
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel
from gui.widgets import NumberEdit, described, row


class DownsidePanel(ProblemPanel):
    def __init__(self, session: Session) -> None:
        # None until the user chooses one.
        self._chosen_level: float | None = None
        self.level = NumberEdit(
            "Level",
            "Type a level, or drag it in the chart. Clear it for the usual one.",
            self._type,
        )
        self.optimism = described(
            QLineEdit(placeholderText="0.5"),
            "Optimism",
            "For the Hurwicz rule in the last table: the weight of the best case, from 0 to 1.",
        )
        self.optimism.setMaximumWidth(60)
        super().__init__(session, "Chance of doing worse than", self.level, None, is_draggable=True)
        self.body.end_with(row("Optimism, for the Hurwicz rule", self.optimism, None))
        self.optimism.textEdited.connect(lambda _: self.invalidate())
        self.body.chart_dragged.connect(self._drag)
        session.replaced.connect(self._start_afresh)

    def work_on(self, problem: TreeProblem) -> Work:
        return partial(downside.report, problem, self._chosen_level, self.optimism.text())

    def present(self, report: Report) -> None:
        super().present(report)
        self.level.show_value(report.charts[0].now[0])

    def _type(self) -> None:
        if self.level.value is None and self.level.text().strip():
            self.session.said.emit(f"“{self.level.text()}” is not a number.", True)
        self._chosen_level = self.level.value
        self.invalidate()

    def _drag(self, level: float, _height: float) -> None:
        self._chosen_level = level
        self.invalidate(is_drag=True)

    def _start_afresh(self) -> None:
        self._chosen_level = None
        self.optimism.clear()
        self.invalidate()
