"""The one-page memo: the options, one picture, what would change the answer, and the inputs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from engine.core.findings import InputError
from engine.core.numbers import shortened
from engine.core.tables import Table
from engine.core.wording import listed
from engine.document.document import Trait
from engine.document.memo_choices import MemoChoices
from engine.reporting.chart import Chart
from engine.reporting.formats import printed
from engine.reporting.memo.contents import (
    Contents,
    Memo,
    MemoBlock,
    Section,
    Topic,
    chosen_topics,
    exhibits_of,
    with_first_bars,
)
from engine.reporting.report import Report
from engine.reporting.views import WHAT_WOULD_CHANGE

# By the keys of their topics: where each part is taken from, the best source first.
_OPTIONS = ("trade-off", "options", "summary")
_PICTURES = ("trade-off", "plan", "summary", "paths", "why", "what-if")
_CHANGES = ("models", "capacity", "threshold", "trade-off", "tipping", "uncertainty")

_OPTIONS_LISTED, _COLUMNS = 8, 9
# Of all the tables of inputs together, each of which takes two more for its title and header.
_ROWS_OF_INPUTS = 34
_LONGEST_CELL, _LONGEST_TITLE, _LONGEST_BACKGROUND = 120, 150, 600


def one_page_memo(contents: Contents, choices: MemoChoices) -> Memo:
    """Returns the memo with the whole recommendation. What the user has unticked stays out."""
    topics = {topic.key: topic for topic in chosen_topics(contents, choices)}
    # A chart that the user has asked for comes first; and where risk decides, the downside.
    asked_for = [key for key, topic in topics.items() if not topic.is_usual]
    if Trait.TOLERANCE in contents.traits:
        asked_for.append("downside")
    pictures = _ticked(topics, [*asked_for, *_PICTURES], choices)
    picture = next((block for block in pictures if isinstance(block, Chart)), None)
    blocks: list[MemoBlock] = [*_options(topics, choices)]
    if picture and asked_for == ["downside"]:
        # Its marker is for dragging, and no sentence here speaks of it.
        picture = replace(picture, now=())
    if picture:
        blocks.append(with_first_bars(picture, _OPTIONS_LISTED))
    # A net benefit has no natural zero, so its worst case would tell a reader nothing.
    if Trait.SECOND_OUTCOME not in contents.traits:
        blocks += _gists(topics, ["downside"])
    changes = WHAT_WOULD_CHANGE if Trait.CASES not in contents.traits else "How it compares"
    sections = [
        Section("options", "The options", "", blocks),
        Section("tipping", changes, "", _gists(topics, _CHANGES)),
        Section(
            "inputs", "The inputs", "", [*_gists(topics, ["summary"]), *_inputs(topics, choices)]
        ),
    ]
    return Memo(
        shortened(" ".join(contents.title.split()), _LONGEST_TITLE),
        contents.recommendation,
        shortened(" ".join(contents.background.split()), _LONGEST_BACKGROUND),
        [section for section in sections if section.blocks],
        is_one_page=True,
    )


def _report(topics: Mapping[str, Topic], key: str) -> Report | None:
    try:
        return topics[key].report if key in topics else None
    except InputError:
        return None


def _gists(topics: Mapping[str, Topic], keys: Sequence[str]) -> list[str]:
    reports = filter(None, (_report(topics, key) for key in keys))
    return [*filter(None, (own.headline if own.gist is None else own.gist for own in reports))]


def _ticked(
    topics: Mapping[str, Topic], keys: Sequence[str], choices: MemoChoices
) -> Iterator[Chart | Table]:
    for key in keys:
        for exhibit in exhibits_of(topics[key]) if key in topics else ():
            if choices.includes(exhibit.key, exhibit.is_usual):
                yield exhibit.block


def _options(topics: Mapping[str, Topic], choices: MemoChoices) -> Iterator[MemoBlock]:
    """Yields one table, cut so that the recommended row is among those that are left."""
    tables = (block for block in _ticked(topics, _OPTIONS, choices) if isinstance(block, Table))
    if table := next(tables, None):
        last = max(_OPTIONS_LISTED, min((row + 1 for row, _ in table.best), default=0))
        yield printed(table, last, _COLUMNS, _LONGEST_CELL)


def _fits(table: Table, rows: int) -> bool:
    return len(table.rows) + 2 <= rows and len(table.columns) <= _COLUMNS


def _inputs(topics: Mapping[str, Topic], choices: MemoChoices) -> Iterator[MemoBlock]:
    """Yields each table whole or not at all, since a part of one would mislead."""
    room, left_out = _ROWS_OF_INPUTS, []
    for table in _ticked(topics, ["inputs"], choices):
        if isinstance(table, Table) and _fits(table, room):
            room -= len(table.rows) + 2
            yield printed(table, len(table.rows), _COLUMNS, _LONGEST_CELL)
        else:
            left_out.append(f"“{table.title}”")
    if report := _report(topics, "inputs"):
        yield from report.sentences
    if left_out:
        yield f"Too large for this page, and in the full memo: {listed(left_out)}."
