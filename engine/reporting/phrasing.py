"""How a kind of problem is put into words: its options' names and colours, and its full answer."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from engine.core.findings import Finding
from engine.core.wording import NET_BENEFIT, Measure, capitalised
from engine.model.problem import Option, Problem
from engine.reporting.report import Report

# Each is imported on first use, so that a table opens without the others.
_PHRASINGS = {
    "table": "engine.reporting.table:TablePhrasing",
    "steps": "engine.reporting.steps:StepsPhrasing",
    "structured": "engine.reporting.structured.output_answer:StructuredPhrasing",
}


class Phrasing(ABC):
    problem: Problem
    # What is chosen: an "action" or an "output".
    option_noun: str

    @property
    @abstractmethod
    def criterion(self) -> str:
        """What options are judged by, such as "expected Hamming loss"."""

    @property
    def measure(self) -> Measure:
        return self.problem.shown_measure

    def in_own_sign(self, heading: str) -> str:
        """Returns a heading for values that keep the problem's sign, as scripts read them."""
        return heading.replace(NET_BENEFIT, f"net {self.problem.measure.noun}")

    def instruction(self, option: Any) -> tuple[str, str, str]:
        """Returns what to do: the option's label, between the words before and after it."""
        return "Choose ", self.label(option), "."

    def value_in_words(self, option: Any) -> str:
        """Returns a sentence without its full stop, such as "Expected cost: $6"."""
        value = self.measure.roughly(self.problem.shown(self.problem.value(option)))
        return f"{capitalised(self.criterion)}: {value}"

    def value_for_money(self) -> list[str]:
        """Returns what the decision pays for any second outcome, then what the plan named does."""
        return []

    @abstractmethod
    def colours(self, options: Iterable[Any]) -> dict[Option, int]:
        """Returns each option's place in the palette, which it keeps in every view."""

    def label(self, option: Any) -> str:
        """Returns the option as a sentence names it."""
        return self.problem.name(option)

    def as_alternative(self, option: Any) -> str:
        """Returns the label, or for a long output how it differs from the decision."""
        return self.label(option)

    def as_runner_up(self, option: Any) -> str:
        """Returns the option as it follows "less than" in the answer."""
        return self.as_alternative(option)

    def short_name(self, option: Any) -> str:
        """Returns the name, or for a very long output how it differs from the decision."""
        return self.problem.name(option)

    def change_of_plan(self, before: Any, after: Any) -> str:
        """Returns how two plans with one first move differ, as the rest of a sentence."""
        return f"{self.label(before)} becomes {self.label(after)}"

    def remarks(self) -> list[str]:
        """Returns the sentences that say more about the answer."""
        return []

    def notes(self) -> list[Finding]:
        return []

    def solve_report(self, priced: Sequence[str], tail: float) -> Report:
        """Returns the full answer. `priced` names further options; `tail` is the worst share."""
        raise NotImplementedError


def phrasing_of(problem: Problem) -> Phrasing:
    """Returns how this kind of problem names and describes its options."""
    phrasing: Phrasing = pkgutil.resolve_name(_PHRASINGS[problem.kind])(problem)
    return phrasing
