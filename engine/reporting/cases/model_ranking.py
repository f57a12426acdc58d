"""Which model's decisions cost least, at the present costs and as one of them moves."""

from itertools import groupby
from typing import Any

import numpy as np

from engine.cases.evaluation.model_comparison import Comparison, CostSweep, ModelCosts
from engine.cases.policy.capacity import Policy
from engine.core.tables import Row, Table
from engine.core.wording import listed, number
from engine.reporting.cases import limits_and_thresholds
from engine.reporting.cases.phrases import (
    Amounts,
    cases_judged,
    ends,
    likely_range,
    model_colour,
    money,
    per_case,
    signed,
)
from engine.reporting.chart import Band, Bar, Category, Chart, Line, Mark
from engine.reporting.report import Block, Report


def report_models(comparison: Comparison, with_limit: bool = True) -> Report:
    """Returns the models ranked by realised cost, with the interval of each gap."""
    decider, best = comparison.decider, comparison.ranking[0]
    blocks: list[Block] = [_chart(comparison), _models_table(comparison)]
    if best.cutoff and with_limit:
        blocks.insert(
            0, f"Under {best.name}, {limits_and_thresholds.sentence(decider, best.cutoff)}"
        )
    as_given = sorted(comparison.ranking, key=lambda model: model.index)
    if curves := {model.name: model.net_benefit for model in as_given if model.net_benefit}:
        benefit = limits_and_thresholds.report_net_benefit(curves)
        blocks += [benefit.headline, *benefit.blocks]
    data = {
        "cases": comparison.cases,
        "held_out": comparison.is_held_out,
        "best": [model.name for model in comparison.best],
        "not_told_apart": [model.name for model in comparison.not_told_apart],
        "models": {model.name: _entry(comparison, model) for model in comparison.ranking},
        **limits_and_thresholds.capacity_data(Policy(decider, best.cutoff)),
    }
    return Report(blocks, data, decider.notes, _verdict(comparison))


def _verdict(comparison: Comparison) -> str:
    measure, (best, *others) = comparison.decider.measure, comparison.ranking
    amounts = Amounts(comparison.decider, comparison.weight)
    cost = amounts.text(best.realised)
    cases = cases_judged(comparison.cases, comparison.weight, comparison.is_held_out)
    does = f"{measure.verb}s"
    if len(comparison.best) > 1:
        names = listed([model.name for model in comparison.best])
        return f"{names} {measure.verb} the same, {cost}, over {cases}."
    close = comparison.not_told_apart
    rival = close[0] if close else others[0]
    lead = f"{amounts.gap(rival.extra.value)} {measure.better}"
    gap = f"{does} {cost}, {lead} than {rival.name}"
    gap += likely_range(measure, rival.extra, amounts.factor)
    if close:
        names = listed([best.name, *(model.name for model in close)])
        return (
            f"{names} cannot be told apart over {cases}: {best.name} {gap}, which could be chance."
        )
    return f"{best.name} is clearly best over {cases}: it {gap}."


def _chart(comparison: Comparison) -> Chart:
    measure, best = comparison.decider.measure, comparison.ranking[0]
    amounts = Amounts(comparison.decider, comparison.weight)
    bars = [
        Bar.plain(
            model.name,
            model_colour(model.name, (each.name for each in comparison.ranking)),
            amounts.value(model.realised),
            amounts.text(model.realised),
            None if model is best else amounts.interval(model.extra, best.realised),
            is_best=model.extra.value == 0,
        )
        for model in comparison.ranking
    ]
    caption = (
        f"A line is the 95% interval of the gap to {best.name}, case by case. If it crosses the "
        "upright line, the gap could be chance."
    )
    title = f"Realised {measure.noun} of each model's decisions"
    marks = [Mark("", amounts.value(best.realised))]
    return Chart.of_bars(title, amounts.heading("Realised"), bars, caption, marks)


def _models_table(comparison: Comparison) -> Table:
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
        "realised_total": signed(measure, model.realised * comparison.weight),
        "extra": model.extra.value,
        "extra_low": low,
        "extra_high": high,
        "log_loss": model.reliability.log_loss,
        "brier": model.reliability.brier,
        **limits_and_thresholds.capacity_data(Policy(comparison.decider, model.cutoff)),
        **(limits_and_thresholds.net_benefit_data(model.net_benefit) if model.net_benefit else {}),
    }


_SHARES_DRAWN, _STRETCHES_TOLD = 8, 4


def report_cost_sweep(found: CostSweep) -> Report:
    """Returns the file's cost and decisions at each value of one cost."""
    data = {
        "input": found.subject.id,
        "cases": found.cases,
        "exact": False,
        "points": [_point(found, step) for step in range(len(found.values))],
    }
    blocks: list[Block] = [_cost_chart(found), _share_chart(found), _sweep_table(found)]
    return Report(blocks, data, found.decider.notes, _sentence(found))


def _valid_steps(found: CostSweep) -> list[int]:
    return [*np.flatnonzero(~np.isnan(found.flipped)).tolist()]


def _stretches(found: CostSweep) -> list[tuple[list[int], float, float]]:
    """Returns each run of steps with the same cheapest models, with its first and last value."""
    runs = ((models, [*steps]) for models, steps in groupby(_valid_steps(found), found.cheapest))
    return [(models, found.values[run[0]], found.values[run[-1]]) for models, run in runs]


