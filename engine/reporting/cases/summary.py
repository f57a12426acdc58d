"""What a policy costs over a file, against what, and where the money goes."""

from typing import Any

from engine.cases.evaluation.policy_cost import Costs, CountSurprise, Evaluation
from engine.core.findings import Finding, Remedy
from engine.core.numbers import shortened
from engine.core.tables import Row, Table
from engine.core.wording import counted, number
from engine.reporting.cases import capacity, workload
from engine.reporting.cases.phrases import ends, money, per_case, signed, signed_interval
from engine.reporting.chart import Bar, Category, Chart
from engine.reporting.report import Block, Report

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
        sentences.append(capacity.sentence(decider, cutoff))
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
        workload.chart(evaluation),
        _plainer_ways(evaluation),
        _chart(evaluation),
        _table(evaluation),
        workload.table(evaluation),
    ]
    return Report(blocks, notes=notes(evaluation), headline=workload.sentence(evaluation))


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
            "counts": workload.counts(decider, costs),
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
        **workload.data(evaluation),
        **capacity.data(evaluation.policy),
    }
