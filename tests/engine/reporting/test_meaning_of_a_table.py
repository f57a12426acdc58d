"""The answer, ranking, working, plan, downside and trade-off, against figures worked by hand."""

import math
import re

import numpy as np

from tests.engine.reporting.reading import (
    CLINIC,
    VOYAGE,
    bands,
    best_bars,
    figure,
    labels,
    line,
    near,
    scan,
    wording,
)

BEST_FIRST = ["Reef", "Stay", "Sail", "Drift"]
FORECASTS = ["Say calm", "Say wind", "Say storm", "Pass"]
# Net of 20 for each year: Knife −10, Herbs 9, Rest −24, Drops −40 and Pills −10.
CURES = {
    "truths": ["Mild", "Grave"],
    "probabilities": [0.75, 0.25],
    "actions": ["Knife", "Herbs", "Rest", "Drops", "Pills"],
    "matrix": [[80, 20, 4, 30, 28], [120, 40, 12, 70, 36]],
}
YEARS = {"name": "years", "matrix": [[5, 1, 2, 5, 2], [5, 0.2, 0, 1, 2]], "worth": 20}


def certainty_equivalent(action, tolerance):
    costs = np.array(VOYAGE["matrix"])[:, VOYAGE["actions"].index(action)]
    return tolerance * math.log(VOYAGE["probabilities"] @ np.exp(costs / tolerance))


def test_the_answer_is_an_instruction_with_its_value_and_its_lead(side, text):
    said = text("solve", side.put(VOYAGE))
    support = f"Expected {side.noun}: {{}}, which is {{}} {side.better} than Stay, the next best."
    assert said.says(f"Choose Reef. {support}", side.of(35.75), 11.75)
    assert "most probable" not in said
    assert said.says("before choosing would be worth {} (EVPI)", 24)


def test_where_actions_predict_truths_it_says_what_the_likeliest_would_lose(side, text):
    said = text("solve", side.put(VOYAGE, actions=FORECASTS))
    assert said.says("Calm is the most probable")
    assert said.says(f"acting on it (Say calm) would {side.verb} {{}} {side.worse}.", 13.25)


def test_a_table_with_one_truth_never_speaks_of_truths(side, text, memo):
    sure = side.put(VOYAGE, truths=["Calm"], probabilities=[1], matrix=[[7, 20, 45, 10]])
    why = memo(sure, "why")
    assert why.text.says("Sail comes to {}; Drift comes to {}.", *side.of([7, 10]))
    chart = why.chart("Expected")
    for said in (text("solve", sure), why.text, chart.title + chart.caption):
        assert not {"truth", "EVPI", "Calm"} & {*re.findall(r"\w+", said)}


def test_numbered_actions_are_plotted_against_their_numbers(side, memo):
    orders = side.put(VOYAGE, actions=["Order 30", "Order 10", "Order 20", "Order 5"])
    chart = memo(orders, "why").chart("of each action")
    assert wording(chart)[1:] == ("Order", f"Expected {side.noun}")
    assert chart.lines[0].xs.tolist() == [5, 10, 20, 30]
    assert chart.lines[0].ys.tolist() == near(side.of([63, 35.75, 47.5, 49]))
    assert [(point.label, point.x) for point in chart.points] == [("Order 10", 10)]


def test_the_ranking_runs_from_best_to_worst(side, table):
    assert table("ranking", "solve", side.put(VOYAGE)).has(
        {
            "Rank": [1, 2, 3, 4],
            "Action": BEST_FIRST,
            f"Expected {side.noun}": side.of([35.75, 47.5, 49, 63]),
            "Regret": [0, 11.75, 13.25, 27.25],
            "Note": ["best", "", "", "dominated by Sail"],
        }
    )


def test_tied_actions_share_a_rank_and_the_headline(side, text, table):
    tied = side.put(CLINIC, matrix=[[100, 50, 10], [0, 8, 18]])
    tie = f"Choose Watch or Treat: they tie. Expected {side.noun}: {{}}."
    assert text("solve", tied).says(tie, side.of(16.4))
    assert table("ranking", "solve", tied).has({"Rank": [1, 1, 3], "Note": ["best", "best", ""]})


