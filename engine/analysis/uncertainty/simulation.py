"""Runs random draws, to find how often each option is best and what choosing afresh would save.

Memory is bounded: chances and averages are summed over every draw, but only the first are kept.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.core import limits
from engine.core.arrays import Floats
from engine.core.findings import Cell, Finding, InputError, error
from engine.core.progress import checkpoint, unreported
from engine.model.draws import USUAL_DRAWS, USUAL_SEED, Block, Draws
from engine.model.evaluation import Changes
from engine.model.problem import Option, Problem
from engine.model.study import Study
from engine.model.valuation import Priced, Valuation

FEWEST_DRAWS = 100
# The share of the usual draws that gives a first picture.
QUICK_LOOK = 0.02
_NUMBERS_KEPT = 10_000_000
# Unless asked for more, a large problem gets only the draws that this much arithmetic allows.
_USUAL_NUMBERS = 60_000_000
# The same for a whole curve of chances, and the most draws at each of its points.
_CURVE_NUMBERS, _CURVE_DRAWS = 40_000_000, 4_000
# A curve takes every one of the draws made elsewhere, if that needs no more than this.
_CURVE_NUMBERS_BY_ROW = 400_000_000
# The draws may miss the answer's certainty equivalent by this share of their spread.
_MOST_MISSED = 0.05


@dataclass(frozen=True)
class Simulation:
    """An option is known by its place in `valuation.options`. A payoff is a negative cost."""

    study: Study
    problem: Problem
    valuation: Valuation
    # How many draws were made, and how many of them were valid.
    draws: int
    valid: int
    # The problem's own winners, which are the best on average.
    best: list[int]
    # By option, over all the valid draws.
    chances: Floats
    # The worth of learning every uncertain input before choosing.
    evpi: float
    # The first valid draws.
    inputs: Mapping[Cell, Floats]
    kept: Priced
    notes: Sequence[Finding]
    # Below 1 for a quick look.
    share_of_usual: float


def simulate(
    study: Study,
    draws: int | None = None,
    seed: int = USUAL_SEED,
    changes: Changes | None = None,
    absorber: int | None = None,
    *,
    share_of_usual: float = 1.0,
) -> Simulation:
    """Returns the simulation. Without `draws`, it makes a share of those that suit the problem.

    Raises InputError for a problem that is invalid or too large.
    """
    problem, model = study.at(changes or {}, absorber), study.model
    if draws is not None and not FEWEST_DRAWS <= draws <= limits.DRAWS:
        raise InputError(
            f"The draws must number from {FEWEST_DRAWS} to {limits.DRAWS:,}, not {draws:,}."
        )
    wanted = draws or round(USUAL_DRAWS * share_of_usual)
    valuation = _valuation_of(study, problem, wanted, seed, changes, absorber)
    run = Draws(model, seed, changes, absorber)
    room = _NUMBERS_KEPT // (valuation.numbers_returned + len(run.cells))
    if draws is None:
        work = valuation.numbers_worked + model.numbers_per_draw
        usual = max(FEWEST_DRAWS, _round_down(min(USUAL_DRAWS, room, _USUAL_NUMBERS // work)))
        draws = _share_of(model.in_whole_rounds(usual, run.cells), share_of_usual)
    elif model.has_only_rows(run.cells):
        draws = min(draws, model.in_whole_rounds(draws, run.cells))
    winners = set(problem.winners())
    best = [at for at, option in enumerate(valuation.options) if option in winners]
    tally = _Tally(valuation, best[0], run.cells, min(draws, room))
    for block in run.valid_blocks(draws, valuation.numbers_worked):
        tally.add(block)
        checkpoint(run.invalid.made / draws)
    # A quick look has too few draws to judge a close call, and the study has judged the base case.
    if (changes or not tally.count) and (errors := run.invalid.errors()):
        raise InputError(*errors)
    kept = Priced(**tally.kept).first(tally.count)
    _require_within_reach(problem, valuation, best[0], float(tally.risks[0]), kept)
    gain = float(tally.risks[0] - tally.risks[1])
    return Simulation(
        study,
        problem,
        valuation,
        draws,
        tally.count,
        best,
        chances=tally.wins / tally.count,
        evpi=gain if gain > 2 * valuation.rounding_bounds[best[0]] else 0.0,
        inputs={cell: own[: tally.count] for cell, own in tally.inputs.items()},
        kept=kept,
        notes=[*run.invalid.notes(), *valuation.notes],
        share_of_usual=share_of_usual,
    )


@dataclass(frozen=True)
class Chances:
    """Each option's chance of being best, as one input moves."""

    xs: Floats
    options: Sequence[Option]
    # By option and x. NaN where the problem, or too many of its draws, are invalid.
    chances: Floats
    draws: int


