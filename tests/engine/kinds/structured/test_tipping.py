import math
from copy import deepcopy
from fractions import Fraction as F
from random import Random

import pytest

from engine.analysis.tipping import tipping_points
from engine.kinds.structured import varied_inputs
from tests import oracle, samples


@pytest.mark.parametrize("seed", range(24))
def test_the_decision_changes_across_each_tipping_point(seed, minrisk):
    random = Random(seed)
    while not oracle.structured_risks(
        problem := samples.structured(random, "marginals", "costs", ("", "labels")[seed % 3 == 0])
    ):
        pass
    decision = oracle.winners(oracle.structured_risks(problem))[0]
    for name, found in minrisk("tipping", problem).json["inputs"].items():
        role, at = name.split(":")[0], int(name[-1])
        now = problem["marginals"][at] if role == "p" else F(problem["costs"][at].get(role, 0))

        def decided(x, role=role, at=at):
            there = deepcopy(problem)
            if role == "p":
                there["marginals"][at] = x
            else:
                there["costs"][at][role] = x
            return oracle.winners(oracle.structured_risks(there))[0]

        for side, step in (("below", F(-1, 10**7)), ("above", F(1, 10**7))):
            end = F(step > 0) if role == "p" else step * 10**11
            edge = end if found[side] is None else F(found[side])
            assert abs(edge - now) < abs(step) or decided(edge - step) == decision, (name, side)
            assert found[side] is None or decided(edge + step) == found[f"to_{side}"] != decision, (
                name,
                side,
            )


def counted_groups(random, names):
    """A limit on all the labels, or one on each of two separate groups."""
    cut = random.randint(1, len(names))
    rules = []
    for group in filter(None, (names[:cut], names[cut:])):
        least = random.choice([0, 0, 1])
        most = random.randint(least, len(group))
        rules += [{"of": group, "at_least": least}, {"of": group[::-1], "at_most": most}]
    return rules


def tipping_by_input(problem):
    found = tipping_points(samples.study(problem)).decisions
    sides = {}
    for index, cell in enumerate(found.cells):
        for side, edge, output in (
            ("below", found.below[index], found.to_below[index]),
            ("above", found.above[index], found.to_above[index]),
        ):
            sides[cell, side] = None if math.isnan(edge) else (edge, output)
    return sides


@pytest.mark.parametrize("seed", range(30))
def test_counted_groups_tip_exactly_where_sweeps_find_that_they_do(seed, monkeypatch):
    random = Random(seed)
    loss = random.choice(["hamming", "costs", "costs"])
    problem = samples.structured(random, "marginals", loss, "", length=random.randint(2, 5))
    problem["rules"] = counted_groups(random, problem["positions"])
    if seed % 5 == 0:
        problem["costs"] = [[0, 1], [3, 0]]
    assert samples.study(problem).inputs.tipping_in_closed_form() is not None
    closed = tipping_by_input(problem)
    monkeypatch.setattr(varied_inputs, "label_tipping", lambda _: None)
    swept = tipping_by_input(problem)
    assert closed == {
        key: side and (pytest.approx(side[0], rel=1e-10, abs=1e-13), side[1])
        for key, side in swept.items()
    }
