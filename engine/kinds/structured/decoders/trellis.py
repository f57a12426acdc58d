"""The least total of any feasible output, for many sets of additive scores at once.

Positions are set one at a time. A *state* is what the rules still ask of the positions that are
left, so every feasible output is one path through the states, and the least total is a shortest
path. A group of labels that shares no rule with the rest begins and ends in a single state.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import checkpoint
from engine.kinds.structured.decoders.space import END, START, Space

_BREAKS_A_RULE = -1
# Past this many steps, solving each set of scores alone is quicker.
_MOST_STEPS = 400_000
_NUMBERS_PER_BLOCK = 200_000


class Layer(NamedTuple):
    position: int
    # By state and symbol: the state in the next layer, or _BREAKS_A_RULE.
    successors: Integers


class Trellis:
    """Scores are by position, symbol and set. The space must have a feasible output."""

    def __init__(self, length: int, layers: list[Layer]) -> None:
        self._layers = layers
        self._free = np.setdiff1d(np.arange(length), [layer.position for layer in layers])
        self.steps = sum(layer.successors.size for layer in layers)

    def least(self, scores: Floats, tie_within: Floats | None = None) -> tuple[Floats, Floats]:
        """Returns each set's least total, and how many outputs reach it.

        They are counted only if `tie_within` says, by set, how near two totals must be to tie.
        """
        widest = max((layer.successors.size for layer in self._layers), default=1)
        block = max(1, _NUMBERS_PER_BLOCK // widest)
        least, ways = np.empty((2, scores.shape[2]))
        for start in range(0, len(least), block):
            checkpoint()
            sets = slice(start, start + block)
            within = None if tie_within is None else tie_within[sets]
            # More outputs may tie than a float can count. Each one's share is then zero.
            with np.errstate(over="ignore"):
                least[sets], ways[sets] = self._shortest_paths(scores[..., sets], within)
        return least, ways

    def _shortest_paths(self, scores: Floats, tie_within: Floats | None) -> tuple[Floats, Floats]:
        sets = scores.shape[2]
        # By state and set, from here to the end.
        to_go, ways = np.zeros((1, sets)), np.ones((1, sets))
        for position, successors in reversed(self._layers):
            totals = np.vstack([to_go, np.full(sets, np.inf)])[successors] + scores[position]
            to_go = totals.min(axis=1)
            if tie_within is not None:
                is_least = totals <= (to_go + tie_within)[:, None]
                ways = np.where(is_least, ways[successors], 0.0).sum(axis=1)
        free = scores[self._free]
        least_of_free = free.min(axis=1)
        if tie_within is not None:
            is_least = free <= (least_of_free + tie_within)[:, None]
            ways = ways * is_least.sum(axis=1, dtype=float).prod(axis=0)
        return to_go[0] + least_of_free.sum(axis=0), ways[0]


def build_trellis(space: Space) -> Trellis | None:
    """Returns the space's trellis, or None if its rules are so tangled that it would be huge."""
    layers, steps = [], 0
    of_rules = _layers_of_rules(space, _order_of_positions(space))
    for layer in of_rules if space.allowed is None else _layers_of_list(space):
        checkpoint()
        layers.append(layer)
        steps += layer.successors.size
        if steps > _MOST_STEPS:
            return None
    return Trellis(space.length, layers)


def list_settings(space: Space, positions: list[int], most: int) -> Integers | None:
    """Returns a row for each way to set `positions` that keeps the rules, or None past `most`.

    The positions are in rising order, and include all that have rules.
    """
    order = list(dict.fromkeys([*_order_of_positions(space), *positions]))
    settings, states = np.zeros((1, 0), dtype=np.intp), np.array([0])
    for _, successors in _layers_of_rules(space, order):
        rows, symbols = np.nonzero(successors[states] != _BREAKS_A_RULE)
        if len(rows) > most:
            return None
        settings = np.column_stack([settings[rows], symbols])
        states = successors[states[rows], symbols]
    return settings[:, np.argsort(order)]


