import re
from itertools import product

import pytest

from engine.core.findings import Cell
from engine.document import editing
from engine.kinds.registry import study_of
from engine.kinds.structured import codec, edits
from tests import samples
from tests.engine.kinds.structured.problems import labels


def test_renaming_and_moving_labels_carries_rules_and_outputs_along():
    document = samples.document(
        labels([0.2, 0.7, 0.1], rules=[{"if": "Y0", "then": "Y1"}], allowed=["001"])
    )
    assert str(document.edited({Cell("positions", 0): "dog"}).rules[0]) == "If dog then Y1"
    assert editing.moved(document, "positions", 2, 0).allowed == ("100",)
    assert document.edited({Cell("symbols", 1): "yes"}).allowed == ("0 0 yes",)


def test_bio_rules_keep_entity_types_apart():
    tags = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    document = edits.with_tag_rules(samples.document(labels([[0.2] * 5], symbols=tags)))
    assert {rule.first for rule in document.rules if rule.second == "I-PER"} == {
        None,
        "O",
        "B-LOC",
        "I-LOC",
    }


@pytest.mark.parametrize(
    ("letters", "entity"),
    [("BI", "B{0}(I{0})*"), ("BIES", "S{0}|B{0}(I{0})*E{0}"), ("BILU", "U{0}|B{0}(I{0})*L{0}")],
    ids=["BIO", "BIOES", "BILOU"],
)
def test_the_fill_allows_just_the_sequences_of_whole_entities(letters, entity):
    tags = ["O", *(f"{letter}-{kind}" for kind in "xy" for letter in letters)]
    grammar = re.compile(f"(O|{entity.format('-x')}|{entity.format('-y')})*")
    for length in (1, 3):
        even = [[f"1/{len(tags)}"] * len(tags)] * length
        document = edits.with_tag_rules(samples.document(labels(even, symbols=tags)))
        problem = study_of(document).valid
        for output in product(tags, repeat=length):
            is_allowed = problem.space.permits(problem.option_named(" ".join(output)))
            assert is_allowed == bool(grammar.fullmatch("".join(output))), output


def test_an_end_rule_reads_as_one_and_follows_its_symbol():
    rules = [{"after": "B", "never": None}]
    document = samples.document(labels([[0.2, 0.8]], symbols=["O", "B"], rules=rules))
    renamed = document.edited({Cell("symbols", 1): "Begin"})
    assert str(renamed.rules[0]) == "Never Begin at the end"
    assert codec.to_json(renamed)["rules"] == [{"after": "Begin", "never": None}]
