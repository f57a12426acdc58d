"""Spells a shipment as one SELECT over a table called `cases`. sqlglot quotes names and texts."""

import math
import re
from collections.abc import Sequence

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect

from engine.cases.policy.capacity import LIMIT_STRETCH
from engine.cases.shipping.as_python import write_comments
from engine.cases.shipping.program import (
    COLUMN_REACH,
    Call,
    Column,
    Constant,
    Step,
    Term,
    When,
    steps_in,
)
from engine.cases.shipping.row_policy import COST_REACH, LARGEST_LOGIT
from engine.cases.shipping.shipment import DIALECTS, Ranking, Shipment
from engine.core import limits
from engine.core.findings import InputError
from engine.core.wording import listed

# How tightly each operator binds.
_BINDINGS = {"or": 0, "and": 1, **dict.fromkeys(("<", "<=", ">", ">=", "="), 2)}
_BINDINGS |= {"+": 3, "-": 3, "*": 4, "/": 4}
_TIGHTEST = 5
_FUNCTIONS = {
    "negate": "(-{})",
    "not": "NOT {}",
    "is_known": "{} IS NOT NULL",
    "is_missing": "{} IS NULL",
    "exp_share": "EXP({})",
    "not_minute": "{}",
}
# PostgreSQL raises an error where others underflow to 0, so its factors are kept well above that.
_POSTGRES_FUNCTIONS = {
    "exp_share": f"CASE WHEN {{0}} < {-COLUMN_REACH * math.log(10):.0f} THEN 0 ELSE EXP({{0}}) END",
    "not_minute": f"(SIGN({{0}}) * GREATEST(ABS({{0}}), 1e-{COST_REACH}))",
}
_SQLITE_NAMES = {"least": "min", "greatest": "max"}
# These have no SELECT * EXCEPT to drop the working with. Their planners would also copy a value
# into each use, doubling at every stage, unless a stage ends like this.
_FENCES = {"sqlite": " LIMIT -1 OFFSET 0", "postgres": " OFFSET 0"}
_ROW_NUMBERS = {
    "sqlite": "cases._rowid_",
    "spark": "MONOTONICALLY_INCREASING_ID()",
    "databricks": "MONOTONICALLY_INCREASING_ID()",
    "snowflake": "SEQ8()",
}
_NUMBER_PATTERN = "([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]{1,3})?"
_PLAIN_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")

# The values that one SELECT adds, by name.
_Stage = dict[str, str]


def write_query(shipment: Shipment, comments: Sequence[str], dialect: str) -> str:
    """Returns the query. A row that has no decision gets NULL."""
    if dialect not in DIALECTS:
        raise InputError(f"The dialect is “{dialect}”; expected {listed([*DIALECTS], 'or', 9)}.")
    limits.require_at_most(len(shipment.steps), limits.SQL_VALUES, "values for the SQL to work out")
    _refuse_unspellable(shipment, dialect)
    return f"{write_comments(comments, '--')}\n{_Query(shipment, dialect).write()}\n"


def _refuse_unspellable(shipment: Shipment, dialect: str) -> None:
    folded = [column.casefold() for column in shipment.columns]
    for column in shipment.columns_used:
        if not column or folded.count(column.casefold()) > 1:
            raise InputError(f"SQL could not tell the column “{column}” from another; rename it.")
        if "${" in column and dialect in ("spark", "databricks"):
            raise InputError(f"Spark would take part of “{column}” for a variable; rename it.")
    if any("\0" in name for name in (*shipment.decider.actions, *shipment.columns_used)):
        raise InputError("A name holds a null character, which SQL cannot; rename it.")


def _group_into_stages(steps: Sequence[Step]) -> list[list[Step]]:
    """Returns groups that need only earlier ones. Each step is as late as its uses allow."""
    heights = dict.fromkeys(steps, 0)
    for step in reversed(steps):
        for used in steps_in(step.term):
            if used in heights:
                heights[used] = max(heights[used], heights[step] + 1)
    count = max(heights.values(), default=-1) + 1
    limits.require_at_most(count, limits.SQL_STAGES, "stages in the SQL")
    return [[step for step in steps if heights[step] == at] for at in reversed(range(count))]


