"""A rolled-back decision tree, and which of its nodes are unfolded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPen, QPolygonF

from engine.core.findings import Cell
from engine.reporting.chart import Node
from gui.charts.artist import LEFT, RIGHT, Artist, Entry, Legend, filled, regular_polygon
from gui.ruler import Ruler
from gui.theme import tinted

# The branches from the root to a node, by name, so that a fold outlasts an edit of the numbers.
Route = tuple[str, ...]
# No more rows than this are ever unfolded at once.
MOST_ROWS = 500


@dataclass
class Shown:
    """A node that is in view. It has no children while it is folded."""

    node: Node
    route: Route = ()
    children: list["Shown"] = field(default_factory=list)

    @property
    def is_folded(self) -> bool:
        return not self.children and len(self.node.children) > 0

    def unfold(self) -> None:
        self.children = [Shown(child, (*self.route, child.branch)) for child in self.node.children]

    def fold(self) -> None:
        self.children = []

    def all(self) -> list["Shown"]:
        """Returns this node and all in view below it, each before its children."""
        return [self, *(below for child in self.children for below in child.all())]


def unfolded(
    root: Node,
    most_rows: int = MOST_ROWS,
    has_room_for_best: Callable[[Shown], bool] = lambda _: True,
    has_room_for_others: Callable[[Shown], bool] = lambda _: True,
) -> Shown:
    """Returns the tree unfolded a level at a time, the best plan first, while there is room."""
    tree = Shown(root)
    tree.unfold()
    for is_best, has_room in ((True, has_room_for_best), (False, has_room_for_others)):
        while level := [s for s in tree.all() if s.is_folded and s.node.is_best == is_best]:
            rows = sum(not shown.children for shown in tree.all())
            if rows + sum(len(shown.node.children) - 1 for shown in level) > most_rows:
                break
            for shown in level:
                shown.unfold()
            if not has_room(tree):
                for shown in level:
                    shown.fold()
                break
    return tree


def apply_choices(tree: Shown, is_unfolded: Mapping[Route, bool]) -> None:
    """Folds and unfolds the nodes that the user has clicked."""
    choice = is_unfolded.get(tree.route)
    if choice is False:
        tree.fold()
    elif choice and tree.is_folded:
        tree.unfold()
    for child in tree.children:
        apply_choices(child, is_unfolded)


_MARGIN, _RADIUS = 10, 8
_RING_RADIUS = 13
# From a node to the upright line that joins its branches, and from there to their text.
_STEM, _INDENT = 18, 6
_WIDEST_TEXT, _NARROWEST_TEXT = 380, 150
_MOST_ADDED_WIDTH, _MOST_SPACING = 160, 56
_CORNERS = {"choice": (4, 45), "chance": (32, 0), "end": (3, -90)}


class TreeFigure:
    """Grows from left to right, with a row for each end or folded node. No label is cut."""

    def __init__(self, tree: Shown, ruler: Ruler, room: QSizeF) -> None:
        self._tree, self._nodes = tree, tree.all()
        self._ruler, self._bold = ruler, ruler.bold()
        leaves = [shown for shown in self._nodes if not shown.children]
        self._left = _MARGIN + max(self._bold.width(tree.node.value) + 4, 6) + _RADIUS
        self._values_width = max(self._bold.width(shown.node.value) for shown in leaves) + 6
        self._widths = self._column_widths(room.width())
        width = self._left + sum(self._widths) + _RADIUS + self._values_width + _MARGIN

        self._legend = Legend(self._legend_entries(), ruler, max(width, room.width()) - 2 * _MARGIN)
        top = _MARGIN / 2 + self._legend.height + 4
        self._lines = {shown.route: self._wrap_labels(shown) for shown in self._nodes[1:]}
        self._heights: dict[Route, float] = {}
        least_height = self._place(tree, top, spacing=0.0) + _MARGIN
        spacing = min(_MOST_SPACING, max(0.0, room.height() - least_height) / len(leaves))
        self._place(tree, top, spacing)
        self.size = QSizeF(max(width, room.width()), max(least_height, room.height()))

    def fits(self, room: QSizeF) -> bool:
        return self.size.width() <= room.width() + 0.5 and self.size.height() <= room.height() + 0.5

    def _text_heights(self, shown: Shown) -> tuple[float, float]:
        """Returns the room that a node and its text take above and below its branch."""
        branch, detail = self._lines.get(shown.route, ([], []))
        line = self._ruler.line_height
        return max(1, len(branch)) * line + 3, max(_RADIUS, len(detail) * line + 5)

    def _place(self, shown: Shown, top: float, spacing: float) -> float:
        """Gives heights to a node and those after it, from `top` down. Returns their bottom."""
        above, below = self._text_heights(shown)
        if not shown.children:
            self._heights[shown.route] = top + spacing / 2 + above
            return top + spacing + above + below
        bottom = top
        for child in shown.children:
            bottom = self._place(child, bottom, spacing)
        first, last = shown.children[0].route, shown.children[-1].route
        self._heights[shown.route] = height = (self._heights[first] + self._heights[last]) / 2
        # The node's own text may be taller than all that follows it.
        shift = max(0.0, top + above - height)
        for moved in shown.all() if shift else ():
            self._heights[moved.route] += shift
        return max(bottom, height + below) + shift

    def _column_widths(self, room: float) -> list[float]:
        """Returns the distance between the nodes of each level and the next."""
        fixed = _STEM + _INDENT + _RADIUS + 6
        free = room - self._left - _RADIUS - self._values_width - _MARGIN
        levels = max(len(shown.route) for shown in self._nodes)
        fair_share = free / max(1, levels) - fixed
        widest = min(_WIDEST_TEXT, max(_NARROWEST_TEXT, fair_share))
        widths = [0.0] * levels
        for shown in self._nodes[1:]:
            node, level = shown.node, len(shown.route) - 1
            value = self._inner_value_width(node)
            branch = min(self._bold.width(node.branch), max(widest - value, _NARROWEST_TEXT))
            item = min(self._ruler.widest_item(node.detail), _WIDEST_TEXT)
            detail = min(self._ruler.width(node.detail), max(widest, item))
            widths[level] = max(widths[level], fixed + max(branch + value, detail))
        spare = (free - sum(widths)) / max(1, levels)
        return [width + min(_MOST_ADDED_WIDTH, max(0.0, spare)) for width in widths]

    def _inner_value_width(self, node: Node) -> float:
        """An end has its value after it. Any other node has it before, above its branch."""
        return 0.0 if node.kind == "end" else self._bold.width(node.value) + 12

    def _text_width(self, shown: Shown) -> float:
        return self._widths[len(shown.route) - 1] - _STEM - _INDENT - _RADIUS - 5

    def _wrap_labels(self, shown: Shown) -> tuple[list[str], list[str]]:
        node, width = shown.node, self._text_width(shown)
        branch = self._bold.wrap(node.branch, width - self._inner_value_width(node))
        return branch, self._ruler.wrap_list(node.detail, width)

    def centre(self, route: Route) -> QPointF:
        return QPointF(self._left + sum(self._widths[: len(route)]), self._heights[route])

    def node_at(self, point: QPointF) -> Shown | None:
        """Returns the node whose symbol or branch is at this point."""
        for shown in self._nodes:
            centre = self.centre(shown.route)
            left = centre.x() - self._text_width(shown) - _RADIUS - 5 if shown.route else 0
            right = centre.x() + _RADIUS + (4 if shown.children else self._values_width)
            above, below = self._text_heights(shown)
            if left <= point.x() <= right and -above <= point.y() - centre.y() <= below:
                return shown
        return None

    def _is_on_symbol(self, shown: Shown, point: QPointF) -> bool:
        return point.x() >= self.centre(shown.route).x() - _RADIUS - 4

    def foldable_at(self, point: QPointF) -> Shown | None:
        """A branch that leads to a cell is clicked for that, so only its symbol folds."""
        shown = self.node_at(point)
        if not (shown and shown.route and len(shown.node.children)):
            return None
        return shown if shown.node.cell is None or self._is_on_symbol(shown, point) else None

    def cell_at(self, point: QPointF) -> Cell | None:
        """Returns where a branch is typed or, for a node's symbol, the first that leaves it."""
        if (shown := self.node_at(point)) is None:
            return None
        node = shown.node
        return (
            node.children[0].cell
            if node.children and self._is_on_symbol(shown, point)
            else node.cell
        )

    def nodes_of(self, cell: Cell) -> list[Shown]:
        """Returns the nodes in view whose branches are typed in the same step as this cell."""
        return [
            shown
            for shown in self._nodes
            if shown.node.children
            and (first := shown.node.children[0].cell)
            and first.owner == cell.owner
        ]

    def paint_rings(self, artist: Artist, cell: Cell) -> None:
        artist.smooth()
        artist.painter.setPen(QPen(QColor(artist.theme.accent), 2))
        artist.painter.setBrush(tinted(artist.theme.accent, 45))
        for shown in self.nodes_of(cell):
            artist.painter.drawEllipse(self.centre(shown.route), _RING_RADIUS, _RING_RADIUS)

    def tooltip_at(self, point: QPointF) -> str:
        if (shown := self.node_at(point)) is None:
            return ""
        node = shown.node
        lines = [f"{node.branch}: {node.value}" if node.branch else node.value]
        lines += [node.detail, node.tooltip]
        if self.foldable_at(point):
            lines.append("Click to unfold." if shown.is_folded else "Click to fold.")
        elif node.cell:
            lines.append("Click to go to its cell.")
        return "\n".join(filter(None, lines))

    def paint(self, artist: Artist, exposed: QRectF) -> None:
        self._legend.paint(artist, _MARGIN, _MARGIN / 2)
        artist.smooth()
        # The best path goes last, over the stems that it shares with the others.
        for shown in sorted(self._nodes[1:], key=lambda shown: shown.node.is_best):
            parent, centre = self.centre(shown.route[:-1]), self.centre(shown.route)
            x = parent.x() + _STEM
            artist.painter.setPen(_branch_pen(artist, shown.node.is_best))
            corners = [parent, QPointF(x, parent.y()), QPointF(x, centre.y()), centre]
            artist.painter.drawPolyline(QPolygonF(corners))
        nearby = exposed.adjusted(0, -3 * artist.row, 0, 3 * artist.row)
        for shown in self._nodes:
            centre = self.centre(shown.route)
            if nearby.top() <= centre.y() <= nearby.bottom():
                _paint_symbol(artist, centre, shown.node, shown.is_folded)
                self._paint_texts(artist, centre, shown)

    def _paint_texts(self, artist: Artist, centre: QPointF, shown: Shown) -> None:
        node, theme, height = shown.node, artist.theme, self._ruler.line_height
        colour = theme.text if node.is_best else theme.muted
        right, middle = centre.x() - _RADIUS - 4, centre.y() - height / 2
        if not shown.route:
            artist.text(QRectF(0, middle, right, height), node.value, theme.text, RIGHT, bold=True)
            return
        width = self._text_width(shown)
        branch, detail = self._lines[shown.route]
        above = QRectF(right - width, centre.y() - 2, width, -height * len(branch)).normalized()
        artist.lines(above, branch, colour, LEFT, node.is_best)
        below = QRectF(right - width, centre.y() + 3, width, height * len(detail))
        artist.lines(below, detail, theme.muted, LEFT)
        if node.kind == "end":
            place = QRectF(centre.x() + _RADIUS + 2, middle, self._values_width, height)
            artist.text(place, node.value, colour, LEFT, node.is_best)
        else:
            place = QRectF(right - width, centre.y() - 2 - height, width, height)
            artist.text(place, node.value, colour, RIGHT, node.is_best)

    def _legend_entries(self) -> list[Entry]:
        def symbol(name: str, node: Node, is_folded: bool = False) -> Entry:
            return Entry(name, lambda a, key: _paint_symbol(a, key.center(), node, is_folded))

        def best_path(artist: Artist, key: QRectF) -> None:
            artist.painter.setPen(_branch_pen(artist, is_best=True))
            y = key.center().y()
            artist.painter.drawLine(QLineF(key.left(), y, key.right(), y))

        entries = [
            symbol("You choose", Node("choice", "", "")),
            symbol("Chance decides", Node("chance", "", "")),
            Entry("Best plan", best_path),
        ]
        if any(shown.is_folded for shown in self._nodes):
            entries.append(symbol("More branches, folded", Node("chance", "", ""), is_folded=True))
        return entries


def _branch_pen(artist: Artist, is_best: bool) -> QPen:
    colour = QColor(artist.theme.text if is_best else artist.theme.muted)
    return QPen(colour, 2.8 if is_best else 0.9, j=Qt.PenJoinStyle.RoundJoin)


def _paint_symbol(artist: Artist, centre: QPointF, node: Node, is_folded: bool) -> None:
    corners, rotation = _CORNERS[node.kind]
    radius = 1.3 * _RADIUS if node.kind == "choice" else _RADIUS
    outline = regular_polygon(centre, radius, corners, rotation)
    edge = QPen(artist.ink(node.colour), 2 if node.is_best else 1.3, j=Qt.PenJoinStyle.MiterJoin)
    filled(artist, outline, artist.theme.base, edge)
    filled(artist, outline, artist.colour(node.colour, 220 if node.kind == "end" else 45), edge)
    if is_folded:
        artist.painter.setPen(QPen(QColor(artist.theme.text), 1.5))
        arms = QPointF(4, 0), QPointF(0, 4)
        artist.painter.drawLines([QLineF(centre - arm, centre + arm) for arm in arms])
