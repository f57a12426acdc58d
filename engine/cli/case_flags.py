"""The flags that say how to read a file of cases, which models it has, and what to do with it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from engine.cases.policy.case_files import Model
from engine.cases.policy.settings import Options, options_from, pairs
from engine.core.findings import InputError
from engine.core.wording import counted
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.files import problem_file
from engine.files.problem_file import SCORE_TYPES

CASES_HELP = "CSV, TSV, gzipped CSV, Parquet, xlsx, JSON lines or npy"
CASE_FLAGS = (
    *("column", "pattern", "scores", "truth", "truth_value", "positive", "weight", "sequence"),
    *("cases_sheet", "header", "skip_bad", "prior", "use_saved", "capacity", "no_capacity"),
    *("predicted", "confidence", "ignore_saved", "capacity_per", "model", "model_scores"),
)


def add_case_flags(command: ArgumentParser) -> None:
    flags = command.add_argument_group("reading the cases")

    def add_pairs(flag: str, form: str, purpose: str) -> None:
        flags.add_argument(flag, action="append", default=[], metavar=form, help=purpose)

    add_pairs("--column", "NAME=COLUMN", "where a probability, or a name in a formula, is")
    flags.add_argument("--pattern", help="where all the probabilities are, such as lr_{}")
    flags.add_argument(
        "--predicted", metavar="COLUMN", help="names the class that each score is about"
    )
    flags.add_argument("--confidence", metavar="COLUMN", help="holds that class's probability")
    flags.add_argument("--scores", choices=SCORE_TYPES, help="what those columns hold")
    flags.add_argument("--truth", metavar="COLUMN", help="for labels, a pattern such as true_{}")
    add_pairs("--truth-value", "NAME=VALUE", "how the file writes a truth")
    flags.add_argument("--positive", metavar="TRUTH", help="the class that plots are about")
    flags.add_argument("--weight", metavar="COLUMN")
    flags.add_argument("--sequence", metavar="COLUMN", help="names each row's sequence")
    flags.add_argument("--cases-sheet", metavar="SHEET")
    flags.add_argument("--header", metavar="A,B,C", help="column names, if the file has none")
    flags.add_argument("--skip-bad", action="store_true", help="count and leave out bad rows")
    add_pairs("--prior", "NAME=OLD:NEW", "shift to new priors")
    flags.add_argument(
        "--use-saved", action="store_true", help="apply a saved calibration to other columns"
    )
    flags.add_argument(
        "--ignore-saved", action="store_true", help="leave out the problem's saved settings"
    )
    add_pairs("--capacity", "ACTION=N", "limit an action to N cases, or to P%% of them")
    flags.add_argument("--capacity-per", metavar="COLUMN", help="hold it for each day, say")
    flags.add_argument("--no-capacity", action="store_true", help="leave out a saved capacity")


def add_model_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="NAME=PATTERN",
        help="a model's columns, such as lr=lr_{}; with several files, one for each in turn",
    )
    command.add_argument(
        "--model-scores",
        action="append",
        default=[],
        metavar="NAME=KIND",
        help="like --scores, for one model",
    )


def add_net_benefit(command: ArgumentParser) -> None:
    command.add_argument("--net-benefit", metavar="TRUTH", help="add the decision curve for it")


def options_of(document: Document, flags: Namespace) -> Options:
    """Returns the flags as the engine's options. A flag that the command lacks stays unset."""
    given = {option.name: getattr(flags, option.name, None) for option in fields(Options)}
    given["skip_bad"] = flags.skip_bad or bool(getattr(flags, "bad_rows", None))
    return options_from(document, given)


def models_of(paths: Sequence[Path], flags: Namespace) -> list[Model]:
    """Returns the models that the files and --model name."""
    patterns = pairs(flags.model, "model", "NAME=PATTERN")
    if not patterns:
        return [Model(path) for path in paths]
    if len(paths) not in (1, len(patterns)):
        raise InputError(
            f"There are {counted(len(paths), 'file')} and {counted(len(patterns), 'model')}; "
            "give one file, or a --model for each file."
        )
    files = paths if len(paths) > 1 else [paths[0]] * len(patterns)
    return [Model(path, *model) for path, model in zip(files, patterns.items(), strict=True)]


def model_scores(flags: Namespace) -> dict[str, str]:
    return pairs(flags.model_scores, "kind of scores", "NAME=KIND")


def add_save(command: ArgumentParser, what: str) -> None:
    command.add_argument("--save", type=Path, metavar="FILE", help=f"write the problem with {what}")


def save(document: Document, link: CasesLink, path: Path) -> str:
    """Writes the problem with this link. Returns a sentence that says so."""
    problem_file.save(replace(document, cases=link), path)
    return f"Saved the problem, with how to read its cases, to {path}."
