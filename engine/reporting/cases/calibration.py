"""Whether the probabilities mean what they say, and what a recalibration would gain."""

from typing import Any

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.evaluation.reliability import Recalibration, Reliability
from engine.core.tables import Row, Table
from engine.core.wording import number, share
from engine.reporting.cases.phrases import signed
from engine.reporting.chart import Category, Chart, Line, Point
from engine.reporting.report import Block, Report


def event_name(wanted: Wanted, positive: str) -> str:
    """Returns what the probabilities in the reliability plot are of."""
    return positive or ("a label" if wanted.are_labels else "the likeliest class")


def report(reliability: Reliability | None) -> Report:
    """Returns the probabilities against how often they came true."""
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
        _chart(reliability, event),
        _scores(reliability),
        table,
    ]
    return Report(blocks, data, headline=_verdict(reliability, event))


def _verdict(reliability: Reliability, event: str) -> str:
    bins = reliability.bins
    off = [each for each in bins if each.is_off]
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


def _chart(reliability: Reliability, event: str) -> Chart:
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
    title = f"Recalibration fitted on {fit.fitted_on:,} cases, measured on {held_out:,} others"
    data = {**_parameters(fit), **figures, "held_out": held_out}
    return Report([Table("recalibration", title, columns, rows)], {"recalibration": data})


def _parameters(fit: Recalibration) -> dict[str, Any]:
    """Returns a temperature and a row of biases for the table, or for each label."""
    names, temperatures, biases = zip(*fit.scalings, strict=True)
    if fit.before[1].wanted.are_labels:
        rows = [(-bias / 2, bias / 2) for bias in biases]
        return {"names": names, "temperatures": temperatures, "biases": rows}
    return {"names": names, "temperatures": temperatures[:1], "biases": [biases]}
