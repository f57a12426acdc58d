"""Cases as arrays, and the least-risk action of each under the one tie rule."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import InputError
from engine.core.probabilities import RESCALED_GAP, ROUNDING, rescaled
from engine.core.progress import checkpoint

# Small enough for a block of risks to stay in the processor's cache.
_BLOCK_NUMBERS = 100_000
# Threads wait for each other at every call to numpy, so they take larger blocks.
_THREADED_BLOCK_NUMBERS = 200_000
_MOST_THREADS = 4
# Well below the size at which OpenBLAS starts threads, which would fight with ours.
_UNTHREADED_PRODUCT = 100_000


@dataclass(frozen=True)
class Choice:
    """One entry per case. The last two are filled on request; with one action, margin is NaN."""

    action: Integers
    risk: Floats
    runner_up: Integers
    margin: Floats


def blocks(cases: int, width: int) -> Iterator[slice]:
    """Yields runs of cases, each small enough to hold `width` numbers for every case."""
    step = max(64, _BLOCK_NUMBERS // width)
    return (slice(start, start + step) for start in range(0, cases, step))


def picked(table: Floats, rows: Integers) -> Floats:
    """Returns table[rows[case], case] for every case."""
    cases = table.shape[1]
    return table.ravel().take(rows * np.intp(cases) + np.arange(cases))


class _Chooser:
    """`largest` bounds the sum of the sizes of one case's weights."""

    def __init__(self, costs: Floats, largest: float) -> None:
        self.by_action = np.ascontiguousarray(costs.T)
        self.index_type = np.min_scalar_type(costs.shape[1])
        self._actions = np.arange(costs.shape[1], dtype=self.index_type)[:, None]
        # No pair further apart than this can tie, so only the few nearer ones need the full rule.
        self.reach = ties.rounding_bound(2.1 * largest * float(np.abs(costs).max()), len(costs))

    def rounding_bounds(self, weights: Floats, cases: Integers) -> Floats:
        """Returns a bound on the rounding error of each risk, by action and case."""
        return ties.rounding_bound(np.abs(self.by_action) @ np.abs(weights[:, cases]), len(weights))

    def first_least(self, risks: Floats, weights: Floats) -> tuple[Integers, Floats]:
        """Returns the first action that ties with the least risk, and that risk, by case."""
        least = risks.min(axis=0)
        is_near = (risks <= least + self.reach).view(np.uint8)
        # Where one action is near the least, this is its index. It is far faster than argmin.
        action = (is_near * self._actions).max(axis=0)
        if np.count_nonzero(is_near) > len(least):
            cases = np.flatnonzero(is_near.sum(axis=0, dtype=self.index_type) > 1)
            close, bounds = risks[:, cases], self.rounding_bounds(weights, cases)
            bounds_of_both = bounds + picked(bounds, close.argmin(axis=0))
            action[cases] = ties.tied(close - least[cases], bounds_of_both).argmax(axis=0)
        return action, least


def choose(
    weights: Floats, costs: Floats, with_runner_up: bool = False, largest: float = 1.0
) -> Choice:
    """Returns the actions that minimise costs.T @ weights, where `weights` is by term and case."""
    (terms, count), actions = weights.shape, costs.shape[1]
    chooser, extra = _Chooser(costs, largest), count if with_runner_up else 0
    found = Choice(
        action=np.empty(count, chooser.index_type),
        risk=np.empty(count),
        runner_up=np.zeros(extra, chooser.index_type),
        margin=np.full(extra, np.nan),
    )
    for part in blocks(count, max(actions, terms)):
        block = weights[:, part]
        risks = chooser.by_action @ block
        action, least = chooser.first_least(risks, block)
        found.action[part], found.risk[part] = action, least
        if with_runner_up and actions > 1:
            np.put(risks, action * np.intp(len(action)) + np.arange(len(action)), np.inf)
            second, next_least = chooser.first_least(risks, block)
            margin = next_least - least
            if len(close := np.flatnonzero(margin <= chooser.reach)):
                bounds = chooser.rounding_bounds(block, close)
                bounds_of_both = picked(bounds, action[close]) + picked(bounds, second[close])
                margin[close[ties.tied(margin[close], bounds_of_both)]] = 0.0
            found.runner_up[part], found.margin[part] = second, margin
    return found


