"""Whether the probabilities mean what they say, and what a recalibration would gain."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.cases.batch import Batch, Wanted, picked
from engine.cases.evaluation.policy_cost import NORMAL_95, Evaluation, evaluate, is_share_surprising
from engine.cases.policy.calibration import adjustment_of, floored_logs, log_softmax
from engine.cases.policy.capacity import Policy
from engine.cases.policy.decider import Decider
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import InputError, Remedy, error
from engine.core.progress import checkpoint
from engine.document.cases_link import CasesLink, Scaling

# Whether the probabilities mean what they say: log loss, Brier score and reliability bins.

_MOST_BINS, _FEWEST_IN_A_BIN = 10, 10
# Forecasts are counted in narrow slots of log-odds, which are then joined into bins of about equal
# count. So a stream needs no sorting, and rare events are told apart as finely as common ones.
_SLOTS, _LARGEST_LOG_ODDS = 8192, 28.0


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


def forecasts(batch: Batch, wanted: Wanted, positive: str) -> Iterator[tuple[Floats, Flags]]:
    """Yields the probability of an event in each row, and whether it happened.

    The event is the positive class. Without one, it is the most probable class, or each label.
    """
    assert batch.truths is not None
    if wanted.are_labels:
        for part in [wanted.names.index(positive)] if positive else range(len(wanted.names)):
            yield batch.probabilities[part, 1], batch.truths[part] == 1
    elif positive:
        at = wanted.names.index(positive)
        yield batch.probabilities[0, at], batch.truths[0] == at
    else:
        yield batch.probabilities[0].max(axis=0), batch.truths[0] == batch.likeliest[0]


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
        # By slot: the count, and the sums of weight, squared weight, forecast and outcome.
        self._slots = np.zeros((5, _SLOTS))

    def add(self, batch: Batch) -> None:
        """The batch must have truths."""
        weights = np.ones(len(batch)) if batch.weights is None else batch.weights
        log_loss, brier = row_scores(batch, self._wanted)
        self._weight += float(weights.sum())
        self._log_loss += float((log_loss * weights).sum())
        self._brier += float((brier * weights).sum())
        for forecast, happened in forecasts(batch, self._wanted, self._positive):
            slots = _slots_of(forecast)
            sums = (weights > 0, weights, weights**2, weights * forecast, weights * happened)
            self._slots += [np.bincount(slots, values, _SLOTS) for values in sums]

    def result(self) -> Reliability:
        slots = self._slots[:, self._slots[0] > 0]
        counts = slots[0]
        wanted_bins = np.clip(counts.sum() // _FEWEST_IN_A_BIN, 2, _MOST_BINS)
        middles = counts.cumsum() - counts / 2
        bin_of_slot = (middles * wanted_bins / counts.sum()).astype(int)
        totals = np.add.reduceat(slots, np.unique(bin_of_slot, return_index=True)[1], axis=1)
        bins = []
        for count, weight, squared_weight, forecast, happened in totals.T.tolist():
            promised, share = forecast / weight, happened / weight
            # Unequal weights tell as much as this many equal ones.
            effective = weight**2 / squared_weight
            is_off = is_share_surprising(promised, share, effective, among=totals.shape[1])
            bins.append(Bin(round(count), promised, share, _wilson(share, effective), is_off))
        log_loss, brier = self._log_loss / self._weight, self._brier / self._weight
        return Reliability(self._wanted, log_loss, brier, self._positive, bins)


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


# Fits a temperature and biases on half of the cases, and measures the gain on the other half.

_FEWEST_CASES = 20
# A larger file is sampled, so that memory does not grow with its length.
_MOST_ROWS, _MOST_PROBABILITIES = 400_000, 4_000_000
# A slight pull towards no change keeps the fit finite when the classes are perfectly separated.
_PULL = 0.05
_NEWTON_STEPS, _HALVINGS = 100, 30


@dataclass(frozen=True)
class Recalibration:
    scalings: tuple[Scaling, ...]
    fitted_on: int
    # On the cases held out, without any capacity.
    before: tuple[Evaluation, Reliability]
    after: tuple[Evaluation, Reliability]


def recalibration(decider: Decider, wanted: Wanted, raw: Iterable[Batch]) -> Recalibration:
    """`raw` has the file's own probabilities."""
    fitting, held_out = _halves(_sampled(raw))
    scalings = fitted(fitting, wanted)
    adjustment = adjustment_of(CasesLink("", recalibration=scalings), wanted)

    def measured(batch: Batch) -> tuple[Evaluation, Reliability]:
        reliability = ReliabilityTally(wanted, "")
        reliability.add(batch)
        return evaluate(Policy(decider), batch), reliability.result()

    before, after = measured(held_out), measured(adjustment.applied(held_out))
    return Recalibration(scalings, fitting.case_count, before, after)


