"""One record for each numeric field of a table and of a test.

Its id, label, domain, range, JSON, sheet and line in the memo all follow from the record. The
wordings are filled with the names that `TableDocument.names_at` gives for a cell.
"""

from engine.model.fields import Domain
from engine.model.numeric_field import NumericField
from engine.trees.settings import SETTINGS

BY_TRUTH_AND_ACTION = ("truths", "actions")
_WHY_COUNTS_ARE_CERTAIN = "a plan must know it"

# By the attribute of `TableDocument`, in the order in which inputs are listed.
OF_THE_TABLE = {
    "probabilities": NumericField(
        Domain.PROBABILITY,
        "probability",
        "the probability of {truth}",
        "p:{truth}",
        "P({truth})",
        distribution="The probabilities",
        axes=("truths",),
    ),
    "matrix": NumericField(
        Domain.ANY,
        "cost",
        "the {cost} of {action}{when}",
        "cost:{truth}:{action}",
        "{Cost} of {action}{if_truth}{unit}",
        axes=BY_TRUTH_AND_ACTION,
        heading="The {cost} of each action{for_each_truth}{unit}",
    ),
    "worth": SETTINGS["worth"],
    "effects": NumericField(
        Domain.ANY,
        "effect",
        "the effect of {action}{when}",
        "effect:{truth}:{action}",
        "Effect of {action}{if_truth} ({effect})",
        axes=BY_TRUTH_AND_ACTION,
        heading="{Second_outcome} of each action{for_each_truth}",
    ),
    "risk_tolerance": SETTINGS["risk_tolerance"],
    "most_tests": NumericField(
        Domain.COUNT,
        None,
        "the cap on the number of tests",
        key="most_tests",
        heading="The most tests that may be taken",
        hint="A cap on the number of tests on any path. Leave it blank for none.",
        why_certain=_WHY_COUNTS_ARE_CERTAIN,
    ),
}

# By the attribute of `TypedTest`.
OF_A_TEST = {
    "price": NumericField(
        Domain.ANY,
        "price",
        "the price of {the_test}",
        "test:{test}:cost",
        "Price of {test_or_the_test}{unit}",
        short_id="test:cost",
        key="cost",
        default="0",
        heading="Price{unit}",
        hint="What the test is called, and what it costs each time that it is taken.",
    ),
    "likelihoods": NumericField(
        Domain.PROBABILITY,
        "probability",
        "the probability of the result {result} of {the_test}{when}",
        "likelihood:{test}:{truth}:{result}",
        "{which_test}{accuracy}P({result} | {truth})",
        distribution="The probabilities of {its_results} when the {truth_noun} is {{}}",
        short_id="likelihood:{truth}:{result}",
        axes=("truths", "results"),
        key="likelihoods",
        heading="{test}: the chance of each result{for_each_truth}",
    ),
    "times": NumericField(
        Domain.COUNT,
        None,
        "the number of times that {the_test} may be taken",
        key="times",
        default="1",
        heading="Times it may be taken",
        hint="How often the test may be taken. Each result is independent of the others.",
        why_certain=_WHY_COUNTS_ARE_CERTAIN,
    ),
    "extra": NumericField(
        Domain.ANY,
        "cost",
        "what {the_test} adds to the {cost} of {action}{when}",
        "extra:{test}:{truth}:{action}",
        "Change by {test_or_the_test} to {action}{if_truth}{unit}",
        axes=BY_TRUTH_AND_ACTION,
        key="extra",
        heading="{test}: what taking it adds to each {cost}{unit}",
    ),
    "effect": NumericField(
        Domain.ANY,
        "effect",
        "the effect of {the_test}",
        "test:{test}:effect",
        "Effect of {test_or_the_test} ({effect})",
        key="effect",
        default="0",
        heading="Adds to {second_outcome}",
        hint="Taking it may also add to the second outcome, or take from it.",
    ),
}
FIELDS = OF_THE_TABLE | OF_A_TEST


def along(records: dict[str, NumericField], axis: str, place: int) -> tuple[str, ...]:
    """Returns the fields whose rows (place 0) or columns (place 1) follow an axis."""
    return tuple(
        name for name, record in records.items() if record.axes[place : place + 1] == (axis,)
    )
