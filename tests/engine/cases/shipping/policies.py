"""Policies to ship, each with cases on its borders, and the ways to run their code."""

import csv
import io
import sqlite3
from dataclasses import dataclass
from fractions import Fraction as F
from random import Random

import duckdb

from tests.engine.cases.examples import PAYMENTS, as_csv, payment_risks, payments, written

AWKWARD = [
    "it's",
    'a "b"',
    "back\\slash\\",
    "two\nlines -- */ x",
    "${env:HOME} {0} %s :x ?",
    "é漢😀",
]
HEADINGS = ["select", 'q"`', "x'y", "a b", "mr_total", "é\\"]


@dataclass(frozen=True)
class Example:
    problem: dict
    rows: list
    flags: tuple = ()


def table(truths, actions, matrix, **more):
    return {"kind": "table", "truths": truths, "actions": actions, "matrix": matrix, **more}


def saved(problem, **settings):
    return problem | {"cases": {"path": "c.csv", **settings}}


def twentieths(random, names):
    cuts = sorted(random.randint(0, 20) for _ in names[1:])
    return {n: (b - a) / 20 for n, a, b in zip(names, [0, *cuts], [*cuts, 20], strict=True)}


def of_formula(formula, random):
    """Forty actions, each linear in the formula, of which the best is the nearest to its value."""
    marks = [at / 4 - 3 for at in range(40)]
    costs = [[f"=(0.01 + {mark}) * (0.01 + {mark} - 2 * f)" for mark in marks], [0] * len(marks)]
    variables = [{"name": "f", "value": formula}, {"name": "k", "value": 2}]
    problem = table(["a", "b"], [*map(str, marks)], costs, variables=variables)
    rows = [
        {"p_a": 0.5, "x": random.randint(-6, 12) / 2, "n": random.randint(0, 9)} for _ in range(60)
    ]
    return Example(problem, rows)


