"""The memo and the workbook say what the commands do, and give the inputs as they were typed."""

import openpyxl

import engine
from tests.engine.reporting.reading import CLINIC, COSTS, VOYAGE, Section, Text, near, scan


def test_the_memo_leads_with_the_answer_and_its_margin(side, memo):
    said = memo(side.put(VOYAGE, unit="days"), "recommendation").text
    headline = f"Choose Reef. Expected {side.noun}: {side.of(35.75)} days,"
    assert said.startswith(headline)
    assert said.says(f"which is {{}} days {side.better} than Stay", 11.75)
    assert memo(side.put(VOYAGE), "options").table("Ranking").marked == {(1, "Action")}


def one_page(drawn, problem, **choices):
    """Returns the memo, and its sections by key."""
    memo = drawn("report", problem | {"memo": choices}, "-o", "memo.html", "--one-page")
    return memo, {section.key: Section(section.blocks) for section in memo.sections}


def pictures(memo):
    blocks = [block for section in memo.sections for block in section.blocks]
    return [block.title for block in blocks if hasattr(block, "x_label")]


def test_one_page_has_the_options_one_picture_what_would_change_and_the_inputs(side, drawn):
    memo, parts = one_page(drawn, side.put(CLINIC, tests=[scan(2)]))
    assert memo.recommendation.instruction == "Run Scan first; then Treat if Dark, Wait if Clear."
    assert parts["options"].table("Ranking").has({"Action": ["Scan", "Watch", "Wait", "Treat"]})
    assert pictures(memo) == ["The plan"]
    assert parts["tipping"].text.says("The decision hangs most on")
    assert parts["inputs"].table("of each action").has({"Watch": side.of([50, 8])})
    assert parts["inputs"].table("each result").has({"Dark": [0.9, 0.25]})


def test_one_page_tells_the_worst_case_and_its_chance(side, drawn):
    _, parts = one_page(drawn, side.put(CLINIC))
    assert parts["options"].text.says(
        "At worst, Watch comes to {}, with a chance of 20%.", side.of(50)
    )


def test_one_page_has_the_icers_of_a_second_outcome(side, drawn):
    years = {"name": "years", "matrix": [[0, 2, 5], [1, 1, 2]], "worth": 3}
    _, parts = one_page(drawn, side.put(CLINIC, effects=years))
    assert parts["options"].table("ICER").row("Treat")["Per extra year"] == near(9.6 / 1.4)
    assert parts["tipping"].text.says("Above {} it would be Treat.", 9.6 / 1.4)


def test_one_page_follows_the_ticks_and_names_inputs_that_are_too_large(drawn):
    memo, parts = one_page(drawn, COSTS.put(CLINIC), added=["what-if/p:Ill"], left_out=["inputs"])
    assert pictures(memo) == ["The best action as P(Ill) varies"]
    assert "inputs" not in parts
    wide = COSTS.put(CLINIC, actions=[*"abcdefghijkl"], matrix=[[*range(12)]] * 2)
    assert one_page(drawn, wide)[1]["inputs"].text.says(
        "in the full memo: “The cost of each action"
    )


def test_the_inputs_stand_under_their_own_names(side, memo):
    years = {"name": "years", "matrix": [[0, 2, 5], [1, 3, 4]], "worth": 7}
    test = scan(2) | {"extra": [[1, 2, 3], [4, 5, 6]], "unlocks": ["Treat"]}
    problem = side.put(CLINIC, tests=[test], effects=years, risk_tolerance=900, off=["Wait"])
    inputs = memo(problem, "inputs")
    assert inputs.table(f"The {side.noun} of each action").has(
        {"Truth": ["Ill", "Well"], "Probability": [0.2, 0.8], "Watch": side.of([50, 8])}
    )
    assert inputs.table("Years of each action").has({"Watch": [2, 3], "Treat": [5, 4]})
    assert inputs.table("the chance of each result").has({"Dark": [0.9, 0.25]})
    assert inputs.table("what taking it adds").has({"Treat": [3, 6]})
    assert inputs.table("found out first").has({"Test": ["Scan"], "Price": [2]})
    assert inputs.table("are judged").row("The risk tolerance")["Value"] == 900
    assert inputs.text.says("not considered: Wait.")
    assert inputs.text.says("Possible only after Scan: Treat.")


def test_the_workbook_has_the_answer_and_every_outcome(side, text, tmp_path):
    text("report", side.put(VOYAGE), "-o", "tables.xlsx")
    first, *sheets = [[*sheet.values] for sheet in openpyxl.load_workbook(tmp_path / "tables.xlsx")]
    summary = Text("\n".join(str(cell) for row in first for cell in row))
    assert summary.says(f"Choose Reef. Expected {side.noun}: {{}},", side.of(35.75))
    headings = ("Action", "Truth", "Probability", "Outcome")
    (outcomes,) = [rows[rows.index(headings) + 1 :] for rows in sheets if headings in rows]
    assert [list(row) for row in outcomes] == near(
        [
            [action, truth, chance, side.of(costs[at])]
            for at, action in enumerate(VOYAGE["actions"])
            for truth, chance, costs in zip(
                VOYAGE["truths"], VOYAGE["probabilities"], VOYAGE["matrix"], strict=True
            )
        ]
    )


def test_the_api_reports_in_the_users_sign(side):
    found = engine.report(side.put(VOYAGE))
    figures = [found["objective"], found["expected"], found["strategy"]["value"], found["margin"]]
    assert figures == near([side.noun, side.of(35.75), side.of(35.75), 11.75])


def test_each_formula_stands_beside_the_input_that_it_gives(memo):
    variables = [{"name": "fee", "value": 4}, {"name": "visits", "value": "=fee / 2"}]
    problem = COSTS.put(CLINIC, variables=variables, tests=[scan(2) | {"times": 3}], most_tests=2)
    problem["matrix"][1][1] = "=fee * visits"
    inputs = memo(problem, "inputs")
    assert inputs.table("Variables").has({"Name": ["fee", "visits"], "Value": [4, 2]})
    assert inputs.table("The cost of each").has({"Watch": [50, 8]})
    formulas = inputs.table("worked out")
    assert formulas["Formula"] == ["fee / 2", "fee * visits"]
    assert formulas["Input"][0] == "visits"
    assert all(name in formulas["Input"][1] for name in ("Watch", "Well"))
    assert inputs.table("are judged").row("The most tests that may be taken")["Value"] == 2
    assert inputs.table("found out first").has({"Price": [2], "Times it may be taken": [3]})


def test_a_chains_inputs_run_from_rows_to_columns(memo):
    chain = {"start": [0.6, 0.4], "transitions": [[0.7, 0.3], [0.2, 0.8]]}
    chain["evidence"] = [[0.9, 0.25], [0.1, 0.85], [0.5, 0.45]]
    week = {"kind": "structured", "positions": ["Mon", "Tue", "Wed"], "symbols": ["Rain", "Dry"]}
    inputs = memo(week | {"chain": chain, "loss": "exact"}, "inputs")
    assert inputs.text.says("Symbols: Rain and Dry.")
    assert inputs.table("at the start, and after each symbol").has({"Dry": [0.4, 0.3, 0.8]})
    assert inputs.table("observation").has({"Dry": [0.25, 0.85, 0.45]})
