"""How a policy's cases, and its cost, divide among the actions or the labels."""

from typing import Any

import numpy as np

from engine.cases.evaluation.policy_cost import Costs, Evaluation
from engine.cases.policy.decider import Decider
from engine.core.numbers import shortened
from engine.core.tables import Computed, Row, Table
from engine.core.wording import capitalised, counted, listed, share
from engine.reporting.cases.phrases import (
    Amounts,
    count_and_share,
)
from engine.reporting.chart import Bar, Category, Chart, Colour

_BARS_DRAWN, _TRUTHS_DRAWN, _ACTIONS_NAMED = 30, 8, 4
_LABEL_HEADINGS = {
    "present": "Called present",
    "expected": "Expected",
    "realised": "Realised",
    "tn": "Rightly absent",
    "fp": "False alarms",
    "fn": "Missed",
    "tp": "Rightly present",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}


def counts(decider: Decider, costs: Costs) -> dict[str, int]:
    """Returns the rows given each action, or in which each label is called present."""
    if decider.labels:
        return dict(zip(decider.labels, costs.workload[:, 1].tolist(), strict=True))
    return dict(zip(decider.actions, costs.workload[0].tolist(), strict=True))


def workload_sentence(evaluation: Evaluation) -> str:
    """Returns how many cases get each decision, the commonest first."""
    decider, unit = (
        evaluation.policy.decider,
        "case" if evaluation.rows == evaluation.cases else "row",
    )
    busiest = sorted(counts(decider, evaluation.costs).items(), key=lambda entry: -entry[1])
    if not busiest[0][1]:
        return "No label is ever called present."
    (first, most), *others = (entry for entry in busiest if entry[1])
    parts = [f"{shortened(first)} for {counted(most, unit)}"]
    parts += [f"{shortened(name)} for {count:,}" for name, count in others]
    return f"{'Call' if decider.labels else 'Choose'} {listed(parts, most=_ACTIONS_NAMED)}."


def largest_part(evaluation: Evaluation) -> str:
    """Returns where most of the money goes; or, where that is not known, most of the cases."""
    decider, by_outcome = evaluation.policy.decider, evaluation.cost_by_outcome
    measure, amounts = decider.measure, Amounts(decider, evaluation.weight)
    if by_outcome is not None and by_outcome.any():
        truth, action = divmod(int(np.abs(by_outcome).argmax()), len(decider.actions))
        return (
            f"The largest part of the {measure.noun}, {amounts.text(by_outcome[truth, action])}, "
            f"comes from {decider.actions[action]} when the {decider.truth_noun} is "
            f"{decider.truths[truth]}."
        )
    if evaluation.cost_by_label is not None and evaluation.cost_by_label[-1].any():
        by_label = evaluation.cost_by_label[-1]
        dearest = int(by_label.argmax())
        return (
            f"The largest part of the {measure.noun}, {amounts.text(by_label[dearest])}, "
            f"comes from {decider.labels[dearest]}."
        )
    busiest = sorted(counts(decider, evaluation.costs).items(), key=lambda entry: -entry[1])
    parts = [f"{name} ({share(count / evaluation.rows)})" for name, count in busiest[:3] if count]
    if not parts:
        return "No label is ever called present."
    what = "labels called most often" if decider.labels else "commonest decisions"
    return f"The {what}: {listed(parts)}."


def breakdown_chart(evaluation: Evaluation) -> Chart:
    """Returns where the money goes; or, where that is not known, where the cases go."""
    decider, by_label = evaluation.policy.decider, evaluation.cost_by_label
    measure, amounts = decider.measure, Amounts(decider, evaluation.weight)
    if evaluation.cost_by_outcome is not None:
        bars = _outcome_bars(evaluation)
        title = f"Realised {measure.noun} by decision and {decider.truth_noun}"
        return Chart.of_bars(title, amounts.heading("Realised"), bars)
    if by_label is not None:
        risks = by_label[-1].tolist()
        dearest = sorted(range(len(risks)), key=lambda at: -risks[at])[:_BARS_DRAWN]
        bars = [
            Bar.plain(
                decider.labels[at], Category(0), amounts.value(risks[at]), amounts.text(risks[at])
            )
            for at in dearest
        ]
        which = "Expected" if evaluation.costs.realised is None else "Realised"
        return Chart.of_bars(f"{which} {measure.noun} by label", amounts.heading(which), bars)
    entries = [*counts(decider, evaluation.costs).items()]
    busiest = sorted(range(len(entries)), key=lambda at: -entries[at][1])[:_BARS_DRAWN]
    bars = []
    for at in sorted(busiest):
        name, count = entries[at]
        colour = Category(0) if decider.labels else decider.colour(at)
        label = count_and_share(count, evaluation.rows)
        bars.append(Bar.plain(name, colour, count / evaluation.rows, label))
    return Chart.of_bars("How often each is decided", "Share of the rows", bars, percent_x=True)


