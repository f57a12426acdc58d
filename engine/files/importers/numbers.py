"""Numbers as spreadsheets show them, with one decimal mark and one unit for a table."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import chain, filterfalse, islice
from typing import NamedTuple

from engine.core import numbers
from engine.core.findings import Finding, InputError, Remedy, error
from engine.files.cells import Labelled, Raw, text_of

CURRENCY = re.compile(
    r"(?:[A-Z]{1,2})?\$|[€£¥₹₩₽₺]"
    r"|(?<![A-Za-z])(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|kr\.?|zł|Kč)(?![A-Za-z])"
)
# These two spare the commonest cells the careful reading.
_WHOLE = re.compile(r"-?\d+(?:[eE][-+]?\d+)?")
# A point that cannot be grouping.
_POINT = re.compile(r"-?(?:0\.\d+|\d+\.(?:\d{1,2}|\d{4,}))(?:[eE][-+]?\d+)?")
_PLAIN = re.compile(f"{_POINT.pattern}|{_WHOLE.pattern}")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，％－￥", "0123456789.,%-¥")
_MARK_NAMES = {".": "point", ",": "comma"}
_POWERS_OF_TEN = {"k": 3, "K": 3, "thousand": 3, "M": 6, "mn": 6, "million": 6, "Mio": 6}
_POWERS_OF_TEN |= {"bn": 9, "billion": 9}
# Without a currency, these could as well be metres or bytes.
_POWERS_OF_TEN_IN_MONEY = _POWERS_OF_TEN | {"m": 6, "MM": 6, "B": 9, "b": 9}
_SUFFIXED = re.compile(r"([^A-Za-z%/]*\d)\s?([A-Za-z]+)\.?")
# As in "80 to 140" and "12 of 80".
_ESTIMATE_WORD = re.compile(r"\s+(to|of)\s+", re.IGNORECASE)


class _Written(NamedTuple):
    """A number apart from its dress: `$ (1,2k)` is `-1,2`, `$` and 3."""

    digits: str
    currency: str
    power_of_ten: int

    def plain(self, decimal: str) -> str | None:
        """Returns it with a decimal point and nothing else, or None if it is no such number."""
        text = numbers.ungrouped(self.digits, decimal)
        if text is None or not self.power_of_ten:
            return text
        return f"{Decimal(text).scaleb(self.power_of_ten):f}"


@lru_cache(maxsize=4096)
def _written(text: str) -> _Written:
    text = text.translate(_FULL_WIDTH)
    found = CURRENCY.search(text)
    currency = found[0] if found else ""
    text = CURRENCY.sub("", text, count=1).translate(numbers.MINUS_SIGNS).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text in ("-", "—") and currency:
        text = "0"
    elif text.endswith("-") and len(text) > 1:
        text = "-" + text[:-1]
    powers = _POWERS_OF_TEN_IN_MONEY if currency else _POWERS_OF_TEN
    suffixed = _SUFFIXED.fullmatch(text)
    if suffixed and suffixed[2] in powers:
        return _Written(suffixed[1], currency, powers[suffixed[2]])
    return _Written(text, currency, 0)


def _is_one_number(text: str) -> bool:
    return any(_written(text).plain(mark) for mark in ".,")


def _estimate_parts(text: str) -> list[str] | None:
    """Returns the first number, the word and the second number of an estimate."""
    parts = _ESTIMATE_WORD.split(text)
    if len(parts) == 3 and _is_one_number(parts[0]) and _is_one_number(parts[2]):
        return parts
    return None


def looks_numeric(cell: Raw) -> bool:
    """Returns whether a cell is meant as a number, as an estimate, a formula or #N/A is too."""
    if not isinstance(cell, str) or _PLAIN.fullmatch(cell):
        return True
    if cell.startswith("=") or cell == numbers.REMAINDER:
        return True
    if numbers.SPREADSHEET_ERROR.fullmatch(cell):
        return True
    return _is_one_number(cell) or _estimate_parts(cell) is not None


def rough_value(cell: Raw) -> float | None:
    """Returns a cell's number before the table's style is known. A point is tried first."""
    if not isinstance(cell, str):
        return cell
    written = _written(cell)
    text = written.plain(".") or written.plain(",")
    return numbers.parse(text) if text and numbers.is_number(text) else None


def currency_in(cell: str) -> str:
    """Returns the currency of a number such as "$1,200", or nothing."""
    return _written(cell).currency if _is_one_number(cell) else ""


@dataclass(frozen=True)
class NumberStyle:
    decimal: str
    currency: str = ""
    notes: tuple[Finding, ...] = ()

    def text(self, cell: Raw) -> str:
        """Returns what a document stores. Text that is no number is kept, to be marked."""
        if not isinstance(cell, str):
            return numbers.to_text(cell)
        if (_PLAIN if self.decimal == "." else _WHOLE).fullmatch(cell):
            return cell
        if cell.startswith("="):
            return numbers.from_locale(cell, self.decimal)
        if parts := _estimate_parts(cell):
            first, word, second = parts
            return f"{self.text(first)} {word.lower()} {self.text(second)}"
        return _written(cell).plain(self.decimal) or cell

    def value(self, cell: str) -> float | None:
        """Returns the number in any cell, or None if it has none or goes against the style."""
        written = _written(cell.strip())
        if written.currency not in ("", self.currency):
            return None
        text = written.plain(self.decimal)
        return numbers.parse(text) if text and numbers.is_number(text) else None


