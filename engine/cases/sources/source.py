"""Opens a file or a frame of cases with the reader that its contents call for."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from engine.cases.sources import column_types, delimited, text_formats
from engine.cases.sources.frames import (
    HEAD_ROWS,
    Source,
    explain_read_errors,
    rows_per_piece,
    stamp_of,
    text_frame,
)
from engine.core import limits
from engine.core.findings import Finding, InputError
from engine.core.progress import checkpoint
from engine.core.wording import counted
from engine.document.cases_link import CasesLink
from engine.files import disk
from engine.files.importers import grids, workbooks
from engine.files.importers.numbers import looks_numeric

__all__ = ["Source", "from_frame", "open_source"]

_PARQUET_START, _NPY_START = b"PAR1", b"\x93NUMPY"
_UNREAD_FORMATS = {
    ".npz": "an archive of several arrays; save the one with numpy.save",
    ".pkl": "a pickle, which could run code if it were read; save the cases as CSV or Parquet",
    ".zip": "a zip archive; unpack it first",
}
_LONGEST_LIST_OF_LOGITS = 100
_MOST_DECIMAL_DIGITS = 38
# Takes the first row and the number of rows.
_Slicer = Callable[[int, int], pl.DataFrame]


def open_source(link: CasesLink) -> Source:
    """Returns the linked file as a source, having read only its start."""
    path = Path(link.path)
    with disk.explain_system_errors("read", path):
        stamp = stamp_of(path)
        with path.open("rb") as file:
            start = file.read(8)
    with explain_read_errors(path.name):
        source = _open_by_format(path, start, link)
    limits.require_at_most(len(source.columns), limits.CASE_COLUMNS, f"columns in {path.name}")
    return replace(source, path=path, stamp=stamp)


def _open_by_format(path: Path, start: bytes, link: CasesLink) -> Source:
    suffix = path.suffix.lower()
    if suffix in _UNREAD_FORMATS:
        raise InputError(f"{path.name} is {_UNREAD_FORMATS[suffix]}.")
    if workbooks.is_workbook(path, start):
        return _open_workbook(path, link)
    if suffix in grids.PARQUET or (not suffix and start.startswith(_PARQUET_START)):
        return _open_parquet(path)
    if start.startswith(_NPY_START):
        return _open_npy(path, link.header)
    file = text_formats.open_text_file(path, link.encoding)
    if text_formats.is_json(file):
        return _with_lists_split(text_formats.open_json(file), limits.CASE_COLUMNS)
    return text_formats.open_weka(file) or delimited.open_delimited(file, link.header)


def _open_workbook(path: Path, link: CasesLink) -> Source:
    data = disk.read_bytes(path)
    sheets = workbooks.read_sheets(data, path.name, link.sheet, limits.CASE_SHEET_CELLS)
    likely = [s for s in sheets if any(map(looks_numeric, chain(*s.rows[:HEAD_ROWS])))] or sheets
    if len(likely) > 1:
        raise workbooks.several_sheets(path.name, [sheet.name for sheet in likely], "cases_sheet")
    rows, notes = likely[0].rows, []
    if len(sheets) > 1:
        message = f"The sheet “{likely[0].name}” was read: no other has numbers."
        notes.append(Finding("sheet_assumed", message))
    header = delimited.header_in(rows[: 2 * HEAD_ROWS], link.header, path.name)
    frame = text_frame(rows[header.rows_above :], len(header.names))
    return Source(
        path.name,
        header.names,
        lambda: iter([frame]),
        frame.head(HEAD_ROWS),
        first_row=header.rows_above + 1,
        needs_mark=True,
        notes=(*notes, *header.notes),
        lacks_header=header.is_missing,
    )


def _open_parquet(path: Path) -> Source:
    # Without this, polars panics at a time zone such as +05:30, even in a column that is not used.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    scan = pl.scan_parquet(path.absolute(), glob=False)
    length = scan.select(pl.len()).collect().item()
    names, notes = [], []
    for name, dtype in scan.collect_schema().items():
        if isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > _MOST_DECIMAL_DIGITS:
            message = (
                f"The column “{name}” was left out: its decimals have {dtype.precision} digits, "
                f"and at most {_MOST_DECIMAL_DIGITS} can be read. Save it with fewer, or as text."
            )
            notes.append(Finding("left_out", message))
        else:
            names.append(name)
    if notes:
        scan = scan.select(names)

    def rows(start: int, count: int) -> pl.DataFrame:
        return scan.slice(start, count).collect()

    return replace(_typed_source(path.name, names, length, rows), notes=notes)


def _open_npy(path: Path, stated_names: Sequence[str]) -> Source:
    """Without stated names or named fields, the columns are called 0, 1, 2 and so on."""

    def mapped() -> Any:
        try:
            return np.load(path, mmap_mode="r", allow_pickle=False)
        except (ValueError, OSError) as fault:
            # Windows refuses to map a file that is cut short with an OSError.
            if "object" in str(fault).lower():
                raise InputError(
                    f"{path.name} holds pickled Python objects, which could run code if they were "
                    "read. Save an array of numbers."
                ) from None
            raise InputError(f"{path.name} is damaged or is not a .npy file.") from fault

    def rows(start: int, count: int) -> pl.DataFrame:
        # Mapping the file anew for each piece lets go of the pages that have been read.
        return _array_frame(np.array(mapped()[start : start + count]))

    array = mapped()
    if array.ndim not in (1, 2) or (array.dtype.names and array.ndim > 1) or not array.size:
        raise InputError(
            f"{path.name} holds an array of shape {array.shape}; expected a row for each case "
            "and a column for each class."
        )
    limits.require_at_most(array[:1].size, limits.CASE_COLUMNS, f"columns in {path.name}")
    names = rows(0, 1).columns
    if stated_names and len(stated_names) != len(names):
        raise InputError(
            f"{path.name} has {counted(len(names), 'column')}, but "
            f"{counted(len(stated_names), 'name')} for them."
        )
    return _typed_source(path.name, stated_names or names, len(array), rows)


def from_frame(frame: Any, name: str = "the frame") -> Source:
    """Returns a pandas or polars frame as a source of cases."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return _typed_source(name, frame.columns, len(frame), frame.slice)
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(
            f"The cases are a {type(frame).__name__}; expected a path, or a pandas or polars frame."
        )
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    # Polars' own conversion needs pyarrow, and names that are distinct strings.
    columns = {str(at): _from_pandas(frame.iloc[:, at]) for at in range(frame.shape[1])}
    names = [str(heading) for heading in frame.columns]
    return _typed_source(name, names, len(frame), pl.DataFrame(columns).slice)


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return _from_numpy(column.to_numpy())
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    values: list[Any] = [None if is_missing else value for value, is_missing in pairs]
    filled = [value for value in values if value is not None]
    if filled and all(map(_is_list_of_numbers, filled)):
        lists = [None if value is None else list(map(float, value)) for value in values]
        return pl.Series(lists, dtype=pl.List(pl.Float64))
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _is_list_of_numbers(cell: Any) -> bool:
    if isinstance(cell, np.ndarray):
        return cell.ndim == 1 and cell.dtype.kind == "f"
    return isinstance(cell, list | tuple) and all(isinstance(each, Real) for each in cell)


