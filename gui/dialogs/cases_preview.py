"""The preview of a file of cases: which column holds what, and how its first rows are read."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from engine.cases.batch import Wanted
from engine.cases.policy import predictions
from engine.cases.policy.settings import carried_to, described
from engine.cases.sources import column_roles, parser
from engine.cases.sources.column_roles import Proposal
from engine.cases.sources.parser import Preview
from engine.cases.sources.source import Source
from engine.core.findings import InputError
from engine.core.numbers import shortened
from engine.core.tables import Table
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.kinds.structured.document import StructuredDocument
from gui.dialogs.file_questions import EncodingBox, NamesEdit, worded
from gui.prompts import Form
from gui.tables.result_table import ResultTable
from gui.widgets import Combo, Label, check_box, row

# For each class of a file of cases: its column, and how the file writes it as a truth.

NONE = "(none)"
_BY_NAME = "(by its name)"
# Any further classes are matched by name alone.
_MOST_CLASSES = 100
_MOST_HEIGHT = 170


def chosen(combo: Combo) -> str:
    """Returns the choice in a box whose first item stands for none."""
    return combo.currentText() if combo.currentIndex() > 0 else ""


def offer(combo: Combo, choices: Sequence[str], current: str, nothing: str = NONE) -> None:
    """Fills such a box. The current choice is listed even if the file no longer has it."""
    items = [*choices] if not current or current in choices else [*choices, current]
    combo.offer([nothing, *items], items.index(current) + 1 if current else 0)


class ClassColumns(QScrollArea):
    def __init__(self, on_column: Callable[[], None], on_value: Callable[[], None]) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._on_column, self._on_value = on_column, on_value
        self._value_heading = Label()
        self.columns: dict[str, Combo] = {}
        self.values: dict[str, Combo] = {}

    def list_classes(self, names: Sequence[str]) -> None:
        names = names[:_MOST_CLASSES]
        if self.widget() and list(self.columns) == list(names):
            return
        self.columns, self.values = {}, {}
        body = QWidget()
        grid = QGridLayout(body)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(Label("Its probability is in", tone="muted"), 0, 1)
        self._value_heading = Label("The truth column writes it as", tone="muted")
        grid.addWidget(self._value_heading, 0, 2)
        for at, name in enumerate(names, 1):
            column = Combo(f"Column for {name}", "The column that holds this probability.", (), 24)
            value = Combo(f"Value for {name}", "What the truth column holds for this.", (), 16)
            column.activated.connect(lambda _: self._on_column())
            value.activated.connect(lambda _: self._on_value())
            self.columns[name], self.values[name] = column, value
            for place, widget in enumerate((Label(shortened(name, 30)), column, value)):
                grid.addWidget(widget, at, place)
        grid.setColumnStretch(3, 1)
        self.setWidget(body)
        self.setFixedHeight(min(_MOST_HEIGHT, body.sizeHint().height() + 4))

    def show_columns(self, headings: Sequence[str], current: Mapping[str, str]) -> None:
        for name, combo in self.columns.items():
            offer(combo, headings, current.get(name, ""))

    def show_values(self, in_file: Sequence[str], current: Mapping[str, str]) -> None:
        """With no values to choose from, the question is put away."""
        self._value_heading.setVisible(bool(in_file))
        for name, combo in self.values.items():
            offer(combo, in_file, current.get(name, ""), _BY_NAME)
            combo.setVisible(bool(in_file))

    @property
    def chosen_columns(self) -> dict[str, str]:
        return {name: chosen(combo) for name, combo in self.columns.items()}

    @property
    def chosen_values(self) -> dict[str, str]:
        return {name: chosen(combo) for name, combo in self.values.items() if chosen(combo)}


_USES = ("The open problem", "A new table with zero-one costs", "A new multilabel problem")
_OPEN_PROBLEM, _NEW_TABLE, _NEW_LABELS = range(3)
_SCORES = {"probability": "Probabilities", "log": "Log-probabilities", "logit": "Logits"}


def ask_link(parent: QWidget, document: Document, link: CasesLink) -> CasesLink | None:
    """Returns one model's link as the user completes it, or None. Raises as CasesDialog does."""
    dialog = CasesDialog(parent, Path(link.path), document, link)
    return dialog.document.cases if dialog.run() and dialog.document else None


