"""How the cells and the headings of a table look, and drawing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHeaderView, QWidget

from gui.ruler import Ruler
from gui.theme import Theme, tinted

Index = QModelIndex | QPersistentModelIndex
ROWS = Qt.Orientation.Vertical
COLUMNS = Qt.Orientation.Horizontal


@dataclass(slots=True)
class Look:
    text: str = ""
    is_number: bool = False
    is_result: bool = False
    is_muted: bool = False
    is_bold: bool = False
    is_invalid: bool = False
    # A blank that is still to be filled in, which is an invitation and not a mistake.
    is_awaited: bool = False
    is_formula: bool = False
    # None for a cell without a check box.
    ticked: bool | None = None
    # The action whose colour the check box and the bar take.
    colour: int | None = None
    # Where a bar starts and ends, and where a slider stands, as shares of the room for it.
    bar: tuple[float, float] | None = None
    slider: float | None = None
    # The heights, from 0 to 1, of a small histogram of an uncertain value.
    spread: Sequence[float] = ()


class Heading(NamedTuple):
    text: str
    is_number: bool = False


class GridModel(QAbstractTableModel):
    """Answers in one call per cell what Qt's own painters would ask in seven."""

    def look(self, row: int, column: int) -> Look:
        raise NotImplementedError

    def heading(self, at: int, orientation: Qt.Orientation) -> Heading:
        raise NotImplementedError


PADDING = 5
BOX_WIDTH = 22
SPREAD_WIDTH = 28
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
# Text wraps onto this many lines. Only then does it lose words, from its end.
MOST_LINES = 5
_LONGEST_TEXT = 1000
_DIGITS_BESIDE_A_BAR = 10
_TICK_POINTS = ((3, 7), (6, 10.5), (11, 4))


def _width_beside_text(look: Look) -> int:
    box = 0 if look.ticked is None else BOX_WIDTH
    return 2 * PADDING + box + (SPREAD_WIDTH if look.spread else 0)


