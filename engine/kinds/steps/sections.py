"""The editable tables of a problem in steps, and the commands that change its shape."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.core.findings import Cell
from engine.core.tables import Value
from engine.core.wording import Measure, capitalised, listed, plural
from engine.document.document import Column
from engine.document.sheet import (
    ADD_TOLERANCE,
    Choice,
    Command,
    Menu,
    Question,
    Results,
    Section,
    Sheet,
    add_effects_command,
    effects_section,
    objective_choice,
    tolerance_section,
)
from engine.kinds.steps import edits
from engine.kinds.steps.document import (
    STEP_TYPES,
    Situation,
    StepsDocument,
    StepType,
    condition_in_words,
    name_in_formulas,
    options_axis,
    rows_axis,
    steps_named_in,
)
from engine.trees.problem import TreeProblem

_TYPE_NAMES = {
    "choice": "You choose",
    "chance": "Chance decides",
    "hidden": "Chance, unseen",
    "amount": "An amount",
}
_TYPE_TIP = (
    "Who decides this step. Later choices know how an earlier chance fell, unless it is unseen. "
    "An amount has no options, and only adds to the total."
)
_NEW_STEPS: dict[StepType, tuple[str, str]] = {
    "choice": ("a choice", "Something that you decide, knowing how the steps above it went."),
    "chance": ("an uncertain event", "Something that chance, or someone else, decides."),
    "amount": ("an amount", "One number or formula that is added to the total."),
}


@dataclass(frozen=True)
class ConditionQuestion(Question):
    """Its answer is a list of situations, which is empty for no condition."""

    # The condition completes the first of these sentences. The second stands for no condition.
    lead: str
    unconditional: str
    # The options of each step that may be named.
    offered: Mapping[str, Column]
    present: tuple[Situation, ...]


def commands(document: StepsDocument) -> list[Command]:
    """Returns what the Add menu offers for this problem."""
    offered = _additions(document, len(document.steps), "Add {}")
    if document.risk_tolerance is None:
        offered.append(ADD_TOLERANCE)
    if not document.has_effects:
        offered.append(add_effects_command(edits.add_effects))
    return offered


def _additions(document: StepsDocument, at: int, label: str) -> list[Command]:
    # Asked at once, since a forgotten condition gives a wrong answer and no error.
    question = None
    if earlier := document.options_before(at):
        question = ConditionQuestion(
            "When does the new step happen?",
            "It happens only if",
            "With nothing ticked, it happens whatever came before",
            earlier,
            (),
        )
    return [
        Command(
            label.format(noun),
            tip,
            partial(edits.insert_step, at=at, step_type=step_type),
            adds=True,
            question=question,
            opens=Cell("name", owner=at),
        )
        for step_type, (noun, tip) in _NEW_STEPS.items()
    ]


def sections(document: StepsDocument) -> list[Section]:
    """Returns the problem's editable parts, in the order in which they are shown."""
    measure = Measure(document.objective, document.unit)
    tip = "What happens, in order. MinRisk draws the decision tree."
    signs = "receive (+) or pay (−)" if document.objective == "payoff" else "pay"
    sentence = f"Beside each option, type what you {signs} at that step."
    found = [Section("Steps", tip, [], objective_choice(measure), key="steps", sentence=sentence)]
    found += [_step_section(document, at) for at in range(len(document.steps))]
    additions = _additions(document, len(document.steps), "Add {}")
    found.append(Section("Then", "Add the next step.", [], commands=additions, key="next step"))
    if document.has_effects:
        found.append(effects_section(measure, edits.remove_effects))
    if document.risk_tolerance is not None:
        found.append(tolerance_section(measure))
    return found


