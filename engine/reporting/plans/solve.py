"""The part of the full answer that every tree has: the ranking, the strategy and the frontier."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from engine.analysis.solution import solved
from engine.core import limits
from engine.core.findings import Finding, InputError
from engine.core.tables import Row, Table
from engine.core.ties import without_noise
from engine.reporting.answer import answer, as_json, criterion_heading
from engine.reporting.plans import trade_off
from engine.reporting.plans.phrasing import TreePhrasing, tree_phrasing_of
from engine.reporting.report import Block, Report
from engine.trees.outcomes import outcomes_of
from engine.trees.plans import Paths, Plan
from engine.trees.problem import TreeProblem


def report(
    phrasing: TreePhrasing,
    priced: Sequence[str],
    tail: float,
    written_out: Callable[[Plan], Any],
    own_blocks: Sequence[Block],
) -> Report:
    """Returns the recommendation, the ranking, and the JSON of `solve`.

    The kind says how its plan is `written_out` as JSON, and which blocks follow the ranking.
    """
    problem = phrasing.problem
    for name in priced:
        problem.option_named(name)
    found, moves = answer(phrasing), problem.first_moves() or []
    blocks: list[Block] = [*found.remarks, *_shown_and_exported(phrasing), *own_blocks]
    notes, regrets = list(found.notes), problem.regrets
    data: dict[str, Any] = as_json(problem, solved(problem)) | {
        "expected": problem.expected(problem.decision),
        "objective": problem.measure.noun,
        "actions": {problem.name(move): problem.expected(move) for move in moves},
        "regrets": {problem.name(move): without_noise(regrets[move]) for move in moves},
        "strategy": _strategy(problem, tail, written_out, notes),
    }
    if not moves:
        data["best"] = []
    if problem.tolerance is not None:
        data["certainty_equivalents"] = data["strategy"]["first"]
    if problem.has_effects:
        blocks.append(trade_off.table(problem))
        data["frontier"] = trade_off.as_json(problem, phrasing.frontier())
    return Report(blocks, data, notes, found.headline)


def options_report(problem: TreeProblem) -> Report:
    """Returns the ranking alone."""
    return Report([ranking(problem)])


def _shown_and_exported(phrasing: TreePhrasing) -> list[Table]:
    """The command's CSV has the figures of its JSON, so there a net cost stays a net cost."""
    shown = ranking(phrasing.problem)
    if not phrasing.problem.has_effects:
        return [shown]
    columns = [*map(phrasing.in_own_sign, shown.columns)]
    exported = replace(ranking(phrasing.problem, float), columns=columns, shown=False)
    return [exported, replace(shown, key="")]


def ranking(problem: TreeProblem, signed: Callable[[float], float] | None = None) -> Table:
    """Returns every first move, best first. Values are as shown, unless `signed` otherwise."""
    signed = signed or problem.shown
    phrasing, order = tree_phrasing_of(problem), problem.ranked(len(problem.options()))
    rows: list[Row] = []
    rank, is_averse, remarks = 1, problem.tolerance is not None, phrasing.ranking_remarks()
    regrets = problem.regrets.tolist() if problem.opens_with_choice else {order[0]: 0.0}
    for place, move in enumerate(order):
        if place and problem.margin(move, order[place - 1]):
            rank = place + 1
        regret = without_noise(regrets[move])
        figures = [signed(problem.value(move)), regret]
        if is_averse:
            figures += [signed(problem.expected(move)), problem.risk_premium(move)]
        rows.append(
            (rank, problem.name(move), *figures, remarks.get(move, "") if regret else "best")
        )
    others = ["Regret"]
    if is_averse:
        others += [f"Expected {phrasing.measure.noun}", "Risk premium"]
    headings = criterion_heading(phrasing), *map(problem.measure.heading, others)
    columns = ("Rank", "Action", *headings, "Note")
    return Table("ranking", "Ranking", columns, rows, {(0, 1)})


def _strategy(
    problem: TreeProblem, tail: float, written_out: Callable[[Plan], Any], notes: list[Finding]
) -> dict[str, Any]:
    """What is too large to give is null, with a note added to `notes`."""
    best, sign = problem.plan(problem.decision), problem.measure.sign
    strategy = {
        "value": problem.value(problem.decision),
        "first": {problem.name(move): problem.value(move) for move in problem.first_moves() or ()},
        **dict.fromkeys(("plan", "worst", "tail")),
    }
    if Paths(problem.tree, problem.rollback, best).count_with_a_choice <= limits.PLAN_PATHS:
        strategy["plan"] = written_out(best)
    else:
        message = f"The plan has more than {limits.PLAN_PATHS:,} paths, too many to write out."
        notes.append(Finding("plan_too_large", message))
    try:
        outcomes = outcomes_of(problem, best)
    except InputError as refusal:
        notes.append(Finding("downside_too_large", f"The downside is not given. {refusal}"))
    else:
        strategy["worst"] = without_noise(sign * outcomes.worst)
        strategy["tail"] = without_noise(sign * outcomes.mean_of_worst(tail))
    return strategy
