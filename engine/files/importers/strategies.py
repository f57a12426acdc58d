"""Strategies with a cost and an effect: one row for each, or a row for each draw of a model."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.core.findings import InputError
from engine.core.wording import counted, listed
from engine.files.cells import Labelled, Raw, keyword, quoted_row, text_of
from engine.files.importers import headings, measures, probabilities, surroundings
from engine.files.importers.measures import COST, PAYOFF
from engine.files.importers.numbers import looks_like_amount, looks_numeric, rough_value
from engine.files.importers.reading import (
    Choices,
    Example,
    Json,
    Reading,
    drop_remarks,
    keep_columns,
    read_effects,
    store_numbers,
    table_json,
)
from engine.files.importers.table_layout import columns_of_amounts, columns_of_names, counts_up

_DRAW = r"draws?|iterations?|iter|sims?|simulations?|replicat(?:e|ion)s?|psa"
# A model's predictions are numbered by these too.
_DRAW_OR_CASE = rf"{_DRAW}|runs?|trials?|samples?"
_SUMMARY_OF_DRAWS = re.compile(
    r"(?:mean|average|avg|total|sum|median|min|max|sd|se|std|standard|lower|upper|percentile"
    r"|count|variance|deterministic|base ?case).*|[\d.,]+ ?%.*"
)
_UNIT = r"(?:\s*[(\[][^()\[\]]*(?:[$£€¥]|USD|EUR|GBP|000)[^()\[\]]*[)\]])?"
_AVERAGED = r"(?:(?:tot(?:al)?|mean|discounted|expected)[\W_]*)*"
_NAMING_A_TRUTH = re.compile(r"low|high|medium|(?:if|when) .*")
_MOST_HEADINGS = 2_000


def is_strategies(table: Labelled) -> bool:
    """Beside names, numbers are headed as a health effect, an ICER, or the cost of one effect."""
    telling = [table.column_names[at] for at in columns_of_amounts(table, _heads_a_strategy_table)]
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
    return (len(amounts) == 2 if is_cost else len(amounts) > 1) and not _chance_columns(table)


def _heads_a_strategy_table(heading: str) -> bool:
    is_icer = measures.mentions(heading, r"ic[eu]rs?|inc(?:r|remental)? qalys?")
    return is_icer or measures.is_only(heading, COST) or measures.is_health_effect(heading)


def _chance_columns(table: Labelled) -> list[int]:
    """Returns the columns of probabilities, other than each strategy's chance of being best."""
    columns = columns_of_amounts(table, headings.mentions_probability)
    names = table.column_names
    return [
        at for at in columns if not measures.mentions(names[at], r"best|optimal|effective\w*|ce")
    ]


def read_strategies(table: Labelled, choices: Choices) -> Reading:
    """Returns a table with one sure truth, whose actions are the strategies."""
    names_at = _column_of_strategies(table)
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
    data = table_json(Labelled("", ["On average"], inputs.row_names, [costs]), ["1"]) | {
        "objective": "cost",
        "unit": unit or measures.currency_in(cost_name),
        "effects": {"name": measures.effect_name(effect_name), "matrix": [effects]},
    }
    example = Example(f"If you choose {inputs.row_names[0]}", costs[0], effects[0])
    return Reading("strategies", inputs, data, example)


def _compares_strategies(name: str) -> bool:
    return measures.is_comparison(name) or surroundings.sums_up_others(name)


def _column_of_strategies(table: Labelled) -> int:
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


@dataclass
class StrategyColumns:
    """The column of each strategy's cost, and of its effect, under headings like `Cost (A)`."""

    costs: dict[str, int]
    # What those headings say besides the name.
    cost_heading: str = ""
    effects: dict[str, int] = field(default_factory=dict)
    effect_heading: str = ""


def find_strategy_columns(names: Sequence[str]) -> StrategyColumns | None:
    """Returns None unless several headings differ only by a name, and say "cost" or the like."""
    if len(names) > _MOST_HEADINGS:
        return None
    for word in (COST, "c", PAYOFF):
        families = [_with_effects(family, names) for family in _families(names, word)]
        if families:
            return max(families, key=lambda family: (len(family.effects), len(family.costs)))
    return None


