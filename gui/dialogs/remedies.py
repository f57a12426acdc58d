"""The two remedies for miscalibrated probabilities."""

from dataclasses import replace

from PySide6.QtWidgets import QFormLayout, QScrollArea, QWidget

from engine.cases.evaluation.in_memory import Loaded
from engine.cases.policy import calibration
from engine.core.findings import InputError
from engine.core.numbers import shortened
from engine.core.tables import Table
from gui.prompts.form import Form
from gui.tables.result_table import ResultTable
from gui.widgets import Label, NumberEdit, row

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
