"""The answer in plain sentences, for any kind of problem."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
# These notes say what is assumed, or what the answer has already said. Any other is a warning.
_BACKGROUND = (
    "tie",
    "ties_unordered",
    "too_close_to_call",
    "results_independent",
    "independence_assumed",
    "marginal_not_mode",
    "marginal_impossible",
    "marginal_infeasible",
    "rescaled",
    "half_added",
    "column_mean",
)


@dataclass(frozen=True)
class Answer:
    """An instruction and one line of support. The rest is for a reader who asks for more."""

    # The instruction: the decision's name, with what comes before and after it.
    opening: str
    subject: str
    ending: str
    support: str = ""
    remarks: Sequence[str] = ()
    notes: Sequence[Finding] = ()
    colour: int | None = None

    @property
    def instruction(self) -> str:
        return f"{self.opening}{self.subject}{self.ending}"

    @property
    def headline(self) -> str:
        return f"{self.instruction} {self.support}".rstrip()

    @property
    def sentences(self) -> list[str]:
        return [self.headline, *self.remarks]

    @property
    def warnings(self) -> list[str]:
        return [*dict.fromkeys(n.message for n in self.notes if n.code not in _BACKGROUND)]

    @property
    def assumptions(self) -> list[str]:
        return [*dict.fromkeys(n.message for n in self.notes if n.code in _BACKGROUND)]

    def noting(self, notes: Sequence[Finding]) -> "Answer":
        """Returns the answer with these notes before its own."""
        return replace(self, notes=[*notes, *self.notes])


def first_answer(phrasing: Phrasing) -> Answer:
    """Returns one optimum, before its ties and its runner-up are known."""
    best = phrasing.problem.best()
    support = f"{phrasing.value_in_words(best)}. Looking for ties and the next best…"
    return Answer(*phrasing.instruction(best), support)


def answer(phrasing: Phrasing) -> Answer:
    """Returns the recommendation that the window, every command and every export lead with."""
    solution, measure = solved(phrasing.problem), phrasing.measure
    decision, *tied = solution.winners
    opening, subject, ending = phrasing.instruction(decision)
    value, remarks, notes = phrasing.value_in_words(decision), phrasing.remarks(), phrasing.notes()
    if tied:
        message = f"The first listed, {subject}, is taken as the decision."
        notes = [Finding("tie", message), *notes]
        names = [subject, *map(phrasing.as_alternative, tied[: _TIES_NAMED - 1])]
        if len(solution.winners) > _TIES_NAMED:
            names.append("others")
        opening, subject, ending = "Choose ", listed(names, "or"), ": they tie."
        support = f"{value}."
    elif solution.runner_up is None:
        support = f"{value}."
    elif solution.is_too_close_to_call:
        runner_up = phrasing.as_runner_up(solution.runner_up)
        support = f"{value}. Between it and {runner_up} it is too close to call."
        error = measure.amount(solution.error, 1)
        message = f"The average over the uncertain inputs is good to about {error}."
        notes = [Finding("too_close_to_call", message), *notes]
    else:
        lead = measure.roughly(solution.margin) if solution.margin else "slightly"
        runner_up = phrasing.as_runner_up(solution.runner_up)
        support = f"{value}, which is {lead} {measure.better} than {runner_up}, the next best."
        if value_for_money := phrasing.value_for_money():
            icer, *plan_in_full = value_for_money
            # The next best may start as that plan does and end otherwise, and pass for it.
            net_benefit = f"{value}." if plan_in_full else support
            support, remarks = icer, [net_benefit, *remarks, *plan_in_full]
    colour = phrasing.colours([decision])[decision]
    return Answer(opening, subject, ending, support, remarks, notes, colour)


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
