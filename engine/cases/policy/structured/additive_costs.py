"""What labels and sequences share: costs over a batch, and telling clear ties from doubt."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.decider import PricedBatch, costs_by_case
from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell, Finding
from engine.core.progress import checkpoint
from engine.kinds.structured.problem import StructuredProblem
from engine.model.evaluation import Changes
from engine.model.study import Study

# A gap is clear when it is this many times smaller or larger than its rounding bound.
SAFETY = 2.0
_DRAWN_NUMBERS_PER_BLOCK = 2_000_000


@dataclass(frozen=True)
class RowCosts:
    """The costs of an additive loss over a batch, where a cost may differ from row to row."""

    # By part, truth and action. Where each row has its own cost, this holds 0.
    shared: Floats
    # For each (part, truth, action) whose cost differs by row, its value in every row.
    own: Mapping[tuple[int, int, int], Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, costs: Floats, by_cell: Mapping[Cell, Floats]) -> "RowCosts":
        """Returns `costs`, with these cells of the document taking a value in each row."""
        parts, symbols, _ = costs.shape
        own: dict[tuple[int, int, int], Floats] = {}
        for cell, values in by_cell.items():
            row, column = cell.indices
            if cell.field == "shared_costs":
                own |= {(part, row, column): values for part in range(parts)}
            else:
                truth, action = divmod(column, symbols)
                own[row, truth, action] = values
        shared = np.array(costs, order="C")
        for place in own:
            shared[place] = 0.0
        return cls(shared, own)

    def expected(self, probabilities: Floats) -> Floats:
        """Returns risks by part, action and row, from probabilities by part, truth and row."""
        # A matrix product would start threads of its own, which fight with those of the blocks.
        risks = np.asarray(np.einsum("pya,pyr->par", self.shared, probabilities))
        for (part, truth, action), values in self.own.items():
            risks[part, action] += probabilities[part, truth] * values
        return risks

    def risks_and_bounds(
        self, probabilities: Floats, roundings: Integers | None = None
    ) -> tuple[Floats, Floats]:
        """Returns the risks and their rounding bounds.

        `roundings` says how many went into each row's probabilities, if they were computed.
        """
        risks = magnitudes = self.expected(probabilities)
        if any(costs.min(initial=0.0) < 0 for costs in (self.shared, *self.own.values())):
            own = {place: np.abs(values) for place, values in self.own.items()}
            magnitudes = RowCosts(np.abs(self.shared), own).expected(probabilities)
        bounds = ties.rounding_bound(magnitudes, self.shared.shape[1])
        if roundings is not None:
            bounds += magnitudes * (roundings * ties.EPSILON)
        return risks, bounds

    def outcomes(self, truths: Integers) -> Floats:
        """Returns what each action costs against these truths, by part, action and row."""
        return self.expected(certainly(truths, self.shared.shape[1]))

    def by_truth(self, choices: Integers) -> Floats:
        """Returns what these choices would cost, by part, truth and row."""
        costs = np.take_along_axis(self.shared, choices[:, None, :], axis=2)
        for (part, truth, action), values in self.own.items():
            costs[part, truth] += values * (choices[part] == action)
        return costs

    def of_rows(self, rows: range) -> Floats:
        """Returns one case's costs by position, truth and action: every part of each row."""
        costs = np.tile(self.shared, (len(rows), 1, 1, 1))
        for (part, truth, action), values in self.own.items():
            costs[:, part, truth, action] = values[rows]
        return costs.reshape(-1, *self.shared.shape[1:])


def price_rows(
    problem: StructuredProblem, study: Study, changes: Changes, batch: Batch
) -> RowCosts:
    """Returns the batch's costs, each averaged over the uncertain inputs.

    The file's probabilities are certain, so no cost is weighted by the problem's own.
    """
    by_cell = {}
    if problem.loss_name == "costs":
        problem = replace(problem, cost_table=problem.unweighted_costs or problem.cost_table)
        by_cell = costs_by_case(study, changes, batch)
    variant = replace(study.variant(changes), columns=batch.variables)
    if by_cell and variant.treatment.drawn:
        means = []
        step = max(1, _DRAWN_NUMBERS_PER_BLOCK // (variant.draws_for(0) * len(by_cell)))
        for first in range(0, len(batch), step):
            checkpoint()
            rows = variant.of_points(slice(first, first + step))
            sets = rows.drawn_evenly(variant.treatment.drawn, 0)
            drawn = [sets.values.fields[cell.whole].varying[cell] for cell in by_cell]
            means.append(np.nanmean(np.reshape(drawn, (len(drawn), -1, sets.draws)), axis=2))
        by_cell = dict(zip(by_cell, np.hstack(means), strict=True))
    return RowCosts.of(problem.position_costs[: len(batch.probabilities)], by_cell)


def independence_note(given: str, parts: str) -> Finding:
    message = (
        f"The file gives each {given} alone, so the {parts} are taken as independent. The "
        "decisions and their expected loss depend on that; the realised loss is measured "
        "without it."
    )
    return Finding("independence_assumed", message)


def certainly(truths: Integers, symbols: int) -> Floats:
    """Returns probabilities by part, truth and row, under which these truths are certain."""
    return np.asarray(truths[:, None, :] == np.arange(symbols)[:, None], dtype=float)


def of_chosen(table: Floats, choices: Integers) -> Floats:
    """Returns table[part, choices[part, row], row] by part and row."""
    if table.shape[1] == 2:
        return np.where(choices, table[:, 1], table[:, 0])
    return np.take_along_axis(table, choices[:, None, :], axis=1)[:, 0]


def variance_by_row(probabilities: Floats, costs: Floats) -> Floats:
    """Returns each row's variance, summed over its parts. Both are by part, truth and row."""
    deviations = costs - (probabilities * costs).sum(axis=1, keepdims=True)
    return np.asarray(np.einsum("pyr,pyr,pyr->r", probabilities, deviations, deviations))


def exact_match_gap_variance(priced: PricedBatch, choices: Integers, others: Integers) -> Floats:
    """Returns the variance of the difference in loss. Of two outputs, at most one is right."""
    ours, theirs = 1 - priced.expected(choices), 1 - priced.expected(others)
    return (ours + theirs - (ours - theirs) ** 2) * priced.batch.differs(choices, others)


class Gaps(NamedTuple):
    """Differences of risks, each with the rounding bound that a single case would give it."""

    values: Floats
    bounds: Floats

    @property
    def are_ties(self) -> Flags:
        return np.abs(self.values) <= self.bounds

    @property
    def are_doubtful(self) -> Flags:
        sizes = np.abs(self.values)
        return (sizes * SAFETY > self.bounds) & (sizes <= self.bounds * SAFETY)
