"""What a policy costs over some cases, beside plainer ways, and whether its promise was kept."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from engine.cases.batch import Batch
from engine.cases.evaluation.accuracy import Accuracy, AccuracyTally
from engine.cases.evaluation.chance import (
    Estimate,
    PairedCosts,
    chance_of_count,
    chance_of_gap,
    difference,
    promise_terms,
)
from engine.cases.policy.capacity import Policy
from engine.cases.policy.decider import ConstantSearch, Decider, Decisions, PricedBatch
from engine.cases.policy.predictions import HeldOut, Predictions
from engine.cases.policy.table_decider import Merged, Merger
from engine.core.arrays import Floats, Integers
from engine.core.findings import InputError

# Is shown every block with its decisions, so that further figures need no pass of their own.
Observer = Callable[[PricedBatch, Decisions], None]

# At most how often a sound model is accused, for its cost and for any of its counts. The bins and
# the groups have their own shares, and all together stay under 5%.
CHANCE_OF_A_COST, CHANCE_OF_ANY_COUNT = 0.01, 0.005

_POLICY, _ARGMAX, _CONSTANT, _CONSTANT_WITHIN_LIMIT, _BASELINE = range(5)


class Cases(Protocol):
    """Cases that can be read more than once: a batch, a file, or a file held in memory."""

    def blocks(self, width: int) -> Iterable[Batch]: ...


@dataclass(frozen=True)
class Costs:
    """Means per case, with payoffs negated. What needs the truths is None without them."""

    expected: float
    realised: float | None
    # What the policy saves against this way of deciding.
    saving: Estimate | None
    # The rows given each action, by part and action.
    workload: Integers
    accuracy: Accuracy | None
    is_over_limit: bool
    # Under a risk tolerance. Those of independent cases add up.
    certainty_equivalent: float | None
    # If every case gets the same decision, that one, by part.
    choices: Sequence[int] = ()

    @property
    def risk(self) -> float:
        """The realised cost where it is known, and otherwise the expected."""
        return self.expected if self.realised is None else self.realised


@dataclass(frozen=True)
class CountSurprise:
    """The weight of the rows of one truth: among those given one action, or among all."""

    part: int
    truth: int
    action: int | None
    promised: float
    found: float


@dataclass(frozen=True)
class Surprises:
    """What happened, where it is further from the probabilities than chance explains."""

    # The mean cost that they promised.
    cost: float | None = None
    count: CountSurprise | None = None

    def __bool__(self) -> bool:
        return self.cost is not None or self.count is not None


@dataclass(frozen=True)
class Evaluation:
    policy: Policy
    cases: int
    rows: int
    weight: float
    costs: Costs
    # Acting on the most probable truth, whatever the rules and the limit.
    most_probable: Costs
    # The best decision to give every case, if the rules allow one; and if that is the limited
    # action, the best of the others.
    constant: Costs | None
    constant_within_limit: Costs | None
    # What was done with the cases, if the file says.
    baseline: Costs | None
    # Realised cost over the constant decision's, both measured above each truth's least cost.
    normalised: float | None = None
    # Rows, by part, truth and action.
    confusion: Integers | None = None
    # For a table with truths: the share of the mean realised cost, by truth and action.
    cost_by_outcome: Floats | None = None
    # For a loss summed over labels: each label's mean expected cost, and then its realised cost.
    cost_by_label: Floats | None = None
    surprises: Surprises = Surprises()
    # The class or label of interest.
    positive: str = ""
    # If a recalibration was fitted on half of these cases, the same figures for the other half.
    held_out: "Evaluation | None" = None
    # Under a what-if, the cases that are decided otherwise than without it.
    flipped: int | None = None


def evaluate_model(
    policy: Policy, predictions: Predictions, observers: Sequence[Observer] = ()
) -> Evaluation:
    """Returns the figures for a model's file, with what its settings add to them."""
    baseline = None
    if predictions.link.baseline:
        baseline = partial(predictions.baseline, actions=policy.decider.actions)
    found = replace(
        evaluate(policy, predictions, observers, baseline), positive=predictions.positive
    )
    if not (predictions.link.recalibrated_here and predictions.has_truths):
        return found
    # The places are shared out over the whole file, so a half has about half of them.
    cutoff = policy.cutoff and replace(policy.cutoff, limits=policy.cutoff.limits / 2)
    held_out = evaluate(replace(policy, cutoff=cutoff), HeldOut(predictions), (), baseline)
    return replace(found, held_out=replace(held_out, policy=policy, positive=found.positive))


