"""The public functions: lists, arrays or frames in, and plain results out."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.analysis import sweep as sweeping
from engine.analysis.solution import solved
from engine.cases import batch
from engine.cases.column_means import study_with_columns
from engine.core import labels, limits, ties
from engine.core.arrays import Floats, Integers
from engine.core.findings import Finding, InputError
from engine.core.ties import without_noise
from engine.core.wording import Measure, listed
from engine.document import json_fields
from engine.document.document import Document
from engine.files import disk, problem_file
from engine.kinds.registry import study_of
from engine.kinds.table.problem import TableProblem
from engine.model.study import Study
from engine.reporting import flag_advice, formats
from engine.reporting.answer import answer, solve_report
from engine.reporting.phrasing import phrasing_of

ProblemOrPath = Mapping[str, Any] | str | os.PathLike[str]


def document_of(problem: ProblemOrPath) -> Document:
    """Returns the document in a problem file, or in its contents as a dict."""
    if not isinstance(problem, Mapping):
        return problem_file.load(Path(problem))
    if problem.get("kind") == "table":
        problem = _lined_up(problem, problem.get("truths"), problem.get("actions"))
    return problem_file.from_json(_plain({"format": problem_file.FORMAT, **problem}))


def table_study(
    probabilities: Any, matrix: Any, truths: Any, actions: Any, objective: str
) -> Study:
    """Returns the study of one table. Without names, truths and actions are numbered from 0."""
    given = _plain(_lined_up({"probabilities": probabilities, "matrix": matrix}, truths, actions))
    rows = json_fields.entries(given["matrix"], "matrix")
    width = len(json_fields.entries(rows[0], "matrix, row 1")) if rows else 0
    data = {
        "format": problem_file.FORMAT,
        "kind": "table",
        "objective": objective,
        "truths": _plain(range(len(rows)) if truths is None else truths),
        "actions": _plain(range(width) if actions is None else actions),
        **given,
    }
    return study_of(problem_file.from_json(data))


def _lined_up(problem: Mapping[str, Any], truths: Any, actions: Any) -> dict[str, Any]:
    """Returns the problem with each labelled table in the order of its names."""
    truth_names, action_names = _names(truths), _names(actions)

    def with_tables_in_order(part: Any, **columns_by_key: labels.Labels) -> Any:
        if not isinstance(part, Mapping):
            return part
        present = (key for key in columns_by_key if key in part)
        return {**part, **{k: _in_order(part[k], truth_names, columns_by_key[k]) for k in present}}

    def test_in_order(test: Any) -> Any:
        results = _names(test.get("results")) if isinstance(test, Mapping) else None
        return with_tables_in_order(test, likelihoods=results, extra=action_names)

    lined_up: dict[str, Any] = with_tables_in_order(problem, matrix=action_names)
    if "effects" in problem:
        lined_up["effects"] = with_tables_in_order(problem["effects"], matrix=action_names)
    if "test" in problem:
        lined_up["test"] = test_in_order(problem["test"])
    if isinstance(problem.get("tests"), list | tuple):
        lined_up["tests"] = [*map(test_in_order, problem["tests"])]
    shares = problem.get("probabilities")
    if order := _order_of_shares(shares, problem.get("matrix"), truth_names):
        lined_up["probabilities"] = _picked(shares, order)
    return lined_up


def _order_of_shares(shares: Any, matrix: Any, truths: labels.Labels) -> list[int] | None:
    """They follow the truths' names, or the matrix's own labels where those stay as they are."""
    share_names, row_names = labels.row_labels(shares), labels.row_labels(matrix)
    if row_names is None or labels.order_for(truths, row_names):
        return labels.order_for(truths, share_names)
    return labels.order_for(row_names, share_names) or labels.order_for(truths, share_names)


def _in_order(table: Any, rows: labels.Labels, columns: labels.Labels) -> Any:
    """Returns the table with its rows and columns in the order of these names, if it has them."""
    column_order = labels.order_for(columns, labels.column_labels(table))
    if row_order := labels.order_for(rows, labels.row_labels(table)):
        table = _picked(table, row_order)
    return [_picked(row, column_order) for row in _plain(table)] if column_order else table


def _names(given: Any) -> labels.Labels:
    """What is no list is left for the problem file's reader to refuse."""
    names = _plain(given)
    return labels.as_labels(names) if isinstance(names, list) else None


