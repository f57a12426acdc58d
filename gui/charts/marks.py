"""Points, rules, rings and markers on a plot, with labels that keep clear of each other."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen

from engine.reporting.chart import Chart, Cloud, Colour, Mark, Point
from gui.charts import artist
from gui.charts.artist import LEFT, Artist, filled, shape, whisker
from gui.charts.axes import Frame
from gui.theme import Theme, tinted


class Plot(Artist):
    """An artist at work on a plot with two axes."""

    def __init__(
        self,
        painter: QPainter,
        theme: Theme,
        font: QFont,
        chart: Chart,
        frame: Frame,
        outer: QRectF,
    ) -> None:
        """`outer` holds the plot area, with its axes, names and legend."""
        super().__init__(painter, theme, font)
        self.chart, self.frame, self.outer = chart, frame, outer
        named = (chart.lines, chart.bands, chart.areas)
        self.names = {each.name for group in named for each in group}
        self.names |= {point.label for point in chart.points}
        # Where labels already stand inside the plot area.
        self.taken: list[QRectF] = []

    def axis_names(self) -> None:
        rect, outer = self.frame.rect, self.outer
        x_name = _axis_name(self.chart.x_label, self.frame.is_log)
        self.text(self._centred_under(rect, x_name), x_name, self.theme.text)
        self.painter.save()
        self.painter.translate(outer.left(), outer.bottom())
        self.painter.rotate(-90)
        y_name = _axis_name(self.chart.y_label, self.frame.is_log_y)
        self.text(QRectF(0, 0, outer.height(), self.row), y_name, self.theme.text)
        self.painter.restore()

    def _centred_under(self, rect: QRectF, text: str) -> QRectF:
        across = rect if self.ruler.width(text) <= rect.width() else self.outer
        return QRectF(across.left(), self.outer.bottom() - self.row, across.width(), self.row)


def _axis_name(label: str, is_log: bool) -> str:
    return f"{label}, log scale" if is_log else label


_DISTANCES = (9, 24, 42, 64, 90)
# In order of preference, in degrees anticlockwise from the right.
_DIRECTIONS = (40, -40, 140, -140, 0, 180, 90, -90, 20, -20, 160, -160, 65, -65, 115, -115)


def _label_point(
    plot: Plot, point: QPointF, label: str, colour: QColor | str, bold: bool = False
) -> None:
    """Draws the label in the nearest free place. With no such place, only hovering shows it."""
    ruler = plot.bold_ruler if bold else plot.ruler
    width = min(ruler.width(label) + 6, 0.45 * plot.frame.rect.width())
    lines = ruler.wrap(label, width - 4)
    height = len(lines) * ruler.line_height + 2
    for distance, anchor, place in _candidates(point, width, height):
        if plot.frame.rect.contains(place) and not any(map(place.intersects, plot.taken)):
            if distance > _DISTANCES[0]:
                towards = (anchor - point) / distance
                plot.painter.setPen(QPen(QColor(plot.theme.muted), 0.8))
                plot.painter.drawLine(QLineF(point + towards * 7, anchor))
            plot.painter.fillRect(place.adjusted(1, 2, -1, -2), tinted(plot.theme.base, 215))
            plot.lines(place, lines, colour, bold=bold)
            plot.taken.append(place)
            return


def _candidates(
    point: QPointF, width: float, height: float
) -> Iterator[tuple[float, QPointF, QRectF]]:
    """Yields each distance, the spot at that distance, and a label's place that touches it."""
    for distance in _DISTANCES:
        for degrees in _DIRECTIONS:
            right, up = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
            anchor = point + QPointF(right, -up) * distance
            place = QRectF(0, 0, width, height)
            place.moveCenter(anchor + QPointF(_sign(right) * width, -_sign(up) * height) / 2)
            yield distance, anchor, place


def _sign(value: float) -> float:
    return 0.0 if abs(value) < 1e-9 else math.copysign(1.0, value)


def rule_pen(artist: Artist, mark: Mark) -> QPen:
    style = Qt.PenStyle.DotLine if mark.is_minor else Qt.PenStyle.DashLine
    return QPen(QColor(artist.theme.muted), 1, style)


def label_rules(artist: Artist, rules: Sequence[tuple[float, Mark]], strip: QRectF) -> None:
    """Writes each label above its rule's pixel, leaving out those that find no room."""
    free_from = -math.inf
    for x, mark in sorted(rules, key=lambda rule: rule[0]):
        width = min(strip.width(), artist.ruler.width(mark.label) + 8)
        # A label may slide along to make room, but not so far that it leaves its rule.
        left = min(max(x - width / 2, free_from, strip.left()), strip.right() - width)
        if mark.label and free_from <= left <= x + 6:
            place = QRectF(left, strip.top(), width, strip.height())
            artist.text(place, mark.label, artist.theme.text)
            free_from = place.right()


