"""`minrisk map`: the best first move over two inputs."""

from argparse import ArgumentParser, Namespace

from engine.cli import what_if_flags
from engine.cli.what_if_flags import INPUT_FORMS, number, study_asked_for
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
    study = study_asked_for(document, options)
    x, y = (study.input_named(name)[0] for name in (options.x, options.y))
    return maps.report(study, x, y, options.x_range, options.y_range).noting(study.notes)
