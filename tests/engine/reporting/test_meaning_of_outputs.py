"""The reports on labels and sequences, against figures worked by hand or by the oracle."""

import math

from tests import oracle
from tests.engine.reporting.reading import best_bars, labels, lengths, line, near

# Cat is present with 0.45 and Dog with 0.3. Each goal has its own output.
PETS = {
    "kind": "structured",
    "positions": ["Cat", "Dog"],
    "joint": [["00", 0.25], ["10", 0.45], ["01", 0.3]],
    "loss": "hamming",
}
# Leaving Cat out costs 0.35 × 4 and calling it 0.65; leaving Dog out 0.7, and calling it 0.3 × 5.
PRICED = {
    "kind": "structured",
    "positions": ["Cat", "Dog"],
    "marginals": [0.35, 0.7],
    "loss": "costs",
    "costs": [{"fp": 1, "fn": 4}, {"fp": 5, "fn": 1}],
}
TAGS = {
    "kind": "structured",
    "positions": ["in", "New", "York"],
    "symbols": ["O", "B", "I"],
    "marginals": [[0.9, 0.07, 0.03], [0.5, 0.4, 0.1], [0.1, 0.2, 0.7]],
    "loss": "hamming",
    "rules": [{"after": None, "never": "I"}, {"after": "O", "never": "I"}],
}


def test_the_best_outputs_are_ranked_with_their_regrets_and_chances(text, table):
    assert table("ranking", "solve", PETS).has(
        {
            "Output": [0, 10, 1, 11],
            "Expected Hamming loss": [0.75, 0.85, 1.15, 1.25],
            "Regret": [0, 0.1, 0.4, 0.5],
            "Probability": [0.25, 0.45, 0.3, 0],
            "Note": ["best", "", "", ""],
        }
    )
    said = text("solve", PETS)
    assert said.says("Expected Hamming loss: {}, which is {} less than", 0.75, 0.1)
    assert table("marginals", "solve", PETS).has({"P(0)": [0.55, 0.7], "P(1)": [0.45, 0.3]})


def test_each_goals_output_is_judged_by_every_measure(memo):
    section = memo(PETS, "options")
    goals = section.table("by every measure")
    outputs = ["00", "10", "11"]
    assert goals["Output"] == [float(output) for output in outputs]
    for heading, loss in {"Mistakes": "hamming", "Chance of any mistake": "exact"}.items():
        risks = oracle.structured_risks(PETS | {"loss": loss})
        assert goals.has({heading: [risks[output] for output in outputs]})
    assert goals.has({"1 − F1": [0.75, 0.55, 0.5], "Needs": ["marginals", "joint", "joint"]})
    assert goals.marked == {
        ("Fewest mistakes", "Mistakes"),
        ("Exactly right (joint MAP)", "Chance of any mistake"),
        ("Best overlap (F1)", "1 − F1"),
    }
    assert section.text.says("The goal matters: aiming at the best overlap gives")
    assert section.text.says("which adds {} to the expected Hamming loss", 0.5)
    chart = section.chart("for each goal")
    assert [*lengths(chart).values()] == near([0.75, 0.85, 1.25])
    assert best_bars(chart) == ["Fewest mistakes: 00"]


def test_the_likeliest_symbols_are_told_from_the_likeliest_output(minrisk):
    found = minrisk("solve", PETS).json
    assert found["decoders"] == near(
        {
            "marginal": {"output": "00", "feasible": True, "expected": 0.75},
            "joint_map": {"output": "10", "feasible": True, "expected": 0.85},
        }
    )
    (note,) = [note["message"] for note in found["notes"] if note["code"] == "marginal_not_mode"]
    by_position, whole = note.split(", but ")
    assert by_position.startswith("The most probable symbol at each position")
    assert whole.startswith("the most probable whole output")
    assert "Cat" not in by_position
    assert "Cat" in whole


def test_each_labels_decision_has_its_threshold_and_both_costs(table, text):
    assert table("decision", "solve", PRICED).has(
        {
            "Decision": ["present", "absent"],
            "Probability": [0.35, 0.7],
            "Threshold": [1 / 5, 5 / 6],
            "Expected if absent": [1.4, 0.7],
            "Expected if present": [0.65, 1.5],
        }
    )
    said = text("solve", PRICED)
    assert said.says("the recommendation holds without it")
    assert said.says("exactly right lies between {} and {}.", 0, 0.3)
    assert text("solve", PRICED | {"loss": "f1"}).says("The recommendation depends on that")


def test_the_working_of_a_sum_gives_each_labels_part(memo):
    why = memo(PRICED, "why")
    assert why.text.says("of {}, the least possible.", 1.35)
    sums = ["= 0.65 × 1 + 0.35 × 0", "= 0.3 × 0 + 0.7 × 1"]
    assert why.table("a sum over").has({"Adds": [0.65, 0.7], "Sum of probability × cost": sums})
    chart = why.chart("What each label adds")
    parts = {"Cat: present": 0.65, "Cat: absent": 1.4, "Dog: absent": 0.7, "Dog: present": 1.5}
    assert lengths(chart) == near(parts)
    assert labels(chart) == near(parts)
    coloured = [bar.name for bar in chart.bars if bar.parts[0].colour is not None]
    assert coloured == ["Cat: present", "Dog: absent"]
    assert "constraints" not in chart.caption


