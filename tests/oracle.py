"""Brute force in exact fractions. It shares no code with the engine."""

from fractions import Fraction as F
from itertools import combinations, pairwise, product
from math import prod


def winners(risks):
    least = min(risks.values())
    return [name for name, risk in risks.items() if risk == least]


def table_risks(problem, with_test=False):
    """Action to risk, with payoffs negated."""
    sign = -1 if problem.get("objective") == "payoff" else 1
    shares = [F(p) for p in problem["probabilities"]]
    columns = [
        [sign * F(cost) for cost in column] for column in zip(*problem["matrix"], strict=True)
    ]

    def risk(column, weights):
        return sum(p * w * c for p, w, c in zip(shares, weights, column, strict=True))

    risks = {
        a: risk(c, [1] * len(shares)) for a, c in zip(problem["actions"], columns, strict=True)
    }
    if with_test:
        results = zip(*problem["test"]["likelihoods"], strict=True)
        tested = sum(min(risk(c, [*map(F, result)]) for c in columns) for result in results)
        risks["Test first"] = tested + F(problem["test"]["cost"])
    return risks


def moved(shares, at, value, absorber=None):
    shares = [F(p) for p in shares]
    if absorber is not None:
        shares[absorber] += shares[at] - value
    else:
        rest = 1 - shares[at]
        shares = [(1 - value) * (p / rest if rest else F(1, len(shares) - 1)) for p in shares]
    shares[at] = value
    return shares


def segments(risks_at, low, high):
    """(start, end, winners), for risks that are straight lines: try every crossing of two."""
    first, last = risks_at(low), risks_at(high)
    edges = {low, high}
    for a, b in combinations({(first[name], last[name]) for name in first}, 2):
        start, end = a[0] - b[0], a[1] - b[1]
        if start * end < 0:
            edges.add(low + (high - low) * start / (start - end))
    found = []
    for start, end in pairwise(sorted(edges)):
        share = ((start + end) / 2 - low) / (high - low)
        best = winners({name: first[name] + share * (last[name] - first[name]) for name in first})
        if found and found[-1][2] == best:
            start = found.pop()[0]
        found.append((start, end, best))
    return found


def outputs(problem):
    symbols = problem.get("symbols", "01")
    return ["".join(y) for y in product(symbols, repeat=len(problem["positions"]))]


def joint(problem):
    symbols = problem.get("symbols", "01")
    if "joint" in problem:
        return {y: F(p) for y, p in problem["joint"]}
    weights = {}
    for y in outputs(problem):
        path = [symbols.index(symbol) for symbol in y]
        if chain := problem.get("chain"):
            weights[y] = (
                F(chain["start"][path[0]])
                * prod(F(chain["transitions"][a][b]) for a, b in pairwise(path))
                * prod(F(row[s]) for row, s in zip(chain["evidence"], path, strict=True))
            )
        else:
            rows = [m if isinstance(m, list) else [1 - F(m), m] for m in problem["marginals"]]
            weights[y] = prod(F(row[s]) for row, s in zip(rows, path, strict=True))
    total = sum(weights.values())
    return {y: weight / total for y, weight in weights.items() if weight}


def loss(problem, truth, action):
    pairs, symbols = list(zip(truth, action, strict=True)), problem.get("symbols", "01")
    if problem["loss"] == "exact":
        return int(truth != action)
    if problem["loss"] == "hamming":
        return sum(y != a for y, a in pairs)
    if problem["loss"] == "f1":
        size = (truth + action).count("1")
        return 1 - F(2 * pairs.count(("1", "1")), size) if size else 0
    total = 0
    for costs, (y, a) in zip(problem["costs"], pairs, strict=True):
        if isinstance(costs, dict):
            total += F(costs.get({"00": "tn", "01": "fp", "10": "fn", "11": "tp"}[y + a], 0))
        else:
            total += F(costs[symbols.index(y)][symbols.index(a)])
    return total


def is_feasible(problem, output):
    present = {n for n, symbol in zip(problem["positions"], output, strict=True) if symbol == "1"}

    def holds(rule):
        if "if" in rule:
            return rule["if"] not in present or rule["then"] in present
        if "never" in rule:
            return (rule["after"], rule["never"]) not in pairwise([None, *output, None])
        count = len(present & set(rule.get("of", problem["positions"])))
        return rule.get("at_least", 0) <= count <= rule.get("at_most", count)

    return output in problem.get("allowed", [output]) and all(map(holds, problem.get("rules", [])))


def structured_risks(problem):
    """Feasible output to risk, in listed order."""
    shares = joint(problem)
    return {
        action: sum(p * loss(problem, y, action) for y, p in shares.items())
        for action in outputs(problem)
        if is_feasible(problem, action)
    }
