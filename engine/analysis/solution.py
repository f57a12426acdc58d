"""The answer to one problem, of any kind."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.core import limits
from engine.core.ties import without_noise
from engine.model.problem import Option, Problem

# A margin of more than this many standard errors is not put down to the draws.
_CLEAR = 3.0


@dataclass(frozen=True)
class Solution:
    # The tied first moves, in listed order, as far as they are listed.
    winners: Sequence[Option]
    value: float
    runner_up: Option | None
    margin: float | None
    # How far the margin may be out, where it is an average over draws.
    error: float = 0.0

    @property
    def is_too_close_to_call(self) -> bool:
        return bool(self.margin) and (self.margin or 0.0) <= self.error

    @property
    def decision(self) -> Option:
        return self.winners[0]


def solved(problem: Problem) -> Solution:
    """Returns the winners and the next best. In a tie, that is the second winner."""
    winners = problem.winners()[: limits.TIES_LISTED]
    value = problem.value(winners[0])
    if len(winners) > 1:
        return Solution(winners, value, winners[1], 0.0)
    ranked = problem.ranked(2)
    if len(ranked) < 2:
        return Solution(winners, value, None, None)
    margin = without_noise(problem.margin(ranked[1], winners[0]))
    error = _CLEAR * problem.error_of_margin(ranked[1], winners[0])
    return Solution(winners, value, ranked[1], margin, error)
