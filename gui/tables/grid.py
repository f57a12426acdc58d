"""A table that paints itself in one pass, its columns' widths, and a page of such tables."""

import heapq
from collections.abc import Collection, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHeaderView,
    QLayout,
    QScrollArea,
    QTableView,
    QWidget,
)

from gui import theme
from gui.tables.cell_painter import (
    COLUMNS,
    MOST_LINES,
    PADDING,
    ROWS,
    CellPainter,
    Corner,
    GridModel,
    Header,
    Index,
    Look,
    in_two_lines,
)


class ColumnNeeds(NamedTuple):
    """Widths in pixels, from the most comfortable to the least that is still legible."""

    with_one_line_heading: int
    with_two_line_heading: int
    # With long names on several lines. Numbers stay on one.
    least: int
    grows: bool = True


def share_width(needs: Sequence[ColumnNeeds], room: int) -> list[int]:
    """Returns widths that fill `room`, and exceed it only if wrapping is not enough."""
    grows = [need.grows for need in needs]
    one_line = [need.with_one_line_heading for need in needs]
    two_lines = [need.with_two_line_heading for need in needs]
    least = [need.least for need in needs]
    for widths in (one_line, two_lines):
        if sum(widths) <= room:
            return _widened(widths, grows, room)
    return _narrowed(two_lines, least, room) if sum(least) <= room else two_lines


def _widened(widths: Sequence[int], grows: Sequence[bool], room: int) -> list[int]:
    """The narrowest columns grow first, so that as many as possible come out equal."""
    result = list(widths)
    growing = sorted((at for at in range(len(widths)) if grows[at]), key=widths.__getitem__)
    shared = room - sum(widths) + sum(widths[at] for at in growing)
    while growing and widths[growing[-1]] * len(growing) > shared:
        shared -= widths[growing.pop()]
    for place, at in enumerate(growing):
        result[at] = (shared + place) // len(growing)
    return result


def _narrowed(widths: Sequence[int], least: Sequence[int], room: int) -> list[int]:
    """Each column gives up the same share of what it can spare."""
    kept_share = (room - sum(least)) / (sum(widths) - sum(least))
    return [low + int((width - low) * kept_share) for width, low in zip(widths, least, strict=True)]


# Widths are taken from this corner of a large table.
_MEASURED_ROWS = 24
_MEASURED_COLUMNS = 40
_MEASURED_CELLS = 300
_MANY_COLUMNS = 6
# In digits.
_WIDEST_HEADING = 30
_WIDEST_ROW_NAME = 20
_NARROWEST_NAME = 14
_WIDEST_WRAPPED = 46
_UNMEASURED_COLUMN = 10