def test_the_json_of_solve_is_in_the_users_sign(side, minrisk):
    found = minrisk("solve", side.put(VOYAGE)).json
    expected = {
        "best": ["Reef"],
        "expected": side.of(35.75),
        "runner_up": "Stay",
        "margin": 11.75,
        "actions": dict(zip(BEST_FIRST, side.of([35.75, 47.5, 49, 63]), strict=True)),
        "regrets": dict(zip(BEST_FIRST, [0, 11.75, 13.25, 27.25], strict=True)),
        "evpi": 24,
        "argmax": {"action": "Sail", "expected": side.of(49)},
        "dominated": {"Drift": "Sail"},
    }
    assert {key: found[key] for key in expected} == near(expected)
    assert found["strategy"]["worst"] == near(side.of(300))
    tenth = minrisk("solve", side.put(VOYAGE), "--tail", 0.1).json["strategy"]["tail"]
    assert tenth == near(side.of(162.5))


def test_under_a_tolerance_the_premium_is_what_the_risk_takes_away(side, text, table, memo):
    averse = side.put(VOYAGE, risk_tolerance=100)
    sure = [certainty_equivalent(action, 100) for action in ("Stay", "Reef", "Sail", "Drift")]
    means = [47.5, 35.75, 49, 63]
    premiums = [own - mean for own, mean in zip(sure, means, strict=True)]
    assert table("ranking", "solve", averse).has(
        {
            "Action": ["Stay", "Reef", "Sail", "Drift"],
            "Certainty equivalent": side.of(sure),
            f"Expected {side.noun}": side.of(means),
            "Risk premium": premiums,
        }
    )
    (edge,) = text("solve", averse).figures("; above about {}, choose Reef.")
    assert certainty_equivalent("Reef", edge) == near(certainty_equivalent("Stay", edge), 5e-3)
    assert memo(averse, "why").text.says("Its risk premium is {} against {}.", *premiums[:2])
    reef = memo(averse, "downside").table("The risk of each").row("Reef")
    assert [reef["Certainty equivalent"], reef["Risk premium"]] == near(
        [side.of(sure[1]), premiums[1]]
    )


def test_a_mild_aversion_is_said_to_change_nothing(side, text):
    said = text("solve", side.put(VOYAGE, risk_tolerance=2000))
    assert said.says("best on average too, at {}, so risk aversion changes nothing", side.of(35.75))


def test_the_working_says_where_the_best_gains_and_where_it_gives_up(side, memo):
    why = memo(side.put(VOYAGE), "why", "working", "regret")
    gains = "Reef gains {} on Calm and Wind against Stay, and gives up {} on Storm."
    assert why.text.says(gains, 0.6 * 25 + 0.35 * 25, 0.05 * 240)
    assert why.text.says("never better whatever the probabilities: Drift by Sail.")
    sums = why.table("best first")
    assert sums.has({"Action": BEST_FIRST, f"Expected {side.noun}": side.of([35.75, 47.5, 49, 63])})
    assert sums[f"Sum of probability × {side.noun}"][0] == side.pick(
        "= 0.6 × 20 + 0.35 × 25 + 0.05 × 300", "= 0.6 × 80 + 0.35 × 75 + 0.05 × (−200)"
    )
    assert {name for name, _ in sums.marked} == {"Reef"}
    assert why.table("falls short").has(
        {"Sail": [0, 15, 640], "Reef": [20, 0, 240], "Stay": [45, 25, 0], "Drift": [10, 35, 660]}
    )


def test_the_workings_bars_stack_each_truths_part(side, memo):
    chart = memo(side.put(VOYAGE), "why").chart(f"Expected {side.noun}, by")
    assert labels(chart) == near(dict(zip(BEST_FIRST, side.of([35.75, 47.5, 49, 63]), strict=True)))
    assert best_bars(chart) == ["Reef"]
    assert bands(chart.bars[0].parts) == near(
        side.pick(
            [["Calm", 0, 12], ["Wind", 12, 20.75], ["Storm", 20.75, 35.75]],
            [["Calm", 0, 48], ["Wind", 48, 74.25], ["Storm", -10, 0]],
        )
    )
    assert chart.bars[0].marker == near(side.pick(None, 64.25))


