"""A structured document and its rules to and from JSON, and as one table of inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from engine.core import limits
from engine.core.findings import InputError
from engine.core.tables import Computed, Row, Table, Typed
from engine.document import json_fields
from engine.document.document import Column, Grid
from engine.kinds.structured.document import (
    ANY_TOKEN,
    BINARY,
    CALLS,
    LOSSES,
    Rule,
    StructuredDocument,
    as_matrix,
    flattened,
)

_KEYS = ("of", "at_least", "at_most", "if", "then", "after", "never")


def rules_from_json(value: Any) -> tuple[Rule, ...]:
    items = json_fields.entries(value, "rules")
    limits.require_at_most(len(items), limits.RULES, "rules")
    return tuple(_rule(item, f"rule {number}") for number, item in enumerate(items, 1))


def _rule(value: Any, where: str) -> Rule:
    data = json_fields.record(value, where, optional=_KEYS)
    if "if" in data or "then" in data:
        json_fields.record(data, where, ("if", "then"))
        label, consequence = (
            json_fields.text(data["if"], "if"),
            json_fields.text(data["then"], "then"),
        )
        return Rule("if", first=label, second=consequence)
    if "after" in data or "never" in data:
        json_fields.record(data, where, ("after", "never"))
        after, never = (
            None if data[key] is None else json_fields.text(data[key], key)
            for key in ("after", "never")
        )
        if after is None and never is None:
            raise InputError(f"Expected a symbol in “after” or “never” in {where}; both are null.")
        return Rule("never", first=after, second=never)
    at_least = json_fields.text(data.get("at_least"), "at_least")
    at_most = json_fields.text(data.get("at_most"), "at_most")
    if not at_least and not at_most:
        raise InputError(f"Expected “at_least”, “at_most”, “if” or “after” in {where}.")
    labels = json_fields.column(data["of"], "of") if "of" in data else None
    return Rule("count", of=labels, at_least=at_least, at_most=at_most)


def rule_to_json(rule: Rule) -> dict[str, Any]:
    if rule.form == "if":
        return {"if": rule.first, "then": rule.second}
    if rule.form == "never":
        return {"after": rule.first, "never": rule.second}
    data: dict[str, Any] = {}
    if rule.of is not None:
        data["of"] = rule.of
    if rule.at_least:
        data["at_least"] = json_fields.cells_to_json(rule.at_least)
    if rule.at_most:
        data["at_most"] = json_fields.cells_to_json(rule.at_most)
    return data


REQUIRED_KEYS = ("loss",)
_SOURCES = ("marginals", "joint", "chain")
OPTIONAL_KEYS = (
    "positions",
    "symbols",
    *_SOURCES,
    "costs",
    "allowed",
    "rules",
    "scores",
    "objective",
)


def from_json(data: Mapping[str, Any]) -> StructuredDocument:
    """Returns the document, or raises InputError naming the key whose shape is wrong."""
    json_fields.keyword(data.get("objective", "cost"), "objective", ("cost",))
    document = StructuredDocument(
        positions=json_fields.names(
            data.get("positions", [ANY_TOKEN]), "positions", limits.POSITIONS
        ),
        symbols=json_fields.names(data.get("symbols", BINARY), "symbols", limits.SYMBOLS),
        loss=json_fields.keyword(data["loss"], "loss", tuple(LOSSES)),
    )
    if len(document.symbols) < 2:
        raise InputError("“symbols” has one entry; expected two or more.")
    document = _with_probabilities(document, data)
    if "costs" in data:
        document = _with_costs(document, data["costs"])
    elif document.loss == "costs":
        raise InputError("The loss is “costs”, but the key “costs” is missing.")
    if "allowed" in data:
        allowed = json_fields.column(data["allowed"], "allowed")
        limits.require_at_most(len(allowed), limits.JOINT_ROWS, "allowed outputs")
        document = replace(document, allowed=allowed)
    if "rules" in data:
        document = replace(document, rules=rules_from_json(data["rules"]))
    if "scores" in data:
        scores = json_fields.column(data["scores"], "scores", len(document.positions), "position")
        document = replace(document, scores=scores)
    return document


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _by_position_and_symbol(document: StructuredDocument, value: Any, key: str) -> Grid:
    shape = len(document.positions), len(document.symbols)
    return json_fields.grid(value, key, shape, ("position", "symbol"))


def _by_two_symbols(document: StructuredDocument, value: Any, key: str) -> Grid:
    symbols = len(document.symbols)
    return json_fields.grid(value, key, (symbols, symbols), ("symbol", "symbol"))


def _with_probabilities(
    document: StructuredDocument, data: Mapping[str, Any]
) -> StructuredDocument:
    """A file of cases can stand for the marginals, and one of sequences for the positions too."""
    if sum(source in data for source in _SOURCES) > 1:
        raise InputError("Expected only one of “marginals”, “joint” and “chain”.")
    if "positions" not in data:
        chain = data.get("chain")
        has_evidence = isinstance(chain, Mapping) and "evidence" in chain
        if has_evidence or any(key in data for key in ("marginals", "joint", "scores")):
            raise InputError("The key “positions” is missing from the problem.")
    if "marginals" in data:
        return _with_marginals(document, data["marginals"])
    if "joint" in data:
        return _with_joint(document, data["joint"])
    if "chain" in data:
        return _with_chain(document, data["chain"])
    length, symbols = len(document.positions), len(document.symbols)
    limits.require_at_most(length * symbols, limits.CELLS, "cells in “marginals”")
    return replace(document, marginals=(_blank_marginals(document),) * length)


def _blank_marginals(document: StructuredDocument) -> Column:
    symbols = len(document.symbols)
    return ("",) if symbols == 2 else ("",) * symbols


def _with_marginals(document: StructuredDocument, value: Any) -> StructuredDocument:
    rows = json_fields.entries(value, "marginals", len(document.positions), "position")
    # With two symbols, a position may give just the probability of the second.
    if len(document.symbols) == 2:
        if not any(map(_is_list, rows)):
            texts = json_fields.column(rows, "marginals")
            return replace(document, marginals=tuple((text,) for text in texts))
        rows = [row if _is_list(row) else ["#", row] for row in rows]
    return replace(document, marginals=_by_position_and_symbol(document, rows, "marginals"))


def _with_joint(document: StructuredDocument, value: Any) -> StructuredDocument:
    rows = json_fields.entries(value, "joint")
    if not rows:
        raise InputError("“joint” is empty; expected at least one output and its probability.")
    limits.require_at_most(len(rows), limits.JOINT_ROWS, "rows in the joint table")
    pairs = json_fields.grid(rows, "joint", (len(rows), 2), ("output", "part: output, probability"))
    outputs, probabilities = zip(*pairs, strict=True)
    return replace(document, joint_outputs=outputs, joint_probabilities=probabilities)


def _with_chain(document: StructuredDocument, value: Any) -> StructuredDocument:
    chain = json_fields.record(value, "“chain”", ("start", "transitions"), ("evidence",))
    symbols = len(document.symbols)
    evidence = chain.get("evidence", [["1"] * symbols] * len(document.positions))
    return replace(
        document,
        start=json_fields.column(chain["start"], "start", symbols, "symbol"),
        transitions=_by_two_symbols(document, chain["transitions"], "transitions"),
        evidence=_by_position_and_symbol(document, evidence, "evidence"),
    )


def _with_costs(document: StructuredDocument, value: Any) -> StructuredDocument:
    """`value` is one matrix, perhaps alone in a list, or has an item for each position."""
    items = json_fields.entries(value, "costs")
    length = len(document.positions)
    if items and _is_list(items[0]):
        if not any(map(_is_list, items[0])):
            return replace(document, shared_costs=_by_two_symbols(document, items, "costs"))
        if len(items) == 1 and length > 1:
            return replace(document, shared_costs=_by_two_symbols(document, items[0], "costs"))
    json_fields.entries(items, "costs", length, "position")
    limits.require_at_most(length * len(document.symbols) ** 2, limits.CELLS, "cells in “costs”")
    costs = tuple(
        _position_costs(document, item, f"costs, item {number}")
        for number, item in enumerate(items, 1)
    )
    names_correct_calls = any("tp" in item or "tn" in item for item in items if not _is_list(item))
    return replace(document, costs=costs, shows_correct_calls=names_correct_calls)


def _position_costs(document: StructuredDocument, item: Any, where: str) -> Column:
    """Returns one position's matrix row after row. A label may name its calls instead."""
    if _is_list(item) or len(document.symbols) > 2:
        return flattened(_by_two_symbols(document, item, where))
    calls = json_fields.record(item, where, ("fp", "fn"), ("tp", "tn"))
    return tuple(json_fields.text(calls.get(call, "0"), call) for call in CALLS)


