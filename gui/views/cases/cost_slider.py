"""Chooses a cost and slides it, for the whole file at once."""

from itertools import islice

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.analysis.sweep import checked_range
from engine.cases.evaluation.model_comparison import is_cost
from engine.core.findings import Cell, InputError
from engine.model.study import Study
from gui.session.session import Session
from gui.views.explorer import Explorer, InputPicker, RangeEdit
from gui.widgets import column, row

_CELLS_CONSIDERED = 200


def _first_cost(study: Study) -> Cell | None:
    """Returns a cost worth sliding: if possible a plain number that is not 0."""
    document = study.document
    other_fields = {*document.numeric_fields} - {*document.cost_fields}
    cells = islice(study.input_cells(other_fields), _CELLS_CONSIDERED)
    costs = [cell for cell in cells if is_cost(study, cell)]
    plain = (c for c in costs if study.value_at(c) and not document.text(c).startswith("="))
    return next(plain, costs[0] if costs else None)


class CostSlider(QWidget):
    # Another cost, or another range, was chosen.
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.picker = InputPicker(session, "Cost to vary", session.select, is_cost)
        self.range = RangeEdit("Range", self._follow)
        self.range.hide()
        self.explorer = Explorer(session)
        controls = row("Vary", self.picker, self.explorer)
        controls.setStretch(1, 2)
        controls.setStretch(2, 3)
        self._controls = QWidget()
        self._controls.setLayout(controls)
        self.setLayout(column(self._controls))
        session.study_changed.connect(self._follow)
        session.subject_changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        session, study = self._session, self._session.study
        if not self.isVisible():
            return
        if study is None or study.problem is None:
            self.explorer.follow(None, (0.0, 1.0))
            return
        if session.subject is None or not is_cost(study, session.subject):
            cost = _first_cost(study)
            self._controls.setVisible(cost is not None)
            if cost is not None:
                session.select(cost)
            return
        self._controls.show()
        if subject := session.subject_input:
            self.picker.show_input(subject)
            try:
                self.explorer.follow(subject, checked_range(subject, *self.range.ends_for(subject)))
            except InputError as refusal:
                session.said.emit(str(refusal), True)
        self.changed.emit()
