"""The report of each view of a problem's cases, and the one that `evaluate` prints."""

from dataclasses import replace

import numpy as np

from engine.cases.evaluation import model_comparison
from engine.cases.evaluation.assessment import Assessment
from engine.cases.evaluation.in_memory import HeldCases
from engine.cases.evaluation.listing import Field, ListedColumn, Listing
from engine.cases.evaluation.model_comparison import compare
from engine.cases.evaluation.policy_cost import evaluate_model, require_weight
from engine.cases.evaluation.reliability import ReliabilityTally
from engine.cases.evaluation.thresholds import NetBenefitTally, thresholds
from engine.cases.policy.capacity import capacity_curve
from engine.cases.policy.table_decider import PricedMoves, PricedTable
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.tables import Computed, Row, Table, Value
from engine.core.wording import listed, sum_written_out
from engine.model.evaluation import Changes
from engine.model.study import Study
from engine.reporting.cases import (
    calibration_and_groups,
    limits_and_thresholds,
    model_ranking,
    summary,
)
from engine.reporting.report import Block, Report


def models_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    link = held.in_use.link
    comparison = compare(held.in_use.decider(study, what_if), link.capacity, held.models())
    # The answer has already told the limit.
    found, remarks = model_ranking.report_models(comparison, with_limit=False), []
    if any(model.contents.bad for model in held.rivals):
        remarks.append("A row that is bad for any model is left out here for all of them.")
    if link.model_name not in [model.name for model in comparison.best]:
        remarks.append(f"The model in use for all other results is {link.model_name}.")
    return replace(found, blocks=[*found.blocks, *remarks])


def capacity_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases, decider = held.in_use, held.in_use.decider(study, what_if)
    limit = cases.link.capacity
    assert limit is not None
    curve = capacity_curve(decider, limit, cases.blocks(decider.width))
    return limits_and_thresholds.report_capacity(curve)


def groups_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases = held.in_use
    return calibration_and_groups.report_groups(
        cases.groups(cases.policy(study, what_if), cases.link.group)
    )


def threshold_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases = held.in_use
    found = thresholds(cases.policy(study, what_if), cases.batch, cases.positive)
    return limits_and_thresholds.report_thresholds(found)


def group_warnings(study: Study, held: HeldCases) -> list[Finding]:
    """Returns the Groups view's warning, which belongs wherever calibration is judged."""
    cases = held.in_use
    if not (cases.has_truths and cases.link.group in cases.other_columns):
        return []
    return [*groups_report(study, held, {}).notes]


def net_benefit_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases, compared = held.in_use, held.models()
    tallies = [NetBenefitTally(cases.wanted, cases.positive) for _ in compared]
    for blocks in model_comparison.paired_blocks(compared, len(cases.wanted.names)):
        for tally, block in zip(tallies, blocks, strict=True):
            tally.add(block)
    names = [model.link.model_name for model in compared]
    return limits_and_thresholds.report_net_benefit(
        {name: t.result() for name, t in zip(names, tallies, strict=True)}
    )


def calibration_report(study: Study, held: HeldCases, what_if: Changes) -> Report:
    cases = held.in_use
    if not cases.has_truths:
        message = "Calibration is judged against the truths of the cases."
        raise InputError(error(message, remedy=Remedy("truth")))
    require_weight(cases.batch.weight)
    tally, policy = ReliabilityTally(cases.wanted, cases.positive), cases.policy(study, {})
    evaluation = evaluate_model(policy, cases, [lambda priced, _: tally.add(priced)])
    warnings = [*summary.notes(evaluation), *group_warnings(study, held)]
    found, adjustments = calibration_and_groups.report_calibration(tally.result(), warnings), []
    if cases.link.recalibrated_here:
        adjustments.append("a recalibration, which was fitted on half of these cases")
    elif cases.link.recalibration:
        adjustments.append("a recalibration")
    if cases.link.priors:
        adjustments.append("new priors")
    if not adjustments:
        return found
    note = Finding("adjusted", f"The probabilities are shown after {listed(adjustments)}.")
    return replace(found, notes=[note])


def assessment_report(found: Assessment) -> Report:
    """Returns the summary, followed by every further part that was asked for."""
    parts = [summary.report(found.evaluation), Report([], {"skipped": found.skipped})]
    if found.groups:
        parts.append(calibration_and_groups.report_groups(found.groups))
    warnings = [note for part in parts for note in part.notes]
    parts.append(calibration_and_groups.report_calibration(found.reliability, warnings))
    if curve := found.net_benefit:
        parts.append(limits_and_thresholds.report_net_benefit({found.link.model_name: curve}))
        parts.append(Report([], limits_and_thresholds.net_benefit_data(curve)))
    if found.recalibration:
        parts.append(calibration_and_groups.recalibration_report(found.recalibration))
    return _joined([*parts, Report([], notes=found.notes)])


