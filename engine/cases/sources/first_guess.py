"""First guesses about a file of cases, for the user to confirm: its shape, classes and models."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.sources import column_roles, frames, score_columns, scores
from engine.cases.sources.column_roles import Matched
from engine.cases.sources.frames import Source, TruthCodes
from engine.cases.sources.score_columns import Family, ScoreFinder, folded, spellings
from engine.core.arrays import Flags, Integers
from engine.core.findings import InputError, Remedy, error
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.files.importers import headings
from engine.kinds.registry import kind_named
from engine.kinds.table.edits import zero_one

# In the order of preference.
_TRUTH_HEADINGS = (
    *("truth", "true", "y true", "obs", "observed", "actual", "gold", "outcome", "target"),
    *("label", "labels", "class", "y"),
)
_YES_FOR_NO = {"n": "y", "f": "t"}


class Shape(Enum):
    CLASSES = "A score for each class"
    PREDICTED = "The predicted class and its own score"
    MODELS = "One score from each model, for a yes-or-no outcome"
    LABELS = "A score for each label, of which several may apply"
    SEQUENCE = "A row for each token, with a score for each tag"


def guess_shape(source: Source) -> Shape:
    """Returns the shape that the file has, going by the file alone."""
    positions = _score_positions(source)
    names = _class_names(source, positions)
    outcome = _outcome_column(source)
    if len(positions) > 1 and sequence_column(source):
        return Shape.SEQUENCE
    if len(names) == 1 and score_columns.class_in(source.columns[positions[0]]):
        return Shape.MODELS if _is_models_name(source, positions, outcome) else Shape.CLASSES
    if len(positions) == 1:
        found = _read_beside_a_class(source)
        if (found and found[1].predicted is not None) or _has_many_predicted(source, positions[0]):
            return Shape.PREDICTED
        return Shape.CLASSES if outcome is None else Shape.MODELS
    if len(names) != len(positions) or _are_one_distribution(source, positions):
        return Shape.CLASSES
    if _outcome_families(source, names, CasesLink("")):
        return Shape.LABELS
    if _truth_column(source, names, by_values_only=True):
        return Shape.CLASSES
    if all(scores.says_logit(source.columns[at]) for at in positions):
        is_models = outcome is not None and _rise_together(source, positions)
        return Shape.MODELS if is_models else Shape.CLASSES
    return Shape.LABELS if outcome is None else Shape.MODELS


def _is_models_name(source: Source, positions: Sequence[int], outcome: int | None) -> bool:
    """`p_lr` beside `is_fraud` is named for its model if it foretells that about as well as any."""
    if outcome is None or outcome in _headed_truths(source) or not _is_yes_or_no(source, outcome):
        return False
    outcome_name = score_columns.name_in(source.columns[outcome])
    if folded(outcome_name) in folded(source.columns[positions[0]]):
        return False
    is_yes = _rows_of_yes(source, outcome)
    return _squared_error(source, positions, is_yes) <= 2 * len(is_yes) * float(is_yes.var())


def _has_many_predicted(source: Source, score: int) -> bool:
    """Returns whether a `label` of three or more classes has a score that could be its own."""
    labels = set(_headed_truths(source)) & set(column_roles.class_columns(source))
    classes = max((len(_distinct_texts(source, at)) for at in labels), default=0)
    return classes > 2 and not (frames.values(source, score) < 1 / classes).any()


def guess_names(source: Source, shape: Shape) -> tuple[str, ...]:
    """Returns the classes, labels or tags that the file is about, if it has this shape."""
    positions = _score_positions(source)
    if shape is Shape.MODELS:
        return _outcome_names(source)
    if shape is Shape.PREDICTED:
        if found := _read_beside_a_class(source):
            return found[0]
        columns = column_roles.class_columns(source)
        headed = [at for at in columns if at in _headed_truths(source)]
        held = (_distinct_texts(source, at) for at in headed or columns)
        return min(held, key=lambda names: (len(names) < 2, len(names)), default=())
    names = _class_names(source, positions)
    if len(names) != 1:
        return names
    is_named = score_columns.class_in(source.columns[positions[0]]) or len(positions) > 1
    if not is_named and (found := _read_beside_a_class(source)):
        return found[0]
    outcome = _outcome_column(source)
    written = () if outcome is None else _distinct_texts(source, outcome)
    others = [text for text in written if folded(text) != folded(names[0])]
    is_known = len(others) == 1 and (len(written) == 2 or not _is_yes_or_no(source, outcome))
    return (*names, others[0] if is_known else f"not {names[0]}")


def starting_problem(shape: Shape, names: tuple[str, ...]) -> Document:
    """Returns a problem with zero-one costs, whose probabilities will come from the file."""
    if shape is Shape.LABELS:
        costs = [{"fp": 1, "fn": 1}] * len(names)
        data = {"positions": list(names), "loss": "costs", "costs": costs}
        return kind_named("structured").from_json(data)
    if shape is Shape.SEQUENCE:
        return kind_named("structured").from_json({"symbols": list(names), "loss": "hamming"})
    return zero_one(names)


def _distinct_texts(source: Source, at: int) -> tuple[str, ...]:
    return tuple(sorted(filter(frames.is_filled, set(frames.texts(source, at)))))


def _is_yes_or_no(source: Source, at: int | None) -> bool:
    return at is not None and frames.is_yes_or_no(source, at)


def _score_positions(source: Source) -> list[int]:
    """Returns the columns that seem to hold scores: those headed so, or else those like shares."""
    numeric = [at for at in range(len(source.columns)) if frames.is_numeric(source, at)]
    percentages = _run_summing_to_100(source, numeric)
    shares = [at for at in numeric if frames.holds_shares(source, at)]
    named = [
        at
        for at in numeric
        if score_columns.class_in(source.columns[at])
        and not score_columns.mentions_truth(source.columns[at])
        and (at in percentages or not _holds_counts(source, at))
    ]
    if any(at in shares for at in named):
        # Beside probabilities, a `credit_score` is none, and logits say the same again.
        named = [at for at in named if np.nanmax(np.abs(frames.values(source, at))) < 1.1]
    headed = [at for at in shares if score_columns.mentions_probability(source.columns[at])]
    return named or headed or percentages or shares or column_roles.lone_score_columns(source)


def _holds_counts(source: Source, at: int) -> bool:
    """An id has only whole numbers from 0 up. Scores that are certain go no higher than 1."""
    numbers = frames.values(source, at)
    return bool((numbers > 1).any() and not ((numbers % 1 > 0) | (numbers < 0)).any())


def _run_summing_to_100(source: Source, numeric: Sequence[int]) -> list[int]:
    """Returns the neighbouring columns that come nearest to being percentages, if any are."""
    ends = np.cumsum([0.0, *(np.nanmean(frames.values(source, at)) for at in numeric)])
    runs = []
    for start in range(len(numeric) - 1):
        gaps = np.abs(ends[start + 2 :] - ends[start] - 100)
        runs.append((np.nan_to_num(gaps.min(), nan=np.inf), start, start + 2 + int(gaps.argmin())))
    run = list(numeric[min(runs)[1] : min(runs)[2]]) if runs else []
    return run if run and scores.fit(source, run, "percent", must_sum=True) else []


def _class_names(source: Source, positions: Sequence[int]) -> tuple[str, ...]:
    found = [source.columns[at].strip() for at in positions]
    named = tuple(dict.fromkeys(filter(None, map(score_columns.class_in, found))))
    return named or tuple(dict.fromkeys(_without_common_parts(found)))


def _without_common_parts(found: Sequence[str]) -> Sequence[str]:
    """Returns Pass and Fail for `Tree (Pass)` and `Tree (Fail)`, and for two such models too."""
    by_model = defaultdict(list)
    for heading in found:
        cut = max(map(heading.rfind, "_.:=([")) + 1
        by_model[heading[:cut]].append(heading[cut:])
    endings = next(iter(by_model.values()), [])
    if not endings or any(others != endings for others in by_model.values()):
        return found
    if len(found) == 1 or not all(endings):
        return found
    if next(iter(by_model)).endswith(("(", "[")):
        return [ending.removesuffix(")").removesuffix("]").strip() for ending in endings]
    return endings


def _are_one_distribution(source: Source, positions: Sequence[int]) -> bool:
    kinds = ("probability", "percent", "log")
    return not positions or any(scores.fit(source, positions, kind, True) for kind in kinds)


def _rise_together(source: Source, positions: Sequence[int]) -> bool:
    """Two models' logits for one class do; one model's for two classes do not."""
    first, second = (frames.values(source, at) for at in positions[:2])
    return bool(np.nansum((first - np.nanmean(first)) * (second - np.nanmean(second))) > 0)


def _read_beside_a_class(source: Source) -> tuple[tuple[str, ...], Matched] | None:
    """Returns the two classes that some column names, if the file can be read as about them."""
    for at in column_roles.class_columns(source):
        if len(names := _distinct_texts(source, at)) == 2:
            with suppress(InputError):
                return names, column_roles.match_columns(source, Wanted(names), CasesLink(""))
    return None


def _headed_truths(source: Source) -> list[int]:
    places = {folded(heading): at for at, heading in enumerate(source.columns)}
    return [places[heading] for heading in _TRUTH_HEADINGS if heading in places]


def _outcome_column(source: Source) -> int | None:
    """Returns the column that says which of two things happened: by its heading, or being alone."""
    columns = source.columns
    headed = _headed_truths(source)
    headed += [at for at, heading in enumerate(columns) if score_columns.mentions_truth(heading)]
    if found := [at for at in headed if len(_distinct_texts(source, at)) in (1, 2)]:
        # Among flags such as `is_online` and `is_fraud`, the outcome is what the scores foretell.
        if found[0] in _headed_truths(source) or len(found) == 1:
            return found[0]
        return _best_foretold(source, found)
    flags = [
        at
        for at, heading in enumerate(columns)
        if frames.is_yes_or_no(source, at) and not score_columns.mentions_prediction(heading)
    ]
    return _best_foretold(source, flags) if flags else None


def _best_foretold(source: Source, flags: Sequence[int]) -> int:
    positions = _score_positions(source)
    scored = " ".join(source.columns[at] for at in positions).casefold()
    named = [at for at in flags if score_columns.name_in(source.columns[at]).casefold() in scored]
    return min(
        named or flags, key=lambda at: _squared_error(source, positions, _rows_of_yes(source, at))
    )


def _rows_of_yes(source: Source, at: int) -> Flags:
    link = CasesLink("", truth_values=(("yes", _spelling_of_yes(source, at)),))
    return np.asarray(TruthCodes(("no", "yes"), link).codes(source.head.to_series(at)) == 1)


def _squared_error(source: Source, positions: Sequence[int], happened: Flags) -> float:
    """Returns the Brier score that the columns have in the first rows, as chances of this."""
    total = 0.0
    for at in positions:
        numbers = frames.values(source, at)
        if (numbers < 0).any():
            numbers = (1 + np.tanh(numbers / 2)) / 2
        total += float(np.nansum((numbers / (100 if (numbers > 2).any() else 1) - happened) ** 2))
    return total


def _outcome_names(source: Source) -> tuple[str, ...]:
    """Returns “fraud” and “not fraud” for `is_fraud`, or the two names that the column holds."""
    at = _outcome_column(source)
    if at is None:
        return ("yes", "no")
    written, name = _distinct_texts(source, at), score_columns.name_in(source.columns[at])
    if not frames.is_yes_or_no(source, at):
        return written if len(written) == 2 else (written[0], f"not {written[0]}")
    if at in _headed_truths(source):
        return ("1", "0") if frames.is_numeric(source, at) else ("yes", "no")
    return (name, f"not {name}")


def sequence_column(source: Source) -> str:
    """Returns the column whose heading says that it names a sequence, if its rows share values."""
    for at, heading in enumerate(source.columns):
        written = frames.texts(source, at) if headings.is_sequence(heading) else []
        if len(set(written)) < len(written):
            return heading
    return ""


def shape_for(source: Source, wanted: Wanted, link: CasesLink) -> Shape | None:
    """Returns the shape in which the file serves a problem, or None if it is about another."""
    if wanted.are_labels or link.sequence:
        shape = Shape.LABELS if wanted.are_labels else Shape.SEQUENCE
        is_served = _matched(source, wanted, replace(link, sequence=""))
        return shape if is_served or _mentions_classes(source, wanted, link) else None
    found = _matched(source, wanted, link)
    if found and found.predicted is not None:
        return Shape.PREDICTED
    if found and link.columns and any(rival.columns for rival in link.rivals):
        return Shape.MODELS
    if found or _model_families(source, wanted, link):
        return Shape.CLASSES
    if wanted.has_two_classes and column_roles.lone_score_columns(source):
        truth = _with_truth(source, wanted, link)
        if _truth_codes(source, wanted, truth) is not None:
            return Shape.MODELS
    return Shape.CLASSES if _mentions_classes(source, wanted, link) else None


def _matched(source: Source, wanted: Wanted, link: CasesLink) -> Matched | None:
    with suppress(InputError):
        return column_roles.match_columns(source, wanted, link)
    return None


def _mentions_classes(source: Source, wanted: Wanted, link: CasesLink) -> bool:
    if source.lacks_header or any(column in source.columns for _, column in link.columns):
        return True
    if any(name in source.columns for name in wanted.variables):
        return True
    own_names = _class_names(source, _score_positions(source))
    if not wanted.has_two_classes and 0 < len(own_names) < len(wanted.names):
        return False
    # A tag `B-PER` does not make a file be about the classes A, B and C.
    families = score_columns.families_in(source.columns, spellings(wanted.names, link))
    return any(
        family.says_probability or len(family.columns) > 1 or _hold_shares(source, family)
        for family in families
        if 2 * len(family.columns) >= len(wanted.names)
    )


def complete_link(source: Source, wanted: Wanted, link: CasesLink, shape: Shape) -> CasesLink:
    """Returns the link with a likely truth, and with the file's models unless it names its own."""
    if shape is Shape.PREDICTED:
        link = _with_predicted_class(source, wanted, link)
    if not link.truth:
        link = _with_truth(source, wanted, link, shape)
    names_columns = any(name in wanted.names for name, _ in link.columns)
    if shape is Shape.PREDICTED or link.pattern or names_columns:
        return link
    if shape is Shape.MODELS:
        models = _lone_models(source, wanted, link)
    else:
        models = _family_models(source, wanted, link)
    if not models:
        return link
    # Priors or a recalibration that come with the link belong to the model in use.
    in_use = replace(models[0], priors=link.priors, recalibration=link.recalibration)
    return link.with_models(in_use, *models[1:])


