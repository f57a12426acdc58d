"""Working: where does an output's expected loss come from?"""

import math

import numpy as np

from engine.core.numbers import shortened
from engine.core.tables import Computed, Row, Table
from engine.core.ties import without_noise
from engine.core.wording import counted, number, share, sum_written_out
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.distributions import Chain, Independent
from engine.kinds.structured.losses import Additive, FMeasure
from engine.kinds.structured.problem import StructuredProblem
from engine.reporting.answer import criterion_heading
from engine.reporting.chart import Bar, Chart
from engine.reporting.report import Block, Report
from engine.reporting.structured import output_names
from engine.reporting.structured.output_names import OutputNames

_POSITIONS_DRAWN = 6
_SIZES_DRAWN_EACH_SIDE = 3
_LONGEST_ON_A_BAR = 48
# Chances below this are drawn against the best one's, and below the second they underflow.
_SMALL_LOG_CHANCE = math.log(1e-4)
_VANISHING_LOG_CHANCE = -700


def report(problem: StructuredProblem, typed: str = "") -> Report:
    """Returns the working for the output typed, or for the decision if that is blank."""
    output = problem.option_named(typed) if typed.strip() else problem.decision
    loss = problem.loss()
    blocks: list[Block]
    if isinstance(loss, Additive):
        blocks = [_chart_by_position(problem, loss, output), _terms_by_position(problem, output)]
    elif isinstance(loss, FMeasure):
        blocks = [_chart_by_size(problem, loss, output), *_f1_terms(problem, loss, output)]
    else:
        blocks = [_chart_of_chances(problem, output), *_chance_terms(problem, output)]
    if not isinstance(problem.distribution, Independent):
        blocks.append(output_names.marginals_table(problem))
    return Report(blocks, headline=_headline(problem, output))


def _headline(problem: StructuredProblem, output: Output) -> str:
    names, amount = OutputNames(problem), problem.measure.amount
    lead = f"{names.label(output)} has an {names.criterion} of {amount(problem.value(output))}"
    if not problem.space.permits(output):
        return f"{lead}, but it {names.why_infeasible(output)}."
    gap = problem.gap(output, problem.decision)
    if gap.is_tie:
        return f"{lead}, the least possible."
    return f"{lead}, {amount(gap.size) if gap.size else 'slightly'} above the least."


def _chart_by_position(problem: StructuredProblem, loss: Additive, output: Output) -> Chart:
    """Two bars for each position: its choice, and the cheapest other choice."""
    names, noun = OutputNames(problem), problem.document.position_noun
    risks, chosen = loss.scores.unary, (np.arange(len(output)), symbols_of(output))
    others = risks.copy()
    others[chosen] = np.inf
    closest_first = np.argsort(others.min(axis=1) - risks[chosen], kind="stable")
    colour = names.colours([output])[output]
    bars = []
    for position in sorted(closest_first[:_POSITIONS_DRAWN].tolist()):
        for symbol in (output[position], int(others[position].argmin())):
            risk, is_chosen = float(risks[position, symbol]), symbol == output[position]
            name = f"{problem.positions[position]}: {names.symbol(symbol)}"
            label = problem.measure.amount(without_noise(risk))
            bars.append(Bar.plain(name, colour if is_chosen else None, risk, label))
    caption = (
        f"The coloured bars add up to the total. Grey is the best other choice for that {noun}."
    )
    if len(output) > _POSITIONS_DRAWN:
        caption = (
            f"The {_POSITIONS_DRAWN} closest calls of {counted(len(output), noun)}. The choice is "
            "coloured, and the best other choice is grey."
        )
    has_cheaper_choice = (others.min(axis=1) < risks[chosen]).any()
    if has_cheaper_choice and output == problem.decision and not problem.space.is_free:
        caption += " Where grey is shorter, the constraints stand in its way."
    title = f"What each {noun} adds to the {names.criterion}"
    return Chart.of_bars(title, criterion_heading(names), bars, caption)


def _terms_by_position(problem: StructuredProblem, output: Output) -> Table:
    names, noun = OutputNames(problem), problem.document.position_noun
    marginals, costs = problem.distribution.marginals, problem.position_costs

    def row(position: int) -> Row:
        by_truth = costs[position, :, output[position]]
        return (
            problem.positions[position],
            names.symbol(output[position]),
            without_noise(float(marginals[position] @ by_truth)),
            f"= {sum_written_out(marginals[position], by_truth)}",
        )

    columns = (noun.capitalize(), "Choice", "Adds", "Sum of probability × cost")
    return Table("working", f"The total is a sum over {noun}s", columns, Computed(len(output), row))


