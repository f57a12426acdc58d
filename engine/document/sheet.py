"""The editable tables that a kind of problem shows, described without any widget."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from engine.core.findings import Cell
from engine.core.tables import Value
from engine.core.wording import Measure
from engine.document.document import Column, Document, Grid

Edit = Callable[..., Document]
Edits = Mapping[Cell, str]


@dataclass(frozen=True)
class Results:
    """Read-only columns that follow the editable ones."""

    columns: Sequence[Sequence[Value]]
    # Where a bar is drawn: the result column, and each row's length from -1 to 1.
    bars: tuple[int, Sequence[float]] | None = None
    best: Callable[[int, int], bool] = lambda row, column: False


@dataclass(frozen=True)
class Sheet:
    key: str
    rows: int
    columns: Sequence[str]
    cell: Callable[[int, int], Cell]
    hint: str
    caption: str = ""
    corner: str = ""
    row_names: Sequence[str] | None = None
    row_axis: str | None = None
    column_axis: str | None = None
    result_names: Sequence[str] = ()
    results: Callable[[Any], Results] | None = None
    # The cell behind a check box. It holds "off" or nothing.
    switch: Callable[[int, int], Cell | None] = lambda row, column: None
    # "actions" tints each row with its action's colour; the others change how cells are edited.
    style: Literal["plain", "actions", "rules", "ticks", "variables"] = "plain"
    # For the style "actions": the colour of the first row.
    first_colour: int = 0
    # How edits reach the document, where setting the text is not all there is to it.
    write: Callable[[Any, Edits], Document] = lambda document, edits: document.edited(edits)
    # The command behind a cell that is picked from lists instead of typed.
    picker: Callable[[int, int], "Command | None"] = lambda row, column: None
    # Takes the document, and the column names and rows of a pasted table that is by truth.
    take_named_table: Callable[[Any, Column, Grid], Document] | None = None
    # Whether a pasted table with names may be a whole problem, to be opened in place of this one.
    takes_whole_problem: bool = True

    @property
    def is_picked(self) -> bool:
        """Whether its rows begin with a cell that is picked."""
        return self.rows > 0 and self.picker(0, 0) is not None

    @property
    def is_one_line(self) -> bool:
        """Whether it is a single row that grows sideways, as a list of symbols is."""
        return self.rows == 1 and self.column_axis is not None and not self.corner

    def results_for(self, problem: object) -> Results | None:
        return self.results(problem) if self.results else None


@dataclass(frozen=True)
class Question:
    """What a command must be told. Each subclass has its dialog in the window."""

    title: str


@dataclass(frozen=True)
class Command:
    label: str
    tip: str
    edit: Edit
    # Whether it brings in an optional part, and so belongs in the Add menu.
    adds: bool = False
    # If there is one, `edit` takes the answer after the document.
    question: Question | None = None
    # What would be lost, which the user must accept first.
    warning: str = ""
    # The cell of the edited document where typing goes on.
    opens: Cell | None = None
    # None unless it is a switch in a menu.
    is_checked: bool | None = None


@dataclass(frozen=True)
class Menu:
    label: str
    tip: str
    # Called when it opens. Text is a heading, and None a separator.
    entries: Callable[[], Sequence[Command | str | None]]


@dataclass(frozen=True)
class Choice:
    tip: str
    options: Sequence[Command]
    current: int


@dataclass(frozen=True)
class Section:
    title: str
    tip: str
    sheets: Sequence[Sheet]
    choice: Choice | None = None
    commands: Sequence[Command] = ()
    # The field whose sum is shown beside the title.
    summed: str = ""
    # Stays the same while the section's title or contents change. By default it is the tip.
    key: str = ""
    # Of the sections that share a group, one is open at a time and the rest show only a heading.
    group: str = ""
    # Rarer options, out of sight until they are asked for or one of them is in use.
    more: Sequence[Sheet] = ()
    uses_more: bool = False
    menus: Sequence[Menu] = ()
    # The cell that holds a name, which is typed beside the title.
    name: Cell | None = None
    # It stands under the heading.
    sentence: str = ""
    # What no sheet shows, and whose faults are therefore said under the heading.
    heading_cells: Sequence[Cell] = ()


def sheets_in(sections: Sequence[Section]) -> list[Sheet]:
    """Returns every sheet, with those of the rarer options."""
    return [sheet for section in sections for sheet in (*section.sheets, *section.more)]


def one_row(key: str, cells: Mapping[str, Cell], hint: str) -> Sheet:
    """Returns a sheet with each of these cells under its heading."""
    in_order = list(cells.values())
    return Sheet(key, 1, list(cells), lambda _, column: in_order[column], hint)


def variables_section(document: Document) -> list[Section]:
    """Returns the section of variables, or nothing if there are none."""
    if not document.variables:
        return []
    sheet = Sheet(
        "variables",
        len(document.variables),
        ("Name", "Value", "Low", "High"),
        lambda row, column: Cell("variables", row, column),
        "Use a variable in any numeric cell, as in =price * 75. Its range is optional.",
        row_axis="variables",
        result_names=("What if",),
        style="variables",
    )
    return [Section("Variables", "Named numbers that formulas can use.", [sheet], key="variables")]


def objective_choice(measure: Measure) -> Choice:
    return Choice(
        "Whether the numbers are costs to minimise or payoffs to maximise.",
        [
            Command("Minimise cost", "", partial(replace, objective="cost")),
            Command("Maximise payoff", "", partial(replace, objective="payoff")),
        ],
        current=1 if measure.noun == "payoff" else 0,
    )


def add_effects_command(add: Edit) -> Command:
    tip = "Set the costs against QALYs, hours or tonnes, and see what each extra unit costs."
    return Command("Add a second outcome", tip, add, adds=True)


def effects_section(measure: Measure, remove: Edit, *sheets: Sheet) -> Section:
    """Returns the second outcome's name and worth, above any sheets of its values."""
    summary = one_row(
        "worth",
        {"Measured in": Cell("effect_name"), measure.heading("Worth of one unit"): Cell("worth")},
        "More of the second outcome is better; type a harm as a negative number. The worth is "
        "the most that you would pay for one more unit (willingness to pay).",
    )
    return Section(
        "Second outcome",
        "Effectiveness, which is set against the costs.",
        [summary, *sheets],
        commands=[Command("Remove", "Decide without the second outcome.", remove)],
        key="effects",
    )


ADD_TOLERANCE = Command(
    "Add a risk tolerance",
    "Count large losses for more than their share, when you cannot bet the firm.",
    partial(replace, risk_tolerance=""),
    adds=True,
)


def tolerance_section(measure: Measure) -> Section:
    caption = (
        "About the largest stake at which you would take an even chance of winning it or losing "
        "half of it."
    )
    hint = f"{caption} The smaller it is, the more cautious the advice."
    sheet = one_row("risk tolerance", {measure.heading("Tolerance"): Cell("risk_tolerance")}, hint)
    return Section(
        "Risk tolerance",
        "Exponential utility: options are ranked by their certainty equivalents.",
        [replace(sheet, caption=caption)],
        commands=[Command("Remove", "Decide by averages.", partial(replace, risk_tolerance=None))],
        key="risk tolerance",
    )
