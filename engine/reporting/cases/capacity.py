"""What a limit on one action costs, and what one more place would save."""

from typing import Any

import numpy as np

from engine.cases.policy.capacity import CapacityCurve, Cutoff, Policy
from engine.cases.policy.decider import Decider
from engine.core.tables import Row, Table
from engine.core.ties import without_noise
from engine.core.wording import counted
from engine.reporting.cases.phrases import money, per_case, signed
from engine.reporting.chart import Category, Chart, Line
from engine.reporting.report import Report

_POINTS_DRAWN, _ROWS_LISTED = 400, 5


def sentence(decider: Decider, cutoff: Cutoff) -> str:
    """Returns what the limit is, and what one more place would save."""
    name = decider.actions[cutoff.action]
    if cutoff.least_saving == -np.inf:
        return f"{name} uses {cutoff.used:,} of its {counted(cutoff.limit, 'place')}."
    return f"{name} is held to {counted(cutoff.limit, 'case')}; {_price(decider, cutoff.price)}."


def _price(decider: Decider, price: float) -> str:
    verb = "gain" if decider.measure.sign < 0 else "save"
    return f"one more place is expected to {verb} {decider.measure.amount(price)}"


def data(policy: Policy) -> dict[str, Any]:
    """Returns the JSON of the policy's capacity, which is empty if it has none."""
    if (cutoff := policy.cutoff) is None:
        return {}
    entry = {"limit": cutoff.limit, "used": cutoff.used, "price": without_noise(cutoff.price)}
    return {"capacity": {policy.decider.actions[cutoff.action]: entry}}


def report(curve: CapacityCurve, limit: int | None) -> Report:
    """Returns cost against capacity, with `limit` as the present value if there is one."""
    decider, wanted = curve.decider, len(curve.savings)
    measure, name = decider.measure, decider.actions[curve.action]
    risks = curve.expected if curve.realised is None else curve.realised
    verb = f"are expected to {measure.verb}" if curve.realised is None else measure.verb
    free = money(measure, risks[wanted])
    if not wanted:
        headline = f"No case wants {name}, so a limit on it changes nothing."
    elif limit is None or limit >= wanted:
        headline = (
            f"{name} is wanted in {counted(wanted, 'case')}. With room for them all, the decisions "
            f"{verb} {free} a case; with none, {money(measure, risks[0])}."
        )
    else:
        headline = (
            f"With {name} held to {limit:,} of the {wanted:,} cases that want it, the decisions "
            f"{verb} {money(measure, risks[limit])} a case, against {free} with no limit, and "
            f"{_price(decider, float(curve.savings[limit]))}."
        )
    return Report([_chart(curve, limit), _table(curve, limit)], headline=headline)


def _some_places(curve: CapacityCurve, count: int, limit: int | None) -> list[int]:
    wanted = len(curve.savings)
    places = {*np.linspace(0, wanted, count).round().astype(int).tolist()}
    return sorted(places if limit is None else places | {min(limit, wanted)})


def _chart(curve: CapacityCurve, limit: int | None) -> Chart:
    measure, name = curve.decider.measure, curve.decider.actions[curve.action]
    places = _some_places(curve, _POINTS_DRAWN, limit)
    reach = float(max(1, places[-1], min(limit or 0, curve.cases)))
    # Beyond the places that are wanted, the cost stays level.
    xs, places = np.array([*places, reach]), [*places, places[-1]]
    lines = [Line("expected", Category(1), xs, measure.sign * curve.expected[places])]
    if curve.realised is not None:
        realised = measure.sign * curve.realised[places]
        lines.append(Line("realised", Category(0), xs, realised, bold=True))
    return Chart(
        f"Mean {measure.noun} against the capacity of {name}",
        f"Places for {name}, among {curve.cases:,} cases",
        per_case(measure),
        (0.0, reach),
        caption="The places go to the cases in which they are expected to save most.",
        lines=lines,
        now=() if limit is None else (min(float(limit), reach),),
        now_label="limit",
    )


def _table(curve: CapacityCurve, limit: int | None) -> Table:
    measure, places = curve.decider.measure, _some_places(curve, _ROWS_LISTED, limit)
    rows: list[Row] = [
        (
            count,
            100 * count / curve.cases,
            signed(measure, curve.expected[count]),
            None if curve.realised is None else signed(measure, curve.realised[count]),
            float(curve.savings[count]) if count < len(curve.savings) else 0.0,
        )
        for count in places
    ]
    worth = measure.heading("Worth of one more")
    columns = ("Places", "% of cases", "Expected", "Realised", worth)
    return Table("capacity", f"{per_case(measure)} by capacity", columns, rows)
