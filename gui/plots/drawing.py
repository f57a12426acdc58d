"""Paints a chart's contents in pixels, so that labels can be measured and kept apart."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetricsF, QImage, QPainter, QPainterPath, QPen

from engine.model.arrays import Floats
from engine.model.chart import Band, Chart, Line
from engine.model.numbers import shortened
from engine.model.wording import number

from ..theme import Theme, tinted
from .frame import Frame

# Each colour has its own dashes, so that a chart reads in greyscale.
_DASHES: Sequence[Sequence[float]] = (
    [],
    [6, 3],
    [1.5, 2],
    [7, 2, 1.5, 2],
    [3, 3],
    [10, 3],
    [7, 2, 1.5, 2, 1.5, 2],
)
_CENTRE = Qt.AlignmentFlag.AlignCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_MOST_SMOOTH_POINTS = 700
_MOST_LEGEND_ENTRIES = 12
_KEY_WIDTH = 28


def legend_entries(chart: Chart) -> list[tuple[str, int | None, Line | None]]:
    entries: list[tuple[str, int | None, Line | None]] = [
        (a.name, a.colour, None) for a in chart.areas
    ]
    entries += [(line.name, line.colour, line) for line in chart.lines if chart.legend]
    return entries[:_MOST_LEGEND_ENTRIES]


def legend_places(
    chart: Chart, metrics: QFontMetricsF, width: float
) -> list[tuple[int, float, float]]:
    """Each entry's row, left edge and width."""
    places, row, x = [], 0, 0.0
    for name, _, _ in legend_entries(chart):
        size = min(width, metrics.horizontalAdvance(name) + _KEY_WIDTH + 16)
        if x and x + size > width:
            row, x = row + 1, 0.0
        places.append((row, x, size))
        x += size
    return places


def end_labelled(chart: Chart) -> list[Line]:
    is_labelled = not chart.legend and len(chart.lines) > 1
    return [line for line in chart.lines if line.name and not line.faint and is_labelled][:14]


