"""Finds a table's probabilities, which also tell whether its truths are in rows or columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from engine.core import numbers
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.probabilities import RESCALED_GAP
from engine.core.wording import listed, number
from engine.files.cells import Labelled, Raw, keyword, quoted_row, text_of
from engine.files.importers import headings
from engine.files.importers.numbers import rough_value

_SHARE = r"(?P<share>\d+ ?/ ?\d+|\d*[.,]?\d+ ?%?)"
_SAYS_SO = r"(?:pr?|prob\w*\.?|chance|likelihood)(?: ?\([^()]*\))? ?[=:]? ?"
_BRACKETED = rf"[(\[] ?(?:{_SAYS_SO})?{_SHARE}(?: (?:chance|prob\w*|likely))? ?[)\]]"
_IN_NAME = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<name>.*?) ?{_BRACKETED}",
        rf"(?P<name>.*?\(.*)[,;] {_SAYS_SO}{_SHARE}(?P<end>\))",
        rf"pr?(?:ob)? ?\((?P<name>.+)\) ?= ?{_SHARE}",
        rf"(?P<name>.*?)[,;:]? ?(?<!\w){_SAYS_SO}{_SHARE}",
        rf"{_BRACKETED} ?(?P<name>.+)",
        rf"(?P<name>.+?)(?:[,;:=]| [-–—=@])? {_SHARE}",
        rf"{_SHARE} (?:chance (?:of )?)?(?P<name>.+)",
    )
]
_FULL_WIDTH = str.maketrans("（）％＝：", "()%=:")
# These name the probabilities only if their numbers sum to 1.
_WEAK_HEADING = re.compile(r"|%|(?:weight|odd|share|belief|proportion)s?|(?:relative )?frequency")


@dataclass(frozen=True)
class _Place:
    # Where this puts the truths: "rows" or "columns".
    truths: str
    heading: str
    cells: Sequence[Raw]
    at: int


def is_distribution(cells: Sequence[Raw], total: float = 1.0) -> bool:
    """Returns whether the cells are shares of `total`, and not just one sure thing among zeros."""
    shares = []
    for cell in cells:
        value = rough_value(cell)
        if value is None or not 0 <= value < total:
            return False
        shares.append(value / total)
    return abs(sum(shares) - 1) <= RESCALED_GAP


def _in_name(name: str) -> tuple[str, str] | None:
    """Returns the name and the probability in a text such as `Good (0.60)`."""
    text = " ".join(name.translate(_FULL_WIDTH).split())
    if len(text) > 200 or not any(map(str.isdecimal, text)):
        return None
    for form in _IN_NAME:
        if found := form.fullmatch(text):
            share = found["share"].replace(",", ".").replace(" ", "")
            if numbers.is_number(share) and numbers.parse(share) <= 1 and not share.isdecimal():
                return found["name"] + found.groupdict().get("end", ""), share
    return None


def stated_below_names(cells: Sequence[Raw]) -> list[Raw] | None:
    """Returns the probabilities in a row such as `(0.6)`, `(0.4)` or `p = 0.6`, `p = 0.4`."""
    shares: list[Raw] = []
    for cell in cells:
        parts = _in_name(text_of(cell))
        if cell != "" and (parts is None or parts[0]):
            return None
        shares.append(numbers.parse(parts[1]) if parts else "")
    return shares if is_distribution([share for share in shares if share != ""]) else None


def with_truths_in_rows(table: Labelled, said: str) -> tuple[Labelled, list[Raw] | None]:
    """Returns the table, turned if need be, and the probabilities taken out of it, if any.

    `said` is where the user said that the truths are, or "".
    """
    if place := _headed_place(table, said):
        table = table if place.truths == "rows" else table.transposed()
        return table, as_shares(table.take_column(place.at), place.heading)
    sides = {"rows": table, "columns": table.transposed()}
    in_names = [side for side in sides if names_hold_shares(sides[side].row_names)]
    if in_names and said not in ("", *in_names):
        _note_shares_unused(table, sides[in_names[0]].row_names, "they are the actions' names")
    elif len(in_names) == 1 or (in_names and said):
        table = sides[said or in_names[0]]
        return table, _taken_from_names(table)
    _refuse_unheaded(table, said)
    for side in [said] if said else sides:
        _refuse_incomplete_shares(sides[side])
    if not said:
        message = (
            "No row or column is called “probability”, so it is not known whether the truths (what "
            f"may happen) are the rows, “{quoted_row(table.row_names)}”, or the columns, "
            f"“{quoted_row(table.column_names)}”. They will count as equally likely. If neither "
            "are truths, this is not a table of truths by actions."
        )
        remedy = Remedy("truths", choices=tuple(sides))
        raise InputError(error(message, code="orientation_unknown", remedy=remedy))
    return sides[said], None


def has_probabilities(table: Labelled) -> bool:
    """Returns whether a heading or the names give any, whichever way round the table is."""
    in_names = names_hold_shares(table.row_names) or names_hold_shares(table.column_names)
    return in_names or any(
        headings.is_probability(line.heading) or _is_borne_out(line)
        for line in _lines(table, _may_head_probabilities)
    )


def _lines(table: Labelled, is_wanted: Callable[[str], bool]) -> Iterator[_Place]:
    """Yields each column and each row whose heading is wanted."""
    for at, heading in enumerate(table.column_names):
        if is_wanted(heading):
            yield _Place("rows", heading, table.column(at), at)
    for at, heading in enumerate(table.row_names):
        if is_wanted(heading):
            yield _Place("columns", heading, table.body[at], at)


def _may_head_probabilities(heading: str) -> bool:
    return headings.mentions_probability(heading) or bool(_WEAK_HEADING.fullmatch(keyword(heading)))


def _headed_place(table: Labelled, said: str) -> _Place | None:
    named = list(_lines(table, headings.is_probability))
    # A bare "P" is more likely a name, if anything else says "probability".
    places = [place for place in named if len(place.heading) > 2]
    places = places or list(filter(_is_borne_out, _lines(table, _may_head_probabilities)))
    if places and said and all(place.truths != said for place in places):
        first = places[0]
        raise InputError(f"“{first.heading}” puts the truths in {first.truths}, not in {said}.")
    places = [place for place in places or named if said in ("", place.truths)]
    if len(places) > 1 and not (said and named):
        names = listed([f"“{place.heading}”" for place in places])
        raise InputError(f"More than one row or column may hold the probabilities: {names}.")
    if places and not headings.mentions_probability(places[0].heading):
        message = f"{_described(places[0])} sums to 1, and was taken as the probabilities."
        table.notes.append(Finding("probabilities_assumed", message))
    return places[0] if places else None


def _described(line: _Place) -> str:
    noun = "column" if line.truths == "rows" else "row"
    return f"The {noun} “{line.heading}”" if line.heading else f"The {noun} without a name"


def sums_up(cells: Sequence[Raw], total: float = 1.0) -> bool:
    """Allows for blanks under totals and workings, and for the sum itself at the end."""
    filled = [cell for cell in cells if cell != ""]
    if len(filled) > 2 and rough_value(filled[-1]) == total:
        filled.pop()
    return is_distribution(filled, total)


def _is_borne_out(line: _Place) -> bool:
    """Returns whether a longer or vaguer heading has numbers that show it to be probabilities."""
    heading = keyword(line.heading)
    if _WEAK_HEADING.fullmatch(heading):
        return sums_up(line.cells)
    if heading.startswith("cum") or _in_name(line.heading):
        return False
    if "probab" not in heading and "%" not in heading:
        return sums_up(line.cells)
    values = [rough_value(cell) for cell in line.cells]
    return all(0 <= value <= 1 for value in values if value) or sums_up(line.cells, 100)


def as_shares(cells: list[Raw], heading: str) -> list[Raw]:
    """Under "Probability (%)", 85 means 85%."""
    if "%" not in heading or not any((rough_value(cell) or 0) > 1 for cell in cells):
        return cells
    texts = [text_of(cell) for cell in cells]
    return [f"{text}%" if numbers.is_number(f"{text}%") else text for text in texts]


def _shares_in(names: Sequence[str]) -> list[str]:
    return [parts[1] for name in names if (parts := _in_name(name))]


def names_hold_shares(names: Sequence[str]) -> bool:
    """Returns whether names such as "Good (0.6)" make up a distribution."""
    return is_distribution(_shares_in(names))


def _taken_from_names(table: Labelled) -> list[Raw]:
    split = [_in_name(name) or (name, "") for name in table.row_names]
    example = next(name for name in table.row_names if _in_name(name))
    message = f"The probabilities were taken from the truths' names, such as “{example}”."
    table.notes.append(Finding("probabilities_assumed", message))
    bare_names = [name for name, _ in split]
    if all(bare_names) and len(set(bare_names)) == len(bare_names):
        table.row_names = bare_names
    return [share for _, share in split]


def _note_shares_unused(table: Labelled, names: Sequence[str], reason: str) -> None:
    example = next(name for name in names if _in_name(name))
    message = f"The numbers in names such as “{example}” were not taken as probabilities: {reason}."
    table.notes.append(Finding("probabilities_unused", message))


def _refuse_incomplete_shares(table: Labelled) -> None:
    """`Good (0.6)` and `Poor (0.3)` are probabilities with a slip; `Growth 2%` is only a name."""
    shares = _shares_in(table.row_names)
    if not shares:
        return
    total = sum(map(numbers.parse, shares))
    example = next(name for name in table.row_names if _in_name(name))
    if 0.5 <= total <= 1.5 and re.search(r"[(\[=]", example):
        raise InputError(
            f"Names such as “{example}” seem to hold probabilities, but they sum to "
            f"{number(total)}. Correct them, or add a {table.column_noun} called “probability”."
        )
    _note_shares_unused(table, table.row_names, f"they sum to {number(total)}")


def _refuse_unheaded(table: Labelled, said: str) -> None:
    """Probabilities under an unknown heading would become an action, at equal odds."""
    suspects = [line for line in _lines(table, lambda _: True) if sums_up(line.cells)]
    if not suspects or all(abs(rough_value(cell) or 0) <= 1 for cell in chain(*table.body)):
        return
    for line in suspects:
        # A zero, or the same number whatever the truth, is far more like a cost.
        is_like_costs = len(set(line.cells)) == 1 or "0" in line.cells
        if said in ("", line.truths) and not is_like_costs:
            raise InputError(
                f"{_described(line)} sums to 1, as probabilities do. If that is what it holds, "
                "call it “probability”; if it is an action, add the probabilities as well."
            )
