"""Cases held in memory, so that the window can decide them again as a slider moves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from engine.cases import column_means
from engine.cases.batch import Batch
from engine.cases.evaluation.assessment import Groups, GroupTally
from engine.cases.evaluation.policy_cost import Evaluation, evaluate_model
from engine.cases.policy import predictions
from engine.cases.policy.capacity import Policy, policy_for
from engine.cases.policy.decider import Decider, Decisions, PricedBatch
from engine.cases.policy.deciders import decider_for
from engine.cases.policy.predictions import Predictions
from engine.cases.sources import score_columns
from engine.cases.sources.column_types import as_text, fits_csv
from engine.cases.sources.frames import Grouper
from engine.cases.sources.parser import CaseReader
from engine.core import limits
from engine.core.arrays import Integers
from engine.core.findings import Cell, Finding, InputError
from engine.core.progress import checkpoint
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.model.evaluation import Changes
from engine.model.study import Study


@dataclass(frozen=True, eq=False)
class Contents:
    """What was read from a file, before any calibration."""

    reader: CaseReader
    notes: list[Finding]
    raw: Batch
    # The columns other than the probabilities.
    others: pl.DataFrame
    bad: Sequence[pl.DataFrame]


class Loaded(Predictions):
    def __init__(self, link: CasesLink, contents: Contents) -> None:
        super().__init__(link, contents.reader, contents.notes)
        self.contents = contents
        self.batch = self._completed(contents.raw, contents.others)
        # Blocks are kept because each remembers its most probable truths.
        self._blocks: dict[int, list[Batch]] = {}
        self._present: tuple[Study, list[Integers]] | None = None
        self._mean_costs: tuple[Study, list[Cell], dict[Cell, float]] | None = None

    @cached_property
    def means(self) -> column_means.Means:
        return column_means.means_of(self)

    def raw_batches(self) -> Iterator[Batch]:
        yield self.contents.raw

    def batches(self) -> Iterator[tuple[Batch, Integers]]:
        skipped = [frame["row"].to_numpy() for frame in self.contents.bad]
        yield self.batch, np.concatenate([np.zeros(0, dtype=np.int64), *skipped])

    def blocks(self, width: int) -> Iterator[Batch]:
        if width not in self._blocks:
            self._blocks[width] = [*self.batch.blocks(width)]
        for block in self._blocks[width]:
            checkpoint()
            yield block

    def before_priors(self) -> Batch:
        """Returns the cases after any recalibration, which is where new priors start from."""
        return replace(self.adjustment, prior_ratios=None).applied(self.contents.raw)

    def from_disk(self) -> Predictions:
        """Returns the same predictions, to be read again with every column."""
        reader = CaseReader(self.reader.source, self.wanted, self.reader.link)
        return Predictions(self.link, reader, [])

    def mean_costs(self, study: Study, what_if: Changes) -> dict[Cell, float]:
        """Returns the means of the changed costs that differ by case. A drag asks at every step."""
        known = self._mean_costs
        if known is None or known[0] is not study or known[1] != [*what_if]:
            means = column_means.mean_costs(study, what_if, self.raw_batches())
            known = self._mean_costs = study, [*what_if], means
        return known[2]

    def scaled_formulas(self, study: Study, what_if: Changes) -> dict[Cell, str]:
        """Returns what the costs that differ by case become, if the what-if is applied."""
        return column_means.scaled_formulas(study, what_if, self.mean_costs(study, what_if))

    def decider(self, study: Study, what_if: Changes) -> Decider:
        means = self.mean_costs(study, what_if) if what_if else {}
        return decider_for(*column_means.scale_costs(study, what_if, means))

    def policy(self, study: Study, what_if: Changes) -> Policy:
        decider = self.decider(study, what_if)
        return policy_for(decider, self.link.capacity, self.blocks(decider.width))

    def evaluation(self, study: Study, what_if: Changes) -> Evaluation:
        """Returns the figures under the what-if, with the number of cases that it flips."""
        policy = self.policy(study, what_if)
        if not what_if:
            return evaluate_model(policy, self)
        present, flips = iter(self._present_choices(study)), []

        def count_flips(priced: PricedBatch, decisions: Decisions) -> None:
            flips.append(np.count_nonzero(priced.batch.differs(decisions.choices, next(present))))

        return replace(evaluate_model(policy, self, [count_flips]), flipped=int(sum(flips)))

    def _present_choices(self, study: Study) -> list[Integers]:
        """By block. They are kept, since a drag asks for them at every step."""
        present = self._present
        if present is None or present[0] is not study:
            policy = self.policy(study, {})
            blocks = map(policy.decider.priced, self.blocks(policy.decider.width))
            present = self._present = study, [policy.decide(block).choices for block in blocks]
        return present[1]

    @property
    def other_columns(self) -> list[str]:
        return [self.reader.source.columns[int(at)] for at in self.contents.others.columns]

    @property
    def baseline_candidates(self) -> list[str]:
        """The columns that could say what was done; for labels, the patterns of such columns."""
        columns, labels = self.other_columns, self.wanted.names
        if self.wanted.are_labels:
            patterns = ["{}".join(c.rsplit(labels[0], 1)) for c in columns if labels[0] in c]
            columns = [p for p in patterns if all(p.replace("{}", x) in columns for x in labels)]
        return [column for column in columns if column != self.link.truth]

    def groups(self, policy: Policy, column: str) -> Groups:
        """Raises InputError if the file has no such column, or too many values in it."""
        at = score_columns.position(self.other_columns, column, "the groups")
        grouper = Grouper(column)
        grouped = replace(self.batch, groups=grouper.codes(self.contents.others.to_series(at)))
        tally = GroupTally(policy.decider, self.wanted, self.positive)
        for priced in map(policy.decider.priced, grouped.blocks(policy.decider.width)):
            tally.add(priced, policy.decide(priced))
        return tally.result(column, grouper.names)


@dataclass(frozen=True)
class HeldCases:
    in_use: Loaded
    # Empty if one of them could not be read, and then `rival_refusal` says why.
    rivals: Sequence[Loaded] = ()
    rival_refusal: InputError | None = None

    def models(self) -> list[Loaded]:
        """Returns the model in use, then its rivals. Raises InputError if one is unreadable."""
        if self.rival_refusal:
            raise self.rival_refusal
        return [self.in_use, *self.rivals]


def held(document: Document, before: HeldCases | None = None) -> HeldCases:
    """Returns the document's cases, reading only what `before` does not already hold."""
    link = document.cases
    assert link is not None
    at_hand = [before.in_use, *before.rivals] if before else []
    in_use = _loaded(document, link, at_hand)
    try:
        shared = (link.with_models(rival) for rival in link.models[1:])
        return HeldCases(in_use, [_loaded(document, rival, at_hand) for rival in shared])
    except InputError as refusal:
        return HeldCases(in_use, rival_refusal=refusal)


