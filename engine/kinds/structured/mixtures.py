"""Probabilities and costs averaged over draws, where the means of the inputs would be wrong.

Every risk is linear in the joint distribution, so the average problem is the one whose
distribution is the mixture of the draws. Arrays from `Values` have the draws on their last axis.
"""

from functools import cached_property
from itertools import product

import numpy as np

from engine.core import limits
from engine.core.arrays import Floats, Integers
from engine.core.findings import Cell, InputError, error
from engine.core.progress import checkpoint
from engine.core.wording import listed
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.distributions import (
    Distribution,
    ImpossibleEvidence,
    Joint,
    SizeProbabilities,
    marginal_roundings,
    scale_evidence,
)
from engine.kinds.structured.document import CHAIN_FIELDS, StructuredDocument
from engine.kinds.structured.forward_backward import ForwardBackward, Packing, surprisal
from engine.model.evaluation import Values

_DRAWS_PER_BLOCK = 64


class Mixture(Distribution):
    """The average of the draws of a chain. Independent positions are a chain with steps of 1."""

    def __init__(self, document: StructuredDocument, values: Values, drawn: list[Cell]) -> None:
        """`drawn` are the inputs to name, should the outputs be too many to list."""
        self._document, self._drawn = document, drawn
        symbols = len(document.symbols)
        if document.source == "chain":
            start, steps, evidence = (values.per_set(Cell(field)) for field in CHAIN_FIELDS)
        else:
            start, steps = np.ones((symbols, 1)), np.ones((symbols, symbols, 1))
            evidence = _typed_marginals(document, values)
        length, draws = len(evidence), max(part.shape[-1] for part in (start, steps, evidence))
        # By draw and symbol; by draw, symbol and next symbol; by position, draw and symbol.
        self._start = np.broadcast_to(start.T, (draws, symbols))
        self._steps = np.broadcast_to(np.moveaxis(steps, 2, 0), (draws, symbols, symbols))
        weights = scale_evidence(evidence).swapaxes(1, 2)
        self._weights = np.broadcast_to(weights, (length, draws, symbols))

        packing, packed = Packing.of_length(length, draws), self._weights.reshape(-1, symbols)
        passes = ForwardBackward(packing, self._start, self._steps, packed)
        if (row := passes.first_impossible_row()) is not None:
            raise ImpossibleEvidence(row % length)
        self._log_normalisers = passes.log_normalisers
        self.marginals_by_draw = passes.marginals().reshape(length, draws, symbols).swapaxes(1, 2)
        self.marginals = self.marginals_by_draw.mean(axis=2)
        self.roundings = marginal_roundings(length) + draws

    def log_probability(self, output: Output) -> float:
        symbols = symbols_of(output)
        by_draw = (
            surprisal(self._start[:, symbols[0]])
            + surprisal(self._steps[:, symbols[:-1], symbols[1:]]).sum(axis=1)
            + surprisal(self._weights[np.arange(len(symbols)), :, symbols]).sum(axis=0)
        )
        total = np.logaddexp.reduce(-by_draw - self._log_normalisers)
        return min(0.0, float(total - np.log(len(by_draw))))

    def size_probabilities(self) -> SizeProbabilities:
        return self.as_table.size_probabilities()

    @cached_property
    def as_table(self) -> Joint:
        """Every output with its probability, since no quicker search finds a mixture's mode."""
        length, draws, symbols = self._weights.shape
        require_few_outputs(self._document, self._drawn)
        totals = np.zeros(symbols**length)
        for first in range(0, draws, _DRAWS_PER_BLOCK):
            checkpoint()
            block = slice(first, first + _DRAWS_PER_BLOCK)
            # By draw, earlier symbols and last symbol. Logarithms cannot underflow.
            logs = -(surprisal(self._start[block]) + surprisal(self._weights[0, block]))[:, None]
            for weights in self._weights[1:, block]:
                steps = surprisal(self._steps[block]) + surprisal(weights[:, None])
                logs = (logs[..., None] - steps[:, None]).reshape(len(logs), -1, symbols)
            totals += np.exp(logs - self._log_normalisers[block, None, None]).sum(axis=0).ravel()
        rows = {bytes(y): row for row, y in enumerate(product(range(symbols), repeat=length))}
        outputs = symbols_of(b"".join(rows)).reshape(-1, length)
        return Joint(outputs, rows, totals / draws, symbols, self.roundings)


def require_few_outputs(document: StructuredDocument, drawn: list[Cell]) -> None:
    """Raises InputError, naming the inputs, if their mixture has too many outputs to list."""
    if len(document.symbols) ** len(document.positions) > limits.OUTPUTS_AVERAGED:
        names = listed([document.describe(cell) for cell in drawn], most=4)
        message = (
            f"Exact match and F1 can be averaged over {names} only where there are at most "
            f"{limits.OUTPUTS_AVERAGED:,} outputs. Type one number for each, or use another loss."
        )
        raise InputError(error(message, *drawn, code="not_averaged"))


def _typed_marginals(document: StructuredDocument, values: Values) -> Floats:
    typed = values.per_set(Cell("marginals"))
    return np.hstack([1 - typed, typed]) if document.has_one_marginal_each else typed


def marginals_by_draw(
    document: StructuredDocument, values: Values, joint_outputs: Integers | None
) -> Floats:
    """Returns them by position, symbol and draw. If no draw moves them, there is only one."""
    if document.source == "chain":
        return Mixture(document, values, []).marginals_by_draw
    if joint_outputs is None:
        return _typed_marginals(document, values)
    has_symbol = joint_outputs.T[:, None] == np.arange(len(document.symbols))[:, None]
    return np.asarray(has_symbol @ values.per_set(Cell("joint_probabilities")))


def costs_by_draw(document: StructuredDocument, values: Values) -> Floats:
    """Returns them by position, truth, action and draw. The first and last may have length 1."""
    costs = values.per_set(Cell("shared_costs" if document.shared_costs else "costs"))
    return costs.reshape(-1, len(document.symbols), len(document.symbols), costs.shape[-1])


def mean_of_draws(by_draw: Floats) -> Floats:
    """Returns the mean along the last axis. A number that no draw moves keeps every digit."""
    return np.asarray(by_draw[..., 0] + (by_draw - by_draw[..., :1]).mean(axis=-1))


def costs_given_truth(costs: Floats, marginals: Floats) -> Floats:
    """Returns E[p x cost] / E[p], by position, truth and action, from both by draw.

    Times the mean marginals, these give the mean risks, though costs and marginals move together.
    """
    mean_costs, mean_marginals = mean_of_draws(costs), mean_of_draws(marginals)[..., None]
    moves = (marginals - mean_marginals)[:, :, None] * (costs - mean_costs[..., None])
    covariances = moves.mean(axis=-1)
    return np.asarray(mean_costs + covariances / np.where(mean_marginals > 0, mean_marginals, 1.0))