def decide_rows(shares: Floats, costs: Floats, sign: float) -> tuple[Integers, Floats]:
    """Returns each row's action, and its risk times `sign`. It checks rows, and uses threads."""
    chooser = _Chooser(costs, 1 + RESCALED_GAP)
    actions, expected = np.empty(len(shares), dtype=np.int32), np.empty(len(shares))
    # A column of ones makes the one product give each case's sum as well.
    factors = np.ascontiguousarray(np.column_stack([costs, np.ones(len(costs))])).T
    step = max(64, _THREADED_BLOCK_NUMBERS // max(costs.shape))
    starts = range(0, len(shares), step)

    def decide(waiting: Iterator[int]) -> int:
        """Takes blocks until none is left. Returns the first bad row, or the number of rows."""
        room = np.empty((len(factors), min(step, len(shares))))
        for start in waiting:
            rows = slice(start, start + step)
            block = shares[rows]
            products = room[:, : len(block)]
            _multiply(factors, block, products)
            risks, sums = products[:-1], products[-1]
            gap = max(sums.max() - 1, 1 - sums.min())
            if not (gap <= RESCALED_GAP and block.min() >= 0):
                is_valid = (np.abs(sums - 1) <= RESCALED_GAP) & (block >= 0).all(axis=1)
                return start + int(is_valid.argmin())
            actions[rows], least = chooser.first_least(risks, block.T)
            np.multiply(least / sums if gap > ROUNDING else least, sign, out=expected[rows])
        return len(shares)

    waiting, helpers = iter(starts), min(os.cpu_count() or 1, _MOST_THREADS, len(starts)) - 1
    with ThreadPoolExecutor(max(1, helpers)) as pool:
        jobs = [pool.submit(decide, waiting) for _ in range(helpers)]
        first_bad = min([decide(waiting), *(job.result() for job in jobs)])
    if first_bad < len(shares):
        raise _refusal(shares, first_bad)
    return actions, expected


def decide_rows_with_own_costs(
    shares: Floats, costs: Floats, sign: float
) -> tuple[Integers, Floats]:
    """Returns what `decide_rows` does, where `costs` is by case, truth and action."""
    if not (is_valid := _are_distributions(shares)).all():
        raise _refusal(shares, int(is_valid.argmin()))
    actions, expected = np.empty(len(shares), dtype=np.int32), np.empty(len(shares))
    for rows in blocks(len(shares), costs.shape[1] * costs.shape[2]):
        weights = rescaled(shares[rows])
        risks = np.einsum("ct,cta->ca", weights, costs[rows])
        sizes = np.einsum("ct,cta->ca", weights, np.abs(costs[rows]))
        actions[rows] = ties.first_of_least(risks, ties.rounding_bound(sizes, shares.shape[1]))
        expected[rows] = sign * risks.min(axis=1)
    return actions, expected


def _are_distributions(shares: Floats) -> Flags:
    with np.errstate(invalid="ignore", over="ignore"):
        sums = shares.sum(axis=1)
    return np.asarray((np.abs(sums - 1) <= RESCALED_GAP) & (shares >= 0).all(axis=1))


def _refusal(shares: Floats, row: int) -> InputError:
    return InputError(f"Row {row} is {shares[row].tolist()}; expected probabilities that sum to 1.")


def _multiply(factors: Floats, block: Floats, products: Floats) -> None:
    """products = factors @ block.T, as a stack of small products in one call that frees the GIL."""
    step = max(64, _UNTHREADED_PRODUCT // factors.size)
    stacked = len(block) // step * step
    # A row with an infinity is refused afterwards, by its sum.
    with np.errstate(invalid="ignore", over="ignore"):
        np.matmul(
            factors,
            block[:stacked].reshape(-1, step, block.shape[1]).transpose(0, 2, 1),
            out=products[:, :stacked].reshape(len(factors), -1, step).transpose(1, 0, 2),
        )
        np.matmul(factors, block[stacked:].T, out=products[:, stacked:])


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of a file of cases as arrays, with the row as the last axis.

    A case is one row, or under `starts` a run of rows. A row has one or more *parts*, each with a
    distribution of its own: a multilabel row has a part per label; any other row has one.
    """

    # By part, truth and row.
    probabilities: Floats
    # Each row's place in the file, counted as a spreadsheet would.
    rows: Integers
    # By part and row.
    truths: Integers | None = None
    weights: Floats | None = None
    # The columns that cost formulas use.
    variables: Mapping[str, Floats] = field(default_factory=dict)
    # The logarithms of `probabilities`, where the file gives them more exactly than those.
    logs: Floats | None = None
    # An index into the reader's names of groups.
    groups: Integers | None = None
    # True on the first row of each sequence. None where every row is a case.
    starts: Flags | None = None
    # Under a limit for each day, say: a key that the rows of one day share.
    queues: Integers | None = None
    # By part and row: what was done with each case, as `Predictions.baseline` reads it.
    done: Integers | None = None

    def __len__(self) -> int:
        """Returns the number of rows."""
        return len(self.rows)

    def __getitem__(self, rows: Any) -> "Batch":
        """Returns some of the rows, which must not split a case."""
        return _combined([self], lambda arrays: arrays[0][..., rows])

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        return _combined(batches, lambda arrays: np.concatenate(arrays, axis=-1))

    def of_cases(self, is_kept: Flags) -> "Batch":
        return self[self.repeated_by_row(is_kept)]

    @cached_property
    def first_rows(self) -> Integers:
        """Where in the batch each case starts."""
        return np.arange(len(self)) if self.starts is None else np.flatnonzero(self.starts)

    @cached_property
    def lengths(self) -> Integers:
        """The number of rows in each case."""
        return np.diff(self.first_rows, append=len(self))

    @property
    def case_count(self) -> int:
        return len(self) if self.starts is None else len(self.first_rows)

    def of_first_rows(self, by_row: Any) -> Any:
        """Returns each case's value, which is that of its first row."""
        return by_row if self.starts is None else by_row[..., self.first_rows]

    def summed_by_case(self, by_row: Any) -> Any:
        return by_row if self.starts is None else np.add.reduceat(by_row, self.first_rows, axis=-1)

    def repeated_by_row(self, by_case: Any) -> Any:
        return by_case if self.starts is None else np.repeat(by_case, self.lengths, axis=-1)

    def differs(self, choices: Integers, others: Integers) -> Flags:
        """Returns which cases two sets of choices, by part and row, decide differently."""
        by_row = (choices != others).any(axis=0)
        return np.asarray(by_row if self.starts is None else self.summed_by_case(by_row) > 0)

    @property
    def row_weights(self) -> Floats:
        """The weights, which are all 1 if the file has none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def case_weights(self) -> Floats | None:
        return None if self.weights is None else np.asarray(self.of_first_rows(self.weights))

    @property
    def weight(self) -> float:
        """The total weight of the cases."""
        return float(self.case_count if self.case_weights is None else self.case_weights.sum())

    def total(self, by_case: Floats) -> Any:
        """Returns the weighted sum over the last axis."""
        return by_case.sum(axis=-1) if self.case_weights is None else by_case @ self.case_weights

    @cached_property
    def likeliest(self) -> Integers:
        """The most probable truth, by part and row. Of tied truths, the first."""
        negated = -np.eye(self.probabilities.shape[1])
        return np.array([choose(shares, negated).action for shares in self.probabilities])

    def blocks(self, width: int) -> Iterator["Batch"]:
        """Yields runs of whole cases, each small enough to hold `width` numbers for every row."""
        cuts = [block.start for block in blocks(len(self), min(width, 4 + width // 16))]
        if self.starts is not None:
            cases = np.searchsorted(self.first_rows, cuts, side="right") - 1
            cuts = self.first_rows[np.unique(cases)].tolist()
        for start, stop in pairwise([*cuts, len(self)]):
            checkpoint()
            yield self if stop - start == len(self) else self[start:stop]


def _combined(batches: Sequence[Batch], combine: Callable[[list[Any]], Any]) -> Batch:
    """Returns a batch whose every array is made from the same array of each of the batches."""

    def of(arrays: list[Any]) -> Any:
        return None if arrays[0] is None else combine(arrays)

    return Batch(
        of([batch.probabilities for batch in batches]),
        of([batch.rows for batch in batches]),
        of([batch.truths for batch in batches]),
        of([batch.weights for batch in batches]),
        {name: of([batch.variables[name] for batch in batches]) for name in batches[0].variables},
        of([batch.logs for batch in batches]),
        of([batch.groups for batch in batches]),
        of([batch.starts for batch in batches]),
        of([batch.queues for batch in batches]),
        of([batch.done for batch in batches]),
    )


@dataclass(frozen=True)
class Wanted:
    """What a problem needs from a file of cases."""

    # Each needs a column of probabilities: a table's truths, the labels, or the tags.
    names: tuple[str, ...]
    # Only for labels: how a label is written when absent, and when present.
    symbols: tuple[str, ...] = ()
    # The names in formulas that columns supply.
    variables: tuple[str, ...] = ()
    # A row is evidence for each name, in any scale, and so need not sum to 1.
    scores_are_weights: bool = False

    @property
    def are_labels(self) -> bool:
        return bool(self.symbols)

    @property
    def truths(self) -> tuple[str, ...]:
        """What a column of true outcomes may hold."""
        return self.symbols or self.names

    @property
    def has_two_classes(self) -> bool:
        """Then one column is enough, since the other class takes the rest."""
        return len(self.names) == 2 and not self.are_labels
