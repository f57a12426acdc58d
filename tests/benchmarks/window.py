"""The window beside bare pyqtgraph. Each timing ends when the result has been painted."""

import compileall
import csv
import gc
import statistics
import tempfile
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pyqtgraph as pg
import python_calamine
from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QApplication

from engine.core.findings import Cell
from engine.document.cases_link import CasesLink
from engine.files.importers import grids, table_import
from engine.files.importers.reading import Choices
from engine.model.fields import parsed_block
from gui.app.main_window import MainWindow
from gui.session.session import Origin
from tests import samples
from tests.benchmarks import cases, problems
from tests.benchmarks.measuring import Figure, in_process, side_by_side
from tests.engine.files.importers.test_import import joined, workbook

START = """
from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QApplication
QStandardPaths.setTestModeEnabled(True)
def shown(application):
    while not any(window.isExposed() for window in application.topLevelWindows()):
        application.processEvents()
    application.processEvents()
QApplication.exec = shown
"""
BARE = """
import pyqtgraph as pg
from PySide6.QtWidgets import QSplitter, QTableWidget
application, window, plot = QApplication([]), QSplitter(), pg.PlotWidget()
window.addWidget(QTableWidget(3, 3)); window.addWidget(plot); plot.plot([0, 1], [0, 1])
window.resize(1360, 730); window.show(); application.exec()
"""


class Bench:
    def __init__(self):
        QStandardPaths.setTestModeEnabled(True)
        self.application = QApplication.instance() or QApplication([])
        self.application.setStyle("Fusion")
        gc.disable()
        self.window = MainWindow(samples.example("11"))
        self.window.resize(1360, 730)
        self.window.show()
        self.session, self.steps = self.window.session, count(1)
        # The longest that the window's thread has gone without handling events.
        self.longest_pause = 0.0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.session.set_origin(Origin(saved=self.session.document))
        self.window.close()
        gc.enable()

    def settle(self, act=lambda: None):
        lanes = [lane for lane in self.session.runner.lanes if not lane.is_silent]
        self._handle_events(after=act)
        while any(lane.current for lane in lanes):
            time.sleep(0.001)
            self._handle_events()
        self._handle_events()

    def settle_fully(self):
        """Waits for the work in the background too."""
        while not self.session.runner.is_idle:
            time.sleep(0.001)
            self._handle_events()

    def _handle_events(self, after=lambda: None):
        start = time.perf_counter()
        after()
        self.application.processEvents()
        self.longest_pause = max(self.longest_pause, time.perf_counter() - start)

    def open(self, document):
        self.settle(lambda: self.session.open(document, Origin(saved=document)))

    def open_cases(self, count, folder):
        frame = cases.frame(count)
        frame.write_parquet(path := Path(folder, "c.parquet"))
        link = CasesLink(str(path), truth="truth")
        self.open(replace(samples.document(samples.THREE_CLASSES), cases=link))
        return frame

    def edit(self, key, row, column, text=None):
        model = self.window.inputs.view(key).source
        self.settle(lambda: model.setData(model.index(row, column), text or str(next(self.steps))))
        assert self.session.outcome

    def edit_until_answered(self, key, row, column):
        """Views may still be at work afterwards."""
        model = self.window.inputs.view(key).source
        model.setData(model.index(row, column), str(next(self.steps)))
        while self.session.outcome is None:
            time.sleep(0.001)
            self.application.processEvents()
        self.application.processEvents()

    def drag(self, *cells):
        value = 0.1 + next(self.steps) % 97 / 300
        self.settle(lambda: self.session.explore(dict.fromkeys(cells, value)))
        assert self.session.outcome


def start_up():
    for package in ("engine", "gui"):
        compileall.compile_dir(samples.ROOT / package, quiet=1)
    runs = [
        (in_process(START + "import main; main.main()"), in_process(START + BARE))
        for _ in range(16)
    ]
    ours, peer = (statistics.median(run[at][0] for run in runs[1:]) for at in (0, 1))
    yield Figure(
        "Start to a visible window",
        ours,
        "bare table and plot",
        peer,
        most=1.3,
        megabytes=runs[-1][0][1],
    )


def editing():
    with Bench() as bench:
        plot, random = pg.PlotWidget(), np.random.default_rng(0)
        curves = [plot.plot(pen=at) for at in range(20)]
        plot.resize(780, 450)
        plot.show()

        def bare():
            for curve in curves:
                curve.setData([0, 1], random.random(2))
            bench.settle()

        bench.open(samples.document(problems.table(20, 20)))
        ours, peer = side_by_side(lambda: bench.edit("matrix", 0, 0), bare, repeats=60)
        plot.close()
        yield Figure("Edit to repaint, 20 × 20", ours, "pyqtgraph redraws 20 lines", peer, most=1.5)


def with_six_tests():
    random = np.random.default_rng(0)
    tests = [
        {
            "name": f"Test {at}",
            "results": ["+", "-"],
            "likelihoods": [[hit, "#"] for hit in random.uniform(0.05, 0.95, 4).round(2).tolist()],
            "cost": 0.1 * (at + 1),
        }
        for at in range(6)
    ]
    matrix = [[0 if truth == action else 60 for action in range(4)] for truth in range(4)]
    return problems.table(4, 4) | {"format": 2, "matrix": matrix, "tests": tests}