def to_json(document: StructuredDocument) -> dict[str, Any]:
    """Returns the structured problem's own keys of a problem file."""
    data: dict[str, Any] = {}
    probabilities = _saved_probabilities(document)
    if not document.lacks_positions or "marginals" in probabilities or document.scores:
        data["positions"] = document.positions
    if document.symbols != BINARY:
        data["symbols"] = document.symbols
    data |= probabilities
    data["loss"] = document.loss
    if document.shared_costs or document.costs:
        data["costs"] = _saved_costs(document)
    if document.allowed is not None:
        data["allowed"] = document.allowed
    if document.rules is not None:
        data["rules"] = [rule_to_json(rule) for rule in document.rules]
    if document.scores:
        data["scores"] = json_fields.cells_to_json(document.scores)
    return data


def _saved_probabilities(document: StructuredDocument) -> dict[str, Any]:
    if document.lacks_marginals and set(document.marginals) == {_blank_marginals(document)}:
        return {}
    if document.source == "marginals":
        rows = [row[0] if len(row) == 1 else row for row in document.marginals]
        return {"marginals": json_fields.cells_to_json(rows)}
    if document.source == "joint":
        probabilities = json_fields.cells_to_json(document.joint_probabilities)
        return {"joint": list(zip(document.joint_outputs, probabilities, strict=True))}
    chain = {
        "start": json_fields.cells_to_json(document.start),
        "transitions": json_fields.cells_to_json(document.transitions),
    }
    if not document.lacks_positions:
        chain["evidence"] = json_fields.cells_to_json(document.evidence)
    return {"chain": chain}


