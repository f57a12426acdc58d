"""Drawing uncertain inputs, beside the numpy script that an analyst would write."""

import tempfile
from pathlib import Path

import numpy as np

from engine.analysis.uncertainty.simulation import simulate
from engine.reporting.uncertainty.report import report
from tests import samples
from tests.benchmarks import problems
from tests.benchmarks.cases import COMMAND
from tests.benchmarks.measuring import Figure, in_process, side_by_side
from tests.benchmarks.window import Bench

DRAWS, SIDE, BINS = 100_000, 10, 20
COSTS = np.random.default_rng(0).uniform(40, 60, (SIDE, SIDE)).round()
# Two cells of each action are ranges.
RANGED = [((action + step) % SIDE, action) for action in range(SIDE) for step in (0, 3)]


def _problem():
    matrix = COSTS.tolist()
    for truth, action in RANGED:
        matrix[truth][action] = f"{COSTS[truth, action] - 30} to {COSTS[truth, action] + 30}"
    return problems.table(SIDE, SIDE) | {"probabilities": [1 / SIDE] * SIDE, "matrix": matrix}


def _by_hand():
    """Returns each figure of the report. It adds only the drawn cells to the base risks."""
    random = np.random.default_rng(1)
    risks = np.repeat(COSTS.mean(axis=0)[:, None], DRAWS, axis=1)
    inputs = random.uniform(-30, 30, (len(RANGED), DRAWS))
    for drawn, (_, action) in zip(inputs, RANGED, strict=True):
        risks[action] += drawn / SIDE
    means = risks.mean(axis=1)
    gaps = risks - risks[means.argmin()]
    chances = np.bincount(risks.argmin(axis=0), minlength=SIDE) / DRAWS
    intervals = np.percentile(risks, [5, 95], axis=1), np.percentile(gaps, [5, 95], axis=1)
    evppi = [
        -gaps[:, drawn.argsort()].reshape(SIDE, BINS, -1).mean(axis=2).min(axis=0).mean()
        for drawn in inputs
    ]
    return means.min() - risks.min(axis=0).mean(), max(evppi), chances, intervals


def draws():
    def ours():
        return report(simulate(samples.study(_problem()), DRAWS)).data

    found, (evpi, evppi, *_) = ours(), _by_hand()
    assert np.allclose([found["evpi"], max(found["evppi"].values())], [evpi, evppi], rtol=0.05)
    mine, peer = side_by_side(ours, _by_hand)
    job = "100,000 draws of 10 × 10 with 20 ranges, every figure"
    yield Figure(job, mine, "numpy by hand", peer, most=2)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "p.json")).write_text(samples.as_json(_problem()))
        flags = "--draws", 10 * DRAWS, "-o", Path(folder, "out.txt")
        taken, memory = in_process(COMMAND, "uncertainty", path, *flags)
        yield Figure("Ten times the draws, whole process", taken, "above", mine, megabytes=memory)


def first_picture():
    with Bench() as plain, Bench() as bench:
        plain.open(samples.document(problems.table(SIDE, SIDE)))
        bench.open(samples.document(_problem()))
        bench.window.tabs.reveal("uncertainty")
        ours, _, peer = side_by_side(
            lambda: bench.edit("matrix", 1, 0, f"{45 + next(bench.steps) % 10}"),
            # The sharpening must not slow the peer.
            bench.settle_fully,
            lambda: plain.edit("matrix", 1, 0),
            repeats=20,
        )
        assert bench.window.tabs.panel.report
        yield Figure("Edit to a first picture of those draws", ours, "a plain edit", peer, most=3)


BENCHMARKS = (draws, first_picture)
