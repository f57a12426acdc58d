"""Each case's decision and costs, chosen and ordered for a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
import polars as pl

from engine.cases.evaluation.in_memory import Loaded
from engine.cases.policy.calibration import of_names
from engine.cases.policy.capacity import Policy
from engine.cases.policy.decider import Decisions, PricedBatch
from engine.core.arrays import Floats, Integers
from engine.core.findings import InputError, Remedy, error
from engine.core.progress import checkpoint

_PROBABILITIES_IN_FRONT = 3


class Show(Enum):
    ALL = auto()
    DEAREST_MISTAKES = auto()
    CLOSEST_CALLS = auto()
    NOT_MOST_PROBABLE = auto()
    FLIPPED = auto()


class Field(Enum):
    ROW = auto()
    DECISION_BEFORE = auto()
    DECISION = auto()
    EXPECTED = auto()
    REALISED = auto()
    RUNNER_UP = auto()
    MARGIN = auto()
    PROBABILITY = auto()
    FROM_FILE = auto()


@dataclass(frozen=True)
class ListedColumn:
    field: Field
    # One value for each row of the batch: choices, numbers in the user's sign, or the file's cells.
    values: Any
    # Of the class, or of the file's column.
    name: str = ""


@dataclass(frozen=True)
class Listing:
    loaded: Loaded
    policy: Policy
    # The policy without the what-if, if there is one.
    base: Policy | None
    choices: Integers
    columns: Sequence[ListedColumn]
    # The rows of the batch to show, in order.
    rows: Integers


def listing(
    loaded: Loaded,
    policy: Policy,
    base: Policy | None,
    show: Show | int,
    sort: tuple[int, bool] | None = None,
) -> Listing:
    """`show` may be the index of an action or a label. `sort` is a column, and if it descends."""
    batch = loaded.batch
    decisions = policy.decide_all(batch, with_runner_up=True)
    realised = None if batch.truths is None else policy.realised(batch, decisions.choices)
    before = None
    if show == Show.FLIPPED:
        before = base.decide_all(batch).choices if base else decisions.choices
    columns = _columns(loaded, policy, decisions, realised, before)
    rows = _rows_shown(loaded, policy, decisions, before, show)
    if sort:
        checkpoint()
        column = columns[min(sort[0], len(columns) - 1)]
        rows = rows[_order(column.values, rows, descending=sort[1])]
    return Listing(loaded, policy, base, decisions.choices, columns, rows)


def _columns(
    loaded: Loaded,
    policy: Policy,
    decisions: Decisions,
    realised: Floats | None,
    before: Integers | None,
) -> list[ListedColumn]:
    batch, sign = loaded.batch, policy.decider.measure.sign
    results = {
        Field.ROW: batch.rows,
        Field.DECISION_BEFORE: before,
        Field.DECISION: decisions.choices,
        Field.EXPECTED: batch.repeated_by_row(sign * decisions.risk + 0.0),
        Field.REALISED: None if realised is None else batch.repeated_by_row(sign * realised + 0.0),
        Field.RUNNER_UP: decisions.runner_up,
        Field.MARGIN: None if decisions.margin is None else batch.repeated_by_row(decisions.margin),
    }
    shares = zip(loaded.wanted.names, of_names(batch.probabilities, loaded.wanted), strict=True)
    from_file = zip(loaded.other_columns, loaded.contents.others, strict=True)
    columns = [ListedColumn(field, x) for field, x in results.items() if x is not None]
    probabilities = [ListedColumn(Field.PROBABILITY, values, name) for name, values in shares]
    others = [ListedColumn(Field.FROM_FILE, values, name) for name, values in from_file]
    # Many probabilities would push out of sight the columns by which a row is recognised.
    if len(probabilities) > _PROBABILITIES_IN_FRONT:
        return [*columns, *others, *probabilities]
    return [*columns, *probabilities, *others]


def _rows_shown(
    loaded: Loaded, policy: Policy, decisions: Decisions, before: Integers | None, show: Show | int
) -> Integers:
    batch, choices = loaded.batch, decisions.choices
    if isinstance(show, int):
        return np.flatnonzero(choices[show] if policy.decider.labels else choices[0] == show)
    if show == Show.DEAREST_MISTAKES:
        if batch.truths is None:
            message = "Mistakes can be listed only if the file has the truths."
            raise InputError(error(message, remedy=Remedy("truth")))
        regrets = batch.repeated_by_row(policy.by_block(batch, choices, _regret))
        mistaken = np.flatnonzero(regrets > 0)
        return mistaken[np.argsort(-regrets[mistaken], kind="stable")]
    if show == Show.NOT_MOST_PROBABLE:
        before = policy.by_block(batch, choices, lambda priced, _: priced.most_probable())
    if before is not None:
        return np.flatnonzero((choices != before).any(axis=0))
    everything = np.arange(len(batch))
    if show == Show.CLOSEST_CALLS and decisions.margin is not None:
        return _order(np.abs(batch.repeated_by_row(decisions.margin)), everything, False)
    return everything


def _regret(priced: PricedBatch, choices: Integers) -> Floats:
    realised, least = priced.realised(choices), priced.least_realised()
    return np.where(np.isclose(realised, least, rtol=1e-12, atol=0), 0.0, realised - least)


def _order(values: Any, rows: Integers, descending: bool) -> Integers:
    """Returns the order in which to take `rows`. Text that is all numbers sorts as numbers."""
    if isinstance(values, pl.Series):
        column = values.gather(rows)
        if column.dtype == pl.String:
            as_numbers = column.cast(pl.Float64, strict=False)
            column = as_numbers if as_numbers.null_count() == column.null_count() else column
    elif values.ndim == 2 and len(values) > 1:
        order = np.lexsort(values[::-1, rows])
        return order[::-1] if descending else order
    else:
        column = pl.Series(values.ravel()[rows], nan_to_null=True)
    return column.arg_sort(descending=descending, nulls_last=True).to_numpy()
