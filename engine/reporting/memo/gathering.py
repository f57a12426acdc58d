"""Lists what a problem's exports can hold: every view's report, in the order of the memo."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.cases.column_means import study_with_columns
from engine.core.findings import Cell
from engine.document.document import Document
from engine.kinds.registry import study_of
from engine.model.study import Study
from engine.reporting import scenarios
from engine.reporting.answer import Answer, answer
from engine.reporting.kinds import phrasing_of
from engine.reporting.memo import single_case
from engine.reporting.memo.assumptions import report as assumptions
from engine.reporting.memo.memo import Recommendation
from engine.reporting.memo.topic import EVERY, Contents, Topic
from engine.reporting.uncertainty.verdict import verdict

if TYPE_CHECKING:
    from engine.cases.evaluation.in_memory import HeldCases


def contents_of_document(document: Document) -> Contents:
    """Returns the contents, after reading any files of cases."""
    if document.cases is None:
        return contents_of(study_with_columns(document))
    from engine.cases.evaluation import in_memory  # It brings polars, which is slow to import.

    held = in_memory.held(document)
    return contents_of(study_of(document, held.in_use.means), held)


def contents_of(
    study: Study, held: "HeldCases | None" = None, selected: Cell | None = None
) -> Contents:
    """Returns the recommendation, and topics that are yet to be worked out.

    However many inputs there are, the `selected` one is among those that can be plotted.
    """
    problem, document = study.valid, study.document
    if held is None:
        found = answer(phrasing_of(problem))
        found = replace(found, notes=[*study.notes, *found.notes])
        if study.is_uncertain:
            # A warning belongs with the recommendation, whichever sections are ticked.
            sureness = verdict(study)
            found = replace(found, remarks=[sureness.warning, sureness.chance, *found.remarks])
        topics = [*single_case.topics(study, selected), *_scenarios(study)]
    else:
        from engine.reporting.memo import many_cases

        evaluation = held.in_use.evaluation(study, {})
        found = many_cases.answer(study, evaluation, held)
        topics = [*many_cases.topics(study, held, evaluation, selected)]
        if not study.has_no_probabilities:
            topics += map(_about_one_case, single_case.topics(study, selected))
        topics += map(_about_one_case, _scenarios(study))
    title = document.title.strip() or "Untitled decision"
    return Contents(title, _recommendation(found), document.notes, [*topics, _inputs(study)])


def case_files(document: Document) -> list[Path]:
    """Returns the files of cases that the problem reads, which no export may overwrite."""
    return [Path(model.path) for model in document.cases.models] if document.cases else []


def _recommendation(found: Answer) -> Recommendation:
    remarks = [text for text in (found.margin, *found.remarks) if text]
    notes = [*dict.fromkeys(note.message for note in found.notes)]
    return Recommendation(f"{found.subject} {found.claim}", remarks, notes)


def _about_one_case(topic: Topic) -> Topic:
    """Beside a file of cases, the probabilities typed in the table are only an example."""
    return replace(
        topic,
        key=f"one-case/{topic.key}",
        name=f"{topic.name} (one case)",
        heading=f"{topic.heading}, for one case with the table's probabilities",
        is_usual=False,
    )


def _scenarios(study: Study) -> list[Topic]:
    if not study.document.scenarios:
        return []
    work_out = partial(scenarios.report, study.document, partial(study_of, means=study.means))
    return [Topic("scenarios", "Scenarios", "The scenarios", work_out)]


def _inputs(study: Study) -> Topic:
    work_out = partial(assumptions.report, study)
    return Topic("inputs", "Inputs", "The inputs and assumptions", work_out, usual_tables=EVERY)
