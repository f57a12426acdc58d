"""A table's policy, made ready to leave as code: its program, its capacity and its thresholds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.cases.batch import Batch
from engine.cases.evaluation.thresholds import ActionBand, action_bands
from engine.cases.policy.calibration import Adjustment
from engine.cases.policy.capacity import Cutoff, Policy, parse_limit, policy_for
from engine.cases.policy.deciders import decider_for
from engine.cases.policy.predictions import Predictions
from engine.cases.policy.table_decider import TableDecider
from engine.cases.shipping.decisions_file import with_added
from engine.cases.shipping.program import Column, Constant, Step, call, when
from engine.cases.shipping.row_policy import RowPolicy, tolerance_of, write_row_policy
from engine.cases.sources.score_columns import position
from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import Cell, InputError
from engine.core.wording import listed
from engine.document.cases_link import Capacity
from engine.model.study import Study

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
# Beside a tolerance this many times the costs, rounding would swamp a certainty equivalent.
_GREATEST_TOLERANCE = 1e7
# A logit beyond this is a probability of 0 or 1 to any model.
_LOGIT_REACH = 700.0
_HALVINGS = 70


@dataclass(frozen=True)
class Ranking:
    """How rows compete for the places of one action, as in `policy.capacity`."""

    action: str
    # A number of places, or a percentage of the rows' total weight.
    limit: float
    is_percent: bool
    # The column for each of whose values the limit holds, if any.
    per: str
    weight: Column | None
    next_best: Step
    # What the action saves over the next best, and how near another saving must be to equal it.
    saving: Step
    rounding: Step
    # A row that is decided alone gets the action if it saves more than this. -inf if all fit.
    cutoff: float
    # Whether some of the file's cases save just that much, and got places by their order.
    is_tied: bool


@dataclass(frozen=True)
class Shipment:
    study: Study
    decider: TableDecider
    predictions: Predictions
    # In order. They end in `best`, the action that a row would get with no limit, and the ranking.
    steps: Sequence[Step]
    best: Step
    ranking: Ranking | None
    has_own_costs: bool
    # On the file's cases: the policy, and how many it gives each action.
    policy: Policy
    counts: Sequence[int]

    @property
    def columns(self) -> Sequence[str]:
        return self.predictions.reader.source.columns

    @property
    def number_columns(self) -> list[str]:
        """The columns from which one row is decided."""
        terms = (step.term for step in self.steps)
        return [*dict.fromkeys(term.name for term in terms if isinstance(term, Column))]

    @property
    def columns_used(self) -> list[str]:
        names = self.number_columns
        if ranking := self.ranking:
            names += [ranking.weight.name] if ranking.weight else []
            names += [ranking.per] if ranking.per else []
        return [*dict.fromkeys(names)]

    @property
    def decision_column(self) -> str:
        """SQL takes no notice of capitals, so neither does this."""
        return with_added([column.lower() for column in self.columns], ["decision"])[-1]


def prepare_shipment(study: Study, predictions: Predictions) -> Shipment:
    """Reads the cases through. Raises InputError if the policy cannot be written as code."""
    decider = decider_for(study).table
    if decider is None:
        raise InputError(
            "Only a table's policy can be written as code, not one for labels or sequences."
        )
    _refuse_what_code_would_drop(study, decider)
    row_policy = write_row_policy(study, decider, predictions)
    best = row_policy.program.define("best", row_policy.first_of_least(row_policy.options))
    policy = policy_for(decider, predictions.link.capacity, predictions.blocks(decider.width))
    ranking = _rank(row_policy, best, policy, predictions)
    results = [best, ranking.next_best, ranking.saving, ranking.rounding] if ranking else [best]
    counts = np.zeros(len(decider.actions), dtype=np.int64)
    for batch in predictions.blocks(decider.width):
        choices = policy.decide(decider.priced(batch)).choices[0]
        counts += np.bincount(choices, minlength=len(counts))
    return Shipment(
        study,
        decider,
        predictions,
        row_policy.program.steps_for(results),
        best,
        ranking,
        row_policy.has_own_costs,
        policy,
        counts.tolist(),
    )


def _refuse_what_code_would_drop(study: Study, decider: TableDecider) -> None:
    for count, what in ((len(decider.truths), "truths"), (len(decider.actions), "actions")):
        limits.require_at_most(count, limits.SHIPPED_SIDE, f"{what} in the policy")
    if tests := [f"“{name}”" for name in decider.tests]:
        raise InputError(
            f"Code cannot hold a plan with a test, and this problem has {listed(tests)}. "
            "Write a file of decisions instead, or remove the tests."
        )
    tolerance = tolerance_of(study)
    if tolerance is None:
        return
    cell, model = Cell("risk_tolerance"), study.model
    if study.uses_columns(cell) or model.is_uncertain(model.formula_in(cell)):
        raise InputError("Code needs a risk tolerance that is one number, for every case.")
    if tolerance > _GREATEST_TOLERANCE * np.abs(decider.costs).max():
        raise InputError(
            "The risk tolerance is so far above the costs that code could not tell the actions "
            "apart. Remove it."
        )


def _rank(
    row_policy: RowPolicy, best: Step, policy: Policy, predictions: Predictions
) -> Ranking | None:
    capacity, filled, program = predictions.link.capacity, policy.cutoff, row_policy.program
    if capacity is None or filled is None:
        return None
    others = [*row_policy.options]
    limited = others.pop(filled.action)
    next_best = program.define("next_best", row_policy.first_of_least(others))
    next_risk = call("least", *(option.risk for option in others))
    saving = when((best.equals(Constant(limited.name)), next_risk - limited.risk))
    of_next = when(*((next_best.equals(Constant(o.name)), o.rounding) for o in others))
    reader, per, weight = predictions.reader, "", None
    if capacity.per:
        per = reader.source.columns[position(reader.source.columns, capacity.per, "the limit")]
        # Another file has other days, so a row alone gets the cut-off of all the places together.
        pooled = (replace(batch, queues=None) for batch in predictions.blocks(policy.decider.width))
        filled = policy_for(policy.decider, Capacity(limited.name, str(filled.used)), pooled).cutoff
        assert filled is not None
    if reader.matched.weight is not None:
        heading = reader.source.columns[reader.matched.weight]
        weight = Column(heading, 0.0, limits.MAGNITUDE, "a weight that is not negative")
    return Ranking(
        limited.name,
        *parse_limit(capacity, is_weighted=weight is not None),
        per,
        weight,
        next_best,
        program.define("saving", saving),
        program.define("rounding", limited.rounding + of_next),
        *_fixed_cutoff(filled),
    )


def _fixed_cutoff(filled: Cutoff) -> tuple[float, bool]:
    """Returns a round saving between the last case in and the first out, and whether they tie.

    If they do, it keeps both out, so that the limit is kept.
    """
    low, high = filled.price, filled.least_saving
    if math.isinf(high):
        return high, False
    clearance = max(filled.tolerance, _CLEARANCE * high)
    if high - low <= 2 * clearance:
        return high + clearance, True
    middles = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next(each for each in middles if low + clearance <= each <= high - clearance), False


@dataclass(frozen=True)
class Rule:
    """With two truths and fixed costs, a policy is only thresholds on one probability."""

    positive: str
    # On the probability of `positive`, after any recalibration and new priors.
    bands: Sequence[ActionBand]
    # Where that is not simply a column's number: the column, and the same bands on it.
    column: str = ""
    column_bands: Sequence[ActionBand] = ()


def find_thresholds(shipment: Shipment, with_cutoff: bool = False) -> Rule | None:
    """Returns None unless there are two truths, fixed costs and no risk tolerance."""
    decider, predictions, ranking = shipment.decider, shipment.predictions, shipment.ranking
    if len(decider.truths) != 2 or shipment.has_own_costs or decider.is_risk_averse:
        return None
    positive, order = decider.truths.index(predictions.positive), [*range(len(decider.actions))]
    costs = decider.costs.copy()
    if with_cutoff and ranking and ranking.cutoff > -math.inf:
        # To save more than the cut-off is to be best even at that much extra, and to lose ties.
        limited = order.pop(decider.actions.index(ranking.action))
        if math.isfinite(ranking.cutoff):
            costs[:, limited] += ranking.cutoff
            order.append(limited)
    bands = [replace(b, action=order[b.action]) for b in action_bands(costs[:, order], positive)]
    scores, score_type = predictions.reader.matched.scores, predictions.reader.matched.score_type
    is_adjusted = bool(predictions.link.priors or predictions.link.recalibration)
    column = scores[positive]
    is_relative = score_type in ("logit", "weight") and None not in scores
    if column is None or is_relative or (score_type == "probability" and not is_adjusted):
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
    scores["percent"] = 100 * scores["probability"]
    ends = (scores[score_type].round(12) + 0.0).tolist()
    return [replace(band, start=ends[at], end=ends[at + 1]) for at, band in enumerate(bands)]


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits)))
