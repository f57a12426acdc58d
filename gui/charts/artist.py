"""What every chart is drawn with: a themed painter, symbols for greyscale, and a legend."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
)

from engine.reporting.chart import Category, Colour
from gui.ruler import Ruler
from gui.theme import Theme, tinted

CENTRE = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

# After Paul Tol's light scheme: paler than the actions' colours, so as not to be taken for them.
_CATEGORIES = (
    "#77aadd", "#eecc66", "#44bb99", "#ee8866", "#bbaadd",
    "#bbcc33", "#ffaabb", "#99ddff", "#ccaa88", "#aaaaaa",
)  # fmt: skip


class Artist:
    """A painter with the theme's colours, whose text never overflows."""

    # The names in the picture. None is shortened so far that it could be taken for another.
    names: Collection[str] = ()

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
        if shown := ruler.shorten(text, rect.width(), self.names):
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

    def tag(self, rect: QRectF, text: str, colour: QColor | str) -> None:
        """Draws text on a patch of background, so that it can be read over lines."""
        self.painter.fillRect(rect.adjusted(1, 2, -1, -2), tinted(self.theme.base, 215))
        self.text(rect, text, colour)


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


_MOST_ENTRIES, _MOST_LINES_OF_ENTRIES = 14, 8
_KEY_WIDTH = 28
_SPACING = 14


@dataclass(frozen=True)
class Entry:
    name: str
    # Paints the sample of a line, fill or point inside a rectangle.
    paint_key: Callable[[Artist, QRectF], None]


class Legend:
    """Stands above a chart. Each name is written whole, and those without room are counted."""

    def __init__(self, entries: Sequence[Entry], ruler: Ruler, width: float) -> None:
        self._ruler, self._width = ruler, width
        self._placed: list[tuple[Entry, QRectF, list[str]]] = []
        self.height = 0.0
        for count, entry in enumerate(entries):
            further = len(entries) - count
            is_full = count + 1 >= _MOST_ENTRIES or self.height > _MOST_LINES_OF_ENTRIES * ruler.row
            if is_full and further > 1:
                self._place(Entry(f"and {further:,} more", lambda *_: None))
                break
            self._place(entry)

    def _place(self, entry: Entry) -> None:
        ruler = self._ruler
        width = min(self._width, _KEY_WIDTH + ruler.width(entry.name) + _SPACING)
        lines = ruler.wrap(entry.name, width - _KEY_WIDTH - _SPACING)
        corner = self._placed[-1][1].topRight() if self._placed else QPointF()
        if corner.x() + width > self._width:
            corner = QPointF(0, self.height)
        place = QRectF(corner.x(), corner.y(), width, max(1, len(lines)) * ruler.line_height + 4)
        self._placed.append((entry, place, lines))
        self.height = place.bottom()

    def paint(self, artist: Artist, left: float, top: float) -> None:
        artist.smooth()
        for entry, place, lines in self._placed:
            place = place.translated(left, top)
            entry.paint_key(artist, QRectF(place.left(), place.top(), _KEY_WIDTH - 6, artist.row))
            artist.lines(place.adjusted(_KEY_WIDTH, 0, 0, 0), lines, artist.theme.text, LEFT)
