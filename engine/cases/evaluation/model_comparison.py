"""Several models ranked by what their decisions cost on the same cases, and as one cost moves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analysis.sweep import checked_range
from engine.cases.batch import Batch
from engine.cases.column_means import mean_costs, scale_costs
from engine.cases.evaluation.chance import Estimate, PairedCosts, difference
from engine.cases.evaluation.policy_cost import require_weight
from engine.cases.evaluation.reliability import Reliability, ReliabilityTally
from engine.cases.evaluation.thresholds import NetBenefit, NetBenefitTally
from engine.cases.policy.capacity import Cutoff, Policy, WaitingList
from engine.cases.policy.decider import Decider
from engine.cases.policy.deciders import decider_for
from engine.cases.policy.predictions import Predictions
from engine.core import limits
from engine.core.arrays import Flags, Floats, Integers
from engine.core.findings import Cell, InputError, Remedy, error
from engine.core.progress import checkpoint
from engine.core.ties import without_noise
from engine.core.wording import counted
from engine.document.cases_link import Capacity
from engine.model.inputs import Input
from engine.model.study import Study

# Two programs may write one amount with different digits.
_SAME_NUMBER = 1e-6
# In a sweep, every case is decided at each of these.
_STEPS = 40


class _Stream:
    """One model's rows that have been read and not yet paired."""

    def __init__(self, model: Predictions) -> None:
        self.model, self._batches = model, model.batches()
        # Rows are counted from 0 with the skipped ones, so that a count means one case in any file.
        self.read = 0
        self.has_ended = False
        self._waiting: list[tuple[Batch, Integers]] = []

    def read_past(self, count: int) -> None:
        while self.read <= count and not self.has_ended:
            batch, skipped = next(self._batches, (None, np.zeros(0)))
            self.has_ended = batch is None
            if batch is not None:
                places = self.read + np.arange(len(batch)) + np.searchsorted(skipped, batch.rows)
                self._waiting.append((batch, places))
                self.read += len(batch) + len(skipped)

    def read_to_end(self) -> None:
        for batch, skipped in self._batches:
            self.read += len(batch) + len(skipped)

    def take_until(self, count: int) -> tuple[Batch, Integers]:
        batch, places = self._waiting[0]
        if len(self._waiting) > 1:
            batch = Batch.joined([each for each, _ in self._waiting])
            places = np.concatenate([each for _, each in self._waiting])
        cut = int(np.searchsorted(places, count))
        self._waiting = [(batch[cut:], places[cut:])]
        return batch[:cut], places[:cut]


def paired_blocks(models: Sequence[Predictions], width: int) -> Iterator[Sequence[Batch]]:
    """Yields a block for each model, all of the same cases. A row that one skips, all skip."""
    if len(models) == 1:
        yield from ([block] for block in models[0].blocks(width))
        return
    streams, done = [_Stream(model) for model in models], 0
    while True:
        for stream in streams:
            stream.read_past(done)
        if any(stream.has_ended for stream in streams):
            _require_one_length(streams)
            return
        done = min(stream.read for stream in streams)
        batches = _in_common([stream.take_until(done) for stream in streams])
        for stream, batch in zip(streams[1:], batches[1:], strict=True):
            if fault := _first_difference(batches[0], batch):
                # A missing row is the likelier cause, and the more useful one to name.
                _require_one_length(streams)
                raise _different(streams[0], stream, *fault)
        yield from zip(*(batch.blocks(width) for batch in batches), strict=True)


def policies_for(
    decider: Decider, capacity: Capacity | None, models: Sequence[Predictions]
) -> list[Policy]:
    """Returns each model's policy. Under a capacity, each shares out the places in its own way."""
    if capacity is None:
        return [Policy(decider)] * len(models)
    queues = [WaitingList(decider, capacity) for _ in models]
    for blocks in paired_blocks(models, decider.width):
        for queue, block in zip(queues, blocks, strict=True):
            queue.add(block)
    return [Policy(decider, queue.cutoff()) for queue in queues]


def _in_common(taken: Sequence[tuple[Batch, Integers]]) -> list[Batch]:
    shared = taken[0][1]
    for _, places in taken[1:]:
        shared = shared if np.array_equal(shared, places) else np.intersect1d(shared, places)
    return [
        batch if len(places) == len(shared) else batch[np.isin(places, shared)]
        for batch, places in taken
    ]


def _first_difference(first: Batch, other: Batch) -> tuple[str, int, int] | None:
    """Returns what differs, and the row of each file in which it first does."""
    differences: dict[str, Flags] = {}
    if first.truths is not None and other.truths is not None:
        differences["truths"] = (first.truths != other.truths).any(axis=0)
    if first.starts is not None and other.starts is not None:
        differences["sequences"] = first.starts != other.starts
    if first.weights is not None or other.weights is not None:
        differences["weights"] = ~np.isclose(first.row_weights, other.row_weights, _SAME_NUMBER, 0)
    for name, values in first.variables.items():
        is_same = np.isclose(values, other.variables[name], _SAME_NUMBER, 0)
        differences[f"values of {name}"] = ~is_same
    for what, differs in differences.items():
        if differs.any():
            at = differs.argmax()
            return what, int(first.rows[at]), int(other.rows[at])
    return None


