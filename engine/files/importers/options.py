"""Options with their own chances, such as bids with a chance of winning, as a problem in steps."""

import re
from collections.abc import Sequence

from engine.core.findings import Finding, InputError
from engine.core.numbers import REMAINDER
from engine.core.wording import capitalised, listed
from engine.files.cells import Labelled, Raw
from engine.files.importers import headings, measures, probabilities, surroundings
from engine.files.importers.numbers import rough_value
from engine.files.importers.pairings import MOST_COLUMNS, columns_of_inputs
from engine.files.importers.reading import (
    Choices,
    Example,
    Json,
    Reading,
    drop_remarks,
    keep_columns,
    store_numbers,
)
from engine.files.importers.table_layout import columns_of_amounts, columns_of_names

_CONDITION = re.compile(r"(?:^|.*?[\W_])(?:if|when|on|upon|given)[\W_]+(\w.*?)\)?", re.IGNORECASE)
_NOT_OF_AN_OUTCOME = re.compile(r"p|pr|prob\w*|chances?|likelihood|of|that|a|the|we|it|is|in")
_SAME_OUTCOME = {"won": "win", "lost": "los"}
_FAVOURABLE, _UNFAVOURABLE = {"win", "suc", "acc"}, {"los", "fai", "rej", "not", "uns", "oth"}


def is_options(table: Labelled) -> bool:
    """A chance is that of an outcome which heads an amount, or it stands beside options' names."""
    names = table.column_names
    if len(names) > MOST_COLUMNS or not (chances := _chance_columns(table)):
        return False
    amounts = columns_of_inputs(table, [_column_of_options(table)])
    says_when = [at for at in amounts if _CONDITION.fullmatch(names[at])]
    paired = _amount_of_each_chance(table, chances, amounts)
    if len(paired) == len(chances) and (len(paired) > 1 or set(paired.values()) <= set(says_when)):
        return True
    are_amounts = says_when or any(measures.is_amount(names[at]) for at in amounts)
    return bool(are_amounts) and headings.is_actions(names[_column_of_options(table)])


def _chance_columns(table: Labelled) -> list[int]:
    """An action such as "Take a chance" has amounts, where these have only shares."""
    columns = columns_of_amounts(table, headings.mentions_probability)
    shares = {
        at: probabilities.as_shares(table.column(at), table.column_names[at]) for at in columns
    }
    return [at for at in columns if all(0 <= (rough_value(c) or 0) <= 1 for c in shares[at])]


def _column_of_options(table: Labelled) -> int:
    headed = [at for at, name in enumerate(table.column_names) if headings.is_actions(name)]
    return next(iter([*columns_of_names(table), *headed]), 0)


def _outcome_in(heading: str) -> str:
    """Returns "win" for "Profit if win ($)"."""
    heading = re.sub(r"\s*\([^()]*[$£€%][^()]*\)", "", heading)
    return found[1] if (found := _CONDITION.fullmatch(heading)) else heading


def _stems(text: str) -> set[str]:
    """Returns the start of each telling word, so that "winning" meets "win" and "won"."""
    words = re.findall(r"[^\W\d_]+|\d+", text.lower())
    return {_SAME_OUTCOME.get(w, w[:3]) for w in words if not _NOT_OF_AN_OUTCOME.fullmatch(w)}


def _amount_of_each_chance(
    table: Labelled, chances: Sequence[int], amounts: Sequence[int]
) -> dict[int, int]:
    """Returns, for each column of chances, the one column of amounts that names its outcome."""
    names = table.column_names
    paired: dict[int, int] = {}
    outcomes = {at: _stems(_outcome_in(names[at])) for at in amounts}
    is_win_or_lose = all(
        any(stems & kind for stems in outcomes.values()) for kind in (_FAVOURABLE, _UNFAVOURABLE)
    )
    for at in chances:
        # "Probability of demand" beside the heading "Demand" is that of each row.
        wanted = _stems(names[at]) - _stems(names[_column_of_options(table)])
        if not wanted and is_win_or_lose and len(amounts) == 2:
            found = [other for other in amounts if not outcomes[other] & _UNFAVOURABLE]
        else:
            found = [other for other in amounts if wanted & outcomes[other]]
            found = [other for other in found if outcomes[other] == wanted] or found
        if len(found) == 1 and found[0] not in paired.values():
            paired[at] = found[0]
    return paired


