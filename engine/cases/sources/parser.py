"""From a file's frames to checked cases, and a preview of how its first rows are read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from engine.cases.batch import Batch, Wanted
from engine.cases.sources import column_roles, frames
from engine.cases.sources import source as sources
from engine.cases.sources.column_roles import Matched
from engine.cases.sources.frames import (
    ColumnValues,
    Fault,
    Grouper,
    Source,
    TruthCodes,
    explained,
    keys_in,
    starts_of,
    whole_sequences,
)
from engine.core import limits
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.probabilities import RESCALED_GAP, ROUNDING, SILENT_GAP
from engine.core.tables import Row, Table
from engine.core.ties import complement
from engine.core.wording import counted, listed, number
from engine.document.cases_link import CasesLink
from engine.files.importers import numbers

# From a model's scores to probabilities, by part (the table, or each label), truth and row.

RANGES = {
    "probability": (0.0, 1 + SILENT_GAP, "a probability from 0 to 1"),
    "log": (-np.inf, SILENT_GAP, "a log-probability, which is at most 0"),
    "logit": (-np.inf, np.inf, "a logit"),
}
_WEIGHT_RANGES = RANGES | {
    "probability": (0.0, limits.MAGNITUDE, "a weight that is not negative"),
    "log": (-np.inf, np.inf, "the logarithm of a weight"),
}
_OTHER_TYPE = Remedy("scores", choices=tuple(RANGES))


@dataclass(frozen=True)
class Probabilities:
    values: Floats
    # Their logarithms, where the file gives those more exactly than `values` can hold them.
    logs: Floats | None
    # The rows that visibly did not sum to 1.
    were_rescaled: Flags


def read(
    columns: ColumnValues, matched: Matched, score_type: str, wanted: Wanted, codes: TruthCodes
) -> Probabilities:
    """Returns each case's probabilities, from whichever kind of score the columns hold."""
    positions = [at for at in matched.scores if at is not None]
    has_every_class = not wanted.are_labels and None not in matched.scores
    are_weights = wanted.scores_are_weights and has_every_class
    low, high, expected = (_WEIGHT_RANGES if are_weights else RANGES)[score_type]
    scores = np.array([columns.numbers(at, low, high, expected, _OTHER_TYPE) for at in positions])
    needs_logs = score_type != "probability" and bool(matched.truths)
    with np.errstate(all="ignore"):
        if are_weights and score_type == "probability":
            return _from_weights(columns, scores)
        if has_every_class:
            # Log-weights are logits.
            score_type = "logit" if are_weights else score_type
            return _over_classes(columns, positions, scores, score_type, needs_logs)
        values, logs = _rest_and_own(scores, score_type, needs_logs)
    # So far, the class that has the column is the second.
    is_first = np.array(not wanted.are_labels and matched.scores[1] is None)
    if matched.predicted is not None:
        is_first = columns.truths(matched.predicted, codes) == 0
    if is_first.any():
        values = np.where(is_first, values[:, ::-1], values)
        logs = None if logs is None else np.where(is_first, logs[:, ::-1], logs)
    return Probabilities(values, logs, np.zeros(scores.shape[1], dtype=bool))


def _rest_and_own(
    scores: Floats, score_type: str, needs_logs: bool
) -> tuple[Floats, Floats | None]:
    """Returns 1 - p and p for each column of scores, and their logarithms if needed."""
    if score_type == "logit":
        against = np.stack([scores, -scores], axis=1)
        return 1 / (1 + np.exp(against)), -np.logaddexp(0, against) if needs_logs else None
    own = np.minimum(np.exp(scores) if score_type == "log" else scores, 1.0)
    values = np.stack([complement(own[..., None]), own], axis=1)
    if not needs_logs:
        return values, None
    own_logs = np.minimum(scores, 0.0)
    return values, np.stack([np.log(-np.expm1(own_logs)), own_logs], axis=1)


def _from_weights(columns: ColumnValues, weights: Floats) -> Probabilities:
    sums = weights.sum(axis=0)
    if (sums == 0).any():
        columns.refuse(sums == 0, lambda _: "every weight is 0; expected some to be above 0.")
    return Probabilities((weights / sums)[None], None, np.zeros(len(sums), dtype=bool))


