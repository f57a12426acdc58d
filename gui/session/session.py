"""One open problem, with its answer, its cases and how sure it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from engine.analysis.tipping import first_to_plot
from engine.cases.column_means import Means, study_at_means
from engine.core.findings import Cell, Finding, InputError
from engine.core.numbers import shortened
from engine.core.wording import listed, number
from engine.document.document import Document
from engine.document.sheet import Results, Section, sheets_in
from engine.kinds.registry import sections_of
from engine.model.evaluation import Changes
from engine.model.inputs import Input
from engine.model.problem import Problem
from engine.model.study import Study
from engine.reporting.answer import Answer, answer, first_answer
from engine.reporting.phrasing import phrasing_of
from gui.session.runner import Runner

if TYPE_CHECKING:
    from engine.cases.evaluation.in_memory import HeldCases, Loaded
    from engine.cases.evaluation.policy_cost import Evaluation


# Works out the answer, and the figures that stand beside the inputs. It runs on a worker.


@dataclass(frozen=True)
class Outcome:
    """What follows from the inputs with the what-if applied."""

    answer: Answer
    problem: Problem | None = None
    results: Mapping[str, Results | None] = field(default_factory=dict)
    evaluation: "Evaluation | None" = None
    what_if: Changes = field(default_factory=dict)


def outcome_of(
    study: Study,
    at: Callable[[], Problem],
    what_if: Changes,
    sections: Sequence[Section],
    loaded: "Loaded | None",
) -> Outcome:
    """Returns the outcome for the file of cases if one is `loaded`, or else for the one case."""
    problem = at()
    results = {sheet.key: sheet.results_for(problem) for sheet in sheets_in(sections)}
    if loaded is None:
        return Outcome(answer(phrasing_of(problem)), problem, results, what_if=what_if)
    from engine.reporting.cases import summary  # The window comes up without it.

    evaluation = loaded.evaluation(study, what_if)
    found = summary.answer(evaluation, loaded.notes)
    return Outcome(found, problem, results, evaluation, what_if)


# Keeps the document's files of cases in memory, and loads them again only when it must.


class CaseStore(QObject):
    changed = Signal()

    def __init__(self, runner: Runner, parent: QObject) -> None:
        super().__init__(parent)
        self._lane = runner.lane()
        # What was last read, which the next document can probably use too.
        self._last: HeldCases | None = None
        # None until the files are known to fit the present document.
        self.held: HeldCases | None = None
        self.refusal: InputError | None = None
        self.means: Means | None = None
        self._is_following = False

    @property
    def loaded(self) -> "Loaded | None":
        """The cases of the model in use."""
        return self.held.in_use if self.held else None

    @property
    def is_loading(self) -> bool:
        return self._lane.current is not None

    def follow(self, document: Document) -> None:
        """Emits `changed` only if the result comes later; the caller sees any other at once."""
        self.held = self.refusal = None
        if document.cases is None:
            self._lane.drop()
            self._last = self.means = None
            return
        last, self._is_following = self._last, True
        if last and last.in_use.link.path != document.cases.path:
            self.means = None
        try:
            self._lane.run(lambda: _held(document, last), self._on_loaded, self._on_refusal)
        finally:
            self._is_following = False

    def _on_loaded(self, held: "HeldCases") -> None:
        self._last = self.held = held
        self.means = held.in_use.means
        self._announce()

    def _on_refusal(self, refusal: InputError) -> None:
        self.refusal, self.means = refusal, None
        self._announce()

    def _announce(self) -> None:
        if not self._is_following:
            self.changed.emit()


def _held(document: Document, last: "HeldCases | None") -> "HeldCases":
    from engine.cases.evaluation import in_memory  # It brings polars, which is slow to import.

    return in_memory.held(document, last)


# One open problem. Data flows one way: edit, document, study, answer, panels.


@dataclass(frozen=True)
class Origin:
    """Where the document is saved, what was saved there, and how that file looked then."""

    path: Path | None = None
    saved: Document | None = None
    stamp: tuple[int, int] | None = None


def _shape(sections: Sequence[Section]) -> list[tuple[str, int, int]]:
    return [(sheet.key, sheet.rows, len(sheet.columns)) for sheet in sheets_in(sections)]


class _Snapshot(QUndoCommand):
    def __init__(self, session: "Session", label: str, document: Document, detaches: bool) -> None:
        super().__init__(label)
        self._session, self._document = session, document
        self._origin = Origin() if detaches else None

    def redo(self) -> None:
        session = self._session
        if self._origin:
            session.origin, self._origin = self._origin, session.origin
        document, self._document = self._document, session.document
        session.show(document)

    def undo(self) -> None:
        self.redo()


class Session(QObject):
    # Another problem was opened.
    replaced = Signal()
    document_changed = Signal()
    origin_changed = Signal()
    study_changed = Signal()
    outcome_changed = Signal()
    subject_changed = Signal()
    what_if_changed = Signal()
    # The user went to another cell of the inputs; a view asks the inputs to go to one.
    cell_entered = Signal()
    cell_sought = Signal(object)
    # A passing message, and whether it reports a failure.
    said = Signal(str, bool)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.runner = Runner(self)
        self.undo_stack = QUndoStack(self)
        self.cases = CaseStore(self.runner, self)
        self.cases.changed.connect(self._read)
        self._reading, self._answering = self.runner.lane(), self.runner.lane()
        self.document, self.origin = document, Origin(saved=document)
        self.sections = sections_of(document)
        # Each is None while it is being worked out, and `outcome` also while there are errors.
        self.study: Study | None = None
        self.outcome: Outcome | None = None
        self.refusals: Sequence[Finding] = ()
        self.subject: Cell | None = None
        # Unlike the subject, it may be a name.
        self.current_cell: Cell | None = None
        self.absorber: int | None = None
        self.what_if: Changes = {}
        self.is_about_cases = False

    @property
    def is_modified(self) -> bool:
        return self.document != self.origin.saved

    @property
    def errors(self) -> Sequence[Finding]:
        study = self.study
        if (
            study
            and self.document.cases
            and (study.model.unknown_names or study.has_no_probabilities)
        ):
            # What is missing may be in a file that is still loading, or cannot be read.
            if self.cases.is_loading:
                return ()
            if self.cases.refusal:
                return [*self.cases.refusal.findings, *study.errors]
        return (self.study.errors if self.study else ()) or self.refusals

    @property
    def unknown_names(self) -> list[str]:
        """The names that formulas use, and that neither a variable nor a column defines."""
        if self.study is None or self.cases.is_loading or self.cases.refusal:
            return []
        return sorted(self.study.model.unknown_names)

    @property
    def subject_input(self) -> Input | None:
        return (
            self.study.input_at(self.subject, self.absorber)
            if self.study and self.subject
            else None
        )

    @property
    def premise(self) -> str:
        """What the answer supposes that the tables do not say."""
        study, outcome = self.study, self.outcome
        # During a slow drag, the answer on show may be for an earlier value.
        if study and (what_if := outcome.what_if if outcome else self.what_if):
            inputs = ((study.input_at(cell), x) for cell, x in what_if.items())
            parts = [f"{shortened(i.phrase, 200)} is {number(x, 6)}" for i, x in inputs if i]
            return f"What if {listed(parts)}: "
        is_invented = study and study.has_no_probabilities and outcome and not outcome.evaluation
        return "For one case with equal probabilities: " if is_invented else ""

    def open(self, document: Document, origin: Origin) -> None:
        self.undo_stack.clear()
        self.current_cell = None
        self.origin, self.subject, self.absorber = origin, None, None
        self.show(document)
        self.replaced.emit()

    def set_origin(self, origin: Origin) -> None:
        self.origin = origin
        self.origin_changed.emit()

    def edit(self, label: str, change: Callable[[Any], Document], detaches: bool = False) -> bool:
        """One undo step. With `detaches`, the result is no longer the saved file's problem."""
        try:
            document = change(self.document)
        except InputError as refusal:
            self.said.emit(str(refusal), True)
            return False
        if document != self.document:
            self.subject = None if detaches else self.subject
            self.undo_stack.push(_Snapshot(self, label, document, detaches))
            if detaches:
                self.replaced.emit()
        return True

    def show(self, document: Document) -> None:
        sections, self.document, self.sections = self.sections, document, sections_of(document)
        if _shape(sections) != _shape(self.sections):
            self.absorber = None
        self.study, self.outcome, self.refusals = None, None, ()
        had_what_if, self.what_if = bool(self.what_if), {}
        self.document_changed.emit()
        if had_what_if:
            self.what_if_changed.emit()
        self.refresh()

    def refresh(self) -> None:
        self.cases.follow(self.document)
        self._read()

    def _read(self) -> None:
        self._answering.drop()
        self.study, self.outcome, self.refusals = None, None, ()
        work = partial(_studied, self.document, self.cases.means, self.subject)
        if not self._reading.run(work, self._on_study, self._on_refusal):
            self.study_changed.emit()
            self.outcome_changed.emit()

    def _on_study(self, found: tuple[Study, Cell | None]) -> None:
        self.study, subject = found
        if subject != self.subject:
            self.subject, self.absorber = subject, None
        self._answer()
        self.study_changed.emit()

    def _answer(self, is_drag: bool = False) -> None:
        study = self.study
        if (
            study is None
            or study.problem is None
            or (self.is_about_cases and self.cases.is_loading)
        ):
            self._answering.drop()
            self.outcome = None
            self.outcome_changed.emit()
            return
        loaded = self.cases.loaded if self.is_about_cases else None
        what_if = self.what_if
        at = partial(study.at, what_if, self.absorber)
        full = partial(outcome_of, study, at, what_if, self.sections, loaded)

        def then_in_full(first: Outcome) -> None:
            self._on_outcome(first)
            self._answering.run(full, self._on_outcome, self._on_refusal)

        if study.problem.is_slow and not is_drag and not loaded:
            is_done = self._answering.run(
                lambda: Outcome(first_answer(phrasing_of(at())), what_if=what_if),
                then_in_full,
                self._on_refusal,
            )
        else:
            is_done = self._answering.run(full, self._on_outcome, self._on_refusal, is_drag)
        if not is_done and not is_drag:
            self.outcome = None
            self.outcome_changed.emit()

    def _on_outcome(self, outcome: Outcome) -> None:
        self.outcome, self.refusals = outcome, ()
        self.outcome_changed.emit()

    def _on_refusal(self, refusal: InputError) -> None:
        self.outcome, self.refusals = None, refusal.findings
        self.outcome_changed.emit()

    def select(self, cell: Cell, absorber: int | None = None) -> None:
        """Make a cell the plot's subject, if it is an input."""
        found = self.study.input_at(cell) if self.study else None
        if found is None or (found.cell, absorber) == (self.subject, self.absorber):
            return
        self.subject, self.absorber = found.cell, absorber
        self.explore({})
        self.subject_changed.emit()

    def enter(self, cell: Cell) -> None:
        self.current_cell = cell
        self.cell_entered.emit()

    def explore(self, changes: Changes) -> None:
        """Show the answer for changed inputs, leaving the document as it is."""
        if changes != self.what_if:
            self.what_if = changes
            self._answer(is_drag=bool(changes))
            self.what_if_changed.emit()

    def set_about_cases(self, is_about_cases: bool) -> None:
        if is_about_cases != self.is_about_cases:
            self.is_about_cases = is_about_cases
            self._answer()


