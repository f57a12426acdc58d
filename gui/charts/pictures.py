"""Charts laid out for paper, or saved as PNG and SVG: always light, and apart from any view."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QImage, QPaintDevice, QPainter

from engine.core.findings import InputError
from engine.reporting.chart import Chart, Node
from gui.charts import canvas
from gui.charts.artist import LEFT, Artist
from gui.charts.axes import Frame
from gui.charts.bars import BarFigure
from gui.charts.canvas import Canvas
from gui.charts.tree import Shown, TreeFigure, unfolded
from gui.ruler import Ruler, one_line
from gui.theme import LIGHT

# Families that other programs find by name, unlike a system's own “default” font.
_FAMILIES = ("Segoe UI", "Helvetica Neue", "Noto Sans", "Liberation Sans", "DejaVu Sans", "Arial")
# The best plan is shrunk by up to this much before any of it is folded.
_MOST_SHRINKING = 1.45
# A map's regions need more height than lines do.
_TALLER_FOR_A_MAP = 1.3


@dataclass(frozen=True)
class Picture:
    size: QSizeF
    paint: Callable[[QPainter], None]

    def scaled(self, factor: float) -> "Picture":
        def paint(painter: QPainter) -> None:
            painter.scale(factor, factor)
            self.paint(painter)

        return Picture(self.size * factor, paint)


@cache
def _family() -> str:
    installed = (family for family in _FAMILIES if QFontDatabase.hasFamily(family))
    return next(installed, QFontInfo(QFont()).family())


def paper_font(pixels: int) -> QFont:
    """Returns the font of exported charts and of the memo."""
    made = QFont(_family())
    made.setPixelSize(pixels)
    # Hinted text is measured in whole pixels, and would not fit once it is scaled.
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    # With ligatures, a search of a PDF would not find “payoff”.
    made.setFeature(QFont.Tag("liga"), 0)
    return made


def _plot(chart: Chart, size: QSizeF, font: QFont, view: Frame | None) -> Picture:
    def paint(painter: QPainter) -> None:
        # pyqtgraph's own SVG exporter fails on recent Qt, so the scene is rendered directly.
        canvas = Canvas(LIGHT)
        canvas.setFont(font)
        canvas.set_theme(LIGHT)
        canvas.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        canvas.setFixedSize(size.toSize())
        canvas.show()
        try:
            canvas.show_plot(chart)
            if view:
                canvas.show_range(view)
            elif chart.x_ticks:
                # A view starts with the first few positions, but paper cannot be scrolled.
                canvas.zoom(len(chart.x_ticks), across=0.0)
            whole = QRectF(QPointF(), size)
            canvas.scene().render(painter, whole, whole)
        finally:
            canvas.hide()
            canvas.deleteLater()

    return Picture(size, paint)


def _of_figure(figure: BarFigure | TreeFigure, font: QFont) -> Picture:
    whole = QRectF(QPointF(), figure.size)
    return Picture(figure.size, lambda painter: figure.paint(Artist(painter, LIGHT, font), whole))


def lay_out_whole(
    chart: Chart, plot_size: QSizeF, font_size: int, view: Frame | None = None
) -> Picture:
    """Returns all of a chart, without title or caption. Bars and trees take the room they need."""
    chart_font, width = paper_font(font_size), plot_size.width()
    ruler = Ruler(chart_font)
    if chart.tree:
        tree = unfolded(chart.tree)
        return _of_figure(TreeFigure(tree, ruler, QSizeF(width, 0)), chart_font)
    if chart.bars:
        height = BarFigure(chart, ruler, QSizeF(width, 0)).natural_height
        figure = BarFigure(chart, ruler, QSizeF(width, height))
        return _of_figure(figure, chart_font)
    # A legend of several lines must not squeeze the plot.
    legend = canvas.legend_of(chart, ruler, width - ruler.row)
    height = plot_size.height() + round(max(0.0, legend.height - ruler.row))
    return _plot(chart, QSizeF(width, height), chart_font, view)


def lay_out_within(chart: Chart, room: QSizeF, plot_height: float, font_size: int) -> Picture:
    """Returns a chart no larger than `room`. A tree is folded as far as it must be."""
    if chart.tree:
        picture = _folded_to_fit(chart.tree, room, paper_font(font_size))
    else:
        height = _TALLER_FOR_A_MAP * plot_height if chart.areas else plot_height
        picture = lay_out_whole(chart, QSizeF(room.width(), round(height)), font_size)
    size = picture.size
    return picture.scaled(min(1.0, room.width() / size.width(), room.height() / size.height()))


def _folded_to_fit(root: Node, room: QSizeF, chart_font: QFont) -> Picture:
    def figure(tree: Shown) -> TreeFigure:
        return TreeFigure(tree, Ruler(chart_font), QSizeF(room.width(), 0))

    tree = unfolded(
        root,
        has_room_for_best=lambda tree: figure(tree).fits(room * _MOST_SHRINKING),
        has_room_for_others=lambda tree: figure(tree).fits(room),
    )
    return _of_figure(figure(tree), chart_font)


_WIDTH, _PLOT_HEIGHT, _MARGIN = 800, 420, 14
_SHARPNESS = 2.5
# Many programs cannot open a picture with a longer side.
_MOST_PIXELS = 16_000


def _add_title(chart: Chart, view: Frame | None) -> Picture:
    """Returns the chart with its title above and its caption below."""
    font = paper_font(14)
    body = lay_out_whole(chart, QSizeF(_WIDTH, _PLOT_HEIGHT), font.pixelSize(), view)
    text_width = body.size.width() - 2 * _MARGIN
    heading, ruler = Ruler(paper_font(17)).bold(), Ruler(font)
    title = heading.wrap(chart.title, text_width, 3)
    caption = ruler.wrap(chart.caption, text_width, 8)
    above = QRectF(_MARGIN, 0, text_width, len(title) * heading.line_height + 20)
    top_of_caption = above.bottom() + body.size.height()
    below = QRectF(_MARGIN, top_of_caption, text_width, len(caption) * ruler.line_height + 16)

    def paint(painter: QPainter) -> None:
        Artist(painter, LIGHT, heading.font).lines(above, title, LIGHT.text, LEFT)
        Artist(painter, LIGHT, font).lines(below, caption, LIGHT.muted, LEFT)
        painter.translate(0, above.bottom())
        body.paint(painter)

    return Picture(QSizeF(body.size.width(), below.bottom()), paint)


def _paint(picture: Picture, device: QPaintDevice) -> None:
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(QRectF(QPointF(), picture.size), QColor(LIGHT.base))
        picture.paint(painter)


def buffered(write: Callable[[QBuffer], object]) -> bytes:
    """Returns what `write` wrote. Qt's writers hide why a file fails, so they write to memory."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    write(buffer)
    return bytes(buffer.data().data())


