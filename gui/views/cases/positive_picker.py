"""Chooses the class that a plot is about."""

from collections.abc import Callable

from engine.cases.evaluation.in_memory import Loaded
from engine.core.numbers import shortened
from gui.widgets import Combo

_CLASSES_LISTED = 500


class PositivePicker(Combo):
    def __init__(self, on_pick: Callable[[str], None]) -> None:
        super().__init__("Positive class", "The class that the plot is about (the positive class).")
        self._names: list[str] = []
        self.activated.connect(lambda at: on_pick(self._names[at]))

    def follow(self, loaded: Loaded) -> None:
        wanted = loaded.wanted
        general = [] if wanted.has_two_classes else [""]
        self._names = [*dict.fromkeys([*general, *wanted.names[:_CLASSES_LISTED], loaded.positive])]
        no_class = "all labels" if wanted.are_labels else "the likeliest class"
        texts = [shortened(name) or no_class for name in self._names]
        self.offer(texts, self._names.index(loaded.positive))
