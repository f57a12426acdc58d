"""Tables with names on both sides: truths by actions, labels, outputs, and tokens by tags."""

import re
from itertools import chain

from engine.core.findings import InputError
from engine.files.cells import Labelled, Raw, Rows, keyword, quoted_row, text_of
from engine.files.importers import (
    draws,
    headings,
    measures,
    numbers,
    probabilities,
    surroundings,
    table_layout,
)
from engine.files.importers.reading import (
    Choices,
    Json,
    Reading,
    store_numbers,
    table_example,
    table_json,
)
from engine.files.importers.table_layout import UnknownShapeError

_COST = r"(?:cost (?:of )?(?:an? )?)?(?:{}|{}[ -]?(?:{}))(?: costs?)?(?: ?\(.*\))?"
_POSITIVE, _NEGATIVE = r"positives?|pos\.?|\+", r"negatives?|neg\.?|[-−]"
_LABEL_COLUMNS = {
    "fp": re.compile(_COST.format("fp", "false", _POSITIVE)),
    "fn": re.compile(_COST.format("fn", "false", _NEGATIVE)),
    "tp": re.compile(_COST.format("tp", "true", _POSITIVE)),
    "tn": re.compile(_COST.format("tn", "true", _NEGATIVE)),
    "scores": re.compile(r"scores?"),
}
_DEFAULTS = {"kind": "structured", "loss": "hamming"}


def read_named(rows: Rows, choices: Choices) -> Reading:
    table_layout.require_names(rows)
    return _read(table_layout.labelled(rows), choices)


def read_unnamed(rows: Rows, choices: Choices) -> Reading:
    table = table_layout.with_given_names(rows, choices.row_names, choices.column_names)
    return _read(table, choices)


def read_export(rows: Rows, settings: Json, choices: Choices) -> Reading:
    """Returns what MinRisk wrote, taken as it stands even if an action is called "Total"."""
    table = table_layout.labelled(rows, is_exact=True)
    written_with = str(settings.pop("decimal", "."))
    style = numbers.settle_style(chain(*table.body), written_with, choices.decimal)
    table.body = [[style.text(cell) for cell in row] for row in table.body]
    has_probabilities = settings.get("probabilities") != "none"
    if not has_probabilities:
        del settings["probabilities"]
    data: Json = {"unit": style.currency}
    if settings["kind"] == "structured" and headings.is_tokens(table.corner):
        return Reading("tokens", table, data | _tokens_json(table, settings))
    shares = table.take_column(0) if has_probabilities else None
    if settings["kind"] != "structured" or not shares:
        return _read_truths_by_actions(table, shares, data)
    if _is_of_labels(table):
        return Reading("labels", table, data | _labels_json(table, shares))
    joint = list(zip(table.row_names, shares, strict=True))
    return Reading("joint", table, data | _DEFAULTS | {"joint": joint})


def _read(table: Labelled, choices: Choices) -> Reading:
    shape, said = choices.shape, choices.truths
    if said not in ("", "rows", "columns"):
        raise InputError(f"The truths of this table are in rows or columns, not in “{said}”.")
    has_tokens = shape == "tokens" or (not shape and not said and _has_tokens(table))
    if not has_tokens and not probabilities.has_probabilities(table):
        _require_a_filled_table(table, is_told=bool(shape or said))
    surroundings.drop_notes(table)
    style = store_numbers(table, choices)
    if has_tokens:
        table = surroundings.without_summary_columns(table)
        return Reading("tokens", table, _tokens_json(table, {}))
    if not any(map(headings.mentions_probability, chain(table.row_names, table.column_names))):
        table_layout.check_numbers_as_names(table)
    table, shares = probabilities.with_truths_in_rows(table, said)
    data: Json = {"unit": style.currency}
    if shares and (shape == "labels" or (not shape and _is_of_labels(table))):
        surroundings.drop_summaries_among_labels(table, shares)
        return Reading("labels", table, data | _labels_json(table, shares))
    if shares is None:
        surroundings.drop_summaries_among_truths(table)
    else:
        surroundings.drop_totals_among_truths(table, shares)
    if table.column_noun == "row":
        surroundings.drop_notes(table)
    if shares and shape != "table" and (joint := _joint_json(table, shares, shape == "joint")):
        return Reading("joint", table, data | joint)
    if shape not in ("", "table"):
        raise InputError("Labels and outputs need a column called “probability”.")
    if unit := numbers.shared_unit(table):
        table.body = [[style.text(numbers.number_in(cell)) for cell in row] for row in table.body]
        data["unit"] = f"{style.currency} {unit}".strip()
    if (found := draws.find_strategy_columns(table.column_names)) and found.effects:
        used = {*found.costs.values(), *found.effects.values()}
        table.note_unused([name for at, name in enumerate(table.column_names) if at not in used])
        table, outcomes = draws.read_strategy_columns(table, found)
        return _read_truths_by_actions(table, shares, data | outcomes)
    table = surroundings.without_summaries_among_actions(table)
    if not shape and len(table.column_names) > 1:
        _refuse_amounts_as_names(table.column_names)
    for names in (table.row_names, table.column_names):
        table.captions[:0] = measures.shared_caption(names)
    table.captions.insert(0, table.corner)
    return _read_truths_by_actions(table, shares, data)


def _read_truths_by_actions(table: Labelled, shares: list[Raw] | None, data: Json) -> Reading:
    if not table.column_names:
        raise InputError("The table has no actions; expected a column of costs for each.")
    if not table.row_names:
        raise InputError("The table has no truths; expected a row of costs for each.")
    return Reading("table", table, data | table_json(table, shares), table_example(table))