def evaluate(
    policy: Policy,
    cases: Cases,
    observers: Sequence[Observer] = (),
    baseline: Callable[[Batch], Integers] | None = None,
) -> Evaluation:
    """Returns the policy's figures, mostly after one pass over the cases."""
    decider = policy.decider
    search = decider.constant_search()
    merger: Merger | None = None
    tally: _Tally | None = None
    for batch in cases.blocks(decider.width):
        priced = decider.priced(batch)
        decisions = policy.decide(priced)
        for observe in observers:
            observe(priced, decisions)
        if decider.can_merge(batch):
            merger = merger or Merger(decider)
            merger.add(batch, decisions)
        else:
            search.add(batch)
            # The first block's best constant decision is nearly always the whole file's.
            tally = tally or _Tally(policy, _constants(policy, search), baseline)
            tally.add(priced, decisions)
    if merger:
        merged = merger.merged()
        search.add(merged.batch)
        tally = _Tally(policy, _constants(policy, search), None)
        tally.add_merged(merged)
    if tally is None:
        raise InputError("There are no cases to evaluate.")
    if (constants := _constants(policy, search)) != tally.constants:
        tally = _Tally(policy, constants, baseline)
        for priced in map(decider.priced, cases.blocks(decider.width)):
            tally.add(priced, policy.decide(priced))
    return tally.evaluation()


def _constants(policy: Policy, search: ConstantSearch) -> dict[int, list[int]]:
    """Returns the choices of each way that gives every case the same."""
    best = search.best()
    if best is None:
        return {}
    constants = {_CONSTANT: best.tolist()}
    is_limited = policy.cutoff and best[0] == policy.cutoff.action
    if is_limited and (next_best := search.next_best()) is not None:
        constants[_CONSTANT_WITHIN_LIMIT] = next_best.tolist()
    return constants


def require_weight(weight: float) -> None:
    if not weight:
        raise InputError("Every weight is zero, so there is nothing to average.")


