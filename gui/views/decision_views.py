"""The controls of Tipping points, Trade-off, Downside, Uncertainty and Scenarios."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit

from engine.analysis.uncertainty.simulation import QUICK_LOOK, simulate
from engine.cases.column_means import study_at_means
from engine.core.findings import Cell, InputError
from engine.document import editing
from engine.model.evaluation import Changes
from engine.model.problem import Problem
from engine.model.study import Study
from engine.reporting import scenarios, tipping
from engine.reporting.plans import downside, trade_off
from engine.reporting.report import Report
from engine.reporting.uncertainty import report as uncertainty
from engine.trees.problem import TreeProblem
from gui import prompts
from gui.session.session import Session
from gui.views.explorer import Explorer
from gui.views.panel import Work
from gui.views.report_view import ProblemPanel, ReportPanel
from gui.widgets import Combo, NumberEdit, button, described, row


class TippingPointsPanel(ReportPanel):
    """A click on an input's row or bar plots that input."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        session.study_changed.connect(self.invalidate)
        self.body.row_chosen.connect(self._plot)
        self.body.chart_clicked.connect(lambda _, bar: self._plot(round(bar)))

    def work(self, study: Study) -> Work | None:
        return partial(tipping.report_as_found, study)

    def _plot(self, row: int) -> None:
        if self.report:
            self.session.select(self.report.tables[0].subjects[row])
            self.view_requested.emit("what-if")


class TradeOffPanel(ProblemPanel):
    """What does each extra unit cost?"""

    def __init__(self, session: Session) -> None:
        self.explorer = Explorer(session)
        super().__init__(session, "Worth of one unit", self.explorer)
        session.study_changed.connect(self._follow_worth)

    def work_on(self, problem: TreeProblem) -> Work:
        return partial(trade_off.report, problem)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_worth()

    def _follow_worth(self) -> None:
        if not self.isVisible():
            return
        study = self.session.study
        worth = study.input_at(Cell("worth")) if study else None
        self.explorer.follow(worth, (worth.low, worth.high) if worth else (0.0, 1.0))


class DownsidePanel(ProblemPanel):
    """How bad can it get?"""

    def __init__(self, session: Session) -> None:
        # None until the user chooses one.
        self._chosen_level: float | None = None
        self.level = NumberEdit(
            "Level",
            "Type a level, or drag it in the chart. Clear it for the usual one.",
            self._type,
        )
        self.optimism = described(
            QLineEdit(placeholderText="0.5"),
            "Optimism",
            "For the Hurwicz rule in the last table: the weight of the best case, from 0 to 1.",
        )
        self.optimism.setMaximumWidth(60)
        super().__init__(session, "Chance of doing worse than", self.level, None, is_draggable=True)
        self.body.end_with(row("Optimism, for the Hurwicz rule", self.optimism, None))
        self.optimism.textEdited.connect(lambda _: self.invalidate())
        self.body.chart_dragged.connect(self._drag)
        session.replaced.connect(self._start_afresh)

    def work_on(self, problem: TreeProblem) -> Work:
        return partial(downside.report, problem, self._chosen_level, self.optimism.text())

    def present(self, report: Report) -> None:
        super().present(report)
        self.level.show_value(report.charts[0].now[0])

    def _type(self) -> None:
        if self.level.value is None and self.level.text().strip():
            self.session.said.emit(f"“{self.level.text()}” is not a number.", True)
        self._chosen_level = self.level.value
        self.invalidate()

    def _drag(self, level: float, _height: float) -> None:
        self._chosen_level = level
        self.invalidate(is_drag=True)

    def _start_afresh(self) -> None:
        self._chosen_level = None
        self.optimism.clear()
        self.invalidate()


class UncertaintyPanel(ProblemPanel):
    """It shows a quick look at the first draws, and then sharpens it with them all."""

    def __init__(self, session: Session) -> None:
        self._sharpening = session.runner.lane(is_silent=True)
        super().__init__(session)

    def invalidate(self, is_drag: bool = False) -> None:
        self._sharpening.drop()
        super().invalidate(is_drag)

    def work_on(self, problem: Problem) -> Work:
        return self._work(QUICK_LOOK)

    def present(self, report: Report) -> None:
        self._show(report)
        if self.session.study and self.session.outcome:
            self._sharpening.run(self._work(1.0), self._show, self._refuse)

    def _work(self, share_of_usual: float) -> Work:
        session = self.session
        if session.study is None or not session.study.is_uncertain:
            raise InputError("Type a range such as 80 to 140, or a count such as 12 of 80.")
        return partial(_reported, session.study, session.what_if, session.absorber, share_of_usual)

    def _show(self, report: Report) -> None:
        self.report = report
        *blocks, method = report.shown
        # One paragraph however many the notes, so that sharpening never rebuilds the page.
        remarks = " ".join([*(note.message for note in report.notes), str(method)])
        self.body.show_blocks([*blocks, remarks])


def _reported(study: Study, what_if: Changes, absorber: int | None, share: float) -> Report:
    return uncertainty.report(
        simulate(study, changes=what_if, absorber=absorber, share_of_usual=share)
    )


class ScenariosPanel(ReportPanel):
    """Inputs kept under a name, and their decisions side by side."""

    keeps_controls = True

    def __init__(self, session: Session) -> None:
        self.keep = button(
            "Keep these inputs as…", "Keep the present inputs under a name.", self._keep
        )
        self.names = Combo("Scenario", "The scenario to switch to or remove.", characters=14)
        self.switch = button(
            "Switch to it", "Put its inputs into the tables, as one undo step.", self._switch
        )
        self.remove = button("Remove", "Forget this scenario.", self._remove)
        super().__init__(session, self.keep, None, self.names, self.switch, self.remove)
        session.study_changed.connect(self.invalidate)
        self.body.row_chosen.connect(
            lambda at: self.names.setCurrentIndex(min(at, self.names.count() - 1))
        )

    def invalidate(self, is_drag: bool = False) -> None:
        names = [scenario.name for scenario in self.session.document.scenarios]
        self.names.offer(names, min(max(0, self.names.currentIndex()), len(names) - 1))
        for control in (self.names, self.switch, self.remove):
            control.setEnabled(bool(names))
        super().invalidate(is_drag)

    def work(self, study: Study) -> Work | None:
        return partial(
            scenarios.report,
            study.document,
            partial(study_at_means, means=self.session.cases.means),
        )

    def _keep(self) -> None:
        usual = f"Scenario {len(self.session.document.scenarios) + 1}"
        if (name := prompts.ask_text(self, "Name of the scenario", usual)) is not None:
            self.session.edit("Keep a scenario", partial(editing.kept, name=name))

    def _switch(self) -> None:
        self.session.edit(
            "Switch scenario", partial(editing.switched_to, at=self.names.currentIndex())
        )

    def _remove(self) -> None:
        self.session.edit(
            "Remove a scenario", partial(editing.dropped, at=self.names.currentIndex())
        )
