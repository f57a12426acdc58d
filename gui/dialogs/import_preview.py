"""The preview of a pasted or opened table, which names its shape and asks what it does not say."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialogButtonBox, QLineEdit, QWidget

from engine.core import numbers
from engine.core.findings import InputError
from engine.core.wording import DISPLAY
from engine.document.document import Document
from engine.files.importers.reading import SHAPE_TITLES, Choices
from engine.files.importers.table_import import Preview, Previewer, preview_refusal
from gui.dialogs.file_questions import EncodingBox, NamesEdit
from gui.prompts import Form
from gui.session.runner import Lane
from gui.tables.result_table import ResultTable
from gui.widgets import Combo, Label, button, described

_UNCHOSEN = "Choose…"
_LAYOUTS = {
    "rows": "Rows are truths (what may happen); columns are actions",
    "columns": "Rows are actions (what you may choose); columns are truths",
}
_OBJECTIVES = {"": _UNCHOSEN, "cost": "Costs: less is better", "payoff": "Payoffs: more is better"}
_DECIMALS = {"": _UNCHOSEN, ".": "Point (1,200.5)", ",": "Comma (1.200,5)"}
# The dialog asks about these with its boxes and its sentence, so they are not shown as faults.
_ASKED_OUTRIGHT = ("objective_assumed", "objective_read", "orientation_unknown", "worth_missing")
_FIRST_VIEWS = {"strategies": "trade-off", "draws": "uncertainty", "options": "plan"}
_MOST_REMARKS = 6


class _Question(Combo):
    """A box whose answer is blank until the user gives one, whatever it shows."""

    def __init__(self, name: str, tip: str, answers: dict[str, str]) -> None:
        super().__init__(name, tip, list(answers.values()))
        self._answers, self.answer = answers, ""
        self.activated.connect(self._take_answer)

    def _take_answer(self, at: int) -> None:
        self.answer = list(self._answers)[at]

    def show_answer(self, answer: str, answers: dict[str, str] | None = None) -> None:
        self._answers = answers or self._answers
        self.offer(list(self._answers.values()), list(self._answers).index(answer))


class ImportDialog(Form):
    IS_CASES = 2

    def __init__(self, parent: QWidget, source: Path | str, lane: Lane) -> None:
        """`source` is a file, or pasted text. It is read on `lane`, off the window's thread."""
        title = f"Import {source.name}" if isinstance(source, Path) else "Import the pasted table"
        super().__init__(parent, title, "Import", 720)
        self._previewer = Previewer(source)
        self._likely_decimal = "" if isinstance(source, Path) else DISPLAY.decimal
        self._lane = lane
        self._is_unnamed = False
        self._has_asked = False
        # The problem, whenever nothing is left to ask, and the key of the view that suits it.
        self.document: Document | None = None
        self.first_view = ""
        self._add_questions()
        self.preview = ResultTable("The table as it will be read.")
        self.preview.most_rows = 0
        self.preview.setMinimumHeight(200)
        self.sentence = Label(bold=True, wraps=True)
        self.add("", self.preview)
        self.add("", self.sentence)
        if isinstance(source, Path):
            tip = "Each row is one case, with a model's probabilities."
            cases = button("It is a file of cases…", tip, lambda: self.done(self.IS_CASES))
            self.buttons.addButton(cases, QDialogButtonBox.ButtonRole.ResetRole)
        self.finished.connect(lane.drop)
        self._read()

    def _add_questions(self) -> None:
        """All but the shape stay hidden until the table gives cause to ask them."""
        self.shape = _Question("Shape", "What the table holds.", {"": _UNCHOSEN} | SHAPE_TITLES)
        self.sheet = Combo("Sheet", "The sheet of the workbook to read.", (), 20)
        self.encoding = EncodingBox()
        self.row_names = NamesEdit("Row names", "The table has no names of its own.")
        self.column_names = NamesEdit("Column names", "The table has no names of its own.")
        tip = "Textbooks put actions in rows; MinRisk puts truths there."
        self.orientation = _Question("Layout", tip, {"": _UNCHOSEN})
        tip = "Whether to minimise or to maximise."
        self.objective = _Question("The numbers are", tip, _OBJECTIVES)
        self.worth = QLineEdit()
        tip = "The most that you would pay for one more unit of the effect (willingness to pay)."
        described(self.worth, "One unit of effect is worth", tip)
        self.decimal = _Question("Decimal mark", "How to read a number such as 1,200.", _DECIMALS)
        self._about_the_shape: list[QWidget] = [
            self.row_names,
            self.column_names,
            self.orientation,
            self.objective,
            self.worth,
        ]
        self._questions = [self.sheet, self.encoding, *self._about_the_shape, self.decimal]
        self.add("Shape", self.shape)
        for field in self._questions:
            self.add(field.accessibleName(), field)
            self.rows.setRowVisible(field, False)
        self.shape.activated.connect(self._start_afresh)
        self.sheet.activated.connect(self._change_sheet)
        for combo in (self.encoding, self.orientation, self.objective, self.decimal):
            combo.activated.connect(self._read)
        for line in (self.row_names, self.column_names, self.worth):
            line.textEdited.connect(self._read)

    def _change_sheet(self) -> None:
        self.shape.answer = ""
        self._start_afresh()

    def _start_afresh(self) -> None:
        """What was answered for one shape may mean nothing for another."""
        self._is_unnamed = False
        self.orientation.answer = self.objective.answer = ""
        self.worth.clear()
        for field in self._about_the_shape:
            self.rows.setRowVisible(field, False)
        self._read()

    def _read(self) -> None:
        choices = Choices(
            truths=self.orientation.answer,
            shape=self.shape.answer,
            objective=self.objective.answer,
            worth=numbers.from_locale(self.worth.text(), DISPLAY.decimal),
            decimal=self.decimal.answer,
            likely_decimal=self._likely_decimal,
            sheet=self.sheet.currentText(),
            encoding=self.encoding.encoding if self.encoding.currentIndex() else "",
            is_unnamed=self._is_unnamed,
            row_names=self.row_names.names,
            column_names=self.column_names.names,
        )
        self.document = None
        self.ok.setEnabled(False)
        if not self._lane.run(lambda: self._previewer.preview(choices), self._show, self._refuse):
            self.sentence.say("Reading the table…")

    def _refuse(self, refusal: InputError) -> None:
        self._show(preview_refusal(refusal))

    def _show(self, found: Preview) -> None:
        self.shape.show_answer(found.shape)
        self.preview.show_table(found.table)
        self._ask_what_is_open(found)
        self._conclude(found)
        if any(finding.code == "names_missing" for finding in found.findings):
            # Until names are typed, the rows and columns are numbered.
            self._is_unnamed = True
            self._read()

    def _ask_what_is_open(self, found: Preview) -> None:
        asked: list[QWidget] = []
        if len(found.sheets) > 1:
            self.sheet.offer(found.sheets, found.sheets.index(found.sheet))
            asked.append(self.sheet)
        fields: dict[str, list[QWidget]] = {
            "encoding_assumed": [self.encoding],
            "names_missing": [self.row_names, self.column_names],
            "orientation_unknown": [self.orientation],
            "objective_assumed": [self.objective],
            "objective_read": [self.objective],
            "worth_missing": [self.worth],
            "number_style_assumed": [self.decimal],
            "decimal_marks_mixed": [self.decimal],
        }
        for finding in found.findings:
            asked += fields.get(finding.code, [])
            if finding.code == "orientation_unknown" and finding.remedy:
                places = finding.remedy.choices
                layouts = {at: _LAYOUTS.get(at, f"The truths are under “{at}”") for at in places}
                self.orientation.show_answer("", {"": _UNCHOSEN} | layouts)
            elif finding.code in ("objective_read", "objective_assumed"):
                self.objective.show_answer(found.objective * (finding.code == "objective_read"))
        for field in asked:
            self.rows.setRowVisible(field, True)
        if asked and not self._has_asked:
            self._has_asked = True
            next(filter(self.rows.isRowVisible, self._questions)).setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        """Typing goes to the first open question, and not to the shape, which is answered."""
        super().showEvent(event)
        if not event.spontaneous():
            next(filter(self.rows.isRowVisible, self._questions), self.shape).setFocus()

    def _conclude(self, found: Preview) -> None:
        said = [finding for finding in found.findings if finding.code not in _ASKED_OUTRIGHT]
        said.sort(key=lambda finding: not finding.is_error)
        remarks = [finding.message for finding in (*said, *found.invalid_cells[:2])]
        if self._is_unnamed and not (self.row_names.names and self.column_names.names):
            remarks.insert(0, "The table lacks names. Any that you do not type will be numbered.")
        is_refused = any(finding.is_error for finding in said)
        self.show_fault("\n".join(remarks[:_MOST_REMARKS]), blocks=is_refused)
        codes = {finding.code for finding in found.findings}
        if "orientation_unknown" in codes:
            self.sentence.say("Nothing says which names are the truths. Which way round is it?")
        elif "worth_missing" in codes:
            self.sentence.say(f"{found.sentence} What is one more unit worth to you?")
        else:
            self.sentence.say(found.sentence)
        is_open = is_refused or codes & {"objective_assumed", "worth_missing"}
        self.document = None if is_open else found.document
        self.first_view = _FIRST_VIEWS.get(found.shape, "")
        self.ok.setEnabled(self.document is not None)
        # Qt does not make room by itself for a sentence that has come to wrap.
        self.resize(self.width(), max(self.height(), self.sizeHint().height()))
