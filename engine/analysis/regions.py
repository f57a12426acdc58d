"""The best first move over two inputs: exact polygons where theory allows, else traced borders."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise

import numpy as np

from engine.analysis.envelopes import FOR_A_PICTURE
from engine.analysis.sweep import envelope
from engine.core import limits, ties
from engine.core.arrays import Floats
from engine.core.findings import Cell, InputError
from engine.core.progress import checkpoint, unreported
from engine.model.inputs import Input
from engine.model.problem import Option, Problem
from engine.model.study import Study

# Polygons on the unit square, by the decision inside them. None marks where the problem is invalid.
Shapes = dict[Option, list[Floats]]
UNIT_SQUARE = np.array([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)])


def area(polygon: Floats) -> float:
    x, y = polygon.T
    return abs(float(x @ np.roll(y, -1) - y @ np.roll(x, -1))) / 2


def clipped(polygon: Floats, plane: Floats) -> Floats:
    """Returns the part of the polygon where a x + b y + c is at most 0, for a plane (a, b, c)."""
    heights = polygon @ plane[:2] + plane[2]
    if not len(polygon) or heights.max() <= 0:
        return polygon
    kept = []
    for here, there in pairwise([*range(len(polygon)), 0]):
        if heights[here] <= 0:
            kept.append(polygon[here])
        if np.sign(heights[here]) * np.sign(heights[there]) < 0:
            part = heights[here] / (heights[here] - heights[there])
            kept.append(polygon[here] + part * (polygon[there] - polygon[here]))
    return np.array(kept).reshape(-1, 2)


_SMALLEST_AREA = 1e-14


def _exact_shapes(problem_at: Callable[[Floats], Problem], domain: Floats) -> Shapes | None:
    """Returns the regions, or None if the plans are too many.

    It divides the domain among the plans known to win, and solves at every corner for a new one.
    """
    # Three corners far apart fix a plane.
    anchors = max((domain[[0, 1, -1]], domain[:3], domain[-3:]), key=area)
    problems = [problem_at(point) for point in anchors]
    to_plane = np.linalg.inv(np.c_[anchors, np.ones(3)])
    region_of = {problems[0].best(): domain}
    solved_corners: set[tuple[float, ...]] = set()

    def new_winner() -> Option | None:
        for plan, polygon in region_of.items():
            for corner in polygon:
                if (key := tuple(corner.round(13))) in solved_corners:
                    continue
                solved_corners.add(key)
                problem = problem_at(corner)
                best = problem.best()
                if best not in region_of and problem.gap(plan, best).is_worse:
                    return best
        return None

    while (winner := new_winner()) is not None:
        if len(region_of) > limits.CURVED_SWITCHES:
            return None
        own = domain
        for rival in region_of:
            border = to_plane @ ties.on_one_scale(*(p.gap(winner, rival) for p in problems))
            own = clipped(own, border) if border.any() else own[:0]
            region_of[rival] = clipped(region_of[rival], -border)
        region_of[winner] = own
    by_decision: Shapes = defaultdict(list)
    for polygon in region_of.values():
        if len(polygon) > 2 and area(polygon) > _SMALLEST_AREA:
            by_decision[problem_at(polygon.mean(axis=0)).winners()[0]].append(polygon)
    return by_decision


Range = tuple[float, float]
_FIRST_COLUMNS = 32
# Some of those are traced ahead for a first look, which is about this share of the work.
_ROUGH_COLUMNS, _ROUGH_SHARE = 8, 0.1
_HALVINGS = 5
# A border that departs from a straight line by less than this share of the map counts as straight.
_BEND = 5e-4


@dataclass(frozen=True)
class _Column:
    """One sweep of y, on the unit square: each decision from the bottom up, between its edges."""

    x: float
    decisions: tuple[Option, ...]
    edges: Floats


def _traced_shapes(
    study: Study, x: Cell, y: Cell, x_range: Range, y_range: Range
) -> Iterator[Shapes]:
    """Yields each decision's polygons on the unit square, roughly and then finely."""

    @cache
    def column(share: float) -> _Column:
        held = {x: x_range[0] + share * (x_range[1] - x_range[0])}
        with unreported():
            segments = envelope(study, y, y_range, held=held, effort=FOR_A_PICTURE).segments
        decisions, edges = [], [y_range[0]]
        for decision, run in groupby(segments, lambda s: s.winners[0] if s.winners else None):
            decisions.append(decision)
            edges.append(list(run)[-1].end)
        return _Column(share, tuple(decisions), (np.array(edges) - y_range[0]) / np.ptp(y_range))

    def between(left: _Column, right: _Column, halvings: int) -> list[_Column]:
        if not halvings:
            return []
        middle = column((left.x + right.x) / 2)
        if _is_straight(left, middle, right):
            return [middle]
        return [*between(left, middle, halvings - 1), middle, *between(middle, right, halvings - 1)]

    rough = []
    for step in range(_ROUGH_COLUMNS + 1):
        checkpoint(_ROUGH_SHARE * step / _ROUGH_COLUMNS)
        rough.append(column(step / _ROUGH_COLUMNS))
    yield _joined(rough)
    columns = [column(0.0)]
    for step in range(1, _FIRST_COLUMNS + 1):
        checkpoint(_ROUGH_SHARE + (1 - _ROUGH_SHARE) * step / _FIRST_COLUMNS)
        following = column(step / _FIRST_COLUMNS)
        columns += [*between(columns[-1], following, _HALVINGS), following]
    yield _joined(columns)


