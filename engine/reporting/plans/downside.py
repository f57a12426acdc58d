"""How bad it can get, for every first move: worst cases, spreads, and what other rules choose."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from engine.core import numbers
from engine.core.findings import InputError
from engine.core.tables import Computed, Row, Table
from engine.core.ties import without_noise
from engine.core.wording import capitalised, listed, number, share
from engine.kinds.table import criteria
from engine.kinds.table.outcomes import Outcomes, expected_value, outcomes_of, risk_premium
from engine.kinds.table.plans import Move
from engine.kinds.table.problem import TableProblem
from engine.reporting.chart import Chart, Line, range_around
from engine.reporting.plans.phrasing import TablePhrasing
from engine.reporting.report import Block, Report

_LINES_DRAWN = 8
_TENTH = 0.1
_AT_MEANS = "This takes each uncertain input at its mean, so the true worst case may be worse."
OutcomesOf = Callable[[Move], Outcomes]


def report(
    problem: TableProblem,
    level: float | None = None,
    typed_optimism: str = "",
    is_at_means: bool = False,
) -> Report:
    """Returns the downside, with each option's chance of doing worse than `level`.

    `is_at_means` says that the problem stands for one with uncertain inputs.
    """
    outcomes = cache(partial(outcomes_of, problem))
    if level is None:
        level = _usual_level(problem, outcomes(problem.decision))
    blocks: list[Block] = [
        _profile(problem, outcomes, level),
        _risks(problem, outcomes, level),
        _extremes(problem, outcomes),
        _rules(problem, _optimism(typed_optimism)),
        _every_outcome(problem, outcomes),
    ]
    headline = _headline(problem, outcomes(problem.decision), level)
    return Report(blocks, headline=f"{headline} {_AT_MEANS}" if is_at_means else headline)


def _usual_level(problem: TableProblem, outcomes: Outcomes) -> float:
    """Breaking even, if the recommendation can end on either side of that. Else its mean."""
    if outcomes.best < 0 < outcomes.worst:
        return 0.0
    return float(f"{expected_value(problem, problem.decision):.3g}")


def _headline(problem: TableProblem, outcomes: Outcomes, level: float) -> str:
    name, sign, amount = (
        problem.name(problem.decision),
        problem.measure.sign,
        problem.measure.amount,
    )
    worst = amount(sign * outcomes.worst)
    if outcomes.best == outcomes.worst:
        return f"{name} carries no risk: it comes to {worst} whatever happens."
    chance = share(outcomes.chance_above(sign * level))
    tenth = amount(sign * outcomes.mean_of_worst(_TENTH))
    return (
        f"At worst, {name} comes to {worst}, and its worst tenth averages {tenth}. "
        f"Its chance of doing worse than {amount(level)} is {chance}."
    )


def _optimism(typed: str) -> float:
    text = numbers.from_locale(typed, ",") if "," in typed else typed.strip() or "0.5"
    if not numbers.is_number(text) or not 0 <= numbers.parse(text) <= 1:
        raise InputError(f"The optimism is “{typed}”; expected a number from 0 to 1.")
    return numbers.parse(text)


def _rules(problem: TableProblem, optimism: float) -> Table:
    meanings = {
        "pessimistic": ("Pessimistic", "worst case"),
        "optimistic": ("Optimistic", "best case"),
        "hurwicz": ("Hurwicz", f"{number(optimism)} × best + {number(1 - optimism)} × worst"),
        "equally_likely": ("Equally likely", "plain average"),
        "minimax_regret": ("Minimax regret", "greatest regret"),
    }
    winners = listed(problem.names(problem.winners()), "or")
    criterion = TablePhrasing(problem).criterion
    rows: list[Row] = [("Recommended", criterion, winners, problem.value(problem.decision))]
    for key, verdict in criteria.verdicts(problem, optimism).items():
        rows.append((*meanings[key], listed(problem.names(verdict.winners), "or"), verdict.score))
    columns = ("Rule", "Judges by", "Chooses", problem.measure.heading("Score"))
    return Table("criteria", "What other rules would choose", columns, rows, {(0, 2)})


def _for_each_move(
    problem: TableProblem, key: str, title: str, columns: list[str], row: Callable[[Move], Row]
) -> Table:
    moves, first = problem.first_moves(), capitalised(TablePhrasing(problem).option_noun)
    rows = Computed[Row](len(moves), lambda at: (problem.name(moves[at]), *row(moves[at])))
    best = {(moves.index(problem.decision), 0)}
    return Table(key, problem.measure.heading(title), (first, *columns), rows, best)


def _risks(problem: TableProblem, outcomes: OutcomesOf, level: float) -> Table:
    sign, is_averse = problem.measure.sign, problem.objective.tolerance is not None

    def row(move: Move) -> Row:
        expected = expected_value(problem, move)
        tenth = without_noise(sign * outcomes(move).mean_of_worst(_TENTH))
        figures = expected, outcomes(move).chance_above(sign * level), tenth
        if not is_averse:
            return figures
        return *figures, problem.value(move), risk_premium(problem, move)

    columns = ["Expected", f"Chance of worse than {number(level, 6)}", "Mean of worst tenth"]
    if is_averse:
        columns += ["Certainty equivalent", "Risk premium"]
    return _for_each_move(problem, "risk", "The risk of each option", columns, row)


def _extremes(problem: TableProblem, outcomes: OutcomesOf) -> Table:
    sign = problem.measure.sign

    def row(move: Move) -> Row:
        own = outcomes(move)
        is_worst = (own.net_costs == own.worst) & (own.chances > 0)
        return (
            expected_value(problem, move),
            without_noise(sign * own.worst),
            problem.table.truths[int(is_worst.any(axis=0).argmax())],
            float(own.chances[is_worst].sum()),
            without_noise(sign * own.best),
            own.standard_deviation,
        )

    columns = ["Expected", "Worst", "When", "Chance", "Best", "Std. dev."]
    return _for_each_move(problem, "downside", "Worst and best cases", columns, row)


def _profile(problem: TableProblem, outcomes: OutcomesOf, level: float) -> Chart:
    measure, shown = problem.measure, problem.ranked(_LINES_DRAWN)
    phrasing = TablePhrasing(problem)
    colours = phrasing.colours(shown)
    lotteries = [outcomes(move).worst_first() for move in shown]
    best, worst = range_around(np.concatenate([costs for costs, _ in lotteries]), margin=0.06)
    lines = []
    for move, (costs, chances) in zip(shown, lotteries, strict=True):
        xs = measure.sign * np.r_[worst, costs.repeat(2), best]
        ys = np.r_[0.0, chances.cumsum()].repeat(2)
        if xs[0] > xs[-1]:
            xs, ys = xs[::-1], ys[::-1]
        lines.append(Line(problem.name(move), colours[move], xs, ys, move == problem.decision))
    low, high = sorted((measure.sign * worst, measure.sign * best))
    is_cut = len(shown) < len(problem.first_moves())
    return Chart(
        "The chance of each outcome or worse",
        measure.heading(capitalised(phrasing.outcome_noun)),
        "Chance of this or worse",
        (low, high),
        caption=f"The best {len(shown)} options are shown." if is_cut else "",
        lines=lines,
        now=(level,),
        now_label="level",
        percent_y=True,
        legend=True,
    )


def _every_outcome(problem: TableProblem, outcomes: OutcomesOf) -> Table:
    truths, moves = problem.table.truths, problem.first_moves()
    leaves = [len(problem.plan(m).leaves.states) if problem.test_of(m) else 1 for m in moves]
    starts = np.cumsum([0, *leaves]) * len(truths)

    def row(at: int) -> Row:
        place = int(np.searchsorted(starts, at, side="right")) - 1
        own, cell = outcomes(moves[place]), at - int(starts[place])
        outcome = without_noise(problem.measure.sign * float(own.net_costs.flat[cell]))
        chance = float(own.chances.flat[cell])
        return problem.name(moves[place]), truths[cell % len(truths)], chance, outcome

    truth = capitalised(problem.table.truth_noun)
    columns = ("Action", truth, "Probability", problem.measure.heading("Outcome"))
    rows = Computed(int(starts[-1]), row)
    return Table("outcomes", "Every outcome of each action", columns, rows, shown=False)
