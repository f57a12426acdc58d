"""One record for each numeric field: what its cells may hold, and what they are called.

The wordings are filled with the names that `StructuredDocument.names_at` gives for a cell.
"""

from dataclasses import replace

from engine.model.fields import Domain
from engine.model.numeric_field import NumericField

MARGINALS = NumericField(
    Domain.PROBABILITY,
    "probability",
    "the probability of {symbol} at {position}",
    "p:{position}:{symbol}",
    "P({symbol} at {position})",
    distribution="The probabilities at “{}”",
)
SECOND_SYMBOLS_MARGINALS = NumericField(
    Domain.PROBABILITY,
    "probability",
    "the probability of {position}",
    "p:{position}",
    "P({second_symbol} at {position})",
)
LABELS_MARGINALS = replace(SECOND_SYMBOLS_MARGINALS, label="P({position})")

COSTS = NumericField(
    Domain.ANY,
    "cost",
    "the cost of {action} at {position} when the truth is {truth}",
    "cost:{position}:{truth}:{action}",
    "Cost of {action} at {position} if {truth}",
)
TWO_SYMBOLS_COSTS = replace(COSTS, id="{call}:{position}")
LABELS_COSTS = replace(
    TWO_SYMBOLS_COSTS,
    description="the {call_name} cost of {position}",
    label="{call_name} cost of {position}",
)

# By the field of the document, in the order in which inputs are listed.
FIELDS = {
    "marginals": MARGINALS,
    "joint_probabilities": NumericField(
        Domain.PROBABILITY,
        "probability",
        "the probability of the output {short_output}",
        "p:{output}",
        "P({short_output})",
        distribution="The probabilities of the outputs",
    ),
    "start": NumericField(
        Domain.PROBABILITY,
        "probability",
        "the probability of starting with {row_symbol}",
        "start:{row_symbol}",
        "P(start with {row_symbol})",
        distribution="The start probabilities",
    ),
    "transitions": NumericField(
        Domain.PROBABILITY,
        "probability",
        "the probability of going from {row_symbol} to {symbol}",
        "transition:{row_symbol}:{symbol}",
        "P({row_symbol} → {symbol})",
        distribution="The probabilities of the transitions from {}",
    ),
    "evidence": NumericField(
        Domain.NOT_NEGATIVE,
        "weight",
        "the evidence for {symbol} at {position}",
        "evidence:{position}:{symbol}",
        "Evidence for {symbol} at {position}",
    ),
    "costs": COSTS,
    "shared_costs": NumericField(
        Domain.ANY,
        "cost",
        "the cost of {symbol} when the truth is {row_symbol}",
        "cost:{row_symbol}:{symbol}",
        "Cost of {symbol} if {row_symbol}",
    ),
    "scores": NumericField(Domain.PROBABILITY, None, "the score of {position}"),
}
