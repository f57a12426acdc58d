"""New, Open, Save and import, with the prompts that keep work from being lost."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from engine.core.findings import InputError
from engine.document.document import Document
from engine.files import problem_file
from gui.app import recent_files
from gui.app.saving import Saver, stamp_of
from gui.inputs.sheet_view import SheetView
from gui.prompts import choosing, messages
from gui.session.session import Origin, Session

if TYPE_CHECKING:
    from engine.files.open_problem import FirstLook

_TABLES = "*.csv *.tsv *.txt *.md *.cost *.xlsx *.xlsm *.xls *.ods"
_CASES = "*.csv *.tsv *.tab *.txt *.gz *.parquet *.xlsx *.json *.jsonl *.ndjson *.npy"
_ALL_FILES = "All files (*)"


def _loaded(path: Path) -> Origin:
    # Stamped first, so that a change made during the reading counts as a later one.
    stamp = stamp_of(path)
    return Origin(path, problem_file.load(path), stamp)


class Documents:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session = session
        self._window = window
        self._saver = Saver(session, window)
        self._lane = session.runner.lane(interrupts=True)
        self._preview_lane = session.runner.lane()

    def finish_typing(self) -> None:
        """Text still in a cell's editor belongs to the document too."""
        focus = self._window.focusWidget()
        for view in self._window.findChildren(SheetView):
            if focus and focus is not view and view.isAncestorOf(focus):
                view.setFocus()

    def may_discard(self) -> bool:
        """Whether the problem is saved, or the user lets its changes go."""
        self.finish_typing()
        if not self._saver.wait():
            return False
        if not self._session.is_modified:
            return True
        question = "Save the changes to this problem?"
        choice = messages.ask(self._window, question, ["&Save", "&Don’t save"])
        if choice == 0:
            self._saver.save()
            return self._saver.wait() and not self._session.is_modified
        return choice == 1

    def new(self, document: Document) -> None:
        if self.may_discard():
            self._lane.drop()
            self._session.open(document, Origin(saved=document))

    def open(self) -> None:
        endings = " ".join(dict.fromkeys(["*.json", *_TABLES.split(), *_CASES.split()]))
        filters = [f"Problems, tables and cases ({endings})", _ALL_FILES]
        if path := choosing.to_open(self._window, "Open", filters):
            self.open_path(path)

    def open_cases(self) -> None:
        filters = [f"Files of cases ({_CASES})", _ALL_FILES]
        if path := choosing.to_open(self._window, "Add a file of cases", filters):
            self.link_cases(path)

    def open_path(self, path: Path) -> None:
        """Open a problem, import a table or link a file of cases, whichever the file holds."""
        from engine.files import open_problem

        path = path.absolute()
        refuse = partial(messages.explain, self._window, try_again=partial(self.open_path, path))
        if open_problem.is_problem_file(path):
            self._lane.run(partial(_loaded, path), self._open_problem, refuse)
        else:
            self._lane.run(
                partial(open_problem.looked_at, path), partial(self._import, path), refuse
            )

    def paste_table(self, text: str) -> None:
        from engine.files import open_problem

        refuse = partial(messages.explain, self._window)
        self._lane.run(
            partial(open_problem.looked_at_text, text), partial(self._import, text), refuse
        )

    def _open_problem(self, origin: Origin) -> None:
        assert origin.path is not None
        assert origin.saved is not None
        if not self.may_discard():
            return
        if stamp_of(origin.path) != origin.stamp:
            # Answering the prompt saved over this very file, so what was read is out of date.
            self.open_path(origin.path)
            return
        self._session.open(origin.saved, origin)
        recent_files.remember(origin.path)

    def _import(self, source: Path | str, look: "FirstLook") -> None:
        """`source` is a file, or pasted text."""
        from gui.dialogs.import_preview import ImportDialog

        if look.settled:
            self._take_table(look.settled.document, source)
            return
        if look.is_cases and isinstance(source, Path):
            self.link_cases(source)
            return
        dialog = ImportDialog(self._window, source, self._preview_lane)
        result, document = dialog.run(), dialog.document
        if result == dialog.IS_CASES and isinstance(source, Path):
            self.link_cases(source)
        elif result == dialog.DialogCode.Accepted and document:
            if isinstance(source, Path) and not document.title:
                document = replace(document, title=source.stem)
            self._take_table(document, source)

    def _take_table(self, document: Document, source: Path | str) -> None:
        # A paste is an edit, which nobody expects to be asked about. Opening a file is not.
        if isinstance(source, Path):
            if not self.may_discard():
                return
            recent_files.remember(source)
        self._session.edit("Import a table", lambda _: document, detaches=True)
        self._session.said.emit("The table was imported. Undo returns to the one before.", False)

    def link_cases(self, path: Path) -> None:
        from gui.dialogs.cases import CasesDialog

        try:
            dialog = CasesDialog(self._window, path.absolute(), self._session.document)
        except InputError as refusal:
            messages.explain(self._window, refusal, try_again=partial(self.link_cases, path))
            return
        is_accepted, document = dialog.run(), dialog.document
        if not is_accepted or document is None:
            return
        starts_afresh = dialog.starts_afresh
        if not starts_afresh or self.may_discard():
            self._session.edit("Add a file of cases", lambda _: document, detaches=starts_afresh)

    def save(self) -> None:
        self.finish_typing()
        self._saver.save()

    def save_as(self) -> None:
        self.finish_typing()
        self._saver.save_as()

    @property
    def stem(self) -> str:
        """The name to suggest for a file made from this problem."""
        return self._saver.stem
