"""Starts Qt, and says what to do when this machine cannot load it or show a window."""

import ctypes
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.core.findings import InputError
from engine.files import disk

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from engine.reporting.chart import Chart
    from engine.reporting.memo.contents import Memo

_REFUSED = 2
_PACKAGE_COMMANDS = {
    "debian": "sudo apt-get install libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 "
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 "
    "fonts-dejavu-core",
    "fedora": "sudo dnf install libglvnd-egl libglvnd-glx glib2 fontconfig dbus-libs "
    "libxkbcommon-x11 xcb-util-cursor xcb-util-wm xcb-util-keysyms dejavu-sans-fonts",
    "arch": "sudo pacman -S libglvnd glib2 fontconfig dbus libxkbcommon-x11 xcb-util-cursor "
    "xcb-util-wm xcb-util-keysyms ttf-dejavu",
}
_DISPLAY_ADVICE = (
    "Run it in a desktop session, or use a command such as “minrisk solve FILE”; "
    "“minrisk --help” lists them."
)


def library_advice() -> str:
    """Returns what a user of this system can do when Qt's libraries do not load."""
    if sys.platform == "win32":
        return (
            "MinRisk needs 64-bit Windows 10 or later. Install the latest Microsoft Visual C++ "
            f"Redistributable. If that does not help, {_reinstalling()}"
        )
    if sys.platform == "darwin":
        # Qt 6.12 needs 14, and a bundle carries it. On 13, pip takes Qt 6.11.
        oldest = 14 if getattr(sys, "frozen", False) else 13
        return f"MinRisk needs macOS {oldest} or later. If you have that, {_reinstalling()}"
    for family in _linux_families():
        if family in _PACKAGE_COMMANDS:
            return f"Install Qt's system libraries with:\n  {_PACKAGE_COMMANDS[family]}"
    return (
        "With your system's package manager, install EGL, fontconfig, D-Bus, xkbcommon-x11 and "
        "xcb's cursor, icccm and keysyms libraries."
    )


def _reinstalling() -> str:
    if getattr(sys, "frozen", False):
        return "install MinRisk again."
    return "install Qt again with:\n  python -m pip install --force-reinstall PySide6-Essentials"


def _linux_families() -> list[str]:
    """Returns this distribution's name, then the names of those that it derives from."""
    import platform

    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return []
    return [release["ID"], *release.get("ID_LIKE", "").split()]


def _complain(reason: str) -> None:
    if sys.stderr is not None:
        print(f"minrisk: {reason}", file=sys.stderr, flush=True)
    elif sys.platform == "win32":
        # A program started by double-click has no console, and there is no Qt to show a message.
        error_icon = 0x10
        ctypes.windll.user32.MessageBoxW(None, reason, "MinRisk", error_icon)


def _why_qt_did_not_start(plugins: Path, qt_says: str) -> str:
    if sys.platform != "linux":
        return f"Qt could not start: {qt_says.strip()}\n{library_advice()}"
    try:
        # Qt blames libxcb-cursor whichever library is missing, so ask the loader.
        ctypes.CDLL(str(plugins / "platforms" / "libqxcb.so"))
    except OSError as fault:
        return f"Qt could not be loaded: {fault}.\n{library_advice()}"
    return f"The display could not be opened. {_DISPLAY_ADVICE}"


def _application() -> "QApplication":
    try:
        from PySide6 import QtCore, QtWidgets
    except ImportError as fault:
        advice = library_advice()
        if isinstance(fault, ModuleNotFoundError):
            advice = f"Part of MinRisk is missing; {_reinstalling()}"
        raise InputError(f"Qt could not be loaded: {fault}.\n{advice}") from fault
    if isinstance(existing := QtWidgets.QApplication.instance(), QtWidgets.QApplication):
        return existing

    def on_message(kind: QtCore.QtMsgType, _context: Any, text: str) -> None:
        if kind == QtCore.QtMsgType.QtFatalMsg:
            plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
            _complain(_why_qt_did_not_start(Path(plugins), text))
            # Qt aborts as soon as its message handler returns.
            os._exit(_REFUSED)

    QtCore.qInstallMessageHandler(on_message)
    application = QtWidgets.QApplication(["minrisk"])
    QtCore.qInstallMessageHandler(None)
    # Qt would print a line for every font that it tries on an unfamiliar script.
    QtCore.QLoggingCategory.setFilterRules("qt.text.font.db=false")
    application.setOrganizationName("MinRisk")
    application.setApplicationName("MinRisk")
    application.setStyle("Fusion")
    return application


def open_window(path: Path | None) -> int:
    """Runs the window until it is closed, and returns the exit status."""
    settings = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    try:
        if sys.platform == "linux" and not any(map(os.environ.get, settings)):
            raise InputError(f"There is no display to open a window on. {_DISPLAY_ADVICE}")
        if path and not path.exists():
            raise InputError(f"“{path}” is neither a file nor a command; see “minrisk --help”.")
        application = _application()
    except InputError as refusal:
        _complain(str(refusal))
        return _REFUSED
    from gui.app import main_window

    return main_window.run_application(application, path)


def _start_without_a_display() -> None:
    # Windows and macOS always have a display, and on Windows the offscreen platform has no fonts.
    if sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    _application()


def save_chart(chart: "Chart", path: Path) -> None:
    _start_without_a_display()
    from gui.charts import pictures

    disk.write_bytes(path, pictures.file_contents(chart, path))


def save_memo(memo: "Memo", path: Path) -> str:
    """Returns a warning about the file, or "" if none is needed."""
    _start_without_a_display()
    from gui.memo import memo_file
    from gui.memo.pages import Pages

    disk.write_bytes(path, memo_file.contents(Pages(memo), path.suffix))
    return memo_file.warning(memo) if path.suffix.lower() == ".pdf" else ""
