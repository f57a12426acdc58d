"""A single case of a problem whose formulas use columns: it takes each column at its mean."""

from collections.abc import Iterable
from pathlib import Path

from engine.cases.batch import Batch
from engine.document.document import Document
from engine.kinds.registry import study_of
from engine.model.study import Study


def means_of(batches: Iterable[Batch]) -> dict[str, float]:
    """Returns the mean over all rows of each column that a formula uses."""
    totals: dict[str, float] = {}
    rows = 0
    for batch in batches:
        rows += len(batch)
        for name, values in batch.variables.items():
            totals[name] = totals.get(name, 0.0) + float(values.sum())
    return {name: total / rows for name, total in totals.items()}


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
