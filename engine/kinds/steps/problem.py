"""The answer to a problem in steps: where each option's value comes from, and its foresight."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.kinds.steps.document import StepsDocument
from engine.kinds.steps.foresight import Foresight, foresight_of
from engine.kinds.steps.paths import NONE
from engine.kinds.steps.tree import StepsTree
from engine.trees.plans import Move, Plan
from engine.trees.problem import Parts, TreeProblem

# Counted once for each situation in which a choice is made.
_FEW_CHOICES = 40


class StepsProblem(TreeProblem):
    tree: StepsTree

    @property
    def document(self) -> StepsDocument:
        return self.tree.document

    @property
    def events(self) -> list[int]:
        """The places of the steps that chance decides, seen or hidden."""
        return [at for at, step in enumerate(self.document.steps) if step.is_uncertain]

    @property
    def has_few_plans(self) -> bool:
        choices = (layer for layer in self.tree.layers if layer.type == "choice")
        return sum(layer.branches.shape[1] for layer in choices) <= _FEW_CHOICES

    def outcome_name(self, step: int, option: int) -> str:
        """Returns an outcome so that it makes sense alone, as "Relief: Yes"."""
        typed = self.document.steps[step]
        return f"{typed.name}: {typed.options[option]}"

    def parts_of(self, option: Move | Plan) -> Parts:
        """The parts are the outcomes of the first event on each path."""
        ends, rollback = self.plan(option).ends, self.risk_neutral().rollback
        ends = ends[rollback.chances[ends] > 0]
        taken, widest = self.tree.paths.taken_on(ends), max(s.width for s in self.document.steps)
        firsts = np.full(len(ends), NONE)
        for at in reversed(self.events):
            firsts = np.where(taken[at] == NONE, firsts, at * widest + taken[at].astype(np.intp))
        distinct, part = np.unique(firsts, return_inverse=True)
        chances = np.bincount(part, rollback.chances[ends]).astype(float)
        costs = np.bincount(part, rollback.chances[ends] * rollback.risks[ends]) / chances
        names = [
            "For certain" if own == NONE else self.tree.option_label(*divmod(own, widest))
            for own in distinct.tolist()
        ]
        return Parts("outcome", names, chances, self.measure.sign * costs + 0.0)

    def foresight(self, events: Sequence[int]) -> Foresight:
        """Returns what it is worth to see all these events before the first choice."""
        work_out = partial(foresight_of, self, self.tree, events)
        found: Foresight = self.remembered((Foresight, *events), work_out)
        return found
