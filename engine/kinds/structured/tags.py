"""The tags that mark entities in a sequence, and which of them may follow which."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_TAG = re.compile(r"([BIESLU])(?:[-_](.+))?", re.IGNORECASE)
# BILOU is BIOES with other letters.
_BIOES_LETTER = {"L": "E", "U": "S"}


class Tag(NamedTuple):
    # B begins an entity, I is inside it, E ends it, S is a whole one, and O is outside any.
    role: str
    entity: str


def split_tag(symbol: str) -> Tag | None:
    """Returns a tag such as B-PER in its parts, or None if the symbol is not a tag."""
    if symbol.upper() == "O":
        return Tag("O", "")
    match = _TAG.fullmatch(symbol)
    if match is None:
        return None
    letter = match[1].upper()
    return Tag(_BIOES_LETTER.get(letter, letter), match[2] or "")


def _role_and_entity(symbol: str | None) -> Tag:
    """The start, the end, and any symbol that is not a tag lie outside every entity."""
    return (symbol and split_tag(symbol)) or Tag("O", "")


def name_scheme(symbols: Sequence[str]) -> str:
    """Returns BIOES or BILOU if some symbol marks the end of an entity, and otherwise BIO."""
    ends = [symbol for symbol in symbols if _role_and_entity(symbol).role == "E"]
    if not ends:
        return "BIO"
    return "BILOU" if ends[0][0].upper() == "L" else "BIOES"


def forbidden_transitions(symbols: Sequence[str]) -> list[tuple[str | None, str | None]]:
    """Returns each pair of neighbours that the tags' scheme forbids. None is the start or end.

    Without a tag that begins an entity there is no scheme, and nothing is forbidden.
    """
    marks_ends = name_scheme(symbols) != "BIO"
    tags = {symbol: _role_and_entity(symbol) for symbol in (None, *symbols)}
    if all(tag.role != "B" for tag in tags.values()):
        return []

    def may_follow(previous: Tag, following: Tag) -> bool:
        is_open = previous.role in "BI"
        if following.role in "IE":
            return is_open and previous.entity == following.entity
        return not (is_open and marks_ends)

    return [
        (previous, following)
        for following in (*symbols, None)
        for previous in (None, *symbols)
        if not may_follow(tags[previous], tags[following])
    ]
