"""What each extra unit of the second outcome costs: the plane, its frontier and the ICERs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from engine.analysis import envelopes
from engine.analysis.envelopes import Segment
from engine.core.findings import InputError
from engine.core.tables import Row, Table
from engine.core.wording import capitalised, listed, unit_of
from engine.reporting.chart import Chart, Cloud, Line, Point, range_around
from engine.reporting.plans.phrasing import numbered_where_alike, tree_phrasing_of
from engine.reporting.report import Block, Report
from engine.trees.frontier import Placed, recommended_option
from engine.trees.plans import Move, Plan
from engine.trees.problem import WORTH, TreeProblem

Names = Mapping[Move | Plan, str]
_POINTS_NAMED = 24
# How far past the last ICER, as a multiple of it, a risk tolerance is searched for switches.
_REACH = 10


def report(problem: TreeProblem) -> Report:
    """Returns the cost-effect plane, its frontier, and each step's ICER."""
    if not problem.has_effects:
        raise InputError("There is no second outcome to set against the costs.")
    phrasing = tree_phrasing_of(problem)
    options = phrasing.frontier()
    names, bands = phrasing.plan_names(), _bands(problem, options)
    blocks: list[Block] = [
        _plane(problem, options, names),
        table(problem),
        _bands_table(problem, bands, names),
    ]
    if plans := [each.option for each in options if isinstance(each.option, Plan)]:
        rows: list[Row] = [
            (names[plan], capitalised(phrasing.plan_in_words(plan))) for plan in plans
        ]
        blocks.append(Table("frontier-plans", "The plans", ("Option", "Plan"), rows))
    return Report(blocks, headline=_headline(problem, bands, names))


def as_json(problem: TreeProblem, options: Sequence[Placed]) -> dict[str, Any]:
    """Returns each option's cost, effect, status and ICER, under the name of its first move."""
    names = numbered_where_alike({each.option: problem.name(each.option) for each in options})
    sign = problem.measure.sign
    return {
        names[each.option]: {
            "cost": sign * each.cost + 0.0,
            "effect": each.effect,
            "status": each.status,
            "icer": each.icer,
        }
        for each in options
    }


def _bands(problem: TreeProblem, options: Sequence[Placed]) -> list[Segment]:
    """What is best at each worth. Without a tolerance, the edges are the ICERs."""
    icers = [each.icer for each in options if each.icer is not None]
    high = _REACH * max([problem.objective.worth, *icers]) or 1.0
    path = partial(problem.along, WORTH)
    if problem.tolerance is None:
        return envelopes.merged(envelopes.exact_segments(path, 0.0, high, problem.objective.worth))
    effort = replace(envelopes.THOROUGH, choose=envelopes.winners_in)
    return envelopes.numerical_segments(path, 0.0, high, effort)


def _best_in(problem: TreeProblem, band: Segment, names: Names) -> str:
    first, *tied = band.winners
    return listed([names.get(band.choice.plan, problem.name(first)), *problem.names(tied)], "or")


def _headline(problem: TreeProblem, bands: Sequence[Segment], names: Names) -> str:
    amount, worth = problem.measure.amount, problem.objective.worth
    premise = f"At {amount(worth)} per {unit_of(problem.layout.effect_name)}"
    if len(winners := problem.winners()) > 1:
        return f"{premise}, {listed(problem.names(winners))} tie."
    holding = [b for b in bands if b.start <= worth <= b.end and problem.decision in b.winners]
    best = f"{premise}, {names[recommended_option(problem)]} is best."
    if not holding:
        return best
    band, about = holding[0], "" if problem.tolerance is None else "about "
    at = bands.index(band)
    sentences = [best]
    if at > 0:
        cheaper = _best_in(problem, bands[at - 1], names)
        sentences.append(f"Below {about}{amount(band.start)} it would be {cheaper}.")
    if at + 1 < len(bands):
        dearer = _best_in(problem, bands[at + 1], names)
        sentences.append(f"Above {about}{amount(band.end)} it would be {dearer}.")
    if len(bands) == 1:
        sentences.append(f"It is best at any worth{f' up to {amount(band.end)}' if about else ''}.")
    return " ".join(sentences)


