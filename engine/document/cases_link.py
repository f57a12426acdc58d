"""A problem's file of cases, and how to read it.

Whatever belongs to a truth, a label or an action is kept under its name, never by its position.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Renames:
    """Old name to new name, for one edit."""

    # A table's truths, or a multilabel problem's labels.
    classes: Mapping[str, str] = field(default_factory=dict)
    actions: Mapping[str, str] = field(default_factory=dict)
    symbols: Mapping[str, str] = field(default_factory=dict)


class Scaling(NamedTuple):
    """Recalibrates one class: its new probability is proportional to p^(1 / T) * exp(bias)."""

    name: str
    temperature: float
    bias: float


class Capacity(NamedTuple):
    action: str
    # As typed: a number of cases, or a percentage of them.
    limit: str
    # A column, such as the day. The limit then holds for each of its values.
    per: str = ""


@dataclass(frozen=True)
class CasesLink:
    """One model's predictions: where they are, how to read them, and what to do with them."""

    path: str
    # A class, or a name in a formula, and its column.
    columns: tuple[tuple[str, str], ...] = ()
    # Names every class's column at once, as in "lr_{}".
    pattern: str = ""
    # For a file that has only each case's predicted class, and the probability of that class.
    predicted: str = ""
    confidence: str = ""
    truth: str = ""
    # A truth, and how the file writes it.
    truth_values: tuple[tuple[str, str], ...] = ()
    weight: str = ""
    scores: str = "probability"
    sheet: str = ""
    encoding: str = ""
    # Column names, for a file that has none.
    header: tuple[str, ...] = ()
    skip_bad: bool = False
    # The column whose value is the same for all the rows of one sequence.
    sequence: str = ""
    # A class, and a name that it had before, oldest first. The file may still use that name.
    former_names: tuple[tuple[str, str], ...] = ()
    # A class, with its old and new prior.
    priors: tuple[tuple[str, float, float], ...] = ()
    recalibration: tuple[Scaling, ...] = ()
    # Whether it was fitted on half of this file, so that only the other half can judge it.
    recalibrated_here: bool = False
    name: str = ""

    # The remaining settings are not about one model, so the rivals leave them empty.
    rivals: tuple["CasesLink", ...] = ()
    capacity: Capacity | None = None
    group: str = ""
    # The column that names what was done with each case. For labels, a pattern such as "was_{}".
    baseline: str = ""
    # The class that thresholds and plots are about.
    positive: str = ""

    @property
    def model_name(self) -> str:
        """The name given, or else one from the pattern of columns or from the file's name."""
        from_pattern = self.pattern.replace("{}", "").strip("_.-:() ")
        file = Path(self.path)
        stem = Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem
        return self.name or from_pattern or stem

    @property
    def models(self) -> tuple["CasesLink", ...]:
        """The model in use and then its rivals, each with only its own settings."""
        in_use = replace(self, rivals=(), capacity=None, group="", baseline="", positive="")
        return (in_use, *map(self._with_same_cases, self.rivals))

    def uncalibrated(self) -> "CasesLink":
        """Returns the link without its priors and its recalibration."""
        return replace(self, priors=(), recalibration=(), recalibrated_here=False)

    def _with_same_cases(self, rival: "CasesLink") -> "CasesLink":
        """Models in one file differ only in their scores; the rest is read as this link says."""
        if rival.path != self.path or rival.sheet != self.sheet:
            return rival
        return replace(
            rival,
            truth=self.truth,
            truth_values=self.truth_values,
            weight=self.weight,
            encoding=self.encoding,
            header=self.header,
            skip_bad=self.skip_bad,
            sequence=self.sequence,
        )

    def with_models(self, in_use: "CasesLink", *rivals: "CasesLink") -> "CasesLink":
        """Returns a link to these models, with the settings of this link that all models share."""
        return replace(
            in_use,
            rivals=rivals,
            capacity=self.capacity,
            group=self.group,
            baseline=self.baseline,
            positive=self.positive,
        )

    def names_of(self, name: str) -> list[str]:
        """Returns the names by which the file may know a class, the likeliest first."""
        return [*(former for present, former in self.former_names if present == name), name]

    def renamed(self, renames: Renames) -> "CasesLink":
        """Returns the link with everything that it keeps by name under the new names."""
        classes = renames.symbols if self.sequence else renames.classes

        def new(name: str) -> str:
            return classes.get(name, name)

        former_names = [pair for pair in self.former_names if pair[0] not in classes]
        for old_name, new_name in classes.items():
            history = self.names_of(old_name)
            if new_name in history:
                history = history[: history.index(new_name)]
            former_names += [(new_name, former) for former in history]
        capacity = self.capacity
        if capacity and capacity.action in renames.actions:
            capacity = capacity._replace(action=renames.actions[capacity.action])
        return replace(
            self,
            columns=tuple((new(name), column) for name, column in self.columns),
            truth_values=tuple((new(name), value) for name, value in self.truth_values),
            former_names=tuple(former_names),
            priors=tuple((new(name), before, after) for name, before, after in self.priors),
            recalibration=tuple(each._replace(name=new(each.name)) for each in self.recalibration),
            rivals=tuple(rival.renamed(renames) for rival in self.rivals),
            capacity=capacity,
            positive=new(self.positive),
        )

    def without(self, classes: Collection[str] = (), actions: Collection[str] = ()) -> "CasesLink":
        """Returns the link less what it keeps for classes and actions that have been removed."""
        return replace(
            self,
            columns=tuple(entry for entry in self.columns if entry[0] not in classes),
            truth_values=tuple(entry for entry in self.truth_values if entry[0] not in classes),
            former_names=tuple(entry for entry in self.former_names if entry[0] not in classes),
            priors=tuple(entry for entry in self.priors if entry[0] not in classes),
            recalibration=tuple(each for each in self.recalibration if each.name not in classes),
            rivals=tuple(rival.without(classes) for rival in self.rivals),
            capacity=None if self.capacity and self.capacity.action in actions else self.capacity,
            positive="" if self.positive in classes else self.positive,
        )
