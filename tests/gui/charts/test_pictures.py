"""What is painted, judged from the text that reaches an SVG."""

from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF, QImage, QTransform

from engine.core.findings import InputError
from engine.reporting.chart import Bar, Chart, Line, Node, Point
from gui.charts import pictures
from tests.gui.charts import gallery

SVG = "{http://www.w3.org/2000/svg}"
pytestmark = pytest.mark.usefixtures("qapp")


def drawn(chart):
    return ElementTree.fromstring(pictures.file_contents(chart, Path("chart.svg")))


def texts_of(svg):
    """Each text with the rectangle that its letters cover."""
    found = []
    for group in svg.iter(f"{SVG}g"):
        for text in group.findall(f"{SVG}text"):
            font = pictures.paper_font(int(float(text.get("font-size"))))
            font.setBold(int(text.get("font-weight")) > 500)
            rect = QFontMetricsF(font).tightBoundingRect(text.text)
            rect.translate(float(text.get("x")), float(text.get("y")))
            matrix = group.get("transform").removeprefix("matrix(").rstrip(")").split(",")
            found.append((text.text, QTransform(*map(float, matrix)).mapRect(rect)))
    return found


def words_of(chart):
    return [text for text, _ in texts_of(drawn(chart))]


def letters_of(chart):
    """All that is written, without spaces. Where lines break, and where a sign that the font lacks
    starts a text of its own, depends on the fonts that are installed."""
    return squeezed("".join(words_of(chart)))


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("names", [gallery.SHORT, gallery.LONG], ids=["short", "long"])
@pytest.mark.parametrize("kind", gallery.KINDS)
def test_no_text_is_clipped_or_overlaps_another(kind, names):
    svg = drawn(kind(names))
    page, texts = QRectF(*map(float, svg.get("viewBox").split())), texts_of(svg)
    assert len(texts) > 8
    assert [text for text, rect in texts if not page.contains(rect)] == []
    pairs = combinations(texts, 2)
    assert [(a, b) for (a, first), (b, second) in pairs if first.intersects(second)] == []


@pytest.mark.parametrize("kind", gallery.KINDS)
def test_every_kind_is_vector_and_keeps_names_as_text(kind):
    svg = drawn(kind(["<b>&amp;", "Подождать", "Wait", "Sell", "Pilot"]))
    words = " ".join(text for text, _ in texts_of(svg))
    assert "<b>&amp;" in words
    assert "Подождать" in words
    assert not list(svg.iter(f"{SVG}image"))


def test_bars_say_their_values_and_mark_the_best_without_colour():
    letters = letters_of(gallery.plain_bars(gallery.SHORT))
    assert all(text in letters for text in ("Launch", "$730,000", "Licence", "Budget"))
    assert letters.count("✓") == 1
    texts = texts_of(drawn(gallery.plain_bars(gallery.SHORT)))
    tick, best = (next(rect for text, rect in texts if part in text) for part in ("✓", "Launch"))
    assert tick.top() < best.center().y() < tick.bottom()


@pytest.mark.parametrize("kind", gallery.KINDS)
def test_names_that_differ_only_in_their_middle_are_written_whole(kind):
    names = [f"{gallery.LONG[0]} and {name} {gallery.LONG[1]}" for name in gallery.SHORT]
    chart = kind(names)
    letters = letters_of(chart)
    whole = [name for name in names if squeezed(name) in letters]
    assert len(whole) >= 3
    assert not [text for text in words_of(chart) if "…" in text.removesuffix("…")]


def test_a_tree_keeps_each_figure_beside_its_own_name():
    beliefs = ["Low demand 59.3%,", "Medium demand 35.5%,", "High demand 5.18%"]
    node = Node("end", "License out", "$1")
    for _ in range(5):
        node = Node("choice", "Negative", "$1", [node], f"48.3% → {' '.join(beliefs)}")
    lines = words_of(Chart.of_tree("", node))
    assert [sum(belief in line for line in lines) for belief in beliefs] == [4, 4, 4]


def test_a_bar_is_as_long_as_its_value():
    bars = [Bar.plain("Long", 0, 30.0), Bar.plain("Short", 1, -10.0)]
    image = pictures.image(Chart.of_bars("", "", bars))
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    blueness = pixels[:, :, 0].astype(int) - pixels[:, :, 2]
    blue, orange = (np.flatnonzero((sign * blueness > 100).any(axis=0)) for sign in (1, -1))
    assert len(blue) / len(orange) == pytest.approx(3, rel=0.01)
    assert abs(blue[0] - orange[-1]) <= 2


def test_crowded_points_all_keep_their_labels_apart():
    points = [Point(f"Option {n}", n, 1 + n / 1000, 5 + n / 1000) for n in range(10)]
    texts = texts_of(drawn(Chart("", "Effect", "Cost", (0, 2), (0, 10), points=points)))
    labels = [rect for text, rect in texts if text.startswith("Option")]
    assert len(labels) == 10
    assert not any(a.intersects(b) for a, b in combinations(labels, 2))


def test_shares_are_written_as_percentages():
    line = Line("", 0, np.array([0.0, 1.0]), np.array([0.0, 0.5]))
    assert {"20%", "100%"} <= set(
        words_of(Chart("", "x", "y", (0, 1), lines=[line], percent_x=True))
    )


def test_a_tree_is_exported_whole_and_a_vast_one_says_that_it_is_folded():
    words = words_of(gallery.tree(gallery.SHORT, tests=4))
    assert words.count("Launch") == 1 + 2 + 4 + 8 + 16
    assert "More branches, folded" not in words
    assert "More branches, folded" in words_of(gallery.tree(gallery.SHORT, tests=40))


def test_a_png_is_sharp_and_white_and_other_suffixes_are_refused():
    chart = gallery.sweep(gallery.SHORT)
    image = QImage.fromData(pictures.file_contents(chart, Path("chart.PNG")))
    assert (image.width(), image.pixelColor(3, 300).name()) == (2000, "#ffffff")
    with pytest.raises(InputError, match=r"\.png or \.svg"):
        pictures.file_contents(chart, Path("chart.gif"))


def test_positions_are_not_shortened_into_each_other():
    names = [f"Northern region {side} in winter" for side in "AB"]
    chart = Chart("", "Position", "Tag", (-0.5, 1.5), (-0.5, 0.5), x_ticks=names, y_ticks=["On"])
    assert set(names) <= set(words_of(chart))
