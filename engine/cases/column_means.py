"""Means over a file: those that a single case takes, and those of costs that differ by case."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.decider import costs_by_case
from engine.core.arrays import Floats
from engine.core.findings import Cell, InputError
from engine.core.wording import capitalised
from engine.document.document import Document
from engine.kinds.registry import study_of
from engine.model.evaluation import Changes
from engine.model.study import Study
from engine.model.variables import VALUE

_Key = TypeVar("_Key")


def means_of(batches: Iterable[Batch]) -> dict[str, float]:
    """Returns the weighted mean of each column that a formula uses."""
    return _weighted_means(batches, lambda batch: batch.variables)


def _weighted_means(
    batches: Iterable[Batch], figures: Callable[[Batch], Mapping[_Key, Any]]
) -> dict[_Key, Any]:
    """Returns the mean over the last axis, the rows, of each figure."""
    totals: dict[_Key, Any] = {}
    weight = 0.0
    for batch in batches:
        weights = np.ones(len(batch)) if batch.weights is None else batch.weights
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


def study_with_columns(document: Document) -> Study:
    """Returns the study. Its file of cases is read only if a formula uses one of its columns."""
    study = study_of(document)
    link, model = document.cases, study.model
    may_be_hidden = link is not None and bool(model.place_names) and Path(link.path).is_file()
    if link is None or not (model.unknown_names or may_be_hidden):
        return study
    from engine.cases.policy.predictions import (
        predictions_for,  # It brings polars, which is slow to import.
    )

    predictions = predictions_for(document, link)
    if not predictions.wanted.variables:
        return study
    return study_of(document, means_of(predictions.raw_batches()))
