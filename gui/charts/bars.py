"""Horizontal bars: a name, a bar in parts, and a label on each row."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QPen

from engine.core.wording import number, share
from engine.reporting.chart import Band, Bar, Category, Chart, Colour
from gui.charts import axes, marks
from gui.charts.artist import (
    LEFT,
    RIGHT,
    Artist,
    Entry,
    Legend,
    filled,
    hatch,
    regular_polygon,
    whisker,
)
from gui.charts.axes import Frame
from gui.ruler import Ruler
from gui.theme import tinted

_MARGIN, _GAP = 8, 10
_TALLEST_ROW, _THICKEST_BAR = 96, 44
# As shares of the whole width.
_WIDEST_NAMES, _WIDEST_LABELS = 0.32, 0.22


class BarFigure:
    """A row is as high as the longest name or label needs, so none is cut."""

    def __init__(self, chart: Chart, ruler: Ruler, room: QSizeF) -> None:
        self._chart, self._ruler, self._bold = chart, ruler, ruler.bold()
        bars, width = chart.bars, room.width()
        self._names_width = self._column_width(_name, _WIDEST_NAMES * width)
        self._labels_width = self._column_width(lambda bar: bar.label, _WIDEST_LABELS * width)
        before = self._column_width(lambda bar: bar.end_labels[0], width)
        after = self._column_width(lambda bar: bar.end_labels[1], width)
        self._ends_width = before, after
        self._legend = Legend(_legend_entries(chart), ruler, width - 2 * _MARGIN)

        above = _MARGIN + self._legend.height
        if any(mark.label for mark in chart.marks):
            above += ruler.row
        below = _MARGIN + 2 * ruler.row if chart.x_label else _MARGIN
        least_row = max(map(self._lines_needed, bars)) * ruler.line_height + 9
        # The height at which nothing is cramped, for a picture that may choose its own.
        self.natural_height = above + below + len(bars) * (least_row + 5)
        even_share = (room.height() - above - below) / len(bars)
        self._row_height = max(least_row, min(_TALLEST_ROW, even_share))
        rows_height = len(bars) * self._row_height
        self.size = QSizeF(width, max(room.height(), above + rows_height + below))

        left = _MARGIN + self._names_width + _GAP + before
        right = width - _MARGIN - after - max(self._labels_width + _GAP, self._tick_width() / 2)
        if any(any(bar.end_labels) for bar in bars):
            left, right = left + _GAP, right - _GAP
        area = QRectF(left, above, max(1.0, right - left), rows_height)
        self.frame = Frame(area, chart.x_range, (len(bars) - 0.5, -0.5), is_log=False)

    def _ruler_for(self, bar: Bar) -> Ruler:
        return self._bold if bar.is_best else self._ruler

    def _column_width(self, text_of: Callable[[Bar], str], most: float) -> float:
        return min(most, max(self._ruler_for(bar).width(text_of(bar)) for bar in self._chart.bars))

    def _lines_needed(self, bar: Bar) -> int:
        name = self._ruler_for(bar).wrap(_name(bar), self._names_width)
        label = self._ruler_for(bar).wrap(bar.label, self._labels_width)
        return max(1, len(name), len(label))

    def _tick_width(self) -> float:
        if not self._chart.x_label:
            return 0.0
        values = axes.linear_ticks(*self._chart.x_range, 10)
        return max(self._ruler.width(axes.tick_text(x, self._chart.percent_x)) for x in values)

    def row_at(self, point: QPointF) -> int | None:
        index = math.floor((point.y() - self.frame.rect.top()) / self._row_height)
        return index if 0 <= index < len(self._chart.bars) else None

    def tooltip_at(self, point: QPointF) -> str:
        if (index := self.row_at(point)) is None:
            return ""
        bar, write = self._chart.bars[index], share if self._chart.percent_x else number
        lines = [f"{bar.name}: {bar.label}" if bar.label else bar.name]
        if bar.interval:
            lines.append(f"From {write(bar.interval[0])} to {write(bar.interval[1])}")
        for part in bar.parts:
            if part.name and self._x(part.start) <= point.x() <= self._x(part.end):
                is_amount = isinstance(part.colour, Category)
                amount = part.end - part.start if part.start >= 0 else part.start - part.end
                lines.append(f"{part.name}: {write(amount)}" if is_amount else part.name)
        return "\n".join(lines)

    def _x(self, value: float) -> float:
        rect = self.frame.rect
        return min(rect.right(), max(rect.left(), float(self.frame.x(value))))

    def _row(self, index: int) -> QRectF:
        top = self.frame.rect.top() + index * self._row_height
        return QRectF(_MARGIN, top, self.size.width() - 2 * _MARGIN, self._row_height)

    def paint(self, artist: Artist, exposed: QRectF) -> None:
        self._legend.paint(artist, _MARGIN, _MARGIN)
        artist.smooth()
        rows = [(self._row(index), bar) for index, bar in enumerate(self._chart.bars)]
        rows = [(row, bar) for row, bar in rows if row.intersects(exposed)]
        for row, bar in rows:
            if bar.is_best:
                artist.painter.fillRect(row.adjusted(-4, 1, 4, -1), tinted(artist.theme.accent, 20))
        if self._chart.x_label:
            self._paint_axis(artist)
        for row, bar in rows:
            self._paint_bar(artist, row, bar)
        self._paint_rules(artist)
        for row, bar in rows:
            self._paint_texts(artist, row, bar)

    def _paint_axis(self, artist: Artist) -> None:
        rect, chart, theme = self.frame.rect, self._chart, artist.theme
        width = self._tick_width() + 24
        for value in axes.linear_ticks(*chart.x_range, max(1.0, rect.width() / max(width, 60))):
            x = self._x(value)
            artist.painter.setPen(QColor(theme.muted) if value == 0 else tinted(theme.line, 130))
            artist.painter.drawLine(QLineF(x, rect.top(), x, rect.bottom() + 3))
            place = QRectF(x - width / 2, rect.bottom() + 3, width, artist.row)
            artist.text(place, axes.tick_text(value, chart.percent_x), theme.muted)
        centre = QPointF(rect.center().x(), rect.bottom() + 2 + 1.5 * artist.row)
        place = artist.tag_place(centre, chart.x_label, QRectF(QPointF(), self.size))
        artist.text(place, chart.x_label, theme.text)

    def _paint_rules(self, artist: Artist) -> None:
        rect = self.frame.rect
        rules = [(self._x(mark.x), mark) for mark in self._chart.marks]
        for x, mark in rules:
            artist.painter.setPen(marks.rule_pen(artist, mark))
            artist.painter.drawLine(QLineF(x, rect.top(), x, rect.bottom()))
        strip = QRectF(0, rect.top() - artist.row, self.size.width(), artist.row)
        marks.label_rules(artist, rules, strip)

    def _paint_bar(self, artist: Artist, row: QRectF, bar: Bar) -> None:
        thickness = min(_THICKEST_BAR, max(0.6 * row.height(), artist.ruler.line_height + 1))
        middle, theme = row.center().y(), artist.theme
        for part in bar.parts:
            left, right = self._x(part.start), self._x(part.end)
            if part.end > part.start:
                place = QRectF(left, middle - thickness / 2, max(1.0, right - left), thickness)
                self._paint_part(artist, place, part, bar)
        if bar.interval:
            low, high = map(self._x, bar.interval)
            whisker(artist, QLineF(low, middle, high, middle), theme.text)
        if bar.marker is not None:
            diamond = regular_polygon(QPointF(self._x(bar.marker), middle), 6.5, 4)
            filled(artist, diamond, theme.text, QPen(QColor(theme.base), 1.2))

    def _paint_part(self, artist: Artist, place: QRectF, part: Band, bar: Bar) -> None:
        if not part.name:
            artist.painter.fillRect(place, artist.colour(part.colour, 150 if bar.interval else 215))
            return
        _fill_named(part.colour, artist, place)
        if bar.interval:
            return
        # The name goes on the longer side of whatever marker or rule crosses the part.
        room = place.adjusted(3, 0, -3, 0)
        crossings = [mark.x for mark in self._chart.marks]
        for x in map(self._x, crossings if bar.marker is None else [*crossings, bar.marker]):
            if room.left() - 8 < x < room.center().x():
                room.setLeft(x + 8)
            elif room.center().x() <= x < room.right() + 8:
                room.setRight(x - 8)
        if artist.ruler.width(part.name) + 8 <= room.width():
            artist.tag(
                artist.tag_place(room.center(), part.name, room), part.name, artist.theme.text
            )

    def _paint_texts(self, artist: Artist, row: QRectF, bar: Bar) -> None:
        theme = artist.theme

        def write(left: float, width: float, text: str, is_name: bool) -> None:
            lines = self._ruler_for(bar).wrap(text, width)
            place = QRectF(left, row.top(), width, row.height())
            artist.lines(place, lines, theme.text, RIGHT if is_name else LEFT, bar.is_best)

        write(row.left(), self._names_width, _name(bar), is_name=True)
        write(row.right() - self._labels_width, self._labels_width, bar.label, is_name=False)
        ends = [end for part in bar.parts for end in (part.start, part.end)] or bar.interval
        if ends and any(bar.end_labels):
            before, after = self._ends_width
            place = QRectF(self._x(min(ends)) - 6 - before, row.top(), before, row.height())
            artist.text(place, bar.end_labels[0], theme.muted, RIGHT)
            place = QRectF(self._x(max(ends)) + 6, row.top(), after, row.height())
            artist.text(place, bar.end_labels[1], theme.muted, LEFT)


def _name(bar: Bar) -> str:
    return f"✓ {bar.name}" if bar.is_best else bar.name


def _fill_named(colour: Colour, artist: Artist, place: QRectF) -> None:
    artist.painter.fillRect(place, QColor(artist.theme.base))
    is_pale = isinstance(colour, Category)
    artist.painter.fillRect(place, artist.colour(colour, 235 if is_pale else 170))
    hatch(artist, place, colour, tinted(artist.theme.base, 130))
    if place.width() > 3:
        artist.painter.setPen(QPen(QColor(artist.theme.base), 1))
        artist.painter.drawRect(place)


def _legend_entries(chart: Chart) -> list[Entry]:
    def key(colour: Colour, artist: Artist, place: QRectF) -> None:
        _fill_named(colour, artist, place.adjusted(0, 2, 0, -2))

    colours = {part.name: part.colour for bar in chart.bars for part in bar.parts if part.name}
    return [Entry(name, partial(key, colour)) for name, colour in colours.items()]
