"""No dialog or menu outlives what it refers to."""

import re
import threading
import time

import pytest
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from engine.files import problem_file
from tests import samples


def test_only_one_module_nests_an_event_loop():
    nesting = re.compile(
        r"\.exec_?\(|QEventLoop|processEvents|QMessageBox\.(information|warning|critical|question)"
        r"|Q(File|Input|Color)Dialog\.get"
    )
    sources = (samples.ROOT / "gui").rglob("*.py")
    found = {path.name for path in sources if nesting.search(path.read_text("utf-8"))}
    assert found == {"prompts.py", "main_window.py"}


@pytest.fixture
def let_file_arrive(user, monkeypatch):
    """Starts to open a sequence problem, which is read once the returned function is called."""
    release, load = threading.Event(), problem_file.load
    path = next(path for path in samples.EXAMPLES if path.name.startswith("41"))
    monkeypatch.setattr(problem_file, "load", lambda path: release.wait(30) and load(path))
    user.is_patient = False

    def arrive():
        release.set()
        for _ in range(30):
            time.sleep(0.005)
            QApplication.processEvents()

    user.window.documents.open_path(path)
    yield arrive
    release.set()


def test_a_file_that_arrives_under_a_context_menu_waits_for_it(user, let_file_arrive):
    menu = user.right_click(user.window.inputs.view("matrix").viewport())
    let_file_arrive()
    assert (menu.isVisible(), user.document.kind) == (True, "table")
    menu.close()
    user.qtbot.waitUntil(lambda: user.document.kind == "structured")


def test_a_file_that_arrives_under_a_dialog_waits_for_it(user, let_file_arrive):
    def rename(_dialog):
        let_file_arrive()
        assert user.document.kind == "table"
        user.type("Skip\n")

    user.click_cell("matrix", 0, 0)
    user.in_dialog(rename)
    user.answers.append(1)
    user.press("Shift+F2")
    user.qtbot.waitUntil(lambda: user.document.kind == "structured")
    assert user.questions == ["Save the changes to this problem?"]


def test_a_table_that_goes_takes_its_menu_along(user):
    user.right_click(user.window.inputs.view("matrix").viewport())
    user.open("41")
    user.qtbot.waitUntil(lambda: QApplication.activePopupWidget() is None)


def test_a_table_that_goes_under_a_dialog_lasts_until_that_closes(user):
    user.menu("Add a variable")
    view = user.window.inputs.view("variables")

    def remove_table(dialog):
        user.session.edit("", lambda _: samples.example("11"))
        user.qtbot.wait(20)
        assert view.isVisible() is False
        dialog.reject()

    user.in_dialog(remove_table)
    user.menu("Describe")
    user.qtbot.waitUntil(lambda: not isValid(view))
