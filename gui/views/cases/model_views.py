"""The views of the predictions: Models, and Calibration with its two remedies."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFormLayout, QScrollArea, QWidget

from engine.cases.evaluation.in_memory import HeldCases, Loaded
from engine.cases.evaluation.recalibration import Recalibration, recalibrate
from engine.cases.policy import calibration, settings
from engine.cases.policy.deciders import decider_for
from engine.cases.sources import first_guess
from engine.core import limits
from engine.core.findings import InputError
from engine.core.numbers import shortened
from engine.core.tables import Table
from engine.document.axes import fresh_names
from engine.document.cases_link import CasesLink
from engine.model.study import Study
from engine.reporting.cases import calibration_and_groups, overview
from gui import prompts
from gui.dialogs.cases_preview import ask_link
from gui.prompts import Form
from gui.session.session import Session
from gui.tables.result_table import ResultTable
from gui.views.cases.case_panel import CaseReportPanel, PositivePicker
from gui.views.panel import Work
from gui.widgets import Combo, Item, Label, NumberEdit, button, menu_text, pop_up, row

_FILE_TYPES = ["Files of cases (*.csv *.tsv *.txt *.gz *.parquet *.xlsx *.jsonl)", "All files (*)"]


class ModelsPanel(CaseReportPanel):
    keeps_controls = True

    def __init__(self, session: Session) -> None:
        self.in_use = Combo(
            "Model in use", "The model that the other views, and every export, use.", characters=14
        )
        self.add = button(
            "Add a model…", "From another file, or other columns.", self._offer_adding
        )
        self.rename = button("Rename…", "Rename the model in use.", self._rename)
        self.remove = button("Remove…", "Take a model out of the comparison.", self._offer_removing)
        super().__init__(session, row("Use", self.in_use, None, self.add, self.rename, self.remove))
        self.slider = self.add_cost_slider()
        self.in_use.activated.connect(self._use)
        session.document_changed.connect(self._list_models)
        self._list_models()

    @property
    def _models(self) -> tuple[CasesLink, ...]:
        link = self.session.document.cases
        return link.models if link else ()

    def _list_models(self) -> None:
        self.in_use.offer([shortened(model.model_name) for model in self._models], 0)
        self.remove.setEnabled(len(self._models) > 1)

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        if not held.in_use.link.rivals:
            raise InputError(
                "Add a second model above, with predictions for the same cases, to see whose "
                "decisions cost less."
            )
        return partial(overview.models_report, study, held, self.session.what_if)

    def _set_models(self, label: str, *models: CasesLink) -> None:
        # With one model left, this view has a tab only on request.
        self.view_requested.emit("models")
        self.edit_link(label, lambda link: link.with_models(*models))

    def _use(self, at: int) -> None:
        models = self._models
        self._set_models("Use another model", models[at], *models[:at], *models[at + 1 :])

    def _rename(self) -> None:
        name = prompts.ask_text(self, "Name of the model", self._models[0].model_name)
        if name and self._models:
            in_use, *rivals = self._models
            self._set_models("Rename the model", _named_apart(in_use, name, rivals), *rivals)

    def _offer_removing(self) -> None:
        items = [
            Item(menu_text(model.model_name), "No file is deleted.", partial(self._drop, model))
            for model in self._models
        ]
        pop_up(self, items, self.remove.mapToGlobal(QPoint(0, self.remove.height())))

    def _drop(self, model: CasesLink) -> None:
        if others := [each for each in self._models if each != model]:
            self._set_models("Remove a model", *others)

    def _offer_adding(self) -> None:
        items = [Item("From another &file…", "It must hold the same cases.", self._add_file)]
        if loaded := self.session.cases.loaded:
            link = loaded.link
            here = [model for model in link.models if model.path == link.path]
            taken = {model.pattern for model in here} | {c for m in here for _, c in m.columns}
            for model in first_guess.models_in(loaded.reader.source, loaded.wanted, link):
                scores = (c for name, c in model.columns if c and name in loaded.wanted.names)
                columns = model.pattern or next(scores)
                if columns not in taken:
                    text = f"From the columns {menu_text(columns.replace('{}', '…'))}"
                    items.append(Item(text, "They are in this file.", partial(self._add, model)))
            other = first_guess.blank_model(link, loaded.wanted.names)
            tip = "Choose them in this file."
            items.append(Item("From &other columns…", tip, partial(self._ask_columns, other)))
        pop_up(self, items, self.add.mapToGlobal(QPoint(0, self.add.height())))

    def _add_file(self) -> None:
        path = prompts.choose_to_open(self, "Add a model's predictions", _FILE_TYPES)
        if path and self._models:
            names = self.session.document.names
            like_present = first_guess.blank_model(
                self._models[0], (*names.classes, *names.symbols)
            )
            self._ask_columns(settings.carried_to(like_present, path.absolute()))

    def _ask_columns(self, link: CasesLink) -> None:
        try:
            model = ask_link(self, self.session.document, link)
        except InputError as refusal:
            prompts.explain(self, refusal)
            return
        if model:
            self._add(model.models[0])

    def _add(self, model: CasesLink) -> None:
        models = self._models
        if len(models) >= limits.MODELS:
            self.session.said.emit(f"The limit is {limits.MODELS} models.", True)
        elif models:
            self._set_models("Add a model", *models, _named_apart(model, model.model_name, models))


def _named_apart(model: CasesLink, name: str, others: Sequence[CasesLink]) -> CasesLink:
    """Returns the model under this name, numbered if another already has it."""
    taken = [other.model_name for other in others]
    return replace(
        model, name=next(iter(fresh_names(f"{name} ", taken, 2))) if name in taken else name
    )


# A class, with its old and new prior.
Priors = tuple[tuple[str, float, float], ...]


def ask_priors(parent: QWidget, loaded: Loaded) -> Priors | None:
    """Returns each class's old and new prior, or None if the user cancels."""
    form, link, wanted = Form(parent, "New priors", width=500), loaded.link, loaded.wanted
    promised, observed = calibration.mean_shares(loaded.before_priors(), wanted)
    saved = {name: (old, new) for name, old, new in link.priors}
    explanation = (
        "Each probability is multiplied by new / old, and each case is rescaled to sum to 1. The "
        "old priors start as the model's mean probabilities, and the new as the shares observed."
    )
    form.add("", Label(explanation, wraps=True))
    boxes: dict[str, list[NumberEdit]] = {}

    def priors() -> Priors:
        return tuple(
            (name, old.value or 0.0, new.value or 0.0) for name, (old, new) in boxes.items()
        )

    def check() -> None:
        try:
            calibration.adjustment_of(replace(link, priors=priors()), wanted)
            form.show_fault("")
        except InputError as refusal:
            form.show_fault(str(refusal))

    listing = QScrollArea(widgetResizable=True)
    listing.setWidget(body := QWidget())
    rows = QFormLayout(body)
    for at, name in enumerate(wanted.names):
        usual = promised[at], (promised if observed is None else observed)[at]
        boxes[name] = [
            NumberEdit(f"{age} prior of {name}", f"The {age.lower()} prior.", check)
            for age in ("Old", "New")
        ]
        for box, value in zip(boxes[name], saved.get(name, usual), strict=True):
            box.show_value(float(f"{value:.4g}"))
            box.textEdited.connect(check)
        rows.addRow(Label(shortened(name)), row("old", boxes[name][0], "new", boxes[name][1], None))
    form.add("", listing)
    check()
    return priors() if form.run() else None


