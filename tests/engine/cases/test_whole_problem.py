"""Each case gets the answer that it would get alone, and a single case takes the file's means."""

import math
from fractions import Fraction as F
from random import Random

import pytest

import engine
from tests.engine.cases.examples import PAYMENTS, as_csv, written

CHECK = {"name": "Check", "results": ["clear", "flag"], "likelihoods": [[0.1, 0.9], [0.95, 0.05]]}
CALL = {"name": "Call", "results": [*"abc"], "likelihoods": [[0.5, 0.25, 0.25], [0, 0.5, 0.5]]}
FRAUD = PAYMENTS | {"actions": ["Pass", "Block"], "matrix": [[100, 0], [0, 20]]}
CHECKED = FRAUD | {"tests": [CHECK | {"cost": 3}]}


def best_plans(problem, row, beliefs, left, paid=0):
    """Returns each first move's risk, and its plan's mean cost given each truth, by recursion."""
    tolerance = problem.get("risk_tolerance")

    def risk_of(lottery):
        if tolerance is None:
            return sum(p * x for p, x in lottery)
        return tolerance * math.log(sum(p * math.exp(x / tolerance) for p, x in lottery))

    found = {}
    for action, *cells in zip(problem["actions"], *problem["matrix"], strict=True):
        costs = [paid + F(row["amount"] if cell == "=amount" else cell) for cell in cells]
        found[action] = risk_of([*zip(beliefs, costs, strict=True)]), costs
    for at, test in enumerate(problem["tests"]):
        if not left[at]:
            continue
        lottery, given = [], [0, 0]
        for chances in zip(*test["likelihoods"], strict=True):
            joint = [p * F(str(chance)) for p, chance in zip(beliefs, chances, strict=True)]
            after = [p / sum(joint) for p in joint]
            fewer = [times - (each == at) for each, times in enumerate(left)]
            options = best_plans(problem, row, after, fewer, paid + F(str(test["cost"])))
            risk, costs = min(options.values(), key=lambda option: round(option[0], 9))
            lottery.append((sum(joint), risk))
            given = [g + F(str(c)) * x for g, c, x in zip(given, chances, costs, strict=True)]
        found[test["name"]] = risk_of(lottery), given
    return found


@pytest.mark.parametrize("tolerance", [None, 40])
@pytest.mark.parametrize("loss", [100, "=amount"])
@pytest.mark.parametrize("sign", [1, -1])
def test_tests_and_a_tolerance_agree_with_brute_force(
    sign, loss, tolerance, run, tmp_path, small_pieces
):
    random = Random(3)
    rows = [
        {"p_Fraud": F(random.randint(1, 199), 200) ** 2, "amount": random.choice([10, 60, 250])}
        | {"y": random.choice(FRAUD["truths"])}
        for _ in range(90)
    ]
    tests = [CHECK | {"cost": 3, "times": 2}, CALL | {"cost": 0.7}]
    problem = FRAUD | {"matrix": [[loss, 0], [0, 20]], "tests": tests}
    problem |= {"risk_tolerance": tolerance} if tolerance else {}
    typed = problem
    if sign < 0:
        gain = "=-amount" if loss == "=amount" else -loss
        typed = problem | {"objective": "payoff", "matrix": [[gain, 0], [0, -20]]}
    found = run("evaluate", typed, as_csv(rows), "--truth", "y").json["bayes"]
    run("decide", typed, as_csv(rows), "--truth", "y", "--realised", "-o", "out.csv")
    totals = [0, 0, 0]
    for row, decided in zip(rows, written(tmp_path / "out.csv"), strict=True):
        beliefs = [row["p_Fraud"], 1 - row["p_Fraud"]]
        plans = best_plans(problem, row, beliefs, [2, 1])
        best, second, *_ = sorted(plans, key=lambda move: round(plans[move][0], 9))
        risk, given = plans[best]
        expected = sum(p * cost for p, cost in zip(beliefs, given, strict=True))
        realised = given[FRAUD["truths"].index(row["y"])]
        assert (decided["decision"], decided["runner_up"]) == (best, second)
        assert [float(decided[key]) for key in ("expected", "realised", "margin")] == pytest.approx(
            [float(x) for x in (sign * expected, sign * realised, plans[second][0] - risk)],
            abs=1e-9,
        )
        totals = [
            a + sign * float(b) for a, b in zip(totals, (expected, realised, risk), strict=True)
        ]
    assert [found["expected_total"], found["realised_total"]] == pytest.approx(totals[:2])
    assert 90 * found.get("certainty_equivalent", found["expected"]) == pytest.approx(totals[2])
    assert min(found["counts"]["Pass"], found["counts"]["Check"] + found["counts"]["Call"]) > 0


