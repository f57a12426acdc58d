"""What it is worth to see events before the first choice.

That is the same tree with those events moved to the front. One that happens only on some paths is
drawn on all of them. If its chances depend on a choice, the answer would depend on how its
outcomes under different options go together, which the problem does not say.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from engine.core import ties
from engine.core.findings import Cell, InputError
from engine.kinds.steps.outline import Row, Step, key_of_draw, steps_in
from engine.kinds.steps.paths import NONE, Paths, TooManyPaths
from engine.kinds.steps.tree import StepsTree
from engine.model.averaging import Variant
from engine.trees.problem import TreeProblem

Obstacle = Literal["choice", "no chances", "too large"]


@dataclass(frozen=True)
class Foresight:
    """It has either a worth, or an obstacle."""

    worth: float | None = None
    obstacle: Obstacle | None = None
    # The event whose chances are the obstacle, and the choice that they depend on.
    event: int = 0
    choice: int = 0


def foresight_of(problem: TreeProblem, tree: StepsTree, events: Sequence[int]) -> Foresight:
    """Returns the fall in risk from seeing the events first, which is the most to pay for it."""
    causes = _Causes(tree.paths)
    for event in events:
        if (choice := causes.choice_behind(event)) is not None:
            return Foresight(obstacle="choice", event=event, choice=choice)
    if not problem.has_a_choice or not events:
        return Foresight(0.0)
    variant, ahead = problem.variant, causes.drawn_ahead(events)
    try:
        paths = Paths(causes.outline_with(ahead), tree.paths) if ahead else tree.paths
        seen_first = [key_of_draw(event) if event in ahead else event for event in events]
        informed = StepsTree(tree.document, paths, seen_first)
        # Where all that it depends on is seen too, a draw that cannot come about tells nothing.
        for gap in paths.gaps if ahead and not causes.are_all_among(events) else ():
            if informed.chances_at(variant.at_means, gap.level)[gap.prefixes].any():
                return Foresight(obstacle="no chances", event=gap.cell.owner or 0)
        variant = replace(variant, shape=_Foreseen(problem), _treatments={})
        risk, bound = problem.layout.least_risk(variant, informed)
        usual, usual_bound = problem.risk_and_bound(problem.decision)
        if variant.treatment.drawn:
            # On the same draws, so that their error cancels.
            usual, usual_bound = problem.layout.least_risk(variant, StepsTree(tree.document, paths))
    except (TooManyPaths, InputError):
        return Foresight(obstacle="too large")
    if not np.isfinite(usual - risk):
        return Foresight(obstacle="too large")
    if usual < risk or ties.tied(usual - risk, bound + usual_bound):
        return Foresight(0.0)
    short = float(f"{usual - risk:.12g}")
    return Foresight(
        short if ties.tied(usual - risk - short, bound + usual_bound) else usual - risk
    )


@dataclass(frozen=True)
class _Foreseen:
    """An event seen first can teach about an input on any path, and not only on its own."""

    problem: TreeProblem

    def is_linear_in(self, cells: Collection[Cell], variant: Variant) -> bool:
        grids = {cell.whole for cell in cells}
        if len(grids) > 1 and any(grid.field == "chances" for grid in grids):
            return False
        return self.problem.layout.is_linear_in(cells, variant)

    def has_own_certainty_equivalent(self, cell: Cell, variant: Variant) -> bool:
        return self.problem.layout.has_own_certainty_equivalent(cell, variant)


class _Causes:
    """What each event's chances depend on."""

    def __init__(self, paths: Paths) -> None:
        self._outline = paths.outline
        taken = paths.taken_on(np.arange(paths.count))
        self._happens = {at: options != NONE for at, options in taken.items()}

    def _sure_causes(self, event: int) -> set[int]:
        """The steps that its chances read, and that have always happened if it does.

        Only their outcomes matter to it. Of any other, so does whether that happened at all.
        """
        read, happens = self._outline[event].steps_read_by("chances"), self._happens
        return {at for at in read if (happens[at] >= happens[event]).all()}

    def _reached_from(self, events: Sequence[int]) -> tuple[set[int], set[int]]:
        """The steps of which only the draw matters, and those of which all matters."""
        draws, whole = set(events), set[int]()
        for step in reversed(self._outline):
            if step.at in draws or step.at in whole:
                sure = self._sure_causes(step.at)
                (draws if step.at in draws else whole).update(sure)
                whole |= step.steps_read_by("chances") - sure
            if step.at in whole:
                whole |= steps_in(step.only_if)
        return draws, whole

    def choice_behind(self, event: int) -> int | None:
        """Returns the last choice on which the event's chances depend, even through other steps."""
        draws, whole = self._reached_from([event])
        return max((at for at in draws | whole if self._outline[at].type == "choice"), default=None)

    def are_all_among(self, events: Sequence[int]) -> bool:
        """Returns whether the chances of these events depend on none but each other."""
        return set(events).issuperset(set.union(*self._reached_from(events)))

    def drawn_ahead(self, events: Sequence[int]) -> set[int]:
        """Returns the events that must be drawn on paths where they do not happen."""
        return {at for at in self._reached_from(events)[0] if not self._happens[at].all()}

    def outline_with(self, ahead: Collection[int]) -> tuple[Step, ...]:
        """Returns the outline with each of these events split into its draw and its happening."""
        outline = []
        for step in self._outline:
            if step.at in ahead:
                keys = {at: key_of_draw(at) for at in self._sure_causes(step.at) if at in ahead}
                chances = tuple(_reading(row, keys) for row in step.chances)
                outline.append(
                    Step(step.at, "hidden", step.width, (), chances, is_drawn_ahead=True)
                )
                outline.append(step._replace(chances=(), follows_its_draw=True))
            else:
                outline.append(step)
        return tuple(outline)


def _reading(row: Row, keys: Mapping[int, int]) -> Row:
    """Returns the row with some steps under other keys."""
    condition = tuple((keys.get(at, at), options) for at, options in row.condition)
    needs = tuple((option, tuple(keys.get(at, at) for at in steps)) for option, steps in row.needs)
    return Row(condition, needs)
