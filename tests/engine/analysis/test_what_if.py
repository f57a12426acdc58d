import math
from copy import deepcopy
from fractions import Fraction as F
from random import Random

import numpy as np
import pytest

from engine.analysis import regions
from engine.analysis.sweep import sweep
from engine.core.findings import Cell
from engine.document import editing
from engine.kinds.registry import study_of
from engine.model.edits import edits_that_apply
from engine.reporting.scenarios import report as compared
from tests import oracle, samples
from tests.samples import THREE_CLASSES


def changed(problem, name, value, absorber=None):
    problem, (role, *parts) = deepcopy(problem), name.split(":")
    if role == "test":
        problem["test"]["cost"] = value
        return problem
    row = problem["truths"].index(parts[0])
    if role == "p":
        problem["probabilities"] = oracle.moved(problem["probabilities"], row, value, absorber)
    elif role == "cost":
        problem["matrix"][row][problem["actions"].index(parts[1])] = value
    else:
        rows = problem["test"]["likelihoods"]
        rows[row] = oracle.moved(rows[row], int(parts[1][1:]), value)
    return problem


def assert_same_segments(found, expected):
    assert [found.names(segment) for segment in found.segments] == [
        best[:20] for _, _, best in expected
    ]
    width = float(expected[-1][1] - expected[0][0])
    edges = [float(end) for _, end, _ in expected[:-1]]
    assert found.switch_points == pytest.approx(edges, rel=1e-10, abs=1e-13 * width)
    assert found.exact


@pytest.mark.parametrize("seed", range(100))
def test_sweeps_agree_with_the_oracle(seed):
    problem = samples.table(Random(seed))
    study, scale = (
        samples.study(problem),
        max(abs(c) for row in problem["matrix"] for c in row) or 1,
    )
    shares = problem["probabilities"]
    for name, absorb, low, high in [
        ("p:y0", None, F(0), F(1)),
        ("p:y1", None, F(1, 10), F(9, 10)),
        ("p:y0", "y1", F(0), shares[0] + shares[1]),
        ("cost:y1:a0", None, F(-7 * scale), F(11 * scale)),
    ]:
        if low < high:
            subject, absorber = study.input_named(name, absorb)
            expected = oracle.segments(
                lambda x, n=name, a=absorber: oracle.table_risks(changed(problem, n, x, a)),
                low,
                high,
            )
            assert_same_segments(sweep(study, subject, float(low), float(high), absorber), expected)


@pytest.mark.parametrize("seed", range(40))
def test_sweeps_with_a_test_name_the_winners_throughout(seed):
    problem = samples.table(Random(seed), with_test=True)
    study = samples.study(problem)
    for name in ("p:y0", "test:cost", "likelihood:y1:r0", "cost:y0:a0"):
        found = sweep(study, study.input_named(name)[0])
        curves = found.curves()
        for segment in found.segments:
            for share in (F(1, 999983), F(401, 1009), F(999982, 999983)):
                x = F(segment.start) + share * F(segment.end - segment.start)
                risks = oracle.table_risks(changed(problem, name, x), with_test=True)
                assert found.names(segment) == oracle.winners(risks)
        for x, drawn in zip(curves.xs[::9], curves.values[-1, ::9], strict=True):
            risks = oracle.table_risks(changed(problem, name, F(x)), with_test=True)
            assert study.valid.measure.sign * drawn == pytest.approx(
                float(risks["Test first"]), abs=1e-9 * abs(curves.values).max()
            )


@pytest.mark.parametrize("seed", range(80))
def test_the_decision_changes_at_each_tipping_point_and_no_sooner(seed, minrisk):
    problem, has_remainder = samples.table(Random(seed)), seed % 2
    shares, last = problem["probabilities"], len(problem["truths"]) - 1
    typed = problem | {"probabilities": [*shares[:-1], "#"]} if has_remainder else problem
    decision = oracle.winners(oracle.table_risks(problem))[0]
    scale = max(abs(c) for row in problem["matrix"] for c in row) or 1
    for name, found in minrisk("tipping", typed).json["inputs"].items():
        row, absorber = int(name.split(":")[1][1:]), None
        if name.startswith("p"):
            absorber = last if has_remainder and row != last else None
            value, ends = (
                shares[row],
                (F(0), F(1) if absorber is None else shares[row] + shares[last]),
            )
        else:
            value, ends = problem["matrix"][row][int(name[-1])], (F(-1000 * scale), F(1000 * scale))
        for side, end, order in (("below", ends[0], -1), ("above", ends[1], 1)):
            stretches = (
                []
                if end == value
                else oracle.segments(
                    lambda x, n=name, a=absorber: oracle.table_risks(changed(problem, n, x, a)),
                    *sorted((value, end)),
                )
            )
            beyond = [s for s in stretches[::order] if s[2][0] != decision]
            edge = (
                pytest.approx(float(beyond[0][order < 0]), abs=1e-12 * float(ends[1]))
                if beyond
                else None
            )
            assert found[side] == edge, (name, side)
            assert found[f"to_{side}"] == (beyond[0][2][0] if beyond else None), (name, side)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    ("across", "up", "is_exact"),
    [("p:y0", "p:y1", True), ("cost:y0:a0", "cost:y1:a1", True), ("p:y0", "cost:y1:a0", False)],
)
def test_each_point_of_a_map_lies_in_the_region_of_its_decision(seed, across, up, is_exact):
    random = Random(seed)
    while len((problem := samples.table(random))["truths"]) < 3 or len(problem["actions"]) < 3:
        pass
    study = samples.study(problem)
    x, y = (study.input_named(name)[0] for name in (across, up))
    found = regions.regions(study, x, y, (x.low, x.high), (y.low, y.high))
    assert found.exact == is_exact
    assert sum(found.shares.values()) == pytest.approx(1)
    for _ in range(25):
        u, v = (F(random.uniform(axis.low, axis.high)) for axis in (x, y))
        if up == "p:y1":
            rest = problem["probabilities"][2:]
            rest = [p / sum(rest) if sum(rest) else F(1, len(rest)) for p in rest]
            there = problem | {"probabilities": [u, v, *((1 - u - v) * p for p in rest)]}
        else:
            there = changed(changed(problem, across, u), up, v)
        owners = [
            a
            for a, shapes in found.polygons.items()
            for p in shapes
            if contains(p, float(u), float(v))
        ]
        expected = oracle.winners(oracle.table_risks(there))[:1] * (
            min(there["probabilities"]) >= 0
        )
        assert [*map(study.valid.name, owners)] == expected


