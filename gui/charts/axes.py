"""A chart's axes: their ticks, their ranges, and the mapping from numbers to pixels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPolygonF
from PySide6.QtWidgets import QWidget

from engine.core.arrays import Floats
from engine.core.numbers import shortened
from engine.core.wording import number
from engine.reporting.chart import Chart, Line
from gui.ruler import Ruler

# A log axis that spans less than this many powers of ten is ticked evenly.
_FEWEST_DECADES = 0.7


def round_step(least: float) -> float:
    """Returns the smallest of 1, 2 or 5 times a power of ten that is at least `least`."""
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * lead for lead in (1, 2, 5, 10, 20) if unit * lead >= least)


def tick_text(value: float, is_percent: bool = False) -> str:
    return number(100 * value, 10) + "%" if is_percent else number(value, 10)


def linear_ticks(low: float, high: float, most: float) -> list[float]:
    """Returns round values from `low` to `high`, with at most `most` steps between them."""
    step = round_step((high - low) / most)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [count * step for count in range(first, last + 1)]


def log_ticks(low: float, high: float, most: float) -> list[float]:
    """Like `linear_ticks`, with the ends and the ticks as logarithms."""
    if high - low <= _FEWEST_DECADES:
        return [float(tick) for tick in np.linspace(low, high, 5)]
    decades = range(math.floor(low), math.floor(high) + 1, math.ceil((high - low) / most))
    leads = (1, 2, 5) if most > 3 * (high - low) else (1,)
    ticks = [decade + math.log10(lead) for decade in decades for lead in leads]
    return [tick for tick in ticks if low <= tick <= high]


# Qt's rasteriser misdraws, or crawls, on coordinates far outside the picture.
_FAR = 1e6
_CORNERS_OF_A_CURVE = 40
# Shares of an edge's length, crowded at both ends, since either may be near zero on a log axis.
_ALONG_AN_EDGE = np.concatenate([[0], np.geomspace(1e-7, 0.5, 30), 1 - np.geomspace(0.4, 1e-7, 30)])


@dataclass(frozen=True)
class Frame:
    rect: QRectF
    # On a log axis these are logarithms, as pyqtgraph has them.
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    is_log: bool
    is_log_y: bool = False

    def x(self, values: Any) -> Any:
        """Returns the pixel of a number, or an array of pixels for several."""
        values = np.log10(np.maximum(values, 1e-300)) if self.is_log else np.asarray(values)
        share = (values - self.x_range[0]) / (self.x_range[1] - self.x_range[0])
        return np.clip(self.rect.left() + share * self.rect.width(), -_FAR, _FAR)

    def y(self, values: Any) -> Any:
        values = np.log10(np.maximum(values, 1e-300)) if self.is_log_y else np.asarray(values)
        share = (values - self.y_range[0]) / (self.y_range[1] - self.y_range[0])
        return np.clip(self.rect.bottom() - share * self.rect.height(), -_FAR, _FAR)

    def shares_at(self, point: QPointF) -> tuple[float, float]:
        """Returns how far across and up the plot area a pixel is, from 0 to 1."""
        across = (point.x() - self.rect.left()) / self.rect.width()
        up = (self.rect.bottom() - point.y()) / self.rect.height()
        return min(1.0, max(0.0, across)), min(1.0, max(0.0, up))

    def value_at(self, point: QPointF) -> tuple[float, float]:
        across, up = self.shares_at(point)
        x = self.x_range[0] + across * (self.x_range[1] - self.x_range[0])
        y = self.y_range[0] + up * (self.y_range[1] - self.y_range[0])
        return 10**x if self.is_log else x, 10**y if self.is_log_y else y

    @property
    def ends(self) -> tuple[float, float]:
        """The values at the left and right edges."""
        low, high = self.x_range
        return (10**low, 10**high) if self.is_log else (low, high)

    @property
    def heights(self) -> tuple[float, float]:
        """The values at the bottom and top edges."""
        low, high = self.y_range
        return (10**low, 10**high) if self.is_log_y else (low, high)

    def outline(self, corners: Floats) -> Floats:
        """Returns a polygon with enough corners for its edges to curve on a log axis."""
        if not self.is_log or len(corners) > _CORNERS_OF_A_CURVE:
            return corners
        edges = zip(corners, np.roll(corners, -1, axis=0), strict=True)
        return np.concatenate(
            [start + np.outer(_ALONG_AN_EDGE, end - start) for start, end in edges]
        )

    def visible(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        """Returns the part of a line between the left and right edges.

        On a log axis it gains points, since a straight piece is a curve there.
        """
        if len(xs) < 2:
            return xs, ys
        left, right = self.ends
        low, high = max(left, xs[0]), min(right, xs[-1])
        if low > high:
            return xs[:0], ys[:0]
        is_inside = (xs >= low) & (xs <= high)
        if is_inside.all() and not self.is_log:
            return xs, ys
        added = np.geomspace(low, high, 60) if self.is_log else np.array([low, high])
        all_xs = np.concatenate([xs[is_inside], added])
        all_ys = np.concatenate([ys[is_inside], np.interp(added, xs, ys)])
        order = np.argsort(all_xs, kind="stable")
        return all_xs[order], all_ys[order]

    def within_height(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        """Returns a line with NaN where it is above or below, since not every SVG viewer clips."""
        bottom, top = self.heights
        for edge, outwards in ((bottom, -1), (top, 1)):
            beyond = outwards * (ys - edge)
            if not (beyond > 0).any():
                continue
            crossings = np.flatnonzero(np.sign(beyond[:-1]) * np.sign(beyond[1:]) < 0)
            after = crossings + 1
            shares = beyond[crossings] / (beyond[crossings] - beyond[after])
            xs = np.insert(xs, after, xs[crossings] + shares * (xs[after] - xs[crossings]))
            ys = np.insert(np.where(beyond > 0, np.nan, ys), after, edge)
        return xs, ys

    def polygon(self, points: Floats) -> QPolygonF:
        xs, ys = self.x(points[:, 0]).tolist(), self.y(points[:, 1]).tolist()
        return QPolygonF([QPointF(x, y) for x, y in zip(xs, ys, strict=True)])


# How far above and below the best actions' line a worse line is followed, in that line's heights.
_REACH = 4
_LEAST_RATIO_FOR_LOG = 30


class Heights(NamedTuple):
    low: float
    high: float
    # Whether `low` and `high` are logarithms.
    is_log: bool = False


def fit_heights(chart: Chart, frame: Frame) -> Heights:
    """Returns the heights of what is in view. A line far worse than the best may run off."""
    if chart.y_range:
        return Heights(*chart.y_range)
    lines = _in_view((line for line in chart.lines if not line.faint), frame)
    values = np.concatenate([lines, _besides_lines(chart)])
    if not len(values):
        return Heights(0.0, 1.0)
    low, high = float(values.min()), float(values.max())
    # For a rare event, the lines that cross would otherwise lie flat along the bottom.
    is_log = chart.log_x and low > 0 and high > _LEAST_RATIO_FOR_LOG * low
    best = _in_view((line for line in chart.lines if line.bold and not line.name), frame)
    if is_log:
        low, high = math.log10(low), math.log10(high)
    elif len(best) and not chart.points:
        reach = _REACH * (float(np.ptp(best)) or float(np.abs(best).max()))
        if reach:
            low, high = max(low, best.min() - reach), min(high, best.max() + reach)
    span = max(high - low, 1e-9 * abs(high)) or 1.0
    stands_on_zero = low == 0 and bool(chart.shades) and not is_log
    # The room below is for the marker of the present value.
    below = 0.0 if stands_on_zero else 0.12
    above = 0.12 if chart.points else 0.05
    return Heights(low - below * span, high + above * span, is_log)


def _in_view(lines: Iterable[Line], frame: Frame) -> Floats:
    return _finite([frame.visible(line.xs, line.ys)[1] for line in lines])


def _besides_lines(chart: Chart) -> Floats:
    parts = [np.array([point.y, *(point.y_interval or ())]) for point in chart.points]
    parts += [cloud.ys for cloud in chart.clouds]
    parts += [edge for shade in chart.shades for edge in (shade.lows, shade.highs)]
    return _finite(parts)


def _finite(parts: list[Floats]) -> Floats:
    values = np.concatenate(parts) if parts else np.empty(0)
    return values[np.isfinite(values)]


_LONGEST_NAME_AT_THE_LEFT, _LONGEST_NAME_BELOW = 46, 14
# The least distance between numbers, in pixels.
_ROOM_AT_THE_LEFT, _ROOM_BELOW = 34, 70


class Axis(pg.AxisItem):  # type: ignore[misc]
    names: Sequence[str] = ()
    # Shortened, unless two would then be alike.
    _tick_names: Sequence[str] = ()
    is_percent = False

    def show_as(self, names: Sequence[str], is_percent: bool) -> None:
        """With `names`, the whole numbers on the axis are written as those."""
        if (self.names, self.is_percent) != (names, is_percent):
            self.names, self.is_percent = names, is_percent
            most = _LONGEST_NAME_AT_THE_LEFT if self._is_upright else _LONGEST_NAME_BELOW
            short = [shortened(name, most) for name in names]
            self._tick_names = short if len(set(short)) == len(set(names)) else names
            # pyqtgraph keeps a picture of the axis until this is cleared.
            self.picture = None

    def widest_tick(self, low: float, high: float, size: float) -> float:
        return self._widest(self._ticks(low, high, size))

    def paint(self, painter: QPainter, option: Any, widget: QWidget | None) -> None:
        if widget is not None:
            super().paint(painter, option, widget)
        elif specifications := self.generateDrawSpecs(painter):
            # An export. Qt would rescale pyqtgraph's kept picture by the screen's resolution.
            self.drawPicture(painter, *specifications)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        # One level only: pyqtgraph would label a second until the labels ran together.
        return [(1.0, self._ticks(low, high, size))]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self.names:
            return [self._tick_names[int(value)] for value in values]
        if self.logMode:
            values = [float(f"{10.0**value:.4g}") for value in values]
            if not self.is_percent:
                return [number(value) for value in values]
        return [tick_text(value, self.is_percent) for value in values]

    @property
    def _is_upright(self) -> bool:
        return bool(self.orientation == "left")

    def _ticks(self, low: float, high: float, size: float) -> list[float]:
        if size < 1 or high <= low:
            return []
        if self.names:
            return self._name_ticks(low, high, size)
        spaced = log_ticks if self.logMode else linear_ticks
        if self._is_upright:
            return spaced(low, high, size / _ROOM_AT_THE_LEFT)
        found = spaced(low, high, size / _ROOM_BELOW)
        needed = self._widest(found) + 14
        return found if needed <= _ROOM_BELOW else spaced(low, high, size / needed)

    def _name_ticks(self, low: float, high: float, size: float) -> list[float]:
        first, last = max(0, math.ceil(low)), min(len(self.names) - 1, math.floor(high))
        if self._is_upright:
            room = 16.0
        else:
            room = self._widest(range(first, min(last, first + 50) + 1)) + 8
        step = max(1, math.ceil(room * (high - low) / size))
        return list(range(step * math.ceil(first / step), last + 1, step))

    def _widest(self, values: Sequence[float]) -> float:
        ruler = Ruler(self.style["tickFont"])
        return max(map(ruler.width, self.tickStrings(values, 1, 1)), default=0.0)
