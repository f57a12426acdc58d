"""The answer is the best on average over the uncertain inputs: held to quadrature."""

import math
from itertools import product
from random import Random

import numpy as np
import pytest
from scipy import stats

import engine
from engine.core.findings import Cell, InputError
from tests import plan_oracle, samples
from tests.engine.kinds.table import test_plans

approx = pytest.approx
NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)


def table(matrix, probabilities=(1,), **more):
    return {
        "kind": "table",
        "truths": [f"y{at}" for at in range(len(matrix))],
        "probabilities": list(probabilities),
        "actions": [f"a{at}" for at in range(len(matrix[0]))],
        "matrix": matrix,
    } | more


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def with_inputs_as_truths(problem, ranges):
    """The same problem without ranges: each node of a Gauss rule is one more hidden truth."""
    rules = [
        [(low + (high - low) * (x + 1) / 2, w / 2) for x, w in zip(NODES, WEIGHTS, strict=True)]
        for low, high in ranges.values()
    ]
    wide = problem | {"probabilities": [], "matrix": []}
    wide["tests"] = [test | {"likelihoods": []} for test in problem["tests"]]
    for nodes in product(*rules):
        names = dict(zip(ranges, (x for x, _ in nodes), strict=True))

        def row(cells, names=names):
            known = [
                eval(str(cell).lstrip("=").replace("^", "**"), {"exp": math.exp}, names)
                for cell in cells
                if cell != "#"
            ]
            return [*known, 1 - sum(known)] if "#" in cells else known

        weight = math.prod(w for _, w in nodes)
        wide["probabilities"] += [weight * p for p in row(problem["probabilities"])]
        wide["matrix"] += map(row, problem["matrix"])
        for test, typed in zip(wide["tests"], problem["tests"], strict=True):
            test["likelihoods"] += map(row, typed["likelihoods"])
    return wide


def random_problem(seed):
    random = Random(seed)
    forms = ["{}", "={} * x", "={} * x^2", "={} * x * y", "={} * exp(y)", "={} / (1 + x)"]
    matrix = [
        [random.choice(forms).format(random.randint(-40, 90)) for _ in range(3)] for _ in range(2)
    ]
    problem = table(matrix, [random.choice([0.3, "=x", "=x^2", "=y * x"]), "#"])
    problem["objective"] = random.choice(["cost", "payoff"])
    accuracy = random.choice([0.8, "=y", "=1 - x / 2"])
    test = {"name": "t", "results": ["+", "-"], "likelihoods": [[accuracy, "#"], [0.2, "#"]]}
    problem["tests"] = random.choice([[], [test | {"cost": 0.5, "times": random.randint(1, 2)}]])
    if random.random() < 0.5:
        problem["risk_tolerance"] = random.choice([30, 200])
    return problem | {"variables": variables(x="0.1 to 0.9", y="0.5 to 1")}


@pytest.mark.parametrize("seed", range(40))
def test_curved_averse_and_repeated_problems_agree_with_quadrature(seed):
    problem = random_problem(seed)
    wide = with_inputs_as_truths(problem, {"x": (0.1, 0.9), "y": (0.5, 1)})
    sign = -1 if problem["objective"] == "payoff" else 1
    known = {
        move: sign * float(plan_oracle.risk(wide, lottery))
        for move, (_, lottery) in plan_oracle.best_after_each_move(wide).items()
    }
    found = engine.report(problem)
    assert found["strategy"]["first"] == approx(known, abs=2e-3)
    assert known[found["best"][0]] == approx(sign * min(sign * x for x in known.values()), abs=4e-3)


