"""Each shape of table gives its own right answer, either way round, and advice leads to it."""

import csv
import re
import shlex

import pytest

from engine.files import first_look
from engine.files.importers import pasted_cells
from tests.engine.files.importers.sheets import joined, solve, workbook

EITHER_WAY = pytest.mark.parametrize("is_turned", [False, True], ids=["down", "across"])


def cells(text, is_turned=False):
    rows = list(csv.reader(text.splitlines()))
    return list(zip(*rows, strict=True)) if is_turned else rows


def tabbed(text, is_turned=False):
    return joined(cells(text, is_turned), "\t")


@pytest.fixture
def solved(minrisk, tmp_path):
    return lambda text, *flags, **name: solve(minrisk, tmp_path, text, *flags, **name)


# At 20,000 a QALY the net costs are 4,000 - 120,000, 9,000 - 130,000 and 30,000 - 136,000.
STRATEGIES = {
    "plain": "Strategy,Cost,QALYs\nWatch,4000,6\nTablets,9000,6.5\nImplant,30000,6.8\n",
    "effect first, names last": "Mean QALYs,Mean cost (£),Arm\n6,4000,Watch\n6.5,9000,Tablets\n"
    "6.8,30000,Implant\n",
    "workings": ",Strategy,Cost,Incr. cost,Effect,Incr. effect,ICER,NMB,Cost per QALY,Status\n"
    "1,Watch,4000,-,6,-,-,116000,667,ND\n2,Tablets,9000,5000,6.5,0.5,10000,121000,1385,ND\n"
    "3,Implant,30000,21000,6.8,0.3,70000,106000,4412,ND\n",
    "chance of being best": "Option,Cost,Patients helped,Chance of being best\nWatch,4000,6,15%\n"
    "Tablets,9000,6.5,60%\nImplant,30000,6.8,25%\n",
    "parts and life years": "Treatment,Drug cost,Total costs,Life years,Total QALYs\n"
    "Watch,1,4000,9,6\nTablets,2,9000,8,6.5\nImplant,3,30000,7,6.8\n",
    "units, a difference and a total": "Strategy,Cost,QALYs\n,$,years\nWatch,4000,6\n"
    "Tablets,9000,6.5\nImplant,30000,6.8\nDifference (T - W),5000,0.5\nTotal,43000,19.3\n",
    "discounted": "Plan,Discounted cost,Undiscounted cost,Discounted QALYs,Undiscounted QALYs"
    "\nWatch,4000,1,6,9\nTablets,9000,1,6.5,8\nImplant,30000,1,6.8,7\n",
    "thousands": "Strategy,Cost (£000),QALYs\nWatch,4,6\nTablets,9,6.5\nImplant,30,6.8\n",
    "a harm": "Strategy,Cost,DALYs\nWatch,4000,4\nTablets,9000,3.5\nImplant,30000,3.2\n",
    "a harm averted": "Programme,Budget,Deaths averted\nWatch,4000,0\nTablets,9000,0.5\n"
    "Implant,30000,0.8\n",
}


@EITHER_WAY
@pytest.mark.parametrize("form", STRATEGIES)
def test_strategies_are_weighed_at_the_worth(form, is_turned, solved):
    text = tabbed(STRATEGIES[form], is_turned)
    found = solved(text, "--worth", "20000").json
    assert found["best"] == ["Tablets"]
    icers = {name: found["frontier"][name]["icer"] for name in ("Tablets", "Implant")}
    assert icers == pytest.approx({"Tablets": 10_000, "Implant": 70_000})
    assert solved(text, "--worth", "80k").json["best"] == ["Implant"]
    refusal = solved(text).error
    assert ("--worth" in refusal, "--truths" in refusal) == (True, False)


