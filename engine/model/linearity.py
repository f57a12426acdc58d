"""How a problem's risks depend on its inputs: where they are linear, and where they may bend.

Linearity is what lets a sweep be exact, and the mean of an uncertain input stand in for it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.findings import Cell
from engine.core.formulas.expressions import Node, Scope
from engine.core.formulas.linearity import CURVED, LINEAR, at_corners, degree, turning_points
from engine.model.evaluation import Changes
from engine.model.fields import CompiledField, FormulaCells
from engine.model.model import Model

# The least and greatest value of each input that moves.
Box = Mapping[Cell, tuple[float, float]]
# Whether every plan's risk is linear while these cells move linearly. A cell stands for its row.
IsLinearIn = Callable[[Collection[Cell]], bool]

_HALVINGS = 60
_BENDS_FOLLOWED = 300
# A sum of probabilities that moves by less than this stays at 1.
_NO_DRIFT = 1e-12


def degrees_of_variables(
    model: Model, names: Collection[str], known: Collection[str]
) -> dict[str, int]:
    """Returns how each variable depends on these ones. A `known` variable depends on nothing."""
    degrees = dict.fromkeys(names, LINEAR)
    for name, formula in model.derived.items():
        if name not in degrees and name not in known and degrees.keys() & formula.names:
            degrees[name] = degree(formula.tree, degrees)
    return degrees


def is_linear(
    model: Model, is_linear_in: IsLinearIn, box: Box, held: Changes, drawn: Collection[Cell]
) -> bool:
    """Returns whether risks are linear in all of `box` together, with the `held` inputs set.

    They must be so in every draw of the `drawn` cells.
    """
    variables = {cell: ends for cell, ends in box.items() if model.is_variable(cell)}
    moving = {near for cell in box.keys() - variables for near in model.distribution_of(cell)}
    if not variables:
        return is_linear_in(moving)
    if not _is_linear_in_every_draw(model, variables, held, drawn):
        return False
    fed = _fed_by_variables(model, variables, held)
    if fed is None:
        return False
    set_directly = [cell for cell in (*box, *held) if not model.is_variable(cell)]
    for address, (places, shifts) in fed.items():
        compiled = model.fields[address]
        for cell in (cell for cell in set_directly if cell.whole == address):
            if np.isin([*map(compiled.place_of, model.distribution_of(cell))], places).any():
                return False
        if compiled.field.distribution and not keeps_its_sums(compiled, places, shifts):
            # The sum drifts from 1, and rescaling it is not linear.
            return False
        moving.update(compiled.one_for_each_row(places))
    return is_linear_in(moving)


def keeps_its_sums(compiled: CompiledField, places: Integers, shifts: Floats) -> bool:
    """Returns whether each distribution has a #, or else `shifts`, by set and cell, that cancel."""
    rows = places // compiled.width
    return all(
        row in compiled.remainders or np.abs(shifts[:, rows == row].sum(axis=1)).max() <= _NO_DRIFT
        for row in np.unique(rows).tolist()
    )


def _is_linear_in_every_draw(
    model: Model, box: Box, held: Changes, drawn: Collection[Cell]
) -> bool:
    """Corners are tried at the means alone, so a formula with a draw must be linear by its form."""
    if not drawn:
        return True
    degrees = degrees_of_variables(model, model.variable_names(box), model.variable_names(held))
    random = model.fed_by(model.variable_names(drawn))
    formulas = [*model.derived.values(), *(group.formula for _, group in model.groups())]
    return all(
        degree(formula.tree, degrees) != CURVED
        for formula in formulas
        if formula.is_drawn or not random.isdisjoint(formula.names)
    )


def _fed_by_variables(
    model: Model, box: Box, held: Changes
) -> dict[Cell, tuple[Integers, Floats]] | None:
    """By field: the cells that the variables move, and how far, by corner and cell.

    None if one of them is not linear.
    """
    corners: dict[str, Floats | None] = {
        name: np.array([[value]]) for name, value in model.scope_at(held).values.items()
    }
    names = model.variable_names(box)
    corners.update(zip(names, np.array(list(product(*box.values()))).T[..., None], strict=True))
    moving = model.fed_by(names)
    for variable in model.variables:
        is_set = variable.cell in box or variable.cell in held
        if variable.name in moving and not is_set:
            corners[variable.name] = at_corners(model.derived[variable.name], corners)
    fed = {}
    for address, compiled in model.fields.items():
        places, shifts = [], []
        for group in (group for group in compiled.groups if not moving.isdisjoint(group.names)):
            headings = {name: values[None] for name, values in group.headings.items()}
            values = at_corners(group.formula, corners | headings)
            if values is None or not np.isfinite(values).all():
                return None
            shift = np.broadcast_to(values - values[0], (2 ** len(box), len(group.places)))
            places.append(group.places[shift.any(axis=0)])
            shifts.append(shift[:, shift.any(axis=0)])
        if sum(map(len, places)):
            fed[address] = np.concatenate(places), np.hstack(shifts)
    return fed


def bends(model: Model, cell: Cell, xs: Sequence[float], held: Changes) -> list[float]:
    """Returns a value just before and just after each step or kink that a variable meets.

    `xs` ascends. A formula that turns twice between two of them is not seen to.
    """
    moving = model.fed_by(model.variable_names([cell]))
    formulas = [FormulaCells(f, np.zeros(1, int), {}, f.names) for f in model.derived.values()]
    formulas += [group for _, group in model.groups()]
    found: set[float] = set()
    tried: set[Node] = set()
    for group in (group for group in formulas if not moving.isdisjoint(group.names)):
        for turn in turning_points(group.formula):
            is_new = bool(group.headings) or turn not in tried
            if is_new and degree(turn, dict.fromkeys(moving, LINEAR)):
                tried.add(turn)
                points = np.array(sorted({*xs, *found}))
                found.update(_changes_of_sign(model, cell, held, turn, group.headings, points))
    return sorted(found)


def _changes_of_sign(
    model: Model, cell: Cell, held: Changes, turn: Node, headings: Mapping[str, Floats], xs: Floats
) -> list[float]:
    def signs(at: Floats, own: Mapping[str, Floats]) -> Floats:
        scope = Scope({**model.scope_at({**held, cell: at}).values, **own}, marks_faults=True)
        with np.errstate(all="ignore"):
            return np.asarray(np.nan_to_num(np.sign(turn.value(scope)) + 0 * at, nan=2.0))

    # Cells mostly share their steps, so a spread of them stands for all.
    step = max(1, max(map(len, headings.values()), default=0) // 5_000)
    headings = {name: values[::step] for name, values in headings.items()}
    sampled = np.atleast_2d(signs(xs, {name: own[:, None] for name, own in headings.items()}))
    cells, before = np.nonzero(sampled[:, 1:] != sampled[:, :-1])
    if not len(cells):
        return []
    own = {name: values[cells] for name, values in headings.items()}
    starts, ends, first = xs[before], xs[before + 1], sampled[cells, before]
    for _ in range(_HALVINGS):
        middles = (starts + ends) / 2
        is_same = signs(middles, own) == first
        starts, ends = np.where(is_same, middles, starts), np.where(is_same, ends, middles)
    # Sides that are a rounding apart count as equal, so the two values stand a little further out.
    turns = np.unique(ends)
    turns = turns[:: 1 + len(turns) // _BENDS_FOLLOWED]
    gaps = 1e-10 * np.maximum(np.abs(turns), 1e-4 * (xs[-1] - xs[0]))
    return [float(x) for x in np.clip(np.r_[turns - gaps, turns + gaps], xs[0], xs[-1])]
