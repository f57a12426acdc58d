import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.core.wording import DISPLAY
from tests import samples
from tests.engine.files.importers.test_import import ROWS, joined


def test_a_table_can_be_typed_from_nothing_by_keyboard(user):
    user.new("Which option")
    assert "Fill in" in user.headline
    user.type("Rain\t30%\nDry\t#\t\t10\t2\t0\t$2\tWalk\nUmbrella\n")
    assert (user.document.truths, user.document.matrix) == (
        ("Rain", "Dry"),
        (("10", "2"), ("0", "2")),
    )
    assert user.best == ["Umbrella"]
    user.type("Taxi\n")
    assert (user.document.actions[-1], user.best) == ("Taxi", None)


def test_the_selected_cell_is_read_out_and_plotted(user):
    user.click_cell("matrix", 1, 0)
    assert (
        user.window.status.label.text() == "If the truth is B and you choose Predict A, it costs 4."
    )
    assert user.panel.sentence.text() == (
        "Predict A is best while the cost of Predict A if B is below 3; above that, Predict B."
    )


def test_bad_input_is_kept_and_marked_and_no_answer_stands(user):
    user.click_cell("matrix", 0, 1)
    user.type("lots\n")
    assert user.window.inputs.view("matrix").source.look(0, 1).is_invalid
    assert "No answer" in user.headline
    assert user.panel.veil.isVisible()
    assert user.window.inputs.view("actions").source.look(0, 1).text == ""
    user.press("F8")
    assert "“lots”" in user.window.status.label.text()
    user.press("Ctrl+Z")
    assert (user.best, user.panel.veil.isVisible()) == (["Predict B"], False)


def test_normalise_is_offered(user):
    user.click_cell("truths", 0, 1)
    user.type("0.3\n")
    assert "sum to 0.8" in user.window.answer_bar.detail.text()
    user.menu("Normalise")
    assert user.document.probabilities == ("0.375", "0.375", "0.25")


def test_typing_follows_the_locale(user, monkeypatch):
    monkeypatch.setattr(DISPLAY, "decimal", ",")
    user.click_cell("matrix", 0, 1)
    user.type("0,35\n")
    assert user.document.matrix[0][1] == "0.35"
    assert user.window.inputs.view("matrix").source.look(0, 1).text == "0,35"
    assert "0,775" in user.support


def test_an_action_can_be_switched_off_by_mouse_or_key(user):
    user.click_cell("actions", 1, 0, x=12)
    assert user.best == ["Predict A"]
    user.press("Space")
    assert user.best == ["Predict B"]


def test_rows_and_columns_move_and_every_step_undoes(user):
    start = user.document
    user.click_cell("matrix", 0, 0)
    user.press("Alt+Right", "Alt+Down")
    assert (user.document.actions[1], user.document.truths[1], user.best) == (
        "Predict A",
        "A",
        ["Predict B"],
    )
    user.press("Ctrl++")
    user.menu("Remove columns")
    assert (len(user.document.truths), len(user.document.actions)) == (4, 2)
    user.in_dialog(lambda _: user.type("Skip\n"))
    user.press("Shift+F2")
    assert user.document.actions[1] == "Skip"
    end = user.document
    user.press(*["Ctrl+Z"] * 5)
    assert (user.document, user.window.isWindowModified()) == (start, False)
    user.press(*["Ctrl+Y"] * 5)
    assert user.document == end


def test_ranges_copy_paste_and_grow_the_table(user):
    user.click_cell("matrix", 0, 1)
    user.press("Shift+Right", "Shift+Down", "Ctrl+C")
    assert QApplication.clipboard().text() == "1\t4\n0\t2\n"
    user.paste("7")
    assert user.document.matrix[1] == ("4", "7", "7")
    user.click_cell("matrix", 2, 2)
    user.paste("1,5\t(2)\n3\t1.200,5\n")
    assert [row[2:] for row in user.document.matrix[2:]] == [("1.5", "-2"), ("3", "1200.5")]