def table(problem: TreeProblem) -> Table:
    """Returns the ICER table."""
    measure, effect = problem.measure, problem.layout.effect_name
    phrasing = tree_phrasing_of(problem)
    options, names = phrasing.frontier(), phrasing.plan_names()
    rows: list[Row] = [
        (
            names[each.option],
            measure.sign * each.cost + 0.0,
            each.effect,
            each.icer,
            _verdict(problem, each, names),
            each.extra_cost,
            each.extra_effect,
        )
        for each in options
    ]
    columns = (
        "Option",
        measure.heading(capitalised(measure.noun)),
        capitalised(effect),
        measure.heading(f"Per extra {unit_of(effect)}"),
        "Verdict",
        measure.heading("Extra cost"),
        f"Extra {effect}",
    )
    best = {(list(names).index(recommended_option(problem)), 0)}
    return Table("frontier", f"What each extra {unit_of(effect)} costs (ICER)", columns, rows, best)


def _verdict(problem: TreeProblem, placed: Placed, names: Names) -> str:
    rivals = [names.get(option, problem.name(option)) for option in placed.against]
    if placed.status == "dominated":
        return f"Out: {rivals[0]} gives at least as much, for no more"
    if placed.status == "extended":
        return f"Out: a mix of {listed(rivals)} gives as much for less"
    return f"The next step up from {rivals[0]}" if rivals else "The cheapest"


def _bands_table(problem: TreeProblem, bands: Sequence[Segment], names: Names) -> Table:
    is_exact = problem.tolerance is None
    rows: list[Row] = [
        (
            band.start,
            "any more" if is_exact and band is bands[-1] else band.end,
            _best_in(problem, band, names),
        )
        for band in bands
    ]
    title = f"The best choice at each worth of one {unit_of(problem.layout.effect_name)}"
    if not is_exact:
        title += ", under the risk tolerance (found numerically)"
    columns = (problem.measure.heading("From"), "To", "Best")
    return Table("worth", title, columns, rows, repeats_view=is_exact)


def _plane(problem: TreeProblem, options: Sequence[Placed], names: Names) -> Chart:
    measure, recommended = problem.measure, recommended_option(problem)
    effects = np.array([each.effect for each in options])
    amounts = measure.sign * np.array([each.cost for each in options])
    is_efficient = np.array([each.status == "efficient" for each in options])
    chosen = list(names).index(recommended)
    by_interest = sorted(range(len(options)), key=lambda at: (at != chosen, not is_efficient[at]))
    colours = tree_phrasing_of(problem).colours(each.option for each in options)
    points = [
        Point(
            names[options[at].option],
            colours[options[at].option],
            effects[at],
            amounts[at],
            is_best=at == chosen,
            is_hollow=not is_efficient[at],
        )
        for at in by_interest[:_POINTS_NAMED]
    ]
    unnamed = by_interest[_POINTS_NAMED:]
    ends = np.array(x_range := range_around(effects, margin=0.12))
    as_good = amounts[chosen] + measure.sign * problem.objective.worth * (ends - effects[chosen])
    lines = [
        Line("", None, effects[is_efficient], amounts[is_efficient], bold=True),
        Line("", None, ends, as_good, faint=True),
    ]
    return Chart(
        f"{capitalised(measure.noun)} against {problem.layout.effect_name}",
        f"Expected {problem.layout.effect_name}",
        measure.expected,
        x_range,
        range_around(amounts, margin=0.12),
        _caption(problem),
        lines=lines,
        points=points,
        clouds=[Cloud("Other options", None, effects[unnamed], amounts[unnamed])]
        if unnamed
        else (),
    )


def _caption(problem: TreeProblem) -> str:
    corner, unit = "Lower" if problem.measure.sign > 0 else "Upper", problem.layout.effect_name
    sentences = [
        f"{corner} right is better. The bold line joins the options worth having, and the thin "
        f"one slopes by what one {unit_of(unit)} is worth."
    ]
    if problem.has_later_choices:
        sentences.append("Plans with later choices that are never the best value are left out.")
    if problem.tolerance is not None:
        sentences.append("The points are averages, so they leave out the risk tolerance.")
    return " ".join(sentences)
