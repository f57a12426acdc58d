import csv
import errno
import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine.files import problem_file
from tests import samples
from tests.samples import ROOT, THREE_CLASSES


def test_saving_keeps_cells_as_typed(tmp_path):
    texts = ["0.50", "1e3", "007", "-0", "12345678901234567890", "35%", "oops"]
    document = samples.document(
        {"kind": "table", "truths": ["y"], "actions": texts, "matrix": [texts]}
    )
    problem_file.save(document, tmp_path / "p.json")
    assert problem_file.load(tmp_path / "p.json").matrix == (tuple(texts),)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b'{"format": 1, "kind": "tab', "line 1"),
        (b'{"format": 4, "kind": "new", "x": 1}', "format 4"),
        (b'{"format": 4}', "format 4"),
        (b'{"format": 1, "format": 1}', "given twice"),
        (b'{"title": "\xe9"}', "UTF-8"),
        (b'{"title": "\\ud800"}', "UTF-8"),
        (b"[" * 200_000, "nested"),
        (b"[1]", "expected an object"),
        (samples.as_json(THREE_CLASSES | {"objectve": "payoff"}).encode(), "objectve"),
        (
            samples.as_json(THREE_CLASSES | {"matrix": [[0, 1, 4], [4, 0], [1, 3, 0]]}).encode(),
            "row 2",
        ),
        (samples.as_json(THREE_CLASSES | {"truths": [*range(10_001)]}).encode(), "limit is 10,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_damaged_file_is_refused_and_the_output_untouched(content, words, minrisk, tmp_path):
    (tmp_path / "p.json").write_bytes(content)
    (tmp_path / "out").write_text("before")
    ran = minrisk("solve", "p.json", "-o", "out")
    assert (ran.status, (tmp_path / "out").read_text()) == (2, "before")
    assert words in ran.error


JUNK = st.recursive(
    st.sampled_from(
        [None, True, 0, 1, -1, 0.5, 1e300, "", "#", "=x", "0", "1", "R", "dog", "costs"]
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["fp", "if", "name", "kind"]), inner, max_size=2)
    ),
    max_leaves=5,
)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/fixtures/*.json")), ids=lambda path: path.stem
)
@given(data=st.data())
def test_any_damage_gives_a_result_or_a_clear_error(path, data):
    holder = problem = json.loads(path.read_bytes())
    while True:
        key = data.draw(
            st.sampled_from([*holder] if isinstance(holder, dict) else range(len(holder)))
        )
        if not isinstance(holder[key], dict | list) or not data.draw(st.integers(0, 3)):
            break
        holder = holder[key]
    holder[key] = data.draw(JUNK)
    with suppress(engine.InputError):
        assert engine.report(problem)["best"]


@pytest.fixture
def saved(tmp_path):
    problem_file.save(samples.document(THREE_CLASSES), tmp_path / "p.json")
    return tmp_path / "p.json"


def test_a_full_disk_leaves_the_old_file(saved, monkeypatch):
    def half_written(path, data):
        with path.open("wb") as file:
            file.write(data[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", half_written)
    with pytest.raises(engine.InputError, match="No space left"):
        problem_file.save(samples.example("12"), saved)
    assert [*saved.parent.iterdir()] == [saved]
    assert problem_file.load(saved) == samples.document(THREE_CLASSES)


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False, **options)


SAVE = """
import os, sys
from pathlib import Path
from engine.files import problem_file
document = problem_file.load(Path("resources/examples/12-review.json"))
{}
problem_file.save(document, Path(sys.argv[1]))
"""


def test_a_kill_during_a_save_leaves_the_old_file(saved):
    assert python(SAVE.format("os.fsync = lambda _: os.kill(os.getpid(), 9)"), saved).returncode
    assert problem_file.load(saved) == samples.document(THREE_CLASSES)


@pytest.mark.skipif(os.name != "posix", reason="It relies on POSIX permissions.")
def test_a_read_only_folder_says_why(saved):
    saved.parent.chmod(0o555)
    # Permissions do not bind root, so the save runs as nobody.
    ran = python(SAVE.format("os.getuid() or os.setuid(65534)"), saved.with_name("new.json"))
    saved.parent.chmod(0o755)
    assert "InputError: Could not write" in ran.stderr
    assert "Permission denied" in ran.stderr


def test_csv_has_full_precision_and_keeps_names_as_text(minrisk, tmp_path):
    problem = THREE_CLASSES | {"probabilities": ["1/3"] * 3, "actions": ["=1+1", "@é;x", "-5"]}
    minrisk("solve", problem, "-o", "r.csv", "--decimal", "comma", form="csv")
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [*csv.reader(file, delimiter=";")]
    assert [row[1] for row in rows] == ["Action", "'@é;x", "'=1+1", "-5"]
    assert float(rows[1][2].replace(",", ".")) == 4 / 3


def test_commands_import_neither_qt_nor_the_slow_libraries():
    slow = {"PySide6", "polars", "highspy", "bs4"}
    code = f"import main, sys; main.main(); print({slow} & set(sys.modules))"
    assert python(code, "solve", samples.EXAMPLES[0]).stdout.endswith("set()\n")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--vary", "p:Z"], "no input “p:Z”"),
        (["--vary", "p:A", "--to", "2"], "from 0 to 1"),
        (["--vary", "p:A", "--absorb", "B", "--to", "0.9"], "from 0 to 0.8"),
        (["--vary", "p:A", "--absorb", "A"], "cannot absorb"),
        (["--vary", "cost:A:Predict A", "--from", "-1e3", "--to", "-2e3"], "start must be below"),
        (["--vary", "p:A", "-o", "problem.json"], "also an input"),
    ],
)
def test_bad_flags_are_explained(flags, words, minrisk):
    ran = minrisk("sweep", THREE_CLASSES, *flags)
    assert (ran.status, words in ran.error) == (2, True)


def test_a_name_may_hold_a_colon(minrisk):
    problem = THREE_CLASSES | {"truths": ["A", "B: late", "C"], "actions": ["x:1", "x:2", "x:3"]}
    assert minrisk("sweep", problem, "--vary", "cost:B: late:x:1").json["switch_points"] == [3]


def test_the_file_of_cases_is_remembered_by_relative_path(tmp_path):
    document = samples.example("51")
    link = replace(document.cases, path=str(tmp_path / "data" / "c.csv"))
    problem_file.save(replace(document, cases=link), tmp_path / "p.json")
    assert json.loads((tmp_path / "p.json").read_text())["cases"]["path"] == "data/c.csv"
