"""Errors and notes, each with the cells it concerns."""

from dataclasses import dataclass
from typing import NamedTuple

_ERRORS_QUOTED = 10


class Cell(NamedTuple):
    """Where a piece of text stands in a document. A lone value has no row, a list no column."""

    field: str
    row: int | None = None
    column: int | None = None

    @property
    def indices(self) -> tuple[int, ...]:
        return tuple(part for part in (self.row, self.column) if part is not None)


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    cells: tuple[Cell, ...] = ()
    is_error: bool = False


def error(message: str, *cells: Cell, code: str = "invalid") -> Finding:
    return Finding(code, message, cells, is_error=True)


class InputError(ValueError):
    """The input cannot be used. The message says where, what was found and what is expected."""

    def __init__(self, *reasons: str | Finding) -> None:
        self.findings = tuple(error(r) if isinstance(r, str) else r for r in reasons)
        lines = [finding.message for finding in self.findings[:_ERRORS_QUOTED]]
        if len(reasons) > _ERRORS_QUOTED:
            lines.append("Further errors follow these.")
        super().__init__("\n".join(lines))
