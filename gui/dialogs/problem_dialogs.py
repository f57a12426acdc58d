"""Starting a problem, describing it, and filling its table from formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from engine.core import numbers
from engine.core.findings import InputError
from engine.core.formulas import parsing
from engine.core.numbers import NumberError
from engine.core.wording import DISPLAY, capitalised, counted, listed, plural
from engine.document.document import Document
from engine.kinds.steps import edits as steps
from engine.kinds.structured import edits as structured
from engine.kinds.table import edits
from engine.kinds.table.document import TableDocument
from engine.kinds.table.sections import FillingQuestion
from gui import prompts, theme
from gui.prompts import Form
from gui.widgets import Combo, Label, NumberEdit, column, described, enlarge, row

_CARDS_ACROSS = 4
_MARGIN = 12


class Start(Enum):
    FROM_SPREADSHEET = auto()
    FROM_CASES = auto()


@dataclass(frozen=True)
class _Offer:
    title: str
    example: str
    term_of_art: str
    # A tiny table, with the places in it that show the decision.
    picture: Sequence[Sequence[str]]
    chosen: Sequence[tuple[int, int]]
    start: Document | Start


def _offers() -> list[_Offer]:
    return [
        _Offer(
            "Which option to choose",
            "Launch or wait, treat or not, when you cannot know how things will turn out.",
            "A decision table.",
            [("", "Walk", "Taxi"), ("Rain", "10", "4"), ("Dry", "0", "4")],
            [(0, 1), (1, 1), (2, 1)],
            edits.blank(),
        ),
        _Offer(
            "One thing leads to another",
            "A bid, a lawsuit, a treatment: your choice changes the chances, or you choose again.",
            "A decision in steps. MinRisk draws the decision tree.",
            [("Bid high", "20% win", "$400"), ("Bid low", "80% win", "$150"), ("No bid", "", "$0")],
            [(1, 0), (1, 1), (1, 2)],
            steps.blank(),
        ),
        _Offer(
            "Whether to find out first",
            "A survey, a test or a pilot comes first, and what you do depends on its result.",
            "A staged decision: the value of sample information, as a decision tree.",
            [("Survey", "if good", "Launch"), ("", "if mixed", "Pilot"), ("", "if poor", "Drop")],
            [(0, 0), (0, 2), (1, 2), (2, 2)],
            edits.with_test(edits.blank()),
        ),
        _Offer(
            "It is in a spreadsheet",
            "Open the table of options and costs that you already have.",
            "An Excel, OpenDocument or CSV file.",
            [("A", "B", "C"), ("High", "30%", "$900"), ("Low", "70%", "−$200")],
            [],
            Start.FROM_SPREADSHEET,
        ),
        _Offer(
            "What to do with many cases",
            "A model has scored each payment or patient in a file, and each needs an action.",
            "Cost-sensitive decisions from predicted probabilities.",
            [("Case 1", "2%", "Pass"), ("Case 2", "91%", "Block"), ("Case 3", "35%", "Review")],
            [(0, 2), (1, 2), (2, 2)],
            Start.FROM_CASES,
        ),
        _Offer(
            "Which labels apply",
            "Several can be right at once, like the topics of an article.",
            "Multilabel prediction.",
            [("Sport", "80%", "yes"), ("Health", "60%", "yes"), ("Money", "10%", "no")],
            [(0, 2), (1, 2)],
            structured.blank_labels(),
        ),
        _Offer(
            "A tag for each word",
            "Label every item of a series, like the words of a sentence.",
            "Sequence labelling, from marginals or a Markov chain.",
            [("Ada", "visits", "Rome"), ("↓", "↓", "↓"), ("Person", "none", "Place")],
            [(2, 0), (2, 1), (2, 2)],
            structured.blank_sequence(),
        ),
    ]


class _Card(QPushButton):
    def __init__(self, offer: _Offer) -> None:
        super().__init__(offer.title)
        self._offer = offer
        described(self, offer.title, offer.term_of_art)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance("0") * 33, metrics.height() * 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        line_height = self.fontMetrics().height()
        inner = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        is_marked = self.hasFocus() or self.underMouse()
        with QPainter(self) as painter:
            painter.setPen(QPen(QColor(colours.accent if is_marked else colours.line), 2))
            painter.setBrush(QColor(colours.base))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 6, 6)
            picture_height = self._paint_picture(painter, inner, line_height + 8)
            inner.setTop(inner.top() + picture_height + _MARGIN)
            painter.setPen(QColor(colours.muted))
            example_area = inner.adjusted(0, line_height + 4, 0, 0)
            painter.drawText(example_area, Qt.TextFlag.TextWordWrap, self._offer.example)
            bold = QFont(self.font())
            bold.setBold(True)
            painter.setFont(bold)
            painter.setPen(QColor(colours.text))
            painter.drawText(inner, 0, self._offer.title)

    def _paint_picture(self, painter: QPainter, area: QRect, row_height: int) -> int:
        """Returns its height."""
        colours, picture = theme.current(), self._offer.picture
        width = area.width() // len(picture[0])
        for line, texts in enumerate(picture):
            for place, text in enumerate(texts):
                is_chosen = (line, place) in self._offer.chosen
                left, top = area.left() + place * width, area.top() + line * row_height
                cell = QRect(left, top, width - 2, row_height - 2)
                if text:
                    fill = theme.tinted(colours.accent, 60) if is_chosen else QColor(colours.window)
                    painter.fillRect(cell, fill)
                painter.setPen(QColor(colours.text if is_chosen else colours.muted))
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, text)
        return len(picture) * row_height


def ask_what_to_start(parent: QWidget) -> Document | Start | None:
    """A blank problem, or the kind of file to start from. None if the user cancels."""
    dialog = QDialog(parent.window())
    dialog.setWindowTitle("New problem")
    question = Label("What are you deciding?", bold=True)
    enlarge(question, 1.25)
    offers = _offers()
    cards = [_Card(offer) for offer in offers]
    grid = QGridLayout()
    grid.setSpacing(_MARGIN)
    for at, card in enumerate(cards):
        grid.addWidget(card, *divmod(at, _CARDS_ACROSS))
        # A result of 0 means that the dialog was cancelled.
        card.clicked.connect(lambda _=False, result=at + 1: dialog.done(result))
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.rejected.connect(dialog.reject)
    layout = column(question, grid, buttons, margin=16)
    layout.setSpacing(_MARGIN)
    dialog.setLayout(layout)
    cards[0].setFocus()
    result = prompts.run_modal(dialog)
    return offers[result - 1].start if result else None


_USUAL_WORD = "truth"
_WORDS = (_USUAL_WORD, "outcome", "state", "class", "condition", "event")
_SINGULARS = {plural(word): word for word in _WORDS}
_LONGEST_WORD = 24


class _WordBox(Combo):
    def __init__(self, present: str) -> None:
        tip = "Your word for one thing that may happen. The window and the memo use it."
        super().__init__("Word for what may happen", tip, _WORDS, characters=12)
        self.setLineEdit(described(QLineEdit(maxLength=max(_LONGEST_WORD, len(present))), tip, tip))
        self.setInsertPolicy(Combo.InsertPolicy.NoInsert)
        self.setCurrentText(present)
        self.sample = Label(tone="muted")
        self.currentTextChanged.connect(self._show_sample)
        self._show_sample()

    @property
    def word(self) -> str:
        typed = self.currentText().strip() or _USUAL_WORD
        return _SINGULARS.get(typed.lower(), typed)

    def _show_sample(self) -> None:
        self.sample.say(f"“{capitalised(plural(self.word))}”, “If the {self.word} is…”")


def ask_details(parent: QWidget, document: Document) -> dict[str, str] | None:
    """Returns the new text of each of the document's fields, or None if the user cancels."""
    form = Form(parent, "Describe the problem", width=560)
    title = described(QLineEdit(document.title), "Title", "Heads the window and the memo.")
    unit = described(QLineEdit(document.unit), "Unit", "Shown wherever costs or payoffs are.")
    unit.setPlaceholderText("such as $, € or min")
    unit.setMaxLength(max(20, len(document.unit)))
    notes = described(QPlainTextEdit(), "Notes", "Shown above the inputs and in the memo.")
    notes.setPlainText(document.notes)
    notes.setTabChangesFocus(True)
    form.add("Title", title)
    form.add("Unit", unit)
    word_box = _WordBox(document.truth_noun) if "truths" in document.axes else None
    if word_box is not None:
        form.add("Word for a truth", row(word_box, word_box.sample, None))
    form.add("Notes", notes)
    if not form.run():
        return None
    details = {
        "title": title.text().strip(),
        "unit": unit.text().strip(),
        "notes": notes.toPlainText().strip(),
    }
    if word_box is not None:
        details["truth_word"] = "" if word_box.word == _USUAL_WORD else word_box.word
    return details


