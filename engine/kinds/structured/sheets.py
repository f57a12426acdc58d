"""The editable tables of a structured problem: its probabilities, its loss and its constraints."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.core.findings import Cell
from engine.core.tables import Computed, Value
from engine.document.sheet import Choice, Command, Edits, Results, Section, Sheet
from engine.kinds.structured import edits, tags
from engine.kinds.structured.distributions import Joint
from engine.kinds.structured.document import FN, FP, LOSSES, TN, TP, Rule, StructuredDocument
from engine.kinds.structured.losses import threshold
from engine.kinds.structured.problem import StructuredProblem


def probabilities_section(document: StructuredDocument) -> Section:
    sheets = [] if document.is_multilabel else [_symbols(document)]
    summed = ""
    if document.source == "joint":
        sheets += [_positions_of_joint(document), _joint(document)]
        summed = "joint_probabilities"
    elif document.source == "chain":
        sheets += [_steps(document), _evidence(document)]
    else:
        sheets.append(_marginals(document))
    tip = "What may turn out true."
    return Section("Probabilities", tip, sheets, _choice_of_source(document), summed=summed)


def _choice_of_source(document: StructuredDocument) -> Choice:
    labels = {
        "marginals": f"For each {document.position_noun}",
        "joint": "Joint table",
        "chain": "Markov chain",
    }
    options = [
        Command(label, "", partial(edits.with_source, source=source))
        for source, label in labels.items()
    ]
    tip = (
        f"Give each {document.position_noun}'s own probabilities (the marginals), list whole "
        "outputs (a joint table), or say how each symbol leads to the next (a Markov chain)."
    )
    return Choice(tip, options, list(labels).index(document.source))


def _symbols(document: StructuredDocument) -> Sheet:
    return Sheet(
        key="symbols",
        rows=1,
        columns=[str(number) for number in range(1, len(document.symbols) + 1)],
        cell=lambda _, column: Cell("symbols", column),
        hint="The symbols or tags that each position can take.",
        row_names=("Symbols",),
        column_axis="symbols",
    )


def _name_then(field: str, row: int, column: int) -> Cell:
    """The first column names the position, and the rest belong to `field`."""
    return Cell("positions", row) if column == 0 else Cell(field, row, column - 1)


def _marginals(document: StructuredDocument) -> Sheet:
    headings = document.symbols
    if document.has_one_marginal_each:
        headings = ("Probability" if document.is_multilabel else f"P({document.symbols[1]})",)
    return Sheet(
        key="marginals",
        rows=len(document.positions),
        columns=(document.position_noun.capitalize(), *headings),
        cell=partial(_name_then, "marginals"),
        hint=f"The probabilities of each {document.position_noun} on its own (the marginals).",
        row_axis="positions",
    )


def _steps(document: StructuredDocument) -> Sheet:
    def cell(row: int, column: int) -> Cell:
        return Cell("start", column) if row == 0 else Cell("transitions", row - 1, column)

    return Sheet(
        key="transitions",
        rows=len(document.symbols) + 1,
        columns=document.symbols,
        cell=cell,
        hint="The probability of the next symbol (a column) after each symbol (a row).",
        caption="Start and transitions",
        corner="from ↓  to →",
        row_names=("(start)", *document.symbols),
    )


def _evidence(document: StructuredDocument) -> Sheet:
    return Sheet(
        key="evidence",
        rows=len(document.positions),
        columns=("Position", *document.symbols),
        cell=partial(_name_then, "evidence"),
        hint="How likely each position's observation is under each symbol. Rows need not sum to 1.",
        caption="Evidence",
        row_axis="positions",
    )


def _positions_of_joint(document: StructuredDocument) -> Sheet:
    if document.is_multilabel:
        symbols, headings = [1], ["Chance that it is present"]
    else:
        symbols = list(range(len(document.symbols)))
        headings = [f"Chance of {symbol}" for symbol in document.symbols]

    def marginals(problem: StructuredProblem) -> Results:
        return Results(problem.distribution.marginals.T[symbols].tolist())

    return Sheet(
        key="positions",
        rows=len(document.positions),
        columns=(document.position_noun.capitalize(),),
        cell=lambda row, _: Cell("positions", row),
        hint="The positions, in order, with the marginals that the joint table implies.",
        row_axis="positions",
        result_names=headings,
        results=marginals,
    )


def _joint(document: StructuredDocument) -> Sheet:
    def cell(row: int, column: int) -> Cell:
        return Cell("joint_outputs" if column == 0 else "joint_probabilities", row)

    return Sheet(
        key="joint",
        rows=len(document.joint_outputs),
        columns=("Output", "Probability"),
        cell=cell,
        hint=(
            "One symbol per position, as in 010. An output that is not listed has probability 0. "
            "The last column is the product of its marginals."
        ),
        row_axis="joint",
        result_names=("If independent",),
        results=_products_of_marginals,
    )


def _products_of_marginals(problem: StructuredProblem) -> Results:
    joint = problem.distribution
    assert isinstance(joint, Joint)
    positions = np.arange(problem.space.length)

    def product(row: int) -> Value:
        return float(joint.marginals[positions, joint.outputs[row]].prod())

    return Results([Computed(len(joint.outputs), product)])


_LOSS_TIP = (
    "How a wrong output is charged: 1 for each mistake in it, 1 unless all of it is right, by how "
    "little it overlaps the true labels, or by costs of your own."
)
_CALL_HEADINGS = {FP: "False alarm", FN: "Miss", TP: "Rightly present", TN: "Rightly absent"}
_ONE_MATRIX = Command(
    "One matrix for all", "Use the first position's matrix everywhere.", edits.with_one_cost_matrix
)
_MATRIX_EACH = Command(
    "A matrix per position", "Give each position its own costs.", edits.with_costs_per_position
)
_CORRECT_CALLS = Command(
    "Correct calls",
    "Also charge or reward true positives and true negatives.",
    partial(replace, shows_correct_calls=True),
)
_REMOVE_COSTS = Command(
    "Remove the costs",
    "Leave the costs out of the comparison too.",
    partial(replace, costs=(), shared_costs=()),
)


def loss_section(document: StructuredDocument) -> Section:
    options = [
        Command(words.choice, "", partial(edits.with_loss, loss=loss))
        for loss, words in LOSSES.items()
    ]
    choice = Choice(_LOSS_TIP, options, list(LOSSES).index(document.loss))
    sheets, commands = [], []
    if document.is_multilabel and (document.costs or document.loss == "hamming"):
        sheets.append(_label_costs(document))
        if document.costs and TP not in document.calls_in_use:
            commands.append(_CORRECT_CALLS)
    elif document.costs:
        sheets.append(_position_costs(document))
        commands.append(_ONE_MATRIX)
    if document.shared_costs:
        cell = partial(Cell, "shared_costs")
        sheets.append(_matrix(document, "shared_costs", document.symbols, cell))
        commands.append(_MATRIX_EACH)
    if (document.costs or document.shared_costs) and document.loss != "costs":
        caption = "These costs serve only the comparison"
        sheets = [replace(sheet, caption=caption) for sheet in sheets]
        commands = [_REMOVE_COSTS]
    return Section("Loss", "What each mistake costs.", sheets, choice, commands)


def _matrix(
    document: StructuredDocument,
    key: str,
    row_names: Sequence[str],
    cell: Callable[[int, int], Cell],
) -> Sheet:
    return Sheet(
        key=key,
        rows=len(row_names),
        columns=document.symbols,
        cell=cell,
        hint="The cost of choosing each symbol (a column) for each true symbol (a row).",
        corner=f"{document.truth_noun} ↓  choice →",
        row_names=row_names,
    )


def _position_costs(document: StructuredDocument) -> Sheet:
    """The positions' matrices, one below another."""
    symbols = len(document.symbols)

    def row_name(row: int) -> str:
        position, truth = divmod(row, symbols)
        return f"{document.positions[position]}: {document.symbols[truth]}"

    def cell(row: int, action: int) -> Cell:
        position, truth = divmod(row, symbols)
        return Cell("costs", position, truth * symbols + action)

    return _matrix(document, "costs", Computed(len(document.positions) * symbols, row_name), cell)


