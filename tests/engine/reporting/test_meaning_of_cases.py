"""The reports on a file of cases, against a hundred patients whose costs are added by hand."""

import math

import numpy as np
import pytest

from tests.engine.reporting.reading import (
    CLINIC,
    bands,
    best_bars,
    labels,
    lengths,
    line,
    near,
    wording,
)

# Ward, patients, how many are ill, and two models' probabilities of that.
# The keen model waits, watches, treats and treats: 300 + 328 + 530 + 190, where it expects 1,330.
# The shy one waits, waits, watches and treats: 300 + 400 + 662 + 190, where it expects 990.
# Acting on the likelier truth comes to 1,990 (1,910 expected), and always watching to 2,102.
PATIENTS = [
    ("North", 40, 3, 0.05, 0.02),
    ("North", 20, 4, 0.25, 0.1),
    ("South", 25, 11, 0.4, 0.2),
    ("South", 15, 13, 0.8, 0.5),
]
KEEN, SHY = ("keen.csv", "--truth", "truth"), ("shy.csv", "--truth", "truth")
BOTH = "shy.csv", "keen.csv", "--truth", "truth"
BORDERS = 4 / 29, 11 / 31


@pytest.fixture(autouse=True)
def write(tmp_path):
    """Writes each model's file, with the patients repeated this many times."""

    def files(times=1):
        for at, name in enumerate(("keen", "shy")):
            rows = [
                f"{ward},{'Ill' if patient < ill else 'Well'},{chances[at]}\n"
                for ward, count, ill, *chances in PATIENTS * times
                for patient in range(count)
            ]
            (tmp_path / f"{name}.csv").write_text("ward,truth,p_Ill\n" + "".join(rows))

    files()
    return files


def linked(side, path="keen.csv", **settings):
    cases = {"path": path, "truth": "truth", "positive": "Ill", **settings}
    return side.put(CLINIC, cases=cases)


def scores(model):
    """Returns the log loss, and the Brier score summed over both classes."""
    log_loss = brier = 0
    for _, count, ill, *chances in PATIENTS:
        p = chances[model]
        log_loss -= ill * math.log(p) + (count - ill) * math.log(1 - p)
        brier += 2 * (ill * (1 - p) ** 2 + (count - ill) * p**2)
    return log_loss / 100, brier / 100


def test_the_summary_sets_the_policy_against_plainer_ways(side, text):
    said = text("evaluate", side.put(CLINIC), *KEEN)
    claim = (
        f"decisions {side.verb} {{}} over {{}} cases, {{}} {side.better} than acting on the most"
    )
    assert said.says(claim, 100 * side.of(13.48), 100, 642, rel=1e-4)
    largest = f"The largest part of the {side.noun}, {{}}, comes from "
    assert said.says(largest + side.pick("Treat", "Wait"), side.pick(480, 3700))
    flagged = "anything but Wait, {}% are Ill (precision). That is {}% of the cases"
    assert said.says(flagged, 100 * 28 / 60, 100 * 28 / 31)
    assert "miscalibrated" not in said


def test_a_policy_that_did_worse_is_said_to_have(side, text, tmp_path):
    (tmp_path / "well.csv").write_text("truth,p_Ill\n" + "Well,0.25\n" * 9 + "Well,0.05\n")
    said = text("evaluate", side.put(CLINIC), "well.csv", "--truth", "truth")
    assert said.says(f"cases, {{}} {side.worse} than acting on the most probable", 72)


def test_without_truths_the_figures_are_only_expected(side, text, tmp_path):
    (tmp_path / "new.csv").write_text("p_Ill\n0.05\n0.25\n0.25\n0.25\n")
    said = text("evaluate", side.put(CLINIC), "new.csv")
    assert said.says(f"are expected to {side.verb} {{}} over", 4 * side.of((5 + 3 * 18.5) / 4))
    assert said.says(f"{{}} {side.better} than always choosing Watch", 18.5 * 3 + 10.1 - 60.5)
    assert said.says("Watch ({}%) and Wait ({}%)", 75, 25)


