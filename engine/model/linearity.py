"""Whether every risk is provably linear in some inputs, so that a sweep or a map can be exact."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import Cell
from engine.core.formulas.linearity import at_corners
from engine.model.evaluation import Changes
from engine.model.inputs import Inputs
from engine.model.model import Model

# The least and greatest value of each input that moves.
Box = Mapping[Cell, tuple[float, float]]


def is_linear(model: Model, inputs: Inputs, box: Box, held: Changes) -> bool:
    """Returns whether risks are linear in all of `box` together, with the `held` inputs set."""
    variables = {cell: ends for cell, ends in box.items() if cell.field == "variables"}
    moving = {near for cell in box.keys() - variables for near in model.distribution_of(cell)}
    fed = _fed_by_variables(model, variables, held)
    if fed is None or not moving.isdisjoint(fed):
        return False
    if any(not fed.keys().isdisjoint(model.distribution_of(cell)) for cell in held):
        return False
    unchecked = set(fed)
    while unchecked:
        distribution = model.distribution_of(unchecked.pop())
        unchecked.difference_update(distribution)
        drift = sum(fed[cell] - fed[cell][0] for cell in distribution if cell in fed)
        if len(distribution) > 1 and np.abs(drift).max() > 1e-12:
            remainder = model.remainder_column(distribution[0])
            if remainder is None:
                # The sum drifts from 1, and rescaling it is not linear.
                return False
            moving.add(distribution[remainder])
    return inputs.is_linear_in(moving | fed.keys())


def _fed_by_variables(model: Model, box: Box, held: Changes) -> dict[Cell, Floats] | None:
    """The corner values of each cell that the variables move, or None if one is not linear."""
    if not box:
        return {}
    corners: dict[str, Floats | None] = {
        name: np.array([value]) for name, value in model.evaluate(held).variables.items()
    }
    names = [model.document.variables[cell.row or 0][0] for cell in box]
    corners.update(zip(names, np.array(list(product(*box.values()))).T, strict=True))
    moving = model.fed_by(names)
    for variable in model.variables:
        is_set = variable.cell in box or variable.cell in held
        if variable.name in moving and not is_set:
            corners[variable.name] = at_corners(model.derived[variable.name], corners)
    fed = {}
    for cell, formula in model.formulas.items():
        if moving.isdisjoint(formula.names):
            continue
        values = at_corners(formula, corners)
        if values is None:
            return None
        if values.min() != values.max():
            fed[cell] = values
    return fed
