"""Decisions of least expected cost.

>>> import engine
>>> engine.solve([0.5, 0.3, 0.2], [[0, 1, 4], [4, 0, 2], [1, 3, 0]], actions=["A", "B", "C"]).best
('B',)

The public API is the names in `__all__`, and those of `engine.sklearn`. The subpackages may change
in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.api import (
        Decision,
        Decisions,
        InputError,
        Segment,
        Sweep,
        decide,
        evaluate,
        report,
        solve,
        sweep,
    )

__version__ = "3.0.0"
__all__ = [
    "Decision",
    "Decisions",
    "InputError",
    "Segment",
    "Sweep",
    "decide",
    "evaluate",
    "report",
    "solve",
    "sweep",
]


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that the window comes up without it."""
    if name == "sklearn":
        return import_module("engine.sklearn")
    if name not in __all__:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(import_module("engine.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
