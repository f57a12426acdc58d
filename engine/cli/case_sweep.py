"""`minrisk sweep --cases`"""

from argparse import Namespace
from dataclasses import replace

from engine.cases import column_means
from engine.cases.evaluation import in_memory
from engine.cases.evaluation.model_comparison import cost_sweep
from engine.cases.policy import case_files, predictions
from engine.cli import case_flags
from engine.document.document import Document
from engine.kinds.registry import study_of
from engine.reporting.cases import model_ranking
from engine.reporting.report import Report


def run(document: Document, options: Namespace) -> Report:
    models = case_files.open_models(
        document,
        case_flags.models_of(options.cases, options),
        case_flags.options_of(document, options),
        case_flags.model_scores(options),
    )
    if models[0].link.capacity:
        # Every step shares out the places anew, which would read the file each time.
        models = [in_memory.in_memory(model) for model in models]
    study = predictions.study_for(document, models[0])
    if models[0].wanted.variables:
        # The range to sweep depends on the costs, so it takes the same means as the window.
        at_means = study_of(study.document, column_means.means_of(models[0]).columns)
        study = at_means if at_means.problem else study
    subject, _ = study.input_named(options.vary)
    report = model_ranking.report_cost_sweep(
        cost_sweep(study, subject, models, options.low, options.high)
    )
    return replace(report, notes=[*report.notes, *case_files.notes_of(models)])
