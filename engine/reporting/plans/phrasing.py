"""The moves and plans of any tree, in words. A kind adds what only it has."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from engine.core.findings import InputError
from engine.core.tables import Row
from engine.core.wording import counted, listed, number, unit_of
from engine.model.problem import Option
from engine.reporting.phrasing import Phrasing, phrasing_of
from engine.reporting.report import Block
from engine.trees.frontier import Placed, frontier, recommended_option
from engine.trees.outcomes import Verdict, outcomes_of, verdicts_by_extremes
from engine.trees.plans import Branch, Move, Paths, Plan, divergence
from engine.trees.problem import TreeProblem
from engine.trees.wording import change_from, moves_after

_LONGEST_PLAN_NAME = 56


class TreePhrasing(Phrasing):
    problem: TreeProblem
    # Heads a column of what `outcome_named` gives.
    outcome_heading = "What happens"
    # Heads a column of what `choices_on` gives.
    choices_heading = "Your choices"

    def __init__(self, problem: TreeProblem) -> None:
        self.problem = problem
        self.option_noun = "first move" if problem.has_later_choices else "action"
        if not problem.opens_with_choice:
            self.option_noun = "plan"

    @property
    def criterion(self) -> str:
        if self.problem.tolerance is not None:
            return "certainty equivalent"
        return f"expected {self.measure.noun}"

    def instruction(self, option: Move | Plan) -> tuple[str, str, str]:
        rest = self.what_follows(option)
        if not self.problem.opens_with_choice:
            return ("Choose ", rest, ".") if rest else ("", "There is nothing to choose", ".")
        return "Choose ", self.label(option), f"; then {rest}." if rest else "."

    def value_in_words(self, option: Move | Plan) -> str:
        if self.problem.tolerance is None:
            return super().value_in_words(option)
        value = self.measure.roughly(self.problem.shown(self.problem.value(option)))
        verb = "is worth" if self.measure.sign < 0 else "costs"
        return f"Allowing for risk, it {verb} {value} (its certainty equivalent)"

    def value_for_money(self) -> list[str]:
        problem = self.problem
        # Under a tolerance the ICERs, which are of averages, are not why the decision wins.
        if not problem.has_effects or problem.tolerance is not None:
            return []
        try:
            steps = [each for each in self.frontier() if each.status == "efficient"]
        except InputError:
            return []
        own = recommended_option(problem)
        amount, unit = problem.measure.amount, unit_of(problem.layout.effect_name)
        best = f"It is the best value if one {unit} is worth {amount(problem.objective.worth)}"
        for step in steps:
            if step.icer is not None and step.option == own:
                price = f"{amount(step.icer)} for each extra {unit}"
                return self._naming(f"{best}: it costs {price} over", step.against[0])
        for step in steps:
            if step.icer is not None and step.against == (own,):
                price = f"{amount(step.icer)} for each extra {unit}"
                return self._naming(f"{best}. The next step up costs {price}:", step.option)
        return [f"{best}, and at any other worth."] if len(steps) == 1 else []

    def _naming(self, opening: str, option: Move | Plan) -> list[str]:
        """Ends a sentence with an option on the plane, and spells out a plan's short name."""
        name = self.plan_names()[option]
        if not self.what_follows(option):
            return [f"{opening} {name}."]
        sentences, in_full = [f"{opening} the plan “{name}”."], self.plan_in_words(option)
        if not name.startswith(in_full):
            sentences.append(f"“{name}” stands for: {in_full}.")
        return sentences

    def frontier(self) -> list[Placed]:
        """Returns the options on the cost-effect plane, by rising cost."""
        options: list[Placed] = self.problem.remembered(frontier, lambda: frontier(self.problem))
        return options

    def plan_names(self) -> dict[Move | Plan, str]:
        """Returns a name for each option on the plane, as short as tells it from the others."""
        names = {each.option: self.plan_name(each.option) for each in self.frontier()}
        sharing = Counter(names.values())
        return numbered_where_alike(
            {o: name if sharing[name] == 1 else self.plan_in_words(o) for o, name in names.items()}
        )

    def plan_name(self, option: Move | Plan) -> str:
        """Returns a short name that says what a plan does."""
        return self.plan_in_words(option)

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
        problem, remarks = self.problem, []
        if problem.has_effects:
            remarks.append(self._both_outcomes())
        if problem.tolerance is not None:
            remarks.append(self._aversion())
        return remarks

    def why_this_plan(self) -> str:
        """Returns the sentence over the tree."""
        problem = self.problem
        paths = Paths(problem.tree, problem.rollback, problem.plan(problem.decision))
        return f"The best plan is in bold. It can unfold in {counted(paths.count, 'way')}."

    def _both_outcomes(self) -> str:
        problem, measure = self.problem, self.problem.measure
        plan, name = problem.plan(problem.decision), problem.layout.effect_name
        by_amount, by_effect = problem.by_amount_and_by_effect()
        amount, effect = by_amount.value(plan), -measure.sign * by_effect.value(plan) + 0.0
        price = f"{measure.verb}s {measure.roughly(amount)}"
        return f"On average it {price} and gives {number(effect)} {name}."

    def _aversion(self) -> str:
        problem, amount = self.problem, self.measure.roughly
        expected = amount(problem.shown(problem.expected(problem.decision)))
        if not problem.has_a_choice:
            return f"On average it comes to {expected}."
        if changed := problem.changed_choice():
            above = amount(float(f"{changed.tolerance:.3g}"))
            return (
                f"{self._bolder_plan(changed.best_on_average)} Your risk tolerance is "
                f"{amount(problem.tolerance or 0.0)}; above about {above}, choose "
                f"{self.plan_in_words(changed.gives_way_to)}."
            )
        own, neutral = problem.plan(problem.decision), problem.risk_neutral()
        if neutral.gap(own, problem.decision).is_worse:
            change = self.change_of_plan(neutral.plan(problem.decision), own)
            return f"Because of risk aversion, {change}."
        return f"It is best on average too, at {expected}, so risk aversion changes nothing."

    def _bolder_plan(self, bold: Move | Plan) -> str:
        """Returns what is best on average, and why it is not chosen."""
        problem, measure = self.problem, self.measure
        on_average = tree_phrasing_of(problem.risk_neutral())
        worst_cases = ""
        with suppress(InputError):
            theirs = outcomes_of(on_average.problem, bold).worst
            ours = outcomes_of(problem, problem.decision).worst
            if ours < theirs < np.inf:
                worst, own = (measure.roughly(measure.sign * each) for each in (theirs, ours))
                decision = self.as_alternative(problem.decision)
                worst_cases = f": at worst it comes to {worst}, against {own} for {decision}"
        if not (problem.opens_with_choice and on_average.what_follows(bold)):
            return f"{self.label(bold)} is best on average, but riskier{worst_cases}."
        # Its later moves may differ from those of the plan that the ranking shows.
        mean = measure.roughly(problem.shown(on_average.problem.value(bold)))
        return (
            f"A bolder plan ({on_average.plan_in_words(bold)}) is best on average, at {mean}, but "
            f"riskier{worst_cases}."
        )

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

    def worth_knowing(self) -> Sequence[Block]:
        """Returns what it is worth to find out more before choosing."""
        return []

    def further_working(self) -> list[Block]:
        return []


def numbered_where_alike(names: dict[Move | Plan, str]) -> dict[Move | Plan, str]:
    """Returns the names, with ", plan 1" and so on after those that several options share."""
    sharing, seen, numbered = Counter(names.values()), Counter[str](), {}
    for option, name in names.items():
        seen[name] += 1
        numbered[option] = f"{name}, plan {seen[name]}" if sharing[name] > 1 else name
    return numbered


def tree_phrasing_of(problem: TreeProblem) -> TreePhrasing:
    """Returns the phrasing of the kind that built this problem's tree."""
    phrasing = phrasing_of(problem)
    assert isinstance(phrasing, TreePhrasing)
    return phrasing
