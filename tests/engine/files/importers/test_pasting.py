import pytest

from engine import InputError
from engine.files.importers import pasted_cells
from tests.engine.files.importers.sheets import (
    CLEAN,
    ROWS,
    joined,
)


@pytest.mark.parametrize(
    ("pasted", "on_number", "block"),
    [
        ("1\t2\r\n3\t4\r\n", True, [["1", "2"], ["3", "4"]]),
        ("001\t0.5\n010\t0.5\n", False, [["001", "0.5"], ["010", "0.5"]]),
        ("Truth\tProbability\nSun\t1\n", False, [["Sun", "1"]]),
        ("0,5\n0,25\n", True, [["0,5"], ["0,25"]]),
        ("=min(1,2)\n=min(3,4)\n", True, [["=min(1,2)"], ["=min(3,4)"]]),
        ("Plan 1, cheap\nPlan 2, dear\n", False, [["Plan 1, cheap"], ["Plan 2, dear"]]),
        ("\t75\t125\nLow\t1\t2\n", False, None),
        (joined(ROWS, "\t"), False, None),
        ("Loans\t\t\t\n" + joined([row[:1] + row[2:] for row in ROWS], "\t"), False, None),
        ("Loans\t\t\t\t\n" + joined(ROWS, "\t"), False, None),
        (CLEAN, True, None),
    ],
)
def test_a_paste_is_a_range_or_a_whole_table(pasted, on_number, block):
    assert pasted_cells.read_range(pasted, ["Truth", "Probability"], on_number) == block


@pytest.mark.parametrize(
    ("pasted", "block"),
    [
        ('"Gold" plan\t1\nBasic\t2\n', [['"Gold" plan', "1"], ["Basic", "2"]]),
        ('"Big\t1\n12"\t2\n', [['"Big', "1"], ['12"', "2"]]),
        ('"Unclosed\r\nNext\r\n', [['"Unclosed'], ["Next"]]),
        ('"Two\nlines"\t1\n"a ""b"""\t\n', [["Two\nlines", "1"], ['a "b"', ""]]),
    ],
)
def test_a_quote_is_only_a_quote_unless_it_wraps_a_cell(pasted, block):
    assert pasted_cells.read_range(pasted, ["Truth", "Probability"], False) == block


@pytest.mark.parametrize(
    ("decimal", "cell", "stored"),
    [
        (".", "$1,200 to $2k", "1200 to 2000"),
        (",", "0,5 to 1,5", "0.5 to 1.5"),
        (",", "10,5 % TO 50 %", "10.5% to 50%"),
        (",", "12 of 1.200", "12 of 1200"),
        (",", "1,2M", "1200000"),
    ],
)
def test_estimates_and_suffixes_are_pasted_in_either_style(decimal, cell, stored):
    block = pasted_cells.read_range(f"{cell}\n{cell}\n", ["A"], True)
    assert pasted_cells.make_cell_reader(block, decimal, [])(block[0][0], True) == stored


@pytest.mark.parametrize(
    "pasted",
    [
        "\tPositive\tNegative\nwell\t25%\t75%\nIll\t90%\t10%\n",
        "Result,Ill,Well\nPositive,90%,25%\nNegative,10%,75%\nTotal,100%,100%\n",
        "truth;probability;Positive;Negative\nIll;0,1;90%;10%\nWell;0,9;25%;75%\n",
    ],
)
def test_likelihoods_are_matched_to_the_truths_by_name(pasted):
    found = pasted_cells.from_text(pasted, ["Ill", "Well"])
    assert found.results == ("Positive", "Negative")
    assert found.rows == (("90%", "10%"), ("25%", "75%"))


def test_results_named_like_the_truths_are_told_apart_by_their_sums():
    found = pasted_cells.from_text(
        "\tIll\tWell\nIll\t0.9\t0.25\nWell\t0.1\t0.75\n", ["Ill", "Well"]
    )
    assert found.rows == (("0.9", "0.1"), ("0.25", "0.75"))


def test_likelihoods_for_other_truths_are_refused():
    with pytest.raises(InputError, match="do not name Well"):
        pasted_cells.from_text("\t+\t-\nIll\t0.9\t0.1\nFit\t0.2\t0.8\n", ["Ill", "Well"])