def _cases_of(batch: Batch, is_kept: Flags) -> Batch:
    return batch[batch.repeated_by_row(is_kept)]


def _sampled(batches: Iterable[Batch]) -> Batch:
    """Returns every case; or, of too many, a fixed random half, quarter or eighth."""
    random, share = np.random.default_rng(1), 1.0
    # Each case draws a number, and stays while that is below the share.
    kept: list[tuple[Batch, Floats]] = []

    def thinned(batch: Batch, draws: Floats) -> tuple[Batch, Floats]:
        return _cases_of(batch, draws < share), draws[draws < share]

    for batch in batches:
        if batch.truths is None:
            message = "A recalibration needs the truths of the cases."
            raise InputError(error(message, remedy=Remedy("truth")))
        parts, truths, _ = batch.probabilities.shape
        most_rows = min(_MOST_ROWS, _MOST_PROBABILITIES // (parts * truths))
        kept.append(thinned(batch, random.random(batch.case_count)))
        while sum(len(each) for each, _ in kept) > most_rows:
            share /= 2
            kept = [thinned(*entry) for entry in kept]
    return Batch.joined([batch for batch, _ in kept])


def _halves(batch: Batch) -> tuple[Batch, Batch]:
    """Returns a fixed random split: cases to fit on, and cases to measure on."""
    if batch.case_count < _FEWEST_CASES:
        raise InputError(f"Recalibration needs the truths of at least {_FEWEST_CASES} cases.")
    is_fitted = np.zeros(batch.case_count, dtype=bool)
    is_fitted[np.random.default_rng(0).permutation(batch.case_count)[::2]] = True
    return _cases_of(batch, is_fitted), _cases_of(batch, ~is_fitted)


def fitted(batch: Batch, wanted: Wanted) -> tuple[Scaling, ...]:
    """Returns the scalings of least log loss: one temperature for classes, one each for labels."""
    assert batch.truths is not None
    weights = np.ones(len(batch)) if batch.weights is None else batch.weights
    if not weights.any():
        raise InputError("Every weight in the fitted half is zero.")
    fits = [
        _newton(floored_logs(shares), truths, weights / weights.mean()).tolist()
        for shares, truths in zip(batch.probabilities, batch.truths, strict=True)
    ]
    if wanted.are_labels:
        return tuple(
            Scaling(label, 1 / slope, present - absent)
            for label, (slope, absent, present) in zip(wanted.names, fits, strict=True)
        )
    slope, *biases = fits[0]
    pairs = zip(wanted.names, biases, strict=True)
    return tuple(Scaling(name, 1 / slope, bias) for name, bias in pairs)


def _newton(logs: Floats, truths: Integers, weights: Floats) -> Floats:
    """Returns 1 / temperature, then each truth's bias. `logs` is by truth and row."""
    no_change: Floats = np.r_[1.0, np.zeros(len(logs))]
    is_true = truths == np.arange(len(logs))[:, None]

    def loss_and_shares(fit: Floats) -> tuple[float, Floats]:
        new_logs = log_softmax(fit[0] * logs + fit[1:, None])
        penalty = _PULL / 2 * ((fit - no_change) ** 2).sum()
        return float(penalty - picked(new_logs, truths) @ weights), np.exp(new_logs)

    fit = no_change
    loss, shares = loss_and_shares(fit)
    for _ in range(_NEWTON_STEPS):
        checkpoint()
        errors, weighted = (shares - is_true) * weights, shares * weights
        gradient = np.r_[(errors * logs).sum(), errors.sum(axis=1)] + _PULL * (fit - no_change)
        centred = logs - (shares * logs).sum(axis=0)
        hessian = _PULL * np.eye(len(fit))
        hessian[1:, 1:] += np.diag(weighted.sum(axis=1)) - weighted @ shares.T
        hessian[0, 1:] = hessian[1:, 0] = (weighted * centred).sum(axis=1)
        hessian[0, 0] += (weighted * centred**2).sum()
        step = np.linalg.solve(hessian, gradient)
        for size in 0.5 ** np.arange(_HALVINGS):
            trial = fit - size * step
            if trial[0] > 1e-3 and (found := loss_and_shares(trial))[0] < loss - 1e-10:
                fit, (loss, shares) = trial, found
                break
        else:
            break
    return fit
