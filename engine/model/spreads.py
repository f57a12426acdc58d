"""A quick look at how each uncertain cell is spread, and at whether its draws are often invalid."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import Cell, Finding
from engine.core.formulas.expressions import Draw, Scope
from engine.model import draws
from engine.model.draws import INVALID_SHARE_ALLOWED, Draws
from engine.model.model import Model

_DRAWS, _NUMBERS = 4_000, 1_000_000
_BINS = 12
# A share of invalid draws within this factor of the limit needs more draws to be judged.
_CLOSE_CALL = 2.5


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
    errors: Sequence[Finding] = ()


def spreads_of(model: Model, is_valid: bool) -> Spreads:
    """Returns the spreads. Draws are judged only if the problem `is_valid` at its means."""
    if not model.drawn_cells or not draws.is_within_limits(model):
        return Spreads()
    run = Draws(model)
    count = min(_DRAWS, _NUMBERS // model.numbers_per_draw)
    block = run.next_block(count)
    by_cell = {variable.cell: block.values.variables[variable.name] for variable in model.variables}
    for values in block.values.fields.values():
        by_cell |= {cell: own for cell, own in values.varying.items() if cell in model.formulas}
    spreads = {}
    for cell, own in by_cell.items():
        if own.ndim and len(finite := own[np.isfinite(own)]) and finite.min() < finite.max():
            spreads[cell] = Spread(finite, _typed_ends(model, cell))
    if not is_valid:
        return Spreads(spreads)
    if 1 / _CLOSE_CALL < run.left_out / (INVALID_SHARE_ALLOWED * count) < _CLOSE_CALL:
        for _ in run.valid_blocks(count * (draws.USUAL_DRAWS // _DRAWS - 1)):
            pass
    return Spreads(spreads, run.errors())


def _typed_ends(model: Model, cell: Cell) -> tuple[float, float] | None:
    formula = model.formula_in(cell)
    if formula is None or not isinstance(draw := formula.tree, Draw):
        return None
    if not draw.distribution.is_bounded or model.drawn_names & formula.names:
        return None
    scope = Scope(dict(model.base.variables))
    with np.errstate(all="ignore"):
        return float(draw.arguments[0].value(scope)), float(draw.arguments[-1].value(scope))