def test_the_policies_table_and_json(side, table, minrisk):
    command = "evaluate", side.put(CLINIC), *KEEN
    policies = table("policies", *command)
    own, plain = policies.row("Recommended"), policies.row("Always Watch")
    assert [own["Expected"], own["Realised"]] == near(side.of([13.3, 13.48]), 1e-6)
    assert [plain["Expected"], plain["Realised"]] == near(side.of([20.18, 21.02]), 1e-6)
    assert plain["At least (95%)"] < plain["Worse by"] == near(7.54)
    assert plain["Worse by"] < plain["At most (95%)"]
    found = minrisk(*command).json
    argmax = found["argmax"]
    figures = [argmax[key] for key in ("expected", "realised", "saving")]
    assert figures == near([side.of(19.1), side.of(19.9), 6.42])
    assert argmax["saving_low"] < 6.42 < argmax["saving_high"]
    assert found["bayes"]["counts"] == {"Wait": 40, "Watch": 20, "Treat": 40}
    assert found["confusion"]["Ill"] == {"Wait": 3, "Watch": 4, "Treat": 24}


def test_the_workload_counts_each_action_by_truth(side, table, write):
    write(times=2)
    workload = table("workload", "evaluate", side.put(CLINIC), *KEEN)
    assert workload.has(
        {"Cases": [80, 40, 80], "%": [40, 20, 40], "By most probable": [170, 0, 30]}
        | {"Truth Ill": [6, 8, 48], "Truth Well": [74, 32, 32]}
    )


def test_the_summarys_pictures_are_in_the_users_sign(side, memo):
    summary = memo(linked(side), "summary")
    ways = summary.chart("plainer ways")
    expected = {"Recommended": 100 * side.of(13.48), "Always Watch": 100 * side.of(21.02)}
    for drawn in (lengths(ways), labels(ways)):
        assert {name: drawn[name] for name in expected} == near(expected, 1e-4)
    assert best_bars(ways) == ["Recommended"]
    low, high = next(bar.interval for bar in ways.bars if bar.name == "Always Watch")
    assert low < 100 * side.of(21.02) < high
    treat = summary.chart("by decision").bars[2]
    ill, well = 24 * side.of(10), 16 * side.of(30)
    assert bands(treat.parts) == near([["Truth: Ill", 0, ill], ["Truth: Well", ill, ill + well]])
    assert float(treat.label.replace(",", "")) == near(ill + well)


def test_the_memo_gives_the_rule_from_low_to_high(side, memo):
    said = memo(linked(side), "recommendation").text
    assert said.says(
        "Wait when P(Ill) is up to {}, Watch above {}, Treat above {}", BORDERS[0], *BORDERS
    )
    assert said.says("Choose Wait for {} cases, Treat for {} and Watch for {}.", 40, 40, 20)
    # The limit keeps Treat for the 15 at 0.8, so its threshold lies above the 25 at 0.4.
    limited = memo(linked(side, capacity={"Treat": "15"}), "recommendation").text
    assert limited.says("Watch above {}, Treat above {}", BORDERS[0], 0.6)


def test_thresholds_keep_the_limit(side, memo):
    section = memo(linked(side, capacity={"Treat": "15"}), "threshold")
    told = "Treat above {}: that comes to {} a case, and hindsight does no better"
    assert section.text.says(told, 0.6, side.of(14.8))


def test_the_memo_gives_the_band_in_which_a_test_pays(memo, tmp_path):
    # Checking costs 4 + 9p, against 100p for passing and 20 - 20p for blocking.
    (tmp_path / "c.csv").write_text("p_Fraud,y\n0.01,Genuine\n0.2,Fraud\n0.9,Fraud\n")
    check = {"name": "Check", "results": ["clear", "flag"], "cost": 3}
    problem = {"kind": "table", "truths": ["Fraud", "Genuine"], "actions": ["Pass", "Block"]}
    problem |= {"matrix": [[100, 0], [0, 20]], "cases": {"path": "c.csv", "truth": "y"}}
    problem["tests"] = [check | {"likelihoods": [[0.1, 0.9], [0.95, 0.05]]}]
    rule = "Pass when P(Fraud) is up to {}, Check above {}, Block from {}"
    assert memo(problem, "recommendation").text.says(rule, 4 / 91, 4 / 91, 16 / 29)
    said = memo(problem, "threshold").text
    assert said.says(rule + ": that comes to {} a case", 4 / 91, 4 / 91, 16 / 29, 13 / 3)


