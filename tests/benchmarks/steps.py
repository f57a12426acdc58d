"""Problems in steps: against an influence diagram, against their size, and in the window."""

from itertools import product

import numpy as np

from engine.kinds.steps.paths import paths_of
from engine.model.fields import parsed_block
from tests import samples
from tests.benchmarks import plans, problems
from tests.benchmarks.measuring import Figure, side_by_side
from tests.benchmarks.window import Bench
from tests.engine.kinds.steps.enumeration import chance, choice, hidden, row, steps

OPTIONS = "A", "B", "C"


def stages(count, ends_on_the_state=True):
    """A hidden state, and then choices in turn with results that depend on it and on them.

    Each step's amounts depend on the step before, and the last one's may on the state instead.
    """
    random = np.random.default_rng(0)

    def shares():
        return (random.multinomial(97, [1 / 3] * 3) + 1) / 100

    listed = [hidden("State", "A, B, C", shares().tolist())]
    for at in range(1, count):
        name, last = f"Step{at}", listed[-1]["name"]
        cause = "State" if ends_on_the_state and at == count - 1 else last
        amounts = [row(*random.integers(-50, 50, 3).tolist(), **{cause: own}) for own in OPTIONS]
        if at % 2:
            listed.append(choice(name, "A, B, C", amounts=amounts))
        else:
            pairs = product(OPTIONS, OPTIONS)
            rows = [row(*shares().tolist(), State=state, **{last: own}) for state, own in pairs]
            listed.append(chance(name, "A, B, C", rows, amounts=amounts))
    return steps(*listed)


def _value_by_pyagrum(problem):
    import pyagrum

    diagram, listed = pyagrum.InfluenceDiagram(), problem["steps"]
    decisions = [step["name"] for step in listed if step["type"] == "choice"]
    for before, step in zip([None, *listed], listed, strict=False):
        name = step["name"]
        variable = pyagrum.LabelizedVariable(name, "", list(OPTIONS))
        if name in decisions:
            diagram.addDecisionNode(variable)
            if before["type"] == "chance":
                diagram.addArc(before["name"], name)
        else:
            diagram.addChanceNode(variable)
        if before is None:
            diagram.cpt(name).fillWith(step["chances"])
            continue
        for cause in step.get("chances", [{"if": ()}])[0]["if"]:
            diagram.addArc(cause, name)
        for own in step.get("chances", ()):
            diagram.cpt(name)[own["if"]] = own["then"]
        diagram.addUtilityNode(payoff := f"Payoff{name}")
        diagram.addArc(*step["amounts"][0]["if"], payoff)
        diagram.addArc(name, payoff)
        for own in step["amounts"]:
            for option, number in zip(OPTIONS, own["then"], strict=True):
                diagram.utility(payoff)[own["if"] | {name: option}] = number
    inference = pyagrum.ShaferShenoyLIMIDInference(diagram)
    inference.addNoForgettingAssumption(decisions)
    inference.makeInference()
    return inference.MEU()["mean"]


def _solver(problem):
    document = samples.document(problem)

    def value():
        parsed_block.cache_clear()
        paths_of.cache_clear()
        found = samples.study_of(document).valid
        return found.value(found.decision)

    return value


def steps_against_pyagrum():
    for count, ends_on_the_state in ((8, True), (10, True), (12, True), (12, False)):
        problem = stages(count, ends_on_the_state)
        solve = _solver(problem)
        assert np.isclose(solve(), _value_by_pyagrum(problem), rtol=1e-9)
        ours, peer = side_by_side(solve, lambda own=problem: _value_by_pyagrum(own), repeats=3)
        job = f"{count} steps of three options, {3**count:,} paths"
        if not ends_on_the_state:
            job += ", whose amounts each depend only on the step before"
        yield Figure(job, ours, "pyAgrum", peer, least=10)


def tests_as_steps():
    """The peer's own form of six optional tests: one that is skipped has the result None."""
    truths = "Dry", "Wet", "Soaking"
    listed = [hidden("Truth", ", ".join(truths), plans.PROBABILITIES)]
    for at in range(plans.TESTS):
        rows = [
            row(*own, 0, Truth=name) for name, own in zip(truths, plans.LIKELIHOODS, strict=True)
        ]
        listed += [
            choice(f"Take{at}", "No, Yes", amounts=[0, -plans.PRICE]),
            chance(f"Result{at}", "A, B, C, None", [row(0, 0, 0, 1, **{f"Take{at}": "No"}), *rows]),
        ]
    payoffs = [row(*own, Truth=name) for name, own in zip(truths, plans.PAYOFFS, strict=True)]
    solve = _solver(steps(*listed, choice("Action", "Drill, Leave", amounts=payoffs)))
    assert np.isclose(solve(), plans.value_by_pyagrum(), rtol=1e-9)
    ours, peer = side_by_side(solve, plans.value_by_pyagrum, repeats=2)
    yield Figure("Six optional tests as steps, 1,572,864 paths", ours, "pyAgrum", peer, least=10)


def steps_by_size():
    def with_outcomes(count):
        """They come first and stay hidden, so that every path must be sorted."""
        names = ", ".join(f"Market {at}" for at in range(count))
        market = hidden("Market", names, [f"1/{count}"] * count, amounts=[*range(count)])
        return _solver(steps(market, *stages(10)["steps"]))

    ours, peer = side_by_side(with_outcomes(20), with_outcomes(2), repeats=5)
    yield Figure(f"{20 * 3**10:,} paths", ours, "a tenth of the paths", peer, most=15)


def editing_steps():
    with Bench() as plain, Bench() as bench:
        plain.open(samples.document(problems.table(20, 20)))
        bench.open(samples.document(stages(8)))
        # Work that is left over must not slow the peer.
        ours, _, peer = side_by_side(
            lambda: bench.edit_until_answered("amounts of step 2", 0, 1),
            bench.settle,
            lambda: plain.edit("matrix", 0, 0),
            repeats=30,
        )
        assert bench.session.document != samples.document(stages(8))
        job = "Edit with eight steps of three options, to the repainted answer"
        yield Figure(job, ours, "an edit of 20 × 20", peer, most=2)


BENCHMARKS = (steps_against_pyagrum, tests_as_steps, steps_by_size, editing_steps)
