"""The worth of learning one uncertain input before choosing (EVPPI).

That needs each option's expected cost given the input, estimated from draws. Noise in such an
estimate passes for information, so the simplest curve that fits is used: none at all, a line, a
spline, or the mean of each small group of draws.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.analysis.uncertainty.simulation import Simulation
from engine.core.arrays import Floats
from engine.core.findings import Cell
from engine.core.progress import checkpoint
from engine.core.wording import capitalised
from engine.model.study import Study

_MOST_GROUPS, _LEAST_GROUP = 500, 10
# The spline bends at these shares of the input's draws.
_KNOTS = np.array([0.01, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 0.99])
# The groups' own means are used only where the spline misses them by this many times the noise.
_POOR_FIT = 3.0
_MOST_SHARES_MULTIPLIED = 4


class Groups(NamedTuple):
    """Draws in order of the input, in groups of nearly equal size."""

    counts: Floats
    # The means in each group. The targets are by group and term.
    inputs: Floats
    targets: Floats


def grouped(inputs: Floats, targets: Floats, count: int) -> Groups:
    """`targets` is by draw and term."""
    order = np.argsort(inputs)
    size, larger = divmod(len(order), count)
    counts = np.repeat([size + 1.0, size], [larger, count - larger])

    def means(values: Floats) -> Floats:
        ordered, split = values.take(order, axis=0), larger * (size + 1)
        parts = (ordered[:split], size + 1), (ordered[split:], size)
        width = values.shape[1]
        return np.vstack([np.ones(n) @ part.reshape(-1, n, width) / n for part, n in parts])

    return Groups(counts, means(inputs[:, None])[:, 0], means(targets))


def given_one(inputs: Floats, targets: Floats, variances: Floats) -> Groups | None:
    """Returns the targets' expectations along the input, or None if they do not depend on it."""
    if len(inputs) < 2 * _LEAST_GROUP:
        return None
    groups = grouped(inputs, targets, max(2, min(_MOST_GROUPS, len(inputs) // _LEAST_GROUP)))
    counts, xs, means = groups
    if not (spread := xs.std()):
        return None
    xs = (xs - xs.mean()) / spread
    knots = np.unique(xs[(_KNOTS * len(xs)).astype(int)])
    basis = np.column_stack([np.ones_like(xs), xs, np.maximum(xs[:, None] - knots, 0.0)])
    flat, line = (_fitted(basis[:, :terms], means, counts) for terms in (1, 2))
    spline = _fitted(basis, means, counts)
    within = variances * len(inputs) - counts @ (means - flat) ** 2
    noise = np.maximum(within / (len(inputs) - len(xs)), 1e-12 * variances)
    spare = len(xs) - basis.shape[1]
    for richer, simpler, threshold in (
        (means, spline, max(_POOR_FIT * spare, _by_chance(max(1, spare), len(noise)))),
        (spline, line, _by_chance(len(knots), len(noise))),
        (line, flat, _by_chance(1, len(noise))),
    ):
        if (
            counts @ (richer - simpler) ** 2 > threshold * noise + 1e-20 * (counts @ flat**2)
        ).any():
            return groups._replace(targets=richer)
    return None


def given_shares(shares: Floats, targets: Floats, variances: Floats) -> Floats | None:
    """Returns the targets' expectations, by draw, given a whole distribution by entry and draw.

    A risk is linear in the probabilities. A test taken twice also multiplies its likelihoods.
    """
    free = list(shares[1:] - shares[1:].mean(axis=1, keepdims=True))
    if len(shares) <= _MOST_SHARES_MULTIPLIED:
        free += [a * b for at, a in enumerate(free) for b in free[at:]]
    basis = np.column_stack([np.ones(len(targets)), *free])
    fitted = _fitted(basis, targets, np.ones(len(targets)))
    explained = fitted.var(axis=0)
    threshold = _by_chance(len(free), len(variances)) * (variances - explained) / len(targets)
    return fitted if (explained > threshold).any() else None


def _fitted(basis: Floats, targets: Floats, weights: Floats) -> Floats:
    """Weighted least squares. Where the input takes few values, the basis repeats itself."""
    sizes = np.sqrt(weights @ basis**2)
    basis = basis / np.where(sizes > 0, sizes, 1.0)
    weighted = basis.T * weights
    return np.asarray(basis @ np.linalg.lstsq(weighted @ basis, weighted @ targets, rcond=1e-13)[0])


def _by_chance(freedoms: int, tries: int) -> float:
    """A chi-square that noise seldom reaches in so many tries (Laurent and Massart's bound)."""
    surprise = math.log(20 * tries)
    return freedoms + 2 * math.sqrt(freedoms * surprise) + 2 * surprise


_ROWS_AT_ONCE = 2_000
_LARGEST_EXPONENT = 200.0


@dataclass(frozen=True)
class Unknown:
    """What could be learned: one uncertain input, or counts that are drawn together."""

    id: str
    label: str
    # The label as it stands inside a sentence.
    phrase: str
    cells: Sequence[Cell]


@dataclass(frozen=True)
class Worth:
    unknown: Unknown
    evppi: float


def unknowns(study: Study, cells: Sequence[Cell]) -> list[Unknown]:
    """Returns the drawn cells, with the counts of one total taken together."""
    groups: dict[Cell, list[Cell]] = defaultdict(list)
    for cell in cells:
        is_joint = study.model.is_drawn_jointly(cell)
        groups[study.model.distribution_of(cell)[0] if is_joint else cell].append(cell)
    return [
        alone(study, own[0]) if len(own) == 1 else _joint(study, own) for own in groups.values()
    ]


def alone(study: Study, cell: Cell) -> Unknown:
    """Returns one cell as what could be learned."""
    if found := study.input_at(cell):
        return Unknown(found.id, found.label, found.phrase, [cell])
    # The problem does not use it, as Hamming loss does not use costs.
    phrase = study.document.describe(cell)
    return Unknown(phrase, capitalised(phrase), phrase, [cell])


def _joint(study: Study, cells: list[Cell]) -> Unknown:
    first, field = cells[0], study.model.fields[cells[0].whole].field
    if first.column is None:
        return Unknown("probabilities", "The probabilities", "the probabilities", cells)
    label = field.distribution.replace("{}", field.row_names[first.row or 0])
    # A cell's id ends in its column's name, and the row's id is the rest.
    subject = study.input_at(first)
    shared = subject.id.removesuffix(f":{subject.distribution[0]}") if subject else label
    return Unknown(shared, label, label[:1].lower() + label[1:], cells)


def worths(simulation: Simulation) -> list[Worth]:
    """Returns the worth of learning each unknown, from 0 to the EVPI, largest first."""
    found = unknowns(simulation.study, list(simulation.inputs))
    evpi = simulation.evpi
    if len(found) < 2 or not evpi:
        return [Worth(unknown, evpi) for unknown in found]
    estimator, results = _Estimator(simulation), []
    for done, unknown in enumerate(found):
        checkpoint(done / len(found))
        drawn = np.array([simulation.inputs[cell] for cell in unknown.cells])
        results.append(Worth(unknown, min(evpi, max(0.0, estimator.evppi(drawn)))))
    return sorted(results, key=lambda worth: -worth.evppi)


class _Estimator:
    """It works from the differences between options, in which shared costs cancel."""

    def __init__(self, simulation: Simulation) -> None:
        self._valuation, kept = simulation.valuation, simulation.kept
        self._tolerance, self._best = self._valuation.tolerance, simulation.best[0]
        if self._tolerance is None:
            self._targets = self._valuation.differences(kept, self._best)
        else:
            # Utilities, scaled to be like money near the answer, have a plain mean.
            anchor = float(self._valuation.average(kept.risks[self._best]))
            exponents = np.minimum((kept.contenders - anchor) / self._tolerance, _LARGEST_EXPONENT)
            scaled = self._tolerance * np.expm1(exponents)
            self._targets = np.subtract(scaled.T, scaled[self._best, :, None], order="C")
        self._variances = np.array([term.var() for term in self._targets.T])

    def evppi(self, drawn: Floats) -> float:
        """`drawn` is by the unknown's cell and draw."""
        if len(drawn) > 1:
            drawn = drawn / drawn.sum(axis=0)
        if len(drawn) > 2:
            fitted = given_shares(drawn, self._targets, self._variances)
            return 0.0 if fitted is None else self._gain(fitted, np.ones(len(fitted)))
        groups = given_one(drawn[0], self._targets, self._variances)
        if groups is None:
            return 0.0
        if self._tolerance is not None:
            # Utilities span orders of magnitude, and a curve's errors at one end swamp the other.
            groups = grouped(drawn[0], self._targets, round(len(drawn[0]) ** (1 / 3)))
        return self._gain(groups.targets, groups.counts)

    def _gain(self, differences: Floats, counts: Floats) -> float:
        starts = range(0, len(counts), _ROWS_AT_ONCE)
        gains = [self._valuation.gains(differences[at : at + _ROWS_AT_ONCE]) for at in starts]
        gain = float(np.average(np.concatenate(gains), weights=counts))
        # Where these draws alone favour another option, that much is not owed to the input.
        overall = np.average(differences, axis=0, weights=counts)
        gain_unaided = float(self._valuation.gains(overall[None])[0])
        if self._tolerance is None:
            return gain - gain_unaided
        left, left_unaided = self._tolerance - gain, self._tolerance - gain_unaided
        return self._tolerance * math.log(left_unaided / left) if left > 0 else math.inf
