"""What the outputs of a structured problem cost in each draw, under a loss that is a sum."""

from collections import Counter

import numpy as np

from engine.core import limits, ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import InputError
from engine.core.progress import checkpoint
from engine.kinds.structured.decoders.search import Output, Scores, Search, symbols_of
from engine.kinds.structured.decoders.trellis import build_trellis
from engine.kinds.structured.distributions import Joint
from engine.kinds.structured.mixtures import costs_by_draw, marginals_by_draw
from engine.kinds.structured.problem import StructuredProblem
from engine.model.draws import Block
from engine.model.valuation import Pilot, Priced, Valuation

_OUTPUTS_SHOWN = 8
# An output that wins this often in the first draws is shown, however it does on average.
_FIRST_DRAWS, _FREQUENT_WINS = 40, 3
_PASSES_OF_A_CHAIN = 4
# Solving one draw alone takes about as long as working this many numbers.
_NUMBERS_PER_SOLVE = 200_000


class OutputValuation(Valuation):
    """A term is the risk of one symbol at one position.

    The options are the few outputs that are shown, but every feasible output competes in a draw.
    """

    def __init__(self, problem: StructuredProblem, pilot: Pilot) -> None:
        self._problem, space = problem, problem.space
        self._shape = space.length, space.symbols
        terms = space.length * space.symbols
        self.numbers_worked = terms * (space.symbols + 2)
        if problem.document.source == "chain":
            self.numbers_worked *= _PASSES_OF_A_CHAIN
        ranked = problem.ranked(_OUTPUTS_SHOWN)
        in_order = [*problem.winners(), *ranked[:2], *self._frequent_winners(pilot), *ranked]
        self.options = list(dict.fromkeys(in_order))[:_OUTPUTS_SHOWN]
        self._uses = self._terms_used(np.array([symbols_of(output) for output in self.options]))
        size = np.abs(problem.position_costs).max(axis=(1, 2)).sum()
        self.rounding_bounds = np.full(len(self.options), ties.rounding_bound(float(size), terms))
        self._trellis = build_trellis(space)
        self.numbers_returned = terms + len(self.options)
        self.numbers_worked += self._trellis.steps if self._trellis else _NUMBERS_PER_SOLVE

    def priced(self, block: Block) -> Priced:
        terms = self._terms(block).reshape(-1, block.count)
        return Priced(self._uses @ terms, terms=terms)

    def least(self, priced: Priced) -> tuple[Floats, Floats]:
        assert priced.terms is not None
        terms = priced.terms.reshape(*self._shape, -1)
        least = self._least_totals(terms)
        # Twice an output's own bound, since the least has about the same where they tie.
        roundings = len(priced.terms) + self._problem.distribution.roundings
        bounds = 2 * ties.rounding_bound(self._uses @ np.abs(priced.terms), roundings)
        wins = ties.tied(priced.risks - least, bounds).astype(float)
        is_won = wins.any(axis=0)
        tie_within = (bounds * wins).max(axis=0)[is_won]
        winners = self._count_winners(terms[..., is_won], tie_within)
        wins[:, is_won] /= np.maximum(winners, wins[:, is_won].sum(axis=0))
        return least, wins

    def differences(self, priced: Priced, best: int) -> Floats:
        assert priced.terms is not None
        terms = priced.terms.reshape(*self._shape, -1)
        chosen = terms[np.arange(len(terms)), symbols_of(self.options[best])]
        return np.ascontiguousarray((terms - chosen[:, None]).reshape(len(priced.terms), -1).T)

    def gains(self, differences: Floats) -> Floats:
        return -self._least_totals(differences.T.reshape(*self._shape, -1))

    def _frequent_winners(self, pilot: Pilot) -> list[Output]:
        wins = Counter(
            self._search(draw).ranked(1)[0]
            for block in pilot(_FIRST_DRAWS, self.numbers_worked)
            for draw in np.moveaxis(self._terms(block), 2, 0)
        )
        return [output for output, count in wins.most_common() if count >= _FREQUENT_WINS]

    def _least_totals(self, terms: Floats) -> Floats:
        """Returns each draw's least sum of `terms` over all the feasible outputs."""
        if self._trellis:
            return self._trellis.least(terms)[0]
        totals = []
        for search in map(self._search, np.moveaxis(terms, 2, 0)):
            totals.append(search.total(search.ranked(1)[0]))
            if not search.proven:
                raise InputError(
                    "The rules are too hard to solve in every draw: one draw took over "
                    f"{limits.SOLVER_SECONDS} seconds."
                )
        return np.array(totals)

    def _count_winners(self, terms: Floats, tie_within: Floats) -> Floats:
        """Returns how many outputs, shown or not, share each draw's win."""
        if self._trellis:
            return self._trellis.least(terms, tie_within)[1]
        return np.array([len(self._search(draw).winners()) for draw in np.moveaxis(terms, 2, 0)])

    def _terms(self, block: Block) -> Floats:
        """By position, symbol chosen and draw."""
        problem, distribution = self._problem, self._problem.distribution
        costs = problem.position_costs[..., None]
        if problem.loss_name == "costs":
            costs = costs_by_draw(problem.document, block.values)
        outputs = distribution.outputs if isinstance(distribution, Joint) else None
        marginals = marginals_by_draw(problem.document, block.values, outputs)
        terms = np.zeros((*self._shape, block.count))
        for truth in range(self._shape[1]):
            terms += marginals[:, truth, None] * costs[:, truth]
        return terms

    def _terms_used(self, outputs: Integers) -> Floats:
        """By output and term: 1 where the output has that symbol at that position."""
        is_used = outputs[:, :, None] == np.arange(self._shape[1])
        return np.asarray(is_used.reshape(len(outputs), -1), dtype=float)

    def _search(self, terms: Floats) -> Search:
        checkpoint()
        scores = Scores(terms, ties.rounding_bound(np.abs(terms), self._shape[1]))
        return self._problem.space.search(scores)
