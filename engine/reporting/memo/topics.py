"""What a problem's exports can hold: every view's report, in the order of the memo."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING

from engine.analysis.sweep import sweep
from engine.analysis.tipping import first_to_plot, fragility, tipping_points
from engine.cases.column_means import Means, study_at_means, study_with_columns
from engine.core.findings import Cell, InputError
from engine.document.document import Document
from engine.kinds.structured.problem import StructuredProblem
from engine.model.inputs import Input
from engine.model.study import Study
from engine.reporting import maps, scenarios, tipping
from engine.reporting import sweep as sweep_wording
from engine.reporting.answer import Answer, answer
from engine.reporting.memo import assumptions
from engine.reporting.memo.contents import EVERY, Contents, Recommendation, Topic, inputs_offered
from engine.reporting.phrasing import phrasing_of
from engine.reporting.plans import downside, plan, solve, trade_off, working
from engine.reporting.report import Report
from engine.reporting.structured import decoder_reports, output_working
from engine.reporting.uncertainty import report as uncertainty
from engine.trees.problem import TreeProblem

if TYPE_CHECKING:
    from engine.cases.evaluation.in_memory import HeldCases


# The topics of a decision that is taken once, on the probabilities in the problem.

_OPTIONS, _WHY = "The options", "Why"
_WHAT_WOULD_CHANGE = "What would change the answer"
_INPUTS_CONSIDERED = 60


def single_case_topics(study: Study, selected: Cell | None) -> Iterator[Topic]:
    """Yields the topics of one decision, in the order of the memo."""
    problem = study.valid
    if isinstance(problem, TreeProblem):
        yield from _of_a_table(problem)
    else:
        assert isinstance(problem, StructuredProblem)
        yield from _of_labels_or_a_sequence(problem)
    yield from _what_would_change(study, selected)
    if isinstance(problem, TreeProblem):
        work_out = partial(downside.report, problem)
        yield Topic("downside", "Downside", "The downside", work_out)
    if study.is_uncertain:
        work_out = partial(uncertainty.report_on, study)
        yield Topic("uncertainty", "Uncertainty", "How sure it is", work_out, usual_charts=2)


def _of_a_table(problem: TreeProblem) -> Iterator[Topic]:
    if problem.has_later_choices:
        yield Topic("plan", "Plan", "The plan", partial(_plan, problem))
    yield Topic("options", "Options", _OPTIONS, partial(solve.options_report, problem))
    if problem.has_effects:
        work_out = partial(trade_off.report, problem)
        yield Topic("trade-off", "Trade-off", "What each extra unit costs", work_out)
    yield Topic("why", "Working", _WHY, partial(working.report, problem), usual_tables=0)


def _plan(problem: TreeProblem) -> Report:
    """The recommendation has just told the plan."""
    return replace(plan.report(problem), headline="")


def _of_labels_or_a_sequence(problem: StructuredProblem) -> Iterator[Topic]:
    options = partial(decoder_reports.compare_report, problem)
    yield Topic("options", "Compare", _OPTIONS, options, usual_tables=EVERY)
    if not problem.document.is_multilabel:
        yield Topic(
            "paths",
            "Paths",
            _OPTIONS,
            partial(decoder_reports.paths_report, problem),
            usual_tables=0,
        )
    yield Topic("why", "Working", _WHY, partial(output_working.report, problem))
    if problem.scores is not None:
        yield Topic(
            "scores",
            "Scores",
            "The model's scores",
            partial(decoder_reports.scores_report, problem),
        )


def _what_would_change(study: Study, selected: Cell | None) -> Iterator[Topic]:
    points = cache(partial(tipping_points, study))

    def most_fragile_first() -> list[Input]:
        try:
            order = fragility(points()).order[:_INPUTS_CONSIDERED].tolist()
            cells = [points().decisions.cells[at] for at in order]
        except InputError:
            # There are too many inputs to rank, which the topic before this one says.
            cells = [first_to_plot(study), *islice(study.input_cells(), _INPUTS_CONSIDERED)]
        return [found for cell in cells if (found := study.input_at(cell))]

    # A slow problem would keep the whole memo waiting for these.
    is_usual = not study.valid.is_slow
    yield Topic(
        "tipping",
        "Tipping points",
        _WHAT_WOULD_CHANGE,
        lambda: tipping.report(points()),
        is_usual,
        usual_tables=0,
    )
    yield Topic(
        "what-if",
        "What if",
        _WHAT_WOULD_CHANGE,
        lambda: _what_if(study, most_fragile_first()[0]),
        is_usual,
        usual_tables=0,
    )
    for subject in inputs_offered(study, "what-if", selected):
        yield Topic.of_input("what-if", subject, _WHAT_WOULD_CHANGE, partial(_what_if, study))
    yield Topic(
        "map",
        "Map",
        _WHAT_WOULD_CHANGE,
        lambda: _map(study, most_fragile_first()),
        is_usual=False,
        usual_tables=0,
        is_slow=True,
    )


def _what_if(study: Study, subject: Input) -> Report:
    found = sweep_wording.report(sweep(study, subject))
    chart = replace(found.charts[0], log_x=subject.is_rare)
    return replace(found, blocks=[chart, *found.tables])


def _map(study: Study, candidates: list[Input]) -> Report:
    across = candidates[0]
    # Of two probabilities, one fixes the other.
    is_pair = len(across.distribution) == 2
    fixed = study.model.distribution_of(across.cell) if is_pair else [across.cell]
    up = next((found for found in candidates if found.cell not in fixed), None)
    if up is None:
        raise InputError("A map needs two inputs, and this problem has only one.")
    return maps.report(study, across, up)


# Lists what a problem's exports can hold: every view's report, in the order of the memo.


def contents_of_document(document: Document) -> Contents:
    """Returns the contents, after reading any files of cases."""
    if document.cases is None:
        return contents_of(study_with_columns(document))
    from engine.cases.evaluation import in_memory  # It brings polars, which is slow to import.

    held = in_memory.held(document)
    return contents_of(study_at_means(document, held.in_use.means), held)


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
            found = replace(found, remarks=[uncertainty.how_sure(study), *found.remarks])
        topics = [*single_case_topics(study, selected), *_scenarios(study)]
    else:
        from engine.reporting.memo import case_topics

        evaluation = held.in_use.evaluation(study, {})
        found = case_topics.answer(study, evaluation, held)
        topics = [*case_topics.topics(study, held, evaluation, selected)]
        if not study.has_no_probabilities:
            topics += map(_about_one_case, single_case_topics(study, selected))
        topics += map(_about_one_case, _scenarios(study, held.in_use.means))
    title = document.title.strip() or "Untitled decision"
    return Contents(title, _recommendation(found), document.notes, [*topics, _inputs(study)])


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
        heading=f"{topic.heading}, for one case",
        is_usual=False,
    )


def _scenarios(study: Study, means: Means | None = None) -> list[Topic]:
    if not study.document.scenarios:
        return []
    work_out = partial(scenarios.report, study.document, partial(study_at_means, means=means))
    return [Topic("scenarios", "Scenarios", "The scenarios", work_out)]


def _inputs(study: Study) -> Topic:
    work_out = partial(assumptions.report, study)
    return Topic("inputs", "Inputs", "The inputs and assumptions", work_out, usual_tables=EVERY)
