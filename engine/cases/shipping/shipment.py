"""A table's policy, made ready to decide any row alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.cases.batch import Batch
from engine.cases.evaluation.thresholds import ActionBand, action_bands
from engine.cases.policy.calibration import SMALLEST, Adjustment
from engine.cases.policy.capacity import Cutoff, Policy, policy_for
from engine.cases.policy.deciders import decider_for
from engine.cases.policy.predictions import Predictions
from engine.cases.policy.table_decider import TableDecider
from engine.cases.shipping import program
from engine.cases.shipping.decisions_file import with_added
from engine.cases.shipping.program import (
    Column,
    Constant,
    Program,
    Step,
    Term,
    Value,
    call,
    complement,
    exp,
    extreme,
    ln,
    power,
    quotient,
    sqrt,
    term_of,
    total,
    when,
    without_cancellation_noise,
)
from engine.cases.sources.parser import RANGES
from engine.core import limits, ties
from engine.core.arrays import Floats
from engine.core.findings import Cell, InputError
from engine.core.formulas import expressions
from engine.core.probabilities import RESCALED_GAP, ROUNDING
from engine.core.ties import EPSILON
from engine.model.study import Study

# From a row's columns to a probability for each truth, as the parser and any calibration do.

# Past this a logit is as good as infinite, and it can still be subtracted from another.
_LARGEST_LOGIT = 1e300


def probabilities_in(program: Program, predictions: Predictions) -> list[Term]:
    """Returns each truth's probability, after any recalibration and new priors."""
    matched, headings = predictions.reader.matched, predictions.reader.source.columns
    if matched.predicted is not None:
        raise InputError(
            "The file gives only the probability of whichever class was predicted. To ship a "
            "policy, export a column with the probability of one class."
        )
    names, score_type = predictions.wanted.names, predictions.link.scores
    scores = {
        name: program.step("score", Column(headings[at], *RANGES[score_type]), name)
        for name, at in zip(names, matched.scores, strict=True)
        if at is not None
    }
    if len(scores) < len(names):
        shares = _from_one_column(program, names, scores, score_type)
    elif score_type == "logit":
        shares = _softmax(program, scores)
    else:
        shares = _rescaled_if_near(program, scores, score_type)
    return [*_adjusted(program, shares, predictions.adjustment).values()]


def _from_one_column(
    program: Program, names: Sequence[str], scores: dict[str, Term], score_type: str
) -> dict[str, Term]:
    ((own_name, score),) = scores.items()
    if score_type == "logit":
        odds = program.step("odds", call("exp", -abs(score)))
        larger, smaller = 1 / (odds + 1), odds / (odds + 1)
        own = when((score >= 0, larger), otherwise=smaller)
        rest = when((score >= 0, smaller), otherwise=larger)
    else:
        if score_type == "log":
            score = program.step("score", call("exp", score), own_name)
        own = program.step("p", when((score > 1, 1.0), otherwise=score), own_name)
        rest = complement(own)
    return {name: program.step("p", own if name == own_name else rest, name) for name in names}


def _rescaled_if_near(
    program: Program, scores: dict[str, Term], score_type: str
) -> dict[str, Term]:
    if score_type == "log":
        scores = {name: program.step("exp", call("exp", log), name) for name, log in scores.items()}
    whole = program.step("total", total([*scores.values()]))
    gap = abs(whole - 1)
    divisor = program.step("divisor", when((gap <= ROUNDING, 1.0), (gap <= RESCALED_GAP, whole)))
    return {name: program.step("p", score / divisor, name) for name, score in scores.items()}


def _softmax(program: Program, logits: dict[str, Term]) -> dict[str, Term]:
    top = program.step("top", call("greatest", *logits.values()))
    top = program.step("top", when((abs(top) <= _LARGEST_LOGIT, top)))
    return _normalised(program, {name: call("exp", each - top) for name, each in logits.items()})


