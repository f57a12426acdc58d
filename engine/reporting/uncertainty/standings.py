"""Each option's simulated figures as they are shown, with its name and colour."""

from dataclasses import dataclass

from engine.analysis.uncertainty.simulation import Simulation
from engine.core.wording import apportioned
from engine.reporting.phrasing import phrasing_of
from engine.reporting.uncertainty import figures
from engine.reporting.uncertainty.figures import Estimate, Summary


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
        return figures.chance(self.chance, self.percent)


def standings(simulation: Simulation) -> list[Standing]:
    """Returns the options in their listed order, which holds still as the figures sharpen."""
    problem, kept = simulation.problem, simulation.kept
    phrasing, sign, best = phrasing_of(problem), problem.shown_measure.sign, simulation.best
    options, found = simulation.valuation.options, []
    colours = phrasing.colours(options)
    percents = apportioned(simulation.chances.tolist(), 100)
    for at, option in enumerate(options):
        mean = problem.shown(problem.expected(option))
        spread = figures.summary(sign * kept.expected_costs[at], mean)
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
            shortfall=figures.summary(kept.risks[at] - kept.risks[best[0]], gap),
            value=Estimate(problem.shown(problem.value(option)), 0.0),
        )
        found.append(standing)
    return found


def leading(standings: list[Standing], most: int) -> list[Standing]:
    """Returns those worth drawing, still in listed order: the best, then the likeliest."""
    ranked = sorted(standings, key=lambda s: (not s.is_best, -s.chance, s.shortfall.mean.value))
    return sorted(ranked[:most], key=lambda standing: standing.place)
