"""The random streams of a document's uncertain inputs.

Each draw function has its own, named for its cell, so editing one input does not shake the rest.
Each runs on from block to block, so the first draws are the same however many follow.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import Cell
from engine.core.formulas.expressions import Draw, Formula, Scope
from engine.document.document import Document


class Sampler:
    def __init__(self, document: Document, cells: Iterable[Cell], seed: int) -> None:
        """Cells that are not among `cells` stay at their means."""
        self._seed = seed
        self._names: dict[Cell, str] = {}
        uses = Counter[str]()
        for cell in cells:
            name = document.describe(cell)
            # Two cells that happen to be described alike must still be independent.
            uses[name] += 1
            self._names[cell] = f"{uses[name]} {name}"
        self._streams: dict[tuple[Cell, int], np.random.Generator] = {}
        self.start_block(0)

    def start_block(self, count: int) -> None:
        self.count = count
        # What each cell's own formula came to in this block, before any sum was completed.
        self.values: dict[Cell, Floats] = {}

    def value(self, formula: Formula, cell: Cell, scope: Scope) -> Any:
        """Returns the cell's value in each draw of the block."""
        if cell not in self._names:
            return formula.value(scope)
        # A formula with a fault is worked out a second time, and must meet the same draws.
        made: dict[int, Floats] = {}

        def draw(node: Draw, arguments: Sequence[Any]) -> Floats:
            if node.place not in made:
                stream = self._stream(cell, node.place)
                made[node.place] = node.distribution.draw(stream, self.count, *arguments)
            return made[node.place]

        value = formula.value(replace(scope, draw=draw))
        self.values[cell] = value if value.ndim else np.full(self.count, value)
        return value

    def _stream(self, cell: Cell, place: int) -> "np.random.Generator":
        if (cell, place) not in self._streams:
            key = f"{self._seed} {place} {self._names[cell]}".encode(errors="replace")
            seed = int.from_bytes(hashlib.sha256(key).digest())
            self._streams[cell, place] = np.random.default_rng(seed)
        return self._streams[cell, place]
