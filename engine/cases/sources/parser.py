"""From a file's frames to checked cases. A bad row is named with its column and value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.cases.batch import Batch, Wanted
from engine.cases.sources import column_roles, frames, scores
from engine.cases.sources.column_types import holds_text
from engine.cases.sources.frames import (
    ColumnValues,
    Fault,
    Grouper,
    Source,
    TruthCodes,
    explain_read_errors,
    keys_in,
    starts_of,
    whole_sequences,
)
from engine.cases.sources.scores import Probabilities
from engine.core import limits
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.probabilities import RESCALED_GAP
from engine.core.wording import counted
from engine.document.cases_link import CasesLink
from engine.files.cells import keyword
from engine.files.importers import numbers

_SUMMARY_NAME = re.compile(r"(?:grand )?totals?|sum|mean|average")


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
        try:
            with explain_read_errors(source.name):
                self.matched = found = column_roles.match_columns(source, wanted, link)
        except InputError as refusal:
            left_out = [note for note in source.notes if note.code == "left_out"]
            raise InputError(*refusal.findings, *left_out) from None
        used = (*found.scores, found.weight, *found.variables.values())
        # The positions of the columns that are read as numbers.
        self.numeric = {at for at in used if at is not None}
        self._refuse_other_types()
        self.style = self._number_style()
        self._truth_codes = TruthCodes(wanted.truths, link)
        self._groups = Grouper(link.group)
        self._has_uncertain_case = False
        # A case is a row, or with a column of sequences all the rows of one.
        self.cases = self.rows = self.skipped = self.rescaled = 0
        self.remarks = scores.doubts_about(source, found.score_positions, found.score_type)

    def _refuse_other_types(self) -> None:
        for at in sorted(self.numeric):
            column = self.source.head.to_series(at)
            if column.dtype.is_temporal():
                kind = "durations" if column.dtype == pl.Duration else "dates or times"
                raise InputError(
                    f"The column “{self.source.columns[at]}” of {self.source.name} holds {kind}; "
                    "expected plain numbers. Save it as a number of days, or of the unit meant."
                )

    @property
    def own_columns(self) -> list[int]:
        """The positions of the columns to pass on: a list of scores in parts, any other whole."""
        extra: set[int] = set()
        for whole, places in self.source.parts.items():
            extra.update(places if self.numeric.isdisjoint(places) else [whole])
        return [at for at in range(len(self.source.columns)) if at not in extra]

    def _number_style(self) -> numbers.NumberStyle:
        source = self.source
        text_columns = [at for at in self.numeric if holds_text(source.head.to_series(at))]
        cells = (text for at in text_columns for text in frames.texts(source, at))
        try:
            style = numbers.settle_style(cells, "," if source.separator == ";" else ".")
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
        with explain_read_errors(self.source.name):
            for frame in frames:
                yield self._parsed(frame, first_row)
                first_row += len(frame)
        if not self.cases:
            raise InputError(f"{self.source.name} has no usable cases.")

    def first_cases(self) -> Batch:
        """Returns the cases at the head of the file, without reading on."""
        with explain_read_errors(self.source.name):
            return self._parsed(self.source.head, self.source.first_row).batch

    def _parsed(self, frame: pl.DataFrame, first_row: int) -> Piece:
        matched, columns = self.matched, ColumnValues(self.source, self.style, frame)
        _refuse_summary_row(columns, matched.score_positions)
        found = self._probabilities(columns)
        truths = [columns.truths(at, self._truth_codes) for at in matched.truths]
        batch = Batch(
            found.values,
            np.arange(first_row, first_row + len(frame)),
            truths=np.array(truths) if truths else None,
            weights=self._weights(columns),
            variables={
                name: _numbers_from(columns, at, -limits.MAGNITUDE, "a number")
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

    def _probabilities(self, columns: ColumnValues) -> Probabilities:
        matched = self.matched
        found = scores.read_probabilities(
            columns, matched.score_positions, matched.score_type, self.wanted, bool(matched.truths)
        )
        if matched.predicted is not None:
            if matched.is_predicted_inferred:
                self._require_likelier_class(columns, found.values[0, 1])
            return found.swapped(columns.truths(matched.predicted, self._truth_codes) == 0)
        has_first_only = self.wanted.has_two_classes and matched.scores[1] is None
        return found.swapped(np.array(True)) if has_first_only else found

    def _require_likelier_class(self, columns: ColumnValues, own: Floats) -> None:
        """A file that is sorted by one class's probability starts like one of predicted classes."""
        is_low = own < 0.5 - RESCALED_GAP
        for fault in columns.faults:
            is_low &= ~fault.is_bad
        if is_low.any():
            found = columns.described(self.matched.score_positions[0], int(is_low.argmax()))
            message = (
                f"{self.source.name} starts as if each score were the predicted class's own, but "
                f"further on {found}, which is less than a half."
            )
            raise InputError(
                error(message, code="column_unknown", remedy=Remedy("column")),
                error("Or a class can be predicted at less.", remedy=Remedy("predicted")),
            )

    def _weights(self, columns: ColumnValues) -> Floats | None:
        if self.matched.weight is None:
            return None
        return _numbers_from(columns, self.matched.weight, 0, "a weight that is not negative")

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


def _numbers_from(columns: ColumnValues, at: int, low: float, expected: str) -> Floats:
    return columns.require_within(at, columns.numbers(at), low, limits.MAGNITUDE, expected)


def _refuse_summary_row(columns: ColumnValues, positions: list[int]) -> None:
    """A spreadsheet's last row may be a total or a mean, by both its name and its numbers."""
    names = columns.frame.to_series(0)
    if not holds_text(names) or names.null_count() == len(names):
        return
    last = len(names) - 1 - int(names.is_not_null().to_numpy()[::-1].argmax())
    if last < 2 or not _SUMMARY_NAME.fullmatch(keyword(names[last])):
        return
    for numbers_in_column in map(columns.numbers, positions):
        above = numbers_in_column[:last]
        summaries = np.nansum(above), np.nansum(above) / max(1, np.isfinite(above).sum())
        if not np.isclose(numbers_in_column[last], summaries, rtol=0.01, atol=0.005).any():
            return
    reason = f"“{names[last]}” sums up the rows above it; expected only cases."
    columns.refuse(np.arange(len(names)) == last, lambda _: reason)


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
