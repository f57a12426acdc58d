from fractions import Fraction as F
from itertools import combinations_with_replacement
from random import Random

import numpy as np
import pytest

from engine.cases.batch import Batch
from engine.cases.evaluation.policy_cost import evaluate
from engine.cases.evaluation.thresholds import action_bands, thresholds
from engine.cases.policy.capacity import Policy
from engine.cases.policy.deciders import decider_for
from engine.kinds.registry import study_of
from engine.reporting.cases import limits_and_thresholds
from tests import samples
from tests.engine.cases.examples import PAYMENTS, payment_costs, payments

FIXED = PAYMENTS | {"matrix": [[60, 6, 0], [0, 6, 20]]}


def batch_of(rows, with_amounts):
    shares = np.array(
        [[[float(r["p_Fraud"]) for r in rows], [float(1 - r["p_Fraud"]) for r in rows]]]
    )
    truths = np.array([[row["y"] == "Genuine" for row in rows]], dtype=np.int16)
    amounts = {"amount": np.array([float(row["amount"]) for row in rows])} if with_amounts else {}
    return Batch(shares, np.arange(len(rows)), truths, None, amounts)


@pytest.mark.parametrize("seed", range(40))
def test_bands_hold_the_decision_at_every_probability(seed):
    random = Random(seed)
    costs = [[random.randint(0, 6) for _ in range(4)] for _ in range(2)]
    positive = seed % 2
    bands = action_bands(np.array(costs, dtype=float), positive)
    starts = [F(band.start).limit_denominator(100) for band in bands]
    for share in [*starts[1:], *(F(2 * n + 1, 202) for n in range(101))]:
        risks = [
            share * a + (1 - share) * b
            for a, b in zip(costs[positive], costs[1 - positive], strict=True)
        ]
        decision = risks.index(min(risks))
        at = max(place for place, start in enumerate(starts) if start <= share)
        if share == starts[at]:
            assert bands[at].includes_start == (decision == bands[at].action)
        elif share != F(1, 2):
            assert bands[at].action == decision


@pytest.mark.parametrize("positive", ["Fraud", "Genuine"])
@pytest.mark.parametrize("with_amounts", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_hindsight_tries_every_set_of_thresholds(seed, with_amounts, positive):
    rows = payments(Random(seed), 40)
    if not with_amounts:
        rows = [row | {"amount": 60} for row in rows]
    problem = PAYMENTS if with_amounts else FIXED
    decider = decider_for(study_of(samples.document(problem), {"amount": 60}))
    batch = batch_of(rows, with_amounts)
    found = thresholds(Policy(decider), batch, positive)

    def cost(low, high):
        def action(share):
            return "Approve" if share < low else "Review" if share < high else "Block"

        return sum(payment_costs(row, row["y"])[action(row["p_Fraud"])] for row in rows) / 40

    candidates = [F(n, 20) for n in range(22)]
    least = min(cost(*pair) for pair in combinations_with_replacement(candidates, 2))
    assert found.hindsight_cost == pytest.approx(least)
    assert found.realised == pytest.approx(evaluate(Policy(decider), batch).costs.realised)
    if positive == "Fraud":
        assert cost(
            *(
                F(x) - F(1, 10**9) if x <= 1 and x in map(float, candidates) else 2
                for x in found.hindsight
            )
        ) == pytest.approx(least)
    if not with_amounts:
        # Cases lie exactly on both thresholds, 0.1 and 0.7.
        assert found.hindsight_cost <= found.realised
        assert all(np.isclose(curve.costs, found.realised).any() for curve in found.curves)


def test_the_rule_says_on_which_side_a_tie_falls():
    decider = decider_for(study_of(samples.document(FIXED)))
    batch = batch_of(payments(Random(0)), with_amounts=False)
    assert limits_and_thresholds.rule(thresholds(Policy(decider), batch, "Fraud")) == (
        "Approve when P(Fraud) is up to 0.1, Review above 0.1, Block above 0.7"
    )
    assert limits_and_thresholds.rule(thresholds(Policy(decider), batch, "Genuine")) == (
        "Block when P(Genuine) is below 0.3, Review from 0.3, Approve from 0.9"
    )
