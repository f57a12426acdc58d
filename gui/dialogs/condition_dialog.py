"""Picks a condition on earlier steps from lists, and reads it back as a sentence."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QScrollArea, QWidget

from engine.core.numbers import shortened
from engine.document.document import Column
from engine.kinds.steps.document import Clause, Situation, condition_in_words
from engine.kinds.steps.sections import ConditionQuestion
from gui import prompts
from gui.prompts import Form
from gui.widgets import Combo, Label, button, check_box, column, menu_text, row

_BOXES_ACROSS = 3
_LINES_IN_SIGHT = 8
_JOINS = ("or", "and")
_TOP = Qt.AlignmentFlag.AlignTop


class ClauseLine(QWidget):
    """Reads "[or] [Reply] is ☑ Refuses ☐ Pays". With no box ticked, it says nothing."""

    def __init__(
        self, offered: Mapping[str, Column], clause: Clause, on_change: Callable[[], None]
    ) -> None:
        super().__init__()
        self._offered, self._first, self._on_change = offered, clause, on_change
        # A step or an option that has gone is listed too, so that it is never dropped unseen.
        self._steps = list(dict.fromkeys([*offered, clause.step]))
        self.join = Combo("And or or", "Whether either is enough, or both must hold.", _JOINS)
        self.step = Combo("Earlier step", "The step to look at.", self._steps, characters=12)
        self.step.setCurrentIndex(self._steps.index(clause.step))
        self.boxes: dict[str, QCheckBox] = {}
        self._grid = QGridLayout()
        layout = row(self.join, self.step, "is", self._grid, None)
        policy = self.join.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.join.setSizePolicy(policy)
        self.setLayout(layout)
        self._show_options()
        self.step.activated.connect(self._change_step)
        self.join.activated.connect(lambda _: on_change())

    @property
    def clause(self) -> Clause:
        ticked = tuple(option for option, box in self.boxes.items() if box.isChecked())
        return Clause(self._steps[self.step.currentIndex()], ticked)

    def _change_step(self) -> None:
        self._show_options()
        self._on_change()

    def _show_options(self) -> None:
        step = self.clause.step
        for box in self.boxes.values():
            self._grid.removeWidget(box)
            prompts.discard(box)
        ticked = self._first.options if step == self._first.step else ()
        self.boxes = {}
        for at, option in enumerate(dict.fromkeys([*self._offered.get(step, ()), *ticked])):
            text = menu_text(shortened(option, 30))
            box = check_box(text, f"{step} is {option}.", lambda _: self._on_change())
            box.setChecked(option in ticked)
            self.boxes[option] = box
            self._grid.addWidget(box, *divmod(at, _BOXES_ACROSS))


class ConditionDialog(Form):
    def __init__(self, parent: QWidget, question: ConditionQuestion) -> None:
        super().__init__(parent, question.title, width=620)
        self._question = question
        self.lines: list[ClauseLine] = []
        self._line_column = column()
        self.sentence = Label(bold=True, wraps=True)
        self.sentence.setAlignment(_TOP)
        self.sentence.setMinimumHeight(2 * self.fontMetrics().height())
        body = QWidget()
        body.setLayout(column(self._line_column, None))
        self._page = QScrollArea(widgetResizable=True)
        self._page.setFrameShape(QFrame.Shape.NoFrame)
        self._page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._page.setMinimumHeight(_LINES_IN_SIGHT * self.fontMetrics().height())
        self._page.setWidget(body)
        self.another = button(
            "Add an or / and condition", "Look at another step too.", self._add_blank_line
        )
        self.another.setEnabled(bool(question.offered))
        self.add("", Label(f"{question.lead}… (tick every option that counts)"))
        self.add("", self._page)
        self.add("", row(self.another, None))
        self.add("", self.sentence)
        for situation in question.present:
            for at, clause in enumerate(situation):
                self._add_line(clause, "and" if at else "or")
        if not self.lines and question.offered:
            self._add_blank_line()
        self._read_back()

    @property
    def situations(self) -> list[Situation]:
        """“And” binds more tightly than “or”, as the sentence shows with its commas."""
        groups: list[list[Clause]] = []
        for line in self.lines:
            if not groups or line.join.currentText() == "or":
                groups.append([])
            if line.clause.options:
                groups[-1].append(line.clause)
        return [tuple(group) for group in groups if group]

    def _add_blank_line(self) -> None:
        """It starts on the latest step that no line has, which is the likeliest to be meant."""
        used = {line.clause.step for line in self.lines}
        offered = list(self._question.offered)
        step = next((name for name in reversed(offered) if name not in used), offered[-1])
        self._add_line(Clause(step, ()), "or")

    def _add_line(self, clause: Clause, join: str) -> None:
        line = ClauseLine(self._question.offered, clause, self._read_back)
        line.join.setCurrentText(join)
        if not self.lines:
            line.join.hide()
        self.lines.append(line)
        self._line_column.addWidget(line)

    def _read_back(self) -> None:
        question, situations = self._question, self.situations
        words = condition_in_words(tuple(situations))
        self.sentence.say(
            f"{question.lead} {words}." if situations else f"{question.unconditional}."
        )
        names = ([clause.step for clause in situation] for situation in situations)
        twice = next((name for each in names for name in each if each.count(name) > 1), "")
        self.show_fault(twice and f"{twice} goes only one way. Tick its options on one line.")


def ask_condition(parent: QWidget, question: ConditionQuestion) -> list[Situation] | None:
    """Returns the situations, or None if the user cancels."""
    dialog = ConditionDialog(parent, question)
    return dialog.situations if dialog.run() else None