def read_options(table: Labelled, choices: Choices) -> Reading:
    """Returns two steps: the choice, and what chance then decides."""
    names, names_at = table.column_names, _column_of_options(table)
    drop_remarks(table, names_at, surroundings.sums_up_others)
    chances, amounts = _find_outcomes(table, names_at)
    inputs = keep_columns(table, [*chances, *amounts], [names_at])
    unit = store_numbers(inputs, choices).currency or measures.currency_in(names[amounts[0]])
    shares = [probabilities.as_shares(inputs.column(i), names[at]) for i, at in enumerate(chances)]
    cells = [inputs.column(len(chances) + at) for at in range(len(amounts))]
    outcomes = [capitalised(_outcome_in(names[at])) for at in amounts]
    _give_amounts_one_sign(cells, [names[at] for at in amounts], inputs)
    inputs.body = [list(row) for row in zip(*shares, *cells, strict=True)]
    if len(amounts) == 1:
        message = f"Where “{names[amounts[0]]}” is not had, the amount was taken as 0."
        inputs.notes.append(Finding("amount_assumed", message))
        outcomes, cells = [*outcomes, "Otherwise"], [*cells, ["0"] * len(inputs.body)]
    if len(shares) < len(cells):
        shares.append([REMAINDER] * len(inputs.body))
    choice = inputs.corner if inputs.corner not in ("", "Outcome") else "Option"

    def by_option(columns: Sequence[Sequence[Raw]]) -> list[Json]:
        rows = zip(inputs.row_names, *columns, strict=True)
        return [{"if": {choice: option}, "then": row} for option, *row in rows]

    chance: Json = {"name": "Outcome", "type": "chance", "options": outcomes}
    steps = [
        {"name": choice, "type": "choice", "options": inputs.row_names},
        chance | {"chances": by_option(shares), "amounts": by_option(cells)},
    ]
    situation = f"If you choose {inputs.row_names[0]} and the outcome is {outcomes[0]}"
    data = {"kind": "steps", "unit": unit, "steps": steps}
    return Reading("options", inputs, data, Example(situation, cells[0][0]))


def _find_outcomes(table: Labelled, names_at: int) -> tuple[list[int], list[int]]:
    """Returns the columns of the chances, and of their amounts. A further amount takes the rest."""
    names, chances = table.column_names, _chance_columns(table)
    amounts = columns_of_inputs(table, [names_at])
    paired = _amount_of_each_chance(table, chances, amounts)
    # A plain cost may well be paid whatever happens.
    if len(chances) == len(amounts) == 1 and not measures.is_only(names[amounts[0]], measures.COST):
        return chances, amounts
    rest = [at for at in amounts if at not in paired.values() and _CONDITION.fullmatch(names[at])]
    if not chances or len(paired) < len(chances) or len(rest) > 1:
        raise InputError(
            "It is not known which amount goes with which chance. Head them like “Probability of "
            "winning”, “Profit if won” and “Profit if lost”."
        )
    used = [*paired.values(), *rest]
    # A profit or loss has already allowed for any price or cost that stands beside it.
    are_net = all(measures.mentions(names[at], "profits?|loss|net|npv") for at in used)
    if (unused := [at for at in amounts if at not in used]) and not are_net:
        raise InputError(
            f"It is not known whether the amounts of the outcomes allow for "
            f"{listed([f'“{names[at]}”' for at in unused])}. Work it into them, and remove it."
        )
    return chances, used


def _give_amounts_one_sign(columns: list[list[Raw]], names: list[str], inputs: Labelled) -> None:
    """Beside "Profit if won", a 10 under "Loss if lost" is a payoff of -10."""
    objectives = [measures.objective_of(name) for name in names]
    leading = "payoff" if "payoff" in objectives else "cost"
    inputs.captions[:0] = [n for n, own in zip(names, objectives, strict=True) if own == leading]
    for at, name in enumerate(names):
        values = [rough_value(cell) or 0 for cell in columns[at]]
        if leading == "payoff" and objectives[at] == "cost" and max(values) > 0:
            if min(values) < 0:
                raise InputError(f"“{name}” has both signs. Give it as a payoff, like the others.")
            columns[at] = measures.negated(columns[at])
            inputs.notes.append(Finding("amount_assumed", f"“{name}” counts as a negative payoff."))
