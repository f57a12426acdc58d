"""Arithmetic on one row of cases, in the few operations that SQL and Python share.

A value may be *missing*: NULL in SQL, NaN in Python. Arithmetic on it is missing too, and no
comparison with it holds, so a row that has no decision ends without one.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

from engine.core import limits
from engine.core.ties import EPSILON

_LONGEST_NAME = 30
# A column's numbers lie within this many powers of ten of 1. Where underflow is an error, a smaller
# number is read as 0.
COLUMN_REACH = round(math.log10(limits.MAGNITUDE))
# The same for any float, and how much smaller than its terms a sum can be without being 0.
_FLOAT_REACH, _SUM_REACH = 305, 17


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
    # Whether a number above 1 counts as 1.
    is_cut_to_one: bool = False


@dataclass(frozen=True)
class Call(Term):
    operation: str
    arguments: tuple[Term, ...]


@dataclass(frozen=True)
class When(Term):
    """The value that goes with the first test to hold, or else `otherwise`. None is missing."""

    branches: tuple[tuple[Term, Term | None], ...]
    otherwise: Term | None


@dataclass(frozen=True, eq=False)
class Step(Term):
    """A value that is worked out once, under a name."""

    name: str
    term: Term
    # See `reach_of`.
    reach: float


def term_of(value: Value) -> Term:
    return value if isinstance(value, Term) else Constant(float(value))


def call(operation: str, *arguments: Value) -> Term:
    return Call(operation, tuple(map(term_of, arguments)))


def when(*branches: tuple[Term, Value | None], otherwise: Value | None = None) -> Term:
    """Returns the value of the first branch whose test holds, or else `otherwise`."""
    pairs = tuple((test, None if value is None else term_of(value)) for test, value in branches)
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


def reach_of(term: Term) -> float:
    """Returns a bound on how many powers of ten lie between the term and 1, unless it is 0."""
    match term:
        case Step(reach=reach):
            return reach
        case Column():
            return COLUMN_REACH
        case Constant(float(value)) if value and math.isfinite(value):
            return abs(math.log10(abs(value)))
        case When(branches, otherwise):
            return max(reach_of(value or Constant(0.0)) for _, value in (*branches, (0, otherwise)))
        case Call("*" | "/", arguments):
            return sum(map(reach_of, arguments))
        case Call("+" | "-", arguments):
            return max(reach_of(part) + _SUM_REACH * (not _is_sum(part)) for part in arguments)
        case Call("power", (base, Constant(float(exponent)))):
            return reach_of(base) * abs(exponent)
        case Call("power" | "exp"):
            return math.inf
        case Call("ln"):
            return _SUM_REACH
        case Call(_, arguments):
            return max(map(reach_of, arguments))
    return 0.0


def _is_sum(term: Term) -> bool:
    return isinstance(term, Call) and term.operation in ("+", "-")


class Program:
    """Gathers steps, each after those that it uses."""

    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}

    def step(self, purpose: str, value: Value, subject: str = "") -> Term:
        """Returns the value in a form that is cheap to use again."""
        term = term_of(value)
        return term if isinstance(term, Step | Constant) else self.define(purpose, term, subject)

    def define(
        self, purpose: str, term: Term, subject: str = "", reach: float | None = None
    ) -> Step:
        """Returns the term under a name such as "risk_review", which is safe in any language."""
        letters = unicodedata.normalize("NFKD", subject).encode("ascii", "ignore").decode()
        stem = "_".join([purpose, *re.findall("[a-z0-9]+", letters.lower())])[:_LONGEST_NAME]
        name = stem if stem not in self._steps else f"{stem}__{len(self._steps)}"
        self._steps[name] = Step(name, term, reach_of(term) if reach is None else reach)
        return self._steps[name]

    def steps_for(self, results: Sequence[Term]) -> list[Step]:
        """Returns, in order, only the steps that the results need."""
        needed = {step for result in results for step in steps_in(result)}
        for step in reversed(self._steps.values()):
            if step in needed:
                needed.update(steps_in(step.term))
        return [step for step in self._steps.values() if step in needed]


# Each database fails in its own way, so the operations below never let one try. A result that has
# no value or overflows is missing, and one that underflows is 0. The sums round as `engine.core`
# does, so that a tie on paper is a tie in production too.

_LEAST_LOG, _GREATEST_LOG = -708.0, 709.0
_DIGITS_KEPT = 13.0
_SMALLEST_ROUNDED = 1e-280
_TYPED_SCALE = 1e14


def _within_floats(result: Term, log_of_size: Term) -> Term:
    return when((log_of_size < _LEAST_LOG, 0.0), (log_of_size <= _GREATEST_LOG, result))


def _log_of_size(value: Term) -> Term:
    if isinstance(value, Constant):
        return Constant(math.log(abs(float(value.value))) if value.value else math.nan)
    return when((abs(value) > 0, call("ln", abs(value))))


def _unless_zero(tested: Sequence[Term], plain: Term, otherwise: Term) -> Term:
    """Zero has no logarithm, and needs no guard."""
    return when((call("or", *(each.equals(0) for each in tested)), plain), otherwise=otherwise)


def product(program: Program, left: Term, right: Term) -> Term:
    if reach_of(left * right) <= _FLOAT_REACH:
        return left * right
    left, right = program.step("factor", left), program.step("factor", right)
    guarded = _within_floats(left * right, _log_of_size(left) + _log_of_size(right))
    return program.step("product", _unless_zero([left, right], left * right, guarded))


def quotient(program: Program, above: Term, below: Term) -> Term:
    below = program.step("divisor", below)
    if not (isinstance(below, Constant) and below.value):
        below = when((abs(below) > 0, below))
    if reach_of(above / below) <= _FLOAT_REACH:
        return above / below
    above, below = program.step("dividend", above), program.step("divisor", below)
    guarded = _within_floats(above / below, _log_of_size(above) - _log_of_size(below))
    return program.step("quotient", _unless_zero([above], above / below, guarded))


def exp(program: Program, power: Term) -> Term:
    power = program.step("exponent", power)
    return _within_floats(call("exp", power), power)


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
    plain = result = call("power", base, exponent)
    if reach_of(plain) > _FLOAT_REACH:
        log_of_size = program.step("log", product(program, exponent, _log_of_size(base)))
        result = _within_floats(plain, log_of_size)
    if isinstance(base, Constant) and float(base.value) > 0:
        return result
    return when(
        ((base > 0) | (base < 0) & is_whole(exponent), result),
        (base.equals(0) & (exponent >= 0), plain),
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
    has_cancelled = (abs(result) < size - abs(result)) & (size > _SMALLEST_ROUNDED)
    scale = program.step("scale", when((has_cancelled, call("power", 10.0, places))))
    short = call("round", result * scale) / scale
    cleaned = when((abs(short - result) <= rounding_in(size), short), otherwise=result)
    return program.define("sum", cleaned, reach=reach_of(result))


def rounding_in(size: Term) -> Term:
    """Returns how far apart two numbers of this size may be, and still be equal on paper."""
    return 4 * EPSILON * call("greatest", size, _SMALLEST_ROUNDED)


def complement(share: Term) -> Term:
    """Returns 1 minus the share, exact for typed decimals."""
    scaled = call("round", share * _TYPED_SCALE)
    is_typed = (scaled / _TYPED_SCALE).equals(share)
    return when((is_typed, (_TYPED_SCALE - scaled) / _TYPED_SCALE), otherwise=1 - share)


# Stirling's series is exact to rounding from about here up, so a count is first raised by this.
_SHIFT = 12
_LARGEST_COUNT = 1e24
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
    distance = program.step("distance", quotient(program, x - mean, sd))
    height = exp(program, product(program, product(program, distance, distance), Constant(-0.5)))
    return quotient(program, height, sd * math.sqrt(2 * math.pi))


def _is_count(value: Term) -> Term:
    return (value >= 0) & is_whole(value)


def _where_possible(program: Program, x: Term, is_possible: Term, logarithm: Term) -> Term:
    """With sound arguments, only the logarithm of 0 is missing."""
    logarithm = program.step("logarithm", logarithm)
    is_above_zero = is_possible & call("is_known", logarithm)
    return when((is_above_zero, exp(program, logarithm)), (call("is_known", x), 0.0))


def _log_power(program: Program, base: Term, exponent: Term) -> Term:
    """Takes 0^0 as 1."""
    return when((exponent.equals(0), 0.0), otherwise=product(program, exponent, ln(program, base)))


def _log_factorial(program: Program, count: Term) -> Term:
    """SQL has no gamma function in common."""
    if isinstance(count, Constant):
        return Constant(math.lgamma(max(0.0, float(count.value)) + 1))
    count = program.step("count", when(((count >= 0) & (count <= _LARGEST_COUNT), count)))
    raised = program.step("raised", count + _SHIFT)
    series: Term = Constant(_SERIES[0])
    for coefficient in _SERIES[1:]:
        series = series / (raised * raised) + coefficient
    stirling = (raised + 0.5) * call("ln", raised) - raised + math.log(2 * math.pi) / 2
    added_factors = reduce(Term.__mul__, [count + step for step in range(1, _SHIFT + 1)])
    logarithm = stirling + series / raised - call("ln", added_factors)
    return program.step("log_factorial", when((count <= 1, 0.0), otherwise=logarithm))
