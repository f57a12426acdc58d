"""What to do after each result: the plan as a tree and as paths."""

import numpy as np

from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import InputError
from engine.core.numbers import shortened
from engine.core.tables import Computed, Row, Table
from engine.core.wording import listed, share
from engine.kinds.table import information
from engine.kinds.table.information import TestWorth
from engine.kinds.table.paths import START, Paths, Step, steps_after, value_of
from engine.kinds.table.plans import Move
from engine.kinds.table.problem import TableProblem
from engine.reporting.answer import criterion_heading
from engine.reporting.chart import Chart, Node
from engine.reporting.plans.phrasing import INDEPENDENCE, TablePhrasing
from engine.reporting.report import Report

# The rolled-back tree as a picture. A branch is worked out only when it is unfolded.

_MOVES_DRAWN = 8
_TRUTHS_DRAWN = 3
_TRUTHS_IN_TOOLTIP = 12


def tree_chart(problem: TableProblem) -> Chart:
    """Returns the rolled-back tree, with the best plan marked."""
    sentences = [
        f"Each figure is the {TablePhrasing(problem).criterion} from that point, with best play "
        "after it and every price included. Under a result: its chance → what is then likely."
    ]
    if len(problem.risks) > _MOVES_DRAWN:
        sentences.append(f"Each choice shows its best {_MOVES_DRAWN} moves.")
    if problem.table.most_tests > 1:
        sentences.append(INDEPENDENCE.message)
    return Chart.of_tree("The plan", _choice(problem, None, is_best=True), " ".join(sentences))


def _choice(problem: TableProblem, step: Step | None, is_best: bool) -> Node:
    """The choice that follows a result, or the first one."""
    tree, state = problem.tree, step.state if step else START
    chosen, risks = int(tree.choices[state]), tree.risks[state]
    others = [move for move in np.argsort(risks, kind="stable").tolist() if move != chosen]
    moves = [chosen, *(move for move in others[: _MOVES_DRAWN - 1] if risks[move] < np.inf)]
    children = Computed(len(moves), lambda at: _move(problem, state, moves[at], is_best and not at))
    beliefs = tree.beliefs[state]
    believed = _believed(problem, beliefs, _TRUTHS_DRAWN)
    return Node(
        "choice",
        step.result if step else "",
        problem.measure.amount(value_of(problem, state, chosen)),
        children,
        detail=f"{share(step.chance)} → {believed}" if step else believed,
        is_best=is_best,
        tooltip=_believed(problem, beliefs, _TRUTHS_IN_TOOLTIP)
        if beliefs[_TRUTHS_DRAWN:].size
        else "",
    )


def _move(problem: TableProblem, state: int, move: Move, is_best: bool) -> Node:
    steps = steps_after(problem, state, move)
    return Node(
        "chance" if steps else "end",
        problem.name(move),
        problem.measure.amount(value_of(problem, state, move)),
        Computed(len(steps), lambda at: _choice(problem, steps[at], is_best)),
        colour=problem.table.place_in_document(move),
        is_best=is_best,
    )


def _believed(problem: TableProblem, beliefs: Floats, most: int) -> str:
    """The most probable truths, in their listed order. Of two, the first tells all."""
    truths = problem.table.truths
    told = [0] if len(truths) == 2 else sorted(np.argsort(-beliefs, kind="stable")[:most].tolist())
    text = ", ".join(f"{shortened(truths[at], 24)} {share(beliefs[at])}" for at in told)
    return f"{text}, …" if len(truths) > most else text


# What to do after each result: the plan as a tree and as paths, and what each test is worth.


def report(problem: TableProblem) -> Report:
    """Returns the best plan as a sentence, a tree and a table of paths."""
    phrasing, worths = TablePhrasing(problem), information.worth_of_tests(problem)
    if not worths:
        raise InputError("No test may be taken, so the plan is to act at once.")
    name = problem.name(problem.decision)
    if problem.test_of(problem.decision):
        headline = f"Begin with {name}. {phrasing.plan_in_a_sentence(problem.decision)}"
    else:
        headline = f"Choose {name} at once. {phrasing.verdict(_best(worths))}"
    return Report([tree_chart(problem), *tables(problem)], headline=headline)


def tables(problem: TableProblem) -> list[Table]:
    """Returns the plan's paths, or those of the best test if none pays, and the tests' worth."""
    worths = information.worth_of_tests(problem)
    if not worths:
        return []
    best = _best(worths)
    return [
        _paths(problem, best),
        _worths(problem, worths),
        _after_first_result(problem, best),
        _worth_of_best(problem, best),
    ]


def _best(worths: list[TestWorth]) -> TestWorth:
    return max(worths, key=lambda worth: worth.gain)


def _paths(problem: TableProblem, best_test: TestWorth) -> Table:
    move, title = problem.decision, "Every path of the plan"
    if not problem.test_of(move):
        move = best_test.move
        title = f"Every path, if you began with {problem.name(move)} all the same"
    paths, phrasing = Paths(problem, problem.plan(move)), TablePhrasing(problem)
    if paths.count > limits.PLAN_PATHS:
        title += f": the first {limits.PLAN_PATHS:,} of {paths.count:,}"

    def row(place: int) -> Row:
        path = paths.at(place)
        seen = " → ".join(phrasing.result_named(step.test, step.result) for step in path.steps)
        return seen, path.chance, problem.name(path.action), path.value, *path.posterior.tolist()

    posteriors = [f"P({truth})" for truth in problem.table.truths]
    columns = ("Results", "Chance", "Then choose", criterion_heading(phrasing), *posteriors)
    return Table("paths", title, columns, Computed(min(paths.count, limits.PLAN_PATHS), row))


def _worths(problem: TableProblem, worths: list[TestWorth]) -> Table:
    rows: list[Row] = [
        (problem.name(worth.move), worth.before_price, worth.price, worth.gain) for worth in worths
    ]
    columns = ("Begin with", *map(problem.measure.heading, ("Worth up to", "Price", "Net gain")))
    title = "What each test is worth, against acting at once (EVSI)"
    return Table("tests", title, columns, rows)


def _after_first_result(problem: TableProblem, worth: TestWorth) -> Table:
    rows: list[Row] = [
        (a.result, a.chance, listed(problem.names(a.winners), "or"), a.value, *a.posterior.tolist())
        for a in information.after_results(problem, worth.move)
    ]
    posteriors = [f"P({truth} | result)" for truth in problem.table.truths]
    value = criterion_heading(TablePhrasing(problem))
    columns = ("Result", "Probability", "Best action", value, *posteriors)
    return Table("test", "What each result would mean", columns, rows, shown=False)


def _worth_of_best(problem: TableProblem, worth: TestWorth) -> Table:
    rows: list[Row] = [
        ("Value of the test, before its price (EVSI)", worth.before_price),
        ("Price of the test", worth.price),
        ("Value of perfect information (EVPI)", information.perfect_information(problem)),
        ("Acting at once", problem.value(problem.untested().decision)),
        ("With the test, after its price", problem.value(worth.move)),
    ]
    columns = ("", problem.measure.heading("Amount"))
    return Table("test-value", "What the test is worth", columns, rows, shown=False)
