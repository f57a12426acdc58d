import pytest

from engine.analysis.tipping import tipping_points
from engine.reporting import tipping
from tests import samples

BUILD_OR_BUY = {
    "kind": "table",
    "truths": ["Sure"],
    "probabilities": [1],
    "actions": ["Build", "Buy"],
    "matrix": [["=labour + parts", 120]],
}


def report_on(problem):
    return tipping.report(tipping_points(samples.study(problem)))


def ranked(report):
    return [(row[0], row[6]) for row in report.tables[0].rows]


def test_inputs_rank_by_how_far_into_their_ranges_the_switch_lies():
    variables = [
        {"name": "labour", "value": 90, "low": 85, "high": 100},
        {"name": "parts", "value": 10, "low": 5, "high": 50},
    ]
    report = report_on(BUILD_OR_BUY | {"variables": variables})
    assert ranked(report) == [
        ("parts", "50% into range"),
        ("labour", "outside its range"),
        ("Cost of Buy", "−16.7%"),
        ("Cost of Build", "+20%"),
    ]
    parts, labour = report.charts[0].bars
    assert [(band.name, band.start, band.end) for band in parts.parts] == [
        ("Build", -1, pytest.approx(0.5)),
        ("Buy", pytest.approx(0.5), 1),
    ]
    assert (labour.end_labels, labour.label) == (("85", "100"), "holds throughout")


def test_without_ranges_a_change_counts_against_the_input_s_own_size():
    variables = [{"name": "parts", "value": 10}, {"name": "labour", "value": 90}]
    assert ranked(report_on(BUILD_OR_BUY | {"variables": variables})) == [
        ("Cost of Buy", "−16.7%"),
        ("labour", "+22.2%"),
        ("parts", "+200%"),
        ("Cost of Build", "+20%"),
    ]


def test_a_change_of_plan_is_told_though_the_first_move_stays():
    problem = {
        "kind": "table",
        "objective": "payoff",
        "truths": ["High", "Low"],
        "probabilities": [0.4, 0.6],
        "actions": ["Expand", "Abandon"],
        "matrix": [[5000, 0], [-3000, 0]],
        "test": {
            "results": ["Good", "Mixed", "Poor"],
            "likelihoods": [[0.7, 0.2, 0.1], [0.15, 0.25, 0.6]],
            "cost": 400,
        },
    }
    report = report_on(problem)
    assert report.data["inputs"]()["p:High"]["plan_above"] == pytest.approx(3 / 7)
    (bar,) = (bar for bar in report.charts[0].bars if bar.name == "P(High)")
    assert "plan changes at 0.4286" in bar.label
