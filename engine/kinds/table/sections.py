"""The editable sections of a decision table, and the commands that go with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.core.findings import Cell
from engine.core.tables import Value
from engine.core.wording import Measure, capitalised, plural
from engine.document.sheet import (
    ADD_TOLERANCE,
    Command,
    Edits,
    Question,
    Results,
    Section,
    Sheet,
    add_effects_command,
    effects_section,
    objective_choice,
    one_row,
    tolerance_section,
)
from engine.kinds.table import edits
from engine.kinds.table.document import TableDocument, results_axis
from engine.kinds.table.fields import FIELDS, OF_A_TEST
from engine.kinds.table.problem import TableProblem


@dataclass(frozen=True)
class FillingQuestion(Question):
    """Its answer is this table, filled from series of names and from formulas."""

    document: TableDocument


def _first_moves_section(document: TableDocument) -> Section:
    actions, tests = len(document.actions), len(document.tests)
    sheets = [
        Sheet(
            "actions",
            actions,
            ("Action",),
            lambda row, _: Cell("actions", row),
            "What you may choose. Clear a box (Space) to leave an action out.",
            row_axis="actions",
            result_names=_result_names(document),
            results=partial(_figures, range(actions)),
            switch=lambda row, _: Cell("switches", row),
            style="actions",
        )
    ]
    if tests:
        sheets.append(
            Sheet(
                "tests",
                tests,
                ("Or test first",),
                lambda row, _: Cell("name", owner=row),
                "Each test as the first move, with the best plan after it and its price included.",
                result_names=_result_names(document),
                results=partial(_figures, range(actions, actions + tests)),
                style="actions",
                first_colour=actions,
            )
        )
    tip = "Each one's conditional risk, and its gap to the best."
    return Section("Actions", tip, sheets, key="actions")


def _result_names(document: TableDocument) -> tuple[str, ...]:
    measure = Measure(document.objective, document.unit)
    if document.risk_tolerance is not None:
        return "Certainty equivalent", "Expected", "Premium"
    if document.effects:
        return measure.heading("Expected net benefit"), "Regret"
    return measure.expected, "Regret"


def _figures(places: Sequence[int], problem: TableProblem) -> Results:
    """`places` counts through all the document's actions, and then its tests."""
    is_averse = problem.objective.tolerance is not None
    values: list[Value] = ["off"] * len(places)
    regrets: list[Value] = [None] * len(places)
    means, premiums = regrets.copy(), regrets.copy()
    bars, on_offer = [0.0] * len(places), problem.risks < np.inf
    longest = float(np.abs(problem.risks[on_offer]).max()) or 1.0
    figures = zip(problem.risks.tolist(), problem.regrets.tolist(), strict=True)
    for move, (risk, regret) in enumerate(figures):
        row = problem.tree.colour(problem.tree.root, move) - places[0]
        if not 0 <= row < len(places):
            continue
        if not on_offer[move]:
            values[row] = "after a test" if problem.test_of(move) is None else "not allowed"
            continue
        values[row] = value = problem.shown_measure.sign * risk + 0.0
        regrets[row], bars[row] = regret or "best", value / longest
        if is_averse:
            means[row] = problem.shown(problem.expected(move))
            premiums[row] = problem.risk_premium(move)
    winners = {
        problem.tree.colour(problem.tree.root, move) - places[0] for move in problem.winners()
    }
    columns = (values, means, premiums) if is_averse else (values, regrets)
    return Results(columns, (0, bars), lambda row, _: row in winners)


def _test_sections(document: TableDocument) -> list[Section]:
    """Returns the editable parts that describe the tests."""
    found = [_test_section(document, at) for at in range(len(document.tests))]
    can_take_several = len(document.tests) > 1 or any(t.times != "1" for t in document.tests)
    if can_take_several or document.most_tests:
        cap = _lone_numbers(document, "most tests", [Cell("most_tests")])
        tip = "Tests may be taken in any order, each chosen in the light of the results so far."
        found.append(Section("All the tests", tip, [cap], key="most tests"))
    return found


