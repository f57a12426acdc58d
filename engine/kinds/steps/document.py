"""A problem in steps as typed: choices, chances and amounts in time order, with conditions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from engine.core import limits
from engine.core.findings import Cell, InputError
from engine.core.numbers import REMAINDER
from engine.core.wording import listed
from engine.document.axes import Axis, Order, reordered_fields
from engine.document.document import VARIABLES, Column, Document, Grid, Names, Trait, renames

StepType = Literal["choice", "chance", "hidden", "amount"]
STEP_TYPES: tuple[StepType, ...] = ("choice", "chance", "hidden", "amount")
# The fields of a step that have a cell for each option, in each of one or more situations.
GRIDS = ("chances", "amounts", "effects")
_SUMMED = ("amounts", "effects")
NOT_ON_OFFER = "n/a"
_MOST_SITUATIONS = 10_000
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


def holds(situation: Situation, taken: Mapping[str, str]) -> bool:
    """`taken` has the option of each step that happened."""
    return all(taken.get(step) in options for step, options in situation)


def situation_of(taken: Mapping[str, str]) -> Situation:
    return tuple(Clause(step, (option,)) for step, option in taken.items())


def steps_named_in(situations: Sequence[Situation]) -> list[str]:
    return list(dict.fromkeys(clause.step for situation in situations for clause in situation))


def situation_in_words(situation: Situation) -> str:
    """Returns the situation as in "Bid is High or Low and Result is Win", or "otherwise"."""
    clauses = (
        f"{step} is {listed(options, 'or', most=20) or 'nothing'}" for step, options in situation
    )
    return " and ".join(clauses) or "otherwise"


def condition_in_words(only_if: tuple[Situation, ...]) -> str:
    """Returns the situations as in "Reply is Refuses, or Answer is Fight"."""
    return ", or ".join(map(situation_in_words, only_if))


def name_in_formulas(step_name: str) -> str:
    return step_name.strip().replace(" ", "_")


def options_axis(step: int) -> str:
    """Returns the name of the axis along which a step's options lie."""
    return f"options of step {step}"


def rows_axis(step: int, field: str) -> str:
    """Returns the name of the axis along which the situations of a step's grid lie."""
    return f"{field} of step {step}"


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

    def having(self, field: str) -> Self:
        """Returns the step with this grid, as a row of zeros if it had none."""
        return self if self.grid(field) else self.with_grid(field, (("0",) * self.width,))

    def happens(self, taken: Mapping[str, str]) -> bool:
        return not self.only_if or any(holds(situation, taken) for situation in self.only_if)

    def continue_way(self, taken: dict[str, str]) -> list[dict[str, str]]:
        """Returns the options taken so far, continued by each of this step's if it happens."""
        if not self.happens(taken):
            return [taken]
        return [taken | {self.name.strip(): option.strip()} for option in self.options]

    def blank_row(self, field: str) -> Column:
        """Returns a row that is yet to be typed, with any remainder where the last row has it."""
        return tuple(text if text == REMAINDER else "" for text in self.grid(field)[-1])

    def with_rows_for(
        self, field: str, ways: Sequence[Mapping[str, str]], added: Clause | None
    ) -> Self:
        grid, situations = list(self.grid(field)), list(self.situations(field))
        for way in ways:
            if situation_of(way) in situations:
                continue
            at = next((at for at, each in enumerate(situations) if holds(each, way)), None)
            if at is None:
                grid.append(self.blank_row(field))
                situations.append(situation_of(way))
            elif added and holds((added,), way):
                grid.insert(at, grid[at])
                situations.insert(at, situation_of(way))
        return self.with_grid(field, tuple(grid), tuple(situations))

    def without_options(self, gone: Clause) -> Self:
        """Returns a copy that no longer names options which another step has lost.

        Their rows go with them. A condition that would name nothing stays, and is marked.
        """

        def narrow(clause: Clause) -> Clause:
            left = tuple(option for option in clause.options if option not in gone.options)
            return Clause(clause.step, left) if clause.step == gone.step and left else clause

        def can_hold(situation: Situation) -> bool:
            return not any(
                c.step == gone.step and {*c.options} <= {*gone.options} for c in situation
            )

        step = self
        for field in filter(self.is_split, GRIDS):
            rows = zip(self.grid(field), self.situations(field), strict=True)
            if kept := [(row, situation) for row, situation in rows if can_hold(situation)]:
                step = step.with_grid(field, *zip(*kept, strict=True))
        return step.with_clauses(narrow)

    def with_clauses(self, change: Callable[[Clause], Clause]) -> Self:
        """Returns a copy with every clause of every condition changed."""
        fields: dict[str, Any] = {
            name: tuple(tuple(map(change, situation)) for situation in getattr(self, name))
            for name in ("only_if", *(f"{field}_if" for field in GRIDS))
        }
        return replace(self, **fields)


