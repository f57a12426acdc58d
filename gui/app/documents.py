"""New, Open, Save and import, with the examples, recent files and recovery of unsaved work."""

import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, QSettings, QStandardPaths, QTimer
from PySide6.QtWidgets import QLineEdit, QProgressDialog, QWidget

from engine.core.findings import InputError
from engine.document.document import Document
from engine.files import disk, problem_file
from gui import prompts
from gui.inputs.sheet_view import SheetView
from gui.session.session import Origin, Session

if TYPE_CHECKING:
    from engine.files.first_look import FirstLook


# The examples, by the first digit of a file's name, in the order of the menu.
_GROUPS = {
    "1": "Choosing an option",
    "2": "Formulas and what-ifs",
    "8": "Decisions in steps",
    "7": "Tests, risk and trade-offs",
    "6": "Uncertain inputs",
    "3": "Several labels at once",
    "4": "Tagging a sequence",
    "5": "Files of cases",
}


def example_groups() -> dict[str, list[Path]]:
    """Returns the files under each heading that has any."""
    folder = Path(str(resources.files("resources") / "examples"))
    found = {name: sorted(folder.glob(f"{digit}*.json")) for digit, name in _GROUPS.items()}
    return {name: paths for name, paths in found.items() if paths}


def first_example() -> Document:
    return problem_file.load(example_groups()[_GROUPS["1"]][0])


_MOST_KEPT = 10


def recent_paths() -> list[Path]:
    """The latest first."""
    return [Path(name) for name in str(QSettings().value("recent", "")).splitlines()]


def remember_recent(path: Path) -> None:
    kept = [path, *(other for other in recent_paths() if other != path)][:_MOST_KEPT]
    QSettings().setValue("recent", "\n".join(map(str, kept)))


_FILTER = "MinRisk problems (*.json)"
# A save that ends within this time is waited for without a dialog.
_BRIEF_SECONDS = 0.15