def _with_predicted_class(source: Source, wanted: Wanted, link: CasesLink) -> CasesLink:
    """Columns that the reader finds by itself are left to it, since it checks them as it reads."""
    found = _matched(source, wanted, link)
    if link.predicted or (found and found.predicted is not None):
        return link
    classes, lone = column_roles.class_columns(source), column_roles.lone_score_columns(source)
    classes.sort(key=lambda at: len(_distinct_texts(source, at)) != 2)
    return replace(
        link,
        predicted=source.columns[classes[0]] if classes else "",
        confidence=source.columns[lone[0]] if lone else "",
    )


def models_in(source: Source, wanted: Wanted, link: CasesLink) -> list[CasesLink]:
    """Returns a link to each of the file's models, by name, or none unless there are several.

    Columns that name no class need the truths to say whose they are. Raises InputError if the
    truths are written in a way that has to be explained first.
    """
    models = _family_models(source, wanted, link)
    if link.truth and wanted.has_two_classes and not _model_families(source, wanted, link):
        models = _lone_models(source, wanted, link)
        if len(models) > 1 and _truth_codes(source, wanted, link) is None:
            if link.skip_bad:
                return []
            expected = listed(wanted.names, "or")
            message = f"The column “{link.truth}” does not write the truths as {expected}."
            raise InputError(error(message, code="truth_unknown", remedy=Remedy("truth_value")))
    return models if len(models) > 1 else []