class Grid(QTableView):
    """Its columns follow their contents, and its rows grow where a name must wrap."""

    # Its rows, its headings or its columns need another amount of room than before.
    size_needs_changed = Signal()
    # The keyboard has moved to a cell, which may be out of sight.
    current_cell_sought = Signal()

    def __init__(self, source: GridModel) -> None:
        super().__init__()
        self.source = source
        self.shows_selection = False
        # The table is as high as its rows, up to this many. With 0, its height is set from outside.
        self.most_rows = 12
        self.cells = CellPainter(theme.current(), self.font())
        self.row_height = self.cells.line_height + 8
        self._needs: list[ColumnNeeds] = []
        self._size_needs = (0, 0)
        self._has_tall_corner = False
        self._cut_cells: set[tuple[int, int]] = set()
        # By column, the texts that may have to wrap.
        self._texts: dict[int, list[Look]] = {}
        self._row_names: Sequence[str] = ()
        self._painted: dict[tuple[int, int], Look] = {}
        self.top = Header(COLUMNS, source, self.cells)
        self.side = Header(ROWS, source, self.cells)
        self.top.thickness = self.row_height
        self.setHorizontalHeader(self.top)
        self.setVerticalHeader(self.side)
        self.side.setDefaultSectionSize(self.row_height)
        self.side.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setCornerButtonEnabled(False)
        self._corner = Corner(self, self.cells)
        source.setParent(self)
        self.setModel(source)

    def show_row_names(self, corner: str, names: Sequence[str] | None) -> None:
        """Without names, the table has no headings down its side."""
        self.side.setVisible(names is not None)
        self._corner.setVisible(names is not None)
        self._corner.text = corner
        self._row_names = heapq.nlargest(_MEASURED_ROWS, names or (), key=len)
        if names is not None:
            whole = max(map(self.cells.text_width, self._row_names), default=0)
            width = min(whole, self._width_to_wrap(whole, _WIDEST_ROW_NAME))
            # Beside many columns, the corner's words go on two lines.
            self._has_tall_corner = bool(corner) and self.source.columnCount() > _MANY_COLUMNS
            corner_width = max(
                map(self.cells.text_width, self._corner.lines(self._has_tall_corner))
            )
            self.side.thickness = max(width, corner_width) + 2 * PADDING + 2
        self.updateGeometries()
        self._fit_columns()
        self.side.viewport().update()
        self._corner.update()

    def selected_block(self) -> tuple[range, range]:
        """The selected rows and columns, or else those of the current cell."""
        # Read from the ranges, since listing a million selected cells takes seconds.
        parts = list(self.selectionModel().selection())  # type: ignore[call-overload]
        if not parts:
            row = max(0, self.currentIndex().row())
            column = max(0, self.currentIndex().column())
            return range(row, row + 1), range(column, column + 1)
        rows = range(min(p.top() for p in parts), max(p.bottom() for p in parts) + 1)
        columns = range(min(p.left() for p in parts), max(p.right() for p in parts) + 1)
        return rows, columns

    def paintEvent(self, event: QPaintEvent) -> None:
        area = event.rect()
        rows = _sections_between(self.side, area.top(), area.bottom())
        columns = _sections_between(self.top, area.left(), area.right())
        if not rows or not columns:
            return
        selected_rows, selected_columns = range(0), range(0)
        if self.shows_selection and self.selectionModel().hasSelection():
            selected_rows, selected_columns = self.selected_block()
        if area == self.viewport().rect() or len(self._painted) > 10 * _MEASURED_CELLS:
            self._painted.clear()
        with QPainter(self.viewport()) as painter:
            painter.setFont(self.cells.plain_font)
            for row, top, height in rows:
                for column, left, width in columns:
                    look = self._painted[row, column] = self.source.look(row, column)
                    is_selected = row in selected_rows and column in selected_columns
                    rect = QRect(left, top, width - 1, height - 1)
                    is_whole = self.cells.paint(painter, rect, look, is_selected)
                    if not is_whole and column < _MEASURED_COLUMNS:
                        self._make_room_for(row, column)
            self._paint_lines(painter, rows, columns)
            if self.hasFocus() and self.currentIndex().isValid():
                self.cells.paint_focus(painter, self.visualRect(self.currentIndex()))

    def _paint_lines(
        self,
        painter: QPainter,
        rows: list[tuple[int, int, int]],
        columns: list[tuple[int, int, int]],
    ) -> None:
        bottoms = [top + height - 1 for _, top, height in rows]
        rights = [left + width - 1 for _, left, width in columns]
        painter.setPen(self.cells.line_pen)
        for y in bottoms:
            painter.drawLine(0, y, rights[-1], y)
        for x in rights:
            painter.drawLine(x, 0, x, bottoms[-1])

    def repaint_changed_cells(self) -> set[int]:
        """Returns the columns that they are in. An edit changes few cells, and painting is slow."""
        area = self.viewport().rect()
        columns = _sections_between(self.top, area.left(), area.right())
        changed_columns = set()
        for row, top, height in _sections_between(self.side, area.top(), area.bottom()):
            for column, left, width in columns:
                look = self.source.look(row, column)
                if self._painted.get((row, column)) != look:
                    # A table that is scrolled out of sight is not painted, yet has not changed.
                    self._painted[row, column] = look
                    self.viewport().update(left, top, width, height)
                    changed_columns.add(column)
        return changed_columns

    def measure_columns(self, only: Collection[int] | None = None) -> None:
        """Find what each column needs, or `only` some of them, and share out the width."""
        count = min(self.source.columnCount(), _MEASURED_COLUMNS)
        row_count = self.source.rowCount()
        sample = range(min(row_count, _MEASURED_ROWS, _MEASURED_CELLS // max(1, count)))
        if only is None or len(self._needs) != count:
            self._needs = [self.needs_of(column, sample) for column in range(count)]
            self._cut_cells.clear()
            self._size_unmeasured_columns()
        else:
            for column in set(only).intersection(range(count)):
                cut = [row for row, at in self._cut_cells if at == column and row < row_count]
                self._needs[column] = self.needs_of(column, [*sample, *cut])
        self._fit_columns()

    def _size_unmeasured_columns(self) -> None:
        """They take the width of the last column's heading, or of the widest that was measured."""
        last = self.source.columnCount() - 1
        if last >= _MEASURED_COLUMNS:
            # The very last may only be there to add another.
            ends = [self.source.heading(at, COLUMNS).text for at in (last - 1, last)]
            measured = [need.with_two_line_heading for need in self._needs]
            least = self.cells.digit_width * _UNMEASURED_COLUMN
            self.top.setDefaultSectionSize(max(least, self._heading_width(ends), *measured))

    def _make_room_for(self, row: int, column: int) -> None:
        """A cell outside the measured rows has turned out too long for its room."""
        if (row, column) not in self._cut_cells:
            self._cut_cells.add((row, column))
            QTimer.singleShot(0, self, lambda: self.measure_columns(only=[column]))

    def needs_of(self, column: int, rows: Sequence[int]) -> ColumnNeeds:
        cells = self.cells
        looks = [self.source.look(row, column) for row in rows]
        longest = max(looks, key=lambda look: len(look.text), default=Look())
        # A bold cell or one with a picture may be wider than a longer text.
        contents = max(
            cells.width_of(look) for look in [longest, *looks] if _may_be_widest(look, longest)
        )
        contents = min(contents, self.widest_contents(column) * cells.digit_width)
        heading = self.source.heading(column, COLUMNS)
        one_line = max(contents, self._heading_width([heading.text]))
        two_lines = max(contents, self._heading_width(in_two_lines(heading.text)))
        texts = [look for look in looks if not look.is_number]
        self._texts[column] = texts
        whole = max([cells.text_width(heading.text), *map(cells.width_of, texts)])
        least = min(two_lines, self._width_to_wrap(whole, _NARROWEST_NAME))
        return ColumnNeeds(
            one_line, two_lines, max(least, contents) if longest.is_number else least
        )

    def widest_contents(self, column: int) -> int:
        """In digits. Longer text wraps."""
        return _WIDEST_WRAPPED

    def _width_to_wrap(self, whole: int, least_digits: int) -> int:
        """The width in which a text this wide can wrap, allowing for the ragged ends of lines."""
        digit = self.cells.digit_width
        wrapped = min(whole // (MOST_LINES - 2), _WIDEST_WRAPPED * digit)
        return max(least_digits * digit, wrapped)

    def _heading_width(self, lines: list[str]) -> int:
        width = max(self.cells.text_width(line) for line in lines) + 2 * PADDING + 3
        return min(width, _WIDEST_HEADING * self.cells.digit_width)

    @property
    def _side_width(self) -> int:
        return 0 if self.side.isHidden() else self.side.thickness

    @property
    def needed_width(self) -> int:
        """The width that shows every column, with headings on two lines."""
        columns = sum(need.with_two_line_heading for need in self._needs)
        return columns + self._side_width + 2 * self.frameWidth()

    def height_for(self, rows: int) -> int:
        """The height that shows so many rows, with the headings and any sideways scroll bar."""
        height = self.top.thickness + rows * self.row_height + 2 * self.frameWidth()
        if self.top.length() > self.viewport().width():
            height += self.horizontalScrollBar().sizeHint().height()
        return height

    def _fit_columns(self) -> None:
        for column, width in enumerate(share_width(self._needs, self.viewport().width())):
            self.setColumnWidth(column, width)
        self._fit_heights()
        if self.most_rows:
            self.setFixedHeight(self.height_for(min(self.source.rowCount(), self.most_rows)))
        size_needs = (self.needed_width, self.height_for(self.source.rowCount()))
        if size_needs != self._size_needs:
            self._size_needs = size_needs
            self.size_needs_changed.emit()

    def _fit_heights(self) -> None:
        """Gives the headings, and all rows alike, as many lines as their longest text takes."""
        cells = self.cells
        heading_lines = [2 if self._has_tall_corner else 1]
        row_lines = [
            1,
            *(cells.lines_needed(Look(n), self.side.thickness) for n in self._row_names),
        ]
        for column in range(min(len(self._needs), self.source.columnCount())):
            width, heading = self.columnWidth(column), self.source.heading(column, COLUMNS)
            heading_lines.append(cells.lines_needed(Look(heading.text), width))
            row_lines += [cells.lines_needed(look, width - 1) for look in self._texts[column]]
        heights = [max(lines) * cells.line_height + 8 for lines in (heading_lines, row_lines)]
        if heights != [self.top.thickness, self.row_height]:
            self.top.thickness, self.row_height = heights
            self.side.setDefaultSectionSize(self.row_height)
            self.updateGeometries()
        self._corner.setGeometry(1, 1, self.side.thickness, self.top.thickness)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    def scrollTo(
        self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible
    ) -> None:
        super().scrollTo(index, hint)
        if self.hasFocus():
            self.current_cell_sought.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_vertical = abs(event.angleDelta().y()) > abs(event.angleDelta().x())
        if is_vertical and self.verticalScrollBarPolicy() == Qt.ScrollBarPolicy.ScrollBarAlwaysOff:
            # The page around the table scrolls it.
            event.ignore()
        else:
            super().wheelEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.cells = CellPainter(theme.current(), self.font())
            self.top.cells = self.side.cells = self._corner.cells = self.cells
        super().changeEvent(event)


def _may_be_widest(look: Look, longest: Look) -> bool:
    return look is longest or look.is_bold or bool(look.spread) or not look.is_number


def _sections_between(header: Header, start: int, end: int) -> list[tuple[int, int, int]]:
    """Each row or column within these pixels: its number, where it starts, and its size."""
    first = header.logicalIndexAt(start)
    last = header.logicalIndexAt(end)
    if first < 0:
        return []
    if last < 0:
        last = header.count() - 1
    return [
        (at, header.sectionViewportPosition(at), header.sectionSize(at))
        for at in range(first, last + 1)
    ]


# Scrolling past more rows than this to reach the next table would be a chore, so a longer table
# takes the page's height and scrolls by itself.
_MOST_ROWS_LAID_OUT = 250
_DEEPEST_NESTING = 5


class Page(QScrollArea):
    """Tables under one scroll bar, each with its headings kept in sight."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.body = QWidget()
        self.body.setLayout(layout)
        self.setWidget(self.body)
        self.body.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        self.verticalScrollBar().valueChanged.connect(self._place_tables)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The scroll area watches its body, whose tables may have moved when it is laid out.
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            QTimer.singleShot(0, self, self._place_tables)
        return super().eventFilter(watched, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_tables()

    def _place_tables(self) -> None:
        for slot in self.findChildren(TableSlot):
            slot.place()

    def show_whole(self, widget: QWidget) -> None:
        """Scroll to a widget, once the page has made room for it."""
        QTimer.singleShot(0, widget, lambda: self._scroll_to(widget))

    def finish_layout(self) -> None:
        # Each level of nested widgets asks the next to lay itself out, by a posted event.
        for _ in range(_DEEPEST_NESTING):
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def _scroll_to(self, widget: QWidget) -> None:
        self.finish_layout()
        top = widget.mapTo(self.body, QPoint()).y()
        self.bring_into_sight(top, top + widget.height())

    def bring_into_sight(self, top: int, bottom: int) -> None:
        """Scroll as little as will show this stretch of the body, or else its top."""
        bar = self.verticalScrollBar()
        bar.setValue(min(top, max(bar.value(), bottom - self.viewport().height())))


class TableSlot(QWidget):
    """Is as high as all of a table's rows. The table covers only the part that is in sight, and
    is scrolled to match, which keeps its headings at the top of the page."""

    def __init__(self, table: Grid, page: Page) -> None:
        super().__init__()
        self.table = table
        self._page = page
        self._is_placing = False
        self._scrolled_off = 0
        table.most_rows = 0
        table.setParent(self)
        table.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        table.size_needs_changed.connect(self.place)
        table.current_cell_sought.connect(self._seek_current_row)
        table.verticalScrollBar().valueChanged.connect(self._follow_table)

    @property
    def _scrolls_by_itself(self) -> bool:
        return self.table.source.rowCount() > _MOST_ROWS_LAID_OUT

    @property
    def _top(self) -> int:
        return self.mapTo(self._page.body, QPoint()).y()

    def place(self) -> None:
        if not self._page.body.isAncestorOf(self):
            return
        table = self.table
        page_height = self._page.viewport().height()
        self._is_placing = True
        if self._scrolls_by_itself:
            table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
            self.setFixedHeight(max(table.height_for(4), page_height * 3 // 4))
            self._scrolled_off = 0
            table.setGeometry(self.rect())
        else:
            table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setFixedHeight(table.height_for(table.source.rowCount()))
            self._cover_part_in_sight(page_height)
        self._is_placing = False

    def _cover_part_in_sight(self, page_height: int) -> None:
        least_height = self.table.height_for(1)
        page_top = self._page.verticalScrollBar().value() - self._top
        top = max(0, min(page_top, self.height() - least_height))
        bottom = min(self.height(), max(page_top + page_height, top + least_height))
        self._scrolled_off = top
        self.table.setGeometry(0, top, self.width(), bottom - top)
        self.table.verticalScrollBar().setValue(top)

    def _follow_table(self, scrolled_off: int) -> None:
        """Dragging a selection past the edge scrolls the page. Nothing else may shift the rows."""
        if self._is_placing or self._scrolls_by_itself:
            return
        if self.table.state() == QTableView.State.DragSelectingState:
            bar = self._page.verticalScrollBar()
            bar.setValue(bar.value() + scrolled_off - self._scrolled_off)
        QTimer.singleShot(0, self, self.place)

    def _seek_current_row(self) -> None:
        # A row that was just added has no room until the page has been laid out again.
        QTimer.singleShot(0, self, lambda: self.show_row(self.table.currentIndex().row()))

    def show_row(self, row: int) -> None:
        self._page.finish_layout()
        if self._scrolls_by_itself:
            self._page.bring_into_sight(self._top, self._top + self.height())
            return
        # With the page's top here, the row stands just below the headings.
        top = self._top + max(0, row) * self.table.row_height
        self._page.bring_into_sight(top, top + self.table.height_for(1))
        self.place()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.place()

    def showEvent(self, event: QShowEvent) -> None:
        self.place()
