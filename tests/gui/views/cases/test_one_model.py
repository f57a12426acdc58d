import os
import threading

import pytest
from PySide6.QtCore import QPoint

from engine.cases.evaluation import in_memory
from tests import samples
from tests.engine.cases.examples import (
    PETS,
    payment_decisions,
    payment_outcomes,
    simulated,
    written,
)


def test_a_what_if_flips_cases_which_can_be_exported(user, pets, tmp_path):
    assert (user.document.truths, user.document.cases.truth) == (("cat", "dog"), "y")
    assert "miscalibrated" in user.window.answer_bar.warning.text()
    user.click_cell("matrix", 1, 0)
    user.panel.slider.explorer.value.setFocus()
    user.press("Ctrl+A")
    user.type("3\n")
    flips = [at for at, row in enumerate(written(pets), 2) if 0.5 <= float(row["p_cat"]) < 0.75]
    assert f"flips {len(flips)} cases" in user.window.answer_bar.detail.text()
    user.tab("each-case")
    user.panel.filter.setFocus()
    user.type("F")
    user.click(user.panel.table.viewport(), QPoint(10, 10))
    assert user.panel.working.source.table.title == f"Working for row {flips[0]}"
    user.paths.append(tmp_path / "flipped.csv")
    user.click(user.panel.export)
    found = written(tmp_path / "flipped.csv")
    assert [int(row["row"]) for row in found] == flips
    assert {(r["base_decision"], r["decision"]) for r in found} == {("Predict cat", "Predict dog")}


def test_the_export_menu_writes_every_case_whatever_is_on_show(user, pets, tmp_path):
    user.tab("each-case")
    user.panel.filter.setFocus()
    user.type("F")
    user.tab("cases")
    user.paths.append(path := tmp_path / "all.csv")
    user.menu("Each case's decision")
    user.qtbot.waitUntil(lambda: path.exists() and user.session.runner.is_idle)
    cats = [float(row["p_cat"]) >= 0.5 for row in written(pets)]
    assert [row["decision"] == "Predict cat" for row in written(path)] == cats


def test_a_file_that_has_changed_is_reloaded_and_not_exported(user, pets, tmp_path):
    user.tab("each-case")
    pets.write_text(simulated(2.5, 300).replace("p_cat", "p_cat "))
    os.utime(pets, (0, 0))
    user.answers.append(0)
    user.click(user.panel.export)
    assert "changed" in user.questions[0]
    assert "300 cases" in user.headline
    assert [path.name for path in tmp_path.glob("*.csv")] == ["pets.csv"]


@pytest.mark.parametrize("remedy", ["priors", "recalibrate"])
def test_remedies_change_the_figures_and_undo(user, pets, remedy, shown):
    user.tab("calibration")
    before = shown()
    user.in_dialog(lambda dialog: user.click(dialog.ok))
    user.click(getattr(user.panel, remedy))
    assert shown().partition("Brier")[0] != before.partition("Brier")[0]
    assert ("300 cases held out" in user.headline) == (remedy == "recalibrate")
    user.press("Ctrl+Z")
    assert shown() == before


@pytest.mark.parametrize("keeps", [True, False])
def test_another_file_can_keep_the_recalibration(user, pets, tmp_path, keeps, shown):
    def scores():
        user.tab("calibration")
        return shown().partition("Log loss")[2].partition("(summed")[0]

    plain = scores()
    user.in_dialog(lambda dialog: user.click(dialog.ok))
    user.click(user.panel.recalibrate)
    recalibrated = scores()
    (tmp_path / "copy.csv").write_text(pets.read_text())
    user.paths.append(tmp_path / "copy.csv")

    def answer(dialog):
        if not keeps:
            user.click(dialog.keep, QPoint(8, dialog.keep.height() // 2))
        user.click(dialog.ok)

    user.tab("cases")
    user.in_dialog(answer)
    user.click(user.panel.another_file)
    assert recalibrated != plain
    assert scores() == (recalibrated if keeps else plain)
    assert "held out" not in user.headline


def test_the_action_first_offered_for_a_limit_is_the_rarer_truths(user, choose, tmp_path):
    (tmp_path / "c.csv").write_text("p_cat\n0.1\n0.9\n0.1\n")
    user.open(samples.document(PETS | {"cases": {"path": str(tmp_path / "c.csv")}}))
    choose(user.panel.further, "Limit an action")
    assert user.panel.action.currentText() == "cat"


def test_a_single_case_takes_the_files_mean_probabilities(user, tmp_path):
    (tmp_path / "c.csv").write_text("p_cat\n0.9\n0.95\n")
    user.open(samples.document(PETS | {"cases": {"path": str(tmp_path / "c.csv")}}))
    assert "what-if" not in user.window.tabs.keys
    user.menu("Show the views of a single case")
    assert ">cat<" in user.headline
    assert "0.225" in user.support
    (tmp_path / "c.csv").unlink()
    user.press("F5")
    assert "No answer" in user.headline


def test_renaming_a_truth_keeps_its_column(user, pets):
    before = user.headline
    user.click_cell("truths", 0, 0)
    user.type("Felis\n")
    assert (user.document.truths[0], user.headline) == ("Felis", before)


def test_the_plots_are_about_the_class_chosen(user, pets, shown):
    user.tab("threshold")
    assert "P(cat)" in shown()
    user.panel.positive.setFocus()
    user.type("d")
    assert "P(dog)" in shown()
    user.panel.plot.setFocus()
    user.type("N")
    assert "all cases or none as dog" in shown()
    user.tab("calibration")
    assert "probabilities of dog" in shown()


def test_a_problem_opens_without_its_cases(user, pets, tmp_path, shown):
    user.paths.append(tmp_path / "p.json")
    user.press("Ctrl+S")
    pets.unlink()
    user.window.documents.open_path(tmp_path / "p.json")
    user.settle()
    assert "is not there" in shown()
    assert user.document.cases.path == str(pets)


def test_a_formula_on_a_column_is_unmarked_while_its_file_loads(user, monkeypatch):
    release, held = threading.Event(), in_memory.held
    monkeypatch.setattr(in_memory, "held", lambda *arguments: release.wait(30) and held(*arguments))
    user.is_patient = False
    user.open("51")
    user.qtbot.waitUntil(lambda: user.session.study is not None)
    user.settle()
    model = user.window.inputs.view("matrix").source
    was_marked = model.look(0, 0).is_invalid
    release.set()
    user.is_patient = True
    user.settle()
    assert not was_marked
    assert (model.look(0, 0).is_invalid, model.look(0, 0).is_formula) == (False, True)


def test_groups_show_each_regions_cost(user, rows, choose):
    choose(user.panel.further, "Break down by group")
    user.panel.column.setFocus()
    user.type("r")
    table = user.panel.body.tables[0].source.table
    for name, cases, _, realised, *_ in table.rows:
        own = [row for row in rows if row["region"] == name]
        outcomes = payment_outcomes(own, payment_decisions(own, "lr")[0])
        assert (cases, realised) == (len(own), pytest.approx(float(sum(outcomes) / len(own))))
    assert len(table.rows) == 3
    user.press("Ctrl+Z")
    assert user.document.cases.group == ""
