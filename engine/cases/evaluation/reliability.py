"""Whether the probabilities mean what they say: log loss, Brier score and reliability bins."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.cases.batch import Batch, Wanted, picked
from engine.cases.evaluation.chance import (
    NORMAL_95,
    add_by_cell,
    chance_of_count,
    chance_of_gap,
    promise_terms,
)
from engine.cases.evaluation.policy_cost import require_weight
from engine.cases.policy.decider import PricedBatch
from engine.core.arrays import Flags, Floats

_MOST_BINS, _FEWEST_IN_A_BIN = 10, 10
# Forecasts are counted in narrow slots of log-odds, which are then joined into bins of about equal
# count. So a stream needs no sorting, and rare events are told apart as finely as common ones.
_SLOTS, _LARGEST_LOG_ODDS = 8192, 28.0
# At most how often a sound model has a bin that is called off.
_CHANCE_OF_ANY_BIN = 0.01


@dataclass(frozen=True)
class Bin:
    count: int
    mean_probability: float
    share_true: float
    # Wilson's 95% interval for the share.
    interval: tuple[float, float]
    # Whether the share is further from the probability than chance explains, in any of the bins.
    is_off: bool


@dataclass(frozen=True)
class Reliability:
    """Means per row. For labels, log loss and Brier are summed over the labels."""

    wanted: Wanted
    log_loss: float
    brier: float
    # The class or label that the bins are about. Empty for the most probable class, or all labels.
    positive: str
    bins: Sequence[Bin]

    @property
    def bins_off(self) -> list[Bin]:
        return [each for each in self.bins if each.is_off]


def forecasts(reading: Batch, wanted: Wanted, positive: str) -> tuple[Floats, Flags]:
    """Returns the probability of each event, and whether it happened, by event and row.

    The event is the positive class. Without one, it is the most probable class, or each label.
    """
    shares, truths = reading.probabilities, reading.truths
    assert truths is not None
    if wanted.are_labels:
        parts = [wanted.names.index(positive)] if positive else slice(None)
        return shares[parts, 1], truths[parts] == 1
    if positive:
        at = wanted.names.index(positive)
        return shares[:, at], truths == at
    return shares.max(axis=1), truths == reading.likeliest


def with_marginals(reading: PricedBatch) -> Batch:
    """Returns the cases with the probabilities that this reading gives them."""
    batch, marginals = reading.batch, reading.marginals
    return batch if marginals is batch.probabilities else replace(batch, probabilities=marginals)


def row_scores(batch: Batch, wanted: Wanted) -> tuple[Floats, Floats]:
    """Returns each row's log loss and Brier score. A row without weight has no log loss."""
    assert batch.truths is not None
    log_loss, brier = np.zeros(len(batch)), np.zeros(len(batch))
    for part, (shares, truths) in enumerate(zip(batch.probabilities, batch.truths, strict=True)):
        right = picked(shares, truths)
        with np.errstate(divide="ignore"):
            log_loss -= np.log(right) if batch.logs is None else picked(batch.logs[part], truths)
        if wanted.are_labels:
            brier += (1 - right) ** 2
        else:
            brier += ((shares - (truths == np.arange(len(shares))[:, None])) ** 2).sum(axis=0)
    return log_loss if batch.weights is None else np.where(batch.weights > 0, log_loss, 0.0), brier


class ReliabilityTally:
    def __init__(self, wanted: Wanted, positive: str) -> None:
        self._wanted, self._positive = wanted, positive
        self._weight = self._log_loss = self._brier = 0.0
        self._readings: dict[int, _BinTally] = defaultdict(_BinTally)

    def add(self, priced: PricedBatch) -> None:
        """The cases must have truths."""
        batch, weights = priced.batch, priced.batch.row_weights
        log_loss, brier = row_scores(batch, self._wanted)
        self._weight += float(weights.sum())
        self._log_loss += float((log_loss * weights).sum())
        self._brier += float((brier * weights).sum())
        for at, reading in enumerate(map(with_marginals, priced.readings())):
            self._readings[at].add(batch, *forecasts(reading, self._wanted, self._positive))

    def result(self) -> Reliability:
        """The bins are those under the rules, unless only the plain probabilities fit."""
        require_weight(self._weight)
        log_loss, brier = self._log_loss / self._weight, self._brier / self._weight
        found = [
            Reliability(self._wanted, log_loss, brier, self._positive, tally.bins())
            for tally in reversed(self._readings.values())
        ]
        return next((each for each in found if not each.bins_off), found[0])


class _BinTally:
    def __init__(self) -> None:
        # By slot: the count, the weight, the squared weight, and the totals of `promise_terms`.
        self._slots = np.zeros((7, _SLOTS))
        self._are_plain_counts = True
        # The squared gaps of whole cases. It exceeds that of single events if they err together.
        self._gaps_by_case = 0.0

    def add(self, batch: Batch, forecast: Floats, happened: Flags) -> None:
        weights = np.broadcast_to(batch.row_weights, forecast.shape).ravel()
        shares, outcomes = forecast.ravel(), happened.ravel()
        terms = promise_terms(shares, outcomes, shares * (1 - shares), weights)
        sums = (weights > 0, weights, weights**2, *terms)
        self._slots = add_by_cell(self._slots, _slots_of(shares), sums)
        self._are_plain_counts = are_plain_counts(batch, forecast)
        gaps = (terms[1] - terms[0]).reshape(forecast.shape).sum(axis=0)
        self._gaps_by_case += float((batch.summed_by_case(gaps) ** 2).sum())

    def bins(self) -> list[Bin]:
        slots = self._slots[:, self._slots[0] > 0]
        counts = slots[0]
        wanted_bins = np.clip(counts.sum() // _FEWEST_IN_A_BIN, 2, _MOST_BINS)
        middles = counts.cumsum() - counts / 2
        bin_of_slot = (middles * wanted_bins / counts.sum()).astype(int)
        totals = np.add.reduceat(slots, np.unique(bin_of_slot, return_index=True)[1], axis=1)
        dependence = max(1.0, self._gaps_by_case / (slots[-1].sum() or 1.0))
        bins = []
        for count, weight, squared_weight, promised, found, implied, observed in totals.T.tolist():
            if self._are_plain_counts:
                chance = chance_of_count(promised, found, count)
            else:
                chance = chance_of_gap(promised, found, dependence * implied, dependence * observed)
            # Unequal weights tell as much as this many equal ones.
            interval = _wilson(found / weight, weight**2 / squared_weight)
            is_off = chance < _CHANCE_OF_ANY_BIN / totals.shape[1]
            bins.append(Bin(round(count), promised / weight, found / weight, interval, is_off))
        return bins


def are_plain_counts(batch: Batch, forecast: Floats) -> bool:
    """Returns whether each case has one event and no weight, so that exact tails apply."""
    return batch.weights is None and batch.starts is None and len(forecast) == 1


def _slots_of(forecast: Floats) -> np.ndarray:
    with np.errstate(divide="ignore"):
        log_odds = np.log(forecast / np.maximum(1 - forecast, 0.0))
    share = log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS) / (2 * _LARGEST_LOG_ODDS) + 0.5
    return np.asarray((share * (_SLOTS - 1)).astype(np.intp))


def _wilson(share: float, count: float) -> tuple[float, float]:
    shrink = NORMAL_95**2 / count
    centre = (share + shrink / 2) / (1 + shrink)
    reach = math.sqrt(max(0.0, shrink * share * (1 - share) + shrink**2 / 4)) / (1 + shrink)
    return (0.0 if share <= 0 else centre - reach), (1.0 if share >= 1 else centre + reach)
