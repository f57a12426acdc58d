"""What can be known after some tests.

Results are independent given the truth, so only how many of each have been seen matters, and not
their order. That makes the states far fewer than the paths.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from math import comb
from typing import NamedTuple

import numpy as np

from engine.core import limits
from engine.core.arrays import Integers
from engine.core.findings import Cell, InputError, error
from engine.core.progress import checkpoint

NO_STATE = -1


class TestShape(NamedTuple):
    results: int
    times: int


@dataclass(frozen=True, eq=False)
class States:
    """State 0 is the start. States are numbered level by level: by the number of tests taken."""

    levels: Sequence[slice]
    # By state and test: how often it has been taken.
    taken: Integers
    # By state short of the last level, test and result: the state that follows, or NO_STATE.
    following: Integers
    # By state: one way to reach it, as the state before, and the result among those of all
    # the tests end to end.
    reached_by: Integers

    def __len__(self) -> int:
        return len(self.taken)


@lru_cache(maxsize=64)
def counts_by_level(tests: tuple[TestShape, ...], most_tests: int) -> list[int]:
    """Returns the number of states with 0, 1, 2, ... tests taken, without listing them."""
    counts = [1]
    for test in tests:
        ways = [comb(times + test.results - 1, times) for times in range(test.times + 1)]
        counts = [
            sum(
                counts[level - times] * ways[times]
                for times in range(max(0, level - len(counts) + 1), min(level, test.times) + 1)
            )
            for level in range(min(most_tests, len(counts) - 1 + test.times) + 1)
        ]
    return counts


def require_within_limits(tests: tuple[TestShape, ...], most_tests: int, width: int) -> None:
    """Refuses too many states. `width` is how many numbers the table needs in each state."""
    counts = counts_by_level(tests, most_tests)
    results = len(tests) * max((test.results for test in tests), default=0)
    most = min(limits.PLAN_STATES, limits.PLAN_NUMBERS // (width + results))
    if sum(counts) > most:
        cap = sum(total <= most for total in accumulate(counts)) - 1
        message = (
            f"These tests can lead to {sum(counts):,} states of knowledge; the limit for this "
            f"table is {most:,}. Cap the number of tests on any path (“most_tests”) at {cap}."
        )
        raise InputError(error(message, Cell("most_tests"), code="too_many_states"))


@lru_cache(maxsize=8)
def states_of(tests: tuple[TestShape, ...], most_tests: int) -> States:
    """Returns every state in which no test is taken too often, and no path is too long."""
    # For each result of every test: which test it belongs to, and its place there.
    test_of = np.array([at for at, test in enumerate(tests) for _ in range(test.results)], np.intp)
    place_of = np.array([at for test in tests for at in range(test.results)], np.intp)
    belongs_to = (test_of[:, None] == np.arange(len(tests))).astype(np.uint8)
    times = np.array([test.times for test in tests])
    widest = max((test.results for test in tests), default=0)

    edges = [0, *accumulate(counts_by_level(tests, most_tests))]
    levels = [slice(start, end) for start, end in pairwise(edges)]
    # By state and result: how often it has been seen.
    seen = np.zeros((edges[-1], len(test_of)), np.uint8)
    following = np.full((edges[-2], len(tests), widest), NO_STATE, np.int32)
    reached_by = np.zeros((edges[-1], 2), np.intp)
    for level, next_level in pairwise(levels):
        checkpoint()
        may_take = seen[level] @ belongs_to < times
        before, result = np.nonzero(may_take[:, test_of])
        before += level.start
        after = seen[before]
        after[np.arange(len(after)), result] += 1
        as_keys = after.view(f"S{after.shape[1]}").ravel()
        _, first, state = np.unique(as_keys, return_index=True, return_inverse=True)
        seen[next_level] = after[first]
        following[before, test_of[result], place_of[result]] = next_level.start + state
        reached_by[next_level] = np.column_stack([before, result])[first]
    return States(levels, seen @ belongs_to, following, reached_by)
