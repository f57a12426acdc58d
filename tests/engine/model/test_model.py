"""Many sets of inputs at once must give what each gives alone, to the last bit."""

from random import Random

import numpy as np
import pytest

from engine.core.findings import Cell
from tests import samples

VALUES = [0, 0.1, 0.3, 0.7, 1, -1, 2.5, 100.1, 1e60]


def formula(random, depth=3):
    if not depth or random.random() < 0.2:
        return random.choice(["x", "y", "derived", "100", "0.2"])
    form = random.choice(["({}+{})", "({}-{})", "({}*{})", "({}/{})", "min({},{})", "sqrt({})"])
    return form.format(formula(random, depth - 1), formula(random, depth - 1))


@pytest.mark.parametrize("seed", range(60))
def test_arrays_agree_with_single_sets(seed):
    random = Random(seed)
    model = samples.study(
        {
            "kind": "table",
            "truths": ["a", "b", "c"],
            "probabilities": random.choice([[0.2, 0.3, 0.5], ["=x", 0.3, "#"], "=1 + abs(y)"]),
            "actions": ["one", "two"],
            "matrix": [[f"={formula(random)}", 4], [0, f"={formula(random)}"], [1, 2]],
            "variables": [
                {"name": "x", "value": 0.25},
                {"name": "y", "value": 3},
                {"name": "derived", "value": "=1 / (x + y)"},
            ],
        }
    ).model
    count = 40
    columns = {name: np.array(random.choices(VALUES, k=count), dtype=float) for name in "xy"}
    changes = random.choice([{}, {Cell("probabilities", 1): 0.5}, {Cell("matrix", 0, 0): 7.0}])
    together = model.evaluate(changes, columns=columns)
    for at in range(count):
        alone = model.evaluate(changes, columns={name: columns[name][at] for name in columns})
        is_valid = not together.findings and not any(f[at] for f in together.invalid.values())
        assert is_valid == (not model.errors_in_set(at, columns, changes))
        for address, field in together.fields.items() if is_valid else ():
            assert (
                field.per_set()[..., at if len(field.places) else 0].tolist()
                == alone.numbers(address).tolist()
            )


def test_cancellation_leaves_the_typed_decimal_in_arrays_too():
    problem = samples.THREE_CLASSES | {
        "matrix": [["=amount - 100", 0, 0]] * 3,
        "variables": [{"name": "amount", "value": 1}],
    }
    values = samples.study(problem).model.evaluate(columns={"amount": np.array([100.1, 100.07])})
    assert values.fields[Cell("matrix")].varying[Cell("matrix", 0, 0)].tolist() == [0.1, 0.07]
