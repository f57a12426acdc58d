"""Runs the benchmarks named, or all of them, and prints the table in docs/speed.md."""

import os
import sys

if sys.platform == "linux" and not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from . import cases, growth, mathematics, window

BENCHMARKS = (
    window.start_up, window.editing, window.importing,
    mathematics.labels, mathematics.rules, mathematics.tipping_points, mathematics.chains,
    cases.streaming, cases.in_memory, cases.thresholds, window.dragging_cases, window.ten_million,
    growth.ten_times, growth.at_limits,
)  # fmt: skip

known = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
if unknown := {*sys.argv[1:]} - {*known}:
    sys.exit(f"There is no benchmark {min(unknown)}; choose from {', '.join(known)}.")
print("| Job | MinRisk | Peer | Ratio | Target |\n|---|---|---|---|---|")
for name in sys.argv[1:] or known:
    for figure in known[name]():
        print(figure, flush=True)
