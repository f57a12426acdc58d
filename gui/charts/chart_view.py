"""A chart that can be hovered, zoomed, dragged, scrolled, copied and saved."""

import html
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QApplication,
    QFrame,
    QGraphicsItem,
    QToolTip,
    QWidget,
)

from engine.core.findings import Cell, InputError
from engine.core.wording import rounded_for_range
from engine.files import disk
from engine.reporting.chart import Chart
from gui import prompts, theme
from gui.charts import canvas, marks, pictures
from gui.charts.artist import Artist
from gui.charts.axes import Frame
from gui.charts.bars import BarFigure
from gui.charts.canvas import EMPTY, Canvas
from gui.charts.tree import Route, Shown, TreeFigure, apply_choices, unfolded
from gui.ruler import Ruler
from gui.widgets import Item, described, pop_up

_ROWS_AT_FIRST = 30


class FigureView(QAbstractScrollArea):
    """Shows bars or a tree, and scrolls when they need more room than there is."""

    # A value along the bars, and the row.
    bar_clicked = Signal(float, float)
    cell_clicked = Signal(object)

    def __init__(self, parent: QWidget, chart: Chart) -> None:
        super().__init__(parent)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setMouseTracking(True)
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            bar.setSingleStep(24)
        self._clicked_open: dict[Route, bool] = {}
        self._unfolds_all = False
        self.marked: Cell | None = None
        self.show_chart(chart)

    def show_chart(self, chart: Chart) -> None:
        self._chart = chart
        self._lay_out()

    def unfold_all(self) -> None:
        self._unfolds_all, self._clicked_open = True, {}
        self._lay_out()

    def fold_as_at_first(self) -> None:
        self._unfolds_all, self._clicked_open = False, {}
        self._lay_out()

    def _figure_in(self, room: QSizeF) -> BarFigure | TreeFigure:
        root, ruler = self._chart.tree, Ruler(self.font())
        if root is None:
            return BarFigure(self._chart, ruler, room)
        # The room without scroll bars, since folding decides whether they are needed.
        whole_room = QSizeF(self.maximumViewportSize())

        def fits(tree: Shown) -> bool:
            return TreeFigure(tree, ruler, whole_room).fits(whole_room)

        if self._unfolds_all:
            tree = unfolded(root)
        else:
            tree = unfolded(root, _ROWS_AT_FIRST, has_room_for_others=fits)
        apply_choices(tree, self._clicked_open)
        return TreeFigure(tree, ruler, room)

    def _lay_out(self) -> None:
        room = self.viewport().size()
        self.figure = self._figure_in(QSizeF(room))
        beyond = self.figure.size.toSize() - room
        self.horizontalScrollBar().setPageStep(room.width())
        self.verticalScrollBar().setPageStep(room.height())
        self.horizontalScrollBar().setRange(0, beyond.width())
        self.verticalScrollBar().setRange(0, beyond.height())
        self.viewport().update()

    @property
    def _scrolled(self) -> QPointF:
        return QPointF(self.horizontalScrollBar().value(), self.verticalScrollBar().value())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(theme.current().base))
            painter.translate(-self._scrolled)
            exposed = QRectF(event.rect()).translated(self._scrolled)
            artist = Artist(painter, theme.current(), self.font())
            if self.marked and isinstance(self.figure, TreeFigure):
                self.figure.paint_rings(artist, self.marked)
            self.figure.paint(artist, exposed)

    def _foldable_at(self, position: QPointF) -> Shown | None:
        if isinstance(self.figure, TreeFigure):
            return self.figure.foldable_at(position + self._scrolled)
        return None

    def _cell_at(self, position: QPointF) -> Cell | None:
        if isinstance(self.figure, TreeFigure):
            return self.figure.cell_at(position + self._scrolled)
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._foldable_at(event.position()) or self._cell_at(event.position()):
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.viewport().setCursor(Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        point = event.position() + self._scrolled
        if cell := self._cell_at(event.position()):
            # Only after the click has given this view the focus can the cell take it.
            QTimer.singleShot(0, self, lambda: self.cell_clicked.emit(cell))
        if shown := self._foldable_at(event.position()):
            self._toggle(shown)
        elif isinstance(self.figure, BarFigure) and (row := self.figure.row_at(point)) is not None:
            self.bar_clicked.emit(self.figure.frame.value_at(point)[0], float(row))

    def _toggle(self, shown: Shown) -> None:
        """Folds or unfolds a node, and scrolls so that it stays under the pointer if it can."""
        assert isinstance(self.figure, TreeFigure)
        height_in_view = self.figure.centre(shown.route).y() - self._scrolled.y()
        self._clicked_open[shown.route] = shown.is_folded
        self._lay_out()
        height = self.figure.centre(shown.route).y()
        self.verticalScrollBar().setValue(round(height - height_in_view))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Plus, Qt.Key.Key_Equal):
            self.unfold_all()
        elif event.key() in (Qt.Key.Key_Minus, Qt.Key.Key_0):
            self.fold_as_at_first()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        # The menu is the parent's, and is the same for every chart.
        event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            text = self.figure.tooltip_at(QPointF(event.pos()) + self._scrolled)
            markup = html.escape(text).replace("\n", "<br>")
            QToolTip.showText(event.globalPos(), f"<qt>{markup}</qt>" if text else "", self)
            return True
        return super().viewportEvent(event)


