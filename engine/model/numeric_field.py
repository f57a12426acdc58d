"""The record of a numeric field, from which all else about it follows. Each kind lists its own."""

from dataclasses import dataclass

from engine.model.fields import Domain, Role


@dataclass(frozen=True)
class NumericField:
    """Its wordings are filled with the names that the kind's document gives for a cell."""

    domain: Domain
    # How a cell counts, and so how it is varied. None if it cannot be.
    role: Role | None
    # A cell inside a sentence, on the command line, and as a heading.
    description: str
    id: str = ""
    label: str = ""
    # If each row sums to 1: what to call it, with {} for the row's name.
    distribution: str = ""
    # Another id that it answers to, where that can name nothing else.
    short_id: str = ""
    # What its rows and columns are. A lone number has none.
    axes: tuple[str, ...] = ()
    # Its key in the problem file, and the text that it has if the key is left out.
    key: str = ""
    default: str = ""
    # What heads it in the window and in the memo, and a sentence of help.
    heading: str = ""
    hint: str = ""
    # Why it may not be uncertain, worded to follow "since".
    why_certain: str = ""
