"""The answer in plain words, or the reason there is none."""

from html import escape

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel

from engine.core.findings import Finding
from engine.core.numbers import shortened
from engine.core.wording import counted, listed
from engine.model.study import Study
from engine.reporting.answer import Answer
from gui import prompts, theme
from gui.inputs.pane import Inputs
from gui.session.session import Certainty, Session
from gui.views.explorer import apply_what_if
from gui.widgets import Label, button, column, row

_LONGEST_NAME, _LONGEST_SENTENCE = 200, 600


def _is_blank(study: Study, error: Finding) -> bool:
    cells = [cell for cell in error.cells if study.document.has(cell)]
    return len(cells) == 1 and not study.document.text(cells[0])


def _coloured(text: str, colour: str) -> str:
    return f'<span style="color:{colour}">{escape(text)}</span>'


def _list_in(label: Label, sentences: list[str]) -> None:
    label.say("\n".join(shortened(sentence, _LONGEST_SENTENCE) for sentence in sentences))
    label.setVisible(bool(sentences))


class AnswerBar(QFrame):
    def __init__(self, session: Session, certainty: Certainty, inputs: Inputs) -> None:
        super().__init__()
        self._session, self._certainty = session, certainty
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setBackgroundRole(self.palette().ColorRole.Base)
        self.setAutoFillBackground(True)
        self.headline = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        # A name would be read out in place of the text.
        self.headline.setAccessibleDescription("The answer")
        self.headline.setMinimumWidth(1)
        font = self.headline.font()
        font.setPointSizeF(font.pointSizeF() * 1.25)
        self.headline.setFont(font)
        self.detail = Label(wraps=True)
        self.warning = Label(tone="warning", wraps=True)
        self.more = Label(tone="muted", wraps=True)
        self.more_button = button(
            "More", "Show more about this answer, and what it assumes.", self.refresh
        )
        self.more_button.setCheckable(True)
        self._create = button(
            "Create variables", "Add a variable for each unknown name.", inputs.create_unknown_names
        )
        self._normalise = button(
            "Normalise", "Rescale the probabilities to sum to 1.", inputs.normalise
        )
        self._show = button(
            "Show me", "Select the first marked cell (F8).", inputs.show_first_error
        )
        self._apply = button(
            "Apply", "Put the what-if into the tables.", lambda: apply_what_if(session, self)
        )
        self._reset = button(
            "Reset", "Return to the tables' values (Esc).", lambda: session.explore({})
        )
        words = column(self.headline, self.detail, self.warning, self.more, None)
        words.setSpacing(2)
        buttons = row(
            self._create, self._normalise, self._show, self._apply, self._reset, self.more_button
        )
        layout = row(words, column(buttons, None), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._layout = layout
        session.outcome_changed.connect(self.refresh)
        session.what_if_changed.connect(self.refresh)
        certainty.changed.connect(self.refresh)

    def refresh(self) -> None:
        session = self._session
        errors, warnings, more = session.errors, [], []
        if errors:
            headline, detail = self._why_no_answer()
        elif session.outcome:
            found = session.outcome.answer
            if session.study and not session.outcome.evaluation:
                found = found.noting(session.study.notes)
            headline = self._instruction(found)
            detail = f"{found.support} {self._certainty.sentence}".rstrip()
            warnings, more = found.warnings, [*found.remarks, *found.assumptions]
        else:
            headline, detail = "Working…", ""
        if premise := session.premise:
            headline = _coloured(premise, theme.current().accent) + headline
        self.headline.setText(headline)
        self.detail.say(shortened(detail, _LONGEST_SENTENCE))
        self.more_button.setVisible(bool(more))
        _list_in(self.warning, warnings)
        _list_in(self.more, more if self.more_button.isChecked() else [])
        self._create.setVisible(bool(session.unknown_names))
        self._normalise.setVisible(any(error.code == "sum" for error in errors))
        has_marks = bool(errors[0].cells if errors else session.study and session.study.marks)
        self._show.setVisible(has_marks and not session.what_if)
        self._apply.setVisible(bool(session.what_if and not errors))
        self._reset.setVisible(bool(session.what_if))
        self._fit_the_words()

    def _fit_the_words(self) -> None:
        """There is a line to spare, and under a drag it only grows, so the plot keeps still."""
        usual = self.headline.fontMetrics().height() + 2 * self.fontMetrics().lineSpacing() + 20
        self._layout.invalidate()
        needed = self._layout.totalHeightForWidth(self.width())
        self.setFixedHeight(max(usual, needed, self.height() if self._session.what_if else 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit_the_words()

    def _why_no_answer(self) -> tuple[str, str]:
        """Returns the headline as HTML, and the plain text under it."""
        errors, study = self._session.errors, self._session.study
        first = prompts.worded_finding(errors[0])
        if names := self._session.unknown_names:
            quoted = listed([f"“{shortened(name)}”" for name in names], most=6)
            verb = "has" if len(names) == 1 else "have"
            unknown = next((error for error in errors if error.code == "unknown_name"), errors[0])
            return escape(f"{quoted} {verb} no value yet."), unknown.message
        if study and all(_is_blank(study, error) for error in errors):
            return "Fill in the marked cells to see the best choice.", first
        headline = "No answer yet."
        if len(errors) > 1:
            headline = f"No answer yet: {counted(len(errors), 'thing')} to fill in or correct."
        return f"<b>{_coloured(headline, theme.current().error)}</b>", first

    def _instruction(self, found: Answer) -> str:
        """Returns it as HTML, with the decision in its own colour."""
        colours = theme.current()
        colour = colours.text if found.colour is None else colours.colour(found.colour).name()
        subject = _coloured(shortened(found.subject, _LONGEST_NAME), colour)
        ending = escape(shortened(found.ending, _LONGEST_SENTENCE))
        return f"{escape(found.opening)}<b>{subject}</b>{ending}"

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_layout"):
            self.refresh()
        super().changeEvent(event)
