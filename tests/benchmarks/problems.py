"""Seeded problems of any size."""

import numpy as np


def names(stem, count):
    return [f"{stem}{at}" for at in range(count)]


def table(truths, actions):
    random = np.random.default_rng(0)
    return {
        "kind": "table",
        "truths": names("y", truths),
        "probabilities": random.dirichlet(np.full(truths, 5.0)).tolist(),
        "actions": names("a", actions),
        "matrix": random.uniform(0, 100, (truths, actions)).round(2).tolist(),
    }


def labels(count, has_rules=False):
    random = np.random.default_rng(0)
    positions = names("L", count)
    rules = [
        {"if": name, "then": positions[(at - 1) // 3]} for at, name in enumerate(positions) if at
    ]
    return {
        "kind": "structured",
        "positions": positions,
        "marginals": random.random(count).tolist(),
        "loss": "costs",
        "costs": [{"fp": fp, "fn": fn} for fp, fn in random.uniform(1, 5, (count, 2)).tolist()],
        **({"rules": [*rules, {"at_most": count // 5}]} if has_rules else {}),
    }


def joint(rows, length=20):
    random = np.random.default_rng(0)
    outputs = [f"{code:0{length}b}" for code in random.choice(2**length, rows, replace=False)]
    pairs = [*zip(outputs, random.dirichlet(np.ones(rows)).tolist(), strict=True)]
    return {
        "kind": "structured",
        "positions": names("L", length),
        "joint": pairs,
        "loss": "hamming",
    }


def chain(length, symbols=20):
    random = np.random.default_rng(0)
    parts = {
        "start": random.dirichlet(np.ones(symbols)).tolist(),
        "transitions": random.dirichlet(np.ones(symbols), symbols).tolist(),
        "evidence": random.uniform(0.001, 1, (length, symbols)).round(6).tolist(),
    }
    return {
        "kind": "structured",
        "positions": names("t", length),
        "symbols": names("S", symbols),
        "chain": parts,
        "loss": "exact",
    }


def tokens(length, tags=9):
    rows = np.random.default_rng(0).dirichlet(np.ones(tags), length).tolist()
    rules = [{"after": "S0", "never": "S2"}]
    return {
        "kind": "structured",
        "positions": names("t", length),
        "symbols": names("S", tags),
        "marginals": rows,
        "loss": "hamming",
        "rules": rules,
    }
