"""Files of many cases. Data goes down this chain, and wording is left to `engine.reporting.cases`.

1. `sources/` reads a file a `batch` at a time, with its columns matched to the problem by name.
2. `policy/` turns a model's predictions into decisions: calibrated, by each kind's decider, and
   within any capacity.
3. `evaluation/` works out what those decisions cost, for one model or several.
4. `shipping/` writes the decisions to a file, or the policy as code.
"""