def svg(picture: Picture, title: str) -> bytes:
    from PySide6.QtSvg import QSvgGenerator

    def write(buffer: QBuffer) -> None:
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setOutputDevice(buffer)
        generator.setSize(picture.size.toSize())
        generator.setResolution(96)
        generator.setViewBox(QRectF(QPointF(), picture.size))
        generator.setTitle(one_line(title))
        generator.setDescription("Drawn by MinRisk")
        _paint(picture, generator)

    return buffered(write)


def image(chart: Chart, view: Frame | None = None) -> QImage:
    """Returns the chart with its title and caption. `view` is the zoom of a plot."""
    picture = _add_title(chart, view)
    scale = min(_SHARPNESS, _MOST_PIXELS / max(picture.size.width(), picture.size.height()))
    made = QImage((picture.size * scale).toSize(), QImage.Format.Format_RGB32)
    made.fill(QColor(LIGHT.base))
    _paint(picture.scaled(scale), made)
    return made


def file_contents(chart: Chart, path: Path, view: Frame | None = None) -> bytes:
    """Returns the chart as PNG or SVG, whichever the path ends in."""
    suffix = path.suffix.lower()
    if suffix == ".svg":
        return svg(_add_title(chart, view), chart.title)
    if suffix == ".png":
        return buffered(lambda buffer: image(chart, view).save(buffer, "PNG"))  # type: ignore[call-overload]
    raise InputError(f"A chart is saved as .png or .svg, not as “{path.name}”.")
