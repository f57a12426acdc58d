"""A plot on pyqtgraph's axes, with its legend and the read-out under the pointer."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QGraphicsItem

from engine.core.arrays import Floats
from engine.core.wording import number, share
from engine.reporting.chart import Chart, Colour, Interval, Line, Point
from gui.charts import axes, lines_and_fills, marks
from gui.charts.artist import Artist, Entry, Legend
from gui.charts.axes import Axis, Frame
from gui.charts.marks import Plot
from gui.ruler import Ruler
from gui.theme import Theme


def legend_of(chart: Chart, ruler: Ruler, width: float) -> Legend:
    """Returns an entry for each name that is not written beside its line or point."""
    at_ends, in_legend = lines_and_fills.named_lines(chart, ruler, width)
    found = [Entry(area.name, partial(_fill_key, area.colour)) for area in chart.areas]
    found += [Entry(line.name, partial(_line_key, chart, line)) for line in in_legend]
    found += [Entry(cloud.name, partial(_dot_key, cloud.colour)) for cloud in chart.clouds]
    found += [Entry(shade.name, partial(_fill_key, shade.colour)) for shade in chart.shades]
    named = {"", *(line.name for line in at_ends)}
    named |= {point.label for point in chart.points}
    kept = []
    for entry in found:
        if entry.name not in named:
            named.add(entry.name)
            kept.append(entry)
    return Legend(kept, ruler, width - ruler.row)


def _fill_key(colour: Colour, artist: Artist, key: QRectF) -> None:
    artist.painter.fillRect(key.adjusted(4, 4, 0, -4), artist.colour(colour, 120))


def _dot_key(colour: Colour, artist: Artist, key: QRectF) -> None:
    marks.symbol(artist, key.center(), colour)


def _line_key(chart: Chart, line: Line, artist: Artist, key: QRectF) -> None:
    artist.painter.setPen(lines_and_fills.pen(artist, chart, line))
    artist.painter.drawLine(QLineF(key.left(), key.center().y(), key.right(), key.center().y()))


_MOST_LINES = 8
# In pixels.
_NEAR_A_POINT, _NEAR_A_RULE = 12, 4


def read_out_at(chart: Chart, frame: Frame, pointer: QPointF) -> list[str]:
    """Returns a heading and the lines below it, or nothing if there is nothing to say."""
    if not frame.rect.contains(pointer):
        return []
    x, y = frame.value_at(pointer)
    if chart.heat is not None:
        return _heat_cell(chart, chart.heat, x, y)
    if chart.areas:
        return _region(chart, frame, pointer)
    if point := _point_near(chart, frame, pointer):
        return [
            point.label or "Point",
            f"{chart.x_label}: {_with_interval(point.x, point.x_interval, chart.percent_x)}",
            f"{chart.y_label}: {_with_interval(point.y, point.y_interval, chart.percent_y)}",
        ]
    rules = [
        mark.label
        for mark in chart.marks
        if mark.is_minor and abs(frame.x(mark.x) - pointer.x()) <= _NEAR_A_RULE
    ]
    place = share(x) if chart.percent_x else number(x, 3)
    return [f"{chart.x_label} = {place}", *_nearest_lines(chart, x, y), *rules]


def _written(value: float, is_percent: bool) -> str:
    return share(value) if is_percent else number(value)


def _with_interval(value: float, interval: Interval | None, is_percent: bool) -> str:
    if interval is None:
        return _written(value, is_percent)
    low, high = (_written(end, is_percent) for end in interval)
    return f"{_written(value, is_percent)} ({low} to {high})"


def _heat_cell(chart: Chart, heat: Floats, x: float, y: float) -> list[str]:
    row, column = min(heat.shape[0] - 1, round(y)), min(heat.shape[1] - 1, round(x))
    return [
        f"{chart.x_ticks[column]} (position {column + 1})",
        f"{chart.y_ticks[row]}: {number(heat[row, column])}",
    ]


def _region(chart: Chart, frame: Frame, pointer: QPointF) -> list[str]:
    axes = zip((chart.x_label, chart.y_label), frame.value_at(pointer), strict=True)
    place = ", ".join(f"{name} = {number(value, 3)}" for name, value in axes if name)
    for area in chart.areas:
        for polygon in area.polygons:
            outline = frame.polygon(frame.outline(polygon))
            if outline.containsPoint(pointer, Qt.FillRule.OddEvenFill):
                return [place or "Best here", area.name]
    return []


def _point_near(chart: Chart, frame: Frame, pointer: QPointF) -> Point | None:
    def distance(point: Point) -> float:
        return math.hypot(frame.x(point.x) - pointer.x(), frame.y(point.y) - pointer.y())

    nearest = min(chart.points, key=distance, default=None)
    return nearest if nearest and distance(nearest) <= _NEAR_A_POINT else None


def _nearest_lines(chart: Chart, x: float, y: float) -> list[str]:
    crossed = [
        (float(np.interp(x, line.xs, line.ys)), line.name)
        for line in chart.lines
        if line.name and len(line.xs) and line.xs[0] <= x <= line.xs[-1]
    ]
    crossed = [(height, name) for height, name in crossed if math.isfinite(height)]
    nearest = sorted(crossed, key=lambda crossing: abs(crossing[0] - y))[:_MOST_LINES]
    return [
        f"{name}: {_written(height, chart.percent_y)}"
        for height, name in sorted(nearest, reverse=True)
    ]


EMPTY = Chart("", "", "", (0.0, 1.0))
_POSITIONS_AT_FIRST = 40
# How far, in pixels, a tick's text may reach past the end of its axis.
_OVERHANG = 60


class _Layer(QGraphicsItem):
    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint, self._rect = paint, QRectF()

    def cover(self, rect: QRectF) -> None:
        if rect != self._rect:
            self.prepareGeometryChange()
            self._rect = rect
        self.update()

    def boundingRect(self) -> QRectF:
        return self._rect

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._paint(painter)


class Canvas(pg.PlotWidget):  # type: ignore[misc]
    """pyqtgraph gives the axes. One item paints the rest, so that labels can keep apart."""

    # Qt sends events while pyqtgraph's constructor is still running.
    _is_built = False

    def __init__(self, theme: Theme) -> None:
        x_axis, y_axis = Axis("bottom"), Axis("left")
        super().__init__(axisItems={"bottom": x_axis, "left": y_axis}, enableMenu=False)
        self._x_axis, self._y_axis = x_axis, y_axis
        self._plotted, self.theme = EMPTY, theme
        self._box = self.plotItem.getViewBox()
        self._box.disableAutoRange()
        self.plotItem.hideButtons()
        self._contents, self._overlay = _Layer(self._paint_contents), _Layer(self._paint_overlay)
        for depth, layer in enumerate((self._contents, self._overlay), 1):
            layer.setZValue(depth)
            self.scene().addItem(layer)
        self._box.sigRangeChanged.connect(self._redraw)
        self._box.sigResized.connect(self._redraw)
        self._margins: tuple[float, ...] = ()
        self.set_theme(theme)
        self._is_built = True

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.setBackground(QColor(theme.base))
        for axis in (self._x_axis, self._y_axis):
            axis.setPen(QColor(theme.muted))
            axis.setTextPen(QColor(theme.muted))
            axis.setStyle(tickLength=4, tickFont=self.font(), hideOverlappingLabels=_OVERHANG)
        self._redraw()

    @property
    def frame(self) -> Frame:
        x_range, y_range = self._box.viewRange()
        return Frame(
            self._box.sceneBoundingRect(),
            tuple(x_range),
            tuple(y_range),
            self._plotted.log_x,
            bool(self._y_axis.logMode),
        )

    def show_plot(self, chart: Chart) -> None:
        """The zoom is kept while the horizontal axis stays the same."""
        before, self._plotted = self._plotted, chart
        self._x_axis.show_as(chart.x_ticks, chart.percent_x)
        self._y_axis.show_as(chart.y_ticks, chart.percent_y)
        for axis in (self._x_axis, self._y_axis):
            axis.setVisible(bool(chart.x_label))
        if before.log_x != chart.log_x:
            self._x_axis.setLogMode(chart.log_x)
        is_same_axis = (
            before.x_label == chart.x_label
            and before.x_range == chart.x_range
            and before.log_x == chart.log_x
        )
        self.reset_view(keeps_x=is_same_axis and not chart.areas)

    def _x_limits(self) -> Interval:
        """Returns the ends of the horizontal axis, as logarithms on a log axis."""
        chart = self._plotted
        low, high = chart.x_range
        if not chart.log_x:
            return low, high
        if low == 0:
            # A log axis has no zero, so it starts at a power of ten below all that is marked.
            marked = [x for x in (*chart.now[:1], *(mark.x for mark in chart.marks)) if x > 0]
            low = 10 ** math.floor(math.log10(min([high / 100, *marked]) / 3))
        return math.log10(low), math.log10(high)

    @property
    def whole_range(self) -> Interval:
        """The values at the ends of the horizontal axis, when it is not zoomed."""
        low, high = self._plotted.x_range
        if self._plotted.log_x:
            low = 10 ** self._x_limits()[0]
        return low, high

    def reset_view(self, keeps_x: bool = False) -> None:
        low, high = self._x_limits()
        self._box.setLimits(xMin=low, xMax=high, minXRange=(high - low) * 1e-9)
        if self._plotted.x_ticks:
            high = min(high, low + _POSITIONS_AT_FIRST)
        if not keeps_x:
            self._box.setXRange(low, high, padding=0)
        self._fit_heights(resets_zoom=True)

    def show_range(self, frame: Frame) -> None:
        self._y_axis.setLogMode(frame.is_log_y)
        self._box.setRange(xRange=frame.x_range, yRange=frame.y_range, padding=0)
        self._lay_out()

    def zoom(self, factor: float, across: float = 0.5, up: float = 0.5) -> None:
        """`across` and `up` give the fixed point, as shares of the plot area."""
        x_range, y_range = self._box.viewRange()
        self._box.setXRange(*_scaled(x_range, factor, across), padding=0)
        if self._plotted.areas and self._plotted.y_range:
            (low, high), (bottom, top) = _scaled(y_range, factor, up), self._plotted.y_range
            if high - low > 1e-9 * (top - bottom):
                self._box.setYRange(max(low, bottom), min(high, top), padding=0)
        self._fit_heights()

    def pan(self, share_of_width: float) -> None:
        low, high = self.frame.x_range
        self._box.translateBy(x=share_of_width * (high - low))
        self._fit_heights()

    def _fit_heights(self, resets_zoom: bool = False) -> None:
        frame = self.frame
        low, high, is_log = axes.fit_heights(self._plotted, frame)
        if is_log != frame.is_log_y:
            self._y_axis.setLogMode(is_log)
        if resets_zoom or self._plotted.y_range is None:
            self._box.setYRange(low, high, padding=0)
        self._lay_out()
        self._redraw()

    @property
    def _outer(self) -> QRectF:
        return QRectF(4, 4, self.width() - 10, self.height() - 8)

    def _lay_out(self) -> None:
        """Makes room around the plot area for the legend, band names, labels and line names."""
        chart, ruler, outer, frame = self._plotted, Ruler(self.font()), self._outer, self.frame
        top = outer.top() + legend_of(chart, ruler, outer.width()).height + 6
        if chart.bands:
            top += 2 * ruler.row
        elif any(mark.y is None and not mark.is_minor for mark in chart.marks):
            top += ruler.row
        left = outer.left() + ruler.row if chart.y_label else outer.left()
        bottom = 4 + ruler.row if chart.x_label else 4
        at_ends, _ = lines_and_fills.named_lines(chart, ruler, outer.width())
        names = max((ruler.width(line.name) + 8 for line in at_ends), default=0)
        last_tick = self._x_axis.widest_tick(*frame.x_range, outer.width()) / 2 - 4
        right = 10 + max(18, last_tick, names)
        axis_height = ruler.row + 4
        plot_height = self.height() - top - bottom - axis_height
        # In steps, so that the plot area stays still while a value is dragged.
        axis_width = 8 * math.ceil((self._y_axis.widest_tick(*frame.y_range, plot_height) + 14) / 8)
        margins = (left, top, right, bottom, axis_width)
        if margins != self._margins:
            self._margins = margins
            self.plotItem.layout.setContentsMargins(left, top, right, bottom)
            self._y_axis.setWidth(axis_width)
            self._x_axis.setHeight(axis_height)
            self.plotItem.layout.activate()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._is_built:
            self._lay_out()

    def _redraw(self, *_: Any) -> None:
        for layer in (self._contents, self._overlay):
            layer.cover(QRectF(0, 0, self.width(), self.height()))

    def _plot_with(self, painter: QPainter) -> Plot:
        return Plot(painter, self.theme, self.font(), self._plotted, self.frame, self._outer)

    def _paint_contents(self, painter: QPainter) -> None:
        plot = self._plot_with(painter)
        if plot.frame.rect.width() <= 1 or plot.frame.rect.height() <= 1:
            return
        if now := plot.chart.now:
            label = self._marker_label(plot.chart.now_label, now, 4)
            plot.taken.append(marks.marker_label_place(plot, now, label))
            if len(now) == 1:
                plot.taken.append(marks.marker_rule_place(plot, now[0]))
        painter.save()
        painter.setClipRect(plot.frame.rect)
        lines_and_fills.heat_map(plot)
        lines_and_fills.areas(plot)
        lines_and_fills.band_tints(plot)
        lines_and_fills.shades(plot)
        marks.clouds(plot)
        lines_and_fills.faint_lines(plot)
        ends = lines_and_fills.strong_lines(plot)
        painter.restore()
        lines_and_fills.band_names(plot)
        marks.rules(plot)
        marks.labelled_points(plot)
        marks.rings(plot)
        lines_and_fills.end_names(plot, ends)
        legend = legend_of(plot.chart, plot.ruler, plot.outer.width())
        legend.paint(plot, plot.outer.left() + plot.row, plot.outer.top())
        plot.axis_names()

    def _paint_overlay(self, painter: QPainter) -> None:
        if now := self._plotted.now:
            label = self._marker_label(self._plotted.now_label, now, 4)
            marks.marker(self._plot_with(painter), now, label, self.theme.text)

    def _marker_label(self, name: str, at: Sequence[float], digits: int) -> str:
        if len(at) > 1:
            return name
        return f"{name} {share(at[0]) if self._plotted.percent_x else number(at[0], digits)}"


def _scaled(ends: Sequence[float], factor: float, fixed_share: float) -> Interval:
    low, high = ends
    centre = low + fixed_share * (high - low)
    return centre + (low - centre) * factor, centre + (high - centre) * factor
