"""What the sentences and tables about a problem in steps say, in every view."""

import pytest

from engine import InputError
from engine.analysis.sweep import sweep
from engine.core.findings import Cell
from engine.kinds.registry import inputs_listed
from engine.reporting import sweep as what_if
from engine.reporting.answer import answer
from engine.reporting.formats import to_text
from engine.reporting.memo.topics import contents_of
from engine.reporting.phrasing import phrasing_of
from engine.reporting.plans import downside, plan, working
from engine.reporting.report import Report
from tests.engine.kinds.steps.enumeration import amount, chance, choice, hidden, row, studied

COURT = [
    choice("Offer", "Take 2, Ask 5", amounts=[2, 0]),
    chance(
        "Reply",
        "Pays, Refuses, Offers 3",
        [0.17, 0.5, "#"],
        only_if=[{"Offer": "Ask 5"}],
        amounts=[5, 0, 0],
    ),
    choice("Answer", "Take 3, Fight", only_if=[{"Reply": "Offers 3"}], amounts=[3, 0]),
    chance(
        "Court",
        "High, Middle, Nothing",
        [0.2, 0.5, "#"],
        only_if=[{"Reply": "Refuses"}, {"Answer": "Fight"}],
        amounts=[10.3, 5, 0],
    ),
]
BID = [
    choice("Bid", "High, Low", values=[400, 150], amounts=[-20, -20]),
    chance("Result", "Win, Lose", [row(0.2, "#", Bid="High"), row(0.7, "#")], amounts=["=Bid", 0]),
]
STALL = [
    hidden("Day", "Wet, Dry", [0.3, "#"]),
    chance("Forecast", "Rain, Sun", [row(0.8, "#", Day="Wet"), row(0.1, "#")]),
    choice("Stall", "Open, Stay home", amounts=[row(-200, 0, Day="Wet"), row(500, 0)]),
]
HELP = [
    chance("Crowd", "Yes, No", [0.4, "#"], only_if=[{"Stall": "Open"}]),
    choice(
        "Help",
        "Hire, Cope",
        only_if=[{"Stall": "Open"}],
        amounts=[row(50, -20, Crowd="Yes"), row(-30, 0)],
    ),
]
NO_CHOICE = [chance("Day", "Wet, Dry", [0.3, "#"], amounts=[-5, 10])]


def sentences(*listed, **others):
    return answer(phrasing_of(studied(*listed, **others).valid)).sentences


def rows_of(report, key):
    return [tuple(own) for own in next(table for table in report.tables if table.key == key).rows]


def test_the_answer_tells_the_later_choices():
    assert "Fight if Offers 3" in " ".join(sentences(*COURT))


def test_where_something_is_seen_first_the_plan_is_the_answer():
    assert sentences(*STALL) == ["Choose Stay home if Rain, Open if Sun. Expected payoff: 303."]
    assert sentences(*STALL, *HELP)[0].startswith(
        "Choose Stay home if Rain, Open if Sun (then Hire if Crowd: Yes, Cope if Crowd: No)."
    )


def test_an_event_that_changes_no_move_is_left_out_of_the_plan():
    wind = chance("Wind", "Calm, Gale", [0.5, "#"])
    assert sentences(wind, *STALL) == sentences(*STALL)


def test_a_plan_of_many_situations_is_told_by_its_chances():
    coins = [chance(f"C{at}", "Heads, Tails", [0.5, "#"], values=[1, 0]) for at in range(8)]
    bet = choice("Go", "Bet, Pass", amounts=["=C0+C1+C2+C3+C4+C5+C6+C7 - 4.5", 0])
    # Five heads or more come up in 93 of the 256 ways.
    assert sentences(*coins, bet)[0].startswith(
        "Choose Pass (63.7%) or Bet (36.3%), according to what is seen."
    )


def test_without_a_choice_the_answer_is_the_value():
    assert sentences(*NO_CHOICE) == ["There is nothing to choose. Expected payoff: 5.5."]


def test_a_sweep_tells_apart_plans_that_differ_only_later():
    study = studied(*STALL, *HELP)
    swept = sweep(study, study.input_named("cost:Help:Hire:1")[0], -50, 50)
    assert swept.switch_points == [pytest.approx(-20)]
    lower, upper = (swept.names(segment) for segment in swept.segments)
    assert lower != upper
    assert what_if.report(swept).headline.endswith(
        "is below −20; above that, “The recommended plan”."
    )


def test_rules_that_rank_first_moves_are_left_out_where_there_are_none():
    assert "criteria" not in [table.key for table in downside.report(studied(*STALL).valid).tables]


def test_the_worst_case_is_named_by_its_path():
    worst = rows_of(downside.report(studied(*COURT).valid), "downside")
    assert [own[2:4] for own in worst] == [
        (2, "For certain"),
        (0, "Reply: Refuses → Court: Nothing"),
    ]


def test_the_working_sums_over_the_first_event():
    assert working.report(studied(*COURT).valid).headline == (
        "Ask 5 comes to 0.17 × 5 + 0.5 × 4.56 + 0.33 × 4.56 = 4.635; Take 2 comes to 2."
    )


def test_foresight_has_a_figure_or_a_reason():
    assert rows_of(plan.report(studied(*COURT).valid), "foresight") == [
        ("Reply", 0, ""),
        ("Court", 0.345, ""),
        ("All of them (EVPI)", 0.597, ""),
    ]
    assert rows_of(plan.report(studied(*BID).valid), "foresight") == [
        ("Result", None, "No figure: the chances of Result depend on the choice Bid")
    ]


def test_each_drawn_branch_knows_its_cell():
    best = plan.report(studied(*BID).valid).charts[0].tree.children[0]
    assert (best.branch, best.cell) == ("Low", Cell("options", 1, owner=0))
    assert [own.cell for own in best.children] == [Cell("options", at, owner=1) for at in (0, 1)]


def test_the_memo_sets_out_each_step():
    inputs = Report(inputs_listed(studied(*BID, amount("Fee", -5, only_if=[{"Result": "Win"}]))))
    _, result, fee, _ = inputs.tables
    assert result.columns == ["Outcome", "Chance if Bid is High", "Chance otherwise", "Payoff"]
    assert rows_of(inputs, "step 2") == [("Win", 0.2, 0.7, "=Bid"), ("Lose", 0.8, 0.3, 0)]
    assert fee.title == "Step 3, Fee: an amount, only if Result is Win"


@pytest.mark.parametrize(
    "listed", [COURT, BID, STALL + HELP, NO_CHOICE], ids=["court", "bid", "stall", "no choice"]
)
def test_every_view_has_a_report(listed):
    extra = amount("Extra", "=x", effects=[2])
    variables = [{"name": "x", "value": "1 to 2"}]
    study = studied(*listed, extra, variables=variables, effects={"worth": 3})
    topics = [topic for topic in contents_of(study).topics if "/" not in topic.key]
    assert {"plan", "trade-off", "uncertainty", "downside"} <= {topic.key for topic in topics}
    for topic in topics:
        assert to_text(topic.work_out()).strip()


def test_views_of_inputs_say_so_if_there_are_none():
    study = studied(choice("Order", "Order 1, Order 2"), amount("Gain", "=3 * Order"))
    assert study.valid.value(study.valid.decision) == 6
    empty = studied(choice("Order", "Big, Small"))
    for topic in contents_of(empty).topics:
        if topic.key in ("tipping", "what-if", "map"):
            with pytest.raises(InputError, match="no chance, amount or variable"):
                topic.work_out()
