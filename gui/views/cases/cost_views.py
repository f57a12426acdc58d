"""The views of what the decisions cost: Summary, each case, Groups and Sweep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QModelIndex, QPoint, QTimer
from PySide6.QtWidgets import QTableView, QWidget

from engine.cases.evaluation.in_memory import HeldCases, Loaded
from engine.cases.evaluation.listing import Listing, Show, listing
from engine.cases.evaluation.model_comparison import cost_sweep, is_cost
from engine.cases.evaluation.policy_cost import Evaluation
from engine.cases.policy.deciders import decider_for
from engine.cases.shipping import decisions_file
from engine.cases.shipping.decisions_file import Target
from engine.core.findings import Finding, InputError
from engine.core.numbers import shortened
from engine.core.wording import counted
from engine.document.document import Document
from engine.model.study import Study
from engine.reporting.cases import model_ranking, overview, summary
from engine.reporting.report import Report
from gui import prompts
from gui.prompts import Form
from gui.session.session import Session
from gui.tables.result_table import ResultTable
from gui.views.cases.case_panel import (
    CasePanel,
    CaseReportPanel,
    ColumnPicker,
    explain_or_reload,
    is_current,
)
from gui.views.panel import Request, Work
from gui.widgets import Combo, Item, Label, button, column, pop_up, row, tooltip


class SummaryPanel(CaseReportPanel):
    # The buttons are what mends a file that cannot be read.
    keeps_controls = True

    def __init__(self, session: Session) -> None:
        self._name = Label(bold=True)
        self.further = button("Go further…", "Compare models, set a limit, and more.", self._offer)
        self.another_file = button(
            "Another file…",
            "Choose another file of cases.",
            partial(self._ask, Request.ANOTHER_FILE),
        )
        controls = row(
            self._name,
            None,
            button(
                "Columns…",
                "See and change how the file is read.",
                partial(self._ask, Request.COLUMNS),
            ),
            self.another_file,
            button("Remove", "Unlink the file. It is not deleted.", self._remove),
            self.further,
        )
        super().__init__(session, controls)
        self.slider = self.add_cost_slider()
        self._show_name()

    def connect_session(self) -> None:
        self.session.document_changed.connect(self._show_name)
        self.session.outcome_changed.connect(self._follow_outcome)

    def _follow_outcome(self) -> None:
        self.invalidate(is_drag=bool(self.session.what_if) and self.report is not None)

    @property
    def _path(self) -> Path:
        link = self.session.document.cases
        return Path(link.path if link else "")

    def _show_name(self) -> None:
        link, name = self.session.document.cases, self._path.name
        if link and link.rivals and link.model_name != self._path.stem:
            name = f"{link.model_name} in {name}"
        self._name.say(shortened(name, 30))
        self._name.setToolTip(tooltip(str(self._path)))

    def _ask(self, request: Request) -> None:
        self.requested.emit(request)

    def _remove(self) -> None:
        self.session.edit("Remove the cases", lambda document: replace(document, cases=None))

    def _ask_baseline(self) -> None:
        loaded = self.session.cases.loaded
        if loaded is None:
            return
        form = Form(self, "What was done", "Compare", 420)
        picker = ColumnPicker(
            "What was done", "The column that names what was done with each case."
        )
        picker.show_columns(loaded.baseline_candidates, loaded.link.baseline, "(no comparison)")
        form.add("Column", picker)
        if form.run():
            self.set_in_link("Compare with what was done", baseline=picker.chosen)

    def _offer(self) -> None:
        def view(text: str, tip: str, key: str) -> Item:
            return Item(text, tip, lambda: self.view_requested.emit(key))

        items = [
            view("Compare with another &model", "Find whose decisions cost least.", "models"),
            view("Break down by &group", "See the figures for each value of a column.", "groups"),
            Item("Compare with what was &done…", "A column must name it.", self._ask_baseline),
        ]
        if self.session.document.names.actions:
            items.insert(1, view("&Limit an action", "Give an action a capacity.", "capacity"))
            tip = "Write the rule as SQL or Python, to run without MinRisk."
            items.append(
                Item("Export the &policy as code…", tip, partial(self._ask, Request.POLICY))
            )
        pop_up(self, items, self.further.mapToGlobal(QPoint(0, self.further.height())))

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        if self.session.refusals:
            raise InputError(*self.session.refusals)
        # The answer above the views has already needed these figures.
        outcome = self.session.outcome
        evaluation = outcome.evaluation if outcome else None
        if evaluation is None:
            return None
        return partial(_report, evaluation, held.in_use.notes)


def _report(evaluation: Evaluation, reading_notes: Sequence[Finding]) -> Report:
    found = summary.details(evaluation)
    return replace(found, notes=[*found.notes, *reading_notes])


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
        # The document whose decisions are to be exported as soon as they are listed.
        self._to_export: Document | None = None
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

    def export_all(self) -> None:
        self._to_export = self.session.document
        self.filter.setCurrentIndex(0)
        self._choose_filter()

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
            return _ListingReport([overview.listing_table(found)], listing=found)

        return work

    def present(self, report: Report) -> None:
        assert isinstance(report, _ListingReport)
        self.table.show_table(report.tables[0])
        if _FILTERS.get(self.filter.currentText()) == Show.FLIPPED and not self.session.what_if:
            self.count.say("Move the slider below to flip some.")
        else:
            self.count.say(_counted_rows(report.listing))
        self._show_working(self.table.currentIndex())
        if self._to_export is self.session.document:
            QTimer.singleShot(0, self, self._export)
        self._to_export = None

    def _show_working(self, index: QModelIndex) -> None:
        found = self._listing
        table = overview.working_table(found, index.row()) if found and index.isValid() else None
        self.working.setVisible(table is not None)
        self._working_title.setVisible(table is not None)
        if table is not None:
            self._working_title.say(table.title)
            self.working.show_table(table)

    def _target(self, loaded: Loaded, suffix: str) -> Target | None:
        if not is_current(self, self.session, loaded):
            return None
        stem = loaded.reader.source.name.partition(".")[0]
        path = prompts.choose_to_save(self, "Export cases", f"{stem} {suffix}", _FILE_TYPES)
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


class GroupsPanel(CaseReportPanel):
    """Cost, workload and calibration by the values of a column."""

    def __init__(self, session: Session) -> None:
        tip = "The column whose values part the cases."
        self.column = ColumnPicker("Group by", tip, characters=18)
        super().__init__(session, row("Group by", self.column, None))
        self.slider = self.add_cost_slider()
        self.column.activated.connect(self._choose)

    def _choose(self) -> None:
        group = self.column.chosen
        self.view_requested.emit("groups")
        self.set_in_link("Group the cases", group=group)

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        group = held.in_use.link.group
        self.column.show_columns(held.in_use.other_columns, group, "(no column)")
        if not group:
            raise InputError("Choose a column above, such as a region or a month.")
        return partial(overview.groups_report, study, held, self.session.what_if)


class SweepPanel(CaseReportPanel):
    """Cost, workload and the cheapest model as one cost moves."""

    def __init__(self, session: Session) -> None:
        controls = row("Range")
        super().__init__(session, controls, is_draggable=True)
        self.slider = self.add_cost_slider()
        controls.addWidget(self.slider.range)
        controls.addStretch(1)
        self.slider.range.show()
        self.slider.changed.connect(self.invalidate)
        self.body.chart_dragged.connect(lambda x, _: self.slider.explorer.explore(x))

    def connect_session(self) -> None:
        self.session.study_changed.connect(self.invalidate)
        self.session.what_if_changed.connect(self._show_marker)

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        subject = self.session.subject_input
        if subject is None or not is_cost(study, subject.cell):
            raise InputError("This problem has no cost to vary.")
        low, high = self.slider.range.ends_for(subject)
        models = held.models() if held.in_use.has_truths else [held.in_use]
        return lambda: model_ranking.report_cost_sweep(
            cost_sweep(study, subject, models, low, high)
        )

    def present(self, report: Report) -> None:
        super().present(replace(report, notes=()))
        self._show_marker()

    def _show_marker(self) -> None:
        for chart in self.body.charts:
            chart.show_what_if(tuple(self.session.what_if.values())[:1])
