"""Dialogs' shared frame, questions, messages, refusals, and choosing a file."""

import re
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any

from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QMenu,
    QMessageBox,
    QWidget,
)

from engine.core.findings import Finding, InputError
from gui.widgets import Label, column, described

_COLUMNS = "Summary > Columns…"
_ADVICE_BY_SETTING = {
    "column": f"Pick its column under {_COLUMNS}",
    "pattern": f"Pick the columns under {_COLUMNS}",
    "scores": f"Say what the numbers are under {_COLUMNS}",
    "truth": f"Pick the column of outcomes under {_COLUMNS}",
    "truth_value": f"Say what each outcome means under {_COLUMNS}",
    "sequence": f"Pick the column of sequences under {_COLUMNS}",
    "cases_sheet": f"Pick the sheet under {_COLUMNS}",
    "header": f"Say where the headings are under {_COLUMNS}",
    "encoding": f"Pick the encoding under {_COLUMNS}",
    "skip_bad": f"Such rows can be skipped under {_COLUMNS}",
    "use_saved": f"The saved settings can be kept under {_COLUMNS}",
    "recalibrate": "The Calibration view can correct it.",
    "reload": "Press F5 to read it again.",
}


def worded_finding(finding: Finding) -> str:
    """What is wrong, then where in the window to put it right."""
    advice = _ADVICE_BY_SETTING.get(finding.remedy.setting) if finding.remedy else None
    return f"{finding.message} {advice}" if advice else finding.message


def worded_refusal(refusal: InputError) -> str:
    """The refusal's messages, then where in the window to put them right."""
    remedies = [finding.remedy for finding in refusal.findings if finding.remedy]
    advice = dict.fromkeys(_ADVICE_BY_SETTING.get(remedy.setting, "") for remedy in remedies)
    return " ".join([str(refusal), *advice]).strip()


def has_code(refusal: InputError, code: str) -> bool:
    return any(finding.code == code for finding in refusal.findings)


class Cancellation(InputError):
    """The refusal that a request gets when the user presses Cancel."""

    def __init__(self) -> None:
        super().__init__("Cancelled. Press F5 to work it out again.")


# The one place where the program waits for the user inside a nested event loop.
#
# Results keep arriving while a dialog is up. Two rules keep them from taking away what the waiting
# code refers to: a discarded widget lives until the last dialog has closed, and a result that would
# change the problem or open another dialog waits its turn (see `Runner.lane`).

_open_dialogs: list[QDialog] = []
_discarded: list[QWidget] = []


def run_modal(dialog: QDialog) -> int:
    """The dialog's result code. Its widgets can be read until control returns to Qt."""
    for box in dialog.findChildren(QDialogButtonBox):
        for button in box.buttons():
            # Qt's stock pictures on Linux match nothing else in the window.
            button.setIcon(QIcon())
    _open_dialogs.append(dialog)
    try:
        return dialog.exec()
    finally:
        _open_dialogs.remove(dialog)
        discard(dialog)


def discard(widget: QWidget) -> None:
    """Hide a widget now, and delete it once no waiting code can refer to it."""
    # A menu that closed only as its parent was destroyed would hand the focus to the wreckage.
    for popup in widget.findChildren(QMenu):
        popup.close()
    widget.hide()
    _discarded.append(widget)
    if not _open_dialogs:
        while _discarded:
            _discarded.pop().deleteLater()


def is_user_choosing() -> bool:
    """Whether a dialog or a menu is open."""
    return bool(_open_dialogs) or QApplication.activePopupWidget() is not None


