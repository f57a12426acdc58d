"""Strategies with a cost and an effect, as a cost-effectiveness report lists them."""

from collections.abc import Sequence

from engine.core.findings import InputError
from engine.core.wording import listed
from engine.files.cells import Labelled, keyword
from engine.files.importers import headings, measures, probabilities, surroundings
from engine.files.importers.measures import COST
from engine.files.importers.reading import (
    Choices,
    Example,
    Reading,
    drop_remarks,
    keep_columns,
    read_effects,
    store_numbers,
    table_json,
)
from engine.files.importers.table_layout import columns_of_amounts, columns_of_names

SURE_TRUTH = "On average"


def is_strategies(table: Labelled) -> bool:
    """Beside names, numbers are headed as a health effect, an ICER, or the cost of one effect."""
    telling = [table.column_names[at] for at in columns_of_amounts(table, is_result_heading)]
    if not telling:
        return False
    if not (names := columns_of_names(table)):
        # Numbers can name strategies too, such as the years between screenings.
        first = table.column_names[0]
        return len(telling) > 1 and first not in telling and not headings.is_row_numbers(first)
    if any(map(headings.is_probability, table.column(names[0]))):
        return False
    if len(telling) > 1:
        return not probabilities.names_hold_shares(table.column_names)
    amounts = columns_of_amounts(table, lambda name: not measures.is_working(name))
    is_cost = measures.is_only(telling[0], COST)
    return (len(amounts) == 2 if is_cost else len(amounts) > 1) and not columns_of_chances(table)


def is_result_heading(heading: str) -> bool:
    """Returns whether it says just that its numbers are costs, health effects or ICERs."""
    is_icer = measures.mentions(heading, r"ic[eu]rs?|inc(?:r|remental)? qalys?")
    return is_icer or measures.is_only(heading, COST) or measures.is_health_effect(heading)


def columns_of_chances(table: Labelled) -> list[int]:
    """Returns the columns of probabilities, other than each strategy's chance of being best."""
    columns = columns_of_amounts(table, headings.mentions_probability)
    names = table.column_names
    return [
        at for at in columns if not measures.mentions(names[at], r"best|optimal|effective\w*|ce")
    ]


def read_strategies(table: Labelled, choices: Choices) -> Reading:
    """Returns a table with one sure truth, whose actions are the strategies."""
    names_at = column_of_strategies(table)
    drop_remarks(table, names_at, _compares_strategies)
    cost, effect = find_cost_and_effect(table, [names_at])
    if effect is None:
        raise InputError("No effect was found beside the cost. Head it, say, “Effect” or “QALYs”.")
    says_probability = any(keyword(name) == "probability" for name in table.column_names)
    if says_probability and not headings.is_actions(table.column_names[names_at]):
        raise InputError(
            f"With “probability” beside them, the names under “{table.column_names[names_at]}” "
            "may be truths and not strategies. If they are strategies, head them “Strategy”."
        )
    inputs = keep_columns(table, [cost, effect], [names_at])
    unit = store_numbers(inputs, choices).currency
    cost_name, effect_name = inputs.column_names
    costs = measures.in_full(inputs.column(0), cost_name)
    effects = read_effects(inputs.column(1), effect_name, inputs.notes)
    inputs.body = [list(pair) for pair in zip(costs, effects, strict=True)]
    data = table_json(Labelled("", [SURE_TRUTH], inputs.row_names, [costs]), ["1"]) | {
        "objective": "cost",
        "unit": unit or measures.currency_in(cost_name),
        "effects": {"name": measures.effect_name(effect_name), "matrix": [effects]},
    }
    example = Example(f"If you choose {inputs.row_names[0]}", costs[0], effects[0])
    return Reading("strategies", inputs, data, example)


def _compares_strategies(name: str) -> bool:
    return measures.is_comparison(name) or surroundings.sums_up_others(name)


def column_of_strategies(table: Labelled) -> int:
    names = columns_of_names(table)
    headed = [at for at, name in enumerate(table.column_names) if headings.is_actions(name)]
    distinct = [at for at in names if len(set(table.column(at))) == len(table.body)]
    return next(iter([at for at in headed if at in names] or distinct or headed or names), 0)


def find_cost_and_effect(table: Labelled, skipping: Sequence[int]) -> tuple[int, int | None]:
    """Returns their columns. Of two unknown headings, the first is the cost."""
    names = table.column_names
    amounts = [
        at
        for at in columns_of_amounts(table)
        if at not in skipping
        and not measures.is_working(names[at])
        and not headings.is_row_numbers(names[at])
    ]
    costs = [at for at in amounts if measures.is_only(names[at], COST)]
    costs = costs or [at for at in amounts if measures.mentions(names[at], COST)]
    if not costs and len(amounts) == 2:
        costs = [at for at in amounts if not measures.is_health_effect(names[at])][:1]
    if not costs:
        raise InputError(
            "No cost was found. Increments are not enough: give each strategy's own cost under "
            "“Cost”, and its own effect."
        )
    if len(costs) > 1:
        rivals = listed([f"“{names[at]}”" for at in costs])
        raise InputError(f"More than one of {rivals} may be the cost. Keep only their total.")
    others = [at for at in amounts if at != costs[0]]
    effect = measures.choose_effect([names[at] for at in others])
    return costs[0], None if effect is None else others[effect]
