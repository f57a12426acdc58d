"""The Models view: whose decisions cost least, and which model the other views use."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint

from engine.cases.evaluation.in_memory import HeldCases
from engine.cases.policy import settings
from engine.cases.sources import column_roles
from engine.core import limits
from engine.core.findings import InputError
from engine.core.numbers import shortened
from engine.document.axes import fresh_names
from engine.document.cases_link import CasesLink
from engine.model.study import Study
from engine.reporting.cases import overview
from gui.dialogs.cases import ask_link
from gui.menu_items import Item, pop_up
from gui.prompts import choosing, messages
from gui.session.session import Session
from gui.views.cases.case_panel import CaseReportPanel
from gui.views.panel import Work
from gui.widgets import Combo, button, menu_text, row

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
        name = messages.ask_text(self, "Name of the model", self._models[0].model_name)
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
            taken = {model.pattern for model in link.models if model.path == link.path}
            for pattern in column_roles.model_patterns(loaded.reader.source, loaded.wanted, link):
                if pattern not in taken:
                    text = f"From the columns {menu_text(pattern.replace('{}', '…'))}"
                    model = settings.for_another_model(link, pattern)
                    items.append(Item(text, "They are in this file.", partial(self._add, model)))
            other = settings.for_another_model(link, "")
            tip = "Choose them in this file."
            items.append(Item("From &other columns…", tip, partial(self._ask_columns, other)))
        pop_up(self, items, self.add.mapToGlobal(QPoint(0, self.add.height())))

    def _add_file(self) -> None:
        path = choosing.to_open(self, "Add a model's predictions", _FILE_TYPES)
        if path and self._models:
            like_present = settings.for_another_model(self._models[0], "")
            self._ask_columns(settings.carried_to(like_present, path.absolute()))

    def _ask_columns(self, link: CasesLink) -> None:
        try:
            model = ask_link(self, self.session.document, link)
        except InputError as refusal:
            messages.explain(self, refusal)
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
