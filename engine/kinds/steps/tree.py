"""The paths as a tree: choices and seen chances in time order, and then what stays hidden.

An end is a whole path, with one outcome. A hidden step's branches come last however early it is
listed, so no choice can see it, and the rollback's division of chances is Bayes' rule.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.core import numbers
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell
from engine.core.progress import checkpoint
from engine.kinds.steps.document import StepsDocument
from engine.kinds.steps.outline import Step
from engine.kinds.steps.paths import EQUAL_SHARE, NONE, Level, Paths
from engine.model.evaluation import Values
from engine.trees.rollback import NO_NODE, Layer, Lotteries, Objective, Tree, Valued


class _Shape(NamedTuple):
    layers: Sequence[Layer]
    # By layer: the place of its step in the document.
    steps: Sequence[int]


_BARE_ANSWERS = ("yes", "no", "true", "false", "none")
_USUAL_SHAPES = WeakKeyDictionary[Paths, _Shape]()


def _shape_of(paths: Paths, seen_first: Sequence[int]) -> _Shape:
    """Sorts the paths by what is known first, and joins those that part at each step."""
    in_time = [step for step in paths.outline if step.type != "amount"]
    order = sorted(in_time, key=lambda step: (step.key not in seen_first, step.type == "hidden"))
    keys = _sorting_keys(paths, order)
    nodes: Integers = np.argsort(keys, kind="stable")
    keys, count = keys[nodes], paths.count
    layers, steps = [], []
    for step in reversed(order):
        checkpoint()
        branches, happens, keys, firsts = _joined(step, keys, nodes)
        if size := branches.shape[1]:
            own = slice(count, count + size)
            layers.append(Layer(_layer_type(step, seen_first), own, branches))
            steps.append(step.at)
            nodes, count = nodes[firsts].copy(), own.stop
            nodes[happens] = np.arange(own.start, own.stop)
    if not layers:
        return _Shape([Layer("hidden", slice(1, 2), np.zeros((1, 1), np.intp))], [0])
    return _Shape(layers, steps)


def _sorting_keys(paths: Paths, order: Sequence[Step]) -> Integers:
    """Returns each path as a number with a digit for each step: 0, or 1 more than its option."""
    units, unit = {}, 1
    for step in reversed(order):
        units[step.key], unit = unit, unit * (step.width + 1)
    keys = np.zeros(1, np.int64 if unit < 2**63 else object)
    for level in paths.levels:
        digits = np.roll(np.arange(level.step.width + 1, dtype=keys.dtype), -1)
        keys = keys[level.parents]
        keys += (digits * units.get(level.step.key, 0))[level.options]
    return keys


def _joined(
    step: Step, keys: Integers, nodes: Integers
) -> tuple[Integers, Flags | slice, Integers, Integers | slice]:
    """Joins the nodes whose sorted keys differ only in their last digit, which is this step's.

    Returns the branches of the groups in which the step happens, and which groups those are; and
    of every group, its key without that digit, and the place of its first node.
    """
    base = step.width + 1
    if step.always_takes_every_option:
        firsts = slice(None, None, step.width)
        return nodes.reshape(-1, step.width).T.copy(), slice(None), keys[firsts] // base, firsts
    shorter = keys // base
    options = (keys - shorter * base).astype(np.intp) - 1
    is_first, happens = np.r_[True, shorter[1:] != shorter[:-1]], options != NONE
    which = (is_first & happens).cumsum() - 1
    branches = np.full((step.width, which[-1] + 1), NO_NODE)
    branches[options[happens], which[happens]] = nodes[happens]
    return branches, happens[is_first], shorter[is_first], np.flatnonzero(is_first)


def _layer_type(step: Step, seen_first: Sequence[int]) -> Literal["choice", "chance", "hidden"]:
    assert step.type != "amount"
    return "chance" if step.key in seen_first else step.type


class StepsTree(Tree):
    def __init__(
        self, document: StepsDocument, paths: Paths, seen_first: Sequence[int] = ()
    ) -> None:
        """The steps whose keys are in `seen_first` are seen before anything is chosen."""
        self.document, self.paths = document, paths
        if not seen_first and paths not in _USUAL_SHAPES:
            _USUAL_SHAPES[paths] = _shape_of(paths, ())
        shape = _shape_of(paths, seen_first) if seen_first else _USUAL_SHAPES[paths]
        self.layers, self._steps = shape
        self.ends, self.roundings = paths.count, 2 * len(paths.outline)
        widths = (step.width * (step.type == "choice") for step in document.steps)
        self._first_colours = [0, *accumulate(widths)]
        self._uses_of = Counter(name for step in document.steps for name in step.options)

    def step_at(self, node: int) -> int:
        """Returns the place in the document of the step that happens at a node."""
        return self._steps[bisect_right(self.layers, node, key=lambda own: own.nodes.stop)]

    def branch_name(self, node: int, branch: int) -> str:
        return self.document.steps[self.step_at(node)].options[branch]

    def branch_label(self, node: int, branch: int) -> str:
        return self.option_label(self.step_at(node), branch)

    def option_label(self, step: int, option: int) -> str:
        """Returns an option's name, after its step's if it makes no sense alone: "Relief: Yes"."""
        typed = self.document.steps[step]
        name = typed.options[option]
        is_bare = name.strip().casefold() in _BARE_ANSWERS or numbers.is_number(name)
        return f"{typed.name}: {name}" if is_bare or self._uses_of[name] > 1 else name

    def cell_of(self, node: int, branch: int) -> Cell:
        return Cell("options", branch, owner=self.step_at(node))

    def colour(self, node: int, branch: int) -> int:
        """It is the option's place among those of all the choices."""
        return self._first_colours[self.step_at(node)] + branch

    def lotteries(self, values: Values, ends: Integers) -> Lotteries:
        levels = self.paths.levels_of(ends)
        chances, amounts, effects = self._outcomes(values, levels, ends)
        return Lotteries(chances[None], amounts[None], None if effects is None else effects[None])

    def value_ends(self, values: Values, objective: Objective, bounds: Floats | None) -> Valued:
        levels = self.paths.levels
        chances, amounts, effects = self._outcomes(values, levels, slice(None))
        risks = objective.net_costs(amounts, effects)
        if bounds is None:
            # Amounts that cancel along a path leave the rounding of their own size.
            sizes = objective.magnitudes(*self._sums(values, levels, np.abs))
            bounds = objective.rounding_bound(sizes, risks, self.roundings)
        return Valued(chances, risks, bounds)

    def chances_at(self, values: Values, level: int) -> Floats:
        """Returns the chance of each prefix of a level, by set, if the choices lead there."""
        return next(islice(_along(values, self.paths.levels, "chances"), level, None))

    def _outcomes(
        self, values: Values, levels: Sequence[Level], ends: Integers | slice
    ) -> tuple[Floats, Floats, Floats | None]:
        """By end and set. A path with a gap has no amount in the sets in which it can occur."""
        *_, chances = _along(values, levels, "chances")
        amounts, effects = self._sums(values, levels, np.asarray)
        if self.paths.gaps:
            amounts = np.where(self.paths.has_gap[ends, None] & (chances > 0), np.nan, amounts)
        return chances, amounts, effects

    def _sums(
        self, values: Values, levels: Sequence[Level], of_cell: Callable[[Any], Floats]
    ) -> tuple[Floats, Floats | None]:
        *_, amounts = _along(values, levels, "amounts", of_cell)
        if not self.document.has_effects:
            return amounts, None
        *_, effects = _along(values, levels, "effects", of_cell)
        return amounts, effects


_JOINED_BY: Mapping[str, np.ufunc] = {"chances": np.multiply, "amounts": np.add, "effects": np.add}


def _along(
    values: Values,
    levels: Sequence[Level],
    field: str,
    of_cell: Callable[[Any], Floats] = np.asarray,
) -> Iterator[Floats]:
    """Yields, for each level, the product or sum so far of a grid's cells, by prefix and set."""
    join = _JOINED_BY[field]
    so_far = np.full((1, 1), float(join.identity))
    for level in levels:
        if len(level.parents) > len(so_far):
            so_far = so_far.take(level.parents, axis=0)
        if field in level.places:
            grid = values.per_set(Cell(field, owner=level.step.at))
            cells = np.empty((grid[..., 0].size + 2, grid.shape[2]))
            cells[:-2] = of_cell(grid).reshape(-1, grid.shape[2])
            cells[EQUAL_SHARE], cells[NONE] = 1 / level.step.width, join.identity
            so_far = join(so_far, cells.take(level.places[field], axis=0))
        yield so_far
