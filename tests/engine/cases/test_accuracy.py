"""The figures that people report, against scikit-learn and seqeval, and against what was done."""

from random import Random

import pytest
from seqeval import metrics as seqeval
from sklearn import metrics

from tests.engine.cases.examples import (
    PAYMENTS,
    as_csv,
    interval,
    payment_decisions,
    payment_outcomes,
    payments,
    possible_gaps,
    written,
)

LABELS = {"kind": "structured", "positions": [*"abc"], "loss": "hamming"}


@pytest.mark.parametrize("prefixes", ["BI", "BIES", "BILU"])
@pytest.mark.parametrize("seed", range(3))
def test_entities_are_counted_as_seqeval_does(seed, prefixes, run, tmp_path, small_pieces):
    random = Random(seed)
    tags = ["O", *(f"{prefix}-{kind}" for kind in ("PER", "LOC") for prefix in prefixes)]
    rows = []
    for sentence in range(60):
        for _ in range(random.randint(1, 6)):
            truth = random.choice(tags)
            likeliest = truth if random.random() < 0.8 else random.choice(tags)
            shares = {tag: 0.04 + (tag == likeliest) * (1 - 0.04 * len(tags)) for tag in tags}
            rows.append({"s": sentence, "y": truth, "was": likeliest, **shares})
    rules = [{"after": "O", "never": tag} for tag in tags if tag[0] in "IEL"]
    problem = {"kind": "structured", "symbols": tags, "loss": "hamming", "rules": rules}
    arguments = problem, as_csv(rows), "--sequence", "s", "--truth", "y"
    found = run("evaluate", *arguments, "--baseline", "was").json
    run("decide", *arguments, "-o", "out.csv")
    decided = written(tmp_path / "out.csv")

    def sentences(column):
        as_bioes = {"L": "E", "U": "S"}
        cells = [
            (row["s"], as_bioes.get(row[column][0], row[column][0]) + row[column][1:])
            for row in decided
        ]
        return [[tag for s, tag in cells if s == str(at)] for at in range(60)]

    assert sentences("decision") != sentences("was")
    for way, column in (("bayes", "decision"), ("argmax", "was"), ("baseline", "was")):
        pair = sentences("y"), sentences(column)
        assert found[way]["entities"] == pytest.approx(
            {
                "precision": seqeval.precision_score(*pair),
                "recall": seqeval.recall_score(*pair),
                "f1": seqeval.f1_score(*pair),
            }
        )


def test_labels_have_scikit_learns_weighted_f1(run, small_pieces):
    random = Random(0)
    rows = [
        {"w": random.randint(1, 4)}
        | {f"p_{label}": round(random.random(), 3) for label in "abc"}
        | {f"{column}_{label}": random.randint(0, 1) for column in ("y", "was") for label in "abc"}
        for _ in range(80)
    ]
    flags = "--truth", "y_{}", "--baseline", "was_{}", "--weight", "w"
    found = run("evaluate", LABELS, as_csv(rows), *flags).json
    true, called, done = (
        [[row[f"{column}_{label}"] > 0.5 for label in "abc"] for row in rows]
        for column in ("y", "p", "was")
    )
    weights = [row["w"] for row in rows]
    for way, calls in (("bayes", called), ("baseline", done)):
        for average in ("micro", "macro"):
            f1 = metrics.f1_score(true, calls, average=average, sample_weight=weights)
            assert found[way][f"{average}_f1"] == pytest.approx(f1)


def test_a_table_is_set_against_what_was_done(run, small_pieces):
    random = Random(1)
    rows = [row | {"was": random.choice(PAYMENTS["actions"])} for row in payments(random)]
    arguments = "evaluate", PAYMENTS, as_csv(rows), "--truth", "y", "--baseline", "was"
    found, own, done = run(*arguments).json, payment_decisions(rows)[0], [r["was"] for r in rows]
    costs, before = payment_outcomes(rows, own), payment_outcomes(rows, done)
    savings = [old - new for old, new in zip(before, costs, strict=True)]
    baseline = found["baseline"]
    assert baseline["realised_total"] == pytest.approx(float(sum(before)))
    assert (baseline["saving_low"], baseline["saving_high"]) == pytest.approx(
        interval(savings, possible_gaps(rows, done, own))
    )
    claim = (
        f"cost {int(sum(costs)):,} over 150 cases, {int(sum(savings)):,} less than what was done"
    )
    assert claim in run(*arguments, form="text").out
    is_fraud = [row["y"] == "Fraud" for row in rows]
    for way, decisions in (("bayes", own), ("baseline", done)):
        is_flagged = [decision != "Approve" for decision in decisions]
        scores = metrics.precision_recall_fscore_support(is_fraud, is_flagged, average="binary")
        assert [found[way][key] for key in ("precision", "recall", "f1")] == pytest.approx(
            scores[:3]
        )


def test_what_was_done_must_be_an_action(run):
    content = "p_Fraud,amount,was\n0.1,5,approve\n0.1,5,Escalate\n"
    refusal = run("evaluate", PAYMENTS, content, "--baseline", "was").error
    assert "row 3: “was” is “Escalate”; expected what was done: Approve, Review or Block" in refusal
