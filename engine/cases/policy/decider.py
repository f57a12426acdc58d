"""What a kind of problem provides to decide cases, and the costs that differ by case.

*Choices* are indices into `Decider.actions`, by part and row of a batch. Costs are one number for
each case, with payoffs negated, so that less is always better.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.cases.batch import Batch
from engine.core.arrays import Floats, Integers
from engine.core.findings import Cell, Finding, InputError
from engine.core.wording import Measure
from engine.model.evaluation import Changes
from engine.model.study import Study

if TYPE_CHECKING:
    from engine.cases.policy.table_decider import TableDecider


@dataclass(frozen=True)
class Decisions:
    choices: Integers
    # The expected cost of each case's decision.
    risk: Floats
    # The next best choices, and their extra risk: 0 for a tie, NaN where there is no other.
    runner_up: Integers | None = None
    margin: Floats | None = None
    # Under a risk tolerance the margin is in certainty equivalents, so it does not give this.
    runner_up_risk: Floats | None = None


class PricedBatch(ABC):
    """A batch together with its costs, which may differ from case to case."""

    batch: Batch

    @abstractmethod
    def decide(self, with_runner_up: bool = False) -> Decisions:
        """Returns the choices of least risk. Ties fall as they would for a single case."""

    @abstractmethod
    def most_probable(self) -> Integers:
        """Returns the choices that would be best if the most probable truth were certain.

        They heed no rule: for tags and labels, they are plain argmax.
        """

    @abstractmethod
    def expected(self, choices: Integers) -> Floats:
        """Returns what the probabilities promise that these choices cost."""

    @abstractmethod
    def realised(self, choices: Integers) -> Floats:
        """Returns what these choices cost against the batch's truths."""

    @abstractmethod
    def least_realised(self) -> Floats:
        """Returns the least that each case could cost, given its truth."""

    def variance(self, decisions: Decisions) -> Floats | None:
        """Returns the variance of each decision's cost under the probabilities, if it is known."""
        return None

    def gap_variance(self, choices: Integers, others: Integers) -> Floats | None:
        """Returns the same for the cost of `choices` less that of `others`."""
        return None

    @property
    def marginals(self) -> Floats:
        """The probabilities by part, truth and row, after any chain that the problem has."""
        return self.batch.probabilities

    def under_rules(self) -> "PricedBatch":
        """Returns the same cases, given that their truths keep the rules. Itself, without rules."""
        return self

    def readings(self) -> list["PricedBatch"]:
        """Returns what the probabilities may mean: as they are, and then under any rules."""
        ruled = self.under_rules()
        return [self] if ruled is self else [self, ruled]

    def certainty_equivalents(self, choices: Integers) -> Floats | None:
        """Returns what these choices are judged by under a risk tolerance, if there is one."""
        return None

    def margin_roundings(self, decisions: Decisions) -> Floats:
        """Returns a bound on the rounding error in each case's margin."""
        return np.zeros(len(self.batch))

    def require_only_first(self, action: int, decisions: Decisions) -> None:
        """Raises InputError if a case could come to this action later than as its decision."""
        return

    def totals_by_label(self, choices: Integers) -> tuple[Floats, Floats | None] | None:
        """Returns each label's weighted total of expected and of realised cost.

        None unless the loss is a sum over labels. Without truths, the second is None.
        """
        return None


class ConstantSearch(ABC):
    """Finds the decision that does best if every case gets it: by truths, or else by risk."""

    @abstractmethod
    def add(self, batch: Batch) -> None: ...

    @abstractmethod
    def best(self) -> Integers | None:
        """Returns one choice for each part, given the batches so far. None if none is allowed."""

    def next_best(self) -> Integers | None:
        """Returns the best of the others. It is asked for only where an action can be limited."""
        return None


class Decider(ABC):
    """Decides batches under one set of costs. Several threads may use it at once."""

    measure: Measure
    # What the indices in a batch's truths and in choices stand for.
    truths: Sequence[str]
    actions: Sequence[str]
    # The parts of a multilabel row, and what stands between their choices in a written decision.
    labels: Sequence[str] = ()
    separator: str = ""
    # What the user calls a truth, such as "outcome".
    truth_noun: str = "truth"
    # The name of the loss, such as "F1 loss", if it is not the user's own costs.
    criterion: str = ""
    # Whether cases are decided by their certainty equivalents.
    is_risk_averse: bool = False
    # What the decisions assume, or leave out of account.
    notes: Sequence[Finding] = ()

    @abstractmethod
    def priced(self, batch: Batch) -> PricedBatch:
        """Raises InputError, naming the row, if a case's own cost has no value."""

    @abstractmethod
    def constant_search(self) -> ConstantSearch: ...

    @property
    def width(self) -> int:
        """About how many numbers deciding holds for each row. Batches are cut to suit."""
        return max(1, len(self.labels)) * max(len(self.truths), len(self.actions))

    @property
    def table(self) -> "TableDecider | None":
        """The same decider, if each case gets one of a few moves. Thresholds and code need that."""
        return None

    def can_merge(self, batch: Batch) -> bool:
        """Returns whether cases that are decided alike can be summed before they are priced."""
        return False

    @property
    def action_for_each_truth(self) -> Integers:
        """The action that would be best if each truth were certain."""
        return np.arange(len(self.truths))

    def action_to_limit(self, name: str) -> int:
        """Returns the action's index. Raises InputError if it cannot be limited."""
        raise InputError("A capacity limits one action of a table, not labels or sequences.")

    def colour(self, action: int) -> int:
        """Returns the action's place in the palette."""
        return action

    def name(self, choices: Sequence[int]) -> str:
        """Returns one row's decision as it is written."""
        return self.separator.join(self.actions[choice] for choice in choices)


def costs_by_case(study: Study, changes: Changes, batch: Batch) -> dict[Cell, Floats]:
    """Returns each cost cell that uses a column, with its value in every row, in the user's sign.

    Raises InputError, naming the first row in which a cost has no value.
    """
    if not batch.variables:
        return {}
    values = study.model.evaluate(changes, columns=batch.variables)
    # The file has its own probabilities, so a fault in the problem's does not matter.
    in_use = (*study.document.cost_fields, "variables")
    if invalid := {cell: rows for cell, rows in values.invalid.items() if cell.field in in_use}:
        row = min(int(is_invalid.argmax()) for is_invalid in invalid.values())
        errors = study.model.errors_in_set(row, batch.variables, changes)
        message = next(
            (e for e in errors if not invalid.keys().isdisjoint(e.cells)), errors[0]
        ).message
        raise InputError(f"Row {batch.rows[row]:,}: {message[:1].lower()}{message[1:]}")
    return {
        cell: by_row
        for address, field in values.fields.items()
        if address.field in study.document.cost_fields
        for cell, by_row in field.varying.items()
    }
