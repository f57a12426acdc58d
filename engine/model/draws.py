"""Random draws of the uncertain inputs, and a quick look at how each cell is spread."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import Cell, Finding, error
from engine.core.formulas.expressions import Draw, Scope
from engine.core.progress import checkpoint
from engine.core.wording import capitalised, counted, number
from engine.model.evaluation import Changes, Values
from engine.model.fields import Domain
from engine.model.model import Model
from engine.model.samplers import RandomSampler

USUAL_DRAWS = 100_000
USUAL_SEED = 0
INVALID_SHARE_ALLOWED = 0.01
# A block stays within the processor's cache where it can, and always within this many numbers.
_LARGEST_BLOCK, _NUMBERS_PER_BLOCK = 16_384, 2_000_000
_QUICK_DRAWS, _QUICK_NUMBERS = 4_000, 1_000_000
_BINS = 12
# A share of invalid draws within this factor of the limit needs more draws to be judged.
_CLOSE_CALL = 2.5


@dataclass(frozen=True)
class Block:
    count: int
    values: Values
    # Each uncertain input's own draws.
    inputs: Mapping[Cell, Floats]


class InvalidDraws:
    """Counts the draws that make no valid problem, and whose fault each is."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.made = self.left_out = 0
        # How many of the draws left out are owed to each cell.
        self._faults = Counter[Cell]()

    def count(self, values: Values, draws: int) -> None:
        self.made += draws
        is_blamed = np.zeros(draws, bool)
        # Variables come first, so a cell is not blamed for what it was fed.
        for cell, is_invalid in values.invalid.items():
            self._faults[cell] += int(np.count_nonzero(is_invalid & ~is_blamed))
            is_blamed |= is_invalid
        self.left_out += int(np.count_nonzero(is_blamed))

    def errors(self) -> list[Finding]:
        """Returns an error for the cells to blame, if too many draws so far were invalid."""
        if self.left_out <= INVALID_SHARE_ALLOWED * self.made:
            return []
        (worst, _), *others = ranked = self._faults.most_common()
        blamed = [worst, *(c for c, count in others if count > INVALID_SHARE_ALLOWED * self.made)]
        counts = dict(ranked)
        return [self._error(cell, counts[cell]) for cell in blamed]

    def notes(self) -> list[Finding]:
        if not self.left_out:
            return []
        cell = self._faults.most_common(1)[0][0]
        message = (
            f"Left out: {counted(self.left_out, 'draw')} of {self.made:,} that made no valid "
            f"problem, most often because of {self._model.document.describe(cell)}."
        )
        return [Finding("draws_left_out", message, (cell,))]

    def _error(self, cell: Cell, count: int) -> Finding:
        compiled = self._model.fields.get(cell.whole)
        domain = compiled.field.domain if compiled else Domain.ANY
        fault, advice = f"is not {domain.value}", "Narrow its spread"
        if domain is Domain.ANY:
            fault, advice = "has no value", "Narrow the spread of what it uses"
        elif domain is Domain.PROBABILITY:
            advice += ", or use a range, a count such as 12 of 80, or beta"
            if compiled and compiled.field.distribution:
                fault += ", or takes the sum above 1,"
        share = f"{number(100 * count / self.made, 2)}% of the draws"
        if count <= INVALID_SHARE_ALLOWED * self.made:
            share += f", and {number(100 * self.left_out / self.made, 2)}% are invalid in all"
        subject = capitalised(self._model.document.describe(cell))
        message = (
            f"{subject} {fault} in {share}; at most {INVALID_SHARE_ALLOWED:.0%} may be left out. "
            f"{advice}."
        )
        return error(message, cell, code="draws_often_invalid")


class Draws:
    """One run through the streams. An input that `changes` sets is no longer uncertain."""

    def __init__(
        self,
        model: Model,
        seed: int = USUAL_SEED,
        changes: Changes | None = None,
        absorber: int | None = None,
    ) -> None:
        self._model, self._changes, self._absorber = model, changes or {}, absorber
        self.cells = [cell for cell in model.drawn_cells if cell not in self._changes]
        self._sampler = RandomSampler(model.document, model.still_drawn(self._changes), seed)
        self.invalid = InvalidDraws(model)

    def next_block(self, count: int, in_all: int = 0) -> Block:
        """Returns the next draws of a run of `in_all`, the invalid ones included."""
        self._sampler.start_block(count, in_all or count)
        values = self._model.evaluate(self._changes, self._absorber, sampler=self._sampler)
        self.invalid.count(values, count)
        return Block(count, values, self._sampler.values)

    def valid_blocks(self, count: int, further_numbers: int = 0) -> Iterator[Block]:
        """Yields the valid ones of the next `count` draws, each of which needs further numbers."""
        size = block_size(self._model.numbers_per_draw + further_numbers)
        for start in range(0, count, size):
            checkpoint()
            block = self.next_block(min(size, count - start), count)
            block.values.require_valid()
            if (valid := _without_invalid(block)).count:
                yield valid