def _test_section(document: TableDocument, at: int) -> Section:
    test, noun = document.tests[at], document.truth_noun
    likelihoods = Sheet(
        f"likelihoods {at}",
        len(document.truths),
        test.results,
        lambda row, column: Cell("likelihoods", row, column, at),
        f"The probability of each result (a column) for each {noun} (a row). Rows sum to 1. "
        "A table with its names can be pasted here.",
        caption="The chance of each result",
        corner=f"{noun} ↓  result →",
        row_names=document.truths,
        column_axis=results_axis(at),
        take_named_table=lambda edited, *table: edits.with_likelihoods(edited, at, *table),
    )
    rarer = _rarer_numbers(document, at)
    is_any_given = not all(_is_default(document, cell) for cell in rarer)
    more = [
        _lone_numbers(document, f"repeats {at}", rarer),
        _unlocks(document, at),
        _extra_switch(document, at),
    ]
    if test.extra:
        more.append(_extra(document, at))
    sheets = [replace(_summary(document, at), take_named_table=likelihoods.take_named_table)]
    # Two truths and two results are told whole by the sensitivity and the specificity.
    if len(document.truths) == len(test.results) == 2:
        more.insert(0, likelihoods)
    else:
        sheets.append(likelihoods)
    return Section(
        test.name,
        "A test that can be bought before deciding: its likelihoods and its price.",
        sheets,
        commands=[
            Command("Remove the test", "Decide without it.", partial(edits.without_test, test=at))
        ],
        key=f"test {at}",
        group="tests",
        more=more,
        uses_more=is_any_given or bool(test.extra) or any(test.unlocks),
    )


def _summary(document: TableDocument, at: int) -> Sheet:
    price, hint = Cell("price", owner=at), FIELDS["price"].hint
    cells = {"Name": Cell("name", owner=at), document.worded(FIELDS["price"].heading, price): price}
    truths, results, caption = document.truths, document.tests[at].results, ""
    if len(truths) == len(results) == 2:
        cells["Sensitivity"] = Cell("likelihoods", 0, 0, at)
        cells["Specificity"] = Cell("likelihoods", 1, 1, at)
        # The order of the truths decides which is which, so it must be in sight.
        caption = (
            f"Sensitivity is P({results[0]} | {truths[0]}); "
            f"specificity is P({results[1]} | {truths[1]})."
        )
    return replace(one_row(f"test {at}", cells, hint), write=_with_accuracies, caption=caption)


def _with_accuracies(document: TableDocument, texts: Edits) -> TableDocument:
    """The other result of each truth takes the remainder."""
    accuracies = [cell for cell in texts if cell.field == "likelihoods"]
    others = {cell.at(cell.row, 1 - (cell.column or 0)): "#" for cell in accuracies}
    return document.edited({**others, **texts})


def _lone_numbers(document: TableDocument, key: str, cells: Sequence[Cell]) -> Sheet:
    records = [FIELDS[cell.field] for cell in cells]
    headings = [
        document.worded(own.heading, cell) for own, cell in zip(records, cells, strict=True)
    ]
    return one_row(
        key, dict(zip(headings, cells, strict=True)), " ".join(own.hint for own in records)
    )


def _rarer_numbers(document: TableDocument, at: int) -> list[Cell]:
    """A test's lone numbers, other than its price. An effect needs a second outcome to count in."""
    return [
        Cell(field, owner=at)
        for field, record in OF_A_TEST.items()
        if not record.axes and record.role != "price"
        if record.role != "effect"
        or document.effects
        or not _is_default(document, Cell(field, owner=at))
    ]


def _is_default(document: TableDocument, cell: Cell) -> bool:
    return document.text(cell) == FIELDS[cell.field].default


def _unlocks(document: TableDocument, at: int) -> Sheet:
    unlocks = document.tests[at].unlocks

    def write(edited: TableDocument, ticks: Edits) -> TableDocument:
        return edited.edited({Cell("unlocks", box.row, owner=at): t for box, t in ticks.items()})

    return Sheet(
        f"unlocks {at}",
        len(document.actions),
        ("Possible only after this test",),
        lambda row, _: Cell("unlocks" if unlocks[row] else "unticked", row, owner=at),
        "Tick an action that the test opens, as a pilot opens the sale of its results.",
        row_names=document.actions,
        style="ticks",
        write=write,
    )


