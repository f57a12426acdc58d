import shutil
import subprocess
import sys

import pytest
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from engine.core.findings import Cell
from engine.files import problem_file
from gui import prompts
from gui.app import documents, main_window
from gui.views import what_if
from tests import samples

CRASH = """
import os, sys
from pathlib import Path
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from engine.core.findings import Cell
from gui.app import documents
from gui.app.main_window import MainWindow
application = QApplication([])
documents.recovery_folder = lambda: Path(sys.argv[1])
windows = [MainWindow(documents.first_example()) for _ in range(3)]
for window, title in zip(windows, ["first", "second"]):
    window.session.edit("", lambda document: document.edited({Cell("title"): title}))
while not all(window.recovery.path.exists() for window in windows[:2]):
    QTest.qWait(20)
os.kill(os.getpid(), 9)
"""


def test_work_in_two_windows_survives_a_kill_and_a_living_window_is_left_alone(user, edited):
    user.qtbot.waitUntil(user.window.recovery.path.exists)
    subprocess.run(
        [sys.executable, "-c", CRASH, documents.recovery_folder()],
        cwd=samples.ROOT,
        check=False,
        timeout=120,
    )
    windows = main_window.Windows(None).all
    assert sorted(window.session.document.title for window in windows) == ["first", "second"]
    assert not [*documents.find_orphans()]
    for window in windows:
        assert window.isWindowModified()
        user.answers.append(1)
        window.close()
        window.deleteLater()
    assert [*documents.recovery_folder().glob("*.json")] == [user.window.recovery.path]


def test_an_unexpected_fault_shows_its_details_and_saving_still_works(
    user, edited, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "excepthook", prompts.report_exception)
    monkeypatch.setattr(what_if, "sweep", lambda *_: 1 / 0)
    user.click_cell("matrix", 0, 0)
    box = user.window.findChild(QMessageBox)
    assert "ZeroDivisionError" in box.detailedText()
    user.click(next(button for button in box.buttons() if "Copy" in button.text()))
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    user.paths.append(tmp_path / "p.json")
    user.press("Ctrl+S")
    assert problem_file.load(tmp_path / "p.json") == edited


@pytest.fixture
def path(user, tmp_path):
    """A file with unsaved changes that a crash has left behind."""
    problem_file.save(user.document, path := tmp_path / "launch.json")
    user.window.documents.open_path(path)
    user.settle()
    user.click_cell("matrix", 1, 0)
    user.type("9\n")
    copy = user.window.recovery.path
    user.qtbot.waitUntil(copy.exists)
    # What a crash leaves behind: the same files, which no window holds.
    for suffix in (".json", ".origin"):
        shutil.copy(copy.with_suffix(suffix), copy.with_name(f"crashed{suffix}"))
    return path


def close_all(user, windows):
    for window in windows.all:
        user.answers[:] = [1]
        assert window.close()
        window.deleteLater()


def test_opening_the_same_file_after_a_crash_shows_the_recovered_work(user, path):
    windows = main_window.Windows(path.parent / ".." / path.parent.name / path.name)
    user.qtbot.wait(50)
    assert [window.session.document for window in windows.all] == [user.document]
    close_all(user, windows)


def test_another_file_does_not_hide_the_recovered_work(user, path):
    windows = main_window.Windows(samples.EXAMPLES[1])
    recovered, other = windows.all
    user.qtbot.waitUntil(lambda: other.windowTitle().startswith(samples.EXAMPLES[1].name))
    assert recovered.session.document == user.document
    assert other.geometry().top() > recovered.geometry().top() + 20
    close_all(user, windows)


def test_a_file_sent_by_macos_opens_without_displacing_unsaved_work(user, qapp):
    windows = main_window.Windows(None)
    qapp.installEventFilter(windows)
    try:
        for count, example in enumerate(samples.EXAMPLES[1:3], 1):
            qapp.sendEvent(qapp, QFileOpenEvent(str(example)))
            assert len(windows.all) == count
            session = windows.all[-1].session
            user.qtbot.waitUntil(lambda s=session, e=example: s.origin.path == e)
            session.edit("", lambda document: document.edited({Cell("title"): "Mine"}))
    finally:
        qapp.removeEventFilter(windows)
    assert user.questions == []
    close_all(user, windows)


@pytest.mark.parametrize("changed_meanwhile", [False, True])
def test_recovered_work_keeps_its_file(user, path, changed_meanwhile):
    if changed_meanwhile:
        path.write_text("theirs")
        user.answers.append(1)
    (window,) = main_window.Windows(None).all
    assert window.windowTitle().startswith("launch.json")
    assert window.isWindowModified()
    window.documents.save()
    assert window.close()
    window.deleteLater()
    assert problem_file.load(path) == user.document
    assert len(user.questions) == changed_meanwhile
    assert not [*documents.recovery_folder().glob("crashed.*")]
