"""The map: the best action over two inputs, with a point that can be dragged."""

from itertools import islice

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.analysis.tipping import require_an_input
from engine.core.findings import Cell, InputError
from engine.model.inputs import Input
from engine.model.study import Study
from engine.reporting import maps
from engine.reporting.report import Report
from gui.charts.chart_view import ChartView
from gui.session.session import Session
from gui.views.explorer import InputPicker, RangeEdit
from gui.views.panel import Panel, Work
from gui.widgets import Headline, Label, check_box, column, row


class MapPanel(Panel):
    def __init__(self, session: Session) -> None:
        self.pickers = [
            InputPicker(session, "Input across", lambda cell: self._pick(0, cell)),
            InputPicker(session, "Input up", lambda cell: self._pick(1, cell)),
        ]
        self.ranges = [RangeEdit(name, lambda: self.invalidate()) for name in ("Across", "Up")]
        self.triangle = check_box(
            "Probability triangle",
            "Show all three probabilities at once.",
            lambda _: self.invalidate(),
        )
        self.chart = ChartView(is_draggable=True)
        self.sentence, self._method = Headline(), Label(tone="muted", wraps=True)
        body = QWidget()
        body.setLayout(layout := column(self.sentence, self.chart, self._method))
        layout.setStretch(1, 1)
        names = [Label("Across"), Label("Up")]
        names[1].setMinimumWidth(names[0].sizeHint().width())
        axes = [row(*parts) for parts in zip(names, self.pickers, self.ranges, strict=True)]
        for axis in axes:
            axis.setStretch(1, 1)
        controls = row(column(*axes), self.triangle)
        super().__init__(session, body, controls)
        self._cells: list[Cell | None] = [None, None]
        self._axes: list[Input] = []
        self.chart.dragged.connect(self._drag)
        session.study_changed.connect(self.invalidate)
        session.what_if_changed.connect(self._show_marker)
        session.replaced.connect(self._forget)

    def _forget(self) -> None:
        self._cells = [None, None]
        for edit in self.ranges:
            edit.chosen.clear()
        self.triangle.setChecked(False)
        self.invalidate()

    def _pick(self, axis: int, cell: Cell) -> None:
        self._cells = [found.cell for found in self._axes] if self._axes else self._cells
        self._cells[axis] = cell
        self.session.explore({})
        self.invalidate()

    def _chosen(self, study: Study) -> list[Input]:
        first, second = (study.input_at(cell) if cell else None for cell in self._cells)
        if first and second:
            return [first, second]
        require_an_input(study)
        inputs = [
            found for cell in islice(study.input_cells(), 60) if (found := study.input_at(cell))
        ]
        first = first or inputs[0]
        fixed = (
            study.model.distribution_of(first.cell)
            if len(first.distribution) == 2
            else [first.cell]
        )
        free = [found for found in inputs if found.cell not in fixed]
        if not free:
            raise InputError("A map needs two inputs, and this problem has only one.")
        return [first, second or next((found for found in free if found.value), free[0])]

    def work(self, study: Study) -> Work | None:
        self._axes = []
        axes = self._chosen(study)
        shares = study.model.distribution_of(axes[0].cell) if axes[0].role == "probability" else []
        self.triangle.setVisible(len(shares) == 3)
        self.triangle.setChecked(is_triangle := self.triangle.isChecked() and len(shares) == 3)
        if is_triangle:
            axes = [found for cell in shares[:2] if (found := study.input_at(cell))]
        self._axes = x, y = axes
        ranges = []
        for axis, picker, edit in zip(axes, self.pickers, self.ranges, strict=True):
            picker.show_input(axis)
            ends = edit.ends_for(axis)
            ranges.append(ends if axis.id in edit.chosen and not is_triangle else None)
            for control in (picker, edit):
                control.setEnabled(not is_triangle)
        return lambda: maps.report(study, x, y, ranges[0], ranges[1])

    def present(self, report: Report) -> None:
        chart = report.charts[0]
        if self.triangle.isChecked():
            chart = maps.as_triangle(chart, list(self._axes[0].distribution))
        else:
            for edit, (low, high) in zip(
                self.ranges, (chart.x_range, chart.y_range or (0, 1)), strict=True
            ):
                edit.low.show_value(low)
                edit.high.show_value(high)
        self.chart.show_chart(chart)
        self.sentence.say(report.headline)
        self._method.say(chart.caption)
        self._show_marker()

    def _drag(self, across: float, up: float) -> None:
        if self.triangle.isChecked():
            shares = (np.array([across, up]) @ np.linalg.inv(maps.TO_TRIANGLE)).clip(0, 1)
            across, up = (shares / max(1.0, shares.sum())).tolist()
            across = round(across, 3)
            up = min(round(up, 3), round(1 - across, 3))
        if self._axes:
            # The map was drawn with no chosen absorber.
            self.session.select(self.session.subject or self._axes[0].cell)
            self.session.explore({self._axes[0].cell: across, self._axes[1].cell: up})

    def _show_marker(self) -> None:
        what_if = self.session.what_if
        at = np.array([what_if.get(axis.cell, axis.value) for axis in self._axes])
        if not any(axis.cell in what_if for axis in self._axes):
            at = at[:0]
        elif self.triangle.isChecked():
            at = at @ maps.TO_TRIANGLE
        self.chart.show_what_if(tuple(at.tolist()))
