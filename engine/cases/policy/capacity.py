"""A policy: the action of least risk for each case, within any limit on one action.

Each case that wants the action saves something over its next best. The places go to the largest
savings, and among equal savings to the earlier rows, until a row does not fit. A row takes as many
places as it weighs. The cases wait in one queue, or in one for each value of a column.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.decider import Decider, Decisions, PricedBatch
from engine.core import limits, numbers
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import InputError
from engine.core.progress import checkpoint
from engine.document.cases_link import Capacity

# Weights such as 0.1 fill a limit exactly, though their sum in floats is a little over it.
LIMIT_STRETCH = 1 + 1e-12


@dataclass(frozen=True, eq=False)
class Cutoff:
    """Which cases get the limited action."""

    action: int
    # The column that has a limit for each of its values, or nothing.
    per: str
    # By queue: its key, ascending, and its number of places.
    queues: Integers
    limits: Floats
    # The rows that are let in, ascending; the places that they take; and how many are not.
    admitted: Integers
    used: float
    left_out: int
    # The largest saving of a case left out: what one more place would save. 0 if all fit.
    price: float
    # The least saving of a case let in: -inf if all fit, and inf if none does.
    least_saving: float
    # Savings this near to each other are equal.
    tolerance: float

    @property
    def limit(self) -> float:
        """The places in a queue; under a percentage, in the largest."""
        return _whole_if_it_is(self.limits.max())

    @property
    def places(self) -> float:
        return _whole_if_it_is(self.limits.sum())

    def applied(self, free: Decisions, rows: Integers) -> Decisions:
        """Returns the decisions in which each case left out takes its next best.

        Its runner-up is then the action that it wanted, and its margin is negative.
        """
        bounds = np.array([rows[0], rows[-1] + 1], dtype=self.admitted.dtype)
        admitted = self.admitted[slice(*np.searchsorted(self.admitted, bounds))]
        is_admitted = np.zeros(rows[-1] + 1 - rows[0], dtype=bool)
        is_admitted[admitted - rows[0]] = True
        is_left_out = (free.choices[0] == self.action) & ~is_admitted[rows - rows[0]]
        return _with_next_best(free, is_left_out)

    def taken(self, batch: Batch, choices: Integers) -> Floats:
        """Returns the places that any choices would take, by queue."""
        places = (choices[0] == self.action) * batch.row_weights
        if batch.queues is None:
            return np.array([places.sum()])
        queues = np.searchsorted(self.queues, batch.queues)
        return np.bincount(queues, places, len(self.queues)).astype(float)

    def is_exceeded_by(self, taken: Floats) -> bool:
        return bool((taken > self.limits * LIMIT_STRETCH).any())


def _whole_if_it_is(count: float) -> float:
    return int(count) if float(count).is_integer() else float(count)


def _with_next_best(free: Decisions, is_left_out: Flags) -> Decisions:
    assert free.runner_up is not None
    assert free.margin is not None
    next_risk = free.risk + free.margin if free.runner_up_risk is None else free.runner_up_risk
    return Decisions(
        np.where(is_left_out, free.runner_up, free.choices),
        np.where(is_left_out, next_risk, free.risk),
        np.where(is_left_out, free.choices, free.runner_up),
        np.where(is_left_out, 0.0 - free.margin, free.margin),
    )


def parse_limit(capacity: Capacity, is_weighted: bool) -> tuple[float, bool]:
    """Returns the limit's number, and whether that is a percentage."""
    text = capacity.limit.strip()
    digits = text.removesuffix("%")
    is_percentage = digits != text
    if numbers.is_number(digits) and (value := numbers.parse(digits)) >= 0:
        is_valid = value <= 100 if is_percentage else is_weighted or value.is_integer()
        if is_valid:
            return value, is_percentage
    raise InputError(
        f"The capacity of {capacity.action} is “{numbers.shortened(text)}”; expected a whole "
        "number of cases, or a percentage from 0% to 100%."
    )


def places(capacity: Capacity, total: float, is_weighted: bool = False) -> float:
    """Returns the places among cases of this total weight, rounded down if they have no weights."""
    value, is_percentage = parse_limit(capacity, is_weighted)
    # In floats, 29% of 100 would round down to 28.
    exact = Fraction(repr(value)) * Fraction(total) / 100 if is_percentage else value
    return float(exact) if is_weighted else math.floor(exact)


