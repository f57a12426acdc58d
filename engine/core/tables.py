"""Rows of names and numbers, in one shape for the screen, the clipboard, CSV and the terminal."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar, overload

from engine.core.findings import Cell
from engine.core.wording import number

Value = str | float | int | None
Row = Sequence[Value]
_Item = TypeVar("_Item")


class Computed(Sequence[_Item], Generic[_Item]):
    """A sequence whose items are made when asked for, so a million rows cost nothing to show."""

    def __init__(self, length: int, make: Callable[[int], _Item]) -> None:
        self._length, self._make = length, make

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[_Item]:
        return map(self._make, range(self._length))

    @overload
    def __getitem__(self, at: int) -> _Item: ...
    @overload
    def __getitem__(self, at: slice) -> list[_Item]: ...
    def __getitem__(self, at: int | slice) -> _Item | list[_Item]:
        indices = range(self._length)
        if isinstance(at, slice):
            return list(map(self._make, indices[at]))
        return self._make(indices[at])


class Unrounded(float):
    """A number that the user typed, which is printed with all of its digits."""


class Typed(str):
    """A numeric cell's text as typed. In CSV it follows the decimal mark, unlike a name."""

    __slots__ = ()


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    best: Collection[tuple[int, int]] = ()
    # The input that each row is about.
    subjects: Sequence[Cell] = ()
    # False for a table meant only for export, such as a sampled series.
    shown: bool = True
    # Whether it only repeats its view's sentence or chart, and so is for where no chart is drawn.
    repeats_view: bool = False


def displayed(value: Value) -> str:
    """Returns a cell as the user sees it, with a number rounded."""
    if value is None or isinstance(value, str):
        return value or ""
    return number(value)
