"""What a problem's exports can hold: every view's report, in the order of the memo."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from engine.analysis.sweep import sweep
from engine.analysis.tipping import first_to_plot, fragility, tipping_points
from engine.cases.column_means import study_at_means, study_with_columns
from engine.core.findings import Cell, InputError
from engine.document.document import Document, Trait
from engine.document.memo_choices import MemoChoices
from engine.kinds.registry import inputs_listed
from engine.model.inputs import Input
from engine.model.study import Study
from engine.reporting import maps, scenarios, tipping
from engine.reporting import sweep as sweep_wording
from engine.reporting.answer import answer
from engine.reporting.memo.contents import Contents, Memo, Topic, full_memo, inputs_offered
from engine.reporting.memo.one_page import one_page_memo
from engine.reporting.phrasing import phrasing_of
from engine.reporting.report import Report
from engine.reporting.uncertainty import report as uncertainty
from engine.reporting.views import WHAT_WOULD_CHANGE, InMemo, View, report_named, views_to_export

if TYPE_CHECKING:
    from engine.cases.evaluation.in_memory import HeldCases


_INPUTS_CONSIDERED = 60


def every_input(study: Study, held: "HeldCases | None") -> Report:
    return Report(inputs_listed(study))


def every_scenario(study: Study, held: "HeldCases | None") -> Report:
    means = held.in_use.means if held else None
    return scenarios.report(study.document, partial(study_at_means, means=means))


def how_sure_it_is(study: Study, held: "HeldCases | None") -> Report:
    return uncertainty.report_on(study)


def every_tipping_point(study: Study, held: "HeldCases | None") -> Report:
    return tipping.report(study.remembered(tipping_points))


def what_if_of_the_most_fragile(study: Study, held: "HeldCases | None") -> Report:
    return _what_if(study, _most_fragile_first(study)[0])


def further_what_ifs(
    study: Study, held: "HeldCases | None", selected: Cell | None
) -> Iterator[Topic]:
    """Yields a topic for each input that the user may tick."""
    for subject in inputs_offered(study, "what-if", selected):
        yield Topic.of_input("what-if", subject, WHAT_WOULD_CHANGE, partial(_what_if, study))


def _most_fragile_first(study: Study) -> list[Input]:
    try:
        points = study.remembered(tipping_points)
        order = fragility(points).order[:_INPUTS_CONSIDERED].tolist()
        cells = [points.decisions.cells[at] for at in order]
    except InputError:
        # There are too many inputs to rank, as the topic of the tipping points says.
        cells = [first_to_plot(study), *islice(study.input_cells(), _INPUTS_CONSIDERED)]
    return [found for cell in cells if (found := study.input_at(cell))]


def _what_if(study: Study, subject: Input) -> Report:
    found = sweep_wording.report(sweep(study, subject))
    chart = replace(found.charts[0], log_x=subject.is_rare)
    return replace(found, blocks=[chart, *found.tables])


def map_of_the_most_fragile(study: Study, held: "HeldCases | None") -> Report:
    candidates = _most_fragile_first(study)
    across = candidates[0]
    # Of two probabilities, one fixes the other.
    is_pair = len(across.distribution) == 2
    fixed = study.model.distribution_of(across.cell) if is_pair else [across.cell]
    up = next((found for found in candidates if found.cell not in fixed), None)
    if up is None:
        raise InputError("A map needs two inputs, and this problem has only one.")
    return maps.report(study, across, up)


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
        found = answer(phrasing_of(problem)).noting(study.notes)
        if study.is_uncertain and (how_sure := uncertainty.how_sure(study)):
            found = replace(found, support=f"{found.support} {how_sure}")
        left_out = set[str]()
    else:
        from engine.reporting.memo import case_topics

        evaluation = held.in_use.evaluation(study, {})
        found = case_topics.answer(study, evaluation, held)
        left_out = case_topics.views_left_out(study, held)
    topics: list[Topic] = []
    for view, memo in views_to_export(document, with_one_case=not study.has_no_probabilities):
        if view.key not in left_out:
            own = _topics_of(view, memo, study, held, selected)
            topics += map(_about_one_case, own) if held and Trait.ONE_CASE in view.needs else own
    title = document.title.strip() or "Untitled decision"
    return Contents(title, found, document.notes, topics, document.traits)


def memo_of(contents: Contents, choices: MemoChoices) -> Memo:
    """Returns today's memo, in full or on one page."""
    return (one_page_memo if choices.one_page else full_memo)(contents, choices)


def _topics_of(
    view: View, memo: InMemo, study: Study, held: "HeldCases | None", selected: Cell | None
) -> Iterator[Topic]:
    def work_out() -> Report:
        if memo.report:
            arguments: tuple[object, ...] = study, held
        else:
            arguments = (study, held, {}) if view.is_about_cases else (study.valid,)
        report: Report = report_named(memo.report or view.report)(*arguments)
        return report

    if view.report or memo.report:
        # A slow problem would keep the whole memo waiting for a search.
        is_usual = memo.is_usual and not (memo.is_a_search and study.valid.is_slow)
        key, counts = memo.key or view.key, (memo.charts, memo.tables)
        yield Topic(
            key, view.title, memo.heading, work_out, is_usual, *counts, is_slow=memo.is_slow
        )
    if memo.further_topics:
        yield from report_named(memo.further_topics)(study, held, selected)


def _about_one_case(topic: Topic) -> Topic:
    """Beside a file of cases, the probabilities typed in the table are only an example."""
    return replace(
        topic,
        key=f"one-case/{topic.key}",
        name=f"{topic.name} (one case)",
        heading=f"{topic.heading}, for one case",
        is_usual=False,
    )