class CellPainter:
    """Holds the fonts and colours of one theme, so that none is made while painting."""

    def __init__(self, theme: Theme, font: QFont) -> None:
        self.theme = theme
        self.plain_font = font
        self._bold_font = QFont(font)
        self._bold_font.setBold(True)
        self._plain_metrics = QFontMetrics(font)
        self._bold_metrics = QFontMetrics(self._bold_font)
        self._rulers = {False: Ruler(font), True: Ruler(self._bold_font)}
        self.line_height = self._plain_metrics.height()
        self.digit_width = self._plain_metrics.horizontalAdvance("0")
        self.text_pen = QPen(QColor(theme.text))
        self.muted_pen = QPen(QColor(theme.muted))
        self.line_pen = QPen(QColor(theme.line))
        self._accent = QColor(theme.accent)
        self._result_fill = tinted(theme.window, 150)
        self._selection_fill = tinted(theme.accent, 45)

    def text_width(self, text: str, is_bold: bool = False) -> int:
        metrics = self._bold_metrics if is_bold else self._plain_metrics
        return metrics.horizontalAdvance(text[:_LONGEST_TEXT])

    def width_of(self, look: Look) -> int:
        """The width that shows the whole cell on one line."""
        return self.text_width(look.text, look.is_bold) + _width_beside_text(look) + 2

    def lines_needed(self, look: Look, cell_width: int) -> int:
        if look.is_number:
            return 1
        width = cell_width - _width_beside_text(look)
        return len(self.wrap(look.text, width, MOST_LINES * self.line_height, look.is_bold))

    def wrap(self, text: str, width: int, height: int, is_bold: bool = False) -> list[str]:
        if self.text_width(text, is_bold) <= width and "\n" not in text:
            return [text]
        most_lines = max(1, height // self.line_height)
        return self._rulers[is_bold].wrap(text[:_LONGEST_TEXT], width, most_lines)

    def paint(self, painter: QPainter, rect: QRect, look: Look, is_selected: bool) -> bool:
        """Returns whether all its text fitted. The painter has the plain font, before and after."""
        self._paint_background(painter, rect, look)
        if is_selected:
            painter.fillRect(rect, self._selection_fill)
        inner = rect.adjusted(PADDING, 0, -PADDING, 0)
        if look.ticked is not None:
            self._paint_box(painter, inner, look)
            inner.setLeft(inner.left() + BOX_WIDTH)
        if look.spread:
            self._paint_spread(painter, inner, look.spread)
            inner.setLeft(inner.left() + SPREAD_WIDTH)
        if look.slider is not None:
            self._paint_slider(painter, inner, look.slider)
        if look.bar is not None:
            self._paint_bar(painter, inner, look.bar, look.colour)
        if look.is_formula:
            painter.fillRect(rect.left(), rect.top(), 5, 5, self._accent)
        return self._paint_text(painter, inner, look) if look.text else True

    def paint_focus(self, painter: QPainter, rect: QRect) -> None:
        painter.setPen(QPen(self._accent, 2))
        painter.drawRect(rect.adjusted(1, 1, -1, -1))

    def _paint_background(self, painter: QPainter, rect: QRect, look: Look) -> None:
        if look.is_awaited:
            painter.fillRect(rect, tinted(self.theme.accent, 18))
            painter.setPen(QPen(tinted(self.theme.accent, 150), 1, Qt.PenStyle.DashLine))
            painter.drawRect(rect.adjusted(2, 2, -3, -3))
        elif look.is_invalid:
            painter.fillRect(rect, tinted(self.theme.error, 40))
            painter.setPen(QColor(self.theme.error))
            painter.drawRect(rect.adjusted(0, 0, -1, -1))
            if look.is_number:
                painter.drawText(rect.adjusted(3, 0, 0, 0), LEFT, "!")
        elif look.is_result:
            painter.fillRect(rect, self._result_fill)

    def _paint_text(self, painter: QPainter, inner: QRect, look: Look) -> bool:
        painter.setPen(self.muted_pen if look.is_muted else self.text_pen)
        height = self.line_height if look.is_number else inner.height()
        lines = self.wrap(look.text, inner.width(), height, look.is_bold)
        if look.is_bold:
            painter.setFont(self._bold_font)
        painter.drawText(inner, RIGHT if look.is_number else LEFT, "\n".join(lines))
        if look.is_bold:
            painter.setFont(self.plain_font)
        return not lines or not lines[-1].endswith("…")

    def _paint_box(self, painter: QPainter, inner: QRect, look: Look) -> None:
        box = QRect(inner.left(), inner.center().y() - 6, 14, 14)
        colour = self._accent if look.colour is None else self.theme.colour(look.colour)
        base = QColor(self.theme.base)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(colour if look.ticked else QColor(self.theme.muted))
        painter.setBrush(colour if look.ticked else base)
        painter.drawRoundedRect(box, 2, 2)
        if look.ticked:
            painter.setPen(QPen(base, 2))
            painter.drawPolyline([QPointF(box.left() + x, box.top() + y) for x, y in _TICK_POINTS])
        painter.restore()

    def _paint_spread(self, painter: QPainter, inner: QRect, heights: Sequence[float]) -> None:
        step = (SPREAD_WIDTH - 4) / len(heights)
        floor = inner.bottom() - 4
        fill = tinted(self.theme.accent, 170)
        for at, share in enumerate(heights):
            height = max(1.0, share * (inner.height() - 11))
            painter.fillRect(QRectF(inner.left() + at * step, floor - height, step, height), fill)

    def _paint_slider(self, painter: QPainter, inner: QRect, share: float) -> None:
        middle = inner.center().y()
        painter.fillRect(inner.left(), middle - 1, inner.width(), 3, QColor(self.theme.line))
        handle = inner.left() + round(share * inner.width())
        painter.fillRect(handle - 4, middle - 6, 8, 13, self._accent)

    def _paint_bar(
        self, painter: QPainter, inner: QRect, ends: tuple[float, float], colour: int | None
    ) -> None:
        room = max(0, inner.width() - self.digit_width * _DIGITS_BESIDE_A_BAR)
        start, end = ends
        left = inner.left() + round(room * start)
        width = max(1, round(room * (end - start)))
        painter.fillRect(left, inner.center().y() - 5, width, 11, self.theme.colour(colour))


def in_two_lines(text: str) -> list[str]:
    """The text broken at the space nearest its middle, or whole if it has none."""
    spaces = [at for at, character in enumerate(text[:200]) if character == " "]
    if not spaces:
        return [text]
    middle = min(spaces, key=lambda at: abs(2 * at - len(text)))
    return [text[:middle], text[middle + 1 :]]


class Header(QHeaderView):
    """The stock header checks the whole selection per section, which hangs on a million rows."""

    def __init__(self, orientation: Qt.Orientation, source: GridModel, cells: CellPainter) -> None:
        super().__init__(orientation)
        self._source = source
        self.cells = cells
        self.thickness = 0
        self.setSectionsClickable(True)
        self.setResizeContentsPrecision(0)
        # Qt would widen the narrow column that adds another, and so overflow the table.
        self.setMinimumSectionSize(1)

    def sizeHint(self) -> QSize:
        return QSize(self.thickness, self.thickness)

    def paintSection(self, painter: QPainter, rect: QRect, at: int) -> None:
        cells = self.cells
        _paint_frame(painter, rect, cells)
        inner = rect.adjusted(PADDING, 0, -PADDING, 0)
        heading = self._source.heading(at, self.orientation())
        text = "\n".join(cells.wrap(heading.text, inner.width(), inner.height()))
        painter.drawText(inner, RIGHT if heading.is_number else LEFT, text)


class Corner(QWidget):
    """Where the two headers meet. It says what the rows and the columns are."""

    def __init__(self, table: QWidget, cells: CellPainter) -> None:
        super().__init__(table)
        self.cells = cells
        self.text = ""
        self.hide()

    def lines(self, is_tall: bool) -> list[str]:
        # A double space parts the words for the rows from those for the columns.
        return self.text.split("  ")[::-1] if is_tall else [self.text]

    def paintEvent(self, event: QPaintEvent) -> None:
        rect, cells = self.rect(), self.cells
        lines = self.lines(is_tall=rect.height() > 2 * cells.line_height)
        with QPainter(self) as painter:
            _paint_frame(painter, rect, cells)
            painter.drawText(rect.adjusted(PADDING, 0, 0, 0), LEFT, "\n".join(lines))


def _paint_frame(painter: QPainter, rect: QRect, cells: CellPainter) -> None:
    """Leaves the painter ready for a heading's text."""
    painter.fillRect(rect, QColor(cells.theme.window))
    painter.setPen(cells.line_pen)
    painter.drawLine(rect.bottomLeft(), rect.bottomRight())
    painter.drawLine(rect.topRight(), rect.bottomRight())
    painter.setPen(cells.muted_pen)
    painter.setFont(cells.plain_font)
