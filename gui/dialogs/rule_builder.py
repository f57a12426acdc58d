"""Builds a rule on labels from controls."""

from enum import Enum
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QListWidget, QSpinBox, QWidget

from engine.kinds.structured import edits
from engine.kinds.structured.document import Rule, StructuredDocument
from gui.prompts import Form
from gui.session.session import Session
from gui.widgets import Combo, Label, button, described, row

_TICKED, _CLEAR = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class _Shape(Enum):
    AT_MOST = "At most"
    AT_LEAST = "At least"
    EXACTLY = "Exactly"
    BETWEEN = "Between"
    IF_THEN = "If this label, then that one"


def _shape_of(rule: Rule) -> _Shape:
    if rule.form == "if":
        return _Shape.IF_THEN
    if not rule.at_least:
        return _Shape.AT_MOST
    if not rule.at_most:
        return _Shape.AT_LEAST
    return _Shape.EXACTLY if rule.at_least == rule.at_most else _Shape.BETWEEN


def _count_in(text: str) -> int:
    """0 for anything that a spin box could not hold."""
    return int(text) if text.isdecimal() and len(text) < 9 else 0


class RuleDialog(Form):
    def __init__(self, parent: QWidget, labels: tuple[str, ...], rule: Rule | None) -> None:
        super().__init__(parent, "Rule", width=460)
        self._labels = labels
        shape_tip = "“At most 1” of two labels makes them exclude each other."
        self.shape = Combo("Kind of rule", shape_tip, [shape.value for shape in _Shape])
        self.count = self._count_box("Number")
        self.upper = self._count_box("Upper number")
        self.group = described(QListWidget(), "Labels", "Tick those that the rule counts (Space).")
        self.group.addItems(labels)
        self.group.setUniformItemSizes(True)
        self.group.viewport().installEventFilter(self)
        self.first = Combo("If", "When this label is present…", labels, characters=16)
        self.second = Combo("Then", "…this one must be too.", labels, characters=16)
        self.second.setCurrentIndex(min(1, len(labels) - 1))
        self._tick_buttons = row(
            button("All", "Tick every label.", lambda: self._tick(labels)),
            button("None", "Clear every box.", lambda: self._tick(())),
            None,
        )
        self._sentence = Label(bold=True, wraps=True)
        self.add("Rule", row(self.shape, self.count, self.upper))
        self.add("Of", self.group)
        self.add(" ", self._tick_buttons)
        self.add("If", self.first)
        self.add("Then", self.second)
        self.add("", self._sentence)
        if rule:
            self._take(rule)
        else:
            self._tick(())
        for signal in (
            self.shape.currentIndexChanged,
            self.count.valueChanged,
            self.upper.valueChanged,
            self.group.itemChanged,
            self.first.currentIndexChanged,
            self.second.currentIndexChanged,
        ):
            signal.connect(self._show_rule)

    def _count_box(self, name: str) -> QSpinBox:
        return described(QSpinBox(maximum=len(self._labels), value=1), name, "A number of labels.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A click anywhere on a label ticks it, not only on its box."""
        if not isinstance(event, QMouseEvent) or event.button() != Qt.MouseButton.LeftButton:
            return False
        item = self.group.itemAt(event.position().toPoint())
        if item and event.type() != QEvent.Type.MouseButtonRelease:
            self.group.setCurrentItem(item)
            item.setCheckState(_CLEAR if item.checkState() == _TICKED else _TICKED)
        return True

    def _take(self, rule: Rule) -> None:
        shape = _shape_of(rule)
        self.shape.setCurrentText(shape.value)
        self.count.setValue(_count_in(rule.at_most if shape is _Shape.AT_MOST else rule.at_least))
        self.upper.setValue(_count_in(rule.at_most))
        self.first.setCurrentText(rule.first or "")
        self.second.setCurrentText(rule.second or "")
        self._tick(self._labels if rule.of is None else rule.of)

    def _tick(self, labels: tuple[str, ...]) -> None:
        ticked = set(labels)
        with QSignalBlocker(self.group):
            for at, label in enumerate(self._labels):
                self.group.item(at).setCheckState(_TICKED if label in ticked else _CLEAR)
        self._show_rule()

    @property
    def rule(self) -> Rule:
        shape = _Shape(self.shape.currentText())
        if shape is _Shape.IF_THEN:
            return Rule("if", first=self.first.currentText(), second=self.second.currentText())
        count = str(self.count.value())
        at_least, at_most = {
            _Shape.AT_MOST: ("", count),
            _Shape.AT_LEAST: (count, ""),
            _Shape.EXACTLY: (count, count),
            _Shape.BETWEEN: (count, str(self.upper.value())),
        }[shape]
        ticked = tuple(
            label
            for at, label in enumerate(self._labels)
            if self.group.item(at).checkState() == _TICKED
        )
        return Rule("count", None if ticked == self._labels else ticked, at_least, at_most)

    def _show_rule(self) -> None:
        shape = _Shape(self.shape.currentText())
        is_counting = shape is not _Shape.IF_THEN
        self.count.setVisible(is_counting)
        self.upper.setVisible(shape is _Shape.BETWEEN)
        self.rows.setRowVisible(self.group, is_counting)
        self.rows.setRowVisible(self._tick_buttons, is_counting)
        self.rows.setRowVisible(self.first, not is_counting)
        self.rows.setRowVisible(self.second, not is_counting)
        rule = self.rule
        has_labels = rule.of != ()
        self._sentence.say(f"{rule}." if has_labels else "Tick the labels that the rule is about.")
        self.ok.setEnabled(has_labels)


def edit_rule(parent: QWidget, session: Session, at: int | None) -> None:
    """Change the rule in this row, or with None add one."""
    document = session.document
    assert isinstance(document, StructuredDocument)
    rule = None if at is None or not document.rules else document.rules[at]
    if (rule and rule.form == "never") or len(document.symbols) > 2:
        session.said.emit(
            "Forbidden transitions are set in their grid. Delete removes this rule.", False
        )
        return
    dialog = RuleDialog(parent, document.positions, rule)
    if dialog.run():
        session.edit("Edit a rule", partial(edits.with_rule, rule=dialog.rule, at=at))
