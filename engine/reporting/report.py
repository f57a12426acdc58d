"""What a view, a command or a memo shows: sentences, charts and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from engine.core.findings import Finding
from engine.core.tables import Table
from engine.reporting.chart import Chart

Block = str | Table | Chart


@dataclass(frozen=True)
class Report:
    blocks: Sequence[Block]
    # What a command prints as JSON. Nothing else reads it.
    data: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[Finding] = ()
    # The sentence that answers the view's question. It stands before the blocks.
    headline: str = ""
    # What the one-page memo takes of the headline, if not all of it.
    gist: str | None = None

    @property
    def shown(self) -> list[Block]:
        shown = [block for block in self.blocks if not isinstance(block, Table) or block.shown]
        return [self.headline, *shown] if self.headline else shown

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def charts(self) -> list[Chart]:
        return [block for block in self.blocks if isinstance(block, Chart)]

    @property
    def sentences(self) -> list[str]:
        return [block for block in self.shown if isinstance(block, str)]

    def noting(self, notes: Sequence[Finding]) -> "Report":
        """Returns the report with these notes before its own."""
        return replace(self, notes=[*notes, *self.notes])
