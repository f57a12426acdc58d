"""The preview of a pasted or opened table, which asks what the table does not say."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from engine.core.findings import InputError
from engine.core.tables import displayed
from engine.core.wording import DISPLAY, as_shown
from engine.document.document import Document
from engine.files.importers import table_import
from engine.files.importers.table_import import Choices, Preview, Previewer
from engine.kinds.table.document import TableDocument
from gui.dialogs.file_questions import EncodingBox, NamesEdit
from gui.prompts import Form
from gui.session.runner import Lane
from gui.tables.result_table import ResultTable
from gui.widgets import Combo, Label, button

_LAYOUTS = {
    "Choose…": "",
    "Rows are truths (what may happen); columns are actions": "rows",
    "Rows are actions (what you may choose); columns are truths": "columns",
    "Rows are tokens; columns are tags": "tokens",
}
_OBJECTIVES = {"Choose…": "", "Costs: less is better": "cost", "Payoffs: more is better": "payoff"}
_DECIMALS = {"As the table shows": "", "Point (1,200.5)": ".", "Comma (1.200,5)": ","}
# The dialog asks about these with its boxes and its sentence, so they are not shown as faults.
_ASKED_OUTRIGHT = ("objective_assumed", "orientation_unknown")
_MOST_REMARKS = 6


class ImportDialog(Form):
    IS_CASES = 2

    def __init__(self, parent: QWidget, source: Path | str, lane: Lane) -> None:
        """`source` is a file, or pasted text. It is read on `lane`, off the window's thread."""
        title = f"Import {source.name}" if isinstance(source, Path) else "Import the pasted table"
        super().__init__(parent, title, "Import", 720)
        self._previewer = Previewer(source, "" if isinstance(source, Path) else DISPLAY.decimal)
        self._lane = lane
        self._found: Preview | None = None
        self._is_unnamed = False
        # The problem, whenever nothing is left to ask.
        self.document: Document | None = None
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
        """Each stays hidden until the table gives cause to ask it."""
        self.sheet = Combo("Sheet", "The sheet of the workbook to read.", (), 20)
        self.encoding = EncodingBox()
        self.row_names = NamesEdit("Row names", "The table has no names of its own.")
        self.column_names = NamesEdit("Column names", "The table has no names of its own.")
        tip = "Textbooks put actions in rows; MinRisk puts truths there."
        self.orientation = Combo("Layout", tip, list(_LAYOUTS))
        tip = "Whether to minimise or to maximise."
        self.objective = Combo("The numbers are", tip, list(_OBJECTIVES))
        self.decimal = Combo("Decimal mark", "How to read a number such as 1,200.", list(_DECIMALS))
        self._questions: list[QWidget] = [
            self.sheet,
            self.encoding,
            self.row_names,
            self.column_names,
            self.orientation,
            self.objective,
            self.decimal,
        ]
        for field in self._questions:
            self.add(field.accessibleName(), field)
            self.rows.setRowVisible(field, False)
        for combo in (self.sheet, self.encoding, self.orientation, self.decimal):
            combo.activated.connect(self._read)
        for names in (self.row_names, self.column_names):
            names.textEdited.connect(self._read)
        self.objective.activated.connect(self._conclude)

    def _read(self) -> None:
        choices = Choices(
            truths=_LAYOUTS[self.orientation.currentText()],
            decimal=_DECIMALS[self.decimal.currentText()],
            sheet=self.sheet.currentText(),
            encoding=self.encoding.encoding if self.encoding.currentIndex() else "",
            is_unnamed=self._is_unnamed,
            row_names=self.row_names.names,
            column_names=self.column_names.names,
        )
        self._found = self.document = None
        self.ok.setEnabled(False)
        if not self._lane.run(lambda: self._previewer.previewed(choices), self._show, self._refuse):
            self.sentence.say("Reading the table…")

    def _refuse(self, refusal: InputError) -> None:
        self._show(table_import.refused(refusal))

    def _show(self, found: Preview) -> None:
        self._found = found
        codes = {finding.code for finding in found.findings}
        had_questions = any(self.rows.isRowVisible(field) for field in self._questions)
        if len(found.sheets) > 1:
            self.sheet.offer(found.sheets, found.sheets.index(found.sheet))
            self._ask(self.sheet)
        if "encoding_assumed" in codes:
            self._ask(self.encoding)
        if codes & {"number_style_assumed", "decimal_marks_mixed"}:
            self._ask(self.decimal)
        if found.document is None and found.table.rows:
            self._ask(self.orientation)
        if "names_missing" in codes:
            self._ask(self.row_names, self.column_names)
        if found.document is not None:
            self.rows.setRowVisible(self.objective, "objective_assumed" in codes)
        if not had_questions:
            for field in filter(self.rows.isRowVisible, self._questions):
                field.setFocus()
                break
        self.preview.show_table(found.table)
        self._conclude()
        if "names_missing" in codes:
            # Until names are typed, the rows and columns are numbered.
            self._is_unnamed = True
            self._read()

    def _ask(self, *fields: QWidget) -> None:
        for field in fields:
            self.rows.setRowVisible(field, True)

    def _conclude(self) -> None:
        if (found := self._found) is None:
            return
        codes = {finding.code for finding in found.findings}
        is_refused = found.document is None and "orientation_unknown" not in codes
        remarks = [
            finding.message
            for finding in (*found.findings, *found.invalid_cells[:2])
            if finding.code not in _ASKED_OUTRIGHT
        ]
        if self._is_unnamed and not (self.row_names.names and self.column_names.names):
            remarks.insert(0, "The table lacks names. Any that you do not type will be numbered.")
        self.show_fault("\n".join(remarks[:_MOST_REMARKS]), blocks=is_refused)
        self.document = document = found.document
        objective = _OBJECTIVES[self.objective.currentText()]
        if document is None:
            question = "No row or column is called “probability”. Which way round is it?"
            self.sentence.say(question if "orientation_unknown" in codes else "")
        elif "objective_assumed" not in codes:
            self.sentence.say(_reading(found))
        elif objective:
            self.document = document.with_objective(objective)
            self.sentence.say(_reading(replace(found, document=self.document)))
        else:
            self.document = None
            self.sentence.say(f"{_reading(found, 'the table gives')} Is that a cost or a payoff?")
        self.ok.setEnabled(self.document is not None)


def _reading(found: Preview, verb: str = "") -> str:
    """Returns one cell as a sentence. It is off the diagonal, where a transposition shows."""
    document = found.document
    if not isinstance(document, TableDocument):
        name, value = found.table.rows[0][:2]
        return f"For {name}, {found.table.columns[1]} is {as_shown(displayed(value)) or 'blank'}."
    action = min(1, len(document.actions) - 1)
    situation = f"If the truth is {document.truths[0]} and you choose {document.actions[action]}"
    value = found.table.rows[0][action - len(document.actions)]
    if not value:
        return f"{situation}, the table is blank."
    verb = verb or ("it pays" if document.objective == "payoff" else "it costs")
    return f"{situation}, {verb} {as_shown(displayed(value))}."
