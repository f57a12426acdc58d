import errno
import shutil
import threading
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from engine.files import csv_export, disk, open_problem
from engine.files.importers.reading import Choices
from gui import theme
from tests import samples


def test_charts_go_out_on_white_whatever_the_theme(user, tmp_path):
    theme.apply("Dark")
    user.open("22")
    user.paths += [tmp_path / "c.png", tmp_path / "c.svg"]
    for item in ("Chart", "Chart", "Copy the chart"):
        user.menu(item)
    for picture in (QImage(str(tmp_path / "c.png")), QApplication.clipboard().image()):
        assert (picture.width(), picture.pixelColor(3, 300).name()) == (2000, "#ffffff")
    words = " ".join(ElementTree.parse(tmp_path / "c.svg").getroot().itertext())
    assert all(
        part in words
        for part in ("Expected cost (days)", "Blood test", "0.004615", "Well takes the rest")
    )
    assert user.panel.chart.grab().toImage().pixelColor(3, 3).name() == theme.DARK.base


def test_results_copy_as_cells_and_as_text(user):
    user.open("33")
    user.panel.body.tables[1].setFocus()
    user.press("Ctrl+A", "Ctrl+C")
    data = QApplication.clipboard().mimeData()
    assert data.text().splitlines()[1] == "00\t0.7\t0\t0.3\tbest"
    assert "@" in data.html()
    user.press("Ctrl+Shift+C")
    assert (
        QApplication.clipboard().text().startswith("Choose 00 (none). Expected Hamming loss: 0.7,")
    )


def test_one_export_does_not_cancel_another(user, tmp_path, monkeypatch):
    release, save = threading.Event(), csv_export.save
    monkeypatch.setattr(csv_export, "save", lambda *given: release.wait(30) and save(*given))
    user.is_patient = False
    for name in "abc":
        user.paths.append(tmp_path / f"{name}.csv")
        user.in_dialog(lambda _: user.press("Return"))
        user.press("Ctrl+E")
        user.qtbot.waitUntil(lambda: not user.paths)
        user.qtbot.waitUntil(lambda: user.settle() or user.window.isActiveWindow())
    release.set()
    user.qtbot.waitUntil(lambda: user.session.runner.is_idle)
    assert sorted(path.stem for path in tmp_path.glob("*.csv")) == [*"abc"]


def export_csv(user, path, view=None):
    def choose(dialog):
        if view:
            dialog.view.setCurrentText(view)
            user.settle()
        user.press("Return")

    user.paths.append(path)
    user.in_dialog(choose)
    user.press("Ctrl+E")


def test_csv_starts_at_the_table_in_view_or_else_the_ranking(user, tmp_path):
    export_csv(user, tmp_path / "first.csv")
    user.tab("tipping")
    export_csv(user, tmp_path / "second.csv")
    assert (tmp_path / "first.csv").read_text("utf-8-sig").startswith("Rank,")
    assert (tmp_path / "second.csv").read_text("utf-8-sig").startswith("Input,")


def test_the_inputs_go_out_as_a_table_that_opens_again(user, tmp_path):
    user.open("23")
    export_csv(user, tmp_path / "inputs.csv", "Inputs as typed, to open again")
    assert (
        open_problem.open_problem_or_table(tmp_path / "inputs.csv", Choices()).document
        == user.document
    )


def test_with_a_faulty_cell_only_the_inputs_can_be_exported(user, tmp_path):
    user.click_cell("matrix", 1, 0)
    user.type("oops\n")
    user.press("Ctrl+Shift+E")
    assert "correct the marked inputs first" in user.warnings.pop()
    export_csv(user, tmp_path / "inputs.csv")
    assert "oops" in (tmp_path / "inputs.csv").read_text("utf-8-sig")


def test_a_file_that_excel_holds_is_written_once_it_is_closed(user, tmp_path, monkeypatch):
    path, tries, put_in_place = tmp_path / "tables.xlsx", [], Path.replace
    path.write_text("old")

    def locked_at_first(draft, target):
        tries.append(target)
        if len(tries) == 1:
            raise PermissionError(errno.EACCES, "Access is denied")
        return put_in_place(draft, target)

    monkeypatch.setattr(disk, "_IS_WINDOWS", True)
    monkeypatch.setattr(Path, "replace", locked_at_first)
    user.paths.append(path)
    user.answers.append(0)
    user.menu("Workbook")
    assert "Close it there, then try again." in user.questions[0]
    assert openpyxl.load_workbook(path).sheetnames[:2] == ["Summary", "Options"]
    assert user.warnings == []


def test_an_export_never_overwrites_the_file_of_cases(user, tmp_path):
    document = samples.example("51")
    cases = Path(shutil.copy(document.cases.path, tmp_path))
    before = cases.read_bytes()
    user.open(replace(document, cases=replace(document.cases, path=str(cases))))
    export_csv(user, cases)
    assert "is also an input" in user.warnings[0]
    assert cases.read_bytes() == before
