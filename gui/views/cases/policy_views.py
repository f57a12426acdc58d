"""The views of how cases are decided: Capacity and Threshold."""

import math
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QLineEdit, QSlider

from engine.cases.evaluation.in_memory import HeldCases, Loaded
from engine.cases.policy.capacity import CapacityCurve, capacity_curve, parse_limit
from engine.cases.policy.decider import Decider
from engine.cases.policy.deciders import decider_for
from engine.core import numbers
from engine.core.findings import InputError
from engine.core.wording import DISPLAY
from engine.document.cases_link import Capacity
from engine.model.study import Study
from engine.reporting.cases import limits_and_thresholds, overview
from engine.reporting.report import Report
from gui.session.session import Session
from gui.views.cases.case_panel import CaseReportPanel, ColumnPicker, PositivePicker
from gui.views.panel import Work
from gui.widgets import Combo, button, described, row

_SLIDER_KEY_STEPS = 100


@dataclass(frozen=True, kw_only=True)
class _CurveReport(Report):
    curve: CapacityCurve


def _likely_scarce(decider: Decider, cases: Loaded) -> str:
    """Returns the action that is usually in short supply.

    That is one for doubtful cases, such as a review or a test, or else the rarest truth's.
    """
    for_certain = decider.action_for_each_truth
    for_doubt = [name for at, name in enumerate(decider.actions) if at not in for_certain]
    rarest = cases.means.probabilities[0].argmin()
    return for_doubt[-1] if for_doubt else decider.actions[for_certain[rarest]]


class CapacityPanel(CaseReportPanel):
    """While the slider is held, the view follows it. Letting go sets the limit, as one edit."""

    keeps_controls = True

    def __init__(self, session: Session) -> None:
        self.action = Combo("Action to limit", "The action that has only so many places.")
        self.limit = described(
            QLineEdit(placeholderText="no limit"),
            "Capacity",
            "A number of cases, or a share of them such as 5%.",
        )
        self.limit.setFixedWidth(self.limit.fontMetrics().horizontalAdvance("0") * 11)
        tip = "The limit may hold for each value of a column, such as each day."
        self.per = ColumnPicker("Limit for each", tip, characters=12)
        self.slider = described(
            QSlider(Qt.Orientation.Horizontal), "Places", "Drag to set the limit."
        )
        self.slider.setTracking(False)
        self.clear = button("No limit", "Take the limit away.", lambda: self._set_limit(""))
        controls = row("Limit", self.action, "to", self.limit, self.per, self.slider, self.clear)
        super().__init__(session, controls)
        self.action.activated.connect(self._choose_action)
        self.per.activated.connect(self._choose_action)
        self.limit.editingFinished.connect(self._type_limit)
        self.slider.sliderMoved.connect(self._preview)
        self.slider.valueChanged.connect(lambda count: self._set_limit(self._typed(count)))
        self.slider.sliderReleased.connect(self._release)

    @property
    def _saved(self) -> Capacity | None:
        link = self.session.document.cases
        return link.capacity if link else None

    def _typed(self, limit: int) -> str:
        """Returns a place on the slider as it would be typed."""
        is_in_percent = isinstance(self.report, _CurveReport) and self.report.curve.is_in_percent
        return f"{limit}%" if is_in_percent else str(limit)

    def _choose_action(self) -> None:
        if saved := self._saved:
            self._set_limit(saved.limit)
        else:
            self.invalidate()

    def _type_limit(self) -> None:
        if self.limit.isModified():
            self.limit.setModified(False)
            self._set_limit(numbers.from_locale(self.limit.text().strip(), DISPLAY.decimal))

    def _release(self) -> None:
        # Let go where it was taken up, the slider reports no new value.
        if self.slider.sliderPosition() == self.slider.value():
            self.invalidate()

    def _set_limit(self, text: str) -> None:
        limit, study, link = None, self.session.study, self.session.document.cases
        if text:
            limit = Capacity(self.action.currentText(), text, self.per.chosen)
            try:
                parse_limit(limit, is_weighted=bool(link and link.weight))
                if study and study.problem:
                    decider_for(study).action_to_limit(limit.action)
            except InputError as refusal:
                self.session.said.emit(str(refusal), True)
                return
        # Without a limit this view has a tab only on request.
        self.view_requested.emit("capacity")
        self.set_in_link("Set the capacity", capacity=limit)

    def _preview(self, count: int) -> None:
        if isinstance(self.report, _CurveReport):
            self.limit.setText(self._typed(count))
            curve = replace(self.report.curve, limit=count)
            self.body.show_blocks(limits_and_thresholds.report_capacity(curve).shown)

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        saved, decider = self._saved, held.in_use.decider(study, self.session.what_if)
        action = saved.action if saved else self.action.currentText()
        if not saved and action not in decider.actions:
            action = _likely_scarce(decider, held.in_use)
        actions = [*dict.fromkeys([*decider.actions, action])]
        self.action.offer(actions, actions.index(action))
        self.limit.setText(numbers.to_locale(saved.limit, DISPLAY.decimal) if saved else "")
        self.clear.setEnabled(saved is not None)
        columns = held.in_use.other_columns
        per = saved.per if saved else self.per.chosen if self.per.chosen in columns else ""
        self.per.show_columns(columns, per, "in all", "for each {}")
        capacity = saved or Capacity(action, "", per)

        def work() -> Report:
            cases = held.in_use
            if per and not saved:
                cases = Loaded(replace(cases.link, capacity=capacity), cases.contents)
            curve = capacity_curve(decider, capacity, cases.blocks(decider.width))
            found = limits_and_thresholds.report_capacity(curve)
            return _CurveReport(found.blocks, headline=found.headline, curve=curve)

        return work

    def present(self, report: Report) -> None:
        assert isinstance(report, _CurveReport)
        super().present(report)
        wanted, limit = math.ceil(report.curve.limits[-1]), report.curve.limit
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, wanted)
            self.slider.setSingleStep(max(1, wanted // _SLIDER_KEY_STEPS))
            self.slider.setPageStep(max(1, wanted // 10))
            self.slider.setValue(wanted if limit is None else int(min(wanted, limit)))


_PLOTS = {
    "Cost at each threshold": overview.threshold_report,
    "Net benefit (decision curve)": overview.net_benefit_report,
}


class ThresholdPanel(CaseReportPanel):
    def __init__(self, session: Session) -> None:
        self.plot = Combo(
            "Plot", "Net benefit needs no costs: a threshold implies them.", [*_PLOTS]
        )
        self.positive = PositivePicker(self.set_positive)
        super().__init__(session, row("Show", self.plot, "for", self.positive, None))
        self.slider = self.add_cost_slider()
        self.plot.activated.connect(lambda: self.invalidate())

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        self.positive.follow(held.in_use)
        return partial(_PLOTS[self.plot.currentText()], study, held, self.session.what_if)
