"""`minrisk decide`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from engine.cases.policy import case_files
from engine.cases.shipping import decisions_file
from engine.cases.shipping.decisions_file import Target
from engine.cli import case_flags
from engine.cli.flags import dialect_of
from engine.core.tables import Table
from engine.core.wording import counted
from engine.document.document import Document
from engine.files import disk
from engine.reporting.report import Block, Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, help=case_flags.CASES_HELP)
    case_flags.add_case_flags(parser)
    parser.add_argument("--realised", action="store_true", help="add each case's realised cost")
    parser.add_argument("--per-label", action="store_true", help="add a column for each label")
    parser.add_argument(
        "--bad-rows", type=Path, metavar="FILE", help="skip bad rows, and write them here"
    )
    parser.add_argument(
        "--raw-text",
        action="store_true",
        help="do not put ' before text that a spreadsheet would run",
    )


def run(document: Document, options: Namespace) -> Report:
    dialect = dialect_of(options) if options.separator or options.decimal else None
    target = Target(options.output, dialect, guards_text=not options.raw_text)
    found = case_files.open_cases(document, options.cases, case_flags.options_of(document, options))
    predictions, policy = found.predictions, found.policy()
    extras = decisions_file.Extras(options.realised, options.per_label, bad_rows=options.bad_rows)
    decisions_file.write_decisions(predictions, policy, target, extras)
    reader = predictions.reader
    counts = {"cases": reader.cases, "skipped": reader.skipped}
    blocks: list[Block] = [
        Table("summary", "", [*counts], [[*counts.values()]], shown=False),
    ]
    data: dict[str, Any] = {**counts}
    if policy.cutoff:
        from engine.reporting.cases import limits_and_thresholds  # It brings all of evaluation.

        data |= limits_and_thresholds.capacity_data(policy)
        blocks.append(limits_and_thresholds.sentence(policy.decider, policy.cutoff))
    notes = [*policy.decider.notes, *predictions.notes]
    headline = f"Decided {counted(reader.cases, 'case')} into {disk.name_of(options.output)}."
    return Report(blocks, data, notes, headline)
