"""A table's inputs set out for a reader. Each field's record says what heads it."""

from collections.abc import Iterator, Sequence

from engine.core.findings import Cell
from engine.core.tables import Computed, Row, Table
from engine.core.wording import capitalised, listed
from engine.kinds.table.document import TableDocument
from engine.kinds.table.fields import FIELDS, OF_A_TEST
from engine.model.listing import NAMES_LISTED, Listing, value_in
from engine.model.study import Study
from engine.trees.settings import settings_listed


def listing(study: Study) -> Listing:
    document = study.document
    assert isinstance(document, TableDocument)
    shared: dict[str, Row] = {}
    if document.weight_formula:
        what = "Every probability, before they are scaled to sum to 1"
        shared["probabilities"] = what, document.weight_formula[1:]
    if document.cost_formula:
        shared["matrix"] = f"Every {document.objective}", document.cost_formula[1:]
    return Listing(list(_blocks(study, document)), shared)


def _blocks(study: Study, document: TableDocument) -> Iterator[Table | str]:
    def in_use(axes: int, test: int | None = None) -> list[Cell]:
        fields = (own for own in document.fields_in_use() if own.owner == test)
        return [own for own in fields if len(FIELDS[own.field].axes) == axes]

    matrix, *grids = (_grid(study, document, own) for own in in_use(axes=2))
    yield _with_probabilities(study, matrix)
    if off := _marked(document.actions, document.switches):
        yield f"Switched off, and so not considered: {off}."
    yield from grids
    if settings := {_heading(document, own): own for own in in_use(axes=0)}:
        yield from settings_listed(study, settings)
    if document.tests:
        yield _tests(study, document)
    for at, test in enumerate(document.tests):
        yield from (_grid(study, document, own) for own in in_use(axes=2, test=at))
        if unlocked := _marked(document.actions, test.unlocks):
            yield f"Possible only after {test.name}: {unlocked}."


def _heading(document: TableDocument, address: Cell) -> str:
    return document.worded(FIELDS[address.field].heading, address)


def _marked(names: Sequence[str], marks: Sequence[str]) -> str:
    marked = [name for name, mark in zip(names, marks, strict=True) if mark]
    return listed(marked, most=NAMES_LISTED)


def _grid(study: Study, document: TableDocument, address: Cell) -> Table:
    truths = document.names.classes
    columns = document.names_along(FIELDS[address.field].axes[1], address)

    def row(truth: int) -> Row:
        cells = (address.at(truth, at) for at in range(len(columns)))
        return truths[truth], *(value_in(study, cell) for cell in cells)

    key = address.field if address.owner is None else f"{address.field} {address.owner + 1}"
    headings = [capitalised(document.truth_noun), *columns]
    return Table(key, _heading(document, address), headings, Computed(len(truths), row))


def _with_probabilities(study: Study, matrix: Table) -> Table:
    """Returns the decision table as textbooks set it, with each row's probability beside it."""
    if any(note.code == "mean_probabilities" for note in study.notes):
        return matrix

    def row(truth: int) -> Row:
        name, *costs = matrix.rows[truth]
        return name, value_in(study, Cell("probabilities", truth)), *costs

    columns = [matrix.columns[0], "Probability", *matrix.columns[1:]]
    return Table(matrix.key, matrix.title, columns, Computed(len(matrix.rows), row))


def _tests(study: Study, document: TableDocument) -> Table:
    """The price, and each other lone number that some test does not leave at its default."""
    columns = {"Test": "name"}
    for field, record in OF_A_TEST.items():
        is_given = any(getattr(test, field) != record.default for test in document.tests)
        if not record.axes and (is_given or record.role == "price"):
            columns[_heading(document, Cell(field, owner=0))] = field
    rows = [
        [value_in(study, Cell(field, owner=at)) for field in columns.values()]
        for at in range(len(document.tests))
    ]
    return Table("test-prices", "What can be found out first", list(columns), rows)