def _families(names: Sequence[str], word: str) -> list[StrategyColumns]:
    says = rf"{_AVERAGED}(?i:{word.replace(' ', '[ _-]')})"
    forms = [
        re.compile(rf"(?i:{says})(?![a-z]){_UNIT}[\W_]*(?:(?:of|for) )?(?P<name>\w.*?){_UNIT}"),
        re.compile(rf"(?P<name>\w.*?)(?:[ _.:-]+| ?\()(?i:{says})\)?{_UNIT}"),
    ]
    by_heading: dict[str, dict[str, int]] = defaultdict(dict)
    for at, heading in enumerate(names):
        for found in filter(
            None, (form.fullmatch(heading) for form in forms if len(heading) < 200)
        ):
            name = found["name"]
            name = name[:-1] if name.count(")") > name.count("(") else name.removesuffix("]")
            if not measures.is_increment(name):
                start = found.start("name")
                rest = f"{heading[:start]} {heading[start + len(name) :]}"
                by_heading[rest.casefold()][name] = at
    return [StrategyColumns(costs, rest) for rest, costs in by_heading.items() if len(costs) > 1]


def _with_effects(found: StrategyColumns, names: Sequence[str]) -> StrategyColumns:
    """An effect's headings are those that have the same names, with some other word."""
    forms = {
        name: re.compile(rf"(?i)^{re.escape(name)}|{re.escape(name)}(?=[)\]]?{_UNIT}$)")
        for name in sorted(found.costs, key=len, reverse=True)
    }
    by_heading: dict[str, dict[str, int]] = defaultdict(dict)
    for at in sorted(set(range(len(names))) - set(found.costs.values())):
        for name, form in forms.items():
            for place in form.finditer(names[at]):
                rest = names[at][: place.start()] + names[at][place.end() :]
                by_heading[re.sub(r"\(\)|\[\]", "", rest).strip(" _.:-")][name] = at
    candidates = [heading for heading, columns in by_heading.items() if len(columns) > 1]
    effect = measures.choose_effect(candidates)
    if effect is not None:
        found.effect_heading = candidates[effect]
        found.effects = by_heading[found.effect_heading]
    return found


def read_strategy_columns(table: Labelled, found: StrategyColumns) -> tuple[Labelled, Json]:
    """Returns the costs, and the JSON of the rest. The table's numbers are already stored."""
    if lacking := [name for name in found.costs if found.effects and name not in found.effects]:
        raise InputError(f"There is a cost but no “{found.effect_heading}” for {listed(lacking)}.")
    costs = table.part([])
    costs.column_names = list(found.costs)
    columns = [
        measures.in_full(table.column(at), found.cost_heading) for at in found.costs.values()
    ]
    costs.body = [list(row) for row in zip(*columns, strict=True)]
    data: Json = {}
    if objective := measures.objective_of(found.cost_heading) or ("cost" if found.effects else ""):
        data["objective"] = objective
    if currency := measures.currency_in(found.cost_heading.upper()):
        data["unit"] = currency
    if found.effects:
        heading = found.effect_heading
        columns = [
            read_effects(table.column(found.effects[name]), heading, table.notes)
            for name in found.costs
        ]
        matrix = list(zip(*columns, strict=True))
        data["effects"] = {"name": measures.effect_name(heading), "matrix": matrix}
    return costs, data


def is_draws(table: Labelled) -> bool:
    """A column numbers the draws, or the headings give each strategy a cost, or also an effect."""
    names = table.column_names
    if any(probabilities.sums_up(table.column(at)) for at in _chance_columns(table)):
        return False
    found = find_strategy_columns(names)
    has_counter = _column_of_draws(table) is not None
    if found and found.effects and (has_counter or not columns_of_names(table)):
        return True
    has_costs = found or any(measures.mentions(name, COST) for name in names)
    if _column_of_draws(table, _DRAW_OR_CASE if has_costs else _DRAW) is not None:
        return bool(has_costs) or not all(map(_is_share, table.body[0][1:]))
    # C1 and C2 are as likely to be classes.
    if not found or found.cost_heading.strip() == "c":
        return False
    others = [at for at in range(len(names)) if at not in found.costs.values()]
    names_truths = any(_NAMING_A_TRUTH.fullmatch(keyword(name)) for name in found.costs)
    return not names_truths and all(_numbers_the_rows(table, at) for at in others)


def _is_share(cell: Raw) -> bool:
    return 0 <= (rough_value(cell) or 0) <= 1


def _column_of_draws(table: Labelled, word: str = _DRAW_OR_CASE) -> int | None:
    heading = rf"(?:n |psa )?(?:{word})(?: (?:no|nr|num|number|id|index))?"
    found = columns_of_amounts(table, lambda name: measures.is_only(name, heading))
    return next(iter(found), None)


