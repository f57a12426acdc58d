"""The SQL and the Python are run, and must decide as `decide` does."""

import math
import subprocess
import sys
from decimal import Decimal
from functools import partial
from random import Random

import pytest
import sqlglot

from engine.cases.shipping.shipment import DIALECTS
from tests.engine.cases.examples import PAYMENTS, payment_costs, payment_decisions, payments
from tests.engine.cases.shipping.policies import (
    EXAMPLES,
    GROWTH,
    HELD,
    LIMITS,
    SOUND,
    STRICT,
    UNSOUND,
    Example,
    decided_and_shipped,
    imported,
    in_process,
    limited,
    queue_of,
    shared_out,
    table,
    twentieths,
    typed,
    with_decisions,
)


@pytest.fixture
def ship(run, tmp_path):
    def act(example, form):
        flags = ("--as", "python") if form == "python" else ("--as", "sql", "--dialect", form)
        return decided_and_shipped(run, tmp_path, example, *flags)

    return act


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_sql_gives_the_columns_and_the_same_decisions(ship, name, dialect):
    rows, decisions, sql = ship(EXAMPLES[name], dialect)
    assert in_process(dialect, typed(rows), sql) == with_decisions(typed(rows), decisions)


@pytest.mark.parametrize("name", EXAMPLES)
def test_python_gives_the_same_decisions(ship, name):
    rows, decisions, code = ship(EXAMPLES[name], "python")
    decide_all = imported(code, "decide_all")
    assert decide_all(rows) == decide_all(iter(typed(rows))) == decisions
    if name != "ties at the limit" and name != "a limit on mixed signs":
        assert [*map(imported(code), rows)] == decisions


def run_code(form, rows, code):
    if form == "python":
        return with_decisions(rows, imported(code, "decide_all")(rows))
    return in_process(form, rows, code)


@pytest.mark.parametrize("form", ["sqlite", "duckdb", "python"])
@pytest.mark.parametrize("limit", LIMITS, ids="-".join)
def test_a_limit_is_kept_on_its_own_file_and_on_the_next(ship, limit, form):
    own, following = queue_of(Random(1), 60), queue_of(Random(2), 300)
    _, decisions, code = ship(limited(*limit, own), form)
    assert decisions == shared_out(*limit, own)
    for rows in (own, following):
        assert run_code(form, rows, code) == with_decisions(rows, shared_out(*limit, rows))


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_bad_row_takes_no_place_and_earns_none(ship, dialect):
    rows = queue_of(Random(3), 40)
    _, _, sql = ship(limited("20%", "w", "", rows), dialect)
    bad = [
        rows[0] | {"p_Fraud": 0.3, "amount": 250, "w": -1.0},
        rows[0] | {"p_Fraud": 7.0, "w": 50},
    ]
    found = [row["decision"] for row in in_process(dialect, bad + rows, sql)]
    assert found == [None, None, *shared_out("20%", "w", "", rows)]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@pytest.mark.parametrize("name", HELD)
def test_awkward_values_do_not_abort_the_query(ship, name, dialect):
    rows, decisions = HELD[name]
    found = in_process(dialect, rows, ship(GROWTH, dialect)[2])
    assert [row["decision"] for row in found] == decisions


@pytest.mark.parametrize("form", ["sqlite", "duckdb", "python"])
@pytest.mark.parametrize("tolerance", [0.2, 40, 1e6])
def test_a_tolerance_decides_by_certainty_equivalents(ship, form, tolerance):
    def equivalent(row, action):
        chances = {"Fraud": Decimal(row["p_Fraud"]), "Genuine": 1 - Decimal(row["p_Fraud"])}
        return sum(
            chance * (payment_costs(row, truth)[action] / Decimal(tolerance)).exp()
            for truth, chance in chances.items()
        )

    rows = queue_of(Random(4), 80)
    _, decisions, code = ship(Example(PAYMENTS | {"risk_tolerance": tolerance}, rows), form)
    best = [min(PAYMENTS["actions"], key=partial(equivalent, row)) for row in rows]
    assert run_code(form, rows, code) == with_decisions(rows, best)
    assert decisions == best


def test_snowflake_is_left_to_fold_plain_names_and_tries_only_text(ship):
    query = sqlglot.parse_one(ship(EXAMPLES["costs by case"], "snowflake")[2], "snowflake")
    assert not any(name.quoted for name in query.find_all(sqlglot.exp.Identifier))
    tried = [cast.this for cast in query.find_all(sqlglot.exp.TryCast)]
    assert [cast.this.name for cast in tried if cast.is_type("text", "varchar")] == [
        "p_Fraud",
        "amount",
    ]


def test_sql_decides_new_cases_as_exact_fractions_do(ship):
    _, _, sql = ship(Example(PAYMENTS, payments(Random(1), 3)), "sqlite")
    new = payments(Random(2), 400)
    rows = [
        {"id": at, "amount": r["amount"], "p_Fraud": float(r["p_Fraud"])}
        for at, r in enumerate(new)
    ]
    assert in_process("sqlite", rows, sql) == with_decisions(rows, payment_decisions(new)[0])


