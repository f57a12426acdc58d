"""Precision, recall and F1 of a way of deciding: by class or label, and by entity for tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.decider import Decider
from engine.core.arrays import Flags, Floats, Integers
from engine.kinds.structured.tags import split_tag


class Scores(NamedTuple):
    """Each is 0 where it would divide by 0, as in scikit-learn and seqeval."""

    precision: float
    recall: float
    f1: float


def _scores(hits: float, called: float, true: float) -> Scores:
    def ratio(part: float, whole: float) -> float:
        return float(part / whole) if whole else 0.0

    return Scores(ratio(hits, called), ratio(hits, true), ratio(2 * hits, called + true))


@dataclass(frozen=True)
class Accuracy:
    by_name: dict[str, Scores]
    micro_f1: float
    macro_f1: float
    # For tags such as B-PER: of whole entities, matched by exact span and type.
    entities: Scores | None


class AccuracyTally:
    """Weighted counts of the hits, the calls and the truths of each class or label."""

    def __init__(self, decider: Decider) -> None:
        self._decider, self._names = decider, decider.labels or decider.truths
        self._by_name = np.zeros((3, len(self._names)))
        self._calls = None if decider.labels else _calls(decider)
        self._tags = _Tags.of(decider.truths)
        self._entities: Floats | None = None

    def add(self, batch: Batch, choices: Integers) -> None:
        assert batch.truths is not None
        if self._calls is None:
            called, true = choices.astype(bool), batch.truths.astype(bool)
            self._by_name += [batch.total(each) for each in (called & true, called, true)]
            return
        truths, actions = self._calls.shape
        outcomes = batch.truths[0] * np.intp(actions) + choices[0]
        weights = np.bincount(outcomes, batch.weights, truths * actions).reshape(truths, actions)
        hits = (weights * self._calls).sum(axis=1)
        self._by_name += [hits, self._calls @ weights.sum(axis=0), weights.sum(axis=1)]
        if self._tags and batch.starts is not None:
            counts = self._tags.count_entities(batch, choices[0])
            self._entities = counts if self._entities is None else self._entities + counts

    def result(self) -> Accuracy:
        by_name = {name: _scores(*self._by_name[:, at]) for at, name in enumerate(self._names)}
        return Accuracy(
            by_name,
            _scores(*self._by_name.sum(axis=1)).f1,
            float(np.mean([scores.f1 for scores in by_name.values()])),
            None if self._entities is None else _scores(*self._entities),
        )


def _calls(decider: Decider) -> Flags:
    """Returns, by truth and action, whether the action counts as calling that truth.

    That is the action that would be best if the truth were certain. With two truths it is any but
    the other truth's, so that a payment is flagged whether it is reviewed or blocked.
    """
    is_best = decider.action_for_each_truth[:, None] == np.arange(len(decider.actions))
    return np.asarray(~is_best[::-1] if len(is_best) == 2 else is_best)


@dataclass(frozen=True)
class _Tags:
    """By symbol: its role (B, I, E, S or O), and a number for its type of entity."""

    roles: Any
    types: Integers

    @classmethod
    def of(cls, symbols: Sequence[str]) -> "_Tags | None":
        tags = [tag for symbol in symbols if (tag := split_tag(symbol))]
        if len(tags) < len(symbols):
            return None
        types = np.unique([tag.entity for tag in tags], return_inverse=True)[1]
        return cls(np.array([tag.role for tag in tags]), types)

    def count_entities(self, batch: Batch, called: Integers) -> Floats:
        """Returns the weight of the entities that are right, that are called, and that are true."""
        assert batch.truths is not None
        true = batch.truths[0]
        called_ends, true_ends = (self._ends(batch, symbols) for symbols in (called, true))
        is_hit = (true_ends >= 0) & (called_ends == true_ends)
        is_hit &= self.types[called] == self.types[true]
        by_row = np.array([is_hit, called_ends >= 0, true_ends >= 0], dtype=float)
        return np.asarray(batch.total(batch.summed_by_case(by_row)))

    def _ends(self, batch: Batch, symbols: Integers) -> Integers:
        """Returns the last row of the entity that starts in each row, or -1 where none starts.

        As in the CoNLL script, a stray I or E starts an entity.
        """
        types, is_inside = self.types[symbols], (self.roles != "O")[symbols]
        goes_on = np.isin(self.roles, ["I", "E"])[symbols]
        goes_on[1:] &= np.isin(self.roles, ["B", "I"])[symbols[:-1]] & (types[1:] == types[:-1])
        goes_on[batch.first_rows] = False
        ends = np.full(len(symbols), -1)
        ends[is_inside & ~goes_on] = np.flatnonzero(is_inside & ~np.roll(goes_on, -1))
        return ends