class WaitingList:
    """The cases that want the limited action, in the file's order."""

    def __init__(self, decider: Decider, capacity: Capacity) -> None:
        self.action = decider.action_to_limit(capacity.action)
        self._decider, self._capacity, self._is_weighted = decider, capacity, False
        # The weight of all the cases of each queue, whether or not they want a place.
        self.totals: dict[int, float] = defaultdict(float)
        # These grow in place, where joining numpy arrays would need room for two copies.
        self._savings, self._roundings, self._rows = array("d"), array("f"), array("I")
        self._weights, self._queues = array("d"), array("Q")

    def add(self, batch: Batch) -> tuple[PricedBatch, Decisions]:
        """Returns the cases priced, and their decisions if there were no limit."""
        # A malformed limit is refused before the rest of a long file is read.
        parse_limit(self._capacity, batch.weights is not None)
        priced = self._decider.priced(batch)
        free = priced.decide(with_runner_up=True)
        assert free.margin is not None
        priced.require_only_first(self.action, free)
        wanting = np.flatnonzero(free.choices[0] == self.action)
        self._savings.frombytes(free.margin[wanting].tobytes())
        with np.errstate(over="ignore"):
            roundings = priced.margin_roundings(free)[wanting].astype(np.float32)
        self._roundings.frombytes(roundings.tobytes())
        self._rows.frombytes(batch.rows[wanting].astype(np.uintc).tobytes())
        if batch.weights is not None:
            self._is_weighted = True
            self._weights.frombytes(batch.weights[wanting].tobytes())
        if batch.queues is None:
            self.totals[0] += batch.weight
        else:
            self._queues.frombytes(batch.queues[wanting].tobytes())
            keys, queue_of_row = np.unique(batch.queues, return_inverse=True)
            totals = np.bincount(queue_of_row, batch.weights)
            for key, total in zip(keys.tolist(), totals.tolist(), strict=True):
                self.totals[key] += total
        limits.require_at_most(
            len(self.totals), limits.CAPACITY_QUEUES, f"values of {self._capacity.per}"
        )
        what = f"cases that want {self._capacity.action}"
        limits.require_at_most(len(self._savings), limits.CAPACITY_CASES, what)
        return priced, free

    @property
    def savings(self) -> Floats:
        return np.asarray(self._savings)

    @property
    def weights(self) -> Floats | None:
        return np.asarray(self._weights) if self._is_weighted else None

    def members(self) -> dict[int, Any]:
        """Returns, for each queue's key in ascending order, an index of the cases waiting in it."""
        keys = sorted(self.totals)
        if len(keys) == 1:
            return {keys[0]: slice(None)}
        order = np.argsort(self._queues, kind="stable")
        starts = np.searchsorted(np.asarray(self._queues)[order], np.array(keys, dtype=np.uint64))
        runs = pairwise([*starts.tolist(), len(order)])
        return {key: order[start:end] for key, (start, end) in zip(keys, runs, strict=True)}

    def cutoff(self) -> Cutoff:
        savings, weights, roundings = self.savings, self.weights, np.asarray(self._roundings)
        members, is_admitted, tolerance = self.members(), np.ones(len(savings), dtype=bool), 0.0
        sizes = [places(self._capacity, self.totals[key], self._is_weighted) for key in members]
        for own, size in zip(members.values(), sizes, strict=True):
            checkpoint()
            own_weights = None if weights is None else weights[own]
            is_admitted[own], reach = _admitted(savings[own], roundings[own], own_weights, size)
            tolerance = max(tolerance, reach)
        left_out = len(savings) - int(np.count_nonzero(is_admitted))
        used = len(savings) - left_out if weights is None else weights[is_admitted].sum()
        return Cutoff(
            self.action,
            self._capacity.per,
            np.array([*members], dtype=np.uint64),
            np.array(sizes, dtype=float),
            np.asarray(self._rows)[is_admitted],
            _whole_if_it_is(used),
            left_out,
            float(savings[~is_admitted].max(initial=0.0)),
            float(savings[is_admitted].min(initial=math.inf)) if left_out else -math.inf,
            tolerance,
        )


def _admitted(
    savings: Floats, roundings: Floats, weights: Floats | None, size: float
) -> tuple[Flags, float]:
    """Returns which cases of one queue get its places, and how near savings had to be to tie."""
    room = size * LIMIT_STRETCH
    if weights is None:
        fitting, weights = int(size), np.broadcast_to(1.0, len(savings))
        descending = -np.partition(-savings, fitting) if fitting < len(savings) else savings
    else:
        order = np.argsort(-savings)
        fitting = int(np.searchsorted(weights[order].cumsum(), room, side="right"))
        descending = savings[order]
    if fitting >= len(savings):
        return np.ones(len(savings), dtype=bool), 0.0
    first_out = descending[fitting]
    tolerance = 2 * float(roundings[savings == first_out].max())
    tolerance = tolerance if math.isfinite(tolerance) else 0.0
    is_in = savings > first_out + tolerance
    equals = np.flatnonzero(~is_in & (savings >= first_out - tolerance))
    is_in[equals] = weights[is_in].sum() + weights[equals].cumsum() <= room
    return is_in, tolerance


@dataclass(frozen=True)
class CapacityCurve:
    """Mean cost per case as the limit rises, with an entry for 0, 1, 2... cases let in."""

    decider: Decider
    action: int
    per: str
    # Whether the limits are percentages. Only for several queues, where no one number is the same.
    is_in_percent: bool
    cases: int
    weight: float
    # The least limit that lets so many in, the places that they take, and what the next would save.
    limits: Floats
    taken: Floats
    prices: Floats
    expected: Floats
    realised: Floats | None
    # The limit as it is set, if one is.
    limit: float | None

    def admitted_at(self, limit: float) -> int:
        return int(np.searchsorted(self.limits, limit * LIMIT_STRETCH, side="right")) - 1


