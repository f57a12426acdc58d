"""The distributions that an uncertain input may follow: their means, quantiles, ends and draws.

Where it can be, a draw is a standard one moved and stretched, so that it follows an edit smoothly.
Quantiles are asked for by the log-odds of their level, which keeps its digits in both tails.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.core.arrays import Floats
from engine.core.formulas.operations import Requirement

if TYPE_CHECKING:
    from numpy.random import Generator

# Offsets from a density's mode, in standard deviations: close together there, and out to 100.
_GRID = np.sinh(np.linspace(-6.0, 6.0, 4001)) / 2
# Each shape needs a table of its own. Past this many, random draws stand in for quantiles.
_MOST_SHAPES = 256


@dataclass(frozen=True)
class Distribution:
    parameters: tuple[str, ...]
    mean: Callable[..., Any]
    # From a generator, a number of draws and the parameters, which may differ by draw.
    draw: Callable[..., Any]
    # From the log-odds of some levels and the parameters.
    quantile: Callable[..., Any]
    # From the parameters: the least and the greatest value, either of which may be infinite.
    ends: Callable[..., tuple[Any, Any]]
    requirements: tuple[Requirement, ...]
    # What it says in plain words, with a {} for each parameter by name.
    words: str
    has_linear_mean: bool = True
    # For one without an upper end: ln E[exp(t X)] / t, from t and the parameters. It is NaN where
    # there is no formula, and a sum over quantiles will do.
    exponential_mean: Callable[..., Any] | None = None
    # For draws made elsewhere: their values, of which a sampler takes the same row in every column.
    column: Floats | None = field(default=None, compare=False)

    @property
    def is_bounded(self) -> bool:
        """Whether its first and last parameters are its ends."""
        return self.parameters[:1] == ("low",)


def of_column(values: Floats) -> Distribution:
    """Returns the distribution, without parameters, in which each value is as likely."""
    mean = np.float64(math.fsum(values.tolist()) / len(values))
    return Distribution(
        (),
        lambda: mean,
        lambda generator, count: generator.choice(values, count),
        lambda log_odds: np.quantile(values, level_of(log_odds)),
        lambda: (values.min(), values.max()),
        (),
        f"One of {len(values):,} draws made elsewhere",
        column=values,
    )


def level_of(log_odds: Any) -> Any:
    """Returns the share that has these log-odds."""
    return np.exp(-np.logaddexp(0.0, -log_odds))


def _quantile_table(points: Floats, log_densities: Floats) -> tuple[Floats, Floats]:
    """Returns the log-odds of lying below each point, and the points, by the trapezoid rule."""
    densities = np.exp(log_densities - log_densities.max())
    masses = (densities[1:] + densities[:-1]) * np.diff(points)
    below, above = masses.cumsum()[:-1], masses[::-1].cumsum()[::-1][1:]
    is_inside = (below > 0) & (above > 0)
    return np.log(below[is_inside]) - np.log(above[is_inside]), points[1:-1][is_inside]


@lru_cache(maxsize=1)
def _normal_table() -> tuple[Floats, Floats]:
    return _quantile_table(_GRID, -(_GRID**2) / 2)


@lru_cache(maxsize=_MOST_SHAPES)
def _log_gamma_table(shape: float) -> tuple[Floats, Floats]:
    logs = math.log(shape) + _GRID * math.sqrt(1 / shape + 1 / shape**2)
    return _quantile_table(logs, shape * logs - np.exp(np.minimum(logs, 600.0)))


@lru_cache(maxsize=_MOST_SHAPES)
def _log_odds_of_beta_table(a: float, b: float) -> tuple[Floats, Floats]:
    odds = math.log(a / b) + _GRID * math.sqrt(1 / a + 1 / a**2 + 1 / b + 1 / b**2)
    return _quantile_table(odds, -a * np.logaddexp(0.0, -odds) - b * np.logaddexp(0.0, odds))


def _looked_up(table_of: Callable[..., Any], log_odds: Any, *shapes: Any) -> Floats | None:
    """Returns the quantiles for shapes that may differ by level, unless they are too many."""
    log_odds, *shapes_by_level = np.broadcast_arrays(log_odds, *map(_usable, shapes))
    stacked = np.array([shape.ravel() for shape in shapes_by_level])
    distinct, group_of = np.unique(stacked, axis=1, return_inverse=True)
    if distinct.shape[1] > _MOST_SHAPES:
        return None
    found = np.empty(log_odds.shape)
    for group, own in enumerate(distinct.T.tolist()):
        is_own = group_of.reshape(found.shape) == group
        found[is_own] = np.interp(log_odds[is_own], *table_of(*own))
    return found


def _usable(shape: Any) -> Any:
    """A generator refuses a whole array for one bad shape. Such draws are marked elsewhere."""
    return np.where(np.isfinite(shape) & (shape > 0), shape, 1.0)


def _generator_for(log_odds: Any) -> "Generator":
    """The same levels give the same draws, and another input's levels give others."""
    return np.random.default_rng(np.ravel(log_odds)[:8].view(np.uint64))