def _picked(entries: Any, order: list[int]) -> list[Any]:
    listed = _plain([*entries.values()] if isinstance(entries, Mapping) else entries)
    return [listed[at] for at in order]


def _plain(value: Any) -> Any:
    """Returns arrays, data frames and fractions as the lists and numbers of a problem file."""
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, list | tuple | range):
        return [*map(_plain, value)]
    return value if isinstance(value, str | int | float | None) else str(value)


@dataclass(frozen=True)
class Decision:
    """`best` holds the tied winners in order, up to 20; the first is the decision."""

    best: tuple[str, ...]
    expected: float
    actions: Mapping[str, float]
    regrets: Mapping[str, float]
    runner_up: str | None
    margin: float | None
    evpi: float
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    best: tuple[str, ...]


@dataclass(frozen=True)
class Sweep:
    switch_points: tuple[float, ...]
    segments: tuple[Segment, ...]


def solve(
    probabilities: ArrayLike,
    matrix: ArrayLike,
    *,
    truths: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    objective: str = "cost",
) -> Decision:
    """Returns the action of least R(a) = sum over y of probabilities[y] * matrix[y][a].

    Cells may be numbers or text such as "1/3". Names default to "0", "1", and so on. Labelled
    probabilities and matrices are matched by name.
    """
    study = table_study(probabilities, matrix, truths, actions, objective)
    problem = study.valid
    assert isinstance(problem, TableProblem)
    solution, regrets = solved(problem), problem.regrets
    notes = [*study.notes, *answer(phrasing_of(problem)).notes]
    return Decision(
        best=tuple(map(problem.name, solution.winners)),
        expected=solution.value,
        actions={problem.name(move): problem.value(move) for move in problem.options()},
        regrets={problem.name(move): without_noise(regrets[move]) for move in problem.options()},
        runner_up=None if solution.runner_up is None else problem.name(solution.runner_up),
        margin=solution.margin,
        evpi=without_noise(problem.perfect_information()),
        notes=tuple(note.message for note in notes),
    )


def sweep(
    probabilities: ArrayLike,
    matrix: ArrayLike,
    vary: str,
    *,
    start: float | None = None,
    end: float | None = None,
    absorb: str | None = None,
    truths: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    objective: str = "cost",
) -> Sweep:
    """Returns exactly where the decision changes as "p:TRUTH" or "cost:TRUTH:ACTION" moves."""
    study = table_study(probabilities, matrix, truths, actions, objective)
    subject, absorber = study.input_named(vary, absorb)
    found = sweeping.sweep(study, subject, start, end, absorber)
    segments = (Segment(s.start, s.end, tuple(found.names(s))) for s in found.segments)
    return Sweep(tuple(found.switch_points), tuple(segments))


def report(problem: ProblemOrPath) -> dict[str, Any]:
    """Returns what `minrisk solve --format json` prints, for a file or its contents as a dict."""
    return formats.to_data(solve_report(study_with_columns(document_of(problem))))


@dataclass(frozen=True)
class Decisions:
    """For each case, the column of its decision and that action's expected cost or payoff."""

    actions: Integers
    expected: Floats


