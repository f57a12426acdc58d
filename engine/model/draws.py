"""Draws of the uncertain inputs, a block at a time, without those that make no valid problem."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import Cell, Finding, error
from engine.core.progress import checkpoint
from engine.core.wording import capitalised, counted, number
from engine.model.evaluation import Changes, Values
from engine.model.fields import Domain
from engine.model.model import Model
from engine.model.sampler import Sampler

USUAL_DRAWS = 100_000
USUAL_SEED = 0
INVALID_SHARE_ALLOWED = 0.01
# A block stays within the processor's cache where it can, and always within this many numbers.
_LARGEST_BLOCK, _NUMBERS_PER_BLOCK = 16_384, 2_000_000


@dataclass(frozen=True)
class Block:
    count: int
    values: Values
    # Each uncertain input's own draws.
    inputs: Mapping[Cell, Floats]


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
        # One of several counts is still drawn, since the others' shares depend on it.
        joint = [cell for cell in self._changes if model.is_drawn_jointly(cell)]
        self._sampler = Sampler(model.document, [*self.cells, *joint], seed)
        self.made = self.left_out = 0
        # How many of the draws left out are owed to each cell.
        self._faults = Counter[Cell]()

    def next_block(self, count: int) -> Block:
        """Returns the next draws, the invalid ones included."""
        self._sampler.start_block(count)
        values = self._model.evaluate(self._changes, self._absorber, sampler=self._sampler)
        self.made += count
        is_blamed = np.zeros(count, bool)
        # Variables come first, so a cell is not blamed for what it was fed.
        for cell, is_invalid in values.invalid.items():
            self._faults[cell] += int(np.count_nonzero(is_invalid & ~is_blamed))
            is_blamed |= is_invalid
        self.left_out += int(np.count_nonzero(is_blamed))
        return Block(count, values, self._sampler.values)

    def valid_blocks(self, count: int, further_numbers: int = 0) -> Iterator[Block]:
        """Yields the valid ones of the next `count` draws, each of which needs further numbers."""
        size = block_size(self._model.numbers_per_draw + further_numbers)
        for start in range(0, count, size):
            checkpoint()
            block = self.next_block(min(size, count - start))
            block.values.require_valid()
            if (valid := _without_invalid(block)).count:
                yield valid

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


def block_size(numbers_per_draw: int) -> int:
    """Returns how many draws to make at a time."""
    return max(1, min(_LARGEST_BLOCK, _NUMBERS_PER_BLOCK // max(1, numbers_per_draw)))


def is_within_limits(model: Model) -> bool:
    """Returns whether the model is small enough for its inputs to be drawn."""
    has_few_inputs = len(model.drawn_cells) <= limits.UNCERTAIN_INPUTS
    return has_few_inputs and model.numbers_per_draw <= limits.CELLS_PER_DRAW


def _without_invalid(block: Block) -> Block:
    values = block.values
    if not values.invalid:
        return block
    kept = np.flatnonzero(~reduce(np.logical_or, values.invalid.values()))
    fields = {
        address: replace(field, varying={cell: own[kept] for cell, own in field.varying.items()})
        for address, field in values.fields.items()
    }
    variables = {name: own[kept] if own.ndim else own for name, own in values.variables.items()}
    inputs = {cell: own[kept] for cell, own in block.inputs.items()}
    return Block(len(kept), Values(variables, fields, values.findings), inputs)