_HELP = (
    "Leave a line blank to keep what the table has. In a formula, truth and action, or the words "
    "that their names begin with, are the numbers in the names; truth_rank and action_rank are "
    "their places, from 1. The probabilities are rescaled to sum to 1."
)
_OBJECTIVES = ("a cost: less is better", "a payoff: more is better")
_EXAMPLES = {
    "cost": "=cost * action + penalty * max(0, truth - action)",
    "payoff": "=price * min(truth, action) - cost * action",
}


class _SeriesRow:
    def __init__(self, noun: str, example: str) -> None:
        self._noun = noun
        self.stem = described(QLineEdit(), f"Name of each {noun}", "Stands before each number.")
        self.stem.setPlaceholderText(f"a name, such as {example}")
        self.first = NumberEdit(f"First {noun}", "The first number.", lambda: None)
        self.last = NumberEdit(f"Last {noun}", "The last number.", lambda: None)
        self.step = NumberEdit(f"Step between {plural(noun)}", "1 if blank.", lambda: None)
        self.step.setPlaceholderText("1")
        self.boxes = [self.stem, self.first, self.last, self.step]
        self.layout = row(self.stem, "from", self.first, "to", self.last, "by", self.step)

    def series(self) -> edits.Series | None:
        if not any(box.text().strip() for box in self.boxes):
            return None
        first, last = self.first.value, self.last.value
        step = self.step.value if self.step.text().strip() else 1.0
        if first is None or last is None or step is None:
            raise InputError(f"Type numbers for the first and the last {self._noun}, and the step.")
        return edits.Series(self.stem.text(), first, last, step)


