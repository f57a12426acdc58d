"""Wording that the reports on cases share."""

from collections.abc import Iterable
from dataclasses import dataclass

from engine.cases.evaluation.chance import Estimate
from engine.cases.policy.decider import Decider
from engine.core.ties import without_noise
from engine.core.wording import Measure, counted, number, share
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


@dataclass(frozen=True)
class Amounts:
    """Shows means per case as totals over the cases; under a loss such as F1, as they are."""

    decider: Decider
    weight: float

    @property
    def factor(self) -> float:
        return 1.0 if self.decider.criterion else self.weight

    def value(self, risk: float) -> float:
        """Returns the amount in the user's own sign."""
        return without_noise(self.decider.measure.sign * risk * self.factor) + 0.0

    def text(self, risk: float) -> str:
        return self.decider.measure.amount(self.value(risk))

    def gap(self, difference: float) -> str:
        return self.decider.measure.amount(abs(difference) * self.factor)

    def interval(self, gap: Estimate | None, added_to: float) -> tuple[float, float] | None:
        """Returns the interval of a gap, shifted, as ascending amounts."""
        found = signed_interval(self.decider.measure, gap, added_to)
        return found and (found[0] * self.factor, found[1] * self.factor)

    def heading(self, which: str) -> str:
        measure = self.decider.measure
        if self.decider.criterion:
            return per_case(measure, which)
        return measure.heading(f"{which} {measure.noun} over all the cases")


def cases_judged(cases: int, weight: float, is_held_out: bool, noun: str = "case") -> str:
    """Returns a phrase such as "1,000 cases", which says if they are weighted or held out."""
    text = counted(cases, noun)
    if is_held_out:
        text = f"the {text} held out from the recalibration"
    return text if weight == cases else f"{text} (weighing {number(weight)} in all)"


def ends(estimate: Estimate | None) -> tuple[float | None, float | None]:
    """Returns the estimate's interval, or two blanks if it has none."""
    return estimate.interval if estimate and estimate.interval else (None, None)


def likely_range(measure: Measure, estimate: Estimate, factor: float = 1.0) -> str:
    """Returns a 95% interval as a parenthesis with a leading space, or nothing if there is none."""
    if estimate.interval is None:
        return ""
    low, high = (measure.amount(end * factor, 3) for end in estimate.interval)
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
