"""What a kind of problem makes, once, of a document's names and shapes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from engine.model.evaluation import Values
from engine.model.fields import Field
from engine.model.inputs import Inputs
from engine.model.model import Model
from engine.model.problem import Problem


class Layout(ABC):
    @abstractmethod
    def fields(self) -> Sequence[Field]:
        """Returns the numeric fields that the problem needs."""

    @abstractmethod
    def problem(self, values: Values) -> Problem:
        """Returns the problem with these numbers. Raises InputError if they cannot go together."""

    @abstractmethod
    def inputs(self, model: Model, problem: Any) -> Inputs:
        """Returns what can be varied around the base case, `problem`."""
