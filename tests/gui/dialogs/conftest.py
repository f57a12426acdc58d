import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests import samples


@pytest.fixture
def bring(user, tmp_path):
    """Opens a file with this content, and lets `answer` go through its preview."""

    def brought(content, answer, problem=None):
        path = tmp_path / "file.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if problem is not None:
            user.open(samples.document(problem) if isinstance(problem, dict) else problem)

        def answer_and_accept(dialog):
            answer(dialog)
            user.click(dialog.ok)

        user.in_dialog(answer_and_accept)
        documents = user.window.documents
        (documents.open_path if problem is None else documents.link_cases)(path)
        user.settle()

    return brought


@pytest.fixture
def pick(user):
    def picked(combo, text):
        assert combo.isVisible()
        target = combo.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert target >= 0
        while combo.currentIndex() != target:
            is_below = target > combo.currentIndex()
            QTest.keyClick(combo, Qt.Key.Key_Down if is_below else Qt.Key.Key_Up)
            user.settle()

    return picked
