import os
import platform
import subprocess
import sys

import pytest

from gui.app import launch
from tests import samples


def run_without_display(*arguments, **settings):
    plain = {
        k: v
        for k, v in os.environ.items()
        if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    command = [sys.executable, "main.py", *map(str, arguments)]
    return subprocess.run(
        command,
        cwd=samples.ROOT,
        env=plain | settings,
        capture_output=True,
        text=True,
        check=False,
        timeout=120,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can lack a display.")
@pytest.mark.parametrize("settings", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_without_a_display_the_program_says_what_to_do(settings):
    ran = run_without_display(**settings)
    assert ran.returncode == 2
    assert "minrisk solve FILE" in ran.stderr or launch.library_advice() in ran.stderr


def test_a_missing_library_is_named_with_this_systems_advice(tmp_path):
    (tmp_path / "PySide6.py").write_text("raise ImportError('libEGL.so.1: cannot open it')")
    ran = run_without_display(PYTHONPATH=str(tmp_path), QT_QPA_PLATFORM="offscreen")
    assert ran.returncode == 2
    assert "libEGL.so.1" in ran.stderr
    assert launch.library_advice() in ran.stderr


@pytest.mark.parametrize(
    ("system", "release", "advice"),
    [
        ("win32", {}, "Visual C++"),
        ("darwin", {}, "macOS 13"),
        ("linux", {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}, "apt-get install libegl1"),
        ("linux", {"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "dnf install"),
        ("linux", {"ID": "arch"}, "pacman -S"),
        ("linux", {"ID": "nixos"}, "your system's package manager"),
    ],
)
def test_each_system_gets_its_own_advice(system, release, advice, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(platform, "freedesktop_os_release", lambda: release)
        given = launch.library_advice()
    assert advice in given
    assert ("apt-get" in given) == ("apt-get" in advice)


@pytest.mark.parametrize(("system", "needed"), [("win32", "Windows 10"), ("darwin", "macOS 14")])
def test_a_bundle_names_the_system_that_it_needs_and_not_pip(monkeypatch, system, needed):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(sys, "frozen", True, raising=False)
        given = launch.library_advice()
    assert needed in given
    assert given.endswith("install MinRisk again.")


@pytest.mark.parametrize("library", ["numpy", "argparse", "PySide6"])
def test_ctrl_c_during_an_import_prints_no_traceback(tmp_path, library):
    (tmp_path / f"{library}.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    arguments = [] if library == "PySide6" else ["solve", samples.EXAMPLES[0]]
    ran = run_without_display(*arguments, PYTHONPATH=str(tmp_path), QT_QPA_PLATFORM="offscreen")
    assert ran.returncode not in (0, 1)
    assert ran.stderr in ("", "minrisk: cancelled; nothing was written.\n")


@pytest.mark.parametrize(("name", "start"), [("m.pdf", b"%PDF"), ("m.html", b"<!DOCTYPE")])
def test_a_memo_needs_no_display(tmp_path, name, start):
    ran = run_without_display("report", samples.EXAMPLES[0], "-o", tmp_path / name)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_plot_needs_no_display(tmp_path):
    ran = run_without_display(
        "sweep", samples.EXAMPLES[0], "--vary", "p:A", "--plot", tmp_path / "c.svg"
    )
    assert ran.returncode == 0
    assert "keep their proportions" in (tmp_path / "c.svg").read_text("utf-8")
