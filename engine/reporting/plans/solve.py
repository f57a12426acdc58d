"""The full answer for a table: what `minrisk solve` prints."""

from collections.abc import Sequence
from typing import Any

from engine.analysis.solution import solved
from engine.core import limits
from engine.core.findings import Finding
from engine.core.tables import Row, Table
from engine.core.ties import without_noise
from engine.kinds.table import criteria, information
from engine.kinds.table.frontier import frontier
from engine.kinds.table.outcomes import expected_value, outcomes_of, risk_premium
from engine.kinds.table.paths import START, steps_after
from engine.kinds.table.plans import Move, Plan
from engine.kinds.table.problem import TableProblem
from engine.reporting.answer import answer, as_json, criterion_heading
from engine.reporting.plans import plan, trade_off, working
from engine.reporting.plans.phrasing import TablePhrasing
from engine.reporting.report import Block, Report


def report(problem: TableProblem, priced: Sequence[str], tail: float) -> Report:
    """Returns the recommendation, the ranking, and the JSON of `solve`."""
    for name in priced:
        problem.option_named(name)
    found, dominated = answer(TablePhrasing(problem)), criteria.dominated(problem)
    blocks: list[Block] = [
        *found.remarks,
        ranking(problem, dominated),
        working.perfect_information(problem),
        working.regret_table(problem, shown=False),
    ]
    data = _acting_at_once(problem.untested(), dominated) | {"strategy": _strategy(problem, tail)}
    notes = list(found.notes)
    if worths := information.worth_of_tests(problem):
        blocks += plan.tables(problem)
        tests = {problem.name(worth.move): _test(problem, worth) for worth in worths}
        data["tests"] = tests
        if len(problem.table.tests) == 1:
            data["test"] = tests[problem.table.tests[0].name]
    if problem.table.effects is not None:
        options = frontier(problem)
        blocks.append(trade_off.table(problem, options))
        data["frontier"] = trade_off.as_json(problem, options)
    if data["strategy"]["plan"] is None:
        message = f"The plan has more than {limits.PLAN_PATHS:,} paths, too many to write out."
        notes.append(Finding("plan_too_large", message))
    return Report(blocks, data, notes, found.headline)


def ranking(problem: TableProblem, dominated: dict[Move, Move]) -> Table:
    """Returns every first move, best first."""
    order, regrets = problem.ranked(len(problem.risks)), problem.regrets
    rows: list[Row] = []
    rank, is_averse = 1, problem.objective.tolerance is not None
    # With a second outcome, "dominated" is the frontier's word, and means at any worth.
    outdone = "dominated by" if problem.table.effects is None else "at this worth, never beats"
    for place, move in enumerate(order):
        if place and not problem.gap(move, order[place - 1]).is_tie:
            rank = place + 1
        remark = f"{outdone} {problem.name(dominated[move])}" if move in dominated else ""
        regret = without_noise(regrets[move])
        figures = [problem.value(move), regret]
        if is_averse:
            figures += [expected_value(problem, move), risk_premium(problem, move)]
        rows.append((rank, problem.name(move), *figures, remark if regret else "best"))
    phrasing = TablePhrasing(problem)
    others = ["Regret"]
    if is_averse:
        others += [f"Expected {phrasing.outcome_noun}", "Risk premium"]
    headings = criterion_heading(phrasing), *map(problem.measure.heading, others)
    columns = ("Rank", "Action", *headings, "Note")
    return Table("ranking", "Ranking", columns, rows, {(0, 1)})


def _acting_at_once(problem: TableProblem, dominated: dict[Move, Move]) -> dict[str, Any]:
    actions, regrets, solution = problem.first_moves(), problem.regrets, solved(problem)
    neutral, argmax = problem.risk_neutral(), criteria.action_for_most_probable(problem)
    data = as_json(problem, solution) | {
        "expected": expected_value(problem, problem.decision),
        "objective": problem.measure.noun,
        "actions": {problem.name(action): neutral.value(action) for action in actions},
        "regrets": {problem.name(action): without_noise(regrets[action]) for action in actions},
        "evpi": without_noise(information.perfect_information(problem)),
        "argmax": {"action": problem.name(argmax), "expected": neutral.value(argmax)},
        "dominated": {problem.name(own): problem.name(rival) for own, rival in dominated.items()},
        "criteria": _criteria(problem),
    }
    if problem.objective.tolerance is not None:
        data["certainty_equivalents"] = {problem.name(a): problem.value(a) for a in actions}
    return data


def _criteria(problem: TableProblem) -> dict[str, list[str]]:
    verdicts = criteria.verdicts(problem)
    return {key: problem.names(v.winners[: limits.TIES_LISTED]) for key, v in verdicts.items()}


def _strategy(problem: TableProblem, tail: float) -> dict[str, Any]:
    best, sign = problem.plan(problem.decision), problem.measure.sign
    outcomes = outcomes_of(problem, best)
    can_occur = problem.tree.path_chances[best.leaves.states] > 0
    is_small = best.leaves.paths[can_occur].sum() <= limits.PLAN_PATHS
    return {
        "value": problem.value(problem.decision),
        "first": {problem.name(move): problem.value(move) for move in problem.first_moves()},
        "plan": _written_out(problem, best, START) if is_small else None,
        "worst": without_noise(sign * outcomes.worst),
        "tail": without_noise(sign * outcomes.mean_of_worst(tail)),
        "criteria": _criteria(problem),
    }


def _written_out(problem: TableProblem, whole: Plan, state: int) -> str | dict[str, Any]:
    move = whole.move_in[state]
    steps = steps_after(problem, state, move)
    if not steps:
        return problem.name(move)
    then = {step.result: _written_out(problem, whole, step.state) for step in steps}
    return {"test": problem.name(move), "then": then}


def _test(problem: TableProblem, worth: information.TestWorth) -> dict[str, Any]:
    results = information.after_results(problem, worth.move)
    return {
        "value": worth.before_price,
        "expected": expected_value(problem, worth.move),
        "policy": {after.result: problem.names(after.winners) for after in results},
    }
