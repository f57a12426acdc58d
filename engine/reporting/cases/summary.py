"""What a policy costs over a file, against what, and how its cases and its cost divide."""

from typing import Any

import numpy as np

from engine.cases.evaluation.policy_cost import Costs, CountSurprise, Evaluation
from engine.cases.policy.decider import Decider
from engine.core.findings import Finding, Remedy
from engine.core.numbers import shortened
from engine.core.tables import Computed, Row, Table
from engine.core.wording import capitalised, counted, listed, number, share
from engine.reporting.cases import limits_and_thresholds
from engine.reporting.cases.phrases import (
    count_and_share,
    ends,
    money,
    per_case,
    signed,
    signed_interval,
)
from engine.reporting.chart import Bar, Category, Chart, Colour
from engine.reporting.report import Block, Report

# How a policy's cases, and its cost, divide among the actions or the labels.

_BARS_DRAWN, _TRUTHS_DRAWN = 30, 8
_LABEL_HEADINGS = {
    "present": "Called present",
    "expected": "Expected",
    "realised": "Realised",
    "tn": "Rightly absent",
    "fp": "False alarms",
    "fn": "Missed",
    "tp": "Rightly present",
}


def counts(decider: Decider, costs: Costs) -> dict[str, int]:
    """Returns the rows given each action, or in which each label is called present."""
    if decider.labels:
        return dict(zip(decider.labels, costs.workload[:, 1].tolist(), strict=True))
    return dict(zip(decider.actions, costs.workload[0].tolist(), strict=True))


def sentence(evaluation: Evaluation) -> str:
    """Returns how the decisions are shared among the actions."""
    decider, by_outcome = evaluation.policy.decider, evaluation.cost_by_outcome
    measure = decider.measure
    if by_outcome is not None and by_outcome.any():
        truth, action = divmod(int(np.abs(by_outcome).argmax()), len(decider.actions))
        return (
            f"The largest part of the {measure.noun}, {money(measure, by_outcome[truth, action])} "
            f"a case, comes from {decider.actions[action]} when the {decider.truth_noun} is "
            f"{decider.truths[truth]}."
        )
    if evaluation.cost_by_label is not None and evaluation.cost_by_label[-1].any():
        by_label = evaluation.cost_by_label[-1]
        dearest = int(by_label.argmax())
        return (
            f"The largest part of the {measure.noun}, {money(measure, by_label[dearest])} a case, "
            f"comes from {decider.labels[dearest]}."
        )
    busiest = sorted(counts(decider, evaluation.costs).items(), key=lambda entry: -entry[1])
    parts = [f"{name} ({share(count / evaluation.rows)})" for name, count in busiest[:3] if count]
    if not parts:
        return "No label is ever called present."
    what = "labels called most often" if decider.labels else "commonest decisions"
    return f"The {what}: {listed(parts)}."


def chart(evaluation: Evaluation) -> Chart:
    """Returns where the money goes; or, where that is not known, where the cases go."""
    decider, by_label = evaluation.policy.decider, evaluation.cost_by_label
    measure = decider.measure
    if evaluation.cost_by_outcome is not None:
        bars = _outcome_bars(evaluation)
        title = f"Realised {measure.noun} by decision and {decider.truth_noun}"
        return Chart.of_bars(title, per_case(measure, "Part of the"), bars)
    if by_label is not None:
        risks = by_label[-1].tolist()
        dearest = sorted(range(len(risks)), key=lambda at: -risks[at])[:_BARS_DRAWN]
        bars = [
            Bar.plain(decider.labels[at], Category(0), risks[at], money(measure, risks[at]))
            for at in dearest
        ]
        which = "Expected" if evaluation.costs.realised is None else "Realised"
        return Chart.of_bars(f"{which} {measure.noun} by label", per_case(measure, which), bars)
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
    amounts, sizes = decider.measure.sign * by_outcome, np.abs(by_outcome)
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
        label = money(decider.measure, by_outcome[:, action].sum())
        bars.append(Bar.stacked(decider.actions[action], parts, label))
    return bars


