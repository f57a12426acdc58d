"""Spells a shipment as one SELECT over a table called `cases`. sqlglot knows the dialects."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import Any

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.dialect import Dialect

from engine.cases.shipping.as_python import commented
from engine.cases.shipping.program import Call, Column, Constant, Step, Term, When, steps_in
from engine.cases.shipping.shipment import DIALECTS, Shipment
from engine.core import limits
from engine.core.findings import InputError
from engine.core.wording import listed

_TABLE = "cases"
# Each operator, and how tightly it binds.
_OPERATORS: dict[str, tuple[Any, int]] = {
    "or": (exp.Or, 0),
    "and": (exp.And, 1),
    "<": (exp.LT, 2),
    "<=": (exp.LTE, 2),
    ">": (exp.GT, 2),
    ">=": (exp.GTE, 2),
    "=": (exp.EQ, 2),
    "+": (exp.Add, 3),
    "-": (exp.Sub, 3),
    "*": (exp.Mul, 4),
    "/": (exp.Div, 4),
}
_TIGHTEST = 5
_SQLITE_NAMES = {"least": "min", "greatest": "max"}
_FUNCTIONS: dict[str, Any] = {
    "abs": exp.Abs,
    "exp": exp.Exp,
    "ln": exp.Ln,
    "sqrt": exp.Sqrt,
    "round": exp.Round,
    "floor": exp.Floor,
}
# These have no SELECT * EXCEPT to drop the working with, so it stays inside a subquery.
_WITH_SUBQUERY = ("sqlite", "postgres")
# PostgreSQL raises an error where others round to 0, so there a smaller power counts as 0.
_LEAST_EXPONENT = -650.0


def written(shipment: Shipment, comments: Sequence[str], dialect: str) -> str:
    """Returns the query. A row that has no decision gets NULL."""
    if dialect not in DIALECTS:
        raise InputError(f"The dialect is “{dialect}”; expected {listed([*DIALECTS], 'or', 9)}.")
    limits.require_at_most(len(shipment.steps), limits.SQL_VALUES, "values for the SQL to work out")
    _refuse_unspellable(shipment, dialect)
    return f"{commented(comments, '--')}\n{_Speller(shipment, dialect).query()}\n"


def _refuse_unspellable(shipment: Shipment, dialect: str) -> None:
    folded = [column.casefold() for column in shipment.columns]
    for column in shipment.columns_used:
        if not column or folded.count(column.casefold()) > 1:
            raise InputError(f"SQL could not tell the column “{column}” from another; rename it.")
        if "${" in column and dialect in ("spark", "databricks"):
            raise InputError(f"Spark would take part of “{column}” for a variable; rename it.")
    if any("\0" in name for name in (*shipment.decider.actions, *shipment.columns_used)):
        raise InputError("A name holds a null character, which SQL cannot; rename it.")


def _stages(steps: Sequence[Step]) -> list[list[Step]]:
    """Returns the steps in groups, each of which needs only earlier groups."""
    depths: dict[Step, int] = {}
    stages = defaultdict(list)
    for step in steps:
        depths[step] = max((depths[used] + 1 for used in steps_in(step.term)), default=0)
        stages[depths[step]].append(step)
    limits.require_at_most(len(stages), limits.SQL_STAGES, "stages in the SQL")
    return [stages[depth] for depth in range(len(stages))]


class _Speller:
    def __init__(self, shipment: Shipment, dialect: str) -> None:
        self._shipment, self._dialect = shipment, dialect
        self._grammar = Dialect.get_or_raise(dialect)
        # The working must not share a name with any of the table's own columns.
        self._prefix = "mr_"
        while any(column.lower().startswith(self._prefix) for column in shipment.columns):
            self._prefix += "x_"

    def query(self) -> str:
        """sqlglot spells each value. Its own layout would give every bracket three lines."""
        steps, has_subquery = self._shipment.steps, self._dialect in _WITH_SUBQUERY
        last, stages = "" if has_subquery else _TABLE, []
        for number, group in enumerate(_stages(steps), 1):
            values = [f"{self._laid_out(step.term)} AS {self._prefix}{step.name}" for step in group]
            stage = _select(["*", *values] if last else values, last)
            if has_subquery:
                # Otherwise these planners copy a value into each use, doubling at every stage.
                stage += "\nLIMIT 1 OFFSET 0"
            last = f"stage_{number}"
            stages.append(f"{last} AS (\n{stage}\n)")
        working = "WITH " + ", ".join(stages)
        decision, name = self._laid_out(self._shipment.decision), self._shipment.decision_column
        if has_subquery:
            subquery = f"(\n{working}\n{_select([decision], last)}\n) AS {name}"
            return f"SELECT {_TABLE}.*, {subquery}\nFROM {_TABLE}"
        own_columns = self._sql(exp.Star(except_=[*map(self._spelled, steps)]))
        return f"{working}\n{_select([own_columns, f'{decision} AS {name}'], last)}"

    def _laid_out(self, term: Term) -> str:
        """Gives each branch of a CASE its own line, if it has several."""
        if not isinstance(term, When) or len(term.branches) == 1:
            return self._sql(self._spelled(term))
        lines = [f"WHEN {self._laid_out(t)} THEN {self._laid_out(v)}" for t, v in term.branches]
        if term.otherwise is not None:
            lines.append(f"ELSE {self._laid_out(term.otherwise)}")
        return "\n    ".join(["CASE", *lines]) + "\n  END"

    def _sql(self, expression: Any) -> str:
        return self._grammar.generate(expression, copy=False, unsupported_level=ErrorLevel.RAISE)

    def _spelled(self, term: Term, at_least: int = 0) -> Any:
        """`at_least` is how tightly the term must bind to go without brackets."""
        match term:
            case Step(name):
                return exp.column(self._prefix + name)
            case Constant(value):
                return self._text(value) if isinstance(value, str) else self._number(value)
            case Column():
                return self._column(term)
            case When(branches, otherwise):
                ifs = [exp.If(this=self._spelled(t), true=self._spelled(v)) for t, v in branches]
                return exp.Case(ifs=ifs, default=otherwise and self._spelled(otherwise))
            case Call(operation, arguments) if operation in _OPERATORS:
                kind, binding = _OPERATORS[operation]
                chain = reduce(
                    lambda left, right: self._joined(kind, left, self._spelled(right, binding + 1)),
                    arguments[1:],
                    self._spelled(arguments[0], binding),
                )
                return exp.Paren(this=chain) if binding < at_least else chain
        assert isinstance(term, Call)
        return self._function(term.operation, term.arguments)

    def _joined(self, kind: Any, left: Any, right: Any) -> Any:
        if kind is not exp.Div:
            return kind(this=left, expression=right)
        # Both sides are doubles and no divisor is 0, so the dialect's own division will do.
        return exp.Div(this=left, expression=right, typed=self._grammar.TYPED_DIVISION)

    def _function(self, name: str, terms: Sequence[Term]) -> Any:
        if name == "negate":
            return exp.Paren(this=exp.Neg(this=self._spelled(terms[0], _TIGHTEST)))
        if name == "not":
            return exp.Not(this=self._spelled(terms[0], _TIGHTEST))
        if name == "is_known":
            return exp.Is(this=self._spelled(terms[0], _TIGHTEST), expression=exp.Null()).not_()
        first, *others = map(self._spelled, terms)
        if name in ("least", "greatest"):
            # sqlglot would add checks for NULL, which the program has already made.
            own_name = _SQLITE_NAMES[name] if self._dialect == "sqlite" else name
            return exp.Anonymous(this=own_name, expressions=[first, *others]) if others else first
        if name == "power":
            return exp.Pow(this=first, expression=others[0])
        if name == "exp" and self._dialect == "postgres":
            is_tiny = self._spelled(terms[0] < _LEAST_EXPONENT)
            return exp.case().when(is_tiny, self._number(0.0)).else_(exp.Exp(this=first))
        return _FUNCTIONS[name](this=first)

    def _number(self, value: float) -> Any:
        if math.isnan(value):
            return exp.cast(exp.Null(), "double")
        if math.isinf(value) and self._dialect != "sqlite":
            return exp.cast(exp.Literal.string("Infinity" if value > 0 else "-Infinity"), "double")
        digits = "9e999" if math.isinf(value) else repr(abs(value))
        if "e" not in digits and self._dialect not in _WITH_SUBQUERY:
            # Elsewhere a number without an exponent is a decimal, which may be rounded.
            digits = digits.removesuffix(".0") + "e0"
        literal = exp.Literal(this=digits, is_string=False)
        return exp.Neg(this=literal) if value < 0 else literal

    def _text(self, text: str) -> Any:
        """Spark fills in ${...} even inside quotes, so such a name is joined from parts."""
        parts: list[Any] = [*map(exp.Literal.string, re.split(r"(?<=\$)(?=\{)", text))]
        return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)

    def _column(self, column: Column) -> Any:
        # Without its table, SQLite would take a column that is not there for a text.
        cell = exp.Column(
            this=exp.to_identifier(column.name, True), table=exp.to_identifier(_TABLE)
        )
        cast = exp.Cast if self._dialect in _WITH_SUBQUERY else exp.TryCast
        value = cast(this=cell, to=exp.DataType.build("double"))
        is_sound: Any = value.between(self._number(column.low), self._number(column.high))
        if self._dialect == "sqlite":
            # It casts a blank, or any other text, to 0.
            is_sound = exp.And(this=value.eq(cell), expression=is_sound)
        return exp.case().when(is_sound, value)


def _select(values: Sequence[str], table: str) -> str:
    select = "SELECT\n  " + ",\n  ".join(values)
    return f"{select}\nFROM {table}" if table else select
