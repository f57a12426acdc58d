"""A sweep's picture redrawn as each option's chance of being best."""

from dataclasses import replace

import numpy as np

from engine.analysis.sweep import Sweep
from engine.analysis.uncertainty.simulation import chances_along
from engine.core.tables import Row, Table
from engine.model.study import Study
from engine.reporting.chart import Line
from engine.reporting.phrasing import phrasing_of
from engine.reporting.report import Report

_STEPS = 40
_LINES_NAMED = 10


def with_chances(
    report: Report, study: Study, sweep: Sweep, absorber: int | None, is_log: bool
) -> Report:
    """Returns the sweep's report with the chances for its chart, under the same bands."""
    xs = np.linspace(sweep.low, sweep.high, _STEPS + 1)
    if is_log:
        least = sweep.low or min(sweep.high / 1e4, (sweep.input.value or sweep.high) / 10)
        xs = np.geomspace(least, sweep.high, _STEPS + 1)
    # With no other uncertain input a chance jumps, and these keep the jump where it belongs.
    nudge = 1e-6 * (sweep.high - sweep.low)
    beside = [x + side for x in sweep.switch_points[:_LINES_NAMED] for side in (-nudge, nudge)]
    xs = np.unique(np.clip([*xs, *beside], sweep.low, sweep.high))
    found = chances_along(study, sweep.input.cell, xs, {}, absorber)
    phrasing = phrasing_of(sweep.problem)
    colours, peaks = phrasing.colours(found.options), np.nanmax(found.chances, axis=1)
    named = set(np.argsort(-peaks, kind="stable")[:_LINES_NAMED].tolist())
    lines = [
        Line(phrasing.as_alternative(option), colours[option], xs, chances, faint=at not in named)
        for at, (option, chances) in enumerate(zip(found.options, found.chances, strict=True))
        if peaks[at] > 0
    ]
    title = f"The chance of being best as {sweep.input.phrase} varies"
    caption = (
        f"{sweep.input.rule} The other uncertain inputs are drawn {found.draws:,} times at each "
        "step. The bands show the best on average."
    )
    usual = report.charts[0]
    chart = replace(
        usual,
        title=title,
        y_label="Chance of being best",
        y_range=(0.0, 1.0),
        caption=caption.strip(),
        lines=lines,
        percent_y=True,
    )
    rows: list[Row] = [
        [None if np.isnan(value) else value for value in row]
        for row in np.vstack([xs, found.chances]).T.tolist()
    ]
    columns = (sweep.input.label, *map(sweep.problem.name, found.options))
    blocks = [chart if block is usual else block for block in report.blocks]
    return replace(report, blocks=[*blocks, Table("chances", title, columns, rows, shown=False)])
