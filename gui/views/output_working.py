"""Working, for labels and sequences: where does an output's risk come from?"""

from functools import partial

from PySide6.QtWidgets import QLineEdit

from engine.kinds.structured.problem import StructuredProblem
from engine.reporting.structured import output_working
from gui.session.session import Session
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel
from gui.widgets import described

_PROMPT = "Try another output"


class OutputWorkingPanel(ProblemPanel):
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
