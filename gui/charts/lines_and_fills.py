"""A plot's lines and its filled parts: bands, regions, intervals and the heat map."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainterPath, QPen

from engine.core.arrays import Floats
from engine.core.wording import number
from engine.reporting.chart import Band, Chart, Interval, Line
from gui.charts import artist
from gui.charts import artist as symbols
from gui.charts.artist import LEFT, Artist
from gui.charts.marks import Plot
from gui.ruler import Ruler

_MOST_SMOOTH_POINTS = 700
_MOST_DOTS = 100
_MOST_FAINT_LINES = 400
_MOST_NAMED = 14
_MOST_WIDTH_FOR_NAMES = 0.26


def named_lines(chart: Chart, ruler: Ruler, width: float) -> tuple[list[Line], list[Line]]:
    """Returns the lines named at their ends, and those named in the legend, of a plot so wide.

    A name that would be cut beside the plot sends all of them to the legend.
    """
    if chart.legend:
        return [], list(chart.lines)
    if len(chart.lines) < 2:
        return [], []
    lines = [line for line in chart.lines if line.name and not line.faint][:_MOST_NAMED]
    if all(ruler.width(line.name) <= _MOST_WIDTH_FOR_NAMES * width for line in lines):
        return lines, []
    return [], lines


def pen(artist: Artist, chart: Chart, line: Line) -> QPen:
    made = QPen(artist.ink(line.colour), 3.2 if line.bold else 1.4)
    made.setCapStyle(Qt.PenCapStyle.FlatCap)
    dashes = symbols.dashes(line.colour)
    if dashes and not line.bold:
        made.setDashPattern(dashes)
    elif dashes and chart.heat is not None:
        # Paths over a heat map are all bold, and often lie on top of each other.
        made.setDashPattern([0.6 * length for length in dashes])
    return made


def _in_view(plot: Plot, line: Line) -> tuple[Floats, Floats]:
    return plot.frame.within_height(*plot.frame.visible(line.xs, line.ys))


def _path(plot: Plot, xs: Floats, ys: Floats) -> QPainterPath:
    path: QPainterPath = pg.arrayToQPath(plot.frame.x(xs), plot.frame.y(ys), connect="finite")
    return path


def faint_lines(plot: Plot) -> None:
    """One thin path without antialiasing is many times quicker than a path for each line."""
    faint = [line for line in plot.chart.lines if line.faint][:_MOST_FAINT_LINES]
    if not faint:
        return
    pieces = [_in_view(plot, line) for line in faint]
    xs = np.concatenate([np.append(xs, np.nan) for xs, _ in pieces])
    ys = np.concatenate([np.append(ys, np.nan) for _, ys in pieces])
    plot.smooth(False)
    plot.painter.setPen(QPen(QColor(plot.theme.line), 0))
    plot.painter.drawPath(_path(plot, xs, ys))


def strong_lines(plot: Plot) -> list[tuple[float, Line]]:
    """Draws the lines that are not faint. Returns the height at which each named one ends."""
    frame, ends, exits = plot.frame, [], []
    named = {id(line) for line in named_lines(plot.chart, plot.ruler, plot.outer.width())[0]}
    for line in plot.chart.lines:
        if line.faint:
            continue
        xs, ys = _in_view(plot, line)
        drawn = np.flatnonzero(np.isfinite(ys))
        if not len(drawn):
            continue
        _stroke(plot, line, xs, ys)
        if id(line) in named:
            last = drawn[-1]
            end = QPointF(float(frame.x(xs[last])), float(frame.y(ys[last])))
            if ys[last] in frame.heights and last < len(ys) - 1:
                exits.append((end, line))
            else:
                ends.append((end.y(), line))
    for end, line in exits:
        _name_where_it_leaves(plot, end, line)
    return ends


def _stroke(plot: Plot, line: Line, xs: Floats, ys: Floats) -> None:
    is_smooth = len(xs) < _MOST_SMOOTH_POINTS
    plot.smooth(is_smooth)
    plot.painter.setPen(
        pen(plot, plot.chart, line) if is_smooth else QPen(plot.ink(line.colour), 0)
    )
    plot.painter.drawPath(_path(plot, xs, ys))
    if line.dotted and len(xs) < _MOST_DOTS:
        vertices = np.column_stack([line.xs, line.ys])[np.isin(line.xs, xs) & np.isfinite(line.ys)]
        plot.painter.setPen(QPen(plot.ink(line.colour), 8, c=Qt.PenCapStyle.RoundCap))
        plot.painter.drawPoints(plot.frame.polygon(vertices))


def _name_where_it_leaves(plot: Plot, exit_point: QPointF, line: Line) -> None:
    rect, name = plot.frame.rect, line.name
    inwards = plot.row if exit_point.y() < rect.center().y() else -plot.row
    for rows in range(int(rect.height() // plot.row)):
        place = plot.tag_place(exit_point + QPointF(0, (rows + 0.5) * inwards), name, rect)
        if not any(map(place.intersects, plot.taken)):
            plot.tag(place, name, plot.ink(line.colour))
            plot.taken.append(place)
            return


def end_names(plot: Plot, ends: Sequence[tuple[float, Line]]) -> None:
    """Names lines right of the plot area, spread out so that the names do not overlap."""
    rect, step = plot.frame.rect, plot.row - 3
    ends = sorted(ends[: int(rect.height() // step)], key=lambda end: end[0])
    heights = [min(max(y, rect.top()), rect.bottom()) for y, _ in ends]
    spread = _spread_out(heights, step, rect.bottom())
    plot.smooth()
    for (_, line), height, name_height in zip(ends, heights, spread, strict=True):
        colour = plot.ink(line.colour)
        plot.painter.setPen(QPen(colour, 1))
        plot.painter.drawLine(QLineF(rect.right(), height, rect.right() + 7, name_height))
        left = rect.right() + 9
        place = QRectF(left, name_height - plot.row / 2, plot.outer.right() - left, plot.row)
        plot.text(place, line.name, colour, LEFT)


def _spread_out(heights: Sequence[float], step: float, bottom: float) -> list[float]:
    """Returns ascending heights moved at least `step` apart, and no further down than `bottom`."""
    spread = list(heights)
    for index in range(1, len(spread)):
        spread[index] = max(spread[index], spread[index - 1] + step)
    lowest = bottom
    for index in reversed(range(len(spread))):
        spread[index] = min(spread[index], lowest)
        lowest = spread[index] - step
    return spread


_MOST_HEAT_COLUMNS = 2000
# A heat map with more cells is drawn as one image.
_MOST_HEAT_RECTANGLES = 3000
_STRONGEST_HEAT = 150


def heat_map(plot: Plot) -> None:
    if (heat := plot.chart.heat) is None:
        return
    frame = plot.frame
    first, last = (int(np.clip(end + 0.5, 0, heat.shape[1] - 1)) for end in frame.x_range)
    step = 1 + (last - first) // _MOST_HEAT_COLUMNS
    # The first row is at the bottom.
    shown = np.flipud(heat)[:, first : last + 1 : step]
    target = QRectF(
        QPointF(frame.x(first - 0.5), frame.y(len(heat) - 0.5)),
        QPointF(frame.x(last + 0.5), frame.y(-0.5)),
    )
    if shown.size > _MOST_HEAT_RECTANGLES:
        _heat_as_image(plot, shown, target)
    else:
        _heat_as_cells(plot, shown, target)


def _heat_as_image(plot: Plot, heat: Floats, target: QRectF) -> None:
    alpha = (heat * _STRONGEST_HEAT).astype(np.uint32)
    pixels = np.ascontiguousarray(alpha << 24 | (plot.colour(0).rgb() & 0xFFFFFF))
    rows, columns = heat.shape
    plot.painter.drawImage(target, QImage(pixels.data, columns, rows, QImage.Format.Format_ARGB32))


def _heat_as_cells(plot: Plot, heat: Floats, target: QRectF) -> None:
    width, height = target.width() / heat.shape[1], target.height() / heat.shape[0]
    has_room_for_values = width > 34 and height > 2.4 * plot.row
    corner = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight
    for (row, column), value in np.ndenumerate(heat):
        left, top = target.left() + column * width, target.top() + row * height
        cell = QRectF(left, top, width - 1, height - 1).intersected(plot.frame.rect)
        plot.painter.fillRect(cell, plot.colour(0, 8 + round(_STRONGEST_HEAT * value)))
        if has_room_for_values:
            text = number(round(float(value), 2))
            plot.text(cell.adjusted(0, 0, -4, -2), text, plot.theme.text, corner)


def shades(plot: Plot) -> None:
    frame = plot.frame
    plot.smooth()
    for shade in plot.chart.shades:
        is_known = np.isfinite(shade.lows) & np.isfinite(shade.highs)
        xs, lows, highs = shade.xs[is_known], shade.lows[is_known], shade.highs[is_known]
        upper = np.column_stack(frame.visible(xs, highs))
        lower = np.column_stack(frame.visible(xs, lows))
        outline = np.concatenate([upper, np.flipud(lower)])
        outline[:, 1] = outline[:, 1].clip(*frame.heights)
        edge = QPen(plot.colour(shade.colour, 150), 0.8)
        if dashes := artist.dashes(shade.colour):
            edge.setDashPattern([2 * length for length in dashes])
        artist.filled(plot, frame.polygon(outline), plot.colour(shade.colour, 60), edge)


def areas(plot: Plot) -> None:
    painter, names = plot.painter, []
    plot.smooth()
    for area in plot.chart.areas:
        outlines = [plot.frame.outline(polygon) for polygon in area.polygons]
        path = QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        for outline in outlines:
            path.addPolygon(plot.frame.polygon(outline))
            path.closeSubpath()
        style = Qt.BrushStyle.BDiagPattern if area.colour is None else Qt.BrushStyle.SolidPattern
        painter.setBrush(QBrush(plot.colour(area.colour, 85), style))
        painter.setPen(QPen(QColor(plot.theme.muted), 1))
        painter.drawPath(path.simplified() if len(outlines) > 1 else path)
        rooms = [_room_inside(plot, outline) for outline in outlines]
        rooms.sort(key=lambda room: room.width() * room.height(), reverse=True)
        names += [(room, area.name) for room in rooms[:1]]
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for room, name in names:
        if room.height() > 0.6 * plot.row:
            _name_area(plot, room, name)


def _name_area(plot: Plot, room: QRectF, name: str) -> None:
    place = QRectF(0, 0, min(room.width(), plot.ruler.width(name)), plot.row)
    place.moveCenter(room.center())
    for rows in (0, -1, 1, -2, 2):
        moved = place.translated(0, rows * plot.row)
        if not any(map(moved.intersects, plot.taken)):
            plot.text(moved, name, plot.theme.text)
            plot.taken.append(moved)
            return


def _room_inside(plot: Plot, polygon: Floats) -> QRectF:
    """Returns the rectangle around the largest upright cross found inside a polygon."""
    rect, best = plot.frame.rect, QRectF()
    xs, ys = plot.frame.x(polygon[:, 0]), plot.frame.y(polygon[:, 1])
    top, bottom = max(ys.min(), rect.top()), min(ys.max(), rect.bottom())
    for share in (0.5, 0.35, 0.65, 0.2, 0.8):
        y = top + share * (bottom - top)
        left, right = _longest_chord(xs, ys, y, (rect.left(), rect.right()))
        upper, lower = _longest_chord(ys, xs, (left + right) / 2, (rect.top(), rect.bottom()))
        reach = max(0.0, min(y - upper, lower - y))
        # The middle is preferred unless another height is clearly roomier.
        if (right - left) * 2 * reach > 1.05 * best.width() * best.height():
            best = QRectF(left + 2, y - reach, right - left - 4, 2 * reach)
    return best


def _longest_chord(along: Floats, across: Floats, level: float, limits: Interval) -> Interval:
    """Returns the ends of the longest stretch of the line `across = level` inside a polygon."""
    next_along, next_across = np.roll(along, 1), np.roll(across, 1)
    is_cut = (across <= level) != (next_across <= level)
    shares = (level - across[is_cut]) / (next_across - across)[is_cut]
    crossings = np.sort(along[is_cut] + shares * (next_along - along)[is_cut]).clip(*limits)
    chords = crossings.reshape(-1, 2).tolist()
    start, end = max(chords, key=lambda chord: chord[1] - chord[0], default=(0.0, 0.0))
    return start, end


def _bands_in_view(plot: Plot) -> list[tuple[QRectF, Band]]:
    rect, bands = plot.frame.rect, plot.chart.bands
    edges = plot.frame.x([(band.start, band.end) for band in bands])
    edges = edges.clip(rect.left(), rect.right()).tolist()
    return [
        (QRectF(left, rect.top(), right - left, rect.height()), band)
        for (left, right), band in zip(edges, bands, strict=True)
        if right > left
    ]


def band_tints(plot: Plot) -> None:
    for place, band in _bands_in_view(plot):
        if band.colour is None:
            artist.hatch(plot, place, None, plot.colour(None, 80))
        else:
            plot.painter.fillRect(place, plot.colour(band.colour, 22))


def band_names(plot: Plot) -> None:
    for place, band in _bands_in_view(plot):
        strip = QRectF(place.left(), place.top() - plot.row, place.width(), plot.row)
        plot.painter.fillRect(strip, plot.colour(band.colour, 80))
        is_narrow = place.width() < min(plot.ruler.width(band.name) + 4, 4 * plot.row)
        if is_narrow and place.width() >= 0.8 * plot.ruler.line_height:
            _name_upright(plot, place, band.name)
        else:
            plot.text(strip.adjusted(2, 0, -2, 0), band.name, plot.theme.text)


def _name_upright(plot: Plot, band: QRectF, name: str) -> None:
    """Writes a name along a band too narrow for it, ending just under the band's strip."""
    length = min(plot.ruler.width(name) + 8, 0.7 * band.height())
    plot.painter.save()
    plot.painter.translate(band.center().x(), band.top() + length)
    plot.painter.rotate(-90)
    plot.text(QRectF(0, -plot.row / 2, length, plot.row), name, plot.theme.text)
    plot.painter.restore()
    plot.taken.append(QRectF(band.left(), band.top(), band.width(), length))
