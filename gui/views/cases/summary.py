"""The Summary view: what the decisions cost, against what, and where the money goes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint

from engine.cases.evaluation.in_memory import HeldCases
from engine.cases.evaluation.policy_cost import Evaluation
from engine.core.findings import Finding, InputError
from engine.core.numbers import shortened
from engine.kinds.table.document import TableDocument
from engine.model.study import Study
from engine.reporting.cases import summary
from engine.reporting.report import Report
from gui.menu_items import Item, pop_up
from gui.session.session import Session
from gui.views.cases.case_panel import CaseReportPanel
from gui.views.panel import Request, Work
from gui.widgets import Label, button, row, tooltip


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

    def _offer(self) -> None:
        def view(text: str, tip: str, key: str) -> Item:
            return Item(text, tip, lambda: self.view_requested.emit(key))

        items = [
            view("Compare with another &model", "Find whose decisions cost least.", "models"),
            view("Break down by &group", "See the figures for each value of a column.", "groups"),
        ]
        if isinstance(self.session.document, TableDocument):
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
    """What the decisions assume stands above the pictures; the other notes come last."""
    found, assumed = summary.details(evaluation), evaluation.policy.decider.notes
    blocks = [*(note.message for note in assumed), *found.blocks]
    notes = [note for note in (*found.notes, *reading_notes) if note not in assumed]
    return replace(found, blocks=blocks, notes=notes)
