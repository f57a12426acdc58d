"""Which column holds what: as the settings say, or as first guessed for the preview."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.sources import frames, score_columns
from engine.cases.sources.frames import Source, TruthCodes
from engine.cases.sources.score_columns import (
    Family,
    ScoreFinder,
    columns_sentence,
    find_column,
    folded,
    position,
    spellings,
)
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.files.cells import quoted_row
from engine.files.importers.numbers import rough_value
from engine.kinds.structured import edits
from engine.kinds.structured.document import StructuredDocument
from engine.kinds.table.edits import zero_one

# Which column holds what. Columns are matched by name, never by position.

# PyCaret and Weka may give only the predicted class, and the probability of whichever that is.
_PREDICTION_AND_CONFIDENCE = (("prediction_label", "prediction_score"), ("predicted", "prediction"))
_SCORE_NOUNS = {"probability": "probability", "log": "log-probability", "logit": "logit"}


@dataclass(frozen=True)
class Matched:
    """Column positions. One of two classes may have no column of its own."""

    scores: Sequence[int | None]
    truths: Sequence[int]
    weight: int | None
    variables: Mapping[str, int]
    group: int | None
    sequence: int | None
    # If not None, the one column of scores is about the class that this column names in each row.
    predicted: int | None


def matched(source: Source, wanted: Wanted, link: CasesLink) -> Matched:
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

    _refuse_nested_json(source, only_if_all=True)
    truths = truth_columns(columns, wanted, link)
    weight = optional(link.weight, "the weight")
    group = optional(link.group, "the groups")
    sequence = optional(link.sequence, "the sequences")
    variables = {
        name: position(columns, chosen.get(name, name), f"the name “{name}” in a formula")
        for name in wanted.variables
    }
    taken = {*truths, *(at for at in (weight, sequence) if at is not None)}
    scores, predicted = _scores(ScoreFinder(source, wanted, link, taken))
    return Matched(scores, truths, weight, variables, group, sequence, predicted)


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


def model_patterns(source: Source, wanted: Wanted, link: CasesLink) -> list[str]:
    """Returns the patterns, such as "lr_{}", whose columns could each be one model's scores."""
    taken = truth_columns(source.columns, wanted, link)
    return [family.pattern for family in ScoreFinder(source, wanted, link, taken).models()]


def _scores(finder: ScoreFinder) -> tuple[list[int | None], int | None]:
    source, wanted, chosen = finder.source, finder.wanted, dict(finder.link.columns)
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
    if not found and (pair := _prediction_and_confidence(source)):
        if not wanted.has_two_classes:
            raise InputError(
                f"“{source.columns[pair[1]]}” is only the probability of the predicted class. "
                "Export every class's: raw_score=True in PyCaret, or the distribution in Weka."
            )
        return [pair[1], None], pair[0]
    if len(missing) > (1 if wanted.has_two_classes else 0):
        _refuse_nested_json(source, only_if_all=False)
        message = (
            f"No column holds the probability of {listed(missing, 'or')}. "
            f"{columns_sentence(source.columns)}"
        )
        remedy = Remedy("column", missing[0], tuple(source.columns))
        raise InputError(error(message, code="column_unknown", remedy=remedy), *finder.unfitting())
    if len(set(found.values())) < len(found):
        raise InputError(
            f"One column is matched to more than one name. {columns_sentence(source.columns)}"
        )
    return [found.get(name) for name in wanted.names], None


def _prediction_and_confidence(source: Source) -> tuple[int, int] | None:
    for prediction, confidence in _PREDICTION_AND_CONFIDENCE:
        is_wekas = prediction != "predicted" or "inst#" in source.columns
        if is_wekas and prediction in source.columns and confidence in source.columns:
            return source.columns.index(prediction), source.columns.index(confidence)
    return None


def _refuse_confidence_as_probability(source: Source, given: Mapping[str, int]) -> None:
    pair = _prediction_and_confidence(source)
    if pair is None or pair[1] not in given.values():
        return
    prediction, confidence = pair
    is_never_low = not np.any(frames.values(source, confidence) < 0.5)
    if is_never_low and len(set(frames.texts(source, prediction))) > 1:
        raise InputError(
            f"“{source.columns[confidence]}” is the probability of whichever class "
            f"“{source.columns[prediction]}” names, not of one class. With no column chosen, "
            "the two are read together."
        )


