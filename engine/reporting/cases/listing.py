"""The table of each case's decision, and the working behind one of them."""

import numpy as np

from engine.cases.evaluation.in_memory import Field, ListedColumn, Listing
from engine.cases.policy.table_decider import PricedTable
from engine.core.tables import Computed, Row, Table, Value
from engine.core.wording import sum_written_out

_HEADINGS = {
    Field.ROW: "Row",
    Field.DECISION_BEFORE: "Was",
    Field.DECISION: "Decision",
    Field.EXPECTED: "Expected",
    Field.REALISED: "Realised",
    Field.RUNNER_UP: "Runner-up",
    Field.MARGIN: "Margin",
    Field.PROBABILITY: "P({})",
    Field.FROM_FILE: "{}",
}
_SEQUENCE_HEADINGS = _HEADINGS | {
    Field.EXPECTED: "Sequence's expected",
    Field.REALISED: "Sequence's realised",
}
_LABELS_WORKED = 200


def table(listing: Listing) -> Table:
    """Returns a row for each case that is listed."""
    decider = listing.policy.decider
    margins = next((c.values for c in listing.columns if c.field == Field.MARGIN), None)

    def cell(column: ListedColumn, at: int) -> Value:
        match column.field:
            case Field.RUNNER_UP if margins is not None and np.isnan(margins[at]):
                return ""
            case Field.DECISION_BEFORE | Field.DECISION | Field.RUNNER_UP:
                return decider.name(column.values[:, at].tolist())
            case Field.ROW | Field.FROM_FILE:
                return "" if column.values[at] is None else str(column.values[at])
        return float(column.values[at])

    def row(place: int) -> Row:
        return [cell(column, int(listing.rows[place])) for column in listing.columns]

    forms = _HEADINGS if listing.loaded.batch.starts is None else _SEQUENCE_HEADINGS
    headings = [forms[column.field].format(column.name) for column in listing.columns]
    return Table("", "Cases", headings, Computed(len(listing.rows), row))


def working(listing: Listing, place: int) -> Table | None:
    """Returns the sums behind the decision in one row of the table. None for a sequence."""
    decider, at = listing.policy.decider, int(listing.rows[place])
    if listing.loaded.batch.starts is not None:
        return None
    case, chosen = listing.loaded.batch[at : at + 1], listing.choices[:, at]
    measure, priced = decider.measure, decider.priced(case)
    title = f"Working for row {case.rows[0]:,}"
    if isinstance(priced, PricedTable):
        shares, costs = case.probabilities[0, :, 0], measure.sign * priced.costs_of(0) + 0.0
        rows: list[Row] = [
            (name, float(shares @ column), f"= {sum_written_out(shares, column)}")
            for name, column in zip(decider.actions, costs.T, strict=True)
        ]
        if (wanted := int(priced.decide().choices[0, 0])) != chosen[0]:
            title += f", for which {decider.actions[wanted]} has no place left"
        columns = ("Action", measure.expected, f"Sum of probability × {measure.noun}")
        return Table("case", title, columns, rows, {(int(chosen[0]), 0), (int(chosen[0]), 1)})
    count = min(len(decider.labels), _LABELS_WORKED)
    reversed_calls = chosen[:, None] ^ np.eye(len(chosen), count, dtype=chosen.dtype)
    risks = decider.priced(case[np.zeros(count, dtype=np.intp)]).expected(reversed_calls)
    rows = [
        (label, float(case.probabilities[part, 1, 0]), decider.actions[chosen[part]], risk)
        for part, (label, risk) in enumerate(zip(decider.labels, risks.tolist(), strict=False))
    ]
    reversal = f"{measure.expected} with this call reversed"
    return Table("case", title, ("Label", "Probability", "Call", reversal), rows)