def _label_costs(document: StructuredDocument) -> Sheet:
    """Without costs, this shows only what Hamming loss makes of each label."""
    calls = document.calls_in_use if document.costs else ()

    def results(problem: StructuredProblem) -> Results:
        costs = replace(problem, loss_name="costs" if calls else "hamming").position_costs
        if_absent, if_present = np.einsum("iy,iya->ai", problem.distribution.marginals, costs)
        thresholds = Computed(len(costs), lambda label: threshold(costs[label]))
        columns = [thresholds, if_absent.tolist(), if_present.tolist()]
        if problem.document.lacks_marginals:
            return Results([thresholds, [None] * len(costs), [None] * len(costs)])
        decision = problem.decision
        return Results(columns, best=lambda label, column: column == 1 + decision[label])

    return Sheet(
        key="costs",
        rows=len(document.positions),
        columns=[_CALL_HEADINGS[call] for call in calls],
        cell=lambda row, column: Cell("costs", row, calls[column]),
        hint=(
            "The cost of a false alarm (false positive) and of a miss (false negative). A label is "
            "worth calling present when its probability is above its threshold. The last two "
            "columns are the expected cost of each call; the one chosen is ticked."
        ),
        row_names=document.positions,
        result_names=("Threshold", "Call absent", "Call present"),
        results=results,
    )


def _fill_for_tags(document: StructuredDocument) -> Command:
    scheme = tags.name_scheme(document.symbols)
    tip = "Let I-X follow only B-X or I-X."
    if scheme != "BIO":
        last = "L" if scheme == "BILOU" else "E"
        tip = f"Let an entity of several tokens run only from B-X, through any I-X, to {last}-X."
    return Command(f"Fill for {scheme}", tip, edits.with_tag_rules)


