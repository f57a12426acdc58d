"""`minrisk solve`: the recommendation, with every option's figures."""

from argparse import ArgumentParser, Namespace

from engine.cli.what_if_flags import add_with_test, number, study_asked_for
from engine.core.findings import InputError
from engine.document.document import Document
from engine.reporting.answer import DEFAULT_TAIL, solve_report
from engine.reporting.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--action",
        action="extend",
        nargs="+",
        default=[],
        metavar="OUTPUT",
        help="also price these",
    )
    parser.add_argument(
        "--tail",
        type=number,
        default=DEFAULT_TAIL,
        metavar="SHARE",
        help="the worst share of outcomes, whose mean is reported",
    )
    add_with_test(parser)


def run(document: Document, options: Namespace) -> Report:
    if not 0 < options.tail <= 1:
        raise InputError(f"--tail is {options.tail:g}; expected a share above 0, up to 1.")
    return solve_report(study_asked_for(document, options), options.action, options.tail)
