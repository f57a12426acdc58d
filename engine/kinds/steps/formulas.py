"""Formulas that use the steps' values, spelt out so that the one evaluator can work them out.

A step's name becomes a pick among its values, by the option taken. Each typed value is a variable
of the model, so it can be uncertain or swept like any other.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.core import limits
from engine.core.arrays import Integers
from engine.core.findings import Cell, error
from engine.core.formulas import parsing
from engine.core.formulas.expressions import Call, Formula, Name, Node, Number, nodes_in, with_nodes
from engine.core.numbers import NumberError
from engine.kinds.steps.document import GRIDS, StepsDocument, name_in_formulas
from engine.model.checks import Checks
from engine.model.fields import Copies, FormulaCells, number_in


class Spelt(NamedTuple):
    formula: Formula
    # The steps whose options it needs to know, through other steps' values too.
    steps: frozenset[int]
    terms: int = 1


def _heading_of(step: int) -> str:
    """With a space in it, no variable can have this name."""
    return f"option of {step}"


class StepFormulas:
    """Finds the cells that use steps' values, and adds what is wrong with them to `checks`."""

    def __init__(self, document: StepsDocument, checks: Checks) -> None:
        self._document, self._checks = document, checks
        # As in a table, a variable hides any other meaning of its name.
        variables = {row[0] for row in document.variables}
        self._steps_named: dict[str, list[int]] = defaultdict(list)
        for at, step in enumerate(document.steps):
            if (name := name_in_formulas(step.name)) not in variables:
                self._steps_named[name].append(at)
        self._picks: dict[int, Spelt] = {}
        self._spelt_texts: dict[tuple[str, int], Spelt] = {}
        # The values that are variables of the model, by their names there.
        self.named_values: dict[str, Cell] = {}
        self._values: dict[Cell, Spelt | None] = {}
        # By grid and place in it. A formula that cannot be used is None.
        self.cells: dict[Cell, dict[int, Spelt | None]] = defaultdict(dict)
        for at in range(len(document.steps)):
            self._read_values(at)
            for field in GRIDS:
                self._read_grid(Cell(field, owner=at))

    def _read_values(self, at: int) -> None:
        for option, text in enumerate(self._document.steps[at].values):
            cell = Cell("values", option, owner=at)
            formula = self._formula_with_steps(text)
            if formula and formula.is_drawn:
                reason = (
                    "uses a step's value, so it cannot be uncertain too; use a variable for that"
                )
                self._checks.refuse(cell, reason)
                self._values[cell] = None
            elif formula:
                self._values[cell] = self._spelt(formula, cell, last_step=at - 1)
            elif text.strip():
                name = f"value {option + 1} of step {at + 1}"
                self.named_values[name] = cell
                self._values[cell] = Spelt(
                    Formula(text, Name(name), frozenset([name])), frozenset()
                )

    def _read_grid(self, grid: Cell) -> None:
        for row, texts in enumerate(self._document.contents(grid)):
            for option, text in enumerate(texts):
                if "=" in text and (formula := self._formula_with_steps(text)):
                    spelt = self._spelt(formula, grid.at(row, option), grid.owner or 0)
                    self.cells[grid][row * len(texts) + option] = spelt

    def _formula_with_steps(self, text: str) -> Formula | None:
        """The model says what is wrong with a formula that cannot be parsed."""
        if not text.strip().startswith("="):
            return None
        try:
            formula = parsing.parse(text.strip())
        except NumberError:
            return None
        return None if formula.names.isdisjoint(self._steps_named) else formula

    def _spelt(self, formula: Formula, cell: Cell, last_step: int) -> Spelt | None:
        if known := self._spelt_texts.get((formula.text, last_step)):
            return known
        picks = {}
        for name in sorted(formula.names & self._steps_named.keys()):
            if reason := self._why_no_value(name, last_step):
                self._checks.refuse(cell, reason)
                return None
            picks[name] = self._pick(self._steps_named[name][0])
        terms = sum(
            picks[node.name].terms if isinstance(node, Name) and node.name in picks else 1
            for node in nodes_in(formula.tree)
        )
        if terms > limits.FORMULA_TERMS:
            reason = f"has {terms:,} terms with the steps' values written out; the limit is"
            self._checks.refuse(cell, f"{reason} {limits.FORMULA_TERMS:,}")
            return None
        tree = with_nodes(formula.tree, {name: own.formula.tree for name, own in picks.items()})
        names = formula.names.difference(picks).union(*(p.formula.names for p in picks.values()))
        steps = frozenset[int]().union(*(own.steps for own in picks.values()))
        spelt = Spelt(replace(formula, tree=tree, names=names), steps, terms)
        self._spelt_texts[formula.text, last_step] = spelt
        return spelt

    def _why_no_value(self, name: str, last_step: int) -> str:
        at, *namesakes = self._steps_named[name]
        step = self._document.steps[at]
        if namesakes:
            return f"uses “{name}”, which names more than one step"
        if step.type == "amount":
            return f"uses {step.name}, which is an amount and so has no value; use a variable"
        if at > last_step:
            return f"uses the value of {step.name}, which is not known until later"
        return ""

    def _pick(self, at: int) -> Spelt:
        """The value of whichever option the step takes."""
        if at not in self._picks:
            values = [self._value(at, own) for own in range(self._document.steps[at].width)]
            parts: list[Node] = [Name(_heading_of(at)), *(own.formula.tree for own in values)]
            names = frozenset[str]().union(*(own.formula.names for own in values))
            self._picks[at] = Spelt(
                Formula("", Call("pick", tuple(parts)), names),
                frozenset([at]).union(*(own.steps for own in values)),
                sum(own.terms for own in values),
            )
        return self._picks[at]

    def _value(self, at: int, option: int) -> Spelt:
        step, cell = self._document.steps[at], Cell("values", option, owner=at)
        if spelt := self._values.get(cell):
            return spelt
        value = None if cell in self._values else number_in(step.options[option])
        if value is None and cell not in self._values:
            message = (
                f"A formula uses the value of {step.name}, but “{step.options[option]}” has none. "
                "Give it a value, or put one number in its name."
            )
            marked = cell if step.values else Cell("options", option, owner=at)
            self._checks.add(error(message, marked, code="name_without_number"))
        constant = Number(np.float64(np.nan if value is None else value))
        return Spelt(Formula("", constant, frozenset()), frozenset())

    def copies_of(
        self,
        grid: Cell,
        typed_rows: Integers,
        options: Mapping[int, Integers],
        rows_used: Integers,
        situation: Callable[[int], str],
    ) -> Copies:
        """Returns a grid's formulas over its rows. `options` has what each step took, by row."""
        step = self._document.steps[grid.owner or 0]
        rows_of = {row: np.flatnonzero(typed_rows == row) for row in rows_used.tolist()}
        # A formula with a draw is drawn anew in each typed cell.
        alike: dict[tuple[str, int], tuple[Spelt, list[Integers]]] = {}
        varied = set()
        for place, spelt in self.cells[grid].items():
            row, option = divmod(place, step.width)
            if spelt and row in rows_of:
                key = spelt.formula.text, place if spelt.formula.is_drawn else 0
                alike.setdefault(key, (spelt, []))[1].append(rows_of[row] * step.width + option)
                if spelt.steps != {grid.owner} and len(rows_of[row]) > 1:
                    varied.add(place)
                    if grid.field == "chances":
                        varied.update(range(place - option, place - option + step.width))
        groups = []
        for spelt, parts in alike.values():
            places = np.sort(np.concatenate(parts))
            rows, own = np.divmod(places, step.width)
            # Where a step did not happen the paths have a gap, and the cell is never read.
            headings = {
                _heading_of(at): (own if at == grid.owner else options[at][rows].clip(0)) + 0.0
                for at in spelt.steps
            }
            groups.append(FormulaCells(spelt.formula, places, headings, spelt.formula.names))
        return Copies(typed_rows, groups, varied, situation)
