"""Each action's band of probabilities, and what other thresholds would have cost."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engine.cases.evaluation.policy_cost import difference
from engine.cases.evaluation.thresholds import ActionBand, BorderCurve, Thresholds
from engine.core.tables import Computed, Row, Table
from engine.core.wording import listed, number
from engine.reporting.cases.phrases import money, per_case
from engine.reporting.chart import Band, Category, Chart, Line, Mark
from engine.reporting.report import Report

_POINTS_DRAWN = 330


def rule(found: Thresholds) -> str:
    """Returns each action's band of probabilities, in words."""
    return bands_in_words(found.decider.actions, found.bands, f"P({found.positive})")


def bands_in_words(
    actions: Sequence[str], bands: Sequence[ActionBand], subject: str, digits: int = 4
) -> str:
    """Returns, for example, "Wait when P(Ill) is below 0.1, Treat from 0.1"."""
    first, *later = bands
    if not later:
        return f"{actions[first.action]} at every probability"
    end = "below" if later[0].includes_start else "up to"
    parts = [f"{actions[first.action]} when {subject} is {end} {number(first.end, digits)}"]
    for band in later:
        start = "from" if band.includes_start else "above"
        parts.append(f"{actions[band.action]} {start} {number(band.start, digits)}")
    return ", ".join(parts)


def report(found: Thresholds, has_capacity: bool = False) -> Report:
    """Returns the cost at each threshold, with each action's band."""
    measure = found.decider.measure
    cost, best = money(measure, found.realised), money(measure, found.hindsight_cost)
    hindsight = listed([number(min(value, 1.0)) for value in found.hindsight], most=6)
    plural = "s" if len(found.hindsight) > 1 else ""
    if found.has_own_costs:
        sentences = [
            f"Each case has its own costs, and so its own thresholds; that comes to {cost} a case.",
            f"The best fixed threshold{plural} in hindsight, {hindsight}, would come to {best}.",
        ]
    elif difference(found.realised, found.hindsight_cost):
        sentences = [
            f"{rule(found)}: that comes to {cost} a case.",
            f"The best threshold{plural} in hindsight, {hindsight}, would come to {best}.",
        ]
    else:
        sentences = [f"{rule(found)}: that comes to {cost} a case, and hindsight does no better."]
    if has_capacity:
        sentences.append("These figures leave out the capacity.")
    return Report(
        [_chart(found), _borders(found), _every_point(found)], headline=" ".join(sentences)
    )


def _border_name(found: Thresholds, curve: BorderCurve) -> str:
    return f"{found.decider.actions[curve.below]} to {found.decider.actions[curve.above]}"


def _line(found: Thresholds, border: int) -> Line:
    curve, last = found.curves[border], len(found.curves[border].costs) - 1
    evenly = np.searchsorted(curve.thresholds, np.linspace(0, 1, _POINTS_DRAWN))
    by_rank = np.linspace(0, last, _POINTS_DRAWN).astype(int)
    drawn = np.unique(np.r_[evenly, by_rank, curve.costs.argmin()].clip(0, last))
    # A cost holds from just above one case's probability up to the next one's.
    ends = curve.thresholds[drawn].clip(0, 1)
    start = 0.0 if border == 0 else ends[0]
    end = 1.0 if border == len(found.curves) - 1 else ends[-1]
    xs = np.r_[start, ends[:-1].repeat(2), end]
    ys = found.decider.measure.sign * curve.costs[drawn].repeat(2)
    return Line(_border_name(found, curve), Category(border), xs, ys, bold=True)


def _chart(found: Thresholds) -> Chart:
    decider, measure = found.decider, found.decider.measure
    lines = [_line(found, border) for border in range(len(found.curves))]
    present, best = measure.sign * found.realised, measure.sign * found.hindsight_cost
    marks, caption = [], ""
    if found.has_own_costs:
        lines.append(Line("each by its own costs", None, np.arange(2.0), np.full(2, present)))
        caption = "The bands are for a case with mean costs. "
    else:
        marks = [Mark(f"now {number(b.start)}", b.start, present) for b in found.bands[1:]]
    # Otherwise the best thresholds together lie on none of the lines, which move one at a time.
    if found.has_own_costs or (len(lines) == 1 and difference(present, best)):
        thresholds = dict.fromkeys(min(value, 1.0) for value in found.hindsight)
        marks += [Mark(f"best {number(value)}", value, best) for value in thresholds]
    if len(found.curves) > 1:
        caption += "Each line moves one threshold and holds the others."
    bands = [
        Band(decider.actions[band.action], decider.colour(band.action), band.start, band.end)
        for band in found.bands
    ]
    return Chart(
        f"Realised {measure.noun} against the threshold",
        f"Threshold on P({found.positive})",
        per_case(measure, "Realised"),
        (0.0, 1.0),
        caption=caption.strip(),
        lines=lines,
        bands=bands,
        marks=marks,
        legend=len(lines) > 1,
    )


def _borders(found: Thresholds) -> Table:
    by_costs = {(low.action, high.action): high.start for low, high in pairwise(found.bands)}
    rows: list[Row] = [
        (_border_name(found, curve), by_costs.get((curve.below, curve.above)), min(best, 1.0))
        for curve, best in zip(found.curves, found.hindsight, strict=True)
    ]
    present = "At the mean costs" if found.has_own_costs else "From the costs"
    columns = ("Change of action", present, "Best in hindsight")
    return Table("thresholds", f"Thresholds on P({found.positive})", columns, rows)


def _every_point(found: Thresholds) -> Table:
    measure = found.decider.measure
    starts = np.cumsum([0, *(len(curve.costs) for curve in found.curves)])

    def row(at: int) -> Row:
        border = int(np.searchsorted(starts, at, side="right")) - 1
        curve, point = found.curves[border], at - starts[border]
        cost = measure.sign * float(curve.costs[point])
        return float(curve.thresholds[point]), cost, _border_name(found, curve)

    columns = ("Threshold", per_case(measure, "Realised"), "Change of action")
    title = f"Realised {measure.noun} at every threshold"
    return Table("threshold", title, columns, Computed(int(starts[-1]), row), shown=False)
