"""A policy's code, with what its reader must know at its head."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from engine import __version__
from engine.cases.policy.capacity import Policy
from engine.cases.shipping import as_python
from engine.cases.shipping.shipment import DIALECTS, TESTED_DIALECTS, Rule, Shipment, rule_of
from engine.cases.sources import column_roles, frames
from engine.core.findings import Finding
from engine.core.tables import Table
from engine.core.wording import counted, listed
from engine.reporting.cases import limits_and_thresholds
from engine.reporting.cases.limits_and_thresholds import bands_in_words
from engine.reporting.report import Report

_DIGITS = 6


@dataclass(frozen=True, kw_only=True)
class Shipped(Report):
    code: str


def shipped(shipment: Shipment, title: str, dialect: str | None) -> Shipped:
    """Returns the policy as SQL in a dialect, or without one as Python."""
    decider, rule = shipment.decider, rule_of(shipment)
    sentences = [*_rule_sentences(shipment, rule), _workload_sentence(shipment)]
    notes = [*_capacity_notes(shipment), *decider.notes, *_reading_notes(shipment)]
    if dialect in DIALECTS and dialect not in TESTED_DIALECTS:
        message = f"The SQL is not tested on {DIALECTS[dialect]}; check it on this file first."
        notes.append(Finding("dialect_untested", message))
    subject = f"“{title}”" if title else "A policy"
    comments = [
        f"{subject}, written by MinRisk {__version__}.",
        *sentences,
        _columns_sentence(shipment),
        *(note.message for note in notes),
    ]
    if dialect is None:
        code = as_python.written(shipment, comments)
    else:
        from engine.cases.shipping import as_sql  # sqlglot is slow to import.

        comments.append("A row with a number missing or out of range gets NULL.")
        code = as_sql.written(shipment, comments, dialect)
    counts = dict(zip(decider.actions, shipment.counts, strict=True))
    table = Table("counts", "", ("Action", "Cases"), [*counts.items()], shown=False)
    data = _data(shipment, rule) | {"counts": counts}
    return Shipped([*sentences, table], data, notes, code=code)


def _data(shipment: Shipment, rule: Rule | None) -> dict[str, Any]:
    decider, cutoff = shipment.decider, shipment.cutoff
    data: dict[str, Any] = {"cases": sum(shipment.counts), "columns": shipment.columns_used}
    data |= limits_and_thresholds.capacity_data(Policy(decider, shipment.capacity))
    if shipment.capacity:
        saving = cutoff.saving if cutoff and math.isfinite(cutoff.saving) else None
        data["capacity"][decider.actions[shipment.capacity.action]]["cutoff"] = saving
    if rule:
        data["positive"] = rule.positive
        data["thresholds"] = [
            {"action": decider.actions[band.action], "from": band.start, "to": band.end}
            for band in rule.bands
        ]
    return data


def _rule_sentences(shipment: Shipment, rule: Rule | None) -> list[str]:
    decider, link = shipment.decider, shipment.predictions.link
    if rule:
        words = bands_in_words(decider.actions, rule.bands, f"P({rule.positive})", _DIGITS)
    else:
        best = "greatest" if decider.measure.sign < 0 else "least"
        words = (
            f"Each case gets the action of {best} expected {decider.measure.noun}; of tied "
            f"actions, the first of {listed(decider.actions, most=8)}"
        )
    sentences = [f"{words}."]
    if adjustments := [name for name in ("recalibration", "priors") if getattr(link, name)]:
        sentences.append(f"Probabilities are taken after the {listed(adjustments)}.")
    if rule and rule.column and len(rule.bands) > 1:
        on_column = bands_in_words(decider.actions, rule.column_bands, f"“{rule.column}”", _DIGITS)
        sentences.append(f"On the file's own numbers: {on_column}.")
    return sentences


def _columns_sentence(shipment: Shipment) -> str:
    reader = shipment.predictions.reader
    needed = replace(reader.matched, truths=(), weight=None, group=None)
    return column_roles.columns_used(reader.source, reader.wanted, reader.link, needed).message


def _workload_sentence(shipment: Shipment) -> str:
    pairs = zip(shipment.decider.actions, shipment.counts, strict=True)
    shares = listed([f"{name} to {count:,}" for name, count in pairs if count], most=8)
    cases, source = counted(sum(shipment.counts), "case"), shipment.predictions.reader.source
    return f"Of the {cases} in {source.name}, it gives {shares}."


def _capacity_notes(shipment: Shipment) -> list[Finding]:
    filled, cutoff, measure = shipment.capacity, shipment.cutoff, shipment.decider.measure
    if filled is None:
        return []
    name, places = shipment.decider.actions[filled.action], counted(filled.limit, "place")
    if cutoff is None:
        message = (
            f"The capacity of {name} is not reached ({filled.used:,} of {places}), so there is no "
            "cut-off: nothing limits it on other cases."
        )
    elif math.isinf(cutoff.saving):
        message = f"{name} has no places, so no case gets it."
    else:
        verb = "gain" if measure.sign < 0 else "save"
        message = (
            f"The capacity of {name} ({places}) has become a fixed cut-off: a case gets it only if "
            f"it is expected to {verb} more than {measure.amount(cutoff.saving, 8)} over the next "
            "best. On other cases, more or fewer may get it."
        )
    notes = [Finding("capacity_as_cutoff", message)]
    if shipment.unplaced:
        message = (
            f"Several cases are exactly at the cut-off. The capacity gives {name} to the first "
            f"{shipment.unplaced:,} of them, but a rule for one row cannot, and gives it to none."
        )
        notes.append(Finding("tied_at_cutoff", message))
    return notes


def _reading_notes(shipment: Shipment) -> list[Finding]:
    """MinRisk reads some files in ways that the code does not."""
    source, notes = shipment.predictions.reader.source, []
    used = {name: shipment.columns.index(name) for name in shipment.columns_used}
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
