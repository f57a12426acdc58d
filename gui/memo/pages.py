"""A memo laid out on paper. The PDF and the preview paint the same pages."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby

from PySide6.QtCore import QLineF, QLocale, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QPageSize, QPainter, QPen, QTextLayout, QTextOption

from engine.reporting.answer import Answer
from engine.reporting.chart import Chart
from engine.reporting.formats import PrintedCell, PrintedTable, in_reading_order
from engine.reporting.memo.contents import Memo, Section
from gui.charts import pictures
from gui.charts.artist import LEFT, RIGHT, Artist
from gui.ruler import Ruler
from gui.theme import LIGHT


@dataclass(frozen=True)
class Piece:
    """What is never split between pages: a line of text, a table's row, or a chart."""

    height: float
    # Paints with the origin at the piece's top left.
    paint: Callable[[QPainter], None]
    # Left out at the top of a page.
    space_before: float = 0.0
    keeps_with_next: bool = False
    # Put before this piece if it starts a page: a table's title and header.
    repeated: Sequence["Piece"] = ()
    # The key of the section that it is part of, by which the preview finds it.
    section: str = ""


# Each piece with the height of its top.
Page = list[tuple[float, Piece]]


def paginate(pieces: Iterable[Piece], height: float) -> list[Page]:
    pages: list[Page] = [[]]
    for group in _kept_together(pieces):
        needed = sum(piece.space_before + piece.height for piece in group)
        if needed <= height < _bottom(pages[-1]) + needed:
            pages.append([])
        for piece in group:
            # A group taller than a page has to break somewhere.
            if pages[-1] and _bottom(pages[-1]) + piece.space_before + piece.height > height:
                pages.append([])
            for each in [piece] if pages[-1] else [*piece.repeated, piece]:
                top = _bottom(pages[-1]) + each.space_before if pages[-1] else 0.0
                pages[-1].append((top, each))
    return pages


def _bottom(page: Page) -> float:
    if not page:
        return 0.0
    top, piece = page[-1]
    return top + piece.height


def _kept_together(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    group = []
    for piece in pieces:
        group.append(piece)
        if not piece.keeps_with_next:
            yield group
            group = []
    if group:
        yield group


ACCENT = "#0b4f8f"
_LINE_SPACING = 1.42
# A page never ends or starts with fewer of a paragraph's lines.
_LINES_KEPT = 2


@dataclass(frozen=True)
class Style:
    # In pixels, of which an inch has 96.
    size: int
    space_before: float = 0.0
    is_bold: bool = False
    colour: str = LIGHT.text

    @property
    def font(self) -> QFont:
        font = pictures.paper_font(self.size)
        font.setBold(self.is_bold)
        return font


TITLE = Style(23, is_bold=True)
LONG_TITLE = Style(18, is_bold=True)
DECISION = Style(15, 3, is_bold=True)
HEADING = Style(14, 18, is_bold=True, colour=ACCENT)
LABEL = Style(11, is_bold=True, colour=ACCENT)
BODY = Style(12, 5)
FIGURE_TITLE = Style(11, 11, is_bold=True)
WARNING = Style(12, 5, is_bold=True, colour="#8a4b00")
SMALL = Style(10, 3, colour=LIGHT.muted)


def paragraph(
    text: str,
    style: Style,
    width: float,
    keeps_with_next: bool = False,
    is_users_own: bool = False,
) -> list[Piece]:
    """Returns a piece for each line.

    The user's own text runs in its own direction. The memo's English runs from left to right, even
    when it starts with a name in Arabic.
    """
    lines = []
    for part in text.splitlines():
        layout = _laid_out(part, style.font, width, is_users_own)
        lines += [(layout, index) for index in range(layout.lineCount())]
    height = style.size * _LINE_SPACING
    pieces = []
    for number, (layout, index) in enumerate(lines):
        following = len(lines) - 1 - number
        is_near_an_end = following > 0 and min(number + 1, following) < _LINES_KEPT
        paint = partial(_paint_line, layout, index, style)
        space = style.space_before if number == 0 else 0.0
        pieces.append(Piece(height, paint, space, keeps_with_next or is_near_an_end))
    return pieces


def _starts_right_to_left(text: str) -> bool:
    directions = map(unicodedata.bidirectional, text)
    return next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"


def _laid_out(text: str, font: QFont, width: float, is_users_own: bool) -> QTextLayout:
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setUseDesignMetrics(True)
    if is_users_own and _starts_right_to_left(text):
        option.setTextDirection(Qt.LayoutDirection.RightToLeft)
        option.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute)
    else:
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)
        text = in_reading_order(text)
    layout = QTextLayout(text, font)
    layout.setTextOption(option)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
    layout.endLayout()
    return layout