def test_a_pasted_table_asks_what_it_does_not_say(user):
    start = user.document

    def answer(dialog):
        assert not dialog.ok.isEnabled()
        user.press("Down", "Down")
        assert (
            "If the truth is Good and you choose Review, the table gives 12.5"
            in dialog.sentence.text()
        )
        assert not dialog.ok.isEnabled()
        user.press("Tab", "Down", "Down", "Return")

    user.in_dialog(answer)
    user.paste(
        joined([column for column in zip(*ROWS, strict=True) if column[0] != "probability"], "\t")
    )
    assert (user.document.objective, user.document.truths[0], user.best) == (
        "payoff",
        "Good",
        ["Approve"],
    )
    user.press("Ctrl+Z")
    assert user.document == start


def test_a_formula_shows_its_value_until_it_is_edited(user):
    user.menu("Add a variable")
    user.type("fee\t3\n")
    user.click_cell("matrix", 0, 1)
    user.type("=fee*2\n")
    model = user.window.inputs.view("matrix").source
    assert (model.look(0, 1).text, model.index(0, 1).data(Qt.ItemDataRole.EditRole)) == (
        "6",
        "=fee*2",
    )
    user.click_cell("variables", 0, 0)
    user.type("price\n")
    assert user.document.matrix[0][1] == "=price*2"


def test_typing_goes_on_in_a_new_test(user):
    user.open("13")
    user.click_cell("matrix", 0, 0)
    user.menu("Add a test")
    user.type("Scan\t0.1\t90%\t95%\n")
    assert user.document.matrix == samples.example("13").matrix
    assert user.document.tests[0].likelihoods == (("90%", "#"), ("#", "95%"))
    assert "Scan" in user.headline
    assert user.window.tabs.current_view.key == "plan"


def test_the_details_dialog_takes_typing_at_once(user):
    user.in_dialog(lambda _: user.type("My title\t$\n"))
    user.menu("Describe")
    assert (user.document.title, "$1.10" in user.support) == ("My title", True)


def choose(user, section, label):
    box = next(box for box in user.window.inputs.sections.values() if box.section.title == section)
    box.choice.setFocus()
    user.type(label[0])
    assert box.choice.currentText() == label


def test_labels_with_costs_and_an_exclusion(user):
    user.new("Which labels")
    user.type("cat\t0.35\ndog\t0.65\n")
    choose(user, "Loss", "Costs")
    user.click_cell("costs", 0, 1)
    user.type("4\n")
    assert user.best == ["11"]
    assert user.window.inputs.view("costs").source.look(0, 2).text == "0.2"
    choose(user, "What may be chosen", "Rules")

    def exclude(dialog):
        for row in (0, 1):
            user.click(
                dialog.group.viewport(),
                dialog.group.visualItemRect(dialog.group.item(row)).center(),
            )
        user.click(dialog.ok)

    user.in_dialog(exclude)
    user.click_cell("rules", 0, 0)
    assert (str(user.document.rules[0]), user.best) == ("At most 1 of all labels", ["10"])


def test_a_joint_table_keeps_leading_zeros(user):
    user.new("Which labels")
    choose(user, "Probabilities", "Joint table")
    user.click_cell("joint", 0, 0)
    user.paste("00\t0.3\n10\t0.4\n01\t0.3\n")
    assert (user.document.joint_outputs, user.best) == (("00", "10", "01"), ["00"])
    user.tab("output-working")
    user.panel.entry.setFocus()
    user.type("11")
    assert "expected Hamming loss of 1.3" in user.panel.report.sentences[0]


def test_forbidden_transitions(user):
    user.open("42")
    user.click_cell("forbidden", 1, 2)
    assert user.best == ["OOIIO"]
    user.click(
        next(b for box in user.window.inputs.sections.values() for b in box.buttons.values())
    )
    assert user.best == ["OBIIO"]
    for column in (0, 1):
        user.click_cell("forbidden", 0, column)
    assert "conflict" in user.window.answer_bar.detail.text()
    assert user.window.inputs.view("forbidden").source.look(0, 1).is_invalid


@pytest.mark.parametrize("name", ["<b>x</b>", "<img src=y>"])
def test_names_stay_text(user, name):
    user.click_cell("actions", 1, 0, x=60)
    user.type(name + "\n")
    assert name not in user.headline
    assert name.replace("<", "&lt;").replace(">", "&gt;") in user.headline
    model = user.window.inputs.view("matrix").source
    assert name not in model.headerData(1, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)
    assert user.panel.sentence.textFormat() == Qt.TextFormat.PlainText
