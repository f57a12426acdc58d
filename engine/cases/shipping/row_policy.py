"""A table's policy as a program for one row: its probabilities, its costs, and its best action."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from engine.cases.policy.calibration import SMALLEST, Adjustment
from engine.cases.policy.predictions import Predictions
from engine.cases.policy.table_decider import TableDecider
from engine.cases.shipping import program
from engine.cases.shipping.program import (
    Column,
    Constant,
    Program,
    Term,
    Value,
    call,
    complement,
    extreme,
    reach_of,
    rounding_in,
    term_of,
    total,
    when,
    without_cancellation_noise,
)
from engine.cases.sources.scores import RANGES
from engine.core import limits, ties
from engine.core.findings import Cell, InputError, error
from engine.core.formulas import expressions
from engine.core.probabilities import RESCALED_GAP
from engine.core.wording import capitalised
from engine.model.study import Study

# Past this a logit is as good as infinite, and it can still be subtracted from another.
LARGEST_LOGIT = 1e300
# A cost within this many powers of ten of 1 can be weighed by a probability without underflow.
COST_REACH = 180


@dataclass(frozen=True)
class Option:
    name: str
    risk: Term
    # A bound on the risk's rounding error.
    rounding: Term
    # Whether its terms may cancel, so that the bound can be large beside the risk.
    may_cancel: bool


@dataclass(frozen=True)
class RowPolicy:
    program: Program
    options: Sequence[Option]
    # Missing exactly where the row has no decision.
    checksum: Term
    has_own_costs: bool

    def first_of_least(self, options: Sequence[Option]) -> Term:
        """Returns the name of the first option that no later one beats by more than rounding."""
        branches: list[tuple[Term, Term | None]] = [(call("is_missing", self.checksum), None)]
        for at, option in enumerate(options[:-1], 1):
            later = (o.risk + o.rounding if o.may_cancel else o.risk for o in options[at:])
            is_best = option.risk - option.rounding <= call("least", *later)
            branches.append((is_best, Constant(option.name)))
        return when(*branches, otherwise=Constant(options[-1].name))


def write_row_policy(study: Study, decider: TableDecider, predictions: Predictions) -> RowPolicy:
    """Returns each action's risk, as `sources`, `calibration` and the decider work it out."""
    program, reader = Program(), predictions.reader
    shares = _probabilities(program, predictions)
    columns = {
        name: program.step("column", _any_number(reader.source.columns[at]), name)
        for name, at in reader.matched.variables.items()
    }
    writer, tolerance = _CostWriter(program, study, columns), tolerance_of(study)
    options, checked, has_own_costs = [], [shares[0], *columns.values()], False
    for action, name in enumerate(decider.actions):
        costs = [writer.parts(decider, truth, action) for truth in range(len(shares))]
        own = [[part for part in parts if isinstance(part, Term)] for parts in costs]
        if tolerance is None or all(parts == costs[0] for parts in costs):
            risk, size = _mean_and_size(shares, costs)
        else:
            wholes = [writer.add_up(parts) for parts in costs]
            risk, size = _certainty_equivalent(program, name, shares, wholes, tolerance)
        risk = program.define("risk", risk, name)
        # Twice the bound, since it stands for both sides of a comparison.
        share = float(f"{2 * ties.rounding_bound(1.0, len(shares) + sum(map(bool, own))):.1e}")
        rounding = program.step("rounding", share * size, name) if size else share * abs(risk)
        options.append(Option(name, risk, rounding, size is not None))
        has_own_costs |= any(own)
        if any(part not in checked for parts in own for part in parts):
            checked.append(risk)
    return RowPolicy(program, options, total(checked), has_own_costs)


def tolerance_of(study: Study) -> float | None:
    cell = Cell("risk_tolerance")
    return study.model.base.number_at(cell) if cell in study.model.fields else None


def _any_number(column: str) -> Column:
    return Column(column, -limits.MAGNITUDE, limits.MAGNITUDE, "a number")


