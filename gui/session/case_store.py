"""Keeps the document's files of cases in memory, and loads them again only when it must."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.core.findings import InputError
from engine.document.document import Document
from gui.session.runner import Runner

if TYPE_CHECKING:
    from engine.cases.evaluation.in_memory import HeldCases, Loaded


class CaseStore(QObject):
    changed = Signal()

    def __init__(self, runner: Runner, parent: QObject) -> None:
        super().__init__(parent)
        self._lane = runner.lane()
        # What was last read, which the next document can probably use too.
        self._last: HeldCases | None = None
        # None until the files are known to fit the present document.
        self.held: HeldCases | None = None
        self.refusal: InputError | None = None
        self.means: Mapping[str, float] = {}
        self._is_following = False

    @property
    def loaded(self) -> "Loaded | None":
        """The cases of the model in use."""
        return self.held.in_use if self.held else None

    @property
    def is_loading(self) -> bool:
        return self._lane.current is not None

    def follow(self, document: Document) -> None:
        """Emits `changed` only if the result comes later; the caller sees any other at once."""
        self.held = self.refusal = None
        if document.cases is None:
            self._lane.drop()
            self._last, self.means = None, {}
            return
        last, self._is_following = self._last, True
        try:
            self._lane.run(lambda: _held(document, last), self._on_loaded, self._on_refusal)
        finally:
            self._is_following = False

    def _on_loaded(self, held: "HeldCases") -> None:
        self._last = self.held = held
        self.means = held.in_use.means
        self._announce()

    def _on_refusal(self, refusal: InputError) -> None:
        self.refusal = refusal
        self._announce()

    def _announce(self) -> None:
        if not self._is_following:
            self.changed.emit()


def _held(document: Document, last: "HeldCases | None") -> "HeldCases":
    from engine.cases.evaluation import in_memory  # It brings polars, which is slow to import.

    return in_memory.held(document, last)
