"""Choosing a file to open or to write."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget


def _dialog(parent: QWidget, title: str, filters: Sequence[str]) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, str(QSettings().value("folder", "")))
    dialog.setNameFilters(list(filters))
    return dialog


def _chosen(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        QSettings().setValue("folder", str(path.parent))
    return path


def to_open(parent: QWidget, title: str, filters: Sequence[str]) -> Path | None:
    dialog = _dialog(parent, title, filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def to_save(parent: QWidget, title: str, name: str, filters: Sequence[str]) -> Path | None:
    """Each filter names one suffix, as in "CSV (*.csv)"."""
    dialog = _dialog(parent, title, filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    def use_suffix(chosen: str) -> None:
        dialog.setDefaultSuffix(chosen.rpartition(".")[2].rstrip(")"))

    use_suffix(filters[0])
    dialog.filterSelected.connect(use_suffix)
    stem = " ".join(re.sub(r"[^\w ,()-]", " ", name).split())[:80]
    dialog.selectFile(f"{stem}.{dialog.defaultSuffix()}")
    return _chosen(dialog)