class _Query:
    """Lays the query out: a stage that reads the columns, the working, and any ranking."""

    def __init__(self, shipment: Shipment, dialect: str) -> None:
        self._shipment, self._dialect = shipment, dialect
        # The working must not share a name with any of the table's own columns.
        self._prefix = "mr_"
        while any(column.lower().startswith(self._prefix) for column in shipment.columns):
            self._prefix += "x_"
        self._speller = _Speller(dialect, self._prefix)

    def write(self) -> str:
        shipment, ranking, spell = self._shipment, self._shipment.ranking, self._speller.lay_out
        steps = [step for step in shipment.steps if ranking or step is not shipment.best]
        columns = {step.name: step.term for step in steps if isinstance(step.term, Column)}
        if ranking and ranking.weight:
            columns["places"] = ranking.weight
        groups = _group_into_stages([step for step in steps if step.name not in columns])
        stages = self._read(columns) + [{s.name: spell(s.term) for s in group} for group in groups]
        if ranking:
            stages[0] |= self._identify_rows(ranking)
            return self._select_from(stages + self._rank(ranking), self._admit(ranking))
        if self._dialect not in _FENCES:
            return self._select_from(stages, spell(shipment.best.term))
        # Each row is worked out in a subquery of its own, which leaves nothing to drop.
        working = f"{self._chain(stages, '')}\nSELECT {spell(shipment.best.term)}"
        return (
            f"SELECT cases.*, (\n{working}\nFROM stage_{len(stages)}\n"
            f") AS {shipment.decision_column}\nFROM cases"
        )

    def _read(self, columns: dict[str, Column]) -> list[_Stage]:
        speller = self._speller
        if self._dialect != "postgres":
            return [{name: speller.read_number(column) for name, column in columns.items()}]
        # It has no cast that gives NULL, but anything can become text, and text can be checked.
        texts = {f"text_{name}": speller.read_text(column.name) for name, column in columns.items()}
        numbers = {
            name: speller.parse_text(f"{self._prefix}text_{name}", column)
            for name, column in columns.items()
        }
        return [texts, numbers]

    def _identify_rows(self, ranking: Ranking) -> _Stage:
        stage = {"row": _ROW_NUMBERS.get(self._dialect, "ROW_NUMBER() OVER ()")}
        if ranking.per:
            stage["group"] = f"COALESCE(TRIM({self._speller.read_text(ranking.per)}), '')"
        if self._dialect == "postgres":
            stage["case"] = "CAST(cases.* AS cases)"
        return stage

    def _rank(self, ranking: Ranking) -> list[_Stage]:
        """Fills the places twice: to find the border, and then with ties there going by row."""
        mr = self._prefix
        best, saving, rounding = (
            mr + step.name for step in (self._shipment.best, ranking.saving, ranking.rounding)
        )
        weight = f"{mr}places" if ranking.weight else "1"
        group = f"PARTITION BY {mr}group" if ranking.per else ""

        def taken_in_order_of(key: str) -> str:
            order = f"{group} ORDER BY {key} DESC NULLS LAST, {mr}row".strip()
            if ranking.weight:
                return f"SUM({weight}) OVER ({order} ROWS UNBOUNDED PRECEDING)"
            return f"ROW_NUMBER() OVER ({order})"

        limit = self._speller.number(ranking.limit)
        if ranking.is_percent:
            limit += f" / 100 * SUM(CASE WHEN {best} IS NOT NULL THEN {weight} END) OVER ({group})"
        if ranking.is_percent or ranking.weight:
            limit += f" * {self._speller.number(LIMIT_STRETCH)}"
        left_out = f"CASE WHEN {mr}reached > {mr}limit THEN {saving} END"
        is_tied = f"ABS({saving} - {mr}border) <= {rounding}"
        level = f"CASE WHEN {is_tied} THEN {mr}border ELSE {saving} END"
        return [
            {"limit": limit, "reached": taken_in_order_of(saving)},
            {"border": f"MAX({left_out}) OVER ({group})"},
            {"taken": taken_in_order_of(level)},
        ]

    def _admit(self, ranking: Ranking) -> str:
        mr = self._prefix
        best, name = mr + self._shipment.best.name, self._speller.text(ranking.action)
        is_left_out = f"{best} = {name} AND {mr}taken > {mr}limit"
        lines = [f"WHEN {mr}places IS NULL THEN NULL"] if ranking.weight else []
        lines += [f"WHEN {is_left_out} THEN {mr}{ranking.next_best.name}", f"ELSE {best}"]
        return _case(lines)

    def _chain(self, stages: Sequence[_Stage], table: str) -> str:
        """Returns the WITH clause. Each stage keeps the values before it, and adds its own."""
        written = []
        for number, stage in enumerate(stages, 1):
            values = ",\n".join(f"  {sql} AS {self._prefix}{name}" for name, sql in stage.items())
            is_bare = number == 1 and self._dialect in _FENCES
            end = (f"FROM {table}" if table else "") + _FENCES.get(self._dialect, "")
            select = "SELECT" if is_bare else "SELECT *,"
            written.append(f"stage_{number} AS ({select}\n{values}\n{end.strip()})")
            table = f"stage_{number}"
        return "WITH " + ", ".join(written)

    def _select_from(self, stages: Sequence[_Stage], decision: str) -> str:
        """Returns the query that takes the whole table through the stages."""
        mr, table = self._prefix, f"stage_{len(stages)}"
        if self._dialect == "sqlite":
            own, table = "cases.*", f"{table} LEFT JOIN cases ON cases._rowid_ = {mr}row"
        elif self._dialect == "postgres":
            own = f"({mr}case).*"
        else:
            working = [exp.column(mr + name) for stage in stages for name in stage]
            own = exp.Star(except_=working).sql(self._dialect)
        return (
            f"{self._chain(stages, 'cases')}\n"
            f"SELECT {own},\n  {decision} AS {self._shipment.decision_column}\nFROM {table}"
        ) + (f"\nORDER BY {mr}row" if self._shipment.ranking else "")