def without_score_columns(link: CasesLink, classes: Sequence[str]) -> CasesLink:
    """Returns the link without its model's name and columns. Those that formulas use stay."""
    others = tuple(entry for entry in link.columns if entry[0] not in classes)
    return replace(link, name="", pattern="", columns=others, predicted="", confidence="")


def blank_model(link: CasesLink, classes: Sequence[str]) -> CasesLink:
    """Returns how the file is read, without what belongs to any one model."""
    return without_score_columns(link.models[0].uncalibrated(), classes)


def _finder(source: Source, wanted: Wanted, link: CasesLink) -> ScoreFinder:
    taken = column_roles.truth_columns(source.columns, wanted, link)
    return ScoreFinder(source, wanted, link, taken)


def _model_families(source: Source, wanted: Wanted, link: CasesLink) -> list[Family]:
    return _finder(source, wanted, link).models()


def _family_models(source: Source, wanted: Wanted, link: CasesLink) -> list[CasesLink]:
    """Returns a model for each family such as `lr_{}`. A plain `p_{}` alone needs no naming."""
    families, blank = _model_families(source, wanted, link), blank_model(link, wanted.names)
    if len(families) == 1 and _matched(source, wanted, link):
        return []
    return [replace(blank, pattern=family.pattern) for family in families]