def _over_classes(
    columns: ColumnValues, positions: list[int], scores: Floats, score_type: str, needs_logs: bool
) -> Probabilities:
    if score_type == "logit":
        scores = scores - scores.max(axis=0)
    values = scores if score_type == "probability" else np.exp(scores)
    sums = values.sum(axis=0)
    logs = (scores - np.log(sums))[None] if needs_logs else None
    if score_type == "logit":
        values /= sums
        sums = values.sum(axis=0)
    gaps = np.abs(sums - 1)
    values /= np.where(gaps > ROUNDING, sums, 1.0)
    if len(gaps) and not gaps.max() <= RESCALED_GAP:
        names = listed([f"“{columns.source.columns[at]}”" for at in positions])

        def reason(row: int) -> str:
            if np.isnan(sums[row]):
                return f"the logits in {names} are infinite; expected finite ones."
            return f"the probabilities in {names} sum to {number(sums[row], 8)}; expected 1."

        columns.refuse(~(gaps <= RESCALED_GAP), reason, _OTHER_TYPE)
    return Probabilities(values[None], logs, gaps > SILENT_GAP + ROUNDING)


# From a file's frames to checked cases. A bad row is named with its column and value.


@dataclass(frozen=True)
class Piece:
    batch: Batch
    frame: pl.DataFrame
    # The rows that were skipped, each with its place in the file and the reason.
    bad: pl.DataFrame | None


