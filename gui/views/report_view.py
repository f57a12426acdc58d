"""Lays out any report: the sentence that answers, a picture that fills the space, the numbers."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QSizeF, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QWidget

from engine.core.findings import InputError
from engine.core.numbers import shortened
from engine.core.tables import Table
from engine.model.study import Study
from engine.reporting.chart import Chart
from engine.reporting.report import Block, Report
from engine.reporting.views import View, report_named
from gui.charts.bars import BarFigure
from gui.charts.chart_view import ChartView
from gui.prompts import discard
from gui.ruler import Ruler
from gui.session.session import Session
from gui.tables.grid import Page, TableSlot
from gui.tables.result_table import ResultTable
from gui.views.panel import Panel, Work
from gui.widgets import Headline, Label, column, row

_LONGEST_PARAGRAPH = 1500
# The first picture takes at least this share of the height. It leaves the start of the numbers
# in sight, which shows that there is more below.
_PICTURE_SHARE = 0.55
# A tree folds itself to fit, so it gets nearly all.
_TREE_SHARE = 0.85
_LEAST_PICTURE_HEIGHT = 190
_SPACING_PER_BAR, _MOST_SPACING = 10, 40


class _Paragraph(QWidget):
    def __init__(self, is_headline: bool) -> None:
        super().__init__()
        self._label = Headline() if is_headline else Label(wraps=True)
        self.setLayout(column(self._label))

    def show_block(self, block: Block) -> None:
        assert isinstance(block, str)
        self._label.say(shortened(block, _LONGEST_PARAGRAPH))


class _Picture(QWidget):
    def __init__(self, is_draggable: bool, is_alone: bool) -> None:
        """A picture that is alone on its page needs no title: the sentence above says it."""
        super().__init__()
        self.chart = ChartView(is_draggable)
        self._is_alone, self._is_draggable = is_alone, is_draggable
        self._title = Label(bold=True, wraps=True)
        self._caption = Label(tone="muted", wraps=True)
        self._least_height = _LEAST_PICTURE_HEIGHT
        self._page_height = 0
        layout = column(self._title, self.chart, self._caption)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_block(self, block: Block) -> None:
        assert isinstance(block, Chart)
        self._title.say(block.title)
        self._title.setVisible(not self._is_alone and not self._is_draggable)
        self._caption.say(block.caption)
        self._caption.setVisible(bool(block.caption))
        self.chart.show_chart(block)
        self._make_room()

    def take_share(self, share: float, page_height: int) -> None:
        self._least_height = max(_LEAST_PICTURE_HEIGHT, round(share * page_height))
        self._page_height = page_height
        self._make_room()

    def _make_room(self) -> None:
        """Every bar gets its row on the page, so that the chart needs no scroll bar of its own."""
        height = self._least_height
        if self.chart.chart.tree:
            height = max(height, round(_TREE_SHARE * self._page_height))
        elif self.chart.chart.bars:
            no_room = QSizeF(self.width(), 0)
            bars = BarFigure(self.chart.chart, Ruler(self.chart.font()), no_room)
            # Among several pictures, a few bars leave their share to the next.
            spacing = min(_MOST_SPACING, _SPACING_PER_BAR * len(self.chart.chart.bars))
            needed = math.ceil(bars.size.height())
            height = max(height, needed) if self._is_alone else needed + spacing
        self.chart.setMinimumHeight(height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._make_room()


class _Numbers(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self.table = ResultTable()
        self._title = Label(bold=True, wraps=True)
        layout = column(self._title, TableSlot(self.table, page))
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(3)
        self.setLayout(layout)

    def show_block(self, block: Block) -> None:
        assert isinstance(block, Table)
        self._title.say(block.title)
        self._title.setVisible(bool(block.title))
        self.table.show_table(block)


class ReportView(Page):
    row_chosen = Signal(int)
    chart_clicked = Signal(float, float)
    chart_dragged = Signal(float, float)
    cell_clicked = Signal(object)

    def __init__(self, is_draggable: bool = False) -> None:
        layout = column()
        layout.setContentsMargins(2, 2, 4, 2)
        self._whole = column(layout)
        self._whole.setStretch(0, 1)
        super().__init__(self._whole)
        self._layout = layout
        self._is_draggable = is_draggable
        self._block_types: list[type] = []
        self._parts: list[_Paragraph | _Picture | _Numbers] = []

    @property
    def charts(self) -> list[ChartView]:
        return [part.chart for part in self._parts if isinstance(part, _Picture)]

    @property
    def tables(self) -> list[ResultTable]:
        return [part.table for part in self._parts if isinstance(part, _Numbers)]

    def end_with(self, controls: QLayout) -> None:
        """Puts controls under the last block, for a setting that only it depends on."""
        self._whole.addLayout(controls)

    def show_blocks(self, blocks: Sequence[Block]) -> None:
        """Blocks of the same types as before reuse their widgets, so a drag stays smooth."""
        blocks = [
            block
            for block in Report(blocks).shown
            if not (isinstance(block, Table) and block.repeats_view)
        ]
        if self._block_types != [type(block) for block in blocks]:
            self._rebuild(blocks)
        for part, block in zip(self._parts, blocks, strict=True):
            part.show_block(block)

    def _rebuild(self, blocks: Sequence[Block]) -> None:
        while item := self._layout.takeAt(0):
            if widget := item.widget():
                discard(widget)
        self._block_types = [type(block) for block in blocks]
        self._parts = [self._part_for(block, at == 0) for at, block in enumerate(blocks)]
        for part in self._parts:
            self._layout.addWidget(part, stretch=1 if isinstance(part, _Picture) else 0)
            # Qt would show it only after painting an empty page.
            part.show()
        if not self.charts:
            self._layout.addStretch(1)
        self._size_pictures()

    def _part_for(self, block: Block, is_first: bool) -> _Paragraph | _Picture | _Numbers:
        if isinstance(block, Chart):
            picture = _Picture(self._is_draggable, is_alone=self._block_types.count(Chart) == 1)
            picture.chart.clicked.connect(self.chart_clicked)
            picture.chart.cell_clicked.connect(self.cell_clicked)
            picture.chart.dragged.connect(self.chart_dragged)
            return picture
        if isinstance(block, Table):
            numbers = _Numbers(self)
            for signal in (numbers.table.clicked, numbers.table.activated):
                signal.connect(lambda index: self.row_chosen.emit(index.row()))
            return numbers
        return _Paragraph(is_headline=is_first)

    def _size_pictures(self) -> None:
        pictures = [part for part in self._parts if isinstance(part, _Picture)]
        # Two pictures that can be dragged belong together, so both stay in sight.
        share = 0.35 if self._is_draggable and len(pictures) > 1 else _PICTURE_SHARE
        for picture in pictures:
            picture.take_share(share, self.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_pictures()
        super().resizeEvent(event)


class ReportPanel(Panel):
    def __init__(
        self, session: Session, *controls: QWidget | str | None, is_draggable: bool = False
    ) -> None:
        """`controls` stand in one row above the report."""
        self.body = ReportView(is_draggable)
        rows = [row(*controls)] if controls else []
        super().__init__(session, self.body, *rows)
        self.body.cell_clicked.connect(session.cell_sought)
        session.cell_entered.connect(self._mark_current_cell)

    def _mark_current_cell(self) -> None:
        for chart in self.body.charts:
            chart.mark(self.session.current_cell)

    def present(self, report: Report) -> None:
        self.body.show_blocks(report.shown)
        self._mark_current_cell()


class ProblemPanel(ReportPanel):
    """A view that reports on the problem as it stands, with any what-if applied."""

    def __init__(
        self, session: Session, *controls: QWidget | str | None, is_draggable: bool = False
    ) -> None:
        super().__init__(session, *controls, is_draggable=is_draggable)
        session.outcome_changed.connect(self._follow_outcome)

    def work_on(self, problem: Any) -> Work:
        """What to compute for this problem. It runs on a worker, so it must read no widget."""
        raise NotImplementedError

    def work(self, study: Study) -> Work | None:
        if self.session.refusals:
            raise InputError(*self.session.refusals)
        outcome = self.session.outcome
        if outcome is None or outcome.problem is None:
            return None
        return self.work_on(outcome.problem)

    def _follow_outcome(self) -> None:
        self.invalidate(is_drag=bool(self.session.what_if) and self.report is not None)


class CataloguedPanel(ProblemPanel):
    """Any view that only shows the report that the catalogue names."""

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(session)
        self._report_on = report_named(view.report)

    def work_on(self, problem: Any) -> Work:
        return partial(self._report_on, problem)
