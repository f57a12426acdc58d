"""The document: every input as typed, perhaps invalid. It is the one thing undone and saved."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from pathlib import Path
from typing import Any, ClassVar, Self

from engine.core import limits
from engine.core.findings import Cell, InputError
from engine.core.formulas import parsing
from engine.core.wording import capitalised, counted, number, plural
from engine.document.axes import Axis, Order, blank_like, reordered_fields
from engine.document.cases_link import CasesLink, Renames
from engine.document.memo_choices import MemoChoices
from engine.document.own_draws import OwnDraws

Column = tuple[str, ...]
Grid = tuple[Column, ...]

VARIABLE_PARTS = ("name", "value", "low", "high")
VARIABLES = Axis("variable", limits.VARIABLES, ("variables",), least=0, stem="x")


class Trait(Flag):
    """What a document has. A view needs some of these, and never asks which kind it is of."""

    NOTHING = 0
    # It is rolled back from a tree; something follows the first choice; and how it is judged.
    TREE = auto()
    PLAN = auto()
    SECOND_OUTCOME = auto()
    TOLERANCE = auto()
    TWO_CLASSES = auto()
    # It chooses a set of labels or a sequence.
    OUTPUTS = auto()
    SEQUENCE = auto()
    SCORES = auto()
    # It has a file of cases, and what goes with that.
    CASES = auto()
    KNOWN_TRUTHS = auto()
    RIVALS = auto()
    CAPACITY = auto()
    GROUPS = auto()
    SCENARIOS = auto()
    # The catalogue of views adds these.
    ONE_CASE = auto()
    UNCERTAIN = auto()

    @classmethod
    def among(cls, has: Mapping["Trait", object]) -> "Trait":
        """Returns those of the traits whose value is true."""
        return cls(sum(trait.value for trait, value in has.items() if value))


@dataclass(frozen=True)
class Scenario:
    name: str
    document: "Document"


@dataclass(frozen=True)
class Names:
    """The names under which a file of cases, and whatever was fitted to it, are kept."""

    # A table's truths, or the labels of a structured problem.
    classes: Column = ()
    actions: Column = ()
    symbols: Column = ()


@dataclass(frozen=True, kw_only=True)
class Document(ABC):
    kind: ClassVar[str]
    numeric_fields: ClassVar[tuple[str, ...]]
    cost_fields: ClassVar[tuple[str, ...]]
    # Why this kind cannot decide a file of cases, if it cannot.
    why_no_cases: ClassVar[str] = ""
    # The key of the view that it opens on, if not the first.
    opening_view: ClassVar[str] = ""

    title: str = ""
    notes: str = ""
    unit: str = ""
    # What this problem calls a truth, such as "outcome". Blank for the usual word.
    truth_word: str = ""
    variables: Grid = ()
    draws: OwnDraws | None = None
    scenarios: tuple[Scenario, ...] = ()
    cases: CasesLink | None = None
    memo: MemoChoices = field(default_factory=MemoChoices)

    @property
    @abstractmethod
    def axes(self) -> Mapping[str, Axis]: ...

    @property
    @abstractmethod
    def names(self) -> Names: ...

    @abstractmethod
    def describe(self, cell: Cell) -> str:
        """Returns the cell in words, such as "the probability of Rain"."""
        row = cell.row or 0
        part = ("name", "value", "low end", "high end")[cell.column or 0]
        return f"the {part} of variable {self.variables[row][0] or row + 1}"

    def read_out(self, cell: Cell, value: float) -> str:
        """Returns a numeric cell and its value as a sentence, as a screen reader says it."""
        return f"{capitalised(self.describe(cell))} is {number(value, 10)}."

    @property
    def truth_noun(self) -> str:
        return self.truth_word.strip() or "truth"

    @property
    def files_read(self) -> list[Path]:
        """The files of cases that the problem reads, which nothing may overwrite."""
        return [Path(model.path) for model in self.cases.models] if self.cases else []

    @property
    def traits(self) -> Trait:
        link = self.cases
        return Trait.among(
            {
                Trait.CASES: link,
                Trait.KNOWN_TRUTHS: link and link.truth,
                Trait.RIVALS: link and link.rivals,
                Trait.CAPACITY: link and link.capacity,
                Trait.GROUPS: link and link.group,
                Trait.SCENARIOS: self.scenarios,
            }
        )

    @property
    def first_steps(self) -> str:
        """What to tell someone who has yet to type anything. Empty once they have begun."""
        return ""

    def noun(self, axis: str) -> str:
        """Returns what this problem calls one entry of the axis."""
        return self.truth_noun if axis == "truths" else self.axes[axis].noun

    def stand_in(self, cell: Cell) -> str:
        """Returns what a blank cell that the problem does not read stands for."""
        return "per case" if self.cases else "equal"

    def with_objective(self, objective: str) -> Self:
        if objective != "cost":
            raise InputError("Only a table can hold payoffs; labels and sequences have losses.")
        return self

    def without_tests(self) -> Self:
        """Returns the problem of acting at once: this very document, if it has no tests."""
        return self

    def optional_parts(self) -> dict[str, list[str]]:
        """Returns the names of the parts that were added, by their noun. A name may be blank."""
        return {"scenario": [scenario.name for scenario in self.scenarios]}

    def is_numeric(self, cell: Cell) -> bool:
        return cell.field in self.numeric_fields or (cell.field == "variables" and cell.column != 0)

    def contents(self, address: Cell) -> Any:
        """Returns a whole field: a text, a column of texts or a grid."""
        return getattr(self, address.field)

    def text(self, cell: Cell) -> str:
        found = self.contents(cell)
        for index in cell.indices:
            found = found[index]
        return str(found)

    def has(self, cell: Cell) -> bool:
        try:
            if self.contents(cell) is None:
                return False
            self.text(cell)
        except (AttributeError, IndexError):
            return False
        return True

    def length(self, axis: str) -> int:
        return len(self.contents(self.axes[axis].name_cell(0)))

    def edited(self, edits: Mapping[Cell, str]) -> Self:
        """Returns a copy with new text in some cells. Whatever uses a name follows its renaming."""
        by_field: dict[Cell, dict[tuple[int, ...], str]] = defaultdict(dict)
        for cell, text in edits.items():
            by_field[cell.whole][cell.indices] = text
        contents = {at: _with_texts(self.contents(at), texts) for at, texts in by_field.items()}
        return self._with_contents(contents)._following_renames(self)

    def rearranged(self, axis: str, order: Order) -> Self:
        """Returns a copy with entries of an axis added, removed or reordered in every field."""
        spec = self.axes[axis]
        if len(order) < spec.least:
            raise InputError(f"A problem needs at least {counted(spec.least, self.noun(axis))}.")
        limits.require_at_most(len(order), spec.limit, plural(self.noun(axis)))
        return self._reordered(axis, order).forgetting_names_removed_from(self)

    def forgetting_names_removed_from(self, before: "Document") -> Self:
        """Returns a copy whose file of cases keeps no setting for a name that has gone."""
        if self.cases is None:
            return self
        old, new = before.names, self.names
        classes = {*old.classes, *old.symbols} - {*new.classes, *new.symbols}
        return replace(self, cases=self.cases.without(classes, {*old.actions} - {*new.actions}))

    def _with_contents(self, contents: Mapping[Cell, Any]) -> Self:
        return replace(self, **{address.field: value for address, value in contents.items()})

    def numeric_addresses(self) -> list[Cell]:
        return [Cell(name) for name in self.numeric_fields]

    def _reordered(self, axis: str, order: Order) -> Self:
        return replace(self, **reordered_fields(self, self.axes[axis], order, self._blank))

    def _blank(self, field: str) -> str | Column:
        if field == "variables":
            return ("",) * len(VARIABLE_PARTS)
        return blank_like(getattr(self, field))

    def _following_renames(self, before: Self) -> Self:
        document = self._with_variables_renamed(before)
        old, new = before.names, self.names
        if self.cases is None or old == new:
            return document
        changed = Renames(
            classes=renames(old.classes, new.classes),
            actions=renames(old.actions, new.actions),
            symbols=renames(old.symbols, new.symbols),
        )
        return replace(document, cases=self.cases.renamed(changed))

    def _with_variables_renamed(self, before: Self) -> Self:
        if self.variables is before.variables:
            return self
        old, new = ([row[0] for row in each.variables] for each in (before, self))
        return self._with_formulas_renamed(renames(old, new))

    def _with_formulas_renamed(self, changed: Mapping[str, str]) -> Self:
        changed = {old: new for old, new in changed.items() if parsing.NAME.fullmatch(new)}
        if not changed:
            return self
        return self._with_contents(
            {
                address: _each_text(self.contents(address), lambda t: parsing.renamed(t, changed))
                for address in (*self.numeric_addresses(), Cell("variables"))
            }
        )


def renames(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """Returns old name to new name, leaving out any that would merge two things into one."""
    old_counts, new_counts = Counter(old), Counter(new)
    return {
        was: now
        for was, now in zip(old, new, strict=True)
        if was and now and was != now and old_counts[was] == new_counts[now] == 1
    }


def _each_text(contents: Any, change: Callable[[str], str]) -> Any:
    if isinstance(contents, tuple):
        return tuple(_each_text(part, change) for part in contents)
    return contents and change(contents)


def _with_texts(contents: Any, texts: Mapping[tuple[int, ...], str]) -> Any:
    """`texts` is by indices into `contents`. Unchanged rows are shared, which keeps undo small."""
    if () in texts:
        return texts[()]
    by_part: dict[int, dict[tuple[int, ...], str]] = defaultdict(dict)
    for (first, *rest), text in texts.items():
        by_part[first][tuple(rest)] = text
    parts = list(contents)
    for at, own in by_part.items():
        parts[at] = _with_texts(parts[at], own)
    return tuple(parts)
