"""From frames to checked cases: scores, truths, groups, sequences and bad rows."""

import math

import numpy as np
import pytest

from engine.cases.batch import Batch, Wanted
from engine.cases.sources import delimited, source
from engine.cases.sources.parser import CaseReader
from engine.core.findings import InputError
from engine.document.cases_link import CasesLink, Renames
from tests.engine.cases.sources.pets import CLEAN, ROWS, transformed
from tests.engine.files.importers.sheets import joined

PETS = Wanted(("cat", "dog"))


@pytest.fixture
def read(tmp_path):
    def reader_and_cases(content, wanted=PETS, renames=None, **settings):
        (tmp_path / "c.csv").write_text(content, encoding="utf-8")
        link = CasesLink(str(tmp_path / "c.csv"), **settings).renamed(renames or Renames())
        reader = CaseReader(source.open_source(link), wanted, link)
        return reader, [piece.batch for piece in reader.pieces()]

    return reader_and_cases


@pytest.fixture
def cases(read):
    return lambda *arguments, **settings: Batch.joined(read(*arguments, **settings)[1])


@pytest.mark.parametrize(
    ("scores", "change"), [("log", math.log), ("logit", lambda p: math.log(p) + 800)]
)
def test_logs_and_logits_are_read_only_when_declared(scores, change, cases):
    found = cases(transformed(change), scores=scores, truth="y")
    assert found.probabilities[0, 0] == pytest.approx([0.9, 0.7, 0.2])
    assert np.exp(found.logs) == pytest.approx(found.probabilities)
    with pytest.raises(InputError) as refusal:
        cases(transformed(change))
    assert refusal.value.findings[0].remedy.setting == "scores"


@pytest.mark.parametrize("content", ["cat,y\n-900,cat\n", "cat,dog,y\n-450,450,cat\n"])
def test_a_confident_mistake_keeps_a_finite_logarithm(content, cases):
    assert cases(content, scores="logit", truth="y").logs[0, :, 0].tolist() == [-900, 0]


def test_one_logit_goes_through_the_sigmoid(cases):
    found = cases(f"cat\n{math.log(9)}\n", scores="logit")
    assert found.probabilities.ravel() == pytest.approx([0.9, 0.1])


def test_weights_of_evidence_may_have_any_scale(cases):
    wanted = Wanted(("cat", "dog"), scores_are_weights=True)
    assert cases("cat,dog\n3,1\n", wanted).probabilities.ravel().tolist() == [0.75, 0.25]
    with pytest.raises(InputError, match="every weight is 0"):
        cases("cat,dog\n3,1\n0,0\n", wanted)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("0.3", "NA"), "row 3: the column “dog” holds “NA”"),
        (
            "Title\n\n" + CLEAN.replace("0.3", "").replace("\né", "\n\né"),
            "row 6: the column “dog” is blank",
        ),
        (CLEAN.replace("0.3", "nan"), "row 3"),
        (CLEAN.replace("0.3", "0.2"), "row 3: the probabilities in “cat” and “dog” sum to 0.9"),
        (CLEAN.replace("0.2,dog", "0.2,fox"), "row 4: the column “y” holds “fox”"),
        (CLEAN.replace("0.7,cat", "0.7,cat,extra"), "Row 3 has 5 values"),
        ("id,cat,y\n1,0.1,1,200\n2,0.1,1,300\n", "Row 2 has 4 values"),
        ("cat;y\n" + "0,5;cat\n" * 999 + "0.5;cat\n", "row 1,001: the column “cat” holds “0.5”"),
        (CLEAN.replace("é", '"é'), "quote"),
        (joined(ROWS[:1]), "no usable cases"),
        ("", "empty"),
    ],
    ids=range(11),
)
def test_bad_input_is_named(content, words, cases):
    with pytest.raises(InputError, match=words):
        cases(content, truth="y")


def test_one_truths_value_leaves_the_commonest_other_for_the_second(read):
    content = "dog,y\n.1,NA\n.1,N\n.1,Y\n.1,N\n.1,maybe\n"
    settings = {"truth": "y", "truth_values": (("dog", "Y"),)}
    reader, (batch,) = read(content, skip_bad=True, **settings)
    assert (batch.truths.tolist(), reader.skipped) == ([[0, 1, 0]], 2)
    with pytest.raises(InputError, match="“maybe”; expected the truth: N or Y"):
        read(content.replace("NA", "N"), **settings)


def test_a_stated_value_goes_before_a_name_and_finds_the_column_too(cases):
    found = cases("p_1,y\n0.2,1\n0.2,0\n", truth="y", truth_values=(("cat", "1"), ("dog", "0")))
    assert (found.probabilities[0, 0, 0], found.truths.tolist()) == (0.2, [[0, 1]])
    swapped = cases(CLEAN, truth="y", truth_values=(("cat", "dog"),))
    assert swapped.truths.tolist() == [[1, 1, 0]]


@pytest.mark.parametrize("names", [("Feline", "dog"), ("dog", "cat")])
def test_a_renamed_class_still_finds_its_column_and_its_truths(names, cases):
    renames = Renames({old: new for old, new in zip(PETS.names, names, strict=True) if old != new})
    found = cases(CLEAN, Wanted(names), renames, truth="y")
    assert found.probabilities[0, 0].tolist() == [0.9, 0.7, 0.2]
    assert found.truths.tolist() == [[0, 0, 1]]


def test_groups_are_numbered_as_they_come_across_pieces(read, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 5)
    reader, batches = read("dog,g\n.1,b\n.1, a\n.1,\n\n.1,b\n", group="g")
    assert reader.group_names == ["b", "a", "(blank)"]
    assert Batch.joined(batches).groups.tolist() == [0, 1, 2, 0]


def test_a_column_with_too_many_values_is_not_groups(cases):
    with pytest.raises(InputError, match="“id” has too many"):
        cases(joined([["dog", "id"], *([0.5, at] for at in range(1001))]), group="id")


TOKENS = "s,dog\na,.1\na,.2\n\nb,.3\nc,.4\nc,.5\nc,.6\n"


@pytest.mark.parametrize("size", [1, 7, 13, 1000])
def test_no_piece_splits_a_sequence(size, read, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", size)
    reader, batches = read(TOKENS, sequence="s")
    whole = Batch.joined(batches)
    assert (reader.cases, reader.rows) == (3, 6)
    assert whole.starts.tolist() == [True, False, True, True, False, False]
    assert whole.rows.tolist() == [2, 3, 5, 6, 7, 8]
    with pytest.raises(InputError, match=r"row 9: the sequence “a”.* scattered"):
        read(TOKENS + "a,.7\n", sequence="s")


def test_a_bad_row_takes_its_whole_sequence_with_it(read):
    with pytest.raises(InputError, match="row 7: the column “dog” holds “NA”"):
        read(TOKENS.replace(".5", "NA"), sequence="s")
    reader, _ = read(TOKENS.replace(".5", "NA"), sequence="s", skip_bad=True)
    assert (reader.cases, reader.rows, reader.skipped) == (2, 3, 3)
