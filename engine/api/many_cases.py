"""Deciding rows of probabilities that are already in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.cases import batch
from engine.core import labels, limits, ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import InputError
from engine.core.wording import Measure
from engine.document import fields


@dataclass(frozen=True)
class Decisions:
    """For each case, the column of its decision and that action's expected cost or payoff."""

    actions: Integers
    expected: Floats


def decide(probabilities: ArrayLike, matrix: ArrayLike, *, objective: str = "cost") -> Decisions:
    """Returns the least-risk action for each row of `probabilities`, which is cases by truths.

    With two truths, one column will do: the probability of the second, or of the one that it is
    named for. `matrix` is truths by actions, or cases by truths by actions.
    """
    sign = Measure(fields.keyword(objective, "objective", ("cost", "payoff"))).sign
    try:
        shares = np.asarray(probabilities, dtype=float)
        costs = sign * np.asarray(matrix, dtype=float)
    except (TypeError, ValueError) as fault:
        raise InputError(f"Expected two rectangular tables of numbers: {fault}.") from None
    given_shapes, truths = (shares.shape, costs.shape), labels.row_labels(matrix)
    has_one_column = shares.ndim == 1 or shares.shape[1:] == (1,)
    if has_one_column and costs.shape[-2:-1] == (2,):
        shares = _both_columns(shares.ravel(), _is_of_first_truth(probabilities, truths))
    elif order := labels.order_for(labels.column_labels(probabilities), truths):
        # The matrix is the smaller of the two to reorder.
        costs = costs[order]
    is_per_case = costs.ndim == 3
    expected_shape = shares.shape if is_per_case else shares.shape[1:]
    if shares.ndim != 2 or costs.shape[:-1] != expected_shape or 0 in costs.shape[-2:]:
        raise InputError(
            f"The shapes are {given_shapes[0]} and {given_shapes[1]}; expected cases by truths, "
            "and truths by actions or cases by truths by actions."
        )
    if not np.abs(costs).max(initial=0.0) <= limits.MAGNITUDE:
        raise InputError(
            f"Every entry of the matrix must be a number within ±{limits.MAGNITUDE:g}."
        )
    decide_all = batch.decide_rows_with_own_costs if is_per_case else batch.decide_rows
    return Decisions(*decide_all(shares, costs, sign))


def _is_of_first_truth(column: Any, truths: labels.Labels) -> bool:
    names = labels.column_labels(column)
    if not names or not truths or names[0] == truths[1]:
        return False
    if names[0].isdigit() and not hasattr(column, "name"):
        # A frame made from a bare array numbers its only column 0, which names no truth.
        return False
    if names[0] == truths[0]:
        return True
    if labels.mentions(names[0], truths[0]) and not labels.mentions(names[0], truths[1]):
        raise InputError(
            f"The one column is “{names[0]}”, but would be read as the probability of the second "
            f"truth, “{truths[1]}”. Name it “{truths[0]}” or “{truths[1]}” to say which it is."
        )
    return False


def _both_columns(column: Floats, is_of_first_truth: bool) -> Floats:
    is_valid = (column >= 0) & (column <= 1)
    if not is_valid.all():
        row = int(is_valid.argmin())
        raise InputError(f"Row {row} is {column[row]}; expected a probability from 0 to 1.")
    rest = ties.complement(column[:, None])
    return np.column_stack([column, rest] if is_of_first_truth else [rest, column])
