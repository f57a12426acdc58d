"""The report of each view of a problem's cases, for the window and the memo alike."""

from dataclasses import replace

from engine.cases.evaluation import model_comparison
from engine.cases.evaluation.in_memory import HeldCases
from engine.cases.evaluation.model_comparison import compare
from engine.cases.evaluation.policy_cost import require_weight
from engine.cases.evaluation.reliability import ReliabilityTally
from engine.cases.evaluation.thresholds import NetBenefitTally, thresholds
from engine.cases.policy.capacity import capacity_curve, places
from engine.cases.policy.deciders import decider_for
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.wording import listed
from engine.model.study import Study
from engine.model.values import Changes
from engine.reporting.cases import calibration, capacity, groups, models, net_benefit
from engine.reporting.cases import thresholds as thresholds_wording
from engine.reporting.report import Report


def models_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    link = held.in_use.link
    comparison = compare(decider_for(study, what_if), link.capacity, held.models())
    found, remarks = models.report(comparison), []
    if comparison.cases < held.in_use.batch.case_count:
        remarks.append("A row that is bad for any model is left out here for all of them.")
    if link.model_name not in [model.name for model in comparison.best]:
        remarks.append(f"The model in use for all other results is {link.model_name}.")
    return replace(found, blocks=[*found.blocks, *remarks])


def capacity_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases, decider = held.in_use, decider_for(study, what_if)
    limit = cases.link.capacity
    assert limit is not None
    curve = capacity_curve(decider, limit.action, cases.blocks(decider.width))
    return capacity.report(curve, places(limit, curve.cases))


def groups_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases = held.in_use
    return groups.report(cases.groups(cases.policy(study, what_if), cases.link.group))


def threshold_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases = held.in_use
    found = thresholds(decider_for(study, what_if), cases.batch, cases.positive)
    return thresholds_wording.report(found, has_capacity=cases.link.capacity is not None)


def net_benefit_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases, compared = held.in_use, held.models()
    tallies = [NetBenefitTally(cases.wanted, cases.positive) for _ in compared]
    for blocks in model_comparison.paired_blocks(compared, len(cases.wanted.names)):
        for tally, block in zip(tallies, blocks, strict=True):
            tally.add(block)
    names = [model.link.model_name for model in compared]
    return net_benefit.report({name: t.result() for name, t in zip(names, tallies, strict=True)})


def calibration_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases = held.in_use
    if not cases.has_truths:
        message = "Calibration is judged against the truths of the cases."
        raise InputError(error(message, remedy=Remedy("truth")))
    require_weight(cases.batch.weight)
    tally = ReliabilityTally(cases.wanted, cases.positive)
    for block in cases.blocks(len(cases.wanted.names)):
        tally.add(block)
    found, adjustments = calibration.report(tally.result()), []
    if cases.link.recalibration:
        adjustments.append("a recalibration, which was fitted on half of its own cases")
    if cases.link.priors:
        adjustments.append("new priors")
    if not adjustments:
        return found
    note = Finding("adjusted", f"The probabilities are shown after {listed(adjustments)}.")
    return replace(found, notes=[note])
