"""`minrisk scenarios`: the saved scenarios' decisions, side by side."""

from argparse import ArgumentParser, Namespace
from functools import partial

from engine.cli import what_if_flags
from engine.document.document import Document
from engine.reporting import scenarios
from engine.reporting.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    what_if_flags.add_with_test(parser)


def run(document: Document, options: Namespace) -> Report:
    return scenarios.report(document, partial(what_if_flags.study_asked_for, options=options))
