"""The catalogue of views, in the order of their tabs. The window, memo and workbook all read it.

A report is named as "module:function" within engine.reporting, and is imported when it is first
asked for, which keeps start-up quick.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engine.document.document import Document, Trait
from engine.model.fields import has_uncertain_text

EVERY = 1_000

_OPTIONS, _WHY = "The options", "Why"
WHAT_WOULD_CHANGE = "What would change the answer"
_THRESHOLD = "Where to draw the line"


@dataclass(frozen=True)
class InMemo:
    """How a view stands in the memo and the workbook."""

    # Views come in the order of these numbers.
    place: int
    heading: str
    # Under which the user's ticks are saved, if not the view's own key.
    key: str = ""
    # Whether the memo has it, and how many of its first charts and tables, unless told otherwise.
    is_usual: bool = True
    charts: int = 1
    tables: int = 1
    # Whether it solves the problem many times, and whether so many that it must be asked for.
    is_a_search: bool = False
    is_slow: bool = False
    # What gives the report, if not the view's own. It takes the study and its file of cases.
    report: str = ""
    # What yields further topics from the study, its file of cases and the selected cell.
    further_topics: str = ""


@dataclass(frozen=True)
class View:
    key: str
    title: str
    # The question that it answers. A view without one has no tab, and is only exported.
    tip: str
    needs: Trait
    # Takes the problem, or if it is about cases the study, its cases and a what-if.
    report: str = ""
    memo: InMemo | None = None
    # It has a tab only once it is asked for, in these words, or the document has `comes_with`.
    request_text: str = ""
    comes_with: Trait = Trait.NOTHING

    @property
    def is_about_cases(self) -> bool:
        """Whether the answer on top is about the file of cases while this view shows."""
        return Trait.CASES in self.needs


_TREE, _ONE_CASE, _CASES = Trait.TREE | Trait.ONE_CASE, Trait.ONE_CASE, Trait.CASES
_OUTPUTS = Trait.OUTPUTS | Trait.ONE_CASE

VIEWS = (
    View(
        "cases",
        "Summary",
        "What the decisions cost over the file, and where the money goes.",
        _CASES,
        "memo.case_topics:summary_report",
        InMemo(1, "What the decisions come to", "summary", charts=EVERY),
    ),
    View(
        "models",
        "Models",
        "Whose predictions lead to the cheapest decisions.",
        _CASES,
        "cases.overview:models_report",
        InMemo(2, "The models compared"),
        "Compare with another &model",
        Trait.RIVALS,
    ),
    View(
        "capacity",
        "Capacity",
        "What a limit on one action costs.",
        _CASES | Trait.TREE,
        "cases.overview:capacity_report",
        InMemo(3, "What the limit costs", tables=0),
        "&Limit an action",
        Trait.CAPACITY,
    ),
    View(
        "groups",
        "Groups",
        "Cost, workload and calibration by the values of a column.",
        _CASES,
        "cases.overview:groups_report",
        InMemo(4, "By group"),
        "Break down by &group",
        Trait.GROUPS,
    ),
    View("each-case", "Each case", "Sort, filter and export the decisions.", _CASES),
    View(
        "case-sweep",
        "Sweep",
        "The whole file as one cost varies.",
        _CASES,
        memo=InMemo(7, "", further_topics="memo.case_topics:cost_sweeps"),
    ),
    View(
        "threshold",
        "Threshold",
        "At which probability to switch action, and the decision curve.",
        _CASES | Trait.TWO_CLASSES | Trait.KNOWN_TRUTHS,
        "cases.overview:threshold_report",
        InMemo(5, _THRESHOLD),
    ),
    View(
        "net-benefit",
        "Net benefit",
        "",
        _CASES | Trait.TWO_CLASSES | Trait.KNOWN_TRUTHS,
        "cases.overview:net_benefit_report",
        InMemo(6, _THRESHOLD, is_usual=False, tables=0),
    ),
    View(
        "calibration",
        "Calibration",
        "Whether the probabilities mean what they say, and remedies.",
        _CASES,
        "cases.overview:calibration_report",
        InMemo(8, "How far the probabilities can be trusted", tables=0),
    ),
    View(
        "paths",
        "Paths",
        "The marginals as a heat map, with each decoder's path over it.",
        _OUTPUTS | Trait.SEQUENCE,
        "structured.decoder_reports:paths_report",
        InMemo(12, _OPTIONS, tables=0),
    ),
    View(
        "compare",
        "Compare",
        "Each decoder's output and its risk under every loss.",
        _OUTPUTS,
        "structured.decoder_reports:compare_report",
        InMemo(11, _OPTIONS, "options", tables=EVERY),
    ),
    View("options", "Options", "", _TREE, "plans.solve:options_report", InMemo(11, _OPTIONS)),
    View(
        "what-if",
        "What if",
        "Where the decision changes as one input moves.",
        _ONE_CASE,
        memo=InMemo(
            21,
            WHAT_WOULD_CHANGE,
            tables=0,
            is_a_search=True,
            report="memo.topics:what_if_of_the_most_fragile",
            further_topics="memo.topics:further_what_ifs",
        ),
    ),
    View(
        "plan",
        "Plan",
        "What to do at each point, and what it is worth to know more first.",
        _TREE | Trait.PLAN,
        "plans.plan:report",
        InMemo(10, "The plan"),
    ),
    View(
        "trade-off",
        "Trade-off",
        "What each extra unit of the second outcome costs (ICER).",
        _TREE | Trait.SECOND_OUTCOME,
        "plans.trade_off:report",
        InMemo(13, "What each extra unit costs"),
    ),
    View(
        "uncertainty",
        "Uncertainty",
        "How sure the decision is, and what is worth finding out (EVPI and EVPPI).",
        _ONE_CASE | Trait.UNCERTAIN,
        memo=InMemo(31, "How sure it is", charts=2, report="memo.topics:how_sure_it_is"),
    ),
    View(
        "tipping",
        "Tipping points",
        "How far each input can move before the decision changes.",
        _ONE_CASE,
        memo=InMemo(
            20,
            WHAT_WOULD_CHANGE,
            tables=0,
            is_a_search=True,
            report="memo.topics:every_tipping_point",
        ),
    ),
    View(
        "map",
        "Map",
        "The best action over two inputs.",
        _ONE_CASE,
        memo=InMemo(
            22,
            WHAT_WOULD_CHANGE,
            is_usual=False,
            tables=0,
            is_slow=True,
            report="memo.topics:map_of_the_most_fragile",
        ),
    ),
    View(
        "working",
        "Working",
        "Each sum written out.",
        _TREE,
        "plans.working:report",
        InMemo(14, _WHY, "why", tables=0),
    ),
    View(
        "output-working",
        "Working",
        "The risk of the best output, or of any that you type, worked out.",
        _OUTPUTS,
        "structured.output_working:report",
        InMemo(14, _WHY, "why"),
    ),
    View(
        "scores",
        "Scores",
        "A model's scores against the true marginals (factorized logistic risk).",
        _OUTPUTS | Trait.SCORES,
        "structured.decoder_reports:scores_report",
        InMemo(15, "The model's scores"),
    ),
    View(
        "downside",
        "Downside",
        "How bad it can get: worst cases, the chance of a loss, and what other rules would choose.",
        _TREE,
        "plans.downside:report",
        InMemo(30, "The downside"),
        "Show the &downside",
        Trait.TOLERANCE,
    ),
    View(
        "scenarios",
        "Scenarios",
        "Inputs kept under a name, and their decisions.",
        _ONE_CASE,
        memo=InMemo(40, "The scenarios", report="memo.topics:every_scenario"),
        request_text="Show &scenarios",
        comes_with=Trait.SCENARIOS,
    ),
    View(
        "inputs",
        "Inputs",
        "",
        Trait.NOTHING,
        memo=InMemo(
            50, "The inputs and assumptions", tables=EVERY, report="memo.topics:every_input"
        ),
    ),
)
# These come on request only because they need something that the user has yet to give.
_SETTINGS = Trait.RIVALS | Trait.CAPACITY | Trait.GROUPS | Trait.SCENARIOS


def views_of(document: Document, with_one_case: bool = False) -> list[View]:
    """Returns the views that can be had. With a file of cases, those of one case are asked for."""
    traits = document.traits
    if with_one_case or document.cases is None:
        traits |= Trait.ONE_CASE
    if has_uncertain_text(document):
        traits |= Trait.UNCERTAIN
    return [view for view in VIEWS if view.needs in traits]


def views_to_export(document: Document, with_one_case: bool) -> list[tuple[View, InMemo]]:
    """Returns the views that have something to export, in the order of the memo."""
    found = [
        (view, view.memo)
        for view in views_of(document, with_one_case)
        if view.memo and view.comes_with & _SETTINGS in document.traits
    ]
    return sorted(found, key=lambda pair: pair[1].place)


def report_named(name: str) -> Callable[..., Any]:
    """Returns the function that a view names."""
    function: Callable[..., Any] = pkgutil.resolve_name(f"engine.reporting.{name}")
    return function
