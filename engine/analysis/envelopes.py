"""The winners along one input: exact where risks are straight lines, and otherwise numerical."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from engine.core import limits, ties
from engine.core.progress import checkpoint
from engine.model.problem import Option, Problem

# Yields the problem at each of some values of the input, or None where it is invalid.
Path = Callable[[Sequence[float]], Iterator[Problem | None]]

_TRIES_FOR_A_VALID_VALUE = 257
_HALVINGS = 70
_NEXT_TO_ZERO = 1e-300
# Relative to the value: a tie narrower than this is a crossing, and no stretch of its own.
_WIDTH_OF_A_TIE = 1e-6
_DIPS_SEARCHED, _ZOOMS_INTO_A_DIP, _STEPS_PER_ZOOM = 8, 5, 12
# A bracket is probed at these shares of its width on each side of the likeliest switch.
_AROUND_A_GUESS = np.array([3e-2, 1e-3, 1e-6, 1e-11])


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


@dataclass(frozen=True)
class Effort:
    """How closely a numerical search looks."""

    samples: int
    # Relative to the value, or to the share `least_size` of the range if that is greater.
    precision: float
    least_size: float
    # Tells stretches apart.
    choose: Callable[[Problem], Choice]


def problem_at(path: Path, x: float) -> Problem | None:
    """Returns the problem at this value, or None if it is invalid there."""
    return next(path([x]))


def winners_in(problem: Problem) -> Choice:
    return Choice(tuple(problem.winners()[: limits.TIES_LISTED]))


def choice_in(problem: Problem | None) -> Choice:
    """Returns the winners and their plan, or an empty choice if there is no problem."""
    if problem is None:
        return Choice()
    winners = winners_in(problem).winners
    return Choice(winners, problem.plan(winners[0]))


THOROUGH = Effort(128, 1e-12, 1e-4, choice_in)
FOR_A_PICTURE = Effort(16, 2e-4, 0.05, winners_in)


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


def exact_segments(
    path: Path, low: float, high: float, hint: float, direction: int = 1
) -> Iterator[Segment]:
    """Yields the winners of risks that are straight lines, from the high end if `direction` is -1.

    The problem is valid on one interval, perhaps at `hint`. Like neighbours are not joined.
    """
    start, end = low, high
    at_start, at_end = path([low, high])
    if at_start is None or at_end is None:
        grid = np.linspace(low, high, _TRIES_FOR_A_VALID_VALUE).tolist()
        tries = [low, high, min(max(hint, low), high), *grid]
        inside = next((x for x in tries if problem_at(path, x)), None)
        if inside is None:
            yield Segment(low, high, Choice())
            return
        start, end = _last_valid(path, inside, low), _last_valid(path, inside, high)
        at_start, at_end = problem_at(path, start), problem_at(path, end)
    assert at_start is not None
    assert at_end is not None
    switches = _switch_points(path, (start, at_start), (end, at_end), direction)
    edges = chain([low, start], switches, [end, high])
    if direction < 0:
        edges = chain([high, end], switches, [start, low])
    for edge, other in pairwise(edges):
        first, last = min(edge, other), max(edge, other)
        if first < last:
            is_inside = start <= first and last <= end
            middle = problem_at(path, (first + last) / 2) if is_inside else None
            yield Segment(first, last, choice_in(middle))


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


def _switch_points(
    path: Path, lowest: tuple[float, Problem], highest: tuple[float, Problem], direction: int
) -> Iterator[float]:
    """Yields every point where the least of the lines changes (Eisner and Severance).

    Solve at both ends, intersect the two winners, solve at the crossing, and recurse if a third
    option is lower there.
    """
    (low, at_low), (high, at_high) = lowest, highest
    pending = [(low, at_low.best(), high, at_high.best())]
    last, far_end = (low, high)[::direction]
    found = 0
    while pending:
        start, left, end, right = pending.pop()
        if left == right or (gap_at_low := at_low.gap(left, right)).is_worse:
            continue
        gaps = gap_at_low, at_high.gap(left, right)
        x = _crossing(low, high, gaps)
        # At an end of the stretch both are best, so one of them is best throughout.
        problem = problem_at(path, x) if start < x < end else None
        if problem is not None:
            best = problem.best()
            if best not in (left, right) and all(
                problem.gap(option, best).is_worse for option in (left, right)
            ):
                pending += [(x, best, end, right), (start, left, x, best)][::direction]
                continue
            if low:
                # A wide range leaves its own rounding in x, which one secant step removes.
                first, final, here = ties.on_one_scale(*gaps, problem.gap(left, right))
                x -= here * (high - low) / (final - first)
                is_near_zero = abs(x) < 1e-9 * (high - low) and low < 0 < high
                if (
                    is_near_zero
                    and (zero := problem_at(path, 0.0))
                    and zero.gap(left, right).is_tie
                ):
                    x = 0.0
        x = min(max(ties.without_noise(x), start), end)
        if min(direction * (x - last), direction * (far_end - x)) > max(
            1e-14 * abs(x), _NEXT_TO_ZERO
        ):
            found, last = found + 1, x
            limits.require_at_most(found, limits.SWITCHES, "switch points in this range")
            yield x


def _crossing(low: float, high: float, gaps: tuple[ties.Gap, ties.Gap]) -> float:
    """Where two lines meet, given the first minus the second at each end."""
    at_low, at_high = ties.on_one_scale(*gaps)
    if at_low >= 0:
        x = low
    elif at_high <= 0:
        x = high
    else:
        x = min(high, low + (high - low) * (at_low / (at_low - at_high)))
    # Utilities can be so steep that a crossing rounds onto an end with others behind it.
    if x <= low and not gaps[0].is_tie:
        return max(math.nextafter(low, high), low + _NEXT_TO_ZERO)
    if x >= high and not gaps[1].is_tie:
        return min(math.nextafter(high, low), high - _NEXT_TO_ZERO)
    return x


def sample_points(low: float, high: float, count: int) -> list[float]:
    """Returns even steps, and geometric ones too where the range spans orders of magnitude."""
    points = np.linspace(low, high, count + 1)
    if low >= 0 and high > 100 * low:
        points = np.r_[points, np.geomspace(max(low, high * 1e-7), high / 20, count // 4)]
    return [x for x in np.unique(points).tolist() if low <= x <= high]


class _Probe(NamedTuple):
    x: float
    choice: Choice
    # How far the winners are ahead.
    lead: float


class _Bracket(NamedTuple):
    """Two values whose choices differ, and the likeliest place of the switch between them."""

    before: _Probe
    after: _Probe
    guess: float | None
    # Whether the winners tie at the guess, so that rounding hides any better one.
    is_tie: bool

    @property
    def switch(self) -> float:
        if self.is_tie and self.guess is not None:
            reach = THOROUGH.precision * abs(self.guess)
            return _shortest_between(self.guess - reach, self.guess + reach)
        return _shortest_between(self.before.x, self.after.x)


def numerical_segments(
    path: Path, low: float, high: float, effort: Effort = THOROUGH, bends: Sequence[float] = ()
) -> list[Segment]:
    """Returns the winners of curved risks: sample, search each dip of the lead, then close in.

    `bends` are values on both sides of each step and kink. A very narrow band can be missed.
    """
    xs = sorted({*sample_points(low, high, effort.samples), *bends})
    probes, pending = _probed(path(xs), xs, effort)
    dips = sorted(_dips(probes), key=lambda dip: dip[1].lead)[:_DIPS_SEARCHED]
    for left, _, right in dips:
        pending += _hidden_band(path, left.x, right.x, effort)
    narrow: list[_Bracket] = []
    while pending:
        # All the brackets are narrowed in one call, since each call has its overhead.
        runs = []
        for bracket in pending:
            start, end = bracket.before.x, bracket.after.x
            size = max(abs(start + end) / 2, effort.least_size * (high - low))
            if end - start <= max(effort.precision, _WIDTH_OF_A_TIE * bracket.is_tie) * size:
                narrow.append(bracket)
            else:
                runs.append(_points_inside(bracket, effort.precision * size))
        found = (len(narrow) + len(runs)) // 2
        limits.require_at_most(found, limits.CURVED_SWITCHES, "switch points here")
        problems = path([x for run in runs for x in run])
        pending = [
            own for run in runs for own in _probed(islice(problems, len(run)), run, effort)[1]
        ]
    narrow.sort(key=lambda bracket: bracket.before.x)
    starts = [(low, probes[0].choice)]
    starts += [(bracket.switch, bracket.after.choice) for bracket in narrow]
    ends = [*(start for start, _ in starts[1:]), high]
    stretches = [Segment(a, b, choice) for (a, choice), b in zip(starts, ends, strict=True)]
    return merged(_without_slivers(stretches, high - low, effort.precision))


def _points_inside(bracket: _Bracket, narrowest: float) -> list[float]:
    """The ends of a bracket, and values between that will leave it far narrower."""
    start, end = bracket.before.x, bracket.after.x
    inner = np.linspace(start, end, _STEPS_PER_ZOOM)
    if bracket.guess is not None:
        offsets = np.maximum((end - start) * _AROUND_A_GUESS, narrowest / 3)
        inner = np.r_[(start + end) / 2, bracket.guess - offsets, bracket.guess + offsets]
    return sorted({start, *inner.clip(start, end).tolist(), end})


def _probed(
    problems: Iterator[Problem | None], xs: Sequence[float], effort: Effort
) -> tuple[list[_Probe], list[_Bracket]]:
    """Only the latest problem is kept, since each may be large."""
    probes: list[_Probe] = []
    brackets, earlier = [], None
    for x, problem in zip(xs, problems, strict=True):
        checkpoint(len(probes) / len(xs) if len(xs) > effort.samples else None)
        probe = _Probe(x, Choice(), math.inf)
        if problem is not None:
            probe = _Probe(x, effort.choose(problem), problem.lead())
        if probes and probes[-1].choice != probe.choice:
            share = _share_to_the_switch(earlier, problem)
            guess = None if share is None else probes[-1].x + share * (x - probes[-1].x)
            brackets.append(_Bracket(probes[-1], probe, guess, is_tie=share in (0.0, 1.0)))
        probes.append(probe)
        earlier = problem
    return probes, brackets


def _share_to_the_switch(before: Problem | None, after: Problem | None) -> float | None:
    """How far from one problem to the next their winners would cross, if straight."""
    if before is None or after is None or not before.has_the_options_of(after):
        return None
    left, right = before.winners()[0], after.winners()[0]
    if left == right:
        left, right = before.best(), after.best()
    ahead, behind = before.margin(right, left), after.margin(left, right)
    if min(ahead, behind) < 0:
        return None
    return ahead / (ahead + behind) if ahead else 0.0


def _dips(probes: Sequence[_Probe]) -> Iterator[tuple[_Probe, _Probe, _Probe]]:
    """Yields each place where the lead falls so steeply that it might vanish between samples."""
    for left, middle, right in zip(probes, probes[1:], probes[2:], strict=False):
        if left.choice == middle.choice == right.choice and left.lead > middle.lead <= right.lead:
            slope = max(
                (side.lead - middle.lead) / abs(side.x - middle.x) for side in (left, right)
            )
            if middle.lead < 2 * slope * max(right.x - middle.x, middle.x - left.x):
                yield left, middle, right


def _hidden_band(path: Path, start: float, end: float, effort: Effort) -> list[_Bracket]:
    """Closes in on the least lead. Returns the edges of any other choice that is found there."""
    for _ in range(_ZOOMS_INTO_A_DIP):
        xs = np.unique(np.linspace(start, end, _STEPS_PER_ZOOM + 1)).tolist()
        probes, brackets = _probed(path(xs), xs, effort)
        dip = min(_dips(probes), key=lambda dip: dip[1].lead, default=None)
        if brackets or dip is None:
            return brackets
        start, end = dip[0].x, dip[2].x
    return []


def _shortest_between(start: float, end: float) -> float:
    middle = (start + end) / 2
    short = [0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 16))]
    return next((x for x in short if start <= x <= end), middle)


def _without_slivers(stretches: list[Segment], width: float, precision: float) -> list[Segment]:
    """A crossing shows as a hairline tie, and a pole as a hairline gap. Neither is a stretch."""
    kept: list[Segment] = []
    for segment in stretches:
        size = max(abs(segment.start), abs(segment.end), 1e-4 * width)
        narrowest = (
            max(_WIDTH_OF_A_TIE, 4 * precision) if len(segment.winners) > 1 else 4 * precision
        )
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
