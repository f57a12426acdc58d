"""Compare: what would the other decoders choose, and at what risk?"""

from functools import partial

from engine.kinds.structured.problem import StructuredProblem
from engine.reporting.structured import decoder_reports
from gui.views.panel import Work
from gui.views.problem_panel import ProblemPanel


class ComparePanel(ProblemPanel):
    def work_on(self, problem: StructuredProblem) -> Work:
        return partial(decoder_reports.compare_report, problem)
