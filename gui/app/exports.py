"""Results out: the memo, the workbook, CSV files, charts, code, and the answer as text."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from engine.core.findings import InputError
from engine.core.wording import DISPLAY
from engine.files import csv_export, disk
from engine.reporting.memo import topics
from engine.reporting.memo.contents import Contents, Topic, exported_tables, workbook_of
from engine.reporting.report import Report
from gui import prompts
from gui.app.documents import Documents
from gui.dialogs.export_dialogs import ExportDialog, MemoDialog
from gui.memo import memo_file
from gui.prompts import Cancellation
from gui.session.session import Certainty, Session
from gui.tables.result_table import ResultTable
from gui.views.tabs import Tabs

if TYPE_CHECKING:
    from engine.cases.shipping.shipment import Shipment

_NEEDS_CASES = "A policy reads the columns of a file. Add a file of cases first."
_WAITING_MILLISECONDS = 20
_MEMO_FILES = ("PDF (*.pdf)", "Web page (*.html *.htm)")


class Exports:
    """They describe the inputs in the tables, and never a what-if."""

    def __init__(
        self,
        session: Session,
        tabs: Tabs,
        window: QWidget,
        documents: Documents,
        certainty: Certainty,
    ) -> None:
        self._session, self._tabs, self._window, self._documents = session, tabs, window, documents
        self._certainty = certainty
        self._gathering = session.runner.lane(interrupts=True)
        self._previewing = session.runner.lane()
        self._writing = session.runner.lane(interrupts=True)

    def memo(self) -> None:
        self._with_contents(self._choose_memo, self._explain)

    def workbook(self) -> None:
        self._with_contents(self._choose_workbook, self._explain)

    def csv(self) -> None:
        self._with_contents(self._offer_every_table, self._offer_only_the_inputs)

    def decisions(self) -> None:
        if self._session.document.cases is None:
            self._explain(InputError("There is no file of cases to decide. Add one first."))
            return
        from gui.views.cases.cost_views import EachCasePanel  # It brings polars.

        self._documents.finish_typing()
        if self._settles_what_if():
            self._tabs.reveal("each-case")
            assert isinstance(self._tabs.panel, EachCasePanel)
            self._tabs.panel.export_all()

    def policy(self) -> None:
        if self._session.document.cases is None:
            self._explain(InputError(_NEEDS_CASES))
        else:
            self._with_contents(self._work_out_policy, self._explain)

    def copy_recommendation(self) -> None:
        session = self._session
        if session.outcome is None:
            session.said.emit("There is no recommendation to copy yet.", True)
            return
        sentences = session.outcome.answer.sentences
        sentences.append(self._certainty.sentence)
        QApplication.clipboard().setText(session.premise + " ".join(filter(None, sentences)))
        session.said.emit("The recommendation was copied.", False)

    def chart(self, copies: bool) -> None:
        view = self._tabs.shown_chart
        if view is None:
            self._session.said.emit("This view has no chart; open one that does.", True)
        elif copies:
            view.copy()
            self._session.said.emit("The chart was copied.", False)
        else:
            view.save()

    def _with_contents(
        self, deliver: Callable[[Contents], None], refuse: Callable[[InputError], None]
    ) -> None:
        self._documents.finish_typing()
        if self._settles_what_if():
            self._gather(deliver, refuse)

    def _settles_what_if(self) -> bool:
        """Has a what-if applied or dropped. Returns False if the user would do neither."""
        if self._session.what_if:
            question = "A what-if is showing. Exports describe the inputs in the tables."
            choice = prompts.ask(self._window, question, ["&Apply it", "&Leave it out"])
            if choice == 0:
                self._tabs.what_if.explorer.apply()
            elif choice == 1:
                self._session.explore({})
        return not self._session.what_if

    def _gather(
        self, deliver: Callable[[Contents], None], refuse: Callable[[InputError], None]
    ) -> None:
        session = self._session
        if session.cases.is_loading or (session.study is None and not session.refusals):
            again = partial(self._gather, deliver, refuse)
            QTimer.singleShot(_WAITING_MILLISECONDS, self._window, again)
        elif session.cases.refusal:
            refuse(session.cases.refusal)
        elif session.study is None or session.study.problem is None:
            refuse(InputError("There is no result to export yet: correct the marked inputs first."))
        elif self._are_cases_current():
            work = partial(topics.contents_of, session.study, session.cases.held, session.subject)
            self._gathering.run(work, deliver, refuse)

    def _are_cases_current(self) -> bool:
        if (loaded := self._session.cases.loaded) is None:
            return True
        from gui.views.cases import case_panel  # It brings polars, which is slow to import.

        return case_panel.is_current(self._window, self._session, loaded)

    def _choose_memo(self, contents: Contents) -> None:
        dialog = MemoDialog(self._window, self._previewing, contents, self._session.document.memo)
        is_accepted, choices, pages = dialog.run(), dialog.choices, dialog.preview.pages
        if not is_accepted or pages is None:
            return
        self._session.edit("Choose what the memo has", partial(replace, memo=choices))
        if path := self._ask_where("Save the memo", "memo", _MEMO_FILES):
            # Charts are painted by a widget, so this part cannot be left to a worker.
            data = memo_file.contents(pages, path.suffix)
            self._write(path, partial(disk.write_bytes, path, data))

    def _choose_workbook(self, contents: Contents) -> None:
        if path := self._ask_where("Save every table", "tables", ["Excel workbook (*.xlsx)"]):
            choices = self._session.document.memo
            self._writing.queue(
                partial(workbook_of, contents, choices),
                lambda data: self._write(path, partial(disk.write_bytes, path, data)),
                self._explain,
            )

    def _work_out_policy(self, _: Contents) -> None:
        from engine.cases.shipping.shipment import prepare_shipment  # It brings polars.

        study, loaded = self._session.study, self._session.cases.loaded
        if study and loaded:
            work = partial(prepare_shipment, study, loaded)
            self._gathering.run(work, self._choose_code, self._explain)

    def _choose_code(self, shipment: "Shipment") -> None:
        from gui.dialogs.policy_export import PolicyDialog

        title = self._session.document.title
        dialog = PolicyDialog(self._window, self._previewing, shipment, title)
        if not dialog.run():
            return
        code, kind = dialog.text.encode(), "SQL (*.sql)" if dialog.dialect else "Python (*.py)"
        # With no space in its name, a module can be imported.
        if path := prompts.choose_to_save(self._window, "Save the policy", "policy", [kind]):
            self._write(path, partial(disk.write_bytes, path, code))

    def _offer_every_table(self, contents: Contents) -> None:
        topics = [topic for topic in contents.topics if not topic.is_extra]
        # The table that answers the question comes first, unless the view shows one of its own.
        topics.sort(key=lambda topic: topic.key not in ("options", "summary"))
        shown = self._tabs.shown_report
        if shown and exported_tables(shown.tables):
            # With the range, the input or whatever else is set in the view.
            name = f"{self._tabs.current_view.title}, as shown"
            has_table = self._tabs.panel.findChild(ResultTable) is not None
            topics.insert(0 if has_table else 1, Topic("shown", name, "", lambda: shown))
        self._choose_csv([*topics, self._inputs_as_typed()])

    def _inputs_as_typed(self) -> Topic:
        document = self._session.document

        def work_out() -> Report:
            return Report([csv_export.inputs_table(document, DISPLAY.decimal)])

        return Topic("as-typed", "Inputs as typed, to open again", "", work_out)

    def _offer_only_the_inputs(self, refusal: InputError) -> None:
        if not isinstance(refusal, Cancellation):
            self._session.said.emit(str(refusal), True)
            self._choose_csv([self._inputs_as_typed()])

    def _choose_csv(self, topics: Sequence[Topic]) -> None:
        document, dialog = (
            self._session.document,
            ExportDialog(self._window, self._previewing, topics),
        )
        if not dialog.run():
            return
        table, dialect = dialog.table, dialog.dialect
        if table.key == "inputs":
            # It records its own decimal mark, so that it opens again as the same problem.
            table = csv_export.inputs_table(document, dialect.decimal)
        if path := self._ask_where("Export CSV", table.key, ["CSV (*.csv *.tsv *.txt)"]):
            self._write(path, lambda: csv_export.save(table, path, dialect))

    def _ask_where(self, title: str, what: str, filters: Sequence[str]) -> Path | None:
        return prompts.choose_to_save(
            self._window, title, f"{self._documents.stem} {what}", filters
        )

    def _write(self, path: Path, write: Callable[[], None]) -> None:
        """If another program holds the file, the user can close it there and try again."""
        own_files = [self._session.origin.path, *self._session.document.files_read]

        def write_unless_an_input() -> None:
            disk.require_distinct(path, *own_files)
            write()

        self._writing.queue(
            write_unless_an_input,
            lambda _: self._session.said.emit(f"Exported {path}.", False),
            partial(prompts.explain, self._window, try_again=partial(self._write, path, write)),
        )

    def _explain(self, refusal: InputError) -> None:
        prompts.explain(self._window, refusal)
