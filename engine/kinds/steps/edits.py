"""Edits that reshape a problem in steps: its steps, their conditions and what they depend on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from engine.core import limits
from engine.core.findings import Cell, InputError
from engine.core.numbers import REMAINDER, is_number, parse
from engine.core.probabilities import ROUNDING
from engine.document.axes import fresh_names
from engine.document.document import Column
from engine.kinds.steps.document import (
    GRIDS,
    Situation,
    StepsDocument,
    StepType,
    TypedStep,
    holds,
    options_axis,
    situation_of,
    steps_named_in,
)

_STEMS = {"choice": "Choice", "chance": "Event", "hidden": "Event", "amount": "Amount"}


def blank() -> StepsDocument:
    """Returns a choice and then an event, whose cells are yet to be filled in."""
    steps = (new_step("Choice", "choice"), new_step("Event", "chance"))
    return StepsDocument(steps=steps, objective="payoff")


def new_step(name: str, step_type: StepType) -> TypedStep:
    if step_type == "amount":
        return TypedStep(name=name, type=step_type, amounts=(("",),))
    if step_type == "choice":
        return TypedStep(name=name, type=step_type, options=("Option 1", "Option 2"))
    options = ("Outcome 1", "Outcome 2")
    return TypedStep(name=name, type=step_type, options=options, chances=(("", REMAINDER),))


def unused_name(wanted: str, taken: Collection[str]) -> str:
    return wanted if wanted not in taken else next(fresh_names(f"{wanted} ", taken, start=2))


def insert_step(
    document: StepsDocument, only_if: Sequence[Situation] = (), *, at: int, step_type: StepType
) -> StepsDocument:
    """Returns the problem with a new step before this place."""
    limits.require_at_most(len(document.steps) + 1, limits.STEPS, "steps")
    taken = [*(step.name for step in document.steps), *(row[0] for row in document.variables)]
    step = new_step(unused_name(_STEMS[step_type], taken), step_type)
    step = replace(step, only_if=tuple(only_if))
    return replace(document, steps=(*document.steps[:at], step, *document.steps[at:]))


def remove_step(document: StepsDocument, at: int) -> StepsDocument:
    """Returns the problem without a step. Whatever names it stays, and is marked."""
    if len(document.steps) == 1:
        raise InputError("A problem needs at least one step.")
    return replace(document, steps=document.steps[:at] + document.steps[at + 1 :])


def move_step(document: StepsDocument, at: int, to: int) -> StepsDocument:
    steps = list(document.steps)
    steps.insert(to, steps.pop(at))
    return replace(document, steps=tuple(steps))


def change_type(document: StepsDocument, at: int, step_type: StepType) -> StepsDocument:
    """Returns the problem with a step of another type, which keeps whatever that type can hold."""
    old = document.steps[at]
    if step_type == old.type:
        return document
    fresh = new_step(old.name, step_type)
    is_unnamed = old.options == new_step(old.name, old.type).options
    if "amount" in (old.type, step_type):
        return document.with_step(at, replace(fresh, only_if=old.only_if))
    step = replace(old, type=step_type)
    if step_type == "choice":
        step = step.with_grid("chances", ())
    elif not old.chances:
        step = step.with_grid("chances", ((*[""] * (old.width - 1), REMAINDER),))
    changed = document.with_step(at, step)
    if not is_unnamed:
        return changed
    names = changed.axes[options_axis(at)]
    return changed.edited({names.name_cell(row): name for row, name in enumerate(fresh.options)})


def set_condition(document: StepsDocument, only_if: Sequence[Situation], at: int) -> StepsDocument:
    """Returns the problem with a step that happens only there, or always if nowhere is given."""
    step = replace(document.steps[at], only_if=tuple(only_if))
    document = document.with_step(at, step).with_rows_completed()
    for later in range(at, len(document.steps)):
        for field in filter(document.steps[later].is_split, GRIDS):
            document = _without_idle_rows(document, later, field)
    return document


def _without_idle_rows(document: StepsDocument, at: int, field: str) -> StepsDocument:
    """Drops the rows whose situations cannot occur, unless something has been typed in them."""
    step = document.steps[at]
    names = steps_named_in(step.situations(field))
    if not set(names) <= set(document.options_before(at)):
        return document
    ways = document.possible_options(at, names)
    untouched = {"", REMAINDER} if field == "chances" else {"", "0"}
    kept = [
        (row, situation)
        for row, situation in zip(step.grid(field), step.situations(field), strict=True)
        if not set(row) <= untouched or any(holds(situation, way) for way in ways)
    ]
    if not kept:
        return document
    return document.with_step(at, step.with_grid(field, *zip(*kept, strict=True)))


def set_row_condition(
    document: StepsDocument, situations: Sequence[Situation], at: int, field: str, row: int
) -> StepsDocument:
    """Returns the problem with a row's numbers used in these situations, or else "otherwise"."""
    step = document.steps[at]
    grid, conditions = list(step.grid(field)), list(step.situations(field))
    conditions[row : row + 1] = situations or [()]
    grid[row : row + 1] = [grid[row]] * (len(situations) or 1)
    step = step.with_grid(field, tuple(grid), tuple(conditions))
    return document.with_step(at, step).with_rows_completed()


def depend_on(
    document: StepsDocument, at: int, field: str, names: Collection[str]
) -> StepsDocument:
    """Returns the problem with a row of this grid for each way that these earlier steps can go.

    Each starts with the numbers of the first old row that agrees with it.
    """
    step = document.steps[at].having(field)
    ways = document.possible_options(at, names)
    if not any(ways):
        return document.with_step(at, step.with_grid(field, step.grid(field)[:1]))
    grid = tuple(_row_agreeing_with(way, names, step, field) for way in ways)
    return document.with_step(at, step.with_grid(field, grid, tuple(map(situation_of, ways))))


def depend_wholly_on(document: StepsDocument, at: int, name: str) -> StepsDocument:
    """Returns the problem with both the chances and the amounts split by one earlier step."""
    return depend_on(depend_on(document, at, "chances", [name]), at, "amounts", [name])


def _row_agreeing_with(
    way: Mapping[str, str], names: Collection[str], step: TypedStep, field: str
) -> Column:
    for row, situation in zip(step.grid(field), step.situations(field), strict=True):
        if holds(tuple(clause for clause in situation if clause.step in names), way):
            return row
    return step.blank_row(field)


def typed_into(document: StepsDocument, typed: Mapping[Cell, str], at: int) -> StepsDocument:
    """Returns the problem with these cells of a step changed.

    A last outcome that has yet to be given a chance takes whatever the others leave.
    """
    document = document.edited(typed)
    remainders = {}
    for row, (*others, last) in enumerate(document.steps[at].chances):
        cell = Cell("chances", row, len(others), at)
        is_left = all(map(is_number, others)) and sum(map(parse, others)) < 1 - ROUNDING
        if not last and cell not in typed and is_left:
            remainders[cell] = REMAINDER
    return document.edited(remainders) if remainders else document


def toggle_values(document: StepsDocument, at: int) -> StepsDocument:
    step = document.steps[at]
    return document.with_step(at, replace(step, values=() if step.values else ("",) * step.width))


def add_effects(document: StepsDocument) -> StepsDocument:
    return replace(document, has_effects=True, effect_name="QALYs", worth="")


def remove_effects(document: StepsDocument) -> StepsDocument:
    steps = tuple(step.with_grid("effects", ()) for step in document.steps)
    return replace(document, steps=steps, has_effects=False, effect_name="", worth="")
