"""Reads a problem in steps from the flat table that its inputs are exported as."""

from collections.abc import Sequence
from itertools import islice

from engine.core.findings import Finding, InputError
from engine.core.wording import counted, listed
from engine.files.cells import Labelled, Raw, Rows, count_filled, text_of
from engine.files.importers import numbers
from engine.files.importers.reading import Choices, Json, Reading

_MOST_ROWS_ABOVE = 10
# Any other unknown heading may be a misspelt one, whose numbers must not be dropped.
_REMARKS = ("note", "notes", "remark", "remarks", "comment", "comments", "source")


def _is_header(row: Sequence[Raw]) -> bool:
    return {"step", "type", "option"} <= {text_of(cell).strip().lower() for cell in row}


def has_steps(rows: Rows) -> bool:
    return any(map(_is_header, islice(filter(count_filled, rows), _MOST_ROWS_ABOVE + 1)))


def read_steps_table(rows: Rows, settings: Json, choices: Choices) -> Reading:
    """Its columns may come in any order, and those that are not needed may be left out."""
    # Imported here, so that a table opens without this kind.
    from engine.kinds.steps import codec, flat_table

    filled = [*filter(count_filled, rows)]
    above = next(at for at, row in enumerate(filled) if _is_header(row))
    header, body = [text_of(cell).strip().lower() for cell in filled[above]], filled[above + 1 :]
    left_out = [f"{counted(above, 'row')} above the headings"] if above else []
    left_out += [f"the column “{name}”" for name in header if name in _REMARKS]
    for at in range(max(map(len, body), default=0)):
        name = header[at] if at < len(header) else ""
        is_used = any(row[at] != "" for row in body if at < len(row))
        if (
            is_used
            and name not in _REMARKS
            and (name not in flat_table.COLUMNS or header.count(name) > 1)
        ):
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
    if left_out:
        table.notes += [Finding("left_out", f"Left out: {listed(left_out)}.")]
    if "kind" not in settings:
        table.notes += style.notes
    return Reading("steps", table, {"kind": "steps", "unit": style.currency, "steps": steps})
