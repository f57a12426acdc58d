"""The live plot: where the decision changes as the selected input moves."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.analysis.sweep import sweep
from engine.analysis.tipping import require_an_input
from engine.core.numbers import shortened
from engine.model.inputs import Input, Rest
from engine.model.study import Study
from engine.reporting import sweep as sweep_report
from engine.reporting.report import Report
from gui.charts.chart_view import ChartView
from gui.session.session import Session
from gui.views.explorer import Explorer, InputPicker, RangeEdit
from gui.views.panel import Panel, Work
from gui.widgets import Combo, Label, check_box, column, row

_ABSORBERS_LISTED = 200
_VALUES, _DIFFERENCES, _CHANCES = "Each option", "Gap to the best", "Chance of being best"


class WhatIfPanel(Panel):
    def __init__(self, session: Session) -> None:
        self.picker = InputPicker(session, "Input to vary", session.select)
        self.range = RangeEdit("Range", lambda: self.invalidate())
        self.absorber = Combo(
            "Other probabilities",
            "What takes up the change, so that the sum stays 1.",
            characters=15,
        )
        self.log = check_box("Log axis", "Spread out small values, for rare events.", self._set_log)
        self.plotted = Combo(
            "What to plot",
            "The gap to the best (regret) parts lines that lie on top of each other.",
        )
        self.chart = ChartView(is_draggable=True)
        self.explorer = Explorer(session)
        self.sentence, self._method = Label(wraps=True), Label(tone="muted", wraps=True)
        body = QWidget()
        body.setLayout(layout := column(self.chart, self.explorer, self.sentence))
        layout.setStretch(0, 1)
        controls = row("Vary", self.picker, self.range, self.absorber)
        controls.setStretch(1, 1)
        super().__init__(session, body, controls)
        # Below the body's veil, so that a plot which is refused can be changed for another.
        footer = row(self._method, self.plotted, self.log)
        footer.setStretch(0, 1)
        self.add_footer(footer)
        self._logs: dict[str, bool] = {}
        self._subject: Input | None = None
        self.absorber.activated.connect(self._choose_absorber)
        self.plotted.activated.connect(lambda _: self.invalidate())
        self.chart.dragged.connect(lambda x, _: self.explorer.explore(x))
        for signal in (session.study_changed, session.subject_changed):
            signal.connect(self.invalidate)
        session.what_if_changed.connect(self._show_marker)
        session.replaced.connect(self._forget)

    @property
    def view(self) -> tuple[float | None, float | None, bool]:
        """The subject's range and whether its axis is logarithmic, for exports."""
        subject = self.session.subject_input
        low, high = self.range.chosen.get(subject.id if subject else "", (None, None))
        return (
            low,
            high,
            subject is not None and self._is_log(subject, subject.low if low is None else low),
        )

    def _is_log(self, subject: Input, low: float) -> bool:
        return low >= 0 and self._logs.get(subject.id, subject.is_rare)

    def _forget(self) -> None:
        if self._logs or self.range.chosen:
            self._logs.clear()
            self.range.chosen.clear()
            self.invalidate()

    def _set_log(self, is_log: bool) -> None:
        if self._subject:
            self._logs[self._subject.id] = is_log
            self.invalidate()

    def _absorbers(self, subject: Input) -> list[int | None]:
        others = range(min(len(subject.distribution), _ABSORBERS_LISTED))
        return [None, *(at for at in others if at != subject.cell.indices[-1])]

    def _choose_absorber(self, at: int) -> None:
        if self._subject:
            self.session.select(self._subject.cell, self._absorbers(self._subject)[at])

    def work(self, study: Study) -> Work | None:
        session = self.session
        self._subject = subject = session.subject_input
        self.picker.show_input(subject)
        require_an_input(study)
        if subject is None:
            return None
        low, high = self.range.ends_for(subject)
        self.log.setEnabled(low >= 0)
        self.log.setChecked(self._is_log(subject, low))
        self.absorber.setVisible(len(subject.distribution) > 2)
        if len(subject.distribution) > 2:
            choices, usual = self._absorbers(subject), study.input_at(subject.cell)
            first = "# absorbs" if usual and usual.rest is Rest.ABSORBED else "Others in proportion"
            names = [
                first if at is None else f"{subject.distribution[at]} absorbs" for at in choices
            ]
            self.absorber.offer(
                names, choices.index(session.absorber) if session.absorber in choices else 0
            )
        self._offer_plots(study)
        plotted, is_log = self.plotted.currentText(), self.log.isChecked()
        return partial(_report, study, subject, (low, high), session.absorber, plotted, is_log)

    def _offer_plots(self, study: Study) -> None:
        plots, chosen = [_VALUES, _DIFFERENCES], self.plotted.currentText()
        if study.is_uncertain:
            plots.append(_CHANCES)
        self.plotted.offer(plots, plots.index(chosen) if chosen in plots else 0)

    def present(self, report: Report) -> None:
        chart = replace(report.charts[0], log_x=self.log.isChecked())
        self.chart.show_chart(chart)
        self.sentence.say(shortened(report.headline, 500))
        self._method.say(chart.caption)
        self.explorer.follow(self._subject, self.chart.whole_range, chart.log_x)
        self._show_marker()

    def _show_marker(self) -> None:
        value = self.session.what_if.get(self._subject.cell) if self._subject else None
        self.chart.show_what_if(() if value is None else (value,))


def _report(
    study: Study,
    subject: Input,
    ends: tuple[float, float],
    absorber: int | None,
    plotted: str,
    is_log: bool,
) -> Report:
    found = sweep(study, subject, *ends, absorber)
    report = sweep_report.report(found, as_differences=plotted == _DIFFERENCES)
    if plotted != _CHANCES:
        return report
    from engine.reporting.uncertainty.what_if import with_chances  # Not needed to start.

    return with_chances(report, study, found, absorber, is_log)
