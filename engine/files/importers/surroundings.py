"""What a sheet holds besides its inputs: notes, totals, workings and other tables.

Each is left out with a note. Where its name and its numbers disagree, it is refused by name.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from engine.core import numbers
from engine.core.findings import Finding, InputError
from engine.core.probabilities import RESCALED_GAP
from engine.files.cells import (
    Labelled,
    Raw,
    Rows,
    count_filled,
    keyword,
    left_out,
    quoted_row,
    text_of,
)
from engine.files.importers import headings
from engine.files.importers.numbers import looks_like_amount, looks_numeric

_TOTAL = re.compile(r"(?:grand |sub-?|row |column )?(?:totals?|sum)|summe|gesamt|somme|σ")
_EXPECTED = re.compile(
    r"(?:emv|eol|evpi|expected(?: monetary)?(?: value| cost| payoff| loss| profit| utility)?s?)"
    r"(?: ?\(.*\))?|expected value of perfect information"
    r"|(?:hurwicz|laplace|criterion of realism|(?:mini)?max(?:imum)? regret).*|equally likely"
)
_PERFECT_INFORMATION = re.compile(r".*\b(?:perfect(?:ly)? (?:info\w*|foresight)|ev ?w? ?pi)\b.*")
# These count only where the numbers bear the name out: a plan may be called Max, or Ideal Homes.
_SUMMARY = re.compile(
    r"(?:row |column )?(?:average|mean|avg|min|max|minimum|maximum|worst|best)"
    r"(?: (?:payoff|cost|profit|value|return|loss))?"
    r"(?: (?:in|of|per) (?:a |each |the )?(?:row|column))?(?:\W*\(.*\)|\W+)?"
    r"|maxim(?:in|ax)|minim(?:in|ax)"
)
_EXTREME = re.compile(
    r".*\b(?:ideal\w*|perfect\w*|best|optim(?:al|um)|oracle|clairvoyan\w+|hindsight|foresight"
    r"|certainty|known|knew|utopia\w*|(?:upper|lower) bound|ceiling|m(?:ax|in)(?:im(?:um|a|al))?"
    r"|highest|lowest|largest|smallest|least|cheapest|worst|(?:full|complete) info\w*|ev ?w? ?pi"
    r"|crystal ball|omniscien\w+|theoretical|benchmark|(?:optim|pessim)ist\w*|greatest"
    r"|m(?:axim|inim)(?:in|ax)|pi|eppi|evuc|ev ?w ?c)\b.*"
)
_HELPER = re.compile(r"id|#|index|no\.|nr\.?|cum(?:\.|ulative)(?: prob\w*\.?)?")
_PLACEHOLDER = re.compile(r"\W*|n/?a|tbd|nan|null")
_SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "sum": sum,
    "min": min,
    "max": max,
    "mean": lambda values: sum(values) / len(values),
}
# A summary may have been rounded for show.
_ROUNDED_BY = 5e-3
_MOST_TYPED_BY_HAND = 50


def sums_up_others(name: str) -> bool:
    return bool(_TOTAL.fullmatch(keyword(name))) or keyword(name) in ("average", "mean", "overall")


def is_expected(name: str) -> bool:
    """Returns whether a name is that of expected values, which are workings."""
    return bool(_EXPECTED.fullmatch(keyword(name)))


def drop_notes(table: Labelled) -> None:
    """Leaves out each column of words, of row numbers, or of running totals."""
    for at in reversed(range(len(table.column_names))):
        name, cells = table.column_names[at], table.column(at)
        if headings.is_notes(name) and all(map(looks_numeric, cells)):
            raise _doubt(table.column_noun, name, "is named like notes, but holds only numbers")
        is_named = headings.is_notes(name) or _HELPER.fullmatch(keyword(name))
        if is_named or (_holds_words(cells) and not headings.is_probability(name)):
            table.take_column(at)
            table.note_left_out(f"The {table.column_noun} “{name}”, which does not hold costs,")


def _holds_words(cells: Sequence[Raw]) -> bool:
    if any(map(looks_numeric, cells)):
        return False
    stated = [cell for cell in cells if not _PLACEHOLDER.fullmatch(keyword(cell))]
    return 2 * sum(map(looks_like_amount, stated)) < len(stated)


def drop_totals_among_truths(table: Labelled, shares: list[Raw]) -> None:
    """The probabilities tell: a truth called "Total", as in a total loss, has its own."""
    for at in _suspects(table, (_TOTAL, _EXPECTED, _SUMMARY, _EXTREME)):
        word, others = keyword(table.row_names[at]), _values(shares)
        own = others.pop(at)
        is_total = bool(_TOTAL.fullmatch(word) or _EXPECTED.fullmatch(word) or word == "ev")
        is_sum = abs(sum(others) - own) < 1e-6 and abs(own - 1) <= RESCALED_GAP
        has_own_share = sum(others) + own <= 1 + RESCALED_GAP
        others_are_complete = abs(sum(x for x in others if not math.isnan(x)) - 1) < 1e-6
        is_working = shares[at] == "" and others_are_complete and _EXTREME.fullmatch(word)
        if is_sum or is_working or ((is_total or _SUMMARY.fullmatch(word)) and not has_own_share):
            _drop(table, at, shares)
        elif is_total:
            _keep_with_note(table, at, "a total of the others")


def drop_summaries(table: Labelled, shares: list[Raw] | None = None) -> None:
    """Among actions or labels, only names and numbers can tell. `shares` belong to the rows."""
    for at in _suspects(table, (_TOTAL, _EXPECTED, _SUMMARY)):
        name = table.row_names[at]
        word, summary = keyword(name), _summary_at(table.body, at)
        is_total = bool(_TOTAL.fullmatch(word))
        if is_total and not summary and shares is None and not _is_sum_and_share(table.body, at):
            raise _doubt(
                table.row_noun, name, "is named like a total, but is not the sum of the others"
            )
        if is_total or _EXPECTED.fullmatch(word) or (summary and _SUMMARY.fullmatch(word)):
            _drop(table, at, shares)
        elif word == "ev" or (summary == "sum" and len(table.body) > 2):
            _keep_with_note(table, at, "a total of the others")


def drop_summaries_among_truths(table: Labelled) -> None:
    """For truths without probabilities, beside which each action's best and worst are common."""
    _drop_extremes(table, "each action's least or greatest value")
    drop_summaries(table)
    # Under any name, a last row that is the least or greatest in three ways is so by no accident.
    while len(table.body) > 3 and len(set(last := table.body[-1])) > 2:
        if table.body.count(last) > 1 or not _summary_at(table.body, -1, ("min", "max")):
            break
        _drop(table, -1, None)
    _note_unnamed_extremes(table, "just the least or greatest of the others for each action")


