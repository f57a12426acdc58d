"""Means over a file: those that a single case takes, and those of costs that differ by case."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.decider import costs_by_case
from engine.core.arrays import Floats
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.wording import capitalised
from engine.document.document import Document
from engine.kinds.registry import study_of
from engine.model.evaluation import Changes
from engine.model.study import Study
from engine.model.variables import VALUE

if TYPE_CHECKING:
    from engine.cases.policy.predictions import Predictions

_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Means:
    """Weighted means over a file: of each column that a formula uses, and of the probabilities."""

    columns: Mapping[str, float]
    # The classes or labels, and their probabilities by part and truth.
    names: tuple[str, ...]
    probabilities: Floats


def means_of(predictions: "Predictions") -> Means:
    """Returns the means, after any calibration."""
    batches = (batch for batch, _ in predictions.batches())
    found = _weighted_means(batches, lambda batch: {**batch.variables, "": batch.probabilities})
    probabilities = found.pop("")
    return Means(found, predictions.wanted.names, probabilities)


def _weighted_means(
    batches: Iterable[Batch], figures: Callable[[Batch], Mapping[_Key, Any]]
) -> dict[_Key, Any]:
    """Returns the mean over the last axis, the rows, of each figure."""
    totals: dict[_Key, Any] = {}
    weight = 0.0
    for batch in batches:
        weights = batch.row_weights
        weight += float(weights.sum())
        for key, by_row in figures(batch).items():
            totals[key] = totals.get(key, 0.0) + (by_row * weights).sum(axis=-1)
    if totals and not weight:
        raise InputError("Every weight is zero, so there is nothing to average.")
    return {key: total / weight for key, total in totals.items()}


def mean_costs(study: Study, cells: Iterable[Cell], batches: Iterable[Batch]) -> dict[Cell, float]:
    """Returns the mean of each of the cells that differs by case. If none does, nothing is read."""
    formulas = {cell: formula for cell in cells if (formula := study.model.formula_in(cell))}
    varying = [cell for cell, formula in formulas.items() if formula.names & study.per_case_names]

    def by_row(batch: Batch) -> dict[Cell, Floats]:
        variables = study.model.evaluate(columns=batch.variables).variables
        found = costs_by_case(study, {}, batch)
        for row, (name, *_) in enumerate(study.document.variables):
            found[Cell("variables", row, VALUE)] = variables[name]
        return {cell: found[cell] for cell in varying if cell in found}

    return _weighted_means(batches, by_row) if varying else {}


def scaled_formulas(study: Study, changes: Changes, means: Mapping[Cell, float]) -> dict[Cell, str]:
    """Returns each formula that `means` has, scaled so that its mean is its new value."""
    formulas = {}
    for cell, mean in means.items():
        if not mean:
            raise InputError(
                f"{capitalised(study.document.describe(cell))} differs by case and averages 0, "
                "so it cannot be scaled. Vary a variable in its formula instead."
            )
        formula = study.document.text(cell).strip().removeprefix("=")
        formulas[cell] = f"={float(changes[cell] / mean):.15g} * ({formula})"
    return formulas


def scale_costs(
    study: Study, changes: Changes, means: Mapping[Cell, float]
) -> tuple[Study, Changes]:
    """Returns the study with the costs that differ by case scaled, and the changes that remain."""
    if not means:
        return study, changes
    document = study.document.edited(scaled_formulas(study, changes, means))
    return study_of(document, study.means), {c: x for c, x in changes.items() if c not in means}


def study_at_means(document: Document, means: Means | None) -> Study:
    """Returns the study of a single case beside a file of them.

    It takes the file's mean probabilities where none are typed. Without those, it has no answer.
    """
    columns = means.columns if means else {}
    study = study_of(document, columns)
    blank = [own for own in study.model.fields.values() if own.field.stand_in is not None]
    if document.cases is None or not blank or study.problem is None:
        return study
    missing = error("No probabilities are typed, so they must come from the file of cases.")
    if means is None:
        return study_of(document, columns, [missing])
    from engine.cases.policy.predictions import wanted_by  # It brings polars, which is slow.

    wanted = wanted_by(document)
    if sorted(means.names) != sorted(wanted.names):
        return study_of(document, columns, [missing])
    order = [means.names.index(name) for name in wanted.names]
    shares = means.probabilities[order] if wanted.are_labels else means.probabilities[0, order]
    address, shape = blank[0].field.address, blank[0].constants.shape
    # A label may have one cell, for being present. Every position of a sequence gets the same.
    cells = np.broadcast_to(shares[..., -shape[-1] :], shape)
    edits = {address.at(*at): repr(float(share)) for at, share in np.ndenumerate(cells)}
    note = Finding("mean_probabilities", "A single case takes the file's mean probabilities.")
    return study_of(document.edited(edits), columns, [note])


def study_with_columns(document: Document) -> Study:
    """Returns the study. Its file of cases is read only for a column or for the probabilities."""
    study = study_of(document)
    link, model = document.cases, study.model
    may_be_hidden = link is not None and bool(model.place_names) and Path(link.path).is_file()
    if link is None or not (model.unknown_names or may_be_hidden or study.has_no_probabilities):
        return study
    from engine.cases.policy.predictions import predictions_for  # It brings polars, which is slow.

    predictions = predictions_for(document, replace(link.models[0], truth=""))
    if not (predictions.wanted.variables or study.has_no_probabilities):
        return study
    return study_at_means(document, means_of(predictions))
