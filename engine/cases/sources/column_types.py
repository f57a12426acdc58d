"""Columns of any type, as Parquet and frames hold them: as text, and as lists of scores."""

import json
import uuid
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from engine.core.probabilities import RESCALED_GAP

# From pandas' units of a period to numpy's, which also count from 1970.
_PERIOD_UNITS = {"Y-DEC": "Y", "M": "M", "D": "D", "h": "h", "min": "m", "s": "s"}
_LIST_OF_NUMBERS = r"^\[[-\d.eE+, ]+\]$"


def holds_text(column: pl.Series) -> bool:
    """Returns whether the cells are text, which a column may also store as categories."""
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def holds_numbers(column: pl.Series) -> bool:
    """Returns False for dates and durations too: what they store is in a unit of their own."""
    return column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)


def fits_csv(column: pl.Series) -> bool:
    """Returns whether polars can write the column to CSV as it is."""
    is_time = column.dtype in (pl.Date, pl.Time, pl.Datetime) and not _has_fixed_offset(column)
    return is_time or holds_text(column) or holds_numbers(column)


def _has_fixed_offset(column: pl.Series) -> bool:
    zone = column.dtype.time_zone if isinstance(column.dtype, pl.Datetime) else None
    return bool(zone and zone.startswith(("+", "-")))


def as_text(column: pl.Series) -> pl.Series:
    """Returns any column as text: times in ISO 8601, and whatever is nested as JSON."""
    dtype = column.dtype
    if fits_csv(column):
        return column.cast(pl.String)
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    if _has_fixed_offset(column):
        # Polars formats such a time only on its way to JSON.
        return _as_json(column).str.strip_chars('"')
    if hasattr(dtype, "ext_name"):
        stored = column.ext.storage()
        if dtype.ext_name() != "pandas.period":
            return as_text(stored)
        unit = json.loads(dtype.ext_metadata())["freq"]  # type: ignore[attr-defined]
        texts = [None if count is None else _period_text(count, unit) for count in stored]
    elif dtype == pl.Object or "Binary" in repr(dtype):
        texts = [None if cell is None else _cell_text(cell) for cell in column.to_list()]
    else:
        return _as_json(column)
    return pl.Series(column.name, texts, dtype=pl.String)


def _as_json(column: pl.Series) -> pl.Series:
    """Polars writes JSON only for a record, hence the wrapping."""
    wrapped = column.alias("x").to_frame().to_struct(column.name).struct.json_encode()
    return wrapped.str.strip_prefix('{"x":').str.strip_suffix("}").replace("null", None)


def _period_text(count: int, unit: str) -> str:
    """Returns the period that is `count` units from 1970, or a week's first day."""
    if unit in _PERIOD_UNITS:
        return str(np.int64(count).astype(f"datetime64[{_PERIOD_UNITS[unit]}]"))
    if unit.startswith("Q"):
        return f"{1970 + count // 4}Q{count % 4 + 1}"
    if unit == "W-SUN":
        return str(np.datetime64("1969-12-22") + np.timedelta64(count, "W"))
    return f"period {count} of {unit}"


def _cell_text(cell: Any) -> str:
    """Bytes are text if they read as such, a UUID if there are 16, and otherwise hexadecimal."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=_cell_text, ensure_ascii=False, skipkeys=True)
    if not isinstance(cell, bytes):
        return str(cell)
    with suppress(UnicodeError):
        if (text := cell.decode()).isprintable():
            return text
    return str(uuid.UUID(bytes=cell)) if len(cell) == 16 else f"0x{cell.hex()}"


def score_lists(column: pl.Series) -> pl.Series | None:
    """Returns a column's lists of fractions, if it has any, with null for any other cell.

    Spark keeps its vectors in a struct, and a file of JSON has its lists as text.
    """
    dtype = column.dtype
    if isinstance(dtype, pl.Struct) and {"indices", "values"} <= set(column.struct.fields):
        is_dense = column.struct.field("indices").is_null()
        dense = pl.select(pl.when(is_dense).then(column.struct.field("values"))).to_series()
        return score_lists(dense)
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_float():
        return column.cast(pl.List(dtype.inner))
    if dtype == pl.String:
        inner = column.str.strip_chars("[]").str.split(", ")
        return pl.select(pl.when(column.str.contains(_LIST_OF_NUMBERS)).then(inner)).to_series()
    return None


def list_length(column: pl.Series, longest: int) -> int:
    """Returns how many scores most of a column's cells hold, or 0 if it does not hold scores.

    Lists of more than `longest` count only if they sum to 1. Otherwise they are embeddings.
    """
    lists = score_lists(column)
    if lists is None or (lists := lists.drop_nulls()).is_empty():
        return 0
    if column.dtype == pl.String and not column.str.contains("[.eE]").any():
        return 0
    lengths = lists.list.len()
    length = int(lengths.mode().sort()[0])
    sums = lists.cast(pl.List(pl.Float64), strict=False).list.sum()
    is_short_enough = length <= longest or ((sums - 1).abs() <= RESCALED_GAP).all()
    return length if is_short_enough and 2 * (lengths == length).sum() >= len(lengths) else 0


def split_lists(column: pl.Series, length: int) -> list[pl.Series]:
    """Returns a column for each place in the lists, with null where a list has another length."""
    lists = score_lists(column)
    assert lists is not None
    whole = pl.select(pl.when(lists.list.len() == length).then(lists)).to_series()
    return [whole.list.get(at, null_on_oob=True) for at in range(length)]