def _step_section(document: StepsDocument, at: int) -> Section:
    step = document.steps[at]
    split = [field for field in _grids_of(document, at) if step.is_split(field)]
    sheets = [_options_sheet(document, at), *(_split_sheet(document, at, field) for field in split)]
    types = [
        Command(_TYPE_NAMES[each], "", partial(edits.change_type, at=at, step_type=each))
        for each in STEP_TYPES
    ]
    menus = [Menu("More", "Move, insert or remove a step.", partial(_step_entries, document, at))]
    has_earlier = bool(document.options_before(at))
    if has_earlier or split:
        tip = "Give this step other numbers for each option of an earlier step."
        menus.insert(0, Menu("Depends on", tip, partial(_dependence_entries, document, at)))
    return Section(
        str(at + 1),
        f"Step {at + 1}",
        [sheet for sheet in sheets if sheet.columns],
        Choice(_TYPE_TIP, types, STEP_TYPES.index(step.type)),
        [_only_if_command(document, at)] if has_earlier or step.only_if else [],
        key=f"step {at}",
        menus=menus,
        name=Cell("name", owner=at),
        sentence=_when_it_happens(document, at, is_split=bool(split)),
        heading_cells=[
            Cell(field, owner=at) for field in ("name", "only_if", *(f"{f}_if" for f in split))
        ],
    )


def _when_it_happens(document: StepsDocument, at: int, is_split: bool) -> str:
    if only_if := document.steps[at].only_if:
        return f"only if {condition_in_words(only_if)}"
    options = next(iter(document.options_before(at).values()), None)
    if options is None:
        return ""
    if is_split:
        return "always happens"
    return f"the same after {listed(options)}; to change that, use Only if or Depends on"


def _only_if_command(document: StepsDocument, at: int) -> Command:
    step = document.steps[at]
    question = ConditionQuestion(
        f"When does {step.name} happen?",
        f"{step.name} happens only if",
        f"{step.name} always happens",
        document.options_before(at),
        step.only_if,
    )
    tip = "Let this step happen only after certain options of earlier steps."
    return Command("Only if…", tip, partial(edits.set_condition, at=at), question=question)


def _step_entries(document: StepsDocument, at: int) -> list[Command | str | None]:
    step, entries = document.steps[at], list[Command | str | None]()
    for direction, to in (("up", at - 1), ("down", at + 1)):
        if to in range(len(document.steps)):
            move = partial(edits.move_step, at=at, to=to)
            name = Cell("name", owner=to)
            entries.append(
                Command(f"Move {direction}", "Its conditions go with it.", move, opens=name)
            )
    entries += [None, *_additions(document, at, "Insert {} above"), None]
    if step.options:
        tip = f"In a formula, {name_in_formulas(step.name)} is the value of the option taken."
        toggle = partial(edits.toggle_values, at=at)
        entries.append(Command("Values for formulas", tip, toggle, is_checked=bool(step.values)))
    tip = "Any condition that names it is marked."
    return [*entries, Command("Remove this step", tip, partial(edits.remove_step, at=at))]


def _dependence_entries(document: StepsDocument, at: int) -> list[Command | str | None]:
    step, entries = document.steps[at], list[Command | str | None]()
    earlier = document.options_before(at)
    if step.is_uncertain and earlier and not any(map(step.is_split, ("chances", "amounts"))):
        name = [*earlier][-1]
        entries.append(
            Command(
                f"Chances and {plural(document.objective)} depend on {name}",
                f"A row of each for each option of {name}.",
                partial(edits.depend_wholly_on, at=at, name=name),
                opens=Cell("chances", 0, 0, at),
            )
        )
    for field, heading in _grids_of(document, at).items():
        present = steps_named_in(step.situations(field))
        nouns = heading if field == "effects" else plural(heading)
        entries.append(None)
        for name in dict.fromkeys([*earlier, *present]):
            entries.append(
                Command(
                    f"{nouns} depend on {name}",
                    f"A row of numbers for each option of {name}.",
                    partial(edits.depend_on, at=at, field=field, names={*present} ^ {name}),
                    opens=Cell(field, 0, 0, at),
                    is_checked=name in present,
                )
            )
    return entries


def _grids_of(document: StepsDocument, at: int) -> dict[str, str]:
    """Returns the heading of each grid that the step shows, by its field."""
    grids = {"chances": "Chance"} if document.steps[at].is_uncertain else {}
    grids["amounts"] = capitalised(document.objective)
    if document.has_effects:
        grids["effects"] = capitalised(document.effect_noun)
    return grids


