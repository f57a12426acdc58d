"""What the table kind offers the rest of the program."""

from engine.kinds.registry import Kind
from engine.kinds.table import codec
from engine.kinds.table.layout import TableLayout
from engine.kinds.table.listing import listing
from engine.kinds.table.sections import commands, sections

TABLE = Kind(
    name="table",
    required_keys=codec.REQUIRED_KEYS,
    optional_keys=codec.OPTIONAL_KEYS,
    from_json=codec.from_json,
    to_json=codec.to_json,
    to_table=codec.to_table,
    lay_out=TableLayout,
    sections=sections,
    commands=commands,
    listing=listing,
)