def _numbers_the_rows(table: Labelled, at: int) -> bool:
    numbered = [cell for cell in table.column(at)[:200] if looks_numeric(cell)]
    is_counting = len(numbered) > 1 and counts_up(numbered)
    return headings.is_row_numbers(table.column_names[at]) and is_counting


def read_draws(table: Labelled, choices: Choices) -> Reading:
    """Returns a table with one sure truth, whose costs and effects take the draws' values."""
    counter = _column_of_draws(table)
    _drop_summaries_of_draws(table, counter)
    found = find_strategy_columns(table.column_names)
    if found is None and counter is not None and columns_of_names(table):
        table, found = _spread_by_strategy(table, counter)
        counter = None
    counters = [at for at in range(len(table.column_names)) if _numbers_the_rows(table, at)]
    counters += [] if counter is None else [counter]
    found = found or _each_column_as_a_strategy(table, counters)
    used = [*found.costs.values(), *found.effects.values()]
    inputs = keep_columns(table, used, counters[:1])
    inputs.corner = "Draw"
    unit = store_numbers(inputs, choices).currency
    found.costs = {name: used.index(at) for name, at in found.costs.items()}
    found.effects = {name: used.index(at) for name, at in found.effects.items()}
    costs, data = read_strategy_columns(inputs, found)
    effect = data["effects"]["matrix"][0][0] if found.effects else None
    situation = f"In the first of {counted(len(costs.body), 'draw')}, if you choose "
    example = Example(situation + costs.column_names[0], costs.body[0][0], effect)
    return Reading("draws", inputs, {"unit": unit} | _draws_json(costs, data), example)


def _draws_json(costs: Labelled, data: Json) -> Json:
    costs.row_names = [f"Draw {at}" for at in range(1, len(costs.body) + 1)]
    return table_json(costs, None) | data


def _drop_summaries_of_draws(table: Labelled, counter: int | None) -> None:
    """Their names stand among the draws' numbers, or in a column without a heading."""
    unheaded = [at for at, name in enumerate(table.column_names) if headings.is_row_numbers(name)]
    names_at = next(iter(unheaded), 0) if counter is None else counter
    drop_remarks(table, names_at, lambda name: bool(_SUMMARY_OF_DRAWS.fullmatch(name.lower())))
    first = table.body[0]
    if len(table.body) > 1 and not any(map(looks_like_amount, first)):
        table.note_left_out(f"The second header row “{quoted_row(first)}”")
        table.keep_rows(range(1, len(table.body)))


def _each_column_as_a_strategy(table: Labelled, counters: Sequence[int]) -> StrategyColumns:
    names = table.column_names
    costs = {names[at]: at for at in columns_of_amounts(table) if at not in counters}
    are_measures = any(
        _heads_a_strategy_table(name) or measures.is_increment(name) for name in costs
    )
    if len(costs) < 2 or are_measures or len(costs) + len(set(counters)) < len(names):
        raise InputError(
            "Draws need a column of costs for each of two or more strategies, and may have one of "
            "effects too. Head them like “Cost A”, “Effect A”, “Cost B” and “Effect B”."
        )
    return StrategyColumns(costs)


def _spread_by_strategy(table: Labelled, counter: int) -> tuple[Labelled, StrategyColumns]:
    """From a row for each draw and strategy, to a row for each draw."""
    names_at = _column_of_strategies(table)
    used = [at for at in find_cost_and_effect(table, [counter, names_at]) if at is not None]
    spread = keep_columns(table, used, [counter, names_at])
    strategies = [text_of(cell) for cell in table.column(names_at)]
    cells = dict(zip(zip(spread.row_names, strategies, strict=True), spread.body, strict=True))
    if len(cells) < len(strategies):
        raise InputError("Some strategy has more than one row in the same draw; keep one each.")
    strategies, measured = list(dict.fromkeys(strategies)), spread.column_names
    spread.row_names = list(dict.fromkeys(spread.row_names))
    spread.column_names = [f"{measure} ({name})" for name in strategies for measure in measured]
    spread.body = [
        [cell for name in strategies for cell in cells.get((draw, name), [""] * len(used))]
        for draw in spread.row_names
    ]
    found = StrategyColumns(
        {name: at * len(used) for at, name in enumerate(strategies)}, measured[0]
    )
    if len(used) > 1:
        found.effects = {name: at + 1 for name, at in found.costs.items()}
        found.effect_heading = measured[1]
    return spread, found
