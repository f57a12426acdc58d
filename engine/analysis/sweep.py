"""Varying one input: where the decision changes, and each option's value on the way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.analysis.envelopes import (
    FOR_A_PICTURE,
    THOROUGH,
    Effort,
    Path,
    Segment,
    by_first_move,
    exact_segments,
    merged,
    numerical_segments,
    sample_points,
)
from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import Cell, InputError
from engine.core.wording import number
from engine.model import linearity
from engine.model.evaluation import Changes
from engine.model.inputs import Input
from engine.model.problem import Option, Problem
from engine.model.study import Study

_STEPS_FOR_BENT_LINES = 64
_RIVALS_PLOTTED = 3


@dataclass(frozen=True)
class Curves:
    """Values by option and by x, with NaN where the problem is invalid."""

    options: Sequence[Option]
    xs: Floats
    values: Floats


@dataclass(frozen=True)
class PlanChange:
    """A value at which the plan changes while its first move stays."""

    at: float
    before: Option
    after: Option


@dataclass(frozen=True)
class Envelope:
    path: Path
    # One for each plan, so several may share a first move.
    stretches: Sequence[Segment]
    exact: bool

    @property
    def segments(self) -> list[Segment]:
        """One for each set of winning first moves."""
        return by_first_move(self.stretches)

    @property
    def plan_changes(self) -> list[PlanChange]:
        return [
            PlanChange(a.end, a.choice.plan, b.choice.plan)
            for a, b in pairwise(self.stretches)
            if a.winners == b.winners
        ]


@dataclass(frozen=True)
class Sweep(Envelope):
    input: Input
    # The base case.
    problem: Problem
    # Whether each value is an average over draws of the other inputs.
    is_averaged: bool

    @property
    def low(self) -> float:
        return self.stretches[0].start

    @property
    def high(self) -> float:
        return self.stretches[-1].end

    @property
    def switch_points(self) -> list[float]:
        return [a.end for a, b in pairwise(self.segments) if a.winners and b.winners]

    def names(self, segment: Segment) -> list[str]:
        return [self.problem.name(option) for option in segment.winners]

    def curves(self) -> Curves:
        """Returns enough values to draw each option's line, with its corners right."""
        knots = {self.low, self.high}
        is_straight = self.exact and self.problem.has_straight_lines
        for before, after in pairwise(self.stretches):
            if not (is_straight and before.winners and after.winners):
                knots.add(before.end)
        knots.update((s.start + s.end) / 2 for s in self.stretches if not s.winners)
        if not is_straight:
            steps = _STEPS_FOR_BENT_LINES if self.exact else THOROUGH.samples
            knots.update(sample_points(self.low, self.high, steps))
        options, xs = self._plotted_options(), np.array(sorted(knots))
        values = np.full((len(options), len(xs)), np.nan)
        for at, problem in enumerate(self.path(xs.tolist())):
            if problem:
                values[:, at] = problem.values(options)
        return Curves(options, xs, np.where(np.isinf(values), np.nan, values))

    def differences(self) -> Curves:
        """Returns how far each option falls short of the best, which is 0 where it wins."""
        curves = self.curves()
        xs = np.union1d(curves.xs, [stretch.end for stretch in self.stretches])
        values = np.array([np.interp(xs, curves.xs, line) for line in curves.values])
        risks = self.problem.measure.sign * values
        return Curves(curves.options, xs, risks - np.fmin.reduce(risks, axis=0))

    def _plotted_options(self) -> list[Option]:
        """All the first moves. Where they are too many: the winners, and the nearest rivals."""
        winners = dict.fromkeys(option for s in self.stretches for option in s.winners[:2])
        others = self.problem.first_moves()
        if others is not None:
            return list(dict.fromkeys([*others, *winners]))
        if 0 < len(winners) <= _RIVALS_PLOTTED:
            winners.update(dict.fromkeys(self.problem.ranked(_RIVALS_PLOTTED)))
        return list(winners)


def checked_range(subject: Input, low: float | None, high: float | None) -> tuple[float, float]:
    """Returns the range asked for, with the input's usual end for one that is None."""
    low = subject.low if low is None else low
    high = subject.high if high is None else high
    if not (math.isfinite(low) and low < high and max(abs(low), abs(high)) <= limits.MAGNITUDE):
        raise InputError(
            f"The range of {subject.label} is {number(low)} to {number(high)}; "
            "its start must be below its end."
        )
    highest = subject.high if subject.role == "probability" else math.inf
    if subject.role in ("probability", "weight") and (low < 0 or high > highest + 1e-12):
        raise InputError(
            f"{subject.label} can only go from 0 to {number(highest, 10)}, "
            f"not from {number(low)} to {number(high)}. {subject.rule}".rstrip()
        )
    return float(low), float(high)


def path_along(
    study: Study, cell: Cell, held: Changes | None = None, absorber: int | None = None
) -> Path:
    """Returns the problems along one input. `held` sets other inputs."""
    return lambda xs: study.along(cell, xs, held or {}, absorber)


def curved_segments(
    study: Study, path: Path, cell: Cell, ends: tuple[float, float], effort: Effort, held: Changes
) -> list[Segment]:
    """Returns the winners along a path that is not linear, looking on each side of every bend."""
    bends: list[float] = []
    if study.model.is_variable(cell):
        bends = linearity.bends(study.model, cell, sample_points(*ends, THOROUGH.samples), held)
    return numerical_segments(path, *ends, effort, bends)


def envelope(
    study: Study,
    cell: Cell,
    ends: tuple[float, float],
    *,
    absorber: int | None = None,
    held: Changes | None = None,
    effort: Effort = THOROUGH,
) -> Envelope:
    """Returns the winners along one input, exactly if possible. `held` sets other inputs."""
    held = held or {}
    path = path_along(study, cell, held, absorber)
    # A picture has no use for each of the many changes of plan that an exact search would find.
    is_wasted = effort is FOR_A_PICTURE and not study.valid.has_few_plans
    if is_wasted or not study.is_linear({cell: ends}, held):
        return Envelope(path, curved_segments(study, path, cell, ends, effort, held), exact=False)
    stretches = merged(exact_segments(path, *ends, hint=study.value_at(cell) or 0.0))
    return Envelope(path, stretches, exact=not study.is_averaged_by_draws([*held, cell]))


def sweep(
    study: Study,
    subject: Input,
    low: float | None = None,
    high: float | None = None,
    absorber: int | None = None,
) -> Sweep:
    """Returns where the decision, and the plan after it, change as one input moves."""
    found = envelope(study, subject.cell, checked_range(subject, low, high), absorber=absorber)
    is_averaged = study.is_averaged_by_draws([subject.cell])
    return Sweep(found.path, found.stretches, found.exact, subject, study.valid, is_averaged)