def test_the_module_needs_only_the_standard_library(ship, tmp_path):
    (tmp_path / "policy.py").write_text(ship(EXAMPLES["costs by case"], "python")[2], "utf-8")
    use = "import policy; print(policy.decide({'p_Fraud': 0.9, 'amount': 100}))"
    assert subprocess.check_output([sys.executable, "-S", "-c", use], text=True) == "Block\n"


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_bad_row_gets_null(ship, dialect):
    _, _, sql = ship(Example(STRICT, [SOUND]), dialect)
    found = in_process(dialect, [SOUND, *UNSOUND], sql)
    assert [row["decision"] for row in found] == ["B"] + [None] * len(UNSOUND)
    as_text = [{"a": text, "b": "1", "x": "1"} for text in ("0", "", "n/a", "0,01")]
    assert [row["decision"] for row in in_process(dialect, as_text, sql)] == ["A", None, None, None]


def test_a_bad_row_raises_in_python(ship):
    decide = imported(ship(Example(STRICT, [SOUND]), "python")[2])
    for row in (*UNSOUND, SOUND | {"a": ""}, {"a": 0.5}):
        with pytest.raises(ValueError, match=r"column|no value"):
            decide(row)


def test_sqlite_does_not_take_a_missing_column_for_text(ship):
    _, _, sql = ship(Example(STRICT, [SOUND]), "sqlite")
    with pytest.raises(Exception, match="no such column"):
        in_process("sqlite", [{"a": 0.5, "b": 0.5}], sql)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_is_one_select_with_the_names_as_text(ship, dialect):
    example = EXAMPLES["awkward names"]
    (query,) = sqlglot.parse(ship(example, dialect)[2], dialect)
    texts = {each.this for each in query.find_all(sqlglot.exp.Literal) if each.is_string}
    assert isinstance(query, sqlglot.exp.Select)
    assert texts >= {name for name in example.problem["actions"] if "${" not in name}
    (query,) = sqlglot.parse(
        ship(limited("5%", "w", "day", queue_of(Random(0), 9)), dialect)[2], dialect
    )
    assert query.selects[-1].alias == "decision"


@pytest.mark.parametrize("form", ["sqlite", "duckdb", "python"])
def test_policies_at_the_limits_run(ship, form):
    random, names = Random(3), [f"c{at}" for at in range(100)]
    wide = table(names, names, [[random.choice([0] * 9 + [4]) for _ in names] for _ in names])
    deep = table(["a", "b"], ["A", "B"], [["=abs(x" + " - 1 + x" * 14 + ")", 20], [0, 0]])
    for example in (
        Example(wide, [twentieths(random, names) for _ in range(3)]),
        Example(deep, [{"p_a": 0.5, "x": x} for x in (1, 2, 3)]),
    ):
        rows, decisions, code = ship(example, form)
        if form == "python":
            assert [*map(imported(code), rows)] == decisions
        else:
            assert [row["decision"] for row in in_process(form, typed(rows), code)] == decisions


def test_sqlite_finds_each_ranked_row_without_a_scan(ship):
    rows = queue_of(Random(0), 9)
    sql = ship(limited("3", "", "", rows), "sqlite")[2]
    plan = [step["detail"] for step in in_process("sqlite", rows, f"EXPLAIN QUERY PLAN\n{sql}")]
    assert any(step.startswith("SEARCH cases") for step in plan)


def test_under_a_daily_limit_a_row_alone_gets_the_cutoff_of_all_the_places(ship):
    rows = [{"p_Fraud": 0.3, "amount": 21 + at, "day": f"day {at // 4}"} for at in range(12)]
    code = ship(limited("1", "", "day", rows), "python")[2]
    reviewed = [at for at, row in enumerate(rows) if imported(code)(row) == "Review"]
    assert reviewed == [9, 10, 11]
    assert imported(code, "decide_all")(rows) == ["Approve", "Approve", "Approve", "Review"] * 3


@pytest.mark.parametrize(
    ("changes", "cost"),
    [
        ({"matrix": [["0 to 60", 0], [0, 10]]}, 30),
        ({"matrix": [["=amount * uniform(0, 6)", 0], [0, 10]]}, 30),
        ({"matrix": [["=uniform(0, 9)^2", 0], [0, "=amount"]]}, 27),
        # The odds at which the actions tie are (exp(10 / T) - 1) / (E exp(cost / T) - 1).
        (
            {"matrix": [["0 to 60", 0], [0, "=amount"]], "risk_tolerance": 20},
            10 * (math.expm1(3) / 3 - 1) / math.expm1(0.5),
        ),
    ],
)
def test_ranges_are_averaged_over(ship, changes, cost):
    rows = [{"p_a": at / 97, "amount": 10} for at in range(98)]
    _, decisions, sql = ship(Example(table(["a", "b"], ["A", "B"], []) | changes, rows), "sqlite")
    assert decisions == ["A" if row["p_a"] < 10 / (10 + cost) else "B" for row in rows]
    assert in_process("sqlite", rows, sql) == with_decisions(rows, decisions)
