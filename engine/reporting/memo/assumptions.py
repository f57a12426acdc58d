"""Every input of a problem, for the memo: the values first, then the formulas behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.core import numbers
from engine.core.findings import Cell
from engine.core.tables import Computed, Row, Table, Typed, Value
from engine.core.wording import Measure, capitalised, listed, plural
from engine.document.document import VARIABLE_PARTS, Document
from engine.document.sheet import Section, Sheet
from engine.kinds.registry import sections_of
from engine.kinds.steps.document import GRIDS, StepsDocument, condition_in_words, situation_in_words
from engine.kinds.table.document import TableDocument
from engine.model.study import Study
from engine.model.variables import VALUE
from engine.reporting.formats import Unrounded
from engine.reporting.report import Block, Report

# One cell of the inputs, as a reader needs it.


def value_in(study: Study, cell: Cell) -> Value:
    """Returns a name, an estimate, or the number that the cell comes to."""
    typed = study.document.text(cell)
    if not study.document.is_numeric(cell):
        return typed
    if not typed:
        return "" if cell.field == "variables" else study.stand_in(cell) or study.value_at(cell)
    if numbers.is_estimate(typed):
        return Typed(typed)
    if study.uses_columns(cell):
        return "per case"
    value = study.value_at(cell)
    if value is None:
        return Typed(typed)
    return Unrounded(value) if numbers.is_number(typed) and "/" not in typed else value


# A decision table's inputs, with its second outcome, its risk tolerance and its tests.

_NAMES_LISTED = 40


def table_blocks(study: Study, document: TableDocument) -> Iterator[Block]:
    measure, truth = Measure(document.objective, document.unit), document.truth_noun
    title = measure.heading(f"The {measure.noun} of each action, for each {truth}")
    yield _with_probabilities(study, _by_truth(study, Cell("matrix"), title, document.actions))
    if off := _marked(document.actions, document.switches):
        yield f"Switched off, and so not considered: {off}."
    if document.effects:
        name = capitalised(document.effect_name or "the second outcome")
        title = f"{name} of each action, for each {truth}"
        yield _by_truth(study, Cell("effects"), title, document.actions)
    if settings := _settings(study, document):
        yield Table("settings", "How options are judged", ("Setting", "Value"), settings)
    if document.tests:
        yield _tests(study, document)
    for at, test in enumerate(document.tests):
        title = f"{test.name}: the chance of each result, for each {truth}"
        yield _by_truth(study, Cell("likelihoods", test=at), title, test.results)
        if test.extra:
            title = measure.heading(f"{test.name}: what taking it adds to each {measure.noun}")
            yield _by_truth(study, Cell("extra", test=at), title, document.actions)
        if unlocked := _marked(document.actions, test.unlocks):
            yield f"Possible only after {test.name}: {unlocked}."


def _marked(names: Sequence[str], marks: Sequence[str]) -> str:
    marked = [name for name, mark in zip(names, marks, strict=True) if mark]
    return listed(marked, most=_NAMES_LISTED)


def _by_truth(study: Study, grid: Cell, title: str, columns: Sequence[str]) -> Table:
    document = study.document
    truths = document.names.classes

    def row(truth: int) -> Row:
        return truths[truth], *(value_in(study, grid.at(truth, at)) for at in range(len(columns)))

    key = grid.field if grid.test is None else f"{grid.field} {grid.test + 1}"
    headings = [capitalised(document.truth_noun), *columns]
    return Table(key, title, headings, Computed(len(truths), row))


def _with_probabilities(study: Study, matrix: Table) -> Table:
    """Returns the decision table as textbooks set it, with each row's probability beside it."""
    if any(note.code == "mean_probabilities" for note in study.notes):
        return matrix

    def row(truth: int) -> Row:
        name, *costs = matrix.rows[truth]
        return name, value_in(study, Cell("probabilities", truth)), *costs

    columns = [matrix.columns[0], "Probability", *matrix.columns[1:]]
    return Table(matrix.key, matrix.title, columns, Computed(len(matrix.rows), row))


def _settings(study: Study, document: TableDocument | StepsDocument) -> list[Row]:
    heading, cells = Measure(document.objective, document.unit).heading, {}
    if Cell("worth") in study.model.fields:
        cells[heading(capitalised(document.describe(Cell("worth"))))] = Cell("worth")
    if document.risk_tolerance is not None:
        cells[heading("The risk tolerance")] = Cell("risk_tolerance")
    if Cell("most_tests") in study.model.fields:
        cells["The most tests that may be taken"] = Cell("most_tests")
    return [(name, value_in(study, cell)) for name, cell in cells.items()]


def _tests(study: Study, document: TableDocument) -> Table:
    fields = {"Test": "name", Measure(document.objective, document.unit).heading("Price"): "price"}
    if any(test.times != "1" for test in document.tests):
        fields["Times it may be taken"] = "times"
    if any(test.effect != "0" for test in document.tests):
        fields[f"Adds to {document.effect_name or 'the second outcome'}"] = "effect"
    rows = [
        [value_in(study, Cell(field, test=at)) for field in fields.values()]
        for at in range(len(document.tests))
    ]
    return Table("test-prices", "What can be found out first", list(fields), rows)


_WHO_DECIDES = {
    "choice": "you choose",
    "chance": "chance decides",
    "hidden": "chance decides, unseen",
    "amount": "an amount",
}


def steps_blocks(study: Study, document: StepsDocument) -> Iterator[Block]:
    for at in range(len(document.steps)):
        yield _step(study, document, at)
    if settings := _settings(study, document):
        yield Table("settings", "How options are judged", ("Setting", "Value"), settings)


