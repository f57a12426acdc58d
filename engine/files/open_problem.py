"""Opens any file that holds a problem: a problem file, or a table."""

import re
from contextlib import suppress
from pathlib import Path

from engine.core.findings import InputError
from engine.files import disk, problem_file
from engine.files.importers.reading import Choices, Imported, with_choices

PROBLEM_ENDINGS = (".json", ".minrisk")
# A list, or one object after another. A problem is a single object.
_JSON_RECORDS = re.compile(rb"\s*(?:\[|\{.*\}\s*\n\s*\{)")
HEAD_BYTES = 1 << 17


def read_head(path: Path) -> bytes:
    with disk.explain_system_errors("read", path), path.open("rb") as file:
        return file.read(HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")


def _holds_json_records(path: Path) -> bool:
    with suppress(InputError):
        return bool(_JSON_RECORDS.match(read_head(path)))
    return False


def is_problem_file(path: Path) -> bool:
    """Returns False for a table, and for JSON that holds a model's predictions."""
    return path.suffix.lower() in PROBLEM_ENDINGS and not _holds_json_records(path)


def open_problem_or_table(path: Path, choices: Choices, folder: Path | None = None) -> Imported:
    """`folder` is where the problem's relative paths start, if not beside the file."""
    is_unnamed_json = not path.suffix and read_head(path).lstrip().startswith(b"{")
    if path.suffix.lower() not in PROBLEM_ENDINGS and not is_unnamed_json:
        from engine.files.importers import table_import  # A problem file opens sooner without it.

        return table_import.from_file(path, choices)
    data = problem_file.parse(disk.read_bytes(path), path.name)
    return Imported(with_choices(data, choices, folder or path.absolute().parent), ())
