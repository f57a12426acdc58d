"""The whole answer to a problem of labels or sequences, in words and as JSON."""

from collections.abc import Sequence
from typing import Any

from engine.analysis.solution import solved
from engine.kinds.structured import decoder_comparison
from engine.kinds.structured.decoder_comparison import (
    compare_decoders,
    judge_scores,
)
from engine.kinds.structured.decoders.search import Output
from engine.kinds.structured.problem import StructuredProblem
from engine.reporting.answer import answer, as_json
from engine.reporting.report import Block, Report
from engine.reporting.structured import output_names
from engine.reporting.structured.decoder_reports import (
    compare_table,
    scores_blocks,
    scores_json,
    scores_sentence,
)
from engine.reporting.structured.output_names import (
    OutputNames,
)


class StructuredPhrasing(OutputNames):
    def solve_report(self, priced: Sequence[str], tail: float) -> Report:
        """Returns the answer, the next best and the other decoders. `priced` adds outputs."""
        problem = self.problem
        asked = {name: problem.option_named(name) for name in priced}
        found = answer(self)
        data = _as_json(problem, asked)
        blocks: list[Block] = [
            *found.remarks,
            output_names.ranking(problem, list(asked.values())),
            output_names.decision(problem),
            compare_table(problem, compare_decoders(problem)),
            output_names.marginals_table(problem, shown=False),
        ]
        if problem.scores is not None:
            scoring = judge_scores(problem)
            blocks += [scores_sentence(problem, scoring), *scores_blocks(problem, scoring)]
            data["log_loss"] = scores_json(problem, scoring)
        return Report(blocks, data, found.notes, found.headline)


def _as_json(problem: StructuredProblem, asked: dict[str, Output]) -> dict[str, Any]:
    def decoder(output: Output | None) -> dict[str, Any] | None:
        if output is None:
            return None
        return {
            "output": problem.name(output),
            "feasible": problem.space.permits(output),
            "expected": problem.value(output),
        }

    def marginals() -> dict[str, dict[str, float]]:
        rows = problem.distribution.marginals.tolist()
        return {
            position: dict(zip(problem.alphabet.symbols, row, strict=True))
            for position, row in zip(problem.positions, rows, strict=True)
        }

    listed = [*problem.ranked(output_names.OUTPUTS_RANKED), *asked.values()]
    # An output asked about can also be found under the spelling in which it was asked.
    outputs = {problem.name(output): output for output in listed} | asked
    return {
        **as_json(problem, solved(problem)),
        "loss": problem.loss_name,
        "proven": problem.loss().proven,
        "actions": {name: problem.value(output) for name, output in outputs.items()},
        "marginals": marginals,
        "decoders": {
            "marginal": decoder(decoder_comparison.likeliest_symbols(problem)),
            "joint_map": decoder(decoder_comparison.likeliest_output(problem)),
        },
    }
