"""Whole-document edits of a structured problem: its source, its loss and its rules."""

from dataclasses import replace
from itertools import product

import numpy as np

from engine.core import limits, numbers
from engine.core.arrays import Floats
from engine.core.findings import InputError
from engine.core.ties import without_noise
from engine.document.document import Grid
from engine.kinds.structured import tags
from engine.kinds.structured.document import (
    Alphabet,
    Rule,
    StructuredDocument,
    as_matrix,
    flattened,
    zero_one_costs,
)
from engine.kinds.structured.layout import StructuredLayout
from engine.kinds.structured.problem import StructuredProblem
from engine.model.study import Study

_JOINT_ROWS_OFFERED = 64


def blank_labels() -> StructuredDocument:
    return StructuredDocument(positions=("Y1", "Y2"), marginals=(("",), ("",)))


def blank_sequence() -> StructuredDocument:
    rows = (("", "", "#"),) * 3
    return StructuredDocument(positions=("Y1", "Y2", "Y3"), symbols=("A", "B", "C"), marginals=rows)


def with_source(document: StructuredDocument, source: str) -> StructuredDocument:
    """Returns the document with its probabilities given another way, made from its marginals."""
    if source == document.source:
        return document
    symbols = len(document.symbols)
    limits.require_at_most(len(document.positions) * symbols, limits.CELLS, "cells")
    marginals = _known_marginals(document)
    emptied = replace(
        document,
        marginals=(),
        joint_outputs=(),
        joint_probabilities=(),
        start=(),
        transitions=(),
        evidence=(),
    )
    if source == "joint":
        return _with_joint(emptied, marginals)
    if source == "chain":
        even = (f"1/{symbols}",) * symbols
        evidence = _as_cells(document, marginals, "1" if document.lacks_marginals else "")
        return replace(emptied, start=even, transitions=(even,) * symbols, evidence=evidence)
    cells = _as_cells(document, marginals, "")
    if emptied.is_multilabel:
        cells = tuple((present,) for _, present in cells)
    return replace(emptied, marginals=cells)


def _known_marginals(document: StructuredDocument) -> Floats | None:
    if document.lacks_marginals or document.lacks_positions:
        return None
    problem = Study(document, StructuredLayout, {}).problem
    return problem.distribution.marginals if isinstance(problem, StructuredProblem) else None


def _as_text(value: float) -> str:
    return numbers.to_text(without_noise(value))


def _as_cells(document: StructuredDocument, marginals: Floats | None, unknown: str) -> Grid:
    if marginals is None:
        return ((unknown,) * len(document.symbols),) * len(document.positions)
    return tuple(tuple(map(_as_text, row)) for row in marginals.tolist())


def _with_joint(document: StructuredDocument, marginals: Floats | None) -> StructuredDocument:
    """Lists the product of the marginals if it is short, and otherwise one blank row."""
    length, symbols = len(document.positions), len(document.symbols)
    if marginals is None or symbols**length > _JOINT_ROWS_OFFERED:
        return replace(document, joint_outputs=("",), joint_probabilities=("",))
    outputs = list(product(range(symbols), repeat=length))
    alphabet, positions = Alphabet(document.symbols), np.arange(length)
    return replace(
        document,
        joint_outputs=tuple(alphabet.spell(bytes(output)) for output in outputs),
        joint_probabilities=tuple(
            _as_text(marginals[positions, output].prod()) for output in outputs
        ),
    )


def with_loss(document: StructuredDocument, loss: str) -> StructuredDocument:
    """Returns the document under this loss. New costs start as 1 for every mistake."""
    document = replace(document, loss=loss)
    if loss != "costs" or document.costs or document.shared_costs:
        return document
    document = replace(document, shared_costs=zero_one_costs(len(document.symbols)))
    return with_costs_per_position(document) if document.is_multilabel else document


def with_costs_per_position(document: StructuredDocument) -> StructuredDocument:
    """Returns the document with its shared costs copied to every position."""
    row, length = flattened(document.shared_costs), len(document.positions)
    limits.require_at_most(len(row) * length, limits.CELLS, "cells")
    return replace(document, shared_costs=(), costs=(row,) * length)


def with_one_cost_matrix(document: StructuredDocument) -> StructuredDocument:
    """Returns the document with the first position's costs for every position."""
    return replace(document, costs=(), shared_costs=as_matrix(document.costs[0]))


def with_rule(
    document: StructuredDocument, rule: Rule, at: int | None = None
) -> StructuredDocument:
    """Returns the document with the rule added, or put in place of the rule in row `at`."""
    rules = list(document.rules or ())
    if at is None or at >= len(rules):
        rules.append(rule)
    else:
        rules[at] = rule
    limits.require_at_most(len(rules), limits.RULES, "rules")
    return replace(document, rules=tuple(rules))


def with_tag_rules(document: StructuredDocument) -> StructuredDocument:
    """Returns the document with the rules of its tags' scheme: BIO, BIOES or BILOU."""
    forbidden = tags.forbidden_transitions(document.symbols)
    if not forbidden:
        raise InputError("The symbols are not tags of entities, such as B-PER and I-PER.")
    added = [Rule("never", first=previous, second=following) for previous, following in forbidden]
    return replace(document, rules=tuple(dict.fromkeys([*(document.rules or ()), *added])))
