"""The kinds of problem, and what the rest of the engine needs from each."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from engine.core.findings import Finding
from engine.core.tables import Table
from engine.document.document import Document
from engine.document.sheet import Command, Section, variables_section
from engine.model.checks import Checks
from engine.model.listing import Listing, with_variables_and_formulas
from engine.model.problem import Layout
from engine.model.study import Study


@dataclass(frozen=True)
class Kind:
    name: str
    required_keys: Sequence[str]
    optional_keys: Sequence[str]
    from_json: Callable[[Mapping[str, Any]], Document]
    to_json: Callable[[Any], dict[str, Any]]
    # The inputs as one table, with the JSON that the table does not hold.
    to_table: Callable[[Any], tuple[Table, dict[str, Any]]]
    lay_out: Callable[[Checks], Layout]
    sections: Callable[[Any], list[Section]]
    commands: Callable[[Any], list[Command]]
    listing: Callable[[Study], Listing]


# Each is imported on first use, so that a table opens without the decoders.
KINDS = {
    "table": "engine.kinds.table.kind:TABLE",
    "steps": "engine.kinds.steps.kind:STEPS",
    "structured": "engine.kinds.structured.kind:STRUCTURED",
}
# The commands that turn a kind into another, which lives with the other.
_CONVERSIONS = {"table": "engine.kinds.steps.conversion:commands"}


@cache
def kind_named(name: str) -> Kind:
    kind: Kind = pkgutil.resolve_name(KINDS[name])
    return kind


def kind_of(document: Document) -> Kind:
    return kind_named(document.kind)


def study_of(
    document: Document, means: Mapping[str, float] | None = None, findings: Sequence[Finding] = ()
) -> Study:
    """`means` gives a typical value for each column of a file of cases that a formula uses."""
    return Study(document, kind_of(document).lay_out, means or {}, findings)


def sections_of(document: Document) -> list[Section]:
    """Returns the document's editable tables, in the order in which they are shown."""
    return [*variables_section(document), *kind_of(document).sections(document)]


def commands_of(document: Document) -> list[Command]:
    """Returns what the Add and Problem menus offer for the document."""
    conversions = _CONVERSIONS.get(document.kind)
    own = kind_of(document).commands(document)
    return [*pkgutil.resolve_name(conversions)(document), *own] if conversions else own


def inputs_listed(study: Study) -> list[Table | str]:
    """Returns every input of the problem, as tables and sentences for a reader."""
    return with_variables_and_formulas(study, kind_of(study.document).listing(study))
