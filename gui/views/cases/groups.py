"""The Groups view: cost, workload and calibration by the values of a column."""

from functools import partial

from engine.cases.evaluation.in_memory import HeldCases
from engine.core.findings import InputError
from engine.core.numbers import shortened
from engine.model.study import Study
from engine.reporting.cases import overview
from gui.session.session import Session
from gui.views.cases.case_panel import CaseReportPanel
from gui.views.panel import Work
from gui.widgets import Combo, row


class GroupsPanel(CaseReportPanel):
    def __init__(self, session: Session) -> None:
        self.column = Combo("Group by", "The column whose values part the cases.", characters=18)
        self._columns = [""]
        super().__init__(session, row("Group by", self.column, None))
        self.slider = self.add_cost_slider()
        self.column.activated.connect(self._choose)

    def _choose(self, at: int) -> None:
        self.view_requested.emit("groups")
        self.set_in_link("Group the cases", group=self._columns[at])

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        group = held.in_use.link.group
        self._columns = [*dict.fromkeys(["", *held.in_use.other_columns, group])]
        texts = [shortened(name) or "(no column)" for name in self._columns]
        self.column.offer(texts, self._columns.index(group))
        if not group:
            raise InputError("Choose a column above, such as a region or a month.")
        return partial(overview.groups_report, study, held, self.session.what_if)
