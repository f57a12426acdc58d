"""The preview of a file of cases: which column holds what, and how its first rows are read."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from engine.cases.batch import Wanted
from engine.cases.policy import case_files, predictions
from engine.cases.policy.settings import Options, carried_to, name_settings
from engine.cases.sources import first_guess, preview
from engine.cases.sources.first_guess import Shape
from engine.cases.sources.preview import Preview
from engine.cases.sources.source import Source
from engine.core.findings import InputError, Remedy, error
from engine.core.numbers import shortened
from engine.core.tables import Table
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from gui.dialogs.file_questions import EncodingBox, NamesEdit, worded
from gui.prompts import Form
from gui.tables.result_table import ResultTable
from gui.widgets import Combo, Label, check_box, row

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
    """For each class: its column, and how the file writes it as a truth."""

    def __init__(self, on_column: Callable[[], None], on_value: Callable[[], None]) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._on_column, self._on_value = on_column, on_value
        self._column_heading, self._value_heading = Label(), Label()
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
        self._column_heading = Label("Its score is in", tone="muted")
        grid.addWidget(self._column_heading, 0, 1)
        self._value_heading = Label("The file writes it as", tone="muted")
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
        """With no headings to choose from, the question is put away."""
        self._column_heading.setVisible(bool(headings))
        for name, combo in self.columns.items():
            offer(combo, headings, current.get(name, ""))
            combo.setVisible(bool(headings))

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


_USES = ("The open problem", "A new problem with zero-one costs")
_OPEN_PROBLEM, _NEW_PROBLEM = range(2)
_SHAPES = list(Shape)
_NOUNS = {Shape.LABELS: "Labels", Shape.SEQUENCE: "Tags"}
_SCORES = {
    "probability": "Probabilities",
    "percent": "Percentages",
    "weight": "Weights, to be divided by their sum",
    "log": "Log-probabilities",
    "logit": "Logits",
}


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
        if saved and not is_saved_file and not model and name_settings(saved):
            self._carried = carried_to(saved, path)
        link = model or (saved if is_saved_file else self._carried) or CasesLink(str(path))
        self._opening_link, self._opening_shape = link, Shape.CLASSES
        self._link, self._file, sheets = preview.open_some_sheet(link)
        if isinstance(self._file, InputError) and not self._file.findings[0].remedy:
            raise self._file
        super().__init__(parent, f"Cases in {path.name}", "Load", 760)
        self._present, self._is_one_model = present, model is not None
        self._is_saved_file = is_saved_file and not model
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
        return self._is_saved_file and not self.starts_afresh and self._shape is self._opening_shape

    @property
    def _shape(self) -> Shape:
        return _SHAPES[self.shape.currentIndex()]

    @property
    def _models(self) -> list[CasesLink]:
        """The models in this file, in an order that choosing one does not change."""
        own = (model for model in self._link.models if model.path == self._link.path)
        return sorted(own, key=lambda model: model.model_name)

    @property
    def columns(self) -> dict[str, Combo]:
        return self.classes.columns

    def _add_file_questions(self, sheets: tuple[str, ...], saved: CasesLink | None) -> None:
        settings = listed(name_settings(saved)) if saved and self._carried else ""
        tip = "Read this file as the last was read, and adjust its probabilities in the same way."
        text = f"Keep the saved settings ({settings})"
        self.keep = check_box(text, tip, lambda _: self._change_problem())
        self.keep.setChecked(True)
        self.sheet = Combo("Sheet", "The sheet of the workbook to read.", sheets, 20)
        self.encoding = EncodingBox()
        self.header = NamesEdit("Column names", "For a file that has no header row.")
        tip = "How the file holds its predictions."
        self.shape = Combo("The file has", tip, [shape.value for shape in _SHAPES])
        self.use = Combo("Decide with", "Whose truths, actions and costs to use.", _USES)
        self.names = NamesEdit("Classes", "The names of the classes or labels.")
        self.add("", self.keep)
        for field in (self.sheet, self.encoding, self.header, self.shape, self.use):
            self.add(field.accessibleName(), field)
        self._names_label = Label()
        self.rows.addRow(self._names_label, self.names)
        self.rows.setRowVisible(self.sheet, bool(sheets))
        self.rows.setRowVisible(self.use, not self._is_one_model)
        self.encoding.show_encoding(self._link.encoding)
        self.header.show_names(self._link.header)
        self.sheet.activated.connect(lambda: self._reopen(sheet=self.sheet.currentText()))
        self.encoding.activated.connect(lambda: self._reopen(encoding=self.encoding.encoding))
        self.header.textEdited.connect(lambda: self._reopen(header=self.header.names))
        self.shape.activated.connect(self._choose_shape)
        self.use.activated.connect(self._choose_use)
        self.names.textEdited.connect(self._change_problem)

    def _add_column_questions(self) -> None:
        self.model = Combo("Model", "The file has several. The others are compared with this one.")
        self.sequence = Combo("Sequence", "The column that the rows of one sequence share.", (), 14)
        self.predicted = Combo("Predicted class", "The column that names it.", (), 14)
        self.confidence = Combo("Its score", "The column with that class's probability.", (), 14)
        self._predicted_row = row(self.predicted, "Its score", self.confidence, None)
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
        self.add("Predicted class", self._predicted_row)
        self.add("Truth", row(self.truth, "Weight", self.weight, None))
        self.add("Columns", self.classes)
        self.add("The numbers are", row(self.scores, self.skip, None))
        self.add("Class of interest", self.positive)
        self.add("", self.preview)
        self.add("", self.reading)
        self.model.activated.connect(self._choose_model)
        self.predicted.activated.connect(self._choose_predicted)
        self.confidence.activated.connect(self._choose_predicted)
        self.sequence.activated.connect(lambda: self._set(sequence=chosen(self.sequence)))
        self.scores.activated.connect(lambda at: self._set(scores=list(_SCORES)[at]))
        self.truth.activated.connect(lambda: self._set(truth=chosen(self.truth), truth_values=()))
        self.weight.activated.connect(lambda: self._set(weight=chosen(self.weight)))
        self.positive.activated.connect(lambda: self._set(positive=chosen(self.positive)))

    def _reopen(self, **changes: Any) -> None:
        self._link, self._file, _ = preview.open_some_sheet(replace(self._link, **changes))
        self._start()

    def _choose_columns(self) -> None:
        saved = self._present.cases
        joins_saved = self._is_one_model and saved is not None and saved.path == self._link.path
        is_one_of_several = joins_saved or len(self._models) > 1
        columns = self.classes.chosen_columns
        self._link = preview.with_columns(self._link, columns, is_one_of_several)
        self._set()

    def _choose_values(self) -> None:
        self._set(truth_values=tuple(self.classes.chosen_values.items()))

    def _choose_predicted(self) -> None:
        self._set(predicted=chosen(self.predicted), confidence=chosen(self.confidence))

    def _choose_model(self, at: int) -> None:
        model = self._models[at]
        others = (other for other in self._link.models if other != model)
        self._link = self._link.with_models(model, *others)
        self._set()

    def _choose_shape(self) -> None:
        """A shape that the open problem cannot take starts a new one."""
        if not self._is_one_model and self._shape not in self._shapes_of_open_problem():
            self.use.setCurrentIndex(_NEW_PROBLEM)
        self._show_likely_names()
        self._change_problem()

    def _choose_use(self) -> None:
        if isinstance(self._file, Source) and self.starts_afresh:
            self._show_shape(first_guess.guess_shape(self._file))
        elif self._shape not in (shapes := self._shapes_of_open_problem()) and shapes:
            self._show_shape(shapes[0])
        self._change_problem()

    def _show_shape(self, shape: Shape) -> None:
        self.shape.setCurrentIndex(_SHAPES.index(shape))
        self._show_likely_names()

    def _show_likely_names(self) -> None:
        if isinstance(self._file, Source):
            self.names.show_names(first_guess.guess_names(self._file, self._shape))

    def _wanted_by_open_problem(self, sequence: str) -> Wanted | None:
        link = replace(self._link, sequence=sequence)
        with suppress(InputError):
            return predictions.wanted_by(replace(self._present, cases=link))
        return None

    def _shapes_of_open_problem(self) -> list[Shape]:
        shapes = []
        if wanted := self._wanted_by_open_problem(sequence=""):
            shapes += [Shape.LABELS if wanted.are_labels else Shape.CLASSES]
            shapes += [Shape.PREDICTED, Shape.MODELS] if wanted.has_two_classes else []
        return shapes + ([Shape.SEQUENCE] if self._wanted_by_open_problem("any") else [])

    def _change_problem(self) -> None:
        """Starts the settings anew, except for those that say how to open the file."""
        link = self._link
        keeps = self.keep.isChecked() and not self.starts_afresh
        start = self._opening_link if keeps else CasesLink(link.path)
        if self._shape is not self._opening_shape:
            # What was saved for other columns of scores does not apply.
            names = self._present.names
            blank = first_guess.blank_model(start, (*names.classes, *names.symbols))
            start = start.with_models(replace(blank, sequence=""))
        self._link = replace(start, sheet=link.sheet, encoding=link.encoding, header=link.header)
        self._suggest()

    def _start(self) -> None:
        """Chooses the shape of the file, and the problem that it seems to be about."""
        if isinstance(file := self._file, InputError):
            self._set()
            return
        self._drop_absent_columns()
        own, served = first_guess.guess_shape(file), self._shape_that_serves(file)
        is_bound = self._is_one_model or self._is_saved_file
        if served or is_bound or not first_guess.guess_names(file, own):
            self._opening_shape = served or next(iter(self._shapes_of_open_problem()), own)
            self.use.setCurrentIndex(_OPEN_PROBLEM)
            self._show_shape(self._opening_shape)
            self._suggest()
        else:
            self.use.setCurrentIndex(_NEW_PROBLEM)
            self._show_shape(own)
            self._change_problem()

    def _shape_that_serves(self, file: Source) -> Shape | None:
        """Returns the shape in which the file is about the open problem, if there is one."""
        link = self._link
        for sequence in ("any", "") if link.sequence else ("", "any"):
            wanted, tried = self._wanted_by_open_problem(sequence), replace(link, sequence=sequence)
            with suppress(InputError):
                if wanted and (shape := first_guess.shape_for(file, wanted, tried)):
                    return shape
        return None

    def _drop_absent_columns(self) -> None:
        """New cases often have no truths yet."""
        if isinstance(self._file, Source):
            self._link = case_files.without_absent_columns(self._link, self._file, Options())[0]

    def _problem(self) -> tuple[Document, Wanted]:
        document = self._present
        if self.starts_afresh:
            if len(self.names.names) < 2:
                noun = _NOUNS.get(self._shape, "Classes").lower()
                raise InputError(f"Name at least two {noun}, parted by commas.")
            document = first_guess.starting_problem(self._shape, self.names.names)
            document = replace(document, title=Path(self._link.path).name.partition(".")[0])
        if self._shape is Shape.SEQUENCE and not self._link.sequence:
            message = "A file of sequences has a column that names each row's sequence."
            raise InputError(error(message, remedy=Remedy("sequence")))
        columns = self._file.columns if isinstance(self._file, Source) else ()
        wanted = predictions.wanted_by(replace(document, cases=self._link), columns)
        if self._shape in (Shape.PREDICTED, Shape.MODELS) and not wanted.has_two_classes:
            raise InputError("One score for a case is enough only if there are just two classes.")
        return document, wanted

    def _suggest(self) -> None:
        """Fills in what the file suggests, unless the user has been through it before."""
        self._drop_absent_columns()
        if isinstance(file := self._file, Source) and not self._is_confirmed:
            if self._shape is Shape.SEQUENCE and not self._link.sequence:
                self._link = replace(self._link, sequence=first_guess.sequence_column(file))
            # The preview meets the same fault, and shows it.
            with suppress(InputError):
                link = first_guess.complete_link(file, self._problem()[1], self._link, self._shape)
                self._link = replace(link, rivals=()) if self._is_one_model else link
        self._set()

    def _set(self, **changes: Any) -> None:
        self._link = link = replace(self._link, **changes)
        self.document, wanted = None, Wanted(())
        if isinstance(self._file, InputError):
            found = Preview(Table("", "", (), ()), self._file.findings)
        else:
            try:
                document, wanted = self._problem()
            except InputError as refusal:
                found = preview.unread_rows(self._file, refusal)
            else:
                found = preview.preview_cases(self._file, wanted, link)
                if found.is_usable:
                    self.document = replace(document, cases=preview.link_to_save(link, found))
            self._show_settings(self._file, wanted, found)
        self._show_findings(found)

    def _show_settings(self, file: Source, wanted: Wanted, found: Preview) -> None:
        link, headings = self._link, [heading for heading in file.columns if heading]
        truths = first_guess.truth_patterns(file, wanted, link) if wanted.are_labels else headings
        offer(self.truth, truths, link.truth)
        offer(self.weight, headings, link.weight)
        offer(self.sequence, headings, link.sequence)
        offer(self.predicted, headings, link.predicted or found.predicted)
        offer(self.confidence, headings, link.confidence or found.confidence)
        offer(self.positive, wanted.names, link.positive, "(automatic)")
        models = self._models
        self.model.offer([model.model_name for model in models], models.index(link.models[0]))
        self.scores.setCurrentText(_SCORES[found.score_type or link.scores])
        self.skip.setChecked(link.skip_bad)
        is_predicted = self._shape is Shape.PREDICTED
        values = [] if wanted.are_labels else preview.unfamiliar_truths(file, wanted, link)
        self.classes.list_classes(wanted.names)
        self.classes.show_columns(
            [] if is_predicted else headings, found.columns or dict(link.columns)
        )
        self.classes.show_values(values, dict(link.truth_values))
        self.rows.setRowVisible(self.classes, bool(wanted.names and (values or not is_predicted)))

    def _show_findings(self, found: Preview) -> None:
        asked = {finding.remedy.setting for finding in found.findings if finding.remedy}
        has_header_text = bool(self._link.header or self.header.hasFocus())
        self.rows.setRowVisible(self.encoding, "encoding" in asked or bool(self._link.encoding))
        self.rows.setRowVisible(self.header, "header" in asked or has_header_text)
        self.rows.setRowVisible(self.names, self.starts_afresh)
        self.rows.setRowVisible(self.keep, self._carried is not None and not self.starts_afresh)
        self.rows.setRowVisible(self.model, len(self._models) > 1)
        self.rows.setRowVisible(self.sequence, self._shape is Shape.SEQUENCE)
        self.rows.setRowVisible(self._predicted_row, self._shape is Shape.PREDICTED)
        has_positive = self._shape not in _NOUNS and not self._is_one_model
        self.rows.setRowVisible(self.positive, has_positive)
        self._names_label.setText(_NOUNS.get(self._shape, "Classes"))
        self.preview.show_table(found.table)
        readings = [note.message for note in found.findings if note.code == "columns_used"]
        self.reading.say("".join(readings))
        remarks = [worded(note) for note in found.findings if note.code != "columns_used"]
        self.show_fault("\n".join(remarks), blocks=not found.is_usable)
