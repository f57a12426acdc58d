"""How bad it can get, for every first move: worst cases, spreads, and what other rules choose."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from engine.core import numbers
from engine.core.arrays import Floats
from engine.core.findings import InputError
from engine.core.tables import Computed, Row, Table
from engine.core.ties import without_noise
from engine.core.wording import capitalised, listed, number, share
from engine.reporting.chart import Chart, Line, range_around
from engine.reporting.plans.phrasing import tree_phrasing_of
from engine.reporting.report import Block, Report
from engine.trees.outcomes import Outcomes, outcomes_of
from engine.trees.plans import Move
from engine.trees.problem import TreeProblem

_LINES_DRAWN = 8
_TENTH = 0.1
_STEPS_DRAWN = 400
OutcomesOf = Callable[[Move], Outcomes]


def report(problem: TreeProblem, level: float | None = None, typed_optimism: str = "") -> Report:
    """Returns the downside, with each option's chance of doing worse than `level`."""
    outcomes = cache(partial(outcomes_of, problem))
    if level is None:
        level = _usual_level(problem, outcomes(problem.decision))
    blocks: list[Block] = [
        _profile(problem, outcomes, level),
        _risks(problem, outcomes, level),
        _extremes(problem, outcomes),
        *([_rules(problem, _optimism(typed_optimism))] if problem.opens_with_choice else []),
        _every_outcome(problem, outcomes),
    ]
    headline = _headline(problem, outcomes(problem.decision), level)
    return Report(blocks, headline=headline, gist=_worst_case(problem, outcomes(problem.decision)))


def _worst_case(problem: TreeProblem, outcomes: Outcomes) -> str:
    """Returns how badly the recommendation can end and how likely that is, if it has a risk."""
    name, measure = tree_phrasing_of(problem).label(problem.decision), problem.shown_measure
    if outcomes.best == outcomes.worst:
        return ""
    if math.isinf(outcomes.worst):
        return f"There is no limit to how badly {name} can do."
    worst = f"At worst, {name} comes to {measure.roughly(measure.sign * outcomes.worst)}"
    chance = outcomes.chance_of_worst
    return f"{worst}, with a chance of {share(chance)}." if chance else f"{worst}."


def _usual_level(problem: TreeProblem, outcomes: Outcomes) -> float:
    """Breaking even, if the recommendation can end on either side of that. Else its mean."""
    if outcomes.best < 0 < outcomes.worst:
        return 0.0
    return float(f"{problem.shown(problem.expected(problem.decision)):.3g}")


def _headline(problem: TreeProblem, outcomes: Outcomes, level: float) -> str:
    name, measure = tree_phrasing_of(problem).label(problem.decision), problem.shown_measure
    sign, amount = measure.sign, measure.roughly
    worst = amount(sign * outcomes.worst)
    if outcomes.best == outcomes.worst:
        return f"{capitalised(name)} carries no risk: it comes to {worst} whatever happens."
    chance = share(outcomes.chance_above(sign * level))
    tenth = amount(sign * outcomes.mean_of_worst(_TENTH))
    lead = f"At worst, {name} comes to {worst}"
    if math.isinf(outcomes.worst):
        lead = f"There is no limit to how badly {name} can do"
    return (
        f"{lead}, and its worst tenth averages {tenth}. "
        f"Its chance of doing worse than {measure.amount(level)} is {chance}."
    )


def _optimism(typed: str) -> float:
    text = numbers.from_locale(typed, ",") if "," in typed else typed.strip() or "0.5"
    if not numbers.is_number(text) or not 0 <= numbers.parse(text) <= 1:
        raise InputError(f"The optimism is “{typed}”; expected a number from 0 to 1.")
    return numbers.parse(text)


def _rules(problem: TreeProblem, optimism: float) -> Table:
    meanings = {
        "pessimistic": ("Pessimistic", "worst case"),
        "optimistic": ("Optimistic", "best case"),
        "hurwicz": ("Hurwicz", f"{number(optimism)} × best + {number(1 - optimism)} × worst"),
        "equally_likely": ("Equally likely", "plain average"),
        "minimax_regret": ("Minimax regret", "greatest regret"),
    }
    winners = listed(problem.names(problem.winners()), "or")
    criterion = tree_phrasing_of(problem).criterion
    value = problem.shown(problem.value(problem.decision))
    rows: list[Row] = [("Recommended", criterion, winners, value)]
    for key, verdict in tree_phrasing_of(problem).verdicts(optimism).items():
        score = verdict.score if key == "minimax_regret" else problem.shown(verdict.score)
        rows.append((*meanings[key], listed(problem.names(verdict.winners), "or"), score))
    columns = ("Rule", "Judges by", "Chooses", problem.shown_measure.heading("Score"))
    return Table("criteria", "What other rules would choose", columns, rows, {(0, 2)})


def _for_each_move(
    problem: TreeProblem, key: str, title: str, columns: list[str], row: Callable[[Move], Row]
) -> Table:
    moves, first = problem.options(), capitalised(tree_phrasing_of(problem).option_noun)
    rows = Computed[Row](len(moves), lambda at: (problem.name(moves[at]), *row(moves[at])))
    best = {(moves.index(problem.decision), 0)}
    return Table(key, problem.shown_measure.heading(title), (first, *columns), rows, best)


