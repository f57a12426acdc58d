"""Which numbers a document of steps needs, how its paths combine them, and what is missing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import partial

import numpy as np

from engine.core import limits
from engine.core.arrays import Integers
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.tables import Computed
from engine.core.wording import Measure, capitalised, listed
from engine.kinds.steps.document import GRIDS, StepsDocument, name_in_formulas, situation_in_words
from engine.kinds.steps.formulas import StepFormulas
from engine.kinds.steps.inputs import StepsInputs
from engine.kinds.steps.outline import barred_options, outline_of, steps_in
from engine.kinds.steps.paths import NONE, Gap, OfferHangsOnHidden, Paths, TooManyPaths, paths_of
from engine.kinds.steps.problem import StepsProblem
from engine.kinds.steps.tree import StepsTree
from engine.model.averaging import Variant
from engine.model.checks import Checks
from engine.model.evaluation import Values
from engine.model.fields import Copies, Domain, Field
from engine.model.model import Model
from engine.trees.layout import TreeLayout
from engine.trees.problem import TOLERANCE, WORTH
from engine.trees.rollback import Objective, Rollback, Tree
from engine.trees.settings import setting_field


class StepsLayout(TreeLayout):
    def __init__(self, checks: Checks) -> None:
        document = checks.document
        assert isinstance(document, StepsDocument)
        self.document = document
        self.measure = Measure(document.objective, document.unit)
        self.effect_name = document.effect_noun
        self._formulas = StepFormulas(document, checks)
        self._names = [name_in_formulas(step.name) for step in document.steps if step.options]
        paths = self._find_paths(checks)
        self._tree = StepsTree(document, paths) if paths else None
        self._products: dict[frozenset[Cell], bool] = {}

    def _find_paths(self, checks: Checks) -> Paths | None:
        outline, steps = outline_of(self.document, self._formulas, checks), self.document.steps
        try:
            return paths_of(outline) if outline else None
        except TooManyPaths as excess:
            message = (
                f"There are {excess.count:,} paths up to {steps[excess.step].name}; the limit is "
                f"{limits.STEP_PATHS:,}. Join some outcomes, or let steps happen only if needed."
            )
            checks.add(error(message, Cell("name", owner=excess.step), code="too_many_paths"))
        except OfferHangsOnHidden as fault:
            step = steps[fault.cell.owner or 0]
            message = (
                f"Whether {step.options[fault.cell.column or 0]} is on offer in {step.name} cannot "
                f"depend on {listed([steps[at].name for at in fault.hidden])}, which is hidden: "
                "that would reveal it."
            )
            checks.add(error(message, fault.cell, code="hangs_on_hidden"))
        return None

    def fields(self) -> list[Field]:
        document = self.document
        fields = [Field(cell, name=name) for name, cell in self._formulas.named_values.items()]
        for at, step in enumerate(document.steps):
            is_read = step.is_uncertain, True, document.has_effects
            for field, is_wanted in zip(GRIDS, is_read, strict=True):
                if is_wanted and step.grid(field):
                    fields.append(self._field_of(Cell(field, owner=at)))
        if document.has_effects:
            fields.append(setting_field(WORTH))
        if document.risk_tolerance is not None:
            fields.append(setting_field(TOLERANCE))
        return fields

    def _field_of(self, grid: Cell) -> Field:
        step = self.document.steps[grid.owner or 0]
        unread, copies = set(self._formulas.cells.get(grid, ())), self._copies_of(grid)
        field = partial(Field, grid, unread_places=unread, copies=copies, step_names=self._names)
        if grid.field == "effects":
            return field(role="effect")
        if grid.field == "amounts":
            for row, options in enumerate(barred_options(self.document, grid.owner or 0)):
                unread.update(row * step.width + option for option in options)
            return field(role="cost")

        def row_name(row: int) -> str:
            situation = step.situations("chances")[copies.typed_rows[row] if copies else row]
            words = f" {'if ' * bool(situation)}{situation_in_words(situation)}"
            own = words if step.is_split("chances") else ""
            return f"{step.name}{own}{copies.situation(row) if copies else ''}"

        row_names = Computed(len(copies.typed_rows if copies else step.chances), row_name)
        return field(Domain.PROBABILITY, "The chances of {}", row_names, role="probability")

    def _copies_of(self, grid: Cell) -> Copies | None:
        if self._tree is None or grid not in self._formulas.cells:
            return None
        paths = self._tree.paths
        typed_rows = paths.typed_rows[grid]
        options: dict[int, Integers] = defaultdict(lambda: np.full(len(typed_rows), NONE, np.int16))
        for situations in paths.situations[grid].values():
            for at, taken in situations.taken.items():
                options[at][situations.rows] = taken
        situation = partial(self._situation_of_copy, dict(options))
        return self._formulas.copies_of(grid, typed_rows, options, paths.rows_used[grid], situation)

    def _situation_of_copy(self, options: Mapping[int, Integers], row: int) -> str:
        taken = {at: int(own[row]) for at, own in options.items() if own[row] != NONE}
        return self._in_words(taken, taken)

    def _in_words(self, steps: Iterable[int], taken: Mapping[int, int]) -> str:
        """Such as " when Bid is Low". A step that did not happen is told by why it did not."""
        assert self._tree is not None
        told, typed = set(steps), self.document.steps
        for at in reversed(range(len(typed))):
            if at in told and taken[at] == NONE:
                told = told - {at} | steps_in(self._tree.paths.outline[at].only_if)
        clauses = [f"{typed[at].name} is {typed[at].options[taken[at]]}" for at in sorted(told)]
        return f" when {listed(clauses, most=8)}" if clauses else ""

    def tree(self, values: Values) -> StepsTree:
        assert self._tree is not None
        faults: dict[Cell, Finding] = {}
        # A choice with nothing on offer reads no row either, and is told first.
        told: set[tuple[int, int]] = set()
        for gap in self._tree.paths.gaps:
            can_occur = self._tree.chances_at(values, gap.level)[gap.prefixes, 0] > 0
            if can_occur.any():
                prefix = int(gap.prefixes[can_occur.argmax()])
                if gap.reason != "no row" or (gap.level, prefix) not in told:
                    faults.setdefault(gap.cell, self._error_at(gap, prefix))
                told.add((gap.level, prefix))
        if faults:
            raise InputError(*faults.values())
        return self._tree

    def _error_at(self, gap: Gap, prefix: int) -> Finding:
        assert self._tree is not None
        taken = self._tree.paths.taken_on(np.array([prefix]), gap.level)
        situation = self._in_words(gap.steps, {at: int(own[0]) for at, own in taken.items()})
        step = self.document.steps[gap.level]
        if gap.reason == "no offer":
            message = f"{step.name} has nothing on offer{situation}: every option is n/a."
            cells = [gap.cell._replace(column=option) for option in range(step.width)]
            return error(message, *cells, code="nothing_on_offer")
        if gap.reason == "no row":
            field = gap.cell.field.removesuffix("_if")
            message = f"{step.name} has no {field}{situation}. Add a row for that situation."
            return error(message, gap.cell, code="uncovered")
        (missing,) = (self.document.steps[at].name for at in gap.steps)
        message = (
            f"{capitalised(self.document.describe(gap.cell))} uses the value of {missing}, which "
            f"does not happen{situation}. Let {step.name} happen only if {missing} does, or give "
            "that situation its own row."
        )
        return error(message, gap.cell, code="step_did_not_happen")

    def problem_of(
        self, variant: Variant, tree: Tree, objective: Objective, rollback: Rollback
    ) -> StepsProblem:
        return StepsProblem(self, variant, tree, objective, rollback)

    def inputs(self, model: Model, problem: StepsProblem) -> StepsInputs:
        return StepsInputs(self.document, model, problem)

    def counts_once(self, cell: Cell, values: Values) -> bool:
        """A cell with copies adds a different amount in each, so no one number stands for it."""
        return values.fields[cell.whole].compiled.has_one_value(cell)

    def multiplies(self, cells: Collection[Cell], values: Values) -> bool:
        """A fixed plan's risk sums each amount times the chances on its path up to its own step."""
        rows = frozenset(cell.at(cell.row) for cell in cells)
        if not any(row.field == "chances" for row in rows) or len({r.whole for r in rows}) == 1:
            return False
        if rows not in self._products:
            self._products[rows] = WORTH in rows or self._share_a_path(rows)
        return self._products[rows]

    def _share_a_path(self, rows: Collection[Cell]) -> bool:
        """Whether a path reads one of these rows of chances, and then another of the rows."""
        assert self._tree is not None
        paths, has_moved = self._tree.paths, np.zeros(1, bool)
        for level in paths.levels:
            has_moved = has_moved[level.parents]
            for field, places in level.places.items():
                grid = Cell(field, owner=level.step.at)
                if moving := [row.row or 0 for row in rows if row.whole == grid]:
                    is_moving = np.isin(paths.typed_rows[grid], moving)
                    is_read = (places >= 0) & is_moving[places.clip(0) // level.step.width]
                    if (has_moved & is_read).any():
                        return True
                    has_moved |= is_read & (field == "chances")
        return False