def _saved_costs(document: StructuredDocument) -> Any:
    if document.shared_costs:
        return json_fields.cells_to_json(document.shared_costs)
    if document.symbols == BINARY:
        calls = document.calls_in_use
        return [
            {CALLS[call]: json_fields.cells_to_json(row[call]) for call in calls}
            for row in document.costs
        ]
    return json_fields.cells_to_json([as_matrix(row) for row in document.costs])


def to_table(document: StructuredDocument) -> tuple[Table, dict[str, Any]]:
    """Returns the inputs that fit in one table, and the JSON of all that do not."""
    rest = to_json(document)
    cells: Sequence[Column]
    if document.source == "joint":
        del rest["joint"]
        columns = ["output", "probability"]
        names, cells = document.joint_outputs, [(text,) for text in document.joint_probabilities]
    elif document.has_one_marginal_each:
        rest.pop("positions", None)
        rest.pop("marginals", None)
        columns = ["label", "probability"]
        names, cells = document.positions, document.marginals
        if document.costs and document.symbols == BINARY:
            del rest["costs"]
            calls = document.calls_in_use
            columns += [CALLS[call] for call in calls]
            cells = [
                (*marginal, *(costs[call] for call in calls))
                for marginal, costs in zip(document.marginals, document.costs, strict=True)
            ]
    else:
        rest.pop("positions", None)
        rest.pop("symbols", None)
        rest.pop("marginals", None)
        rest.get("chain", {}).pop("evidence", None)
        columns = ["token", *document.symbols]
        names, cells = document.positions, document.marginals or document.evidence

    def row(index: int) -> Row:
        return (names[index], *map(Typed, cells[index]))

    return Table("inputs", "Inputs", columns, Computed(len(names), row)), rest
