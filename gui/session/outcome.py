"""Works out the answer, and the figures that stand beside the inputs. It runs on a worker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.document.sheet import Results, Section, sheets_in
from engine.model.problem import Problem
from engine.model.study import Study
from engine.model.values import Changes
from engine.reporting.answer import Answer, answer
from engine.reporting.kinds import phrasing_of

if TYPE_CHECKING:
    from engine.cases.evaluation.in_memory import Loaded
    from engine.cases.evaluation.policy_cost import Evaluation


@dataclass(frozen=True)
class Outcome:
    """What follows from the inputs with the what-if applied."""

    answer: Answer
    problem: Problem | None = None
    results: Mapping[str, Results | None] = field(default_factory=dict)
    evaluation: "Evaluation | None" = None
    what_if: Changes = field(default_factory=dict)


def outcome_of(
    study: Study,
    at: Callable[[], Problem],
    what_if: Changes,
    sections: Sequence[Section],
    loaded: "Loaded | None",
) -> Outcome:
    """Returns the outcome for the file of cases if one is `loaded`, or else for the one case."""
    problem = at()
    results = {sheet.key: sheet.results_for(problem) for sheet in sheets_in(sections)}
    if loaded is None:
        return Outcome(answer(phrasing_of(problem)), problem, results, what_if=what_if)
    from engine.reporting.cases import summary  # The window comes up without it.

    evaluation = loaded.evaluation(study, what_if)
    found = Answer(
        summary.SUBJECT,
        summary.claim(evaluation),
        remarks=summary.remarks(evaluation),
        notes=[*summary.notes(evaluation), *loaded.notes],
    )
    return Outcome(found, problem, results, evaluation, what_if)
