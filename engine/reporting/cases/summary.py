"""The answer over a file: what its decisions cost, against what, and how accurate they are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from engine.cases.evaluation.accuracy import Accuracy
from engine.cases.evaluation.chance import difference
from engine.cases.evaluation.policy_cost import Costs, CountSurprise, Evaluation
from engine.core.findings import Finding, Remedy
from engine.core.numbers import shortened
from engine.core.tables import Row, Table
from engine.core.ties import without_noise
from engine.core.wording import capitalised, counted, number, share
from engine.reporting.answer import Answer
from engine.reporting.cases import breakdown, limits_and_thresholds
from engine.reporting.cases.phrases import Amounts, cases_judged, ends, per_case, signed
from engine.reporting.chart import Bar, Category, Chart
from engine.reporting.report import Block, Report

# These say how the file was read and what is assumed. They are in the Summary, not in the answer.
_BACKGROUND = ("columns_used", "adjusted", "rescaled", "net_of_effects", "independence_assumed")
_ENDS_OF_A_GAP = ("Worse by at least (95%)", "Worse by at most (95%)")
_MISCALIBRATED = Finding(
    "miscalibrated", "The model looks miscalibrated here.", remedy=Remedy("recalibrate")
)


class _Way(NamedTuple):
    """A plainer way to decide: as a table heads it, and as it follows "less than"."""

    name: str
    phrase: str
    costs: Costs


def answer(evaluation: Evaluation, reading_notes: Sequence[Finding] = ()) -> Answer:
    """Returns the total and the saving, what to do, and any warning that bears on them."""
    decider, cutoff = evaluation.policy.decider, evaluation.policy.cutoff
    support, remarks = [breakdown.workload_sentence(evaluation)], []
    costs, amounts = evaluation.costs, Amounts(decider, evaluation.weight)
    if costs.realised is not None and costs.certainty_equivalent is not None:
        sure = amounts.text(costs.certainty_equivalent)
        remarks.append(f"They allow for risk, and have a certainty equivalent of {sure}.")
    if cutoff:
        remarks.append(limits_and_thresholds.sentence(decider, cutoff))
    if evaluation.flipped is not None:
        support.append(f"The what-if flips {counted(evaluation.flipped, 'case')}.")
    warnings = [n for n in (*decider.notes, *reading_notes) if n.code not in _BACKGROUND]
    if evaluation.surprises:
        warnings.insert(0, _MISCALIBRATED)
    claim = _claim(evaluation.held_out or evaluation, evaluation.held_out is not None)
    return Answer("", "These decisions", f" {claim}", " ".join(support), remarks, warnings)


def _claim(evaluation: Evaluation, is_held_out: bool) -> str:
    decider, costs = evaluation.policy.decider, evaluation.costs
    measure, amounts = decider.measure, Amounts(decider, evaluation.weight)
    is_expected = costs.realised is None
    if decider.criterion:
        verb = f"have {'an expected' if is_expected else 'a mean'} {decider.criterion} of"
    elif is_expected and decider.is_risk_averse:
        verb = "have a certainty equivalent of"
    else:
        verb = f"are expected to {measure.verb}" if is_expected else measure.verb
    noun = "case" if evaluation.rows == evaluation.cases else "sequence"
    cases = cases_judged(evaluation.cases, evaluation.weight, is_held_out, noun)
    text = f"{verb} {amounts.text(_standing(costs))} over {cases}"
    rival = _rival(evaluation)
    if rival is None:
        return f"{text}."
    saving, estimate = difference(_standing(rival.costs), _standing(costs)), rival.costs.saving
    if not saving:
        return f"{text}, the same as {rival.phrase}."
    word = measure.better if saving > 0 else measure.worse
    doubt = ", though that could be chance" if estimate and estimate.may_be_zero else ""
    return f"{text}, {amounts.gap(saving)} {word} than {rival.phrase}{doubt}."


def _standing(costs: Costs) -> float:
    """Returns what the answer goes by: what happened, or else what the cases were decided by."""
    if costs.realised is None and costs.certainty_equivalent is not None:
        return costs.certainty_equivalent
    return costs.risk


def _plainer_ways(evaluation: Evaluation) -> list[_Way]:
    """Returns what was done, and each plainer way that keeps any limit."""
    decider, ways = evaluation.policy.decider, []
    if done := evaluation.baseline:
        over = " (over the limit)" if done.is_over_limit else ""
        ways.append(_Way(f"What was done{over}", f"what was done{over}", done))
    if not evaluation.most_probable.is_over_limit:
        name = f"most probable {decider.truth_noun}"
        ways.append(_Way(capitalised(name), f"acting on the {name}", evaluation.most_probable))
    constant = evaluation.constant_within_limit or evaluation.constant
    if constant and not constant.is_over_limit:
        always = shortened(decider.name(constant.choices))
        ways.append(_Way(f"Always {always}", f"always choosing {always}", constant))
    return ways


def _all_ways(evaluation: Evaluation) -> list[_Way]:
    return [_Way("Recommended", "", evaluation.costs), *_plainer_ways(evaluation)]


def _rival(evaluation: Evaluation) -> _Way | None:
    """Returns what was done; or else the best of the plainer ways, which flatters least."""
    ways = _plainer_ways(evaluation)
    return (
        ways[0]
        if evaluation.baseline
        else min(ways, key=lambda w: _standing(w.costs), default=None)
    )


def notes(evaluation: Evaluation) -> list[Finding]:
    """Returns what a reader of these figures must be told."""
    decider, surprises, signs = evaluation.policy.decider, evaluation.surprises, []
    if not surprises:
        return [*decider.notes]
    if surprises.cost is not None:
        amounts = Amounts(decider, evaluation.weight)
        promised, found = amounts.text(surprises.cost), amounts.text(evaluation.costs.risk)
        signs.append(f"The probabilities promise {promised}, but the decisions come to {found}")
    if surprises.count:
        signs.append(_count_surprise(evaluation, surprises.count))
    message = f"{'. '.join(signs)}: more than chance explains. {_MISCALIBRATED.message}"
    return [*decider.notes, replace(_MISCALIBRATED, message=message)]


def _count_surprise(evaluation: Evaluation, surprise: CountSurprise) -> str:
    decider, states = evaluation.policy.decider, ("absent", "present")
    if decider.labels:
        label = decider.labels[surprise.part]
        outcome = f"{label} is {states[surprise.truth]}"
        if surprise.action is not None:
            outcome = (
                f"Where {label} is called {states[surprise.action]}, it is {states[surprise.truth]}"
            )
    else:
        outcome = f"the {decider.truth_noun} is {decider.truths[surprise.truth]}"
        if surprise.action is None:
            outcome = capitalised(outcome)
        else:
            outcome = f"Where the decision is {decider.actions[surprise.action]}, {outcome}"
    found = counted(round(surprise.found), "case" if evaluation.rows == evaluation.cases else "row")
    return f"{outcome} in {found}, but the probabilities promise {number(surprise.promised, 2)}"


def report(evaluation: Evaluation) -> Report:
    """Returns the whole summary, which opens with the answer."""
    found, rest = answer(evaluation), details(evaluation)
    blocks: list[Block] = [found.support, *found.remarks]
    for block in rest.shown:
        if isinstance(block, Table) and block.key == "policies":
            # The command's CSV has the means, as its JSON does.
            means = _ways_table(evaluation, _all_ways(evaluation), in_total=False)
            blocks += [replace(means, shown=False), replace(block, key="")]
        else:
            blocks.append(block)
    return Report(blocks, _data(evaluation), rest.notes, found.instruction)


def details(evaluation: Evaluation) -> Report:
    """Returns what follows the answer: where the money goes, the pictures and the numbers."""
    ways = _all_ways(evaluation)
    blocks: list[Block] = [
        breakdown.breakdown_chart(evaluation),
        *_scope(evaluation),
        _ways_chart(evaluation, ways),
        _ways_table(evaluation, ways, in_total=True),
        *_accuracy_blocks(evaluation, ways),
        breakdown.workload_table(evaluation),
    ]
    return Report(blocks, notes=notes(evaluation), headline=breakdown.largest_part(evaluation))


def _scope(evaluation: Evaluation) -> list[str]:
    if evaluation.held_out is None:
        return []
    return [
        f"The figures here are for all {evaluation.cases:,} cases. The recalibration was fitted on "
        "half of them, so they may flatter it."
    ]


def _ways_chart(evaluation: Evaluation, ways: Sequence[_Way]) -> Chart:
    decider, policy = evaluation.policy.decider, evaluation.costs
    amounts, which = Amounts(decider, evaluation.weight), "Expected"
    bars = [
        Bar.plain(
            name,
            Category(0) if costs is policy else None,
            amounts.value(costs.risk),
            amounts.text(costs.risk),
            amounts.interval(costs.saving, added_to=policy.risk),
            costs is policy,
        )
        for name, _, costs in ways
    ]
    captions = []
    if policy.realised is not None:
        which = "Realised"
        captions.append("A line is the 95% interval of the gap to the recommended decisions.")
    if any(way and way.is_over_limit for way in (evaluation.most_probable, evaluation.constant)):
        captions.append("Plainer ways that would break the limit are left out.")
    title = f"{which} {decider.measure.noun} beside plainer ways to decide"
    return Chart.of_bars(title, amounts.heading(which), bars, " ".join(captions))


def _ways_table(evaluation: Evaluation, ways: Sequence[_Way], in_total: bool) -> Table:
    decider = evaluation.policy.decider
    measure, amounts = decider.measure, Amounts(decider, evaluation.weight)
    factor, rows = amounts.factor if in_total else 1.0, list[Row]()
    for name, _, costs in ways:
        figures = [signed(measure, costs.certainty_equivalent)] if decider.is_risk_averse else []
        figures.append(signed(measure, costs.expected))
        if evaluation.costs.realised is not None:
            saving = costs.saving.value if costs.saving else None
            figures += [signed(measure, costs.realised), saving, *ends(costs.saving)]
        rows.append((name, *(own and without_noise(own * factor) for own in figures)))
    columns = ["Decisions", "Expected"]
    if decider.is_risk_averse:
        columns.insert(1, "Certainty equivalent")
    if evaluation.costs.realised is not None:
        columns += ["Realised", "Worse by"]
        columns += _ENDS_OF_A_GAP if in_total else ("At least (95%)", "At most (95%)")
    title = per_case(measure)
    if in_total and not decider.criterion:
        title = amounts.heading("Total")
    return Table("policies", title, columns, rows, {(0, 0)})


def _accuracy_figures(evaluation: Evaluation, accuracy: Accuracy | None) -> dict[str, Any]:
    """Returns the figures that people report for this kind of problem, under their JSON keys."""
    decider, figures = evaluation.policy.decider, {}
    if accuracy is None:
        return {}
    if evaluation.positive:
        figures.update(accuracy.by_name[evaluation.positive]._asdict())
    calls_each_class = len({*decider.action_for_each_truth.tolist()}) == len(decider.truths) > 2
    if decider.labels or calls_each_class:
        figures.update(micro_f1=accuracy.micro_f1, macro_f1=accuracy.macro_f1)
    return figures | ({"entities": accuracy.entities._asdict()} if accuracy.entities else {})


def _accuracy_blocks(evaluation: Evaluation, ways: Sequence[_Way]) -> list[Block]:
    positive = evaluation.positive
    headings = {
        "precision": f"Precision for {positive}",
        "recall": f"Recall for {positive}",
        "f1": f"F1 for {positive}",
        "micro_f1": "Micro F1",
        "macro_f1": "Macro F1",
    }
    of_entities = {"precision": "Entity precision", "recall": "Entity recall", "f1": "Entity F1"}
    rows = []
    for way in ways:
        figures = _accuracy_figures(evaluation, way.costs.accuracy)
        row = {of_entities[key]: value for key, value in figures.pop("entities", {}).items()}
        rows.append(row | {headings[key]: value for key, value in figures.items()})
    if not rows[0]:
        return []
    cells: list[Row] = [(way.name, *row.values()) for way, row in zip(ways, rows, strict=True)]
    table = Table("accuracy", "Precision and recall", ("Decisions", *rows[0]), cells)
    return [*_flagging(evaluation), table]


def _flagging(evaluation: Evaluation) -> list[str]:
    """Says what precision and recall mean for a table's class of interest."""
    decider, accuracy, positive = (
        evaluation.policy.decider,
        evaluation.costs.accuracy,
        evaluation.positive,
    )
    if decider.labels or not positive or accuracy is None:
        return []
    best, at = decider.action_for_each_truth, decider.truths.index(positive)
    flagged = decider.actions[best[at]]
    if len(decider.truths) == 2 and len(decider.actions) > 2:
        flagged = f"anything but {decider.actions[best[1 - at]]}"
    precision, recall, _ = accuracy.by_name[positive]
    return [
        f"Of the cases given {flagged}, {share(precision)} are {positive} (precision). That is "
        f"{share(recall)} of the cases that are {positive} (recall)."
    ]