def test_a_test_that_pays_is_told_with_its_plan_worth_and_price(side, memo, text):
    problem = side.put(CLINIC, tests=[scan(2)])
    said = text("solve", problem)
    instruction = "Run Scan first; then Treat if Dark, Wait if Clear."
    assert said.says(f"{instruction} Expected {side.noun}: {{}},", side.of(11.8))
    plan = memo(problem, "plan", "tests", "paths")
    assert plan.text.says("is worth up to {} and costs {}, a net gain of {}.", 6.6, 2, 4.6)
    assert plan.table("What the test is").has(
        {"Worth up to": [6.6], "Price": [2], "Net gain": [4.6]}
    )
    assert plan.table("Every path of the plan").has(
        {
            "Results": ["Dark", "Clear"],
            "Chance": [0.38, 0.62],
            "Then choose": ["Treat", "Wait"],
            f"Expected {side.noun}": side.of([2 + 7.8 / 0.38, 2 + 2 / 0.62]),
            "P(Ill)": [18 / 38, 2 / 62],
            "P(Well)": [20 / 38, 60 / 62],
        }
    )


def test_a_test_that_is_too_dear_or_blind_is_said_not_to_pay(side, text, table):
    dear = side.put(CLINIC, tests=[scan(9)])
    assert text("solve", dear).says("does not pay: it is worth up to {} and costs {}.", 6.6, 9)
    assert text("solve", dear).says("if you began with Scan all the same")
    assert table("tests", "solve", dear).has({"Net gain": [-2.4]})
    assert text("solve", side.put(CLINIC, tests=[scan(6.6)])).says("just breaks even")
    blind = side.put(CLINIC, tests=[scan(1) | {"likelihoods": [[0.5, 0.5], [0.5, 0.5]]}])
    assert text("solve", blind).says("so it is worth nothing")


def test_the_exported_tables_of_a_test(side, table, minrisk):
    problem = side.put(CLINIC, tests=[scan(2)])
    assert table("test", "solve", problem).has(
        {"Probability": [0.38, 0.62], "Best action": ["Treat", "Wait"]}
        | {"P(Ill | result)": [18 / 38, 2 / 62]}
    )
    worth = table("test-value", "solve", problem)
    assert worth.row("Value of the test, before its price (EVSI)")["Amount"] == near(6.6)
    assert worth.row("Price of the test")["Amount"] == 2
    assert worth.row("Acting at once")["Amount"] == near(side.of(16.4))
    assert worth.row("With the test, after its price")["Amount"] == near(side.of(11.8))
    found = minrisk("solve", problem).json
    assert found["strategy"]["plan"] == {"test": "Scan", "then": {"Dark": "Treat", "Clear": "Wait"}}
    own = found["tests"]["Scan"]
    assert [own["value"], own["expected"]] == near([6.6, side.of(11.8)])


def test_the_tree_marks_the_best_plan_and_prices_each_branch(side, memo):
    root = memo(side.put(CLINIC, tests=[scan(2)]), "plan").chart("The plan").tree

    def branches(node):
        return [[each.branch, figure(each.value), each.is_best] for each in node.children]

    assert branches(root) == near(
        [
            ["Scan", side.of(11.8), True],
            ["Watch", side.of(16.4), False],
            ["Wait", side.of(20), False],
            ["Treat", side.of(26), False],
        ]
    )
    dark, clear = root.children[0].children
    assert (dark.detail, clear.detail) == ("38% → Ill 47.4%", "62% → Ill 3.2%")
    assert branches(dark)[:2] == near(
        [["Treat", side.of(2 + 7.8 / 0.38), True], ["Watch", side.of(2 + 10.6 / 0.38), False]]
    )


