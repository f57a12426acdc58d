"""The topics of a policy that is applied to a file of cases."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from engine.cases.evaluation.in_memory import HeldCases
from engine.cases.evaluation.model_comparison import cost_sweep, is_cost
from engine.cases.evaluation.policy_cost import Evaluation
from engine.cases.evaluation.thresholds import action_bands
from engine.cases.policy.table_decider import TableDecider
from engine.core.findings import Cell, Finding
from engine.core.wording import listed, share
from engine.kinds.table.document import TableDocument
from engine.model.evaluation import Changes
from engine.model.inputs import Input
from engine.model.study import Study
from engine.reporting.answer import Answer
from engine.reporting.cases import model_ranking, overview, summary
from engine.reporting.cases.limits_and_thresholds import bands_in_words
from engine.reporting.memo.contents import EVERY, Topic, inputs_offered
from engine.reporting.report import Report

_THRESHOLD = "Where to draw the line"


def answer(study: Study, evaluation: Evaluation, held: HeldCases) -> Answer:
    """Returns what the answer bar says of the file, with the rule that gives those decisions."""
    notes = [*summary.notes(evaluation), *held.in_use.notes]
    name = held.in_use.reader.source.name
    if not any(note.code == "columns_used" for note in notes):
        notes.append(Finding("cases_file", f"The cases are those in {name}."))
    remarks = [*summary.remarks(evaluation), *_rule(study, evaluation, held)]
    return Answer(summary.SUBJECT, summary.claim(evaluation), remarks=remarks, notes=notes)


def _rule(study: Study, evaluation: Evaluation, held: HeldCases) -> Iterator[str]:
    decider, positive = evaluation.policy.decider, held.in_use.positive
    if not isinstance(decider, TableDecider):
        return
    is_limited = evaluation.policy.cutoff is not None
    if len(decider.truths) == 2 and not study.model.column_names and not is_limited:
        bands = action_bands(decider.costs, decider.truths.index(positive))
        yield f"The rule: {bands_in_words(decider.actions, bands, f'P({positive})')}."
    else:
        best = "highest" if decider.measure.sign < 0 else "least"
        limit = ", within the limit" if is_limited else ""
        criterion = f"{best} expected {decider.measure.noun}"
        yield f"The rule: give each case the action of {criterion}{limit}."
    counts = summary.counts(decider, evaluation.costs).items()
    shares = [f"{name} to {share(count / evaluation.rows)}" for name, count in counts if count]
    yield f"It gives {listed(shares, most=8)} of the cases."


def topics(
    study: Study, held: HeldCases, evaluation: Evaluation, selected: Cell | None
) -> Iterator[Topic]:
    """Yields the topics of a policy, in the order of the memo."""

    def of(report: Callable[[Study, HeldCases, Changes], Report]) -> Callable[[], Report]:
        return partial(report, study, held, {})

    document, link, has_truths = study.document, held.in_use.link, held.in_use.has_truths
    details = partial(summary.details, evaluation)
    yield Topic("summary", "Summary", "What the decisions come to", details, usual_charts=EVERY)
    if link.rivals:
        yield Topic("models", "Models", "The models compared", of(overview.models_report))
    if link.capacity:
        work_out = of(overview.capacity_report)
        yield Topic("capacity", "Capacity", "What the limit costs", work_out, usual_tables=0)
    if link.group:
        yield Topic("groups", "Groups", "By group", of(overview.groups_report))
    if has_truths and isinstance(document, TableDocument) and len(document.truths) == 2:
        yield Topic("threshold", "Threshold", _THRESHOLD, of(overview.threshold_report))
        work_out = of(overview.net_benefit_report)
        yield Topic("net-benefit", "Net benefit", _THRESHOLD, work_out, False, usual_tables=0)
    other_fields = {*document.numeric_fields} - {*document.cost_fields}
    for subject in inputs_offered(study, "sweep", selected, skipping=other_fields):
        if is_cost(study, subject.cell):
            heading = "What if a cost were different"
            yield Topic.of_input("sweep", subject, heading, partial(_sweep, study, held))
    if has_truths:
        heading, work_out = (
            "How far the probabilities can be trusted",
            of(overview.calibration_report),
        )
        yield Topic("calibration", "Calibration", heading, work_out, usual_tables=0)


def _sweep(study: Study, held: HeldCases, subject: Input) -> Report:
    models = held.models() if held.in_use.has_truths else [held.in_use]
    return replace(model_ranking.report_cost_sweep(cost_sweep(study, subject, models)), notes=())
