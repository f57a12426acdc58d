"""Cost, workload and calibration by the values of a column."""

import math
from typing import Any

from engine.cases.evaluation.assessment import Group, Groups
from engine.core.findings import Finding
from engine.core.tables import Row, Table
from engine.core.wording import listed
from engine.reporting.cases.phrases import ends, money, per_case, signed, signed_interval
from engine.reporting.chart import Bar, Category, Chart
from engine.reporting.report import Report

_BARS_DRAWN = 40


def _risk(group: Group) -> float:
    return group.outcome.realised.value if group.outcome else group.expected


def report(found: Groups) -> Report:
    """Returns the cost, workload and calibration of each group."""
    ranked = sorted(
        (g for g in found.groups if not math.isnan(g.expected)), key=_risk, reverse=True
    )
    surprising = [g.name for g in ranked if g.outcome and g.outcome.is_cost_surprising]
    notes = []
    if surprising:
        message = (
            f"Where {found.column} is {listed(surprising, 'or')}, the realised "
            f"{found.decider.measure.noun} is further from the expected than chance explains."
        )
        notes.append(Finding("group_miscalibrated", message))
    data = {"groups": {group.name: _entry(found, group) for group in found.groups}}
    return Report([_chart(found, ranked), _table(found)], data, notes, _headline(found, ranked))


def _headline(found: Groups, ranked: list[Group]) -> str:
    measure, worst, best = found.decider.measure, ranked[0], ranked[-1]
    verb = measure.verb if worst.outcome else f"are expected to {measure.verb}"
    if _risk(worst) == _risk(best):
        cost = money(measure, _risk(best))
        return f"The decisions {verb} {cost} a case whatever the {found.column}."
    return (
        f"By {found.column}, the decisions {verb} from {money(measure, _risk(best))} a case "
        f"({best.name}) to {money(measure, _risk(worst))} ({worst.name})."
    )


def _chart(found: Groups, ranked: list[Group]) -> Chart:
    measure, has_truths = found.decider.measure, ranked[0].outcome is not None
    bars = []
    for group in ranked[:_BARS_DRAWN]:
        interval = signed_interval(measure, group.outcome.realised if group.outcome else None)
        value, label = measure.sign * _risk(group), money(measure, _risk(group))
        bar = Bar.plain(group.name, Category(0), value, label, interval)
        promised = measure.sign * group.expected if has_truths else None
        bars.append(Bar(bar.name, bar.parts, label, interval, marker=promised))
    captions = []
    if has_truths:
        captions.append("A line is the 95% interval; a diamond is what the probabilities promise.")
    if len(ranked) > _BARS_DRAWN:
        captions.append(f"The worst {_BARS_DRAWN} of {len(ranked):,} groups are drawn.")
    which = "Realised" if has_truths else "Expected"
    title = f"{which} {measure.noun} by {found.column}"
    return Chart.of_bars(title, per_case(measure, which), bars, " ".join(captions))


def _table(found: Groups) -> Table:
    decider, has_truths = found.decider, any(group.outcome for group in found.groups)
    measure, event = decider.measure, found.positive or "event"
    realised = ("Realised",) if has_truths else ()
    calibration: tuple[str, ...] = (
        (f"Mean P({event})", f"Share {event}", "Log loss", "Brier") if has_truths else ()
    )
    if has_truths and not found.positive:
        calibration = ("Mean probability", "Share true", *calibration[2:])
    rows: list[Row] = []
    for group in found.groups:
        outcome = group.outcome
        costs = [signed(measure, group.expected)]
        scores: list[float | None] = [None] * len(calibration)
        if has_truths:
            costs.append(signed(measure, outcome.realised.value) if outcome else None)
        if outcome:
            scores = [outcome.mean_probability, outcome.share_true, outcome.log_loss, outcome.brier]
        rows.append((group.name, group.cases, *costs, *group.workload, *scores))
    choices = decider.labels or decider.actions
    columns = (found.column, "Cases", "Expected", *realised, *choices, *calibration)
    return Table("groups", f"{per_case(measure)}, workload and calibration", columns, rows)


def _entry(found: Groups, group: Group) -> dict[str, Any]:
    decider, outcome = found.decider, group.outcome
    entry = {
        "cases": group.cases,
        "expected": signed(decider.measure, group.expected),
        "realised": signed(decider.measure, outcome.realised.value) if outcome else None,
        "counts": dict(zip(decider.labels or decider.actions, group.workload, strict=True)),
    }
    if outcome is None:
        return entry
    low, high = signed_interval(decider.measure, outcome.realised) or ends(None)
    return {
        **entry,
        "realised_low": low,
        "realised_high": high,
        "probability": outcome.mean_probability,
        "share": outcome.share_true,
        "log_loss": outcome.log_loss,
        "brier": outcome.brier,
        "miscalibrated": outcome.is_cost_surprising,
    }
