"""A structured problem as typed: its labels or symbols, its outputs as text, and its rules."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

from engine.core import limits
from engine.core.findings import Cell
from engine.core.numbers import REMAINDER, shortened
from engine.core.wording import counted, listed
from engine.document.axes import Axis, Order
from engine.document.document import VARIABLES, Column, Document, Grid, Names, Trait, renames
from engine.kinds.structured import fields
from engine.kinds.structured.decoders.search import Output
from engine.model.numeric_field import NumericField

BINARY = ("0", "1")


class OutputError(ValueError):
    """Why a text is not an output, worded to follow the cell's name."""


@dataclass(frozen=True)
class Alphabet:
    """Outputs as text: symbols run together, or parted by spaces if any is over one character."""

    symbols: tuple[str, ...]

    @cached_property
    def separator(self) -> str:
        return "" if all(len(symbol) == 1 for symbol in self.symbols) else " "

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {symbol: index for index, symbol in enumerate(self.symbols)}

    def split(self, text: str) -> list[str]:
        """Returns the text's symbols, known or not."""
        if self.separator:
            return text.split()
        return [character for character in text if not character.isspace()]

    def spell(self, output: Output) -> str:
        """Returns the output as it is typed."""
        return self.separator.join([self.symbols[index] for index in output])

    def parse(self, text: str, length: int) -> Output:
        """Returns the output of `length` symbols that the text spells, or raises OutputError."""
        parts = self.split(text)
        if not parts:
            raise OutputError(f"is blank; expected {counted(length, 'symbol')}")
        for part in parts:
            if part not in self._indices:
                known = listed(self.symbols, "or", most=10)
                raise OutputError(f"has the unknown symbol “{shortened(part)}”; expected {known}")
        if len(parts) != length:
            reason = f"has {counted(len(parts), 'symbol')}; expected {length}, one per position"
            if self.symbols == BINARY and len(parts) < length:
                reason += " (a spreadsheet drops leading zeros unless the cell is text)"
            raise OutputError(reason)
        return bytes(self._indices[part] for part in parts)

    def parse_plain(self, texts: Sequence[str], length: int) -> bytes | None:
        """Returns all the outputs end to end, far quicker than parsing each.

        Returns None unless every text is exactly `length` known symbols of one character.
        """
        if self.separator or set(map(len, texts)) != {length}:
            return None
        joined = "".join(texts)
        if not set(joined) <= set(self.symbols):
            return None
        to_index = {ord(symbol): index for symbol, index in self._indices.items()}
        return joined.translate(to_index).encode("latin-1")


@dataclass(frozen=True)
class Rule:
    """A rule on outputs as typed, in one of three forms.

    count: from `at_least` to `at_most` of the labels `of`, or of all labels if that is None.
    if:    if the label `first` is present, so is the label `second`.
    never: the symbol `second` never follows `first`. None is the start, or the end.
    """

    form: Literal["count", "if", "never"]
    of: Column | None = None
    at_least: str = ""
    at_most: str = ""
    first: str | None = None
    second: str | None = None

    def __str__(self) -> str:
        if self.form == "if":
            return f"If {self.first} then {self.second}"
        if self.form == "never":
            if self.second is None:
                return f"Never {self.first} at the end"
            where = "at the start" if self.first is None else f"after {self.first}"
            return f"Never {self.second} {where}"
        group = "all labels" if self.of is None else listed(self.of, most=6)
        if self.at_least == self.at_most:
            return f"Exactly {self.at_least} of {group}"
        if not self.at_most:
            return f"At least {self.at_least} of {group}"
        if not self.at_least:
            return f"At most {self.at_most} of {group}"
        return f"At least {self.at_least} and at most {self.at_most} of {group}"

    def renamed(self, new_names: Mapping[str, str]) -> "Rule":
        return replace(
            self,
            of=None if self.of is None else tuple(new_names.get(name, name) for name in self.of),
            first=None if self.first is None else new_names.get(self.first, self.first),
            second=None if self.second is None else new_names.get(self.second, self.second),
        )


class LossWords(NamedTuple):
    # As it follows "expected", and as the user chooses it.
    noun: str
    choice: str
    # What its decoder aims at: in a table, and as it follows "aiming at".
    goal: str
    aim: str
    # Over a column of its risks.
    heading: str


