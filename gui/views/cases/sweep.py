"""The Sweep view: cost, workload and the cheapest model as one cost moves."""

from dataclasses import replace

from engine.cases.evaluation.in_memory import HeldCases
from engine.cases.evaluation.model_comparison import cost_sweep, is_cost
from engine.core.findings import InputError
from engine.model.study import Study
from engine.reporting.cases import sweep
from engine.reporting.report import Report
from gui.session.session import Session
from gui.views.cases.case_panel import CaseReportPanel
from gui.views.panel import Work
from gui.widgets import row


class SweepPanel(CaseReportPanel):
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
        return lambda: sweep.report(cost_sweep(study, subject, models, low, high))

    def present(self, report: Report) -> None:
        super().present(replace(report, notes=()))
        self._show_marker()

    def _show_marker(self) -> None:
        for chart in self.body.charts:
            chart.show_what_if(tuple(self.session.what_if.values())[:1])
