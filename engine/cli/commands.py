"""Runs one command: open the problem, build its report, and write it."""

import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis import map_report, scenarios, sweep_report, tipping
from ..analysis.sweep import sweep
from ..files import csv_out, disk, opening, text_out
from ..files.csv_out import Dialect
from ..files.table_import import Choices
from ..kinds import kind_of, study_of
from ..model.chart import Chart
from ..model.document import Document
from ..model.findings import InputError
from ..model.progress import Job, running
from ..model.report import Report
from ..model.wording import listed
from .arguments import DECIMALS, SEPARATORS, parser, require_consistent

SaveChart = Callable[[Chart, Path], None]
_QUIET_SECONDS = 1.0


def run(arguments: Sequence[str], save_chart: SaveChart) -> int:
    """`save_chart` is passed in, since drawing needs Qt and the engine has none."""
    options = parser().parse_args(arguments)
    progress = _Progress()
    # Ending through an exception removes a half-written file.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with running(Job(progress.show)):
            try:
                _run(options, save_chart)
            finally:
                progress.clear()
    except InputError as refusal:
        print(f"minrisk: {text_out.printable(str(refusal))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("minrisk: cancelled; nothing was written.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        sys.stderr.close()
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


class _Progress:
    def __init__(self) -> None:
        self._next, self._is_shown = time.monotonic() + _QUIET_SECONDS, False

    def show(self, share: float) -> None:
        if time.monotonic() > self._next and sys.stderr.isatty():
            self._next, self._is_shown = time.monotonic() + 0.2, True
            print(f"\r{share:4.0%} (Ctrl+C cancels)", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_shown:
            print("\r" + " " * 24 + "\r", end="", file=sys.stderr, flush=True)


def dialect_of(options: Namespace) -> Dialect:
    decimal = DECIMALS.get(options.decimal, ".")
    return Dialect(SEPARATORS.get(options.separator, ";" if decimal == "," else ","), decimal)


def _run(options: Namespace, save_chart: SaveChart) -> None:
    cases, plot = getattr(options, "cases", None), getattr(options, "plot", None)
    require_consistent(options)
    decimal = DECIMALS.get(options.input_decimal, "")
    found = opening.opened(
        options.file, Choices(options.truths, options.objective, decimal, options.sheet)
    )
    if cases:
        from . import case_commands  # It brings polars, which is slow to import.

        dialect = dialect_of(options) if options.separator or options.decimal else None
        report = case_commands.report(found.document, options, dialect)
    else:
        report = _report(found.document, options)
    report = replace(report, notes=[*found.notes, *report.notes])
    output = None if options.command == "decide" else options.output
    if options.format == "csv":
        tables = {table.key: table for table in report.tables if table.key}
        tables["inputs"] = csv_out.inputs_table(found.document, dialect_of(options).decimal)
        name = options.table or next(iter(tables))
        if name not in tables:
            raise InputError(f"There is no table “{name}”; expected {listed([*tables], 'or', 12)}.")
        text = csv_out.to_text(tables[name], dialect_of(options))
        for note in report.notes:
            print(f"Note: {text_out.printable(note.message)}", file=sys.stderr)
    else:
        is_json = options.format == "json"
        text = (
            text_out.to_json(report) if is_json else text_out.to_text(report, found.document.title)
        )
    if plot:
        if not report.charts:
            raise InputError("There is no chart to write for this result.")
        save_chart(report.charts[0], plot)
    if output:
        disk.write_bytes(
            output, csv_out.encoded(text) if options.format == "csv" else text.encode()
        )
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()


def _report(document: Document, options: Namespace) -> Report:
    if options.command == "scenarios":
        return scenarios.report(document, study_of, options.with_test)
    study = study_of(document)
    if getattr(options, "with_test", False) and study.valid.with_test() is None:
        raise InputError("--with-test needs a problem that has a “test”.")
    if options.command == "solve":
        report = kind_of(document).solve(study.valid, options.action)
    elif options.command == "sweep":
        subject, absorber = study.input_named(options.vary, options.absorb)
        found = sweep(study, subject, options.low, options.high, absorber, options.with_test)
        report = sweep_report.report(found)
    elif options.command == "tipping":
        report = tipping.report(study, options.with_test)
    else:
        x, y = (study.input_named(name)[0] for name in (options.x, options.y))
        report = map_report.report(study, x, y, options.x_range, options.y_range, options.with_test)
    return replace(report, notes=[*study.notes, *report.notes])
