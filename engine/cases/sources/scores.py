"""The kinds of score that a model writes: which kind some columns hold, and their probabilities."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.cases.batch import Wanted
from engine.cases.sources import frames
from engine.cases.sources.frames import ColumnValues, Source
from engine.core import limits
from engine.core.arrays import Flags, Floats
from engine.core.findings import Finding, Remedy
from engine.core.probabilities import RESCALED_GAP, ROUNDING, SILENT_GAP
from engine.core.ties import complement
from engine.core.wording import listed, number

# Each kind's least and greatest score, and what a message says is expected.
RANGES = {
    "probability": (0.0, 1 + RESCALED_GAP, "a probability from 0 to 1"),
    "percent": (0.0, 100 * (1 + RESCALED_GAP), "a percentage from 0 to 100"),
    "weight": (0.0, limits.MAGNITUDE, "a weight that is not negative"),
    "log": (-np.inf, SILENT_GAP, "a log-probability, which is at most 0"),
    "logit": (-np.inf, np.inf, "a logit"),
}
NOUNS = {
    "probability": "probability",
    "percent": "percentage",
    "weight": "weight",
    "log": "log-probability",
    "logit": "logit",
}
_SAYS_LOGIT = re.compile(r"(?<![a-z])(?:logits?|log[_ .-]?odds)(?![a-z])", re.IGNORECASE)
# As in "p_logit", the probability from a logistic regression.
_SAYS_PROBABILITY = re.compile(r"(?<![a-z])(?:p|pr|prob[a-z]*)(?![a-z])", re.IGNORECASE)
_SAYS_LOG = re.compile(r"(?<![a-z])log[_ .-]?(?:p|prob[a-z]*|softmax)(?![a-z])", re.IGNORECASE)
# Scores that are all positive and reach beyond this are no model's logits.
_LARGEST_LIKELY_LOGIT = 30
# Fewer rows than this share are stray faults, and no sign of another kind of score.
_STRAY_SHARE = 0.01


def _fitting_rows(scores: Floats, score_type: str, must_sum: bool) -> Flags:
    """Returns which rows could hold this kind of score. `scores` is by column and row."""
    low, high, _ = RANGES[score_type]
    with np.errstate(all="ignore"):
        fits = (scores.min(axis=0) >= low) & (scores.max(axis=0) <= high)
        if must_sum and score_type not in ("weight", "logit"):
            fits &= np.abs(_as_shares(scores, score_type).sum(axis=0) - 1) <= RESCALED_GAP
    return np.asarray(fits)


def _as_shares(scores: Floats, score_type: str) -> Floats:
    if score_type == "percent":
        return scores / 100
    return np.exp(scores) if score_type in ("log", "logit") else scores


def _first_scores(source: Source, positions: Sequence[int]) -> Floats:
    return np.array([frames.values(source, at) for at in positions])


def _complete_rows(scores: Floats) -> Floats:
    return scores[:, ~np.isnan(scores).any(axis=0)]


def fit(source: Source, positions: Sequence[int], score_type: str, must_sum: bool) -> bool:
    """Returns whether the columns could hold this kind of score for some classes, or for all."""
    scores = _first_scores(source, positions)
    # Any numbers could be logits, but not if they could all be probabilities.
    if (
        score_type == "logit"
        and _fitting_rows(_complete_rows(scores), "probability", must_sum).all()
    ):
        return False
    return frames.mostly(_fitting_rows(scores, score_type, must_sum))


def says_logit(heading: str) -> bool:
    return bool(_SAYS_LOGIT.search(heading)) and not _SAYS_PROBABILITY.search(heading)


def evident_type(source: Source, positions: Sequence[int], stated: str, must_sum: bool) -> str:
    """Returns the kind stated, unless that is only the default and the columns show another.

    They do if the rows sum to 100, or if the headings say logit or log and the numbers agree.
    """
    if stated != "probability":
        return stated
    headings = [source.columns[at] for at in positions]
    if all(map(says_logit, headings)) and fit(source, positions, "logit", must_sum):
        return "logit"
    is_named_log = all(map(_SAYS_LOG.search, headings))
    if is_named_log and not fit(source, positions, stated, must_sum):
        return "log" if fit(source, positions, "log", must_sum) else stated
    return "percent" if must_sum and fit(source, positions, "percent", must_sum) else stated


def doubts_about(source: Source, positions: Sequence[int], score_type: str) -> list[Finding]:
    """Returns a note if the first rows fit this kind of score, but hint at another."""
    heading, written = source.columns[positions[0]], frames.texts(source, positions[0])
    if len(positions) > 1 or any(text.endswith("%") for text in written):
        return []
    if score_type == "probability" and says_logit(heading):
        other, doubt = "logit", "probabilities, since it starts with numbers from 0 to 1"
    elif score_type == "percent" and not (_first_scores(source, positions) > 1).any():
        other, doubt = "probability", "percentages, though it starts with none above 1"
    else:
        return []
    remedy = Remedy("scores", choices=(other,))
    return [Finding("scores_assumed", f"“{heading}” was read as {doubt}.", remedy=remedy)]


def other_types(scores: Floats, tried: str, must_sum: bool) -> Remedy | None:
    """Returns a remedy that offers just those kinds of score which these numbers could be."""
    scores = _complete_rows(scores)
    if not scores.size:
        return None

    def fits(score_type: str) -> bool:
        return bool(_fitting_rows(scores, score_type, must_sum).mean() >= 1 - _STRAY_SHARE)

    if fits("probability"):
        choices = ["probability"]
    elif fits("log"):
        choices = ["log"] if must_sum else ["log", "logit"]
    elif not fits("weight"):
        choices = ["logit"] if (scores < 0).any(axis=0).mean() > _STRAY_SHARE else []
    elif fits("percent"):
        choices = ["percent"]
    else:
        choices = ["weight"] if must_sum else []
        if RANGES["probability"][1] < scores.max() <= _LARGEST_LIKELY_LOGIT and (scores % 1).any():
            choices.append("logit")
    offered = tuple(choice for choice in choices if choice != tried)
    return Remedy("scores", choices=offered) if offered else None


@dataclass(frozen=True)
class Probabilities:
    # By part (the table, or each label), truth and row.
    values: Floats
    # Their logarithms, where the file gives those more exactly than `values` can hold them.
    logs: Floats | None
    # The rows that visibly did not sum to 1.
    were_rescaled: Flags

    def swapped(self, rows: Flags) -> "Probabilities":
        """Returns the probabilities with the two classes' exchanged in these rows."""
        logs = None if self.logs is None else np.where(rows, self.logs[:, ::-1], self.logs)
        values = np.where(rows, self.values[:, ::-1], self.values)
        return Probabilities(values, logs, self.were_rescaled)


