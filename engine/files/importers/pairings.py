"""A list with a row for each pairing of a truth and an action."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from engine.core import limits
from engine.core.findings import InputError, Remedy, error
from engine.files.cells import Labelled, Raw, quoted_row, text_of
from engine.files.importers import headings, measures, probabilities, strategies, surroundings
from engine.files.importers.numbers import rough_value
from engine.files.importers.reading import (
    Choices,
    Example,
    Json,
    Reading,
    drop_remarks,
    keep_columns,
    read_effects,
    store_numbers,
    table_example,
    table_json,
)
from engine.files.importers.table_layout import columns_of_amounts, columns_of_names

MOST_COLUMNS = 40
_COUNT = r"counts?|n|freq(?:uency)?|number|cases"


def is_pairings(table: Labelled) -> bool:
    """Two columns of names, which repeat or are headed as truths and actions, beside an amount."""
    if len(table.column_names) > MOST_COLUMNS or len(keys := _key_columns(table)) < 2:
        return False
    first, second = (table.column(at) for at in keys)
    repeats = [len(set(column)) < len(column) for column in (first, second)]
    is_headed = bool(_headed(table, headings.is_truths) and _headed(table, headings.is_actions))
    if is_headed and all(repeats):
        return True
    amounts, names = columns_of_inputs(table, keys), table.column_names
    if len(amounts) != 1 + any(measures.is_health_effect(names[at]) for at in amounts):
        return False
    if set(keys) <= set(columns_of_names(table)):
        has_own_chances = 1 < len(set(first)) < len(first) and _probability_column(table)
        return is_headed or all(repeats) or bool(has_own_chances)
    # Numbers are taken for names only if they make up every pairing, and are no labels' values.
    count = len(set(zip(first, second, strict=True)))
    is_complete = count == len(first) == len(set(first)) * len(set(second))
    are_labels = set(map(text_of, table.column(amounts[0]))) <= {"0", "1"}
    return all(repeats) and is_complete and not are_labels


def _headed(table: Labelled, is_heading: headings.Test) -> list[int]:
    return [at for at, name in enumerate(table.column_names) if is_heading(name)]


def _probability_column(table: Labelled) -> int | None:
    return next(iter(columns_of_amounts(table, headings.mentions_probability)), None)


def _key_columns(table: Labelled) -> list[int]:
    """Returns the two columns that name a pairing: those so headed, then names, then the first."""
    names = table.column_names
    headed = _headed(table, headings.is_truths)[:1] + _headed(table, headings.is_actions)[:1]
    rest = [
        at
        for at, name in enumerate(names)
        if not (headings.is_row_numbers(name) or headings.is_notes(name))
        and not (headings.mentions_probability(name) or measures.objective_of(name))
    ]
    return sorted(list(dict.fromkeys([*headed, *columns_of_names(table), *rest]))[:2])


def columns_of_inputs(table: Labelled, keys: Sequence[int]) -> list[int]:
    """Returns the columns of amounts, without `keys`, counts, chances and expected values."""

    def heads_inputs(name: str) -> bool:
        is_helper = headings.is_row_numbers(name) or measures.is_only(name, _COUNT)
        return not (is_helper or headings.mentions_probability(name))

    found = [at for at in columns_of_amounts(table, heads_inputs) if at not in keys]
    plain = [at for at in found if not measures.mentions(table.column_names[at], "expected|e?m?v")]
    return plain or found


def read_pairings(table: Labelled, choices: Choices) -> Reading:
    """Returns a table, or steps where each action has chances of its own."""
    keys = _key_columns(table)
    amounts = columns_of_inputs(table, keys)
    if len(keys) < 2 or not amounts:
        raise InputError(
            "A list of pairings needs a truth, an action and a cost or payoff in each row."
        )
    if len(amounts) > 1:
        found = strategies.find_cost_and_effect(table, keys)
        amounts = [at for at in found if at is not None]
    _drop_totals(table, keys)
    drop_remarks(table, keys[0], lambda _: False)
    for at in keys:
        _spell_alike(table, at, may_be_merged=at == keys[0])
    shares_at = _probability_column(table)
    truths_at = _column_of_truths(table, keys, shares_at, choices.truths)
    (actions_at,) = set(keys) - {truths_at}
    actions = [text_of(cell) for cell in table.column(actions_at)]
    used = amounts if shares_at is None else [*amounts, shares_at]
    rows = keep_columns(table, used, [truths_at, actions_at])
    rows.captions.insert(0, rows.column_names[0])
    unit = store_numbers(rows, choices).currency or measures.currency_in(rows.column_names[0])
    places = _place_of_each(rows.row_names, actions)
    costs, effects = rows.column(0), None
    data: Json = {"unit": unit}
    if len(amounts) > 1:
        costs = measures.in_full(costs, rows.column_names[0])
        effects = read_effects(rows.column(1), rows.column_names[1], rows.notes)
        data["effects"] = {"name": measures.effect_name(rows.column_names[1])}
    shares = None
    if shares_at is not None:
        shares = probabilities.as_shares(rows.column(len(amounts)), rows.column_names[-1])
        if not _is_one_for_each(rows.row_names, shares) or _has_own_outcomes(places, shares):
            choice = table.column_names[actions_at]
            steps = _step_for_each_option(choice, places, shares, costs, effects)
            example = Example(
                f"If you choose {actions[0]} and {rows.row_names[0]} follows", costs[0]
            )
            rows.row_names = [f"{a}, {t}" for a, t in zip(actions, rows.row_names, strict=True)]
            rows.corner = f"{choice}, {rows.corner}"
            return Reading("pairings", rows, data | steps, example)
        stated = {t: share for t, share in zip(rows.row_names, shares, strict=True) if share != ""}
        shares = [stated.get(truth, "") for truth in dict.fromkeys(rows.row_names)]
    rows.row_names = list(dict.fromkeys(rows.row_names))
    rows.column_names = list(dict.fromkeys(actions))
    limits.require_at_most(len(rows.row_names) * len(rows.column_names), limits.CELLS, "pairings")

    def spread(cells: Sequence[Raw]) -> list[list[Raw]]:
        """A missing pairing is a blank."""
        by_pairing = {pairing: cells[at] for pairing, at in places.items()}
        return [[by_pairing.get((t, a), "") for a in rows.column_names] for t in rows.row_names]

    rows.body = spread(costs)
    if effects is not None:
        data["effects"]["matrix"] = spread(effects)
    return Reading("pairings", rows, data | table_json(rows, shares), table_example(rows))


def _drop_totals(table: Labelled, keys: Sequence[int]) -> None:
    """A truth may be called "Total" too, but is then paired with an action."""
    kept = []
    for at, row in enumerate(table.body):
        first, second = sorted(text_of(row[key]) for key in keys)
        if not first and (surroundings.sums_up_others(second) or surroundings.is_expected(second)):
            table.note_left_out(f"The {table.row_noun} “{quoted_row(row)}”")
        else:
            kept.append(at)
    table.keep_rows(kept)


def _spell_alike(table: Labelled, at: int, may_be_merged: bool) -> None:
    """A name that recurs may vary in its capitals, or be left blank below its first row."""
    spellings: dict[str, str] = {}
    name = ""
    for row in table.body:
        name = text_of(row[at]) or (name if may_be_merged else "")
        row[at] = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)


def _column_of_truths(table: Labelled, keys: list[int], shares_at: int | None, said: str) -> int:
    """The user tells, or else the headings, or else the probabilities, which go with the truths."""
    names, (first, second) = table.column_names, keys

    def has_shares(at: int, other: int) -> bool:
        if shares_at is None:
            return False
        shares = table.column(shares_at)
        places = _place_of_each(*([text_of(c) for c in table.column(key)] for key in (at, other)))
        return _each_action_sums_up(places, shares)

    for holds_truths in (
        lambda at, _: names[at].casefold() == said.casefold(),
        lambda at, other: headings.is_truths(names[at]) or headings.is_actions(names[other]),
        has_shares,
    ):
        if holds_truths(first, second) != holds_truths(second, first):
            return first if holds_truths(first, second) else second
    message = (
        f"Each row pairs “{names[first]}” with “{names[second]}”, but it is not known which of "
        "them is the truth (what may happen) and which is chosen."
    )
    remedy = Remedy("truths", choices=(names[first], names[second]))
    raise InputError(error(message, code="orientation_unknown", remedy=remedy))


_Places = dict[tuple[str, str], int]


def _place_of_each(truths: Sequence[str], actions: Sequence[str]) -> _Places:
    """Returns the row of each pairing of a truth with an action."""
    places: _Places = {}
    for at, (truth, action) in enumerate(zip(truths, actions, strict=True)):
        if not truth or not action:
            raise InputError(f"A pairing of “{truth or action}” lacks its other name.")
        if places.setdefault((truth, action), at) != at:
            raise InputError(f"“{truth}” is paired with “{action}” more than once; keep one row.")
    return places


def _rows_by_action(places: _Places) -> dict[str, dict[str, int]]:
    rows: dict[str, dict[str, int]] = defaultdict(dict)
    for (truth, action), at in places.items():
        rows[action][truth] = at
    return rows


def _each_action_sums_up(places: _Places, shares: Sequence[Raw]) -> bool:
    return all(
        abs(sum(rough_value(shares[at]) or 0 for at in rows.values()) - 1) < 1e-3
        for rows in _rows_by_action(places).values()
    )


def _is_one_for_each(truths: Sequence[str], shares: Sequence[Raw]) -> bool:
    stated = {
        (t, rough_value(share)) for t, share in zip(truths, shares, strict=True) if share != ""
    }
    return len(stated) == len({truth for truth, _ in stated})


def _has_own_outcomes(places: _Places, shares: Sequence[Raw]) -> bool:
    """Returns whether the pairings that are missing are those that cannot happen."""
    outcomes = {frozenset(rows) for rows in _rows_by_action(places).values()}
    return len(outcomes) > 1 and _each_action_sums_up(places, shares)


def _step_for_each_option(
    choice: str,
    places: _Places,
    shares: Sequence[Raw],
    amounts: Sequence[Raw],
    effects: Sequence[Raw] | None,
) -> Json:
    rows, choice = _rows_by_action(places), choice or "Option"
    columns = {"chances": shares, "amounts": amounts} | ({"effects": effects} if effects else {})
    steps: list[Json] = [{"name": choice, "type": "choice", "options": list(rows)}]
    for option, outcomes in rows.items():
        step: Json = {"name": f"After {option}", "type": "chance", "options": list(outcomes)}
        step["only_if"] = [{choice: option}]
        steps.append(
            step | {k: [cells[at] for at in outcomes.values()] for k, cells in columns.items()}
        )
    return {"kind": "steps", "steps": steps}