def _normalised(program: Program, weights: dict[str, Term]) -> dict[str, Term]:
    weights = {name: program.step("weight", weight, name) for name, weight in weights.items()}
    whole = program.step("total", total([*weights.values()]))
    return {name: program.step("p", weight / whole, name) for name, weight in weights.items()}


def _adjusted(program: Program, shares: dict[str, Term], adjustment: Adjustment) -> dict[str, Term]:
    if adjustment.temperatures is not None and adjustment.biases is not None:
        logits = {}
        for at, (name, share) in enumerate(shares.items()):
            log = call("ln", when((share < SMALLEST, SMALLEST), otherwise=share))
            logit = log / float(adjustment.temperatures[0, at]) + float(adjustment.biases[0, at])
            logits[name] = program.step("recalibrated", logit, name)
        shares = _softmax(program, logits)
    if adjustment.prior_ratios is not None:
        pairs = zip(shares.items(), adjustment.prior_ratios[0].tolist(), strict=True)
        shares = _normalised(program, {name: share * ratio for (name, share), ratio in pairs})
    return shares


# A table's costs for one row: numbers, or terms where a formula uses a column.

_GUARDED = {
    "/": quotient,
    "^": power,
    "exp": exp,
    "ln": ln,
    "sqrt": sqrt,
    "poisson_at": program.poisson_at,
    "binomial_at": program.binomial_at,
    "normal_at": program.normal_at,
}


class CostTerms:
    """`columns` gives the term for each name that the file supplies."""

    def __init__(self, program: Program, study: Study, columns: dict[str, Term]) -> None:
        self._program, self._study = program, study
        self._names: dict[str, Value] = {**study.model.base.variables, **columns}
        for name, formula in study.model.derived.items():
            if name in study.per_case_names:
                self._names[name] = self._named("value", self._value(formula.tree), name)
        self._worth = self._cell(Cell("worth")) if Cell("worth") in study.model.fields else None

    def table(self, decider: TableDecider) -> list[list[Value]]:
        """Returns the costs by truth and action, with payoffs negated and net of any effects."""
        return [
            [self._net(decider, truth, action) for action in range(len(decider.actions))]
            for truth in range(len(decider.truths))
        ]

    def _net(self, decider: TableDecider, truth: int, action: int) -> Value:
        column = decider.columns[action]
        cost = self._cell(Cell("matrix", truth, column))
        cost = cost if decider.measure.sign > 0 else -cost
        if self._worth is not None:
            gain = self._call("*", [self._worth, self._cell(Cell("effects", truth, column))])
            cost = self._call("-", [cost, gain])
        return self._named("cost", cost, f"{decider.truths[truth]} {decider.actions[action]}")

    def _cell(self, cell: Cell) -> Value:
        if not self._study.uses_columns(cell):
            return self._study.model.base.number_at(cell)
        formula = self._study.model.formulas[cell].tree
        value = self._named("formula", self._value(formula))
        if isinstance(formula, expressions.Name) or not isinstance(value, Term):
            return value
        return when((abs(value) <= limits.MAGNITUDE, value))

    def _named(self, purpose: str, value: Value, subject: str = "") -> Value:
        return self._program.step(purpose, value, subject) if isinstance(value, Term) else value

    def _value(self, node: expressions.Node) -> Value:
        match node:
            case expressions.Number(constant):
                return float(constant)
            case expressions.Name(name):
                value = self._names[name]
                return value if isinstance(value, Term) else float(value)
            case expressions.Call(operation, arguments):
                return self._call(operation, [*map(self._value, arguments)])
            case expressions.Choice():
                return self._choice(node)
            case expressions.Draw():
                return self._mean(node)

    def _call(self, operation: str, values: Sequence[Value]) -> Value:
        if (numbers := _as_numbers(values)) is not None:
            return _worked_out(expressions.Call(operation, numbers))
        program, terms = self._program, [*map(term_of, values)]
        if operation in _GUARDED:
            return _GUARDED[operation](program, *terms)  # type: ignore[operator, no-any-return]
        if operation in ("min", "max"):
            return extreme(program, "least" if operation == "min" else "greatest", *terms)
        if operation in ("+", "-"):
            first = program.step("term", terms[0])
            result = call(operation, first, terms[1])
            return without_cancellation_noise(program, result, first)
        return terms[0] if operation == "keep" else call(operation, *terms)

    def _choice(self, node: expressions.Choice) -> Value:
        values = [*map(self._value, (node.left, node.right, node.then, node.otherwise))]
        if (numbers := _as_numbers(values)) is not None:
            return _worked_out(expressions.Choice(node.comparison, *numbers))
        left, right = (self._program.step("side", side) for side in values[:2])
        is_rounding = abs(left - right) / (4 * EPSILON) <= call("least", abs(left), abs(right))
        gap = self._program.step("gap", when((is_rounding, 0.0), otherwise=left - right))
        is_met = abs(gap) > 0 if node.comparison == "<>" else call(node.comparison, gap, 0.0)
        return when((is_met, values[2]), (call("is_known", gap), values[3]))

    def _mean(self, node: expressions.Draw) -> Value:
        values = [*map(self._value, node.arguments)]
        if (numbers := _as_numbers(values)) is not None:
            return _worked_out(replace(node, arguments=numbers))
        terms = [self._program.step("argument", value) for value in values]
        are_met = [call("not", each.is_broken(*terms)) for each in node.distribution.requirements]
        is_sound = call("and", call("is_known", total(terms)), *are_met)
        return when((is_sound, node.distribution.mean(*terms)))