def _is_straight(left: _Column, middle: _Column, right: _Column) -> bool:
    if not left.decisions == middle.decisions == right.decisions:
        return False
    return bool(np.abs((left.edges + right.edges) / 2 - middle.edges).max() < _BEND)


def _joined(columns: list[_Column]) -> Shapes:
    """Neighbouring columns with the same decisions make one polygon for each."""
    runs = [list(run) for _, run in groupby(columns, lambda column: column.decisions)]
    seams = [0.0, *((a[-1].x + b[0].x) / 2 for a, b in pairwise(runs)), 1.0]
    found: Shapes = defaultdict(list)
    for run, (start, end) in zip(runs, pairwise(seams), strict=True):
        xs = np.array([start, *(column.x for column in run), end])
        borders = np.array([column.edges for column in (run[0], *run, run[-1])]).T
        for decision, (under, over) in zip(run[0].decisions, pairwise(borders), strict=True):
            found[decision].append(np.r_[np.c_[xs, under], np.c_[xs, over][::-1]])
    return found


# Where utilities at two corners differ by more than this power of e, planes lose their digits.
_STEEPEST_UTILITY = 18


@dataclass(frozen=True)
class Regions:
    polygons: Shapes
    # Of the area in which the problem is valid.
    shares: dict[Option, float]
    exact: bool


def shared_total(study: Study, x: Input, y: Input) -> float | None:
    """Returns the most that two entries of one distribution can sum to; None for other pairs."""
    if x.role != "probability" or y.cell not in study.model.distribution_of(x.cell):
        return None
    if len(x.distribution) < 3:
        raise InputError(f"{x.label} fixes {y.label}, so choose another pair of inputs.")
    return 1.0 if 1 in (x.high, y.high) else x.high + y.value


def regions(
    study: Study,
    x: Input,
    y: Input,
    x_range: Range,
    y_range: Range,
    on_interim: Callable[[Regions], None] | None = None,
) -> Regions:
    """Returns the polygons in which each first move is the decision, and its share of the area.

    A tracing first passes `on_interim` a rough map.
    """
    low, high = np.array([x_range, y_range]).T
    domain, total = UNIT_SQUARE, shared_total(study, x, y)
    if total is not None:
        domain = clipped(domain, np.r_[high - low, low.sum() - total])
    if len(domain) < 3 or not area(domain):
        raise InputError(f"{x.label} and {y.label} sum to more than 1 throughout these ranges.")

    def problem_at(point: Floats) -> Problem:
        checkpoint()
        across, up = (low + point.clip(0, 1) * (high - low)).tolist()
        return study.at({x.cell: across, y.cell: up})

    shapes = None
    if study.is_linear({x.cell: x_range, y.cell: y_range}):
        try:
            corners = [problem_at(corner) for corner in domain]
        except InputError:
            corners = []
        if corners and not _is_too_steep(corners):
            shapes = _exact_shapes(problem_at, domain)
    is_exact = shapes is not None and not study.is_averaged_by_draws([x.cell, y.cell])
    if shapes is None:
        tracing = _traced(study, x, y, x_range, y_range)
        rough = next(tracing)
        if on_interim and rough.keys() - {None}:
            on_interim(_in_own_units(rough, low, high, is_exact=False))
        shapes = next(tracing)
    return _in_own_units(shapes, low, high, is_exact)


def _in_own_units(shapes: Shapes, low: Floats, high: Floats, is_exact: bool) -> Regions:
    areas = {move: sum(map(area, found)) for move, found in shapes.items() if move is not None}
    if not (valid_area := sum(areas.values())):
        raise InputError("The problem is invalid everywhere in these ranges.")
    return Regions(
        {move: [low + p * (high - low) for p in found] for move, found in shapes.items()},
        {move: ties.without_noise(size / valid_area) for move, size in areas.items()},
        is_exact,
    )


def _is_too_steep(corners: list[Problem]) -> bool:
    if corners[0].has_straight_lines:
        return False
    winners = [corner.best() for corner in corners]
    gaps = [corner.gap(winner, corner.best()) for corner in corners for winner in winners]
    scales = [gap.log_scale for gap in gaps if not gap.is_tie]
    return max(scales, default=0) - min(scales, default=0) > _STEEPEST_UTILITY


def _traced(study: Study, x: Input, y: Input, x_range: Range, y_range: Range) -> Iterator[Shapes]:
    is_x_linear, is_y_linear = (
        study.is_linear({i.cell: r}) for i, r in ((x, x_range), (y, y_range))
    )
    if is_x_linear and (x.is_rare or not is_y_linear):
        # Sweeping along a linear input is quick, and exact even for a very narrow region.
        for turned in _traced_shapes(study, y.cell, x.cell, y_range, x_range):
            yield {move: [polygon[:, ::-1] for polygon in own] for move, own in turned.items()}
    else:
        yield from _traced_shapes(study, x.cell, y.cell, x_range, y_range)
