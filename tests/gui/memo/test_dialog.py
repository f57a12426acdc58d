"""Choosing what the memo has, in the window."""

import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint, Qt

from engine.document.memo_choices import MemoChoices
from engine.files import problem_file

ANYWHERE = Qt.MatchFlag.MatchStartsWith | Qt.MatchFlag.MatchRecursive


def click_box(user, dialog, text):
    item = dialog.ticks.findItems(text, ANYWHERE)[0]
    dialog.ticks.scrollToItem(item)
    place = dialog.ticks.visualItemRect(item)
    user.click(dialog.ticks.viewport(), QPoint(place.left() + 8, place.center().y()))


def saved_memo(user, path, *boxes, one_page=False):
    """Returns the text of each page, after clicking these boxes."""

    def choose(dialog):
        for text in boxes:
            click_box(user, dialog, text)
        if one_page:
            user.click(dialog.one_page, QPoint(8, dialog.one_page.height() // 2))
        user.click(dialog.ok)

    user.paths.append(path)
    user.in_dialog(choose)
    user.press("Ctrl+Shift+E")
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def test_ticks_choose_sections_and_charts(user, tmp_path):
    usual = " ".join(saved_memo(user, tmp_path / "usual.pdf"))
    assert not user.session.is_modified
    chosen = " ".join(saved_memo(user, tmp_path / "chosen.pdf", "The downside", "P(C)"))
    assert ("The downside" in usual, "as P(C) varies" in usual) == (True, False)
    assert ("The downside" in chosen, "as P(C) varies" in chosen) == (False, True)


def test_choices_are_one_undo_step_and_are_saved_for_the_command(user, tmp_path):
    (page,) = saved_memo(user, tmp_path / "memo.pdf", "The downside", one_page=True)
    assert "Choose Predict B. Expected cost: 1.1," in page
    user.press("Ctrl+Z")
    assert (user.document.memo, user.session.is_modified) == (MemoChoices(), False)
    user.menu("Redo")
    user.paths.append(tmp_path / "problem.json")
    user.press("Ctrl+S")
    user.open(problem_file.load(tmp_path / "problem.json"))
    assert saved_memo(user, tmp_path / "again.pdf") == [page]


def test_the_preview_goes_to_what_was_ticked_and_cancel_keeps_nothing(user):
    def choose(dialog):
        click_box(user, dialog, "Map")
        assert dialog.preview.verticalScrollBar().value() > dialog.preview.height()
        user.press("Esc")

    user.in_dialog(choose)
    user.press("Ctrl+Shift+E")
    assert not user.session.is_modified


@pytest.mark.parametrize(("answer", "decision"), [(0, "Predict A"), (1, "Predict B")])
def test_a_what_if_is_applied_or_left_out_first(user, tmp_path, answer, decision):
    user.drag(user.panel.chart, 0.9)
    user.answers.append(answer)
    assert f"Recommendation Choose {decision}." in saved_memo(user, tmp_path / "memo.pdf")[0]
