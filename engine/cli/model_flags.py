"""The flags that name several models, and the one that saves them with the problem."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine.cases.policy.case_files import Model
from engine.cases.policy.settings import pairs
from engine.core.findings import InputError
from engine.core.wording import counted
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.files import problem_file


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
