"""The numbers of a problem that can be varied: their cells, ids, labels and ranges."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.findings import Cell
from engine.core.ties import complement
from engine.model.fields import Role, place_in_rows
from engine.model.model import Model
from engine.model.problem import Option


class Rest(Enum):
    """How the other probabilities follow when one moves."""

    TAKEN_BY_THE_OTHER = auto()
    ABSORBED = auto()
    IN_PROPORTION = auto()
    SHARED_EQUALLY = auto()
    UNCHANGED = auto()


@dataclass(frozen=True)
class Input:
    """One number that can be varied, with the range over which it usually is."""

    id: str
    label: str
    cell: Cell
    role: Role
    value: float
    low: float
    high: float
    rest: Rest | None = None
    # The names of the entries of its distribution, and which of them takes up a change.
    distribution: Sequence[str] = ()
    absorber: int | None = None

    @property
    def phrase(self) -> str:
        """The label as it stands inside a sentence."""
        if self.role in ("probability", "variable"):
            return self.label
        return f"the {self.label[:1].lower()}{self.label[1:]}"

    @property
    def rule(self) -> str:
        """How the other probabilities follow, in words. The rule moves the answer."""
        taker = "" if self.absorber is None else self.distribution[self.absorber]
        return {
            None: "",
            Rest.TAKEN_BY_THE_OTHER: f"{taker} takes the rest.",
            Rest.ABSORBED: f"{taker} absorbs the change.",
            Rest.IN_PROPORTION: "The other probabilities keep their proportions.",
            Rest.SHARED_EQUALLY: "The other probabilities share the rest equally.",
            Rest.UNCHANGED: "The other labels stay as they are.",
        }[self.rest]

    @property
    def is_rare(self) -> bool:
        """Whether the value would sit on the edge of a linear axis."""
        return self.role == "probability" and 0 < self.value < 0.015


@dataclass(frozen=True)
class Tipping:
    """For each input, the nearest values at which the decision changes. NaN means never."""

    # The fields of the document whose every input is covered.
    fields: Sequence[str]
    cells: Sequence[Cell]
    values: Floats
    # What stands in for the size of a value that is 0.
    scales: Floats
    is_probability: Flags
    below: Floats
    above: Floats
    # The decision beyond each of those values.
    to_below: Sequence[Option]
    to_above: Sequence[Option]


class Inputs(ABC):
    """Which cells of a valid problem can be varied, and how its risks depend on them."""

    @abstractmethod
    def cells(self, skipping: Collection[str] = ()) -> Iterator[Cell]:
        """Yields every cell that can be varied, except in the fields named."""

    @abstractmethod
    def id_of(self, cell: Cell) -> str: ...

    @abstractmethod
    def alias_of(self, cell: Cell) -> str | None:
        """Returns another id by which the input may be asked for, if it has one."""

    @abstractmethod
    def at(self, cell: Cell, absorber: int | None = None) -> Input | None:
        """Returns the input in a cell, or None if that cell cannot be varied."""

    @abstractmethod
    def tipping_in_closed_form(self) -> Tipping | None:
        """Returns the tipping points of as many inputs as need no sweep."""

    def why_not_an_input(self, wanted_id: str) -> str | None:
        """Returns the reason, if this id names a cell that is left out of the problem."""
        return None


def probability_input(
    model: Model, cell: Cell, input_id: str, label: str, names: Sequence[str], absorber: int | None
) -> Input:
    """Returns one entry of a distribution, with how far it can rise and how the others follow."""
    row, own = place_in_rows(cell)
    shares = np.atleast_2d(model.base.numbers(cell.whole))[row]
    if absorber is None:
        absorber = model.remainder_column(cell)
    high = 1.0
    if len(shares) == 2:
        rest, absorber = Rest.TAKEN_BY_THE_OTHER, 1 - own
    elif absorber is not None and absorber != own:
        rest, high = Rest.ABSORBED, float(complement(np.delete(shares, [own, absorber])))
    elif np.delete(shares, own).any():
        rest, absorber = Rest.IN_PROPORTION, None
    else:
        rest, absorber = Rest.SHARED_EQUALLY, None
    value = float(shares[own])
    return Input(input_id, label, cell, "probability", value, 0.0, high, rest, names, absorber)


def default_range(value: float, spread: float) -> tuple[float, float]:
    """Returns a round range around a value that has none, wide enough to show switches."""
    reach = max(2 * abs(value), spread) or 1.0
    unit = 10.0 ** np.floor(np.log10(reach))
    reach = float(f"{np.ceil(reach / unit - 1e-9) * unit:.3g}")
    return (0.0 if value >= 0 else -reach), reach