def accepts_recalibration(parent: QWidget, gain: Table) -> bool:
    form, table = Form(parent, "Recalibrate", "Use it", 600), ResultTable()
    table.show_table(gain)
    form.add("", Label(f"{gain.title}.", wraps=True))
    form.add("", table)
    return bool(form.run())


class CalibrationPanel(CaseReportPanel):
    """Whether the probabilities mean what they say, and two remedies."""

    # A saved recalibration that no longer fits is removed here.
    keeps_controls = True

    def __init__(self, session: Session) -> None:
        self.positive = PositivePicker(self.set_positive)
        self.priors = button(
            "New priors…",
            "Correct for classes being more or less common than in training.",
            self._ask_priors,
        )
        self.recalibrate = button(
            "Recalibrate…",
            "Fit on half of the cases, and see the gain on the other half.",
            self._fit,
        )
        self.undo = button(
            "Use the file's own",
            "Drop the new priors and the recalibration.",
            partial(self.edit_link, "Use the file's probabilities", CasesLink.uncalibrated),
        )
        controls = row("About", self.positive, None, self.priors, self.recalibrate, self.undo)
        super().__init__(session, controls)
        self._fitting = session.runner.lane(interrupts=True)
        self._enable_undo()

    def connect_session(self) -> None:
        self.session.study_changed.connect(self.invalidate)
        self.session.document_changed.connect(self._enable_undo)

    def _enable_undo(self) -> None:
        link = self.session.document.cases
        self.undo.setEnabled(bool(link and (link.priors or link.recalibration)))

    def work_on(self, study: Study, held: HeldCases) -> Work | None:
        self.positive.follow(held.in_use)
        return partial(overview.calibration_report, study, held, {})

    def _ask_priors(self) -> None:
        loaded = self.session.cases.loaded
        if loaded and (priors := ask_priors(self, loaded)):
            self.set_in_link("Set new priors", priors=priors)

    def _fit(self) -> None:
        study, loaded = self.session.study, self.session.cases.loaded
        if study and loaded:
            self._fitting.run(
                lambda: recalibrate(decider_for(study), loaded),
                partial(self._offer, loaded.link),
                partial(prompts.explain, self),
            )

    def _offer(self, fitted_for: CasesLink, fit: Recalibration) -> None:
        gain = calibration_and_groups.recalibration_report(fit).tables[0]
        # A fit that comes late must not land on another model.
        if self.session.document.cases == fitted_for and accepts_recalibration(self, gain):
            self.edit_link("Recalibrate", lambda _: fit.link)
