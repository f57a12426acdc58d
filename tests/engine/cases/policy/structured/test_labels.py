from fractions import Fraction as F
from itertools import product
from random import Random

import numpy as np
import pytest

from engine.cases.policy.structured import label_search
from engine.core.findings import InputError
from tests import oracle, samples
from tests.engine.cases.policy.structured.batches import (
    label_batch,
    label_decider,
    label_names,
    solved,
)
from tests.engine.kinds.structured import problems

LOSSES = ("hamming", "costs", "exact", "f1")
CONSTRAINTS = ("", "size", "labels", "labels size", "transitions", "list", "list labels")


def feasible_problem(random, loss, constraint, length=None):
    while True:
        problem = samples.structured(random, "marginals", loss, constraint, length=length)
        if "size" in constraint:
            limit = {random.choice(["at_least", "at_most"]): random.randint(1, 3)}
            problem["rules"] = [*problem.get("rules", []), limit]
        if any(oracle.is_feasible(problem, output) for output in oracle.outputs(problem)):
            return problem


def coarse_marginals(random, problem, cases):
    """Few different values, with 0 and 1 among them, so that most cases have ties."""
    parts = random.choice([2, 4, 10])
    labels = range(len(problem["positions"]))
    return [[F(random.randint(0, parts), parts) for _ in labels] for _ in range(cases)]


@pytest.mark.parametrize(("loss", "constraint"), list(product(LOSSES, CONSTRAINTS)))
def test_decisions_risks_and_margins_agree_with_the_oracle(loss, constraint):
    random = Random(loss + constraint)
    for _ in range(5):
        problem = feasible_problem(random, loss, constraint)
        marginals = coarse_marginals(random, problem, 8)
        decider = label_decider(problem)
        priced = decider.priced(label_batch(marginals))
        found = priced.decide(with_runner_up=True)
        assert (priced.decide().choices == found.choices).all()
        decisions = label_names(decider, found.choices)
        runners_up = label_names(decider, found.runner_up)
        for case, row in enumerate(marginals):
            risks = oracle.structured_risks(problem | {"marginals": row})
            ranked = sorted(risks, key=risks.get)
            assert decisions[case] == ranked[0], (problem, row)
            assert found.risk[case] == pytest.approx(risks[ranked[0]], abs=1e-13)
            if len(ranked) == 1:
                assert np.isnan(found.margin[case])
                continue
            margin = risks[ranked[1]] - risks[ranked[0]]
            assert found.margin[case] == pytest.approx(margin, rel=1e-9, abs=0)
            assert runners_up[case] != decisions[case]
            assert risks[runners_up[case]] == risks[ranked[1]]
            assert margin or runners_up[case] == ranked[1]


@pytest.mark.parametrize(("loss", "constraint"), list(product(LOSSES, CONSTRAINTS)))
def test_what_is_measured_against_truths_agrees_with_the_oracle(loss, constraint):
    random = Random(constraint + loss)
    problem = feasible_problem(random, loss, constraint, length=3)
    marginals = coarse_marginals(random, problem, 12)
    truths = [random.choice(oracle.outputs(problem)) for _ in marginals]
    weights = [random.randint(1, 3) for _ in marginals]
    decider = label_decider(problem)
    batch = label_batch(marginals, [list(map(int, truth)) for truth in truths], weights)
    priced = decider.priced(batch)

    choices = priced.decide().choices
    pairs = zip(truths, label_names(decider, choices), strict=True)
    assert priced.realised(choices) == pytest.approx(
        [oracle.loss(problem, *pair) for pair in pairs]
    )

    certain = [[int(p > F(1, 2)) for p in row] for row in marginals]
    free = {key: value for key, value in problem.items() if key not in ("rules", "allowed")}
    argmax = priced.most_probable()
    assert label_names(decider, argmax) == [
        oracle.winners(oracle.structured_risks(free | {"marginals": row}))[0] for row in certain
    ]

    if loss != "f1":
        spreads = priced.variance(priced.decide()), priced.gap_variance(choices, argmax)
        for case, row in enumerate(marginals):
            joint = oracle.joint(problem | {"marginals": row})
            shares = np.array([*joint.values()], float)
            own, other = (
                np.array(
                    [oracle.loss(problem, y, decider.name(way[:, case])) for y in joint], float
                )
                for way in (choices, argmax)
            )
            for found, costs in zip(spreads, (own, own - other), strict=True):
                assert found[case] == pytest.approx(shares @ (costs - shares @ costs) ** 2)

    known = [list(map(int, truth)) for truth in truths]
    for cases, rows in ((batch, known), (label_batch(marginals, weights=weights), marginals)):
        risks = [oracle.structured_risks(problem | {"marginals": row}) for row in rows]
        totals = {
            output: sum(w * case[output] for w, case in zip(weights, risks, strict=True))
            for output in risks[0]
        }
        search = decider.constant_search()
        search.add(cases[:5])
        search.add(cases[5:])
        assert decider.name(search.best()) == oracle.winners(totals)[0]


