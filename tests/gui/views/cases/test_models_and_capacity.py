import sqlite3
from contextlib import closing
from random import Random

import pandas as pd
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QPushButton

from engine.core.findings import Cell
from engine.core.wording import number
from engine.document.cases_link import Capacity
from tests import samples
from tests.engine.cases.examples import (
    PAYMENTS,
    as_csv,
    payment_decisions,
    payment_outcomes,
    payments,
    written,
)
from tests.engine.cases.shipping.policies import imported


def cost(rows, model, places=None):
    outcomes = payment_outcomes(rows, payment_decisions(rows, model, places)[0])
    return f"cost {number(float(sum(outcomes)))}"


def test_a_model_is_chosen_capped_and_saved(user, rows, choose, shown, tmp_path):
    choose(user.panel.further, "Compare with another model")
    assert "Add a second model" in shown()
    choose(user.panel.add, "From the columns gb_")
    assert "cannot be told apart" in shown()
    assert cost(rows, "lr") in user.headline
    user.panel.in_use.setFocus()
    user.type("g")
    assert cost(rows, "gb") in user.headline
    user.tab("cases")
    choose(user.panel.further, "Limit an action")
    user.click(user.panel.limit)
    user.type("10%\n")
    assert cost(rows, "gb", 15) in user.headline
    assert cost(rows, "gb", 15) in shown()
    user.paths += [tmp_path / "p.json", tmp_path / "out.csv"]
    user.press("Ctrl+S")
    user.window.documents.open_path(tmp_path / "p.json")
    user.settle()
    user.tab("each-case")
    user.click(user.panel.export)
    decisions = [row["decision"] for row in written(tmp_path / "out.csv")]
    assert decisions == payment_decisions(rows, "gb", 15)[0]


