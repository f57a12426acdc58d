"""A model's probabilities after its recalibration and its new priors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.cases.batch import Batch, Wanted
from engine.core.arrays import Floats
from engine.core.findings import InputError
from engine.core.probabilities import RESCALED_GAP
from engine.core.wording import listed
from engine.document.cases_link import CasesLink, Scaling

# A probability of 0 has no logarithm to rescale, so a recalibration takes it as this.
SMALLEST = 1e-12


@dataclass(frozen=True)
class Adjustment:
    """Each array is by part and truth, or None where its step is left out.

    First p becomes softmax(ln max(p, SMALLEST) / temperature + bias). Then it is multiplied by
    new prior / old prior, and rescaled to sum to 1.
    """

    temperatures: Floats | None = None
    biases: Floats | None = None
    prior_ratios: Floats | None = None

    def applied(self, batch: Batch) -> Batch:
        shares, logs = batch.probabilities, batch.logs
        if self.temperatures is not None and self.biases is not None:
            scaled = floored_logs(shares) / self.temperatures[..., None]
            logs = log_softmax(scaled + self.biases[..., None])
            shares = np.exp(logs)
        if self.prior_ratios is not None:
            ratios = self.prior_ratios[..., None]
            sums = (shares * ratios).sum(axis=1, keepdims=True)
            shares = shares * ratios / sums
            logs = None if logs is None else logs + np.log(ratios / sums)
        if shares is batch.probabilities:
            return batch
        return replace(batch, probabilities=shares, logs=logs)


def floored_logs(probabilities: Floats) -> Floats:
    """Returns the logarithms, kept finite where a probability is 0."""
    return np.log(np.maximum(probabilities, SMALLEST))


def log_softmax(logits: Floats) -> Floats:
    """Returns log-probabilities over the last axis but one."""
    shifted = logits - logits.max(axis=-2, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-2, keepdims=True)))


def adjustment_of(link: CasesLink, wanted: Wanted) -> Adjustment:
    """Returns the link's settings in the problem's present order. Raises InputError on a misfit."""
    ratios = _prior_ratios(link.priors, wanted) if link.priors else None
    if not link.recalibration:
        return Adjustment(prior_ratios=ratios)
    return Adjustment(*_temperatures_and_biases(link.recalibration, wanted), ratios)


def _temperatures_and_biases(scalings: Sequence[Scaling], wanted: Wanted) -> tuple[Floats, Floats]:
    given = {name: (temperature, bias) for name, temperature, bias in scalings}
    # Labels are recalibrated one by one, so a label added since the fit is left as it is.
    is_incomplete = not wanted.are_labels and len(given) < len(wanted.names)
    if is_incomplete or not given.keys() <= {*wanted.names}:
        raise InputError(
            f"The saved recalibration was not fitted for {listed(wanted.names, most=12)}. "
            "Remove it, or fit it again."
        )
    temperatures, biases = np.array([given.get(name, (1.0, 0.0)) for name in wanted.names]).T
    if temperatures.min() <= 0:
        raise InputError("The saved recalibration has a temperature that is not above 0.")
    if wanted.are_labels:
        return np.c_[temperatures, temperatures], np.c_[np.zeros_like(biases), biases]
    return temperatures[None], biases[None]


def _prior_ratios(priors: Sequence[tuple[str, float, float]], wanted: Wanted) -> Floats:
    given, names = {name: (old, new) for name, old, new in priors}, wanted.names
    if wanted.has_two_classes and given.keys() < {*names}:
        ((old_share, new_share),) = given.values()
        given = dict.fromkeys(names, (1 - old_share, 1 - new_share)) | given
    if not given.keys() <= {*names} or (not wanted.are_labels and len(given) < len(names)):
        raise InputError(
            f"Priors are given for {listed([*given])}; expected {listed(names, most=12)}."
        )
    old, new = np.array([given.get(name, (0.5, 0.5)) for name in names]).T
    if min(old.min(), new.min()) <= 0 or max(old.max(), new.max()) >= 1:
        raise InputError("Every prior must be above 0 and below 1.")
    if wanted.are_labels:
        return np.column_stack([(1 - new) / (1 - old), new / old])
    for which, values in (("old", old), ("new", new)):
        if abs(values.sum() - 1) > RESCALED_GAP:
            raise InputError(f"The {which} priors sum to {values.sum():.4g}; expected 1.")
    return np.asarray(new / old)[None]


def mean_shares(batch: Batch, wanted: Wanted) -> tuple[Floats, Floats | None]:
    """Returns each class's or label's mean probability, and how often it is true."""
    promised = np.average(batch.probabilities, axis=-1, weights=batch.weights)
    if batch.truths is None:
        return of_names(promised, wanted), None
    counts = np.array([np.bincount(y, batch.weights, len(wanted.truths)) for y in batch.truths])
    return of_names(promised, wanted), of_names(counts / counts[0].sum(), wanted)


def of_names(values: Floats, wanted: Wanted) -> Floats:
    """From values by part and truth, returns those that go with `wanted.names`."""
    return np.asarray(values[:, 1] if wanted.are_labels else values[0])
