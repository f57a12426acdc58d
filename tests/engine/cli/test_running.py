"""The command line as a shell sees it: streams, failures and signals."""

import errno
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import main
from engine.cli.command_line import run
from engine.core.findings import InputError
from engine.files import disk
from tests.engine.cases.sources.pets import CLEAN, PETS
from tests.engine.cases.sources.test_forms import FORMS
from tests.engine.files.importers import sheets
from tests.samples import as_json

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices")
DECIDE = ("decide", "problem.json", "c.csv")
COMMAND = (sys.executable, main.__file__)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("problem.json").write_text(as_json(PETS | {"probabilities": [0.5, 0.5]}))
    Path("c.csv").write_text(CLEAN, encoding="utf-8")


def files():
    return {path.name for path in Path().iterdir()} - {"problem.json", "c.csv"}


def feed(monkeypatch, content):
    data = content.encode() if isinstance(content, str) else content
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize("form", ["c.tsv", "c.csv.gz", "c.parquet", "c.jsonl", "c.xlsx"])
def test_cases_flow_through_with_the_summary_on_standard_error(form, minrisk, monkeypatch):
    feed(monkeypatch, FORMS[form])
    ran = minrisk("decide", "problem.json", "-", "-o", "-", "--separator", "comma")
    assert ran.out.startswith("id,")
    assert [line.split(",")[4] for line in ran.out.splitlines()[1:]] == ["cat", "dog", "dog"]
    assert (json.loads(ran.error)["cases"], files()) == (3, set())


def test_the_problem_may_come_from_standard_input(minrisk, monkeypatch):
    feed(monkeypatch, sheets.CLEAN)
    assert minrisk("solve", "-", "-o", "-").json["actions"] == sheets.RISKS
    feed(monkeypatch, Path("problem.json").read_text())
    assert minrisk("solve", "-").json["best"] == ["dog"]
    assert "only once" in minrisk("evaluate", "-", "-").error


def test_a_run_that_fails_late_prints_no_cases(minrisk):
    Path("c.csv").write_text("dog\n" + "0.1\n" * 2_000_000 + "NA\n")
    ran = minrisk(*DECIDE, "-o", "-")
    assert (ran.status, ran.out) == (2, "")


@pytest.mark.parametrize("output", ["missing/out.csv", "."])
def test_an_unwritable_output_is_found_before_the_work(output, minrisk):
    error = minrisk("decide", "problem.json", "absent.csv", "-o", output).error
    assert f"Could not write {Path(output)}" in error


@needs_linux
def test_a_failed_run_writes_none_of_its_outputs(capsys):
    def save_chart(_, path):
        disk.write_bytes(path, b"chart")

    sweep = ["sweep", "problem.json", "--vary", "p:cat", "--plot", "chart.svg"]
    assert run([*sweep, "-o", "/dev/full"], save_chart) == 2
    assert ("No space left" in capsys.readouterr().err, files()) == (True, set())
    assert run([*sweep, "-o", "report.txt"], save_chart) == 0
    assert files() == {"chart.svg", "report.txt"}


def in_shell(words):
    line = f"{subprocess.list2cmdline(COMMAND)} {words}"
    return subprocess.run(line, shell=True, capture_output=True, encoding="utf-8")


@needs_linux
def test_standard_output_by_name_adds_to_a_log():
    Path("log").write_text("before\n")
    in_shell("decide problem.json c.csv -o /dev/stdout >> log")
    assert Path("log").read_text().splitlines()[:2] == [
        "before",
        "id,dog,cat,y,decision,expected,runner_up,margin",
    ]


@needs_linux
@pytest.mark.parametrize(("redirect", "words"), [("> /dev/full", "No space"), (">&-", "closed")])
def test_a_full_or_closed_output_gives_one_line(redirect, words):
    ran = in_shell(f"solve problem.json {redirect}")
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert words in ran.stderr


def test_a_reader_that_has_left_is_no_failure():
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run(
        [*COMMAND, "solve", "problem.json"], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (0, b"")


def test_redirected_errors_are_utf8_whatever_the_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    ran = subprocess.run([*COMMAND, "solve", "Żak.csv"], capture_output=True, env=environment)
    assert "Żak.csv" in ran.stderr.decode("utf-8")


@needs_linux
def test_a_hang_up_leaves_no_draft():
    Path("c.csv").write_text("dog\n" + "0.1\n" * 10_000_000)
    with subprocess.Popen(
        [*COMMAND, *DECIDE, "-o", "out.csv"],
        stderr=subprocess.PIPE,
        # Under nohup the command would inherit, and rightly keep, an ignored hang-up.
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(map(has_content, files())):
            time.sleep(0.002)
        process.send_signal(signal.SIGHUP)
        process.communicate()
    assert (process.returncode, files()) == (130, set())


def has_content(name):
    try:
        return Path(name).stat().st_size > 0
    except FileNotFoundError:
        return False


def test_a_file_that_excel_holds_open_says_to_close_it(monkeypatch):
    def deny(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(disk, "_IS_WINDOWS", True)
    monkeypatch.setattr(Path, "replace", deny)
    with pytest.raises(InputError, match="Close it") as refusal:
        disk.write_bytes(Path("c.csv"), b"new")
    assert (refusal.value.findings[0].code, files()) == ("file_in_use", set())
    assert Path("c.csv").read_text(encoding="utf-8") == CLEAN
