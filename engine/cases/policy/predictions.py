"""Joins a problem to a file of cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.cases.batch import Batch, Wanted
from engine.cases.policy.calibration import adjustment_of
from engine.cases.sources import source as sources
from engine.cases.sources.column_types import as_text
from engine.cases.sources.frames import Grouper, TruthCodes
from engine.cases.sources.parser import CaseReader, Piece
from engine.cases.sources.score_columns import position
from engine.cases.sources.source import Source
from engine.core.arrays import Flags, Integers
from engine.core.findings import Cell, Finding, InputError, Remedy, error
from engine.core.numbers import shortened
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.kinds.registry import study_of
from engine.model.study import Study

# With two classes, these names mark the one that a model is usually about.
_POSITIVE_NAMES = ("1", "true", "yes", "positive", "pos")
# 2^64 over the golden ratio, whose multiples spread evenly.
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


class Predictions:
    """One model's cases, with its calibration applied. Each pass reads the file again."""

    def __init__(self, link: CasesLink, reader: CaseReader, notes: list[Finding]) -> None:
        self.link, self.reader, self.wanted = link, reader, reader.wanted
        self.adjustment = adjustment_of(link, self.wanted)
        self.own_notes = notes
        self.positive = _positive_class(link, reader)
        columns, per = reader.source.columns, link.capacity.per if link.capacity else ""
        self._queue_column = position(columns, per, "the limit") if per else None
        self._baseline_columns = _baseline_columns(columns, self.wanted, link)
        self._baseline_texts = Grouper(link.baseline)

    @property
    def notes(self) -> list[Finding]:
        """What was assumed in reading. It is complete once the file has been read."""
        return [*self.reader.notes, *self.own_notes]

    @property
    def has_truths(self) -> bool:
        return bool(self.reader.matched.truths)

    @property
    def score_columns(self) -> dict[str, str]:
        """The heading of each class's column of scores, for the classes that have one."""
        pairs = zip(self.wanted.names, self.reader.matched.scores, strict=True)
        return {name: self.reader.source.columns[at] for name, at in pairs if at is not None}

    def raw_batches(self) -> Iterator[Batch]:
        """Yields the cases with the file's own probabilities."""
        return (piece.batch for piece in self.reader.pieces() if len(piece.batch))

    def batches(self) -> Iterator[tuple[Batch, Integers]]:
        """Yields the cases, with the rows that were skipped among them."""
        for piece in self.reader.pieces():
            yield self._completed(piece.batch, piece.frame), skipped_rows(piece)

    def blocks(self, width: int) -> Iterator[Batch]:
        for batch, _ in self.batches():
            yield from batch.blocks(width)

    def _completed(self, raw: Batch, frame: pl.DataFrame) -> Batch:
        """Returns the cases calibrated, with their queues and what was done with them."""
        batch = self.adjustment.applied(raw)
        if self._queue_column is not None:
            keys = as_text(frame[str(self._queue_column)]).str.strip_chars().fill_null("")
            batch = replace(batch, queues=keys.hash().to_numpy())
        if self._baseline_columns:
            done = [self._baseline_texts.codes(frame[str(at)]) for at in self._baseline_columns]
            batch = replace(batch, done=np.array(done))
        return batch

    def baseline(self, batch: Batch, actions: Sequence[str]) -> Integers:
        """Returns what was done with the cases, as choices. Raises InputError if unknown."""
        assert batch.done is not None
        # Where the actions are named for the truths, the file writes both in the same way.
        link = self.link if tuple(actions) == self.wanted.truths else CasesLink("")
        texts, codes = self._baseline_texts.names, TruthCodes(actions, link)
        choices = np.array([codes.code(text) for text in texts])[batch.done]
        if choices.min() < 0:
            row, part = np.argwhere(choices.T < 0)[0]
            source = self.reader.source
            raise InputError(
                f"{source.name}, row {batch.rows[row]:,}: "
                f"“{source.columns[self._baseline_columns[part]]}” is "
                f"“{shortened(texts[batch.done[part, row]])}”; expected what was done: "
                f"{listed(actions, 'or', most=12)}."
            )
        return np.asarray(choices)

    def is_held_out(self, batch: Batch) -> Flags:
        """Returns which cases are in the half of the file that no recalibration is fitted on.

        Of each pair of rows, one is picked by a fixed scramble of their place, so that any pass
        finds the same half, and no pattern in the file's order can line up with it.
        """
        places = (batch.of_first_rows(batch.rows) - self.reader.source.first_row).astype(np.uint64)
        scrambled = (places // 2 + 1) * _SCRAMBLER
        scrambled = (scrambled ^ (scrambled >> 32)) * _SCRAMBLER
        return np.asarray(scrambled >> 63 == places % 2)


@dataclass(frozen=True)
class HeldOut:
    """The half of a model's cases that no recalibration is fitted on."""

    predictions: Predictions

    def blocks(self, width: int) -> Iterator[Batch]:
        for block in self.predictions.blocks(width):
            if (is_held_out := self.predictions.is_held_out(block)).any():
                yield block.of_cases(is_held_out)


def _baseline_columns(columns: Sequence[str], wanted: Wanted, link: CasesLink) -> list[int]:
    if not link.baseline:
        return []
    if len(wanted.names) > 1 and wanted.are_labels and "{}" not in link.baseline:
        raise InputError(
            f"For labels, what was done is a pattern such as “was_{{}}”, not “{link.baseline}”."
        )
    labels = wanted.names if wanted.are_labels else ("{}",)
    return [position(columns, link.baseline.replace("{}", x), "what was done") for x in labels]


def skipped_rows(piece: Piece) -> Integers:
    """Returns the places in the file of the piece's bad rows."""
    return np.zeros(0, dtype=np.int64) if piece.bad is None else piece.bad["row"].to_numpy()


def wanted_by(document: Document, columns: Sequence[str] = ()) -> Wanted:
    """Returns what the problem needs from a file. Raises InputError if it cannot take one.

    Among the file's `columns`, one called truth or action hides that name's meaning in formulas.
    """
    if document.why_no_cases:
        raise InputError(document.why_no_cases)
    model = study_of(document).model
    mapped = dict(document.cases.columns) if document.cases else {}
    hiding = model.place_names & {*columns, *mapped}
    variables = tuple(sorted(model.unknown_names | hiding))
    is_sequence = bool(document.cases and document.cases.sequence)
    names, is_chain = document.names, Cell("start") in model.fields
    if not names.symbols:
        if is_sequence:
            raise InputError("A table decides each row alone, so its cases are not sequences.")
        return Wanted(names.classes, variables=variables)
    if is_sequence:
        return Wanted(names.symbols, (), variables, scores_are_weights=is_chain)
    if len(names.symbols) != 2 or is_chain:
        message = "A file of sequences has a row per token, and a column that names its sequence."
        raise InputError(error(message, remedy=Remedy("sequence")))
    return Wanted(names.classes, names.symbols, variables)


def predictions_for(
    document: Document, link: CasesLink, source: Source | None = None, with_groups: bool = False
) -> Predictions:
    """Matches the file's columns to the problem. `source` is the file, if it is already open."""
    source = source or sources.open_source(link)
    wanted = wanted_by(replace(document, cases=link), source.columns)
    reader = CaseReader(source, wanted, link if with_groups else replace(link, group=""))
    return Predictions(link, reader, name_clashes(document, source))


def name_clashes(document: Document, source: Source) -> list[Finding]:
    """Returns a note for each column whose name could mean something else in a formula."""
    notes = []
    for name, *_ in document.variables:
        if name in source.columns:
            message = f"“{name}” is both a variable and a column. Formulas use the variable."
            notes.append(Finding("variable_hides_column", message))
    for name in sorted(study_of(document).model.place_names & {*source.columns}):
        message = (
            f"In formulas, “{name}” is the file's column, not the number in each {name}'s name. "
            "To use that number, rename the column."
        )
        notes.append(Finding("column_hides_name", message))
    return notes


def study_for(document: Document, predictions: Predictions) -> Study:
    """Returns a valid study for deciding these cases. Raises InputError if there is none.

    Every case brings its own value of a column, so the first cases can stand in for the rest.
    """
    document = replace(document, cases=predictions.link)
    stand_ins: list[dict[str, float]] = [{}]
    if predictions.wanted.variables:
        columns = next(predictions.raw_batches()).variables.items()
        # A formula may have no value at the mean, or in one bad row, which is then named later.
        picks = (np.mean, np.max, np.min, np.median)
        stand_ins = [{name: float(pick(values)) for name, values in columns} for pick in picks]
    for stand_in in stand_ins:
        if (study := study_of(document, stand_in)).problem:
            return study
    raise InputError(*study_of(document, stand_ins[0]).errors)


def _positive_class(link: CasesLink, reader: CaseReader) -> str:
    """Returns the class that plots are about: the one chosen, or the likelier meant of two."""
    names = reader.wanted.names
    if link.positive and link.positive not in names:
        known = listed(names, "or", most=12)
        raise InputError(f"The positive class is “{link.positive}”; expected {known}.")
    if link.positive or not reader.wanted.has_two_classes:
        return link.positive
    scores = zip(names, reader.matched.scores, strict=True)
    with_column = [name for name, column in scores if column is not None]
    if len(with_column) == 1:
        return with_column[0]
    return next((name for name in names if name.casefold() in _POSITIVE_NAMES), names[0])
