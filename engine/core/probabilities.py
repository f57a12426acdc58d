"""The rules for probabilities that must sum to 1, and for moving some of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.ties import complement

SILENT_GAP = 1e-5
# The margin keeps a typed sum of exactly 0.98 or 1.02 inside the limit.
RESCALED_GAP = 0.02 + 1e-12
ROUNDING = 1e-12


def remainder(shares: Floats, column: int) -> Floats:
    """Returns what the other entries along the last axis leave for this one, perhaps below 0."""
    return complement(np.delete(shares, column, axis=-1))


def rescaled(shares: Floats) -> Floats:
    """Returns the shares, divided by their sum along the last axis wherever that is nearly 1."""
    sums = shares.sum(axis=-1, keepdims=True)
    gaps = np.abs(sums - 1)
    return np.asarray(shares / np.where((gaps > ROUNDING) & (gaps <= RESCALED_GAP), sums, 1.0))


def moved(shares: Floats, changes: Mapping[int, Any], absorber: int | None) -> tuple[Floats, Flags]:
    """Returns the distributions on the last axis with some entries set, and which are possible.

    The absorber takes up the change. Without one, the other entries keep their proportions.
    A change is one number, or one for each distribution.
    """
    result = shares.copy()
    for entry, value in changes.items():
        result[..., entry] = value
    follows = np.ones(shares.shape[-1], dtype=bool)
    follows[list(changes)] = False
    if absorber is not None and follows[absorber]:
        follows = np.arange(shares.shape[-1]) == absorber
    rest = complement(result[..., ~follows])
    is_possible = (rest >= -ROUNDING) & (result[..., list(changes)] >= 0).all(axis=-1)
    if not follows.any():
        return result, is_possible & (rest <= ROUNDING)
    weights = shares[..., follows]
    weights = np.where(weights.any(axis=-1, keepdims=True), weights, 1.0)
    proportions = weights / weights.sum(axis=-1, keepdims=True)
    result[..., follows] = np.maximum(rest, 0.0)[..., None] * proportions
    return result, is_possible
