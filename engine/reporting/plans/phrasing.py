"""A table's moves and plans in words."""

from collections.abc import Iterable

from engine.core.findings import Finding
from engine.core.wording import capitalised, counted, listed, number
from engine.kinds.table import aversion, criteria, information
from engine.kinds.table.outcomes import expected_value, outcomes_of
from engine.kinds.table.paths import START, steps_after
from engine.kinds.table.plans import Move, Plan, divergence
from engine.kinds.table.problem import TableProblem
from engine.model.problem import Option
from engine.reporting.phrasing import Phrasing

INDEPENDENCE = Finding(
    "results_independent",
    "The results of tests are taken as independent, once it is given what is true.",
)
_RESULTS_TOLD = 6
# A plan with no more ends than this is told in full. Of a larger one, only the next moves are.
_ENDS_TOLD = 5


class TablePhrasing(Phrasing):
    problem: TableProblem

    def __init__(self, problem: TableProblem) -> None:
        self.problem = problem
        self.option_noun = "first move" if problem.table.tests else "action"

    @property
    def criterion(self) -> str:
        if self.problem.objective.tolerance is not None:
            return "certainty equivalent"
        return f"expected {self.outcome_noun}"

    @property
    def outcome_noun(self) -> str:
        """A cost or payoff, which is net of the second outcome's worth if there is one."""
        noun = self.problem.measure.noun
        return noun if self.problem.table.effects is None else f"net {noun}"

    def colours(self, options: Iterable[Move]) -> dict[Option, int]:
        return {move: self.problem.table.place_in_document(move) for move in options}

    def change_of_plan(self, before: Plan, after: Plan) -> str:
        problem = self.problem
        tests = problem.table.tests
        parting = divergence(before, after, len(problem.table.actions))
        if parting is None:
            return "the plan changes"
        seen = [self.result_named(tests[at].name, tests[at].results[r]) for at, r in parting.path]
        old, new = problem.name(parting.move), problem.name(parting.other_move)
        return f"the move after {listed(seen)} changes from {old} to {new}"

    def result_named(self, test: str, result: str) -> str:
        return f"{test}: {result}" if len(self.problem.table.tests) > 1 else result

    def remarks(self) -> list[str]:
        problem = self.problem
        if problem.test_of(problem.decision):
            remarks = [self.plan_in_a_sentence(problem.decision)]
        elif worths := information.worth_of_tests(problem):
            remarks = [self.verdict(max(worths, key=lambda worth: worth.gain))]
        else:
            remarks = self._against_most_probable()
        if problem.objective.tolerance is not None:
            remarks.append(self._aversion())
        if problem.table.effects is not None:
            remarks.append(self._both_outcomes())
        return remarks

    def _both_outcomes(self) -> str:
        problem, measure = self.problem, self.problem.measure
        outcomes = outcomes_of(problem, problem.decision)
        amount, effect = outcomes.mean(outcomes.amounts), outcomes.mean(outcomes.effects)
        return (
            f"Its expected {measure.noun} is {measure.amount(amount)}, with {number(effect)} "
            f"{problem.table.effect_name} valued at {measure.amount(problem.objective.worth)} each."
        )

    def notes(self) -> list[Finding]:
        return [INDEPENDENCE] if self.problem.table.most_tests > 1 else []

    def plan_in_a_sentence(self, option: Move | Plan) -> str:
        """Returns what to do after each result of a plan's first test."""
        plan = option if isinstance(option, Plan) else self.problem.plan(option)
        is_small = plan.leaves.paths.sum() <= _ENDS_TOLD
        return f"After the test: {self._after_each_result(plan, START, is_small)}."

    def _after_each_result(self, plan: Plan, state: int, in_full: bool) -> str:
        problem, clauses = self.problem, []
        steps = steps_after(problem, state, plan.move_in[state])
        for step in steps[:_RESULTS_TOLD]:
            move = plan.move_in[step.state]
            clause = f"if {step.result}, {problem.name(move)}"
            if move == plan.move_in[state]:
                clause = f"if {step.result}, take it again"
            elif problem.test_of(move):
                clause = f"if {step.result}, go on to {problem.name(move)}"
            if in_full and problem.test_of(move):
                clause += f" ({self._after_each_result(plan, step.state, in_full)})"
            clauses.append(clause)
        if untold := len(steps) - len(clauses):
            clauses.append(f"and so on for {counted(untold, 'more result')}")
        return "; ".join(clauses)

    def _aversion(self) -> str:
        problem, amount = self.problem, self.problem.measure.amount
        if changed := aversion.changed_choice(problem):
            above = f"with a tolerance above about {amount(float(f'{changed.tolerance:.3g}'))}"
            sentence = f"Risk aversion changes the choice: {above} it would be "
            sentence += problem.name(changed.gives_way_to)
            if changed.gives_way_to != changed.best_on_average:
                sentence += f", and on average {problem.name(changed.best_on_average)} is best"
            return f"{sentence}."
        own, neutral = problem.plan(problem.decision), problem.risk_neutral()
        if neutral.gap(own, problem.decision).is_worse:
            change = self.change_of_plan(neutral.plan(problem.decision), own)
            return f"Because of risk aversion, {change}."
        expected = amount(expected_value(problem, problem.decision))
        return f"It is best on average too, at {expected}, so risk aversion changes nothing."

    def verdict(self, worth: information.TestWorth) -> str:
        """Returns whether beginning with a test pays, against acting at once."""
        problem, amount = self.problem, self.problem.measure.amount
        name = f"the test {problem.name(worth.move)}" if problem.table.tests[1:] else "the test"
        terms = f"worth up to {amount(worth.before_price)} and costs {amount(worth.price)}"
        if worth.gain > 0:
            return f"Test first: {name} is {terms}, a net gain of {amount(worth.gain)}."
        if worth.before_price <= 0:
            return f"No result of {name} would improve the decision, so it is worth nothing."
        outcome = "does not pay" if worth.gain else "just breaks even"
        return f"{capitalised(name)} {outcome}: it is {terms}."

    def _against_most_probable(self) -> list[str]:
        problem, measure = self.problem, self.problem.measure
        likeliest = criteria.most_probable_truths(problem)
        action = criteria.action_for_most_probable(problem)
        regret = float(problem.regrets[action])
        if not regret or len(likeliest) > 1 or problem.objective.tolerance is not None:
            return []
        truth, noun = problem.table.truths[likeliest[0]], problem.table.truth_noun
        return [
            f"{truth} is the most probable {noun}, but acting on it ({problem.name(action)}) "
            f"would {measure.verb} {measure.amount(regret)} {measure.worse}."
        ]
