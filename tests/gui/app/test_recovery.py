import shutil
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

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
    windows = main_window.open_windows(None)
    assert sorted(window.session.document.title for window in windows) == ["first", "second"]
    assert not [*documents.orphans()]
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


@pytest.mark.parametrize("changed_meanwhile", [False, True])
def test_recovered_work_keeps_its_file(user, tmp_path, changed_meanwhile):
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
    if changed_meanwhile:
        path.write_text("theirs")
        user.answers.append(1)
    (window,) = main_window.open_windows(None)
    assert window.windowTitle().startswith("launch.json")
    assert window.isWindowModified()
    window.documents.save()
    assert window.close()
    window.deleteLater()
    assert problem_file.load(path) == user.document
    assert len(user.questions) == changed_meanwhile
    assert not [*documents.recovery_folder().glob("crashed.*")]