def test_next_months_memo_names_its_model_and_needs_no_truths(side, memo, tmp_path):
    (tmp_path / "new.csv").write_text("day,a_Ill,b_Ill\n1,0.9,0.1\n1,0.8,0.1\n")
    link = {"path": "new.csv", "pattern": "a_{}", "capacity": {"Treat": 1}, "capacity_per": "day"}
    problem = side.put(CLINIC, cases=link | {"rivals": [{"path": "new.csv", "pattern": "b_{}"}]})
    said = memo(problem, "recommendation").text
    best = side.pick("least expected cost", "highest expected payoff")
    assert f"Under a, for each case, choose Wait, Watch or Treat, whichever has the {best}" in said
    assert "keeping Treat for the cases of each day that gain most" in said


def test_the_largest_action_is_named_among_many(text, tmp_path):
    names = [*"ABCDEFG"]
    problem = {"kind": "table", "truths": names, "actions": names}
    problem["matrix"] = (1 - np.eye(7)).tolist()
    rows = [",".join("1" if name == y else "0" for name in names) for y in "ABCDEFGGG"]
    (tmp_path / "c.csv").write_text("\n".join([",".join(names), *rows]))
    assert text("evaluate", problem, "c.csv").says("Choose G for {} cases, A for {}", 3, 1)


def test_the_recommendation_carries_a_groups_warning_but_not_the_reading(side, memo, write):
    write(times=30)
    said = memo(linked(side, "shy.csv", group="ward"), "recommendation").text
    assert "Where ward is South or North" in said
    assert "Read from" not in said


def test_groups_run_from_the_best_to_the_worst(side, text, table, memo, minrisk):
    command = "evaluate", side.put(CLINIC), *KEEN, "--by", "ward"
    realised, expected = side.of([628 / 60, 18]), side.of([9.5, 19])
    told = f"the decisions {side.verb} from {{}} a case (North) to {{}} (South)."
    assert text(*command).says(told, *realised)
    assert table("groups", *command).has(
        {"ward": ["North", "South"], "Cases": [60, 40], "Expected": expected, "Realised": realised}
        | {"Wait": [40, 0], "Watch": [20, 0], "Treat": [0, 40]}
        | {"Mean P(Ill)": [7 / 60, 0.55], "Share Ill": [7 / 60, 0.6]}
    )
    south = minrisk(*command).json["groups"]["South"]
    keys = "expected", "realised", "probability", "share"
    assert [south[key] for key in keys] == near([expected[1], realised[1], 0.55, 0.6])
    assert south["realised_low"] < realised[1] < south["realised_high"]
    worst, _ = memo(linked(side, group="ward"), "groups").chart("by ward").bars
    found = [worst.name, worst.parts[0].end, worst.marker]
    assert found == near(["South", realised[1], expected[1]])


def test_a_limit_is_priced_against_having_none(side, text, memo, minrisk, write):
    # The 25 who go without are watched: each is expected to cost 2.8 more, and all come to 132.
    command = "evaluate", side.put(CLINIC), *KEEN, "--capacity", "Treat=15"
    price = f"one more place is expected to {side.pick('save', 'gain')} {{}}."
    assert text(*command).says("Treat is held to {} cases; " + price, 15, 2.8)
    assert minrisk(*command).json["capacity"]["Treat"]["price"] == near(2.8)
    section = memo(linked(side, capacity={"Treat": "15"}), "capacity", "capacity")
    told = f"held to {{}} of the {{}} cases that want it, the decisions {side.verb} {{}}, "
    told += "against {} with no limit, and " + price
    assert section.text.says(told, 15, 40, 100 * side.of(14.8), 100 * side.of(13.48), 2.8)
    by_places = section.table("by capacity")
    assert by_places.row(15) == near(
        {"Places": 15, "% of cases": 15, "Expected": 100 * side.of(14)}
        | {"Realised": 100 * side.of(14.8), "Worth of one more": 2.8}
    )
    assert by_places.row(40)["Worth of one more"] == 0
    assert by_places.row(0)["Worth of one more"] == near(27.6)
    chart = section.chart("capacity of Treat")
    for name, ends in {"expected": [18.14, 13.3], "realised": [19.56, 13.48]}.items():
        assert (line(chart, name).ys[[0, -1]] / 100).tolist() == near(side.of(ends), 1e-6)
    roomy = memo(linked(side, capacity={"Treat": "50"}), "capacity").text
    told = f"room for them all, the decisions {side.verb} {{}}; with none, {{}}."
    assert roomy.says(told, 100 * side.of(13.48), 100 * side.of(19.56))
    write(times=2)
    doubled = memo(linked(side, capacity={"Treat": "30"}), "capacity", "capacity")
    assert doubled.table("by capacity").row(30)["% of cases"] == 15


