"""How far each input can move, alone, before the decision changes, and which it hangs on most."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from engine.analysis.envelopes import THOROUGH, Effort, choice_in
from engine.analysis.sweep import envelope
from engine.core import limits
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell
from engine.core.progress import checkpoint
from engine.core.tables import Computed
from engine.model.inputs import Input, Tipping
from engine.model.problem import Option
from engine.model.study import Study

# How far each input can move, alone, before the decision changes.

_Item = TypeVar("_Item")
# An unbounded input is searched this many times its usual range away, in widening steps.
_REACHES = (1.0, 1e2, 1e4, 1e8, 1e12)


class Side(NamedTuple):
    """What lies on one side of an input. NaN means never."""

    edge: float = math.nan
    decision_beyond: Option = None
    # Where the plan first changes, if that comes before any change of the first move.
    plan_edge: float = math.nan


@dataclass(frozen=True)
class TippingPoints:
    study: Study
    # The same, or the study of acting at once if tests were left out.
    judged: Study
    decisions: Tipping
    # The inputs that can change the plan while its first move stays: where, below and above.
    plans: dict[Cell, tuple[float, float]]

    def study_for(self, cell: Cell) -> Study:
        """Returns the study in which this input was varied."""
        return (
            self.judged if self.judged is self.study or self.judged.input_at(cell) else self.study
        )


def tipping_points(study: Study, with_tests: bool = True) -> TippingPoints:
    """Returns the nearest change on each side of every input.

    Without tests, only the inputs that matter to nothing but a test are still swept with them.
    """
    judged = study if with_tests else study.without_tests()
    closed = judged.inputs.tipping_in_closed_form()
    cells = list(judged.input_cells(skipping=closed.fields if closed else ()))
    sweeps = [(judged, cell) for cell in cells]
    if judged is not study:
        sweeps += [(study, cell) for cell in study.input_cells() if not judged.input_at(cell)]
    limits.require_at_most(len(sweeps), limits.TIPPING_SWEEPS, "inputs that each need a sweep")
    inputs, below, above = [], [], []
    for done, (swept, cell) in enumerate(sweeps):
        checkpoint(done / len(sweeps))
        if subject := swept.input_at(cell):
            inputs.append(subject)
            below.append(_nearest(swept, subject, -1))
            above.append(_nearest(swept, subject, 1))
    costs = [subject.value for subject in inputs if subject.role == "cost"]
    spread = float(np.ptp([0.0, *costs])) or 1.0
    if closed and not closed.is_probability[-1]:
        spread = float(closed.scales[-1])
    scales = {"probability": 1.0, "cost": spread}
    found = Tipping(
        fields=(),
        cells=[subject.cell for subject in inputs],
        values=np.array([subject.value for subject in inputs]),
        scales=np.array([scales.get(s.role, s.high - s.low) for s in inputs]),
        is_probability=np.array([s.role == "probability" for s in inputs], dtype=bool),
        below=np.array([side.edge for side in below]),
        above=np.array([side.edge for side in above]),
        to_below=[side.decision_beyond for side in below],
        to_above=[side.decision_beyond for side in above],
    )
    plans = {
        subject.cell: (down.plan_edge, up.plan_edge)
        for subject, down, up in zip(inputs, below, above, strict=True)
        if not (math.isnan(down.plan_edge) and math.isnan(up.plan_edge))
    }
    return TippingPoints(study, judged, _joined(found, closed) if closed else found, plans)


def first_to_plot(study: Study) -> Cell:
    """Returns the first input, unless it is known never to change the decision and another does."""
    first = next(study.input_cells())
    closed = study.inputs.tipping_in_closed_form()
    if closed is None or first.field not in closed.fields:
        return first
    can_tip = ~np.isnan(closed.below) | ~np.isnan(closed.above)
    return closed.cells[int(can_tip.argmax())]


def _chained(first: Sequence[_Item], second: Sequence[_Item]) -> Sequence[_Item]:
    """Neither is copied, since there may be millions of inputs."""
    count = len(first)
    return Computed(count + len(second), lambda at: first[at] if at < count else second[at - count])


def _joined(first: Tipping, second: Tipping) -> Tipping:
    return Tipping(
        fields=(*first.fields, *second.fields),
        cells=_chained(first.cells, second.cells),
        values=np.r_[first.values, second.values],
        scales=np.r_[first.scales, second.scales],
        is_probability=np.r_[first.is_probability, second.is_probability],
        below=np.r_[first.below, second.below],
        above=np.r_[first.above, second.above],
        to_below=_chained(first.to_below, second.to_below),
        to_above=_chained(first.to_above, second.to_above),
    )


def _far_ends(subject: Input, direction: int) -> list[float]:
    """Ever further values to search up to."""
    if subject.role == "probability":
        return [subject.low if direction < 0 else subject.high]
    if direction < 0 and subject.role in ("weight", "tolerance"):
        return [0.0]
    ends = (subject.value + direction * reach * (subject.high - subject.low) for reach in _REACHES)
    return [end for end in ends if abs(end) <= limits.MAGNITUDE]


def _effort(subject: Input, is_beyond_usual_range: bool) -> Effort:
    """How closely to sample, where the risks are curved."""
    if subject.cell.field in ("matrix", "effects"):
        # Expected utility is linear in exp(outcome / T), so a plan that is best at both ends of a
        # stretch is best throughout it.
        return replace(THOROUGH, samples=1)
    return replace(THOROUGH, samples=8 if is_beyond_usual_range else 48)


def _nearest(study: Study, subject: Input, direction: int) -> Side:
    now, near, plan_edge = choice_in(study.valid), subject.value, math.nan
    for far in _far_ends(subject, direction):
        if far == near:
            break
        ends, effort = (min(near, far), max(near, far)), _effort(subject, near != subject.value)
        stretches = envelope(study, subject.cell, ends, effort=effort).stretches
        for stretch in stretches[::direction]:
            edge = stretch.start if direction > 0 else stretch.end
            if not stretch.winners:
                return Side(plan_edge=plan_edge)
            if stretch.winners[0] != now.winners[0]:
                return Side(edge, stretch.winners[0], plan_edge)
            if stretch.choice.plan != now.plan and math.isnan(plan_edge):
                plan_edge = edge
        near = far
    return Side(plan_edge=plan_edge)


# Which inputs the decision hangs on most.
#
# An input with a range is judged by how far towards that range's end its switch lies. One without
# is judged by the change needed relative to its own size: the switching value of cost-benefit
# analysis.

_WITH_A_RANGE, _WITHOUT_A_RANGE, _FOLLOWS_OTHERS, _IS_ZERO, _NEVER_TIPS = range(5)


@dataclass(frozen=True)
class Fragility:
    """Its arrays are by input, in the order of the tipping points."""

    ranges: Mapping[int, tuple[float, float]]
    # What a change of an input without a range is measured against.
    sizes: Floats
    # The nearer switch, as a share of the way to the range's end or of the size. NaN for never.
    distances: Floats
    is_nearer_below: Flags
    # The inputs with ranges, then the others, those that follow from others, and the zeros.
    order: Integers

    def tips_within_its_range(self, at: int) -> bool:
        return at in self.ranges and bool(self.distances[at] <= 1)


def fragility(points: TippingPoints) -> Fragility:
    """Returns the inputs ranked, most fragile first."""
    found, study = points.decisions, points.study
    has_formulas = bool(study.model.formulas or study.model.variables)
    sizes = np.where(found.is_probability, np.minimum(found.values, 1 - found.values), found.values)
    # A 0 is usually so by definition, as the cost of a right call is.
    tiers = np.where(sizes == 0, _IS_ZERO, _WITHOUT_A_RANGE)
    sizes = np.where(sizes == 0, found.scales, np.abs(sizes))
    room_below, room_above = sizes.copy(), sizes.copy()
    ranges = {}
    # Without formulas only probabilities need a look, which spares a table of millions of costs.
    for at in range(len(sizes)) if has_formulas else np.flatnonzero(found.is_probability).tolist():
        cell = found.cells[at]
        if _follows_others(study, cell):
            tiers[at] = _FOLLOWS_OTHERS
        elif ends := study.range_of(cell):
            ranges[at], tiers[at] = ends, _WITH_A_RANGE
            room_below[at], room_above[at] = found.values[at] - ends[0], ends[1] - found.values[at]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        down = np.abs(found.values - found.below) / np.maximum(room_below, 0.0)
        up = np.abs(found.above - found.values) / np.maximum(room_above, 0.0)
    distances = np.fmin(down, up)
    tiers[np.isnan(distances) & (tiers != _WITH_A_RANGE)] = _NEVER_TIPS
    order = np.lexsort((np.round(distances, 12), tiers))
    return Fragility(ranges, sizes, distances, distances == down, order)


def _follows_others(study: Study, cell: Cell) -> bool:
    """Whether the cell is fed by variables, or is the rest of a distribution."""
    model = study.model
    if cell.field == "variables":
        formula = model.derived.get(study.document.variables[cell.row or 0][0])
    else:
        formula = model.formulas.get(cell)
    if formula and formula.names and not study.range_of(cell):
        return True
    distribution, remainder = model.distribution_of(cell), model.remainder_column(cell)
    if remainder is not None:
        return cell == distribution[remainder]
    return len(distribution) == 2 and cell == distribution[1]
