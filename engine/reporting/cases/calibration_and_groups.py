"""Whether the probabilities mean what they say, and the figures of each group of cases."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.evaluation.assessment import Group, Groups
from engine.cases.evaluation.recalibration import Recalibration
from engine.cases.evaluation.reliability import Reliability
from engine.core.findings import Finding
from engine.core.tables import Row, Table
from engine.core.wording import listed, number, share
from engine.reporting.cases.phrases import ends, money, per_case, signed, signed_interval
from engine.reporting.chart import Bar, Category, Chart, Line, Point
from engine.reporting.report import Block, Report


def event_name(wanted: Wanted, positive: str) -> str:
    """Returns what the probabilities in the reliability plot are of."""
    return positive or ("a label" if wanted.are_labels else "the likeliest class")


def report_calibration(reliability: Reliability | None, warnings: Sequence[Finding]) -> Report:
    """Returns the probabilities against how often they came true, in line with the `warnings`."""
    if reliability is None:
        return Report([], {"brier": None, "log_loss": None})
    event = event_name(reliability.wanted, reliability.positive)
    rows: list[Row] = [
        (each.count, each.mean_probability, each.share_true, *each.interval)
        for each in reliability.bins
    ]
    columns = ("Cases", "Mean probability", "Share true", "At least (95%)", "At most (95%)")
    table = Table("reliability", f"Cases in order of the probability of {event}", columns, rows)
    keys = ("count", "probability", "share", "share_low", "share_high")
    data = {
        "brier": reliability.brier,
        "log_loss": reliability.log_loss,
        "reliability": [dict(zip(keys, row, strict=True)) for row in rows],
    }
    blocks: list[Block] = [
        _calibration_chart(reliability, event),
        _scores(reliability),
        table,
    ]
    return Report(
        blocks, data, headline=_verdict(reliability, event, {each.code for each in warnings})
    )


def _verdict(reliability: Reliability, event: str, warnings: set[str]) -> str:
    bins, off = reliability.bins, reliability.bins_off
    if not off and warnings & {"miscalibrated", "group_miscalibrated"}:
        where = "over the cases together" if "miscalibrated" in warnings else "within some groups"
        return f"The probabilities of {event} are off {where}, though no one bin here shows it."
    if not off:
        return (
            f"The probabilities of {event} match how often it is true, as far as these cases show."
        )
    worst = max(off, key=lambda each: abs(each.share_true - each.mean_probability))
    return (
        f"The probabilities of {event} are clearly off in {len(off)} of {len(bins)} bins: where "
        f"they average {share(worst.mean_probability)}, it is true in {share(worst.share_true)} of "
        f"{worst.count:,} cases."
    )


def _scores(reliability: Reliability) -> str:
    log_loss, brier = number(reliability.log_loss), number(reliability.brier)
    text = f"Log loss is {log_loss} and the Brier score {brier}"
    if reliability.wanted.has_two_classes:
        return f"{text} (summed over both classes, so twice scikit-learn's)."
    return f"{text}, each summed over the labels." if reliability.wanted.are_labels else f"{text}."


def _calibration_chart(reliability: Reliability, event: str) -> Chart:
    bins = reliability.bins
    top = min(1.0, 1.05 * max(max(each.mean_probability, each.interval[1]) for each in bins))
    diagonal = np.array([0.0, top])
    points = [
        Point("", Category(0), each.mean_probability, each.share_true, y_interval=each.interval)
        for each in bins
    ]
    fewest, most = min(each.count for each in bins), max(each.count for each in bins)
    size = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return Chart(
        f"How often {event} is true, against its probability",
        f"Probability given to {event}",
        "How often it is true",
        (-0.02 * top, 1.02 * top),
        (-0.03 * top, 1.03 * top),
        f"Each dot is a bin of {size} cases, with its 95% interval.",
        lines=[Line("calibrated", None, diagonal, diagonal)],
        points=points,
        percent_x=True,
        percent_y=True,
    )


def recalibration_report(fit: Recalibration) -> Report:
    """Returns the fit, and what it gains on the cases held out."""
    measure, held_out = fit.before[0].policy.decider.measure, fit.before[0].cases
    figures = {
        key: {
            "expected": signed(measure, evaluation.costs.expected),
            "realised": signed(measure, evaluation.costs.realised),
            "log_loss": reliability.log_loss,
            "brier": reliability.brier,
        }
        for key, (evaluation, reliability) in (("before", fit.before), ("after", fit.after))
    }
    rows: list[Row] = [(key.capitalize(), *values.values()) for key, values in figures.items()]
    columns = ("", f"Expected {measure.noun}", f"Realised {measure.noun}", "Log loss", "Brier")
    has_biases = any(scaling.bias for scaling in fit.link.recalibration)
    what = "A temperature and biases" if has_biases else "A temperature alone"
    title = f"{what}, fitted on {fit.fitted_on:,} cases and measured on {held_out:,} others"
    data = {**_parameters(fit), **figures, "held_out": held_out}
    return Report([Table("recalibration", title, columns, rows)], {"recalibration": data})


def _parameters(fit: Recalibration) -> dict[str, Any]:
    """Returns a temperature and a row of biases for the table, or for each label."""
    names, temperatures, biases = zip(*fit.link.recalibration, strict=True)
    if fit.before[1].wanted.are_labels:
        rows = [(-bias / 2, bias / 2) for bias in biases]
        return {"names": names, "temperatures": temperatures, "biases": rows}
    return {"names": names, "temperatures": temperatures[:1], "biases": [biases]}


_BARS_DRAWN = 40


def _risk(group: Group) -> float:
    return group.outcome.realised.value if group.outcome else group.expected


def report_groups(found: Groups) -> Report:
    """Returns the cost, workload and calibration of each group."""
    ranked = sorted(
        (g for g in found.groups if not math.isnan(g.expected)), key=_risk, reverse=True
    )
    data = {"groups": {group.name: _entry(found, group) for group in found.groups}}
    return Report(
        [_groups_chart(found, ranked), _table(found)],
        data,
        group_warnings(found),
        _headline(found, ranked),
    )


def group_warnings(found: Groups) -> list[Finding]:
    """Returns a note that names the miscalibrated groups, the dearest first, if there are any."""
    names = [group.name for group in sorted(found.miscalibrated, key=_risk, reverse=True)]
    if not names:
        return []
    message = (
        f"Where {found.column} is {listed(names, 'or')}, what happened is further from the "
        "probabilities than chance explains."
    )
    return [Finding("group_miscalibrated", message)]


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


def _groups_chart(found: Groups, ranked: list[Group]) -> Chart:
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
        "miscalibrated": outcome.is_miscalibrated,
    }