def test_strategies_are_found_among_titles_other_tables_and_sheets(solved):
    text = "Base case\n\nParameter,Value,Low,High\nDiscount,0.03,0,0.05\nAge,60,50,70\n\n"
    text += STRATEGIES["plain"] + "\nSource: the model\n"
    assert solved(text, "--worth", "20000").json["best"] == ["Tablets"]
    book = workbook(Cover=[["Version", 2], ["Runs", 9]], Results=cells(STRATEGIES["plain"]))
    assert solved(book, "--worth", "20000", name="t.xlsx").json["best"] == ["Tablets"]


def test_a_worth_replaces_that_of_a_problem_and_needs_a_second_outcome(minrisk):
    problem = {"kind": "table", "truths": ["x"], "actions": ["A", "B"], "matrix": [[0, 10]]}
    assert "no second outcome" in minrisk("solve", problem, "--worth", "11").error
    problem["effects"] = {"matrix": [[0, 1]], "worth": 9}
    assert minrisk("solve", problem).json["best"] == ["A"]
    assert minrisk("solve", problem, "--worth", "11").json["best"] == ["B"]


DRAWN = ["2.1,100,2.4,900", "2.0,120,2.6,1100", "2.2,80,2.3,1000", "1.7,100,2.7,1000"]


def draws(header, row="{1}"):
    return "".join(f"{line}\n" for line in [header, *map(row.format, range(1, 5), DRAWN)])


DRAWS = {
    "BCEA": draws("e.Usual,c.Usual,e.Patch,c.Patch"),
    "R": draws(",qaly_Usual,cost_Usual,qaly_Patch,cost_Patch", "{},{}"),
    "TreeAge": draws("Iteration,Eff(Usual),Cost(Usual),Eff(Patch),Cost(Patch)", "{},{}"),
    "names first": draws("Usual QALYs,Usual cost (£),Patch QALYs,Patch cost (£)"),
    "another effect": draws("SurvivalUsual,CostUsual,SurvivalPatch,CostPatch"),
    "inputs and workings": draws(
        "Run,p_sick,c_drug,c_bed,QALY Usual,Cost Usual,QALY Patch,Cost Patch,NMB Usual,NMB Patch",
        "{},0.2,5,7,{},1,2",
    ),
    "merged headings": draws(",Usual,,Patch,\nDraw,QALYs,Cost,QALYs,Cost", "{},{}"),
    "a mean below": draws("Draw,e_Usual,c_Usual,e_Patch,c_Patch", "{},{}")
    + "Mean,2,100,2.5,1000\n",
    "a row for each strategy": "sample,strategy,qalys,costs\n"
    + "".join(
        "{0},Usual,{1},{2}\n{0},Patch,{3},{4}\n".format(at, *line.split(","))
        for at, line in enumerate(DRAWN)
    ),
}


@EITHER_WAY
@pytest.mark.parametrize("form", DRAWS)
def test_draws_are_taken_row_by_row(form, is_turned, solved, minrisk):
    found = solved(tabbed(DRAWS[form], is_turned), "--worth", "2000").json
    assert found["actions"] == pytest.approx({"Usual": -3900, "Patch": -4000})
    # Patch saves -200, 220, -720 and 1,100.
    found = minrisk("uncertainty", "t.csv", "--worth", "2000").json
    assert (found["draws"], found["actions"]["Patch"]["chance_best"]) == (4, 0.5)
    assert found["evpi"] == pytest.approx((200 + 720) / 4)


@EITHER_WAY
@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("cost_A,cost_B\n1,4\n9,2\n", "B"),
        ("Draw,A,B\n1,1,4\n2,9,2\n", "B"),
        ("Trial,Demand,NPV A,NPV B\n1,0,1,4\n2,0,9,2\n", "A"),
    ],
)
def test_draws_need_no_effect(text, best, is_turned, solved):
    assert solved(tabbed(text, is_turned)).json["best"] == [best]


def test_truths_may_have_a_cost_and_an_effect_for_each_action(solved):
    text = "truth,probability,Cost A,QALYs A,Cost B,QALYs B\nIll,0.25,8,1,12,3\nWell,0.75,0,5,4,5\n"
    assert solved(text, "--worth", "10").json["actions"] == {"A": 2 - 40, "B": 6 - 45}


