"""Decision curves: at which thresholds a model beats calling everyone, or no one, positive."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np

from engine.cases.evaluation.thresholds import PERCENTS, THRESHOLDS, NetBenefit
from engine.core.arrays import Flags
from engine.core.tables import Table
from engine.reporting.cases.phrases import model_colour
from engine.reporting.chart import Chart, Line
from engine.reporting.report import Report

_ROUNDING = 1e-12


def data(curve: NetBenefit) -> dict[str, Any]:
    """Returns the JSON of the decision curve, by threshold in percent."""
    rows = zip(PERCENTS.tolist(), curve.model.tolist(), curve.all_positive.tolist(), strict=True)
    return {"net_benefit": {str(at): {"model": own, "all": plain} for at, own, plain in rows}}


def report(curves: Mapping[str, NetBenefit]) -> Report:
    """`curves` has each model's curve under its name."""
    first = next(iter(curves.values()))
    positive, everyone = first.positive, first.all_positive
    lines = [
        Line(name, model_colour(name, curves), THRESHOLDS, curve.model, bold=True)
        for name, curve in curves.items()
    ]
    lines += [
        Line(f"all {positive}", None, THRESHOLDS, everyone),
        Line("none", None, THRESHOLDS, np.zeros(len(THRESHOLDS)), faint=True),
    ]
    top = max(0.01, *(float(line.ys.max()) for line in lines))
    chart = Chart(
        f"Net benefit of acting on the probability of {positive}",
        f"Threshold: act when P({positive}) is at least this",
        "Net benefit (true positives per case)",
        (0.0, 1.0),
        (-0.25 * top, 1.1 * top),
        "A threshold t counts each false positive as t / (1 − t) of a true one.",
        lines=lines,
        percent_x=True,
        legend=True,
    )
    values = np.column_stack([PERCENTS, *(curve.model for curve in curves.values()), everyone])
    columns = ("Threshold (%)", *curves, f"All {positive}")
    every = Table("net_benefit", "Net benefit", columns, values.tolist(), shown=False)
    some = Table("", "Net benefit", columns, values[[4, 9, 19, 29, 49]].tolist())
    sentence = " ".join(_sentence(name, curve) for name, curve in curves.items())
    return Report([chart, some, every], headline=sentence)


def _sentence(name: str, curve: NetBenefit) -> str:
    stretch = _longest_stretch(curve.model > np.maximum(curve.all_positive, 0) + _ROUNDING)
    rivals = f"taking all cases or none as {curve.positive}"
    if not stretch:
        return f"Following {name} is no better than {rivals}, at any threshold."
    where = f"thresholds from {stretch[0]}% to {stretch[-1]}%"
    return f"Following {name} beats {rivals} at {where if stretch[1:] else f'{stretch[0]}%'}."


def _longest_stretch(is_better: Flags) -> list[int]:
    runs = groupby(PERCENTS.tolist(), key=lambda percent: is_better[percent - 1])
    return max(([*run] for is_ahead, run in runs if is_ahead), key=len, default=[])