def test_the_better_model_leads_by_what_the_other_loses(side, text, table, minrisk, write):
    write(times=30)
    command = "compare", side.put(CLINIC), *BOTH
    said = text(*command)
    told = f"keen is clearly best over {{}} cases: it {side.verb}s {{}}, "
    assert said.says(told + f"{{}} {side.better} than shy", 3000, 3000 * side.of(13.48), 6120)
    low, high = (end / 3000 for end in said.figures("(95% interval {} to {})"))
    assert 0 < low < 2.04 < high
    models = table("models", *command)
    log_losses, briers = zip(scores(0), scores(1), strict=True)
    assert models.has(
        {"Model": ["keen", "shy"], "Worse by": [0, 2.04], "Log loss": log_losses, "Brier": briers}
        | {"Expected": side.of([13.3, 9.9]), "Realised": side.of([13.48, 15.52])},
        rel=1e-6,
    )
    assert [models["At least (95%)"][1], models["At most (95%)"][1]] == near([low, high], 0.01)
    shy = minrisk(*command).json["models"]["shy"]
    keys = "expected", "realised", "extra", "extra_low", "extra_high", "log_loss", "brier"
    expected = [side.of(9.9), side.of(15.52), 2.04, low, high, *scores(1)]
    assert [shy[key] for key in keys] == near(expected, 0.01)


def test_too_few_cases_cannot_tell_models_apart(side, text, memo):
    assert text("compare", side.put(CLINIC), *BOTH).says("keen and shy cannot be told apart")
    rivals = [{"path": "shy.csv", "truth": "truth", "name": "shy"}]
    section = memo(linked(side, name="keen", rivals=rivals), "models")
    chart = section.chart("each model")
    assert lengths(chart) == near({"keen": 100 * side.of(13.48), "shy": 100 * side.of(15.52)})
    assert best_bars(chart) == ["keen"]
    low, high = chart.bars[1].interval
    assert low < chart.marks[0].x == near(100 * side.of(13.48), 1e-6)
    assert low < 100 * side.of(15.52) < high
    assert section.table("per case").marked == {("keen", "Realised")}
    assert "The model in use" not in section.text


def test_a_shy_model_is_said_to_promise_too_little(side, text, minrisk, table, memo, write):
    write(times=30)
    command = "evaluate", side.put(CLINIC), *SHY, "--positive", "Ill"
    said = text(*command)
    promise = "The probabilities promise {}, but the decisions come to {}"
    assert said.says(promise, 3000 * side.of(9.9), 3000 * side.of(15.52))
    assert said.says("where they average {}%, it is true in {}%", 50, 100 * 13 / 15)
    assert said.says("Log loss is {} and the Brier score {}", *scores(1))
    found = minrisk(*command).json
    assert [found["log_loss"], found["brier"]] == near(scores(1))
    top = found["reliability"][-1]
    assert [top["probability"], top["share"]] == near([0.5, 13 / 15])
    assert top["share_low"] < top["share"] < top["share_high"]
    chances, shares = [0.02, 0.1, 0.2, 0.5], [3 / 40, 4 / 20, 11 / 25, 13 / 15]
    bins = table("reliability", *command)
    assert bins.has({"Mean probability": chances, "Share true": shares})
    assert bins["At least (95%)"][0] < shares[0] < bins["At most (95%)"][0]
    chart = memo(linked(side, "shy.csv"), "calibration").chart("How often Ill is true")
    assert (chart.x_label, chart.y_label) == ("Probability given to Ill", "How often it is true")
    assert [[p.x, p.y] for p in chart.points] == near([*zip(chances, shares, strict=True)])