def _loaded(document: Document, link: CasesLink, at_hand: Sequence[Loaded]) -> Loaded:
    if not Path(link.path).is_file():
        raise InputError(
            f"The file of cases, {link.path}, is not there. Choose it again, or remove it."
        )
    to_read = replace(link.models[0].uncalibrated(), name="")
    for old in at_hand:
        reader = old.reader
        if reader.link != to_read or reader.source.has_changed:
            continue
        if reader.wanted == predictions.wanted_by(
            replace(document, cases=link), reader.source.columns
        ):
            notes = predictions.name_clashes(document, reader.source)
            if old.link == link and notes == old.contents.notes:
                return old
            return Loaded(link, replace(old.contents, notes=notes))
    return Loaded(link, _read(predictions.predictions_for(document, to_read)))


def _read(predictions: Predictions) -> Contents:
    reader = predictions.reader
    others = [str(at) for at in reader.own_columns if at not in reader.matched.scores]
    batches, frames, bad, values = [], [], [], 0
    for piece in reader.pieces():
        batches.append(piece.batch)
        frame = piece.frame.select(others)
        frames.append(frame.with_columns(as_text(each) for each in frame if not fits_csv(each)))
        if piece.bad is not None:
            bad.append(piece.bad)
        # A cell of text takes about the room of two numbers.
        values += piece.batch.probabilities.size + 2 * len(piece.batch) * frames[-1].width
        limits.require_at_most(values, limits.CASE_NUMBERS_IN_WINDOW, "values to hold in memory")
    return Contents(reader, predictions.own_notes, Batch.joined(batches), pl.concat(frames), bad)


def in_memory(predictions: Predictions) -> Loaded:
    """Returns the same predictions, for work that takes many passes."""
    return Loaded(predictions.link, _read(predictions))