def _hint(document: StepsDocument, at: int, field: str) -> str:
    if field == "chances":
        return "Type a chance as 0.35, 35% or 1/3, or # for the remainder."
    if field == "effects":
        return f"What this step adds to the {document.effect_noun}."
    hint = f"A {document.objective} adds to those of the other steps"
    if document.objective == "payoff":
        hint += ", so type a cost as a negative number"
    if document.steps[at].type == "choice":
        return f"{hint}. Type n/a where an option is not on offer."
    return f"{hint}."


def _heading(document: StepsDocument, at: int, field: str) -> str:
    heading = _grids_of(document, at)[field]
    if field != "amounts":
        return heading
    step = document.steps[at]
    if step.options and not step.is_split(field):
        # Or a bid's price would be typed beside the bid, and an offer where it is only made.
        heading += " for certain" if step.type == "choice" else " at this step"
    return Measure(unit=document.unit).heading(heading)


def _options_sheet(document: StepsDocument, at: int) -> Sheet:
    """Returns the step's options, beside the numbers that are the same in every situation."""
    step = document.steps[at]
    whole = [field for field in _grids_of(document, at) if not step.is_split(field)]
    lists = {"options": "Option" if step.type == "choice" else "Outcome"} if step.options else {}
    if step.values:
        lists["values"] = "Value"
    fields = [*lists, *whole]

    def cell(row: int, column: int) -> Cell:
        field = fields[column]
        return Cell(field, row, owner=at) if field in lists else Cell(field, 0, row, at)

    sheet = Sheet(
        f"step {at + 1}",
        step.width,
        [*lists.values(), *(_heading(document, at, field) for field in whole)],
        cell,
        " ".join(_hint(document, at, field) for field in whole) or "What may happen at this step.",
        row_axis=options_axis(at) if step.options else None,
        write=partial(edits.typed_into, at=at),
    )
    seen = [place for place, each in enumerate(document.steps) if each.type in ("choice", "chance")]
    if step.type != "choice" or at != seen[0]:
        return sheet
    if document.risk_tolerance is not None:
        name = "Certainty equivalent"
    else:
        name = "Expected net benefit" if document.has_effects else "Expected total"
    return replace(sheet, result_names=(name,), results=_first_moves, style="actions")


def _first_moves(problem: TreeProblem) -> Results:
    on_offer = problem.risks < np.inf
    longest = float(np.abs(problem.risks[on_offer]).max(initial=0.0)) or 1.0
    values: list[Value] = ["not on offer"] * len(on_offer)
    bars = [0.0] * len(on_offer)
    for move in np.flatnonzero(on_offer).tolist():
        values[move] = value = problem.shown(problem.value(move))
        bars[move] = value / longest
    winners = problem.winners()
    return Results([values], (0, bars), lambda row, _: row in winners)


def _split_sheet(document: StepsDocument, at: int, field: str) -> Sheet:
    """Returns a grid with a row for each situation and a column for each option."""
    step, heading = document.steps[at], _heading(document, at, field)
    situations = step.situations(field)

    def cell(row: int, column: int) -> Cell:
        return Cell(field, row, column - 1, at) if column else Cell(f"{field}_if", row, owner=at)

    def picker(row: int, column: int) -> Command | None:
        if column:
            return None
        question = ConditionQuestion(
            "When is this row used?",
            "This row is used if",
            "This row is used wherever no row above it is",
            document.options_before(at),
            (situations[row],) if situations[row] else (),
        )
        edit = partial(edits.set_row_condition, at=at, field=field, row=row)
        return Command("Change this row's condition…", "Its numbers stay.", edit, question=question)

    return Sheet(
        f"{field} of step {at + 1}",
        len(situations),
        [f"{heading} if…", *(step.options or [heading])],
        cell,
        f"{_hint(document, at, field)} The first row that applies is used.",
        row_axis=rows_axis(at, field),
        write=partial(edits.typed_into, at=at),
        picker=picker,
        takes_whole_problem=False,
    )