def _different(first: _Stream, other: _Stream, what: str, row: int, other_row: int) -> InputError:
    names = first.model.reader.source.name, other.model.reader.source.name
    return InputError(
        f"The {what} differ between {names[0]}, row {row:,}, and {names[1]}, row {other_row:,}. "
        "Models are compared on the same cases, in the same order."
    )


def _require_one_length(streams: Sequence[_Stream]) -> None:
    for stream in streams:
        stream.read_to_end()
    first = streams[0]
    for other in streams[1:]:
        if other.read != first.read:
            raise InputError(
                f"{first.model.reader.source.name} has {counted(first.read, 'row')} and "
                f"{other.model.reader.source.name} has {other.read:,}. Models are compared on "
                "the same cases, in the same order."
            )


@dataclass(frozen=True)
class ModelCosts:
    """Means per case, with payoffs negated."""

    name: str
    # Its place among the models as they were given.
    index: int
    expected: float
    realised: float
    # Over the cheapest model, case by case.
    extra: Estimate
    cutoff: Cutoff | None
    reliability: Reliability
    net_benefit: NetBenefit | None


@dataclass(frozen=True)
class Comparison:
    decider: Decider
    cases: int
    weight: float
    # Whether those are only the cases that no model's recalibration was fitted on.
    is_held_out: bool
    # The cheapest first. Tied models stay in the order given.
    ranking: Sequence[ModelCosts]

    @property
    def best(self) -> list[ModelCosts]:
        return [model for model in self.ranking if model.extra.value == 0]

    @property
    def not_told_apart(self) -> list[ModelCosts]:
        """The other models whose extra cost could be chance."""
        return [model for model in self.ranking[1:] if model.extra.may_be_zero]


def require_comparable(models: Sequence[Predictions]) -> None:
    limits.require_at_most(len(models), limits.MODELS, "models")
    names = [model.link.model_name for model in models]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two models are called “{name}”; each needs its own name.")
    for model in models:
        if not model.has_truths:
            message = (
                f"Models are compared by what their decisions really cost, which needs the truths "
                f"in {model.reader.source.name}."
            )
            raise InputError(error(message, remedy=Remedy("truth")))


def compare(
    decider: Decider,
    capacity: Capacity | None,
    models: Sequence[Predictions],
    net_benefit_of: str = "",
) -> Comparison:
    """Raises InputError unless the models have the same cases, with their truths."""
    require_comparable(models)
    wanted, policies = models[0].wanted, policies_for(decider, capacity, models)
    count, fitted = len(models), [model for model in models if model.link.recalibrated_here]
    expected, realised = np.zeros(count), PairedCosts(count)
    # What each model's probabilities imply of every pair's gap: the spread of its mean from case to
    # case, and its variance within the cases.
    promised, variances = [PairedCosts(count) for _ in models], np.zeros((count, count))
    reliabilities = [ReliabilityTally(wanted, models[0].positive) for _ in models]
    benefits = [NetBenefitTally(wanted, net_benefit_of) for _ in models if net_benefit_of]
    cases, weight = 0, 0.0
    for blocks in paired_blocks(models, decider.width):
        if fitted:
            is_held_out = fitted[0].is_held_out(blocks[models.index(fitted[0])])
            blocks = [block.of_cases(is_held_out) for block in blocks]
        if not len(blocks[0]):
            continue
        priced, weights = [*map(decider.priced, blocks)], blocks[0].case_weights
        case_weights = blocks[0].of_first_rows(blocks[0].row_weights)
        decided = [policy.decide(each) for policy, each in zip(policies, priced, strict=True)]
        for at, (own, decisions) in enumerate(zip(priced, decided, strict=True)):
            expected[at] += own.batch.total(decisions.risk)
            promised[at].add(np.array([own.expected(each.choices) for each in decided]), weights)
            for other in {*range(count)} - {at}:
                variance = own.gap_variance(decisions.choices, decided[other].choices)
                if variance is not None:
                    variances[at, other] += own.batch.total(variance * case_weights)
            reliabilities[at].add(own)
            if benefits:
                benefits[at].add(own.batch)
        costs = [own.realised(each.choices) for own, each in zip(priced, decided, strict=True)]
        realised.add(np.array(costs), weights)
        cases, weight = cases + blocks[0].case_count, weight + blocks[0].weight
    if not cases:
        raise InputError("No case is usable in every model's predictions.")
    require_weight(weight)

    def extra(at: int, over: int) -> Estimate:
        pairs = (at, over), (over, at)
        implied = max(
            variances[one, other] + promised[one].spread(one, other) for one, other in pairs
        )
        return realised.extra(at, over, implied)

    means = [realised.mean(at) for at in range(count)]
    order = sorted(range(count), key=lambda at: difference(means[at], min(means)))
    ranking = [
        ModelCosts(
            models[at].link.model_name,
            at,
            float(expected[at] / weight),
            means[at],
            extra(at, over=order[0]),
            policies[at].cutoff,
            reliabilities[at].result(),
            benefits[at].result() if benefits else None,
        )
        for at in order
    ]
    return Comparison(decider, cases, weight, bool(fitted), ranking)


