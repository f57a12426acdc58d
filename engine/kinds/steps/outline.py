"""The steps without their names and numbers: all that fixes the paths, checked once.

Editing a number leaves the outline as it was, so the paths need not be found again.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from engine.core.findings import Cell, Finding, error
from engine.core.wording import listed, plural
from engine.kinds.steps.document import (
    GRIDS,
    NOT_ON_OFFER,
    Clause,
    Situation,
    StepsDocument,
    StepType,
)
from engine.kinds.steps.formulas import StepFormulas
from engine.model.checks import Checks

# Each clause as a step, and the options of which it must have taken one.
Condition = tuple[tuple[int, tuple[int, ...]], ...]


class Row(NamedTuple):
    condition: Condition
    # For each cell whose formula uses earlier steps' values: its option, and those steps.
    needs: tuple[tuple[int, tuple[int, ...]], ...] = ()
    # The options that are not on offer.
    barred: tuple[int, ...] = ()

    @property
    def steps_needed(self) -> tuple[int, ...]:
        """In the order of their first use."""
        return tuple(dict.fromkeys(step for _, steps in self.needs for step in steps))


class Step(NamedTuple):
    # Its place in the document.
    at: int
    type: StepType
    width: int
    only_if: tuple[Condition, ...] = ()
    chances: tuple[Row, ...] = ()
    amounts: tuple[Row, ...] = ()
    effects: tuple[Row, ...] = ()
    # For foresight, a chance is split in two: one that is drawn on every path, and one that
    # follows that draw wherever the step happens.
    is_drawn_ahead: bool = False
    follows_its_draw: bool = False

    @property
    def key(self) -> int:
        """What conditions call it."""
        return key_of_draw(self.at) if self.is_drawn_ahead else self.at

    def rows(self, field: str) -> tuple[Row, ...]:
        rows: tuple[Row, ...] = getattr(self, field)
        return rows

    def steps_read_by(self, field: str) -> set[int]:
        """Returns the steps that a grid's conditions and formulas name."""
        needed = (step for row in self.rows(field) for step in row.steps_needed)
        return steps_in(row.condition for row in self.rows(field)).union(needed)

    @property
    def always_takes_every_option(self) -> bool:
        """Whether it does so whatever else is known. What follows a draw gives the draw away."""
        is_split = self.is_drawn_ahead or self.follows_its_draw
        return not (self.only_if or is_split or any(row.barred for row in self.amounts))

    @property
    def steps_that_branch_it(self) -> set[int]:
        """Those that settle whether it happens, and which options it can take."""
        steps = steps_in(self.only_if)
        if any(row.barred for row in self.amounts):
            steps |= steps_in(row.condition for row in self.amounts)
        return steps | {key_of_draw(self.at)} if self.follows_its_draw else steps


Outline = tuple[Step, ...]


def key_of_draw(step: int) -> int:
    return -1 - step


def steps_in(conditions: Iterable[Condition]) -> set[int]:
    return {step for condition in conditions for step, _ in condition}


def outline_of(document: StepsDocument, formulas: StepFormulas, checks: Checks) -> Outline | None:
    """Returns the outline, or None after adding to `checks` why the conditions make no sense."""
    _check_names(document, checks)
    reader = _Reader(document, formulas)
    outline = tuple(map(reader.read_step, range(len(document.steps))))
    for fault in reader.faults:
        checks.add(fault)
    if reader.faults:
        return None
    _note_idle_events(document, outline, checks)
    return outline


def _note_idle_events(document: StepsDocument, outline: Outline, checks: Checks) -> None:
    """An event that bears on no choice most likely lacks its amounts, or its condition."""
    named = {at for step in outline for at in _steps_named_by(step)}
    choice = None
    for at, step in enumerate(document.steps):
        if step.type == "choice" and step.width > 1:
            choice = choice or step
        if not step.is_uncertain or step.width == 1:
            continue
        adds_nothing = all(text == "0" for row in (*step.amounts, *step.effects) for text in row)
        if adds_nothing and at not in named:
            message = (
                f"{step.name} changes nothing so far: its outcomes have no "
                f"{plural(document.objective)}, and no step depends on it."
            )
            checks.add(Finding("idle_event", message))
        elif choice and not adds_nothing and not _steps_named_by(outline[at]):
            message = (
                f"{step.name} adds the same after {listed(choice.options)}. If it follows only "
                "some of them, give it a condition."
            )
            checks.add(Finding("idle_event", message))


