"""Sweeps, tipping points, maps, scenarios and uncertainty, against figures worked by hand."""

import numpy as np

from tests.engine.reporting.reading import (
    CLINIC,
    bands,
    best_bars,
    labels,
    lengths,
    line,
    near,
    scan,
    wording,
)

LOWER, UPPER = 4 / 29, 11 / 31
# Simulated figures are shown with few digits.
ROUGHLY = 0.06


def with_range(side, truth, action, low, high, **changes):
    """Returns the clinic with one cost anywhere from `low` to `high`."""
    problem = side.put(CLINIC, **changes)
    problem["matrix"][truth][action] = "=uniform({}, {})".format(*sorted(side.of([low, high])))
    return problem


def test_a_sweep_tells_the_winners_from_low_to_high(side, text, table):
    sweep = "sweep", side.put(CLINIC), "--vary", "p:Ill"
    told = "rises, the best choice is Wait up to {}, then Watch up to {}, then Treat."
    assert text(*sweep).says(told, LOWER, UPPER)
    assert table("segments", *sweep).has(
        {"P(Ill): from": [0, LOWER, UPPER], "To": [LOWER, UPPER, 1]}
        | {"Best": ["Wait", "Watch", "Treat"]}
    )
    half = table("series", *sweep).row(0.5)
    found = [half[name] for name in ("Best", "Wait", "Watch", "Treat")]
    assert found == near(["Treat", *side.of([50, 29, 20])])
    steady = text(*sweep, "--from", 0.15, "--to", 0.3)
    assert steady.says("Watch stays best for every value of P(Ill) from {} to {}.", 0.15, 0.3)


def test_a_stretch_without_an_answer_is_not_told_as_a_choice(side, text):
    # The cost is no number below 0.2, and passes 68, where Wait takes over, at 0.2 + 0.68².
    problem = side.put(CLINIC, variables=[{"name": "x", "value": 0.45}])
    problem["matrix"][0][1] = side.pick("=", "=100 - ") + "100 * sqrt(x - 0.2)"
    said = text("sweep", problem, "--vary", "var:x", "--from", 0, "--to", 1)
    assert said.startswith("Watch is best while x is below about 0.6624; above that, Wait.")
    assert said.says("There is no answer from {} to {}, where the inputs are invalid.", 0, 0.2)


def test_raising_a_cost_loses_an_action_and_raising_a_payoff_wins_it(side, text, minrisk):
    sweep = "sweep", side.put(CLINIC), "--vary", "cost:Ill:Watch", "--from", 0, "--to", 100
    below, above = side.pick(("Watch", "Wait"), ("Wait", "Watch"))
    said = text(*sweep)
    assert said.startswith(f"{below} is best while")
    assert said.says(f"is below {{}}; above that, {above}.", side.of(68))
    assert minrisk(*sweep).json["segments"] == near(
        [
            {"from": 0, "to": side.of(68), "best": [below]},
            {"from": side.of(68), "to": 100, "best": [above]},
        ]
    )


def test_a_sweeps_chart_has_each_actions_line_and_band(side, plot):
    chart = plot("sweep", side.put(CLINIC), "--vary", "p:Ill")
    assert (chart.x_label, chart.y_label) == ("P(Ill)", f"Expected {side.noun}")
    assert bands(chart.bands) == near(
        [["Wait", 0, LOWER], ["Watch", LOWER, UPPER], ["Treat", UPPER, 1]]
    )
    assert [mark.x for mark in chart.marks] == near([LOWER, UPPER])
    assert list(chart.now) == near([0.2])
    for name, ends in {"Wait": [0, 100], "Watch": [8, 50], "Treat": [30, 10]}.items():
        own = line(chart, name)
        assert np.interp([0, 1], own.xs, own.ys).tolist() == near(side.of(ends))
    winning = [[each.xs[-1], each.ys[-1]] for each in chart.lines if each.bold]
    assert winning == near(
        [[LOWER, side.of(100 * LOWER)], [UPPER, side.of(30 - 20 * UPPER)], [1, side.of(10)]]
    )


def test_a_change_of_plan_is_told_from_the_old_move_to_the_new(side, text):
    # After Clear the odds of Ill are 2/15 of what they were, and Watch beats Wait from 4/25.
    problem = side.put(CLINIC, tests=[scan(0)])
    said = text("sweep", problem, "--vary", "p:Ill", "--with-test", "--from", 0.3, "--to", 0.7)
    assert said.says("Above {}, the move after Clear changes from Wait to Watch.", 6 / 11)


