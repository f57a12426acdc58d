import csv
import io

import pytest

from engine.cli.command_line import run
from tests.engine.reporting.reading import COSTS, PAYOFFS, Columns, Section, Text
from tests.samples import as_json


@pytest.fixture(params=[COSTS, PAYOFFS], ids=["costs", "payoffs"])
def side(request):
    return request.param


@pytest.fixture
def text(minrisk):
    """Returns what a command prints."""

    def printed(*arguments):
        ran = minrisk(*arguments, form="text")
        assert ran.status == 0, ran.error
        return Text(ran.out)

    return printed


@pytest.fixture
def table(minrisk):
    """Returns the named table of a command, from its CSV."""

    def exported(name, *arguments):
        ran = minrisk(*arguments, "--table", name, form="csv")
        assert ran.status == 0, ran.error
        headings, *rows = csv.reader(io.StringIO(ran.out))
        return Columns(headings, rows)

    return exported


@pytest.fixture
def drawn(minrisk, tmp_path, capsys):
    """Returns the chart or the memo that a command hands over to be drawn."""

    def handed_over(command, problem, *arguments):
        (tmp_path / "problem.json").write_text(as_json(problem))
        kept = []

        def keep(drawing, path):
            kept.append(drawing)

        status = run([command, "problem.json", *map(str, arguments)], keep, keep)
        error = capsys.readouterr().err
        assert status == 0, error
        return kept[0]

    return handed_over


@pytest.fixture
def plot(drawn):
    return lambda *arguments: drawn(*arguments, "--plot", "chart.svg")


@pytest.fixture
def memo(drawn):
    """Returns one section of the memo, with all of its charts and the tables named."""

    def section(problem, key, *tables):
        exhibits = [*(f"chart {number}" for number in range(1, 8)), *tables]
        added = [key, *(f"{key}/{exhibit}" for exhibit in exhibits)]
        slow = {"tipping", "what-if", "uncertainty"} - {key}
        choices = {"added": added, "left_out": sorted(slow)}
        whole = drawn("report", problem | {"memo": choices}, "-o", "memo.html")
        if key == "recommendation":
            found = whole.recommendation
            return Section([*found.sentences, *found.warnings, *found.assumptions])
        (found,) = [each for each in whole.sections if each.key == key]
        return Section([found.headline, *found.blocks])

    return section
