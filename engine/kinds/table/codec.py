"""A table document to and from JSON, and as one table of inputs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from engine.core import limits
from engine.core.findings import InputError
from engine.core.tables import Computed, Row, Table, Typed
from engine.document import json_fields
from engine.document.document import Column
from engine.kinds.table.document import TableDocument, TypedTest
from engine.kinds.table.fields import OF_A_TEST, OF_THE_TABLE
from engine.model.numeric_field import NumericField

REQUIRED_KEYS = ("truths", "actions", "matrix")
OPTIONAL_KEYS = (
    "objective", "probabilities", "off", "tests", "risk_tolerance", "effects",
    *(record.key for record in OF_THE_TABLE.values() if record.key),
)  # fmt: skip
_BY_TRUTH_AND_ACTION = ("truth", "action")


def from_json(data: Mapping[str, Any]) -> TableDocument:
    """Returns the table in a problem file's JSON, with its cells as typed."""
    truths = json_fields.names(data["truths"], "truths", limits.TABLE_SIDE)
    actions = json_fields.names(data["actions"], "actions", limits.TABLE_SIDE)
    probabilities = data.get("probabilities", [""] * len(truths))
    tests = json_fields.entries(data.get("tests", []), "tests")
    limits.require_at_most(len(tests), limits.TESTS, "tests")
    shape, matrix = (len(truths), len(actions)), data["matrix"]
    if _is_formula(matrix):
        matrix = [[matrix] * len(actions)] * len(truths)
    if has_weights := _is_formula(probabilities):
        probabilities = [probabilities] * len(truths)
    document = TableDocument(
        objective=json_fields.keyword(
            data.get("objective", "cost"), "objective", ("cost", "payoff")
        ),
        truths=truths,
        probabilities=json_fields.column(probabilities, "probabilities", len(truths), "truth"),
        probabilities_optional="probabilities" not in data,
        has_weights=has_weights,
        actions=actions,
        switches=_ticks(data, "off", actions),
        matrix=json_fields.grid(matrix, "matrix", shape, _BY_TRUTH_AND_ACTION),
        tests=tuple(_test_from_json(test, truths, actions) for test in tests),
        **_numbers_from_json(data, OF_THE_TABLE, {"truths": truths, "actions": actions}),
    )
    if data.get("risk_tolerance") is not None:
        tolerance = json_fields.text(data["risk_tolerance"], "risk_tolerance")
        document = replace(document, risk_tolerance=tolerance)
    if "effects" in data:
        effects = json_fields.record(data["effects"], "“effects”", ("matrix", "worth"), ("name",))
        document = replace(
            document,
            effects=json_fields.grid(effects["matrix"], "effects", shape, _BY_TRUTH_AND_ACTION),
            effect_name=json_fields.text(effects.get("name"), "name"),
            worth=json_fields.text(effects["worth"], "worth"),
        )
    return document


