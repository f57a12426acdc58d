"""The numbers of a structured problem that can be varied, and where each label flips."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell
from engine.core.numbers import shortened
from engine.core.tables import Computed
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.decoders.space import Count, Space
from engine.kinds.structured.document import CALL_NAMES, CALLS
from engine.kinds.structured.losses import Additive
from engine.kinds.structured.problem import StructuredProblem
from engine.model.inputs import Input, Inputs, Rest, Tipping, default_range, probability_input
from engine.model.model import Model

# For each label, the best feasible output that calls it the other way than the decision does.
#
# A label's own probability and costs move all the outputs that call it one way alike. So as they
# change, this output is the only one that can take over from the decision.

_NO_PARTNER = -1


@dataclass(frozen=True)
class Flips:
    decision: Output
    # By label: what the flipped output costs above the decision. Infinite if there is none.
    regrets: Floats
    # By label: the other label that changes with it, if one does; what that change adds to the
    # regret; and that amount's rounding bound.
    partners: Integers
    partner_costs: Floats
    partner_bounds: Floats

    def output(self, label: int) -> Output:
        """Returns the first, in listed order, of the best outputs with this label flipped."""
        output = bytearray(self.decision)
        output[label] ^= 1
        if self.partners[label] != _NO_PARTNER:
            output[self.partners[label]] ^= 1
        return bytes(output)


def cheapest_flips(loss: Additive) -> Flips | None:
    """Returns the flips of the decision, or None unless the rules only count separate groups."""
    groups = _separate_groups(loss.space)
    if groups is None or not loss.winners():
        return None
    decision, scores = loss.winners()[0], loss.scores
    is_present = symbols_of(decision).astype(bool)
    extra = scores.unary[:, 1] - scores.unary[:, 0]
    # What changing each label alone adds to the risk.
    changes = np.where(is_present, -extra, extra)
    bounds = scores.rounding_bounds.sum(axis=1)
    partners, partner_costs = np.full(len(changes), _NO_PARTNER), np.zeros(len(changes))
    for group in groups:
        labels = np.sort(group.labels)
        present, absent = labels[is_present[labels]], labels[~is_present[labels]]
        # Among equals, dropping the first label or adding the last gives the earliest output.
        for flipped, others, is_forced in (
            (present, absent[::-1], len(present) == group.least),
            (absent, present, len(present) == group.most),
        ):
            if len(others) == 0:
                if is_forced:
                    partner_costs[flipped] = np.inf
                continue
            partner = others[ties.tied_with_least(changes[others], bounds[others])[0]]
            if is_forced or _is_worth_changing(partner, changes, bounds, is_present):
                partner_costs[flipped] = changes[partner]
                partners[flipped] = partner
    partner_bounds = np.where(partners == _NO_PARTNER, 0.0, bounds[partners])
    regrets = changes + partner_costs
    regrets[ties.tied(regrets, bounds + partner_bounds)] = 0.0
    return Flips(decision, regrets, partners, partner_costs, partner_bounds)


def _is_worth_changing(label: int, changes: Floats, bounds: Floats, is_present: Flags) -> bool:
    """Returns whether the change lowers the risk, or keeps it and gives an earlier output."""
    if ties.tied(changes[label], bounds[label]):
        return bool(is_present[label])
    return bool(changes[label] < 0)


def _separate_groups(space: Space) -> list[Count] | None:
    """Returns one count for each group, or None if there are other rules or groups overlap."""
    if space.allowed is not None or len(space.counts) < len(space.rules):
        return None
    groups: dict[frozenset[int], Count] = {}
    for count in space.counts:
        known = groups.get(frozenset(count.labels), count)
        least, most = max(known.least, count.least), min(known.most, count.most)
        groups[frozenset(count.labels)] = Count(count.labels, least, most)
    if sum(map(len, groups)) > len(frozenset().union(*groups)):
        return None
    return list(groups.values())


# Tipping points of labels under an additive loss, without a sweep.
#
# Let `extra` be what calling a label present adds to the risk. It is linear in the label's own
# probability and costs, and they change nothing else. So the decision tips exactly when `extra`
# reaches the level at which the label's cheapest flip costs nothing.


def label_tipping(problem: StructuredProblem) -> Tipping | None:
    """Returns the tipping points of each label's probability and of its own costs.

    Returns None unless the loss is additive, any rules only count separate groups of labels, and
    no cost is drawn together with its probability.
    """
    document = problem.document
    if not (problem.is_additive and document.has_one_marginal_each) or problem.redraw:
        return None
    loss = problem.loss()
    assert isinstance(loss, Additive)
    flips = cheapest_flips(loss)
    if flips is None:
        return None
    has_own_costs = problem.loss_name == "costs" and bool(document.costs)
    calls = sorted(document.calls_in_use) if has_own_costs else []
    costs, marginals = problem.position_costs, problem.distribution.marginals
    # Flipping a label adds sign x extra to the risk.
    signs = np.where(symbols_of(flips.decision), -1.0, 1.0)

    # Each array below has a row per label: its probability, and then its costs.
    values = np.column_stack([marginals[:, 1], costs.reshape(-1, 4)[:, calls]])
    probability_edges, probability_slopes = _along_probabilities(flips, signs, costs)
    cost_edges, cost_slopes = _along_costs(flips, signs, costs, marginals)
    edges = np.column_stack([probability_edges, cost_edges[:, calls]])
    slopes = np.column_stack([probability_slopes, cost_slopes[:, calls]])
    is_tied = flips.regrets[:, None] == 0
    edges = np.where(np.isfinite(edges), np.where(is_tied, values, edges + 0.0), np.nan)
    is_probability = np.zeros(values.shape, dtype=bool)
    is_probability[:, 0] = True
    scales = np.where(is_probability, 1.0, float(np.ptp(costs)) or 1.0)
    width = values.shape[1]

    def cell(index: int) -> Cell:
        label, column = divmod(index, width)
        if column == 0:
            return Cell("marginals", label, 0)
        return Cell("costs", label, calls[column - 1])

    beyond = Computed(values.size, lambda index: flips.output(index // width))
    return Tipping(
        fields=("marginals", "costs") if has_own_costs else ("marginals",),
        cells=Computed(values.size, cell),
        values=values.ravel(),
        scales=scales.ravel(),
        is_probability=is_probability.ravel(),
        below=np.where(slopes > 0, edges, np.nan).ravel(),
        above=np.where(slopes < 0, edges, np.nan).ravel(),
        to_below=beyond,
        to_above=beyond,
    )


def _along_probabilities(flips: Flips, signs: Floats, costs: Floats) -> tuple[Floats, Floats]:
    """Return, by label, the probability at which its flip's regret is zero, and the slope."""
    extra_by_truth = costs[:, :, 1] - costs[:, :, 0]
    slopes = signs * (extra_by_truth[:, 1] - extra_by_truth[:, 0])
    # By label, at a probability of 0 and of 1.
    regrets = signs[:, None] * extra_by_truth + flips.partner_costs[:, None]
    bounds = ties.rounding_bound(np.abs(costs).sum(axis=2), 2) + flips.partner_bounds[:, None]
    tips_within_range = (regrets < -bounds).any(axis=1)
    with np.errstate(all="ignore"):
        edges = (-regrets[:, 0] / slopes).clip(0.0, 1.0)
    return np.where(tips_within_range, edges, np.nan), slopes


