"""Fits a temperature, and biases if they earn their place, on half of a file's cases."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from engine.cases.batch import Batch, Wanted, picked
from engine.cases.evaluation.policy_cost import Evaluation, evaluate
from engine.cases.evaluation.reliability import Reliability, ReliabilityTally
from engine.cases.policy.calibration import adjustment_of, floored_logs, log_softmax
from engine.cases.policy.capacity import Policy
from engine.cases.policy.decider import Decider
from engine.cases.policy.predictions import Predictions
from engine.core.arrays import Floats, Integers
from engine.core.findings import InputError, Remedy, error
from engine.core.progress import checkpoint
from engine.document.cases_link import CasesLink, Scaling

_FEWEST_CASES = 20
# A larger file is sampled, so that memory does not grow with its length.
_MOST_ROWS, _MOST_PROBABILITIES = 400_000, 4_000_000
# A slight pull towards no change keeps the fit finite when the classes are perfectly separated.
_PULL = 0.05
_NEWTON_STEPS, _HALVINGS = 100, 30


@dataclass(frozen=True)
class Recalibration:
    # The model's link with the fit in it. Its priors stay, and are applied after the fit.
    link: CasesLink
    fitted_on: int
    # On the cases held out, with the priors and without any capacity.
    before: tuple[Evaluation, Reliability]
    after: tuple[Evaluation, Reliability]


def recalibrate(decider: Decider, predictions: Predictions) -> Recalibration:
    """Returns a fit to the file's own probabilities, and what it gains on the cases held out."""
    cases, link, wanted = _sampled(predictions.raw_batches()), predictions.link, predictions.wanted
    is_held_out = predictions.is_held_out(cases)
    if cases.case_count < _FEWEST_CASES or is_held_out.all() or not is_held_out.any():
        raise InputError(f"Recalibration needs the truths of at least {_FEWEST_CASES} cases.")
    fitting, held_out = cases.of_cases(~is_held_out), cases.of_cases(is_held_out)
    with_fit = replace(link, recalibration=fit_scalings(fitting, wanted), recalibrated_here=True)
    if not (link.pattern or link.confidence):
        # With its columns named, the fit can be told from another model's once this file is gone.
        with_fit = replace(
            with_fit, columns=tuple((predictions.score_columns | dict(link.columns)).items())
        )

    def measure(settings: CasesLink) -> tuple[Evaluation, Reliability]:
        batch = adjustment_of(settings, wanted).applied(held_out)
        tally = ReliabilityTally(wanted, "")
        evaluation = evaluate(Policy(decider), batch, [lambda priced, _: tally.add(priced)])
        return evaluation, tally.result()

    before, after = measure(replace(link, recalibration=())), measure(with_fit)
    return Recalibration(with_fit, fitting.case_count, before, after)


def _sampled(batches: Iterable[Batch]) -> Batch:
    """Returns every case; or, of too many, a fixed random half, quarter or eighth."""
    random, share = np.random.default_rng(1), 1.0
    # Each case draws a number, and stays while that is below the share.
    kept: list[tuple[Batch, Floats]] = []

    def thinned(batch: Batch, draws: Floats) -> tuple[Batch, Floats]:
        return batch.of_cases(draws < share), draws[draws < share]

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


def fit_scalings(batch: Batch, wanted: Wanted) -> tuple[Scaling, ...]:
    """Returns the scalings of least log loss: one temperature for classes, one each for labels."""
    assert batch.truths is not None
    weights = batch.row_weights
    if not weights.any():
        raise InputError("Every weight in the fitted half is zero.")
    # They then sum to the number of equal cases that would tell as much.
    weights = weights * (weights.sum() / (weights**2).sum())
    fits = [
        _simplest_fit(floored_logs(shares), truths, weights).tolist()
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


def _simplest_fit(logs: Floats, truths: Integers, weights: Floats) -> Floats:
    """Each free bias must lower the total log loss by half the log of the number of cases (BIC)."""
    alone, loss_alone = _newton(logs, truths, weights, parameters=1)
    with_biases, loss = _newton(logs, truths, weights, parameters=1 + len(logs))
    price = (len(logs) - 1) * math.log(weights.sum()) / 2
    return with_biases if loss + price < loss_alone else alone


def _newton(
    logs: Floats, truths: Integers, weights: Floats, parameters: int
) -> tuple[Floats, float]:
    """Returns 1 / temperature followed by each truth's bias, and the log loss with those.

    Only the first `parameters` of them are fitted. `logs` is by truth and row.
    """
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
        free, step = slice(parameters), np.zeros(len(fit))
        step[free] = np.linalg.solve(hessian[free, free], gradient[free])
        for size in 0.5 ** np.arange(_HALVINGS):
            trial = fit - size * step
            if trial[0] > 1e-3 and (found := loss_and_shares(trial))[0] < loss - 1e-10:
                fit, (loss, shares) = trial, found
                break
        else:
            break
    return fit, loss