@dataclass(frozen=True)
class CostSweep:
    """Costs are means per case with payoffs negated, and NaN where the problem is invalid.

    A cost that differs by case `is_scaled`, so that its mean is each value.
    """

    decider: Decider
    subject: Input
    values: Floats
    cases: int
    is_scaled: bool
    models: Sequence[str]
    # By model and step.
    expected: Floats
    realised: Floats | None
    # For the first model: the cases decided otherwise than at present, by step; and the share of
    # rows given each action, or with each label called present, by step.
    flipped: Floats
    shares: Floats

    def cheapest(self, step: int) -> list[int]:
        """Returns the models of least realised cost at a step."""
        assert self.realised is not None
        costs = self.realised[:, step].tolist()
        return [at for at, cost in enumerate(costs) if difference(cost, min(costs)) == 0]


def is_cost(study: Study, cell: Cell) -> bool:
    """Whether varying the cell can mean anything for a file, which has its own probabilities."""
    return cell.field in (*study.document.cost_fields, "variables")


def cost_sweep(
    study: Study,
    subject: Input,
    models: Sequence[Predictions],
    low: float | None = None,
    high: float | None = None,
) -> CostSweep:
    """Under a capacity, every step takes a pass of its own to share out the places."""
    if not is_cost(study, subject.cell):
        raise InputError(
            f"A file of cases brings its own probabilities; vary a cost, not {subject.label}."
        )
    if len(models) > 1:
        require_comparable(models)
    means = mean_costs(study, [subject.cell], models[0].raw_batches())
    subject = replace(subject, value=means.get(subject.cell, subject.value))
    values = _steps(subject, *checked_range(subject, low, high))
    base, capacity = decider_for(study), models[0].link.capacity
    present = policies_for(base, capacity, models)[0]
    policies: dict[int, list[Policy]] = {}
    for step, value in enumerate(values.tolist()):
        try:
            decider = decider_for(*scale_costs(study, {subject.cell: value}, means))
            policies[step] = policies_for(decider, capacity, models)
        except InputError:
            continue
    # By step: expected and realised cost of each model; then flipped cases and the workload.
    costs = np.zeros((len(values), len(models), 2))
    counts = np.zeros((len(values), 1 + len(base.labels or base.actions)))
    cases, rows, weight = 0, 0, 0.0
    for blocks in paired_blocks(models, base.width):
        first = blocks[0]
        before = present.decide(base.priced(first)).choices
        for step in [*policies]:
            checkpoint()
            try:
                found = [_decided(*pair) for pair in zip(policies[step], blocks, strict=True)]
            except InputError:
                del policies[step]
                continue
            costs[step] += [totals for _, totals in found]
            counts[step] += _counts(base, first, found[0][0], before)
        cases, rows, weight = cases + first.case_count, rows + len(first), weight + first.weight
    require_weight(weight)
    invalid = [step for step in range(len(values)) if step not in policies]
    costs[invalid] = counts[invalid] = np.nan
    expected, realised = costs.T / weight
    return CostSweep(
        base,
        subject,
        values,
        cases,
        bool(means),
        [model.link.model_name for model in models],
        expected,
        realised if models[0].has_truths else None,
        counts[:, 0],
        counts[:, 1:] / rows,
    )


def _steps(subject: Input, low: float, high: float) -> Floats:
    steps = {without_noise(value) for value in np.linspace(low, high, _STEPS + 1).tolist()}
    if low <= subject.value <= high:
        steps.add(subject.value)
    return np.array(sorted(steps))


def _decided(policy: Policy, batch: Batch) -> tuple[Integers, tuple[float, float]]:
    """Returns the choices, and their total expected and realised cost."""
    priced = policy.decider.priced(batch)
    decisions = policy.decide(priced)
    realised = 0.0 if batch.truths is None else batch.total(priced.realised(decisions.choices))
    return decisions.choices, (batch.total(decisions.risk), realised)


def _counts(decider: Decider, batch: Batch, choices: Integers, before: Integers) -> list[int]:
    if decider.labels:
        workload = choices.sum(axis=1)
    else:
        workload = np.bincount(choices[0], minlength=len(decider.actions))
    return [int(np.count_nonzero(batch.differs(choices, before))), *workload.tolist()]
