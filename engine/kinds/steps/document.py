"""A problem in steps as typed: choices, chances and amounts in time order, with conditions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

from engine.core import limits
from engine.core.findings import Cell
from engine.core.wording import listed
from engine.document.axes import Axis, Order, reordered_fields
from engine.document.document import VARIABLES, Column, Document, Grid, Names, renames

StepType = Literal["choice", "chance", "hidden", "amount"]
STEP_TYPES: tuple[StepType, ...] = ("choice", "chance", "hidden", "amount")
# The fields of a step that have a cell for each option, in each of one or more situations.
GRIDS = ("chances", "amounts", "effects")
NOT_ON_OFFER = "n/a"
_OWN_NUMBERS = ("risk_tolerance", "worth")
_STEP_NUMBERS = ("values", *GRIDS)


class Clause(NamedTuple):
    """That a step happened and took one of these options.

    Both are kept by name, so that a clause outlives what it names and can then be marked.
    """

    step: str
    options: Column


# Holds where all its clauses do. So the one without clauses is "otherwise".
Situation = tuple[Clause, ...]


def situation_in_words(situation: Situation) -> str:
    """Returns the situation as in "Bid is High or Low and Result is Win", or "otherwise"."""
    clauses = (f"{step} is {listed(options, 'or') or 'nothing'}" for step, options in situation)
    return " and ".join(clauses) or "otherwise"


def condition_in_words(only_if: tuple[Situation, ...]) -> str:
    """Returns the situations as in "Reply is Refuses, or Answer is Fight"."""
    return ", or ".join(map(situation_in_words, only_if))


def name_in_formulas(step_name: str) -> str:
    return step_name.strip().replace(" ", "_")


def options_axis(step: int) -> str:
    """Returns the name of the axis along which a step's options lie."""
    return f"options of step {step}"


@dataclass(frozen=True, kw_only=True)
class TypedStep:
    name: str
    type: StepType
    # None for an amount, whose grids have one column.
    options: Column = ()
    # For formulas, by option. Empty where the numbers in the options' names serve.
    values: Column = ()
    # The step happens where any of these holds, and always if there are none.
    only_if: tuple[Situation, ...] = ()
    # Each grid is by row and option, and empty if the step has none. Beside it is each row's
    # situation, of which the first that holds is used; or nothing, if one row serves everywhere.
    chances: Grid = ()
    chances_if: tuple[Situation, ...] = ()
    amounts: Grid = ()
    amounts_if: tuple[Situation, ...] = ()
    effects: Grid = ()
    effects_if: tuple[Situation, ...] = ()

    @property
    def width(self) -> int:
        """How many cells each row of a grid has."""
        return len(self.options) or 1

    @property
    def is_uncertain(self) -> bool:
        return self.type in ("chance", "hidden")

    def grid(self, field: str) -> Grid:
        grid: Grid = getattr(self, field)
        return grid

    def is_split(self, field: str) -> bool:
        """Whether the grid has rows for situations, as opposed to one row for all of them."""
        return bool(getattr(self, f"{field}_if"))

    def situations(self, field: str) -> tuple[Situation, ...]:
        """Returns the situation of each row of a grid."""
        return getattr(self, f"{field}_if") or ((),) * len(self.grid(field))

    def with_grid(self, field: str, grid: Grid, situations: tuple[Situation, ...] = ()) -> Self:
        fields: dict[str, Any] = {field: grid, f"{field}_if": situations}
        return replace(self, **fields)

    def with_clauses(self, change: Callable[[Clause], Clause]) -> Self:
        """Returns a copy with every clause of every condition changed."""
        fields: dict[str, Any] = {
            name: tuple(tuple(map(change, situation)) for situation in getattr(self, name))
            for name in ("only_if", *(f"{field}_if" for field in GRIDS))
        }
        return replace(self, **fields)