def _refuse_nested_json(source: Source, only_if_all: bool) -> None:
    if only_if_all and not "".join(frames.texts(source, 0)[:1]).startswith(("{", "[")):
        return
    nested = frames.hold_nested_json(source)
    if nested and not (only_if_all and len(nested) < len(source.columns)):
        raise InputError(
            f"No column holds the probabilities, and “{nested[0]}” holds nested JSON, which is not "
            "read. Give each class a key or a column of its own."
        )


def columns_used(source: Source, wanted: Wanted, link: CasesLink, found: Matched) -> Finding:
    """Returns the note that says which column was taken for what."""

    def heading(at: int) -> str:
        return f"“{source.columns[at]}”"

    noun = _SCORE_NOUNS[link.scores]
    pairs = list(zip(wanted.names, found.scores, strict=True))
    scores = listed([f"{heading(at)} for {name}" for name, at in pairs if at is not None], most=6)
    if found.predicted is not None and found.scores[0] is not None:
        scores = f"{heading(found.scores[0])} for the class in {heading(found.predicted)}"
    elif rest := [name for name, at in pairs if at is None]:
        scores += f", with the rest for {rest[0]}"
    uses = [f"the {noun} in {scores}"]
    if found.truths:
        uses.append(f"what happened in {listed([heading(at) for at in found.truths])}")
    others = {"the weight": found.weight, "the group": found.group, "the sequence": found.sequence}
    for purpose, at in (*others.items(), *found.variables.items()):
        if at is not None:
            uses.append(f"{purpose} in {heading(at)}")
    return Finding("columns_used", f"Read from {source.name}: {'; '.join(uses)}.")


# First guesses about a file of cases, for the user to confirm in the preview.

_TRUTH_HEADINGS = (
    "truth",
    "true",
    "y true",
    "obs",
    "observed",
    "actual",
    "target",
    "label",
    "class",
    "y",
)
_SEQUENCE_HEADINGS = ("sentence", "sentence id", "sent id", "sequence", "sequence id", "seq")


@dataclass(frozen=True)
class Proposal:
    names: tuple[str, ...]
    are_labels: bool


def proposed(source: Source) -> Proposal:
    """Returns the classes or labels that the file seems to be about."""
    positions = [at for at in range(len(source.columns)) if frames.holds_shares(source, at)]
    headings = [source.columns[at].strip() for at in positions]
    numeric = (c for at, c in enumerate(source.columns) if frames.is_numeric(source, at))
    named = filter(None, map(score_columns.class_in, numeric))
    names = tuple(dict.fromkeys(named)) or _without_common_parts(headings)
    if len(names) == 1:
        truth = _headed(source.columns, _TRUTH_HEADINGS)
        outcomes = frames.texts(source, source.columns.index(truth)) if truth else []
        others = sorted(set(outcomes) - set(names))
        return Proposal((*names, others[0] if len(others) == 1 else f"not {names[0]}"), False)
    total = sum(float(np.nanmean(frames.values(source, at))) for at in positions)
    return Proposal(names, len(positions) == len(names) > 1 and abs(total - 1) > 0.05)


def _without_common_parts(headings: Sequence[str]) -> tuple[str, ...]:
    """Returns Pass and Fail for `Tree (Pass)` and `Tree (Fail)`, and for two such models too."""
    by_model = defaultdict(list)
    for heading in headings:
        cut = max(map(heading.rfind, "_.:=(")) + 1
        by_model[heading[:cut]].append(heading[cut:])
    endings = next(iter(by_model.values()), [])
    if not endings or any(others != endings for others in by_model.values()):
        return tuple(headings)
    if len(headings) == 1 or not all(endings):
        return tuple(headings)
    if all(ending.endswith(")") for ending in endings) and "(" in next(iter(by_model)):
        return tuple(ending.removesuffix(")").strip() for ending in endings)
    return tuple(endings)


