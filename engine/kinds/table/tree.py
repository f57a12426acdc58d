"""A decision table as a tree: in each state of knowledge, act or take a test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.findings import Cell
from engine.core.progress import checkpoint
from engine.kinds.table.document import TableDocument
from engine.kinds.table.states import NO_STATE, States, TestShape, states_of
from engine.model.evaluation import FieldValues, Values
from engine.trees.rollback import NO_NODE, Layer, Lotteries, Objective, Tree, Valued, as_shares

PROBABILITIES, MATRIX, EFFECTS = Cell("probabilities"), Cell("matrix"), Cell("effects")
_BLOCK_NUMBERS = 500_000


@dataclass(frozen=True, eq=False)
class _Nodes:
    states: States
    layers: Sequence[Layer]
    # By node after the ends: its state, and for a chance the test that is taken there.
    state: Integers
    test: Integers


@lru_cache(maxsize=8)
def _nodes_of(
    tests: tuple[TestShape, ...],
    most_tests: int,
    actions: int,
    unlocks: tuple[tuple[bool, ...], ...],
) -> _Nodes:
    """A choice lists the actions and then the tests, so among ties acting comes first."""
    states = states_of(tests, most_tests)
    acting = np.arange(actions * len(states)).reshape(actions, -1)
    if any(map(any, unlocks)):
        opens = np.array(unlocks)
        acting[(opens.any(axis=0) & ~((states.taken > 0) @ opens)).T] = NO_NODE
    # The spare last entry is what NO_STATE picks.
    choice_in = np.full(len(states) + 1, NO_NODE)
    layers, node_states, node_tests, count = [], [], [], acting.size
    for level in reversed(states.levels):
        size = level.stop - level.start
        testing = np.full((len(tests), size), NO_NODE)
        if level.start < len(states.following):
            following = states.following[level]
            state, test = np.nonzero(following[..., 0] != NO_STATE)
            testing[test, state] = count + np.arange(len(state))
            results = np.ascontiguousarray(choice_in[following[state, test].T])
            layers.append(Layer("chance", slice(count, count + len(state)), results))
            node_states.append(level.start + state)
            node_tests.append(test)
            count += len(state)
        choice_in[level] = count + np.arange(size)
        moves = np.vstack([acting[:, level], testing])
        layers.append(Layer("choice", slice(count, count + size), moves))
        node_states.append(np.arange(level.start, level.stop))
        node_tests.append(np.full(size, -1))
        count += size
    return _Nodes(states, layers, np.concatenate(node_states), np.concatenate(node_tests))


class TableTree(Tree):
    """An end is an action in a state, and its outcomes are the truths.

    A table without tests has one state. A move is an action that is switched on, by its place
    among those, or a test, numbered on from them.
    """

    def __init__(
        self,
        document: TableDocument,
        columns: tuple[int, ...],
        times: Sequence[int],
        most_tests: int,
    ) -> None:
        self.document, self.most_tests = document, most_tests
        # Each action's column in the document.
        self.columns = columns
        self._used = slice(None) if len(columns) == len(document.actions) else list(columns)
        tests = document.tests
        shapes = tuple(TestShape(len(t.results), n) for t, n in zip(tests, times, strict=True))
        unlocks = tuple(tuple(bool(test.unlocks[column]) for column in columns) for test in tests)
        self._nodes = _nodes_of(shapes, most_tests, len(columns), unlocks)
        self.states, self.layers = self._nodes.states, self._nodes.layers
        self.ends, self.outcomes = len(columns) * len(self.states), len(document.truths)
        widest = max((shape.results for shape in shapes), default=0)
        self.roundings = self.outcomes + (len(self.states.levels) - 1) * (
            self.outcomes + widest + 4
        )
        self._sign = -1.0 if document.objective == "payoff" else 1.0
        self._with_extras = [at for at, test in enumerate(tests) if test.extra]

    def state_of(self, node: int) -> int:
        if node < self.ends:
            return node % len(self.states)
        return int(self._nodes.state[node - self.ends])

    def test_at(self, node: int) -> int:
        """Returns the test whose results a chance node has."""
        return int(self._nodes.test[node - self.ends])

    def branch_name(self, node: int, branch: int) -> str:
        document = self.document
        if (test := self.test_at(node)) >= 0:
            return document.tests[test].results[branch]
        if branch < len(self.columns):
            return document.actions[self.columns[branch]]
        return document.tests[branch - len(self.columns)].name

    def colour(self, node: int, branch: int) -> int:
        """It is the move's place among all the document's actions, followed by its tests."""
        if branch < len(self.columns):
            return self.columns[branch]
        return len(self.document.actions) + branch - len(self.columns)

    def ends_of_acting_at_once(self) -> Integers:
        """Returns an end for each action, including one that is not on offer without a test."""
        return np.arange(len(self.columns)) * len(self.states)

    def lotteries(self, values: Values, ends: Integers) -> Lotteries:
        actions, states = np.divmod(ends, len(self.states))
        taken = self.states.taken[states]
        amounts = self._table(values, MATRIX)[:, actions]
        for at in self._with_extras:
            extra = self._table(values, Cell("extra", owner=at))[:, actions]
            amounts = amounts + taken[:, at, None] * extra
        prices, effects = self._paid(values, taken)
        if self.document.effects:
            effects = self._table(values, EFFECTS)[:, actions] + effects
        return Lotteries(self.joint_chances(values, states), amounts + prices, effects)

    def joint_chances(self, values: Values, states: Integers) -> Floats:
        """Returns, by truth, state and set, the chance of that truth and any one path there."""
        chances = values.per_set(PROBABILITIES)[:, None] * np.ones((len(states), 1))
        if states.any():
            likelihoods = self._likelihoods(values)
            while (is_on_the_way := states > 0).any():
                states, results = self.states.reached_by[states].T
                chances = chances * np.where(is_on_the_way[:, None], likelihoods[:, results], 1.0)
        return chances

    def value_ends(self, values: Values, objective: Objective, bounds: Floats | None) -> Valued:
        """States share the table of costs, so no array need have every truth of every end."""
        chances, beliefs = self._beliefs(values)
        paid = self._paid(values, self.states.taken)
        if objective.tolerance is None:
            risks = objective.net_costs(*self._means(values, beliefs, np.asarray))
        else:
            risks = self._certainty_equivalents(values, objective, beliefs)
        if self.document.tests:
            risks = risks + objective.net_costs(*paid)
        if bounds is None:
            sizes = objective.magnitudes(*self._means(values, beliefs, np.abs))
            if self.document.tests:
                sizes = sizes + objective.magnitudes(*paid)
            bounds = objective.rounding_bound(sizes, risks, self.roundings).reshape(self.ends, -1)
        chances = np.broadcast_to(chances, (len(self.columns), *chances.shape))
        return Valued(chances.reshape(self.ends, -1), risks.reshape(self.ends, -1), bounds)

    def _beliefs(self, values: Values) -> tuple[Floats, Floats]:
        """By state and set, the chance of any one path; and by truth too, what is then believed."""
        priors = values.per_set(PROBABILITIES)
        if len(self.states) == 1:
            return np.ones((1, 1)), priors[:, None]
        likelihoods = self._likelihoods(values)
        joint = np.empty(
            (len(priors), len(self.states), max(priors.shape[1], likelihoods.shape[2]))
        )
        joint[:, 0] = priors
        for level in self.states.levels[1:]:
            before, results = self.states.reached_by[level].T
            joint[:, level] = joint[:, before] * likelihoods[:, results]
        return as_shares(joint)

    def _likelihoods(self, values: Values) -> Floats:
        """By truth, by the results of all the tests end to end, and by set."""
        tables = [values.per_set(Cell("likelihoods", owner=at)) for at in self._tests]
        sets = max(table.shape[2] for table in tables)
        return np.hstack([np.broadcast_to(table, (*table.shape[:2], sets)) for table in tables])

    @property
    def _tests(self) -> range:
        return range(len(self.document.tests))

    def _table(self, values: Values, address: Cell) -> Floats:
        return values.per_set(address)[:, self._used]

    def _of_tests(self, values: Values, field: str, taken: Integers) -> Any:
        """By row of `taken` and set: the sum of a number that each taking of a test adds."""
        if not self.document.tests:
            return 0.0
        each = [values.per_set(Cell(field, owner=at)) for at in self._tests]
        return taken @ np.array(np.broadcast_arrays(*each))

    def _paid(self, values: Values, taken: Integers) -> tuple[Any, Any]:
        """By row of `taken` and set: what the tests add to the amount, and to the effect."""
        effects = self._of_tests(values, "effect", taken) if self.document.effects else None
        return self._sign * self._of_tests(values, "price", taken), effects

    def _means(self, values: Values, beliefs: Floats, of_cell: Any) -> tuple[Floats, Floats | None]:
        """By action, state and set: the mean over truths of the amount, and of the effect."""
        amounts = self._mean(values.fields[MATRIX], beliefs, of_cell)
        for at in self._with_extras:
            extra = self._mean(values.fields[Cell("extra", owner=at)], beliefs, of_cell)
            amounts = amounts + self.states.taken[:, at, None] * extra
        if not self.document.effects:
            return amounts, None
        return amounts, self._mean(values.fields[EFFECTS], beliefs, of_cell)

    def _mean(self, table: FieldValues, beliefs: Floats, of_cell: Any) -> Floats:
        if 4 * len(table.places) > table.numbers.size:
            by_set = of_cell(table.per_set()[:, self._used])
            return np.asarray(np.einsum("yan,ysn->asn", by_set, beliefs))
        # Few cells differ between sets, so the others need not be spelt out for each.
        certain = table.numbers
        if len(table.places):
            certain = certain.copy()
            certain.put(table.places, 0.0)
        mean = of_cell(certain[:, self._used]).T @ beliefs.reshape(len(beliefs), -1)
        mean = mean.reshape(-1, *beliefs.shape[1:])
        if len(table.places):
            mean = mean + np.zeros(table.by_set.shape[1])
        for place, own in zip(table.places.tolist(), table.by_set, strict=True):
            truth, column = divmod(place, len(self.document.actions))
            mean[self.columns.index(column)] += beliefs[truth] * of_cell(own)
        return np.asarray(mean)

    def _certainty_equivalents(
        self, values: Values, objective: Objective, beliefs: Floats
    ) -> Floats:
        """By action, state and set, without what is paid for certain."""
        amounts = self._table(values, MATRIX)[:, :, None]
        effects = self._table(values, EFFECTS)[:, :, None] if self.document.effects else None
        step, blocks = max(1, _BLOCK_NUMBERS // amounts[..., 0].size), []
        for start in range(0, len(self.states), step):
            checkpoint()
            states, own = slice(start, start + step), amounts
            for at in self._with_extras:
                extra = self._table(values, Cell("extra", owner=at))[:, :, None]
                own = own + self.states.taken[states, at, None] * extra
            costs = objective.net_costs(own, effects)
            blocks.append(objective.risk(beliefs[:, None, states], costs))
        return np.concatenate(blocks, axis=1)