def _output_bars(
    problem: StructuredProblem, values: dict[Output, float], labels: dict[Output, str]
) -> list[Bar]:
    names = OutputNames(problem)
    colours, winners = names.colours(values), problem.winners()
    return [
        Bar.plain(
            shortened(names.as_alternative(output), _LONGEST_ON_A_BAR),
            colours[output],
            value,
            labels[output],
            is_best=output in winners,
        )
        for output, value in values.items()
    ]


def _chart_by_size(problem: StructuredProblem, loss: FMeasure, output: Output) -> Chart:
    best_size = sum(problem.decision)
    sizes = range(
        max(0, best_size - _SIZES_DRAWN_EACH_SIDE),
        min(len(output), best_size + _SIZES_DRAWN_EACH_SIDE) + 1,
    )
    of_sizes = [loss.best_of_size(size) for size in sizes if size != best_size]
    outputs = sorted({problem.decision, output, *filter(None, of_sizes)}, key=lambda y: (sum(y), y))
    values = {each: without_noise(loss.expected_f1(each)) for each in outputs}
    bars = _output_bars(problem, values, {each: number(f1) for each, f1 in values.items()})
    caption = "F1 is the overlap with the true labels, from 0 to 1. More is better."
    return Chart.of_bars("The best output of each size", "Expected F1", bars, caption)


def _f1_terms(problem: StructuredProblem, loss: FMeasure, output: Output) -> list[Block]:
    present = np.flatnonzero(symbols_of(output))
    size = len(present)
    if size == 0:
        return _chance_terms(problem, output)
    rows = [(problem.positions[label], float(loss.gains[label, size])) for label in present]
    title = "The loss is 1 minus the expected F1, to which each chosen label adds"
    how = (
        "A label adds the chance that it is present among s true labels, times "
        f"2 / (s + {size}), summed over s."
    )
    return [Table("working", title, ("Label", "Adds to F1"), rows), how]


def _chart_of_chances(problem: StructuredProblem, output: Output) -> Chart:
    outputs = dict.fromkeys([*problem.ranked(output_names.OUTPUTS_RANKED), output])
    logs = {each: problem.distribution.log_probability(each) for each in outputs}
    axis, log_unit = "Chance of being exactly right", 0.0
    if -math.inf < max(logs.values()) < _SMALL_LOG_CHANCE:
        axis, log_unit = f"{axis}, as a share of the highest", max(logs.values())
    values = {each: math.exp(log - log_unit) for each, log in logs.items()}
    bars = _output_bars(problem, values, {each: share(value) for each, value in values.items()})
    return Chart.of_bars("The most probable outputs", axis, bars, percent_x=True)


def _chance_terms(problem: StructuredProblem, output: Output) -> list[Block]:
    distribution = problem.distribution
    log = distribution.log_probability(output)
    if -math.inf < log < _VANISHING_LOG_CHANCE:
        chance = f"exp({number(log)})"
    else:
        chance = number(math.exp(log))
    sentence = f"The loss is 1 minus the chance of exactly this output: 1 − {chance}."
    if isinstance(distribution, Chain):
        return [sentence, _chain_factors(problem, distribution, output)]
    if isinstance(distribution, Independent):
        return [sentence, _independent_factors(problem, output)]
    return [sentence]


def _independent_factors(problem: StructuredProblem, output: Output) -> Table:
    names, marginals = OutputNames(problem), problem.distribution.marginals

    def row(position: int) -> Row:
        symbol = output[position]
        return problem.positions[position], names.symbol(symbol), float(marginals[position, symbol])

    columns = (problem.document.position_noun.capitalize(), "Choice", "Probability")
    title = "Assuming independence, that chance is the product of these"
    return Table("working", title, columns, Computed(len(output), row))


def _chain_factors(problem: StructuredProblem, chain: Chain, output: Output) -> Table:
    def row(position: int) -> Row:
        symbol = output[position]
        steps = chain.start if position == 0 else chain.transitions[output[position - 1]]
        factors = float(steps[symbol]), float(chain.evidence[position, symbol])
        return problem.positions[position], problem.alphabet.symbols[symbol], *factors

    columns = ("Position", "Choice", "Start or transition", "Evidence")
    title = "That chance is the product of these, divided by the total over all sequences"
    return Table("working", title, columns, Computed(len(output), row))
