"""Every view of results, in the order of its tab. A view is one file and one entry here."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.document.document import Document
from gui.views import when


@dataclass(frozen=True)
class View:
    key: str
    title: str
    tip: str
    # "module:Class" within gui.views. It is imported when first shown, which keeps start-up quick.
    panel: str
    # Whether the view has a tab for this document without being asked for.
    applies: Callable[[Document], bool] = when.always
    # Whether the Add menu offers it for this document, and in what words.
    on_request: Callable[[Document], bool] | None = None
    request_text: str = ""
    # While such a view shows, the answer on top is about the file of cases.
    is_about_cases: bool = False

    def is_offered_for(self, document: Document) -> bool:
        return self.on_request is not None and self.on_request(document)


VIEWS = (
    View(
        "cases",
        "Summary",
        "What the decisions cost over the file, and where the money goes.",
        "cases.cost_views:SummaryPanel",
        when.has_cases,
        is_about_cases=True,
    ),
    View(
        "models",
        "Models",
        "Whose predictions lead to the cheapest decisions.",
        "cases.model_views:ModelsPanel",
        when.has_rivals,
        on_request=when.has_cases,
        request_text="Compare with another &model",
        is_about_cases=True,
    ),
    View(
        "capacity",
        "Capacity",
        "What a limit on one action costs.",
        "cases.policy_views:CapacityPanel",
        when.has_capacity,
        on_request=when.is_table_with_cases,
        request_text="&Limit an action",
        is_about_cases=True,
    ),
    View(
        "groups",
        "Groups",
        "Cost, workload and calibration by the values of a column.",
        "cases.cost_views:GroupsPanel",
        when.has_groups,
        on_request=when.has_cases,
        request_text="Break down by &group",
        is_about_cases=True,
    ),
    View(
        "each-case",
        "Each case",
        "Sort, filter and export the decisions.",
        "cases.cost_views:EachCasePanel",
        when.has_cases,
        is_about_cases=True,
    ),
    View(
        "case-sweep",
        "Sweep",
        "The whole file as one cost varies.",
        "cases.cost_views:SweepPanel",
        when.has_cases,
        is_about_cases=True,
    ),
    View(
        "threshold",
        "Threshold",
        "At which probability to switch action, and the decision curve.",
        "cases.policy_views:ThresholdPanel",
        when.has_two_classes_and_truths,
        is_about_cases=True,
    ),
    View(
        "calibration",
        "Calibration",
        "Whether the probabilities mean what they say, and remedies.",
        "cases.model_views:CalibrationPanel",
        when.has_cases,
        is_about_cases=True,
    ),
    View(
        "paths",
        "Paths",
        "The marginals as a heat map, with each decoder's path over it.",
        "paths:PathsPanel",
        when.is_sequence,
    ),
    View(
        "compare",
        "Compare",
        "Each decoder's output and its risk under every loss.",
        "compare:ComparePanel",
        when.is_structured,
    ),
    View(
        "what-if",
        "What if",
        "Where the decision changes as one input moves.",
        "what_if:WhatIfPanel",
    ),
    View(
        "plan",
        "Plan",
        "What to do after each result, and what each test is worth (EVSI).",
        "plan:PlanPanel",
        when.has_test,
    ),
    View(
        "trade-off",
        "Trade-off",
        "What each extra unit of the second outcome costs (ICER).",
        "trade_off:TradeOffPanel",
        when.has_second_outcome,
    ),
    View(
        "uncertainty",
        "Uncertainty",
        "How sure the decision is, and what is worth finding out (EVPI and EVPPI).",
        "uncertainty:UncertaintyPanel",
        when.is_uncertain,
    ),
    View(
        "tipping",
        "Tipping points",
        "How far each input can move before the decision changes.",
        "tipping:TippingPointsPanel",
        when.has_own_probabilities,
        on_request=when.has_only_cases,
        request_text="Show tipping points for one case",
    ),
    View(
        "map",
        "Map",
        "The best action over two inputs.",
        "decision_map:MapPanel",
        when.has_own_probabilities,
        on_request=when.has_only_cases,
        request_text="Show the map for one case",
    ),
    View(
        "working",
        "Working",
        "Each sum written out.",
        "working:WorkingPanel",
        when.is_table_with_probabilities,
    ),
    View(
        "output-working",
        "Working",
        "The risk of the best output, or of any that you type, worked out.",
        "output_working:OutputWorkingPanel",
        when.is_structured,
    ),
    View(
        "scores",
        "Scores",
        "A model's scores against the true marginals (factorized logistic risk).",
        "scores:ScoresPanel",
        when.has_scores,
    ),
    View(
        "downside",
        "Downside",
        "How bad it can get: worst cases, the chance of a loss, and what other rules would choose.",
        "downside:DownsidePanel",
        when.has_tolerance,
        on_request=when.is_table,
        request_text="Show the &downside",
    ),
    View(
        "scenarios",
        "Scenarios",
        "Inputs kept under a name, and their decisions.",
        "scenarios:ScenariosPanel",
        when.has_scenarios,
        on_request=when.always,
        request_text="Show &scenarios",
    ),
)