def _mean_and_size(
    shares: Sequence[Term], costs: Sequence[Sequence[Value]]
) -> tuple[Term, Term | None]:
    """Returns the expected cost, and the total size of its terms if they may cancel.

    `costs` holds, for each truth, the parts that add up to its cost.
    """

    def mean_of(figure: Callable[[Value], Value]) -> Term:
        sums = [total([term_of(figure(part)) for part in parts]) for parts in costs]
        if is_certain:
            return sums[0]
        pairs = zip(shares, sums, strict=True)
        return total([share * cost for share, cost in pairs if cost != Constant(0.0)])

    is_certain = all(parts == costs[0] for parts in costs)
    parts = [part for parts in (costs[:1] if is_certain else costs) for part in parts]
    signs = {None if isinstance(part, Term) else part > 0 for part in parts}
    may_cancel = len(parts) > 1 and signs not in ({True}, {False})
    size = mean_of(lambda part: abs(part) if isinstance(part, Term) else math.fabs(part))
    return mean_of(lambda part: part), size if may_cancel else None


def _certainty_equivalent(
    program: Program, name: str, shares: Sequence[Term], costs: Sequence[Term], tolerance: float
) -> tuple[Term, Term]:
    """Returns T ln E[exp(cost / T)], measured from the worst possible cost, and its terms' size."""
    pairs = [*zip(shares, costs, strict=True)]
    possible = (when((share > 0, cost), otherwise=-limits.MAGNITUDE) for share, cost in pairs)
    worst = program.step("worst", call("greatest", *possible), name)
    utilities = [
        when((cost < worst, share * _exp_share((cost - worst) / tolerance)), (cost >= worst, share))
        for share, cost in pairs
    ]
    return worst + tolerance * call("ln", total(utilities)), abs(worst) + tolerance


def _exp_share(logarithm: Term) -> Term:
    """Returns exp(x) for x <= 0. Like a column, it may be taken as 0 where it is minute."""
    return call("exp_share", logarithm)


def _probabilities(program: Program, predictions: Predictions) -> list[Term]:
    """Returns each truth's probability, after any recalibration and new priors."""
    matched, headings = predictions.reader.matched, predictions.reader.source.columns
    if matched.predicted is not None:
        raise InputError(
            "The file gives only the probability of whichever class was predicted. To ship a "
            "policy, export a column with the probability of one class."
        )
    names, score_type = predictions.wanted.names, predictions.reader.matched.score_type
    low, high, expected = RANGES[score_type]
    columns = {
        name: Column(headings[at], low, round(high, 9), expected)
        for name, at in zip(names, matched.scores, strict=True)
        if at is not None
    }
    if len(columns) < len(names):
        shares = _from_one_column(program, names, columns, score_type)
    else:
        scores = {name: program.step("score", column, name) for name, column in columns.items()}
        shares = _from_every_column(program, scores, score_type)
    return [*_adjusted(program, shares, predictions.adjustment).values()]


def _from_one_column(
    program: Program, names: Sequence[str], columns: dict[str, Column], score_type: str
) -> dict[str, Term]:
    ((own_name, column),) = columns.items()
    score = program.step("score", column, own_name)
    if score_type == "logit":
        odds = program.step("odds", _exp_share(-abs(score)))
        larger, smaller = 1 / (odds + 1), odds / (odds + 1)
        own = when((score >= 0, larger), otherwise=smaller)
        rest = when((score >= 0, smaller), otherwise=larger)
    else:
        if score_type == "probability":
            own = replace(column, is_cut_to_one=True)
        elif score_type == "log":
            own = when((score > 0, 1.0), otherwise=_exp_share(score))
        else:
            own = when((score > 100, 1.0), otherwise=score / 100)
        own = program.step("p", own, own_name)
        rest = complement(own)
    return {name: program.step("p", own if name == own_name else rest, name) for name in names}


def _from_every_column(
    program: Program, scores: dict[str, Term], score_type: str
) -> dict[str, Term]:
    if score_type == "logit":
        return _softmax(program, scores)
    if score_type == "weight":
        return _normalised(program, scores)
    if score_type == "log":
        scores = {name: program.step("exp", _exp_share(log), name) for name, log in scores.items()}
    if score_type == "percent":
        scores = {name: score / 100 for name, score in scores.items()}
    whole = total([*scores.values()])
    divisor = program.step("total", when((abs(whole - 1) <= RESCALED_GAP, whole)))
    return {name: program.step("p", score / divisor, name) for name, score in scores.items()}