class _Tally:
    """Running totals for the policy and for each plainer way of deciding."""

    def __init__(
        self,
        policy: Policy,
        constants: dict[int, list[int]],
        baseline: Callable[[Batch], Integers] | None,
    ) -> None:
        self._policy, self.constants, self._baseline = policy, constants, baseline
        decider = self._decider = policy.decider
        self._ways = [_POLICY, _ARGMAX, *constants, *([_BASELINE] if baseline else [])]
        ways, parts = len(self._ways), max(1, len(decider.labels))
        self._cases = self._rows = 0
        self._weight = self._least_realised = 0.0
        self._has_truths = False
        self._expected, self._realised = PairedCosts(ways), PairedCosts(ways)
        # By way: the sum of w² times the variance of each case's gap to the policy.
        self._gap_variances = np.zeros(ways)
        self._certainty_equivalents = np.zeros(ways)
        self._workload = np.zeros((ways, parts, len(decider.actions)))
        self._taken = np.zeros((ways, len(policy.cutoff.limits) if policy.cutoff else 0))
        self._accuracies = [AccuracyTally(decider) for _ in self._ways]
        self._confusion = np.zeros((parts, len(decider.truths), len(decider.actions)))
        self._promises = [_Promises(decider), _Promises(decider)]
        self._cost_by_outcome: Floats | None = None
        self._cost_by_label: Floats | None = None

    def add(self, priced: PricedBatch, decisions: Decisions) -> None:
        self._add(priced, decisions, priced.most_probable(), repeats=None)

    def add_merged(self, merged: Merged) -> None:
        priced = self._decider.priced(merged.batch)
        risk = priced.expected(merged.choices)
        self._add(
            priced, Decisions(merged.choices, risk), merged.most_probable, merged.batch.weights
        )
        # The spread of the risks within each set is lost in its mean, and is put back here.
        lost = merged.squared_risks - merged.batch.total(risk**2)
        self._promises[0].cost += [0.0, 0.0, -lost, lost]

    def _add(
        self, priced: PricedBatch, decisions: Decisions, argmax: Integers, repeats: Floats | None
    ) -> None:
        """With `repeats`, each row stands for that many like cases, which have no weights."""
        batch, choices, are_repeats = priced.batch, decisions.choices, repeats is not None
        ways = [choices, argmax]
        for constant in self.constants.values():
            ways.append(np.repeat(np.array(constant, choices.dtype)[:, None], len(batch), axis=1))
        if self._baseline:
            ways.append(self._baseline(batch).astype(choices.dtype))
        self._cases += round(batch.weight) if are_repeats else batch.case_count
        self._rows += round(batch.weight) if are_repeats else len(batch)
        self._weight += batch.weight
        risks = np.array([decisions.risk, *map(priced.expected, ways[1:])])
        self._expected.add(risks, batch.case_weights, are_repeats)
        for at, way in enumerate(ways):
            self._workload[at] += _workload(way, repeats, len(self._decider.actions))
            if (equivalents := priced.certainty_equivalents(way)) is not None:
                self._certainty_equivalents[at] += batch.total(equivalents)
            if self._policy.cutoff and at != _POLICY:
                self._taken[at] += self._policy.cutoff.taken(batch, way)
        if by_label := priced.totals_by_label(choices):
            totals = np.array([each for each in by_label if each is not None])
            self._cost_by_label = _plus(self._cost_by_label, totals)
        if batch.truths is None:
            return

        self._has_truths = True
        realised = np.array([priced.realised(way) for way in ways])
        self._realised.add(realised, batch.case_weights, are_repeats)
        self._least_realised += batch.total(priced.least_realised())
        weights = 1.0 if are_repeats or batch.case_weights is None else batch.case_weights
        for at, way in enumerate(ways):
            self._accuracies[at].add(batch, way)
            if at != _POLICY and (variance := priced.gap_variance(way, choices)) is not None:
                self._gap_variances[at] += batch.total(variance * weights)
        for promises, reading in zip(self._promises, priced.readings(), strict=False):
            promises.add(reading, choices, realised[_POLICY], repeats)
        self._count_outcomes(batch, choices, realised[_POLICY], repeats)

    def _count_outcomes(
        self, batch: Batch, choices: Integers, realised: Floats, repeats: Floats | None
    ) -> None:
        assert batch.truths is not None
        _, truths, actions = self._confusion.shape
        for part, chosen in enumerate(choices):
            outcomes = batch.truths[part] * np.intp(actions) + chosen
            counts = np.bincount(outcomes, repeats, truths * actions)
            self._confusion[part] += counts.reshape(truths, actions)
        if not self._decider.labels and batch.starts is None:
            weighted = realised if batch.weights is None else realised * batch.weights
            totals = np.bincount(outcomes, weighted, truths * actions).reshape(truths, actions)
            self._cost_by_outcome = _plus(self._cost_by_outcome, totals.astype(float))

    def _costs(self, way: int) -> Costs | None:
        if way not in self._ways:
            return None
        at, cutoff, saving = self._ways.index(way), self._policy.cutoff, None
        if self._has_truths and way != _POLICY:
            implied = self._gap_variances[at] + self._expected.spread(at, _POLICY)
            saving = self._realised.extra(at, _POLICY, implied)
        return Costs(
            self._expected.mean(at),
            self._realised.mean(at) if self._has_truths else None,
            saving,
            self._workload[at].astype(np.int64),
            self._accuracies[at].result() if self._has_truths else None,
            cutoff is not None and cutoff.is_exceeded_by(self._taken[at]),
            self._certainty_equivalents[at] / self._weight
            if self._decider.is_risk_averse
            else None,
            self.constants.get(way, ()),
        )

    def evaluation(self) -> Evaluation:
        require_weight(self._weight)
        costs, argmax, constant, within_limit, baseline = map(self._costs, range(_BASELINE + 1))
        assert costs is not None
        assert argmax is not None
        # Probabilities may be meant before the rules or after them. Only both together accuse.
        verdicts = [p.surprises(self._confusion, self._weight) for p in self._promises if p.is_used]
        return Evaluation(
            self._policy,
            self._cases,
            self._rows,
            self._weight,
            costs,
            argmax,
            constant,
            within_limit if constant and constant.is_over_limit else None,
            baseline,
            self._normalised(costs, constant),
            self._confusion.astype(np.int64) if self._has_truths else None,
            None if self._cost_by_outcome is None else self._cost_by_outcome / self._weight,
            None if self._cost_by_label is None else self._cost_by_label / self._weight,
            verdicts[-1] if verdicts and all(verdicts) else Surprises(),
        )

    def _normalised(self, costs: Costs, constant: Costs | None) -> float | None:
        if costs.realised is None or constant is None or constant.realised is None:
            return None
        floor = float(self._least_realised / self._weight)
        scale = difference(constant.realised, floor)
        return (costs.realised - floor) / scale if scale else None


