import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F
from random import Random

import highspy
import pytest

import engine
from engine.core import limits
from engine.core.progress import Cancelled, Job, running
from engine.reporting.structured.output_answer import StructuredPhrasing
from tests import oracle, samples
from tests.engine.kinds.structured.problems import labels


@pytest.mark.parametrize("huge", [1e6, 1e12, 1e15])
def test_one_huge_cost_does_not_blunt_the_solver(huge):
    random = Random(huge)
    for _ in range(12):
        problem = labels([F(random.randint(1, 999), 1000) for _ in range(7)], loss="costs")
        problem["costs"] = [
            {"fp": F(random.randint(1, 99), 100), "fn": F(random.randint(1, 99), 100)}
            for _ in range(7)
        ]
        problem["costs"][random.randrange(7)][random.choice(["fp", "fn"])] = int(huge)
        problem["rules"] = [
            {"at_least": 5, "at_most": 6},
            {"if": "Y0", "then": "Y1"},
            {"of": ["Y1", "Y2", "Y3"], "at_most": 2},
        ]
        risks = {
            y: sum(
                (1 - p) * c["fp"] if s == "1" else p * c["fn"]
                for s, p, c in zip(y, problem["marginals"], problem["costs"], strict=True)
            )
            for y in oracle.outputs(problem)
            if oracle.is_feasible(problem, y)
        }
        solved = samples.study(problem).valid
        assert [*map(solved.name, solved.winners())] == oracle.winners(risks)


def test_conflicting_rules_are_named_and_no_others():
    rules = [
        {"at_most": 3},
        {"if": "Y0", "then": "Y1"},
        {"if": "Y2", "then": "Y0"},
        {"of": ["Y0"], "at_least": 1},
        {"of": ["Y1"], "at_most": 0},
    ]
    with pytest.raises(engine.InputError, match="conflict") as refusal:
        engine.report(labels([0.5] * 3, rules=rules))
    assert [cell.row for cell in refusal.value.findings[0].cells] == [1, 3, 4]


def hard_rules():
    random = Random(0)
    problem = labels([random.uniform(0.6, 0.9) for _ in range(300)])
    problem["rules"] = [
        {"of": random.sample(problem["positions"], 12), "at_most": 3} for _ in range(400)
    ]
    return problem


def test_a_solve_that_runs_out_of_time_says_so(monkeypatch):
    problem = hard_rules()
    monkeypatch.setattr(limits, "SOLVER_SECONDS", 2)
    solved = samples.study(problem).valid
    assert oracle.is_feasible(problem, solved.name(solved.winners()[0]))
    assert "not_proven" in [note.code for note in StructuredPhrasing(solved).notes()]


def test_a_solve_under_way_can_be_cancelled():
    solved, job = samples.study(hard_rules()).valid, Job()
    timer = threading.Timer(0.3, setattr, (job, "cancelled", True))
    timer.start()
    with running(job), pytest.raises(Cancelled):
        solved.best()
    timer.join()


@pytest.mark.skipif(
    not hasattr(highspy.Highs, "getThreadSchedulerNumThreads"), reason="highspy cannot tell"
)
def test_a_solve_leaves_its_thread_no_scheduler_to_deadlock_on():
    def solve_and_count_threads():
        problem = labels([0.6 + label / 100 for label in range(12)])
        problem["rules"] = [{"at_most": 2}, {"if": "Y0", "then": "Y1"}]
        samples.study(problem).valid.best()
        return highspy.Highs.getThreadSchedulerNumThreads()

    with ThreadPoolExecutor(1) as worker:
        assert worker.submit(solve_and_count_threads).result() == 0
