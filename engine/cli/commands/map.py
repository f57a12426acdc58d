"""`minrisk map`: the best first move over two inputs."""

from argparse import ArgumentParser, Namespace

from engine.cases.column_means import study_with_columns
from engine.cli import what_if_flags
from engine.cli.what_if_flags import INPUT_FORMS, number, study_to_vary
from engine.document.document import Document
from engine.reporting import maps
from engine.reporting.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    for axis in "xy":
        parser.add_argument(f"--{axis}", required=True, metavar="INPUT", help=INPUT_FORMS)
        parser.add_argument(f"--{axis}-range", nargs=2, type=number, metavar=("LO", "HI"))
    what_if_flags.add_with_test(parser)
    what_if_flags.add_plot(parser)


def run(document: Document, options: Namespace) -> Report:
    whole = study_with_columns(document)
    axes = [whole.input_named(name)[0] for name in (options.x, options.y)]
    study, notes = study_to_vary(whole, options.with_test, axes)
    x, y = (study.input_at(axis.cell) or axis for axis in axes)
    return maps.report(study, x, y, options.x_range, options.y_range).noting(notes)
