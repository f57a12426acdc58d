"""What a heading says that its numbers measure: a cost, a payoff, an effect, or only workings."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from engine.core import numbers
from engine.core.findings import InputError
from engine.core.wording import listed
from engine.files.cells import Raw, text_of
from engine.files.importers import headings
from engine.files.importers.numbers import CURRENCY

COST = r"costs?|spend(?:ing)?|expenditures?|expenses?|kosten|coûts?|cost[eo]s?"
PAYOFF = r"profits?|pay ?offs?|e?npvs?|net present values?|nmbs?|net (?:monetary )?benefits?"
# These may be a truth's subject or an action, so they count only as a whole heading.
_GAIN = r"revenues?|returns?|gains?|earnings|savings|rewards?|winnings|utilit(?:y|ies)|benefits?"
_LOSS = r"loss(?:es)?|lost|forgone|penalt(?:y|ies)|regrets?|damages?"
_QALY = r"qalys?|qale|quality adjusted life (?:years?|expectancy)"
HEALTH = rf"{_QALY}|dalys?|life ?years?|lys?|lyg|life expectancy|effect(?:s|iveness)?|eff"
_AVERTED = r"averted|avoided|prevented|saved|gained|detected|found|cured|treated|free"
_HARM = (
    r"dalys?|ylls?|ylds?|deaths?|mortality|fatalities|cases|infections?|events?|admissions?"
    r"|complications?|injuries|accidents?|failures?|emissions?|co2e?|delays?|risk|lost"
    r"|hospitali[sz]ations?|(?:hospital|bed|sick) days|stay|wait(?:ing)?|downtime"
)
_INCREMENT = r"inc|incr|increment(?:al|s)?|delta|δ\w*|diff(?:erence)?|vs|ic[eu]rs?"
_WORKING = (
    rf"{_INCREMENT}|extra|additional|acers?"
    r"|ratio|i?n[mh]bs?|inb|nb|net \w* ?benefits?|c e|ce|cost effective\w*|ceac|rank|dominan\w+"
    r"|best|optimal|sd|se|std|ci|cri|lower|upper|low|high|lb|ub|min|max|wtp|threshold|p"
)
_FILLER = re.compile(
    r"\b(?:tot(?:al)?|mean|average|avg|expected|discounted|disc|lifetime|annual|net|in|table|matrix"
    r"|per (?:patient|person|case|year|[\d ]+)|(?:19|20)\d\d|0+s?|k|m|mn|bn|thousands?|millions?"
    r"|gained|years)\b"
)
_SCALES = {
    3: re.compile(r"(?<![\d,])0{3}s?\b(?!,)|thousand|[$£€] ?(?:k|1,?000s?)\b|\bk[$£€]|\(k\)"),
    6: re.compile(r"million|[$£€] ?m[nm]?\b|\bm[$£€]"),
    9: re.compile(r"billion|\bbn\b"),
}


def words_of(heading: str) -> str:
    """Returns a heading in lower case, with single spaces for its punctuation and currency."""
    return " ".join(re.findall(r"[^\W_]+", CURRENCY.sub(" ", heading).lower()))


def mentions(heading: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", words_of(heading)))


def is_only(heading: str, pattern: str) -> bool:
    """Returns whether the heading says this and no more, as "Mean cost (£)" says "cost"."""
    found = re.search(rf"\b(?:{pattern})\b", words := words_of(heading))
    return found is not None and not _FILLER.sub("", words.replace(found[0], "", 1)).strip()


def is_amount(heading: str) -> bool:
    """Returns whether it can only say what is measured, and so is no name of an action."""
    return is_only(heading, f"{COST}|{PAYOFF}|revenues?|{_QALY}")


def is_health_effect(heading: str) -> bool:
    return is_only(heading, rf"(?:{HEALTH})|\w+ (?:averted|avoided|prevented|saved)")


def is_working(heading: str) -> bool:
    """Returns whether it heads increments, ratios, net benefits, errors or chances."""
    is_ratio = mentions(heading, COST) and mentions(heading, HEALTH)
    return is_ratio or mentions(heading, _WORKING) or headings.mentions_probability(heading)


def is_increment(heading: str) -> bool:
    return mentions(heading, _INCREMENT)


def is_comparison(name: str) -> bool:
    """Returns whether a name among strategies is that of a difference between them."""
    says_just_that = is_only(re.sub(r"\(.*\)", "", name), rf"{_INCREMENT}|change|gain")
    return says_just_that or mentions(name, r"differences?|vs|versus|minus|ic[eu]rs?")


def effect_name(heading: str) -> str:
    """Returns what to call the second outcome, as "QALYs" for "Mean_QALYs"."""
    if is_only(heading, _QALY):
        return "QALYs"
    name = re.sub(r"(?i)^(?:(?:total|mean|average|expected)[ _.]+)+|\s*\(.*\)$", "", heading)
    name = name.replace("_", " ") if len(name) > 1 else "Effect"
    return f"{name} averted" if is_harm(heading) else name


def is_harm(heading: str) -> bool:
    """Returns whether less of this effect is better."""
    return mentions(heading, _HARM) and not mentions(heading, _AVERTED)


def choose_effect(candidates: Sequence[str]) -> int | None:
    """Returns which heading is the second outcome: QALYs before other effects, or the only one."""
    for fits in (
        lambda heading: is_only(heading, _QALY),
        lambda heading: mentions(heading, _QALY),
        is_health_effect,
        lambda heading: not mentions(heading, COST),
    ):
        found = [at for at, name in enumerate(candidates) if fits(name) and not is_working(name)]
        if len(found) > 1:
            names = listed([f"“{candidates[at]}”" for at in found])
            raise InputError(f"More than one of {names} may be the effect. Keep only one.")
        if found:
            return found[0]
    return None


def objective_of(heading: str) -> str:
    """Returns "cost" or "payoff" if the heading says which its numbers are, and otherwise ""."""
    words = re.sub(r"\b(?:if|when|given)\b.*|\bnon ?profit|for profit", "", words_of(heading))
    # "Profit or loss" and "Profit net of costs" are payoffs, but "Lost profit" is a cost.
    words = re.sub(r"\b(profit|gain)s? (?:and |or )?loss(?:es)?", r"\1", words)
    words = re.sub(rf"\b(?:net of|after|minus|less) (?:{COST})", "", words)
    if mentions(words, _LOSS):
        return "cost"
    is_payoff, is_cost = (
        mentions(words, PAYOFF) or is_only(words, f"{_GAIN}|{_QALY}"),
        mentions(words, COST),
    )
    return "" if is_payoff == is_cost else "payoff" if is_payoff else "cost"


def shared_caption(names: Sequence[str]) -> list[str]:
    """Returns the first name if all say the same of their numbers, as "Profit if dry" does."""
    first = objective_of(names[0]) if names else ""
    if first and all(objective_of(name) == first for name in names):
        return [names[0]]
    return []


def currency_in(heading: str) -> str:
    return found[0] if (found := CURRENCY.search(heading)) else ""


def in_full(cells: Iterable[Raw], heading: str) -> list[Raw]:
    """Returns stored numbers in full: under "Cost (£000)", 1.5 is 1500."""
    unit = re.sub(r"per [\d,]*\w*", "", heading.lower())
    power = next((power for power, form in _SCALES.items() if form.search(unit)), 0)
    if not power:
        return list(cells)
    return [_times(text_of(cell), Decimal(10) ** power) for cell in cells]


def negated(cells: Iterable[Raw]) -> list[Raw]:
    return [_times(text_of(cell), Decimal(-1)) for cell in cells]


def _times(text: str, factor: Decimal) -> str:
    """Text that is no number is kept, to be marked."""
    if numbers.is_number(text):
        return numbers.to_text(float(Decimal(repr(numbers.parse(text))) * factor))
    if text.startswith("="):
        return f"={factor:f}*({text[1:]})"
    if numbers.is_estimate(text) and (pair := numbers.paired(text)):
        if pair.word == "of":
            return f"={factor:f}*{pair.first}/{pair.second}"
        ends = [_times(pair.first, factor), _times(pair.second, factor)]
        return " to ".join(sorted(ends, key=float))
    return text
