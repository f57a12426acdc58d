"""Runs a command of the engine's, after putting its warning or its question to the user."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.document.sheet import Command, Question
from gui import prompts
from gui.session.session import Session


def run_command(command: Command, session: Session, parent: QWidget) -> bool:
    """Makes the edit as one undo step. Returns False if it was cancelled or refused."""
    if command.warning and prompts.ask(parent, command.warning, ["&Go on"]) is None:
        return False
    label = command.label.rstrip("…")
    if command.question is None:
        return session.edit(label, command.edit)
    answer = _ask(parent, command.question)
    return answer is not None and session.edit(label, lambda old: command.edit(old, answer))


def _ask(parent: QWidget, question: Question) -> object:
    # The window comes up without its dialogs.
    from engine.kinds.steps.sections import ConditionQuestion
    from engine.kinds.table.sections import FillingQuestion
    from gui.dialogs.condition_dialog import ask_condition
    from gui.dialogs.problem_dialogs import ask_filling

    dialogs: dict[type, Callable[[QWidget, Any], object]] = {
        ConditionQuestion: ask_condition,
        FillingQuestion: ask_filling,
    }
    return dialogs[type(question)](parent, question)
