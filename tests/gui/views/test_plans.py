"""Tests, a risk tolerance and a second outcome, typed from a blank table as a user would."""

from dataclasses import replace

import pytest

import engine
from engine.files import problem_file
from engine.kinds.table import edits
from tests import samples


def fill(user, key, *rows):
    for at, row in enumerate(rows):
        for column, text in enumerate(row):
            if text:
                user.click_cell(key, at, column)
                user.type(f"{text}\n")


def type_table(user, truths, actions, matrix, objective="cost"):
    user.open(replace(edits.blank(), unit="$", objective=objective))
    fill(user, "truths", *truths)
    fill(user, "actions", *([action] for action in actions))
    fill(user, "matrix", *matrix)


def assert_like_example(user, prefix):
    typed = engine.report(problem_file.to_json(user.document))
    example = engine.report(next(p for p in samples.EXAMPLES if p.name.startswith(prefix)))
    assert typed["strategy"] == example["strategy"]
    assert typed.get("frontier") == example.get("frontier")


def test_a_screen_then_a_biopsy(user):
    type_table(
        user, [["Ill", "4%"], ["Well", "#"]], ["Wait", "Treat"], [["90k", "20k"], ["0", "12k"]]
    )
    for test in ("Screen\t60\t92%\t85%\n", "Biopsy\t1100\t97%\t99%\n"):
        user.menu("Add a test")
        user.type(test)
    assert_like_example(user, "71")
    assert "first; then Biopsy if Positive" in user.headline
    user.tab("plan")
    best = user.panel.body.charts[0].chart.tree.children[0]
    assert (best.branch, best.value, best.is_best) == ("Screen", "$1,377", True)

    fill(user, "most tests", ["1"])
    assert "then Biopsy" not in user.headline


def test_a_pilot_with_pasted_likelihoods_a_delay_and_an_action_that_it_opens(user):
    truths = [["High yield", "45%"], ["Low yield", "#"]]
    matrix = [["2.4M", "0", "500k"], ["-1.3M", "0", "60k"]]
    type_table(user, truths, ["Build", "Abandon", "Sell the process"], matrix, "payoff")
    user.menu("Add a test")
    user.type("Pilot\t150k\n")
    user.click_cell("likelihoods 0", 0, 0)
    user.paste("\tLow yield\tHigh yield\nGood\t10%\t70%\nMixed\t30%\t25%\nPoor\t60%\t5%\n")
    assert user.document.tests[0].results == ("Good", "Mixed", "Poor")
    for key, row in (("unlocks 0", 2), ("has extra 0", 0)):
        user.click_cell(key, row, 0)
        if not user.window.inputs.view(key).source.look(row, 0).ticked:
            user.press("Space")
    fill(user, "extra 0", ["-200k"])
    assert_like_example(user, "72")


def test_likelihoods_that_name_other_truths_change_nothing(user):
    user.open("72")
    before = user.document
    user.click_cell("likelihoods 0", 0, 0)
    user.paste("\tGood\tBad\nRain\t0.1\t0.9\nSun\t0.6\t0.4\n")
    assert user.document == before


def test_a_risk_averse_launch(user):
    truths = [["Strong", "35%"], ["Fair", "40%"], ["Weak", "#"]]
    matrix = [["3M", "1.2M", "400k"], ["600k", "450k", "250k"], ["-1.8M", "-250k", "100k"]]
    type_table(user, truths, ["National launch", "Regional launch", "License it"], matrix, "payoff")
    assert user.best == ["National launch"]
    user.menu("Add a risk tolerance")
    user.type("2M\n")
    assert_like_example(user, "73")
    assert "above about $5.14M, choose National" in user.read_more()
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.best == ["National launch"]


def test_the_downsides_level_follows_a_drag(user):
    user.open("73")
    user.tab("downside")
    assert "worse than $0 is 25%" in user.panel.report.headline
    user.drag(user.panel.body.charts[0], 800_000)
    assert float(user.panel.level.text()) == pytest.approx(800_000, rel=0.05)
    assert [row[2] for row in user.panel.report.tables[0].rows] == [0.65, 0.65, 1]


def test_treatments_by_cost_and_qaly(user):
    actions = ["Usual care", "Drug A", "Drug B", "Drug C", "Surgery"]
    costs = [["3k", "9k", "20k", "26k", "52k"], ["12k", "16k", "24k", "30k", "60k"]]
    type_table(user, [["Mild", "70%"], ["Severe", "#"]], actions, costs)
    user.menu("Add a second outcome")
    user.type("\t50k\n")
    fill(user, "effects", ["9", "9.4", "9.2", "9.5", "9.7"], ["5", "5.6", "5.7", "5.9", "7.4"])
    assert_like_example(user, "74")

    user.tab("trade-off")
    user.panel.explorer.slider.setFocus()
    user.press("End")
    assert user.best == ["Surgery"]
    assert "Surgery is best. Below $57,733 it would be Drug A." in user.panel.report.headline
    user.click(user.panel.explorer.apply_button)
    assert user.document.worth == "100000"
