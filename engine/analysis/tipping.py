"""How far each input can move, alone, before the decision changes, and which it hangs on most."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from engine.analysis.envelopes import (
    THOROUGH,
    Choice,
    Segment,
    choice_in,
    exact_segments,
    problem_at,
)
from engine.analysis.sweep import curved_segments, path_along
from engine.core import limits
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell, InputError
from engine.core.progress import checkpoint, is_interim_due, unreported
from engine.core.tables import Computed
from engine.model.inputs import Input, Tipping
from engine.model.problem import Option, Problem
from engine.model.study import Study

_Item = TypeVar("_Item")
# An unbounded input is searched this many times its usual range away, in widening steps.
_REACHES = (1.0, 1e2, 1e4, 1e8, 1e12)
_SAMPLES_NEARBY, _SAMPLES_FURTHER_OUT = 24, 6
# Stands for whichever option has taken over from the decision.
_ANOTHER = object()
# How inputs rank, the most fragile first.
_WITH_A_RANGE, _WITHOUT_A_RANGE, _FOLLOWS_OTHERS, _IS_ZERO, _NEVER_TIPS = range(5)


class Side(NamedTuple):
    """What lies on one side of an input. NaN means that no change was found."""

    edge: float = math.nan
    decision_beyond: Option = None
    # Where the plan first changes, if that comes before any change of the first move.
    plan_edge: float = math.nan
    # Whether the search was exact, so that no change found means that there is none.
    is_exact: bool = True


@dataclass(frozen=True)
class TippingPoints:
    study: Study
    decisions: Tipping
    # The inputs that can change the plan while its first move stays: where, below and above.
    plans: dict[Cell, tuple[float, float]]
    # The inputs that were searched numerically: whether below, and whether above.
    sampled: dict[Cell, tuple[bool, bool]]


def tipping_points(
    study: Study, on_interim: Callable[[TippingPoints], None] | None = None
) -> TippingPoints:
    """Returns the nearest change of the recommendation on each side of every input.

    A long search passes `on_interim` those of the inputs that it has done.
    """
    require_an_input(study)
    closed = study.inputs.tipping_in_closed_form()
    cells = list(study.input_cells(skipping=closed.fields if closed else ()))
    limits.require_at_most(len(cells), limits.TIPPING_SWEEPS, "inputs that each need a sweep")
    inputs, sides = list[Input](), dict[Cell, tuple[Side, Side]]()
    for done, cell in enumerate(cells):
        checkpoint(done / len(cells))
        if on_interim and inputs and is_interim_due():
            on_interim(_gathered(study, closed, inputs, sides))
        if subject := study.input_at(cell):
            inputs.append(subject)
            first, *others = study.model.distribution_of(cell)[:3]
            if others == [cell] and first in sides:
                sides[cell] = _complement(sides[first][1]), _complement(sides[first][0])
            else:
                with unreported():
                    sides[cell] = _both_sides(study, subject)
    return _gathered(study, closed, inputs, sides)


def _gathered(
    study: Study,
    closed: Tipping | None,
    inputs: Sequence[Input],
    sides: Mapping[Cell, tuple[Side, Side]],
) -> TippingPoints:
    below, above = ([own[side] for own in sides.values()] for side in (0, 1))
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
    sampled = {
        cell: (not down.is_exact, not up.is_exact)
        for cell, (down, up) in sides.items()
        if not (down.is_exact and up.is_exact)
    }
    return TippingPoints(study, _joined(found, closed) if closed else found, plans, sampled)


def require_an_input(study: Study) -> None:
    """Raises InputError if there is none, as when every number comes from an option's name."""
    if next(study.input_cells(), None) is None:
        raise InputError("This problem has no chance, amount or variable that can be varied.")


def first_to_plot(study: Study) -> Cell:
    """Returns the first input, unless it is known never to change the decision and another does."""
    require_an_input(study)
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


def _complement(side: Side) -> Side:
    """The same side of a probability, as its complement meets it."""
    return side._replace(edge=1 - side.edge, plan_edge=1 - side.plan_edge)


