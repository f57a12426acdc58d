"""The two numbers by which any tree's outcomes are judged: a worth, and a risk tolerance."""

from collections.abc import Mapping

import numpy as np

from engine.core.findings import Cell
from engine.core.tables import Table
from engine.model.fields import Domain, Field
from engine.model.inputs import Input, default_range
from engine.model.listing import value_in
from engine.model.numeric_field import NumericField
from engine.model.study import Study
from engine.trees.frontier import frontier_of_final_moves
from engine.trees.problem import TOLERANCE, WORTH, TreeProblem

# A worth's usual range takes in the switches up to this many times its value.
_WORTH_REACH = 10
_WHAT_A_TOLERANCE_IS = (
    "The risk tolerance is about the largest stake at which you would take an even chance of "
    "winning it or losing half of it. An option's certainty equivalent is the sure amount that you "
    "would swap for it."
)

SETTINGS = {
    WORTH.field: NumericField(
        Domain.NOT_NEGATIVE,
        "cost",
        "the worth of one unit of {second_outcome}",
        "worth",
        "Worth of one unit of {effect}{unit}",
        heading="The worth of one unit of {second_outcome}{unit}",
    ),
    TOLERANCE.field: NumericField(
        Domain.POSITIVE,
        "tolerance",
        "the risk tolerance",
        "risk_tolerance",
        "Risk tolerance{unit}",
        heading="The risk tolerance{unit}",
        why_certain="it is how uncertainty is judged",
    ),
}


def setting_field(cell: Cell) -> Field:
    """Returns what the model needs to know of the worth or the tolerance."""
    record = SETTINGS[cell.field]
    return Field(cell, record.domain, role=record.role, why_certain=record.why_certain)


def setting_input(problem: TreeProblem, cell: Cell, label: str, spread: float) -> Input:
    """Returns the worth or the tolerance with its usual range, given the spread of the outcomes."""
    value = problem.variant.at_means.number_at(cell)
    if cell == TOLERANCE:
        high = default_range(2 * value, 2 * spread)[1]
        return Input(cell.field, label, cell, "tolerance", value, min(high / 100, value / 2), high)
    icers = np.array([each.icer or 0.0 for each in frontier_of_final_moves(problem)])
    near = icers[icers <= _WORTH_REACH * value] if value else icers
    return Input(
        cell.field, label, cell, "cost", value, *default_range(value, 1.2 * near.max(initial=0.0))
    )


def settings_listed(study: Study, cells: Mapping[str, Cell]) -> list[Table | str]:
    """Returns the settings that are in use for a reader, given each one's heading."""
    rows = [(heading, value_in(study, cell)) for heading, cell in cells.items()]
    table = Table("settings", "How options are judged", ("Setting", "Value"), rows)
    return [table, _WHAT_A_TOLERANCE_IS] if TOLERANCE in cells.values() else [table]
