"""The moves and plans of any tree, in words. A kind adds what only it has."""

from collections.abc import Iterable

import numpy as np

from engine.core.tables import Row
from engine.core.wording import capitalised, listed, number
from engine.model.problem import Option
from engine.reporting.phrasing import Phrasing, phrasing_of
from engine.reporting.report import Block
from engine.trees.outcomes import Verdict, outcomes_of, verdicts_by_extremes
from engine.trees.plans import Branch, Move, Plan, divergence
from engine.trees.problem import TreeProblem
from engine.trees.wording import change_from, moves_after

_LONGEST_PLAN_NAME = 56


class TreePhrasing(Phrasing):
    problem: TreeProblem
    # Heads a column of what `outcome_named` gives.
    outcome_heading = "What happens"

    def __init__(self, problem: TreeProblem) -> None:
        self.problem = problem
        self.option_noun = "first move" if problem.has_later_choices else "action"
        if not problem.opens_with_choice:
            self.option_noun = "plan"

    @property
    def criterion(self) -> str:
        if self.problem.tolerance is not None:
            return "certainty equivalent"
        return f"expected {self.outcome_noun}"

    @property
    def outcome_noun(self) -> str:
        """A cost or payoff, which is net of the second outcome's worth if there is one."""
        noun = self.problem.measure.noun
        return f"net {noun}" if self.problem.has_effects else noun

    def colours(self, options: Iterable[Move | Plan]) -> dict[Option, int]:
        problem, tree = self.problem, self.problem.tree
        if not problem.opens_with_choice:
            return {plan: at for at, plan in enumerate(dict.fromkeys([problem.decision, *options]))}
        return {
            option: tree.colour(
                tree.root, option.first_move if isinstance(option, Plan) else option
            )
            for option in options
        }

    def label(self, option: Move | Plan) -> str:
        """A plan without a first move is a phrase, which quotation marks hold together."""
        problem, tree = self.problem, self.problem.tree
        if problem.opens_with_choice:
            move = option.first_move if isinstance(option, Plan) else option
            return tree.branch_label(tree.root, move)
        return f"“{problem.name(option)}”"

    def short_name(self, option: Move | Plan) -> str:
        problem, name = self.problem, self.problem.name(option)
        if problem.opens_with_choice or len(name) <= _LONGEST_PLAN_NAME:
            return name
        if option == problem.decision:
            return "The recommended plan"
        return change_from(problem.tree, problem.decision, problem.plan(option))

    def as_alternative(self, option: Move | Plan) -> str:
        if self.problem.opens_with_choice:
            return self.label(option)
        return f"“{self.short_name(option)}”"

    def stated(self, decision: Move | Plan, value: float) -> tuple[str, str]:
        if self.problem.opens_with_choice:
            return super().stated(decision, value)
        amount = self.problem.measure.amount(value)
        words = capitalised(self.plan_in_words(decision))
        return f"{words}.", f"The {self.criterion} is {amount}."

    def result_named(self, node: int, branch: int) -> str:
        """Returns something that is seen, named so that it makes sense alone."""
        return self.problem.tree.branch_name(node, branch)

    def outcome_named(self, end: int, outcome: int) -> str:
        """Returns what has happened in one outcome of an end."""
        raise NotImplementedError

    def believed_at(self, node: int, most: int) -> str:
        """Returns up to `most` things that are likely at a choice, if anything is hidden."""
        return ""

    def change_of_plan(self, before: Plan, after: Plan) -> str:
        tree = self.problem.tree
        parting = divergence(tree, before, after)
        if parting is None:
            return "the plan changes"
        seen = listed([self.result_named(*result) for result in parting.seen])
        old, new = (tree.branch_label(parting.node, m) for m in (parting.move, parting.other_move))
        return f"the {f'move after {seen}' if seen else 'next move'} changes from {old} to {new}"

    def what_follows(self, option: Move | Plan) -> str:
        """Returns what a plan does after its first move, such as "Treat if +, Wait if −"."""
        plan, tree = self.problem.plan(option), self.problem.tree
        node = tree.root
        if self.problem.opens_with_choice:
            node = int(tree.branches_of(node)[plan.first_move])
        return moves_after(tree, self.problem.rollback, plan, node)

    def plan_in_words(self, option: Move | Plan) -> str:
        """Returns a whole plan, such as "Screen; then Treat if +, Wait if −"."""
        rest = self.what_follows(option)
        if not self.problem.opens_with_choice:
            return rest or "there is nothing to choose"
        return f"{self.label(option)}; then {rest}" if rest else self.label(option)

    def remarks(self) -> list[str]:
        problem, remarks = self.problem, self.remarks_on_the_decision()
        if problem.tolerance is not None:
            remarks.append(self._aversion())
        if problem.has_effects:
            remarks.append(self._both_outcomes())
        return remarks

    def remarks_on_the_decision(self) -> list[str]:
        rest = self.what_follows(self.problem.decision)
        return [f"Then {rest}."] if rest and self.problem.opens_with_choice else []

    def _both_outcomes(self) -> str:
        problem, measure = self.problem, self.problem.measure
        plan = problem.plan(problem.decision)
        worth = measure.amount(problem.objective.worth)
        by_amount, by_effect = problem.by_amount_and_by_effect()
        amount, effect = by_amount.value(plan), -measure.sign * by_effect.value(plan) + 0.0
        return (
            f"Its expected {measure.noun} is {measure.amount(amount)}, with {number(effect)} "
            f"{problem.layout.effect_name} valued at {worth} each."
        )

    def _aversion(self) -> str:
        problem, amount = self.problem, self.problem.measure.amount
        if not problem.has_a_choice:
            return f"On average it comes to {amount(problem.expected(problem.decision))}."
        if changed := problem.changed_choice():
            above = f"with a tolerance above about {amount(float(f'{changed.tolerance:.3g}'))}"
            sentence = f"Risk aversion changes the choice: {above} it would be "
            sentence += self.label(changed.gives_way_to)
            if changed.gives_way_to != changed.best_on_average:
                sentence += f", and on average {self.label(changed.best_on_average)} is best"
            return f"{sentence}."
        own, neutral = problem.plan(problem.decision), problem.risk_neutral()
        if neutral.gap(own, problem.decision).is_worse:
            change = self.change_of_plan(neutral.plan(problem.decision), own)
            return f"Because of risk aversion, {change}."
        expected = amount(problem.expected(problem.decision))
        return f"It is best on average too, at {expected}, so risk aversion changes nothing."

    def verdicts(self, optimism: float) -> dict[str, Verdict]:
        """Returns what each rule that needs no probabilities would choose among the first moves."""
        problem, options = self.problem, self.problem.options()
        outcomes = [outcomes_of(problem, option) for option in options]
        best, worst = np.array([(own.best, own.worst) for own in outcomes]).T
        return verdicts_by_extremes(options, best, worst, optimism, problem.measure.sign)

    def ranking_remarks(self) -> dict[Move, str]:
        """Returns what the ranking says beside some options, such as that they are dominated."""
        return {}

    def plan_to_list(self) -> tuple[Plan, str]:
        """Returns the plan whose paths are tabulated, and the table's title."""
        return self.problem.plan(self.problem.decision), "Every path of the plan"

    def choices_on(self, path: list[Branch]) -> str:
        label = self.problem.tree.branch_label
        return " → ".join(label(own.node, own.place) for own in path if own.chance is None)

    def further_path_columns(self) -> list[str]:
        return []

    def further_path_cells(self, end: int) -> Row:
        return ()

    def worth_knowing(self) -> list[Block]:
        """Returns what it is worth to find out more before choosing."""
        return []

    def further_working(self) -> list[Block]:
        return []


def tree_phrasing_of(problem: TreeProblem) -> TreePhrasing:
    """Returns the phrasing of the kind that built this problem's tree."""
    phrasing = phrasing_of(problem)
    assert isinstance(phrasing, TreePhrasing)
    return phrasing
