"""Reads reports as a user does, and holds the small problems that they are worked by hand on."""

import re
from dataclasses import dataclass

import pytest

_FIGURE = r"([−+-]?\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?)"


@dataclass(frozen=True)
class Side:
    """A problem is put as costs, and again as payoffs of 100 less each cost."""

    noun: str
    sign: int
    verb: str
    better: str
    worse: str

    def of(self, cost):
        """Returns a cost, or a list or grid of them, as this side states it."""
        if isinstance(cost, list):
            return [self.of(each) for each in cost]
        return cost if self.sign > 0 else 100 - cost

    def pick(self, for_costs, for_payoffs):
        return for_costs if self.sign > 0 else for_payoffs

    def put(self, problem, **changes):
        problem = {"format": 2, "kind": "table", **problem, **changes}
        return problem | {"objective": self.noun, "matrix": self.of(problem["matrix"])}


COSTS = Side("cost", 1, "cost", "less", "more")
PAYOFFS = Side("payoff", -1, "pay", "more", "less")

# Sail costs 49, Reef 35.75, Stay 47.5 and Drift 63. Knowing the weather, it would be 11.75.
VOYAGE = {
    "truths": ["Calm", "Wind", "Storm"],
    "probabilities": [0.6, 0.35, 0.05],
    "actions": ["Sail", "Reef", "Stay", "Drift"],
    "matrix": [[0, 20, 45, 10], [40, 25, 50, 60], [700, 300, 60, 720]],
}
# Wait costs 20, Watch 16.4 and Treat 26. Watch is best while P(Ill) is from 4/29 to 11/31.
CLINIC = {
    "truths": ["Ill", "Well"],
    "probabilities": [0.2, 0.8],
    "actions": ["Wait", "Watch", "Treat"],
    "matrix": [[100, 50, 10], [0, 8, 30]],
}


def scan(price):
    """With it the clinic costs 0.18 × 10 + 0.2 × 30 + 0.02 × 100 = 9.8, before its price."""
    likelihoods = [[0.9, 0.1], [0.25, 0.75]]
    return {"name": "Scan", "results": ["Dark", "Clear"], "likelihoods": likelihoods, "cost": price}


def figure(text):
    """Returns a printed number as a float, and any other text as it is."""
    bare = text.removeprefix("✓ ")
    return float(bare.replace("−", "-").replace(",", "")) if re.fullmatch(_FIGURE, bare) else text


def near(expected, rel=2e-3):
    """Matches numbers to about three digits, at any depth, and all else exactly."""
    if isinstance(expected, dict):
        return {key: near(value, rel) for key, value in expected.items()}
    if isinstance(expected, list | tuple):
        return [near(value, rel) for value in expected]
    if expected is None or isinstance(expected, str | bool):
        return expected
    return pytest.approx(float(expected), rel=rel, abs=1e-9)


class Text(str):
    def figures(self, phrase):
        """Returns the numbers that stand in place of each {} of the phrase, which must be here."""
        found = re.search(_FIGURE.join(map(re.escape, phrase.split("{}"))), self)
        assert found, f"“{phrase}” is not in:\n{self}"
        return [figure(text) for text in found.groups()]

    def says(self, phrase, *expected, rel=5e-3):
        assert self.figures(phrase) == near(expected, rel), f"“{phrase}” {expected} in:\n{self}"
        return True


class Columns(dict):
    """A table, as each heading's cells. `marked` has the (row's name, heading) of its best."""

    def __init__(self, headings, rows, marked=()):
        cells = [[figure(text) for text in row] for row in rows]
        super().__init__({name: [row[at] for row in cells] for at, name in enumerate(headings)})
        self._headings, self._rows = headings, cells
        self.marked = {(cells[row][0], headings[column]) for row, column in marked}

    def has(self, expected, rel=2e-3):
        """Holds these columns to their cells, whatever other columns there are."""
        assert {heading: self.get(heading) for heading in expected} == near(expected, rel), self
        return True

    def row(self, name):
        """Returns the first row that begins with this, by heading."""
        (row, *_) = [row for row in self._rows if row[0] == name]
        return dict(zip(self._headings, row, strict=True))


class Section:
    """The sentences, tables and charts of a part of a memo."""

    def __init__(self, blocks):
        self._blocks = blocks
        self.text = Text("\n".join(block for block in blocks if isinstance(block, str)))

    def _titled(self, words, attribute):
        alike = [block for block in self._blocks if hasattr(block, attribute)]
        found = [block for block in alike if words in block.title]
        assert found, f"No “{words}” among {[block.title for block in alike]}"
        return found[0]

    def chart(self, words):
        return self._titled(words, "x_label")

    def table(self, words):
        table = self._titled(words, "columns")
        marked = [
            (row, column)
            for row, cells in enumerate(table.rows)
            for column, cell in enumerate(cells)
            if cell.is_best
        ]
        return Columns(table.columns, [[cell.text for cell in row] for row in table.rows], marked)


def lengths(chart):
    """Returns where each plain bar ends, with its sign."""
    return {bar.name: bar.parts[0].start + bar.parts[0].end for bar in chart.bars}


def labels(chart):
    return {bar.name: figure(bar.label) for bar in chart.bars}


def best_bars(chart):
    return [bar.name for bar in chart.bars if bar.is_best]


def line(chart, name):
    return next(each for each in chart.lines if each.name == name)


def bands(parts):
    return [[band.name, band.start, band.end] for band in parts]


def wording(chart):
    """Returns a chart's title and what its two axes are called."""
    return chart.title, chart.x_label, chart.y_label
