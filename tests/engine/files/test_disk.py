import subprocess
import sys

from engine.files import disk
from tests import samples

KILLED_SAVE = """
import os, sys
from pathlib import Path
from engine.files import disk
with disk.replacing(Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(9)
"""


def test_the_next_save_removes_a_killed_saves_draft_and_nothing_else(tmp_path):
    path, users_own = tmp_path / "plan [1].json", tmp_path / ".plan [1].draft-2.json"
    path.write_text("old")
    users_own.write_text("mine")
    subprocess.run([sys.executable, "-c", KILLED_SAVE, path], cwd=samples.ROOT, check=False)
    assert (path.read_text(), len([*tmp_path.iterdir()])) == ("old", 3)
    disk.write_bytes(path, b"new")
    assert set(tmp_path.iterdir()) == {path, users_own}


def test_the_draft_of_a_save_under_way_is_left_alone(tmp_path):
    with disk.replacing(tmp_path / "plan.json") as draft:
        draft.write_text("first")
        disk.require_writable(tmp_path / "plan.json")
    assert (tmp_path / "plan.json").read_text() == "first"