def test_tipping_says_which_way_the_input_must_move(side, text, table):
    # At 0.14, Watch leads Wait by 0.12. The least change in proportion is to Wait when Ill, whose
    # cost is 100, or among payoffs to Wait when Well, whose payoff is 100.
    problem = side.put(CLINIC, probabilities=[0.14, 0.86])
    moves, past, needed = side.pick(
        ("falls", 100 - 0.12 / 0.14, "−0.857%"), ("rises", 100 + 0.12 / 0.86, "+0.14%")
    )
    said = text("tipping", problem)
    assert said.says(f"if it {moves} from {{}} past {{}}, Wait is best.", 100, past, rel=5e-4)
    assert table("tipping", "tipping", problem)["Change needed"][0].lstrip("'") == needed


def test_each_tipping_point_is_on_its_own_side(side, table, minrisk):
    problem = side.put(CLINIC)
    assert table("tipping", "tipping", problem).row("P(Ill)") == near(
        {"Input": "P(Ill)", "Now": 0.2, "Change needed": "−31%"}
        | {"Tips below": LOWER, "Best below": "Wait", "Tips above": UPPER, "Best above": "Treat"}
    )
    inputs = minrisk("tipping", problem).json["inputs"]
    worse, better = side.pick(("above", "below"), ("below", "above"))
    assert inputs["cost:Ill:Watch"] == near(
        {"value": side.of(50), worse: side.of(68), f"to_{worse}": "Wait"}
        | {better: None, f"to_{better}": None, "exact": True}
    )
    assert inputs["cost:Well:Treat"] == near(
        {"value": side.of(30), better: side.of(18), f"to_{better}": "Treat"}
        | {worse: None, f"to_{worse}": None, "exact": True}
    )


def test_tipping_says_whether_a_range_reaches_the_switch(side, text, table, plot):
    wide = with_range(side, 0, 1, 20, 80)
    told = f"if it were known to be {side.pick('above', 'below')} {{}}, Wait would be best. That is"
    assert text("tipping", wide).says(told, side.of(68))
    (bar,) = plot("tipping", wide).bars
    low, high = map(float, bar.end_labels)
    assert low < 50 < high
    edge = 18 / (high - 50)
    assert bands(bar.parts) == near(
        side.pick(
            [["Watch", -1, edge], ["Wait", edge, 1]], [["Wait", -1, -edge], ["Watch", -edge, 1]]
        )
    )
    assert bar.label == f"tips at {side.of(68)}"
    assert table("tipping", "tipping", wide)["Change needed"][0] == f"{100 * edge:.3g}% into range"
    narrow = with_range(side, 0, 1, 45, 55)
    assert text("tipping", narrow).says(
        f"The decision holds over the range of the {side.noun} of Watch"
    )
    assert table("tipping", "tipping", narrow)["Change needed"][0] == "outside its range"
    assert plot("tipping", narrow).bars[0].label == "holds throughout"


def test_a_map_gives_each_action_its_share_and_its_place(side, text, table, plot):
    # With x for Watch when Ill and y for Treat when Well, Wait wins where x > 68 and y > 22.5.
    # Treat wins under the line from (0, 5.5) to (68, 22.5), and under 22.5 from there on.
    low, high = sorted(side.of([0, 40]))
    across, up = ("--x", "cost:Ill:Watch"), ("--y", "cost:Well:Treat")
    ranges = "--x-range", 0, 100, "--y-range", low, high
    command = "map", side.put(CLINIC), *across, *up, *ranges
    told = "Watch is best on {}% of these ranges; Treat on {}% and Wait on {}%."
    assert text(*command).says(told, 44.2, 41.8, 14)
    assert table("regions", *command).has(
        {"Best": ["Watch", "Treat", "Wait"], "Share of the valid area": [0.442, 0.418, 0.14]}
    )
    chart = plot(*command)
    assert "Watch" in chart.x_label
    assert "Treat" in chart.y_label
    assert [chart.x_range, chart.y_range] == [(0, 100), (low, high)]
    assert list(chart.now) == side.of([50, 30])
    (corners,) = next(area.polygons for area in chart.areas if area.name == "Wait")
    spans = [[values.min(), values.max()] for values in corners.T]
    assert spans == near([sorted(side.of([68, 100])), sorted(side.of([22.5, 40]))])
    borders = table("borders", *command)
    assert [max(borders[chart.x_label]), max(borders[chart.y_label])] == near([100, high])


