"""`minrisk sweep`: where the decision changes as one input moves."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.analysis.sweep import sweep
from engine.cli import case_flags, what_if_flags
from engine.cli.what_if_flags import INPUT_FORMS, number, study_asked_for
from engine.core.findings import InputError
from engine.document.document import Document
from engine.reporting.report import Report
from engine.reporting.sweep import report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--vary", required=True, metavar="INPUT", help=INPUT_FORMS)
    parser.add_argument("--from", dest="low", type=number, metavar="X")
    parser.add_argument("--to", dest="high", type=number, metavar="Y")
    parser.add_argument(
        "--absorb", metavar="TRUTH", help="the probability that takes up the change"
    )
    parser.add_argument(
        "--cases",
        type=Path,
        action="append",
        help="sweep a cost over this file of cases; repeat it to compare models",
    )
    case_flags.add_model_flags(parser)
    case_flags.add_case_flags(parser)
    what_if_flags.add_with_test(parser)
    what_if_flags.add_plot(parser)


def run(document: Document, options: Namespace) -> Report:
    given = {name for name, value in vars(options).items() if value}
    if options.cases:
        if ignored := given.intersection(("absorb", "without_test")):
            raise InputError(f"--{min(ignored).replace('_', '-')} has no meaning with --cases.")
        from engine.cli import case_sweep  # It brings polars, which is slow to import.

        return case_sweep.run(document, options)
    if ignored := given.intersection(case_flags.CASE_FLAGS):
        raise InputError(f"--{min(ignored).replace('_', '-')} needs --cases.")
    study = study_asked_for(document, options)
    subject, absorber = study.input_named(options.vary, options.absorb)
    return report(sweep(study, subject, options.low, options.high, absorber)).noting(study.notes)