def table(evaluation: Evaluation) -> Table:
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


def data(evaluation: Evaluation) -> dict[str, Any]:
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
        entries[label] = entry
    return entries


# What a policy costs over a file, against what, and where the money goes.

SUBJECT = "The recommended decisions"


def claim(evaluation: Evaluation) -> str:
    """Returns the rest of the sentence that SUBJECT begins."""
    decider, costs = evaluation.policy.decider, evaluation.costs
    measure, expected = decider.measure, money(decider.measure, costs.expected)
    cases = counted(evaluation.cases, "case")
    if evaluation.rows != evaluation.cases:
        cases = f"{counted(evaluation.cases, 'sequence')} of {evaluation.rows:,} rows in all"
    if costs.realised is None:
        if decider.criterion:
            return f"have an expected {decider.criterion} of {expected} a case over {cases}."
        return f"are expected to {measure.verb} {expected} a case over {cases}."
    verb = f"have a mean {decider.criterion} of" if decider.criterion else measure.verb
    return f"{verb} {money(measure, costs.realised)} a case over {cases} ({expected} expected)."


def remarks(evaluation: Evaluation) -> list[str]:
    """Returns the sentences that follow the claim."""
    decider, cutoff = evaluation.policy.decider, evaluation.policy.cutoff
    measure, saving, sentences = decider.measure, evaluation.most_probable.saving, []
    if saving is not None:
        word = measure.better if saving.value > 0 else measure.worse
        versus = (
            f"{measure.amount(abs(saving.value))} {word} than" if saving.value else "the same as"
        )
        doubt = ", though that could be chance" if saving.value and saving.may_be_zero else ""
        sentences.append(
            f"That is {versus} acting on the most probable {decider.truth_noun}{doubt}."
        )
    if cutoff:
        sentences.append(limits_and_thresholds.sentence(decider, cutoff))
    if evaluation.flipped is not None:
        sentences.append(f"The what-if flips {counted(evaluation.flipped, 'case')}.")
    return sentences


def notes(evaluation: Evaluation) -> list[Finding]:
    """Returns what a reader of these figures must be told."""
    decider, costs, signs = evaluation.policy.decider, evaluation.costs, []
    if evaluation.is_cost_surprising and costs.realised is not None:
        promised, found = (money(decider.measure, x) for x in (costs.expected, costs.realised))
        signs.append(
            f"The probabilities promise {promised} a case, but the decisions come to {found}"
        )
    if surprise := evaluation.count_surprise:
        signs.append(_count_surprise(evaluation, surprise))
    if not signs:
        return [*decider.notes]
    message = f"{'. '.join(signs)}: more than chance explains. The model looks miscalibrated here."
    return [*decider.notes, Finding("miscalibrated", message, remedy=Remedy("recalibrate"))]


def _count_surprise(evaluation: Evaluation, surprise: CountSurprise) -> str:
    decider = evaluation.policy.decider
    truth, action = decider.truths[surprise.truth], decider.actions[surprise.action]
    outcome = f"the decision is {action}, the {decider.truth_noun} is {truth}"
    if decider.labels:
        states = ("absent", "present")
        label = decider.labels[surprise.part]
        outcome = f"{label} is called {states[surprise.action]}, it is {states[surprise.truth]}"
    found = counted(surprise.found, "case" if evaluation.rows == evaluation.cases else "row")
    promised = number(surprise.promised, 2)
    return f"Where {outcome} in {found}, but the probabilities promise {promised}"


def report(evaluation: Evaluation) -> Report:
    """Returns the whole summary, which opens with the answer."""
    rest = details(evaluation)
    blocks = [*remarks(evaluation), rest.headline, *rest.blocks]
    return Report(blocks, _data(evaluation), rest.notes, f"{SUBJECT} {claim(evaluation)}")


def details(evaluation: Evaluation) -> Report:
    """Returns what follows the answer: where the money goes, the pictures and the numbers."""
    blocks: list[Block] = [
        chart(evaluation),
        _plainer_ways(evaluation),
        _chart(evaluation),
        _table(evaluation),
        table(evaluation),
    ]
    return Report(blocks, notes=notes(evaluation), headline=sentence(evaluation))


