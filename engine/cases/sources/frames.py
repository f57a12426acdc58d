"""Cases as a stream of frames, and their columns as numbers, truths, groups and sequences."""

import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.cases.sources.column_types import as_text, holds_numbers, holds_text
from engine.core import limits, numbers
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.numbers import shortened
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.files import disk
from engine.files.cells import Rows, text_of
from engine.files.importers.numbers import NumberStyle, rough_value

HEAD_ROWS = 200
_PIECE_CELLS = 800_000
_STAMPED_BYTES = 1 << 16
POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


class Stamp(NamedTuple):
    """What tells one version of a file from the next, even within a tick of the clock."""

    modified: int
    size: int
    start_checksum: int


def stamp_of(path: Path) -> Stamp:
    with path.open("rb") as file:
        status = path.stat()
        return Stamp(status.st_mtime_ns, status.st_size, zlib.crc32(file.read(_STAMPED_BYTES)))


@dataclass(frozen=True, eq=False)
class Source:
    """A frame's columns are named by position, since a file's own names may repeat or be blank."""

    name: str
    columns: Sequence[str]
    read: Callable[[], Iterator[pl.DataFrame]]
    head: pl.DataFrame
    # The row in the file of the first case.
    first_row: int = 1
    separator: str = ","
    # Whether a CSV copy needs the byte-order mark to open in Excel.
    needs_mark: bool = False
    notes: Sequence[Finding] = ()
    # The names in `columns` look like the values of a case.
    lacks_header: bool = False
    # A column that holds the probability of a class which the file never names.
    unnamed_class: int | None = None
    # A column of lists of scores, and the columns after it that hold one place of them each.
    parts: Mapping[int, range] = field(default_factory=dict)
    # Both are None for a frame in memory.
    path: Path | None = None
    stamp: Stamp | None = None

    @cached_property
    def first_numbers(self) -> Callable[[int], Floats]:
        """Finding the columns asks for each one's first numbers many times, so they are kept."""
        return cache(partial(_first_numbers, self))

    @property
    def has_changed(self) -> bool:
        """Whether the file has been changed, or has gone, since it was opened."""
        try:
            return self.path is not None and stamp_of(self.path) != self.stamp
        except FileNotFoundError:
            return True
        except OSError:
            return False

    def require_unchanged(self) -> None:
        if self.has_changed:
            message = f"{self.name} has changed on disk since it was read."
            raise InputError(error(message, code="file_changed", remedy=Remedy("reload")))

    def frames(self) -> Iterator[pl.DataFrame]:
        """Yields every case, or raises InputError if `columns` may no longer describe the file."""
        self.require_unchanged()
        yield from self.read()
        self.require_unchanged()


@contextmanager
def explain_read_errors(name: str) -> Iterator[None]:
    """Turns the errors of the libraries that read the file into an InputError."""
    with disk.explain_system_errors("read", Path(name)):
        try:
            yield
        except UnicodeError as fault:
            message = f"{name} has text further on that is not in the encoding of its start."
            raise InputError(error(message, remedy=Remedy("encoding"))) from fault
        except (*POLARS_ERRORS, EOFError, zlib.error) as fault:
            reason = str(fault).splitlines()[0]
            raise InputError(f"{name} is damaged or cannot be read: {reason}.") from fault


def text_frame(rows: Rows, width: int) -> pl.DataFrame:
    """Returns the rows as columns of text, with null for a blank."""
    cells = {
        str(at): [(text_of(row[at]) or None) if at < len(row) else None for row in rows]
        for at in range(width)
    }
    return pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))


