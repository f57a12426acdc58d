from fractions import Fraction as F
from random import Random

import numpy as np
import pytest

import engine
from engine.core.findings import Cell
from engine.document import editing
from engine.kinds.table import edits
from tests import oracle, samples
from tests.samples import THREE_CLASSES


def close(value, scale=1):
    return pytest.approx(float(value), rel=1e-11, abs=1e-13 * float(scale))


@pytest.mark.parametrize("seed", range(120))
def test_solve_agrees_with_the_oracle(seed):
    problem = samples.table(Random(seed), with_test=True)
    sign = -1 if problem["objective"] == "payoff" else 1
    rows = [[sign * cost for cost in row] for row in problem["matrix"]]
    scale = max(abs(cost) for row in rows for cost in row)
    risks, shares, actions = (
        oracle.table_risks(problem),
        problem["probabilities"],
        problem["actions"],
    )
    found, with_test = engine.report(problem), oracle.table_risks(problem, with_test=True)
    assert found["best"] == oracle.winners(with_test)
    assert found["actions"] == {name: close(sign * risk, scale) for name, risk in risks.items()}
    floor = sum(p * min(row) for p, row in zip(shares, rows, strict=True))
    assert found["evpi"] == close(min(risks.values()) - floor, scale)
    likeliest = rows[shares.index(max(shares))]
    assert found["argmax"]["action"] == actions[likeliest.index(min(likeliest))]
    assert found["runner_up"] == sorted(with_test, key=with_test.get)[1]
    tested = with_test["Test first"]
    assert found["tests"]["Test first"]["expected"] == close(sign * tested, scale)
    assert found["tests"]["Test first"]["value"] == close(
        min(risks.values()) - tested + problem["test"]["cost"], scale
    )
    columns = dict(zip(actions, zip(*rows, strict=True), strict=True))
    assert {*found["dominated"]} == {
        name
        for name, own in columns.items()
        for rival in columns.values()
        if rival != own and all(r <= o for r, o in zip(rival, own, strict=True))
    }
    judges = {
        "pessimistic": max,
        "optimistic": min,
        "equally_likely": sum,
        "hurwicz": lambda own: min(own) + max(own),
        "minimax_regret": lambda own: max(c - min(row) for c, row in zip(own, rows, strict=True)),
    }
    for rule, judge in judges.items():
        assert found["criteria"][rule] == oracle.winners({n: judge(c) for n, c in columns.items()})


@pytest.mark.parametrize(
    ("shares", "matrix", "best"),
    [
        ([0.3, 0.7], [[7, 0], [0, 3]], ("0", "1")),
        ([0.6, 0.4], [[1.01, 1, 1e12]] * 2, ("1",)),
        ([1], [[2e-12, 1e-12]], ("1",)),
        ([0.99999, "#"], [[1, 0], [0, 99999]], ("0", "1")),
        ([1], [["=0.1+0.2", 0.3]], ("0", "1")),
        ([1], [["=1.1*3-3.3", 0]], ("0", "1")),
        ([1], [["=100.1-100", 0.1]], ("0", "1")),
    ],
)
def test_only_rounding_makes_a_tie(shares, matrix, best):
    assert engine.solve(shares, matrix).best == best


@pytest.mark.parametrize(
    ("shares", "is_noted"),
    [
        ([0.7, 0.2, 0.1], False),
        ([0.333333] * 3, False),
        ([0.333] * 3, True),
        ([0.5, 0.3, 0.18], True),
        ([0.5, 0.3, 0.22], True),
    ],
)
def test_sums_near_one_are_rescaled(shares, is_noted):
    found = engine.solve(shares, [[1], [1], [1]])
    assert found.expected == pytest.approx(1, abs=1e-14)
    assert bool(found.notes) == is_noted


@pytest.mark.parametrize(
    ("change", "words", "cell"),
    [
        ({"probabilities": [0.5, 0.3, 0.179]}, "sum to 0.979", Cell("probabilities", 2)),
        ({"probabilities": [0.8, 0.3, "#"]}, "already sum to 1.1", Cell("probabilities", 2)),
        ({"probabilities": ["#", 0.3, "#"]}, "second #", Cell("probabilities", 2)),
        ({"probabilities": [1.2, -0.2, 0]}, "from 0 to 1", Cell("probabilities", 1)),
        ({"probabilities": ["", "", ""]}, "blank", Cell("probabilities", 0)),
        ({"actions": ["Go", "Stay", "Go "]}, "listed twice", Cell("actions", 2)),
        ({"truths": ["A", "", "C"]}, "no name", Cell("truths", 1)),
        ({"off": THREE_CLASSES["actions"]}, "switched off", Cell("actions", 0)),
        *(
            (
                {"matrix": [[0, 1, 4], [4, 0, text], [1, 3, 0]]},
                "Predict C when the truth is B",
                Cell("matrix", 1, 2),
            )
            for text in ("", None, "nan", "inf", "1e999", "lots", "1_0", "0,35", "#", "1/0")
        ),
    ],
)
def test_bad_input_is_kept_marked_and_explained(change, words, cell):
    study = samples.study(THREE_CLASSES | change)
    assert study.problem is None
    assert words in study.marks[cell].message