def starting_problem(proposal: Proposal) -> Document:
    """Returns a problem with zero-one costs, ready to be edited."""
    if not proposal.are_labels:
        return zero_one(proposal.names)
    marginals = (("0.5",),) * len(proposal.names)
    notes = "The probabilities of 0.5 stand in for a single case. The file's cases use their own."
    document = StructuredDocument(positions=proposal.names, marginals=marginals, notes=notes)
    return edits.with_loss(document, "costs")


def _headed(columns: Sequence[str], likely_headings: Sequence[str]) -> str:
    present = {folded(column): column for column in columns}
    return next((present[heading] for heading in likely_headings if heading in present), "")


def needs_sequences(document: Document) -> bool:
    """Returns whether the problem's cases are sequences, with a row for each token."""
    if not isinstance(document, StructuredDocument):
        return False
    is_linked_so = bool(document.cases and document.cases.sequence)
    return is_linked_so or len(document.symbols) != 2 or bool(document.start)


def sequence_column(source: Source) -> str:
    """Returns the column whose heading says that it names a sequence, if any."""
    return _headed(source.columns, _SEQUENCE_HEADINGS)


def suits(source: Source, wanted: Wanted, link: CasesLink) -> bool:
    """Returns whether the file has anything to do with the problem that wants these columns."""
    if source.lacks_header or any(column in source.columns for _, column in link.columns):
        return True
    if any(name in source.columns for name in wanted.variables):
        return True
    return any(
        family.says_probability or len(family.columns) > 1 or _hold_shares(source, family)
        for family in score_columns.families_in(source.columns, spellings(wanted.names, link))
    )


def completed(source: Source, wanted: Wanted, link: CasesLink) -> tuple[CasesLink, list[str]]:
    """Returns the link with a likely truth and, if the file has several models, the first.

    Their patterns come with it.
    """
    if not link.truth and wanted.are_labels:
        link = replace(link, truth=_likely_truth_pattern(source, wanted, link))
    elif not link.truth:
        link = replace(link, truth=_truth_column(source, wanted.truths))
    patterns = model_patterns(source, wanted, link)
    if len(patterns) < 2 or any(name in wanted.names for name, _ in link.columns):
        return link, []
    return replace(link, pattern=link.pattern or patterns[0]), patterns


def _truth_column(source: Source, truths: Sequence[str]) -> str:
    if headed := _headed(source.columns, _TRUTH_HEADINGS):
        return headed
    for at, heading in enumerate(source.columns):
        values = set(frames.texts(source, at))
        is_prediction = score_columns.mentions_probability(heading) or "likely" in heading.lower()
        if values and values <= set(truths) and not is_prediction:
            return heading
    return ""


def _hold_shares(source: Source, family: Family) -> bool:
    return any(frames.holds_shares(source, at) for at in family.positions)


def _outcome_families(source: Source, wanted: Wanted, link: CasesLink) -> list[Family]:
    found = score_columns.families_in(source.columns, spellings(wanted.names, link))
    complete = [family for family in found if len(family.columns) == len(wanted.names)]
    # One family must be left for the probabilities.
    return [f for f in complete if not _hold_shares(source, f)] if len(complete) > 1 else []


def truth_patterns(source: Source, wanted: Wanted, link: CasesLink) -> list[str]:
    """Returns the patterns that could name a column of true outcomes for every label."""
    return [family.pattern for family in _outcome_families(source, wanted, link)]


def _likely_truth_pattern(source: Source, wanted: Wanted, link: CasesLink) -> str:
    for family in _outcome_families(source, wanted, link):
        if family.says_truth or family.pattern == "{}":
            return family.pattern
    return ""


def unfamiliar_truths(source: Source, wanted: Wanted, link: CasesLink) -> list[str]:
    """Returns the first values in the truth column, unless all are simply truths' names."""
    if link.truth not in source.columns:
        return []
    values = sorted(set(frames.texts(source, source.columns.index(link.truth))))
    by_name = TruthCodes(wanted.truths, replace(link, truth_values=()))
    is_familiar = all(by_name.code(value) >= 0 for value in values)
    return [] if is_familiar and not link.truth_values else values
