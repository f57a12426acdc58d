"""Files of cases beside pandas, numpy, expected_cost and scikit-learn."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from expected_cost import ec
from sklearn import metrics

import engine
from engine.cases.evaluation.thresholds import counts_below
from tests.benchmarks.measuring import Figure, in_process, side_by_side
from tests.samples import THREE_CLASSES, as_json

COMMAND = "import main; assert not main.main()"
READING = "import sys, polars; polars.read_csv(sys.argv[1])"
# The script that a user would write.
PANDAS = """
import sys, numpy as np, pandas as pd
frame = pd.read_csv(sys.argv[1])
risks = frame[["A", "B", "C"]].to_numpy() @ np.array([[0, 1, 4], [4, 0, 2], [1, 3, 0]])
frame["decision"] = np.array(["Predict A", "Predict B", "Predict C"])[risks.argmin(axis=1)]
frame["expected"] = risks.min(axis=1)
frame.to_csv(sys.argv[2], index=False)
"""


def frame(count):
    random = np.random.default_rng(0)
    shares = random.dirichlet([1, 1, 1], count)
    truths = (random.random(count)[:, None] > shares.cumsum(axis=1)[:, :2]).sum(axis=1)
    return pl.DataFrame(shares, schema=["A", "B", "C"], orient="row").with_columns(
        truth=pl.Series(["A", "B", "C"]).gather(truths)
    )


def streaming():
    with tempfile.TemporaryDirectory() as folder:
        problem, cases, out = (Path(folder, name) for name in ("p.json", "c.csv", "out.csv"))
        problem.write_text(as_json(THREE_CLASSES))
        frame(2_000_000).write_csv(cases, float_precision=6)
        runs = [in_process(COMMAND, "decide", problem, cases, "-o", out) for _ in range(5)]
        ours, memory = sorted(runs)[2]
        peer = sorted(in_process(PANDAS, cases, out)[0] for _ in range(3))[1]
        job, script = "`decide`, 2M × 3, CSV to CSV", "a pandas script"
        yield Figure(job, ours, script, peer, least=12, megabytes=memory)


def plans():
    tests = [
        {"name": name, "results": ["low", "high"], "cost": price}
        | {"likelihoods": [[share, "#"] for share in shares]}
        for name, price, shares in (("Quick", 0.1, (0.9, 0.2, 0.5)), ("Full", 0.2, (0.9, 0.8, 0.1)))
    ]
    with tempfile.TemporaryDirectory() as folder:
        plain, tested, cases, out = (
            Path(folder, n) for n in ("p.json", "t.json", "c.csv", "o.csv")
        )
        plain.write_text(as_json(THREE_CLASSES))
        tested.write_text(as_json(THREE_CLASSES | {"format": 2, "tests": tests}))
        for millions, repeats in ((1, 5), (4, 1)):
            frame(millions * 1_000_000).write_csv(cases, float_precision=6)
            runs = [
                [in_process(COMMAND, "decide", each, cases, "-o", out) for each in (tested, plain)]
                for _ in range(repeats)
            ]
            (ours, memory), (peer, _) = (
                sorted(own)[repeats // 2] for own in zip(*runs, strict=True)
            )
            job = f"`decide` with two tests, {millions}M × 3"
            yield Figure(job, ours, "the same without tests", peer, most=3, megabytes=memory)


def long_files():
    with tempfile.TemporaryDirectory() as folder:
        problem, cases, out = (Path(folder, name) for name in ("p.json", "c.csv", "out.csv"))
        packed, packed_out = cases.with_suffix(".parquet"), out.with_suffix(".parquet")
        problem.write_text(as_json(THREE_CLASSES))
        frame(10_000_000).write_csv(cases, float_precision=6)
        frame(10_000_000).write_parquet(packed)
        decide = "decide", problem, cases, "-o", out
        evaluate = "evaluate", problem, cases, "--truth", "truth"
        plain, memory = in_process(COMMAND, *decide)
        reading = in_process(READING, cases)[0]
        job = "`decide`, 10M × 3, CSV to CSV"
        yield Figure(job, plain, "polars, only reading it", reading, megabytes=memory)
        for job, arguments in {
            "`decide`, Parquet to Parquet": ("decide", problem, packed, "-o", packed_out),
            "`decide --capacity`": (*decide, "--capacity", "Predict A=5%"),
            "`evaluate`": evaluate,
            "`evaluate --by --recalibrate`": (*evaluate, "--by", "truth", "--recalibrate"),
            "`compare`, the CSV and the Parquet": (
                *("compare", problem, cases, packed, "--truth", "truth"),
                *("--model", "csv={}", "--model", "parquet={}"),
            ),
        }.items():
            taken, memory = in_process(COMMAND, *arguments)
            yield Figure(job, taken, "`decide` above", plain, megabytes=memory)


def in_memory():
    random = np.random.default_rng(0)
    for job, count, classes in (("10M × 3", 10_000_000, 3), ("1M × 10", 1_000_000, 10)):
        shares, costs = (
            random.dirichlet(np.ones(classes), count),
            random.uniform(0, 5, (classes, classes)),
        )
        assert (engine.decide(shares, costs).actions == (shares @ costs).argmin(1)).all()
        jobs = (
            lambda p=shares, c=costs: engine.decide(p, c),
            lambda p=shares, c=costs: (p @ c).argmin(1),
            lambda p=shares, c=costs: ec.bayes_decisions(
                p, ec.CostMatrix(c), score_type="posteriors"
            ),
            shares.max,
        )
        ours, *peers = side_by_side(*jobs)
        names = ("`(P @ C).argmin(1)`", "expected_cost", "one pass over memory")
        for name, peer, least in zip(names, peers, (2, 4, None), strict=True):
            yield Figure(f"`engine.decide`, {job}", ours, name, peer, least=least)
        # Taken in turn, ours starts while a peer's OpenBLAS thread still spins on the other core.
        ours, *peers = (side_by_side(each)[0] for each in jobs[:3])
        for name, peer in zip(names, peers, strict=False):
            yield Figure(f"`engine.decide`, {job}, each repeated alone", ours, name, peer)


def thresholds():
    random = np.random.default_rng(0)
    scores = random.random(1_000_000)
    truths = random.random(len(scores)) < scores
    ours, peer = side_by_side(
        lambda: np.array([-1.0, 5.0]) @ counts_below(scores, truths)[1],
        lambda: metrics.roc_curve(truths, scores, drop_intermediate=False),
    )
    yield Figure("Threshold curve, 1M cases", ours, "scikit-learn", peer, least=3)


BENCHMARKS = (streaming, plans, long_files, in_memory, thresholds)