def test_the_downside_is_the_bad_end(side, memo):
    downside = memo(side.put(VOYAGE), "downside", "downside")
    worst = "At worst, Reef comes to {}, and its worst tenth averages {}."
    assert downside.text.says(worst, side.of(300), side.of(162.5))
    # The level is its mean, or breaking even where it can end on either side of that.
    level = side.pick(35.8, 0)
    assert downside.text.says("chance of doing worse than {} is {}%", level, 5)
    risks = downside.table("The risk of each")
    assert risks.has(
        {
            "Expected": side.of([49, 35.75, 47.5, 63]),
            f"Chance of worse than {level}": side.pick([0.4, 0.05, 1, 0.4], [0.05, 0.05, 0, 0.05]),
            "Mean of worst tenth": side.of([370, 162.5, 55, 390]),
        }
    )
    assert risks.marked == {("Reef", "Action")}
    costs, chances = np.array(VOYAGE["matrix"]), np.array(VOYAGE["probabilities"])
    assert downside.table("Worst and best").has(
        {
            "Expected": side.of([49, 35.75, 47.5, 63]),
            "Worst": side.of([700, 300, 60, 720]),
            "When": ["Storm"] * 4,
            "Chance": [0.05] * 4,
            "Best": side.of([0, 20, 45, 10]),
            "Std. dev.": np.sqrt(chances @ (costs - chances @ costs) ** 2).tolist(),
        }
    )


def test_the_risk_profile_rises_from_the_worst_outcome(side, memo):
    chart = memo(side.put(VOYAGE), "downside").chart("or worse")
    reef = line(chart, "Reef")
    chances = np.interp(side.of([310, 100, 22, 15]), reef.xs, reef.ys)
    assert chances.tolist() == near([0, 0.05, 0.4, 1])
    assert [each.name for each in chart.lines if each.bold] == ["Reef"]


def test_each_other_rule_is_named_with_what_it_judges_by(side, memo):
    rules = memo(side.put(VOYAGE), "downside", "criteria").table("other rules")
    for rule, basis, action, score in [
        ("Recommended", f"expected {side.noun}", "Reef", side.of(35.75)),
        ("Pessimistic", "worst case", "Stay", side.of(60)),
        ("Optimistic", "best case", "Sail", side.of(0)),
        ("Hurwicz", "0.5 × best + 0.5 × worst", "Stay", side.of(52.5)),
        ("Equally likely", "plain average", "Stay", side.of(155 / 3)),
        ("Minimax regret", "greatest regret", "Stay", 45),
    ]:
        expected = {"Rule": rule, "Judges by": basis, "Chooses": action, "Score": score}
        assert rules.row(rule) == near(expected)


def test_the_trade_off_keeps_costs_and_effects_apart(side, memo):
    trade_off = memo(side.put(CURES, effects=YEARS), "trade-off", "worth")
    told = "At {} per year, Drops is best. Below {} it would be Rest. Above {} it "
    assert trade_off.text.says(told + "would be Knife.", 20, 13.6, 50)
    steps = trade_off.table("ICER")
    assert steps.has(
        {
            "Option": ["Rest", "Herbs", "Pills", "Drops", "Knife"],
            side.noun.capitalize(): side.of([6, 25, 30, 40, 90]),
            "Years": [1.5, 0.8, 2, 4, 5],
            "Per extra year": ["", "", "", 13.6, 50],
            "Extra cost": ["", "", "", 34, 50],
            "Extra years": ["", "", "", 2.5, 1],
            "Verdict": [
                "The cheapest",
                "Out: Rest gives at least as much, for no more",
                "Out: a mix of Rest and Drops gives as much for less",
                "The next step up from Rest",
                "The next step up from Drops",
            ],
        }
    )
    assert steps.marked == {("Drops", "Option")}
    assert trade_off.table("at each worth").has(
        {"From": [0, 13.6, 50], "To": [13.6, 50, "any more"], "Best": ["Rest", "Drops", "Knife"]}
    )