def chances_along(
    study: Study,
    cell: Cell,
    xs: Floats,
    held: Changes,
    absorber: int | None = None,
    share_of_usual: float = 1.0,
) -> Chances:
    """Returns the chances with the input known to be each x. Every x meets the same draws."""
    by_option: dict[Option, Floats] = {}
    is_valid, draws = np.zeros(len(xs), bool), 0
    for at, problem in enumerate(study.along(cell, xs.tolist(), held, absorber)):
        checkpoint(at / len(xs))
        if problem is None:
            continue
        changes = {**held, cell: float(xs[at])}
        valuation = _valuation_of(study, problem, _CURVE_DRAWS, USUAL_SEED, changes, absorber)
        work = len(xs) * (valuation.numbers_worked + study.model.numbers_per_draw)
        run = Draws(study.model, USUAL_SEED, changes, absorber)
        usual = max(FEWEST_DRAWS, _round_down(min(_CURVE_DRAWS, _CURVE_NUMBERS // work)))
        every_row = study.model.in_whole_rounds(usual, run.cells)
        usual = every_row if every_row * work <= _CURVE_NUMBERS_BY_ROW else usual
        draws = draws or _share_of(usual, share_of_usual)
        with unreported():
            wins = [
                valuation.wins(own) for own in run.valid_blocks(draws, valuation.numbers_worked)
            ]
        if run.invalid.errors():
            continue
        is_valid[at] = True
        for option, chance in zip(valuation.options, np.hstack(wins).mean(axis=1), strict=True):
            by_option.setdefault(option, np.zeros(len(xs)))[at] = chance
    if not by_option:
        raise InputError(
            "The problem, or too many of its draws, are invalid throughout this range."
        )
    return Chances(xs, list(by_option), np.where(is_valid, list(by_option.values()), np.nan), draws)


def _valuation_of(
    study: Study,
    problem: Problem,
    most: int,
    seed: int,
    changes: Changes | None,
    absorber: int | None,
) -> Valuation:
    model = study.model
    limits.require_at_most(len(model.drawn_cells), limits.UNCERTAIN_INPUTS, "inputs to draw")
    limits.require_at_most(model.numbers_per_draw, limits.CELLS_PER_DRAW, "cells in each draw")

    def pilot(count: int, numbers: int) -> Iterator[Block]:
        return Draws(model, seed, changes, absorber).valid_blocks(min(count, most), numbers)

    return study.layout.valuation(problem, pilot)


def _require_within_reach(
    problem: Problem, valuation: Valuation, best: int, sampled: float, kept: Priced
) -> None:
    """The answer may know a certainty equivalent in closed form that no draws come near."""
    if valuation.tolerance is None:
        return
    missed = problem.measure.sign * problem.value(valuation.options[best]) - sampled
    allowed = max(_MOST_MISSED, 4 / math.sqrt(kept.risks.shape[1])) * np.ptp(kept.risks[best])
    if missed > allowed + 1e-9 * abs(sampled):
        message = (
            "Under this risk tolerance the far tail of the inputs decides the answer, and draws do "
            "not reach it, so they cannot say what is worth finding out."
        )
        raise InputError(error(message, code="tail_decides"))


def _share_of(draws: int, share: float) -> int:
    return max(min(draws, FEWEST_DRAWS), round(draws * share))


def _round_down(count: int) -> int:
    unit = 10 ** math.floor(math.log10(max(1, count)))
    return int(count // unit * unit)


class _Tally:
    def __init__(self, valuation: Valuation, best: int, cells: Sequence[Cell], room: int) -> None:
        self._valuation, self._best, self._room = valuation, best, room
        self.count = 0
        self.inputs = {cell: np.empty(room) for cell in cells}
        self.kept: dict[str, Floats] = {}
        self.wins = np.zeros(len(valuation.options))
        # Of the best on average, and of choosing afresh in each draw.
        self.risks = np.zeros(2)

    def add(self, block: Block) -> None:
        valuation = self._valuation
        priced = valuation.priced(block)
        least, wins = valuation.least(priced)
        self._keep(block, priced)
        risks = np.array([valuation.average(own) for own in (priced.risks[self._best], least)])
        if self.count:
            weights = np.array([self.count, block.count], float)
            risks = valuation.average(np.column_stack([self.risks, risks]), weights)
        self.risks = risks
        self.wins += wins.sum(axis=1)
        self.count += block.count

    def _keep(self, block: Block, priced: Priced) -> None:
        count = min(block.count, self._room - self.count)
        if count <= 0:
            return
        places = slice(self.count, self.count + count)
        for cell, kept in self.inputs.items():
            kept[places] = block.inputs[cell][:count]
        for name, array in priced.arrays.items():
            if name not in self.kept:
                self.kept[name] = np.empty((len(array), self._room))
            self.kept[name][:, places] = array[:, :count]