def rows_per_piece(width: int) -> int:
    return max(100, _PIECE_CELLS // max(1, width))


_YES_OR_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_MISSING_VALUES = ("", "na", "n/a", "#n/a", "nan", "null", "?")
_UNKNOWN = -1


@dataclass(frozen=True)
class Fault:
    is_bad: Flags
    # Takes the position of a bad row in its frame.
    explain: Callable[[int], Finding]


def _truth_key(text: str) -> str:
    """TRUE, yes, 1, 1.0 and 1e+00 all name the same truth."""
    text = unicodedata.normalize("NFC", text).strip().casefold()
    text = _YES_OR_NO.get(text, text)
    with_point = text.replace(",", ".")
    is_whole = numbers.is_number(with_point) and numbers.parse(with_point).is_integer()
    is_plain = text[-1:].isdecimal() and "/" not in text
    return numbers.to_text(numbers.parse(with_point)) if is_whole and is_plain else text


def is_filled(text: str) -> bool:
    """Returns False for NA and the other ways to write that a value is missing."""
    return text.strip().casefold() not in _MISSING_VALUES


class TruthCodes:
    """From the ways in which a file writes the truths to their positions in the problem."""

    def __init__(self, names: Sequence[str], link: CasesLink) -> None:
        self.names = names
        stated = dict(link.truth_values)
        if unknown := stated.keys() - set(names):
            expected = listed(names, "or", most=12)
            raise InputError(f"A value is given for “{min(unknown)}”; expected {expected}.")
        if len(set(stated.values())) < len(stated):
            raise InputError("The same value is given for two truths.")
        self._exact = {stated[name]: at for at, name in enumerate(names) if name in stated}
        stated_keys = {_truth_key(value) for value in stated.values()}
        # A former name goes before another truth's present one, so that swapping names is safe.
        for _, at, text in sorted(
            (rank, at, text)
            for at, name in enumerate(names)
            for rank, text in enumerate(link.names_of(name))
            if name not in stated
        ):
            if _truth_key(text) not in stated_keys:
                self._exact.setdefault(text, at)
        self.spellings = [stated.get(name, name) for name in names]
        pairs = {(_truth_key(text), at) for text, at in self._exact.items()}
        uses = Counter(key for key, _ in pairs)
        self._loose = {key: at for key, at in pairs if uses[key] == 1}
        # Of two truths, the one whose value was not given is whatever else the file holds.
        unstated = [at for at, name in enumerate(names) if name not in stated]
        self._open = unstated[0] if len(names) == 2 and len(unstated) == 1 else None

    def code(self, text: str) -> int:
        return self._exact.get(text.strip(), self._loose.get(_truth_key(text), _UNKNOWN))

    def codes(self, column: pl.Series) -> Integers:
        """Returns each row's truth, or -1."""
        column = as_text(column)
        seen = column.drop_nulls().unique()
        if seen.is_empty():
            return np.full(len(column), _UNKNOWN, dtype=np.int16)
        if self._open is not None:
            self._settle_open_truth(column, self._open)
        codes = np.array([*map(self.code, seen), _UNKNOWN], dtype=np.int16)
        places = column.cast(pl.Enum(seen)).to_physical().fill_null(len(seen))
        return codes.take(places.to_numpy())

    def _settle_open_truth(self, column: pl.Series, truth: int) -> None:
        counts = column.drop_nulls().alias("text").value_counts().sort("count", "text")
        texts = [*filter(is_filled, counts["text"].reverse())]
        by_name = [text for text in texts if self.code(text) == truth]
        unknown = [text for text in texts if self.code(text) == _UNKNOWN]
        if candidates := by_name or unknown:
            self._loose[_truth_key(candidates[0])] = truth
            self.spellings[truth] = candidates[0].strip()
            self._open = None


@dataclass
class ColumnValues:
    """Reads one frame's columns, and gathers what is wrong with its rows."""

    source: Source
    style: NumberStyle
    frame: pl.DataFrame
    faults: list[Fault] = field(default_factory=list)

    def refuse(self, is_bad: Flags, reason: Callable[[int], str]) -> None:
        self.faults.append(Fault(is_bad, lambda row: error(reason(row))))

    def advise(self, first: int, remedy: Remedy | None, rows: Flags) -> None:
        """Gives a remedy to the faults from the `first` on, as far as they are in these rows."""

        def advised(fault: Fault) -> Fault:
            def explain(row: int) -> Finding:
                return replace(fault.explain(row), remedy=remedy if rows[row] else None)

            return Fault(fault.is_bad, explain)

        self.faults[first:] = map(advised, self.faults[first:])

    def text(self, at: int, row: int) -> str | None:
        text: str | None = as_text(self.frame.to_series(at).slice(row, 1)).item()
        return text

    def described(self, at: int, row: int) -> str:
        """Returns what a cell holds, as the start of a message. A list is shown whole."""
        text, heading = self.text(at, row), self.source.columns[at]
        for whole, places in self.source.parts.items():
            if text is None and at in places and (lists := self.text(whole, row)):
                found = f"holds “{shortened(lists)}”, not a plain list of {len(places)} numbers"
                return f"the column “{self.source.columns[whole]}” {found}"
        found = "is blank" if text is None else f"holds “{shortened(text)}”"
        return f"the column “{heading}” {found}"

    def require_within(
        self, at: int, values: Floats, low: float, high: float, expected: str
    ) -> Floats:
        """Returns a column's `values`, having marked as bad those out of range or missing."""

        def reason(row: int) -> str:
            message = f"{self.described(at, row)}; expected {expected}."
            if np.isnan(values[row]) and rough_value(self.text(at, row) or "") is not None:
                message += " Its decimal mark or currency differs from the first rows'."
            return message

        if len(values) and not (values.min() >= low and values.max() <= high):
            self.refuse(~((values >= low) & (values <= high)), reason)
        return values

    def numbers(self, at: int, in_percent: bool = False) -> Floats:
        """Returns the column, with NaN for what is no number. Under `in_percent`, 70% is 70."""
        column = self.frame.to_series(at)
        if holds_numbers(column):
            return column.cast(pl.Float64, strict=False).to_numpy()
        column = as_text(column)
        if in_percent:
            column = column.str.replace(r"\s*%\s*$", "")
        plain = column
        if self.style.decimal == ",":
            # A point is spoilt, so that 1.200 goes to the careful reader below.
            plain = column.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        values = plain.cast(pl.Float64, strict=False)
        if values.null_count() > column.null_count():
            dressed = column.filter(values.is_null()).drop_nulls().unique()
            read = pl.Series([self.style.value(text) for text in dressed], dtype=pl.Float64)
            careful = column.replace_strict(dressed, read, default=None)
            values = values.zip_with(values.is_not_null(), careful)
        return values.to_numpy()

    def truths(self, at: int, codes: TruthCodes) -> Integers:
        """Returns each row's truth, having marked as bad those that name none."""
        found = codes.codes(self.frame.to_series(at))

        def explain(row: int) -> Finding:
            expected = listed(codes.spellings, "or", most=12)
            message = f"{self.described(at, row)}; expected the truth: {expected}."
            if not is_filled(self.text(at, row) or ""):
                return error(message)
            # Where every truth occurs under its own name, this is not another way to write one.
            remedy = None if has_every_truth() else Remedy("truth_value")
            return error(message, code="truth_unknown", remedy=remedy)

        @cache
        def has_every_truth() -> bool:
            return len(np.unique(found[found != _UNKNOWN])) == len(codes.names)

        if len(found) and found.min() == _UNKNOWN:
            self.faults.append(Fault(found == _UNKNOWN, explain))
        return found


_YES_OR_NO_WORDS = {"true", "false", "yes", "no", "y", "n", "t", "f"}


def texts(source: Source, at: int) -> list[str]:
    """Returns the column's first values, without blanks."""
    cells = as_text(source.head.to_series(at)).drop_nulls()
    return [text for cell in cells if (text := cell.strip())]


def values(source: Source, at: int) -> Floats:
    """Returns the column's first numbers, in either decimal style, with NaN for anything else."""
    return source.first_numbers(at)


def _first_numbers(source: Source, at: int) -> Floats:
    column = source.head.to_series(at)
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    if not holds_text(column):
        return np.full(len(column), np.nan)
    with_point, with_comma = (
        ColumnValues(source, NumberStyle(mark), source.head) for mark in (".", ",")
    )
    plain = with_point.numbers(at)
    if not as_text(column).str.contains(",", literal=True).any():
        return plain
    # Among scores, 1,000 is 1.
    found = with_comma.numbers(at)
    return np.where(np.isnan(found), plain, found)


def mostly(flags: Flags) -> bool:
    """A few bad rows do not change what a column is."""
    return 2 * int(flags.sum()) > len(flags)


def is_numeric(source: Source, at: int) -> bool:
    """Returns whether the column's first rows are mostly numbers."""
    return mostly(~np.isnan(values(source, at)))


def is_yes_or_no(source: Source, at: int) -> bool:
    """Returns whether the column holds only 0 and 1, or words for them, as an outcome does."""
    numbers = values(source, at)
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers):
        return bool(np.isin(numbers, (0, 1)).all())
    words = {text.lower() for text in texts(source, at)}
    return bool(words) and words <= _YES_OR_NO_WORDS