def _telling_texts(cells: Iterable[Raw]) -> Iterator[str]:
    """Yields each distinct text that could show a style, taking estimates apart."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    yield from islice(filter(_POINT.fullmatch, texts), 1)
    for cell in dict.fromkeys(filterfalse(_PLAIN.fullmatch, texts)):
        parts = _estimate_parts(cell) if " " in cell else None
        yield from (parts[0], parts[2]) if parts else (cell,)


def settle_style(cells: Iterable[Raw], likely: str = ".", stated: str = "") -> NumberStyle:
    """Returns the style that the cells show. Where they do not, it is `likely`, with a note."""
    proof: dict[str, str] = {}
    ambiguous = ""
    currencies = set()
    for cell in _telling_texts(cells):
        if _POINT.fullmatch(cell):
            proof.setdefault(".", cell)
            continue
        written = _written(cell)
        with_point, with_comma = written.plain("."), written.plain(",")
        if written.currency and (with_point or with_comma):
            currencies.add(written.currency)
        if with_point and with_comma:
            if with_point != with_comma and not ambiguous:
                ambiguous = cell
        elif with_point or with_comma:
            proof.setdefault("." if with_point else ",", cell)
    if len(currencies) > 1:
        raise InputError(f"The table mixes currencies ({', '.join(sorted(currencies))}); use one.")
    if len(proof) > 1 and not stated:
        message = (
            f"The table mixes decimal marks: “{proof['.']}” has a point and “{proof[',']}” a "
            "comma. Use one throughout."
        )
        raise InputError(error(message, code="decimal_marks_mixed"))
    # Whatever the separator suggests, $1,200 and £1,200 are written with decimal points.
    if ambiguous.lstrip("(-−").startswith(("$", "£")):
        likely = "."
    style = NumberStyle(stated or next(iter(proof), likely), "".join(currencies))
    if not ambiguous or proof or stated:
        return style
    message = (
        f"“{ambiguous}” could be read two ways. It was read as {style.text(ambiguous)}, with a "
        f"{_MARK_NAMES[style.decimal]} as the decimal mark."
    )
    note = Finding("number_style_assumed", message, remedy=Remedy("decimal", ambiguous))
    return replace(style, notes=(note,))


# As in `40 days`.
_WITH_UNIT = re.compile(
    r"(?P<number>.{0,30}\d(?:[kKM](?= |/))?\)?)\s*(?P<unit>(?:[^\W\d_]|[°/])[^\d=()]{0,24})"
)
_ROUGH_AMOUNT = re.compile(
    r"(?:about|approx\.?|around|ca?\.|up to|over|under)?[\W_]{0,4}(?:[A-Z]{3} ?)?\d\S*(?: \S+){0,3}"
)
_DATE_OR_TIME = re.compile(r"\d+([-/.])\w+\1\d+.*|\d+:\d\d.*|\d+ \w+ \d{4}")
_THOUSANDS = re.compile(r".*\d ?[kK]\)?")


def _split(cell: Raw) -> tuple[str, str] | None:
    """Returns the number and the unit of a cell that has both."""
    if not isinstance(cell, str) or not cell or cell[-1].isdecimal() or looks_numeric(cell):
        return None
    found = _WITH_UNIT.fullmatch(cell)
    if found and rough_value(found["number"]) is not None:
        return found["number"], found["unit"].strip()
    return None


def looks_like_amount(cell: Raw) -> bool:
    """Returns whether a cell states a quantity, even one that cannot be read, such as `~500`."""
    if looks_numeric(cell) or _split(cell):
        return True
    text = text_of(cell)
    return bool(_ROUGH_AMOUNT.fullmatch(text)) and not _DATE_OR_TIME.fullmatch(text)


def number_in(cell: Raw) -> Raw:
    """Returns the cell without its unit, if it has one."""
    parts = _split(cell)
    return parts[0] if parts else cell


def with_millions_spelt_out(cells: list[Raw]) -> list[Raw]:
    """Beside `500k`, the m of `1.2m` can only be millions."""
    texts = [cell for cell in cells if isinstance(cell, str) and cell[-1:].isalpha()]
    if not any(_THOUSANDS.fullmatch(text) for text in texts):
        return cells
    spelt = {text: f"{parts[0]}M" for text in texts if (parts := _split(text)) and parts[1] == "m"}
    return [spelt.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]


def shared_unit(table: Labelled) -> str:
    """Returns the unit of every cost, or "". Raises InputError if only some costs have it."""
    spellings = {parts[1] for cell in set(chain(*table.body)) if (parts := _split(cell))}
    if not spellings:
        return ""
    # Each kind of unit, with a cell that has it. Zero is zero in any unit.
    examples: dict[str, str] = {}
    for row_name, row in zip(table.row_names, table.body, strict=True):
        for column_name, cell in zip(table.column_names, row, strict=True):
            place = f"“{text_of(cell)}” for {column_name} and {row_name}"
            if parts := _split(cell):
                examples.setdefault(parts[1].casefold().rstrip(".").removesuffix("s"), place)
            elif rough_value(cell):
                examples.setdefault("(none)", place)
    if len(examples) > 1:
        first, second = list(examples.values())[:2]
        raise InputError(
            f"The numbers are not all in one unit: the table has {first}, but {second}. "
            "Give every number the same unit, or none."
        )
    return max(sorted(spellings), key=len)
