"""A policy: the action of least risk for each case, within any limit on one action."""

import math
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.decider import Decider, Decisions, PricedBatch
from engine.cases.policy.table_decider import TableDecider
from engine.core import limits, numbers
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import InputError
from engine.core.wording import listed
from engine.document.cases_link import Capacity

# A limit on how many cases may get one action.
#
# Each case that wants the action saves something over its next best. The places go to the largest
# savings, and among equal savings to the earlier rows. So a first pass over the cases finds a
# cut-off, and a second applies it.


@dataclass(frozen=True)
class Cutoff:
    action: int
    # The number of places, and how many are taken.
    limit: int
    used: int
    # The saving of the first case left out: what one more place would save. 0 if all fit.
    price: float = 0.0
    # The saving of the last case let in: -inf if all fit, and inf if there are no places.
    least_saving: float = -math.inf
    # Savings this near to `least_saving` equal it, and get a place only up to `last_row`.
    tolerance: float = 0.0
    last_row: int = 0

    def admits(self, savings: Floats, rows: Integers) -> Flags:
        is_above = savings > self.least_saving + self.tolerance
        return is_above | (savings >= self.least_saving - self.tolerance) & (rows <= self.last_row)

    def applied(self, free: Decisions, rows: Integers) -> Decisions:
        """Returns the decisions in which each case left out takes its next best.

        Its runner-up is then the action that it wanted, and its margin is negative.
        """
        assert free.runner_up is not None
        assert free.margin is not None
        is_left_out = (free.choices[0] == self.action) & ~self.admits(free.margin, rows)
        return Decisions(
            np.where(is_left_out, free.runner_up, free.choices),
            np.where(is_left_out, free.risk + free.margin, free.risk),
            np.where(is_left_out, free.choices, free.runner_up),
            np.where(is_left_out, 0.0 - free.margin, free.margin),
        )


def limited_action(decider: Decider, name: str) -> int:
    """Returns the action's index. Raises InputError if it cannot be limited."""
    if not isinstance(decider, TableDecider):
        raise InputError("A capacity limits one action of a table, not labels or sequences.")
    if name not in decider.actions:
        known = listed(decider.actions, "or", most=12)
        raise InputError(f"The capacity is for “{name}”, which is not on offer; expected {known}.")
    if len(decider.actions) == 1:
        raise InputError(
            f"{name} is the only action, so the cases over its capacity would have none left."
        )
    return decider.actions.index(name)


def places(capacity: Capacity, cases: int) -> int:
    """Returns the number of places among so many cases. A percentage is rounded down."""
    text = capacity.limit.strip()
    digits = text.removesuffix("%")
    if numbers.is_number(digits) and (value := numbers.parse(digits)) >= 0:
        if digits == text and value.is_integer():
            return int(value)
        if digits != text and value <= 100:
            # In floats, 29% of 100 would round down to 28.
            return math.floor(Fraction(repr(value)) * cases / 100)
    raise InputError(
        f"The capacity of {capacity.action} is “{numbers.shortened(text)}”; expected a whole "
        "number of cases, or a percentage from 0% to 100%."
    )


class Queue:
    """The cases that want the limited action, in the file's order."""

    def __init__(self, decider: Decider, capacity: Capacity) -> None:
        self._action = limited_action(decider, capacity.action)
        # A malformed limit is refused before a long file is read.
        places(capacity, 0)
        assert isinstance(decider, TableDecider)
        self._decider, self._capacity, self._cases = decider, capacity, 0
        # These grow in place, where joining numpy arrays would need room for two copies.
        self._savings, self._slacks, self._rows = array("d"), array("f"), array("I")

    def add(self, batch: Batch) -> None:
        priced = self._decider.priced(batch)
        free = priced.decide(with_runner_up=True)
        assert free.margin is not None
        wanting = np.flatnonzero(free.choices[0] == self._action)
        self._cases += len(batch)
        self._savings.frombytes(free.margin[wanting].tobytes())
        with np.errstate(over="ignore"):
            self._slacks.frombytes(priced.margin_slacks(free)[wanting].astype(np.float32).tobytes())
        self._rows.frombytes(batch.rows[wanting].astype(np.uintc).tobytes())
        what = f"cases that want {self._capacity.action}"
        limits.require_at_most(len(self._savings), limits.CAPACITY_CASES, what)

    def cutoff(self) -> Cutoff:
        limit, savings = places(self._capacity, self._cases), np.asarray(self._savings)
        left_out = len(savings) - limit
        if left_out <= 0:
            return Cutoff(self._action, limit, len(savings))
        if limit == 0:
            return Cutoff(self._action, 0, 0, float(savings.max()), math.inf)
        border = [left_out - 1, left_out]
        price, least = np.partition(savings, border)[border].tolist()
        tolerance = 2 * float(np.asarray(self._slacks)[savings == least].max())
        tolerance = tolerance if math.isfinite(tolerance) else 0.0
        is_above = savings > least + tolerance
        equal_rows = np.asarray(self._rows)[(savings >= least - tolerance) & ~is_above]
        last_row = int(equal_rows[limit - np.count_nonzero(is_above) - 1])
        return Cutoff(self._action, limit, limit, price, least, tolerance, last_row)


@dataclass(frozen=True)
class CapacityCurve:
    """Mean cost per case with 0, 1, 2... places, up to as many as are wanted."""

    decider: Decider
    action: int
    cases: int
    # Descending. Entry n is what one more place saves when there are n.
    savings: Floats
    expected: Floats
    realised: Floats | None


def capacity_curve(decider: Decider, action_name: str, blocks: Iterable[Batch]) -> CapacityCurve:
    """Returns the cost at every capacity. It holds three numbers for each case that wants one."""
    action = limited_action(decider, action_name)
    cases, weight, has_truths = 0, 0.0, False
    # Expected and realised cost: in total with no places, and as saved by each case's place.
    without_places, savings, gains = np.zeros(2), [], []
    for batch in blocks:
        priced = decider.priced(batch)
        free = priced.decide(with_runner_up=True)
        closed = Cutoff(action, 0, 0, least_saving=math.inf).applied(free, batch.rows)
        has_truths = batch.truths is not None
        when_free, when_closed = (
            np.array([each.risk, priced.realised(each.choices) if has_truths else each.risk])
            for each in (free, closed)
        )
        wanting = free.choices[0] == action
        weights = 1.0 if batch.weights is None else batch.weights
        assert free.margin is not None
        savings.append(free.margin[wanting])
        gains.append(((when_closed - when_free) * weights)[:, wanting])
        without_places += batch.total(when_closed)
        cases, weight = cases + len(batch), weight + batch.weight
    queue = np.concatenate(savings)
    order = np.argsort(-_without_rounding_error(queue), kind="stable")
    saved = np.hstack([np.zeros((2, 1)), np.hstack(gains)[:, order].cumsum(axis=1)])
    expected, realised = (without_places[:, None] - saved) / (weight or math.nan)
    return CapacityCurve(
        decider, action, cases, queue[order], expected, realised if has_truths else None
    )


def _without_rounding_error(savings: Floats) -> Floats:
    """Keeps 40 bits of each, so that savings which are equal on paper sort in the file's order."""
    fractions, exponents = np.frexp(savings)
    return np.asarray(np.ldexp(np.round(fractions * 2.0**40), exponents - 40))


# A policy turns each case's probabilities into a decision: least risk, within any capacity.


@dataclass(frozen=True)
class Policy:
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
    queue = Queue(decider, capacity)
    for batch in blocks:
        queue.add(batch)
    return Policy(decider, queue.cutoff())
