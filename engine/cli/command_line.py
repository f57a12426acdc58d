"""Runs one command: read its arguments, open the problem, build its report, and write it."""

import argparse
import io
import re
import shutil
import signal
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine import __version__
from engine.cli import flags
from engine.cli.commands import COMMANDS, WRITE_THEIR_OWN_OUTPUT, command_named
from engine.core.findings import InputError
from engine.core.progress import Job, running
from engine.core.wording import listed
from engine.document.document import Document
from engine.files import csv_export, disk, open_problem
from engine.reporting import flag_advice, formats
from engine.reporting.chart import Chart
from engine.reporting.report import Report

if TYPE_CHECKING:
    from engine.reporting.memo.contents import Memo


# What a command shares with its shell: standard error, standard input and signals.

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.2
_STANDARD_INPUT_NAMES = ("-", "/dev/stdin")
# A kill, a closed terminal and, on Windows, Ctrl+Break.
_STOPPING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


def use_utf8_when_redirected() -> None:
    """Windows would otherwise write a pipe or a file in its local code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def say(text: str, end: str = "\n") -> None:
    """Writes to standard error, unless that has gone, as it has after a hang-up."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(text, end=end, file=sys.stderr, flush=True)


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """Ending through KeyboardInterrupt, and not at once, removes every draft."""
    with ExitStack() as restoring:
        for name in _STOPPING_SIGNALS:
            number = getattr(signal, name, None)
            # Under nohup, a hang-up is ignored and must stay so.
            if number is not None and signal.getsignal(number) != signal.SIG_IGN:
                previous = signal.signal(number, signal.default_int_handler)
                restoring.callback(signal.signal, number, previous)
        yield


def is_standard_input(path: Path) -> bool:
    return path.as_posix() in _STANDARD_INPUT_NAMES


@contextmanager
def as_regular_file(path: Path) -> Iterator[Path]:
    """Yields `path`, or a copy of it if it is standard input or a pipe, which can be read once."""
    if not is_standard_input(path) and not path.is_fifo():
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="minrisk-") as folder:
        copy = Path(folder, "standard input" if is_standard_input(path) else path.name)
        with disk.explain_system_errors("read", Path(copy.name)), copy.open("wb") as file:
            if not is_standard_input(path):
                with path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, file)
            elif sys.stdin is None:
                raise InputError("Could not read standard input: it is closed.")
            else:
                shutil.copyfileobj(sys.stdin.buffer, file)
        yield copy


