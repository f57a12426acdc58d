"""How the first rows of a file of cases are read under some settings, or why they cannot be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from engine.cases.batch import Batch, Wanted
from engine.cases.sources import frames, score_columns
from engine.cases.sources.column_types import as_text
from engine.cases.sources.frames import Source, TruthCodes
from engine.cases.sources.parser import CaseReader
from engine.cases.sources.source import open_source
from engine.core.findings import Finding, InputError
from engine.core.tables import Row, Table
from engine.document.cases_link import CasesLink

_ROWS_SHOWN = 20


@dataclass(frozen=True)
class Preview:
    # The cases as they are read or, after an error, the rows as they stand.
    table: Table
    findings: Sequence[Finding] = ()
    # The rest is what the reader found, and empty where the columns are in doubt.
    # Each class's column, or "" for the one of two that takes the rest.
    columns: Mapping[str, str] = field(default_factory=dict)
    predicted: str = ""
    confidence: str = ""
    score_type: str = ""

    @property
    def is_usable(self) -> bool:
        return not any(finding.is_error for finding in self.findings)


def open_some_sheet(link: CasesLink) -> tuple[CasesLink, Source | InputError, tuple[str, ...]]:
    """Returns the link, its file or what is wrong with it, and the sheets if there are several."""
    try:
        return link, open_source(link), ()
    except InputError as refusal:
        remedy = refusal.findings[0].remedy
        if remedy is None or remedy.setting != "cases_sheet":
            return link, refusal, ()
        link, file, _ = open_some_sheet(replace(link, sheet=remedy.choices[0]))
        return link, file, remedy.choices


def link_to_save(link: CasesLink, found: Preview) -> CasesLink:
    """Returns the link with the columns and the kind of score that were shown."""
    link = replace(link, scores=found.score_type)
    if link.pattern:
        return link
    return replace(link, columns=tuple({**dict(link.columns), **found.columns}.items()))


def unread_rows(source: Source, refusal: InputError) -> Preview:
    """Returns the file's first rows as they stand, with the reason."""
    columns = [as_text(column).fill_null("") for column in source.head.head(_ROWS_SHOWN)]
    table = Table("", "", source.columns, [list(row) for row in zip(*columns, strict=True)])
    return Preview(table, [*dict.fromkeys([*refusal.findings, *source.notes])])


def preview_cases(source: Source, wanted: Wanted, link: CasesLink) -> Preview:
    """Returns the first cases as they would be read, with any notes or errors."""
    try:
        reader = CaseReader(source, wanted, link)
    except InputError as refusal:
        return unread_rows(source, refusal)
    try:
        found = Preview(_table_of(reader.first_cases(), wanted), reader.notes)
    except InputError as refusal:
        found = unread_rows(source, refusal)
    matched = reader.matched
    found = replace(found, score_type=matched.score_type)
    headings = ["" if at is None else source.columns[at] for at in matched.scores]
    if matched.predicted is None:
        return replace(found, columns=dict(zip(wanted.names, headings, strict=True)))
    return replace(found, predicted=source.columns[matched.predicted], confidence=headings[0])


def unfamiliar_truths(source: Source, wanted: Wanted, link: CasesLink) -> list[str]:
    """Returns the first values in the columns that name a class, unless all are simply names."""
    positions = [at for at, heading in enumerate(source.columns) if heading]
    in_use = [at for at in positions if source.columns[at] in (link.truth, link.predicted)]
    values = sorted({text for at in in_use for text in frames.texts(source, at)})
    by_name = TruthCodes(wanted.truths, replace(link, truth_values=()))
    is_familiar = all(by_name.code(value) >= 0 for value in values)
    return [] if is_familiar and not link.truth_values else values


def with_columns(link: CasesLink, chosen: Mapping[str, str], is_one_of_several: bool) -> CasesLink:
    """Returns the link with each class's column as chosen, and its model named after a lone one.

    Other models with a lone column follow, since all are about the same class.
    """
    link = replace(link, pattern="", columns=tuple({**dict(link.columns), **chosen}.items()))
    filled = [(name, column) for name, column in chosen.items() if column]
    if len(filled) != 1 or not is_one_of_several:
        return link
    scored, column = filled[0]

    def following(rival: CasesLink) -> CasesLink:
        own = [heading for name, heading in rival.columns if heading and name in chosen]
        if len(own) != 1 or rival.path != link.path:
            return rival
        moved = {name: own[0] if name == scored else "" for name in chosen}
        return replace(rival, columns=tuple({**dict(rival.columns), **moved}.items()))

    rivals = [r for r in map(following, link.rivals) if (scored, column) not in r.columns]
    return replace(link, name=score_columns.name_in(column), rivals=tuple(rivals))


def _table_of(batch: Batch, wanted: Wanted) -> Table:
    shares = batch.probabilities[:, 1] if wanted.are_labels else batch.probabilities[0]
    headings = [f"P({name})" for name in wanted.names]
    rows: list[Row] = shares[:, :_ROWS_SHOWN].T.tolist()
    if batch.truths is not None:
        truths = ["".join(wanted.truths[y] for y in row) for row in batch.truths.T[:_ROWS_SHOWN]]
        headings = ["Truth", *headings]
        rows = [[truth, *row] for truth, row in zip(truths, rows, strict=True)]
    if batch.weights is not None:
        headings = [*headings, "Weight"]
        rows = [[*row, float(weight)] for row, weight in zip(rows, batch.weights, strict=False)]
    return Table("", "", headings, rows)