def test_a_drag_of_the_capacity_is_one_undo_step(user, rows, choose, shown):
    choose(user.panel.further, "Limit an action")
    slider, left = user.panel.slider, Qt.MouseButton.LeftButton
    middle = slider.height() // 2
    QTest.mousePress(slider, left, pos=QPoint(slider.width() - 6, middle))
    for x in (slider.width() // 2, slider.width() // 4):
        QTest.mouseMove(slider, QPoint(x, middle))
        assert cost(rows, "lr", slider.sliderPosition()) in shown()
    QTest.mouseRelease(slider, left, pos=QPoint(x, middle))
    user.settle()
    assert 0 < slider.value() < slider.maximum()
    assert user.document.cases.capacity == Capacity("Review", str(slider.value()))
    assert cost(rows, "lr", slider.value()) in user.headline
    user.press("Ctrl+Z")
    assert cost(rows, "lr") in user.headline


def test_a_limit_can_hold_for_each_region(user, rows, choose, shown):
    choose(user.panel.further, "Limit an action")
    user.click(user.panel.limit)
    user.type("4\n")
    user.panel.per.setFocus()
    for key in (Qt.Key.Key_End, Qt.Key.Key_Up):
        QTest.keyClick(user.panel.per, key)
        user.settle()
    regions = [
        [row for row in rows if row["region"] == name] for name in ("North", "South", "East")
    ]
    total = sum(sum(payment_outcomes(own, payment_decisions(own, "lr", 4)[0])) for own in regions)
    assert f"held to 12 of the 75 cases that want it, the decisions cost {int(total):,}" in shown()
    assert f"cost {int(total):,}" in user.headline


def test_a_what_if_scales_a_cost_that_differs_by_case_and_can_be_applied(user, rows):
    mean = sum(row["amount"] for row in rows) / len(rows)
    user.session.explore({Cell("matrix", 0, 0): 2 * mean})
    user.settle()
    doubled = cost([row | {"amount": 2 * row["amount"]} for row in rows], "lr")
    assert doubled in user.headline
    user.click(next(b for b in user.window.findChildren(QPushButton) if b.text() == "Apply"))
    assert user.document.text(Cell("matrix", 0, 0)) == "=2 * (amount)"
    assert doubled in user.headline


def test_the_saving_can_be_over_what_was_done(user, rows, choose, tmp_path):
    (tmp_path / "done.csv").write_text(as_csv([{"was": "Block"} | row for row in rows]))
    link = {"path": str(tmp_path / "done.csv"), "truth": "y", "pattern": "lr_{}"}
    user.open(samples.document(PAYMENTS | {"cases": link}))

    def pick_the_first_column(dialog):
        QTest.keyClick(dialog.findChild(QComboBox), Qt.Key.Key_Down)
        user.click(dialog.ok)

    user.in_dialog(pick_the_first_column)
    choose(user.panel.further, "Compare with what was done")
    own = sum(payment_outcomes(rows, payment_decisions(rows, "lr")[0]))
    saving = int(sum(payment_outcomes(rows, ["Block"] * len(rows))) - own)
    assert f"{saving} less than what was done" in user.headline


def test_a_limit_that_is_no_number_changes_nothing(user, rows, choose):
    choose(user.panel.further, "Limit an action")
    user.click(user.panel.limit)
    user.type("some\n")
    assert user.document.cases.capacity is None


def test_a_rival_of_other_cases_spoils_only_the_comparison(user, rows, choose, shown, tmp_path):
    others = [{"p_Fraud": 0.5, "amount": row["amount"], "y": row["y"]} for row in rows[1:]]
    (tmp_path / "short.csv").write_text(as_csv(others))
    choose(user.panel.further, "Compare with another model")
    user.paths.append(tmp_path / "short.csv")
    user.in_dialog(lambda dialog: user.click(dialog.ok))
    choose(user.panel.add, "From another file")
    assert "c.csv has 150 rows and short.csv has 149" in shown()
    assert cost(rows, "lr") in user.headline
    choose(user.panel.remove, "short")
    assert user.document.cases.rivals == ()


def test_a_chosen_and_capped_model_is_shipped_as_sql_that_decides_alike(user, choose, tmp_path):
    random = Random(1)
    rows = payments(random, models=("lr", "gb"))
    for row in rows:
        row["amount"] += random.random()
    (tmp_path / "c.csv").write_text(as_csv(rows))
    link = {"path": str(tmp_path / "c.csv"), "truth": "y", "pattern": "lr_{}"}
    user.open(samples.document(PAYMENTS | {"cases": link}))
    choose(user.panel.further, "Compare with another model")
    choose(user.panel.add, "From the columns gb_")
    user.panel.in_use.setFocus()
    user.type("g")
    user.tab("cases")
    choose(user.panel.further, "Limit an action")
    user.click(user.panel.limit)
    user.type("3\n")
    said = []

    def save(dialog):
        said.append(dialog.code.toPlainText())
        user.click(dialog.ok)

    user.tab("cases")
    user.paths.append(tmp_path / "policy.sql")
    user.in_dialog(save)
    choose(user.panel.further, "Export the policy")
    user.settle()
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv(tmp_path / "c.csv").to_sql("cases", database, index=False)
        found = pd.read_sql((tmp_path / "policy.sql").read_text("utf-8"), database)
    assert "Review is held to 3 cases" in said[0]
    assert found["decision"].tolist() == payment_decisions(rows, "gb", 3)[0]


def test_the_policy_can_be_copied_as_python(user, rows):
    def copy(dialog):
        user.type("p")
        user.click(dialog.copy)
        dialog.reject()

    user.in_dialog(copy)
    user.menu("Policy as code")
    decide = imported(QApplication.clipboard().text())
    plain = [{"lr_Fraud": float(row["lr_Fraud"]), "amount": row["amount"]} for row in rows]
    assert [*map(decide, plain)] == payment_decisions(rows, "lr")[0]


def test_a_policy_needs_a_file_of_cases(user):
    user.menu("Policy as code")
    assert "Add a file of cases first" in user.warnings.pop()