LOSS = [{"name": "loss", "value": "0 to 400"}]
UNSURE = CHECK | {"likelihoods": [["#", "4 of 5"], [0.95, 0.05]], "cost": 1, "times": 3}


@pytest.mark.parametrize(
    "changes",
    [
        {"matrix": [["=max(0, loss - 200)", 0], [0, 20]], "variables": LOSS},
        {"matrix": [["=max(0, loss - amount)", 0], [0, 20]], "variables": LOSS},
        {"matrix": [["0 to 200", 0], [0, 20]], "risk_tolerance": 60},
        {
            "matrix": [["=loss / 2", 0], [0, "=amount"]],
            "variables": LOSS,
            "risk_tolerance": "=amount",
        },
        {"tests": [UNSURE]},
        {"tests": [CHECK | {"cost": "=amount / 50", "unlocks": ["Block"]}]},
    ],
)
def test_each_case_gets_what_solve_gives_it_alone(changes, run, tmp_path):
    shares = (0.003, 0.04, 0.13, 0.25, 0.35, 0.6, 0.97)
    rows = [{"p_Fraud": p, "amount": amount} for p in shares for amount in (40, 300)]
    problem = FRAUD | {"probabilities": ["3 of 10", "#"]} | changes
    assert run("decide", problem, as_csv(rows), "-o", "out.csv").codes == ["columns_used"]
    decided = written(tmp_path / "out.csv")
    for row, own in zip(rows, decided, strict=True):
        variables = [*problem.get("variables", []), {"name": "amount", "value": row["amount"]}]
        alone = engine.report(
            problem | {"probabilities": [row["p_Fraud"], "#"], "variables": variables}
        )
        assert own["decision"] == alone["best"][0]
        assert [float(own["expected"]), float(own["margin"])] == pytest.approx(
            [alone["expected"], alone["margin"]], rel=1e-6
        )
    assert len({own["decision"] for own in decided}) > 1


def test_a_row_whose_plan_is_invalid_is_named(run):
    problem = FRAUD | {"tests": [CHECK | {"likelihoods": [["#", "=hit"], [0.95, 0.05]]}]}
    assert "Row 3" in run("evaluate", problem, "p_Fraud,hit\n0.2,0.9\n0.2,1.5\n").error


def test_a_test_can_be_limited_but_not_an_action_that_follows_one(run, tmp_path):
    content = "p_Fraud\n0.1\n0.2\n0.9\n"
    run("decide", CHECKED, content, "-o", "out.csv", "--capacity", "Check=1")
    found = [(row["decision"], float(row["expected"])) for row in written(tmp_path / "out.csv")]
    assert found == [("Pass", 10), ("Check", pytest.approx(5.8)), ("Block", pytest.approx(2))]
    refusal = run("evaluate", CHECKED, content, "--capacity", "Block=1").error
    assert "Block cannot be limited, since a case may come to it after Check, as row 2" in refusal


def test_a_single_case_takes_the_weighted_means_after_the_priors(minrisk, tmp_path):
    (tmp_path / "c.csv").write_text("p_Fraud,amount,w\n0.5,10,3\n0.8,50,1\n")
    link = {"path": "c.csv", "weight": "w", "priors": {"Fraud": [0.5, 0.2]}}
    ran = minrisk("solve", PAYMENTS | {"cases": link})
    assert ran.json["actions"]["Approve"] == pytest.approx((3 * 0.2 + 0.5) / 4 * 20)
    assert {*ran.codes} == {"mean_probabilities", "column_mean"}
    typed = minrisk("solve", PAYMENTS | {"cases": link, "probabilities": [0.1, 0.9]}).json
    assert typed["actions"]["Approve"] == pytest.approx(2)


def test_a_single_case_of_labels_takes_the_files_means(minrisk, tmp_path):
    (tmp_path / "c.csv").write_text("p_a,p_b\n0.9,0.1\n0.5,0.3\n")
    problem = {"kind": "structured", "positions": ["a", "b"], "loss": "hamming"}
    found = minrisk("solve", problem | {"cases": {"path": "c.csv"}}).json
    assert (found["best"], found["expected"]) == (["10"], pytest.approx(0.3 + 0.2))


def test_without_its_file_a_problem_with_no_probabilities_has_no_winner(minrisk):
    assert "gone.csv" in minrisk("solve", FRAUD | {"cases": {"path": "gone.csv"}}).error