LOSSES = {
    "hamming": LossWords(
        "Hamming loss", "Mistakes (Hamming)", "Fewest mistakes", "the fewest mistakes", "Mistakes"
    ),
    "exact": LossWords(
        "exact-match loss",
        "Exact match",
        "Exactly right (joint MAP)",
        "being exactly right",
        "Chance of any mistake",
    ),
    "f1": LossWords("F1 loss", "Overlap (F1)", "Best overlap (F1)", "the best overlap", "1 − F1"),
    "costs": LossWords("cost", "Costs", "Least cost", "the least cost", "Cost"),
}
# These are sums over positions, so the marginals are all that they need.
ADDITIVE_LOSSES = ("hamming", "costs")
CHAIN_FIELDS = ("start", "transitions", "evidence")
# The columns of a label's costs: truth by action, row after row.
TN, FP, FN, TP = range(4)
CALLS = ("tn", "fp", "fn", "tp")
CALL_NAMES = ("true-negative", "false-positive", "false-negative", "true-positive")
# The one position of a problem that leaves its positions to a file of sequences.
ANY_TOKEN = "any token"


def zero_one_costs(symbols: int) -> Grid:
    return tuple(
        tuple("0" if action == truth else "1" for action in range(symbols))
        for truth in range(symbols)
    )


def flattened(matrix: Grid) -> Column:
    """Returns the matrix's texts, row after row."""
    return tuple(text for row in matrix for text in row)


def as_matrix(row_after_row: Column) -> Grid:
    size = math.isqrt(len(row_after_row))
    return tuple(row_after_row[start : start + size] for start in range(0, size * size, size))


_AXES = {
    "variables": VARIABLES,
    "positions": Axis(
        "position",
        limits.POSITIONS,
        ("positions", "marginals", "evidence", "costs", "scores"),
        stem="Y",
    ),
    "symbols": Axis(
        "symbol",
        limits.SYMBOLS,
        ("symbols", "start", "transitions", "shared_costs"),
        ("marginals", "transitions", "evidence", "shared_costs"),
        least=2,
        stem="S",
    ),
    "joint": Axis("output", limits.JOINT_ROWS, ("joint_outputs", "joint_probabilities")),
    "allowed": Axis("output", limits.JOINT_ROWS, ("allowed",)),
    "rules": Axis("rule", limits.RULES, ("rules",), least=0),
}


