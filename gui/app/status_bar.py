"""The status bar: the selected cell as a sentence, what an edit removed, and progress."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from engine.core.findings import Cell
from engine.core.numbers import shortened
from engine.core.wording import counted, listed
from engine.document.document import Document
from engine.model.study import Study
from gui import prompts, theme
from gui.session.runner import UNKNOWN_SHARE
from gui.session.session import Session
from gui.widgets import Label, Tone, button, described, row


def what_went(before: Document, after: Document) -> str | None:
    """A sentence, or None if nothing went but the text of one cell."""
    if before.kind != after.kind:
        return None
    removed = []
    parts_left = after.optional_parts()
    # Once a test or a step has gone or moved, the same place may hold another.
    are_parts_in_place = before.optional_parts() == parts_left
    are_names_unchanged = are_parts_in_place and before.axes.keys() == after.axes.keys()
    axes_left = after.axes
    for axis, spec in before.axes.items():
        if axis in axes_left and (spec.owner is None or are_parts_in_place):
            old, new = _names(before, axis), _names(after, axis)
            are_names_unchanged = are_names_unchanged and old == new
            removed += _removed(before.noun(axis), old, new)
    for noun, parts in before.optional_parts().items():
        removed += _removed(noun, parts, parts_left.get(noun, ()))
    if before.cases and not after.cases:
        removed.append("the link to the file of cases")
    if removed:
        return f"Removed {'; '.join(removed)}."
    if are_names_unchanged:
        fields = before.numeric_addresses()
        count = sum(_overwritten(before.contents(at), after.contents(at)) for at in fields)
        if count > 1:
            return f"Changed what was in {count:,} cells."
    return None


def _names(document: Document, axis: str) -> Sequence[Any]:
    spec = document.axes[axis]
    entries = document.contents(spec.name_cell(0)) or ()
    if axis == "variables":
        return [row[0] for row in entries]
    if spec.owner is None:
        return entries
    return [document.text(spec.name_cell(at)) for at in range(len(entries))]


def _removed(noun: str, old: Sequence[Any], new: Sequence[Any]) -> list[str]:
    """Such as ["the truth Rain"] or ["2 truths: Rain and Snow"], or nothing if none went."""
    if len(new) >= len(old):
        return []
    gone = [f"“{name}”" for name in (Counter(old) - Counter(new)).elements()]
    if len(gone) == 1:
        return [f"the {noun} {gone[0]}".removesuffix(" “”")]
    return [f"{counted(len(gone), noun)}: {listed(gone)}"]


def _overwritten(old: Any, new: Any) -> int:
    """How many cells that held something now hold something else."""
    if old is new or not old:
        return 0
    if not isinstance(old, tuple):
        return int(old != new)
    if not new:
        return sum(_overwritten(part, None) for part in old)
    return sum(map(_overwritten, old, new))


_PROGRESS_STEPS = 1000
_LONGEST_MESSAGE = 400
_FIRST_HINT = "Select any probability or cost to see where it would change the decision."


def _sentence_about(study: Study, cell: Cell) -> str | None:
    """None for a cell without a value."""
    document = study.document
    value = study.value_at(cell) if document.is_numeric(cell) else None
    if value is None or math.isnan(value):
        return None
    sentence = document.read_out(cell, value)
    typed = document.text(cell)
    return f"{sentence}   {typed}" if typed.startswith("=") else sentence


class StatusBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._cell: Cell | None = None
        self._hint = _FIRST_HINT
        self._shows_message = False
        # As they were before the latest step of the undo stack.
        self._earlier_document = session.document
        self._earlier_step = 0
        self.label = Label(wraps=True)
        self.undo = button("Undo", "Bring it back (Ctrl+Z).", session.undo_stack.undo)
        self._progress = described(QProgressBar(), "Progress", "How far the work has come.")
        self._progress.setFixedWidth(160)
        self.cancel = button("Cancel", "Stop the work in progress.", session.runner.cancel)
        layout = row(self.undo, self.label, self._progress, self.cancel)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setMinimumHeight(self.cancel.sizeHint().height())
        self.undo.hide()
        self._show_progress(None)
        session.said.connect(self._say)
        session.document_changed.connect(self._forget_message)
        session.undo_stack.indexChanged.connect(self._say_what_went)
        session.study_changed.connect(self._read_out)
        session.replaced.connect(self._start_afresh)
        session.runner.progressed.connect(self._show_progress)

    def show_cell(self, cell: Cell | None, hint: str) -> None:
        self._cell = cell
        self._hint = hint
        self._forget_message()
        self._read_out()

    def _start_afresh(self) -> None:
        self._earlier_document = self._session.document
        self.show_cell(None, _FIRST_HINT)

    def _show(self, text: str, tone: Tone) -> None:
        self.label.say(shortened(text, _LONGEST_MESSAGE), tone)

    def _say(self, text: str, is_failure: bool) -> None:
        self._shows_message = True
        self._show(text, "error" if is_failure else "plain")
        if is_failure:
            self._offer_undo(False)

    def _say_what_went(self, step: int) -> None:
        document = self._session.document
        if step > self._earlier_step and (news := what_went(self._earlier_document, document)):
            self._say(news, is_failure=False)
            self._offer_undo(True)
        self._earlier_document = document
        self._earlier_step = step

    def _offer_undo(self, is_offered: bool) -> None:
        if is_offered == self.undo.isHidden():
            self.undo.setVisible(is_offered)
            self.update()

    def _forget_message(self) -> None:
        self._shows_message = False
        self._offer_undo(False)

    def _read_out(self) -> None:
        study, cell = self._session.study, self._cell
        if self._shows_message:
            return
        if study is None or cell is None or not study.document.has(cell):
            self._show(self._hint, "muted")
        elif cell in study.marks and study.document.text(cell):
            self._show(prompts.worded_finding(study.marks[cell]), "error")
        elif sentence := _sentence_about(study, cell):
            self._show(sentence, "plain")
        else:
            self._show(self._hint, "muted")

    def _show_progress(self, share: float | None) -> None:
        self._progress.setVisible(share is not None)
        self.cancel.setVisible(share is not None)
        if share == UNKNOWN_SHARE:
            self._progress.setMaximum(0)
        elif share is not None:
            self._progress.setMaximum(_PROGRESS_STEPS)
            self._progress.setValue(round(_PROGRESS_STEPS * share))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.undo.isHidden():
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), theme.tinted(theme.current().warning, 45))
