"""A sweep as a sentence, a chart and tables."""

from dataclasses import replace

import numpy as np

from engine.analysis.envelopes import Segment, problem_at
from engine.analysis.sweep import Curves, PlanChange, Sweep
from engine.core.tables import Computed, Row, Table
from engine.core.wording import counted, digits_to_tell_apart, listed, number
from engine.reporting.answer import criterion_heading
from engine.reporting.chart import Band, Chart, Line, Mark
from engine.reporting.phrasing import Phrasing, phrasing_of
from engine.reporting.report import Report

_SERIES_STEPS = 100
_LINES_NAMED = 10
_SEGMENTS_TOLD = 5
_PLAN_CHANGES_TOLD, _PLAN_CHANGES_MARKED = 2, 4
_TIES_NAMED = 4


def report(sweep: Sweep, as_differences: bool = False) -> Report:
    """With `as_differences`, the chart shows how far each option falls short of the best."""
    phrasing, segments = phrasing_of(sweep.problem), sweep.segments
    curves = sweep.differences() if as_differences else sweep.curves()
    if not as_differences:
        curves = replace(curves, values=sweep.problem.shown(curves.values))
    picture = chart(sweep, phrasing, curves)
    if as_differences:
        picture = replace(picture, y_label=sweep.problem.measure.heading("Worse than the best by"))
    rows: list[Row] = [(s.start, s.end, " or ".join(sweep.names(s)) or "invalid") for s in segments]
    columns = (f"{sweep.input.label}: from", "To", "Best")
    shown = Table(
        "", "Where the decision changes", columns, rows, repeats_view=len(rows) <= _SEGMENTS_TOLD
    )
    exported = replace(
        shown,
        key="segments",
        columns=(*columns, "Method"),
        rows=[(*row, method(sweep)) for row in rows],
        shown=False,
    )
    tables = [exported, shown, _series(sweep, phrasing, curves)]
    if sweep.plan_changes:
        tables.append(_plan_changes(sweep, phrasing))
    data = {
        "input": sweep.input.id,
        "rule": sweep.input.rule,
        "switch_points": sweep.switch_points,
        "plan_switch_points": [change.at for change in sweep.plan_changes],
        "segments": [{"from": s.start, "to": s.end, "best": sweep.names(s)} for s in segments],
        "exact": sweep.exact,
    }
    sentences = (
        _switches(sweep, phrasing),
        _where_invalid(sweep),
        _nearest_plan_changes(sweep, phrasing),
        _knowing_matters(sweep, phrasing),
    )
    headline = " ".join(filter(None, sentences))
    return Report([method(sweep), picture, *tables], data, headline=headline)


def method(sweep: Sweep) -> str:
    """Returns how the other probabilities moved, and how the switch points were found."""
    if sweep.exact:
        found = "Switch points are exact."
    elif sweep.is_averaged:
        found = "Switch points are of an average over draws of the uncertain inputs."
    else:
        found = "The risks are curved here, so switch points were refined numerically."
    return f"{sweep.input.rule} {found}".strip()


def _knowing_matters(sweep: Sweep, phrasing: Phrasing) -> str:
    """The plot takes an uncertain input to be known, so its winner may not be the answer's."""
    value, decision = sweep.input.value, sweep.problem.winners()[0]
    at_the_mean = [own for own in sweep.segments if own.start <= value <= own.end]
    if not at_the_mean or any(decision in own.winners or not own.winners for own in at_the_mean):
        return ""
    return f"That is if it were known; while it is uncertain, {phrasing.label(decision)} is best."


def _winners(phrasing: Phrasing, segment: Segment) -> str:
    labels = [phrasing.as_alternative(option) for option in segment.winners]
    return listed(labels, "or", most=3)


def _point(sweep: Sweep, x: float) -> str:
    digits = digits_to_tell_apart([stretch.end for stretch in sweep.stretches])
    return number(x, digits) if sweep.exact else f"about {number(x, digits)}"


