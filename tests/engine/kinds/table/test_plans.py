"""Several tests, a risk tolerance and a second outcome, against brute force."""

import json
from fractions import Fraction as F
from itertools import pairwise
from random import Random

import pytest

import engine
from engine.analysis.sweep import sweep
from engine.core.findings import Cell
from engine.reporting.answer import answer
from engine.reporting.phrasing import phrasing_of
from engine.reporting.plans import downside, plan, trade_off, working
from tests import plan_oracle, samples

approx = pytest.approx


def random_problem(seed, most_tests=3, averse=None, effects=None):
    random = Random(seed)
    truths, actions = random.randint(2, 3), random.randint(2, 4)

    def grid(low, high):
        return [[random.randint(low, high) for _ in range(actions)] for _ in range(truths)]

    problem = {
        "format": 2,
        "kind": "table",
        "objective": random.choice(["cost", "payoff"]),
        "truths": [f"y{at}" for at in range(truths)],
        "probabilities": samples.shares(random, truths),
        "actions": [f"a{at}" for at in range(actions)],
        "matrix": grid(-10, 20),
        "tests": [],
        "most_tests": random.randint(min(1, most_tests), most_tests),
    }
    if random.random() < 0.4 if effects is None else effects:
        problem["effects"] = {"name": "QALYs", "matrix": grid(0, 5), "worth": random.randint(0, 6)}
    if random.random() < 0.4 if averse is None else averse:
        problem["risk_tolerance"] = random.choice([5, 20, 100])
    for at in range(random.randint(1, 3)):
        results = ["r0", "r1", "r2"][: random.choice([2, 2, 3])]
        test = {"name": f"t{at}", "results": results, "cost": F(random.randint(0, 6), 10)}
        test["likelihoods"] = [samples.shares(random, len(results)) for _ in range(truths)]
        test |= random.choice([{}, {"times": 2}, {"extra": grid(-1, 1)}, {"unlocks": ["a0"]}])
        if "effects" in problem:
            test["effect"] = F(random.randint(-1, 1), 10)
        problem["tests"].append(test)
    return problem


def risks_of(problem):
    options = plan_oracle.best_after_each_move(problem)
    return {name: plan_oracle.risk(problem, lottery) for name, (_, lottery) in options.items()}


def sign_of(problem):
    return -1 if problem["objective"] == "payoff" else 1


@pytest.mark.parametrize("seed", range(120))
def test_the_best_plan_and_its_downside(seed):
    problem = random_problem(seed)
    sign, risks = sign_of(problem), risks_of(problem)
    best, lottery = plan_oracle.best_after_each_move(problem)[min(risks, key=risks.get)]
    outcomes = plan_oracle.net_costs(problem, lottery)

    found = engine.report(problem)["strategy"]
    assert found["first"] == approx({m: float(sign * r) for m, r in risks.items()}, abs=1e-8)
    assert found["plan"] == best
    assert found["worst"] == approx(float(sign * max(cost for _, cost in outcomes)))
    assert found["tail"] == approx(float(sign * plan_oracle.mean_of_worst(outcomes, F(1, 10))))


@pytest.mark.parametrize("seed", range(30))
def test_each_options_chance_of_doing_worse_than_a_level(seed):
    problem = random_problem(seed)
    # With a second outcome the view speaks of net benefit, of which more is better.
    level, sign = problem["matrix"][0][1], -1 if "effects" in problem else sign_of(problem)
    table = downside.report(samples.study(problem).valid, level).tables[0]
    options = plan_oracle.best_after_each_move(problem)
    assert [row[0] for row in table.rows] == list(options)
    for name, mean, chance, tenth, *_ in table.rows:
        outcomes = plan_oracle.net_costs(problem, options[name][1])
        assert mean == approx(float(sign * sum(p * cost for p, cost in outcomes)))
        assert chance == approx(float(sum(p for p, cost in outcomes if cost > sign * level)))
        assert tenth == approx(float(sign * plan_oracle.mean_of_worst(outcomes, F(1, 10))))


