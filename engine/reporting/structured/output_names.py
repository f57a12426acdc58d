"""Outputs and decoders in words, and the tables that reports on them share."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from engine.core import limits
from engine.core.findings import Cell, Finding
from engine.core.numbers import shortened
from engine.core.tables import Computed, Row, Table
from engine.core.ties import without_noise
from engine.core.wording import counted, listed, number
from engine.kinds.structured import decoder_comparison
from engine.kinds.structured.decoder_comparison import Decoded
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.distributions import Independent
from engine.kinds.structured.document import LOSSES
from engine.kinds.structured.losses import threshold
from engine.kinds.structured.problem import StructuredProblem
from engine.model.problem import Option
from engine.reporting.answer import criterion_heading
from engine.reporting.phrasing import Phrasing


def goal_name(problem: StructuredProblem, loss: str) -> str:
    """Returns the goal, with the decoder's usual name where it has one."""
    if loss == "exact" and problem.document.start:
        return "Exactly right (Viterbi)"
    return LOSSES[loss].goal


def decoder_name(problem: StructuredProblem, decoded: Decoded) -> str:
    """Returns the goal that gave this output, and whether it is in doubt."""
    if not decoded.is_feasible:
        return "Ignoring the rules"
    name = goal_name(problem, decoded.loss)
    return name if decoded.is_proven else f"{name}, not proven"


# Outputs up to this many characters are spelled out in a sentence, and up to this many positions
# in a table that repeats them.
_LONGEST_IN_SENTENCE = 28
_LONGEST_IN_TABLE = 200
_OUTPUTS_WITH_OWN_COLOUR = 3


class OutputNames(Phrasing):
    """Outputs in words, and the notes on the answer.

    A long output is named by how it differs from the decision.
    """

    problem: StructuredProblem
    option_noun = "output"

    def __init__(self, problem: StructuredProblem) -> None:
        self.problem = problem

    @property
    def criterion(self) -> str:
        return f"expected {LOSSES[self.problem.loss_name].noun}"

    def colours(self, options: Iterable[Output]) -> dict[Option, int]:
        """Outputs are too many for a colour each, so only the best few keep theirs."""
        wanted = list(options)
        if wanted == [self.problem.decision]:
            return {self.problem.decision: 0}
        order = dict.fromkeys([*self.problem.ranked(_OUTPUTS_WITH_OWN_COLOUR), *wanted])
        return {output: place for place, output in enumerate(order)}

    def label(self, output: Output) -> str:
        text = self.problem.name(output)
        if not self.problem.document.is_multilabel:
            return shortened(text, 2 * _LONGEST_IN_SENTENCE)
        present = [self.problem.positions[label] for label in np.flatnonzero(symbols_of(output))]
        if len(text) > _LONGEST_IN_SENTENCE:
            text = counted(len(present), "label")
        return f"{text} ({listed(present) or 'none'})"

    def as_alternative(self, output: Output) -> str:
        # Only its start is spelled, since an output may have 100,000 positions.
        if len(self.problem.name(output[: _LONGEST_IN_SENTENCE + 1])) <= _LONGEST_IN_SENTENCE:
            return self.label(output)
        differences = np.flatnonzero(symbols_of(output) != symbols_of(self.problem.decision))
        if len(differences) == 0:
            return "the present output"
        changes = [self._change(position, output[position]) for position in differences.tolist()]
        return f"the output {listed(changes, most=3)}"

    def _change(self, position: int, symbol: int) -> str:
        name = self.problem.positions[position]
        if self.problem.document.is_multilabel:
            return f"with {name}" if symbol else f"without {name}"
        return f"with {self.symbol(symbol)} at {name}"

    def short_name(self, output: Output) -> str:
        if len(output) <= _LONGEST_IN_TABLE:
            return self.problem.name(output)
        return self.as_alternative(output)

    def symbol(self, symbol: int) -> str:
        """Returns one position's choice in words."""
        if self.problem.document.is_multilabel:
            return "present" if symbol else "absent"
        return self.problem.alphabet.symbols[symbol]

    def why_infeasible(self, output: Output) -> str:
        """Returns the rest of a sentence that the output begins."""
        rows = self.problem.space.broken_rules(output)
        if not rows:
            return "is not in the list of allowed outputs"
        rules = listed(
            [f"“{self.problem.document.text(Cell('rules', row))}”" for row in rows], most=3
        )
        return f"breaks the rule {rules}" if len(rows) == 1 else f"breaks the rules {rules}"

    def notes(self) -> list[Finding]:
        return [
            *self._on_the_search(),
            *self._on_the_constraints(),
            *self._on_the_marginals(),
            *self._on_independence(),
        ]

    def _on_the_search(self) -> Iterator[Finding]:
        loss = self.problem.loss()
        if not loss.proven:
            yield Finding(
                "not_proven",
                "This output is feasible but not proven optimal: the solver stopped after "
                f"{limits.SOLVER_SECONDS} seconds.",
            )
        if not loss.ties_in_order:
            message = "Many outputs tie, and those listed may not be the first in order."
            yield Finding("ties_unordered", message)

    def _on_the_constraints(self) -> Iterator[Finding]:
        if found := decoder_comparison.binding_constraints(self.problem):
            yield Finding(
                "marginal_infeasible",
                f"Deciding each {self.problem.document.position_noun} alone gives "
                f"{self.as_alternative(found.by_position)}, which "
                f"{self.why_infeasible(found.by_position)}. The constraints add "
                f"{self.problem.measure.amount(found.price)} to the least {self.criterion}.",
            )

    def _on_the_marginals(self) -> Iterator[Finding]:
        found = decoder_comparison.marginals_mislead(self.problem)
        if found is None:
            return
        lead = (
            f"The most probable symbol at each position gives {self.label(found.likeliest_symbols)}"
        )
        whole = f"most probable whole output is {self.label(found.likeliest_output)}."
        if found.is_impossible:
            yield Finding("marginal_impossible", f"{lead}, which has probability zero. The {whole}")
        else:
            yield Finding("marginal_not_mode", f"{lead}, but the {whole}")

    def _on_independence(self) -> Iterator[Finding]:
        """The first note is enough where there is room for only one."""
        chance = decoder_comparison.chance_without_independence(self.problem)
        if chance is None:
            return
        if self.problem.is_additive:
            scope = "That concerns only the comparisons: the recommendation holds without it."
        else:
            scope = "The recommendation depends on that."
        yield Finding(
            "independence_assumed",
            f"Each {self.problem.document.position_noun}'s probability is given alone, so exact "
            f"match and F1 assume independence. {scope}",
        )
        yield Finding(
            "independence_assumed",
            "Without independence, the chance that the output is exactly right lies between "
            f"{number(chance.least)} and {number(chance.most)}.",
        )


