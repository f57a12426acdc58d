"""Draws made elsewhere, under headings that give each strategy a cost and perhaps an effect."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product

from engine.core import numbers
from engine.core.findings import InputError
from engine.core.wording import counted, listed
from engine.files.cells import Labelled, Raw, Rows, keyword, quoted_row, text_of
from engine.files.importers import headings, measures, probabilities, strategies
from engine.files.importers.measures import COST, HEALTH, PAYOFF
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
_HOW_TO_HEAD = "Head the columns like “Cost A”, “Effect A”, “Cost B” and “Effect B”."
_MOST_HEADINGS, _LONGEST_HEADING = 2_000, 200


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
    for form, (at, heading) in product(forms, enumerate(names)):
        if len(heading) < _LONGEST_HEADING and (found := form.fullmatch(heading)):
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
    if any(probabilities.sums_up(table.column(at)) for at in strategies.columns_of_chances(table)):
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
    if not found.effects:
        _require_no_other_result(table.column_names, found)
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
    """Each cost and effect becomes a formula that is just the name of its column."""
    draws: dict[str, list[float]] = {}

    def formulas(rows: Rows, measure: str) -> list[Raw]:
        names = []
        for strategy, cells in zip(costs.column_names, zip(*rows, strict=True), strict=True):
            name = re.sub(r"\W+", "_", f"{measure} {strategy}").rstrip("_")
            while name in draws:
                name += "_"
            draws[name] = _values(cells, costs.row_names, f"The {measure} of {strategy}")
            names.append(name)
        return [f"={name}" for name in names]

    row = formulas(costs.body, data.get("objective", "cost"))
    if "effects" in data:
        data["effects"]["matrix"] = [formulas(data["effects"]["matrix"], "effect")]
    table = Labelled("", [strategies.SURE_TRUTH], costs.column_names, [row])
    return table_json(table, ["1"]) | data | {"draws": draws}


def _values(cells: Sequence[Raw], draws: Sequence[str], subject: str) -> list[float]:
    """Draws are not edited in the window, so one that is no number cannot wait to be marked."""
    with suppress(ValueError):
        if all(map(math.isfinite, values := list(map(float, cells)))):
            return values
    values = []
    for draw, cell in zip(draws, cells, strict=True):
        try:
            values.append(numbers.parse(text_of(cell)))
        except numbers.NumberError as fault:
            raise InputError(f"{subject} in draw {draw} {fault}.") from None
    return values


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
        strategies.is_result_heading(name) or measures.is_increment(name) for name in costs
    )
    if len(costs) < 2 or are_measures or len(costs) + len(set(counters)) < len(names):
        raise InputError(f"Draws need a cost for each of two or more strategies. {_HOW_TO_HEAD}")
    return StrategyColumns(costs)


def _require_no_other_result(names: Sequence[str], found: StrategyColumns) -> None:
    """Least cost is the wrong answer if an effect or a net benefit was not matched to the costs."""
    results = HEALTH if measures.mentions(found.cost_heading, PAYOFF) else f"{HEALTH}|{PAYOFF}"
    for at, name in enumerate(names):
        if measures.mentions(name, results) and at not in found.costs.values():
            raise InputError(f"“{name}” cannot be matched to a strategy's cost. {_HOW_TO_HEAD}")


def _spread_by_strategy(table: Labelled, counter: int) -> tuple[Labelled, StrategyColumns]:
    """From a row for each draw and strategy, to a row for each draw."""
    names_at = strategies.column_of_strategies(table)
    cost, effect = strategies.find_cost_and_effect(table, [counter, names_at])
    used = [cost] if effect is None else [cost, effect]
    spread = keep_columns(table, used, [counter, names_at])
    pairs = zip(spread.row_names, map(text_of, table.column(names_at)), strict=True)
    cells = dict(zip(pairs, spread.body, strict=True))
    if len(cells) < len(spread.body):
        raise InputError("Some strategy has more than one row in the same draw; keep one each.")
    names, measured = list(dict.fromkeys(name for _, name in cells)), spread.column_names
    spread.row_names = list(dict.fromkeys(spread.row_names))
    spread.column_names = [f"{measure} ({name})" for name in names for measure in measured]
    spread.body = [
        [cell for name in names for cell in cells.get((draw, name), [""] * len(used))]
        for draw in spread.row_names
    ]
    found = StrategyColumns({name: at * len(used) for at, name in enumerate(names)}, measured[0])
    if effect is not None:
        found.effects = {name: at + 1 for name, at in found.costs.items()}
        found.effect_heading = measured[1]
    return spread, found
