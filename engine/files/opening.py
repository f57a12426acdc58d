"""Opens any file that holds a problem."""

from dataclasses import replace
from pathlib import Path

from ..kinds import kind_of
from . import problem_file, table_import
from .table_import import Choices, Imported


def is_problem_file(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".minrisk")


def opened(path: Path, choices: Choices) -> Imported:
    if not is_problem_file(path):
        return table_import.from_file(path, choices)
    document = problem_file.load(path)
    if choices.objective:
        kind = kind_of(document)
        changed = kind.from_json(kind.to_json(document) | {"objective": choices.objective})
        shared = ("title", "notes", "unit", "variables", "scenarios", "cases")
        document = replace(changed, **{key: getattr(document, key) for key in shared})
    return Imported(document, ())