def _paint_line(layout: QTextLayout, index: int, style: Style, painter: QPainter) -> None:
    line = layout.lineAt(index)
    painter.setPen(QColor(style.colour))
    # Baselines stay evenly spaced, whatever font a script falls back on.
    line.draw(painter, QPointF(0, 1.05 * style.size - line.ascent()))


_FONT_SIZE = 11
_PADDING_ACROSS, _WIDE_PADDING, _PADDING_DOWN = 6, 18, 3
# A column of text is not squeezed below the first. A single word is broken above the second.
_NARROWEST_TEXT, _WIDEST_WORD = 105, 190
_NARROWEST_ROW_NAMES = 150
_MOST_LINES_IN_A_CELL = 24
# A short table is never split. A long one has this many rows together at each end.
_ROWS_NEVER_SPLIT, _ROWS_KEPT = 16, 3
# A narrow table is widened, but not so much that the eye loses its row.
_MOST_ADDED_WIDTH = 110
_GUTTER = 22


def table_pieces(table: PrintedTable, width: float) -> list[Piece]:
    ruler = Ruler(pictures.paper_font(_FONT_SIZE))
    extents = [_extent(table, column, ruler) for column in range(len(table.columns))]
    pieces = []
    for index, columns in enumerate(table.panels([least for least, _ in extents], width)):
        widths = _shared_out([extents[column] for column in columns], width)
        title = table.title_of_panel(index)
        pieces += _panel(table, title, dict(zip(columns, widths, strict=True)), ruler, width)
    if table.what_is_shown:
        pieces[-1] = replace(pieces[-1], keeps_with_next=True)
        pieces += paragraph(table.what_is_shown, SMALL, width)
    return pieces


def side_by_side(tables: Sequence[PrintedTable], width: float) -> Iterator[Piece]:
    """Yields the tables in order, with each two narrow neighbours in one row."""
    ruler, half = Ruler(pictures.paper_font(_FONT_SIZE)), (width - _GUTTER) / 2

    def is_narrow(table: PrintedTable) -> bool:
        return sum(_extent(table, at, ruler)[1] for at in range(len(table.columns))) <= half

    for are_narrow, alike in groupby(tables, is_narrow):
        columns = [table_pieces(table, half if are_narrow else width) for table in alike]
        if not are_narrow:
            yield from chain.from_iterable(columns)
            continue
        for first in range(0, len(columns), 2):
            pair = [paginate(pieces, math.inf)[0] for pieces in columns[first : first + 2]]
            paint = partial(_paint_columns, pair, half + _GUTTER)
            yield Piece(max(map(_bottom, pair)), paint, FIGURE_TITLE.space_before)


def _paint_columns(columns: Sequence[Page], step: float, painter: QPainter) -> None:
    for at, column in enumerate(columns):
        _paint_pieces(column, painter, left=at * step)


def _paint_pieces(page: Page, painter: QPainter, left: float = 0.0) -> None:
    for top, piece in page:
        painter.save()
        painter.translate(left, top)
        piece.paint(painter)
        painter.restore()


def _extent(table: PrintedTable, column: int, ruler: Ruler) -> tuple[float, float]:
    """Returns a column's least width, at which no word breaks, and the width that needs no wrap."""
    bold = ruler.bold()
    header = table.columns[column]
    cells = {(row[column].text, bold if row[column].is_best else ruler) for row in table.rows}
    widest_cell = max((own.width(text) for text, own in cells), default=0.0)
    words = [own.width(word) for text, own in [(header, bold), *cells] for word in text.split()]
    narrowest = _NARROWEST_ROW_NAMES if column == 0 else _NARROWEST_TEXT
    least = max(min(max(words, default=0.0), _WIDEST_WORD), min(widest_cell, narrowest))
    # A long header takes three lines or so, not one for each word.
    least = max(least, min(bold.width(header) / 3, _NARROWEST_TEXT))
    most = max(least, widest_cell, bold.width(header))
    padding = _indent(table, column) + _PADDING_ACROSS
    return least + padding, most + padding


def _indent(table: PrintedTable, column: int) -> float:
    """Returns the room on a cell's left. Text that follows a number would otherwise run into it."""
    is_after_a_number = column > 0 and table.is_numeric[column - 1]
    return _WIDE_PADDING if is_after_a_number and not table.is_numeric[column] else _PADDING_ACROSS


