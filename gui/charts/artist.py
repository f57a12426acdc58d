"""What every chart is drawn with: a themed painter, symbols for greyscale, and a legend."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
    QTextLayout,
    QTextOption,
)

from engine.reporting.chart import Category, Colour
from engine.reporting.formats import in_reading_order
from gui.theme import Theme, tinted

# A painter with the theme's colours, and text that is measured so that it never overflows.

CENTRE = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

# After Paul Tol's light scheme: paler than the actions' colours, so as not to be taken for them.
_CATEGORIES = (
    "#77aadd", "#eecc66", "#44bb99", "#ee8866", "#bbaadd",
    "#bbcc33", "#ffaabb", "#99ddff", "#ccaa88", "#aaaaaa",
)  # fmt: skip
_SHORTEST_CUT_IN_THE_MIDDLE = 12
# One of these in a name would make a whole SVG file unreadable.
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Ruler:
    """Measures text in one font."""

    def __init__(self, font: QFont) -> None:
        self.font = font
        self._metrics = QFontMetricsF(font)
        self.line_height = self._metrics.height()
        # The height of a line of text with room around it.
        self.row = self.line_height + 4

    def bold(self) -> "Ruler":
        font = QFont(self.font)
        font.setBold(True)
        return Ruler(font)

    def width(self, text: str) -> float:
        return self._metrics.horizontalAdvance(one_line(text)) + 1 if text else 0.0

    def fitted(self, text: str, width: float) -> str:
        """Returns the text, with an ellipsis if it is too wide, or "" if too little is left."""
        text = one_line(text)
        if self._metrics.horizontalAdvance(text) <= width:
            return text
        # Long names tend to differ at one end or the other.
        shown = self._metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, width)
        if len(shown) < _SHORTEST_CUT_IN_THE_MIDDLE:
            shown = self._metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
        return shown if len(shown) > 2 else ""

    def wrapped(self, text: str, width: float, most_lines: int) -> list[str]:
        """Returns the text as lines no wider than `width`. The last is cut if it must be."""
        text = one_line(text)
        if most_lines <= 1 or self._metrics.horizontalAdvance(text) <= width:
            return [self.fitted(text, width)] if text else []
        layout, option = QTextLayout(text, self.font), QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        layout.beginLayout()
        starts: list[int] = []
        while len(starts) < most_lines and (line := layout.createLine()).isValid():
            line.setLineWidth(width - 1)
            starts.append(line.textStart())
        layout.endLayout()
        # Qt counts in units of two bytes, of which an emoji has two.
        encoded = text.encode("utf-16-le", "replace")
        edges = [*(2 * start for start in starts), len(encoded)]
        lines = [encoded[start:end].decode("utf-16-le") for start, end in pairwise(edges)]
        return [self.fitted(line, width) for line in lines]


def one_line(text: str) -> str:
    return in_reading_order(" ".join(_NOT_IN_XML.sub(" ", text).split()))


class Artist:
    def __init__(self, painter: QPainter, theme: Theme, font: QFont) -> None:
        self.painter, self.theme = painter, theme
        self.ruler = Ruler(font)
        self.bold_ruler = self.ruler.bold()
        self.row = self.ruler.row

    def colour(self, colour: Colour, alpha: int = 255) -> QColor:
        if isinstance(colour, Category):
            return tinted(_CATEGORIES[colour.index % len(_CATEGORIES)], alpha)
        return self.theme.colour(colour, alpha)

    def ink(self, colour: Colour) -> QColor:
        """Returns the colour for lines and text, which must stand out more than a fill."""
        is_on_light = QColor(self.theme.base).lightness() > 128
        if isinstance(colour, Category) and is_on_light:
            return self.colour(colour).darker(150)
        return self.colour(colour)

    def smooth(self, is_smooth: bool = True) -> None:
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_smooth)

    def text(
        self,
        rect: QRectF,
        text: str,
        colour: QColor | str,
        align: Qt.AlignmentFlag = CENTRE,
        bold: bool = False,
    ) -> None:
        ruler = self.bold_ruler if bold else self.ruler
        if shown := ruler.fitted(text, rect.width()):
            self.painter.setFont(ruler.font)
            self.painter.setPen(QColor(colour))
            self.painter.drawText(rect, align | Qt.TextFlag.TextDontClip, shown)

    def lines(
        self,
        rect: QRectF,
        lines: Sequence[str],
        colour: QColor | str,
        align: Qt.AlignmentFlag = CENTRE,
        bold: bool = False,
    ) -> None:
        """Draws lines of text one under another, in the middle of the rectangle's height."""
        height = self.ruler.line_height
        top = rect.center().y() - height * len(lines) / 2
        for index, line in enumerate(lines):
            place = QRectF(rect.left(), top + index * height, rect.width(), height)
            self.text(place, line, colour, align, bold)

    def tag_place(self, centre: QPointF, text: str, within: QRectF) -> QRectF:
        """Returns where `tag` puts a text: around `centre`, but kept inside `within`."""
        width = min(within.width(), self.ruler.width(text) + 8)
        left = min(max(centre.x() - width / 2, within.left()), within.right() - width)
        top = min(max(centre.y() - self.row / 2, within.top()), within.bottom() - self.row)
        return QRectF(left, top, width, self.row)

    def tag(self, rect: QRectF, text: str, colour: QColor | str, bold: bool = False) -> None:
        """Draws text on a patch of background, so that it can be read over lines."""
        self.painter.fillRect(rect.adjusted(1, 2, -1, -2), tinted(self.theme.base, 215))
        self.text(rect, text, colour, bold=bold)


