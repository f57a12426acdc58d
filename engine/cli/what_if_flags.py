"""The flags of the commands that vary inputs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.cases.column_means import study_with_columns
from engine.core import numbers
from engine.document.document import Document
from engine.model.study import Study

INPUT_FORMS = "p:TRUTH, cost:TRUTH:ACTION, test:NAME:cost, fp:LABEL, fn:LABEL or var:NAME"


def number(text: str) -> float:
    """argparse quotes this function's name when it refuses a value."""
    return numbers.parse(text)


def add_with_test(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--with-test", action="store_true", help="take the tests in, as is usual")
    choice.add_argument("--without-test", action="store_true", help="leave the tests out")


def add_plot(parser: ArgumentParser) -> None:
    parser.add_argument("--plot", type=Path, metavar="FILE", help="write the chart as PNG or SVG")


def study_asked_for(document: Document, options: Namespace) -> Study:
    """Returns the study, without its tests if they are to be left out."""
    return study_with_columns(document.without_tests() if options.without_test else document)