def test_scenarios_set_each_decision_beside_its_own_figures(side, text, table, memo):
    def kept(name, ill):
        inputs = side.put(CLINIC, probabilities=[ill, 1 - ill])
        return {"name": name, "inputs": {k: v for k, v in inputs.items() if k != "format"}}

    problem = side.put(CLINIC, scenarios=[kept("Usual", 0.2), kept("Winter", 0.5)])
    assert text("scenarios", problem).says("The 2 scenarios lead to 2 different decisions.")
    assert table("scenarios", "scenarios", problem).has(
        {"Scenario": ["Usual", "Winter"], "Best": ["Watch", "Treat"], "Value": side.of([16.4, 20])}
        | {"Next best": ["Wait", "Watch"], "Margin": [3.6, 9]}
    )
    section = memo(problem, "scenarios")
    bars = {"Usual: Watch": side.of(16.4), "Winter: Treat": side.of(20)}
    assert lengths(section.chart("each scenario")) == near(bars)
    assert section.table("each scenario").marked == {("Usual", "Scenario")}
    alike = side.put(CLINIC, scenarios=[kept("Usual", 0.2), kept("Autumn", 0.25)])
    assert text("scenarios", alike).says("Watch is best in all 2 scenarios.")


def test_uncertainty_gives_each_options_chance_spread_and_shortfall(side, memo, minrisk):
    # Watch comes to between 6.4 and 26.4, and loses to Wait's 20 in 32% of draws, by 3.2.
    problem = with_range(side, 0, 1, 0, 100)
    section = memo(problem, "uncertainty", "worth")
    assert section.text.says("Watch is best on average, and in {}% of the", 68, rel=0.02)
    assert section.text.says("is worth up to {}.", 1.024, rel=ROUGHLY)
    low, high = sorted(side.of([7.4, 25.4]))
    options = section.table("over the possibilities")
    assert options.has(
        {
            "Action": ["Wait", "Watch", "Treat"],
            "Best in (%)": [32, 68, 0],
            "Mean": side.of([20, 16.4, 26]),
            "Low": [side.of(20), low, side.of(26)],
            "High": [side.of(20), high, side.of(26)],
            "Worse by": [3.6, "", 9.6],
            "Worse by, low": [-5.4, "", 0.6],
            "Worse by, high": [12.6, "", 18.6],
        },
        rel=0.035,
    )
    assert options.marked == {("Watch", "Mean")}
    assert section.table("worth of learning").has({"Worth up to": [1.024, 1.024]}, ROUGHLY)
    watch = {"mean": side.of(16.4), "low": low, "high": high, "chance_best": 0.68}
    found = minrisk("uncertainty", problem).json["actions"]["Watch"]
    assert {key: found[key] for key in watch} == near(watch, 0.02)


def test_the_pictures_of_uncertainty(side, memo):
    section = memo(with_range(side, 0, 1, 0, 100), "uncertainty")
    chances = section.chart("How often each is best")
    assert lengths(chances) == near({"Wait": 0.32, "Watch": 0.68, "Treat": 0}, 0.03)
    assert best_bars(chances) == ["Watch"]
    assert [*lengths(section.chart("worth finding out")).values()] == near([1.024], ROUGHLY)
    spreads = section.chart("Where each may lie")
    assert labels(spreads)["Watch"] == near(side.of(16.4), 0.02)
    assert bands(spreads.bars[1].parts) == near([["", *sorted(side.of([7.4, 25.4]))]], 0.02)
    gaps = section.chart("How much worse than Watch")
    assert gaps.caption == "Left of 0, the rival beats Watch."
    wait = next(shade for shade in gaps.shades if shade.name == "Wait")
    assert np.average(wait.xs, weights=wait.highs) == near(3.6, ROUGHLY)


def test_the_best_on_average_need_not_be_the_likeliest_to_be_best(side, text):
    # Watch comes to 6.4 + 90 u⁴ for an even u: 24.4 on average, but under 20 in 62% of draws.
    problem = side.put(CLINIC, variables=[{"name": "u", "value": "=uniform(0, 1)"}])
    problem["matrix"][0][1] = side.pick("=450 * u^4", "=100 - 450 * u^4")
    told = "Wait is best on average, though in only {}% of the possibilities, against {}% for Watch"
    assert text("uncertainty", problem).says(told, 37.7, 62.3, rel=0.03)


def test_the_input_most_worth_learning_is_named(side, text, table):
    problem = with_range(side, 0, 1, 0, 100)
    problem["matrix"][1][2] = "=uniform({}, {})".format(*sorted(side.of([29, 31])))
    said = text("uncertainty", problem)
    assert "Watch" in said.partition("Pinning down")[2].partition("is worth")[0]
    assert said.says("is worth up to {}, more than any other input.", 1.024, rel=ROUGHLY)


