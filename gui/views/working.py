"""Working: why this answer?"""

from functools import partial

from engine.reporting.plans import working
from engine.trees.problem import TreeProblem
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel


class WorkingPanel(ProblemPanel):
    def work_on(self, problem: TreeProblem) -> Work:
        return partial(working.report, problem)
