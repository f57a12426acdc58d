"""Each case's decision, in a table that sorts, filters and exports."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QTableView, QWidget

from engine.cases.evaluation.in_memory import HeldCases, Listing, Loaded, Show, listing
from engine.cases.policy.deciders import decider_for
from engine.cases.shipping import decisions_file
from engine.cases.shipping.decisions_file import Target
from engine.core.findings import InputError
from engine.core.wording import counted
from engine.model.study import Study
from engine.reporting.cases import listing as listing_tables
from engine.reporting.report import Report
from gui.prompts import choosing
from gui.session.session import Session
from gui.tables.result_table import ResultTable
from gui.views.cases.case_panel import CasePanel
from gui.views.cases.reloading import explain_or_reload, is_current
from gui.views.panel import Work
from gui.widgets import Combo, Label, button, column, row

_FILTERS = {
    "All cases": Show.ALL,
    "Dearest mistakes first": Show.DEAREST_MISTAKES,
    "Closest calls first": Show.CLOSEST_CALLS,
    "Differs from most probable": Show.NOT_MOST_PROBABLE,
    "Flipped by the what-if": Show.FLIPPED,
}
_ACTIONS_LISTED = 500
_WORKING_ROWS_SHOWN = 5
_FILE_TYPES = ["CSV (*.csv *.tsv)", "Parquet (*.parquet)"]


@dataclass(frozen=True, kw_only=True)
class _ListingReport(Report):
    listing: Listing


class EachCasePanel(CasePanel):
    def __init__(self, session: Session) -> None:
        self.filter = Combo(
            "Cases to show", "Which cases the table shows, and Export writes.", [*_FILTERS], 20
        )
        self.count = Label(tone="muted")
        self.export = button(
            "Export these…",
            "Write these cases, with every column of the file, in its order.",
            self._export,
        )
        self.bad_rows = button(
            "Bad rows…",
            "Export the rows that were skipped, each with the reason.",
            self._export_bad_rows,
        )
        self.table = ResultTable("Click a heading to sort. Select a row to see its working.")
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.working = ResultTable("The sums behind the selected case's decision.")
        self.table.most_rows, self.working.most_rows = 0, _WORKING_ROWS_SHOWN
        self._working_title = Label(bold=True)
        body, layout = QWidget(), column(self.table, self._working_title, self.working)
        layout.setStretch(0, 1)
        body.setLayout(layout)
        controls = row(self.filter, self.count, None, self.bad_rows, self.export)
        super().__init__(session, body, controls)
        self.slider = self.add_cost_slider()
        self._writing = session.runner.lane(interrupts=True)
        self.filter.activated.connect(self._choose_filter)
        self.table.top.sectionClicked.connect(self.sort_by)
        self.table.selectionModel().currentRowChanged.connect(self._show_working)
        self._show_working(QModelIndex())

    @property
    def _listing(self) -> Listing | None:
        return self.report.listing if isinstance(self.report, _ListingReport) else None

    def _choose_filter(self) -> None:
        self.table.source.sorted_by = None
        self.invalidate()

    def sort_by(self, column: int) -> None:
        descends = self.table.source.sorted_by == (column, False)
        self.table.source.sorted_by = column, descends
        self.invalidate()

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        loaded, decider = held.in_use, decider_for(study)
        names = [f"With {label}" for label in decider.labels[:_ACTIONS_LISTED]]
        names = names or [f"Decided {action}" for action in decider.actions[:_ACTIONS_LISTED]]
        choices: list[Show | int] = [*_FILTERS.values(), *range(len(names))]
        chosen = min(max(0, self.filter.currentIndex()), len(choices) - 1)
        self.filter.offer([*_FILTERS, *names], chosen)
        self.bad_rows.setVisible(bool(loaded.contents.bad))
        what_if, order = self.session.what_if, self.table.source.sorted_by

        def work() -> Report:
            base = loaded.policy(study, {}) if what_if else None
            found = listing(loaded, loaded.policy(study, what_if), base, choices[chosen], order)
            return _ListingReport([listing_tables.table(found)], listing=found)

        return work

    def present(self, report: Report) -> None:
        assert isinstance(report, _ListingReport)
        self.table.show_table(report.tables[0])
        if _FILTERS.get(self.filter.currentText()) == Show.FLIPPED and not self.session.what_if:
            self.count.say("Move the slider below to flip some.")
        else:
            self.count.say(_counted_rows(report.listing))
        self._show_working(self.table.currentIndex())

    def _show_working(self, index: QModelIndex) -> None:
        found = self._listing
        table = listing_tables.working(found, index.row()) if found and index.isValid() else None
        self.working.setVisible(table is not None)
        self._working_title.setVisible(table is not None)
        if table is not None:
            self._working_title.say(table.title)
            self.working.show_table(table)

    def _target(self, loaded: Loaded, suffix: str) -> Target | None:
        if not is_current(self, self.session, loaded):
            return None
        stem = loaded.reader.source.name.partition(".")[0]
        path = choosing.to_save(self, "Export cases", f"{stem} {suffix}", _FILE_TYPES)
        return Target(path) if path else None

    def _export(self) -> None:
        found = self._listing
        if found is None or (target := self._target(found.loaded, "decisions")) is None:
            return
        kept = np.zeros(len(found.loaded.batch), dtype=bool)
        kept[found.rows] = True
        extras = decisions_file.Extras(
            realised=found.loaded.has_truths, kept=None if kept.all() else kept, base=found.base
        )
        self._write(
            lambda: decisions_file.write_decisions(
                found.loaded.from_disk(), found.policy, target, extras
            ),
            f"Exported {_counted_rows(found)} to {target.path}.",
        )

    def _export_bad_rows(self) -> None:
        loaded = self.session.cases.loaded
        if loaded and (target := self._target(loaded, "bad rows")):
            work = partial(
                decisions_file.write_bad_rows, loaded.reader, loaded.contents.bad, target
            )
            self._write(work, f"Exported {target.path}.")

    def _write(self, work: Callable[[], None], message: str) -> None:
        def explain(refusal: InputError) -> None:
            explain_or_reload(self, self.session, refusal, partial(self._write, work, message))

        self._writing.queue(work, lambda _: self.session.said.emit(message, False), explain)


def _counted_rows(found: Listing) -> str:
    return counted(len(found.rows), "case" if found.loaded.batch.starts is None else "row")