def test_the_working_of_exact_match_and_of_f1(memo):
    exact = memo(PRICED | {"loss": "exact"}, "why")
    assert exact.text.says("the chance of exactly this output: 1 − {}.", 0.65 * 0.7)
    assert exact.table("the product of these").has({"Probability": [0.65, 0.7]})
    chances = [*lengths(exact.chart("most probable outputs")).values()]
    assert chances == near([0.455, 0.245, 0.195, 0.105])
    overlap = memo(PETS | {"loss": "f1"}, "why")
    assert overlap.table("expected F1").has({"Label": ["Cat", "Dog"], "Adds to F1": [0.3, 0.2]})
    by_size = overlap.chart("The best output of each size")
    assert [*lengths(by_size).values()] == near([0.25, 0.45, 0.5])
    assert [bar.is_best for bar in by_size.bars] == [False, False, True]
    assert "More is better" in by_size.caption


def test_the_working_of_a_chain_keeps_steps_and_evidence_apart(memo):
    chain = {"start": [0.6, 0.4], "transitions": [[0.7, 0.3], [0.2, 0.8]]}
    chain["evidence"] = [[0.9, 0.25], [0.1, 0.85]]
    week = {"kind": "structured", "positions": ["Mon", "Tue"], "symbols": ["Rain", "Dry"]}
    why = memo(week | {"chain": chain, "loss": "exact"}, "why")
    assert why.table("the product of these").has(
        {"Choice": ["Rain", "Dry"], "Start or transition": [0.6, 0.3], "Evidence": [0.9, 0.85]}
    )
    assert why.text.says("1 − {}.", 0.1377 / (0.1377 + 0.0378 + 0.002 + 0.068))


def test_rules_are_priced_and_drawn_where_they_turn_the_path(text, memo):
    assert text("solve", TAGS).says("The constraints add {} to the least expected", 0.1)
    paths = memo(TAGS, "paths", "paths")
    assert paths.text.says("away from the likeliest symbol at 1 position: New.")
    assert paths.table("Each path").has(
        {"Best path": ["O", "B", "I"], "Ignoring the rules": ["O", "O", "I"]}
        | {"P(O)": [0.9, 0.5, 0.1], "P(I)": [0.03, 0.1, 0.7]}
    )
    chart = paths.chart("best path")
    (best,) = [each for each in chart.lines if each.bold]
    rows = [round(height) for height in best.ys]
    assert [chart.y_ticks[row] for row in rows] == ["O", "B", "I"]
    assert [chart.heat[row, at] for at, row in enumerate(rows)] == near([0.9, 0.4, 0.7])
    assert [(mark.x, mark.is_fault) for mark in chart.marks] == [(1, False), (2, True)]


def test_scores_are_set_against_the_true_probabilities(memo, minrisk):
    def log_loss(true, score):
        return -true * math.log(score) - (1 - true) * math.log(1 - score)

    scored = PRICED | {"scores": [0.1, 0.9]}
    own = [log_loss(0.35, 0.1), log_loss(0.7, 0.9)]
    least = [log_loss(0.35, 0.35), log_loss(0.7, 0.7)]
    section = memo(scored, "scores")
    by_scores, by_truth = section.text.split(", and the true probabilities to ")
    assert "Dog" in by_scores
    assert "Cat" in by_truth
    assert section.text.says("That adds {} to the", 2.9 - 1.35)
    title = f"expected log loss is {sum(own):.4g}; the least possible is {sum(least):.4g}"
    assert section.table(title).has(
        {"True probability": [0.35, 0.7], "Score": [0.1, 0.9]}
        | {"Log loss": own, "Least possible": least}
        | {"Excess": [own[0] - least[0], own[1] - least[1]]}
    )
    chart = section.chart("the score of Cat")
    assert (chart.title, chart.y_label) == (
        "Expected log loss against the score of Cat",
        "Expected log loss",
    )
    curve = line(chart, "log loss")
    assert [curve.xs[curve.ys.argmin()], curve.ys.min()] == near([0.35, least[0] + own[1]])
    assert [chart.marks[0].x, *chart.now] == near([0.35, 0.1])
    expected = {"expected": sum(own), "floor": sum(least), "output": "01", "extra": 1.55}
    assert minrisk("solve", scored).json["log_loss"] == near(expected)


def test_the_working_under_rules_says_why_a_cheaper_choice_is_not_taken(memo):
    chart = memo(TAGS, "why").chart("What each position adds")
    assert [lengths(chart)[name] for name in ("New: B", "New: O")] == near([0.6, 0.5])
    assert "Grey is the best other choice" in chart.caption
    assert "Where grey is shorter, the constraints stand in its way" in chart.caption


def test_tiny_chances_are_drawn_as_shares_of_the_highest(memo):
    many = {"kind": "structured", "positions": [f"L{at}" for at in range(24)], "loss": "exact"}
    chart = memo(many | {"marginals": [0.6] + [0.65] * 23}, "why").chart("most probable outputs")
    assert chart.x_label.endswith("as a share of the highest")
    assert [bar.parts[0].end for bar in chart.bars[:3]] == near([1, 0.4 / 0.6, 0.35 / 0.65])
