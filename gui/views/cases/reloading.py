"""Offers to read a file of cases again when it has changed on disk."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engine.cases.evaluation.in_memory import Loaded
from engine.core.findings import InputError
from gui import refusals
from gui.prompts import messages
from gui.session.session import Session


def is_current(parent: QWidget, session: Session, loaded: Loaded) -> bool:
    """Returns whether the file is as it was loaded. If not, it offers to reload it."""
    try:
        loaded.reader.source.require_unchanged()
    except InputError as refusal:
        explain_or_reload(parent, session, refusal)
        return False
    return True


def explain_or_reload(
    parent: QWidget,
    session: Session,
    refusal: InputError,
    try_again: Callable[[], None] | None = None,
) -> None:
    if not refusals.has_code(refusal, "file_changed"):
        messages.explain(parent, refusal, try_again)
    elif messages.ask(parent, f"{refusal} Nothing was exported.", ["&Reload it"]) == 0:
        session.refresh()
