"""The answer in plain sentences, for any kind of problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.analysis.solution import Solution, solved
from engine.core.findings import Finding
from engine.core.wording import capitalised, listed
from engine.model.problem import Problem
from engine.model.study import Study
from engine.reporting.phrasing import Phrasing, phrasing_of
from engine.reporting.report import Report

DEFAULT_TAIL = 0.1
_TIES_NAMED = 3


@dataclass(frozen=True)
class Answer:
    # The decision's name, and the rest of the sentence that it begins.
    subject: str
    claim: str
    colour: int | None = None
    # A sentence on how far ahead of the next best it is.
    margin: str = ""
    remarks: Sequence[str] = ()
    notes: Sequence[Finding] = ()

    @property
    def headline(self) -> str:
        return f"{self.subject} {self.claim} {self.margin}".rstrip()

    @property
    def sentences(self) -> list[str]:
        return [self.headline, *self.remarks]


def first_answer(phrasing: Phrasing) -> Answer:
    """Returns one optimum, before its ties and its runner-up are known."""
    best = phrasing.problem.best()
    subject, claim = phrasing.stated(best, phrasing.problem.value(best))
    return Answer(subject, claim, remarks=["Looking for ties and the next best…"])


def answer(phrasing: Phrasing) -> Answer:
    """Returns the recommendation that the window, every command and every export lead with."""
    solution, measure = solved(phrasing.problem), phrasing.problem.measure
    decision, *tied = solution.winners
    subject, claim = phrasing.stated(decision, solution.value)
    margin, notes = "", phrasing.notes()
    if tied:
        message = f"There is a tie. The first listed, {subject}, is taken as the decision."
        notes = [Finding("tie", message), *notes]
        names = [subject, *map(phrasing.as_alternative, tied[: _TIES_NAMED - 1])]
        if len(solution.winners) > _TIES_NAMED:
            names.append("others")
        subject, claim = listed(names), f"tie for {phrasing.best_value(solution.value)}."
    elif solution.is_too_close_to_call:
        runner_up = phrasing.as_alternative(solution.runner_up)
        margin = f"Between it and {runner_up} it is too close to call."
        error = measure.amount(solution.error, 1)
        message = f"The average over the uncertain inputs is good to about {error}."
        notes = [Finding("too_close_to_call", message), *notes]
    elif solution.runner_up is not None:
        lead = measure.amount(solution.margin) if solution.margin else "slightly"
        runner_up = phrasing.as_alternative(solution.runner_up)
        margin = f"That is {lead} {measure.better} than {runner_up}, the next best."
    colour = phrasing.colours([decision])[decision]
    return Answer(subject, claim, colour, margin, phrasing.remarks(), notes)


def solve_report(study: Study, priced: Sequence[str] = (), tail: float = DEFAULT_TAIL) -> Report:
    """Returns what `minrisk solve` prints. `tail` is the worst share of outcomes."""
    return phrasing_of(study.valid).solve_report(priced, tail).noting(study.notes)


def criterion_heading(phrasing: Phrasing) -> str:
    """Returns what options are judged by, with its unit, to head a column or an axis."""
    return phrasing.problem.measure.heading(capitalised(phrasing.criterion))


def as_json(problem: Problem, solution: Solution) -> dict[str, Any]:
    """Returns the winners, their value and the runner-up, under their released keys."""
    runner_up = solution.runner_up
    return {
        "best": [problem.name(winner) for winner in solution.winners],
        "expected": solution.value,
        "runner_up": None if runner_up is None else problem.name(runner_up),
        "margin": solution.margin,
    }