PAIRINGS = {
    "truth first": "actual,predicted,cost\nlow,low,0\nlow,high,2\nhigh,low,12\nhigh,high,0\n",
    "capitals and a total": "actual,predicted,cost\nlow,low,0\nLow,high,2\nhigh,LOW,12\n"
    "high,high,0\nTotal,,14\n",
    "amount first": "Loss,Decision,Weather\n0,low,dry\n12,low,wet\n2,high,dry\n0,high,wet\n",
    "told by the probabilities": "Wall,Tide,Chance,Damage\nlow,neap,0.25,0\nlow,spring,0.75,8\n"
    "high,neap,0.25,4\nhigh,spring,0.75,0\n",
    "notes": "id,state,action,value,note\n1,a,low,0,x\n2,b,low,12,x\n3,a,high,2,\n4,b,high,0,\n",
}


@EITHER_WAY
@pytest.mark.parametrize("form", PAIRINGS)
def test_a_row_for_each_pairing(form, is_turned, solved):
    assert solved(tabbed(PAIRINGS[form], is_turned)).json["actions"] == {"low": 6, "high": 1}


def test_a_merged_cell_names_each_of_its_pairings(solved):
    text = "Action,State,Cost\nlow,a,0\n,b,12\nhigh,a,2\n,b,0\n"
    assert solved(text).json["actions"] == {"low": 6, "high": 1}


def test_pairings_may_be_of_numbers_and_have_effects(solved):
    numbered = "y_true,y_pred,cost\n0,0,0\n0,1,2\n1,0,12\n1,1,0\n"
    assert solved(numbered).json["actions"] == {"0": 6, "1": 1}
    text = "State,Action,Cost,QALYs\nIll,A,8,1\nIll,B,12,3\nWell,A,0,5\nWell,B,4,5\n"
    assert solved(text, "--worth", "10").json["actions"] == {"A": 4 - 30, "B": 8 - 40}


# Low comes to 0.6 × 100 - 0.4 × 10, and High to 0.4 × 300 - 0.6 × 10.
OPTIONS = {
    "plain": "Bid,Probability of winning,Profit if win,Profit if lose\nLow,.6,100,-10\n"
    "High,.4,300,-10\n",
    "any order": "NPV if lost,P(win),NPV if won,Tender\n-10,60%,100,Low\n-10,40%,300,High\n",
    "a chance of failure": "Plan,Chance of failure (%),Payoff on success,Payoff on failure\n"
    "Low,40,100,-10\nHigh,60,300,-10\n",
    "a plain probability": "Offer,Probability,Profit if lost,Profit if won\nLow,.6,-10,100\n"
    "High,.4,-10,300\n",
    "a loss, a price and workings": "Bid,Price,Win probability,Profit if won,Loss if lost,"
    "Expected profit\nLow,900,.6,100,10,56\nHigh,1100,.4,300,10,114\n",
    "three outcomes": "Site,P(high),P(mid),P(none),Profit high,Profit mid,Profit none\n"
    "Low,.3,.3,.4,150,50,-10\nHigh,.1,.3,.6,600,200,-10\n",
    "a row for each outcome": "Option,Outcome,Probability,Payoff\nLow,Win,.6,100\nLow,Lose,.4,-10\n"
    "High,Win,.4,300\nHigh,Lose,.6,-10\n",
    "outcomes of their own": "Option,Outcome,Probability,Payoff\nLow,Sure,1,56\n"
    "High,Win,.4,300\nHigh,Lose,.6,-10\n",
}


@EITHER_WAY
@pytest.mark.parametrize("form", OPTIONS)
def test_options_have_their_own_chances(form, is_turned, solved):
    found = solved(tabbed(OPTIONS[form], is_turned)).json
    assert found["best"] == ["High"]
    assert found["actions"] == pytest.approx({"Low": 56, "High": 114})