def drop_summaries_among_labels(table: Labelled, shares: list[Raw]) -> None:
    # A row of averages shows in the probabilities too.
    table.body = [[*row, share] for row, share in zip(table.body, shares, strict=True)]
    drop_summaries(table, shares)
    table.body = [row[:-1] for row in table.body]


def without_summary_columns(table: Labelled) -> Labelled:
    turned = table.transposed()
    drop_summaries(turned)
    return turned.transposed()


def without_summaries_among_actions(table: Labelled) -> Labelled:
    """Also leaves out each truth's best value, which as an action would always win."""
    actions = table.transposed()
    _drop_extremes(actions, "each truth's best or worst value")
    drop_summaries(actions)
    _note_unnamed_extremes(actions, "just the best or worst of the others for each truth")
    return actions.transposed()


def _note_unnamed_extremes(table: Labelled, suspicion: str) -> None:
    if 2 < len(table.body) <= _MOST_TYPED_BY_HAND:
        for at, row in enumerate(table.body):
            if table.body.count(row) == 1 and _summary_at(table.body, at, ("min", "max")):
                _keep_with_note(table, at, suspicion)


def _drop_extremes(table: Labelled, what: str) -> None:
    for at in _suspects(table, (_EXTREME,)):
        name = table.row_names[at]
        if not _EXTREME.fullmatch(keyword(name)) or _EXPECTED.fullmatch(keyword(name)):
            continue
        is_sure = bool(_PERFECT_INFORMATION.fullmatch(keyword(name)))
        is_extreme = _is_extreme(table, at)
        if is_extreme or (is_sure and "" in table.body[at]):
            held = what if is_extreme else "a result"
            table.note_left_out(f"The {table.row_noun} “{name}”, which only holds {held},")
            table.take_row(at)
        elif is_sure:
            reason = "is named like each truth's best value, but does not hold it"
            raise _doubt(table.row_noun, name, reason)


