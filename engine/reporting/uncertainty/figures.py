"""Each option's simulated figures, with only the digits that their sampling error supports."""

import math
from dataclasses import dataclass

import numpy as np

from engine.analysis.uncertainty.simulation import Simulation
from engine.core.arrays import Floats
from engine.core.ties import without_noise
from engine.core.wording import Measure, apportioned, number
from engine.reporting.phrasing import phrasing_of

# The 5th and 95th percentiles, each between two neighbours that show how steep the tail is.
_LEVELS = (0.04, 0.05, 0.06, 0.94, 0.95, 0.96)
_DRAWS_FOR_ERRORS = 20_000


def supported(value: float, error: float) -> float:
    """Returns the value rounded so that its standard error is at most 2 in the last digit."""
    if not error > 1e-12 * abs(value):
        return without_noise(value) + 0.0
    return round(value, -math.ceil(math.log10(error / 2))) + 0.0


def amount(measure: Measure, value: float) -> str:
    """Returns a rounded amount without cents added to it, which would claim another digit."""
    text, digits = measure.amount(value, 15), number(abs(value), 15)
    return text.removesuffix("0") if text.endswith(f"{digits}0") else text


def chance(share: float, percent: int) -> str:
    """Returns the share's whole percentage, but never rounds a doubt away to 0% or 100%."""
    if percent == 0 and share > 0:
        return "under 1%"
    return "over 99%" if percent == 100 and share < 1 - 1e-12 else f"{percent}%"


def percentage(share: float, percent: int, draws: int) -> float:
    """Returns the share's whole percentage, or more digits where that would seem certain."""
    error = 100 * math.sqrt(max(0.0, share * (1 - share)) / draws)
    return percent if 0 < percent < 100 else supported(100 * share, error)


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float

    @property
    def shown(self) -> float:
        return supported(self.value, self.error)


@dataclass(frozen=True)
class Summary:
    """A mean, and the 5th and 95th percentiles."""

    mean: Estimate
    low: Estimate
    high: Estimate


def summary(kept: Floats, mean: float) -> Summary:
    """`mean` is the answer's own, which owes nothing to these draws."""
    ordered = np.sort(kept)
    if ordered[0] == ordered[-1]:
        exact = Estimate(mean, 0.0)
        return Summary(exact, exact, exact)
    places = np.rint(np.array(_LEVELS) * (len(kept) - 1)).astype(int)
    level_error = math.sqrt(0.05 * 0.95 / len(kept))
    low, high = (
        Estimate(at, (above - below) / 0.02 * level_error)
        for below, at, above in ordered[places].reshape(2, 3).tolist()
    )
    return Summary(Estimate(mean, 0.0), low, high)


def error_of_worth(simulation: Simulation) -> float:
    """Returns the standard error of the EVPI, which also stands for that of its parts."""
    kept = simulation.kept.first(_DRAWS_FOR_ERRORS)
    regrets = kept.risks[simulation.best[0]] - simulation.valuation.least(kept)[0]
    return float(regrets.std()) / math.sqrt(simulation.kept.risks.shape[1])


@dataclass(frozen=True)
class Standing:
    # Its place among the simulation's options.
    place: int
    name: str
    label: str
    colour: int
    is_best: bool
    chance: float
    # The chance as a whole number, such that all the options' come to 100.
    percent: int
    # Of its expected cost or payoff, over the draws.
    spread: Summary
    # Of how much worse than the best on average it does, in the same draw.
    shortfall: Summary
    # What it is judged by: its mean, or under a risk tolerance its certainty equivalent.
    value: Estimate

    @property
    def how_often(self) -> str:
        return chance(self.chance, self.percent)


def standings(simulation: Simulation) -> list[Standing]:
    """Returns the options in their listed order, which holds still as the figures sharpen."""
    problem, kept = simulation.problem, simulation.kept
    phrasing, sign, best = phrasing_of(problem), problem.shown_measure.sign, simulation.best
    options, found = simulation.valuation.options, []
    colours = phrasing.colours(options)
    percents = apportioned(simulation.chances.tolist(), 100)
    for at, option in enumerate(options):
        mean = problem.shown(problem.expected(option))
        spread = summary(sign * kept.expected_costs[at], mean)
        gap = problem.margin(option, options[best[0]])
        standing = Standing(
            place=at,
            name=problem.name(option),
            label=phrasing.short_name(option),
            colour=colours[option],
            is_best=at in best,
            chance=float(simulation.chances[at]),
            percent=percents[at],
            spread=spread,
            shortfall=summary(kept.risks[at] - kept.risks[best[0]], gap),
            value=Estimate(problem.shown(problem.value(option)), 0.0),
        )
        found.append(standing)
    return found


def leading(standings: list[Standing], most: int) -> list[Standing]:
    """Returns those worth drawing, still in listed order: the best, then the likeliest."""
    ranked = sorted(standings, key=lambda s: (not s.is_best, -s.chance, s.shortfall.mean.value))
    return sorted(ranked[:most], key=lambda standing: standing.place)