def _joined(parts: list[Report]) -> Report:
    """Returns the parts one after another, under the first one's headline."""
    blocks: list[Block] = [*parts[0].blocks]
    for part in parts[1:]:
        blocks += [part.headline, *part.blocks] if part.headline else part.blocks
    data = {key: value for part in parts for key, value in part.data.items()}
    return Report(blocks, data, [note for part in parts for note in part.notes], parts[0].headline)


_HEADINGS = {
    Field.ROW: "Row",
    Field.DECISION_BEFORE: "Was",
    Field.DECISION: "Decision",
    Field.EXPECTED: "Expected",
    Field.REALISED: "Realised",
    Field.RUNNER_UP: "Runner-up",
    Field.MARGIN: "Margin",
    Field.PROBABILITY: "P({})",
    Field.FROM_FILE: "{}",
}
_SEQUENCE_HEADINGS = _HEADINGS | {
    Field.EXPECTED: "Sequence's expected",
    Field.REALISED: "Sequence's realised",
}
_LABELS_WORKED = 200


def listing_table(listing: Listing) -> Table:
    """Returns a row for each case that is listed."""
    decider = listing.policy.decider
    margins = next((c.values for c in listing.columns if c.field == Field.MARGIN), None)

    def cell(column: ListedColumn, at: int) -> Value:
        match column.field:
            case Field.RUNNER_UP if margins is not None and np.isnan(margins[at]):
                return ""
            case Field.DECISION_BEFORE | Field.DECISION | Field.RUNNER_UP:
                return decider.name(column.values[:, at].tolist())
            case Field.ROW | Field.FROM_FILE:
                return "" if column.values[at] is None else str(column.values[at])
        return float(column.values[at])

    def row(place: int) -> Row:
        return [cell(column, int(listing.rows[place])) for column in listing.columns]

    forms = _HEADINGS if listing.loaded.batch.starts is None else _SEQUENCE_HEADINGS
    headings = [forms[column.field].format(column.name) for column in listing.columns]
    return Table("", "Cases", headings, Computed(len(listing.rows), row))


def working_table(listing: Listing, place: int) -> Table | None:
    """Returns the sums behind the decision in one row of the table. None for a sequence."""
    decider, at = listing.policy.decider, int(listing.rows[place])
    if listing.loaded.batch.starts is not None:
        return None
    case, chosen = listing.loaded.batch[at : at + 1], listing.choices[:, at]
    measure, priced = decider.measure, decider.priced(case)
    title = f"Working for row {case.rows[0]:,}"
    if isinstance(priced, PricedTable):
        shares, costs = case.probabilities[0, :, 0], measure.sign * priced.costs_of(0) + 0.0
        rows: list[Row] = [
            (name, float(shares @ column), f"= {sum_written_out(shares, column)}")
            for name, column in zip(decider.actions, costs.T, strict=True)
        ]
        if (wanted := int(priced.decide().choices[0, 0])) != chosen[0]:
            title += f", for which {decider.actions[wanted]} has no place left"
        columns = ("Action", measure.expected, f"Sum of probability × {measure.noun}")
        return Table("case", title, columns, rows, {(int(chosen[0]), 0), (int(chosen[0]), 1)})
    if isinstance(priced, PricedMoves):
        by_heading = {measure.expected: priced.risks}
        if decider.is_risk_averse:
            by_heading[measure.heading("Certainty equivalent")] = priced.criteria
        figures = measure.sign * np.hstack([*by_heading.values()]) + 0.0
        rows = [(name, *own) for name, own in zip(decider.actions, figures.tolist(), strict=True)]
        return Table("case", title, ("First move", *by_heading), rows, {(int(chosen[0]), 0)})
    count = min(len(decider.labels), _LABELS_WORKED)
    reversed_calls = chosen[:, None] ^ np.eye(len(chosen), count, dtype=chosen.dtype)
    risks = decider.priced(case[np.zeros(count, dtype=np.intp)]).expected(reversed_calls)
    rows = [
        (label, float(case.probabilities[part, 1, 0]), decider.actions[chosen[part]], risk)
        for part, (label, risk) in enumerate(zip(decider.labels, risks.tolist(), strict=False))
    ]
    reversal = f"{measure.expected} with this call reversed"
    return Table("case", title, ("Label", "Probability", "Call", reversal), rows)
