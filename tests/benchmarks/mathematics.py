"""The engine beside bare numpy, HiGHS and hmmlearn."""

from dataclasses import replace
from itertools import islice

import highspy
import numpy as np
from hmmlearn import hmm

from engine.analysis import tipping
from engine.analysis.sweep import sweep
from engine.kinds.structured.distributions import Chain, Joint
from engine.reporting.answer import solve_report
from engine.reporting.tipping import report as tipping_report
from tests.benchmarks import problems
from tests.benchmarks.measuring import Figure, in_process, side_by_side
from tests.samples import study


def decided(problem):
    problem = replace(problem)
    return problem.value(problem.decision)


def labels():
    problem = study(problems.labels(10_000)).valid
    eta, fp, fn = (
        np.array(x)
        for x in (
            problem.distribution.marginals[:, 1],
            problem.cost_table.values[:, 0, 1],
            problem.cost_table.values[:, 1, 0],
        )
    )

    def bare():
        absent, present = eta * fn, (1 - eta) * fp
        return absent > present, np.minimum(absent, present).sum()

    ours, peer = side_by_side(lambda: decided(problem), bare, repeats=200)
    yield Figure("10,000 labels: output, ties and risk", ours, "numpy, without ties", peer, most=3)
    problem = study(problems.joint(100_000)).valid
    joint = problem.distribution
    ours, peer = side_by_side(
        lambda: decided(
            replace(problem, distribution=Joint(joint.outputs, joint.rows, joint.probabilities, 2))
        ),
        lambda: joint.probabilities @ joint.outputs > 0.5,
        repeats=30,
    )
    yield Figure("100,000 joint rows: marginals and output", ours, "numpy", peer, most=3)


def direct_highs(problem):
    risks, count = problem.loss().scores.unary, len(problem.positions)
    costs, every = risks[:, 1] - risks[:, 0], np.arange(count, dtype=np.int32)
    highs = highspy.Highs()
    for name, value in (("output_flag", False), ("mip_rel_gap", 0.0), ("mip_abs_gap", 0.0)):
        highs.setOptionValue(name, value)
    highs.addVars(count, np.zeros(count), np.ones(count))
    highs.changeColsCost(count, every, costs * 2.0**27)
    highs.changeColsIntegrality(count, every, np.ones(count, dtype=np.uint8))
    pairs = np.c_[every[1:], (every[1:] - 1) // 3].ravel()
    rows = count - 1
    highs.addRows(
        rows,
        np.full(rows, -np.inf),
        np.zeros(rows),
        2 * rows,
        2 * every[:-1],
        pairs,
        np.tile([1.0, -1], rows),
    )
    highs.addRow(0, count // 5, count, every, np.ones(count))
    highs.run()
    return np.rint(highs.getSolution().col_value)


def rules():
    problem = study(problems.labels(1000, has_rules=True)).valid
    assert list(problem.best()) == direct_highs(problem).tolist()
    ours, peer = side_by_side(
        lambda: replace(problem).best(), lambda: direct_highs(problem), repeats=5
    )
    code = "import engine, tests.benchmarks.problems as p; engine.report(p.labels(1000, True))"
    yield Figure(
        "1,000 labels under rules: the optimum",
        ours,
        "one HiGHS call",
        peer,
        most=2,
        megabytes=in_process(code)[1],
    )
    found = study(problems.labels(50, has_rules=True))
    cell = next(c for c in found.input_cells() if sweep(found, found.input_at(c)).switch_points)
    ours, peer = side_by_side(
        lambda: sweep(found, found.input_at(cell)),
        lambda: [found.at({cell: x}).best() for x in np.linspace(0, 1, 1000).tolist()],
        repeats=1,
    )
    yield Figure("Exact sweep, 50 labels under rules", ours, "1,000-point grid", peer, least=50)


def tipping_points():
    found = study(problems.table(100, 100))
    sample = [*islice(found.input_cells(), 0, None, 101)]
    ours, peer = side_by_side(
        lambda: tipping.tipping_points(found),
        lambda: [sweep(found, found.input_at(c)) for c in sample],
        repeats=3,
    )
    yield Figure(
        "Tipping points, 100 × 100",
        ours,
        "a sweep per input (100 timed, × 101)",
        peer * 101,
        least=100,
    )


def tipping_under_a_limit():
    limited = problems.labels(300) | {"rules": [{"at_most": 30}]}

    def solved():
        return solve_report(study(limited))

    def tipped():
        found = study(limited)
        report = tipping_report(tipping.tipping_points(found))
        return list(report.tables[0].rows)

    ours, peer = side_by_side(tipped, solved, repeats=3)
    job = "Tipping points, 300 labels of which at most 30: chart and table"
    yield Figure(job, ours, "one solve", peer, most=100)


def chains():
    random, problem = np.random.default_rng(0), study(problems.chain(10_000)).valid
    model, seen = hmm.CategoricalHMM(20), random.integers(50, size=(10_000, 1))
    model.startprob_, model.transmat_ = problem.distribution.start, problem.distribution.transitions
    model.emissionprob_ = random.dirichlet(np.ones(50), 20)
    parts = model.startprob_, model.transmat_, model.emissionprob_.T[seen[:, 0]]
    ours, peer = side_by_side(
        lambda: replace(problem, distribution=Chain(*parts)).winners(),
        lambda: (model.decode(seen), model.predict_proba(seen)),
    )
    yield Figure("Viterbi and marginals, 10,000 × 20", ours, "hmmlearn", peer, most=2)


BENCHMARKS = (labels, rules, tipping_points, tipping_under_a_limit, chains)