@pytest.mark.parametrize("seed", range(30))
def test_the_paths_the_tree_and_the_bars_add_up_to_the_answer(seed):
    problem = samples.study(random_problem(seed, averse=False)).valid

    def shown(move):
        return problem.shown(problem.value(move))

    report = plan.report(problem)
    paths, root = report.tables[0].rows, report.charts[0].tree
    best_test = min(
        problem.first_moves()[::-1], key=lambda m: (problem.is_final(m), problem.risks[m])
    )
    assert sum(row[1] for row in paths) == approx(1)
    assert sum(row[1] * row[3] for row in paths) == approx(shown(best_test), abs=1e-9)
    assert root.value == problem.measure.amount(shown(problem.decision))
    assert [child.branch for child in root.children if child.is_best] == [
        problem.name(problem.decision)
    ]
    for bar in working.report(problem).charts[0].bars:
        total = sum(
            part.end - part.start if part.end > 0 else part.start - part.end for part in bar.parts
        )
        assert total == approx(shown(problem.option_named(bar.name)), abs=1e-9)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("varied", ["p:y0", "test:t0:cost"])
def test_each_stretch_of_a_sweep_has_the_best_first_move(seed, varied):
    problem = random_problem(seed, most_tests=2)
    problem["probabilities"] = [F(1, len(problem["truths"]))] * len(problem["truths"])
    study = samples.study(problem)
    found = sweep(study, study.input_named(varied)[0])
    assert found.exact == (varied == "p:y0" or "risk_tolerance" not in problem)

    def risks_at(x):
        if varied == "p:y0":
            others = len(problem["truths"]) - 1
            return risks_of(problem | {"probabilities": [F(x), *[(1 - F(x)) / others] * others]})
        first, *others = problem["tests"]
        return risks_of(problem | {"tests": [first | {"cost": F(x)}, *others]})

    for segment in found.segments:
        for x in (segment.start, (segment.start + segment.end) / 2, segment.end):
            risks = risks_at(x)
            assert risks[found.names(segment)[0]] == approx(min(risks.values()), abs=1e-7)


@pytest.mark.parametrize("seed", range(150))
def test_dominance_and_icers_of_actions(seed):
    random = Random(seed)
    count, scale = random.randint(1, 8), random.choice([1, F(1, 10), 10**9])
    probabilities = samples.shares(random, 2)
    costs = [[random.randint(0, 4) * scale for _ in range(count)] for _ in range(2)]
    effects = [[F(random.randint(0, 4), 10) for _ in range(count)] for _ in range(2)]
    names = [f"a{at}" for at in range(count)]
    problem = {"format": 2, "kind": "table", "truths": ["y", "z"], "actions": names}
    problem |= {"probabilities": probabilities, "matrix": costs}
    problem["effects"] = {"matrix": effects, "worth": 1}

    def mean(grid, action):
        return sum(p * row[action] for p, row in zip(probabilities, grid, strict=True))

    points = {name: (mean(costs, at), mean(effects, at)) for at, name in enumerate(names)}
    hull = sorted(
        {p for p in points.values() if plan_oracle.status(p, points.values()) == "efficient"}
    )
    icers = {b: float((b[0] - a[0]) / (b[1] - a[1])) for a, b in pairwise(hull)}
    found = engine.report(problem)["frontier"]
    for name, point in points.items():
        assert found[name]["status"] == plan_oracle.status(point, points.values())
        assert found[name]["icer"] == approx(icers.get(point))


@pytest.mark.parametrize("seed", range(40))
def test_the_frontier_has_every_corner_of_all_possible_plans(seed):
    problem = random_problem(seed, most_tests=1 + seed % 2, averse=False, effects=True)
    problem["tests"] = [t for t in problem["tests"] if len(t["results"]) == 2][:2]
    points = plan_oracle.every_point(problem)
    found = engine.report(problem)["frontier"].values()
    efficient = [
        (sign_of(problem) * o["cost"], o["effect"]) for o in found if o["status"] == "efficient"
    ]
    icers = [option["icer"] for option in found if option["icer"] is not None]
    for worth in [0, 1e-3, 1e6, *icers, *(icer * 1.01 for icer in icers), 0.5, 2, 7]:
        least = min(float(cost) - worth * float(effect) for cost, effect in points)
        assert min(cost - worth * effect for cost, effect in efficient) == approx(least, abs=1e-8)

    study = samples.study(problem)
    swept = sweep(study, study.input_at(Cell("worth")), 0, 1e6)
    edges = [stretch.end for stretch in swept.stretches[:-1]]
    assert all(any(icer == approx(edge) for edge in edges) for icer in icers)


