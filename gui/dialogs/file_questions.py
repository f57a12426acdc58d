"""The questions that the previews of a table and of cases share."""

from PySide6.QtWidgets import QLineEdit

from engine.core.findings import Finding
from gui.widgets import Combo, described

_ENCODINGS = {
    "Western European (Windows-1252)": "cp1252",
    "Central European (Windows-1250)": "cp1250",
    "Cyrillic (Windows-1251)": "cp1251",
    "Greek (Windows-1253)": "cp1253",
    "Turkish (Windows-1254)": "cp1254",
    "Hebrew (Windows-1255)": "cp1255",
    "Arabic (Windows-1256)": "cp1256",
    "Baltic (Windows-1257)": "cp1257",
    "Central European (ISO 8859-2)": "iso8859-2",
    "Western European (Mac)": "mac-roman",
    "Japanese (Shift JIS)": "cp932",
    "Simplified Chinese (GB 18030)": "gb18030",
    "Traditional Chinese (Big5)": "cp950",
    "Korean (Windows-949)": "cp949",
}

_ADVICE_BY_SETTING = {
    "column": "Choose its column above.",
    "pattern": "Choose the columns above.",
    "scores": "Say above what the numbers are.",
    "predicted": "If each score is that of the predicted class, choose that shape above.",
    "truth_value": "Say above how the file writes each truth.",
    "header": "Name the columns above.",
    "sequence": "Choose it above.",
}


def worded(finding: Finding) -> str:
    """Returns the message, and for an error which of the preview's fields would settle it."""
    if not finding.is_error or finding.remedy is None:
        return finding.message
    return f"{finding.message} {_ADVICE_BY_SETTING.get(finding.remedy.setting, '')}".rstrip()


class EncodingBox(Combo):
    def __init__(self) -> None:
        tip = "The file is not Unicode. Choose the encoding in which its names look right."
        super().__init__("Encoding", tip, list(_ENCODINGS))

    @property
    def encoding(self) -> str:
        return _ENCODINGS.get(self.currentText(), self.currentText())

    def show_encoding(self, encoding: str) -> None:
        titles = [title for title, name in _ENCODINGS.items() if name == encoding]
        if encoding and not titles:
            self.offer([*_ENCODINGS, encoding], len(_ENCODINGS))
        else:
            self.setCurrentText(titles[0] if titles else next(iter(_ENCODINGS)))


class NamesEdit(QLineEdit):
    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        described(self, name, tip)
        self.setPlaceholderText("Names, in order, parted by commas")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for part in self.text().split(",") if (name := part.strip()))

    def show_names(self, names: tuple[str, ...]) -> None:
        self.setText(", ".join(names))
