"""Runs the draws, and finds what is best on average and how often each option is best.

Memory is bounded: means and chances are summed over every draw, but only the first are kept.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.uncertainty.averages import average, is_clearly_worse
from engine.analysis.uncertainty.outputs import OutputValuation
from engine.analysis.uncertainty.tables import Pilot, TableValuation
from engine.analysis.uncertainty.valuation import Priced, Valuation
from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.progress import checkpoint
from engine.kinds.structured.problem import StructuredProblem
from engine.kinds.table.problem import TableProblem
from engine.model.draws import USUAL_DRAWS, USUAL_SEED, Block, Draws
from engine.model.evaluation import Changes
from engine.model.problem import Problem
from engine.model.study import Study

FEWEST_DRAWS = 100
# The share of the usual draws that gives a first picture.
QUICK_LOOK = 0.02
_NUMBERS_KEPT = 10_000_000
# Unless asked for more, a large problem gets only the draws that this much arithmetic allows.
_USUAL_NUMBERS = 200_000_000


@dataclass(frozen=True)
class Simulation:
    """An option is known by its place in `valuation.options`. A payoff is a negative cost."""

    study: Study
    # With every uncertain input at its mean.
    problem: Problem
    valuation: Valuation
    # How many draws were made, and how many of them were valid.
    draws: int
    valid: int
    # By option, over all the valid draws. Without a risk tolerance, the risks are the means.
    means: Floats
    risks: Floats
    chances: Floats
    # The risk of choosing afresh in each draw.
    informed_risk: float
    # The first valid draws.
    inputs: Mapping[Cell, Floats]
    kept: Priced
    notes: Sequence[Finding]

    @property
    def evpi(self) -> float:
        """The worth of learning every uncertain input before choosing."""
        gain = float(self.risks.min()) - self.informed_risk
        return gain if self.chances.max() < 1 and gain > self._rounding_bound(0) else 0.0

    @property
    def best_at_means(self) -> list[int]:
        winners = set(self.problem.winners())
        return [at for at, option in enumerate(self.valuation.options) if option in winners]

    @property
    def best(self) -> list[int]:
        """The best on average. The best at the means stays, unless the draws clearly beat it."""
        leader = int(self.risks.argmin())
        if standing := [at for at in self.best_at_means if not self._loses_to(at, leader)]:
            return standing
        gaps = self.risks - self.risks[leader]
        return [at for at, gap in enumerate(gaps.tolist()) if gap <= self._rounding_bound(at)]

    @property
    def do_means_mislead(self) -> bool:
        return self.best[0] not in self.best_at_means

    def _rounding_bound(self, option: int) -> float:
        bounds = self.valuation.rounding_bounds
        return float(bounds[option] + bounds[self.risks.argmin()])

    def _loses_to(self, option: int, leader: int) -> bool:
        own, other = self.kept.risks[option], self.kept.risks[leader]
        gap, bound = float(self.risks[option] - self.risks[leader]), self._rounding_bound(option)
        return is_clearly_worse(own, other, self.valuation.tolerance, bound, gap, self.valid)


def simulated(
    study: Study,
    draws: int | None = None,
    seed: int = USUAL_SEED,
    changes: Changes | None = None,
    absorber: int | None = None,
    *,
    share_of_usual: float = 1.0,
) -> Simulation:
    """Returns the simulation. Without `draws`, it makes a share of those that suit the problem.

    Raises InputError for a problem that is invalid, too large, or can only be taken at its means.
    """
    problem, model = study.at(changes or {}, absorber), study.model
    require_drawable(study)
    if draws is not None and not FEWEST_DRAWS <= draws <= limits.DRAWS:
        raise InputError(
            f"The draws must number from {FEWEST_DRAWS} to {limits.DRAWS:,}, not {draws:,}."
        )

    def pilot(count: int, numbers: int) -> Iterator[Block]:
        wanted = draws or round(USUAL_DRAWS * share_of_usual)
        return Draws(model, seed, changes, absorber).valid_blocks(min(count, wanted), numbers)

    valuation = _valuation_of(problem, pilot)
    run = Draws(model, seed, changes, absorber)
    room = _NUMBERS_KEPT // (valuation.numbers_returned + len(run.cells))
    if draws is None:
        work = valuation.numbers_worked + model.numbers_per_draw
        usual = _round_down(min(USUAL_DRAWS, room, _USUAL_NUMBERS // work))
        draws = max(FEWEST_DRAWS, round(usual * share_of_usual))
    tally = _Tally(valuation, run.cells, min(draws, room))
    for block in run.valid_blocks(draws, valuation.numbers_worked):
        tally.add(block)
        checkpoint(run.made / draws)
    if errors := _errors(study, run, is_quick_look=share_of_usual < 1 and not changes):
        raise InputError(*errors)
    return tally.simulation(study, problem, draws, [*run.notes(), *valuation.notes])


def require_drawable(study: Study) -> None:
    """Raises InputError if the uncertain inputs can only be taken at their means."""
    problem, model = study.valid, study.model
    if isinstance(problem, StructuredProblem):
        if problem.document.source == "chain" or not problem.is_additive:
            where = "in a chain" if problem.is_additive else "under this loss"
            message = (
                f"Uncertain inputs are taken at their means {where}. How sure the choice is can "
                "be worked out for marginals or a joint table, under Hamming loss or costs."
            )
            raise InputError(error(message, code="means_only"))
        terms = problem.space.length * problem.space.symbols
        limits.require_at_most(terms, limits.CELLS_PER_DRAW, "calls to price in each draw")
    limits.require_at_most(len(model.drawn_cells), limits.UNCERTAIN_INPUTS, "inputs to draw")
    limits.require_at_most(model.numbers_per_draw, limits.CELLS_PER_DRAW, "cells in each draw")


def _errors(study: Study, run: Draws, is_quick_look: bool) -> Sequence[Finding]:
    """A quick look has too few draws to judge a close call, and the study has judged it."""
    if is_quick_look and run.left_out < run.made:
        return study.spreads.errors
    return run.errors()


def _valuation_of(problem: Problem, pilot: Pilot) -> Valuation:
    if isinstance(problem, TableProblem):
        return TableValuation(problem, pilot)
    assert isinstance(problem, StructuredProblem)
    return OutputValuation(problem, pilot)


def _round_down(count: int) -> int:
    unit = 10 ** math.floor(math.log10(max(1, count)))
    return int(count // unit * unit)


class _Tally:
    def __init__(self, valuation: Valuation, cells: Sequence[Cell], room: int) -> None:
        self._valuation, self._room = valuation, room
        self._count = 0
        self._inputs = {cell: np.empty(room) for cell in cells}
        self._kept: dict[str, Floats] = {}
        self._wins, self._means = np.zeros((2, len(valuation.options)))
        # By option, and then for choosing afresh.
        self._risks = np.zeros(len(valuation.options) + 1)

    def add(self, block: Block) -> None:
        priced, tolerance = self._valuation.priced(block), self._valuation.tolerance
        least, wins = self._valuation.least(priced)
        self._keep(block, priced)
        risks = np.append(average(priced.risks, tolerance), average(least, tolerance))
        means = risks[:-1] if tolerance is None else priced.expected_costs.mean(axis=1)
        if self._count:
            weights = np.array([self._count, block.count], float)
            risks = average(np.column_stack([self._risks, risks]), tolerance, weights)
            means = average(np.column_stack([self._means, means]), None, weights)
        self._risks, self._means = risks, means
        self._wins += wins.sum(axis=1)
        self._count += block.count

    def _keep(self, block: Block, priced: Priced) -> None:
        count = min(block.count, self._room - self._count)
        if count <= 0:
            return
        places = slice(self._count, self._count + count)
        for cell, kept in self._inputs.items():
            kept[places] = block.inputs[cell][:count]
        for name, array in priced.arrays.items():
            if name not in self._kept:
                self._kept[name] = np.empty((len(array), self._room))
            self._kept[name][:, places] = array[:, :count]

    def simulation(
        self, study: Study, problem: Problem, draws: int, notes: Sequence[Finding]
    ) -> Simulation:
        return Simulation(
            study,
            problem,
            self._valuation,
            draws,
            self._count,
            means=self._means,
            risks=self._risks[:-1],
            chances=self._wins / self._count,
            informed_risk=float(self._risks[-1]),
            inputs={cell: kept[: self._count] for cell, kept in self._inputs.items()},
            kept=Priced(**self._kept).first(self._count),
            notes=notes,
        )