def _step(study: Study, document: StepsDocument, at: int) -> Table:
    """A row for each option, and a column for each situation of each kind of number."""
    step, heading = document.steps[at], Measure(document.objective, document.unit).heading
    nouns = "Chance", heading(capitalised(document.objective)), capitalised(document.effect_noun)
    columns = [("Value", Cell("values", test=at))] if any(step.values) else []
    for field, noun in zip(GRIDS, nouns, strict=True):
        if Cell(field, test=at) in study.model.fields:
            for row, own in enumerate(step.situations(field)):
                when = f" {'if ' * bool(own)}{situation_in_words(own)}" * step.is_split(field)
                columns.append((noun + when, Cell(field, row, test=at)))

    def value(line: Cell, option: int) -> Value:
        cell = line.at(option) if line.row is None else line.at(line.row, option)
        return value_in(study, cell) if document.text(cell) else ""

    rows = [
        (name, *(value(line, option) for _, line in columns))
        for option, name in enumerate(step.options or [step.name])
    ]
    title = f"Step {at + 1}, {step.name}: {_WHO_DECIDES[step.type]}"
    if step.only_if:
        title += f", only if {condition_in_words(step.only_if)}"
    first = {"choice": "Option", "amount": "Step"}.get(step.type, "Outcome")
    return Table(f"step {at + 1}", title, [first, *(name for name, _ in columns)], rows)


# The inputs of a problem of labels or a sequence, laid out as in the window.

# The window's short titles make sense only beside its hints.
_TITLES = {
    "transitions": "The chance of each symbol at the start, and after each symbol",
    "evidence": "How likely each position's observation is under each symbol",
    "joint": "The probability of each whole output",
    "costs": "The cost of each choice",
    "shared_costs": "The cost of each choice",
}


def structured_blocks(study: Study) -> Iterator[Block]:
    for section in sections_of(study.document):
        for sheet in section.sheets:
            if not sheet.columns or not sheet.rows or sheet.style == "variables":
                continue
            table = _table(study, section, sheet)
            if sheet.key == "symbols":
                yield _in_a_sentence("Symbols", [*study.document.names.symbols])
            elif sheet.key == "positions":
                names = [str(name) for (name,) in table.rows]
                yield _in_a_sentence(f"{plural(sheet.columns[0])}, in order", names)
                yield replace(table, shown=False)
            else:
                yield table


def _in_a_sentence(lead: str, names: list[str]) -> str:
    return f"{lead}: {listed(names, most=_NAMES_LISTED)}."


def _table(study: Study, section: Section, sheet: Sheet) -> Table:
    def value(cell: Cell) -> Value:
        if sheet.style == "ticks":
            return "never" if study.document.has(cell) else ""
        return value_in(study, cell)

    def row(at: int) -> Row:
        cells = [value(sheet.cell(at, column)) for column in range(len(sheet.columns))]
        return [sheet.row_names[at], *cells] if sheet.row_names else cells

    title = _TITLES.get(sheet.key) or sheet.caption or section.title
    if sheet.caption and sheet.key in ("costs", "shared_costs"):
        title = sheet.caption
    corner = capitalised(sheet.corner.partition(" ↓")[0]) or "Label"
    columns = [corner, *sheet.columns] if sheet.row_names else sheet.columns
    return Table(sheet.key, title, columns, Computed(sheet.rows, row))


# Every input of a problem: the values first, then the formulas behind them.


def report(study: Study) -> Report:
    """Returns the inputs, set out for a reader."""
    document = study.document
    blocks: list[Block] = [_variables(study)] if document.variables else []
    if isinstance(document, TableDocument):
        blocks += table_blocks(study, document)
    elif isinstance(document, StepsDocument):
        blocks += steps_blocks(study, document)
    else:
        blocks += structured_blocks(study)
    if (formulas := _formulas(study)).rows:
        blocks.append(formulas)
    return Report(blocks)


def _variables(study: Study) -> Table:
    typed = study.document.variables
    parts = [at for at in range(len(VARIABLE_PARTS)) if any(row[at] for row in typed)]
    rows = [
        [value_in(study, Cell("variables", row, part)) for part in parts]
        for row in range(len(typed))
    ]
    return Table("variables", "Variables", [VARIABLE_PARTS[at].title() for at in parts], rows)


def _shared_formulas(document: Document) -> dict[str, Row]:
    """Returns a row for each field whose cells all have one formula."""
    shared: dict[str, Row] = {}
    if isinstance(document, TableDocument) and document.weight_formula:
        what = "Every probability, before they are scaled to sum to 1"
        shared["probabilities"] = what, document.weight_formula[1:]
    if isinstance(document, TableDocument) and document.cost_formula:
        shared["matrix"] = f"Every {document.objective}", document.cost_formula[1:]
    return shared


def _formulas(study: Study) -> Table:
    document, shared = study.document, _shared_formulas(study.document)
    variables = [Cell("variables", row, VALUE) for row in range(len(document.variables))]
    variables += [variable.cell for variable in study.model.variables]
    cells = [
        cell
        for cell in dict.fromkeys([*variables, *study.model.formulas])
        if (cell.test is not None or cell.field not in shared)
        and document.text(cell).startswith("=")
    ]

    def row(at: int) -> Row:
        if at >= len(cells):
            return [*shared.values()][at - len(cells)]
        cell = cells[at]
        if cell.field == "variables" and cell.column == VALUE:
            return document.variables[cell.row or 0][0], document.text(cell)[1:]
        return capitalised(document.describe(cell)), document.text(cell)[1:]

    rows = Computed(len(cells) + len(shared), row)
    return Table("formulas", "How the values are worked out", ("Input", "Formula"), rows)
