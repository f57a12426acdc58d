"""The answer to a problem in steps, against every plan in turn and against sums done by hand."""

import copy
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import engine
from engine.analysis.sweep import sweep
from engine.core.findings import Cell
from engine.reporting.answer import solve_report
from engine.reporting.formats import to_data
from engine.reporting.uncertainty.report import report_on
from tests import samples
from tests.engine.kinds.steps import enumeration
from tests.engine.kinds.steps.enumeration import (
    amount,
    chance,
    choice,
    hidden,
    paths,
    plans,
    risk,
    row,
    studied,
)

SEEDS = range(120)


def small_problem(seed):
    source = random.Random(seed)
    while True:
        problem = enumeration.random_problem(source)
        try:
            return problem, plans(paths(problem)), -1 if problem["objective"] == "payoff" else 1
        except OverflowError:
            continue


def solved(study):
    return to_data(solve_report(study))


def value(study):
    return study.valid.value(study.valid.decision)


def near(exact):
    return pytest.approx(float(exact), abs=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_answer_is_the_first_best_of_every_plan(seed):
    problem, every, sign = small_problem(seed)
    found, best = solved(samples.study(problem)), min(every, key=risk)
    assert found["expected"] == near(sign * risk(best))
    assert found["strategy"]["plan"] == enumeration.written_out(best)
    assert found["strategy"]["worst"] == near(sign * max(path.net_cost for path in best))
    firsts = {}
    for plan in every:
        for is_choice, _, option in plan[0].history[:1]:
            if is_choice:
                firsts[option] = min(firsts.get(option, math.inf), risk(plan))
    assert found["actions"] == {option: near(sign * own) for option, own in firsts.items()}
    assert found["best"] == [option for option, own in firsts.items() if own == risk(best)]


@pytest.mark.parametrize("seed", SEEDS[:40])
def test_under_a_tolerance_it_has_the_best_certainty_equivalent(seed):
    problem, every, sign = small_problem(seed)
    study = samples.study(problem | {"risk_tolerance": 3})
    assert value(study) == near(sign * min(risk(plan, 3) for plan in every))


@pytest.mark.parametrize("seed", SEEDS)
def test_foresight_is_the_gain_from_planning_for_each_outcome(seed):
    problem, every, _ = small_problem(seed)
    found, free, plain = solved(samples.study(problem)), set(), set()
    events = [step for step in problem["steps"] if "chances" in step]

    def worth(foreseen):
        by_outcome = {}
        for path in paths(problem, foreseen):
            by_outcome.setdefault(path.history[: len(foreseen)], []).append(path)
        informed = sum(
            min(sum(p.chance * p.net_cost for p in plan) for plan in plans(own))
            for own in by_outcome.values()
        )
        return near(min(map(risk, every)) - informed)

    for step in events:
        read = {own["name"]: own for own in problem["steps"] if own["name"] in str(step["chances"])}
        if any(own["type"] == "choice" for own in read.values()):
            assert (found["foresight"][step["name"]], found["evpi"]) == (None, None)
        elif read.keys() <= plain:
            free.add(step["name"])
            if "only_if" not in step and "=" not in str(step["values"]):
                plain.add(step["name"])
            if found["foresight"][step["name"]] is None:
                # Its formula is worked out only for the situations in which it happens.
                assert step["only_if"]
                assert "=" in str(step["chances"])
                continue
            try:
                assert found["foresight"][step["name"]] == worth([step["name"]])
            except OverflowError:
                continue
    if len(free) == len(events):
        assert found["evpi"] == worth(free)


def with_input(problem, cell, number):
    changed, text = copy.deepcopy(problem), repr(number)
    if cell.field == "variables":
        changed["variables"][0]["value"] = text
    elif cell.field == "worth":
        changed["effects"]["worth"] = text
    elif cell.field == "values":
        changed["steps"][cell.owner]["values"][cell.row] = text
    else:
        cells = changed["steps"][cell.owner][cell.field]
        cells = cells[cell.row]["then"] if isinstance(cells[0], dict) else cells
        cells[cell.column] = text
    return changed


@pytest.mark.parametrize("seed", SEEDS[:60])
def test_a_sweep_names_a_best_plan_up_to_each_switch(seed):
    problem, _, sign = small_problem(seed)
    study = samples.study(problem)
    cells = [own for own in study.input_cells() if own.field != "chances" or not own.column]
    for cell in [cells[0], *random.Random(seed).sample(cells, 3)]:
        subject = study.input_at(cell)
        ends = (0, 4) if cell.field in ("variables", "values") else (None, None)
        if subject.low == subject.high:
            continue
        swept = sweep(study, subject, *ends)
        assert swept.exact or cell.field in ("variables", "values")
        for stretch in swept.stretches:
            for share in (0.001, 0.999):
                x = round(stretch.start + share * (stretch.end - stretch.start), 12)
                try:
                    least = min(map(risk, plans(paths(with_input(problem, cell, x)))))
                except OverflowError:
                    continue
                assert study.at({cell: x}).value(stretch.winners[0]) == near(sign * least)


@pytest.mark.parametrize("seed", SEEDS[:40])
def test_an_uncertain_variable_is_one_more_hidden_step(seed):
    problem, _, sign = small_problem(seed)
    coin = hidden("x", "x 1, x 3", [0.5, "#"], values=[1, 3])
    try:
        every = plans(paths(problem | {"variables": [], "steps": [coin, *problem["steps"]]}))
    except OverflowError:
        return
    drawn = [{"name": "x", "value": "=if(uniform(0, 1) < 0.5, 1, 3)"}]
    found = value(samples.study(problem | {"variables": drawn}))
    assert found == pytest.approx(float(sign * min(map(risk, every))), abs=0.01)


def test_amounts_that_cancel_along_a_path_still_tie():
    study = studied(
        choice("Go", "Stay, Move", amounts=[0, 0.1]),
        amount("More", 0.2, only_if=[{"Go": "Move"}]),
        amount("Less", -0.3, only_if=[{"Go": "Move"}]),
    )
    assert solved(study)["best"] == ["Stay", "Move"]


BID = choice("Bid", "High, Low", values=[400, 200])


def test_a_variable_in_rows_that_share_no_path_sweeps_exactly():
    rows = [row("=p / 2", "#", Bid="High"), row("=p", "#")]
    result = chance("Result", "Win, Lose", rows, amounts=["=Bid", -20])
    study = studied(
        BID | {"amounts": ["=-30 * p", -10]}, result, variables=[{"name": "p", "value": 0.5}]
    )
    swept = sweep(study, study.input_named("var:p")[0], 0, 1)
    # 210 p - 20 - 30 p = 220 p - 20 - 10
    assert (swept.exact, swept.switch_points) == (True, [near(0.25)])


def test_a_variable_in_two_chances_on_one_path_is_curved():
    study = studied(
        choice("Go", "Try, Sell", amounts=[0, 25]),
        chance("One", "Works, Fails", ["=p", "#"], only_if=[{"Go": "Try"}]),
        chance("Two", "Works, Fails", ["=p", "#"], only_if=[{"One": "Works"}], amounts=[100, 0]),
        variables=[{"name": "p", "value": 0.3}],
    )
    swept = sweep(study, study.input_named("var:p")[0], 0, 1)
    assert (swept.exact, swept.switch_points) == (False, [pytest.approx(0.5)])


def test_a_value_sweeps_through_the_formulas_that_use_it():
    study = studied(
        BID, chance("Result", "Win, Lose", ["=1 - Bid / 500", "#"], amounts=["=Bid", 0])
    )
    assert solved(study)["actions"] == {"High": 80, "Low": 120}
    swept = sweep(study, study.input_named("value:Bid:High")[0], 0, 500)
    assert swept.switch_points == pytest.approx([200, 300])
    with pytest.raises(engine.InputError, match="differs from path to path"):
        study.input_named("cost:Result:Win")


def test_inputs_are_named_by_step_option_and_row():
    rows = [row(0.2, "#", Bid="High"), row(0.7, "#")]
    study = studied(
        BID,
        chance("Result", "Win, Lose", rows, effects=[1, 0]),
        amount("Fee", -5),
        effects={"worth": 1},
    )
    assert [study.input_id(cell) for cell in study.input_cells()] == [
        *("p:Result:Win:1", "p:Result:Lose:1", "p:Result:Win:2", "p:Result:Lose:2", "cost:Fee"),
        *("effect:Result:Win", "effect:Result:Lose", "value:Bid:High", "value:Bid:Low", "worth"),
    ]


@pytest.mark.parametrize("cell", ["=Size * uniform(-1, 3)", "=uniform(-Size, 3 * Size)"])
def test_a_range_beside_a_value_is_one_input_on_every_path(cell):
    listed = [
        choice("Go", "Build, Wait"),
        hidden("Size", "Size 1, Size 5", [0.5, "#"]),
        amount("Gain", cell, only_if=[{"Go": "Build"}]),
    ]
    study, averse = studied(*listed), studied(*listed, risk_tolerance=10)
    found = solved(study)
    assert (found["expected"], found["strategy"]["worst"]) == (near(3), near(-5))
    spread = to_data(report_on(study))
    assert spread["actions"]["Build"]["chance_best"] == pytest.approx(0.75, abs=0.01)
    assert spread["evpi"] == pytest.approx(3 / 8, abs=0.02)
    gains = np.outer([1, 5], np.linspace(-1, 3, 200_001))
    assert value(averse) == pytest.approx(-10 * np.log(np.exp(-gains / 10).mean()), abs=1e-3)


def test_a_result_teaches_about_a_chance_that_it_shares():
    study = studied(
        chance("Trial", "Cured, Ill", ["=p", "#"]),
        choice("Go", "Treat, Wait"),
        chance("Patient", "Well, Sick", ["=p", "#"], only_if=[{"Go": "Treat"}], amounts=[1, -1]),
        variables=[{"name": "p", "value": "0 to 1"}],
    )
    # After a cure, p is 2/3 on average.
    assert value(study) == pytest.approx(1 / 6, abs=1e-4)


def test_foresight_teaches_about_an_input_on_another_path():
    arm = {"chances": ["=p", "#"], "amounts": [1, -1]}
    study = studied(
        choice("Go", "Left, Right, Stay"),
        chance("One", "Won, Lost", only_if=[{"Go": "Left"}], **arm | {"amounts": [0, -9]}),
        chance("Two", "Won, Lost", only_if=[{"Go": "Right"}], **arm),
        variables=[{"name": "p", "value": "0 to 1"}],
    )
    assert solved(study)["foresight"]["One"] == pytest.approx(1 / 6, abs=1e-4)


COURT = [
    choice("Go", "Settle, Sue", amounts=[4, 0]),
    hidden("Judge", "Kind, Harsh", [0.5, "#"], only_if=[{"Go": "Sue"}]),
    chance(
        "Verdict",
        "Won, Lost",
        [row(0.8, "#", Judge="Kind"), row(0.2, "#", Judge="Harsh")],
        only_if=[{"Go": "Sue"}],
        amounts=[10, 0],
    ),
]


def test_an_event_is_foreseen_through_another_that_a_choice_brings_about():
    found = solved(studied(*COURT))
    assert (found["foresight"], found["evpi"]) == ({"Judge": 1, "Verdict": 2}, 2)


def test_chances_that_hang_on_whether_a_step_happened_hang_on_the_choice():
    verdict = chance("Verdict", "Won, Lost", [row(0.8, "#", Judge="Kind"), row(0.2, "#")])
    found = solved(studied(*COURT[:2], verdict))
    assert (found["foresight"], found["evpi"]) == ({"Judge": 0, "Verdict": None}, None)


def test_an_event_without_chances_where_it_does_not_happen_is_foreseen_only_with_its_cause():
    stage = hidden("Stage", "Early, Late, Clear", [0.2, 0.2, "#"])
    rows = [row(0.5, "#", Stage="Early"), row(1, "#", Stage="Late")]
    spread = hidden("Spread", "Far, Near", rows, only_if=[{"Stage": ["Early", "Late"]}])
    care = choice("Care", "Treat, Wait", amounts=[row(-4, -20, Spread="Far"), row(-4, 0)])
    found = solved(studied(stage, spread, care))
    assert (found["foresight"], found["evpi"]) == ({"Stage": near(2.4), "Spread": None}, near(2.8))


def test_a_long_chain_has_few_paths_and_may_use_every_value():
    listed = [chance("R0", "On, Off", [0.5, "#"], values=[1, 0])]
    for at in range(1, 45):
        listed.append(listed[0] | {"name": f"R{at}", "only_if": [{f"R{at - 1}": "On"}]})
    total = "=" + "+".join(step["name"] for step in listed)
    study = studied(*listed, amount("Prize", total, only_if=[{"R44": ["On", "Off"]}]))
    assert study.valid.tree.ends == 46
    assert value(study) == pytest.approx(float(Fraction(44.5) / 2**44), rel=1e-12)


def test_editing_a_number_keeps_the_paths():
    study = studied(*COURT)
    edited = samples.study_of(study.document.edited({Cell("amounts", 0, 0, 0): "6"}))
    assert edited.valid.tree.layers is study.valid.tree.layers
    assert solved(edited)["best"] == ["Settle"]
