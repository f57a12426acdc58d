"""Writes every column of a file of cases, followed by each case's decision, as CSV or Parquet."""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from engine.cases.batch import Batch
from engine.cases.policy.capacity import Policy
from engine.cases.policy.decider import Decider
from engine.cases.policy.predictions import Predictions
from engine.cases.sources.column_types import as_text, fits_csv, holds_text
from engine.cases.sources.frames import POLARS_ERRORS
from engine.cases.sources.parser import CaseReader
from engine.core.arrays import Flags, Integers
from engine.core.findings import InputError, Remedy, error
from engine.document.axes import fresh_names
from engine.files import csv_export, disk
from engine.files.csv_export import Dialect
from engine.files.importers import grids, workbooks

_NOT_WRITTEN = (*workbooks.ENDINGS, ".gz", ".zip", ".json", ".jsonl", ".npy")


@dataclass(frozen=True)
class Target:
    path: Path
    # None keeps the separator and decimal mark of the file that was read.
    dialect: Dialect | None = None
    guards_text: bool = True

    def __post_init__(self) -> None:
        if self.path.suffix.lower() in _NOT_WRITTEN:
            raise InputError(
                f"Cases are written as CSV, TSV or Parquet, not as “{self.path.name}”."
            )

    @property
    def is_parquet(self) -> bool:
        return self.path.suffix.lower() in grids.PARQUET

    @property
    def guards_csv(self) -> bool:
        return self.guards_text and not self.is_parquet


def write(
    frames: Iterable[pl.DataFrame],
    reader: CaseReader,
    target: Target,
    draft: Path,
    adds_only_ascii: bool = True,
    is_checked: bool = True,
) -> None:
    """Writes at least one frame to `draft`.

    A frame has a source's columns, named by position, and then any added ones under their names.
    Under `is_checked`, the numeric columns hold only numbers and the added ones are guarded.
    """
    frames, source = iter(frames), reader.source
    first = next(frames)
    added = first.columns[len(source.columns) :]
    own = reader.own_columns
    names, written = with_added([source.columns[at] for at in own], added), [*map(str, own), *added]
    pieces = (frame.select(written) for frame in chain([first], frames))
    try:
        if target.is_parquet:
            _write_parquet(pieces, with_added([], names), draft)
            return
        separator = "\t" if target.path.suffix.lower() == ".tsv" else source.separator
        dialect = target.dialect or Dialect(separator, reader.style.decimal)
        safe = {*map(str, reader.numeric), *added} if is_checked else set()
        to_guard = [name for name in written if name not in safe and target.guards_text]
        # Without a byte-order mark, Excel takes UTF-8 for a local encoding.
        needs_mark = source.needs_mark or not adds_only_ascii
        is_marked = needs_mark and not disk.is_standard_output(target.path)
        header = _header(
            [*map(csv_export.guarded, names)] if target.guards_text else names, dialect
        )
        encoded = header.encode("utf-8-sig" if is_marked else "utf-8")
        _write_csv(pieces, encoded, dialect, to_guard, draft)
    except POLARS_ERRORS as fault:
        raise InputError(f"Could not write {target.path}: {str(fault).splitlines()[0]}.") from fault


def guarded(column: pl.Series) -> pl.Series:
    """Returns the column with an apostrophe before any text that a spreadsheet would run."""
    if not holds_text(column):
        return column
    column = column.cast(pl.String)
    # Ids and names mostly all start with a digit, or all with a letter, which is quick to see.
    first, last = str(column.min()), str(column.max())
    if (first >= "0" and last < ":") or (first >= "A" and last < "{"):
        return column
    if not (is_runnable := column.str.contains(csv_export.RUNNABLE)).any():
        return column
    is_runnable &= ~column.str.contains(csv_export.SIGNED_NUMBER)
    return ("'" + column).zip_with(is_runnable.fill_null(False), column).alias(column.name)


def with_added(names: Sequence[str], added: Sequence[str]) -> list[str]:
    """Returns both lists as one. An added name that is already taken gets a number."""
    result = [*names]
    for name in added:
        result.append(next(iter(fresh_names(f"{name}_", result, 2))) if name in result else name)
    return result


def _header(names: Sequence[str], dialect: Dialect) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=dialect.separator, lineterminator="\n").writerow(names)
    return text.getvalue()


def _write_csv(
    frames: Iterable[pl.DataFrame],
    header: bytes,
    dialect: Dialect,
    to_guard: list[str],
    draft: Path,
) -> None:
    with draft.open("wb") as file, ThreadPoolExecutor(1) as writer:
        file.write(header)
        file.flush()

        def write_one(frame: pl.DataFrame) -> None:
            frame = frame.with_columns(as_text(each) for each in frame if not fits_csv(each))
            frame.with_columns(guarded(frame[name]) for name in to_guard).write_csv(
                file,
                include_header=False,
                separator=dialect.separator,
                decimal_comma=dialect.decimal == ",",
            )

        # One piece is written while the next is read and decided.
        pending: Future[None] | None = None
        for frame in frames:
            if pending:
                pending.result()
            pending = writer.submit(write_one, frame)
        if pending:
            pending.result()