def _ways(evaluation: Evaluation) -> dict[str, Costs]:
    """Returns each way of deciding under its name, the policy first."""
    decider, cutoff = evaluation.policy.decider, evaluation.policy.cutoff
    plainer = {f"Most probable {decider.truth_noun}": evaluation.most_probable}
    if evaluation.constant:
        plainer[f"Always {decider.name(evaluation.constant_choices)}"] = evaluation.constant
    ways = {"Recommended": evaluation.costs}
    for name, costs in plainer.items():
        is_over = cutoff is not None and costs.workload[0, cutoff.action] > cutoff.limit
        ways[f"{name} (over the limit)" if is_over else name] = costs
    return ways


def _plainer_ways(evaluation: Evaluation) -> str:
    decider = evaluation.policy.decider
    verb = "come to" if evaluation.costs.realised is not None else "be expected to come to"

    def mean(costs: Costs) -> str:
        return money(decider.measure, costs.expected if costs.realised is None else costs.realised)

    text = (
        f"Acting on the most probable {decider.truth_noun} would {verb} "
        f"{mean(evaluation.most_probable)} a case"
    )
    if evaluation.constant is None:
        return f"{text}."
    always = shortened(decider.name(evaluation.constant_choices))
    return f"{text}, and always choosing {always} to {mean(evaluation.constant)}."


def _chart(evaluation: Evaluation) -> Chart:
    measure, policy = evaluation.policy.decider.measure, evaluation.costs
    bars = []
    for name, costs in _ways(evaluation).items():
        risk = costs.expected if costs.realised is None else costs.realised
        interval = signed_interval(measure, costs.saving, added_to=policy.realised or 0.0)
        colour = Category(0) if costs is policy else None
        label = money(measure, risk)
        bars.append(Bar.plain(name, colour, measure.sign * risk, label, interval, costs is policy))
    which = "Expected" if policy.realised is None else "Realised"
    caption = "A line is the 95% interval of the gap to the recommended decisions."
    return Chart.of_bars(
        f"{which} {measure.noun} beside plainer ways to decide",
        per_case(measure, which),
        bars,
        "" if policy.realised is None else caption,
    )


def _table(evaluation: Evaluation) -> Table:
    measure = evaluation.policy.decider.measure
    rows: list[Row] = [
        (
            name,
            signed(measure, costs.expected),
            signed(measure, costs.realised),
            costs.saving.value if costs.saving else None,
            *ends(costs.saving),
        )
        for name, costs in _ways(evaluation).items()
    ]
    columns = ("Decisions", "Expected", "Realised", "Worse by", "At least (95%)", "At most (95%)")
    width = 2 if evaluation.costs.realised is None else len(columns)
    shown = [row[:width] for row in rows]
    return Table("policies", per_case(measure), columns[:width], shown, {(0, 0)})


def _data(evaluation: Evaluation) -> dict[str, Any]:
    decider = evaluation.policy.decider

    def means(costs: Costs) -> dict[str, Any]:
        return {
            "expected": signed(decider.measure, costs.expected),
            "realised": signed(decider.measure, costs.realised),
            "counts": counts(decider, costs),
        }

    def beside_policy(costs: Costs) -> dict[str, Any]:
        low, high = ends(costs.saving)
        saving = costs.saving.value if costs.saving else None
        return {**means(costs), "saving": saving, "saving_low": low, "saving_high": high}

    constant = None
    if evaluation.constant:
        action = decider.name(evaluation.constant_choices)
        constant = {**beside_policy(evaluation.constant), "action": action}
    return {
        "cases": evaluation.cases,
        "bayes": {**means(evaluation.costs), "normalised": evaluation.normalised},
        "argmax": beside_policy(evaluation.most_probable),
        "constant": constant,
        **data(evaluation),
        **limits_and_thresholds.capacity_data(evaluation.policy),
    }
