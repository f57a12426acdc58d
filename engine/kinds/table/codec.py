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

REQUIRED_KEYS = ("truths", "actions", "matrix")
OPTIONAL_KEYS = (
    "objective", "probabilities", "off", "tests", "most_tests", "risk_tolerance", "effects",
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
        most_tests=json_fields.text(data.get("most_tests"), "most_tests"),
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
    optional = ("cost", "times", "extra", "effect", "unlocks")
    data = json_fields.record(value, "a test", ("name", "results", "likelihoods"), optional)
    results = json_fields.names(data["results"], "results", limits.SYMBOLS)
    shape = len(truths), len(results)
    test = TypedTest(
        name=json_fields.text(data["name"], "name"),
        results=results,
        likelihoods=json_fields.grid(
            data["likelihoods"], "likelihoods", shape, ("truth", "result")
        ),
        unlocks=_ticks(data, "unlocks", actions),
        price=json_fields.text(data.get("cost", "0"), "cost"),
        times=json_fields.text(data.get("times", "1"), "times"),
        effect=json_fields.text(data.get("effect", "0"), "effect"),
    )
    if "extra" not in data:
        return test
    shape = len(truths), len(actions)
    return replace(
        test, extra=json_fields.grid(data["extra"], "extra", shape, _BY_TRUTH_AND_ACTION)
    )


def to_json(document: TableDocument) -> dict[str, Any]:
    """Returns the table's own keys of a problem file."""
    data: dict[str, Any] = {"objective": document.objective, "truths": document.truths}
    if document.has_probabilities:
        data["probabilities"] = document.weight_formula or json_fields.saved(document.probabilities)
    data |= {
        "actions": document.actions,
        "matrix": document.cost_formula or json_fields.saved(document.matrix),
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
    if document.most_tests:
        data["most_tests"] = json_fields.saved(document.most_tests)
    if document.risk_tolerance is not None:
        data["risk_tolerance"] = json_fields.saved(document.risk_tolerance)
    if document.effects:
        data["effects"] = {
            "name": document.effect_name,
            "matrix": json_fields.saved(document.effects),
            "worth": json_fields.saved(document.worth),
        }
    return data


def _test_to_json(test: TypedTest, actions: Column) -> dict[str, Any]:
    data = {
        "name": test.name,
        "results": test.results,
        "likelihoods": json_fields.saved(test.likelihoods),
        "cost": json_fields.saved(test.price),
    }
    if test.times != "1":
        data["times"] = json_fields.saved(test.times)
    if test.extra:
        data["extra"] = json_fields.saved(test.extra)
    if test.effect != "0":
        data["effect"] = json_fields.saved(test.effect)
    if any(test.unlocks):
        data["unlocks"] = _ticked(test.unlocks, actions)
    return data
