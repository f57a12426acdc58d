"""A problem in steps to and from JSON, and as one flat table of inputs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from engine.core import limits
from engine.core.findings import InputError
from engine.core.tables import Table
from engine.document import json_fields
from engine.kinds.steps.document import (
    GRIDS,
    STEP_TYPES,
    Clause,
    Situation,
    StepsDocument,
    StepType,
    TypedStep,
)
from engine.kinds.steps.flat_table import write_steps

REQUIRED_KEYS = ("steps",)
OPTIONAL_KEYS = ("objective", "risk_tolerance", "effects")
_REQUIRED_BY_TYPE = {
    "choice": ("options",),
    "chance": ("options", "chances"),
    "hidden": ("options", "chances"),
    "amount": (),
}


def from_json(data: Mapping[str, Any]) -> StepsDocument:
    """Returns the steps in a problem file's JSON, with their cells as typed."""
    entries = json_fields.entries(data["steps"], "steps")
    if not entries:
        raise InputError("“steps” is empty; expected at least one step.")
    limits.require_at_most(len(entries), limits.STEPS, "steps")
    steps = tuple(map(_step_from_json, entries))
    objective = json_fields.keyword(data.get("objective", "cost"), "objective", ("cost", "payoff"))
    tolerance = data.get("risk_tolerance")
    effects = json_fields.record(data.get("effects", {}), "“effects”", (), ("name", "worth"))
    return StepsDocument(
        steps=steps,
        objective=objective,
        risk_tolerance=None if tolerance is None else json_fields.text(tolerance, "risk_tolerance"),
        has_effects="effects" in data or any(step.effects for step in steps),
        effect_name=json_fields.text(effects.get("name"), "name"),
        worth=json_fields.text(effects.get("worth"), "worth"),
    )


def _step_from_json(value: Any) -> TypedStep:
    name = json_fields.text(json_fields.member(value, "a step", "name"), "name")
    where = f"the step “{name}”"
    step_type = json_fields.keyword(
        json_fields.member(value, where, "type"), f"{name}: type", STEP_TYPES
    )
    optional = ("only_if", "amounts", "effects", *(() if step_type == "amount" else ("values",)))
    required = ("name", "type", *_REQUIRED_BY_TYPE[step_type])
    data = json_fields.record(value, where, required, optional)
    step = TypedStep(name=name, type=cast(StepType, step_type))
    if "options" in data:
        options = json_fields.names(data["options"], f"{name}: options", limits.TABLE_SIDE)
        step = replace(step, options=options)
    if "values" in data:
        values = json_fields.column(data["values"], f"{name}: values", step.width, "option")
        step = replace(step, values=values)
    if "only_if" in data:
        key = f"{name}: only_if"
        only_if = tuple(_situation(each, key) for each in json_fields.entries(data["only_if"], key))
        if not only_if or not all(only_if):
            raise InputError(f"“{key}” names no step; leave it out if the step always happens.")
        step = replace(step, only_if=only_if)
    for field in GRIDS:
        if field in data:
            step = _with_grid_from_json(step, field, data[field])
    return step


def _with_grid_from_json(step: TypedStep, field: str, value: Any) -> TypedStep:
    where, per = f"{step.name}: {field}", "option" if step.options else "amount"
    entries = json_fields.entries(value, where)
    if not any(isinstance(entry, Mapping) for entry in entries):
        return step.with_grid(field, (json_fields.column(entries, where, step.width, per),))
    limits.require_at_most(len(entries) * step.width, limits.CELLS, f"cells in “{where}”")
    rows = [json_fields.record(row, f"a row of “{where}”", ("then",), ("if",)) for row in entries]
    grid = tuple(
        json_fields.column(row["then"], f"{where}, row {at}", step.width, per)
        for at, row in enumerate(rows, 1)
    )
    return step.with_grid(field, grid, tuple(_situation(row.get("if", {}), where) for row in rows))


def _situation(value: Any, where: str) -> Situation:
    steps = value if isinstance(value, Mapping) else ()
    clauses = []
    for step, taken in json_fields.record(value, f"a situation in {where}", (), steps).items():
        options = json_fields.column(taken if isinstance(taken, list | tuple) else [taken], where)
        clauses.append(Clause(step.strip(), tuple(map(str.strip, options))))
    return tuple(clauses)


def to_json(document: StepsDocument) -> dict[str, Any]:
    """Returns this kind's own keys of a problem file."""
    steps = [step_to_json(step) for step in document.steps]
    return {"objective": document.objective, "steps": steps} | _optional_parts(document)


def _optional_parts(document: StepsDocument) -> dict[str, Any]:
    data: dict[str, Any] = {}
    if document.risk_tolerance is not None:
        data["risk_tolerance"] = json_fields.cells_to_json(document.risk_tolerance)
    if document.has_effects:
        data["effects"] = {
            "name": document.effect_name,
            "worth": json_fields.cells_to_json(document.worth),
        }
    return data


def step_to_json(step: TypedStep) -> dict[str, Any]:
    data: dict[str, Any] = {"name": step.name, "type": step.type}
    if step.options:
        data["options"] = step.options
    if step.values:
        data["values"] = json_fields.cells_to_json(step.values)
    if step.only_if:
        data["only_if"] = [_situation_to_json(situation) for situation in step.only_if]
    for field in GRIDS:
        rows = json_fields.cells_to_json(step.grid(field))
        if step.is_split(field):
            data[field] = [
                ({"if": _situation_to_json(situation)} if situation else {}) | {"then": row}
                for situation, row in zip(step.situations(field), rows, strict=True)
            ]
        elif rows:
            data[field] = rows[0]
    return data


def _situation_to_json(situation: Situation) -> dict[str, Any]:
    return {step: options[0] if len(options) == 1 else options for step, options in situation}


def to_table(document: StepsDocument) -> tuple[Table, dict[str, Any]]:
    """Returns the steps as one flat table, and all the rest as JSON."""
    return write_steps(document.steps), {"objective": document.objective} | _optional_parts(
        document
    )
