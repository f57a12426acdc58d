import json
from dataclasses import dataclass

import pytest

from engine.cli.command_line import run
from tests.samples import as_json


@dataclass
class Ran:
    status: int
    out: str
    error: str

    @property
    def json(self):
        assert self.status == 0, self.error
        return json.loads(self.out)

    @property
    def codes(self):
        return [note["code"] for note in self.json["notes"]]


@pytest.fixture
def minrisk(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder. A dict among the arguments becomes a problem file."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, form="json"):
        texts = []
        for argument in arguments:
            if isinstance(argument, dict):
                (tmp_path / "problem.json").write_text(as_json(argument))
            texts.append("problem.json" if isinstance(argument, dict) else str(argument))
        status = run([*texts, "--format", form], save_chart=None)
        return Ran(status, *capsys.readouterr())

    return command
