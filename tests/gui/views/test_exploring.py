import pytest
from PySide6.QtCore import QPoint, QPointF

from engine.core.findings import Cell
from engine.kinds.structured.document import StructuredDocument
from engine.reporting import tipping
from tests import samples


def test_dragging_explores_until_apply(user):
    start = user.document
    user.drag(user.panel.chart, 0.8)
    assert (user.best, user.document) == (["Predict A"], start)
    assert "What if P(A) is 0.8" in user.headline
    user.press("Esc")
    assert (user.best, user.session.what_if) == (["Predict B"], {})
    user.drag(user.panel.chart, 0.8)
    user.click(user.panel.explorer.apply_button)
    assert user.document.probabilities == ("0.8", "0.12", "0.08")
    user.press("Ctrl+Z")
    assert user.document == start


def test_the_slider_and_the_arrow_keys_explore(user):
    slider = user.panel.explorer.slider
    user.click(slider, QPoint(slider.width() - 2, 5))
    assert user.session.what_if == {Cell("probabilities", 0): 1}
    user.panel.chart.setFocus()
    user.press("Left", "Left")
    assert user.session.what_if == {Cell("probabilities", 0): 0.98}


def test_the_absorber_can_be_chosen(user):
    user.panel.absorber.setFocus()
    user.press("Down")
    assert user.panel.report.data["rule"] == "B absorbs the change."
    assert user.panel.report.data["switch_points"] == [0.56]


def test_hover_zoom_and_the_log_axis(user):
    chart = user.panel.chart
    point = QPointF(float(chart.frame.x(0.5)), chart.frame.rect.center().y())
    assert chart.read_out(point) == [
        "P(A) = 0.5",
        "Predict C: 2.6",
        "Predict A: 1.4",
        "Predict B: 1.1",
    ]
    chart.setFocus()
    user.type("+")
    assert chart.frame.ends == pytest.approx((0.15, 0.85))
    user.open("22")
    assert chart.frame.is_log
    assert [band.name for band in chart.chart.bands] == ["Wait", "Blood test", "Treat"]
    user.drag(chart, 0.002)
    assert user.best == ["Wait"]


def test_a_formula_is_not_overwritten_unasked(user):
    user.open("21")
    user.click_cell("matrix", 0, 0)
    user.drag(user.panel.chart, 100)
    user.answers.append(None)
    user.click(user.panel.explorer.apply_button)
    assert "formula" in user.questions[0]
    assert user.document == samples.example("21")


def test_a_variable_has_a_slider(user):
    user.open("21")
    user.click_cell("variables", 0, 4, x=8)
    assert user.best == ["Order 250"]


def test_a_tipping_point_opens_its_plot(user):
    user.tab("tipping")
    bars = {bar.name: bar for bar in user.panel.report.charts[0].bars}
    assert [part.name for part in bars["P(B)"].parts] == ["Predict A", "Predict B"]
    table = user.panel.body.tables[0]
    user.click(table.viewport(), table.visualRect(table.source.index(1, 0)).center())
    assert user.panel.chart.chart.x_label == table.source.look(1, 0).text


def test_only_the_visible_tab_computes(user, monkeypatch):
    user.tab("tipping")
    user.tab("what-if")
    calls, report = [], tipping.report
    monkeypatch.setattr(tipping, "report", lambda *given: calls.append(1) or report(*given))
    user.click_cell("matrix", 0, 0)
    user.type("1\n2\n")
    assert not calls
    user.tab("tipping")
    assert len(calls) == 1


def test_the_point_on_the_map_can_be_dragged(user):
    user.tab("map")
    user.drag(user.panel.chart, 0.1, 0.1)
    assert user.best == ["Predict C"]
    user.drag(user.panel.chart, 0.9, 0.9)
    assert "cannot sum to 1" in user.window.answer_bar.detail.text()
    user.click(user.panel.triangle, QPoint(8, user.panel.triangle.height() // 2))
    user.drag(user.panel.chart, 0.95, 0.02)
    assert user.best == ["Predict A"]


def test_scenarios_are_kept_compared_and_restored(user):
    user.menu("Show scenarios")
    user.in_dialog(lambda _: user.type("Base\n"))
    user.click(user.panel.keep)
    user.click_cell("matrix", 1, 0)
    user.type("1\n")
    assert [row[1] for row in user.panel.report.tables[0].rows] == ["Predict B", "Predict A"]
    user.click(user.panel.switch)
    assert (user.document.scenarios[0].name, user.best) == ("Base", ["Predict B"])


def test_the_downside_is_shown_on_request(user):
    user.open("14")
    assert "downside" not in user.window.tabs.keys
    user.menu("Show the downside")
    user.panel.optimism.setFocus()
    user.type("0.1")
    (criteria,) = (table for table in user.panel.report.tables if table.key == "criteria")
    (hurwicz,) = (row for row in criteria.rows if "Hurwicz" in row[0] + row[1])
    assert (hurwicz[2], criteria.rows[-1][2]) == ("Small", "Medium")


def test_a_typed_what_if_that_is_no_probability_gives_no_answer(user):
    user.open(StructuredDocument(positions=("a", "b"), marginals=(("0.3",), ("0.6",))))
    user.tab("what-if")
    user.click(user.panel.explorer.value)
    user.press("Ctrl+A")
    user.type("1.5\n")
    assert "No answer" in user.headline
    assert "probability of a cannot be 1.5" in user.window.answer_bar.detail.text()
    user.press("Esc")
    assert user.best == ["01"]
