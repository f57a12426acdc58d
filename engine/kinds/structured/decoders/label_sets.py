"""The searches for a set of labels under rules: by sorting, or by integer programming."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.core import limits, ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import InputError
from engine.core.progress import checkpoint, current_job
from engine.kinds.structured.decoders.search import (
    TIES_SOUGHT,
    Output,
    Scores,
    Search,
    as_output,
    symbols_of,
    winners_among,
)


class TopK(Search):
    """Exactly `size` labels present, under finite scores."""

    def __init__(self, scores: Scores, size: int) -> None:
        super().__init__(scores)
        self._size = size
        # What calling each label present adds to the total.
        self._extra = scores.unary[:, 1] - scores.unary[:, 0]
        self._cheapest_first = np.argsort(self._extra, kind="stable")

    def _output_with(self, present: Iterable[int]) -> Output:
        symbols = np.zeros(len(self._extra), dtype=np.uint8)
        symbols[list(present)] = 1
        return as_output(symbols)

    def ranked(self, count: int) -> list[Output]:
        # A set is held as its labels' ranks. The next best is always a set already found, with
        # one label swapped for the next in rank.
        extra = self._extra[self._cheapest_first]
        found: list[Output] = []
        candidates = {tuple(range(self._size)): 0.0}
        seen = set(candidates)
        while candidates and len(found) < count:
            ranks = min(candidates, key=candidates.__getitem__)
            regret = candidates.pop(ranks)
            found.append(self._output_with(self._cheapest_first[list(ranks)]))
            unavailable = {*ranks, len(extra)}
            for index, rank in enumerate(ranks):
                if rank + 1 in unavailable:
                    continue
                swapped = (*ranks[:index], rank + 1, *ranks[index + 1 :])
                if swapped not in seen:
                    seen.add(swapped)
                    candidates[swapped] = regret + extra[rank + 1] - extra[rank]
        return found

    def winners(self) -> list[Output]:
        if self._size == 0:
            return self.ranked(1)
        last = self._cheapest_first[self._size - 1]
        bounds = self.scores.rounding_bounds.sum(axis=1)
        ties_with_last = ties.tied(self._extra - self._extra[last], bounds + bounds[last])
        eligible = set(np.flatnonzero(ties_with_last | (self._extra < self._extra[last])).tolist())
        # Leaving out the earliest of the tied labels gives the earliest output.
        omissions = combinations(
            np.flatnonzero(ties_with_last).tolist(), len(eligible) - self._size
        )
        return [
            self._output_with(eligible.difference(omitted))
            for omitted in islice(omissions, TIES_SOUGHT)
        ]


class SizeLimited(Search):
    """The number of labels present is one of `sizes`, under finite scores.

    The least total of each size falls as long as labels that lower it are left, and then rises.
    So only the sizes around that turn need searching.
    """

    def __init__(self, scores: Scores, sizes: range) -> None:
        super().__init__(scores)
        self._sizes = sizes
        self._extra = scores.unary[:, 1] - scores.unary[:, 0]

    def _nearest_size(self, size: int) -> int:
        return min(max(size, self._sizes[0]), self._sizes[-1])

    def ranked(self, count: int) -> list[Output]:
        if not self._sizes:
            return []
        best_size = self._nearest_size(int(np.count_nonzero(self._extra < 0)))
        found = TopK(self.scores, best_size).ranked(count)
        best = found[0]
        for size in range(best_size - count + 1, best_size + count):
            if size != best_size and size in self._sizes:
                found += TopK(self.scores, size).ranked(count - abs(size - best_size))
        return sorted(found, key=lambda output: self.scores.gap(output, best).value)[:count]

    def winners(self) -> list[Output]:
        if not self._sizes:
            return []
        is_tied = ties.tied(self._extra, self.scores.rounding_bounds.sum(axis=1))
        wanted = int(np.count_nonzero((self._extra < 0) & ~is_tied))
        smallest = self._nearest_size(wanted)
        largest = self._nearest_size(wanted + int(np.count_nonzero(is_tied)))
        # Each further tied label at least doubles the earlier winners, so few can be listed.
        largest = min(largest, smallest + TIES_SOUGHT.bit_length())
        searches = [TopK(self.scores, size) for size in range(smallest, largest + 1)]
        return winners_among([y for search in searches for y in search.winners()], self.scores.gap)


# HiGHS's tolerances are absolute. With the largest cost near 2**30 they fall below rounding;
# with its default gaps, or with costs scaled to 1, it calls wrong answers optimal.
_LARGEST_COST_EXPONENT = 30
_OPTIONS = {
    "output_flag": False,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
    # This heuristic takes longer than the whole solve of a typical set of rules.
    "mip_heuristic_run_feasibility_jump": False,
}


@dataclass(frozen=True)
class Inequalities:
    """Sparse rows, each lower <= sum of coefficients * x[variables] <= upper."""

    # How many entries of `variables` and `coefficients` belong to each row.
    lengths: Integers
    variables: Integers
    coefficients: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def alike(
        cls, variables: ArrayLike, coefficients: ArrayLike, lower: float, upper: float
    ) -> "Inequalities":
        """Returns one row for each row of `variables`, with the same coefficients and bounds."""
        rows, width = np.shape(variables)
        return cls(
            lengths=np.full(rows, width),
            variables=np.ravel(variables),
            coefficients=np.broadcast_to(np.asarray(coefficients, float), (rows, width)).ravel(),
            lower=np.full(rows, lower),
            upper=np.full(rows, upper),
        )

    @classmethod
    def joined(cls, parts: Sequence["Inequalities"]) -> "Inequalities":
        return cls(
            lengths=np.concatenate([part.lengths for part in parts]),
            variables=np.concatenate([part.variables for part in parts]),
            coefficients=np.concatenate([part.coefficients for part in parts]),
            lower=np.concatenate([part.lower for part in parts]),
            upper=np.concatenate([part.upper for part in parts]),
        )


class Solution(NamedTuple):
    values: Integers
    # False if time ran out, so that the values are only feasible.
    is_optimal: bool


def minimise(costs: Floats, lower: Floats, upper: Floats, rows: Inequalities) -> Solution | None:
    """Returns whole numbers x within the bounds and rows with least costs @ x, or None if none fit.

    Raises InputError if time runs out before anything feasible is found.
    """
    import highspy

    checkpoint()
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in _OPTIONS.items():
        highs.setOptionValue(name, value)
    highs.setOptionValue("time_limit", float(limits.SOLVER_SECONDS))
    _add_variables(highs, costs, lower, upper)
    _add_rows(highs, rows)
    _run(highs)
    status, solution = highs.getModelStatus(), highs.getSolution()
    if status == highspy.HighsModelStatus.kInfeasible:
        return None
    is_optimal = status == highspy.HighsModelStatus.kOptimal
    if not is_optimal and not solution.value_valid:
        raise InputError(f"The solver found no feasible output in {limits.SOLVER_SECONDS} seconds.")
    return Solution(np.asarray(np.rint(solution.col_value), dtype=np.uint8), is_optimal)


def _add_variables(highs: Any, costs: Floats, lower: Floats, upper: Floats) -> None:
    count = len(costs)
    indices = np.arange(count, dtype=np.int32)
    # Scaling by a power of two changes no digit.
    _, largest_exponent = math.frexp(float(np.abs(costs).max()))
    scaled_costs = np.ldexp(costs, _LARGEST_COST_EXPONENT - largest_exponent)
    highs.addVars(count, lower, upper)
    highs.changeColsCost(count, indices, scaled_costs)
    highs.changeColsIntegrality(count, indices, np.ones(count, dtype=np.uint8))


def _add_rows(highs: Any, rows: Inequalities) -> None:
    starts = (rows.lengths.cumsum() - rows.lengths).astype(np.int32)
    variables = rows.variables.astype(np.int32)
    highs.addRows(
        len(starts), rows.lower, rows.upper, len(variables), starts, variables, rows.coefficients
    )


def _run(highs: Any) -> None:
    """Solves, stopping early if the job is cancelled."""
    job = current_job()
    highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(job.cancelled))
    try:
        highs.run()
    finally:
        highs.cbMipInterrupt.clear()
        # A solve leaves the calling thread a scheduler, and on Windows a thread that ends with one
        # can deadlock. highspy releases it after its own threaded solves for the same reason.
        # Newer versions renamed the call; under either name it concerns only this thread.
        release_scheduler = getattr(highs, "resetThreadScheduler", highs.resetGlobalScheduler)
        release_scheduler(False)
    checkpoint()


# Costs further apart than this ratio leave HiGHS too few digits for the small ones.
_WIDE_RATIO = 1e6
# How many more outputs than are wanted to try without the rules, before calling HiGHS.
_EXTRA_RELAXED_OUTPUTS = 8


class Solver(Search):
    """Labels under counts and implications, by integer programming."""

    def __init__(
        self, relaxed: Search, rules: Inequalities, permits: Callable[[Output], bool]
    ) -> None:
        """`relaxed` searches the same scores without `rules`; `permits` checks an output."""
        super().__init__(relaxed.scores)
        self._relaxed = relaxed
        self._rules = rules
        self._permits = permits
        self._program = _as_program(relaxed.scores)
        # Replaced whole and never changed in place, since two threads may ask at once.
        self._found: tuple[Output, ...] = ()
        self._has_found_all = False

    def ranked(self, count: int) -> list[Output]:
        if len(self._found) < count and not self._has_found_all:
            self._find(count)
        return list(self._found[:count])

    def _find(self, count: int) -> None:
        tried = count + _EXTRA_RELAXED_OUTPUTS
        relaxed = self._relaxed.ranked(tried)
        found = list(dict.fromkeys([*self._found, *filter(self._permits, relaxed)]))
        has_found_all = len(relaxed) < tried
        while len(found) < count and not has_found_all:
            following = self._cheapest(excluding=found)
            if following is None:
                has_found_all = True
            else:
                found.append(following)
        if len(found) >= len(self._found):
            self._found = tuple(found)
        self._has_found_all = has_found_all

    def winners(self) -> list[Output]:
        for count in range(2, TIES_SOUGHT + 2):
            found = self.ranked(count)
            if len(found) < count or self.scores.gap(found[-1], found[0]).is_worse:
                return winners_among(found, self.scores.gap)
        # More tie than are listed, and HiGHS found these in no particular order.
        if len(found[0]) <= limits.TIES_ORDERED_LABELS:
            return self._first_winners(found)
        self.ties_in_order = False
        return winners_among(found, self.scores.gap)

    def _first_winners(self, some_winners: list[Output]) -> list[Output]:
        """Walks the outputs in listed order, entering only prefixes that some winner has."""
        known = list(some_winners)
        found: list[Output] = []
        prefixes = [b""]
        while prefixes and len(found) < TIES_SOUGHT:
            prefix = prefixes.pop()
            if not any(output.startswith(prefix) for output in known):
                cheapest = self._cheapest(prefix)
                if cheapest is None or self.scores.gap(cheapest, known[0]).is_worse:
                    continue
                known.append(cheapest)
            if len(prefix) == len(known[0]):
                found.append(prefix)
            else:
                prefixes += [prefix + bytes([1]), prefix + bytes([0])]
        return found

    def _cheapest(self, prefix: bytes = b"", excluding: Sequence[Output] = ()) -> Output | None:
        """Returns the cheapest feasible output that begins with `prefix`, or None."""
        program = self._program
        lower, upper = program.lower.copy(), program.upper.copy()
        fixed = slice(len(prefix))
        lower[fixed] = np.maximum(lower[fixed], symbols_of(prefix))
        upper[fixed] = np.minimum(upper[fixed], symbols_of(prefix))
        if (lower > upper).any():
            return None
        rows = Inequalities.joined([self._rules, *program.rows, *map(_other_than, excluding)])
        while True:
            costs = np.where(lower < upper, program.costs, 0.0)
            solution = minimise(costs, lower, upper, rows)
            if solution is None:
                return None
            if not solution.is_optimal:
                self.proven = False
            # A cost above this solution's whole regret is never paid. If such costs dwarf the
            # others, fixing their variables and solving again gives the others their digits back.
            sizes, preferred = np.abs(costs), costs < 0
            regret = sizes[solution.values != preferred].sum()
            is_settled = sizes > 2 * regret
            if not is_settled.any() or sizes.max() < _WIDE_RATIO * sizes[sizes > 0].min():
                return as_output(solution.values[: len(self.scores.unary)])
            lower[is_settled] = upper[is_settled] = preferred[is_settled]


def _other_than(output: Output) -> Inequalities:
    """Returns the row that every output but this one keeps: at least one label differs."""
    present = symbols_of(output).astype(float)
    labels = np.arange(len(present))
    return Inequalities.alike([labels], 1 - 2 * present, 1 - present.sum(), math.inf)


class _Program(NamedTuple):
    """Scores as a linear program. The first variables are the labels, 1 where present."""

    costs: Floats
    lower: Floats
    upper: Floats
    rows: list[Inequalities]


def _as_program(scores: Scores) -> _Program:
    is_possible = scores.unary < np.inf
    unary = np.where(is_possible, scores.unary, 0.0)
    costs = unary[:, 1] - unary[:, 0]
    costs[ties.tied(costs, scores.rounding_bounds.sum(axis=1))] = 0.0
    lower = np.where(is_possible[:, 0], 0.0, 1.0)
    upper = np.where(is_possible[:, 1], 1.0, 0.0)
    program = _Program(costs, lower, upper, [])
    if scores.pairs is None or len(costs) < 2:
        return program
    return _with_pairs(program, scores.pairs)


def _with_pairs(program: _Program, pairs: Floats) -> _Program:
    """Returns the program with the scores of neighbouring labels added."""
    length = len(program.costs)
    left, right = np.arange(length - 1), np.arange(1, length)
    neighbours = np.column_stack([left, right])
    # For a forbidden pair (a, b): at most one of "left is a" and "right is b" holds.
    rows = [
        Inequalities.alike(neighbours, (2 * a - 1, 2 * b - 1), -math.inf, a + b - 1)
        for a, b in np.argwhere(pairs == np.inf).tolist()
    ]
    finite = np.where(pairs < np.inf, pairs, 0.0)
    if not finite.any():
        return program._replace(rows=rows)
    # One more variable for each pair of neighbours is held equal to their product.
    both = length + left
    rows += [
        Inequalities.alike(np.column_stack([both, left]), (1, -1), -math.inf, 0),
        Inequalities.alike(np.column_stack([both, right]), (1, -1), -math.inf, 0),
        Inequalities.alike(np.column_stack([both, left, right]), (1, -1, -1), -1, math.inf),
    ]
    costs = program.costs.copy()
    costs[left] += finite[1, 0] - finite[0, 0]
    costs[right] += finite[0, 1] - finite[0, 0]
    cost_of_both = finite[1, 1] - finite[1, 0] - finite[0, 1] + finite[0, 0]
    return _Program(
        costs=np.concatenate([costs, np.full(len(both), cost_of_both)]),
        lower=np.concatenate([program.lower, np.zeros(len(both))]),
        upper=np.concatenate([program.upper, np.ones(len(both))]),
        rows=rows,
    )
