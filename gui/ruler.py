"""Measures text, and wraps or shortens it without changing what it says."""

import re
from collections.abc import Collection
from itertools import pairwise

from PySide6.QtGui import QFont, QFontMetricsF, QTextLayout, QTextOption

from engine.reporting.formats import in_reading_order

# One of these in a name would make a whole SVG file unreadable.
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_BETWEEN_ITEMS = re.compile(r"(?<=[,;→]) ")
_Wrap = QTextOption.WrapMode


def one_line(text: str) -> str:
    return in_reading_order(" ".join(_NOT_IN_XML.sub(" ", text).split()))


class Ruler:
    """Measures text in one font."""

    def __init__(self, font: QFont) -> None:
        self.font = font
        self._metrics = QFontMetricsF(font)
        self.line_height = self._metrics.height()
        # The height of a line of text with room around it.
        self.row = self.line_height + 4

    def bold(self) -> "Ruler":
        font = QFont(self.font)
        font.setBold(True)
        return Ruler(font)

    def width(self, text: str) -> float:
        return self._metrics.horizontalAdvance(one_line(text)) + 1 if text else 0.0

    def widest_item(self, text: str) -> float:
        return max(map(self.width, _BETWEEN_ITEMS.split(text)))

    def _fits(self, text: str, width: float) -> bool:
        return self._metrics.horizontalAdvance(text) <= width

    def shorten(self, text: str, width: float, others: Collection[str] = ()) -> str:
        """Returns the text if it fits, and otherwise its first whole items or words with “…”.

        Returns "" if none fits, or if what fits could stand for one of the `others` too.
        """
        whole = one_line(text)
        if self._fits(whole, width):
            return whole
        room = width - self.width("…")
        start = self._lines(whole, room, _Wrap.WordWrap, most=2)[0]
        if ends_of_items := [found.end() for found in _BETWEEN_ITEMS.finditer(f"{start} ")]:
            start = start[: ends_of_items[-1]].rstrip()
        is_shared = any(other != text and one_line(other).startswith(start) for other in others)
        return f"{start}…" if self._fits(start, room) and not is_shared else ""

    def wrap(self, text: str, width: float, most_lines: int | None = None) -> list[str]:
        """Returns the text as lines no wider than `width`: all of it, but for `most_lines`."""
        text = one_line(text)
        if self._fits(text, width):
            return [text] if text else []
        *lines, last = self._lines(text, width, _Wrap.WrapAtWordBoundaryOrAnywhere, most_lines)
        return [*lines, self.shorten(last, width) or "…"]

    def wrap_list(self, text: str, width: float) -> list[str]:
        """Like `wrap`, but breaks between the items of a list, so each name keeps its figure."""
        lines: list[str] = []
        for item in _BETWEEN_ITEMS.split(text):
            if lines and self.width(f"{lines[-1]} {item}") <= width:
                lines[-1] += f" {item}"
            else:
                lines += self.wrap(item, width)
        return lines

    def _lines(self, text: str, width: float, mode: _Wrap, most: int | None) -> list[str]:
        """The last of `most` lines holds all the rest."""
        layout, option = QTextLayout(text, self.font), QTextOption()
        option.setWrapMode(mode)
        layout.setTextOption(option)
        layout.beginLayout()
        starts: list[int] = []
        while len(starts) != most and (line := layout.createLine()).isValid():
            line.setLineWidth(width - 1)
            starts.append(line.textStart())
        layout.endLayout()
        # Qt counts in units of two bytes, of which an emoji has two.
        encoded = text.encode("utf-16-le", "replace")
        edges = [*(2 * start for start in starts), len(encoded)]
        return [encoded[start:end].decode("utf-16-le").rstrip() for start, end in pairwise(edges)]