def block_size(numbers_per_draw: int) -> int:
    """Returns how many draws to make at a time."""
    return max(1, min(_LARGEST_BLOCK, _NUMBERS_PER_BLOCK // max(1, numbers_per_draw)))


def _without_invalid(block: Block) -> Block:
    if not block.values.invalid:
        return block
    kept = np.flatnonzero(block.values.is_valid(block.count))
    inputs = {cell: own[kept] for cell, own in block.inputs.items()}
    return Block(len(kept), block.values.of_sets(kept), inputs)


@dataclass(frozen=True)
class Spread:
    draws: Floats
    # Those that were typed, as for a range.
    ends: tuple[float, float] | None = None

    @property
    def middle(self) -> tuple[float, float]:
        """The 5th and 95th percentiles, to the few digits that a quick look supports."""
        return self._between(0.05, 0.95)

    @property
    def reach(self) -> tuple[float, float]:
        """A range that holds nearly every draw."""
        return self._between(0.001, 0.999)

    def _between(self, *shares: float) -> tuple[float, float]:
        low, high = np.quantile(self.draws, shares).tolist()
        if low == high:
            low, high = float(self.draws.min()), float(self.draws.max())
        return self._rounded(low, high - low), self._rounded(high, high - low)

    def _rounded(self, value: float, width: float) -> float:
        """Keeps more digits where fewer would pass the last draw, and so perhaps 0 or 1."""
        coarsest = 1 - math.floor(math.log10(width))
        least, most = self.draws.min(), self.draws.max()
        near = (round(value, places) + 0.0 for places in range(coarsest, coarsest + 12))
        return next((x for x in near if least <= x <= most), value)

    @property
    def heights(self) -> Floats:
        """A histogram of all but the far tails, whose tallest bar is 1."""
        reach = self.ends or tuple(np.quantile(self.draws, [0.005, 0.995]))
        inside = (self.draws - reach[0]) / ((reach[1] - reach[0]) or 1.0)
        counts = np.histogram(inside, _BINS, (0.0, 1.0))[0]
        return np.asarray(counts / max(1, counts.max()))


@dataclass(frozen=True)
class Spreads:
    # Every formula, range and count that differs from draw to draw.
    by_cell: Mapping[Cell, Spread] = field(default_factory=dict)
    # An error if too many draws make no valid problem, or a note if a few do.
    findings: Sequence[Finding] = ()


def spreads_of(model: Model, is_valid: bool) -> Spreads:
    """Returns the spreads. Draws are judged only if the problem `is_valid` at its means."""
    is_too_large = len(model.drawn_cells) > limits.UNCERTAIN_INPUTS
    if not model.drawn_cells or is_too_large or model.numbers_per_draw > limits.CELLS_PER_DRAW:
        return Spreads()
    run = Draws(model)
    count = min(_QUICK_DRAWS, _QUICK_NUMBERS // model.numbers_per_draw)
    block = run.next_block(count)
    by_cell = {variable.cell: block.values.variables[variable.name] for variable in model.variables}
    for values in block.values.fields.values():
        by_cell |= {
            cell: own
            for cell, own in values.varying.items()
            if model.formula_in(cell) and values.compiled.has_one_value(cell)
        }
    spreads = {}
    for cell, own in by_cell.items():
        if own.ndim and len(finite := own[np.isfinite(own)]) and finite.min() < finite.max():
            spreads[cell] = Spread(finite, _typed_ends(model, cell))
    if not is_valid:
        return Spreads(spreads)
    if 1 / _CLOSE_CALL < run.invalid.left_out / (INVALID_SHARE_ALLOWED * count) < _CLOSE_CALL:
        for _ in run.valid_blocks(count * (USUAL_DRAWS // _QUICK_DRAWS - 1)):
            pass
    return Spreads(spreads, run.invalid.errors() or run.invalid.notes())


def _typed_ends(model: Model, cell: Cell) -> tuple[float, float] | None:
    formula = model.formula_in(cell)
    if formula is None or not isinstance(draw := formula.tree, Draw):
        return None
    if not draw.distribution.is_bounded or model.drawn_names & formula.names:
        return None
    scope = Scope(dict(model.base.variables))
    with np.errstate(all="ignore"):
        return float(draw.arguments[0].value(scope)), float(draw.arguments[-1].value(scope))
