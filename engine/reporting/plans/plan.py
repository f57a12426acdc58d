"""What to do after each result: the plan as a tree and as paths."""

from engine.core import limits
from engine.core.tables import Computed, Row, Table
from engine.core.wording import shares
from engine.reporting.answer import criterion_heading
from engine.reporting.chart import Chart, Node
from engine.reporting.plans.phrasing import TreePhrasing, tree_phrasing_of
from engine.reporting.report import Block, Report
from engine.trees.plans import Branch, Paths
from engine.trees.problem import TreeProblem

_MOVES_DRAWN = 8
_BELIEFS_DRAWN, _BELIEFS_IN_TOOLTIP = 3, 12


def report(problem: TreeProblem) -> Report:
    """Returns the best plan as a sentence, a tree and a table of paths."""
    phrasing = tree_phrasing_of(problem)
    blocks: list[Block] = [tree_chart(phrasing), paths_table(phrasing), *phrasing.worth_knowing()]
    return Report(blocks, headline=phrasing.why_this_plan())


def paths_table(phrasing: TreePhrasing) -> Table:
    """Returns each way in which the plan can unfold, with its chance and its value."""
    problem = phrasing.problem
    plan, title = phrasing.plan_to_list()
    paths = Paths(problem.tree, problem.rollback, plan)
    if paths.count > limits.PLAN_PATHS:
        title += f": the first {limits.PLAN_PATHS:,} of {paths.count:,}"

    def row(place: int) -> Row:
        path = paths.at(place)
        seen = [phrasing.result_named(b.node, b.place) for b in path if b.chance is not None]
        end = path[-1].leads_to if path else problem.tree.root
        chance, choices = float(problem.rollback.chances[end]), phrasing.choices_on(path)
        figures = problem.shown(problem.value_at(end)), *phrasing.further_path_cells(end)
        return " → ".join(seen), chance, choices, *figures

    columns = ["Results", "Chance", phrasing.choices_heading, criterion_heading(phrasing)]
    rows = Computed(min(paths.count, limits.PLAN_PATHS), row)
    is_shallow = sum(layer.type == "chance" for layer in problem.tree.layers) <= 1
    headings = [*columns, *phrasing.further_path_columns()]
    return Table("paths", title, headings, rows, repeats_view=is_shallow)


def tree_chart(phrasing: TreePhrasing) -> Chart:
    """Returns the rolled-back tree with the best plan marked. Branches unfold on demand."""
    problem, tree = phrasing.problem, phrasing.problem.tree
    sentences = [
        f"Each figure is the {phrasing.criterion} from that point, with best play after it and "
        "everything paid on the way."
    ]
    if phrasing.believed_at(tree.root, 1):
        sentences.append("Under a result: its chance → what is then likely.")
    if any(layer.type == "choice" and len(layer.branches) > _MOVES_DRAWN for layer in tree.layers):
        sentences.append(f"Each choice shows its best {_MOVES_DRAWN} moves.")
    sentences += [note.message for note in phrasing.notes()]
    start = Branch(problem.tree.root, 0, "", tree.root, None)
    return Chart.of_tree("The plan", _node(phrasing, start, is_best=True), " ".join(sentences))


def _node(phrasing: TreePhrasing, arrival: Branch, is_best: bool, chance: str = "") -> Node:
    problem, tree, node = phrasing.problem, phrasing.problem.tree, arrival.leads_to
    branches, is_choice = problem.branches_from(node), tree.type_of(node) == "choice"
    believed = in_full = ""
    if is_choice:
        chosen, risks = problem.rollback.choices[node], problem.rollback.risks
        branches.sort(key=lambda branch: (branch.place != chosen, risks[branch.leads_to]))
        del branches[_MOVES_DRAWN:]
        believed = phrasing.believed_at(node, _BELIEFS_DRAWN)
        in_full = phrasing.believed_at(node, _BELIEFS_IN_TOOLTIP)

    chances = [""] * len(branches) if is_choice else shares([b.chance or 0.0 for b in branches])

    def child(at: int) -> Node:
        return _node(phrasing, branches[at], is_best and not (is_choice and at), chances[at])

    is_option = arrival.chance is None and node != tree.root
    return Node(
        "choice" if is_choice else "chance" if branches else "end",
        "" if node == tree.root else tree.branch_label(arrival.node, arrival.place),
        problem.measure.amount(problem.shown(problem.value_at(node))),
        Computed(len(branches), child),
        detail=" → ".join(filter(None, (chance, believed))),
        colour=tree.colour(arrival.node, arrival.place) if is_option else None,
        is_best=is_best,
        tooltip="" if in_full == believed else in_full,
        cell=None if node == tree.root else tree.cell_of(arrival.node, arrival.place),
    )
