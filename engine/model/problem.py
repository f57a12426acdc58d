"""What sweeps, maps and reports know of a problem, and how a kind makes one from a document."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import Cell, InputError
from engine.core.progress import checkpoint
from engine.core.ties import Gap
from engine.core.wording import Measure
from engine.model.averaging import Variant
from engine.model.fields import Field
from engine.model.model import Model

if TYPE_CHECKING:
    from engine.model.inputs import Inputs
    from engine.model.valuation import Pilot, Valuation

# What may be chosen: an action, a test with what follows it, or a structured output.
# Each kind has its own types for these, all of which can be hashed.
Option: TypeAlias = Any


class Problem(ABC):
    """Validated numbers. An option's risk is what is minimised, so a payoff counts as negative."""

    @property
    @abstractmethod
    def kind(self) -> str: ...

    @property
    @abstractmethod
    def measure(self) -> Measure: ...

    @property
    def shown_measure(self) -> Measure:
        """What people are shown an option's value as."""
        return self.measure

    def shown(self, value: Any) -> Any:
        """Returns an option's value, or an array of them, in the sign of `shown_measure`."""
        return self.shown_measure.sign * self.measure.sign * value + 0.0

    @property
    def is_slow(self) -> bool:
        """Whether `best` is worth showing before the ties and the runner-up are known."""
        return False

    @abstractmethod
    def best(self) -> Option:
        """Returns one plan of least risk. It stays fixed, so it can be priced at other inputs."""

    @abstractmethod
    def winners(self) -> Sequence[Option]:
        """Returns the first moves of least risk, in listed order. The first is the decision."""

    @abstractmethod
    def ranked(self, count: int) -> Sequence[Option]:
        """Returns the best `count` first moves, winners first."""

    @abstractmethod
    def value(self, option: Option) -> float:
        """Returns what the option is judged by, in the user's sign.

        That is its expected cost or payoff, or under a risk tolerance its certainty equivalent.
        """

    @abstractmethod
    def gap(self, option: Option, other: Option) -> Gap:
        """Returns the risk of `option` minus that of `other`, on a scale linear in probability."""

    @abstractmethod
    def name(self, option: Option) -> str: ...

    @abstractmethod
    def option_named(self, name: str) -> Option: ...

    def expected(self, option: Option) -> float:
        """Returns the option's expected cost or payoff, even where a risk tolerance judges it."""
        return self.value(option)

    def is_final(self, option: Option) -> bool:
        """Returns whether no choice follows this one."""
        return True

    def has_the_options_of(self, other: "Problem") -> bool:
        """Returns whether the plans of another point of the same study can be priced here."""
        return True

    def lead(self) -> float:
        """Returns how far the winners are ahead of the next best: infinitely, if there is none."""
        winners = self.winners()
        losers = self.ranked(len(winners) + 1)[len(winners) :]
        return self.margin(losers[0], winners[0]) if losers else np.inf

    def error_of_margin(self, option: Option, other: Option) -> float:
        """Returns how far a margin may be out, where it is an average over draws."""
        return 0.0

    def margin(self, option: Option, other: Option) -> float:
        """Returns how much worse `option` is than `other`, in the problem's unit. A tie is 0."""
        return self.gap(option, other).size

    def plan(self, first_move: Option) -> Option:
        """Returns the best plan that begins with this move. An action is its own plan."""
        return first_move

    def first_moves(self) -> Sequence[Option] | None:
        """Returns every first move in listed order, or None where they are too many to list."""
        return None

    @property
    def has_few_plans(self) -> bool:
        """Whether it is cheap to follow every change of plan along an input."""
        return True

    @property
    def has_straight_lines(self) -> bool:
        """Whether a first move's value is as linear in an input as a fixed plan's risk is."""
        return True

    def values(self, options: Sequence[Option]) -> Floats:
        return np.array([self.value(option) for option in options])


class Layout(ABC):
    """What a kind of problem makes, once, of a document's names and shapes."""

    @abstractmethod
    def fields(self) -> Sequence[Field]:
        """Returns the numeric fields that the problem needs."""

    @abstractmethod
    def problem(self, variant: Variant) -> Problem:
        """Returns the problem at one point. Raises InputError if there is none."""

    @abstractmethod
    def inputs(self, model: Model, problem: Any) -> "Inputs":
        """Returns what can be varied around the base case, `problem`."""

    @abstractmethod
    def valuation(self, problem: Any, pilot: "Pilot") -> "Valuation":
        """Returns what prices the options in each draw. Raises InputError if nothing can."""

    @abstractmethod
    def is_linear_in(self, cells: Collection[Cell], variant: Variant) -> bool:
        """Returns whether every fixed plan's risk is linear while these cells all move linearly.

        A cell stands for its whole row.
        """

    def has_own_certainty_equivalent(self, cell: Cell, variant: Variant) -> bool:
        """Returns whether one sure number can stand for this uncertain cell under a tolerance."""
        return False

    def problems(self, variant: Variant) -> Iterator[Problem | None]:
        """Yields the problem at each of the variant's points, or None where it is invalid."""
        for at in range(variant.points):
            yield self._problem_if_valid(variant.of_points(at))

    def problems_along(
        self, variant: Variant, cell: Cell, xs: Sequence[float]
    ) -> Iterator[Problem | None]:
        """Yields the problem at each value of one input, or None where it is invalid."""
        if len(xs) == 1:
            yield self._problem_if_valid(variant.with_changes({cell: xs[0]}))
        elif len(xs):
            yield from self.problems(variant.with_changes({cell: np.array(xs, float)}))

    def _problem_if_valid(self, variant: Variant) -> Problem | None:
        checkpoint()
        try:
            return self.problem(variant)
        except InputError:
            return None
