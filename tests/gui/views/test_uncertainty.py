"""Ranges and counts, typed from a blank table as a user would."""

import re
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

import engine
from engine.core.findings import Cell
from engine.files import problem_file
from tests import samples
from tests.engine.analysis.uncertainty.test_draws import CURVED
from tests.gui.conftest import LEFT
from tests.gui.views.test_plans import fill, type_table


def shown(user):
    return " ".join(label.text() for label in user.panel.findChildren(QLabel) if label.isVisible())


def detail(user):
    return user.window.answer_bar.detail.text()


def create_variables(user, **values):
    (offer,) = (
        b for b in user.window.answer_bar.children() if b.property("text") == "Create variables"
    )
    user.click(offer)
    fill(user, "variables", *(["", values[row[0]]] for row in user.document.variables))


def assert_like_example(user, prefix):
    typed = engine.report(problem_file.to_json(user.document))
    assert (
        typed["actions"] == engine.report(problem_file.to_json(samples.example(prefix)))["actions"]
    )


def choose(user, menu, words):
    entry = next(a for a in menu.actions() if a.text().replace("&", "").startswith(words))
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
    user.settle()


def test_build_or_buy(user):
    truths = [["Use stays flat", "#"], ["Use doubles", "20% to 60%"]]
    costs = [["=building + 60000", "=licence"], ["=building + 80000", "=2 * licence"]]
    type_table(user, truths, ["Build", "Buy"], costs)
    create_variables(user, building="=pert(60000, 90000, 200000)", licence="80k to 140k")
    assert_like_example(user, "61")
    assert "Buy is best in 67% of the possibilities." in detail(user)
    user.tab("uncertainty")
    assert "Pinning down licence is worth up to $3,600, more than any other" in shown(user)
    user.menu("Copy the recommendation")
    assert "67% of the possibilities" in QApplication.clipboard().text()


def test_a_treatment_known_from_a_small_trial(user):
    costs = [[f"=relapse_usual * {x}", f"=price + relapse_new * {x}"] for x in (8000, 30000)]
    type_table(user, [["Mild", "#"], ["Severe", "25% to 35%"]], ["Usual care", "New drug"], costs)
    create_variables(user, relapse_usual="22 of 80", relapse_new="12 of 80", price="1400")
    as_steps = engine.report(problem_file.to_json(samples.example("62")))["actions"]
    assert engine.report(problem_file.to_json(user.document))["actions"] == pytest.approx(as_steps)
    assert re.search("New drug is best in 6[78]%", detail(user))


def test_the_view_comes_and_goes_with_the_first_range(user):
    assert "uncertainty" not in user.window.tabs.keys
    fill(user, "matrix", [], ["2 to 6"])
    model = user.window.inputs.view("matrix").source
    assert model.index(1, 0).data() == "4"
    assert "Anywhere from 2 to 6" in model.index(1, 0).data(Qt.ItemDataRole.ToolTipRole)
    user.tab("uncertainty")
    # Predict A wins while this cost is below 3.
    assert "Predict B is best on average, and in 75% of the possibilities" in shown(user)
    user.press("Ctrl+Z")
    assert "uncertainty" not in user.window.tabs.keys
    assert "possibilities" not in detail(user)


def test_a_right_click_offers_the_forms(user):
    user.click_cell("matrix", 1, 0)
    menu = user.right_click(user.window.inputs.view("matrix").viewport())
    QTest.keyClick(menu, Qt.Key.Key_U)
    choose(user, QApplication.activePopupWidget(), "Anywhere in a range")
    assert " to " in "".join(map("".join, user.document.matrix))


def test_the_add_menu_offers_them_too(user):
    user.click_cell("matrix", 1, 0)
    user.menu("Add an uncertain value")
    choose(user, QApplication.activePopupWidget(), "A bell curve")
    assert user.document.matrix[1][0] == "=normal(4, 0.4)"


def test_low_and_high_become_ranges(user):
    user.open("20")
    before = user.headline
    user.menu("Turn low and high into ranges")
    assert user.document.variables[1][1:] == ("5 to 7", "", "")
    assert "of the possibilities" in detail(user)
    user.press("Ctrl+Z")
    assert user.headline == before


def test_the_answer_is_the_best_on_average_and_not_at_the_means(user):
    user.open(samples.document(CURVED))
    assert "Sure" in user.headline
    assert "3.333 less than Risky" in detail(user)


def test_a_what_if_changes_the_chance(user):
    user.open("61")
    user.session.explore({Cell("variables", 0, 1): 200_000})
    user.tab("uncertainty")
    assert "Buy is best in every draw" in detail(user)
    assert "in every draw" in shown(user)


def test_what_if_plots_gaps_and_chances(user):
    user.open("61")
    user.panel.plotted.setFocus()
    user.press("Down")
    build = next(line for line in user.panel.chart.chart.lines if line.name == "Build")
    assert dict(zip(build.xs, build.ys, strict=True)) == pytest.approx(
        {60_000: 0, 86_000: 0, 200_000: 114_000}
    )
    user.press("Down")
    chart = user.panel.chart.chart
    assert chart.y_label == "Chance of being best"
    assert sum(line.ys for line in chart.lines) == pytest.approx(1)
    user.open("11")
    assert user.panel.chart.chart.y_label == "Expected cost"


@pytest.mark.parametrize(("text", "reason"), [("0.75-0.95", "0.75 to 0.95"), ("9 to 2", "2 to 9")])
def test_a_slip_is_explained(user, text, reason):
    fill(user, "matrix", [text])
    assert reason in detail(user)


def test_draws_that_are_often_invalid_are_marked(user):
    fill(user, "truths", ["", "=normal(0.5, 0.4)"], [], ["", "#"])
    assert "of the draws" in detail(user)
    user.press("F8")
    assert user.window.inputs.view("truths").hasFocus()


def test_a_loss_that_cannot_be_drawn_says_so(user):
    labels = samples.example("31")
    marginals = (("0.2 to 0.5",), *labels.marginals[1:])
    user.open(replace(labels, loss="f1", marginals=marginals))
    user.tab("uncertainty")
    assert "only under Hamming loss or costs" in shown(user)


def test_the_downside_reaches_the_ends_of_the_ranges(user):
    user.open("61")
    user.menu("Show the downside")
    assert "At worst, Buy comes to $280,000" in shown(user)
