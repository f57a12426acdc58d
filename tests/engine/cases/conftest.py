import pytest

from engine.cases import batch
from engine.cases.sources import delimited


@pytest.fixture
def run(minrisk, tmp_path):
    """Runs a command on a problem and on a file of cases with this content."""

    def command(verb, problem, content, *flags, name="c.csv", **keywords):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return minrisk(verb, problem, name, *flags, **keywords)

    return command


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes even a short file cross the borders of pieces and of blocks."""
    monkeypatch.setattr(delimited, "PIECE_BYTES", 700)
    monkeypatch.setattr(batch, "_BLOCK_NUMBERS", 1)
