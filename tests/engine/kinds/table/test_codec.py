from dataclasses import replace
from itertools import product

import pytest

from engine.core.findings import InputError
from engine.files import problem_file
from tests import samples

TABLE = {
    "kind": "table",
    "truths": ["Rain", "Dry"],
    "probabilities": [0.3, 0.7],
    "actions": ["Walk", "Walk", "1"],
    "matrix": [[1, 2, 3], [6, 5, 4]],
    "tests": [{"name": "Look", "results": ["Grey", "Blue"], "likelihoods": [[1, 0], [0, 1]]}],
}


@pytest.mark.parametrize("ticks", [*product([False, True], repeat=3)])
def test_actions_with_one_name_keep_their_own_ticks(tmp_path, ticks):
    document = samples.document(TABLE)
    test = replace(document.tests[0], unlocks=tuple("" if on else "unlocks" for on in ticks))
    document = replace(document, switches=tuple("off" if on else "" for on in ticks), tests=(test,))
    problem_file.save(document, tmp_path / "p.json")
    assert problem_file.load(tmp_path / "p.json") == document


@pytest.mark.parametrize("place", [0, 4, 1.5])
def test_a_place_that_no_action_has_is_refused(place):
    with pytest.raises(InputError, match="from 1 to 3"):
        samples.document(TABLE | {"off": [{"place": place}]})