@dataclass(frozen=True, kw_only=True)
class StepsDocument(Document):
    """A cell of a step has the step's index as its `test`.

    `Cell("only_if")` is a step's condition, and `Cell("chances_if", row)` that of a row.
    """

    kind = "steps"
    numeric_fields = (*_OWN_NUMBERS, *_STEP_NUMBERS)
    cost_fields = ("amounts", "effects", "worth")

    steps: tuple[TypedStep, ...]
    objective: str = "cost"
    # None until one is added, so that a blank is a mistake.
    risk_tolerance: str | None = None
    # Whether there is a second outcome.
    has_effects: bool = False
    effect_name: str = ""
    worth: str = ""

    @property
    def axes(self) -> Mapping[str, Axis]:
        axes = {"variables": VARIABLES}
        for at, step in enumerate(self.steps):
            if step.type != "amount":
                noun = "option" if step.type == "choice" else "outcome"
                stem = f"{noun.capitalize()} "
                axes[options_axis(at)] = Axis(
                    noun, limits.TABLE_SIDE, ("options", "values"), GRIDS, stem=stem, test=at
                )
        return axes

    @property
    def names(self) -> Names:
        choices = (step.options for step in self.steps if step.type == "choice")
        return Names(actions=next(choices, ()))

    @property
    def effect_noun(self) -> str:
        return self.effect_name.strip() or "effect"

    def with_objective(self, objective: str) -> Self:
        return replace(self, objective=objective)

    def with_step(self, at: int, step: TypedStep) -> Self:
        """Returns a copy with one step replaced."""
        return replace(self, steps=(*self.steps[:at], step, *self.steps[at + 1 :]))

    def contents(self, address: Cell) -> Any:
        return getattr(self if address.test is None else self.steps[address.test], address.field)

    def numeric_addresses(self) -> list[Cell]:
        of_steps = [Cell(name, test=at) for at in range(len(self.steps)) for name in _STEP_NUMBERS]
        return [*map(Cell, _OWN_NUMBERS), *of_steps]

    def describe(self, cell: Cell) -> str:
        if cell.test is not None:
            return self._describe_in_step(cell, self.steps[cell.test])
        match cell.field:
            case "worth":
                return f"the worth of one unit of {self.effect_name or 'the second outcome'}"
            case "risk_tolerance":
                return "the risk tolerance"
        return super().describe(cell)

    def _describe_in_step(self, cell: Cell, step: TypedStep) -> str:
        row = cell.row or 0
        if cell.field == "values":
            return f"the value of {step.options[row]} in {step.name}"
        if cell.field == "options":
            return f"the name of option {row + 1} of {step.name}"
        if cell.field == "name":
            return f"the name of step {(cell.test or 0) + 1}"
        if cell.field not in GRIDS:
            return f"the condition of {step.name}"
        noun = {"chances": "chance", "amounts": self.objective, "effects": "effect"}[cell.field]
        subject = f"{step.options[cell.column or 0]} in {step.name}" if step.options else step.name
        if not step.is_split(cell.field):
            return f"the {noun} of {subject}"
        situation = step.situations(cell.field)[row]
        return f"the {noun} of {subject} {'if ' * bool(situation)}{situation_in_words(situation)}"

    def _with_contents(self, contents: Mapping[Cell, Any]) -> Self:
        steps, own = list(self.steps), {}
        for address, value in contents.items():
            if address.test is None:
                own[address.field] = value
            else:
                steps[address.test] = replace(steps[address.test], **{address.field: value})
        return replace(self, steps=tuple(steps), **own)

    def _reordered(self, axis: str, order: Order) -> Self:
        spec = self.axes[axis]
        if spec.test is None:
            return super()._reordered(axis, order)
        step = self.steps[spec.test]
        step = replace(step, **reordered_fields(step, spec, order, lambda field: ""))
        # A new option adds nothing until it is given an amount, but its chance must be typed.
        added = [old is None for old in order]
        for field in ("amounts", "effects"):
            grid = tuple(
                tuple("0" if is_new else text for is_new, text in zip(added, row, strict=True))
                for row in step.grid(field)
            )
            step = step.with_grid(field, grid, getattr(step, f"{field}_if"))
        return self.with_step(spec.test, step)

    def _following_renames(self, before: Self) -> Self:
        document = super()._following_renames(before)
        old_names = [step.name.strip() for step in before.steps]
        steps = renames(old_names, [step.name.strip() for step in self.steps])
        options = {
            name: renames([*map(str.strip, old.options)], [*map(str.strip, new.options)])
            for name, old, new in zip(old_names, before.steps, self.steps, strict=True)
            if old.options != new.options
        }
        if not steps and not options:
            return document

        def follow(clause: Clause) -> Clause:
            changed = options.get(clause.step, {})
            taken = tuple(changed.get(option, option) for option in clause.options)
            return Clause(steps.get(clause.step, clause.step), taken)

        document = replace(document, steps=tuple(s.with_clauses(follow) for s in document.steps))
        variables = {row[0] for row in self.variables}
        in_formulas = {
            name_in_formulas(old): name_in_formulas(new)
            for old, new in steps.items()
            if name_in_formulas(old) not in variables
        }
        return document._with_formulas_renamed(in_formulas)
