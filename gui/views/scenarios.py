"""Scenarios: inputs kept under a name, and their decisions side by side."""

from functools import partial

from engine.cases.column_means import study_at_means
from engine.document import editing
from engine.model.study import Study
from engine.reporting.scenarios import report
from gui import prompts
from gui.session.session import Session
from gui.views.panel import Work
from gui.views.report_view import ReportPanel
from gui.widgets import Combo, button


class ScenariosPanel(ReportPanel):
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
            report, study.document, partial(study_at_means, means=self.session.cases.means)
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
