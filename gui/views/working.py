"""Working: why this answer?"""

from functools import partial

from engine.kinds.table.problem import TableProblem
from engine.reporting.plans import working
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel


class WorkingPanel(ProblemPanel):
    def work_on(self, problem: TableProblem) -> Work:
        return partial(working.report, problem)
