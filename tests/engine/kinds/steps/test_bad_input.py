"""Each fault in the steps is marked in its cell, and names the step and the situation."""

import tracemalloc

import pytest

from engine import InputError
from engine.analysis.sweep import sweep
from engine.core.findings import Cell
from tests.engine.kinds.steps.enumeration import amount, chance, choice, hidden, row, studied

BID = choice("Bid", "High, Low", values=[400, 100])
GAS = hidden("Gas", "Yes, No", [0.5, "#"])
SURVEY = choice("Survey", "Test, Skip")
SHOWN = chance("Shown", "Good, Bad", [0.5, "#"], only_if=[{"Survey": "Test"}], values=[2, 1])


def result(chances, **others):
    return chance("Result", "Win, Lose", chances, **others)


FAULTS = {
    "The chances of Result if Bid is High sum to 0.7, not 1.": (
        Cell("chances", 0, 1, 1),
        [BID, result([row(0.2, 0.5, Bid="High"), row(0.5, "#")])],
    ),
    "The chances of Result when Bid is Low sum to 0.7, not 1.": (
        Cell("chances", 0, 0, 1),
        [BID, result(["=Bid / 1000", 0.6])],
    ),
    "The chance of Win in Result is 2 when Bid is Low; expected a number from 0 to 1.": (
        Cell("chances", 0, 0, 1),
        [BID, result(["=200 / Bid", "#"])],
    ),
    "divides by zero or takes the logarithm of zero when Bid is Low.": (
        Cell("amounts", 0, 0, 1),
        [BID, amount("Fee", "=1 / (Bid - 100)")],
    ),
    "Result has no chances when Bid is Low.": (
        Cell("chances_if", owner=1),
        [BID, result([row(0.2, "#", Bid="High")])],
    ),
    "Land has no amounts when Survey is Skip.": (
        Cell("amounts_if", owner=2),
        [SURVEY, SHOWN, choice("Land", "Dig, Sell", amounts=[row(1, 2, Shown=["Good", "Bad"])])],
    ),
    "Whether Bid happens depends on Result, which comes later": (
        Cell("only_if", owner=0),
        [BID | {"only_if": [{"Result": "Win"}]}, result([0.5, "#"])],
    ),
    "Row 2 of the chances of Result depends on “Offer”, but there is no such step.": (
        Cell("chances_if", 1, owner=1),
        [BID, result([row(0.2, "#", Bid="High"), row(0.5, "#", Offer="Low")])],
    ),
    "depends on Bid being “Medium”, which is not one of its options.": (
        Cell("only_if", owner=1),
        [BID, amount("Fee", 1, only_if=[{"Bid": "Medium"}])],
    ),
    "depends on Fee, which is an amount and has no options.": (
        Cell("only_if", owner=1),
        [amount("Fee", 1), BID | {"only_if": [{"Fee": "Fee"}]}],
    ),
    "Whether Bid happens cannot depend on Gas, which is hidden": (
        Cell("only_if", owner=1),
        [GAS, BID | {"only_if": [{"Gas": "Yes"}]}],
    ),
    "Whether Result happens cannot depend on Gas, which is hidden": (
        Cell("only_if", owner=1),
        [GAS, result([0.5, "#"], only_if=[{"Gas": "Yes"}])],
    ),
    "Whether Low is on offer in Bid cannot depend on Gas, which is hidden": (
        Cell("amounts", 0, 1, 1),
        [GAS, BID | {"amounts": [row(1, "n/a", Gas="No"), row(1, 2)]}],
    ),
    "Bid has nothing on offer when Shown is Bad": (
        Cell("amounts", 0, 1, 2),
        [SURVEY, SHOWN, BID | {"amounts": [row("n/a", "N/A", Shown="Bad"), row(1, 2)]}],
    ),
    "The payoff of Fee uses the value of Shown, which does not happen when Survey is Skip.": (
        Cell("amounts", 0, 0, 2),
        [SURVEY, SHOWN, amount("Fee", "=3 * Shown")],
    ),
    "uses the value of Bid, which is not known until later.": (
        Cell("amounts", 0, 0, 0),
        [amount("Fee", "=Bid"), BID],
    ),
    "A formula uses the value of Gas, but “No” has none.": (
        Cell("values", 1, owner=0),
        [GAS | {"values": [1, ""]}, amount("Fee", "=Gas")],
    ),
    "uses the unknown name “Bids”; there are no variables yet, and the steps are Bid": (
        Cell("amounts", 0, 0, 1),
        [BID, amount("Fee", "=Bids * Bid")],
    ),
    "The value of Low in Bid is “lots”": (
        Cell("values", 1, owner=0),
        [BID | {"values": [1, "lots"]}, amount("Fee", "=Bid")],
    ),
    "The payoff of Lose in Result is “n/a”": (
        Cell("amounts", 0, 1, 0),
        [result([0.5, "#"], amounts=[1, "n/a"])],
    ),
    "The step “Bid” is listed twice": (Cell("name", owner=1), [BID, BID]),
    "Go: The option “On” is listed twice": (Cell("options", 1, owner=0), [choice("Go", "On, On")]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_told_once_in_its_cell(message):
    cell, listed = FAULTS[message]
    study = studied(*listed)
    assert study.problem is None
    assert len(study.errors) == 1
    assert message in study.marks[cell].message


def test_an_offer_may_be_split_by_what_is_hidden_if_it_is_the_same_throughout():
    rows = [row("n/a", 1, Shown="Bad", Gas="Yes"), row("n/a", 3, Shown="Bad", Gas="No"), row(9, 0)]
    problem = studied(GAS, SURVEY, SHOWN, BID | {"amounts": rows}).valid
    assert problem.values(problem.options()).tolist() == [5.5, 9]


def test_a_value_is_needed_only_by_the_option_that_uses_it():
    rows = [row("=Shown", 0, Survey="Test"), row("n/a", 1)]
    problem = studied(SURVEY, SHOWN, choice("Land", "Dig, Sell", amounts=rows)).valid
    assert problem.values(problem.options()).tolist() == [1.5, 1]


def test_a_situation_that_cannot_occur_needs_no_row_until_it_can():
    study = studied(result([1, "#"]), BID | {"amounts": [row(3, 5, Result="Win")]})
    assert study.valid.value(study.valid.decision) == 5
    subject = study.input_named("p:Result:Win")[0]
    with pytest.raises(InputError, match="Bid has no amounts when Result is Lose"):
        study.at({subject.cell: 0.9})
    assert not sweep(study, subject).stretches[0].winners


def test_a_million_paths_are_solved():
    coins = [hidden(f"Coin {at}", "Heads, Tails", [0.25, "#"], amounts=[1, 0]) for at in range(19)]
    problem = studied(choice("Go", "Stay, Play", amounts=[0, 1]), *coins).valid
    assert (problem.tree.ends, problem.value(problem.decision)) == (2**20, pytest.approx(5.75))


def test_too_many_paths_are_refused_before_they_are_listed():
    dice = [
        hidden(f"Die {at}", "A, B, C", [0.2, 0.3, "#"], only_if=[{"Bid": "Low"}])
        for at in range(60)
    ]
    studied(BID)
    tracemalloc.start()
    study = studied(BID, *dice)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "4,782,970 paths up to Die 13; the limit is 2,000,000" in study.errors[0].message
    assert peak < 2_000_000