def with_one_variable_everywhere():
    problem = problems.table(20, 20)
    matrix = [[f"={cost} + x*{at}" for at, cost in enumerate(row)] for row in problem["matrix"]]
    return problem | {"matrix": matrix, "variables": [{"name": "x", "value": 1}]}


def with_ten_ranges_in_a_curve():
    problem, names = problems.table(20, 20), [f"x{at}" for at in range(10)]
    for at, name in enumerate(names):
        problem["matrix"][at][at] = f"=max({name}, {names[at - 1]}) ^ 2"
    return problem | {"variables": [{"name": name, "value": "2 to 9"} for name in names]}


def harder_edits():
    """Each is timed in turn with a plain edit, in a second window."""
    with Bench() as plain, Bench() as bench:
        plain.open(samples.document(problems.table(20, 20)))

        def figure(job, act, most=None):
            # Work that is left over must not slow the peer.
            ours, _, peer = side_by_side(
                act, bench.settle, lambda: plain.edit("matrix", 0, 0), repeats=30
            )
            return Figure(job, ours, "an edit of 20 × 20", peer, most=most)

        bench.open(samples.document(with_six_tests()))
        job = "Edit with six tests, to the repainted answer"
        yield figure(job, lambda: bench.edit_until_answered("matrix", 0, 1), most=2)
        yield figure("The same, to the repainted plot", lambda: bench.edit("matrix", 0, 1))
        bench.open(samples.document(with_ten_ranges_in_a_curve()))
        job = "Edit with ten ranges in curved formulas, to the repainted answer"
        yield figure(job, lambda: bench.edit_until_answered("matrix", 0, 1), most=2)
        bench.open(samples.document(problems.table(20, 20)))
        bench.window.tabs.reveal("map")
        point = Cell("probabilities", 0), Cell("probabilities", 1)
        yield figure("Drag the point on the map", lambda: bench.drag(*point), most=2)
        bench.open(samples.document(with_one_variable_everywhere()))
        variable = Cell("variables", 0, 1)
        yield figure("Drag a variable in all 400 cells", lambda: bench.drag(variable), most=2)
        bench.open(samples.document(problems.table(200, 200)))
        yield figure("Edit, 200 × 200", lambda: bench.edit("matrix", 0, 0))
        yield figure("Drag, 200 × 200", lambda: bench.drag(Cell("probabilities", 0)))
        sentence = problems.tokens(50)
        sentence["marginals"][0] = [0.05] * 8 + ["#"]
        bench.open(samples.document(sentence))
        yield figure(
            "Edit a 50-token sentence",
            lambda: bench.edit("marginals", 0, 1, f"0.{next(bench.steps) % 400:03}"),
        )


def importing():
    problem = problems.table(200, 200)
    body = zip(problem["truths"], problem["probabilities"], problem["matrix"], strict=True)
    rows = [
        ["truth", "probability", *problem["actions"]],
        *([y, p, *costs] for y, p, costs in body),
    ]
    with Bench() as bench, tempfile.TemporaryDirectory() as folder:
        path, text = Path(folder, "t.xlsx"), joined(rows, "\t")
        path.write_bytes(workbook(S=rows))
        for job, read, name, bare in (
            (
                "workbook",
                lambda: grids.from_file(path)["S"],
                "calamine",
                lambda: python_calamine.load_workbook(path).get_sheet_by_index(0).to_python(),
            ),
            (
                "paste",
                lambda: grids.from_text(text),
                "Python's csv reader",
                lambda: [*csv.reader(text.splitlines(), delimiter="\t")],
            ),
        ):

            def shown(read=read):
                parsed_block.cache_clear()
                bench.open(table_import.from_grid(read(), Choices()).document)

            ours, peer = side_by_side(shown, bare, repeats=5)
            yield Figure(
                f"Read and show a 200 × 200 {job}", ours, name, peer, most=5, allowance=0.25
            )


def dragging_cases():
    with Bench() as bench, tempfile.TemporaryDirectory() as folder:
        frame = bench.open_cases(1_000_000, folder)
        shares, costs = (
            np.ascontiguousarray(frame[:, :3].to_numpy()),
            np.array(samples.THREE_CLASSES["matrix"], dtype=float),
        )
        ours, peer = side_by_side(
            lambda: bench.drag(Cell("matrix", 0, 1)), lambda: (shares @ costs).argmin(1)
        )
        assert bench.session.outcome.evaluation
        yield Figure(
            "Drag a cost over 1M cases, to all figures",
            ours,
            "`(P @ C).argmin(1)` alone",
            peer,
            most=2,
        )


def ten_million():
    with Bench() as bench, tempfile.TemporaryDirectory() as folder:
        frame = bench.open_cases(10_000_000, folder)
        bench.settle(lambda: bench.window.tabs.reveal("each-case"))
        panel = bench.window.tabs.panel
        table, margins = panel.table, frame["A"].to_numpy()
        ours, peer = side_by_side(
            lambda: bench.settle(lambda: panel.sort_by(5)), margins.argsort, repeats=2
        )
        assert table.source.rowCount() == len(frame)
        yield Figure("Decide and sort 10M cases in the window", ours, "numpy's argsort alone", peer)
        bar = table.verticalScrollBar()
        bench.settle(table.selectAll)
        (taken,) = side_by_side(
            lambda: bench.settle(lambda: bar.setValue(next(bench.steps) * 400_000))
        )
        yield Figure("Scroll them, all selected", taken, "that sort", ours)


BENCHMARKS = (start_up, editing, harder_edits, importing, dragging_cases, ten_million)
