"""Reads a problem in steps from the flat table that its inputs are exported as."""

from engine.core.findings import InputError
from engine.core.wording import listed
from engine.files.cells import Labelled, Rows, count_filled, text_of
from engine.files.importers import numbers
from engine.files.importers.reading import Choices, Json, Reading


def has_steps(rows: Rows) -> bool:
    header = next((row for row in rows if count_filled(row)), ())
    return {"step", "type", "option"} <= {text_of(cell).strip().lower() for cell in header}


def read_steps_table(rows: Rows, settings: Json, choices: Choices) -> Reading:
    """Its columns may come in any order, and those that are not needed may be left out."""
    # Imported here, so that a table opens without this kind.
    from engine.kinds.steps import codec, flat_table

    first, *body = (row for row in rows if count_filled(row))
    header = [text_of(cell).strip().lower() for cell in first]
    for at in range(max(map(len, body), default=0)):
        name = header[at] if at < len(header) else ""
        is_used = any(row[at] != "" for row in body if at < len(row))
        if is_used and (name not in flat_table.COLUMNS or header.count(name) > 1):
            expected = listed(flat_table.COLUMNS, most=10)
            raise InputError(
                f"Column {at + 1} of the steps is headed “{name}”; expected {expected}, once each."
            )
    raw = [dict(zip(header, row, strict=False)) for row in body]
    cells = (row.get(name, "") for row in raw for name in flat_table.NUMERIC_COLUMNS)
    likely = str(settings.pop("decimal", choices.likely_decimal or "."))
    style = numbers.settle_style(cells, likely, choices.decimal)
    records = [
        {
            name: (style.text if name in flat_table.NUMERIC_COLUMNS else text_of)(row.get(name, ""))
            for name in flat_table.COLUMNS
        }
        for row in raw
    ]
    steps = [codec.step_to_json(step) for step in flat_table.read_steps(records)]
    corner, *columns = flat_table.COLUMNS
    names = [record[corner] for record in records]
    table = Labelled(corner, names, columns, [[row[c] for c in columns] for row in records])
    if "kind" not in settings:
        table.notes += style.notes
    return Reading("steps", table, {"kind": "steps", "unit": style.currency, "steps": steps})
