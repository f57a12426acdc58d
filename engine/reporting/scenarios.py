"""The decisions of the saved scenarios, side by side."""

from collections.abc import Callable
from dataclasses import replace

from engine.analysis.solution import Solution, solved
from engine.core.findings import InputError
from engine.core.tables import Row, Table
from engine.core.wording import counted, listed
from engine.document.document import Document, Scenario
from engine.document.editing import inputs_of
from engine.model.study import Study
from engine.reporting.answer import as_json, criterion_heading
from engine.reporting.chart import Bar, Chart
from engine.reporting.phrasing import Phrasing, phrasing_of
from engine.reporting.report import Block, Report

_TIES_NAMED = 4


def report(document: Document, study_of: Callable[[Document], Study]) -> Report:
    """Returns a row for each scenario, and one for the present inputs if none holds them."""
    present = inputs_of(document)
    scenarios = list(document.scenarios)
    if all(scenario.document != present for scenario in scenarios):
        scenarios.append(Scenario("(present inputs, not kept)", present))
    rows: list[Row] = []
    data, decisions, bars, headings = {}, set(), [], set()
    for scenario in scenarios:
        try:
            problem = study_of(replace(scenario.document, cases=document.cases)).valid
            solution = solved(problem)
        except InputError as refusal:
            reason = f"Invalid: {refusal.findings[0].message}"
            rows.append((scenario.name, reason, None, None, None, None))
            continue
        data[scenario.name] = as_json(problem, solution)
        decisions.add(problem.name(solution.decision))
        best = " or ".join(map(problem.name, solution.winners[:_TIES_NAMED]))
        runner_up = None if solution.runner_up is None else problem.name(solution.runner_up)
        phrasing = phrasing_of(problem)
        criterion, shown = phrasing.criterion, problem.shown(solution.value)
        rows.append((scenario.name, best, shown, runner_up, solution.margin, criterion))
        headings.add(criterion_heading(phrasing))
        bars.append(_bar(scenario.name, phrasing, solution))
    in_use = {(at, 0) for at, scenario in enumerate(scenarios) if scenario.document == present}
    value = f"Value ({document.unit})" if document.unit else "Value"
    columns = ("Scenario", "Best", value, "Next best", "Margin", "Judged by")
    table = Table("scenarios", "The decision in each scenario", columns, rows, in_use)
    blocks: list[Block] = [table]
    if len(bars) > 1:
        axis = headings.pop() if len(headings) == 1 else value
        blocks.insert(0, Chart.of_bars("The best choice in each scenario", axis, bars))
    return Report(blocks, {"scenarios": data}, headline=_headline(decisions, len(data)))


def _bar(scenario: str, phrasing: Phrasing, solution: Solution) -> Bar:
    decision, value = solution.decision, phrasing.problem.shown(solution.value)
    name = f"{scenario}: {phrasing.as_alternative(decision)}"
    return Bar.plain(
        name, phrasing.colours([decision])[decision], value, phrasing.measure.amount(value)
    )


def _headline(decisions: set[str], valid: int) -> str:
    if valid < 2:
        return "Keep these inputs under a name, change them, and compare the decisions here."
    if len(decisions) == 1:
        return f"{listed([*decisions])} is best in all {valid} scenarios."
    return f"The {valid} scenarios lead to {counted(len(decisions), 'different decision')}."