def _shared_out(extents: Sequence[tuple[float, float]], room: float) -> list[float]:
    """Returns the columns' widths: each its least, then what is left to those that wrap."""
    widths = [least for least, _ in extents]
    spare = room - sum(widths)
    # Those that need little get all they need, and the rest share alike.
    by_need = sorted(range(len(extents)), key=lambda at: extents[at][1] - extents[at][0])
    for served, column in enumerate(by_need):
        least, most = extents[column]
        added = min(most - least, spare / (len(extents) - served))
        widths[column] += added
        spare -= added
    added = min(_MOST_ADDED_WIDTH, spare / max(1, len(widths) - 1))
    return [widths[0], *(width + added for width in widths[1:])]


def _panel(
    table: PrintedTable, title: str, widths: dict[int, float], ruler: Ruler, page_width: float
) -> list[Piece]:
    names = [PrintedCell(name, is_best=True) for name in table.columns]
    header = _row(table, names, widths, ruler, is_header=True)
    header = replace(header, space_before=3, keeps_with_next=len(table.rows) > 0)
    repeated = [*paragraph(f"{title}, continued", FIGURE_TITLE, page_width), header]
    pieces = [*paragraph(title, FIGURE_TITLE, page_width, keeps_with_next=True), header]
    for index, cells in enumerate(table.rows):
        following = len(table.rows) - 1 - index
        is_kept = len(table.rows) <= _ROWS_NEVER_SPLIT or min(index + 1, following) < _ROWS_KEPT
        row = _row(table, cells, widths, ruler, is_header=False)
        pieces.append(replace(row, keeps_with_next=is_kept and following > 0, repeated=repeated))
    return pieces


def _row(
    table: PrintedTable,
    cells: Sequence[PrintedCell],
    widths: dict[int, float],
    ruler: Ruler,
    is_header: bool,
) -> Piece:
    lines = {}
    for column, width in widths.items():
        own = ruler.bold() if cells[column].is_best else ruler
        room = width - _indent(table, column) - _PADDING_ACROSS
        lines[column] = own.wrap(cells[column].text, room, _MOST_LINES_IN_A_CELL)
    height = max(1, *map(len, lines.values())) * ruler.line_height + 2 * _PADDING_DOWN
    whole = QRectF(0, 0, sum(widths.values()), height)

    def paint(painter: QPainter) -> None:
        artist, left = Artist(painter, LIGHT, ruler.font), 0.0
        if is_header:
            painter.fillRect(whole, QColor("#f0f2f5"))
        painter.setPen(QPen(QColor(LIGHT.muted if is_header else LIGHT.line), 0.6))
        painter.drawLine(QLineF(whole.bottomLeft(), whole.bottomRight()))
        for column, width in widths.items():
            place = QRectF(left, 0, width, height)
            place.adjust(_indent(table, column), 0, -_PADDING_ACROSS, 0)
            align = RIGHT if table.is_numeric[column] else LEFT
            artist.lines(place, lines[column], LIGHT.text, align, cells[column].is_best)
            left += width

    return Piece(height, paint)


DOTS_PER_INCH = 96
_MARGIN_ACROSS, _MARGIN_ABOVE, _MARGIN_BELOW = 66, 56, 66
_BOX_PADDING = 12
_LONG_TITLE = 45
_CHART_FONT_SIZE = 11
# The height of a plot, and the most that bars or a tree may take.
_CHART_HEIGHTS, _CHART_HEIGHTS_ON_ONE_PAGE = (245, 720), (200, 330)
_SHRINKING_STEP = 0.95


