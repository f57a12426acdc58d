"""A decision table's answer, and what only a table has: truths, regrets, and tests to buy."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from engine.core import ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import Cell, InputError
from engine.core.progress import checkpoint
from engine.document.document import Column
from engine.kinds.table.document import TableDocument
from engine.kinds.table.tree import TableTree
from engine.trees.outcomes import Verdict, outcomes_at, outcomes_of, verdict, verdicts_by_extremes
from engine.trees.plans import Move, Plan, follow_choices
from engine.trees.problem import Parts, TreeProblem
from engine.trees.rollback import NO_NODE, Layer, Objective, Rollback, Valued, as_shares, roll_back

_NEWTON_STEPS = 60


@dataclass(frozen=True, eq=False)
class DecisionTable:
    """The table of acting at once, on average over the uncertain inputs."""

    truths: Column
    # Only those that are switched on, and each one's column in the document.
    actions: Column
    columns: tuple[int, ...]
    probabilities: Floats
    # By truth and action: the costs or payoffs in the user's sign, and any second outcome.
    amounts: Floats
    effects: Floats | None


@dataclass(frozen=True)
class TestWorth:
    """What one test is worth, with the other tests at their prices."""

    move: Move
    price: float
    # The highest price at which some best plan still takes it (EVSI).
    worth: float
    # How much better the best plan is than the best that does without it. If no best plan takes
    # it, its worth less its price.
    gain: float


class TableProblem(TreeProblem):
    tree: TableTree

    @property
    def document(self) -> TableDocument:
        return self.tree.document

    @property
    def table(self) -> DecisionTable:
        table: DecisionTable = self.remembered("table", self._averaged_table)
        return table

    @property
    def costs(self) -> Floats:
        """By truth and action: the net cost of acting at once, with payoffs negated.

        An uncertain cost is at its average, or under a tolerance at its certainty equivalent.
        """
        ends = self.tree.ends_of_acting_at_once()
        costs: Floats = self.remembered("costs", lambda: self._given_each_truth(ends)[1])
        return costs

    def test_of(self, move: Move) -> int | None:
        """Returns the place of the test that a move takes, or None if the move is an action."""
        place = move - len(self.tree.columns)
        return place if place >= 0 else None

    @property
    def actions(self) -> list[Move]:
        """The actions that are on offer without a test."""
        return [move for move in self.options() if self.test_of(move) is None]

    @property
    def tests(self) -> list[Move]:
        """The tests that may be taken."""
        return [move for move in self.options() if self.test_of(move) is not None]

    @property
    def best_action(self) -> Move:
        """What to do if no test may be taken."""
        count = len(self.tree.columns)
        return ties.tied_with_least(self.risks[:count], self.rounding_bounds[:count])[0]

    def beliefs_at(self, node: int) -> Floats:
        """Returns the probability of each truth, given the results on the way to a node."""
        end = np.array([self.tree.state_of(node)])
        return as_shares(self._given_each_truth(end)[0][:, 0])[1]

    def parts_of(self, option: Move | Plan) -> Parts:
        neutral, plan = self.risk_neutral(), self.plan(option)
        if self.is_final(option):
            costs = neutral.costs[:, plan.first_move]
        else:
            chances, by_end = neutral._given_each_truth(plan.ends)
            costs = (as_shares((chances * plan.paths).T)[1] * by_end.T).sum(axis=0)
        values = self.measure.sign * costs + 0.0
        return Parts(
            self.document.truth_noun, self.document.truths, self.table.probabilities, values
        )

    def _given_each_truth(self, ends: Integers) -> tuple[Floats, Floats]:
        """By truth and end: the chance, and the risk over the uncertain inputs."""
        chances, amounts, effects, shares, objective = self._by_draw(ends)
        costs = objective.net_costs(amounts, effects)
        if shares is None:
            return chances, costs[..., 0]
        return chances, self.objective.risk(shares, np.moveaxis(costs, 2, 0))

    def _by_draw(
        self, ends: Integers
    ) -> tuple[Floats, Floats, Floats | None, Floats | None, Objective]:
        """The chances by truth and end; the outcomes, by draw too; and each draw's share."""
        sets = self.remembered("sets", lambda: self.layout.averaged(self.variant, self.tree))
        values = (
            sets.values if sets.draws == 1 else sets.values.of_sets(sets.is_valid[0].nonzero()[0])
        )
        chances, amounts, effects = self.tree.lotteries(values, ends)
        objective = self.layout.objective(values, self.variant)
        if sets.draws == 1:
            return chances[..., 0], amounts, effects, None, objective
        by_draw = np.broadcast_to(chances, (*chances.shape[:2], int(sets.is_valid.sum())))
        # A truth that cannot occur still has its costs, in which every draw counts alike.
        by_draw = np.where(by_draw.any(axis=2, keepdims=True), by_draw, 1.0)
        shares = as_shares(np.moveaxis(by_draw, 2, 0))[1]
        return chances.mean(axis=2), amounts, effects, shares, objective

    def _averaged_table(self) -> DecisionTable:
        tree, document = self.tree, self.document
        ends = tree.ends_of_acting_at_once()
        chances, amounts, effects, shares, _ = self.risk_neutral()._by_draw(ends)

        def mean(by_draw: Floats) -> Floats:
            if shares is None:
                return by_draw[..., 0]
            return np.asarray((shares * np.moveaxis(by_draw, 2, 0)).sum(axis=0))

        actions = tuple(document.actions[column] for column in tree.columns)
        mean_effects = None if effects is None else mean(effects)
        return DecisionTable(
            document.truths, actions, tree.columns, chances[:, 0], mean(amounts), mean_effects
        )

    def regret_table(self) -> Floats:
        """Returns, by truth and action, how far each falls short of the best that needs no test."""
        return np.asarray(self.costs - self.costs[:, self.actions].min(axis=1, keepdims=True))

    def perfect_information(self) -> float:
        """Returns the worth of learning the truth for nothing, against acting at once (EVPI)."""
        action, probabilities = self.best_action, self.table.probabilities
        regrets = self.regret_table()[:, action]
        if self.tolerance is None:
            return float(probabilities @ regrets)
        informed = float(self.objective.risk(probabilities, self.costs[:, action] - regrets))
        risk, bound = self.risk_and_bound(action)
        return 0.0 if ties.tied(risk - informed, 2 * bound) else risk - informed

    def most_probable_truths(self) -> list[int]:
        """Returns the place of each truth that ties for the highest probability."""
        shares = self.table.probabilities
        return ties.tied_with_least(-shares, ties.rounding_bound(shares, 1))

    def action_for_most_probable(self) -> Move:
        """Returns the action that would be best if the most probable truth were certain."""
        actions = self.actions
        costs = self.costs[self.most_probable_truths()[0], actions]
        return actions[ties.tied_with_least(costs, ties.rounding_bound(np.abs(costs), 1))[0]]

    def dominated(self) -> dict[Move, Move]:
        """Returns each dominated action, with the first that is never worse and sometimes better.

        With uncertain inputs that must hold in every draw, so none is where they are too many.
        """
        dominated: dict[Move, Move] = self.remembered("dominated", self._dominated)
        return dominated

    def _dominated(self) -> dict[Move, Move]:
        actions = self.actions
        rivals = _dominating(self.risk_neutral().costs[:, actions])
        if not rivals or not self.variant.uncertain_cells:
            return {actions[own]: actions[next(_places(bits))] for own, bits in rivals.items()}
        try:
            drawn = outcomes_at(self, self.tree.ends_of_acting_at_once()[actions])
        except InputError:
            return {}
        found = {}
        for own, bits in rivals.items():
            checkpoint()
            ceilings = drawn.net_costs[:, own] + ties.rounding_bound(2 * drawn.sizes[:, own], 1)
            never_worse = (at for at in _places(bits) if (drawn.net_costs[:, at] <= ceilings).all())
            if (rival := next(never_worse, None)) is not None:
                found[actions[own]] = actions[rival]
        return found

    def verdicts(self, optimism: float, with_tests: bool = True) -> dict[str, Verdict]:
        """Returns what each rule that needs no probabilities would choose among the first moves.

        A test stands for its best plan, and counts every result that it can give under each truth.
        """
        actions, sign = self.actions, self.measure.sign
        moves = self.options() if with_tests else actions
        # Every truth counts here, however improbable.
        count = len(self.document.truths)
        even = self.risk_neutral()
        if count > 1 and not self.table.probabilities.all():
            even = even.changed({Cell("probabilities", at): 1 / count for at in range(count)})
        # By truth and first move: the highest and the mean cost, on average over the inputs.
        highest = mean = even.costs[:, actions]
        least = mean.min(axis=1, keepdims=True)
        if self.variant.uncertain_cells:
            ends = self.tree.ends_of_acting_at_once()[actions]
            best_cases, worst_cases = outcomes_at(even, ends).extremes
        else:
            best_cases = worst_cases = mean
        best, worst = np.nanmin(best_cases, axis=0), np.nanmax(worst_cases, axis=0)
        for plan in map(self.plan, moves[len(actions) :]):
            chances, costs = even._given_each_truth(plan.ends)
            highest = np.column_stack([highest, np.where(chances > 0, costs, -np.inf).max(axis=1)])
            mean = np.column_stack([mean, sign * even.parts_of(plan).values])
            outcomes = outcomes_of(even, plan)
            best, worst = np.append(best, outcomes.best), np.append(worst, outcomes.worst)
        regrets = highest - least
        most_regret = regrets.max(axis=0)
        regret_sizes = np.abs(highest[regrets.argmax(axis=0), np.arange(len(moves))]) + most_regret
        return verdicts_by_extremes(moves, best, worst, optimism, sign) | {
            "equally_likely": verdict(
                moves, mean.mean(axis=0), np.abs(mean).mean(axis=0), count, sign
            ),
            "minimax_regret": verdict(moves, most_regret, regret_sizes, 2, 1.0),
        }

    def net_price(self, move: Move) -> float:
        """Returns what each taking of a test adds to the risk, for certain."""
        values = self.layout.averaged(self.variant, self.tree).values
        test = self.test_of(move)
        price, effect = (
            values.per_set(Cell(key, owner=test)).mean() for key in ("price", "effect")
        )
        return float(price - self.objective.worth * effect)

    def worth_of_test(self, move: Move) -> TestWorth:
        """Returns the highest price at which some best plan still takes the test."""
        worth: TestWorth = self.remembered((TestWorth, move), lambda: self._worth_of(move))
        return worth

    def _worth_of(self, move: Move) -> TestWorth:
        """Raise the price until the plan breaks even, plan afresh, and repeat (Dinkelbach)."""
        tree, objective, test = self.tree, self.objective, move - len(self.tree.columns)
        price = Cell("price", owner=test)
        free = self.changed({price: 0.0})
        rolled = free.rollback
        chances, risks, bounds = (
            own[: tree.ends] for own in (rolled.chances, rolled.risks, rolled.rounding_bounds)
        )
        takings = np.tile(tree.states.taken[:, test], len(tree.columns)).astype(float)
        is_the_test = np.arange(len(self.risks))[:, None] == move
        barred = [
            replace(layer, branches=np.where(is_the_test, NO_NODE, layer.branches))
            if layer.type == "choice"
            else layer
            for layer in tree.layers
        ]

        def best_at(amount: float, layers: Sequence[Layer]) -> Rollback:
            paid = amount * takings
            ends = Valued(
                chances, risks + paid, bounds + ties.rounding_bound(np.abs(paid), tree.roundings)
            )
            return roll_back(layers, Valued(*(own[:, None] for own in ends)), objective).of_set(0)

        without = best_at(0.0, barred)
        target, bound = without.risks[tree.root], 2 * without.rounding_bounds[tree.root]
        plan, worth = free.plan(move), -np.inf
        while True:
            shares = chances[plan.ends] * plan.paths
            even = _breaks_even(
                shares, risks[plan.ends], takings[plan.ends], target, bound, objective
            )
            if not even > worth:
                break
            worth, best = even, best_at(even, tree.layers)
            if best.risks[tree.root] >= target - bound - best.rounding_bounds[tree.root]:
                break
            plan = follow_choices(tree, best.choices)
        gain, typed = (
            target - self.rollback.risks[tree.root],
            self.variant.at_means.number_at(price),
        )
        if ties.tied(gain, bound):
            gain = min(0.0, worth - typed)
        return TestWorth(
            move,
            typed,
            ties.without_noise(float(worth)),
            0.0 if ties.tied(gain, bound) else ties.without_noise(float(gain)),
        )


