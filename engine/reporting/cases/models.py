"""Which model's decisions cost least, and whether the cases can tell."""

from typing import Any

from engine.cases.evaluation.model_comparison import Comparison, ModelCosts
from engine.cases.policy.capacity import Policy
from engine.core.tables import Row, Table
from engine.core.wording import counted, listed
from engine.reporting.cases import capacity, net_benefit
from engine.reporting.cases.phrases import (
    ends,
    likely_range,
    model_colour,
    money,
    per_case,
    signed,
    signed_interval,
)
from engine.reporting.chart import Bar, Chart, Mark
from engine.reporting.report import Block, Report


def report(comparison: Comparison) -> Report:
    """Returns the models ranked by realised cost, with the interval of each gap."""
    decider, best = comparison.decider, comparison.ranking[0]
    blocks: list[Block] = [_chart(comparison), _table(comparison)]
    if best.cutoff:
        blocks.insert(0, f"Under {best.name}, {capacity.sentence(decider, best.cutoff)}")
    as_given = sorted(comparison.ranking, key=lambda model: model.index)
    if curves := {model.name: model.net_benefit for model in as_given if model.net_benefit}:
        benefit = net_benefit.report(curves)
        blocks += [benefit.headline, *benefit.blocks]
    data = {
        "cases": comparison.cases,
        "best": [model.name for model in comparison.best],
        "not_told_apart": [model.name for model in comparison.not_told_apart],
        "models": {model.name: _entry(comparison, model) for model in comparison.ranking},
        **capacity.data(Policy(decider, best.cutoff)),
    }
    return Report(blocks, data, decider.notes, _verdict(comparison))


def _verdict(comparison: Comparison) -> str:
    measure, (best, *others) = comparison.decider.measure, comparison.ranking
    cost, cases = money(measure, best.realised), counted(comparison.cases, "case")
    does = f"{measure.verb}s"
    if len(comparison.best) > 1:
        names = listed([model.name for model in comparison.best])
        return f"{names} {measure.verb} the same, {cost} a case, over these {cases}."
    close = comparison.not_told_apart
    rival = close[0] if close else others[0]
    lead = f"{measure.amount(rival.extra.value)} {measure.better}"
    gap = f"{does} {cost} a case, {lead} than {rival.name}"
    gap += likely_range(measure, rival.extra)
    if close:
        names = listed([best.name, *(model.name for model in close)])
        return f"These {cases} cannot tell {names} apart: {best.name} {gap}, which could be chance."
    return f"{best.name} is clearly best over these {cases}: it {gap}."


def _chart(comparison: Comparison) -> Chart:
    measure, best = comparison.decider.measure, comparison.ranking[0]
    bars = [
        Bar.plain(
            model.name,
            model_colour(model.name, (each.name for each in comparison.ranking)),
            measure.sign * model.realised,
            money(measure, model.realised),
            None if model is best else signed_interval(measure, model.extra, best.realised),
            is_best=model.extra.value == 0,
        )
        for model in comparison.ranking
    ]
    caption = (
        f"A line is the 95% interval of the gap to {best.name}, case by case. If it crosses the "
        "upright line, the gap could be chance."
    )
    title = f"Realised {measure.noun} of each model's decisions"
    marks = [Mark("", measure.sign * best.realised)]
    return Chart.of_bars(title, per_case(measure, "Realised"), bars, caption, marks)


def _table(comparison: Comparison) -> Table:
    measure = comparison.decider.measure
    rows: list[Row] = [
        (
            model.name,
            signed(measure, model.expected),
            signed(measure, model.realised),
            model.extra.value,
            *ends(model.extra),
            model.reliability.log_loss,
            model.reliability.brier,
        )
        for model in comparison.ranking
    ]
    gaps = ("Worse by", "At least (95%)", "At most (95%)")
    columns = ("Model", "Expected", "Realised", *gaps, "Log loss", "Brier")
    best = {(at, 2) for at in range(len(comparison.best))}
    return Table("models", per_case(measure), columns, rows, best)


def _entry(comparison: Comparison, model: ModelCosts) -> dict[str, Any]:
    measure, (low, high) = comparison.decider.measure, ends(model.extra)
    return {
        "expected": signed(measure, model.expected),
        "realised": signed(measure, model.realised),
        "extra": model.extra.value,
        "extra_low": low,
        "extra_high": high,
        "log_loss": model.reliability.log_loss,
        "brier": model.reliability.brier,
        **capacity.data(Policy(comparison.decider, model.cutoff)),
        **(net_benefit.data(model.net_benefit) if model.net_benefit else {}),
    }