def read_probabilities(
    columns: ColumnValues, positions: list[int], score_type: str, wanted: Wanted, keeps_logs: bool
) -> Probabilities:
    """Returns each case's probabilities. A label, or a class with the only column, comes second."""
    has_every_class = not wanted.are_labels and len(positions) == len(wanted.names)
    if has_every_class and wanted.scores_are_weights:
        # The logarithms of weights are logits.
        score_type = "logit" if score_type in ("log", "logit") else "weight"
    scores = np.array([columns.numbers(at, score_type == "percent") for at in positions])
    low, high, expected = RANGES[score_type]
    needs_logs = keeps_logs and score_type in ("log", "logit")
    with np.errstate(all="ignore"):
        faults_before = len(columns.faults)
        for at, values in zip(positions, scores, strict=True):
            columns.require_within(at, values, low, high, expected)
        if has_every_class:
            found = _over_classes(columns, positions, scores, score_type, needs_logs)
        else:
            found = _rest_and_own(scores, score_type, needs_logs)
    if len(columns.faults) > faults_before:
        remedy = other_types(scores, score_type, has_every_class)
        columns.advise(faults_before, remedy, ~np.isnan(scores).any(axis=0))
    return found


def _rest_and_own(scores: Floats, score_type: str, needs_logs: bool) -> Probabilities:
    """Returns 1 - p and p for each column of scores."""
    if score_type == "logit":
        against = np.stack([scores, -scores], axis=1)
        logs = -np.logaddexp(0, against) if needs_logs else None
        return Probabilities(1 / (1 + np.exp(against)), logs, np.zeros(scores.shape[1], dtype=bool))
    shares = _as_shares(scores, score_type)
    own, logs = np.minimum(shares, 1.0), None
    if needs_logs:
        own_logs = np.minimum(scores, 0.0)
        logs = np.stack([np.log(-np.expm1(own_logs)), own_logs], axis=1)
    values = np.stack([complement(own[..., None]), own], axis=1)
    return Probabilities(values, logs, shares.max(axis=0) > 1 + SILENT_GAP + ROUNDING)


def _over_classes(
    columns: ColumnValues, positions: list[int], scores: Floats, score_type: str, needs_logs: bool
) -> Probabilities:
    if score_type == "logit":
        scores = scores - scores.max(axis=0)
    values = _as_shares(scores, score_type)
    sums = values.sum(axis=0)
    logs = (scores - np.log(sums))[None] if needs_logs else None
    if score_type in ("logit", "weight"):
        values = values / sums
        sums = values.sum(axis=0)
    gaps = np.abs(sums - 1)
    if len(gaps) and not gaps.max() <= RESCALED_GAP:
        names = listed([f"“{columns.source.columns[at]}”" for at in positions])

        def reason(row: int) -> str:
            if score_type == "logit":
                return f"the logits in {names} are infinite; expected finite ones."
            if score_type == "weight":
                return "every weight is 0; expected some to be above 0."
            noun, whole = ("percentages", 100) if score_type == "percent" else ("probabilities", 1)
            return f"the {noun} in {names} sum to {number(whole * sums[row], 8)}; expected {whole}."

        columns.refuse(~(gaps <= RESCALED_GAP), reason)
    if (gaps > ROUNDING).any():
        values = values / np.where(gaps > ROUNDING, sums, 1.0)
    return Probabilities(values[None], logs, gaps > SILENT_GAP + ROUNDING)
