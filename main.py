"""Starts MinRisk: a command if one is named, otherwise the window."""

import gc
import signal
import sys
from pathlib import Path

# Imports make many objects and no garbage. At the usual 700, looking for it slows every start.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _names_a_command(arguments: list[str]) -> bool:
    if not arguments:
        return False
    from engine.cli.commands import COMMANDS  # The window starts sooner without it.

    return len(arguments) > 1 or arguments[0] in COMMANDS or arguments[0].startswith("-")


def _let_ctrl_c_end_the_program() -> None:
    """Python's own handler would print a traceback from whichever import it interrupted."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def main() -> int:
    _let_ctrl_c_end_the_program()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    arguments = sys.argv[1:]
    if not _names_a_command(arguments):
        return window()
    from engine.cli.command_line import run
    from gui.app import launch

    # These load Qt only when they are called, so most commands run without it.
    status = run(arguments, launch.save_chart, launch.save_memo)
    # Python would otherwise search every object for cycles on its way out.
    gc.freeze()
    return status


def window() -> int:
    _let_ctrl_c_end_the_program()
    gc.disable()
    from gui.app import launch

    named = sys.argv[1] if sys.argv[1:] else ""
    return launch.open_window(Path(named) if named else None)


if __name__ == "__main__":
    sys.exit(main())
