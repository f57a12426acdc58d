"""The distributions that an uncertain input may follow: their means, and how they are drawn.

Where it can be, a draw is a standard one moved and stretched, so that it follows an edit smoothly.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.core.formulas.operations import Requirement

if TYPE_CHECKING:
    from numpy.random import Generator


@dataclass(frozen=True)
class Distribution:
    parameters: tuple[str, ...]
    mean: Callable[..., Any]
    # From a generator, a number of draws and the parameters, which may differ by draw.
    draw: Callable[..., Any]
    requirements: tuple[Requirement, ...]
    # What it says in plain words, with a {} for each parameter by name.
    words: str
    has_linear_mean: bool = True

    @property
    def is_bounded(self) -> bool:
        """Whether its first and last parameters are its ends."""
        return self.parameters[0] == "low"


def _usable(shape: Any) -> Any:
    """A generator refuses a whole array for one bad shape. Such draws are marked elsewhere."""
    return np.where(np.isfinite(shape) & (shape > 0), shape, 1.0)


def _place_of_mode(low: Any, mode: Any, high: Any) -> Any:
    return np.where(high > low, (mode - low) / (high - low), 0.5)


def _uniform(generator: "Generator", count: int, low: Any, high: Any) -> Any:
    return low + (high - low) * generator.random(count)


def _triangular(generator: "Generator", count: int, low: Any, mode: Any, high: Any) -> Any:
    peak, level = _place_of_mode(low, mode, high), generator.random(count)
    share = np.where(level < peak, np.sqrt(level * peak), 1 - np.sqrt((1 - level) * (1 - peak)))
    return low + (high - low) * share


def _pert(generator: "Generator", count: int, low: Any, mode: Any, high: Any) -> Any:
    peak = _place_of_mode(low, mode, high)
    return low + (high - low) * _beta(generator, count, 1 + 4 * peak, 1 + 4 * (1 - peak))


def _normal(generator: "Generator", count: int, mean: Any, sd: Any) -> Any:
    return mean + sd * generator.standard_normal(count)


def _lognormal(generator: "Generator", count: int, mean: Any, sd: Any) -> Any:
    log_variance = np.log1p((sd / mean) ** 2)
    return mean * np.exp(_normal(generator, count, -log_variance / 2, np.sqrt(log_variance)))


def _gamma(generator: "Generator", count: int, mean: Any, sd: Any) -> Any:
    shape = (mean / sd) ** 2
    drawn = generator.standard_gamma(_usable(shape), count) * (mean / shape)
    return np.where(np.isinf(shape), mean, drawn)


def _beta(generator: "Generator", count: int, a: Any, b: Any) -> Any:
    return generator.beta(_usable(a), _usable(b), count) + 0.0 * (a + b)


def _weight(generator: "Generator", count: int, hits: Any, trials: Any) -> Any:
    return generator.standard_gamma(hits, count) / trials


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
        _uniform,
        (_IN_ORDER,),
        "Anywhere from {low} to {high}, evenly",
    ),
    "triangular": Distribution(
        ("low", "mode", "high"),
        lambda low, mode, high: (low + mode + high) / 3,
        _triangular,
        (_IN_ORDER, _MODE_INSIDE),
        "From {low} to {high}, and most likely {mode} (triangular)",
    ),
    "pert": Distribution(
        ("low", "mode", "high"),
        lambda low, mode, high: (low + 4 * mode + high) / 6,
        _pert,
        (_IN_ORDER, _MODE_INSIDE),
        "From {low} to {high}, most likely {mode} and seldom near the ends (PERT)",
    ),
    "normal": Distribution(
        ("mean", "sd"),
        lambda mean, sd: mean,
        _normal,
        (_SPREAD,),
        f"A bell curve {_MEAN_AND_SD} (normal)",
    ),
    "lognormal": Distribution(
        ("mean", "sd"),
        lambda mean, sd: mean,
        _lognormal,
        (_POSITIVE_MEAN, _SPREAD),
        f"Above 0 and now and then far higher, {_MEAN_AND_SD} (lognormal)",
    ),
    "gamma": Distribution(
        ("mean", "sd"),
        lambda mean, sd: mean,
        _gamma,
        (_POSITIVE_MEAN, _SPREAD),
        f"Above 0, {_MEAN_AND_SD} (gamma)",
    ),
    "beta": Distribution(
        ("a", "b"),
        lambda a, b: a / (a + b),
        _beta,
        (_SHAPES,),
        "A share, as if from {a} hits and {b} misses (beta)",
        has_linear_mean=False,
    ),
}
# One of several counts of one total. Their draws, rescaled to sum to 1, are a Dirichlet's.
JOINT_COUNT = Distribution(
    ("hits", "trials"),
    lambda hits, trials: hits / trials,
    _weight,
    (),
    "A share, from {hits} of {trials}, drawn together with the other counts (Dirichlet)",
    has_linear_mean=False,
)