def _along_costs(
    flips: Flips, signs: Floats, costs: Floats, marginals: Floats
) -> tuple[Floats, Floats]:
    """Returns the same for each of a label's four costs, truth by action."""
    # A cost of calling absent lowers `extra`, and one of calling present raises it.
    slopes = signs[:, None] * (marginals[:, :, None] * np.array([-1.0, 1.0])).reshape(-1, 4)
    values = costs.reshape(-1, 4)
    with np.errstate(all="ignore"):
        moves = flips.regrets[:, None] / slopes
        is_zero = ties.tied(values - moves, ties.rounding_bound(np.abs(values), 4))
    return np.where(is_zero, 0.0, values - moves), slopes


# The numbers of a structured problem that can be varied: their names, values and ranges.


class _Name(NamedTuple):
    id: str
    label: str


class StructuredInputs(Inputs):
    def __init__(self, model: Model, problem: StructuredProblem) -> None:
        self._model = model
        self._problem = problem
        self._document = problem.document
        self._fields = [address.field for address in model.fields if self._can_move(address.field)]

    def _can_move(self, field: str) -> bool:
        if field in self._document.cost_fields:
            return self._problem.loss_name == "costs"
        if field == "joint_probabilities":
            # A joint table's only output has probability 1.
            return len(self._document.joint_probabilities) > 1
        return field != "scores"

    def cells(self, skipping: Collection[str] = ()) -> Iterator[Cell]:
        for field in self._fields:
            if field in skipping:
                continue
            shape = self._model.base.numbers(Cell(field)).shape
            if field == "costs" and self._document.is_multilabel:
                calls = sorted(self._document.calls_in_use)
                yield from (Cell(field, label, call) for label in range(shape[0]) for call in calls)
            else:
                yield from (Cell(field, *index) for index in np.ndindex(shape))

    def id_of(self, cell: Cell) -> str:
        return self._name(cell).id

    def alias_of(self, cell: Cell) -> str | None:
        """With two symbols, "p:LABEL" and "p:LABEL:1" both name the probability of the second."""
        symbols = self._document.symbols
        if cell.field != "marginals" or len(symbols) != 2:
            return None
        short = f"p:{self._problem.positions[cell.row or 0]}"
        if self._document.has_one_marginal_each:
            return f"{short}:{symbols[1]}"
        return short if cell.column == 1 else None

    def at(self, cell: Cell, absorber: int | None = None) -> Input | None:
        if cell.field not in self._fields:
            return None
        name = self._name(cell)
        numbers = self._model.base.numbers(cell.whole)
        value = float(numbers[cell.indices])
        row = numbers[cell.row] if numbers.ndim == 2 else numbers
        if cell.field in self._document.cost_fields:
            low, high = default_range(value, 2 * float(np.abs(row).max()))
            return Input(name.id, name.label, cell, "cost", value, low, high)
        if cell.field == "evidence":
            low, high = default_range(0.0, max(1.0, row.max()))
            return Input(name.id, name.label, cell, "weight", value, low, high)
        if len(row) == 1:
            return Input(name.id, name.label, cell, "probability", value, 0.0, 1.0, Rest.UNCHANGED)
        is_joint = cell.field == "joint_probabilities"
        entries = self._document.joint_outputs if is_joint else self._document.symbols
        return probability_input(self._model, cell, name.id, name.label, entries, absorber)

    def tipping_in_closed_form(self) -> Tipping | None:
        return label_tipping(self._problem)

    def _name(self, cell: Cell) -> _Name:
        if cell.field in self._document.cost_fields:
            name = self._cost_name(cell)
            return _Name(name.id, self._problem.measure.heading(name.label))
        problem, symbols = self._problem, self._document.symbols
        row, column = cell.row or 0, cell.column or 0
        if cell.field == "joint_probabilities":
            output = problem.name(problem.option_named(self._document.joint_outputs[row]))
            return _Name(f"p:{output}", f"P({shortened(output)})")
        if cell.field == "start":
            return _Name(f"start:{symbols[row]}", f"P(start with {symbols[row]})")
        if cell.field == "transitions":
            before, after = symbols[row], symbols[column]
            return _Name(f"transition:{before}:{after}", f"P({before} → {after})")
        position, symbol = problem.positions[row], symbols[column]
        if cell.field == "evidence":
            return _Name(f"evidence:{position}:{symbol}", f"Evidence for {symbol} at {position}")
        if not self._document.has_one_marginal_each:
            return _Name(f"p:{position}:{symbol}", f"P({symbol} at {position})")
        if self._document.is_multilabel:
            return _Name(f"p:{position}", f"P({position})")
        return _Name(f"p:{position}", f"P({symbols[1]} at {position})")

    def _cost_name(self, cell: Cell) -> _Name:
        symbols = self._document.symbols
        row, column = cell.indices
        if cell.field == "shared_costs":
            truth, action = symbols[row], symbols[column]
            return _Name(f"cost:{truth}:{action}", f"Cost of {action} if {truth}")
        position = self._problem.positions[row]
        truth, action = self._document.truth_and_action(column)
        label = f"Cost of {action} at {position} if {truth}"
        if len(symbols) > 2:
            return _Name(f"cost:{position}:{truth}:{action}", label)
        if self._document.is_multilabel:
            label = f"{CALL_NAMES[column].capitalize()} cost of {position}"
        return _Name(f"{CALLS[column]}:{position}", label)