def constraints_section(document: StructuredDocument) -> Section:
    sheets, commands = [], []
    if document.allowed is not None:
        sheets.append(_allowed(len(document.allowed)))
    if document.rules is not None:
        if not document.is_multilabel:
            sheets.append(_forbidden_transitions(document))
            commands.append(_fill_for_tags(document))
        if len(document.symbols) == 2 or not _every_rule_is_a_tick(document):
            sheets.append(_rules(len(document.rules)))
    tip = "The feasible outputs."
    return Section("What may be chosen", tip, sheets, _choice(document), commands)


def _choice(document: StructuredDocument) -> Choice:
    everything = Command("Everything", "", partial(replace, allowed=None, rules=None))
    a_list = Command("A list", "", partial(replace, allowed=document.allowed or ("",), rules=None))
    rules = Command("Rules", "", partial(replace, allowed=None, rules=document.rules or ()))
    if document.allowed is not None:
        current = a_list
    elif document.rules is not None:
        current = rules
    else:
        current = everything
    options = [everything, a_list, rules]
    return Choice("Which outputs are feasible.", options, options.index(current))


def _every_rule_is_a_tick(document: StructuredDocument) -> bool:
    known = {None, *document.symbols}
    return all(
        rule.form == "never" and rule.first in known and rule.second in known
        for rule in document.rules or ()
    )


def _allowed(rows: int) -> Sheet:
    return Sheet(
        key="allowed",
        rows=rows,
        columns=("Allowed output",),
        cell=lambda row, _: Cell("allowed", row),
        hint="The only outputs that may be chosen, one symbol per position.",
        row_axis="allowed",
    )


def _rules(rows: int) -> Sheet:
    return Sheet(
        key="rules",
        rows=rows,
        columns=("Rule",),
        cell=lambda row, _: Cell("rules", row),
        hint="Press Enter or double-click to change a rule, or on the last row to add one.",
        row_axis="rules",
        style="rules",
    )


def _forbidden_transitions(document: StructuredDocument) -> Sheet:
    previous_symbols, next_symbols = (None, *document.symbols), (*document.symbols, None)
    row_of_rule = {rule: row for row, rule in enumerate(document.rules or ())}

    def rule_at(row: int, column: int) -> Rule:
        return Rule("never", first=previous_symbols[row], second=next_symbols[column])

    def cell(row: int, column: int) -> Cell:
        """A ticked box is its rule's cell, so that a conflict is marked there."""
        rule = rule_at(row, column)
        if rule in row_of_rule:
            return Cell("rules", row_of_rule[rule])
        return Cell("unticked", row, column)

    def write(edited: StructuredDocument, ticks: Edits) -> StructuredDocument:
        dropped = {box.row for box, tick in ticks.items() if box.field == "rules" and not tick}
        kept = [rule for row, rule in enumerate(edited.rules or ()) if row not in dropped]
        added = [
            rule_at(*box.indices) for box, tick in ticks.items() if box.field == "unticked" and tick
        ]
        # No sequence is empty, so going from the start to the end needs no rule.
        added = [rule for rule in added if (rule.first, rule.second) != (None, None)]
        return replace(edited, rules=(*kept, *added))

    return Sheet(
        key="forbidden",
        rows=len(previous_symbols),
        columns=(*document.symbols, "(end)"),
        cell=cell,
        hint="Tick a box (Space) to forbid that column's symbol, or the end, after that row's.",
        caption="Forbidden transitions",
        corner="from ↓  to →",
        row_names=("(start)", *document.symbols),
        style="ticks",
        write=write,
    )


_REMOVE_SCORES = Command("Remove the scores", "Leave the scores out.", partial(replace, scores=()))


def sections(document: StructuredDocument) -> list[Section]:
    """Returns the problem's editable parts, in the order in which they are shown."""
    found = [probabilities_section(document), loss_section(document), constraints_section(document)]
    if document.scores:
        found.append(_scores(document))
    return found


def commands(document: StructuredDocument) -> list[Command]:
    """Returns what the Add and Problem menus offer for this problem."""
    if document.scores:
        return [_REMOVE_SCORES]
    if len(document.symbols) != 2:
        return []
    blanks = ("",) * len(document.positions)
    tip = "Hold a model's estimates against the true probabilities."
    return [Command("Add scores", tip, partial(replace, scores=blanks), adds=True)]


def _scores(document: StructuredDocument) -> Section:
    sheet = Sheet(
        key="scores",
        rows=len(document.positions),
        columns=("Model's score",),
        cell=lambda row, _: Cell("scores", row),
        hint="A model's estimate of each label's probability.",
        row_names=document.positions,
    )
    tip = "Estimates to hold against the true probabilities (the marginals)."
    return Section("Scores", tip, [sheet], commands=[_REMOVE_SCORES])