def capacity_curve(decider: Decider, capacity: Capacity, blocks: Iterable[Batch]) -> CapacityCurve:
    """Returns the cost at every limit. `capacity.limit` may be blank."""
    stated = capacity._replace(limit=capacity.limit or "0")
    waiting, cases, has_truths = WaitingList(decider, stated), 0, False
    # Expected and realised cost: in total with no places, and as saved by each case's place.
    without_places, gains = np.zeros(2), []
    for batch in blocks:
        priced, free = waiting.add(batch)
        is_wanting, has_truths = free.choices[0] == waiting.action, batch.truths is not None
        when_free, when_closed = (
            np.array([each.risk, priced.realised(each.choices) if has_truths else each.risk])
            for each in (free, _with_next_best(free, is_wanting))
        )
        gains.append(((when_closed - when_free) * batch.row_weights)[:, is_wanting])
        without_places += batch.total(when_closed)
        cases += len(batch)

    value, is_percentage = parse_limit(stated, waiting.weights is not None)
    is_in_percent, weight = is_percentage and bool(capacity.per), sum(waiting.totals.values())
    sizes = np.ones(len(waiting.savings)) if waiting.weights is None else waiting.weights
    ranks, needed = -_without_rounding_error(waiting.savings), np.empty(len(sizes))
    for key, own in waiting.members().items():
        queue = np.arange(len(sizes)) if isinstance(own, slice) else own
        queue = queue[np.argsort(ranks[queue], kind="stable")]
        unit = (waiting.totals[key] or 1.0) / 100 if is_in_percent else 1.0
        needed[queue] = sizes[queue].cumsum() / unit
    order = np.argsort(needed, kind="stable")
    saved = np.hstack([np.zeros((2, 1)), np.hstack(gains)[:, order].cumsum(axis=1)])
    expected, realised = (without_places[:, None] - saved) / (weight or math.nan)
    limit = value if is_in_percent else places(stated, weight, waiting.weights is not None)
    return CapacityCurve(
        decider,
        waiting.action,
        capacity.per,
        is_in_percent,
        cases,
        weight,
        np.r_[0.0, needed[order]],
        np.r_[0.0, sizes[order].cumsum()],
        np.maximum.accumulate(np.r_[waiting.savings[order], 0.0][::-1])[::-1],
        expected,
        realised if has_truths else None,
        limit if capacity.limit else None,
    )


def _without_rounding_error(savings: Floats) -> Floats:
    """Keeps 40 bits of each, so that savings which are equal on paper sort in the file's order."""
    fractions, exponents = np.frexp(savings)
    return np.asarray(np.ldexp(np.round(fractions * 2.0**40), exponents - 40))


@dataclass(frozen=True)
class Policy:
    """Turns each case's probabilities into a decision: least risk, within any limit."""

    decider: Decider
    cutoff: Cutoff | None = None

    def decide(self, priced: PricedBatch, with_runner_up: bool = False) -> Decisions:
        if self.cutoff is None:
            return priced.decide(with_runner_up)
        return self.cutoff.applied(priced.decide(with_runner_up=True), priced.batch.rows)

    def decide_all(self, batch: Batch, with_runner_up: bool = False) -> Decisions:
        """Returns the decisions for a batch of any size."""
        blocks = batch.blocks(self.decider.width)
        found = [self.decide(self.decider.priced(block), with_runner_up) for block in blocks]
        choices = np.hstack([each.choices for each in found])
        risk = np.hstack([each.risk for each in found])
        runners_up = [each.runner_up for each in found if each.runner_up is not None]
        margins = [each.margin for each in found if each.margin is not None]
        if not runners_up:
            return Decisions(choices, risk)
        return Decisions(choices, risk, np.hstack(runners_up), np.hstack(margins))

    def by_block(
        self, batch: Batch, choices: Integers, figure: Callable[[PricedBatch, Integers], Any]
    ) -> Any:
        """Returns a figure for every case of a batch of any size, given its choices."""
        figures, start = [], 0
        for block in batch.blocks(self.decider.width):
            own = choices[:, start : start + len(block)]
            figures.append(figure(self.decider.priced(block), own))
            start += len(block)
        return np.hstack(figures)

    def realised(self, batch: Batch, choices: Integers) -> Floats:
        return np.asarray(self.by_block(batch, choices, lambda priced, own: priced.realised(own)))


def policy_for(decider: Decider, capacity: Capacity | None, blocks: Iterable[Batch]) -> Policy:
    """Returns the policy. The blocks are read only if there is a capacity to share out."""
    if capacity is None:
        return Policy(decider)
    waiting = WaitingList(decider, capacity)
    for batch in blocks:
        waiting.add(batch)
    return Policy(decider, waiting.cutoff())