def _has_tokens(table: Labelled) -> bool:
    first_heading = next(iter(table.column_names), "")
    # P alone may be a tag.
    has_probabilities = headings.is_probability(first_heading) and len(first_heading) > 2
    return headings.is_tokens(table.corner) and not has_probabilities


def _require_a_filled_table(table: Labelled, is_told: bool) -> None:
    """Without probabilities, only this tells truths by actions from a tree, a form or a report."""
    amounts = table.part(table_layout.columns_of_amounts(table))
    cells = list(chain(*amounts.body[:50]))
    if not cells or 2 * sum(map(numbers.looks_like_amount, cells)) <= len(cells):
        raise UnknownShapeError("most of the cells hold no number.")
    names = [*amounts.row_names, *amounts.column_names]
    if 4 * names.count("") > len(names):
        raise UnknownShapeError("many of the rows and columns have no name.")
    if not is_told:
        if len(amounts.column_names) < 2:
            raise UnknownShapeError("there is only one column of numbers.")
        if all(map(probabilities.is_distribution, amounts.body[:50])):
            raise UnknownShapeError("each row sums to 1, as the predictions in a file of cases do.")
        for side in (amounts.row_names, amounts.column_names):
            if len(set(side)) < len(side):
                raise UnknownShapeError(f"the names “{quoted_row(side)}” repeat.")
        _refuse_amounts_as_names([name for name in names if not surroundings.is_expected(name)])


def _refuse_amounts_as_names(names: list[str]) -> None:
    for name in filter(measures.is_amount, names):
        raise UnknownShapeError(f"“{name}” is an amount, and neither a truth nor an action.")


def _tokens_json(table: Labelled, settings: Json) -> Json:
    """An exported chain has its evidence in the table, and the rest among the settings."""
    data = _DEFAULTS | {"positions": table.row_names, "symbols": table.column_names}
    if isinstance(settings.get("chain"), dict):
        settings["chain"]["evidence"] = table.body
        return data
    return data | {"marginals": table.body}


def _role(heading: str) -> str:
    for role, pattern in _LABEL_COLUMNS.items():
        if pattern.fullmatch(keyword(heading)):
            return role
    return ""


def _is_of_labels(table: Labelled) -> bool:
    roles = [_role(heading) for heading in table.column_names]
    is_headed_so = keyword(table.corner) in ("label", "labels") and all(roles)
    return is_headed_so or "fp" in roles or "fn" in roles


def _labels_json(table: Labelled, shares: list[Raw]) -> Json:
    columns: dict[str, list[Raw]] = {}
    for at, heading in enumerate(table.column_names):
        role = _role(heading)
        if not role:
            table.note_left_out(f"The column “{heading}”, which a table of labels has no use for,")
        elif role in columns:
            raise InputError(f"More than one column gives what “{heading}” does; keep one.")
        else:
            columns[role] = table.column(at)
    data: Json = _DEFAULTS | {"positions": table.row_names, "marginals": shares}
    if "scores" in columns:
        data["scores"] = columns.pop("scores")
    if not columns:
        return data
    if "fp" not in columns or "fn" not in columns:
        raise InputError("A table of labels needs both false-positive and false-negative costs.")
    costs = [{role: cells[at] for role, cells in columns.items()} for at in range(len(shares))]
    return data | {"loss": "costs", "costs": costs}


def _joint_json(table: Labelled, shares: list[Raw], is_told: bool) -> Json | None:
    """Returns None unless this is a joint table."""
    if found := _with_a_column_per_label(table, shares):
        return found
    outputs = table.row_names
    is_binary = set("".join(outputs)) <= set("01 ")
    is_headed_so = is_told or keyword(table.corner) in ("output", "outputs", "sequence")
    if table.column_names and not is_told and not (is_headed_so and is_binary):
        return None
    if not (is_binary or is_headed_so):
        raise InputError(
            "The table has only names and probabilities. Add a column of costs for each action, "
            "or head the names “label” for labels or “output” for a joint table."
        )
    for name in table.column_names:
        table.note_left_out(f"The column “{name}”, which a joint table has no use for,")
    is_spaced = any(" " in output for output in outputs)
    symbols = [output.split() if is_spaced else list(output) for output in outputs]
    return _DEFAULTS | {
        "joint": list(zip(outputs, shares, strict=True)),
        "positions": [f"Y{at + 1}" for at in range(max(map(len, symbols)))],
        "symbols": ["0", "1"] if is_binary else list(dict.fromkeys(chain(*symbols))),
    }


def _with_a_column_per_label(table: Labelled, shares: list[Raw]) -> Json | None:
    """Told from a table of zero-one costs by a first column that cannot be the names of truths."""
    if not table.column_names or not all(cell in ("0", "1") for cell in chain(*table.body)):
        return None
    names, first_column = table.column_names, table.row_names
    outputs = ["".join(map(text_of, row)) for row in table.body]
    cannot_be_truths = len(names) == 1 or len(set(first_column)) < len(first_column)
    numbers_the_rows = first_column == [str(at) for at in range(len(outputs))]
    if table.corner and set(first_column) <= {"0", "1"} and cannot_be_truths:
        names = [table.corner, *names]
        outputs = [first + rest for first, rest in zip(first_column, outputs, strict=True)]
    elif not table.corner and numbers_the_rows and len(outputs) > max(2, len(names)):
        table.note_left_out("The first column, which only numbers the rows,")
    else:
        return None
    return _DEFAULTS | {"positions": names, "joint": list(zip(outputs, shares, strict=True))}
