"""What a memo says: its topics, put together in full or as a workbook."""

import datetime
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

from engine.core.findings import Cell, InputError
from engine.core.tables import Table
from engine.document.document import Trait
from engine.document.memo_choices import MemoChoices
from engine.files import workbook_export
from engine.files.workbook_export import NamedTable
from engine.model.inputs import Input
from engine.model.study import Study
from engine.reporting.answer import Answer
from engine.reporting.chart import Chart
from engine.reporting.formats import PrintedTable, printed
from engine.reporting.report import Report

MemoBlock = str | PrintedTable | Chart


@dataclass(frozen=True)
class Section:
    key: str
    heading: str
    # The sentence that answers the heading's question, if there is one.
    headline: str
    blocks: Sequence[MemoBlock] = ()


@dataclass(frozen=True)
class Memo:
    title: str
    recommendation: Answer
    # The user's own notes on the problem.
    background: str = ""
    sections: Sequence[Section] = ()
    is_one_page: bool = False
    date: datetime.date = field(default_factory=datetime.date.today)

    @property
    def byline(self) -> str:
        return f"Decision memo · {self.date.day} {self.date:%B %Y}"


_INPUTS_OFFERED = 40


@dataclass(frozen=True)
class Topic:
    """One view's report, which is worked out when it is first asked for."""

    # Saved in the problem's memo choices.
    key: str
    # Short: as on the view's tab.
    name: str
    # In the memo.
    heading: str
    work_out: Callable[[], Report]
    # Whether the memo has it, and how many of its first charts and tables, unless told otherwise.
    is_usual: bool = True
    usual_charts: int = 1
    usual_tables: int = 1
    # One of many alike, such as the What if of a further input.
    is_extra: bool = False
    # Whether it may take so long that the workbook has it only if the memo does.
    is_slow: bool = False

    @classmethod
    def of_input(
        cls, family: str, subject: Input, heading: str, report: Callable[[Input], Report]
    ) -> "Topic":
        """Returns the topic of what happens as one input moves, which comes only on request."""
        key, work_out = f"{family}/{subject.id}", partial(report, subject)
        return cls(key, subject.label, heading, work_out, False, usual_tables=0, is_extra=True)

    @cached_property
    def report(self) -> Report:
        return self.work_out()


@dataclass(frozen=True)
class Contents:
    title: str
    recommendation: Answer
    background: str
    topics: Sequence[Topic]
    traits: Trait


def inputs_offered(
    study: Study, family: str, selected: Cell | None, skipping: Collection[str] = ()
) -> list[Input]:
    """Returns the first few inputs, with the selected one and any that the memo already plots."""
    cells = [*islice(study.input_cells(skipping), _INPUTS_OFFERED), *filter(None, [selected])]
    offered = {found.id: found for cell in cells if (found := study.input_at(cell))}
    for key in sorted(study.document.memo.added):
        _, is_in_family, wanted = key.partition(f"{family}/")
        if is_in_family and wanted not in offered:
            # The key may be that of a chart, or of an input that has since gone.
            with suppress(InputError):
                offered[wanted] = study.input_named(wanted)[0]
    return list(offered.values())


MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 200, 60, 3_000
MOST_BARS = 24
_LONGEST_CELL = 400
_MOST_ROWS_OF_RAW_DATA = 9_000


@dataclass(frozen=True)
class Exhibit:
    """A chart or a table of a topic, which the user can tick."""

    key: str
    block: Chart | Table
    is_usual: bool


def exhibits_of(topic: Topic) -> list[Exhibit]:
    """Returns what the topic's view shows besides sentences; nothing if it is refused."""
    try:
        report = topic.report
    except InputError:
        return []
    exhibits = [
        Exhibit(f"{topic.key}/chart {number}", chart, number <= topic.usual_charts)
        for number, chart in enumerate(report.charts, 1)
    ]
    tables = [table for table in report.tables if table.shown]
    for number, table in enumerate(tables, 1):
        key = f"{topic.key}/{table.key or f'table {number}'}"
        exhibits.append(
            Exhibit(key, table, number <= topic.usual_tables and not table.repeats_view)
        )
    return exhibits


