"""Conditions, rows and formulas follow each edit, and what no longer makes sense is marked."""

from contextlib import suppress
from itertools import product
from random import Random

import pytest

from engine.core.findings import Cell, InputError
from engine.document import editing
from engine.document.sheet import Command, sheets_in
from engine.files import problem_file
from engine.kinds.registry import sections_of, study_of
from engine.kinds.steps import edits
from engine.kinds.steps.document import (
    Clause,
    StepsDocument,
    TypedStep,
    condition_in_words,
    options_axis,
    situation_in_words,
)
from tests import samples


def value(document):
    problem = study_of(document).problem
    return problem.value(problem.decision)


def rows(document, at, field):
    step = document.steps[at]
    situations = map(situation_in_words, step.situations(field))
    return list(zip(situations, step.grid(field), strict=True))


def marked(document):
    return {cell for error in study_of(document).errors for cell in error.cells}


def test_conditions_follow_the_names_of_steps_and_options():
    court = samples.example("82")
    names = {Cell("name", owner=1): "Their reply", Cell("options", 1, owner=1): "No"}
    renamed = court.edited(names)
    assert condition_in_words(renamed.steps[3].only_if) == "Their reply is No, or Answer is Fight"
    assert value(renamed) == value(court)


def test_formulas_follow_the_name_of_a_step():
    steps = (
        TypedStep(name="Order", type="choice", options=("Buy 2", "Buy 5")),
        TypedStep(name="Bill", type="amount", amounts=(("=3 * Order",),)),
    )
    renamed = StepsDocument(steps=steps).edited({Cell("name", owner=0): "First order"})
    assert (renamed.steps[1].amounts, value(renamed)) == ((("=3 * First_order",),), 6)


def test_a_new_option_gets_rows_wherever_it_can_lead():
    bid = editing.appended(samples.example("81"), options_axis(0))
    assert len(rows(bid, 1, "chances")) == 3
    bids = Clause("Bid", ("High", "Medium", "Low", "Option 5"))
    bid = edits.set_condition(bid, [(bids,)], at=1)
    assert rows(bid, 1, "chances")[3] == ("Bid is Option 5", ("", "#"))
    trial = editing.appended(samples.example("62"), options_axis(0))
    assert rows(trial, 1, "chances")[2] == ("Care is Option 3", ("", "#"))


def test_a_removed_option_takes_its_rows_and_leaves_the_rest_of_a_condition():
    bid = editing.removed(samples.example("81"), options_axis(0), [1])
    assert [words for words, _ in rows(bid, 1, "amounts")] == ["Bid is High", "Bid is Low"]
    assert condition_in_words(bid.steps[1].only_if) == "Bid is High or Low"
    assert value(bid) == pytest.approx(0.8 * 90000 - 15000)


@pytest.mark.parametrize(
    ("edit", "at"),
    [
        (lambda court: editing.removed(court, options_axis(1), [2]), 2),
        (lambda court: edits.remove_step(court, 1), 1),
        (lambda court: edits.move_step(court, 2, 1), 1),
        (lambda court: edits.change_type(court, 1, "amount"), 2),
        (lambda court: edits.change_type(court, 1, "hidden"), 2),
    ],
)
def test_a_senseless_condition_is_kept_marked_and_saved(edit, at):
    court = edit(samples.example("82"))
    assert condition_in_words(court.steps[at].only_if) == "Reply is They raise"
    assert Cell("only_if", owner=at) in marked(court)
    assert problem_file.from_json(problem_file.to_json(court)) == court


def test_depending_on_a_step_copies_the_numbers_to_the_situations_that_can_occur():
    court = samples.example("82")
    split = edits.depend_on(court, 3, "chances", ["Reply", "Answer"])
    assert rows(split, 3, "chances") == [
        ("Reply is They raise and Answer is Fight", ("20%", "45%", "#")),
        ("Reply is They refuse", ("20%", "45%", "#")),
    ]
    assert value(split) == pytest.approx(value(court))
    assert edits.depend_on(split, 3, "chances", []) == court


def test_typing_an_amount_that_a_step_lacks_gives_the_others_zero():
    trial = samples.example("62")
    assert (trial.steps[1].amounts, trial.text(Cell("amounts", 0, 1, 1))) == ((), "0")
    assert trial.edited({Cell("amounts", 0, 1, 1): "7"}).steps[1].amounts == (("0", "7"),)


@pytest.mark.parametrize("seed", range(40))
def test_the_situations_offered_are_those_on_some_path(seed):
    random, steps = Random(seed), []
    for name in "ABCDE":
        only_if = tuple(
            tuple(
                Clause(step.name, tuple(random.sample("xyz", random.randint(1, 2))))
                for step in random.sample(steps, min(len(steps), random.randint(1, 2)))
            )
            for _ in range(random.randint(0, 2) if steps else 0)
        )
        steps.append(TypedStep(name=name, type="choice", options=tuple("xyz"), only_if=only_if))
    names, expected = random.sample("ABCD", 2), set()
    for options in product("xyz", repeat=5):
        path = {}
        for step, option in zip(steps, options, strict=True):
            met = [all(path.get(s) in own for s, own in situation) for situation in step.only_if]
            if any(met) or not met:
                path[step.name] = option
        if "E" in path:
            expected.add(frozenset((name, path[name]) for name in names if name in path))
    found = StepsDocument(steps=tuple(steps)).possible_options(4, names)
    assert {frozenset(way.items()) for way in found} == expected
    assert len(found) == len(expected)


def test_too_many_situations_are_refused():
    steps = tuple(TypedStep(name=n, type="choice", options=tuple("0123456789")) for n in "ABCDEF")
    with pytest.raises(InputError, match="F would depend on more than 10,000 situations"):
        edits.depend_on(StepsDocument(steps=steps), 5, "amounts", "ABCDE")


def commands_in(document):
    for section in sections_of(document):
        yield from (command for command in section.commands if command.question is None)
        yield from section.choice.options if section.choice else ()
        for menu in section.menus:
            yield from (entry for entry in menu.entries() if isinstance(entry, Command))


def edit_at_random(document, random):
    axis = random.choice([name for name in document.axes if document.length(name)] or ["variables"])
    length, at = document.length(axis), random.randrange(len(document.steps))
    sheet = random.choice(sheets_in(sections_of(document)))
    cell = sheet.cell(random.randrange(sheet.rows), random.randrange(len(sheet.columns)))
    earlier = list(document.options_before(at).items())
    only_if = [(Clause(name, options[:1]),) for name, options in earlier[-2:]]
    return random.choice(
        [
            lambda: random.choice(list(commands_in(document))).edit(document),
            lambda: random.choice(list(commands_in(document))).edit(document),
            lambda: editing.inserted(document, axis, random.randint(0, length)),
            lambda: editing.removed(document, axis, [0]),
            lambda: document.edited({cell: random.choice(["", "0.5", "n/a", "=Bid", "Low"])}),
            lambda: edits.set_condition(document, only_if, at),
        ]
    )()


@pytest.mark.parametrize("seed", range(20))
def test_any_run_of_edits_leaves_an_answer_or_errors_and_saves_whole(seed):
    random = Random(seed)
    document = samples.example(random.choice(["62", "81", "82", "83", "84"]))
    for _ in range(12):
        with suppress(InputError):
            document = edit_at_random(document, random)
        study = study_of(document)
        assert (study.problem is None) == bool(study.errors)
        assert problem_file.from_json(problem_file.to_json(document)) == document