class FillDialog(Form):
    def __init__(self, parent: QWidget, document: TableDocument) -> None:
        super().__init__(parent, "Fill the table from a formula", "Fill", width=720)
        self._document = document
        self.filled: TableDocument | None = None
        self.truths = _SeriesRow(document.truth_noun, "Demand")
        self.actions_row = _SeriesRow("action", "Order")
        self.objective = Combo("Costs or payoffs", "Whether less or more is better.", _OBJECTIVES)
        self.objective.setCurrentIndex(1 if document.objective == "payoff" else 0)
        self.costs = _formula_box("Costs or payoffs", document.cost_formula)
        self.weights = _formula_box("Probabilities", document.weight_formula)
        _suggest(self.weights, "=poisson_at(truth, 6)")
        self._outcome = Label(wraps=True)
        self.add(capitalised(plural(document.truth_noun)), self.truths.layout)
        self.add("Actions", self.actions_row.layout)
        self.add("Each cell is", row(self.objective, self.costs))
        self.add("Probabilities", self.weights)
        self.add("", Label(_HELP, tone="muted", wraps=True))
        self.add("", self._outcome)
        for box in (*self.truths.boxes, *self.actions_row.boxes, self.costs, self.weights):
            box.textChanged.connect(self._try)
        self.objective.currentIndexChanged.connect(self._try)
        self._try()

    @property
    def _objective(self) -> str:
        return "payoff" if self.objective.currentIndex() == 1 else "cost"

    def _try(self) -> None:
        _suggest(self.costs, _EXAMPLES[self._objective])
        try:
            self.filled = filled = self._filled()
        except InputError as refusal:
            self.filled = None
            self.show_fault(str(refusal))
            return
        self.show_fault("")
        truths = counted(len(filled.truths), filled.truth_noun)
        actions = counted(len(filled.actions), "action")
        self._outcome.say(
            f"The table will have {truths} ({_span(filled.truths)}) and "
            f"{actions} ({_span(filled.actions)})."
        )

    def _filled(self) -> TableDocument:
        document = self._document.with_objective(self._objective)
        for axis, entry in (("truths", self.truths), ("actions", self.actions_row)):
            if series := entry.series():
                document = edits.with_series(document, axis, series)
        if formula := _formula_in(self.costs):
            document = edits.with_cost_formula(
                document, edits.with_stems_spelt_out(document, formula)
            )
        if formula := _formula_in(self.weights):
            document = edits.with_weight_formula(
                document, edits.with_stems_spelt_out(document, formula)
            )
        return document


def _span(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= 2 else f"{names[0]} to {names[-1]}"


def _formula_box(name: str, present: str) -> QLineEdit:
    box = QLineEdit(numbers.to_locale(present, DISPLAY.decimal))
    return described(box, name, "One formula for all.")


def _suggest(box: QLineEdit, example: str) -> None:
    box.setPlaceholderText(f"such as {numbers.to_locale(example, DISPLAY.decimal)}")


def _formula_in(box: QLineEdit) -> str:
    typed = box.text().strip().removeprefix("=")
    if not typed:
        return ""
    formula = numbers.from_locale(f"={typed}", DISPLAY.decimal)
    try:
        parsing.parse(formula)
    except NumberError as fault:
        raise InputError(f"The formula {fault}.") from None
    return formula


def ask_filling(parent: QWidget, question: FillingQuestion) -> TableDocument | None:
    """Returns the filled table, or None if the user cancels."""
    dialog = FillDialog(parent, question.document)
    return dialog.filled if dialog.run() else None
