"""The report that `evaluate` prints."""

from engine.cases.evaluation.assessment import Assessment
from engine.reporting.cases import calibration, groups, net_benefit, summary
from engine.reporting.report import Block, Report


def report(found: Assessment) -> Report:
    """Returns the summary, followed by every further part that was asked for."""
    parts = [summary.report(found.evaluation), Report([], {"skipped": found.skipped})]
    if found.groups:
        parts.append(groups.report(found.groups))
    parts.append(calibration.report(found.reliability))
    if curve := found.net_benefit:
        parts.append(net_benefit.report({found.link.model_name: curve}))
        parts.append(Report([], net_benefit.data(curve)))
    if found.recalibration:
        parts.append(calibration.recalibration_report(found.recalibration))
    return _joined([*parts, Report([], notes=found.notes)])


def _joined(parts: list[Report]) -> Report:
    """Returns the parts one after another, under the first one's headline."""
    blocks: list[Block] = [*parts[0].blocks]
    for part in parts[1:]:
        blocks += [part.headline, *part.blocks] if part.headline else part.blocks
    data = {key: value for part in parts for key, value in part.data.items()}
    return Report(blocks, data, [note for part in parts for note in part.notes], parts[0].headline)
