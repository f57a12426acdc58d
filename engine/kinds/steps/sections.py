"""The editable tables of a problem in steps, and the commands that change its shape."""

from engine.document.sheet import Command, Section
from engine.kinds.steps.document import StepsDocument


def sections(document: StepsDocument) -> list[Section]:
    return []


def commands(document: StepsDocument) -> list[Command]:
    return []
