"""What the views of a file of cases share: their base, their controls, and reloading."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from engine.analysis.sweep import checked_range
from engine.cases.evaluation.in_memory import HeldCases, Loaded
from engine.cases.evaluation.model_comparison import is_cost
from engine.core.findings import Cell, InputError
from engine.core.numbers import shortened
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.model.study import Study
from engine.reporting.report import Report
from gui import prompts
from gui.session.session import Session
from gui.views.explorer import Explorer, InputPicker, RangeEdit
from gui.views.panel import Panel, Work
from gui.views.report_view import ReportView
from gui.widgets import Combo, column, row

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
    """Chooses a cost and slides it, for the whole file at once."""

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


_CLASSES_LISTED = 500


class PositivePicker(Combo):
    """Chooses the class that a plot is about."""

    def __init__(self, on_pick: Callable[[str], None]) -> None:
        super().__init__("Positive class", "The class that the plot is about (the positive class).")
        self._names: list[str] = []
        self.activated.connect(lambda at: on_pick(self._names[at]))

    def follow(self, loaded: Loaded) -> None:
        wanted = loaded.wanted
        general = [] if wanted.has_two_classes else [""]
        self._names = [*dict.fromkeys([*general, *wanted.names[:_CLASSES_LISTED], loaded.positive])]
        no_class = "all labels" if wanted.are_labels else "the likeliest class"
        texts = [shortened(name) or no_class for name in self._names]
        self.offer(texts, self._names.index(loaded.positive))


class ColumnPicker(Combo):
    """Chooses a column of the file, or none."""

    _names: Sequence[str] = ("",)

    def show_columns(
        self, columns: Sequence[str], current: str, none: str, form: str = "{}"
    ) -> None:
        """The current column is listed even if the file no longer has it."""
        names = [*dict.fromkeys(["", *columns, current])]
        texts = [form.format(shortened(name)) if name else none for name in names]
        self.offer(texts, names.index(current))
        self._names = names

    @property
    def chosen(self) -> str:
        return self._names[max(0, self.currentIndex())]


def is_current(parent: QWidget, session: Session, loaded: Loaded) -> bool:
    """Returns whether the file is as it was loaded. If not, it offers to reload it."""
    try:
        loaded.reader.source.require_unchanged()
    except InputError as refusal:
        explain_or_reload(parent, session, refusal)
        return False
    return True


def explain_or_reload(
    parent: QWidget,
    session: Session,
    refusal: InputError,
    try_again: Callable[[], None] | None = None,
) -> None:
    if not prompts.has_code(refusal, "file_changed"):
        prompts.explain(parent, refusal, try_again)
    elif prompts.ask(parent, f"{refusal} Nothing was exported.", ["&Reload it"]) == 0:
        session.refresh()


class CasePanel(Panel):
    """Waits for the file to be loaded, and follows every edit and what-if."""

    def __init__(self, session: Session, body: QWidget, *controls: QWidget | QLayout) -> None:
        super().__init__(session, body, *controls)
        self.connect_session()

    def connect_session(self) -> None:
        self.session.study_changed.connect(self.invalidate)
        self.session.what_if_changed.connect(lambda: self.invalidate(self.report is not None))

    def add_cost_slider(self) -> CostSlider:
        slider, layout = CostSlider(self.session), self.layout()
        assert layout is not None
        layout.addWidget(slider)
        return slider

    def _work_for(self, study: Study | None) -> Work | None:
        # A file that cannot be read comes first, since the study may be invalid for want of it.
        if refusal := self.session.cases.refusal:
            raise refusal
        return super()._work_for(study)

    def work(self, study: Study) -> Work | None:
        held = self.session.cases.held
        return self.work_on(study, held) if held else None

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        """What to compute. It runs on a worker, so it must read no widget."""
        raise NotImplementedError

    def edit_link(self, label: str, change: Callable[[CasesLink], CasesLink]) -> None:
        """Changes the link to the cases, as one undo step."""

        def edited(document: Document) -> Document:
            return replace(document, cases=change(document.cases)) if document.cases else document

        self.session.edit(label, edited)

    def set_in_link(self, label: str, **settings: Any) -> None:
        self.edit_link(label, lambda link: replace(link, **settings))

    def set_positive(self, name: str) -> None:
        self.set_in_link("Choose the positive class", positive=name)


class CaseReportPanel(CasePanel):
    def __init__(
        self, session: Session, *controls: QWidget | QLayout, is_draggable: bool = False
    ) -> None:
        self.body = ReportView(is_draggable)
        super().__init__(session, self.body, *controls)

    def present(self, report: Report) -> None:
        self.body.show_blocks([*report.shown, *map(prompts.worded_finding, report.notes)])
