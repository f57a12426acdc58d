"""Values for a document's uncertain inputs: at random, evenly spread, or at their ends."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell
from engine.core.formulas.distributions import Distribution
from engine.core.formulas.expressions import Draw, Formula, Scope
from engine.document.document import Document

# Prime numbers of points, each with the multiplier whose Korobov lattice is most evenly spread
# over the first few inputs (by the criterion P2).
LATTICES = {251: 54, 1021: 223, 4093: 1802}
# Further inputs would repeat the pattern of earlier ones, so their levels are shuffled.
_INPUTS_ON_THE_LATTICE = 12

# One draw function: its cell, and its place among the draws of that cell's formula.
Source = tuple[Cell, int]


class Sampler(ABC):
    """Cells that are not among its `cells` stay at their means."""

    def __init__(self, cells: Iterable[Cell], count: int) -> None:
        self.cells, self.count = dict.fromkeys(cells), count
        # What each cell's own formula came to, before any sum was completed.
        self.values: dict[Cell, Floats] = {}

    @abstractmethod
    def _draw(self, source: Source, distribution: Distribution, parameters: Sequence[Any]) -> Any:
        """Returns `count` values."""

    @abstractmethod
    def _rows(self, length: int) -> Integers:
        """Returns which row each set takes, of draws that were made elsewhere."""

    def value(self, formula: Formula, cell: Cell, scope: Scope) -> Any:
        """Returns the cell's value in each set."""
        if cell not in self.cells:
            return formula.value(scope)
        # A formula with a fault is worked out a second time, and must meet the same draws.
        made: dict[int, Floats] = {}

        def draw(node: Draw, parameters: Sequence[Any]) -> Floats:
            if (column := node.distribution.column) is not None:
                return column[self._rows(len(column))]
            if node.place not in made:
                made[node.place] = self._draw((cell, node.place), node.distribution, parameters)
            return made[node.place]

        value = formula.value(replace(scope, draw=draw))
        # The first of a cell's copies stands for them all.
        self.values[cell] = np.atleast_2d(value)[0] if value.ndim else np.full(self.count, value)
        return value


class RandomSampler(Sampler):
    """Each draw function has a stream named for its cell, so editing one does not shake the rest.

    Each runs on from block to block, so the first draws are the same however many follow.
    """

    def __init__(self, document: Document, cells: Iterable[Cell], seed: int) -> None:
        super().__init__(cells, 0)
        self._seed, self._made, self._in_all = seed, 0, 1
        self._names: dict[Cell, str] = {}
        uses = Counter[str]()
        for cell in self.cells:
            name = document.describe(cell)
            # Two cells that happen to be described alike must still be independent.
            uses[name] += 1
            self._names[cell] = f"{uses[name]} {name}"
        self._streams: dict[Source, np.random.Generator] = {}

    def start_block(self, count: int, in_all: int) -> None:
        """`in_all` is how many draws the run is to make."""
        self._made, self._in_all = self._made + self.count, in_all
        self.count, self.values = count, {}

    def _rows(self, length: int) -> Integers:
        """In order. A run that is too short for them all takes them at even steps."""
        places = np.arange(self._made, self._made + self.count)
        return np.asarray(places * length // min(length, self._in_all) % length)

    def _draw(self, source: Source, distribution: Distribution, parameters: Sequence[Any]) -> Any:
        if source not in self._streams:
            cell, place = source
            key = f"{self._seed} {place} {self._names[cell]}".encode(errors="replace")
            seed = int.from_bytes(hashlib.sha256(key).digest())
            self._streams[source] = np.random.default_rng(seed)
        if any(np.ndim(own) == 2 for own in parameters):
            # The copies of a cell differ in their parameters, and share their levels.
            levels = self._streams[source].logistic(size=self.count)
            return distribution.quantile(levels, *parameters)
        return distribution.draw(self._streams[source], self.count, *parameters)


class LatticeSampler(Sampler):
    """One fixed, well-spread set of draws, which comes again for each of several points.

    Each input takes the middle of each of `draws` equally likely slices once, so that an average
    over one input is all but exact.
    """

    def __init__(self, cells: Iterable[Cell], draws: int, points: int = 1) -> None:
        super().__init__(cells, draws * points)
        self._draws, self._points = draws, points
        # For each draw function so far: the slice that each draw lies in, from the lowest.
        self.ranks: dict[Source, Integers] = {}

    def _rows(self, length: int) -> Integers:
        return _rows_in_rounds(length, self._draws, self._points)

    def _draw(self, source: Source, distribution: Distribution, parameters: Sequence[Any]) -> Any:
        self.ranks[source] = _ranks(self._draws, len(self.ranks))
        ranks = np.tile(self.ranks[source], self._points)
        if any(map(np.ndim, parameters)):
            return distribution.quantile(_middles(self._draws)[ranks], *parameters)
        return _quantiles(distribution, self._draws, *map(float, parameters))[ranks]


class CornerSampler(Sampler):
    """Each input at its low or its high end. Where it has none, `reach` times its spread away.

    Cells that use draws made elsewhere have no ends of their own, and take the given `rows`.
    """

    def __init__(
        self,
        is_high: Mapping[Source, Flags],
        count: int,
        reach: float,
        by_row: Iterable[Cell] = (),
        rows: Integers | int = 0,
    ) -> None:
        super().__init__((*(cell for cell, _ in is_high), *by_row), count)
        self._is_high, self._reach, self._given_rows = is_high, reach, rows
        self.has_met_no_end = False

    def _rows(self, length: int) -> Integers:
        return np.asarray(np.broadcast_to(self._given_rows, self.count) % length)

    def _draw(self, source: Source, distribution: Distribution, parameters: Sequence[Any]) -> Any:
        is_high = self._is_high.get(source, np.zeros(self.count, bool))
        end = np.where(is_high, *distribution.ends(*parameters)[::-1])
        if np.isfinite(end).all():
            return end
        self.has_met_no_end = True
        lower, upper = (distribution.quantile(np.float64(at), *parameters) for at in (-3.0, 3.0))
        far = distribution.mean(*parameters) + np.sign(end) * self._reach * (upper - lower)
        return np.where(np.isfinite(end), end, far)


@lru_cache(maxsize=2)
def _rows_in_rounds(length: int, draws: int, points: int) -> Integers:
    return np.tile(np.arange(draws) % length, points)


@lru_cache(maxsize=len(LATTICES))
def _middles(draws: int) -> Floats:
    """The log-odds of the middle of each slice."""
    below = np.arange(draws) + 0.5
    return np.asarray(np.log(below / (draws - below)))


@lru_cache(maxsize=500)
def _quantiles(distribution: Distribution, draws: int, *parameters: float) -> Floats:
    return np.asarray(distribution.quantile(_middles(draws), *map(np.float64, parameters)))


@lru_cache(maxsize=500)
def _ranks(draws: int, input_number: int) -> Integers:
    if input_number >= _INPUTS_ON_THE_LATTICE or draws not in LATTICES:
        return np.random.default_rng(input_number).permutation(draws)
    step = pow(LATTICES[draws], input_number + 1, draws)
    # Without a shift of its own for each input, the fold below would make the draws come in pairs.
    shift = round(draws * (input_number + 2) ** 0.5)
    twice = 2 * ((np.arange(draws) * step + shift) % draws)
    # Folding makes a function of the levels periodic, which a lattice averages far better.
    return np.asarray(np.where(twice < draws, twice, 2 * draws - twice - 1))
