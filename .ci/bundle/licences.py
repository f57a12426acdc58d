"""Gathers the licences of everything that a bundle carries."""

import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

HERE = Path(__file__).parent
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
# The system's own libraries that a Linux bundle carries.
_DEBIAN_PACKAGES = ("libxcb-*[0-9]", "libxkbcommon*[0-9]", "libffi[0-9]*", "libbz2-[0-9]*")
_PREFACE = """\
MinRisk carries these libraries, unchanged. Each folder here holds one's licence.

Qt and PySide6 are used under the GNU LGPL, version 3. They are separate shared libraries, which you
may replace with builds of your own. Their source is at https://download.qt.io/official_releases/.
On Linux, Qt brings ICU with it.

"""


def write(folder: Path, requirements: Iterable[str], icon_licence: Path) -> None:
    """Fills `folder` with a list of the libraries, and a subfolder of licences for each."""
    shutil.copytree(HERE / "licences", folder, copy_function=shutil.copy)
    _copy(icon_licence, folder / "Lucide icons" / icon_licence.name)
    _copy(_python_licence(), folder / "Python" / "LICENSE.txt")
    for pattern in _DEBIAN_PACKAGES:
        for notice in Path("/usr/share/doc").glob(f"{pattern}/copyright"):
            _copy(notice, folder / notice.parent.name / notice.name)
    lines = [f"Python {sys.version.split()[0]}"]
    for name, package in sorted(_needed(requirements).items()):
        terms = (
            package.metadata["License-Expression"] or package.metadata["License"] or "see folder"
        )
        lines.append(f"{name} {package.version}: {terms.splitlines()[0]}")
        for file in package.files or ():
            is_metadata = file.parts[0].endswith(".dist-info")
            if is_metadata and _LICENCE_FILE.search(str(file)):
                _copy(Path(file.locate()), folder.joinpath(name, *file.parts[1:]))
    (folder / "README.txt").write_text(_PREFACE + "\n".join(lines) + "\n", "utf-8")


def _needed(requirements: Iterable[str]) -> dict[str, metadata.Distribution]:
    found = {}
    waiting = list(requirements)
    while waiting:
        requirement = Requirement(waiting.pop())
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        package = metadata.distribution(requirement.name)
        if package.name not in found:
            found[package.name] = package
            waiting += package.requires or ()
    return found


def _python_licence() -> Path:
    folders = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    return next(path for folder in folders for path in sorted(folder.glob("LICENSE*")))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
