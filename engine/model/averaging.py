"""Averaging over the uncertain inputs: by their means where that is exact, and else by draws.

An uncertain input is one more thing that is not known when choosing. Where every plan's risk is
linear in it, its mean gives the average exactly. The others take one fixed, well-spread set of
draws, the same at every point of a sweep.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from engine.core import limits
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell, InputError, error
from engine.core.formulas.expressions import Draw
from engine.core.formulas.linearity import CURVED, degree
from engine.model import linearity
from engine.model.draws import INVALID_SHARE_ALLOWED, InvalidDraws
from engine.model.evaluation import ChangesBySet, FieldValues, Values
from engine.model.fields import CompiledField
from engine.model.model import Model
from engine.model.samplers import LATTICES, LatticeSampler, Sampler, Source

# An average takes as many draws as keep it within this many numbers.
_NUMBERS_TO_AVERAGE = 500_000
_DRAWS_TO_SEE_A_DRIFT = min(LATTICES)

# What options are judged by: the problem's own objective, the mean net cost whatever the risk
# tolerance, or the second outcome alone.
Criterion = Literal["objective", "mean", "effect"]


class Shape(Protocol):
    """What averaging must know of how a kind of problem combines its cells."""

    def is_linear_in(self, cells: Collection[Cell], variant: "Variant") -> bool: ...

    def has_own_certainty_equivalent(self, cell: Cell, variant: "Variant") -> bool: ...


@dataclass(frozen=True)
class Treatment:
    """What stands in for each uncertain input. One that is not listed is at its mean."""

    drawn: Sequence[Cell] = ()
    # Those of the drawn inputs that reach cells which a risk multiplies or exponentiates. Without
    # any, each cell's own average over the draws is enough.
    entangled: Sequence[Cell] = ()
    # Under a risk tolerance: cells that are replaced by their own certainty equivalents.
    made_certain: Sequence[Cell] = ()


class Sets(NamedTuple):
    """Numbers with a set for each point, or for each draw of each point in turn."""

    values: Values
    draws: int
    # By point and draw.
    is_valid: Flags
    # For each draw function: the slice of its values that each draw lies in.
    ranks: Mapping[Source, Integers] = {}

    @property
    def is_point_valid(self) -> Flags:
        """A few invalid draws are left out. The study has judged a close call on many more."""
        allowed = INVALID_SHARE_ALLOWED * self.draws + 2 if self.draws > 1 else 0
        return np.asarray((~self.is_valid).sum(axis=1) <= allowed)


@dataclass(frozen=True, eq=False)
class Variant:
    """A problem with some inputs known to have given values, and the rest as typed.

    A value may be an array, and the variant is then many points at once: of a sweep, or cases.
    """

    model: Model
    shape: Shape
    changes: ChangesBySet = field(default_factory=dict)
    absorber: int | None = None
    # Columns of a file of cases that formulas use.
    columns: Mapping[str, Any] = field(default_factory=dict)
    criterion: Criterion = "objective"
    # Whether it takes the next size of lattice, to show how far an average may be out.
    is_redrawn: bool = False
    # Shared with the variants that are made from this one.
    _treatments: dict[Any, Treatment] = field(default_factory=dict)
    _at_means: list[Values] = field(default_factory=list, init=False)

    @property
    def points(self) -> int:
        return max(map(np.size, (*self.changes.values(), *self.columns.values())), default=1)

    def with_changes(self, changes: ChangesBySet) -> "Variant":
        return replace(self, changes={**self.changes, **changes})

    def of_points(self, which: int | slice) -> "Variant":
        """Returns one of the points, or some of them."""
        return self._with_arrays(lambda values: values[which])

    @property
    def at_means(self) -> Values:
        """The numbers with every uncertain input at its mean."""
        if not self._at_means:
            is_base = not self.changes and not self.columns
            self._at_means.append(self.model.base if is_base else self.evaluate(None))
        return self._at_means[0]

    @property
    def uncertain_cells(self) -> list[Cell]:
        return self.model.still_drawn(self.changes)

    @property
    def treatment(self) -> Treatment:
        if not self.model.drawn_cells:
            return Treatment()
        key = frozenset(self.changes), self.criterion
        if key not in self._treatments:
            self._treatments[key] = _treatment(self)
        return self._treatments[key]

    def evaluate(self, sampler: Sampler | None) -> Values:
        return self.model.evaluate(
            self.changes, self.absorber, columns=self.columns, sampler=sampler
        )

    def draws_for(self, further_numbers: int, cells: Collection[Cell] = ()) -> int:
        """Returns how many draws to take, if each needs these numbers besides the model's own.

        They are of `cells`, or else of the inputs that the treatment draws.
        """
        cells = cells or self.treatment.drawn
        numbers = self.model.numbers_per_draw + further_numbers
        limits.require_at_most(numbers, limits.NUMBERS_PER_DRAW, "numbers to work out in each draw")
        affordable = [draws for draws in LATTICES if draws * numbers <= _NUMBERS_TO_AVERAGE]
        draws = max(affordable, default=min(LATTICES))
        if self.is_redrawn:
            draws = min(LATTICES.keys() - {draws}, key=lambda other: abs(other - draws))
        draws = self.model.in_whole_rounds(draws, cells)
        if draws not in LATTICES:
            what = "numbers to work out over the draws that were made elsewhere"
            limits.require_at_most(draws * numbers, limits.NUMBERS_OVER_OWN_DRAWS, what)
        return draws

    def drawn_evenly(self, cells: Sequence[Cell], further_numbers: int) -> Sets:
        """Returns the numbers in well-spread draws of these inputs, the others at their means."""
        draws = self.draws_for(further_numbers, cells)
        sampler = LatticeSampler(cells, draws, self.points)
        values = self._with_arrays(lambda own: own.repeat(draws)).evaluate(sampler)
        return Sets(values, draws, values.is_valid(sampler.count).reshape(-1, draws), sampler.ranks)

    def averaged(self, further_numbers: int = 0) -> Sets:
        """Returns numbers whose risks are the averages over the uncertain inputs.

        Where an input is entangled, there are several draws for each point, and it is left to the
        kind to average its risks over them. Each draw will take it `further_numbers`.
        """
        treatment, points = self.treatment, self.points
        if not treatment.drawn:
            return Sets(self.at_means, 1, self.at_means.is_valid(points)[:, None])
        sets = self.drawn_evenly(treatment.drawn, further_numbers if treatment.entangled else 0)
        return sets if treatment.entangled else _cell_by_cell(sets, self.at_means)

    def require_valid(self, sets: Sets) -> None:
        """Raises InputError unless this one point makes a valid problem."""
        sets.values.require_valid()
        if not sets.is_point_valid.all():
            drawn = self.drawn_evenly(self.treatment.drawn, 0)
            invalid = InvalidDraws(self.model)
            invalid.count(drawn.values, drawn.draws)
            raise InputError(*invalid.errors() or [error("Too many draws make no valid problem.")])

    def in_blocks(self, further_numbers: int, block_numbers: int) -> Iterator["Variant"]:
        """Yields the points, as many at a time as need about `block_numbers` numbers."""
        numbers = further_numbers + sum(own.constants.size for own in self.model.fields.values())
        if self.treatment.entangled:
            numbers *= self.draws_for(further_numbers)
        elif self.treatment.drawn:
            numbers *= self.draws_for(0)
        step = max(1, block_numbers // numbers)
        return (self.of_points(slice(at, at + step)) for at in range(0, self.points, step))

    def _with_arrays(self, change: Any) -> "Variant":
        def changed(given: Mapping[Any, Any]) -> dict[Any, Any]:
            return {
                key: change(own) if getattr(own, "ndim", 0) else own for key, own in given.items()
            }

        # Quicker than `replace`, which counts when there is a variant for each point of a sweep.
        changes, columns = changed(self.changes), changed(self.columns)
        settings = self.criterion, self.is_redrawn, self._treatments
        return Variant(self.model, self.shape, changes, self.absorber, columns, *settings)


def _cell_by_cell(sets: Sets, at_means: Values) -> Sets:
    """Returns each cell at its own average over the valid draws."""
    points = len(sets.is_valid)
    valid = np.maximum(sets.is_valid.sum(axis=1), 1)

    def averaged(own: FieldValues) -> FieldValues:
        if not len(own.places):
            return own
        by_draw = own.by_set.reshape(-1, points, sets.draws)
        means = by_draw.sum(axis=2, where=sets.is_valid) / valid
        if points == 1:
            return own.with_cells(own.places, means[:, 0])
        return replace(own, by_set=means)

    fields = {address: averaged(own) for address, own in sets.values.fields.items()}
    values = Values(at_means.variables, fields, sets.values.findings)
    return Sets(values, 1, sets.is_point_valid[:, None])


@dataclass(frozen=True)
class _Reach:
    """What one uncertain input moves."""

    # One cell for each row.
    cells: set[Cell]
    # Whether the input enters every one of them linearly.
    is_linear: bool


def _treatment(variant: Variant) -> Treatment:
    model, shape = variant.model, variant.shape
    reaches = {cell: _reach(variant, cell) for cell in variant.uncertain_cells}
    if together := [cell for cell in model.drawn_elsewhere if cell in reaches]:
        moved = set[Cell]().union(*(reaches[cell].cells for cell in together))
        is_linear = all(reaches[cell].is_linear for cell in together)
        reaches |= dict.fromkeys(together, _Reach(moved, is_linear))
    drawn, made_certain = set(), []
    for cell, reach in reaches.items():
        if not reach.cells or (reach.is_linear and shape.is_linear_in(reach.cells, variant)):
            continue
        if _is_one_draw(model, cell) and shape.has_own_certainty_equivalent(cell, variant):
            made_certain.append(cell)
        else:
            drawn.add(cell)
    # A mean cannot stand in for a parameter of something that is drawn.
    used = {name for cell in drawn if (own := model.formula_in(cell)) for name in own.names}
    for name, formula in reversed(model.derived.items()):
        if name in used:
            used |= formula.names
    drawn.update(cell for cell in reaches if used.intersection(model.variable_names([cell])))
    if not drawn.isdisjoint(together):
        drawn.update(together)
    in_order = [cell for cell in reaches if cell in drawn]
    entangled = [
        cell
        for inputs, cells in _connected({cell: reaches[cell].cells for cell in in_order})
        if not shape.is_linear_in(cells, variant)
        for cell in inputs
    ]
    return Treatment(in_order, entangled, made_certain)


def _is_one_draw(model: Model, cell: Cell) -> bool:
    formula = model.formula_in(cell)
    assert formula is not None
    is_alone = isinstance(formula.tree, Draw) and len(formula.draws) == 1
    is_alone = is_alone and cell not in model.drawn_elsewhere
    return is_alone and not model.is_variable(cell) and model.drawn_names.isdisjoint(formula.names)


def _reach(variant: Variant, source: Cell) -> _Reach:
    model = variant.model
    formula = model.formula_in(source)
    assert formula is not None
    together = model.drawn_elsewhere if source in model.drawn_elsewhere else [source]
    known = model.variable_names(variant.changes)
    degrees = linearity.degrees_of_variables(model, model.variable_names(together), known)
    is_linear = all(
        degree(formula.tree, degrees if draw.is_from_elsewhere else {}, draw) != CURVED
        for draw in formula.draws
    )
    moved: list[tuple[CompiledField, Integers]] = []
    if model.is_variable(source):
        for compiled, group in model.groups():
            if degrees.keys() & group.names:
                moved.append((compiled, group.places))
                is_linear = is_linear and degree(group.formula.tree, degrees) != CURVED
    else:
        compiled = model.fields[source.whole]
        moved.append((compiled, compiled.drawn[source].places))
    cells: set[Cell] = set()
    for compiled, places in moved:
        cells.update(compiled.one_for_each_row(places))
        if compiled.field.distribution:
            rows = np.unique(places // compiled.width).tolist()
            is_linear = is_linear and all(_completes_linearly(model, compiled, r) for r in rows)
    return _Reach(cells, is_linear)


def _completes_linearly(model: Model, compiled: CompiledField, row: int) -> bool:
    """Whether a distribution's shares at the means are their averages over the draws."""
    if row in compiled.remainders or row in compiled.joint_rows:
        return True
    if compiled.field.holds_weights:
        return False
    typed = np.atleast_2d(model.base.fields[compiled.field.address].shown)[row]
    formulas = [compiled.formula_in(compiled.cell(row, at)) for at in range(compiled.width)]
    is_drawn = np.array([model.is_uncertain(formula) for formula in formulas])
    if abs(typed.sum() - 1) > 1e-12:
        return False
    return bool(typed[~is_drawn].any()) or _always_sums_to_one(model, compiled, row)


def _always_sums_to_one(model: Model, compiled: CompiledField, row: int) -> bool:
    """As `=x` and `=1 - x` do, so that no draw needs rescaling."""
    sampler = LatticeSampler(model.drawn_cells, _DRAWS_TO_SEE_A_DRIFT)
    total: Floats | float = 0.0
    scope = model.scope_at({}, sampler)
    for cell in (compiled.cell(row, at) for at in range(compiled.width)):
        if formula := compiled.formula_in(cell):
            with np.errstate(all="ignore"):
                total = total + sampler.value(formula, cell, scope)
    return bool(np.ptp(total) < 1e-12)


def _connected(reaches: Mapping[Cell, set[Cell]]) -> list[tuple[list[Cell], set[Cell]]]:
    """Returns the inputs in groups that move no cell in common, with the cells of each."""
    groups: list[tuple[list[Cell], set[Cell]]] = []
    for source, cells in reaches.items():
        touching = [group for group in groups if not cells.isdisjoint(group[1])]
        groups = [group for group in groups if cells.isdisjoint(group[1])]
        inputs = [cell for own, _ in touching for cell in own]
        groups.append(([*inputs, source], cells.union(*(own for _, own in touching))))
    return groups
