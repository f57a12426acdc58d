"""What the steps kind offers the rest of the program."""

from engine.kinds.registry import Kind
from engine.kinds.steps import codec
from engine.kinds.steps.layout import StepsLayout
from engine.kinds.steps.listing import listing
from engine.kinds.steps.sections import commands, sections

STEPS = Kind(
    name="steps",
    required_keys=codec.REQUIRED_KEYS,
    optional_keys=codec.OPTIONAL_KEYS,
    from_json=codec.from_json,
    to_json=codec.to_json,
    to_table=codec.to_table,
    lay_out=StepsLayout,
    sections=sections,
    commands=commands,
    listing=listing,
)
