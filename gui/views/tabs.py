"""The right side: a tab for each view that applies. Its panel is built when it is first shown."""

import pkgutil

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from engine.document.document import Trait
from engine.reporting.report import Report
from engine.reporting.views import VIEWS, View, views_of
from gui.charts.chart_view import ChartView
from gui.session.session import Session
from gui.views.panel import Panel, Request
from gui.views.report_view import CataloguedPanel
from gui.views.what_if import WhatIfPanel
from gui.widgets import column, described, tooltip

# The views that have controls, as "module:Class" within gui.views. The others only show a report.
_PANELS = {
    "cases": "cases.cost_views:SummaryPanel",
    "models": "cases.model_views:ModelsPanel",
    "capacity": "cases.policy_views:CapacityPanel",
    "groups": "cases.cost_views:GroupsPanel",
    "each-case": "cases.cost_views:EachCasePanel",
    "case-sweep": "cases.cost_views:SweepPanel",
    "threshold": "cases.policy_views:ThresholdPanel",
    "calibration": "cases.model_views:CalibrationPanel",
    "what-if": "what_if:WhatIfPanel",
    "trade-off": "decision_views:TradeOffPanel",
    "uncertainty": "decision_views:UncertaintyPanel",
    "tipping": "decision_views:TippingPointsPanel",
    "map": "decision_map:MapPanel",
    "output-working": "output_views:OutputWorkingPanel",
    "scores": "output_views:ScoresPanel",
    "downside": "decision_views:DownsidePanel",
    "scenarios": "decision_views:ScenariosPanel",
}


class Tabs(QTabWidget):
    # Passes on what a view asks of the window.
    requested = Signal(Request)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        described(self.tabBar(), "Results", "")
        self._views: list[View] = []
        # By each view's key: its page, and the panel that fills the page once it has been shown.
        self._pages: dict[str, QWidget] = {}
        self._panels: dict[str, QWidget] = {}
        self._requested: set[str] = set()
        self._is_arranging = False
        self.currentChanged.connect(self._show_current)
        session.document_changed.connect(self._arrange)
        session.replaced.connect(self._start_afresh)

    @property
    def keys(self) -> list[str]:
        return [view.key for view in self._views]

    @property
    def current_view(self) -> View:
        return self._views[self.currentIndex()]

    @property
    def panel(self) -> QWidget:
        return self._panel_of(self.current_view)

    @property
    def what_if(self) -> WhatIfPanel:
        panel = self._panel_of(next(view for view in VIEWS if view.key == "what-if"))
        assert isinstance(panel, WhatIfPanel)
        return panel

    @property
    def shown_report(self) -> Report | None:
        for panel in (self.panel, *self.panel.findChildren(Panel)):
            if isinstance(panel, Panel) and panel.isVisible():
                return panel.report
        return None

    @property
    def shown_chart(self) -> ChartView | None:
        """The chart that has the focus, or else the first on show."""
        charts = [chart for chart in self.panel.findChildren(ChartView) if chart.isVisible()]
        if not charts or self.shown_report is None:
            return None
        return next((chart for chart in charts if chart.hasFocus()), charts[0])

    def reveal(self, key: str) -> None:
        """Go to a view, first giving it a tab if it is one that comes on request."""
        self._requested.add(key)
        self._arrange()
        if key in self.keys:
            self.setCurrentIndex(self.keys.index(key))

    def step(self, step: int) -> None:
        self.setCurrentIndex((self.currentIndex() + step) % self.count())

    def requests(self) -> list[tuple[str, View]]:
        """Returns what the Add menu offers: the words for each, and the view that it opens."""
        offered = [(view.request_text, view) for view in self._available() if view.request_text]
        if self._session.document.cases:
            what_if = next(view for view in VIEWS if view.key == "what-if")
            offered.append(("Show the views of a single &case", what_if))
        return offered

    def _available(self) -> list[View]:
        asked = (view for view in VIEWS if view.key in self._requested)
        with_one_case = any(Trait.ONE_CASE in view.needs for view in asked)
        return [view for view in views_of(self._session.document, with_one_case) if view.tip]

    def _has_tab(self, view: View) -> bool:
        return view.key in self._requested or view.comes_with in self._session.document.traits

    def _page_of(self, view: View) -> QWidget:
        if view.key not in self._pages:
            self._pages[view.key] = QWidget(self)
            self._pages[view.key].hide()
        return self._pages[view.key]

    def _panel_of(self, view: View) -> QWidget:
        if view.key not in self._panels:
            if view.key in _PANELS:
                panel = pkgutil.resolve_name(f"gui.views.{_PANELS[view.key]}")(self._session)
            else:
                panel = CataloguedPanel(self._session, view)
            if isinstance(panel, Panel):
                panel.view_requested.connect(self.reveal)
                panel.requested.connect(self.requested)
            self._panels[view.key] = panel
            self._page_of(view).setLayout(column(panel))
        return self._panels[view.key]

    def _arrange(self) -> None:
        views = [view for view in self._available() if self._has_tab(view)]
        if views == self._views:
            return
        current = self._view_to_show_among(views)
        self._is_arranging = True
        self._views = views
        self.clear()
        for view in views:
            index = self.addTab(self._page_of(view), view.title)
            self.setTabToolTip(index, tooltip(view.tip))
        self.setCurrentIndex(views.index(current))
        self._is_arranging = False
        self._show_current()

    def _view_to_show_among(self, views: list[View]) -> View:
        """The view on show stays, unless it has gone or a file of cases has just come."""
        if not any(view.is_about_cases for view in self._views):
            for view in views:
                if view.is_about_cases:
                    return view
        if self._views and self.current_view in views:
            return self.current_view
        return views[0]

    def _start_afresh(self) -> None:
        self._requested.clear()
        self._arrange()
        opening = self._session.document.opening_view
        self.setCurrentIndex(self.keys.index(opening) if opening in self.keys else 0)

    def _show_current(self) -> None:
        if self._is_arranging or not self._views:
            return
        self._session.set_about_cases(self.current_view.is_about_cases)
        self._panel_of(self.current_view)
