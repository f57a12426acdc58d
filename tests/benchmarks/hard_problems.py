"""Whole commands on problems with tests, ranges and shared formulas, beside a plain `solve`."""

import tempfile
from functools import partial
from pathlib import Path

from tests import samples
from tests.benchmarks.cases import COMMAND
from tests.benchmarks.measuring import Figure, in_process


def with_tests(count):
    """Twelve ranges, a risk tolerance and a second outcome, so that no mean is enough."""
    tests = [
        {
            "name": f"Check {at + 1}",
            "results": ["Alarm", "Clear"],
            "likelihoods": [[0.94 - at / 30, "#"], [0.45 + at / 20, "#"], [0.04 + at / 50, "#"]],
            "cost": f"{90 + 60 * at} to {210 + 60 * at}" if at < 3 else 70 * at,
        }
        for at in range(count)
    ]
    return {
        "kind": "table",
        "truths": ["Cracked", "Worn", "Sound"],
        "probabilities": ["4% to 13%", "18%", "#"],
        "actions": ["Run on", "Patch", "Replace"],
        "matrix": [
            ["60000 to 120000", "35000 to 65000", "18000 to 32000"],
            ["8000 to 22000", "4000 to 10000", "18000 to 26000"],
            [0, "2500 to 5500", "15000 to 25000"],
        ],
        "tests": tests,
        "risk_tolerance": 150_000,
        "effects": {
            "name": "years",
            "matrix": [[4, 5, 6.5], [7, 7.7, 7.6], [9, 8.9, 8.7]],
            "worth": 18_000,
        },
    }


def stock(side, **variables):
    values = {"price": 12, "cost": 7, "scrap": 2, "mean": side * 0.4} | variables
    return {
        "kind": "table",
        "objective": "payoff",
        "truths": [f"Demand {at}" for at in range(side)],
        "actions": [f"Order {at}" for at in range(side)],
        "probabilities": "=poisson_at(truth, mean)",
        "matrix": "=price * min(truth, action) - cost * action + scrap * max(action - truth, 0)",
        "variables": [{"name": name, "value": value} for name, value in values.items()],
    }


def _run(problem, command, *flags, suffix=".txt"):
    """The time and the peak memory of a whole process."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "p.json")).write_text(samples.as_json(problem))
        return in_process(COMMAND, command, path, *flags, "-o", Path(folder, f"out{suffix}"))


def _in_turn(*jobs):
    """The median of five runs of each. They take turns, since the machine's speed drifts."""
    rounds = [[job() for job in jobs] for _ in range(5)]
    return [sorted(runs)[2] for runs in zip(*rounds, strict=True)]


def hard_commands():
    def figure(job, most, *arguments, **options):
        (ours, memory), (plain, _) = _in_turn(
            partial(_run, *arguments, **options), partial(_run, samples.THREE_CLASSES, "solve")
        )
        return Figure(job, ours, "a plain `solve`", plain, most=most, megabytes=memory)

    four, axes = with_tests(4), ("--x", "p:Cracked", "--y", "cost:Cracked:Run on")
    yield figure("`tipping`: four tests, twelve ranges, a tolerance", 10, four, "tipping")
    yield figure("Its `map`", 15, four, "map", *axes)
    yield figure("Its memo", 15, four, "report", suffix=".pdf")
    yield figure("`tipping` with six tests", 60, with_tests(6), "tipping")
    yield figure("`tipping`: 30 × 30 from one formula", 5, stock(30), "tipping")
    ranged = stock(30, price="9 to 15", cost="6 to 8", scrap="1 to 3", mean="8 to 17")
    axes = "--x", "var:price", "--y", "var:mean"
    yield figure("Its `map`, with four ranges", 15, ranged, "map", *axes)


def one_formula():
    for side in (400, 1000):
        problem = stock(side)
        matrix = [
            [
                12 * min(demand, order) - 7 * order + 2 * max(order - demand, 0)
                for order in range(side)
            ]
            for demand in range(side)
        ]
        (ours, memory), (peer, peer_memory) = _in_turn(
            partial(_run, problem, "solve"), partial(_run, problem | {"matrix": matrix}, "solve")
        )
        job = f"`solve`, {side:,} × {side:,} from one formula"
        typed = f"the same numbers typed ({peer_memory:.0f} MB)"
        yield Figure(job, ours, typed, peer, most=1.5, megabytes=memory)


BENCHMARKS = (hard_commands, one_formula)
