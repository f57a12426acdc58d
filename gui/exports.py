"""Results out: CSV files, the report, and the recommendation as text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from engine.analysis import sweep_report
from engine.analysis.sweep import sweep
from engine.files import csv_out, html_out
from engine.kinds import kind_of
from engine.model.answer import answer
from engine.model.findings import InputError
from engine.model.report import Block, Report, Table
from engine.model.sheet import as_tables
from engine.model.study import Study
from engine.model.wording import DISPLAY

from .dialogs import choosing, messages
from .dialogs.export_csv import ExportDialog
from .panels.tabs import Tabs
from .plots import exporting
from .session import Session, sections_of


@dataclass(frozen=True)
class _Results:
    study: Study
    lead: Sequence[str]
    solved: Report
    swept: Report


class Exports:
    """They describe the base case, since that is what the inputs beside them hold."""

    def __init__(
        self, session: Session, tabs: Tabs, window: QWidget, stem: Callable[[], str]
    ) -> None:
        self._session, self._tabs, self._window, self._stem = session, tabs, window, stem
        self._lane = session.runner.lane()

    def _results(self) -> Callable[[], _Results]:
        session = self._session
        study, subject, absorber, with_test = (
            session.study,
            session.subject_input,
            session.absorber,
            session.uses_test,
        )
        low, high, is_log = self._tabs.what_if.view

        def work() -> _Results:
            if study is None or subject is None:
                raise InputError(
                    "There is no result to export yet: correct the marked inputs first."
                )
            found = answer(study.at({}, with_test=with_test))
            notes = [note.message for note in (*study.notes, *found.notes)]
            solved = kind_of(study.document).solve(study.valid, ())
            swept = sweep_report.report(sweep(study, subject, low, high, absorber, with_test))
            charts = [replace(chart, log_x=is_log) for chart in swept.charts]
            return _Results(
                study,
                [*found.sentences, *notes],
                solved,
                Report([swept.sentences[0], *charts, *swept.tables]),
            )

        return work

    def _settle_what_if(self) -> bool:
        if not self._session.what_if:
            return True
        question = "A what-if is showing. Exports describe the inputs in the tables."
        choice = messages.ask(
            self._window, question, ["&Apply it, then export", "&Export without it"]
        )
        if choice == 0:
            self._tabs.what_if.explorer.apply()
        elif choice == 1:
            self._session.explore({})
        return not self._session.what_if

    def csv(self) -> None:
        if not self._settle_what_if():
            return
        shown = self._tabs.shown_report
        own = [table for table in shown.tables if table.key] if shown else []

        def offer(found: _Results) -> None:
            is_special = shown is not self._tabs.what_if.report
            tables = [*own * is_special, *found.solved.tables, *found.swept.tables]
            self._choose_csv([*{t.title: t for t in tables if t.key}.values()])

        self._lane.run(self._results(), offer, lambda _: self._choose_csv([]))

    def _choose_csv(self, tables: list[Table]) -> None:
        document = self._session.document
        tables.insert(1, inputs := csv_out.inputs_table(document, DISPLAY.decimal))
        dialog = ExportDialog(self._window, tables)
        is_accepted, table, dialect = dialog.exec(), dialog.table, dialog.dialect
        dialog.deleteLater()
        name = f"{self._stem()} {table.key}"
        if is_accepted and (
            path := choosing.to_save(self._window, "Export CSV", name, ["CSV (*.csv)"])
        ):
            table = csv_out.inputs_table(document, dialect.decimal) if table is inputs else table
            self._lane.run(
                lambda: csv_out.save(table, path, dialect), lambda _: self._done(path), self._refuse
            )

    def report(self) -> None:
        if self._settle_what_if():
            self._lane.run(self._results(), self._write_report, self._refuse)

    def _write_report(self, found: _Results) -> None:
        filters = ["PDF (*.pdf)", "Web page (*.html)"]
        if not (path := choosing.to_save(self._window, "Export report", self._stem(), filters)):
            return
        document, outcome = found.study.document, self._session.outcome
        inputs = as_tables(found.study, sections_of(document))
        results: list[Block] = [table for table in found.solved.tables if table.shown]
        swept = [b for b in found.swept.blocks if not isinstance(b, Table) or b.shown]
        policies = outcome.policies if outcome else None
        sections: list[tuple[str, Sequence[Block]]] = [
            ("", [document.notes]),
            ("Recommendation", found.lead),
            (
                "The file of cases",
                [*policies.blocks, *(n.message for n in policies.notes)] if policies else [],
            ),
            ("Inputs", inputs),
            ("Ranking", results),
            ("Where the decision changes", swept),
        ]
        try:
            exporting.save_report(
                lambda image: html_out.page(document.title or "Decision report", sections, image),
                path,
            )
        except InputError as refusal:
            self._refuse(refusal)
        else:
            self._done(path)

    def copy_recommendation(self) -> None:
        if outcome := self._session.outcome:
            QApplication.clipboard().setText(" ".join(outcome.answer.sentences))
            self._session.said.emit("The recommendation was copied.", False)

    def chart(self, copies: bool) -> None:
        view = self._tabs.shown_chart
        if view is None:
            self._session.said.emit(
                "This tab has no chart; open one that does, such as What if.", True
            )
        elif copies:
            view.copy()
            self._session.said.emit("The chart was copied.", False)
        else:
            view.save()

    def _done(self, path: Path) -> None:
        self._session.said.emit(f"Exported {path}.", False)

    def _refuse(self, refusal: InputError) -> None:
        messages.warn(self._window, str(refusal))