def stamp_of(path: Path) -> tuple[int, int] | None:
    """The file's time and size, which change if anyone writes to it. None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _save_problem(document: Document, path: Path) -> Origin:
    problem_file.save(document, path)
    return Origin(path, document, stamp_of(path))


class Saver:
    """Writes the problem to its file on a worker, so that the window stays responsive."""

    def __init__(self, session: Session, window: QWidget) -> None:
        self._session = session
        self._window = window
        self._lane = session.runner.lane(is_silent=True)
        self._waiting_dialog: QProgressDialog | None = None

    @property
    def stem(self) -> str:
        """The name to suggest for a file made from this problem."""
        path = self._session.origin.path
        return path.stem if path else self._session.document.title or "problem"

    def save(self) -> None:
        if not self.wait():
            return
        origin = self._session.origin
        if origin.path is None:
            self.save_as()
        elif stamp_of(origin.path) in (origin.stamp, None):
            self._write(origin.path)
        else:
            question = f"{origin.path.name} has changed on disk since it was opened."
            choice = prompts.ask(self._window, question, ["Save &as…", "&Overwrite it"])
            if choice == 0:
                self.save_as()
            elif choice == 1:
                self._write(origin.path)

    def save_as(self) -> None:
        if self.wait() and (
            path := prompts.choose_to_save(self._window, "Save as", self.stem, [_FILTER])
        ):
            self._write(path)

    def wait(self) -> bool:
        """Let any save under way end. False if the user would not wait for it."""
        self._lane.wait(_BRIEF_SECONDS)
        if self._lane.current:
            self._waiting_dialog = QProgressDialog("Saving…", "Keep working", 0, 0, self._window)
            prompts.run_modal(self._waiting_dialog)
            self._waiting_dialog = None
        return self._lane.current is None

    def _write(self, path: Path) -> None:
        session = self._session
        session.said.emit(f"Saving {path.name}…", False)
        self._lane.run(
            partial(_save_problem, session.document, path),
            partial(self._finish, session.origin),
            partial(self._fail, path),
        )

    def _finish(self, origin_before: Origin, origin: Origin) -> None:
        assert origin.path is not None
        # An import, or undoing one, may have put another problem in the window meanwhile.
        if self._session.origin is origin_before:
            self._session.set_origin(origin)
        self._session.said.emit(f"Saved {origin.path}.", False)
        remember_recent(origin.path)
        self._stop_waiting()

    def _fail(self, path: Path, refusal: InputError) -> None:
        reassurance = "Nothing was saved; your work is still here."
        self._session.said.emit(reassurance, True)
        prompts.explain(
            self._window, InputError(*refusal.findings, reassurance), partial(self._write, path)
        )
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        if self._waiting_dialog and not self._lane.current:
            self._waiting_dialog.accept()


_TABLES = "*.csv *.tsv *.txt *.md *.cost *.xlsx *.xlsm *.xls *.ods"
_CASES = "*.csv *.tsv *.tab *.txt *.gz *.parquet *.xlsx *.json *.jsonl *.ndjson *.npy"
_ALL_FILES = "All files (*)"


def _load_problem(path: Path) -> Origin:
    # Stamped first, so that a change made during the reading counts as a later one.
    stamp = stamp_of(path)
    return Origin(path, problem_file.load(path), stamp)


class Documents:
    """New, Open, Save and import, with the prompts that keep work from being lost."""

    def __init__(self, session: Session, window: QWidget, reveal: Callable[[str], None]) -> None:
        """`reveal` brings the view with a key to the front."""
        self._session = session
        self._window = window
        self._reveal = reveal
        self._saver = Saver(session, window)
        self._lane = session.runner.lane(interrupts=True)
        self._preview_lane = session.runner.lane()

    def finish_typing(self) -> None:
        """Text still in a cell's editor or a name's box belongs to the document too."""
        focus = self._window.focusWidget()
        for view in self._window.findChildren(SheetView):
            if focus and focus is not view and view.isAncestorOf(focus):
                view.setFocus()
        if isinstance(focus, QLineEdit) and focus.isModified():
            focus.editingFinished.emit()

    def may_discard(self) -> bool:
        """Whether the problem is saved, or the user lets its changes go."""
        self.finish_typing()
        if not self._saver.wait():
            return False
        if not self._session.is_modified:
            return True
        question = "Save the changes to this problem?"
        choice = prompts.ask(self._window, question, ["&Save", "&Don’t save"])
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
        if path := prompts.choose_to_open(self._window, "Open", filters):
            self.open_path(path)

    def open_cases(self) -> None:
        filters = [f"Files of cases ({_CASES})", _ALL_FILES]
        if path := prompts.choose_to_open(self._window, "Add a file of cases", filters):
            self.link_cases(path)

    def open_path(self, path: Path) -> None:
        """Open a problem, import a table or link a file of cases, whichever the file holds."""
        from engine.files import first_look, open_problem

        path = path.absolute()
        refuse = partial(prompts.explain, self._window, try_again=partial(self.open_path, path))
        if open_problem.is_problem_file(path):
            self._lane.run(partial(_load_problem, path), self._open_problem, refuse)
        else:
            self._lane.run(
                partial(first_look.look_at_file, path), partial(self._import, path), refuse
            )

    def paste_table(self, text: str) -> None:
        from engine.files import first_look

        refuse = partial(prompts.explain, self._window)
        self._lane.run(partial(first_look.look_at_text, text), partial(self._import, text), refuse)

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
        remember_recent(origin.path)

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
            self._take_table(document, source, dialog.first_view)

    def _take_table(self, document: Document, source: Path | str, view: str = "") -> None:
        # A paste is an edit, which nobody expects to be asked about. Opening a file is not.
        if isinstance(source, Path):
            if not self.may_discard():
                return
            remember_recent(source)
        self._session.edit("Import a table", lambda _: document, detaches=True)
        if view:
            self._reveal(view)
        self._session.said.emit("The table was imported. Undo returns to the one before.", False)

    def link_cases(self, path: Path) -> None:
        from gui.dialogs.cases_preview import CasesDialog

        try:
            dialog = CasesDialog(self._window, path.absolute(), self._session.document)
        except InputError as refusal:
            prompts.explain(self._window, refusal, try_again=partial(self.link_cases, path))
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


_DELAY_MILLISECONDS = 500


def recovery_folder() -> Path:
    location = QStandardPaths.StandardLocation.AppLocalDataLocation
    return Path(QStandardPaths.writableLocation(location), "recovery")


def _lock_for(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    # Only its process's death frees a lock, never its age.
    lock.setStaleLockTime(0)
    return lock


@dataclass(frozen=True)
class Orphan:
    document: Document
    path: Path
    lock: QLockFile
    # The file that the work came from, if any.
    origin: Origin


def _note_beside(path: Path) -> Path:
    return path.with_suffix(".origin")


def _noted_origin(path: Path) -> Origin:
    try:
        noted = json.loads(_note_beside(path).read_bytes())
        modified, size = noted["stamp"]
        return Origin(Path(noted["path"]), stamp=(modified, size))
    except (OSError, ValueError, KeyError, TypeError):
        # The work matters more than its name.
        return Origin()


def find_orphans() -> Iterator[Orphan]:
    """The copies whose window is no longer running. Each is locked for whoever adopts it."""
    for path in sorted(recovery_folder().glob("[!.]*.json")):
        if (lock := _lock_for(path)).tryLock(0):
            try:
                yield Orphan(problem_file.load(path), path, lock, _noted_origin(path))
            except InputError:
                # It stays: a newer release may have written it.
                lock.unlock()


class Recovery(QObject):
    """Keeps a copy of unsaved work, for the next start to find after a crash."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._lane = session.runner.lane(is_silent=True)
        self.path = recovery_folder() / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_for(self.path)
        self._timer = QTimer(self, interval=_DELAY_MILLISECONDS, singleShot=True)
        self._timer.timeout.connect(self.write)
        session.document_changed.connect(self._schedule)
        session.origin_changed.connect(self._schedule)

    def adopt(self, orphan: Orphan) -> None:
        self.path = orphan.path
        self._lock = orphan.lock
        self._session.set_origin(orphan.origin)
        self._session.said.emit("This unsaved work was recovered. Save it to keep it.", False)

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def write(self) -> None:
        session = self._session
        keep = partial(self._keep, session.document, session.origin)
        work = keep if session.is_modified else self._remove
        self._lane.run(work, lambda _: None, self._warn)

    def _keep(self, document: Document, origin: Origin) -> None:
        with disk.explain_system_errors("write", self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        note = {"path": str(origin.path), "stamp": origin.stamp} if origin.path else {}
        disk.write_bytes(_note_beside(self.path), json.dumps(note).encode())
        problem_file.save(document, self.path)

    def _remove(self) -> None:
        if self._lock.isLocked():
            with disk.explain_system_errors("remove", self.path):
                self.path.unlink(missing_ok=True)
                _note_beside(self.path).unlink(missing_ok=True)

    def _warn(self, refusal: InputError) -> None:
        self._session.said.emit(f"No recovery copy is being kept. {refusal}", True)

    def close(self) -> None:
        self._timer.stop()
        self._lane.close()
        self._remove()
        self._lock.unlock()
