"""The decoders side by side, why their answers differ, and how good a model's scores are."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import InputError
from engine.core.ties import without_noise
from engine.kinds.structured.decoders.search import Output, symbols_of
from engine.kinds.structured.distributions import Independent
from engine.kinds.structured.document import BINARY
from engine.kinds.structured.forward_backward import surprisal
from engine.kinds.structured.problem import StructuredProblem


@dataclass(frozen=True)
class Decoded:
    """The decision under one loss."""

    loss: str
    output: Output
    is_proven: bool = True
    # False for the output that ignores the constraints.
    is_feasible: bool = True


@dataclass(frozen=True)
class Comparison:
    decoded: Sequence[Decoded]
    # Each loss that is past one of its limits, with the reason.
    refused: Mapping[str, str]
    # For each loss that can be worked out: the risk of each decoded output, in order.
    risks: Mapping[str, Sequence[float]]
    # For each of those losses: the places of the feasible outputs that tie for its least risk.
    least: Mapping[str, Sequence[int]]


def losses_that_apply(problem: StructuredProblem) -> list[str]:
    """Returns the name of each loss under which this problem can be decoded."""
    losses = ["hamming", "exact"]
    if problem.cost_table is not None:
        losses.append("costs")
    if problem.alphabet.symbols == BINARY or problem.loss_name == "f1":
        losses.append("f1")
    return losses


def likeliest_symbols(problem: StructuredProblem) -> Output:
    """Returns each position's most probable symbol, whatever the constraints."""
    return problem.loss("hamming", constrained=False).winners()[0]


def likeliest_output(problem: StructuredProblem) -> Output | None:
    """Returns the most probable whole output, whatever the constraints. None past a limit."""
    try:
        return problem.loss("exact", constrained=False).winners()[0]
    except InputError:
        return None


def compare_decoders(problem: StructuredProblem) -> Comparison:
    """Returns every decoder's decision. Raises InputError if the problem's own has none."""
    problem.winners()
    decoded, refused = [], {}
    for name in losses_that_apply(problem):
        try:
            loss = problem.loss(name)
            decoded.append(Decoded(name, loss.winners()[0], loss.proven))
        except InputError as refusal:
            refused[name] = str(refusal)
    unconstrained = likeliest_symbols(problem)
    if not problem.space.permits(unconstrained):
        decoded.append(Decoded("hamming", unconstrained, is_feasible=False))

    risks, least = {}, {}
    rivals = [entry.output for entry in decoded if entry.is_feasible]
    for name in losses_that_apply(problem):
        try:
            loss = problem.loss(name)
        except InputError:
            continue
        risks[name] = [without_noise(loss.risk(entry.output)) for entry in decoded]
        least[name] = [
            place
            for place, output in enumerate(rivals)
            if not any(loss.gap(output, rival).is_worse for rival in rivals)
        ]
    return Comparison(decoded, refused, risks, least)


class BindingConstraints(NamedTuple):
    # What deciding each position alone gives. It is not feasible.
    by_position: Output
    # What the constraints add to the least risk.
    price: float


class MarginalsMislead(NamedTuple):
    likeliest_symbols: Output
    likeliest_output: Output
    # Whether the first of those has probability zero.
    is_impossible: bool


class ChanceRange(NamedTuple):
    least: float
    most: float


def binding_constraints(problem: StructuredProblem) -> BindingConstraints | None:
    """Returns the output that deciding each position alone gives, if it is not feasible."""
    if problem.space.is_free:
        return None
    unconstrained = problem.loss(constrained=False).winners()[0]
    if problem.is_additive and not problem.space.permits(unconstrained):
        by_position = unconstrained
    else:
        by_position = likeliest_symbols(problem)
    if problem.space.permits(by_position):
        return None
    return BindingConstraints(by_position, problem.margin(problem.decision, unconstrained))


def marginals_mislead(problem: StructuredProblem) -> MarginalsMislead | None:
    """Returns both outputs if the likeliest symbols do not make up a likeliest output."""
    if isinstance(problem.distribution, Independent):
        return None
    symbols, output = likeliest_symbols(problem), likeliest_output(problem)
    if output is None:
        return None
    is_impossible = problem.distribution.log_probability(symbols) == -math.inf
    if is_impossible or problem.loss("exact", constrained=False).gap(symbols, output).is_worse:
        return MarginalsMislead(symbols, output, is_impossible)
    return None


def chance_without_independence(problem: StructuredProblem) -> ChanceRange | None:
    """Returns the Fréchet bounds on the chance that the decision is exactly right.

    Returns None unless independence is assumed, which takes marginals of several positions.
    """
    if problem.document.source != "marginals" or problem.space.length == 1:
        return None
    positions = np.arange(problem.space.length)
    chances = problem.distribution.marginals[positions, symbols_of(problem.decision)]
    least = max(0.0, round(1 - float((1 - chances).sum()), 12))
    return ChanceRange(least, float(chances.min()))


# An excess below this share of its floor is only rounding.
_NOISE = 1e-14


@dataclass(frozen=True)
class Scoring:
    # By label. The floor is the risk of a score equal to the marginal.
    scores: Floats
    risks: Floats
    floors: Floats
    excesses: Floats
    # The decisions that the scores and the marginals lead to, each taken as independent.
    by_scores: Output
    by_marginals: Output
    # What the first adds to the problem's own expected loss.
    extra: float


def logistic_risk(marginals: Floats, scores: Floats) -> Floats:
    """Returns the sum over the last axis of -P(y) ln r(y), where a term with P(y) = 0 is zero."""
    return np.asarray((marginals * np.where(marginals > 0, surprisal(scores), 0.0)).sum(axis=-1))


def judge_scores(problem: StructuredProblem) -> Scoring:
    """Returns how the problem's scores fare. It must have some."""
    assert problem.scores is not None
    marginals = problem.distribution.marginals
    believed = Independent.of_labels(problem.scores)
    risks = logistic_risk(marginals, believed.marginals)
    floors = logistic_risk(marginals, marginals)
    excesses = np.where(risks - floors > _NOISE * floors, risks - floors, 0.0)
    by_scores = replace(problem, distribution=believed).decision
    by_marginals = replace(problem, distribution=Independent(marginals)).decision
    extra = problem.margin(by_scores, by_marginals)
    return Scoring(problem.scores, risks, floors, excesses, by_scores, by_marginals, extra)