def _risks(problem: TreeProblem, outcomes: OutcomesOf, level: float) -> Table:
    sign, is_averse = problem.shown_measure.sign, problem.tolerance is not None

    def row(move: Move) -> Row:
        expected = problem.shown(problem.expected(move))
        tenth = without_noise(sign * outcomes(move).mean_of_worst(_TENTH))
        figures = expected, outcomes(move).chance_above(sign * level), tenth
        if not is_averse:
            return figures
        return *figures, problem.shown(problem.value(move)), problem.risk_premium(move)

    columns = ["Expected", f"Chance of worse than {number(level, 6)}", "Mean of worst tenth"]
    if is_averse:
        columns += ["Certainty equivalent", "Risk premium"]
    return _for_each_move(problem, "risk", "The risk of each option", columns, row)


def _extremes(problem: TreeProblem, outcomes: OutcomesOf) -> Table:
    sign = problem.shown_measure.sign

    def row(move: Move) -> Row:
        own = outcomes(move)
        is_worst = own.extremes[1] == own.worst
        outcome, end = np.argwhere(is_worst)[0].tolist()
        return (
            problem.shown(problem.expected(move)),
            without_noise(sign * own.worst),
            tree_phrasing_of(problem).outcome_named(int(own.ends[end]), outcome),
            own.chance_of_worst or None,
            without_noise(sign * own.best),
            own.standard_deviation,
        )

    columns = ["Expected", "Worst", "When", "Chance", "Best", "Std. dev."]
    return _for_each_move(problem, "downside", "Worst and best cases", columns, row)


def _profile(problem: TreeProblem, outcomes: OutcomesOf, level: float) -> Chart:
    measure, shown = problem.shown_measure, problem.ranked(_LINES_DRAWN)
    phrasing = tree_phrasing_of(problem)
    colours = phrasing.colours(shown)
    lotteries = [_steps(outcomes(move)) for move in shown]
    best, worst = range_around(np.concatenate([costs for costs, _ in lotteries]), margin=0.06)
    lines = []
    for move, (costs, chances) in zip(shown, lotteries, strict=True):
        xs = measure.sign * np.r_[worst, costs.repeat(2), best]
        ys = np.r_[0.0, chances.cumsum()].repeat(2)
        if xs[0] > xs[-1]:
            xs, ys = xs[::-1], ys[::-1]
        lines.append(Line(problem.name(move), colours[move], xs, ys, move == problem.decision))
    low, high = sorted((measure.sign * worst, measure.sign * best))
    is_cut = len(shown) < len(problem.options())
    return Chart(
        "The chance of each outcome or worse",
        measure.heading(capitalised(phrasing.measure.noun)),
        "Chance of this or worse",
        (low, high),
        caption=f"The best {len(shown)} options are shown." if is_cut else "",
        lines=lines,
        now=(level,),
        now_label="level",
        percent_y=True,
        legend=True,
    )


def _steps(outcomes: Outcomes) -> tuple[Floats, Floats]:
    """The net costs from the highest down, and their chances, in no more steps than can be seen."""
    costs, chances = outcomes.worst_first
    if len(costs) <= _STEPS_DRAWN:
        return costs, chances
    totals = chances.cumsum()
    by_chance = np.searchsorted(totals, np.linspace(0.0, totals[-1], _STEPS_DRAWN // 2))
    by_cost = np.searchsorted(-costs, -np.linspace(costs[0], costs[-1], _STEPS_DRAWN // 2))
    kept = np.unique(np.r_[by_chance, by_cost].clip(0, len(costs) - 1))
    return costs[kept], np.diff(totals[kept], prepend=0.0)


def _every_outcome(problem: TreeProblem, outcomes: OutcomesOf) -> Table:
    """An outcome that depends on uncertain inputs is at its mean."""
    phrasing, moves = tree_phrasing_of(problem), problem.options()
    counts = [len(problem.plan(move).ends) * problem.tree.outcomes for move in moves]
    starts = np.cumsum([0, *counts])

    def row(at: int) -> Row:
        place = int(np.searchsorted(starts, at, side="right")) - 1
        own = outcomes(moves[place])
        end, outcome = divmod(at - int(starts[place]), problem.tree.outcomes)
        chances, costs = own.chances[outcome, end], own.net_costs[outcome, end]
        mean = np.average(costs, weights=chances if chances.any() else None)
        name = phrasing.outcome_named(int(own.ends[end]), outcome)
        value = without_noise(problem.shown_measure.sign * float(mean))
        return problem.name(moves[place]), name, float(chances.sum()), value

    columns = (
        "Action",
        phrasing.outcome_heading,
        "Probability",
        problem.shown_measure.heading("Outcome"),
    )
    rows = Computed(int(starts[-1]), row)
    return Table("outcomes", "Every outcome of each action", columns, rows, shown=False)