def test_options_may_have_one_amount_or_an_effect(solved):
    ran = solved("Project,Chance of success,Payoff\nA,0.5,20\nB,0.5,30\n")
    assert (ran.json["actions"], ran.codes[0]) == ({"A": 10, "B": 15}, "amount_assumed")
    text = "Arm,Outcome,Probability,Cost,QALYs\nA,Cured,.5,2,4\nA,Ill,.5,6,2\nB,Cured,1,9,4\n"
    assert solved(text, "--worth", "10").json["actions"] == {"A": 4 - 30, "B": 9 - 40}
    assert solved(OPTIONS["plain"], "--objective", "cost").json["best"] == ["Low"]


REFUSED = {
    "a missing pairing": ("actual,predicted,cost\na,b,2\nb,a,9\nb,b,0\n", "truth is a is blank"),
    "a pairing twice": ("actual,predicted,cost\na,b,2\nb,a,9\nb,a,1\n", "more than once"),
    "counts": ("actual,predicted,count\na,a,9\na,b,2\nb,a,1\nb,b,7\n", "a cost or payoff"),
    "predictions": ("id,cat,dog\na,0.2,0.8\nb,0.5,0.5\nc,.4,.6\n", "a file of cases"),
    "a drawn tree": (",,,0.6,\n,,,Sun,\n,Open,,5,5\n,0,2,0.4,\n,,,Rain,\n2,,,-2,-2\n", "These are"),
    "attributes": ("Project,NPV,IRR,Payback\nA,100,0.1,3\nB,90,0.2,2\n", "“NPV” is an amount"),
    "accounts": ("State,Probability,Revenue,Profit\nUp,.5,9,4\nDown,.5,3,1\n", "is an amount"),
    "only increments": ("Strategy,Inc cost,Inc QALYs,ICER\nB,8,2,4\nC,9,1,9\n", "Increments"),
    "two effects": ("Plan,Cost,Lives saved,Cases averted\nA,1,2,3\nB,2,3,4\n", "Keep only one"),
    "health states": ("State,Probability,Cost,QALYs\nIll,.2,9,1\nWell,.8,0,5\n", "may be truths"),
    "a draw missing": ("Draw,Cost A,Cost B\n1,1,2\n2,3,NA\n", "cost of B in draw 2 is “NA”"),
    "draws of one": ("Iteration,Cost,QALYs\n1,100,2\n2,120,3\n", "two or more strategies"),
    "effects under other names": ("Draw,Cost A,Cost B,QALY X,QALY Y\n1,1,2,3,4\n", "“QALY X”"),
    "a missing effect": ("cost A,cost B,cost C,qaly A,qaly B\n1,2,3,4,5\n2,3,4,5,6\n", "for C"),
    "a price apart": (
        "Project,Cost,Chance of success,Payoff if success\nA,5,0.5,20\nB,1,0.2,30\n",
        "allow for “Cost”",
    ),
    "a cost and a chance": ("Option,Cost,Chance of cure\nA,5,0.4\nB,9,0.6\n", "which amount goes"),
    "a name missing": ("A,B,Probability,Sky\n1,2,.5,Sun\n3,4,.3,\n5,1,.2,Rain\n", "“truth”"),
    "two columns of names": ("Stock,Probability,A,B,Sky\n1,.5,2,3,Sun\n2,.5,4,1,Rain\n", "“truth”"),
}


@EITHER_WAY
@pytest.mark.parametrize("form", REFUSED)
def test_what_cannot_be_read_is_refused_without_a_flag_that_does_not_fit(form, is_turned, solved):
    text, words = REFUSED[form]
    ran = solved(tabbed(text, is_turned))
    assert ran.status == 2
    assert words in ran.error or is_turned
    assert "--" not in ran.error or (is_turned and form == "predictions")


