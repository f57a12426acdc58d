"""The intervals and the verdicts on calibration, held to their rates over simulated files."""

import math
from fractions import Fraction as F
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from engine.cases.batch import Batch, Wanted
from engine.cases.evaluation.assessment import GroupTally
from engine.cases.evaluation.chance import chance_of_count
from engine.cases.evaluation.model_comparison import compare
from engine.cases.evaluation.policy_cost import evaluate
from engine.cases.evaluation.reliability import ReliabilityTally
from engine.cases.policy.capacity import Policy
from engine.cases.policy.deciders import decider_for
from engine.document.cases_link import CasesLink
from engine.kinds.registry import study_of
from tests import samples
from tests.engine.cases.examples import PAYMENTS

FILES, CASES = 300, 1000
WANTED = Wanted(("Fraud", "Genuine"))
# The mean and spread of the log-odds of fraud, and the spreads of log-amounts and log-weights.
WORLDS = {
    "rare": (-5.2, 1.1, 0.0, 0.0),
    "rare and skewed": (-5.2, 1.1, 1.5, 0.0),
    "rare, skewed and weighted": (-5.2, 1.1, 1.5, 1.0),
    "balanced": (0.0, 1.5, 0.0, 0.0),
}


@cache
def decider():
    return decider_for(study_of(samples.document(PAYMENTS), {"amount": 100}))


def with_log_odds(log_odds):
    shares = 1 / (1 + np.exp(-log_odds))
    return np.array([[shares, 1 - shares]])


def draw(random, world, cases=CASES):
    """Returns the same cases under a sound model, and under a noisier one."""
    centre, spread, of_amounts, of_weights = WORLDS[world]
    log_odds = random.normal(centre, spread, cases)
    sound, noisy = with_log_odds(log_odds), with_log_odds(log_odds + random.normal(0, 0.7, cases))
    truths = (random.random(cases) >= sound[0, 0]).astype(np.int16)[None]
    weights = random.lognormal(0, of_weights, cases) if of_weights else None
    amounts = {"amount": 150 * random.lognormal(0, of_amounts, cases)}
    rows, groups = np.arange(cases), random.integers(0, 10, cases)
    return [Batch(p, rows, truths, weights, amounts, groups=groups) for p in (sound, noisy)]


def as_model(name, batch):
    return SimpleNamespace(
        link=CasesLink(name),
        wanted=WANTED,
        positive="Fraud",
        has_truths=True,
        batches=lambda: iter([(batch, np.zeros(0))]),
    )


def judge(policy, batch, wanted, positive):
    """Returns the evaluation, the groups, and whether any verdict accuses the model."""
    bins, groups = ReliabilityTally(wanted, positive), GroupTally(policy.decider, wanted, positive)
    found = evaluate(policy, batch, [lambda priced, _: bins.add(priced), groups.add])
    by_group = groups.result("group", [*"0123456789"])
    return (
        found,
        by_group,
        bool(found.surprises or bins.result().bins_off or by_group.miscalibrated),
    )


@cache
def rates(world):
    """Returns the share of files in which each interval holds the truth, and each verdict errs."""
    random, policy = np.random.default_rng(22), Policy(decider())
    sound, noisy = map(decider().priced, draw(random, world, 1_000_000))
    own = sound.decide()
    cost = own.risk.mean()
    saving = sound.expected(sound.most_probable()).mean() - cost
    gap = sound.expected(noisy.decide().choices).mean() - cost

    def holds(estimate, truth):
        return estimate.interval[0] <= truth <= estimate.interval[1]

    events = []
    for _ in range(FILES):
        batches = draw(random, world)
        found, groups, is_accused = judge(policy, batches[0], WANTED, "Fraud")
        models = [*map(as_model, ("sound", "noisy"), batches)]
        best, other = compare(decider(), None, models).ranking
        events.append(
            {
                "saving": holds(found.most_probable.saving, saving),
                "group": holds(groups.groups[0].outcome.realised, cost),
                "gap": holds(other.extra, gap if best.name == "sound" else -gap),
                "accused": is_accused,
                "worse wins": best.name == "noisy" and not other.extra.may_be_zero,
            }
        )
    return {key: np.mean([each[key] for each in events]) for key in events[0]}


@pytest.mark.parametrize("interval", ["saving", "group", "gap"])
@pytest.mark.parametrize("world", WORLDS)
def test_intervals_hold_the_truth_as_often_as_they_should(world, interval):
    assert 0.9 <= rates(world)[interval] <= (0.99 if world == "balanced" else 1)


@pytest.mark.parametrize("world", WORLDS)
def test_a_sound_model_is_seldom_accused_or_beaten(world):
    assert rates(world)["accused"] <= 0.05
    assert rates(world)["worse wins"] <= 0.025


@pytest.mark.parametrize("world", ["rare and skewed", "rare, skewed and weighted"])
def test_a_model_that_promises_half_the_frauds_is_accused(world):
    random, accused = np.random.default_rng(0), 0
    for _ in range(20):
        batch = draw(random, world, 30_000)[0]
        batch.probabilities[0, 0] /= 2
        batch.probabilities[0, 1] = 1 - batch.probabilities[0, 0]
        accused += bool(evaluate(Policy(decider()), batch).surprises)
    assert accused >= 18


@pytest.mark.parametrize("loss", ["hamming", "exact"])
def test_truths_that_keep_the_rules_of_tags_accuse_only_a_wrong_tagger(loss):
    rules = [{"after": "O", "never": "I"}, {"after": None, "never": "I"}]
    problem = {"kind": "structured", "symbols": [*"OBI"], "loss": loss, "rules": rules}
    document = samples.document(problem | {"cases": {"path": "c.csv", "sequence": "s"}})
    policy, random = Policy(decider_for(study_of(document))), np.random.default_rng(1)
    sentences, length = 300, 4
    rows = np.arange(sentences * length)

    def is_accused(sharpness):
        shares = random.dirichlet([2, 1.5, 1.5], (sentences, length))
        truths, is_broken = np.zeros((sentences, length), np.int16), np.ones(sentences, bool)
        while is_broken.any():
            draws = random.random((is_broken.sum(), length, 1))
            truths[is_broken] = (draws > shares[is_broken].cumsum(axis=2)[..., :2]).sum(axis=2)
            before = np.c_[np.zeros(sentences), truths[:, :-1]]
            is_broken = ((truths == 2) & (before == 0)).any(axis=1)
        told = (shares**sharpness).reshape(-1, 3).T
        told = (told / told.sum(axis=0))[None]
        starts, groups = rows % length == 0, rows // length % 10
        batch = Batch(told, rows, truths.reshape(1, -1), groups=groups, starts=starts)
        return judge(policy, batch, Wanted(("O", "B", "I")), "")[2]

    assert sum(is_accused(1) for _ in range(100)) <= 5
    assert all(is_accused(3) for _ in range(5))


@pytest.mark.parametrize(
    ("promised", "found", "trials"), [(1, 6, 500), (30, 12, 90), (93, 144, 930)]
)
def test_a_counts_tail_is_the_binomials_with_one_case_forgiven(promised, found, trials):
    share = F(promised, trials)
    counts = range(found - 1, trials + 1) if found > promised else range(found + 2)
    tail = sum(math.comb(trials, k) * share**k * (1 - share) ** (trials - k) for k in counts)
    assert chance_of_count(promised, found, trials) == pytest.approx(float(2 * tail))
