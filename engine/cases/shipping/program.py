"""Arithmetic on one row of cases, in the few operations that SQL and Python share."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

from engine.core.ties import EPSILON

# Arithmetic on one row of cases, in the few operations that SQL and Python share.
#
# A value may be *missing*: NULL in SQL, NaN in Python. Arithmetic on it is missing too, and no
# comparison with it holds, so a row that has no decision ends without one.

_LONGEST_NAME = 30


class Term:
    """An expression. Its operators build larger ones, in which a float stands for itself."""

    def __add__(self, other: "Value") -> "Term":
        return call("+", self, other)

    def __sub__(self, other: "Value") -> "Term":
        return call("-", self, other)

    def __rsub__(self, other: float) -> "Term":
        return call("-", other, self)

    def __mul__(self, other: "Value") -> "Term":
        return self if other == 1 else call("*", self, other)

    def __rmul__(self, other: float) -> "Term":
        return self if other == 1 else call("*", other, self)

    def __truediv__(self, other: "Value") -> "Term":
        return self if other == 1 else call("/", self, other)

    def __rtruediv__(self, other: float) -> "Term":
        return call("/", other, self)

    def __neg__(self) -> "Term":
        return call("negate", self)

    def __abs__(self) -> "Term":
        return call("abs", self)

    def __lt__(self, other: "Value") -> "Term":
        return call("<", self, other)

    def __le__(self, other: "Value") -> "Term":
        return call("<=", self, other)

    def __gt__(self, other: "Value") -> "Term":
        return call(">", self, other)

    def __ge__(self, other: "Value") -> "Term":
        return call(">=", self, other)

    def __and__(self, other: "Term") -> "Term":
        return call("and", self, other)

    def __or__(self, other: "Term") -> "Term":
        return call("or", self, other)

    def equals(self, other: "Value") -> "Term":
        return call("=", self, other)


Value: TypeAlias = Term | float


@dataclass(frozen=True)
class Constant(Term):
    value: float | str


@dataclass(frozen=True)
class Column(Term):
    """A column of the row. Unless it holds a number from `low` to `high`, the row is bad."""

    name: str
    low: float
    high: float
    # What it should hold, such as "a probability from 0 to 1".
    expected: str


@dataclass(frozen=True)
class Call(Term):
    operation: str
    arguments: tuple[Term, ...]


@dataclass(frozen=True)
class When(Term):
    """The value that goes with the first test to hold. Else `otherwise`, or missing."""

    branches: tuple[tuple[Term, Term], ...]
    otherwise: Term | None


@dataclass(frozen=True, eq=False)
class Step(Term):
    """A value that is worked out once, under a name."""

    name: str
    term: Term


def term_of(value: Value) -> Term:
    return value if isinstance(value, Term) else Constant(float(value))


def call(operation: str, *arguments: Value) -> Term:
    return Call(operation, tuple(map(term_of, arguments)))


def when(*branches: tuple[Term, Value], otherwise: Value | None = None) -> Term:
    """Returns the value of the first branch whose test holds, or else `otherwise`."""
    pairs = tuple((test, term_of(value)) for test, value in branches)
    return When(pairs, None if otherwise is None else term_of(otherwise))


def total(terms: Sequence[Term]) -> Term:
    return reduce(Term.__add__, terms) if terms else Constant(0.0)


def steps_in(term: Term) -> Iterator[Step]:
    """Yields the steps that a term uses directly."""
    waiting: list[Term | None] = [term]
    while waiting:
        match waiting.pop():
            case Step() as step:
                yield step
            case Call(_, arguments):
                waiting += arguments
            case When(branches, otherwise):
                waiting += [*(part for branch in branches for part in branch), otherwise]


class Program:
    """Gathers steps, each after those that it uses."""

    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}

    def step(self, purpose: str, value: Value, subject: str = "") -> Term:
        """Returns the value under a name such as "risk_review", which is safe in any language."""
        term = term_of(value)
        if isinstance(term, Step | Constant):
            return term
        letters = unicodedata.normalize("NFKD", subject).encode("ascii", "ignore").decode()
        stem = "_".join([purpose, *re.findall("[a-z0-9]+", letters.lower())])[:_LONGEST_NAME]
        name = stem if stem not in self._steps else f"{stem}__{len(self._steps)}"
        self._steps[name] = Step(name, term)
        return self._steps[name]

    def steps_for(self, result: Term) -> list[Step]:
        """Returns, in order, only the steps that the result needs."""
        needed = {*steps_in(result)}
        for step in reversed(self._steps.values()):
            if step in needed:
                needed.update(steps_in(step.term))
        return [step for step in self._steps.values() if step in needed]


# Operations that are missing where they have no value, since each database fails in its own way.
#
# The sums round as `engine.core` does, so that a tie on paper is a tie in production too.

_LARGEST_EXPONENT = 709.0
_DIGITS_KEPT = 13.0
_SMALLEST_ROUNDED = 1e-280
_TYPED_SCALE = 1e14


def quotient(program: Program, above: Term, below: Term) -> Term:
    """Returns above / below, which has no value where `below` is 0."""
    below = program.step("divisor", below)
    if isinstance(below, Constant) and below.value:
        return above / below
    return above / when((abs(below) > 0, below))


def exp(program: Program, power: Term) -> Term:
    power = program.step("exponent", power)
    return when((power <= _LARGEST_EXPONENT, call("exp", power)))


def ln(program: Program, value: Term) -> Term:
    """Returns the logarithm, which has no value unless its argument is positive."""
    value = program.step("argument", value)
    return when((value > 0, call("ln", value)))


def sqrt(program: Program, value: Term) -> Term:
    """Returns the root, which has no value where its argument is negative."""
    value = program.step("argument", value)
    return when((value >= 0, call("sqrt", value)))


def power(program: Program, base: Term, exponent: Term) -> Term:
    base, exponent = program.step("base", base), program.step("exponent", exponent)
    result = call("power", base, exponent)
    return when(
        ((base > 0) & call("is_known", exponent), result),
        (base.equals(0) & (exponent >= 0), result),
        ((base < 0) & is_whole(exponent), result),
    )


def is_whole(value: Term) -> Term:
    return call("round", value).equals(value)


def extreme(program: Program, which: str, *values: Term) -> Term:
    """Returns the "least" or the "greatest". Left alone, most databases pass over a NULL."""
    values = tuple(program.step("argument", value) for value in values)
    tests = [call("is_known", value) for value in values if not isinstance(value, Constant)]
    return when((call("and", *tests), call(which, *values)))


def without_cancellation_noise(program: Program, result: Term, first_term: Term) -> Term:
    """Returns a sum as the short decimal that it stands for, if its terms have cancelled."""
    result, size = program.step("sum", result), program.step("size", abs(first_term))
    places = _DIGITS_KEPT - call("floor", call("ln", size) / math.log(10))
    has_cancelled = (abs(result) < size / 2) & (size > _SMALLEST_ROUNDED)
    scale = program.step("scale", when((has_cancelled, call("power", 10.0, places))))
    short = call("round", result * scale) / scale
    is_noise = abs(short - result) <= 4 * EPSILON * size
    return program.step("sum", when((is_noise, short), otherwise=result))


def complement(share: Term) -> Term:
    """Returns 1 minus the share, exact for typed decimals."""

    def typed(value: Term) -> Term:
        return call("round", value * _TYPED_SCALE) / _TYPED_SCALE

    return when((typed(share).equals(share), typed(1 - share)), otherwise=1 - share)


# `engine.core.formulas.operations`, for arguments that come from a row.

# Stirling's series is exact to rounding from about here up, so a count is first raised by this.
_SHIFT = 12
_SERIES = (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)


def poisson_at(program: Program, x: Term, mean: Term) -> Term:
    x, mean = program.step("x", x), program.step("mean", mean)
    logarithm = _log_power(program, mean, x) - mean - _log_factorial(program, x)
    return when((mean >= 0, _where_possible(program, x, _is_count(x), logarithm)))


def binomial_at(program: Program, x: Term, trials: Term, chance: Term) -> Term:
    x, trials = program.step("x", x), program.step("trials", trials)
    chance, misses = program.step("chance", chance), program.step("misses", trials - x)
    of_trials, of_hits, of_misses = (_log_factorial(program, n) for n in (trials, x, misses))
    ways = of_trials - of_hits - of_misses
    logarithm = ways + _log_power(program, chance, x) + _log_power(program, 1 - chance, misses)
    probability = _where_possible(program, x, _is_count(x) & (misses >= 0), logarithm)
    return when((_is_count(trials) & (chance >= 0) & (chance <= 1), probability))


def normal_at(program: Program, x: Term, mean: Term, sd: Term) -> Term:
    sd = program.step("sd", sd)
    sd = program.step("sd", when((sd > 0, sd)))
    distance = program.step("distance", (x - mean) / sd)
    return call("exp", -(distance * distance) / 2) / (sd * math.sqrt(2 * math.pi))


def _is_count(value: Term) -> Term:
    return (value >= 0) & is_whole(value)


def _where_possible(program: Program, x: Term, is_possible: Term, logarithm: Term) -> Term:
    """With sound arguments, only the logarithm of 0 is missing."""
    logarithm = program.step("logarithm", logarithm)
    is_above_zero = is_possible & call("is_known", logarithm)
    return when((is_above_zero, call("exp", logarithm)), (call("is_known", x), 0.0))


def _log_power(program: Program, base: Term, exponent: Term) -> Term:
    """Takes 0^0 as 1."""
    return when((exponent.equals(0), 0.0), otherwise=exponent * ln(program, base))


def _log_factorial(program: Program, count: Term) -> Term:
    """SQL has no gamma function in common."""
    if isinstance(count, Constant):
        return Constant(math.lgamma(max(0.0, float(count.value)) + 1))
    count = program.step("count", when((count >= 0, count)))
    raised = program.step("raised", count + _SHIFT)
    series: Term = Constant(_SERIES[0])
    for coefficient in _SERIES[1:]:
        series = series / (raised * raised) + coefficient
    stirling = (raised + 0.5) * call("ln", raised) - raised + math.log(2 * math.pi) / 2
    added_factors = reduce(Term.__mul__, [count + step for step in range(1, _SHIFT + 1)])
    logarithm = stirling + series / raised - call("ln", added_factors)
    return program.step("log_factorial", when((count <= 1, 0.0), otherwise=logarithm))
