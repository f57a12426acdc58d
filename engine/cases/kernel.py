"""Least-risk actions for many cases at once, under the same tie rule as a single case."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..model import ties
from ..model.arrays import Floats, Integers

# Small enough for a block of risks to stay in the processor's cache.
_BLOCK_NUMBERS = 100_000


@dataclass(frozen=True)
class Choice:
    """One entry per case. The last two are filled on request; with one action, margin is NaN."""

    action: Integers
    risk: Floats
    runner_up: Integers
    margin: Floats


def blocks(cases: int, width: int) -> Iterator[slice]:
    step = max(64, _BLOCK_NUMBERS // width)
    return (slice(start, start + step) for start in range(0, cases, step))


def choose(
    weights: Floats, costs: Floats, with_runner_up: bool = False, largest: float = 1.0
) -> Choice:
    """Minimise costs.T @ weights. `weights` is terms by cases.

    `largest` bounds the sum of the sizes of one case's weights.
    """
    (terms, cases), actions = weights.shape, costs.shape[1]
    index = np.uint8 if actions < 256 else np.uint16 if actions < 65536 else np.uint32
    extra = cases * with_runner_up
    found = Choice(
        np.empty(cases, index), np.empty(cases), np.zeros(extra, index), np.full(extra, np.nan)
    )
    by_action = np.ascontiguousarray(costs.T)
    numbered = np.arange(actions, dtype=index)[:, None]
    # No pair further apart than this can tie, so only the few nearer ones need the full rule.
    reach = ties.slack(2.1 * largest * float(np.abs(costs).max()), terms)

    def slacks(block: Floats, at: Integers) -> Floats:
        return ties.slack(np.abs(by_action) @ np.abs(block[:, at]), terms)

    def first_least(risks: Floats, block: Floats) -> tuple[Integers, Floats]:
        least = risks.min(axis=0)
        near = (risks <= least + reach).view(np.uint8)
        action = (near * numbered).max(axis=0)
        if np.count_nonzero(near) > len(least):
            at = np.flatnonzero(near.sum(axis=0, dtype=index) > 1)
            close, slack, each = risks[:, at], slacks(block, at), np.arange(len(at))
            tied = ties.tied(close - least[at], slack + slack[close.argmin(axis=0), each])
            action[at] = tied.argmax(axis=0)
        return action, least

    for part in blocks(cases, max(actions, terms)):
        block = weights[:, part]
        risks = by_action @ block
        action, least = found.action[part], found.risk[part] = first_least(risks, block)
        if with_runner_up and actions > 1:
            risks[action, np.arange(len(action))] = np.inf
            second, next_least = first_least(risks, block)
            margin = next_least - least
            if len(at := np.flatnonzero(margin <= reach)):
                slack, each = slacks(block, at), np.arange(len(at))
                is_tie = ties.tied(margin[at], slack[action[at], each] + slack[second[at], each])
                margin[at[is_tie]] = 0.0
            found.runner_up[part], found.margin[part] = second, margin
    return found
