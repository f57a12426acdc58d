"""Small controls, icon buttons and menu entries, which always have a name and a tooltip."""

import html
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QEvent, QPoint, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QIcon,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QPalette,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QStyle,
    QStyleOptionToolButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from engine.core import numbers
from engine.core.wording import DISPLAY
from gui import theme

_Widget = TypeVar("_Widget", bound=QWidget)
Tone = Literal["plain", "muted", "error", "warning"]
# The theme keeps its error and warning colours in roles that nothing else here uses.
_TONES = {
    "plain": QPalette.ColorRole.WindowText,
    "muted": QPalette.ColorRole.PlaceholderText,
    "error": QPalette.ColorRole.BrightText,
    "warning": QPalette.ColorRole.LinkVisited,
}


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it so and escape it."""
    return f"<qt>{html.escape(text)}</qt>" if text else ""


def menu_text(text: str) -> str:
    """In a menu or on a button, a lone & would underline the next letter."""
    return text.replace("&", "&&")


def described(widget: _Widget, name: str, tip: str) -> _Widget:
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(tip)
    widget.setToolTip(tooltip(tip))
    return widget


def enlarge(widget: QWidget, factor: float) -> None:
    font = widget.font()
    font.setPointSizeF(font.pointSizeF() * factor)
    widget.setFont(font)


class Label(QLabel):
    def __init__(
        self, text: str = "", tone: Tone = "plain", bold: bool = False, wraps: bool = False
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wraps)
        if wraps:
            # Otherwise one long name would set the window's least width.
            self.setMinimumWidth(1)
        font = self.font()
        font.setBold(bold)
        self.setFont(font)
        self.say(text, tone)

    def say(self, text: str, tone: Tone | None = None) -> None:
        self.setText(text)
        if tone:
            self.setForegroundRole(_TONES[tone])


class Headline(Label):
    """The sentence that answers a view's question."""

    def __init__(self) -> None:
        super().__init__(wraps=True)
        enlarge(self, 1.1)


class Combo(QComboBox):
    def __init__(self, name: str, tip: str, items: Sequence[str] = (), characters: int = 0) -> None:
        super().__init__()
        described(self, name, tip)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        if characters:
            self.setMinimumContentsLength(characters)
            self.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
        self._items: list[str] = []
        self.offer(items, 0)

    def offer(self, items: Sequence[str], current: int) -> None:
        """Show these items. The list is rebuilt only if it changed, so it may stay open."""
        if self._items != list(items):
            self._items = list(items)
            self.clear()
            self.addItems(self._items)
        self.setCurrentIndex(current)

    def showPopup(self) -> None:
        """The list is as wide as its longest item, which Qt would cut through the middle."""
        widest = self.view().sizeHintForColumn(0) + 30
        self.view().setMinimumWidth(min(widest, self.screen().availableSize().width()))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling past a combo box must not change the problem.
        event.ignore()


class NumberEdit(QLineEdit):
    def __init__(self, name: str, tip: str, on_edit: Callable[[], Any]) -> None:
        super().__init__()
        described(self, name, tip)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 9)
        self._on_edit = on_edit
        self.editingFinished.connect(self._finish_edit)

    def _finish_edit(self) -> None:
        if self.isModified():
            self._on_edit()

    @property
    def value(self) -> float | None:
        """None unless the text is a number."""
        text = numbers.from_locale(self.text(), DISPLAY.decimal)
        return numbers.parse(text) if numbers.is_number(text) else None

    def show_value(self, value: float) -> None:
        self.setText(numbers.to_locale(numbers.to_text(float(f"{value:.7g}")), DISPLAY.decimal))
        self.setCursorPosition(0)


def button(text: str, tip: str, on_click: Callable[[], Any]) -> QPushButton:
    made = described(QPushButton(text), text.replace("&", "").rstrip("…"), tip)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: on_click())
    return made


def check_box(text: str, tip: str, on_click: Callable[[bool], Any]) -> QCheckBox:
    made = described(QCheckBox(text), text, tip)
    made.clicked.connect(lambda: on_click(made.isChecked()))
    return made


