"""The one tie rule: two risks tie when rounding in their own terms explains the difference."""

import math
from typing import Any, NamedTuple, TypeVar

import numpy as np

from engine.core.arrays import Flags, Floats, Integers

EPSILON = float(np.finfo(np.float64).eps)
_Size = TypeVar("_Size", float, Floats)


def rounding_bound(magnitude: _Size, terms: int) -> _Size:
    """Returns the most that rounding moves a sum of `terms` products of this total magnitude."""
    return magnitude * ((terms + 4) * EPSILON)


def tied(difference: Any, bound_of_both: Any) -> Any:
    """Returns whether a difference of risks is only rounding. Takes numbers or arrays."""
    return abs(difference) <= bound_of_both


def is_least(risks: Floats, bounds: Any) -> Flags:
    """Returns which risks along the first axis are the least, or may be but for rounding."""
    return np.asarray(risks - bounds <= (risks + bounds).min(axis=0))


def tied_with_least(risks: Floats, bounds: Floats) -> list[int]:
    """Returns the place of every risk that ties with the least, in order."""
    return np.flatnonzero(is_least(risks, bounds)).tolist()


def first_of_least(risks: Floats, bounds: Floats) -> Integers:
    """Returns, for each row, the first column whose risk ties with that row's least."""
    return np.asarray(is_least(risks.T, bounds.T).argmax(axis=0))


class Gap(NamedTuple):
    """One risk minus another: `value * exp(log_scale)`, so that it cannot underflow."""

    value: float
    rounding_bound: float
    log_scale: float = 0.0

    @property
    def is_tie(self) -> bool:
        return bool(tied(self.value, self.rounding_bound))

    @property
    def is_worse(self) -> bool:
        return self.value > 0 and not self.is_tie

    @property
    def size(self) -> float:
        return 0.0 if self.is_tie else self.value * math.exp(self.log_scale)


def on_one_scale(*gaps: Gap) -> list[float]:
    """Returns the gaps, with ties as zero, all scaled by one factor that keeps them in range."""
    scale = max((gap.log_scale for gap in gaps if not gap.is_tie), default=0.0)
    return [0.0 if gap.is_tie else gap.value * math.exp(gap.log_scale - scale) for gap in gaps]


def complement(parts: Floats) -> Floats:
    """Returns 1 minus the sum over the last axis, exact for typed decimals.

    Plain 1 - 0.99999 is wrong in its twelfth digit, which would break true ties.
    """
    rest = 1.0 - parts.sum(axis=-1)
    typed = (np.round(parts, 14) == parts).all(axis=-1)
    return np.asarray(np.where(typed, np.round(rest, 14), rest) + 0.0)


def without_noise(value: float, scale: float = 0.0) -> float:
    """Returns the short decimal that a computed value stands for, if one is within rounding."""
    if not math.isfinite(value):
        return float(value)
    if abs(value) <= 4 * EPSILON * scale:
        return 0.0
    short = float(f"{value:.12g}")
    return short if abs(short - value) <= 32 * EPSILON * abs(value) else float(value)