def _lone_models(source: Source, wanted: Wanted, link: CasesLink) -> list[CasesLink]:
    """Returns a model for each column such as `p_lr`, about the class that they best foretell."""
    uses = {link.truth, link.weight, *wanted.variables, *dict(link.columns).values()}
    positions = [
        at for at in column_roles.lone_score_columns(source) if source.columns[at] not in uses
    ]
    scored, other = wanted.names
    codes = _truth_codes(source, wanted, link)
    if codes is not None:
        errors = [_squared_error(source, positions, codes == code) for code in (0, 1)]
        # Where the truth is yes or no, a model is about yes, however poor it is.
        yes = _class_of_yes(source, wanted, link)
        if wanted.names[1] == yes or (yes is None and errors[1] < errors[0]):
            scored, other = other, scored
    blank = blank_model(link, wanted.names)
    return [
        replace(
            blank,
            name=score_columns.name_in(source.columns[at]) if len(positions) > 1 else "",
            columns=(*blank.columns, (scored, source.columns[at]), (other, "")),
        )
        for at in positions
    ]


def _truth_codes(source: Source, wanted: Wanted, link: CasesLink) -> Integers | None:
    """Returns the first rows' truths, or None if there are none that can be read."""
    at = score_columns.find_column(source.columns, link.truth) if link.truth else None
    if at is None:
        return None
    codes = TruthCodes(wanted.names, link).codes(source.head.to_series(at))
    return codes if frames.mostly(codes >= 0) else None


