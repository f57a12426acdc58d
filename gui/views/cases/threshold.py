"""The Threshold view, for two classes: each action's band, or the decision curves."""

from functools import partial

from engine.cases.evaluation.in_memory import HeldCases
from engine.model.study import Study
from engine.reporting.cases import overview
from gui.session.session import Session
from gui.views.cases.case_panel import CaseReportPanel
from gui.views.cases.positive_picker import PositivePicker
from gui.views.panel import Work
from gui.widgets import Combo, row

_PLOTS = {
    "Cost at each threshold": overview.threshold_report,
    "Net benefit (decision curve)": overview.net_benefit_report,
}


class ThresholdPanel(CaseReportPanel):
    def __init__(self, session: Session) -> None:
        self.plot = Combo(
            "Plot", "Net benefit needs no costs: a threshold implies them.", [*_PLOTS]
        )
        self.positive = PositivePicker(
            lambda name: self.set_in_link("Choose the positive class", positive=name)
        )
        super().__init__(session, row("Show", self.plot, "for", self.positive, None))
        self.slider = self.add_cost_slider()
        self.plot.activated.connect(lambda: self.invalidate())

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        self.positive.follow(held.in_use)
        return partial(_PLOTS[self.plot.currentText()], study, held, self.session.what_if)