def examples():
    random, abc = Random(0), ["a", "b", "c"]
    three = table(abc, ["A", "B", "C", "D"], [[0, 3, 7, 2], [7, 0, 3, 2], [3, 7, -1, 2.5]])
    coarse = [twentieths(random, abc) for _ in range(150)]
    logits = [{name: round(random.gauss(0, 3), 3) for name in abc} for _ in range(100)]
    logits += [{"a": 900, "b": -900, "c": 899}, {"a": "-inf", "b": 1, "c": 0.5}]
    logs = [{"a": -0.693147, "b": -1.386294, "c": -1.386294}, {"a": "-inf", "b": 0, "c": -800}]
    fit = {n: {"temperature": 1.7, "bias": b} for n, b in zip(abc, (0.3, 0, -0.4), strict=True)}
    two = table(["ill", "well"], ["Wait", "Test", "Treat"], [[9, 3, 0], [0, 1, 3]])
    grid = [{"p_ill": at / 140} for at in range(141)] + [{"p_ill": at / 20} for at in range(21)]
    grid.append({"p_ill": 1.01})
    fine = [{"p_Fraud": random.random() / 2, "amount": random.randint(5, 300)} for _ in range(150)]
    found = {
        "ties": Example(three, coarse),
        "payoffs": Example(three | {"objective": "payoff"}, coarse),
        "rounded rows": Example(three, [row | {"a": row["a"] * 0.99} for row in coarse]),
        "percentages": Example(three, [{k: round(100 * v) for k, v in r.items()} for r in coarse]),
        "one percentage": Example(
            two, [{"p_ill": at} for at in range(102)], ("--scores", "percent")
        ),
        "votes": Example(
            three,
            [{k: round(20 * v) for k, v in r.items()} for r in coarse],
            ("--scores", "weight"),
        ),
        "logits": Example(three, logits, ("--scores", "logit")),
        "logs": Example(three, logs, ("--scores", "log")),
        "recalibration and priors": Example(
            saved(three, recalibration=fit),
            coarse,
            ("--prior", "a=0.3:0.1", "--prior", "b=0.3:0.5", "--prior", "c=0.4:0.4"),
        ),
        "one column": Example(two, grid),
        "one logit": Example(
            two,
            [{"p_well": x} for x in (*range(-5, 6), 0.3, 1000, -1000, "inf", "-inf")],
            ("--scores", "logit"),
        ),
        "one log": Example(two, [{"p_ill": -at / 8} for at in range(30)], ("--scores", "log")),
        "a tie in the complement": Example(
            table(["a", "b"], ["A", "B"], [[0, 1], [99999, 0]]), [{"p_a": 0.99999}]
        ),
        "a tie after cancellation": Example(
            table(["a", "b"], ["A", "B", "C"], [[0.1, "=amount - 100", 0.1]] * 2),
            [{"p_a": 0.3, "amount": amount} for amount in (100.1, 100.09, 100.11, 0)],
        ),
        "a huge cost elsewhere": Example(
            table(["a", "b"], ["A", "B", "C"], [[1.01, 1, 1e12]] * 2), [{"p_a": 0.5}]
        ),
        "costs by case": Example(PAYMENTS, payments(random)),
        "a capacity": Example(PAYMENTS, fine, ("--capacity", "Review=10%")),
        "no places": Example(PAYMENTS, fine, ("--capacity", "Review=0")),
        "a capacity of two actions": Example(
            table(["ill", "well"], ["Treat", "Wait"], [[0, 9], [1, 0]]),
            grid[:141],
            ("--capacity", "Treat=30"),
        ),
        "ties at the limit": Example(PAYMENTS, payments(random), ("--capacity", "Review=11")),
        "a limit on mixed signs": Example(
            three | {"objective": "payoff"}, coarse, ("--capacity", "C=12.5%")
        ),
        "powers that vanish": Example(
            table(
                ["a", "b"],
                ["A", "B", "C"],
                [["=amount * 0.9^days", 0, 3], ["=0.9^days * 0.9^days + exp(-days)", 2, 3]],
            ),
            [
                {"p_a": share, "amount": amount, "days": days}
                for share in (0.0, 0.4, 1.0)
                for amount in (1e-30, 50)
                for days in (0, 9, 3000, 3500, 9000, 1e6)
            ],
        ),
        "powers that soar": Example(
            table(
                ["a", "b"],
                ["A", "B"],
                [["=if(1.1^days > 99, 9, 1)", 3], ["=1.1^days * 0.9^days - 0.5^days", 0.2]],
            ),
            [{"p_a": p, "days": days} for p in (0, 0.3) for days in (0, 2, 50, 6000, 7400)],
        ),
        "minute numbers": Example(
            PAYMENTS,
            [{"p_Fraud": p, "amount": a} for p in (5e-324, 1e-200, 0.5) for a in (1e-300, 0.1, 80)],
        ),
        "a tolerance": Example(three | {"risk_tolerance": 2}, coarse),
        "a tolerance of payoffs": Example(
            three | {"risk_tolerance": 2, "objective": "payoff"}, coarse
        ),
        "a limit under a tolerance": Example(
            PAYMENTS | {"risk_tolerance": 0.3}, fine, ("--capacity", "Review=9")
        ),
        "effects": Example(
            PAYMENTS
            | {
                "effects": {
                    "name": "trust",
                    "matrix": [[0, 1, 1], [2, 1, "=-amount/50"]],
                    "worth": "=w",
                }
            },
            [row | {"w": random.randint(0, 5)} for row in payments(random)],
        ),
        "numbers in names": Example(
            table(["0", "10"], ["0", "5", "10"], "=price * max(truth - action, 0) + action"),
            [{"p_10": at / 10, "price": price} for at in range(11) for price in (1, 2, 5)],
        ),
        "awkward names": Example(
            table(AWKWARD, AWKWARD, [[int(a != b) for a in AWKWARD] for b in AWKWARD])
            | {"title": 'x\nDROP TABLE cases; """ \\'},
            [twentieths(random, HEADINGS) for _ in range(60)],
            tuple(
                word
                for pair in zip(AWKWARD, HEADINGS, strict=True)
                for word in ("--column", "=".join(pair))
            ),
        ),
    }
    formulas = [
        "=-x^2 / 8 + k^-1 - -n + (x - (n - 1)) / (2 / 3)",
        "=sqrt(n) + ln(n + 1) * exp(-abs(x)) + min(x, n, 3) - max(x, k)",
        "=if(x > 0, n / x, if(x = 0, 1 / 3, (-2)^n / 100))",
        "=if(3 * (x / 10) <> 0.3, if(n <= 4, ln(n + 1), 2), 5) + if(x > 99, 1 / 0, 0)",
        "=normal(x, 1) + pert(0, n, 10) / 4 + beta(n + 1, 2) + uniform(0, k)",
        "=6 * poisson_at(n, abs(x)) + 5 * poisson_at(2, n) + 9 * normal_at(x, 1, n + 1)",
        "=6 * binomial_at(x, n, 0.4) + binomial_at(1, 3, n / 9)",
    ]
    return found | {formula: of_formula(formula, random) for formula in formulas}


EXAMPLES = examples()


def decided_and_shipped(run, folder, example, *form):
    """Returns the file's rows as text, what `decide` makes of them, and the policy's code."""
    content = as_csv(example.rows)
    assert run("decide", example.problem, content, "-o", "d.csv", "--raw-text", *example.flags).json
    assert run("policy", example.problem, content, "-o", "code", *form, *example.flags).json
    decisions = [row["decision"] for row in written(folder / "d.csv")]
    code = (folder / "code").read_bytes().decode()
    return [*csv.DictReader(io.StringIO(content))], decisions, code


