"""Runs the benchmarks named, or all of them. docs/speed.md takes its figures from their output.

Each module here lists its own in `BENCHMARKS`.
"""

import os
import pkgutil
import sys
from importlib import import_module

import tests.benchmarks

if sys.platform == "linux" and not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

known = {}
for module in pkgutil.iter_modules(tests.benchmarks.__path__):
    if module.name != "__main__":
        listed = getattr(import_module(f"tests.benchmarks.{module.name}"), "BENCHMARKS", ())
        known |= {benchmark.__name__: benchmark for benchmark in listed}
if unknown := {*sys.argv[1:]} - {*known}:
    sys.exit(f"There is no benchmark {min(unknown)}; choose from {', '.join(known)}.")
print("| Job | MinRisk | Peer | Ratio | Target |\n|---|---|---|---|---|")
for name in sys.argv[1:] or known:
    for figure in known[name]():
        print(figure, flush=True)
