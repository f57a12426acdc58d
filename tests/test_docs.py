"""The README's and the manual's examples are run, and their limits and links checked."""

import doctest
import json
import re
import shlex

import pytest

import engine
from engine.cli.command_line import run
from engine.core import limits
from gui.dialogs import manual
from tests.samples import ROOT

PAGES = {
    path.name: path.read_text("utf-8")
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
}


def blocks(language):
    return [
        (name, block)
        for name, page in PAGES.items()
        for block in re.findall(rf"```{language}\n(.*?)```", page, re.S)
    ]


@pytest.mark.parametrize("name", sorted({name for name, _ in blocks("python")}))
def test_python_examples(name):
    source = "\n".join(block for page, block in blocks("python") if page == name)
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(source, {}, name, None, 0)
    )
    assert (result.failed, result.attempted > 1) == (0, True)


@pytest.mark.parametrize(
    ("command", "output"),
    [pair for _, b in blocks("console") for pair in re.findall(r"\$ minrisk (.*)\n(.*)", b)],
)
def test_console_examples(command, output, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert run(shlex.split(command), save_chart=None) == 0
    assert output in capsys.readouterr().out


@pytest.mark.parametrize("source", [block for _, block in blocks("json")])
def test_problem_examples(source):
    assert engine.report(json.loads(source))["best"]


@pytest.mark.parametrize(
    ("start", "flags", "best"),
    [
        ("truth,", "", "Review"),
        ("actual,", "", "high"),
        ("Strategy,", "--worth 20000", "Every 5 years"),
        ("Draw,", "--worth 2000", "Usual"),
        ("Bid,", "", "High"),
        ("step,", "", "New"),
    ],
)
def test_the_table_examples(start, flags, best, tmp_path, capsys):
    (table,) = [block for _, block in blocks("text") if block.startswith(start)]
    (tmp_path / "t.csv").write_text(table)
    run(["solve", str(tmp_path / "t.csv"), *flags.split(), "--format", "json"], save_chart=None)
    assert json.loads(capsys.readouterr().out)["best"] == [best]


def test_every_limit_is_stated():
    stated = {
        n: float(x.replace(",", ""))
        for x, n in re.findall(r"\| (\S+) \| `(\w+)` \|", PAGES["limits.md"])
    }
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


def test_the_public_api_is_the_documented_one():
    assert engine.__all__ == [
        "Decision",
        "Decisions",
        "InputError",
        "Segment",
        "Sweep",
        "decide",
        "evaluate",
        "report",
        "solve",
        "sweep",
    ]
    assert all(name in PAGES["api.md"] for name in engine.__all__)


def test_links_lead_somewhere_and_help_has_every_page():
    assert {*manual.pages(), "README.md"} == {*PAGES}
    for name, page in PAGES.items():
        for target in re.findall(r"\]\(([^)]+)\)", page):
            assert (ROOT / ("" if name == "README.md" else "docs") / target).exists()