def test_recalibrating_a_shy_model_shows_a_gain_from_before_to_after(side, table, write):
    write(times=30)
    rows = table("recalibration", "evaluate", side.put(CLINIC), *SHY, "--recalibrate")
    before, after = rows.row("Before"), rows.row("After")
    assert before[f"Expected {side.noun}"] == pytest.approx(side.of(9.9), abs=0.7)
    assert before[f"Realised {side.noun}"] == pytest.approx(side.of(15.52), abs=1.5)
    assert [before["Log loss"], before["Brier"]] == near(scores(1), 0.1)
    assert after["Log loss"] < before["Log loss"]
    assert side.sign * after[f"Realised {side.noun}"] < side.sign * before[f"Realised {side.noun}"]


def test_thresholds_are_set_against_hindsight(side, memo):
    assert memo(linked(side), "threshold").text.says(
        "that comes to {} a case, and hindsight does no better", side.of(13.48)
    )
    section = memo(linked(side, "shy.csv"), "threshold")
    assert section.text.says("that comes to {} a case.", side.of(15.52))
    first, second, best = section.text.figures("in hindsight, {} and {}, would come to {}.")
    assert 0.02 < first <= 0.1 < second <= 0.2
    assert best == near(side.of(13.48))
    assert section.table("Thresholds on P(Ill)").has(
        {"Change of action": ["Wait to Watch", "Watch to Treat"]}
        | {"From the costs": BORDERS, "Best in hindsight": [first, second]}
    )
    chart = section.chart("against the threshold")
    assert bands(chart.bands)[1] == near(["Watch", *BORDERS])
    assert [mark.y for mark in chart.marks] == near(side.of([15.52, 15.52]))
    treating = line(chart, "Watch to Treat")
    heights = np.interp([0.17, 0.3, 0.7], treating.xs, treating.ys).tolist()
    assert heights == near(side.of([15.52 - 1.32, 15.52, 15.52 + 4.76]))


def test_net_benefit_sets_the_model_against_treating_everyone(side, text, minrisk, table):
    # From 30%, the model calls 24 rightly and 16 wrongly; everyone is 31 rightly and 69 wrongly.
    command = "evaluate", side.put(CLINIC), *KEEN, "--net-benefit", "Ill"
    own, everyone = (24 - 16 * 3 / 7) / 100, (31 - 69 * 3 / 7) / 100
    assert minrisk(*command).json["net_benefit"]["30"] == near({"model": own, "all": everyone})
    assert [*table("net_benefit", *command).row(30).values()] == near([30, own, everyone])
    assert text(*command).says("beats taking all cases or none as Ill at thresholds from 8% to 80%")


def test_a_sweep_over_cases_goes_from_its_low_end_to_its_high(side, text, table, minrisk, plot):
    # At 60, the 25 patients at 0.4 are watched: 662 for 530. The other two well ones cost 60 more.
    low, high = sorted(side.of([30, 60]))
    sweep = "sweep", side.put(CLINIC), "--vary", "cost:Well:Treat", "--from", low, "--to", high
    command = *sweep, "--cases", *KEEN
    ends = side.of(side.pick([13.48, 15.4], [15.4, 13.48]))
    told = f"goes from {{}} to {{}}, the realised {side.noun} goes from {{}} to {{}} a case, and "
    assert text(*command).says(told + "up to {} of the {} decisions", low, high, *ends, 25, 100)
    dear = table("sweep", *command).row(side.of(60))
    expected = {"Expected": side.of(14.9), "Realised": side.of(15.4), "Cases flipped": 25}
    expected |= {"Share Wait": 0.4, "Share Watch": 0.45, "Share Treat": 0.15}
    assert {heading: dear[heading] for heading in expected} == near(expected)
    point = minrisk(*command).json["points"][side.pick(-1, 0)]
    assert [point["expected"], point["realised"]] == near(side.of([14.9, 15.4]))
    assert line(plot(*command), "realised").ys[[0, -1]].tolist() == near(ends)
    assert line(plot(*command), "expected").ys[side.pick(-1, 0)] == near(side.of(14.9))