def _outcome_bars(evaluation: Evaluation) -> list[Bar]:
    decider, by_outcome = evaluation.policy.decider, evaluation.cost_by_outcome
    assert by_outcome is not None
    amounts, sizes = decider.measure.sign * evaluation.weight * by_outcome, np.abs(by_outcome)
    actions = np.sort(np.argsort(-sizes.sum(axis=0), kind="stable")[:_BARS_DRAWN])
    truths = np.sort(np.argsort(-sizes.sum(axis=1), kind="stable")[:_TRUTHS_DRAWN]).tolist()
    bars = []
    for action in actions.tolist():
        parts: list[tuple[str, Colour, float]] = [
            (
                f"{capitalised(decider.truth_noun)}: {decider.truths[truth]}",
                Category(at),
                float(amounts[truth, action]),
            )
            for at, truth in enumerate(truths)
        ]
        if len(truths) < len(decider.truths):
            parts.append(("Others", None, float(np.delete(amounts[:, action], truths).sum())))
        label = decider.measure.amount(amounts[:, action].sum() + 0.0)
        bars.append(Bar.stacked(decider.actions[action], parts, label))
    return bars


def workload_table(evaluation: Evaluation) -> Table:
    """Returns how many cases get each decision."""
    decider, confusion = evaluation.policy.decider, evaluation.confusion
    if decider.labels:
        entries = _label_entries(evaluation)
        headings = [_LABEL_HEADINGS[key] for key in entries[decider.labels[0]]]
        rows: list[Row] = [(label, *entry.values()) for label, entry in entries.items()]
        return Table("labels", "Counts and mean cost per label", ("Label", *headings), rows)
    own, plain = evaluation.costs.workload[0], evaluation.most_probable.workload[0]

    def row(action: int) -> Row:
        by_truth = [] if confusion is None else confusion[0, :, action].tolist()
        count = int(own[action])
        percent = 100 * count / evaluation.rows
        return decider.actions[action], count, percent, *by_truth, int(plain[action])

    unit = "Cases" if evaluation.rows == evaluation.cases else "Rows"
    noun = decider.truth_noun
    truths = (
        [] if confusion is None else [f"{capitalised(noun)} {truth}" for truth in decider.truths]
    )
    columns = ("Action", unit, "%", *truths, "By most probable")
    title = f"{unit} given each action, by {noun}" if truths else f"{unit} given each action"
    return Table("workload", title, columns, Computed(len(own), row))


def breakdown_data(evaluation: Evaluation) -> dict[str, Any]:
    decider = evaluation.policy.decider
    if decider.labels:
        return {"labels": _label_entries(evaluation)}
    if evaluation.confusion is None:
        return {}
    rows = zip(decider.truths, evaluation.confusion[0].tolist(), strict=True)
    return {"confusion": {name: dict(zip(decider.actions, row, strict=True)) for name, row in rows}}


def _label_entries(evaluation: Evaluation) -> dict[str, dict[str, float]]:
    entries = {}
    for at, label in enumerate(evaluation.policy.decider.labels):
        entry = {"present": evaluation.costs.workload[at, 1].item()}
        if evaluation.cost_by_label is not None:
            costs = evaluation.cost_by_label[:, at].tolist()
            entry.update(zip(("expected", "realised"), costs, strict=False))
        if evaluation.confusion is not None:
            calls = evaluation.confusion[at].ravel().tolist()
            entry.update(zip(("tn", "fp", "fn", "tp"), calls, strict=True))
        if evaluation.costs.accuracy:
            entry.update(evaluation.costs.accuracy.by_name[label]._asdict())
        entries[label] = entry
    return entries