def decide(probabilities: ArrayLike, matrix: ArrayLike, *, objective: str = "cost") -> Decisions:
    """Returns the least-risk action for each row of `probabilities`, which is cases by truths.

    With two truths, one column will do: the probability of the second, or of the one that it is
    named for. `matrix` is truths by actions, or cases by truths by actions.
    """
    sign = Measure(json_fields.keyword(objective, "objective", ("cost", "payoff"))).sign
    try:
        shares = np.asarray(probabilities, dtype=float)
        costs = sign * np.asarray(matrix, dtype=float)
    except (TypeError, ValueError) as fault:
        raise InputError(f"Expected two rectangular tables of numbers: {fault}.") from None
    given_shapes, truths = (shares.shape, costs.shape), labels.row_labels(matrix)
    has_one_column = shares.ndim == 1 or shares.shape[1:] == (1,)
    if has_one_column and costs.shape[-2:-1] == (2,):
        shares = _both_columns(shares.ravel(), _is_of_first_truth(probabilities, truths))
    elif order := labels.order_for(labels.column_labels(probabilities), truths):
        # The matrix is the smaller of the two to reorder.
        costs = costs[order]
    is_per_case = costs.ndim == 3
    expected_shape = shares.shape if is_per_case else shares.shape[1:]
    if shares.ndim != 2 or costs.shape[:-1] != expected_shape or 0 in costs.shape[-2:]:
        raise InputError(
            f"The shapes are {given_shapes[0]} and {given_shapes[1]}; expected cases by truths, "
            "and truths by actions or cases by truths by actions."
        )
    if not np.abs(costs).max(initial=0.0) <= limits.MAGNITUDE:
        raise InputError(
            f"Every entry of the matrix must be a number within ±{limits.MAGNITUDE:g}."
        )
    decide_all = batch.decide_rows_with_own_costs if is_per_case else batch.decide_rows
    return Decisions(*decide_all(shares, costs, sign))


def _is_of_first_truth(column: Any, truths: labels.Labels) -> bool:
    names = labels.column_labels(column)
    if not names or not truths or names[0] == truths[1]:
        return False
    if names[0].isdigit() and not hasattr(column, "name"):
        # A frame made from a bare array numbers its only column 0, which names no truth.
        return False
    if names[0] == truths[0]:
        return True
    if labels.mentions(names[0], truths[0]) and not labels.mentions(names[0], truths[1]):
        raise InputError(
            f"The one column is “{names[0]}”, but would be read as the probability of the second "
            f"truth, “{truths[1]}”. Name it “{truths[0]}” or “{truths[1]}” to say which it is."
        )
    return False


def _both_columns(column: Floats, is_of_first_truth: bool) -> Floats:
    is_valid = (column >= 0) & (column <= 1)
    if not is_valid.all():
        row = int(is_valid.argmin())
        raise InputError(f"Row {row} is {column[row]}; expected a probability from 0 to 1.")
    rest = ties.complement(column[:, None])
    return np.column_stack([column, rest] if is_of_first_truth else [rest, column])


def evaluate(problem: ProblemOrPath, cases: Any, **options: Any) -> dict[str, Any]:
    """Returns what `minrisk evaluate --format json` prints.

    `cases` is a path, or a pandas or polars frame. The options are the command's flags.
    """
    # These bring polars, which is slow to import.
    from engine.cases.evaluation.assessment import assess
    from engine.cases.policy.settings import Options, options_from
    from engine.cases.sources.source import from_frame
    from engine.reporting.cases import overview

    known = [*(field.name for field in dataclasses.fields(Options)), "save"]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no option “{unknown[0]}”; expected {listed(known, 'or', 30)}.")
    document, save_to = document_of(problem), options.pop("save", None)
    is_file = isinstance(cases, str | os.PathLike)
    if save_to is not None:
        if not is_file:
            raise InputError("Settings are saved for a file of cases, so `save` needs a path.")
        disk.require_distinct(Path(save_to), Path(cases))
    try:
        source = Path(cases) if is_file else from_frame(cases)
        found = assess(document, source, options_from(document, options))
    except InputError as refusal:
        raise InputError(*(_with_option(each, known) for each in refusal.findings)) from None
    if save_to is not None:
        problem_file.save(replace(document, cases=found.link_with_fit), Path(save_to))
    report = overview.assessment_report(found)
    return formats.to_data(replace(report, notes=[*map(flag_advice.with_advice, report.notes)]))


def _with_option(finding: Finding, known: list[str]) -> Finding:
    if finding.remedy is None or finding.remedy.setting not in known:
        return finding
    return replace(finding, message=f"{finding.message} See the option `{finding.remedy.setting}`.")


__all__ = [
    "Decision",
    "Decisions",
    "InputError",
    "Segment",
    "Sweep",
    "decide",
    "evaluate",
    "report",
    "solve",
    "sweep",
]
