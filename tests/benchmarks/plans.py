"""The best plan among several tests, against an influence diagram."""

import numpy as np

from engine.kinds.table.states import states_of
from engine.kinds.table.tree import _nodes_of
from engine.model.fields import parsed_block
from tests import samples
from tests.benchmarks.measuring import Figure, side_by_side

PROBABILITIES = [0.5, 0.3, 0.2]
PAYOFFS = [[-70, 0], [50, 0], [200, 0]]
LIKELIHOODS = [[0.6, 0.3, 0.1], [0.3, 0.4, 0.3], [0.1, 0.4, 0.5]]
PRICE, TESTS = 2, 6


def value_by_pyagrum():
    """Each of the tests in turn is taken or skipped, knowing the results so far."""
    import pyagrum

    diagram = pyagrum.InfluenceDiagram()
    diagram.addChanceNode("truth", 3)
    diagram.addDecisionNode("action", 2)
    diagram.addUtilityNode("payoff")
    diagram.addArc("truth", "payoff")
    diagram.addArc("action", "payoff")
    decisions = [*(f"take{at}" for at in range(TESTS)), "action"]
    for at in range(TESTS):
        diagram.addDecisionNode(f"take{at}", 2)
    for at in range(TESTS):
        take, result, price = f"take{at}", f"result{at}", f"price{at}"
        diagram.addChanceNode(result, 4)
        diagram.addUtilityNode(price)
        for arc in (("truth", result), (take, result), (take, price), (result, decisions[at + 1])):
            diagram.addArc(*arc)
        for truth, row in enumerate(LIKELIHOODS):
            diagram.cpt(result)[{"truth": truth, take: 0}] = [0, 0, 0, 1]
            diagram.cpt(result)[{"truth": truth, take: 1}] = [*row, 0]
        diagram.utility(price)[{take: 1}] = -PRICE
    diagram.cpt("truth").fillWith(PROBABILITIES)
    for (truth, action), payoff in np.ndenumerate(PAYOFFS):
        diagram.utility("payoff")[{"truth": truth, "action": action}] = float(payoff)
    inference = pyagrum.ShaferShenoyLIMIDInference(diagram)
    inference.addNoForgettingAssumption(decisions)
    inference.makeInference()
    return inference.MEU()["mean"]


def _solver(tests):
    document = samples.document(
        {
            "format": 2,
            "kind": "table",
            "objective": "payoff",
            "truths": ["Dry", "Wet", "Soaking"],
            "probabilities": PROBABILITIES,
            "actions": ["Drill", "Leave"],
            "matrix": PAYOFFS,
            "tests": tests,
        }
    )

    def value():
        parsed_block.cache_clear()
        states_of.cache_clear()
        _nodes_of.cache_clear()
        problem = samples.study_of(document).valid
        return problem.value(problem.best())

    return value


def six_tests():
    test = {"results": ["None", "Open", "Closed"], "likelihoods": LIKELIHOODS, "cost": PRICE}
    repeated = _solver([test | {"name": "Survey", "times": TESTS}])
    apart = _solver([test | {"name": f"Survey {at}"} for at in range(TESTS)])
    expected = value_by_pyagrum()
    assert np.allclose([repeated(), apart()], expected, rtol=1e-9)
    (peer,) = side_by_side(value_by_pyagrum, repeats=2)
    jobs = "One three-result test, up to six times", "Six optional three-result tests, in any order"
    for job, ours in zip(jobs, side_by_side(repeated, apart), strict=True):
        yield Figure(job, ours, "pyAgrum", peer, least=100)


BENCHMARKS = (six_tests,)
