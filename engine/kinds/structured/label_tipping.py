"""Tipping points of labels under an additive loss, without a sweep.

A label's own probability and costs move all the outputs that call it one way alike. So as they
change, only its *flip* can take over: the best feasible output that calls it the other way.

Let `extra` be what calling a label present adds to the risk. It is linear in the label's own
probability and costs, so the decision tips when `extra` reaches the level where the flip is free.
"""

from dataclasses import dataclass

import numpy as np

from engine.core import ties
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell
from engine.core.tables import Computed
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.decoders.space import Count, Space
from engine.kinds.structured.losses import Additive
from engine.kinds.structured.problem import StructuredProblem
from engine.model.inputs import Tipping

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
    """Returns, by label, the probability at which its flip's regret is zero, and the slope."""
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
