"""Errors and notes, each with the cells it concerns."""

from dataclasses import dataclass
from typing import NamedTuple

_ERRORS_QUOTED = 10


class Cell(NamedTuple):
    """Where a piece of text stands in a document. A lone value has no row, a list no column."""

    field: str
    row: int | None = None
    column: int | None = None
    # For a field of a test or of a step: the place of that among the others.
    owner: int | None = None

    @property
    def indices(self) -> tuple[int, ...]:
        return tuple(part for part in (self.row, self.column) if part is not None)

    @property
    def whole(self) -> "Cell":
        """The address of the whole field that this cell is in."""
        return Cell(self.field, owner=self.owner)

    def at(self, row: int | None = None, column: int | None = None) -> "Cell":
        """Returns another cell of the same field."""
        return Cell(self.field, row, column, self.owner)


@dataclass(frozen=True)
class Remedy:
    """A setting that would settle a finding. Each front end words it in its own terms."""

    # Such as "scores" or "encoding".
    setting: str
    # What it would be set for, such as the truth whose column is unknown.
    subject: str = ""
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    """The message says what is wrong or assumed, and names no flag, button or tab."""

    code: str
    message: str
    cells: tuple[Cell, ...] = ()
    is_error: bool = False
    remedy: Remedy | None = None


def error(
    message: str, *cells: Cell, code: str = "invalid", remedy: Remedy | None = None
) -> Finding:
    return Finding(code, message, cells, is_error=True, remedy=remedy)


class InputError(ValueError):
    """The input cannot be used. The message says where, what was found and what is expected."""

    def __init__(self, *reasons: str | Finding) -> None:
        self.findings = tuple(error(r) if isinstance(r, str) else r for r in reasons)
        lines = [finding.message for finding in self.findings[:_ERRORS_QUOTED]]
        if len(reasons) > _ERRORS_QUOTED:
            lines.append("Further errors follow these.")
        super().__init__("\n".join(lines))