def _is_extreme(table: Labelled, at: int) -> bool:
    """Other summaries would spoil the comparison, but what is named like one may be an input."""
    totals = _named_like(table, (_TOTAL, _EXPECTED))
    for ignored in (totals, totals | _named_like(table, (_SUMMARY, _EXTREME))):
        others = [row for other, row in enumerate(table.body) if other not in {*ignored, at}]
        if len(others) > 1 and _summary_at([table.body[at], *others], 0, ("min", "max")):
            return True
    return False


def _named_like(table: Labelled, patterns: Collection[re.Pattern[str]]) -> set[int]:
    words = enumerate(map(keyword, table.row_names))
    return {at for at, word in words if any(pattern.fullmatch(word) for pattern in patterns)}


def _suspects(table: Labelled, patterns: Collection[re.Pattern[str]]) -> list[int]:
    """Returns the rows so named and the last, from the end so that removing one moves no other."""
    if not table.body:
        return []
    found = sorted({*_named_like(table, patterns), len(table.body) - 1}, reverse=True)
    # One row must remain for the others to be a summary of.
    return found[:-1] if len(found) == len(table.body) else found


def _drop(table: Labelled, at: int, shares: list[Raw] | None) -> None:
    name = table.row_names[at]
    table.note_left_out(f"The {table.row_noun} “{name}”, which sums up the others,")
    table.take_row(at)
    if shares is not None:
        del shares[at]


def _keep_with_note(table: Labelled, at: int, suspicion: str) -> None:
    message = f"The {table.row_noun} “{table.row_names[at]}” was kept, but it may be {suspicion}."
    table.notes.append(Finding("possible_total", message))


def _doubt(noun: str, name: str, reason: str) -> InputError:
    return InputError(f"The {noun} “{name}” {reason}. Remove it, or rename it if it belongs.")


def _values(cells: Sequence[Raw]) -> list[float]:
    texts = map(text_of, cells)
    return [numbers.parse(text) if numbers.is_number(text) else math.nan for text in texts]


def _summary_at(body: Rows, at: int, kinds: Collection[str] = tuple(_SUMMARIES)) -> str:
    """Returns which of these summaries of the other rows the row is, or ""."""
    fitting = list(kinds)
    for column in zip(*body, strict=True):
        others = _values(column)
        own = others.pop(at)
        tolerance = _ROUNDED_BY * abs(own)
        fitting = [kind for kind in fitting if abs(_SUMMARIES[kind](others) - own) <= tolerance]
        if not fitting:
            return ""
    return fitting[0]


def _is_sum_and_share(body: Rows, at: int) -> bool:
    """A total often takes in the probability too. A blank among its terms proves nothing."""
    for column in zip(*body, strict=True):
        others = _values(column)
        excess = others.pop(at) - sum(others)
        if excess < -1e-9 or excess > 1 + 1e-9:
            return False
    return True


def _filled(row: Sequence[Raw]) -> list[Raw]:
    return [cell for cell in row if cell != ""]


def _key(cell: Raw) -> str:
    return keyword(text_of(cell))


def _name(row: Sequence[Raw]) -> str:
    return next((_key(cell) for cell in row if cell != ""), "")


def _has_amounts(row: Sequence[Raw]) -> bool:
    return any(map(looks_like_amount, reversed(_filled(row)[1:])))


@dataclass(eq=False)
class _Block:
    """One table, with any titles above it."""

    rows: list[Sequence[Raw]]

    @property
    def header_at(self) -> int:
        """The last row of words before the numbers start, or else the first row of numbers."""
        wide = [at for at, row in enumerate(self.rows[:50]) if count_filled(row) > 1]
        for at, following in pairwise(wide):
            if _has_amounts(self.rows[at]) or _has_amounts(self.rows[following]):
                return at
        return wide[0] if wide else 0

    @property
    def header(self) -> Sequence[Raw]:
        return self.rows[self.header_at]

    @property
    def body(self) -> Rows:
        return [row for row in self.rows[self.header_at + 1 :] if count_filled(row) > 1]

    @property
    def names(self) -> set[str]:
        """The names on both sides, without the corner."""
        return {*map(_key, _filled(self.header[1:])), *map(_name, self.body)}

    @property
    def caption(self) -> str:
        return quoted_row(next(filter(count_filled, self.rows), ()))

    @property
    def probabilities(self) -> dict[str, Raw]:
        """Each truth's probability, if a row or a column is headed so."""
        for row in self.body:
            if headings.mentions_probability(_name(row)):
                pairs = zip(self.header, row, strict=False)
                return {_key(name): cell for name, cell in pairs if looks_numeric(cell)}
        for at, heading in enumerate(self.header):
            if headings.mentions_probability(heading):
                return {_name(row): row[at] for row in self.body if at < len(row)}
        return {}


