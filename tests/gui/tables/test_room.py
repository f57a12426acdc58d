"""Large tables get the room that they need, with one scroll bar and headings that stay."""

from dataclasses import replace
from random import Random

from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QScrollBar

from engine.core.findings import Cell
from gui.tables.cell_painter import Look
from gui.tables.grid import ColumnNeeds, share_width
from tests import samples


def square(side):
    return samples.document(
        {
            "kind": "table",
            "truths": [f"Demand {at}" for at in range(side)],
            "probabilities": [f"1/{side}"] * side,
            "actions": [f"Buy {at}" for at in range(side)],
            "matrix": [[abs(row - at) * 7 for at in range(side)] for row in range(side)],
        }
    )


def is_in_sight(widget, rect, page):
    return page.viewport().rect().contains(rect.translated(widget.mapTo(page.viewport(), QPoint())))


def test_fifteen_columns_fit_and_only_the_page_scrolls(user):
    # About 1366 pixels in the usual fonts, and as much room in any other.
    user.window.resize(190 * user.window.inputs.view("matrix").cells.digit_width, 730)
    user.settle()
    narrow = user.window.inputs.width()
    user.open(square(15))
    user.qtbot.wait(20)
    inputs = user.window.inputs
    bars = [bar for bar in inputs.findChildren(QScrollBar) if bar.isVisible()]
    assert bars == [inputs.verticalScrollBar()]
    user.open("11")
    user.qtbot.waitUntil(lambda: inputs.width() == narrow)


def test_the_keyboard_keeps_its_cell_and_the_headings_in_sight(user):
    user.open(square(60))
    inputs = user.window.inputs
    view = inputs.view("matrix")
    user.click_cell("matrix", 0, 0)
    for keys in (["Down"] * 40, ["Ctrl+End"], ["PgUp"], ["Ctrl+Home"]):
        user.press(*keys)
        user.qtbot.wait(10)
        assert is_in_sight(view.viewport(), view.visualRect(view.currentIndex()), inputs), keys
        assert is_in_sight(view.top, view.top.rect(), inputs), keys


def test_an_edit_repaints_every_cell_that_it_changes(user):
    def on_screen():
        return user.window.screen().grabWindow(user.window.winId()).toImage()

    user.click_cell("matrix", 1, 0)
    for text in ("1\n", "x\n"):
        user.type(text)
        user.qtbot.wait(20)
        shown = on_screen()
        user.window.inputs.repaint()
        assert not shown.isNull()
        assert shown == on_screen()


def test_columns_fill_the_room_whenever_they_can_and_never_go_below_their_least():
    random = Random(0)
    for _ in range(300):
        widths = [sorted(random.choices(range(20, 200), k=3)) for _ in range(random.randint(1, 8))]
        needs = [ColumnNeeds(most, middle, least) for least, middle, most in widths]
        room = random.randint(100, 900)
        columns = share_width(needs, room)
        assert all(width >= need.least for width, need in zip(columns, needs, strict=True))
        if sum(need.least for need in needs) <= room:
            assert room - len(needs) <= sum(columns) <= room


def test_a_long_number_far_down_a_table_widens_its_column(user):
    user.open(square(60).edited({Cell("matrix", 50, 1): "123456789012"}))
    view = user.window.inputs.view("matrix")
    user.click_cell("matrix", 50, 0)
    needed = view.cells.width_of(view.source.look(50, 1))
    user.qtbot.waitUntil(lambda: view.columnWidth(1) >= needed)


def test_a_long_bar_chart_has_no_scroll_bar_of_its_own(user):
    user.tab("tipping")
    bar = user.panel.report.charts[0].bars[0]
    user.panel.body.show_blocks([replace(user.panel.report.charts[0], bars=[bar] * 40)])
    user.settle()
    user.panel.body.finish_layout()
    scrolling = [bar for bar in user.panel.findChildren(QScrollBar) if bar.isVisible()]
    upright = [bar for bar in scrolling if bar.height() > bar.width()]
    assert upright == [user.panel.body.verticalScrollBar()]


def test_a_narrow_font_brings_no_scroll_bar(user):
    view = user.window.inputs.view("matrix")
    font = view.font()
    font.setPointSize(5)
    view.setFont(font)
    QApplication.sendEvent(view, QEvent(QEvent.Type.PaletteChange))
    view.measure_columns()
    user.settle()
    assert view.horizontalScrollBar().maximum() == 0


def test_names_that_differ_only_in_their_middle_are_written_whole(user, monkeypatch):
    def names(noun):
        return [f"The {noun} in the {side} region before the winter season ends" for side in "NSE"]

    written = []

    def note_lines(painter, *arguments):
        written.append(" ".join(arguments[-1].split()))

    user.open(replace(square(3), truths=tuple(names("demand")), actions=tuple(names("launch"))))
    user.tab("tipping")
    table = user.panel.body.tables[0]
    user.qtbot.waitUntil(lambda: table.row_height > 2 * table.cells.line_height)
    table.parentWidget().show_row(table.source.rowCount() - 1)
    monkeypatch.setattr(QPainter, "drawText", note_lines)
    for grid in (user.window.inputs.view("matrix"), table):
        grid.grab()
    last_row = table.source.look(table.source.rowCount() - 1, 0).text
    assert {*names("demand"), *names("launch"), last_row} <= set(written)
    assert [text for text in written if "…" in text and "region" in text] == []


def test_columns_past_those_measured_keep_their_whole_headings(user):
    actions = tuple(f"Buy from supplier {at}" for at in range(60))
    user.open(replace(square(60), actions=actions))
    view = user.window.inputs.view("matrix")
    assert view.cells.lines_needed(Look(actions[59]), view.columnWidth(59)) == 1