@pytest.mark.parametrize(
    ("text", "flags", "best"),
    [
        ("Van,Outlay,Parcels\nSmall,10,1\nLarge,12,2\n", "strategies --worth 3", "Large"),
        ("Usual,Patch\n1,4\n9,2\n", "draws", "Patch"),
        ("Item,Cost,Style\nx,1,4\ny,9,2\n", "table --truths rows", "Style"),
        ("Text,N,V\nthe,0.9,0.1\nran,0.2,0.8\n", "tokens", "NV"),
        ("Finding,probability\ncat,0.7\ndog,0.1\n", "labels", "10"),
        ("Tags,probability\nN V,0.7\nV V,0.3\n", "joint", "NV"),
    ],
)
def test_another_shape_can_be_chosen(text, flags, best, solved):
    assert solved(text, "--shape", *flags.split()).json["best"] == [best]


LAUNCH = "Probability,Launch,Hold\nStrong,0.6,500,0\nWeak,0.4,-100,0\n"


@EITHER_WAY
@pytest.mark.parametrize(
    ("corner", "best"),
    [
        *((word, "Launch") for word in ("Profit ($)", "Payoff", "NPV in £m", "Profit/loss")),
        *((word, "Launch") for word in ("Annual revenue", "Profit net of costs", "QALYs")),
        *((word, "Hold") for word in ("Lost profit", "Cost", "Market return", "Non-profit")),
    ],
)
def test_the_corner_says_whether_more_is_better(corner, best, is_turned, solved):
    assert solved(tabbed(f"{corner},{LAUNCH}", is_turned)).json["best"] == [best]


def test_so_do_a_title_a_merged_heading_the_names_and_the_sheet(solved):
    for text in (
        f"Payoff table for 2027\nDemand,{LAUNCH}",
        f",,Profit,\nDemand,{LAUNCH}",
        "Demand," + LAUNCH.replace("Launch,Hold", "Launch profit,Hold profit"),
    ):
        assert solved(text).json["expected"] == 260
        assert solved(text, "--objective", "cost").json["expected"] == 0
    assert solved(workbook(NPV=cells(f"Demand,{LAUNCH}")), name="t.xlsx").json["expected"] == 260


@EITHER_WAY
@pytest.mark.parametrize(
    "text",
    [
        "Taxi,Walk,Probability,Weather\n50,1200,0.25,Rain\n40,0,0.75,Dry\n",
        "Taxi,Weather,Probability,Walk\n50,Rain,0.25,1200\n40,Dry,0.75,0\n",
        "Demand,Probability,Taxi,Walk,Season\n10,0.25,50,1200,Winter\n20,0.75,40,0,Summer\n",
    ],
)
def test_the_names_are_found_wherever_they_stand(text, is_turned, solved):
    assert solved(tabbed(text, is_turned)).json["actions"] == {"Taxi": 42.5, "Walk": 300}


@EITHER_WAY
@pytest.mark.parametrize(
    "names", ["Minimum in row,Maximum £,Row average", "Worst case,Best payoff,Hurwicz"]
)
def test_each_actions_least_and_greatest_are_not_truths(names, is_turned, solved):
    text = f"Plan,Slump,Flat,Boom,{names}\nKiosk,10,62,60,10,62,44\nArcade,25,20,75,20,75,40\n"
    ran = solved(tabbed(text, is_turned), "--truths", "rows" if is_turned else "columns")
    assert ran.json["actions"] == pytest.approx({"Kiosk": 44, "Arcade": 40})


def test_a_last_column_that_is_each_actions_least_is_no_truth_under_any_name(solved):
    text = "Plan,Slump,Flat,Boom,Floor\nKiosk,10,62,60,10\nArcade,25,20,75,20\nVan,9,9,3,3\n"
    assert solved(text, "--truths", "columns").json["actions"]["Van"] == pytest.approx(7)