def contains(polygon, x, y):
    edges = zip(polygon, np.roll(polygon, 1, axis=0), strict=True)
    return (
        sum(
            (a[1] > y) != (b[1] > y) and x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            for a, b in edges
        )
        % 2
    )


def test_a_curved_border_has_its_true_area(minrisk):
    problem = {
        "kind": "table",
        "truths": ["Bad", "Good"],
        "actions": ["Refuse", "Grant"],
        "matrix": [[0, 5], [1, 0]],
    }
    found = minrisk("map", problem, "--x", "p:Bad", "--y", "cost:Bad:Grant", "--y-range", 1, 9).json
    assert found["regions"]["Grant"] == pytest.approx(math.log(5) / 8, rel=1e-3)


def one_variable(costs, probabilities=(1,), low=0, high=10):
    truths = [f"y{at}" for at in range(len(probabilities))]
    variables = [{"name": "x", "value": 0.5, "low": low, "high": high}]
    return {
        "kind": "table",
        "truths": truths,
        "probabilities": probabilities,
        "actions": ["a", "b"],
        "matrix": costs,
        "variables": variables,
    }


@pytest.mark.parametrize(
    ("problem", "points", "is_exact"),
    [
        (one_variable([[3, "=2*x-1"]]), [2], True),
        (one_variable([[3, "=min(x, 20)"]]), [3], True),
        (one_variable([[3, "=abs(x-5)"]]), [2, 8], False),
        (one_variable([[2, "=x^2"]]), [2**0.5], False),
        (one_variable([[1e-8, "=(x-3.3333)^2"]]), [3.3332, 3.3334], False),
        (one_variable([[0, "=(x-5)^2"]]), [], False),
        (one_variable([[0, "=1/(x-5)"]]), [5], False),
        (one_variable([[3, 0], [0, 1]], ["=x", "=1-x"], high=1), [0.25], True),
        (
            one_variable([["=1-x", 0.2], [0, 0.2]], ["=x", "#"], high=1),
            [0.5 - 0.05**0.5, 0.5 + 0.05**0.5],
            False,
        ),
        (
            one_variable([[0, 0.2], ["=x", 0.2]], ["=x", "#"], high=1),
            [0.5 - 0.05**0.5, 0.5 + 0.05**0.5],
            False,
        ),
        (one_variable([[3, "=x"]], low=-1e12, high=1e12), [3], True),
    ],
)
def test_a_variable_is_exact_only_where_risks_are_linear(problem, points, is_exact, minrisk):
    found = minrisk("sweep", problem, "--vary", "var:x").json
    assert found["switch_points"] == pytest.approx(points, rel=1e-13 if is_exact else 1e-9)
    assert found["exact"] == is_exact


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            one_variable([[3, 0], [0, 1]], ["=x", "#"], -1, 2),
            [(0, []), (0.25, ["a"]), (1, ["b"]), (2, [])],
        ),
        (one_variable([[1, "=sqrt(x)"]], low=-1, high=2), [(0, []), (1, ["b"]), (2, ["a"])]),
    ],
)
def test_an_invalid_stretch_is_not_fatal(problem, expected, minrisk):
    found = minrisk("sweep", problem, "--vary", "var:x").json
    assert [(segment["to"], segment["best"]) for segment in found["segments"]] == expected


def test_variables_have_tipping_points_beyond_their_range(minrisk):
    found = minrisk("tipping", one_variable([[300, "=x^2-100"]])).json["inputs"]["var:x"]
    assert (found["below"], found["above"]) == (pytest.approx(-20), pytest.approx(20))


def test_two_variables_make_a_map(minrisk):
    problem = one_variable([["=x*z", 0.25]], high=1)
    problem["variables"].append({"name": "z", "value": 1, "low": 0, "high": 1})
    found = minrisk("map", problem, "--x", "var:x", "--y", "var:z").json
    assert found["regions"]["a"] == pytest.approx(0.25 + 0.25 * math.log(4), rel=1e-3)


def test_applying_a_what_if_keeps_the_remainder_cell():
    study = samples.study(THREE_CLASSES | {"probabilities": ["50%", "30%", "#"]})
    assert edits_that_apply(study, {Cell("probabilities", 0): 0.6}) == {
        Cell("probabilities", 0): "0.6"
    }
    edits = edits_that_apply(samples.study(THREE_CLASSES), {Cell("probabilities", 0): 0.75})
    assert [*edits.values()] == ["0.75", "0.15", "0.1"]


def test_scenarios_compare_and_switch():
    base = editing.kept(samples.document(THREE_CLASSES), "Base")
    both = editing.kept(base.edited({Cell("matrix", 1, 0): "1"}), "Cheap A")
    found = compared(both, study_of).data["scenarios"]
    assert {name: entry["best"] for name, entry in found.items()} == {
        "Base": ["Predict B"],
        "Cheap A": ["Predict A"],
    }
    assert editing.switched_to(both, 0).matrix == base.matrix
