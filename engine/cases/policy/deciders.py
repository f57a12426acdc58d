"""Which decider a problem's file of cases gets."""

from collections.abc import Callable
from dataclasses import replace

from engine.cases.policy.decider import Decider
from engine.cases.policy.plan_decider import PlanDecider
from engine.cases.policy.table_decider import TableDecider
from engine.core.findings import Cell, InputError, error
from engine.core.wording import capitalised
from engine.kinds.registry import study_of
from engine.kinds.table.document import TableDocument
from engine.kinds.table.problem import TableProblem
from engine.model.evaluation import Changes
from engine.model.study import Study


def table_decider(study: Study, changes: Changes) -> Decider:
    """Returns the quick decider if one table of costs is the whole problem, else that of plans."""
    document = study.document
    assert isinstance(document, TableDocument)
    has_plans = bool(document.tests) or document.risk_tolerance is not None
    if has_plans or study.is_uncertain:
        study = study.remembered(_with_equal_probabilities)
    changes = {cell: value for cell, value in changes.items() if cell.field != "probabilities"}
    problem = study.at(changes)
    assert isinstance(problem, TableProblem)
    if has_plans or (problem.variant.treatment.drawn and _ranges_meet_columns(study)):
        return PlanDecider(study, changes, problem, [test.name for test in document.tests])
    return TableDecider(study, changes, problem)


def _ranges_meet_columns(study: Study) -> bool:
    """If no net cost has both, the ranges are averaged once for all cases."""
    model = study.model
    by_case = [formula for cell, formula in model.formulas.items() if study.uses_columns(cell)]
    has_effects = Cell("worth") in model.fields
    return any(has_effects or model.is_uncertain(formula) for formula in by_case)


def _with_equal_probabilities(study: Study) -> Study:
    """Each case brings its own, so those typed must not weigh or entangle the uncertain inputs."""
    document = study.document
    assert isinstance(document, TableDocument)
    blank = ("",) * len(document.truths)
    document = replace(
        document, probabilities=blank, probabilities_optional=True, has_weights=False
    )
    return study_of(document, study.means)


def structured_decider(study: Study, changes: Changes) -> Decider:
    """Returns the decider of sequences if the file has a row per token, or else of labels."""
    # Imported here, so that a table's cases are decided without the decoders.
    from engine.cases.policy.structured.label_decider import LabelsDecider
    from engine.cases.policy.structured.sequence_decider import SequencesDecider
    from engine.kinds.structured.problem import StructuredProblem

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


_DECIDERS: dict[str, Callable[[Study, Changes], Decider]] = {
    "table": table_decider,
    "structured": structured_decider,
}


def decider_for(study: Study, changes: Changes | None = None) -> Decider:
    """Returns the decider of the study's problem, with some of its inputs changed."""
    if study.document.why_no_cases:
        raise InputError(study.document.why_no_cases)
    decider = _DECIDERS[study.document.kind](study, changes or {})
    decider.truth_noun = study.document.truth_noun
    return decider
