"""Batches made from arrays, and the single problems that their cases stand for."""

from dataclasses import replace

import numpy as np

from engine.cases.batch import Batch
from engine.cases.policy.deciders import decider_for
from engine.document.cases_link import CasesLink
from engine.kinds.registry import study_of
from tests import samples

FIRST_ROW = 2


def label_decider(problem):
    return decider_for(samples.study(problem))


def label_batch(marginals, truths=None, weights=None):
    """`marginals` and `truths` have a row per case."""
    present = np.array(marginals, dtype=float).T
    absent = np.array([[1 - p for p in row] for row in marginals], dtype=float).T
    return Batch(
        np.stack([absent, present], axis=1),
        FIRST_ROW + np.arange(len(marginals)),
        None if truths is None else np.array(truths, dtype=np.uint8).T,
        None if weights is None else np.array(weights, dtype=float),
    )


def sequence_decider(problem):
    link = CasesLink("tokens.csv", sequence="sentence")
    return decider_for(study_of(replace(samples.document(problem), cases=link)))


def sequence_batch(sequences, truths=None):
    """Each sequence has a row of probabilities, and a true symbol, for each token."""
    rows = np.array([row for sequence in sequences for row in sequence], dtype=float)
    starts = [token == 0 for sequence in sequences for token in range(len(sequence))]
    return Batch(
        np.ascontiguousarray(rows.T)[None],
        FIRST_ROW + np.arange(len(rows)),
        None if truths is None else np.concatenate(truths).astype(np.uint8)[None],
        starts=np.array(starts),
    )


def single_sequence(problem, rows):
    """The problem with one sequence's rows as its marginals, or as its chain's evidence."""
    single = problem | {"positions": [f"t{token}" for token in range(len(rows))]}
    if "chain" in problem:
        return single | {"chain": problem["chain"] | {"evidence": rows}}
    return single | {"marginals": rows}


def label_names(decider, choices):
    return [decider.name(column) for column in choices.T]


def sequence_names(decider, batch, choices):
    by_sequence = np.split(choices[0], batch.first_rows[1:])
    return ["".join(decider.actions[symbol] for symbol in symbols) for symbols in by_sequence]


def solved(problem):
    """The decision of a single case, and its expected loss."""
    single = samples.study(problem).valid
    decision = single.winners()[0]
    return single.name(decision), single.value(decision)
