"""The Calibration view: whether the probabilities mean what they say, and two remedies."""

from functools import partial

from engine.cases.evaluation.in_memory import HeldCases
from engine.cases.evaluation.reliability import Recalibration, recalibration
from engine.cases.policy.deciders import decider_for
from engine.document.cases_link import CasesLink
from engine.model.study import Study
from engine.reporting.cases import calibration, overview
from gui.dialogs import remedies
from gui.prompts import messages
from gui.session.session import Session
from gui.views.cases.case_panel import CaseReportPanel
from gui.views.cases.positive_picker import PositivePicker
from gui.views.panel import Work
from gui.widgets import button, row


class CalibrationPanel(CaseReportPanel):
    # A saved recalibration that no longer fits is removed here.
    keeps_controls = True

    def __init__(self, session: Session) -> None:
        self.positive = PositivePicker(
            lambda name: self.set_in_link("Choose the positive class", positive=name)
        )
        self.priors = button(
            "New priors…",
            "Correct for classes being more or less common than in training.",
            self._ask_priors,
        )
        self.recalibrate = button(
            "Recalibrate…",
            "Fit a temperature and biases, and see the gain on held-out rows.",
            self._fit,
        )
        self.undo = button(
            "Use the file's own",
            "Drop the new priors and the recalibration.",
            partial(self.set_in_link, "Use the file's probabilities", priors=(), recalibration=()),
        )
        controls = row("About", self.positive, None, self.priors, self.recalibrate, self.undo)
        super().__init__(session, controls)
        self._fitting = session.runner.lane(interrupts=True)
        self._enable_undo()

    def connect_session(self) -> None:
        self.session.study_changed.connect(self.invalidate)
        self.session.document_changed.connect(self._enable_undo)

    def _enable_undo(self) -> None:
        link = self.session.document.cases
        self.undo.setEnabled(bool(link and (link.priors or link.recalibration)))

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        self.positive.follow(held.in_use)
        return partial(overview.calibration_report, study, held, {})

    def _ask_priors(self) -> None:
        loaded = self.session.cases.loaded
        if loaded and (priors := remedies.ask_priors(self, loaded)):
            self.set_in_link("Set new priors", priors=priors)

    def _fit(self) -> None:
        study, loaded = self.session.study, self.session.cases.loaded
        if study and loaded:
            self._fitting.run(
                lambda: recalibration(decider_for(study), loaded.wanted, loaded.raw_batches()),
                partial(self._offer, loaded.link),
                partial(messages.explain, self),
            )

    def _offer(self, fitted_for: CasesLink, fit: Recalibration) -> None:
        gain = calibration.recalibration_report(fit).tables[0]
        # A fit that comes late must not land on another model.
        if self.session.document.cases == fitted_for and remedies.accepts_recalibration(self, gain):
            self.set_in_link("Recalibrate", recalibration=fit.scalings, priors=())