def _case(lines: Sequence[str]) -> str:
    return "\n    ".join(["CASE", *lines]) + "\n  END"


class _Speller:
    """Spells single values in one dialect."""

    def __init__(self, dialect: str, prefix: str) -> None:
        self._dialect, self._prefix = dialect, prefix
        self._double = exp.DataType.build("double").sql(dialect)
        self._functions = _FUNCTIONS | (_POSTGRES_FUNCTIONS if dialect == "postgres" else {})

    def lay_out(self, term: Term) -> str:
        """Gives each branch of a CASE its own line, if it has several."""
        if isinstance(term, When) and len(term.branches) > 1:
            return _case(self._branches(term))
        return self._spell(term)

    def _branches(self, term: When) -> list[str]:
        lines = [
            f"WHEN {self._spell(test)} THEN {self._spell(value) if value else 'NULL'}"
            for test, value in term.branches
        ]
        return lines + ([f"ELSE {self._spell(term.otherwise)}"] if term.otherwise else [])

    def _spell(self, term: Term, at_least: int = 0) -> str:
        """`at_least` is how tightly the term must bind to go without brackets."""
        match term:
            case Step(name):
                return self._prefix + name
            case Constant(value):
                return self.text(value) if isinstance(value, str) else self.number(value)
            case When():
                return f"CASE {' '.join(self._branches(term))} END"
            case Call(operation, (first, *others)) if operation in _BINDINGS:
                binding = _BINDINGS[operation]
                parts = [
                    self._spell(first, binding),
                    *(self._spell(o, binding + 1) for o in others),
                ]
                chain = f" {operation.upper()} ".join(parts)
                return f"({chain})" if binding < at_least else chain
            case Call(operation, (only,)) if operation in self._functions:
                return self._functions[operation].format(self._spell(only, _TIGHTEST))
            case Call("least" | "greatest", (only,)):
                return self._spell(only, at_least)
        assert isinstance(term, Call)
        return self._call(term.operation, *map(self._spell, term.arguments))

    def _call(self, name: str, *arguments: str) -> str:
        name = _SQLITE_NAMES.get(name, name) if self._dialect == "sqlite" else name
        return f"{name.upper()}({', '.join(arguments)})"

    def number(self, value: float) -> str:
        if math.isnan(value):
            return f"CAST(NULL AS {self._double})"
        if math.isinf(value) and self._dialect != "sqlite":
            return f"CAST('{'-' * (value < 0)}Infinity' AS {self._double})"
        digits = "9e999" if math.isinf(value) else repr(abs(value))
        if "e" in (short := f"{abs(value):g}") and float(short) == abs(value):
            digits = short
        if "e" not in digits and self._dialect not in _FENCES:
            # Elsewhere a number without an exponent is a decimal, which may be rounded.
            digits = digits.removesuffix(".0") + "e0"
        return f"(-{digits})" if value < 0 else digits

    def text(self, text: str) -> str:
        """Spark fills in ${...} even inside quotes, so such a name is joined from parts."""
        parts = re.split(r"(?<=\$)(?=\{)", text)
        joined = " || ".join(exp.Literal.string(part).sql(self._dialect) for part in parts)
        return f"({joined})" if len(parts) > 1 else joined

    def _cell(self, column: str) -> str:
        # Snowflake folds the names of a table that was made without quotes.
        keywords = Dialect.get_or_raise(self._dialect).tokenizer_class.KEYWORDS
        is_plain = _PLAIN_NAME.fullmatch(column) and column.upper() not in keywords
        name = exp.to_identifier(column, quoted=not (is_plain and self._dialect == "snowflake"))
        # Without its table, SQLite would take a column that is not there for a text.
        return f"cases.{name.sql(self._dialect)}"

    def read_text(self, column: str) -> str:
        if self._dialect == "postgres" and _PLAIN_NAME.fullmatch(column) and not column.islower():
            # It folds the names of a table that was made without quotes, so either may be there.
            spellings = (f"TO_JSONB(cases.*) ->> '{name}'" for name in (column, column.lower()))
            return self._call("coalesce", *spellings)
        return f"CAST({self._cell(column)} AS {exp.DataType.build('text').sql(self._dialect)})"

    def read_number(self, column: Column) -> str:
        """Returns the column's number, or NULL if it has none in range."""
        cell = self._cell(column.name)
        value = tried = f"TRY_CAST({cell} AS {self._double})"
        if self._dialect == "sqlite":
            # It casts a blank, or any other text, to 0.
            value = f"CAST({cell} AS REAL)"
            tried = f"{value} = {cell} AND {value}"
        elif self._dialect == "snowflake":
            # It tries only text, which holds too few of a number's digits to be the value.
            tried = f"TRY_CAST({self.read_text(column.name)} AS {self._double})"
            value = f"CAST({cell} AS {self._double})"
        elif self._dialect == "bigquery":
            value = tried = f"SAFE_CAST({self.read_text(column.name)} AS {self._double})"
        if column.is_cut_to_one:
            value = self._call("least", value, self.number(1.0))
        low, high = self.number(column.low), self.number(column.high)
        return f"CASE WHEN {tried} BETWEEN {low} AND {high} THEN {value} END"

    def parse_text(self, text: str, column: Column) -> str:
        """Returns the same for PostgreSQL, whose NUMERIC holds what would overflow a double."""
        pattern, exact = _NUMBER_PATTERN, f"CAST({text} AS NUMERIC)"
        if math.isinf(column.low):
            pattern = f"({pattern}|inf|infinity)"
            exact = f"LEAST(GREATEST({exact}, {-LARGEST_LOGIT}), {LARGEST_LOGIT})"
        value = f"LEAST({exact}, 1)" if column.is_cut_to_one else exact
        low, high = max(column.low, -LARGEST_LOGIT), min(column.high, LARGEST_LOGIT)
        lines = [
            f"WHEN {text} !~* '^ *[-+]?{pattern} *$' THEN NULL",
            f"WHEN {exact} BETWEEN {low} AND {high} "
            f"THEN CAST(ROUND({value}, {COLUMN_REACH}) AS FLOAT8)",
        ]
        if math.isfinite(column.low):
            lines.insert(0, f"WHEN {text} IN ('true', 'false') THEN CAST({text} = 'true' AS INT)")
        return _case(lines)