def _in_view(plot: Plot) -> list[tuple[float, Mark]]:
    rect = plot.frame.rect
    placed = [(float(plot.frame.x(mark.x)), mark) for mark in plot.chart.marks]
    return [(x, mark) for x, mark in placed if rect.left() - 1 <= x <= rect.right() + 1]


def rules(plot: Plot) -> None:
    """A rule is labelled above the plot area, and a minor one inside it."""
    rect, major = plot.frame.rect, []
    top = rect.top() - plot.row if plot.chart.bands else rect.top()
    plot.smooth()
    for x, mark in _in_view(plot):
        if mark.y is None:
            plot.painter.setPen(rule_pen(plot, mark))
            plot.painter.drawLine(QLineF(x, rect.top() if mark.is_minor else top, x, rect.bottom()))
            if not mark.is_minor:
                major.append((x, mark))
    label_rules(
        plot, major, QRectF(plot.outer.left(), top - plot.row, plot.outer.width(), plot.row)
    )
    for x, mark in _in_view(plot):
        if mark.y is None and mark.is_minor and mark.label:
            _label_minor_rule(plot, x, mark.label)


def _label_minor_rule(plot: Plot, x: float, label: str) -> None:
    rect = plot.frame.rect
    label = plot.ruler.shorten(label, 0.45 * rect.width(), plot.names)
    aside = plot.ruler.width(label) / 2 + 6
    for row, shift in product(range(4), (0, aside, -aside)):
        centre = QPointF(x + shift, rect.top() + (row + 0.6) * plot.row)
        place = plot.tag_place(centre, label, rect)
        if not any(map(place.intersects, plot.taken)):
            plot.tag(place, label, plot.theme.muted)
            plot.taken.append(place)
            return


def rings(plot: Plot) -> None:
    plot.smooth()
    for x, mark in _in_view(plot):
        if mark.y is None:
            continue
        centre = QPointF(x, float(plot.frame.y(mark.y)))
        colour = plot.theme.error if mark.is_fault else plot.theme.text
        radius = 9 if mark.is_fault else 4
        plot.painter.setPen(QPen(QColor(colour), 2))
        plot.painter.drawEllipse(centre, radius, radius)
        # On a map, a label near the bottom goes below its ring, clear of the regions.
        is_below = bool(plot.chart.areas) and centre.y() > plot.frame.rect.bottom() - 2.5 * plot.row
        shift = QPointF(0, plot.row + 2 if is_below else -plot.row - 2)
        place = plot.tag_place(centre + shift, mark.label, plot.outer)
        if any(map(place.intersects, plot.taken)):
            _label_point(plot, centre, mark.label, colour)
        else:
            plot.tag(place, mark.label, colour)
            plot.taken.append(place)


def _marker_centre(plot: Plot, at: Sequence[float]) -> QPointF:
    y = float(plot.frame.y(at[1])) if len(at) > 1 else plot.frame.rect.bottom()
    return QPointF(float(plot.frame.x(at[0])), y)


def marker_rule_place(plot: Plot, x: float) -> QRectF:
    rect = plot.frame.rect
    return QRectF(float(plot.frame.x(x)) - 1, rect.top(), 2, rect.height())


def marker_label_place(plot: Plot, at: Sequence[float], label: str) -> QRectF:
    centre, rect = _marker_centre(plot, at), plot.frame.rect
    has_room_above = centre.y() > rect.top() + 2 * plot.row
    shift = QPointF(0, -plot.row - 1 if has_room_above else plot.row)
    return plot.tag_place(centre + shift, label, rect)


def marker(plot: Plot, at: Sequence[float], label: str, colour: str) -> None:
    """Draws a dot on the horizontal axis with a rule above it, or a dot on a map."""
    centre, rect = _marker_centre(plot, at), plot.frame.rect
    if not rect.adjusted(-1, -1, 1, 1).contains(centre):
        return
    plot.smooth()
    if len(at) == 1:
        plot.painter.setPen(QPen(QColor(colour), 1.6))
        plot.painter.drawLine(QLineF(QPointF(centre.x(), rect.top()), centre))
    if label:
        plot.tag(marker_label_place(plot, at, label), label, colour)
    dot = artist.regular_polygon(centre, 6, 24)
    artist.filled(plot, dot, colour, QPen(QColor(plot.theme.base), 1.5))


