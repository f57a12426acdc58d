"""What only a problem in steps reports: its paths by name, and what foresight is worth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.core.tables import Row, Table
from engine.kinds.steps.foresight import Foresight
from engine.kinds.steps.paths import NONE
from engine.kinds.steps.problem import StepsProblem
from engine.reporting.plans import plan, solve
from engine.reporting.plans.phrasing import TreePhrasing
from engine.reporting.report import Block, Report
from engine.trees.plans import Plan


class StepsPhrasing(TreePhrasing):
    problem: StepsProblem

    def result_named(self, node: int, branch: int) -> str:
        return self.problem.outcome_name(self.problem.tree.step_at(node), branch)

    def outcome_named(self, end: int, outcome: int) -> str:
        problem = self.problem
        taken = problem.tree.paths.taken_on(np.array([end]))
        first_move = problem.tree.step_at(problem.tree.root) if problem.opens_with_choice else None
        names = [
            problem.outcome_name(at, int(taken[at][0]))
            for at, step in enumerate(problem.document.steps)
            if step.options and at != first_move and taken[at][0] != NONE
        ]
        return " → ".join(names) or "For certain"

    def worth_knowing(self) -> list[Block]:
        problem = self.problem
        subjects = [(problem.document.steps[at].name, [at]) for at in problem.events]
        if len(subjects) > 1:
            subjects.append(("All of them (EVPI)", problem.events))
        if not subjects or not problem.has_a_choice:
            return []
        rows: list[Row] = []
        for name, events in subjects:
            found = problem.foresight(events)
            rows.append((name, found.worth, self._why_no_figure(found)))
        title = "What it is worth to see each event before the first choice"
        columns = ("Event", problem.measure.heading("Worth up to"), "Note")
        return [Table("foresight", title, columns, rows)]

    def _why_no_figure(self, found: Foresight) -> str:
        steps = self.problem.document.steps
        event, choice = steps[found.event].name, steps[found.choice].name
        return {
            None: "",
            "choice": f"No figure: the chances of {event} depend on the choice {choice}",
            "no chances": f"No figure: {event} has no chances where it does not happen",
            "too large": "No figure: it is beyond the limits on paths and draws",
        }[found.obstacle]

    def solve_report(self, priced: Sequence[str], tail: float) -> Report:
        problem = self.problem
        blocks: list[Block] = [plan.paths_table(self), *self.worth_knowing()]
        report = solve.report(self, priced, tail, self._written_out, blocks)
        steps = problem.document.steps
        foresight = {steps[at].name: problem.foresight([at]).worth for at in problem.events}
        evpi = problem.foresight(problem.events).worth
        return replace(report, data={**report.data, "foresight": foresight, "evpi": evpi})

    def _written_out(self, whole: Plan, node: int | None = None) -> dict[str, Any] | None:
        tree = self.problem.tree
        node = tree.root if node is None else node
        if not tree.has_choice_ahead[node]:
            return None
        branches = self.problem.branches_taken(whole, node)
        then = {own.name: self._written_out(whole, own.leads_to) for own in branches}
        if tree.type_of(node) == "choice":
            return {"choose": branches[0].name, "then": then[branches[0].name]}
        if not any(then.values()):
            # The only choices ahead are on paths that cannot occur.
            return None
        return {"see": tree.document.steps[tree.step_at(node)].name, "then": then}
