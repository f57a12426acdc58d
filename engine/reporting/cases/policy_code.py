"""A policy's code, with what its reader must know at its head."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from engine import __version__
from engine.cases.shipping import as_python
from engine.cases.shipping.row_policy import tolerance_of
from engine.cases.shipping.shipment import (
    DIALECTS,
    TESTED_DIALECTS,
    Ranking,
    Shipment,
    find_thresholds,
)
from engine.cases.sources import column_roles, frames
from engine.core.findings import Finding
from engine.core.tables import Table
from engine.core.wording import counted, listed, number
from engine.reporting.cases import limits_and_thresholds
from engine.reporting.cases.limits_and_thresholds import bands_in_words
from engine.reporting.report import Report

_DIGITS = 6


@dataclass(frozen=True, kw_only=True)
class CodeReport(Report):
    code: str


def report_code(shipment: Shipment, title: str, dialect: str | None) -> CodeReport:
    """Returns the policy as SQL in a dialect, or without one as Python."""
    decider, ranking = shipment.decider, shipment.ranking
    sentences = _state_rule(shipment)
    sentences += [_state_limit(shipment, ranking)] if ranking else []
    sentences.append(_state_workload(shipment))
    notes = [*decider.notes, *_reading_notes(shipment)]
    if ranking and dialect is None:
        notes = _cutoff_notes(shipment, ranking) + notes
    if dialect in DIALECTS and dialect not in TESTED_DIALECTS:
        message = f"The SQL is not tested on {DIALECTS[dialect]}; check it on this file first."
        notes.append(Finding("dialect_untested", message))
    subject = f"“{title}”" if title else "A policy"
    comments = [
        f"{subject}, written by MinRisk {__version__}.",
        *sentences,
        _state_columns(shipment),
        *(note.message for note in notes),
    ]
    if dialect is None:
        code = as_python.write_module(shipment, comments)
    else:
        from engine.cases.shipping import as_sql  # sqlglot is slow to import.

        comments.append("A row with a number missing or out of range gets NULL.")
        code = as_sql.write_query(shipment, comments, dialect)
    counts = dict(zip(decider.actions, shipment.counts, strict=True))
    table = Table("counts", "", ("Action", "Cases"), [*counts.items()], shown=False)
    return CodeReport([*sentences, table], _data(shipment) | {"counts": counts}, notes, code=code)


def _data(shipment: Shipment) -> dict[str, Any]:
    data: dict[str, Any] = {"cases": sum(shipment.counts), "columns": shipment.columns_used}
    data |= limits_and_thresholds.capacity_data(shipment.policy)
    if ranking := shipment.ranking:
        cutoff = ranking.cutoff if math.isfinite(ranking.cutoff) else None
        data["capacity"][ranking.action]["cutoff"] = cutoff
    if rule := find_thresholds(shipment, with_cutoff=True):
        data["positive"] = rule.positive
        data["thresholds"] = [
            {"action": shipment.decider.actions[band.action], "from": band.start, "to": band.end}
            for band in rule.bands
        ]
    return data


def _state_rule(shipment: Shipment) -> list[str]:
    decider, link, rule = shipment.decider, shipment.predictions.link, find_thresholds(shipment)
    if rule:
        bands = bands_in_words(decider.actions, rule.bands, f"P({rule.positive})", _DIGITS)
        sentences = [f"{bands}."]
    else:
        sentences = _state_criterion(shipment)
    if adjustments := [name for name in ("recalibration", "priors") if getattr(link, name)]:
        sentences.append(f"Probabilities are taken after the {listed(adjustments)}.")
    if rule and rule.column and len(rule.bands) > 1:
        on_column = bands_in_words(decider.actions, rule.column_bands, f"“{rule.column}”", _DIGITS)
        sentences.append(f"On the file's own numbers: {on_column}.")
    return sentences


def _state_criterion(shipment: Shipment) -> list[str]:
    decider, tolerance = shipment.decider, tolerance_of(shipment.study)
    measure, actions = decider.measure, decider.actions
    criterion = f"expected {measure.noun}"
    if tolerance is not None:
        amount = measure.amount(tolerance, _DIGITS)
        criterion = f"certainty equivalent, at a risk tolerance of {amount}"
    best = f"Each case gets the action of {'greatest' if measure.sign < 0 else 'least'} {criterion}"
    if risks := limits_and_thresholds.risks_in_words(decider, shipment.study, _DIGITS):
        lines = [f"{action}: {risk}." for action, risk in risks.items()]
        return [f"{best}; of tied actions, the first below.", *lines]
    return [f"{best}; of tied actions, the first of {listed(actions, most=8)}."]


def _state_limit(shipment: Shipment, ranking: Ranking) -> str:
    noun = "% of the cases" if ranking.is_percent else " case" if ranking.limit == 1 else " cases"
    places = number(ranking.limit, _DIGITS) + noun
    if ranking.per:
        places += f" for each value of “{ranking.per}”"
    verb = "gains" if shipment.decider.measure.sign < 0 else "saves"
    sentence = (
        f"But {ranking.action} is held to {places}: those in which it {verb} most over the next "
        "best action, and the earlier rows among equals. The rest get their next best."
    )
    if ranking.weight:
        sentence += f" A row counts as many cases as its “{ranking.weight.name}”."
    return sentence


def _state_columns(shipment: Shipment) -> str:
    reader = shipment.predictions.reader
    needed = replace(reader.matched, truths=(), weight=None, group=None)
    return column_roles.columns_used(reader.source, reader.wanted, reader.link, needed).message


def _state_workload(shipment: Shipment) -> str:
    pairs = zip(shipment.decider.actions, shipment.counts, strict=True)
    shares = listed([f"{name} to {count:,}" for name, count in pairs if count], most=8)
    cases, source = counted(sum(shipment.counts), "case"), shipment.predictions.reader.source
    return f"Of the {cases} in {source.name}, it gives {shares}."


def _cutoff_notes(shipment: Shipment, ranking: Ranking) -> list[Finding]:
    measure, name = shipment.decider.measure, ranking.action
    if ranking.cutoff == -math.inf:
        alone = f"gives {name} wherever it is best, since this file does not reach the limit"
    elif ranking.cutoff == math.inf:
        alone = f"never gives {name}"
    else:
        verb, cutoff = "gains" if measure.sign < 0 else "saves", measure.amount(ranking.cutoff, 8)
        alone = f"gives {name} wherever it {verb} more than a fixed cut-off of {cutoff}"
    message = f"decide_all(rows) keeps the limit. decide(row) cannot count places, and {alone}."
    notes = [Finding("capacity_as_cutoff", message)]
    if ranking.is_tied:
        message = f"Several cases are exactly at the cut-off, and decide(row) gives {name} to none."
        notes.append(Finding("tied_at_cutoff", message))
    return notes


def _reading_notes(shipment: Shipment) -> list[Finding]:
    """MinRisk reads some files in ways that the code does not."""
    source, notes = shipment.predictions.reader.source, []
    used = {name: shipment.columns.index(name) for name in shipment.number_columns}
    as_text = {name: at for name, at in used.items() if source.head.dtypes[at] == pl.String}
    if dressed := [n for n, at in as_text.items() if _are_dressed(frames.texts(source, at))]:
        message = (
            f"The code reads only plain numbers such as 1234.5, which {_quoted(dressed)} must "
            "then hold. This file writes them otherwise."
        )
        notes.append(Finding("plain_numbers_needed", message))
    if spread := [n for n in used if n not in as_text and re.search(r"\[\d+\]$", n)]:
        message = f"The code does not look inside lists: it needs {_quoted(spread)} as columns."
        notes.append(Finding("columns_needed", message))
    if shipment.decision_column != "decision":
        message = f"The file has a column “decision”, so SQL adds “{shipment.decision_column}”."
        notes.append(Finding("column_renamed", message))
    return notes


def _are_dressed(texts: Sequence[str]) -> bool:
    cells = pl.Series(texts, dtype=pl.String).str.strip_chars()
    is_unread = cells.cast(pl.Float64, strict=False).is_null()
    return bool((is_unread & cells.str.contains(r"\d")).any())


def _quoted(names: Sequence[str]) -> str:
    return listed([f"“{name}”" for name in names])
