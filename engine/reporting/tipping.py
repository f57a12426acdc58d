"""Tipping points as a sentence, a tornado and a table."""

import math
from typing import Any

from engine.analysis.envelopes import FOR_A_PICTURE, Segment
from engine.analysis.sweep import envelope
from engine.analysis.tipping import TippingPoints, fragility, tipping_points
from engine.core.findings import Cell
from engine.core.numbers import shortened
from engine.core.progress import show_interim
from engine.core.tables import Computed, Row, Table, Value
from engine.core.ties import without_noise
from engine.core.wording import counted, number, share
from engine.model.inputs import Input
from engine.model.problem import Option
from engine.model.study import Study
from engine.reporting.chart import Band, Bar, Chart
from engine.reporting.phrasing import phrasing_of
from engine.reporting.report import Block, Report

_RANGES_DRAWN = 30
_OTHERS_DRAWN = 6
# A bar without a range reaches this much further than the switches on it.
_OVERSHOOT = 1.3
# The rank down to which those bars must show the switch. A far one would squeeze the rest.
_SWITCHES_IN_SIGHT = 2
_BY_RANGE = (
    "Each bar is an input's range, with its present value in the middle. The nearer to the middle "
    "that the best choice changes, the higher the input ranks."
)
_BY_SIZE = (
    "A diamond marks each input's present value. The smaller the change needed, as a share of that "
    "value, the higher the input ranks."
)


def report(points: TippingPoints) -> Report:
    """Returns the most fragile input in a sentence, the tornado, and every input's switches."""
    view = _TippingView(points)
    blocks: list[Block] = [view.table()]
    if view.drawn:
        blocks.insert(0, view.tornado())
    return Report(blocks, {"inputs": view.as_json}, headline=view.headline())


def report_as_found(study: Study) -> Report:
    """Returns the report. Until then, a long search shows the rows that it has."""

    def show(points: TippingPoints) -> None:
        done = counted(len(points.decisions.cells), "input")
        show_interim(Report([_TippingView(points).table()], headline=f"Searching… {done} so far."))

    return report(tipping_points(study, show))