@dataclass(frozen=True, kw_only=True)
class StructuredDocument(Document):
    """Of the marginals, the joint table and the chain, only the one in use holds anything.

    Renaming or moving a label or symbol carries its uses along.
    """

    kind = "structured"
    numeric_fields = tuple(fields.FIELDS)
    cost_fields = ("costs", "shared_costs")

    positions: Column
    symbols: Column = BINARY
    # One column, P(second symbol), or one per symbol.
    marginals: Grid = ()
    joint_outputs: Column = ()
    joint_probabilities: Column = ()
    start: Column = ()
    transitions: Grid = ()
    evidence: Grid = ()
    loss: str = "hamming"
    # Each position's matrix of truth by action, flattened; or one matrix for all.
    costs: Grid = ()
    shared_costs: Grid = ()
    shows_correct_calls: bool = False
    allowed: Column | None = None
    rules: tuple[Rule, ...] | None = None
    scores: Column = ()

    @property
    def axes(self) -> Mapping[str, Axis]:
        return _AXES

    @property
    def traits(self) -> Trait:
        own = {Trait.SEQUENCE: not self.is_multilabel, Trait.SCORES: self.scores}
        return super().traits | Trait.OUTPUTS | Trait.among(own)

    @property
    def names(self) -> Names:
        return Names(classes=self.positions, symbols=self.symbols)

    @property
    def source(self) -> Literal["marginals", "joint", "chain"]:
        """How the probabilities are given."""
        if self.start:
            return "chain"
        return "joint" if self.joint_outputs else "marginals"

    @property
    def is_multilabel(self) -> bool:
        return self.symbols == BINARY and not self.start

    @property
    def is_additive(self) -> bool:
        return self.loss in ADDITIVE_LOSSES

    @property
    def position_noun(self) -> str:
        return "label" if self.is_multilabel else "position"

    @property
    def has_one_marginal_each(self) -> bool:
        """Whether each position gives only the probability of the second of two symbols."""
        return bool(self.marginals) and len(self.marginals[0]) == 1

    @cached_property
    def lacks_marginals(self) -> bool:
        """Whether no marginal is typed, so that only a file of cases can give them."""
        is_blank = all(text in ("", REMAINDER) for row in self.marginals for text in row)
        return is_blank and self.source == "marginals"

    @property
    def lacks_positions(self) -> bool:
        """Whether the positions were left out, and nothing has been typed for one since."""
        if self.positions != (ANY_TOKEN,):
            return False
        return self.lacks_marginals or set(flattened(self.evidence)) == {"1"}

    @cached_property
    def calls_in_use(self) -> tuple[int, ...]:
        """The columns of labels' costs that are shown, in the order shown."""
        charges_correct_calls = any(row[TN] != "0" or row[TP] != "0" for row in self.costs)
        return (FP, FN, TP, TN) if self.shows_correct_calls or charges_correct_calls else (FP, FN)

    def numeric_field(self, field: str) -> NumericField:
        """Returns the field's record. Labels, with their two symbols, have shorter names."""
        if field == "marginals" and self.has_one_marginal_each:
            return (
                fields.LABELS_MARGINALS if self.is_multilabel else fields.SECOND_SYMBOLS_MARGINALS
            )
        if field == "costs" and len(self.symbols) == 2:
            return fields.LABELS_COSTS if self.is_multilabel else fields.TWO_SYMBOLS_COSTS
        return fields.FIELDS[field]

    def names_at(self, cell: Cell, positions: Column) -> dict[str, str]:
        """Returns the names of a numeric cell's row and column, to fill its field's wordings."""
        row, column, symbols = cell.row or 0, cell.column or 0, self.symbols
        if cell.field == "joint_probabilities":
            alphabet = Alphabet(symbols)
            output = alphabet.separator.join(alphabet.split(self.joint_outputs[row]))
            return {"output": output, "short_output": shortened(output)}
        if cell.field in ("start", "transitions", "shared_costs"):
            return {"row_symbol": symbols[row], "symbol": symbols[column]}
        if cell.field != "costs":
            return {
                "position": positions[row],
                "symbol": symbols[column],
                "second_symbol": symbols[1],
            }
        truth, action = divmod(column, len(symbols))
        names = {"position": positions[row], "truth": symbols[truth], "action": symbols[action]}
        if len(symbols) == 2:
            names |= {"call": CALLS[column], "call_name": CALL_NAMES[column]}
        return names

    def describe(self, cell: Cell) -> str:
        if cell.field in fields.FIELDS:
            wording = self.numeric_field(cell.field).description
            return wording.format_map(self.names_at(cell, self.positions))
        row, symbols = cell.row or 0, self.symbols
        match cell.field:
            case "joint_outputs" | "allowed":
                where = "the joint table" if cell.field == "joint_outputs" else "the allowed list"
                return f"the output “{shortened(self.text(cell))}” in row {row + 1} of {where}"
            case "rules":
                return f"the rule “{self.text(cell)}”"
            case "symbols":
                return f"the symbol “{symbols[row]}”"
        return super().describe(cell)

    def rearranged(self, axis: str, order: Order) -> Self:
        if axis == "symbols":
            return self._with_symbols_rearranged(order)
        document = super().rearranged(axis, order)
        if axis != "positions":
            return document

        def reordered(output: list[str]) -> list[str]:
            return [self.symbols[0] if old is None else output[old] for old in order]

        return document._respelled(self, reordered)

    def _with_symbols_rearranged(self, order: Order) -> Self:
        document = self
        if self.has_one_marginal_each:
            rest = "" if self.lacks_marginals else REMAINDER
            document = replace(self, marginals=tuple((rest, *row) for row in self.marginals))
        document = Document.rearranged(document, "symbols", order)
        limits.require_at_most(len(self.costs) * len(order) ** 2, limits.CELLS, "cells")
        costs = tuple(flattened(_reordered_costs(as_matrix(row), order)) for row in self.costs)
        # The outputs keep their symbols, but may now need spaces between them.
        return replace(document, costs=costs)._respelled(self, lambda output: output)

    def _blank(self, field: str) -> str | Column:
        if field == "costs":
            return flattened(zero_one_costs(len(self.symbols)))
        return super()._blank(field)

    def _following_renames(self, before: Self) -> Self:
        document = super()._following_renames(before)
        if (self.positions, self.symbols) == (before.positions, before.symbols):
            return document
        symbols = renames(before.symbols, self.symbols)
        if self.rules:
            labels = renames(before.positions, self.positions)
            rules = (
                rule.renamed(symbols if rule.form == "never" else labels) for rule in self.rules
            )
            document = replace(document, rules=tuple(rules))
        if self.symbols == before.symbols:
            return document
        return document._respelled(before, lambda output: [symbols.get(s, s) for s in output])

    def _respelled(self, before: Self, change: Callable[[list[str]], list[str]]) -> Self:
        """Rewrites every output that had the right length; the others stay as typed."""
        old_alphabet, separator = Alphabet(before.symbols), Alphabet(self.symbols).separator

        def respelled(text: str) -> str:
            output = old_alphabet.split(text)
            return separator.join(change(output)) if len(output) == len(before.positions) else text

        return replace(
            self,
            joint_outputs=tuple(map(respelled, self.joint_outputs)),
            allowed=None if self.allowed is None else tuple(map(respelled, self.allowed)),
        )


def _reordered_costs(matrix: Grid, order: Order) -> Grid:
    """A new symbol starts with zero-one costs."""
    defaults = zero_one_costs(len(order))
    return tuple(
        tuple(
            default if truth is None or action is None else matrix[truth][action]
            for action, default in zip(order, row, strict=True)
        )
        for truth, row in zip(order, defaults, strict=True)
    )
