"""The winners along one input: exact where risks are straight lines, and otherwise numerical."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.core import limits, ties
from engine.core.findings import InputError
from engine.core.progress import checkpoint
from engine.model.problem import Option, Problem

# Stretches of one input's range, each with its own winners.

# The problem at each value of the input. It raises InputError where there is none.
Path = Callable[[float], Problem]


class Choice(NamedTuple):
    """The tied first moves, and the plan that follows the first of them. Empty if invalid."""

    winners: tuple[Option, ...] = ()
    plan: Option = None


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    choice: Choice

    @property
    def winners(self) -> tuple[Option, ...]:
        return self.choice.winners


def problem_at(path: Path, x: float) -> Problem | None:
    """Returns the problem at this value, or None if it is invalid there."""
    checkpoint()
    try:
        return path(x)
    except InputError:
        return None


def choice_in(problem: Problem | None, with_plan: bool = True) -> Choice:
    """Returns the winners and their plan, or an empty choice if there is no problem."""
    if problem is None:
        return Choice()
    winners = tuple(problem.winners()[: limits.TIES_LISTED])
    return Choice(winners, problem.plan(winners[0]) if with_plan else None)


def merged(segments: Iterable[Segment]) -> list[Segment]:
    """Returns the segments with like neighbours joined, and empty ones dropped."""
    result: list[Segment] = []
    for segment in segments:
        if result and result[-1].choice == segment.choice:
            result[-1] = replace(result[-1], end=segment.end)
        elif segment.end > segment.start:
            result.append(segment)
    return result


def by_first_move(segments: Iterable[Segment]) -> list[Segment]:
    """Returns the segments with neighbours joined where only the later plan differs."""
    return merged(replace(segment, choice=Choice(segment.winners)) for segment in segments)


# Every switch point of risks that are straight lines, without a grid or a list of all options.

_TRIES_FOR_A_VALID_VALUE = 257
_HALVINGS = 70
_NEXT_TO_ZERO = 1e-300


def exact_segments(path: Path, low: float, high: float, hint: float) -> list[Segment]:
    """Returns the winners throughout. The problem is valid on one interval, perhaps at `hint`."""
    start, end = low, high
    if not (problem_at(path, low) and problem_at(path, high)):
        grid = np.linspace(low, high, _TRIES_FOR_A_VALID_VALUE).tolist()
        tries = [low, high, min(max(hint, low), high), *grid]
        inside = next((x for x in tries if problem_at(path, x)), None)
        if inside is None:
            return [Segment(low, high, Choice())]
        start, end = _last_valid(path, inside, low), _last_valid(path, inside, high)
    edges = [start, *switch_points(path, start, end), end]
    found = [Segment(a, b, choice_in(problem_at(path, (a + b) / 2))) for a, b in pairwise(edges)]
    return merged([Segment(low, start, Choice()), *found, Segment(end, high, Choice())])


def _last_valid(path: Path, inside: float, outside: float) -> float:
    if problem_at(path, outside):
        return outside
    first = inside
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        if problem_at(path, middle):
            inside = middle
        else:
            outside = middle
    # Validity allows for rounding, so the true edge is the short decimal just inside.
    reach = 1e-9 * (abs(inside - first) or abs(inside))
    short = [0.0, *(float(f"{inside:.{digits}g}") for digits in range(1, 10))]
    return next((x for x in short if abs(x - inside) <= reach and problem_at(path, x)), inside)


def switch_points(path: Path, low: float, high: float) -> list[float]:
    """Returns every point where the least of the lines changes (Eisner and Severance).

    Solve at both ends, intersect the two winners, solve at the crossing, and recurse if a third
    option is lower there.
    """
    at_low, at_high = path(low), path(high)
    pending = [(low, at_low.best(), high, at_high.best())]
    found: list[float] = []
    while pending:
        checkpoint()
        start, left, end, right = pending.pop()
        gaps = at_low.gap(left, right), at_high.gap(left, right)
        if left == right or gaps[0].is_worse:
            continue
        x = _crossing(path, left, right, (low, high), ties.on_one_scale(*gaps))
        if x <= low and not gaps[0].is_tie:
            # Utilities can be so steep that a crossing rounds onto an end with others behind it.
            x = max(math.nextafter(low, high), low + _NEXT_TO_ZERO)
        elif x >= high and not gaps[1].is_tie:
            x = math.nextafter(high, low)
        if not start < x < end:
            # Both are best at one end, so one of them is best throughout.
            found.append(start if x <= start else end)
            continue
        problem = path(x)
        lowest = problem.best()
        if lowest not in (left, right) and all(
            problem.gap(option, lowest).is_worse for option in (left, right)
        ):
            pending += [(x, lowest, end, right), (start, left, x, lowest)]
        else:
            found.append(x)
        limits.require_at_most(len(found), limits.SWITCHES, "switch points in this range")
    kept = [low]
    for x in sorted(found):
        if min(x - kept[-1], high - x) > max(1e-14 * abs(x), _NEXT_TO_ZERO):
            kept.append(x)
    return kept[1:]


def _crossing(
    path: Path, left: Option, right: Option, ends: tuple[float, float], gaps: Sequence[float]
) -> float:
    """Where two lines meet, given the first minus the second at each end."""
    (low, high), (at_low, at_high) = ends, gaps
    if at_low >= 0:
        return low
    if at_high <= 0:
        return high
    x = min(high, low + (high - low) * (at_low / (at_low - at_high)))
    if low:
        # A wide range leaves its own rounding in x, which one secant step removes.
        first, last, here = ties.on_one_scale(*(path(at).gap(left, right) for at in (low, high, x)))
        x -= here * (high - low) / (last - first)
        if abs(x) < 1e-9 * (high - low) and low < 0 < high and path(0.0).gap(left, right).is_tie:
            return 0.0
    return ties.without_noise(x)


# Switch points of curved risks: sample, search each dip of the margin for a band, then bisect.

_DIPS_SEARCHED = 8
_STEPS_INTO_A_DIP = 30


@dataclass(frozen=True)
class Effort:
    samples: int
    # Relative to the value, or to a ten-thousandth of the range if that is greater.
    precision: float
    follows_plans: bool


THOROUGH = Effort(128, 1e-12, follows_plans=True)
FOR_A_PICTURE = Effort(16, 1e-4, follows_plans=False)


def sample_points(low: float, high: float, count: int) -> list[float]:
    """Returns even steps, and geometric ones too where the range spans orders of magnitude."""
    points = np.linspace(low, high, count + 1)
    if low >= 0 and high > 100 * low:
        points = np.r_[points, np.geomspace(max(low, high * 1e-7), high / 20, count // 4)]
    return [x for x in np.unique(points).tolist() if low <= x <= high]


def numerical_segments(
    path: Path, low: float, high: float, effort: Effort = THOROUGH
) -> list[Segment]:
    """Returns the winners throughout. A very narrow band can be missed."""
    choices = _sampled(path, sample_points(low, high, effort.samples), effort)
    starts = [(low, choices[low])]
    pending = [*pairwise((x, choices[x]) for x in sorted(choices))][::-1]
    while pending:
        (start, before), (end, after) = pending.pop()
        if before == after:
            continue
        middle = (start + end) / 2
        if end - start <= effort.precision * max(abs(middle), 1e-4 * (high - low)):
            starts.append((_shortest_between(start, end), after))
            limits.require_at_most(len(starts) // 2, limits.CURVED_SWITCHES, "switch points here")
        else:
            found = middle, choice_in(problem_at(path, middle), effort.follows_plans)
            pending += [(found, (end, after)), ((start, before), found)]
    ends = [*(start for start, _ in starts[1:]), high]
    stretches = [Segment(a, b, choice) for (a, choice), b in zip(starts, ends, strict=True)]
    return merged(_without_slivers(stretches, high - low, effort.precision))


def _sampled(path: Path, xs: list[float], effort: Effort) -> dict[float, Choice]:
    choices, margins = {}, []
    for done, x in enumerate(xs):
        checkpoint(done / len(xs))
        choices[x], margin = _choice_and_margin(path, x, effort)
        margins.append(margin)
    dips = [
        (margins[at], xs[at - 1], xs[at + 1])
        for at in range(1, len(xs) - 1)
        if margins[at - 1] > margins[at] <= margins[at + 1]
        and choices[xs[at - 1]] == choices[xs[at]] == choices[xs[at + 1]]
    ]
    for _, start, end in sorted(dips)[:_DIPS_SEARCHED]:
        choices.update(_hidden_band(path, start, end, choices[start], effort))
    return choices


def _choice_and_margin(path: Path, x: float, effort: Effort) -> tuple[Choice, float]:
    problem = problem_at(path, x)
    choice = choice_in(problem, effort.follows_plans)
    if problem is None:
        return choice, math.inf
    losers = problem.ranked(len(choice.winners) + 1)[len(choice.winners) :]
    return choice, problem.margin(losers[0], choice.winners[0]) if losers else math.inf


def _hidden_band(
    path: Path, start: float, end: float, around: Choice, effort: Effort
) -> dict[float, Choice]:
    """Closes in on the least margin. Returns the first probes that show another choice, if any."""
    for _ in range(_STEPS_INTO_A_DIP):
        left, right = start + 0.45 * (end - start), end - 0.45 * (end - start)
        left_choice, left_margin = _choice_and_margin(path, left, effort)
        right_choice, right_margin = _choice_and_margin(path, right, effort)
        if left_choice != around or right_choice != around:
            return {left: left_choice, right: right_choice}
        if left_margin < right_margin:
            end = right
        else:
            start = left
    return {}


def _shortest_between(start: float, end: float) -> float:
    middle = (start + end) / 2
    short = [0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 16))]
    return next((x for x in short if start <= x <= end), middle)


def _without_slivers(stretches: list[Segment], width: float, precision: float) -> list[Segment]:
    """A crossing shows as a hairline tie, and a pole as a hairline gap. Neither is a stretch."""
    kept: list[Segment] = []
    for segment in stretches:
        size = max(abs(segment.start), abs(segment.end), 1e-4 * width)
        narrowest = max(1e-6, 4 * precision) if len(segment.winners) > 1 else 4 * precision
        if segment.end - segment.start <= narrowest * size:
            continue
        start = stretches[0].start
        if kept:
            start = _shortest_between(kept[-1].end, segment.start)
            kept[-1] = replace(kept[-1], end=start)
        kept.append(replace(segment, start=start))
    if not kept:
        return stretches
    return [*kept[:-1], replace(kept[-1], end=stretches[-1].end)]