class CaseReader:
    """Raises InputError at once if the columns are in doubt. The counts are of the last pass."""

    def __init__(self, source: Source, wanted: Wanted, link: CasesLink) -> None:
        self.source, self.wanted, self.link = source, wanted, link
        with explained(source.name):
            self.matched = found = column_roles.matched(source, wanted, link)
        used = (*found.scores, found.weight, *found.variables.values())
        # The positions of the columns that are read as numbers.
        self.numeric = {at for at in used if at is not None}
        self.style = self._number_style()
        self._truth_codes = TruthCodes(wanted.truths, link)
        self._groups = Grouper(link.group)
        self._has_uncertain_case = False
        # A case is a row, or with a column of sequences all the rows of one.
        self.cases = self.rows = self.skipped = self.rescaled = 0
        self.remarks: list[Finding] = []

    def _number_style(self) -> numbers.NumberStyle:
        source = self.source
        text_columns = [at for at in self.numeric if source.head.dtypes[at] == pl.String]
        cells = (text for at in text_columns for text in frames.texts(source, at))
        try:
            style = numbers.settled(cells, "," if source.separator == ";" else ".")
        except InputError as refusal:
            raise InputError(f"{source.name}: {refusal}") from None
        # The decimal mark can be stated for a table, but not for cases.
        return replace(style, notes=tuple(replace(note, remedy=None) for note in style.notes))

    @property
    def group_names(self) -> list[str]:
        return self._groups.names

    @property
    def notes(self) -> list[Finding]:
        notes = [column_roles.columns_used(self.source, self.wanted, self.link, self.matched)]
        notes += [*self.source.notes, *self.style.notes, *self.remarks]
        if self.cases and not self._has_uncertain_case:
            message = (
                "Every probability is 0 or 1, so each case counts as certain. If those are the "
                "outcomes, they are not the model's probabilities."
            )
            notes.append(Finding("certain_probabilities", message, remedy=Remedy("column")))
        if self.rescaled:
            rows = counted(self.rescaled, "row")
            notes.append(Finding("rescaled", f"{rows} summed to nearly 1, and so rescaled to 1."))
        if self.skipped:
            notes.append(Finding("rows_skipped", f"{counted(self.skipped, 'bad row')} skipped."))
        return notes

    def pieces(self) -> Iterator[Piece]:
        """Yields all the cases. No piece ends inside a sequence."""
        self.cases = self.rows = self.skipped = self.rescaled = 0
        if self.matched.sequence is None:
            frames = _with_inner_blanks_only(self.source.frames())
        else:
            frames = whole_sequences(self.source, self.matched.sequence)
        first_row = self.source.first_row
        with explained(self.source.name):
            for frame in frames:
                yield self._parsed(frame, first_row)
                first_row += len(frame)
        if not self.cases:
            raise InputError(f"{self.source.name} has no usable cases.")

    def first_cases(self) -> Batch:
        """Returns the cases at the head of the file, without reading on."""
        with explained(self.source.name):
            return self._parsed(self.source.head, self.source.first_row).batch

    def _parsed(self, frame: pl.DataFrame, first_row: int) -> Piece:
        matched, columns = self.matched, ColumnValues(self.source, self.style, frame)
        found = read(columns, matched, self.link.scores, self.wanted, self._truth_codes)
        truths = [columns.truths(at, self._truth_codes) for at in matched.truths]
        batch = Batch(
            found.values,
            np.arange(first_row, first_row + len(frame)),
            truths=np.array(truths) if truths else None,
            weights=self._weights(columns),
            variables={
                name: columns.numbers(at, -limits.MAGNITUDE, limits.MAGNITUDE, "a number")
                for name, at in matched.variables.items()
            },
            logs=found.logs,
        )
        were_rescaled, bad = found.were_rescaled, None
        if matched.sequence is not None:
            _refuse_broken_sequences(columns, matched.sequence)
        if columns.faults:
            is_dropped = np.logical_or.reduce([fault.is_bad for fault in columns.faults])
            bad_rows = np.flatnonzero(is_dropped & ~_blank_rows(frame))
            bad = self._skipped(columns, batch.rows, bad_rows) if len(bad_rows) else None
            batch, frame = batch[~is_dropped], frame.filter(~is_dropped)
            were_rescaled = were_rescaled[~is_dropped]
        if matched.group is not None:
            batch = replace(batch, groups=self._groups.codes(frame.to_series(matched.group)))
        if matched.sequence is not None:
            starts = starts_of(keys_in(frame, matched.sequence))
            batch = replace(batch, starts=starts)
        self._count(batch, were_rescaled)
        return Piece(batch, frame, bad)

    def _weights(self, columns: ColumnValues) -> Floats | None:
        if self.matched.weight is None:
            return None
        expected = "a weight that is not negative"
        return columns.numbers(self.matched.weight, 0, limits.MAGNITUDE, expected)

    def _count(self, batch: Batch, were_rescaled: Flags) -> None:
        self.rows += len(batch)
        self.cases += len(batch) if batch.starts is None else int(batch.starts.sum())
        self.rescaled += int(were_rescaled.sum())
        if not self._has_uncertain_case:
            shares = batch.probabilities
            self._has_uncertain_case = bool(((shares > 0) & (shares < 1)).any())

    def _skipped(self, columns: ColumnValues, rows: Integers, bad: Integers) -> pl.DataFrame:
        """Returns the bad rows with their reasons, if the user has asked to skip them."""

        def reason(at: int) -> Finding:
            return next(fault.explain(at) for fault in columns.faults if fault.is_bad[at])

        if not self.link.skip_bad:
            # The first row of a spoilt sequence may itself be sound, and then has a vaguer reason.
            first = next(at for at in bad.tolist() if reason(at).code != "sequence_spoilt")
            finding = reason(first)
            message = f"{self.source.name}, row {rows[first]:,}: {finding.message}"
            raise InputError(replace(finding, message=message))
        self.skipped += len(bad)
        reasons = pl.Series("reason", [reason(at).message for at in bad.tolist()])
        return columns.frame[bad].with_columns(pl.Series("row", rows[bad]), reasons)


def _refuse_broken_sequences(columns: ColumnValues, at: int) -> None:
    """A sequence with a token left out would be decoded wrongly, so all its rows go."""
    keys = keys_in(columns.frame, at)
    if keys.has_nulls():
        columns.refuse(
            keys.is_null().to_numpy(),
            lambda row: f"{columns.described(at, row)}; expected the name of a sequence.",
        )
    if not columns.faults:
        return
    is_bad = np.logical_or.reduce([fault.is_bad for fault in columns.faults])
    sequence = np.cumsum(starts_of(keys))
    is_spoilt = np.isin(sequence, sequence[is_bad & ~_blank_rows(columns.frame)])
    finding = error("another row of its sequence is bad.", code="sequence_spoilt")
    columns.faults.append(Fault(is_spoilt, lambda _: finding))