def test_the_plane_has_effects_across_and_the_worth_as_a_slope(side, memo):
    plane = memo(side.put(CURES, effects=YEARS), "trade-off").chart("against years")
    assert (plane.x_label, plane.y_label) == ("Expected years", f"Expected {side.noun}")
    assert {p.label: [p.x, p.y, p.is_best, p.is_hollow] for p in plane.points} == near(
        {
            "Rest": [1.5, side.of(6), False, False],
            "Herbs": [0.8, side.of(25), False, True],
            "Pills": [2, side.of(30), False, True],
            "Drops": [4, side.of(40), True, False],
            "Knife": [5, side.of(90), False, False],
        }
    )
    (frontier,) = [each for each in plane.lines if each.bold]
    assert [frontier.xs.tolist(), frontier.ys.tolist()] == near([[1.5, 4, 5], side.of([6, 40, 90])])
    (as_good,) = [each for each in plane.lines if each.faint]
    assert np.interp([3, 4], as_good.xs, as_good.ys).tolist() == near(side.of([20, 40]))


def test_the_answer_with_a_second_outcome_gives_both(side, text, minrisk):
    problem = side.put(CURES, effects=YEARS)
    said = text("solve", problem)
    best = "Choose Drops. It is the best value if one year is worth {}:"
    assert said.says(f"{best} it costs {{}} for each extra year over Rest.", 20, 13.6)
    assert said.says("Expected net benefit: {}, which is {} more than Rest", side.pick(40, 140), 16)
    assert said.says(f"On average it {side.verb}s {{}} and gives {{}} years.", side.of(40), 4)
    assert "net cost" not in said
    cheapest = text("solve", side.put(CURES, effects=YEARS | {"worth": 10}))
    assert cheapest.says("The next step up costs {} for each extra year: Drops.", 13.6)
    drops = {"cost": side.of(40), "effect": 4, "status": "efficient", "icer": 13.6}
    assert minrisk("solve", problem).json["frontier"]["Drops"] == near(drops)


def test_with_a_second_outcome_every_view_shows_net_benefit(side, memo, table, plot):
    problem = side.put(CURES, effects=YEARS)
    benefits = {"Drops": 40, "Rest": 24, "Knife": 10, "Pills": 10, "Herbs": -9}
    benefits = {name: own + side.pick(0, 100) for name, own in benefits.items()}
    assert (
        memo(problem, "options")
        .table("Ranking")
        .has({"Expected net benefit": [*benefits.values()]})
    )
    assert labels(memo(problem, "why").chart("Expected net benefit")) == near(benefits)
    downside = memo(problem, "downside", "criteria")
    assert downside.text.says("At worst, Drops comes to {}", side.pick(-50, 50))
    assert downside.table("The risk of each").row("Rest")["Expected"] == benefits["Rest"]
    assert downside.table("other rules").row("Optimistic")["Score"] == side.pick(70, 170)
    swept = plot("sweep", problem, "--vary", "p:Mild")
    assert swept.y_label == "Expected net benefit"
    assert np.interp(0.75, line(swept, "Rest").xs, line(swept, "Rest").ys) == near(benefits["Rest"])
    exported = table("ranking", "solve", problem)
    assert exported[f"Expected net {side.noun}"][0] == side.of(-40)


def test_a_plan_on_the_frontier_is_named_for_its_tests(side, memo, minrisk):
    # Each year is one of 100 in the clinic's costs, so the best plan at 100 is the one told below.
    sure = {"name": "Biopsy", "results": ["Yes", "No"], "likelihoods": [[1, 0], [0, 1]], "cost": 6}
    years = {"name": "years", "matrix": [[-1, -0.5, -0.1], [0, -0.08, -0.3]], "worth": 100}
    problem = side.put(CLINIC, matrix=[[0] * 3] * 2, tests=[scan(0.5), sure], effects=years)
    steps = memo(problem, "trade-off").table("ICER")
    assert steps.marked == {("Scan, then Biopsy", "Option")}
    assert steps.row("Scan, then Biopsy")[side.noun.capitalize()] == near(side.of(0.5 + 0.38 * 6))
    assert not any("then" in key for key in minrisk("solve", problem).json["frontier"])


