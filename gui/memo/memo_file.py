"""A memo as a PDF, a web page or a preview, and the letters that its fonts lack."""

from collections.abc import Iterator
from itertools import count
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QImage,
    QPainter,
    QPaintEvent,
    QPdfWriter,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea

from engine.reporting.chart import Chart
from engine.reporting.memo import web_page
from engine.reporting.memo.contents import Memo
from gui import theme
from gui.charts import pictures
from gui.memo.pages import DOTS_PER_INCH, Pages
from gui.widgets import described

_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"


def contents(pages: Pages, suffix: str) -> bytes:
    """Returns a PDF if the suffix is .pdf, and otherwise a web page."""
    return _pdf(pages) if suffix.lower() == ".pdf" else _web_page(pages)


def _pdf(pages: Pages) -> bytes:
    def write(buffer: QBuffer) -> None:
        writer = QPdfWriter(buffer)
        writer.setPageSize(pages.paper)
        writer.setPageMargins(QMarginsF())
        writer.setResolution(DOTS_PER_INCH)
        writer.setTitle(pages.memo.title)
        writer.setCreator("MinRisk")
        with QPainter(writer) as painter:
            for index in range(len(pages)):
                if index:
                    writer.newPage()
                pages.paint(painter, index)

    return pictures.buffered(write)


def _web_page(pages: Pages) -> bytes:
    numbers = count(1)

    def draw(chart: Chart) -> str:
        return _inline(pictures.svg(pages.picture(chart), chart.title), f"chart{next(numbers)}-")

    return web_page.page(pages.memo, draw).encode()


def _inline(drawing: bytes, prefix: str) -> str:
    """Returns an SVG file as an element of a page, where its text can be found and copied.

    All the drawings on a page share one set of ids, so each one's are given a prefix.
    """
    root = ElementTree.fromstring(drawing)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        for name, value in element.items():
            if name == "id":
                element.set(name, prefix + value)
            elif name == _XLINK_HREF:
                element.set("href", element.attrib.pop(name))
            else:
                element.set(name, value.replace("url(#", f"url(#{prefix}"))
    root.set("role", "img")
    return ElementTree.tostring(root, encoding="unicode")


_LETTERS_NAMED = 5


def warning(memo: Memo) -> str:
    """Returns a sentence on the memo's letters that cannot be drawn, or "" if there are none."""
    metrics = QFontMetrics(pictures.paper_font(12))
    letters = sorted(filter(str.isalpha, set("".join(_texts(memo)))))
    missing = [letter for letter in letters if not metrics.inFontUcs4(ord(letter))]
    if not missing:
        return ""
    return (
        f"No font on this computer has the letters {' '.join(missing[:_LETTERS_NAMED])}, so a PDF "
        "shows boxes in their place. Install a font for that script, or save a web page."
    )


def _texts(memo: Memo) -> Iterator[str]:
    found = memo.recommendation
    yield from (memo.title, memo.background, *found.sentences, *found.warnings, *found.assumptions)
    for section in memo.sections:
        yield section.headline
        for block in section.blocks:
            if isinstance(block, str):
                yield block
            elif isinstance(block, Chart):
                yield block.title
                yield from (each.name for each in block.bars)
                yield from (each.name for each in block.lines)
            else:
                yield from block.columns
                yield from (cell.text for row in block.rows for cell in row)


_GAP = 12
_MOST_PAGES_KEPT = 6


class Preview(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        described(self, "Preview", "The memo as it will be saved.")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(30)
        self.pages: Pages | None = None
        self._images: dict[int, QImage] = {}

    def show_pages(self, pages: Pages | None) -> None:
        self.pages = pages
        self._lay_out()

    def scroll_to(self, section: str) -> None:
        if self.pages and (start := self.pages.start_of(section)):
            page, share_down = start
            place = self._place(self.pages, page)
            self.verticalScrollBar().setValue(
                round(place.top() + share_down * place.height()) - _GAP
            )

    def _place(self, pages: Pages, index: int) -> QRectF:
        size = pages.size * ((self.viewport().width() - 2 * _GAP) / pages.size.width())
        top = _GAP + index * round(size.height() + _GAP)
        return QRectF(_GAP, top, round(size.width()), round(size.height()))

    def _lay_out(self) -> None:
        self._images.clear()
        height = self._place(self.pages, len(self.pages)).top() if self.pages else 0
        self.verticalScrollBar().setPageStep(self.viewport().height())
        self.verticalScrollBar().setRange(0, round(height) - self.viewport().height())
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(theme.current().line))
            if self.pages is None:
                return
            for index in range(len(self.pages)):
                place = self._place(self.pages, index)
                place.translate(0, -self.verticalScrollBar().value())
                if place.intersects(QRectF(event.rect())):
                    painter.drawImage(place, self._image(self.pages, index))

    def _image(self, pages: Pages, index: int) -> QImage:
        if index not in self._images:
            if len(self._images) == _MOST_PAGES_KEPT:
                self._images.clear()
            size = (self._place(pages, index).size() * self.devicePixelRatioF()).toSize()
            self._images[index] = image = QImage(size, QImage.Format.Format_RGB32)
            image.fill(QColor("white"))
            with QPainter(image) as painter:
                scale = size.width() / pages.size.width()
                painter.scale(scale, scale)
                pages.paint(painter, index)
        return self._images[index]
