"""The previews of a table and of cases ask what the commands ask, and read what they read."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.document.cases_link import CasesLink
from engine.files.importers import shapes
from tests import samples

FRAUD = {
    "kind": "table",
    "truths": ["Fraud", "Genuine"],
    "actions": ["Approve", "Block"],
    "matrix": [[9, 0], [0, 1]],
}
TAGS = {
    "kind": "structured",
    "positions": ["x"],
    "symbols": ["O", "B", "I"],
    "marginals": [[1, 0, 0]],
    "loss": "hamming",
}


def test_a_table_in_another_encoding_is_shown_until_it_looks_right(user, bring, pick):
    def answer(dialog):
        assert "is not Unicode" in dialog.fault.text()
        assert "“Ideal”" in dialog.fault.text()
        pick(dialog.encoding, "Central European (Windows")
        pick(dialog.objective, "Payoffs")
        assert dialog.sentence.text() == "If the truth is Dry and you choose Ryż, it pays 5."

    text = "Crop,Dry (0.4),Wet (0.6)\nŻyto,1k,300\nRyż,5,900\nIdeal,1k,900\n"
    bring(text.encode("cp1250"), answer)
    assert (user.document.actions, user.document.probabilities) == (("Żyto", "Ryż"), ("0.4", "0.6"))


def test_a_bare_matrix_can_be_given_names(user, bring, pick):
    def answer(dialog):
        assert "lacks names" in dialog.fault.text()
        user.type("Ill, Well")
        pick(dialog.orientation, "Rows are truths")
        pick(dialog.objective, "Costs")

    bring("0,4,7\n1,0,3\n", answer)
    assert (user.document.truths, user.document.actions[2]) == (("Ill", "Well"), "Column 3")
    assert user.document.matrix[0] == ("0", "4", "7")


STRATEGIES = "Strategy,Cost,QALYs\nWatch,4000,6\nTablets,9000,6.5\n"


def test_strategies_ask_their_worth_and_go_to_the_trade_off(user, bring):
    def answer(dialog):
        assert dialog.shape.currentText() == "Strategies with a cost and an effect"
        assert "Watch, it costs 4,000, for 6 QALYs" in dialog.sentence.text()
        assert not dialog.ok.isEnabled()
        user.type("20,000")

    bring(STRATEGIES, answer)
    assert (user.document.actions, user.document.worth) == (("Watch", "Tablets"), "20000")
    tabs = user.window.tabs
    assert tabs.tabText(tabs.currentIndex()) == "Trade-off"


def test_options_with_their_own_chances_become_steps(user, bring):
    def answer(dialog):
        assert dialog.shape.currentText() == "Options with their own chances"
        assert dialog.sentence.text() == "If you choose Low and the outcome is Won, it pays 100."

    bring("Bid,P(win),Profit if won,Profit if lost\nLow,0.6,100,-10\nHigh,0.1,700,-10\n", answer)
    assert user.document.kind == "steps"


def test_draws_go_to_uncertainty(user, bring):
    def answer(dialog):
        assert dialog.shape.currentText() == "Draws of each strategy's cost and effect"
        sentence = "In the first of 2 draws, if you choose A, it costs 1.234568."
        assert dialog.sentence.text() == sentence

    bring("cost_A,cost_B\n1.23456789012345,4\n9,2\n", answer)
    tabs = user.window.tabs
    assert tabs.tabText(tabs.currentIndex()) == "Uncertainty"


def test_another_shape_can_be_chosen(user, bring, pick):
    def answer(dialog):
        assert (dialog.shape.currentText(), dialog.ok.isEnabled()) == ("Choose…", False)
        assert "These are read" in dialog.fault.text()
        pick(dialog.shape, "Truths by actions")
        pick(dialog.orientation, "Rows are actions")
        pick(dialog.objective, "Payoffs")

    bring("Plan,Profit,Even,Loss\nA,5,0,-4\nB,1,1,1\n", answer)
    assert user.document.truths == ("Profit", "Even", "Loss")


def test_pairings_ask_which_names_are_the_truths_and_follow_their_heading(user, bring, pick):
    def answer(dialog):
        pick(dialog.orientation, "The truths are under “Rain”")
        assert dialog.objective.currentText().startswith("Payoffs")
        assert dialog.sentence.text() == "If the truth is dry and you choose Rice, it pays 0."

    bring("Crop,Rain,Profit\nOats,dry,1\nOats,wet,5\nRice,dry,0\nRice,wet,9\n", answer)
    assert (user.document.matrix, user.document.objective) == ((("1", "0"), ("5", "9")), "payoff")


def test_a_decimal_mark_that_decides_must_be_chosen(user, bring, pick):
    def answer(dialog):
        assert "The decision depends on which" in dialog.fault.text()
        assert not dialog.ok.isEnabled()
        pick(dialog.decimal, "Point")

    bring("Cost;probability;Repair;Replace\nMinor;60%;300;900\nMajor;40%;2,500;900\n", answer)
    assert user.document.matrix[1] == ("2500", "900")


def test_a_table_is_read_off_the_windows_thread(bring, pick, monkeypatch):
    threads, read = set(), shapes.read_shape

    def watched(*arguments):
        threads.add(threading.current_thread())
        return read(*arguments)

    monkeypatch.setattr(shapes, "read_shape", watched)
    bring("truth,probability,A\nx,1,2\n", lambda dialog: pick(dialog.objective, "Costs"))
    assert threads
    assert threading.main_thread() not in threads


def test_an_outcome_named_like_a_class_is_the_truth(user, bring, pick):
    def answer(dialog):
        pick(dialog.positive, "Fraud")
        assert "“risk” for Fraud" in dialog.reading.text()

    bring("fraud,risk\n0,0.05\n1,0.6\n", answer, FRAUD)
    link = user.document.cases
    assert (link.truth_values, link.positive) == ((("Fraud", "1"),), "Fraud")
    assert dict(link.columns) == {"Fraud": "risk", "Genuine": ""}


def test_columns_without_a_header_can_be_named(user, bring):
    def answer(dialog):
        assert "has no header" in dialog.fault.text()
        user.click(dialog.header)
        user.type("Fraud, Genuine")
        assert dialog.preview.model().rowCount() == 2

    bring("0.9,0.1\n0.2,0.8\n", answer, FRAUD)
    assert user.document.cases.header == ("Fraud", "Genuine")


def test_the_other_models_in_a_file_become_rivals(user, bring, pick):
    content = "lr_Fraud,gb_Fraud,y\n0.1,0.2,Fraud\n0.3,0.4,Genuine\n"
    bring(content, lambda dialog: pick(dialog.model, "gb"), FRAUD)
    models = user.document.cases.models
    assert [(model.pattern, model.truth) for model in models] == [("gb_{}", "y"), ("lr_{}", "y")]


@pytest.mark.parametrize("keeps", [True, False])
def test_saved_settings_are_offered_for_another_file(keeps, user, bring, tmp_path):
    (tmp_path / "old.csv").write_text("Fraud\n0.5\n")
    priors = (("Fraud", 0.5, 0.1),)
    link = CasesLink(str(tmp_path / "old.csv"), priors=priors)

    def answer(dialog):
        assert dialog.keep.text() == "Keep the saved settings (priors)"
        if not keeps:
            QTest.keyClick(dialog.keep, Qt.Key.Key_Space)

    bring("Fraud\n0.3\n", answer, replace(samples.document(FRAUD), cases=link))
    assert user.document.cases.path == str(tmp_path / "file.csv")
    assert user.document.cases.priors == (priors if keeps else ())


def test_tags_ask_for_the_column_of_sequences(user, bring, pick):
    def answer(dialog):
        assert not dialog.ok.isEnabled()
        pick(dialog.sequence, "line")

    bring("line,O,B,I\na,.2,.7,.1\na,.1,.1,.8\n", answer, TAGS)
    assert user.document.cases.sequence == "line"


def test_a_file_about_other_classes_starts_a_new_problem(user, bring):
    bring("Tree (oak),Tree (ash),kind\n0.9,0.1,oak\n0.2,0.8,ash\n", lambda _: None, FRAUD)
    assert (user.document.truths, user.document.cases.truth) == (("oak", "ash"), "kind")