def read_out(plot: Plot, pointer: QPointF, lines: Sequence[str]) -> None:
    rect, line_height = plot.frame.rect, plot.ruler.line_height + 1
    width = min(rect.width(), max(map(plot.ruler.width, lines)) + 14)
    height = len(lines) * line_height + 8
    left = pointer.x() + 14
    if left + width >= rect.right():
        left = max(rect.left(), pointer.x() - 14 - width)
    box = QRectF(left, min(pointer.y() + 10, rect.bottom() - height), width, height)
    plot.painter.fillRect(box, tinted(plot.theme.base, 240))
    plot.painter.setPen(QColor(plot.theme.line))
    plot.painter.drawRect(box)
    for index, text in enumerate(lines):
        place = QRectF(left + 6, box.top() + 4 + index * line_height, width - 8, line_height)
        plot.text(place, text, plot.theme.muted if index == 0 else plot.theme.text, LEFT)


# Over all of a chart's clouds. More would add ink but no information.
_MOST_DOTS = 4000
_DOT_SIZE = 2.6
_RADIUS = 5


def clouds(plot: Plot) -> None:
    plot.smooth()
    for cloud in plot.chart.clouds:
        colour = plot.ink(cloud.colour)
        colour.setAlpha(80)
        # Qt's SVG writer makes an element of each path, so every dot goes into one.
        path = QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        for x, y in _dots(plot, cloud):
            path.addRect(x - _DOT_SIZE / 2, y - _DOT_SIZE / 2, _DOT_SIZE, _DOT_SIZE)
        plot.painter.fillPath(path, colour)


def _dots(plot: Plot, cloud: Cloud) -> list[list[float]]:
    """Returns the pixels of an even sample of the cloud, within the plot area."""
    step = max(1, math.ceil(len(cloud.xs) * len(plot.chart.clouds) / _MOST_DOTS))
    xs, ys, rect = plot.frame.x(cloud.xs[::step]), plot.frame.y(cloud.ys[::step]), plot.frame.rect
    is_inside = (xs >= rect.left()) & (xs <= rect.right())
    is_inside &= (ys >= rect.top()) & (ys <= rect.bottom())
    dots: list[list[float]] = np.column_stack([xs, ys])[is_inside].round(1).tolist()
    return dots


def centre_of(plot: Plot, point: Point) -> QPointF:
    return QPointF(float(plot.frame.x(point.x)), float(plot.frame.y(point.y)))


def labelled_points(plot: Plot) -> None:
    area = plot.frame.rect.adjusted(-1, -1, 1, 1)
    placed = [(centre_of(plot, point), point) for point in plot.chart.points]
    placed = [(centre, point) for centre, point in placed if area.contains(centre)]
    plot.smooth()
    for centre, point in placed:
        _intervals(plot, centre, point)
    for centre, point in placed:
        if point.is_best:
            plot.painter.setPen(QPen(QColor(plot.theme.text), 1.4))
            plot.painter.drawEllipse(centre, _RADIUS + 5, _RADIUS + 5)
        symbol(plot, centre, point.colour, point.is_hollow)
        reach = _RADIUS + 2 if point.is_best else _RADIUS
        plot.taken.append(QRectF(centre.x() - reach, centre.y() - reach, 2 * reach, 2 * reach))
    # Where room is short, the best is labelled first and those out of the running last.
    for centre, point in sorted(placed, key=lambda each: (not each[1].is_best, each[1].is_hollow)):
        if point.label:
            colour = plot.theme.muted if point.is_hollow else plot.theme.text
            label = f"{point.label} ✓" if point.is_best else point.label
            _label_point(plot, centre, label, colour, point.is_best)


def _intervals(plot: Plot, centre: QPointF, point: Point) -> None:
    rect, colour = plot.frame.rect, plot.ink(point.colour)
    if point.x_interval:
        left, right = plot.frame.x(point.x_interval).clip(rect.left(), rect.right()).tolist()
        whisker(plot, QLineF(left, centre.y(), right, centre.y()), colour)
    if point.y_interval:
        low, high = plot.frame.y(point.y_interval).clip(rect.top(), rect.bottom()).tolist()
        whisker(plot, QLineF(centre.x(), low, centre.x(), high), colour)


def symbol(artist: Artist, centre: QPointF, colour: Colour, is_hollow: bool = False) -> None:
    outline, ink = shape(colour, centre, _RADIUS), artist.ink(colour)
    if is_hollow:
        filled(artist, outline, artist.theme.base, QPen(ink, 1.6))
    else:
        filled(artist, outline, ink, QPen(QColor(artist.theme.base), 1))
