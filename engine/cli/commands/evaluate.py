"""`minrisk evaluate`"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from engine.cases.evaluation.assessment import assess
from engine.cli import case_flags
from engine.document.document import Document
from engine.reporting.cases import overview
from engine.reporting.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, help=case_flags.CASES_HELP)
    case_flags.add_case_flags(parser)
    parser.add_argument("--by", metavar="COLUMN", help="break the figures down by its values")
    parser.add_argument("--baseline", metavar="COLUMN", help="what was done with each case")
    case_flags.add_net_benefit(parser)
    parser.add_argument(
        "--recalibrate",
        action="store_true",
        help="also fit temperature and bias on half the rows, and test on the rest",
    )
    case_flags.add_save(parser, "these settings, and any recalibration")


def run(document: Document, options: Namespace) -> Report:
    found = assess(document, options.cases, case_flags.options_of(document, options))
    report = overview.assessment_report(found)
    if not options.save:
        return report
    saved = case_flags.save(document, found.link_with_fit, options.save)
    return replace(report, blocks=[*report.blocks, saved])