def _switches(sweep: Sweep, phrasing: Phrasing) -> str:
    """With many switches, it tells of those nearest the present value."""
    segments, label = [own for own in sweep.segments if own.winners], sweep.input.phrase
    if not segments:
        span = f"from {number(sweep.low)} to {number(sweep.high)}"
        return f"The problem is invalid for every value of {label} {span}."
    lowest = _winners(phrasing, segments[0])
    if all(own.winners == segments[0].winners for own in segments):
        span = f"from {number(segments[0].start)} to {number(segments[-1].end)}"
        valid = "valid " if segments[1:] else ""
        return f"{lowest} stays best for every {valid}value of {label} {span}."
    if len(segments) == 2:
        edge, highest = _point(sweep, segments[0].end), _winners(phrasing, segments[1])
        return f"{lowest} is best while {label} is below {edge}; above that, {highest}."
    present = sum(segment.end < sweep.input.value for segment in segments)
    first = max(0, min(present - _SEGMENTS_TOLD // 2, len(segments) - _SEGMENTS_TOLD))
    *earlier, last = told = segments[first : first + _SEGMENTS_TOLD]
    steps = [f"{_winners(phrasing, s)} up to {_point(sweep, s.end)}" for s in earlier]
    steps.append(_winners(phrasing, last))
    if last is not segments[-1]:
        steps[-1] += f" up to {_point(sweep, last.end)}"
    rising = f"rises from {_point(sweep, told[0].start)}" if first else "rises"
    sentence = f"As {label} {rising}, the best choice is {', then '.join(steps)}."
    if untold := len(segments) - len(told):
        sentence += f" That leaves out {counted(untold, 'further change')}."
    return sentence


def _where_invalid(sweep: Sweep) -> str:
    spans = [
        f"from {number(own.start)} to {number(own.end)}"
        if own.start < own.end
        else f"at {number(own.end)}"
        for own in sweep.segments
        if not own.winners
    ]
    is_partly_valid = 0 < len(spans) < len(sweep.segments)
    return (
        f"There is no answer {listed(spans, 'or')}, where the inputs are invalid."
        if is_partly_valid
        else ""
    )


def _told(phrasing: Phrasing, change: PlanChange) -> str:
    return phrasing.change_of_plan(change.before, change.after)


def _nearest(sweep: Sweep, most: int) -> list[PlanChange]:
    """Returns the changes of plan that are nearest to the present value, from the lowest."""
    by_distance = sorted(sweep.plan_changes, key=lambda c: abs(c.at - sweep.input.value))
    return sorted(by_distance[:most], key=lambda change: change.at)


def _nearest_plan_changes(sweep: Sweep, phrasing: Phrasing) -> str:
    nearest = _nearest(sweep, _PLAN_CHANGES_TOLD)
    sentences = [f"Above {_point(sweep, c.at)}, {_told(phrasing, c)}." for c in nearest]
    if untold := len(sweep.plan_changes) - len(nearest):
        sentences.append(f"The plan changes at {counted(untold, 'further value')} too.")
    return " ".join(sentences)


def _plan_changes(sweep: Sweep, phrasing: Phrasing) -> Table:
    rows: list[Row] = [(change.at, _told(phrasing, change)) for change in sweep.plan_changes]
    title = "Where the plan changes, while its first move stays"
    return Table("plan-changes", title, (sweep.input.label, "Above that"), rows)


def chart(sweep: Sweep, phrasing: Phrasing, curves: Curves) -> Chart:
    """Returns a line for each option, bold where it wins, under a band for each winner."""
    segments = sweep.segments
    decisions = [segment.winners[0] for segment in segments if segment.winners]
    colours = phrasing.colours([*curves.options, *decisions])
    values_of = {option: curves.values[row] for row, option in enumerate(curves.options)}
    named = set(curves.options)
    if len(named) > _LINES_NAMED:
        named = {*decisions, *sweep.problem.ranked(3)}
    lines = [
        Line(phrasing.as_alternative(o), colours[o], curves.xs, values, faint=o not in named)
        for o, values in values_of.items()
    ]
    bands = []
    for segment in segments:
        if not segment.winners:
            bands.append(Band("invalid", None, segment.start, segment.end))
            continue
        decision = segment.winners[0]
        bands.append(
            Band(_winners(phrasing, segment), colours[decision], segment.start, segment.end)
        )
        inside = curves.xs[(curves.xs > segment.start) & (curves.xs < segment.end)]
        xs = np.r_[segment.start, inside, segment.end]
        ys = np.interp(xs, curves.xs, values_of[decision])
        lines.append(Line("", colours[decision], xs, ys, bold=True))
    digits = digits_to_tell_apart(sweep.switch_points)
    about = "" if sweep.exact else "≈ "
    marks = [Mark(about + number(x, digits), x) for x in sweep.switch_points]
    marked = _nearest(sweep, _PLAN_CHANGES_MARKED)
    marks += [Mark("plan changes", change.at, is_minor=True) for change in marked]
    return Chart(
        f"The best {phrasing.option_noun} as {sweep.input.phrase} varies",
        sweep.input.label,
        criterion_heading(phrasing),
        (sweep.low, sweep.high),
        caption=method(sweep),
        lines=lines,
        bands=bands,
        marks=marks,
        now=(sweep.input.value,),
        log_x=sweep.input.is_rare,
    )


def _series(sweep: Sweep, phrasing: Phrasing, curves: Curves) -> Table:
    """Even steps and every switch point, so that a chart drawn from it has its corners right."""
    steps = np.linspace(sweep.low, sweep.high, _SERIES_STEPS + 1).tolist()
    inner = [float(f"{x:.14g}") for x in steps[1:-1]]
    xs = sorted({sweep.low, *inner, *(stretch.end for stretch in sweep.stretches)})

    def row(at: int) -> Row:
        x, remark = xs[at], method(sweep) if at == 0 else ""
        problem = problem_at(sweep.path, x)
        if problem is None:
            return x, "invalid", *(None for _ in curves.options), remark
        best = " or ".join(map(problem.name, problem.winners()[:_TIES_NAMED]))
        return x, best, *problem.values(curves.options).tolist(), remark

    columns = (sweep.input.label, "Best", *map(sweep.problem.name, curves.options), "Method")
    title = f"Sampled series of {phrasing.in_own_sign(phrasing.criterion)}, for re-plotting"
    return Table("series", title, columns, Computed(len(xs), row), shown=False)
