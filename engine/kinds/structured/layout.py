"""Which numbers a structured document needs, what it allows, and the problem that they make."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.core import limits, numbers
from engine.core.arrays import Integers
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.wording import listed
from engine.document.document import Column
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.decoders.space import (
    END,
    START,
    Constraint,
    Count,
    Implies,
    Never,
    Space,
)
from engine.kinds.structured.distributions import (
    Chain,
    Distribution,
    ImpossibleEvidence,
    Independent,
    Joint,
)
from engine.kinds.structured.document import (
    CHAIN_FIELDS,
    Alphabet,
    OutputError,
    Rule,
    StructuredDocument,
)
from engine.kinds.structured.draws import OutputValuation
from engine.kinds.structured.losses import CostTable
from engine.kinds.structured.mixtures import (
    Mixture,
    costs_by_draw,
    costs_given_truth,
    marginals_by_draw,
    mean_of_draws,
    require_few_outputs,
)
from engine.kinds.structured.problem import StructuredProblem
from engine.kinds.structured.varied_inputs import StructuredInputs
from engine.model.averaging import Sets, Variant
from engine.model.checks import Checks
from engine.model.evaluation import Values
from engine.model.fields import Field
from engine.model.model import Model
from engine.model.problem import Layout
from engine.model.samplers import LATTICES, LatticeSampler
from engine.model.valuation import Pilot

_PROBABILITY_FIELDS = ("marginals", "joint_probabilities", *CHAIN_FIELDS)
# Sweeps solve a chain thousands of times. It is smooth, so for this many inputs few draws do.
_FEW_INPUTS = 4


class OutputList(NamedTuple):
    # One output per row, and the row of each.
    outputs: Integers
    rows: dict[Output, int]


class _RuleError(ValueError):
    """Why a rule cannot be used, worded to follow its name."""


def read_outputs(checks: Checks, document: StructuredDocument, field: str) -> OutputList:
    """Returns the outputs listed in a field. Those that are invalid are added to `checks`."""
    texts, length = document.contents(Cell(field)), len(document.positions)
    symbol_count = len(texts) * length
    limits.require_at_most(symbol_count, limits.JOINT_SYMBOLS, "symbols in a list of outputs")
    alphabet = Alphabet(document.symbols)
    end_to_end = alphabet.parse_plain(texts, length)
    rows: dict[Output, int] = {}
    for row, text in enumerate(texts):
        try:
            if end_to_end:
                output = end_to_end[row * length : (row + 1) * length]
            else:
                output = alphabet.parse(text, length)
        except OutputError as fault:
            checks.refuse(Cell(field, row), str(fault))
            continue
        first_row = rows.setdefault(output, row)
        if first_row != row:
            checks.refuse(Cell(field, row), f"is listed twice: row {first_row + 1} has it too")
    return OutputList(symbols_of(b"".join(rows)).reshape(-1, length), rows)


def read_space(checks: Checks, document: StructuredDocument) -> Space:
    """Returns what may be chosen. Invalid outputs and rules are added to `checks`."""
    length, allowed = len(document.positions), None
    if document.allowed is not None:
        in_order = sorted(read_outputs(checks, document, "allowed").rows)
        allowed = symbols_of(b"".join(in_order)).reshape(-1, length)
        if not document.allowed:
            checks.add(error("The list of allowed outputs is empty, so no output is feasible."))
    return Space(length, len(document.symbols), allowed, _read_rules(checks, document))


def _read_rules(checks: Checks, document: StructuredDocument) -> list[Constraint]:
    if not document.rules:
        return []
    # A token that repeats does not say which position is meant.
    uses = Counter(document.positions)
    labels = {name: index for index, name in enumerate(document.positions) if uses[name] == 1}
    symbols = {name: index for index, name in enumerate(document.symbols)}
    constraints: list[Constraint] = []
    for row, rule in enumerate(document.rules):
        try:
            if rule.form == "never":
                constraints.append(_never(rule, symbols))
            elif rule.form == "if":
                constraints.append(_implies(rule, labels))
            else:
                constraints.append(_count(rule, labels, len(document.positions)))
        except _RuleError as fault:
            checks.refuse(Cell("rules", row), str(fault))
    return constraints


def _never(rule: Rule, symbols: Mapping[str, int]) -> Never:
    after = START if rule.first is None else _index(rule.first, symbols, "symbol")
    return Never(after, END if rule.second is None else _index(rule.second, symbols, "symbol"))


def _implies(rule: Rule, labels: Mapping[str, int]) -> Implies:
    return Implies(*(_index(name or "", labels, "label") for name in (rule.first, rule.second)))


def _count(rule: Rule, labels: Mapping[str, int], length: int) -> Count:
    if rule.of is None:
        group = tuple(range(length))
    else:
        group = tuple(_index(name, labels, "label") for name in rule.of)
    if not group or len(set(group)) < len(group):
        raise _RuleError("must name at least one label, and each only once")
    # Any count above the number of labels means the same.
    beyond = length + 1
    least = min(_whole_number(rule.at_least), beyond) if rule.at_least else 0
    most = min(_whole_number(rule.at_most), beyond) if rule.at_most else beyond
    return Count(group, least, most)


def _index(name: str, known: Mapping[str, int], noun: str) -> int:
    if name not in known:
        expected = listed(list(known), "or", most=8)
        raise _RuleError(f"names “{name}”, which is not one {noun}; expected {expected}")
    return known[name]


def _whole_number(text: str) -> int:
    if numbers.is_number(text):
        value = numbers.parse(text)
        if value >= 0 and value == int(value):
            return int(value)
    raise _RuleError(f"counts “{text}”; expected a whole number that is not negative")


class _BaseCase(NamedTuple):
    values: Values
    problem: StructuredProblem

    def has_the_same(self, values: Values, fields: Column) -> bool:
        ours, theirs = self.values.fields, values.fields
        return all(ours.get(Cell(field)) is theirs.get(Cell(field)) for field in fields)


class StructuredLayout(Layout):
    def __init__(self, checks: Checks) -> None:
        document = checks.document
        assert isinstance(document, StructuredDocument)
        self._document = document
        self._alphabet = Alphabet(document.symbols)
        may_repeat = not document.is_multilabel
        names = checks.names(Cell("positions"), document.position_noun, may_repeat=may_repeat)
        self._positions = _told_apart(names)
        _check_symbols(checks, document)
        _check_what_cases_must_give(checks, document)
        try:
            if document.source == "joint":
                self._joint = read_outputs(checks, document, "joint_outputs")
            self._space = read_space(checks, document)
        except InputError as refusal:
            for finding in refusal.findings:
                checks.add(finding)
        # Its parts serve again wherever their numbers have not moved.
        self._base: _BaseCase | None = None

    def fields(self) -> list[Field]:
        document = self._document
        return [self._field(name) for name in document.numeric_fields if getattr(document, name)]

    def _field(self, name: str) -> Field:
        document, record = self._document, self._document.numeric_field(name)
        rows = {"marginals": self._positions, "transitions": document.symbols}.get(name, ())
        equal = None
        if name == "marginals" and document.lacks_marginals and document.cases:
            shape = len(document.marginals), len(document.marginals[0])
            equal = np.full(shape, 1 / len(document.symbols))
        return Field(Cell(name), record.domain, record.distribution, rows, stand_in=equal)

    def is_linear_in(self, cells: Collection[Cell], variant: Variant) -> bool:
        """A risk is linear unless two of the cells are multiplied together in it."""
        fields = {cell.field for cell in cells}
        if not fields.isdisjoint(CHAIN_FIELDS):
            return False
        positions = {cell.row for cell in cells if cell.field == "marginals"}
        if not self._document.is_additive:
            return len(positions) <= 1
        if self._document.loss == "hamming" or fields.isdisjoint(self._document.cost_fields):
            return True
        if "joint_probabilities" in fields or (positions and "shared_costs" in fields):
            return False
        return positions.isdisjoint(cell.row for cell in cells if cell.field == "costs")

    def valuation(self, problem: StructuredProblem, pilot: Pilot) -> OutputValuation:
        if not problem.is_additive:
            message = (
                "The answer is averaged over the uncertain inputs, but how sure it is can be "
                "worked out only under Hamming loss or costs."
            )
            raise InputError(error(message, code="additive_only"))
        terms = problem.space.length * problem.space.symbols
        limits.require_at_most(terms, limits.CELLS_PER_DRAW, "calls to price in each draw")
        return OutputValuation(problem, pilot)

    def problem(self, variant: Variant) -> StructuredProblem:
        try:
            if variant.treatment.entangled:
                return self._problem_over_draws(variant)
            sets = variant.averaged()
            variant.require_valid(sets)
            return self._problem_at(sets.values)
        except ImpossibleEvidence as fault:
            raise self._why_impossible(fault.position) from None

    def _problem_at(self, values: Values) -> StructuredProblem:
        document, base = self._document, self._base
        if base and base.has_the_same(values, _PROBABILITY_FIELDS):
            distribution = base.problem.distribution
        else:
            distribution = self._distribution(values)
        if base and base.has_the_same(values, document.cost_fields):
            cost_table = base.problem.cost_table
        else:
            cost_table = self._cost_table(values)
        problem = self._problem_of(distribution, cost_table, values)
        if base is None:
            self._base = _BaseCase(values, problem)
        return problem

    def _problem_over_draws(self, variant: Variant) -> StructuredProblem:
        space, drawn = self._space, list(variant.treatment.entangled)
        numbers = space.length * space.symbols**2
        if not self._document.is_additive:
            require_few_outputs(self._document, drawn)
            numbers += space.symbols**space.length
        few, more, *_ = sorted(LATTICES)
        draws = variant.draws_for(numbers)
        if self._document.source == "chain" and len(drawn) <= _FEW_INPUTS:
            draws = few

        def average(count: int) -> StructuredProblem:
            values = variant.evaluate(LatticeSampler(variant.treatment.drawn, count))
            is_valid = values.is_valid(count)
            variant.require_valid(Sets(values, count, is_valid[None]))
            return self._average(values.of_sets(np.flatnonzero(is_valid)), drawn)

        return replace(average(draws), redraw=partial(average, more if draws == few else few))

    def _average(self, values: Values, drawn: list[Cell]) -> StructuredProblem:
        """Returns the one problem whose risks are the means of those of the draws."""
        document, outputs = self._document, None
        distribution: Distribution
        if document.source == "joint":
            outputs, rows = self._joint
            probabilities = mean_of_draws(values.per_set(Cell("joint_probabilities")))
            distribution = Joint(outputs, rows, probabilities, self._space.symbols)
        elif document.source == "marginals" and document.is_additive:
            distribution = Independent(mean_of_draws(marginals_by_draw(document, values, None)))
        else:
            distribution = Mixture(document, values, drawn)
        if not document.costs and not document.shared_costs:
            return self._problem_of(distribution, None, values)
        costs = costs_by_draw(document, values)
        if isinstance(distribution, Mixture):
            marginals = distribution.marginals_by_draw
        else:
            marginals = marginals_by_draw(document, values, outputs)
        weighted = costs_given_truth(costs, marginals)
        problem = self._problem_of(distribution, CostTable(weighted), values)
        return replace(problem, unweighted_costs=CostTable(mean_of_draws(costs)))

    def _problem_of(
        self, distribution: Distribution, cost_table: CostTable | None, values: Values
    ) -> StructuredProblem:
        document = self._document
        return StructuredProblem(
            document=document,
            positions=self._positions,
            alphabet=self._alphabet,
            distribution=distribution,
            loss_name=document.loss,
            cost_table=cost_table,
            space=self._space,
            scores=mean_of_draws(values.per_set(Cell("scores"))) if document.scores else None,
        )

    def inputs(self, model: Model, problem: StructuredProblem) -> StructuredInputs:
        return StructuredInputs(model, problem)

    def _distribution(self, values: Values) -> Distribution:
        document = self._document
        if document.source == "joint":
            probabilities = values.numbers(Cell("joint_probabilities"))
            return Joint(self._joint.outputs, self._joint.rows, probabilities, self._space.symbols)
        if document.source == "chain":
            return Chain(*(values.numbers(Cell(field)) for field in CHAIN_FIELDS))
        marginals = values.numbers(Cell("marginals"))
        if document.has_one_marginal_each:
            return Independent.of_labels(marginals[:, 0])
        return Independent(marginals)

    def _why_impossible(self, position: int) -> InputError:
        message = (
            f"The evidence makes every sequence impossible, first at {self._positions[position]} "
            f"(position {position + 1}): no symbol that can be reached there has evidence above 0."
        )
        cells = [Cell("evidence", position, symbol) for symbol in range(self._space.symbols)]
        return InputError(error(message, *cells))

    def _cost_table(self, values: Values) -> CostTable | None:
        symbols = len(self._document.symbols)
        if self._document.shared_costs:
            return CostTable(values.numbers(Cell("shared_costs")))
        if self._document.costs:
            return CostTable(values.numbers(Cell("costs")).reshape(-1, symbols, symbols))
        return None


def _told_apart(names: Column) -> Column:
    """Returns the names with each repeat numbered, as in "the (2)"."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen = Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        if seen[name] == 1:
            distinct.append(name)
            continue
        while f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        distinct.append(f"{name} ({seen[name]})")
    return tuple(distinct)


