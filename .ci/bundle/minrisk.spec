"""What PyInstaller freezes: two programs that share one folder of libraries. build.py runs it."""

import os
import re
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import collect_submodules

ROOT = Path(os.environ["MINRISK_ROOT"])
ICON = os.environ["MINRISK_ICON"]
VERSION = os.environ["MINRISK_VERSION"]

# Libraries that others import if they happen to be installed.
UNUSED_MODULES = [
    "IPython", "OpenGL", "PIL", "_pytest", "duckdb", "engine.sklearn", "h5py", "hypothesis", "lxml",
    "matplotlib", "mypy", "odf", "openpyxl", "pandas", "pyarrow", "pydantic", "pydot", "pygments",
    "chardet", "charset_normalizer", "ssl", "_hashlib", "readline", "pytest",
    "rich", "scipy", "setuptools", "sklearn", "sqlite3", "tkinter", "yaml",
    "PySide6.QtDBus", "PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtTest",
    "PySide6.QtUiTools", "pyqtgraph.examples", "pyqtgraph.opengl",
]  # fmt: skip
UNUSED_FILES = re.compile(
    r"Qt6?(Qml|Quick|Pdf|VirtualKeyboard|EglFS|EglFs|Network|Designer)|opengl32sw|/translations/"
    r"|/plugins/(egldeviceintegrations|generic|networkinformation|tls)/"
    r"|/platforms/(lib)?q(direct2d|eglfs|linuxfb|minimal|vkkhrdisplay|vnc)"
    r"|/imageformats/(lib)?q(gif|icns|jpeg|pdf|tga|tiff|wbmp|webp)|libqgtk3"
)


def modules_in(package):
    """Commands and views are imported by name, which PyInstaller cannot follow."""
    paths = (path.relative_to(ROOT).with_suffix("") for path in (ROOT / package).rglob("*.py"))
    names = {".".join(path.parts).removesuffix(".__init__") for path in paths}
    return sorted(names.difference(UNUSED_MODULES))


def used(files):
    return [entry for entry in files if not UNUSED_FILES.search("/" + Path(entry[0]).as_posix())]


# sqlglot imports its dialects by name too.
sql_dialects = collect_submodules("sqlglot", lambda name: "executor" not in name)
found = Analysis(
    [str(ROOT / "main.py"), str(ROOT / ".ci/bundle/window.py")],
    pathex=[str(ROOT)],
    hiddenimports=[*modules_in("engine"), *modules_in("gui"), "resources", *sql_dialects],
    excludes=UNUSED_MODULES,
    datas=[
        *((str(ROOT / "resources" / name), f"resources/{name}") for name in ("examples", "icons")),
        (str(ROOT / "resources/icon.svg"), "resources"),
        (str(ROOT / "docs"), "resources/manual"),
    ],
)
if sys.platform == "linux":
    # A desktop has the rest, in versions that fit its own drivers and fonts.
    found.exclude_system_libraries(["libxcb-*", "libxkbcommon*", "libffi*", "libbz2*"])
modules = PYZ(found.pure)


def program(name, script_left_out, console):
    scripts = [script for script in found.scripts if script[0] != script_left_out]
    icon = None if sys.platform == "linux" else ICON
    return EXE(modules, scripts, exclude_binaries=True, name=name, console=console, icon=icon)


command_line = program("minrisk", "window", console=True)
window = program("minrisk-window", "main", console=False)
folder = COLLECT(window, command_line, used(found.binaries), used(found.datas), name="MinRisk")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="MinRisk.app",
        icon=ICON,
        version=VERSION,
        bundle_identifier="org.minrisk.MinRisk",
        info_plist={
            "CFBundleExecutable": "minrisk-window",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            # As Qt 6.12 needs.
            "LSMinimumSystemVersion": "14.0",
            # Finder offers MinRisk for these, and the Dock takes them, but it is never the default.
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Problem, table or file of cases",
                    "CFBundleTypeExtensions": ["json", "csv", "tsv", "xlsx", "ods", "parquet"],
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Alternate",
                }
            ],
        },
    )