def _is_formula(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("=")


def _ticks(data: Mapping[str, Any], key: str, actions: Column) -> Column:
    """From a list of some actions, a cell for every action that is blank unless listed."""
    entries = json_fields.entries(data.get(key, []), key)
    names = {json_fields.text(entry, key) for entry in entries if not isinstance(entry, dict)}
    if unknown := names.difference(actions):
        raise InputError(f"“{key}” names “{min(unknown)}”, which is not one of the actions.")
    places = {
        json_fields.real(json_fields.record(entry, key, ("place",), ())["place"], "place")
        for entry in entries
        if isinstance(entry, dict)
    }
    if not places <= set(range(1, len(actions) + 1)):
        raise InputError(f"“{key}” has a place that is not from 1 to {len(actions):,}.")
    listed = enumerate(actions, 1)
    return tuple(key if name in names or place in places else "" for place, name in listed)


def _ticked(ticks: Column, actions: Column) -> list[str | dict[str, int]]:
    """An action that shares its name with another is listed by its place."""
    counts = Counter(actions)
    listed = enumerate(zip(actions, ticks, strict=True), 1)
    return [name if counts[name] == 1 else {"place": at} for at, (name, tick) in listed if tick]


def _test_from_json(value: Any, truths: Column, actions: Column) -> TypedTest:
    required = ("name", "results", "likelihoods")
    optional = [own.key for own in OF_A_TEST.values() if own.key not in required]
    data = json_fields.record(value, "a test", required, (*optional, "unlocks"))
    results = json_fields.names(data["results"], "results", limits.SYMBOLS)
    names = {"truths": truths, "actions": actions, "results": results}
    return TypedTest(
        name=json_fields.text(data["name"], "name"),
        results=results,
        unlocks=_ticks(data, "unlocks", actions),
        **_numbers_from_json(data, OF_A_TEST, names),
    )


def _numbers_from_json(
    data: Mapping[str, Any], records: Mapping[str, NumericField], names: Mapping[str, Column]
) -> dict[str, Any]:
    """The text of each field whose key is there. `names` has those of each axis."""
    found: dict[str, Any] = {}
    for field, record in records.items():
        if not record.key or record.key not in data:
            continue
        if record.axes:
            rows, columns = record.axes
            shape, per = (len(names[rows]), len(names[columns])), (rows[:-1], columns[:-1])
            found[field] = json_fields.grid(data[record.key], record.key, shape, per)
        else:
            found[field] = json_fields.text(data[record.key], record.key)
    return found


def _numbers_to_json(typed: object, records: Mapping[str, NumericField]) -> dict[str, Any]:
    """Each field under its key, unless it holds its default. A price is always given."""
    texts = {record: getattr(typed, field) for field, record in records.items() if record.key}
    return {
        record.key: json_fields.cells_to_json(text)
        for record, text in texts.items()
        if text not in (record.default, ()) or record.role == "price"
    }


def to_json(document: TableDocument) -> dict[str, Any]:
    """Returns the table's own keys of a problem file."""
    data: dict[str, Any] = {"objective": document.objective, "truths": document.truths}
    if document.has_probabilities:
        data["probabilities"] = document.weight_formula or json_fields.cells_to_json(
            document.probabilities
        )
    data |= {
        "actions": document.actions,
        "matrix": document.cost_formula or json_fields.cells_to_json(document.matrix),
    }
    return data | _optional_parts(document)


def to_table(document: TableDocument) -> tuple[Table, dict[str, Any]]:
    """Returns the truths, probabilities and costs as a table, and all the rest as JSON."""

    def row(truth: int) -> Row:
        cells = document.matrix[truth]
        if document.has_probabilities:
            cells = (document.probabilities[truth], *cells)
        return (document.truths[truth], *map(Typed, cells))

    lead = ("truth", "probability") if document.has_probabilities else ("truth",)
    rows = Computed(len(document.truths), row)
    rest = {"objective": document.objective, **_optional_parts(document)}
    if not document.has_probabilities:
        rest["probabilities"] = "none"
    elif document.has_weights:
        rest["probabilities"] = document.weight_formula
    return Table("inputs", "Inputs", (*lead, *document.actions), rows), rest


def _optional_parts(document: TableDocument) -> dict[str, Any]:
    data: dict[str, Any] = {}
    if any(document.switches):
        data["off"] = _ticked(document.switches, document.actions)
    if document.tests:
        data["tests"] = [_test_to_json(test, document.actions) for test in document.tests]
    data |= _numbers_to_json(document, OF_THE_TABLE)
    if document.risk_tolerance is not None:
        data["risk_tolerance"] = json_fields.cells_to_json(document.risk_tolerance)
    if document.effects:
        data["effects"] = {
            "name": document.effect_name,
            "matrix": json_fields.cells_to_json(document.effects),
            "worth": json_fields.cells_to_json(document.worth),
        }
    return data


def _test_to_json(test: TypedTest, actions: Column) -> dict[str, Any]:
    data = {"name": test.name, "results": test.results, **_numbers_to_json(test, OF_A_TEST)}
    if any(test.unlocks):
        data["unlocks"] = _ticked(test.unlocks, actions)
    return data
