"""`minrisk compare`"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from engine.cases.evaluation.model_comparison import compare, require_comparable
from engine.cases.evaluation.recalibration import recalibrate
from engine.cases.policy import case_files, predictions
from engine.cases.policy.decider import Decider
from engine.cases.policy.deciders import decider_for
from engine.cases.policy.predictions import Predictions
from engine.cli import case_flags
from engine.core.findings import InputError
from engine.document.document import Document
from engine.reporting.cases import model_ranking
from engine.reporting.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, nargs="+", help="a file for each model, or one for all")
    case_flags.add_model_flags(parser)
    case_flags.add_case_flags(parser)
    case_flags.add_net_benefit(parser)
    parser.add_argument(
        "--recalibrate",
        action="store_true",
        help="fit each on half the cases, and judge on the rest",
    )
    case_flags.add_save(parser, "these models, and the best in use")


def run(document: Document, options: Namespace) -> Report:
    models = case_files.open_models(
        document,
        case_flags.models_of(options.cases, options),
        case_flags.options_of(document, options),
        case_flags.model_scores(options),
    )
    if len(models) < 2:
        raise InputError(
            "There is only one model. Give more files, or --model for each of several."
        )
    require_comparable(models)
    link, decider = models[0].link, decider_for(predictions.study_for(document, models[0]))
    if options.recalibrate:
        models = [_recalibrated(decider, model) for model in models]
    comparison = compare(decider, link.capacity, models, options.net_benefit or "")
    report = model_ranking.report_models(comparison)
    if options.save:
        ranked = [models[model.index].link.models[0] for model in comparison.ranking]
        saved = case_flags.save(document, link.with_models(*ranked), options.save)
        report = replace(report, blocks=[*report.blocks, saved])
    return replace(report, notes=[*report.notes, *case_files.notes_of(models)])


def _recalibrated(decider: Decider, model: Predictions) -> Predictions:
    return Predictions(recalibrate(decider, model).link, model.reader, model.own_notes)