class ProgressLine:
    """A percentage on the terminal, once the work has taken long enough to need one."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._is_shown = False

    def show(self, share_done: float) -> None:
        if time.monotonic() > self._due and sys.stderr is not None and sys.stderr.isatty():
            self._due = time.monotonic() + _REFRESH_SECONDS
            self._is_shown = True
            say(f"\r{share_done:4.0%} (Ctrl+C cancels)", end="")

    def clear(self) -> None:
        if self._is_shown:
            self._is_shown = False
            say("\r" + " " * 24 + "\r", end="")


# From the words of a command line to its options.

_OUTPUT_OPTIONS = ("output", "plot", "bad_rows", "save")


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    top = argparse.ArgumentParser(
        prog="minrisk",
        usage="minrisk [FILE]\n       minrisk COMMAND FILE [options]",
        description="Decisions of least expected cost. Without a command, the window opens.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"MinRisk {__version__}")
    group = top.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="minrisk")
    for name, summary in COMMANDS.items():
        command = group.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # Only the command that was named is imported, since some are slow to load.
        if name in words[:1]:
            _add_arguments(command, name)
    return top.parse_args(words)


def _add_arguments(command: argparse.ArgumentParser, name: str) -> None:
    # Lets -1e3 and -1/2 be values, as -5 already is.
    command._negative_number_matcher = re.compile(r"-[\d.]")
    command.add_argument(
        "file", type=Path, help="a problem file, or a table as CSV, TSV, Markdown, xlsx or ods"
    )
    command_named(name).add_arguments(command)
    flags.add_table_flags(command)
    flags.add_output_flags(command, needs_file=name in WRITE_THEIR_OWN_OUTPUT)


def inputs(options: argparse.Namespace) -> list[Path]:
    """Returns every file that the command is to read."""
    cases = getattr(options, "cases", None) or []
    return [options.file, *cases] if isinstance(cases, list) else [options.file, cases]


def outputs(options: argparse.Namespace) -> list[Path]:
    """Returns every file that the command is to write."""
    return [path for name in _OUTPUT_OPTIONS if (path := getattr(options, name, None))]


def require_usable_files(options: argparse.Namespace) -> None:
    """Refuses, before any work, outputs that cannot be written or would overwrite another file."""
    if sum(map(is_standard_input, inputs(options))) > 1:
        raise InputError("Standard input is named for two inputs, but can be read only once.")
    places: set[Path] = set()
    for output in outputs(options):
        disk.require_writable(output)
        disk.require_distinct(output, *inputs(options))
        place = disk.STANDARD_STREAM if disk.is_standard_output(output) else output.resolve()
        if place in places:
            raise InputError(
                f"{disk.name_of(output)} is named for two outputs; give each its own file."
            )
        places.add(place)


# Runs one command: open the problem, build its report, and write it.

SaveChart = Callable[[Chart, Path], None]
# Returns a warning about the file, if one is needed.
SaveMemo = Callable[["Memo", Path], str]
_REFUSED, _CANCELLED = 2, 130


def run(words: Sequence[str], save_chart: SaveChart, save_memo: SaveMemo | None = None) -> int:
    """Returns the exit status. The savers are passed in, since drawing needs Qt."""
    use_utf8_when_redirected()
    options = parse_arguments(words)
    options.save_memo = save_memo
    try:
        with signals_as_interrupts():
            _run(options, save_chart)
    except InputError as refusal:
        say(f"minrisk: {formats.printable(flag_advice.refusal_text(refusal))}")
        return _REFUSED
    except KeyboardInterrupt:
        say("minrisk: cancelled; nothing was written.")
        return _CANCELLED
    return 0


def _run(options: Namespace, save_chart: SaveChart) -> None:
    require_usable_files(options)
    report_file = None if options.command in WRITE_THEIR_OWN_OUTPUT else options.output
    is_output_taken = any(map(disk.is_standard_output, outputs(options)))
    if not report_file and not is_output_taken:
        disk.require_writable(disk.STANDARD_STREAM)

    with disk.all_or_nothing():
        document, report = _report(options)
        text = _formatted(document, report, options)
        if plot := getattr(options, "plot", None):
            if not report.charts:
                raise InputError("There is no chart to write for this result.")
            save_chart(report.charts[0], plot)
        if report_file:
            needs_mark = options.format == "csv" and not disk.is_standard_output(report_file)
            disk.write_bytes(report_file, csv_export.encoded(text) if needs_mark else text.encode())
        elif not is_output_taken:
            disk.print_bytes(text.encode())

    if not report_file and is_output_taken:
        say(text, end="")
    if options.format == "csv":
        for note in report.notes:
            say(f"Note: {formats.printable(note.message)}")


def _report(options: Namespace) -> tuple[Document, Report]:
    progress = ProgressLine()
    with ExitStack() as stack:
        stack.callback(progress.clear)
        stack.enter_context(running(Job(progress.show)))

        def readable(path: Path) -> Path:
            return stack.enter_context(as_regular_file(path))

        cases = getattr(options, "cases", None)
        if isinstance(cases, list):
            options.cases = [readable(path) for path in cases]
        elif cases:
            options.cases = readable(cases)
        folder = options.file.absolute().parent
        found = open_problem.open_problem_or_table(
            readable(options.file), flags.choices_of(options), folder
        )
        for output in outputs(options):
            disk.require_distinct(output, *found.document.files_read)
        report = command_named(options.command).run(found.document, options)
    notes = [flag_advice.with_advice(note) for note in (*found.notes, *report.notes)]
    return found.document, replace(report, notes=notes)


def _formatted(document: Document, report: Report, options: Namespace) -> str:
    if options.format == "json":
        return formats.to_json(report)
    if options.format == "text":
        return formats.to_text(report, document.title)
    dialect = flags.dialect_of(options)
    tables = {table.key: table for table in report.tables if table.key}
    tables["inputs"] = csv_export.inputs_table(document, dialect.decimal)
    name = options.table or next(iter(tables))
    if name not in tables:
        raise InputError(f"There is no table “{name}”; expected {listed([*tables], 'or', 12)}.")
    return csv_export.to_text(tables[name], dialect)
