"""The steps as one flat table with a row for each option, which a spreadsheet can edit."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from engine.core.findings import InputError
from engine.core.tables import Row, Table, Typed
from engine.core.wording import listed
from engine.kinds.steps.document import (
    GRIDS,
    STEP_TYPES,
    Clause,
    Situation,
    TypedStep,
)

COLUMNS = ("step", "type", "only if", "option", "value", "if", "chance", "amount", "effect")
NUMERIC_COLUMNS = ("value", "chance", "amount", "effect")
_COLUMN_OF = {"chances": "chance", "amounts": "amount", "effects": "effect"}
_OTHERWISE = "otherwise"
# An empty cell means that the row says nothing of that column, so a blank input needs a sign.
_BLANK = "?"
_NEEDS_QUOTES = re.compile(r'[,"“”]|(?:^|\s)(?:is|or|and|otherwise)(?:\s|$)|^$', re.IGNORECASE)
_QUOTED = r'"(?:[^"]|"")*"'

Record = Mapping[str, str]


def write_steps(steps: Sequence[TypedStep]) -> Table:
    rows = [row for step in steps for row in _rows_of(step)]
    return Table("inputs", "Inputs", COLUMNS, rows)


def _rows_of(step: TypedStep) -> Iterator[Row]:
    """Grids that are split alike share their rows."""
    blocks: dict[tuple[Situation, ...], list[str]] = defaultdict(list)
    for field in filter(step.grid, GRIDS):
        blocks[step.situations(field) if step.is_split(field) else ()].append(field)
    only_if, values = ", or ".join(map(_write_situation, step.only_if)), step.values
    for situations, fields in (blocks or {(): []}).items():
        for row, condition in enumerate([*map(_write_situation, situations)] or [""]):
            for at, option in enumerate(step.options or ("",)):
                value = Typed(values[at] or _BLANK) if values else None
                cells = [
                    Typed(step.grid(field)[row][at] or _BLANK) if field in fields else None
                    for field in GRIDS
                ]
                yield (step.name, step.type, only_if, option, value, condition, *cells)
                only_if = ""
            values = ()


def _write_situation(situation: Situation) -> str:
    clauses = (
        f"{_quote(step)} is {' or '.join(map(_quote, options))}" for step, options in situation
    )
    return " and ".join(clauses) or _OTHERWISE


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def read_steps(records: Sequence[Record]) -> tuple[TypedStep, ...]:
    """Returns the steps in the table's rows, each by column. A row without a step continues one."""
    by_step: dict[str, list[Record]] = defaultdict(list)
    name = ""
    for record in records:
        name = record["step"] or name
        by_step[name].append(record)
    if not by_step:
        raise InputError("The table of steps has no rows.")
    return tuple(_read_step(name, rows) for name, rows in by_step.items())


def _read_step(name: str, records: Sequence[Record]) -> TypedStep:
    step_type = _only_text(name, "type", [record["type"].lower() for record in records])
    if step_type not in STEP_TYPES:
        raise InputError(
            f"The type of the step “{name}” is “{step_type}”; expected {listed(STEP_TYPES, 'or')}."
        )
    options = tuple(dict.fromkeys(record["option"] for record in records))
    if step_type == "amount" and any(options):
        raise InputError(f"The step “{name}” is an amount, which has no options.")
    if step_type != "amount" and "" in options:
        raise InputError(f"A row of the step “{name}” names no option.")
    only_if = _only_text(name, "only if", [record["only if"] for record in records])
    values = [
        _only_text(
            name, f"value of {option}", [r["value"] for r in records if r["option"] == option]
        )
        for option in options
    ]
    step = TypedStep(
        name=name,
        type=step_type,
        options=() if step_type == "amount" else options,
        only_if=tuple(_read_situation(part, name) for part in _split(only_if, r",\s*or\s") if part),
    )
    if any(values):
        step = replace(step, values=tuple(map(_without_sign, values)))
    for field in GRIDS:
        step = _with_grid(step, field, [record for record in records if record[_COLUMN_OF[field]]])
    if step.chances and not step.is_uncertain:
        raise InputError(f"The step “{name}” has chances, but its type is {step_type}.")
    if step.is_uncertain and not step.chances:
        return replace(step, chances=(("",) * step.width,))
    return step


def _only_text(step: str, what: str, texts: Sequence[str]) -> str:
    """Returns what the rows say. It may be said once, or repeated."""
    first, *others = list(dict.fromkeys(filter(None, texts))) or [""]
    if others:
        raise InputError(f"The step “{step}” has both “{first}” and “{others[0]}” as its {what}.")
    return first


def _with_grid(step: TypedStep, field: str, records: Sequence[Record]) -> TypedStep:
    """An option that a situation leaves out is blank there, and so is marked."""
    rows: dict[Situation, dict[str, str]] = defaultdict(dict)
    for record in records:
        row = rows[_read_situation(record["if"], step.name)]
        if record["option"] in row:
            where = f" if {record['if']}" if record["if"] else ""
            subject = record["option"] or step.name
            raise InputError(
                f"The step “{step.name}” gives the {_COLUMN_OF[field]} of “{subject}”{where} twice."
            )
        row[record["option"]] = _without_sign(record[_COLUMN_OF[field]])
    is_split = any(record["if"] for record in records)
    if is_split and not all(record["if"] for record in records):
        raise InputError(
            f"Some {field} of the step “{step.name}” have an “if” and some have none. "
            f"Type “{_OTHERWISE}” for those that apply wherever no row above does."
        )
    options = step.options or ("",)
    grid = tuple(tuple(row.get(option, "") for option in options) for row in rows.values())
    return step.with_grid(field, grid, tuple(rows) if is_split else ())


def _without_sign(text: str) -> str:
    return "" if text == _BLANK else text


def _read_situation(text: str, step: str) -> Situation:
    if text.lower() in ("", _OTHERWISE):
        return ()
    clauses: list[Clause] = []
    for clause in _split(text, r"\sand\s"):
        sides = _split(clause, r"\sis\s")
        name, *options = map(_unquote, [sides[0], *_split(sides[-1], r"\sor\s")])
        if len(sides) != 2 or any(earlier.step == name for earlier in clauses):
            raise InputError(
                f"The condition “{text}” of the step “{step}” cannot be read. Write it as in: "
                "Bid is High or Low and Result is Win, or Appeal is Won. Put a name in quotes if "
                "it holds “is”, “or”, “and” or a comma."
            )
        clauses.append(Clause(name, tuple(options)))
    return tuple(clauses)


def _split(text: str, separator: str) -> list[str]:
    """Returns the parts between the separators that stand outside quotes."""
    parts, start = [], 0
    for found in re.finditer(f"{_QUOTED}|({separator})", text, re.IGNORECASE):
        if found[1]:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


def _unquote(name: str) -> str:
    return name[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, name) else name
