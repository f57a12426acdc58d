"""A two-way map as a chart and tables."""

from dataclasses import replace

import numpy as np

from engine.analysis.regions import Range, Regions, regions, shared_total
from engine.analysis.sweep import checked_range
from engine.core.arrays import Floats
from engine.core.findings import InputError
from engine.core.progress import show_interim
from engine.core.tables import Row, Table
from engine.core.wording import apportioned, listed, number
from engine.model.inputs import Input, Rest
from engine.model.study import Study
from engine.reporting.chart import Area, Chart, Mark
from engine.reporting.phrasing import phrasing_of
from engine.reporting.report import Report

# Takes (first probability, second probability) to a triangle whose corners are the three truths.
TO_TRIANGLE = np.array([(1.0, 0.0), (0.5, 3**0.5 / 2)])


def report(
    study: Study,
    x: Input,
    y: Input,
    x_range: Range | None = None,
    y_range: Range | None = None,
) -> Report:
    """Returns the map over these ranges, or over the inputs' usual ones."""
    if x.cell == y.cell:
        raise InputError(f"Both axes are {x.label}; choose two different inputs.")
    rules = [x.rule, y.rule]
    if total := shared_total(study, x, y):
        # They are two entries of one distribution, so one rule covers both.
        if len(x.distribution) == 3:
            rules = ["The third probability takes the rest."]
        else:
            rules = [y.rule if x.rest is Rest.ABSORBED else x.rule]
        x, y = replace(x, high=total), replace(y, high=total)
    x_range = checked_range(x, *x_range or (None, None))
    y_range = checked_range(y, *y_range or (None, None))
    ranges = x_range, y_range

    def show_rough(found: Regions) -> None:
        rough = _report(study, (x, y), ranges, rules, found)
        show_interim(replace(rough, headline="A rough map, while the borders are traced…"))

    return _report(study, (x, y), ranges, rules, regions(study, x, y, *ranges, show_rough))


def _report(
    study: Study,
    axes: tuple[Input, Input],
    ranges: tuple[Range, Range],
    rules: list[str],
    found: Regions,
) -> Report:
    (x, y), (x_range, y_range) = axes, ranges
    problem, phrasing = study.valid, phrasing_of(study.valid)
    by_size = sorted(found.shares, key=lambda action: -found.shares[action])
    colours = phrasing.colours(by_size)
    areas = [Area(phrasing.as_alternative(a), colours[a], found.polygons[a]) for a in by_size]
    if None in found.polygons:
        areas.append(Area("invalid", None, found.polygons[None]))
    method = "Borders are exact." if found.exact else "Borders were traced numerically."
    caption = " ".join(dict.fromkeys(filter(None, (*rules, method))))
    title = f"The best {phrasing.option_noun} over {x.phrase} and {y.phrase}"
    chart = Chart(
        title,
        x.label,
        y.label,
        x_range,
        y_range,
        caption,
        areas=areas,
        now=(x.value, y.value),
        log_x=x.is_rare and x_range[1] > 50 * x.value,
    )
    sizes = {problem.name(action): found.shares[action] for action in by_size}
    borders: list[Row] = [
        (problem.name(action), piece, *point)
        for action in by_size
        for piece, polygon in enumerate(found.polygons[action], 1)
        for point in polygon.tolist()
    ]
    nowhere = {problem.name(a): 0.0 for a in problem.first_moves() or ()}
    return Report(
        [
            caption,
            chart,
            Table("regions", "Regions", ("Best", "Share of the valid area"), [*sizes.items()]),
            Table(
                "borders",
                "Corners of each region",
                ("Best", "Piece", x.label, y.label),
                borders,
                shown=False,
            ),
        ],
        {"regions": nowhere | sizes, "exact": found.exact},
        headline=_headline([(phrasing.as_alternative(a), found.shares[a]) for a in by_size]),
    )


def _headline(largest_first: list[tuple[str, float]]) -> str:
    names, sizes = zip(*largest_first, strict=True)
    tenths = apportioned(sizes, 1000)
    texts = [f"{number(count / 10)}%" if count else "under 0.1%" for count in tenths]
    if tenths[0] == 1000:
        texts[0] = "nearly all"
    (name, own), *others = zip(names, texts, strict=True)
    if not others:
        return f"{name} is best everywhere on this map."
    rest = listed([f"{other} on {size}" for other, size in others], most=5)
    return f"{name} is best on {own} of these ranges; {rest}."


def as_triangle(chart: Chart, names: list[str]) -> Chart:
    """Returns a map of the first two of three probabilities, redrawn to treat all three alike."""

    def placed(points: Floats) -> Floats:
        return np.asarray(points @ TO_TRIANGLE)

    corners = placed(np.array([(1.0, 0.0), (0.0, 1.0), (0.0, 0.0)])).tolist()
    return Chart(
        "The probability triangle",
        "",
        "",
        (-0.25, 1.25),
        (-0.08, 0.95),
        "At each corner one truth is certain. Borders are exact.",
        areas=[replace(a, polygons=[*map(placed, a.polygons)]) for a in chart.areas],
        marks=[Mark(f"{name} certain", *at) for name, at in zip(names, corners, strict=True)],
        now=tuple(placed(np.array(chart.now)).tolist()),
    )