def _place_of_mode(low: Any, mode: Any, high: Any) -> Any:
    return np.where(high > low, (mode - low) / (high - low), 0.5)


def _triangular_at(level: Any, low: Any, mode: Any, high: Any) -> Any:
    peak = _place_of_mode(low, mode, high)
    share = np.where(level < peak, np.sqrt(level * peak), 1 - np.sqrt((1 - level) * (1 - peak)))
    return low + (high - low) * share


def _pert_shapes(low: Any, mode: Any, high: Any) -> tuple[Any, Any]:
    peak = _place_of_mode(low, mode, high)
    return 1 + 4 * peak, 1 + 4 * (1 - peak)


def _pert(generator: "Generator", count: int, low: Any, mode: Any, high: Any) -> Any:
    return low + (high - low) * _beta(generator, count, *_pert_shapes(low, mode, high))


def _pert_quantile(log_odds: Any, low: Any, mode: Any, high: Any) -> Any:
    return low + (high - low) * _beta_quantile(log_odds, *_pert_shapes(low, mode, high))


def _standard_normal_quantile(log_odds: Any) -> Any:
    return np.interp(log_odds, *_normal_table())


def _lognormal_at(standard: Any, mean: Any, sd: Any) -> Any:
    log_variance = np.log1p((sd / mean) ** 2)
    return mean * np.exp(np.sqrt(log_variance) * standard - log_variance / 2)


def _gamma(generator: "Generator", count: Any, mean: Any, sd: Any) -> Any:
    shape = (mean / sd) ** 2
    drawn = generator.standard_gamma(_usable(shape), count) * (mean / shape)
    return np.where(np.isinf(shape), mean, drawn)


def _gamma_quantile(log_odds: Any, mean: Any, sd: Any) -> Any:
    shape = (mean / sd) ** 2
    logs = _looked_up(_log_gamma_table, log_odds, shape)
    if logs is None:
        return _gamma(_generator_for(log_odds), np.broadcast(log_odds, shape).shape, mean, sd)
    return np.where(np.isinf(shape), mean, np.exp(logs) * (mean / shape))


def _gamma_exponential_mean(rate: Any, mean: Any, sd: Any) -> Any:
    steepness = rate * sd**2 / mean
    finite = mean * np.where(steepness == 0, 1.0, -np.log1p(-steepness) / steepness)
    return np.where(steepness < 1, finite, np.inf)


def _beta(generator: "Generator", count: Any, a: Any, b: Any) -> Any:
    return generator.beta(_usable(a), _usable(b), count) + 0.0 * (a + b)


def _beta_quantile(log_odds: Any, a: Any, b: Any) -> Any:
    found = _looked_up(_log_odds_of_beta_table, log_odds, a, b)
    if found is None:
        return _beta(_generator_for(log_odds), np.broadcast(log_odds, a, b).shape, a, b)
    return level_of(found) + 0.0 * (a + b)


def _typed_ends(*parameters: Any) -> tuple[Any, Any]:
    return parameters[0], parameters[-1]


def _above_zero(mean: Any, sd: Any) -> tuple[Any, Any]:
    return np.where(sd > 0, 0.0, mean), np.where(sd > 0, np.inf, mean)