def test_labels_over_a_file_keep_misses_and_false_alarms_apart(table, text, tmp_path):
    # A miss costs 3 and a false alarm 1, so each label is called from a quarter.
    problem = {"kind": "structured", "positions": ["Cat", "Dog"], "marginals": [0.5, 0.5]}
    problem |= {"loss": "costs", "costs": [{"fp": 1, "fn": 3}] * 2}
    rows = ["0.9,0.1,1,0"] * 4 + ["0.5,0.1,0,1"] * 3 + ["0.1,0.1,1,0"] * 2 + ["0.1,0.6,0,1"]
    (tmp_path / "pets.csv").write_text("\n".join(["p_Cat,p_Dog,true_Cat,true_Dog", *rows]))
    command = "evaluate", problem, "pets.csv", "--truth", "true_{}"
    assert table("labels", *command).has(
        {"Called present": [7, 1], "Expected": [0.28, 0.31], "Realised": [0.9, 0.9]}
        | {"False alarms": [3, 0], "Missed": [2, 3]}
        | {"Rightly present": [4, 1], "Rightly absent": [1, 6]}
    )
    assert text(*command).says("cost {} over 10 cases", 18)


def test_the_pictures_of_a_file_are_called_what_they_show(side, memo):
    rivals = [{"path": "shy.csv", "truth": "truth", "name": "shy"}]
    problem = linked(side, name="keen", rivals=rivals, group="ward", capacity={"Treat": "15"})
    realised, total = f"Realised {side.noun}", f"Total {side.noun}"
    per_case, places = f"{realised} per case", "Places for Treat, among 100 cases"
    for key, title, x_label, y_label in [
        (
            "summary",
            f"{realised} beside plainer ways to decide",
            f"{realised} over all the cases",
            "",
        ),
        ("models", f"{realised} of each model's decisions", f"{realised} over all the cases", ""),
        ("groups", f"{realised} by ward", per_case, ""),
        ("capacity", f"{total} against the capacity of Treat", places, total),
        ("threshold", f"{realised} against the threshold", "Threshold on P(Ill)", per_case),
    ]:
        assert wording(memo(problem, key).chart(title)) == (title, x_label, y_label)
    assert list(memo(problem, "capacity").chart("capacity").now) == [15]


def test_an_interval_on_a_bar_is_the_tables_gap_added_to_the_best(side, memo):
    rivals = [{"path": "shy.csv", "truth": "truth", "name": "shy"}]
    problem = linked(side, name="keen", rivals=rivals)
    for key, title, name, heading, cases in [
        ("summary", "plainer", "Always Watch", "over all the cases", 100),
        ("models", "model", "shy", "per case", 1),
    ]:
        section = memo(problem, key)
        row = section.table(heading).row(name)
        gaps = [row[column] for column in row if "(95%)" in column]
        ends = side.of([13.48 + gap / cases for gap in gaps])
        bars = section.chart(title).bars
        assert list(next(bar.interval for bar in bars if bar.name == name)) == near(
            sorted(100 * end for end in ends), 3e-4
        )


def test_a_surprising_count_is_told_beside_the_promised_one(side, text, write):
    write(times=30)
    said = text("evaluate", side.put(CLINIC), *SHY, "--by", "ward")
    # Whichever decision is named, more are ill than the shy model says.
    ill, promised = said.figures("the truth is Ill in {} cases, but the probabilities promise {}")
    assert [ill, promised] in near([[390, 225], [330, 150], [210, 84]], 0.03)
    assert said.says("what happened is further from the probabilities than chance explains")