def test_the_charts_of_a_table_are_called_what_they_show(side, memo):
    problem, expected = side.put(CLINIC, tests=[scan(2)]), f"Expected {side.noun}"
    bars = memo(problem, "why").chart("by truth")
    assert wording(bars) == (f"{expected}, by truth", expected, "")
    assert bars.caption == f"Each part is one truth's probability times the {side.noun} there."
    profile = memo(problem, "downside").chart("each outcome or worse")
    assert wording(profile)[1:] == (side.noun.capitalize(), "Chance of this or worse")
    assert profile.caption == ""
    caption = memo(problem, "plan").chart("The plan").caption
    assert f"the expected {side.noun} from that point, with best play after it" in caption
    assert "Each choice shows" not in caption


def test_of_many_actions_the_best_are_drawn_and_that_is_said(side, memo):
    actions = [f"a{at}" for at in range(14)]
    matrix = [[30 - 2 * at for at in range(14)], [20 - at for at in range(14)]]
    problem = side.put(CLINIC, actions=actions, matrix=matrix)
    bars = memo(problem, "why").chart("by truth")
    assert [bar.name for bar in bars.bars] == actions[::-1][: len(bars.bars)]
    assert f"The best {len(bars.bars)} options are shown" in bars.caption
    profile = memo(problem, "downside").chart("or worse")
    assert [each.name for each in profile.lines] == actions[::-1][: len(profile.lines)]
    assert f"The best {len(profile.lines)} options are shown" in profile.caption
    tree = memo(problem | {"tests": [scan(2)]}, "plan").chart("The plan")
    assert f"Each choice shows its best {len(tree.tree.children)} moves" in tree.caption


def test_a_sure_thing_carries_no_risk(side, memo):
    said = memo(side.put(CLINIC, matrix=[[100, 12, 10], [0, 12, 30]]), "downside").text
    assert said.says("Watch carries no risk: it comes to {} whatever happens.", side.of(12))


def test_certainty_equivalents_are_given_beside_the_means_only_under_a_tolerance(side, minrisk):
    assert "certainty_equivalents" not in minrisk("solve", side.put(VOYAGE)).json
    found = minrisk("solve", side.put(VOYAGE, risk_tolerance=100)).json
    assert found["actions"]["Reef"] == near(side.of(35.75))
    sure = side.of(certainty_equivalent("Reef", 100))
    assert found["certainty_equivalents"]["Reef"] == near(sure)


def test_no_truth_is_called_most_probable_when_two_are(side, text):
    assert "most probable" not in text(
        "solve", side.put(VOYAGE, actions=FORECASTS, probabilities=[0.4, 0.4, 0.2])
    )


def test_a_plan_of_two_steps_is_told_in_order(side, text):
    # A sure test saves 600 / 38 after Dark and 180 / 62 after Clear, so at 6 it pays only once.
    sure = {"name": "Biopsy", "results": ["Yes", "No"], "likelihoods": [[1, 0], [0, 1]], "cost": 6}
    said = text("solve", side.put(CLINIC, tests=[scan(0.5), sure]))
    assert said.says(
        "Run Scan first; then Biopsy if Dark (then Treat if Yes, Wait if No), Wait if Clear."
    )
    assert said.says(f"Expected {side.noun}: {{}},", side.of(0.5 + 0.38 * 6 + 1.8 + 2))


def test_the_least_weighty_of_many_truths_are_drawn_as_one_part(side, memo):
    truths, matrix = [f"y{at}" for at in range(10)], [[at, 50, 60] for at in range(1, 11)]
    problem = side.put(CLINIC, truths=truths, probabilities=[0.1] * 10, matrix=matrix)
    *named, others = memo(problem, "why").chart("by truth").bars[0].parts
    # The largest costs are the last, and the largest payoffs the first.
    heaviest = side.pick(truths[-len(named) :], truths[: len(named)])
    assert [part.name for part in named] == heaviest
    assert [others.name, others.end] == near(["Other truths", side.of(5.5)])


