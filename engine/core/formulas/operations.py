"""What each operator and function computes, and what it asks of its arguments."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from engine.core.ties import EPSILON


class Requirement(NamedTuple):
    is_broken: Callable[..., Any]
    # Worded to follow "which".
    reason: str


class BadArguments(ArithmeticError):
    """A requirement is broken in every set of inputs. The message is its reason."""


def broken(requirements: Iterable[Requirement], arguments: Sequence[Any], may_raise: bool) -> Any:
    """Returns in which sets of inputs a requirement is broken: a flag, or an array of them."""
    anywhere = np.False_
    for requirement in requirements:
        is_broken = requirement.is_broken(*arguments)
        if may_raise and not np.ndim(is_broken) and is_broken:
            raise BadArguments(requirement.reason)
        anywhere = anywhere | is_broken
    return anywhere


_log_gamma = np.vectorize(math.lgamma, otypes=[float])


def _is_count(value: Any) -> Any:
    return (value >= 0) & (value % 1 == 0)


def _log_factorial(count: Any) -> Any:
    return _log_gamma(np.where(_is_count(count), count, 0.0) + 1)


def _log_power(base: Any, exponent: Any) -> Any:
    """Takes 0^0 as 1."""
    return np.where(exponent == 0, 0.0, exponent * np.log(base))


def _where_possible(is_possible: Any, logarithm: Any, *arguments: Any) -> Any:
    """An argument without a value leaves the result without one, even at an impossible point."""
    return np.where(is_possible, np.exp(logarithm), 0.0 * sum(arguments) + 0.0)[()]


def poisson_at(x: Any, mean: Any) -> Any:
    """Returns the probability of exactly x events."""
    with np.errstate(all="ignore"):
        logarithm = _log_power(mean, x) - mean - _log_factorial(x)
        return _where_possible(_is_count(x), logarithm, x, mean)


def binomial_at(x: Any, trials: Any, chance: Any) -> Any:
    """Returns the probability of exactly x successes."""
    with np.errstate(all="ignore"):
        misses = trials - x
        ways = _log_factorial(trials) - _log_factorial(x) - _log_factorial(misses)
        logarithm = ways + _log_power(chance, x) + _log_power(1 - chance, misses)
        return _where_possible(_is_count(x) & (misses >= 0), logarithm, x, trials, chance)


def normal_at(x: Any, mean: Any, sd: Any) -> Any:
    """Returns the density at x."""
    with np.errstate(all="ignore"):
        return np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))


def pick(place: Any, *values: Any) -> Any:
    """Returns the value at each place, counted from 0."""
    stacked = np.array(np.broadcast_arrays(*values))
    axes = max(np.ndim(place), stacked.ndim - 1)
    stacked = np.expand_dims(stacked, tuple(range(1, axes - stacked.ndim + 2)))
    places = np.array(place, np.intp, ndmin=axes + 1)
    return np.take_along_axis(stacked, places, axis=0)[0]


REQUIREMENTS = {
    "poisson_at": (Requirement(lambda x, mean: mean < 0, "has a negative mean"),),
    "binomial_at": (
        Requirement(lambda x, n, p: (n < 0) | (n % 1 > 0), "needs a whole number of trials"),
        Requirement(lambda x, n, p: (p < 0) | (p > 1), "needs a probability from 0 to 1"),
    ),
    "normal_at": (Requirement(lambda x, mean, sd: sd <= 0, "needs a standard deviation above 0"),),
}


# The functions that take a fixed number of values, and what those are.
PARAMETERS = {
    **dict.fromkeys(("abs", "exp", "ln", "sqrt"), ("x",)),
    "poisson_at": ("x", "mean"),
    "binomial_at": ("x", "n", "p"),
    "normal_at": ("x", "mean", "sd"),
}
FUNCTIONS_OF_MANY = ("min", "max")
OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "negate": operator.neg,
    "keep": operator.pos,
    "abs": abs,
    "exp": np.exp,
    "ln": np.log,
    "sqrt": np.sqrt,
    "min": lambda *parts: reduce(np.minimum, parts),
    "max": lambda *parts: reduce(np.maximum, parts),
    "poisson_at": poisson_at,
    "binomial_at": binomial_at,
    "normal_at": normal_at,
    # It cannot be typed. A step's name stands for it.
    "pick": pick,
}
_COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS_KEPT = 13
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(300)])


def holds(comparison: str, left: Any, right: Any) -> Any:
    """Returns whether a comparison holds. Sides a rounding apart are equal: 3 * 0.1 = 0.3."""
    gap = left - right
    is_rounding = abs(gap) <= 4 * EPSILON * np.minimum(abs(left), abs(right))
    return _COMPARISONS[comparison](np.where(is_rounding, 0.0, gap), 0.0)


def without_cancellation_noise(total: Any, first_term: Any) -> Any:
    """Returns a sum without the rounding that cancellation exposed: 100.1 - 100 is 0.1.

    Otherwise true ties between typed decimals would be lost.
    """
    size = abs(first_term)
    has_cancelled = abs(total) < size / 2
    if not has_cancelled.any():
        return total
    if not total.ndim:
        return _short_decimal(total, size)[()]
    at = np.flatnonzero(has_cancelled)
    total.put(at, _short_decimal(total.take(at), np.broadcast_to(size, total.shape).flat[at]))
    return total


def _short_decimal(total: Any, size: Any) -> Any:
    """The total to the digits that terms of this size can hold, if that is only a rounding away."""
    with np.errstate(all="ignore"):
        places = _DIGITS_KEPT - np.floor(np.log10(size)).astype(np.intp)
        up = _POWERS_OF_TEN.take(places, mode="clip")
        down = _POWERS_OF_TEN.take(-places, mode="clip")
        short = np.rint(total * up / down) * down / up
        return np.where(abs(short - total) <= 4 * EPSILON * size, short, total)