def awkward_marginal(random):
    """Often within a few roundings of a tie, or of 0 or 1."""
    nudge = random.choice([0, 0, 1, -1, 3, -8, 20, -100]) * 2.0**-53
    return random.choice([0.5 + nudge, 0.25 + nudge, abs(nudge), 1 - abs(nudge), random.random()])


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("constraint", ["", "size", "labels", "list"])
def test_each_case_is_decided_as_it_would_be_alone_even_on_the_edge_of_a_tie(loss, constraint):
    random = Random(loss + constraint)
    problem = feasible_problem(random, loss, constraint, length=6)
    marginals = [[awkward_marginal(random) for _ in range(6)] for _ in range(25)]
    decider = label_decider(problem)
    found = decider.priced(label_batch(marginals)).decide()
    alone = [solved(problem | {"marginals": row}) for row in marginals]
    assert label_names(decider, found.choices) == [name for name, _ in alone]
    assert found.risk == pytest.approx([risk for _, risk in alone], abs=1e-12)


@pytest.mark.parametrize("loss", LOSSES)
def test_rules_too_tangled_to_list_give_the_same_decisions(loss, monkeypatch):
    random = Random(loss)
    problem = feasible_problem(random, loss, "labels size", length=4)
    batch = label_batch(coarse_marginals(random, problem, 10))
    listed = label_decider(problem).priced(batch).decide(with_runner_up=True)
    monkeypatch.setattr(label_search, "_MOST_CANDIDATES", 0)
    solver = label_decider(problem).priced(batch).decide(with_runner_up=True)
    assert (solver.choices == listed.choices).all()
    assert solver.margin == pytest.approx(listed.margin, nan_ok=True)


@pytest.mark.parametrize(("labels", "rules"), [(40, [{"at_most": 3}]), (300, [])])
def test_f1_of_many_labels_agrees_with_single_cases(labels, rules):
    marginals = np.random.default_rng(0).beta(0.3, 3, (3, labels)).round(2).tolist()
    problem = problems.labels(marginals[0], loss="f1", rules=rules)
    decider = label_decider(problem)
    found = decider.priced(label_batch(marginals)).decide()
    alone = [solved(problem | {"marginals": row}) for row in marginals]
    assert label_names(decider, found.choices) == [name for name, _ in alone]
    assert found.risk == pytest.approx([risk for _, risk in alone], abs=1e-11)


@pytest.mark.parametrize(
    ("loss", "codes"),
    [("hamming", []), ("exact", ["independence_assumed"]), ("f1", ["independence_assumed"])],
)
def test_only_losses_that_need_the_joint_assume_independence(loss, codes):
    decider = label_decider(problems.labels([0.5, 0.5], loss=loss))
    assert [note.code for note in decider.notes] == codes


def test_conflicting_rules_are_refused_before_any_case():
    with pytest.raises(InputError, match="conflict"):
        label_decider(problems.labels([0.5, 0.5], rules=[{"at_most": 0}, {"at_least": 1}]))