def holds_shares(source: Source, at: int) -> bool:
    """Returns whether the column's numbers lie from 0 to 1, with some in between."""
    numbers = values(source, at)
    numbers = numbers[~np.isnan(numbers)]
    return bool(((numbers >= 0) & (numbers <= 1)).all() and (numbers % 1).any())


_BLANK = "(blank)"


class Grouper:
    """Numbers the groups in the order in which they first occur, over any number of pieces."""

    def __init__(self, heading: str) -> None:
        self._heading = heading
        self._codes: dict[str, int] = {}

    @property
    def names(self) -> list[str]:
        return list(self._codes)

    def codes(self, column: pl.Series) -> Integers:
        """Returns each row's position in `names`."""
        if column.is_empty():
            return np.empty(0, dtype=np.int32)
        keys = as_text(column).str.strip_chars().fill_null("").replace("", _BLANK)
        for key in keys.unique(maintain_order=True).head(limits.GROUPS + 1):
            self._codes.setdefault(key, len(self._codes))
        if len(self._codes) > limits.GROUPS:
            raise InputError(
                f"The column “{self._heading}” has too many different values to be groups; "
                f"the limit is {limits.GROUPS:,}."
            )
        return keys.replace_strict(self._codes, return_dtype=pl.Int32).to_numpy()


