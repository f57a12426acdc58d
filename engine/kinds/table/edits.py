"""Edits that reshape a whole decision table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from engine.core import limits, numbers
from engine.core.findings import InputError
from engine.core.formulas import parsing
from engine.core.wording import plural
from engine.document.axes import fresh_names
from engine.document.document import Column, Grid
from engine.kinds.table.document import TableDocument, TypedTest
from engine.model.fields import number_in, words_around_number


def blank() -> TableDocument:
    """Returns a table whose cells are yet to be filled in."""
    return TableDocument(
        truths=("Truth 1", "Truth 2"),
        probabilities=("", ""),
        actions=("Action 1", "Action 2"),
        switches=("", ""),
        matrix=(("", ""), ("", "")),
    )


def zero_one(classes: Column) -> TableDocument:
    """Returns a classification problem whose probabilities will come from a file of cases."""
    document = TableDocument(
        truths=classes,
        probabilities=("",) * len(classes),
        probabilities_optional=True,
        actions=(),
        switches=(),
        matrix=((),) * len(classes),
    )
    return with_zero_one_loss(document)


def with_zero_one_loss(document: TableDocument) -> TableDocument:
    """Returns the table with a cost of 1 for all but one action per truth.

    The free action is the one named after the truth, or else the one in the same place.
    """
    truths, actions = document.truths, document.actions
    place_of = {}
    for place, action in enumerate(name.casefold() for name in actions):
        without_verb = action.partition(" ")[2]
        place_of[without_verb] = place_of[action] = place
    correct = [place_of.get(truth.casefold()) for truth in truths]
    if None in correct or len(set(correct)) < len(truths):
        correct = list(range(len(truths)))
        added = tuple(f"Predict {truth}" for truth in truths[len(actions) :])
        order = [*range(len(actions)), *(None for _ in added)]
        switches = document.switches + ("",) * len(added)
        document = document.rearranged("actions", order)
        document = replace(document, actions=actions + added, switches=switches)
    places = range(len(document.actions))
    matrix = tuple(tuple("0" if place == own else "1" for place in places) for own in correct)
    return replace(document, objective="cost", matrix=matrix)


def transposed(document: TableDocument) -> TableDocument:
    """Returns the table with rows and columns swapped. A square one keeps its names in place."""

    def turned(grid: Grid) -> Grid:
        return tuple(zip(*grid, strict=True))

    tests = tuple(replace(test, extra=turned(test.extra)) for test in document.tests)
    swapped = replace(
        document, matrix=turned(document.matrix), effects=turned(document.effects), tests=tests
    )
    if len(document.truths) == len(document.actions):
        return swapped
    truths, actions = document.actions, document.truths
    tests = tuple(
        replace(
            test,
            likelihoods=(("",) * len(test.results),) * len(truths),
            unlocks=("",) * len(actions),
        )
        for test in tests
    )
    return replace(
        swapped,
        truths=truths,
        probabilities=("",) * len(truths),
        actions=actions,
        switches=("",) * len(actions),
        tests=tests,
    ).forgetting_names_removed_from(document)


def with_test(document: TableDocument) -> TableDocument:
    """Returns the table with one more test, whose likelihoods are yet to be typed."""
    limits.require_at_most(len(document.tests) + 1, limits.TESTS, "tests")
    likelihoods: Grid = (("", "#"),) * len(document.truths)
    if len(document.truths) == 2:
        likelihoods = (("", "#"), ("#", ""))
    taken = [*document.actions, *(test.name for test in document.tests)]
    test = TypedTest(
        name=next(fresh_names("Test ", taken, len(document.tests) + 1)),
        results=("Positive", "Negative"),
        likelihoods=likelihoods,
        unlocks=("",) * len(document.actions),
    )
    return replace(document, tests=(*document.tests, test))


def without_test(document: TableDocument, test: int) -> TableDocument:
    """Returns the table without this test, and without a cap if none is left."""
    tests = document.tests[:test] + document.tests[test + 1 :]
    return replace(document, tests=tests, most_tests=document.most_tests if tests else "")


def with_test_changed(document: TableDocument, at: int, test: TypedTest) -> TableDocument:
    """Returns the table with `test` in the place of the one at `at`."""
    return replace(document, tests=(*document.tests[:at], test, *document.tests[at + 1 :]))


def with_likelihoods(
    document: TableDocument, at: int, results: Sequence[str], likelihoods: Grid
) -> TableDocument:
    """Returns the table with new results for one test. `likelihoods` is by truth and result."""
    limits.require_at_most(len(results), limits.SYMBOLS, "results")
    test = replace(document.tests[at], results=tuple(results), likelihoods=likelihoods)
    return with_test_changed(document, at, test)


def with_effects(document: TableDocument) -> TableDocument:
    """Returns the table with a second outcome that is yet to be typed."""
    effects = (("",) * len(document.actions),) * len(document.truths)
    return replace(document, effects=effects, effect_name="QALYs", worth="")


def without_effects(document: TableDocument) -> TableDocument:
    tests = tuple(replace(test, effect="0") for test in document.tests)
    return replace(document, effects=(), effect_name="", worth="", tests=tests)


# A whole table from a series of names and one formula.


@dataclass(frozen=True)
class Series:
    """Names such as Demand 0, Demand 1, and so on up to and including the last."""

    # Blank for the words that the table's names already have.
    stem: str
    first: float
    last: float
    step: float

    def values(self, noun: str) -> list[float]:
        # In decimals, so that steps of 0.1 reach 0.3 and not 0.30000000000000004.
        first, last, step = (Decimal(repr(x)) for x in (self.first, self.last, self.step))
        if not step or (last - first) / step < 0:
            raise InputError(f"Steps of {step} do not lead from {first} to {last}.")
        count = int((last - first) / step) + 1
        limits.require_at_most(count, limits.TABLE_SIDE, plural(noun))
        return [float(first + at * step) for at in range(count)]


def _shared_words(names: Column) -> tuple[str, str] | None:
    """Returns the words before and after the number, if every name has the same ones."""
    found = {words_around_number(name) for name in names}
    return found.pop() if len(found) == 1 else None


def stem_of(names: Column) -> str:
    """Returns Demand for Demand 0, Demand 1 and so on, and nothing for other names."""
    before, _ = _shared_words(names) or ("", "")
    return before.strip()


def with_series(document: TableDocument, axis: str, series: Series) -> TableDocument:
    """Returns the table with these truths or actions. One that it had keeps its name and cells."""
    old: Column = getattr(document, axis)
    stem, values = series.stem.strip(), series.values(document.noun(axis))
    if any(character.isdecimal() for character in stem):
        raise InputError(f"“{stem}” has a digit, so its names would hold two numbers.")
    is_unnamed = old == getattr(blank(), axis)
    before, after = (f"{stem} " if stem else ""), ""
    place_of: dict[float | None, int] = {}
    if not is_unnamed and stem in ("", stem_of(old)):
        before, after = _shared_words(old) or (before, after)
        place_of = {number_in(name): at for at, name in enumerate(old)}
    elif stem:
        place_of = {number_in(name): at for at, name in enumerate(old) if stem_of((name,)) == stem}
    places = [place_of.get(value) for value in values]
    names = tuple(
        f"{before}{numbers.to_text(value)}{after}" if place is None else old[place]
        for value, place in zip(values, places, strict=True)
    )
    resized = document.rearranged(axis, places)
    return replace(resized, truths=names) if axis == "truths" else replace(resized, actions=names)


def with_stems_spelt_out(document: TableDocument, formula: str) -> str:
    """Returns the formula with `truth` for Demand and `action` for Order, where names so begin.

    Capitals make no difference. A variable of the very same name keeps its meaning.
    """
    stems = {"truth": stem_of(document.truths), "action": stem_of(document.actions)}
    variables = {row[0].strip() for row in document.variables}
    meanings = {}
    for name in parsing.parse(formula).names - variables - stems.keys():
        words = [word for word, stem in stems.items() if _is_stem(name, stem)]
        if len(words) > 1:
            raise InputError(f"“{name}” begins both rows and columns; write truth or action.")
        if words:
            meanings[name] = words[0]
    return parsing.renamed(formula, meanings)


def _is_stem(name: str, stem: str) -> bool:
    return name.casefold() == stem.replace(" ", "_").casefold()


def with_cost_formula(document: TableDocument, formula: str) -> TableDocument:
    """Returns the table with this formula in every cost cell."""
    return replace(document, matrix=((formula,) * len(document.actions),) * len(document.truths))


def with_weight_formula(document: TableDocument, formula: str) -> TableDocument:
    """Returns the table with each truth's probability in proportion to the formula's value."""
    probabilities = (formula,) * len(document.truths)
    return replace(
        document, probabilities=probabilities, probabilities_optional=False, has_weights=True
    )
