"""`minrisk tipping`: the nearest change on each side of every input."""

from argparse import ArgumentParser, Namespace

from engine.analysis.tipping import tipping_points
from engine.cli import what_if_flags
from engine.cli.what_if_flags import study_asked_for
from engine.document.document import Document
from engine.reporting.report import Report
from engine.reporting.tipping import report


def add_arguments(parser: ArgumentParser) -> None:
    what_if_flags.add_with_test(parser)
    what_if_flags.add_plot(parser)


def run(document: Document, options: Namespace) -> Report:
    study = study_asked_for(document, options)
    return report(tipping_points(study)).noting(study.notes)
