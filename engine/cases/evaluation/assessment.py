"""Everything that `evaluate` finds out about a file of cases, in all and by group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.evaluation import policy_cost
from engine.cases.evaluation.policy_cost import Estimate, Evaluation, Observer, estimate, evaluate
from engine.cases.evaluation.reliability import (
    Recalibration,
    Reliability,
    ReliabilityTally,
    forecasts,
    recalibration,
    row_scores,
)
from engine.cases.evaluation.thresholds import NetBenefit, NetBenefitTally
from engine.cases.policy import case_files
from engine.cases.policy.decider import Decider, Decisions, PricedBatch
from engine.cases.policy.settings import Options
from engine.cases.sources.source import Source
from engine.core.arrays import Floats, Integers
from engine.core.findings import Finding
from engine.document.cases_link import CasesLink
from engine.document.document import Document

# Cost, workload and calibration for each value of a column.


@dataclass(frozen=True)
class GroupOutcome:
    """What the truths add to a group's figures."""

    realised: Estimate
    log_loss: float
    brier: float
    # Of the positive class; without one, of the most probable class or of any label.
    mean_probability: float
    share_true: float
    is_cost_surprising: bool


@dataclass(frozen=True)
class Group:
    """Means per case, with payoffs negated. They are NaN for a group without weight."""

    name: str
    cases: int
    expected: float
    # The rows given each action, or in which each label is called present.
    workload: Sequence[int]
    outcome: GroupOutcome | None


@dataclass(frozen=True)
class Groups:
    decider: Decider
    column: str
    positive: str
    groups: Sequence[Group]


class GroupTally:
    def __init__(self, decider: Decider, wanted: Wanted, positive: str) -> None:
        self._decider, self._wanted, self._positive = decider, wanted, positive
        # Each array holds one total for every group seen so far.
        self._totals: dict[str, Floats] = {}
        self._workloads = [np.zeros(0) for _ in decider.labels or decider.actions]

    def add(self, priced: PricedBatch, decisions: Decisions) -> None:
        batch = priced.batch
        assert batch.groups is not None
        # A sequence belongs to the group of its first row.
        of_case = batch.of_first_rows(batch.groups).astype(np.intp)
        of_row = batch.repeated_by_row(of_case)
        weights = np.ones(len(of_case)) if batch.case_weights is None else batch.case_weights
        self._add(of_case, cases=np.ones(len(of_case)), weight=weights)
        self._add(of_case, expected=weights * decisions.risk)
        for at, workload in enumerate(self._workloads):
            is_given = decisions.choices[at] if self._decider.labels else decisions.choices[0] == at
            self._workloads[at] = _plus(workload, of_row, is_given.astype(float))
        if batch.truths is None:
            return
        realised, variance = priced.realised(decisions.choices), priced.variance(decisions)
        if variance is None:
            variance = (realised - decisions.risk) ** 2
        squares = weights**2
        self._add(of_case, realised=weights * realised, variance=squares * variance)
        self._add(of_case, zeroth=squares, first=squares * realised, second=squares * realised**2)
        row_weights = np.ones(len(batch)) if batch.weights is None else batch.weights
        log_loss, brier = row_scores(batch, self._wanted)
        self._add(of_row, row_weight=row_weights)
        self._add(of_row, log_loss=row_weights * log_loss, brier=row_weights * brier)
        for forecast, happened in forecasts(batch, self._wanted, self._positive):
            self._add(of_row, forecast=row_weights * forecast, happened=row_weights * happened)
            self._add(of_row, forecast_weight=row_weights)

    def _add(self, groups: Integers, **named_values: Floats) -> None:
        for name, values in named_values.items():
            self._totals[name] = _plus(self._totals.get(name, np.zeros(0)), groups, values)

    def result(self, column: str, names: Sequence[str]) -> Groups:
        """Returns the groups in the order of their names, with numbers by their value."""
        counts = self._totals["cases"]
        groups = [self._group(at, names[at]) for at in np.flatnonzero(counts).tolist()]
        groups.sort(key=lambda group: _sort_key(group.name))
        return Groups(self._decider, column, self._positive, groups)

    def _group(self, at: int, name: str) -> Group:
        total = {key: float(values[at]) for key, values in self._totals.items()}
        cases, weight = round(total["cases"]), total["weight"] or math.nan
        workload, outcome = [round(counts[at]) for counts in self._workloads], None
        if "realised" in total and total["weight"]:
            moments = total["zeroth"], total["first"], total["second"]
            outcome = GroupOutcome(
                estimate(total["realised"] / weight, cases, weight, moments),
                total["log_loss"] / total["row_weight"],
                total["brier"] / total["row_weight"],
                total["forecast"] / total["forecast_weight"],
                total["happened"] / total["forecast_weight"],
                policy_cost.is_cost_surprising(
                    total["expected"],
                    total["realised"],
                    total["variance"],
                    among=len(self._totals["cases"]),
                ),
            )
        return Group(name, cases, total["expected"] / weight, workload, outcome)


def _plus(totals: Floats, groups: Integers, values: Floats) -> Floats:
    """Returns the totals with each value added to its group's. New groups lengthen them."""
    result = np.bincount(groups, values, len(totals)).astype(float)
    result[: len(totals)] += totals
    return result


def _sort_key(name: str) -> tuple[float, str]:
    try:
        value = float(name)
    except ValueError:
        value = math.inf
    return (math.inf if math.isnan(value) else value), name.casefold()


# Everything that `evaluate` finds out about a file of cases.


@dataclass(frozen=True)
class Assessment:
    """What needs the truths, or was not asked for, is None."""

    link: CasesLink
    skipped: int
    evaluation: Evaluation
    reliability: Reliability | None
    groups: Groups | None
    net_benefit: NetBenefit | None
    recalibration: Recalibration | None
    notes: Sequence[Finding]

    @property
    def link_with_fit(self) -> CasesLink:
        """The fit starts from the file's own probabilities, so it takes the place of any priors."""
        if self.recalibration is None:
            return self.link
        return replace(self.link, recalibration=self.recalibration.scalings, priors=())


def assess(document: Document, cases: Path | Source, options: Options) -> Assessment:
    """Evaluates a file, or a frame's source, in memory that does not grow with its length."""
    found = case_files.open_cases(document, cases, options, with_groups=True)
    predictions, policy = found.predictions, found.policy()
    link, reader, wanted = predictions.link, predictions.reader, predictions.wanted
    reliability = ReliabilityTally(wanted, predictions.positive)
    groups = GroupTally(policy.decider, wanted, predictions.positive)
    benefit = NetBenefitTally(wanted, options.net_benefit) if options.net_benefit else None
    observers: list[Observer] = []
    if predictions.has_truths:
        observers.append(lambda priced, _: reliability.add(priced.batch))
    if link.group:
        observers.append(groups.add)
    if benefit is not None:
        observers.append(lambda priced, _: benefit.add(priced.batch))
    evaluation, fit = evaluate(policy, predictions, observers), None
    if options.recalibrate:
        fit = recalibration(policy.decider, wanted, predictions.raw_batches())
    return Assessment(
        link,
        reader.skipped,
        evaluation,
        reliability.result() if predictions.has_truths else None,
        groups.result(link.group, reader.group_names) if link.group else None,
        benefit.result() if benefit else None,
        fit,
        predictions.notes,
    )
