"""The pictures of a simulation: chances, the worth of learning, and the spread of differences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.analysis.uncertainty.learning import Worth
from engine.analysis.uncertainty.simulation import Simulation
from engine.core.wording import counted
from engine.reporting.chart import Band, Bar, Category, Chart, Mark, Shade, range_around
from engine.reporting.uncertainty import figures
from engine.reporting.uncertainty.figures import Standing, leading

_OPTIONS_DRAWN, INPUTS_DRAWN, _RIVALS_DRAWN = 8, 8, 3
_BINS = 50
EVERYTHING = "Everything at once"


def chances(standings: list[Standing]) -> Chart:
    """Returns a bar for each leading option's chance of being best."""
    shown = leading(standings, _OPTIONS_DRAWN)
    bars = [Bar.plain(s.label, s.colour, s.chance, s.how_often, is_best=s.is_best) for s in shown]
    rest = 1 - sum(standing.chance for standing in shown)
    if rest > 1e-9:
        percent = 100 - sum(standing.percent for standing in shown)
        bars.append(Bar.plain("Any other", None, rest, figures.chance(rest, percent)))
    chart = Chart.of_bars("How often each is best", "Chance of being best", bars, percent_x=True)
    return replace(chart, x_range=(0.0, 1.0))


def learning(simulation: Simulation, worths: Sequence[Worth], error: float) -> Chart:
    """Returns a bar for the worth of learning each input, and one for them all."""
    measure = simulation.problem.measure

    def bar(name: str, colour: Category | None, worth: float) -> Bar:
        label = figures.amount(measure, figures.supported(worth, error))
        return Bar.plain(name, colour, worth, label)

    bars = [bar(w.unknown.label, Category(0), w.evppi) for w in worths[:INPUTS_DRAWN]]
    if len(worths) > 1:
        bars.append(bar(EVERYTHING, None, simulation.evpi))
    left_out = len(worths) - INPUTS_DRAWN
    caption = f"The table lists {counted(left_out, 'further input')}." if left_out > 0 else ""
    x_label = measure.heading("Worth of learning it before choosing")
    chart = Chart.of_bars("What is worth finding out", x_label, bars, caption)
    return replace(chart, x_range=(0.0, simulation.evpi or 1.0))


def intervals(simulation: Simulation, standings: list[Standing]) -> Chart:
    """Returns a bar for the middle 90% of each option's values."""
    measure, bars = simulation.problem.measure, []
    for standing in leading(standings, _OPTIONS_DRAWN):
        spread = standing.spread
        bar = Bar(
            standing.label,
            [Band("", standing.colour, spread.low.value, spread.high.value)],
            measure.amount(spread.mean.value),
            marker=spread.mean.value,
            is_best=standing.is_best,
        )
        bars.append(bar)
    caption = "Each bar holds the middle 90% of the possibilities, and the diamond is their mean."
    return Chart.of_bars("Where each may lie", expected_heading(simulation), bars, caption)


def expected_heading(simulation: Simulation) -> str:
    """Returns what one draw gives for an option, with its unit."""
    return simulation.problem.shown_measure.expected


def differences(simulation: Simulation, standings: list[Standing]) -> Chart:
    """Returns a histogram for each close rival of how much worse than the best it does."""
    best, risks = standings[simulation.best[0]], simulation.kept.risks
    rivals = leading([s for s in standings if s is not best], _RIVALS_DRAWN)
    ends = [0.0]
    for rival in rivals:
        low, high = rival.shortfall.low.value, rival.shortfall.high.value
        ends += range_around([low, high], margin=0.3) if low < high else [low]
    x_range = range_around(ends, margin=0.02)
    edges, shades = np.linspace(*x_range, _BINS + 1), []
    for rival in rivals:
        counts = np.histogram(risks[rival.place] - risks[best.place], _BINS, x_range)[0]
        shades.append(Shade.histogram(rival.label, rival.colour, edges, counts / risks.shape[1]))
    return Chart(
        f"How much worse than {best.label} each rival does",
        simulation.problem.measure.heading(f"Worse than {best.label} by"),
        "Share of the possibilities",
        x_range,
        caption=f"Left of 0, the rival beats {best.label}.",
        shades=shades,
        marks=[Mark("level", 0.0)],
        percent_y=True,
        legend=True,
    )