_Key = Qt.Key
# Steps to the right and down.
_ARROWS = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}
_ZOOMS = {_Key.Key_Plus: 0.7, _Key.Key_Equal: 0.7, _Key.Key_Minus: 1 / 0.7}
_ZOOMING = "Scroll or press + and − to zoom, 0 to reset. Right-click to copy or save."


class ChartView(Canvas):
    """Plots are drawn on the canvas. For bars or a tree, a `FigureView` lies over it."""

    dragged = Signal(float, float)
    # On bars, the second number is the row.
    clicked = Signal(float, float)
    # On a tree, where what was clicked is typed.
    cell_clicked = Signal(object)

    # Class attributes, since pyqtgraph's constructor already sends events.
    chart = EMPTY
    figure_view: FigureView | None = None
    _what_if: tuple[float, ...] = ()
    _pointer: QPointF | None = None
    _pressed_at: QPointF | None = None

    def __init__(self, is_draggable: bool = False) -> None:
        super().__init__(theme.current())
        self._is_draggable = is_draggable
        moving = "Drag to pan."
        if is_draggable:
            moving = "Drag or use the arrow keys to explore; Shift-drag pans."
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        described(self, "Chart", f"{moving} {_ZOOMING}")
        self.viewport().setToolTip("")
        self.setMinimumHeight(220)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAcceptDrops(False)
        # During a drag only the marker moves, over a kept picture of the rest.
        self._contents.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self.setAccessibleName(chart.title)
        if not (chart.bars or chart.tree):
            if self.figure_view:
                prompts.discard(self.figure_view)
                self.figure_view = None
            self.show_plot(chart)
        elif self.figure_view:
            self.figure_view.show_chart(chart)
        else:
            self.show_plot(EMPTY)
            self.figure_view = FigureView(self, chart)
            self.figure_view.bar_clicked.connect(self.clicked)
            self.figure_view.cell_clicked.connect(self.cell_clicked)
            self.figure_view.setGeometry(self.rect())
            self.figure_view.show()

    def describe(self, sentence: str) -> None:
        """Gives screen readers what the picture says."""
        self.setAccessibleDescription(" ".join(filter(None, [sentence, self.chart.caption])))

    def mark(self, cell: Cell | None) -> None:
        """On a tree, rings the nodes of the step that this cell is in."""
        if self.figure_view and self.chart.tree:
            self.figure_view.marked = cell
            self.figure_view.viewport().update()

    def show_what_if(self, at: tuple[float, ...]) -> None:
        self._what_if = at
        self._overlay.update()

    def read_out(self, point: QPointF) -> list[str]:
        """Returns the lines that hovering at this point shows."""
        return canvas.read_out_at(self.chart, self.frame, point)

    def copy(self) -> None:
        QApplication.clipboard().setImage(pictures.image(self.chart, self.frame))

    def save(self) -> None:
        # A new result may replace the chart while the file is being chosen.
        chart, frame, window = self.chart, self.frame, self.window()
        filters = ["PNG picture (*.png)", "SVG drawing (*.svg)"]
        if path := prompts.choose_to_save(window, "Save the chart", chart.title, filters):
            _write(window, chart, frame, path)

    def _paint_overlay(self, painter: QPainter) -> None:
        plot = self._plot_with(painter)
        if self._what_if:
            self._paint_what_if(painter)
        else:
            super()._paint_overlay(painter)
        is_hovering = self._pressed_at is None
        if self._pointer and is_hovering and (lines := self.read_out(self._pointer)):
            marks.read_out(plot, self._pointer, lines)

    def _paint_what_if(self, painter: QPainter) -> None:
        plot, label = self._plot_with(painter), self._marker_label("what if", self._what_if, 6)
        if now := self.chart.now:
            now_label = self._marker_label(self.chart.now_label, now, 4)
            place = marks.marker_label_place(plot, now, now_label)
            is_covered = place.intersects(marks.marker_label_place(plot, self._what_if, label))
            painter.setOpacity(0.4)
            marks.marker(plot, now, "" if is_covered else now_label, self.theme.text)
            painter.setOpacity(1.0)
        marks.marker(plot, self._what_if, label, self.theme.accent)

    def _drag_to(self, point: QPointF) -> None:
        frame = self.frame
        x, y = frame.value_at(point)
        x = float(f"{x:.3g}") if frame.is_log else rounded_for_range(x, *frame.ends)
        low, high = self.chart.x_range
        self.dragged.emit(min(high, max(low, x)), rounded_for_range(y, *frame.y_range))

    def sizeHint(self) -> QSize:
        return QSize(400, self.minimumHeight())

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self.figure_view:
            self.figure_view.setGeometry(self.rect())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = event.position()
            self.mouseMoveEvent(event)
            if self.frame.rect.top() <= event.position().y() <= self.frame.rect.bottom():
                self.clicked.emit(*self.frame.value_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = point = event.position()
        if self._pressed_at is not None:
            if self._is_draggable and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._drag_to(point)
            else:
                self.pan((self._pressed_at.x() - point.x()) / self.frame.rect.width())
            self._pressed_at = point
        self._overlay.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._pointer = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_view()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self._overlay.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.figure_view or not (self._is_draggable or self.hasFocus()):
            # The wheel scrolls the page until the chart is clicked.
            event.ignore()
            return
        self.zoom(0.8 ** (event.angleDelta().y() / 120), *self.frame.shares_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, frame = _Key(event.key()), self.frame
        marker = self._what_if or self.chart.now
        if self.figure_view:
            self.figure_view.keyPressEvent(event)
        elif key in _ZOOMS:
            self.zoom(_ZOOMS[key])
        elif key == _Key.Key_0:
            self.reset_view()
        elif key in _ARROWS:
            right, down = _ARROWS[key]
            if self._is_draggable and marker:
                x = frame.x(marker[0]) + right * frame.rect.width() / 100
                y = frame.y(marker[-1]) + down * frame.rect.height() / 100
                self._drag_to(QPointF(x, y))
            else:
                self.pan(right / 5)
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> Any:
        # The read-out takes the place of a tooltip over the plot area.
        is_tooltip = event.type() == QEvent.Type.ToolTip
        if is_tooltip and self._pointer and self.frame.rect.contains(self._pointer):
            return True
        return super().viewportEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        is_new_palette = self._is_built and event.type() == QEvent.Type.PaletteChange
        if is_new_palette and self.theme is not theme.current():
            self.set_theme(theme.current())
        if event.type() == QEvent.Type.EnabledChange:
            # A disabled widget never hears that the button was released.
            self._pressed_at = None
        super().changeEvent(event)

    def event(self, event: QEvent) -> Any:
        # A scroll area drops the menu events that come from its children.
        if self.figure_view and isinstance(event, QContextMenuEvent):
            self.contextMenuEvent(event)
            return True
        return super().event(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        items = [
            Item("&Copy the chart", "Copy it as a picture.", self.copy),
            Item("&Save the chart…", "Save it as PNG or SVG.", self.save),
        ]
        if self.figure_view is None:
            items.append(Item("&Reset the zoom", "Show the whole range.", self.reset_view))
        elif self.chart.tree:
            items += [
                Item("&Unfold all", "Show every branch.", self.figure_view.unfold_all),
                Item("&Fold as at first", "Show the best plan.", self.figure_view.fold_as_at_first),
            ]
        pop_up(self, items, event.globalPos())


def _write(window: QWidget, chart: Chart, frame: Frame, path: Path) -> None:
    try:
        disk.write_bytes(path, pictures.file_contents(chart, path, frame))
    except InputError as refusal:
        prompts.explain(window, refusal, lambda: _write(window, chart, frame, path))