@pytest.mark.parametrize("seed", range(12))
def test_many_points_at_once_give_what_each_gives_alone(seed):
    study = samples.study(random_problem(seed))
    for cell in {cell.whole: cell for cell in study.input_cells()}.values():
        subject = study.input_at(cell)
        xs = np.linspace(subject.low, subject.high, 5)[1:-1].tolist()
        for x, together in zip(xs, study.along(cell, xs, {}), strict=True):
            (alone,) = study.along(cell, [x], {})
            assert (together is None) == (alone is None)
            if alone:
                assert together.risks == approx(alone.risks, rel=1e-9)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("0 to 200", stats.uniform(0, 200)),
        ("=triangular(0, 30, 200)", stats.triang(0.15, 0, 200)),
        ("=pert(0, 50, 200)", stats.beta(2, 4, 0, 200)),
        ("=normal(100, 60)", stats.norm(100, 60)),
        ("=gamma(100, 30)", stats.gamma(100 / 9, scale=9)),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_range_in_one_cell_has_its_own_certainty_equivalent(text, law, sign):
    problem = table([[text]], risk_tolerance=25, objective="cost" if sign > 0 else "payoff")
    low, high = max(law.support()[0], -900), min(law.support()[1], 1500)
    known = sign * 25 * math.log(law.expect(lambda x: math.exp(sign * x / 25), lb=low, ub=high))
    found = engine.report(problem)
    assert found["strategy"]["value"] == approx(known, rel=1e-5)
    assert found["expected"] == approx(law.mean())


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("=pert(0, 50, 200)", stats.beta(2, 4, 0, 200)),
        ("=gamma(100, 130)", stats.gamma((10 / 13) ** 2, scale=169)),
        ("=lognormal(100, 30)", stats.lognorm(math.log(1.09) ** 0.5, scale=100 / 1.09**0.5)),
        ("=200 * beta(0.5, 2)", stats.beta(0.5, 2, 0, 200)),
        ("=normal(100, 60)", stats.norm(100, 60)),
    ],
)
def test_each_distribution_is_averaged_through_a_kink(text, law):
    found = engine.report(table([["=min(x, 90)"]], variables=variables(x=text)))
    known = law.expect(lambda x: x, ub=90) + 90 * law.sf(90)
    assert found["expected"] == approx(known, abs=0.01)


@pytest.mark.parametrize(
    "more",
    [
        {"matrix": [["=lognormal(100, 10)", 200]]},
        {"matrix": [["=gamma(100, 90)", 200]]},
        {"matrix": [["=2 * x", 200]], "variables": variables(x="=lognormal(50, 1)")},
        {"matrix": [["=2 * x", 200]], "variables": variables(x="=normal(50, 100)")},
    ],
)
def test_a_tail_that_decides_is_refused_by_name(more):
    with pytest.raises(InputError, match=r"far tail of the (cost of a0|value of variable x)"):
        engine.report(table([[0, 0]], risk_tolerance=50) | more)


def test_a_tail_that_is_capped_or_a_gain_does_not_decide():
    capped = table(
        [["=min(x, 130)"]], risk_tolerance=50, variables=variables(x="=lognormal(100, 9)")
    )
    assert 100 < engine.report(capped)["strategy"]["value"] < 101
    gain = table([["=lognormal(100, 9)"]], risk_tolerance=50, objective="payoff")
    assert 99 < engine.report(gain)["strategy"]["value"] < 100


def test_a_tolerance_cannot_be_uncertain():
    marks = samples.study(table([[1, 2]], risk_tolerance="10 to 20")).marks
    assert "cannot be uncertain" in marks[Cell("risk_tolerance")].message


@pytest.mark.parametrize(
    ("cell", "worst"),
    [
        ("=a + b - c", 10 + 4 - 1),
        ("=max(0, a + b - c - 12)", 1),
        ("=25 - (a - 5)^2", 25),
        ("=normal(0, 1) + a", "inf"),
        ("=min(normal(0, 1), 7)", 7),
        ("=exp(normal(0, 3))", "inf"),
        ("=-lognormal(5, 1)", 0),
    ],
)
def test_the_worst_case_is_over_the_ranges_too(cell, worst):
    problem = table([[cell]], variables=variables(a="0 to 10", b="2 to 4", c="1 to 3"))
    assert engine.report(problem)["strategy"]["worst"] == approx(worst, abs=1e-4)


@pytest.mark.parametrize(
    ("costs", "dominated"),
    [
        (["0 to 10", "20 to 30"], {"a1": "a0"}),
        (["0 to 10", "5 to 30"], {}),
        (["=x", "=x + 1"], {"a1": "a0"}),
    ],
)
def test_an_action_is_dominated_only_if_it_is_in_every_draw(costs, dominated):
    found = engine.report(table([costs], variables=variables(x="0 to 50")))
    assert found["dominated"] == dominated


def test_means_that_are_exact_keep_the_sweep_exact(minrisk):
    linear = table([["=x * y", 3], [0, "1 to 3"]], ["=p", "#"])
    linear["variables"] = variables(x="1 to 5", y="2 to 4", p="1 of 4")
    found = minrisk("sweep", linear, "--vary", "p:y0").json
    assert (found["exact"], found["switch_points"]) == (True, [0.25])
    linear["matrix"][0][0] = "=x * x"
    found = minrisk("sweep", linear, "--vary", "p:y0").json
    assert (found["exact"], found["switch_points"]) == (False, [approx(3 / 14, rel=1e-6)])


def test_a_margin_within_the_error_of_the_draws_is_too_close_to_call(minrisk):
    inputs = variables(**dict.fromkeys("abcd", "0 to 1"))
    assert (
        "too_close_to_call"
        in minrisk("solve", table([["=max(a, b, c, d)", 0.8]], variables=inputs)).codes
    )
    assert not minrisk("solve", table([["=max(a, b, c, d)", 0.805]], variables=inputs)).codes


