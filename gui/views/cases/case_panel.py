"""What the views of a file of cases share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QLayout, QWidget

from engine.cases.evaluation.in_memory import HeldCases
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.model.study import Study
from engine.reporting.report import Report
from gui import refusals
from gui.session.session import Session
from gui.views.cases.cost_slider import CostSlider
from gui.views.panel import Panel, Work
from gui.views.report_view import ReportView


class CasePanel(Panel):
    """Waits for the file to be loaded, and follows every edit and what-if."""

    def __init__(self, session: Session, body: QWidget, *controls: QWidget | QLayout) -> None:
        super().__init__(session, body, *controls)
        self.connect_session()

    def connect_session(self) -> None:
        self.session.study_changed.connect(self.invalidate)
        self.session.what_if_changed.connect(lambda: self.invalidate(self.report is not None))

    def add_cost_slider(self) -> CostSlider:
        slider, layout = CostSlider(self.session), self.layout()
        assert layout is not None
        layout.addWidget(slider)
        return slider

    def work(self, study: Study) -> Work | None:
        store = self.session.cases
        if store.refusal:
            raise store.refusal
        return self.work_on(study, store.held) if store.held else None

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        """What to compute. It runs on a worker, so it must read no widget."""
        raise NotImplementedError

    def edit_link(self, label: str, change: Callable[[CasesLink], CasesLink]) -> None:
        """Changes the link to the cases, as one undo step."""

        def edited(document: Document) -> Document:
            return replace(document, cases=change(document.cases)) if document.cases else document

        self.session.edit(label, edited)

    def set_in_link(self, label: str, **settings: Any) -> None:
        self.edit_link(label, lambda link: replace(link, **settings))


class CaseReportPanel(CasePanel):
    def __init__(
        self, session: Session, *controls: QWidget | QLayout, is_draggable: bool = False
    ) -> None:
        self.body = ReportView(is_draggable)
        super().__init__(session, self.body, *controls)

    def present(self, report: Report) -> None:
        self.body.show_blocks([*report.shown, *map(refusals.worded_finding, report.notes)])
