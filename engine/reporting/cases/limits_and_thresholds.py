"""What a limit on an action costs, each action's band of probabilities, and decision curves."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from engine.cases.evaluation.chance import difference
from engine.cases.evaluation.thresholds import (
    PERCENTS,
    THRESHOLDS,
    ActionBand,
    BorderCurve,
    NetBenefit,
    Thresholds,
)
from engine.cases.policy.capacity import CapacityCurve, Cutoff, Policy
from engine.cases.policy.decider import Decider
from engine.cases.policy.table_decider import TableDecider
from engine.core.arrays import Flags
from engine.core.findings import Cell
from engine.core.tables import Computed, Row, Table
from engine.core.ties import without_noise
from engine.core.wording import listed, number
from engine.document.document import Trait
from engine.model.study import Study
from engine.reporting.cases.phrases import Amounts, model_colour, money, per_case
from engine.reporting.chart import Band, Category, Chart, Line, Mark
from engine.reporting.report import Block, Report

_LIMITS_DRAWN, _ROWS_LISTED = 400, 5


def sentence(decider: Decider, cutoff: Cutoff) -> str:
    """Returns what the limit is, and what one more place would save."""
    name, used = decider.actions[cutoff.action], number(cutoff.used)
    if cutoff.per:
        most = "at most " if cutoff.limits.min() < cutoff.limit else ""
        each = f"{most}{_cases(cutoff.limit)} for each {cutoff.per}"
        if not cutoff.left_out:
            return f"{name} never fills its limit of {each}."
        return f"{name} is held to {each}; {_price(decider, cutoff.price, cutoff.per)}."
    if not cutoff.left_out:
        return f"{name} uses {used} of its {_cases(cutoff.limit, 'place')}."
    return f"{name} is held to {_cases(cutoff.limit)}; {_price(decider, cutoff.price)}."


def _cases(weight: float, noun: str = "case") -> str:
    return f"{number(weight)} {noun}{'' if weight == 1 else 's'}"


def _price(decider: Decider, price: float, per: str = "") -> str:
    verb = "gain" if decider.measure.sign < 0 else "save"
    amount = decider.measure.amount(price)
    if per:
        return f"one more place, for one {per} alone, is expected to {verb} {amount} at most"
    return f"one more place is expected to {verb} {amount}"


def capacity_data(policy: Policy) -> dict[str, Any]:
    """Returns the JSON of the policy's capacity, which is empty if it has none."""
    if (cutoff := policy.cutoff) is None:
        return {}
    entry: dict[str, Any] = {
        "limit": cutoff.limit,
        "used": cutoff.used,
        "price": without_noise(cutoff.price),
    }
    if cutoff.per:
        entry |= {"per": cutoff.per, "places": cutoff.places}
    return {"capacity": {policy.decider.actions[cutoff.action]: entry}}


def report_capacity(curve: CapacityCurve) -> Report:
    """Returns cost against the limit, with the present one marked if there is one."""
    decider, wanted = curve.decider, len(curve.limits) - 1
    measure, name = decider.measure, decider.actions[curve.action]
    amounts = Amounts(decider, curve.weight)
    risks = curve.expected if curve.realised is None else curve.realised
    verb = f"are expected to {measure.verb}" if curve.realised is None else measure.verb
    admitted = wanted if curve.limit is None else curve.admitted_at(curve.limit)
    free, wanting = amounts.text(risks[wanted]), _cases(curve.taken[wanted])
    if not wanted:
        headline = f"No case wants {name}, so a limit on it changes nothing."
    elif admitted == wanted:
        headline = (
            f"{name} is wanted in {wanting}. With room for them all, the decisions {verb} {free}; "
            f"with none, {amounts.text(risks[0])}."
        )
    else:
        headline = (
            f"With {name} held to {number(curve.taken[admitted])} of the {wanting} that want it, "
            f"the decisions {verb} {amounts.text(risks[admitted])}, against {free} with no limit, "
            f"and {_price(decider, float(curve.prices[admitted]), curve.per)}."
        )
    return Report([_capacity_chart(curve), _capacity_table(curve)], headline=headline)


def _some_limits(curve: CapacityCurve, count: int) -> list[float]:
    """Returns whole limits from 0 to the least that leaves no case out, and the present one."""
    enough = math.ceil(curve.limits[-1])
    limits = {*np.linspace(0, enough, count).round().tolist()}
    return sorted(limits if curve.limit is None else limits | {min(curve.limit, enough)})


def _limit_heading(curve: CapacityCurve) -> str:
    if curve.is_in_percent:
        return f"% of each {curve.per}'s cases"
    return f"Places for each {curve.per}" if curve.per else "Places"


def _capacity_chart(curve: CapacityCurve) -> Chart:
    measure, name = curve.decider.measure, curve.decider.actions[curve.action]
    amounts, limits = Amounts(curve.decider, curve.weight), _some_limits(curve, _LIMITS_DRAWN)
    # Beyond the places that are wanted, the cost stays level.
    reach = float(max(1, limits[-1], min(curve.limit or 0, curve.weight)))
    xs = np.array([*limits, reach])
    admitted, factor = [*map(curve.admitted_at, xs)], measure.sign * amounts.factor
    lines = [Line("expected", Category(1), xs, factor * curve.expected[admitted])]
    if curve.realised is not None:
        lines.append(
            Line("realised", Category(0), xs, factor * curve.realised[admitted], bold=True)
        )
    return Chart(
        f"Total {measure.noun} against the capacity of {name}",
        _limit_heading(curve) if curve.per else f"Places for {name}, among {_cases(curve.weight)}",
        measure.heading(f"Total {measure.noun}"),
        (0.0, reach),
        caption="The places go to the cases in which they are expected to save most.",
        lines=lines,
        now=() if curve.limit is None else (min(float(curve.limit), reach),),
        now_label="limit",
    )