def _sentence(found: CostSweep) -> str:
    measure, phrase, steps = found.decider.measure, found.subject.phrase, _valid_steps(found)
    if not steps:
        return f"The problem is invalid wherever {phrase} lies in this range."
    low, high = (number(found.values[step]) for step in (steps[0], steps[-1]))
    phrase = f"the mean of {phrase}" if found.is_scaled else phrase
    moving = f"As {phrase} goes from {low} to {high}"
    if len(found.models) == 1:
        risks = (found.expected if found.realised is None else found.realised)[0]
        which = "expected" if found.realised is None else "realised"
        start, end = (money(measure, risks[step]) for step in (steps[0], steps[-1]))
        flipped = int(found.flipped[steps].max())
        return (
            f"{moving}, the {which} {measure.noun} goes from {start} to {end} a case, and up to "
            f"{flipped:,} of the {found.cases:,} decisions change."
        )
    stretches = [stretch for stretch in _stretches(found) if len(stretch[0]) == 1]
    leaders = {models[0] for models, _, _ in stretches}
    if not leaders:
        return f"{moving}, no one model does best."
    if len(leaders) == 1:
        return f"{moving}, no model does better than {found.models[leaders.pop()]}."
    longest = sorted(stretches, key=lambda stretch: stretch[1] - stretch[2])[:_STRETCHES_TOLD]
    parts = [
        f"{found.models[models[0]]} at {number(start)}"
        if start == end
        else f"{found.models[models[0]]} from {number(start)} to {number(end)}"
        for models, start, end in stretches
        if (models, start, end) in longest
    ]
    rest = ", among other changes" if len(stretches) > len(longest) else ""
    return f"As {phrase} moves, the best model is {listed(parts)}{rest}."


def _cost_chart(found: CostSweep) -> Chart:
    measure, xs = found.decider.measure, found.values
    caption = f"Every case is decided at each of {len(xs)} values; the lines join those."
    if found.is_scaled:
        caption += " It differs by case, and is scaled so that its mean is each value."
    bands: list[Band] = []
    lines = [Line("expected", Category(1), xs, measure.sign * found.expected[0])]
    if found.realised is not None and len(found.models) == 1:
        lines.append(Line("realised", Category(0), xs, measure.sign * found.realised[0], bold=True))
    elif found.realised is not None:
        lines = [
            Line(name, model_colour(name, found.models), xs, measure.sign * found.realised[at])
            for at, name in enumerate(found.models)
        ]
        caption += " A band names the best model there, by however little."
        half_step = float(np.diff(xs).max()) / 2
        for models, start, end in _stretches(found):
            name = found.models[models[0]] if len(models) == 1 else "tie"
            colour = model_colour(name, found.models) if len(models) == 1 else None
            start = max(bands[-1].end if bands else xs[0], start - half_step)
            bands.append(Band(name, colour, start, min(xs[-1], end + half_step)))
    return Chart(
        f"Mean {measure.noun} as {found.subject.phrase} varies",
        found.subject.label,
        per_case(measure, "Mean" if len(found.models) == 1 else "Realised"),
        (float(xs[0]), float(xs[-1])),
        caption=caption,
        lines=lines,
        bands=bands,
        now=(found.subject.value,),
    )


def _share_chart(found: CostSweep) -> Chart:
    decider, xs = found.decider, found.values
    peaks = np.nan_to_num(found.shares).max(axis=0)
    lines = [
        Line(
            (decider.labels or decider.actions)[at],
            Category(at) if decider.labels else decider.colour(at),
            xs,
            found.shares[:, at],
        )
        for at in np.argsort(-peaks, kind="stable")[:_SHARES_DRAWN].tolist()
    ]
    lines.append(Line("changed", None, xs, found.flipped / found.cases, bold=True))
    title = "Share of each label called present" if decider.labels else "Share of each action"
    return Chart(
        title if len(found.models) == 1 else f"{title}, under {found.models[0]}",
        found.subject.label,
        "Share of cases",
        (float(xs[0]), float(xs[-1])),
        lines=lines,
        now=(found.subject.value,),
        percent_y=True,
    )


def _sweep_table(found: CostSweep) -> Table:
    decider, sign = found.decider, found.decider.measure.sign
    realised = np.full_like(found.expected, np.nan) if found.realised is None else found.realised
    costs = sign * np.vstack([found.expected[0], realised]).T + 0.0
    columns = (
        found.subject.label,
        "Expected",
        *(["Realised"] if len(found.models) == 1 else [f"Realised, {m}" for m in found.models]),
        "Cases flipped",
        *(f"Share {name}" for name in decider.labels or decider.actions),
    )
    rows = np.column_stack([found.values, costs, found.flipped, found.shares]).tolist()
    return Table("sweep", f"The file's decisions as {found.subject.phrase} varies", columns, rows)


def _point(found: CostSweep, step: int) -> dict[str, Any]:
    decider, is_valid = found.decider, not np.isnan(found.flipped[step])

    def costs_of(model: int) -> dict[str, float | None]:
        sign, realised = decider.measure.sign, found.realised
        return {
            "expected": sign * float(found.expected[model, step]) + 0.0,
            "realised": None if realised is None else sign * float(realised[model, step]) + 0.0,
        }

    names = decider.labels or decider.actions
    point: dict[str, Any] = {
        "value": float(found.values[step]),
        **costs_of(0),
        "flipped": int(found.flipped[step]) if is_valid else None,
        "shares": dict(zip(names, found.shares[step].tolist(), strict=True)),
    }
    if len(found.models) > 1:
        point["models"] = {name: costs_of(at) for at, name in enumerate(found.models)}
        point["best"] = [found.models[at] for at in found.cheapest(step)] if is_valid else []
    return point
