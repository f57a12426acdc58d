"""Problems in steps, built and reshaped in the window with keys and mouse."""

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QAccessible, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.core.findings import Cell
from gui import prompts
from tests import samples
from tests.gui.conftest import LEFT

NONE = Qt.KeyboardModifier.NoModifier


def step(user, number):
    return user.window.inputs.sections[f"step {number - 1}"]


def value(user):
    problem = user.session.outcome.problem
    return problem.value(problem.decision)


def name(user, number, text):
    user.click(step(user, number).name)
    user.type(text)


def choose(user, number, label, words):
    button = step(user, number).menus[label]

    def click_entry():
        menu = button.menu()
        entry = next((a for a in menu.actions() if a.text() == words), None)
        if entry:
            QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
        menu.close()

    QTimer.singleShot(0, click_entry)
    user.click(button)
    user.settle()


def ticking(user, clauses):
    def pick(dialog):
        for at, (earlier, option) in enumerate(clauses):
            if at:
                user.click(dialog.another)
            line = dialog.lines[-1]
            QTest.keyClicks(line.step, earlier)
            user.click(line.boxes[option], QPoint(6, line.boxes[option].height() // 2))
        user.click(dialog.ok)

    return pick


def only_if(user, number, *clauses):
    user.in_dialog(ticking(user, clauses))
    user.click(step(user, number).buttons["Only if…"])


def add(user, words, *clauses):
    user.in_dialog(ticking(user, clauses))
    user.click(user.window.inputs.sections["next step"].buttons[words])


def test_a_bid_with_three_levels(user):
    user.new("One thing")
    user.type("Bid\nHigh\nMedium\nLow\n")
    name(user, 2, "Result\nWin\nLose\n")
    choose(user, 2, "Depends on", "Chances depend on Bid")
    user.type("20%\n55%\n80%\n")
    choose(user, 2, "Depends on", "Payoffs depend on Bid")
    user.type("400\t-20\t200\t-20\t80\t-20\n")
    assert (user.best, value(user)) == (["Medium"], pytest.approx(0.55 * 200 - 0.45 * 20))
    bids = user.window.inputs.view("step 1").source
    assert [bids.index(row, 2).data() for row in range(3)] == ["64", "101", "60"]


def test_a_bid_that_may_be_declined_asks_only_for_what_can_happen(user):
    user.new("One thing")
    user.type("Bid\nHigh\t-$10\nNo bid\n")
    name(user, 2, "Result\nWin\nLose\n")
    assert step(user, 2).sentence.text().startswith("the same after High and No bid;")
    choose(user, 2, "Depends on", "Chances and payoffs depend on Bid")
    user.type("20%\n")
    only_if(user, 2, ("Bid", "High"))
    assert "Result changes nothing so far" in user.window.answer_bar.warning.text()
    assert user.window.inputs.view("amounts of step 2").sheet.rows == 1
    user.click_cell("amounts of step 2", 0, 1)
    user.type("300\n")
    assert user.support.startswith("Expected payoff: $50,")
    assert not user.window.answer_bar.warning.isVisible()


def test_a_court_case(user):
    user.new("One thing")
    user.type("Offer\nTake 2\t2\nAsk 5\n")
    name(user, 2, "Reply\nPays\t17%\t5\nRefuses\t50%\nOffers 3\t\t0\n")
    assert user.window.inputs.view("step 2").source.index(2, 1).data() == "rest: 33%"
    assert "Reply adds the same after Take 2 and Ask 5." in user.window.answer_bar.warning.text()
    only_if(user, 2, ("Offer", "Ask 5"))
    assert not user.window.answer_bar.warning.isVisible()
    add(user, "Add a choice", ("Reply", "Offers 3"))
    user.type("Answer\nTake 3\t3\nFight\n")
    add(user, "Add an uncertain event", ("Reply", "Refuses"), ("Answer", "Fight"))
    user.type("Court\nHigh\t20%\t10.3\nMiddle\t50%\t5\nNothing\tthe rest\t0\n")
    assert user.window.inputs.view("step 4").source.index(2, 1).data() == "rest: 30%"
    assert user.support.startswith("Expected payoff: 4.635,")
    assert step(user, 4).sentence.text() == "only if Reply is Refuses, or Answer is Fight"
    assert value(user) == pytest.approx(0.17 * 5 + 0.83 * (0.2 * 10.3 + 0.5 * 5))


def test_a_senseless_condition_is_said_under_its_step_until_undone(user):
    user.open("82")
    start = user.document
    choose(user, 3, "More", "Move up")
    moved = step(user, 2)
    assert (moved.name.text(), moved.sentence.text()) == ("Answer", "only if Reply is They raise")
    assert "Reply, which comes later" in moved.fault.text()
    user.click_cell("variables", 0, 1)
    user.press("F8")
    assert moved.name.hasFocus()
    user.click_cell("variables", 0, 1)
    user.press("Ctrl+Z")
    assert (user.document, moved.fault.isVisible()) == (start, False)


def test_the_dialog_shows_a_step_that_has_gone_and_keeps_its_condition(user):
    user.open("82")
    choose(user, 3, "More", "Remove this step")
    before = user.document

    def accept(dialog):
        assert dialog.sentence.text().endswith("Reply is They refuse, or Answer is Fight.")
        user.click(dialog.ok)

    user.in_dialog(accept)
    user.click(step(user, 3).buttons["Only if…"])
    assert user.document == before


def test_a_renaming_is_one_undo_step_even_while_the_name_has_the_focus(user):
    user.open("82")
    start = user.document
    name(user, 2, "Response\n")
    assert step(user, 3).sentence.text() == "only if Response is They raise"
    user.click(step(user, 2).name)
    user.press("Ctrl+Z")
    assert (user.document, step(user, 2).name.text()) == (start, "Reply")


def test_saving_takes_a_name_that_is_still_being_typed(user, tmp_path):
    user.open("82")
    name(user, 1, "First offer")
    user.paths.append(tmp_path / "court.json")
    user.press("Ctrl+S")
    assert "First offer" in (tmp_path / "court.json").read_text()


def test_a_rows_condition_is_picked_and_never_typed_over(user):
    user.open("81")
    start = user.document
    user.click_cell("chances of step 2", 2, 0)
    user.type("x")
    user.press("Del", "Ctrl+D")
    assert user.document == start

    def untick(dialog):
        user.click(dialog.lines[0].boxes["Low"], QPoint(6, 8))
        user.click(dialog.ok)

    user.in_dialog(untick)
    user.press("F2")
    assert user.window.inputs.view("chances of step 2").source.index(2, 0).data() == "otherwise"


@pytest.mark.parametrize(
    ("words", "cell"),
    [
        ("Chances depend on the action", Cell("chances", 0, 0, 1)),
        ("Another uncertain event", Cell("name", owner=2)),
        ("A later decision", Cell("name", owner=2)),
    ],
)
def test_a_table_becomes_steps_with_its_answer_and_typing_goes_on(user, words, cell):
    table = user.document
    user.menu(words)
    assert (user.best, value(user), user.questions) == (["Predict B"], pytest.approx(1.1), [])
    user.type("0.4\n")
    assert user.document.text(cell) == "0.4"
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.document == table


def test_what_cannot_be_carried_over_is_said_first(user):
    user.open("71")
    user.answers.append(None)
    user.menu("A later decision")
    assert "each test will be offered once" in user.questions[0]
    assert user.document == samples.example("71")


def test_steps_say_that_they_take_no_file_of_cases(user, monkeypatch):
    monkeypatch.setattr(prompts, "inform", lambda _, text: user.warnings.append(text))
    user.open("81")
    user.menu("Add a file of cases")
    assert "a file of cases needs a table" in user.warnings[0]


def test_a_screen_reader_hears_a_cells_error(user):
    user.click_cell("matrix", 1, 0)
    user.type("four\n")
    table = QAccessible.queryAccessibleInterface(user.window.inputs.view("matrix"))
    heard = [table.child(at).text(QAccessible.Text.Name) for at in range(table.childCount())]
    (spoken,) = (text for text in heard if "Error" in text)
    assert spoken == f"four. Error: {user.session.errors[0].message}"


def test_keys_typed_ahead_of_the_window_reach_the_next_cell(user):
    user.click_cell("matrix", 0, 0)
    for key in ("7", Qt.Key.Key_Return, "8", Qt.Key.Key_Return):
        # QTest would let the window catch up between the keys.
        text = key if isinstance(key, str) else "\r"
        press = QKeyEvent(QEvent.Type.KeyPress, ord(key) if key == text else key, NONE, text)
        QApplication.sendEvent(QApplication.focusWidget(), press)
    user.settle()
    assert [row[0] for row in user.document.matrix] == ["7", "8", "1"]


def test_a_wide_table_leaves_the_results_half_the_window(user):
    names = [f"Long name {at}" for at in range(15)]
    table = {"kind": "table", "truths": names, "actions": names, "matrix": "=truth * action"}
    user.open(samples.document(table | {"probabilities": ["1/15"] * 15}))
    user.settle()
    assert user.window.tabs.width() >= user.window.inputs.width()


def test_a_control_stays_where_it_is_clicked(user):
    user.open("71")
    inputs = user.window.inputs
    first, second = inputs.sections["test 0"], inputs.sections["test 1"]
    for control in (first.more, first.more, second.fold, inputs.sections["costs"].turn):
        inputs.ensureWidgetVisible(control)
        user.settle()
        before = control.mapTo(inputs.body, QPoint())
        user.click(control)
        inputs.finish_layout()
        assert control.mapTo(inputs.body, QPoint()) == before


def test_the_tree_rings_the_selected_step_and_a_click_on_it_selects_a_cell(user):
    user.open("82")
    view = user.panel.body.charts[0].figure_view
    user.click_cell("step 4", 1, 1)
    ringed = {shown.route[-1] for shown in view.figure.nodes_of(view.marked)}
    assert ringed == {"They refuse", "Fight"}
    branch = view.figure.centre(("Hold out", "They raise")).toPoint() - QPoint(30, 4)
    user.click(view.viewport(), branch)
    user.settle()
    replies = user.window.inputs.view("step 2")
    assert (replies.hasFocus(), replies.currentIndex().data()) == (True, "They raise")
    assert [shown.route for shown in view.figure.nodes_of(view.marked)] == [("Hold out",)]


def test_the_status_bar_says_what_went_and_nothing_of_a_move(user):
    user.open("82")
    status = user.window.status
    choose(user, 3, "More", "Move down")
    assert not status.undo.isVisible()
    choose(user, 3, "More", "Remove this step")
    assert status.label.text() == "Removed the step “Court”."
    user.open("81")
    user.click_cell("chances of step 2", 1, 1)
    user.press("Ctrl+-")
    assert status.label.text() == "Removed the row “Bid is Medium”."
    assert "Medium" in step(user, 2).fault.text()
