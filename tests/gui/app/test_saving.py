import csv
import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, QSettings, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent

from engine.core import limits
from engine.core.findings import InputError, error
from engine.files import problem_file
from gui.app import documents
from gui.app.main_window import MainWindow
from gui.prompts import choose_to_save
from tests import samples


def test_save_reopen_and_export_show_the_same_numbers(user, edited, tmp_path):
    user.click_cell("truths", 0, 0)
    user.type("Still typing")
    user.paths += [tmp_path / "p.json", tmp_path / "r.csv"]
    user.press("Ctrl+S")
    assert user.window.inputs.view("truths").hasFocus()
    user.open("12")
    user.menu("p.json")
    assert (user.document.truths[0], user.document.matrix) == ("Still typing", edited.matrix)
    assert documents.recent_paths() == [tmp_path / "p.json"]
    user.in_dialog(lambda _: user.press("Return"))
    user.press("Ctrl+E")
    with (tmp_path / "r.csv").open(newline="") as file:
        rows = [(row["Action"], row["Expected cost"]) for row in csv.DictReader(file)]
    assert rows == [("Predict A", "0.5"), ("Predict B", "1.1"), ("Predict C", "2.6")]


def test_unsaved_work_is_not_replaced_or_closed_unasked(user, edited):
    user.answers += [None, None]
    user.new("Which option")
    assert not user.window.close()
    assert (user.document, len(user.questions)) == (edited, 2)


@pytest.mark.parametrize("name", ["bad.json", "bad.xlsx", "bad.csv", "bad.parquet"])
def test_dropping_a_damaged_file_leaves_the_work_alone(user, edited, name, tmp_path):
    (tmp_path / name).write_bytes(b"{\0\0")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(tmp_path / name))])
    drop = QDropEvent(
        QPointF(),
        Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    user.window.dropEvent(drop)
    user.qtbot.waitUntil(lambda: bool(user.warnings))
    assert (name in user.warnings[0], user.document) == (True, edited)


def test_a_failed_save_says_why_and_keeps_the_work_unsaved(user, edited, tmp_path):
    user.paths.append(tmp_path / "missing" / "p.json")
    user.press("Ctrl+S")
    assert "No such file" in user.warnings[0]
    assert user.window.isWindowModified()


def test_a_file_changed_on_disk_is_not_overwritten_unasked(user, edited, tmp_path):
    user.paths.append(path := tmp_path / "p.json")
    user.press("Ctrl+S")
    path.write_text("theirs")
    user.answers += [None, 1]
    user.press("Ctrl+S")
    assert (path.read_text(), "changed on disk" in user.questions[0]) == ("theirs", True)
    user.press("Ctrl+S")
    assert problem_file.load(path) == edited


def test_the_layout_is_remembered(user):
    user.window.resize(user.window.minimumSizeHint().width(), 555)
    user.window.close()
    again = MainWindow(samples.example("11"))
    assert again.height() == 555
    again.close()
    again.deleteLater()


def test_a_problem_too_large_to_open_again_is_not_saved(user, edited, tmp_path, monkeypatch):
    (path := tmp_path / "p.json").write_text("earlier")
    user.paths.append(path)
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    user.press("Ctrl+S")
    assert "could not be opened again" in user.warnings[0]
    assert (path.read_text(), user.session.is_modified) == ("earlier", True)


@pytest.mark.parametrize(
    ("typed", "saved"),
    [("plan", "plan.csv"), ("plan v1.2", "plan v1.2.csv"), ("a.TSV", "a.TSV"), ("old.1", None)],
)
def test_a_dot_in_a_name_is_not_taken_for_the_suffix(user, tmp_path, typed, saved):
    (tmp_path / "old.1.csv").touch()
    QSettings().setValue("folder", str(tmp_path))
    user.answers.append(None)
    user.in_dialog(lambda _: (user.press("Ctrl+A"), user.type(typed + "\n")))
    path = choose_to_save(user.window, "Export", "x", ["CSV (*.csv *.tsv)"])
    user.settle()
    assert path == (saved and tmp_path / saved)


@pytest.fixture
def slow_disk(monkeypatch):
    """Saving waits until this event is set."""
    release, save = threading.Event(), problem_file.save
    monkeypatch.setattr(problem_file, "save", lambda *given: release.wait(30) and save(*given))
    yield release
    release.set()


def test_editing_goes_on_during_a_save_and_is_still_unsaved(user, edited, slow_disk, tmp_path):
    user.is_patient = False
    user.paths.append(path := tmp_path / "p.json")
    user.press("Ctrl+S")
    assert user.window.status.label.text() == "Saving p.json…"
    user.type("77\n")
    assert user.document != edited
    slow_disk.set()
    user.qtbot.waitUntil(lambda: "p.json" in user.window.windowTitle())
    assert problem_file.load(path) == edited
    assert user.window.isWindowModified()


def test_closing_waits_for_the_save_that_it_asked_for(user, edited, slow_disk, tmp_path):
    user.answers.append(0)
    user.paths.append(path := tmp_path / "p.json")
    QTimer.singleShot(400, slow_disk.set)
    assert user.window.close()
    assert problem_file.load(path) == edited


def test_a_failed_save_keeps_the_window_open(user, edited, tmp_path):
    user.answers.append(0)
    user.paths.append(tmp_path / "missing" / "p.json")
    assert not user.window.close()
    assert "Nothing was saved" in user.warnings[0]


@pytest.mark.parametrize("tries_again", [True, False])
def test_a_file_that_another_program_holds_can_be_tried_again(
    user, edited, tmp_path, monkeypatch, tries_again
):
    path, save = tmp_path / "p.json", problem_file.save
    refusals = [InputError(error("p.json is open in another program.", code="file_in_use"))]

    def held_once(document, target):
        if target == path and refusals:
            raise refusals.pop()
        save(document, target)

    monkeypatch.setattr(problem_file, "save", held_once)
    user.paths.append(path)
    user.answers.append(0 if tries_again else None)
    user.press("Ctrl+S")
    assert "open in another program" in user.questions[0]
    assert (path.exists(), user.window.isWindowModified()) == (tries_again, not tries_again)