def _write_parquet(frames: Iterable[pl.DataFrame], names: list[str], draft: Path) -> None:
    """Parquet cannot be appended to, so the pieces are written apart and then streamed into one."""
    with tempfile.TemporaryDirectory(dir=draft.parent, prefix=".") as folder:
        parts = []
        for at, frame in enumerate(frames):
            parts.append(Path(folder, f"{at}.parquet"))
            renamed = frame.rename(dict(zip(frame.columns, names, strict=True)))
            renamed.write_parquet(parts[-1], compression="lz4")
        pl.scan_parquet(parts, glob=False).sink_parquet(draft)


@dataclass(frozen=True)
class Extras:
    """What to write besides the usual columns."""

    realised: bool = False
    per_label: bool = False
    # Which rows to write, if not all. Each then gets its place in the file.
    kept: Flags | None = None
    # The policy before a what-if, whose decision is added.
    base: Policy | None = None
    # Where the skipped rows go.
    bad_rows: Path | None = None


def write_decisions(
    predictions: Predictions, policy: Policy, target: Target, extras: Extras
) -> None:
    """Raises InputError, and leaves the target as it was, if any row is at fault."""
    reader, decider = predictions.reader, policy.decider
    if extras.realised and not predictions.has_truths:
        message = "A realised cost needs the truths of the cases."
        raise InputError(error(message, remedy=Remedy("truth")))
    if extras.per_label and not decider.labels:
        raise InputError("A column for each label needs a multilabel problem.")
    disk.require_distinct(target.path, reader.source.path)
    is_plain = all(name.isascii() for name in (*decider.actions, *decider.labels))
    bad: list[pl.DataFrame] = []

    def frames() -> Iterator[pl.DataFrame]:
        start = 0
        for piece in reader.pieces():
            batch, frame = predictions.adjustment.applied(piece.batch), piece.frame
            if piece.bad is not None and extras.bad_rows:
                bad.append(piece.bad)
            if len(batch):
                frame = frame.with_columns(_results(batch, policy, extras, target.guards_csv))
            if extras.kept is not None:
                frame = frame.filter(extras.kept[start : start + len(batch)])
                start += len(batch)
            if len(batch):
                yield frame

    with disk.replacing(target.path) as draft:
        write(frames(), reader, target, draft, is_plain)
        if extras.bad_rows:
            write_bad_rows(reader, bad, replace(target, path=extras.bad_rows))


def write_bad_rows(reader: CaseReader, frames: Sequence[pl.DataFrame], target: Target) -> None:
    disk.require_distinct(target.path, reader.source.path)
    columns = [*map(str, range(len(reader.source.columns))), "row", "reason"]
    empty = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    with disk.replacing(target.path) as draft:
        write(frames or [empty], reader, target, draft, is_checked=False)


def _results(batch: Batch, policy: Policy, extras: Extras, guards: bool) -> list[pl.Series]:
    """Returns the added columns. A sequence's costs are repeated on each of its rows."""
    decider, sign = policy.decider, policy.decider.measure.sign
    found = policy.decide_all(batch, with_runner_up=True)
    columns = {
        "decision": _names(decider, found.choices, guards),
        "expected": pl.Series(batch.repeated_by_row(sign * found.risk + 0.0)),
    }
    if found.runner_up is not None and found.margin is not None:
        margin = batch.repeated_by_row(found.margin)
        columns["runner_up"] = _names(decider, found.runner_up, guards)
        if (is_alone := np.isnan(margin)).any():
            columns["runner_up"] = columns["runner_up"].scatter(np.flatnonzero(is_alone), None)
        columns["margin"] = pl.Series(margin, nan_to_null=True)
    if extras.realised:
        realised = sign * policy.realised(batch, found.choices) + 0.0
        columns["realised"] = pl.Series(batch.repeated_by_row(realised))
    if extras.per_label:
        for label, calls in zip(decider.labels, found.choices, strict=True):
            columns[f"decision_{label}"] = pl.Series(calls, dtype=pl.UInt8)
    if extras.kept is not None:
        columns["row"] = pl.Series(batch.rows)
    if extras.base:
        columns["base_decision"] = _names(decider, extras.base.decide_all(batch).choices, guards)
    return [column.alias(name) for name, column in columns.items()]


def _names(decider: Decider, choices: Integers, guards: bool) -> pl.Series:
    names = pl.Series(decider.actions)
    if not decider.labels:
        return (guarded(names) if guards else names).gather(choices[0])
    calls_by_row = names.gather(choices.T.ravel()).reshape(choices.T.shape)
    joined = calls_by_row.arr.join(decider.separator)
    return guarded(joined) if guards else joined