def _workload(choices: Integers, repeats: Floats | None, actions: int) -> Floats:
    """Returns the rows given each action, by part and action."""
    if actions == 2 and repeats is None:
        present = np.count_nonzero(choices, axis=1)
        return np.column_stack([choices.shape[1] - present, present])
    return np.array([np.bincount(part, repeats, actions) for part in choices])


def _plus(total: Floats | None, more: Floats) -> Floats:
    return more if total is None else total + more


def cost_terms(
    reading: PricedBatch, choices: Integers, realised: Floats, weights: Floats | None
) -> list[Floats] | None:
    """Returns `promise_terms` for the cost of these choices, if its variance is known."""
    promised = reading.expected(choices)
    variance = reading.variance(Decisions(choices, promised))
    return None if variance is None else promise_terms(promised, realised, variance, weights)


class _Promises:
    """What one reading of the probabilities promised: the cost, and how many of each truth.

    Counts show what a few large costs would hide.
    """

    def __init__(self, decider: Decider) -> None:
        self._shape = max(1, len(decider.labels)), len(decider.truths), len(decider.actions)
        self.is_used = False
        self.cost = np.zeros(4)
        # Where rows are independent and count equally: the promised rows by part, truth and action.
        self._rows: Floats | None = None
        # Otherwise: the totals of `promise_terms`, each by part and truth.
        self._truths: Floats | None = None

    def add(
        self, reading: PricedBatch, choices: Integers, realised: Floats, repeats: Floats | None
    ) -> None:
        batch, shares, self.is_used = reading.batch, reading.marginals, True
        weights = batch.case_weights if repeats is None else None
        if terms := cost_terms(reading, choices, realised, weights):
            self.cost += [(term if repeats is None else term * repeats).sum() for term in terms]
        if weights is None and batch.starts is None:
            rows = [
                [np.bincount(chosen, share, self._shape[2]) for share in of_part]
                for chosen, of_part in zip(
                    choices.astype(np.intp),
                    shares if repeats is None else shares * repeats,
                    strict=True,
                )
            ]
            self._rows = _plus(self._rows, np.array(rows))
            return
        assert batch.truths is not None
        is_true = batch.truths[:, None] == np.arange(shares.shape[1])[:, None]
        by_row = shares, is_true.astype(float), shares * (1 - shares)
        promised, found, variance = map(batch.summed_by_case, by_row)
        terms = promise_terms(promised, found, variance, weights)
        self._truths = _plus(self._truths, np.array([term.sum(axis=-1) for term in terms]))

    def surprises(self, confusion: Floats, weight: float) -> Surprises:
        is_cost_off = chance_of_gap(*self.cost) < CHANCE_OF_A_COST
        return Surprises(self.cost[0] / weight if is_cost_off else None, self._count(confusion))

    def _count(self, confusion: Floats) -> CountSurprise | None:
        """Returns the count that chance explains least, or None if it explains them all."""
        if self._rows is not None:
            promised, found = self._rows, confusion
            trials = np.broadcast_to(confusion.sum(axis=1, keepdims=True), confusion.shape)
            judged = np.count_nonzero(trials)
            # Only a count well away from its promise is worth the exact sum.
            deviations = np.sqrt(np.abs(promised * (1 - promised / np.maximum(trials, 1))))
            places = map(tuple, np.argwhere(np.abs(found - promised) > 1 + deviations).tolist())
            chances = {at: chance_of_count(promised[at], found[at], trials[at]) for at in places}
        else:
            assert self._truths is not None
            promised, found, judged = self._truths[0], self._truths[1], self._truths[0].size
            chances = {
                at: chance_of_gap(*self._truths[:, at[0], at[1]]) for at in np.ndindex(found.shape)
            }
        # With two truths, one's excess is the other's shortfall: one test, whose news is the rarer.
        judged //= 2 if self._shape[1] == 2 else 1
        least = min(chances.values(), default=1.0)
        if least >= CHANCE_OF_ANY_COUNT / judged:
            return None
        worst = min((at for at in chances if chances[at] <= least * 1.001), key=promised.item)
        action = worst[2] if len(worst) == 3 else None
        return CountSurprise(worst[0], worst[1], action, promised.item(worst), found.item(worst))