OUTPUTS_RANKED = 5


def ranking(problem: StructuredProblem, asked: Sequence[Output] = ()) -> Table:
    """Returns the winners, the next best few, and any outputs asked about."""
    ranked = problem.ranked(max(OUTPUTS_RANKED, len(problem.winners())))
    rows: list[Row] = []
    for output in dict.fromkeys([*ranked, *asked]):
        gap = problem.gap(output, ranked[0])
        if not problem.space.permits(output):
            remark = "not allowed"
        else:
            remark = "best" if gap.is_tie else ""
        probability = without_noise(math.exp(problem.distribution.log_probability(output)))
        regret = without_noise(gap.size)
        rows.append((problem.name(output), problem.value(output), regret, probability, remark))
    is_assumed = isinstance(problem.distribution, Independent)
    columns = (
        "Output",
        criterion_heading(OutputNames(problem)),
        "Regret",
        "Probability if independent" if is_assumed else "Probability",
        "Note",
    )
    return Table("ranking", "The best outputs", columns, rows, best={(0, 0)})


def decision(problem: StructuredProblem) -> Table:
    """Returns the best output with a row per position, for export."""
    names, output = OutputNames(problem), problem.decision
    marginals = problem.distribution.marginals
    is_labels = problem.document.is_multilabel
    costs = problem.position_costs if is_labels and problem.is_additive else None

    def row(position: int) -> Row:
        symbol = output[position]
        probability = float(marginals[position, 1 if is_labels else symbol])
        cells = problem.positions[position], names.symbol(symbol), probability
        if costs is None:
            return cells
        risks = (marginals[position] @ costs[position]).tolist()
        return *cells, threshold(costs[position]), *map(without_noise, risks)

    noun = problem.document.position_noun
    columns = [noun.capitalize(), "Decision", "Probability"]
    if costs is not None:
        columns += ["Threshold", "Expected if absent", "Expected if present"]
    rows = Computed(len(output), row)
    return Table("decision", f"The decision for each {noun}", columns, rows, shown=False)


def marginals_table(problem: StructuredProblem, shown: bool = True) -> Table:
    def row(position: int) -> Row:
        return problem.positions[position], *problem.distribution.marginals[position].tolist()

    columns = ("Position", *(f"P({symbol})" for symbol in problem.alphabet.symbols))
    title = "The probability of each symbol (the marginals)"
    return Table("marginals", title, columns, Computed(problem.space.length, row), shown=shown)
