"""Typed numbers: `0.35`, `35%`, `1/3`, `1e-4` and `5k`, and their forms in each locale."""

import re
from typing import NamedTuple

from engine.core import limits

REMAINDER = "#"
# What is read from a workbook for a formula that has no value yet.
UNCALCULATED = "#UNCALCULATED!"
SPREADSHEET_ERROR = re.compile(r"#[A-Z][A-Z/0!?]+|##+|Err:\d{3}")
UNSIGNED = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?"
# A small m is left out: it is as likely to mean metres or minutes.
_SUFFIX_EXPONENTS = {"%": -2, "k": 3, "K": 3, "M": 6}
_NUMBER = re.compile(rf"([-+]?)\s*({UNSIGNED})\s*(?:([%kKM])|/\s*({UNSIGNED}))?")
_SPACES = "'’ \u00a0\u202f\u2009"
MINUS_SIGNS = str.maketrans("−–‒", "---")
_PAIR = re.compile(r"(.*?[\d.%kKM])\s*(to|of|out of)\s*(\S.*)", re.IGNORECASE)
_DASH = re.compile(r"(.*?[\d%kKM])\s*(?:[-—]|\.{2,3}|…)\s*(\S.*)")


class NumberError(ValueError):
    """Why a cell's text is not a usable number, worded to follow the cell's name."""


def shortened(text: str, length: int = 40) -> str:
    """Returns the text with its middle cut out. Similar names tend to differ at the end."""
    tail = min(8, length // 4)
    return text if len(text) <= length else f"{text[: length - 1 - tail]}…{text[-tail:]}"


def _shifted(digits: str, places: int) -> float:
    """Moving the exponent keeps 7% equal to 0.07, which dividing by 100 does not always."""
    mantissa, _, exponent = digits.lower().partition("e")
    return float(f"{mantissa}e{int(exponent or 0) + places}")


def percent(digits: str) -> float:
    """Returns the share that a percentage's digits stand for, without a division's rounding."""
    return _shifted(digits, -2)


def parse(text: str) -> float:
    """Returns the value of a number written with a decimal point and no grouping."""
    text = text.strip()
    if not text:
        raise NumberError("is blank; a blank is never taken as zero, so type a number")
    if text == UNCALCULATED:
        raise NumberError(
            "is a formula that was never calculated; recalculate the workbook in a spreadsheet "
            "program and save it"
        )
    if SPREADSHEET_ERROR.fullmatch(text):
        raise NumberError(f"is the spreadsheet error {shortened(text)}; expected a number")
    found = _NUMBER.fullmatch(text.translate(MINUS_SIGNS)) if len(text) < 400 else None
    if not found:
        raise NumberError(
            f"is “{shortened(text)}”, not a number; expected one such as 0.35, 35%, 1/3 or 1e-4"
        )
    sign, digits, suffix, divisor = found.groups()
    value = _shifted(digits, _SUFFIX_EXPONENTS[suffix]) if suffix else float(digits)
    if divisor:
        if float(divisor) == 0:
            raise NumberError(f"is “{shortened(text)}”, which divides by zero")
        value /= float(divisor)
    if not value <= limits.MAGNITUDE:
        raise NumberError(f"is “{shortened(text)}”, above the limit of {limits.MAGNITUDE:g}")
    return -value + 0.0 if sign == "-" else value


def is_number(text: str) -> bool:
    try:
        parse(text)
    except NumberError:
        return False
    return True


class Pair(NamedTuple):
    """The two sides of a range or a count, which may not be numbers."""

    first: str
    # "to" or "of".
    word: str
    second: str


def paired(text: str) -> Pair | None:
    """Returns the parts of a text such as `80 to 140` or `12 of 80`."""
    found = _PAIR.fullmatch(text.strip()) if len(text) < 400 else None
    return Pair(found[1], found[2].lower()[-2:], found[3]) if found else None


def around_a_dash(text: str) -> tuple[str, str] | None:
    """Returns the two numbers in a text such as `0.75-0.95`, which was likely meant as a range."""
    found = _DASH.fullmatch(text.strip().translate(MINUS_SIGNS)) if len(text) < 400 else None
    if found and all(is_number(part.replace(",", "")) for part in found.groups()):
        return found[1], found[2]
    return None


def is_estimate(text: str) -> bool:
    """Returns whether stored text has the form of a range or a count."""
    pair = paired(text)
    return pair is not None and is_number(pair.first) and is_number(pair.second)


def to_text(value: float) -> str:
    """Returns the shortest text that reads back as exactly this value."""
    return repr(float(value) + 0.0).removesuffix(".0")


def _digits_pattern(decimal: str) -> re.Pattern[str]:
    group, point = re.escape("," if decimal == "." else "."), re.escape(decimal)
    thousands = rf"[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return re.compile(rf"({thousands}|{lakhs}|\d*)(?:{point}(\d*))?([eE][-+]?\d+)?")


_DIGITS = {decimal: _digits_pattern(decimal) for decimal in ".,"}
_WRITTEN = re.compile(r"([-+]?)\s*([^%/kKM]*)([%kKM]|/.*)?")


def ungrouped(text: str, decimal: str) -> str | None:
    """Returns `text` with a point and no grouping, or None if it is no number in that style."""

    def plain(digits: str) -> str | None:
        found = _DIGITS[decimal].fullmatch(digits.strip())
        if not found or not (found[1] or found[2]):
            return None
        fraction = "" if found[2] is None else "." + found[2]
        return re.sub(r"\D", "", found[1]) + fraction + (found[3] or "")

    written = _WRITTEN.fullmatch(text.strip().translate(MINUS_SIGNS)) if len(text) < 400 else None
    if not written or not (first := plain(written[2])):
        return None
    tail = written[3] or ""
    if tail.startswith("/"):
        second = plain(tail[1:])
        return second and f"{written[1]}{first}/{second}"
    return written[1] + first + tail


def from_locale(text: str, decimal: str) -> str:
    """Returns what a document stores for typed text. Text that is no number is kept as it is."""
    text = text.strip()
    if text.startswith("="):
        if decimal == ",":
            text = re.sub(r"(?<![\w.])(\d+),(?=\d)", r"\1.", text)
        return text.replace(";", ",")
    if pair := paired(text):
        first, second = (ungrouped(side, decimal) or side for side in (pair.first, pair.second))
        if is_number(first) and is_number(second):
            return f"{first} {pair.word} {second}"
    return ungrouped(text, decimal) or text


def to_locale(text: str, decimal: str) -> str:
    """Returns stored text as the user would type it."""
    if decimal == ".":
        return text
    if text.startswith("="):
        return text.replace(",", ";").replace(".", ",")
    return text.replace(".", ",") if is_number(text) or is_estimate(text) else text