def _narrowed(ways: Sequence[dict[str, str]], names: Collection[str]) -> list[dict[str, str]]:
    """Returns the distinct ways that are left when only these steps are told apart."""
    kept = (tuple(item for item in way.items() if item[0] in names) for way in ways)
    return [dict(way) for way in dict.fromkeys(kept)]


@dataclass(frozen=True, kw_only=True)
class StepsDocument(Document):
    """A cell of a step has the step's index as its `owner`.

    `Cell("only_if")` is a step's condition, and `Cell("chances_if", row)` that of a row.
    """

    kind = "steps"
    numeric_fields = (*_OWN_NUMBERS, *_STEP_NUMBERS)
    cost_fields = ("amounts", "effects", "worth")
    # The tree shows at once where a condition was forgotten.
    opening_view = "plan"
    why_no_cases = (
        "A problem in steps is decided one case at a time; a file of cases needs a table."
    )

    steps: tuple[TypedStep, ...]
    objective: str = "cost"
    # None until one is added, so that a blank is a mistake.
    risk_tolerance: str | None = None
    # Whether there is a second outcome.
    has_effects: bool = False
    effect_name: str = ""
    worth: str = ""

    @cached_property
    def axes(self) -> Mapping[str, Axis]:
        axes = {"variables": VARIABLES}
        for at, step in enumerate(self.steps):
            if step.type != "amount":
                noun = "option" if step.type == "choice" else "outcome"
                stem = f"{noun.capitalize()} "
                axes[options_axis(at)] = Axis(
                    noun, limits.TABLE_SIDE, ("options", "values"), GRIDS, stem=stem, owner=at
                )
            for field in filter(step.is_split, GRIDS):
                fields = (f"{field}_if", field)
                axes[rows_axis(at, field)] = Axis("row", limits.TABLE_SIDE, fields, owner=at)
        return axes

    @property
    def names(self) -> Names:
        choices = (step.options for step in self.steps if step.type == "choice")
        return Names(actions=next(choices, ()))

    @property
    def traits(self) -> Trait:
        own = {
            Trait.SECOND_OUTCOME: self.has_effects,
            Trait.TOLERANCE: self.risk_tolerance is not None,
        }
        return super().traits | Trait.TREE | Trait.PLAN | Trait.among(own)

    @property
    def effect_noun(self) -> str:
        return self.effect_name.strip() or "effect"

    def optional_parts(self) -> dict[str, list[str]]:
        return super().optional_parts() | {
            "step": [step.name for step in self.steps],
            "risk tolerance": [] if self.risk_tolerance is None else [""],
            "second outcome": [self.effect_name] if self.has_effects else [],
        }

    def with_objective(self, objective: str) -> Self:
        return replace(self, objective=objective)

    def with_step(self, at: int, step: TypedStep) -> Self:
        """Returns a copy with one step replaced."""
        return replace(self, steps=(*self.steps[:at], step, *self.steps[at + 1 :]))

    def options_before(self, at: int) -> dict[str, Column]:
        """Returns the options of each earlier step that a condition can name."""
        earlier = [step for step in self.steps[:at] if step.options and step.name.strip()]
        return {step.name.strip(): tuple(map(str.strip, step.options)) for step in earlier}

    def possible_options(self, at: int, names: Collection[str]) -> list[dict[str, str]]:
        """Returns each way in which these earlier steps can have gone where this one happens.

        A step that did not happen is left out, and such ways come after those that extend them.
        """
        needed = {*names, *steps_named_in(self.steps[at].only_if)}
        # Each step that matters, with those that still matter once it has happened.
        plan = []
        for step in reversed(self.steps[:at]):
            if step.name.strip() in needed and step.options:
                plan.append((step, needed))
                needed = needed | {*steps_named_in(step.only_if)}
        ways: list[dict[str, str]] = [{}]
        for step, kept in reversed(plan):
            if len(ways) * len(step.options) > _MOST_SITUATIONS:
                raise InputError(
                    f"{self.steps[at].name} would depend on more than {_MOST_SITUATIONS:,} "
                    "situations. Use a formula in place of so many rows."
                )
            ways = _narrowed([after for way in ways for after in step.continue_way(way)], kept)
        ways = _narrowed([way for way in ways if self.steps[at].happens(way)], names)
        return sorted(ways, key=len, reverse=True)

    def with_rows_completed(self, added: Clause | None = None) -> Self:
        """Returns a copy with a row for each situation that can occur and has none.

        Options that were just `added` get rows of their own, even where another row would hold.
        """
        document = self
        for at, step in enumerate(self.steps):
            for field in filter(step.is_split, GRIDS):
                names = steps_named_in(step.situations(field))
                if set(names) <= set(self.options_before(at)):
                    step = step.with_rows_for(field, self.possible_options(at, names), added)
            document = document.with_step(at, step)
        return document

    def text(self, cell: Cell) -> str:
        """An amount or an effect that a step does not have reads as 0, and a condition as words."""
        step = None if cell.owner is None else self.steps[cell.owner]
        if step and cell.field.endswith("_if"):
            situations = self.contents(cell)
            return condition_in_words(situations if cell.row is None else (situations[cell.row],))
        if step and cell.field in _SUMMED and not step.grid(cell.field):
            return (("0",) * step.width,)[cell.row or 0][cell.column or 0]
        return super().text(cell)

    def edited(self, edits: Mapping[Cell, str]) -> Self:
        document = self
        for cell in edits:
            if cell.owner is not None and cell.field in _SUMMED:
                document = document.with_step(
                    cell.owner, document.steps[cell.owner].having(cell.field)
                )
        typed = {cell: text for cell, text in edits.items() if not cell.field.endswith("_if")}
        return Document.edited(document, typed)

    def contents(self, address: Cell) -> Any:
        return getattr(self if address.owner is None else self.steps[address.owner], address.field)

    def numeric_addresses(self) -> list[Cell]:
        of_steps = [Cell(name, owner=at) for at in range(len(self.steps)) for name in _STEP_NUMBERS]
        return [*map(Cell, _OWN_NUMBERS), *of_steps]

    def describe(self, cell: Cell) -> str:
        if cell.owner is not None:
            return self._describe_in_step(cell, self.steps[cell.owner])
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
            return f"the name of step {(cell.owner or 0) + 1}"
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
            if address.owner is None:
                own[address.field] = value
            else:
                steps[address.owner] = replace(steps[address.owner], **{address.field: value})
        return replace(self, steps=tuple(steps), **own)

    def _reordered(self, axis: str, order: Order) -> Self:
        spec = self.axes[axis]
        if spec.owner is None:
            return super()._reordered(axis, order)
        old = self.steps[spec.owner]
        if spec.noun == "row":
            field = spec.rows[1]
            blanks = {field: old.blank_row(field), f"{field}_if": ()}
            rows = reordered_fields(old, spec, order, blanks.get)
            return self.with_step(spec.owner, replace(old, **rows))
        new = replace(old, **reordered_fields(old, spec, order, lambda field: ""))
        document = self.with_step(spec.owner, new)
        before, after = ({*map(str.strip, step.options)} for step in (old, new))
        if gone := before - after:
            lost = Clause(old.name.strip(), tuple(gone))
            steps = tuple(step.without_options(lost) for step in document.steps)
            document = replace(document, steps=steps)
        return document.with_rows_completed(Clause(old.name.strip(), tuple(after - before)))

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