def _from_numpy(values: Any) -> pl.Series:
    kind = values.dtype.kind
    if kind == "f":
        dtype = np.float32 if values.dtype.itemsize <= 4 else np.float64
        return pl.Series(np.ascontiguousarray(values, dtype), nan_to_null=values.ndim == 1)
    if kind in "biu":
        return pl.Series(np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
    return pl.Series(values.astype(str).tolist())


def _array_frame(array: Any) -> pl.DataFrame:
    if array.dtype.names:
        return pl.DataFrame({name: _from_numpy(array[name]) for name in array.dtype.names})
    columns = array.reshape(len(array), -1).T
    return pl.DataFrame({str(at): _from_numpy(column) for at, column in enumerate(columns)})


def _typed_source(name: str, names: Sequence[str], length: int, rows: _Slicer) -> Source:
    def by_position(frame: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({str(at): column for at, column in enumerate(frame)})

    head = by_position(rows(0, HEAD_ROWS))
    lists = [column for column in head if column.dtype.is_nested()]
    width = len(names) + sum(column_types.list_length(each, limits.CASE_COLUMNS) for each in lists)

    def frames() -> Iterator[pl.DataFrame]:
        step = rows_per_piece(width)
        with explain_read_errors(name):
            for start in range(0, length, step):
                checkpoint(start / length)
                yield by_position(rows(start, step))

    return _with_lists_split(Source(name, names, frames, head), _LONGEST_LIST_OF_LOGITS)


def _with_lists_split(source: Source, longest: int) -> Source:
    """Returns the source with `name[0]`, `name[1]` and so on after each column of lists of scores.

    The lists themselves stay, to be passed on as they are if they turn out not to be the scores.
    """
    lengths = [column_types.list_length(column, longest) for column in source.head]
    if not any(lengths):
        return source
    headings: list[str] = []
    parts = {}
    for heading, length in zip(source.columns, lengths, strict=True):
        if length:
            parts[len(headings)] = range(len(headings) + 1, len(headings) + 1 + length)
        headings += [heading, *(f"{heading}[{at}]" for at in range(length))]

    def widened(frame: pl.DataFrame) -> pl.DataFrame:
        columns = []
        for column, length in zip(frame, lengths, strict=True):
            columns += [column, *(column_types.split_lists(column, length) if length else ())]
        return pl.DataFrame({str(at): column for at, column in enumerate(columns)})

    return replace(
        source,
        columns=headings,
        read=lambda: map(widened, source.read()),
        head=widened(source.head),
        parts=parts,
    )
