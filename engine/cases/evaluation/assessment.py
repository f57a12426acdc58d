"""Everything that `evaluate` finds out about a file of cases, in all and by group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.evaluation.chance import (
    Estimate,
    add_by_cell,
    chance_of_count,
    chance_of_gap,
    estimate,
    promise_terms,
    spread_about,
)
from engine.cases.evaluation.policy_cost import (
    CHANCE_OF_A_COST,
    CHANCE_OF_ANY_COUNT,
    Evaluation,
    Observer,
    cost_terms,
    evaluate_model,
)
from engine.cases.evaluation.recalibration import Recalibration, recalibrate
from engine.cases.evaluation.reliability import (
    Reliability,
    ReliabilityTally,
    are_plain_counts,
    forecasts,
    row_scores,
    with_marginals,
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


@dataclass(frozen=True)
class GroupOutcome:
    """What the truths add to a group's figures."""

    realised: Estimate
    log_loss: float
    brier: float
    # Of the positive class; without one, of the most probable class or of any label.
    mean_probability: float
    share_true: float
    # Whether its cost, or that share, is further from the promise than chance explains.
    is_miscalibrated: bool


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

    @property
    def miscalibrated(self) -> list[Group]:
        return [each for each in self.groups if each.outcome and each.outcome.is_miscalibrated]


class GroupTally:
    def __init__(self, decider: Decider, wanted: Wanted, positive: str) -> None:
        self._decider, self._wanted, self._positive = decider, wanted, positive
        # Each array holds some totals, by figure and group.
        self._totals: dict[str, Floats] = {}
        self._readings, self._are_plain_counts = 0, True

    def add(self, priced: PricedBatch, decisions: Decisions) -> None:
        batch, choices = priced.batch, decisions.choices
        assert batch.groups is not None
        # A sequence belongs to the group of its first row.
        of_case = batch.of_first_rows(batch.groups).astype(np.intp)
        of_row = batch.repeated_by_row(of_case)
        weights = batch.of_first_rows(batch.row_weights)
        self._add("sizes", of_case, [np.ones(len(of_case)), weights, weights * decisions.risk])
        actions = np.arange(len(self._decider.actions))[:, None]
        self._add("workload", of_row, [*(choices if self._decider.labels else choices == actions)])
        if batch.truths is None:
            return

        realised, squares = priced.realised(choices), weights**2
        for name, costs in (("realised", realised), ("promised", priced.expected(choices))):
            moments = [squares, squares * costs, squares * costs**2]
            self._add(name, of_case, [weights * costs, *moments])
        row_weights = batch.repeated_by_row(weights)
        scores = row_scores(batch, self._wanted)
        self._add("scores", of_row, [row_weights, *(row_weights * each for each in scores)])
        for at, reading in enumerate(priced.readings()):
            if terms := cost_terms(reading, choices, realised, weights):
                self._add(f"cost {at}", of_case, terms)
            shares, happened = forecasts(with_marginals(reading), self._wanted, self._positive)
            by_event = shares, happened, shares * (1 - shares), np.ones_like(shares)
            promised, found, variance, events = (
                batch.summed_by_case(each.sum(axis=0)) for each in by_event
            )
            terms = promise_terms(promised, found, variance, weights)
            self._add(f"events {at}", of_case, [weights * events, *terms])
            self._readings, self._are_plain_counts = at + 1, are_plain_counts(batch, shares)

    def _add(self, name: str, groups: Integers, figures: Sequence[Floats]) -> None:
        totals = self._totals.get(name, np.zeros((len(figures), 0)))
        self._totals[name] = add_by_cell(totals, groups, figures)

    def result(self, column: str, names: Sequence[str]) -> Groups:
        """Returns the groups in the order of their names, with numbers by their value."""
        present = np.flatnonzero(self._totals["sizes"][0]).tolist()
        groups = [self._group(at, names[at], len(present)) for at in present]
        groups.sort(key=lambda group: _sort_key(group.name))
        return Groups(self._decider, column, self._positive, groups)

    def _group(self, at: int, name: str, among: int) -> Group:
        total = {key: figures[:, at].tolist() for key, figures in self._totals.items()}
        cases, weight, expected = total["sizes"]
        workload, outcome = [*map(round, total["workload"])], None
        if self._readings and weight:
            realised, *moments = total["realised"]
            promised, *implied_moments = total["promised"]
            implied = spread_about(promised / weight, implied_moments)
            implied += total["cost 0"][2] if "cost 0" in total else 0.0
            mean, (row_weight, log_loss, brier) = realised / weight, total["scores"]
            events, forecast, happened, *_ = total[f"events {self._readings - 1}"]
            outcome = GroupOutcome(
                estimate(mean, round(cases), weight, spread_about(mean, moments), implied),
                log_loss / row_weight,
                brier / row_weight,
                forecast / events,
                happened / events,
                all(self._is_off(total, reading, among) for reading in range(self._readings)),
            )
        return Group(name, round(cases), expected / (weight or math.nan), workload, outcome)

    def _is_off(self, total: dict[str, list[float]], reading: int, among: int) -> bool:
        """Each of several groups is another chance to be wrong, so they share one allowance."""
        cost, (events, *promise) = total.get(f"cost {reading}"), total[f"events {reading}"]
        if cost and chance_of_gap(*cost) < CHANCE_OF_A_COST / among:
            return True
        if self._are_plain_counts:
            return chance_of_count(promise[0], promise[1], events) < CHANCE_OF_ANY_COUNT / among
        return chance_of_gap(*promise) < CHANCE_OF_ANY_COUNT / among


def _sort_key(name: str) -> tuple[float, str]:
    try:
        value = float(name)
    except ValueError:
        value = math.inf
    return (math.inf if math.isnan(value) else value), name.casefold()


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
        return self.recalibration.link if self.recalibration else self.link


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
        observers.append(lambda priced, _: reliability.add(priced))
    if link.group:
        observers.append(groups.add)
    if benefit is not None:
        observers.append(lambda priced, _: benefit.add(priced.batch))
    evaluation = evaluate_model(policy, predictions, observers)
    return Assessment(
        link,
        reader.skipped,
        evaluation,
        reliability.result() if predictions.has_truths else None,
        groups.result(link.group, reader.group_names) if link.group else None,
        benefit.result() if benefit else None,
        recalibrate(policy.decider, predictions) if options.recalibrate else None,
        predictions.notes,
    )
