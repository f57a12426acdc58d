"""Choosing what to export: a view's table as CSV, or the memo beside a preview of its pages."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSettings, QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import (
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from engine.core.findings import InputError
from engine.core.tables import Table
from engine.core.wording import DISPLAY, counted
from engine.document.memo_choices import MemoChoices
from engine.files.csv_export import Dialect
from engine.reporting.chart import Chart
from engine.reporting.memo.contents import (
    Contents,
    Exhibit,
    Memo,
    Topic,
    chosen_topics,
    exhibits_of,
    exported_tables,
)
from engine.reporting.memo.topics import memo_of
from gui.memo import memo_file
from gui.memo.memo_file import Preview
from gui.memo.pages import Pages
from gui.prompts import Form
from gui.session.runner import Lane
from gui.tables.result_table import ResultTable
from gui.widgets import Combo, Label, check_box, column, described, row, tooltip

# Which view's table to export, and with which separator and decimal mark.

_SEPARATORS = {"Comma": ",", "Semicolon": ";", "Tab": "\t"}
_DECIMALS = {"Point (0.5)": ".", "Comma (0,5)": ","}
_ROWS_PREVIEWED = 7


class ExportDialog(Form):
    def __init__(self, parent: QWidget, lane: Lane, topics: Sequence[Topic]) -> None:
        super().__init__(parent, "Export CSV", "Export…", 640)
        self._lane, self._topics = lane, topics
        self._tables: list[Table] = []
        self.view = Combo("View", "The view whose tables to offer.", [t.name for t in topics], 30)
        self.choice = Combo("Table", "The table to export.", characters=30)
        self.separator = Combo("Separator", "What parts the columns.", list(_SEPARATORS))
        self.decimal = Combo("Decimal mark", "What your spreadsheet expects.", list(_DECIMALS))
        if DISPLAY.decimal == ",":
            self.separator.setCurrentText("Semicolon")
            self.decimal.setCurrentText("Comma (0,5)")
        _remember(self.separator, "csv/separator")
        _remember(self.decimal, "csv/decimal")
        self._preview = ResultTable("The first rows. The file has every row, at full precision.")
        self._preview.most_rows = 0
        self._preview.setMinimumHeight(200)
        self.add("View", self.view)
        self.add("Table", self.choice)
        self.add("Separator", self.separator)
        self.add("Decimal mark", self.decimal)
        self.add("", self._preview)
        self.view.currentIndexChanged.connect(self._work_out)
        self.choice.currentIndexChanged.connect(self._show_table)
        self.finished.connect(lambda: lane.drop())
        self._work_out()

    @property
    def table(self) -> Table:
        return self._tables[self.choice.currentIndex()]

    @property
    def dialect(self) -> Dialect:
        separator, decimal = self.separator.currentText(), self.decimal.currentText()
        return Dialect(_SEPARATORS[separator], _DECIMALS[decimal])

    def _work_out(self) -> None:
        topic = self._topics[self.view.currentIndex()]
        self._offer([], instead="Working it out…")
        self._lane.run(lambda: exported_tables(topic.report.tables), self._offer, self._refuse)

    def _offer(self, tables: list[Table], instead: str = "This view has no table.") -> None:
        self._tables = tables
        self.choice.offer([table.title for table in tables] or [instead], 0)
        self.choice.setEnabled(bool(tables))
        self.show_fault("")
        self.ok.setEnabled(bool(tables))
        self._show_table()

    def _refuse(self, refusal: InputError) -> None:
        self._offer([])
        self.show_fault(str(refusal))

    def _show_table(self) -> None:
        if self._tables:
            self._preview.show_table(replace(self.table, rows=self.table.rows[:_ROWS_PREVIEWED]))
        else:
            self._preview.show_table(Table("", "", (), ()))


def _remember(combo: Combo, setting: str) -> None:
    combo.setCurrentText(str(QSettings().value(setting, "")))
    combo.textActivated.connect(lambda text: QSettings().setValue(setting, text))


# Choosing what the memo has, beside a preview of its pages.

_LIST_WIDTH = 400


class _Tick(QTreeWidgetItem):
    def __init__(
        self, section: str, key: str, text: str, is_usual: bool, choices: MemoChoices
    ) -> None:
        super().__init__([text])
        self.section, self.key, self.is_usual = section, key, is_usual
        self.setToolTip(0, tooltip(text))
        is_ticked = choices.includes(key, is_usual)
        self.setCheckState(0, Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)

    @property
    def is_ticked(self) -> bool:
        return self.checkState(0) == Qt.CheckState.Checked


class _RoomyRows(QStyledItemDelegate):
    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return super().sizeHint(option, index) + QSize(0, 6)


class MemoDialog(Form):
    def __init__(
        self, parent: QWidget, lane: Lane, contents: Contents, choices: MemoChoices
    ) -> None:
        super().__init__(parent, "Memo", "Save as PDF or web page…", 760)
        self._lane, self._contents, self.choices = lane, contents, choices
        self._last_ticked: _Tick | None = None
        self.one_page = check_box(
            "&One page", "Keep what matters most, and say what is left out.", self._set_one_page
        )
        with QSignalBlocker(self.one_page):
            self.one_page.setChecked(choices.one_page)
        self.ticks = described(
            QTreeWidget(), "Sections", "Tick what the memo has. Open a section for its charts."
        )
        self.ticks.setHeaderHidden(True)
        self.ticks.setItemDelegate(_RoomyRows(self.ticks))
        self.ticks.setFixedWidth(_LIST_WIDTH)
        self.status = Label(tone="muted", wraps=True)
        self.status.setFixedWidth(_LIST_WIDTH)
        self.preview = Preview()
        side = column(self.one_page, Label("Sections, charts and tables", bold=True), self.ticks)
        side.addWidget(self.status)
        self.add("", row(side, self.preview))
        self._topics = self._list_topics()
        self.ticks.itemChanged.connect(self._tick)
        self.ticks.currentItemChanged.connect(self._go_to)
        self.finished.connect(lambda: lane.drop())
        window = parent.window()
        self.resize(min(1180, window.width() - 40), window.height() - 30)
        self._compose()

    def _list_topics(self) -> dict[str, _Tick]:
        ticks, headings = {}, set()
        extras: QTreeWidgetItem | None = None
        for topic in self._contents.topics:
            text = topic.name if topic.is_extra or topic.heading in headings else topic.heading
            headings.add(topic.heading)
            tick = _Tick(topic.key, topic.key, text, topic.is_usual, self.choices)
            ticks[topic.key] = tick
            if not topic.is_extra:
                self._add_section(tick)
                extras = None
                continue
            if extras is None:
                extras = QTreeWidgetItem(["Charts of other inputs"])
                self._add_section(extras)
            extras.addChild(tick)
            if tick.is_ticked:
                extras.setExpanded(True)
        return ticks

    def _add_section(self, item: QTreeWidgetItem) -> None:
        bold = self.ticks.font()
        bold.setBold(True)
        item.setFont(0, bold)
        self.ticks.addTopLevelItem(item)

    def _go_to(self, item: QTreeWidgetItem | None) -> None:
        if isinstance(item, _Tick):
            self.preview.scroll_to(item.section)

    def _set_one_page(self, is_one_page: bool) -> None:
        self.choices, self._last_ticked = replace(self.choices, one_page=is_one_page), None
        self.preview.verticalScrollBar().setValue(0)
        self._compose()

    def _tick(self, tick: _Tick) -> None:
        self.choices = self.choices.with_tick(tick.key, tick.is_usual, tick.is_ticked)
        self._last_ticked = tick
        self._compose()

    def _compose(self) -> None:
        self.ok.setEnabled(False)
        self.status.say("Working it out…")
        self._lane.run(partial(_composed, self._contents, self.choices), self._show, self._refuse)

    def _show(self, composed: tuple[Memo, dict[str, list[Exhibit]]]) -> None:
        memo, exhibits = composed
        with QSignalBlocker(self.ticks):
            for key, tick in self._topics.items():
                self._list_exhibits(tick, exhibits.get(key, []))
        pages = Pages(memo)
        self.preview.show_pages(pages)
        self._go_to(self._last_ticked)
        status = f"{counted(len(pages), 'page')}."
        if memo.is_one_page:
            status = "One page has one picture. Untick it, or tick another section, to change it."
        self.status.say(f"{status} {memo_file.warning(memo)}".rstrip())
        self.show_fault("")

    def _list_exhibits(self, topic: _Tick, exhibits: list[Exhibit]) -> None:
        if exhibits and topic.childCount() == 0:
            for exhibit in exhibits:
                kind = "Chart" if isinstance(exhibit.block, Chart) else "Table"
                text = f"{kind}: {exhibit.block.title}"
                topic.addChild(_Tick(topic.key, exhibit.key, text, exhibit.is_usual, self.choices))
            topic.setExpanded(True)
        for index in range(topic.childCount()):
            if exhibit_tick := topic.child(index):
                exhibit_tick.setDisabled(not topic.is_ticked)

    def _refuse(self, refusal: InputError) -> None:
        self.preview.show_pages(None)
        self.status.say("")
        self.show_fault(str(refusal))


def _composed(contents: Contents, choices: MemoChoices) -> tuple[Memo, dict[str, list[Exhibit]]]:
    """Returns the memo, and what each of its topics could show."""
    memo, topics = memo_of(contents, choices), chosen_topics(contents, choices)
    return memo, {topic.key: exhibits_of(topic) for topic in topics}