@pytest.mark.parametrize("seed", range(60))
def test_the_tolerance_at_which_the_choice_changes(seed):
    problem = random_problem(seed, most_tests=seed % 2, averse=True)
    on_average, averse = risks_of(problem | {"risk_tolerance": None}), risks_of(problem)
    decision = min(averse, key=averse.get)
    valid = samples.study(problem).valid
    changed = valid.changed_choice()
    assert (changed is None) == (on_average[decision] == min(on_average.values()))
    if changed:
        for factor, best in ((0.999, decision), (1.001, valid.name(changed.gives_way_to))):
            risks = risks_of(problem | {"risk_tolerance": factor * changed.tolerance})
            assert min(risks, key=risks.get) == best


def example(prefix):
    return samples.study_of(samples.example(prefix)).valid


def test_the_trade_off_in_words():
    report = trade_off.report(example("74"))
    assert report.headline == (
        "At $50,000 per QALY, Drug A is best. Below $11,739 it would be Usual care. "
        "Above $57,733 it would be Surgery."
    )
    verdicts = {row[0]: row[4] for row in report.tables[0].rows}
    assert verdicts["Drug B"] == "Out: Drug A gives at least as much, for no more"
    assert verdicts["Drug C"] == "Out: a mix of Drug A and Surgery gives as much for less"


def test_a_small_plan_is_told_in_full():
    assert answer(phrasing_of(example("71"))).instruction == (
        "Run Screen first; then Biopsy if Positive (then Treat if Positive, Wait if Negative), "
        "Wait if Negative."
    )


def with_tests(count, **changes):
    test = {"results": ["+", "-"], "likelihoods": [[0.8, 0.2], [0.3, 0.7]], "cost": 1}
    tests = [test | {"name": f"t{at}"} | changes for at in range(count)]
    problem = {"format": 2, "kind": "table", "truths": ["y", "z"], "probabilities": [0.4, 0.6]}
    return problem | {"actions": ["a", "b"], "matrix": [[0, 90], [70, 0]], "tests": tests}


def test_ten_like_tests_are_worth_as_much_as_one_taken_ten_times():
    apart, repeated = engine.report(with_tests(10)), engine.report(with_tests(1, times=10))
    assert apart["strategy"]["value"] == approx(repeated["strategy"]["value"])
    assert "results_independent" in [note["code"] for note in apart["notes"]]


@pytest.mark.parametrize(
    ("problem", "cell", "words"),
    [
        (with_tests(1) | {"risk_tolerance": 0}, Cell("risk_tolerance"), "above 0"),
        (with_tests(1, name="a"), Cell("name", owner=0), "the name of an action"),
        (with_tests(2, name="t"), Cell("name", owner=1), "another test"),
        (
            with_tests(1, likelihoods=[[0.8, 0.1], [0, 1]]),
            Cell("likelihoods", 0, 1, 0),
            "sum to 0.9",
        ),
        (with_tests(1, times=1.5), Cell("times", owner=0), "whole number"),
        (with_tests(30), Cell("most_tests"), "most_tests"),
        (with_tests(1, effect=2), Cell("effect", owner=0), "no second outcome"),
        (
            with_tests(0) | {"effects": {"matrix": [[1, 2]] * 2, "worth": -1}},
            Cell("worth"),
            "not negative",
        ),
    ],
)
def test_bad_input_is_marked_in_its_cell(problem, cell, words):
    assert words in samples.study(problem).marks[cell].message


def test_a_test_that_a_higher_price_would_keep_for_fewer_paths_gains_less_than_the_difference():
    problem = json.loads(
        (samples.ROOT / "resources/examples/71-screen-then-biopsy.json").read_bytes()
    )
    screen, biopsy = problem["tests"]
    screen["cost"] = 900
    found = engine.report(problem)
    gain = engine.report(problem | {"tests": [screen]})["expected"] - found["expected"]
    worth = found["tests"]["Biopsy"]["value"]
    assert gain < worth - biopsy["cost"] - 100
    assert plan.report(samples.study(problem).valid).headline == (
        f"Biopsy costs $1,100, and some best plan would take it at any price up to ${worth:,.0f}. "
        f"Having it gains ${gain:,.0f}."
    )