def _paper() -> QPageSize:
    letter_users = (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    is_letter = QLocale.system().territory() in letter_users
    return QPageSize(QPageSize.PageSizeId.Letter if is_letter else QPageSize.PageSizeId.A4)


class Pages:
    def __init__(self, memo: Memo) -> None:
        """A one-page memo that would run over is set in smaller type, so that nothing is lost."""
        self.memo, self.paper, self._scale = memo, _paper(), 1.0
        self.size = QSizeF(self.paper.sizePixels(DOTS_PER_INCH))
        self._pages = self._set()
        while memo.is_one_page and len(self) > 1:
            self._scale *= _SHRINKING_STEP if len(self) == 2 else (len(self) - 1) ** -0.5
            self._pages = self._set()

    @property
    def _width(self) -> float:
        return (self.size.width() - 2 * _MARGIN_ACROSS) / self._scale

    def _set(self) -> list[Page]:
        height = self.size.height() - _MARGIN_ABOVE - _MARGIN_BELOW
        return paginate(self._pieces(self.memo), height / self._scale)

    def __len__(self) -> int:
        return len(self._pages)

    def start_of(self, section: str) -> tuple[int, float] | None:
        """Returns the page on which a section starts, and how far down it as a share."""
        for index, page in enumerate(self._pages):
            for top, piece in page:
                if piece.section == section:
                    return index, (_MARGIN_ABOVE + top * self._scale) / self.size.height()
        return None

    def paint(self, painter: QPainter, index: int) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.save()
        painter.translate(_MARGIN_ACROSS, _MARGIN_ABOVE)
        painter.scale(self._scale, self._scale)
        _paint_pieces(self._pages[index], painter)
        painter.restore()
        if len(self) > 1:
            artist = Artist(painter, LIGHT, SMALL.font)
            footer = QRectF(_MARGIN_ACROSS, self.size.height() - 50, self._width, artist.row)
            artist.text(footer.adjusted(0, 0, -120, 0), self.memo.title, LIGHT.muted, LEFT)
            artist.text(footer, f"Page {index + 1} of {len(self)}", LIGHT.muted, RIGHT)

    def picture(self, chart: Chart) -> pictures.Picture:
        """Returns a chart at the size that it has on the page."""
        usual, most = _CHART_HEIGHTS_ON_ONE_PAGE if self.memo.is_one_page else _CHART_HEIGHTS
        return pictures.lay_out_within(chart, QSizeF(self._width, most), usual, _CHART_FONT_SIZE)

    def _pieces(self, memo: Memo) -> Iterator[Piece]:
        width = self._width
        title = TITLE if len(memo.title) < _LONG_TITLE else LONG_TITLE
        yield from paragraph(memo.title, title, width, is_users_own=True)
        yield from paragraph(memo.byline, replace(SMALL, size=11), width)
        yield from self._recommendation(memo.recommendation)
        background = replace(BODY, space_before=12)
        yield from paragraph(memo.background, background, width, is_users_own=True)
        for section in memo.sections:
            yield from (replace(piece, section=section.key) for piece in self._section(section))

    def _recommendation(self, found: Answer) -> Iterator[Piece]:
        """Yields lines on a tinted box. Each paints its own strip, so the box can span pages."""
        width = self._width - 2 * _BOX_PADDING - 3
        texts = [
            ("Recommendation", LABEL),
            (found.instruction, DECISION),
            (found.support, BODY),
            (" ".join(found.remarks), BODY),
            *((warning, WARNING) for warning in found.warnings),
            (" ".join(found.assumptions), replace(SMALL, size=11)),
        ]
        padding = Piece(_BOX_PADDING - 3, lambda _: None)
        yield replace(self._boxed(padding), space_before=12)
        for text, style in texts:
            yield from map(self._boxed, paragraph(text, style, width))
        yield self._boxed(padding)

    def _boxed(self, line: Piece) -> Piece:
        height = line.space_before + line.height

        def paint(painter: QPainter) -> None:
            # Strips overlap a little, or viewers show a hairline between them.
            painter.fillRect(QRectF(0, 0, self._width, height + 1), QColor("#eef4fa"))
            painter.fillRect(QRectF(0, 0, 3, height + 1), QColor(ACCENT))
            painter.translate(_BOX_PADDING + 3, line.space_before)
            line.paint(painter)

        return Piece(height, paint)

    def _section(self, section: Section) -> Iterator[Piece]:
        width, heading = self._width, HEADING
        if self.memo.is_one_page:
            heading = replace(heading, size=13, space_before=10)
        yield from paragraph(section.heading, heading, width, keeps_with_next=True)
        style = BODY if section.heading else replace(BODY, space_before=12)
        yield from paragraph(section.headline, style, width, bool(section.blocks))
        blocks = section.blocks
        if self.memo.is_one_page:
            yield from side_by_side([b for b in blocks if isinstance(b, PrintedTable)], width)
            blocks = [block for block in blocks if not isinstance(block, PrintedTable)]
        for block in blocks:
            if isinstance(block, str):
                yield from paragraph(
                    block, BODY if self.memo.is_one_page else replace(BODY, space_before=8), width
                )
            elif isinstance(block, PrintedTable):
                yield from table_pieces(block, width)
            else:
                if block.title != section.heading:
                    yield from paragraph(block.title, FIGURE_TITLE, width, True)
                picture = self.picture(block)
                yield Piece(picture.size.height(), picture.paint, 2, bool(block.caption))
                yield from paragraph(block.caption, SMALL, width)