class _TippingView:
    """An input is known here by its place among the tipping points."""

    def __init__(self, points: TippingPoints) -> None:
        self._points, self._found, self._ranking = points, points.decisions, fragility(points)
        self._study, ranking = points.study, self._ranking
        count = min(len(ranking.ranges), _RANGES_DRAWN) or _OTHERS_DRAWN
        # The bars are the first rows of the table, so a click on either finds the same input.
        self.drawn = [
            at
            for at in ranking.order[:count].tolist()
            if at in ranking.ranges or not math.isnan(ranking.distances[at])
        ]

    def _input(self, at: int) -> Input:
        subject = self._study.input_at(self._found.cells[at])
        assert subject is not None
        return subject

    def _switch(self, at: int, is_below: bool) -> tuple[float, Option] | None:
        """Where the decision changes on one side, and to what."""
        found = self._found
        edge = float(found.below[at] if is_below else found.above[at])
        if math.isnan(edge):
            return None
        return without_noise(edge), found.to_below[at] if is_below else found.to_above[at]

    def _named_switch(self, at: int, is_below: bool) -> tuple[float, str] | None:
        switch = self._switch(at, is_below)
        if switch is None:
            return None
        edge, option = switch
        return edge, phrasing_of(self._study.valid).short_name(option)

    def _no_switch(self, at: int, side: int) -> str:
        """A numerical search can miss a narrow band, so it cannot say never."""
        was_sampled = self._points.sampled.get(self._found.cells[at], (False, False))[side]
        return "none found" if was_sampled else "never"

    def _nearer_switch(self, at: int) -> tuple[float, Option] | None:
        return self._switch(at, bool(self._ranking.is_nearer_below[at]))

    def _plan_edges(self, at: int) -> list[float]:
        edges = self._points.plans.get(self._found.cells[at], ())
        return [edge for edge in edges if not math.isnan(edge)]

    def headline(self) -> str:
        ranking = self._ranking
        first, ranged = int(ranking.order[0]), len(ranking.ranges)
        if ranking.tips_within_its_range(first):
            return f"The decision hangs most on {self._told(first)} That is within its range."
        others = ranking.order[ranged : ranged + 1].tolist()
        nearest = next((at for at in others if self._nearer_switch(at)), None)
        if ranged:
            is_sampled = any(self._found.cells[at] in self._points.sampled for at in ranking.ranges)
            holds = "No change was found" if is_sampled else "The decision holds"
            over = "each input's range, taken one at a time"
            if ranged == 1:
                over = f"the range of {self._input(first).phrase}"
            if nearest is None:
                return f"{holds} over {over}."
            told = self._told(nearest)
            return f"{holds} over {over}. Of the other inputs, the answer hangs most on {told}"
        if nearest is None:
            found = "was found to" if self._points.sampled else "can"
            return f"No single input {found} change the decision."
        return f"The decision hangs most on {self._told(nearest)}"

    def _told(self, at: int) -> str:
        subject, switch = self._input(at), self._nearer_switch(at)
        assert switch is not None
        edge, option = switch
        is_below = self._ranking.is_nearer_below[at]
        rival = phrasing_of(self._study.valid).as_runner_up(option)
        formula = self._study.model.formula_in(subject.cell)
        if formula and formula.is_drawn:
            side = "below" if is_below else "above"
            known = f"if it were known to be {side} {number(edge)}"
            return f"{subject.phrase}: {known}, {shortened(rival, 60)} would be best."
        moves = "falls" if is_below else "rises"
        return (
            f"{subject.phrase}: if it {moves} from {number(subject.value)} past {number(edge)}, "
            f"{shortened(rival, 60)} is best."
        )

    def _distance(self, at: int) -> str:
        distance = float(self._ranking.distances[at])
        if math.isnan(distance):
            return ""
        if self._ranking.tips_within_its_range(at):
            return f"{share(distance)} into range"
        if at in self._ranking.ranges:
            return "outside its range"
        value, is_below = float(self._found.values[at]), self._ranking.is_nearer_below[at]
        sign, opposite = "−+" if is_below else "+−"
        if value == 0:
            return sign + number(distance * float(self._ranking.sizes[at]))
        if self._found.is_probability[at] and 0.5 < value < 1:
            return f"{opposite}{share(distance)} in 1 − p"
        return sign + share(distance)

    def table(self) -> Table:
        order, has_plans = self._ranking.order, bool(self._points.plans)

        def row(place: int) -> Row:
            at = int(order[place])
            below = self._named_switch(at, is_below=True) or (self._no_switch(at, 0), "")
            above = self._named_switch(at, is_below=False) or (self._no_switch(at, 1), "")
            cells: list[Value] = [
                self._input(at).label,
                float(self._found.values[at]) + 0.0,
                *below,
                *above,
            ]
            cells.append(self._distance(at))
            if has_plans:
                cells.append(" and ".join(map(number, self._plan_edges(at))))
            return cells

        columns = ["Input", "Now", "Tips below", "Best below", "Tips above", "Best above"]
        columns.append("Change needed")
        if has_plans:
            columns.append("Plan changes at")
        cells: Computed[Cell] = Computed(len(order), lambda at: self._found.cells[int(order[at])])
        rows = Computed(len(order), row)
        return Table(
            "tipping", "Where each input changes the decision", columns, rows, subjects=cells
        )

    def tornado(self) -> Chart:
        caption = _BY_RANGE if self._ranking.ranges else _BY_SIZE
        ends = {at: self._ends(at) for at in self.drawn}
        stretches = {at: self._winners_between(at, *ends[at]) for at in self.drawn}
        bars = [self._bar(at, ends[at], stretches) for at in self.drawn]
        title = "How far each input can move before the decision changes"
        return Chart.of_bars(title, "", bars, caption=caption)

    def _units(self, at: int) -> tuple[float, float]:
        """How much of the input half a bar stands for, below its value and above."""
        if at in self._ranking.ranges:
            (low, high), value = self._ranking.ranges[at], float(self._found.values[at])
            return value - low, high - value
        distances = self._ranking.distances[self.drawn]
        needed = distances[:_SWITCHES_IN_SIGHT].max()
        # A reach of 1 takes a cost down to nothing, and no further.
        reach = _OVERSHOOT * needed if needed >= 1 else min(1.0, _OVERSHOOT * distances.max())
        unit = float(self._ranking.sizes[at] * (reach or 0.1))
        return unit, unit

    def _ends(self, at: int) -> tuple[float, float]:
        subject, (below, above) = self._input(at), self._units(at)
        low, high = self._ranking.ranges.get(at, (subject.value - below, subject.value + above))
        if subject.role in ("probability", "weight", "tolerance"):
            low = max(low, 0.0)
        return low, min(high, subject.high) if subject.role == "probability" else high

    def _winners_between(self, at: int, low: float, high: float) -> list[Segment]:
        cell = self._found.cells[at]
        found = envelope(self._study, cell, (low, high), effort=FOR_A_PICTURE)
        return [segment for segment in found.segments if segment.winners]

    def _bar(self, at: int, ends: tuple[float, float], stretches: dict[int, list[Segment]]) -> Bar:
        """The present value is at 0. A range runs from -1 to 1; other bars share one scale."""
        subject, study, (low, high) = self._input(at), self._study, ends
        unit_below, unit_above = self._units(at)

        def placed(x: float) -> float:
            unit = unit_below if x < subject.value else unit_above
            return (x - subject.value) / (unit if unit > 0 else high - low)

        phrasing = phrasing_of(study.valid)
        # Outputs get their colours as they come, so every bar's winners are asked for at once.
        colours = phrasing.colours(
            segment.winners[0] for own in stretches.values() for segment in own
        )
        bands = []
        for segment in stretches[at]:
            winner, start, end = segment.winners[0], placed(segment.start), placed(segment.end)
            bands.append(Band(phrasing.as_alternative(winner), colours[winner], start, end))
        label, end_labels = self._bar_label(at, low, high), (number(low, 3), number(high, 3))
        return Bar(subject.label, bands, label, marker=0.0, end_labels=end_labels)

    def _bar_label(self, at: int, low: float, high: float) -> str:
        switch, parts = self._nearer_switch(at), []
        if switch and (low <= switch[0] <= high or at not in self._ranking.ranges):
            parts.append(f"tips at {number(switch[0])}")
        if edges := [edge for edge in self._plan_edges(at) if low <= edge <= high]:
            parts.append(f"plan changes at {' and '.join(map(number, edges))}")
        return "; ".join(parts) or (
            "no change found"
            if self._found.cells[at] in self._points.sampled
            else "holds throughout"
        )

    def as_json(self) -> dict[str, Any]:
        inputs = {}
        for at, cell in enumerate(self._found.cells):
            below, to_below = self._named_switch(at, is_below=True) or (None, None)
            above, to_above = self._named_switch(at, is_below=False) or (None, None)
            entry = {
                "value": float(self._found.values[at]) + 0.0,
                "below": below,
                "above": above,
                "to_below": to_below,
                "to_above": to_above,
                "exact": cell not in self._points.sampled,
            }
            if cell in self._points.plans:
                entry["plan_below"], entry["plan_above"] = self._points.plans[cell]
            inputs[self._points.study.input_id(cell)] = entry
        return inputs
