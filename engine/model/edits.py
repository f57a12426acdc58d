"""Edits to a document that need its numbers."""

import math
from typing import NamedTuple

import numpy as np

from engine.core import numbers
from engine.core.findings import Cell, InputError
from engine.core.probabilities import ROUNDING
from engine.core.ties import without_noise
from engine.document.document import Document
from engine.model.evaluation import Changes
from engine.model.fields import Domain
from engine.model.study import Study
from engine.model.variables import HIGH, LOW, VALUE


def normalised(study: Study) -> Document:
    """Returns the document with each distribution divided by its sum."""
    edits: dict[Cell, str] = {}
    for address, compiled in study.model.fields.items():
        if not compiled.field.distribution:
            continue
        for row, shares in enumerate(np.atleast_2d(study.model.base.fields[address].shown)):
            total = shares.sum()
            if not total > 0 or shares.min() < 0:
                raise InputError("To normalise, every probability must be a number, none below 0.")
            if abs(total - 1) > ROUNDING:
                cells = [compiled.cell(row, column) for column in range(len(shares))]
                edits |= _summing_to_one(dict(zip(cells, shares.tolist(), strict=True)), study)
    return study.document.edited(edits)


def _summing_to_one(shares: dict[Cell, float], study: Study) -> dict[Cell, str]:
    """An uncertain cell keeps its spread, so the others make up the sum."""
    certain = {cell: share for cell, share in shares.items() if cell not in study.spreads.by_cell}
    rest = 1 - math.fsum(share for cell, share in shares.items() if cell not in certain)
    total = math.fsum(certain.values())
    if rest < 0 or not total:
        raise InputError(
            "Normalising would lose what is uncertain here. Make the means sum to 1, "
            "or type # in one cell for the remainder."
        )
    scaled = {cell: without_noise(share * rest / total) for cell, share in certain.items()}
    return {cell: numbers.to_text(share) for cell, share in scaled.items()}


def with_ranges(study: Study) -> Document:
    """Returns the document with each variable's low and high as its uncertain value.

    A value off the middle of its range becomes the most likely one, so that it is not lost.
    """
    edits: dict[Cell, str] = {}
    for cell in variables_with_ends(study):
        _, value, low, high = study.model.variable_table[cell.row].tolist()
        ends = [numbers.to_text(without_noise(x)) for x in (low, value, high)]
        if not low <= value <= high or math.isclose(value - low, high - value):
            edits[cell] = f"{ends[0]} to {ends[2]}"
        else:
            edits[cell] = f"=pert({', '.join(ends)})"
        edits |= {cell._replace(column=end): "" for end in (LOW, HIGH)}
    if not edits:
        raise InputError("No variable has a plain value together with a low and a high end.")
    return study.document.edited(edits)


def variables_with_ends(study: Study) -> list[Cell]:
    """Returns the values that `with_ranges` would change. One with a formula keeps it."""
    cells = [Cell("variables", row, VALUE) for row in range(len(study.document.variables))]
    return [cell for cell in cells if not study.model.formula_in(cell) and study.range_of(cell)]


def edits_that_apply(
    study: Study, changes: Changes, absorber: int | None = None
) -> dict[Cell, str]:
    """Returns the cell texts that make a what-if the base case."""
    model = study.model
    variables = {cell: value for cell, value in changes.items() if model.is_variable(cell)}
    before, after = model.evaluate(variables), model.evaluate(changes, absorber)
    after.require_valid()
    edits = {cell: numbers.to_text(value) for cell, value in changes.items()}
    for cell in changes.keys() - variables:
        remainder = model.remainder_column(cell)
        for column, other in enumerate(model.distribution_of(cell)):
            value = after.number_at(other)
            is_as_typed = value == before.number_at(other) == study.value_at(other)
            if other not in changes and column != remainder and not is_as_typed:
                edits[other] = numbers.to_text(without_noise(value))
    return edits


# The ways to write an uncertain value, each filled in around a cell's present one.

# How far the suggested ends lie from the value, as a share of it.
_REACH = 0.2


class Form(NamedTuple):
    name: str
    text: str
    meaning: str


def forms_for(study: Study, cell: Cell) -> list[Form]:
    """Returns the forms that suit a cell, or none if it cannot be uncertain."""
    domain = _domain_of(study, cell)
    if domain is None:
        return []
    is_share, value = domain is Domain.PROBABILITY, study.value_at(cell)
    if value is None or math.isnan(value):
        value = 0.5 if is_share else 100.0
    if is_share:
        value = min(max(value, 0.001), 0.999) if value in (0, 1) else value
    reach = _REACH * (min(value, 1 - value) if is_share else abs(value)) or 1.0
    reach = float(f"{abs(reach):.1g}")
    low, mean, high, sd = (_short(x) for x in (value - reach, value, value + reach, reach / 2))
    forms = [
        Form("Anywhere in a range", f"{low} to {high}", "Every value between is as likely."),
        Form(
            "Lowest, likeliest and highest",
            f"=pert({low}, {mean}, {high})",
            "Seldom near the ends (a PERT distribution).",
        ),
    ]
    if not is_share:
        meaning = "A mean and a standard deviation"
        forms.append(Form("A bell curve", f"=normal({mean}, {sd})", f"{meaning} (normal)."))
        if value > 0:
            text = f"=lognormal({mean}, {sd})"
            forms.append(Form("Above 0, and may overrun", text, f"{meaning} (lognormal)."))
    if 0 < value < 1:
        trials = 10 ** max(2, 1 - math.floor(math.log10(min(value, 1 - value))))
        text = f"{round(value * trials)} of {trials}"
        forms.append(Form("Known from a count", text, "How often it was seen, in how many tries."))
    return forms


def _domain_of(study: Study, cell: Cell) -> Domain | None:
    if not study.document.has(cell):
        return None
    if study.model.is_variable(cell):
        return Domain.ANY if cell.column in (VALUE, None) else None
    compiled = study.model.fields.get(cell.whole)
    if compiled is None or compiled.field.domain is Domain.COUNT:
        return None
    return compiled.field.domain


def _short(value: float) -> str:
    return numbers.to_text(float(f"{value:.8g}"))