def _steps_named_by(step: Step) -> set[int]:
    return steps_in(step.only_if).union(*map(step.steps_read_by, GRIDS))


def _check_names(document: StepsDocument, checks: Checks) -> None:
    first_named: dict[str, int] = {}
    for at, step in enumerate(document.steps):
        name, cell = step.name.strip(), Cell("name", owner=at)
        if not name:
            checks.add(error(f"Step {at + 1} has no name.", cell))
        elif first_named.setdefault(name, at) != at:
            message = f"The step “{name}” is listed twice; each needs its own name."
            checks.add(error(message, Cell("name", owner=first_named[name]), cell))
        own = Checks(document)
        own.names(Cell("options", owner=at), "option" if step.type == "choice" else "outcome")
        for fault in own.findings:
            checks.add(error(f"{name or f'Step {at + 1}'}: {fault.message}", *fault.cells))


def barred_options(document: StepsDocument, at: int) -> list[tuple[int, ...]]:
    """Returns, by row of a step's amounts, the options that are not on offer."""
    step = document.steps[at]
    if step.type != "choice":
        return [()] * len(step.amounts)
    return [
        tuple(option for option, text in enumerate(row) if text.strip().lower() == NOT_ON_OFFER)
        for row in step.amounts
    ]


class _Reader:
    def __init__(self, document: StepsDocument, formulas: StepFormulas) -> None:
        self._document, self._formulas = document, formulas
        steps = list(enumerate(document.steps))
        self._place_of = {step.name.strip(): at for at, step in reversed(steps)}
        self._options_of: list[Mapping[str, int]] = [
            {name.strip(): option for option, name in enumerate(step.options)} for _, step in steps
        ]
        self.faults: list[Finding] = []

    def read_step(self, at: int) -> Step:
        step, cell = self._document.steps[at], Cell("only_if", owner=at)
        subject = f"Whether {step.name} happens"
        only_if = tuple(self._condition(own, subject, cell) for own in step.only_if)
        if step.type in ("choice", "chance"):
            for other in (self._document.steps[own] for own in sorted(steps_in(only_if))):
                if other.type == "hidden":
                    message = (
                        f"{subject} cannot depend on {other.name}, which is hidden: that would "
                        f"reveal it. Make {other.name} seen, or drop the condition."
                    )
                    self.faults.append(error(message, cell, code="hangs_on_hidden"))
        chances, amounts, effects = (self._rows(at, field) for field in GRIDS)
        return Step(
            at,
            step.type,
            step.width,
            only_if,
            chances if step.is_uncertain else (),
            amounts,
            effects if self._document.has_effects else (),
        )

    def _rows(self, at: int, field: str) -> tuple[Row, ...]:
        step = self._document.steps[at]
        situations = step.situations(field)
        needs: list[list[tuple[int, tuple[int, ...]]]] = [[] for _ in situations]
        for place, spelt in self._formulas.cells.get(Cell(field, owner=at), {}).items():
            if spelt and (earlier := spelt.steps - {at}):
                needs[place // step.width].append((place % step.width, tuple(sorted(earlier))))
        barred = barred_options(self._document, at) if field == "amounts" else [()] * len(needs)
        rows = []
        for row, situation in enumerate(situations):
            subject = f"Row {row + 1} of the {field} of {step.name}"
            condition = self._condition(situation, subject, Cell(f"{field}_if", row, owner=at))
            rows.append(Row(condition, tuple(needs[row]), barred[row]))
        return tuple(rows)

    def _condition(self, situation: Situation, subject: str, cell: Cell) -> Condition:
        clauses = []
        for clause in situation:
            if reason := self._why_senseless(clause, cell.owner or 0):
                self.faults.append(error(f"{subject} depends on {reason}.", cell, code="condition"))
            else:
                at = self._place_of[clause.step]
                clauses.append((at, tuple(self._options_of[at][own] for own in clause.options)))
        return tuple(clauses)

    def _why_senseless(self, clause: Clause, own_step: int) -> str:
        at = self._place_of.get(clause.step)
        if at is None:
            return f"“{clause.step}”, but there is no such step"
        if at >= own_step:
            which = "itself" if at == own_step else f"{clause.step}, which comes later"
            return f"{which}; a condition can name only earlier steps"
        if not self._options_of[at]:
            return f"{clause.step}, which is an amount and has no options"
        if not clause.options:
            return f"{clause.step}, but names none of its options"
        for option in clause.options:
            if option not in self._options_of[at]:
                return f"{clause.step} being “{option}”, which is not one of its options"
        return ""
