"""The topics of a policy that is applied to a file of cases."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from engine.cases.evaluation.in_memory import HeldCases
from engine.cases.evaluation.model_comparison import cost_sweep, is_cost
from engine.cases.evaluation.policy_cost import Evaluation
from engine.cases.evaluation.thresholds import policy_bands
from engine.core.findings import Cell
from engine.core.wording import capitalised, listed
from engine.document.document import Trait
from engine.model.evaluation import Changes
from engine.model.inputs import Input
from engine.model.study import Study
from engine.reporting.answer import Answer
from engine.reporting.cases import model_ranking, overview, summary
from engine.reporting.cases.limits_and_thresholds import bands_in_words, risks_in_words
from engine.reporting.memo.contents import Topic, inputs_offered
from engine.reporting.report import Report

_ACTIONS_NAMED = 4


def answer(study: Study, evaluation: Evaluation, held: HeldCases) -> Answer:
    """Returns what the answer bar says of the file, led by the rule that gives those decisions."""
    found = summary.answer(evaluation, held.in_use.notes)
    found = replace(found, notes=[*found.notes, *overview.group_warnings(study, held)])
    rule = _rule(study, evaluation, held)
    if not rule:
        return found
    remarks, table = [found.support, *found.remarks], evaluation.policy.decider.table
    if table and study.model.column_names and (risks := risks_in_words(table, study)):
        each = "; ".join(f"for {action}, {risk}" for action, risk in risks.items())
        remarks.insert(0, f"A case's expected {table.measure.noun} is: {each}.")
    return Answer("", rule, ".", found.instruction, remarks, found.notes)


def _rule(study: Study, evaluation: Evaluation, held: HeldCases) -> str:
    policy, positive = evaluation.policy, held.in_use.positive
    decider, cutoff, measure = policy.decider, policy.cutoff, policy.decider.measure
    if decider.labels or held.in_use.link.sequence:
        return ""
    if bands := policy_bands(policy, positive, bool(study.model.column_names)):
        rule = "choose " + bands_in_words(decider.actions, bands, f"P({positive})")
    else:
        criterion = "certainty equivalent" if decider.is_risk_averse else f"expected {measure.noun}"
        best = f"{'highest' if measure.sign < 0 else 'least'} {criterion}"
        rule = f"give each case the choice of {best}"
        if len(decider.actions) <= _ACTIONS_NAMED:
            actions = listed(decider.actions, "or", _ACTIONS_NAMED)
            rule = f"for each case, choose {actions}, whichever has the {best}"
    link = held.in_use.link
    if cutoff and cutoff.left_out and not bands:
        among = f" of each {cutoff.per}" if cutoff.per else ""
        rule += f", keeping {decider.actions[cutoff.action]} for the cases{among} that gain most"
    return f"Under {link.model_name}, {rule}" if link.rivals else capitalised(rule)


def summary_report(study: Study, held: HeldCases, changes: Changes) -> Report:
    """The warnings stand with the answer, so this adds only how the file was read."""
    evaluation = held.in_use.evaluation(study, changes)
    found, told = summary.details(evaluation), summary.answer(evaluation, held.in_use.notes).notes
    notes = [note for note in (*found.notes, *held.in_use.notes) if note not in told]
    blocks = [*found.blocks, *(note.message for note in notes)]
    source = " ".join(note.message for note in notes if note.code in ("columns_used", "adjusted"))
    return replace(found, blocks=blocks, notes=(), gist=source)


def views_left_out(study: Study, held: HeldCases) -> set[str]:
    """Returns the keys of the views that have nothing to say of this policy and this file."""
    link = held.in_use.link
    left_out = (
        set() if held.in_use.has_truths else {"models", "calibration", "threshold", "net-benefit"}
    )
    has_plans = Trait.PLAN in study.document.traits
    differs_by_case = study.model.column_names and (has_plans or link.capacity)
    if differs_by_case or (link.capacity and link.capacity.per):
        left_out.add("threshold")
    return left_out


def cost_sweeps(study: Study, held: HeldCases, selected: Cell | None) -> Iterator[Topic]:
    """Yields a topic for each cost that the user may tick."""
    other_fields = {*study.document.numeric_fields} - {*study.document.cost_fields}
    for subject in inputs_offered(study, "sweep", selected, skipping=other_fields):
        if is_cost(study, subject.cell):
            heading = "What if a cost were different"
            yield Topic.of_input("sweep", subject, heading, partial(_sweep, study, held))


def _sweep(study: Study, held: HeldCases, subject: Input) -> Report:
    models = held.models() if held.in_use.has_truths else [held.in_use]
    return replace(model_ranking.report_cost_sweep(cost_sweep(study, subject, models)), notes=())
