"""The inputs of a problem in steps set out for a reader: a table for each step."""

from engine.core.findings import Cell
from engine.core.tables import Table, Value
from engine.core.wording import Measure, capitalised
from engine.kinds.steps.document import GRIDS, StepsDocument, condition_in_words, situation_in_words
from engine.model.listing import Listing, value_in
from engine.model.study import Study
from engine.trees.settings import SETTINGS, settings_listed

_WHO_DECIDES = {
    "choice": "you choose",
    "chance": "chance decides",
    "hidden": "chance decides, unseen",
    "amount": "an amount",
}


def listing(study: Study) -> Listing:
    document = study.document
    assert isinstance(document, StepsDocument)
    tables = [_step(study, document, at) for at in range(len(document.steps))]
    unit = Measure(document.objective, document.unit).heading("")
    second_outcome = document.effect_name or "the second outcome"
    settings = {
        record.heading.format(second_outcome=second_outcome, unit=unit): Cell(field)
        for field, record in SETTINGS.items()
        if Cell(field) in study.model.fields
    }
    return Listing([*tables, *settings_listed(study, settings)] if settings else tables)


def _step(study: Study, document: StepsDocument, at: int) -> Table:
    """A row for each option, and a column for each situation of each kind of number."""
    step, heading = document.steps[at], Measure(document.objective, document.unit).heading
    nouns = "Chance", heading(capitalised(document.objective)), capitalised(document.effect_noun)
    columns = [("Value", Cell("values", owner=at))] if any(step.values) else []
    for field, noun in zip(GRIDS, nouns, strict=True):
        if Cell(field, owner=at) in study.model.fields:
            for row, own in enumerate(step.situations(field)):
                when = f" {'if ' * bool(own)}{situation_in_words(own)}" * step.is_split(field)
                columns.append((noun + when, Cell(field, row, owner=at)))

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
