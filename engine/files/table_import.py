"""From a labelled grid to a document. One reader serves paste, files and the command line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from ..model import numbers
from ..model.document import Document
from ..model.findings import Finding, InputError
from ..model.wording import listed
from . import csv_out, grids, layout, number_style, problem_file
from .grids import Raw, RawGrid
from .layout import Labelled, is_probability, keyword, name_of

_LABEL_COLUMNS = {
    "fp": re.compile(
        r"(cost (of )?(an? )?)?(fp|false[ -]?(positives?|pos\.?|\+))( costs?)?( ?\(.*\))?"
    ),
    "fn": re.compile(
        r"(cost (of )?(an? )?)?(fn|false[ -]?(negatives?|neg\.?|[-−]))( costs?)?( ?\(.*\))?"
    ),
    "tp": re.compile(
        r"(cost (of )?(an? )?)?(tp|true[ -]?(positives?|pos\.?|\+))( costs?)?( ?\(.*\))?"
    ),
    "tn": re.compile(
        r"(cost (of )?(an? )?)?(tn|true[ -]?(negatives?|neg\.?|[-−]))( costs?)?( ?\(.*\))?"
    ),
    "scores": re.compile(r"scores?"),
}


@dataclass(frozen=True)
class Choices:
    """What the user has said about a table. Blank means that nothing was said."""

    # "rows" or "columns" for where the truths are; "tokens" for a token-by-tag table.
    truths: str = ""
    objective: str = ""
    decimal: str = ""
    sheet: str = ""


@dataclass(frozen=True)
class Imported:
    document: Document
    notes: Sequence[Finding]
    is_export: bool = False


class OrientationUnknown(InputError):
    def __init__(self) -> None:
        super().__init__(
            "The table has no row or column called “probability”, so it is not known whether its "
            "truths are in rows or in columns. Add one, or give --truths rows or --truths columns."
        )


def from_file(path: Path, choices: Choices) -> Imported:
    sheets = grids.from_file(path, choices.sheet)
    likely = likely_sheets(sheets)
    if len(likely) > 1:
        names = listed([f"“{name}”" for name in likely], most=12)
        raise InputError(f"{path.name} has the sheets {names}; choose one with --sheet.")
    found = from_grid(sheets[likely[0]], choices)
    if len(sheets) == 1:
        return found
    note = Finding(
        "sheet_assumed", f"The sheet “{likely[0]}” was read: no other has probabilities."
    )
    return replace(found, notes=[note, *found.notes])


def likely_sheets(sheets: dict[str, RawGrid]) -> list[str]:
    named = (
        [n for n, grid in sheets.items() if any(map(is_probability, chain(*grid.rows)))]
        if len(sheets) > 1
        else []
    )
    return named or [*sheets]


def from_grid(grid: RawGrid, choices: Choices, likely_decimal: str = "") -> Imported:
    rows, settings = csv_out.split_settings([[*map(csv_out.unguarded, row)] for row in grid.rows])
    # An exported table is taken as it stands, even if an action is called "Total".
    is_export = "kind" in settings
    table = layout.labelled(rows, is_export)
    has_tokens = choices.truths == "tokens" or (table.has_tokens and not choices.truths)
    if has_tokens and not is_export and any(map(is_probability, table.column_names[:1])):
        has_tokens = len(table.column_names[0]) < 3
    if not is_export:
        layout.drop_notes(table, "column")
    exported_decimal = settings.pop("decimal", "")
    likely = exported_decimal or likely_decimal or ("," if grid.separator == ";" else ".")
    style = number_style.settled(chain(*table.body), str(likely), choices.decimal)
    table.body = [[*map(style.text, row)] for row in table.body]
    table.notes += () if exported_decimal else style.notes
    if has_tokens:
        data = _sequence(table, settings)
    else:
        is_left_out = settings.pop("probabilities", None) == "none"
        said = "rows" if is_export else choices.truths
        table, shares, nouns = _with_truths_in_rows(table, said, is_left_out)
        data = _structured(table, shares, is_export, settings) or _decision_table(
            table, shares, nouns, is_export
        )
    data = {"format": 1, "title": table.title, "unit": style.currency} | data | settings
    if data["kind"] == "table" and "objective" not in data and not choices.objective:
        message = "The numbers were taken as costs. If they are payoffs, give --objective payoff."
        table.notes.append(Finding("objective_assumed", message))
    if choices.objective:
        data["objective"] = choices.objective
    return Imported(problem_file.from_json(data), table.notes, is_export)


def _with_truths_in_rows(
    table: Labelled, said: str, is_left_out: bool
) -> tuple[Labelled, list[Raw] | None, tuple[str, str]]:
    """The table, its probabilities, and what its truths and its actions were in the source."""
    places = [
        (side, at, name)
        for side, names in (("rows", table.column_names), ("columns", table.row_names))
        for at, name in enumerate(names)
        if is_probability(name) and not is_left_out
    ]
    # A bare "P" is more likely a name, if anything else says "probability".
    places = [place for place in places if len(place[2]) > 2] or places
    if said and places and all(side != said for side, _, _ in places):
        if len(places[0][2]) > 2:
            raise InputError(f"“{places[0][2]}” puts the truths in {places[0][0]}, not in {said}.")
        places = []
    places = [place for place in places if said in ("", place[0])]
    if len(places) > 1 and not said:
        names = listed([f"“{name}”" for _, _, name in places])
        raise InputError(f"More than one row or column may hold the probabilities: {names}.")
    side = places[0][0] if places else said
    if not side:
        raise OrientationUnknown
    nouns = ("row", "column") if side == "rows" else ("column", "row")
    table = table if side == "rows" else table.transposed()
    if not places:
        return table, None, nouns
    shares = table.take_column(places[0][1])
    texts = [*map(name_of, shares)]
    if "%" in places[0][2] and any(numbers.is_number(t) and numbers.parse(t) > 1 for t in texts):
        shares = [t + "%" if numbers.is_number(t + "%") else t for t in texts]
    return table, shares, nouns


def _decision_table(
    table: Labelled, shares: list[Raw] | None, nouns: tuple[str, str], is_export: bool
) -> dict[str, Any]:
    if not is_export:
        layout.drop_totals(table, nouns[0], shares)
        if nouns[1] == "row":
            layout.drop_notes(table, "row")
    if not table.column_names:
        raise InputError("The table has probabilities but no actions; expected a cost for each.")
    if not is_export:
        by_action = table.transposed()
        layout.drop_totals(by_action, nouns[1])
        table = by_action.transposed()
    data = {
        "kind": "table",
        "truths": table.row_names,
        "actions": table.column_names,
        "matrix": table.body,
    }
    return data if shares is None else data | {"probabilities": shares}


def _sequence(table: Labelled, settings: dict[str, Any]) -> dict[str, Any]:
    data = {
        "kind": "structured",
        "loss": "hamming",
        "positions": table.row_names,
        "symbols": table.column_names,
    }
    if isinstance(settings.get("chain"), dict):
        settings["chain"]["evidence"] = table.body
        return data
    return data | {"marginals": table.body}


def _structured(
    table: Labelled, shares: list[Raw] | None, is_export: bool, settings: dict[str, Any]
) -> dict[str, Any] | None:
    """A table of labels or a joint table, if that is what this is."""
    if shares is None or settings.get("kind") == "table":
        return None
    roles = [
        next(
            (role for role, pattern in _LABEL_COLUMNS.items() if pattern.fullmatch(keyword(name))),
            "",
        )
        for name in table.column_names
    ]
    is_named_labels = keyword(table.corner) in ("label", "labels")
    is_labels = "fp" in roles or "fn" in roles or (is_named_labels and all(roles))
    bits = [table.row_names, *zip(*table.body, strict=True)]
    has_a_column_per_label = len({*bits[0]}) < len(bits[0]) and {*chain(*bits)} <= {"0", "1"}
    if not (is_labels or has_a_column_per_label or not table.column_names):
        return None
    if not is_export:
        # Marginals need not sum to anything, so only its name can show that a label is a total.
        layout.drop_totals(table, "row", shares, by_name=is_labels)
    data: dict[str, Any] = {"kind": "structured", "loss": "hamming"}
    if is_labels:
        return data | _labels(table, shares, roles)
    if table.column_names:
        outputs = [
            name + "".join(map(name_of, row))
            for name, row in zip(table.row_names, table.body, strict=True)
        ]
        return data | {
            "positions": [table.corner, *table.column_names],
            "joint": [*zip(outputs, shares, strict=True)],
        }
    outputs = table.row_names
    is_binary = {*"".join(outputs)} <= {*"01 "}
    if not (is_binary or is_export or keyword(table.corner) in ("output", "outputs", "sequence")):
        raise InputError(
            "The table has only names and probabilities. Add a column of costs for each action, "
            "or head the names “label” for labels or “output” for a joint table."
        )
    data["joint"] = [*zip(outputs, shares, strict=True)]
    if not is_export:
        is_spaced = any(" " in output for output in outputs)
        parts = [output.split() if is_spaced else list(output) for output in outputs]
        data["positions"] = [f"Y{at + 1}" for at in range(max(map(len, parts)))]
        data["symbols"] = ["0", "1"] if is_binary else list(dict.fromkeys(chain(*parts)))
    return data


def _labels(table: Labelled, shares: list[Raw], roles: Sequence[str]) -> dict[str, Any]:
    for name, role in zip(table.column_names, roles, strict=True):
        if not role:
            table.note_left_out(f"The column “{name}”, which a table of labels has no use for,")
        elif roles.count(role) > 1:
            raise InputError(f"More than one column gives what “{name}” does; keep one.")
    records = [dict(zip(roles, row, strict=True)) for row in table.body]
    data: dict[str, Any] = {"positions": table.row_names, "marginals": shares}
    if "scores" in roles:
        data["scores"] = [record["scores"] for record in records]
    if calls := [role for role in roles if role not in ("", "scores")]:
        if not {"fp", "fn"} <= {*calls}:
            raise InputError(
                "A table of labels needs both a false-positive and a false-negative cost."
            )
        data |= {"loss": "costs", "costs": [{call: r[call] for call in calls} for r in records]}
    return data
