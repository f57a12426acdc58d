"""What leaves MinRisk: a file of decisions, or a policy as code that runs without it.

`row_policy` writes a table's policy once, as a `program` of plain arithmetic on one row. `shipment`
adds any capacity. `as_sql` and `as_python` spell the two, so they cannot disagree about a row.
"""