@pytest.mark.parametrize(
    "text",
    [
        "truth,probability,Treatment,Wait\nIll,.25,5,16\nWell,.75,5,0\n",
        "State,Probability of state,Cost if treated,Wait\nIll,.25,5,16\nWell,.75,5,0\n",
        "Plan,Cost if ill,Cost if well,Expected cost\nTreat,5,5,5\nWait,16,0,4\nChance,.25,.75,\n",
    ],
)
def test_a_table_that_only_sounds_like_another_shape_is_a_table(text, solved):
    assert list(solved(text).json["actions"].values()) == [5, 4]


def test_truths_that_only_sound_like_extremes_stay(solved):
    text = "Plan,Worst case,Likely,Best case\nKiosk,10,20,60\nArcade,0,30,90\n"
    assert solved(text, "--truths", "columns").json["actions"] == {"Kiosk": 30, "Arcade": 40}


REPAIR = "state;probability;Repair;Replace\nMinor;60%;300;900\nMajor;40%;2,500;900\n"


def test_a_decimal_mark_is_asked_only_where_it_decides(solved, minrisk, tmp_path):
    assert "is 2500 if the decimal mark is a point, and 2.5 if" in solved(REPAIR).error
    ran = solved(REPAIR.replace("900", "9000"))
    assert (ran.json["best"], ran.codes[0]) == (["Repair"], "number_style_assumed")
    (tmp_path / "c.csv").write_text("Minor,Major\n0.5,0.5\n")
    assert "--input-decimal" in minrisk("decide", "t.csv", "c.csv", "-o", "out.csv").error


FLAG = re.compile(r'--[a-z-]+(?: (?:"[^"]*"|(?!to |or )[\w%]+))?')


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        (REPAIR, {"--input-decimal point": "Replace", "--input-decimal comma": "Repair"}),
        (",a,b\nx,0,5\ny,3,1\n", {"--truths rows": "a", "--truths columns": "y"}),
        (
            "Crop,Rain fall,Profit\nOats,dry,1\nOats,wet,5\nRice,dry,0\nRice,wet,9\n",
            {"--truths Crop": "wet", '--truths "Rain fall"': "Rice"},
        ),
        ("Demand,Order,Cost\n1,1,0\n1,2,1\n2,1,5\n2,2,0\n", {"--truths Demand": "2"}),
        (STRATEGIES["plain"], {"--worth W": "Tablets"}),
    ],
)
def test_following_the_advice_as_printed_gives_what_it_promises(text, outcomes, solved):
    offered = FLAG.findall(solved(text).error)
    assert set(outcomes) <= set(offered)
    for advice in offered:
        best = solved(text, *shlex.split(advice.replace(" W", " 20000"))).json["best"]
        assert advice not in outcomes or best == [outcomes[advice]]


def test_a_shape_without_truths_refuses_to_be_told_where_they_are(solved):
    assert "has no truths" in solved(STRATEGIES["plain"], "--truths", "columns").error


@EITHER_WAY
@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(
    "text", [STRATEGIES["plain"], DRAWS["BCEA"], PAIRINGS["amount first"], OPTIONS["any order"]]
)
def test_each_shape_is_pasted_as_a_whole_table(text, separator, is_turned):
    pasted = joined(cells(text, is_turned), separator)
    assert pasted_cells.read_range(pasted, ["Truth", "Probability"], False) is None


@pytest.mark.parametrize(
    ("header", "row", "is_cases"),
    [
        ("cost_A,cost_B", "{0},{1}", False),
        ("draw,p_sick,p_die,c.A,e.A,c.B,e.B", "{0},0.1,0.2,1,2,3,4", False),
        ("state,action,cost", "s{1},a{2},3", False),
        ("actual,predicted,score", "s{2},a{2},0.5", True),
        ("id,p_fraud,cost_fp,cost_fn", "{0},0.5,1,2", True),
    ],
)
def test_long_tables_are_told_from_cases(header, row, is_cases, tmp_path):
    lines = [header, *(row.format(at, *divmod(at, 10)) for at in range(300))]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    assert first_look.look_at_file(tmp_path / "t.csv").is_cases == is_cases