class Form(QDialog):
    def __init__(
        self, parent: QWidget, title: str, accept_text: str = "OK", width: int = 420
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.rows = QFormLayout()
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.fault = Label(tone="error", wraps=True)
        self.fault.hide()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.ok = self.buttons.addButton(accept_text, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.setLayout(column(self.rows, self.fault, self.buttons, margin=12))
        # Only once it is inside the dialog can a button be its default.
        self.ok.setDefault(True)

    def add(self, label: str, field: QWidget | QLayout) -> None:
        if label:
            self.rows.addRow(Label(label), field)
        else:
            self.rows.addRow(field)

    def show_fault(self, message: str, blocks: bool = True) -> None:
        self.fault.say(message[:700], "error" if blocks else "warning")
        self.fault.setVisible(bool(message))
        self.ok.setEnabled(not (message and blocks))

    def showEvent(self, event: QShowEvent) -> None:
        """Typing goes to the first field. The buttons were made first, so Qt would start there."""
        super().showEvent(event)
        fields = [
            widget
            for widget in self.findChildren(QWidget)
            if widget.accessibleName()
            and widget.isVisible()
            and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        # A spontaneous event is the window system's, as when the dialog is restored.
        if fields and not event.spontaneous():
            topmost = min(fields, key=lambda widget: widget.mapTo(self, QPoint()).y())
            topmost.setFocus(Qt.FocusReason.TabFocusReason)

    def run(self) -> int:
        """The result code. The dialog's widgets can be read until control returns to Qt."""
        return run_modal(self)


def _box(parent: QWidget | None, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "MinRisk", text[:3000], parent=parent.window() if parent else None)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def warn(parent: QWidget, text: str) -> None:
    run_modal(_box(parent, QMessageBox.Icon.Warning, text))


def inform(parent: QWidget, text: str) -> None:
    run_modal(_box(parent, QMessageBox.Icon.Information, text))


def ask(parent: QWidget, question: str, answers: Sequence[str]) -> int | None:
    """The index of the answer chosen, or None for Cancel."""
    box = _box(parent, QMessageBox.Icon.Question, question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])
    run_modal(box)
    return next((at for at, button in enumerate(buttons) if button is box.clickedButton()), None)


def explain(
    parent: QWidget, refusal: InputError, try_again: Callable[[], Any] | None = None
) -> None:
    """Say why something was not done, unless the user cancelled it.

    If another program holds the file, the user can close it there and have `try_again` called.
    """
    if isinstance(refusal, Cancellation):
        return
    if try_again is None or not has_code(refusal, "file_in_use"):
        warn(parent, worded_refusal(refusal))
    elif ask(parent, str(refusal), ["&Try again"]) == 0:
        try_again()


def ask_text(parent: QWidget, label: str, text: str) -> str | None:
    """The text as edited, or None for Cancel."""
    form = Form(parent, label)
    edit = described(QLineEdit(text), label, f"{label}.")
    form.add(label, edit)
    edit.selectAll()
    return edit.text().strip() if form.run() else None


def report_exception(
    kind: type[BaseException], fault: BaseException, trace: TracebackType | None
) -> None:
    """Shows what went wrong and carries on, so that the document can still be saved."""
    details = "".join(traceback.format_exception(kind, fault, trace))
    print(details, file=sys.stderr)
    # A fault in painting would otherwise open a new message on every repaint.
    if any(w.objectName() == "fault" and w.isVisible() for w in QApplication.topLevelWidgets()):
        return
    text = "Something went wrong inside MinRisk. Your inputs are unharmed, and you can save them."
    box = _box(QApplication.activeWindow(), QMessageBox.Icon.Critical, text)
    box.setObjectName("fault")
    box.setDetailedText(details)
    box.addButton(QMessageBox.StandardButton.Close)
    copy = box.addButton("Copy the details", QMessageBox.ButtonRole.ActionRole)
    copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
    # Not `exec`: this may be called in the middle of painting. The lambda keeps the box alive.
    box.finished.connect(lambda: box.deleteLater())
    box.setModal(False)
    box.show()


def _dialog(parent: QWidget, title: str, filters: Sequence[str]) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, str(QSettings().value("folder", "")))
    dialog.setNameFilters(list(filters))
    return dialog


def _chosen(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if run_modal(dialog) else None
    if path:
        QSettings().setValue("folder", str(path.parent))
    return path


def choose_to_open(parent: QWidget, title: str, filters: Sequence[str]) -> Path | None:
    dialog = _dialog(parent, title, filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def choose_to_save(parent: QWidget, title: str, name: str, filters: Sequence[str]) -> Path | None:
    """Each filter names its usual suffix first, as in "CSV (*.csv *.tsv)"."""
    dialog = _dialog(parent, title, filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    def use_suffix(chosen: str) -> None:
        dialog.setDefaultSuffix(_suffixes(chosen)[0])

    use_suffix(filters[0])
    dialog.filterSelected.connect(use_suffix)
    stem = " ".join(re.sub(r"[^\w ,()-]", " ", name).split())[:80]
    dialog.selectFile(f"{stem}.{dialog.defaultSuffix()}")
    path = _chosen(dialog)
    if path is None or path.suffix.lower().removeprefix(".") in _suffixes(" ".join(filters)):
        return path
    # Qt takes the ".2" of "plan v1.2" for a suffix, and such a file would not open again.
    path = path.with_name(f"{path.name}.{dialog.defaultSuffix()}")
    if path.exists() and ask(parent, f"{path.name} already exists.", ["&Replace it"]) != 0:
        return None
    return path


def _suffixes(filters: str) -> list[str]:
    return re.findall(r"\*\.(\w+)", filters)
