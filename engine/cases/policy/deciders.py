"""Which decider a problem's file of cases gets."""

from collections.abc import Callable

from engine.cases.policy.decider import Decider
from engine.cases.policy.structured.label_decider import LabelsDecider
from engine.cases.policy.structured.sequence_decider import SequencesDecider
from engine.cases.policy.table_decider import TableDecider
from engine.core.findings import InputError, error
from engine.core.wording import capitalised
from engine.kinds.structured.problem import StructuredProblem
from engine.model.evaluation import Changes
from engine.model.study import Study

# Which decider a structured problem's file of cases gets.


def structured_decider(study: Study, changes: Changes) -> Decider:
    """Returns the decider of sequences if the file has a row per token, or else of labels."""
    problem = study.at(changes)
    assert isinstance(problem, StructuredProblem)
    for cell in study.model.formulas:
        if cell.field in ("start", "transitions") and study.uses_columns(cell):
            subject = capitalised(study.document.describe(cell))
            message = f"{subject} uses a column of the file, but all sequences share one chain."
            raise InputError(error(message, cell))
    link = study.document.cases
    if link and link.sequence:
        return SequencesDecider(problem, study, changes)
    return LabelsDecider(problem, study, changes)


# Each kind's decider. A new kind is one line here.

_DECIDERS: dict[str, Callable[[Study, Changes], Decider]] = {
    "table": TableDecider,
    "structured": structured_decider,
}


def decider_for(study: Study, changes: Changes | None = None) -> Decider:
    """Returns the decider of the study's problem, with some of its inputs changed."""
    decider = _DECIDERS[study.document.kind](study, changes or {})
    decider.truth_noun = study.document.truth_noun
    return decider