def _extra_switch(document: TableDocument, at: int) -> Sheet:
    def write(edited: TableDocument, ticks: Edits) -> TableDocument:
        zeros = (("0",) * len(edited.actions),) * len(edited.truths)
        test = edited.tests[at]
        extra = (test.extra or zeros) if any(ticks.values()) else ()
        return edits.with_test_changed(edited, at, replace(test, extra=extra))

    box = Cell("extra", 0, 0, at)
    heading = f"Taking it changes the {plural(document.objective)}"
    hint = "Tick this if the test brings a delay, or takings of its own."
    return replace(one_row(f"has extra {at}", {heading: box}, hint), style="ticks", write=write)


def _extra(document: TableDocument, at: int) -> Sheet:
    added = f"Added to the {plural(document.objective)} each time that the test is taken."
    return Sheet(
        f"extra {at}",
        len(document.truths),
        document.actions,
        lambda row, column: Cell("extra", row, column, at),
        added,
        caption=added,
        corner=f"{document.truth_noun} ↓  action →",
        row_names=document.truths,
        takes_whole_problem=False,
    )


_ALWAYS_OFFERED = (
    Command(
        "Repair numbers entered the wrong way round",
        "Move each number to the mirrored cell, when actions were typed as rows. This changes the "
        "answer.",
        edits.transposed,
    ),
    Command(
        "Add a test, survey or pilot",
        "Find out whether a test, survey or pilot is worth its price, and what to do after it.",
        edits.with_test,
        adds=True,
    ),
)


def commands(document: TableDocument) -> list[Command]:
    """Returns what the Add and Problem menus offer for this table."""
    offered = list(_ALWAYS_OFFERED)
    # It is for a table of predictions, not one of money.
    if document.objective == "cost" and not document.unit and not document.effects:
        text = "Replace the costs by 0 if right, 1 if wrong"
        offered.append(Command(text, "Zero-one loss.", edits.with_zero_one_loss))
    if document.risk_tolerance is None:
        offered.append(ADD_TOLERANCE)
    if not document.effects:
        offered.append(add_effects_command(edits.with_effects))
    fill = Command(
        "Fill the table from a formula…",
        "Name the rows and columns by a series, such as 0 to 14, and give one formula for all.",
        lambda _, filled: filled,
        adds=True,
        question=FillingQuestion("Fill the table from a formula", document),
    )
    return [*offered, fill]


def sections(document: TableDocument) -> list[Section]:
    """Returns the table's editable parts, in the order in which they are shown."""
    measure = Measure(document.objective, document.unit)
    found = [_truths(document), _costs(document)]
    if document.effects:
        effects = _by_truth_and_action(document, "effects", "effect")
        found.append(effects_section(measure, edits.without_effects, effects))
    found.append(_first_moves_section(document))
    if document.risk_tolerance is not None:
        found.append(tolerance_section(measure))
    return [*found, *_test_sections(document)]


def _truths(document: TableDocument) -> Section:
    noun = capitalised(document.truth_noun)
    sheet = Sheet(
        "truths",
        len(document.truths),
        (noun, "Probability"),
        lambda row, column: Cell("probabilities" if column else "truths", row),
        "What may turn out true. Type 0.35, 35% or 1/3, or # for the remainder.",
        row_axis="truths",
    )
    tip = "States of the world."
    return Section(plural(noun), tip, [sheet], summed="probabilities", key="truths")


def _by_truth_and_action(document: TableDocument, field: str, what: str) -> Sheet:
    return Sheet(
        field,
        len(document.truths),
        document.actions,
        lambda row, column: Cell(field, row, column),
        f"The {what} of each action (a column) for each {document.truth_noun} (a row).",
        corner=f"{document.truth_noun} ↓  action →",
        row_names=document.truths,
        row_axis="truths",
        column_axis="actions",
    )


def _costs(document: TableDocument) -> Section:
    measure = Measure(document.objective, document.unit)
    sheet = _by_truth_and_action(document, "matrix", measure.noun)
    title = measure.heading(capitalised(plural(measure.noun)))
    return Section(title, "The loss function.", [sheet], objective_choice(measure), key="costs")