# What tells colours apart in greyscale: each has its own dashes, shape and hatching.

_DASHES: Sequence[Sequence[float]] = (
    [],
    [6, 3],
    [1.5, 2],
    [7, 2, 1.5, 2],
    [3, 3],
    [10, 3],
    [7, 2, 1.5, 2, 1.5, 2],
)
_NEUTRAL_DASHES = [3.0, 3.0]
# Corners and rotation in degrees: circle, square, triangle, diamond, and so on.
_SHAPES = ((24, 0), (4, 45), (3, 0), (4, 0), (3, 180), (5, 0), (3, 90), (6, 0))
# The slopes of the hatching's lines, and their spacing.
_HATCHES = (((), 0), ((1,), 7), ((-1,), 7), ((1, -1), 10), ((1,), 14), ((-1,), 14), ((1,), 4))


def _index(colour: Colour) -> int:
    return colour.index if isinstance(colour, Category) else colour or 0


def dashes(colour: Colour) -> Sequence[float]:
    return _NEUTRAL_DASHES if colour is None else _DASHES[_index(colour) % len(_DASHES)]


def shape(colour: Colour, centre: QPointF, radius: float) -> QPolygonF:
    corners, rotation = _SHAPES[_index(colour) % len(_SHAPES)]
    return regular_polygon(centre, radius * 1.25 if corners < 5 else radius, corners, rotation)


def regular_polygon(centre: QPointF, radius: float, corners: int, rotation: float = 0) -> QPolygonF:
    """Returns a polygon with a corner straight up, before it is turned clockwise in degrees."""
    angles = [math.radians(rotation + 360 * corner / corners) for corner in range(corners)]
    return QPolygonF([centre + QPointF(math.sin(a), -math.cos(a)) * radius for a in angles])


def hatch(artist: Artist, rect: QRectF, colour: Colour, ink: QColor) -> None:
    """Draws the colour's hatching. It is made of lines, since Qt exports a pattern as pixels."""
    slopes, spacing = _HATCHES[1 if colour is None else _index(colour) % len(_HATCHES)]
    path, height = QPainterPath(), rect.height()
    for slope in slopes:
        low, high = (rect.bottom(), rect.top()) if slope > 0 else (rect.top(), rect.bottom())
        for offset in range(-int(height), int(rect.width()), spacing):
            # The part of a diagonal that lies between the left and right edges.
            first, last = max(0.0, -offset), min(height, rect.width() - offset)
            if last > first:
                path.moveTo(rect.left() + offset + first, low + (high - low) * first / height)
                path.lineTo(rect.left() + offset + last, low + (high - low) * last / height)
    if not path.isEmpty():
        artist.painter.strokePath(path, QPen(ink, 1, c=Qt.PenCapStyle.FlatCap))


def whisker(artist: Artist, line: QLineF, colour: QColor | str) -> None:
    """Draws an interval: a level or upright line with a cap at each end."""
    cap = QPointF(0, 4) if line.dy() == 0 else QPointF(4, 0)
    artist.painter.setPen(QPen(QColor(colour), 1.4))
    artist.painter.drawLines([line, *(QLineF(e - cap, e + cap) for e in (line.p1(), line.p2()))])


def filled(artist: Artist, outline: QPolygonF, fill: QColor | str, edge: QPen) -> None:
    artist.painter.setPen(edge)
    artist.painter.setBrush(QColor(fill))
    artist.painter.drawPolygon(outline)
    artist.painter.setBrush(Qt.BrushStyle.NoBrush)


# A legend above a chart, in as many rows as it needs.

_MOST_ENTRIES, _MOST_ON_OWN_LINES = 14, 5
_KEY_WIDTH = 28
_SPACING = 14


@dataclass(frozen=True)
class Entry:
    name: str
    # Paints the sample of a line, fill or point inside a rectangle.
    paint_key: Callable[[Artist, QRectF], None]


class Legend:
    def __init__(self, entries: Sequence[Entry], ruler: Ruler, width: float) -> None:
        self._entries = list(entries)
        if len(entries) > _MOST_ENTRIES:
            further = len(entries) - _MOST_ENTRIES + 1
            self._entries[_MOST_ENTRIES - 1 :] = [Entry(f"and {further:,} more", lambda *_: None)]
        self._places: list[QRectF] = []
        widest = width if len(entries) <= _MOST_ON_OWN_LINES else width / 2
        x = y = 0.0
        for entry in self._entries:
            size = min(widest, _KEY_WIDTH + ruler.width(entry.name) + _SPACING)
            if x + size > width:
                x, y = 0.0, y + ruler.row
            self._places.append(QRectF(x, y, size, ruler.row))
            x += size
        self.height = self._places[-1].bottom() if self._places else 0.0

    def paint(self, artist: Artist, left: float, top: float) -> None:
        artist.smooth()
        for entry, place in zip(self._entries, self._places, strict=True):
            place = place.translated(left, top)
            entry.paint_key(artist, QRectF(place.left(), place.top(), _KEY_WIDTH - 6, artist.row))
            name = place.adjusted(_KEY_WIDTH, 0, -_SPACING / 2, 0)
            artist.text(name, entry.name, artist.theme.text, LEFT)