def typed(rows):
    """Returns the rows with each column of numbers as floats."""

    def value(text):
        try:
            return float(text)
        except ValueError:
            return text

    return [{name: value(text) for name, text in row.items()} for row in rows]


def queried(connection, rows, sql, mark="?", quote='"'):
    """Puts the rows in a table called cases, and returns the query's rows as dicts."""

    def declared(name, value):
        kind = {str: "TEXT", bool: "BOOLEAN", int: "INTEGER"}.get(type(value), "DOUBLE PRECISION")
        return "{0}{1}{0} {2}".format(quote, name.replace('"', '""'), kind)

    cursor = connection.cursor()
    cursor.execute(f"CREATE TABLE cases ({', '.join(declared(*c) for c in rows[0].items())})")
    marks = ", ".join([mark] * len(rows[0]))
    cursor.executemany(f"INSERT INTO cases VALUES ({marks})", [[*row.values()] for row in rows])
    cursor.execute(sql)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def in_process(dialect, rows, sql):
    connection = sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect()
    try:
        return queried(connection, rows, sql)
    finally:
        connection.close()


def with_decisions(rows, decisions):
    return [row | {"decision": name} for row, name in zip(rows, decisions, strict=True)]


def imported(code, name="decide"):
    namespace = {}
    exec(code, namespace)
    return namespace[name]


STRICT = table(
    ["a", "b"], ["A", "B"], [["=min(1 / x, 5) + sqrt(x + 2) + ln(x + 3)^0.5", 0], [0, 1]]
)
SOUND = {"a": 0.5, "b": 0.5, "x": 1.0}
# None of these has a decision.
UNSOUND = [
    SOUND | change
    for change in (
        {"a": None},
        {"x": None},
        {"a": float("nan")},
        {"a": 1.5, "b": -0.5},
        {"a": 0.2},
        {"x": 0.0},
        {"x": -2.5},
        {"x": float("inf")},
    )
]

GROWTH = Example(
    table(["a", "b"], ["A", "B"], [["=if(late > 0, 1.1^days, 0.9^days)", 2], [0, 0]]),
    [{"p_a": 0.5, "late": 1, "days": 3}],
)
# For that policy: rows as databases hold them, and their decisions.
HELD = {
    "booleans": (
        [{"p_a": 0.5, "late": late, "days": 30} for late in (True, False, None)],
        ["B", "A", None],
    ),
    "large powers": (
        [{"p_a": 0.5, "late": late, "days": days} for late in (0, 1) for days in (7050, 10**9)],
        ["A", "A", None, None],
    ),
    "text": (
        [{"p_a": "0.5", "late": "1", "days": days} for days in ("30", " 1e0 ", "-.5", "1e-999")]
        + [{"p_a": "0.5", "late": "1", "days": bad} for bad in ("NA", "", "0,5", "NaN", "1e999")]
        + [{"p_a": "NA", "late": "1", "days": "1"}],
        ["B", "A", "A", "A", *[None] * 6],
    ),
}


def queue_of(random, count):
    """Savings often tie, weights do not add up exactly, and the days are untidily written."""
    return [
        {
            "p_Fraud": float(row["p_Fraud"]),
            "amount": row["amount"],
            "w": random.choice([0.1, 0.2, 0.7, 1.0, 3.0]),
            "day": random.choice(["Mon", " Mon", "Tue", "Wed", "", " "]),
        }
        for row in payments(random, count)
    ]


# A limit on Review, a column of weights, and a column for each of whose values it holds.
LIMITS = [
    (limit, weight, per)
    for limit in ("0", "3", "14", "10%", "12.5%", "100%")
    for weight in ("", "w")
    for per in ("", "day")
]


def limited(limit, weight, per, rows):
    flags = ["--capacity", f"Review={limit}"]
    flags += ["--weight", weight] * bool(weight) + ["--capacity-per", per] * bool(per)
    return Example(PAYMENTS, rows, tuple(flags))


def shared_out(limit, weight, per, rows):
    """Returns the decisions under a limit on Review, in exact fractions."""
    risks = [payment_risks(row | {"p_Fraud": F(str(row["p_Fraud"]))}) for row in rows]
    decisions = [min(own, key=own.get) for own in risks]
    others = [min(("Approve", "Block"), key=own.get) for own in risks]
    weights = [F(str(row[weight])) if weight else 1 for row in rows]
    groups = [row[per].strip() if per else "" for row in rows]
    for group in set(groups):
        members = [at for at in range(len(rows)) if groups[at] == group]
        places = F(limit.removesuffix("%"))
        if "%" in limit:
            places *= F(sum(weights[at] for at in members), 100)
        wanting = [at for at in members if decisions[at] == "Review"]
        for at in sorted(wanting, key=lambda at: risks[at]["Review"] - risks[at][others[at]]):
            places -= weights[at]
            if places < 0:
                decisions[at] = others[at]
    return decisions