def _data(evaluation: Evaluation) -> dict[str, Any]:
    data = {
        **_ways_data(evaluation),
        **breakdown.breakdown_data(evaluation),
        **limits_and_thresholds.capacity_data(evaluation.policy),
    }
    return data | ({"held_out": _ways_data(evaluation.held_out)} if evaluation.held_out else {})


def _ways_data(evaluation: Evaluation) -> dict[str, Any]:
    decider, weight = evaluation.policy.decider, evaluation.weight

    def entry(costs: Costs) -> dict[str, Any]:
        realised_total = None if costs.realised is None else costs.realised * weight
        equivalent = {"certainty_equivalent": signed(decider.measure, costs.certainty_equivalent)}
        return {
            **(equivalent if decider.is_risk_averse else {}),
            "expected": signed(decider.measure, costs.expected),
            "realised": signed(decider.measure, costs.realised),
            "expected_total": signed(decider.measure, costs.expected * weight),
            "realised_total": signed(decider.measure, realised_total),
            "counts": breakdown.counts(decider, costs),
            **_accuracy_figures(evaluation, costs.accuracy),
        }

    def beside_policy(costs: Costs) -> dict[str, Any]:
        low, high = ends(costs.saving)
        saving = costs.saving.value if costs.saving else None
        found = {**entry(costs), "saving": saving, "saving_low": low, "saving_high": high}
        if costs.choices:
            found["action"] = decider.name(costs.choices)
        return found | ({"over_limit": costs.is_over_limit} if evaluation.policy.cutoff else {})

    further = {
        "constant_within_limit": evaluation.constant_within_limit,
        "baseline": evaluation.baseline,
    }
    return {
        "cases": evaluation.cases,
        "weight": weight,
        "bayes": {**entry(evaluation.costs), "normalised": evaluation.normalised},
        "argmax": beside_policy(evaluation.most_probable),
        "constant": evaluation.constant and beside_policy(evaluation.constant),
        **{key: beside_policy(costs) for key, costs in further.items() if costs},
    }
