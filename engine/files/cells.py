"""A grid's cells before they are understood: text, or a workbook's numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from engine.core import numbers
from engine.core.findings import Finding
from engine.core.wording import listed

# A workbook's numbers arrive as floats, and so need no guess at their style.
Raw = str | float
Rows = Sequence[Sequence[Raw]]


def text_of(cell: Raw) -> str:
    return cell if isinstance(cell, str) else numbers.to_text(cell)


def keyword(cell: Raw) -> str:
    """Returns a heading as it is compared: lower case, plain spaces, no emphasis or colon."""
    if not isinstance(cell, str):
        return ""
    return " ".join(cell.lower().replace("_", " ").strip("* ").split()).rstrip(":")


def count_filled(row: Sequence[Raw]) -> int:
    return len(row) - row.count("")


def quoted_row(row: Sequence[Raw]) -> str:
    """Returns the row's filled cells as a short text for a message."""
    return numbers.shortened(", ".join(text_of(cell) for cell in row if cell != ""), 60)


def left_out(what: str) -> Finding:
    return Finding("left_out", f"{what} was left out.")


@dataclass
class Labelled:
    """A table with names on both sides, as it is cut down to the inputs of a problem."""

    corner: str
    row_names: list[str]
    column_names: list[str]
    body: list[list[Raw]]
    title: str = ""
    notes: list[Finding] = field(default_factory=list)
    # The texts around it that may say what its numbers are, the nearest first.
    captions: list[str] = field(default_factory=list)
    # What the rows and the columns were in the user's table, for messages.
    row_noun: str = "row"
    column_noun: str = "column"

    def transposed(self) -> "Labelled":
        """Returns the table turned. The two share their names and notes."""
        body = [[row[at] for row in self.body] for at in range(len(self.column_names))]
        return replace(
            self,
            row_names=self.column_names,
            column_names=self.row_names,
            body=body,
            row_noun=self.column_noun,
            column_noun=self.row_noun,
        )

    def part(self, columns: Sequence[int], names_at: int | None = None) -> "Labelled":
        """Returns these columns, perhaps with another as the names. The two share their notes."""
        body = [[row[at] for at in columns] for row in self.body]
        found = replace(self, column_names=[self.column_names[at] for at in columns], body=body)
        if names_at is not None:
            found.corner = self.column_names[names_at]
            found.row_names = [text_of(cell) for cell in self.column(names_at)]
        return found

    def keep_rows(self, rows: Sequence[int]) -> None:
        self.row_names = [self.row_names[at] for at in rows]
        self.body = [self.body[at] for at in rows]

    def column(self, at: int) -> list[Raw]:
        return [row[at] for row in self.body]

    def take_row(self, at: int) -> list[Raw]:
        del self.row_names[at]
        return self.body.pop(at)

    def take_column(self, at: int) -> list[Raw]:
        del self.column_names[at]
        return [row.pop(at) for row in self.body]

    def note_left_out(self, what: str) -> None:
        self.notes.append(left_out(what))

    def note_unused(self, headings: Sequence[str]) -> None:
        if named := [f"“{heading}”" for heading in headings if heading]:
            self.note_left_out(f"What stands under {listed(named, most=8)}")
