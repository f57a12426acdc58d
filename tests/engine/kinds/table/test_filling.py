from dataclasses import replace
from fractions import Fraction as F

import pytest

import engine
from engine.core.findings import Cell
from engine.document import editing
from engine.files import problem_file
from engine.kinds.registry import study_of
from engine.kinds.table import edits
from engine.kinds.table.edits import Series
from engine.model.edits import edits_that_apply
from engine.model.fields import number_in
from tests import oracle, samples

STOCK = {
    "kind": "table",
    "objective": "payoff",
    "truths": [f"Demand {demand}" for demand in range(5)],
    "probabilities": "=1 + truth^power",
    "actions": ["Order 1", "Order 3", "Order 4"],
    "matrix": "=10 * min(truth, action) - 6 * action",
    "variables": [{"name": "power", "value": 2}],
}


def test_one_formula_gives_what_the_cells_typed_out_would():
    typed_out = STOCK | {
        "probabilities": [F(1 + demand**2, 35) for demand in range(5)],
        "matrix": [[10 * min(d, order) - 6 * order for order in (1, 3, 4)] for d in range(5)],
    }
    expected = {name: pytest.approx(-risk) for name, risk in oracle.table_risks(typed_out).items()}
    found = engine.report(STOCK)
    assert (found["actions"], found["notes"]) == (expected, [])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Demand 10", 10), ("-5", -5), ("−2.5 °C", -2.5), ("Size-10", 10), ("Order 1,500", 1500),
        ("10% off", 0.1), ("5k units", 5000), ("5km", 5), ("Q3", 3), ("$.5", 0.5), ("1e3", 1000),
        ("Slow", None), ("1 to 5", None), ("2,5", None), ("3-4", None),
    ],
)  # fmt: skip
def test_the_number_in_a_name(name, value):
    assert number_in(name) == value


def test_a_name_without_a_number_is_marked_once():
    study = samples.study(STOCK | {"actions": ["Order 1", "None", "Order 4"]})
    assert [error.cells for error in study.errors] == [(Cell("actions", 1),)]


def test_a_variable_hides_the_name():
    variables = [*STOCK["variables"], {"name": "action", "value": 0}]
    assert {*engine.report(STOCK | {"variables": variables})["actions"].values()} == {0}


@pytest.mark.parametrize(("formula", "words"), [("=0", "0 throughout"), ("=-1", "from 0 to 1")])
def test_weights_that_are_no_distribution_are_refused(formula, words):
    with pytest.raises(engine.InputError, match=words):
        engine.report(STOCK | {"probabilities": formula})


def test_the_formulas_follow_new_rows_and_renamed_variables_into_the_file():
    grown = editing.appended(editing.appended(samples.document(STOCK), "truths"), "actions")
    saved = problem_file.to_json(grown.edited({Cell("variables", 0, 0): "k"}))
    assert (saved["probabilities"], saved["matrix"]) == ("=1 + truth^k", STOCK["matrix"])


def test_applying_a_what_if_turns_weights_into_probabilities():
    study, changes = samples.study(STOCK), {Cell("probabilities", 0): 0.5}
    applied = study_of(study.document.edited(edits_that_apply(study, changes)))
    assert not applied.document.has_weights
    assert applied.valid.risks == pytest.approx(study.at(changes).risks)


def test_a_series_has_exact_steps_and_keeps_the_cells_of_names_that_stay():
    document = edits.with_series(edits.blank(), "truths", Series("", 0, 0.3, 0.1))
    assert document.truths == ("0", "0.1", "0.2", "0.3")
    document = document.edited({Cell("probabilities", 3): "#"})
    longer = edits.with_series(document, "truths", Series("", 0.4, 0.2, -0.1))
    assert longer.probabilities == ("", "#", "")


@pytest.mark.parametrize(
    "series", [Series("", 0, 5, 0), Series("", 0, 5, -1), Series("", 0, 1e9, 1)]
)
def test_a_series_without_an_end_in_reach_is_refused(series):
    with pytest.raises(engine.InputError):
        series.values("truth")


@pytest.mark.parametrize(
    ("old", "stem", "new", "probabilities"),
    [
        (("Demand 1", "Demand 2"), "", ("Demand 1", "Demand 2", "Demand 3"), ("0.4", "0.6", "")),
        (("2 boxes", "1 boxes"), "", ("1 boxes", "2 boxes", "3 boxes"), ("0.6", "0.4", "")),
        (("Low (1)", "High (3)"), "", ("Low (1)", "2", "High (3)"), ("0.4", "", "0.6")),
        (("Sales 1", "Other"), "Sales", ("Sales 1", "Sales 2", "Sales 3"), ("0.4", "", "")),
        (("Demand 1", "Demand 2"), "Sales", ("Sales 1", "Sales 2", "Sales 3"), ("", "", "")),
    ],
)
def test_a_series_keeps_the_names_that_are_there(old, stem, new, probabilities):
    table = replace(edits.blank(), truths=old, probabilities=("0.4", "0.6"))
    filled = edits.with_series(table, "truths", Series(stem, 1, 3, 1))
    assert (filled.truths, filled.probabilities) == (new, probabilities)


def test_the_words_of_the_series_stand_for_their_numbers_unless_a_variable_has_the_name():
    table = replace(
        edits.blank(), truths=("Units sold 1", "Units sold 2"), actions=("Order 1", "Order 2")
    )
    assert edits.with_stems_spelt_out(table, "=min(units_sold, Order)") == "=min(truth, action)"
    with_variable = replace(table, variables=(("order", "5", "", ""),))
    assert edits.with_stems_spelt_out(with_variable, "=order * Order") == "=order * action"
    with pytest.raises(engine.InputError, match="both rows and columns"):
        edits.with_stems_spelt_out(replace(table, truths=table.actions), "=Order")