_IN_ORDER = Requirement(lambda *ends: ends[0] > ends[-1], "has its low end above its high end")
_MODE_INSIDE = Requirement(
    lambda low, mode, high: (mode < low) | (mode > high),
    "has its most likely value outside its range; the order is low, most likely, high",
)
_SPREAD = Requirement(lambda mean, sd: sd < 0, "has a negative standard deviation")
_POSITIVE_MEAN = Requirement(lambda mean, sd: mean <= 0, "needs a mean above 0")
_SHAPES = Requirement(lambda a, b: (a <= 0) | (b <= 0), "needs two shapes above 0")
_MEAN_AND_SD = "with a mean of {mean} and a standard deviation of {sd}"

# Those that a formula may call.
FUNCTIONS = {
    "uniform": Distribution(
        ("low", "high"),
        lambda low, high: (low + high) / 2,
        lambda generator, count, low, high: low + (high - low) * generator.random(count),
        lambda log_odds, low, high: low + (high - low) * level_of(log_odds),
        _typed_ends,
        (_IN_ORDER,),
        "Anywhere from {low} to {high}, evenly",
    ),
    "triangular": Distribution(
        ("low", "mode", "high"),
        lambda low, mode, high: (low + mode + high) / 3,
        lambda generator, count, *points: _triangular_at(generator.random(count), *points),
        lambda log_odds, *points: _triangular_at(level_of(log_odds), *points),
        _typed_ends,
        (_IN_ORDER, _MODE_INSIDE),
        "From {low} to {high}, and most likely {mode} (triangular)",
    ),
    "pert": Distribution(
        ("low", "mode", "high"),
        lambda low, mode, high: (low + 4 * mode + high) / 6,
        _pert,
        _pert_quantile,
        _typed_ends,
        (_IN_ORDER, _MODE_INSIDE),
        "From {low} to {high}, most likely {mode} and seldom near the ends (PERT)",
    ),
    "normal": Distribution(
        ("mean", "sd"),
        lambda mean, sd: mean,
        lambda generator, count, mean, sd: mean + sd * generator.standard_normal(count),
        lambda log_odds, mean, sd: mean + sd * _standard_normal_quantile(log_odds),
        lambda mean, sd: (np.where(sd > 0, -np.inf, mean), np.where(sd > 0, np.inf, mean)),
        (_SPREAD,),
        f"A bell curve {_MEAN_AND_SD} (normal)",
        exponential_mean=lambda rate, mean, sd: mean + rate * sd**2 / 2,
    ),
    "lognormal": Distribution(
        ("mean", "sd"),
        lambda mean, sd: mean,
        lambda generator, count, *moments: _lognormal_at(
            generator.standard_normal(count), *moments
        ),
        lambda log_odds, *moments: _lognormal_at(_standard_normal_quantile(log_odds), *moments),
        _above_zero,
        (_POSITIVE_MEAN, _SPREAD),
        f"Above 0 and now and then far higher, {_MEAN_AND_SD} (lognormal)",
        exponential_mean=lambda rate, mean, sd: np.where(rate * sd > 0, np.inf, np.nan),
    ),
    "gamma": Distribution(
        ("mean", "sd"),
        lambda mean, sd: mean,
        _gamma,
        _gamma_quantile,
        _above_zero,
        (_POSITIVE_MEAN, _SPREAD),
        f"Above 0, {_MEAN_AND_SD} (gamma)",
        exponential_mean=_gamma_exponential_mean,
    ),
    "beta": Distribution(
        ("a", "b"),
        lambda a, b: a / (a + b),
        _beta,
        _beta_quantile,
        lambda a, b: (0.0, 1.0),
        (_SHAPES,),
        "A share, as if from {a} hits and {b} misses (beta)",
        has_linear_mean=False,
    ),
}
# One of several counts of one total. Their draws, rescaled to sum to 1, are a Dirichlet's.
JOINT_COUNT = Distribution(
    ("hits", "trials"),
    lambda hits, trials: hits / trials,
    lambda generator, count, hits, trials: generator.standard_gamma(hits, count) / trials,
    lambda log_odds, hits, trials: _gamma_quantile(log_odds, hits, np.sqrt(hits)) / trials,
    lambda hits, trials: (0.0, np.inf),
    (),
    "A share, from {hits} of {trials}, drawn together with the other counts (Dirichlet)",
    has_linear_mean=False,
)