def test_the_next_choice_of_the_less_averse_is_told_from_the_best_on_average(side, text):
    problem = side.put(CLINIC, matrix=[[100, 50, 30], [0, 15, 30]], risk_tolerance=5)
    riskier = "Wait is best on average, but riskier: at worst it comes to {}, against {} for Treat."
    assert text("solve", problem).says(riskier, side.of(100), side.of(30))
    assert text("solve", problem).says(", choose Watch.")


def test_at_a_steps_own_price_its_two_ends_tie(side, memo):
    problem = side.put(CURES, effects=YEARS | {"worth": 50})
    assert memo(problem, "trade-off").text.says("Knife and Drops tie.")


def test_the_riskier_plan_is_named_by_what_it_does(side, text):
    scan = {"name": "Scan", "results": ["Bad", "Good"], "likelihoods": [[0.9, 0.1], [0.1, 0.9]]}
    problem = {"truths": ["Ill", "Well"], "probabilities": [0.5, 0.5], "actions": ["Wait", "Treat"]}
    averse = side.put(problem, matrix=[[100, 30], [0, 30]], risk_tolerance=5)
    said = text("solve", averse | {"tests": [scan | {"cost": 1}]})
    mean = side.of(1 + 0.5 * 30 + 0.05 * 100)
    assert said.says("(Scan; then Treat if Bad, Wait if Good) is best on average, at {},", mean)
    assert said.says("Your risk tolerance is 5; above about")


def test_the_plan_that_a_higher_tolerance_brings_is_not_taken_for_the_boldest(text):
    survey = {"name": "Survey", "results": ["Up", "Down"], "cost": 0.15}
    launch = {
        "format": 3,
        "kind": "table",
        "objective": "payoff",
        "truths": ["Low", "Medium", "High"],
        "probabilities": [0.3, 0.45, 0.25],
        "actions": ["National", "Regional", "License"],
        "matrix": [[-4.2, -0.9, 0.6], [2.5, 1.9, 0.9], [9.8, 3.6, 1.4]],
        "tests": [survey | {"likelihoods": [[0.15, 0.85], [0.55, 0.45], [0.9, 0.1]]}],
        "risk_tolerance": 1,
    }
    said = text("solve", launch)
    assert "(Survey; then National if Up, License if Down) is best on average" in said
    assert "above about 1.19, choose Survey; then Regional if Up, License if Down." in said
    assert "past 1.188, starting with Survey is best." in text("tipping", launch)


def test_the_plan_that_an_icer_is_against_is_spelt_out_and_is_the_only_rival(side, text):
    def check(name, price, right):
        likelihoods = [[right, 1 - right], [1 - right, right]]
        return {"name": name, "results": ["+", "−"], "likelihoods": likelihoods, "cost": price}

    clinic = {
        "truths": ["Ill", "Well"],
        "probabilities": [0.15, 0.85],
        "actions": ["Wait", "Treat"],
        "matrix": [[24_000, 11_500], [0, 6_500]],
    }
    years = {"name": "years", "matrix": [[8, 9.2], [14, 13.9]], "worth": 40_000}
    tests = [check("Blood", 120, 0.8), check("Scan", 1_400, 0.95)]
    said = text("solve", side.put(clinic, effects=years) | {"tests": tests})
    # The cheaper plan never scans the 3% who are ill and the 68% who are well with a − result.
    extra_cost = 0.71 * 1_400 - 120 - 0.03 * 0.95 * 12_500 + 0.68 * 0.05 * 6_500
    extra_years = 0.03 * 0.95 * 1.2 - 0.68 * 0.05 * 0.1
    over = "it costs {} for each extra year over the plan “Blood, then Scan”."
    assert said.says(over, extra_cost / extra_years)
    in_full = "Blood; then Scan if + (then Treat if +, Wait if −), Wait if −."
    assert f"“Blood, then Scan” stands for: {in_full}" in said
    assert "the next best" not in said