def main_table(rows: Rows, is_whole: Callable[[Rows], bool]) -> tuple[Rows, list[Finding]]:
    """Returns the rows of the table of inputs, and a note for each other table.

    `is_whole` tells a table that needs no probabilities from elsewhere.
    """
    blocks, notes = _blocks(rows)
    if len(blocks) == 1:
        return blocks[0].rows, notes
    wide = [block for block in blocks if any(count_filled(row) > 2 for row in block.body)]
    main = (wide or blocks)[0]
    donor = next((block for block in blocks if block.probabilities), None)
    whole = next((block for block in blocks if is_whole(block.rows)), None)
    if whole and (whole is main or donor in (None, whole)):
        main, donor = whole, None
    if donor and not main.probabilities:
        if _adopt(main, donor.probabilities):
            message = f"The probabilities were taken from the table at “{donor.caption}”."
            notes.append(Finding("probabilities_assumed", message))
        elif donor in wide and main.names.isdisjoint(donor.names):
            main = donor
        else:
            raise InputError(
                f"The probabilities at “{donor.caption}” stand apart from the table at "
                f"“{main.caption}”, under other names. Put them in a row or column of that table."
            )
    notes += [left_out(f"The other table, at “{b.caption}”,") for b in blocks if b is not main]
    return main.rows, notes


def _blocks(rows: Rows) -> tuple[list[_Block], list[Finding]]:
    blocks, notes = [_Block([])], []
    # Blank rows and titles, which belong to the next table if one starts after them.
    between: list[Sequence[Raw]] = []
    header: Sequence[Raw] = ()
    names: set[str] = set()
    for at, row in enumerate(rows):
        if count_filled(row) < 2:
            between.append(row)
            continue
        has_amounts = _has_amounts(row)
        if len(names) > 1 and (between or row[1:3] == header[1:3] or not has_amounts):
            below = [later for later in rows[at + 1 : at + 6] if count_filled(later) > 1]
            has_title = any(map(count_filled, between))
            repeats_names = any(_name(later) in names for later in below[:1])
            if _filled(row) == _filled(header) and not has_title and not repeats_names:
                notes.append(left_out("A repeat of the header row"))
                continue
            if _is_another_header(row, header, below, bool(between) or repeats_names) or (
                has_title and _name(row) in names
            ):
                blocks.append(_Block([]))
                header, names = (), set()
        blocks[-1].rows += [*between, row]
        between = []
        if header and has_amounts:
            names.add(_name(row))
        elif not names:
            header = row
    blocks[-1].rows += between
    return blocks, notes


def _is_another_header(
    row: Sequence[Raw], header: Sequence[Raw], below: Rows, is_set_apart: bool
) -> bool:
    if not below or not _has_amounts(below[0]):
        return False
    own = [_key(cell) for cell in _filled(row[1:])]
    earlier = [_key(cell) for cell in _filled(header[1:])]
    if _has_amounts(row):
        # Headings that are numbers show themselves only by being repeated.
        is_repeat = len(earlier) > 1 and own[: len(earlier)] == earlier
        return is_repeat and is_set_apart and _key(row[0]) in ("", _key(header[0]))
    is_like_names = len(set(own)) == len(own) and not headings.is_notes(row[0])
    return is_like_names and (is_set_apart or 2 * len(set(own) & set(earlier)) >= len(earlier))


def _adopt(main: _Block, shares: dict[str, Raw]) -> bool:
    """Adds the probabilities to `main`, if it has their truths. Returns whether it did."""
    shares = {name: share for name, share in shares.items() if name not in ("total", "sum")}
    top, header = main.header_at, main.header
    if shares.keys() <= set(map(_key, header)):
        row = [shares.get(_key(heading), "") for heading in header]
        first_truth = next(at for at, heading in enumerate(header) if _key(heading) in shares)
        row[max(0, first_truth - 1)] = "probability"
        last = max(at for at, line in enumerate(main.rows) if count_filled(line) > 1)
        main.rows.insert(last + 1, row)
        return True
    if shares.keys() <= set(map(_name, main.body)):
        width = max(map(len, main.rows))
        for at in range(top, len(main.rows)):
            row = [*main.rows[at], *[""] * (width - len(main.rows[at]))]
            main.rows[at] = [*row, "probability" if at == top else shares.get(_name(row), "")]
        return True
    return False