def _check_symbols(checks: Checks, document: StructuredDocument) -> None:
    for row, symbol in enumerate(checks.names(Cell("symbols"), "symbol")):
        if symbol.strip() and any(character.isspace() for character in symbol):
            checks.refuse(Cell("symbols", row), "has a space, which parts the symbols of an output")
    label_features = []
    if document.loss == "f1":
        label_features.append("F1")
    if document.scores:
        label_features.append("A score")
    if any(rule.form != "never" for rule in document.rules or ()):
        label_features.append("A rule on labels")
    count = len(document.symbols)
    if count > 2:
        for feature in label_features:
            checks.add(error(f"{feature} needs exactly two symbols, but there are {count}."))
    means_present = label_features or document.has_one_marginal_each or document.costs
    if means_present and document.symbols == ("1", "0"):
        message = "The second symbol means “present”, so list the symbol 0 before 1."
        checks.add(error(message, Cell("symbols", 0)))


def _check_what_cases_must_give(checks: Checks, document: StructuredDocument) -> None:
    link = document.cases
    if document.lacks_positions and not (link and link.sequence):
        message = "No positions are given. List them, or use a file of cases with a row per token."
        checks.add(error(message, Cell("positions", 0)))
    elif document.lacks_marginals and link is None:
        message = "No probabilities (marginals) are given. Fill them in, or add a file of cases."
        checks.add(error(message, Cell("marginals", 0, 0)))
    elif document.lacks_marginals or document.lacks_positions:
        message = "Only the file of cases has probabilities, so a single case takes them as equal."
        checks.add(Finding("equal_probabilities", message))
