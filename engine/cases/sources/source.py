"""Opens a file or a frame of cases with the reader that its contents call for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from engine.cases.sources import text_formats
from engine.cases.sources.frames import (
    HEAD_ROWS,
    Source,
    explained,
    rows_per_piece,
    stamp_of,
    text_frame,
)
from engine.cases.sources.text_formats import header_in
from engine.core import limits
from engine.core.findings import Finding, InputError
from engine.core.progress import checkpoint
from engine.core.wording import counted
from engine.document.cases_link import CasesLink
from engine.files import disk
from engine.files.importers import grids
from engine.files.importers.numbers import looks_numeric

# Cases whose columns have types of their own: Parquet, numpy's .npy, and frames in memory.

# A longer list is spread over columns only if it sums to 1. Otherwise it is likely an embedding.
_LONGEST_LIST_OF_LOGITS = 100
# Takes the first row and the number of rows.
_Slicer = Callable[[int, int], pl.DataFrame]


def parquet(path: Path) -> Source:
    scan = pl.scan_parquet(path.absolute(), glob=False)
    length = scan.select(pl.len()).collect().item()
    names = scan.collect_schema().names()
    return _source(
        path.name, names, length, lambda start, count: scan.slice(start, count).collect()
    )


def npy(path: Path, stated_names: Sequence[str]) -> Source:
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
    return _source(path.name, stated_names or names, len(array), rows)


def in_memory(frame: Any, name: str) -> Source:
    """`frame` is of pandas or polars."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return _source(name, frame.columns, len(frame), frame.slice)
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(
            f"The cases are a {type(frame).__name__}; expected a path, or a pandas or polars frame."
        )
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    # Polars' own conversion needs pyarrow, and names that are distinct strings.
    columns = {str(at): _from_pandas(frame.iloc[:, at]) for at in range(frame.shape[1])}
    names = [str(heading) for heading in frame.columns]
    return _source(name, names, len(frame), pl.DataFrame(columns).slice)


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return _from_numpy(column.to_numpy())
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    values: list[Any] = [None if is_missing else value for value, is_missing in pairs]
    if values and all(np.asarray(v).dtype.kind == "f" and np.ndim(v) == 1 for v in values):
        return pl.Series([list(map(float, value)) for value in values])
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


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


def _scores_in(column: pl.Series) -> pl.Series | None:
    """Returns a column's lists of fractions, if it has them. Spark keeps its own in a struct."""
    if isinstance(column.dtype, pl.Struct) and {"indices", "values"} <= set(column.struct.fields):
        is_dense = column.struct.field("indices").is_null()
        return pl.select(pl.when(is_dense).then(column.struct.field("values"))).to_series()
    if isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_float():
        return column.cast(pl.List(column.dtype.inner))
    return None


def _list_length(column: pl.Series) -> int:
    """Returns how many scores each of a column's cells holds, or 0 if it does not hold scores."""
    lists = _scores_in(column)
    if lists is None or (lists := lists.drop_nulls()).is_empty():
        return 0
    lengths = lists.list.len().unique()
    sums_to_one = ((lists.list.sum() - 1).abs() < 0.02).all()
    if len(lengths) > 1 or (lengths[0] > _LONGEST_LIST_OF_LOGITS and not sums_to_one):
        return 0
    return int(lengths[0])


def _source(name: str, names: Sequence[str], length: int, rows: _Slicer) -> Source:
    """A column of lists of scores becomes a column for each place in the list."""
    first_rows = rows(0, HEAD_ROWS)
    list_lengths = [_list_length(column) for column in first_rows]
    columns = []
    for heading, count in zip(names, list_lengths, strict=True):
        columns += [f"{heading}[{at}]" for at in range(count)] or [heading]

    def flattened(frame: pl.DataFrame) -> pl.DataFrame:
        flat = []
        for column, heading, count in zip(frame, names, list_lengths, strict=True):
            lists = _scores_in(column) if count else None
            if lists is None:
                flat.append(column)
            elif (lists.list.len() > count).any():
                raise InputError(f"The lists in the column “{heading}” of {name} differ in length.")
            else:
                flat += [lists.list.get(at, null_on_oob=True) for at in range(count)]
        return pl.DataFrame({str(at): column for at, column in enumerate(flat)})

    def frames() -> Iterator[pl.DataFrame]:
        step = rows_per_piece(len(columns))
        with explained(name):
            for start in range(0, length, step):
                checkpoint(start / length)
                yield flattened(rows(start, step))

    return Source(name, columns, frames, flattened(first_rows))


# Opens a file of cases with the reader that its contents call for.

__all__ = ["Source", "from_frame", "open_source"]

_PARQUET_START, _NPY_START = b"PAR1", b"\x93NUMPY"
_UNREAD_FORMATS = {
    ".npz": "an archive of several arrays; save the one with numpy.save",
    ".pkl": "a pickle, which could run code if it were read; save the cases as CSV or Parquet",
    ".zip": "a zip archive; unpack it first",
}


def open_source(link: CasesLink) -> Source:
    """Returns the linked file as a source, having read only its start."""
    path = Path(link.path)
    with disk.explained("read", path):
        stamp = stamp_of(path)
        with path.open("rb") as file:
            start = file.read(8)
    with explained(path.name):
        source = _read(path, start, link)
    limits.require_at_most(len(source.columns), limits.CASE_COLUMNS, f"columns in {path.name}")
    return replace(source, path=path, stamp=stamp)


def from_frame(frame: Any, name: str = "the frame") -> Source:
    """Returns a pandas or polars frame as a source of cases."""
    return in_memory(frame, name)


def _read(path: Path, start: bytes, link: CasesLink) -> Source:
    suffix = path.suffix.lower()
    if suffix in _UNREAD_FORMATS:
        raise InputError(f"{path.name} is {_UNREAD_FORMATS[suffix]}.")
    if grids.is_workbook(path, start):
        return _workbook(path, link)
    if suffix in grids.PARQUET or (not suffix and start.startswith(_PARQUET_START)):
        return parquet(path)
    if start.startswith(_NPY_START):
        return npy(path, link.header)
    file = text_formats.open_text_file(path, link.encoding)
    if text_formats.is_json(file):
        return text_formats.open_json(file)
    return text_formats.open_weka(file) or text_formats.open_delimited(file, link.header)


def _workbook(path: Path, link: CasesLink) -> Source:
    data = disk.read_bytes(path)
    sheets = grids.sheets_in(data, path.name, link.sheet, limits.CASE_SHEET_CELLS)
    likely = [s for s in sheets if any(map(looks_numeric, chain(*s.rows[:HEAD_ROWS])))] or sheets
    if len(likely) > 1:
        raise grids.several_sheets(path.name, [sheet.name for sheet in likely], "cases_sheet")
    rows, notes = likely[0].rows, []
    if len(sheets) > 1:
        message = f"The sheet “{likely[0].name}” was read: no other has numbers."
        notes.append(Finding("sheet_assumed", message))
    header = header_in(rows[: 2 * HEAD_ROWS], link.header, path.name)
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