def _fill(layout: QBoxLayout, parts: Sequence[QWidget | QLayout | str | None], margin: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(Label(part) if isinstance(part, str) else part)


def row(*parts: QWidget | QLayout | str | None, margin: int = 0) -> QHBoxLayout:
    """Text becomes a label, and None a stretch."""
    layout = QHBoxLayout()
    _fill(layout, parts, margin)
    return layout


def column(*parts: QWidget | QLayout | str | None, margin: int = 0) -> QVBoxLayout:
    """Text becomes a label, and None a stretch."""
    layout = QVBoxLayout()
    _fill(layout, parts, margin)
    return layout


_SIDE = 18


def icon(name: str, pixel_ratio: float) -> QIcon:
    drawing = (resources.files("resources") / "icons" / f"{name}.svg").read_text("utf-8")
    drawing = drawing.replace("currentColor", theme.current().text)
    picture = QPixmap(QSize(_SIDE, _SIDE) * pixel_ratio)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        QSvgRenderer(drawing.encode()).render(painter)
    picture.setDevicePixelRatio(pixel_ratio)
    return QIcon(picture)


class IconButton(QToolButton):
    """A flat button with its text beside its icon."""

    def __init__(self, icon_name: str, text: str, tip: str) -> None:
        super().__init__()
        self.setAutoRaise(True)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setText(text)
        described(self, text.rstrip("…"), tip)
        self._icon_name = ""
        self.show_icon(icon_name)

    def show_icon(self, name: str) -> None:
        if name != self._icon_name:
            self._icon_name = name
            self._draw_icon()

    def _draw_icon(self) -> None:
        self.setIcon(icon(self._icon_name, self.devicePixelRatioF()))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Parts the icon from the text, and puts a menu's arrow beside the text."""
        option: Any = QStyleOptionToolButton()
        self.initStyleOption(option)
        option.text = f" {option.text} ▾" if self.menu() else f" {option.text}"
        option.features &= ~QStyleOptionToolButton.ToolButtonFeature.HasMenu
        with QPainter(self) as painter:
            control = QStyle.ComplexControl.CC_ToolButton
            self.style().drawComplexControl(control, option, painter, self)

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(8 if self.menu() else 4, 0)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._draw_icon()
        super().changeEvent(event)


IS_MACOS = sys.platform == "darwin"


@dataclass(frozen=True)
class Item:
    text: str
    tip: str
    run: Callable[[], Any]
    # Shortcuts, parted by spaces. On macOS, Qt takes Ctrl to be Command and Meta to be Control.
    keys: str = ""
    mac_keys: str = ""
    is_checked: bool | None = None
    # Left to guess, macOS would move anything that starts with "About", "Options" or "Settings"
    # to the application's menu, even a recent file.
    role: QAction.MenuRole = QAction.MenuRole.NoRole


# None is a separator, and text a heading.
Entry = Item | QAction | QMenu | str | None


def shortcuts(keys: str, mac_keys: str = "") -> list[QKeySequence]:
    chosen = mac_keys if IS_MACOS and mac_keys else keys
    return [QKeySequence(one) for one in chosen.split()]


def action(item: Item, parent: QWidget) -> QAction:
    made = QAction(item.text, parent)
    made.setMenuRole(item.role)
    made.setToolTip(tooltip(item.tip))
    made.setShortcuts(shortcuts(item.keys, item.mac_keys))
    made.setCheckable(item.is_checked is not None)
    made.setChecked(bool(item.is_checked))
    made.triggered.connect(lambda: item.run())
    return made


def fill(menu: QMenu, entries: Sequence[Entry]) -> QMenu:
    menu.setToolTipsVisible(True)
    menu.menuAction().setMenuRole(QAction.MenuRole.NoRole)
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, str):
            # Not `addSection`, whose text macOS leaves out.
            menu.addSeparator()
            heading = menu.addAction(entry)
            heading.setMenuRole(QAction.MenuRole.NoRole)
            heading.setEnabled(False)
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        elif isinstance(entry, Item):
            menu.addAction(action(entry, menu))
        else:
            menu.addAction(entry)
    return menu


def live_menu(title: str, parent: QWidget, entries: Callable[[], Sequence[Entry]]) -> QMenu:
    """A menu that is filled afresh each time it opens."""
    # macOS hides a menu that is empty when it is added, and so would never ask to fill it.
    menu = fill(QMenu(title, parent), ["…"])

    def refill() -> None:
        menu.clear()
        fill(menu, entries())

    menu.aboutToShow.connect(refill)
    return menu


def pop_up(parent: QWidget, entries: Sequence[Entry], at: QPoint) -> None:
    """Open a context menu and return at once. The menu goes with `parent`, should that go first."""
    menu = fill(QMenu(parent), entries)
    menu.aboutToHide.connect(menu.deleteLater)
    menu.popup(at)
