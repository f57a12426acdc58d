"""What only a decision table reports: its truths, its regrets, and what its tests are worth."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.core import limits
from engine.core.findings import Finding, InputError
from engine.core.tables import Computed, Row, Table
from engine.core.ties import tied_with_least, without_noise
from engine.core.wording import capitalised, listed, shares
from engine.kinds.table.problem import TableProblem, TestWorth
from engine.reporting.answer import criterion_heading
from engine.reporting.plans import plan, solve
from engine.reporting.plans.phrasing import TreePhrasing
from engine.reporting.report import Block, Report
from engine.trees.outcomes import Verdict
from engine.trees.plans import Branch, Move, Plan

_INDEPENDENCE = Finding(
    "results_independent",
    "The tests are taken to err independently of each other.",
)


class TablePhrasing(TreePhrasing):
    problem: TableProblem
    choices_heading = "Then choose"

    def __init__(self, problem: TableProblem) -> None:
        super().__init__(problem)
        self._document = problem.document
        self.outcome_heading = capitalised(self._document.truth_noun)

    def result_named(self, node: int, branch: int) -> str:
        tests = self._document.tests
        test = tests[self.problem.tree.test_at(node)]
        return f"{test.name}: {test.results[branch]}" if tests[1:] else test.results[branch]

    def outcome_named(self, end: int, outcome: int) -> str:
        return self._document.truths[outcome]

    def believed_at(self, node: int, most: int) -> str:
        """The most probable truths, in their listed order. Of two, the first tells all."""
        truths, beliefs = self._document.truths, self.problem.beliefs_at(node)
        texts = shares(beliefs.tolist())
        if len(truths) == 2:
            return f"{truths[0]} {texts[0]}"
        told = sorted(np.argsort(-beliefs, kind="stable")[:most].tolist())
        text = ", ".join(f"{truths[at]} {texts[at]}" for at in told)
        return f"{text}, …" if len(truths) > most else text

    def notes(self) -> list[Finding]:
        return [_INDEPENDENCE] if self.problem.tree.most_tests > 1 else []

    def instruction(self, option: Move | Plan) -> tuple[str, str, str]:
        opening, name, ending = super().instruction(option)
        if not self.problem.is_final(option):
            return "Run ", name, ending if name.endswith("first") else f" first{ending}"
        return opening, name, ", without testing first." if self.problem.tests else ending

    def as_runner_up(self, option: Move | Plan) -> str:
        name = self.label(option)
        is_told = self.problem.is_final(option) or name.endswith("first")
        return name if is_told else f"starting with {name}"

    def plan_name(self, option: Move | Plan) -> str:
        """A plan is known by the tests that it may take, such as "Screen, then Biopsy"."""
        problem, tree = self.problem, self.problem.tree
        later = [
            tree.branch_name(node, move)
            for node, move in problem.plan(option).move_at.items()
            if node != tree.root
            and problem.rollback.chances[node]
            and problem.test_of(move) is not None
        ]
        tests = listed([*dict.fromkeys(later)], "or")
        return f"{problem.name(option)}, then {tests}" if later else problem.name(option)

    def remarks(self) -> list[str]:
        problem = self.problem
        if not problem.tests:
            return [*self._against_most_probable(), *super().remarks()]
        # Under a tolerance, the remark on risk is the reason.
        if problem.is_final(problem.decision) and problem.tolerance is None:
            return [*super().remarks(), self.why_this_plan()]
        return super().remarks()

    def why_this_plan(self) -> str:
        problem, amount = self.problem, self.measure.roughly
        test = problem.worth_of_test(self._best_test())
        name = problem.name(test.move)
        if test.worth <= 0 and problem.regrets[test.move]:
            return f"No result of {name} would improve the decision, so it is worth nothing."
        terms = f"is worth up to {amount(test.worth)} and costs {amount(test.price)}"
        if test.gain > 0 and not math.isclose(test.gain, test.worth - test.price, rel_tol=1e-6):
            # At a higher price it would be taken on fewer paths, so the gain is not the difference.
            return (
                f"{name} costs {amount(test.price)}, and some best plan would take it at any price "
                f"up to {amount(test.worth)}. Having it gains {amount(test.gain)}."
            )
        if test.gain > 0:
            return f"{name} {terms}, a net gain of {amount(test.gain)}."
        outcome = "does not pay" if problem.regrets[test.move] else "just breaks even"
        if problem.tolerance is not None:
            return f"Allowing for risk, {name} {outcome}: what it tells {terms}."
        return f"{name} {outcome}: it {terms}."

    def _best_test(self) -> Move:
        return min(self.problem.tests, key=self.problem.risks.__getitem__)

    def _actions_predict_truths(self) -> bool:
        """Whether each of several truths has an action named for it, as "Predict A" is for A."""
        actions, truths = "\n".join(self._document.actions), self._document.truths
        endings = (rf"(?im)(^|\s){re.escape(truth)}$" for truth in truths)
        return len(truths) > 1 and all(re.search(ending, actions) for ending in endings)

    def _against_most_probable(self) -> list[str]:
        problem, measure = self.problem, self.measure
        likeliest, action = problem.most_probable_truths(), problem.action_for_most_probable()
        regret = float(problem.regrets[action])
        if not regret or len(likeliest) > 1 or problem.tolerance is not None:
            return []
        if not self._actions_predict_truths():
            return []
        truth, noun = self._document.truths[likeliest[0]], self._document.truth_noun
        return [
            f"{truth} is the most probable {noun}, but acting on it ({problem.name(action)}) "
            f"would {measure.verb} {measure.roughly(regret)} {measure.worse}."
        ]

    def verdicts(self, optimism: float) -> dict[str, Verdict]:
        return self.problem.verdicts(optimism)

    def ranking_remarks(self) -> dict[Move, str]:
        # With a second outcome, "dominated" is the frontier's word, and means at any worth.
        outdone = "at this worth, never beats" if self.problem.has_effects else "dominated by"
        dominated = self.problem.dominated().items()
        plans = {test: f"then {self.what_follows(test)}" for test in self.problem.tests}
        return plans | {own: f"{outdone} {self.problem.name(rival)}" for own, rival in dominated}

    def plan_to_list(self) -> tuple[Plan, str]:
        problem = self.problem
        if not problem.is_final(problem.decision):
            return super().plan_to_list()
        test = self._best_test()
        title = f"Every path, if you began with {problem.name(test)} all the same"
        return problem.plan(test), title

    def choices_on(self, path: list[Branch]) -> str:
        """The results already name the tests."""
        return path[-1].name

    def further_path_columns(self) -> list[str]:
        return [f"P({truth})" for truth in self._document.truths]

    def further_path_cells(self, end: int) -> Row:
        cells: Row = self.problem.beliefs_at(end).tolist()
        return cells

    def worth_knowing(self) -> list[Table]:
        problem, heading = self.problem, self.problem.measure.heading
        if not problem.tests:
            raise InputError("Nothing follows the choice, so the plan is to act at once.")
        worths = [*map(problem.worth_of_test, problem.tests)]
        rows: list[Row] = [(problem.name(w.move), w.worth, w.price, w.gain) for w in worths]
        columns = ("Test", *map(heading, ("Worth up to", "Price", "Net gain")))
        title = "What each test is worth, with the others at their prices (EVSI)"
        if len(worths) == 1:
            title = "What the test is worth (EVSI)"
        best = problem.worth_of_test(self._best_test())
        worth = Table("tests", title, columns, rows, repeats_view=len(worths) == 1)
        return [worth, self._results(best.move), self._worth(best)]

    def _after_each_result(self, test: Move) -> list[tuple[Branch, list[str]]]:
        """Each result that can occur if the test is the first move, with the best next moves."""
        problem, rollback, found = self.problem, self.problem.rollback, []
        for result in problem.branches_from(int(problem.tree.branches_of(problem.tree.root)[test])):
            moves = problem.branches_from(result.leads_to)
            nodes = [move.leads_to for move in moves]
            winners = tied_with_least(rollback.risks[nodes], rollback.rounding_bounds[nodes])
            found.append((result, [moves[at].name for at in winners]))
        return found

    def _results(self, test: Move) -> Table:
        """Its values leave out what the test has already cost."""
        problem = self.problem
        paid = problem.measure.sign * problem.net_price(test)
        rows: list[Row] = [
            (
                result.name,
                result.chance,
                listed(winners, "or"),
                problem.shown(without_noise(problem.value_at(result.leads_to) - paid, abs(paid))),
                *problem.beliefs_at(result.leads_to).tolist(),
            )
            for result, winners in self._after_each_result(test)
        ]
        posteriors = [f"P({truth} | result)" for truth in self._document.truths]
        columns = ("Result", "Probability", "Best action", criterion_heading(self), *posteriors)
        return Table("test", "What each result would mean", columns, rows, shown=False)

    def _worth(self, test: TestWorth) -> Table:
        problem = self.problem
        rows: list[Row] = [
            ("Value of the test, before its price (EVSI)", test.worth),
            ("Price of the test", test.price),
            ("Value of perfect information (EVPI)", problem.perfect_information()),
            ("Acting at once", problem.shown(problem.value(problem.best_action))),
            ("With the test, after its price", problem.shown(problem.value(test.move))),
        ]
        columns = ("", problem.measure.heading("Amount"))
        return Table("test-value", "What the test is worth", columns, rows, shown=False)

    def further_working(self) -> list[Block]:
        problem = self.problem
        if len(self._document.truths) == 1:
            return []
        blocks: list[Block] = [self._regrets(), self._perfect_information()]
        if dominated := problem.dominated():
            pairs = [f"{problem.name(own)} by {problem.name(by)}" for own, by in dominated.items()]
            lead = "Outdone at this worth" if problem.has_effects else "Dominated"
            blocks.append(f"{lead}, so never better whatever the probabilities: {listed(pairs)}.")
        return blocks

    def _perfect_information(self) -> str:
        worth = self.measure.roughly(self.problem.perfect_information())
        noun = self._document.truth_noun
        return f"Learning the {noun} before choosing would be worth {worth} (EVPI)."

    def _regrets(self) -> Table:
        table, regrets = self.problem.table, self.problem.regret_table()

        def row(truth: int) -> Row:
            return table.truths[truth], *map(without_noise, regrets[truth].tolist())

        noun = self._document.truth_noun
        title = f"Regret: how far each action falls short if the {noun} is known"
        columns = (self.outcome_heading, *table.actions)
        return Table(
            "regret", self.problem.measure.heading(title), columns, Computed(len(regrets), row)
        )

    def solve_report(self, priced: Sequence[str], tail: float) -> Report:
        problem = self.problem
        blocks: list[Block] = [replace(self._regrets(), shown=False)]
        if len(self._document.truths) > 1:
            blocks.append(self._perfect_information())
        if problem.tests:
            blocks += [plan.paths_table(self), *self.worth_knowing()]
        report = solve.report(self, priced, tail, self._written_out, blocks)
        argmax, dominated = problem.action_for_most_probable(), problem.dominated()
        data = {
            **report.data,
            "actions": {problem.name(move): problem.expected(move) for move in problem.actions},
            "evpi": without_noise(problem.perfect_information()),
            "argmax": {"action": problem.name(argmax), "expected": problem.expected(argmax)},
            "dominated": {problem.name(own): problem.name(by) for own, by in dominated.items()},
            "criteria": self._criteria(with_tests=False),
        }
        of_first_moves = self._criteria(with_tests=True) if problem.tests else data["criteria"]
        data["strategy"] = {**data["strategy"], "criteria": of_first_moves}
        if problem.tests:
            data["tests"] = {problem.name(test): self._test_as_json(test) for test in problem.tests}
        return replace(report, data=data)

    def _criteria(self, with_tests: bool) -> dict[str, list[str]] | None:
        """None where the downside is too large to draw, as a note already says."""
        try:
            verdicts = self.problem.verdicts(0.5, with_tests)
        except InputError:
            return None
        return {k: self.problem.names(v.winners[: limits.TIES_LISTED]) for k, v in verdicts.items()}

    def _written_out(self, whole: Plan, node: int | None = None) -> str | dict[str, Any]:
        problem = self.problem
        (move,) = problem.branches_taken(whole, problem.tree.root if node is None else node)
        results = problem.branches_from(move.leads_to)
        if not results:
            return move.name
        then = {result.name: self._written_out(whole, result.leads_to) for result in results}
        return {"test": move.name, "then": then}

    def _test_as_json(self, test: Move) -> dict[str, Any]:
        return {
            "value": self.problem.worth_of_test(test).worth,
            "expected": self.problem.expected(test),
            "policy": {result.name: winners for result, winners in self._after_each_result(test)},
        }