def test_an_action_that_is_off_is_left_out_even_if_unfinished():
    matrix = [[0, "", 4], [4, "", 2], [1, "", 0]]
    found = engine.report(THREE_CLASSES | {"matrix": matrix, "off": ["Predict B"]})
    assert found["actions"] == {"Predict A": 1.4, "Predict C": 2.6}


def test_a_result_that_cannot_occur_has_no_policy():
    test = {"results": ["+", "never"], "likelihoods": [[1, 0]] * 3}
    assert engine.report(THREE_CLASSES | {"test": test})["tests"]["Test first"]["policy"] == {
        "+": ["Predict B"]
    }


def test_reordering_carries_every_field_along():
    document = samples.document(samples.table(Random(5), with_test=True) | {"off": ["a0"]})
    moved = editing.moved(editing.moved(document, "truths", 0, 1), "actions", 0, 1)
    assert moved.matrix[1][1] == document.matrix[0][0]
    assert moved.tests[0].likelihoods[1] == document.tests[0].likelihoods[0]
    assert (moved.probabilities[1], moved.switches[1]) == (document.probabilities[0], "off")


def test_zero_one_loss_follows_names_before_places():
    document = samples.document(
        THREE_CLASSES | {"actions": ["Predict C", "Predict A", "Predict B"]}
    )
    assert edits.with_zero_one_loss(document).matrix == (
        ("1", "0", "1"),
        ("1", "1", "0"),
        ("0", "1", "1"),
    )


def test_transposing_an_oblong_table_swaps_its_names():
    turned = edits.transposed(samples.example("14"))
    assert turned.truths == ("Small", "Medium", "Large")
    assert turned.matrix == (("8", "7"), ("14", "5"), ("20", "-9"))


@pytest.mark.parametrize("seed", range(40))
def test_many_cases_are_decided_as_single_ones(seed):
    random = Random(seed)
    problem = samples.table(random)
    cases = [samples.shares(random, len(problem["truths"])) for _ in range(60)]
    found = engine.decide(
        np.array(cases, dtype=float),
        np.array(problem["matrix"], dtype=float),
        objective=problem["objective"],
    )
    expected = [
        oracle.winners(oracle.table_risks(problem | {"probabilities": p}))[0] for p in cases
    ]
    assert [problem["actions"][at] for at in found.actions] == expected


@pytest.mark.parametrize("row", [[np.nan, 1], [0.5, 0.4], [1.5, -0.5]])
def test_decide_refuses_a_bad_row(row):
    with pytest.raises(engine.InputError, match="Row 1"):
        engine.decide([[0.5, 0.5], row], [[0, 1], [1, 0]])


def test_the_api_takes_arrays_and_fractions():
    found = engine.solve([F(1, 3), F(2, 3)], np.array([[3, 0], [0, 3]], dtype=np.float32))
    assert (found.best, found.expected) == (("0",), 1)
    assert engine.solve(np.float32([0.5, 0.5]), [np.arange(2), (np.int64(3), 0)]).best == ("1",)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("cases", [0, 1, 70_001])
def test_decide_agrees_across_blocks_and_layouts(order, cases):
    random = np.random.default_rng(0)
    shares = np.array(random.dirichlet(np.ones(7), cases), order=order)
    costs = random.uniform(-5, 5, (7, 4))
    found = engine.decide(shares, costs)
    assert found.actions.tolist() == (shares @ costs).argmin(axis=1).tolist()
    assert np.allclose(found.expected, (shares @ costs).min(axis=1))


def test_decide_names_the_first_bad_row_whichever_core_finds_one():
    shares = np.full((500_000, 2), 0.5)
    shares[[199_999, 200_000, 499_999]] = np.nan
    with pytest.raises(engine.InputError, match="Row 199999 "):
        engine.decide(shares, [[0, 1], [1, 0]])