def chosen_topics(contents: Contents, choices: MemoChoices) -> list[Topic]:
    return [topic for topic in contents.topics if choices.includes(topic.key, topic.is_usual)]


def full_memo(contents: Contents, choices: MemoChoices) -> Memo:
    """Returns today's memo. Only the chosen topics are worked out."""
    sections, heading = [], ""
    found = contents.recommendation
    said = {found.instruction, *found.remarks, *found.warnings, *found.assumptions}
    for topic in chosen_topics(contents, choices):
        headline, blocks = _text_and_exhibits(topic, choices)
        # Views repeat one another's remarks, since each is seen alone.
        headline = "" if headline in said else headline
        blocks = [block for block in blocks if not (isinstance(block, str) and block in said)]
        said.update(block for block in blocks if isinstance(block, str))
        # Topics that answer one question share its heading.
        own_heading = "" if topic.heading == heading else topic.heading
        if headline or blocks:
            sections.append(Section(topic.key, own_heading, headline, blocks))
            heading = topic.heading
    return Memo(contents.title, found, contents.background, sections)


def _text_and_exhibits(topic: Topic, choices: MemoChoices) -> tuple[str, list[MemoBlock]]:
    try:
        report = topic.report
    except InputError as refusal:
        return f"This could not be worked out. {refusal}", []
    exhibits = exhibits_of(topic)
    chosen = {id(each.block) for each in exhibits if choices.includes(each.key, each.is_usual)}
    captions = {chart.caption for chart in report.charts if id(chart) in chosen}
    blocks: list[MemoBlock] = []
    for block in (*report.blocks, *(note.message for note in report.notes)):
        if isinstance(block, str):
            if block and block != report.headline and block not in captions:
                blocks.append(block)
        elif id(block) in chosen:
            blocks.append(_for_print(block))
    return report.headline, blocks


def with_first_bars(chart: Chart, most: int) -> Chart:
    """Returns a bar chart with only its first rows, saying so."""
    if len(chart.bars) <= most:
        return chart
    caption = f"{chart.caption} Only the first {most} rows are drawn.".strip()
    return replace(chart, bars=chart.bars[:most], caption=caption)


def _for_print(block: Table | Chart) -> MemoBlock:
    if isinstance(block, Chart):
        return with_first_bars(block, MOST_BARS)
    columns = min(MOST_COLUMNS, max(1, len(block.columns)))
    return printed(block, min(MOST_ROWS, MOST_CELLS // columns), columns, _LONGEST_CELL)


def exported_tables(tables: Sequence[Table]) -> list[Table]:
    """Returns one table for each key. A table without a key is only another's form on screen."""
    by_key: dict[str, Table] = {}
    for table in tables:
        if table.key:
            by_key.setdefault(table.key, table)
    return list(by_key.values())


def workbook_of(contents: Contents, choices: MemoChoices) -> bytes:
    """Returns every view's tables as an xlsx file. Its first sheet names any that are left out."""
    found = contents.recommendation
    summary = [*found.sentences, *found.warnings, *found.assumptions]
    sheets: dict[tuple[str, str], NamedTable] = {}
    for topic in contents.topics:
        is_ticked = choices.includes(topic.key, topic.is_usual)
        if topic.is_slow and not is_ticked:
            summary.append(f"{topic.name} has sheets here only when it is ticked in the memo.")
        if (topic.is_slow or topic.is_extra) and not is_ticked:
            continue
        try:
            tables = exported_tables(topic.report.tables)
        except InputError as refusal:
            summary.append(f"{topic.name} could not be worked out. {refusal}")
            continue
        for table in tables:
            if not table.shown and len(table.rows) > _MOST_ROWS_OF_RAW_DATA:
                summary.append(f"“{table.title}” has {len(table.rows):,} rows; export it as CSV.")
                continue
            words = table.key.replace("_", " ").replace("-", " ")
            name = topic.name if len(tables) == 1 else f"{topic.name} - {words}"
            # Views may share a table, which is written once. Each input's What if has its own.
            identity = (topic.key if topic.is_extra else table.title, table.key)
            sheets.setdefault(identity, NamedTable(name, table))
    return workbook_export.to_bytes(contents.title, summary, list(sheets.values()))