def test_the_best_model_changes_as_a_cost_moves(side, text, table, minrisk, plot, tmp_path):
    # For an ill and a well patient, bold treats both, at 10 + x; calm waits, at 100.
    for name, chance in {"bold": 0.99, "calm": 0.01}.items():
        (tmp_path / f"{name}.csv").write_text(f"truth,p_Ill\nIll,{chance}\nWell,{chance}\n")
    low, high = sorted(side.of([30, 130]))
    sweep = "sweep", side.put(CLINIC), "--vary", "cost:Well:Treat", "--truth", "truth"
    files = "--cases", "bold.csv", "--cases", "calm.csv"
    command = *sweep, *files, "--from", low, "--to", high
    first, second = side.pick(("bold", "calm"), ("calm", "bold"))
    told = f"the best model is {first} from {{}} to {{}} and {second} from {{}} to {{}}."
    start, until, since, end = text(*command).figures(told)
    assert low == start < until < side.of(90) < since < end == high
    cheap = table("sweep", *command).row(side.of(30))
    assert [cheap["Realised, bold"], cheap["Realised, calm"]] == near(side.of([20, 50]))
    point = minrisk(*command).json["points"][side.pick(0, -1)]
    assert point["best"] == ["bold"]
    assert point["models"]["calm"] == near({"expected": side.of(1), "realised": side.of(50)})
    chart = plot(*command)
    assert chart.y_label == f"Realised {side.noun} per case"
    assert line(chart, "calm").ys[0] == near(side.of(50))
    assert [band.name for band in chart.bands if band.name != "tie"] == [first, second]
    assert chart.bands[0].end == pytest.approx(side.of(90), abs=3)
    low, high = sorted(side.of([30, 60]))
    assert text(*sweep, *files, "--from", low, "--to", high).says("no model does better than bold")


def test_costs_that_differ_by_case_are_set_against_one_fixed_threshold(side, memo, tmp_path):
    # Paying 10 averts the loss. By their own costs only the first case is treated, and 24 is lost.
    # The best fixed threshold treats all but the last.
    rows = ["Ill,0.2,200", "Well,0.3,20", "Ill,0.4,24", "Well,0.1,20"]
    (tmp_path / "own.csv").write_text("\n".join(["truth,p_Ill,loss", *rows]))
    problem = linked(side, "own.csv") | {"actions": ["Wait", "Treat"]}
    lost = side.pick("=loss", "=100 - loss")
    problem["matrix"] = [[lost, side.of(10)], side.of([0, 10])]
    section = memo(problem, "threshold")
    assert section.text.says("by its own costs comes to {} a case.", side.of(8.5))
    best, threshold = section.text.figures("would come to {} at best: it changes action at {},")
    assert 0.1 < threshold <= 0.2
    rule = side.pick(
        "expected cost is: for Wait, P(Ill) × loss; for Treat, 10.",
        "expected payoff is: for Wait, P(Ill) × (100 - loss) + P(Well) × 100; for Treat, 90.",
    )
    assert rule in memo(problem, "recommendation").text
    assert best == near(side.of(7.5))
    (mark,) = section.chart("against the threshold").marks
    assert [mark.label, mark.x, mark.y] == near([f"best {threshold}", threshold, best])


def test_exported_code_is_told_by_its_rule_and_its_workload(side, text, minrisk):
    command = "policy", side.put(CLINIC), "keen.csv", "--positive", "Ill", "-o", "policy.py"
    said = text(*command)
    assert said.says("Wait when P(Ill) is up to {}, Watch above {}", BORDERS[0], BORDERS[0])
    assert said.says("Wait to {}, Watch to {} and Treat to {}.", 40, 20, 40)
    watch = {"action": "Watch", "from": BORDERS[0], "to": BORDERS[1]}
    assert minrisk(*command).json["thresholds"][1] == near(watch)


def test_labels_that_come_true_too_often_are_said_to_be_missed(text, memo, tmp_path):
    problem = {"kind": "structured", "positions": ["Cat", "Dog"], "marginals": [0.5, 0.5]}
    rows = ["0.1,0.9,1,1"] * 200 + ["0.1,0.9,0,1"] * 160 + ["0.1,0.9,0,0"] * 40
    (tmp_path / "pets.csv").write_text("\n".join(["p_Cat,p_Dog,true_Cat,true_Dog", *rows]))
    problem |= {"loss": "hamming", "cases": {"path": "pets.csv", "truth": "true_{}"}}
    said = text("evaluate", problem, "pets.csv", "--truth", "true_{}")
    told = "Cat is called absent, it is present in {} cases, but the probabilities promise {}"
    assert said.says(told, 200, 40)
    assert said.says("{}, comes from Cat.", 0.5)
    chart = memo(problem, "summary").chart("Realised cost by label")
    assert [*lengths(chart).items()] == [("Cat", near(0.5)), ("Dog", near(0.1))]