def _as_numbers(values: Sequence[Value]) -> tuple[expressions.Number, ...] | None:
    """Returns the values as parts of a formula, or None if one differs from row to row."""
    numbers = tuple(expressions.Number(np.float64(v)) for v in values if not isinstance(v, Term))
    return numbers if len(numbers) == len(values) else None


def _worked_out(node: expressions.Node) -> float:
    """Returns NaN for a fault, which matters only in the rows that take this branch."""
    with np.errstate(all="ignore"):
        value = float(node.value(expressions.Scope({}, marks_faults=True)))
    return value if math.isfinite(value) else math.nan


# From probabilities and costs to an action's name, under the one tie rule and any cut-off.


@dataclass(frozen=True)
class SavingCutoff:
    """The action goes only to cases in which it saves more than this over the next best."""

    action: int
    # Infinite if no case may have it.
    saving: float


@dataclass(frozen=True)
class _Option:
    name: str
    risk: Term
    # The sum of the sizes of the risk's terms, which bounds its rounding error.
    size: Term


def decision_of(
    program: Program,
    shares: Sequence[Term],
    costs: Sequence[Sequence[Value]],
    columns: Sequence[Term],
    actions: Sequence[str],
    cutoff: SavingCutoff | None,
) -> Term:
    """Returns the first action that ties for the least risk.

    `costs` is by truth and action. `columns` are those that the costs use.
    """
    options = [
        _option(program, name, shares, [row[at] for row in costs])
        for at, name in enumerate(actions)
    ]
    own_costs = [cost for row in costs for cost in row if isinstance(cost, Term)]
    is_sound = call("is_known", total([*dict.fromkeys([*shares, *columns, *own_costs])]))
    rounding = ties.rounding_bound(1.0, len(shares) + len(own_costs))

    def least_of(among: Sequence[_Option], purpose: str) -> tuple[Term, list[tuple[Term, Term]]]:
        """Returns the least risk, and for each option whether it ties with that, and its name."""
        least = program.step(purpose, when((is_sound, call("least", *(o.risk for o in among)))))
        size = least
        if any(option.size is not option.risk for option in among):
            size = program.step("size", when(*((least.equals(o.risk), o.size) for o in among)))
        # Dividing cannot underflow, which PostgreSQL would take for an error.
        return least, [
            ((option.risk - least) / rounding <= option.size + size, Constant(option.name))
            for option in among
        ]

    least, branches = least_of(options, "least_risk")
    if cutoff is not None:
        others = [option for at, option in enumerate(options) if at != cutoff.action]
        next_least, other_branches = least_of(others, "next_risk")
        next_best = program.step("next_best", when(*other_branches))
        saving = program.step("saving", next_least - least)
        is_wanted, name = branches[cutoff.action]
        within_limit = when((saving > cutoff.saving, name), otherwise=next_best)
        branches[cutoff.action] = is_wanted, within_limit
    return when(*branches)