def _breaks_even(
    chances: Floats,
    costs: Floats,
    takings: Floats,
    target: float,
    bound: float,
    objective: Objective,
) -> float:
    """The price of each taking at which a lottery's risk is `target`, by Newton's method."""
    is_possible = chances > 0
    chances, costs, takings = chances[is_possible], costs[is_possible], takings[is_possible]
    price = 0.0
    for _ in range(_NEWTON_STEPS):
        paying = costs + price * takings
        risk, weights = float(objective.risk(chances, paying)), chances
        if ties.tied(risk - target, bound):
            break
        if objective.tolerance is not None:
            weights = np.exp(np.log(chances) + (paying - risk) / objective.tolerance)
        price += (target - risk) / max(float(weights @ takings), 1e-12)
    return price


def _dominating(costs: Floats) -> dict[int, int]:
    """Returns each dominated column, with those that dominate it as the bits of an integer.

    Comparing every pair would be slow for thousands of actions, so these sets of rivals are
    narrowed one truth at a time.
    """
    everyone = (1 << costs.shape[1]) - 1
    never_worse = {own: everyone ^ (1 << own) for own in range(costs.shape[1])}
    for row in costs:
        checkpoint()
        ceilings, order = row + ties.rounding_bound(2 * np.abs(row), 1), np.argsort(row)
        cheapest = [0, *accumulate((1 << rival for rival in order.tolist()), operator.or_)]
        no_dearer = np.searchsorted(row[order], ceilings, side="right").tolist()
        for own in list(never_worse):
            never_worse[own] &= cheapest[no_dearer[own]]
            if not never_worse[own]:
                del never_worse[own]
        if not never_worse:
            break
    # Actions with the same costs are never worse than each other, so they have the same rivals.
    equals: dict[int, int] = defaultdict(int)
    for own, rivals in never_worse.items():
        equals[rivals | 1 << own] |= 1 << own
    dominating = {own: rivals & ~equals[rivals | 1 << own] for own, rivals in never_worse.items()}
    return {own: rivals for own, rivals in dominating.items() if rivals}


def _places(bits: int) -> Iterator[int]:
    """Yields the place of each bit that is set, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
