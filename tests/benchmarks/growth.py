"""The main operations at ten times a usual size, and the window at the stated limits."""

import tempfile
from pathlib import Path

from engine.analysis import tipping
from engine.analysis.sweep import sweep
from engine.files.importers import grids, table_import
from engine.files.importers.reading import Choices
from engine.model.fields import parsed_block
from engine.reporting.answer import solve_report
from tests import samples
from tests.benchmarks import problems
from tests.benchmarks.measuring import Figure, in_process, side_by_side
from tests.engine.files.importers.test_import import joined

AT_LIMIT = """
import sys
from pathlib import Path
from tests.benchmarks.window import Bench
with Bench() as bench:
    bench.settle(lambda: bench.window.documents.open_path(Path(sys.argv[1])))
    bench.longest_pause = 0
    bench.edit(sys.argv[2], 0, 1, "0.5" if sys.argv[2] != "joint" else "#")
    bench.window.grab()
    Path(sys.argv[1]).write_text(str(bench.longest_pause))
"""


def solved(problem):
    def job():
        parsed_block.cache_clear()
        study = samples.study_of(document)
        solve_report(study)

    document = samples.document(problem)
    return job


def swept(problem):
    study = samples.study(problem)
    return lambda: (
        sweep(study, study.input_at(next(study.input_cells()))),
        tipping.tipping_points(study),
    )


def imported(problem):
    text = joined(
        [
            ["", *problem["actions"]],
            *([y, *row] for y, row in zip(problem["truths"], problem["matrix"], strict=True)),
        ]
    )
    return lambda: table_import.from_grid(grids.from_text(text), Choices("rows"))


def ten_times():
    small, large = problems.table(200, 200), problems.table(632, 632)
    for job, prepare, *sizes in (
        ("Read and solve 400,000 cells", solved, small, large),
        ("Sweep and tipping points, 400,000 cells", swept, small, large),
        ("Import 400,000 cells", imported, small, large),
        (
            "Read and solve 100,000 labels",
            solved,
            problems.labels(10_000),
            problems.labels(100_000),
        ),
        (
            "Read and solve 100,000 joint rows",
            solved,
            problems.joint(10_000),
            problems.joint(100_000),
        ),
        (
            "Read and solve a chain of 100,000 × 20",
            solved,
            problems.chain(10_000),
            problems.chain(100_000),
        ),
    ):
        peer, ours = side_by_side(*map(prepare, sizes), repeats=1)
        yield Figure(job, ours, "a tenth of that", peer, most=15)


def many_options():
    few, many = problems.table(10, 1_000), problems.table(10, 10_000)
    peer, ours = side_by_side(solved(few), solved(many), repeats=3)
    yield Figure("Read and solve 10,000 actions", ours, "1,000 actions", peer, most=15)


def at_limits():
    with tempfile.TemporaryDirectory() as folder:
        path, peer = Path(folder, "p.json"), None
        for job, problem, sheet in (
            ("20 × 20", problems.table(20, 20), "matrix"),
            ("1,000 × 1,000", problems.table(1000, 1000), "matrix"),
            ("100,000 labels", problems.labels(100_000), "marginals"),
            ("200,000 joint rows", problems.joint(200_000), "joint"),
            ("a chain of 100,000 × 20", problems.chain(100_000), "evidence"),
        ):
            path.write_text(samples.as_json(problem))
            memory = in_process(AT_LIMIT, path, sheet)[1]
            pause = float(path.read_text())
            if peer:
                yield Figure(
                    f"Longest pause after an edit, {job}", pause, "20 × 20", peer, megabytes=memory
                )
            peer = peer or pause


BENCHMARKS = (ten_times, many_options, at_limits)
