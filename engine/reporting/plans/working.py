"""Why this answer: each first move's expected value by truth, and the table of regrets."""

import numpy as np

from engine.core.arrays import Floats
from engine.core.tables import Computed, Row, Table
from engine.core.ties import without_noise
from engine.core.wording import capitalised, listed, plural, sum_written_out
from engine.kinds.table import criteria, information
from engine.kinds.table.outcomes import expected_value, outcomes_of, risk_premium
from engine.kinds.table.plans import Move
from engine.kinds.table.problem import TableProblem
from engine.reporting.chart import Bar, Category, Chart, Colour
from engine.reporting.plans.phrasing import TablePhrasing
from engine.reporting.report import Block, Report

_BARS_DRAWN = 12
_TRUTHS_COLOURED = 7


def report(problem: TableProblem) -> Report:
    """Returns each option's expected value, taken apart by truth."""
    order = problem.ranked(len(problem.risks))
    blocks: list[Block] = [
        _bars(problem, order),
        _sums(problem, order),
        regret_table(problem, shown=True),
        perfect_information(problem),
    ]
    if dominated := criteria.dominated(problem):
        pairs = [
            f"{problem.name(own)} by {problem.name(rival)}" for own, rival in dominated.items()
        ]
        lead = "Dominated" if problem.table.effects is None else "Outdone at this worth"
        blocks.append(f"{lead}, so never better whatever the probabilities: {listed(pairs)}.")
    return Report(blocks, headline=_why(problem, order))


def _given_each_truth(problem: TableProblem, move: Move) -> Floats:
    """The mean cost or payoff of a first move under each truth, in the user's sign."""
    outcomes = outcomes_of(problem, move)
    net_costs = (outcomes.likelihoods * outcomes.net_costs).sum(axis=0)
    return np.asarray(problem.measure.sign * net_costs + 0.0)


def _why(problem: TableProblem, order: list[Move]) -> str:
    table, measure, best = problem.table, problem.measure, problem.name(order[0])
    if len(order) == 1:
        return f"{best} is the only choice."
    own, rival = (_given_each_truth(problem, move) for move in order[:2])
    gains = measure.sign * table.probabilities * (rival - own)
    gains[np.abs(gains) <= problem.rounding_bounds[order[:2]].sum()] = 0.0

    def summed(side: Floats) -> str:
        where = np.argsort(-side, kind="stable")[: np.count_nonzero(side)].tolist()
        truths = listed([table.truths[at] for at in where], "or", most=3)
        return f"{measure.amount(float(side.sum()))} on {truths}" if where else "nothing"

    sentence = (
        f"Weighing each {table.truth_noun} by its probability, {best} gains "
        f"{summed(gains.clip(min=0))} against {problem.name(order[1])}, and gives up "
        f"{summed(-gains.clip(max=0))}."
    )
    if problem.objective.tolerance is None:
        return sentence
    amounts = " against ".join(measure.amount(risk_premium(problem, move)) for move in order[:2])
    return f"{sentence} Its risk premium is {amounts}."


def _bars(problem: TableProblem, order: list[Move]) -> Chart:
    table, measure, moves = problem.table, problem.measure, order[:_BARS_DRAWN]
    terms = np.array([table.probabilities * _given_each_truth(problem, move) for move in moves])
    by_weight = np.argsort(-np.abs(terms).sum(axis=0), kind="stable").tolist()
    coloured, others = sorted(by_weight[:_TRUTHS_COLOURED]), by_weight[_TRUTHS_COLOURED:]
    bars = []
    for move, own in zip(moves, terms, strict=True):
        parts: list[tuple[str, Colour, float]] = [
            (table.truths[truth], Category(at), own[truth]) for at, truth in enumerate(coloured)
        ]
        if others:
            parts.append((f"Other {plural(table.truth_noun)}", None, own[others].sum()))
        label = measure.amount(expected_value(problem, move))
        bars.append(Bar.stacked(problem.name(move), parts, label, move == problem.decision))
    noun = TablePhrasing(problem).outcome_noun
    caption = f"Each part is one {table.truth_noun}'s probability times the {noun} there."
    if len(order) > len(moves):
        caption += f" The best {len(moves)} options are shown."
    title = f"Expected {noun}, by {table.truth_noun}"
    return Chart.of_bars(title, measure.heading(f"Expected {noun}"), bars, caption)


def _sums(problem: TableProblem, order: list[Move]) -> Table:
    phrasing = TablePhrasing(problem)

    def row(place: int) -> Row:
        move = order[place]
        terms = sum_written_out(problem.table.probabilities, _given_each_truth(problem, move))
        return problem.name(move), expected_value(problem, move), f"= {terms}"

    noun = phrasing.outcome_noun
    columns = (
        capitalised(phrasing.option_noun),
        problem.measure.heading(f"Expected {noun}"),
        f"Sum of probability × {noun}",
    )
    is_averse = problem.objective.tolerance is not None
    order_told = "ranked by certainty equivalent" if is_averse else "best first"
    title = f"Expected {noun} of each {phrasing.option_noun}, {order_told}"
    return Table("working", title, columns, Computed(len(order), row), {(0, 0), (0, 1)})


def perfect_information(problem: TableProblem) -> str:
    """Returns a sentence on what learning the truth would be worth."""
    worth = problem.measure.amount(information.perfect_information(problem))
    return f"Learning the {problem.table.truth_noun} before choosing would be worth {worth} (EVPI)."


def regret_table(problem: TableProblem, shown: bool) -> Table:
    """Returns how far each action falls short under each truth."""
    table, regrets = problem.table, information.regret_table(problem)

    def row(truth: int) -> Row:
        return table.truths[truth], *map(without_noise, regrets[truth].tolist())

    title = f"Regret: how far each action falls short if the {table.truth_noun} is known"
    columns = (capitalised(table.truth_noun), *table.actions)
    rows = Computed(len(regrets), row)
    return Table("regret", problem.measure.heading(title), columns, rows, shown=shown)
