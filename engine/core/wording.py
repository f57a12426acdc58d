"""Numbers and lists as people read them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from engine.core.arrays import Floats
from engine.core.numbers import shortened, to_locale

NET_BENEFIT = "net benefit"
_PREFIX_UNITS = "$€£¥₹₩₽₺"
# Halves round up, so that a value reads the same whichever way its sum was rounded.
_NUDGE = 1 + 1e-12


@dataclass
class Display:
    decimal: str = "."


# The window sets this once from the locale. Files and the command line never depend on it.
DISPLAY = Display()


def number(value: float, digits: int = 4) -> str:
    """Returns the value to `digits` significant digits, or as many as its whole part has."""
    if not math.isfinite(value):
        return {math.inf: "∞", -math.inf: "−∞"}.get(value, "")
    if value == 0:
        return "0"
    exponent = math.floor(math.log10(abs(value)))
    if -6 < exponent < 15:
        nudged = value * _NUDGE if max(digits, exponent) < 10 else value
        text = f"{nudged:,.{max(0, digits - 1 - exponent)}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    else:
        text = f"{value:.{digits}g}"
    if DISPLAY.decimal == ",":
        text = text.replace(",", "\u202f").replace(".", ",")
    return "−" + text[1:] if value < 0 else text


def as_shown(typed: str) -> str:
    """Returns a numeric cell's text in the locale, with a long whole number grouped."""
    if 3 < len(typed) < 15 and (digits := typed.removeprefix("-")).isdecimal() and digits[0] != "0":
        return number(float(typed))
    return to_locale(typed, DISPLAY.decimal)


def share(value: float) -> str:
    """Returns a share as a percentage of three digits."""
    return number(100 * value, 3) + "%"


def shares(values: Sequence[float]) -> list[str]:
    """Returns shares that are shown together as percentages, whose sum rounding has not changed.

    They have one decimal place, or more if the least would otherwise vanish.
    """
    least = min((value for value in values if value > 0), default=1.0)
    if least < 1e-7:
        return [*map(share, values)]
    steps = 10 ** max(3, 1 - math.floor(math.log10(least)))
    return [number(100 * count / steps, 10) + "%" for count in apportioned(values, steps)]


def apportioned(values: Sequence[float], steps: int) -> list[int]:
    """Returns each share as a whole number of steps, by largest remainder, which keeps the sum."""
    exact = [round(value * steps, 6) for value in values]
    counts = [*map(math.floor, exact)]
    by_remainder = sorted(range(len(exact)), key=lambda at: counts[at] - exact[at])
    for at in by_remainder[: round(sum(exact)) - sum(counts)]:
        counts[at] += 1
    return counts


def digits_to_tell_apart(values: Sequence[float]) -> int:
    """Returns the fewest digits, from 4, at which neighbouring values look different."""
    for digits in range(4, 16):
        if all(a == b or number(a, digits) != number(b, digits) for a, b in pairwise(values)):
            return digits
    return 16


def listed(names: Sequence[str], word: str = "and", most: int = 4) -> str:
    """Returns "a, b and c", with any names past `most` only counted."""
    shown = [shortened(name, 60) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return f"{', '.join(shown[:-1])} {word} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str) -> str:
    """Returns a count with its noun, such as "1 case" or "2,000 cases"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    if noun.endswith("sis"):
        return noun.removesuffix("is") + "es"
    if noun.endswith(("s", "x", "ch", "sh")):
        return noun + "es"
    if noun.endswith("y") and not noun.endswith(("ay", "ey", "oy")):
        return noun.removesuffix("y") + "ies"
    return noun + "s"


def unit_of(things: str) -> str:
    """Returns "QALY" for "QALYs", and "unit of comfort" for what is not a plain plural."""
    is_plain_plural = re.fullmatch(r"\w+(?<![siu])(?<![ivsxho]e)s", things)
    return things[:-1] if is_plain_plural else f"unit of {things}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class Measure:
    """What a problem's numbers measure: costs or payoffs, in a unit, under a named loss."""

    noun: str = "cost"
    unit: str = ""

    @property
    def sign(self) -> float:
        """Turns the user's numbers into risks, which are always minimised, and back."""
        return -1.0 if self.noun in ("payoff", NET_BENEFIT) else 1.0

    @property
    def better(self) -> str:
        return "more" if self.sign < 0 else "less"

    @property
    def worse(self) -> str:
        return "less" if self.sign < 0 else "more"

    @property
    def verb(self) -> str:
        return "pay" if self.sign < 0 else "cost"

    @property
    def expected(self) -> str:
        return self.heading(f"Expected {self.noun}")

    def heading(self, text: str) -> str:
        return f"{text} ({self.unit})" if self.unit else text

    @property
    def _is_money(self) -> bool:
        return bool(self.unit) and self.unit[-1] in _PREFIX_UNITS

    def amount(self, value: float, digits: int = 4) -> str:
        if self._is_money:
            if 1 <= abs(value) < 1e15 and digits == 4:
                places_for_cents = 2 if abs(value) < 1000 else 0
                digits = max(digits, len(str(int(abs(value)))) + places_for_cents)
            text = number(abs(value), digits)
            cents = text.partition(DISPLAY.decimal)[2]
            if len(cents) == 1:
                text += "0"
            return f"−{self.unit}{text}" if value < 0 else f"{self.unit}{text}"
        return f"{number(value, digits)} {self.unit}".rstrip()

    def roughly(self, value: float) -> str:
        """Returns an amount for a sentence: as a table has it if short, or else in three digits."""
        size = abs(value)
        in_three = float(f"{value * _NUDGE:.3g}")
        if self._is_money and 1e6 <= abs(in_three) < 1e12:
            scale, letter = (1e6, "M") if abs(in_three) < 1e9 else (1e9, "B")
            return self.amount(in_three / scale, 3) + letter
        is_short = float(f"{value:.{4 if size < 10_000 else 5}g}") == float(f"{value:.10g}")
        if is_short or 1 <= size < 100:
            return self.amount(value)
        return self.amount(value if size < 10_000 else in_three, 3)


def sum_written_out(weights: Floats, values: Floats, most: int = 12) -> str:
    """Returns "0.5 × 2 + 0.5 × 4", with any terms past `most` summed into one."""
    terms = [
        f"{number(weight)} × {number(value) if value >= 0 else f'({number(value)})'}"
        for weight, value in zip(weights[:most].tolist(), values[:most].tolist(), strict=True)
    ]
    if len(weights) > most:
        rest = float(weights[most:] @ values[most:])
        terms.append(f"{number(rest)} from {counted(len(weights) - most, 'further term')}")
    return " + ".join(terms)


def rounded_for_range(value: float, low: float, high: float) -> float:
    """Returns a dragged value, with only the digits that a drag across this range can mean."""
    order_of_range = math.floor(math.log10((high - low) * 0.999) + 0.5)
    return min(high, max(low, round(value, 2 - order_of_range) + 0.0))