def _layers_of_list(space: Space) -> Iterator[Layer]:
    """A state is a prefix of the listed outputs."""
    outputs = space.feasible_list
    states = np.zeros(len(outputs), dtype=np.intp)
    for position, symbols in enumerate(outputs.T):
        successors = np.full((states.max() + 1, space.symbols), _BREAKS_A_RULE)
        _, following = np.unique(states * space.symbols + symbols, return_inverse=True)
        successors[states, symbols] = following if position < space.length - 1 else 0
        states = following
        yield Layer(position, successors)


def _layers_of_rules(space: Space, order: list[int]) -> Iterator[Layer]:
    """A state holds the symbols that may not come next, and what is asked of each open row.

    A row of the inequalities is open from its first label to its last. What is asked is the least
    and the most that its remaining labels must add.
    """
    rows, symbols = space.inequalities, np.arange(space.symbols)
    row_of_entry = np.repeat(np.arange(len(rows.lengths)), rows.lengths)
    least_left, most_left = (
        np.bincount(row_of_entry, part, len(rows.lengths))
        for part in (rows.coefficients.clip(max=0), rows.coefficients.clip(min=0))
    )
    open_rows, asked = np.arange(0), np.zeros((1, 2, 0))
    barred = space.forbidden[[START], :END]
    for position in order:
        entries = np.flatnonzero(rows.variables == position)
        opened = np.setdiff1d(row_of_entry[entries], open_rows)
        open_rows = np.concatenate([open_rows, opened])
        limits = np.tile([rows.lower[opened], rows.upper[opened]], (len(asked), 1, 1))
        added = np.bincount(row_of_entry[entries], rows.coefficients[entries], len(rows.lengths))
        least_left, most_left = least_left - added.clip(max=0), most_left - added.clip(min=0)

        # By state, symbol and open row. Asking no more than is possible makes like states equal.
        low, high = np.dstack([asked, limits]).transpose(1, 0, 2)[:, :, None]
        low = np.maximum(low - np.outer(symbols, added[open_rows]), least_left[open_rows])
        high = np.minimum(high - np.outer(symbols, added[open_rows]), most_left[open_rows])
        is_allowed = (low <= high).all(axis=2) & ~barred
        successors = np.full(is_allowed.shape, _BREAKS_A_RULE)
        if position == order[-1]:
            successors[is_allowed & ~space.forbidden[:START, END]] = 0
        else:
            stays_open = least_left[open_rows] < most_left[open_rows]
            open_rows = open_rows[stays_open]
            asked = np.stack([low[is_allowed], high[is_allowed]], axis=1)[..., stays_open]
            barred = space.forbidden[is_allowed.nonzero()[1], :END]
            states = np.hstack([barred, asked.reshape(len(asked), -1).astype(np.int16)])
            _, distinct, successors[is_allowed] = np.unique(
                states.view(f"V{states[0].nbytes}")[:, 0], return_index=True, return_inverse=True
            )
            asked, barred = asked[distinct], barred[distinct]
        yield Layer(position, successors)


def _order_of_positions(space: Space) -> list[int]:
    """Returns the positions that have rules, depth first, so that few rules are open at once."""
    if space.forbidden.any():
        return list(range(space.length))
    groups = [*space.implications.tolist(), *(count.labels for count in space.counts)]
    groups_of = defaultdict(list)
    # The stack is popped from its end, so the smallest group is finished first.
    for index in sorted(range(len(groups)), key=lambda index: -len(groups[index])):
        for label in groups[index]:
            groups_of[label].append(index)
    order: dict[int, None] = {}
    stack, entered = sorted(groups_of, key=lambda label: len(groups_of[label])), set()
    while stack:
        label = stack.pop()
        order[label] = None
        for index in groups_of[label]:
            if index not in entered:
                entered.add(index)
                stack += [other for other in groups[index] if other not in order]
    return list(order)
