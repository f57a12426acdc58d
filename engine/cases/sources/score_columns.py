"""Finds each class's column of probabilities, by its name. A doubtful match is refused.

Columns whose names differ only by the name of a class are a family, whatever tool wrote them:
`Prob(Y == Pass)` and `Prob(Y == Fail)` are the family `Prob(Y == {})`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.sources import frames, scores
from engine.cases.sources.frames import Source
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.wording import listed
from engine.document.cases_link import CasesLink

_SIGN_SPELLINGS = str.maketrans({"−": "-", "–": "-", "≤": "<=", "≥": ">="})
# A hyphen inside a word, as in "non-smoker", is no sign.
_WORD_OR_SIGN = re.compile(r"[^\W_]+|[+<>=]|(?<![^\W_])-|-(?![^\W_])")
_WORD = re.compile(r"[^\W_]+")


def folded(text: str) -> str:
    """Returns the words and signs, without letter case and whatever only separates them.

    So `Late payer` is `late_payer`, but `HER2+` is not `HER2-`.
    """
    text = unicodedata.normalize("NFC", text).casefold().translate(_SIGN_SPELLINGS)
    return " ".join(_WORD_OR_SIGN.findall(text)) or text.strip()


def _unsigned(text: str) -> str:
    return " ".join(_WORD.findall(folded(text)))


class Match(NamedTuple):
    name: str
    # Smaller is closer: which of the name's spellings it was, and whether it had to be folded.
    distance: tuple[int, int]


class Names:
    """Looks up which of some names a text is. Each name has its spellings, the likeliest first."""

    def __init__(self, spellings: Mapping[str, Sequence[str]]) -> None:
        self._exact: dict[str, Match] = {}
        self._folded: dict[str, Match] = {}
        ranked = sorted(
            (rank, name, text)
            for name, texts in spellings.items()
            for rank, text in enumerate(texts)
        )
        for rank, name, text in ranked:
            self._exact.setdefault(text, Match(name, (rank, 0)))
        # R turns signs into dots. That loses nothing unless the sign alone told two names apart.
        for closeness, key_of in enumerate((folded, _unsigned), 1):
            pairs = {(key_of(text), match.name): match for text, match in self._exact.items()}
            uses = Counter(key for key, _ in pairs)
            for (key, name), match in pairs.items():
                if key and uses[key] == 1:
                    self._folded.setdefault(key, Match(name, (match.distance[0], closeness)))
        self.longest = max(map(len, self._exact), default=0)

    def exact_match(self, text: str) -> Match | None:
        return self._exact.get(text)

    def match(self, text: str) -> Match | None:
        return self._exact.get(text) or self._folded.get(folded(text))


def columns_sentence(columns: Sequence[str]) -> str:
    return f"The columns are {listed([f'“{name}”' for name in columns], most=30)}."


def find_column(columns: Sequence[str], name: str) -> int | None:
    """Returns the position of the column that is spelt most like `name`, if any is."""
    for key_of in (str, str.strip, folded):
        key = key_of(name)
        found = [at for at, column in enumerate(columns) if key_of(column) == key]
        if len(found) > 1:
            raise InputError(
                f"More than one column is called “{name}”. {columns_sentence(columns)}"
            )
        if found:
            return found[0]
    return None


def position(columns: Sequence[str], name: str, purpose: str, remedy: Remedy | None = None) -> int:
    """Returns what `find_column` does, or raises InputError."""
    found = find_column(columns, name)
    if found is None:
        message = f"There is no column “{name}” for {purpose}. {columns_sentence(columns)}"
        raise InputError(error(message, remedy=remedy))
    return found


_PROBABILITY_WORD = re.compile(
    r"p|pr|pred|predicted|predictions?|probs?|probas?|probability|probabilities|posterior|phat"
    r"|scores?|scored|logits?|logprobs?|confidence"
)
_NEUTRAL_WORD = re.compile(r"class|label|of|for|is|y|hat|log|predict|values")
_TRUTH_WORD = re.compile(r"true|truth|y|is|has|label|actual|target|obs|observed|gold|outcome")
_WORD_OF_A_HEADING = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]")
# As in "P (pet={})" and "Prob(Result == {})": the name of the outcome says nothing more.
_OUTCOME_EQUALS = re.compile(r"(?<=[(\[])[^=!<>]*==?(?= ?['\"]?\{\})")
# Where a class's name may start or end: not inside a run of letters or of digits.
_BOUNDARY = re.compile(
    r"(?<![^\W_])|(?![^\W_])|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=[a-z])(?=[A-Z])|(?<=^[pP])"
)
_PADDING = " _.:()[]'\""
_LONGEST_HEADING = 300


@dataclass
class Family:
    pattern: str
    # For each class that has any, its columns: one, unless several are named alike.
    columns: dict[str, list[int]] = field(default_factory=dict)
    # The name is only part of a word, or of another name, as "fraud" is in "p_not_fraud".
    may_be_accident: bool = False

    @property
    def positions(self) -> list[int]:
        return [found[0] for found in self.columns.values()]

    @property
    def says_probability(self) -> bool:
        """Whether even one such column speaks for itself: `cat` and `p_cat` do, `n_cat` not."""
        return not self.may_be_accident and says_probability(self.pattern)

    @property
    def says_truth(self) -> bool:
        return any(map(_TRUTH_WORD.fullmatch, _words(self.pattern))) and not self.says_probability


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD_OF_A_HEADING.findall(text)]


def mentions_probability(heading: str) -> bool:
    return any(_PROBABILITY_WORD.fullmatch(word) or word == "risk" for word in _words(heading))


def mentions_truth(heading: str) -> bool:
    """Returns whether the heading says that its column holds what happened, as `is_fraud` does."""
    words = set(_words(heading)) - {"label"}
    return any(map(_TRUTH_WORD.fullmatch, words)) and not mentions_probability(heading)


def mentions_prediction(heading: str) -> bool:
    return mentions_probability(heading) or "likely" in _words(heading)


def name_in(heading: str) -> str:
    """Returns a heading without the words at its ends that only say what kind of column it is."""
    filler = rf"(?:{_PROBABILITY_WORD.pattern}|{_TRUTH_WORD.pattern}|hat|class)"
    ends = rf"^[_. ]*(?:{filler}[_. :-]+)+|(?:[_. :-]+{filler})+$"
    return re.sub(ends, "", heading.strip(), flags=re.IGNORECASE) or heading


def says_probability(pattern: str) -> bool:
    """Returns whether a column named by this pattern can only be a probability."""
    if pattern == "{}":
        return True
    pattern = _OUTCOME_EQUALS.sub("", pattern)
    if re.search(r"[+<>!~¬]|-$|\W-\{|_-\{", pattern):
        return False
    words = [word for word in _words(pattern) if not _NEUTRAL_WORD.fullmatch(word)]
    return bool(words) and all(map(_PROBABILITY_WORD.fullmatch, words))


class _Mention(NamedTuple):
    start: int
    end: int
    match: Match
    is_inside_a_word: bool = False


def _mentions(heading: str, names: Names) -> Iterator[_Mention]:
    boundaries = [found.start() for found in _BOUNDARY.finditer(heading)]
    for at, start in enumerate(boundaries):
        for end in boundaries[at + 1 :]:
            # Another spelling may be a little longer than the name.
            if end - start > 2 * names.longest + 2:
                break
            text = heading[start:end]
            match = names.match(text)
            is_whole = end - start == len(heading)
            if match and (is_whole or match.distance[1] == 0 or text == text.strip(_PADDING)):
                yield _Mention(start, end, match)
    # SAS glues the class to the outcome's name, as in "P_Defaultyes".
    for start in range(max(1, len(heading) - names.longest), len(heading)):
        if start not in boundaries and (match := names.exact_match(heading[start:])):
            yield _Mention(start, len(heading), match, is_inside_a_word=True)


def families_in(columns: Sequence[str], names: Names, taken: Collection[int] = ()) -> list[Family]:
    """Returns every family among the columns that are not taken, however few its members."""
    families: dict[str, Family] = {}
    distances: dict[tuple[str, str], tuple[int, int]] = {}
    for at, column in enumerate(columns):
        heading = column.strip()
        if at in taken or len(heading) > max(_LONGEST_HEADING, 2 * names.longest):
            continue
        mentions = list(_mentions(heading, names))
        for start, end, (name, distance), is_inside_a_word in mentions:
            around = [
                other.match
                for other in mentions
                if other.start <= start and end <= other.end and other[:2] != (start, end)
            ]
            if any(match.name == name and match.distance <= distance for match in around):
                continue
            pattern = f"{heading[:start]}{{}}{heading[end:]}"
            family = families.setdefault(pattern.casefold(), Family(pattern))
            family.may_be_accident |= is_inside_a_word or any(
                match.name != name for match in around
            )
            closest = distances.setdefault((family.pattern, name), distance)
            if distance < closest:
                distances[family.pattern, name] = distance
                family.columns[name] = [at]
            elif distance == closest:
                family.columns.setdefault(name, []).append(at)
    return list(families.values())


def class_in(heading: str) -> str | None:
    """Returns the class that a heading such as `p_cat` is about, when no names are known."""
    heading = heading.strip()
    word = rf"\.?(?:{_PROBABILITY_WORD.pattern})"
    for form in (
        rf"{word} ?[(\[] ?(?:[^=<>]*==? ?)?(.+?) ?[)\]]",
        rf"(?:{word}[_. :-])+(?:class[=_])?(.+)",
        rf"(.+)[_. ]{word}",
    ):
        found = re.fullmatch(form, heading, re.IGNORECASE)
        if found and not re.fullmatch(rf"{word}|labels?|class|y", found[1], re.IGNORECASE):
            return found[1]
    return None


def spellings(names: Sequence[str], link: CasesLink) -> Names:
    """Returns the ways in which the file may write each class in a heading."""
    written = {name: [value] for name, value in link.truth_values}
    return Names({name: link.names_of(name) + written.get(name, []) for name in names})


def quoted_headings(source: Source, positions: Sequence[int], word: str = "or") -> str:
    return listed([f"“{source.columns[at]}”" for at in positions], word)


@dataclass
class ScoreFinder:
    source: Source
    wanted: Wanted
    link: CasesLink
    # The columns that have another use.
    taken: Collection[int]

    @cached_property
    def families(self) -> list[Family]:
        names = spellings(self.wanted.names, self.link)
        return families_in(self.source.columns, names, self.taken)

    def models(self) -> list[Family]:
        """Returns the families that could each be one model's predictions."""
        found = [
            family
            for family in self.families
            if len(family.columns) == len(self.wanted.names)
            or (self.wanted.has_two_classes and not family.may_be_accident)
        ]
        found = [f for f in found if self._fits_evidently(f) and not self._is_outcome(f)]
        # Beside probabilities, plain `logit_cat` and `logit_dog` are the same model over again.
        others = [family for family in found if self._fits(family) or not family.says_probability]
        return others or found

    def score_type(self, family: Family) -> str:
        """Returns what kind of score the family's columns hold."""
        must_sum = self._must_sum(family)
        return scores.evident_type(self.source, family.positions, self.link.scores, must_sum)

    def found(self, given: Mapping[str, int], open_names: Sequence[str]) -> dict[str, int]:
        """Returns a column for as many of `open_names` as have one."""
        if self.link.pattern:
            return self._members(self._of_pattern(), open_names)
        for family in self.families:
            is_begun = all(at in family.columns.get(name, ()) for name, at in given.items())
            if given and is_begun and all(name in family.columns for name in open_names):
                return self._members(family, open_names)
        options = self._narrowed(self._options(given, open_names))
        if len(options) > 1:
            raise self._which_of(options, open_names)
        if not options:
            return {}
        if not given:
            self._refuse_lone_zero(options[0])
        if self._is_outcome(options[0]) and given and self.wanted.has_two_classes:
            return {}
        self._refuse_outcome(options[0], given)
        return self._members(options[0], open_names)

    def unfitting(self) -> list[Finding]:
        """Returns an error about columns that are named for every class, but were passed over."""
        for family in self.families:
            if len(family.columns) == len(self.wanted.names) > 1:
                names = quoted_headings(self.source, family.positions, "and")
                message = f"{names} are named for the classes, but do not hold probabilities."
                numbers = np.array([frames.values(self.source, at) for at in family.positions])
                remedy = scores.other_types(numbers, self.link.scores, self._must_sum(family))
                return [error(message, remedy=remedy)]
        return []

    def _of_pattern(self) -> Family:
        pattern = self.link.pattern
        if "{}" not in pattern:
            raise InputError(
                f"The pattern “{pattern}” needs {{}} where a class's name goes, as in “lr_{{}}”."
            )

        def key(text: str) -> list[str]:
            return [folded(part) for part in text.split("{}")]

        exact = [family for family in self.families if family.pattern == pattern]
        for family in exact or [f for f in self.families if key(f.pattern) == key(pattern)]:
            return family
        raise InputError(
            f"No column of {self.source.name} fits the pattern “{pattern}”. "
            f"{columns_sentence(self.source.columns)}"
        )

    def _members(self, family: Family, names: Sequence[str]) -> dict[str, int]:
        for found in family.columns.values():
            if len(found) > 1:
                heading = self.source.columns[found[0]]
                raise InputError(f"More than one column is called “{heading}”; rename one.")
        return {name: family.columns[name][0] for name in names if name in family.columns}

    def _options(self, given: Mapping[str, int], open_names: Sequence[str]) -> list[Family]:
        """Returns each way to read the open names, as a family of those names only."""
        whole, partial, used = [], [], set(given.values())
        for family in self.families:
            columns = {
                name: family.columns[name]
                for name in open_names
                if name in family.columns and used.isdisjoint(family.columns[name])
            }
            option = Family(family.pattern, columns, family.may_be_accident)
            is_evident = option.says_probability or len(columns) > 1
            if is_evident and len(columns) == len(open_names):
                whole.append(option)
            elif columns and option.says_probability:
                partial.append(option)
        in_whole = {at for family in whole for at in family.positions}
        partial = [family for family in partial if not in_whole.issuperset(family.positions)]
        named = [name for family in partial for name in family.columns]
        if len(partial) > 1 and len(set(named)) == len(named):
            # Columns in different styles, such as "cat" and "p_dog", are still one model's.
            partial = [Family("{}", {n: c for f in partial for n, c in f.columns.items()})]
        distinct = {tuple(option.positions): option for option in reversed(whole + partial)}
        return list(reversed(distinct.values()))

    def _must_sum(self, family: Family) -> bool:
        has_every_class = len(family.columns) == len(self.wanted.names)
        return has_every_class and not (self.wanted.are_labels or self.wanted.scores_are_weights)

    def _fits(self, family: Family) -> bool:
        if self.wanted.scores_are_weights:
            return all(frames.is_numeric(self.source, at) for at in family.positions)
        return scores.fit(self.source, family.positions, self.link.scores, self._must_sum(family))

    def _fits_evidently(self, family: Family) -> bool:
        return self._fits(family) or self.score_type(family) != self.link.scores

    def _is_outcome(self, family: Family) -> bool:
        return all(frames.is_yes_or_no(self.source, at) for at in family.positions)

    def _narrowed(self, options: list[Family]) -> list[Family]:
        """Returns the options that the numbers do not rule out."""
        if self.source.head.is_empty():
            return options[:1]
        options = [o for o in options if o.says_probability or self._fits_evidently(o)]
        if len(options) < 2:
            return options
        has_named = any(option.says_probability for option in options)

        def is_rival(option: Family) -> bool:
            if option.says_probability:
                return True
            if self._is_outcome(option):
                return not has_named and not option.says_truth
            # Against columns that say what they are, only sums of 1 are evidence.
            return not has_named or (self._must_sum(option) and self.link.scores != "logit")

        options = [option for option in options if is_rival(option)] or options
        fitting = [*filter(self._fits, options)] or [*filter(self._fits_evidently, options)]
        return fitting or options

    def _which_of(self, options: list[Family], open_names: Sequence[str]) -> InputError:
        def columns_for(name: str) -> list[int]:
            return sorted({at for option in options for at in option.columns.get(name, ())})

        name = max(open_names, key=lambda name: len(columns_for(name)))
        positions = columns_for(name)
        remedy = Remedy("column", name, tuple(self.source.columns[at] for at in positions))
        if all(len(option.columns) > 1 for option in options):
            remedy = Remedy("pattern", name, tuple(option.pattern for option in options))
        message = (
            f"The probability of {name} could be in {quoted_headings(self.source, positions)}. "
            f"{columns_sentence(self.source.columns)}"
        )
        return InputError(error(message, code="column_unknown", remedy=remedy))

    def _refuse_lone_zero(self, option: Family) -> None:
        """numpy and pandas call any lone column 0, and it mostly holds the chance of class 1."""
        found, *others = option.columns.values()
        if others or not self.wanted.has_two_classes or self.source.columns[found[0]] != "0":
            return
        message = (
            "The column “0” may only be numbered, not named, so it could hold the probability "
            f"of {listed(self.wanted.names, 'or')}."
        )
        raise InputError(error(message, code="column_unknown", remedy=Remedy("column", "", ("0",))))

    def _refuse_outcome(self, option: Family, given: Mapping[str, int]) -> None:
        """A column of 0 and 1 that is named like a class is more often what happened."""
        if not self._is_outcome(option):
            return
        used = {*self.taken, *given.values(), *option.positions}
        rivals = [
            at
            for at, heading in enumerate(self.source.columns)
            if at not in used and heading not in self.wanted.variables and self._could_score(at)
        ]
        if not rivals:
            return
        message = (
            f"The column “{self.source.columns[option.positions[0]]}” holds only 0 and 1 or the "
            f"like, so it may be the outcome. The probability of {listed(self.wanted.names, 'or')} "
            f"could be in {quoted_headings(self.source, rivals)}."
        )
        remedy = Remedy("column", choices=tuple(self.source.columns[at] for at in rivals))
        raise InputError(error(message, code="column_unknown", remedy=remedy))

    def _could_score(self, at: int) -> bool:
        source = self.source
        if frames.holds_shares(source, at):
            return True
        if not frames.is_numeric(source, at) or frames.is_yes_or_no(source, at):
            return False
        return self.link.scores != "probability" or mentions_probability(source.columns[at])
