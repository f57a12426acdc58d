from dataclasses import replace
from fractions import Fraction as F
from itertools import product
from random import Random

import numpy as np
import pytest
from hmmlearn import hmm

from engine.core.findings import InputError
from tests import oracle, samples
from tests.engine.cases.policy.structured.batches import (
    sequence_batch,
    sequence_decider,
    sequence_names,
    single_sequence,
    solved,
)
from tests.engine.kinds.structured import problems

PAIRINGS = list(product(("marginals", "chain"), ("hamming", "costs", "exact"), ("", "transitions")))
BIO = {
    "kind": "structured",
    "positions": ["token"],
    "symbols": ["O", "B", "I"],
    "marginals": [[1, 0, 0]],
    "loss": "hamming",
    "rules": [{"after": "O", "never": "I"}, {"after": None, "never": "I"}],
}
TWO_TOKENS = {"positions": ["a", "b"], "marginals": [[1, 0, 0]] * 2}


def tag_problem(random, source, loss, constraint):
    """One matrix of costs for every position."""
    problem = samples.structured(random, source, loss, constraint, "BAC", length=1)
    if source == "chain":
        problem["chain"]["evidence"] = [[1, 1, 1]]
    return problem | {"costs": [[random.randint(-1, 3) for _ in "BAC"] for _ in "BAC"]}


def oracle_risks(problem, rows):
    single = single_sequence(problem, rows) | {"costs": [problem["costs"]] * len(rows)}
    return oracle.structured_risks(single) if oracle.joint(single) else {}


@pytest.mark.parametrize("pairing", PAIRINGS, ids="-".join)
def test_sequences_of_mixed_lengths_agree_with_the_oracle(pairing):
    random = Random(str(pairing))
    for _ in range(5):
        problem = tag_problem(random, *pairing)
        drawn = [
            [samples.shares(random, 3) for _ in range(length)] for length in (2, 1, 3, 3, 1, 2)
        ]
        sequences = [rows for rows in drawn if oracle_risks(problem, rows)]
        if not sequences:
            continue
        truths = [random.choices(range(3), k=len(rows)) for rows in sequences]
        decider, batch = sequence_decider(problem), sequence_batch(sequences, truths)
        priced = decider.priced(batch)
        found = priced.decide()
        decisions = sequence_names(decider, batch, found.choices)
        most_probable = sequence_names(decider, batch, priced.most_probable())
        realised = priced.realised(found.choices)
        for case, rows in enumerate(sequences):
            risks = oracle_risks(problem, rows)
            assert decisions[case] == oracle.winners(risks)[0], (problem, rows)
            assert found.risk[case] == pytest.approx(min(risks.values()), abs=1e-13)

            single = single_sequence(problem, rows) | {"costs": [problem["costs"]] * len(rows)}
            truth = "".join("BAC"[symbol] for symbol in truths[case])
            assert realised[case] == oracle.loss(single, truth, decisions[case])
            joint = oracle.joint(single)
            if_certain = single | {"joint": [(max(joint, key=joint.get), 1)], "rules": []}
            assert most_probable[case] == oracle.winners(oracle.structured_risks(if_certain))[0]


@pytest.mark.parametrize("pairing", PAIRINGS, ids="-".join)
def test_what_is_promised_under_the_rules_agrees_with_the_oracle(pairing):
    random = Random(str(pairing))
    for _ in range(5):
        problem = tag_problem(random, *pairing)
        drawn = [[samples.shares(random, 3) for _ in range(length)] for length in (2, 1, 3, 3, 2)]
        sequences = [rows for rows in drawn if oracle_risks(problem, rows)]
        if not sequences:
            continue
        decider, batch = sequence_decider(problem), sequence_batch(sequences)
        priced = decider.priced(batch)
        decisions, argmax, ruled = priced.decide(), priced.most_probable(), priced.under_rules()
        decisions = replace(decisions, risk=ruled.expected(decisions.choices))
        ours, theirs = (sequence_names(decider, batch, way) for way in (decisions.choices, argmax))
        for case, rows in enumerate(sequences):
            single = single_sequence(problem, rows) | {"costs": [problem["costs"]] * len(rows)}
            joint = oracle.joint(single)
            kept = {y: p for y, p in joint.items() if p and oracle.is_feasible(single, y)} or joint
            shares = np.array([*kept.values()], float) / float(sum(kept.values()))
            own, other = (
                np.array([oracle.loss(single, y, way[case]) for y in kept], float)
                for way in (ours, theirs)
            )
            last = batch.first_rows[case] + len(rows) - 1
            assert ruled.marginals[0, :, last] == pytest.approx(
                [shares @ [y[-1] == symbol for y in kept] for symbol in "BAC"]
            )
            assert decisions.risk[case] == pytest.approx(shares @ own)
            assert ruled.expected(argmax)[case] == pytest.approx(shares @ other)
            for found, costs in (
                (ruled.variance(decisions), own),
                (ruled.gap_variance(decisions.choices, argmax), own - other),
            ):
                variance = shares @ (costs - shares @ costs) ** 2
                assert found[case] == pytest.approx(variance, abs=1e-5)


def test_a_sequence_cannot_end_inside_an_entity():
    decider = sequence_decider(BIO | {"rules": [{"after": "B", "never": None}]})
    batch = sequence_batch([[[0.1, 0.6, 0.3]], [[0.1, 0.6, 0.3]] * 2])
    assert sequence_names(decider, batch, decider.priced(batch).decide().choices) == ["I", "BI"]


