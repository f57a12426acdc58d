"""Controls for exploring: which input, what value, and applying it to the tables."""

import math
from collections.abc import Callable
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QMouseEvent
from PySide6.QtWidgets import QSlider, QStyle, QWidget

from engine.core.findings import Cell, InputError
from engine.core.wording import listed, rounded_for_range
from engine.model.edits import edits_that_apply
from engine.model.inputs import Input
from engine.model.study import Study
from gui import prompts
from gui.session.session import Session
from gui.widgets import Combo, NumberEdit, button, described, row

_INPUTS_LISTED = 400
_STEPS = 1000


def apply_what_if(session: Session, parent: QWidget) -> None:
    study = session.study
    if study is None or not session.what_if:
        return
    try:
        edits = edits_that_apply(study, session.what_if, session.absorber)
        loaded = session.cases.loaded
        scaled = loaded.scaled_formulas(study, session.what_if) if loaded else {}
    except InputError as refusal:
        session.said.emit(str(refusal), True)
        return
    document, replaced, edits = study.document, edits.keys() - scaled, {**edits, **scaled}
    if formulas := {
        c: found for c in edits if c in replaced and (found := study.model.formula_in(c))
    }:
        what = "spread" if any(formula.is_drawn for formula in formulas.values()) else "formula"
        places = listed([document.describe(cell) for cell in formulas], most=3)
        question = f"Applying this would replace the {what} in {places} with a number."
        if prompts.ask(parent, question, [f"&Replace the {what}"]) != 0:
            return
    session.edit("Apply the what-if", lambda edited: edited.edited(edits))
    session.explore({})


class InputPicker(Combo):
    """Lists the inputs only when it is used, since there may be a million."""

    def __init__(
        self,
        session: Session,
        name: str,
        on_pick: Callable[[Cell], None],
        accepts: Callable[[Study, Cell], bool] | None = None,
    ) -> None:
        super().__init__(
            name,
            "The input to vary. The cell selected in the tables is always listed.",
            characters=14,
        )
        self._session, self._accepts = session, accepts
        self._inputs: list[Input] = []
        self.activated.connect(lambda at: on_pick(self._inputs[at].cell))

    def show_input(self, subject: Input | None) -> None:
        self._inputs = [subject] if subject else []
        self.offer([found.label for found in self._inputs], 0)
        if self.hasFocus():
            self._list_all()

    def _list_all(self) -> None:
        study = self._session.study
        if study is None or study.problem is None or not self._inputs:
            return
        current = self._inputs[max(0, self.currentIndex())].cell
        listed_cells = [
            *islice(study.input_cells(), _INPUTS_LISTED),
            current,
            self._session.subject or current,
        ]
        cells = [
            c
            for c in dict.fromkeys(listed_cells)
            if c == current or not self._accepts or self._accepts(study, c)
        ]
        self._inputs = [found for cell in cells if (found := study.input_at(cell))]
        place = next((at for at, found in enumerate(self._inputs) if found.cell == current), 0)
        self.offer([found.label for found in self._inputs], place)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._list_all()
        super().focusInEvent(event)


class _Slider(QSlider):
    """Goes to wherever it is pressed and follows from there, where Qt's would step by a page."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            handle = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength)
            self.setValue(
                round(_STEPS * (event.position().x() - handle / 2) / (self.width() - handle))
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class Explorer(QWidget):
    """A slider and a box for the what-if value of the session's subject."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._subject: Input | None = None
        self._ends, self._is_log = (0.0, 1.0), False
        self.slider = described(
            _Slider(Qt.Orientation.Horizontal),
            "What-if value",
            "Explore without changing the tables.",
        )
        self.slider.setRange(0, _STEPS)
        self.slider.setSingleStep(_STEPS // 100)
        self.slider.setPageStep(_STEPS // 10)
        self.slider.valueChanged.connect(self._slide)
        self.value = NumberEdit(
            "What-if value", "Type a value to try, and press Enter.", self._type
        )
        self.apply_button = button(
            "Apply", "Put this value into the tables, as one undo step.", self.apply
        )
        self.reset_button = button(
            "Reset", "Return to the tables' value (Esc).", lambda: session.explore({})
        )
        self.setLayout(row(self.slider, self.value, self.apply_button, self.reset_button))
        session.what_if_changed.connect(self._show_value)

    def follow(
        self, subject: Input | None, ends: tuple[float, float], is_log: bool = False
    ) -> None:
        self._subject, self._ends, self._is_log = subject, ends, is_log
        self.setEnabled(subject is not None)
        self._show_value()

    def apply(self) -> None:
        apply_what_if(self._session, self)

    def explore(self, value: float) -> None:
        if self._subject:
            self._session.explore(
                {} if value == self._subject.value else {self._subject.cell: value}
            )

    def _slide(self, step: int) -> None:
        (low, high), share = self._ends, step / _STEPS
        if self._is_log:
            self.explore(min(high, float(f"{low * (high / low) ** share:.3g}")))
        else:
            self.explore(rounded_for_range(low + share * (high - low), low, high))

    def _type(self) -> None:
        if self.value.value is None:
            self._session.said.emit(f"“{self.value.text()}” is not a number.", True)
        else:
            self.explore(self.value.value)
        self._show_value()

    def _show_value(self) -> None:
        for control in (self.apply_button, self.reset_button):
            control.setEnabled(bool(self._session.what_if))
        if self._subject is None:
            return
        value = self._session.what_if.get(self._subject.cell, self._subject.value)
        low, high = self._ends
        self.value.show_value(value)
        inside = min(high, max(low, value))
        share = (
            math.log(inside / low) / math.log(high / low)
            if self._is_log
            else (inside - low) / (high - low)
        )
        if not self.slider.isSliderDown():
            self.slider.blockSignals(True)
            self.slider.setValue(round(share * _STEPS))
            self.slider.blockSignals(False)


class RangeEdit(QWidget):
    """The ends of an axis. What is typed is remembered for each input."""

    def __init__(self, name: str, on_change: Callable[[], None]) -> None:
        super().__init__()
        self._on_change = on_change
        self.chosen: dict[str, tuple[float | None, float | None]] = {}
        self._input_id = ""
        self.low = NumberEdit(
            f"{name} from", "The start of the range. Clear it for the usual one.", self._edit
        )
        self.high = NumberEdit(
            f"{name} to", "The end of the range. Clear it for the usual one.", self._edit
        )
        self.setLayout(row("from", self.low, "to", self.high))

    def ends_for(self, subject: Input) -> tuple[float, float]:
        self._input_id = subject.id
        low, high = self.chosen.get(subject.id, (None, None))
        ends = subject.low if low is None else low, subject.high if high is None else high
        self.low.show_value(ends[0])
        self.high.show_value(ends[1])
        return ends

    def _edit(self) -> None:
        before = self.chosen.get(self._input_id, (None, None))
        low, high = (
            box.value if box.isModified() else old
            for box, old in zip((self.low, self.high), before, strict=True)
        )
        self.chosen[self._input_id] = low, high
        self._on_change()
