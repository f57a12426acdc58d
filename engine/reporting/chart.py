"""What a chart shows, apart from how it is drawn: a plot on two axes, rows of bars, or a tree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Floats
from engine.core.findings import Cell


@dataclass(frozen=True)
class Category:
    """A place in a second palette, for what is not an action: a truth, a model, an input."""

    index: int


# A number is an action's place in the palette. None is neutral: grey, or hatched as an area.
Colour = int | Category | None
Interval = tuple[float, float]


@dataclass(frozen=True)
class Line:
    """`xs` ascends. NaN in `ys` leaves a gap."""

    name: str
    colour: Colour
    xs: Floats
    ys: Floats
    bold: bool = False
    faint: bool = False
    # Whether each vertex is drawn as a dot.
    dotted: bool = False


@dataclass(frozen=True)
class Band:
    """A named stretch of the horizontal axis: behind a plot's lines, or as a part of a bar."""

    name: str
    colour: Colour
    start: float
    end: float


@dataclass(frozen=True)
class Area:
    """A named region of the plane. Each polygon has shape (corners, 2)."""

    name: str
    colour: Colour
    polygons: Sequence[Floats]


@dataclass(frozen=True)
class Mark:
    """A labelled vertical rule, or a ring if it has a height."""

    label: str
    x: float
    y: float | None = None
    is_fault: bool = False
    # A lighter rule, such as a change of plan inside one band.
    is_minor: bool = False


@dataclass(frozen=True)
class Point:
    """A labelled point. Labels are placed so that they keep apart."""

    label: str
    colour: Colour
    x: float
    y: float
    x_interval: Interval | None = None
    y_interval: Interval | None = None
    is_best: bool = False
    # For a point that is out of the running, such as a dominated option.
    is_hollow: bool = False


@dataclass(frozen=True)
class Cloud:
    """Many unlabelled points. Of a larger cloud, an even sample of a few thousand is drawn."""

    name: str
    colour: Colour
    xs: Floats
    ys: Floats


@dataclass(frozen=True)
class Shade:
    """The space between two curves, such as an interval around a line. `xs` ascends."""

    name: str
    colour: Colour
    xs: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def histogram(cls, name: str, colour: Colour, edges: Floats, heights: Floats) -> "Shade":
        """Returns the steps of a histogram, which has one more edge than it has heights."""
        highs = np.repeat(heights, 2).astype(float)
        return cls(name, colour, np.repeat(edges, 2)[1:-1], np.zeros_like(highs), highs)


@dataclass(frozen=True)
class Bar:
    """One row of a bar chart. Parts that have names are listed in a legend."""

    name: str
    parts: Sequence[Band]
    # Written in a column beside the bars, such as the value with its unit.
    label: str = ""
    interval: Interval | None = None
    # A diamond on the bar: a stack's net total, a mean, or an input's present value.
    marker: float | None = None
    # Written against the bar's left and right ends, such as the ends of an input's range.
    end_labels: tuple[str, str] = ("", "")
    is_best: bool = False

    @classmethod
    def plain(
        cls,
        name: str,
        colour: Colour,
        value: float,
        label: str = "",
        interval: Interval | None = None,
        is_best: bool = False,
    ) -> "Bar":
        """Returns a bar from zero to `value`."""
        part = Band("", colour, min(0.0, value), max(0.0, value))
        return cls(name, [part], label, interval, is_best=is_best)

    @classmethod
    def stacked(
        cls,
        name: str,
        amounts: Iterable[tuple[str, Colour, float]],
        label: str = "",
        is_best: bool = False,
    ) -> "Bar":
        """Returns positive amounts stacked right of zero and negative ones left of it.

        Where there are both, the marker shows their sum.
        """
        parts, left, right = [], 0.0, 0.0
        for part_name, colour, amount in amounts:
            if amount < 0:
                parts.append(Band(part_name, colour, left + amount, left))
                left += amount
            else:
                parts.append(Band(part_name, colour, right, right + amount))
                right += amount
        marker = left + right if left < 0 < right else None
        return cls(name, parts, label, marker=marker, is_best=is_best)


@dataclass(frozen=True)
class Node:
    """A node of a decision tree, with the branch that leads to it."""

    kind: Literal["choice", "chance", "end"]
    # Above the branch: an action, a test or a result.
    branch: str
    # The rolled-back value, as it is to be written.
    value: str
    # Asked for only when unfolded, so a vast tree can pass a `Computed` sequence.
    children: Sequence["Node"] = ()
    # Below the branch, such as a result's chance and what is then believed.
    detail: str = ""
    colour: Colour = None
    # Whether the recommended plan can pass along this branch.
    is_best: bool = False
    tooltip: str = ""
    # Where the branch's name is typed.
    cell: Cell | None = None


@dataclass(frozen=True)
class Chart:
    """A plot on two axes, unless it has `bars` or a `tree`: see `of_bars` and `of_tree`."""

    title: str
    x_label: str
    y_label: str
    x_range: Interval
    # None fits the heights to what is in view.
    y_range: Interval | None = None
    caption: str = ""
    lines: Sequence[Line] = ()
    bands: Sequence[Band] = ()
    areas: Sequence[Area] = ()
    marks: Sequence[Mark] = ()
    points: Sequence[Point] = ()
    clouds: Sequence[Cloud] = ()
    shades: Sequence[Shade] = ()
    # Values from 0 to 1, indexed by row then column, each on the unit square around its index.
    heat: Floats | None = None
    x_ticks: Sequence[str] = ()
    y_ticks: Sequence[str] = ()
    # The present value, with a height too on a map, and what its marker is called.
    now: tuple[float, ...] = ()
    now_label: str = "now"
    log_x: bool = False
    # Whether an axis holds shares from 0 to 1, to be written as percentages.
    percent_x: bool = False
    percent_y: bool = False
    # Whether lines are named in a legend, and not at their ends.
    legend: bool = False
    bars: Sequence[Bar] = ()
    tree: Node | None = None

    @classmethod
    def of_bars(
        cls,
        title: str,
        x_label: str,
        bars: Sequence[Bar],
        caption: str = "",
        marks: Sequence[Mark] = (),
        percent_x: bool = False,
    ) -> "Chart":
        """Returns horizontal bars, the first on top. An empty `x_label` leaves out the axis."""
        reach = [mark.x for mark in marks]
        for bar in bars:
            reach += [end for part in bar.parts for end in (part.start, part.end)]
            reach += bar.interval or ()
            if bar.marker is not None:
                reach.append(bar.marker)
        x_range = range_around(reach, margin=0.0)
        return cls(
            title, x_label, "", x_range, None, caption, marks=marks, percent_x=percent_x, bars=bars
        )

    @classmethod
    def of_tree(cls, title: str, root: Node, caption: str = "") -> "Chart":
        """Returns a decision tree that grows from left to right."""
        return cls(title, "", "", (0.0, 1.0), caption=caption, tree=root)


def range_around(values: ArrayLike, margin: float = 0.08) -> Interval:
    """Returns a range that holds every finite value, wider on each side by a share of itself."""
    numbers = np.asarray(values, dtype=float)
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size:
        return 0.0, 1.0
    low, high = float(numbers.min()), float(numbers.max())
    if high - low <= 1e-12 * abs(high):
        half_width = abs(high) / 2 or 1.0
        return low - half_width, high + half_width
    return low - margin * (high - low), high + margin * (high - low)
