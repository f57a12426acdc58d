"""Checked access to the JSON of a problem file, with errors that name the key."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from engine.core import limits, numbers
from engine.core.findings import InputError
from engine.core.wording import counted, listed
from engine.document.document import Column, Grid

_SHORT_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)


def _wrong(where: str, value: Any, expected: str) -> InputError:
    kinds = {dict: "an object", list: "a list", type(None): "null"}
    found = kinds.get(type(value)) or f"“{numbers.shortened(str(value))}”"
    return InputError(f"“{where}” is {found}; expected {expected}.")


def record(
    value: Any, where: str, required: Collection[str] = (), optional: Collection[str] = ()
) -> Mapping[str, Any]:
    """Returns a JSON object that has every required key, and no key that is not named here."""
    if not isinstance(value, Mapping):
        raise _wrong(where, value, "an object in { }")
    allowed = [*required, *optional]
    for key in value:
        if key not in allowed:
            known = listed(allowed, "or", most=30)
            raise InputError(f"Unknown key “{key}” in {where}; expected {known}.")
    for key in required:
        if key not in value:
            raise InputError(f"The key “{key}” is missing from {where}.")
    return value


def member(value: Any, where: str, key: str) -> Any:
    """Returns one key of a JSON object, whatever other keys that has."""
    others = value if isinstance(value, Mapping) else ()
    return record(value, where, (key,), others)[key]


def entries(value: Any, where: str, length: int | None = None, per: str = "") -> Sequence[Any]:
    """Returns a JSON list. If it must have a length, `per` says what each entry is for."""
    if not isinstance(value, list | tuple):
        raise _wrong(where, value, "a list in [ ]")
    if length is not None and len(value) != length:
        found = counted(len(value), "item")
        raise InputError(f"“{where}” has {found}; expected {length:,}, one per {per}.")
    return value


def text(value: Any, where: str) -> str:
    """Returns a name or a cell as text. Null is a blank."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        raise _wrong(where, value, "a number or text")
    return "" if value is None else numbers.to_text(value)


def real(value: Any, where: str) -> float:
    """Returns the value as a number. `where` names it in an error."""
    try:
        return numbers.parse(text(value, where))
    except numbers.NumberError:
        raise _wrong(where, value, "a number") from None


def keyword(value: Any, where: str, choices: Sequence[str]) -> str:
    """Returns one of the choices, however it was capitalised."""
    word = text(value, where).strip().lower()
    if word not in choices:
        raise _wrong(where, value, listed(choices, "or"))
    return word


def column(value: Any, where: str, length: int | None = None, per: str = "") -> Column:
    found = entries(value, where, length, per)
    if set(map(type, found)) <= {str}:
        return tuple(found)
    return tuple(text(entry, where) for entry in found)


def names(value: Any, where: str, limit: int) -> Column:
    found = column(value, where)
    if not found:
        raise InputError(f"“{where}” is empty; expected at least one name.")
    limits.require_at_most(len(found), limit, where)
    return found


def grid(value: Any, where: str, shape: tuple[int, int], per: tuple[str, str]) -> Grid:
    """Returns rows of text. `per` says what each row is for, and each column."""
    limits.require_at_most(shape[0] * shape[1], limits.CELLS, f"cells in “{where}”")
    rows = entries(value, where, shape[0], per[0])
    return tuple(
        column(row, f"{where}, row {at}", shape[1], per[1]) for at, row in enumerate(rows, 1)
    )


def cells_to_json(cells: Any) -> Any:
    """Returns cells for JSON: a number where that keeps the text exactly, otherwise the text."""
    if not isinstance(cells, str):
        return [cells_to_json(cell) for cell in cells]
    if found := _SHORT_NUMBER.fullmatch(cells):
        value = float(cells) if found[1] else int(cells)
        return value if repr(value) == cells else cells
    return cells
