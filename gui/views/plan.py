"""Plan: what do I do after each result of a test?"""

from functools import partial

from engine.reporting.plans import plan
from engine.trees.problem import TreeProblem
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel


class PlanPanel(ProblemPanel):
    def work_on(self, problem: TreeProblem) -> Work:
        return partial(plan.report, problem)