def _softmax(program: Program, logits: dict[str, Term]) -> dict[str, Term]:
    top = program.step("top", call("greatest", *logits.values()))
    top = program.step("top", when((abs(top) < LARGEST_LOGIT, top)))
    return _normalised(program, {name: _exp_share(each - top) for name, each in logits.items()})


def _normalised(program: Program, weights: dict[str, Term]) -> dict[str, Term]:
    weights = {name: program.step("weight", weight, name) for name, weight in weights.items()}
    whole = total([*weights.values()])
    whole = program.step("total", when((whole > 0, whole)))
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


_GUARDED: dict[str, Callable[..., Term]] = {
    "*": program.product,
    "/": program.quotient,
    "^": program.power,
    "exp": program.exp,
    "ln": program.ln,
    "sqrt": program.sqrt,
    "poisson_at": program.poisson_at,
    "binomial_at": program.binomial_at,
    "normal_at": program.normal_at,
}


class _CostWriter:
    """Gives a table's costs for one row: numbers, or terms where a formula uses a column."""

    def __init__(self, program: Program, study: Study, columns: dict[str, Term]) -> None:
        self._program, self._study = program, study
        self._names: dict[str, Value] = {**study.model.base.variables, **columns}
        for name, formula in study.model.derived.items():
            if name in study.per_case_names:
                value = self._value(formula.tree)
                self._names[name] = program.step("value", value, name)
        self._worth = self._cell(Cell("worth")) if Cell("worth") in study.model.fields else None

    def parts(self, decider: TableDecider, truth: int, action: int) -> list[Value]:
        """Returns what adds up to a cost, with a payoff negated and net of any effect.

        Kept apart, the parts tell the tie rule how much their sum may have been rounded.
        """
        study, column = self._study, decider.columns[action]
        cells = [Cell("matrix", truth, column)]
        if self._worth is not None:
            cells += [Cell("effects", truth, column), Cell("worth")]
        if not any(map(study.uses_columns, cells)):
            # The decider has averaged it over any ranges.
            cost = float(decider.costs[truth, action])
            return [cost] if cost else []
        model = study.model
        uncertain = [cell for cell in cells if model.is_uncertain(model.formula_in(cell))]
        if uncertain and not decider.means_suffice:
            message = (
                f"{capitalised(study.document.describe(uncertain[0]))} has a range, and code "
                "cannot average over it case by case. Write a file of decisions instead, or type "
                "one number."
            )
            raise InputError(error(message, uncertain[0]))
        parts = self._cell(cells[0])
        parts = parts if decider.measure.sign > 0 else [-part for part in parts]
        if self._worth is not None:
            factors = self._worth, self._cell(cells[1])
            parts.append(-self._bounded(self._call("*", [*map(self._sum, factors)])))
        return [part for part in parts if part != 0]

    def add_up(self, parts: Sequence[Value]) -> Term:
        return self._program.step("cost", self._sum(parts))

    def _sum(self, parts: Sequence[Value]) -> Value:
        return reduce(lambda left, right: self._call("+", [left, right]), parts or [0.0])

    def _cell(self, cell: Cell) -> list[Value]:
        if not self._study.uses_columns(cell):
            return [self._study.model.base.number_at(cell)]
        return self._addends(self._study.model.formulas[cell].tree)

    def _addends(self, node: expressions.Node) -> list[Value]:
        if not isinstance(node, expressions.Call) or node.operation not in ("+", "-"):
            return [self._bounded(self._value(node))]
        left, right = map(self._addends, node.arguments)
        return left + (right if node.operation == "+" else [-part for part in right])

    def _bounded(self, value: Value) -> Value:
        if not isinstance(value, Term) or reach_of(value) <= COST_REACH:
            return value
        value = self._program.step("formula", value)
        bounded = when((abs(value) <= limits.MAGNITUDE, call("not_minute", value)))
        return self._program.define("cost", bounded, reach=COST_REACH)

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
            return _GUARDED[operation](program, *terms)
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
        is_rounding = abs(left - right) <= rounding_in(call("least", abs(left), abs(right)))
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
