"""Seeded random problems. Their numbers are small, so that ties are common."""

import json
from fractions import Fraction as F
from pathlib import Path

from engine.files import problem_file
from engine.kinds.registry import study_of
from tests import oracle

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted((ROOT / "resources" / "examples").glob("*.json"))
THREE_CLASSES = {
    "kind": "table",
    "truths": ["A", "B", "C"],
    "probabilities": [0.5, 0.3, 0.2],
    "actions": ["Predict A", "Predict B", "Predict C"],
    "matrix": [[0, 1, 4], [4, 0, 2], [1, 3, 0]],
}


def as_json(problem):
    return json.dumps({"format": 1, **problem}, default=str)


def document(problem):
    return problem_file.from_json(problem_file.parse(as_json(problem), "sample"))


def study(problem):
    return study_of(document(problem))


def example(prefix):
    return problem_file.load(next(path for path in EXAMPLES if path.name.startswith(prefix)))


def shares(random, count):
    total = random.choice([4, 10, 10, 20, 21])
    cuts = sorted(random.randint(0, total) for _ in range(count - 1))
    return [F(b - a, total) for a, b in zip([0, *cuts], [*cuts, total], strict=True)]


def table(random, with_test=False):
    truths, actions = random.randint(2, 4), random.randint(1, 5)
    scale = random.choice([1, 1, F(1, 10), F(1, 10**12), 10**9])
    problem = {
        "kind": "table",
        "objective": random.choice(["cost", "payoff"]),
        "truths": [f"y{at}" for at in range(truths)],
        "probabilities": shares(random, truths),
        "actions": [f"a{at}" for at in range(actions)],
        "matrix": [[random.randint(-3, 6) * scale for _ in range(actions)] for _ in range(truths)],
    }
    if with_test:
        likelihoods = [shares(random, 3) for _ in range(truths)]
        cost = random.choice([0, F(1, 10), F(1, 2)]) * scale
        problem["test"] = {"results": ["r0", "r1", "r2"], "likelihoods": likelihoods, "cost": cost}
    return problem


def rich_table(random):
    """A table with any mix of tests, a tolerance, a second outcome and a variable."""
    truths, actions = random.randint(2, 3), random.randint(2, 4)

    def grid(low, high):
        return [[random.randint(low, high) for _ in range(actions)] for _ in range(truths)]

    problem = {
        "format": 2,
        "kind": "table",
        "objective": random.choice(["cost", "payoff"]),
        "truths": [f"y{at}" for at in range(truths)],
        "probabilities": [share * F(4, 5) + F(1, 5 * truths) for share in shares(random, truths)],
        "actions": [f"a{at}" for at in range(actions)],
        "matrix": grid(-50, 100),
        "variables": [{"name": "x", "value": random.randint(1, 9)}],
        "tests": [],
    }
    problem["matrix"][0][1] = "=7 * x - 11"
    for at in range(random.randint(0, 2)):
        likelihoods = [shares(random, 2) for _ in range(truths)]
        test = {"name": f"t{at}", "results": ["yes", "no"], "likelihoods": likelihoods}
        test["cost"] = F(random.randint(1, 20), 7)
        test |= random.choice([{}, {"times": 2}, {"extra": grid(-3, 3)}, {"unlocks": ["a0"]}])
        problem["tests"].append(test)
    if random.random() < 0.4:
        problem["risk_tolerance"] = random.choice([30, 200])
    if random.random() < 0.4:
        problem["effects"] = {"name": "QALYs", "matrix": grid(0, 9), "worth": random.randint(1, 9)}
    return problem


def structured(random, source, loss, constraint, symbols="01", length=None):
    length, size = length or random.randint(1, 4 if symbols == "01" else 3), len(symbols)
    names = [f"Y{at}" for at in range(length)]
    problem = {"kind": "structured", "positions": names, "symbols": list(symbols), "loss": loss}
    every = oracle.outputs(problem)
    if source == "joint":
        rows = random.sample(every, random.randint(2, min(6, len(every))))
        problem["joint"] = [*map(list, zip(rows, shares(random, len(rows)), strict=True))]
    elif source == "chain":
        problem["chain"] = {
            "start": shares(random, size),
            "transitions": [shares(random, size) for _ in symbols],
            "evidence": [[random.choice([0, 1, 1, 2, 3]) for _ in symbols] for _ in names],
        }
    else:
        problem["marginals"] = [
            shares(random, size)[1 if size == 2 else slice(None)] for _ in names
        ]
    if symbols == "01":
        calls = ["fp", "fn", *random.choice([[], ["tp", "tn"]])]
        problem["costs"] = [{call: random.randint(-1, 4) for call in calls} for _ in names]
    else:
        problem["costs"] = [
            [[random.randint(0, 3) for _ in symbols] for _ in symbols] for _ in names
        ]
    if "list" in constraint:
        problem["allowed"] = random.sample(every, random.randint(1, len(every)))
    rules = []
    if "labels" in constraint:
        group = random.sample(names, random.randint(1, length))
        rules.append({"of": group, random.choice(["at_least", "at_most"]): random.randint(0, 2)})
        rules.append({"if": random.choice(names), "then": random.choice(names)})
    if "transitions" in constraint:
        for _ in range(random.randint(1, 2)):
            rules.append(
                {"after": random.choice([None, *symbols]), "never": random.choice(symbols)}
            )
        rules += random.choice([[], [{"after": random.choice(symbols), "never": None}]])
    return problem | ({"rules": rules} if rules else {})