def _studied(
    document: Document, means: Means | None, subject: Cell | None
) -> tuple[Study, Cell | None]:
    """The study, and a subject for the plot that is one of its inputs."""
    study = study_at_means(document, means)
    if study.problem and (subject is None or study.input_at(subject) is None):
        subject = first_to_plot(study) if any(study.input_cells()) else None
    return study, subject


# How sure the answer is. It follows the answer, so that editing never waits for the draws.


class Certainty(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._lane = session.runner.lane(is_silent=True)
        # Empty while it is being worked out, and if nothing is uncertain.
        self.sentence = ""
        session.outcome_changed.connect(self._follow_outcome)

    def _follow_outcome(self) -> None:
        study, outcome = self._session.study, self._session.outcome
        self.sentence = ""
        self._lane.drop()
        if study and study.is_uncertain and outcome and not outcome.evaluation:
            work = partial(_how_sure, study, outcome.what_if, self._session.absorber)
            self._lane.run_after_painting(work, self._deliver, lambda _: None)

    def _deliver(self, sentence: str) -> None:
        self.sentence = sentence
        self.changed.emit()


def _how_sure(study: Study, what_if: Changes, absorber: int | None) -> str:
    from engine.reporting.uncertainty.report import how_sure  # The window comes up without it.

    return how_sure(study, what_if, absorber)
