"""The policy as code: which language, and the code, whose head gives the rule in words."""

from functools import partial

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QPlainTextEdit, QWidget

from engine.cases.shipping.shipment import DIALECTS, Shipment
from engine.core.findings import InputError
from engine.reporting.cases.policy_code import CodeReport, report_code
from gui import prompts
from gui.prompts import Form
from gui.session.runner import Lane
from gui.widgets import Combo, button, described

# A dialect of SQL by its name in the list, or None for Python.
_LANGUAGES: dict[str, str | None] = {
    **{f"SQL for {name}": dialect for dialect, name in DIALECTS.items()},
    "Python module": None,
}


class PolicyDialog(Form):
    def __init__(self, parent: QWidget, lane: Lane, shipment: Shipment, title: str) -> None:
        super().__init__(parent, "Export the policy as code", "Save…", 720)
        self._lane, self._write = lane, partial(report_code, shipment, title)
        self.language = Combo("Language", "Where the code is to run.", list(_LANGUAGES))
        self.code = described(
            QPlainTextEdit(readOnly=True), "Code", "It decides a case as MinRisk does."
        )
        self.code.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.code.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.code.setTabChangesFocus(True)
        self.copy = button("&Copy", "Copy the code.", self._copy)
        self.buttons.addButton(self.copy, QDialogButtonBox.ButtonRole.ActionRole)
        self.add("Language", self.language)
        self.add("", self.code)
        self.language.currentIndexChanged.connect(self._work_out)
        self.finished.connect(lambda: lane.drop())
        self.text = ""
        self.resize(900, min(640, parent.window().height()))
        self._work_out()

    @property
    def dialect(self) -> str | None:
        return _LANGUAGES[self.language.currentText()]

    def _work_out(self) -> None:
        self._show_code("")
        self._lane.run(partial(self._write, self.dialect), self._show, self._refuse)

    def _show(self, found: CodeReport) -> None:
        self.show_fault(" ".join(note.message for note in found.notes), blocks=False)
        self._show_code(found.code)

    def _refuse(self, refusal: InputError) -> None:
        self.show_fault(prompts.worded_refusal(refusal))

    def _show_code(self, text: str) -> None:
        self.text = text
        self.code.setPlainText(text)
        self.ok.setEnabled(bool(text))
        self.copy.setEnabled(bool(text))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.text)
