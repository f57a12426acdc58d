"""Draws that were made elsewhere: named columns, in which each row is one joint draw."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import InputError
from engine.core.formulas import distributions
from engine.core.formulas.expressions import Draw, Formula, with_nodes
from engine.core.formulas.parsing import NAME


@dataclass(frozen=True)
class OwnDraws:
    """In a formula, a column's name is an uncertain number. All take the same row."""

    names: tuple[str, ...]
    # The floats of each column in turn. Bytes can be compared, and cannot be changed.
    data: bytes = field(repr=False)

    @classmethod
    def from_json(cls, value: Any) -> "OwnDraws":
        expected = "“draws” must give each name a list of numbers, all of the same length."
        if not isinstance(value, dict) or not value:
            raise InputError(expected)
        for name in value:
            if not NAME.fullmatch(name):
                raise InputError(f"“{name}” in “draws” must be letters, digits and _.")
        try:
            columns = np.array(list(value.values()), dtype=np.float64)
        except (ValueError, TypeError):
            raise InputError(expected) from None
        if columns.ndim != 2 or not columns.size or not (abs(columns) <= limits.MAGNITUDE).all():
            raise InputError(expected)
        limits.require_at_most(columns.size, limits.CELLS, "numbers in “draws”")
        return cls(tuple(value), columns.tobytes())

    def to_json(self) -> dict[str, list[float]]:
        return dict(zip(self.names, self.columns.tolist(), strict=True))

    @property
    def columns(self) -> Floats:
        """By name and draw."""
        return np.frombuffer(self.data).reshape(len(self.names), -1)

    @property
    def count(self) -> int:
        return int(self.columns.shape[1])

    def bound_into(self, formula: Formula, hidden: set[str]) -> Formula:
        """Returns the formula with a draw in place of each column's name that is not `hidden`."""
        nodes = {name: self._nodes[name] for name in (formula.names & self._nodes.keys()) - hidden}
        if not nodes:
            return formula
        tree = with_nodes(formula.tree, nodes)
        return replace(formula, tree=tree, names=formula.names.difference(nodes), is_drawn=True)

    @cached_property
    def _nodes(self) -> dict[str, Draw]:
        # Their places are negative, to stay apart from those of a formula's own draw functions.
        return {
            name: Draw(distributions.of_column(column), (), place=-at)
            for at, (name, column) in enumerate(zip(self.names, self.columns, strict=True), 1)
        }