def keys_in(frame: pl.DataFrame, at: int) -> pl.Series:
    """Returns the column as text without stray spaces, with null for a blank."""
    return as_text(frame.to_series(at)).str.strip_chars().replace("", None)


def starts_of(keys: pl.Series) -> Flags:
    """Returns which rows start a sequence. A row without a key goes with the one before."""
    filled = keys.forward_fill()
    starts = filled.ne_missing(filled.shift()).to_numpy(writable=True)
    starts[:1] = True
    return starts


def whole_sequences(source: Source, at: int) -> Iterator[pl.DataFrame]:
    """Yields the source's rows, cut only between sequences. Refuses one that is scattered."""
    # A hash of each key so far, in order, which takes far less memory than the keys.
    seen = np.empty(0, dtype=np.uint64)
    unfinished: pl.DataFrame | None = None
    first_row = source.first_row
    for frame in source.frames():
        is_continued = unfinished is not None and not unfinished.is_empty()
        frame = frame if unfinished is None else pl.concat([unfinished, frame])
        if frame.is_empty():
            continue
        keys = keys_in(frame, at)
        starts = np.flatnonzero(starts_of(keys))
        new = starts[1:] if is_continued else starts
        hashes = keys.gather(new).hash()
        is_repeat = ~hashes.is_first_distinct().to_numpy() | _are_among(hashes.to_numpy(), seen)
        if is_repeat.any():
            row = int(new[is_repeat.argmax()])
            raise InputError(
                f"{source.name}, row {first_row + row:,}: the sequence “{shortened(keys[row])}” "
                f"goes on here, after others. Its rows are scattered; sort the file by "
                f"“{source.columns[at]}”, or give each sequence its own value."
            )
        seen = np.sort(np.concatenate([seen, hashes.to_numpy()]), kind="stable")
        longest = int(np.diff(starts, append=len(frame)).max())
        limits.require_at_most(longest, limits.POSITIONS, f"rows in a sequence of {source.name}")
        cut = int(starts[-1])
        unfinished = frame.slice(cut)
        first_row += cut
        if cut:
            yield frame.head(cut)
    if unfinished is not None:
        yield unfinished


def _are_among(values: Integers, ordered: Integers) -> Flags:
    return np.searchsorted(ordered, values, "right") > np.searchsorted(ordered, values, "left")