def test_the_draws_and_the_plane_keep_costs_and_effects_apart(side, memo, table):
    # The effects are 0.8 for Wait, 1.2 for Watch and 2.6 for Treat.
    years = {"name": "years", "matrix": [[0, 2, 5], [1, 1, 2]], "worth": 3}
    problem = with_range(side, 0, 1, 0, 100, effects=years)
    draws = table("draws", "uncertainty", problem, "--draws", 1000)
    drawn = np.array([*draws.values()][1])
    amounts = 0.2 * drawn + 0.8 * side.of(8)
    assert np.allclose(draws[f"Watch: expected {side.noun}"], amounts)
    assert np.allclose(draws["Watch: expected effect"], 1.2)
    assert np.allclose(draws["Watch: expected net benefit"], 3.6 - side.sign * amounts)
    section = memo(problem, "uncertainty")
    plane = section.chart("and years against Watch")
    assert (plane.x_label, plane.y_label) == ("Extra years", f"Extra {side.noun}")
    assert {point.label: [point.x, point.y] for point in plane.points} == near(
        {"Watch": [0, 0], "Wait": [-0.4, side.sign * 3.6], "Treat": [1.4, side.sign * 9.6]}, 0.03
    )
    assert f"{side.pick('Below', 'Above')} the line, the option beats Watch" in plane.caption
    (even,) = plane.lines
    assert np.allclose(even.ys, side.sign * 3 * even.xs)
    # At a worth of 3, Wait is 17.6 net, so Watch is best while it costs under 17.6 + 3.6.
    watch = line(section.chart("acceptability"), "Watch")
    assert np.interp([0, 3], watch.xs, watch.ys).tolist() == near([0.68, 0.74], 0.04)


def test_of_many_switches_those_nearest_the_present_value_are_told(side, text):
    # Each action costs the square of its distance from the truth, so they switch half way.
    actions = [f"a{at}" for at in range(9)]
    matrix = [[(8 - at) ** 2 for at in range(9)], [at**2 for at in range(9)]]
    problem = side.put(CLINIC, actions=actions, matrix=matrix, probabilities=[0.5, 0.5])
    said = text("sweep", problem, "--vary", "p:Ill")
    told = "rises from {}, the best choice is a2 up to {}, then a3 up to {}, then a4 up to {}, "
    told += "then a5 up to {}, then a6 up to {}. That leaves out {} further changes."
    assert said.says(told, *(at / 16 for at in (3, 5, 7, 9, 11, 13)), 4)


def test_the_bold_line_of_a_sweep_keeps_within_its_band(side, plot):
    problem = side.put(CLINIC, risk_tolerance=200)
    chart = plot("sweep", problem, "--vary", "p:Ill")
    assert wording(chart) == ("The best action as P(Ill) varies", "P(Ill)", "Certainty equivalent")
    bold = [each for each in chart.lines if each.bold]
    for band, winning in zip(chart.bands, bold, strict=True):
        assert [winning.xs.min(), winning.xs.max()] == near([band.start, band.end])
        own = line(chart, band.name)
        assert np.allclose(winning.ys, np.interp(winning.xs, own.xs, own.ys))


def test_beside_a_safe_range_the_nearest_other_input_is_told(side, text):
    problem = with_range(side, 0, 2, 9, 11, probabilities=[0.14, 0.86])
    said = text("tipping", problem)
    assert said.says("Treat if Ill. Of the other inputs, the answer hangs most on")
    assert said.says(f"if it {side.pick('falls', 'rises')} from 100 past")


def test_the_tornado_puts_lower_values_on_the_left(side, plot):
    chart = plot("tipping", side.put(CLINIC, probabilities=[0.14, 0.86]))
    bar = next(bar for bar in chart.bars if bar.name == "P(Ill)")
    low, high = map(float, bar.end_labels)
    assert low < 0.14 < high
    assert bar.label == "tips at 0.1379"
    assert bar.parts[0].start < 0 < bar.parts[-1].end
    assert [part.name for part in bar.parts] in (["Wait", "Watch"], ["Watch"])


def test_the_pictures_of_change_are_called_what_they_show(side, plot, memo, table):
    command = "map", side.put(CLINIC), "--x", "p:Ill", "--y", "cost:Well:Treat"
    assert plot(*command).title.startswith("The best action over P(Ill) and")
    assert set(table("borders", *command)["Best"]) == {"Wait", "Watch", "Treat"}
    section = memo(with_range(side, 0, 1, 0, 100), "uncertainty")
    assert section.chart("each is best").x_label == "Chance of being best"
    assert section.chart("worth finding out").x_label == "Worth of learning it before choosing"
    assert section.chart("may lie").x_label == f"Expected {side.noun}"
    assert section.chart("How much worse").x_label == "Worse than Watch by"
    assert section.table("nine in ten lie between low and high")
