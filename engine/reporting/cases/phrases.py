"""Wording that the reports on cases share."""

from collections.abc import Iterable

from engine.cases.evaluation.policy_cost import Estimate
from engine.core.ties import without_noise
from engine.core.wording import Measure, share
from engine.reporting.chart import Category


def signed(measure: Measure, risk: float | None) -> float | None:
    """Returns a risk as the cost or payoff that the user knows."""
    return None if risk is None else without_noise(measure.sign * risk)


def money(measure: Measure, risk: float) -> str:
    """Returns a risk in the user's own sign and unit."""
    return measure.amount(measure.sign * risk + 0.0)


def per_case(measure: Measure, which: str = "Mean") -> str:
    """Returns a heading such as "Realised cost per case ($)"."""
    return measure.heading(f"{which} {measure.noun} per case")


def ends(estimate: Estimate | None) -> tuple[float | None, float | None]:
    """Returns the estimate's interval, or two blanks if it has none."""
    return estimate.interval if estimate and estimate.interval else (None, None)


def likely_range(measure: Measure, estimate: Estimate) -> str:
    """Returns a 95% interval as a parenthesis with a leading space, or nothing if there is none."""
    if estimate.interval is None:
        return ""
    low, high = (measure.amount(end, 3) for end in estimate.interval)
    return f" (95% interval {low} to {high})"


def signed_interval(
    measure: Measure, estimate: Estimate | None, added_to: float = 0.0
) -> tuple[float, float] | None:
    """Returns an interval of risks, shifted, as ascending costs or payoffs."""
    if estimate is None or estimate.interval is None:
        return None
    low, high = sorted(measure.sign * (added_to + end) for end in estimate.interval)
    return low, high


def model_colour(name: str, names: Iterable[str]) -> Category:
    """Goes by name, so that a model keeps its colour whichever is in use or is best."""
    return Category(sorted(names).index(name))


def count_and_share(count: int, total: int) -> str:
    return f"{count:,} ({share(count / total)})"
