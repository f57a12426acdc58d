"""The full answer, for any kind of problem: what `minrisk solve` prints."""

from collections.abc import Sequence

from engine.kinds.structured.problem import StructuredProblem
from engine.kinds.table.problem import TableProblem
from engine.model.study import Study
from engine.reporting.plans import solve
from engine.reporting.report import Report
from engine.reporting.structured import decoder_reports
from engine.reporting.uncertainty.verdict import notes_on_the_answer

DEFAULT_TAIL = 0.1


def solve_report(study: Study, priced: Sequence[str] = (), tail: float = DEFAULT_TAIL) -> Report:
    """Returns the full answer. `priced` names further options, and `tail` is the worst share."""
    problem = study.valid
    if isinstance(problem, TableProblem):
        report = solve.report(problem, priced, tail)
    else:
        assert isinstance(problem, StructuredProblem)
        report = decoder_reports.solve_report(problem, priced)
    return report.noting([*study.notes, *notes_on_the_answer(study)])
