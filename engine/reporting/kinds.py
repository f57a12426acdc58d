"""Each kind's phrasing."""

from engine.kinds.table.problem import TableProblem
from engine.model.problem import Problem
from engine.reporting.phrasing import Phrasing
from engine.reporting.plans.phrasing import TablePhrasing


def phrasing_of(problem: Problem) -> Phrasing:
    """Returns how this kind of problem names and describes its options."""
    if isinstance(problem, TableProblem):
        return TablePhrasing(problem)
    # A table opens sooner without these.
    from engine.kinds.structured.problem import StructuredProblem
    from engine.reporting.structured.output_names import StructuredPhrasing

    assert isinstance(problem, StructuredProblem)
    return StructuredPhrasing(problem)