def _capacity_table(curve: CapacityCurve) -> Table:
    measure, amounts = curve.decider.measure, Amounts(curve.decider, curve.weight)
    rows: list[Row] = []
    for limit in _some_limits(curve, _ROWS_LISTED):
        at = curve.admitted_at(limit)
        realised = None if curve.realised is None else amounts.value(curve.realised[at])
        percent = 100 * float(curve.taken[at]) / curve.weight
        rows.append(
            (limit, percent, amounts.value(curve.expected[at]), realised, float(curve.prices[at]))
        )
    worth = measure.heading("Worth of one more" + (f", for one {curve.per}" if curve.per else ""))
    columns = (_limit_heading(curve), "% of cases", "Expected", "Realised", worth)
    return Table(
        "capacity", f"{measure.heading(f'Total {measure.noun}')} by capacity", columns, rows
    )


_THRESHOLDS_DRAWN = 330
_MOST_CELLS_SAID = 25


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


def risks_in_words(decider: TableDecider, study: Study, digits: int = 4) -> dict[str, str]:
    """Returns, by action, its expected cost, such as "P(Fraud) × amount + P(Late) × $20".

    There are none where the table is large, or is not all that a case is decided by.
    """
    has_more = study.document.traits & (Trait.PLAN | Trait.SECOND_OUTCOME | Trait.TOLERANCE)
    if has_more or len(decider.truths) * len(decider.actions) > _MOST_CELLS_SAID:
        return {}

    def cost(truth: int, action: int) -> str:
        cell = Cell("matrix", truth, decider.columns[action])
        if not study.uses_columns(cell):
            value = decider.measure.sign * decider.costs[truth, action]
            return decider.measure.amount(value, digits) if value else "0"
        formula = study.document.text(cell).removeprefix("=").strip()
        return formula if formula.isidentifier() else f"({formula})"

    def risk(action: int) -> str:
        costs = [cost(truth, action) for truth in range(len(decider.truths))]
        if len(set(costs)) == 1 and "truth" not in costs[0]:
            return costs[0]
        pairs = zip(decider.truths, costs, strict=True)
        return " + ".join(f"P({truth}) × {own}" for truth, own in pairs if own != "0")

    return {name: risk(action) for action, name in enumerate(decider.actions)}


def report_thresholds(found: Thresholds) -> Report:
    """Returns the cost at each threshold, with each action's band."""
    measure = found.decider.measure
    cost, best = money(measure, found.realised), money(measure, found.hindsight_cost)
    hindsight = listed([number(min(value, 1.0)) for value in found.hindsight], most=6)
    plural = "s" if len(found.hindsight) > 1 else ""
    if found.has_own_costs:
        sentences = [
            f"Deciding each case by its own costs comes to {cost} a case.",
            f"A simpler rule, which goes by P({found.positive}) alone, would come to {best} at "
            f"best: it changes action at {hindsight}, chosen in hindsight.",
        ]
    elif difference(found.realised, found.hindsight_cost):
        sentences = [
            f"{rule(found)}: that comes to {cost} a case.",
            f"The best threshold{plural} in hindsight, {hindsight}, would come to {best}.",
        ]
    else:
        sentences = [f"{rule(found)}: that comes to {cost} a case, and hindsight does no better."]
    if found.is_limited:
        sentences.append("Only thresholds that keep the limit are tried.")
    blocks: list[Block] = [_thresholds_chart(found), _borders(found), _every_point(found)]
    return Report(blocks, headline=" ".join(sentences))


def _border_name(found: Thresholds, curve: BorderCurve) -> str:
    return f"{found.decider.actions[curve.below]} to {found.decider.actions[curve.above]}"


def _line(found: Thresholds, border: int) -> Line:
    curve, last = found.curves[border], len(found.curves[border].costs) - 1
    evenly = np.searchsorted(curve.thresholds, np.linspace(0, 1, _THRESHOLDS_DRAWN))
    by_rank = np.linspace(0, last, _THRESHOLDS_DRAWN).astype(int)
    drawn = np.unique(np.r_[evenly, by_rank, curve.costs.argmin()].clip(0, last))
    # A cost holds from just above one case's probability up to the next one's.
    ends = curve.thresholds[drawn].clip(0, 1)
    start = 0.0 if border == 0 else ends[0]
    end = 1.0 if border == len(found.curves) - 1 else ends[-1]
    xs = np.r_[start, ends[:-1].repeat(2), end]
    ys = found.decider.measure.sign * curve.costs[drawn].repeat(2)
    return Line(_border_name(found, curve), Category(border), xs, ys, bold=True)


def _thresholds_chart(found: Thresholds) -> Chart:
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


_ROUNDING = 1e-12


def net_benefit_data(curve: NetBenefit) -> dict[str, Any]:
    """Returns the JSON of the decision curve, by threshold in percent."""
    rows = zip(PERCENTS.tolist(), curve.model.tolist(), curve.all_positive.tolist(), strict=True)
    return {"net_benefit": {str(at): {"model": own, "all": plain} for at, own, plain in rows}}


def report_net_benefit(curves: Mapping[str, NetBenefit]) -> Report:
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