def _class_of_yes(source: Source, wanted: Wanted, link: CasesLink) -> str | None:
    at = score_columns.position(source.columns, link.truth, "the truth")
    code = TruthCodes(wanted.names, link).code(_spelling_of_yes(source, at))
    return wanted.names[code] if code >= 0 and frames.is_yes_or_no(source, at) else None


def _spelling_of_yes(source: Source, at: int) -> str:
    """Returns how a column of yes and no writes yes, though its first rows may have none."""
    written = _distinct_texts(source, at)
    codes = TruthCodes(("0", "1"), CasesLink(""))
    for text in written:
        if codes.code(text) == 1 or text.lower() in _YES_FOR_NO.values():
            return text
    return _YES_FOR_NO.get(written[0].lower(), "1") if written else "1"


def _with_truth(
    source: Source, wanted: Wanted, link: CasesLink, shape: Shape = Shape.MODELS
) -> CasesLink:
    """Returns the link with the column of truths, and which class a yes in it means."""
    if wanted.are_labels:
        families = _outcome_families(source, wanted.names, link)
        likely = (f.pattern for f in families if f.says_truth or f.pattern == "{}")
        return replace(link, truth=next(likely, ""))
    found = None if shape is Shape.MODELS else _matched(source, wanted, link)
    in_use = [*found.score_positions, found.predicted] if found else []
    truth = _truth_column(
        source, wanted.names, [source.columns[at] for at in in_use if at is not None]
    )
    link, outcome = replace(link, truth=truth), _outcome_column(source)
    if outcome is None or outcome in in_use or not wanted.has_two_classes:
        return link
    heading = source.columns[outcome]
    if truth not in ("", heading) or not frames.is_yes_or_no(source, outcome):
        return link
    if _truth_codes(source, wanted, link) is not None:
        return link
    match = spellings(wanted.names, link).match(score_columns.name_in(heading))
    # Under a plain heading such as `y`, yes is the one class that has columns.
    scored = {name for family in _model_families(source, wanted, link) for name in family.columns}
    if match is None and not (truth and len(scored) == 1):
        return replace(link, truth=heading) if shape is Shape.MODELS else link
    yes = match.name if match else scored.pop()
    values = link.truth_values or ((yes, _spelling_of_yes(source, outcome)),)
    return replace(link, truth=heading, truth_values=values)


def _truth_column(
    source: Source, truths: Sequence[str], in_use: Sequence[str] = (), by_values_only: bool = False
) -> str:
    headed = [] if by_values_only else _headed_truths(source)
    codes = TruthCodes(truths, CasesLink(""))
    for at, heading in enumerate(source.columns):
        if score_columns.mentions_prediction(heading) or frames.holds_shares(source, at):
            continue
        written = _distinct_texts(source, at)
        if written and all(codes.code(text) >= 0 for text in written):
            headed.append(at)
    return next((source.columns[at] for at in headed if source.columns[at] not in in_use), "")


def _hold_shares(source: Source, family: Family) -> bool:
    return any(frames.holds_shares(source, at) for at in family.positions)


def _outcome_families(source: Source, labels: Sequence[str], link: CasesLink) -> list[Family]:
    found = score_columns.families_in(source.columns, spellings(labels, link))
    complete = [family for family in found if len(family.columns) == len(labels)]
    outcomes = [f for f in complete if all(frames.is_yes_or_no(source, at) for at in f.positions)]
    # One family must be left for the probabilities.
    return outcomes if len(complete) > 1 else []


def truth_patterns(source: Source, wanted: Wanted, link: CasesLink) -> list[str]:
    """Returns the patterns that could name a column of true outcomes for every label."""
    return [family.pattern for family in _outcome_families(source, wanted.names, link)]
