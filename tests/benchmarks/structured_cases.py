"""Files of label sets and of sequences, beside hmmlearn and a loop over single cases."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from hmmlearn import hmm

import engine
from engine.cases.batch import Batch
from tests.benchmarks import problems
from tests.benchmarks.measuring import Figure, in_process, side_by_side
from tests.engine.cases.policy.structured.batches import label_decider, sequence_decider
from tests.samples import as_json

TOKENS, TAGS = 1_000_000, 9
COMMAND = "import sys; from engine.cli.command_line import run; assert run(sys.argv[1:], None) == 0"
HMMLEARN_SCRIPT = """
import json, sys
import numpy as np, pandas as pd
from hmmlearn.base import BaseHMM

class Tagger(BaseHMM):
    def _compute_likelihood(self, evidence):
        return evidence

problem, tokens = json.load(open(sys.argv[1])), pd.read_csv(sys.argv[2])
tags = problem["symbols"]
model = Tagger(len(tags))
model.startprob_, model.transmat_ = problem["chain"]["start"], problem["chain"]["transitions"]
path = model.predict(tokens[tags].to_numpy(), tokens.groupby("sentence").size().to_numpy())
tokens.assign(decision=np.array(tags)[path]).to_csv(sys.argv[3], index=False)
"""


def decided(decider, batch):
    """Each block in turn, on one core."""
    blocks = batch.blocks(decider.width)
    return np.hstack([decider.priced(block).decide().choices for block in blocks])


def sentences():
    random, problem = np.random.default_rng(0), problems.chain(1, TAGS)
    lengths = random.integers(5, 36, TOKENS // 20)
    starts = np.zeros(lengths.sum(), dtype=bool)
    starts[lengths.cumsum() - lengths] = True
    model = hmm.CategoricalHMM(TAGS)
    model.startprob_, model.transmat_ = problem["chain"]["start"], problem["chain"]["transitions"]
    model.emissionprob_ = random.dirichlet(np.ones(5000), TAGS)
    words = random.integers(5000, size=(len(starts), 1))
    evidence = model.emissionprob_[:, words[:, 0]]
    shares = np.ascontiguousarray(evidence / evidence.sum(axis=0))
    batch = Batch(shares[None], np.arange(len(starts)), starts=starts)
    jobs = {
        "a chain, exact match": sequence_decider(problem),
        "a chain, Hamming": sequence_decider(problem | {"loss": "hamming"}),
        "tag rules, Hamming": sequence_decider(problems.tokens(1, TAGS)),
    }
    # A repeated word can make two paths tie, and hmmlearn takes either.
    agrees = decided(jobs["a chain, exact match"], batch)[0] == model.decode(words, lengths)[1]
    assert agrees.mean() > 0.9999
    *ours, peer = side_by_side(
        *(lambda decider=decider: decided(decider, batch) for decider in jobs.values()),
        lambda: model.decode(words, lengths),
        repeats=3,
    )
    for name, seconds in zip(jobs, ours, strict=True):
        job = f"1M tokens in short sentences: {name}"
        yield Figure(job, seconds, "hmmlearn's Viterbi", peer, least=1)


def file_of_sentences():
    random, problem = np.random.default_rng(0), problems.chain(1, TAGS)
    lengths = random.integers(5, 36, TOKENS // 20)
    evidence = random.uniform(0.001, 1, (TAGS, lengths.sum())).round(6)
    columns = {"sentence": np.repeat(np.arange(len(lengths)), lengths)}
    with TemporaryDirectory() as folder:
        saved, tokens, ours_out, peer_out = (
            Path(folder, name) for name in ("tags.json", "tokens.csv", "ours.csv", "peer.csv")
        )
        saved.write_text(as_json(problem))
        pl.DataFrame(columns | dict(zip(problem["symbols"], evidence, strict=True))).write_csv(
            tokens
        )
        flags = ("--sequence", "sentence", "-o", ours_out)
        ours, megabytes = in_process(COMMAND, "decide", saved, tokens, *flags)
        peer, _ = in_process(HMMLEARN_SCRIPT, saved, tokens, peer_out)
        assert pl.read_csv(ours_out)["decision"].equals(pl.read_csv(peer_out)["decision"])
    job = "`decide`, 1M tokens under a chain, CSV to CSV"
    yield Figure(job, ours, "pandas and hmmlearn", peer, least=1, megabytes=megabytes)


def f1_over_cases():
    cases, sampled = 100_000, 200
    present = np.random.default_rng(0).beta(0.5, 1.5, (10, cases)).round(3)
    batch = Batch(np.stack([1 - present, present], axis=1), np.arange(cases))
    rules = [{"at_most": 3}, {"if": "L1", "then": "L0"}]
    for name, extra in (("", {}), (", under rules", {"rules": rules})):
        problem = problems.labels(10) | {"loss": "f1"} | extra
        decider = label_decider(problem)

        def one_by_one(problem=problem):
            rows = present.T[:sampled].tolist()
            return [engine.report(problem | {"marginals": row})["best"][0] for row in rows]

        assert [decider.name(row) for row in decided(decider, batch[:sampled]).T] == one_by_one()
        ours, peer = side_by_side(lambda d=decider: decided(d, batch), one_by_one, repeats=1)
        peer_name = f"a loop over `engine.report` ({sampled} timed, × {cases // sampled})"
        yield Figure(f"F1, 100,000 × 10{name}", ours, peer_name, peer * cases / sampled, least=100)


BENCHMARKS = (sentences, file_of_sentences, f1_over_cases)