class Drawing:
    def __init__(
        self, painter: QPainter, chart: Chart, frame: Frame, theme: Theme, font: QFont
    ) -> None:
        self.painter, self.chart, self.frame, self.theme, self.font = (
            painter,
            chart,
            frame,
            theme,
            font,
        )
        self.metrics = QFontMetricsF(font)
        self.row = self.metrics.height() + 4
        painter.setFont(font)

    def text(
        self, rect: QRectF, text: str, colour: QColor | str, align: Qt.AlignmentFlag = _CENTRE
    ) -> None:
        self.painter.setPen(QColor(colour))
        shown = self.metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
        self.painter.drawText(rect, align, shown if len(shown) > 2 or shown == text else "")

    def tag(self, centre: QPointF, text: str, colour: QColor | str, within: QRectF) -> QRectF:
        """Text on a patch of background, kept inside `within`."""
        width = min(within.width(), self.metrics.horizontalAdvance(text) + 8)
        left = min(max(centre.x() - width / 2, within.left()), within.right() - width)
        top = min(max(centre.y() - self.row / 2, within.top()), within.bottom() - self.row)
        rect = QRectF(left, top, width, self.row)
        self.painter.fillRect(rect, tinted(self.theme.base, 215))
        self.text(rect, text, colour)
        return rect

    def contents(self, outer: QRectF) -> None:
        painter, rect = self.painter, self.frame.rect
        painter.save()
        painter.setClipRect(rect)
        self._heat()
        self._areas()
        for start, end, band in self._bands():
            fill = self.theme.colour(band.colour, 22 if band.colour is not None else 110)
            style = (
                Qt.BrushStyle.SolidPattern
                if band.colour is not None
                else Qt.BrushStyle.BDiagPattern
            )
            painter.fillRect(
                QRectF(start, rect.top(), end - start, rect.height()), QBrush(fill, style)
            )
        ends = self._lines()
        painter.restore()
        for start, end, band in self._bands():
            strip = QRectF(start, rect.top() - self.row, end - start, self.row)
            painter.fillRect(strip, self.theme.colour(band.colour, 80))
            self.text(strip.adjusted(2, 0, -2, 0), band.name, self.theme.text)
        self._marks(outer)
        self._names(ends, outer)
        self._legend(outer)

    def axis_names(self, outer: QRectF) -> None:
        rect, chart = self.frame.rect, self.chart
        x_label = chart.x_label + ", log scale" * self.frame.is_log
        self.text(
            QRectF(rect.left(), outer.bottom() - self.row, rect.width(), self.row),
            x_label,
            self.theme.text,
        )
        self.painter.save()
        self.painter.translate(outer.left(), outer.bottom())
        self.painter.rotate(-90)
        self.text(
            QRectF(0, 0, outer.height(), self.row),
            chart.y_label + ", log scale" * self.frame.is_log_y,
            self.theme.text,
        )
        self.painter.restore()

    def _bands(self) -> list[tuple[float, float, Band]]:
        rect = self.frame.rect
        edges = self.frame.x([(b.start, b.end) for b in self.chart.bands]).clip(
            rect.left(), rect.right()
        )
        return [
            (a, b, band)
            for (a, b), band in zip(edges.tolist(), self.chart.bands, strict=True)
            if b > a
        ]

    def _heat(self) -> None:
        if (heat := self.chart.heat) is None:
            return
        frame = self.frame
        first, last = (int(np.clip(end + 0.5, 0, heat.shape[1] - 1)) for end in frame.x_range)
        shown = heat[::-1, first : last + 1 : 1 + (last - first) // 2000]
        corners = (
            QPointF(frame.x(first - 0.5), frame.y(len(heat) - 0.5)),
            QPointF(frame.x(last + 0.5), frame.y(-0.5)),
        )
        target, ink = QRectF(*corners), self.theme.colour(0)
        width, height = target.width() / shown.shape[1], target.height() / len(shown)
        if shown.size > 3000:
            pixels = np.ascontiguousarray(
                (shown * 150).astype(np.uint32) << 24 | (ink.rgb() & 0xFFFFFF)
            )
            self.painter.drawImage(
                target, QImage(pixels.data, shown.shape[1], len(shown), QImage.Format.Format_ARGB32)
            )
            return
        for (row, column), value in np.ndenumerate(shown):
            cell = QRectF(
                target.left() + column * width, target.top() + row * height, width - 1, height - 1
            )
            self.painter.fillRect(cell, self.theme.colour(0, 8 + round(150 * value)))
            if width > 34 and height > 2.4 * self.row:
                corner = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight
                self.text(
                    cell.adjusted(0, 0, -4, -2),
                    number(round(float(value), 2)),
                    self.theme.text,
                    corner,
                )

    def _areas(self) -> None:
        painter, labels = self.painter, []
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for area in self.chart.areas:
            path = QPainterPath()
            path.setFillRule(Qt.FillRule.WindingFill)
            outlines = [*map(self.frame.outline, area.polygons)]
            for points in outlines:
                path.addPolygon(self.frame.polygon(points))
                path.closeSubpath()
            style = (
                Qt.BrushStyle.SolidPattern
                if area.colour is not None
                else Qt.BrushStyle.BDiagPattern
            )
            painter.setBrush(QBrush(self.theme.colour(area.colour, 85), style))
            painter.setPen(QPen(QColor(self.theme.muted), 1))
            painter.drawPath(path.simplified() if len(area.polygons) > 1 else path)
            spots = sorted(
                map(self._roomiest, outlines), key=lambda spot: -spot.width() * spot.height()
            )
            labels += [(spot, area.name) for spot in (spots if self.chart.y_ticks else spots[:1])]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for spot, name in labels:
            if spot.height() > self.row * 0.6:
                self.text(
                    QRectF(spot.left(), spot.center().y() - self.row / 2, spot.width(), self.row),
                    name,
                    self.theme.text,
                )

    def _roomiest(self, points: Floats) -> QRectF:
        """The widest and tallest cross that fits inside a polygon, as a rectangle."""
        rect = self.frame.rect
        xs, ys = self.frame.x(points[:, 0]), self.frame.y(points[:, 1])

        def span(
            along: Floats, across: Floats, at: float, low: float, high: float
        ) -> tuple[float, float]:
            far_along, far_across = np.roll(along, 1), np.roll(across, 1)
            cut = (across <= at) != (far_across <= at)
            share = (at - across[cut]) / (far_across - across)[cut]
            pairs = (
                np.sort(along[cut] + share * (far_along - along)[cut])
                .clip(low, high)
                .reshape(-1, 2)
            )
            widest = max(pairs.tolist(), key=lambda pair: pair[1] - pair[0], default=(0.0, 0.0))
            return widest[0], widest[1]

        best = QRectF()
        top, bottom = max(ys.min(), rect.top()), min(ys.max(), rect.bottom())
        for share in (0.5,) if self.chart.y_ticks else (0.5, 0.35, 0.65, 0.2, 0.8):
            y = top + share * (bottom - top)
            left, right = span(xs, ys, y, rect.left(), rect.right())
            upper, lower = span(ys, xs, (left + right) / 2, rect.top(), rect.bottom())
            reach = max(0.0, min(y - upper, lower - y))
            if (right - left) * reach * 2 > best.width() * best.height() * 1.05:
                best = QRectF(left + 2, y - reach, right - left - 4, 2 * reach)
        return best

    def _pen(self, line: Line) -> QPen:
        pen = QPen(self.theme.colour(line.colour), 3.2 if line.bold else 1.4)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if (not line.bold or self.chart.heat is not None) and (
            dashes := _DASHES[4 if line.colour is None else line.colour % len(_DASHES)]
        ):
            pen.setDashPattern([length * (0.6 if line.bold else 1) for length in dashes])
        return pen

    def _shown(self, line: Line) -> tuple[Floats, Floats]:
        return self.frame.within_height(*self.frame.visible(line.xs, line.ys))

    def _path(self, xs: Floats, ys: Floats) -> QPainterPath:
        return pg.arrayToQPath(self.frame.x(xs), self.frame.y(ys), connect="finite")  # type: ignore[no-any-return]

    def _lines(self) -> list[tuple[float, Line]]:
        """Gives the height at which each named line ends."""
        painter, frame, ends, exits = self.painter, self.frame, [], []
        named = {id(line) for line in end_labelled(self.chart)}
        if faint := [self._shown(line) for line in self.chart.lines if line.faint][:400]:
            # One thin path without antialiasing is many times quicker than a path for each.
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setPen(QPen(QColor(self.theme.line), 0))
            gap = np.array([np.nan])
            xs, ys = (
                np.concatenate([p for piece in faint for p in (piece[axis], gap)])
                for axis in (0, 1)
            )
            painter.drawPath(self._path(xs, ys))
        for line in self.chart.lines:
            if line.faint:
                continue
            xs, ys = self._shown(line)
            if not (is_finite := np.isfinite(ys)).any():
                continue
            is_smooth = len(xs) < _MOST_SMOOTH_POINTS
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_smooth)
            painter.setPen(
                self._pen(line) if is_smooth else QPen(self.theme.colour(line.colour), 0)
            )
            painter.drawPath(self._path(xs, ys))
            if line.dotted and len(xs) < 100:
                painter.setPen(QPen(self.theme.colour(line.colour), 8, c=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(frame.polygon(np.c_[line.xs, line.ys][np.isin(line.xs, xs)]))
            last = np.flatnonzero(is_finite)[-1]
            if id(line) in named and ys[last] in frame.heights and last < len(ys) - 1:
                exits.append((QPointF(float(frame.x(xs[last])), float(frame.y(ys[last]))), line))
            elif id(line) in named:
                ends.append((float(frame.y(ys[last])), line))
        # A line that runs off the chart is named where it leaves.
        taken: list[QRectF] = []
        for point, line in exits:
            step = self.row * (1 if point.y() < frame.rect.center().y() else -1)
            place = QRectF(0, 0, self.metrics.horizontalAdvance(line.name) + 8, self.row - 1)
            place.moveCenter(point + QPointF(0, step / 2))
            while any(map(place.intersects, taken)) and frame.rect.contains(place.center()):
                place.translate(0, step)
            colour = self.theme.colour(line.colour)
            taken.append(self.tag(place.center(), shortened(line.name, 30), colour, frame.rect))
        return ends

    def _names(self, ends: Sequence[tuple[float, Line]], outer: QRectF) -> None:
        rect, step = self.frame.rect, self.row - 3
        ends = sorted(ends[: int(rect.height() // step)], key=lambda end: end[0])
        heights = [min(max(y, rect.top()), rect.bottom()) for y, _ in ends]
        for at in range(1, len(heights)):
            heights[at] = max(heights[at], heights[at - 1] + step)
        for at in reversed(range(len(heights))):
            heights[at] = min(
                heights[at], rect.bottom() if at == len(heights) - 1 else heights[at + 1] - step
            )
        for height, (y, line) in zip(heights, ends, strict=True):
            colour = self.theme.colour(line.colour)
            self.painter.setPen(QPen(colour, 1))
            self.painter.drawLine(
                QLineF(
                    rect.right(), min(max(y, rect.top()), rect.bottom()), rect.right() + 7, height
                )
            )
            place = QRectF(
                rect.right() + 9, height - self.row / 2, outer.right() - rect.right() - 9, self.row
            )
            self.text(place, line.name, colour, _LEFT)

    def _marks(self, outer: QRectF) -> None:
        painter, rect, theme = self.painter, self.frame.rect, self.theme
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        top, taken = rect.top() - self.row * bool(self.chart.bands), -np.inf
        for mark in self.chart.marks:
            x = float(self.frame.x(mark.x))
            if not rect.left() - 1 <= x <= rect.right() + 1:
                continue
            if mark.y is not None:
                point, colour = (
                    QPointF(x, float(self.frame.y(mark.y))),
                    theme.error if mark.is_fault else theme.text,
                )
                painter.setPen(QPen(QColor(colour), 2))
                painter.drawEllipse(point, *(9, 9) if mark.is_fault else (4, 4))
                is_low = point.y() > rect.bottom() - 2.5 * self.row and bool(self.chart.areas)
                self.tag(
                    point + QPointF(0, (1 if is_low else -1) * (self.row + 2)),
                    mark.label,
                    colour,
                    outer,
                )
                continue
            painter.setPen(QPen(QColor(theme.muted), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(x, top, x, rect.bottom()))
            width = self.metrics.horizontalAdvance(mark.label) + 8
            # A label may slide along to make room, but not so far that it leaves its rule.
            left = min(max(x - width / 2, taken), outer.right() - width)
            if taken <= left <= x + 6:
                self.text(QRectF(left, top - self.row, width, self.row), mark.label, theme.text)
                taken = left + width

    def _legend(self, outer: QRectF) -> None:
        painter, left = self.painter, outer.left() + self.row
        places = legend_places(self.chart, self.metrics, outer.right() - left)
        for (name, colour, line), (row, x, size) in zip(
            legend_entries(self.chart), places, strict=True
        ):
            key = QRectF(left + x, outer.top() + row * self.row, _KEY_WIDTH - 6, self.row)
            if line:
                painter.setPen(self._pen(line))
                painter.drawLine(
                    QLineF(key.left(), key.center().y(), key.right(), key.center().y())
                )
            else:
                painter.fillRect(key.adjusted(4, 4, 0, -4), self.theme.colour(colour, 130))
            self.text(
                key.adjusted(_KEY_WIDTH, 0, size - _KEY_WIDTH, 0), name, self.theme.text, _LEFT
            )

    def marker(self, at: Sequence[float], label: str, is_moved: bool) -> None:
        painter, rect = self.painter, self.frame.rect
        x = float(self.frame.x(at[0]))
        y = float(self.frame.y(at[1])) if len(at) > 1 else rect.bottom()
        if not rect.adjusted(-1, -1, 1, 1).contains(QPointF(x, y)):
            return
        colour = QColor(self.theme.accent if is_moved else self.theme.text)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, 1.6))
        if len(at) == 1:
            painter.drawLine(QLineF(x, rect.top(), x, y))
        self.tag(
            QPointF(x, y - self.row - 1 if y > rect.top() + 2 * self.row else y + self.row),
            label,
            colour,
            rect,
        )
        painter.setPen(QPen(QColor(self.theme.base), 1.5))
        painter.setBrush(colour)
        painter.drawEllipse(QPointF(x, y), 6, 6)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def read_out(self, point: QPointF, lines: Sequence[str]) -> None:
        rect = self.frame.rect
        width = min(rect.width(), max(map(self.metrics.horizontalAdvance, lines)) + 14)
        height = len(lines) * (self.row - 3) + 8
        left = (
            point.x() + 14
            if point.x() + 14 + width < rect.right()
            else max(rect.left(), point.x() - 14 - width)
        )
        box = QRectF(left, min(point.y() + 10, rect.bottom() - height), width, height)
        self.painter.fillRect(box, tinted(self.theme.base, 240))
        self.painter.setPen(QColor(self.theme.line))
        self.painter.drawRect(box)
        for at, text in enumerate(lines):
            place = QRectF(left + 6, box.top() + 3 + at * (self.row - 3), width - 8, self.row - 2)
            self.text(place, text, self.theme.muted if not at else self.theme.text, _LEFT)