def test_knowing_an_input_may_change_the_winner_at_its_mean(minrisk):
    stock = table([["=10 * min(100, demand) - 100", "=10 * min(140, demand) - 140"]])
    stock |= {"objective": "payoff", "variables": variables(demand="50 to 150")}
    said = minrisk("sweep", stock, "--vary", "var:demand", form="text").out
    assert "a0 is best while demand is below about 104" in said
    assert "while it is uncertain, a1 is best" in said
    found = minrisk("tipping", stock).json["inputs"]["var:demand"]
    assert (found["below"], found["to_below"], found["above"]) == (approx(104), "a0", None)


@pytest.mark.parametrize("seed", range(18))
def test_a_band_beside_a_step_is_found(seed, minrisk):
    random = Random(seed)
    step, band = random.choice([40, 1000, 7.5e4, 3e7]), random.choice([0.05, 1e-3, 1e-5])
    start = step * (1 - band)
    test = random.choice([f"kg <= {step}", f"2 * kg < {2 * step}", f"max(kg, 1) < {step}"])
    problem = table([["=kg", f"=if({test}, {start!r}, 3 * kg)"]], variables=variables(kg=3))
    found = minrisk("tipping", problem).json["inputs"]["var:kg"]
    assert found["above"] == approx(start, rel=1e-9)


def test_never_is_said_only_after_an_exact_search(minrisk):
    def above(formula):
        problem = table([[formula, 50]], variables=variables(x=1))
        text = minrisk("tipping", problem, form="csv").out
        return next(row for row in text.splitlines() if row.startswith("x,")).split(",")[4]

    assert (above("=-x"), above("=1 / (1 + x^2)")) == ("never", "none found")


@pytest.mark.parametrize("seed", range(25))
def test_a_test_is_worth_the_highest_price_at_which_a_best_plan_takes_it(seed):
    problem = test_plans.random_problem(seed, most_tests=2)
    first, *others = problem["tests"]
    worth = engine.report(problem)["tests"]["t0"]["value"]

    def best(**changes):
        return min(test_plans.risks_of(problem | {"tests": [first | changes, *others]}).values())

    without = best(times=0)
    assert best(cost=worth - 1e-3) < without
    assert best(cost=worth + 1e-3) == approx(without, abs=1e-9)


def test_every_plan_competes_in_a_draw(minrisk):
    tests = [
        {"name": "Screen", "likelihoods": [[0.85, 0.15], [0.2, 0.8]], "cost": 6},
        {"name": "Biopsy", "likelihoods": [[0.99, 0.01], [0.01, 0.99]], "cost": 25},
    ]
    problem = table([[1000, 100], [0, 200]], ["5% to 45%", "#"])
    problem["tests"] = [test | {"results": ["+", "-"]} for test in tests]
    least, winners = [], []
    for ill in 0.05 + 0.4 * (np.arange(100) + 0.5) / 100:
        known = problem | {"probabilities": [ill, 1 - ill]}
        options = plan_oracle.best_after_each_move(known).items()
        risks = {move: float(plan_oracle.risk(known, lottery)) for move, (_, lottery) in options}
        least.append(min(risks.values()))
        winners.append(min(risks, key=risks.get))
    found = minrisk("uncertainty", problem).json
    assert found["evpi"] == approx(engine.report(problem)["expected"] - np.mean(least), rel=0.03)
    assert found["actions"]["Screen"]["chance_best"] == approx(
        winners.count("Screen") / 100, abs=0.01
    )


def test_nothing_uncertain_is_not_certainty(minrisk):
    said = minrisk("uncertainty", table([[1, 2]]), form="text").out
    assert said.startswith("No input is uncertain")
    assert "every draw" not in said


@pytest.mark.parametrize(
    "command",
    [
        ["solve"],
        ["tipping"],
        ["sweep", "--vary", "p:y0"],
        ["uncertainty"],
        ["scenarios"],
        ["report"],
    ],
    ids=lambda command: command[0],
)
def test_no_command_replaces_the_linked_file_of_cases(command, minrisk, tmp_path):
    cases = tmp_path / "cases.html"
    cases.write_text("y0,y1\n0.3,0.7\n")
    problem = table([[1, 2], [2, 1]], [0.5, 0.5], cases={"path": "cases.html"})
    ran = minrisk(command[0], problem, *command[1:], "-o", "cases.html")
    assert (ran.status, "is also an input" in ran.error) == (2, True)
    assert cases.read_text() == "y0,y1\n0.3,0.7\n"
