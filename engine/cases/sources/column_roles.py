"""Which column of a file of cases holds what. Columns are matched by name, never by position."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.sources import frames, score_columns, scores
from engine.cases.sources.column_types import holds_text
from engine.cases.sources.frames import Source, TruthCodes
from engine.cases.sources.score_columns import (
    ScoreFinder,
    columns_sentence,
    find_column,
    mentions_prediction,
    mentions_probability,
    position,
    quoted_headings,
)
from engine.core.arrays import Floats
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.numbers import shortened
from engine.core.probabilities import RESCALED_GAP
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.files.cells import quoted_row
from engine.files.importers.numbers import rough_value

# PyCaret's and Weka's headings for the predicted class, and the probability of whichever that is.
_PREDICTION_AND_CONFIDENCE = (("prediction_label", "prediction_score"), ("predicted", "prediction"))
# Scores that part two classes cleanly are no accident if they could lie in more orders than this.
_ORDERS_BEYOND_CHANCE = 200


@dataclass(frozen=True)
class Matched:
    """Column positions. One of two classes may have no column of its own."""

    scores: Sequence[int | None]
    # What the scores are: the kind stated or, under the default, the one that they plainly are.
    score_type: str
    truths: Sequence[int]
    weight: int | None
    variables: Mapping[str, int]
    group: int | None
    sequence: int | None
    # If not None, the one column of scores is about the class that this column names in each row.
    predicted: int | None
    # Only the first rows' scores showed that, so a later one under a half would disprove it.
    is_predicted_inferred: bool

    @property
    def score_positions(self) -> list[int]:
        return [at for at in self.scores if at is not None]


class _ScoreColumns(NamedTuple):
    by_class: list[int | None]
    predicted: int | None = None
    is_inferred: bool = False


def match_columns(source: Source, wanted: Wanted, link: CasesLink) -> Matched:
    """Raises InputError, with a remedy, unless every column that is needed is beyond doubt."""
    columns, chosen = source.columns, dict(link.columns)
    # Classes such as doses may well be called 0.5 and 1.5.
    names_are_fractions = any((rough_value(name) or 0) % 1 for name in wanted.names)
    if source.lacks_header and not (names_are_fractions and set(wanted.names) <= set(columns)):
        message = f"{source.name} has no header: its first row, “{quoted_row(columns)}”, is a case."
        raise InputError(error(message, code="header_missing", remedy=Remedy("header")))
    if unknown := chosen.keys() - {*wanted.names, *wanted.variables}:
        expected = listed(wanted.names, "or", 12)
        raise InputError(f"A column is given for “{min(unknown)}”; expected {expected}.")

    def optional(name: str, purpose: str) -> int | None:
        return position(columns, name, purpose) if name else None

    if not source.parts and all(_holds_nested_json(source, at) for at in range(len(columns))):
        raise _nested_json(columns[0])
    truths = truth_columns(columns, wanted, link)
    weight = optional(link.weight, "the weight")
    group = optional(link.group, "the groups")
    sequence = optional(link.sequence, "the sequences")
    variables = {
        name: position(columns, chosen.get(name, name), f"the name “{name}” in a formula")
        for name in wanted.variables
    }
    taken = {*truths, *(at for at in (weight, sequence) if at is not None)}
    found = _find_scores(ScoreFinder(source, wanted, link, taken))
    score_type = _score_type(source, wanted, link, [at for at in found.by_class if at is not None])
    return Matched(
        found.by_class,
        score_type,
        truths,
        weight,
        variables,
        group,
        sequence,
        found.predicted,
        found.is_inferred,
    )


def _score_type(source: Source, wanted: Wanted, link: CasesLink, positions: list[int]) -> str:
    has_every_class = len(positions) == len(wanted.names) and not wanted.are_labels
    if link.scores == "weight" and not has_every_class:
        raise InputError(
            "Weights are divided by their sum, so they need a column for each of several classes "
            "of which one is true."
        )
    must_sum = has_every_class and not wanted.scores_are_weights
    return scores.evident_type(source, positions, link.scores, must_sum)


def truth_columns(columns: Sequence[str], wanted: Wanted, link: CasesLink) -> list[int]:
    """Returns the column of true outcomes, or one for each label, or none."""
    if not link.truth:
        return []
    if not wanted.are_labels:
        return [position(columns, link.truth, "the truth")]
    if len(wanted.names) > 1 and "{}" not in link.truth:
        raise InputError(
            f"For labels, the truth is a pattern such as “true_{{}}”, not “{link.truth}”."
        )
    found = []
    for label in wanted.names:
        headings = [link.truth.replace("{}", name) for name in link.names_of(label)]
        present = [heading for heading in headings if find_column(columns, heading) is not None]
        found.append(position(columns, (present or headings)[0], "the truth"))
    return found


def _find_scores(finder: ScoreFinder) -> _ScoreColumns:
    source, wanted, link = finder.source, finder.wanted, finder.link
    if link.predicted or link.confidence:
        return _stated_class_and_score(finder)
    chosen = dict(link.columns)
    found = {
        name: position(source.columns, chosen[name], name)
        for name in wanted.names
        if chosen.get(name)
    }
    _refuse_confidence_as_probability(source, found)
    if open_names := [name for name in wanted.names if name not in chosen]:
        found |= finder.found(found, open_names)
    missing = [name for name in wanted.names if name not in found]
    if len(missing) == 1 and source.unnamed_class not in (None, *found.values()):
        assert source.unnamed_class is not None
        found[missing.pop()] = source.unnamed_class
    if not found and not wanted.are_labels and (beside := _score_beside_a_class(finder)):
        return beside
    if len(missing) > (1 if wanted.has_two_classes else 0):
        raise _no_column(finder, missing, [*found.values()])
    if len(set(found.values())) < len(found):
        raise InputError(
            f"One column is matched to more than one name. {columns_sentence(source.columns)}"
        )
    return _ScoreColumns([found.get(name) for name in wanted.names])


def _no_column(finder: ScoreFinder, missing: Sequence[str], used: Sequence[int]) -> InputError:
    """Choosing columns is offered only if the file has enough of numbers left to choose from."""
    source = finder.source
    free = [at for at in range(len(source.columns)) if at not in (*finder.taken, *used)]
    for at in free:
        if _holds_nested_json(source, at):
            return _nested_json(source.columns[at])
    message = (
        f"No column holds the probability of {listed(missing, 'or')}. "
        f"{columns_sentence(source.columns)}"
    )
    numeric = tuple(source.columns[at] for at in free if frames.is_numeric(source, at))
    needed = 1 if finder.wanted.has_two_classes else len(missing)
    subject = missing[0] if len(missing) == 1 else ""
    remedy = Remedy("column", subject, numeric) if len(numeric) >= needed else None
    return InputError(error(message, code="column_unknown", remedy=remedy), *finder.unfitting())


def _holds_nested_json(source: Source, at: int) -> bool:
    is_text = holds_text(source.head.to_series(at)) and at not in source.parts
    return is_text and "".join(frames.texts(source, at)[:1]).startswith(("{", "["))


def _nested_json(heading: str) -> InputError:
    return InputError(
        f"No column holds the probabilities, and “{heading}” holds nested JSON, which is not "
        "read. Give each class a key or a column of its own."
    )


def _stated_class_and_score(finder: ScoreFinder) -> _ScoreColumns:
    columns, link = finder.source.columns, finder.link
    if not (link.predicted and link.confidence):
        message = "A predicted class and its score need a column each."
        raise InputError(error(message, remedy=Remedy("predicted")))
    predicted = position(columns, link.predicted, "the predicted class")
    return _own_score(finder, predicted, position(columns, link.confidence, "its score"))


def _own_score(finder: ScoreFinder, predicted: int, score: int) -> _ScoreColumns:
    if not finder.wanted.has_two_classes:
        raise InputError(
            f"“{finder.source.columns[score]}” is only the probability of the predicted class, "
            "which is enough for two classes but not for more. Export every class's: "
            "raw_score=True in PyCaret, top_k=None in Transformers, or the distribution in Weka."
        )
    return _ScoreColumns([score, None], predicted)


def _known_class_and_score(source: Source) -> tuple[int, int] | None:
    for prediction, confidence in _PREDICTION_AND_CONFIDENCE:
        is_wekas = prediction != "predicted" or "inst#" in source.columns
        if is_wekas and prediction in source.columns and confidence in source.columns:
            return source.columns.index(prediction), source.columns.index(confidence)
    return None


def class_columns(source: Source) -> list[int]:
    """Returns the columns that could name a predicted class, first those that say so."""
    found = []
    for at, heading in enumerate(source.columns):
        is_headed = mentions_prediction(heading) or heading.strip().lower() in ("label", "class")
        numbers = frames.values(source, at)
        # Any column of 0 and 1 could be a feature, so that one needs its heading.
        if frames.is_numeric(source, at) or frames.is_yes_or_no(source, at):
            is_possible = is_headed and not (numbers % 1 > 0).any()
        else:
            is_possible = holds_text(source.head.to_series(at))
        if is_possible and not score_columns.mentions_truth(heading):
            found.append(at)
    return sorted(found, key=lambda at: not mentions_prediction(source.columns[at]))


def lone_score_columns(source: Source) -> list[int]:
    """Returns the columns that could each be a score by itself: all that say so, if any do."""
    positions = range(len(source.columns))
    headed = [
        at
        for at in positions
        if mentions_probability(source.columns[at])
        and frames.is_numeric(source, at)
        and not frames.is_yes_or_no(source, at)
    ]
    shares = [at for at in positions if frames.holds_shares(source, at)]
    # A `credit_score` of 700 is no rival to a probability, but a logit is.
    likely = [at for at in headed if at in shares or scores.says_logit(source.columns[at])]
    return likely or shares or headed


def _score_beside_a_class(finder: ScoreFinder) -> _ScoreColumns | None:
    """Reads a file that has a predicted class and one score, by how the two go together.

    A score that is never under a half is the predicted class's own. One that is over a half in
    just the rows that name a certain class is that class's probability.
    """
    source, wanted = finder.source, finder.wanted
    if known := _known_class_and_score(source):
        return _own_score(finder, *known)
    other_uses = {*finder.taken, *(find_column(source.columns, v) for v in wanted.variables)}
    candidates = [at for at in class_columns(source) if at not in other_uses]
    codes = {
        at: TruthCodes(wanted.names, finder.link).codes(source.head.to_series(at))
        for at in candidates
    }
    classes = [at for at in candidates if frames.mostly(codes[at] >= 0)]
    classes = [at for at in classes if mentions_prediction(source.columns[at])] or classes
    lone = [at for at in lone_score_columns(source) if at not in (*other_uses, *classes)]
    own = [at for at in lone if _is_never_low(source, at, len(wanted.names))]
    if not classes and own and wanted.has_two_classes:
        _refuse_unfamiliar_classes(finder, candidates, own)
    if not classes or not lone:
        return None
    if len(classes) > 1 or len(lone) > 1:
        if own and wanted.has_two_classes:
            raise _own_or_one_class(source, classes, lone)
        return None
    numbers, named = frames.values(source, lone[0]), codes[classes[0]]
    is_sound = (named >= 0) & ~np.isnan(numbers)
    first, second = (numbers[is_sound & (named == code)] for code in (0, 1))
    if own:
        if wanted.has_two_classes and _are_parted(first, second):
            raise _own_or_one_class(source, classes, lone)
        return _own_score(finder, classes[0], lone[0])._replace(is_inferred=True)
    is_headed = mentions_probability(source.columns[lone[0]])
    if wanted.has_two_classes and is_headed and frames.holds_shares(source, lone[0]):
        if (first >= 0.5).all() and (second <= 0.5).all():
            return _ScoreColumns([lone[0], None])
        if (first <= 0.5).all() and (second >= 0.5).all():
            return _ScoreColumns([None, lone[0]])
        if frames.mostly(first >= 0.5) and frames.mostly(second >= 0.5):
            raise _own_or_one_class(source, classes, lone)
    return None


def _is_never_low(source: Source, at: int, classes: int) -> bool:
    """The likeliest class has at least an even share, as a fraction or as a percentage."""
    numbers = frames.values(source, at)
    whole = 100 if frames.mostly(numbers > 2) else 1
    return (
        frames.mostly(numbers <= whole * (1 + RESCALED_GAP))
        and not (numbers < whole / classes).any()
    )


def _are_parted(first: Floats, second: Floats) -> bool:
    """Returns whether one class's scores all lie above the other's, in too many rows for chance."""
    if math.comb(len(first) + len(second), len(first)) <= _ORDERS_BEYOND_CHANCE:
        return False
    return bool(first.min() > second.max() or second.min() > first.max())


def _own_or_one_class(source: Source, classes: list[int], lone: list[int]) -> InputError:
    found = quoted_headings(source, lone)
    own = f"{found} could hold the score of the class in {quoted_headings(source, classes)}."
    choices = tuple(source.columns[at] for at in lone)
    return InputError(
        error(own, code="column_unknown", remedy=Remedy("predicted")),
        error("Or it is always about one class.", remedy=Remedy("column", choices=choices)),
    )


def _refuse_unfamiliar_classes(finder: ScoreFinder, candidates: list[int], own: list[int]) -> None:
    source = finder.source
    for at in candidates:
        heading, written = source.columns[at], sorted(set(frames.texts(source, at)))
        if len(written) == 2 and (mentions_prediction(heading) or heading.lower() == "label"):
            message = (
                f"{quoted_headings(source, own)} seems to be the score of the class in "
                f"“{heading}”, which holds “{shortened(written[0])}” and "
                f"“{shortened(written[1])}”; expected {listed(finder.wanted.names)}."
            )
            raise InputError(error(message, code="truth_unknown", remedy=Remedy("truth_value")))


def _refuse_confidence_as_probability(source: Source, given: Mapping[str, int]) -> None:
    pair = _known_class_and_score(source)
    if pair is None or pair[1] not in given.values():
        return
    prediction, confidence = pair
    if _is_never_low(source, confidence, 2) and len(set(frames.texts(source, prediction))) > 1:
        raise InputError(
            f"“{source.columns[confidence]}” is the probability of whichever class "
            f"“{source.columns[prediction]}” names, not of one class. With no column chosen, "
            "the two are read together."
        )


def columns_used(source: Source, wanted: Wanted, link: CasesLink, found: Matched) -> Finding:
    """Returns the note that says which column was taken for what."""

    def heading(at: int) -> str:
        return f"“{source.columns[at]}”"

    noun = scores.NOUNS[found.score_type]
    pairs = list(zip(wanted.names, found.scores, strict=True))
    places = listed([f"{heading(at)} for {name}" for name, at in pairs if at is not None], most=6)
    if found.predicted is not None and found.scores[0] is not None:
        places = f"{heading(found.scores[0])} for the class in {heading(found.predicted)}"
    elif rest := [name for name, at in pairs if at is None]:
        places += f", with the rest for {rest[0]}"
    uses = [f"the {noun} in {places}"]
    if found.truths:
        uses.append(f"what happened in {listed([heading(at) for at in found.truths])}")
    others = {"the weight": found.weight, "the group": found.group, "the sequence": found.sequence}
    for purpose, at in (*others.items(), *found.variables.items()):
        if at is not None:
            uses.append(f"{purpose} in {heading(at)}")
    return Finding("columns_used", f"Read from {source.name}: {'; '.join(uses)}.")
