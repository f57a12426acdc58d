"""What the simulation needs to know of a kind of problem: what each option costs in each draw."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.core import ties
from engine.core.arrays import Floats
from engine.core.findings import Finding
from engine.model.draws import Block
from engine.model.problem import Option

# Gives the first draws again: at most this many, each of which needs that many numbers.
Pilot = Callable[[int, int], Iterator[Block]]


@dataclass(frozen=True)
class Priced:
    """Its arrays are by option and draw. All but the effects are costs: a payoff is negative."""

    risks: Floats
    # Under a risk tolerance, where the risks are certainty equivalents: the expected costs.
    expected: Floats | None = None
    # With a second outcome: the two that the risk nets against each other.
    costs: Floats | None = None
    effects: Floats | None = None
    # Where the options are only some of what may be chosen: the terms that any choice sums.
    terms: Floats | None = None
    # Where a draw may have a better plan than the options have on average: the risks of those that
    # often win, the least risk of any as one row, and each option's share of the win.
    rivals: Floats | None = None
    least: Floats | None = None
    wins: Floats | None = None

    @property
    def contenders(self) -> Floats:
        """The risks of the options, and then of their rivals."""
        return self.risks if self.rivals is None else np.vstack([self.risks, self.rivals])

    @property
    def arrays(self) -> dict[str, Floats]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def first(self, count: int) -> "Priced":
        """Returns the first draws alone."""
        return Priced(**{name: array[:, :count] for name, array in self.arrays.items()})

    @property
    def expected_costs(self) -> Floats:
        return self.risks if self.expected is None else self.expected


class Valuation(ABC):
    options: Sequence[Option]
    # By option: how far rounding may move its risk.
    rounding_bounds: Floats
    # The risk tolerance that applies across draws.
    tolerance: float | None = None
    # Roughly how many numbers `priced` holds, and how many it returns, for each draw.
    numbers_worked: int
    numbers_returned: int
    notes: Sequence[Finding] = ()

    @abstractmethod
    def priced(self, block: Block) -> Priced: ...

    def least(self, priced: Priced) -> tuple[Floats, Floats]:
        """Returns each draw's least risk, and by option and draw the share of that win."""
        wins = ties.is_least(priced.risks, self.rounding_bounds[:, None])
        return priced.risks.min(axis=0), wins / wins.sum(axis=0)

    def wins(self, block: Block) -> Floats:
        """Returns, by option and draw, the share of the win."""
        return self.least(self.priced(block))[1]

    def average(self, risks: Floats, weights: Floats | None = None) -> Floats:
        """Returns the mean along the last axis, or under a tolerance the certainty equivalent."""
        return np.asarray(np.average(risks, axis=-1, weights=weights))

    def differences(self, priced: Priced, best: int) -> Floats:
        """Returns, by draw and term, what choosing otherwise than the option `best` would add."""
        return np.subtract(priced.contenders.T, priced.risks[best, :, None], order="C")

    def gains(self, differences: Floats) -> Floats:
        """Returns what choosing afresh saves, for each row of expected `differences`."""
        return np.asarray(-differences.min(axis=1))