def _option(program: Program, name: str, shares: Sequence[Term], costs: Sequence[Value]) -> _Option:
    pairs = [(share, cost) for share, cost in zip(shares, costs, strict=True) if cost != 0]
    risk = program.step("risk", total([share * cost for share, cost in pairs]), name)
    if all(not isinstance(cost, Term) and cost > 0 for _, cost in pairs):
        return _Option(name, risk, risk)
    size = total([share * (abs(c) if isinstance(c, Term) else math.fabs(c)) for share, c in pairs])
    return _Option(name, risk, program.step("size", size, name))


# Each dialect of SQL, by sqlglot's name for it.
DIALECTS = {
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "spark": "Spark",
    "databricks": "Databricks",
    "bigquery": "BigQuery",
    "snowflake": "Snowflake",
}
TESTED_DIALECTS = ("sqlite", "duckdb", "postgres", "spark")
# Savings that are equal here stay on one side of the cut-off, however another machine rounds.
_CLEARANCE = 1e-9


@dataclass(frozen=True)
class Shipment:
    decider: TableDecider
    predictions: Predictions
    steps: Sequence[Step]
    decision: Term
    has_own_costs: bool
    # The capacity as the file's cases filled it, and what stands for it. If all fit, nothing does.
    capacity: Cutoff | None
    cutoff: SavingCutoff | None
    # Of the file's cases: how many the code gives each action, and how many it decides otherwise
    # than the capacity did, since only their order told them apart.
    counts: Sequence[int]
    unplaced: int

    @property
    def columns(self) -> Sequence[str]:
        return self.predictions.reader.source.columns

    @property
    def columns_used(self) -> list[str]:
        terms = (step.term for step in self.steps)
        return [*dict.fromkeys(term.name for term in terms if isinstance(term, Column))]

    @property
    def decision_column(self) -> str:
        """SQL takes no notice of capitals, so neither does this."""
        return with_added([column.lower() for column in self.columns], ["decision"])[-1]


def shipment_of(study: Study, predictions: Predictions) -> Shipment:
    """Reads the cases through. Raises InputError if the policy cannot be written as code."""
    decider = decider_for(study)
    if not isinstance(decider, TableDecider):
        raise InputError(
            "Only a table's policy can be written as code, not one for labels or sequences."
        )
    for count, what in ((len(decider.truths), "truths"), (len(decider.actions), "actions")):
        limits.require_at_most(count, limits.SHIPPED_SIDE, f"{what} in the policy")
    program, reader = Program(), predictions.reader
    shares = probabilities_in(program, predictions)
    columns = {
        name: program.step("column", _any_number(reader.source.columns[at]), name)
        for name, at in reader.matched.variables.items()
    }
    costs = CostTerms(program, study, columns).table(decider)
    policy = policy_for(decider, predictions.link.capacity, predictions.blocks(decider.width))
    cutoff = _fixed_cutoff(policy.cutoff)
    decision = decision_of(program, shares, costs, [*columns.values()], decider.actions, cutoff)
    return Shipment(
        decider,
        predictions,
        program.steps_for(decision),
        decision,
        any(isinstance(cost, Term) for row in costs for cost in row),
        policy.cutoff,
        cutoff,
        *_workload(policy, cutoff, predictions),
    )


def _any_number(column: str) -> Column:
    return Column(column, -limits.MAGNITUDE, limits.MAGNITUDE, "a number")


def _fixed_cutoff(capacity: Cutoff | None) -> SavingCutoff | None:
    """Returns a round saving between the last case let in and the first left out.

    If those two are equal, it keeps both out, so that the limit is kept.
    """
    if capacity is None or capacity.least_saving == -math.inf:
        return None
    if capacity.limit == 0:
        return SavingCutoff(capacity.action, math.inf)
    low, high = capacity.price, capacity.least_saving
    clearance = max(capacity.tolerance, _CLEARANCE * high)
    if high - low <= 2 * clearance:
        return SavingCutoff(capacity.action, high + clearance)
    middles = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    saving = next(each for each in middles if low + clearance <= each <= high - clearance)
    return SavingCutoff(capacity.action, saving)


