"""Runs one command: open the problem, build its report, and write it."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.cli import arguments, flags, terminal
from engine.cli.commands import WRITE_THEIR_OWN_OUTPUT, command_named
from engine.core.findings import InputError
from engine.core.progress import Job, running
from engine.core.wording import listed
from engine.document.document import Document
from engine.files import csv_export, disk, open_problem
from engine.reporting import flag_advice
from engine.reporting.chart import Chart
from engine.reporting.formats import text_out
from engine.reporting.report import Report

if TYPE_CHECKING:
    from engine.reporting.memo.memo import Memo

SaveChart = Callable[[Chart, Path], None]
# Returns a warning about the file, if one is needed.
SaveMemo = Callable[["Memo", Path], str]
_REFUSED, _CANCELLED = 2, 130


def run(words: Sequence[str], save_chart: SaveChart, save_memo: SaveMemo | None = None) -> int:
    """Returns the exit status. The savers are passed in, since drawing needs Qt."""
    terminal.use_utf8_when_redirected()
    options = arguments.parsed(words)
    options.save_memo = save_memo
    try:
        with terminal.signals_as_interrupts():
            _run(options, save_chart)
    except InputError as refusal:
        terminal.say(f"minrisk: {text_out.printable(flag_advice.refusal_text(refusal))}")
        return _REFUSED
    except KeyboardInterrupt:
        terminal.say("minrisk: cancelled; nothing was written.")
        return _CANCELLED
    return 0


def _run(options: Namespace, save_chart: SaveChart) -> None:
    arguments.require_usable_files(options)
    report_file = None if options.command in WRITE_THEIR_OWN_OUTPUT else options.output
    is_output_taken = any(map(disk.is_standard_output, arguments.outputs(options)))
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
        terminal.say(text, end="")
    if options.format == "csv":
        for note in report.notes:
            terminal.say(f"Note: {text_out.printable(note.message)}")


def _report(options: Namespace) -> tuple[Document, Report]:
    progress = terminal.ProgressLine()
    with ExitStack() as stack:
        stack.callback(progress.clear)
        stack.enter_context(running(Job(progress.show)))

        def readable(path: Path) -> Path:
            return stack.enter_context(terminal.as_regular_file(path))

        cases = getattr(options, "cases", None)
        if isinstance(cases, list):
            options.cases = [readable(path) for path in cases]
        elif cases:
            options.cases = readable(cases)
        folder = options.file.absolute().parent
        found = open_problem.opened(readable(options.file), flags.choices_of(options), folder)
        report = command_named(options.command).run(found.document, options)
    notes = [flag_advice.with_advice(note) for note in (*found.notes, *report.notes)]
    return found.document, replace(report, notes=notes)


def _formatted(document: Document, report: Report, options: Namespace) -> str:
    if options.format == "json":
        return text_out.to_json(report)
    if options.format == "text":
        return text_out.to_text(report, document.title)
    dialect = flags.dialect_of(options)
    tables = {table.key: table for table in report.tables if table.key}
    tables["inputs"] = csv_export.inputs_table(document, dialect.decimal)
    name = options.table or next(iter(tables))
    if name not in tables:
        raise InputError(f"There is no table “{name}”; expected {listed([*tables], 'or', 12)}.")
    return csv_export.to_text(tables[name], dialect)