def _with_inner_blanks_only(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """With one column, only the next frame can tell whether blank lines end the file."""
    blanks = 0
    for frame in frames:
        if frame.width == 1:
            frame = pl.concat([frame.clear(blanks), frame])
            blanks = int(_blank_rows(frame).sum())
        yield frame.head(len(frame) - blanks)


def _blank_rows(frame: pl.DataFrame) -> Flags:
    """Returns the rows that are only spacing, and so are neither cases nor bad."""
    if frame.width == 1:
        # In a file of one column, a blank line before the last case is a missing value.
        is_null = frame.to_series().is_null().to_numpy()
        return np.asarray(np.logical_and.accumulate(is_null[::-1])[::-1])
    blank = [
        pl.col(name).str.strip_chars().fill_null("") == ""
        if dtype == pl.String
        else pl.col(name).is_null()
        for name, dtype in frame.schema.items()
    ]
    return frame.select(pl.all_horizontal(blank)).to_series().to_numpy()


# How the first rows of a file of cases are read under some settings, or why they cannot be.

_ROWS_SHOWN = 20


@dataclass(frozen=True)
class Preview:
    # The cases as they are read or, after an error, the rows as they stand.
    table: Table
    # Each class's column, or "" for the one of two that takes the rest.
    columns: Mapping[str, str] = field(default_factory=dict)
    findings: Sequence[Finding] = ()

    @property
    def is_usable(self) -> bool:
        return not any(finding.is_error for finding in self.findings)


def opened_at_some_sheet(link: CasesLink) -> tuple[CasesLink, Source | InputError, tuple[str, ...]]:
    """Returns the link, its file or what is wrong with it, and the sheets if there are several."""
    try:
        return link, sources.open_source(link), ()
    except InputError as refusal:
        remedy = refusal.findings[0].remedy
        if remedy is None or remedy.setting != "cases_sheet":
            return link, refusal, ()
        link, file, _ = opened_at_some_sheet(replace(link, sheet=remedy.choices[0]))
        return link, file, remedy.choices


def to_save(link: CasesLink, found: Preview, patterns: Sequence[str]) -> CasesLink:
    """Returns the link with the columns that were shown, or with the other `patterns` as rivals."""
    if link.pattern in patterns and not link.columns:
        plain = replace(link.models[0], priors=(), recalibration=(), name="")
        others = [pattern for pattern in patterns if pattern != link.pattern]
        return replace(link, rivals=link.rivals or tuple(replace(plain, pattern=p) for p in others))
    if link.pattern:
        return link
    return replace(link, columns=tuple({**dict(link.columns), **found.columns}.items()))


def as_they_stand(source: Source, refusal: InputError) -> Preview:
    """Returns the file's first rows unread, with the reason."""
    rows = [
        ["" if cell is None else str(cell) for cell in cells]
        for cells in source.head.head(_ROWS_SHOWN).rows()
    ]
    return Preview(Table("", "", source.columns, rows), {}, [*refusal.findings, *source.notes])


def previewed(source: Source, wanted: Wanted, link: CasesLink) -> Preview:
    """Returns the first cases as they would be read, with any notes or errors."""
    try:
        reader = CaseReader(source, wanted, link)
    except InputError as refusal:
        return as_they_stand(source, refusal)
    columns = {
        name: "" if at is None else source.columns[at]
        for name, at in zip(wanted.names, reader.matched.scores, strict=True)
        if reader.matched.predicted is None
    }
    try:
        batch = reader.first_cases()
    except InputError as refusal:
        refused = as_they_stand(source, refusal)
        return Preview(refused.table, columns, refused.findings)
    return Preview(_as_read(batch, wanted), columns, reader.notes)


def _as_read(batch: Batch, wanted: Wanted) -> Table:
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