class CasesDialog(Form):
    def __init__(
        self, parent: QWidget, path: Path, present: Document, model: CasesLink | None = None
    ) -> None:
        """Raises InputError if no setting could make the file readable.

        With `model`, that link is edited, and no other problem or model is offered.
        """
        saved = present.cases
        is_saved_file = saved is not None and Path(saved.path) == path
        self._carried: CasesLink | None = None
        if saved and not is_saved_file and not model and described(saved):
            self._carried = carried_to(saved, path)
        link = model or (saved if is_saved_file else self._carried) or CasesLink(str(path))
        self._opening_link = link
        self._link, self._file, sheets = parser.opened_at_some_sheet(link)
        if isinstance(self._file, InputError) and not self._file.findings[0].remedy:
            raise self._file
        super().__init__(parent, f"Cases in {path.name}", "Load", 760)
        self._present, self._is_one_model = present, model is not None
        self._is_saved_file = is_saved_file and not model
        self._patterns: list[str] = []
        # The problem with its link, whenever the settings can be used.
        self.document: Document | None = None
        self._add_file_questions(sheets, saved)
        self._add_column_questions()
        self._start()

    @property
    def starts_afresh(self) -> bool:
        return self.use.currentIndex() != _OPEN_PROBLEM

    @property
    def _is_confirmed(self) -> bool:
        """Whether the user has been through these settings before, so nothing is suggested."""
        return self._is_saved_file and not self.starts_afresh

    @property
    def columns(self) -> dict[str, Combo]:
        return self.classes.columns

    def _add_file_questions(self, sheets: tuple[str, ...], saved: CasesLink | None) -> None:
        settings = listed(described(saved)) if saved and self._carried else ""
        tip = "Read this file as the last was read, and adjust its probabilities in the same way."
        text = f"Keep the saved settings ({settings})"
        self.keep = check_box(text, tip, lambda _: self._change_problem())
        self.keep.setChecked(True)
        self.sheet = Combo("Sheet", "The sheet of the workbook to read.", sheets, 20)
        self.encoding = EncodingBox()
        self.header = NamesEdit("Column names", "For a file that has no header row.")
        self.use = Combo("Decide with", "Whose truths, actions and costs to use.", _USES)
        self.names = NamesEdit("Classes", "The names of the classes or labels.")
        self.add("", self.keep)
        for field in (self.sheet, self.encoding, self.header, self.use, self.names):
            self.add(field.accessibleName(), field)
        self.rows.setRowVisible(self.sheet, bool(sheets))
        self.rows.setRowVisible(self.use, not self._is_one_model)
        self.encoding.show_encoding(self._link.encoding)
        self.header.show_names(self._link.header)
        self.sheet.activated.connect(lambda: self._reopen(sheet=self.sheet.currentText()))
        self.encoding.activated.connect(lambda: self._reopen(encoding=self.encoding.encoding))
        self.header.textEdited.connect(lambda: self._reopen(header=self.header.names))
        self.use.activated.connect(self._change_problem)
        self.names.textEdited.connect(self._change_problem)

    def _add_column_questions(self) -> None:
        self.model = Combo("Model", "The file has several. The others are compared with this one.")
        self.sequence = Combo("Sequence", "The column that the rows of one sequence share.", (), 14)
        self.classes = ClassColumns(self._choose_columns, self._choose_values)
        tip = "Logits go through softmax, or the sigmoid for one column."
        self.scores = Combo("The numbers are", tip, list(_SCORES.values()))
        tip = "The column of true outcomes; for labels, a pattern such as true_{}."
        self.truth = Combo("Truth", tip, characters=14)
        self.weight = Combo("Weight", "A column that says how much each case counts.", (), 14)
        tip = "The positive class: thresholds and the plots of calibration are about it."
        self.positive = Combo("Class of interest", tip, characters=14)
        tip = "Leave out rows that cannot be read, and count them."
        self.skip = check_box("Skip bad rows", tip, lambda skips: self._set(skip_bad=skips))
        self.preview = ResultTable("The first rows, as they are read.")
        self.preview.most_rows = 5
        self.reading = Label(tone="muted", wraps=True)
        self.add("Model", self.model)
        self.add("Sequence", self.sequence)
        self.add("Truth", row(self.truth, "Weight", self.weight, None))
        self.add("Columns", self.classes)
        self.add("The numbers are", row(self.scores, self.skip, None))
        self.add("Class of interest", self.positive)
        self.add("", self.preview)
        self.add("", self.reading)
        self.model.activated.connect(lambda at: self._set(pattern=self._patterns[at], columns=()))
        self.sequence.activated.connect(lambda: self._set(sequence=chosen(self.sequence)))
        self.scores.activated.connect(lambda at: self._set(scores=list(_SCORES)[at]))
        self.truth.activated.connect(lambda: self._set(truth=chosen(self.truth), truth_values=()))
        self.weight.activated.connect(lambda: self._set(weight=chosen(self.weight)))
        self.positive.activated.connect(lambda: self._set(positive=chosen(self.positive)))

    def _reopen(self, **changes: Any) -> None:
        self._link, self._file, _ = parser.opened_at_some_sheet(replace(self._link, **changes))
        self._start()

    def _choose_columns(self) -> None:
        self._set(columns=tuple((dict(self._link.columns) | self.classes.chosen_columns).items()))

    def _choose_values(self) -> None:
        self._set(truth_values=tuple(self.classes.chosen_values.items()))

    def _change_problem(self) -> None:
        """Starts the settings anew, except for those that say how to open the file."""
        link = self._link
        keeps = self.keep.isChecked() and not self.starts_afresh
        start = self._opening_link if keeps else CasesLink(link.path)
        self._link = replace(start, sheet=link.sheet, encoding=link.encoding, header=link.header)
        self._suggest()

    def _start(self) -> None:
        """Chooses the problem that the file seems to be about."""
        if isinstance(self._file, InputError) or self._is_one_model or self._is_confirmed:
            self._suggest()
            return
        guess = column_roles.proposed(self._file)
        self.names.show_names(guess.names)
        self.use.setCurrentIndex(_OPEN_PROBLEM)
        try:
            fits = column_roles.suits(self._file, self._problem()[1], self._link)
        except InputError as refusal:
            # A problem about sequences only lacks the column that tells them apart.
            fits = refusal.findings[0].remedy is not None
        if fits or not guess.names:
            self._suggest()
        else:
            self.use.setCurrentIndex(_NEW_LABELS if guess.are_labels else _NEW_TABLE)
            self._change_problem()

    def _problem(self) -> tuple[Document, Wanted]:
        document = self._present
        if self.starts_afresh:
            if len(self.names.names) < 2:
                raise InputError("Name at least two classes or labels, parted by commas.")
            are_labels = self.use.currentIndex() == _NEW_LABELS
            document = column_roles.starting_problem(Proposal(self.names.names, are_labels))
            document = replace(document, title=Path(self._link.path).name.partition(".")[0])
        columns = self._file.columns if isinstance(self._file, Source) else ()
        return document, predictions.wanted_by(replace(document, cases=self._link), columns)

    def _suggest(self) -> None:
        """Fills in what the file suggests, unless the user has been through it before."""
        self._patterns = []
        if isinstance(self._file, Source) and not self._is_confirmed:
            if not self.starts_afresh and column_roles.needs_sequences(self._present):
                sequence = self._link.sequence or column_roles.sequence_column(self._file)
                self._link = replace(self._link, sequence=sequence)
            # The preview meets the same fault, and shows it.
            with suppress(InputError):
                wanted = self._problem()[1]
                self._link, self._patterns = column_roles.completed(self._file, wanted, self._link)
        self._set()

    def _set(self, **changes: Any) -> None:
        self._link = link = replace(self._link, **changes)
        self.document, wanted = None, Wanted(())
        if isinstance(self._file, InputError):
            found = Preview(Table("", "", (), ()), findings=self._file.findings)
        else:
            try:
                document, wanted = self._problem()
            except InputError as refusal:
                found = parser.as_they_stand(self._file, refusal)
            else:
                found = parser.previewed(self._file, wanted, link)
                if found.is_usable:
                    rivals = () if self._is_one_model else self._patterns
                    self.document = replace(document, cases=parser.to_save(link, found, rivals))
            self._show_settings(self._file, wanted, found)
        self._show_findings(found)

    def _show_settings(self, file: Source, wanted: Wanted, found: Preview) -> None:
        link, headings = self._link, [heading for heading in file.columns if heading]
        truths = column_roles.truth_patterns(file, wanted, link) if wanted.are_labels else headings
        offer(self.truth, truths, link.truth)
        offer(self.weight, headings, link.weight)
        offer(self.sequence, headings, link.sequence)
        offer(self.positive, wanted.names, link.positive, "(automatic)")
        if link.pattern in self._patterns:
            models = [CasesLink(link.path, pattern=p).model_name for p in self._patterns]
            self.model.offer(models, self._patterns.index(link.pattern))
        self.scores.setCurrentText(_SCORES[link.scores])
        self.skip.setChecked(link.skip_bad)
        self.classes.list_classes(wanted.names)
        self.classes.show_columns(headings, found.columns or dict(link.columns))
        values = [] if wanted.are_labels else column_roles.unfamiliar_truths(file, wanted, link)
        self.classes.show_values(values, dict(link.truth_values))
        is_structured = isinstance(self._present, StructuredDocument) and not self.starts_afresh
        has_positive = not (wanted.are_labels or is_structured or self._is_one_model)
        self.rows.setRowVisible(self.positive, has_positive)
        self.rows.setRowVisible(self.sequence, is_structured)

    def _show_findings(self, found: Preview) -> None:
        asked = {finding.remedy.setting for finding in found.findings if finding.remedy}
        has_header_text = bool(self._link.header or self.header.hasFocus())
        self.rows.setRowVisible(self.encoding, "encoding" in asked or bool(self._link.encoding))
        self.rows.setRowVisible(self.header, "header" in asked or has_header_text)
        self.rows.setRowVisible(self.names, self.starts_afresh)
        self.rows.setRowVisible(self.keep, self._carried is not None and not self.starts_afresh)
        self.rows.setRowVisible(self.model, len(self._patterns) > 1)
        self.preview.show_table(found.table)
        readings = [note.message for note in found.findings if note.code == "columns_used"]
        self.reading.say("".join(readings))
        remarks = [worded(note) for note in found.findings if note.code != "columns_used"]
        self.show_fault("\n".join(remarks), blocks=not found.is_usable)
