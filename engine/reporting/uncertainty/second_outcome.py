"""With a second outcome: the cloud on the cost-effect plane, and the acceptability curves."""

import numpy as np

from engine.analysis.uncertainty.simulation import Simulation, chances_along
from engine.core.tables import Row, Table
from engine.core.wording import capitalised, unit_of
from engine.model.inputs import default_range
from engine.reporting.chart import Chart, Cloud, Line, Point, range_around
from engine.reporting.phrasing import phrasing_of
from engine.reporting.report import Block
from engine.reporting.uncertainty.figures import Standing, leading
from engine.trees.problem import WORTH, TreeProblem

_OPTIONS_DRAWN = 6
_POINTS = 1_500
_STEPS = 40


def blocks(simulation: Simulation, standings: list[Standing]) -> tuple[list[Block], list[Block]]:
    """Returns the curves with their table, and the plane; neither without a second outcome."""
    problem = simulation.problem
    if simulation.kept.effects is None or not isinstance(problem, TreeProblem) or not standings[1:]:
        return [], []
    return [*_curves(simulation, problem)], [_plane(simulation, problem, standings)]


def _plane(simulation: Simulation, problem: TreeProblem, standings: list[Standing]) -> Chart:
    costs, effects, measure = simulation.kept.costs, simulation.kept.effects, problem.measure
    assert costs is not None
    assert effects is not None
    cheapest = standings[int(costs.mean(axis=1).argmin())]
    clouds, points = (
        [],
        [Point(cheapest.label, cheapest.colour, 0.0, 0.0, is_best=cheapest.is_best)],
    )
    for s in leading([s for s in standings if s is not cheapest], _OPTIONS_DRAWN):
        xs = effects[s.place] - effects[cheapest.place]
        ys = measure.sign * (costs[s.place] - costs[cheapest.place])
        clouds.append(Cloud(s.label, s.colour, xs[:_POINTS], ys[:_POINTS]))
        points.append(
            Point(s.label, s.colour, float(xs.mean()), float(ys.mean()), is_best=s.is_best)
        )
    x_range = range_around(np.concatenate([[0.0], *(cloud.xs for cloud in clouds)]))
    y_range = range_around(np.concatenate([[0.0], *(cloud.ys for cloud in clouds)]))
    worth, ends = problem.objective.worth, np.array(x_range)
    side = "Below" if measure.sign > 0 else "Above"
    return Chart(
        f"{capitalised(measure.noun)} and {problem.layout.effect_name} against {cheapest.label}",
        f"Extra {problem.layout.effect_name}",
        measure.heading(f"Extra {measure.noun}"),
        x_range,
        y_range,
        caption=(
            f"Each dot is one possibility. {side} the line, the option beats {cheapest.label} at "
            f"a worth of {measure.amount(worth)}."
        ),
        lines=[Line("", None, ends, measure.sign * worth * ends)],
        points=points,
        clouds=clouds,
    )


def _curves(simulation: Simulation, problem: TreeProblem) -> tuple[Chart, Table]:
    worth = problem.objective.worth
    x_range = default_range(worth, 0.0 if worth else _even_trade(simulation))
    worths, variant = np.linspace(*x_range, _STEPS + 1), problem.variant
    found = chances_along(
        simulation.study,
        WORTH,
        worths,
        variant.changes,
        variant.absorber,
        simulation.share_of_usual,
    )
    peaks = np.nanmax(found.chances, axis=1)
    phrasing = phrasing_of(problem)
    colours = phrasing.colours(found.options)
    lines = [
        Line(
            phrasing.short_name(found.options[at]),
            colours[found.options[at]],
            worths,
            found.chances[at],
        )
        for at in np.argsort(-peaks, kind="stable")[:_OPTIONS_DRAWN].tolist()
    ]
    x_label = problem.measure.heading(f"Worth of one {unit_of(problem.layout.effect_name)}")
    title = "The chance of being best at each worth (acceptability)"
    chart = Chart(
        title,
        x_label,
        "Chance of being best",
        x_range,
        (0.0, 1.0),
        f"From {found.draws:,} draws at each worth.",
        lines,
        now=(worth,),
        percent_y=True,
    )
    rows: list[Row] = np.vstack([found.xs, found.chances]).T.tolist()
    columns = (x_label, *map(problem.name, found.options))
    return chart, Table("acceptability", title, columns, rows, shown=False)


def _even_trade(simulation: Simulation) -> float:
    """Twice the worth at which the options' range of effects is worth their range of costs."""
    costs, effects = simulation.kept.costs, simulation.kept.effects
    assert costs is not None
    assert effects is not None
    reach = float(np.ptp(effects.mean(axis=1)))
    return 2 * float(np.ptp(costs.mean(axis=1))) / reach if reach else 0.0
