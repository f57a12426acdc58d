"""Numbers as people read them."""

import math

import numpy as np
import pytest

from engine.core import wording


def test_a_half_reads_the_same_whichever_way_its_sum_was_rounded():
    sums = [math.nextafter(3141.5, 0), 3141.5, math.nextafter(3141.5, 4000)]
    assert {wording.number(value) for value in sums} == {"3,142"}


def test_shares_that_are_shown_together_sum_to_a_hundred():
    assert wording.shares([0.5283, 0.4199, 0.0518]) == ["52.8%", "42%", "5.2%"]
    assert wording.shares([0.99912, 0.00088]) == ["99.912%", "0.088%"]
    for values in np.random.default_rng(0).dirichlet([0.7] * 5, 200).tolist():
        shown = [float(text.removesuffix("%")) for text in wording.shares(values)]
        assert sum(shown) == pytest.approx(100, abs=1e-9)
        assert shown == pytest.approx([100 * value for value in values], abs=0.1)


@pytest.mark.parametrize(
    ("unit", "value", "text"),
    [
        ("$", 2_855_000, "$2.86M"),
        ("$", -999_999.7, "−$1M"),
        ("$", 893_431.2, "$893,000"),
        ("$", 285_250, "$285,250"),
        ("$", 721.7612, "$722"),
        ("$", 14.8123, "$14.81"),
        ("days", 35.75, "35.75 days"),
        ("", 10 / 3, "3.333"),
        ("", 2_855_123, "2,860,000"),
    ],
)
def test_an_amount_in_a_sentence_is_exact_or_has_few_digits(unit, value, text):
    assert wording.Measure("cost", unit).roughly(value) == text


def test_only_a_plain_plural_is_made_singular():
    units = [*map(wording.unit_of, ["QALYs", "cases", "lives", "hours saved", "happiness"])]
    assert units == [
        "QALY",
        "unit of cases",
        "unit of lives",
        "unit of hours saved",
        "unit of happiness",
    ]
