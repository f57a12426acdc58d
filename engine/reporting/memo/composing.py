"""Puts the chosen topics together as a memo, or every table as a workbook."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from engine.core.findings import InputError
from engine.core.tables import Table
from engine.document.memo_choices import MemoChoices
from engine.files import workbook_export
from engine.files.workbook_export import NamedTable
from engine.reporting.chart import Chart
from engine.reporting.formats.printed_table import printed
from engine.reporting.memo import one_page
from engine.reporting.memo.memo import Memo, MemoBlock, Section
from engine.reporting.memo.topic import Contents, Topic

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
        exhibits.append(Exhibit(key, table, number <= topic.usual_tables))
    return exhibits


def chosen_topics(contents: Contents, choices: MemoChoices) -> list[Topic]:
    return [topic for topic in contents.topics if choices.includes(topic.key, topic.is_usual)]


def memo_of(contents: Contents, choices: MemoChoices) -> Memo:
    """Returns today's memo. Only the chosen topics are worked out."""
    sections, heading = [], ""
    said = {*contents.recommendation.remarks, *contents.recommendation.notes}
    for topic in chosen_topics(contents, choices):
        headline, blocks = _text_and_exhibits(topic, choices)
        # Views repeat one another's remarks, since each is seen alone.
        blocks = [block for block in blocks if not (isinstance(block, str) and block in said)]
        said.update(block for block in blocks if isinstance(block, str))
        # Topics that answer one question share its heading.
        own_heading = "" if topic.heading == heading else topic.heading
        if headline or blocks:
            sections.append(Section(topic.key, own_heading, headline, blocks))
            heading = topic.heading
    return Memo(
        contents.title,
        datetime.date.today(),
        contents.recommendation,
        contents.background,
        sections,
        choices.one_page,
    )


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


def _for_print(block: Table | Chart) -> MemoBlock:
    if isinstance(block, Chart):
        return one_page.brief(block, MOST_BARS)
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
    recommendation = contents.recommendation
    summary = [recommendation.headline, *recommendation.remarks, *recommendation.notes]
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
