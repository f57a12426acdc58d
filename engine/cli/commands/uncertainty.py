"""`minrisk uncertainty`: how sure the decision is, and what is worth finding out."""

from argparse import ArgumentParser, Namespace

from engine.analysis.uncertainty.simulation import simulate
from engine.cases.column_means import study_with_columns
from engine.cli import what_if_flags
from engine.core.findings import InputError
from engine.document.document import Document
from engine.model.draws import USUAL_DRAWS, USUAL_SEED
from engine.reporting.report import Report
from engine.reporting.uncertainty.report import report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--draws",
        type=int,
        metavar="N",
        help=f"how many; {USUAL_DRAWS:,} by default, or fewer for a large problem",
    )
    parser.add_argument(
        "--seed", type=int, default=USUAL_SEED, metavar="S", help="another gives other draws"
    )
    what_if_flags.add_plot(parser)


def run(document: Document, options: Namespace) -> Report:
    if options.seed < 0:
        raise InputError(f"--seed is {options.seed}; expected a whole number from 0 up.")
    simulation = simulate(study_with_columns(document), options.draws, options.seed)
    kept = simulation.kept.risks.shape[1]
    if options.table == "draws" and kept < simulation.valid:
        raise InputError(f"At most {kept:,} draws of this problem can be written; lower --draws.")
    return report(simulation)
