"""What the structured kind offers the rest of the program."""

from engine.kinds.registry import Kind
from engine.kinds.structured import codec
from engine.kinds.structured.layout import StructuredLayout
from engine.kinds.structured.listing import listing
from engine.kinds.structured.sheets import commands, sections

STRUCTURED = Kind(
    name="structured",
    required_keys=codec.REQUIRED_KEYS,
    optional_keys=codec.OPTIONAL_KEYS,
    from_json=codec.from_json,
    to_json=codec.to_json,
    to_table=codec.to_table,
    lay_out=StructuredLayout,
    sections=sections,
    commands=commands,
    listing=listing,
)