def _workload(
    policy: Policy, cutoff: SavingCutoff | None, predictions: Predictions
) -> tuple[list[int], int]:
    decider, fixed = policy.decider, None
    if policy.cutoff and cutoff:
        fixed = replace(policy.cutoff, least_saving=cutoff.saving, tolerance=0.0, last_row=-1)
    counts, unplaced = np.zeros(len(decider.actions), dtype=np.int64), 0
    for batch in predictions.blocks(decider.width):
        free = shipped = decider.priced(batch).decide(with_runner_up=fixed is not None)
        if policy.cutoff and fixed:
            shipped, shared_out = (
                each.applied(free, batch.rows) for each in (fixed, policy.cutoff)
            )
            unplaced += int(np.count_nonzero(shipped.choices != shared_out.choices))
        counts += np.bincount(shipped.choices[0], minlength=len(counts))
    return counts.tolist(), unplaced


# With two truths and fixed costs, a shipped policy is only thresholds on one probability.

# A logit beyond this is a probability of 0 or 1 to any model.
_LOGIT_REACH = 700.0
_HALVINGS = 70


@dataclass(frozen=True)
class Rule:
    positive: str
    # On the probability of `positive`, after any recalibration and new priors.
    bands: Sequence[ActionBand]
    # Where that is not simply a column's number: the column, and the same bands on it.
    column: str = ""
    column_bands: Sequence[ActionBand] = ()


def rule_of(shipment: Shipment) -> Rule | None:
    """Returns None unless there are two truths, and the costs are the same for every case."""
    decider, predictions, cutoff = shipment.decider, shipment.predictions, shipment.cutoff
    if len(decider.truths) != 2 or shipment.has_own_costs:
        return None
    positive, order = decider.truths.index(predictions.positive), [*range(len(decider.actions))]
    costs = decider.costs.copy()
    if cutoff:
        # To save more than the cut-off is to be best even at that much extra, and to lose ties.
        order.remove(cutoff.action)
        if math.isfinite(cutoff.saving):
            costs[:, cutoff.action] += cutoff.saving
            order.append(cutoff.action)
    bands = [replace(b, action=order[b.action]) for b in action_bands(costs[:, order], positive)]
    scores, score_type = predictions.reader.matched.scores, predictions.link.scores
    is_adjusted = bool(predictions.link.priors or predictions.link.recalibration)
    column = scores[positive]
    is_one_of_two_logits = score_type == "logit" and None not in scores
    if column is None or is_one_of_two_logits or (score_type == "probability" and not is_adjusted):
        return Rule(predictions.positive, bands)
    on_column = _on_column(bands, predictions.adjustment, positive, score_type)
    return Rule(predictions.positive, bands, shipment.columns[column], on_column)


def _on_column(
    bands: Sequence[ActionBand], adjustment: Adjustment, positive: int, score_type: str
) -> list[ActionBand]:
    """An adjustment only ever rises with the score, so halving finds where each band starts."""
    starts = np.array([band.start for band in bands] + [1.0])
    low, high = np.full(len(starts), -_LOGIT_REACH), np.full(len(starts), _LOGIT_REACH)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        shares = _sigmoid(np.array([middle, -middle] if positive == 0 else [-middle, middle]))
        adjusted = adjustment.applied(Batch(shares[None], np.arange(len(starts))))
        is_below = adjusted.probabilities[0, positive] < starts
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    scores = {"logit": high, "log": -np.logaddexp(0, -high), "probability": _sigmoid(high)}
    ends = (scores[score_type].round(12) + 0.0).tolist()
    return [replace(band, start=ends[at], end=ends[at + 1]) for at, band in enumerate(bands)]


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits)))
