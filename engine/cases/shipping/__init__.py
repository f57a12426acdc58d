"""What leaves MinRisk: a file of decisions, or a policy as code that runs without it.

`shipment` works a table's policy out once, as a `program` of plain arithmetic on one row: its
probabilities, its costs, and the choice of an action. `as_sql` and `as_python` only spell that
program, so the two cannot disagree.
"""