def _both_sides(study: Study, subject: Input) -> tuple[Side, Side]:
    """The ends of the stretch in which the recommendation holds.

    An uncertain input is taken to become known, and at its mean another option may then be best.
    The stretch is then the one nearest to the mean.
    """
    start, answer = subject.value, choice_in(study.valid)
    decision = answer.winners[0]
    if study.is_uncertain:
        known = choice_in(problem_at(path_along(study, subject.cell), start))
        if known.winners[:1] == (decision,):
            answer = known
        elif known.winners:
            holding = [_first_stretch_of(study, subject, answer, way) for way in (-1, 1)]
            middles = [(own.start + own.end) / 2 for own in holding if own]
            if not middles:
                return Side(start, known.winners[0]), Side(start, known.winners[0])
            start = min(middles, key=lambda middle: abs(middle - subject.value))
            answer = choice_in(problem_at(path_along(study, subject.cell), start))
    return _nearest(study, subject, answer, start, -1), _nearest(study, subject, answer, start, 1)


def _first_stretch_of(
    study: Study, subject: Input, answer: Choice, direction: int
) -> Segment | None:
    stretches = (own for own, _ in _outwards(study, subject, answer, subject.value, direction))
    return next((own for own in stretches if own.winners[:1] == answer.winners[:1]), None)


def _nearest(study: Study, subject: Input, answer: Choice, start: float, direction: int) -> Side:
    plan_edge, was_exact = math.nan, True
    for stretch, is_exact in _outwards(study, subject, answer, start, direction):
        edge, far = (stretch.start, stretch.end)[::direction]
        was_exact &= is_exact
        if not stretch.winners:
            break
        rival = stretch.winners[0]
        if rival is _ANOTHER:
            step = min(abs(far - edge) / 2, 1e-7 * max(abs(edge), subject.high - subject.low))
            beyond = problem_at(path_along(study, subject.cell), edge + direction * step)
            rival = beyond.winners()[0] if beyond else answer.winners[0]
        if rival != answer.winners[0]:
            return Side(edge, rival, plan_edge, was_exact)
        if stretch.choice.plan != answer.plan and math.isnan(plan_edge):
            plan_edge = edge
    return Side(plan_edge=plan_edge, is_exact=was_exact)


def _outwards(
    study: Study, subject: Input, answer: Choice, start: float, direction: int
) -> Iterator[tuple[Segment, bool]]:
    """Yields the stretches on one side, nearest first, each with whether it was found exactly."""
    cell, path = subject.cell, path_along(study, subject.cell)
    far_ends = [end for end in _far_ends(subject, direction) if direction * (end - start) > 0]
    for near, far in pairwise([start, *far_ends]):
        ends = min(near, far), max(near, far)
        if study.is_linear({cell: ends}):
            yield from ((own, True) for own in exact_segments(path, *ends, start, direction))
            continue
        samples = _SAMPLES_NEARBY if near == start else _SAMPLES_FURTHER_OUT
        effort = replace(THOROUGH, samples=samples, choose=partial(_against, answer))
        stretches = curved_segments(study, path, cell, ends, effort, {})
        yield from ((own, False) for own in stretches[::direction])


def _against(answer: Choice, problem: Problem) -> Choice:
    """Tells only whether the decision and its plan still hold, so no other change is traced."""
    decision, winners = answer.winners[0], problem.winners()
    if winners[0] != decision:
        return Choice((_ANOTHER, decision) if decision in winners else (_ANOTHER,))
    holds = problem.is_final(decision) or problem.plan(decision) == answer.plan
    return Choice((decision,), answer.plan if holds else None)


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
    """Returns the inputs ranked, most fragile first.

    An input with a range is judged by how far towards that range's end its switch lies. One without
    is judged by the change needed relative to its own size: its switching value.
    """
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
        # An edge lies on the far side of the mean where knowing the input would change the answer.
        down = np.maximum(found.values - found.below, 0.0) / np.maximum(room_below, 0.0)
        up = np.maximum(found.above - found.values, 0.0) / np.maximum(room_above, 0.0)
    distances = np.fmin(down, up)
    tiers[np.isnan(distances) & (tiers != _WITH_A_RANGE)] = _NEVER_TIPS
    order = np.lexsort((np.round(distances, 12), tiers))
    return Fragility(ranges, sizes, distances, distances == down, order)


def _follows_others(study: Study, cell: Cell) -> bool:
    """Whether the cell is fed by variables, or is the rest of a distribution."""
    model = study.model
    formula = model.formula_in(cell)
    if formula and formula.names and not study.range_of(cell):
        return True
    distribution, remainder = model.distribution_of(cell), model.remainder_column(cell)
    if remainder is not None:
        return cell == distribution[remainder]
    return len(distribution) == 2 and cell == distribution[1]