def awkward_row(random):
    """Rounded, saturated as a softmax often is, or within a few roundings of a tie."""
    nudge = random.choice([0, 1, 3, 8, 20, 100]) * 2.0**-53
    tiny = [10.0 ** -random.uniform(13, 18) for _ in range(2)]
    rows = [
        [float(share) for share in samples.shares(random, 3)],
        [1 - sum(tiny), *tiny],
        [0.375 + nudge, 0.375 - nudge, 0.25],
    ]
    return random.sample(random.choice(rows), 3)


@pytest.mark.parametrize("pairing", PAIRINGS, ids="-".join)
def test_each_sequence_is_decided_as_it_would_be_alone_even_on_the_edge_of_a_tie(pairing):
    random = Random(str(pairing))
    problem = tag_problem(random, *pairing)
    if "chain" in problem:
        transitions = [[0.5, 0.25, 0.25], [0.25, 0.25, 0.5], [0.1, 0.45, 0.45]]
        problem["chain"] |= {"start": [0.4, 0.4, 0.2], "transitions": transitions}
    sequences = [[awkward_row(random) for _ in range(random.randint(1, 25))] for _ in range(40)]
    decider, batch = sequence_decider(problem), sequence_batch(sequences)
    found = decider.priced(batch).decide()
    alone = [solved(single_sequence(problem, rows)) for rows in sequences]
    assert sequence_names(decider, batch, found.choices) == [name for name, _ in alone]
    assert found.risk == pytest.approx([risk for _, risk in alone], abs=1e-11)


def chain_problem(start, transitions, loss):
    return problems.chain(start, transitions, [[1] * len(start)], loss)


@pytest.mark.parametrize(("loss", "algorithm"), [("exact", "viterbi"), ("hamming", "map")])
def test_short_and_long_sequences_together_agree_with_hmmlearn(loss, algorithm):
    random = np.random.default_rng(0)
    model = hmm.CategoricalHMM(5)
    model.startprob_, model.transmat_ = random.dirichlet([1] * 5), random.dirichlet([1] * 5, 5)
    model.emissionprob_ = random.dirichlet([1] * 4000, 5)
    lengths = [*random.integers(1, 30, 40), 2000, 7]
    seen = random.permutation(4000)[: sum(lengths), None]
    evidence = np.split(model.emissionprob_.T[seen[:, 0]], np.cumsum(lengths)[:-1])
    problem = chain_problem(model.startprob_.tolist(), model.transmat_.tolist(), loss)
    found = sequence_decider(problem).priced(sequence_batch(evidence)).decide()
    assert (found.choices[0] == model.decode(seen, lengths, algorithm)[1]).all()


@pytest.mark.parametrize("loss", ["hamming", "exact"])
def test_a_path_far_below_the_smallest_float_can_still_win(loss):
    decider = sequence_decider(chain_problem([0.5, 0.5], [[1, 0], [0, 1]], loss))
    batch = sequence_batch([[[0.9, 0.1]], [[1, 0.01]] * 400 + [[0, 1]]])
    found = decider.priced(batch).decide()
    assert sequence_names(decider, batch, found.choices) == ["A", "B" * 401]
    assert found.risk == pytest.approx([0.1, 0], abs=1e-10)


@pytest.mark.parametrize("loss", ["hamming", "exact"])
def test_impossible_evidence_names_its_row(loss):
    decider = sequence_decider(chain_problem([1, 0], [[1, 0], [0, 1]], loss))
    with pytest.raises(InputError, match="Row 5: no symbol"):
        decider.priced(sequence_batch([[[1, 1]], [[1, 1], [1, 1], [0, 1], [1, 1]]])).decide()


@pytest.mark.parametrize("loss", ["hamming", "exact"])
def test_a_length_that_no_output_fits_names_its_row(loss):
    rules = [{"after": after, "never": symbol} for after in "OBI" for symbol in "OBI"]
    decider = sequence_decider(BIO | {"rules": rules, "loss": loss})
    with pytest.raises(InputError, match="Row 3 starts a sequence of 2 tokens"):
        decider.priced(sequence_batch([[[1, 0, 0]], [[1, 0, 0]] * 2])).decide()


def test_the_best_constant_tag_is_one_that_the_rules_allow_everywhere():
    decider = sequence_decider(BIO)
    search = decider.constant_search()
    search.add(sequence_batch([[[F(1, 3)] * 3] * 4], truths=[[1, 2, 2, 2]]))
    assert decider.name(search.best()) == "B"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"allowed": ["O"]}, "list of allowed outputs"),
        ({"symbols": ["0", "1"], "marginals": [0.5], "rules": [], "loss": "f1"}, "F1 is for"),
        ({"symbols": ["0", "1"], "marginals": [0.5], "rules": [{"at_most": 1}]}, "only rules"),
        (TWO_TOKENS | {"loss": "costs", "costs": [np.eye(3).tolist()] * 2}, "one matrix"),
    ],
)
def test_what_needs_a_fixed_length_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        sequence_decider(BIO | change)


def test_exact_match_assumes_independence_unless_a_chain_joins_the_tokens():
    assert sequence_decider(BIO | {"loss": "exact"}).notes[0].code == "independence_assumed"
    assert not sequence_decider(chain_problem([1, 0], [[1, 0], [0, 1]], "exact")).notes
