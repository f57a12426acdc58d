"""The answer in plain words, or the reason there is none."""

from html import escape

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame, QLabel

from engine.core.findings import Finding
from engine.core.numbers import shortened
from engine.core.wording import counted, listed
from engine.model.study import Study
from gui import prompts, theme
from gui.inputs.pane import Inputs
from gui.session.session import Certainty, Outcome, Session
from gui.views.explorer import apply_what_if
from gui.widgets import Label, Tone, button, column, row, tooltip

# These have their place in a view, so the bar gives one only when it has nothing else to say.
_QUIET_NOTES = ("marginal_not_mode", "marginal_impossible", "independence_assumed")


def _is_blank(study: Study, error: Finding) -> bool:
    cells = [cell for cell in error.cells if study.document.has(cell)]
    return len(cells) == 1 and not study.document.text(cells[0])


def _coloured(text: str, colour: str) -> str:
    return f'<span style="color:{colour}">{escape(text)}</span>'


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
        self.detail = Label(tone="muted", wraps=True)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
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
        layout = row(
            column(self.headline, self.detail),
            self._create,
            self._normalise,
            self._show,
            self._apply,
            self._reset,
            margin=6,
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        # A fixed height keeps the plot still while the wording changes under a drag.
        self.setFixedHeight(
            self.headline.fontMetrics().height() + 2 * self.fontMetrics().lineSpacing() + 26
        )
        session.outcome_changed.connect(self.refresh)
        session.what_if_changed.connect(self.refresh)
        certainty.changed.connect(self.refresh)

    def refresh(self) -> None:
        session = self._session
        errors = session.errors
        tone: Tone = "muted"
        if errors:
            (headline, detail), tone = self._why_no_answer(), "plain"
        elif session.outcome:
            headline, detail = self._answer(session.outcome)
        else:
            headline, detail = "Working…", ""
        if premise := session.premise:
            headline = _coloured(premise, theme.current().accent) + headline
        self.headline.setText(headline)
        self.detail.say(shortened(detail, 420), tone)
        self.detail.setToolTip(tooltip(detail))
        self._create.setVisible(bool(session.unknown_names))
        self._normalise.setVisible(any(error.code == "sum" for error in errors))
        has_marks = bool(errors[0].cells if errors else session.study and session.study.marks)
        self._show.setVisible(has_marks and not session.what_if)
        self._apply.setVisible(bool(session.what_if and not errors))
        self._reset.setVisible(bool(session.what_if))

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

    def _answer(self, outcome: Outcome) -> tuple[str, str]:
        """Returns the headline as HTML, and the plain text under it."""
        found, study, colours = outcome.answer, self._session.study, theme.current()
        colour = colours.text if found.colour is None else colours.colour(found.colour).name()
        subject = _coloured(shortened(found.subject, 70), colour)
        notes = [*(study.notes if study and not outcome.evaluation else ()), *found.notes]
        remarks = [*found.remarks, *(n.message for n in notes if n.code not in _QUIET_NOTES)]
        if notes and not remarks:
            remarks = [notes[0].message]
        detail = " ".join(filter(None, [found.margin, self._certainty.sentence, *remarks]))
        return f"<b>{subject}</b> {escape(found.claim)}", detail

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_reset"):
            self.refresh()
        super().changeEvent(event)
