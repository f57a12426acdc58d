"""What may be chosen, and the search that suits it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.kinds.structured.decoders.label_sets import Inequalities, SizeLimited, Solver, TopK
from engine.kinds.structured.decoders.search import (
    Listed,
    Output,
    PerPosition,
    Scores,
    Search,
    symbols_of,
)
from engine.kinds.structured.decoders.viterbi import Viterbi

# The last row and the last column of `Space.forbidden`: before the first symbol, after the last.
START = END = -1
_COMPARISONS_PER_BLOCK = 10_000_000


class Count(NamedTuple):
    """From `least` to `most` of `labels` are present."""

    labels: tuple[int, ...]
    least: int
    most: int

    def holds(self, outputs: Integers) -> Flags:
        present = outputs[:, self.labels].sum(axis=1)
        return np.asarray((present >= self.least) & (present <= self.most))


class Implies(NamedTuple):
    """If `label` is present, so is `consequence`."""

    label: int
    consequence: int

    def holds(self, outputs: Integers) -> Flags:
        return np.asarray(outputs[:, self.label] <= outputs[:, self.consequence])


class Never(NamedTuple):
    """`symbol` may not follow `after`. The first may be END, and the second START."""

    after: int
    symbol: int

    def holds(self, outputs: Integers) -> Flags:
        previous, following = neighbours(outputs)
        return np.asarray(~((previous == self.after) & (following == self.symbol)).any(axis=1))


def neighbours(outputs: Integers) -> tuple[Integers, Integers]:
    """Returns both sides of each transition, from START to END, by output and transition."""
    padded = np.full((len(outputs), outputs.shape[1] + 2), START, dtype=np.int16)
    padded[:, 1:-1] = outputs
    return padded[:, :-1], padded[:, 1:]


Constraint = Count | Implies | Never


@dataclass(frozen=True, eq=False)
class Space:
    """The feasible outputs. Wherever there are several outputs, each is a row of symbol indices."""

    length: int
    symbols: int
    # In listed order. None allows any output that keeps the rules.
    allowed: Integers | None = None
    rules: Sequence[Constraint] = ()

    @property
    def is_free(self) -> bool:
        return self.allowed is None and not self.rules

    @cached_property
    def forbids_only_transitions(self) -> bool:
        return self.allowed is None and all(isinstance(rule, Never) for rule in self.rules)

    @cached_property
    def limits_only_size(self) -> bool:
        return self.allowed is None and not self.without_size_limits().rules

    @property
    def needs_solver(self) -> bool:
        """Whether a search must call HiGHS, as a rule."""
        return self.allowed is None and not (self.forbids_only_transitions or self.limits_only_size)

    @cached_property
    def sizes(self) -> range:
        """How many labels may be present, by the rules that count all of them."""
        limits = [count for count in self.counts if self._limits_size(count)]
        least = max([0, *(count.least for count in limits)])
        most = min([self.length, *(count.most for count in limits)])
        return range(least, most + 1)

    def without_size_limits(self) -> "Space":
        return replace(self, rules=[rule for rule in self.rules if not self._limits_size(rule)])

    def _limits_size(self, rule: Constraint) -> bool:
        return isinstance(rule, Count) and len(rule.labels) == self.length

    @cached_property
    def implications(self) -> Integers:
        """A row of label and consequence for each implication that can be broken."""
        pairs = [
            rule
            for rule in self.rules
            if isinstance(rule, Implies) and rule.label != rule.consequence
        ]
        return np.array(pairs, dtype=np.intp).reshape(-1, 2)

    @cached_property
    def counts(self) -> list[Count]:
        return [rule for rule in self.rules if isinstance(rule, Count)]

    @cached_property
    def forbidden(self) -> Flags:
        """By previous symbol, or START, and next symbol, or END."""
        table = np.zeros((self.symbols + 1, self.symbols + 1), dtype=bool)
        for rule in self.rules:
            if isinstance(rule, Never):
                table[rule.after, rule.symbol] = True
        return table

    @property
    def transition_penalties(self) -> Floats:
        """`forbidden` as scores: infinite where forbidden, and otherwise zero."""
        return np.where(self.forbidden, np.inf, 0.0)

    @cached_property
    def feasible_list(self) -> Integers:
        """The allowed outputs that also keep the rules."""
        assert self.allowed is not None
        return self.allowed[self._keeps_rules(self.allowed)]

    @cached_property
    def _allowed_set(self) -> frozenset[Output]:
        assert self.allowed is not None
        return frozenset(map(bytes, self.allowed))

    def _keeps_rules(self, outputs: Integers) -> Flags:
        keeps = np.ones(len(outputs), dtype=bool)
        if self.forbidden.any():
            keeps &= ~self.forbidden[neighbours(outputs)].any(axis=1)
        for count in self.counts:
            keeps &= count.holds(outputs)
        block = max(1, _COMPARISONS_PER_BLOCK // max(1, len(outputs)))
        for start in range(0, len(self.implications), block):
            labels, consequences = self.implications[start : start + block].T
            keeps &= (outputs[:, labels] <= outputs[:, consequences]).all(axis=1)
        return keeps

    def permits_each(self, outputs: Integers) -> Flags:
        """Returns whether each output is feasible."""
        is_feasible = self._keeps_rules(outputs)
        if self.allowed is not None:
            rows = outputs.astype(np.uint8)
            is_feasible &= np.array([bytes(row) in self._allowed_set for row in rows], dtype=bool)
        return is_feasible

    def permits(self, output: Output) -> bool:
        return bool(self.permits_each(symbols_of(output)[None])[0])

    def broken_rules(self, output: Output) -> list[int]:
        """Returns the indices of the rules that the output breaks."""
        outputs = symbols_of(output)[None]
        return [index for index, rule in enumerate(self.rules) if not rule.holds(outputs)[0]]

    @cached_property
    def inequalities(self) -> Inequalities:
        """The counts and implications, as rows over the labels."""
        implications = Inequalities.alike(self.implications, (1, -1), -math.inf, 0)
        counts = [
            Inequalities.alike([count.labels], 1, count.least, count.most) for count in self.counts
        ]
        return Inequalities.joined([implications, *counts])

    def search(self, scores: Scores) -> Search:
        """Returns the quickest search that finds this space's cheapest outputs."""
        if self.allowed is not None:
            return Listed(scores, self.feasible_list)
        if self.is_free:
            return _unconstrained_search(scores)
        if self.limits_only_size and scores.pairs is None and np.isfinite(scores.unary).all():
            return SizeLimited(scores, self.sizes)
        if self.forbidden.any():
            scores = self._with_penalties(scores)
        if self.forbids_only_transitions:
            return Viterbi(scores)
        return Solver(_unconstrained_search(scores), self.inequalities, self.permits)

    def search_of_size(self, scores: Scores, size: int) -> Search:
        """Returns a search of the feasible outputs with exactly `size` labels present."""
        if self.is_free:
            return TopK(scores, size)
        exactly = Count(tuple(range(self.length)), size, size)
        return replace(self, rules=(*self.rules, exactly)).search(scores)

    def indifferent_search(self) -> Search:
        """Returns a search in which every feasible output ties."""
        zeros = np.zeros((self.length, self.symbols))
        return self.search(Scores(zeros, zeros))

    def _with_penalties(self, scores: Scores) -> Scores:
        penalties = self.transition_penalties
        unary = scores.unary.copy()
        unary[0] += penalties[START, :END]
        unary[-1] += penalties[:START, END]
        pairs = penalties[:START, :END]
        if scores.pairs is not None:
            pairs = pairs + scores.pairs
        return Scores(unary, scores.rounding_bounds, pairs)

    def conflict(self) -> list[int]:
        """In an empty space, returns the indices of rules that clash, with none to spare."""
        needed = list(range(len(self.rules)))
        # Dropping long runs first takes few solves when few rules are to blame.
        run = len(needed)
        while run:
            start = 0
            while start < len(needed):
                fewer = needed[:start] + needed[start + run :]
                if self._is_feasible_under(fewer):
                    start += run
                else:
                    needed = fewer
            run //= 2
        return needed

    def _is_feasible_under(self, rule_indices: Sequence[int]) -> bool:
        space = replace(self, rules=[self.rules[index] for index in rule_indices])
        return bool(space.indifferent_search().ranked(1))


def _unconstrained_search(scores: Scores) -> Search:
    return PerPosition(scores) if scores.pairs is None else Viterbi(scores)
