"""A structured problem: a distribution over outputs, a loss, and what may be chosen."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from engine.core import ties
from engine.core.arrays import Floats
from engine.core.findings import Cell, InputError, error
from engine.core.numbers import shortened
from engine.core.ties import Gap
from engine.core.wording import Measure, listed
from engine.document.document import Column
from engine.kinds.structured.decoders.search import Output
from engine.kinds.structured.decoders.space import Space
from engine.kinds.structured.distributions import Distribution
from engine.kinds.structured.document import (
    ADDITIVE_LOSSES,
    Alphabet,
    OutputError,
    StructuredDocument,
)
from engine.kinds.structured.losses import CostTable, Loss, hamming_costs, loss_named
from engine.kinds.structured.mixtures import Mixture
from engine.model.problem import Problem


@dataclass(frozen=True, eq=False)
class StructuredProblem(Problem):
    """An option is an Output."""

    # For the names and shapes of its cells only; the numbers below may have been varied.
    document: StructuredDocument
    # With repeated tokens told apart.
    positions: Column
    alphabet: Alphabet
    distribution: Distribution
    loss_name: str
    # Costs may be given under another loss too, to be compared with it.
    cost_table: CostTable | None
    space: Space
    # A model's estimate of each label's marginal.
    scores: Floats | None
    # Only where inputs are drawn together: the same problem from other draws, which shows the
    # error of the average, and the mean costs without regard to the probabilities they came with.
    redraw: Callable[[], "StructuredProblem"] | None = None
    unweighted_costs: CostTable | None = None
    _losses: dict[tuple[str, bool], Loss] = field(default_factory=dict, init=False, repr=False)

    def loss(self, name: str | None = None, constrained: bool = True) -> Loss:
        """Returns the named loss, or the problem's own, over the feasible outputs or over all."""
        name = name or self.loss_name
        ignores_constraints = not constrained and not self.space.is_free
        key = name, ignores_constraints
        if key not in self._losses:
            space = self.space
            if ignores_constraints:
                space = Space(space.length, space.symbols)
            self._losses[key] = loss_named(name, self.distribution, space, self.cost_table)
        return self._losses[key]

    @property
    def kind(self) -> str:
        return self.document.kind

    @property
    def measure(self) -> Measure:
        return Measure("cost", self.document.unit if self.loss_name == "costs" else "")

    @property
    def is_additive(self) -> bool:
        return self.loss_name in ADDITIVE_LOSSES

    @property
    def is_slow(self) -> bool:
        return self.space.needs_solver or isinstance(self.distribution, Mixture)

    @property
    def position_costs(self) -> Floats:
        """Under an additive loss: its costs by position, truth and action."""
        symbols = self.space.symbols
        if self.loss_name == "costs" and self.cost_table:
            costs = self.cost_table.values
        else:
            costs = hamming_costs(symbols)
        return np.broadcast_to(costs, (self.space.length, symbols, symbols))

    def best(self) -> Output:
        found = self.loss().ranked(1)
        if not found:
            raise self._why_nothing_is_feasible()
        return found[0]

    def winners(self) -> list[Output]:
        found = self.loss().winners()
        if not found:
            raise self._why_nothing_is_feasible()
        return list(found)

    @property
    def decision(self) -> Output:
        """The first of the winners."""
        return self.winners()[0]

    def ranked(self, count: int) -> list[Output]:
        outputs = self.winners()
        if count > len(outputs):
            outputs += self.loss().ranked(count)
        return list(dict.fromkeys(outputs))[:count]

    def value(self, output: Output) -> float:
        return ties.without_noise(self.loss().risk(output))

    def gap(self, output: Output, other: Output) -> Gap:
        return self.loss().gap(output, other)

    def error_of_margin(self, option: Output, other: Output) -> float:
        if self.redraw is None:
            return 0.0
        return abs(self.redraw().margin(option, other) - self.margin(option, other))

    def name(self, output: Output) -> str:
        return self.alphabet.spell(output)

    def option_named(self, name: str) -> Output:
        try:
            return self.alphabet.parse(name, self.space.length)
        except OutputError as fault:
            raise InputError(f"The output “{shortened(name)}” {fault}.") from None

    def _why_nothing_is_feasible(self) -> InputError:
        cells = [Cell("rules", row) for row in self.space.conflict()]
        rules = listed([f"“{self.document.text(cell)}”" for cell in cells], most=6)
        if self.space.allowed is not None:
            reason = f"no allowed output keeps {rules}"
        elif len(cells) > 1:
            reason = f"the rules {rules} conflict"
        else:
            reason = f"nothing can keep {rules}"
        return InputError(error(f"No output is feasible: {reason}.", *cells, code="infeasible"))
