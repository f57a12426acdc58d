"""Cases as a stream of frames, and their columns as numbers, truths, groups and sequences."""

import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.core import limits, numbers
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.numbers import shortened
from engine.core.probabilities import RESCALED_GAP, SILENT_GAP
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.files import disk
from engine.files.cells import Rows, text_of
from engine.files.importers.numbers import NumberStyle, rough_value

# Cases as a stream of frames, in memory that does not grow with their number.

HEAD_ROWS = 200
_PIECE_CELLS = 800_000
_STAMPED_BYTES = 1 << 16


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
    # Both are None for a frame in memory.
    path: Path | None = None
    stamp: Stamp | None = None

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
def explained(name: str) -> Iterator[None]:
    """Turns the errors of the libraries that read the file into an InputError."""
    with disk.explained("read", Path(name)):
        try:
            yield
        except (pl.exceptions.PolarsError, EOFError, zlib.error, UnicodeError) as fault:
            reason = str(fault).splitlines()[0]
            if isinstance(fault, UnicodeError) or "utf-8" in reason.lower():
                message = f"{name} has text further on that is not in the encoding of its start."
                raise InputError(error(message, remedy=Remedy("encoding"))) from fault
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


# A frame's columns as numbers and as truths, with a reason for each value that is neither.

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
        column = column.cast(pl.String)
        seen = column.drop_nulls().unique()
        if seen.is_empty():
            return np.full(len(column), _UNKNOWN, dtype=np.int16)
        if self._open is not None:
            self._settle_open_truth(column, self._open)
        codes = pl.Series([self.code(text) for text in seen], dtype=pl.Int16)
        return column.replace_strict(seen, codes, default=_UNKNOWN).to_numpy().astype(np.int16)

    def _settle_open_truth(self, column: pl.Series, truth: int) -> None:
        counts = column.drop_nulls().alias("text").value_counts().sort("count", "text")
        texts = [t for t in counts["text"].reverse() if _truth_key(t) not in _MISSING_VALUES]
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

    def refuse(
        self, is_bad: Flags, reason: Callable[[int], str], remedy: Remedy | None = None
    ) -> None:
        self.faults.append(Fault(is_bad, lambda row: error(reason(row), remedy=remedy)))

    def described(self, at: int, row: int) -> str:
        value = self.frame[row, at]
        found = "is blank" if value is None else f"holds “{numbers.shortened(str(value))}”"
        return f"the column “{self.source.columns[at]}” {found}"

    def numbers(
        self, at: int, low: float, high: float, expected: str, remedy: Remedy | None = None
    ) -> Floats:
        """Returns the column, with NaN for what is no number. `remedy` is for one out of range."""
        values = self._parsed(self.frame.to_series(at))

        def explain(row: int) -> Finding:
            message = f"{self.described(at, row)}; expected {expected}."
            if not np.isnan(values[row]):
                return error(message, remedy=remedy)
            if isinstance(cell := self.frame[row, at], str) and rough_value(cell) is not None:
                message += " Its decimal mark or currency differs from the first rows'."
            return error(message)

        if len(values) and not (values.min() >= low and values.max() <= high):
            self.faults.append(Fault(~((values >= low) & (values <= high)), explain))
        return values

    def _parsed(self, column: pl.Series) -> Floats:
        if column.dtype.is_nested():
            return np.full(len(column), np.nan)
        if column.dtype != pl.String:
            return column.cast(pl.Float64, strict=False).to_numpy()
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
        found = codes.codes(self.frame.to_series(at))

        def explain(row: int) -> Finding:
            expected = listed(codes.spellings, "or", most=12)
            message = f"{self.described(at, row)}; expected the truth: {expected}."
            if (cell := self.frame[row, at]) is None or _truth_key(str(cell)) in _MISSING_VALUES:
                return error(message)
            return error(message, code="truth_unknown", remedy=Remedy("truth_value"))

        if len(found) and found.min() == _UNKNOWN:
            self.faults.append(Fault(found == _UNKNOWN, explain))
        return found


# What the first rows show about a column, where its name alone does not settle what it holds.

_YES_OR_NO_WORDS = {"true", "false", "yes", "no", "y", "n", "t", "f"}


def texts(source: Source, at: int) -> list[str]:
    """Returns the column's first values, without blanks."""
    column = source.head.to_series(at)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
        return []
    cells = column.cast(pl.String, strict=False).drop_nulls()
    return [text for cell in cells if (text := cell.strip())]


def values(source: Source, at: int) -> Floats:
    """Returns the column's first numbers, in either decimal style, with NaN for anything else."""
    column = source.head.to_series(at)
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    if column.dtype != pl.String:
        return np.full(len(column), np.nan)
    text = column.str.strip_chars().str.replace(",", ".", literal=True)
    numbers = text.str.strip_chars_end("% \u00a0\u202f").cast(pl.Float64, strict=False).to_numpy()
    return np.where(text.str.ends_with("%").fill_null(False).to_numpy(), numbers / 100, numbers)


def _mostly(flags: Flags) -> bool:
    """A few bad rows do not change what a column is."""
    return 2 * int(flags.sum()) > len(flags)


def is_numeric(source: Source, at: int) -> bool:
    """Returns whether the column's first rows are mostly numbers."""
    return _mostly(~np.isnan(values(source, at)))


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


def hold_nested_json(source: Source) -> list[str]:
    """Returns the names of the columns that do."""
    columns = enumerate(source.columns)
    return [name for at, name in columns if "".join(texts(source, at)[:1]).startswith(("{", "["))]


def fit(source: Source, positions: Sequence[int], scores: str, must_sum: bool) -> bool:
    """Returns whether the columns could hold this type of scores for some classes, or for all."""
    numbers = np.array([values(source, at) for at in positions])
    with np.errstate(all="ignore"):
        shares = np.exp(numbers) if scores == "log" else numbers
        are_shares = (shares.min(axis=0) >= 0) & (shares.max(axis=0) <= 1 + SILENT_GAP)
        if must_sum:
            are_shares &= np.abs(shares.sum(axis=0) - 1) <= RESCALED_GAP
    if scores == "logit":
        return _mostly(~np.isnan(numbers.max(axis=0))) and not are_shares.all()
    return _mostly(are_shares)


# A column whose values sort the cases into groups.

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
        keys = column.cast(pl.String).str.strip_chars().fill_null("").replace("", _BLANK)
        for key in keys.unique(maintain_order=True).head(limits.GROUPS + 1):
            self._codes.setdefault(key, len(self._codes))
        if len(self._codes) > limits.GROUPS:
            raise InputError(
                f"The column “{self._heading}” has too many different values to be groups; "
                f"the limit is {limits.GROUPS:,}."
            )
        return keys.replace_strict(self._codes, return_dtype=pl.Int32).to_numpy()


# A file with a row per token, where a column says which rows are one sequence.


def keys_in(frame: pl.DataFrame, at: int) -> pl.Series:
    """Returns the column as text without stray spaces, with null for a blank."""
    return frame.to_series(at).cast(pl.String).str.strip_chars().replace("", None)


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
